//! Writing down an agent that has operators.

use foldhash::fast::FixedState;
use indexmap::IndexSet;

use super::stored::{
    Bookmark, Command, Counters, Details, Fields, History, LearnedValue, Object, Operators, Period, Plan, Run,
};
use crate::{
    blackboard::{self, Blackboard, Given, Header, Heap, Marks, Progress},
    compile::{
        Knowledge,
        operators::{
            code::{Code, DefinitionKind, Node},
            details::slot,
        },
    },
    operators::OperatorState,
    snapshot::{
        self,
        state::{Atom, Index},
    },
    symbol::{Symbol, Word},
};

struct Capture<'a> {
    code: &'a Code,
    blackboard: &'a Blackboard,
    /// The objects that have been mentioned.
    objects: IndexSet<Word, FixedState>,
}

pub(crate) fn capture(knowledge: &Knowledge, state: &OperatorState) -> Operators {
    let (code, blackboard) = (knowledge.code(), &state.blackboard);
    let mut stored = Operators::blank(counters(blackboard), state.budget().portable(), blackboard.is_selective);
    stored.knowledge = knowledge.origin().identities().program;
    stored.end = state.end().cloned();
    let mut capture = Capture { code, blackboard, objects: IndexSet::from_iter([Heap::INPUT_LINK]) };
    capture.definitions(&mut stored);
    stored.histories = code.nodes.iter().filter_map(|node| capture.history(node)).collect();
    stored.runs = blackboard.runs.iter().map(|run| capture.run(run)).collect();
    stored.commands = Given::all(code, blackboard).map(|command| capture.command(command)).collect();
    capture.details(&mut stored.details);
    stored.objects = capture.objects();
    capture.annex(&mut stored);
    if let Some(companion) = &state.companion {
        stored.rules = Some(snapshot::capture(knowledge, &companion.state));
        // Only those that the stored working memory has, which may be fewer once the host's last call has been matched.
        let names: foldhash::HashSet<_> = stored.rules.iter().flat_map(|it| &it.objects).map(|it| it.name).collect();
        stored
            .twins
            .extend(companion.twins.iter().map(|(&born, twin)| (born, twin.name)).filter(|it| names.contains(&it.1)));
        stored.twins.sort_unstable();
    }
    stored
}

fn counters(it: &Blackboard) -> Counters {
    Counters {
        seed: it.seed,
        random: it.random.state(),
        decisions: it.decisions,
        firings: it.firings,
        effort: it.effort,
        births: it.births,
        turn: it.turn,
        now: it.now.to_bits(),
        lead: it.lead.to_bits(),
        clock: it.clock,
        progress: it.progress,
    }
}

fn atom_of(constant: Symbol<'_>) -> Option<Atom> {
    match constant {
        Symbol::Text(text) => Some(Atom::Text(text.into())),
        Symbol::Integer(integer) => Some(Atom::Integer(integer)),
        Symbol::Float(float) => Some(Atom::Float(float.to_bits())),
        Symbol::Identifier(_) => None,
    }
}

impl Capture<'_> {
    fn atom(&mut self, value: Word) -> Option<Atom> {
        if value.is_object() {
            return Some(Atom::Object(self.objects.insert_full(value).0 as Index));
        }
        atom_of(self.blackboard.heap.symbol(&self.code.layout, value)?)
    }

    fn atoms(&mut self, value: Word) -> Vec<Atom> {
        self.blackboard.heap.members(&value).iter().filter_map(|&member| self.atom(member)).collect()
    }

    fn named<'n>(&mut self, values: impl Iterator<Item = (&'n str, Word)>) -> Vec<(String, Atom)> {
        values.filter_map(|(name, value)| Some((name.into(), self.atom(value)?))).collect()
    }

    fn time(&self, cell: u32) -> Option<u64> {
        self.blackboard.state(self.code, cell).as_float().map(f64::to_bits)
    }

    fn definitions(&mut self, stored: &mut Operators) {
        for (name, definition) in &self.code.definitions {
            let value = |cell| self.blackboard.state(self.code, cell);
            match definition.kind {
                DefinitionKind::Parameter
                | DefinitionKind::Fact
                | DefinitionKind::Pool(_)
                | DefinitionKind::Trait(_) => {}
                DefinitionKind::Event(cell, _) => {
                    let events = self.atoms(value(cell));
                    stored.details.events.extend((!events.is_empty()).then(|| (name.clone(), events)));
                }
                DefinitionKind::Provided(cell, _) => stored.provided.push((name.clone(), self.atoms(value(cell)))),
                DefinitionKind::Variable(cell) | DefinitionKind::Team(cell) => {
                    stored.variables.extend(self.atom(value(cell)).map(|it| (name.clone(), it)))
                }
                DefinitionKind::Timer(cell) => stored.timers.extend(self.time(cell).map(|due| (name.clone(), due))),
                DefinitionKind::Memory(cell, _) => {
                    let records = self.atoms(value(cell)).into_iter();
                    let places = records.filter_map(|it| if let Atom::Object(place) = it { Some(place) } else { None });
                    stored.memories.push((name.clone(), places.collect()));
                }
            }
        }
    }

    fn history(&self, node: &Node) -> Option<History> {
        let runs =
            node.runs.and_then(|cell| self.blackboard.state(self.code, cell).as_small_integer()).unwrap_or(0) as u64;
        let cooldowns = node.cooldowns().map(|(cell, span)| {
            Some(Period { from: self.time(cell + 1), until: self.time(cell)?, formula: Some(span.fingerprint) })
        });
        let cooldowns: Vec<_> = cooldowns.collect();
        (runs > 0 || cooldowns.iter().any(Option::is_some)).then(|| History {
            path: node.path.clone(),
            runs,
            cooldowns,
        })
    }

    fn run(&mut self, run: &blackboard::Run) -> Run {
        let (code, blackboard, node) = (self.code, self.blackboard, self.code.node(run.node));
        let names = code.arguments_of(node).map(|binder| &*binder.name);
        let latches = &blackboard.heap.cells[run.cells as usize..][node.arguments..][..node.once.len()];
        let step = node.children.get(usize::from(run.step)).map(|&step| code.node(step).name.clone());
        let lasts = node.lasts.as_ref().filter(|_| !run.due.is_nan());
        Run {
            path: node.path.clone(),
            id: run.id,
            stage: run.stage,
            arguments: self.named(names.zip(blackboard.arguments(code, run).iter().copied())),
            since: run.since.to_bits(),
            lasts: lasts.map(|span| Period { from: None, until: run.due.to_bits(), formula: Some(span.fingerprint) }),
            step: if node.group.has_steps() { step } else { Some(String::new()) },
            latches: latches.iter().map(|latch| !latch.is_missing()).collect(),
            is_new: run.marks.contains(Marks::NEW) && blackboard.progress == Progress::Deciding,
            epoch: run.epoch,
            births: run.births,
        }
    }

    fn command(&mut self, command: Given) -> Command {
        let (name, Header { id, state, answer, after, .. }) = (command.signature.name.to_string(), command.header());
        Command { name, id, delivery: state, answer, after, parameters: self.named(command.parameters()) }
    }

    fn slots(&mut self, node: &Node, values: &[Word]) -> Fields {
        let named = values.iter().enumerate().filter(|(_, value)| !value.is_missing());
        named.map(|(place, &value)| (slot::name(node, place), self.atoms(value))).collect()
    }

    fn details(&mut self, stored: &mut Details) {
        let (code, blackboard) = (self.code, self.blackboard);
        for (run, node) in blackboard.runs.iter().map(|run| (run, code.node(run.node))).filter(|(_, it)| it.slots > 0) {
            let cells =
                &blackboard.heap.cells[run.cells as usize..][node.arguments + node.once.len()..node.run_cells()];
            stored.slots.push((run.id, self.slots(node, cells)));
        }
        for (node, cell) in code.nodes.iter().filter_map(|node| Some((node, node.details.bookmark?))) {
            if let [arguments, step, slots @ ..] = blackboard.heap.members(&blackboard.state(code, cell)) {
                let step = step.as_small_integer().and_then(|step| node.children.get(step as usize));
                stored.bookmarks.push(Bookmark {
                    path: node.path.clone(),
                    arguments: arguments.as_small_integer().unwrap_or(0),
                    step: step.map(|&step| code.node(step).name.clone()),
                    slots: self.slots(node, slots),
                });
            }
        }
        let Some(annex) = &blackboard.annex else { return };
        for &(cell, event) in &annex.queue {
            let name =
                code.definitions.iter().find(|(_, it)| it.kind.cell() == Some(cell)).map(|(name, _)| name.clone());
            stored.queue.extend(name.zip(self.atom(event)));
        }
        stored.traits.extend(annex.traits.iter().filter_map(|(name, it)| Some((name.clone(), atom_of(it.into())?))));
        stored.cooldowns.extend(annex.cooldowns.iter().map(|(&key, over)| (key, over.to_bits())));
        stored.cooldowns.sort_unstable();
        let steps =
            |id: u32| blackboard.runs.iter().filter(move |it| it.id == id).flat_map(|it| &code.node(it.node).children);
        stored.plans.extend(annex.plans.iter().map(|(run, plan)| Plan {
            run: *run,
            names: steps(*run).map(|&step| code.node(step).name.clone()).collect(),
            current: plan.current,
            rest: plan.rest.clone(),
            expected: plan.expected,
            failed: plan.failed.clone(),
            search: plan.search.as_ref().map(|search| (search.problem.clone(), search.work())),
        }));
        stored.first_taken = annex.first_taken;
        stored.dead_ends.clone_from(&annex.dead_ends);
        stored.holds.clone_from(&annex.holds);
    }

    /// The objects that have been mentioned, and all that they lead to.
    fn objects(&mut self) -> Vec<Object> {
        let (heap, layout, mut objects) = (&self.blackboard.heap, &self.code.layout, Vec::new());
        while let Some(&object) = self.objects.get_index(objects.len()) {
            let fields: Fields =
                heap.fields(layout, object).map(|(name, value)| (name.into(), self.atoms(value))).collect();
            objects.push(Object { key: heap.key(object), born: heap.born(object), fields });
        }
        objects
    }

    fn annex(&self, stored: &mut Operators) {
        if self.blackboard.progress == Progress::Deciding {
            stored.spent.extend(self.blackboard.all_spent().map(u64::from));
            stored.spent.sort_unstable();
        }
        let Some(annex) = &self.blackboard.annex else { return };
        stored.speech.clone_from(&annex.speech);
        let results = annex.results.iter();
        stored.results.extend(
            results.map(|(&call, (result, turn))| (call, result.as_ref().and_then(|it| atom_of(it.into())), *turn)),
        );
        stored.results.sort_unstable_by_key(|&(call, ..)| call);
        for ((choice, situation, operator), estimate) in annex.value_keys.iter().zip(annex.estimates.values()) {
            stored.learned.push(LearnedValue {
                choice: self.code.node(*choice).path.clone(),
                situation: situation.clone(),
                operator: operator.map(|operator| self.code.node(operator).name.clone()),
                updates: estimate.updates,
                numbers: snapshot::learned::estimate_bits(estimate),
            });
        }
        let episodes = annex.episodes.iter().map(|(&node, it)| {
            (self.code.node(node).path.clone(), snapshot::learned::stored_episode(it, &mut |place| place))
        });
        stored.episodes.extend(episodes);
    }
}

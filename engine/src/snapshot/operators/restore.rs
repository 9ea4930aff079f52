//! Building an agent that has operators from its stored state, under the knowledge that it had or under other knowledge.
//!
//! Whatever the knowledge has no name for is left out. A stored file must not make the engine panic, so every place is
//! checked, and every record gets the shape that its memory expects.

use std::{collections::VecDeque, num::NonZeroU64};

use foldhash::HashMap;

use super::stored::{self, Operators, Period};
use crate::{
    blackboard::{Blackboard, Delivery, Header, Heap, Marks, Run, SHARED, Stage},
    compile::{
        KnowledgeBase,
        operators::{
            code::{Code, DefinitionKind, Node, Signature, Span},
            details::slot,
            layout::{OPEN, record},
        },
    },
    cycle::{AgentState, Companion, Listeners, Twin},
    operators::{Evaluator, OperatorState, Registers, fill_locals},
    planner::{Plan, Search, Step},
    program::operators::Group,
    snapshot::{
        self, RestoreError,
        learned::{estimate_of, restored_episode},
        state::{Atom, Index},
    },
    symbol::{Constant, Random, Symbol, Word},
};

type Checked<T = ()> = Result<T, RestoreError>;

/// Counts stay below this, so that they can go on for ever, and ages below a smaller number that fits in a row.
const HIGHEST_COUNT: u64 = 1 << 55;
const HIGHEST_AGE: u64 = SHARED / 2;

struct Restoration<'a> {
    code: &'a Code,
    stored: &'a Operators,
    blackboard: Blackboard,
    /// By stored object, its row, once something has mentioned it.
    rows: Vec<Word>,
    /// The objects whose rows are still empty.
    unfilled: VecDeque<usize>,
    /// The cooldowns whose formulas have changed: each one's operator and state cell.
    stale_cooldowns: Vec<(&'a Span, u32, &'a Node)>,
}

/// Returns the knowledge with the rules that the agent has learned, and the agent's state.
pub(crate) fn restore(knowledge: &KnowledgeBase, stored: &Operators) -> Checked<(KnowledgeBase, OperatorState)> {
    let code = knowledge.0.code();
    let mut work = Restoration {
        code,
        stored,
        blackboard: Blackboard::new(code, stored.counters.seed),
        rows: vec![Word::MISSING; stored.objects.len()],
        unfilled: VecDeque::from([0]),
        stale_cooldowns: Vec::new(),
    };
    *work.rows.first_mut().ok_or(RestoreError::Damaged("it has no input link"))? = Heap::INPUT_LINK;
    work.counters()?;
    work.memories()?;
    work.fill_rows()?;
    work.definitions()?;
    work.histories();
    work.runs()?;
    work.commands()?;
    work.events()?;
    work.bookmarks()?;
    work.fill_rows()?;
    let is_same_knowledge = stored.knowledge == knowledge.0.identities().program;
    work.annex(is_same_knowledge);
    work.details(is_same_knowledge)?;
    if work.blackboard.heap.is_full() {
        return Err(RestoreError::Damaged("it is too large"));
    }
    let blackboard = work.finish(is_same_knowledge);
    let (knowledge, companion) = companion(knowledge, stored)?;
    let mut state = OperatorState::of(blackboard, companion);
    state.set_budget(stored.budget);
    stored.end.iter().filter(|end| end.is_final()).for_each(|end| state.finish(end.clone()));
    Ok((knowledge, state))
}

fn companion(knowledge: &KnowledgeBase, stored: &Operators) -> Checked<(KnowledgeBase, Option<Box<Companion>>)> {
    let code = knowledge.0.code();
    let Some(rules) = stored.rules.as_ref().filter(|_| code.rules.is_some()) else {
        let newborn =
            code.rules.as_ref().map(|_| Box::new(Companion::new(AgentState::new(&knowledge.0, stored.counters.seed))));
        return Ok((knowledge.clone(), newborn));
    };
    let knowledge = snapshot::regrow(knowledge, rules)?;
    let mut companion = Companion::new(snapshot::restore(&knowledge.0, rules)?);
    if stored.knowledge != knowledge.0.origin().identities().program && companion.state.end.is_none() {
        super::leftovers::remove(&knowledge.0, &mut companion.state);
    }
    let objects = companion.state.memory.objects.all().filter(|(_, it)| it.references > 0);
    let handles: HashMap<_, _> = objects.map(|(handle, it)| (it.name, handle)).collect();
    let twin =
        |&(born, name)| Some((born, Twin { object: *handles.get(&name)?, name, showing: 0, value: Word::MISSING }));
    companion.twins.extend(stored.twins.iter().filter_map(twin));
    Ok((knowledge, Some(Box::new(companion))))
}

fn constant(atom: &Atom) -> Option<Constant> {
    match *atom {
        Atom::Text(ref text) => Symbol::Text(text).to_constant(),
        Atom::Integer(integer) => Some(Constant::Integer(integer)),
        Atom::Float(bits) => Some(Constant::Float(f64::from_bits(bits))),
        Atom::Object(_) => None,
    }
}

fn time(bits: u64) -> f64 {
    f64::from_bits(bits)
}

/// Whether a period was worked out by another formula than this.
fn is_stale(period: &Period, span: &Span) -> bool {
    period.formula.is_some_and(|formula| formula != span.fingerprint)
}

impl<'a> Restoration<'a> {
    fn counters(&mut self) -> Checked {
        let (it, blackboard) = (&self.stored.counters, &mut self.blackboard);
        let is_older = |object: &stored::Object| object.born <= it.births || object.born / SHARED == 1;
        let are_sound = it.decisions.max(it.firings).max(it.effort) < HIGHEST_COUNT && it.births < HIGHEST_AGE;
        if !are_sound
            || !time(it.now).is_finite()
            || !time(it.lead).is_finite()
            || !self.stored.objects.iter().all(is_older)
        {
            return Err(RestoreError::Damaged("its counters are out of range"));
        }
        blackboard.random = Random::from_state(it.random);
        (blackboard.decisions, blackboard.firings, blackboard.effort) = (it.decisions, it.firings, it.effort);
        (blackboard.births, blackboard.turn, blackboard.progress) = (it.births, it.turn, it.progress);
        (blackboard.now, blackboard.lead, blackboard.clock) = (time(it.now), time(it.lead), it.clock);
        blackboard.is_selective = self.stored.is_selective;
        Ok(())
    }

    /// An object gets this shape if nothing has mentioned it yet.
    fn value(&mut self, atom: &Atom, shape: u16) -> Checked<Word> {
        let (layout, heap) = (&self.code.layout, &mut self.blackboard.heap);
        let place = match *atom {
            Atom::Text(ref text) => return Ok(heap.text(layout, text)),
            Atom::Integer(integer) => return Ok(heap.integer(integer)),
            Atom::Float(bits) => return Ok(Word::float(f64::from_bits(bits))),
            Atom::Object(place) => place as usize,
        };
        let object =
            self.stored.objects.get(place).ok_or(RestoreError::Damaged("it names an object that it does not have"))?;
        if self.rows[place].is_missing() {
            self.rows[place] = heap.new_object(layout, shape, object.key, object.born);
            self.unfilled.extend((!self.rows[place].is_missing()).then_some(place));
        }
        Ok(self.rows[place])
    }

    fn values(&mut self, atoms: &[Atom], shape: u16) -> Checked<Word> {
        let mut members = atoms.iter().map(|atom| self.value(atom, shape)).collect::<Checked<Vec<_>>>()?;
        members.retain(|member| !member.is_missing());
        Ok(self.blackboard.heap.set(&members))
    }

    fn fill_rows(&mut self) -> Checked {
        let layout = &self.code.layout;
        while let Some(place) = self.unfilled.pop_front() {
            let row = self.rows[place];
            for (name, atoms) in &self.stored.objects[place].fields {
                let field = layout.shape(row.shape()).find(name);
                let value = self.values(atoms, field.map_or(OPEN, |field| field.shape))?;
                let heap = &mut self.blackboard.heap;
                let cell = field.map(|field| row.row() + usize::from(field.offset)).or_else(|| {
                    let name = heap.text(layout, name);
                    heap.add_field(row, name)
                });
                cell.into_iter().for_each(|cell| heap.cells[cell] = value);
            }
        }
        Ok(())
    }

    fn kind(&self, name: &str) -> Option<DefinitionKind> {
        self.code.definitions.get(name).map(|definition| definition.kind)
    }

    /// These come first, so that no record gets another shape from whatever else names it.
    fn memories(&mut self) -> Checked {
        for (name, records) in &self.stored.memories {
            let Some(DefinitionKind::Memory(cell, shape)) = self.kind(name) else { continue };
            let has_key = |object: &stored::Object| {
                object.fields.iter().any(|(name, values)| name == record::name(record::KEY) && values.len() == 1)
            };
            let mut rows = Vec::new();
            for &place in records {
                let is_new = self.rows.get(place as usize).is_some_and(|row| row.is_missing());
                if !is_new || !has_key(&self.stored.objects[place as usize]) {
                    return Err(RestoreError::Damaged("a memory has a record that is not its own"));
                }
                rows.extend(Some(self.value(&Atom::Object(place), shape)?).filter(|row| !row.is_missing()));
            }
            *self.blackboard.state_mut(self.code, cell) = self.blackboard.heap.set(&rows);
        }
        Ok(())
    }

    fn definitions(&mut self) -> Checked {
        for (name, atom) in &self.stored.variables {
            let Some(DefinitionKind::Variable(cell) | DefinitionKind::Team(cell)) = self.kind(name) else { continue };
            let value = self.value(atom, OPEN)?;
            let value = match self.code.features.meters.iter().find(|meter| meter.cell == cell) {
                Some(meter) => value.as_small_number().filter(|it| !it.is_nan()).map(|number| meter.clamp(number)),
                None => Some(value),
            };
            value.into_iter().for_each(|value| *self.blackboard.state_mut(self.code, cell) = value);
        }
        for (name, due) in &self.stored.timers {
            if let Some(DefinitionKind::Timer(cell)) = self.kind(name) {
                *self.blackboard.state_mut(self.code, cell) = Word::float(time(*due));
            }
        }
        for (name, atoms) in &self.stored.provided {
            if let Some(DefinitionKind::Provided(cell, shape)) = self.kind(name).filter(|_| self.code.rules.is_some()) {
                *self.blackboard.state_mut(self.code, cell) = self.values(atoms, shape)?;
            }
        }
        Ok(())
    }

    fn node(&self, path: &str) -> Option<(u32, &'a Node)> {
        self.code.paths.get(path).map(|&index| (index, self.code.node(index)))
    }

    fn histories(&mut self) {
        for history in &self.stored.histories {
            let Some((_, node)) = self.node(&history.path) else { continue };
            let mut store = |cell, value| *self.blackboard.state_mut(self.code, cell) = value;
            if let Some((cell, runs)) = node.runs.zip(history.runs.try_into().ok().and_then(Word::small_integer)) {
                store(cell, runs);
            }
            for ((cell, span), period) in node.cooldowns().zip(&history.cooldowns) {
                let Some(period) = period else { continue };
                store(cell, Word::float(time(period.until)));
                store(cell + 1, period.from.map_or(Word::MISSING, |from| Word::float(time(from))));
                self.stale_cooldowns.extend(is_stale(period, span).then_some((span, cell, node)));
            }
        }
    }

    fn runs(&mut self) -> Checked {
        // The runs above the one in hand.
        let mut above: Vec<Run> = Vec::new();
        let mut dropped_depth = usize::MAX;
        let slots: HashMap<_, _> = self.stored.details.slots.iter().map(|(run, slots)| (*run, &slots[..])).collect();
        for stored in &self.stored.runs {
            let depth = stored.path.matches('/').count();
            if depth > dropped_depth {
                continue;
            }
            above.truncate(depth);
            let owner = above.last().filter(|_| above.len() == depth);
            let fits = |&(index, node): &(u32, &Node)| {
                let names = self.code.arguments_of(node).map(|binder| &binder.name);
                let is_below =
                    owner.map_or(depth == 0, |it| u32::from(it.node) == node.parent && it.stage == Stage::Started);
                index > 0
                    && is_below
                    && stored.stage != Stage::Ended
                    && names.eq(stored.arguments.iter().map(|(name, _)| name))
            };
            let Some((index, node)) = self.node(&stored.path).filter(fits) else {
                dropped_depth = depth;
                continue;
            };
            dropped_depth = usize::MAX;
            let run = self.run(stored, slots.get(&stored.id).copied().unwrap_or_default(), index, node)?;
            self.blackboard.runs.push(run);
            above.push(run);
        }
        self.blackboard.measure_runs();
        // Other knowledge may have the operators in another order.
        let mut sorted = Vec::with_capacity(self.blackboard.runs.len());
        in_order(&self.blackboard, None, &mut sorted);
        self.blackboard.runs = sorted;
        self.blackboard.measure_runs();
        Ok(())
    }

    fn slots(&mut self, node: &Node, stored: &[(String, Vec<Atom>)]) -> Checked<Vec<Word>> {
        let stored: HashMap<_, _> = stored.iter().map(|(name, atoms)| (&**name, &atoms[..])).collect();
        let atoms = (0..node.slots.into()).map(|place| stored.get(&*slot::name(node, place)).copied());
        atoms.map(|atoms| self.values(atoms.unwrap_or_default(), OPEN)).collect()
    }

    /// A script whose step has gone starts again.
    fn step(&self, node: &Node, name: Option<&str>) -> u16 {
        let place = |name: &str| node.children.iter().position(|&step| self.code.node(step).name == name).unwrap_or(0);
        if node.group.has_steps() { name.map_or(node.children.len(), place) as u16 } else { 0 }
    }

    fn run(&mut self, stored: &stored::Run, slots: &[(String, Vec<Atom>)], index: u32, node: &Node) -> Checked<Run> {
        let mut values =
            stored.arguments.iter().map(|(_, atom)| self.value(atom, OPEN)).collect::<Checked<Vec<_>>>()?;
        values.extend(
            (0..node.once.len())
                .map(|at| if stored.latches.get(at) == Some(&true) { Word::YES } else { Word::MISSING }),
        );
        values.extend(self.slots(node, slots)?);
        let heap = &mut self.blackboard.heap;
        let cells = heap.allocate(values.len()).ok_or(RestoreError::Damaged("it is too large"))?;
        heap.cells[cells..].copy_from_slice(&values);
        let lasts = stored.lasts.as_ref().zip(node.lasts.as_ref()).filter(|(period, span)| !is_stale(period, span));
        Ok(Run {
            since: Some(time(stored.since)).filter(|since| since.is_finite()).unwrap_or(self.blackboard.now),
            due: lasts.map_or(f64::NAN, |(period, _)| time(period.until)),
            births: stored.births,
            id: stored.id,
            epoch: stored.epoch,
            cells: if values.is_empty() { 0 } else { cells as u32 },
            step: self.step(node, stored.step.as_deref()),
            stage: stored.stage,
            marks: if stored.is_new { Marks::NEW } else { Marks::empty() },
            ..Run::of(index, node)
        })
    }

    fn commands(&mut self) -> Checked {
        let known: HashMap<_, _> = self.code.signatures.iter().zip(0..).collect();
        let (held, others): (Vec<_>, Vec<_>) =
            self.stored.commands.iter().partition(|it| it.delivery == Delivery::Held);
        for command in others.into_iter().chain(held) {
            let parameters = command.parameters.iter().map(|(name, _)| Box::from(&**name)).collect();
            let signature = Signature { name: Box::from(&*command.name), parameters };
            // An operator whose `do` has become another command gives that instead.
            let waiter = self.blackboard.awaiting(self.code, command.id).map(|run| self.blackboard.runs[run].node);
            let awaited = waiter.and_then(|node| self.code.node(node).details.command.as_ref()).map(|(own, _)| own);
            if command.delivery == Delivery::Awaited && (awaited.is_none() || awaited != known.get(&signature)) {
                continue;
            }
            let signature = known.get(&signature).copied().unwrap_or_else(|| {
                (self.code.signatures.len() + self.blackboard.annex().signatures.insert_full(signature.clone()).0)
                    as u32
            });
            if signature as usize >= Signature::MOST || command.parameters.len() >= Signature::MOST_PARAMETERS {
                return Err(RestoreError::Damaged("it is too large"));
            }
            let &stored::Command { id, delivery, answer, after, .. } = command;
            self.blackboard.outbox.push(
                Header { id, answer, after, ..Header::new(signature, command.parameters.len(), delivery) }.pack(),
            );
            for (_, atom) in &command.parameters {
                let value = self.value(atom, OPEN)?;
                self.blackboard.outbox.push(value);
            }
        }
        Ok(())
    }

    fn events(&mut self) -> Checked {
        let is_object = |atom: &&Atom| matches!(atom, Atom::Object(1..));
        for (name, atoms) in &self.stored.details.events {
            if let Some(DefinitionKind::Event(cell, _)) = self.kind(name) {
                let events = self.values(&Vec::from_iter(atoms.iter().filter(is_object).cloned()), OPEN)?;
                *self.blackboard.state_mut(self.code, cell) = events;
            }
        }
        for (name, atom) in self.stored.details.queue.iter().filter(|(_, atom)| is_object(&atom)) {
            if let Some(DefinitionKind::Event(cell, _)) = self.kind(name) {
                let event = self.value(atom, OPEN)?;
                self.blackboard.annex().queue.push((cell, event));
            }
        }
        Ok(())
    }

    fn bookmarks(&mut self) -> Checked {
        for it in &self.stored.details.bookmarks {
            let Some((node, cell)) = self.node(&it.path).and_then(|(_, node)| Some((node, node.details.bookmark?)))
            else {
                continue;
            };
            let head = [it.arguments, self.step(node, it.step.as_deref()).into()];
            let mut list = Vec::from(head.map(|number| Word::small_integer(number).unwrap_or(Word::ZERO)));
            list.extend(self.slots(node, &it.slots)?);
            *self.blackboard.state_mut(self.code, cell) = self.blackboard.heap.set(&list);
        }
        Ok(())
    }

    /// Under other knowledge a plan keeps the steps that are still there. Its fingerprint tells if it must be made anew.
    fn adapt_plan(&mut self, stored: &stored::Plan) {
        let code = self.code;
        let run = self.blackboard.runs.iter().find(|run| run.id == stored.run);
        let Some(goal) = run.map(|run| u32::from(run.node)).filter(|&it| code.node(it).group == Group::Plan) else {
            return;
        };
        let moved = |step: &Step| {
            let own = code.child(goal, stored.names.get(usize::from(step.place))?)?;
            Some(Step { place: code.node(own).place, ..*step })
        };
        let (current, rest) = (stored.current.as_ref().and_then(moved), stored.rest.iter().filter_map(moved).collect());
        let (expected, failed) = (stored.expected, stored.failed.iter().filter_map(moved).collect());
        self.blackboard.annex().plans.push((stored.run, Plan { current, rest, expected, failed, search: None }));
    }

    fn details(&mut self, is_same_knowledge: bool) -> Checked {
        let (code, stored) = (self.code, &self.stored.details);
        for (name, value) in stored.traits.iter().filter_map(|(name, atom)| Some((name, constant(atom)?))) {
            if let Some(DefinitionKind::Trait(cell)) = self.kind(name) {
                *self.blackboard.state_mut(code, cell) = self.blackboard.heap.constant(&code.layout, (&value).into());
            }
            self.blackboard.annex().traits.push((name.clone(), value));
        }
        for &(key, over) in &stored.cooldowns {
            self.blackboard.annex().cooldowns.insert(key, time(over));
        }
        if code.features.has_reservations && !stored.holds.is_empty() {
            self.blackboard.annex().holds.clone_from(&stored.holds);
        }
        if stored.first_taken.is_some() {
            self.blackboard.annex().first_taken = stored.first_taken;
        }
        stored.dead_ends.iter().for_each(|&dead_end| self.blackboard.annex().dead_ends.push(dead_end));
        if !is_same_knowledge {
            stored.plans.iter().take(self.blackboard.runs.len()).for_each(|plan| self.adapt_plan(plan));
            return Ok(());
        }
        for it in stored.plans.iter().take(self.blackboard.runs.len()) {
            let search = it.search.as_ref().map(|(problem, work)| {
                let mut search = problem.is_sound().then(|| Search::new(problem.clone()))?;
                search.advance((*work).min(code.features.planning.most.into()));
                Some(Box::new(search))
            });
            let search = search.map(|it| it.ok_or(RestoreError::Damaged("a plan names what it lacks"))).transpose()?;
            let stored::Plan { run, current, rest, expected, failed, .. } = it.clone();
            self.blackboard.annex().plans.push((run, Plan { current, rest, expected, failed, search }));
        }
        Ok(())
    }

    fn annex(&mut self, is_same_knowledge: bool) {
        let (code, stored) = (self.code, self.stored);
        for key in stored.spent.iter().filter(|_| is_same_knowledge).filter_map(|&key| NonZeroU64::new(key)) {
            self.blackboard.spend(key);
        }
        if stored.speech.is_empty()
            && stored.results.is_empty()
            && stored.learned.is_empty()
            && stored.episodes.is_empty()
        {
            return;
        }
        let annex = self.blackboard.annex();
        annex.speech.clone_from(&stored.speech);
        annex.results.extend(
            stored.results.iter().map(|(call, result, turn)| (*call, (result.as_ref().and_then(constant), *turn))),
        );
        let learner = |path: &str| code.paths.get(path).copied().filter(|&choice| code.node(choice).learn.is_some());
        let mut number = |it: &stored::LearnedValue| {
            let choice = learner(&it.choice)?;
            let operator = it.operator.as_ref().map_or(Some(None), |name| code.child(choice, name).map(Some))?;
            let number = annex.value_keys.insert_full((choice, it.situation.clone(), operator)).0 as u32;
            annex.estimates.insert(number, estimate_of(it.numbers, it.updates));
            Some(number)
        };
        let numbers: Vec<_> = stored.learned.iter().map(&mut number).collect();
        let number = |place: Index| *numbers.get(place as usize)?;
        let episodes =
            stored.episodes.iter().filter_map(|(path, it)| Some((learner(path)?, restored_episode(it, &number))));
        annex.episodes.extend(episodes);
    }

    /// Gives the cooldowns whose formulas have changed their new lengths, and new locals their first values, where those
    /// can be worked out.
    fn finish(mut self, is_same_knowledge: bool) -> Blackboard {
        let (mut registers, mut nobody) = (Registers::default(), ());
        let mut listeners = Listeners::new(&mut nobody);
        let mut evaluator = Evaluator::new(self.code, &mut self.blackboard, &mut registers, &mut listeners);
        evaluator.limit(self.stored.budget.matches, self.stored.budget.memory_limit());
        for run in (0..evaluator.blackboard.runs.len()).filter(|_| !is_same_knowledge) {
            evaluator.enter(Some(run));
            fill_locals(&mut evaluator, run);
        }
        evaluator.enter(None);
        for (span, cell, node) in self.stale_cooldowns {
            evaluator.arguments(node.arguments).fill(Word::MISSING);
            let from = evaluator.blackboard.state(self.code, cell + 1).as_float().filter(|_| evaluator.is_before(cell));
            if let Some((from, length)) = from.and_then(|from| Some((from, evaluator.number(&span.value)?))) {
                *evaluator.blackboard.state_mut(self.code, cell) = Word::float(from + length);
            }
        }
        self.blackboard
    }
}

/// Lists the runs below one, or all, with each group's in the order of the file.
fn in_order(blackboard: &Blackboard, owner: Option<usize>, sorted: &mut Vec<Run>) {
    let mut children: Vec<_> = blackboard.children(owner).collect();
    children.sort_by_key(|&child| blackboard.runs[child].node);
    for child in children {
        sorted.push(blackboard.runs[child]);
        in_order(blackboard, Some(child), sorted);
    }
}

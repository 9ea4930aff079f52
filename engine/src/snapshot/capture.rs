//! Writing an agent down as a [`State`].

use std::hash::Hash;

use foldhash::{HashMap, fast::FixedState};
use indexmap::IndexSet;

use super::{
    learned::capture_learner,
    memories::{Memories, Places},
    state::{self, Atom, Ground, Index, Key, Presence, Standing, State, mark},
};
use crate::rete::Standing as Found;
use crate::{
    compile::{Knowledge, plan::PreferenceKind},
    cycle::AgentState,
    memory::{
        InstantiationId, Level, ObjectFlags, ObjectId, Origin, PreferenceId, SlotFlags, TOP, WmeFlags, WmeId,
        WmeRecord, object_of,
    },
    program::Support,
    support::{InstantiationFlags, TraceEntry},
    symbol::{Symbol, Value},
};

type Table<T> = IndexSet<T, FixedState>;

fn place<T: Hash + Eq>(table: &Table<T>, item: T) -> Index {
    table.get_index_of(&item).expect("whatever is held is in its table") as Index
}

struct Capture<'a> {
    knowledge: &'a Knowledge,
    agent: &'a AgentState,
    rules: Table<u32>,
    symbols: Table<Value>,
    objects: Table<ObjectId>,
    elements: Table<WmeId>,
    instantiations: Table<InstantiationId>,
    preferences: Table<PreferenceId>,
}

pub(crate) fn capture(knowledge: &Knowledge, agent: &AgentState) -> State {
    // A stored state has no place for changes that the matcher has yet to see.
    if agent.end.is_none() && agent.memory.has_changes() {
        let mut committed = agent.clone();
        committed.commit_last_call(knowledge);
        return Capture::new(knowledge, &committed).state();
    }
    Capture::new(knowledge, agent).state()
}

impl Places for Capture<'_> {
    fn object_place(&self, object: ObjectId) -> Index {
        place(&self.objects, object)
    }

    fn element_place(&self, element: WmeId) -> Index {
        place(&self.elements, element)
    }

    fn rule_place(&mut self, rule: u32) -> Option<Index> {
        self.rule(rule)
    }
}

impl<'a> Capture<'a> {
    fn new(knowledge: &'a Knowledge, agent: &'a AgentState) -> Self {
        let memory = &agent.memory;
        let supports = &agent.supports;
        let objects = memory.objects.all().filter(|&(handle, it)| it.references > 0 && memory.is_named(handle));
        let elements = memory.elements.all().filter(|(_, it)| it.references > 0 && it.origin != Origin::Loose);
        let mut elements: Vec<_> = elements.map(|(handle, it)| (it.timetag, handle)).collect();
        elements.sort_unstable_by_key(|&(timetag, _)| timetag);

        let mut instantiations = Table::default();
        // An agent that has stopped may have done so in the middle of a wave, and will never need its reasons.
        if agent.end.is_none() {
            let live = supports.instantiations.all().filter(|(_, it)| it.references > 0);
            let unlisted = live.filter(|(_, it)| it.level == TOP || it.flags.contains(InstantiationFlags::ORPHAN));
            instantiations.extend(unlisted.map(|(handle, _)| handle));
            for level in TOP + 1..=agent.memory.depth() {
                let first = supports.state(level).first_instantiation.get();
                let listed: Vec<_> =
                    std::iter::successors(first, |&it| supports.instantiations[it].next.get()).collect();
                instantiations.extend(listed.into_iter().rev());
            }
        }
        Self {
            knowledge,
            agent,
            rules: Table::default(),
            symbols: Table::default(),
            objects: objects.map(|(handle, _)| handle).collect(),
            elements: elements.into_iter().map(|(_, handle)| handle).collect(),
            preferences: instantiations.iter().flat_map(|&it| supports.of_instantiation(it)).collect(),
            instantiations,
        }
    }

    fn state(mut self) -> State {
        let agent = self.agent;
        let elements = (0..self.elements.len()).map(|index| self.element(self.elements[index])).collect();
        let (mut standings, agenda, interrupts) = if agent.end.is_none() { self.matches() } else { Default::default() };
        let instantiations = (0..self.instantiations.len()).map(|index| {
            let handle = self.instantiations[index];
            self.instantiation(handle, standings.remove(&handle).unwrap_or(Standing::Over))
        });
        let instantiations = instantiations.collect();
        let cycle = self.cycle(interrupts);
        let handles: Vec<_> = self.instantiations.iter().copied().collect();
        let learned =
            capture_learner(self.knowledge, agent, &handles, &mut |rule| self.rules.insert_full(rule).0 as Index);
        let memories = Memories::capture(self.knowledge, agent, &handles, &mut self);
        let identities = self.knowledge.identities();
        State {
            knowledge: self.knowledge.origin().identities().program,
            rules: self.rules.iter().map(|&rule| identities.rules[rule as usize]).collect(),
            symbols: self.symbols.iter().map(|&value| self.atom(value)).collect(),
            objects: self.objects.iter().map(|&object| self.object(object)).collect(),
            elements,
            instantiations,
            preferences: self.preferences.iter().map(|&preference| self.preference(preference)).collect(),
            goals: (TOP..=agent.memory.depth()).map(|level| self.goal(level)).collect(),
            agenda,
            links: self.links(),
            cycle,
            counters: self.counters(),
            budget: agent.budget.portable(),
            end: agent.end.as_deref().cloned(),
            learned,
            memories,
        }
    }

    fn rule(&mut self, rule: u32) -> Option<Index> {
        self.knowledge.has_rule(rule).then(|| self.known_rule(rule))
    }

    fn known_rule(&mut self, rule: u32) -> Index {
        self.rules.insert_full(rule).0 as Index
    }

    fn symbol(&mut self, value: Value) -> Index {
        self.symbols.insert_full(value).0 as Index
    }

    fn atom(&self, value: Value) -> Atom {
        match self.agent.memory.symbol(&self.knowledge.symbols, value) {
            Symbol::Text(text) => Atom::Text(text.into()),
            Symbol::Integer(integer) => Atom::Integer(integer),
            Symbol::Float(float) => Atom::Float(float.to_bits()),
            Symbol::Identifier(_) => Atom::Object(place(&self.objects, object_of(value).unwrap_or_default())),
        }
    }

    fn object(&self, object: ObjectId) -> state::Object {
        let record = &self.agent.memory.objects[object];
        let [anchored, unlinked, force_learn, dont_learn] =
            [ObjectFlags::ANCHORED, ObjectFlags::UNLINKED, ObjectFlags::FORCE_LEARN, ObjectFlags::DONT_LEARN]
                .map(|flag| record.flags.contains(flag));
        state::Object { name: record.name, level: record.level, anchored, unlinked, force_learn, dont_learn }
    }

    /// None for no preference, and for any of an agent that has stopped.
    fn preference_place(&self, preference: PreferenceId) -> Option<Index> {
        self.preferences.get_index_of(&preference).map(|index| index as Index)
    }

    fn element(&mut self, element: WmeId) -> state::Element {
        let agent = self.agent;
        let memory = &self.agent.memory;
        let WmeRecord { timetag, object, attribute, value, origin, flags, slot, .. } = memory.elements[element];
        let presence = match [WmeFlags::PRESENT, WmeFlags::FILED].map(|flag| flags.contains(flag)) {
            [true, _] => Presence::Present,
            [_, true] => Presence::Hidden,
            _ => Presence::Gone,
        };
        let marks = [
            (flags.contains(WmeFlags::LINK), mark::LINK),
            (flags.contains(WmeFlags::PERSISTENT), mark::PERSISTENT),
            (flags.contains(WmeFlags::DELIVERED), mark::DELIVERED),
            (
                presence != Presence::Gone && memory.slots[slot].flags.contains(SlotFlags::MODULE_LINK),
                mark::MODULE_LINK,
            ),
            (memory.elements[element].state_level != 0, mark::OF_STATE),
        ];
        let in_force = agent.supports.of_element(memory, element).filter_map(|(it, _)| self.preference_place(it));
        state::Element {
            preferences: in_force.collect(),
            timetag,
            object: place(&self.objects, object),
            attribute: self.symbol(attribute),
            value: self.symbol(value),
            origin,
            presence,
            marks: marks.into_iter().filter(|(is_set, _)| *is_set).map(|(_, mark)| mark).sum(),
            cause: match origin {
                Origin::Item => Some(place(&self.elements, memory.elements[element].item_proposal())),
                Origin::Rule | Origin::Proposal | Origin::Selection => {
                    self.preference_place(memory.elements[element].supporter())
                }
                Origin::Impasse | Origin::Input | Origin::Loose => None,
            },
            dependent: if agent.end.is_none() { memory.elements[element].dependent } else { 0 },
        }
    }

    fn places(&self, elements: impl IntoIterator<Item = WmeId>) -> Vec<Index> {
        elements.into_iter().map(|element| place(&self.elements, element)).collect()
    }

    /// How each instantiation stands, the matches that wait, and the rules of interrupts that no such match explains.
    fn matches(&mut self) -> (HashMap<InstantiationId, Standing>, Vec<state::Waiting>, Vec<u32>) {
        let matcher = &self.agent.rete.matcher;
        let mut standings = HashMap::default();
        let mut waiting = Vec::new();
        let mut interrupts = matcher.interrupts.clone();
        for found in matcher.matches(self.knowledge) {
            let elements = self.places(found.elements);
            match found.standing {
                Found::Fired(instantiation) => _ = standings.insert(instantiation, Standing::Holds(elements)),
                Found::Waiting(level, support) => {
                    let is_due = interrupts.extract_if(.., |it| *it == (found.token, found.rule)).count() > 0;
                    waiting.push((found.rule, elements, level, support, is_due));
                }
            }
        }
        for &justification in self.agent.supports.justifications.values() {
            let grounds = matcher.grounds(self.agent.supports.instantiations[justification].watch);
            // One that has lost a ground is among the retractions, which come next.
            let mut grounds = self.places(grounds);
            grounds.sort_unstable();
            standings.insert(justification, Standing::Holds(grounds));
        }
        for retraction in matcher.agendas.iter().flat_map(|agenda| &agenda.retractions) {
            standings.insert(retraction.instantiation, Standing::Lost(retraction.signature));
        }
        waiting.sort_unstable_by(|one, other| (one.0, &one.1).cmp(&(other.0, &other.1)));
        let agenda = waiting.into_iter().map(|(rule, elements, level, support, interrupts)| state::Waiting {
            rule: self.known_rule(rule),
            elements,
            level,
            support,
            interrupts,
        });
        (standings, agenda.collect(), interrupts.into_iter().map(|(_, rule)| rule).collect())
    }

    fn instantiation(&mut self, instantiation: InstantiationId, standing: Standing) -> state::Instantiation {
        let agent = self.agent;
        let record = &agent.supports.instantiations[instantiation];
        let mut trace = Vec::new();
        for entry in agent.supports.trace(instantiation) {
            match *entry {
                TraceEntry::Matched { element, cause, level } => {
                    let element = place(&self.elements, element);
                    let cause = self.preference_place(cause);
                    trace.push(Ground::Matched { element, cause, level });
                }
                TraceEntry::Selector(selector) => trace.push(Ground::Selector(place(&self.instantiations, selector))),
                TraceEntry::Negation(negation) => {
                    let (rule, place) = self.knowledge.network.negations[negation as usize].first_use;
                    trace.push(Ground::Negation { rule: self.known_rule(rule), place, arguments: Vec::new() });
                }
                TraceEntry::Argument(argument) => {
                    if let Some(Ground::Negation { arguments, .. }) = trace.last_mut() {
                        arguments.push(self.symbol(agent.memory.elements[argument].value));
                    }
                }
            }
        }
        let [persists, justification, orphan, weighed] = [
            InstantiationFlags::O_SUPPORT,
            InstantiationFlags::JUSTIFICATION,
            InstantiationFlags::ORPHAN,
            InstantiationFlags::WEIGHED,
        ]
        .map(|it| record.flags.contains(it));
        let support = if persists { Support::Operator } else { Support::Instantiation };
        let rule = self.rule(record.rule);
        let level = record.level;
        state::Instantiation { rule, level, support, justification, orphan, weighed, standing, trace }
    }

    fn preference(&self, preference: PreferenceId) -> state::Preference {
        let record = &self.agent.supports.preferences[preference];
        state::Preference {
            instantiation: place(&self.instantiations, record.instantiation),
            element: place(&self.elements, record.element),
            kind: record.kind,
            number: record.number.to_bits(),
            twin: self.preference_place(record.twin).filter(|_| record.kind != PreferenceKind::Referent),
            spent: record.spent,
            action: record.action,
        }
    }

    fn goal(&self, level: Level) -> state::Goal {
        let goal = self.agent.stack.goal(level);
        let records = self.agent.supports.state(level);
        let held =
            |instantiation: &InstantiationId| self.instantiations.get_index_of(instantiation).map(|it| it as Index);
        state::Goal {
            state: place(&self.objects, self.agent.memory.state(level)),
            impasse: goal.impasse,
            selected: goal.selected.get().map(|selected| place(&self.elements, selected)),
            changed: records.has_changed,
            verified: records.is_verified,
            suspended: goal.suspended,
            selectors: records.selectors.iter().filter_map(held).collect(),
            proposer: held(&records.proposer),
            has_dependencies: records.dependencies.exists,
        }
    }

    fn links(&self) -> state::Links {
        let agent = self.agent;
        let reading = agent.input.entries.iter().map(|sensed| {
            let key = match (sensed.owns, sensed.key) {
                (true, key) => Key::Member(key),
                (false, key) if key == agent.memory.elements[sensed.element].value.key() && key != 0 => Key::Value,
                (false, 0) => Key::Single,
                (false, key) => Key::Member(key),
            };
            (place(&self.elements, sensed.element), key)
        });
        state::Links {
            input: place(&self.objects, agent.input.object),
            output: place(&self.objects, agent.output.object),
            reading: reading.collect(),
            is_selective: agent.input.is_selective,
            has_module_links: agent.stack.has_module_links,
        }
    }

    fn cycle(&mut self, interrupts: Vec<u32>) -> state::Cycle {
        let agent = self.agent;
        state::Cycle {
            phase: agent.phase,
            waves: agent.waves.count,
            leader: agent.waves.leader,
            support: agent.waves.support,
            orphans: agent.supports.has_orphans_ended,
            highest_change: agent.supports.changes.highest_state,
            undecided: self.places(agent.supports.changes.elements.iter().copied().filter(|_| agent.end.is_none())),
            undecided_activities: agent
                .supports
                .changes
                .activity_owners
                .iter()
                .map(|&owner| place(&self.objects, owner))
                .collect(),
            has_prohibited: agent.supports.has_prohibited,
            interrupter: agent.interrupter.and_then(|rule| self.rule(rule)),
            interrupts: interrupts.into_iter().map(|rule| self.known_rule(rule)).collect(),
            recent: agent.firings.recent.map(|rule| self.rule(rule)),
        }
    }

    fn counters(&self) -> state::Counters {
        let AgentState { registers, memory, explorer, .. } = self.agent;
        state::Counters {
            seed: self.agent.seed,
            random: registers.random.state(),
            decisions: registers.decisions,
            firings: self.agent.firings.total,
            timetag: memory.clock,
            names: memory.numbers,
            constants: registers.constants,
            epsilon: explorer.epsilon.to_bits(),
            temperature: explorer.temperature.to_bits(),
        }
    }
}

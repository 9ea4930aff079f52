//! Building an agent from a [`State`], under the knowledge that it had or under other knowledge.
//!
//! Records are made afresh and the matcher is run over them. A match that the state says has fired is tied to its
//! instantiation again. So under other knowledge a rule that has gone retracts, a new one fires, and the rest stand.
//!
//! A stored file must not make the engine panic, so every index is checked on its way to becoming a handle.

use foldhash::HashMap;

use super::{
    RestoreError,
    learned::restore_learner,
    memories::Handles,
    state::{self, Atom, Ground, Index, Key, Presence, Standing, State, mark},
};
use crate::{
    compile::{Knowledge, plan::PreferenceKind},
    cycle::{AgentState, Budget},
    io::InputEntry,
    memory::{
        InstantiationId, Level, ObjectFlags, ObjectId, ObjectRecord, Origin, PreferenceId, SlotFlags, TOP, TokenId,
        WmeFlags, WmeId, WmeRecord, value_of,
    },
    program::Support,
    rete::Retraction,
    support::{Instantiation, InstantiationFlags, Justifier, REMOVED_RULE, TraceEntry},
    symbol::{Random, Symbol, Value},
};

type Checked<T = ()> = Result<T, RestoreError>;

fn at<T: Copy>(table: &[T], index: Index) -> Checked<T> {
    table.get(index as usize).copied().ok_or(RestoreError::Damaged("it names a record that it does not have"))
}

fn all<T: Copy>(table: &[T], indices: &[Index]) -> Checked<Vec<T>> {
    indices.iter().map(|&index| at(table, index)).collect()
}

/// No index stands for the default, which is no record.
fn maybe<T: Copy + Default>(table: &[T], index: Option<Index>) -> Checked<T> {
    index.map_or(Ok(T::default()), |index| at(table, index))
}

fn require(holds: bool, otherwise: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(RestoreError::Damaged(otherwise)) }
}

/// Each table turns the state's indices into handles. Until the end, it holds every record that it names.
struct Restoration<'a> {
    knowledge: &'a Knowledge,
    state: &'a State,
    agent: AgentState,
    rules: Vec<u32>,
    symbols: Vec<Value>,
    objects: Vec<ObjectId>,
    elements: Vec<WmeId>,
    instantiations: Vec<InstantiationId>,
    preferences: Vec<PreferenceId>,
}

pub(crate) fn restore(knowledge: &Knowledge, state: &State) -> Checked<AgentState> {
    let identities = &knowledge.identities().rules;
    let rules = state.rules.iter().map(|rule| identities.get_index_of(rule).map_or(REMOVED_RULE, |rule| rule as u32));
    let mut work = Restoration {
        knowledge,
        state,
        agent: AgentState::blank(knowledge, state.counters.seed),
        rules: rules.collect(),
        symbols: Vec::new(),
        objects: Vec::new(),
        elements: Vec::new(),
        instantiations: Vec::new(),
        preferences: Vec::new(),
    };
    work.objects()?;
    work.elements()?;
    work.instantiations()?;
    work.preferences()?;
    work.causes()?;
    work.traces()?;
    work.goals()?;
    work.links()?;
    work.cycle()?;
    work.counters()?;
    if let Some(learned) = &state.learned {
        restore_learner(knowledge, &mut work.agent, learned, &work.instantiations, &work.rules)?;
    }
    if let Some(memories) = &state.memories {
        let Restoration { agent, objects, elements, instantiations, rules, .. } = &mut work;
        memories.restore(knowledge, agent, &Handles { objects, elements, instantiations, rules })?;
    }
    if state.end.is_none() {
        work.matches()?;
    }
    work.finish()
}

impl Restoration<'_> {
    fn is_same_knowledge(&self) -> bool {
        self.state.knowledge == self.knowledge.origin().identities().program
    }

    fn objects(&mut self) -> Checked {
        let state = self.state;
        let agent = &mut self.agent;
        for stored in &state.objects {
            let mut flags = ObjectFlags::empty();
            flags.set(ObjectFlags::ANCHORED, stored.anchored);
            flags.set(ObjectFlags::UNLINKED, stored.unlinked);
            flags.set(ObjectFlags::FORCE_LEARN, stored.force_learn);
            flags.set(ObjectFlags::DONT_LEARN, stored.dont_learn);
            require(stored.level >= TOP, "an object has no level")?;
            let object = ObjectRecord {
                name: stored.name,
                level: stored.level,
                flags,
                references: 1,
                ..ObjectRecord::default()
            };
            self.objects.push(agent.memory.objects.insert(object));
        }
        require((1..usize::from(Level::MAX)).contains(&state.goals.len()), "its stack is empty or too deep")?;
        for (goal, level) in state.goals.iter().zip(TOP..) {
            let object = at(&self.objects, goal.state)?;
            let record = &mut agent.memory.objects[object];
            require(record.level == level && record.flags.contains(ObjectFlags::ANCHORED), "a state is out of place")?;
            require(goal.impasse.is_some() == (level > TOP), "only a substate has an impasse, and each has one")?;
            agent.decider(self.knowledge).enter_state(object, goal.impasse);
        }
        // A wave's leader and a waiting match may be at a level that has just gone.
        let lowest = state.agenda.iter().map(|waiting| waiting.level).fold(state.cycle.leader, Level::max);
        agent.decider(self.knowledge).reserve_level(lowest);
        for atom in &state.symbols {
            let mut constant = |symbol| agent.memory.constant(&self.knowledge.symbols, symbol);
            self.symbols.push(match *atom {
                Atom::Object(object) => value_of(at(&self.objects, object)?),
                Atom::Text(ref text) => constant(Symbol::Text(text)),
                Atom::Integer(integer) => constant(Symbol::Integer(integer)),
                Atom::Float(bits) => constant(Symbol::Float(f64::from_bits(bits))),
            });
        }
        Ok(())
    }

    fn elements(&mut self) -> Checked {
        let memory = &mut self.agent.memory;
        for stored in &self.state.elements {
            let &state::Element { timetag, origin, presence, marks, .. } = stored;
            require(timetag > memory.clock && origin != Origin::Loose, "its elements are out of order")?;
            let object = at(&self.objects, stored.object)?;
            let attribute = at(&self.symbols, stored.attribute)?;
            let value = at(&self.symbols, stored.value)?;
            memory.clock = timetag - 1;
            let element = if presence == Presence::Gone {
                let element = memory.add_departed(object, attribute, value, origin);
                if marks & mark::OF_STATE != 0 {
                    memory.elements[element].state_level = memory.objects[object].level;
                }
                element
            } else {
                let slot = memory.slot(object, if origin == Origin::Proposal { Value::PROPOSALS } else { attribute });
                let element = memory.file(slot, attribute, value, origin);
                if marks & mark::MODULE_LINK != 0 {
                    memory.slots[slot].flags |= SlotFlags::MODULE_LINK;
                }
                let flags = &mut memory.elements[element].flags;
                flags.set(WmeFlags::PERSISTENT, marks & mark::PERSISTENT != 0);
                flags.set(WmeFlags::DELIVERED, marks & mark::DELIVERED != 0);
                if presence == Presence::Present {
                    memory.make_present(element);
                }
                element
            };
            memory.hold(element);
            self.elements.push(element);
        }
        let stored = self.state.elements.iter().zip(&self.elements);
        memory.relink(
            stored.filter(|(it, _)| it.marks & mark::LINK != 0 && it.presence != Presence::Gone).map(|(_, &it)| it),
        );
        Ok(())
    }

    fn rule(&self, rule: Option<Index>) -> Checked<u32> {
        rule.map_or(Ok(REMOVED_RULE), |rule| at(&self.rules, rule))
    }

    fn instantiations(&mut self) -> Checked {
        for stored in &self.state.instantiations {
            let rule = self.rule(stored.rule)?;
            let level = stored.level;
            let mut flags = InstantiationFlags::empty();
            flags.set(InstantiationFlags::O_SUPPORT, stored.support == Support::Operator);
            flags.set(InstantiationFlags::JUSTIFICATION, stored.justification);
            flags.set(InstantiationFlags::ORPHAN, stored.orphan);
            flags.set(InstantiationFlags::WEIGHED, stored.weighed);
            require(
                level >= TOP && (stored.orphan || level <= self.agent.memory.depth()),
                "an instantiation has no state",
            )?;
            let record = Instantiation::new(rule, level, flags);
            let supports = &mut self.agent.supports;
            // An orphan is on no state's list.
            let handle =
                if stored.orphan { supports.instantiations.insert(record) } else { supports.add_instantiation(record) };
            self.instantiations.push(handle);
        }
        Ok(())
    }

    fn preferences(&mut self) -> Checked {
        let stored = &self.state.preferences;
        let agent = &mut self.agent;
        require(stored.is_sorted_by_key(|it| it.instantiation), "its preferences are out of order")?;
        for own in stored.chunk_by(|one, other| one.instantiation == other.instantiation) {
            let instantiation = at(&self.instantiations, own[0].instantiation)?;
            let mut last = PreferenceId::NONE;
            let mut wants_referent = false;
            for stored in own {
                require(
                    wants_referent == (stored.kind == PreferenceKind::Referent),
                    "a preference lacks its other half",
                )?;
                let element = at(&self.elements, stored.element)?;
                let is_subject = matches!(agent.memory.elements[element].origin, Origin::Rule | Origin::Proposal);
                require(is_subject, "a preference is for an element that takes none")?;
                last = agent.supports.add_preference(
                    &mut agent.memory,
                    instantiation,
                    last,
                    element,
                    stored.kind,
                    stored.action,
                );
                let record = &mut agent.supports.preferences[last];
                record.number = f64::from_bits(stored.number);
                record.spent = stored.spent;
                wants_referent = record.is_binary();
                self.preferences.push(last);
            }
            require(!wants_referent, "a preference lacks its other half")?;
        }
        let supports = &mut agent.supports;
        for (stored, &preference) in stored.iter().zip(&self.preferences) {
            let Some(twin) = maybe(&self.preferences, stored.twin)?.get() else { continue };
            let is_higher = supports.preferences[twin].level < supports.preferences[preference].level;
            require(is_higher && stored.kind != PreferenceKind::Referent, "a result is not above its source")?;
            supports.preferences[preference].twin = twin;
            supports.hold(supports.preferences[twin].instantiation);
        }
        Ok(())
    }

    /// Puts preferences in force, and gives each element its cause and its dependent state.
    fn causes(&mut self) -> Checked {
        let depth = self.agent.memory.depth();
        let AgentState { memory, supports, .. } = &mut self.agent;
        for (stored, &element) in self.state.elements.iter().zip(&self.elements) {
            let takes_preferences = matches!(stored.origin, Origin::Rule | Origin::Proposal);
            let mut next = PreferenceId::NONE;
            for preference in all(&self.preferences, &stored.preferences)?.into_iter().rev() {
                let record = &mut supports.preferences[preference];
                let is_orphan =
                    supports.instantiations[record.instantiation].flags.contains(InstantiationFlags::ORPHAN);
                let fits = takes_preferences && stored.presence != Presence::Gone && record.element == element;
                require(fits && !record.in_force && !is_orphan, "a preference is in force where it cannot be")?;
                record.in_force = true;
                record.next = next;
                let instantiation = record.instantiation;
                supports.preferences[next].previous = preference;
                supports.hold(instantiation);
                next = preference;
            }
            memory.elements[element].first_preference = next;
            if stored.origin == Origin::Item {
                let proposal = maybe(&self.elements, stored.cause)?;
                let is_proposal = proposal.is_some() && memory.elements[proposal].origin == Origin::Proposal;
                require(is_proposal, "an item has no proposal")?;
                memory.hold(proposal);
                memory.elements[element].set_item_proposal(proposal);
            } else if let Some(cause) = maybe(&self.preferences, stored.cause)?.get() {
                let is_own = takes_preferences && supports.preferences[cause].element == element;
                require(is_own || stored.origin == Origin::Selection, "an element has another's cause")?;
                memory.elements[element].set_supporter(cause);
            }
            if stored.dependent != 0 {
                require((TOP + 1..=depth).contains(&stored.dependent), "a dependency set has no state")?;
                supports.add_dependency(memory, element, stored.dependent);
            }
        }
        Ok(())
    }

    fn traces(&mut self) -> Checked {
        for (stored, &instantiation) in self.state.instantiations.iter().zip(&self.instantiations) {
            let mut trace = Vec::new();
            for ground in &stored.trace {
                match *ground {
                    Ground::Matched { element, cause, level } => {
                        let element = at(&self.elements, element)?;
                        let cause = maybe(&self.preferences, cause)?;
                        trace.push(TraceEntry::Matched { element, cause, level });
                    }
                    Ground::Selector(selector) => trace.push(TraceEntry::Selector(at(&self.instantiations, selector)?)),
                    Ground::Negation { rule, place, ref arguments } => {
                        let Some(plan) = self.knowledge.rules.get(at(&self.rules, rule)? as usize) else {
                            // Nothing can watch this negation any more, so the justification goes as the rule has.
                            self.agent.supports.instantiations[instantiation].rule = REMOVED_RULE;
                            continue;
                        };
                        let used =
                            plan.negations.get(place as usize).filter(|it| it.arguments.len() == arguments.len());
                        trace.push(TraceEntry::Negation(
                            used.ok_or(RestoreError::Damaged("a negation is not its rule's"))?.negation,
                        ));
                        let values = all(&self.symbols, arguments)?.into_iter();
                        trace.extend(values.map(|value| TraceEntry::Argument(self.agent.memory.loose(value))));
                    }
                }
            }
            let plan = self.knowledge.rules.get(self.rule(stored.rule)? as usize);
            let matched = trace.iter().take_while(|entry| matches!(entry, TraceEntry::Matched { .. })).count();
            let is_whole =
                trace.is_empty() || stored.justification || plan.is_none_or(|it| it.matched.len() <= matched);
            require(is_whole, "a trace is shorter than its rule")?;
            self.agent.supports.set_trace(&mut self.agent.memory, instantiation, &trace);
            for entry in trace {
                if let TraceEntry::Argument(argument) = entry {
                    self.agent.memory.release(argument);
                }
            }
        }
        Ok(())
    }

    fn goals(&mut self) -> Checked {
        let AgentState { memory, supports, stack, .. } = &mut self.agent;
        for (stored, level) in self.state.goals.iter().zip(TOP..) {
            let goal = stack.goal_mut(level);
            goal.suspended = stored.suspended;
            goal.selected = maybe(&self.elements, stored.selected)?;
            let records = supports.state_mut(level);
            records.has_changed = stored.changed;
            records.is_verified = stored.verified;
            records.dependencies.exists = stored.has_dependencies;
            records.selectors = all(&self.instantiations, &stored.selectors)?;
            records.proposer = maybe(&self.instantiations, stored.proposer)?;
            let mut held: Vec<_> = records.selectors.iter().copied().chain(records.proposer.get()).collect();
            if let Some(selected) = goal.selected.get() {
                let record = &memory.elements[selected];
                let is_its =
                    record.origin == Origin::Selection && record.is_present() && record.object == memory.state(level);
                let is_sound = is_its && (record.supporter().is_some() || self.state.end.is_some());
                require(is_sound, "an operator is not its state's")?;
                held.extend(record.supporter().get().map(|proposer| supports.preferences[proposer].instantiation));
            }
            for instantiation in held {
                supports.hold(instantiation);
            }
        }
        Ok(())
    }

    fn links(&mut self) -> Checked {
        let links = &self.state.links;
        let agent = &mut self.agent;
        agent.input.object = at(&self.objects, links.input)?;
        agent.output.object = at(&self.objects, links.output)?;
        agent.input.is_selective = links.is_selective;
        agent.stack.has_module_links = links.has_module_links;
        for &(element, key) in &links.reading {
            let element = at(&self.elements, element)?;
            let WmeRecord { origin, value, .. } = agent.memory.elements[element];
            require(origin == Origin::Input, "a sensor is not input")?;
            let owns = matches!(key, Key::Member(_)) && value.as_identifier().is_some();
            let key = match key {
                Key::Single => 0,
                Key::Value => value.key(),
                Key::Member(key) => key,
            };
            agent.memory.elements[element].set_reading_index(agent.input.entries.len());
            agent.memory.hold(element);
            agent.input.entries.push(InputEntry { key, element, owns });
        }
        Ok(())
    }

    fn cycle(&mut self) -> Checked {
        let cycle = &self.state.cycle;
        for (index, &rule) in cycle.recent.iter().enumerate() {
            self.agent.firings.recent[index] = self.rule(rule)?;
        }
        self.agent.interrupter = Some(self.rule(cycle.interrupter)?).filter(|&rule| rule != REMOVED_RULE);
        let agent = &mut self.agent;
        agent.phase = cycle.phase;
        agent.supports.changes.highest_state = cycle.highest_change;
        agent.supports.has_prohibited = cycle.has_prohibited;
        agent.supports.has_orphans_ended = cycle.orphans;
        agent.waves.count = cycle.waves;
        agent.waves.leader = cycle.leader;
        agent.waves.support = cycle.support;
        agent.waves.has_suspensions = true;
        for element in all(&self.elements, &cycle.undecided)? {
            let record = &agent.memory.elements[element];
            require(
                record.origin == Origin::Rule && record.flags.contains(WmeFlags::FILED),
                "a change has no element",
            )?;
            agent.supports.mark_changed(&mut agent.memory, element);
        }
        for owner in all(&self.objects, &cycle.undecided_activities)? {
            agent.memory.hold_value(value_of(owner));
            agent.supports.changes.activity_owners.push(owner);
        }
        agent.budget = self.state.budget;
        agent.end = self.state.end.clone().map(Box::new);
        Ok(())
    }

    fn counters(&mut self) -> Checked {
        let counters = &self.state.counters;
        let is_same = self.is_same_knowledge();
        let AgentState { registers, memory, explorer, firings, .. } = &mut self.agent;
        let counts = [counters.timetag, counters.decisions, counters.firings, counters.constants];
        let is_sane = counts.iter().chain(&counters.names).all(|&count| count < 1 << 55);
        require(is_sane && counters.timetag >= memory.clock, "a counter is out of range")?;
        memory.clock = counters.timetag;
        memory.numbers = counters.names;
        firings.total = counters.firings;
        registers.decisions = counters.decisions;
        registers.constants = counters.constants;
        registers.random = Random::from_state(counters.random);
        // Other knowledge has its own parameters, unless they are ones that fall as the agent runs.
        let exploration = &self.knowledge.program.settings.exploration;
        if is_same || exploration.epsilon_reduction.is_some() {
            explorer.epsilon = f64::from_bits(counters.epsilon);
        }
        if is_same || exploration.temperature_reduction.is_some() {
            explorer.temperature = f64::from_bits(counters.temperature);
        }
        Ok(())
    }

    /// Matches every rule afresh, and gives each match the standing that it had.
    fn matches(&mut self) -> Checked {
        let knowledge = self.knowledge;
        if knowledge.sees_module_links && !std::mem::replace(&mut self.agent.stack.has_module_links, true) {
            for state in self.agent.memory.states.clone() {
                self.agent.decider(knowledge).add_module_links(state);
            }
        }
        // The matches in hand were found over many steps, so one step's budget would be no fair limit.
        let budget = self.agent.budget;
        self.agent.budget.matches = budget.matches.max(Budget::GENEROUS.matches);
        self.agent.prepare_matcher(knowledge);
        self.agent.rete.pass(knowledge, &mut self.agent.memory).run();
        if let Some(resource) = self.agent.matcher_overload() {
            return Err(RestoreError::Overrun(self.agent.overrun(knowledge, resource)));
        }
        self.agent.rete.scratch.batch.unblocked.clear();
        let found = self.agent.rete.matcher.matches(knowledge);
        let mut found: HashMap<_, _> = found.map(|it| ((it.rule, it.elements), it.token)).collect();
        for (stored, index) in self.state.instantiations.iter().zip(0..) {
            self.stand(at(&self.instantiations, index)?, &stored.standing, &mut found)?;
        }
        let matcher = &mut self.agent.rete.matcher;
        for stored in &self.state.agenda {
            let Some(token) = found.remove(&(at(&self.rules, stored.rule)?, all(&self.elements, &stored.elements)?))
            else {
                continue;
            };
            require(stored.level >= TOP, "a match has no level")?;
            matcher.reschedule(token, stored.level, stored.support);
            matcher.interrupts.retain(|&(interrupt, _)| interrupt != token || stored.interrupts);
        }
        let raised = all(&self.rules, &self.state.cycle.interrupts)?.into_iter().filter(|&rule| rule != REMOVED_RULE);
        matcher.interrupts.extend(raised.map(|rule| (TokenId::NONE, rule)));
        self.agent.budget = budget;
        Ok(())
    }

    /// Hands the table's hold on an instantiation to its match or to its retraction, or lets go of it.
    fn stand(
        &mut self,
        instantiation: InstantiationId,
        standing: &Standing,
        found: &mut HashMap<(u32, Vec<WmeId>), TokenId>,
    ) -> Checked {
        let is_same_knowledge = self.is_same_knowledge();
        let AgentState { memory, rete, supports, .. } = &mut self.agent;
        let Instantiation { rule, flags, .. } = supports.instantiations[instantiation];
        let signature = match standing {
            Standing::Over => {
                supports.release(instantiation);
                return Ok(());
            }
            Standing::Lost(signature) => *signature,
            Standing::Holds(elements) => {
                let elements = all(&self.elements, elements)?;
                if flags.contains(InstantiationFlags::JUSTIFICATION) {
                    let mut justifier = Justifier { compiled: self.knowledge, memory, rete, supports };
                    if rule != REMOVED_RULE && justifier.watch_again(instantiation, &elements) {
                        return Ok(());
                    }
                } else if let Some(token) = found.remove(&(rule, elements)) {
                    rete.matcher.resume(token, instantiation);
                    return Ok(());
                }
                require(!is_same_knowledge, "a rule does not match what it is said to")?;
                0
            }
        };
        supports.schedule_retraction(self.knowledge, memory, rete, Retraction { instantiation, signature });
        Ok(())
    }

    fn finish(self) -> Checked<AgentState> {
        let mut agent = self.agent;
        agent.memory.added.clear();
        for element in self.elements {
            agent.memory.release(element);
        }
        let kept = agent.memory.states.iter().chain([&agent.input.object, &agent.output.object]);
        require(kept.into_iter().all(|&it| agent.memory.objects[it].references > 1), "a state or a link is empty")?;
        // A forged state could name as a link an object that would later be freed.
        [agent.input.object, agent.output.object].into_iter().for_each(|link| agent.memory.hold_value(value_of(link)));
        for object in self.objects {
            agent.memory.release_object(object);
        }
        agent.supports.free_unheld(&mut agent.memory);
        agent.rete.scratch = Default::default();
        agent.supports.scratch = Default::default();
        Ok(agent)
    }
}

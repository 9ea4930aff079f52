//! Building a mind from a [`State`], under the knowledge that it had or under other knowledge.
//!
//! Records are made afresh and the matcher is run over them. A match that the state says has fired is tied to its
//! instantiation again. So under other knowledge a rule that has gone retracts, a new one fires, and the rest stand.
//!
//! A stored file must not make the engine panic, so every index is checked on its way to becoming a handle.

use foldhash::HashMap;

use super::{
    Goal, Mind, REMOVED_RULE,
    support::{Entry, Instantiation, InstantiationId, PreferenceId, Status},
};
use crate::{
    budget::Budget,
    knowledge::Knowledge,
    matcher::{Loss, TokenId},
    memory::{
        Element, ElementFlags, ElementId, Level, Memory, Object, ObjectFlags, ObjectId, Origin, SlotFlags, TOP,
        value_of,
    },
    plan::PreferenceKind,
    program::Support,
    random::Random,
    snapshot::{
        RestoreError,
        state::{self, Atom, Ground, Index, Key, Presence, Standing, State, mark},
    },
    symbol::Symbol,
    value::Value,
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
    mind: Mind,
    rules: Vec<u32>,
    symbols: Vec<Value>,
    objects: Vec<ObjectId>,
    elements: Vec<ElementId>,
    instantiations: Vec<InstantiationId>,
    preferences: Vec<PreferenceId>,
}

impl Mind {
    pub(crate) fn restore(knowledge: &Knowledge, state: &State) -> Checked<Self> {
        let identities = &knowledge.identities().rules;
        let rules =
            state.rules.iter().map(|rule| identities.get_index_of(rule).map_or(REMOVED_RULE, |rule| rule as u32));
        let mind = Self::blank(knowledge, Memory::default(), state.counters.seed);
        let (symbols, objects, elements, instantiations, preferences) = Default::default();
        let mut work = Restoration {
            knowledge,
            state,
            mind,
            rules: rules.collect(),
            symbols,
            objects,
            elements,
            instantiations,
            preferences,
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
            work.mind.restore_learning(knowledge, learned, &work.instantiations, &work.rules)?;
        }
        if state.end.is_none() {
            work.matches()?;
        }
        work.finish()
    }
}

impl Restoration<'_> {
    fn is_same_knowledge(&self) -> bool {
        self.state.knowledge == self.knowledge.origin().identities().program
    }

    fn objects(&mut self) -> Checked {
        let (state, mind) = (self.state, &mut self.mind);
        for stored in &state.objects {
            let mut flags = ObjectFlags::empty();
            flags.set(ObjectFlags::ANCHORED, stored.anchored);
            flags.set(ObjectFlags::UNLINKED, stored.unlinked);
            flags.set(ObjectFlags::FORCE_LEARN, stored.force_learn);
            flags.set(ObjectFlags::DONT_LEARN, stored.dont_learn);
            require(stored.level >= TOP, "an object has no level")?;
            let object = Object { name: stored.name, level: stored.level, flags, references: 1, ..Object::default() };
            self.objects.push(mind.memory.objects.insert(object));
        }
        require((1..usize::from(Level::MAX)).contains(&state.goals.len()), "its stack is empty or too deep")?;
        for (goal, level) in state.goals.iter().zip(TOP..) {
            let object = at(&self.objects, goal.state)?;
            let record = &mut mind.memory.objects[object];
            require(record.level == level && record.flags.contains(ObjectFlags::ANCHORED), "a state is out of place")?;
            require(goal.impasse.is_some() == (level > TOP), "only a substate has an impasse, and each has one")?;
            record.flags |= ObjectFlags::STATE;
            mind.memory.states.push(object);
            let proposals = mind.memory.slot(object, Value::PROPOSALS);
            mind.goals.push(Goal { state: object, impasse: goal.impasse, proposals, ..Goal::default() });
        }
        // A wave's leader and a waiting match may be at a level that has just gone.
        let lowest = state.agenda.iter().map(|waiting| waiting.level).fold(state.cycle.leader, Level::max);
        mind.goals.resize_with(mind.goals.len().max(usize::from(lowest) + 1), Goal::default);
        mind.matcher.agendas.resize_with(mind.goals.len(), Default::default);
        for atom in &state.symbols {
            let mut constant = |symbol| mind.memory.constant(&self.knowledge.symbols, symbol);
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
        let memory = &mut self.mind.memory;
        for stored in &self.state.elements {
            let &state::Element { timetag, origin, presence, marks, .. } = stored;
            require(timetag > memory.clock && origin != Origin::Loose, "its elements are out of order")?;
            let object = at(&self.objects, stored.object)?;
            let (attribute, value) = (at(&self.symbols, stored.attribute)?, at(&self.symbols, stored.value)?);
            let element = if presence == Presence::Gone {
                [value_of(object), attribute, value].into_iter().for_each(|held| memory.hold_value(held));
                memory.clock = timetag;
                let state_level = if marks & mark::OF_STATE == 0 { 0 } else { memory.objects[object].level };
                let record = Element { object, attribute, value, timetag, origin, state_level, ..Element::default() };
                memory.elements.insert(record)
            } else {
                let slot = memory.slot(object, if origin == Origin::Proposal { Value::PROPOSALS } else { attribute });
                memory.clock = timetag - 1;
                let element = memory.file(slot, attribute, value, origin);
                if marks & mark::MODULE_LINK != 0 {
                    memory.slots[slot].flags |= SlotFlags::MODULE_LINK;
                }
                let flags = &mut memory.elements[element].flags;
                flags.set(ElementFlags::PERSISTENT, marks & mark::PERSISTENT != 0);
                flags.set(ElementFlags::DELIVERED, marks & mark::DELIVERED != 0);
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
            let (rule, level, mut status) = (self.rule(stored.rule)?, stored.level, Status::empty());
            status.set(Status::O_SUPPORT, stored.support == Support::Operator);
            status.set(Status::JUSTIFICATION, stored.justification);
            status.set(Status::ORPHAN, stored.orphan);
            status.set(Status::WEIGHED, stored.weighed);
            require(level >= TOP && (stored.orphan || level <= self.mind.depth()), "an instantiation has no state")?;
            self.instantiations.push(if stored.orphan {
                let record = Instantiation { rule, level, status, references: 1, ..Instantiation::default() };
                self.mind.supports.instantiations.insert(record)
            } else {
                self.mind.new_instantiation(rule, level, status)
            });
        }
        Ok(())
    }

    fn preferences(&mut self) -> Checked {
        let (stored, mind) = (&self.state.preferences, &mut self.mind);
        require(stored.is_sorted_by_key(|it| it.instantiation), "its preferences are out of order")?;
        for own in stored.chunk_by(|one, other| one.instantiation == other.instantiation) {
            let (instantiation, mut last) = (at(&self.instantiations, own[0].instantiation)?, PreferenceId::NONE);
            let mut wants_referent = false;
            for stored in own {
                require(
                    wants_referent == (stored.kind == PreferenceKind::Referent),
                    "a preference lacks its other half",
                )?;
                last = mind.append_preference(instantiation, last, at(&self.elements, stored.element)?, stored.kind);
                let record = &mut mind.supports.preferences[last];
                (record.number, record.spent, record.action) =
                    (f64::from_bits(stored.number), stored.spent, stored.action);
                wants_referent = record.is_binary();
                self.preferences.push(last);
            }
            require(!wants_referent, "a preference lacks its other half")?;
        }
        let supports = &mut mind.supports;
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
        let depth = self.mind.depth();
        let Mind { memory, supports, goals, .. } = &mut self.mind;
        for (stored, &element) in self.state.elements.iter().zip(&self.elements) {
            let takes_preferences = matches!(stored.origin, Origin::Rule | Origin::Proposal);
            let mut next = PreferenceId::NONE;
            for preference in all(&self.preferences, &stored.preferences)?.into_iter().rev() {
                let record = &mut supports.preferences[preference];
                let is_orphan = supports.instantiations[record.instantiation].status.contains(Status::ORPHAN);
                let fits = takes_preferences && stored.presence != Presence::Gone && record.element == element;
                require(fits && !record.in_force && !is_orphan, "a preference is in force where it cannot be")?;
                (record.in_force, record.next) = (true, next);
                let instantiation = record.instantiation;
                supports.preferences[next].previous = preference;
                supports.hold(instantiation);
                next = preference;
            }
            memory.elements[element].first_preference = next.raw();
            memory.elements[element].cause = if stored.origin == Origin::Item {
                let proposal = maybe(&self.elements, stored.cause)?;
                require(
                    proposal.is_some() && memory.elements[proposal].origin == Origin::Proposal,
                    "an item has no proposal",
                )?;
                memory.hold(proposal);
                proposal.raw()
            } else {
                let cause = maybe(&self.preferences, stored.cause)?;
                let is_own = takes_preferences && supports.preferences[cause].element == element;
                require(
                    cause.is_none() || is_own || stored.origin == Origin::Selection,
                    "an element has another's cause",
                )?;
                cause.raw()
            };
            if stored.dependent != 0 {
                require((TOP + 1..=depth).contains(&stored.dependent), "a dependency set has no state")?;
                memory.elements[element].dependent = stored.dependent;
                memory.hold(element);
                goals[usize::from(stored.dependent)].dependencies.enlist(element);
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
                        let (element, cause) = (at(&self.elements, element)?, maybe(&self.preferences, cause)?);
                        trace.push(Entry::Matched { element, cause, level });
                    }
                    Ground::Selector(selector) => trace.push(Entry::Selector(at(&self.instantiations, selector)?)),
                    Ground::Negation { rule, place, ref arguments } => {
                        let Some(plan) = self.knowledge.rules.get(at(&self.rules, rule)? as usize) else {
                            // Nothing can watch this negation any more, so the justification goes as the rule has.
                            self.mind.supports.instantiations[instantiation].rule = REMOVED_RULE;
                            continue;
                        };
                        let used =
                            plan.negations.get(place as usize).filter(|it| it.arguments.len() == arguments.len());
                        trace.push(Entry::Negation(
                            used.ok_or(RestoreError::Damaged("a negation is not its rule's"))?.negation,
                        ));
                        let values = all(&self.symbols, arguments)?.into_iter();
                        trace.extend(values.map(|value| Entry::Argument(self.mind.memory.loose(value))));
                    }
                }
            }
            let plan = self.knowledge.rules.get(self.rule(stored.rule)? as usize);
            let matched = trace.iter().take_while(|entry| matches!(entry, Entry::Matched { .. })).count();
            let is_whole =
                trace.is_empty() || stored.justification || plan.is_none_or(|it| it.matched.len() <= matched);
            require(is_whole, "a trace is shorter than its rule")?;
            if !trace.is_empty() {
                self.mind.supports.record(&mut self.mind.memory, instantiation, &trace);
            }
            for entry in trace {
                if let Entry::Argument(argument) = entry {
                    self.mind.memory.release(argument);
                }
            }
        }
        Ok(())
    }

    fn goals(&mut self) -> Checked {
        let Mind { memory, supports, goals, .. } = &mut self.mind;
        for (stored, goal) in self.state.goals.iter().zip(&mut goals[1..]) {
            (goal.changed, goal.verified, goal.suspended) = (stored.changed, stored.verified, stored.suspended);
            goal.dependencies.exists = stored.has_dependencies;
            goal.selectors = all(&self.instantiations, &stored.selectors)?;
            goal.proposer = maybe(&self.instantiations, stored.proposer)?;
            goal.selected = maybe(&self.elements, stored.selected)?;
            let mut selector = None;
            if let Some(selected) = goal.selected.get() {
                let record = &memory.elements[selected];
                let is_its = record.origin == Origin::Selection && record.is_present() && record.object == goal.state;
                require(is_its && (record.cause != 0 || self.state.end.is_some()), "an operator is not its state's")?;
                selector = PreferenceId::from_raw(record.cause).get().map(|it| supports.preferences[it].instantiation);
            }
            goal.selectors.iter().copied().chain(goal.proposer.get()).chain(selector).for_each(|it| supports.hold(it));
        }
        Ok(())
    }

    fn links(&mut self) -> Checked {
        let (links, mind) = (&self.state.links, &mut self.mind);
        (mind.input_link, mind.output_link) = (at(&self.objects, links.input)?, at(&self.objects, links.output)?);
        (mind.reading.is_selective, mind.has_module_links) = (links.is_selective, links.has_module_links);
        for &(element, key) in &links.reading {
            let element = at(&self.elements, element)?;
            let Element { origin, value, .. } = mind.memory.elements[element];
            require(origin == Origin::Input, "a sensor is not input")?;
            let owns = matches!(key, Key::Member(_)) && value.as_identifier().is_some();
            let key = match key {
                Key::Single => 0,
                Key::Value => value.key(),
                Key::Member(key) => key,
            };
            mind.memory.elements[element].cause = mind.reading.entries.len() as u32;
            mind.memory.hold(element);
            mind.reading.entries.push(crate::link::Sensed { key, element, owns });
        }
        Ok(())
    }

    fn cycle(&mut self) -> Checked {
        let cycle = &self.state.cycle;
        for (index, &rule) in cycle.recent.iter().enumerate() {
            self.mind.recent[index] = self.rule(rule)?;
        }
        self.mind.interrupter = Some(self.rule(cycle.interrupter)?).filter(|&rule| rule != REMOVED_RULE);
        let mind = &mut self.mind;
        (mind.phase, mind.highest_change, mind.has_prohibited) =
            (cycle.phase, cycle.highest_change, cycle.has_prohibited);
        let waves = &mut mind.waves;
        (waves.count, waves.leader, waves.support, waves.orphans) =
            (cycle.waves, cycle.leader, cycle.support, cycle.orphans);
        waves.suspensions = true;
        for element in all(&self.elements, &cycle.undecided)? {
            let record = &mind.memory.elements[element];
            require(
                record.origin == Origin::Rule && record.flags.contains(ElementFlags::FILED),
                "a change has no element",
            )?;
            mind.mark_changed(element);
        }
        mind.changed_activities = all(&self.objects, &cycle.undecided_activities)?;
        mind.changed_activities.iter().for_each(|&owner| mind.memory.hold_value(value_of(owner)));
        (mind.budget, mind.end) = (self.state.budget, self.state.end.clone().map(Box::new));
        Ok(())
    }

    fn counters(&mut self) -> Checked {
        let (counters, is_same) = (&self.state.counters, self.is_same_knowledge());
        let Mind { registers, memory, parameters, firings, .. } = &mut self.mind;
        let counts = [counters.timetag, counters.decisions, counters.firings, counters.constants];
        let is_sane = counts.iter().chain(&counters.names).all(|&count| count < 1 << 55);
        require(is_sane && counters.timetag >= memory.clock, "a counter is out of range")?;
        (memory.clock, memory.numbers, *firings) = (counters.timetag, counters.names, counters.firings);
        (registers.decisions, registers.constants) = (counters.decisions, counters.constants);
        registers.random = Random::from_state(counters.random);
        // Other knowledge has its own parameters, unless they are ones that fall as the agent runs.
        let exploration = &self.knowledge.program.settings.exploration;
        if is_same || exploration.epsilon_reduction.is_some() {
            parameters.epsilon = f64::from_bits(counters.epsilon);
        }
        if is_same || exploration.temperature_reduction.is_some() {
            parameters.temperature = f64::from_bits(counters.temperature);
        }
        Ok(())
    }

    /// Matches every rule afresh, and gives each match the standing that it had.
    fn matches(&mut self) -> Checked {
        let knowledge = self.knowledge;
        if knowledge.sees_module_links && !std::mem::replace(&mut self.mind.has_module_links, true) {
            self.mind.memory.states.clone().into_iter().for_each(|state| self.mind.add_module_links(state));
        }
        // The matches in hand were found over many steps, so one step's budget would be no fair limit.
        let budget = self.mind.budget;
        self.mind.budget.matches = budget.matches.max(Budget::GENEROUS.matches);
        self.mind.prepare(knowledge);
        self.mind.pass(knowledge).run();
        if let Some(resource) = self.mind.matcher.overload() {
            return Err(RestoreError::Overrun(self.mind.overrun(knowledge, resource)));
        }
        self.mind.scratch.batch.unblocked.clear();
        let found = self.mind.matcher.matches(knowledge);
        let mut found: HashMap<_, _> = found.map(|it| ((it.rule, it.elements), it.token)).collect();
        for (stored, index) in self.state.instantiations.iter().zip(0..) {
            self.stand(at(&self.instantiations, index)?, &stored.standing, &mut found)?;
        }
        let matcher = &mut self.mind.matcher;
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
        self.mind.budget = budget;
        Ok(())
    }

    /// Hands the table's hold on an instantiation to its match or to its retraction, or lets go of it.
    fn stand(
        &mut self,
        instantiation: InstantiationId,
        standing: &Standing,
        found: &mut HashMap<(u32, Vec<ElementId>), TokenId>,
    ) -> Checked {
        let Instantiation { rule, status, .. } = self.mind.supports.instantiations[instantiation];
        let signature = match standing {
            Standing::Over => {
                self.mind.supports.release(instantiation);
                return Ok(());
            }
            Standing::Lost(signature) => *signature,
            Standing::Holds(elements) => {
                let elements = all(&self.elements, elements)?;
                if status.contains(Status::JUSTIFICATION) {
                    if rule != REMOVED_RULE && self.mind.watch_again(self.knowledge, instantiation, &elements) {
                        return Ok(());
                    }
                } else if let Some(token) = found.remove(&(rule, elements)) {
                    self.mind.matcher.resume(token, instantiation.raw());
                    return Ok(());
                }
                require(!self.is_same_knowledge(), "a rule does not match what it is said to")?;
                0
            }
        };
        self.mind.file_loss(self.knowledge, Loss { instantiation: instantiation.raw(), signature });
        Ok(())
    }

    fn finish(self) -> Checked<Mind> {
        let mut mind = self.mind;
        mind.memory.added.clear();
        self.elements.into_iter().for_each(|element| mind.memory.release(element));
        let kept = mind.memory.states.iter().chain([&mind.input_link, &mind.output_link]);
        require(kept.into_iter().all(|&it| mind.memory.objects[it].references > 1), "a state or a link is empty")?;
        // A forged state could name as a link an object that would later be freed.
        [mind.input_link, mind.output_link].into_iter().for_each(|link| mind.memory.hold_value(value_of(link)));
        self.objects.into_iter().for_each(|object| mind.memory.release_object(object));
        mind.free_unheld();
        mind.scratch = Default::default();
        Ok(mind)
    }
}

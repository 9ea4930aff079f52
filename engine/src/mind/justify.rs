//! Results and their justifications.
//!
//! A result is a preference that a substate makes for an object of a higher state, or for anything hanging from it.
//! Its justification makes the same preferences again, as if a rule had fired in the higher state on the result's
//! grounds, so that the result outlives the substate and lasts as long as its reasons. A justification is no rule in
//! the network: it is a few tokens that watch those grounds.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::{
    Mind,
    backtrace::Grounds,
    learning::Study,
    support::{Entry, Instantiation, InstantiationId, Preference, PreferenceId, Status, Supports},
};
use crate::{
    knowledge::Knowledge,
    matcher::Loss,
    memory::{Element, ElementFlags, ElementId, Level, ObjectFlags, ObjectId, Origin, TOP, object_of, value_of},
    plan::PreferenceKind,
    program::Learning,
};

impl Mind {
    /// Justifies an instantiation's results, then that justification's own results, and so on up the stack.
    #[inline(never)]
    pub(super) fn justify(&mut self, knowledge: &Knowledge, source: InstantiationId) {
        let (mut instantiation, chunks) = (source, knowledge.program.settings.learning != Learning::Never);
        let mut results = std::mem::take(&mut self.scratch.results);
        let mut grounds = std::mem::take(&mut self.scratch.grounds);
        while self.supports.instantiations[instantiation].level > TOP {
            let level = self.supports.instantiations[instantiation].level;
            if chunks && self.has_chunked_enough(knowledge, instantiation) {
                break;
            }
            self.find_results(instantiation, &mut results);
            if results.is_empty() {
                break;
            }
            self.backtrace(knowledge, &results, level, &mut grounds);
            if grounds.matched.is_empty() {
                break;
            }
            let study = chunks.then(|| self.study(knowledge, instantiation, &results, &mut grounds));
            if matches!(study, Some(Study::Known)) {
                self.drop_results(source, &results);
                break;
            }
            instantiation = self.build_justification(knowledge, instantiation, &results, &grounds);
            if let Some(study) = study {
                self.conclude(instantiation, study);
            }
            results.clear();
        }
        results.clear();
        (self.scratch.results, self.scratch.grounds) = (results, grounds);
        self.spend_rejects(source);
    }

    /// A known rule makes these results itself, so those that `source` has just made never come into force.
    fn drop_results(&mut self, source: InstantiationId, results: &[PreferenceId]) {
        let Supports { preferences, instantiations, .. } = &mut self.supports;
        let made = std::iter::successors(instantiations[source].first_preference.get(), |&it| {
            preferences[it].next_of_instantiation.get()
        });
        let twins = |first| std::iter::successors(Some(first), |&it: &PreferenceId| preferences[it].twin.get());
        let doomed = made.filter(|&it| {
            preferences[it].kind != PreferenceKind::Referent && twins(it).any(|twin| results.contains(&twin))
        });
        for preference in doomed.flat_map(twins).collect::<Vec<_>>() {
            let Preference { element, kind, instantiation, next_of_instantiation, .. } = preferences[preference];
            preferences[preference].spent = true;
            if preferences[preference].is_binary() {
                preferences[next_of_instantiation].spent = true;
            } else if kind == PreferenceKind::Reject
                && instantiations[instantiation].status.contains(Status::O_SUPPORT)
                && let Some(place) = self.scratch.rejected.iter().rposition(|&it| it == element)
            {
                self.scratch.rejected.remove(place);
            }
        }
    }

    /// If a reject or any of its twins has o-support, it acts once for all of them, and none comes into force.
    fn spend_rejects(&mut self, source: InstantiationId) {
        let Supports { preferences, instantiations, .. } = &mut self.supports;
        let mut preference = instantiations[source].first_preference;
        while preference.is_some() {
            let persists =
                |twin: PreferenceId| instantiations[preferences[twin].instantiation].status.contains(Status::O_SUPPORT);
            let mut twins = std::iter::successors(Some(preference), |&twin| preferences[twin].twin.get());
            let mut twin = if preferences[preference].kind == PreferenceKind::Reject && twins.any(persists) {
                preference
            } else {
                PreferenceId::NONE
            };
            while twin.is_some() {
                preferences[twin].spent = true;
                twin = preferences[twin].twin;
            }
            preference = preferences[preference].next_of_instantiation;
        }
    }

    fn find_results(&mut self, instantiation: InstantiationId, results: &mut Vec<PreferenceId>) {
        let level = self.supports.instantiations[instantiation].level;
        let mut reached = std::mem::take(&mut self.scratch.objects);
        let mut next = 0;
        // The instantiation's own preferences are not in force yet, so they are not found under their objects.
        let mut local = std::mem::take(&mut self.scratch.local);
        local.extend(self.supports.of_instantiation(instantiation));
        loop {
            local.retain(|&preference| {
                let object =
                    &self.memory.objects[self.memory.elements[self.supports.preferences[preference].element].object];
                let is_result = object.level < level || object.flags.contains(ObjectFlags::MARK);
                if is_result {
                    self.add_result(preference, level, results, &mut reached);
                }
                !is_result
            });
            if next == reached.len() {
                break;
            }
            while let Some(&object) = reached.get(next) {
                next += 1;
                self.add_results_under(object, level, results, &mut reached);
            }
        }
        local.clear();
        self.scratch.local = local;
        for object in reached.drain(..) {
            self.memory.objects[object].flags -= ObjectFlags::MARK;
        }
        for &result in results.iter() {
            self.memory.elements[self.supports.preferences[result].element].flags -= ElementFlags::MARK;
        }
        self.scratch.objects = reached;
    }

    fn add_results_under(
        &mut self,
        object: ObjectId,
        level: Level,
        results: &mut Vec<PreferenceId>,
        reached: &mut Vec<ObjectId>,
    ) {
        let mut elements = std::mem::take(&mut self.scratch.elements);
        elements.extend(self.memory.filed_under(object));
        elements.sort_unstable_by_key(|&element| self.memory.elements[element].timetag);
        for element in elements.drain(..) {
            let Element { first_preference, origin, value, .. } = self.memory.elements[element];
            let mut preference = PreferenceId::from_raw(first_preference);
            while preference.is_some() {
                if self.supports.preferences[preference].level == level {
                    self.add_result(preference, level, results, reached);
                }
                preference = self.supports.preferences[preference].next;
            }
            if self.memory.elements[element].is_present()
                && matches!(origin, Origin::Rule | Origin::Selection | Origin::Input)
            {
                self.reach(object_of(value), level, reached);
            }
        }
        self.scratch.elements = elements;
    }

    /// Of several preferences that say the same, only the first found is a result.
    fn add_result(
        &mut self,
        preference: PreferenceId,
        level: Level,
        results: &mut Vec<PreferenceId>,
        reached: &mut Vec<ObjectId>,
    ) {
        let record = &self.supports.preferences[preference];
        let Preference { element, kind, number, .. } = *record;
        let referent = record.is_binary().then(|| self.supports.referent(preference));
        let says_the_same = |&result: &PreferenceId| {
            let other = &self.supports.preferences[result];
            (other.element, other.kind, other.number) == (element, kind, number)
                && referent.is_none_or(|referent| referent == self.supports.referent(result))
        };
        let seen = self.memory.elements[element].flags.contains(ElementFlags::MARK);
        if kind == PreferenceKind::Referent || seen && results.iter().any(says_the_same) {
            return;
        }
        self.memory.elements[element].flags |= ElementFlags::MARK;
        results.push(preference);
        for element in [element].into_iter().chain(referent) {
            self.reach(object_of(self.memory.elements[element].value), level, reached);
        }
    }

    fn reach(&mut self, object: Option<ObjectId>, level: Level, reached: &mut Vec<ObjectId>) {
        let Some(object) = object else { return };
        let record = &mut self.memory.objects[object];
        if record.level >= level && !record.flags.contains(ObjectFlags::MARK) {
            record.flags |= ObjectFlags::MARK;
            reached.push(object);
        }
    }

    fn build_justification(
        &mut self,
        knowledge: &Knowledge,
        source: InstantiationId,
        results: &[PreferenceId],
        grounds: &Grounds,
    ) -> InstantiationId {
        let Instantiation { rule, level: source_level, .. } = self.supports.instantiations[source];
        let level = self.level_of(grounds).min(source_level - 1);
        let persists = self.deserves_o_support(source, results, grounds, level);
        let status = Status::JUSTIFICATION | if persists { Status::O_SUPPORT } else { Status::empty() };
        tracing::trace!(rule, level, "an {}-supported result", if persists { "o" } else { "i" });
        let justification = self.new_instantiation(rule, level, status);
        let mut last = PreferenceId::NONE;
        for (action, &result) in results.iter().enumerate() {
            let Preference { element, kind, number, twin, .. } = self.supports.preferences[result];
            last = self.append_preference(justification, last, element, kind);
            let record = &mut self.supports.preferences[last];
            (record.number, record.action) = (number, action.min(usize::from(Preference::COPIED) - 1) as u16);
            if twin.is_none() {
                self.supports.preferences[result].twin = last;
                self.supports.hold(justification);
            }
            if self.supports.preferences[result].is_binary() {
                last = self.append_preference(
                    justification,
                    last,
                    self.supports.referent(result),
                    PreferenceKind::Referent,
                );
            } else if persists && kind == PreferenceKind::Reject {
                self.scratch.rejected.push(element);
            }
        }
        self.watch_grounds(knowledge, justification, grounds);
        if self.supports.instantiations[justification].watch.is_some() {
            self.supersede(knowledge, justification, self.signature(results, grounds));
        }
        self.scratch.fired.push(justification);
        justification
    }

    /// A sum of hashes, so that the order in which the backtrace found things does not matter.
    fn signature(&self, results: &[PreferenceId], grounds: &Grounds) -> u64 {
        let hasher = FixedState::default();
        let matched = grounds.matched.iter().filter_map(|entry| match *entry {
            Entry::Matched { element, .. } => Some(hasher.hash_one(self.memory.elements[element].timetag)),
            _ => None,
        });
        let negations = grounds
            .negations
            .iter()
            .map(|&(negation, start, end)| hasher.hash_one((negation, &grounds.arguments[start..end])));
        let results = results.iter().map(|&result| {
            let record = &self.supports.preferences[result];
            let Element { object, attribute, value, .. } = self.memory.elements[record.element];
            let referent = record.is_binary().then(|| self.memory.elements[self.supports.referent(result)].value);
            hasher.hash_one((object, attribute, value, record.kind as u8, record.number.to_bits(), referent))
        });
        matched.chain(negations).chain(results).fold(0, u64::wrapping_add)
    }

    /// A justification takes the place of an equal one, which retracts. So a result that is derived again and again
    /// from the same grounds does not pile them up.
    fn supersede(&mut self, knowledge: &Knowledge, justification: InstantiationId, signature: u64) {
        self.supports.instantiations[justification].signature = signature;
        if let Some(old) = self.supports.justifications.insert(signature, justification) {
            let root = std::mem::take(&mut self.supports.instantiations[old].watch);
            if self.pass(knowledge).unwatch(root) {
                self.file_loss(knowledge, Loss { instantiation: old.raw(), signature: 0 });
            }
        }
    }

    /// The lowest state among the grounds' identifiers or, if none is a state, the lowest level among them.
    pub(super) fn level_of(&self, grounds: &Grounds) -> Level {
        let levels = grounds.matched.iter().map(|entry| match *entry {
            Entry::Matched { element, level, .. } => (self.memory.elements[element].state_level, level),
            _ => (0, 0),
        });
        levels.max().map_or(TOP, |(_, level)| level)
    }

    /// The same question as for a rule, asked of the grounds and the results.
    fn deserves_o_support(
        &self,
        source: InstantiationId,
        results: &[PreferenceId],
        grounds: &Grounds,
        level: Level,
    ) -> bool {
        let element_of =
            |preference: PreferenceId| &self.memory.elements[self.supports.preferences[preference].element];
        let proposes = self.supports.of_instantiation(source).any(|preference| {
            self.supports.preferences[preference].kind == PreferenceKind::Acceptable
                && element_of(preference).origin == Origin::Proposal
        });
        let mut operators = grounds
            .matched
            .iter()
            .filter_map(|entry| match *entry {
                Entry::Matched { element, .. } => Some(&self.memory.elements[element]),
                _ => None,
            })
            .filter(|element| element.origin == Origin::Selection && element.state_level == level)
            .peekable();
        !proposes
            && operators.peek().is_some()
            && !operators
                .any(|operator| results.iter().any(|&result| value_of(element_of(result).object) == operator.value))
    }

    /// Gives a restored justification, which has its trace, tokens again. Returns whether its grounds hold.
    pub(super) fn watch_again(
        &mut self,
        knowledge: &Knowledge,
        justification: InstantiationId,
        elements: &[ElementId],
    ) -> bool {
        let root = self.pass(knowledge).watch(justification.raw());
        let (mut grounds, mut holds) = (Grounds::default(), true);
        for &element in elements {
            holds = holds && self.memory.elements[element].is_present();
            if holds {
                self.pass(knowledge).watch_element(root, element);
            }
            grounds.matched.push(Entry::Matched { element, cause: PreferenceId::NONE, level: TOP });
        }
        let trace = self.supports.entries[self.supports.instantiations[justification].trace.indices()].to_vec();
        for (index, entry) in trace.iter().enumerate() {
            let Entry::Negation(negation) = *entry else { continue };
            let arguments: Vec<_> = trace[index + 1..].iter().map_while(Entry::argument).collect();
            holds = holds && self.pass(knowledge).watch_negation(root, negation, &arguments);
            let start = grounds.arguments.len();
            grounds.arguments.extend(arguments.iter().map(|&argument| self.memory.elements[argument].value));
            grounds.negations.push((negation, start, grounds.arguments.len()));
        }
        if !holds {
            self.pass(knowledge).unwatch(root);
            return false;
        }
        self.supports.instantiations[justification].watch = root;
        let made = self.supports.of_instantiation(justification);
        let results: Vec<_> =
            made.filter(|&it| self.supports.preferences[it].kind != PreferenceKind::Referent).collect();
        self.supersede(knowledge, justification, self.signature(&results, &grounds));
        true
    }

    /// Gives the justification its trace and its tokens, or marks it stale if its grounds no longer hold.
    fn watch_grounds(&mut self, knowledge: &Knowledge, justification: InstantiationId, grounds: &Grounds) {
        let level = self.supports.instantiations[justification].level;
        let mut trace = std::mem::take(&mut self.scratch.trace);
        let mut arguments = std::mem::take(&mut self.scratch.elements);
        let root = self.pass(knowledge).watch(justification.raw());
        let mut holds = true;
        for &entry in &grounds.matched {
            let Entry::Matched { element, cause, level: object_level } = entry else { continue };
            holds &= self.memory.elements[element].is_present();
            if holds {
                self.pass(knowledge).watch_element(root, element);
            }
            if level > TOP {
                trace.push(Entry::Matched {
                    element,
                    cause: self.supports.seen_from(level, cause),
                    level: object_level,
                });
            }
        }
        for &(negation, start, end) in &grounds.negations {
            let first = arguments.len();
            arguments.extend(grounds.arguments[start..end].iter().map(|&value| self.memory.loose(value)));
            holds = holds && self.pass(knowledge).watch_negation(root, negation, &arguments[first..]);
            trace.push(Entry::Negation(negation));
            trace.extend(arguments[first..].iter().copied().map(Entry::Argument));
        }
        if !trace.is_empty() {
            self.supports.record(&mut self.memory, justification, &trace);
        }
        if holds {
            self.supports.instantiations[justification].watch = root;
        } else {
            self.pass(knowledge).unwatch(root);
            self.supports.instantiations[justification].status |= Status::STALE;
        }
        arguments.drain(..).for_each(|argument| self.memory.release(argument));
        trace.clear();
        (self.scratch.trace, self.scratch.elements) = (trace, arguments);
    }
}

//! Justifications, which let a substate's results outlive it.
//!
//! A justification makes the results' preferences again, as if a rule had fired in the higher state on the results'
//! grounds, so that they last as long as their reasons. It is no rule in the network: it is a few tokens that watch
//! those grounds.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::traces::seen_from;
use super::{Grounds, Instantiation, InstantiationFlags, PreferenceRecord, Supports, TraceEntry};
use crate::{
    compile::{Compiled, plan::PreferenceKind},
    memory::{InstantiationId, Level, Memory, Origin, PreferenceId, TOP, TokenId, WmeId, WmeRecord, value_of},
    rete::{Rete, Retraction},
};

/// Makes and watches justifications, with the parts of an agent that this takes.
pub(crate) struct Justifier<'a> {
    pub(crate) compiled: &'a Compiled,
    pub(crate) memory: &'a mut Memory,
    pub(crate) rete: &'a mut Rete,
    pub(crate) supports: &'a mut Supports,
}

impl Justifier<'_> {
    /// Makes the justification of the results of `source`. Its preferences come into force with those of `source`.
    pub(crate) fn justify(
        &mut self,
        source: InstantiationId,
        results: &[PreferenceId],
        grounds: &Grounds,
    ) -> InstantiationId {
        let Instantiation { rule, level: source_level, .. } = self.supports.instantiations[source];
        let level = grounds.level(self.memory).min(source_level - 1);
        let persists = self.deserves_o_support(source, results, grounds, level);
        tracing::trace!(rule, level, "an {}-supported result", if persists { "o" } else { "i" });
        let mut flags = InstantiationFlags::JUSTIFICATION;
        flags.set(InstantiationFlags::O_SUPPORT, persists);
        let Self { memory, supports, .. } = self;
        let justification = supports.add_instantiation(Instantiation::new(rule, level, flags));
        let mut last = PreferenceId::NONE;
        for (place, &result) in results.iter().enumerate() {
            let PreferenceRecord { element, kind, number, twin, .. } = supports.preferences[result];
            let action = place.min(usize::from(PreferenceRecord::COPIED) - 1) as u16;
            last = supports.add_preference(memory, justification, last, element, kind, action);
            supports.preferences[last].number = number;
            if twin.is_none() {
                supports.preferences[result].twin = last;
                supports.hold(justification);
            }
            if supports.preferences[result].is_binary() {
                let referent = supports.referent(result);
                last = supports.add_preference(memory, justification, last, referent, PreferenceKind::Referent, 0);
            } else if persists && kind == PreferenceKind::Reject {
                supports.scratch.rejected.push(element);
            }
        }
        if self.watch(justification, grounds) {
            self.supersede(justification, self.signature(results, grounds));
        } else {
            self.supports.instantiations[justification].flags |= InstantiationFlags::STALE;
        }
        self.supports.scratch.fired.push(justification);
        justification
    }

    /// Keeps the results that `source` has just made from coming into force, because a known rule makes them itself.
    pub(crate) fn drop_results(&mut self, source: InstantiationId, results: &[PreferenceId]) {
        let supports = &mut *self.supports;
        let is_result = |&made: &PreferenceId| {
            supports.preferences[made].kind != PreferenceKind::Referent
                && supports.twins(made).any(|twin| results.contains(&twin))
        };
        let made = supports.of_instantiation(source).filter(is_result);
        let dropped: Vec<_> = made.flat_map(|result| supports.twins(result)).collect();
        for preference in dropped {
            let PreferenceRecord { element, kind, next_of_instantiation, .. } = supports.preferences[preference];
            supports.preferences[preference].spent = true;
            if supports.preferences[preference].is_binary() {
                supports.preferences[next_of_instantiation].spent = true;
            } else if kind == PreferenceKind::Reject
                && supports.maker(preference).has_o_support()
                && let Some(place) = supports.scratch.rejected.iter().rposition(|&rejected| rejected == element)
            {
                supports.scratch.rejected.remove(place);
            }
        }
    }

    /// If a reject or any of its twins has o-support, it acts once for all of them, and none comes into force.
    pub(crate) fn spend_rejects(&mut self, source: InstantiationId) {
        let supports = &mut *self.supports;
        let mut preference = supports.instantiations[source].first_preference;
        while preference.is_some() {
            if supports.preferences[preference].kind == PreferenceKind::Reject
                && supports.twins(preference).any(|twin| supports.maker(twin).has_o_support())
            {
                let mut twin = preference;
                while twin.is_some() {
                    supports.preferences[twin].spent = true;
                    twin = supports.preferences[twin].twin;
                }
            }
            preference = supports.preferences[preference].next_of_instantiation;
        }
    }

    /// Turns a justification into the firing of a new chunk on the same grounds, so that the chunk does not fire on them
    /// again. `elements` are what the chunk's conditions match.
    pub(crate) fn adopt(&mut self, justification: InstantiationId, chunk: u32, elements: &[WmeId]) {
        let Self { compiled, memory, rete, supports } = self;
        let Some(root) = supports.instantiations[justification].watch.get() else { return };
        let Some(token) = rete.matcher.waiting_match(compiled, chunk, elements, &mut rete.scratch.path) else { return };
        rete.matcher.resume(token, justification);
        let record = &mut supports.instantiations[justification];
        record.rule = chunk;
        record.flags -= InstantiationFlags::JUSTIFICATION | InstantiationFlags::FORMED;
        record.watch = TokenId::NONE;
        supports.justifications.remove(&record.signature);
        rete.pass(compiled, memory).unwatch(root);
        if record.level == TOP {
            // Its trace had only the negations that it watched.
            let trace = std::mem::take(&mut record.trace);
            supports.free_trace(memory, trace);
            if memory.long_term.as_ref().is_some_and(|marks| marks.traces_top_state) {
                let trace: Vec<_> = elements.iter().map(|&element| supports.entry_for(memory, element, TOP)).collect();
                supports.set_trace(memory, justification, &trace);
            }
        }
    }

    /// A sum of hashes, so that the order in which the backtrace found things does not matter.
    fn signature(&self, results: &[PreferenceId], grounds: &Grounds) -> u64 {
        let hasher = FixedState::default();
        let elements = &self.memory.elements;
        let matched = grounds.matched.iter().filter_map(TraceEntry::element);
        let matched = matched.map(|element| hasher.hash_one(elements[element].timetag));
        let negations = grounds.negations.iter();
        let negations =
            negations.map(|(negation, range)| hasher.hash_one((negation, &grounds.arguments[range.clone()])));
        let results = results.iter().map(|&result| {
            let record = &self.supports.preferences[result];
            let WmeRecord { object, attribute, value, .. } = elements[record.element];
            let referent = record.is_binary().then(|| elements[self.supports.referent(result)].value);
            hasher.hash_one((object, attribute, value, record.kind as u8, record.number.to_bits(), referent))
        });
        matched.chain(negations).chain(results).fold(0, u64::wrapping_add)
    }

    /// A justification takes the place of an equal one, which retracts. So a result that is derived again and again
    /// from the same grounds does not pile them up.
    fn supersede(&mut self, justification: InstantiationId, signature: u64) {
        let Self { compiled, memory, rete, supports } = self;
        supports.instantiations[justification].signature = signature;
        if let Some(old) = supports.justifications.insert(signature, justification) {
            let root = std::mem::take(&mut supports.instantiations[old].watch);
            if rete.pass(compiled, memory).unwatch(root) {
                supports.schedule_retraction(compiled, memory, rete, Retraction { instantiation: old, signature: 0 });
            }
        }
    }

    /// As for a rule, o-support needs a test of the state's operator, and no action that proposes or augments one.
    fn deserves_o_support(
        &self,
        source: InstantiationId,
        results: &[PreferenceId],
        grounds: &Grounds,
        level: Level,
    ) -> bool {
        let preferences = &self.supports.preferences;
        let subject = |preference: PreferenceId| &self.memory.elements[preferences[preference].element];
        let proposes = self.supports.of_instantiation(source).any(|preference| {
            preferences[preference].kind == PreferenceKind::Acceptable && subject(preference).origin == Origin::Proposal
        });
        let matched = grounds.matched.iter().filter_map(TraceEntry::element).map(|it| &self.memory.elements[it]);
        let mut operators = matched.filter(|it| it.origin == Origin::Selection && it.state_level == level).peekable();
        let is_augmented =
            |operator: &WmeRecord| results.iter().any(|&result| value_of(subject(result).object) == operator.value);
        !proposes && operators.peek().is_some() && !operators.any(is_augmented)
    }

    /// Gives a new justification its trace and, if its grounds still hold, its tokens. Returns whether they hold.
    fn watch(&mut self, justification: InstantiationId, grounds: &Grounds) -> bool {
        let Self { compiled, memory, rete, supports } = self;
        let match_level = supports.instantiations[justification].level;
        let mut trace = std::mem::take(&mut supports.scratch.trace);
        let mut pass = rete.pass(compiled, memory);
        let root = pass.watch(justification);
        let mut holds = true;
        for &entry in &grounds.matched {
            let TraceEntry::Matched { element, cause, level } = entry else { continue };
            holds &= pass.memory.elements[element].is_present();
            if holds {
                pass.watch_element(root, element);
            }
            if match_level > TOP {
                let cause = seen_from(&supports.preferences, match_level, cause);
                trace.push(TraceEntry::Matched { element, cause, level });
            }
        }
        for (negation, range) in &grounds.negations {
            let values = grounds.arguments[range.clone()].iter();
            let arguments: SmallVec<[_; 8]> = values.map(|&value| pass.memory.loose(value)).collect();
            holds = holds && pass.watch_negation(root, *negation, &arguments);
            trace.push(TraceEntry::Negation(*negation));
            trace.extend(arguments.into_iter().map(TraceEntry::Argument));
        }
        supports.set_trace(pass.memory, justification, &trace);
        if holds {
            supports.instantiations[justification].watch = root;
        } else {
            pass.unwatch(root);
        }
        // The trace holds the arguments from now on.
        for argument in trace.iter().filter_map(TraceEntry::argument) {
            memory.release(argument);
        }
        trace.clear();
        supports.scratch.trace = trace;
        holds
    }

    /// Gives a restored justification, which has its trace, tokens again. Returns whether its grounds hold.
    pub(crate) fn watch_again(&mut self, justification: InstantiationId, elements: &[WmeId]) -> bool {
        let mut pass = self.rete.pass(self.compiled, self.memory);
        let root = pass.watch(justification);
        let mut grounds = Grounds::default();
        let mut holds = true;
        for &element in elements {
            holds = holds && pass.memory.elements[element].is_present();
            if holds {
                pass.watch_element(root, element);
            }
            grounds.matched.push(TraceEntry::Matched { element, cause: PreferenceId::NONE, level: TOP });
        }
        let trace = self.supports.trace(justification);
        for (index, entry) in trace.iter().enumerate() {
            let TraceEntry::Negation(negation) = *entry else { continue };
            let arguments: Vec<_> = trace[index + 1..].iter().map_while(TraceEntry::argument).collect();
            holds = holds && pass.watch_negation(root, negation, &arguments);
            let start = grounds.arguments.len();
            grounds.arguments.extend(arguments.iter().map(|&argument| pass.memory.elements[argument].value));
            grounds.negations.push((negation, start..grounds.arguments.len()));
        }
        if !holds {
            pass.unwatch(root);
            return false;
        }
        self.supports.instantiations[justification].watch = root;
        let is_result = |&made: &PreferenceId| self.supports.preferences[made].kind != PreferenceKind::Referent;
        let results: Vec<_> = self.supports.of_instantiation(justification).filter(is_result).collect();
        self.supersede(justification, self.signature(&results, &grounds));
        true
    }
}

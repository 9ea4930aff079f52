//! What happens when an instantiation stops matching, or its state is removed, up to the freeing of its records.
//!
//! The matcher reports a lost match at once, but it retracts only in a later wave of its own state.

use super::{Instantiation, InstantiationFlags, PreferenceRecord, Supports};
use crate::{
    compile::{Compiled, plan::PreferenceKind},
    memory::{InstantiationId, Level, Memory, PreferenceId, TOP},
    rete::{Rete, Retraction},
};

impl Supports {
    /// Puts the matches that the matcher has just lost on their states' agendas.
    #[inline(always)]
    pub(crate) fn schedule_retractions(&mut self, compiled: &Compiled, memory: &mut Memory, rete: &mut Rete) {
        while let Some(retraction) = rete.scratch.batch.retractions.pop() {
            self.schedule_retraction(compiled, memory, rete, retraction);
        }
        if rete.scratch.batch.unblocked.is_empty() {
            return;
        }
        let agendas = &rete.matcher.agendas[..=usize::from(memory.depth())];
        if agendas.iter().any(|agenda| agenda.retractions.iter().any(|retraction| retraction.signature != 0)) {
            self.cancel_returned_retractions(compiled, memory, rete);
        } else {
            rete.scratch.batch.unblocked.clear();
        }
    }

    /// If the instantiation's state has been removed, there is no agenda and nothing to withdraw, so it ends at once.
    #[inline(always)]
    pub(crate) fn schedule_retraction(
        &mut self,
        compiled: &Compiled,
        memory: &mut Memory,
        rete: &mut Rete,
        retraction: Retraction,
    ) {
        let record = &self.instantiations[retraction.instantiation];
        if record.is_orphan() {
            self.has_orphans_ended = true;
            self.end_match(compiled, memory, rete, retraction.instantiation);
        } else {
            rete.matcher.agendas[usize::from(record.level)].retractions.push(retraction);
        }
    }

    /// A match that a negation ended, and that is back before it has retracted, neither retracts nor fires again.
    #[inline(never)]
    fn cancel_returned_retractions(&mut self, compiled: &Compiled, memory: &Memory, rete: &mut Rete) {
        let Rete { matcher, scratch } = rete;
        let returned = &mut self.scratch.returned;
        let mut highest = Level::MAX;
        let mut lowest = 0;
        for token in scratch.batch.unblocked.drain(..) {
            if let Some(level) = matcher.pending_level(token) {
                let signature = matcher.signature(compiled, memory, token, &mut scratch.path);
                returned.insert((matcher.rule(&compiled.network, token), signature), token);
                highest = highest.min(level);
                lowest = lowest.max(level);
            }
        }
        for level in usize::from(highest)..=usize::from(lowest) {
            let mut retractions = std::mem::take(&mut matcher.agendas[level].retractions);
            retractions.retain(|&Retraction { instantiation, signature }| {
                let rule = self.instantiations[instantiation].rule;
                let Some(token) = returned.remove(&(rule, signature)) else { return true };
                matcher.resume(token, instantiation);
                false
            });
            matcher.agendas[level].retractions = retractions;
        }
        returned.clear();
    }

    /// Carries out the retractions that wait at one state. Preferences with o-support stay in force.
    #[inline(always)]
    pub(crate) fn retract(&mut self, compiled: &Compiled, memory: &mut Memory, rete: &mut Rete, level: Level) {
        while let Some(Retraction { instantiation, .. }) = rete.matcher.agendas[usize::from(level)].retractions.pop() {
            if !self.instantiations[instantiation].has_o_support() {
                self.withdraw_all(memory, instantiation);
            }
            self.end_match(compiled, memory, rete, instantiation);
        }
    }

    /// The instantiation's match must still hold it.
    #[inline(always)]
    fn withdraw_all(&mut self, memory: &mut Memory, instantiation: InstantiationId) {
        let mut preference = self.instantiations[instantiation].first_preference;
        let mut withdrawn = 0;
        while preference.is_some() {
            let PreferenceRecord { in_force, next_of_instantiation, .. } = self.preferences[preference];
            if in_force {
                self.withdraw_held(memory, preference);
                withdrawn += 1;
            }
            preference = next_of_instantiation;
        }
        self.instantiations[instantiation].references -= withdrawn;
    }

    /// Lets go of an instantiation that no longer matches.
    #[inline(always)]
    fn end_match(&mut self, compiled: &Compiled, memory: &mut Memory, rete: &mut Rete, instantiation: InstantiationId) {
        if let Some(root) = self.instantiations[instantiation].watch.get() {
            self.justifications.remove(&self.instantiations[instantiation].signature);
            rete.pass(compiled, memory).unwatch(root);
        } else if let Some(marks) = &mut memory.long_term {
            marks.note_ended_match(self.instantiations[instantiation].rule);
        }
        self.release(instantiation);
    }

    /// Withdraws every preference that was made in the bottom state, which is about to be removed.
    #[inline(always)]
    pub(crate) fn abandon_state(&mut self, memory: &mut Memory, rete: &mut Rete, level: Level) {
        let mut instantiation = std::mem::take(&mut self.state_mut(level).first_instantiation);
        while instantiation.is_some() {
            let record = &mut self.instantiations[instantiation];
            record.flags |= InstantiationFlags::ORPHAN;
            instantiation = record.next;
            let mut preference = record.first_preference;
            while preference.is_some() {
                let PreferenceRecord { element, in_force, next_of_instantiation, .. } = self.preferences[preference];
                if in_force {
                    self.withdraw_quietly(memory, preference);
                    // The state's own elements are about to be collected whole, so they need not be decided one by one.
                    if memory.elements[element].state_level < level {
                        self.mark_changed(memory, element);
                    }
                }
                preference = next_of_instantiation;
            }
        }
        self.abandoned.append(&mut rete.matcher.agendas[usize::from(level)].retractions);
    }

    /// Ends the matches whose retractions were waiting at states that have since been removed.
    #[inline(always)]
    pub(crate) fn end_abandoned(&mut self, compiled: &Compiled, memory: &mut Memory, rete: &mut Rete) {
        while let Some(retraction) = self.abandoned.pop() {
            self.end_match(compiled, memory, rete, retraction.instantiation);
            self.has_orphans_ended = true;
        }
    }

    /// Frees the instantiations that nothing holds, and those that only they held.
    #[inline(always)]
    pub(crate) fn free_unheld(&mut self, memory: &mut Memory) {
        if !self.unheld.is_empty() {
            self.free_each_unheld(memory);
        }
    }

    #[inline(never)]
    fn free_each_unheld(&mut self, memory: &mut Memory) {
        while let Some(instantiation) = self.unheld.pop() {
            let record @ &Instantiation { references, level, next, previous, .. } = &self.instantiations[instantiation];
            if references > 1 {
                self.release(instantiation);
                continue;
            }
            if level > TOP && !record.is_orphan() {
                self.instantiations[next].previous = previous;
                if previous.is_some() {
                    self.instantiations[previous].next = next;
                } else {
                    self.state_mut(level).first_instantiation = next;
                }
            }
            self.free(memory, instantiation);
        }
    }

    /// Releases what an instantiation holds, and frees its records.
    #[inline(always)]
    fn free(&mut self, memory: &mut Memory, instantiation: InstantiationId) {
        let mut instantiations = self.instantiations.records();
        let Instantiation { first_preference: mut preference, trace, .. } = instantiations[instantiation];
        instantiations[instantiation].references = 0;
        instantiations.remove(instantiation);
        while preference.is_some() {
            let PreferenceRecord { element, twin, kind, next_of_instantiation, .. } = self.preferences[preference];
            self.preferences.remove(preference);
            let record = &mut memory.elements[element];
            let supporter = record.supporter();
            record.set_supporter(if supporter == preference { PreferenceId::NONE } else { supporter });
            memory.release(element);
            if twin.is_some() && kind != PreferenceKind::Referent {
                self.release(self.preferences[twin].instantiation);
            }
            preference = next_of_instantiation;
        }
        self.free_trace(memory, trace);
    }
}

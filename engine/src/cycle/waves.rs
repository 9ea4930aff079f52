//! Elaboration waves: which state fires next, with which support, and when a phase is over.
//!
//! The highest state with work leads a wave. Lower states fire in the same wave, except for matches that would
//! change what a higher one is working on. I-supported work at a state runs dry before its o-supported work starts,
//! and whenever it runs dry or the lead moves, the decisions above are checked.

use super::firing::Context;
use super::{AgentState, Listeners};
use crate::{
    compile::Knowledge,
    memory::{Level, TOP},
    program::Support,
};

/// Where the current phase has got to.
#[derive(Clone)]
pub(crate) struct Waves {
    /// How many have fired in this phase.
    pub(crate) count: u32,
    /// The state that leads the wave, or 0.
    pub(crate) leader: Level,
    pub(crate) support: Support,
    /// Whether any goal's `suspended` may be set.
    pub(crate) has_suspensions: bool,
}

impl Default for Waves {
    fn default() -> Self {
        Self { count: 0, leader: 0, support: Support::Instantiation, has_suspensions: false }
    }
}

impl AgentState {
    #[inline(always)]
    pub(super) fn start_waves(&mut self, applying: bool) {
        self.waves.count = 0;
        self.waves.leader = 0;
        self.waves.support = if applying { Support::Operator } else { Support::Instantiation };
        if std::mem::take(&mut self.waves.has_suspensions) {
            self.stack.clear_suspensions();
        }
    }

    #[inline(always)]
    fn has_i_supported_work(&self, level: Level) -> bool {
        let agenda = &self.rete.matcher.agendas[usize::from(level)];
        !(agenda.elaborations.is_empty() && agenda.retractions.is_empty())
    }

    /// The highest state, from `level` down, with work for this phase.
    #[inline(always)]
    pub(super) fn first_with_work(&self, level: Level, applying: bool) -> Option<Level> {
        let agendas = &self.rete.matcher.agendas[usize::from(level)..usize::from(self.memory.depth()) + 1];
        let busy = agendas.iter().position(|agenda| {
            let applications = if applying { agenda.applications.len() } else { 0 };
            agenda.elaborations.len() | agenda.retractions.len() | applications != 0
        });
        busy.map(|offset| level + offset as Level)
    }

    /// Whether a proposal phase would neither fire a wave nor have a decision to check.
    #[inline(always)]
    pub(super) fn is_quiet(&self) -> bool {
        self.first_with_work(TOP, false).is_none() && !self.supports.has_orphans_ended && self.has_nothing_to_check()
    }

    /// Whether no preference has changed where there is a decision to undo.
    #[inline(always)]
    fn has_nothing_to_check(&self) -> bool {
        let changed = self.supports.changes.highest_state;
        changed == 0 || changed == self.memory.depth() && self.stack.goal(changed).selected.is_none()
    }

    /// Undoes the highest decision, down to `level`, that the preferences no longer bear out. Returns whether all stood.
    #[inline(always)]
    fn check_decisions(&mut self, knowledge: &Knowledge, level: Level) -> bool {
        self.has_nothing_to_check() || self.decider(knowledge).check_decisions(level)
    }

    /// Chooses the next wave. Returns false if the phase is over.
    #[inline(always)]
    pub(super) fn plan_wave(&mut self, knowledge: &Knowledge, listeners: &mut Listeners, applying: bool) -> bool {
        let leader = self.first_with_work(TOP, applying);
        if leader.is_none() && !self.supports.has_orphans_ended {
            if self.waves.support == Support::Instantiation {
                self.check_decisions(knowledge, self.memory.depth());
            }
            return false;
        }
        if self.waves.count >= knowledge.program.settings.max_elaborations {
            self.warn_of_endless_phase(knowledge, listeners);
            return false;
        }
        let previous = std::mem::replace(&mut self.waves.leader, leader.unwrap_or(0));
        if let Some(leader) = leader
            && previous != 0
            && !self.hand_over(knowledge, previous, leader, applying)
        {
            return false;
        }
        let applies = applying && leader.is_some_and(|leader| !self.has_i_supported_work(leader));
        self.waves.support = if applies { Support::Operator } else { Support::Instantiation };
        true
    }

    /// Checks the decisions that must stand before `leader` follows `previous`. Returns whether they do.
    #[inline(always)]
    fn hand_over(&mut self, knowledge: &Knowledge, previous: Level, leader: Level, applying: bool) -> bool {
        let was_elaborating = self.waves.support == Support::Instantiation;
        if leader < previous {
            self.waves.has_suspensions = true;
            self.stack.goal_mut(previous).suspended = Some(self.waves.support);
            return self.check_decisions(knowledge, leader);
        }
        if leader > previous && was_elaborating && !self.check_decisions(knowledge, previous) {
            return false;
        }
        let resumes = if leader == previous {
            was_elaborating
        } else {
            self.stack.goal(leader).suspended == Some(Support::Instantiation)
        };
        let starts_applying = applying && resumes && !self.has_i_supported_work(leader);
        !starts_applying || self.check_decisions(knowledge, leader)
    }

    #[cold]
    fn warn_of_endless_phase(&self, knowledge: &Knowledge, listeners: &mut Listeners) {
        if let Some(rule) = self.firings.busiest_lately() {
            let limit = knowledge.program.settings.max_elaborations;
            let message =
                format!("it was still firing after {limit} waves (max-elaborations), so the phase was cut short");
            listeners.warn(knowledge, rule, message);
        }
    }

    /// Fires the planned wave, and retracts. Working memory has yet to follow.
    #[inline(always)]
    pub(super) fn fire_wave(&mut self, knowledge: &Knowledge, listeners: &mut Listeners, applying: bool) {
        let Waves { leader, support, .. } = self.waves;
        self.waves.count += 1;
        self.supports.has_orphans_ended = false;
        if leader == 0 {
            return;
        }
        let mut context = Context { knowledge, listeners, level: leader, support, guard: 0 };
        // The lowest state that has fired in this wave.
        let mut last_to_fire = leader;
        loop {
            if !self.rete.matcher.agendas[usize::from(context.level)].of(support).is_empty() {
                self.fire_agenda(&mut context);
                last_to_fire = context.level;
            }
            let Some(lower) = self.first_with_work(context.level + 1, applying) else { break };
            context.level = lower;
            context.guard = last_to_fire;
        }
        self.supports.retract(knowledge, &mut self.memory, &mut self.rete, leader);
    }
}

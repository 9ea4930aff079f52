//! Elaboration waves: which state fires next, with which support, and when a phase is over.
//!
//! The highest state with work leads a wave. Lower states fire in the same wave, except for matches that would
//! change what a higher one is working on. I-supported work at a state runs dry before its o-supported work starts,
//! and whenever it runs dry or the lead moves, the decisions above are checked.

use super::{Context, Mind, support::InstantiationId};
use crate::{
    knowledge::Knowledge,
    memory::{Level, TOP},
    program::Support,
};

/// Where the current phase has got to.
#[derive(Clone)]
pub(super) struct Waves {
    /// How many have fired in this phase.
    pub(super) count: u32,
    /// The state that leads the wave, or 0.
    pub(super) leader: Level,
    pub(super) support: Support,
    /// Whether matches of removed states have ended since the last wave. That is worth a wave in itself.
    pub(super) orphans: bool,
    /// Whether any goal's `suspended` may be set.
    pub(super) suspensions: bool,
}

impl Default for Waves {
    fn default() -> Self {
        Self { count: 0, leader: 0, support: Support::Instantiation, orphans: false, suspensions: false }
    }
}

impl Mind {
    #[inline(always)]
    pub(super) fn start_waves(&mut self, applying: bool) {
        (self.waves.count, self.waves.leader) = (0, 0);
        self.waves.support = if applying { Support::Operator } else { Support::Instantiation };
        if std::mem::take(&mut self.waves.suspensions) {
            self.goals.iter_mut().for_each(|goal| goal.suspended = None);
        }
    }

    #[inline(always)]
    fn has_i_work(&self, level: Level) -> bool {
        let agenda = &self.matcher.agendas[usize::from(level)];
        !(agenda.elaborations.is_empty() && agenda.retractions.is_empty())
    }

    /// The highest state, from `level` down, with work for this phase.
    #[inline(always)]
    pub(super) fn first_with_work(&self, level: Level, applying: bool) -> Option<Level> {
        let agendas = &self.matcher.agendas[usize::from(level)..usize::from(self.depth()) + 1];
        let busy = agendas.iter().position(|agenda| {
            agenda.elaborations.len() | agenda.retractions.len() | if applying { agenda.applications.len() } else { 0 }
                != 0
        });
        busy.map(|offset| level + offset as Level)
    }

    /// Whether a proposal phase would neither fire a wave nor have a decision to check.
    #[inline(always)]
    pub(super) fn is_quiet(&self) -> bool {
        self.first_with_work(TOP, false).is_none() && !self.waves.orphans && self.has_nothing_to_check()
    }

    /// Chooses the next wave. Returns false if the phase is over.
    #[inline(always)]
    pub(super) fn plan_wave(&mut self, cx: &mut Context, applying: bool) -> bool {
        let knowledge = cx.knowledge;
        let leader = self.first_with_work(TOP, applying);
        if leader.is_none() && !self.waves.orphans {
            if self.waves.support == Support::Instantiation {
                self.check_decisions(knowledge, self.depth());
            }
            return false;
        }
        if self.waves.count >= knowledge.program.settings.max_elaborations {
            self.warn_of_endless_phase(cx);
            return false;
        }
        let previous = std::mem::replace(&mut self.waves.leader, leader.unwrap_or(0));
        if let Some(leader) = leader
            && previous != 0
            && !self.hand_over(knowledge, previous, leader, applying)
        {
            return false;
        }
        let applies = applying && leader.is_some_and(|leader| !self.has_i_work(leader));
        self.waves.support = if applies { Support::Operator } else { Support::Instantiation };
        true
    }

    /// Checks the decisions that must stand before `leader` follows `previous`. Returns whether they do.
    #[inline(always)]
    fn hand_over(&mut self, knowledge: &Knowledge, previous: Level, leader: Level, applying: bool) -> bool {
        let was_elaborating = self.waves.support == Support::Instantiation;
        if leader < previous {
            self.waves.suspensions = true;
            self.goal_mut(previous).suspended = Some(self.waves.support);
            return self.check_decisions(knowledge, leader);
        }
        if leader > previous && was_elaborating && !self.check_decisions(knowledge, previous) {
            return false;
        }
        let resumes = if leader == previous {
            was_elaborating
        } else {
            self.goal(leader).suspended == Some(Support::Instantiation)
        };
        !(applying && resumes && !self.has_i_work(leader)) || self.check_decisions(knowledge, leader)
    }

    #[cold]
    fn warn_of_endless_phase(&self, cx: &mut Context) {
        if let Some(rule) = self.busiest_lately() {
            let limit = cx.knowledge.program.settings.max_elaborations;
            cx.warn::<()>(
                rule,
                format!("it was still firing after {limit} waves (max-elaborations), so the phase was cut short"),
            );
        }
    }

    /// Fires the planned wave, and retracts. Working memory has yet to follow.
    #[inline(always)]
    pub(super) fn fire_wave(&mut self, cx: &mut Context, applying: bool) {
        let Waves { leader, support, .. } = self.waves;
        self.waves.count += 1;
        self.waves.orphans = false;
        if leader != 0 {
            let (mut level, mut guard, mut next_guard) = (leader, 0, leader);
            loop {
                if !self.matcher.agendas[usize::from(level)].of(support).is_empty() {
                    self.fire_agenda(cx, level, support, guard);
                    next_guard = level;
                }
                let Some(lower) = self.first_with_work(level + 1, applying) else { break };
                (level, guard) = (lower, next_guard);
            }
            while let Some(loss) = self.matcher.agendas[usize::from(leader)].retractions.pop() {
                let instantiation = InstantiationId::from_raw(loss.instantiation);
                self.withdraw_unless_persistent(instantiation);
                self.end_match(cx.knowledge, instantiation);
            }
        }
    }
}

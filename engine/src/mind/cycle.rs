//! The decision cycle: input, propose, decide, apply, output.

use serde::{Deserialize, Serialize};

use super::{Context, Means, Mind, decide::Outcome, goals::Impasse};
use crate::{
    budget::{Resource, Stop, Until},
    knowledge::Knowledge,
    memory::TOP,
    program::Action,
    symbol_table::word,
    view::{Decision, View},
};

/// The phase that comes next. An agent that has paused is in the middle of `Propose` or `Apply`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    Input,
    Propose,
    Decide,
    Apply,
    Output,
}

impl Mind {
    /// Runs until just after the `decisions`th decision from now. An interrupt stops it at the end of the phase,
    /// and `stop-soar` just after a decision.
    pub(crate) fn run(&mut self, means: &mut Means, decisions: u64) -> Stop {
        let target = self.registers.decisions.saturating_add(decisions);
        let mut waves = self.budget.waves;
        self.begin(&means.knowledge.0);
        while self.end.is_none() {
            if self.is_interrupted()
                && self.is_interrupt_due(&means.knowledge.0)
                && let Some(stop) = self.take_interrupt(&means.knowledge.0)
            {
                return stop;
            } else if self.registers.decisions == target {
                return Stop::Decided;
            } else if self.phase == Phase::Decide {
                self.decision_phase(&mut means.context(), false);
                self.refuel();
                waves = self.budget.waves;
            } else if !self.other_phase(means, &mut waves) {
                return Stop::Paused(self.overrun(&means.knowledge.0, Resource::Waves));
            }
        }
        self.ending()
    }

    /// Runs whole cycles. An interrupt stops it at the end of the cycle, so that its commands are not lost.
    pub(crate) fn step(&mut self, means: &mut Means, mut until: Until) -> Stop {
        let (mut decisions, mut waves) = (0, self.budget.waves);
        let mut settled = false;
        self.begin(&means.knowledge.0);
        while self.end.is_none() {
            let phase = self.phase;
            if phase == Phase::Decide {
                if until == Until::Output && self.memory.present(self.goal(TOP).state, word::SETTLES).next().is_some() {
                    until = Until::Settled;
                }
                let outcome = self.decision_phase(&mut means.context(), until == Until::Settled);
                settled = outcome == Outcome::Waited && self.is_idle();
                decisions += 1;
            } else if !self.other_phase(means, &mut waves) {
                return Stop::Paused(self.overrun(&means.knowledge.0, Resource::Waves));
            } else if phase != Phase::Output {
            } else if let Some(stop) = self.take_interrupt(&means.knowledge.0) {
                return stop;
            } else if until == Until::Output && self.has_new_command() {
                return Stop::Output;
            } else if settled {
                return Stop::Settled;
            } else if decisions >= self.budget.decisions {
                return Stop::Paused(self.overrun(&means.knowledge.0, Resource::Decisions));
            } else if until == Until::Output && decisions >= means.knowledge.0.program.settings.max_nil_output_cycles {
                return Stop::Paused(self.overrun(&means.knowledge.0, Resource::MaxNilOutputCycles));
            }
        }
        self.ending()
    }

    fn is_idle(&self) -> bool {
        self.first_with_work(TOP, true).is_none() && self.highest_change == 0
    }

    /// Whether the host has sensed or answered something that the matcher has yet to see.
    pub(super) fn has_news(&self) -> bool {
        !(self.memory.added.is_empty() && self.memory.removed.is_empty())
    }

    /// Each of the host's calls is a batch of its own. A snapshot takes in the last one early, so this keeps an agent
    /// and its restored twin alike.
    #[inline]
    pub(crate) fn take_news(&mut self, knowledge: &Knowledge) {
        if self.has_news() {
            self.begin(knowledge);
        }
    }

    /// Takes in whatever the host has sensed or answered since the agent last thought.
    pub(super) fn begin(&mut self, knowledge: &Knowledge) {
        if self.end.is_none() {
            self.prepare(knowledge);
            self.commit(knowledge);
            self.check_limits(knowledge);
            self.check_memory(knowledge);
        }
    }

    /// Readies the matcher.
    pub(super) fn prepare(&mut self, knowledge: &Knowledge) {
        self.extend_path(knowledge);
        self.refuel();
    }

    pub(super) fn extend_path(&mut self, knowledge: &Knowledge) {
        let path = &mut self.scratch.path;
        path.resize(path.len().max(knowledge.network.path_length), Default::default());
    }

    #[inline(always)]
    fn refuel(&mut self) {
        self.matcher.refuel(self.budget.matches, self.room());
    }

    /// Returns false if the waves ran out before the phase was over.
    #[inline(always)]
    fn other_phase(&mut self, means: &mut Means, waves: &mut u32) -> bool {
        match self.phase {
            Phase::Input => {
                self.start_waves(false);
                // Without new input, the last cycle has usually left nothing to propose.
                self.phase = if means.witness.is_none() && self.is_quiet() { Phase::Decide } else { Phase::Propose };
            }
            Phase::Propose | Phase::Apply => return self.elaborate(means, waves),
            Phase::Decide => unreachable!("the callers make decisions"),
            Phase::Output => {
                self.learner.iter_mut().for_each(|learner| learner.end_decision());
                if self.memory.is_untidy() {
                    self.memory.tidy(self.learner.iter().flat_map(|learner| learner.constants()));
                }
                self.phase = Phase::Input;
            }
        }
        true
    }

    fn elaborate(&mut self, means: &mut Means, waves: &mut u32) -> bool {
        let (applying, mut context) = (self.phase == Phase::Apply, means.context());
        loop {
            if *waves == 0 && self.first_with_work(TOP, applying).is_some() {
                return false;
            }
            let cx = &mut context;
            let (has_wave, view) = (self.plan_wave(cx, applying), View::new(cx.knowledge, self));
            cx.tell(|witness| witness.waved(view));
            if !has_wave {
                break;
            }
            *waves = waves.saturating_sub(1);
            self.fire_wave(cx, applying);
            if self.has_lessons() {
                self.acquire(means);
                context = means.context();
            }
            let cx = &mut context;
            if self.end.is_none() {
                if !self.changed.is_empty() {
                    self.decide_elements();
                }
                self.commit(cx.knowledge);
            }
            if self.registers.halt {
                // Soar looks ahead to the next wave before it stops, and that may undo a decision.
                self.plan_wave(cx, applying);
                if self.is_reinforced() {
                    self.end_episodes();
                }
                self.finish(Stop::Halted);
            }
            self.check_limits(cx.knowledge);
            if self.end.is_some() {
                return true;
            }
        }
        self.check_limits(&means.knowledge.0);
        self.phase = if applying { Phase::Output } else { Phase::Decide };
        true
    }

    /// With `settling`, the agent waits rather than make a state no-change impasse, and that is no decision unless
    /// an activity starts.
    fn decision_phase(&mut self, cx: &mut Context, settling: bool) -> Outcome {
        let (knowledge, settings) = (cx.knowledge, &cx.knowledge.program.settings);
        let outcome = self.decide(cx.knowledge, settling || settings.wait_on_state_no_change);
        self.start_waves(true);
        self.phase = Phase::Apply;
        let is_decision = !(settling && outcome == Outcome::Waited);
        if is_decision {
            self.registers.decisions += 1;
            self.parameters.reduce(&settings.exploration);
            let decision = Decision::new(View::new(knowledge, self), outcome);
            cx.observer.decided(decision);
            cx.tell(|witness| witness.decided(decision));
        }
        if !self.changed_activities.is_empty() && self.decide_activities(cx) && !is_decision {
            self.registers.decisions += 1;
        }
        if outcome == Outcome::NewState {
            self.check_memory(cx.knowledge);
            let depth = self.depth();
            let no_change =
                matches!(self.goal(depth).impasse, Some(Impasse::OperatorNoChange | Impasse::StateNoChange));
            if no_change && depth > settings.max_goal_depth {
                self.exhaust(cx.knowledge, Resource::MaxGoalDepth);
            } else if depth > self.budget.goal_depth.min(u16::MAX - 2) {
                self.exhaust(cx.knowledge, Resource::GoalDepth);
            }
        }
        self.check_limits(cx.knowledge);
        cx.tell(|witness| witness.chose(View::new(knowledge, self)));
        outcome
    }

    /// A `stop-soar` does not put off an interrupt that has been asked for already.
    #[cold]
    pub(super) fn ask_for_interrupt(&mut self, knowledge: &Knowledge, rule: u32) {
        if self.interrupter.is_none() || calls_interrupt(knowledge, rule) {
            self.interrupter = Some(rule);
        }
    }

    #[inline(always)]
    fn is_interrupted(&self) -> bool {
        self.interrupter.is_some() || !self.matcher.interrupts.is_empty()
    }

    /// `stop-soar` waits until a decision has just been made. As in Soar, an agent's first decision does not count.
    #[cold]
    fn is_interrupt_due(&self, knowledge: &Knowledge) -> bool {
        let has_just_decided = self.phase == Phase::Apply && self.waves.count == 0 && self.registers.decisions > 1;
        has_just_decided
            || !self.matcher.interrupts.is_empty()
            || self.interrupter.is_some_and(|rule| calls_interrupt(knowledge, rule))
    }

    #[inline(always)]
    fn take_interrupt(&mut self, knowledge: &Knowledge) -> Option<Stop> {
        if !self.is_interrupted() {
            return None;
        }
        let matched = self.matcher.interrupts.drain(..).map(|(_, rule)| rule).min();
        self.interrupter.take().or(matched).map(|rule| Stop::Interrupted(knowledge.culprit(rule)))
    }

    /// The first reason to stop is the one that counts.
    pub(super) fn finish(&mut self, stop: Stop) {
        self.end.get_or_insert_with(|| Box::new(stop));
    }

    fn ending(&self) -> Stop {
        self.end.as_deref().cloned().expect("the agent has stopped")
    }
}

/// A rule that has asked for an interrupt in any other way has said `(cmd stop-soar)`.
fn calls_interrupt(knowledge: &Knowledge, rule: u32) -> bool {
    let actions = &knowledge.program.rules[rule as usize].actions;
    actions.iter().any(|action| matches!(action, Action::Call(call) if call.function == "interrupt"))
}

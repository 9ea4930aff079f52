//! The phases of the decision cycle: input, propose, decide, apply, output.
//!
//! An agent can pause between any two waves, and its `phase` and `waves` then say where it goes on.

use serde::{Deserialize, Serialize};

use super::state::decider;
use super::{AgentState, Listeners, Resource, RuleRef, Stop, Stride, Until, View};
use crate::{
    compile::{Knowledge, KnowledgeBase},
    decide::{ActivityScratch, Outcome},
    io::Decision,
    long_term::{LongTerm, News, Turn},
    memory::TOP,
    program::Support,
    symbol::word,
};

/// The phase that comes next. An agent that has paused is in the middle of `Propose` or `Apply`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// Rules see what the host has changed.
    Input,
    /// Rules elaborate the state and propose operators.
    Propose,
    /// An operator is selected, or there is an impasse.
    Decide,
    /// Rules apply the operator.
    Apply,
    /// The host takes commands, and the long-term memories answer theirs.
    Output,
}

impl AgentState {
    /// Runs until just after the `decisions`th decision from now. An interrupt stops it at the end of the phase,
    /// and `stop-soar` just after a decision. Between waves, learning may add to the knowledge.
    pub(crate) fn run(&mut self, knowledge: &mut KnowledgeBase, listeners: &mut Listeners, decisions: u64) -> Stop {
        let target = self.registers.decisions.saturating_add(decisions);
        let mut waves = self.budget.waves;
        self.match_pending_input(&knowledge.0);
        while self.end.is_none() {
            if self.is_interrupted() && self.is_interrupt_due(&knowledge.0) {
                return self.take_interrupt(&knowledge.0);
            } else if self.registers.decisions == target {
                return Stop::Decided;
            } else if self.phase == Phase::Decide {
                self.decision_phase(&knowledge.0, listeners, false, |_, _| true);
                self.refuel();
                waves = self.budget.waves;
            } else if !self.other_phase(knowledge, listeners, &mut waves) {
                return Stop::Paused(self.overrun(&knowledge.0, Resource::Waves));
            }
        }
        self.ending()
    }

    /// Runs whole cycles. An interrupt stops it at the end of the cycle, so that its commands are not lost.
    pub(crate) fn step(&mut self, knowledge: &mut KnowledgeBase, listeners: &mut Listeners, mut until: Until) -> Stop {
        let mut decisions = 0;
        let mut waves = self.budget.waves;
        let mut is_settled = false;
        self.match_pending_input(&knowledge.0);
        while self.end.is_none() {
            let phase = self.phase;
            if phase == Phase::Decide {
                if until == Until::Output && self.memory.present(self.memory.state(TOP), word::SETTLES).next().is_some()
                {
                    until = Until::Settled;
                }
                let outcome = self.decision_phase(&knowledge.0, listeners, until == Until::Settled, |_, _| true);
                is_settled = outcome == Outcome::Waited && self.is_idle();
                decisions += 1;
            } else if !self.other_phase(knowledge, listeners, &mut waves) {
                return Stop::Paused(self.overrun(&knowledge.0, Resource::Waves));
            } else if phase == Phase::Output
                && let Some(stop) = self.stop_after_cycle(&knowledge.0, until, is_settled, decisions)
            {
                return stop;
            }
        }
        self.ending()
    }

    /// Runs one phase, or one wave of it. Every phase is passed through, since the host may stop before any.
    #[inline(never)]
    pub(crate) fn advance(&mut self, knowledge: &mut KnowledgeBase, listeners: &mut Listeners, stride: Stride) -> Stop {
        self.match_pending_input(&knowledge.0);
        let mut waves = if stride == Stride::Wave { 1 } else { self.budget.waves };
        if self.end.is_some() {
            return self.ending();
        } else if self.phase == Phase::Input {
            self.start_waves(false);
            self.phase = Phase::Propose;
        } else if self.phase == Phase::Decide {
            self.decision_phase(&knowledge.0, listeners, false, |_, _| true);
        } else if !self.other_phase(knowledge, listeners, &mut waves) && stride == Stride::Phase {
            return Stop::Paused(self.overrun(&knowledge.0, Resource::Waves));
        }
        match self.end.as_deref().cloned() {
            // The decision that made the state has been completed, so nothing is half changed.
            Some(Stop::Exhausted(overrun)) if overrun.resource == Resource::MaxGoalDepth => {
                self.end = None;
                self.check_matcher(&knowledge.0);
                self.end.as_deref().cloned().unwrap_or(Stop::Paused(overrun))
            }
            Some(end) => end,
            None if self.is_interrupted() && self.is_interrupt_due(&knowledge.0) => self.take_interrupt(&knowledge.0),
            None => Stop::Decided,
        }
    }

    /// Beside operators: takes in what they have changed, and goes on to just before the next decision.
    pub(crate) fn reach_decision(
        &mut self,
        knowledge: &mut KnowledgeBase,
        listeners: &mut Listeners,
        waves: &mut u32,
    ) -> Result<(), Stop> {
        if self.end.is_none() {
            self.decider(&knowledge.0).commit();
            self.check_matcher(&knowledge.0);
            self.check_memory(&knowledge.0);
        }
        if self.phase == Phase::Decide {
            self.phase = Phase::Input;
        }
        while self.end.is_none() && self.phase != Phase::Decide {
            let phase = self.phase;
            if !self.other_phase(knowledge, listeners, waves) {
                return Err(Stop::Paused(self.overrun(&knowledge.0, Resource::Waves)));
            } else if phase == Phase::Output && self.is_interrupted() {
                return Err(self.take_interrupt(&knowledge.0));
            }
        }
        self.end.as_deref().cloned().map_or(Ok(()), Err)
    }

    /// Beside operators: makes that decision. Returns whether the rules have nothing more to do.
    pub(crate) fn decide_beside_operators(
        &mut self,
        knowledge: &Knowledge,
        listeners: &mut Listeners,
        is_own: impl FnOnce(&Self, Outcome) -> bool,
    ) -> bool {
        self.decision_phase(knowledge, listeners, true, is_own) == Outcome::Waited && self.is_idle()
    }

    /// Why a step ends with the cycle that has just been completed, if it does.
    #[inline(always)]
    fn stop_after_cycle(
        &mut self,
        knowledge: &Knowledge,
        until: Until,
        is_settled: bool,
        decisions: u32,
    ) -> Option<Stop> {
        if self.is_interrupted() {
            Some(self.take_interrupt(knowledge))
        } else if until == Until::Output && self.output.has_new_command(&self.memory) {
            Some(Stop::Output)
        } else if is_settled {
            Some(Stop::Settled)
        } else if decisions >= self.budget.decisions {
            Some(Stop::Paused(self.overrun(knowledge, Resource::Decisions)))
        } else if until == Until::Output && decisions >= knowledge.program.settings.max_nil_output_cycles {
            Some(Stop::Paused(self.overrun(knowledge, Resource::MaxNilOutputCycles)))
        } else {
            None
        }
    }

    fn is_idle(&self) -> bool {
        self.first_with_work(TOP, true).is_none()
            && self.supports.changes.highest_state == 0
            && self.long_term.as_ref().is_none_or(|long_term| !long_term.has_commands(&self.memory))
    }

    /// Shows the matcher whatever the host has sensed or answered. It is the work of Soar's input phase, and is done once,
    /// as a step or a run begins, since the host can change nothing while the agent thinks.
    pub(super) fn match_pending_input(&mut self, knowledge: &Knowledge) {
        if self.end.is_none() {
            self.prepare_matcher(knowledge);
            self.decider(knowledge).commit();
            self.check_matcher(knowledge);
            self.check_memory(knowledge);
        }
    }

    /// Returns false if the waves ran out before the phase was over.
    #[inline(always)]
    fn other_phase(&mut self, knowledge: &mut KnowledgeBase, listeners: &mut Listeners, waves: &mut u32) -> bool {
        match self.phase {
            // The input itself has been matched already, by `match_pending_input`.
            Phase::Input => {
                self.start_waves(false);
                // Without new input, the last cycle has usually left nothing to propose.
                let may_skip = !listeners.has_any_inside() && self.is_quiet();
                self.phase = if may_skip { Phase::Decide } else { Phase::Propose };
            }
            Phase::Propose | Phase::Apply => return self.elaborate(knowledge, listeners, waves),
            Phase::Decide => unreachable!("the callers make decisions"),
            Phase::Output => {
                if self.long_term.is_some() {
                    self.end_cycle_of_memories(knowledge, listeners);
                }
                if let Some(learner) = &mut self.learner {
                    learner.chunker.end_decision(&self.supports);
                }
                if self.memory.is_untidy() {
                    self.memory.tidy(self.learner.iter().flat_map(|learner| learner.constants()));
                }
                self.phase = Phase::Input;
            }
        }
        true
    }

    /// Fires waves until the phase is over. Returns false if `waves` runs out first.
    fn elaborate(&mut self, base: &mut KnowledgeBase, listeners: &mut Listeners, waves: &mut u32) -> bool {
        let applying = self.phase == Phase::Apply;
        let mut knowledge = &*base.0;
        loop {
            if *waves == 0 && self.first_with_work(TOP, applying).is_some() {
                return false;
            }
            let has_wave = self.plan_wave(knowledge, listeners, applying);
            listeners.tell(|listener| listener.wave_ended(View::new(knowledge, self)));
            if !has_wave {
                break;
            }
            *waves = waves.saturating_sub(1);
            if self.long_term.is_some() {
                self.fire_wave_with_memories(knowledge, listeners, applying);
            } else {
                self.fire_wave(knowledge, listeners, applying);
            }
            if self.learner.as_ref().is_some_and(|learner| learner.rules.has_news()) {
                self.add_learned_rules(base, listeners);
                knowledge = &base.0;
            }
            if self.end.is_none() {
                self.decider(knowledge).commit_wave();
                if self.long_term.is_some() {
                    self.consult_memories(knowledge, listeners, self.waves.support, LongTerm::after_wave);
                }
            }
            if self.registers.halt {
                self.halt(knowledge, listeners, applying);
            }
            self.check_matcher(knowledge);
            if self.end.is_some() {
                return true;
            }
        }
        self.check_matcher(knowledge);
        self.phase = if applying { Phase::Output } else { Phase::Decide };
        true
    }

    #[inline(never)]
    fn fire_wave_with_memories(&mut self, knowledge: &Knowledge, listeners: &mut Listeners, applying: bool) {
        if let Some(activation) = self.long_term.as_mut().and_then(|long_term| long_term.activation.as_mut()) {
            activation.before_wave(&mut decider!(self, knowledge));
        }
        self.fire_wave(knowledge, listeners, applying);
        if let Some(activation) = self.long_term.as_mut().and_then(|long_term| long_term.activation.as_mut()) {
            activation.after_firing(&mut decider!(self, knowledge));
        }
    }

    /// Gives the long-term memories a turn, and passes on what they have to tell.
    #[inline(never)]
    fn consult_memories<T: Default>(
        &mut self,
        knowledge: &Knowledge,
        listeners: &mut Listeners,
        support: Support,
        act: fn(&mut LongTerm, &mut Turn) -> T,
    ) -> T {
        let is_running = self.end.is_none() && !self.rete.matcher.has_given_up();
        let Some(long_term) = self.long_term.as_mut().filter(|_| is_running) else { return T::default() };
        let news = News { retrievals: listeners.wants_retrievals().then(Vec::new), warnings: Vec::new() };
        let mut turn =
            Turn { decider: &mut decider!(self, knowledge), support, room: self.budget.memory_limit(), news };
        let outcome = act(long_term, &mut turn);
        for retrieval in turn.news.retrievals.iter().flatten() {
            listeners.tell_all(|observer| observer.retrieved(retrieval));
        }
        for (rule, message) in turn.news.warnings {
            listeners.warn(knowledge, rule, message);
        }
        outcome
    }

    #[inline(never)]
    fn end_cycle_of_memories(&mut self, knowledge: &mut KnowledgeBase, listeners: &mut Listeners) {
        let mut unused = self.consult_memories(&knowledge.0, listeners, self.waves.support, LongTerm::end_cycle);
        unused.retain(|&chunk| self.learner.as_ref().is_none_or(|learner| learner.reinforcer.value(chunk).is_none()));
        if !unused.is_empty() {
            knowledge.own().forget(&unused);
        }
        self.check_matcher(&knowledge.0);
        self.check_memory(&knowledge.0);
    }

    #[cold]
    fn halt(&mut self, knowledge: &Knowledge, listeners: &mut Listeners, applying: bool) {
        // Soar looks ahead to the next wave before it stops, and that may undo a decision.
        self.plan_wave(knowledge, listeners, applying);
        if let Some(learner) = &mut self.learner {
            learner.reinforcer.end_episodes(&self.memory, &mut self.supports);
        }
        self.finish(Stop::Halted);
    }

    /// Adds the rules that a wave has learned to the agent's own copy of its knowledge.
    #[cold]
    fn add_learned_rules(&mut self, knowledge: &mut KnowledgeBase, listeners: &mut Listeners) {
        let Some(learner) = &mut self.learner else { return };
        if let Some(rule) = learner.rules.take_refusal() {
            let limit = knowledge.program().settings.max_learned_rules;
            let message = format!("the agent has learned {limit} rules (max-learned-rules), and adds no more");
            listeners.warn(&knowledge.0, rule, message);
        }
        for rule in learner.rules.take_pending() {
            // The copy is paid for before it is taken, and again when it has grown.
            if self.pay_for_copy(&knowledge.0)
                && let Some(learner) = &mut self.learner
            {
                learner.rules.add(knowledge.own(), &mut self.memory, &mut self.rete, &mut self.supports, rule);
                self.pay_for_copy(&knowledge.0);
            }
        }
    }

    /// With `settling`, the agent waits rather than make a state no-change impasse, and that is no decision unless
    /// an activity starts. Nor is a change to the stack that `is_own` disowns.
    fn decision_phase(
        &mut self,
        knowledge: &Knowledge,
        listeners: &mut Listeners,
        settling: bool,
        is_own: impl FnOnce(&Self, Outcome) -> bool,
    ) -> Outcome {
        let settings = &knowledge.program.settings;
        let waits = settling || settings.wait_on_state_no_change;
        let outcome = decider!(self, knowledge).decide(waits, &self.explorer, &mut self.registers.random);
        self.start_waves(true);
        self.phase = Phase::Apply;
        let is_decision = !(settling && outcome == Outcome::Waited) && is_own(self, outcome);
        if is_decision {
            self.registers.decisions += 1;
            self.explorer.reduce(&settings.exploration);
            let decision = Decision::new(View::new(knowledge, self).stack(), self.registers.decisions, outcome);
            listeners.tell_all(|observer| observer.decided(decision));
        }
        if !self.supports.changes.activity_owners.is_empty() {
            let has_any_started = self.decide_activities(knowledge, listeners);
            if has_any_started && !is_decision {
                self.registers.decisions += 1;
            }
        }
        if self.long_term.is_some() {
            self.consult_memories(knowledge, listeners, Support::Instantiation, LongTerm::after_selection);
        }
        if outcome == Outcome::NewState {
            self.check_memory(knowledge);
            self.check_depth(knowledge);
        }
        self.check_matcher(knowledge);
        listeners.tell(|listener| listener.decision_phase_ended(View::new(knowledge, self)));
        outcome
    }

    /// Returns whether any activity has started.
    #[cold]
    fn decide_activities(&mut self, knowledge: &Knowledge, listeners: &mut Listeners) -> bool {
        self.scratch.activities.decide(&mut decider!(self, knowledge), &self.explorer, &mut self.registers.random);
        let ActivityScratch { started, has_any_ended, .. } = &self.scratch.activities;
        if *has_any_ended {
            listeners.tell(|listener| listener.activity_ended());
        }
        let has_any_started = !started.is_empty();
        if has_any_started {
            View::new(knowledge, self).stack().walk_lanes(&mut |lane, _| {
                if lane.last_element().is_some_and(|last| started.contains(&last)) {
                    listeners.tell_all(|observer| observer.started(lane));
                }
            });
        }
        self.decider(knowledge).commit();
        has_any_started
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
        self.interrupter.is_some() || !self.rete.matcher.interrupts.is_empty()
    }

    /// `stop-soar` waits until a decision has just been made. As in Soar, an agent's first decision does not count.
    #[cold]
    fn is_interrupt_due(&self, knowledge: &Knowledge) -> bool {
        let has_just_decided = self.phase == Phase::Apply && self.waves.count == 0 && self.registers.decisions > 1;
        has_just_decided
            || !self.rete.matcher.interrupts.is_empty()
            || self.interrupter.is_some_and(|rule| calls_interrupt(knowledge, rule))
    }

    #[cold]
    fn take_interrupt(&mut self, knowledge: &Knowledge) -> Stop {
        let matched = self.rete.matcher.interrupts.drain(..).map(|(_, rule)| rule).min();
        let rule = self.interrupter.take().or(matched).expect("the agent is interrupted");
        Stop::Interrupted(RuleRef::new(knowledge, rule))
    }

    fn ending(&self) -> Stop {
        self.end.as_deref().cloned().expect("the agent has stopped")
    }
}

/// A rule that has asked for an interrupt in any other way has said `(cmd stop-soar)`.
fn calls_interrupt(knowledge: &Knowledge, rule: u32) -> bool {
    knowledge.program.rules[rule as usize].calls("interrupt")
}

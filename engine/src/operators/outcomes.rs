//! How runs that can fail, wait or repeat come to their ends, and what the runs above make of that.

use std::num::NonZeroU64;

use super::{
    candidates::{Prospect, Unfit, assess, is_spent, prospect},
    planning::{self, Planned},
    progress, teamwork,
    tick::Tick,
};
use crate::{
    blackboard::{Answer, Marks, Run, Stage, mix},
    compile::operators::{code::Node, details::slot},
    cycle::{Cause, Failure},
    program::operators::Group,
    symbol::Word,
};

/// Beside the numbers of operators, what else a run may do only once in a tick.
const RETRY: u64 = u64::MAX;
const SEARCH: u64 = u64::MAX - 1;

impl<'a> Tick<'a, '_> {
    fn node_of(&self, run: usize) -> &'a Node {
        self.evaluator.code.node(self.evaluator.blackboard.runs[run].node)
    }

    fn slot(&self, run: usize, slot: usize) -> Word {
        self.evaluator.blackboard.slot(self.evaluator.code, run, slot)
    }

    fn set_slot(&mut self, run: usize, slot: usize, value: Word) {
        self.evaluator.blackboard.set_slot(self.evaluator.code, run, slot, value);
    }

    fn once_key(&self, run: usize, what: u64) -> NonZeroU64 {
        NonZeroU64::MIN | mix(self.evaluator.blackboard.runs[run].id.into(), what)
    }

    /// Has a run act on the ending of one or more just below it, the first of which is given.
    #[inline(never)]
    pub(super) fn hear_of_ending(&mut self, run: usize, first: usize) {
        let blackboard = &*self.evaluator.blackboard;
        let has_failed = |it: &Run| it.stage == Stage::Ended && it.marks.contains(Marks::FAILED);
        let failed = blackboard.children(Some(run)).find(|&child| has_failed(&blackboard.runs[child]));
        if let Some(child) = failed {
            self.set_slot(run, slot::REASON, self.slot(child, slot::REASON));
        }
        match (self.node_of(run).group, failed) {
            (Group::Script, None) => self.leave_step(run, Some(first)),
            (Group::Try, Some(_)) => self.leave_step(run, failed),
            (Group::Try, None) => *self.marks(run) |= Marks::SUCCEEDED,
            (Group::Plan, _) => {
                self.evaluator.enter(Some(first));
                planning::end_step(&mut self.evaluator, run, failed.is_some());
            }
            (_, Some(_)) => *self.marks(run) |= Marks::FAILED,
            (_, None) => return,
        }
        self.recheck(Some(run));
    }

    /// Whether a step that cannot run settles how its `script` or `try` ends, and is not just passed over.
    #[inline(never)]
    pub(super) fn is_decided_by(&mut self, run: usize, step: u32) -> bool {
        let is_try = self.node_of(run).group == Group::Try;
        if !is_try && !self.evaluator.code.node(step).details.can_be_unable {
            return false;
        }
        self.evaluator.enter(Some(run));
        let prospect = prospect(&mut self.evaluator, step);
        if let Prospect::Fails(reason) = prospect {
            self.set_slot(run, slot::REASON, reason);
        }
        let mark = match (prospect, is_try) {
            (Prospect::Fails(_), false) => Marks::FAILED,
            (Prospect::Achieved, true) => Marks::SUCCEEDED,
            _ => return false,
        };
        *self.marks(run) |= mark;
        true
    }

    /// Moves a run's steps on, and ends it if it is done or has failed. Returns whether it has done either.
    #[inline(never)]
    pub(super) fn finish_elaborate(&mut self, run: usize, owner: Option<usize>) -> bool {
        let node = self.node_of(run);
        let mut failure = self.marks(run).contains(Marks::FAILED).then_some(Failure::Below);
        let mut has_moved = false;
        if !self.marks(run).intersects(Marks::FAILED | Marks::SUCCEEDED) {
            (has_moved, failure) = match node.group {
                Group::Script | Group::Try => self.advance_steps(run),
                Group::Plan => self.advance_plan(run),
                Group::Operators | Group::Priority => (false, None),
            };
        }
        *self.marks(run) -= Marks::CHECK_ENDING | Marks::FAILED;
        let answer = node.details.command.as_ref().map(|_| progress::answer(&self.evaluator, run));
        if failure.is_none() && answer.is_none_or(|it| it == Some(Answer::None)) && self.only_waits(run, node) {
            return has_moved;
        }
        let is_answered = answer.flatten().is_some_and(|answer| answer != Answer::None);
        let has_its_arguments = is_answered || failure == Some(Failure::Below) || self.has_its_arguments(run);
        if !has_its_arguments && !self.marks(run).contains(Marks::SUCCEEDED) {
            return has_moved;
        }
        let success = self.success(run, node);
        // It may have taken an event, and yet not be done.
        has_moved |= self.evaluator.has_changed;
        let cause = match success {
            Some(cause) => cause,
            None => match self.failure(run, node, failure) {
                Some(_) if failure != Some(Failure::Below) && self.has_just_retried(run) => return has_moved,
                Some(_) if self.retry(run, node) => return true,
                Some(failure) => Cause::Failed(failure),
                None if node.is_instant => Cause::Instant,
                None if self.has_new_reservations(run, node) => {
                    self.begin_again(run, node);
                    return true;
                }
                None => return has_moved,
            },
        };
        self.marks(run).set(Marks::FAILED, matches!(cause, Cause::Failed(_)));
        self.close(run, owner, cause);
        true
    }

    /// Whether nothing but a failure or an answer could end a run now.
    fn only_waits(&self, run: usize, node: &Node) -> bool {
        let Run { step, marks, .. } = self.evaluator.blackboard.runs[run];
        let is_through = node.group == Group::Script && usize::from(step) >= node.children.len();
        !(node.details.has_own_ending || is_through || marks.contains(Marks::SUCCEEDED))
    }

    /// Returns whether a `script` or a `try` has moved on, and how it has failed if it has.
    fn advance_steps(&mut self, run: usize) -> (bool, Option<Failure>) {
        let (node, mut has_moved) = (self.node_of(run), false);
        loop {
            self.evaluator.enter(Some(run));
            has_moved |= self.skip_steps(run);
            let Run { step, marks, .. } = self.evaluator.blackboard.runs[run];
            if marks.intersects(Marks::FAILED | Marks::SUCCEEDED) {
                return (has_moved, marks.contains(Marks::FAILED).then_some(Failure::Step));
            } else if usize::from(step) < node.children.len() {
                return (has_moved, None);
            }
            self.evaluator.enter(Some(run));
            if !progress::next_member(&mut self.evaluator, run) {
                return (has_moved, (node.group == Group::Try).then_some(Failure::Exhausted));
            }
            self.evaluator.blackboard.runs[run].step = 0;
            self.recheck(Some(run));
            has_moved = true;
        }
    }

    /// Takes a plan to a step that can run. Returns whether it has moved on, and its failure if there is no plan.
    fn advance_plan(&mut self, run: usize) -> (bool, Option<Failure>) {
        let (node, id) = (self.node_of(run), self.evaluator.blackboard.runs[run].id);
        let (mut has_moved, mut is_fresh) = (false, false);
        loop {
            self.evaluator.enter(Some(run));
            // After a change of state, memories and Soar rules must catch up before a step is judged.
            if self.evaluator.has_changed || self.evaluator.is_exhausted() || self.evaluator.allows(&node.until) {
                return (has_moved, None);
            }
            let step = node.children.get(usize::from(self.evaluator.blackboard.runs[run].step));
            if let Some(&step) = step.filter(|_| planning::current(&self.evaluator, id).is_some()) {
                if self.can_run(run, step) || self.must_wait_for(run, step, is_fresh) {
                    return (has_moved, None);
                }
                self.end_below(run, Cause::Lost);
                self.recheck(Some(run));
                has_moved = true;
                continue;
            }
            let key = self.once_key(run, SEARCH);
            if self.evaluator.blackboard.has_spent(key) {
                return (has_moved, None);
            }
            match planning::choose_step(&mut self.evaluator, run) {
                Planned::Step { is_current } => {
                    is_fresh = is_current;
                    self.recheck(Some(run));
                }
                Planned::Searching => self.evaluator.blackboard.spend(key),
                Planned::Nothing => return (has_moved, Some(Failure::NoPlan)),
            }
            has_moved = true;
        }
    }

    /// Whether a plan's step cannot run only because it has had its turn in this tick. If not, the plan leaves it. One that
    /// `is_fresh` has only just been planned, so planning again would not help, and it counts as failed.
    fn must_wait_for(&mut self, run: usize, step: u32, is_fresh: bool) -> bool {
        let id = self.evaluator.blackboard.runs[run].id;
        let mut verdict = None;
        self.scratch.chooser.offers.start(&mut self.evaluator, Some(run));
        self.scratch.chooser.offers.visit(&mut self.evaluator, step, true, &mut |_, evaluator| {
            verdict = match assess(evaluator, Some(id), step) {
                Err(Unfit::Unplanned) => None,
                Err(Unfit::Spent) => Some(Prospect::Runs),
                Err(Unfit::Achieved(_) | Unfit::NoStep | Unfit::NoMember) if !is_spent(evaluator, id, step) => {
                    Some(Prospect::Achieved)
                }
                _ => Some(Prospect::Skipped),
            };
            verdict.is_none()
        });
        match verdict {
            Some(Prospect::Runs) => return true,
            Some(Prospect::Achieved) => {
                self.spend(Some(run), step);
                planning::end_step(&mut self.evaluator, run, false);
            }
            _ if is_fresh => planning::end_step(&mut self.evaluator, run, true),
            _ => planning::drop_step(&mut self.evaluator, run),
        }
        false
    }

    /// Why a run is done, if it is. It takes the event that it waits for.
    fn success(&mut self, run: usize, node: &Node) -> Option<Cause> {
        if let Some(cause) = self.limit_reached(run, node) {
            Some(cause)
        } else if self.marks(run).contains(Marks::SUCCEEDED) {
            Some(Cause::Succeeded)
        } else if progress::answer(&self.evaluator, run) == Some(Answer::Complete) && node.details.wait.is_none() {
            Some(Cause::Answered)
        } else if self.take_event(run, node) {
            Some(Cause::Event)
        } else {
            self.completion_by_rules(run, node)
        }
    }

    /// Returns whether a run is done by an event. One that gives commands stays until the game has had them, and an event
    /// cannot be the outcome of a `do` that the game has yet to get.
    fn take_event(&mut self, run: usize, node: &Node) -> bool {
        let Some(wait) = &node.details.wait else { return false };
        let is_new = self.marks(run).contains(Marks::NEW);
        if is_new && node.details.command.is_some() {
            return false;
        } else if self.slot(run, wait.slot).is_missing() {
            let evaluator = &mut self.evaluator;
            let events = evaluator.blackboard.state(evaluator.code, wait.cell);
            let event = (0..events.count()).find_map(|place| {
                let event = evaluator.bind(&wait.binder, events, place);
                evaluator.allows(&wait.binder.filter).then_some(event)
            });
            let Some(event) = event else { return false };
            evaluator.forget(wait.cell, event);
            let (born, annex) = (NonZeroU64::new(evaluator.heap().born(event)), evaluator.blackboard.annex());
            annex.first_taken = annex.first_taken.into_iter().chain(born).min();
            self.set_slot(run, wait.slot, event);
        }
        !is_new || node.hold.is_empty() && node.on_start.is_empty()
    }

    /// How a run has failed, if it has, which may be `known`. It notes the reason. Otherwise it gives the run's command.
    fn failure(&mut self, run: usize, node: &Node, known: Option<Failure>) -> Option<Failure> {
        let (details, reasons) = (&node.details, &self.evaluator.code.features.reasons);
        let or = |reason: Word, other: Word| if reason.is_missing() { other } else { reason };
        let answer = progress::answer(&self.evaluator, run);
        let (failure, reason) = if let Some(failure) = known {
            let usual = if failure == Failure::NoPlan { reasons.no_plan } else { reasons.unable };
            (failure, or(self.slot(run, slot::REASON), usual))
        } else if answer == Some(Answer::Error) {
            (Failure::Refused, or(self.slot(run, slot::ANSWER), reasons.refused))
        } else if let Some(place) = details.fail.iter().position(|(_, condition)| self.evaluator.allows(condition)) {
            (Failure::Condition(place as u16), details.fail[place].0)
        } else if self.has_timed_out(run, node) {
            (Failure::Timeout, reasons.timeout)
        } else {
            let (signature, parameters) = details.command.as_ref().filter(|_| answer.is_none())?;
            let Some(number) = self.evaluator.request(*signature, parameters) else {
                self.set_slot(run, slot::REASON, reasons.unable);
                return Some(Failure::NoCommand);
            };
            self.set_slot(run, slot::COMMAND, Word::small_integer(number.into())?);
            return None;
        };
        self.set_slot(run, slot::REASON, reason);
        Some(failure)
    }

    fn has_timed_out(&mut self, run: usize, node: &Node) -> bool {
        let span = node.details.timeout.as_ref().and_then(|timeout| self.evaluator.number(timeout));
        span.is_some_and(|span| self.evaluator.blackboard.now >= self.evaluator.blackboard.runs[run].since + span)
    }

    /// A run that would fail again in the tick in which it has begun again waits for the next, when things may differ.
    fn has_just_retried(&self, run: usize) -> bool {
        self.evaluator.blackboard.has_spent(self.once_key(run, RETRY))
    }

    /// Has a run that has failed begin again, if it may.
    fn retry(&mut self, run: usize, node: &Node) -> bool {
        let Some((times, condition)) = &node.details.retry else { return false };
        let retries = self.slot(run, slot::RETRIES).as_small_integer().unwrap_or(0);
        self.evaluator.enter(Some(run));
        let has_any_left = self.evaluator.number(times).is_some_and(|times| (retries + 1) as f64 <= times);
        if !has_any_left || !self.evaluator.allows(condition) {
            return false;
        }
        self.begin_again(run, node);
        self.set_slot(run, slot::RETRIES, Word::small_integer(retries + 1).unwrap_or(Word::ZERO));
        let key = self.once_key(run, RETRY);
        self.evaluator.blackboard.spend(key);
        true
    }

    /// Whether what a run reserves has changed since this was last asked. Its commands and its steps may still be for the
    /// old things, which a teammate can now take.
    fn has_new_reservations(&mut self, run: usize, node: &Node) -> bool {
        let Some(slot) = node.details.reserved else { return false };
        let holds = node.details.reserves.iter().filter_map(|it| teamwork::hold(&mut self.evaluator, it));
        let new =
            Word::small_integer((holds.map(|hold| hold.key).fold(0, mix) >> 17) as i64).expect("47 bits are small");
        let old = self.slot(run, slot);
        self.set_slot(run, slot, new);
        !old.is_missing() && old != new
    }

    /// Interrupts a run's sub-operators, and has its command, its steps and its time start afresh.
    fn begin_again(&mut self, run: usize, node: &Node) {
        self.end_below(run, Cause::Above);
        for place in
            [slot::COMMAND, slot::ANSWER, slot::REASON].into_iter().chain(node.details.wait.iter().map(|it| it.slot))
        {
            self.set_slot(run, place, Word::MISSING);
        }
        let blackboard = &mut *self.evaluator.blackboard;
        let (now, it) = (blackboard.now, &mut blackboard.runs[run]);
        (it.since, it.due, it.step, it.marks) = (now, f64::NAN, 0, it.marks | Marks::NEW);
        let id = it.id;
        blackboard.annex.iter_mut().for_each(|annex| drop(annex.take_plan(id)));
        // A script goes on with the member that it is at, and a `try` has been through all of its own.
        if node.group != Group::Script {
            self.evaluator.enter(Some(run));
            progress::begin_steps(&mut self.evaluator, run);
        }
        self.recheck(Some(run));
    }
}

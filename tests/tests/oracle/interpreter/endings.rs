//! How operators end, in steps 2 and 4 of a tick.

use std::mem::take;

use super::{
    expressions::Scope,
    reads::reads_runs,
    runs::{Place, Run},
    world::{Value, World},
};
use crate::{
    model::{Consideration, Constant, GroupKind, Name},
    tally::Event,
    turn::Answer,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Done,
    /// Done by the event that it has waited for.
    Heard,
    Failed(Name),
    Interrupted,
}

/// What step 2 has done in one group.
#[derive(Default)]
pub(super) struct Endings<'a> {
    pub(super) has_acted: bool,
    /// The first of its own operators that has ended, and the first that has failed.
    pub(super) first: Option<Scope<'a>>,
    pub(super) first_failed: Option<(Scope<'a>, Name)>,
}

impl<'a> Run<'a> {
    /// Step 2 for one run that has started. Returns whether it did anything, and how the run is to end.
    fn attend(&mut self, is_step: bool, world: &mut World<'a>) -> (bool, Option<Ending>) {
        let below = self.below.end_those_done(world);
        let from_below = self.hear(&below, world);
        let (has_moved, from_steps) = if from_below.is_none() { self.advance(world) } else { (false, None) };
        let (has_acted, verdict) = (below.has_acted || has_moved, from_below.or(from_steps));

        // What has been settled counts even if an argument has gone. Otherwise the run is left to be interrupted.
        let is_answered = self.request.as_ref().is_some_and(|request| request.answer != Answer::Pending);
        if self.has_lost_an_argument(world) && !is_answered && from_below.is_none() && verdict != Some(Ending::Done) {
            return (has_acted, None);
        }
        self.work_out_lasts(world);
        if self.is_achieved(world) || verdict == Some(Ending::Done) {
            return (true, Some(Ending::Done));
        } else if self.has_got_what_it_waits_for(world) {
            return (true, Some(if self.event.get().is_some() { Ending::Heard } else { Ending::Done }));
        }
        let has_acted = has_acted || world.has_changed;
        let failure = if let Some(Ending::Failed(reason)) = verdict { Some(reason) } else { self.own_failure(world) };
        let Some(reason) = failure else {
            let is_instant = is_step && self.candidate.operator.has_nothing_to_wait_for();
            if !is_instant && self.has_new_reservations(world) {
                self.begin_again(world);
                world.events.push(Event::NewReservation);
                return (true, None);
            }
            return (has_acted || is_instant, is_instant.then_some(Ending::Done));
        };
        self.reason.set(Some(Value::Constant(Constant::Text(reason))));
        if from_below.is_none() && self.last_retry == Some(world.tick) {
            (has_acted, None)
        } else if self.retry(world) {
            (true, None)
        } else {
            world.events.extend(from_below.map(|_| Event::FailureFromBelow));
            (true, Some(Ending::Failed(reason)))
        }
    }

    fn is_achieved(&self, world: &World) -> bool {
        let operator = self.candidate.operator;
        operator.until.as_ref().is_some_and(|until| world.holds(until, &self.scope()))
            || self.due.is_some_and(|due| world.now >= due)
            || operator.below.kind == GroupKind::Script && self.below.step == operator.below.members.len()
    }

    /// Whether its command is complete or, if it has a `wait`, it takes such an event now.
    fn has_got_what_it_waits_for(&mut self, world: &mut World) -> bool {
        let operator = self.candidate.operator;
        let Some(wait) = &operator.wait else {
            let is_complete = self.request.as_ref().is_some_and(|request| request.answer == Answer::Complete);
            world.events.extend(is_complete.then_some(Event::CompleteCommand));
            return is_complete;
        };
        let is_new = self.start == Some(world.tick);
        if self.event.get().is_none() && !(is_new && operator.command.is_some()) {
            self.event.set(world.members(wait, &self.scope()).first().copied());
            self.event.get().into_iter().for_each(|event| world.take_event(event));
        }
        self.event.get().is_some() && (!is_new || operator.hold.is_empty() && operator.on_start.is_empty())
    }

    /// Why it fails by itself, if it does. If not, it gives its `do`, unless it has.
    fn own_failure(&mut self, world: &mut World) -> Option<Name> {
        let (operator, scope) = (self.candidate.operator, self.scope());
        let timeout = operator.timeout.as_ref().and_then(|timeout| world.number(timeout, &scope));
        if let Some(Answer::Failed(reason)) = self.request.as_ref().map(|request| request.answer) {
            world.events.push(Event::FailedCommand);
            return Some(reason.unwrap_or("refused"));
        } else if let Some(entry) = operator.fail.iter().find(|entry| world.allows(&entry.condition, &scope)) {
            return Some(entry.what);
        } else if timeout.is_some_and(|timeout| world.now >= self.since + timeout) {
            world.events.push(Event::Timeout);
            return Some("timeout");
        }
        let command = operator.command.as_ref().filter(|_| self.request.is_none())?;
        self.request = world.request(command, &scope);
        self.request.is_none().then_some("unable")
    }

    /// Has it begin again, if it may.
    fn retry(&mut self, world: &mut World<'a>) -> bool {
        let (operator, scope) = (self.candidate.operator, self.scope_of_failure());
        let Some(retry) = &operator.retry else { return false };
        let has_any_left = world.number(&retry.what, &scope).is_some_and(|times| f64::from(self.retries + 1) <= times);
        if !has_any_left || !world.allows(&retry.condition, &scope) {
            return false;
        }
        self.begin_again(world);
        (self.retries, self.last_retry) = (self.retries + 1, Some(world.tick));
        world.events.push(Event::Retry);
        true
    }

    fn has_new_reservations(&mut self, world: &World) -> bool {
        let new =
            Vec::from_iter(self.candidate.operator.reserves.iter().filter_map(|it| world.hold(it, &self.scope())));
        self.reserved.replace(new.clone()).is_some_and(|old| old != new)
    }

    fn begin_again(&mut self, world: &mut World<'a>) {
        self.below.interrupt_all(world);
        self.start = Some(world.tick);
        (self.since, self.due, self.request, self.below.step) = (world.now, None, None, 0);
        self.reason.set(None);
        self.event.set(None);
        if self.below.group.kind == GroupKind::Try {
            self.begin_steps(world);
        }
    }

    fn end(mut self, ending: Ending, world: &mut World<'a>) {
        if self.start.is_none() {
            world.events.push(Event::WinnerThatNeverStarted);
            return;
        }
        world.events.push(match ending {
            Ending::Done | Ending::Heard => Event::Done,
            Ending::Failed(_) => Event::Failure,
            Ending::Interrupted => Event::Interruption,
        });
        world.events.extend(self.has_lost_an_argument(world).then_some(Event::EndingWithoutArgument));
        let (operator, scope) = (self.candidate.operator, self.scope());

        self.below.interrupt_all(world);

        for (place, consideration) in operator.consider.iter().enumerate() {
            if let Consideration::Cooldown { span, is_own, .. } = &consideration.what
                && let Some(span) = world.number(span, &scope)
            {
                let (key, end) = (world.cooldown_key(&self.candidate, place, *is_own), world.now + span);
                world.has_changed |= world.cooldowns.insert(key, end) != Some(end) || *is_own;
                world.events.push(Event::Cooldown);
            }
        }

        match ending {
            Ending::Done | Ending::Heard => world.carry_out_all(&operator.on_done, &scope),
            Ending::Failed(_) if !operator.on_fail.is_empty() => {
                world.carry_out_all(&operator.on_fail, &self.scope_of_failure());
            }
            _ => world.carry_out_all(&operator.on_interrupt, &scope),
        }
        if ending == Ending::Interrupted && operator.resumes {
            self.leave_bookmark(world);
        }

        *world.runs.entry(operator.number).or_default() += 1;
        world.has_changed |= reads_runs(operator);
    }
}

impl<'a> Place<'a> {
    /// Step 2.
    pub(super) fn end_those_done(&mut self, world: &mut World<'a>) -> Endings<'a> {
        let (is_step, mut endings, mut index) = (self.has_steps(), Endings::default(), 0);
        while let Some(run) = self.runs.get_mut(index) {
            let (has_acted, ending) = if run.start.is_some() { run.attend(is_step, world) } else { (false, None) };
            endings.has_acted |= has_acted;
            let Some(ending) = ending else {
                index += 1;
                continue;
            };
            endings.first.get_or_insert(run.scope());
            if let Ending::Failed(reason) = ending {
                endings.first_failed.get_or_insert((run.scope(), reason));
            }
            self.finish(index, ending, world);
        }
        endings
    }

    /// Ends a run that is done or has failed.
    fn finish(&mut self, index: usize, ending: Ending, world: &mut World<'a>) {
        let run = self.runs.remove(index);
        if ending != Ending::Heard && (run.start == Some(world.tick) || ending != Ending::Done) {
            if self.has_steps() {
                self.spend_step()
            } else {
                self.spent.push(run.candidate.clone())
            }
            world.events.push(Event::DoneAtOnce);
        }
        run.end(ending, world);
    }

    pub(super) fn interrupt_all(&mut self, world: &mut World<'a>) {
        for run in take(&mut self.runs) {
            run.end(Ending::Interrupted, world);
        }
    }

    /// Step 4. Returns whether any has lost its place.
    pub(super) fn interrupt_losers(&mut self, world: &mut World<'a>) -> bool {
        let (winners, mut has_losers) = (take(&mut self.winners), false);
        for mut run in take(&mut self.runs) {
            if !winners.contains(&run.candidate) {
                run.end(Ending::Interrupted, world);
                has_losers = true;
            } else if run.start.is_some() {
                has_losers |= run.below.interrupt_losers(world);
                self.runs.push(run);
            }
        }
        // Winners that have yet to start are all added afresh, since they will start together in their set's order.
        for winner in winners {
            if self.run_of(&winner).is_none() {
                self.runs.push(Run::new(winner, &self.outer, world.now));
            }
        }
        self.runs.sort_by_key(|run| run.candidate.operator.number);
        has_losers
    }

    pub(super) fn has_winners(&self) -> bool {
        self.runs.iter().any(|run| run.start.is_none() || run.below.has_winners())
    }
}

//! How operators end, in steps 2 and 4 of a tick, and how scripts move on.

use std::mem::take;

use super::{
    expressions::Scope,
    reads::reads_runs,
    runs::{Place, Run},
    world::World,
};
use crate::{model::Consideration, tally::Event};

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Done,
    Interrupted,
}

impl Run<'_> {
    fn is_done(&self, is_step: bool, world: &World) -> bool {
        let operator = self.candidate.operator;
        let has_nothing_to_wait_for = operator.hold.is_empty()
            && operator.until.is_none()
            && operator.lasts.is_none()
            && operator.below.members.is_empty();
        operator.until.as_ref().is_some_and(|until| world.holds(until, &self.scope()))
            || self.due.is_some_and(|due| world.now >= due)
            || self.below.is_script() && self.below.step == operator.below.members.len()
            || is_step && has_nothing_to_wait_for
    }

    /// Whether step 2 looks at it. One whose argument has left its set is left to be interrupted.
    fn can_be_done(&self, world: &World) -> bool {
        self.start.is_some() && !self.has_lost_an_argument(world)
    }

    fn end(mut self, ending: Ending, world: &mut World) {
        if self.start.is_none() {
            world.events.push(Event::WinnerThatNeverStarted);
            return;
        }
        world.events.push(if ending == Ending::Done { Event::Done } else { Event::Interruption });
        world.events.extend(self.has_lost_an_argument(world).then_some(Event::EndingWithoutArgument));
        let (operator, scope) = (self.candidate.operator, self.scope());

        self.below.interrupt_all(world);

        for (place, consideration) in operator.consider.iter().enumerate() {
            if let Consideration::Cooldown { span, .. } = &consideration.what
                && let Some(span) = world.number(span, &scope)
            {
                let end = world.now + span;
                world.has_changed |= world.cooldowns.insert((operator.number, place), end) != Some(end);
                world.events.push(Event::Cooldown);
            }
        }

        world.carry_out_all(if ending == Ending::Done { &operator.on_done } else { &operator.on_interrupt }, &scope);

        *world.runs.entry(operator.number).or_default() += 1;
        world.has_changed |= reads_runs(operator);
    }
}

impl Place<'_> {
    /// Step 2. Returns whether it did anything.
    pub(super) fn end_those_done(&mut self, world: &mut World) -> bool {
        let (is_script, mut has_acted, mut index) = (self.is_script(), false, 0);
        let mut first_done = None;
        while let Some(run) = self.runs.get_mut(index) {
            if run.can_be_done(world) {
                has_acted |= run.below.end_those_done(world);
                run.work_out_lasts(world);
            }
            // The endings below may have forgotten its argument.
            if run.can_be_done(world) && run.is_done(is_script, world) {
                first_done = first_done.or(Some(run.scope()));
                self.finish(index, world);
                has_acted = true;
            } else {
                index += 1;
            }
        }
        if let Some(scope) = first_done.filter(|_| is_script) {
            self.interrupt_all(world);
            self.move_on(&scope, world);
        }
        while !world.has_changed && self.step_to_take().is_some_and(|step| self.able_candidates(step, world).is_empty())
        {
            self.skip_step(world);
            has_acted = true;
        }
        has_acted
    }

    /// Ends a run that is done.
    fn finish(&mut self, index: usize, world: &mut World) {
        let run = self.runs.remove(index);
        if run.start == Some(world.tick) {
            self.spent.push(run.candidate.clone());
            self.spent_steps.extend(self.is_script().then_some(self.step));
            world.events.push(Event::DoneAtOnce);
        }
        run.end(Ending::Done, world);
    }

    fn skip_step(&mut self, world: &mut World) {
        // With no run to take them from, the step's own arguments and its `elapsed` are missing.
        let operator = Some(&self.group.members[self.step]);
        let unselected = Scope { operator, arguments: self.arguments.clone(), since: None };
        let scope = self.runs.iter().find(|run| run.start.is_some()).map_or(unselected, Run::scope);
        self.interrupt_all(world);
        self.spent_steps.push(self.step);
        world.events.push(Event::SkippedStep);
        self.move_on(&scope, world);
    }

    /// Takes the first entry of the step's `next` whose condition is true, or else the step that is written next.
    fn move_on(&mut self, scope: &Scope, world: &mut World) {
        let steps = &self.group.members;
        let entry = steps[self.step].next.iter().find(|entry| world.allows(&entry.condition, scope));
        self.step = match entry.map(|entry| entry.what) {
            None => self.step + 1,
            Some("end") => steps.len(),
            Some(name) => steps.iter().position(|step| step.name == name).expect("`next` names a step"),
        };
        world.events.extend(entry.map(|_| Event::NextTaken));
        world.events.extend((self.step == steps.len()).then_some(Event::FinishedScript));
    }

    fn interrupt_all(&mut self, world: &mut World) {
        for run in take(&mut self.runs) {
            run.end(Ending::Interrupted, world);
        }
    }

    /// Step 4. Returns whether any has lost its place.
    pub(super) fn interrupt_losers(&mut self, world: &mut World) -> bool {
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
                self.runs.push(Run::new(winner, world.now));
            }
        }
        self.runs.sort_by_key(|run| run.candidate.operator.number);
        has_losers
    }

    pub(super) fn has_winners(&self) -> bool {
        self.runs.iter().any(|run| run.start.is_none() || run.below.has_winners())
    }
}

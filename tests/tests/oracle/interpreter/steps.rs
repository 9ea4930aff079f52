//! How a `script` and a `try` move on: steps, loops and resuming.

use super::{
    choice::Unfit,
    endings::{Ending, Endings},
    expressions::Scope,
    runs::{Place, Run},
    world::{Bookmark, Value, World},
};
use crate::{
    model::{Constant, GroupKind},
    tally::Event,
};

impl<'a> Run<'a> {
    /// Acts on the endings just below it. Returns how it must end itself, if they decide that.
    pub(super) fn hear(&mut self, endings: &Endings<'a>, world: &mut World<'a>) -> Option<Ending> {
        match (self.below.group.kind, endings.first.as_ref()?, &endings.first_failed) {
            (GroupKind::Script, first, None) => self.below.move_on(first, world),
            (GroupKind::Try, _, Some((failed, reason))) => {
                self.reason.set(Some(Value::Constant(Constant::Text(reason))));
                world.events.push(Event::NextAlternative);
                self.below.move_on(failed, world);
            }
            (GroupKind::Try, _, None) => return Some(Ending::Done),
            (_, _, Some((_, reason))) => return Some(Ending::Failed(reason)),
            (_, _, None) => {}
        }
        None
    }

    /// Passes the steps that cannot run, and goes round a loop. Returns whether it has moved, and how it must end.
    pub(super) fn advance(&mut self, world: &mut World<'a>) -> (bool, Option<Ending>) {
        let (is_try, mut has_moved) = (self.below.group.kind == GroupKind::Try, false);
        while self.below.has_steps() {
            if self.below.step == self.below.group.members.len() {
                if !self.next_member(world) {
                    let last = self.reason.get().and_then(Value::constant).and_then(Constant::text);
                    return (has_moved, is_try.then_some(Ending::Failed(last.unwrap_or("unable"))));
                }
                self.below.step = 0;
            } else if let Some(step) = self.below.step_to_take()
                && !world.has_changed
                && self.below.able_candidates(step, world).is_empty()
                && !self.has_lost_an_argument(world)
            {
                match (Place::new(self.below.group, self.below.outer.clone()).prospect(step, world), is_try) {
                    (Err(Unfit::Fails(reason)), false) => {
                        world.events.push(Event::UnableStep);
                        return (has_moved, Some(Ending::Failed(reason)));
                    }
                    (Err(Unfit::Fails(reason)), true) => self.reason.set(Some(Value::Constant(Constant::Text(reason)))),
                    (Err(Unfit::Achieved), true) => return (has_moved, Some(Ending::Done)),
                    _ => {}
                }
                self.below.skip_step(world);
            } else {
                break;
            }
            has_moved = true;
        }
        (has_moved, None)
    }

    /// Goes to the first step, with the first member of its loop.
    pub(super) fn begin_steps(&mut self, world: &mut World) {
        let operator = self.candidate.operator;
        let Some(repeat) = &operator.repeat else { return };
        self.rest = world.ordered_members(repeat, &self.scope());
        self.below.step = if self.next_member(world) { 0 } else { operator.below.members.len() };
    }

    /// Takes the next member that is still in the set and still passes the filter, if there is one.
    fn next_member(&mut self, world: &mut World) -> bool {
        let Some(repeat) = &self.candidate.operator.repeat else { return false };
        while !self.rest.is_empty() {
            let member = self.rest.remove(0);
            if world.members(repeat, &self.scope()).contains(&member) {
                self.member.set(Some(member));
                world.events.push(Event::LoopMember);
                return true;
            }
        }
        false
    }

    pub(super) fn leave_bookmark(&self, world: &mut World) {
        let bookmark = Bookmark {
            arguments: world.labels(&self.candidate.arguments),
            step: self.below.step,
            member: self.member.get(),
            reason: self.reason.get(),
            event: self.event.get(),
            reserved: self.reserved.clone(),
            rest: self.rest.clone(),
            locals: self.locals.iter().map(|(_, slot)| slot.get()).collect(),
        };
        world.bookmarks.insert(self.candidate.operator.number, bookmark);
    }

    /// Uses up its operator's bookmark. Returns whether that was for the same arguments, and it has gone on from there.
    pub(super) fn resume(&mut self, world: &mut World) -> bool {
        let bookmark = world.bookmarks.remove(&self.candidate.operator.number);
        let Some(bookmark) = bookmark.filter(|it| it.arguments == world.labels(&self.candidate.arguments)) else {
            return false;
        };
        (self.below.step, self.rest, self.reserved) = (bookmark.step, bookmark.rest, bookmark.reserved);
        self.member.set(bookmark.member);
        self.reason.set(bookmark.reason);
        self.event.set(bookmark.event);
        self.locals.iter().zip(bookmark.locals).for_each(|((_, slot), value)| slot.set(value));
        world.events.push(Event::Resumption);
        true
    }
}

impl<'a> Place<'a> {
    fn skip_step(&mut self, world: &mut World<'a>) {
        // With no run to take them from, the step's own arguments and locals and its `elapsed` are missing.
        let unselected = Scope { operator: Some(&self.group.members[self.step]), ..self.outer.clone() };
        let scope = self.runs.iter().find(|run| run.start.is_some()).map_or(unselected, Run::scope);
        self.spend_step();
        world.events.push(Event::SkippedStep);
        self.move_on(&scope, world);
    }

    /// Ends what runs of the step. Then it takes the first entry of the step's `next` whose condition is true, or else
    /// the step that is written next.
    fn move_on(&mut self, scope: &Scope, world: &mut World<'a>) {
        self.interrupt_all(world);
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
}

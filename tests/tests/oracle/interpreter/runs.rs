//! The tree of selected operators, and what goes through it from the top down: starts, `once` and `hold`.

use super::{
    expressions::{Arguments, Scope},
    world::World,
};
use crate::{
    model::{Group, GroupKind, Name, Operator},
    tally::Event,
};

/// An operator with values for its arguments, those from above included.
#[derive(Clone)]
pub(super) struct Candidate<'a> {
    pub(super) operator: &'a Operator,
    pub(super) arguments: Arguments,
}

impl PartialEq for Candidate<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.operator.number == other.operator.number && self.arguments == other.arguments
    }
}

/// A candidate from when it is selected until it ends.
pub(super) struct Run<'a> {
    pub(super) candidate: Candidate<'a>,
    since: f64,
    /// The tick in which it started. A winner that has yet to start has none.
    pub(super) start: Option<u64>,
    /// When its `lasts` runs out.
    pub(super) due: Option<f64>,
    /// For each `once`, whether it has been carried out since its condition was last false.
    latches: Vec<bool>,
    pub(super) below: Place<'a>,
}

impl<'a> Run<'a> {
    pub(super) fn new(candidate: Candidate<'a>, now: f64) -> Self {
        let operator = candidate.operator;
        let below = Place::new(&operator.below, candidate.arguments.clone());
        Self { candidate, since: now, start: None, due: None, latches: vec![false; operator.once.len()], below }
    }

    pub(super) fn scope(&self) -> Scope<'a> {
        let Candidate { operator, arguments } = self.candidate.clone();
        Scope { operator: Some(operator), arguments, since: Some(self.since) }
    }

    /// The first value that `lasts` has stands for the whole run.
    pub(super) fn work_out_lasts(&mut self, world: &World) {
        if let (None, Some(lasts)) = (self.due, &self.candidate.operator.lasts) {
            self.due = world.number(lasts, &self.scope()).map(|span| self.since + span);
        }
    }

    /// Returns whether any of its own was carried out.
    pub(super) fn carry_out_once_actions(&mut self, world: &mut World) -> bool {
        let (scope, mut has_acted) = (self.scope(), false);
        for (once, is_latched) in self.candidate.operator.once.iter().zip(&mut self.latches) {
            if !world.allows(&once.condition, &scope) {
                *is_latched = false;
            } else if !*is_latched && world.carry_out(&once.what, &scope) {
                *is_latched = true;
                world.events.push(Event::Once);
                has_acted = true;
            }
        }
        has_acted
    }

    pub(super) fn has_lost_an_argument(&self, world: &World) -> bool {
        self.candidate.arguments.iter().any(|&(_, argument)| world.has_left_its_set(argument))
    }
}

/// The state of a group: the top one, or that under one run of an operator.
pub(super) struct Place<'a> {
    pub(super) group: &'a Group,
    /// The arguments of the operators above.
    pub(super) arguments: Arguments,
    /// In the order of the file, and then in that of their starts.
    pub(super) runs: Vec<Run<'a>>,
    /// What step 3 chose, in the order of the file and then of each set.
    pub(super) winners: Vec<Candidate<'a>>,
    /// The candidates that have both started and been done in this tick.
    pub(super) spent: Vec<Candidate<'a>>,
    /// The step that a script has come to. It is past the last when the script has finished.
    pub(super) step: usize,
    /// The steps that are not taken again in this tick.
    pub(super) spent_steps: Vec<usize>,
}

impl<'a> Place<'a> {
    pub(super) fn new(group: &'a Group, arguments: Arguments) -> Self {
        let (runs, winners) = (Vec::new(), Vec::new());
        Self { group, arguments, runs, winners, spent: Vec::new(), step: 0, spent_steps: Vec::new() }
    }

    pub(super) fn is_script(&self) -> bool {
        self.group.kind == GroupKind::Script
    }

    /// The step of a script, unless the script has finished or waits for the next tick.
    pub(super) fn step_to_take(&self) -> Option<&'a Operator> {
        self.group.members.get(self.step).filter(|_| self.is_script() && !self.spent_steps.contains(&self.step))
    }

    pub(super) fn run_of(&self, candidate: &Candidate<'a>) -> Option<&Run<'a>> {
        self.runs.iter().find(|run| run.candidate == *candidate)
    }

    pub(super) fn scope_of(&self, candidate: &Candidate<'a>) -> Scope<'a> {
        let since = self.run_of(candidate).map(|run| run.since);
        Scope { operator: Some(candidate.operator), arguments: candidate.arguments.clone(), since }
    }

    pub(super) fn begin_tick(&mut self) {
        self.spent.clear();
        self.spent_steps.clear();
        self.runs.iter_mut().for_each(|run| run.below.begin_tick());
    }

    /// Step 5. Returns whether any started.
    pub(super) fn start_winners(&mut self, world: &mut World) -> bool {
        let mut has_started = false;
        for run in &mut self.runs {
            if run.start.is_none() {
                run.start = Some(world.tick);
                run.work_out_lasts(world);
                world.carry_out_all(&run.candidate.operator.on_start, &run.scope());
                world.events.push(Event::Start);
                has_started = true;
            }
            has_started |= run.below.start_winners(world);
        }
        has_started
    }

    /// Step 6. Returns whether any was carried out.
    pub(super) fn carry_out_once_actions(&mut self, world: &mut World) -> bool {
        let mut has_acted = false;
        for run in self.runs.iter_mut().filter(|run| run.start.is_some()) {
            has_acted |= run.carry_out_once_actions(world);
            has_acted |= run.below.carry_out_once_actions(world);
        }
        has_acted
    }

    pub(super) fn give_held_commands(&self, world: &mut World) {
        for run in &self.runs {
            world.carry_out_all(&run.candidate.operator.hold, &run.scope());
            run.below.give_held_commands(world);
        }
    }

    /// The path to each run that has none below it.
    pub(super) fn lanes(&self) -> Vec<Vec<Name>> {
        let mut lanes = Vec::new();
        for run in &self.runs {
            let below = if run.below.runs.is_empty() { vec![Vec::new()] } else { run.below.lanes() };
            lanes.extend(below.into_iter().map(|rest| [vec![run.candidate.operator.name], rest].concat()));
        }
        lanes
    }
}

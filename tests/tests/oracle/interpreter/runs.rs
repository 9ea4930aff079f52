//! The tree of selected operators, and what goes through it from the top down: starts, `once` and `hold`.

use super::{
    expressions::{Arguments, Scope, Slot},
    team::Hold,
    world::{Value, World},
};
use crate::{
    model::{Group, GroupKind, Name, Operator},
    tally::Event,
    turn::Answer,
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

/// The command of a `do` that has been given.
pub(super) struct Request {
    pub(super) text: String,
    pub(super) answer: Answer,
}

/// A candidate from when it is selected until it ends.
pub(super) struct Run<'a> {
    pub(super) candidate: Candidate<'a>,
    /// The scope of its group.
    outer: Scope<'a>,
    pub(super) since: f64,
    /// The tick in which it started or last began again. A winner that has yet to start has none.
    pub(super) start: Option<u64>,
    /// When its `lasts` runs out.
    pub(super) due: Option<f64>,
    /// For each `once`, whether it has been carried out since its condition was last false.
    latches: Vec<bool>,
    pub(super) locals: Vec<(Name, Slot)>,
    /// The reason for its own failure, or for that of its last alternative.
    pub(super) reason: Slot,
    /// The event that it has waited for.
    pub(super) event: Slot,
    /// The member that its loop is at, and those that are still to come.
    pub(super) member: Slot,
    pub(super) rest: Vec<Value>,
    pub(super) request: Option<Request>,
    /// What it had reserved when step 2 last looked.
    pub(super) reserved: Option<Vec<Hold>>,
    pub(super) retries: u32,
    /// The tick of the last of those.
    pub(super) last_retry: Option<u64>,
    pub(super) below: Place<'a>,
}

impl<'a> Run<'a> {
    pub(super) fn new(candidate: Candidate<'a>, outer: &Scope<'a>, now: f64) -> Self {
        let operator = candidate.operator;
        let mut run = Self {
            candidate,
            outer: outer.clone(),
            since: now,
            start: None,
            due: None,
            latches: vec![false; operator.once.len()],
            locals: operator.locals.iter().map(|(name, _)| (*name, Slot::default())).collect(),
            reason: Slot::default(),
            event: Slot::default(),
            member: Slot::default(),
            rest: Vec::new(),
            request: None,
            reserved: None,
            retries: 0,
            last_retry: None,
            below: Place::new(&operator.below, Scope::default()),
        };
        run.below.outer = Scope { operator: None, since: None, ..run.own_scope() };
        run.below.outer.locals.extend((operator.below.kind == GroupKind::Try).then(|| ("reason", run.reason.clone())));
        run.below.outer.locals.extend(operator.repeat.as_ref().map(|repeat| (repeat.name, run.member.clone())));
        run.below.member = run.member.clone();
        run
    }

    fn own_scope(&self) -> Scope<'a> {
        let Candidate { operator, arguments } = self.candidate.clone();
        let mut scope = Scope { operator: Some(operator), arguments, since: Some(self.since), ..self.outer.clone() };
        scope.picks.extend(operator.pick.as_ref().map(|pick| pick.name));
        scope.locals.extend(self.locals.iter().cloned());
        scope
    }

    pub(super) fn scope(&self) -> Scope<'a> {
        let mut scope = self.own_scope();
        scope.locals.extend(self.candidate.operator.wait.as_ref().map(|wait| (wait.name, self.event.clone())));
        scope
    }

    /// The scope of `retry` and `on_fail`.
    pub(super) fn scope_of_failure(&self) -> Scope<'a> {
        let mut scope = self.scope();
        scope.locals.push(("reason", self.reason.clone()));
        scope
    }

    /// Gives each local that has no value its first.
    pub(super) fn fill_locals(&self, world: &World, since: Option<f64>) {
        for ((_, slot), (_, first)) in self.locals.iter().zip(&self.candidate.operator.locals) {
            slot.set(slot.get().or(world.values(first, &Scope { since, ..self.scope() }).first().copied()));
        }
    }

    fn begin(&mut self, world: &mut World) {
        self.start = Some(world.tick);
        let is_resumed = self.resume(world);
        self.fill_locals(world, Some(self.since));
        self.work_out_lasts(world);
        world.carry_out_all(&self.candidate.operator.on_start, &self.scope());
        if !is_resumed {
            self.begin_steps(world);
        }
        world.events.push(Event::Start);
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

    /// What was picked does not count.
    pub(super) fn has_lost_an_argument(&self, world: &World) -> bool {
        let Scope { arguments, picks, .. } = self.scope();
        arguments.iter().any(|(name, argument)| !picks.contains(name) && world.has_left_its_set(*argument))
    }
}

/// The state of a group: the top one, or that under one run of an operator.
pub(super) struct Place<'a> {
    pub(super) group: &'a Group,
    /// What the operators above have named.
    pub(super) outer: Scope<'a>,
    /// The member that the loop just above is at.
    member: Slot,
    /// In the order of the file, and then in that of their starts.
    pub(super) runs: Vec<Run<'a>>,
    /// What step 3 chose, in the order of the file and then of each set.
    pub(super) winners: Vec<Candidate<'a>>,
    /// The candidates that have failed, or both started and been done, in this tick.
    pub(super) spent: Vec<Candidate<'a>>,
    /// The step that a script has come to. It is past the last when the script has finished.
    pub(super) step: usize,
    /// The steps that are not taken again in this tick, each with the member of a loop that it was for.
    spent_steps: Vec<(usize, Option<Value>)>,
}

impl<'a> Place<'a> {
    pub(super) fn new(group: &'a Group, outer: Scope<'a>) -> Self {
        let (runs, winners) = (Vec::new(), Vec::new());
        Self {
            group,
            outer,
            member: Slot::default(),
            runs,
            winners,
            spent: Vec::new(),
            step: 0,
            spent_steps: Vec::new(),
        }
    }

    pub(super) fn has_steps(&self) -> bool {
        self.group.kind.has_steps()
    }

    /// The step of a script, unless the script has finished or waits for the next tick.
    pub(super) fn step_to_take(&self) -> Option<&'a Operator> {
        self.group.members.get(self.step).filter(|_| !self.spent_steps.contains(&(self.step, self.member.get())))
    }

    pub(super) fn spend_step(&mut self) {
        self.spent_steps.push((self.step, self.member.get()));
    }

    pub(super) fn run_of(&self, candidate: &Candidate<'a>) -> Option<&Run<'a>> {
        self.runs.iter().find(|run| run.candidate == *candidate)
    }

    /// A candidate's own scope, and that of its group. Until it has started, its locals have their first values.
    pub(super) fn scopes_of(&self, candidate: &Candidate<'a>, world: &World) -> (Scope<'a>, Scope<'a>) {
        let since = self.run_of(candidate).map(|run| run.since);
        let mut fresh = None;
        let run = self.run_of(candidate).filter(|run| run.start.is_some()).unwrap_or_else(|| {
            let run = fresh.insert(Run::new(candidate.clone(), &self.outer, world.now));
            run.fill_locals(world, since);
            run
        });
        (Scope { since, ..run.scope() }, run.below.outer.clone())
    }

    /// Gives an event to the handlers of all that have started, from the top down.
    pub(super) fn handle(&self, event: Value, world: &mut World) {
        for run in &self.runs {
            world.handle(event, &run.candidate.operator.on, &run.own_scope());
            run.below.handle(event, world);
        }
    }

    /// Adds the commands of `do` that have no answer yet, and has the game answer them.
    pub(super) fn give_requests(&mut self, tick: u64, requests: &mut Vec<String>) {
        for run in &mut self.runs {
            if let Some(request) = run.request.as_mut().filter(|request| request.answer == Answer::Pending) {
                requests.push(request.text.clone());
                request.answer = Answer::to(&request.text, tick);
            }
            run.below.give_requests(tick, requests);
        }
    }

    pub(super) fn holds(&self, world: &World) -> Vec<Hold> {
        let own = |run: &Run| {
            Vec::from_iter(run.candidate.operator.reserves.iter().filter_map(|it| world.hold(it, &run.scope())))
        };
        self.runs.iter().flat_map(|run| [own(run), run.below.holds(world)]).flatten().collect()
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
                run.begin(world);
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

//! One tick of an agent's operators, in the order that `docs/operators.md` gives.
//!
//! The tick goes round until nothing changes. A run's marks say what a round must look at again, so that a start or an
//! ending costs only its own group, unless it has changed the state.

use std::{cell::Cell, cmp::Reverse, sync::OnceLock};

use super::{
    bridge::{Activity, Bridge},
    choice::{Chooser, Winner},
    evaluator::{Evaluator, Registers},
    expansion::LazyExpansion,
    memories::Rememberer,
    subject::Subject,
};
use crate::{
    blackboard::{Blackboard, Delivery, Marks, Progress, Run, Stage},
    compile::{Knowledge, operators::code::Act},
    cycle::{Budget, Cause, Listener, OperatorView, Overrun, Resource, Stop},
    io::{Decision, DeclaredRun, Lane},
    symbol::Word,
};

/// About this many operations take as long as one firing of a Soar rule.
const STEPS_IN_A_FIRING: u64 = 64;

/// Buffers that hold nothing from one tick to the next.
#[derive(Default)]
pub(super) struct TickScratch {
    pub(super) chooser: Chooser,
    rememberer: Rememberer,
    runs: Vec<Run>,
    /// The operator of each run that has started in this step.
    started: Vec<u16>,
}

thread_local! {
    pub(super) static TICK_SCRATCH: Cell<Option<Box<(Registers, TickScratch)>>> = const { Cell::new(None) };
}

pub(super) struct Tick<'a, 'l> {
    pub(super) evaluator: Evaluator<'a, 'l>,
    pub(super) scratch: &'a mut TickScratch,
    /// The Soar rules beside the operators, or else the knowledge.
    pub(super) bridge: Option<Bridge<'a>>,
    knowledge: Option<&'a Knowledge>,
    budget: &'a Budget,
    /// The marks of the top group.
    top: Marks,
    pub(super) has_endings: bool,
    /// How many rounds have done something, and at how many to ask whether they will ever end.
    rounds: usize,
    most_rounds: usize,
}

/// The runs that have not ended, with the winners among them.
#[inline(never)]
fn merge(runs: &[Run], winners: &mut [Winner], merged: &mut Vec<Run>) {
    // Where one group ends with another, the inner one's winners come first.
    winners.sort_by_key(|winner| (winner.before, Reverse(winner.run.depth)));
    let mut winners = winners.iter().peekable();
    merged.clear();
    for (place, run) in runs.iter().enumerate() {
        merged.extend(std::iter::from_fn(|| winners.next_if(|winner| winner.before <= place)).map(|winner| winner.run));
        merged.extend((run.stage != Stage::Ended).then_some(run));
    }
    merged.extend(winners.map(|winner| winner.run));
}

impl<'a, 'l> Tick<'a, 'l> {
    #[inline(always)]
    pub(super) fn new(
        mut evaluator: Evaluator<'a, 'l>,
        scratch: &'a mut TickScratch,
        rules: Result<Bridge<'a>, &'a Knowledge>,
        budget: &'a Budget,
    ) -> Self {
        evaluator.limit(budget.matches, budget.memory_limit());
        scratch.started.clear();
        scratch.chooser.winners.clear();
        scratch.chooser.has_losers = false;
        let (bridge, knowledge) = match rules {
            Ok(bridge) => (Some(bridge), None),
            Err(knowledge) => (None, Some(knowledge)),
        };
        let most_rounds = budget.decisions as usize;
        Self {
            evaluator,
            scratch,
            bridge,
            knowledge,
            budget,
            top: Marks::empty(),
            has_endings: false,
            rounds: 0,
            most_rounds,
        }
    }

    /// The marks of a run, or of the top group.
    #[inline(always)]
    pub(super) fn marks(&mut self, run: Option<usize>) -> &mut Marks {
        match run {
            Some(run) => &mut self.evaluator.blackboard.runs[run].marks,
            None => &mut self.top,
        }
    }

    /// Has the tick look again at a run, or at the top group.
    #[inline(always)]
    pub(super) fn recheck(&mut self, run: Option<usize>) {
        match run {
            Some(run) => self.evaluator.blackboard.runs[run].recheck(),
            None => self.top |= Marks::CHECK_CHOICE,
        }
    }

    /// Tells the engine's own listeners something, with the agent as it stands.
    #[inline(always)]
    pub(super) fn tell(&mut self, news: impl Fn(&mut dyn Listener, OperatorView<'_>)) {
        if self.evaluator.listeners.has_any_inside() {
            let view = view_of(self.evaluator.blackboard, self.bridge.as_ref(), self.knowledge);
            self.evaluator.listeners.tell(|listener| news(listener, view));
        }
    }

    /// Goes round until nothing changes or, with a `target`, until the agent has made that many decisions in all.
    #[inline(always)]
    pub(super) fn run(&mut self, target: Option<u64>) -> Stop {
        let stop = self.settle(target).unwrap_or_else(|stop| stop);
        let stop = self.conclude().err().unwrap_or(stop);
        let evaluator = &mut self.evaluator;
        evaluator.attend(Subject::Operator(0));
        evaluator.blackboard.effort += evaluator.steps.div_ceil(STEPS_IN_A_FIRING);
        evaluator.blackboard.progress = if stop == Stop::Decided { Progress::Deciding } else { Progress::Finished };
        stop
    }

    #[inline(always)]
    fn settle(&mut self, target: Option<u64>) -> Result<Stop, Stop> {
        self.evaluator.has_changed = true;
        // Whether a group must choose without Soar rules, since their stack will not follow the operators'.
        let mut is_unheard = false;
        loop {
            if self.evaluator.has_changed {
                self.refresh()?;
            }
            let mut due = self.evaluator.blackboard.runs.iter().fold(self.top, |due, run| due | run.marks);
            if due.contains(Marks::CHECK_ENDING) && (self.finish_below(None) || self.evaluator.has_changed) {
                self.rearrange();
                continue;
            }
            let is_waiting = due.contains(Marks::CHECK_CHOICE) && self.choose(is_unheard)?;
            let has_winners = !self.scratch.chooser.winners.is_empty();
            if self.scratch.chooser.has_losers || has_winners {
                self.interrupt_losers();
                self.rearrange();
                if self.evaluator.has_changed || !has_winners {
                    continue;
                }
                due |= Marks::CHECK_START;
            }
            let mut has_acted = false;
            if due.contains(Marks::CHECK_START) {
                if self.announce() && target == Some(self.evaluator.blackboard.decisions) {
                    return Ok(Stop::Decided);
                }
                has_acted = self.start(&mut due);
            }
            if due.contains(Marks::CHECK_ONCE) || self.evaluator.has_changed {
                has_acted |= self.perform_onces();
            }
            if has_acted {
                self.count_round()?;
                continue;
            }
            let Some(bridge) = &mut self.bridge else { return Ok(Stop::Settled) };
            match bridge.advance(&mut self.evaluator, target)? {
                Activity::None if is_waiting && !is_unheard => is_unheard = true,
                Activity::None => return Ok(Stop::Settled),
                activity => {
                    self.evaluator.has_changed = true;
                    is_unheard = false;
                    if activity == Activity::Decided {
                        self.count_round()?;
                    }
                }
            }
        }
    }

    /// Brings memories and provided facts up to date, and has everything looked at again.
    #[inline(always)]
    fn refresh(&mut self) -> Result<(), Stop> {
        self.evaluator.has_changed = false;
        if !self.evaluator.code.memories.is_empty() || self.bridge.is_some() {
            self.update_definitions()?;
        }
        self.recheck(None);
        self.evaluator.blackboard.runs.iter_mut().for_each(Run::recheck);
        Ok(())
    }

    #[inline(never)]
    fn update_definitions(&mut self) -> Result<(), Stop> {
        let code = self.evaluator.code;
        loop {
            let mut has_changed = false;
            for memory in &code.memories {
                has_changed |= self.scratch.rememberer.update(&mut self.evaluator, memory);
            }
            self.check_budget()?;
            self.evaluator.has_changed = has_changed && code.has_circular_memories;
            if let Some(bridge) = self.bridge.as_mut().filter(|_| !self.evaluator.has_changed) {
                bridge.exchange(&mut self.evaluator)?;
            }
            if !self.evaluator.has_changed {
                return Ok(());
            }
            self.evaluator.steps += 1;
        }
    }

    /// Has each group choose that may now choose otherwise. Returns whether any must wait for Soar rules.
    #[inline(always)]
    fn choose(&mut self, is_unheard: bool) -> Result<bool, Stop> {
        let mut is_waiting = self.top.contains(Marks::CHECK_CHOICE) && !self.choose_in(None, is_unheard)?;
        let mut run = 0;
        while let Some(it) = self.evaluator.blackboard.runs.get(run) {
            if it.marks.contains(Marks::LEAVING) {
                run += it.size as usize;
                continue;
            } else if it.marks.contains(Marks::CHECK_CHOICE) {
                is_waiting |= !self.choose_in(Some(run), is_unheard)?;
            }
            run += 1;
        }
        Ok(is_waiting)
    }

    /// Returns false if the group must wait.
    #[inline(never)]
    fn choose_in(&mut self, owner: Option<usize>, is_unheard: bool) -> Result<bool, Stop> {
        let mut bridge = self.bridge.as_mut().filter(|bridge| bridge.decides());
        if bridge.take_if(|bridge| !bridge.has_state_for(&self.evaluator, owner)).is_some() && !is_unheard {
            return Ok(false);
        }
        self.scratch.chooser.choose(&mut self.evaluator, owner, bridge)?;
        *self.marks(owner) -= Marks::CHECK_CHOICE;
        Ok(true)
    }

    #[inline(always)]
    fn interrupt_losers(&mut self) {
        if !std::mem::take(&mut self.scratch.chooser.has_losers) {
            return;
        }
        if self.evaluator.listeners.wants_endings() {
            self.tell_of_losers();
        }
        self.end_losers(None);
    }

    /// Shows listeners each loser beside whatever has its place.
    #[cold]
    fn tell_of_losers(&mut self) {
        let mut blackboard = self.evaluator.blackboard.clone();
        merge(&self.evaluator.blackboard.runs, &mut self.scratch.chooser.winners, &mut blackboard.runs);
        blackboard.measure_runs();
        let view = view_of(&blackboard, self.bridge.as_ref(), self.knowledge);
        let is_loser = |it: &Run| it.marks.contains(Marks::LEAVING) && it.stage != Stage::Chosen;
        for (run, _) in blackboard.runs.iter().enumerate().filter(|(_, it)| is_loser(it)) {
            self.evaluator.listeners.tell(|listener| listener.run_ending(view, run, Cause::Lost));
        }
    }

    /// Takes the runs that have ended off the list, and puts the winners on it.
    #[inline(never)]
    pub(super) fn rearrange(&mut self) {
        let (runs, TickScratch { chooser, runs: merged, .. }) =
            (&mut self.evaluator.blackboard.runs, &mut *self.scratch);
        let staying = runs.iter().take_while(|run| run.stage != Stage::Ended).count();
        let is_only_the_end = runs[staying..].iter().all(|run| run.stage == Stage::Ended);
        match &chooser.winners[..] {
            [] if is_only_the_end => runs.truncate(staying),
            [winner] if is_only_the_end && winner.before >= staying => {
                runs.truncate(staying);
                runs.reserve_exact(1);
                runs.push(winner.run);
            }
            _ => {
                merge(runs, &mut chooser.winners, merged);
                runs.clear();
                runs.reserve_exact(merged.len() + merged.len() / 8);
                runs.extend_from_slice(merged);
            }
        }
        chooser.winners.clear();
        self.evaluator.steps += runs.len() as u64;
        self.evaluator.blackboard.measure_runs();
        if std::mem::take(&mut self.has_endings) {
            self.evaluator.listeners.tell(|listener| listener.activity_ended());
        }
    }

    /// Tells the host of the winners, which together are one decision. Returns whether there are any.
    #[inline(always)]
    fn announce(&mut self) -> bool {
        let Some(first) = self.evaluator.blackboard.runs.iter().position(|run| run.stage == Stage::Chosen) else {
            return false;
        };
        let Evaluator { code, blackboard, listeners, .. } = &mut self.evaluator;
        blackboard.decisions += 1;
        let expansion = LazyExpansion(view_of(blackboard, self.bridge.as_ref(), self.knowledge), OnceLock::new());
        for (run, it) in blackboard.runs.iter().enumerate().skip(first).filter(|(_, it)| it.stage == Stage::Chosen) {
            let declared = DeclaredRun { code, node: code.node(it.node), run, expansion: &expansion };
            if code.node(declared.node.parent).has_lanes {
                let lane = Lane::of(declared);
                listeners.tell_all(|observer| observer.started(&lane));
            } else {
                listeners.tell_all(|observer| observer.decided(Decision::of(declared, blackboard.decisions)));
            }
        }
        for run in blackboard.runs[first..].iter_mut().filter(|run| run.stage == Stage::Chosen) {
            run.stage = Stage::Announced;
        }
        self.tell(|listener, view| listener.operators_decided(view));
        true
    }

    /// Starts the winners, and adds their checks to those that are `due`. Returns whether there are any.
    #[inline(always)]
    fn start(&mut self, due: &mut Marks) -> bool {
        let before = self.scratch.started.len();
        // Winners come group by group, so the last one's owner is most likely the next one's.
        let mut owner = None;
        for run in 0..self.evaluator.blackboard.runs.len() {
            let (now, it) = (self.evaluator.blackboard.now, &mut self.evaluator.blackboard.runs[run]);
            if it.stage != Stage::Announced {
                continue;
            }
            (it.stage, it.since, it.marks) = (Stage::Started, now, it.checks | Marks::NEW);
            *due |= it.checks;
            let (code, node) = (self.evaluator.code, self.evaluator.code.node(it.node));
            self.scratch.started.push(it.node);
            if node.lasts.is_some() || !node.on_start.is_empty() {
                self.evaluator.enter(Some(run));
                self.set_deadline(run, node);
                self.evaluator.perform_all(&node.on_start);
            }
            if code.node(node.parent).reads_selection {
                let runs = &self.evaluator.blackboard.runs;
                let is_owner = |&above: &usize| {
                    above + runs[above].size as usize > run && u32::from(runs[above].node) == node.parent
                };
                owner = owner
                    .filter(is_owner)
                    .or_else(|| self.evaluator.blackboard.parent(run).filter(|_| node.parent > 0));
                self.recheck(owner);
            }
        }
        self.scratch.started.len() > before
    }

    /// Carries out the `once` actions whose conditions have become true. Returns whether there are any.
    #[inline(never)]
    fn perform_onces(&mut self) -> bool {
        let evaluator = &mut self.evaluator;
        let mut has_any = false;
        for run in 0..evaluator.blackboard.runs.len() {
            let it = &mut evaluator.blackboard.runs[run];
            let due = if evaluator.has_changed { it.checks } else { it.marks };
            if !due.contains(Marks::CHECK_ONCE) {
                continue;
            }
            let node = evaluator.code.node(it.node);
            it.marks -= Marks::CHECK_ONCE;
            let latches = it.cells as usize + node.arguments;
            evaluator.enter(Some(run));
            for (latch, action) in (latches..).zip(&node.once) {
                if !evaluator.allows(&action.condition) {
                    evaluator.blackboard.heap.cells[latch] = Word::MISSING;
                } else if evaluator.heap().cells[latch].is_missing() && evaluator.perform(&action.act) {
                    evaluator.blackboard.heap.cells[latch] = Word::YES;
                    has_any = true;
                }
            }
        }
        has_any
    }

    /// Counts a round against the budget of decisions. The first start of each operator is free, so that only going round
    /// in circles can spend it.
    #[inline(always)]
    fn count_round(&mut self) -> Result<(), Stop> {
        self.rounds += 1;
        let is_over = self.rounds >= self.most_rounds || self.evaluator.steps > self.evaluator.most_steps;
        if is_over { self.ask_for_more_rounds() } else { Ok(()) }
    }

    #[cold]
    fn ask_for_more_rounds(&mut self) -> Result<(), Stop> {
        const MOST_NAMED: usize = 6;
        self.check_budget()?;
        let code = self.evaluator.code;
        self.scratch.started.sort_unstable();
        let starts: Vec<_> = self.scratch.started.chunk_by(u16::eq).collect();
        self.most_rounds = (self.budget.decisions as usize).saturating_add(starts.len());
        if self.rounds < self.most_rounds {
            return Ok(());
        }
        let repeated = starts.iter().filter(|starts| starts.len() > 2).map(|starts| starts[0]);
        let names: Vec<_> =
            repeated.clone().take(MOST_NAMED).map(|node| format!("`{}`", code.node(node).path)).collect();
        let operator = repeated.map(|node| Subject::Operator(node.into())).next();
        let rule = self.bridge.as_ref().and_then(Bridge::busiest_rule);
        let busiest = operator.map(|it| it.name(code)).or(rule).or(Some(self.evaluator.subject.name(code)));
        if let Some(operator) = operator {
            self.evaluator.attend(operator);
            self.evaluator.warn(None, format!("{} started again and again in one tick", names.join(" and ")));
        }
        Err(Stop::Paused(Overrun { resource: Resource::Decisions, limit: self.budget.decisions.into(), busiest }))
    }

    #[inline(always)]
    fn check_budget(&mut self) -> Result<(), Stop> {
        let evaluator = &mut self.evaluator;
        let bytes = evaluator.blackboard.bytes() + size_of_val(&evaluator.buffers.commands[..]);
        if evaluator.culprit.is_none() && evaluator.steps <= evaluator.most_steps && bytes <= evaluator.most_bytes {
            return Ok(());
        }
        Err(self.exhaustion())
    }

    #[cold]
    fn exhaustion(&mut self) -> Stop {
        let evaluator = &mut self.evaluator;
        let (resource, limit) = if evaluator.steps > evaluator.most_steps {
            (Resource::Matches, evaluator.most_steps)
        } else {
            (Resource::Memory, evaluator.most_bytes as u64)
        };
        let busiest = Some(evaluator.culprit.get_or_insert(evaluator.subject).name(evaluator.code));
        Stop::Exhausted(Overrun { resource, limit, busiest })
    }

    /// Works out the held commands, and puts all of this step's in the outbox. An agent that is over its budget gives none,
    /// since what it has worked out may be wrong.
    #[inline]
    pub(super) fn conclude(&mut self) -> Result<(), Stop> {
        let first_held = self.evaluator.buffers.commands.len();
        for run in 0..self.evaluator.blackboard.runs.len() {
            let it = &self.evaluator.blackboard.runs[run];
            let hold = &self.evaluator.code.node(it.node).hold;
            if it.stage == Stage::Started && !hold.is_empty() {
                self.evaluator.enter(Some(run));
                for action in hold {
                    if let Act::Command(signature, parameters) = &action.act
                        && self.evaluator.allows(&action.condition)
                    {
                        self.evaluator.command(*signature, parameters, Delivery::Held);
                    }
                }
            }
        }
        let outcome = self.check_budget();
        let Evaluator { blackboard, buffers, .. } = &mut self.evaluator;
        if outcome.is_ok() {
            blackboard.post(&mut buffers.commands, first_held);
        } else {
            blackboard.outbox.clear();
        }
        outcome
    }
}

fn view_of<'a>(
    blackboard: &'a Blackboard,
    bridge: Option<&'a Bridge>,
    knowledge: Option<&'a Knowledge>,
) -> OperatorView<'a> {
    let knowledge = knowledge.or(bridge.map(Bridge::knowledge)).expect("a tick has one or the other");
    OperatorView { knowledge, blackboard, companion: bridge.map(Bridge::companion) }
}

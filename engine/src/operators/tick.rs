//! One tick of an agent's operators, in the order that `docs/operators.md` gives.
//!
//! The tick goes round until nothing changes. A run's marks say what a round must look at again, so that a start or an
//! ending costs only its own group, unless it has changed the state.

use std::{cell::Cell, ops::Range, sync::OnceLock};

use super::{
    bridge::{Activity, Bridge},
    budget::{Rounds, check_budget},
    choice::Chooser,
    evaluator::{Evaluator, Registers},
    expansion::LazyExpansion,
    memories::{Change, Rememberer},
    progress, prologue,
    subject::Subject,
    teamwork,
};
use crate::{
    blackboard::{Blackboard, Delivery, Marks, Progress, Run, Stage},
    compile::{Knowledge, operators::code::Act},
    cycle::{Budget, Cause, Listener, OperatorView, Stop},
    io::{Decision, DeclaredRun, Lane},
    symbol::Word,
};

/// About this many operations take as long as one firing of a Soar rule.
const STEPS_IN_A_FIRING: u64 = 64;
/// A place past all runs.
const NONE: usize = usize::MAX;

/// Buffers that hold nothing from one tick to the next.
#[derive(Default)]
pub(super) struct TickScratch {
    pub(super) chooser: Chooser,
    rememberer: Rememberer,
    runs: Vec<Run>,
    rounds: Rounds,
}

thread_local! {
    pub(super) static TICK_SCRATCH: Cell<Option<Box<(Registers, TickScratch)>>> = const { Cell::new(None) };
}

/// How far the groups have come with their choices.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Choices {
    Made,
    /// Some must wait for Soar rules.
    Waiting,
    /// A `once` action has come first.
    PutOff,
}

pub(super) struct Tick<'a, 'l> {
    pub(super) evaluator: Evaluator<'a, 'l>,
    pub(super) scratch: &'a mut TickScratch,
    /// The Soar rules beside the operators, or else the knowledge.
    pub(super) bridge: Option<Bridge<'a>>,
    knowledge: Option<&'a Knowledge>,
    /// Whether the top group must choose again.
    is_top_due: bool,
    /// The checks that may be due in any run or at the top.
    due: Marks,
    /// No run before this place has a check due.
    pub(super) first_due: usize,
    /// The place of the first run that has ended and is still on the list, or [`NONE`].
    pub(super) first_ended: usize,
    /// Whether a record has changed, or a run has been done, since the groups last chose.
    has_news: bool,
}

impl<'a, 'l> Tick<'a, 'l> {
    #[inline(always)]
    pub(super) fn new(
        mut evaluator: Evaluator<'a, 'l>,
        scratch: &'a mut TickScratch,
        rules: Result<Bridge<'a>, &'a Knowledge>,
        budget: &Budget,
    ) -> Self {
        evaluator.limit(budget.matches, budget.memory_limit());
        scratch.rounds.start(budget.decisions);
        scratch.chooser.winners.clear();
        scratch.chooser.has_losers = false;
        let (bridge, knowledge) = match rules {
            Ok(bridge) => (Some(bridge), None),
            Err(knowledge) => (None, Some(knowledge)),
        };
        Self {
            evaluator,
            scratch,
            bridge,
            knowledge,
            is_top_due: false,
            due: Marks::empty(),
            first_due: 0,
            first_ended: NONE,
            has_news: false,
        }
    }

    #[inline(always)]
    pub(super) fn marks(&mut self, run: usize) -> &mut Marks {
        &mut self.evaluator.blackboard.runs[run].marks
    }

    /// Has the tick look again at a run, or at the top group.
    #[inline(always)]
    pub(super) fn recheck(&mut self, run: Option<usize>) {
        self.first_due = self.first_due.min(run.unwrap_or(0));
        self.is_top_due |= run.is_none();
        self.due |= run.map_or(Marks::CHECK_CHOICE, |run| self.evaluator.blackboard.runs[run].recheck());
    }

    /// Whether a check may be due anywhere. The caller is to carry it out wherever it is.
    #[inline(always)]
    fn take_due(&mut self, check: Marks) -> bool {
        let is_due = self.due.contains(check);
        self.due -= check;
        is_due
    }

    /// Tells the engine's own listeners something, with the agent as it stands.
    #[inline(always)]
    pub(super) fn tell(&mut self, news: impl Fn(&mut dyn Listener, OperatorView<'_>)) {
        if self.evaluator.listeners.has_any_inside() {
            let view = view_of(self.evaluator.blackboard, self.bridge.as_ref(), self.knowledge);
            self.evaluator.listeners.tell(|listener| news(listener, view));
        }
    }

    /// Goes round until nothing changes, or until the agent has made `target` decisions in all. The
    /// error is why it has stopped short of settling. No time passes for a tick that is under way already.
    #[inline(always)]
    pub(super) fn run(&mut self, time_passed: Option<f64>, target: u64) -> Result<(), Box<Stop>> {
        let opening = match self.evaluator.code.features.has_prologue {
            true => self.open_with_prologue(time_passed),
            false => self.refresh(time_passed.is_none()),
        };
        let outcome = opening.and_then(
            #[inline(always)]
            |()| self.settle(target),
        );
        let outcome = self.conclude().and(outcome);
        let evaluator = &mut self.evaluator;
        evaluator.attend(Subject::Operator(0));
        evaluator.blackboard.effort += evaluator.steps.div_ceil(STEPS_IN_A_FIRING);
        let goes_on = outcome.as_ref().is_err_and(|stop| matches!(**stop, Stop::Decided));
        evaluator.blackboard.progress = if goes_on { Progress::Deciding } else { Progress::Finished };
        outcome
    }

    #[inline(never)]
    fn open_with_prologue(&mut self, time_passed: Option<f64>) -> Result<(), Box<Stop>> {
        teamwork::read_variables(&mut self.evaluator);
        let events = if time_passed.is_some() { prologue::take_queue(&mut self.evaluator) } else { Vec::new() };
        self.refresh(time_passed.is_none())?;
        if let Some(time) = time_passed {
            prologue::move_meters(&mut self.evaluator, time);
            prologue::handle_events(&mut self.evaluator, &events);
        }
        Ok(())
    }

    #[inline(always)]
    fn settle(&mut self, target: u64) -> Result<(), Box<Stop>> {
        // Whether a group must choose without Soar rules, since their stack will not follow the operators'.
        let mut is_unheard = false;
        loop {
            if self.evaluator.has_changed {
                self.refresh(true)?;
            }
            if self.take_due(Marks::CHECK_ENDING) && self.finish_all() {
                self.has_news = true;
                self.rearrange();
                continue;
            }
            let choices = if self.take_due(Marks::CHECK_CHOICE) { self.choose(is_unheard)? } else { Choices::Made };
            if choices == Choices::PutOff {
                self.count_round()?;
                continue;
            }
            self.has_news = false;
            let has_winners = !self.scratch.chooser.winners.is_empty();
            if self.scratch.chooser.has_losers || has_winners {
                self.interrupt_losers();
                self.rearrange();
                if self.evaluator.has_changed || !(has_winners || self.has_earlier_winners()) {
                    continue;
                }
            }
            let mut has_acted = false;
            if self.take_due(Marks::CHECK_START) {
                if self.announce() && target == self.evaluator.blackboard.decisions {
                    return Err(Stop::Decided.into());
                }
                has_acted = self.start();
            }
            if self.take_due(Marks::CHECK_ONCE) || self.evaluator.has_changed {
                let first = if self.evaluator.has_changed { 0 } else { self.first_due };
                has_acted |= self.perform_onces(first..self.evaluator.blackboard.runs.len());
            }
            if has_acted {
                self.count_round()?;
                continue;
            }
            let Some(bridge) = &mut self.bridge else { return Ok(()) };
            match bridge.advance(&mut self.evaluator, target)? {
                Activity::None if choices == Choices::Waiting && !is_unheard => is_unheard = true,
                Activity::None => return Ok(()),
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

    /// Brings memories and provided facts up to date, and has everything looked at again. Unless the tick is under way,
    /// what the last one found is dropped.
    #[inline(always)]
    fn refresh(&mut self, is_under_way: bool) -> Result<(), Box<Stop>> {
        self.evaluator.has_changed = false;
        let kept = if is_under_way { Marks::all() } else { Marks::empty() };
        self.recheck(None);
        for run in &mut self.evaluator.blackboard.runs {
            run.marks &= kept;
            self.due |= run.recheck();
        }
        if self.evaluator.code.memories.is_empty() && self.bridge.is_none() {
            return Ok(());
        }
        self.update_definitions(!is_under_way)
    }

    #[inline(never)]
    fn update_definitions(&mut self, mut is_new_tick: bool) -> Result<(), Box<Stop>> {
        let code = self.evaluator.code;
        loop {
            let mut has_changed = false;
            for memory in &code.memories {
                let change = self.scratch.rememberer.update(&mut self.evaluator, memory, is_new_tick);
                has_changed |= change != Change::None;
                self.has_news |= change == Change::Records;
            }
            is_new_tick = false;
            check_budget(&mut self.evaluator)?;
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

    /// Has each group choose that may now choose otherwise.
    #[inline(always)]
    fn choose(&mut self, is_unheard: bool) -> Result<Choices, Box<Stop>> {
        let has_onces = self.due.contains(Marks::CHECK_ONCE);
        if has_onces && self.respond(None) {
            return Ok(Choices::PutOff);
        }
        let mut is_waiting = self.is_top_due && !self.choose_in(None, is_unheard)?;
        let mut run = self.first_due;
        while let Some(it) = self.evaluator.blackboard.runs.get(run) {
            let (marks, next) = (it.marks, it.next());
            if marks.contains(Marks::LEAVING) {
                run = next;
                continue;
            } else if has_onces && !is_waiting && self.respond(Some(run)) {
                return Ok(Choices::PutOff);
            } else if marks.contains(Marks::CHECK_CHOICE) {
                is_waiting |= !self.choose_in(Some(run), is_unheard)?;
            }
            run += 1;
        }
        self.due.set(Marks::CHECK_CHOICE, is_waiting);
        Ok(if is_waiting { Choices::Waiting } else { Choices::Made })
    }

    /// Carries out the `once` actions that come before the choice of the top group, or of a run that has kept its place on
    /// the stack: its own and, if there is news, those of all that run on its channels. Returns whether there are any.
    #[inline(never)]
    fn respond(&mut self, owner: Option<usize>) -> bool {
        let (code, blackboard) = (self.evaluator.code, &*self.evaluator.blackboard);
        let (node, below) = (code.node(owner.map_or(0, |run| blackboard.runs[run].node)), blackboard.below(owner));
        if owner.is_some() && code.node(node.parent).has_lanes {
            return false;
        }
        let has_acted = owner.is_some_and(|run| self.perform_onces(run..run + 1))
            || self.has_news && node.has_lanes && self.perform_onces(below);
        self.due |= if has_acted { Marks::CHECK_CHOICE } else { Marks::empty() };
        has_acted
    }

    /// Returns false if the group must wait.
    #[inline(never)]
    fn choose_in(&mut self, owner: Option<usize>, is_unheard: bool) -> Result<bool, Box<Stop>> {
        let mut bridge = self.bridge.as_mut().filter(|bridge| bridge.decides());
        if bridge.take_if(|bridge| !bridge.has_state_for(&self.evaluator, owner)).is_some() && !is_unheard {
            return Ok(false);
        }
        self.scratch.chooser.choose(&mut self.evaluator, owner, bridge)?;
        match owner {
            Some(owner) => *self.marks(owner) -= Marks::CHECK_CHOICE,
            None => self.is_top_due = false,
        }
        Ok(true)
    }

    /// Whether any that have won in an earlier round have yet to start.
    #[inline(always)]
    fn has_earlier_winners(&self) -> bool {
        self.due.contains(Marks::CHECK_START)
            && self.evaluator.blackboard.runs.iter().any(|it| it.stage == Stage::Chosen)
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
        blackboard.merge_runs(&mut self.scratch.chooser.winners, &mut self.scratch.runs);
        let view = view_of(&blackboard, self.bridge.as_ref(), self.knowledge);
        let is_loser = |it: &Run| it.marks.contains(Marks::LEAVING) && it.stage != Stage::Chosen;
        for (run, _) in blackboard.runs.iter().enumerate().filter(|(_, it)| is_loser(it)) {
            self.evaluator.listeners.tell(|listener| listener.run_ending(view, run, Cause::Lost));
        }
    }

    /// Takes the runs that have ended off the list, and puts the winners on it.
    #[inline(always)]
    pub(super) fn rearrange(&mut self) {
        let (blackboard, winners) = (&mut *self.evaluator.blackboard, &mut self.scratch.chooser.winners);
        let staying = self.first_ended.min(blackboard.runs.len());
        if blackboard.replace_last_runs(staying, winners) {
            self.first_due = if self.due.is_empty() { staying } else { self.first_due.min(staying) };
        } else {
            blackboard.merge_runs(winners, &mut self.scratch.runs);
            self.evaluator.steps += blackboard.runs.len() as u64;
            self.first_due = 0;
        }
        if !self.scratch.chooser.winners.is_empty() {
            self.scratch.chooser.winners.clear();
            self.due |= Marks::CHECK_START;
        }
        if std::mem::replace(&mut self.first_ended, NONE) != NONE {
            self.evaluator.listeners.tell(|listener| listener.activity_ended());
        }
    }

    /// Tells the host of the winners, which together are one decision. Returns whether there are any.
    #[inline(always)]
    fn announce(&mut self) -> bool {
        let Evaluator { code, blackboard, listeners, .. } = &mut self.evaluator;
        let is_chosen = |run: &Run| run.stage == Stage::Chosen;
        let Some(first) = (self.first_due..blackboard.runs.len()).find(|&run| is_chosen(&blackboard.runs[run])) else {
            return false;
        };
        blackboard.decisions += 1;
        let expansion = LazyExpansion(view_of(blackboard, self.bridge.as_ref(), self.knowledge), OnceLock::new());
        for (run, it) in (first..).zip(&blackboard.runs[first..]) {
            if !is_chosen(it) {
                continue;
            }
            let declared = DeclaredRun { code, node: code.node(it.node), run, expansion: &expansion };
            if code.node(declared.node.parent).has_lanes {
                let lane = Lane::of(declared);
                listeners.tell_all(|observer| observer.started(&lane));
            } else {
                listeners.tell_all(|observer| observer.decided(Decision::of(declared, blackboard.decisions)));
            }
        }
        for run in &mut blackboard.runs[first..] {
            if is_chosen(run) {
                run.stage = Stage::Announced;
            }
        }
        self.tell(|listener, view| listener.operators_decided(view));
        true
    }

    /// Starts the winners. Returns whether there are any.
    #[inline(always)]
    fn start(&mut self) -> bool {
        let mut has_any = false;
        for run in self.first_due..self.evaluator.blackboard.runs.len() {
            let (now, it) = (self.evaluator.blackboard.now, &mut self.evaluator.blackboard.runs[run]);
            if it.stage != Stage::Announced {
                continue;
            }
            (it.stage, it.since, it.marks) = (Stage::Started, now, it.checks | Marks::NEW);
            self.due |= it.checks;
            let (code, node) = (self.evaluator.code, self.evaluator.code.node(it.node));
            self.scratch.rounds.note_start(&self.evaluator, run, node);
            has_any = true;
            if node.has_opening {
                self.evaluator.enter(Some(run));
                let is_resumed = node.slots > 0 && progress::set_up(&mut self.evaluator, run);
                self.set_deadline(run, node);
                self.evaluator.perform_all(&node.on_start);
                if node.slots > 0 && !is_resumed {
                    progress::begin_steps(&mut self.evaluator, run);
                }
            }
            if code.node(node.parent).reads_selection {
                self.recheck(self.evaluator.blackboard.parent(run));
            }
        }
        has_any
    }

    /// Carries out these runs' `once` actions whose conditions have become true. Returns whether there are any.
    #[inline(never)]
    fn perform_onces(&mut self, runs: Range<usize>) -> bool {
        let evaluator = &mut self.evaluator;
        let mut has_any = false;
        for run in runs {
            let it = &mut evaluator.blackboard.runs[run];
            let due = if evaluator.has_changed { it.checks } else { it.marks };
            if !due.contains(Marks::CHECK_ONCE) || it.stage != Stage::Started {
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

    #[inline(always)]
    fn count_round(&mut self) -> Result<(), Box<Stop>> {
        self.scratch.rounds.count(&mut self.evaluator, self.bridge.as_ref())
    }

    /// Withdraws the commands that no run waits for any more, and notes what the runs have reserved.
    #[inline(never)]
    fn settle_accounts(&mut self) {
        let features = &self.evaluator.code.features;
        if features.awaits_commands {
            progress::withdraw_commands(&mut self.evaluator);
        }
        if features.has_reservations {
            teamwork::note_holds(&mut self.evaluator);
        }
    }

    /// Works out the held commands, and puts all of this step's in the outbox. An agent that is over its budget gives none,
    /// since what it has worked out may be wrong.
    #[inline]
    pub(super) fn conclude(&mut self) -> Result<(), Box<Stop>> {
        if self.evaluator.code.features.has_epilogue {
            self.settle_accounts();
        }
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
        let outcome = check_budget(&mut self.evaluator);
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

//! The selected operators: a tree, kept as a list in which each run is followed by all that run below it.

use std::{cmp::Reverse, num::NonZeroU64, ops::Range};

use serde::{Deserialize, Serialize};

use super::Blackboard;
use crate::{
    compile::operators::{
        code::{Code, Node},
        details::slot,
    },
    symbol::Word,
};

/// One selection of an operator.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    /// When it started.
    pub(crate) since: f64,
    /// When its `lasts` runs out, or NaN while that is not known.
    pub(crate) due: f64,
    /// How many objects the agent had met when it was selected.
    pub(crate) births: u64,
    pub(crate) id: u32,
    /// The turn whose draws it was chosen by.
    pub(crate) epoch: u32,
    /// The first of its cells in the heap: its arguments, whether each `once` has been carried out, and its slots. 0 if it has none.
    pub(crate) cells: u32,
    /// The place of the first run that is not below it, or [`LAST`](Self::LAST) if there is none.
    pub(crate) end: u32,
    /// 1 more than the place of the run above it, or 0 at the top.
    pub(crate) owner: usize,
    pub(crate) node: u16,
    /// For a script, the place of its current step.
    pub(crate) step: u16,
    pub(crate) stage: Stage,
    /// 0 at the top.
    pub(crate) depth: u8,
    pub(crate) marks: Marks,
    /// The checks that can make a difference to it.
    pub(crate) checks: Marks,
}

impl Run {
    /// The `end` of the last run and of those above it. So a stack can grow and shrink without a change to any other run.
    pub(crate) const LAST: u32 = u32::MAX;

    /// One of this operator that has just won its place, and has no number, times or cells yet.
    #[inline(always)]
    pub(crate) fn of(index: u32, node: &Node) -> Self {
        let mut checks = Marks::empty();
        checks.set(Marks::CHECK_ENDING, node.can_finish);
        checks.set(Marks::CHECK_CHOICE, !node.children.is_empty());
        checks.set(Marks::CHECK_ONCE, !node.once.is_empty());
        Self {
            since: 0.0,
            due: f64::NAN,
            births: 0,
            id: 0,
            epoch: 0,
            cells: 0,
            end: Self::LAST,
            owner: 0,
            node: index as u16,
            step: 0,
            stage: Stage::Chosen,
            depth: (node.lineage.len() - 1) as u8,
            marks: Marks::CHECK_START,
            checks,
        }
    }

    /// The place of its next sibling, if it has one. Otherwise it is past all that is below their owner.
    #[inline(always)]
    pub(crate) fn next(&self) -> usize {
        self.end as usize
    }

    /// Has the tick look at it again. Returns the checks that this makes due.
    #[inline(always)]
    pub(crate) fn recheck(&mut self) -> Marks {
        let checks = if self.stage == Stage::Started { self.checks } else { Marks::CHECK_START };
        self.marks |= checks;
        checks
    }
}

/// A run that has yet to be put among the others, with the place of the one that it goes before.
#[derive(Clone, Copy)]
pub(crate) struct Winner {
    pub(crate) before: usize,
    pub(crate) run: Run,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stage {
    /// It has won its place.
    Chosen,
    /// The host has been told so.
    Announced,
    Started,
    /// It is about to be taken off the list.
    Ended,
}

bitflags::bitflags! {
    /// What a tick has yet to look at in a run, and what it has found.
    #[derive(Clone, Copy)]
    pub(crate) struct Marks: u8 {
        const CHECK_ENDING = 1;
        const CHECK_CHOICE = 2;
        const CHECK_ONCE = 4;
        const CHECK_START = 8;
        /// It has started in this tick.
        const NEW = 16;
        /// It has lost its place.
        const LEAVING = 32;
        /// It has failed, or an operator below it has and it has yet to answer for that.
        const FAILED = 64;
        /// One of its alternatives is done.
        const SUCCEEDED = 128;
    }
}

impl Blackboard {
    /// A run of an operator that has won its place by the draws of this `epoch`. Its own are the first of the
    /// `arguments`. `None` if the heap is full.
    #[inline(always)]
    pub(crate) fn new_run(&mut self, code: &Code, index: u32, arguments: &[Word], epoch: u32) -> Option<Run> {
        let (node, mut cells) = (code.node(index), 0);
        if node.run_cells() > 0 {
            cells = self.heap.allocate(node.run_cells())?;
            self.heap.cells[cells..][..node.arguments].copy_from_slice(&arguments[..node.arguments]);
        }
        let (since, births, id) = (self.now, self.births, self.next_firing());
        Some(Run { since, births, id, epoch, cells: cells as u32, ..Run::of(index, node) })
    }

    /// A run's arguments, with those of the operators above.
    #[inline]
    pub(crate) fn arguments(&self, code: &Code, run: &Run) -> &[Word] {
        &self.heap.cells[run.cells as usize..][..code.node(run.node).arguments]
    }

    /// The cell of one of a run's [slots](crate::compile::operators::details::slot), which it must have.
    #[inline]
    fn slot_cell(&self, code: &Code, run: usize, slot: usize) -> usize {
        let (run, node) = (&self.runs[run], code.node(self.runs[run].node));
        debug_assert!(slot < node.slots.into());
        run.cells as usize + node.arguments + node.once.len() + slot
    }

    #[inline]
    pub(crate) fn slot(&self, code: &Code, run: usize, slot: usize) -> Word {
        self.heap.cells[self.slot_cell(code, run, slot)]
    }

    #[inline]
    pub(crate) fn set_slot(&mut self, code: &Code, run: usize, slot: usize, value: Word) {
        let cell = self.slot_cell(code, run, slot);
        self.heap.cells[cell] = value;
    }

    /// The run that waits for the command with this number.
    pub(crate) fn awaiting(&self, code: &Code, command: u32) -> Option<usize> {
        let number = Word::small_integer(command.into());
        (0..self.runs.len()).find(|&run| {
            code.node(self.runs[run].node).slots > 0 && Some(self.slot(code, run, slot::COMMAND)) == number
        })
    }

    /// The places of all the runs below one, or of all runs.
    #[inline(always)]
    pub(crate) fn below(&self, owner: Option<usize>) -> Range<usize> {
        let count = self.runs.len();
        owner.map_or(0..count, |owner| owner + 1..self.runs[owner].next().min(count))
    }

    /// The places of the runs just below one, or of those at the top.
    #[inline(always)]
    pub(crate) fn children(&self, owner: Option<usize>) -> impl Iterator<Item = usize> + Clone {
        let Range { start, end } = self.below(owner);
        let next = move |&child: &usize| Some(self.runs[child].next()).filter(|&next| next < end);
        std::iter::successors((start < end).then_some(start), next)
    }

    /// The place of the run above one, unless that is at the top.
    #[inline]
    pub(crate) fn parent(&self, run: usize) -> Option<usize> {
        self.runs[run].owner.checked_sub(1)
    }

    /// Takes the runs that have ended off the list, and puts the winners on it. `merged` is room to work in.
    #[inline(never)]
    pub(crate) fn merge_runs(&mut self, winners: &mut [Winner], merged: &mut Vec<Run>) {
        // Where one group ends with another, the inner one's winners come first.
        winners.sort_by_key(|winner| (winner.before, Reverse(winner.run.depth)));
        let mut winners = winners.iter().peekable();
        merged.clear();
        for (place, run) in self.runs.iter().enumerate() {
            merged.extend(std::iter::from_fn(|| winners.next_if(|it| it.before <= place)).map(|winner| winner.run));
            merged.extend((run.stage != Stage::Ended).then_some(run));
        }
        merged.extend(winners.map(|winner| winner.run));
        self.runs.clear();
        self.runs.reserve_exact(merged.len() + merged.len() / 8);
        self.runs.extend_from_slice(merged);
        self.measure_runs();
    }

    /// Does that with no change to the first `staying` runs, if all the others have ended and at most one winner is to
    /// run below the last that stays. Returns false, having done nothing, if that is not so.
    #[inline(always)]
    pub(crate) fn replace_last_runs(&mut self, staying: usize, winners: &[Winner]) -> bool {
        let (kept, ended) = self.runs.split_at(staying);
        let is_below_the_last = |winner: &Winner| {
            winner.before >= staying
                && usize::from(winner.run.depth) == kept.last().map_or(0, |it| usize::from(it.depth) + 1)
        };
        if winners.len() > 1
            || kept.last().is_some_and(|owner| owner.end != Run::LAST)
            || !winners.iter().all(is_below_the_last)
            || ended.iter().any(|run| run.stage != Stage::Ended)
        {
            return false;
        }
        self.runs.truncate(staying);
        if let Some(winner) = winners.first() {
            if self.runs.capacity() == staying {
                self.runs.reserve_exact(1 + staying / 8);
            }
            self.runs.push(Run { owner: staying, ..winner.run });
        }
        true
    }

    /// Works out each run's `end` and `owner`, after some have come or gone.
    pub(crate) fn measure_runs(&mut self) {
        let runs = &mut self.runs[..];
        for run in (0..runs.len()).rev() {
            let mut end = run + 1;
            while runs.get(end).is_some_and(|next| next.depth > runs[run].depth) {
                runs[end].owner = run + 1;
                end = runs[end].next();
            }
            runs[run].owner = 0;
            runs[run].end = if end < runs.len() { end as u32 } else { Run::LAST };
        }
    }

    /// Notes that the candidate or the step with this key has had its turn in this tick.
    pub(crate) fn spend(&mut self, key: NonZeroU64) {
        match self.spent.iter_mut().find(|own| own.is_none_or(|own| own == key)) {
            Some(place) => *place = Some(key),
            None => _ = self.annex().more_spent.insert(key),
        }
    }

    /// Whether anything has had its turn in this tick.
    #[inline(always)]
    pub(crate) fn has_spent_any(&self) -> bool {
        self.spent[0].is_some()
    }

    pub(crate) fn has_spent(&self, key: NonZeroU64) -> bool {
        self.spent.contains(&Some(key)) || self.annex.as_ref().is_some_and(|annex| annex.more_spent.contains(&key))
    }

    /// The keys of all that has had its turn, in no order.
    pub(crate) fn all_spent(&self) -> impl Iterator<Item = NonZeroU64> {
        self.spent.iter().flatten().chain(self.annex.iter().flat_map(|annex| &annex.more_spent)).copied()
    }
}

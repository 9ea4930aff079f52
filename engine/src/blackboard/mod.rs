//! The typed working memory of an agent that has operators: what it senses, remembers, is doing and has commanded.
//!
//! This is only the state. `operators` runs the code on it.

mod collector;
mod heap;
mod outbox;
mod reading;

use std::{cell::Cell, thread::LocalKey};

use foldhash::{HashMap, HashSet, fast::FixedState};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use self::collector::Collector;
pub(crate) use self::{
    heap::{Heap, Number, mix},
    outbox::{Answer, Delivery, Given, Header},
    reading::{ReadingScratch, ReadingWriter, Target},
};
use crate::{
    compile::operators::code::{Code, Node, Op, Signature, ValueKey},
    learn::{Episode, Estimates},
    symbol::{Constant, Random, Word},
};

#[derive(Clone)]
pub(crate) struct Blackboard {
    pub(crate) heap: Heap,
    /// The selected operators, from the top down: each is followed by all that run below it.
    pub(crate) runs: Vec<Run>,
    pub(crate) outbox: Vec<Word>,
    pub(crate) random: Random,
    pub(crate) seed: u64,
    pub(crate) decisions: u64,
    /// How many operators it has selected, and actions it has carried out. Runs and commands are numbered by this.
    pub(crate) firings: u64,
    /// The rest of its work, in units of about one firing of a Soar rule.
    pub(crate) effort: u64,
    /// How many objects it has met.
    pub(crate) births: u64,
    /// The time, which never goes back, and by how much that is ahead of the clock.
    pub(crate) now: f64,
    pub(crate) lead: f64,
    pub(crate) turn: u32,
    pub(crate) clock: Clock,
    pub(crate) is_selective: bool,
    pub(crate) progress: Progress,
    pub(crate) annex: Option<Box<Annex>>,
}

/// What the clock has been seen to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Clock {
    Unseen,
    /// Lengths of time are then integers too.
    Integer,
    Float,
}

/// Where an agent is between its host's calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Progress {
    /// It has a new reading.
    Sensed,
    /// It has stopped after a decision, and its tick goes on.
    Deciding,
    /// Its last tick is over.
    Finished,
}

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
    /// The first of its cells in the heap: its arguments, and whether each `once` has been carried out. 0 if it has none.
    pub(crate) cells: u32,
    /// How many runs it stands for, with those below it.
    pub(crate) size: u32,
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
            size: 1,
            node: index as u16,
            step: 0,
            stage: Stage::Chosen,
            depth: (node.lineage.len() - 1) as u8,
            marks: Marks::CHECK_START,
            checks,
        }
    }

    /// Has the tick look at it again.
    #[inline(always)]
    pub(crate) fn recheck(&mut self) {
        self.marks |= if self.stage == Stage::Started { self.checks } else { Marks::CHECK_START };
    }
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
        /// It has lost its place.
        const LEAVING = 32;
        /// It has started in this tick.
        const NEW = 16;
    }
}

/// The state that most agents never need.
#[derive(Clone, Default)]
pub(crate) struct Annex {
    /// The hashes of the candidates and steps that have had their turn in this tick.
    pub(crate) spent: HashSet<u64>,
    /// What the host's functions gave, by a hash of each call, with the turn in which that was last wanted.
    pub(crate) results: HashMap<u64, (Option<Constant>, u32)>,
    /// A learned value's number is its place here.
    pub(crate) value_keys: IndexSet<ValueKey, FixedState>,
    pub(crate) estimates: Estimates,
    /// By the node of the choice.
    pub(crate) episodes: IndexMap<u32, Episode, FixedState>,
    /// Those of commands that were given under other knowledge.
    pub(crate) signatures: IndexSet<Signature, FixedState>,
    /// What was printed during a reload, when no one was listening.
    pub(crate) speech: String,
}

/// Lends one of a thread's buffers, which hold nothing from one call to the next. A call within a call gets a new one.
#[inline(always)]
pub(crate) fn with_scratch<S: Default, T>(
    spare: &'static LocalKey<Cell<Option<Box<S>>>>,
    work: impl FnOnce(&mut S) -> T,
) -> T {
    let mut scratch = spare.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let outcome = work(&mut scratch);
    _ = spare.try_with(|spare| spare.set(Some(scratch)));
    outcome
}

thread_local! {
    pub(crate) static READING_SCRATCH: Cell<Option<Box<ReadingScratch>>> = const { Cell::new(None) };
}

impl Blackboard {
    pub(crate) fn new(code: &Code, seed: u64) -> Self {
        let mut heap = Heap { cells: Vec::with_capacity(code.state_base + code.state.len()), ..Heap::default() };
        heap.new_object(&code.layout, Heap::INPUT_LINK.shape(), 0, 0);
        heap.allocate(code.state.len());
        for (cell, first) in (code.state_base..).zip(&code.state) {
            heap.cells[cell] = match first.op {
                Op::Constant(value) => value,
                Op::Wide(integer) => heap.integer(integer),
                _ => unreachable!("a first value is a constant"),
            };
        }
        Self {
            heap,
            runs: Vec::new(),
            outbox: Vec::new(),
            random: Random::new(seed),
            seed,
            decisions: 0,
            firings: 0,
            effort: 0,
            births: 0,
            now: 0.0,
            lead: 0.0,
            turn: 0,
            clock: Clock::Unseen,
            is_selective: false,
            progress: Progress::Sensed,
            annex: None,
        }
    }

    #[inline(always)]
    pub(crate) fn state(&self, code: &Code, cell: u32) -> Word {
        self.heap.cells[code.state_base + cell as usize]
    }

    #[inline(always)]
    pub(crate) fn state_mut(&mut self, code: &Code, cell: u32) -> &mut Word {
        &mut self.heap.cells[code.state_base + cell as usize]
    }

    pub(crate) fn annex(&mut self) -> &mut Annex {
        self.annex.get_or_insert_default()
    }

    #[inline]
    pub(crate) fn next_birth(&mut self) -> u64 {
        self.births += 1;
        self.births
    }

    /// Counts a firing, and returns a number for what it makes.
    #[inline]
    pub(crate) fn next_firing(&mut self) -> u32 {
        self.firings += 1;
        self.firings as u32
    }

    #[inline(always)]
    pub(crate) fn signature<'a>(&'a self, code: &'a Code, header: Header) -> &'a Signature {
        let place = header.signature as usize;
        code.signatures.get(place).unwrap_or_else(|| {
            &self.annex.as_ref().expect("it has the signatures that the code lacks").signatures
                [place - code.signatures.len()]
        })
    }

    /// A run's arguments, with those of the operators above.
    #[inline]
    pub(crate) fn arguments(&self, code: &Code, run: &Run) -> &[Word] {
        &self.heap.cells[run.cells as usize..][..code.node(run.node).arguments]
    }

    /// The places of the runs just below one, or of those at the top.
    #[inline]
    pub(crate) fn children(&self, owner: Option<usize>) -> impl Iterator<Item = usize> + Clone {
        let (first, end) =
            owner.map_or((0, self.runs.len()), |owner| (owner + 1, owner + self.runs[owner].size as usize));
        let next = move |&child: &usize| Some(child + self.runs[child].size as usize).filter(|&next| next < end);
        std::iter::successors((first < end).then_some(first), next)
    }

    /// The place of the run above one, unless that is at the top.
    pub(crate) fn parent(&self, run: usize) -> Option<usize> {
        (0..run).rfind(|&above| above + self.runs[above].size as usize > run)
    }

    /// Works out each run's size, after some have come or gone.
    #[inline]
    pub(crate) fn measure_runs(&mut self) {
        let runs = &mut self.runs[..];
        for run in (0..runs.len()).rev() {
            let mut end = run + 1;
            while runs.get(end).is_some_and(|next| next.depth > runs[run].depth) {
                end += runs[end].size as usize;
            }
            runs[run].size = (end - run) as u32;
        }
    }

    /// Reads the clock. A clock that goes back, or that is first seen late, counts as no time passed.
    #[inline]
    pub(crate) fn read_clock(&mut self, code: &Code) {
        let Some(clock) = code.clock.and_then(|cell| self.heap.number(self.heap.cells[cell])) else { return };
        let time = clock.float();
        if !time.is_finite() {
            return;
        }
        let is_first = self.clock == Clock::Unseen;
        if is_first && self.turn <= 1 {
            self.now = time;
        } else if is_first || time + self.lead < self.now {
            self.lead = self.now - time;
        } else {
            self.now = time + self.lead;
        }
        self.clock = if matches!(clock, Number::Integer(_)) { Clock::Integer } else { Clock::Float };
    }

    /// The time since some moment.
    #[inline]
    pub(crate) fn time_since(&self, then: f64) -> Word {
        let span = self.now - then;
        let whole = (self.clock != Clock::Float && span.fract() == 0.0).then_some(span as i64);
        whole.and_then(Word::small_integer).unwrap_or(Word::float(span))
    }

    /// Drops all of its heap that it no longer needs. A new reading does that too.
    pub(crate) fn collect_garbage(&mut self, code: &Code) {
        with_scratch(&READING_SCRATCH, |ReadingScratch { collector, .. }| {
            collector.start(&self.heap, code.state_base + code.state.len());
            collector.carry_fields(&code.layout, &self.heap, Heap::INPUT_LINK, Heap::INPUT_LINK);
            self.move_into(code, collector);
        });
    }

    /// Copies its state into a new heap that has a reading, and takes that for its own.
    #[inline]
    fn move_into(&mut self, code: &Code, collector: &mut Collector) {
        let (layout, old) = (&code.layout, &self.heap);
        for (cell, &value) in (code.state_base..).zip(&old.cells[code.state_base..][..code.state.len()]) {
            collector.heap.cells[cell] = collector.carry(layout, old, value);
        }
        for run in self.runs.iter_mut().filter(|run| run.cells != 0) {
            let cells = &old.cells[run.cells as usize..][..code.node(run.node).run_cells()];
            run.cells = collector.carry_cells(cells).unwrap_or(0) as u32;
        }
        let mut start = 0;
        while let Some(end) = self.header_at(start).map(|header| start + header.width()) {
            for value in &mut self.outbox[start + 1..end] {
                *value = collector.carry(layout, &self.heap, *value);
            }
            start = end;
        }
        collector.finish(layout, &self.heap);
        if collector.heap.is_full() {
            // Parts of it may be unsound, so only its size is kept, by which the agent will stop.
            *self = Self { annex: self.annex.take(), ..Self::new(code, self.seed) };
            self.heap.allocate(Word::MOST_PLACES);
            return;
        }
        self.heap.copy_from(&collector.heap);
    }

    /// The bytes that count against its budget.
    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        let annex = self.annex.as_ref().map_or(0, |it| 64 * (it.results.len() + 2 * it.value_keys.len()));
        self.heap.bytes() + size_of_val(&self.runs[..]) + size_of_val(&self.outbox[..]) + annex
    }
}

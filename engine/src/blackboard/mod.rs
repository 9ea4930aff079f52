//! The typed working memory of an agent that has operators: what it senses, remembers, is doing and has commanded.
//!
//! This is only the state. `operators` runs the code on it.

mod collector;
mod heap;
mod outbox;
mod reading;
mod runs;
mod shared;

use std::{cell::Cell, num::NonZeroU64, sync::Arc, thread::LocalKey};

use foldhash::{HashMap, HashSet, fast::FixedState};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use self::collector::Collector;
pub(crate) use self::{
    heap::{Heap, Number, SHARED, mix},
    outbox::{Answer, Delivery, Given, Header},
    reading::{Draft, ReadingScratch, ReadingWriter, Slot, Target},
    runs::{Marks, Run, Stage, Winner},
    shared::{Axis, Cluster, SharedHeap, Tree},
};
use crate::{
    compile::operators::code::{Code, Op, Signature, ValueKey},
    learn::{Episode, Estimates},
    planner::Plan,
    symbol::{Constant, Random, Word},
    team::Hold,
};

#[derive(Clone)]
pub(crate) struct Blackboard {
    pub(crate) heap: Heap,
    /// The selected operators, from the top down: each is followed by all that run below it.
    pub(crate) runs: Vec<Run>,
    pub(crate) outbox: Vec<Word>,
    /// The keys of the first few candidates and steps that have had their turn in this tick.
    spent: [Option<NonZeroU64>; 2],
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

/// The state that most agents never need.
#[derive(Clone, Default)]
pub(crate) struct Annex {
    /// The keys of the other candidates and steps that have had their turn in this tick.
    more_spent: HashSet<NonZeroU64>,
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
    /// The events that wait for its next tick, each with its state cell.
    pub(crate) queue: Vec<(u32, Word)>,
    /// The age of the first event that a `wait` has taken in this tick.
    pub(crate) first_taken: Option<NonZeroU64>,
    /// The traits that the host has given it, whether or not its knowledge has them.
    pub(crate) traits: Vec<(String, Constant)>,
    /// By a hash of the cooldown and the candidate, the time at which each is over.
    pub(crate) cooldowns: HashMap<u64, f64>,
    /// Each with the number of its run.
    pub(crate) plans: Vec<(u32, Plan)>,
    /// For hashes of the last few candidates that have found no plan, the fingerprints of their problems.
    pub(crate) dead_ends: Vec<(u64, u64)>,
    /// What its runs had reserved when its last step ended, in order.
    pub(crate) holds: Vec<Hold>,
    /// Some of what it could not reserve in this tick, for explanations, and who has the first few of those.
    pub(crate) refusals: Vec<u64>,
    pub(crate) rivals: Vec<String>,
    /// The shared world as its last tick had it.
    pub(crate) world: Option<Arc<SharedHeap>>,
    /// Whether its copies of the world's objects are still those of an earlier one.
    is_world_new: bool,
}

impl Annex {
    fn begin_turn(&mut self, last_turn: u32, now: f64) {
        self.more_spent.clear();
        self.results.retain(|_, (_, wanted)| *wanted == last_turn);
        self.cooldowns.retain(|_, over| now < *over);
        (self.refusals, self.rivals) = Default::default();
    }

    pub(crate) fn plan(&self, run: u32) -> Option<&Plan> {
        self.plans.iter().find(|(own, _)| *own == run).map(|(_, plan)| plan)
    }

    pub(crate) fn take_plan(&mut self, run: u32) -> Option<Plan> {
        Some(self.plans.remove(self.plans.iter().position(|(own, _)| *own == run)?).1)
    }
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
    /// Reads a word of each line of the processor's cache that it lies in. The result means nothing.
    #[inline]
    pub(crate) fn warm(&self) -> u64 {
        let cells = |cells: &[Word]| cells.iter().step_by(8).fold(0, |sum, cell| sum ^ cell.bits());
        self.runs.iter().fold(cells(&self.heap.cells) ^ cells(&self.outbox), |sum, run| sum ^ run.births)
    }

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
            spent: [None; 2],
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

    /// Starts a tick: reads the clock, and drops what only stood for the last.
    #[inline(always)]
    pub(crate) fn begin_turn(&mut self, code: &Code) {
        let last_turn = self.turn;
        self.turn = last_turn.wrapping_add(1);
        self.read_clock(code);
        self.spent = [None; 2];
        if let Some(annex) = &mut self.annex {
            annex.begin_turn(last_turn, self.now);
        }
    }

    /// A clock that goes back, or that is first seen late, counts as no time passed.
    #[inline]
    fn read_clock(&mut self, code: &Code) {
        let Some(clock) = self.heap.number(self.heap.cells[code.clock]) else { return };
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

    /// Takes up a world, and returns whether that is a new one. In the next collection its copies of the last one's objects
    /// then get their new values, or keep their last if they have gone.
    pub(crate) fn enter_world(&mut self, world: Arc<SharedHeap>) -> bool {
        let annex = self.annex();
        if !annex.world.as_ref().is_some_and(|known| Arc::ptr_eq(known, &world)) {
            (annex.world, annex.is_world_new) = (Some(world), true);
        }
        annex.is_world_new
    }

    /// Collects its garbage if a tick has made the heap outgrow the `room` that it had. A search of the world or for a plan
    /// leaves much, which every agent of a crowd would otherwise keep until its next reading.
    pub(crate) fn trim(&mut self, code: &Code, room: usize) {
        if self.heap.cells.capacity() > room && !self.heap.is_full() {
            self.collect_garbage(code);
        }
    }

    /// Copies its state into a new heap that has a reading, and takes that for its own.
    #[inline]
    fn move_into(&mut self, code: &Code, collector: &mut Collector) {
        if let Some(annex) = self.annex.as_mut().filter(|annex| annex.is_world_new) {
            (collector.world, annex.is_world_new) = (annex.world.clone(), false);
        }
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
        if let Some(annex) = &mut self.annex {
            annex.queue.iter_mut().for_each(|(_, event)| *event = collector.carry(layout, &self.heap, *event));
        }
        collector.finish(layout, &self.heap);
        collector.world = None;
        if collector.heap.is_full() {
            // Parts of it may be unsound, so only its size is kept, by which the agent will stop.
            *self = Self { annex: self.annex.take(), ..Self::new(code, self.seed) };
            self.annex.iter_mut().for_each(|annex| annex.queue.clear());
            self.heap.allocate(Word::MOST_PLACES);
            return;
        }
        self.heap.copy_from(&collector.heap);
    }

    /// The bytes that count against its budget.
    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        let annex = self
            .annex
            .as_ref()
            .map_or(0, |it| 64 * (it.results.len() + 2 * it.value_keys.len()) + 16 * it.cooldowns.len());
        self.heap.bytes() + size_of_val(&self.runs[..]) + size_of_val(&self.outbox[..]) + annex
    }
}

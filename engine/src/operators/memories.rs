//! Brings a memory up to date: a *sighting* is what it would keep of something that is sensed now.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::evaluator::Evaluator;
use crate::{
    blackboard::{Heap, mix},
    compile::operators::{
        code::{Memory, Note, Sighting},
        layout::record,
    },
    symbol::Word,
};

/// A list no longer than this is searched, and a longer one is indexed.
const SHORT: usize = 8;

/// One thing that is sensed now.
#[derive(Clone, Copy)]
struct Seen {
    /// The place of its way in.
    sighting: usize,
    /// The age of its member, if that is an object.
    born: u64,
    goal: Word,
    key: Word,
    /// Where its kept values start.
    values: usize,
    has_record: bool,
}

/// How much an update has changed a memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    None,
    /// Only what comes with time: `age` and `previously-known`.
    Age,
    /// A record has been made, given new values, lost sight of, found again or dropped.
    Records,
}

impl Change {
    #[inline(always)]
    fn of(has_aged: bool, has_changed: bool) -> Self {
        match (has_changed, has_aged) {
            (true, _) => Self::Records,
            (_, true) => Self::Age,
            _ => Self::None,
        }
    }
}

/// Buffers that hold nothing from one update to the next.
#[derive(Default)]
pub(super) struct Rememberer {
    seen: Vec<Seen>,
    values: Vec<Word>,
    /// The places of what is seen, by goal type and key, if there is much of it.
    index: HashMap<u64, usize>,
    records: Vec<Word>,
}

fn cell(heap: &Heap, record: Word, offset: usize) -> Word {
    heap.cells[record.row() + offset]
}

/// Stores a value in a record. Returns whether that has changed it.
#[inline]
fn store(heap: &mut Heap, record: Word, offset: usize, value: Word) -> bool {
    let old = std::mem::replace(&mut heap.cells[record.row() + offset], value);
    !heap.is_same(old, value)
}

/// Carries out the action `remember`. Returns false, having done nothing, if a value is missing.
#[inline(never)]
pub(super) fn remember(evaluator: &mut Evaluator, note: &Note) -> bool {
    let mut values = SmallVec::<[Word; 8]>::new();
    for (_, formula) in &note.fields {
        let value = evaluator.value(formula);
        let Some(&first) = evaluator.heap().members(&value).first() else { return false };
        values.push(first);
    }
    let (code, blackboard) = (evaluator.code, &mut *evaluator.blackboard);
    let (key, old) = (note.key.map_or(Word::YES, |place| values[place]), blackboard.state(code, note.cell));
    evaluator.steps += old.count() as u64;
    let heap = &blackboard.heap;
    let known = heap.members(&old).iter().find(|&&it| heap.are_equal(cell(heap, it, record::KEY), key)).copied();
    let record = known.unwrap_or_else(|| {
        let mut records = blackboard.heap.members(&old).to_vec();
        let lost = |record: Word| cell(&blackboard.heap, record, record::LOST).as_float().unwrap_or(f64::INFINITY);
        while let Some(stalest) =
            (0..records.len()).min_by(|&one, &other| lost(records[one]).total_cmp(&lost(records[other])))
            && records.len() >= note.capacity
        {
            records.remove(stalest);
        }
        let (born, seed) = (blackboard.next_birth(), blackboard.heap.seed(&code.layout, key));
        let record = blackboard.heap.new_object(&code.layout, note.shape, mix(0, seed), born);
        records.extend((!record.is_missing()).then_some(record));
        *blackboard.state_mut(code, note.cell) = blackboard.heap.set(&records);
        record
    });
    if record.is_missing() {
        return false;
    }
    let own = [
        (record::KEY, key),
        (record::AGE, blackboard.time_since(blackboard.now)),
        (record::LOST, Word::float(blackboard.now)),
        (record::SETTLED, Word::MISSING),
        (record::PREVIOUSLY_KNOWN, Word::flag(known.is_some())),
    ];
    let fields = note.fields.iter().map(|&(offset, _)| usize::from(offset)).zip(values);
    if own
        .into_iter()
        .chain(fields)
        .fold(false, |is_new, (at, it)| store(&mut blackboard.heap, record, at, it) | is_new)
    {
        evaluator.note_change();
    }
    true
}

impl Rememberer {
    #[inline]
    pub(super) fn update(&mut self, evaluator: &mut Evaluator, memory: &Memory, is_new_tick: bool) -> Change {
        evaluator.take_up(memory.definition);
        self.seen.clear();
        self.values.clear();
        self.index.clear();
        for (place, sighting) in memory.sightings.iter().enumerate() {
            self.look(evaluator, sighting, place);
        }
        let old = evaluator.blackboard.state(evaluator.code, memory.cell);
        if self.seen.is_empty() && old.is_missing() {
            return Change::None;
        }
        self.records.clear();
        let mut change = Change::None;
        for place in 0..old.count() {
            let record = evaluator.heap().members(&old)[place];
            evaluator.steps += 1;
            change = change.max(self.follow(evaluator, memory, record, is_new_tick));
        }
        let has_newcomers = self.seen.iter().any(|seen| !seen.has_record) && self.admit(evaluator, memory);
        if has_newcomers || self.records.len() < old.count() {
            *evaluator.blackboard.state_mut(evaluator.code, memory.cell) = evaluator.blackboard.heap.set(&self.records);
            change = Change::Records;
        }
        if change != Change::None {
            evaluator.note_change();
        }
        change
    }

    #[inline]
    fn look(&mut self, evaluator: &mut Evaluator, sighting: &Sighting, place: usize) {
        let Some(each) = &sighting.each else { return self.note(evaluator, sighting, place, 0) };
        let set = evaluator.range(each);
        for index in 0..set.count() {
            let member = evaluator.bind(each, set, index);
            if evaluator.is_exhausted() {
                return;
            } else if evaluator.allows(&each.filter) {
                let born = if member.is_object() { evaluator.heap().born(member) } else { 0 };
                self.note(evaluator, sighting, place, born);
            }
        }
    }

    /// Notes what is in hand as seen, if its condition holds and all that is kept of it has a value.
    #[inline]
    fn note(&mut self, evaluator: &mut Evaluator, sighting: &Sighting, place: usize, born: u64) {
        if !evaluator.allows(&sighting.when) {
            return;
        }
        let keys = sighting.key.as_ref().map_or(Word::YES, |key| evaluator.value(key));
        let values = self.values.len();
        for (_, formula) in &sighting.keep {
            let value = evaluator.value(formula);
            let Some(&first) = evaluator.heap().members(&value).first() else { return self.values.truncate(values) };
            self.values.push(first);
        }
        for &key in evaluator.heap().members(&keys) {
            let seen = Seen { sighting: place, born, goal: sighting.goal, key, values, has_record: false };
            match self.find(evaluator, seen.goal, key) {
                Some(twin) if (place, born) < (self.seen[twin].sighting, self.seen[twin].born) => {
                    self.seen[twin] = seen
                }
                Some(_) => {}
                None => self.seen.push(seen),
            }
        }
    }

    /// The place of what is seen under this goal type and key.
    #[inline]
    fn find(&mut self, evaluator: &Evaluator, goal: Word, key: Word) -> Option<usize> {
        let heap = evaluator.heap();
        if self.seen.len() <= SHORT {
            return self.seen.iter().position(|seen| seen.goal == goal && heap.are_equal(seen.key, key));
        }
        let hash = |goal: Word, key| mix(goal.bits(), heap.identity(&evaluator.code.layout, key));
        let unindexed = self.seen.iter().enumerate().skip(self.index.len());
        self.index.extend(unindexed.map(|(place, seen)| (hash(seen.goal, seen.key), place)));
        self.index.get(&hash(goal, key)).copied()
    }

    /// Updates a record, and lists it unless its time is up.
    #[inline]
    fn follow(&mut self, evaluator: &mut Evaluator, memory: &Memory, record: Word, is_new_tick: bool) -> Change {
        let is_queue = memory.sightings.first().is_some_and(|it| !it.goal.is_missing());
        let heap = evaluator.heap();
        let goal = if is_queue { cell(heap, record, record::TYPE) } else { Word::MISSING };
        let lost = cell(heap, record, record::LOST).as_float();
        if let Some(place) = self.find(evaluator, goal, cell(heap, record, record::KEY)) {
            self.seen[place].has_record = true;
            self.records.push(record);
            let is_known =
                cell(heap, record, record::TURN).as_small_integer() != Some(evaluator.blackboard.turn.into());
            let heap = &mut evaluator.blackboard.heap;
            let has_returned =
                lost.is_some() || is_new_tick && memory.sightings[self.seen[place].sighting].is_of_events;
            if has_returned {
                store(heap, record, record::SETTLED, Word::MISSING);
            }
            let has_aged = is_known && store(heap, record, record::PREVIOUSLY_KNOWN, Word::YES);
            return Change::of(has_aged, self.fill(heap, memory, record, self.seen[place]) | has_returned);
        }
        let (now, own_span) = (evaluator.blackboard.now, is_queue.then(|| cell(heap, record, record::SPAN)));
        let span = memory.expires.as_ref().map(|span| evaluator.value(span)).or(own_span);
        let span = span.and_then(|span| evaluator.heap().number(span));
        let then = lost.unwrap_or(now);
        self.records.extend((!span.is_some_and(|span| now >= then + span.float())).then_some(record));
        let age = evaluator.blackboard.time_since(then);
        let heap = &mut evaluator.blackboard.heap;
        Change::of(store(heap, record, record::AGE, age), store(heap, record, record::LOST, Word::float(then)))
    }

    /// Gives a record the values that are seen. Returns whether any is new.
    #[inline]
    fn fill(&self, heap: &mut Heap, memory: &Memory, record: Word, seen: Seen) -> bool {
        store(heap, record, record::LOST, Word::MISSING);
        store(heap, record, record::AGE, Word::ZERO);
        let kept = memory.sightings[seen.sighting].keep.iter().zip(&self.values[seen.values..]);
        kept.fold(false, |is_new, ((offset, _), &value)| store(heap, record, usize::from(*offset), value) | is_new)
    }

    /// Makes records of the newcomers. Each displaces the record that has been out of sight longest, if the memory is full,
    /// and waits if all are in sight. Returns whether any has been let in.
    #[inline(never)]
    fn admit(&mut self, evaluator: &mut Evaluator, memory: &Memory) -> bool {
        self.seen.retain(|seen| !seen.has_record);
        self.seen.sort_by_key(|seen| (seen.sighting, seen.born));
        let room = memory.capacity.saturating_sub(self.records.len());
        let mut displaced = 0;
        if self.seen.len() > room {
            let lost = |record: &Word| cell(evaluator.heap(), *record, record::LOST).as_float();
            let mut absent: Vec<_> =
                self.records.iter().enumerate().filter_map(|(at, it)| Some((lost(it)?, at))).collect();
            absent.sort_by(|one, other| one.0.total_cmp(&other.0));
            // After a reload there may be more records than the capacity.
            let surplus = self.records.len().saturating_sub(memory.capacity);
            absent.truncate(self.seen.len() - room + surplus);
            absent.iter().for_each(|&(_, place)| self.records[place] = Word::MISSING);
            self.records.retain(|record| !record.is_missing());
            displaced = absent.len();
        }
        self.seen.truncate(memory.capacity.saturating_sub(self.records.len()));
        let (layout, blackboard) = (&evaluator.code.layout, &mut *evaluator.blackboard);
        for &seen in &self.seen {
            let (born, turn) = (blackboard.next_birth(), blackboard.turn);
            let heap = &mut blackboard.heap;
            let key = mix(heap.seed(layout, seen.goal), heap.seed(layout, seen.key));
            let (turn, record) = (heap.integer(turn.into()), heap.new_object(layout, memory.shape, key, born));
            if record.is_missing() {
                break;
            } else if !seen.goal.is_missing() {
                store(heap, record, record::TYPE, seen.goal);
            }
            for (offset, value) in [(record::KEY, seen.key), (record::TURN, turn), (record::PREVIOUSLY_KNOWN, Word::NO)]
            {
                store(heap, record, offset, value);
            }
            self.fill(heap, memory, record, seen);
            self.records.push(record);
        }
        displaced > 0 || !self.seen.is_empty()
    }
}

//! Questions about sets, each answered in one pass over the members.

use std::cmp::Ordering;

use foldhash::HashSet;

use super::evaluator::Evaluator;
use crate::{
    blackboard::Number,
    compile::operators::code::{Binder, Op, Query},
    program::operators::Aggregate,
    symbol::Word,
};

impl Evaluator<'_, '_> {
    /// The values that a binder ranges over, each once.
    #[inline(always)]
    pub(crate) fn range(&mut self, binder: &Binder) -> Word {
        let set = self.value(&binder.set);
        // A sensed set and a memory have no repeats. The fields of a set's members may.
        let may_repeat = set.is_set() && !matches!(binder.set.op, Op::Sensor(_) | Op::State(_));
        if may_repeat { self.without_repeats(set) } else { set }
    }

    #[inline(never)]
    fn without_repeats(&mut self, set: Word) -> Word {
        const SHORT: usize = 12;
        let (heap, stack) = (&self.blackboard.heap, &mut self.buffers.stack);
        let (members, base) = (heap.members(&set), stack.len());
        // Objects that were written one after another lie in that order.
        if members[0].is_object() && members.is_sorted_by(|one, next| next.is_object() && one.row() < next.row()) {
            return set;
        } else if members.len() <= SHORT {
            let is_first =
                |&(place, &member): &(usize, &Word)| !members[..place].iter().any(|&it| heap.are_equal(it, member));
            stack.extend(members.iter().enumerate().filter(is_first).map(|(_, member)| member));
        } else {
            let mut seen = HashSet::default();
            stack.extend(members.iter().filter(|&&member| seen.insert(heap.identity(&self.code.layout, member))));
        }
        if stack.len() - base == members.len() {
            stack.truncate(base);
            return set;
        }
        self.pop_set(base)
    }

    /// Binds the member at this place in a set, and returns it.
    #[inline(always)]
    pub(crate) fn bind(&mut self, binder: &Binder, set: Word, place: usize) -> Word {
        let member = if set.is_set() { self.heap().cells[set.span().start + place] } else { set };
        *self.register(binder.register) = member;
        self.steps += 1;
        member
    }

    #[inline(never)]
    pub(super) fn query(&mut self, query: &Query) -> Word {
        let Some(register) = query.answer else { return self.answer(query) };
        if *self.register(register) == Word::UNKNOWN {
            *self.register(register) = self.answer(query);
            self.facts_known += 1;
        }
        *self.register(register)
    }

    #[inline(always)]
    fn answer(&mut self, query: &Query) -> Word {
        let set = self.range(&query.binder);
        if set.is_missing() { empty_answer(query.kind) } else { self.go_through(query, set) }
    }

    #[inline(never)]
    fn go_through(&mut self, query: &Query, set: Word) -> Word {
        let (mut count, mut best) = (0, None::<(Number, Word)>);
        for place in 0..set.count() {
            let mark = (self.heap().cells.len(), self.facts_known);
            let member = self.bind(&query.binder, set, place);
            if self.allows(&query.binder.filter) {
                match query.kind {
                    Aggregate::Any if self.allows(&query.each) => return Word::YES,
                    Aggregate::All if !self.allows(&query.each) => return Word::NO,
                    Aggregate::Any | Aggregate::All => {}
                    Aggregate::Count => count += i64::from(self.allows(&query.each)),
                    Aggregate::Least | Aggregate::Most => self.weigh(query, member, &mut best),
                }
            }
            if self.is_exhausted() {
                break;
            } else if self.facts_known == mark.1 {
                // The sets that were made for one member are not needed for the next, unless a fact has one.
                self.blackboard.heap.cells.truncate(mark.0);
            }
        }
        match query.kind {
            Aggregate::Any | Aggregate::All => empty_answer(query.kind),
            Aggregate::Count => self.blackboard.heap.integer(count),
            Aggregate::Least | Aggregate::Most => best.map_or(Word::MISSING, |(_, member)| member),
        }
    }

    /// Makes a member the best so far, if it is.
    #[inline(always)]
    fn weigh(&mut self, query: &Query, member: Word, best: &mut Option<(Number, Word)>) {
        let Some(each) = &query.each else { return };
        let wanted = if query.kind == Aggregate::Least { Ordering::Less } else { Ordering::Greater };
        let numbers = self.value(each);
        if let (Some(number), Some((Number::Float(record), _))) = (numbers.as_float(), *best)
            && number != record
        {
            if number.partial_cmp(&record) == Some(wanted) {
                *best = Some((Number::Float(number), member));
            }
            return;
        }
        for number in self.heap().members(&numbers).iter().filter_map(|&number| self.heap().number(number)) {
            let is_better = match *best {
                None => !number.float().is_nan(),
                Some((record, holder)) => match number.order(record) {
                    Some(Ordering::Equal) => self.precedes(member, holder),
                    order => order == Some(wanted),
                },
            };
            if is_better {
                *best = Some((number, member));
            }
        }
    }

    /// Of equals the oldest object wins, or the lowest constant, so that the choice does not flicker.
    #[cold]
    fn precedes(&self, one: Word, other: Word) -> bool {
        self.symbol(one).zip(self.symbol(other)).is_some_and(|(one, other)| one.order(other) == Ordering::Less)
    }
}

/// The answer for a set with no members.
#[inline(always)]
fn empty_answer(kind: Aggregate) -> Word {
    match kind {
        Aggregate::Any => Word::NO,
        Aggregate::All => Word::YES,
        Aggregate::Count => Word::ZERO,
        Aggregate::Least | Aggregate::Most => Word::MISSING,
    }
}

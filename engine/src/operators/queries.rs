//! Questions about sets, each answered in one pass over the members.

use std::cmp::Ordering;

use foldhash::HashSet;

use super::{
    evaluator::Evaluator,
    sets::{self, Visit},
};
use crate::{
    blackboard::Number,
    compile::operators::code::{Binder, Expr, Op, Query},
    program::operators::{Aggregate, Sign},
    symbol::Word,
};

impl Evaluator<'_, '_> {
    /// The values that a binder ranges over, each once. Of the shared world's, some that fail its filter are left out.
    #[inline(always)]
    pub(crate) fn range(&mut self, binder: &Binder) -> Word {
        if binder.shared.is_some() {
            std::hint::cold_path();
            return sets::passing(self, binder, false);
        }
        let set = self.value(&binder.set);
        // A sensed set and a memory have no repeats. The fields of a set's members may.
        let may_repeat = set.is_set() && !matches!(binder.set.op, Op::Sensor(_) | Op::State(_));
        if may_repeat { self.without_repeats(set) } else { set }
    }

    #[inline(never)]
    pub(super) fn without_repeats(&mut self, set: Word) -> Word {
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
        if query.binder.shared.is_some() || matches!(query.kind, Aggregate::Sum | Aggregate::Subset) {
            return self.answer_in_general(query);
        }
        let set = self.range(&query.binder);
        if set.is_missing() { empty_answer(query.kind) } else { self.go_through(query, set) }
    }

    /// Answers any question about any set, more slowly than the commonest ones are about the agent's own.
    #[inline(never)]
    fn answer_in_general(&mut self, Query { kind, binder, each, .. }: &Query) -> Word {
        match (kind, each) {
            (Aggregate::Subset, _) => return sets::in_order(self, binder),
            (Aggregate::Least | Aggregate::Most, Some(number)) => {
                let accept = &mut |this: &mut Evaluator| {
                    if binder.filters_early || this.allows(&binder.filter) { Visit::Keep } else { Visit::Drop }
                };
                return sets::best(self, binder, Some((*kind, number)), accept).unwrap_or(Word::MISSING);
            }
            (Aggregate::Count, None) if binder.filter.is_none() => {
                let whole = binder.shared.as_ref().filter(|set| set.filters.is_empty()).zip(self.world());
                if let Some(count) = whole.map(|(set, world)| world.members(set.cell).len()) {
                    return self.blackboard.heap.integer(count as i64);
                }
            }
            _ => {}
        }
        let mut answer = empty_answer(*kind);
        sets::scan(self, binder, &mut |this, _| {
            if !this.allows(&binder.filter) {
                return Visit::Drop;
            }
            match (kind, each) {
                (Aggregate::Sum, Some(number)) => {
                    let numbers = this.value(number);
                    answer = this.add_up(number, answer, numbers);
                    return if answer.is_local() { Visit::Keep } else { Visit::Drop };
                }
                (Aggregate::Count, _) if this.allows(each) => {
                    answer = answer.as_small_integer().and_then(|it| Word::small_integer(it + 1)).unwrap_or(answer);
                }
                (Aggregate::Any | Aggregate::All, _) if this.allows(each) == (*kind == Aggregate::Any) => {
                    answer = Word::flag(*kind == Aggregate::Any);
                    return Visit::Stop;
                }
                _ => {}
            }
            Visit::Drop
        });
        answer
    }

    /// Adds each of some values to a sum.
    pub(super) fn add_up(&mut self, at: &Expr, sum: Word, values: Word) -> Word {
        (0..values.count()).fold(sum, |sum, place| {
            let value = self.heap().members(&values)[place];
            self.steps += 1;
            if sum.is_missing() { sum } else { self.calculate(at, Sign::Add, sum, value) }
        })
    }

    #[inline(never)]
    pub(super) fn lookup(&mut self, [set, key]: &[Expr; 2]) -> Word {
        let keys = self.value(key);
        self.look_up(set, keys)
    }

    /// A set of the shared world is not copied for it.
    pub(super) fn look_up(&mut self, set: &Expr, keys: Word) -> Word {
        let world = self.world().cloned();
        if let (&Op::World(cell), Some(world)) = (&set.op, world)
            && world.sensor(cell).is_set()
        {
            let layout = &self.code.layout;
            return self.map(keys, &mut |this, key| {
                let found = world.look_up(layout, cell, this.heap().identity(layout, key));
                found.map_or(Word::MISSING, |found| world.copy(layout, found, &mut this.blackboard.heap))
            });
        }
        let set = self.value(set);
        self.map(keys, &mut |this, key| this.member(set, key))
    }

    /// Whether a formula is a sensor of the shared world that has several values.
    pub(crate) fn is_shared_set(&self, expr: &Expr) -> bool {
        matches!((&expr.op, self.world()), (&Op::World(cell), Some(world)) if world.sensor(cell).is_set())
    }

    /// A single object's field of this name, or else the member that has this label, or else the members' fields.
    pub(super) fn member(&mut self, set: Word, key: Word) -> Word {
        let field = if set.is_set() { Word::MISSING } else { self.named_field(set, key) };
        if !field.is_missing() {
            return field;
        }
        self.steps += set.count() as u64;
        let (heap, layout) = (self.heap(), &self.code.layout);
        let is_meant = |member: &&Word| member.is_object() && heap.are_equal(heap.label(layout, **member), key);
        let found = heap.members(&set).iter().find(is_meant).copied();
        found.unwrap_or_else(|| self.named_field(set, key))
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
                    Aggregate::Any | Aggregate::All | Aggregate::Sum | Aggregate::Subset => {}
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
            Aggregate::Count => self.blackboard.heap.integer(count),
            Aggregate::Least | Aggregate::Most => best.map_or(Word::MISSING, |(_, member)| member),
            kind => empty_answer(kind),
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
        Aggregate::Count | Aggregate::Sum => Word::ZERO,
        Aggregate::Least | Aggregate::Most | Aggregate::Subset => Word::MISSING,
    }
}

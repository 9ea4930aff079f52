//! Goes through the members of a set, whether that is the agent's own or the shared world's.
//!
//! A member of the world is copied while it is in hand, and the copy is dropped unless it is kept. A large set of the world
//! is searched by a tree, which passes over the clusters that cannot have a wanted member.

use std::{cmp::Ordering, sync::Arc};

use super::{
    bounds::{Bound, Bounds},
    evaluator::Evaluator,
};
use crate::{
    blackboard::{Cluster, Number, SharedHeap, Tree},
    compile::operators::code::{Binder, Expr, SharedSet},
    program::operators::Aggregate,
    symbol::Word,
};

/// A set with no more members than this is not worth a tree.
const SHORT: usize = 48;

/// What becomes of the member in hand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visit {
    Drop,
    Keep,
    Stop,
}

/// The members that a binder ranges over, before its own filter.
enum Members<'a> {
    Own(Word),
    Shared(Arc<SharedHeap>, &'a SharedSet),
}

impl<'a> Members<'a> {
    fn of(evaluator: &mut Evaluator, binder: &'a Binder) -> Self {
        match (&binder.shared, evaluator.world()) {
            (Some(set), Some(world)) => Self::Shared(world.clone(), set),
            (Some(_), None) => Self::Own(Word::MISSING),
            (None, _) => Self::Own(evaluator.range(binder)),
        }
    }

    fn count(&self) -> usize {
        match self {
            Self::Own(set) => set.count(),
            Self::Shared(world, set) => world.members(set.cell).len(),
        }
    }

    /// Binds the member at a place. Returns it, unless it is not in the named subset that the binder ranges over.
    #[inline]
    fn bind(&self, evaluator: &mut Evaluator, binder: &Binder, place: usize) -> Option<Word> {
        let (world, set) = match self {
            Self::Own(set) => return Some(evaluator.bind(binder, *set, place)),
            Self::Shared(world, set) => (world, set),
        };
        let member = world.copy(&evaluator.code.layout, world.members(set.cell)[place], &mut evaluator.blackboard.heap);
        evaluator.bind(binder, member, 0);
        (!member.is_missing() && set.filters.iter().all(|filter| evaluator.holds(filter))).then_some(member)
    }

    /// Has `visit` look at the member at a place, and drops all that was made for it unless it is kept.
    #[inline]
    fn visit(
        &self,
        evaluator: &mut Evaluator,
        binder: &Binder,
        place: usize,
        visit: impl FnOnce(&mut Evaluator, Word) -> Visit,
    ) -> Visit {
        let mark = (evaluator.heap().mark(), evaluator.facts_known);
        let outcome = self.bind(evaluator, binder, place).map_or(Visit::Drop, |member| visit(evaluator, member));
        if evaluator.is_exhausted() {
            return Visit::Stop;
        } else if outcome == Visit::Drop && evaluator.facts_known == mark.1 {
            evaluator.blackboard.heap.rewind(mark.0);
        }
        outcome
    }

    /// A tree of them, if they are many and their filters or this number have bounds, with those bounds.
    fn tree(
        &self,
        evaluator: &mut Evaluator,
        binder: &Binder,
        number: Option<&Expr>,
    ) -> Option<(Arc<Tree>, Bounds, Option<Bound>)> {
        let Self::Shared(world, set) = self else { return None };
        if self.count() <= SHORT {
            return None;
        }
        let mut bounds = Bounds::new(binder.register);
        let number = number.map(|number| bounds.of(evaluator, number));
        let own = binder.filter.iter().filter(|_| binder.filters_early);
        set.filters.iter().chain(own).for_each(|filter| bounds.require(evaluator, filter));
        (!bounds.axes.is_empty()).then(|| (world.tree(&evaluator.code.layout, set.cell, &bounds.axes), bounds, number))
    }
}

/// Binds each member of a binder's set in order, until `visit` stops. It may leave out some that fail the filter.
pub(super) fn scan(evaluator: &mut Evaluator, binder: &Binder, visit: &mut dyn FnMut(&mut Evaluator, Word) -> Visit) {
    let members = Members::of(evaluator, binder);
    let tree = members.tree(evaluator, binder, None);
    let mut goes_on =
        |evaluator: &mut Evaluator, place| members.visit(evaluator, binder, place, &mut *visit) != Visit::Stop;
    let Some((tree, bounds, _)) = tree else {
        (0..members.count()).all(|place| goes_on(evaluator, place));
        return;
    };
    let (mut places, mut clusters) = (Vec::new(), vec![0]);
    while let Some(cluster) = clusters.pop() {
        evaluator.steps += 1;
        match tree.clusters[cluster] {
            _ if !bounds.admits(tree.ranges(cluster)) => {}
            Cluster { start, end, second_half: 0, .. } => places.extend(&tree.places[start as usize..end as usize]),
            Cluster { second_half, .. } => clusters.extend([cluster + 1, second_half as usize]),
        }
    }
    places.sort_unstable();
    places.into_iter().all(|place: u32| goes_on(evaluator, place as usize));
}

/// The members that pass a binder's filter or, if `is_final` is false, that part of it which can be tried early.
pub(super) fn passing(evaluator: &mut Evaluator, binder: &Binder, is_final: bool) -> Word {
    let base = evaluator.buffers.stack.len();
    scan(evaluator, binder, &mut |evaluator, member| {
        if (is_final || binder.filters_early) && !evaluator.allows(&binder.filter) {
            return Visit::Drop;
        }
        evaluator.buffers.stack.push(member);
        Visit::Keep
    });
    evaluator.pop_set(base)
}

/// The members that pass a binder's filter, in its order. One that has no number to be ordered by is left out.
pub(super) fn in_order(evaluator: &mut Evaluator, binder: &Binder) -> Word {
    let set = passing(evaluator, binder, true);
    let Some((first, number)) = binder.order.as_deref() else { return set };
    let mut keyed = Vec::with_capacity(set.count());
    for place in 0..set.count() {
        let member = evaluator.bind(binder, set, place);
        keyed.extend(key(evaluator, *first, number).map(|key| (key, member)));
        if evaluator.is_exhausted() {
            break;
        }
    }
    keyed.sort_by(|one, other| one.0.total_cmp(&other.0));
    evaluator.steps += keyed.len() as u64;
    evaluator.blackboard.heap.set(&Vec::from_iter(keyed.into_iter().map(|(_, member)| member)))
}

/// A number for the member in hand that is lower for one that comes earlier.
#[inline]
fn key(evaluator: &mut Evaluator, first: Aggregate, number: &Expr) -> Option<f64> {
    let sign = if first == Aggregate::Most { -1.0 } else { 1.0 };
    let numbers = evaluator.value(number);
    let numbers = evaluator.heap().members(&numbers).iter().filter_map(|&number| evaluator.heap().number(number));
    numbers.map(Number::float).filter(|number| !number.is_nan()).map(|number| sign * number + 0.0).reduce(f64::min)
}

/// Whether the member in hand has a number to be ordered by, if its binder has an order.
pub(super) fn has_key(evaluator: &mut Evaluator, binder: &Binder) -> bool {
    binder.order.as_deref().is_none_or(|(first, number)| key(evaluator, *first, number).is_some())
}

/// Whether a value is a member of a binder's set, before its own filter. It is left bound.
pub(super) fn contains(evaluator: &mut Evaluator, binder: &Binder, value: Word) -> bool {
    let is_in = match (&binder.shared, evaluator.world()) {
        (Some(set), Some(world)) if value.is_object() => {
            let original = world.find(evaluator.heap(), value);
            let is_in = original.is_some_and(|it| world.is_member(&evaluator.code.layout, set.cell, it));
            *evaluator.register(binder.register) = value;
            is_in && set.filters.iter().all(|filter| evaluator.holds(filter))
        }
        _ => {
            let set = evaluator.value(&binder.set);
            let (heap, members) = (evaluator.heap(), evaluator.heap().members(&set));
            members.contains(&value) || members.iter().any(|&member| heap.are_equal(member, value))
        }
    };
    *evaluator.register(binder.register) = value;
    is_in
}

/// A search for the first member, in some order, that passes a filter and is accepted.
struct Search<'s> {
    members: Members<'s>,
    binder: &'s Binder,
    order: Option<(Aggregate, &'s Expr)>,
    accept: &'s mut dyn FnMut(&mut Evaluator) -> Visit,
    /// The key and the place of the best so far.
    best: (f64, usize),
}

impl Search<'_> {
    const NONE: (f64, usize) = (f64::INFINITY, usize::MAX);

    fn is_better(&self, rival: (f64, usize)) -> bool {
        rival.partial_cmp(&self.best) == Some(Ordering::Less)
    }

    /// Returns false if the search is to stop.
    fn consider(&mut self, evaluator: &mut Evaluator, place: usize) -> bool {
        let Self { members, binder, order, accept, best } = self;
        let outcome = members.visit(evaluator, binder, place, |evaluator, _| {
            if binder.filters_early && !evaluator.allows(&binder.filter) {
                return Visit::Drop;
            }
            let key = order.map_or(Some(0.0), |(first, number)| key(evaluator, first, number));
            let Some(key) = key.filter(|&key| (key, place) < *best) else { return Visit::Drop };
            let verdict = accept(evaluator);
            if verdict != Visit::Keep {
                return verdict;
            }
            *best = (key, place);
            Visit::Drop
        });
        outcome != Visit::Stop
    }

    /// The lowest key and the lowest place that a member of a cluster could have.
    fn promise(&self, (tree, _, number): &(Arc<Tree>, Bounds, Option<Bound>), cluster: usize) -> (f64, usize) {
        let (low, high) = number.as_ref().map_or((0.0, 0.0), |number| number.range(tree.ranges(cluster)));
        let key = if self.order.is_some_and(|(first, _)| first == Aggregate::Most) { -high } else { low };
        (key + 0.0, tree.clusters[cluster].first as usize)
    }

    fn descend(
        &mut self,
        evaluator: &mut Evaluator,
        index: &(Arc<Tree>, Bounds, Option<Bound>),
        cluster: usize,
    ) -> bool {
        let (tree, bounds, _) = index;
        let Cluster { start, end, second_half, .. } = tree.clusters[cluster];
        evaluator.steps += 1;
        if !bounds.admits(tree.ranges(cluster)) {
            return true;
        } else if second_half == 0 {
            return tree.places[start as usize..end as usize].iter().all(|&it| self.consider(evaluator, it as usize));
        }
        let mut halves = [cluster + 1, second_half as usize].map(|half| (self.promise(index, half), half));
        if halves[1] < halves[0] {
            halves.reverse();
        }
        halves.into_iter().all(|(promise, half)| !self.is_better(promise) || self.descend(evaluator, index, half))
    }
}

/// The first member in this order that `accept` keeps, of those that pass the binder's filter if that can be tried early.
/// It is left bound. Of equals it is the first in the set.
pub(super) fn best(
    evaluator: &mut Evaluator,
    binder: &Binder,
    order: Option<(Aggregate, &Expr)>,
    accept: &mut dyn FnMut(&mut Evaluator) -> Visit,
) -> Option<Word> {
    let mut search = Search { members: Members::of(evaluator, binder), binder, order, accept, best: Search::NONE };
    match search.members.tree(evaluator, binder, order.map(|(_, number)| number)) {
        Some(index) => _ = search.descend(evaluator, &index, 0),
        None => {
            let is_open = |search: &Search| order.is_some() || search.best == Search::NONE;
            (0..search.members.count()).all(|place| search.consider(evaluator, place) && is_open(&search));
        }
    }
    (search.best != Search::NONE).then(|| search.members.bind(evaluator, binder, search.best.1)).flatten()
}

//! A lower bound on the cost from a state to the goal, for plans that make things from other things.
//!
//! A *stock* is a fluent that actions only add constants to. What the goal lacks of a stock takes at least so many steps, and
//! those use up and need at least so much of other stocks, and so on down. An action that makes several stocks counts
//! for an equal part towards each, so no cost is counted twice.

use smallvec::SmallVec;

use super::{
    problem::{Action, Problem, Test},
    terms::Value,
};
use crate::program::operators::Comparator;

/// Keeps a quotient that rounding has made a little too large from being rounded up.
const SLACK: f64 = 1e-9;

#[derive(Clone, Default)]
pub(super) struct Estimate {
    /// Each comes before its ingredients, unless they are made from it in turn.
    stocks: Vec<Stock>,
    /// By stock, for the state in hand.
    demands: Vec<Demand>,
}

#[derive(Clone)]
struct Stock {
    fluent: u32,
    /// The least that the goal allows, and the least that an action which uses some up can leave.
    goal: f64,
    floor: f64,
    /// The most that one step makes.
    batch: f64,
    cost: Rate,
    ingredients: Vec<Ingredient>,
}

/// Something that all the ways to make a stock use up or need.
#[derive(Clone)]
struct Ingredient {
    /// Its fluent at first, and then its place among the stocks.
    place: usize,
    used: Rate,
    needed: f64,
}

/// The least that any way to make a stock takes of something.
#[derive(Clone, Copy)]
struct Rate {
    per_step: f64,
    per_unit: f64,
}

#[derive(Clone, Copy)]
struct Demand {
    used: f64,
    needed: f64,
}

impl Rate {
    /// Of what each way takes, with what it makes.
    fn least(ways: impl Iterator<Item = (f64, f64)>) -> Self {
        ways.fold(Self { per_step: f64::INFINITY, per_unit: f64::INFINITY }, |least, (taken, made)| Self {
            per_step: least.per_step.min(taken),
            per_unit: least.per_unit.min(taken / made),
        })
    }

    fn of(self, steps: f64, units: f64) -> f64 {
        (steps * self.per_step).max(units * self.per_unit)
    }
}

/// What a problem's actions do to its stocks.
struct Ledger<'a> {
    problem: &'a Problem,
    /// By fluent, the actions that change it with what each adds. `None` if it is not a stock.
    changes: Vec<Option<Vec<(&'a Action, f64)>>>,
}

impl<'a> Ledger<'a> {
    fn new(problem: &'a Problem) -> Self {
        let mut changes = vec![Some(Vec::<(&Action, f64)>::new()); problem.start.len()];
        for (action, effect) in problem.actions.iter().flat_map(|it| std::iter::repeat(it).zip(&it.effects)) {
            let own = &mut changes[effect.fluent as usize];
            match (own.as_mut(), problem.terms.constant(effect.value).and_then(Value::number)) {
                (Some(list), Some(more)) if effect.is_added => match list.last_mut() {
                    Some((last, sum)) if std::ptr::eq(*last, action) => *sum += more,
                    _ => list.push((action, more)),
                },
                _ => *own = None,
            }
        }
        Self { problem, changes }
    }

    /// The least of a stock that some tests allow.
    fn least(&self, tests: &[Test], fluent: u32) -> f64 {
        let is_whole = || {
            let changes = self.changes[fluent as usize].iter().flatten().map(|&(_, more)| more);
            changes.chain(self.problem.start[fluent as usize].number()).all(|number| number.fract() == 0.0)
        };
        let own = tests.iter().filter_map(|test| test.simple).filter(|it| it.fluent == fluent && !it.is_negated);
        let bounds = own.filter_map(|it| match (it.comparator, it.value.number()?) {
            (Comparator::Greater, bound) if is_whole() => Some(bound.floor() + 1.0),
            (Comparator::Greater | Comparator::AtLeast | Comparator::Equal, bound) => Some(bound),
            _ => None,
        });
        bounds.fold(f64::NEG_INFINITY, f64::max)
    }

    /// What an action adds to a stock.
    fn added(&self, action: &Action, fluent: u32) -> f64 {
        let own = action.effects.iter().filter(|effect| effect.fluent == fluent);
        own.filter_map(|effect| self.problem.terms.constant(effect.value)?.number()).sum()
    }

    /// The part of an action that counts towards each stock that it makes.
    fn share(&self, action: &Action) -> f64 {
        let added = action.effects.iter().filter(|effect| effect.is_added);
        let made = added.filter(|it| self.problem.terms.constant(it.value).and_then(Value::number) > Some(0.0));
        1.0 / made.count() as f64
    }

    /// `None` if the fluent is not a stock, or nothing makes it.
    fn stock(&self, fluent: u32) -> Option<Stock> {
        let changes = self.changes[fluent as usize].as_ref()?.iter().copied();
        let ways = changes.clone().filter(|&(_, made)| made > 0.0);
        let rate = |taken: &dyn Fn(&Action) -> f64| {
            Rate::least(ways.clone().map(|(action, made)| (taken(action).max(0.0) * self.share(action), made)))
        };
        let (first, _) = ways.clone().next()?;
        let mut others: SmallVec<[u32; 8]> = first.needs.iter().filter_map(|it| Some(it.simple?.fluent)).collect();
        others.sort_unstable();
        others.dedup();
        others.retain(|&mut other| other != fluent && self.changes[other as usize].is_some());
        let ingredient = |other: u32| Ingredient {
            place: other as usize,
            used: rate(&|action| -self.added(action, other)),
            needed: ways.clone().map(|(action, _)| self.least(&action.needs, other)).fold(f64::INFINITY, f64::min),
        };
        let left = changes.filter(|&(_, more)| more < 0.0).map(|(it, more)| self.least(&it.needs, fluent) + more);
        Some(Stock {
            fluent,
            goal: self.least(&self.problem.goal, fluent),
            floor: left.fold(f64::INFINITY, f64::min),
            batch: ways.clone().map(|(_, made)| made).fold(0.0, f64::max),
            cost: rate(&|action| self.problem.terms.constant(action.cost).and_then(Value::number).unwrap_or(0.0)),
            ingredients: others.into_iter().map(ingredient).collect(),
        })
    }

    /// The stocks that those of the goal are made from, each after all that it is made from if there is no circle.
    fn stocks(&self) -> Vec<Stock> {
        let mut is_met = vec![false; self.changes.len()];
        let mut meet = |fluent: usize| {
            let stock = (!std::mem::replace(&mut is_met[fluent], true)).then(|| self.stock(fluent as u32));
            stock.flatten().map(|stock| (stock, 0))
        };
        let (mut finished, mut path) = (Vec::new(), Vec::new());
        for wanted in self.problem.goal.iter().filter_map(|test| test.simple) {
            path.extend(meet(wanted.fluent as usize));
            while let Some((stock, next)) = path.pop() {
                match stock.ingredients.get(next).map(|it| it.place) {
                    Some(fluent) => path.extend([(stock, next + 1)].into_iter().chain(meet(fluent))),
                    None => finished.push(stock),
                }
            }
        }
        finished
    }
}

impl Estimate {
    pub(super) fn new(problem: &Problem) -> Self {
        if !problem.goal.iter().filter_map(|test| test.simple).any(|it| it.value.number().is_some()) {
            return Self::default();
        }
        let mut stocks = Ledger::new(problem).stocks();
        stocks.reverse();
        let mut places = vec![0; problem.start.len()];
        stocks.iter().enumerate().for_each(|(place, stock)| places[stock.fluent as usize] = place);
        for (own, stock) in stocks.iter_mut().enumerate() {
            stock.ingredients.iter_mut().for_each(|it| it.place = places[it.place]);
            // This leaves out those that close a circle, and those that nothing makes.
            stock.ingredients.retain(|it| it.place > own);
        }
        Self { stocks, demands: Vec::new() }
    }

    /// About how many steps of work one estimate is.
    pub(super) fn work(&self) -> usize {
        self.stocks.iter().map(|stock| 1 + stock.ingredients.len()).sum::<usize>() / 8
    }

    #[inline]
    pub(super) fn of(&mut self, state: &[Value]) -> f64 {
        self.demands.clear();
        self.demands.resize(self.stocks.len(), Demand { used: 0.0, needed: f64::NEG_INFINITY });
        let mut cost = 0.0;
        for (place, stock) in self.stocks.iter().enumerate() {
            let Demand { used, needed } = self.demands[place];
            let last = if used > 0.0 { stock.goal.max(stock.floor) } else { stock.goal };
            let lack = needed.max(last + used) - state[stock.fluent as usize].number().unwrap_or(0.0);
            if lack <= SLACK {
                continue;
            }
            let steps = (lack / stock.batch - SLACK).ceil();
            cost += stock.cost.of(steps, lack);
            for ingredient in &stock.ingredients {
                let demand = &mut self.demands[ingredient.place];
                demand.used += ingredient.used.of(steps, lack);
                demand.needed = demand.needed.max(ingredient.needed);
            }
        }
        if cost.is_finite() { cost } else { 0.0 }
    }
}

//! A plain search for a rule's matches, in the author's order.
//!
//! The matcher reorders and shares conditions, so where it gives up says little to an author. This finds the first
//! condition, as written, that cannot be met.

use crate::{
    cycle::View,
    io::MemoryView,
    memory::{ObjectId, Origin, WmeId, object_of},
    program::{Condition, Pattern, Term, Test},
    symbol::{Symbol, Value},
};

/// How many elements one search may try.
const PATIENCE: u64 = 2_000_000;
/// How many of the partial matches that got furthest are kept.
const KEPT: usize = 4;

/// Values for variables, and the elements that gave them.
#[derive(Clone, Default)]
pub(super) struct Partial<'a> {
    pub(super) bindings: Vec<(&'a str, Value)>,
    pub(super) matched: Vec<(&'a Pattern, WmeId)>,
    /// Inside a negation, the same for the conditions round it.
    pub(super) outer: Vec<(&'a Pattern, WmeId)>,
}

impl<'a> Partial<'a> {
    pub(super) fn get(&self, variable: &str) -> Option<Value> {
        self.bindings.iter().find(|(name, _)| *name == variable).map(|&(_, value)| value)
    }

    /// The object that a pattern is about, if that is settled.
    pub(super) fn subject(&self, pattern: &Pattern) -> Option<Value> {
        pattern.identifier.iter().find_map(|test| self.get(test.variable()?))
    }

    /// Whether a value passes a test. A comparison with a variable that has no value yet passes.
    pub(super) fn passes(&self, view: View, value: Value, test: &Test) -> bool {
        let symbol = view.symbol(value);
        let relates = |other: &Term, holds: &dyn Fn(Symbol) -> bool| match other {
            Term::Constant(constant) => holds(constant.into()),
            Term::Variable(name) => self.get(name).is_none_or(|other| holds(view.symbol(other))),
        };
        match test {
            Test::Equal(other) => relates(other, &|other| symbol == other),
            Test::Compare(relation, other) if relation.is_about_concepts() => {
                let MemoryView { memory, symbols } = view.memory();
                let other = match other {
                    Term::Constant(constant) => memory.find_constant(symbols, constant.into()),
                    Term::Variable(name) => self.get(name),
                };
                other.is_none_or(|other| memory.relates(symbols, value, *relation, other))
            }
            Test::Compare(relation, other) => relates(other, &|other| relation.holds(symbol, other)),
            Test::OneOf(constants) => constants.iter().any(|constant| symbol == constant.into()),
        }
    }

    fn fits(&self, view: View, pattern: &Pattern, element: WmeId) -> bool {
        let mut fields = pattern.fields().into_iter().zip(fields(view, element));
        fields.all(|(tests, value)| tests.iter().all(|test| self.passes(view, value, test)))
    }

    /// Takes an element for a pattern, and says whether it fits.
    pub(super) fn bind(&mut self, view: View, pattern: &'a Pattern, element: WmeId) -> bool {
        for (tests, value) in pattern.fields().into_iter().zip(fields(view, element)) {
            for variable in tests.iter().filter_map(Test::variable) {
                if self.get(variable).is_none() {
                    self.bindings.push((variable, value));
                }
            }
        }
        self.matched.push((pattern, element));
        self.fits(view, pattern, element)
    }

    /// The elements that have a pattern's identifier and attribute, whatever their values, oldest first.
    pub(super) fn met(&self, view: View, pattern: &Pattern) -> Vec<WmeId> {
        let memory = &view.state.memory;
        let objects: Vec<ObjectId> = match self.subject(pattern) {
            Some(subject) => object_of(subject).into_iter().collect(),
            None => memory.states.clone(),
        };
        let objects = objects.into_iter().filter(|object| !pattern.state || memory.states.contains(object));
        let mut met: Vec<_> = objects.flat_map(|object| memory.filed_under(object)).collect();
        met.retain(|&element| {
            let record = &memory.elements[element];
            record.is_present()
                && (record.origin == Origin::Proposal) == pattern.acceptable
                && pattern.attribute.iter().all(|test| self.passes(view, record.attribute, test))
        });
        met.sort_unstable_by_key(|&element| memory.elements[element].timetag);
        met
    }
}

fn fields(view: View, element: WmeId) -> [Value; 3] {
    let record = &view.state.memory.elements[element];
    [crate::memory::value_of(record.object), record.attribute, record.value]
}

/// The variables that a pattern compares with.
pub(super) fn compared(pattern: &Pattern) -> impl Iterator<Item = &str> {
    let tests = pattern.fields().into_iter().flatten();
    tests.filter_map(|test| if let Test::Compare(_, term) = test { term.variable() } else { None })
}

/// The author's order, except that a condition waits for the variables that it needs.
fn ordered<'a>(conditions: &'a [Condition], start: &Partial<'a>) -> Vec<&'a Condition> {
    let mut bound: foldhash::HashSet<_> = start.bindings.iter().map(|(name, _)| *name).collect();
    let positive: foldhash::HashSet<_> =
        conditions.iter().filter_map(Condition::positive).flat_map(Pattern::variables).collect();
    let (mut waiting, mut order): (Vec<_>, _) = (conditions.iter().collect(), Vec::new());
    while !waiting.is_empty() {
        let is_reached = |condition: &&Condition| {
            condition.positive().is_some_and(|it| {
                it.state || it.identifier.iter().filter_map(Test::variable).any(|name| bound.contains(name))
            })
        };
        let is_ready = |condition: &&Condition| match condition {
            Condition::Present(pattern) => {
                let is_known = |name| bound.contains(name) || pattern.variables().any(|own| own == name);
                is_reached(condition) && compared(pattern).all(is_known)
            }
            Condition::Absent(..) => {
                let mut names = condition.patterns().flat_map(|it| it.variables().chain(compared(it)));
                names.all(|name| bound.contains(name) || !positive.contains(name))
            }
        };
        let next = waiting.iter().position(is_ready).or_else(|| waiting.iter().position(is_reached));
        let next = waiting.remove(next.unwrap_or(0));
        bound.extend(next.positive().into_iter().flat_map(Pattern::variables));
        order.push(next);
    }
    order
}

pub(super) struct Search<'a> {
    view: View<'a>,
    pub(super) order: Vec<&'a Condition>,
    /// For each condition, the ways found to meet it and those before.
    pub(super) counts: Vec<u64>,
    /// The most conditions that were met at once, and some of the ways.
    depth: usize,
    pub(super) furthest: Vec<Partial<'a>>,
    wants_all: bool,
    patience: u64,
}

impl<'a> Search<'a> {
    /// Looks for one match, or for all.
    pub(super) fn run(view: View<'a>, conditions: &'a [Condition], start: &Partial<'a>, wants_all: bool) -> Self {
        Self::within(view, conditions, start, wants_all, PATIENCE)
    }

    fn within(
        view: View<'a>,
        conditions: &'a [Condition],
        start: &Partial<'a>,
        wants_all: bool,
        patience: u64,
    ) -> Self {
        let order = ordered(conditions, start);
        let counts = vec![0; conditions.len()];
        let mut search = Self { view, order, counts, depth: 0, furthest: Vec::new(), wants_all, patience };
        let outer = [&start.matched[..], &start.outer].concat();
        search.descend(0, &mut Partial { bindings: start.bindings.clone(), matched: Vec::new(), outer });
        search
    }

    /// The first condition that cannot be met, unless all can.
    pub(super) fn failure(&self) -> Option<&'a Condition> {
        self.order.get(self.depth).copied()
    }

    /// How many partial matches got as far as those that were kept.
    pub(super) fn others(&self) -> u64 {
        self.depth.checked_sub(1).map_or(0, |last| self.counts[last] - self.furthest.len() as u64)
    }

    pub(super) fn has_given_up(&self) -> bool {
        self.patience == 0
    }

    /// Returns whether the search is over.
    fn descend(&mut self, depth: usize, partial: &mut Partial<'a>) -> bool {
        // Two conditions may compare each other's variables, and then the first could not be checked in its turn.
        if depth == self.order.len()
            && !partial.matched.iter().all(|&(it, element)| partial.fits(self.view, it, element))
        {
            return false;
        }
        if depth > 0 {
            self.counts[depth - 1] += 1;
        }
        if depth > self.depth {
            self.depth = depth;
            self.furthest = Vec::new();
        }
        if depth == self.depth && self.furthest.len() < KEPT {
            self.furthest.push(partial.clone());
        }
        match self.order.get(depth) {
            None => !self.wants_all,
            Some(Condition::Absent(inner, _)) => {
                let inner = Self::within(self.view, inner, partial, false, self.patience);
                self.patience = inner.patience;
                self.has_given_up() || inner.failure().is_some() && self.descend(depth + 1, partial)
            }
            Some(Condition::Present(pattern)) => partial.met(self.view, pattern).into_iter().any(|element| {
                let bound = partial.bindings.len();
                self.patience = self.patience.saturating_sub(1);
                let is_over = partial.bind(self.view, pattern, element) && self.descend(depth + 1, partial);
                partial.bindings.truncate(bound);
                partial.matched.pop();
                is_over || self.has_given_up()
            }),
        }
    }
}

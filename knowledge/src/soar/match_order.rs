//! The order in which Soar would match a rule's conditions. It decides which rules Soar holds to be duplicates, and
//! nothing else here.
//!
//! The condition that is expected to multiply the matches least comes next. Among equals, Soar's choice depends on the
//! conditions' constants, and where those are the same too, on the order in which they were written.

use std::cmp::Reverse;

use foldhash::fast::FixedState;
use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;
use tercel_engine::program::{Condition, Constant, Pattern, Term, Test};

use super::symbol_order::SymbolOrder;

/// How many values an open attribute or value is expected to have.
const BRANCHING: u64 = 8;
/// The cost of a condition that cannot be matched yet.
const UNMATCHABLE: u64 = u64::MAX;

/// What a field is looked up by. A constant goes before a variable.
pub(super) fn key_term(tests: &[Test]) -> Option<&Term> {
    let terms = tests.iter().filter_map(|test| if let Test::Equal(term) = test { Some(term) } else { None });
    terms.min_by_key(|term| term.variable().is_some())
}

#[derive(Clone, Copy)]
enum Field {
    Constant,
    Variable(usize),
    Open,
}

/// What a load has told Soar so far that bears on the order.
#[derive(Clone, Copy)]
pub(super) struct Hints<'a> {
    pub(super) multi_attributes: &'a IndexMap<String, u32>,
    pub(super) symbol_order: &'a SymbolOrder,
}

struct Candidate {
    /// The identifier, the attribute and the value. `None` for a negation.
    fields: Option<[Field; 3]>,
    /// The variables that a pattern binds, or that a negation waits for.
    variables: SmallVec<[usize; 4]>,
    /// What `optimize-attribute` has said of its attribute.
    values: u64,
    /// The numbers in the [`SymbolOrder`] of its attribute and of its value, if they are constants.
    rank: [Option<usize>; 2],
}

struct Planner {
    /// In the written order, and `None` once they are placed.
    candidates: Vec<Option<Candidate>>,
    is_bound: Vec<bool>,
    /// The variables that a match starts from. They count as bound.
    roots: Vec<usize>,
    /// For each variable, the candidates that have it.
    users: Vec<SmallVec<[usize; 4]>>,
    /// By candidate, its cost now.
    costs: Vec<u64>,
}

/// The conditions' places, in the order of matching. `is_outer` tells which variables are bound before they are reached.
pub(super) fn match_order(conditions: &[Condition], is_outer: &dyn Fn(&str) -> bool, hints: Hints) -> Vec<usize> {
    if conditions.len() == 1 {
        return vec![0];
    }
    let mut planner = Planner::new(conditions, is_outer, hints);
    std::iter::from_fn(|| planner.place_next()).collect()
}

impl Candidate {
    fn new(condition: &Condition, names: &IndexSet<&str, FixedState>, hints: Hints) -> Self {
        let Some(pattern) = condition.positive() else {
            let tests = condition.patterns().flat_map(Pattern::fields).flatten();
            let variables = tests.filter_map(|test| match test {
                Test::Equal(term) | Test::Compare(_, term) => names.get_index_of(term.variable()?),
                _ => None,
            });
            return Self { fields: None, variables: variables.collect(), values: 1, rank: [None; 2] };
        };
        let fields = pattern.fields().map(|tests| match key_term(tests).map(Term::variable) {
            Some(Some(name)) => names.get_index_of(name).map_or(Field::Open, Field::Variable),
            Some(None) => Field::Constant,
            None => Field::Open,
        });
        let values = match key_term(&pattern.attribute) {
            Some(Term::Constant(Constant::Text(name))) => hints.multi_attributes.get(name).copied(),
            _ => None,
        };
        let rank = |tests| match key_term(tests)? {
            Term::Constant(constant) => hints.symbol_order.of(constant),
            _ => None,
        };
        Self {
            fields: Some(fields),
            variables: pattern.variables().filter_map(|name| names.get_index_of(name)).collect(),
            values: values.map_or(1, u64::from),
            rank: [rank(&pattern.attribute), rank(&pattern.value)],
        }
    }
}

impl Planner {
    fn new<'a>(conditions: &'a [Condition], is_outer: &dyn Fn(&str) -> bool, hints: Hints) -> Self {
        let patterns = || conditions.iter().filter_map(Condition::positive);
        let names: IndexSet<_, FixedState> = patterns().flat_map(Pattern::variables).collect();
        let mut is_bound: Vec<_> = names.iter().map(|name| is_outer(name)).collect();
        let number = |test: &Test| names.get_index_of(test.variable()?);
        let mut is_reached = is_bound.clone();
        for variable in patterns().flat_map(|it| it.attribute.iter().chain(it.value.iter())).filter_map(number) {
            is_reached[variable] = true;
        }
        let identifiers = |pattern: &'a Pattern| pattern.identifier.iter().filter_map(number);
        let mut roots: IndexSet<_, FixedState> =
            patterns().flat_map(identifiers).filter(|&it| !is_reached[it]).collect();
        // Where a cycle leads back to the state, Soar takes the state as bound from the start.
        if roots.is_empty()
            && !is_bound.contains(&true)
            && let Some(state) = patterns().filter(|pattern| pattern.state).flat_map(identifiers).next()
        {
            is_bound[state] = true;
            roots.insert(state);
        }
        let candidates: Vec<_> = conditions.iter().map(|it| Candidate::new(it, &names, hints)).collect();
        let mut users = vec![SmallVec::new(); names.len()];
        for (place, candidate) in candidates.iter().enumerate() {
            for &variable in &candidate.variables {
                users[variable].push(place);
            }
        }
        let roots = roots.into_iter().collect();
        let candidates = candidates.into_iter().map(Some).collect();
        let mut planner = Self { candidates, is_bound, roots, users, costs: vec![0; conditions.len()] };
        planner.update_costs();
        planner
    }

    fn update_costs(&mut self) {
        for (place, candidate) in self.candidates.iter().enumerate() {
            self.costs[place] = candidate.as_ref().map_or(UNMATCHABLE, |candidate| self.cost(candidate, &[]));
        }
    }

    /// The cost of a candidate if the variables in `also` were bound too.
    fn cost(&self, candidate: &Candidate, also: &[usize]) -> u64 {
        let is_bound = |variable: usize| self.is_bound[variable] || also.contains(&variable);
        let Some(fields) = candidate.fields else {
            return if candidate.variables.iter().all(|&variable| is_bound(variable)) { 1 } else { UNMATCHABLE };
        };
        let [has_identifier, has_attribute, has_value] = fields.map(|field| match field {
            Field::Constant => true,
            Field::Variable(variable) => is_bound(variable) || self.roots.contains(&variable),
            Field::Open => false,
        });
        let attributes = match (has_identifier, has_attribute) {
            (false, _) => return UNMATCHABLE,
            (true, false) => BRANCHING,
            (true, true) if self.roots.is_empty() => candidate.values,
            (true, true) => 1,
        };
        if has_value { attributes } else { attributes * BRANCHING }
    }

    /// The least cost among the others that placing a candidate would change.
    fn cost_after(&self, place: usize, candidate: &Candidate) -> u64 {
        let newly_bound = candidate.variables.iter().filter(|&&variable| !self.is_bound[variable]);
        let others = newly_bound.flat_map(|&variable| &self.users[variable]).filter(|&&other| other != place);
        let mut least = UNMATCHABLE;
        for other in others.filter_map(|&other| self.candidates[other].as_ref()) {
            least = least.min(self.cost(other, &candidate.variables));
            if least == 1 {
                break;
            }
        }
        least
    }

    fn place_next(&mut self) -> Option<usize> {
        let open = self.candidates.iter().enumerate().filter_map(|(place, it)| Some((place, it.as_ref()?)));
        let least = open.clone().map(|(place, _)| self.costs[place]).min()?;
        let cheapest = open.filter(|&(place, _)| self.costs[place] == least);
        let (place, _) = cheapest.max_by_key(|&(place, candidate)| {
            let next = if least == 1 { 1 } else { self.cost_after(place, candidate).min(least) };
            (Reverse(next), candidate.fields.is_none(), candidate.rank, place)
        })?;
        let chosen = self.candidates[place].take()?;
        let mut has_changed = false;
        for &variable in chosen.variables.iter().filter(|_| chosen.fields.is_some()) {
            has_changed |= !std::mem::replace(&mut self.is_bound[variable], true);
        }
        if !self.roots.is_empty() && self.roots.iter().all(|&root| self.is_bound[root]) {
            self.roots.clear();
            has_changed = true;
        }
        if has_changed {
            self.update_costs();
        }
        Some(place)
    }
}

//! A rule's conditions as a sequence of steps in which variables have become places.
//!
//! Two rules whose steps are equal so far can share that much of the network.

use smallvec::SmallVec;

use super::{
    attribute_stats::AttributeStats,
    clause::{Atom, Clause, Demands, Lowered, Triple, Variable},
    order::order,
};
use crate::{
    compile::{
        network::{JoinIndexKey, Source},
        plan::{Check, Operand, Place},
    },
    memory::Field,
    program::{Condition, Relation, Table, Term, Test},
    symbol::{SharedSymbols, Value, word},
};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Join { source: Source, key: Option<Value>, checks: Box<[Check]>, index_key: JoinIndexKey },
    Negative(Vec<Step>),
}

/// A negation with the variables that it shares with its rule turned into arguments.
pub(super) struct LooseNegation {
    pub(super) steps: Vec<Step>,
    pub(super) arguments: Box<[(u16, Field)]>,
    pub(super) anchors: Box<[u16]>,
}

pub(super) struct LeftSide {
    pub(super) steps: Vec<Step>,
    /// For each variable, where it is bound.
    pub(super) places: Vec<Option<Place>>,
    /// The depths of the positive conditions, in the author's order.
    pub(super) matched: Vec<u16>,
    pub(super) operator_tests: Vec<u16>,
    pub(super) negations: Vec<LooseNegation>,
}

impl LeftSide {
    /// Turns the steps of one row of a table into those of another. `conditions` are those of any of its rows.
    pub(super) fn change_row(
        &mut self,
        conditions: &[Condition],
        table: &Table,
        row: usize,
        symbols: &mut SharedSymbols,
    ) {
        for (place, value) in table.values(row) {
            let positive = conditions[..place].iter().filter_map(Condition::positive).count();
            if let (Step::Join { key, .. }, [Test::Equal(Term::Constant(constant))]) =
                (&mut self.steps[usize::from(self.matched[positive])], &**value)
            {
                *key = Some(symbols.intern(constant.into()));
            }
        }
    }
}

pub(super) fn left_side(lowered: &Lowered, stats: &AttributeStats) -> LeftSide {
    let mut places = vec![None; lowered.names.len()];
    let (steps, depths) = sequence(&lowered.clauses, &mut places, 0, stats);
    let positives =
        || lowered.clauses.iter().zip(&depths).filter_map(|(clause, &depth)| Some((clause.triple()?, depth)));
    let matched: Vec<_> = positives().map(|(_, depth)| depth).collect();
    let operator_tests = positives()
        .filter(|(triple, _)| !triple.acceptable && triple.attribute.admits(word::OPERATOR))
        .map(|(_, depth)| depth)
        .collect();
    let negations = lowered.clauses.iter().filter_map(|clause| loosen(clause, &places, &matched, stats)).collect();
    LeftSide { steps, places, matched, operator_tests, negations }
}

/// Returns the steps, and the depth of each clause.
fn sequence(
    clauses: &[Clause],
    places: &mut [Option<Place>],
    start: u16,
    stats: &AttributeStats,
) -> (Vec<Step>, Vec<u16>) {
    let mut scope = Scope { unproven_states: Vec::new(), postponed: Vec::new() };
    let state_tests = clauses.iter().filter_map(Clause::triple).filter(|triple| triple.state);
    scope.unproven_states.extend(state_tests.flat_map(|triple| &triple.identifier.variables));
    let mut depths = vec![0; clauses.len()];
    let mut steps = Vec::with_capacity(clauses.len());
    for (index, depth) in order(clauses, places.iter().map(Option::is_some).collect(), stats).into_iter().zip(start..) {
        depths[index] = depth;
        steps.push(match &clauses[index] {
            Clause::Present(triple) => scope.join(triple, places, depth),
            Clause::Absent(inner) => Step::Negative(negated(inner, places, depth, stats)),
        });
    }
    for (index, depth) in (0..steps.len()).zip(start..) {
        if let [Step::Join { source: Source::Slot(..) | Source::BoundSlot(..), key: None, index_key, .. }, later @ ..] =
            &mut steps[index..]
        {
            *index_key = later.iter().zip(depth + 1..).map_while(|(step, own)| demand(step, own, depth)).collect();
        }
    }
    (steps, depths)
}

/// If the step at depth `own` wants an attribute of the value at `member` to have a value that was known before that, which
/// attribute and value.
fn demand(step: &Step, own: u16, member: u16) -> Option<(Value, Place)> {
    let [owner, value] = [member, own].map(|depth| Place { depth, field: Field::Value });
    match step {
        Step::Join { source: Source::Slot(of, attribute), checks, .. } if *of == owner => {
            checks.iter().find_map(|check| match *check {
                Check::Equal(place, Operand::Bound(known)) if place == value && known.depth < member => {
                    Some((*attribute, known)).filter(|_| *attribute != Value::PROPOSALS)
                }
                _ => None,
            })
        }
        _ => None,
    }
}

/// The steps inside a negative node. A negative node's token does the first join itself; any other first step takes a token, and so a
/// depth, of its own.
fn negated(clauses: &[Clause], places: &[Option<Place>], start: u16, stats: &AttributeStats) -> Vec<Step> {
    let first = || &clauses[order(clauses, places.iter().map(Option::is_some).collect(), stats)[0]];
    let start = start + u16::from(clauses.iter().any(|it| it.triple().is_none()) && first().triple().is_none());
    sequence(clauses, &mut places.to_vec(), start, stats).0
}

/// What one level of conditions still owes.
struct Scope {
    unproven_states: Vec<Variable>,
    /// Comparisons whose second operand is not bound yet.
    postponed: Vec<(Place, Relation, Variable)>,
}

fn known(demands: &Demands, places: &[Option<Place>]) -> Option<Place> {
    demands.variables.iter().find_map(|&variable| places[variable])
}

impl Scope {
    fn join(&mut self, triple: &Triple, places: &mut [Option<Place>], depth: u16) -> Step {
        let here = |field| Place { depth, field };
        let own = &triple.identifier.variables;
        let state = (triple.state && own.is_empty()) || self.unproven_states.iter().any(|state| own.contains(state));
        self.unproven_states.retain(|state| !own.contains(state));

        let identifier = known(&triple.identifier, places);
        let attribute = triple.attribute.constant().map(Operand::Constant);
        let attribute = attribute.or_else(|| known(&triple.attribute, places).map(Operand::Bound));
        let key = triple.value.constant();
        let slot = if triple.acceptable { Some(Operand::Constant(Value::PROPOSALS)) } else { attribute };
        let source = Source::new(identifier, slot, state);
        // What the source and the key ensure needs no check.
        let attribute = if triple.acceptable { Some(Operand::Constant(word::OPERATOR)) } else { attribute };
        let ensured = [identifier.map(Operand::Bound), attribute, key.map(Operand::Constant)];

        let mut checks = Vec::new();
        if state && identifier.is_some() {
            checks.push(Check::IsState(here(Field::Identifier)));
        }
        for ((field, demands), ensured) in Field::ALL.into_iter().zip(triple.fields()).zip(ensured) {
            let mut equals: SmallVec<[_; 2]> = demands.constants.iter().copied().map(Operand::Constant).collect();
            for &variable in &demands.variables {
                let place = *places[variable].get_or_insert(here(field));
                equals.extend((place != here(field)).then_some(Operand::Bound(place)));
            }
            checks.extend(
                equals.into_iter().filter(|&other| Some(other) != ensured).map(|o| Check::Equal(here(field), o)),
            );
            checks.extend(demands.choices.iter().map(|choice| Check::OneOf(here(field), choice.clone())));
            for &(relation, atom) in &demands.comparisons {
                match atom {
                    Atom::Constant(value) => {
                        checks.push(Check::Compare(here(field), relation, Operand::Constant(value)))
                    }
                    Atom::Variable(variable) => self.postponed.push((here(field), relation, variable)),
                }
            }
        }
        self.postponed.retain(|&(subject, relation, variable)| {
            checks.extend(places[variable].map(|place| Check::Compare(subject, relation, Operand::Bound(place))));
            places[variable].is_none()
        });
        checks.sort_unstable();
        checks.dedup();
        Step::Join { source, key, checks: checks.into(), index_key: JoinIndexKey::default() }
    }
}

/// `None` for a positive clause, or a negation that hangs from nothing and so can be part of no justification.
fn loosen(clause: &Clause, places: &[Option<Place>], matched: &[u16], stats: &AttributeStats) -> Option<LooseNegation> {
    let Clause::Absent(inner) = clause else { return None };
    let shared: Vec<_> = clause.variables().into_iter().filter(|&variable| places[variable].is_some()).collect();
    let triples = clause.triples();
    let is_reached = |variable| triples.iter().any(|triple| triple.value.variables.contains(&variable));
    let mut anchors = Vec::new();
    for (index, triple) in triples.iter().enumerate() {
        let own = &triple.identifier.variables;
        if index == 0 || !own.iter().any(|&variable| is_reached(variable)) {
            match shared.iter().position(|variable| own.contains(variable)) {
                Some(argument) => anchors.push(argument as u16),
                None if own.iter().any(|&variable| is_reached(variable)) => {}
                None => return None,
            }
        }
    }
    if anchors.is_empty() {
        return None;
    }
    let mut arguments = vec![None; places.len()];
    for (&variable, depth) in shared.iter().zip(0..) {
        arguments[variable] = Some(Place { depth, field: Field::Value });
    }
    let steps = negated(inner, &arguments, shared.len() as u16, stats);
    let locate = |place: Place| Some((matched.iter().position(|&depth| depth == place.depth)? as u16, place.field));
    let arguments = shared.iter().map(|&variable| locate(places[variable]?)).collect::<Option<_>>()?;
    Some(LooseNegation { steps, arguments, anchors: anchors.into() })
}

//! What a chunk must test of a structure that its substate deep-copied, beyond that its elements are there.

use indexmap::IndexMap;

use super::schema::{Condition, Constraint, Pattern, Term, Test, Variable};
use crate::program::Relation;

/// Each object is compared with every other, so a larger structure gives no chunk.
const MOST_OBJECTS: usize = 32;

/// Comparisons, each with the object that it is about, and negated conditions.
type Demands = (Vec<(Variable, Constraint)>, Vec<Condition>);

/// The values of each attribute of each object. Objects are variables.
#[derive(Default)]
pub(super) struct Original(IndexMap<Variable, IndexMap<Term, Vec<Term>>>);

impl Original {
    pub(super) fn add_root(&mut self, root: Term) {
        if let Term::Variable(object) = root {
            self.0.entry(object).or_default();
        }
    }

    pub(super) fn add(&mut self, [object, attribute, value]: [Term; 3]) {
        if let Term::Variable(object) = object {
            self.0.entry(object).or_default().entry(attribute).or_default().push(value);
        }
        self.add_root(attribute);
        self.add_root(value);
    }

    /// The tests that only a structure of the same shape passes: its objects are distinct identifiers, and have no
    /// other elements. `None` if it is too large, or if it could match in two ways and so be copied twice.
    pub(super) fn demands(&self) -> Option<Demands> {
        if self.0.len() > MOST_OBJECTS {
            return None;
        }
        let (mut constraints, mut negations) = Demands::default();
        for (place, (&object, attributes)) in self.0.iter().enumerate() {
            let earlier = || self.0.keys().take(place).map(|&other| Term::Variable(other));
            let same_type = earlier().take(1).map(|root| Constraint::Compare(Relation::SameType, root));
            constraints.extend(same_type.chain(earlier().map(differs)).map(|constraint| (object, constraint)));
            negations.push(element(object, other_than(0, attributes.keys()), other_than(1, [])));
            for (&attribute, values) in attributes {
                let is_object = |term: &Term| matches!(term, Term::Variable(_));
                let mut objects = values.iter().filter(|value| is_object(value));
                if is_object(&attribute) || objects.next().is_some_and(|first| objects.any(|other| other != first)) {
                    return None;
                }
                negations.push(element(object, equal(attribute), other_than(0, values)));
            }
        }
        Some((constraints, negations))
    }
}

fn differs(term: Term) -> Constraint {
    Constraint::Compare(Relation::NotEqual, term)
}

fn equal(term: Term) -> Test {
    Test { term, constraints: Vec::new() }
}

fn other_than<'a>(local: u32, terms: impl IntoIterator<Item = &'a Term>) -> Test {
    Test { term: Term::Local(local), constraints: terms.into_iter().copied().map(differs).collect() }
}

fn element(object: Variable, attribute: Test, value: Test) -> Condition {
    let tests = [equal(Term::Variable(object)), attribute, value];
    Condition::Present(Box::new(Pattern { tests, state: false, acceptable: false }))
}

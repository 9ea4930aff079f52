//! A hash that is the same for two rules that differ only in their variables' names and the order of their parts.
//!
//! Each variable gets a colour from the parts that mention it, again and again until that tells no more of them apart.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use smallvec::{SmallVec, smallvec};

use super::schema::{Condition, Constraint, Expression, Schema, Term, Variable};

fn hash(it: impl Hash) -> u64 {
    FixedState::default().hash_one(it)
}

/// A condition, constraint or action: all of it but its variables, and those, each with its role.
#[derive(Default)]
struct Part {
    shape: u64,
    variables: SmallVec<[(u64, Variable); 3]>,
}

impl Part {
    fn new(kind: impl Hash) -> Self {
        Self { shape: hash(kind), variables: SmallVec::new() }
    }

    fn mark(&mut self, it: impl Hash) {
        self.shape = hash((self.shape, it));
    }

    fn term(&mut self, term: Term) {
        match term {
            Term::Variable(variable) => {
                self.mark(0_u8);
                self.variables.push((self.shape, variable));
            }
            _ => self.mark(term),
        }
    }

    fn constraint(&mut self, constraint: &Constraint) {
        match *constraint {
            Constraint::Equal(term) => self.term(term),
            Constraint::Compare(relation, term) => {
                self.mark(relation);
                self.term(term);
            }
            Constraint::OneOf(ref values) => self.mark(values),
        }
    }

    fn conditions(&mut self, conditions: &[Condition]) {
        self.mark(conditions.len());
        for condition in conditions {
            match condition {
                Condition::Absent(inner) => self.conditions(inner),
                Condition::Present(pattern) => {
                    self.mark((pattern.state, pattern.acceptable));
                    for test in &pattern.tests {
                        self.term(test.term);
                        for constraint in test.constraints.iter() {
                            self.constraint(constraint);
                        }
                    }
                }
            }
        }
    }

    fn expression(&mut self, expression: &Expression) {
        match expression {
            Expression::Term(term) => self.term(*term),
            Expression::Call(function, arguments) => {
                self.mark((function, arguments.len()));
                for argument in arguments.iter() {
                    self.expression(argument);
                }
            }
        }
    }

    /// A comparison of two variables may stand with either of them.
    fn of_constraint(subject: Term, constraint: &Constraint) -> Self {
        if let (Term::Variable(one), &Constraint::Compare(relation, Term::Variable(other))) = (subject, constraint) {
            let variables = smallvec![(hash(relation), one), (hash(relation.converse()), other)];
            return Self { shape: hash(relation.min(relation.converse())), variables };
        }
        let mut part = Self::new("constraint");
        part.term(subject);
        part.constraint(constraint);
        part
    }
}

impl Schema {
    /// Without `referents`, it leaves out the constants that binary and numeric preferences compare with.
    pub(super) fn fingerprint(&self, referents: bool) -> u64 {
        let mut parts = Vec::with_capacity(self.patterns.len() + self.negations.len() + self.actions.len());
        let mut colours = vec![0_u64; self.letters.len()];
        for pattern in &self.patterns {
            let mut part = Part::new(("pattern", pattern.acceptable));
            for test in &pattern.tests {
                part.term(test.term);
                parts.extend(test.constraints.iter().map(|constraint| Part::of_constraint(test.term, constraint)));
            }
            parts.push(part);
            if let (true, Term::Variable(state)) = (pattern.state, pattern.tests[0].term) {
                colours[state as usize] = 1;
            }
        }
        // As in a written rule, `state` counts only on a variable that no condition has as its value.
        for pattern in &self.patterns {
            if let Term::Variable(value) = pattern.tests[2].term {
                colours[value as usize] = 0;
            }
        }
        for negation in &self.negations {
            parts.push_mut(Part::new("negation")).conditions(negation);
        }
        for action in &self.actions {
            let part = parts.push_mut(Part::new(("action", action.kind)));
            let counted = match &action.parts[..] {
                [subject @ .., Expression::Term(Term::Constant(_))] if !referents && subject.len() == 3 => subject,
                all => all,
            };
            for it in counted.iter() {
                part.expression(it);
            }
        }
        refine(&parts, colours)
    }
}

fn refine(parts: &[Part], mut colours: Vec<u64>) -> u64 {
    let mut distinct = 0;
    let mut next = Vec::new();
    loop {
        next.clone_from(&colours);
        let mut whole = 0_u64;
        for part in parts {
            let coloured = part.variables.iter().map(|&(role, variable)| hash((role, colours[variable as usize])));
            let own = hash(coloured.fold(part.shape, u64::wrapping_add));
            whole = whole.wrapping_add(own);
            for &(role, variable) in &part.variables {
                next[variable as usize] = next[variable as usize].wrapping_add(hash((own, role)));
            }
        }
        colours.clone_from(&next);
        next.sort_unstable();
        // Variables that no part mentions must not count.
        next.retain(|&colour| colour != 0);
        next.dedup();
        if next.len() <= std::mem::replace(&mut distinct, next.len()) {
            return whole;
        }
    }
}

//! One copy of each plain test and each plain operand in a load. Nearly every part of a rule is one variable or one
//! constant, and a program uses the same few again and again.

use std::sync::Arc;

use foldhash::HashMap;
use tercel_engine::program::{Constant, Expression, Name, Term, Test, Tests};

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Variable(Name),
    Text(Name),
    Integer(i64),
    /// Its bits.
    Float(u64),
}

impl Key {
    fn of(term: &Term) -> Option<Self> {
        Some(match term {
            Term::Variable(name) => Self::Variable(name.clone()),
            Term::Constant(Constant::Text(text)) => Self::Text(text.into()),
            Term::Constant(Constant::Integer(integer)) => Self::Integer(*integer),
            Term::Constant(Constant::Float(float)) => Self::Float(float.to_bits()),
            _ => return None,
        })
    }
}

#[derive(Default)]
pub(super) struct SharedTerms {
    tests: HashMap<Key, Tests>,
    operands: HashMap<Key, Arc<Expression>>,
}

impl SharedTerms {
    /// A field's tests, when all that it must do is to equal a term.
    pub(super) fn equal(&mut self, term: Term) -> Tests {
        let Some(key) = Key::of(&term) else { return [Test::Equal(term)].into() };
        self.tests.entry(key).or_insert_with(|| [Test::Equal(term)].into()).clone()
    }

    pub(super) fn variable(&mut self, name: Name) -> Tests {
        self.equal(Term::Variable(name))
    }

    /// An expression as a part of an action.
    pub(super) fn operand(&mut self, expression: Expression) -> Arc<Expression> {
        let key = if let Expression::Term(term) = &expression { Key::of(term) } else { None };
        let Some(key) = key else { return expression.into() };
        self.operands.entry(key).or_insert_with(|| expression.into()).clone()
    }
}

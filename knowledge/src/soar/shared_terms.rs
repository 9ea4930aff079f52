//! One copy of each plain test and each plain operand in a load. Nearly every part of a rule is one variable or one
//! constant, and a program uses the same few again and again.

use std::sync::Arc;

use foldhash::HashMap;
use tercel_engine::program::{Constant, Expression, Name, Term, Test, Tests};

use super::lexer::Token;

/// What has been made of each term.
pub(super) struct ByTerm<T> {
    variables: HashMap<Name, T>,
    texts: HashMap<Name, T>,
    /// By whether it is a float, and its bits.
    numbers: HashMap<(bool, u64), T>,
}

impl<T> Default for ByTerm<T> {
    fn default() -> Self {
        Self { variables: HashMap::default(), texts: HashMap::default(), numbers: HashMap::default() }
    }
}

impl<T: Clone> ByTerm<T> {
    /// What was made of the term that a token spells, if that is plain and has been met. This makes no term to look for.
    #[inline]
    pub(super) fn known(&self, token: &Token) -> Option<T> {
        // Any other word may be respelled, or be warned of.
        let is_plain =
            |word: &str| !word.starts_with('<') && !word.ends_with(|it: char| it.is_ascii_digit() || it == '>');
        match *token {
            Token::Variable(name) => self.variables.get(name).cloned(),
            Token::Word(word) if is_plain(word) => self.texts.get(word).cloned(),
            _ => None,
        }
    }

    fn get_or_make(&mut self, term: Term, make: impl FnOnce(Term) -> T) -> T {
        match &term {
            Term::Variable(name) => self.variables.entry(name.clone()).or_insert_with(|| make(term)),
            Term::Constant(Constant::Text(text)) => self.texts.entry(text.into()).or_insert_with(|| make(term)),
            Term::Constant(Constant::Integer(integer)) => {
                self.numbers.entry((false, integer.cast_unsigned())).or_insert_with(|| make(term))
            }
            Term::Constant(Constant::Float(float)) => {
                self.numbers.entry((true, float.to_bits())).or_insert_with(|| make(term))
            }
            _ => return make(term),
        }
        .clone()
    }
}

#[derive(Default)]
pub(super) struct SharedTerms {
    pub(super) tests: ByTerm<Tests>,
    pub(super) operands: ByTerm<Arc<Expression>>,
}

impl SharedTerms {
    /// A field's tests, when all that it must do is to equal a term.
    pub(super) fn equal(&mut self, term: Term) -> Tests {
        self.tests.get_or_make(term, |term| [Test::Equal(term)].into())
    }

    pub(super) fn variable(&mut self, name: Name) -> Tests {
        self.equal(Term::Variable(name))
    }

    /// An expression as a part of an action.
    pub(super) fn operand(&mut self, expression: Expression) -> Arc<Expression> {
        match expression {
            Expression::Term(term) => self.operands.get_or_make(term, |term| Expression::Term(term).into()),
            call => call.into(),
        }
    }
}

//! Writing a schema out as a rule that a person can read, save and edit.

use std::sync::Arc;

use smol_str::format_smolstr;

use super::schema::{Action, Condition, Constraint, Expression, Pattern, Schema, Term, Test};
use crate::{
    compile::plan::PreferenceKind,
    memory::Memory,
    program::{self, Call, Constant, Name, Position, Preference, Rule},
    symbol::{SharedSymbols, Symbol, Value},
};

struct Writer<'a> {
    names: Vec<Name>,
    memory: &'a Memory,
    symbols: &'a SharedSymbols,
    position: &'a Position,
}

impl Schema {
    /// A rule without a name, all of whose parts are at `position`.
    pub(crate) fn to_rule(&self, memory: &Memory, symbols: &SharedSymbols, position: &Position) -> Rule {
        let mut counts = [0_u32; 128];
        let name = |&letter: &u8| {
            counts[usize::from(letter)] += 1;
            format_smolstr!("{}{}", char::from(letter), counts[usize::from(letter)])
        };
        let writer = Writer { names: self.letters.iter().map(name).collect(), memory, symbols, position };
        let positives = self.patterns.iter().map(|pattern| program::Condition::Present(writer.pattern(pattern)));
        let conditions = positives.chain(self.negations.iter().map(|negation| writer.negation(negation))).collect();
        let actions = self.actions.iter().map(|action| writer.action(action)).collect();
        Rule { position: position.clone(), ..Rule::new("", conditions, actions) }
    }
}

impl Writer<'_> {
    fn constant(&self, value: Value) -> Constant {
        match self.memory.symbol(self.symbols, value) {
            Symbol::Integer(integer) => integer.into(),
            Symbol::Float(float) => float.into(),
            Symbol::Text(text) => text.into(),
            Symbol::Identifier(_) => unreachable!("an identifier always becomes a variable"),
        }
    }

    fn term(&self, term: Term) -> program::Term {
        match term {
            Term::Variable(variable) => program::Term::Variable(self.names[variable as usize].clone()),
            Term::Local(number) => program::Term::Variable(format_smolstr!("any{}", number + 1)),
            Term::Constant(value) => program::Term::Constant(self.constant(value)),
        }
    }

    fn test(&self, test: &Test) -> program::Tests {
        let constraints = test.constraints.iter().map(|constraint| match constraint {
            Constraint::Equal(term) => program::Test::Equal(self.term(*term)),
            Constraint::Compare(relation, term) => program::Test::Compare(*relation, self.term(*term)),
            Constraint::OneOf(values) => {
                let mut constants: Vec<_> = values.iter().map(|&value| self.constant(value)).collect();
                // The order of values depends on when they were interned, which a snapshot does not keep.
                constants.sort_by_cached_key(|constant| format!("{constant:?}"));
                program::Test::OneOf(constants)
            }
        });
        [program::Test::Equal(self.term(test.term))].into_iter().chain(constraints).collect()
    }

    fn pattern(&self, pattern: &Pattern) -> program::Pattern {
        let [identifier, attribute, value] = pattern.tests.each_ref().map(|test| self.test(test));
        let Pattern { state, acceptable, .. } = *pattern;
        program::Pattern { state, identifier, attribute, value, acceptable, position: self.position.clone() }
    }

    fn negation(&self, conditions: &[Condition]) -> program::Condition {
        let inner = conditions.iter().map(|condition| match condition {
            Condition::Present(pattern) => program::Condition::Present(self.pattern(pattern)),
            Condition::Absent(inner) => self.negation(inner),
        });
        program::Condition::Absent(inner.collect(), self.position.clone())
    }

    fn expression(&self, expression: &Expression) -> program::Expression {
        match expression {
            Expression::Term(term) => program::Expression::Term(self.term(*term)),
            Expression::Call(function, arguments) => program::Expression::Call(Box::new(Call {
                function: function.clone(),
                arguments: arguments.iter().map(|argument| self.expression(argument)).collect(),
                position: self.position.clone(),
            })),
        }
    }

    fn action(&self, action: &Action) -> program::Action {
        let part = |index: usize| Arc::new(self.expression(&action.parts[index]));
        let program::Expression::Term(program::Term::Variable(identifier)) = self.expression(&action.parts[0]) else {
            unreachable!("an identifier always becomes a variable")
        };
        let preference = match action.kind {
            PreferenceKind::Acceptable | PreferenceKind::Referent => Preference::Acceptable,
            PreferenceKind::Reject => Preference::Reject,
            PreferenceKind::Require => Preference::Require,
            PreferenceKind::Prohibit => Preference::Prohibit,
            PreferenceKind::Best => Preference::Best,
            PreferenceKind::Worst => Preference::Worst,
            PreferenceKind::Indifferent => Preference::Indifferent,
            PreferenceKind::Better => Preference::Better(part(3)),
            PreferenceKind::Worse => Preference::Worse(part(3)),
            PreferenceKind::BinaryIndifferent | PreferenceKind::NumericIndifferent => {
                Preference::IndifferentTo(part(3))
            }
            PreferenceKind::Rank => Preference::Rank(part(3)),
            PreferenceKind::Bonus => Preference::Bonus(part(3)),
            PreferenceKind::Multiplier => Preference::Multiplier(part(3)),
        };
        program::Action::Prefer {
            identifier,
            attribute: part(1),
            value: part(2),
            preference,
            position: self.position.clone(),
        }
    }
}

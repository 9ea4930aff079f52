//! Random expressions of each sort. `depth` is how many more levels one may have.

use super::{Context, Generator, Sort, TIMERS, WORDS};
use crate::model::{
    Arithmetic::{Add, Divide, Max, Min, Multiply, Remainder, Subtract},
    Binder,
    Comparison::{self, AtLeast, AtMost, Equal, Greater, In, Less, Unequal},
    Constant, Expression, Name,
};

const COMPARISONS: [Comparison; 6] = [Equal, Unequal, Less, AtMost, Greater, AtLeast];

impl Generator {
    pub(super) fn condition(&mut self, context: &Context, depth: usize) -> Expression {
        if depth == 0 {
            return self.simple_condition(context);
        }
        let depth = depth - 1;
        match self.dice.below(14) {
            0 => Expression::And(self.condition(context, depth).into(), self.condition(context, depth).into()),
            1 | 2 => Expression::Or(self.condition(context, depth).into(), self.condition(context, depth).into()),
            3 | 4 => Expression::Not(self.condition(context, depth).into()),
            5 => Expression::Known(self.number(context, depth).into()),
            6 => Expression::Any(self.binder(context, depth).0.into()),
            7 => {
                let (binder, inner, _) = self.binder(context, depth);
                Expression::All(binder.into(), self.condition(&inner, depth).into())
            }
            8 | 9 => self.number(context, depth + 1).compare(self.dice.pick(&COMPARISONS), self.number(context, depth)),
            _ => self.simple_condition(context),
        }
    }

    fn simple_condition(&mut self, context: &Context) -> Expression {
        if context.has_reason && self.dice.percent(25) {
            return self.reason_is();
        }
        match self.dice.below(14) {
            0 => Expression::Name("alarm"),
            1 => Expression::Name(self.dice.pick(&TIMERS)),
            2 => self.definition(Sort::Condition).unwrap_or(Expression::Name("alarm")),
            3 => Expression::Name(self.dice.pick(&self.sets).0),
            4 => self.object(context, 0).0,
            5 | 6 => match self.object(context, 0) {
                (object, Sort::Sensed) => object.field("visible"),
                (record, _) if self.dice.percent(20) => Expression::Known(record.field("settled").into()),
                (record, _) => record.field(self.dice.pick(&["settled", "previously-known"])),
            },
            7 => self.word_in_play(context).compare(self.dice.pick(&[Equal, Unequal]), self.word(context)),
            8 if self.dice.percent(50) => {
                let words = self.dice.some(&WORDS, 1, 2).into_iter().map(Constant::Text);
                self.word_in_play(context).compare(In, Expression::List(words.collect()))
            }
            8 => self.number_in_play(context).compare(In, self.list()),
            9 => {
                let fields = Expression::Name(self.dice.pick(&self.sets).0).field(self.dice.pick(&["id", "distance"]));
                let (comparison, number) = (self.dice.pick(&COMPARISONS), self.number(context, 0));
                if self.dice.percent(70) {
                    fields.compare(comparison, number)
                } else {
                    number.compare(comparison, fields)
                }
            }
            10 if context.is_in_operator && !context.is_ending && self.dice.percent(50) => Expression::Selected,
            _ => self.number_in_play(context).compare(self.dice.pick(&COMPARISONS), self.literal()),
        }
    }

    /// A number that is surely an integer, unless it is missing.
    pub(super) fn integer(&mut self, context: &Context, depth: usize) -> Expression {
        if depth == 0 {
            let literal = Expression::integer(self.dice.between(-1, 4));
            return if self.dice.percent(25) { literal } else { self.integer_in_play(context) };
        }
        let depth = depth - 1;
        match self.dice.below(8) {
            0 | 1 => {
                let arithmetic = self.dice.pick(&[Add, Subtract, Multiply, Min, Max]);
                self.integer(context, depth).calculate(arithmetic, self.integer(context, depth))
            }
            2 => {
                // `%` fails on a float, which shows whether `either` has kept the kind of number that it was given.
                let left =
                    if self.dice.percent(30) { Expression::Name("either") } else { self.integer(context, depth) };
                // The page does not give the sign of a negative number's remainder.
                Expression::Abs(left.into()).calculate(Remainder, self.divisor())
            }
            3 => Expression::Count(self.binder(context, depth).0.into()),
            4 => {
                let condition = self.condition(context, depth).into();
                Expression::If(condition, self.integer(context, depth).into(), self.integer(context, depth).into())
            }
            5 => self.object(context, depth + 1).0.field("id"),
            _ => self.integer(context, 0),
        }
    }

    fn integer_in_play(&mut self, context: &Context) -> Expression {
        match self.dice.below(7) {
            0 => Expression::Name("health"),
            1 => Expression::Name("tally"),
            2 => self.definition(Sort::Integer).unwrap_or(Expression::Name("tally")),
            3 if context.is_in_operator => Expression::Runs.calculate(Remainder, Expression::integer(3)),
            _ if context.members.is_empty() => Expression::Name("health"),
            _ => identity(self.dice.pick(&context.members)),
        }
    }

    pub(super) fn number(&mut self, context: &Context, depth: usize) -> Expression {
        if depth == 0 {
            return if self.dice.percent(25) { self.literal() } else { self.number_in_play(context) };
        }
        let depth = depth - 1;
        if let Some(number) = self.extra(20, |this| this.elaborate_number(context, depth)) {
            return number;
        }
        match self.dice.below(10) {
            0 | 1 => {
                let arithmetic = self.dice.pick(&[Add, Subtract, Multiply, Min, Max]);
                self.number(context, depth).calculate(arithmetic, self.number(context, depth))
            }
            2 => self.number(context, depth).calculate(Divide, self.divisor()),
            3 => {
                let condition = self.condition(context, depth).into();
                Expression::If(condition, self.number(context, depth).into(), self.number(context, depth).into())
            }
            4 => self.object(context, depth + 1).0.field("distance"),
            5 | 6 => self.integer(context, depth + 1),
            7 if self.dice.percent(40) => {
                let list = self.list();
                let (binder, inner) = self.bind(list, Sort::Integer, context, depth);
                Expression::Most(binder.into(), self.number(&inner, depth).into())
            }
            _ => self.number(context, 0),
        }
    }

    /// A number that is stored, and so must not grow from tick to tick.
    pub(super) fn bounded_number(&mut self, context: &Context) -> Expression {
        self.number(context, 1).calculate(Min, Expression::integer(6)).calculate(Max, Expression::integer(-2))
    }

    fn number_in_play(&mut self, context: &Context) -> Expression {
        match self.dice.below(10) {
            0 => Expression::Name("range"),
            1 => Expression::Name(self.dice.pick(&["level", "either"])),
            2 => self.definition(Sort::Number).unwrap_or(Expression::Name("range")),
            3 if context.is_in_operator => Expression::Elapsed,
            4..=6 => match self.object(context, 0) {
                (record, Sort::Record) if !context.is_ending && self.dice.percent(60) => record.field("age"),
                (object, _) => object.field("distance"),
            },
            _ => self.integer_in_play(context),
        }
    }

    fn literal(&mut self) -> Expression {
        if self.dice.percent(60) {
            Expression::integer(self.dice.between(0, 3))
        } else {
            Expression::float(self.dice.halves(0, 3))
        }
    }

    /// It is zero at times, but never a constant zero, which would not load.
    fn divisor(&mut self) -> Expression {
        if self.dice.percent(35) { Expression::Name("health") } else { Expression::integer(self.dice.between(2, 4)) }
    }

    /// A duration, which may be zero or missing.
    pub(super) fn span(&mut self, context: &Context) -> Expression {
        match self.dice.below(6) {
            0 => Expression::Name("range"),
            1 => Expression::Abs(self.number(context, 0).into()),
            _ => self.literal(),
        }
    }

    pub(super) fn word(&mut self, context: &Context) -> Expression {
        let literal = Expression::Constant(Constant::Text(self.dice.pick(&WORDS)));
        if self.dice.percent(60) { literal } else { self.word_in_play(context) }
    }

    fn word_in_play(&mut self, context: &Context) -> Expression {
        match self.object(context, 0) {
            (object, Sort::Sensed) if self.dice.percent(40) => object.field("side"),
            _ => Expression::Name(self.dice.pick(&["side", "mood"])),
        }
    }

    fn list(&mut self) -> Expression {
        Expression::List(self.dice.some(&[0, 1, 2, 3], 2, 3).into_iter().map(Constant::Integer).collect())
    }

    fn definition(&mut self, sort: Sort) -> Option<Expression> {
        let fitting: Vec<_> = self.definitions.iter().filter(|(_, own)| *own == sort).collect();
        (!fitting.is_empty()).then(|| Expression::Name(self.dice.pick(&fitting).0))
    }

    /// One sensed object or one record.
    fn object(&mut self, context: &Context, depth: usize) -> (Expression, Sort) {
        let objects = |all: &[(Name, Sort)]| {
            Vec::from_iter(all.iter().copied().filter(|(_, sort)| matches!(sort, Sort::Sensed | Sort::Record)))
        };
        if depth > 0 && self.dice.percent(70) {
            return self.extreme(context, depth - 1);
        }
        let members = objects(&context.members);
        let choices = if !members.is_empty() && self.dice.percent(80) { members } else { objects(&self.definitions) };
        let (name, sort) = self.dice.pick(&choices);
        (Expression::Name(name), sort)
    }

    /// `least`, `most` or `nearest`.
    pub(super) fn extreme(&mut self, context: &Context, depth: usize) -> (Expression, Sort) {
        let (binder, inner, sort) = self.binder_of_objects(context, depth);
        let expression = match self.dice.below(3) {
            0 => Expression::Least(binder.into(), self.number(&inner, depth).into()),
            1 => Expression::Most(binder.into(), self.number(&inner, depth).into()),
            _ if binder.filter.is_none() => Expression::Nearest(Binder { name: "it", ..binder }.into()),
            _ => Expression::Nearest(binder.into()),
        };
        (expression, sort)
    }

    /// A binder over any set, the context inside it, and the sort of its members.
    pub(super) fn binder(&mut self, context: &Context, depth: usize) -> (Binder, Context, Sort) {
        if self.dice.percent(80) {
            return self.binder_of_objects(context, depth);
        }
        let list = self.list();
        let (binder, inner) = self.bind(list, Sort::Integer, context, depth);
        (binder, inner, Sort::Integer)
    }

    pub(super) fn binder_of_objects(&mut self, context: &Context, depth: usize) -> (Binder, Context, Sort) {
        let (set, sort) = self.dice.pick(&self.sets);
        let (binder, inner) = self.bind(Expression::Name(set), sort, context, depth);
        (binder, inner, sort)
    }

    pub(super) fn bind(&mut self, set: Expression, sort: Sort, context: &Context, depth: usize) -> (Binder, Context) {
        let mut inner = context.clone();
        let name = inner.name_another(sort);
        let filter = self.maybe(45, |this| this.condition(&inner, depth));
        (Binder { name, set, filter, order: None }, inner)
    }
}

/// The integer that tells a member from the others of its set.
pub(super) fn identity((name, sort): (Name, Sort)) -> Expression {
    if sort == Sort::Integer { Expression::Name(name) } else { Expression::Name(name).field("id") }
}

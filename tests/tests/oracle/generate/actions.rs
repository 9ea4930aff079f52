//! Random actions, and the commands through which a case shows what the agent has worked out.

use super::{Context, Generator, MEMORIES, Sort, TIMERS, VARIABLES, expressions::identity};
use crate::model::{
    Action,
    Arithmetic::{Add, Remainder},
    Binder,
    Comparison::Greater,
    Constant, Expression, Guarded, Name, lookup,
};

/// The declaration of all the commands. `by` is the number of the operator that gives one.
pub(crate) const COMMANDS: &str = r#"commands: {
    "mark": Object({"by": Integer, "at": Text, "of": Integer}),
    "measure": Object({"by": Integer, "at": Text, "number": Float}),
    "say": Object({"by": Integer, "at": Text, "word": Text, "whole": Integer}),
    "task": Object({"by": Integer, "at": Text, "of": Integer}),
    "report": Object({
        "tally": Float, "level": Float, "either": Float, "mood": Text, "cue": Float,
        "fuse": Integer, "pause": Integer, "seen": Integer, "heard": Integer, "noted": Integer,
    }),
}"#;

/// Where an action stands: the number of its operator, and a word for the field.
#[derive(Clone, Copy)]
pub(super) struct Origin(pub(super) usize, pub(super) Name);

impl Origin {
    pub(super) fn command(self, name: Name, parameters: impl IntoIterator<Item = (Name, Expression)>) -> Action {
        let own = [("by", Expression::integer(self.0 as i64)), ("at", Expression::Constant(Constant::Text(self.1)))];
        Action::Command(name, own.into_iter().chain(parameters).collect())
    }

    /// A command that is never left out, and that tells the candidates of one operator apart.
    pub(super) fn mark(self, context: &Context) -> Guarded<Action> {
        let of = context.members.last().map_or(Expression::integer(0), |&member| identity(member));
        Guarded { what: self.command("mark", [("of", of)]), condition: None }
    }
}

impl Generator {
    pub(super) fn guarded<T>(&mut self, what: T, percent: usize, context: &Context) -> Guarded<T> {
        Guarded { what, condition: self.maybe(percent, |this| this.condition(context, 1)) }
    }

    pub(super) fn command(&mut self, origin: Origin, context: &Context) -> Guarded<Action> {
        let command = if self.dice.percent(70) {
            origin.command("measure", [("number", self.number(context, 2))])
        } else {
            origin.command("say", [("word", self.word(context)), ("whole", self.integer(context, 1))])
        };
        self.guarded(command, 25, context)
    }

    /// A command that shows every variable, timer and memory, so that the file reads them all.
    pub(super) fn report(&self) -> Guarded<Action> {
        let one_if = |name| {
            Expression::If(Expression::Name(name).into(), Expression::integer(1).into(), Expression::integer(0).into())
        };
        let size = |name| match (lookup(&self.sets, name), self.memories.contains(&name)) {
            (Some(_), _) => {
                Expression::Count(Binder { name: "it", set: Expression::Name(name), filter: None, order: None }.into())
            }
            (None, true) => one_if(name),
            (None, false) => Expression::integer(0),
        };
        let mut parameters = Vec::from(VARIABLES.map(|(name, _)| (name, Expression::Name(name))));
        parameters.extend(TIMERS.map(|name| (name, one_if(name))));
        parameters.extend(MEMORIES.map(|name| (name, size(name))));
        Guarded { what: Action::Command("report", parameters), condition: None }
    }

    pub(super) fn action(&mut self, origin: Origin, context: &Context) -> Guarded<Action> {
        if let Some(action) = self.extra(30, |this| this.elaborate_action(context)).flatten() {
            return self.guarded(action, 25, context);
        }
        let records: Vec<_> = context.members.iter().filter(|(_, sort)| *sort == Sort::Record).collect();
        if !records.is_empty() && self.dice.percent(40) {
            let (record, _) = *self.dice.pick(&records);
            return self.action_on_argument(record, context);
        }
        let action = match self.dice.below(14) {
            0 | 1 => {
                let sum = Expression::Name("tally").calculate(Add, self.integer(context, 1));
                Action::Set("tally", Expression::Abs(sum.into()).calculate(Remainder, Expression::integer(5)))
            }
            2 => Action::Set("level", self.bounded_number(context)),
            3 => Action::Set("either", self.dice.pick(&[Expression::Name("health"), Expression::float(2.0)])),
            4 => Action::Set("mood", self.word(context)),
            5 | 6 => Action::Start(self.dice.pick(&TIMERS), self.span(context)),
            7 => Action::Stop(self.dice.pick(&TIMERS)),
            8 if !self.memories.is_empty() => Action::Settle(self.dice.pick(&self.memories)),
            9 if !self.memories.is_empty() && self.dice.percent(50) => Action::Forget(self.dice.pick(&self.memories)),
            10 => self.set_cue(),
            _ => return self.command(origin, context),
        };
        self.guarded(action, 25, context)
    }

    pub(super) fn set_cue(&mut self) -> Action {
        Action::Set("cue", Expression::integer(self.dice.between(0, 2)))
    }

    fn action_on_argument(&mut self, record: Name, context: &Context) -> Guarded<Action> {
        if self.dice.percent(50) {
            return self.guarded(Action::Settle(record), 25, context);
        }
        // A record whose subject is in sight comes straight back as a new one, which could go on for ever.
        let condition = if context.is_ending {
            Expression::Name(record).field("previously-known")
        } else {
            Expression::Name(record).field("age").compare(Greater, Expression::integer(0))
        };
        Guarded { what: Action::Forget(record), condition: Some(condition) }
    }
}

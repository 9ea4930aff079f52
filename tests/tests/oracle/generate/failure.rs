//! The parts of random files that can fail, wait, loop and share.

use super::{Context, Generator, Sort, actions::Origin};
use crate::model::{
    Action,
    Arithmetic::{Remainder, Subtract},
    Binder, Comparison, Constant, Expression, File, GroupKind, Guarded, Handler, Meter, Name, Operator, Reservation,
};

pub(crate) const REASONS: [Name; 2] = ["locked", "broken"];
const ALL_REASONS: [Name; 6] = ["locked", "broken", "refused", "timeout", "unable", "taken"];
pub(crate) const EVENTS: [Name; 2] = ["noise", "signal"];

/// The declaration of the events and of the shared world.
pub(crate) const SHARED: &str = r#"events: {
    "noise": Object({"id": Integer, "distance": Float, "visible": Choice(["yes", "no"]), "side": Text}),
    "signal": Object({"id": Integer, "distance": Float, "visible": Choice(["yes", "no"]), "side": Text}),
},
world: {"post": Set(Object({"id": Integer, "distance": Float, "visible": Choice(["yes", "no"]), "side": Text}))}"#;

impl Generator {
    /// Like [`maybe`](Self::maybe), but only in an elaborate file.
    pub(super) fn extra<T>(&mut self, percent: usize, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.is_elaborate { self.maybe(percent, make) } else { None }
    }

    /// Makes `level` a meter, and two more variables the team's.
    pub(super) fn share(&mut self, file: &mut File) {
        let rate = self.bounded_number(&Context::default()).calculate(Subtract, Expression::integer(1));
        file.meters.push(Meter { name: "level", start: 1.5, range: (-2.0, 6.0), rate });
        file.team = file.variables.iter().copied().filter(|(name, _)| ["tally", "mood"].contains(name)).collect();
        file.variables.retain(|(name, _)| !["level", "tally", "mood"].contains(name));
        file.pools = vec![("token", 1), ("seat", 2)];
        file.on = self.few(60, |this| this.handler(0, &Context::default()));
    }

    pub(super) fn event(&mut self, context: &Context) -> (Binder, Context) {
        let event = Expression::Name(self.dice.pick(&EVENTS));
        self.bind(event, Sort::Sensed, context, 0)
    }

    fn handler(&mut self, number: usize, context: &Context) -> Handler {
        let (events, inner) = self.event(context);
        let origin = Origin(number, "on");
        Handler { events, actions: vec![self.action(origin, &inner), origin.mark(&inner)] }
    }

    /// A binder whose members are in the order of a number.
    pub(super) fn ordered_binder(&mut self, context: &Context, depth: usize) -> (Binder, Context) {
        let (binder, inner, _) = self.binder(context, depth);
        (Binder { order: Some((self.dice.percent(50), self.number(&inner, 0))), ..binder }, inner)
    }

    /// Gives an operator a local, at times. Returns the context that has it.
    pub(super) fn locals(&mut self, operator: &mut Operator, context: &Context) -> Context {
        let Some(first) = self.extra(25, |this| this.small_integer(context)) else { return context.clone() };
        let mut inner = context.clone();
        let name = inner.name_another(Sort::Integer);
        inner.locals.push(name);
        operator.locals.push((name, first));
        inner
    }

    pub(super) fn small_integer(&mut self, context: &Context) -> Expression {
        Expression::Abs(self.integer(context, 1).into()).calculate(Remainder, Expression::integer(4))
    }

    pub(super) fn reason_is(&mut self) -> Expression {
        let reason = Expression::Constant(Constant::Text(self.dice.pick(&ALL_REASONS)));
        Expression::Name("reason").compare(self.dice.pick(&[Comparison::Equal, Comparison::Unequal]), reason)
    }

    /// Gives a `script` or a `try` its loop, at times. Returns the context of its steps.
    pub(super) fn steps_context(&mut self, operator: &mut Operator, kind: GroupKind, context: &Context) -> Context {
        let outer = Context { is_in_operator: false, ..context.clone() };
        if !kind.has_steps() {
            return outer;
        }
        operator.resumes = self.extra(40, |_| ()).is_some();
        let (repeat, inner) = self.extra(35, |this| this.ordered_binder(&outer, 0)).unzip();
        operator.repeat = repeat;
        // The page does not say what the `age` of a loop's record is once that has been dropped.
        let inner = inner.map_or(outer, |inner| Context { is_ending: true, ..inner });
        Context { has_reason: inner.has_reason || kind == GroupKind::Try, ..inner }
    }

    /// Gives an operator of an elaborate file its ways to wait and to fail. Returns the context of its `on_done`.
    pub(super) fn ways_to_fail(&mut self, operator: &mut Operator, context: &Context) -> Context {
        let (number, ending) = (operator.number, Context { is_ending: true, ..context.clone() });
        let chance = if operator.below.members.is_empty() { 55 } else { 8 };
        operator.command =
            self.extra(chance, |this| Origin(number, "do").command("task", [("of", this.integer(context, 0))]));
        operator.needs = self.extra(15, |this| this.condition(context, 1));
        operator.fail.extend(self.extra(15, |this| {
            let reason = this.dice.pick(&REASONS);
            this.guarded(reason, 95, context)
        }));
        operator.timeout = self.extra(20, |this| this.span(context));
        operator.retry = self.extra(30, |this| Guarded {
            what: Expression::integer(this.dice.between(1, 3)),
            condition: this.maybe(40, Self::reason_is),
        });
        operator.on_fail.extend(self.extra(65, |_| Guarded {
            what: Origin(number, "fail").command("say", [("word", Expression::Name("reason"))]),
            condition: None,
        }));
        operator.on_fail.extend(self.extra(15, |this| this.action(Origin(number, "fail"), &ending)));
        operator.reserves.extend(self.extra(20, |this| this.reservation(context)));
        operator.on.extend(self.extra(12, |this| this.handler(number, context)));
        let (wait, inner) = self.extra(18, |this| this.event(context)).unzip();
        operator.wait = wait;
        Context { is_ending: true, ..inner.unwrap_or(ending) }
    }

    fn reservation(&mut self, context: &Context) -> Reservation {
        let pool = self.maybe(60, |this| this.dice.pick(&["token", "seat"]));
        let object = context.members.last().filter(|(_, sort)| *sort == Sort::Sensed);
        let key = match object.filter(|_| self.dice.percent(70)) {
            Some(&(name, _)) => Expression::Name(name),
            None => self.small_integer(&Context { is_in_operator: false, ..context.clone() }),
        };
        Reservation { pool, key: (pool.is_none() || self.dice.percent(40)).then_some(key) }
    }

    /// An action that only an elaborate file has.
    pub(super) fn elaborate_action(&mut self, context: &Context) -> Option<Action> {
        if !context.locals.is_empty() && self.dice.percent(60) {
            return Some(Action::Set(self.dice.pick(&context.locals), self.small_integer(context)));
        }
        let memory = self.notebook?;
        let fields = vec![("id", self.small_integer(context)), ("distance", Expression::Name("range"))];
        Some(Action::Remember(memory, fields))
    }

    /// A number that only an elaborate file has.
    pub(super) fn elaborate_number(&mut self, context: &Context, depth: usize) -> Expression {
        match self.dice.below(6) {
            0 => {
                let (binder, inner, _) = self.binder(context, depth);
                Expression::Sum(binder.into(), self.number(&inner, depth).into())
            }
            1 => {
                let (ordered, inner) = self.ordered_binder(context, depth);
                let (name, number) = (ordered.name, self.number(&inner, 0));
                let set = Expression::First(ordered.into(), self.dice.between(1, 2));
                Expression::Sum(Binder { name, set, filter: None, order: None }.into(), number.into())
            }
            2 => Expression::Lookup(self.dice.pick(&["enemy", "post"]), self.integer(context, 0).into())
                .field("distance"),
            3 => Expression::Round(self.number(context, depth).into()),
            4 => {
                Expression::Clamp(self.number(context, depth).into(), self.dice.between(-1, 1), self.dice.between(1, 3))
            }
            _ => Expression::Count(self.event(context).0.into()),
        }
    }
}

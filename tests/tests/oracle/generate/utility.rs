//! Random ranks, weights and preferences, made so that candidates seldom tie.

use super::{Context, Generator, expressions::identity};
use crate::model::{
    Arithmetic::{Add, Divide, Multiply},
    Consideration, Expression, Guarded, Name, Operator, Preference,
};

/// What mostly decides among the members of a group.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Basis {
    /// The order of `priority` or of a script.
    Order,
    Preferences,
    Rank,
    Weight,
}

impl Generator {
    /// Gives an operator its `rank` and `consider`. `place` is different for each member of the group.
    pub(super) fn utility(&mut self, operator: &mut Operator, basis: Basis, place: usize, context: &Context) {
        // Every rank has a fraction that no other candidate's has.
        let mut fraction = Expression::float(place as f64 / 8.0);
        let own_arguments = &context.members[context.members.len() - operator.each.len()..];
        for (&argument, scale) in own_arguments.iter().zip([64, 512]) {
            fraction = fraction.calculate(Add, identity(argument).calculate(Divide, Expression::integer(scale)));
        }
        let rank = |whole: Expression| whole.calculate(Add, fraction.clone());

        let is_ranked = matches!(basis, Basis::Preferences | Basis::Rank);
        if is_ranked || !operator.each.is_empty() {
            let whole = if basis == Basis::Weight { 0 } else { self.dice.between(-1, 2) };
            operator.rank = Some(rank(Expression::integer(whole)));
        }
        if basis == Basis::Weight {
            let bonus = Consideration::Bonus(Expression::integer(13_i64.pow(place as u32)));
            operator.consider.push(Guarded { what: bonus, condition: None });
        }
        for _ in 0..self.dice.below(if basis == Basis::Order { 2 } else { 4 }) {
            let (consideration, chance_of_condition) = match self.dice.below(8) {
                0 | 1 if basis == Basis::Weight => (Consideration::Times(Expression::float(0.004)), 100),
                2 if basis == Basis::Weight => (Consideration::Bonus(Expression::integer(30_000 << place)), 100),
                0 | 1 => (Consideration::Rank(rank(self.integer(context, 1))), 60),
                2 => (Consideration::Inertia(rank(Expression::integer(self.dice.between(2, 4)))), 25),
                3 => (Consideration::Veto, 100),
                4 => (Consideration::Times(self.number(context, 0)), 50),
                // The page does not say whether one that its bonuses leave weightless passes an ordered choice on.
                5 if matches!(basis, Basis::Rank | Basis::Weight) => {
                    (Consideration::Bonus(self.number(context, 0).calculate(Multiply, Expression::integer(3))), 50)
                }
                _ => (self.cooldown(context), 15),
            };
            operator.consider.push(self.guarded(consideration, chance_of_condition, context));
        }
    }

    fn cooldown(&mut self, context: &Context) -> Consideration {
        let span = self.span(&Context { is_ending: true, ..context.clone() });
        let times = self.maybe(30, |this| Expression::float(this.dice.pick(&[0.0, 0.004, 0.5])));
        Consideration::Cooldown { span, times, is_own: !context.members.is_empty() && self.extra(50, |_| ()).is_some() }
    }

    pub(super) fn preferences(&mut self, names: &[Name], context: &Context) -> Vec<Guarded<Preference>> {
        // All the orders agree with this one, so they make no cycle.
        let order = self.dice.shuffled(names.to_vec());
        let mut preferences = Vec::new();
        for _ in 0..=self.dice.below(3) {
            let preference = match self.dice.below(4) {
                0 => Preference::Best(self.dice.pick(names)),
                1 => Preference::Worst(self.dice.pick(names)),
                _ => {
                    let some = self.dice.some(names, 2, 3);
                    Preference::Order(order.iter().copied().filter(|name| some.contains(name)).collect())
                }
            };
            preferences.push(self.guarded(preference, 50, context));
        }
        preferences
    }
}

//! Reading what a rule tests for and what it makes.

use crate::{
    program::{Action, Condition, Expression, Pattern, Preference, Rule, Term, Test},
    symbol::Symbol,
};

/// The one attribute that a pattern tests for.
pub(super) fn attribute_of(pattern: &Pattern) -> Option<&str> {
    constant_of(&pattern.attribute)
}

pub(super) fn constant_of(tests: &[Test]) -> Option<&str> {
    tests.iter().find_map(|test| if let Test::Equal(term) = test { text_of(term) } else { None })
}

fn text_of(term: &Term) -> Option<&str> {
    if let Term::Constant(constant) = term { Symbol::from(constant).as_text() } else { None }
}

/// What a rule's actions add under one attribute, as the identifier's variable and the value.
pub(super) fn additions<'r>(rule: &'r Rule, wanted: &str) -> impl Iterator<Item = (&'r str, &'r Expression)> {
    rule.actions.iter().filter_map(move |action| match action {
        Action::Prefer { identifier, attribute, value, preference, .. }
            if attribute.term().and_then(text_of) == Some(wanted)
                && matches!(preference, Preference::Acceptable | Preference::Require) =>
        {
            Some((&**identifier, &**value))
        }
        _ => None,
    })
}

/// A condition, with the variables that stand for the dots of a path named as Soar names them.
pub(super) fn written(condition: &Condition) -> String {
    condition.to_string().replace("*-*", "*")
}

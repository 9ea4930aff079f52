//! The hashes by which a stored agent knows the rules that a learned choice with no situations was translated into.

use crate::{
    compile::operators::{code::Node, rules::rule_of},
    program::{Constant, Expression, Identities, Preference, Program, Term},
};

/// That of the rule for an operator's advantage, or for the worth of the situation.
pub(super) fn identity(choice: &Node, operator: Option<&Node>) -> u64 {
    let attribute = operator.map_or_else(|| format!("*run*{}", choice.path), |it| format!("*option*{}", it.path));
    let able = ["<o>", "*able", "yes"];
    let candidate = match operator {
        None => [["<k>", &attribute, "<p>"], ["<p>", "*option", "<o>"], able],
        Some(_) => [["<k>", &attribute, "<o>"], able, ["<o>", "*parent", "<p>"]],
    };
    let (site, slot) = if choice.has_lanes {
        (["<p>", "*owner", "<s>"], ":activity")
    } else {
        (["<s>", "*choice", "<p>"], "operator")
    };
    let conditions = [&[["<t>", "known", "<k>"]][..], &candidate, &[site]].concat();
    let states: &[usize] = if choice.has_lanes { &[0] } else { &[0, 4] };
    let zero = Preference::IndifferentTo(Expression::Term(Term::Constant(Constant::Float(0.0))).into());
    let rule = rule_of(String::new(), &conditions, states, &[("<s>", slot, "<o>", zero)]);
    Identities::of(&Program::new(vec![rule])).rules[0]
}

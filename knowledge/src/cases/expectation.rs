//! Compares what an agent does with what a case expects.

use std::fmt;

use tercel_engine::{Agent, Command, Symbol, program::Constant};
use tercel_text::Text;

use crate::operators::{
    syntax::{Action, Expression, Form, Parser, parse},
    tokens::{Checked, Slip},
};

/// Numbers that differ by less than this fraction are equal.
const TOLERANCE: f64 = 1e-6;

/// A command, with those of its parameters that are constants.
#[derive(Clone)]
pub(super) struct Given(String, Vec<(String, Constant)>);

impl Given {
    pub(super) fn new(command: Command) -> Self {
        let parameters = command.parameters().into_iter().flat_map(|parameters| parameters.augmentations());
        let parameters = parameters.filter_map(|it| Some((it.attribute().to_string(), it.value().to_constant()?)));
        Self(command.name().to_string(), parameters.filter(|(name, _)| name != "status" && name != ":held").collect())
    }

    fn parse(text: &Text) -> Checked<Self> {
        let Action::Command(name, parameters) = parse(text, Parser::action)? else {
            return Err(Slip(text.at, "expected a command".into()));
        };
        let parameters = parameters.into_iter().map(|(name, value)| match constant(&value) {
            Some(constant) => Ok((name.text, constant)),
            None => Err(Slip(value.at, "expected a number, true, false or a string in single quotes".into())),
        });
        Ok(Self(name.text, parameters.collect::<Checked<_>>()?))
    }

    /// Only the parameters that are expected count.
    fn fits(&self, expected: &Self) -> bool {
        let equal = |one: &Constant, other: &Constant| match number(one).zip(number(other)) {
            Some((one, other)) => (one - other).abs() <= TOLERANCE * one.abs().max(1.0),
            None => one == other,
        };
        let has = |(name, value): &(String, Constant)| self.1.iter().any(|own| own.0 == *name && equal(&own.1, value));
        self.0 == expected.0 && expected.1.iter().all(has)
    }
}

fn number(constant: &Constant) -> Option<f64> {
    Symbol::from(constant).as_number()
}

fn constant(expression: &Expression) -> Option<Constant> {
    match &expression.form {
        Form::Constant(constant) => Some(constant.clone()),
        Form::Binary("-", parts) => Some((number(&constant(&parts[0])?)? - number(&constant(&parts[1])?)?).into()),
        _ => None,
    }
}

impl fmt::Display for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.1.iter().map(|(name, value)| match value {
            Constant::Text(text) => format!("{name}: '{text}'"),
            Constant::Integer(integer) => format!("{name}: {integer}"),
            Constant::Float(float) => format!("{name}: {float}"),
        });
        write!(f, "{}({})", self.0, shown.collect::<Vec<_>>().join(", "))
    }
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

/// Pairs each expectation with something found, in any order. `order` puts the most demanding first.
fn pair<E, F: ToString>(
    what: &str,
    texts: &[Text],
    mut expected: Vec<E>,
    mut found: Vec<F>,
    order: impl Fn(&E) -> usize,
    fits: impl Fn(&F, &E) -> bool,
) -> Checked<()> {
    let message = format!(
        "expected {what} {}, but found {}",
        listed(texts.iter().map(|text| &text.text)),
        listed(found.iter().map(F::to_string))
    );
    expected.sort_by_key(|one| std::cmp::Reverse(order(one)));
    let are_found =
        expected.iter().all(|one| found.iter().position(|it| fits(it, one)).map(|at| found.remove(at)).is_some());
    if are_found && found.is_empty() {
        return Ok(());
    }
    Err(Slip(texts.first().map(|text| text.at).unwrap_or_default(), message))
}

/// A lane that ends in `*` stands for any that starts so.
pub(super) fn check_stack(texts: &[Text], agent: &Agent) -> Checked<()> {
    let lanes = agent.lanes().iter().map(ToString::to_string).collect();
    let fits =
        |lane: &String, text: &&Text| text.strip_suffix('*').map_or(*lane == text.text, |it| lane.starts_with(it));
    pair("the stack", texts, texts.iter().collect(), lanes, |text| text.trim_end_matches('*').len(), fits)
}

pub(super) fn check_commands(texts: &[Text], given: Vec<Given>) -> Checked<()> {
    let expected = texts.iter().map(Given::parse).collect::<Checked<_>>()?;
    pair("the commands", texts, expected, given, |command: &Given| command.1.len(), Given::fits)
}

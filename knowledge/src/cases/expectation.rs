//! Compares what an agent does with what a case expects.

use std::cmp::Reverse;

use tercel_engine::{Agent, CommandValue, OwnedCommand, Symbol, program::Constant};
use tercel_text::Text;

use crate::operators::{
    syntax::{Action, Expression, Form, Parser, parse},
    tokens::{Checked, CompileError},
};

/// Numbers that differ by less than this fraction are equal.
const TOLERANCE: f64 = 1e-6;

/// A command as a case writes it.
struct ExpectedCommand {
    name: String,
    parameters: Vec<(String, Constant)>,
}

impl ExpectedCommand {
    fn parse(text: &Text) -> Checked<Self> {
        let Action::Command(name, parameters) = parse(text, Parser::action)? else {
            return Err(CompileError(text.at, "expected a command".into()));
        };
        let parameters = parameters.into_iter().map(|(name, value)| match constant(&value) {
            Some(constant) => Ok((name.text, constant)),
            None => Err(CompileError(value.at, "expected a number, true, false or a string in single quotes".into())),
        });
        Ok(Self { name: name.text, parameters: parameters.collect::<Checked<_>>()? })
    }

    /// Only the parameters that are expected count.
    fn is_met_by(&self, command: &OwnedCommand) -> bool {
        let given = constant_parameters(command);
        let is_given = |(name, expected): &(String, Constant)| {
            given.iter().any(|&(own_name, own)| own_name == name && are_equal(own, expected.into()))
        };
        self.name == command.name && self.parameters.iter().all(is_given)
    }
}

fn are_equal(given: Symbol<'_>, expected: Symbol<'_>) -> bool {
    match (given.as_number(), expected.as_number()) {
        (Some(given), Some(expected)) => (given - expected).abs() <= TOLERANCE * given.abs().max(1.0),
        _ => given == expected,
    }
}

/// The parameters that a case can write. A set gives one for each member.
fn constant_parameters(command: &OwnedCommand) -> Vec<(&str, Symbol<'_>)> {
    let CommandValue::Object(parameters) = &command.value else { return Vec::new() };
    let mut constants = Vec::new();
    for (name, value) in parameters {
        let members = if let CommandValue::Set(members) = value { members } else { std::slice::from_ref(value) };
        constants.extend(members.iter().filter_map(|member| Some((name.as_str(), member.as_symbol()?))));
    }
    constants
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

/// A command as a case would write it.
fn spelled(command: &OwnedCommand) -> String {
    let parameters = constant_parameters(command).into_iter().map(|(name, value)| match value {
        Symbol::Text(text) => format!("{name}: '{text}'"),
        Symbol::Float(float) => format!("{name}: {float}"),
        other => format!("{name}: {other}"),
    });
    format!("{}({})", command.name, parameters.collect::<Vec<_>>().join(", "))
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

/// Whether each thing that is found meets one expectation, with none left over. The expectations take their picks in
/// order, so the most demanding should come first.
fn pair_off<E, F>(expected: &[E], found: &[F], is_met: impl Fn(&E, &F) -> bool) -> bool {
    let mut unpaired: Vec<_> = found.iter().collect();
    for expectation in expected {
        let Some(index) = unpaired.iter().position(|candidate| is_met(expectation, candidate)) else { return false };
        unpaired.remove(index);
    }
    unpaired.is_empty()
}

fn unexpected(what: &str, expected: &[Text], found: impl IntoIterator<Item = String>) -> CompileError {
    let at = expected.first().map(|text| text.at).unwrap_or_default();
    let expected = listed(expected.iter().map(|text| &text.text));
    CompileError(at, format!("expected {what} {expected}, but found {}", listed(found)))
}

/// A lane that ends in `*` stands for any that starts so.
pub(super) fn check_stack(texts: &[Text], agent: &Agent) -> Checked<()> {
    let lanes: Vec<_> = agent.lanes().iter().map(ToString::to_string).collect();
    let mut expected: Vec<_> = texts.iter().map(|text| text.text.as_str()).collect();
    expected.sort_by_key(|pattern| Reverse(pattern.trim_end_matches('*').len()));
    let is_met = |pattern: &&str, lane: &String| match pattern.strip_suffix('*') {
        Some(start) => lane.starts_with(start),
        None => lane == pattern,
    };
    if pair_off(&expected, &lanes, is_met) { Ok(()) } else { Err(unexpected("the stack", texts, lanes)) }
}

pub(super) fn check_commands(texts: &[Text], given: &[OwnedCommand]) -> Checked<()> {
    let mut expected = texts.iter().map(ExpectedCommand::parse).collect::<Checked<Vec<_>>>()?;
    expected.sort_by_key(|command| Reverse(command.parameters.len()));
    if pair_off(&expected, given, ExpectedCommand::is_met_by) {
        Ok(())
    } else {
        Err(unexpected("the commands", texts, given.iter().map(spelled)))
    }
}

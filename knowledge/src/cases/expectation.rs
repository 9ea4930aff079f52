//! Compares what an agent does with what a case expects.

use std::cmp::Reverse;

use tercel_engine::{
    Agent, CommandValue, OwnedCommand, Symbol,
    program::{Constant, operators::Meaning},
};
use tercel_text::{Named, Text, closest};

use super::reading::SensorValue;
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
    let parameters = constant_parameters(command).into_iter().map(|(name, value)| format!("{name}: {}", quoted(value)));
    format!("{}({})", command.name, parameters.collect::<Vec<_>>().join(", "))
}

fn quoted(value: Symbol<'_>) -> String {
    match value {
        Symbol::Text(text) => format!("'{text}'"),
        Symbol::Float(float) => float.to_string(),
        other => other.to_string(),
    }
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

pub(super) fn check_commands(texts: &[Text], given: &[OwnedCommand], in_order: bool) -> Checked<()> {
    let mut expected = texts.iter().map(ExpectedCommand::parse).collect::<Checked<Vec<_>>>()?;
    let are_in_order = expected.iter().zip(given).all(|(expected, given)| expected.is_met_by(given));
    expected.sort_by_key(|command| Reverse(command.parameters.len()));
    if !pair_off(&expected, given, ExpectedCommand::is_met_by) {
        Err(unexpected("the commands", texts, given.iter().map(spelled)))
    } else if in_order && !are_in_order {
        Err(unexpected("the commands in the order", texts, given.iter().map(spelled)))
    } else {
        Ok(())
    }
}

pub(super) fn check_values(expected: &Named<SensorValue>, agent: &Agent) -> Checked<()> {
    for (name, value) in &expected.0 {
        check_is_defined(name, agent, "definition", |_| true)?;
        let wanted = if matches!(value, SensorValue::None) { None } else { Some(value.constant(name)?) };
        let found = agent.value(&name.text);
        let (wanted, found) = (wanted.as_ref().map(Symbol::from), found.as_ref().map(Symbol::from));
        if found.zip(wanted).map_or(found == wanted, |(found, wanted)| are_equal(found, wanted)) {
            continue;
        }
        let [wanted, found] = [wanted, found].map(|value| value.map_or("missing".into(), quoted));
        return Err(CompileError(name.at, format!("expected `{}` to be {wanted}, but it is {found}", name.text)));
    }
    Ok(())
}

pub(super) fn check_is_team_variable(name: &Text, agent: &Agent) -> Checked<()> {
    check_is_defined(name, agent, "team variable", |meaning| matches!(meaning, Meaning::Team(_)))
}

fn check_is_defined(name: &Text, agent: &Agent, kind: &str, is_of_kind: impl Fn(&Meaning) -> bool) -> Checked<()> {
    let definitions = agent.knowledge().program().operators.iter().flat_map(|hierarchy| &hierarchy.definitions);
    let names = definitions.filter(|definition| is_of_kind(&definition.meaning)).map(|definition| &*definition.name);
    if names.clone().any(|known| known == name.text) {
        return Ok(());
    }
    Err(CompileError(name.at, format!("the knowledge has no {kind} `{}`{}", name.text, closest(name, names))))
}

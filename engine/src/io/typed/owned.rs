//! A command that has been copied off the output link, so that a host can keep it after the agent's turn.

use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{MAX_DEPTH, error::ValueError};
use crate::{
    io::{Command, Object, Wme},
    program::vocabulary::{Fields, Kind, Vocabulary},
    symbol::{Identifier, Symbol},
};

/// Objects that share their parts, or lead back to themselves, could unfold beyond counting.
const MAX_VALUES: usize = 10_000;

/// A copy of a [`Command`].
///
/// It serializes as `{"name": "move", "id": "M1", "held": true, "parameters": {...}}`, or as `{"name": "jump", "value":
/// true}` if it is a plain constant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OwnedCommand {
    /// Its attribute on the output link.
    pub name: String,
    /// What to [answer](crate::Agent::answer) it by. A plain constant has none.
    pub id: Option<Identifier>,
    /// Whether it is given again in every tick until it is released.
    pub is_held: bool,
    /// The object of its parameters, or its plain constant.
    pub value: CommandValue,
}

/// The value of an [`OwnedCommand`] or of one of its parameters, in the form of its declared [`Kind`].
#[derive(Clone, Debug, PartialEq)]
pub enum CommandValue {
    /// `yes` or `no`, where those are the only choices.
    Flag(bool),
    /// A whole number.
    Integer(i64),
    /// A real number.
    Float(f64),
    /// A string or any other choice.
    Text(String),
    /// Named values, in the order of their declaration.
    Object(Vec<(String, CommandValue)>),
    /// The members of a set, oldest first.
    Set(Vec<CommandValue>),
}

impl OwnedCommand {
    /// Copies a command with its declared parameters. One that is of the wrong kind is an error.
    pub fn new(command: Command<'_>, vocabulary: &Vocabulary) -> Result<Self, ValueError> {
        let name = command.name().to_string();
        let commands = &vocabulary.commands;
        let kind = commands.get(&name).ok_or_else(|| ValueError::new("is not a declared command").in_field(&name))?;
        let mut copier = Copier { room: MAX_VALUES };
        match copier.value(command.value(), command.parameters(), kind, commands, 0) {
            Ok(value) => Ok(Self::with_value(command, name, value)),
            Err(error) => Err(error.in_field(name)),
        }
    }

    /// Copies a command for which there is no vocabulary, with each of its parameters that is a constant. A parameter
    /// that has several values is listed once for each.
    pub fn undeclared(command: Command<'_>) -> Self {
        let value = CommandValue::of_constant(command.value()).unwrap_or_else(|| {
            let mut parameters = Vec::new();
            for wme in command.parameters().into_iter().flat_map(Object::augmentations) {
                let is_bookkeeping = matches!(wme.attribute(), Symbol::Text("status" | ":held"));
                if !is_bookkeeping && let Some(value) = CommandValue::of_constant(wme.value()) {
                    parameters.push((wme.attribute().to_string(), value));
                }
            }
            CommandValue::Object(parameters)
        });
        Self::with_value(command, command.name().to_string(), value)
    }

    fn with_value(command: Command<'_>, name: String, value: CommandValue) -> Self {
        Self { name, id: command.parameters().map(Object::identifier), is_held: command.is_held(), value }
    }
}

impl CommandValue {
    fn of_constant(symbol: Symbol<'_>) -> Option<Self> {
        match symbol {
            Symbol::Integer(integer) => Some(Self::Integer(integer)),
            Symbol::Float(float) => Some(Self::Float(float)),
            Symbol::Text(text) => Some(Self::Text(text.into())),
            Symbol::Identifier(_) => None,
        }
    }

    /// The constant that it was on the output link, unless it is an object or a set.
    pub fn as_symbol(&self) -> Option<Symbol<'_>> {
        match self {
            Self::Flag(flag) => Some((*flag).into()),
            Self::Integer(integer) => Some(Symbol::Integer(*integer)),
            Self::Float(float) => Some(Symbol::Float(*float)),
            Self::Text(text) => Some(Symbol::Text(text)),
            Self::Object(_) | Self::Set(_) => None,
        }
    }

    /// The value at a path such as `to.x`. A step into a set is an index, as in `ways.0`.
    pub fn get(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, |value, step| match value {
            Self::Object(fields) => fields.iter().find(|(name, _)| name == step).map(|(_, value)| value),
            Self::Set(members) => members.get(step.parse::<usize>().ok()?),
            _ => None,
        })
    }
}

struct Copier {
    /// How many more values the command may have.
    room: usize,
}

impl Copier {
    /// `object` is what `symbol` names, if it is an identifier. `owner` is what [`Kind::Same`] stands for.
    fn value(
        &mut self,
        symbol: Symbol<'_>,
        object: Option<Object<'_>>,
        kind: &Kind,
        owner: &Fields,
        depth: usize,
    ) -> Result<CommandValue, ValueError> {
        if self.room == 0 || depth > MAX_DEPTH {
            return Err(ValueError::new(format_args!(
                "is past the limit of {MAX_VALUES} values or {MAX_DEPTH} levels"
            )));
        }
        self.room -= 1;
        if let (Some(object), Some(fields)) = (object, kind.fields(owner)) {
            return self.object(object, fields, depth + 1);
        }
        let value = match symbol {
            Symbol::Float(float) if !float.is_finite() => return Err(ValueError::new("is not a finite number")),
            _ if !kind.admits(symbol) => None,
            Symbol::Text(word) if is_flag(kind) => Some(CommandValue::Flag(word == "yes")),
            Symbol::Integer(integer) if *kind == Kind::Float => Some(CommandValue::Float(integer as f64)),
            _ => CommandValue::of_constant(symbol),
        };
        value.ok_or_else(|| ValueError::new(format_args!("is `{symbol}`, but should be {kind}")))
    }

    fn object(&mut self, object: Object<'_>, fields: &Fields, depth: usize) -> Result<CommandValue, ValueError> {
        let wmes: Vec<_> = object.augmentations().collect();
        let mut copied = Vec::new();
        for (name, kind) in fields {
            let mut own = wmes.iter().filter(|wme| wme.attribute() == Symbol::Text(name));
            let member = if let Kind::Set(member) = kind { member } else { kind };
            let mut copy = |wme: &Wme<'_>| self.value(wme.value(), wme.object(), member, fields, depth);
            let value = if kind.is_set() {
                own.map(copy).collect::<Result<_, _>>().map(CommandValue::Set)
            } else if let Some(newest) = own.next_back() {
                // Of several values where one is declared, the newest counts, as it does for `Command::get`.
                copy(newest)
            } else {
                continue;
            };
            copied.push((name.clone(), value.map_err(|error| error.in_field(name))?));
        }
        Ok(CommandValue::Object(copied))
    }
}

fn is_flag(kind: &Kind) -> bool {
    matches!(kind, Kind::Choice(words) if *words == ["yes", "no"] || *words == ["no", "yes"])
}

impl Serialize for OwnedCommand {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(if self.id.is_some() { 4 } else { 2 }))?;
        map.serialize_entry("name", &self.name)?;
        match self.id {
            Some(id) => {
                map.serialize_entry("id", &id)?;
                map.serialize_entry("held", &self.is_held)?;
                map.serialize_entry("parameters", &self.value)?;
            }
            None => map.serialize_entry("value", &self.value)?,
        }
        map.end()
    }
}

impl Serialize for CommandValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Flag(flag) => serializer.serialize_bool(*flag),
            Self::Integer(integer) => serializer.serialize_i64(*integer),
            Self::Float(float) => serializer.serialize_f64(*float),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Object(fields) => serializer.collect_map(fields.iter().map(|(name, value)| (name, value))),
            Self::Set(members) => serializer.collect_seq(members),
        }
    }
}

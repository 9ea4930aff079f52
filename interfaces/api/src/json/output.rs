//! What an agent does, as JSON values.

use serde_json::{Map, Value};
use tercel_engine::{Agent, Augmentation, Command, Fields, Kind, Object, Status, Symbol, Vocabulary};

use super::{DEEPEST, Misfit, reading::is_set};
use crate::Turn;

/// Objects that share their parts, or lead back to themselves, could unfold beyond counting.
const MOST_VALUES: usize = 10_000;

/// Takes a turn's commands. Those named in `pending` stay so, and one that does not fit gets an error and a notice.
#[doc(hidden)] // Public only for `tercel-socket`.
pub fn take_commands(turn: &mut Turn<'_>, vocabulary: &Vocabulary, pending: &[String]) -> Vec<Value> {
    let (mut commands, mut misfits) = (Vec::new(), Vec::new());
    turn.act(|given| match command(given, vocabulary) {
        Ok(value) => {
            commands.push(value);
            if pending.iter().any(|name| given.is(name)) { Status::Pending } else { Status::Complete }
        }
        Err(misfit) => {
            misfits.push(misfit);
            Status::Error
        }
    });
    misfits.into_iter().for_each(|misfit| turn.notice(format!("gave a bad command: {misfit}")));
    commands
}

/// A command, as `{"name": "move", "id": "M1", "held": true, "parameters": {...}}`, or as `{"name": "jump", "value":
/// true}` if it is a plain constant. Only declared parameters are given, and one of the wrong kind is an error.
pub fn command(command: Command<'_>, vocabulary: &Vocabulary) -> Result<Value, Misfit> {
    let name = command.name().to_string();
    let commands = &vocabulary.commands;
    let kind = commands.get(&name).ok_or_else(|| Misfit::new("is not a declared command").under(&name))?;
    let mut writer = Writer { room: MOST_VALUES };
    let value = writer.one((command.value(), command.parameters()), kind, commands, 0);
    let value = value.map_err(|misfit| misfit.under(&name))?;
    let mut fields = Map::from_iter([("name".into(), name.into())]);
    if let Symbol::Identifier(id) = command.value() {
        fields.insert("id".into(), id.to_string().into());
        fields.insert("held".into(), command.is_held().into());
        fields.insert("parameters".into(), value);
    } else {
        fields.insert("value".into(), value);
    }
    Ok(fields.into())
}

/// The selected operators: for each [lane](Agent::lanes), their names from the top down.
pub fn stack(agent: &Agent) -> Value {
    agent.lanes().iter().map(|lane| lane.names().map(|name| name.to_string()).collect::<Value>()).collect()
}

struct Writer {
    /// How many more values the command may have.
    room: usize,
}

impl Writer {
    fn one(
        &mut self,
        (symbol, object): (Symbol<'_>, Option<Object<'_>>),
        kind: &Kind,
        owner: &Fields,
        depth: usize,
    ) -> Result<Value, Misfit> {
        if self.room == 0 || depth > DEEPEST {
            return Err(Misfit::new(format!("is past the limit of {MOST_VALUES} values or {DEEPEST} levels")));
        }
        self.room -= 1;
        match (object.zip(kind.fields(owner)), symbol) {
            (Some((object, fields)), _) => self.object(object, fields, depth + 1),
            (_, Symbol::Float(float)) if !float.is_finite() => Err(Misfit::new("is not a finite number")),
            (_, Symbol::Text(word)) if kind.admits(symbol) && is_flag(kind) => Ok((word == "yes").into()),
            (_, Symbol::Text(text)) if kind.admits(symbol) => Ok(text.into()),
            (_, Symbol::Integer(integer)) if *kind == Kind::Float => Ok((integer as f64).into()),
            (_, Symbol::Integer(integer)) if kind.admits(symbol) => Ok(integer.into()),
            (_, Symbol::Float(float)) if kind.admits(symbol) => Ok(float.into()),
            _ => Err(Misfit::new(format!("is `{symbol}`, but should be {kind}"))),
        }
    }

    fn object(&mut self, object: Object<'_>, fields: &Fields, depth: usize) -> Result<Value, Misfit> {
        let (elements, mut written): (Vec<_>, _) = (object.augmentations().collect(), Map::new());
        for (name, kind) in fields {
            let mut own = elements.iter().filter(|element| element.attribute() == Symbol::Text(name));
            let member = if let Kind::Set(member) = kind { member } else { kind };
            let write = |it: &Augmentation<'_>| self.one((it.value(), it.object()), member, fields, depth);
            // Of several values where one is declared, the newest counts, as it does for `Command::get`.
            let value = if is_set(kind) { Some(own.map(write).collect()) } else { own.next_back().map(write) };
            if let Some(value) = value {
                written.insert(name.clone(), value.map_err(|misfit| misfit.under(name))?);
            }
        }
        Ok(written.into())
    }
}

fn is_flag(kind: &Kind) -> bool {
    matches!(kind, Kind::Choice(words) if *words == ["yes", "no"] || *words == ["no", "yes"])
}

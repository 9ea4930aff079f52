//! Checks what is on an agent's links against a vocabulary, in place and without copying it.

use super::error::ValueError;
use crate::{
    io::{Command, Object},
    program::vocabulary::{Kind, Vocabulary},
    symbol::Symbol,
};

fn wrong_kind(value: Symbol<'_>, kind: &Kind) -> ValueError {
    ValueError::new(format_args!("is `{value}`, but should be {kind}"))
}

impl Vocabulary {
    /// Checks a command's name, and those of its parameters that are declared. A rule may keep others there for itself.
    pub fn check_command(&self, command: Command<'_>) -> Result<(), ValueError> {
        let name = command.name();
        let Some(kind) = name.as_text().and_then(|name| self.commands.get(name)) else {
            return Err(ValueError::sentence(format_args!("{} has no command `{name}`", self.name)));
        };
        match (command.parameters(), kind.fields(&self.commands)) {
            (Some(parameters), Some(fields)) => {
                for (parameter, kind) in fields {
                    if let Some(value) = parameters.get(parameter)
                        && !matches!(value, Symbol::Identifier(_))
                        && !kind.admits(value)
                    {
                        return Err(wrong_kind(value, kind).in_field(parameter).in_field(name));
                    }
                }
                Ok(())
            }
            _ if kind.admits(command.value()) => Ok(()),
            _ => Err(wrong_kind(command.value(), kind).in_field(name)),
        }
    }

    /// Whether parameters are declared for a command, and it has none of them.
    pub(crate) fn lacks_all_parameters(&self, command: Command<'_>) -> bool {
        let kind = command.name().as_text().and_then(|name| self.commands.get(name));
        let (Some(given), Some(declared)) = (command.parameters(), kind.and_then(|kind| kind.fields(&self.commands)))
        else {
            return false;
        };
        !declared.is_empty() && declared.keys().all(|parameter| given.get(parameter).is_none())
    }

    /// Checks that everything on an input link is declared. It is meant for a game's tests.
    pub fn check_input(&self, input_link: Object<'_>) -> Result<(), ValueError> {
        let mut seen = foldhash::HashSet::default();
        let mut unchecked = vec![(input_link, &self.sensors, Vec::new())];
        while let Some((object, fields, object_path)) = unchecked.pop() {
            for wme in object.augmentations() {
                let mut path = object_path.clone();
                path.push(wme.attribute());
                let placed = |error: ValueError| path.iter().rev().fold(error, ValueError::in_field);
                let Some(kind) = wme.attribute().as_text().and_then(|name| fields.get(name)) else {
                    return Err(placed(ValueError::new(format_args!("is not a sensor that {} declares", self.name))));
                };
                if let (Some(inner), Some(inner_fields)) = (wme.object(), kind.fields(fields)) {
                    if seen.insert(inner.identifier()) {
                        unchecked.push((inner, inner_fields, path));
                    }
                } else if !kind.admits(wme.value()) {
                    return Err(placed(wrong_kind(wme.value(), kind)));
                }
            }
        }
        Ok(())
    }
}

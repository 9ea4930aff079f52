//! Hands the commands on the output link to the host, and takes its answers back.

use crate::{
    knowledge::Knowledge,
    memory::{ElementFlags, ElementId, Origin, object_of},
    mind::Mind,
    symbol::{Identifier, Symbol},
    symbol_table::word,
    view::{Augmentation, Object, View},
};

/// An element of the output link, such as `^move M1` with `(M1 ^direction north)`, or plain `^jump yes`.
#[derive(Clone, Copy)]
pub struct Command<'a>(Augmentation<'a>);

impl<'a> Command<'a> {
    /// The attribute.
    pub fn name(self) -> Symbol<'a> {
        self.0.attribute()
    }

    /// Whether the attribute is this string.
    pub fn is(self, name: &str) -> bool {
        self.name() == Symbol::Text(name)
    }

    /// The value: an identifier if the command has parameters.
    pub fn value(self) -> Symbol<'a> {
        self.0.value()
    }

    /// The object that holds its parameters.
    pub fn parameters(self) -> Option<Object<'a>> {
        self.0.object()
    }

    /// One parameter.
    pub fn get(self, parameter: &str) -> Option<Symbol<'a>> {
        self.parameters()?.get(parameter)
    }

    /// Whether it has `^:held`, and so is given again in every tick until it is released.
    pub fn is_held(self) -> bool {
        self.parameters().is_some_and(Object::is_held)
    }
}

/// The host's answer to a command, which the agent senses as the command's `^status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// No `^status` yet.
    Pending,
    /// `^status complete`
    Complete,
    /// `^status error`
    Error,
}

impl Status {
    /// `pending`, `complete` or `error`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Complete => "complete",
            Self::Error => "error",
        }
    }
}

impl<'a> View<'a> {
    /// The commands that are given again in every tick, oldest first.
    pub(crate) fn held_commands(self) -> impl Iterator<Item = Command<'a>> {
        self.object(self.mind.output_link).augmentations().map(Command).filter(|command| command.is_held())
    }
}

impl Mind {
    fn new_commands(&self) -> impl Iterator<Item = ElementId> {
        self.memory.filed_under(self.output_link).filter(|&element| {
            let flags = self.memory.elements[element].flags;
            flags.contains(ElementFlags::PRESENT) && !flags.contains(ElementFlags::DELIVERED)
        })
    }

    pub(crate) fn has_new_command(&self) -> bool {
        self.new_commands().next().is_some()
    }

    pub(crate) fn deliver(&mut self, knowledge: &Knowledge, mut obey: impl FnMut(Command<'_>) -> Status) {
        self.take_news(knowledge);
        let mut commands = std::mem::take(&mut self.scratch.elements);
        commands.extend(self.new_commands());
        commands.sort_unstable_by_key(|&command| self.memory.elements[command].timetag);
        for command in commands.drain(..) {
            let offered = Command(View::new(knowledge, self).augmentation(command));
            let (is_held, status) = (offered.is_held(), obey(offered));
            self.memory.elements[command].flags.set(ElementFlags::DELIVERED, !is_held);
            self.set_status(command, status);
        }
        self.scratch.elements = commands;
    }

    pub(crate) fn answer(&mut self, knowledge: &Knowledge, identifier: Identifier, status: Status) -> bool {
        self.take_news(knowledge);
        let is_named = |&command: &ElementId| {
            let element = &self.memory.elements[command];
            element.is_present()
                && object_of(element.value).is_some_and(|object| self.memory.objects[object].name == identifier)
        };
        let command = self.memory.filed_under(self.output_link).find(is_named);
        command.inspect(|&command| self.set_status(command, status)).is_some()
    }

    fn set_status(&mut self, command: ElementId, status: Status) {
        let Some(object) = object_of(self.memory.elements[command].value) else { return };
        let value = match status {
            Status::Pending => return,
            Status::Complete => word::COMPLETE,
            Status::Error => word::ERROR,
        };
        let old =
            self.memory.present(object, word::STATUS).find(|&old| self.memory.elements[old].origin == Origin::Input);
        if old.is_none_or(|old| self.memory.elements[old].value != value) {
            old.inspect(|&old| self.remove_input(old));
            self.memory.add(object, word::STATUS, value, Origin::Input);
        }
    }
}

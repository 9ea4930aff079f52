//! "Actions".
//!
//! A generated file reads all its variables, timers and memories, so any change to one counts in step 4.

use super::{
    expressions::Scope,
    world::{Value, World},
};
use crate::{
    model::{Action, Expression, Guarded, Name, lookup},
    tally::Event,
    turn::{command_text, number_text},
};

impl World<'_> {
    /// Carries out actions one after another, each if its condition holds by then.
    pub(super) fn carry_out_all(&mut self, actions: &[Guarded<Action>], scope: &Scope) {
        for action in actions {
            if self.allows(&action.condition, scope) {
                self.carry_out(&action.what, scope);
            }
        }
    }

    /// Returns false if the action needs a missing value, and so is left out whole.
    pub(super) fn carry_out(&mut self, action: &Action, scope: &Scope) -> bool {
        let is_carried_out = self.attempt(action, scope).is_some();
        self.events.extend((!is_carried_out).then_some(Event::ActionLeftOut));
        is_carried_out
    }

    fn attempt(&mut self, action: &Action, scope: &Scope) -> Option<()> {
        match action {
            Action::Command(name, parameters) => {
                self.commands.push(self.command(name, parameters, scope)?);
                self.events.push(Event::Command);
            }
            Action::Set(variable, value) => {
                let value = self.constant(value, scope)?;
                self.has_changed |= self.variables.insert(variable, value) != Some(value);
            }
            Action::Start(timer, span) => {
                let end = self.now + self.number(span, scope)?;
                self.has_changed |= self.timers.insert(timer, end) != Some(end);
            }
            Action::Stop(timer) => {
                self.has_changed |= self.is_before(self.timers.get(timer));
                self.timers.remove(timer);
            }
            Action::Forget(name) => {
                for index in self.records_named(name, scope) {
                    self.has_changed = true;
                    self.records[index].is_dropped = true;
                    self.events.push(Event::Forgetting);
                }
            }
            Action::Settle(name) => {
                for index in self.records_named(name, scope) {
                    self.has_changed |= !self.records[index].is_settled;
                    self.records[index].is_settled = true;
                    self.events.push(Event::Settling);
                }
            }
        }
        Some(())
    }

    fn command(&self, name: Name, parameters: &[(Name, Expression)], scope: &Scope) -> Option<String> {
        let mut given = Vec::new();
        for (parameter, value) in parameters {
            let value = self.constant(value, scope)?;
            given.push((parameter.to_string(), value.number().map_or_else(|| value.to_string(), number_text)));
        }
        Some(command_text(name, given))
    }

    /// The record that an argument names, or all those of a memory.
    fn records_named(&self, name: Name, scope: &Scope) -> Vec<usize> {
        match lookup(&scope.arguments, name) {
            Some(&Value::Record(index)) if !self.records[index].is_dropped => vec![index],
            Some(_) => Vec::new(),
            None => self.records_of(name),
        }
    }
}

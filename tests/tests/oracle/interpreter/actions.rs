//! "Actions".
//!
//! A generated file reads all its variables, timers and memories, so any change to one counts in step 4.

use super::{
    expressions::Scope,
    runs::Request,
    world::{Value, World},
};
use crate::{
    model::{Action, Constant, Expression, Guarded, Handler, Name, lookup},
    tally::Event,
    turn::{Answer, command_text, number_text},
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
                if let Some(slot) = lookup(&scope.locals, variable) {
                    self.has_changed |= slot.replace(Some(Value::Constant(value))) != Some(Value::Constant(value));
                } else {
                    self.set(variable, value);
                }
            }
            Action::Remember(memory, fields) => {
                let kept = fields.iter().map(|(field, value)| Some((*field, self.constant(value, scope)?)));
                self.remember(memory, kept.collect::<Option<_>>()?);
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
                for index in self.records_named(name, scope)? {
                    self.has_changed = true;
                    self.records[index].is_dropped = true;
                    self.events.push(Event::Forgetting);
                }
            }
            Action::Settle(name) => {
                for index in self.records_named(name, scope)? {
                    self.has_changed |= !self.records[index].is_settled;
                    self.records[index].is_settled = true;
                    self.events.push(Event::Settling);
                }
            }
        }
        Some(())
    }

    /// A meter is kept within its range.
    fn set(&mut self, variable: Name, value: Constant) {
        let meter = self.file.meters.iter().find(|meter| meter.name == variable).zip(value.number());
        let value = meter.map_or(value, |(meter, number)| Constant::Float(number.clamp(meter.range.0, meter.range.1)));
        self.has_changed |= self.variables.insert(variable, value) != Some(value);
    }

    /// Moves each meter by its rate, for so much time.
    pub(super) fn move_meters(&mut self, time: f64) {
        let rates = Vec::from_iter(
            self.file.meters.iter().filter_map(|it| Some((it.name, self.number(&it.rate, &Scope::default())?))),
        );
        for (name, rate) in rates {
            self.set(name, Constant::Float(self.variables[name].number().expect("a meter is a number") + rate * time));
        }
    }

    /// Carries out those handlers that are for this event.
    pub(super) fn handle(&mut self, event: Value, handlers: &[Handler], scope: &Scope) {
        for Handler { events, actions } in handlers {
            if self.members(events, scope).contains(&event) {
                self.carry_out_all(actions, &scope.with(events.name, event));
                self.events.push(Event::Handling);
            }
        }
    }

    /// The command of a `do`, unless a parameter is missing.
    pub(super) fn request(&self, action: &Action, scope: &Scope) -> Option<Request> {
        let Action::Command(name, parameters) = action else { unreachable!("a `do` is a command") };
        Some(Request { text: self.command(name, parameters, scope)?, answer: Answer::Pending })
    }

    fn command(&self, name: Name, parameters: &[(Name, Expression)], scope: &Scope) -> Option<String> {
        let mut given = Vec::new();
        for (parameter, value) in parameters {
            let value = self.constant(value, scope)?;
            given.push((parameter.to_string(), value.number().map_or_else(|| value.to_string(), number_text)));
        }
        Some(command_text(name, given))
    }

    /// The record that an argument names, or all those of a memory. A memory that has none is missing.
    fn records_named(&self, name: Name, scope: &Scope) -> Option<Vec<usize>> {
        let named = self.values(&Expression::Name(name), scope);
        let live = named.iter().filter_map(|record| match *record {
            Value::Record(index) if !self.records[index].is_dropped => Some(index),
            _ => None,
        });
        (!named.is_empty()).then(|| live.collect())
    }
}

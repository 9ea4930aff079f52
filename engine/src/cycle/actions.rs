//! Carrying out a firing's actions: working out their values, and making their preferences.
//!
//! An action that fails is dropped with a warning, and the rest of the firing goes on.

use super::AgentState;
use super::firing::{Context, FiringScratch};
use crate::{
    compile::{
        Knowledge,
        plan::{Formula, Instruction, PreferenceKind},
    },
    functions::{Copied, Function, Invocation, Memories, small_arithmetic},
    learn::apply_template,
    memory::{InstantiationId, Level, ObjectId, PreferenceId, TOP, WmeId, object_of, value_of},
    program::Support,
    support::PreferenceRecord,
    symbol::{Value, word},
};

/// What a preference is about.
#[derive(Clone, Copy)]
struct Triple {
    object: ObjectId,
    attribute: Value,
    value: Value,
}

/// A firing in progress. Its match is on the matcher's path.
pub(super) struct Firing {
    pub(super) rule: u32,
    pub(super) instantiation: InstantiationId,
    pub(super) level: Level,
    pub(super) support: Support,
    /// The last preference that it has made so far.
    pub(super) last: PreferenceId,
    /// Whether any preference so far is for an object of a higher state.
    pub(super) has_result: bool,
}

impl Firing {
    #[inline(always)]
    pub(super) fn execute(&mut self, state: &mut AgentState, context: &mut Context, instruction: &Instruction) {
        let mut is_made = false;
        if let Instruction::Prefer { identifier, attribute, value, kind, referent, action } = instruction {
            if let Some((triple, level)) = self.subject(state, context, identifier, attribute, value) {
                if *kind == PreferenceKind::Acceptable {
                    self.prefer(state, triple, PreferenceKind::Acceptable, *action);
                    is_made = true;
                } else {
                    is_made = self.qualify(state, context, triple, *kind, referent.as_deref(), *action);
                }
                self.has_result |= is_made && level < self.level;
            }
        } else {
            self.execute_other(state, context, instruction);
        }
        if !state.scratch.firing.copies.is_empty() {
            self.settle_copies(state, context.knowledge, is_made);
        }
    }

    /// Works out what a preference is about, and gives the level of its identifier too. `None` drops the action.
    #[inline(always)]
    fn subject(
        &self,
        state: &mut AgentState,
        context: &mut Context,
        identifier: &Formula,
        attribute: &Formula,
        value: &Formula,
    ) -> Option<(Triple, Level)> {
        // Each field's usual forms are read here, which spares them a call of `evaluate`.
        let identifier = match *identifier {
            Formula::Bound(place) => state.at(place),
            Formula::New { number, letter } => new_identifier(state, number, letter, self.level),
            _ => self.evaluate(state, context, identifier, self.level)?,
        };
        let Some(object) = object_of(identifier) else {
            self.warn_of_constant(state, context, identifier);
            return None;
        };
        let level = state.memory.objects[object].level;
        let attribute = match *attribute {
            Formula::Constant(attribute) => attribute,
            _ => self.evaluate(state, context, attribute, level)?,
        };
        let value = match *value {
            Formula::Constant(value) => value,
            Formula::Bound(place) => state.at(place),
            Formula::New { number, letter } => new_identifier(state, number, letter, level),
            Formula::Call(ref call) => self.call(state, context, &call.function, &call.arguments, level)?,
        };
        Some((Triple { object, attribute, value }, level))
    }

    /// Carries out an action that makes no preference.
    #[inline(never)]
    fn execute_other(&self, state: &mut AgentState, context: &mut Context, instruction: &Instruction) {
        if let Instruction::Call(call) = instruction {
            self.evaluate(state, context, call, self.level);
            return;
        }
        let rules = &mut state.learner.as_mut().expect("an agent with a template learns").rules;
        let path = &state.rete.scratch.path;
        if let Err(message) = apply_template(context.knowledge, &mut state.memory, rules, self.rule, path) {
            self.warn(context, message.into());
        }
    }

    #[cold]
    fn warn(&self, context: &mut Context, message: String) {
        context.listeners.warn(context.knowledge, self.rule, message);
    }

    #[cold]
    fn warn_of_constant(&self, state: &AgentState, context: &mut Context, value: Value) {
        let constant = state.memory.symbol(&context.knowledge.symbols, value);
        self.warn(context, format!("`{constant}` is not an identifier, so an action on it was dropped"));
    }

    /// Makes any preference but an acceptable one. Returns whether it leaves a record.
    #[inline(always)]
    fn qualify(
        &mut self,
        state: &mut AgentState,
        context: &mut Context,
        triple: Triple,
        mut kind: PreferenceKind,
        referent: Option<&Formula>,
        action: u16,
    ) -> bool {
        let Triple { object, attribute, value } = triple;
        let referent = match referent {
            Some(formula) => match self.evaluate(state, context, formula, state.memory.objects[object].level) {
                None => return false,
                referent => referent,
            },
            None => None,
        };
        let is_operator = state.memory.is_operator_slot(object, attribute) || attribute == word::ACTIVITY;
        if !is_operator && kind != PreferenceKind::Reject {
            self.warn(context, "only a state's ^operator takes preferences other than + and -; one was dropped".into());
            return false;
        }
        if !is_operator && self.support == Support::Operator && self.level == TOP {
            // This reject acts at once and nothing can be traced through it, so it needs no record.
            if let Some(slot) = state.memory.find_slot(object, attribute) {
                state.supports.displace_module_link(&mut state.memory, slot);
                if let Some(element) = state.memory.find_value(slot, value) {
                    state.supports.scratch.rejected.push(element);
                }
            }
            return false;
        }
        let mut number = None;
        if let Some(referent) = referent
            && !matches!(kind, PreferenceKind::Better | PreferenceKind::Worse)
        {
            let symbol = state.memory.symbol(&context.knowledge.symbols, referent);
            number = symbol.as_number();
            if kind == PreferenceKind::BinaryIndifferent {
                // `=` followed by a number is a numeric preference, whose value learning may have changed.
                if number.is_some() {
                    kind = PreferenceKind::NumericIndifferent;
                    number = state.learner.as_ref().and_then(|it| it.reinforcer.value(self.rule)).or(number);
                }
            } else if number.is_none() {
                self.warn(context, format!("`{symbol}` is not a number, so a utility preference was dropped"));
                return false;
            }
        }
        let element = self.prefer(state, triple, kind, action);
        if kind == PreferenceKind::Reject && self.support == Support::Operator {
            state.supports.scratch.rejected.push(element);
        }
        if let Some(number) = number {
            state.supports.preferences[self.last].number = number;
        } else if let Some(referent) = referent {
            self.prefer_out_of_line(state, Triple { value: referent, ..triple }, PreferenceKind::Referent, 0);
        }
        true
    }

    /// Makes a preference, and returns the element that it is for.
    #[inline(always)]
    fn prefer(&mut self, state: &mut AgentState, triple: Triple, kind: PreferenceKind, action: u16) -> WmeId {
        let AgentState { memory, supports, .. } = state;
        let element = supports.subject(memory, triple.object, triple.attribute, triple.value);
        self.last = supports.add_preference(memory, self.instantiation, self.last, element, kind, action);
        element
    }

    /// [`prefer`](Self::prefer) for the rarer callers, so that they do not each have a copy of it.
    #[inline(never)]
    fn prefer_out_of_line(&mut self, state: &mut AgentState, triple: Triple, kind: PreferenceKind, action: u16) {
        self.prefer(state, triple, kind, action);
    }

    /// What `deep-copy` copied belongs to the firing, and in a substate counts as matched by it. If the action made no
    /// preference, nothing could lead to the copies, so they go with it.
    #[cold]
    fn settle_copies(&mut self, state: &mut AgentState, knowledge: &Knowledge, is_made: bool) {
        let copies = std::mem::take(&mut state.scratch.firing.copies);
        if is_made {
            for Copied { original, object, attribute, value } in copies {
                let triple = Triple { object, attribute, value };
                self.prefer_out_of_line(state, triple, PreferenceKind::Acceptable, PreferenceRecord::COPIED);
                if self.level > TOP {
                    state.supports.scratch.copied.push(original);
                }
            }
        }
        state.check_copies(knowledge);
    }

    /// New identifiers start at `level`. `None` drops the action.
    #[inline(never)]
    fn evaluate(
        &self,
        state: &mut AgentState,
        context: &mut Context,
        formula: &Formula,
        level: Level,
    ) -> Option<Value> {
        match *formula {
            Formula::Constant(value) => Some(value),
            Formula::Bound(place) => Some(state.at(place)),
            Formula::New { number, letter } => Some(new_identifier(state, number, letter, level)),
            Formula::Call(ref call) => self.call(state, context, &call.function, &call.arguments, level),
        }
    }

    /// Most calls are arithmetic on two small numbers that are at hand, which needs no [`Invocation`].
    #[inline(never)]
    fn call(
        &self,
        state: &mut AgentState,
        context: &mut Context,
        function: &Function,
        arguments: &[Formula],
        level: Level,
    ) -> Option<Value> {
        let at_hand = |formula: &Formula| match *formula {
            Formula::Constant(value) => Some(value),
            Formula::Bound(place) => Some(state.at(place)),
            Formula::New { .. } | Formula::Call(..) => None,
        };
        if let [left, right] = arguments
            && let (Some(left), Some(right)) = (at_hand(left), at_hand(right))
            && let Some(value) = small_arithmetic(function, &[left, right])
        {
            return Some(value);
        }
        self.invoke(state, context, function, arguments, level)
    }

    #[inline(never)]
    fn invoke(
        &self,
        state: &mut AgentState,
        context: &mut Context,
        function: &Function,
        arguments: &[Formula],
        level: Level,
    ) -> Option<Value> {
        let knowledge = context.knowledge;
        let start = state.scratch.firing.operands.len();
        for argument in arguments {
            if let Some(value) = self.evaluate(state, context, argument, level) {
                state.scratch.firing.operands.push(value);
            }
        }
        let FiringScratch { operands, text, new_objects, copies, .. } = &mut state.scratch.firing;
        let values = &operands[start..];
        let result = if values.len() < arguments.len() {
            Ok(None)
        } else if let Some(value) = small_arithmetic(function, values) {
            Ok(Some(value))
        } else {
            function.call(&mut Invocation {
                arguments: values,
                memory: &mut state.memory,
                symbols: &knowledge.symbols,
                host: &knowledge.functions,
                registers: &mut state.registers,
                effects: context.listeners,
                memories: state.long_term.as_deref_mut().map(|long_term| long_term as &mut dyn Memories),
                text,
                new_objects,
                copies,
                level,
            })
        };
        operands.truncate(start);
        if !copies.is_empty() {
            state.check_copies(knowledge);
        }
        if std::mem::take(&mut state.registers.interrupt) {
            state.ask_for_interrupt(knowledge, self.rule);
        }
        result.unwrap_or_else(|cause| {
            let name = function.name(&knowledge.functions);
            self.warn(context, format!("({name}): {cause}; the action was dropped"));
            None
        })
    }
}

/// The firing's new identifier of this number, which is made when it is first wanted.
#[inline(always)]
fn new_identifier(state: &mut AgentState, number: u16, letter: u8, level: Level) -> Value {
    let object = &mut state.scratch.firing.new_objects[usize::from(number)];
    if object.is_none() {
        *object = state.memory.new_object(letter, level);
        state.memory.hold_value(value_of(*object));
    }
    value_of(*object)
}

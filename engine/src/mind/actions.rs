//! Carrying out a firing's actions: working out their values, and making their preferences.

use super::{
    Context, Mind,
    support::{InstantiationId, Preference, PreferenceId},
};
use crate::{
    budget::Resource,
    functions::{Copied, Function, Invocation, small_arithmetic},
    knowledge::Knowledge,
    memory::{ElementId, Level, ObjectId, SlotFlags, TOP, object_of, value_of},
    plan::{Formula, Instruction, Place, PreferenceKind},
    program::Support,
    symbol_table::word,
    value::Value,
};

/// What a preference is about.
type Triple = (ObjectId, Value, Value);

/// A firing in progress.
pub(super) struct Firing {
    pub(super) rule: u32,
    pub(super) instantiation: InstantiationId,
    pub(super) level: Level,
    pub(super) support: Support,
    pub(super) last: PreferenceId,
    /// Whether any preference so far is for an object of a higher state.
    pub(super) has_result: bool,
}

impl Mind {
    #[inline(always)]
    pub(super) fn at(&self, place: Place) -> Value {
        self.memory.elements[self.scratch.path[usize::from(place.depth)]].field(place.field)
    }

    /// An action that fails is dropped, and the rest of the firing goes on.
    #[inline(always)]
    pub(super) fn execute(&mut self, cx: &mut Context, firing: &mut Firing, instruction: &Instruction) {
        let is_made = self.make_preference(cx, firing, instruction).is_some();
        if !self.scratch.copies.is_empty() {
            self.settle_copies(cx.knowledge, firing, is_made);
        }
    }

    /// Returns `None` if the action leaves no preference.
    #[inline(always)]
    fn make_preference(&mut self, cx: &mut Context, firing: &mut Firing, instruction: &Instruction) -> Option<()> {
        let Instruction::Prefer { identifier, attribute, value, kind, referent, action } = instruction else {
            return self.execute_other(cx, firing, instruction);
        };
        // Each field's usual forms are read here, which spares them a call.
        let identifier = match *identifier {
            Formula::Bound(place) => self.at(place),
            Formula::New { number, letter } => self.new_identifier(number, letter, firing.level),
            _ => self.evaluate(cx, firing, identifier, firing.level)?,
        };
        let Some(object) = object_of(identifier) else { return self.warn_of_constant(cx, firing.rule, identifier) };
        let level = self.memory.objects[object].level;
        let attribute = match *attribute {
            Formula::Constant(attribute) => attribute,
            _ => self.evaluate(cx, firing, attribute, level)?,
        };
        let value = match *value {
            Formula::Constant(value) => value,
            Formula::Bound(place) => self.at(place),
            Formula::New { number, letter } => self.new_identifier(number, letter, level),
            Formula::Call(ref function, ref arguments) => self.call(cx, firing, function, arguments, level)?,
        };
        if *kind == PreferenceKind::Acceptable {
            self.prefer(firing, (object, attribute, value), PreferenceKind::Acceptable, *action);
        } else {
            self.qualify(cx, firing, (object, attribute, value), (*kind, referent.as_ref()), *action)?;
        }
        firing.has_result |= level < firing.level;
        Some(())
    }

    #[inline(never)]
    fn execute_other(&mut self, cx: &mut Context, firing: &Firing, instruction: &Instruction) -> Option<()> {
        let Instruction::Call(call) = instruction else { return self.apply_template(cx, firing.rule) };
        self.evaluate(cx, firing, call, firing.level);
        None
    }

    #[cold]
    fn warn_of_constant(&self, cx: &mut Context, rule: u32, value: Value) -> Option<()> {
        let constant = self.memory.symbol(&cx.knowledge.symbols, value);
        cx.warn(rule, format!("`{constant}` is not an identifier, so an action on it was dropped"))
    }

    /// Makes any preference but an acceptable one. Returns `None` if it leaves no record.
    #[inline(always)]
    fn qualify(
        &mut self,
        cx: &mut Context,
        firing: &mut Firing,
        (object, attribute, value): Triple,
        (mut kind, referent): (PreferenceKind, Option<&Formula>),
        action: u16,
    ) -> Option<()> {
        let level = self.memory.objects[object].level;
        let referent = match referent {
            Some(referent) => Some(self.evaluate(cx, firing, referent, level)?),
            None => None,
        };
        let is_operator = self.is_operator_slot(object, attribute) || attribute == word::ACTIVITY;
        if !is_operator && kind != PreferenceKind::Reject {
            return cx.warn(
                firing.rule,
                "only a state's ^operator takes preferences other than + and -; one was dropped".into(),
            );
        }
        if kind == PreferenceKind::Reject && firing.support == Support::Operator && firing.level == TOP && !is_operator
        {
            // It acts at once and nothing can be traced through it, so it needs no record.
            let slot = self.memory.find_slot(object, attribute)?;
            if self.memory.slots[slot].flags.contains(SlotFlags::MODULE_LINK) {
                self.displace_module_link(slot);
            }
            self.scratch.rejected.push(self.memory.find_value(slot, value)?);
            return None;
        }
        let number = referent.filter(|_| !matches!(kind, PreferenceKind::Better | PreferenceKind::Worse));
        let number = number.map(|referent| self.memory.symbol(&cx.knowledge.symbols, referent));
        let number = match (number.map(|symbol| symbol.as_number().ok_or(symbol)), kind) {
            (Some(Ok(number)), PreferenceKind::BinaryIndifferent) => {
                kind = PreferenceKind::NumericIndifferent;
                self.learned_value(firing.rule).or(Some(number))
            }
            (None, _) | (_, PreferenceKind::BinaryIndifferent) => None,
            (Some(Ok(number)), _) => Some(number),
            (Some(Err(symbol)), _) => {
                return cx
                    .warn(firing.rule, format!("`{symbol}` is not a number, so a utility preference was dropped"));
            }
        };
        let element = self.prefer(firing, (object, attribute, value), kind, action);
        if kind == PreferenceKind::Reject && firing.support == Support::Operator {
            self.scratch.rejected.push(element);
        }
        match (number, referent) {
            (Some(number), _) => self.supports.preferences[firing.last].number = number,
            (None, Some(referent)) => {
                self.prefer_seldom(firing, (object, attribute, referent), PreferenceKind::Referent, 0)
            }
            (None, None) => {}
        }
        Some(())
    }

    /// Returns the element that the preference is for.
    #[inline(always)]
    fn prefer(
        &mut self,
        firing: &mut Firing,
        (object, attribute, value): Triple,
        kind: PreferenceKind,
        action: u16,
    ) -> ElementId {
        let element = self.subject(object, attribute, value);
        firing.last = self.append_action(firing.instantiation, firing.last, element, kind, action);
        element
    }

    #[inline(never)]
    fn prefer_seldom(&mut self, firing: &mut Firing, triple: Triple, kind: PreferenceKind, action: u16) {
        self.prefer(firing, triple, kind, action);
    }

    /// What `deep-copy` copied belongs to the firing, and in a substate counts as matched by it. If the action made no
    /// preference, nothing could lead to the copies, so they go with it.
    #[cold]
    fn settle_copies(&mut self, knowledge: &Knowledge, firing: &mut Firing, is_made: bool) {
        let copies = std::mem::take(&mut self.scratch.copies);
        for Copied { original, object, attribute, value } in copies.into_iter().filter(|_| is_made) {
            self.prefer_seldom(firing, (object, attribute, value), PreferenceKind::Acceptable, Preference::COPIED);
            if firing.level > TOP {
                self.scratch.elements.push(original);
            }
        }
        self.limit_copies(knowledge);
    }

    /// One action can copy all of memory many times over, so the budget cannot wait for the firing's end.
    #[cold]
    fn limit_copies(&mut self, knowledge: &Knowledge) {
        if self.bytes() + size_of_val(&self.scratch.copies[..]) > self.matcher.room {
            self.exhaust(knowledge, Resource::Memory);
            self.registers.may_copy = false;
        }
    }

    /// New identifiers start at `level`.
    #[inline(never)]
    fn evaluate(&mut self, cx: &mut Context, firing: &Firing, formula: &Formula, level: Level) -> Option<Value> {
        match *formula {
            Formula::Constant(value) => Some(value),
            Formula::Bound(place) => Some(self.at(place)),
            Formula::New { number, letter } => Some(self.new_identifier(number, letter, level)),
            Formula::Call(ref function, ref arguments) => self.call(cx, firing, function, arguments, level),
        }
    }

    /// The firing's new identifier of this number, which is made when it is first wanted.
    #[inline(always)]
    fn new_identifier(&mut self, number: u16, letter: u8, level: Level) -> Value {
        let object = &mut self.scratch.new_objects[usize::from(number)];
        if object.is_none() {
            *object = self.memory.new_object(letter, level);
            self.memory.hold_value(value_of(*object));
        }
        value_of(*object)
    }

    /// A formula's value, if it takes no work.
    #[inline(always)]
    fn read(&self, formula: &Formula) -> Option<Value> {
        match *formula {
            Formula::Constant(value) => Some(value),
            Formula::Bound(place) => Some(self.at(place)),
            Formula::New { .. } | Formula::Call(..) => None,
        }
    }

    #[inline(never)]
    fn call(
        &mut self,
        cx: &mut Context,
        firing: &Firing,
        function: &Function,
        arguments: &[Formula],
        level: Level,
    ) -> Option<Value> {
        if let [left, right] = arguments
            && let Some((left, right)) = self.read(left).zip(self.read(right))
            && let Some(value) = small_arithmetic(function, &[left, right])
        {
            return Some(value);
        }
        self.invoke(cx, firing, function, arguments, level)
    }

    #[inline(never)]
    fn invoke(
        &mut self,
        cx: &mut Context,
        firing: &Firing,
        function: &Function,
        arguments: &[Formula],
        level: Level,
    ) -> Option<Value> {
        let start = self.scratch.operands.len();
        for argument in arguments {
            if let Some(value) = self.evaluate(cx, firing, argument, level) {
                self.scratch.operands.push(value);
            }
        }
        let operands = &self.scratch.operands[start..];
        let result = if operands.len() < arguments.len() {
            Ok(None)
        } else if let Some(value) = small_arithmetic(function, operands) {
            Ok(Some(value))
        } else {
            function.call(&mut Invocation {
                arguments: operands,
                memory: &mut self.memory,
                symbols: &cx.knowledge.symbols,
                host: &cx.knowledge.functions,
                registers: &mut self.registers,
                observer: cx.observer,
                witness: cx.witness.as_mut().map(|witness| &mut **witness as _),
                text: &mut self.scratch.text,
                new_objects: &mut self.scratch.new_objects,
                copies: &mut self.scratch.copies,
                level,
            })
        };
        self.scratch.operands.truncate(start);
        if !self.scratch.copies.is_empty() {
            self.limit_copies(cx.knowledge);
        }
        if std::mem::take(&mut self.registers.interrupt) {
            self.ask_for_interrupt(cx.knowledge, firing.rule);
        }
        result.unwrap_or_else(|cause| {
            cx.warn(
                firing.rule,
                format!("({}): {cause}; the action was dropped", function.name(&cx.knowledge.functions)),
            )
        })
    }
}

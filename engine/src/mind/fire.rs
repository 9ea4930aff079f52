//! Firing the matches at one state: their order, their actions, and the trace that each leaves.

use super::{
    Context, Mind,
    support::{Entry, InstantiationId, Preference, PreferenceId, Status},
};
use crate::{
    functions::{Copied, Invocation, small_arithmetic},
    knowledge::Knowledge,
    matcher::TokenId,
    memory::{Element, ElementId, Level, ObjectId, Origin, SlotFlags, TOP, object_of, value_of},
    plan::{Formula, Instruction, Place, PreferenceKind, RulePlan},
    program::Support,
    symbol_table::word,
    value::Value,
};

/// A firing in progress.
struct Firing {
    rule: u32,
    instantiation: InstantiationId,
    level: Level,
    support: Support,
    last: PreferenceId,
    /// Whether any preference so far is for an object of a higher state.
    has_result: bool,
}

impl Mind {
    /// Fires the matches of one support at one state, except those that would change an object at `guard` or above.
    ///
    /// They fire in the order of their rules, and within a rule by the ages of what its conditions matched, taken in
    /// the author's order. Nothing in that depends on how the matcher found them.
    pub(super) fn fire_agenda(&mut self, cx: &mut Context, level: Level, support: Support, guard: Level) {
        let knowledge = cx.knowledge;
        let mut firing = std::mem::take(&mut self.scratch.firing);
        while let Some(token) = self.matcher.agendas[usize::from(level)].of(support).pop() {
            firing.push((self.matcher.rule(&knowledge.network, token), 0, token));
        }
        if firing.len() > 1 {
            self.sort_firings(knowledge, &mut firing);
        }
        for &(rule, _, token) in &firing {
            let plan = &knowledge.rules[rule as usize];
            self.matcher.elements(&knowledge.network, token, &mut self.scratch.batch.path);
            let is_guarded = |&place| object_of(self.at(place)).is_some_and(|o| self.memory.objects[o].level <= guard);
            if guard > 0 && plan.targets.iter().any(is_guarded) {
                self.matcher.schedule(token, support);
                continue;
            }
            self.fire(cx, rule, token, level, support);
            if self.firings.is_multiple_of(16) && self.check_memory(knowledge) {
                break;
            }
        }
        firing.clear();
        self.scratch.firing = firing;
        self.assert_fired();
    }

    fn sort_firings(&mut self, knowledge: &Knowledge, firing: &mut [(u32, u32, TokenId)]) {
        firing.sort_unstable_by_key(|&(rule, ..)| rule);
        let (path, timetags) = (&mut self.scratch.batch.path, &mut self.scratch.timetags);
        for same_rule in firing.chunk_by_mut(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
            let matched = &knowledge.rules[same_rule[0].0 as usize].matched;
            for (_, start, token) in same_rule.iter_mut() {
                *start = timetags.len() as u32;
                self.matcher.elements(&knowledge.network, *token, path);
                timetags.extend(matched.iter().map(|&depth| self.memory.elements[path[usize::from(depth)]].timetag));
            }
            same_rule.sort_unstable_by_key(|&(_, start, _)| &timetags[start as usize..][..matched.len()]);
            timetags.clear();
        }
    }

    #[inline(always)]
    fn at(&self, place: Place) -> Value {
        self.memory.elements[self.scratch.batch.path[usize::from(place.depth)]].field(place.field)
    }

    #[inline(always)]
    fn fire(&mut self, cx: &mut Context, rule: u32, token: TokenId, level: Level, support: Support) {
        let plan = &cx.knowledge.rules[rule as usize];
        self.recent[self.firings as usize % self.recent.len()] = rule;
        self.firings += 1;
        cx.tell(|witness| witness.firing(rule));
        let status = if support == Support::Operator { Status::O_SUPPORT } else { Status::empty() };
        let instantiation = self.new_instantiation(rule, level, status);
        self.matcher.mark_fired(token, instantiation.raw());
        for _ in 0..plan.new_identifiers {
            self.scratch.new_objects.push(ObjectId::NONE);
        }

        let mut firing = Firing { rule, instantiation, level, support, last: PreferenceId::NONE, has_result: false };
        for instruction in &plan.instructions {
            self.execute(cx, &mut firing, instruction);
        }
        while let Some(object) = self.scratch.new_objects.pop() {
            if object.is_some() {
                self.memory.release_object(object);
            }
        }
        if firing.last.is_some() {
            self.scratch.fired.push(instantiation);
            if level > TOP {
                self.record_trace(plan, &firing);
            }
            if firing.has_result {
                self.justify(cx.knowledge, instantiation);
            }
        }
    }

    /// An action that fails is dropped, and the rest of the firing goes on.
    #[inline(always)]
    fn execute(&mut self, cx: &mut Context, firing: &mut Firing, instruction: &Instruction) -> Option<()> {
        let (identifier, attribute, value, mut kind, referent, action) = match instruction {
            Instruction::Prefer { identifier, attribute, value, kind, referent, action } => {
                (identifier, attribute, value, *kind, referent, *action)
            }
            Instruction::Template => return self.apply_template(cx, firing.rule),
            Instruction::Call(call) => {
                self.evaluate(cx, firing, call, firing.level);
                self.scratch.copies.clear();
                return None;
            }
        };
        let identifier = self.evaluate(cx, firing, identifier, firing.level)?;
        let Some(object) = object_of(identifier) else {
            let constant = self.memory.symbol(&cx.knowledge.symbols, identifier);
            return cx.warn(firing.rule, format!("`{constant}` is not an identifier, so an action on it was dropped"));
        };
        let level = self.memory.objects[object].level;
        let attribute = self.evaluate(cx, firing, attribute, level)?;
        let value = self.evaluate(cx, firing, value, level)?;
        let referent = match referent {
            Some(referent) => Some(self.evaluate(cx, firing, referent, level)?),
            None => None,
        };
        let is_operator = self.is_operator_slot(object, attribute) || attribute == word::ACTIVITY;
        if !is_operator && !matches!(kind, PreferenceKind::Acceptable | PreferenceKind::Reject) {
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
        self.prefer(firing, object, attribute, value, kind);
        self.supports.preferences[firing.last].action = action;
        firing.has_result |= level < firing.level;
        match (number, referent) {
            (Some(number), _) => self.supports.preferences[firing.last].number = number,
            (None, Some(referent)) => self.prefer(firing, object, attribute, referent, PreferenceKind::Referent),
            (None, None) => {}
        }
        if !self.scratch.copies.is_empty() {
            self.prefer_copies(cx.knowledge, firing);
        }
        None
    }

    #[inline(always)]
    fn prefer(&mut self, firing: &mut Firing, object: ObjectId, attribute: Value, value: Value, kind: PreferenceKind) {
        let element = self.subject(object, attribute, value);
        firing.last = self.append_preference(firing.instantiation, firing.last, element, kind);
        if kind == PreferenceKind::Reject && firing.support == Support::Operator {
            self.scratch.rejected.push(element);
        }
    }

    /// What `deep-copy` copied belongs to the firing, and in a substate counts as matched by it.
    #[cold]
    fn prefer_copies(&mut self, knowledge: &Knowledge, firing: &mut Firing) {
        for Copied { original, object, attribute, value } in std::mem::take(&mut self.scratch.copies) {
            self.prefer(firing, object, attribute, value, PreferenceKind::Acceptable);
            self.supports.preferences[firing.last].action = Preference::COPIED;
            if firing.level > TOP {
                self.scratch.elements.push(original);
            }
        }
        if self.check_memory(knowledge) {
            self.registers.may_copy = false;
        }
    }

    /// New identifiers start at `level`.
    #[inline(always)]
    fn evaluate(&mut self, cx: &mut Context, firing: &Firing, formula: &Formula, level: Level) -> Option<Value> {
        match *formula {
            Formula::Constant(value) => Some(value),
            Formula::Bound(place) => Some(self.at(place)),
            Formula::New { number, letter } => {
                let object = &mut self.scratch.new_objects[usize::from(number)];
                if object.is_none() {
                    *object = self.memory.new_object(letter, level);
                    self.memory.hold_value(value_of(*object));
                }
                Some(value_of(*object))
            }
            Formula::Call(..) => self.call(cx, firing, formula, level),
        }
    }

    fn call(&mut self, cx: &mut Context, firing: &Firing, formula: &Formula, level: Level) -> Option<Value> {
        let Formula::Call(function, arguments) = formula else { unreachable!("only calls are called") };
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
        if std::mem::take(&mut self.registers.interrupt) {
            self.interrupter = Some(firing.rule);
        }
        result.unwrap_or_else(|cause| {
            cx.warn(
                firing.rule,
                format!("({}): {cause}; the action was dropped", function.name(&cx.knowledge.functions)),
            )
        })
    }

    fn record_trace(&mut self, plan: &RulePlan, firing: &Firing) {
        // What comes after the conditions is rare, so it alone is gathered first.
        let mut extra = std::mem::take(&mut self.scratch.trace);
        while let Some(copied) = self.scratch.elements.pop() {
            extra.push(self.entry_for(copied, firing.level));
        }
        if self.has_prohibited || !self.goal(firing.level).selectors.is_empty() {
            for &depth in &plan.matched {
                self.add_selectors(self.scratch.batch.path[usize::from(depth)], firing.level, &mut extra);
            }
        }
        let mut indices = self.supports.allot(firing.instantiation, plan.matched.len() + extra.len());
        for (&depth, index) in plan.matched.iter().zip(&mut indices) {
            let entry = self.entry_for(self.scratch.batch.path[usize::from(depth)], firing.level);
            self.supports.enter(&mut self.memory, index, entry);
        }
        for (index, &entry) in indices.zip(&extra) {
            self.supports.enter(&mut self.memory, index, entry);
        }
        extra.clear();
        self.scratch.trace = extra;
    }

    #[inline(always)]
    pub(super) fn entry_for(&self, element: ElementId, match_level: Level) -> Entry {
        let Element { object, origin, cause, .. } = self.memory.elements[element];
        let level = self.memory.objects[object].level;
        // Nothing is ever traced through the top state, so what supports its elements need not be held.
        let has_cause = level > TOP && matches!(origin, Origin::Rule | Origin::Selection | Origin::Proposal);
        let cause = if has_cause {
            self.supports.seen_from(match_level, PreferenceId::from_raw(cause))
        } else {
            PreferenceId::NONE
        };
        Entry::Matched { element, cause, level }
    }

    /// A match that tests an operator also rests on why it was selected, and on the prohibition of others.
    #[inline]
    fn add_selectors(&self, element: ElementId, level: Level, trace: &mut Vec<Entry>) {
        let Element { origin, state_level, .. } = self.memory.elements[element];
        if !matches!(origin, Origin::Selection | Origin::Proposal) {
            return;
        }
        let goal = self.goal(state_level);
        if origin == Origin::Selection && state_level == level {
            trace.extend(goal.selectors.iter().copied().map(Entry::Selector));
        }
        if self.has_prohibited {
            let preferences = self.memory.filed(goal.proposals).flat_map(|p| self.supports.of_element(&self.memory, p));
            let prohibits = preferences.map(|preference| &self.supports.preferences[preference]);
            let prohibits = prohibits.filter(|record| record.kind == PreferenceKind::Prohibit && record.level <= level);
            trace.extend(prohibits.map(|record| Entry::Selector(record.instantiation)));
        }
    }
}

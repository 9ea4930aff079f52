//! Works out formulas on a blackboard.
//!
//! A fact is worked out when it is first wanted in a tick, and again only if the state that it reads may have changed.
//! The commonest cases, single values that are numbers or that the code spells, are kept short; the rest are out of line.

use std::{cmp::Ordering, sync::Arc};

use super::{subject::Subject, teamwork::Teammates};
use crate::{
    blackboard::{Blackboard, Heap, SharedHeap, Stage},
    compile::operators::{
        code::{Code, Expr, Fact, FieldPlace, Node, Op, Shortcut},
        layout::record,
    },
    cycle::{Listeners, RuleRef, Warning},
    program::{Position, operators::Comparator},
    symbol::{Symbol, Word},
};

/// Buffers that hold nothing from one tick to the next.
#[derive(Default)]
pub(crate) struct Registers {
    frame: Vec<Word>,
    buffers: Buffers,
}

#[derive(Default)]
pub(super) struct Buffers {
    /// Lists that are being put together, one on top of another.
    pub(super) stack: Vec<Word>,
    pub(super) text: String,
    /// The commands of this tick, laid out as in the outbox.
    pub(super) commands: Vec<Word>,
}

/// What formulas can ask about the operator that they stand in.
#[derive(Clone, Copy, Default)]
pub(crate) struct Focus {
    /// Its place among the runs, if it is selected.
    pub(crate) run: Option<usize>,
    /// The turn whose draws a choice goes by.
    pub(crate) epoch: u32,
}

pub(crate) struct Evaluator<'a, 'l> {
    pub(crate) code: &'a Code,
    pub(crate) blackboard: &'a mut Blackboard,
    pub(crate) listeners: &'a mut Listeners<'l>,
    pub(super) frame: &'a mut [Word],
    pub(super) buffers: &'a mut Buffers,
    pub(crate) focus: Focus,
    /// What faults and costs are put down to.
    pub(super) subject: Subject,
    /// How many operations it has carried out, and how many it may.
    pub(super) steps: u64,
    pub(super) most_steps: u64,
    pub(super) most_bytes: usize,
    /// What it was working on when it first found itself over its budget.
    pub(super) culprit: Option<Subject>,
    /// The steps that have been put down to subjects already, if costs are wanted.
    pub(super) charged: Option<u64>,
    /// Whether the state has changed since this was last cleared.
    pub(super) has_changed: bool,
    /// How many facts it has worked out.
    pub(super) facts_known: u32,
    /// How many new commands Soar rules have given.
    pub(super) rule_commands: u8,
    /// Whether it may call the host's functions and ask its team, and not only go by what they gave before.
    pub(super) may_call_host: bool,
    pub(super) teammates: Option<&'a Teammates<'a>>,
}

impl<'a, 'l> Evaluator<'a, 'l> {
    /// An evaluator that calls none of the host's functions, and has no budget.
    #[inline(always)]
    pub(crate) fn new(
        code: &'a Code,
        blackboard: &'a mut Blackboard,
        registers: &'a mut Registers,
        listeners: &'a mut Listeners<'l>,
    ) -> Self {
        let Registers { frame, buffers } = registers;
        frame.clear();
        frame.extend_from_slice(&code.frame);
        let (frame, cells) = (&mut frame[..], &blackboard.heap.cells[..]);
        for &(register, cell) in &code.sensor_registers {
            frame[register as usize] = cells[cell as usize];
        }
        buffers.stack.clear();
        buffers.commands.clear();
        Self {
            code,
            blackboard,
            listeners,
            frame,
            buffers,
            focus: Focus::default(),
            subject: Subject::Operator(0),
            steps: 0,
            most_steps: u64::MAX,
            most_bytes: usize::MAX,
            culprit: None,
            charged: None,
            has_changed: false,
            facts_known: 0,
            rule_commands: 0,
            may_call_host: false,
            teammates: None,
        }
    }

    /// Gives it a budget of operations and of bytes. A heap that is full is always over it.
    #[inline]
    pub(crate) fn limit(&mut self, steps: u64, bytes: usize) {
        self.most_steps = steps;
        self.most_bytes = bytes.min(Word::MOST_PLACES * size_of::<Word>() - 1);
    }

    #[inline(always)]
    pub(crate) fn heap(&self) -> &Heap {
        &self.blackboard.heap
    }

    #[inline]
    pub(crate) fn symbol(&self, value: Word) -> Option<Symbol<'_>> {
        self.heap().symbol(&self.code.layout, value)
    }

    #[inline(always)]
    pub(crate) fn register(&mut self, register: u32) -> &mut Word {
        &mut self.frame[register as usize]
    }

    /// The registers of an operator's arguments.
    #[inline(always)]
    pub(crate) fn arguments(&mut self, count: usize) -> &mut [Word] {
        &mut self.frame[self.code.argument_base..][..count]
    }

    /// Turns to a run, or to the top of the file: its arguments and locals can then be named.
    #[inline(always)]
    pub(crate) fn enter(&mut self, run: Option<usize>) {
        self.focus.run = run;
        let Some(run) = run else { return self.attend(Subject::Operator(0)) };
        let (place, run) = (run, &self.blackboard.runs[run]);
        let node = run.node;
        self.focus.epoch = run.epoch;
        if self.code.node(node).has_bindings {
            let arguments = self.blackboard.arguments(self.code, run);
            self.frame[self.code.argument_base..][..arguments.len()].copy_from_slice(arguments);
            if self.code.node(node).details.sees_locals {
                self.load_locals(place);
            }
        }
        self.attend(Subject::Operator(node.into()));
    }

    /// Fills the registers of a run's locals, and of those above it.
    #[inline(never)]
    fn load_locals(&mut self, run: usize) {
        let (code, blackboard) = (self.code, &*self.blackboard);
        for run in std::iter::successors(Some(run), |&run| blackboard.parent(run)) {
            for local in &code.node(blackboard.runs[run].node).details.locals {
                self.frame[local.register as usize] = blackboard.slot(code, run, local.slot);
            }
        }
    }

    /// Fills the registers of the locals of the candidate in hand. Until it has started, they have their first values.
    pub(crate) fn bind_locals(&mut self, node: &Node) {
        let run = self.focus.run.filter(|&run| self.blackboard.runs[run].stage == Stage::Started);
        for local in &node.details.locals {
            *self.register(local.register) = match (run, &local.first) {
                (Some(run), _) => self.blackboard.slot(self.code, run, local.slot),
                (None, Some(first)) => self.value(first),
                (None, None) => Word::MISSING,
            };
        }
    }

    #[inline]
    pub(super) fn world(&self) -> Option<&Arc<SharedHeap>> {
        self.blackboard.annex.as_ref()?.world.as_ref()
    }

    /// Copies a sensor of the shared world, once in a tick.
    #[inline(never)]
    fn shared_sensor(&mut self, cell: u32, register: u32) -> Word {
        if *self.register(register) == Word::UNKNOWN {
            let Blackboard { heap, annex, .. } = &mut *self.blackboard;
            let (world, before) = (annex.as_ref().and_then(|annex| annex.world.as_ref()), heap.cells.len());
            let value = world.map_or(Word::MISSING, |world| world.copy(&self.code.layout, *world.sensor(cell), heap));
            self.steps += (heap.cells.len() - before) as u64 / 4;
            self.facts_known += 1;
            *self.register(register) = value;
        }
        *self.register(register)
    }

    /// Whether a sensor of the shared world is true, which takes no copy of it.
    #[inline(never)]
    fn shared_sensor_holds(&self, cell: u32) -> bool {
        self.world().is_some_and(|world| world.members(cell).iter().any(|member| member.is_true()))
    }

    /// Puts what follows down to another subject.
    #[inline(always)]
    pub(super) fn attend(&mut self, subject: Subject) {
        if self.charged.is_some() {
            self.charge();
        }
        self.subject = subject;
    }

    /// Starts to work out a definition.
    #[inline(always)]
    pub(super) fn take_up(&mut self, definition: u32) {
        if self.charged.is_some() {
            self.charge();
            self.listeners.tell(|listener| listener.worked_out(definition as usize));
        }
        self.subject = Subject::Definition(definition);
    }

    #[cold]
    fn charge(&mut self) {
        let (subject, steps) = (self.subject, self.steps - self.charged.replace(self.steps).unwrap_or(0));
        self.listeners.tell(|listener| listener.worked(subject.place(self.code), steps));
    }

    /// Whether it must give up. Loops ask this, and then end at once.
    #[inline(always)]
    pub(crate) fn is_exhausted(&mut self) -> bool {
        let is_over = self.steps > self.most_steps || self.heap().bytes() > self.most_bytes;
        if is_over {
            self.culprit.get_or_insert(self.subject);
        }
        is_over
    }

    /// Notes that the state has changed, so that the facts which read it are worked out again.
    pub(super) fn note_change(&mut self) {
        self.has_changed = true;
        for &register in &self.code.stateful_registers {
            self.frame[register as usize] = Word::UNKNOWN;
        }
    }

    /// Tells the host that a formula has no value because something went wrong.
    #[cold]
    pub(super) fn fault(&mut self, at: &Expr, cause: impl std::fmt::Display) -> Word {
        self.complain(at, format_args!("has no value: {cause}"));
        Word::MISSING
    }

    /// Tells the host something of a formula, in words that follow the author's for it.
    #[cold]
    pub(super) fn complain(&mut self, at: &Expr, words: impl std::fmt::Display) {
        match at.phrase.map(|phrase| &self.code.phrases[phrase as usize]) {
            Some((own, position)) => self.warn(Some(position), format!("`{own}` {words}")),
            None => self.warn(None, format!("a calculation {words}")),
        }
    }

    #[cold]
    pub(super) fn warn(&mut self, position: Option<&Position>, message: String) {
        let source = self.subject.name(self.code);
        let source = RuleRef { position: position.cloned().unwrap_or(source.position), ..source };
        self.listeners.warned(Warning { source, message });
    }

    /// A formula's value if that is at hand, and otherwise [`Word::UNKNOWN`].
    #[inline(always)]
    pub(super) fn peek(&self, expr: &Expr) -> Word {
        let Shortcut { register, offset, class } = expr.shortcut;
        let held = self.frame[register as usize];
        if offset == 0 {
            held
        } else if held.class() == class {
            self.heap().cells[held.row() + offset as usize]
        } else if held.is_missing() {
            held
        } else {
            Word::UNKNOWN
        }
    }

    /// A formula's value.
    #[inline(always)]
    pub(crate) fn value(&mut self, expr: &Expr) -> Word {
        let value = self.peek(expr);
        if value == Word::UNKNOWN { self.compute(expr) } else { value }
    }

    #[inline(never)]
    fn fact(&mut self, fact: u32) -> Word {
        self.work_out(fact)
    }

    #[inline(always)]
    fn work_out(&mut self, fact: u32) -> Word {
        let known = *self.register(Fact::register(fact));
        if known != Word::UNKNOWN {
            return known;
        }
        let (outer, Fact { value, definition }) = (self.subject, &self.code.facts[fact as usize]);
        self.take_up(*definition);
        let value = self.compute(value);
        self.attend(outer);
        self.facts_known += 1;
        *self.register(Fact::register(fact)) = value;
        value
    }

    /// Takes back the step for a field of an object that is in a register. Such a field is free if the object has the
    /// expected shape, which a restored one may lack, and a snapshot must not change what a tick costs.
    #[inline(always)]
    fn refund_field(&mut self, expr: &Expr) {
        let Shortcut { register, offset, .. } = expr.shortcut;
        self.steps -= u64::from(offset != 0 && self.frame[register as usize].is_object());
    }

    #[inline(never)]
    fn field_of(&mut self, whole: &Expr, object: &Expr, place: FieldPlace) -> Word {
        self.refund_field(whole);
        let object = self.value(object);
        self.field(object, place)
    }

    #[inline(always)]
    pub(super) fn field(&mut self, object: Word, place: FieldPlace) -> Word {
        if object.has_shape(place.shape) && place.offset != 0 {
            self.heap().cells[object.row() + usize::from(place.offset)]
        } else if object.is_missing() {
            object
        } else {
            self.field_of_any(object, place)
        }
    }

    /// A field of a set is all the values that its members have there.
    #[inline(never)]
    fn field_of_any(&mut self, objects: Word, place: FieldPlace) -> Word {
        if objects.is_set() {
            return self.map(objects, &mut |this, object| this.field(object, place));
        }
        self.heap().field(&self.code.layout, objects, self.code.layout.text(place.name as usize))
    }

    /// All the values that `each` gives for the members of a value.
    pub(super) fn map(&mut self, set: Word, each: &mut dyn FnMut(&mut Self, Word) -> Word) -> Word {
        let base = self.buffers.stack.len();
        for place in 0..set.count() {
            self.steps += 1;
            let member = self.heap().members(&set)[place];
            let values = each(self, member);
            self.steps += values.count() as u64;
            if self.is_exhausted() {
                break;
            }
            self.buffers.stack.extend(self.blackboard.heap.members(&values));
        }
        self.pop_set(base)
    }

    /// Makes a set of all that is on the stack above `base`.
    pub(super) fn pop_set(&mut self, base: usize) -> Word {
        let set = self.blackboard.heap.set(&self.buffers.stack[base..]);
        self.buffers.stack.truncate(base);
        set
    }

    /// Carries out a formula's operation. Each arm is short or ends in a call, so that this saves no registers.
    #[inline(never)]
    fn compute(&mut self, expr: &Expr) -> Word {
        self.steps += 1;
        match &expr.op {
            Op::Constant(value) => *value,
            Op::Register(register) => *self.register(*register),
            Op::Sensor(cell) => self.heap().cells[*cell as usize],
            Op::State(cell) => self.state(*cell, expr.shortcut.register),
            Op::Fact(fact) => self.fact(*fact),
            Op::Field(object, place) => self.field_of(expr, object, *place),
            Op::Calculate(sign, parts) => self.calculation(expr, *sign, parts),
            Op::If(parts) => self.either(parts),
            Op::Call(call) => self.call(expr, call),
            Op::Aggregate(query) => self.query(query),
            Op::Compare(..) | Op::OneOf(..) | Op::And(_) | Op::Or(_) | Op::Not(_) | Op::Known(_) => self.flag(expr),
            Op::Timer(cell) => Word::flag(self.is_before(*cell)),
            Op::Selected => Word::flag(self.focus.run.is_some()),
            Op::Elapsed => self.elapsed(),
            Op::Wide(integer) => self.blackboard.heap.wide(*integer),
            Op::List(items) => self.list(items),
            Op::Goals(cell, goal) => self.goals(*cell, *goal),
            Op::Index(parts) => self.index(parts),
            Op::Lookup(parts) => self.lookup(parts),
            Op::World(cell) => self.shared_sensor(*cell, expr.shortcut.register),
        }
    }

    /// A state cell's value, which is also copied into this register unless that is the one that is always unknown.
    #[inline(always)]
    fn state(&mut self, cell: u32, register: u32) -> Word {
        let value = self.blackboard.state(self.code, cell);
        if register != 0 {
            *self.register(register) = value;
        }
        value
    }

    #[inline(never)]
    fn either(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Word {
        let branch = if self.holds(condition) { then } else { otherwise };
        self.value(branch)
    }

    #[inline(never)]
    fn flag(&mut self, expr: &Expr) -> Word {
        Word::flag(self.test(expr))
    }

    #[inline(never)]
    fn elapsed(&self) -> Word {
        let since = self.focus.run.map(|run| self.blackboard.runs[run].since);
        since.map_or(Word::MISSING, |since| self.blackboard.time_since(since))
    }

    /// Whether the time in a state cell is yet to come.
    #[inline]
    pub(crate) fn is_before(&self, cell: u32) -> bool {
        self.blackboard.state(self.code, cell).as_float().is_some_and(|due| self.blackboard.now < due)
    }

    #[inline(never)]
    fn list(&mut self, items: &[Expr]) -> Word {
        let base = self.buffers.stack.len();
        for item in items {
            let value = self.value(item);
            self.buffers.stack.push(value);
        }
        self.pop_set(base)
    }

    #[inline(never)]
    fn goals(&mut self, queue: u32, goal: Word) -> Word {
        let (base, heap) = (self.buffers.stack.len(), &self.blackboard.heap);
        let records = self.blackboard.state(self.code, queue);
        let is_of_type = |it: &&Word| heap.cells.get(it.row() + record::TYPE) == Some(&goal);
        self.buffers.stack.extend(heap.members(&records).iter().filter(is_of_type));
        self.pop_set(base)
    }

    #[inline(never)]
    fn index(&mut self, [object, name]: &[Expr; 2]) -> Word {
        let (objects, names) = (self.value(object), self.value(name));
        self.named_field(objects, names)
    }

    pub(super) fn named_field(&mut self, objects: Word, names: Word) -> Word {
        let field = |this: &mut Self, object, name| match this.symbol(name) {
            Some(Symbol::Text(name)) => this.heap().field(&this.code.layout, object, name),
            _ => Word::MISSING,
        };
        if objects.is_set() || names.is_set() {
            return self.map(objects, &mut |this, object| this.map(names, &mut |this, name| field(this, object, name)));
        }
        field(self, objects, names)
    }

    /// Whether a formula is true.
    #[inline(always)]
    pub(crate) fn holds(&mut self, expr: &Expr) -> bool {
        let value = self.peek(expr);
        if value.is_set() { self.test(expr) } else { value.is_true() }
    }

    /// Whether a condition is true, or there is none.
    #[inline(always)]
    pub(crate) fn allows(&mut self, condition: &Option<Expr>) -> bool {
        condition.as_ref().is_none_or(|condition| self.holds(condition))
    }

    /// As in [`compute`](Self::compute), each arm is short or ends in a call.
    #[inline(never)]
    fn test(&mut self, expr: &Expr) -> bool {
        self.steps += 1;
        match &expr.op {
            Op::Compare(comparator, sides) => {
                let quickly = compare_quickly(*comparator, self.peek(&sides[0]), self.peek(&sides[1]));
                quickly.unwrap_or_else(|| self.comparison(*comparator, sides))
            }
            Op::And(parts) => self.all(parts),
            Op::Or(parts) => self.any(parts),
            Op::Not(inner) => self.fails(inner),
            Op::Known(inner) => self.is_known(inner),
            Op::OneOf(member, words) => self.is_among(member, words),
            Op::Fact(fact) => self.fact_holds(*fact),
            Op::World(cell) => self.shared_sensor_holds(*cell),
            _ => self.is_true(expr),
        }
    }

    #[inline(never)]
    fn all(&mut self, parts: &[Expr]) -> bool {
        parts.iter().all(|part| self.holds(part))
    }

    #[inline(never)]
    fn any(&mut self, parts: &[Expr]) -> bool {
        parts.iter().any(|part| self.holds(part))
    }

    #[inline(never)]
    fn fails(&mut self, inner: &Expr) -> bool {
        !self.holds(inner)
    }

    #[inline(never)]
    fn is_known(&mut self, inner: &Expr) -> bool {
        !self.value(inner).is_missing()
    }

    #[inline(never)]
    fn is_among(&mut self, member: &Expr, words: &[Word]) -> bool {
        let value = self.value(member);
        self.heap().members(&value).iter().any(|member| words.contains(member))
    }

    /// Whether it has a value that is not `no`.
    #[inline(never)]
    fn is_true(&mut self, expr: &Expr) -> bool {
        self.refund_field(expr);
        let value = self.compute(expr);
        self.has_truth(value)
    }

    #[inline(never)]
    fn fact_holds(&mut self, fact: u32) -> bool {
        let value = self.work_out(fact);
        self.has_truth(value)
    }

    #[inline(always)]
    pub(super) fn has_truth(&self, value: Word) -> bool {
        if value.is_set() { self.heap().members(&value).iter().any(|member| member.is_true()) } else { value.is_true() }
    }

    #[inline(never)]
    fn comparison(&mut self, comparator: Comparator, [left, right]: &[Expr; 2]) -> bool {
        let left = self.value(left);
        !left.is_missing() && {
            let right = self.value(right);
            compare_quickly(comparator, left, right).unwrap_or_else(|| self.compare_any(comparator, left, right))
        }
    }

    /// Whether a comparison holds for any of the values on either side.
    #[inline(never)]
    pub(super) fn compare_any(&mut self, comparator: Comparator, left: Word, right: Word) -> bool {
        self.steps += (left.count() * right.count() / 4) as u64;
        if self.is_exhausted() {
            return false;
        }
        let heap = self.heap();
        let holds = |left: Word, right: Word| match heap.number(left).zip(heap.number(right)) {
            Some((left, right)) => comparator.admits(left.order(right)),
            None => {
                let order = heap.are_equal(left, right).then_some(Ordering::Equal);
                matches!(comparator, Comparator::Equal | Comparator::Unequal) && comparator.admits(order)
            }
        };
        heap.members(&left).iter().any(|&left| heap.members(&right).iter().any(|&right| holds(left, right)))
    }
}

/// The outcome of a comparison in the commonest cases.
#[inline(always)]
fn compare_quickly(comparator: Comparator, left: Word, right: Word) -> Option<bool> {
    if let Some(left) = left.as_small_number() {
        right.as_small_number().map(|right| comparator.holds(left, right)).or(right.is_missing().then_some(false))
    } else if left.is_spelled() && right.is_spelled() {
        Some(comparator == if left == right { Comparator::Equal } else { Comparator::Unequal })
    } else {
        left.is_missing().then_some(false)
    }
}

//! Carries out actions, and works out held commands.

use smallvec::SmallVec;

use super::{evaluator::Evaluator, functions::write_plainly, memories::remember};
use crate::{
    blackboard::{Delivery, Header},
    compile::operators::{
        code::{Act, Action, Expr},
        layout::record,
    },
    functions::Effects,
    symbol::Word,
};

impl Evaluator<'_, '_> {
    /// Carries out each action whose condition holds.
    #[inline]
    pub(super) fn perform_all(&mut self, actions: &[Action]) {
        for action in actions {
            if self.allows(&action.condition) {
                self.perform(&action.act);
            }
        }
    }

    /// Returns false, having done nothing, if a value that it needs is missing.
    pub(super) fn perform(&mut self, act: &Act) -> bool {
        let is_done = match act {
            Act::Command(signature, parameters) => return self.command(*signature, parameters, Delivery::New),
            Act::Set(cell, value) => {
                let value = self.value(value);
                let first = self.heap().members(&value).first().copied();
                first.map(|value| self.store(*cell, value)).is_some()
            }
            Act::Start(cell, span) => {
                let due = self.number(span).map(|span| self.blackboard.now + span);
                due.map(|due| self.store(*cell, Word::float(due))).is_some()
            }
            Act::Stop(cell) => {
                if self.is_before(*cell) {
                    self.store(*cell, Word::MISSING);
                }
                true
            }
            Act::Forget(records) => self.for_records(records, Self::forget),
            Act::Settle(records) => self.for_records(records, Self::settle),
            Act::Print(parts) => self.print(parts),
            Act::SetLocal(node, place, value) => self.set_local(*node, *place, value),
            Act::SetMeter(meter, value) => {
                let meter = &self.code.features.meters[*meter as usize];
                self.number(value).map(|number| self.store(meter.cell, meter.clamp(number))).is_some()
            }
            Act::Remember(note) => remember(self, note),
        };
        self.blackboard.firings += u64::from(is_done);
        is_done
    }

    /// A formula's value, if that is a number. Of several, it is the first.
    #[inline(always)]
    pub(crate) fn number(&mut self, formula: &Expr) -> Option<f64> {
        let number = self.peek(formula).as_small_number().or_else(|| self.first_number(formula));
        number.filter(|number| !number.is_nan())
    }

    #[inline(never)]
    fn first_number(&mut self, formula: &Expr) -> Option<f64> {
        let value = self.value(formula);
        value.as_small_number().or_else(|| Some(self.heap().number(*self.heap().members(&value).first()?)?.float()))
    }

    /// Gives a state cell a value.
    #[inline]
    pub(super) fn store(&mut self, cell: u32, value: Word) {
        let old = std::mem::replace(self.blackboard.state_mut(self.code, cell), value);
        if !self.heap().is_same(old, value) {
            self.note_change();
        }
    }

    #[inline(never)]
    fn set_local(&mut self, node: u32, place: u32, value: &Expr) -> bool {
        let (code, value) = (self.code, self.value(value));
        let local = &code.node(node).details.locals[place as usize];
        let mut runs = std::iter::successors(self.focus.run, |&run| self.blackboard.parent(run));
        let owner = runs.find(|&run| u32::from(self.blackboard.runs[run].node) == node);
        let Some(owner) = owner.filter(|_| !value.is_missing()) else { return false };
        let old = std::mem::replace(self.register(local.register), value);
        self.blackboard.set_slot(code, owner, local.slot, value);
        if !self.heap().is_same(old, value) {
            self.note_change();
        }
        true
    }

    /// Gives `change` the records among a formula's values, with their memory's state cell. Returns whether there were any.
    fn for_records(&mut self, records: &Expr, change: fn(&mut Self, u32, Word)) -> bool {
        let records = self.value(records);
        let first = self.heap().members(&records).first().filter(|first| first.is_object());
        let memory = first.and_then(|first| self.code.layout.shape(first.shape()).memory);
        memory.map(|memory| change(self, memory, records)).is_some()
    }

    /// Takes some of the objects in a state cell out of it.
    pub(super) fn forget(&mut self, memory: u32, records: Word) {
        let all = self.blackboard.state(self.code, memory);
        if records == all {
            return self.store(memory, Word::MISSING);
        }
        let heap = &mut self.blackboard.heap;
        let mut gone = SmallVec::<[u64; 8]>::from_iter(heap.members(&records).iter().map(|record| record.bits()));
        gone.sort_unstable();
        let is_kept = |record: Word| gone.binary_search(&record.bits()).is_err();
        if !all.is_set() {
            return self.store(memory, if is_kept(all) { all } else { Word::MISSING });
        }
        // The list is shortened in place, or forgetting a large memory one record at a time would fill the heap.
        let (start, mut end) = (all.span().start, all.span().start);
        for cell in all.span() {
            heap.cells[end] = heap.cells[cell];
            end += usize::from(is_kept(heap.cells[end]));
        }
        let left = match end - start {
            0 => Word::MISSING,
            1 => heap.cells[start],
            count => Word::set(start, count),
        };
        self.store(memory, left);
    }

    fn settle(&mut self, _: u32, records: Word) {
        for place in 0..records.count() {
            let record = self.heap().members(&records)[place];
            if record.is_object() && self.code.layout.shape(record.shape()).memory.is_some() {
                let mark = &mut self.blackboard.heap.cells[record.row() + record::SETTLED];
                if std::mem::replace(mark, Word::YES) != Word::YES {
                    self.note_change();
                }
            }
        }
    }

    fn print(&mut self, parts: &[Expr]) -> bool {
        let Some(mut values) = self.values(parts) else { return false };
        if self.listeners.wants_text() {
            self.for_each_combination(&mut values, &mut |this, values| {
                let mut line = String::new();
                values.iter().filter_map(|&value| this.symbol(value)).for_each(|it| write_plainly(&mut line, it));
                line.push('\n');
                this.listeners.write(&line);
            });
        }
        true
    }

    /// `None` if any is missing.
    #[inline(always)]
    fn values(&mut self, formulas: &[Expr]) -> Option<SmallVec<[Word; 8]>> {
        formulas.iter().map(|formula| Some(self.value(formula)).filter(|value| !value.is_missing())).collect()
    }

    /// Where there is no vocabulary to rule it out, a parameter may turn out to have several values.
    fn for_each_combination(&mut self, values: &mut [Word], each: &mut dyn FnMut(&mut Self, &[Word])) {
        let Some(place) = values.iter().position(|value| value.is_set()) else { return each(self, values) };
        let set = values[place];
        self.map(set, &mut |this, member| {
            values[place] = member;
            this.for_each_combination(values, each);
            Word::MISSING
        });
        values[place] = set;
    }

    /// Puts a command in the outbox, whole or not at all. One that is held gets its number later.
    #[inline(always)]
    pub(super) fn command(&mut self, signature: u32, parameters: &[Expr], state: Delivery) -> bool {
        let start = self.buffers.commands.len();
        self.buffers.commands.push(Header::new(signature, parameters.len(), state).pack());
        let mut has_set = false;
        for parameter in parameters {
            let value = self.value(parameter);
            if value.is_missing() {
                self.buffers.commands.truncate(start);
                return false;
            }
            has_set |= value.is_set();
            self.buffers.commands.push(value);
        }
        if has_set {
            self.multiply_command(start);
        } else if state != Delivery::Held {
            self.buffers.commands[start] = self.numbered(Header::new(signature, parameters.len(), state));
        }
        true
    }

    /// Gives a command whose answer a run will wait for. Returns its number, unless a parameter is missing.
    pub(super) fn request(&mut self, signature: u32, parameters: &[Expr]) -> Option<u32> {
        let values = self.values(parameters)?;
        let header = self.numbered(Header::new(signature, parameters.len(), Delivery::Awaited));
        self.buffers.commands.push(header);
        self.buffers.commands.extend(values.iter().map(|value| self.blackboard.heap.members(value)[0]));
        Some(Header::unpack(header).id)
    }

    fn numbered(&mut self, header: Header) -> Word {
        match header.state {
            Delivery::Held => header.pack(),
            _ => Header { id: self.blackboard.next_firing(), after: self.rule_commands, ..header }.pack(),
        }
    }

    /// Replaces the command that starts here with one for each combination of its parameters' values.
    #[cold]
    fn multiply_command(&mut self, start: usize) {
        let header = Header::unpack(self.buffers.commands[start]);
        let mut values = self.buffers.commands.split_off(start).split_off(1);
        self.for_each_combination(&mut values, &mut |this, values| {
            let header = this.numbered(header);
            this.buffers.commands.push(header);
            this.buffers.commands.extend_from_slice(values);
        });
    }
}

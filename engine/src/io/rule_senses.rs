//! A host's calls on the input link of an agent that has only Soar rules.
//!
//! Each call goes to up to three places: to the log, if one is kept; to working memory, by way of `input`; or, if no rule
//! could read it, to the list of `unread` calls.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{InputDelta, SenseOp};
use super::{
    input::{Claim, InputWriter},
    unread::Argument,
};
use crate::{
    compile::FilterNode,
    memory::{ObjectId, TOP, value_of},
    symbol::{Identifier, Symbol, Value},
};

/// Where an object of the current reading is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    /// Its place in the reading. The input link has none, nor has an object that no rule could read.
    entry: Option<u32>,
    /// How much of it the rules could read.
    filter: FilterNode,
    /// Its number in the log's copy of the reading, or 0.
    logged: u32,
    /// The number of the unread call that made it, or 0.
    unread: u32,
}

/// Writes one object of the input link of an agent that has only Soar rules.
pub(super) struct RuleSenses<'a, 'reading> {
    writer: &'a mut InputWriter<'reading>,
    log: Option<&'a mut InputDelta>,
    object: ObjectId,
    place: Place,
}

impl<'reading> RuleSenses<'_, 'reading> {
    /// Has the host write one whole reading.
    pub(super) fn write_reading(
        mut writer: InputWriter<'reading>,
        mut log: Option<&mut InputDelta>,
        write: impl FnOnce(RuleSenses<'_, 'reading>),
    ) {
        let filter = if writer.link.is_selective {
            writer.decider.knowledge.input_filter().root
        } else {
            FilterNode::Everything
        };
        let place = Place { entry: None, filter, logged: 0, unread: 0 };
        let senses = RuleSenses { object: writer.link.object, writer: &mut writer, log: log.as_deref_mut(), place };
        // If the host panics, the reading ends there, so that the agent and its log stay sound.
        let outcome = catch_unwind(AssertUnwindSafe(|| write(senses)));
        if let Some(log) = log {
            log.end_reading();
        }
        writer.finish();
        if let Err(panic) = outcome {
            resume_unwind(panic);
        }
    }

    pub(super) fn takes_all(&self) -> bool {
        self.log.as_ref().is_some_and(|log| log.takes_all)
    }

    /// The node that one of this object's attributes leads to, and the attribute's value if the look-up has found it.
    #[inline(always)]
    fn filter_of(&self, attribute: &str) -> (FilterNode, Option<Value>) {
        match self.place.filter {
            FilterNode::Part(table) => self.writer.decider.knowledge.input_filter().child(table, attribute),
            whole => (whole, None),
        }
    }

    pub(super) fn rules_read(&self, attribute: &str) -> bool {
        let (filter, _) = self.filter_of(attribute);
        filter != FilterNode::Nothing || !self.writer.link.is_selective
    }

    pub(super) fn place(&self) -> Place {
        self.place
    }

    pub(super) fn link(&mut self, attribute: &str, mut to: Place) {
        let (filter, _) = self.filter_for(attribute);
        if filter == FilterNode::Nothing {
            let logged = self.note(filter, SenseOp::Link, attribute, to.logged.into(), None);
            self.put_off(SenseOp::Link, attribute, Argument::Target(to), logged);
            return;
        }
        if to.filter != FilterNode::Everything {
            self.stop_filtering();
            to = self.in_full(to);
        }
        self.note(filter, SenseOp::Link, attribute, to.logged.into(), None);
        let value = value_of(self.writer.object_at(to.entry));
        let claim = self.writer.claim(self.object, attribute, None, 0);
        if !matches!(claim, Claim::Found(index) if self.writer.value_at(index) == value) {
            self.writer.put(self.object, claim, 0, value, false);
        }
    }

    pub(super) fn constant(&mut self, operation: SenseOp, attribute: &str, symbol: Symbol<'_>) {
        let (filter, known) = self.filter_for(attribute);
        let logged = self.note(filter, operation, attribute, 0, Some(symbol));
        if filter == FilterNode::Nothing {
            self.put_off(operation, attribute, Argument::Constant(symbol), logged);
            return;
        }
        let writer = &mut *self.writer;
        let key = if operation == SenseOp::Add { writer.intern(symbol).key() } else { 0 };
        let claim = writer.claim(self.object, attribute, known, key);
        let old = match claim {
            Claim::Found(index) => Some(writer.value_at(index)),
            Claim::Missing(_) => None,
        };
        // Comparing a string with the old one is quicker than looking it up.
        let value = match (symbol, old) {
            (Symbol::Text(_), Some(old)) if writer.symbol(old) == symbol => old,
            _ => writer.intern(symbol),
        };
        if old != Some(value) || operation == SenseOp::Renew {
            writer.put(self.object, claim, key, value, false);
        }
    }

    pub(super) fn child(&mut self, operation: SenseOp, attribute: &str, key: u64) -> RuleSenses<'_, 'reading> {
        let (filter, known) = self.filter_for(attribute);
        let logged = self.note(filter, operation, attribute, key, None);
        if filter == FilterNode::Nothing {
            let unread = self.put_off(operation, attribute, Argument::Key(key), logged);
            return self.enter(Place { entry: None, filter, logged, unread });
        }
        let index = match self.writer.claim(self.object, attribute, known, key) {
            Claim::Found(index) if self.writer.entry(index).owns => index,
            claim => {
                let object = self.writer.decider.memory.new_object(Identifier::letter_for(attribute), TOP);
                self.writer.put(self.object, claim, key, value_of(object), true)
            }
        };
        self.enter(Place { entry: Some(index as u32), filter, logged, unread: 0 })
    }

    pub(super) fn enter(&mut self, place: Place) -> RuleSenses<'_, 'reading> {
        RuleSenses {
            object: self.writer.object_at(place.entry),
            writer: self.writer,
            log: self.log.as_deref_mut(),
            place,
        }
    }

    /// How much the rules could read of what an attribute of this object leads to, and the attribute's value if that
    /// has been found on the way.
    #[inline(always)]
    fn filter_for(&mut self, attribute: &str) -> (FilterNode, Option<Value>) {
        let (filter, known) = self.filter_of(attribute);
        if filter == FilterNode::Nothing && !self.writer.link.is_selective {
            self.catch_up();
            return (FilterNode::Everything, None);
        }
        (filter, known)
    }

    /// Tells the log of a call, if there is a log and it wants the call. Returns the call's number there, or 0.
    #[inline(always)]
    fn note(
        &mut self,
        filter: FilterNode,
        operation: SenseOp,
        attribute: &str,
        key: u64,
        value: Option<Symbol<'_>>,
    ) -> u32 {
        match &mut self.log {
            Some(log) if log.takes_all || filter != FilterNode::Nothing => {
                log.note(operation, self.place.logged, attribute, key, value)
            }
            _ => 0,
        }
    }

    /// Keeps a call that no rule could read, and returns its number.
    #[inline(always)]
    fn put_off(&mut self, operation: SenseOp, attribute: &str, argument: Argument, logged: u32) -> u32 {
        self.writer.link.scratch.unread.push(operation, self.place, attribute, argument, logged)
    }

    /// Makes the agent sense everything from now on, and carries out the calls that no rule could read until now.
    #[cold]
    fn stop_filtering(&mut self) {
        if !std::mem::take(&mut self.writer.link.is_selective) {
            return;
        }
        let unread = std::mem::take(&mut self.writer.link.scratch.unread);
        // A log that takes every sensor has these calls already, and must not be told of them again.
        let full_log = self.log.take_if(|log| log.takes_all);
        for (operation, owner, attribute, argument, logged) in unread.iter() {
            let mut owner = self.enter(self.in_full(owner));
            let mut made = owner.place;
            match argument {
                Argument::Constant(symbol) => owner.constant(operation, attribute, symbol),
                Argument::Key(key) => made = owner.child(operation, attribute, key).place,
                Argument::Target(to) => owner.link(attribute, to),
            }
            if full_log.is_some() {
                made.logged = logged;
            }
            self.writer.link.scratch.unread.made.push(made);
        }
        if full_log.is_some() {
            self.log = full_log;
        }
    }

    /// Where an object is, now that the agent has [stopped filtering its input](Self::stop_filtering).
    fn in_full(&self, place: Place) -> Place {
        let call = (place.unread as usize).checked_sub(1);
        let made = call.and_then(|call| self.writer.link.scratch.unread.made.get(call));
        made.copied().unwrap_or(Place { filter: FilterNode::Everything, ..place })
    }

    /// Finds this object again, because the agent has stopped filtering its input since it was begun.
    #[cold]
    fn catch_up(&mut self) {
        self.place = self.in_full(self.place);
        self.object = self.writer.object_at(self.place.entry);
    }
}

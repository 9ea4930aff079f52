//! The calls through which a host writes a reading.
//!
//! Each call goes to up to three places: to the log, if one is kept; to working memory, by way of `input`; or, if no rule
//! could read it, to the list of `unread` calls.

use std::{
    marker::PhantomData,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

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

/// An object of the current reading, to be linked to or written again later in the same reading.
#[derive(Clone, Copy, Debug)]
pub struct Spot<'reading>(Place, PhantomData<&'reading ()>);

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

/// Writes one object of the input link. Whatever a reading does not write again is no longer sensed.
///
/// A value that is written again unchanged keeps its element, so rules that match it do not fire again.
///
/// ```
/// use tercel_engine::{Agent, KnowledgeBase, Symbol, program::Program};
///
/// let mut agent = Agent::new(&KnowledgeBase::new(Program::default())?, 1);
/// agent.sense(|senses| {
///     senses.set("health", 80);
///     senses.member("enemy", 7).set("distance", 12.5);
/// });
/// assert_eq!(agent.input_link().get("health"), Some(Symbol::Integer(80)));
///
/// agent.sense(|senses| _ = senses.set("health", 80));
/// assert!(agent.input_link().object("enemy").is_none());
/// # Ok::<(), tercel_engine::CompileError>(())
/// ```
pub struct Senses<'a, 'reading> {
    writer: &'a mut InputWriter<'reading>,
    log: Option<&'a mut InputDelta>,
    object: ObjectId,
    place: Place,
}

impl<'reading> Senses<'_, 'reading> {
    /// Has the host write one whole reading.
    pub(crate) fn write_reading(
        mut writer: InputWriter<'reading>,
        mut log: Option<&mut InputDelta>,
        write: impl FnOnce(&mut Senses<'_, 'reading>),
    ) {
        let filter =
            if writer.link.is_selective { writer.decider.knowledge.input_filter.root } else { FilterNode::Everything };
        let place = Place { entry: None, filter, logged: 0, unread: 0 };
        let senses = &mut Senses { object: writer.link.object, writer: &mut writer, log: log.as_deref_mut(), place };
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

    /// Senses a single value.
    pub fn set<'v>(&mut self, attribute: &str, value: impl Into<Symbol<'v>>) -> &mut Self {
        self.constant(SenseOp::Set, attribute, value.into());
        self
    }

    /// Senses a single value that counts as new even if it is equal to the last, so rules that match it fire again.
    pub fn renew<'v>(&mut self, attribute: &str, value: impl Into<Symbol<'v>>) -> &mut Self {
        self.constant(SenseOp::Renew, attribute, value.into());
        self
    }

    /// Senses one of several values of an attribute.
    pub fn add<'v>(&mut self, attribute: &str, value: impl Into<Symbol<'v>>) -> &mut Self {
        self.constant(SenseOp::Add, attribute, value.into());
        self
    }

    /// Senses a single object, which keeps its identifier for as long as it is sensed.
    pub fn object(&mut self, attribute: &str) -> Senses<'_, 'reading> {
        self.child(SenseOp::Object, attribute, 0)
    }

    /// Senses one of a set of objects. It keeps its identifier for as long as its key is sensed, so to renew a whole
    /// object, give it a new key.
    pub fn member(&mut self, attribute: &str, key: u64) -> Senses<'_, 'reading> {
        self.child(SenseOp::Member, attribute, key)
    }

    /// Whether this attribute would reach the rules or a log. If not, it need not be worked out.
    pub fn reads(&self, attribute: &str) -> bool {
        self.log.as_ref().is_some_and(|log| log.takes_all) || self.rules_read(attribute)
    }

    /// Whether this attribute would reach the rules. Ask this instead of [`reads`](Self::reads) where working the sensor
    /// out changes the game, as by drawing a random number, since a game must go the same whether or not it is recorded.
    pub fn rules_read(&self, attribute: &str) -> bool {
        let (filter, _) = self.writer.decider.knowledge.input_filter.child(self.place.filter, attribute);
        filter != FilterNode::Nothing || !self.writer.link.is_selective
    }

    /// This object, for [`link`](Self::link) and [`at`](Self::at).
    pub fn spot(&self) -> Spot<'reading> {
        Spot(self.place, PhantomData)
    }

    /// Goes on writing an object from elsewhere in this reading.
    pub fn at(&mut self, spot: Spot<'reading>) -> Senses<'_, 'reading> {
        self.enter(spot.0)
    }

    /// Senses that an attribute leads to an object written elsewhere in this reading.
    ///
    /// If that lets the rules of a [selective](crate::Agent::selective) agent reach what it has left out, it senses all
    /// of this reading after all, and all of every later one.
    pub fn link(&mut self, attribute: &str, Spot(mut to, _): Spot<'reading>) -> &mut Self {
        let (filter, _) = self.filter_for(attribute);
        if filter == FilterNode::Nothing {
            let logged = self.note(filter, SenseOp::Link, attribute, to.logged.into(), None);
            self.put_off(SenseOp::Link, attribute, Argument::Target(to), logged);
            return self;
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
        self
    }

    fn constant(&mut self, operation: SenseOp, attribute: &str, symbol: Symbol<'_>) {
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

    fn child(&mut self, operation: SenseOp, attribute: &str, key: u64) -> Senses<'_, 'reading> {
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

    fn enter(&mut self, place: Place) -> Senses<'_, 'reading> {
        Senses { object: self.writer.object_at(place.entry), writer: self.writer, log: self.log.as_deref_mut(), place }
    }

    /// How much the rules could read of what an attribute of this object leads to, and the attribute's value if that
    /// has been found on the way.
    #[inline(always)]
    fn filter_for(&mut self, attribute: &str) -> (FilterNode, Option<Value>) {
        let (filter, known) = self.writer.decider.knowledge.input_filter.child(self.place.filter, attribute);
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
                Argument::Target(to) => _ = owner.link(attribute, Spot(to, PhantomData)),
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

//! The calls through which a host writes a reading.
//!
//! Each goes to the agent's working memory or its blackboard, and to the log if one is kept.

use std::{
    marker::PhantomData,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use super::{
    InputDelta, InputWriter, SenseOp,
    rule_senses::{self, RuleSenses},
};
use crate::{
    blackboard::{ReadingWriter, Target},
    compile::operators::layout::Shape,
    symbol::Symbol,
};

/// An object of the current reading, to be linked to or written again later in the same reading.
#[derive(Clone, Copy, Debug)]
pub struct Spot<'reading>(Place, PhantomData<&'reading ()>);

#[derive(Clone, Copy, Debug)]
enum Place {
    Rules(rule_senses::Place),
    /// With its number in the log's copy of the reading, or 0.
    Blackboard(Target, u32),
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
pub struct Senses<'a, 'reading>(Sink<'a, 'reading>);

enum Sink<'a, 'reading> {
    Rules(RuleSenses<'a, 'reading>),
    Blackboard(BlackboardSenses<'a, 'reading>),
}

struct BlackboardSenses<'a, 'reading> {
    writer: &'a mut ReadingWriter<'reading>,
    log: Option<&'a mut InputDelta>,
    object: Target,
    shape: &'reading Shape,
    /// The object's number in the log's copy of the reading, or 0.
    logged: u32,
}

impl<'reading> BlackboardSenses<'_, 'reading> {
    /// Tells the log of a call, if there is a log and it wants the call. Returns the call's number there, or 0.
    #[inline(always)]
    fn note(&mut self, is_kept: bool, operation: SenseOp, attribute: &str, key: u64, value: Option<Symbol<'_>>) -> u32 {
        let Some(log) = &mut self.log else { return 0 };
        std::hint::cold_path();
        if is_kept || log.takes_all { log.note(operation, self.logged, attribute, key, value) } else { 0 }
    }

    #[inline(always)]
    fn enter(&mut self, object: Target, logged: u32) -> Senses<'_, 'reading> {
        let (shape, log) = (self.writer.shape(object), self.log.as_deref_mut());
        Senses(Sink::Blackboard(BlackboardSenses { writer: self.writer, log, object, shape, logged }))
    }
}

impl<'reading> Senses<'_, 'reading> {
    /// Has the host write one whole reading into working memory.
    pub(crate) fn write_reading(
        writer: InputWriter<'reading>,
        log: Option<&mut InputDelta>,
        write: impl FnOnce(&mut Senses<'_, 'reading>),
    ) {
        RuleSenses::write_reading(writer, log, |senses| write(&mut Senses(Sink::Rules(senses))));
    }

    /// Has the host write one whole reading onto a blackboard. If it panics, the reading ends there, so that
    /// the agent and its log stay sound.
    #[inline]
    pub(crate) fn write_on_blackboard(
        mut writer: ReadingWriter<'reading>,
        mut log: Option<&mut InputDelta>,
        write: impl FnOnce(&mut Senses<'_, 'reading>),
    ) {
        let (object, shape) = (Target::INPUT_LINK, writer.shape(Target::INPUT_LINK));
        let root = BlackboardSenses { writer: &mut writer, log: log.as_deref_mut(), object, shape, logged: 0 };
        let outcome = catch_unwind(AssertUnwindSafe(|| write(&mut Senses(Sink::Blackboard(root)))));
        if let Some(log) = log {
            log.end_reading();
        }
        writer.finish();
        if let Err(panic) = outcome {
            resume_unwind(panic);
        }
    }

    /// Senses a single value.
    #[inline(always)]
    pub fn set<'v>(&mut self, attribute: &str, value: impl Into<Symbol<'v>>) -> &mut Self {
        let value = value.into();
        match &mut self.0 {
            Sink::Rules(senses) => senses.constant(SenseOp::Set, attribute, value),
            Sink::Blackboard(senses) => {
                let is_kept = senses.writer.set(senses.object, senses.shape, attribute, value);
                senses.note(is_kept, SenseOp::Set, attribute, 0, Some(value));
            }
        }
        self
    }

    /// Senses a single value that counts as new even if it is equal to the last, so rules that match it fire again.
    pub fn renew<'v>(&mut self, attribute: &str, value: impl Into<Symbol<'v>>) -> &mut Self {
        let value = value.into();
        match &mut self.0 {
            Sink::Rules(senses) => senses.constant(SenseOp::Renew, attribute, value),
            Sink::Blackboard(senses) => {
                let is_kept = senses.writer.set(senses.object, senses.shape, attribute, value);
                senses.writer.renew(senses.object, attribute);
                senses.note(is_kept, SenseOp::Renew, attribute, 0, Some(value));
            }
        }
        self
    }

    /// Senses one of several values of an attribute.
    pub fn add<'v>(&mut self, attribute: &str, value: impl Into<Symbol<'v>>) -> &mut Self {
        let value = value.into();
        match &mut self.0 {
            Sink::Rules(senses) => senses.constant(SenseOp::Add, attribute, value),
            Sink::Blackboard(senses) => {
                let is_kept = senses.writer.add(senses.object, attribute, value);
                senses.note(is_kept, SenseOp::Add, attribute, 0, Some(value));
            }
        }
        self
    }

    /// Senses a single object, which keeps its identifier for as long as it is sensed.
    #[inline(always)]
    pub fn object(&mut self, attribute: &str) -> Senses<'_, 'reading> {
        self.child(SenseOp::Object, attribute, 0)
    }

    /// Senses one of a set of objects. It keeps its identifier for as long as its key is sensed, so to renew a whole
    /// object, give it a new key.
    #[inline(always)]
    pub fn member(&mut self, attribute: &str, key: u64) -> Senses<'_, 'reading> {
        self.child(SenseOp::Member, attribute, key)
    }

    #[inline(always)]
    fn child(&mut self, operation: SenseOp, attribute: &str, key: u64) -> Senses<'_, 'reading> {
        match &mut self.0 {
            Sink::Rules(senses) => Senses(Sink::Rules(senses.child(operation, attribute, key))),
            Sink::Blackboard(senses) => {
                let object = senses.writer.object(senses.object, senses.shape, attribute, key);
                let logged = senses.note(object.is_kept(), operation, attribute, key, None);
                senses.enter(object, logged)
            }
        }
    }

    /// Whether this attribute would reach the rules or a log. If not, it need not be worked out.
    #[inline(always)]
    pub fn reads(&self, attribute: &str) -> bool {
        let takes_all = match &self.0 {
            Sink::Rules(senses) => senses.takes_all(),
            Sink::Blackboard(senses) => senses.log.as_ref().is_some_and(|log| log.takes_all),
        };
        takes_all || self.rules_read(attribute)
    }

    /// Whether this attribute would reach the rules. Ask this instead of [`reads`](Self::reads) where working the sensor
    /// out changes the game, as by drawing a random number, since a game must go the same whether or not it is recorded.
    #[inline(always)]
    pub fn rules_read(&self, attribute: &str) -> bool {
        match &self.0 {
            Sink::Rules(senses) => senses.rules_read(attribute),
            Sink::Blackboard(senses) => senses.writer.reads(senses.object, senses.shape, attribute),
        }
    }

    /// This object, for [`link`](Self::link) and [`at`](Self::at).
    pub fn spot(&self) -> Spot<'reading> {
        let place = match &self.0 {
            Sink::Rules(senses) => Place::Rules(senses.place()),
            Sink::Blackboard(senses) => Place::Blackboard(senses.object, senses.logged),
        };
        Spot(place, PhantomData)
    }

    /// Goes on writing an object from elsewhere in this reading.
    pub fn at(&mut self, spot: Spot<'reading>) -> Senses<'_, 'reading> {
        match (&mut self.0, spot.0) {
            (Sink::Rules(senses), Place::Rules(place)) => Senses(Sink::Rules(senses.enter(place))),
            (Sink::Blackboard(senses), Place::Blackboard(object, logged)) => senses.enter(object, logged),
            _ => unreachable!("a spot cannot leave its reading"),
        }
    }

    /// Senses that an attribute leads to an object written elsewhere in this reading.
    ///
    /// If that lets the rules of a [selective](crate::Agent::selective) agent reach what it has left out, it senses all
    /// of this reading after all, and all of every later one.
    pub fn link(&mut self, attribute: &str, to: Spot<'reading>) -> &mut Self {
        match (&mut self.0, to.0) {
            (Sink::Rules(senses), Place::Rules(to)) => senses.link(attribute, to),
            (Sink::Blackboard(senses), Place::Blackboard(to, logged)) => {
                let is_kept = senses.writer.link(senses.object, attribute, to);
                senses.note(is_kept, SenseOp::Link, attribute, logged.into(), None);
            }
            _ => unreachable!("a spot cannot leave its reading"),
        }
        self
    }
}

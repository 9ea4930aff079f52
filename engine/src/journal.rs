//! What a recorded agent notes of each call that its host makes, until the recorder collects it.
//!
//! The bytes are those of a turn in a log, which `docs/formats.md` describes and `log` reads back.

use std::sync::Weak;

use crate::{
    compile::KnowledgeBase,
    cycle::{Extent, Listener, Observer, Stop, Stride, Until},
    decide::Impasse,
    functions::HostResult,
    io::{Change, Command, Decision, InputDelta, Lane, Object, Status, Wme},
    operators::World,
    store::Encoder,
    symbol::{Constant, Identifier, Symbol},
};

/// What each call starts with.
pub(crate) mod call {
    pub(crate) const SENSE: u64 = 0;
    pub(crate) const RUN: u64 = 1;
    pub(crate) const UNTIL_OUTPUT: u64 = 2;
    pub(crate) const UNTIL_SETTLED: u64 = 3;
    pub(crate) const COMMANDS: u64 = 4;
    pub(crate) const ANSWER: u64 = 5;
    pub(crate) const RELOAD: u64 = 6;
    pub(crate) const GOALS: u64 = 7;
    pub(crate) const DEMONSTRATION: u64 = 8;
    pub(crate) const REVIVAL: u64 = 9;
    pub(crate) const FAIL: u64 = 10;
    pub(crate) const EVENT: u64 = 11;
    pub(crate) const TRAIT: u64 = 12;
    pub(crate) const WORLD: u64 = 13;
    pub(crate) const PHASE: u64 = 14;
    pub(crate) const WAVE: u64 = 15;
    pub(crate) const EDITS: u64 = 16;
    pub(crate) const RESTART: u64 = 17;
    pub(crate) const RESEED: u64 = 18;
    pub(crate) const REVISION: u64 = 19;
}

/// What each change in a batch of edits starts with.
pub(crate) mod edit {
    pub(crate) const END: u64 = 0;
    pub(crate) const ADD: u64 = 1;
    pub(crate) const ADD_OBJECT: u64 = 2;
    pub(crate) const REMOVE: u64 = 3;
}

/// What each event of a step or a run starts with.
pub(crate) mod event {
    pub(crate) const STOP: u64 = 0;
    pub(crate) const OPERATOR: u64 = 1;
    pub(crate) const IMPASSE: u64 = 2;
    pub(crate) const WAIT: u64 = 3;
    pub(crate) const ACTIVITY: u64 = 4;
    pub(crate) const RESULT: u64 = 5;
    pub(crate) const FAILURE: u64 = 6;
}

// These are stored by their places, so they only ever grow at the end.
pub(crate) const STATUSES: [Status; 3] = [Status::Pending, Status::Complete, Status::Error];
pub(crate) const IMPASSES: [Impasse; 5] =
    [Impasse::Tie, Impasse::Conflict, Impasse::ConstraintFailure, Impasse::OperatorNoChange, Impasse::StateNoChange];
pub(crate) const STOPS: [&str; 8] =
    ["decided", "output", "settled", "interrupted", "paused", "halted", "exhausted", PANICKED];
pub(crate) const PANICKED: &str = "panicked";

/// A command's parameters may lead anywhere in working memory, and round in circles.
pub(crate) const COMMAND_DEPTH: usize = 4;
const MOST_PARAMETERS: usize = 1024;

#[derive(Default)]
pub(crate) struct Journal {
    pub(crate) delta: InputDelta,
    /// The recorder that collects it, which names the agent by `number`.
    pub(crate) recorder: Weak<()>,
    pub(crate) number: u64,
    pub(crate) name: String,
    /// The knowledge of each reload that has been noted.
    pub(crate) reloads: Vec<KnowledgeBase>,
    /// Each world that has been noted, and the last of all since the agent's last snapshot.
    pub(crate) worlds: Vec<World>,
    pub(crate) world: Option<World>,
    /// Decisions alone do not tell an agent's goals if it has activities or an operator file, whose ends are no decisions, or if it had
    /// goals before it was enrolled.
    pub(crate) tells_goals: bool,
    /// Whether they may have changed since they were last told.
    pub(crate) may_have_new_goals: bool,
}

/// An agent's journal, if it is being recorded. Its clone is not.
#[derive(Default)]
pub(crate) struct JournalSlot(pub(crate) Option<Box<Journal>>);

impl Clone for JournalSlot {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl JournalSlot {
    /// One whose recorder has gone is dropped, since it would only grow.
    #[inline]
    pub(crate) fn get(&mut self) -> Option<&mut Journal> {
        if self.0.as_ref()?.recorder.strong_count() == 0 {
            self.0 = None;
        }
        self.0.as_deref_mut()
    }
}

impl Journal {
    pub(crate) fn encoder(&mut self) -> &mut Encoder {
        &mut self.delta.encoder
    }

    pub(crate) fn one_of<T: PartialEq>(&mut self, choices: &[T], choice: T) {
        self.encoder().number(choices.iter().position(|it| *it == choice).expect("the list is whole") as u64);
    }

    /// The reading follows, and must be [ended](InputDelta::end_reading).
    pub(crate) fn sense(&mut self) -> &mut InputDelta {
        self.encoder().number(call::SENSE);
        &mut self.delta
    }

    /// Its events follow, and then its [stop](Self::stop).
    pub(crate) fn think(&mut self, extent: Extent) {
        match extent {
            Extent::Until(Until::Output) => self.encoder().number(call::UNTIL_OUTPUT),
            Extent::Until(Until::Settled) => self.encoder().number(call::UNTIL_SETTLED),
            Extent::Decisions(decisions) => self.encoder().numbers([call::RUN, decisions]),
            Extent::Stride(Stride::Phase) => self.encoder().number(call::PHASE),
            Extent::Stride(Stride::Wave) => self.encoder().number(call::WAVE),
        }
    }

    pub(crate) fn stop(&mut self, stop: &Stop) {
        let place = match stop {
            Stop::Decided => 0,
            Stop::Output => 1,
            Stop::Settled => 2,
            Stop::Interrupted(_) => 3,
            Stop::Paused(_) => 4,
            Stop::Halted => 5,
            Stop::Exhausted(_) => 6,
            Stop::Panicked => 7,
        };
        self.encoder().0.extend([event::STOP as u8, place]);
    }

    /// Whether the lanes must be noted after a step, since they may have changed and the log cannot tell them.
    #[inline]
    pub(crate) fn wants_goals(&mut self) -> bool {
        std::mem::take(&mut self.may_have_new_goals) && self.tells_goals
    }

    /// Notes the lanes that `walk` visits.
    pub(crate) fn goals<'a>(&mut self, walk: impl FnOnce(&mut dyn FnMut(&Lane<'a>))) {
        self.encoder().number(call::GOALS);
        walk(&mut |lane| self.lane(lane.names()));
        self.encoder().number(0);
    }

    pub(crate) fn lane<'a>(&mut self, names: impl Iterator<Item = Symbol<'a>> + Clone) {
        self.encoder().number(names.clone().count() as u64);
        for name in names {
            self.encoder().symbol(name);
        }
    }

    /// Notes the commands that `deliver` offers to the function that it is given, and what `obey` answers.
    pub(crate) fn commands(
        &mut self,
        deliver: impl FnOnce(&mut dyn FnMut(Command<'_>) -> Status),
        mut obey: impl FnMut(Command<'_>) -> Status,
    ) {
        self.encoder().number(call::COMMANDS);
        deliver(&mut |command| {
            self.encoder().symbol(command.name());
            self.encoder().symbol(command.value());
            let start = self.encoder().0.len();
            if let Some(object) = command.parameters()
                && !self.parameters(object, Object::unordered, 1, &mut { MOST_PARAMETERS })
            {
                // Which of too many are kept must not depend on how the agent lays them out.
                self.encoder().0.truncate(start);
                self.parameters(object, Object::augmentations, 1, &mut { MOST_PARAMETERS });
            }
            let status = obey(command);
            self.one_of(&STATUSES, status);
            status
        });
        self.encoder().maybe(None);
    }

    /// Returns whether there was room for all.
    fn parameters<'a, I: Iterator<Item = Wme<'a>>>(
        &mut self,
        object: Object<'a>,
        elements: impl Fn(Object<'a>) -> I + Copy,
        depth: usize,
        room: &mut usize,
    ) -> bool {
        for element in elements(object) {
            let is_ours = depth == 1 && matches!(element.attribute(), Symbol::Text("status" | ":held"));
            if !is_ours && *room > 0 {
                *room -= 1;
                self.encoder().symbol(element.attribute());
                self.encoder().symbol(element.value());
                let inner = element.object().filter(|_| depth < COMMAND_DEPTH);
                if let Some(inner) = inner {
                    self.parameters(inner, elements, depth + 1, room);
                }
            }
        }
        self.encoder().maybe(None);
        *room > 0
    }

    pub(crate) fn answer(&mut self, command: Identifier, status: Status) {
        self.encoder().number(call::ANSWER);
        self.encoder().symbol(Symbol::Identifier(command));
        self.one_of(&STATUSES, status);
    }

    pub(crate) fn fail(&mut self, command: Identifier, reason: &str) {
        self.encoder().number(call::FAIL);
        self.encoder().symbol(Symbol::Identifier(command));
        self.encoder().text(reason);
    }

    /// `write` gives the event as a whole reading.
    pub(crate) fn event(&mut self, name: &str, write: impl FnOnce(&mut InputDelta)) {
        let mut reading = InputDelta::of_everything();
        write(&mut reading);
        self.encoder().number(call::EVENT);
        self.encoder().text(name);
        self.encoder().0.extend(reading.encoder.0);
    }

    pub(crate) fn set_trait(&mut self, name: &str, value: &Constant) {
        self.encoder().number(call::TRAIT);
        self.encoder().text(name);
        self.encoder().symbol(value.into());
    }

    /// Notes the world that a reading or a step is about to take up, unless it is the last one's.
    pub(crate) fn world(&mut self, world: &World) {
        if !self.world.as_ref().is_some_and(|last| last.is(world)) {
            self.encoder().number(call::WORLD);
            self.worlds.push(self.world.insert(world.clone()).clone());
        }
    }

    pub(crate) fn reload(&mut self, knowledge: &KnowledgeBase, is_revival: bool) {
        self.encoder().number(if is_revival { call::REVIVAL } else { call::RELOAD });
        if is_revival || self.tells_goals || knowledge.0.operators.is_some() {
            // Its operators may have ended without a decision.
            self.tells_goals = true;
            self.may_have_new_goals = true;
        }
        self.reloads.push(knowledge.clone());
    }
}

impl Observer for Journal {
    fn decided(&mut self, decision: Decision<'_>) {
        let frame = decision.frame();
        let change = decision.change();
        self.may_have_new_goals = true;
        self.encoder().number(match change {
            Change::Operator => event::OPERATOR,
            Change::Impasse(_) => event::IMPASSE,
            Change::Wait => event::WAIT,
        });
        self.encoder().number(frame.depth() as u64);
        match change {
            Change::Operator => self.encoder().maybe(frame.operator_name()),
            Change::Impasse(impasse) => self.one_of(&IMPASSES, impasse),
            Change::Wait => {}
        }
    }

    fn started(&mut self, lane: &Lane<'_>) {
        self.encoder().number(event::ACTIVITY);
        self.lane(lane.names());
        self.tells_goals = true;
        self.may_have_new_goals = true;
    }
}

impl Listener for Journal {
    fn activity_ended(&mut self) {
        self.may_have_new_goals = true;
    }

    fn call(&mut self, function: &str, arguments: &[Symbol<'_>], body: &mut dyn FnMut() -> HostResult) -> HostResult {
        let result = body();
        let encoder = self.encoder();
        encoder.number(if result.is_ok() { event::RESULT } else { event::FAILURE });
        encoder.text(function);
        encoder.number(arguments.len() as u64);
        for &argument in arguments.iter() {
            encoder.symbol(argument);
        }
        match &result {
            Ok(constant) => encoder.maybe(constant.as_ref().map(Symbol::from)),
            Err(cause) => encoder.text(cause),
        }
        result
    }
}

//! What a recorded agent notes of each call that its host makes, until the recorder collects it.

use std::sync::Weak;

use super::{Demonstration, Tape, wire::Pen};
use crate::{
    budget::{Extent, Stop, Until},
    functions::HostResult,
    knowledge::KnowledgeBase,
    lane::Lane,
    link::{Command, Status},
    mind::Impasse,
    symbol::{Identifier, Symbol},
    view::{Augmentation, Change, Decision, Object, View},
    witness::Witness,
};

/// What each call starts with.
pub(super) mod call {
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
}

/// What each event of a step or a run starts with.
pub(super) mod event {
    pub(crate) const STOP: u64 = 0;
    pub(crate) const OPERATOR: u64 = 1;
    pub(crate) const IMPASSE: u64 = 2;
    pub(crate) const WAIT: u64 = 3;
    pub(crate) const ACTIVITY: u64 = 4;
    pub(crate) const RESULT: u64 = 5;
    pub(crate) const FAILURE: u64 = 6;
}

// These are stored by their places, so they only ever grow at the end.
pub(super) const STATUSES: [Status; 3] = [Status::Pending, Status::Complete, Status::Error];
pub(super) const IMPASSES: [Impasse; 5] =
    [Impasse::Tie, Impasse::Conflict, Impasse::ConstraintFailure, Impasse::OperatorNoChange, Impasse::StateNoChange];
pub(super) const STOPS: [&str; 8] =
    ["decided", "output", "settled", "interrupted", "paused", "halted", "exhausted", PANICKED];
pub(super) const PANICKED: &str = "panicked";

/// A command's parameters may lead anywhere in working memory, and round in circles.
pub(super) const COMMAND_DEPTH: usize = 4;
const MOST_PARAMETERS: usize = 1024;

#[derive(Default)]
pub(crate) struct Journal {
    pub(super) tape: Tape,
    /// The recorder that collects it, which names the agent by `number`.
    pub(super) recorder: Weak<()>,
    pub(super) number: u64,
    pub(super) name: String,
    /// The knowledge of each reload that has been noted.
    pub(super) reloads: Vec<KnowledgeBase>,
    /// Decisions alone do not tell an agent's goals if it has activities, whose ends are no decisions, or if it had
    /// goals before it was enrolled.
    pub(super) tells_goals: bool,
    /// Whether they may have changed since they were last told.
    pub(super) is_stirred: bool,
}

/// An agent's journal, if it is being recorded. Its clone is not.
#[derive(Default)]
pub(crate) struct Journalled(pub(super) Option<Box<Journal>>);

impl Clone for Journalled {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl Journalled {
    /// One whose recorder has gone is dropped, since it would only grow.
    #[inline]
    pub(crate) fn get(&mut self) -> Option<&mut Journal> {
        self.0.take_if(|journal| journal.recorder.strong_count() == 0);
        self.0.as_deref_mut()
    }
}

impl Journal {
    fn pen(&mut self) -> &mut Pen {
        &mut self.tape.pen
    }

    fn one_of<T: PartialEq>(&mut self, choices: &[T], choice: T) {
        self.pen().number(choices.iter().position(|it| *it == choice).expect("the list is whole") as u64);
    }

    /// The reading follows, and must be [ended](Tape::end_reading).
    pub(crate) fn sense(&mut self) -> &mut Tape {
        self.pen().number(call::SENSE);
        &mut self.tape
    }

    /// Its events follow, and then its [stop](Self::stop).
    pub(crate) fn think(&mut self, extent: Extent) {
        match extent {
            Extent::Until(Until::Output) => self.pen().number(call::UNTIL_OUTPUT),
            Extent::Until(Until::Settled) => self.pen().number(call::UNTIL_SETTLED),
            Extent::Decisions(decisions) => self.pen().numbers([call::RUN, decisions]),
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
        self.pen().0.extend([event::STOP as u8, place]);
    }

    /// Notes the lanes after a step, unless the log can tell them already.
    #[inline]
    pub(crate) fn goals(&mut self, view: View<'_>) {
        if std::mem::take(&mut self.is_stirred) && self.tells_goals {
            self.pen().number(call::GOALS);
            view.walk_lanes(&mut |lane, is_leaf| {
                if is_leaf {
                    self.lane(lane.names());
                }
            });
            self.pen().number(0);
        }
    }

    fn lane<'a>(&mut self, names: impl Iterator<Item = Symbol<'a>> + Clone) {
        self.pen().number(names.clone().count() as u64);
        names.for_each(|name| self.pen().symbol(name));
    }

    pub(super) fn demonstration(&mut self, Demonstration { goals, commands }: &Demonstration) {
        self.pen().number(call::DEMONSTRATION);
        for lane in goals.iter().filter(|lane| !lane.is_empty()) {
            self.lane(lane.iter().map(|name| name.symbol()));
        }
        self.pen().number(0);
        for order in commands {
            self.pen().symbol(order.name.symbol());
            self.pen().symbol(order.value.symbol());
            if let Symbol::Identifier(_) = order.value.symbol() {
                let parameters = order.parameters.iter().map(|(name, value)| (name, value.symbol()));
                for (name, value) in parameters.filter(|(_, value)| !matches!(value, Symbol::Identifier(_))) {
                    self.pen().text(name);
                    self.pen().symbol(value);
                }
                self.pen().maybe(None);
            }
            self.one_of(&STATUSES, order.status);
        }
        self.pen().maybe(None);
        // The agent's own goals stand again when it next thinks.
        (self.tells_goals, self.is_stirred) = (true, true);
    }

    /// Notes the commands that `deliver` offers to the function that it is given, and what `obey` answers.
    pub(crate) fn commands(
        &mut self,
        deliver: impl FnOnce(&mut dyn FnMut(Command<'_>) -> Status),
        mut obey: impl FnMut(Command<'_>) -> Status,
    ) {
        self.pen().number(call::COMMANDS);
        deliver(&mut |command| {
            self.pen().symbol(command.name());
            self.pen().symbol(command.value());
            let start = self.pen().0.len();
            if let Some(object) = command.parameters()
                && !self.parameters(object, Object::unordered, 1, &mut { MOST_PARAMETERS })
            {
                // Which of too many are kept must not depend on how the agent lays them out.
                self.pen().0.truncate(start);
                self.parameters(object, Object::augmentations, 1, &mut { MOST_PARAMETERS });
            }
            let status = obey(command);
            self.one_of(&STATUSES, status);
            status
        });
        self.pen().maybe(None);
    }

    /// Returns whether there was room for all.
    fn parameters<'a, I: Iterator<Item = Augmentation<'a>>>(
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
                self.pen().symbol(element.attribute());
                self.pen().symbol(element.value());
                let inner = element.object().filter(|_| depth < COMMAND_DEPTH);
                inner.inspect(|&inner| _ = self.parameters(inner, elements, depth + 1, room));
            }
        }
        self.pen().maybe(None);
        *room > 0
    }

    pub(crate) fn answer(&mut self, command: Identifier, status: Status) {
        self.pen().number(call::ANSWER);
        self.pen().symbol(Symbol::Identifier(command));
        self.one_of(&STATUSES, status);
    }

    pub(crate) fn reload(&mut self, knowledge: &KnowledgeBase, is_revival: bool) {
        self.pen().number(if is_revival { call::REVIVAL } else { call::RELOAD });
        if is_revival {
            // Its operators have ended without a decision.
            (self.tells_goals, self.is_stirred) = (true, true);
        }
        self.reloads.push(knowledge.clone());
    }
}

impl Witness for Journal {
    fn decided(&mut self, decision: Decision<'_>) {
        let (frame, change) = (decision.frame(), decision.change());
        self.is_stirred = true;
        self.pen().number(match change {
            Change::Operator => event::OPERATOR,
            Change::Impasse(_) => event::IMPASSE,
            Change::Wait => event::WAIT,
        });
        self.pen().number(frame.depth() as u64);
        match change {
            Change::Operator => self.pen().maybe(frame.operator_name()),
            Change::Impasse(impasse) => self.one_of(&IMPASSES, impasse),
            Change::Wait => {}
        }
    }

    fn started(&mut self, lane: &Lane<'_>) {
        self.pen().number(event::ACTIVITY);
        self.lane(lane.names());
        (self.tells_goals, self.is_stirred) = (true, true);
    }

    fn ended(&mut self) {
        self.is_stirred = true;
    }

    fn call(&mut self, function: &str, arguments: &[Symbol<'_>], body: &mut dyn FnMut() -> HostResult) -> HostResult {
        let (result, pen) = (body(), self.pen());
        pen.number(if result.is_ok() { event::RESULT } else { event::FAILURE });
        pen.text(function);
        pen.number(arguments.len() as u64);
        arguments.iter().for_each(|&argument| pen.symbol(argument));
        match &result {
            Ok(constant) => pen.maybe(constant.as_ref().map(Symbol::from)),
            Err(cause) => pen.text(cause),
        }
        result
    }
}

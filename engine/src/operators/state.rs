//! All the state of an agent that has operators, and its host's calls on it.

use std::sync::{Arc, OnceLock};

use serde::Serialize;

use super::{
    bridge::Bridge,
    evaluator::Evaluator,
    expansion::{Expanded, LazyExpansion},
    mirror::Mirror,
    tick::{TICK_SCRATCH, Tick},
};
use crate::{
    blackboard::{Blackboard, Delivery, Given, Header, Progress, READING_SCRATCH, ReadingWriter, Stage, with_scratch},
    compile::{Knowledge, KnowledgeBase, operators::code::Code},
    cycle::{AgentState, Budget, Cause, Companion, Extent, Listeners, Observer, OperatorView, Stop},
    functions::Effects,
    io::{Command, Decision, InputDelta, Senses, Status, ValueError, write_rows},
    symbol::{Identifier, Symbol},
};

pub(crate) struct OperatorState {
    pub(crate) blackboard: Blackboard,
    /// Present if the knowledge has Soar rules too.
    pub(crate) companion: Option<Box<Companion>>,
    /// Absent while the budget is the default and the agent has not stopped.
    limits: Option<Box<Limits>>,
    expanded: OnceLock<Box<Expanded>>,
}

#[derive(Clone, Default)]
struct Limits {
    budget: Budget,
    end: Option<Stop>,
}

impl Clone for OperatorState {
    fn clone(&self) -> Self {
        Self { limits: self.limits.clone(), ..Self::of(self.blackboard.clone(), self.companion.clone()) }
    }
}

/// Keeps what is printed when there is no host to hear it.
struct Speech(String);

impl Observer for Speech {
    fn wants_text(&self) -> bool {
        true
    }

    fn wrote(&mut self, text: &str) {
        self.0.push_str(text);
    }
}

impl OperatorState {
    pub(crate) fn new(knowledge: &Knowledge, code: &Code, seed: u64) -> Self {
        let companion = code.rules.as_ref().map(|_| Box::new(Companion::new(AgentState::new(knowledge, seed))));
        Self::of(Blackboard::new(code, seed), companion)
    }

    pub(crate) fn of(blackboard: Blackboard, companion: Option<Box<Companion>>) -> Self {
        Self { blackboard, companion, limits: None, expanded: OnceLock::new() }
    }

    pub(crate) fn view<'a>(&'a self, knowledge: &'a Knowledge) -> OperatorView<'a> {
        OperatorView { knowledge, blackboard: &self.blackboard, companion: self.companion.as_deref() }
    }

    pub(crate) fn expanded(&self, knowledge: &Knowledge) -> &Expanded {
        self.expanded.get_or_init(|| Box::new(Expanded::new(self.view(knowledge))))
    }

    #[inline]
    pub(crate) fn budget(&self) -> &Budget {
        self.limits.as_ref().map_or(&Budget::DEFAULT, |limits| &limits.budget)
    }

    pub(crate) fn set_budget(&mut self, budget: Budget) {
        if budget != *self.budget() {
            self.limits.get_or_insert_default().budget = budget;
        }
        self.companion.iter_mut().for_each(|companion| companion.state.budget = budget);
    }

    #[inline]
    pub(crate) fn end(&self) -> Option<&Stop> {
        self.limits.as_ref()?.end.as_ref()
    }

    /// Stops the agent for good. The first reason to stop is the one that counts.
    pub(crate) fn finish(&mut self, stop: Stop) {
        if stop == Stop::Panicked {
            self.companion.iter_mut().for_each(|companion| companion.state.abandon());
        }
        // It may have been cut off between an ending and the tidying that follows.
        let runs = &mut self.blackboard.runs;
        runs.iter_mut().filter(|run| run.stage == Stage::Ended).for_each(|run| run.stage = Stage::Started);
        self.limits.get_or_insert_default().end.get_or_insert(stop);
    }

    pub(crate) fn firings(&self) -> u64 {
        self.blackboard.firings + self.companion.as_ref().map_or(0, |companion| companion.state.firings.total)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.blackboard.bytes() + self.companion.as_ref().map_or(0, |companion| companion.state.bytes_with_knowledge())
    }

    /// Takes a whole reading from the host.
    #[inline]
    pub(crate) fn sense(
        &mut self,
        knowledge: &Knowledge,
        log: Option<&mut InputDelta>,
        write: impl for<'a, 'reading> FnOnce(&mut Senses<'a, 'reading>),
    ) {
        self.expanded.take();
        self.blackboard.progress = Progress::Sensed;
        with_scratch(&READING_SCRATCH, |scratch| {
            Senses::write_on_blackboard(
                ReadingWriter::new(knowledge.code(), &mut self.blackboard, scratch),
                log,
                write,
            );
            if let Some(companion) = self.companion.as_mut().filter(|_| !scratch.renewed.is_empty()) {
                renew(Mirror::new(knowledge, companion, None), &scratch.renewed);
            }
        });
    }

    /// Takes a whole reading from the fields of a struct. If any has no counterpart, the last reading stands.
    #[inline]
    pub(crate) fn sense_struct(&mut self, code: &Code, sensors: &impl Serialize) -> Result<(), ValueError> {
        with_scratch(&READING_SCRATCH, |scratch| {
            write_rows(sensors, &mut ReadingWriter::new(code, &mut self.blackboard, scratch))
        })?;
        self.expanded.take();
        self.blackboard.progress = Progress::Sensed;
        Ok(())
    }

    #[inline]
    pub(crate) fn think(&mut self, knowledge: &mut KnowledgeBase, listeners: &mut Listeners, extent: Extent) -> Stop {
        if let Some(end) = self.end() {
            return end.clone();
        }
        self.expanded.take();
        let outcome = match extent {
            Extent::Until(_) => self.tick(knowledge, listeners, u64::MAX),
            Extent::Decisions(decisions) => Err(self.run(knowledge, listeners, decisions).into()),
        };
        let Err(stop) = outcome else { return Stop::Settled };
        if stop.is_final() {
            self.finish(Stop::clone(&stop));
        }
        *stop
    }

    /// A tick that has settled counts as a decision to wait, so that a run with nothing to decide still comes to its end.
    #[inline(never)]
    fn run(&mut self, knowledge: &mut KnowledgeBase, listeners: &mut Listeners, decisions: u64) -> Stop {
        let target = self.blackboard.decisions.saturating_add(decisions);
        while self.blackboard.decisions < target {
            match self.tick(knowledge, listeners, self.blackboard.decisions + 1) {
                Err(stop) if *stop == Stop::Decided => {}
                Ok(()) => {
                    self.blackboard.decisions += 1;
                    let view = self.view(&knowledge.0);
                    let expansion = LazyExpansion(view, OnceLock::new());
                    listeners
                        .tell_all(|observer| observer.decided(Decision::wait(&expansion, view.blackboard.decisions)));
                    listeners.tell(|listener| listener.operators_decided(view));
                }
                Err(stop) => return *stop,
            }
        }
        Stop::Decided
    }

    #[inline(never)]
    fn tick(&mut self, knowledge: &mut KnowledgeBase, listeners: &mut Listeners, target: u64) -> Result<(), Box<Stop>> {
        let is_resumed = self.blackboard.progress == Progress::Deciding;
        self.begin_turn(knowledge.0.code(), listeners);
        let is_profiled = listeners.wants_costs();
        self.with_tick(
            knowledge,
            listeners,
            #[inline(always)]
            |tick| {
                tick.evaluator.may_call_host = true;
                tick.evaluator.charged = is_profiled.then_some(0);
                tick.run(is_resumed, target)
            },
        )
    }

    #[inline(always)]
    fn with_tick<T>(
        &mut self,
        knowledge: &mut KnowledgeBase,
        listeners: &mut Listeners,
        work: impl FnOnce(&mut Tick) -> T,
    ) -> T {
        let budget = self.limits.as_ref().map_or(&Budget::DEFAULT, |limits| &limits.budget);
        // Learning may replace the knowledge in the middle of a tick, though never its code.
        let shared: Arc<Code>;
        let (code, rules) = match &mut self.companion {
            None => (knowledge.0.code(), Err(&*knowledge.0)),
            Some(companion) => {
                shared = knowledge.0.operators.clone().expect("the agent has operators");
                (&*shared, Ok(Bridge::new(knowledge, companion, &shared, self.blackboard.is_selective)))
            }
        };
        with_scratch(
            &TICK_SCRATCH,
            #[inline(always)]
            |(registers, scratch)| {
                let evaluator = Evaluator::new(code, &mut self.blackboard, registers, listeners);
                work(&mut Tick::new(evaluator, scratch, rules, budget))
            },
        )
    }

    #[inline]
    fn begin_turn(&mut self, code: &Code, listeners: &mut Listeners) {
        let blackboard = &mut self.blackboard;
        if blackboard.progress != Progress::Sensed {
            blackboard.collect_garbage(code);
        }
        if let Some(speech) =
            blackboard.annex.as_mut().map(|annex| &mut annex.speech).filter(|speech| !speech.is_empty())
        {
            listeners.write(&std::mem::take(speech));
        }
        if blackboard.progress != Progress::Deciding {
            blackboard.begin_turn(code);
        }
    }

    /// Interrupts the runs that `is_lost` picks, between ticks. The host's functions are not called, since no log could
    /// keep their results.
    pub(crate) fn interrupt(&mut self, knowledge: &mut KnowledgeBase, is_lost: impl Fn(u16) -> bool) {
        if !self.blackboard.runs.iter().any(|run| is_lost(run.node)) {
            return;
        }
        let mut speech = Speech(String::new());
        self.with_tick(knowledge, &mut Listeners::new(&mut speech), |tick| {
            for run in 0..tick.evaluator.blackboard.runs.len() {
                if is_lost(tick.evaluator.blackboard.runs[run].node) {
                    tick.end(run, Cause::Told);
                }
            }
            tick.rearrange();
            _ = tick.conclude();
        });
        if !speech.0.is_empty() {
            self.blackboard.annex().speech.push_str(&speech.0);
        }
    }

    /// Gives `obey` each command that is new or held. The operators' and Soar rules' come in the order in which they
    /// were given, and the operators' held ones last.
    #[inline]
    pub(crate) fn deliver(&mut self, knowledge: &Knowledge, mut obey: impl FnMut(Command<'_>) -> Status) {
        self.expanded.take();
        let (code, blackboard, mut start) = (knowledge.code(), &mut self.blackboard, 0);
        if let Some(companion) = self.companion.as_mut().filter(|companion| companion.state.has_commands()) {
            let mut delivered = 0_u8;
            companion.state.deliver(knowledge, |command| {
                let is_due = |header: Header| header.state != Delivery::Held && header.after <= delivered;
                start = deliver_own(code, blackboard, start, is_due, &mut obey);
                delivered = delivered.saturating_add((!command.is_held()).into());
                obey(command)
            });
            companion.disturb();
        }
        deliver_own(code, blackboard, start, |_| true, &mut obey);
    }

    /// Returns false if there is no such command.
    pub(crate) fn answer(&mut self, knowledge: &Knowledge, identifier: Identifier, status: Status) -> bool {
        self.expanded.take();
        let found = Given::all(knowledge.code(), &self.blackboard).find(|command| command.identifier() == identifier);
        if let Some((start, header)) = found.map(|command| (command.start, command.header())) {
            let answer = if status == Status::Pending { header.answer } else { status.answer() };
            self.blackboard.outbox[start] = Header::with_status(self.blackboard.outbox[start], header.state, answer);
            return true;
        }
        self.companion.as_mut().is_some_and(|companion| {
            companion.disturb();
            companion.state.answer(knowledge, identifier, status)
        })
    }
}

/// Delivers the operators' commands from `start` on, for as long as they are due. Returns the start of the next.
#[inline(always)]
fn deliver_own(
    code: &Code,
    blackboard: &mut Blackboard,
    mut start: usize,
    is_due: impl Fn(Header) -> bool,
    obey: &mut impl FnMut(Command<'_>) -> Status,
) -> usize {
    while let Some(command) = Given::at(code, blackboard, start) {
        let (header, end) = (command.header(), command.end());
        if header.state != Delivery::Delivered {
            if !is_due(header) {
                break;
            }
            let answer = obey(Command::of(command)).answer();
            let state = if header.state == Delivery::New { Delivery::Delivered } else { header.state };
            blackboard.outbox[start] = Header::with_status(blackboard.outbox[start], state, answer);
        }
        start = end;
    }
    start
}

/// Takes renewed sensors out of working memory, so that they are new when they are next shown.
#[cold]
fn renew(mut mirror: Mirror, renewed: &[(u64, String)]) {
    for (born, name) in renewed {
        let Companion { state, twins, .. } = &*mirror.companion;
        let twin = twins.get(born).filter(|twin| twin.is_alive(&state.memory)).map(|twin| twin.object);
        if let Some(object) = twin.or((*born == 0).then_some(state.input.object)) {
            let renewed = mirror.constant(Symbol::Text(name));
            mirror.update(object, |(attribute, _)| attribute == renewed, &[]);
        }
    }
}

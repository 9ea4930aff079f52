//! All the state of an agent that has operators, and its host's calls on it.

use std::sync::{Arc, OnceLock};

use serde::Serialize;

use super::{
    bridge::Bridge,
    evaluator::Evaluator,
    expansion::{Expanded, LazyExpansion},
    mirror::Mirror,
    teamwork::{Teammates, write_variables},
    tick::{TICK_SCRATCH, Tick},
    world::{self, MOST_QUEUED, World},
};
use crate::{
    blackboard::{
        Answer, Blackboard, Clock, Delivery, Given, Header, Progress, READING_SCRATCH, ReadingWriter, Stage,
        with_scratch,
    },
    compile::{
        Knowledge, KnowledgeBase,
        operators::{
            code::{Code, DefinitionKind},
            details::slot,
        },
    },
    cycle::{AgentState, Budget, Cause, Companion, Extent, Listeners, Observer, OperatorView, Stop},
    functions::Effects,
    io::{Command, Decision, InputDelta, Senses, Status, ValueError, write_rows},
    symbol::{Constant, Identifier, Symbol, Word},
    team::{Hold, Member},
};

pub(crate) struct OperatorState {
    pub(crate) blackboard: Blackboard,
    /// Present if the knowledge has Soar rules too.
    pub(crate) companion: Option<Box<Companion>>,
    /// Absent while all of them are as at first.
    circumstances: Option<Box<Circumstances>>,
    expanded: OnceLock<Box<Expanded>>,
}

#[derive(Default)]
struct Circumstances {
    budget: Budget,
    end: Option<Stop>,
    world: Option<World>,
    member: Option<Member>,
}

/// A clone is in no team, or both would hold what one has reserved.
impl Clone for OperatorState {
    fn clone(&self) -> Self {
        let circumstances = self.circumstances.as_deref().map(|Circumstances { budget, end, world, .. }| {
            Box::new(Circumstances { budget: *budget, end: end.clone(), world: world.clone(), member: None })
        });
        Self { circumstances, ..Self::of(self.blackboard.clone(), self.companion.clone()) }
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
        Self { blackboard, companion, circumstances: None, expanded: OnceLock::new() }
    }

    pub(crate) fn view<'a>(&'a self, knowledge: &'a Knowledge) -> OperatorView<'a> {
        OperatorView { knowledge, blackboard: &self.blackboard, companion: self.companion.as_deref() }
    }

    pub(crate) fn expanded(&self, knowledge: &Knowledge) -> &Expanded {
        self.expanded.get_or_init(|| Box::new(Expanded::new(self.view(knowledge))))
    }

    #[inline]
    pub(crate) fn budget(&self) -> &Budget {
        self.circumstances.as_ref().map_or(&Budget::DEFAULT, |it| &it.budget)
    }

    pub(crate) fn set_budget(&mut self, budget: Budget) {
        if budget != *self.budget() {
            self.circumstances.get_or_insert_default().budget = budget;
        }
        self.companion.iter_mut().for_each(|companion| companion.state.budget = budget);
    }

    #[inline]
    pub(crate) fn end(&self) -> Option<&Stop> {
        self.circumstances.as_ref()?.end.as_ref()
    }

    /// Stops the agent for good. The first reason to stop is the one that counts.
    pub(crate) fn finish(&mut self, stop: Stop) {
        if stop == Stop::Panicked {
            self.companion.iter_mut().for_each(|companion| companion.state.abandon());
        }
        // It may have been cut off between an ending and the tidying that follows.
        let runs = &mut self.blackboard.runs;
        runs.iter_mut().filter(|run| run.stage == Stage::Ended).for_each(|run| run.stage = Stage::Started);
        let circumstances = self.circumstances.get_or_insert_default();
        circumstances.end.get_or_insert(stop);
        circumstances.member.iter_mut().for_each(|member| member.hold_now(&[]));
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
        // A new world is taken up now, so that one pass over the heap serves for both.
        if knowledge.code().features.reads_world {
            self.take_up_world(knowledge);
        }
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
            Extent::Stride(_) => return Stop::Decided,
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

    #[inline(always)]
    fn tick(&mut self, knowledge: &mut KnowledgeBase, listeners: &mut Listeners, target: u64) -> Result<(), Box<Stop>> {
        if self.circumstances.as_ref().is_some_and(|it| it.member.is_some()) {
            return self.tick_in_team(knowledge, listeners, target);
        }
        self.tick_with(knowledge, listeners, target, None)
    }

    /// If the tick panics, the member is dropped, and so leaves its team.
    #[inline(never)]
    fn tick_in_team(
        &mut self,
        knowledge: &mut KnowledgeBase,
        listeners: &mut Listeners,
        target: u64,
    ) -> Result<(), Box<Stop>> {
        let mut member = self.circumstances.as_mut().and_then(|it| it.member.take()).expect("it is in a team");
        let shared = member.team.clone();
        let mut team = shared.lock();
        let outcome = self.tick_with(knowledge, listeners, target, Some(&Teammates { member: &member, team: &team }));
        if !outcome.as_ref().is_err_and(|stop| stop.is_final()) {
            write_variables(knowledge.0.code(), &self.blackboard, &mut team, None);
            member.hold(&mut team, self.holds());
        }
        drop(team);
        self.circumstances.get_or_insert_default().member = Some(member);
        outcome
    }

    #[inline(never)]
    fn tick_with(
        &mut self,
        knowledge: &mut KnowledgeBase,
        listeners: &mut Listeners,
        target: u64,
        teammates: Option<&Teammates>,
    ) -> Result<(), Box<Stop>> {
        let time_passed = self.begin_turn(&knowledge.0, listeners);
        let (is_profiled, room) = (listeners.wants_costs(), self.blackboard.heap.cells.capacity());
        let outcome = self.with_tick(
            knowledge,
            listeners,
            teammates,
            #[inline(always)]
            |tick| {
                tick.evaluator.may_call_host = true;
                tick.evaluator.charged = is_profiled.then_some(0);
                tick.run(time_passed, target)
            },
        );
        if self.blackboard.annex.as_ref().is_some_and(|annex| annex.world.is_some() || !annex.plans.is_empty())
            && outcome.is_ok()
        {
            self.blackboard.trim(knowledge.0.code(), room);
        }
        outcome
    }

    #[inline(always)]
    fn with_tick<T>(
        &mut self,
        knowledge: &mut KnowledgeBase,
        listeners: &mut Listeners,
        teammates: Option<&Teammates>,
        work: impl FnOnce(&mut Tick) -> T,
    ) -> T {
        let budget = self.circumstances.as_ref().map_or(&Budget::DEFAULT, |it| &it.budget);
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
                let mut evaluator = Evaluator::new(code, &mut self.blackboard, registers, listeners);
                evaluator.teammates = teammates;
                work(&mut Tick::new(evaluator, scratch, rules, budget))
            },
        )
    }

    /// Returns the time since the last tick, unless that is still under way.
    #[inline]
    fn begin_turn(&mut self, knowledge: &Knowledge, listeners: &mut Listeners) -> Option<f64> {
        let is_world_new = knowledge.code().features.reads_world && self.take_up_world(knowledge);
        let (code, blackboard) = (knowledge.code(), &mut self.blackboard);
        if blackboard.progress != Progress::Sensed || is_world_new {
            blackboard.collect_garbage(code);
        }
        if let Some(speech) =
            blackboard.annex.as_mut().map(|annex| &mut annex.speech).filter(|speech| !speech.is_empty())
        {
            listeners.write(&std::mem::take(speech));
        }
        if blackboard.progress == Progress::Deciding {
            return None;
        }
        let then = (blackboard.clock != Clock::Unseen).then_some(blackboard.now);
        blackboard.begin_turn(code);
        Some(then.map_or(0.0, |then| blackboard.now - then))
    }

    /// Returns whether the heap has yet to be brought up to date with it.
    #[inline(never)]
    fn take_up_world(&mut self, knowledge: &Knowledge) -> bool {
        let heap = self.world().zip(knowledge.operators.as_ref()).map(|(world, code)| world.heap_for(code));
        heap.is_some_and(|heap| self.blackboard.enter_world(heap))
    }

    /// Interrupts the runs that `is_lost` picks, between ticks. The host's functions are not called, since no log could
    /// keep their results.
    pub(crate) fn interrupt(&mut self, knowledge: &mut KnowledgeBase, is_lost: impl Fn(u16) -> bool) {
        if !self.blackboard.runs.iter().any(|run| is_lost(run.node)) {
            return;
        }
        let mut speech = Speech(String::new());
        self.with_tick(knowledge, &mut Listeners::new(&mut speech), None, |tick| {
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
    pub(crate) fn answer(
        &mut self,
        knowledge: &Knowledge,
        identifier: Identifier,
        status: Status,
        reason: Option<&str>,
    ) -> bool {
        self.expanded.take();
        let found = Given::all(knowledge.code(), &self.blackboard).find(|command| command.identifier() == identifier);
        if let Some((start, header)) = found.map(|command| (command.start, command.header())) {
            let answer = if status == Status::Pending { header.answer } else { status.answer() };
            self.blackboard.outbox[start] = Header::with_status(self.blackboard.outbox[start], header.state, answer);
            let (code, blackboard) = (knowledge.code(), &mut self.blackboard);
            if let Some(run) = blackboard.awaiting(code, header.id).filter(|_| status != Status::Pending) {
                let reason = reason.map_or(Word::MISSING, |it| blackboard.heap.text(&code.layout, it));
                blackboard.set_slot(code, run, slot::ANSWER, reason);
            }
            return true;
        }
        self.companion.as_mut().is_some_and(|companion| {
            companion.disturb();
            companion.state.answer(knowledge, identifier, status)
        })
    }
}

/// What the host tells it apart from its sensors.
impl OperatorState {
    pub(crate) fn world(&self) -> Option<&World> {
        self.circumstances.as_ref()?.world.as_ref()
    }

    pub(crate) fn share(&mut self, world: &World) {
        self.circumstances.get_or_insert_default().world = Some(world.clone());
    }

    #[inline]
    pub(crate) fn member(&self) -> Option<&Member> {
        self.circumstances.as_ref()?.member.as_ref()
    }

    fn holds(&self) -> &[Hold] {
        self.blackboard.annex.as_ref().filter(|_| self.end().is_none()).map_or(&[], |annex| &annex.holds)
    }

    /// Puts it in a team or in none, and reserves there what its runs hold.
    pub(crate) fn set_member(&mut self, mut member: Option<Member>) {
        self.circumstances.iter_mut().for_each(|it| it.member = None);
        if let Some(own) = &mut member {
            own.hold_now(self.holds());
            self.circumstances.get_or_insert_default().member = member;
        }
    }

    /// Takes over the world and the team of the state that it replaces.
    pub(crate) fn succeed(&mut self, old: &mut Self) {
        old.world().into_iter().for_each(|world| self.share(world));
        self.set_member(old.circumstances.as_mut().and_then(|it| it.member.take()));
    }

    /// Gives its team those variables that differ in a later copy of it, which has been changed between ticks.
    pub(crate) fn report_changes(&self, code: &Code, later: &Self) {
        if let Some(member) = self.member() {
            write_variables(code, &later.blackboard, &mut member.team.lock(), Some(&self.blackboard));
        }
    }

    pub(crate) fn has_room_for_event(&self) -> bool {
        self.blackboard.annex.as_ref().is_none_or(|annex| annex.queue.len() < MOST_QUEUED)
    }

    pub(crate) fn send(&mut self, code: &Code, name: &str, log: Option<&mut InputDelta>, write: &dyn Fn(&mut Senses)) {
        world::queue_event(code, &mut self.blackboard, name, log, write);
    }

    /// The error is why it cannot have this value.
    pub(crate) fn set_trait(&mut self, code: &Code, name: &str, value: &Constant) -> Result<(), &'static str> {
        let kind = code.definitions.get(name).map(|definition| definition.kind);
        let Some(DefinitionKind::Trait(cell)) = kind else { return Err("it has no such trait") };
        let is_number = self.blackboard.heap.number(self.blackboard.state(code, cell)).is_some();
        match Symbol::from(value).as_number() {
            Some(_) if !is_number => return Err("that trait is not a number"),
            None if is_number => return Err("that trait is a number"),
            Some(number) if !number.is_finite() => return Err("the number is not finite"),
            _ => {}
        }
        self.expanded.take();
        *self.blackboard.state_mut(code, cell) = self.blackboard.heap.constant(&code.layout, value.into());
        let traits = &mut self.blackboard.annex().traits;
        traits.retain(|(own, _)| own != name);
        traits.reserve_exact(1);
        traits.push((name.into(), value.clone()));
        Ok(())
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
        if header.state != Delivery::Delivered && (header.state != Delivery::Awaited || header.answer == Answer::None) {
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

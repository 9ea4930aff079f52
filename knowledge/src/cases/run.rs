//! One run of one case: an agent, and a stand-in for its game.

use std::fmt;

use tercel_engine::{
    Agent, Brains, Identifier, Kind, Observer, OwnedCommand, Status, Stop, Symbol, Team, TurnObserver, Until,
    Vocabulary, Warning,
};
use tercel_text::Text;

use super::{
    expectation::{check_commands, check_is_team_variable, check_stack, check_values},
    file::{Answer, Step},
    reading::{Sensors, events},
};
use crate::{
    loader::Loaded,
    operators::tokens::{Checked, CompileError},
};

/// The first trouble of a turn that fails its case. An interrupt or a halt is none, since a case may expect one.
#[derive(Default)]
struct FirstTrouble(Option<String>);

impl Observer for FirstTrouble {
    fn warned(&mut self, warning: Warning) {
        self.0.get_or_insert_with(|| warning.to_string());
    }
}

impl TurnObserver for FirstTrouble {
    fn step_ended(&mut self, stop: &Stop) {
        if !matches!(stop, Stop::Settled | Stop::Halted | Stop::Interrupted(_)) {
            self.0.get_or_insert_with(|| format!("the agent {stop}"));
        }
    }

    fn command_refused(&mut self, words: fmt::Arguments<'_>) {
        self.0.get_or_insert_with(|| format!("the agent {words}"));
    }
}

pub(super) struct Run<'a> {
    agent: Agent,
    team: Team,
    /// The game's, or else that of the knowledge under test, if it declares one.
    vocabulary: Option<&'a Vocabulary>,
    /// The events and the shared world.
    common: &'a Vocabulary,
    clock: &'a str,
    /// The commands that wait for a step's `answer`.
    pending: &'a [Text],
    /// Each of those that has been given and not answered, with its name.
    unanswered: Vec<(String, Identifier)>,
    sensors: Sensors,
    tick: i64,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        loaded: &'a Loaded,
        vocabulary: Option<&'a Vocabulary>,
        common: &'a Vocabulary,
        pending: &'a [Text],
        seed: u64,
    ) -> Self {
        let (mut agent, team) = (Agent::new(&loaded.knowledge, seed), Team::default());
        agent.join(&team, 0, "the agent");
        let clock = loaded.extras.as_ref().map_or("clock", |extras| &extras.clock);
        let (unanswered, sensors, tick) = Default::default();
        Self { agent, team, vocabulary, common, clock, pending, unanswered, sensors, tick }
    }

    /// `reloaded` is the knowledge that the step's `reload` names. An error says in which tick it came.
    pub(super) fn play(&mut self, step: &Step, reloaded: Option<&Loaded>) -> Checked<()> {
        let in_tick = |tick: i64| move |CompileError(at, message)| CompileError(at, format!("tick {tick}: {message}"));
        let (reading, world) = self.sensors.update(&step.see, self.vocabulary, self.common)?;
        self.prepare(step, reloaded).map_err(in_tick(self.tick + 1))?;
        self.agent.share(&world);
        let is_clock_float = self.vocabulary.is_some_and(|it| it.sensors.get(self.clock) == Some(&Kind::Float));
        for _ in 0..step.ticks() {
            self.tick += 1;
            self.agent.sense_with(&Brains::default(), |senses| {
                if !self.sensors.has(self.clock) {
                    let now = if is_clock_float { Symbol::Float(self.tick as f64) } else { Symbol::Integer(self.tick) };
                    senses.set(self.clock, now);
                }
                reading.write(senses);
            });
            self.check_turn(step).map_err(in_tick(self.tick))?;
        }
        Ok(())
    }

    /// Does all that comes before a step's first tick.
    fn prepare(&mut self, step: &Step, reloaded: Option<&Loaded>) -> Checked<()> {
        let fault = |name: &Text, error: &dyn fmt::Display| CompileError(name.at, error.to_string());
        if let Some((name, loaded)) = step.reload.as_ref().zip(reloaded) {
            self.agent.reload(&loaded.knowledge).map_err(|error| fault(name, &error))?;
        }
        for (name, value) in &step.traits.0 {
            self.agent.set_trait(&name.text, value.constant(name)?).map_err(|error| fault(name, &error))?;
        }
        for (name, value) in &step.team.0 {
            check_is_team_variable(name, &self.agent)?;
            self.team.set(&name.text, value.constant(name)?);
        }
        for (name, answer) in &step.answer.0 {
            self.answer(name, answer)?;
        }
        for (name, values) in &step.send.0 {
            for event in events(name, values, self.common)? {
                self.agent.send(&name.text, &event).map_err(|error| fault(name, &error))?;
            }
        }
        Ok(())
    }

    /// Answers the oldest command of this name that still stands.
    fn answer(&mut self, name: &Text, answer: &Answer) -> Checked<()> {
        while let Some(index) = self.unanswered.iter().position(|(given, _)| *given == name.text) {
            let (_, command) = self.unanswered.remove(index);
            let did_stand = match answer {
                Answer::Complete => self.agent.answer(command, Status::Complete),
                Answer::Error => self.agent.answer(command, Status::Error),
                Answer::Failed(reason) => self.agent.fail(command, reason),
            };
            if did_stand {
                return Ok(());
            }
        }
        let hint = if self.is_pending(&name.text) { "" } else { "; list it in the file's `pending`" };
        Err(CompileError(name.at, format!("no `{}` is waiting for an answer{hint}", name.text)))
    }

    fn is_pending(&self, command: &str) -> bool {
        self.pending.iter().any(|name| name.text == command)
    }

    /// Lets the agent act on what it has sensed, and compares what it does with what the step expects.
    fn check_turn(&mut self, step: &Step) -> Checked<()> {
        let (mut trouble, mut commands) = (FirstTrouble::default(), Vec::new());
        self.agent.act(Until::Settled, self.vocabulary, &mut trouble, |command| {
            commands.push(match self.vocabulary {
                Some(vocabulary) => OwnedCommand::new(command, vocabulary)?,
                None => OwnedCommand::undeclared(command),
            });
            Ok(if self.pending.iter().any(|name| command.is(&name.text)) { Status::Pending } else { Status::Complete })
        });
        for command in &commands {
            let waiting = command.id.filter(|_| self.is_pending(&command.name)).map(|id| (command.name.clone(), id));
            self.unanswered.extend(waiting.filter(|waiting| !self.unanswered.contains(waiting)));
        }
        if let Some(message) = trouble.0 {
            return Err(CompileError(Default::default(), message));
        }
        if let Some(expected) = &step.stack {
            check_stack(&expected.0, &self.agent)?;
        }
        if let Some(expected) = &step.commands {
            check_commands(&expected.0, &commands, step.in_order)?;
        }
        check_values(&step.values, &self.agent)
    }
}

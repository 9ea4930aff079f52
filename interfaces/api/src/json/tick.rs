//! A whole tick as one value: what each agent senses, and all else that a game has to tell.
//!
//! A tick is checked whole before any of it is played, so one that is refused changes nothing.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use tercel_engine::{
    Feedback, Identifier, Kind, Sensed, Status, Symbol, Vocabulary, World, log::Demonstration, program::Constant,
};

use super::{
    drawing::Drawing,
    error::RosterError,
    mailbox::{Mailbox, TurnReport},
    values::{read_constant, read_event, read_sensors, read_world},
};
use crate::{game::Events, roster::Roster, scene::Scene};

/// All that a game tells its agents and their log in one [tick](super::JsonRoster::play). Agents go by their names.
#[derive(Clone, Debug, Default)]
pub struct Tick {
    /// All that each agent senses now. One that is left out does not think in this tick.
    pub sensors: IndexMap<String, Value>,
    /// The whole of the world that all agents read, if it has changed.
    pub world: Option<Value>,
    /// Events for agents' knowledge, which wait for their next turns.
    pub send: Vec<SentEvent>,
    /// For agents who change teams, the names of their new ones.
    pub teams: IndexMap<String, String>,
    /// For teams, new values of their variables.
    pub team_variables: IndexMap<String, IndexMap<String, Value>>,
    /// For agents, new values of their traits.
    pub traits: IndexMap<String, IndexMap<String, Value>>,
    /// Answers to pending commands of earlier ticks.
    pub answers: Vec<Answer>,
    /// What the communal brains are to learn from earlier ticks.
    pub feedback: Vec<AgentFeedback>,
    /// Turns that the game has played itself. Each of those agents must be in `sensors`, and does not think.
    pub demonstrations: IndexMap<String, DemonstratedTurn>,
    /// What seldom changes, for the log's viewer.
    pub map: Option<Drawing>,
    /// Things, players and their fields of view, for the log's viewer.
    pub scene: Option<Drawing>,
    /// New scores, for the log.
    pub scores: IndexMap<String, f64>,
    /// What has happened, for the log.
    pub events: Vec<AgentEvent>,
}

/// The game's answer to a pending command.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `agent`, `id` and `status`")]
pub struct Answer {
    /// Who gave the command.
    pub agent: String,
    /// The command's `id`.
    pub id: Identifier,
    /// How it went.
    pub status: AnswerStatus,
    /// Why it failed, for the operator that waits for it. Only an error has one.
    #[serde(default)]
    pub reason: Option<String>,
}

/// An event for an agent's knowledge.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `agent`, `event` and `values`")]
pub struct SentEvent {
    /// Who is to have it.
    pub agent: String,
    /// A declared event.
    pub event: String,
    /// Its fields, if it has any.
    #[serde(default)]
    pub values: Value,
}

/// How a pending command went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase", variant_identifier)]
pub enum AnswerStatus {
    /// `^status complete`
    Complete,
    /// `^status error`
    Error,
}

/// Feedback for one agent's communal brain.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `agent` and `result`")]
pub struct AgentFeedback {
    /// Whose deeds it is for.
    pub agent: String,
    /// A victory, a defeat or a reward.
    pub result: Feedback,
}

/// Something that an agent did or suffered.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `agent` and `event`")]
pub struct AgentEvent {
    /// Its name.
    pub agent: String,
    /// Words that follow its name.
    pub event: String,
}

/// A turn that the game has played itself.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with `stack` and `commands`")]
pub struct DemonstratedTurn {
    /// For each thing that the player is doing at once, its goals from the top down.
    pub stack: Vec<Vec<String>>,
    /// What it told the game to do.
    pub commands: Vec<DemonstratedCommand>,
}

/// A command of a [`DemonstratedTurn`].
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `name` and `parameters`")]
pub struct DemonstratedCommand {
    /// A declared command that has parameters.
    pub name: String,
    /// Constants of the declared kinds.
    #[serde(default)]
    pub parameters: IndexMap<String, Value>,
}

impl DemonstratedTurn {
    /// The error is words that follow "in the demonstration of `red`,".
    fn check(&self, vocabulary: &Vocabulary) -> Result<Demonstration, String> {
        let mut demonstration = Demonstration::new();
        for lane in &self.stack {
            demonstration = demonstration.goal(lane.iter().map(String::as_str));
        }
        for DemonstratedCommand { name, parameters } in &self.commands {
            let fields = vocabulary.commands.get(name).and_then(|kind| kind.fields(&vocabulary.commands));
            let fields = fields.ok_or_else(|| format!("`{name}` is not a declared command with parameters"))?;
            let mut checked = Vec::new();
            for (parameter, value) in parameters.iter().filter(|(_, value)| !value.is_null()) {
                let kind = fields.get(parameter).ok_or_else(|| format!("`{name}` has no parameter `{parameter}`"))?;
                let constant = constant(value, kind).ok_or_else(|| format!("`{name}.{parameter}` should be {kind}"))?;
                checked.push((parameter.as_str(), constant));
            }
            demonstration = demonstration.command(name, checked);
        }
        Ok(demonstration)
    }
}

/// The constant that a demonstrated parameter stands for. A number stays as it was spelled if its kind admits that, as
/// the parameter of an agent's own command would.
fn constant<'a>(value: &'a Value, kind: &Kind) -> Option<Symbol<'a>> {
    let whole = value.as_i64().or(value.as_f64().filter(|float| float.fract() == 0.0).map(|float| float as i64));
    let candidates = [
        value.as_bool().map(Symbol::from),
        value.as_str().map(Symbol::Text),
        value.as_f64().filter(|_| !value.is_i64()).map(Symbol::Float),
        whole.map(Symbol::Integer),
    ];
    candidates.into_iter().flatten().find(|&symbol| kind.admits(symbol))
}

/// A [`Tick`] that fits a roster, with players' numbers in place of names. Playing it cannot fail.
#[derive(Default)]
pub(super) struct CheckedTick {
    readings: Vec<(usize, Sensed)>,
    demonstrations: HashMap<usize, Demonstration>,
    world: Option<World>,
    sent: Vec<(usize, String, Sensed)>,
    teams: Vec<(usize, String)>,
    /// Each with the name of its team, and its own.
    team_variables: Vec<(String, String, Constant)>,
    traits: Vec<(usize, String, Constant)>,
    answers: Vec<(usize, Answer)>,
    feedback: Vec<(usize, Feedback)>,
    map: Option<Scene>,
    scene: Option<Scene>,
    scores: Vec<(usize, f64)>,
    events: Events,
}

impl CheckedTick {
    pub(super) fn new(tick: Tick, roster: &Roster<Mailbox>) -> Result<Self, RosterError> {
        let player = |name: &str, field: &str| {
            let stranger = || RosterError::Agent(format!("`{field}` names `{name}`, but there is no such agent"));
            roster.find(name).ok_or_else(stranger)
        };
        let scene = |drawing: Option<Drawing>, field: &str| {
            let scene = drawing.map(|drawing| drawing.scene(roster)).transpose();
            scene.map_err(|error| RosterError::Agent(format!("in `{field}`, {error}")))
        };
        let mut checked = Self::default();
        for (name, sensors) in &tick.sensors {
            checked.readings.push((player(name, "sensors")?, read_sensors(name, sensors, roster.vocabulary())?));
        }
        for (name, turn) in &tick.demonstrations {
            let player = player(name, "demonstrations")?;
            if !tick.sensors.contains_key(name) {
                return Err(RosterError::Sensors(format!("`demonstrations` names `{name}`, but `sensors` does not")));
            }
            let unfit = |cause| RosterError::Argument(format!("in the demonstration of `{name}`, {cause}"));
            checked.demonstrations.insert(player, turn.check(roster.vocabulary()).map_err(unfit)?);
        }
        checked.world = tick.world.map(|world| read_world(&world, roster.vocabulary())).transpose()?;
        for SentEvent { agent, event, values } in tick.send {
            let player = player(&agent, "send")?;
            let values = read_event(&agent, &event, &values, roster.vocabulary())?;
            checked.sent.push((player, event, values));
        }
        for (name, team) in tick.teams {
            checked.teams.push((player(&name, "teams")?, team));
        }
        for (team, variables) in &tick.team_variables {
            for (variable, value) in variables {
                checked.team_variables.push((team.clone(), variable.clone(), read_constant(variable, value)?));
            }
        }
        for (name, traits) in &tick.traits {
            checked.check_traits(roster, player(name, "traits")?, traits)?;
        }
        for answer in tick.answers {
            if answer.status == AnswerStatus::Complete && answer.reason.is_some() {
                let id = answer.id;
                return Err(RosterError::Argument(format!("the answer to {id} has a `reason`, but is no `error`")));
            }
            checked.answers.push((player(&answer.agent, "answers")?, answer));
        }
        for feedback in tick.feedback {
            checked.feedback.push((player(&feedback.agent, "feedback")?, check_feedback(feedback.result)?));
        }
        // As in any game, feedback is given in the order of the players.
        checked.feedback.sort_by_key(|&(player, _)| player);
        for (name, score) in tick.scores {
            checked.scores.push((player(&name, "scores")?, score));
        }
        for event in tick.events {
            checked.events.tell(player(&event.agent, "events")?, event.event);
        }
        checked.map = scene(tick.map, "map")?;
        checked.scene = scene(tick.scene, "scene")?;
        Ok(checked)
    }

    /// Tries them on a copy of the agent.
    fn check_traits(
        &mut self,
        roster: &Roster<Mailbox>,
        player: usize,
        traits: &IndexMap<String, Value>,
    ) -> Result<(), RosterError> {
        let Some(((agent, _), name)) = roster.get(player).zip(roster.name(player)) else { return Ok(()) };
        let mut copy = agent.clone();
        for (which, value) in traits {
            let value = read_constant(which, value)?;
            let unfit = |error| RosterError::Argument(format!("in the traits of `{name}`, {error}"));
            copy.set_trait(which, value.clone()).map_err(unfit)?;
            self.traits.push((player, which.clone(), value));
        }
        Ok(())
    }

    /// Returns the report of each agent that has thought, by name, in the order of the readings.
    pub(super) fn play(self, roster: &mut Roster<Mailbox>, pending: &[String]) -> IndexMap<String, TurnReport> {
        for (player, Answer { id, status, reason, .. }) in self.answers {
            let Some((agent, _)) = roster.get_mut(player) else { continue };
            // A command that has been withdrawn since needs no answer, which the game could not know.
            match (status, reason) {
                (AnswerStatus::Complete, _) => agent.answer(id, Status::Complete),
                (AnswerStatus::Error, None) => agent.answer(id, Status::Error),
                (AnswerStatus::Error, Some(reason)) => agent.fail(id, &reason),
            };
        }
        if let Some(world) = self.world {
            roster.share(world);
        }
        self.teams.iter().for_each(|(player, team)| roster.set_team(*player, team));
        self.team_variables.into_iter().for_each(|(team, variable, value)| roster.team(&team).set(&variable, value));
        for (player, which, value) in self.traits {
            if let Some((agent, _)) = roster.get_mut(player) {
                agent.set_trait(&which, value).expect("it has been tried on a copy");
            }
        }
        for (player, event, values) in &self.sent {
            roster.send(*player, event, values);
        }
        // Feedback is for earlier ticks, so it comes before the thinking.
        for (player, feedback) in self.feedback {
            roster.instruct(player, feedback);
        }
        let mut thinkers = Vec::with_capacity(self.readings.len());
        for (player, reading) in self.readings {
            let Some((agent, mailbox)) = roster.get_mut(player) else { continue };
            if let Some(demonstration) = self.demonstrations.get(&player) {
                agent.sense(|senses| reading.write(senses));
                agent.demonstrate(demonstration);
            } else {
                mailbox.post(reading);
                thinkers.push(player);
            }
        }
        let has_reading: HashSet<_> = thinkers.iter().copied().collect();
        roster.think(|mailbox, turn| {
            if has_reading.contains(&turn.player()) {
                mailbox.take_turn_in_full(turn, pending);
            }
        });
        // An agent that has not thought may have missed an event, and its next report says so.
        for notice in roster.notices().to_vec() {
            if let Some((_, mailbox)) = roster.get_mut(notice.player) {
                mailbox.add_notice(notice.text);
            }
        }
        let reports = thinkers.into_iter().filter_map(|player| take_report(roster, player)).collect();

        if let Some(map) = self.map {
            roster.draw_map(|drawn| *drawn = map);
        }
        if let Some(scene) = self.scene {
            roster.draw_scene(|drawn| *drawn = scene);
        }
        for (player, score) in self.scores {
            roster.set_score(player, score);
        }
        roster.end_tick(&self.events);
        reports
    }
}

pub(super) fn check_feedback(feedback: Feedback) -> Result<Feedback, RosterError> {
    match feedback {
        Feedback::Reward(reward) if !reward.is_finite() => {
            Err(RosterError::Argument("a reward is a finite number".into()))
        }
        _ => Ok(feedback),
    }
}

/// A player's name, and the report of its last turn with its notices.
fn take_report(roster: &mut Roster<Mailbox>, player: usize) -> Option<(String, TurnReport)> {
    let report = roster.get_mut(player)?.1.take_report()?;
    Some((roster.name(player)?.into(), report))
}

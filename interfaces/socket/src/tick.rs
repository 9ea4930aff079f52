//! One tick of a client's game: sensors in, commands and stacks out.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};
use tercel_api::{
    Events, Scene, Status, Turn, Vocabulary,
    json::{self, Drawing, Reading},
};

use crate::{
    fault::{Code, Fault},
    request::{self, Tick},
    table::Table,
};

/// What goes to one agent in a tick, and what comes back. Between ticks it is empty.
#[derive(Default)]
pub(crate) struct Exchange {
    reading: Option<Reading>,
    reply: Map<String, Value>,
}

impl Exchange {
    fn take_turn(&mut self, turn: &mut Turn<'_>, vocabulary: &Vocabulary, pending: &[String]) {
        let Some(reading) = self.reading.take() else { return };
        turn.sense(|senses| reading.sense(senses));
        self.reply.insert("commands".into(), json::take_commands(turn, vocabulary, pending).into());
        self.reply.insert("stack".into(), json::stack(turn.agent()));
        if !turn.speech().is_empty() {
            self.reply.insert("wrote".into(), turn.speech().into());
        }
        if let Some(stop) = turn.agent().end() {
            self.reply.insert("stopped".into(), stop.to_string().into());
        }
    }
}

impl Table {
    pub(crate) fn tick(&mut self, tick: Tick) -> Result<Value, Fault> {
        let mut readings = Vec::with_capacity(tick.sensors.len());
        for (name, sensors) in tick.sensors {
            let player = self.player(&name, "sensors")?;
            let misread = |misfit| Code::Sensor.fault(format_args!("in what `{name}` senses, {misfit}"));
            readings.push((player, Reading::new(sensors, &self.vocabulary).map_err(misread)?));
        }
        let mut demonstrations = HashMap::new();
        let sensing: HashSet<_> = readings.iter().map(|&(player, _)| player).collect();
        for (name, shown) in &tick.demonstrations {
            let player = self.player(name, "demonstrations")?;
            if !sensing.contains(&player) {
                return Err(Code::Sensor.fault(format_args!("`demonstrations` names `{name}`, but `sensors` does not")));
            }
            let unfit = |cause| Code::Malformed.fault(format_args!("in the demonstration of `{name}`, {cause}"));
            demonstrations.insert(player, shown.check(&self.vocabulary).map_err(unfit)?);
        }
        let answered = self.players(tick.answers.iter().map(|answer| &answer.agent), "answers")?;
        let judged = self.players(tick.feedback.iter().map(|judgement| &judgement.agent), "feedback")?;
        let scorers = self.players(tick.scores.keys(), "scores")?;
        let tellers = self.players(tick.events.iter().map(|event| &event.agent), "events")?;
        let (map, scene) = (self.scene(tick.map, "map")?, self.scene(tick.scene, "scene")?);

        // Nothing can be refused from here on.
        for (player, answer) in answered.into_iter().zip(tick.answers) {
            let status = if let request::Status::Complete = answer.status { Status::Complete } else { Status::Error };
            // A command that has been withdrawn since needs no answer, which the client could not know.
            self.roster.get_mut(player).into_iter().for_each(|(agent, _)| _ = agent.answer(answer.id, status));
        }
        // It is for earlier ticks, so it comes before the thinking; and as in any game, in the order of the players.
        let mut feedback: Vec<_> = judged.into_iter().zip(tick.feedback).collect();
        feedback.sort_by_key(|&(player, _)| player);
        feedback.into_iter().for_each(|(player, judgement)| self.roster.instruct(player, judgement.result));
        let (shown, readings): (Vec<_>, _) = readings.into_iter().partition(|it| demonstrations.contains_key(&it.0));
        for (player, reading) in shown {
            if let Some((agent, _)) = self.roster.get_mut(player) {
                agent.sense(|senses| reading.sense(senses));
                agent.demonstrate(&demonstrations[&player]);
            }
        }
        let agents = self.think(readings);
        map.into_iter().for_each(|map| self.roster.draw_map(|drawn| *drawn = map));
        scene.into_iter().for_each(|scene| self.roster.draw_scene(|drawn| *drawn = scene));
        scorers.into_iter().zip(tick.scores).for_each(|(player, (_, score))| self.roster.set_score(player, score));
        let mut events = Events::default();
        tellers.into_iter().zip(tick.events).for_each(|(player, told)| events.tell(player, told.event));
        self.roster.end_tick(&events);

        let mut reply = json!({"type": "commands", "tick": self.roster.ticks()});
        reply["agents"] = agents.into();
        if let Some(error) = self.roster.recording_error() {
            reply["log_error"] = error.to_string().into();
        }
        if self.brain_store.as_ref().is_some_and(|store| store.is_due(self.roster.ticks()))
            && let Err(error) = self.save_brains()
        {
            reply["brain_error"] = error.into();
        }
        Ok(reply)
    }

    fn players<'a>(&self, names: impl Iterator<Item = &'a String>, field: &str) -> Result<Vec<usize>, Fault> {
        names.map(|name| self.player(name, field)).collect()
    }

    fn scene(&self, drawing: Option<Drawing>, field: &str) -> Result<Option<Scene>, Fault> {
        let scene = drawing.map(|drawing| drawing.scene(&self.roster)).transpose();
        scene.map_err(|misfit| Code::Agent.fault(format_args!("in `{field}`, {misfit}")))
    }

    /// Each agent's part of the reply, in the order of the readings.
    fn think(&mut self, readings: Vec<(usize, Reading)>) -> Map<String, Value> {
        let Self { roster, pending, vocabulary, .. } = self;
        let players: Vec<_> = readings.iter().map(|&(player, _)| player).collect();
        for (player, reading) in readings {
            if let Some((_, exchange)) = roster.get_mut(player) {
                exchange.reading = Some(reading);
            }
        }
        roster.think(|exchange, turn| exchange.take_turn(turn, vocabulary, pending));
        let part = |player: usize| {
            let mut reply = std::mem::take(&mut roster.get_mut(player)?.1.reply);
            let notices = &roster.notices()[roster.notices().partition_point(|notice| notice.player < player)..];
            let own: Vec<_> = notices.iter().take_while(|it| it.player == player).map(|it| &*it.text).collect();
            if !own.is_empty() {
                reply.insert("notices".into(), own.into());
            }
            Some((roster.name(player)?.into(), reply.into()))
        };
        players.into_iter().filter_map(part).collect()
    }
}

//! The bots on a server: their agents and bodies, the orders that they take, and their log.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use tercel_api::{Events, Roster};
use tercel_body::{Body, Build, Controls, Entity, Feeling, Keys, Order, Settings, Terrain, vocabulary};
use tercel_engine::{Agent, KnowledgeBase, log::Recording};

use crate::drawing;

/// A line of chat.
#[derive(Clone, Debug)]
pub struct ChatMessage {
    /// The speaker's name.
    pub from: String,
    /// The words.
    pub text: String,
    /// Whether only the team got it.
    pub is_for_team: bool,
}

impl ChatMessage {
    /// It as a body senses it.
    pub fn feeling(&self) -> Feeling<'_> {
        Feeling::Message { from: &self.from, text: &self.text, is_for_team: self.is_for_team, sender: None }
    }
}

/// One bot. `Client` is what its game keeps for it.
#[derive(Debug)]
pub struct Bot<Client> {
    /// Its name in the game.
    pub name: String,
    /// The name of its knowledge.
    pub knowledge: String,
    /// Its model and skin.
    pub skin: String,
    /// Its place among the server's clients. It is `None` while it waits for a map, or for room.
    pub slot: Option<usize>,
    /// Its body.
    pub body: Body,
    /// Its player in this frame, if that is in the game.
    pub entity: Option<Entity>,
    /// Its score.
    pub frags: i64,
    /// The id of the player who last gave it an order.
    pub commander: Option<u32>,
    /// What it does in this frame, if it is playing.
    pub controls: Option<Controls>,
    /// The game's own part.
    pub client: Client,
}

impl<Client> Bot<Client> {
    /// Takes an order if it is meant for this bot, and from one of its team. Returns whether it has.
    fn take_order(&mut self, officer: &Entity, order: &Order) -> bool {
        let is_taken =
            order.is_for(&self.name) && self.entity.is_some_and(|own| own.team == officer.team && own.id != officer.id);
        if is_taken {
            self.commander = Some(officer.id);
            self.body.order(order);
        }
        is_taken
    }

    /// Takes the order in a person's chat, if there is one. Without teams nobody is obeyed.
    pub fn hear(&mut self, speaker: &Entity, message: &ChatMessage, terrain: &impl Terrain) {
        if let Ok(order) = Order::from_words(&message.text, &[&self.name])
            && speaker.team.is_some()
        {
            self.take_order(speaker, &order.given_by(speaker, terrain));
        }
    }
}

/// All the bots on a server.
pub struct Bots<Client> {
    /// Their agents, each with its bot.
    pub roster: Roster<Bot<Client>>,
    /// The folder that paths at the console are relative to.
    pub folder: PathBuf,
    /// Whether the log has the present map's floor.
    pub is_map_drawn: bool,
    /// What a body is like until it enters a level.
    build: Arc<Build>,
    seed: u64,
}

impl<Client: Default> Bots<Client> {
    /// No bots yet, for the game of this name.
    pub fn new(game: &str, build: Build) -> Self {
        // People do not play the same way twice, so there is no use in the bots' doing so.
        let seed = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
        let roster = Roster::new(vocabulary(game, &build), seed);
        Self { roster, folder: PathBuf::new(), is_map_drawn: false, build: Arc::new(build), seed }
    }

    /// Adds a bot with a name, the name of its knowledge, and a skin. Its body is that of the player `slot`, or of 0.
    pub(crate) fn add(
        &mut self,
        [name, called, skin]: [&str; 3],
        knowledge: &KnowledgeBase,
        settings: Settings,
        slot: Option<usize>,
    ) -> Result<(), String> {
        self.seed += 1;
        let body =
            Body::new(slot.unwrap_or(0), self.build.clone(), settings, self.seed).map_err(|it| it.to_string())?;
        let bot = Bot {
            name: name.into(),
            knowledge: called.into(),
            skin: skin.into(),
            slot,
            body,
            entity: None,
            frags: 0,
            commander: None,
            controls: None,
            client: Client::default(),
        };
        self.roster.join(name, knowledge, called, bot).map(drop).map_err(|error| error.to_string())
    }

    /// Takes some bots off the roster. The game has yet to be told.
    pub fn remove(&mut self, is_wanted: impl Fn(&Bot<Client>) -> bool) -> Vec<Bot<Client>> {
        let players: Vec<_> =
            self.roster.iter().filter(|(.., bot)| is_wanted(bot)).map(|(player, ..)| player).collect();
        players.into_iter().filter_map(|player| self.roster.leave(player)).map(|(_, bot)| bot).collect()
    }

    /// Takes those off the roster whose knowledge has pressed the key to leave.
    pub fn remove_leavers(&mut self) -> Vec<Bot<Client>> {
        self.remove(|bot| bot.controls.as_ref().is_some_and(|controls| controls.keys.contains(Keys::DISCONNECT)))
    }

    pub(crate) fn list(&self) -> String {
        let line = |(_, name, agent, bot): (usize, &str, &Agent, &Bot<Client>)| {
            let doing = match (agent.end(), bot.slot) {
                (Some(end), _) => end.to_string(),
                (_, None) => "waiting for room".into(),
                _ => agent.lanes().iter().map(ToString::to_string).collect::<Vec<_>>().join(" + "),
            };
            let places = bot.body.graph().len();
            format!("{name:<15} {:<15} {:>3} frags {places:>5} waypoints  {doing}\n", bot.knowledge, bot.frags)
        };
        if self.roster.is_empty() { "there are no bots".into() } else { self.roster.iter().map(line).collect() }
    }

    /// Gives an order to those of an officer's team whom it is for, and returns their names.
    pub(crate) fn order(&mut self, officer: &Entity, order: &Order) -> Vec<String> {
        let bots = self.roster.states_mut();
        bots.filter_map(|(_, bot)| bot.take_order(officer, order).then(|| bot.name.clone())).collect()
    }

    /// Passes on the orders that bots have given their teams in this frame, and returns the notices for the console.
    pub fn after_thinking(&mut self) -> Vec<String> {
        let given = |(.., bot): (usize, &str, &Agent, &Bot<Client>)| {
            Some((bot.entity.filter(|own| own.team.is_some())?, bot.controls.as_ref()?.orders.clone()))
        };
        for (officer, orders) in self.roster.iter().filter_map(given).collect::<Vec<_>>() {
            orders.iter().for_each(|order| _ = self.order(&officer, order));
        }
        let name = |player| self.roster.name(player).unwrap_or_default();
        self.roster.notices().iter().map(|notice| format!("{} {}", name(notice.player), notice.text)).collect()
    }

    pub(crate) fn record(&mut self, file: tercel_api::LogWriter, map: &str, tick: Duration) -> Result<(), String> {
        self.is_map_drawn = false;
        let mut settings = Recording::default();
        settings.tick_length = Some(tick);
        let title = format!("{}: {map}", self.roster.vocabulary().name);
        self.roster.record(file, &title, settings).map_err(|error| error.to_string())
    }

    /// Ends the log, and returns what to tell the console.
    pub fn stop_recording(&mut self) -> String {
        match self.roster.finish_recording() {
            Ok(()) => "the log is complete".into(),
            Err(error) => format!("the log has stopped: {error}"),
        }
    }

    /// Ends a frame, in which the game held these entities. Returns what to tell the console if the log has failed.
    pub fn end_frame(&mut self, entities: impl Iterator<Item = Entity>, events: &Events) -> Option<String> {
        if self.roster.is_recording() {
            let bots: Vec<_> = self.roster.iter().map(|(player, .., bot)| (player, bot.slot, bot.frags)).collect();
            for &(player, _, frags) in &bots {
                self.roster.set_score(player, frags as f64);
            }
            if !self.is_map_drawn {
                let places: Vec<_> = self.roster.iter().flat_map(|(.., bot)| bot.body.graph().places()).collect();
                self.is_map_drawn = !places.is_empty();
                self.roster.draw_map(|scene| drawing::floor(places.into_iter(), scene));
            }
            let player =
                |entity: &Entity| bots.iter().find(|(_, slot, _)| *slot == Some(entity.id as usize)).map(|it| it.0);
            self.roster
                .draw_scene(|scene| entities.for_each(|entity| drawing::entity(&entity, player(&entity), scene)));
        }
        self.roster.end_tick(events);
        self.roster.recording_error().is_some().then(|| self.stop_recording())
    }
}

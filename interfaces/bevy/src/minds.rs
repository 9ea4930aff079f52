//! The resource that holds the agents of one kind of mind: a [`Roster`] whose players go by their entities.
//!
//! Each player of the roster is in the map of entities, and nothing else is.

use std::{io::Write, sync::Arc};

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use serde::{Deserialize, Serialize};
use tercel::{
    Agent, Brains, Feedback, FrameBudget, Identifier, Loaded, Loader, RestoreError, Roster, RosterSnapshot, Scene,
    Status, Team, Vocabulary,
    log::{RecordError, Recording},
};

use crate::{mind::ParsedCommand, sensors::Sensors};

/// What is kept beside each agent.
pub(crate) struct Member<S: Sensors> {
    pub(crate) entity: Entity,
    pub(crate) serial: u64,
    /// The last version of its knowledge that it was offered.
    pub(crate) offered: Arc<Loaded>,
    /// Whether `commands` are of a turn that the entity's `Mind` has yet to be told of.
    pub(crate) has_acted: bool,
    pub(crate) commands: Vec<ParsedCommand<S::Command>>,
}

/// The agents of all entities with a [`Mind<S>`](crate::Mind) that is awake, and their log.
#[derive(Resource)]
pub struct Minds<S: Sensors> {
    pub(crate) roster: Roster<Member<S>>,
    pub(crate) players: EntityHashMap<usize>,
    pub(crate) seed: u64,
    pub(crate) spawned: u64,
    pub(crate) events: Vec<(Entity, String)>,
    loader: Loader,
}

/// What the minds of one kind share, to save beside their agents' snapshots. It goes through any serde format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MindsSnapshot(Stored);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Stored {
    /// `others` counts the minds that have been spawned but have no agent to save. With those that are spawned again,
    /// it gives a later mind the seed that it would have had.
    #[serde(rename = "tercel-minds-1")]
    First { roster: RosterSnapshot, others: u64 },
}

impl<S: Sensors> Minds<S> {
    pub(crate) fn new(roster: Roster<Member<S>>, seed: u64, loader: Loader) -> Self {
        Self { roster, players: EntityHashMap::default(), seed, spawned: 0, events: Vec::new(), loader }
    }

    /// A loader that knows the game's vocabulary, for built-in knowledge or text. Add what it gives to `Assets`.
    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    /// An entity's agent, for its [lanes](Agent::lanes), its [snapshot](Agent::snapshot), or to ask [why](Agent::why).
    pub fn agent(&self, entity: Entity) -> Option<&Agent> {
        self.roster.get(*self.players.get(&entity)?).map(|(agent, _)| agent)
    }

    /// What a log calls an entity: its `Name` or else `mind`, with a number after it if another has that name.
    pub fn name(&self, entity: Entity) -> Option<&str> {
        self.roster.name(*self.players.get(&entity)?)
    }

    /// Answers a [pending](crate::Mind::pending) command. Returns false if the command or the mind has gone.
    pub fn answer(&mut self, entity: Entity, command: Identifier, status: Status) -> bool {
        let member = self.players.get(&entity).and_then(|&player| self.roster.get_mut(player));
        member.is_some_and(|(agent, _)| agent.answer(command, status))
    }

    /// [Answers](Self::answer) a command with an error, and gives the operator that waits for it this `reason`.
    pub fn fail(&mut self, entity: Entity, command: Identifier, reason: &str) -> bool {
        let member = self.players.get(&entity).and_then(|&player| self.roster.get_mut(player));
        member.is_some_and(|(agent, _)| agent.fail(command, reason))
    }

    /// Has every mind read this world from its next turn on. A snapshot does not have it.
    pub fn share(&mut self, world: tercel::World) {
        self.roster.share(world);
    }

    /// The team of this [name](crate::Mind::set_team), to read and set its variables.
    pub fn team(&mut self, name: &str) -> &Team {
        self.roster.team(name)
    }

    /// What knowledge is checked against, as to [write to a file](tercel::vocabulary_text).
    pub fn vocabulary(&self) -> &Vocabulary {
        self.roster.vocabulary()
    }

    /// Teaches the communal [brain](Brains) of an entity's mind, if it has one, from what it has lately been doing.
    pub fn instruct(&mut self, entity: Entity, feedback: Feedback) {
        if let Some(player) = self.player(entity) {
            self.roster.instruct(player, feedback);
        }
    }

    /// The personalities' communal brains.
    pub fn brains(&self) -> &Brains {
        self.roster.brains()
    }

    /// Replaces the brains, as with those of an earlier run.
    pub fn set_brains(&mut self, brains: Brains) {
        self.roster.set_brains(brains);
    }

    /// The frame budget, brains, teams and tick, to save with each mind's [name](Self::name) and its agent's snapshot.
    pub fn snapshot(&self) -> MindsSnapshot {
        let others = self.spawned.saturating_sub(self.roster.len() as u64);
        MindsSnapshot(Stored::First { roster: self.roster.snapshot(), others })
    }

    /// Goes on from a snapshot, in place of the minds that there are, which must be despawned before the next tick. Once
    /// the saved ones are [restored](crate::Mind::restored) under their old names, all goes on as it would have.
    pub fn restore(
        &mut self,
        MindsSnapshot(Stored::First { roster, others }): &MindsSnapshot,
    ) -> Result<(), RestoreError> {
        // Nobody is dismissed for a snapshot that is damaged.
        Roster::<()>::new(Vocabulary::default(), 0).restore(roster)?;
        for (_, player) in self.players.drain() {
            self.roster.leave(player);
        }
        self.spawned = *others;
        self.roster.restore(roster)
    }

    /// Limits the work of each tick from now on.
    pub fn set_frame_budget(&mut self, frame_budget: FrameBudget) {
        self.roster.set_frame_budget(frame_budget);
    }

    /// A hash of every decision and command so far. It does not depend on the number of threads.
    pub fn digest(&self) -> u64 {
        self.roster.digest()
    }

    /// Records a log from now on, as into a file from [`tercel::create_log`].
    pub fn record(
        &mut self,
        out: impl Write + Send + Sync + 'static,
        title: &str,
        settings: Recording,
    ) -> Result<(), RecordError> {
        self.roster.record(out, title, settings)
    }

    /// Why the log has stopped, if it has failed. The game goes on without it.
    pub fn recording_error(&self) -> Option<&RecordError> {
        self.roster.recording_error()
    }

    /// Ends the log, if there is one, and says whether all of it was written. Dropping the app ends it too.
    pub fn finish_recording(&mut self) -> Result<(), RecordError> {
        self.roster.finish_recording()
    }

    /// Draws what seldom changes, for the log's viewer. `draw` is called only while a log is being written.
    pub fn draw_map(&mut self, draw: impl FnOnce(&mut Scene)) {
        self.roster.draw_map(draw);
    }

    /// Draws things, players and their fields of view, for the log's viewer. They stay until they are drawn again.
    pub fn draw_scene(&mut self, draw: impl FnOnce(&mut Scene)) {
        self.roster.draw_scene(draw);
    }

    /// The number by which a [`Scene`] knows an entity.
    pub fn player(&self, entity: Entity) -> Option<usize> {
        self.players.get(&entity).copied()
    }

    /// Sets an entity's score in the log.
    pub fn set_score(&mut self, entity: Entity, score: f64) {
        if let Some(player) = self.player(entity) {
            self.roster.set_score(player, score);
        }
    }

    /// Tells the log what an entity did in this tick.
    pub fn tell(&mut self, entity: Entity, text: impl Into<String>) {
        if self.roster.is_recording() {
            self.events.push((entity, text.into()));
        }
    }
}

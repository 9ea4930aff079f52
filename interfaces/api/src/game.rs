//! The [`Game`] trait, and the values that a game reports through it.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tercel_engine::{Budget, Command, Feedback, Sensed, Senses, Status, Symbol, Until, ValueError, Vocabulary, World};

use crate::scene::Scene;

/// A game that agents can play. Players are numbered from 0.
///
/// The first five methods are required. In each tick a session calls [`sense`](Self::sense) and then
/// [`command`](Self::command) for each player, with different players on different threads, and last
/// [`advance`](Self::advance). [`probes`](Self::probes), [`map`](Self::map) and [`scene`](Self::scene) serve only a log.
/// To be shown in a terminal, a game also implements [`Draw`](crate::Draw).
pub trait Game: Sync {
    /// What one player does in one tick. It starts each tick at its default, which should mean "nothing".
    type Controls: Default + Send + Sync;

    /// The sensors and commands.
    fn vocabulary(&self) -> Vocabulary;

    /// How many players there are.
    fn players(&self) -> usize;

    /// Writes all that a player senses now.
    fn sense(&self, player: usize, senses: &mut Senses);

    /// Turns one command into controls. It has been checked against the vocabulary, but may lack a parameter.
    fn command(&self, player: usize, command: Command, controls: &mut Self::Controls) -> Status;

    /// Moves the world on by one tick, given each player's controls.
    fn advance(&mut self, controls: &[Self::Controls], events: &mut Events);

    /// Does whatever work of [`advance`](Self::advance) is for one player alone, just after its commands. Its data is
    /// then in the processor's cache, and other players are being served on other threads.
    fn end_turn(&self, _player: usize) {}

    /// A number for the part of the world that a player is in. In a crowd, players take their turns in the order of
    /// these, so that neighbours find what they sense in the processor's cache. It changes no result.
    fn area(&self, _player: usize) -> Option<u32> {
        None
    }

    /// What a player senses in common with others. Keep it, and make a new one only when it has changed.
    fn world(&self, _player: usize) -> Option<&World> {
        None
    }

    /// The name of the team with which a player shares variables and reservations. By default it is that of its
    /// [standing](Self::standing), and those who have none are one team.
    fn team(&self, player: usize) -> Cow<'_, str> {
        self.standing(player).team.unwrap_or_default().into()
    }

    /// A player's own values for the `traits` of its knowledge. Any that the knowledge does not have is left out.
    fn traits(&self, _player: usize) -> Vec<(&str, Symbol<'_>)> {
        Vec::new()
    }

    /// How long an agent thinks in one tick.
    fn until(&self) -> Until {
        Until::Settled
    }

    /// What an agent may use in one tick.
    fn budget(&self) -> Budget {
        Budget::default()
    }

    /// Whether a player still takes part. The session ends when none does.
    fn is_playing(&self, _player: usize) -> bool {
        true
    }

    /// Why the game cannot go on, if it has broken down, as one in another process can. Then nobody is playing.
    fn fault(&self) -> Option<String> {
        None
    }

    /// A player's name and score.
    fn standing(&self, player: usize) -> Standing {
        Standing::new(format!("player-{}", player + 1), 0.0)
    }

    /// A player's score alone, which a log asks for in every tick.
    fn score(&self, player: usize) -> f64 {
        self.standing(player).score
    }

    /// The standings of those whom the game itself plays, such as its own bots. Results list them after the agents.
    fn rivals(&self) -> Vec<Standing> {
        Vec::new()
    }

    /// What it measures of the whole game, such as a flock's alignment.
    fn measures(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// A hash of whatever it decides that no agent's commands show, for the session's digest.
    fn digest(&self) -> u64 {
        0
    }

    /// Adds the state of its players' reflex circuits in the last tick, for a log.
    fn probes(&self, _probes: &mut Vec<Probe>) {}

    /// Draws what never changes, from above, for a log's viewer.
    fn map(&self, _scene: &mut Scene) {}

    /// Draws all the rest as it is now: things, players and their fields of view.
    fn scene(&self, _scene: &mut Scene) {}
}

/// How a player is doing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// Unique in the game.
    pub name: String,
    /// The player's team, if the game has teams.
    pub team: Option<String>,
    /// Higher is better.
    pub score: f64,
    /// Whatever else the game counts.
    pub stats: IndexMap<&'static str, i64>,
    /// Whatever it measures.
    pub measures: IndexMap<&'static str, f64>,
}

impl Standing {
    /// A standing with no team or statistics.
    pub fn new(name: impl Into<String>, score: f64) -> Self {
        Self { name: name.into(), team: None, score, stats: IndexMap::new(), measures: IndexMap::new() }
    }

    /// Adds statistics.
    #[must_use]
    pub fn with(mut self, stats: impl IntoIterator<Item = (&'static str, i64)>) -> Self {
        self.stats.extend(stats);
        self
    }
}

/// The signals in one player's reflex circuit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Probe {
    /// Whose.
    pub player: usize,
    /// Each unit's name, with its activation, steering and pitch.
    pub units: Vec<(String, [f32; 3])>,
}

impl Probe {
    /// These signals, in this player's circuit.
    pub fn new(player: usize, units: Vec<(String, [f32; 3])>) -> Self {
        Self { player, units }
    }
}

/// Something that a player did or suffered, which the game thinks worth telling.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Who.
    pub player: usize,
    /// What, as words that follow the player's name, such as `killed`.
    pub text: Cow<'static, str>,
    /// To whom. That player's name follows the text.
    pub other: Option<usize>,
}

impl Event {
    /// Its text and the other player's name, which `name` gives.
    pub fn words<N: std::fmt::Display>(&self, name: impl FnOnce(usize) -> N) -> String {
        self.other.map_or_else(|| self.text.to_string(), |other| format!("{} {}", self.text, name(other)))
    }
}

/// An event for one player's knowledge.
#[derive(Clone, Debug)]
pub(crate) struct Sent {
    pub(crate) player: usize,
    pub(crate) event: Cow<'static, str>,
    pub(crate) values: Result<Sensed, ValueError>,
}

/// The events of one tick.
#[derive(Clone, Debug, Default)]
pub struct Events {
    told: Vec<Event>,
    sent: Vec<Sent>,
    /// By player, and for each in the order given.
    feedback: Vec<(usize, Feedback)>,
}

impl Events {
    /// Tells what a player did.
    pub fn tell(&mut self, player: usize, text: impl Into<Cow<'static, str>>) {
        self.told.push(Event { player, text: text.into(), other: None });
    }

    /// Tells what a player did to another.
    pub fn tell_of(&mut self, player: usize, text: impl Into<Cow<'static, str>>, other: usize) {
        self.told.push(Event { player, text: text.into(), other: Some(other) });
    }

    /// Sends a player's agent an event that the vocabulary declares, with the fields of a struct as its values. The
    /// agent has it in its next turn.
    pub fn send(&mut self, player: usize, event: impl Into<Cow<'static, str>>, values: &impl Serialize) {
        self.sent.push(Sent { player, event: event.into(), values: Sensed::of(values) });
    }

    pub(crate) fn sent(&self) -> &[Sent] {
        &self.sent
    }

    /// Lets a player's communal [brain](crate::Brains), if it has one, learn from what has happened to it.
    pub fn judge(&mut self, player: usize, feedback: Feedback) {
        self.feedback.insert(self.feedback.partition_point(|&(other, _)| other <= player), (player, feedback));
    }

    pub(crate) fn feedback(&self) -> &[(usize, Feedback)] {
        &self.feedback
    }

    pub(crate) fn clear(&mut self) {
        self.told.clear();
        self.sent.clear();
        self.feedback.clear();
    }

    /// Takes all that has happened in a later match, whose players are numbered from `first` here.
    pub(crate) fn absorb(&mut self, own: &mut Self, first: usize) {
        let renumber = |Event { player, text, other }| Event {
            player: player + first,
            text,
            other: other.map(|other| other + first),
        };
        self.told.extend(own.told.drain(..).map(renumber));
        self.sent.extend(own.sent.drain(..).map(|sent| Sent { player: sent.player + first, ..sent }));
        own.feedback.drain(..).for_each(|(player, feedback)| self.judge(player + first, feedback));
    }

    /// The events, in the order told.
    pub fn iter(&self) -> impl Iterator<Item = &Event> {
        self.told.iter()
    }
}

//! The perceive-think-act loop.

mod snapshot;

use std::{
    collections::BTreeMap,
    fmt,
    io::Write,
    time::{Duration, Instant},
};

use tercel_engine::{
    Agent, AgentId, Brains, Budget, Feedback, KnowledgeBase, Population, Random, RestoreError, Vocabulary,
    log::{RecordError, Recording},
};

pub use self::snapshot::SessionSnapshot;
use crate::{
    game::{Events, Game, Standing},
    recording::Chronicler,
    school::School,
    seat::{Seat, Stopped, hash_number, recruit},
    selections::{Paths, Selections},
};

/// A game and the agents that play it.
pub struct Session<G: Game> {
    game: G,
    vocabulary: Vocabulary,
    population: Population<Seat<G::Controls>>,
    /// By player.
    ids: Vec<AgentId>,
    controls: Vec<G::Controls>,
    events: Events,
    notices: Vec<Notice>,
    ticks: u64,
    thinking: Duration,
    seed: u64,
    school: School,
    log: Chronicler,
    /// What the log calls the players, and their knowledge, whose names repeat as often as needed.
    names: Vec<String>,
    knowledge_names: Vec<String>,
}

/// A trouble of one agent's, such as an interrupt, a bad command or a spent budget. Each of its first eight is told
/// once, and the rest are counted, in a notice at 1, 10, 100 and so on. That it has stopped is always told.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notice {
    /// Whose.
    pub player: usize,
    /// Words that follow the player's name.
    pub text: String,
}

/// What one player has done so far.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// As the game sees it.
    pub standing: Standing,
    /// How often each operator was selected, by its path, such as `attack/fire`.
    pub operators: BTreeMap<String, u64>,
    /// How many of its steps a rule has interrupted.
    pub interrupts: u64,
    /// How many times it has had a trouble that is not among the first eight, and so has no [notice](Notice) of its own.
    pub untold_notices: u64,
    /// When and why it stopped, if it has.
    pub stopped: Option<Stopped>,
}

/// A session was given too many or too few knowledge bases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlayerCountError {
    players: usize,
    given: usize,
}

impl fmt::Display for PlayerCountError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the game has {} players, but {} knowledge bases were given", self.players, self.given)
    }
}

impl std::error::Error for PlayerCountError {}

impl<G: Game> Session<G> {
    /// Seats one agent for each player, with the game's budget. Each gets a seed of its own, made from `seed`.
    pub fn new(game: G, knowledge: &[KnowledgeBase], seed: u64) -> Result<Self, PlayerCountError> {
        let budget = game.budget();
        Self::budgeted(game, knowledge, seed, budget)
    }

    /// The same, with another budget.
    pub fn budgeted(game: G, knowledge: &[KnowledgeBase], seed: u64, budget: Budget) -> Result<Self, PlayerCountError> {
        if knowledge.len() != game.players() {
            return Err(PlayerCountError { players: game.players(), given: knowledge.len() });
        }
        // Not `seed` itself, with which the game may well have started its own generator.
        let mut seeds = Random::new(!seed);
        let mut population = Population::default();
        let vocabulary = game.vocabulary();
        let (is_tree, paths) = (vocabulary.is_tree(), Paths::default());
        let seat = |(player, knowledge)| {
            let mut seat = Seat::new(player, Default::default());
            seat.tally.selections = Some(Selections::new(&paths, knowledge));
            population.insert(recruit(knowledge, seeds.bits(), budget, is_tree), seat)
        };
        let ids = knowledge.iter().enumerate().map(seat).collect();
        let (controls, events, notices, thinking) = Default::default();
        Ok(Self {
            vocabulary,
            game,
            population,
            ids,
            controls,
            events,
            notices,
            ticks: 0,
            thinking,
            seed,
            school: School::new(seed),
            log: Chronicler::default(),
            names: Vec::new(),
            knowledge_names: Vec::new(),
        })
    }

    /// Keeps what agents `write` from now on, for [`speech`](Self::speech).
    pub fn listen(&mut self) {
        self.population.iter_mut().for_each(|(_, seat)| seat.tally.speech = Some(String::new()));
    }

    /// Records a log from now on, whose tick 1 is the next. `knowledge` names the players' knowledge, and repeats as often
    /// as needed. A log that was being recorded is left cut off.
    pub fn record(
        &mut self,
        out: impl Write + Send + Sync + 'static,
        title: &str,
        knowledge: &[impl AsRef<str>],
        settings: Recording,
    ) -> Result<(), RecordError> {
        self.log.start(out, (title, self.seed, &self.vocabulary), settings)?;
        self.names = (0..self.game.players()).map(|player| self.game.standing(player).name).collect();
        self.knowledge_names = knowledge.iter().map(|name| name.as_ref().into()).collect();
        self.log.write(|recorder| recorder.section("players", &self.names));
        self.log.draw("map", |scene| self.game.map(scene));
        (0..self.ids.len()).for_each(|player| self.enrol(player));
        self.log.take_error()
    }

    fn enrol(&mut self, player: usize) {
        let Some((agent, _)) = self.population.get_mut(self.ids[player]) else { return };
        let knowledge = player.checked_rem(self.knowledge_names.len()).map_or("", |place| &self.knowledge_names[place]);
        self.log.write(|recorder| recorder.enrol(agent, &self.names[player], knowledge));
    }

    /// Why the log has stopped, if it has failed. The game goes on without it.
    pub fn recording_error(&self) -> Option<&RecordError> {
        self.log.error()
    }

    /// Ends the log, if there is one, and says whether all of it was written.
    pub fn finish_recording(&mut self) -> Result<(), RecordError> {
        self.log.finish()
    }

    /// [Swaps](Agent::reload) a player's knowledge, if there is such a player.
    pub fn reload(&mut self, player: usize, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        let member = self.ids.get(player).and_then(|&id| self.population.get_mut(id));
        member.map_or(Ok(()), |(agent, seat)| seat.reload(agent, knowledge))
    }

    /// Seats another agent for a player, such as one [restored](Agent::restore) from a saved game, and returns the old
    /// one. A log goes on with the new agent under the same name.
    pub fn replace_agent(&mut self, player: usize, agent: Agent) -> Option<Agent> {
        let (seated, seat) = self.population.get_mut(*self.ids.get(player)?)?;
        seat.forget_troubles();
        let mut old = std::mem::replace(seated, agent);
        self.log.write(|recorder| recorder.dismiss(&mut old));
        self.enrol(player);
        Some(old)
    }

    /// The personalities' communal brains, which learn from the game's [feedback](Events::judge) at the end of each tick.
    pub fn brains(&self) -> &Brains {
        &self.school.brains
    }

    /// Replaces the brains, as with those of an earlier run.
    pub fn set_brains(&mut self, brains: Brains) {
        self.school.brains = brains;
    }

    /// Teaches a player's brain at once, as an instructor would between ticks. The next tick's events tell of it.
    pub fn instruct(&mut self, player: usize, feedback: Feedback) {
        if let Some((agent, _)) = self.ids.get(player).copied().and_then(|id| self.population.get_mut(id)) {
            self.school.teach(player, agent, feedback);
        }
    }

    /// Plays one tick, thinking on the threads of the current `rayon` pool.
    pub fn tick(&mut self) {
        let _span = tracing::trace_span!("tick", number = self.ticks + 1).entered();
        let started = Instant::now();
        self.population.for_each(|agent, seat| {
            let (controls, mut turn) = seat.turn(agent, (&self.vocabulary, &self.school.brains), self.game.until());
            let player = turn.player();
            if turn.agent().end().is_none() && self.game.is_playing(player) {
                turn.sense(|senses| self.game.sense(player, senses));
                turn.act(|command| self.game.command(player, command, controls));
            }
        });
        self.thinking += started.elapsed();

        self.controls.clear();
        self.notices.clear();
        for (agent, seat) in self.population.iter_mut() {
            self.controls.push(std::mem::take(&mut seat.state));
            self.notices.extend(seat.take_notices(agent, self.ticks + 1));
        }
        self.events.clear();
        // The scene is the world as the agents have just sensed it.
        self.log.draw("scene", |scene| self.game.scene(scene));
        self.game.advance(&self.controls, &mut self.events);
        for index in 0..self.events.feedback().len() {
            let (player, feedback) = self.events.feedback()[index];
            self.instruct(player, feedback);
        }
        self.school.lessons.drain(..).for_each(|(player, words)| self.events.tell(player, words));
        self.ticks += 1;
        self.log.write(|recorder| {
            let mut probes = Vec::new();
            self.game.probes(&mut probes);
            if probes.is_empty() { Ok(()) } else { recorder.section("circuits", &probes) }
        });
        let scores = (0..self.ids.len()).map(|player| self.game.score(player));
        let agents = self.population.iter_mut().map(|(agent, _)| agent);
        self.log.end_tick((&self.names, scores), (&self.notices, &self.events), agents);
    }

    /// Whether no player can act any more.
    pub fn is_over(&self) -> bool {
        !self.population.iter().any(|(agent, seat)| agent.end().is_none() && self.game.is_playing(seat.player))
    }

    /// Whether the game has no more turns for any player. Until then a [reload](Self::reload) can revive a stopped one.
    pub fn has_game_ended(&self) -> bool {
        !(0..self.game.players()).any(|player| self.game.is_playing(player))
    }

    /// The game.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The game, to change between ticks. Its number of players must stay the same.
    pub fn game_mut(&mut self) -> &mut G {
        &mut self.game
    }

    /// The game's events in the last tick.
    pub fn events(&self) -> &Events {
        &self.events
    }

    /// The agents' new troubles in the last tick.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// How many ticks have been played.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// The wall time spent sensing, thinking and taking commands.
    pub fn thinking_time(&self) -> Duration {
        self.thinking
    }

    /// The decisions of all the agents together.
    pub fn decisions(&self) -> u64 {
        self.population.iter().map(|(agent, _)| agent.decisions()).sum()
    }

    /// A hash of every decision and command so far. It does not depend on the number of threads.
    pub fn digest(&self) -> u64 {
        self.population
            .iter()
            .fold(self.game.digest(), |digest, (_, seat)| hash_number(digest, seat.tally.history.digest))
    }

    fn member(&self, player: usize) -> Option<(&Agent, &Seat<G::Controls>)> {
        self.population.get(*self.ids.get(player)?)
    }

    /// A player's agent.
    pub fn agent(&self, player: usize) -> Option<&Agent> {
        self.member(player).map(|(agent, _)| agent)
    }

    /// The path of the operators that a player has selected now, such as `attack/fire`, with ` + ` between lanes.
    pub fn activity(&self, player: usize) -> Option<String> {
        self.agent(player).map(|agent| agent.lanes().iter().map(ToString::to_string).collect::<Vec<_>>().join(" + "))
    }

    /// What a player wrote in the last tick, if the session [listens](Self::listen).
    pub fn speech(&self, player: usize) -> Option<&str> {
        self.member(player)?.1.tally.speech.as_deref()
    }

    /// When and why a player's agent stopped, if it had by the last tick and has not been reloaded since.
    pub fn stopped(&self, player: usize) -> Option<&Stopped> {
        self.member(player).and_then(|(agent, seat)| seat.stopped(agent))
    }

    /// What a player has done so far.
    pub fn summary(&self, player: usize) -> Option<Summary> {
        let tally = &self.member(player)?.1.tally;
        Some(Summary {
            standing: self.game.standing(player),
            operators: tally.selections.as_ref().map(Selections::by_path).unwrap_or_default(),
            interrupts: tally.history.interrupts,
            untold_notices: tally.notices.untold(),
            stopped: self.stopped(player).cloned(),
        })
    }
}

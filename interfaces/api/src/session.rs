//! The perceive-think-act loop.

use std::{
    collections::BTreeMap,
    fmt,
    io::Write,
    time::{Duration, Instant},
};

use tercel_engine::{
    Agent, AgentId, Budget, KnowledgeBase, Population, Random, RestoreError, Vocabulary,
    log::{About, RecordError, Recorder, Recording},
};

use crate::{
    game::{Events, Game, Standing},
    recording::{Chronicler, Sink},
    seat::{Seat, Tally, hash_number},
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
    log: Result<Option<Chronicler>, RecordError>,
}

/// A trouble of one agent's, such as an interrupt, a bad command or a spent budget. Each is told once.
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
        Self::with_budget(game, knowledge, seed, budget)
    }

    /// The same, with another budget.
    pub fn with_budget(
        game: G,
        knowledge: &[KnowledgeBase],
        seed: u64,
        budget: Budget,
    ) -> Result<Self, PlayerCountError> {
        if knowledge.len() != game.players() {
            return Err(PlayerCountError { players: game.players(), given: knowledge.len() });
        }
        // Not `seed` itself, with which the game may well have started its own generator.
        let mut seeds = Random::new(!seed);
        let mut population = Population::default();
        let vocabulary = game.vocabulary();
        let is_tree = vocabulary.is_tree();
        let seat = |(player, knowledge)| {
            let seat = Seat { player, controls: G::Controls::default(), tally: Tally::default() };
            let agent = Agent::new(knowledge, seeds.bits()).with_budget(budget);
            population.insert(if is_tree { agent.selective() } else { agent }, seat)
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
            log: Ok(None),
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
        let mut about = About::new(title);
        (about.seed, about.vocabulary) = (Some(self.seed), Some(self.vocabulary.clone()));
        let recorder = Recorder::<Sink>::new(Box::new(out), &about, settings)?.in_background()?;
        let mut log =
            Chronicler::new(recorder, knowledge.iter().map(|name| name.as_ref().into()).collect(), &self.game)?;
        self.population.iter_mut().try_for_each(|(agent, seat)| log.enrol(seat.player, agent))?;
        self.log = Ok(Some(log));
        Ok(())
    }

    /// Why the log has stopped, if it has failed. The game goes on without it.
    pub fn recording_error(&self) -> Option<&RecordError> {
        self.log.as_ref().err()
    }

    /// Ends the log, if there is one, and says whether all of it was written.
    pub fn finish_recording(&mut self) -> Result<(), RecordError> {
        std::mem::replace(&mut self.log, Ok(None))?.map_or(Ok(()), |log| log.recorder.finish())
    }

    /// [Swaps](Agent::reload) a player's knowledge, if there is such a player.
    pub fn reload(&mut self, player: usize, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        let member = self.ids.get(player).and_then(|&id| self.population.get_mut(id));
        member.map_or(Ok(()), |(agent, _)| agent.reload(knowledge))
    }

    /// Seats another agent for a player, such as one [restored](Agent::restore) from a saved game, and returns the old
    /// one. A log goes on with the new agent under the same name.
    pub fn replace_agent(&mut self, player: usize, agent: Agent) -> Option<Agent> {
        let (seated, _) = self.population.get_mut(*self.ids.get(player)?)?;
        let mut old = std::mem::replace(seated, agent);
        if let Ok(Some(log)) = &mut self.log
            && let Err(error) = log.recorder.dismiss(&mut old).and_then(|()| log.enrol(player, seated))
        {
            self.log = Err(error);
        }
        Some(old)
    }

    /// Plays one tick, thinking on the threads of the current `rayon` pool.
    pub fn tick(&mut self) {
        let _span = tracing::trace_span!("tick", number = self.ticks + 1).entered();
        let started = Instant::now();
        self.population.for_each(|agent, seat| {
            seat.tally.speech.iter_mut().for_each(String::clear);
            seat.take_turn(&self.game, &self.vocabulary, agent);
        });
        self.thinking += started.elapsed();

        self.controls.clear();
        self.notices.clear();
        for (_, seat) in self.population.iter_mut() {
            self.controls.push(std::mem::take(&mut seat.controls));
            self.notices.extend(
                std::mem::take(&mut seat.tally.notices).into_iter().map(|text| Notice { player: seat.player, text }),
            );
        }
        self.events.0.clear();
        let mut log = self.log.as_mut().ok().and_then(Option::as_mut);
        let drawn = log.as_mut().map_or(Ok(()), |log| log.before_advance(&self.game));
        self.game.advance(&self.controls, &mut self.events);
        self.ticks += 1;
        let agents = self.population.iter_mut().map(|(agent, _)| agent);
        let end = |log: &mut Chronicler| log.end_tick(&self.game, (&self.notices, &self.events), agents);
        if let Err(error) = drawn.and_then(|()| log.map_or(Ok(()), end)) {
            self.log = Err(error);
        }
    }

    /// Whether no player can act any more.
    pub fn is_over(&self) -> bool {
        !self.population.iter().any(|(agent, seat)| agent.end().is_none() && self.game.is_playing(seat.player))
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
        self.population.iter().fold(self.game.digest(), |digest, (_, seat)| hash_number(digest, seat.tally.digest))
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

    /// What a player has done so far.
    pub fn summary(&self, player: usize) -> Option<Summary> {
        let tally = &self.member(player)?.1.tally;
        let operators = tally.operators.values().cloned().collect();
        Some(Summary { standing: self.game.standing(player), operators, interrupts: tally.interrupts })
    }
}

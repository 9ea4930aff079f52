//! A game and a roster, joined in the perceive-think-act loop.
//!
//! Player `n` of the game is number `n` on the roster. Nobody joins or leaves, and everybody has a turn in every tick.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt,
    io::Write,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use tercel_engine::{
    Agent, Brains, Budget, Feedback, KnowledgeBase, Random, RestoreError, Sealed, Snapshot, Team,
    log::{RecordError, Recording},
};

use crate::{
    game::{Events, Game, Standing},
    roster::{
        BrainTrainer, History, Notice, OperatorPaths, Progress, Roster, SavedSelection, SavedTeams, Selections,
        Stopped, Tally, hash_number,
    },
};

/// A game and the agents that play it.
///
/// ```
/// use tercel_api::{Command, Events, Game, Kind, Senses, Session, Status, Vocabulary};
///
/// /// Where the one walker stands.
/// struct Corridor(i64);
///
/// impl Game for Corridor {
///     /// Whether to walk in this tick.
///     type Controls = bool;
///
///     fn vocabulary(&self) -> Vocabulary {
///         Vocabulary::new("corridor").sensors([("x", Kind::Integer)]).commands([("walk", Kind::object([]))])
///     }
///
///     fn players(&self) -> usize {
///         1
///     }
///
///     fn sense(&self, _player: usize, senses: &mut Senses) {
///         senses.set("x", self.0);
///     }
///
///     fn command(&self, _player: usize, _walk: Command, walks: &mut bool) -> Status {
///         *walks = true;
///         Status::Complete
///     }
///
///     fn advance(&mut self, walks: &[bool], _events: &mut Events) {
///         self.0 += i64::from(walks[0]);
///     }
/// }
///
/// let rules = r#"(operators: {"leave": (when: "x < 3", hold: "walk()")})"#;
/// let knowledge = tercel_knowledge::Loader::new().text("walker.ron", rules)?.knowledge;
/// let mut session = Session::new(Corridor(0), &[knowledge], 1)?;
/// for _ in 0..10 {
///     session.tick();
/// }
/// assert_eq!(session.game().0, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Session<G: Game> {
    game: G,
    /// Beside each agent are the controls that its commands set during its turn.
    roster: Roster<G::Controls>,
    /// Those controls, gathered by player for the game.
    controls: Vec<G::Controls>,
    events: Events,
    thinking: Duration,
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

    /// A [new](Self::new) session whose agents have this budget in place of the game's.
    pub fn budgeted(game: G, knowledge: &[KnowledgeBase], seed: u64, budget: Budget) -> Result<Self, PlayerCountError> {
        if knowledge.len() != game.players() {
            return Err(PlayerCountError { players: game.players(), given: knowledge.len() });
        }
        // Not `seed` itself, with which the game may well have started its own generator.
        let mut seeds = Random::new(!seed);
        let mut roster = Roster::new(game.vocabulary(), seed).with_budget(budget);
        let paths = OperatorPaths::default();
        for (player, knowledge) in knowledge.iter().enumerate() {
            let tally = Tally { selections: Some(Selections::new(&paths, knowledge)), ..Tally::default() };
            let mut agent = roster.recruit(knowledge, seeds.bits());
            give_traits(&game, player, &mut agent);
            roster.join_unnamed(agent, G::Controls::default(), tally);
        }
        Ok(Self { game, roster, controls: Vec::new(), events: Events::default(), thinking: Duration::ZERO })
    }

    /// Keeps what agents `write` from now on, for [`speech`](Self::speech).
    pub fn listen(&mut self) {
        for tally in self.roster.tallies_mut() {
            tally.speech = Some(String::new());
        }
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
        self.roster.start_log(out, title, settings)?;
        let mut knowledge_names = knowledge.iter().map(AsRef::as_ref).cycle();
        let names = |player| (self.game.standing(player).name, knowledge_names.next().unwrap_or_default().to_owned());
        self.roster.set_log_names((0..self.game.players()).map(names));
        self.roster.draw_map(|scene| self.game.map(scene));
        self.roster.enrol_all()
    }

    /// Why the log has stopped, if it has failed. The game goes on without it.
    pub fn recording_error(&self) -> Option<&RecordError> {
        self.roster.recording_error()
    }

    /// Ends the log, if there is one, and says whether all of it was written. Dropping the session ends it too.
    pub fn finish_recording(&mut self) -> Result<(), RecordError> {
        self.roster.finish_recording()
    }

    /// [Swaps](Agent::reload) a player's knowledge, if there is such a player.
    pub fn reload(&mut self, player: usize, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        self.roster.reload(player, knowledge)?;
        if let Some((agent, _)) = self.roster.get_mut(player) {
            give_traits(&self.game, player, agent);
        }
        Ok(())
    }

    /// Seats another agent for a player, such as one [restored](Agent::restore) from a saved game, and returns the old
    /// one. A log goes on with the new agent under the same name.
    pub fn replace_agent(&mut self, player: usize, agent: Agent) -> Option<Agent> {
        self.roster.replace_agent(player, agent)
    }

    /// The team of this [name](Game::team), to read and set its variables.
    pub fn team(&mut self, name: &str) -> &Team {
        self.roster.team(name)
    }

    /// The personalities' communal brains, which learn from the game's [feedback](Events::judge) at the end of each tick.
    pub fn brains(&self) -> &Brains {
        self.roster.brains()
    }

    /// Replaces the brains, as with those of an earlier run.
    pub fn set_brains(&mut self, brains: Brains) {
        self.roster.set_brains(brains);
    }

    /// Teaches a player's brain at once, as an instructor would between ticks. The next tick's events tell of it.
    pub fn instruct(&mut self, player: usize, feedback: Feedback) {
        self.roster.instruct(player, feedback);
    }

    /// Plays one tick, thinking on the threads of the current `rayon` pool.
    pub fn tick(&mut self) {
        let _span = tracing::trace_span!("tick", number = self.ticks() + 1).entered();
        self.think();
        // The scene is the world as the agents have just sensed it.
        self.roster.draw_scene(|scene| self.game.scene(scene));
        if self.roster.is_recording() {
            let out_of_play = (0..self.roster.len()).filter(|&player| !self.game.is_playing(player));
            self.roster.section("out_of_play", &out_of_play.collect::<Vec<_>>());
        }

        self.controls.clear();
        self.controls.extend(self.roster.states_mut().map(|(_, controls)| std::mem::take(controls)));
        self.events.clear();
        self.game.advance(&self.controls, &mut self.events);

        if self.roster.is_recording() {
            self.log_game();
        }
        let mut events = Cow::Owned(std::mem::take(&mut self.events));
        self.roster.end_tick_with_lessons(&mut events);
        self.events = events.into_owned();
    }

    fn think(&mut self) {
        // Reading the clock aborts in WebAssembly.
        let started = (!cfg!(target_family = "wasm")).then(Instant::now);
        let game = &self.game;
        self.roster.set_until(game.until());
        self.roster.update_teams(|player| game.standing(player).name, |player| game.team(player));
        self.roster.think_unpaced(
            |player| game.area(player),
            |controls, turn| {
                let player = turn.player();
                if turn.agent().end().is_none() && game.is_playing(player) {
                    if let Some(world) = game.world(player) {
                        turn.share(world);
                    }
                    turn.sense(|senses| game.sense(player, senses));
                    turn.act(|command| game.command(player, command, controls));
                    game.end_turn(player);
                }
            },
        );
        self.thinking += started.map_or(Duration::ZERO, |started| started.elapsed());
        self.roster.collect_notices();
    }

    /// Gives the log the game's circuits and scores, which nothing else needs in every tick.
    fn log_game(&mut self) {
        let mut probes = Vec::new();
        self.game.probes(&mut probes);
        if !probes.is_empty() {
            self.roster.section("circuits", &probes);
        }
        for player in 0..self.roster.len() {
            self.roster.set_score(player, self.game.score(player));
        }
    }

    /// Whether no player can act any more.
    pub fn is_over(&self) -> bool {
        let mut agents = self.roster.tallies().enumerate();
        !agents.any(|(player, (agent, _))| agent.end().is_none() && self.game.is_playing(player))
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
        self.roster.notices()
    }

    /// How many ticks have been played.
    pub fn ticks(&self) -> u64 {
        self.roster.ticks()
    }

    /// The wall time spent sensing, thinking and taking commands. It is zero in WebAssembly, which has no clock.
    pub fn thinking_time(&self) -> Duration {
        self.thinking
    }

    /// The decisions of all the agents together.
    pub fn decisions(&self) -> u64 {
        self.roster.tallies().map(|(agent, _)| agent.decisions()).sum()
    }

    /// A hash of every decision and command so far. It does not depend on the number of threads.
    pub fn digest(&self) -> u64 {
        self.roster.tallies().fold(self.game.digest(), |digest, (_, tally)| hash_number(digest, tally.history.digest))
    }

    /// A player's agent.
    pub fn agent(&self, player: usize) -> Option<&Agent> {
        self.roster.get(player).map(|(agent, _)| agent)
    }

    /// The path of the operators that a player has selected now, such as `attack/fire`, with ` + ` between lanes.
    pub fn activity(&self, player: usize) -> Option<String> {
        self.agent(player).map(|agent| agent.lanes().iter().map(ToString::to_string).collect::<Vec<_>>().join(" + "))
    }

    /// What a player wrote in the last tick, if the session [listens](Self::listen).
    pub fn speech(&self, player: usize) -> Option<&str> {
        self.roster.tally(player)?.speech.as_deref()
    }

    /// When and why a player's agent stopped, if it had by the last tick and has not been reloaded since.
    pub fn stopped(&self, player: usize) -> Option<&Stopped> {
        self.roster.stopped(player)
    }

    /// What a player has done so far.
    pub fn summary(&self, player: usize) -> Option<Summary> {
        let tally = self.roster.tally(player)?;
        Some(Summary {
            standing: self.game.standing(player),
            operators: tally.selections.as_ref().map(Selections::by_path).unwrap_or_default(),
            interrupts: tally.history.interrupts,
            untold_notices: tally.notices.untold(),
            stopped: self.stopped(player).cloned(),
        })
    }
}

/// A game serves any knowledge, so it is no fault that an agent lacks one of its traits.
fn give_traits(game: &impl Game, player: usize, agent: &mut Agent) {
    for (name, value) in game.traits(player) {
        if let Some(value) = value.to_constant() {
            agent.set_trait(name, value).ok();
        }
    }
}

/// A [`Session`] between two ticks, without its game or its knowledge. It saves and loads through any serde format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SessionSnapshot(Stored);

/// The names of fields and variants from here on are part of the stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Stored {
    /// Version 1 is the same, but has no teams.
    #[serde(rename = "tercel-session-2", alias = "tercel-session-1")]
    Session { agents: Vec<Snapshot>, progress: Sealed },
}

#[derive(Serialize, Deserialize)]
struct SavedSession {
    seed: u64,
    ticks: u64,
    #[serde(rename = "school")]
    trainer: BrainTrainer,
    players: Vec<SavedTally>,
    #[serde(default)]
    teams: SavedTeams,
}

#[derive(Serialize, Deserialize)]
struct SavedTally {
    history: History,
    selections: Vec<SavedSelection>,
}

impl<G: Game> Session<G> {
    /// Its agents, brains, teams and counts, to save beside the game's own state.
    pub fn snapshot(&self) -> SessionSnapshot {
        let mut agents = Vec::new();
        let mut players = Vec::new();
        for (agent, tally) in self.roster.tallies() {
            agents.push(agent.snapshot());
            let selections = tally.selections.as_ref().map(Selections::stored).unwrap_or_default();
            players.push(SavedTally { history: tally.history.clone(), selections });
        }
        let Progress { seed, ticks, trainer, teams } = self.roster.progress();
        let progress = Sealed::new(&SavedSession { seed, ticks, trainer, players, teams });
        SessionSnapshot(Stored::Session { agents, progress })
    }

    /// Goes on from a snapshot exactly as its session would have, given the same game. Each player must have the
    /// knowledge that it had then. An error changes nothing.
    pub fn restore(&mut self, snapshot: &SessionSnapshot) -> Result<(), RestoreError> {
        self.restore_with(snapshot, Agent::restore)
    }

    /// Goes on from a snapshot under whatever knowledge the players have now, as after a [reload](Self::reload).
    pub fn restore_under(&mut self, snapshot: &SessionSnapshot) -> Result<(), RestoreError> {
        self.restore_with(snapshot, Agent::restore_under)
    }

    fn restore_with(
        &mut self,
        snapshot: &SessionSnapshot,
        restore: fn(&KnowledgeBase, &Snapshot) -> Result<Agent, RestoreError>,
    ) -> Result<(), RestoreError> {
        let Stored::Session { agents, progress } = &snapshot.0;
        let SavedSession { seed, ticks, trainer, players, teams } = progress.open()?;
        let progress = Progress { seed, ticks, trainer, teams }.check()?;
        if players.len() != agents.len() {
            return Err(Progress::OUT_OF_RANGE);
        }
        if agents.len() != self.roster.len() {
            return Err(RestoreError::Unfit("it has another number of players"));
        }
        let mut restored = Vec::new();
        for ((seated, _), saved) in self.roster.tallies().zip(agents) {
            restored.push(restore(seated.knowledge(), saved)?);
        }

        // Nothing can fail from here on.
        self.roster.empty_teams();
        for (player, agent) in restored.into_iter().enumerate() {
            self.roster.replace_agent(player, agent);
        }
        for (tally, saved) in self.roster.tallies_mut().zip(players) {
            tally.history = saved.history;
            if let Some(selections) = &mut tally.selections {
                selections.restore(saved.selections);
            }
        }
        self.roster.set_progress(progress);
        Ok(())
    }
}

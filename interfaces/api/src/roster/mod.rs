//! The one driver of agents: who plays, their turns and pacing, their communal brains, and the log.
//!
//! A [`Session`](crate::Session), the JSON front and every binding are thin layers over a [`Roster`]. Only the
//! members of a team share anything that changes during their turns, and they take those in the order of their numbers.
//! So no result depends on the number of threads.

mod digest;
mod game_log;
mod players;
mod seat;
mod selections;
mod snapshot;
mod tally;
mod teams;
mod trainer;

use std::{borrow::Cow, fmt::Display, io::Write};

use serde::Serialize;
use tercel_engine::{
    Agent, Brains, Budget, Feedback, FrameBudget, KnowledgeBase, Population, RateError, RestoreError, Sensed, Team,
    Until, Vocabulary, World,
    log::{About, RecordError, Recording},
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) use self::{
    digest::hash_number,
    selections::{OperatorPaths, SavedSelection, Selections},
    tally::{History, Tally},
    teams::SavedTeams,
    trainer::BrainTrainer,
};
use self::{
    game_log::GameLog,
    players::{Entry, Players, SavedPlayer},
    seat::{Seat, TurnSettings},
    snapshot::SavedRoster,
    teams::Teams,
};
pub use self::{
    players::NameError,
    seat::Turn,
    snapshot::RosterSnapshot,
    tally::{Notice, Stopped},
};
use crate::{
    game::{Events, Sent},
    scene::Scene,
};

/// The agents of a game whose players come and go, each with a name and whatever the host keeps beside it.
///
/// In each tick the host lets them [`think`](Self::think), moves its world on, and calls [`end_tick`](Self::end_tick).
/// A player keeps its number until it leaves. A newcomer takes the lowest number that is free.
///
/// ```
/// use tercel_api::{Events, Kind, Roster, Status, Vocabulary};
///
/// let vocabulary = Vocabulary::new("corridor").sensors([("x", Kind::Integer)]).commands([("walk", Kind::object([]))]);
/// let rules = r#"(operators: {"leave": (when: "x < 3", hold: "walk()")})"#;
/// let knowledge = tercel_knowledge::Loader::new().text("walker.ron", rules)?.knowledge;
///
/// // Beside each agent, this host keeps where it stands.
/// let mut roster = Roster::<i64>::new(vocabulary, 1);
/// let ann = roster.join("ann", &knowledge, "walker", 0)?;
/// for _ in 0..10 {
///     roster.think(|x, turn| {
///         turn.sense(|senses| {
///             senses.set("x", *x);
///         });
///         turn.act(|_walk| {
///             *x += 1;
///             Status::Complete
///         });
///     });
///     roster.end_tick(&Events::default());
/// }
/// let (_agent, x) = roster.leave(ann).unwrap();
/// assert_eq!(x, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Roster<State = ()> {
    vocabulary: Vocabulary,
    /// Whether the vocabulary lets agents be [selective](Agent::selective).
    is_selective: bool,
    seed: u64,
    budget: Budget,
    until: Until,
    listens: bool,
    frame_budget: FrameBudget,
    population: Population<Seat<State>>,
    players: Players,
    teams: Teams,
    world: Option<World>,
    notices: Vec<Notice>,
    ticks: u64,
    /// The sum of the digests of those who have left.
    past_digest: u64,
    trainer: BrainTrainer,
    log: GameLog,
}

/// Settings.
impl<State> Roster<State> {
    /// An empty roster. Its agents have the default budget, and think [until settled](Until::Settled).
    pub fn new(vocabulary: Vocabulary, seed: u64) -> Self {
        Self {
            is_selective: vocabulary.is_tree(),
            vocabulary,
            seed,
            budget: Budget::default(),
            until: Until::Settled,
            listens: false,
            frame_budget: FrameBudget::default(),
            population: Population::default(),
            players: Players::default(),
            teams: Teams::default(),
            world: None,
            notices: Vec::new(),
            ticks: 0,
            past_digest: 0,
            trainer: BrainTrainer::new(seed),
            log: GameLog::default(),
        }
    }

    /// Gives this budget to those who join from now on.
    #[must_use]
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Sets how long an agent thinks in one tick.
    #[must_use]
    pub fn with_until(self, until: Until) -> Self {
        Self { until, ..self }
    }

    /// Changes how long an agent thinks in one tick, from the next on.
    pub fn set_until(&mut self, until: Until) {
        self.until = until;
    }

    /// Keeps what those who join from now on `write`, for [`Turn::speech`].
    #[must_use]
    pub fn listening(self) -> Self {
        Self { listens: true, ..self }
    }

    /// Limits the work of each [`think`](Self::think), so that only some may have a turn in it.
    #[must_use]
    pub fn with_frame_budget(self, frame_budget: FrameBudget) -> Self {
        Self { frame_budget, ..self }
    }

    /// Whether its agents may think on other threads than the caller's, as they may at first. It changes no decision.
    pub fn set_parallel(&mut self, is_parallel: bool) {
        self.population.set_parallel(is_parallel);
    }

    /// Changes the limit on the work of each [`think`](Self::think), between ticks.
    pub fn set_frame_budget(&mut self, frame_budget: FrameBudget) {
        self.frame_budget = frame_budget;
    }

    /// What limits the work of each [`think`](Self::think).
    pub fn frame_budget(&self) -> &FrameBudget {
        &self.frame_budget
    }

    /// The game's sensors and commands.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }
}

/// Players.
impl<State> Roster<State> {
    /// Adds a new agent, and returns its player number. A log calls its knowledge `knowledge_name`.
    ///
    /// Its seed is made from the roster's, its name and the tick, so it does not depend on who else is there.
    pub fn join(
        &mut self,
        name: &str,
        knowledge: &KnowledgeBase,
        knowledge_name: &str,
        state: State,
    ) -> Result<usize, NameError> {
        let seed = xxh3_64_with_seed(name.as_bytes(), hash_number(self.seed, self.ticks));
        self.join_as(name, self.recruit(knowledge, seed), knowledge_name, state)
    }

    /// An agent such as [`join`](Self::join) makes, but with this seed.
    pub fn recruit(&self, knowledge: &KnowledgeBase, seed: u64) -> Agent {
        let agent = Agent::new(knowledge, seed).with_budget(self.budget);
        if self.is_selective { agent.selective() } else { agent }
    }

    /// Adds an agent that the host has [recruited](Self::recruit) or [restored](Agent::restore).
    pub fn join_as(
        &mut self,
        name: &str,
        agent: Agent,
        knowledge_name: &str,
        state: State,
    ) -> Result<usize, NameError> {
        let (player, SavedPlayer { history, score, team, .. }) = self.players.reserve(name)?;
        let tally = Tally { history, speech: self.listens.then(String::new), ..Tally::default() };
        let id = self.population.insert(agent, Seat { player, state, tally });
        self.players.fill(player, Entry { id, knowledge_name: knowledge_name.into(), score, team });
        self.seat_in_team(player);
        self.log.names_have_changed();
        self.enrol(player);
        Ok(player)
    }

    /// Adds an agent with no name, for a host whose game names its players. They must be
    /// [named](Self::set_log_names) before a log is started.
    pub(crate) fn join_unnamed(&mut self, agent: Agent, state: State, tally: Tally) {
        let player = self.players.reserve_unnamed();
        let id = self.population.insert(agent, Seat { player, state, tally });
        self.players.fill(player, Entry { id, knowledge_name: String::new(), score: 0.0, team: String::new() });
        self.seat_in_team(player);
    }

    /// Takes a player out, with its notices. Its name, its number and all that it has reserved are free at once.
    pub fn leave(&mut self, player: usize) -> Option<(Agent, State)> {
        let entry = self.players.remove(player)?;
        let (mut agent, seat) = self.population.remove(entry.id)?;
        agent.leave_team();
        self.log.write(|recorder| recorder.dismiss(&mut agent));
        self.log.names_have_changed();
        self.notices.retain(|notice| notice.player != player);
        self.past_digest = self.past_digest.wrapping_add(share_of_digest(&seat));
        Some((agent, seat.state))
    }

    /// Gives a player another agent, and returns the old one. A log goes on with the new agent under the same name.
    pub fn replace_agent(&mut self, player: usize, agent: Agent) -> Option<Agent> {
        let (seated, seat) = self.seat_mut(player)?;
        seat.tally.forget_troubles();
        let mut old = std::mem::replace(seated, agent);
        old.leave_team();
        self.seat_in_team(player);
        self.log.write(|recorder| recorder.dismiss(&mut old));
        self.enrol(player);
        Some(old)
    }

    /// [Swaps](Agent::reload) a player's knowledge, if there is such a player.
    pub fn reload(&mut self, player: usize, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        if let Some((agent, seat)) = self.seat_mut(player) {
            agent.reload(knowledge)?;
            seat.tally.forget_troubles();
            self.seat_in_team(player);
        }
        Ok(())
    }

    /// Sets the [turns](tercel_engine::Pace::set_rate) that a player asks for in a tick, if there is such a player. At first it is 1.
    pub fn set_rate(&mut self, player: usize, rate: f64) -> Result<(), RateError> {
        match self.seat_mut(player) {
            Some((agent, _)) => agent.pace_mut().set_rate(rate, player as u64),
            None => Ok(()),
        }
    }

    /// The number of the player with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.players.find(name)
    }

    /// A player's name.
    pub fn name(&self, player: usize) -> Option<&str> {
        self.players.entry(player)?;
        Some(&self.players.names()[player])
    }

    /// A player's agent, and what is kept beside it.
    pub fn get(&self, player: usize) -> Option<(&Agent, &State)> {
        self.seat(player).map(|(agent, seat)| (agent, &seat.state))
    }

    /// A player's agent and state, to change: to [answer](Agent::answer) a command, or to [sense](Agent::sense) on the
    /// host's own thread.
    pub fn get_mut(&mut self, player: usize) -> Option<(&mut Agent, &mut State)> {
        self.seat_mut(player).map(|(agent, seat)| (agent, &mut seat.state))
    }

    /// Each player's number, name, agent and state, by number.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &str, &Agent, &State)> {
        let names = self.players.names().iter().enumerate();
        names.filter_map(|(player, name)| self.get(player).map(|(agent, state)| (player, &**name, agent, state)))
    }

    /// Each player's number and state, to change, in an order that depends only on who has joined and left.
    pub fn states_mut(&mut self) -> impl Iterator<Item = (usize, &mut State)> {
        self.population.iter_mut().map(|(_, seat)| (seat.player, &mut seat.state))
    }

    /// How many players there are.
    pub fn len(&self) -> usize {
        self.population.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.population.is_empty()
    }

    /// When and why a player's agent stopped, if it had by the last [`think`](Self::think) and has not been reloaded since.
    pub fn stopped(&self, player: usize) -> Option<&Stopped> {
        self.seat(player).and_then(|(agent, seat)| seat.tally.stopped(agent))
    }

    pub(crate) fn tally(&self, player: usize) -> Option<&Tally> {
        self.seat(player).map(|(_, seat)| &seat.tally)
    }

    /// Each agent with its tally. Until a player leaves, this is the order in which they joined.
    pub(crate) fn tallies(&self) -> impl Iterator<Item = (&Agent, &Tally)> {
        self.population.iter().map(|(agent, seat)| (agent, &seat.tally))
    }

    /// Each tally, to change, in the order of [`tallies`](Self::tallies).
    pub(crate) fn tallies_mut(&mut self) -> impl Iterator<Item = &mut Tally> {
        self.population.iter_mut().map(|(_, seat)| &mut seat.tally)
    }

    fn seat(&self, player: usize) -> Option<(&Agent, &Seat<State>)> {
        self.population.get(self.players.entry(player)?.id)
    }

    fn seat_mut(&mut self, player: usize) -> Option<(&mut Agent, &mut Seat<State>)> {
        self.population.get_mut(self.players.entry(player)?.id)
    }
}

/// What players share.
impl<State> Roster<State> {
    /// Has every player, and each who joins, read this world from its next turn on. A snapshot does not have it.
    pub fn share(&mut self, world: World) {
        self.world = Some(world);
    }

    /// Moves a player to the team of this name, if there is such a player. All start in the team whose name is empty.
    pub fn set_team(&mut self, player: usize, team: &str) {
        if let Some(entry) = self.players.entry_mut(player).filter(|entry| entry.team != team) {
            entry.team = team.into();
            self.seat_in_team(player);
        }
    }

    /// The name of a player's team.
    pub fn team_of(&self, player: usize) -> Option<&str> {
        self.players.entry(player).map(|entry| &*entry.team)
    }

    /// The team of this name, to read and set its variables. It need have no members yet.
    pub fn team(&mut self, name: &str) -> &Team {
        self.teams.named(name)
    }

    /// The team of this name, if the host has asked for it or an agent has had a use for it.
    pub fn find_team(&self, name: &str) -> Option<&Team> {
        self.teams.get(name)
    }

    /// All that can be [found](Self::find_team), in the order of their names.
    pub fn teams(&self) -> impl Iterator<Item = (&str, &Team)> {
        self.teams.iter()
    }

    /// Gives each [unnamed](Self::join_unnamed) player that has a use for a team the one that its game says.
    pub(crate) fn update_teams<'a>(&mut self, name: impl Fn(usize) -> String, team: impl Fn(usize) -> Cow<'a, str>) {
        if self.teams.is_empty() {
            return;
        }
        for player in 0..self.len() {
            if self.get(player).is_some_and(|(agent, _)| agent.uses_team()) {
                if self.name(player) == Some("") {
                    self.players.set_log_name(player, name(player));
                    self.seat_in_team(player);
                }
                self.set_team(player, &team(player));
            }
        }
    }

    /// Releases every reservation, so that agents which replace these find none in their way.
    pub(crate) fn empty_teams(&mut self) {
        self.population.iter_mut().for_each(|(agent, _)| agent.leave_team());
    }

    fn seat_in_team(&mut self, player: usize) {
        if let Some(entry) = self.players.entry(player)
            && let Some((agent, _)) = self.population.get_mut(entry.id)
        {
            self.teams.seat(agent, &entry.team, player, &self.players.names()[player]);
        }
    }

    /// Queues an event for a player's next turn, if there is such a player. One that the vocabulary does not declare,
    /// or for which the [queue](Agent::send) has no room, is a notice instead.
    pub fn send(&mut self, player: usize, event: &str, values: &Sensed) {
        if !self.vocabulary.events.contains_key(event) {
            self.note_missed(player, event, "the game's vocabulary does not declare it");
        } else if let Some(Err(error)) = self.seat_mut(player).map(|(agent, _)| agent.send(event, values)) {
            self.note_missed(player, event, error);
        }
    }

    fn note_missed(&mut self, player: usize, event: &str, cause: impl Display) {
        if let Some((_, seat)) = self.seat_mut(player) {
            seat.tally.notices.add(format!("missed the event `{event}`: {cause}"));
        }
    }
}

/// A tick.
impl<State> Roster<State> {
    /// Gives a [`Turn`] to each player whose rate and the frame budget allow it, on the threads of the current `rayon`
    /// pool. Call it once in a tick.
    pub fn think(&mut self, take_turn: impl Fn(&mut State, &mut Turn<'_>) + Sync)
    where
        State: Send,
    {
        self.choose_turns();
        let settings = TurnSettings {
            vocabulary: &self.vocabulary,
            brains: &self.trainer.brains,
            until: self.until,
            world: self.world.as_ref(),
        };
        self.population.for_each(|agent, seat| {
            if agent.pace().is_chosen() {
                let before = agent.work();
                seat.give_turn(agent, settings, &take_turn);
                let work = agent.work().saturating_sub(before);
                agent.pace_mut().spend(work);
            }
        });
        self.collect_notices();
    }

    /// Gives every player a turn, in parallel, and leaves their paces as they are. Follow it with
    /// [`collect_notices`](Self::collect_notices).
    pub(crate) fn think_unpaced(
        &mut self,
        area: impl Fn(usize) -> Option<u32>,
        take_turn: impl Fn(&mut State, &mut Turn<'_>) + Sync,
    ) where
        State: Send,
    {
        let settings = TurnSettings {
            vocabulary: &self.vocabulary,
            brains: &self.trainer.brains,
            until: self.until,
            world: self.world.as_ref(),
        };
        self.population
            .for_each_by_area(|seat| area(seat.player), |agent, seat| seat.give_turn(agent, settings, &take_turn));
    }

    /// Gives one player a turn on this thread, if there is such a player, outside the frame budget.
    pub fn think_alone(&mut self, player: usize, take_turn: impl FnOnce(&mut State, &mut Turn<'_>)) {
        self.notices.clear();
        let settings = TurnSettings {
            vocabulary: &self.vocabulary,
            brains: &self.trainer.brains,
            until: self.until,
            world: self.world.as_ref(),
        };
        if let Some(entry) = self.players.entry(player)
            && let Some((agent, seat)) = self.population.get_mut(entry.id)
        {
            seat.give_turn(agent, settings, take_turn);
            for text in seat.tally.take_notices(agent, self.ticks + 1) {
                self.notices.push(Notice { player, text });
            }
        }
    }

    /// Under a limit, ties go by the players' numbers, which a snapshot keeps.
    fn choose_turns(&mut self) {
        let paces = self.population.iter_mut().map(|(agent, seat)| (seat.player, agent.pace_mut()));
        if self.frame_budget.work().is_none() {
            self.frame_budget.choose(paces.map(|(_, pace)| pace));
            return;
        }
        let mut paces: Vec<_> = paces.collect();
        paces.sort_unstable_by_key(|&(player, _)| player);
        self.frame_budget.choose(paces.into_iter().map(|(_, pace)| pace));
    }

    pub(crate) fn collect_notices(&mut self) {
        self.notices.clear();
        for (agent, seat) in self.population.iter_mut() {
            for text in seat.tally.take_notices(agent, self.ticks + 1) {
                self.notices.push(Notice { player: seat.player, text });
            }
        }
        self.notices.sort_by_key(|notice| notice.player);
    }

    /// The new troubles of the last [`think`](Self::think), by player.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// Ends a tick. A log takes what the agents have done in it, their scores and notices, and these events. Those
    /// that are [sent](Events::send) to players wait for their next turns.
    pub fn end_tick(&mut self, events: &Events) {
        self.end_tick_with_lessons(&mut Cow::Borrowed(events));
    }

    /// [Ends a tick](Self::end_tick), and adds what the brains have learned in it to the events.
    pub(crate) fn end_tick_with_lessons(&mut self, events: &mut Cow<'_, Events>) {
        for &(player, feedback) in events.feedback() {
            self.instruct(player, feedback);
        }
        for (player, words) in self.trainer.take_lessons() {
            events.to_mut().tell(player, words);
        }
        let agents = self.population.iter_mut().map(|(agent, _)| agent);
        self.log.end_tick(&self.players, &self.notices, events, agents);
        for Sent { player, event, values } in events.sent() {
            match values {
                Ok(values) => self.send(*player, event, values),
                Err(error) => self.note_missed(*player, event, error),
            }
        }
        self.ticks += 1;
    }

    /// How many ticks have ended.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// A hash of every decision and command so far. It does not depend on the number of threads.
    pub fn digest(&self) -> u64 {
        self.population.iter().fold(self.past_digest, |sum, (_, seat)| sum.wrapping_add(share_of_digest(seat)))
    }
}

fn share_of_digest<State>(seat: &Seat<State>) -> u64 {
    hash_number(seat.tally.history.digest, seat.player as u64)
}

/// Communal brains.
impl<State> Roster<State> {
    /// The personalities' communal brains, which learn from the game's [feedback](Events::judge) at the end of each tick.
    pub fn brains(&self) -> &Brains {
        &self.trainer.brains
    }

    /// Replaces the brains, as with those of an earlier run.
    pub fn set_brains(&mut self, brains: Brains) {
        self.trainer.brains = brains;
    }

    /// Teaches a player's brain at once, as an instructor would between ticks. The next tick's events tell of it.
    pub fn instruct(&mut self, player: usize, feedback: Feedback) {
        if let Some(entry) = self.players.entry(player)
            && let Some((agent, _)) = self.population.get_mut(entry.id)
        {
            self.trainer.teach(player, agent, feedback);
        }
    }
}

/// The log.
impl<State> Roster<State> {
    /// Records a log from now on, whose tick 1 is the next to end. A log that was being recorded is left cut off.
    pub fn record(
        &mut self,
        out: impl Write + Send + Sync + 'static,
        title: &str,
        settings: Recording,
    ) -> Result<(), RecordError> {
        self.start_log(out, title, settings)?;
        self.enrol_all()
    }

    /// Starts a log that has no agents until [`enrol_all`](Self::enrol_all).
    pub(crate) fn start_log(
        &mut self,
        out: impl Write + Send + Sync + 'static,
        title: &str,
        settings: Recording,
    ) -> Result<(), RecordError> {
        let mut about = About::new(title);
        about.seed = Some(self.seed);
        about.vocabulary = Some(self.vocabulary.clone());
        self.log.start(Box::new(out), &about, settings)
    }

    /// Tells a new log the name of each [unnamed](Self::join_unnamed) player and of its knowledge, by number.
    pub(crate) fn set_log_names(&mut self, names: impl Iterator<Item = (String, String)>) {
        for (player, (name, knowledge_name)) in names.enumerate() {
            if let Some(entry) = self.players.entry_mut(player) {
                entry.knowledge_name = knowledge_name;
                self.players.set_log_name(player, name);
            }
        }
        self.log.write_names(&self.players);
    }

    /// Adds every agent to a new log, and reports any failure of that log so far.
    pub(crate) fn enrol_all(&mut self) -> Result<(), RecordError> {
        for player in 0..self.players.names().len() {
            self.enrol(player);
        }
        self.log.take_error()
    }

    fn enrol(&mut self, player: usize) {
        if let Some(entry) = self.players.entry(player)
            && let Some((agent, _)) = self.population.get_mut(entry.id)
        {
            self.log.write(|recorder| recorder.enrol(agent, &self.players.names()[player], &entry.knowledge_name));
        }
    }

    /// Whether a log is being written.
    pub fn is_recording(&self) -> bool {
        self.log.is_recording()
    }

    /// Why the log has stopped, if it has failed. The game goes on without it.
    pub fn recording_error(&self) -> Option<&RecordError> {
        self.log.error()
    }

    /// Ends the log, if there is one, and says whether all of it was written. Dropping the roster ends it too.
    pub fn finish_recording(&mut self) -> Result<(), RecordError> {
        self.log.finish()
    }

    /// Draws what seldom changes, from above. `draw` is called only while a log is being written.
    pub fn draw_map(&mut self, draw: impl FnOnce(&mut Scene)) {
        self.log.draw("map", draw);
    }

    /// Draws things, players and their fields of view, from above. They stay until they are drawn again. `draw` is
    /// called only while a log is being written.
    pub fn draw_scene(&mut self, draw: impl FnOnce(&mut Scene)) {
        self.log.draw("scene", draw);
    }

    /// Sets a player's score, which starts at 0.
    pub fn set_score(&mut self, player: usize, score: f64) {
        if let Some(entry) = self.players.entry_mut(player) {
            entry.score = score;
        }
    }

    /// Sets any other [section](tercel_engine::log::Recorder::section), such as `circuits` to a list of
    /// [`Probe`](crate::Probe)s.
    pub fn section(&mut self, name: &str, value: &impl Serialize) {
        self.log.write(|recorder| recorder.section(name, value));
    }
}

/// What the snapshots of a roster and of a session both hold.
pub(crate) struct Progress {
    pub(crate) seed: u64,
    pub(crate) ticks: u64,
    pub(crate) trainer: BrainTrainer,
    pub(crate) teams: SavedTeams,
}

impl Progress {
    /// The error for a snapshot whose counts no game could have reached.
    pub(crate) const OUT_OF_RANGE: RestoreError = RestoreError::Damaged("its counts are out of range");

    /// Leaves room to count on without overflow.
    pub(crate) fn check(self) -> Result<Self, RestoreError> {
        if self.ticks > i64::MAX as u64 { Err(Self::OUT_OF_RANGE) } else { Ok(self) }
    }
}

/// Snapshots.
impl<State> Roster<State> {
    /// Its frame budget, brains, teams and tick, and its players' numbers and scores, to save with each agent's
    /// [snapshot](Agent::snapshot).
    pub fn snapshot(&self) -> RosterSnapshot {
        let mut players: Vec<_> = (0..self.players.names().len()).map(|player| self.saved_player(player)).collect();
        for (number, player) in self.players.awaited() {
            players[*number] = Some(player.clone());
        }
        self.snapshot_with(players)
    }

    /// A [`snapshot`](Self::snapshot) of a roster that has only this player.
    #[cfg(feature = "json")]
    pub(crate) fn snapshot_of(&self, player: usize) -> RosterSnapshot {
        self.snapshot_with(vec![self.saved_player(player)])
    }

    fn saved_player(&self, player: usize) -> Option<SavedPlayer> {
        Some(SavedPlayer {
            name: self.name(player)?.into(),
            score: self.players.entry(player)?.score,
            history: self.tally(player)?.history.clone(),
            team: self.team_of(player)?.into(),
        })
    }

    fn snapshot_with(&self, players: Vec<Option<SavedPlayer>>) -> RosterSnapshot {
        let Progress { seed, ticks, trainer, teams } = self.progress();
        let frame_budget = self.frame_budget.clone();
        RosterSnapshot::new(&SavedRoster {
            seed,
            ticks,
            past_digest: self.past_digest,
            frame_budget,
            trainer,
            players,
            teams,
        })
    }

    /// Makes an empty roster go on from a snapshot. Each restored agent that then [joins](Self::join_as) under its old
    /// name, in any order, has its old number, and all goes on exactly as it would have. An error changes nothing.
    pub fn restore(&mut self, snapshot: &RosterSnapshot) -> Result<(), RestoreError> {
        if !self.is_empty() {
            return Err(RestoreError::Unfit("it must be restored before any agent is"));
        }
        let SavedRoster { seed, ticks, past_digest, frame_budget, trainer, players, teams } = snapshot.open()?;
        let progress = Progress { seed, ticks, trainer, teams }.check()?;
        self.players = Players::awaiting(players).ok_or(Progress::OUT_OF_RANGE)?;
        self.past_digest = past_digest;
        self.frame_budget = frame_budget;
        self.set_progress(progress);
        Ok(())
    }

    pub(crate) fn progress(&self) -> Progress {
        Progress { seed: self.seed, ticks: self.ticks, trainer: self.trainer.clone(), teams: self.teams.saved() }
    }

    pub(crate) fn set_progress(&mut self, progress: Progress) {
        self.seed = progress.seed;
        self.ticks = progress.ticks;
        self.trainer = progress.trainer;
        self.teams.restore(progress.teams);
    }
}

//! Named agents that come and go, for a host with a loop of its own.

mod log;
mod snapshot;

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
    fmt,
};

use tercel_engine::{
    Agent, AgentId, Brains, Budget, Feedback, FrameBudget, KnowledgeBase, Pace, Population, RateError, RestoreError,
    Until, Vocabulary,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::snapshot::Player;
pub use self::snapshot::RosterSnapshot;
use crate::{
    game::Events,
    recording::Chronicler,
    school::School,
    seat::{Seat, Stopped, Turn, hash_number, recruit},
    session::Notice,
};

/// The agents of a game whose players come and go, each with a name and whatever the host keeps beside it.
///
/// In each tick the host lets them [`think`](Self::think), moves its world on, and calls [`end_tick`](Self::end_tick).
/// A player keeps its number until it leaves. A newcomer takes the lowest number that is free.
pub struct Roster<State = ()> {
    vocabulary: Vocabulary,
    is_tree: bool,
    seed: u64,
    budget: Budget,
    until: Until,
    listens: bool,
    frame_budget: FrameBudget,
    population: Population<Seat<State>>,
    /// By player. A free number has no entry and an empty name.
    entries: Vec<Option<Entry>>,
    names: Vec<String>,
    numbers: HashMap<String, usize>,
    free: BTreeSet<usize>,
    /// Those of a snapshot who have yet to join again, by name, each with the number that is kept for it.
    awaited: HashMap<String, (usize, Player)>,
    /// Whether the log has yet to learn of a change in `names`.
    is_recast: bool,
    notices: Vec<Notice>,
    ticks: u64,
    /// The sum of the digests of those who have left.
    past_digest: u64,
    school: School,
    log: Chronicler,
}

struct Entry {
    id: AgentId,
    knowledge_name: String,
    score: f64,
}

/// A name that is empty, or that another player has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameError(String);

impl fmt::Display for NameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            "" => f.write_str("an agent's name cannot be empty"),
            name => write!(f, "there is already an agent named `{name}`"),
        }
    }
}

impl std::error::Error for NameError {}

impl<State> Roster<State> {
    /// An empty roster. Its agents have the default budget, and think [until settled](Until::Settled).
    pub fn new(vocabulary: Vocabulary, seed: u64) -> Self {
        let (population, entries, names, numbers, free, awaited, notices, log) = Default::default();
        Self {
            is_tree: vocabulary.is_tree(),
            vocabulary,
            seed,
            budget: Budget::default(),
            until: Until::Settled,
            listens: false,
            frame_budget: FrameBudget::default(),
            population,
            entries,
            names,
            numbers,
            free,
            awaited,
            is_recast: true,
            notices,
            ticks: 0,
            past_digest: 0,
            school: School::new(seed),
            log,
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

    /// The same, between ticks.
    pub fn set_frame_budget(&mut self, frame_budget: FrameBudget) {
        self.frame_budget = frame_budget;
    }

    /// What limits the work of each [`think`](Self::think).
    pub fn frame_budget(&self) -> &FrameBudget {
        &self.frame_budget
    }

    /// Sets the [turns](Pace::set_rate) that a player asks for in a tick, if there is such a player. At first it is 1.
    pub fn set_rate(&mut self, player: usize, rate: f64) -> Result<(), RateError> {
        let member = self.id(player).and_then(|id| self.population.get_mut(id));
        member.map_or(Ok(()), |(agent, _)| agent.pace_mut().set_rate(rate, player as u64))
    }

    /// The game's sensors and commands.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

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
        recruit(knowledge, seed, self.budget, self.is_tree)
    }

    /// Adds an agent that the host has [recruited](Self::recruit) or [restored](Agent::restore).
    pub fn join_as(
        &mut self,
        name: &str,
        mut agent: Agent,
        knowledge_name: &str,
        state: State,
    ) -> Result<usize, NameError> {
        if name.is_empty() || self.numbers.contains_key(name) {
            return Err(NameError(name.into()));
        }
        let (player, Player { history, score, .. }) =
            self.awaited.remove(name).unwrap_or_else(|| (self.take_free_number(), Player::default()));
        self.log.write(|recorder| recorder.enrol(&mut agent, name, knowledge_name));
        let mut seat = Seat::new(player, state);
        (seat.tally.history, seat.tally.speech) = (history, self.listens.then(String::new));
        let id = self.population.insert(agent, seat);
        self.entries[player] = Some(Entry { id, knowledge_name: knowledge_name.into(), score });
        self.numbers.insert(name.into(), player);
        (self.names[player], self.is_recast) = (name.into(), true);
        Ok(player)
    }

    fn take_free_number(&mut self) -> usize {
        self.free.pop_first().unwrap_or_else(|| {
            self.entries.push(None);
            self.names.push(String::new());
            self.names.len() - 1
        })
    }

    /// Takes a player out, with its notices. Its name and its number are free at once.
    pub fn leave(&mut self, player: usize) -> Option<(Agent, State)> {
        let (mut agent, seat) = self.population.remove(self.entries.get_mut(player)?.take()?.id)?;
        self.log.write(|recorder| recorder.dismiss(&mut agent));
        self.numbers.remove(&std::mem::take(&mut self.names[player]));
        self.free.insert(player);
        self.notices.retain(|notice| notice.player != player);
        (self.past_digest, self.is_recast) = (self.past_digest.wrapping_add(share_of_digest(&seat)), true);
        Some((agent, seat.state))
    }

    /// The number of the player with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// A player's name.
    pub fn name(&self, player: usize) -> Option<&str> {
        self.id(player).map(|_| &*self.names[player])
    }

    fn id(&self, player: usize) -> Option<AgentId> {
        Some(self.entries.get(player)?.as_ref()?.id)
    }

    /// A player's agent, and what is kept beside it.
    pub fn get(&self, player: usize) -> Option<(&Agent, &State)> {
        self.population.get(self.id(player)?).map(|(agent, seat)| (agent, &seat.state))
    }

    /// The same, to change: to [answer](Agent::answer) a command, or to [sense](Agent::sense) on the host's own thread.
    pub fn get_mut(&mut self, player: usize) -> Option<(&mut Agent, &mut State)> {
        self.population.get_mut(self.id(player)?).map(|(agent, seat)| (agent, &mut seat.state))
    }

    /// Each player's number, name, agent and state, by number.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &str, &Agent, &State)> {
        let names = self.names.iter().enumerate();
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

    /// [Swaps](Agent::reload) a player's knowledge, if there is such a player.
    pub fn reload(&mut self, player: usize, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        let member = self.id(player).and_then(|id| self.population.get_mut(id));
        member.map_or(Ok(()), |(agent, seat)| seat.reload(agent, knowledge))
    }

    /// When and why a player's agent stopped, if it had by the last [`think`](Self::think) and has not been reloaded since.
    pub fn stopped(&self, player: usize) -> Option<&Stopped> {
        self.population.get(self.id(player)?).and_then(|(agent, seat)| seat.stopped(agent))
    }

    /// Gives a [`Turn`] to each player whose rate and the frame budget allow it, on the threads of the current `rayon` pool. Call it once in a tick.
    pub fn think(&mut self, take_turn: impl Fn(&mut State, &mut Turn<'_>) + Sync)
    where
        State: Send,
    {
        self.choose_turns();
        self.population.for_each(|agent, seat| {
            if agent.pace().is_chosen() {
                let before = Pace::work_of(agent);
                let (state, mut turn) = seat.turn(agent, (&self.vocabulary, &self.school.brains), self.until);
                take_turn(state, &mut turn);
                let work = Pace::work_of(agent).saturating_sub(before);
                agent.pace_mut().spend(work);
            }
        });
        self.notices.clear();
        for (agent, seat) in self.population.iter_mut() {
            self.notices.extend(seat.take_notices(agent, self.ticks + 1));
        }
        self.notices.sort_by_key(|notice| notice.player);
    }

    /// Under a limit, ties go by the players' numbers, which a snapshot keeps.
    fn choose_turns(&mut self) {
        let paces = self.population.iter_mut().map(|(agent, seat)| (seat.player, agent.pace_mut()));
        if self.frame_budget.work().is_none() {
            return self.frame_budget.choose(paces.map(|(_, pace)| pace));
        }
        let mut paces: Vec<_> = paces.collect();
        paces.sort_unstable_by_key(|&(player, _)| player);
        self.frame_budget.choose(paces.into_iter().map(|(_, pace)| pace));
    }

    /// Gives one player a turn on this thread, if there is such a player, outside the frame budget.
    pub fn think_alone(&mut self, player: usize, take_turn: impl FnOnce(&mut State, &mut Turn<'_>)) {
        self.notices.clear();
        if let Some((agent, seat)) = self.id(player).and_then(|id| self.population.get_mut(id)) {
            let (state, mut turn) = seat.turn(agent, (&self.vocabulary, &self.school.brains), self.until);
            take_turn(state, &mut turn);
            self.notices.extend(seat.take_notices(agent, self.ticks + 1));
        }
    }

    /// The new troubles of the last [`think`](Self::think), by player.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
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
        if let Some((agent, _)) = self.id(player).and_then(|id| self.population.get_mut(id)) {
            self.school.teach(player, agent, feedback);
        }
    }

    /// Ends a tick. A log takes what the agents have done in it, their scores and notices, and these events.
    pub fn end_tick(&mut self, events: &Events) {
        if std::mem::take(&mut self.is_recast) {
            self.log.write(|recorder| recorder.section("players", &self.names));
        }
        events.feedback().iter().for_each(|&(player, feedback)| self.instruct(player, feedback));
        let mut events = Cow::Borrowed(events);
        self.school.lessons.drain(..).for_each(|(player, words)| events.to_mut().tell(player, words));
        let scores = self.entries.iter().map(|entry| entry.as_ref().map_or(0.0, |entry| entry.score));
        let agents = self.population.iter_mut().map(|(agent, _)| agent);
        self.log.end_tick((&self.names, scores), (&self.notices, &events), agents);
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

//! The results of a match, as `tercel play --json` prints them.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use tercel_api::{Brain, Game, Session, Standing, Stopped, Summary};
use tercel_engine::Stop;

const MAX_EVENTS: usize = 100_000;

/// What results give as the knowledge of a [rival](Game::rivals), which has none.
pub const STOCK_BOT: &str = "stock-bot";

/// The events and notices of a match.
#[derive(Debug, Default)]
pub struct EventHistory {
    /// Each is a tick, a player and the words.
    entries: Vec<(u64, usize, Box<str>)>,
    omitted: usize,
}

impl EventHistory {
    /// Adds the events and notices of a session's last tick. It keeps the first 100,000 and counts the rest.
    pub fn record<G: Game>(&mut self, session: &Session<G>) {
        let before = self.entries.len();
        let notices = session.notices().iter().map(|notice| (notice.player, notice.text.clone()));
        let name = |other| session.game().standing(other).name;
        let events = session.events().iter().map(|event| (event.player, event.words(name)));
        let kept = notices.chain(events).take(MAX_EVENTS - before);
        self.entries.extend(kept.map(|(player, text)| (session.ticks(), player, text.into())));
        self.omitted += session.notices().len() + session.events().iter().count() - (self.entries.len() - before);
    }
}

/// A match that has been played. It serialises as its report.
#[non_exhaustive]
pub struct Results<'a, G: Game> {
    /// The scenario's name.
    pub scenario: &'a str,
    /// The seed of the game and its agents.
    pub seed: u64,
    /// The wall time that it took.
    pub seconds: f64,
    /// The session, after its last tick.
    pub session: &'a Session<G>,
    /// The players' knowledge, by name, repeating as often as needed.
    pub names: &'a [String],
    /// What happened in it.
    pub history: &'a EventHistory,
}

/// A list that is made as it is written, so that ten thousand agents' results are never all in memory.
struct Streamed<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

#[derive(Serialize)]
struct Report<'a, Agents, Events> {
    scenario: &'a str,
    seed: u64,
    ticks: u64,
    decisions: u64,
    seconds: f64,
    think_seconds: f64,
    digest: String,
    #[serde(skip_serializing_if = "Map::is_empty")]
    stats: Map<String, Value>,
    agents: Agents,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    brains: BTreeMap<&'a str, &'a Brain>,
    events: Events,
    events_omitted: usize,
}

#[derive(Serialize)]
struct AgentReport<'a> {
    name: String,
    team: Option<String>,
    score: Value,
    stats: Map<String, Value>,
    knowledge: &'a str,
    operators: BTreeMap<String, u64>,
    interrupts: u64,
    notices_omitted: u64,
    stopped: Option<StopReport>,
}

impl<'a> AgentReport<'a> {
    fn new(Standing { name, team, score, stats, measures, .. }: Standing, knowledge: &'a str) -> Self {
        let stats = entries(stats).chain(entries(measures)).collect();
        let score = if score.fract() == 0.0 { Value::from(score as i64) } else { score.into() };
        Self {
            name,
            team,
            score,
            stats,
            knowledge,
            operators: BTreeMap::new(),
            interrupts: 0,
            notices_omitted: 0,
            stopped: None,
        }
    }
}

#[derive(Serialize)]
struct StopReport {
    tick: u64,
    reason: String,
    /// Whether its own rules asked for it.
    halted: bool,
}

impl From<Stopped> for StopReport {
    fn from(Stopped { tick, reason, .. }: Stopped) -> Self {
        Self { tick, reason: reason.to_string(), halted: reason == Stop::Halted }
    }
}

#[derive(Serialize)]
struct EventReport<'a> {
    tick: u64,
    agent: String,
    event: &'a str,
}

fn entries(
    numbers: impl IntoIterator<Item = (&'static str, impl Into<Value>)>,
) -> impl Iterator<Item = (String, Value)> {
    numbers.into_iter().map(|(name, number)| (name.into(), number.into()))
}

impl<'a, G: Game> Results<'a, G> {
    /// The results of a session that has ended. The fields describe the arguments.
    pub fn new(
        scenario: &'a str,
        seed: u64,
        seconds: f64,
        session: &'a Session<G>,
        names: &'a [String],
        history: &'a EventHistory,
    ) -> Self {
        Self { scenario, seed, seconds, session, names, history }
    }

    /// The name of a player's knowledge.
    pub fn knowledge(&self, player: usize) -> &str {
        player.checked_rem(self.names.len()).map_or("", |place| &self.names[place])
    }
}

impl<G: Game> Serialize for Results<'_, G> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let session = self.session;
        let game = self.session.game();
        let history = self.history;
        let agent = |player| {
            let Summary { standing, operators, interrupts, untold_notices, stopped, .. } = session.summary(player)?;
            Some(AgentReport {
                operators,
                interrupts,
                notices_omitted: untold_notices,
                stopped: stopped.map(StopReport::from),
                ..AgentReport::new(standing, self.knowledge(player))
            })
        };
        let rivals = game.rivals().into_iter().map(|rival| AgentReport::new(rival, STOCK_BOT));
        let events = history.entries.iter().map(|(tick, player, event)| EventReport {
            tick: *tick,
            agent: game.standing(*player).name,
            event,
        });
        let report = Report {
            scenario: self.scenario,
            seed: self.seed,
            ticks: session.ticks(),
            decisions: session.decisions(),
            seconds: self.seconds,
            think_seconds: session.thinking_time().as_secs_f64(),
            digest: format!("{:016x}", session.digest()),
            stats: entries(game.measures()).collect(),
            agents: Streamed((0..game.players()).filter_map(agent).chain(rivals)),
            brains: session.brains().personalities.iter().map(|(name, brain)| (&**name, brain)).collect(),
            events: Streamed(events),
            events_omitted: history.omitted,
        };
        report.serialize(serializer)
    }
}

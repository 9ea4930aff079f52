//! The results of a match, as a table or as JSON.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use tercel::{Event, Game, Session, Standing};

use crate::terminal::{counted, inert};

/// How many events `--json` keeps. It counts the rest.
const MOST_EVENTS: usize = 100_000;
/// With more players than this, the table has a row for each knowledge base instead.
const MOST_ROWS: usize = 16;

/// An event's words, with the other player's name.
pub(crate) fn describe(game: &impl Game, event: &Event) -> String {
    event.words(|other| game.standing(other).name)
}

/// The events and notices of a match, as (tick, player, words).
#[derive(Default)]
pub(crate) struct Chronicle {
    entries: Vec<(u64, usize, Box<str>)>,
    omitted: usize,
}

impl Chronicle {
    pub(crate) fn record<G: Game>(&mut self, session: &Session<G>) {
        let before = self.entries.len();
        let notices = session.notices().iter().map(|notice| (notice.player, notice.text.clone()));
        let events = session.events().iter().map(|event| (event.player, describe(session.game(), event)));
        let kept = notices.chain(events).take(MOST_EVENTS - before);
        self.entries.extend(kept.map(|(player, text)| (session.ticks(), player, text.into())));
        self.omitted += session.notices().len() + session.events().iter().count() - (self.entries.len() - before);
    }
}

pub(crate) struct Results<'a, G: Game> {
    pub(crate) scenario: &'a str,
    pub(crate) seed: u64,
    pub(crate) seconds: f64,
    pub(crate) session: &'a Session<G>,
    /// The players' knowledge, by name, repeating as often as needed.
    pub(crate) names: &'a [String],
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

impl<G: Game> Results<'_, G> {
    fn knowledge(&self, player: usize) -> &str {
        &self.names[player % self.names.len()]
    }

    pub(crate) fn write_json(&self, out: &mut impl Write, chronicle: &Chronicle) -> io::Result<()> {
        let (session, game) = (self.session, self.session.game());
        let agent = |player| {
            let summary = session.summary(player)?;
            let (Standing { name, team, score, stats, measures, .. }, operators, interrupts) =
                (summary.standing, summary.operators, summary.interrupts);
            let stats = entries(stats).chain(entries(measures)).collect();
            let score = if score.fract() == 0.0 { Value::from(score as i64) } else { score.into() };
            Some(AgentReport { name, team, score, stats, knowledge: self.knowledge(player), operators, interrupts })
        };
        let events = chronicle.entries.iter().map(|(tick, player, event)| EventReport {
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
            agents: Streamed((0..game.players()).filter_map(agent)),
            events: Streamed(events),
            events_omitted: chronicle.omitted,
        };
        serde_json::to_writer(&mut *out, &report)?;
        writeln!(out)
    }

    pub(crate) fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        let (session, players) = (self.session, self.session.game().players());
        writeln!(out, "{}, seed {}: {}\n", inert(self.scenario), self.seed, counted(session.ticks(), "tick"))?;
        let is_short = players <= MOST_ROWS;
        let labels = if is_short { ["agent", "knowledge", "score"] } else { ["knowledge", "agents", "mean score"] };
        let Standing { stats, measures, .. } = session.game().standing(0);
        let columns = stats.into_keys().chain(measures.into_keys().filter(|_| is_short));
        let header = labels.into_iter().chain(columns).map(str::to_owned).collect();
        let mut rows = if is_short { self.players() } else { self.means() };
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let rows: Vec<_> = [header].into_iter().chain(rows.into_iter().map(|(_, row)| row)).collect();
        write_columns(out, &rows, 1 + usize::from(is_short))?;
        let (decisions, thinking) = (session.decisions(), session.thinking_time().as_secs_f64());
        writeln!(
            out,
            "\n{} in {:.3} s, of which {thinking:.3} s thinking",
            counted(decisions, "decision"),
            self.seconds
        )?;
        writeln!(out, "digest {:016x}", session.digest())
    }

    /// A row for each player, with its score to sort by.
    fn players(&self) -> Vec<(f64, Vec<String>)> {
        let row = |player| {
            let Standing { name, score, stats, measures, .. } = self.session.game().standing(player);
            let numbers = [score.to_string()].into_iter().chain(stats.into_values().map(|number| number.to_string()));
            let numbers = numbers.chain(measures.into_values().map(|number| format!("{number:.2}")));
            (score, [name, self.knowledge(player).to_owned()].into_iter().chain(numbers).collect())
        };
        (0..self.session.game().players()).map(row).collect()
    }

    /// A row for each knowledge base, with its mean score to sort by.
    fn means(&self) -> Vec<(f64, Vec<String>)> {
        let mut totals = BTreeMap::<&str, (usize, Vec<f64>)>::new();
        for player in 0..self.session.game().players() {
            let Standing { score, stats, .. } = self.session.game().standing(player);
            let (count, sums) = totals.entry(self.knowledge(player)).or_insert_with(|| (0, vec![0.0; 1 + stats.len()]));
            *count += 1;
            sums.iter_mut()
                .zip([score].into_iter().chain(stats.into_values().map(|number| number as f64)))
                .for_each(|(sum, number)| *sum += number);
        }
        let row = |(name, (count, sums)): (&str, (usize, Vec<f64>))| {
            let means = sums.iter().map(|sum| format!("{:.2}", sum / count as f64));
            (sums[0] / count as f64, [name.to_owned(), count.to_string()].into_iter().chain(means).collect())
        };
        totals.into_iter().map(row).collect()
    }
}

/// Lines up a table. The first `words` columns are aligned to the left and the rest to the right.
pub(crate) fn write_columns(out: &mut impl Write, rows: &[Vec<String>], words: usize) -> io::Result<()> {
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count()).max().unwrap_or(0)
    };
    for row in rows {
        let cell = |(column, cell): (usize, &String)| {
            let (cell, width) = (inert(cell), width(column));
            if column < words { format!("  {cell:<width$}") } else { format!("  {cell:>width$}") }
        };
        writeln!(out, "{}", row.iter().enumerate().map(cell).collect::<String>().trim_end())?;
    }
    Ok(())
}

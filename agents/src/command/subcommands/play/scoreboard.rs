//! The results of a match, as a table.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use tercel::{
    Brain, Game, Standing, Stopped,
    report::{Results, STOCK_BOT},
};

use crate::command::helpers::terminal::{counted, sanitize, write_columns};

/// With more players than this, the table has a row for each knowledge base instead.
const MAX_ROWS: usize = 16;

pub(crate) fn write_table<G: Game>(results: &Results<G>, out: &mut impl Write) -> io::Result<()> {
    let session = results.session;
    let players = results.session.game().players();
    writeln!(out, "{}, seed {}: {}\n", sanitize(results.scenario), results.seed, counted(session.ticks(), "tick"))?;
    let is_short = players <= MAX_ROWS;
    let labels = if is_short { ["agent", "knowledge", "score"] } else { ["knowledge", "agents", "mean score"] };
    let Standing { stats, measures, .. } = session.game().standing(0);
    let columns = stats.into_keys().chain(measures.into_keys().filter(|_| is_short));
    let header = labels.into_iter().chain(columns).map(str::to_owned).collect();
    let mut rows = if is_short { player_rows(results) } else { mean_rows(results) };
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    let rows: Vec<_> = [header].into_iter().chain(rows.into_iter().map(|(_, row)| row)).collect();
    write_columns(out, &rows, 1 + usize::from(is_short))?;
    write_stops(results, out)?;
    for (name, Brain { victories, defeats, weights, .. }) in &session.brains().personalities {
        writeln!(out, "\nThe brain of {} has won {victories} and lost {defeats}:", sanitize(name))?;
        let rows: Vec<_> = weights.iter().map(|(name, weight)| vec![name.clone(), format!("{weight:.2}")]).collect();
        write_columns(out, &rows, 1)?;
    }
    let decisions = session.decisions();
    let thinking = session.thinking_time().as_secs_f64();
    writeln!(
        out,
        "\n{} in {:.3} s, of which {thinking:.3} s thinking",
        counted(decisions, "decision"),
        results.seconds
    )?;
    writeln!(out, "digest {:016x}", session.digest())
}

/// The score of an agent that has stopped says little of its knowledge, so the table must not stand alone.
fn write_stops<G: Game>(results: &Results<G>, out: &mut impl Write) -> io::Result<()> {
    let session = results.session;
    let mut stops = (0..session.game().players()).filter_map(|player| Some((player, session.stopped(player)?)));
    for (player, Stopped { tick, reason, .. }) in stops.by_ref().take(MAX_ROWS) {
        writeln!(out, "\n{}", sanitize(&format!("In tick {tick}, {} {reason}", session.game().standing(player).name)))?;
    }
    match stops.count() {
        0 => Ok(()),
        more => writeln!(out, "\n{} stopped too", counted(more as u64, "other agent")),
    }
}

/// The standing of each player and each rival, with the name of its knowledge.
fn standings<'a, G: Game>(results: &'a Results<G>) -> impl Iterator<Item = (Standing, &'a str)> {
    let game = results.session.game();
    let players = (0..game.players()).map(|player| (game.standing(player), results.knowledge(player)));
    players.chain(game.rivals().into_iter().map(|rival| (rival, STOCK_BOT)))
}

/// A row for each player, with its score to sort by.
fn player_rows<G: Game>(results: &Results<G>) -> Vec<(f64, Vec<String>)> {
    let row = |(Standing { name, score, stats, measures, .. }, knowledge): (Standing, &str)| {
        let numbers = [score.to_string()].into_iter().chain(stats.into_values().map(|number| number.to_string()));
        let numbers = numbers.chain(measures.into_values().map(|number| format!("{number:.2}")));
        (score, [name, knowledge.to_owned()].into_iter().chain(numbers).collect())
    };
    standings(results).map(row).collect()
}

/// A row for each knowledge base, with its mean score to sort by.
fn mean_rows<G: Game>(results: &Results<G>) -> Vec<(f64, Vec<String>)> {
    let mut totals = BTreeMap::<&str, (usize, Vec<f64>)>::new();
    for (Standing { score, stats, .. }, knowledge) in standings(results) {
        let (count, sums) = totals.entry(knowledge).or_insert_with(|| (0, vec![0.0; 1 + stats.len()]));
        *count += 1;
        let numbers = [score].into_iter().chain(stats.into_values().map(|number| number as f64));
        for (sum, number) in sums.iter_mut().zip(numbers) {
            *sum += number;
        }
    }
    let row = |(name, (count, sums)): (&str, (usize, Vec<f64>))| {
        let means = sums.iter().map(|sum| format!("{:.2}", sum / count as f64));
        (sums[0] / count as f64, [name.to_owned(), count.to_string()].into_iter().chain(means).collect())
    };
    totals.into_iter().map(row).collect()
}

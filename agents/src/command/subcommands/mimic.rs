//! `tercel mimic`: an operator file from recorded play, and how well it agrees with play that it has not seen.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use tercel::mimic::{Agreement, Episode, MAX_TICKS, Mimic, MimicError, Overlap};

use crate::command::helpers::{
    failure::Failure,
    logs::LogFile,
    output::{Kind, Output},
    paths::Outputs,
    progress::Progress,
    terminal::{counted, sanitize, say},
};

/// With no logs to test on, one part in this many is held out.
const HOLD_OUT_ONE_IN: usize = 4;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Logs of the teacher's play
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// The teacher's name in the logs; repeat it if several players are the same teacher
    #[arg(long, value_name = "NAME", required = true)]
    agent: Vec<String>,
    /// The operator file to write
    #[arg(short, long, value_name = "KNOWLEDGE.ron")]
    output: PathBuf,
    /// Measure the agreement on these logs [default: a quarter of the play is held out]
    #[arg(long, value_name = "LOG", num_args = 1..)]
    test: Vec<PathBuf>,
    /// Replace the output even if it is not as this command wrote it
    #[arg(long)]
    force: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// A log's path, and an episode for each of the teacher's names.
type Play<'a> = (&'a Path, Vec<Episode>);

/// Checks that the output can be written, before any time is spent.
fn check_output(options: &Options) -> Result<Output, Failure> {
    let path = &options.output;
    Outputs::new(&[("-o", Some(path))])?.protect(options.logs.iter().chain(&options.test))?;
    if !path.is_dir() && path.extension().is_none_or(|ending| ending != "ron") {
        return Err(Failure::input(format_args!(
            "cannot write {}: an operator file's name ends in .ron",
            path.display()
        )));
    }
    Output::check(path, Kind::Operators, options.force)
}

fn episode(path: &Path, agent: &str) -> Result<Episode, Failure> {
    let file = LogFile { path: path.into() };
    let mut log = file.open()?;
    let episode = Episode::read(&mut log, agent).map_err(|error| match error {
        MimicError::Log(error) => file.fault(error),
        MimicError::UnknownAgent { .. } if log.position() == 0 => {
            Failure::input(format_args!("cannot learn from {}: it has no whole tick", path.display()))
        }
        MimicError::UnknownAgent { name, known } => {
            Failure::unknown(&name, &format!("an agent of {}", path.display()), known.iter().map(String::as_str))
        }
        error => Failure::input(format_args!("cannot learn from {}: {error}", path.display())),
    })?;
    file.note_if_cut_off(&log);
    Ok(episode)
}

/// Reads logs, which must be of the same game as the `earlier` ones, and other play than theirs.
fn read<'a>(paths: &'a [PathBuf], agents: &[String], earlier: &[Play]) -> Result<Vec<Play<'a>>, Failure> {
    let mut plays = Vec::<Play>::new();
    let mut progress = Progress::new(Some(paths.len() as u64), "logs", true);
    for path in paths {
        let agents = agents.iter().enumerate().filter(|(place, agent)| !agents[..*place].contains(agent));
        let episodes: Vec<_> = agents.map(|(_, agent)| episode(path, agent)).collect::<Result<_, _>>()?;
        if let Some((first, others)) = earlier.first().or(plays.first())
            && others[0].vocabulary() != episodes[0].vocabulary()
        {
            let game = |episode: &Episode| episode.vocabulary().map_or("no game".into(), |it| format!("`{}`", it.name));
            let one = game(&others[0]);
            let other = game(&episodes[0]);
            let other = if one == other { format!("{other} with other sensors or commands") } else { other };
            let (first, path) = (first.display(), path.display());
            return Err(Failure::input(format_args!(
                "the logs are of different games: {first} is of {one}, and {path} of {other}"
            )));
        } else if let Some((duplicate, _)) = earlier.iter().find(|(_, others)| *others == episodes) {
            let path = path.display();
            let duplicate = duplicate.display();
            return Err(Failure::input(format_args!(
                "{path} is no test: it is the same play as {duplicate}, which is learned from"
            )));
        } else if let Some((duplicate, _)) = plays.iter().find(|(_, others)| *others == episodes) {
            progress.say(format_args!(
                "note: {} is passed over, as the same play as {}",
                path.display(),
                duplicate.display()
            ));
            continue;
        }
        plays.push((path, episodes));
        if plays.iter().flat_map(|(_, episodes)| episodes).map(Episode::ticks).sum::<usize>() > MAX_TICKS {
            return Err(Failure::input(format_args!("with {}, {}", path.display(), MimicError::TooLong)));
        }
        progress.set_position(plays.len() as u64);
    }
    Ok(plays)
}

fn listed(plays: &[Play]) -> String {
    match plays {
        [(first, _), _, _, .., (last, _)] => format!("{} logs, {} to {}", plays.len(), first.display(), last.display()),
        _ => plays.iter().map(|(path, _)| path.display().to_string()).collect::<Vec<_>>().join(", "),
    }
}

fn episodes(plays: Vec<Play>) -> Vec<Episode> {
    plays.into_iter().flat_map(|(_, episodes)| episodes).collect()
}

/// The episodes to learn from, those to test on, and what the latter are in words.
fn split_training_and_test(options: &Options) -> Result<(Vec<Episode>, Vec<Episode>, String), Failure> {
    let mut plays = read(&options.logs, &options.agent, &[])?;
    let mut tests = read(&options.test, &options.agent, &plays)?;
    if tests.is_empty() {
        tests = plays.split_off(plays.len() - plays.len() / HOLD_OUT_ONE_IN);
    }
    if !tests.is_empty() {
        let words = listed(&tests);
        return Ok((episodes(plays), episodes(tests), words));
    }
    let words = format!("the last quarter of {}", listed(&plays));
    let mut training = episodes(plays);
    let tests: Vec<_> =
        training.iter_mut().map(|episode| episode.split_off_last(episode.ticks() / HOLD_OUT_ONE_IN)).collect();
    if tests.iter().all(|episode| episode.ticks() == 0) {
        return Err(Failure::input("there are too few ticks to hold any out; record more play, or give --test"));
    }
    Ok((training, tests, words))
}

pub(crate) fn mimic(options: &Options) -> Result<(), Failure> {
    let output = check_output(options)?;
    let (training, tests, tested) = split_training_and_test(options)?;
    if options.test.is_empty() {
        say(format_args!("note: with no --test, this is held out and not learned from: {tested}"));
    }
    let mut progress = None;
    let show = |done: usize, steps: usize| {
        progress.get_or_insert_with(|| Progress::new(Some(steps as u64), "steps", true)).set_position(done as u64);
    };
    let mimic = Mimic::learn(&training, show).map_err(Failure::input)?;
    drop(progress);
    for note in mimic.notes() {
        say(format_args!("note: {note}"));
    }
    let agreement = mimic.agreement(&tests).map_err(Failure::input)?;
    output.write_text(mimic.text())?;

    let mut out = io::stdout().lock();
    let learned = training.iter().map(Episode::ticks).sum::<usize>() as u64;
    if options.json {
        let mut report = json!({
            "output": options.output.to_string_lossy(), "training_ticks": learned, "test_ticks": agreement.ticks,
            "tested_on": tested, "held_out": options.test.is_empty(), "mean_recall": agreement.mean_recall(1),
            "mean_recall_all_levels": agreement.mean_recall(usize::MAX), "notes": mimic.notes(),
        });
        report["goals"] = agreement
            .goals
            .iter()
            .map(|(path, &it)| row(json!({"goal": path.join("/"), "level": path.len()}), it))
            .collect();
        report["commands"] = agreement.commands.iter().map(|(name, &it)| row(json!({"command": name}), it)).collect();
        return Ok(writeln!(out, "{report}")?);
    }
    let heading = format!(
        "{}: learned from {}, tested on {} others ({tested})",
        options.output.display(),
        counted(learned, "tick"),
        agreement.ticks
    );
    Ok(writeln!(out, "{}\n\n{}", sanitize(&heading), sanitize(&table(&agreement)))?)
}

fn row(mut row: Value, overlap: Overlap) -> Value {
    row["teacher"] = overlap.teacher.into();
    row["mimic"] = overlap.mimic.into();
    row["both"] = overlap.both.into();
    row["recall"] = overlap.recall().into();
    row["precision"] = overlap.precision().into();
    row
}

fn table(agreement: &Agreement) -> String {
    let percent = |share: Option<f64>| share.map_or("-".into(), |share| format!("{:.1}%", 100.0 * share));
    let row =
        |name: String, it: &Overlap| [name, it.teacher.to_string(), percent(it.recall()), percent(it.precision())];
    let name = |path: &[String]| "  ".repeat(path.len() - 1) + &path[path.len() - 1].replace(['\n', '\t'], " ");
    let mut rows = vec![["goal", "ticks", "recall", "precision"].map(String::from)];
    rows.extend(agreement.goals.iter().map(|(path, it)| row(name(path), it)));
    rows.extend([[""; 4], ["command", "given", "recall", "precision"]].map(|row| row.map(String::from)));
    rows.extend(agreement.commands.iter().map(|(command, it)| row(name(std::slice::from_ref(command)), it)));
    let width = rows.iter().map(|row| row[0].chars().count().min(60)).max().unwrap_or(0);
    let line = |[name, count, recall, precision]: &[String; 4]| {
        format!("{name:width$}  {count:>7}  {recall:>7}  {precision:>9}").trim_end().to_owned() + "\n"
    };
    format!(
        "{}\nmean recall: {} over the top goals, {} over all",
        rows.iter().map(line).collect::<String>(),
        percent(agreement.mean_recall(1)),
        percent(agreement.mean_recall(usize::MAX))
    )
}

//! `tercel replay`: thinks again from a log, and checks every decision and command.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;
use serde_json::{Value, json};
use tercel::{
    Loader,
    log::{Call, Difference, Log, LogError, Player, Replay, ReplayError, Tick},
};

use crate::command::helpers::{
    failure::Failure,
    knowledge::load,
    logs::{LogFile, title},
    progress::Progress,
    terminal::{counted, sanitize},
};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogFile,
    /// Give the agents this knowledge instead of the log's: a built-in name or a file
    #[arg(long, value_name = "KNOWLEDGE")]
    with: Option<PathBuf>,
    /// With --with, give it only to the agents that had the knowledge of this name
    #[arg(long, value_name = "NAME", requires = "with")]
    replacing: Option<String>,
    /// Replay only this agent; repeat it for more
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
    /// Let decisions differ as long as the commands do not
    #[arg(long)]
    only_commands: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    identical: bool,
    /// How many ticks have been checked and found the same.
    ticks: u64,
    agents: u64,
    decisions: u64,
    commands: u64,
    reloads: u64,
    /// Turns that the host played itself, which have nothing to check.
    demonstrations: u64,
    cut_off: bool,
    difference: Value,
}

impl Report {
    fn count(&mut self, tick: &Tick) {
        self.ticks = tick.number;
        self.agents += tick.joined.len() as u64;
        for call in tick.turns.iter().flat_map(|turn| &turn.calls) {
            match call {
                Call::Commands(orders) => self.commands += orders.len() as u64,
                Call::Reload(_) | Call::Revival(_) | Call::Revision { .. } => self.reloads += 1,
                Call::Demonstration(_) => self.demonstrations += 1,
                _ => {}
            }
        }
    }
}

/// Replays a tick, and adds its decisions to a count. An agent may come into a log with some that it made before.
fn next_tick(replay: &mut Replay<File>, decisions: &mut u64) -> Result<Option<Tick>, ReplayError> {
    let so_far = |replay: &Replay<File>| replay.players().map(Player::decisions).sum::<u64>();
    replay.prepare()?;
    let before = so_far(replay);
    let tick = replay.next_tick()?;
    *decisions += so_far(replay).saturating_sub(before);
    Ok(tick)
}

/// Loads the knowledge of `--with`. The log's own knowledge says which host functions there are, and the first tick brings that in.
fn load_replacement(options: &Options, name: &Path, log: &mut Log<File>) -> Result<tercel::KnowledgeBase, Failure> {
    let functions = log.seek(1).and_then(|()| log.host_functions()).map_err(|error| options.log.fault(error))?;
    let mut loader = Loader::new().functions(functions);
    if let Some(vocabulary) = &log.about().vocabulary {
        loader = loader.game(vocabulary.clone());
    }
    Ok(load(&loader, name)?.knowledge)
}

pub(crate) fn replay(options: &Options) -> Result<(), Failure> {
    let mut log = options.log.open()?;
    if !options.agent.is_empty() {
        let names = options.agent.clone();
        log.only(move |member| names.contains(&member.name));
    }
    let knowledge = options.with.as_ref().map(|name| load_replacement(options, name, &mut log)).transpose()?;
    let replacing = options.replacing.clone();
    let is_replaced = move |name: &String| replacing.as_ref().is_none_or(|replaced| replaced == name);
    let mut replay = Replay::new(log).with(move |it| knowledge.clone().filter(|_| is_replaced(&it.knowledge)));
    if options.only_commands {
        replay = replay.only_commands();
    }

    let mut report = Report::default();
    let mut progress = Progress::new(None, "ticks", true);
    let mut names = BTreeSet::new();
    let mut knowledge_names = BTreeSet::new();
    let difference = loop {
        let tick = match next_tick(&mut replay, &mut report.decisions) {
            Ok(Some(tick)) => tick,
            Ok(None) => break None,
            Err(ReplayError::Parted(difference)) => break Some(difference),
            Err(error) => return Err(options.log.fault(error)),
        };
        report.count(&tick);
        names.extend(tick.joined.iter().map(|member| member.name.clone()).filter(|it| options.agent.contains(it)));
        knowledge_names.extend(tick.joined.iter().map(|member| member.knowledge.clone()));
        progress.set_position(tick.number);
    };
    drop(progress);
    let log = replay.log();
    if difference.is_none() {
        if log.position() == 0 && log.is_cut_off() {
            return Err(options.log.fault(LogError::Empty));
        }
        if let Some(name) = options.agent.iter().find(|name| !names.contains(*name)) {
            return Err(Failure::unknown(name, "an agent of the log", log.members().map(|member| &*member.name)));
        } else if let Some(name) = options.replacing.as_ref().filter(|name| !knowledge_names.contains(*name)) {
            return Err(Failure::unknown(
                name,
                "the knowledge of any agent that is replayed",
                knowledge_names.iter().map(String::as_str),
            ));
        }
    }
    report.identical = difference.is_none();
    report.cut_off = log.is_cut_off();
    options.log.note_if_cut_off(log);
    write(options, log, report, difference.as_deref())?;
    match difference {
        Some(difference) => Err(divergence_failure(options, log, &difference)),
        None => Ok(()),
    }
}

fn write(options: &Options, log: &Log<File>, mut report: Report, difference: Option<&Difference>) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if options.json {
        if let Some(Difference { tick, agent, recorded, replayed, .. }) = difference {
            report.difference = json!({"tick": tick, "agent": agent, "recorded": recorded, "replayed": replayed});
        }
        serde_json::to_writer(&mut out, &report)?;
        return writeln!(out);
    }
    let text = match difference {
        Some(Difference { tick, agent, recorded, replayed, .. }) => {
            format!(
                "parts from the log at tick {tick}, with {agent}\n\n  in the log it {recorded}\n  now it {replayed}\n"
            )
        }
        None => {
            let decisions = (!options.only_commands).then(|| counted(report.decisions, "decision") + " and ");
            let reloads = (report.reloads > 0).then(|| format!(", across {}", counted(report.reloads, "reload")));
            let shown = (report.demonstrations > 0)
                .then(|| format!("; the host played {} itself, unchecked", counted(report.demonstrations, "turn")));
            format!(
                "{} of {}, with {}{} as recorded{}{}{}",
                counted(report.ticks, "tick"),
                counted(report.agents, "agent"),
                decisions.unwrap_or_default(),
                counted(report.commands, "command"),
                reloads.unwrap_or_default(),
                shown.unwrap_or_default(),
                if report.cut_off { "; the log is cut off there" } else { "" },
            )
        }
    };
    writeln!(out, "{}", sanitize(&format!("{}: {text}", title(log.about()))))
}

/// The failure for a replay that differs from its log, with a hint on what to do next.
fn divergence_failure(options: &Options, log: &Log<File>, difference: &Difference) -> Failure {
    let stem = options.with.as_ref().and_then(|name| name.file_stem()?.to_str());
    let had = log.members().find(|member| member.name == difference.agent).map(|member| &*member.knowledge);
    let hint = match stem.zip(had).filter(|(stem, had)| stem != had && log.members().any(|it| it.knowledge == *stem)) {
        Some((stem, had)) => format!("it had `{had}`; `--replacing {stem}` leaves such agents as they were"),
        None => format!(
            "`tercel why {} --agent {} --tick {}` explains what it did in the log",
            options.log.path.display(),
            difference.agent,
            difference.tick
        ),
    };
    Failure::input(format_args!("{difference}\nnote: {hint}"))
}

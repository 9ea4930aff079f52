//! `tercel list`: what is built in.

use std::io::{self, Write};

use tercel::{
    Fields, Kind, builtins,
    scenario::{Scenario, circuits},
};

use crate::command::helpers::{
    failure::Failure,
    games,
    terminal::{counted, write_columns},
};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// List this game's sensors and commands instead
    #[arg(long, value_name = "NAME")]
    game: Option<String>,
}

/// A title and the rows under it.
type Section = (&'static str, Vec<Vec<String>>);

fn built_in_sections() -> Vec<Section> {
    let scenarios = Scenario::builtins().map(|scenario| vec![scenario.name, scenario.description]);
    let knowledge = builtins().iter().map(|base| vec![base.name.into(), base.description.into()]);
    let levels = Scenario::levels().map(|(name, description)| vec![name.into(), description]);
    let circuits = circuits().map(|(name, description)| vec![name.into(), description]);
    let games = games::all().into_iter().map(|game| {
        let sensors = counted(game.sensors.len() as u64, "sensor");
        let commands = counted(game.commands.len() as u64, "command");
        vec![game.name, format!("{sensors}, {commands}")]
    });
    vec![
        ("Scenarios", scenarios.collect()),
        ("Knowledge bases", knowledge.collect()),
        ("Levels", levels.collect()),
        ("Circuits", circuits.collect()),
        ("Games", games.collect()),
    ]
}

pub(crate) fn list(options: &Options) -> Result<(), Failure> {
    let sections = match &options.game {
        Some(name) => {
            let game = games::find_or_read(name)?;
            let mut sections = vec![("Sensors", paths(&game.sensors, "")), ("Commands", paths(&game.commands, ""))];
            let others = [("Events", paths(&game.events, "")), ("World", paths(&game.world, ""))];
            sections.extend(others.into_iter().filter(|(_, rows)| !rows.is_empty()));
            sections
        }
        None => built_in_sections(),
    };
    let mut out = io::stdout().lock();
    for (index, (title, rows)) in sections.iter().enumerate() {
        writeln!(out, "{}{title}", if index == 0 { "" } else { "\n" })?;
        write_columns(&mut out, rows, 2)?;
    }
    Ok(())
}

/// A row for each attribute that has no attributes of its own. A set's name ends in `[]`.
fn paths(fields: &Fields, prefix: &str) -> Vec<Vec<String>> {
    let rows = |(name, kind): (&String, &Kind)| {
        let path = format!("{prefix}{name}{}", if matches!(kind, Kind::Set(_)) { "[]" } else { "" });
        match kind.fields(fields) {
            Some(inner) if std::ptr::eq(inner, fields) => {
                vec![vec![path, format!("an object like {}", prefix.trim_end_matches('.'))]]
            }
            Some(inner) if inner.is_empty() => vec![vec![path, "an object with no attributes".into()]],
            Some(inner) => paths(inner, &format!("{path}.")),
            None => vec![vec![path, kind.to_string()]],
        }
    };
    fields.iter().flat_map(rows).collect()
}

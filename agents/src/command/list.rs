//! `tercel list`: what is built in.

use std::io::{self, Write};

use tercel::{Fields, Kind, Vocabulary, builtins, scenario::Scenario};
use tercel_knowledge::closest;

use crate::{Failure, scoreboard::write_columns, terminal::counted};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// List this game's sensors and commands instead
    #[arg(long, value_name = "NAME")]
    game: Option<String>,
}

/// The vocabularies of the built-in games, and of the Quake II module, which has every shooter's.
pub(crate) fn games() -> Vec<Vocabulary> {
    let mut games: Vec<_> = Scenario::builtins().map(|scenario| scenario.vocabulary()).collect();
    games.dedup_by(|one, other| one.name == other.name);
    games.push(tercel::body::vocabulary("quake2", &tercel::body::Build::walker(0.1, 9.0)));
    games
}

pub(crate) fn game(name: &str) -> Result<Vocabulary, Failure> {
    let games = games();
    games.iter().find(|game| game.name == name).cloned().ok_or_else(|| {
        let hint = match Scenario::builtins().find(|scenario| scenario.name == name) {
            Some(scenario) => format!("; that is a scenario of the game `{}`", scenario.vocabulary().name),
            None => closest(name, games.iter().map(|game| game.name.as_str())),
        };
        let hint = if hint.is_empty() { "; `tercel list` names them" } else { &hint };
        Failure::input(format_args!("there is no game `{name}`{hint}"))
    })
}

pub(crate) fn list(options: &Options) -> Result<(), Failure> {
    let sections: Vec<(&str, Vec<Vec<String>>)> = if let Some(name) = &options.game {
        let game = game(name)?;
        vec![("Sensors", paths(&game.sensors, "")), ("Commands", paths(&game.commands, ""))]
    } else {
        let sizes = |game: Vocabulary| {
            vec![
                game.name,
                format!(
                    "{}, {}",
                    counted(game.sensors.len() as u64, "sensor"),
                    counted(game.commands.len() as u64, "command")
                ),
            ]
        };
        vec![
            ("Scenarios", Scenario::builtins().map(|scenario| vec![scenario.name, scenario.description]).collect()),
            (
                "Knowledge bases",
                builtins().iter().map(|base| vec![base.name.into(), base.description.into()]).collect(),
            ),
            ("Levels", Scenario::levels().map(|(name, description)| vec![name.into(), description]).collect()),
            (
                "Circuits",
                tercel::scenario::circuits().map(|(name, description)| vec![name.into(), description]).collect(),
            ),
            ("Games", games().into_iter().map(sizes).collect()),
        ]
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
            Some(inner) => paths(inner, &format!("{path}.")),
            None => vec![vec![path, kind.to_string()]],
        }
    };
    fields.iter().flat_map(rows).collect()
}

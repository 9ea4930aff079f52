//! The rules of a match, as a scenario gives them.

use serde::Deserialize;
use tercel_api::PLAYER_COLOURS;

/// The rules of a match.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rules {
    /// How many teams the players are dealt into, in turn. With fewer than two, it is each for itself.
    pub teams: u8,
    /// Whether a player can hurt its own team.
    pub friendly_fire: bool,
    /// The ticks until the dead come back, if they do.
    pub respawn: Option<u32>,
    /// Whether bodies are given the level's graph. If not, each learns its own.
    pub charted: bool,
    /// The shots that a weapon fires before it must be reloaded, if it must be.
    pub magazine: Option<u32>,
    /// The time of day, if there is one.
    pub day: Option<Day>,
}

/// How a day goes.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Day {
    /// The ticks in an hour.
    pub hour: u32,
    /// The hour at which the match starts.
    pub start: f64,
    /// The hours at which jukeboxes start and stop.
    #[serde(default)]
    pub music: Option<(f64, f64)>,
}

impl Rules {
    /// Each team has a colour, and there are this many. More teams count as this many.
    pub const MAX_TEAMS: u8 = PLAYER_COLOURS.len() as u8;
}

impl Default for Rules {
    fn default() -> Self {
        Self { teams: 0, friendly_fire: true, respawn: Some(20), charted: true, magazine: None, day: None }
    }
}

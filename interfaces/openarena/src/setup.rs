//! What to play, and against whom.

use serde::Deserialize;
use tercel_body::Settings;

/// The game's own bots, in the order in which they are added.
pub(crate) const STOCK_BOTS: [&str; 12] = [
    "Sarge", "Grism", "Kyonshi", "Major", "Sergei", "Angelyss", "Merman", "Penguin", "Gargoyle", "Grunt", "Liz",
    "Beret",
];

/// A free-for-all on one map.
///
/// ```
/// let mut setup = tercel_openarena::Setup::new("oa_dm3");
/// assert!(setup.check().is_ok());
///
/// setup.skill = 6;
/// assert_eq!(setup.check().unwrap_err().field, "skill");
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Setup {
    /// The map's name, such as `oa_dm3`.
    pub map: String,
    /// How many of the game's own bots play.
    #[serde(default = "default_bots")]
    pub bots: usize,
    /// Their skill, from 1 to 5.
    #[serde(default = "default_skill")]
    pub skill: u8,
    /// The limits of the agents' bodies.
    #[serde(default)]
    pub body: Settings,
}

/// A field of a [`Setup`] whose value is not allowed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SetupError {
    /// The field's name.
    pub field: String,
    message: String,
}

fn default_bots() -> usize {
    3
}

fn default_skill() -> u8 {
    4
}

impl Setup {
    /// The most agents in one match.
    pub const MAX_AGENTS: usize = 16;

    /// A match against three bots of skill 4, with a human's reaction and aim.
    pub fn new(map: impl Into<String>) -> Self {
        Self { map: map.into(), bots: default_bots(), skill: default_skill(), body: Settings::default() }
    }

    /// Checks every field that can be checked without starting the game.
    pub fn check(&self) -> Result<(), SetupError> {
        let fault = |field: &str, message: String| Err(SetupError { field: field.into(), message });
        // The name goes into the server's console, where any other character could start a command.
        if !(1..=48).contains(&self.map.len())
            || !self.map.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
        {
            fault("map", format!("`{}` is no name for a map of OpenArena's, such as `oa_dm3`", self.map))
        } else if self.bots > STOCK_BOTS.len() {
            fault("bots", format!("a match has at most {} of the game's own bots", STOCK_BOTS.len()))
        } else if !(1..=5).contains(&self.skill) {
            fault("skill", format!("the skill is {}, but should be from 1 to 5", self.skill))
        } else {
            self.body.check().or_else(|error| fault(&format!("body.{}", error.field), error.to_string()))
        }
    }
}

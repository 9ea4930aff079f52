//! What to play, and how.

use std::path::PathBuf;

use serde::Deserialize;
use tercel_body::Settings;

use crate::{TICS, buttons::FASTEST_TURN};

/// Doom has sixteen players, and ViZDoom has names for this many bots.
const MAX_BOTS: u8 = 15;
const RESOLUTIONS: [(u32, u32); 5] = [(160, 120), (320, 240), (640, 480), (800, 600), (1280, 960)];

/// One of ViZDoom's scenarios, and how it is played.
///
/// ```
/// let mut setup = tercel_doom::Setup::new("cig");
/// setup.bots = Some(7);
/// assert!(setup.has_stock_config() && setup.check().is_ok());
///
/// setup.resolution = (1, 1);
/// assert_eq!(setup.check().unwrap_err().field, "resolution");
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Setup {
    /// ViZDoom's configuration: one that it ships, named without `.cfg`, or a file.
    pub config: PathBuf,
    /// Replaces the configuration's map.
    #[serde(default)]
    pub map: Option<String>,
    /// Makes it a deathmatch against this many of Doom's own bots. The score is then frags, and otherwise the reward.
    #[serde(default)]
    pub bots: Option<u8>,
    /// ViZDoom's names for buttons besides the configuration's. The mouse can always turn.
    #[serde(default)]
    pub buttons: Vec<String>,
    /// The screen's width and height. What covers no pixel is not seen.
    #[serde(default = "default_resolution")]
    pub resolution: (u32, u32),
    /// The time from a sight or a wound to its sensor.
    #[serde(default = "default_reaction")]
    pub reaction: f32,
    /// How far the aim strays, in degrees.
    #[serde(default = "default_aim_error")]
    pub aim_error: f32,
    /// Whether Doom's window is shown. It changes nothing in the game.
    #[serde(skip)]
    pub is_shown: bool,
}

/// A field of a [`Setup`] whose value is not allowed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SetupError {
    /// The field's name.
    pub field: &'static str,
    message: String,
}

fn default_resolution() -> (u32, u32) {
    RESOLUTIONS[1]
}

fn default_reaction() -> f32 {
    Settings::default().reaction
}

fn default_aim_error() -> f32 {
    Settings::default().aim_error
}

impl Setup {
    /// A configuration as it stands, with a human's reaction and aim.
    pub fn new(config: impl Into<PathBuf>) -> Self {
        Self {
            config: config.into(),
            map: None,
            bots: None,
            buttons: Vec::new(),
            resolution: default_resolution(),
            reaction: default_reaction(),
            aim_error: default_aim_error(),
            is_shown: false,
        }
    }

    /// Whether `config` names a configuration that ViZDoom ships, and not a file.
    pub fn has_stock_config(&self) -> bool {
        self.config.extension().is_none() && self.config.components().count() == 1
    }

    /// Checks every field that can be checked without starting Doom.
    pub fn check(&self) -> Result<(), SetupError> {
        if self.bots.is_some_and(|bots| bots > MAX_BOTS) {
            return Err(SetupError { field: "bots", message: format!("Doom has room for {MAX_BOTS} bots") });
        }
        if let Some(map) = &self.map
            && (map.is_empty() || !map.chars().all(|it| it.is_ascii_alphanumeric() || it == '_'))
        {
            let message = format!("`{map}` is no name for a map of Doom's, such as `map01`");
            return Err(SetupError { field: "map", message });
        }
        if !RESOLUTIONS.contains(&self.resolution) {
            return Err(SetupError { field: "resolution", message: format!("`resolution` is one of {RESOLUTIONS:?}") });
        }
        self.settings().check().map_err(|error| SetupError { field: error.field, message: error.to_string() })
    }

    /// The body's settings. The screen has decided what is seen, so the body's own sight is only wide and long enough not to hide it.
    pub(crate) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.sight = 1000.0;
        settings.attention = 8;
        settings.field_of_view = 100.0;
        settings.vertical_field_of_view = 80.0;
        settings.reaction = self.reaction;
        settings.aim_error = self.aim_error;
        settings.turn_rate = FASTEST_TURN * TICS as f32;
        settings.walk_steps = 64;
        settings
    }
}

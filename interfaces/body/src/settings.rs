//! What a game's players can do, and the human limits on doing it.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{agility::Agility, controls::Keys, graph::Graph, link::Link};

/// The most entities of one sort that a body can keep in sight.
pub(crate) const MAX_SEEN: usize = 16;

/// What a game's players are like.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Build {
    /// The seconds in a tick.
    pub tick: f64,
    /// A player's full speed.
    pub speed: f32,
    /// Whether players move and turn in all six ways.
    pub is_flying: bool,
    /// The keys that the game has. A command that needs another is answered with an error.
    pub keys: Keys,
    /// The names of up to 64 [more keys](Keys::own), for `press` and `action`.
    pub own_keys: Vec<&'static str>,
    /// How far the legs can point away from the gun.
    pub twist: f32,
    /// How far the head can look away from the gun.
    pub neck: f32,
    /// The deepest drop that a route may take.
    pub deepest_drop: f32,
    /// How a walker jumps and falls. With none, routes are only walked, and take no `links`.
    pub agility: Option<Agility>,
    /// The level's lifts, teleporters, jump pads and doors with buttons. A survey joins them to the graph.
    pub links: Arc<[Link]>,
    /// The distance between waypoints. They lie on a lattice through the origin, and a passage is sure to be found if it is
    /// this much wider than a player.
    pub spacing: f32,
    /// The level's navigation graph. With none, each body makes its own as it explores.
    pub graph: Option<Arc<Graph>>,
    /// Places at the junctions of doors, halls, stairs and obstacles, for [`Navigation::HelperNodes`].
    pub helper_nodes: Arc<[Vec3]>,
    /// How long an item takes to come back, if it does. An item may have [a time of its own](crate::Details::respawn).
    pub item_respawn: Option<f32>,
    /// Whether a weapon stays for others when it is taken, and gives nothing to a player who has it.
    pub weapons_stay: bool,
}

impl Build {
    /// A walker that can move, turn, look up and down, and fire.
    pub fn walker(tick: f64, speed: f32) -> Self {
        let moving = Keys::FORWARD | Keys::BACKWARD | Keys::LEFT | Keys::RIGHT;
        let turning = Keys::TURN_LEFT | Keys::TURN_RIGHT | Keys::LOOK_UP | Keys::LOOK_DOWN;
        Self {
            tick,
            speed,
            is_flying: false,
            keys: moving | turning | Keys::FIRE,
            own_keys: Vec::new(),
            twist: 0.0,
            neck: 0.0,
            deepest_drop: 4.0,
            agility: None,
            links: Arc::default(),
            spacing: 1.0,
            graph: None,
            helper_nodes: Arc::default(),
            item_respawn: None,
            weapons_stay: false,
        }
    }

    /// A flyer that has a [walker](Self::walker)'s keys, and also vertical thrust and roll.
    pub fn flyer(tick: f64, speed: f32) -> Self {
        let walker = Self::walker(tick, speed);
        let keys = walker.keys | Keys::UP | Keys::DOWN | Keys::ROLL_LEFT | Keys::ROLL_RIGHT;
        Self { is_flying: true, keys, spacing: 2.0, ..walker }
    }

    /// A flyer has no use for any.
    pub(crate) fn agility(&self) -> Option<Agility> {
        self.agility.filter(|_| !self.is_flying)
    }

    pub(crate) fn has(&self, keys: Keys) -> bool {
        self.keys.contains(keys)
    }

    /// The keys that knowledge can name.
    pub(crate) fn named_keys(&self) -> impl Iterator<Item = (&'static str, Keys)> {
        let common = [
            ("fire", Keys::FIRE),
            ("fire-secondary", Keys::FIRE_SECONDARY),
            ("use", Keys::USE),
            ("jump", Keys::JUMP),
            ("use-inventory", Keys::USE_INVENTORY),
            ("reload", Keys::RELOAD),
        ];
        common
            .into_iter()
            .chain(self.own_keys.iter().take(64).enumerate().map(|(place, &name)| (name, Keys::own(place))))
    }
}

/// How a body gets round what is in its way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Navigation {
    /// By the shortest way on a graph.
    #[default]
    AStar,
    /// As in SpecOps II: by the [helper node](Build::helper_nodes) that it has visited least recently, and then the nearest to its goal.
    HelperNodes,
}

/// The limits of a human player.
///
/// ```
/// let mut easy = tercel_body::Settings::default();
/// easy.reaction = 0.6;
/// assert!(easy.check().is_ok());
///
/// easy.field_of_view = 400.0;
/// assert_eq!(easy.check().unwrap_err().field, "field_of_view");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// How far away a person can be seen who is well lit, straight ahead and running across the view.
    pub sight: f32,
    /// The width of the view.
    pub field_of_view: f32,
    /// The height of the view.
    pub vertical_field_of_view: f32,
    /// How many entities of each sort are seen at once. They are the nearest.
    pub attention: usize,
    /// What a sound's radius is multiplied by.
    pub hearing: f32,
    /// What a sound's radius is also multiplied by when a wall is between.
    pub muffling: f32,
    /// How far a heard place can be from the true one, as a fraction of its range.
    pub hearing_error: f32,
    /// The time from a sight, a sound or a wound to its sensor.
    pub reaction: f32,
    /// The fastest turn, in degrees a second.
    pub turn_rate: f32,
    /// How far the aim strays when all is still, as a standard deviation in degrees. Movement adds to it.
    pub aim_error: f32,
    /// How many steps the walk test takes in one tick.
    pub walk_steps: u32,
    /// How it finds its way.
    pub navigation: Navigation,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            sight: 80.0,
            field_of_view: 110.0,
            vertical_field_of_view: 100.0,
            attention: 4,
            hearing: 1.0,
            muffling: 0.5,
            hearing_error: 0.1,
            reaction: 0.2,
            turn_rate: 400.0,
            aim_error: 0.8,
            walk_steps: 32,
            navigation: Navigation::AStar,
        }
    }
}

/// A number that is out of its range.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("`{field}` is {value}, but should be from {least} to {most}")]
#[non_exhaustive]
pub struct SettingsError {
    /// The field's name.
    pub field: &'static str,
    value: f32,
    least: f32,
    most: f32,
}

fn check(ranges: &[(&'static str, f32, f32, f32)]) -> Result<(), SettingsError> {
    match ranges.iter().find(|(_, value, least, most)| !(least..=most).contains(&value)) {
        Some(&(field, value, least, most)) => Err(SettingsError { field, value, least, most }),
        None => Ok(()),
    }
}

impl Settings {
    /// Finds a number that is out of its range.
    pub fn check(&self) -> Result<(), SettingsError> {
        check(&[
            ("sight", self.sight, 0.0, 10_000.0),
            ("field_of_view", self.field_of_view, 1.0, 360.0),
            ("vertical_field_of_view", self.vertical_field_of_view, 1.0, 180.0),
            ("attention", self.attention as f32, 1.0, MAX_SEEN as f32),
            ("hearing", self.hearing, 0.0, 1.0),
            ("muffling", self.muffling, 0.0, 1.0),
            ("hearing_error", self.hearing_error, 0.0, 1.0),
            ("reaction", self.reaction, 0.0, 10.0),
            ("turn_rate", self.turn_rate, 1.0, 100_000.0),
            ("aim_error", self.aim_error, 0.0, 90.0),
            ("walk_steps", self.walk_steps as f32, 1.0, 10_000.0),
        ])
    }
}

impl Build {
    pub(crate) fn check(&self) -> Result<(), SettingsError> {
        let agility = self.agility.unwrap_or_default();
        check(&[
            ("agility.gravity", agility.gravity, 0.01, 10_000.0),
            ("agility.jump", agility.jump, 0.0, 10_000.0),
            ("agility.air_control", agility.air_control, 0.0, 10_000.0),
            ("agility.stair", agility.stair, 0.0, 10.0),
            ("tick", self.tick as f32, 0.001, 10.0),
            ("speed", self.speed, 0.01, 10_000.0),
            ("own_keys", self.own_keys.len() as f32, 0.0, 64.0),
            ("twist", self.twist, 0.0, 180.0),
            ("neck", self.neck, 0.0, 180.0),
            ("deepest_drop", self.deepest_drop, 0.0, 10_000.0),
            ("spacing", self.spacing, 0.1, 100.0),
            ("item_respawn", self.item_respawn.unwrap_or(0.0), 0.0, 1e6),
        ])
    }
}

//! The two ways of moving. A walker has Quake II's numbers, at 32 of its units to the metre.

use serde::Deserialize;
use tercel_body::{Build, Keys};

use crate::{
    items::RESPAWN,
    keys::OWN_KEYS,
    level::layout::CELL,
    weapons::{Gun, IN_FLIGHT, ON_FOOT, WEAPONS},
};

pub(crate) const TICKS_A_SECOND: u32 = 10;
pub(crate) const TICK: f32 = 1.0 / TICKS_A_SECOND as f32;

/// The highest stair.
pub(crate) const STEP: f32 = 18.0 / 32.0;
pub(crate) const RUN: f32 = 300.0 / 32.0;

/// What one of a ship's thrusters reaches against the drag. They add up, so a diagonal is faster.
pub(crate) const CRUISE_SPEED: f32 = 9.0;

/// How players get about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub enum Movement {
    /// Running, jumping, crouching and lying down, with one weapon at a time.
    #[default]
    Foot,
    /// Six degrees of freedom, with a primary and a secondary weapon.
    Flight,
}

impl Movement {
    /// A player's radius and full height.
    pub(crate) fn size(self) -> [f32; 2] {
        if self == Self::Foot { [0.5, 1.75] } else { [0.6, 1.2] }
    }

    pub(crate) fn guns(self) -> &'static [Gun; WEAPONS] {
        if self == Self::Foot { &ON_FOOT } else { &IN_FLIGHT }
    }

    /// What its players are like, in any level.
    pub fn build(self) -> Build {
        let tick = 1.0 / f64::from(TICKS_A_SECOND);
        let mut build = if self == Self::Foot { Build::walker(tick, RUN) } else { Build::flyer(tick, CRUISE_SPEED) };
        build.spacing = CELL;
        build.item_respawn = Some(RESPAWN as f32 * TICK);
        build.keys |= Keys::DISCONNECT | Keys::USE | Keys::USE_INVENTORY | Keys::RELOAD;
        build.own_keys = OWN_KEYS.into();
        if self == Self::Foot {
            build.twist = 45.0;
            build.neck = 60.0;
            build.keys |= Keys::RUN | Keys::JUMP | Keys::CROUCH | Keys::PRONE;
        } else {
            build.keys |= Keys::FIRE_SECONDARY;
        }
        build
    }
}

//! How much a player needs what an item would give.

use std::{hash::BuildHasher, num::NonZeroU32};

use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};

use crate::{
    context::Context,
    entity::{Details, ItemKind, Weapon},
    world::World,
};

/// What an item would give.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Need {
    pub(crate) kind: ItemKind,
    /// The [`name_hash`] of the weapon that it is or that it loads.
    weapon: Option<NonZeroU32>,
    /// As in [`Details`].
    #[serde(default = "usual_worth")]
    pub(crate) worth: f32,
    #[serde(default = "whole")]
    most: u16,
}

fn usual_worth() -> f32 {
    1.0
}

fn whole() -> u16 {
    100
}

fn name_hash(name: &str) -> NonZeroU32 {
    NonZeroU32::new(FixedState::default().hash_one(name) as u32).unwrap_or(NonZeroU32::MIN)
}

impl Need {
    pub(crate) fn of(details: &Details<'_>) -> Option<Self> {
        let weapon = if details.kind? == ItemKind::Weapon { details.classname } else { details.weapon };
        let worth = details.worth.filter(|&worth| worth >= 0.0).unwrap_or_else(usual_worth);
        let most = details.most.and_then(|most| u16::try_from(most).ok()).unwrap_or_else(whole).max(1);
        Some(Self { kind: details.kind?, weapon: weapon.map(name_hash), worth, most })
    }

    /// How much of it the player is without, from 0 to 1. A weapon that it has is only worth its ammunition.
    pub(crate) fn lack(&self, cx: &Context<'_, impl World>) -> f32 {
        let short = |amount: Option<i32>| {
            amount.map_or(0.0, |amount| (1.0 - amount as f32 / f32::from(self.most)).clamp(0.0, 1.0))
        };
        let empty =
            |weapon: Weapon<'_>| weapon.ammo.map_or(0.0, |(shots, most)| 1.0 - shots as f32 / most.max(1) as f32);
        let emptiest = || {
            let mut emptiest = None;
            cx.world.weapons(cx.index, |weapon| {
                if self.weapon.is_none_or(|hash| hash == name_hash(weapon.name)) {
                    emptiest = Some(empty(weapon).max(emptiest.unwrap_or(0.0)));
                }
            });
            emptiest
        };
        let lack = match self.kind {
            ItemKind::Health => short(cx.player.details.health),
            ItemKind::Armour => short(cx.player.armour),
            ItemKind::Weapon => emptiest().map_or(1.0, |lack| if cx.build.weapons_stay { 0.0 } else { lack / 4.0 }),
            ItemKind::Ammo => emptiest().unwrap_or(0.0),
            ItemKind::PowerUp => 1.0,
        };
        (lack * self.worth).min(1.0)
    }
}

//! How much a player needs what an item would give.

use std::{hash::BuildHasher, num::NonZeroU32};

use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    context::Context,
    entity::{Details, ItemKind, Weapon},
    world::World,
};

/// What an item would give.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Need {
    pub(crate) kind: ItemKind,
    /// The hash of the name of the weapon that it is or that it loads.
    weapon: Option<NonZeroU32>,
    #[serde(default)]
    hash: NameHash,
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

/// How a weapon's name has been hashed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum NameHash {
    /// That of snapshots before version 3, which have no names to hash again. It differs on 32-bit processors.
    #[default]
    Foldhash,
    Xxh3,
}

impl NameHash {
    fn of(self, name: &str) -> NonZeroU32 {
        let hash = match self {
            Self::Foldhash => FixedState::default().hash_one(name),
            Self::Xxh3 => xxh3_64(name.as_bytes()),
        };
        NonZeroU32::new(hash as u32).unwrap_or(NonZeroU32::MIN)
    }
}

impl Need {
    pub(crate) fn of(details: &Details<'_>) -> Option<Self> {
        let weapon = if details.kind? == ItemKind::Weapon { details.classname } else { details.weapon };
        let worth = details.worth.filter(|&worth| worth >= 0.0).unwrap_or_else(usual_worth);
        let most = details.most.and_then(|most| u16::try_from(most).ok()).unwrap_or_else(whole).max(1);
        let hash = NameHash::Xxh3;
        Some(Self { kind: details.kind?, weapon: weapon.map(|name| hash.of(name)), hash, worth, most })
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
                if self.weapon.is_none_or(|hash| hash == self.hash.of(weapon.name)) {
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

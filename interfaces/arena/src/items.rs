//! The kinds of item that a player can pick up.

use tercel_body::ItemKind;

use crate::weapons::{Gun, MARKERS};

/// The ticks that an item or a barrel takes to come back.
pub(crate) const RESPAWN: u32 = 200;
/// An item's radius and height.
pub(crate) const ITEM: [f32; 2] = [0.4, 0.8];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pickup {
    Health,
    Armour,
    /// Ammunition for every weapon that is carried.
    Ammo,
    /// An index among the guns.
    Weapon(usize),
}

impl Pickup {
    /// The item that this character stands for in a level.
    pub(crate) fn marked(marker: char) -> Option<Self> {
        match marker {
            'h' => Some(Self::Health),
            'a' => Some(Self::Armour),
            'b' => Some(Self::Ammo),
            _ => MARKERS.iter().position(|&own| own == marker).map(|place| Self::Weapon(place + 1)),
        }
    }

    /// Its kind and its name, in a match that has these guns.
    pub(crate) fn describe(self, guns: &[Gun]) -> (ItemKind, &'static str) {
        match self {
            Self::Health => (ItemKind::Health, "health"),
            Self::Armour => (ItemKind::Armour, "armour"),
            Self::Ammo => (ItemKind::Ammo, "ammo"),
            Self::Weapon(weapon) => (ItemKind::Weapon, guns[weapon].name),
        }
    }
}

//! Pick-ups.

use tercel_body::ItemKind;

use crate::{
    fighter::{Fighter, WHOLE},
    movement::Movement,
    weapons::{MARKERS, WEAPONS},
};

/// The ticks that an item or a barrel takes to come back.
pub(crate) const RESPAWN: u32 = 200;
/// An item's radius and height.
pub(crate) const ITEM: [f32; 2] = [0.4, 0.8];
const MEDICINE: i32 = 35;
const PLATING: i32 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goods {
    Health,
    Armour,
    /// For every weapon that is carried.
    Ammo,
    Weapon(usize),
}

impl Goods {
    pub(crate) fn marked(marker: char) -> Option<Self> {
        match marker {
            'h' => Some(Self::Health),
            'a' => Some(Self::Armour),
            'b' => Some(Self::Ammo),
            _ => MARKERS.iter().position(|&own| own == marker).map(|place| Self::Weapon(place + 1)),
        }
    }

    pub(crate) fn describe(self, movement: Movement) -> (ItemKind, &'static str) {
        match self {
            Self::Health => (ItemKind::Health, "health"),
            Self::Armour => (ItemKind::Armour, "armour"),
            Self::Ammo => (ItemKind::Ammo, "ammo"),
            Self::Weapon(weapon) => (ItemKind::Weapon, movement.guns()[weapon].name),
        }
    }

    /// Returns false, and leaves it lying, if it would do no good.
    pub(crate) fn give(self, fighter: &mut Fighter, movement: Movement) -> bool {
        let top_up =
            |amount: &mut i32, by: i32| std::mem::replace(amount, (*amount + by).min(WHOLE).max(*amount)) < WHOLE;
        let load = |fighter: &mut Fighter, weapon: usize| {
            let (batch, most) = movement.guns()[weapon].ammo.unwrap_or_default();
            let before = fighter.shots[weapon];
            fighter.shots[weapon] = Some((before.unwrap_or(0) + batch).min(most));
            fighter.shots[weapon] != before
        };
        match self {
            _ if fighter.person.has_surrendered => false,
            Self::Health => top_up(&mut fighter.health, MEDICINE),
            Self::Armour => top_up(&mut fighter.armour, PLATING),
            Self::Ammo => {
                (0..WEAPONS).filter(|&weapon| fighter.shots[weapon].is_some() && load(fighter, weapon)).count() > 0
            }
            Self::Weapon(weapon) => {
                fighter.hands[movement.guns()[weapon].slot as usize].weapon.get_or_insert(weapon);
                load(fighter, weapon)
            }
        }
    }
}

//! What a practised player knows of OpenArena's weapons and items, by the game's numbers for them.

use tercel_body::{Details, ItemKind, Weapon};
use tercel_quake::METRE;

use crate::state::THROWN_GRAVITY;

#[derive(Debug)]
pub(crate) struct WeaponType {
    pub(crate) number: i32,
    pub(crate) name: &'static str,
    /// A good supply of its ammunition.
    plenty: u32,
    /// The damage that it does in a second in human hands, and the ranges at which it does.
    power: f32,
    range: [f32; 2],
    /// What its shot is called, its speed and the reach of its blast, in Quake's units.
    pub(crate) shot: Option<(&'static str, f32, f32)>,
}

const fn weapon(number: i32, name: &'static str, plenty: u32, power: f32, range: [f32; 2]) -> WeaponType {
    WeaponType { number, name, plenty, power, range, shot: None }
}

const GRENADE_LAUNCHER: i32 = 4;

/// The grappling hook and the proximity mines are left out, since neither is aimed at an enemy.
pub(crate) static WEAPON_TYPES: [WeaponType; 11] = [
    weapon(1, "gauntlet", 0, 5.0, [0.0, 1.2]),
    weapon(2, "machinegun", 100, 45.0, [0.0, 40.0]),
    weapon(3, "shotgun", 15, 85.0, [0.0, 8.0]),
    WeaponType {
        shot: Some(("grenade", 700.0, 150.0)),
        ..weapon(GRENADE_LAUNCHER, "grenade-launcher", 10, 30.0, [6.0, 11.0])
    },
    WeaponType { shot: Some(("rocket", 900.0, 120.0)), ..weapon(5, "rocket-launcher", 15, 95.0, [4.5, 14.0]) },
    weapon(6, "lightning-gun", 150, 125.0, [0.0, 20.0]),
    weapon(7, "railgun", 15, 60.0, [6.0, 200.0]),
    WeaponType { shot: Some(("plasma", 2000.0, 20.0)), ..weapon(8, "plasma-gun", 80, 115.0, [0.0, 14.0]) },
    WeaponType { shot: Some(("bfg-ball", 2000.0, 120.0)), ..weapon(9, "bfg", 30, 300.0, [4.5, 40.0]) },
    WeaponType { shot: Some(("nail", 1400.0, 0.0)), ..weapon(11, "nailgun", 15, 90.0, [0.0, 8.0]) },
    weapon(13, "chaingun", 150, 110.0, [0.0, 14.0]),
];

impl WeaponType {
    pub(crate) fn numbered(number: i32) -> Option<&'static Self> {
        WEAPON_TYPES.iter().find(|weapon| weapon.number == number)
    }

    /// It as it is carried, with so much ammunition. That is negative if it needs none.
    pub(crate) fn carried(&self, ammo: i32) -> Weapon<'static> {
        let mut weapon = Weapon::new(self.number as u32, self.name);
        weapon.ammo = u32::try_from(ammo).ok().map(|ammo| (ammo, ammo.max(self.plenty)));
        weapon.power = self.power;
        weapon.range = self.range;
        weapon.speed = self.shot.map(|(_, speed, _)| speed / METRE);
        weapon.blast = self.shot.map_or(0.0, |(.., blast)| blast / METRE);
        // A grenade is thrown upwards, which makes up for about half of its fall.
        weapon.gravity = if self.number == GRENADE_LAUNCHER { THROWN_GRAVITY / 2.0 } else { 0.0 };
        weapon
    }
}

/// What can be held and used later, by its number among the items.
pub(crate) const HOLDABLE: [(i32, &str); 4] =
    [(26, "teleporter"), (27, "medkit"), (36, "kamikaze"), (38, "invulnerability")];

/// What the item of this number is. `None` for flags and the other things of team games.
pub(crate) fn item(number: i32, weapon_respawn: f32) -> Option<Details<'static>> {
    use ItemKind::{Ammo, Armour, Health, PowerUp};
    let thing = |kind, classname, worth, most, respawn| {
        let mut details = Details::default();
        details.kind = Some(kind);
        details.classname = Some(classname);
        details.worth = Some(worth);
        details.most = Some(most);
        details.respawn = Some(respawn);
        details
    };
    let weapon = |number| {
        let weapon = WeaponType::numbered(number)?;
        Some(thing(ItemKind::Weapon, weapon.name, weapon.power.min(120.0) / 100.0, 0, weapon_respawn))
    };
    let ammo = |classname, number| {
        let mut details = thing(Ammo, classname, 0.5, 0, 40.0);
        details.weapon = Some(WeaponType::numbered(number)?.name);
        Some(details)
    };
    let power_up = |classname, worth| thing(PowerUp, classname, worth, 0, 120.0);
    Some(match number {
        1 => thing(Armour, "armour-shard", 0.15, 200, 25.0),
        2 => thing(Armour, "armour", 1.0, 200, 25.0),
        3 => thing(Armour, "heavy-armour", 2.0, 200, 25.0),
        4 => thing(Health, "small-health", 0.15, 200, 35.0),
        5 => thing(Health, "health", 0.8, 100, 35.0),
        6 => thing(Health, "large-health", 1.2, 100, 35.0),
        7 => thing(Health, "mega-health", 2.5, 200, 35.0),
        8..=16 => weapon([1, 3, 2, 4, 5, 6, 7, 8, 9][number as usize - 8])?,
        18 => ammo("shells", 3)?,
        19 => ammo("bullets", 2)?,
        20 => ammo("grenades", 4)?,
        21 => ammo("cells", 8)?,
        22 => ammo("lightning", 6)?,
        23 => ammo("rockets", 5)?,
        24 => ammo("slugs", 7)?,
        25 => ammo("bfg-ammo", 9)?,
        27 => thing(PowerUp, "medkit", 0.4, 0, 60.0),
        28 => power_up("quad-damage", 1.0),
        29 => power_up("battle-suit", 1.0),
        30 => power_up("haste", 0.7),
        31 => power_up("invisibility", 0.8),
        32 => power_up("regeneration", 1.0),
        // A body cannot steer a player who flies, and the rest are of little use in a fight.
        33 => power_up("flight", 0.0),
        26 | 36 | 38 => thing(PowerUp, HOLDABLE.iter().find(|(own, _)| *own == number)?.1, 0.0, 0, 60.0),
        39 => ammo("nails", 11)?,
        41 => ammo("belt", 13)?,
        49 => weapon(11)?,
        51 => weapon(13)?,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weapon_has_one_name_on_the_floor_and_in_the_hand() {
        let lying = (0..64).filter_map(|number| item(number, 5.0)).filter(|it| it.kind == Some(ItemKind::Weapon));
        let mut names: Vec<_> = lying.filter_map(|it| it.classname).collect();
        names.sort_by_key(|name| WEAPON_TYPES.iter().position(|weapon| weapon.name == *name));
        assert_eq!(names, WEAPON_TYPES.each_ref().map(|weapon| weapon.name));
    }
}

//! What a practised player knows of Quake II's weapons and items, by their models.

use tercel::body::{Class, ItemKind, Weapon};

use crate::METRE;

#[derive(Debug)]
pub(crate) struct WeaponType {
    pub(crate) name: &'static str,
    /// Its name in an inventory.
    pub(crate) item: &'static str,
    /// What follows `g_` in its model as it lies about, and `v_` in the hand.
    model: &'static str,
    /// Its number in a player's skin.
    number: u32,
    /// Its ammunition's item, what a shot uses, and the most that can be carried without a pack.
    ammo: Option<(&'static str, u32, u32)>,
    power: f32,
    range: [f32; 2],
    /// Its shot's speed and the reach of that's blast, in Quake's units.
    shot: Option<[f32; 2]>,
}

const fn arm(
    names: [&'static str; 3],
    number: u32,
    ammo: (&'static str, u32, u32),
    power: f32,
    range: [f32; 2],
) -> WeaponType {
    let [name, item, model] = names;
    WeaponType { name, item, model, number, ammo: if ammo.1 > 0 { Some(ammo) } else { None }, power, range, shot: None }
}

/// Hand grenades are left out, since a held trigger primes them and never throws.
pub(crate) static WEAPON_TYPES: [WeaponType; 10] = [
    WeaponType { shot: Some([1000.0, 0.0]), ..arm(["blaster", "Blaster", "blast"], 1, ("", 0, 0), 15.0, [0.0, 16.0]) },
    arm(["shotgun", "Shotgun", "shotg"], 2, ("Shells", 1, 100), 40.0, [0.0, 10.0]),
    arm(["super-shotgun", "Super Shotgun", "shotg2"], 3, ("Shells", 2, 100), 100.0, [0.0, 6.0]),
    arm(["machinegun", "Machinegun", "machn"], 4, ("Bullets", 1, 200), 60.0, [0.0, 22.0]),
    arm(["chaingun", "Chaingun", "chain"], 5, ("Bullets", 1, 200), 120.0, [0.0, 18.0]),
    // A grenade is thrown upwards, and comes back to the line of sight within this range.
    WeaponType {
        shot: Some([600.0, 160.0]),
        ..arm(["grenade-launcher", "Grenade Launcher", "launch"], 7, ("Grenades", 1, 50), 35.0, [6.0, 11.0])
    },
    WeaponType {
        shot: Some([650.0, 120.0]),
        ..arm(["rocket-launcher", "Rocket Launcher", "rocket"], 8, ("Rockets", 1, 50), 90.0, [5.0, 16.0])
    },
    WeaponType {
        shot: Some([1000.0, 0.0]),
        ..arm(["hyperblaster", "HyperBlaster", "hyperb"], 9, ("Cells", 1, 200), 110.0, [0.0, 14.0])
    },
    arm(["railgun", "Railgun", "rail"], 10, ("Slugs", 1, 50), 65.0, [8.0, 100.0]),
    WeaponType {
        shot: Some([400.0, 100.0]),
        ..arm(["bfg", "BFG10K", "bfg"], 11, ("Cells", 50, 200), 130.0, [9.0, 30.0])
    },
];

/// What can be carried and used later, by its name in an inventory and its name for knowledge.
pub(crate) const USABLE: [(&str, &str); 7] = [
    ("Quad Damage", "quad-damage"),
    ("Invulnerability", "invulnerability"),
    ("Silencer", "silencer"),
    ("Rebreather", "rebreather"),
    ("Environment Suit", "environment-suit"),
    ("Power Screen", "power-screen"),
    ("Power Shield", "power-shield"),
];

impl WeaponType {
    pub(crate) fn in_hand(model: &str) -> Option<&'static Self> {
        Self::modelled(model.strip_prefix("models/weapons/v_")?)
    }

    fn modelled(rest: &str) -> Option<&'static Self> {
        WEAPON_TYPES.iter().find(|arm| rest.split('/').next() == Some(arm.model))
    }

    /// The one that another player is seen to hold.
    pub(crate) fn of_skin(skin: i32) -> Option<&'static Self> {
        WEAPON_TYPES.iter().find(|arm| arm.number == skin as u32 >> 8)
    }

    /// `count` tells how many of an item are carried.
    pub(crate) fn weapon(&self, id: u32, count: impl Fn(&str) -> u32) -> Weapon<'static> {
        let mut weapon = Weapon::new(id, self.name);
        weapon.ammo = self.ammo.map(|(item, shot, most)| (count(item) / shot, count(item).max(most) / shot));
        weapon.power = self.power;
        weapon.range = self.range;
        weapon.speed = self.shot.map(|[speed, _]| speed / METRE);
        weapon.blast = self.shot.map_or(0.0, |[_, blast]| blast / METRE);
        weapon
    }
}

/// What a model is the model of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Likeness<'a> {
    pub(crate) class: Class,
    pub(crate) classname: &'a str,
    pub(crate) kind: Option<ItemKind>,
    /// The weapon that it loads.
    pub(crate) weapon: Option<&'static str>,
    pub(crate) blast: Option<f32>,
}

/// `None` for scenery, gibs and all that is not known.
pub(crate) fn likeness(model: &str) -> Option<Likeness<'_>> {
    let thing = |class, classname| Likeness { class, classname, kind: None, weapon: None, blast: None };
    let item = |kind, classname| Likeness { kind: Some(kind), ..thing(Class::Item, classname) };
    let explosive = |class, classname, blast: f32| Likeness { blast: Some(blast / METRE), ..thing(class, classname) };
    Some(match model.split('/').collect::<Vec<_>>()[..] {
        ["models", "weapons", folder, _] => {
            item(ItemKind::Weapon, WeaponType::modelled(folder.strip_prefix("g_")?)?.name)
        }
        ["models", "items", "ammo", name, ..] => {
            let weapon = match name {
                "shells" => "super-shotgun",
                "bullets" => "machinegun",
                "grenades" => "grenade-launcher",
                "rockets" => "rocket-launcher",
                "cells" => "hyperblaster",
                "slugs" => "railgun",
                _ => return None,
            };
            Likeness { weapon: Some(weapon), ..item(ItemKind::Ammo, name) }
        }
        ["models", "items", "band" | "pack", _] => item(ItemKind::Ammo, "pack"),
        ["models", "items", "armor", name, _] => item(ItemKind::Armour, name),
        ["models", "items", "healing", "stimpack", _] => item(ItemKind::Health, "stimpack"),
        ["models", "items", "healing" | "adrenal", ..] => item(ItemKind::Health, "health"),
        ["models", "items", "mega_h", _] => item(ItemKind::PowerUp, "mega-health"),
        ["models", "items", "quaddama", _] => item(ItemKind::PowerUp, "quad-damage"),
        ["models", "items", "invulner", _] => item(ItemKind::PowerUp, "invulnerability"),
        ["models", "items", "silencer", _] => item(ItemKind::PowerUp, "silencer"),
        ["models", "items", "breather", _] => item(ItemKind::PowerUp, "rebreather"),
        ["models", "items", "enviro", _] => item(ItemKind::PowerUp, "environment-suit"),
        ["models", "items", "c_head", _] => item(ItemKind::PowerUp, "ancient-head"),
        // A key has no kind, since nobody needs one in a deathmatch.
        ["models", "items", "keys", ..] | ["models", "monsters", "commandr", "head", _] => thing(Class::Item, "key"),
        ["models", "objects", "laser", _] => thing(Class::Projectile, "bolt"),
        ["models", "objects", "rocket", _] => explosive(Class::Projectile, "rocket", 120.0),
        ["models", "objects", "grenade" | "grenade2", _] => explosive(Class::Projectile, "grenade", 160.0),
        ["sprites", "s_bfg1.sp2"] => explosive(Class::Projectile, "bfg-ball", 100.0),
        ["models", "objects", "barrels", _] => explosive(Class::Object, "barrel", 190.0),
        ["models", "monsters", name, "tris.md2"] => thing(Class::Actor, name),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The folders are those of every item of the original game that can lie about.
    #[test]
    fn every_item_is_seen_as_what_it_is() {
        use ItemKind::{Ammo, Armour, Health, PowerUp, Weapon};
        for (kind, parent, folders) in [
            (Some(Weapon), "weapons", "g_shotg g_shotg2 g_machn g_chain g_launch g_rocket g_hyperb g_rail g_bfg"),
            (Some(Ammo), "items/ammo", "shells/medium bullets/medium grenades/medium"),
            (Some(Ammo), "items/ammo", "rockets/medium cells/medium slugs/medium"),
            (Some(Ammo), "items", "band pack"),
            (Some(Armour), "items/armor", "body combat jacket shard screen shield"),
            (Some(Health), "items", "healing/stimpack healing/medium healing/large adrenal"),
            (Some(PowerUp), "items", "mega_h quaddama invulner silencer breather enviro c_head"),
            (None, "items/keys", "data_cd power pyramid spinner pass key red_key target"),
            (None, "monsters", "commandr/head"),
        ] {
            for model in folders.split(' ').map(|folder| format!("models/{parent}/{folder}/tris.md2")) {
                assert_eq!(likeness(&model).map(|it| (it.class, it.kind)), Some((Class::Item, kind)), "{model}");
            }
        }
    }

    #[test]
    fn a_power_up_has_one_name_on_the_floor_and_in_an_inventory() {
        for (folder, (_, name)) in ["quaddama", "invulner", "silencer", "breather", "enviro"].into_iter().zip(USABLE) {
            assert_eq!(likeness(&format!("models/items/{folder}/tris.md2")).unwrap().classname, name);
        }
    }
}

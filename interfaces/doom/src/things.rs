//! What a practised player knows of Doom's weapons, items, monsters and missiles.

use tercel_body::{Class, Details, Entity, ItemKind, Weapon, orientation};

use crate::{
    METRE, TICS,
    bridge::Label,
    status::{SLOTS, motion, place},
};

/// How far the explosion of a rocket or a barrel reaches.
const BLAST: f32 = 128.0 / METRE;
/// A rocket leaves eight tics after the trigger is pulled.
const ROCKET_DELAY: f32 = 8.0 / TICS as f32;

/// A weapon slot. The status bar does not tell the two weapons of slot 1 apart, nor those of slot 3.
struct Arm {
    name: &'static str,
    /// Doom's names for the weapon as it lies about, and for its ammunition.
    weapons: &'static [&'static str],
    ammo: &'static [&'static str],
    /// What a shot uses and the most that can be carried, unless it needs nothing.
    load: Option<(u32, u32)>,
    power: f32,
    range: [f32; 2],
    /// In units a tic.
    speed: Option<f32>,
    blast: f32,
}

const FIST: Arm = Arm {
    name: "fist",
    weapons: &["Chainsaw"],
    ammo: &[],
    load: None,
    power: 8.0,
    range: [0.0, 2.0],
    speed: None,
    blast: 0.0,
};

const ARMS: [Arm; SLOTS] = [
    FIST,
    Arm { name: "pistol", weapons: &["Pistol"], load: Some((1, 200)), power: 20.0, range: [0.0, 30.0], ..FIST },
    Arm {
        name: "shotgun",
        weapons: &["Shotgun", "SuperShotgun"],
        ammo: &["Shell", "ShellBox"],
        load: Some((2, 50)),
        power: 110.0,
        range: [0.0, 9.0],
        ..FIST
    },
    Arm {
        name: "chaingun",
        weapons: &["Chaingun"],
        ammo: &["Clip", "ClipBox"],
        load: Some((1, 200)),
        power: 80.0,
        range: [0.0, 25.0],
        ..FIST
    },
    Arm {
        name: "rocket-launcher",
        weapons: &["RocketLauncher"],
        ammo: &["RocketAmmo", "RocketBox"],
        load: Some((1, 50)),
        power: 100.0,
        range: [5.0, 18.0],
        speed: Some(20.0),
        blast: BLAST,
    },
    Arm {
        name: "plasma-rifle",
        weapons: &["PlasmaRifle"],
        ammo: &["Cell", "CellPack"],
        load: Some((1, 300)),
        power: 200.0,
        range: [0.0, 20.0],
        speed: Some(25.0),
        ..FIST
    },
    Arm {
        name: "bfg",
        weapons: &["BFG9000"],
        load: Some((40, 300)),
        power: 300.0,
        range: [0.0, 25.0],
        speed: Some(25.0),
        ..FIST
    },
];

const MISSILES: [&str; 9] = [
    "Rocket",
    "PlasmaBall",
    "BFGBall",
    "DoomImpBall",
    "CacodemonBall",
    "BaronBall",
    "ArachnotronPlasma",
    "RevenantTracer",
    "FatShot",
];

/// The weapon in a slot, from 1, with this much ammunition.
pub(crate) fn weapon(slot: u32, ammo: u32) -> Option<Weapon<'static>> {
    let arm = ARMS.get((slot as usize).checked_sub(1)?)?;
    let mut weapon = Weapon::new(slot, arm.name);
    weapon.ammo = arm.load.map(|(shot, most)| (ammo / shot, most.max(ammo) / shot));
    weapon.speed = arm.speed.map(|speed| speed * TICS as f32 / METRE);
    weapon.power = arm.power;
    weapon.range = arm.range;
    weapon.blast = arm.blast;
    weapon.delay = if arm.blast > 0.0 { ROCKET_DELAY } else { 0.0 };
    Some(weapon)
}

/// Something on the screen that matters to a player.
#[derive(Clone, Debug)]
pub(crate) struct Thing {
    pub(crate) entity: Entity,
    classname: String,
    kind: Option<ItemKind>,
    /// The weapon that it loads.
    weapon: Option<&'static str>,
    blast: Option<f32>,
}

impl Thing {
    /// `None` for the player's own weapon, smoke, blood and decorations.
    pub(crate) fn new(label: Label) -> Option<Self> {
        let corpse = label.name.strip_prefix("Dead").filter(|name| !name.contains("Barrel"));
        let name = corpse.unwrap_or(&label.name);
        let velocity = motion(label.velocity);
        let item = |kind| (Class::Item, Some(kind), [20.0, 16.0]);
        let (class, kind, [radius, height]) = match &*label.category {
            "Self" => return None,
            // One that has stopped is exploding.
            _ if MISSILES.contains(&name) && velocity.length() > 0.0 => (Class::Projectile, None, [11.0, 8.0]),
            _ if name == "ExplosiveBarrel" => (Class::Object, None, [10.0, 42.0]),
            _ if name == "DoomPlayer" => (Class::Actor, None, [16.0, 56.0]),
            "Monster" | "Player" => (Class::Actor, None, [20.0, 56.0]),
            _ if corpse.is_some() || name.starts_with("Marine") => (Class::Actor, None, [20.0, 56.0]),
            "Health" => item(ItemKind::Health),
            "Armor" => item(ItemKind::Armour),
            "Weapon" => item(ItemKind::Weapon),
            "Ammo" => item(ItemKind::Ammo),
            "Powerup" | "Artifact" | "Key" => item(ItemKind::PowerUp),
            _ => return None,
        };
        let mut entity = Entity::new(label.id, class, place(label.position));
        entity.velocity = velocity;
        entity.orientation = orientation(label.angle, 0.0);
        entity.radius = radius / METRE;
        entity.height = height / METRE;
        entity.is_dead = corpse.is_some();
        let carried = ARMS.iter().find(|arm| arm.weapons.contains(&name));
        Some(Self {
            entity,
            classname: carried.map_or(name, |arm| arm.name).into(),
            kind,
            weapon: ARMS.iter().find(|arm| arm.ammo.contains(&name)).map(|arm| arm.name),
            blast: matches!(name, "Rocket" | "ExplosiveBarrel").then_some(BLAST),
        })
    }

    pub(crate) fn details(&self) -> Details<'_> {
        let mut details = Details::default();
        details.classname = Some(&*self.classname);
        details.kind = self.kind;
        details.weapon = self.weapon;
        details.blast = self.blast;
        details
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(name: &str, category: &str, speed: f32) -> Option<Thing> {
        let (name, category) = (name.into(), category.into());
        Thing::new(Label { id: 1, name, category, position: [64.0, 0.0, 0.0], velocity: [speed, 0.0, 0.0], angle: 0.0 })
    }

    #[test]
    fn labels_become_entities_in_metres() {
        let rocket = seen("Rocket", "Explosive", 20.0).unwrap();
        assert_eq!((rocket.entity.class, rocket.entity.position.x), (Class::Projectile, 2.0));
        assert_eq!(Some(rocket.entity.velocity.x), weapon(5, 0).unwrap().speed);
        assert!(seen("DeadDoomPlayer", "Gore", 0.0).unwrap().entity.is_dead);
        assert_eq!(seen("SuperShotgun", "Weapon", 0.0).unwrap().details().classname, Some(weapon(3, 0).unwrap().name));
        for (name, category) in [("DoomPlayer", "Self"), ("Rocket", "Explosive"), ("DeadExplosiveBarrel", "Gore")] {
            assert!(seen(name, category, 0.0).is_none(), "{name}");
        }
    }
}

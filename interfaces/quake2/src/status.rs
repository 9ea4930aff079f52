//! What a bot knows of itself: its status bar, its inventory, and how its view is jolted.

use std::collections::BTreeMap;

use tercel::body::{Carried, Rotation, Vec3, Weapon, orientation};

use crate::{
    foreign::abi::PlayerState,
    network::Names,
    things::{USABLE, WEAPON_TYPES, WeaponType},
};

/// Places among a player's statistics.
const HEALTH: usize = 1;
const AMMO: usize = 3;
const ARMOUR: usize = 5;
const PICKED_UP: usize = 8;
const FRAGS: usize = 14;
const FLASHES: usize = 15;

const ON_GROUND: u8 = 4;
const INTERMISSION: i32 = 4;
/// A smaller jolt of the view, in degrees, may be only a step or a shot of its own.
const JOLT: f32 = 0.7;
/// How many frames an inventory is trusted for, if nothing on the status bar has changed.
const TRUSTED: u32 = 10;

#[derive(Clone, Debug, Default)]
pub(crate) struct Status {
    pub(crate) state: PlayerState,
    pub(crate) gun: Option<&'static WeaponType>,
    /// By the item's name, for those that it has.
    inventory: BTreeMap<String, u32>,
    inventory_age: u32,
    /// The health and armour lost in the last frame, and where that came from.
    pub(crate) wound: Option<(i32, Option<Vec3>)>,
}

impl Status {
    pub(crate) fn read(&mut self, state: PlayerState, names: &Names) {
        let before = std::mem::replace(&mut self.state, state);
        let lost = |stat: usize| (i32::from(before.stats[stat]) - i32::from(state.stats[stat])).max(0);
        // A blow tips the view up if it is from ahead, and rolls it if it is from one side.
        let [pitch, _, roll] = std::array::from_fn(|axis| state.kick_angles[axis] - before.kick_angles[axis]);
        let jolt = orientation(state.view_angles[1], 0.0).rotate(Vec3::new(-pitch, -roll, 0.0));
        let from = (jolt.length() > JOLT).then(|| jolt.normalize());
        self.wound = (state.stats[FLASHES] != 0).then_some((lost(HEALTH) + lost(ARMOUR), from));
        self.gun = WeaponType::in_hand(names.model(state.gun_model));
        let key = |state: &PlayerState| (state.gun_model, state.stats[AMMO], state.stats[PICKED_UP]);
        self.inventory_age = if key(&before) == key(&state) { self.inventory_age + 1 } else { TRUSTED };
    }

    pub(crate) fn is_inventory_due(&self) -> bool {
        self.inventory_age >= TRUSTED
    }

    /// Returns the weapons that are new to it.
    pub(crate) fn take_inventory(&mut self, counts: &[u32], names: &Names) -> Vec<&'static str> {
        let carried = counts.iter().enumerate().filter(|(_, count)| **count > 0);
        let named = carried.filter_map(|(item, &count)| Some((names.item(item)?.into(), count)));
        let before = std::mem::replace(&mut self.inventory, named.collect());
        self.inventory_age = 0;
        let is_new = |arm: &&WeaponType| self.count(arm.item) > 0 && !before.contains_key(arm.item);
        WEAPON_TYPES[1..].iter().filter(is_new).map(|arm| arm.name).collect()
    }

    fn count(&self, item: &str) -> u32 {
        self.inventory.get(item).copied().unwrap_or(0)
    }

    pub(crate) fn weapons(&self) -> impl Iterator<Item = Weapon<'_>> {
        (0..).zip(&WEAPON_TYPES).filter_map(|(id, arm)| {
            let mut weapon = arm.weapon(id, |item| self.count(item));
            weapon.is_selected = self.gun.is_some_and(|gun| gun.name == arm.name);
            (weapon.is_selected || self.count(arm.item) > 0).then_some(weapon)
        })
    }

    pub(crate) fn usable(&self) -> impl Iterator<Item = Carried<'_>> {
        (0..).zip(USABLE).map(|(id, (item, name))| Carried::new(id, name, self.count(item))).filter(|it| it.count > 0)
    }

    pub(crate) fn health(&self) -> i32 {
        self.state.stats[HEALTH].into()
    }

    pub(crate) fn armour(&self) -> i32 {
        self.state.stats[ARMOUR].into()
    }

    pub(crate) fn frags(&self) -> i64 {
        self.state.stats[FRAGS].into()
    }

    pub(crate) fn is_on_ground(&self) -> bool {
        self.state.movement.flags & ON_GROUND != 0
    }

    /// Whether the match is over, and the scores are up.
    pub(crate) fn is_frozen(&self) -> bool {
        self.state.movement.kind == INTERMISSION
    }
}

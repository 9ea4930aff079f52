//! Where items have been seen, whether they should be there now, and how far it is to each.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Senses;

use super::{chart::Chart, graph::Waypoint, search::Search};
use crate::{
    body::Moment,
    entity::{Class, Details, Entity, ItemKind, Weapon},
    senses::{Eyes, Group, Sight, coordinates, rounded},
    world::World,
};

/// Beyond this many, the farthest is forgotten.
const MOST_KNOWN: usize = 32;
/// How often the ways to them are measured, and over how many waypoints.
const MEASURING: (f64, usize) = (1.0, 500);
/// An item that the body has no way to is left alone for this long.
const SULK: f64 = 20.0;
/// An item that is seen this long after it was stood on has been neither taken nor brought back.
const UNTAKEN: [f64; 2] = [0.5, 5.0];
/// A smaller lack is not worth a journey.
const TRIFLE: f32 = 0.05;

/// What an item would give.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Need {
    pub(crate) kind: ItemKind,
    /// The [`name_hash`] of the weapon that it is or that it loads.
    weapon: Option<u32>,
}

fn name_hash(name: &str) -> u32 {
    FixedState::default().hash_one(name) as u32
}

impl Need {
    pub(crate) fn of(details: &Details<'_>) -> Option<Self> {
        let weapon = if details.kind? == ItemKind::Weapon { details.classname } else { details.weapon };
        Some(Self { kind: details.kind?, weapon: weapon.map(name_hash) })
    }

    /// How much of it the player is without, from 0 to 1. A weapon that it has is only worth its ammunition.
    pub(crate) fn lack(&self, at: &Moment<'_, impl World>) -> f32 {
        let short = |amount: Option<i32>| amount.map_or(0.0, |amount| (1.0 - amount as f32 / 100.0).clamp(0.0, 1.0));
        let empty =
            |weapon: Weapon<'_>| weapon.ammo.map_or(0.0, |(shots, most)| 1.0 - shots as f32 / most.max(1) as f32);
        let emptiest = || {
            let mut emptiest = None;
            at.world.weapons(at.index, |weapon| {
                if self.weapon.is_none_or(|hash| hash == name_hash(weapon.name)) {
                    emptiest = Some(empty(weapon).max(emptiest.unwrap_or(0.0)));
                }
            });
            emptiest
        };
        match self.kind {
            ItemKind::Health => short(at.player.details.health),
            ItemKind::Armour => short(at.player.armour),
            ItemKind::Weapon => emptiest().map_or(1.0, |lack| if at.build.weapons_stay { 0.0 } else { lack / 4.0 }),
            ItemKind::Ammo => emptiest().unwrap_or(0.0),
            ItemKind::PowerUp => 1.0,
        }
    }
}

/// As much of an item as it takes to tell whether it would show. Each body has room for many.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Likeness {
    id: u32,
    position: Vec3,
    velocity: Vec3,
    radius: f32,
    height: f32,
    glow: f32,
}

impl Likeness {
    fn of(&Entity { id, position, velocity, radius, height, glow, .. }: &Entity) -> Self {
        Self { id, position, velocity, radius, height, glow }
    }

    fn entity(&self) -> Entity {
        let &Self { id, position, velocity, radius, height, glow } = self;
        Entity { velocity, radius, height, glow, ..Entity::new(id, Class::Item, position) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Landmark {
    item: Likeness,
    need: Need,
    waypoint: Option<Waypoint>,
    /// By the way there, when that was last measured.
    range: f32,
    /// When it is worth going to again.
    due: f64,
    is_shunned: bool,
    /// When the body last stood right on it.
    trodden: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Supplies {
    /// It gets all its room at the first look, so that a body does not grow as it explores.
    known: Vec<Landmark>,
    next_measure: f64,
}

impl Supplies {
    /// The waypoints that it has found beside its items.
    pub(super) fn waypoints(&self) -> impl Iterator<Item = Waypoint> {
        self.known.iter().filter_map(|known| known.waypoint)
    }

    pub(super) fn position(&self, id: u32) -> Option<Vec3> {
        self.known.iter().find(|known| known.item.id == id).map(|known| known.item.position)
    }

    pub(super) fn shun(&mut self, now: f64, id: u32) {
        for known in self.known.iter_mut().filter(|known| known.item.id == id) {
            (known.due, known.is_shunned) = (now + SULK, true);
        }
    }

    /// Learns of the items that are in sight, and of those that should be and are not.
    pub(super) fn observe(&mut self, at: &Moment<'_, impl World>, eyes: &Eyes, sight: &Sight) {
        let feet = at.player.entity.position;
        self.known.reserve_exact(MOST_KNOWN - self.known.len());
        for item in sight.noticed(at, Group::Item).map(|sighting| &sighting.entity) {
            match self.known.iter_mut().find(|known| known.item.id == item.id) {
                Some(known) if known.is_shunned && known.due > at.now => {}
                // The game would not let it be taken, as when there is no room for more.
                Some(known) if (UNTAKEN[0]..UNTAKEN[1]).contains(&(at.now - known.trodden)) => {
                    (known.due, known.is_shunned) = (at.now + SULK, true);
                }
                Some(known) => (known.item, known.due, known.is_shunned) = (Likeness::of(item), at.now, false),
                None => self.learn(at, item),
            }
        }
        let is_overwhelmed = sight.in_view(at.now, Group::Item).count() == at.settings.attention;
        self.known.retain_mut(|known| {
            let is_in_view = || sight.in_view(at.now, Group::Item).any(|seen| seen.entity.id == known.item.id);
            // What is underfoot is out of view, but would have been picked up. The margin keeps the edge of sight out of it.
            let would_show = || !is_overwhelmed && eyes.make_out(at, &known.item.entity(), 0.8).is_some();
            let is_underfoot = known.item.position.distance(feet) < 2.0 * at.player.entity.radius;
            if known.item.position.distance(feet) < at.player.entity.radius && at.now - known.trodden > UNTAKEN[1] {
                known.trodden = at.now;
            }
            let is_missing = known.due <= at.now && !is_in_view() && (is_underfoot || would_show());
            if let Some(respawn) = at.build.item_respawn.filter(|_| is_missing) {
                // If another took it, that was half the time ago on average.
                known.due =
                    at.now + f64::from(if known.item.position.distance(feet) < 10.0 { respawn } else { respawn / 2.0 });
            }
            !is_missing || at.build.item_respawn.is_some()
        });
    }

    fn learn(&mut self, at: &Moment<'_, impl World>, item: &Entity) {
        let Some(need) = Need::of(&at.world.details(item)) else { return };
        let range = item.position.distance(at.player.entity.position);
        if self.known.len() == MOST_KNOWN {
            // Not by `range`, which only a log may have had measured.
            let distance = |known: &Landmark| known.item.position.distance(at.player.entity.position);
            self.known.sort_unstable_by(|one, other| distance(one).total_cmp(&distance(other)));
            self.known.pop();
        }
        self.known.push(Landmark {
            item: Likeness::of(item),
            need,
            waypoint: None,
            range,
            due: at.now,
            is_shunned: false,
            trodden: f64::MIN,
        });
    }

    fn measure(&mut self, at: &Moment<'_, impl World>, chart: &Chart) {
        let (graph, feet) = (chart.graph(), at.player.entity.position);
        let Some(start) = chart.start(at) else { return };
        self.next_measure = at.now + MEASURING.0;
        Search::from(graph, start, |search| {
            let farthest = search.flood(graph).take(MEASURING.1).last().map_or(0.0, |(_, cost)| cost);
            for known in &mut self.known {
                let place = known.item.position;
                known.waypoint = known.waypoint.or_else(|| graph.beside(at.world, at.build, place));
                let guess = farthest.max(1.3 * place.distance(feet));
                known.range = known.waypoint.and_then(|waypoint| search.cost(waypoint)).unwrap_or(guess);
            }
        });
    }

    /// Writes, for each kind, the item that gives most for the way there.
    pub(super) fn report(&mut self, at: &Moment<'_, impl World>, chart: &Chart, senses: &mut Senses) {
        if at.now >= self.next_measure && !self.known.is_empty() {
            self.measure(at, chart);
        }
        for kind in ItemKind::ALL {
            let there = self.known.iter().filter(|known| known.need.kind == kind && known.due <= at.now);
            let wanted = there.map(|known| (known, known.need.lack(at))).filter(|&(_, lack)| lack >= TRIFLE);
            let price = |(known, lack): &(&Landmark, f32)| (known.range + 5.0) / lack;
            if let Some((best, lack)) = wanted.min_by(|one, other| price(one).total_cmp(&price(other))) {
                let supply = &mut senses.member("supply", best.item.id.into());
                supply.set("id", best.item.id).set("kind", kind.name()).set("lack", rounded(lack));
                coordinates(best.item.position, supply.set("range", rounded(best.range.round())));
            }
        }
    }
}

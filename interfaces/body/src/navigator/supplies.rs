//! Where items have been seen, whether they should be there now, and how far it is to each.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Senses;

use super::{chart::KnownGraph, search::Search};
use crate::{
    context::Context,
    entity::{Class, Entity, ItemKind},
    graph::Waypoint,
    need::Need,
    senses::{Eyes, Group, Sight, coordinates, rounded},
    world::World,
};

/// Beyond this many items, the farthest is forgotten.
const MAX_KNOWN: usize = 32;
/// How often the ways to them are measured.
const MEASURE_SECONDS: f64 = 1.0;
/// How many waypoints such a measurement searches.
const MEASURE_WAYPOINTS: usize = 500;
/// An item that the body has no way to is left alone for this long.
const AVOID_SECONDS: f64 = 20.0;
/// An item that is seen this long after it was stood on has been neither taken nor brought back.
const UNTAKEN: [f64; 2] = [0.5, 5.0];
/// A smaller lack is not worth a journey.
const MIN_LACK: f32 = 0.05;

/// As much of an item as it takes to tell whether it would show. Each body has room for many.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct ItemShape {
    id: u32,
    position: Vec3,
    velocity: Vec3,
    radius: f32,
    height: f32,
    glow: f32,
}

impl ItemShape {
    fn of(&Entity { id, position, velocity, radius, height, glow, .. }: &Entity) -> Self {
        Self { id, position, velocity, radius, height, glow }
    }

    fn entity(&self) -> Entity {
        let &Self { id, position, velocity, radius, height, glow } = self;
        Entity { velocity, radius, height, glow, ..Entity::new(id, Class::Item, position) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct KnownItem {
    item: ItemShape,
    need: Need,
    waypoint: Option<Waypoint>,
    /// The length of the way there, when that was last measured.
    range: f32,
    /// When it is worth going to again.
    due: f64,
    /// Whether it was found to be out of reach, so that seeing it does not bring `due` forward.
    is_shunned: bool,
    /// When the body last stood right on it.
    trodden: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Supplies {
    /// It gets all its room at the first look, so that a body does not grow as it explores.
    known: Vec<KnownItem>,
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
            known.due = now + AVOID_SECONDS;
            known.is_shunned = true;
        }
    }

    /// Learns of the items that are in sight, and of those that should be and are not.
    pub(super) fn observe(&mut self, cx: &Context<'_, impl World>, eyes: &Eyes, sight: &Sight) {
        let feet = cx.player.entity.position;
        self.known.reserve_exact(MAX_KNOWN - self.known.len());
        for item in sight.noticed(cx, Group::Item).map(|sighting| &sighting.entity) {
            match self.known.iter_mut().find(|known| known.item.id == item.id) {
                Some(known) if known.is_shunned && known.due > cx.now => continue,
                // The game would not let it be taken, as when there is no room for more.
                Some(known) if (UNTAKEN[0]..UNTAKEN[1]).contains(&(cx.now - known.trodden)) => {
                    known.due = cx.now + AVOID_SECONDS;
                    known.is_shunned = true;
                }
                Some(known) => {
                    known.item = ItemShape::of(item);
                    known.due = cx.now;
                    known.is_shunned = false;
                }
                None => self.learn(cx, item),
            }
        }
        let is_overwhelmed = sight.in_view(cx.now, Group::Item).count() == cx.settings.attention;
        self.known.retain_mut(|known| {
            let is_in_view = || sight.in_view(cx.now, Group::Item).any(|seen| seen.entity.id == known.item.id);
            // What is underfoot is out of view, but would have been picked up. The margin keeps the edge of sight out of it.
            let would_show = || !is_overwhelmed && eyes.visible_height(cx, &known.item.entity(), 0.8).is_some();
            let is_underfoot = known.item.position.distance(feet) < 2.0 * cx.player.entity.radius;
            if known.item.position.distance(feet) < cx.player.entity.radius && cx.now - known.trodden > UNTAKEN[1] {
                known.trodden = cx.now;
            }
            let is_missing = known.due <= cx.now && !is_in_view() && (is_underfoot || would_show());
            if is_missing && let Some(respawn) = cx.build.item_respawn {
                // If another took it, that was half the time ago on average.
                known.due =
                    cx.now + f64::from(if known.item.position.distance(feet) < 10.0 { respawn } else { respawn / 2.0 });
            }
            !is_missing || cx.build.item_respawn.is_some()
        });
    }

    fn learn(&mut self, cx: &Context<'_, impl World>, item: &Entity) {
        let Some(need) = Need::of(&cx.world.details(item)) else { return };
        let range = item.position.distance(cx.player.entity.position);
        if self.known.len() == MAX_KNOWN {
            // `range` must not decide this, since it may have been measured only because a log reads `supply`.
            let distance = |known: &KnownItem| known.item.position.distance(cx.player.entity.position);
            self.known.sort_unstable_by(|one, other| distance(one).total_cmp(&distance(other)));
            self.known.pop();
        }
        self.known.push(KnownItem {
            item: ItemShape::of(item),
            need,
            waypoint: None,
            range,
            due: cx.now,
            is_shunned: false,
            trodden: f64::MIN,
        });
    }

    fn measure(&mut self, cx: &Context<'_, impl World>, chart: &KnownGraph) {
        let graph = chart.graph();
        let feet = cx.player.entity.position;
        let Some(start) = chart.start(cx) else { return };
        self.next_measure = cx.now + MEASURE_SECONDS;
        Search::from(graph, start, |search| {
            let farthest = search.flood(graph).take(MEASURE_WAYPOINTS).last().map_or(0.0, |(_, cost)| cost);
            for known in &mut self.known {
                let place = known.item.position;
                known.waypoint = known.waypoint.or_else(|| graph.beside(cx.world, cx.build, place));
                let guess = farthest.max(1.3 * place.distance(feet));
                known.range = known.waypoint.and_then(|waypoint| search.cost(waypoint)).unwrap_or(guess);
            }
        });
    }

    /// Writes, for each kind, the item that gives most for the way there.
    pub(super) fn report(&mut self, cx: &Context<'_, impl World>, chart: &KnownGraph, senses: &mut Senses) {
        if cx.now >= self.next_measure && !self.known.is_empty() {
            self.measure(cx, chart);
        }
        for kind in ItemKind::ALL {
            let there = self.known.iter().filter(|known| known.need.kind == kind && known.due <= cx.now);
            let wanted = there.map(|known| (known, known.need.lack(cx))).filter(|&(_, lack)| lack >= MIN_LACK);
            let price = |(known, lack): &(&KnownItem, f32)| (known.range + 5.0) / lack;
            if let Some((best, lack)) = wanted.min_by(|one, other| price(one).total_cmp(&price(other))) {
                let supply = &mut senses.member("supply", best.item.id.into());
                supply.set("id", best.item.id).set("kind", kind.name()).set("lack", rounded(lack));
                coordinates(best.item.position, supply.set("range", rounded(best.range.round())));
            }
        }
    }
}

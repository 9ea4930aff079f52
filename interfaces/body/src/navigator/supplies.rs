//! Where items have been seen, whether they should be there now, and how far it is to each.

use std::num::NonZeroU16;

use arrayvec::ArrayVec;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Senses;

use super::chart::KnownGraph;
use crate::{
    agility::is_afloat,
    context::Context,
    entity::{Class, Entity, ItemKind},
    need::Need,
    search::Search,
    senses::{Eyes, Group, Sight, coordinates, rounded},
    settings::MAX_SEEN,
    walk_test::HEADROOM,
    waypoint::Waypoint,
    world::{Terrain, World},
};

/// Beyond this many items, the one that is worth least for its distance is forgotten.
const MAX_KNOWN: usize = 32;
/// How often the ways to them are measured.
const MEASURE_SECONDS: f64 = 1.0;
/// Bodies take turns to measure, in this many groups, so that no tick has much more to do than another.
const MEASURE_GROUPS: usize = 10;
/// How many waypoints a search for a way's length goes through. On a graph with links it goes through all, since there
/// the straight line tells little.
const MEASURE_WAYPOINTS: usize = 500;
/// A way that is longer than those is taken to be this many times the straight line.
const DETOUR: f32 = 1.3;
/// An item that the body has no way to is left alone for this long.
const AVOID_SECONDS: f64 = 20.0;
/// An item that is seen this long after it was stood on has been neither taken nor brought back.
const UNTAKEN: [f64; 2] = [0.5, 5.0];
/// A smaller lack is not worth a journey.
const MIN_LACK: f32 = 0.05;
/// An item that is found missing this soon after it was in sight was seen to be taken.
const JUST_SEEN: f64 = 0.6;
/// A timed item is not given up until it is this late.
const GRACE: f64 = 0.7;
/// An item is `returning-supply` if the body would wait no longer than this for it, were it to go there now.
const LONGEST_WAIT: f32 = 5.0;

/// What is known of an item, as it bears on any player.
pub(super) struct ItemFacts {
    pub(super) id: u32,
    pub(super) kind: ItemKind,
    pub(super) position: Vec3,
    pub(super) worth: f32,
    /// The length of that player's way to it.
    pub(super) range: f32,
    /// When it should be there.
    pub(super) due: f64,
}

/// The velocity of an item that lies still. Snapshots have a place for one, and it takes no room here.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "Vec3", into = "Vec3")]
struct Still;

impl From<Vec3> for Still {
    fn from(_: Vec3) -> Self {
        Self
    }
}

impl From<Still> for Vec3 {
    fn from(_: Still) -> Self {
        Self::ZERO
    }
}

/// As much of an item as it takes to tell whether it would show. Each body has room for many.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct ItemShape {
    id: u32,
    position: Vec3,
    velocity: Still,
    radius: f32,
    height: f32,
    glow: f32,
}

impl ItemShape {
    fn of(&Entity { id, position, radius, height, glow, .. }: &Entity) -> Self {
        Self { id, position, velocity: Still, radius, height, glow }
    }

    fn entity(&self) -> Entity {
        let &Self { id, position, radius, height, glow, .. } = self;
        Entity { radius, height, glow, ..Entity::new(id, Class::Item, position) }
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
    /// How many seconds it takes to come back, if not the usual time. The greatest number stands for never.
    #[serde(default)]
    respawn: Option<NonZeroU16>,
    /// Whether the body knows when it was taken, so that `due` is no guess.
    #[serde(default)]
    is_timed: bool,
}

impl KnownItem {
    /// How long it takes to come back, if it does.
    fn respawn<W>(&self, cx: &Context<'_, W>) -> Option<f64> {
        match self.respawn {
            Some(NonZeroU16::MAX) => None,
            Some(seconds) => Some(seconds.get().into()),
            None => cx.build.item_respawn.filter(|seconds| seconds.is_finite()).map(f64::from),
        }
    }

    fn write(&self, set: &str, lack: f32, wait: Option<f32>, senses: &mut Senses) {
        let senses = &mut senses.member(set, self.item.id.into());
        senses.set("id", self.item.id).set("kind", self.need.kind.name()).set("lack", rounded(lack));
        coordinates(self.item.position, senses.set("range", rounded(self.range.round())));
        if let Some(wait) = wait {
            senses.set("wait", rounded((10.0 * wait).round() / 10.0));
        }
    }
}

/// How far the body is from an item. A walker comes no nearer to one that is a little above or below it, as one that was
/// last seen falling is.
fn distance_to_touch(cx: &Context<'_, impl Terrain>, item: Vec3) -> f32 {
    let own = &cx.player.entity;
    let offset = item - own.position;
    let across = offset.truncate().length();
    let is_in_line = across < 2.0 * own.radius && offset.z.abs() <= HEADROOM;
    if is_in_line && !cx.build.is_flying && !is_afloat(cx.world, own.position) { across } else { offset.length() }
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

    /// They are found again when they are next wanted.
    pub(super) fn forget_waypoints(&mut self) {
        self.known.iter_mut().for_each(|known| known.waypoint = None);
    }

    pub(super) fn warm(&self) -> u32 {
        self.known.iter().fold(0, |sum, known| sum ^ known.item.id ^ known.due.to_bits() as u32)
    }

    pub(super) fn position(&self, id: u32) -> Option<Vec3> {
        self.known.iter().find(|known| known.item.id == id).map(|known| known.item.position)
    }

    /// Whether an item should be there at some time.
    pub(super) fn is_due(&self, id: u32, time: f64) -> bool {
        self.known.iter().any(|known| known.item.id == id && known.due <= time)
    }

    /// The items as a player at `feet` finds them, who is beside the waypoint `start`. Those beyond `horizon` are left out.
    pub(super) fn items(
        &self,
        chart: &KnownGraph,
        start: Waypoint,
        feet: Vec3,
        horizon: f32,
    ) -> impl Iterator<Item = ItemFacts> {
        let graph = chart.graph();
        // `KnownItem::waypoint` must not be used, since it may have been found only because a log reads `supply`.
        let beside = |place: Vec3| graph.around(place).next().filter(|&it| graph.position(it).distance(place) < 2.0);
        let near = self.known.iter().filter(|known| known.item.position.distance(feet) < horizon);
        let goals = near.filter_map(|known| Some((known, beside(known.item.position)?)));
        let goals = ArrayVec::<_, MAX_KNOWN>::from_iter(goals.take(MAX_KNOWN));
        let ranges = ranges(chart, start, feet, goals.iter().map(|&(known, goal)| (known.item.position, Some(goal))));
        let facts = |((KnownItem { item, need, due, .. }, _), range): ((&KnownItem, _), f32)| ItemFacts {
            id: item.id,
            kind: need.kind,
            position: item.position,
            worth: need.worth,
            range,
            due: *due,
        };
        goals.into_iter().zip(ranges).map(facts).filter(move |item| item.range < horizon)
    }

    /// Starts the clock of the nearest item that could have made a sound of being taken, which seemed to come from `place`.
    pub(super) fn hear_pickup<W>(&mut self, cx: &Context<'_, W>, place: Vec3) {
        let error = 2.0 + cx.settings.hearing_error * place.distance(cx.player.entity.position);
        let distance = |known: &KnownItem| known.item.position.distance(place);
        let could_be =
            |known: &&mut KnownItem| distance(known) < error && !(known.is_timed && known.due > cx.now + GRACE);
        let nearest =
            self.known.iter_mut().filter(could_be).min_by(|one, other| distance(one).total_cmp(&distance(other)));
        if let Some(known) = nearest.filter(|known| !known.is_shunned)
            && let Some(respawn) = known.respawn(cx)
        {
            known.due = cx.noticed_by() + respawn;
            known.is_timed = true;
        }
    }

    pub(super) fn shun(&mut self, now: f64, id: u32) {
        for known in self.known.iter_mut().filter(|known| known.item.id == id) {
            known.due = now + AVOID_SECONDS;
            known.is_shunned = true;
            known.is_timed = false;
        }
    }

    /// Learns of the items that are in sight, and of those that should be and are not.
    pub(super) fn observe(&mut self, cx: &Context<'_, impl World>, eyes: &Eyes, sight: &Sight) {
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
                    known.waypoint = known.waypoint.filter(|_| known.item.position == item.position);
                    known.item = ItemShape::of(item);
                    known.due = cx.now;
                    known.is_shunned = false;
                    known.is_timed = false;
                }
                None => self.learn(cx, item),
            }
        }
        let in_view = sight.in_view(cx.now, Group::Item).map(|seen| seen.entity.id).take(MAX_SEEN);
        let in_view = ArrayVec::<u32, MAX_SEEN>::from_iter(in_view);
        let is_overwhelmed = in_view.len() == cx.settings.attention;
        self.known.retain_mut(|known| {
            let is_in_view = || in_view.contains(&known.item.id);
            // What is underfoot is out of view, but would have been picked up. The margin keeps the edge of sight out of it.
            let may_show = !is_overwhelmed && eyes.faces(known.item.position + Vec3::Z * known.item.height / 2.0);
            let would_show = || may_show && eyes.visible_height(cx, &known.item.entity(), 0.8).is_some();
            let distance = distance_to_touch(cx, known.item.position);
            let is_underfoot = distance < 2.0 * cx.player.entity.radius;
            if distance < cx.player.entity.radius && cx.now - known.trodden > UNTAKEN[1] {
                known.trodden = cx.now;
            }
            let is_due = known.due + if known.is_timed && !is_underfoot { GRACE } else { 0.0 } <= cx.now;
            let is_missing = is_due & (is_underfoot | may_show) && !is_in_view() && (is_underfoot || would_show());
            if !is_missing {
                return true;
            }
            let Some(respawn) = known.respawn(cx) else { return false };
            known.is_timed = is_underfoot || cx.now - known.due < JUST_SEEN;
            // If another took it, that was half the time ago on average.
            known.due = cx.now + if known.is_timed || distance < 10.0 { respawn } else { respawn / 2.0 };
            true
        });
    }

    fn learn(&mut self, cx: &Context<'_, impl World>, item: &Entity) {
        let details = cx.world.details(item);
        let Some(need) = Need::of(&details) else { return };
        let range = item.position.distance(cx.player.entity.position);
        if self.known.len() == MAX_KNOWN {
            // `range` must not decide this, since it may have been measured only because a log reads `supply`.
            let price =
                |known: &KnownItem| (known.item.position.distance(cx.player.entity.position) + 20.0) / known.need.worth;
            self.known.sort_by(|one, other| price(one).total_cmp(&price(other)));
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
            respawn: details.respawn.and_then(|seconds| NonZeroU16::new(seconds.ceil().max(1.0) as u16)),
            is_timed: false,
        });
    }

    fn measure(&mut self, cx: &Context<'_, impl World>, chart: &KnownGraph) {
        let graph = chart.graph();
        let feet = cx.player.entity.position;
        let Some(start) = chart.start(cx) else { return };
        // A turn is due a little early, so that no rounding moves it to the next tick.
        let turn = (cx.index % MEASURE_GROUPS) as f64 / MEASURE_GROUPS as f64 - 0.001;
        self.next_measure = ((cx.now / MEASURE_SECONDS - turn).floor() + 1.0 + turn) * MEASURE_SECONDS;
        for known in &mut self.known {
            let place = known.item.position;
            // An item in a niche is taken by one who comes near.
            let near = || graph.around(place).next().filter(|&it| graph.position(it).distance(place) < 1.2);
            let beside = || graph.beside(cx.world, cx.build, place).or_else(|| cx.build.agility().and_then(|_| near()));
            known.waypoint = known.waypoint.or_else(beside);
        }
        let ranges = ranges(chart, start, feet, self.known.iter().map(|known| (known.item.position, known.waypoint)));
        self.known.iter_mut().zip(ranges).for_each(|(known, range)| known.range = range);
    }

    /// Writes `supply` and `returning-supply`: for each kind, the item that gives most for the way there.
    pub(super) fn report(&mut self, cx: &Context<'_, impl World>, chart: &KnownGraph, senses: &mut Senses) {
        if cx.now >= self.next_measure && !self.known.is_empty() {
            self.measure(cx, chart);
        }
        // Items of one kind, and for one weapon, are all lacked alike.
        let mut lacks = ArrayVec::<(Need, f32), MAX_KNOWN>::new();
        // For each kind, the best that is there now and the best that soon will be.
        let mut best = [[None::<(&KnownItem, f32, f32)>; 2]; ItemKind::ALL.len()];
        for known in self.known.iter().filter(|known| known.range.is_finite()) {
            let wait = (known.due - cx.now) as f32;
            let is_returning = wait > 0.0;
            if is_returning && !(known.is_timed && wait <= known.range / cx.build.speed + LONGEST_WAIT) {
                continue;
            }
            let lack = lacks.iter().find(|(need, _)| *need == known.need).map(|&(_, lack)| lack).unwrap_or_else(|| {
                let lack = known.need.lack(cx);
                _ = lacks.try_push((known.need, lack));
                lack
            });
            let price = (known.range.max(wait * cx.build.speed) + 5.0) / lack;
            let best = &mut best[known.need.kind as usize][usize::from(is_returning)];
            if lack >= MIN_LACK && best.is_none_or(|(.., least)| price < least) {
                *best = Some((known, lack, price));
            }
        }
        for [present, returning] in best {
            if let Some((known, lack, _)) = present {
                known.write("supply", lack, None, senses);
            }
            if let Some((known, lack, _)) = returning {
                known.write("returning-supply", lack, Some((known.due - cx.now) as f32), senses);
            }
        }
    }
}

/// The lengths of the ways from `feet`, which are beside `start`, to some places and the waypoints beside those.
fn ranges(
    chart: &KnownGraph,
    start: Waypoint,
    feet: Vec3,
    goals: impl Iterator<Item = (Vec3, Option<Waypoint>)>,
) -> ArrayVec<f32, MAX_KNOWN> {
    let (graph, goals) = (chart.graph(), goals.take(MAX_KNOWN));
    if let KnownGraph::Learned { .. } = chart {
        return Search::from(graph, start, |search| {
            let farthest = search.flood(graph).take(MEASURE_WAYPOINTS).last().map_or(0.0, |(_, cost)| cost);
            let guess = |place: Vec3| farthest.max(DETOUR * place.distance(feet));
            goals.map(|(place, goal)| goal.and_then(|goal| search.cost(goal)).unwrap_or(guess(place))).collect()
        });
    }
    // The game's graph never changes, so all its bodies share one search from each item. Items can be dropped anywhere, so
    // the tables are limited to a few times the size of the graph.
    let is_whole = !graph.links().is_empty();
    let (most_tables, most_waypoints) =
        if is_whole { (256, usize::MAX) } else { (256 + graph.len() / 8, MEASURE_WAYPOINTS) };
    let look_up = |(place, goal): (Vec3, Option<Waypoint>)| {
        let guess = if is_whole { f32::INFINITY } else { DETOUR * place.distance(feet) };
        let Some(goal) = goal else { return guess };
        let routes = || Search::from(graph, goal, |it| it.flood_back(graph).take(most_waypoints).collect());
        graph.distances.read(goal, most_tables, routes, |table| table.from(start).unwrap_or(guess.max(table.longest)))
    };
    goals.map(look_up).collect()
}

//! Sight: range, field of view, line of sight, and the time that it takes to notice.

use arrayvec::ArrayVec;
use glam::{Mat3A, Quat, Vec2, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use crate::{
    context::Context,
    entity::{Class, Entity},
    geometry::{atan2, elevation, sin_cos},
    settings::{MAX_SEEN, Settings},
    world::{Terrain, World},
};

/// The area of a standing person, seen from the front.
const PERSON_AREA: f32 = 1.75;
/// The share of the range that is left for the smallest things.
const TINY_FACTOR: f32 = 0.3;
/// The share of the range that is left in the dark.
const DARK_FACTOR: f32 = 0.15;
/// The share of the range that is left at the edge of the view.
const EDGE_FACTOR: f32 = 0.5;
/// The share of the range that is left for what does not move.
const STILL_FACTOR: f32 = 0.7;
/// The speed across the view at which movement helps no further.
const CONSPICUOUS_SPEED: f32 = 5.0;
/// How far a thing's position, by which a game finds it, may be from the centre that is looked at.
const CENTRE_MARGIN: f32 = 2.0;
/// Something that comes back into sight within this time need not be noticed afresh.
const MEMORY_SECONDS: f64 = 0.5;

/// A set of the input link that sight fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Group {
    Enemy,
    Friend,
    Item,
    Projectile,
    Object,
}

impl Group {
    pub(crate) const ALL: [Self; 5] = [Self::Enemy, Self::Friend, Self::Item, Self::Projectile, Self::Object];

    pub(crate) fn name(self) -> &'static str {
        ["enemy", "friend", "item", "projectile", "object"][self as usize]
    }

    fn class(self) -> Class {
        [Class::Actor, Class::Actor, Class::Item, Class::Projectile, Class::Object][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub(crate) entity: Entity,
    pub(crate) group: Group,
    /// The height above its feet of a part that shows.
    pub(crate) showing: f32,
    /// Its velocity as the eye has it, which lags by the reaction time.
    pub(crate) drift: Vec3,
    /// The times at which it came into sight, and was last seen.
    first: f64,
    last: f64,
}

/// What is in sight of one group, nearest first, each with its distance and the height that shows.
type Nearest = ArrayVec<(f32, f32, Entity), MAX_SEEN>;

/// A ball that holds all that can be seen: how far ahead of the eyes its centre is, and its radius.
fn ball_of_view(settings: &Settings) -> (f32, f32) {
    // At `t` times the way to the edge of the view, the range is 1 - `lost` t² times the whole, and the cosine of the angle off
    // the axis is at least 1 - `spread` t². The law of cosines then bounds the distance from the point half the range ahead.
    let halves = Vec2::new(settings.field_of_view, settings.vertical_field_of_view) / 2.0;
    let (spread, lost) = (halves.map(f32::to_radians).length_squared() / 2.0, 1.0 - EDGE_FACTOR);
    let radius = (0.25 + (spread - lost).max(0.0) * EDGE_FACTOR).sqrt() * settings.sight + CENTRE_MARGIN;
    if radius < settings.sight { (settings.sight / 2.0, radius) } else { (0.0, settings.sight) }
}

/// Where a body looks from.
#[derive(Clone, Copy)]
pub(crate) struct Eyes {
    position: Vec3,
    /// From the world's axes to the head's.
    inward: Mat3A,
    /// The cosine of an angle a little wider than half the field of view.
    widest: f32,
    /// The square of how far it sees.
    farthest: f32,
}

impl Eyes {
    pub(crate) fn new<W>(cx: &Context<'_, W>, gaze: Quat) -> Self {
        Self {
            position: cx.player.eyes(),
            inward: Mat3A::from_quat(gaze.inverse()),
            widest: sin_cos(cx.settings.field_of_view / 2.0).1 - 1e-3,
            farthest: cx.settings.sight * cx.settings.sight,
        }
    }

    /// Whether a place is within the range of sight and about within its width. Most are not, and this is quick to tell.
    /// A place that is no number is not.
    #[inline(always)]
    pub(crate) fn faces(&self, place: Vec3) -> bool {
        let local = self.inward * Vec3A::from(place - self.position);
        let level = local.x * local.x + local.y * local.y;
        (local.x * local.x.abs() >= self.widest * self.widest.abs() * level)
            & (level + local.z * local.z <= self.farthest)
    }

    /// The height of a part of an entity that can be seen, if one can. A `margin` below 1 narrows and shortens
    /// the view by that factor. The cheap tests come first.
    pub(crate) fn visible_height(&self, cx: &Context<'_, impl Terrain>, entity: &Entity, margin: f32) -> Option<f32> {
        let settings = cx.settings;
        let offset = entity.centre() - self.position;
        let range = offset.length();
        let local = self.inward * offset;
        let across = atan2(local.y, local.x).abs() / (settings.field_of_view / 2.0);
        let up = elevation(local).abs() / (settings.vertical_field_of_view / 2.0);
        let off_axis = across.max(up);
        let sideways = entity.velocity.reject_from_normalized(offset.normalize_or_zero()).length();
        let size = (2.0 * entity.radius * entity.height / PERSON_AREA).sqrt().clamp(TINY_FACTOR, 1.0);
        let reach_in_light = settings.sight
            * size
            * (1.0 - (1.0 - EDGE_FACTOR) * off_axis * off_axis)
            * (STILL_FACTOR + (1.0 - STILL_FACTOR) * (sideways / CONSPICUOUS_SPEED).min(1.0))
            * margin;
        let may_show = (off_axis <= margin) & (range <= reach_in_light);
        let light = || cx.world.light(entity.centre()).max(entity.glow).clamp(0.0, 1.0);
        let is_seen = may_show && range <= reach_in_light * (DARK_FACTOR + (1.0 - DARK_FACTOR) * light());
        let shows = |height: &f32| cx.world.is_clear(self.position, entity.position + Vec3::Z * *height);
        let parts = [0.55, 0.92].map(|fraction| fraction * entity.height);
        let parts = &parts[..if entity.class == Class::Actor { 2 } else { 1 }];
        if is_seen { parts.iter().copied().find(shows) } else { None }
    }

    /// Enters an entity among the nearest, if it is one of them and can be seen.
    #[inline(never)]
    fn consider(&self, cx: &Context<'_, impl Terrain>, entity: &Entity, nearest: &mut Nearest) {
        let most = cx.settings.attention;
        // The dead get only the attention that the living leave.
        let distance = entity.centre().distance(self.position) + f32::from(entity.is_dead) * cx.settings.sight;
        let is_nearer = |(other, _, rival): &(f32, f32, Entity)| (*other, rival.id) < (distance, entity.id);
        if !nearest.get(most - 1).is_some_and(is_nearer)
            && let Some(showing) = self.visible_height(cx, entity, 1.0)
        {
            nearest.truncate(most - 1);
            nearest.insert(nearest.partition_point(is_nearer), (distance, showing, *entity));
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sight {
    /// It holds at most all that can be in view, and one more group's worth of what has lately been.
    sightings: Vec<Sighting>,
}

impl Sight {
    /// Looks for the groups that are wanted. Enemies and friends are of one class, and are found in one pass.
    pub(crate) fn look(&mut self, cx: &Context<'_, impl World>, eyes: &Eyes, is_wanted: [bool; Group::ALL.len()]) {
        // Seldom is every group in view at once, so this much room nearly always serves.
        let usual = is_wanted.into_iter().filter(|&it| it).count() * cx.settings.attention;
        self.sightings.reserve_exact(usual.saturating_sub(self.sightings.len()));
        let (ahead, radius) = ball_of_view(cx.settings);
        let middle = eyes.position + Vec3::from(eyes.inward.row(0)) * ahead;
        let mut nearest = [Nearest::new(), Nearest::new()];
        for groups in [&Group::ALL[..2], &[Group::Item], &[Group::Projectile], &[Group::Object]] {
            let wanted = || groups.iter().copied().filter(|&group| is_wanted[group as usize]);
            let Some(class) = wanted().next().map(Group::class) else { continue };
            let own = &cx.player.entity;
            cx.world.entities(class, middle, radius, |entity| {
                if eyes.faces(entity.centre()) && entity.class == class && entity.id != own.id {
                    let side = usize::from(class == Class::Actor && own.is_with(entity.team));
                    if is_wanted[groups[side] as usize] {
                        eyes.consider(cx, &entity, &mut nearest[side]);
                    }
                }
            });
            for group in wanted() {
                self.note(cx, group, &mut nearest[usize::from(group == Group::Friend)]);
            }
        }
    }

    /// Takes what has been seen of a group out of `nearest`.
    fn note<W>(&mut self, cx: &Context<'_, W>, group: Group, nearest: &mut Nearest) {
        let most = cx.settings.attention;
        self.sightings.retain(|sighting| cx.now - sighting.last <= MEMORY_SECONDS.max(1.5 * cx.build.tick));
        let catching_up = (cx.build.tick as f32 / cx.settings.reaction.max(f32::EPSILON)).min(1.0);
        let room = (Group::ALL.len() + 1) * most;
        for (_, showing, entity) in nearest.drain(..) {
            let fresh = Sighting { entity, group, showing, drift: entity.velocity, first: cx.now, last: cx.now };
            match self.sightings.iter_mut().find(|known| known.entity.id == entity.id && known.group == group) {
                Some(known) => {
                    *known = Sighting { first: known.first, drift: known.drift.lerp(fresh.drift, catching_up), ..fresh }
                }
                None => self.remember(fresh, room),
            }
        }
    }

    /// With no room left, what was seen longest ago is forgotten.
    fn remember(&mut self, fresh: Sighting, room: usize) {
        if self.sightings.len() >= room {
            let times = self.sightings.iter().map(|sighting| sighting.last).enumerate();
            let stalest = times.min_by(|one, other| one.1.total_cmp(&other.1));
            self.sightings.remove(stalest.expect("attention is at least 1").0);
        }
        self.sightings.reserve_exact(1);
        self.sightings.push(fresh);
    }

    /// What is in sight now, noticed or not.
    pub(crate) fn in_view(&self, now: f64, group: Group) -> impl Iterator<Item = &Sighting> {
        self.sightings.iter().filter(move |sighting| sighting.group == group && sighting.last == now)
    }

    /// What has been in sight for long enough to be noticed.
    pub(crate) fn noticed<W>(&self, cx: &Context<'_, W>, group: Group) -> impl Iterator<Item = &Sighting> {
        let by = cx.noticed_by();
        self.in_view(cx.now, group).filter(move |sighting| sighting.first <= by)
    }

    /// Reads its sightings into the processor's cache. The result means nothing.
    pub(crate) fn warm(&self) -> u32 {
        self.sightings.iter().fold(0, |sum, it| sum ^ it.entity.position.x.to_bits() ^ it.last.to_bits() as u32)
    }

    pub(crate) fn forget(&mut self, group: Group) {
        self.sightings.retain(|sighting| sighting.group != group);
    }
}

#[cfg(test)]
mod tests {
    use tercel_api::Random;

    use super::*;
    use crate::geometry::direction;

    #[test]
    fn the_ball_of_view_holds_the_farthest_that_can_be_seen_in_any_direction() {
        let mut random = Random::new(1);
        let mut draw = || random.fraction() as f32;
        for _ in 0..20_000 {
            let (field_of_view, vertical_field_of_view) = (360.0 * draw(), 180.0 * draw());
            let settings = Settings { sight: 5_000.0, field_of_view, vertical_field_of_view, ..Settings::default() };
            let (across, up) = (draw(), draw());
            let reach = settings.sight * (1.0 - (1.0 - EDGE_FACTOR) * across.max(up) * across.max(up));
            let farthest = direction(across * field_of_view / 2.0, up * vertical_field_of_view / 2.0) * reach;
            let (ahead, radius) = ball_of_view(&settings);
            assert!(farthest.distance(Vec3::X * ahead) <= radius + 0.01, "{settings:?}");
        }
        assert!(ball_of_view(&Settings::default()).1 < 0.7 * Settings::default().sight);
    }
}

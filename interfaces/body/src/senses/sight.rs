//! Sight: range, field of view, line of sight, and the time that it takes to notice.

use arrayvec::ArrayVec;
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    body::Moment,
    entity::{Class, Entity},
    geometry::{atan2, elevation},
    settings::MOST_SEEN,
    world::{Terrain, World},
};

/// The area of a standing person, seen from the front.
const PERSON: f32 = 1.75;
/// What is left of the range for the smallest things, in the dark, at the edge of the view, and with no movement.
const TINY: f32 = 0.3;
const DARK: f32 = 0.15;
const EDGE: f32 = 0.5;
const STILL: f32 = 0.7;
/// The speed across the view at which movement helps no further.
const BRISK: f32 = 5.0;
/// Something that comes back within this time need not be noticed afresh.
const GLIMPSE: f64 = 0.5;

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
    first: f64,
    last: f64,
}

/// Where a body looks from.
#[derive(Clone, Copy)]
pub(crate) struct Eyes {
    pub(crate) position: Vec3,
    /// From the world's axes to the head's.
    pub(crate) inward: Quat,
}

impl Eyes {
    /// The height of a part of an entity that can be seen, if one can. The cheap tests come first.
    pub(crate) fn make_out(&self, at: &Moment<'_, impl Terrain>, entity: &Entity, margin: f32) -> Option<f32> {
        let (settings, offset) = (at.settings, entity.centre() - self.position);
        let (range, local) = (offset.length(), self.inward * offset);
        let is_behind = local.x < 0.0 && settings.field_of_view <= 180.0;
        // Written so that a position that is no number is out of range.
        if is_behind || !(0.0..=settings.sight).contains(&range) {
            return None;
        }
        let across = atan2(local.y, local.x).abs() / (settings.field_of_view / 2.0);
        let off_axis = across.max(elevation(local).abs() / (settings.vertical_field_of_view / 2.0));
        if off_axis > margin {
            return None;
        }
        let sideways = entity.velocity.reject_from_normalized(offset.normalize_or_zero()).length();
        let size = (2.0 * entity.radius * entity.height / PERSON).sqrt().clamp(TINY, 1.0);
        let light = at.world.light(entity.centre()).max(entity.glow).clamp(0.0, 1.0);
        let reach = settings.sight
            * size
            * (DARK + (1.0 - DARK) * light)
            * (1.0 - (1.0 - EDGE) * off_axis * off_axis)
            * (STILL + (1.0 - STILL) * (sideways / BRISK).min(1.0));
        let shows = |height: &f32| at.world.ray(self.position, entity.position + Vec3::Z * *height).is_none();
        let parts = [0.55, 0.92].map(|fraction| fraction * entity.height);
        let parts = &parts[..if entity.class == Class::Actor { 2 } else { 1 }];
        if range <= reach * margin { parts.iter().copied().find(shows) } else { None }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sight {
    /// It has room for all that can be in view, and for one more group's worth of what has lately been.
    sightings: Vec<Sighting>,
}

impl Sight {
    pub(crate) fn look(&mut self, at: &Moment<'_, impl World>, eyes: &Eyes, group: Group) {
        let (own, most) = (&at.player.entity, at.settings.attention);
        let mut nearest = ArrayVec::<(f32, f32, Entity), MOST_SEEN>::new();
        at.world.entities(group.class(), eyes.position, at.settings.sight, |entity| {
            let is_on_side = entity.class != Class::Actor || own.is_with(entity.team) == (group == Group::Friend);
            if entity.class != group.class() || entity.id == own.id || !is_on_side {
                return;
            }
            // The dead get only the attention that the living leave.
            let distance = entity.centre().distance(eyes.position) + f32::from(entity.is_dead) * at.settings.sight;
            let place = nearest.partition_point(|(other, _, rival)| (*other, rival.id) < (distance, entity.id));
            if let Some(showing) = (place < most).then(|| eyes.make_out(at, &entity, 1.0)).flatten() {
                nearest.truncate(most - 1);
                nearest.insert(place, (distance, showing, entity));
            }
        });
        self.sightings.retain(|sighting| at.now - sighting.last <= GLIMPSE.max(1.5 * at.build.tick));
        let catching_up = (at.build.tick as f32 / at.settings.reaction.max(f32::EPSILON)).min(1.0);
        let room = (Group::ALL.len() + 1) * most;
        self.sightings.reserve_exact(room.saturating_sub(self.sightings.len()));
        for (_, showing, entity) in nearest {
            let fresh = Sighting { entity, group, showing, drift: entity.velocity, first: at.now, last: at.now };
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
        self.sightings.push(fresh);
    }

    /// What is in sight now, noticed or not.
    pub(crate) fn in_view(&self, now: f64, group: Group) -> impl Iterator<Item = &Sighting> {
        self.sightings.iter().filter(move |sighting| sighting.group == group && sighting.last == now)
    }

    /// What has been in sight for long enough to be noticed.
    pub(crate) fn noticed<W>(&self, at: &Moment<'_, W>, group: Group) -> impl Iterator<Item = &Sighting> {
        let by = at.noticed_by();
        self.in_view(at.now, group).filter(move |sighting| sighting.first <= by)
    }

    pub(crate) fn forget(&mut self, group: Group) {
        self.sightings.retain(|sighting| sighting.group != group);
    }
}

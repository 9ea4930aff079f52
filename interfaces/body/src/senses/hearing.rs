//! Hearing: each sound's radius, less through walls.

use std::{borrow::Cow, collections::VecDeque};

use arrayvec::ArrayVec;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Random;

use crate::{body::Moment, entity::Sound, geometry::direction, navigator::can_walk, world::World};

/// How many sounds of one tick can be told apart. They are the loudest.
const MOST_HEARD: usize = 2;
/// A shot that passes within this is heard to.
const WHIZ: f32 = 2.5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Heard {
    pub(crate) kind: Cow<'static, str>,
    /// Where it seems to be.
    pub(crate) position: Vec3,
    /// 1 at the source, 0 where it fades out.
    pub(crate) loudness: f32,
    pub(crate) is_friendly: bool,
    /// How near it was aimed, and a place that is out of the way.
    pub(crate) line_of_fire: Option<(f32, Option<Vec3>)>,
}

/// What is on its way to the mind, oldest first, with when it happened.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Nerve<T>(VecDeque<(f64, T)>);

impl<T> Default for Nerve<T> {
    fn default() -> Self {
        Self(VecDeque::with_capacity(4 * MOST_HEARD))
    }
}

impl<T> Nerve<T> {
    pub(crate) fn send(&mut self, now: f64, signal: T) {
        self.0.push_back((now, signal));
    }

    /// The next signal that has arrived.
    pub(crate) fn receive<W>(&mut self, at: &Moment<'_, W>) -> Option<T> {
        self.0.pop_front_if(|(sent, _)| *sent <= at.noticed_by()).map(|(_, signal)| signal)
    }
}

/// The loudest of the sounds that reach a player's ears.
pub(crate) fn listen(at: &Moment<'_, impl World>) -> impl Iterator<Item = Heard> {
    let (ears, own, settings) = (at.player.eyes(), &at.player.entity, at.settings);
    let mut loudest = ArrayVec::<(f32, Sound), MOST_HEARD>::new();
    at.world.sounds(ears, |sound| {
        let (range, radius) = (sound.position.distance(ears), sound.radius * settings.hearing);
        let to_beat = loudest.get(MOST_HEARD - 1).map_or(0.0, |&(loudness, _)| loudness);
        let is_audible = |radius: f32| radius > 0.0 && 1.0 - range / radius > to_beat;
        if sound.source == Some(own.id) || !is_audible(radius) {
            return;
        }
        let radius = if at.world.ray(ears, sound.position).is_some() { radius * settings.muffling } else { radius };
        if is_audible(radius) {
            let loudness = 1.0 - range / radius;
            loudest.truncate(MOST_HEARD - 1);
            loudest.insert(loudest.partition_point(|&(other, _)| other >= loudness), (loudness, sound));
        }
    });
    loudest.into_iter().map(move |(loudness, sound)| {
        // Not the body's generator: whether a log listens must not change what that gives next.
        let mut random = Random::new(at.now.to_bits() ^ u64::from(loudness.to_bits()));
        let (range, mut draw) = (sound.position.distance(ears), || random.fraction() as f32);
        let position =
            sound.position + direction(360.0 * draw(), 40.0 * draw() - 20.0) * settings.hearing_error * range * draw();
        // It is as loud as it would be from where it seems to be, or its loudness would give the range away.
        let loudness = (1.0 - (1.0 - loudness) * position.distance(ears) / range.max(f32::EPSILON)).max(0.0);
        let line_of_fire = sound.direction.and_then(|direction| passing(at, sound.position, direction));
        Heard { kind: sound.kind.into(), position, loudness, is_friendly: own.is_with(sound.team), line_of_fire }
    })
}

/// How near a line of fire passes, if it is near, and a place that is out of it.
fn passing(at: &Moment<'_, impl World>, from: Vec3, direction: Vec3) -> Option<(f32, Option<Vec3>)> {
    let (own, way) = (&at.player.entity, direction.try_normalize()?);
    let along = (own.centre() - from).dot(way);
    let (nearest, side) = (from + way * along, way.cross(Vec3::Z).normalize_or(Vec3::X));
    let clearance = own.centre() - nearest;
    if along < 0.0 || clearance.length() > WHIZ || at.world.ray(from, nearest).is_some() {
        return None;
    }
    let side = if clearance.dot(side) < 0.0 { -side } else { side };
    let steps = [side, -side].map(|side| side * (WHIZ - clearance.dot(side)));
    let step = steps.into_iter().chain(steps.map(|step| step * 0.6)).find(|&step| can_walk(at, step));
    Some((clearance.length(), step.map(|step| own.position + step)))
}

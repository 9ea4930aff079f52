//! Hearing: each sound's radius, less through walls.

use std::{borrow::Cow, collections::VecDeque};

use arrayvec::ArrayVec;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Random;

use crate::{context::Context, entity::Sound, geometry::direction, walk_test::can_walk, world::World};

/// How many sounds of one tick can be told apart. They are the loudest.
pub(crate) const MAX_HEARD: usize = 2;
/// A delay of more ticks than this gets its room as it needs it.
const MAX_TICKS_RESERVED: usize = 16;
/// A shot that passes within this distance is heard to pass.
const NEAR_MISS: f32 = 2.5;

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

/// Holds signals back by the reaction time. They are oldest first, each with the time at which it happened.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DelayLine<T>(VecDeque<(f64, T)>);

impl<T> Default for DelayLine<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> DelayLine<T> {
    /// It gets its room at once, for `most` signals in each tick, so that a body does not grow as it plays.
    pub(crate) fn send<W>(&mut self, cx: &Context<'_, W>, most: usize, signal: T) {
        let ticks = (f64::from(cx.settings.reaction) / cx.build.tick).ceil() as usize + 1;
        self.0.reserve_exact((most * ticks.min(MAX_TICKS_RESERVED)).saturating_sub(self.0.len()));
        self.0.push_back((cx.now, signal));
    }

    /// The next signal that has arrived.
    pub(crate) fn receive<W>(&mut self, cx: &Context<'_, W>) -> Option<T> {
        self.0.pop_front_if(|(sent, _)| *sent <= cx.noticed_by()).map(|(_, signal)| signal)
    }
}

/// The loudest of the sounds that reach a player's ears.
pub(crate) fn listen(cx: &Context<'_, impl World>) -> impl Iterator<Item = Heard> {
    let ears = cx.player.eyes();
    let own = &cx.player.entity;
    let settings = cx.settings;
    let mut loudest = ArrayVec::<(f32, Sound), MAX_HEARD>::new();
    cx.world.sounds(ears, |sound| {
        let range = sound.position.distance(ears);
        let radius = sound.radius * settings.hearing;
        let to_beat = loudest.get(MAX_HEARD - 1).map_or(0.0, |&(loudness, _)| loudness);
        let is_audible = |radius: f32| radius > 0.0 && 1.0 - range / radius > to_beat;
        if sound.source == Some(own.id) || !is_audible(radius) {
            return;
        }
        let radius = if cx.world.is_clear(ears, sound.position) { radius } else { radius * settings.muffling };
        if is_audible(radius) {
            let loudness = 1.0 - range / radius;
            loudest.truncate(MAX_HEARD - 1);
            loudest.insert(loudest.partition_point(|&(other, _)| other >= loudness), (loudness, sound));
        }
    });
    loudest.into_iter().map(move |(loudness, sound)| {
        // It has a generator of its own, since this runs for a log too, and recording must not change what the body does.
        let mut random = Random::new(cx.now.to_bits() ^ u64::from(loudness.to_bits()));
        let range = sound.position.distance(ears);
        let mut draw = || random.fraction() as f32;
        let position =
            sound.position + direction(360.0 * draw(), 40.0 * draw() - 20.0) * settings.hearing_error * range * draw();
        // It is as loud as it would be from where it seems to be, or its loudness would give the range away.
        let loudness = (1.0 - (1.0 - loudness) * position.distance(ears) / range.max(f32::EPSILON)).max(0.0);
        let line_of_fire = sound.direction.and_then(|direction| passing(cx, sound.position, direction));
        Heard { kind: sound.kind.into(), position, loudness, is_friendly: own.is_with(sound.team), line_of_fire }
    })
}

/// How near a line of fire passes, if it is near, and a place that is out of it.
fn passing(cx: &Context<'_, impl World>, from: Vec3, direction: Vec3) -> Option<(f32, Option<Vec3>)> {
    let own = &cx.player.entity;
    let way = direction.try_normalize()?;
    let along = (own.centre() - from).dot(way);
    let nearest = from + way * along;
    let side = way.cross(Vec3::Z).normalize_or(Vec3::X);
    let clearance = own.centre() - nearest;
    if along < 0.0 || clearance.length() > NEAR_MISS || !cx.world.is_clear(from, nearest) {
        return None;
    }
    let side = if clearance.dot(side) < 0.0 { -side } else { side };
    let steps = [side, -side].map(|side| side * (NEAR_MISS - clearance.dot(side)));
    let step = steps.into_iter().chain(steps.map(|step| step * 0.6)).find(|&step| can_walk(cx, step));
    Some((clearance.length(), step.map(|step| own.position + step)))
}

//! Hearing: each sound's radius, less through walls.

use std::collections::VecDeque;

use arrayvec::ArrayVec;
use glam::Vec3;
use tercel_api::Random;

use crate::{body::Moment, entity::Sound, geometry::direction, world::World};

/// How many sounds of one tick can be told apart. They are the loudest.
const MOST_HEARD: usize = 2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Heard {
    pub(crate) kind: &'static str,
    /// Where it seems to be.
    pub(crate) position: Vec3,
    /// 1 at the source, 0 where it fades out.
    pub(crate) loudness: f32,
    pub(crate) is_friendly: bool,
}

/// What is on its way to the mind, oldest first, with when it happened.
#[derive(Clone, Debug)]
pub(crate) struct Nerve<T>(VecDeque<(f64, T)>);

impl<T> Default for Nerve<T> {
    fn default() -> Self {
        Self(VecDeque::new())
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
        let error = settings.hearing_error * sound.position.distance(ears) * random.fraction() as f32;
        let position = sound.position + direction(360.0 * random.fraction() as f32, 0.0) * error;
        Heard { kind: sound.kind, position, loudness, is_friendly: own.is_with(sound.team) }
    })
}

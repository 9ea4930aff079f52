//! Sounds, from how loud Doom's two channels are. That is all that a player has, and it cannot tell ahead from behind.

use glam::Vec3;
use tercel_body::{Entity, Rotation, Sound, Terrain, heading, orientation};

use crate::METRE;

/// A new sound has at least this many times the power of what has been fading, and at least this much.
const ONSET: [f32; 2] = [2.5, 40_000.0];
/// The share of its power that a sound is taken to keep from one tic to the next.
const FADING: f32 = 0.85;
/// A sound that is no farther to one side than this is the player's own, which Doom plays in the middle.
const OWN: f32 = 0.08;
/// Doom plays a sound at its full volume up to the first distance, and fades it out at the second.
const ROLL_OFF: [f32; 2] = [200.0 / METRE, 1200.0 / METRE];
/// The amplitude of a usual sound at its full volume.
const FULL: f32 = 7000.0;
/// OpenAL spreads the directions ahead this many times wider between the two channels.
const SPREAD: f32 = 1.5;
/// Something in sight that is within so many degrees of a sound is taken to have made it.
const SAME_BEARING: f32 = 20.0;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ears {
    /// The power of what is still sounding, in the left ear and the right.
    fading: [f32; 2],
}

impl Ears {
    /// The sound that has begun in a tic of this power, unless it is the player's own or comes from something `in_sight`.
    pub(crate) fn hear(
        &mut self,
        power: [f32; 2],
        own: &Entity,
        in_sight: impl IntoIterator<Item = Vec3>,
        terrain: &impl Terrain,
    ) -> Option<Sound> {
        let before = self.fading;
        self.fading = [0, 1].map(|ear| power[ear].max(FADING * before[ear]));
        if power[0] + power[1] < ONSET[0] * (before[0] + before[1]) + ONSET[1] {
            return None;
        }
        let [left, right] = [0, 1].map(|ear| (power[ear] - before[ear]).max(0.0).sqrt());
        // This is the sine of the sound's angle to the left.
        let side = Some((left - right) / (left + right)).filter(|side| side.abs() > OWN)?;
        let angle = heading(Vec3::new((1.0 - side * side).max(0.0).sqrt(), side, 0.0));
        let off =
            |place: Vec3| heading(orientation(-heading(own.orientation.ahead()), 0.0).rotate(place - own.position));
        if in_sight.into_iter().any(|place| (off(place) - angle / SPREAD).abs() < SAME_BEARING) {
            return None;
        }
        // What is ahead would most likely be seen, so it is taken to be behind, and no farther than the next wall.
        let way = orientation(heading(own.orientation.ahead()) + 180.0 - angle, 0.0).ahead();
        let range = ROLL_OFF[0] + (ROLL_OFF[1] - ROLL_OFF[0]) * (1.0 - ((left + right) / FULL).sqrt()).max(0.0);
        let ears = own.centre();
        let room = terrain.ray(ears, ears + way * range).map_or(range, |fraction| 0.9 * fraction * range);
        Some(Sound::new("noise", ears + way * room, 2.0 * ROLL_OFF[1]))
    }
}

#[cfg(test)]
mod tests {
    use tercel_body::Class;

    use super::*;

    struct Plain;

    impl Terrain for Plain {
        fn ray(&self, _: Vec3, _: Vec3) -> Option<f32> {
            None
        }

        fn step(&self, _: Vec3, to: Vec3) -> Option<Vec3> {
            Some(to)
        }
    }

    #[test]
    fn a_sound_is_heard_once_on_its_side_unless_it_is_its_own_or_in_sight() {
        let own = Entity::new(0, Class::Actor, Vec3::ZERO);
        let first = |power, in_sight: &[Vec3]| Ears::default().hear(power, &own, in_sight.iter().copied(), &Plain);
        let [near, far] = [4e7, 1e6].map(|left| first([left, 0.0], &[]).unwrap().position);
        assert!(near.x.abs() < 0.1 && (6.0..10.0).contains(&near.y) && far.y > 20.0, "{near} {far}");
        assert!(first([1e6, 9e6], &[]).is_some_and(|it| it.position.x < 0.0 && it.position.y < 0.0));
        assert!(first([1e6, 9e6], &[Vec3::new(10.0, -4.0, 0.0)]).is_none() && first([9e6; 2], &[]).is_none());

        let mut ears = Ears::default();
        assert_eq!(
            [9e6, 9e6, 7e6].map(|left| ears.hear([left, 0.0], &own, [], &Plain).is_some()),
            [true, false, false]
        );
    }
}

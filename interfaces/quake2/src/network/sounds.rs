//! The sounds that a client would play: those that the game starts, and those that go with flashes and footsteps.

use std::ffi::c_int;

use tercel::body::{Sound, Vec3};

use super::{MessagePart, Network, push_bounded};
use crate::{
    METRE,
    foreign::{abi::Vector, server::Server},
};

/// The first bytes of the messages for a player's shot, a monster's, and an effect.
const FLASHES: [c_int; 2] = [1, 2];
const EFFECT: c_int = 3;
/// A player's flashes that are no shot, and the mark of one that is silenced.
const COMINGS_AND_GOINGS: [c_int; 4] = [9, 10, 11, 15];
const SILENCED: c_int = 128;
const EXPLOSIONS: [c_int; 8] = [5, 6, 7, 8, 17, 18, 20, 21];
/// An entity's events for a step, and for the three kinds of landing.
const STEPS: std::ops::RangeInclusive<c_int> = 2..=5;

/// How far a client plays a sound of full volume that fades at the usual rate.
const EARSHOT: f32 = 2080.0 / METRE;
const QUIET: f32 = 0.3;

fn kind(name: &str) -> &'static str {
    const KINDS: [(&str, &[&str]); 5] = [
        ("pickup", &["items/", "misc/w_pkup", "misc/am_pkup", "misc/ar"]),
        ("pain", &["*pain", "*death", "misc/udeath"]),
        ("footsteps", &["*jump", "*fall", "player/"]),
        ("machinery", &["doors/", "plats/", "switches/"]),
        ("weapon", &["weapons/"]),
    ];
    KINDS
        .iter()
        .find(|(_, starts)| starts.iter().any(|start| name.starts_with(start)))
        .map_or("noise", |(kind, _)| kind)
}

impl Network {
    fn sound(&mut self, kind: &'static str, (source, origin): (Option<usize>, Vector), volume: f32) {
        let mut sound = Sound::new(kind, Vec3::from(origin) / METRE, EARSHOT * volume);
        sound.source = source.map(|number| number as u32);
        push_bounded(&mut self.sounds, sound);
    }

    /// A sound that does not fade is heard alike everywhere, and so tells of no place.
    pub(crate) fn hear(
        &mut self,
        server: &Server,
        (source, origin): (Option<usize>, Option<Vector>),
        sound: c_int,
        [volume, fading]: [f32; 2],
    ) {
        // A door's origin is the map's, and its bounds say where it is.
        let middle = |edict: crate::foreign::abi::Edict| {
            std::array::from_fn(|axis| edict.state.origin[axis] + (edict.mins[axis] + edict.maxs[axis]) / 2.0)
        };
        if let Some(origin) = origin.or_else(|| server.edict(source?).map(middle)).filter(|_| fading > 0.0) {
            self.sound(kind(self.names.sound(sound)), (source, origin), volume / fading.max(1.0));
        }
    }

    /// The message that has been written is going to all who are near this place.
    pub(crate) fn hear_message(&mut self, origin: Vector) {
        match self.message[..] {
            [MessagePart::Integer(_, first), MessagePart::Integer(_, source), MessagePart::Integer(_, flash), ..]
                if first == FLASHES[1] || first == FLASHES[0] && !COMINGS_AND_GOINGS.contains(&flash) =>
            {
                let volume = if first == FLASHES[0] && flash & SILENCED != 0 { QUIET } else { 1.0 };
                self.sound("gunfire", (usize::try_from(source).ok(), origin), volume);
            }
            [MessagePart::Integer(_, EFFECT), MessagePart::Integer(_, effect), ..] if EXPLOSIONS.contains(&effect) => {
                self.sound("explosion", (None, origin), 1.0);
            }
            _ => {}
        }
    }

    /// The server clears events once it has sent a frame.
    pub(crate) fn hear_footsteps(&mut self, server: &Server) {
        for slot in self.seats.keys().copied().collect::<Vec<_>>() {
            if let Some(edict) = server.edict(slot).filter(|edict| STEPS.contains(&edict.state.event)) {
                self.sound("footsteps", (Some(slot), edict.state.origin), QUIET);
            }
        }
    }
}

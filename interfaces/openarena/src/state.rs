//! What a server and a client send each other in a frame. The numbers are places among a record's four-byte words.

use tercel_body::{Rotation, Vec3};
use tercel_quake::METRE;

/// The acceleration of a thing that is thrown, whatever the map's gravity.
pub(crate) const THROWN_GRAVITY: f32 = 800.0 / METRE;

/// A record that is read by its words.
struct Words<'a>(&'a [[u8; 4]]);

impl Words<'_> {
    fn integer(&self, place: usize) -> i32 {
        i32::from_ne_bytes(self.0[place])
    }

    fn integers<const N: usize>(&self, first: usize) -> [i32; N] {
        std::array::from_fn(|place| self.integer(first + place))
    }

    fn vector(&self, first: usize) -> Vec3 {
        Vec3::from(std::array::from_fn(|place| f32::from_ne_bytes(self.0[first + place])))
    }
}

/// What a client is sent of its own player.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PlayerState {
    /// The time of the last command that has been carried out.
    pub(crate) command_time: i32,
    movement: i32,
    pub(crate) is_ducked: bool,
    pub(crate) origin: Vec3,
    pub(crate) velocity: Vec3,
    /// What the game adds to a command's angles.
    pub(crate) delta_angles: [i32; 3],
    pub(crate) is_on_ground: bool,
    pub(crate) weapon: i32,
    /// Pitch, which grows downwards, yaw and roll.
    pub(crate) view_angles: Vec3,
    pub(crate) view_height: f32,
    /// The pitch and yaw of the last blow's travel, in 256ths of a turn. Both are 255 for one from nowhere.
    pub(crate) damage_angles: [i32; 2],
    pub(crate) health: i32,
    /// The number of the item that it holds for later.
    pub(crate) holdable: i32,
    /// A bit for each weapon that it has.
    pub(crate) weapons: i32,
    pub(crate) armour: i32,
    pub(crate) score: i32,
    /// It goes up with each life.
    pub(crate) lives: i32,
    /// By weapon. It is -1 for one that needs none.
    pub(crate) ammo: [i32; 16],
}

impl PlayerState {
    pub(crate) const SIZE: usize = 468;

    pub(crate) fn read(bytes: &[u8; Self::SIZE]) -> Self {
        const NO_ENTITY: i32 = 1023;
        let words = Words(bytes.as_chunks().0);
        // This order is that of version 0.8.8. The third is a power-up that only team games have.
        let [health, holdable, _, weapons, armour] = words.integers(46);
        Self {
            command_time: words.integer(0),
            movement: words.integer(1),
            is_ducked: words.integer(3) & 1 != 0,
            origin: words.vector(5) / METRE,
            velocity: words.vector(8) / METRE,
            delta_angles: words.integers(14),
            is_on_ground: words.integer(17) != NO_ENTITY,
            weapon: words.integer(36),
            view_angles: words.vector(38),
            view_height: words.integer(41) as f32 / METRE,
            damage_angles: [words.integer(44), words.integer(43)],
            health,
            holdable,
            weapons,
            armour,
            score: words.integer(62),
            lives: words.integer(66),
            ammo: words.integers(94),
        }
    }

    /// Whether it is alive or dead, and neither a spectator nor looking at the final scores.
    pub(crate) fn is_playing(&self) -> bool {
        matches!(self.movement, 0 | 3)
    }
}

/// Where something is at any time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Trajectory {
    kind: i32,
    start: i32,
    duration: i32,
    pub(crate) base: Vec3,
    delta: Vec3,
}

impl Trajectory {
    /// Its place and its velocity at a time.
    pub(crate) fn at(&self, time: i32) -> (Vec3, Vec3) {
        let [elapsed, duration] = [time.wrapping_sub(self.start), self.duration].map(|it| it as f32 / 1000.0);
        let Self { base, delta, .. } = *self;
        match self.kind {
            // A player's is given anew in each frame.
            1 => (base, delta),
            2 => (base + delta * elapsed, delta),
            3 => (base + delta * elapsed.clamp(0.0, duration.max(0.0)), delta),
            4 if duration > 0.0 => {
                let sine = tercel_body::orientation(360.0 * elapsed / duration, 0.0).ahead().y;
                (base + delta * sine, Vec3::ZERO)
            }
            5 => {
                let fall = Vec3::Z * THROWN_GRAVITY * elapsed;
                (base + (delta - fall / 2.0) * elapsed, delta - fall)
            }
            _ => (base, Vec3::ZERO),
        }
    }
}

/// What a client is sent of an entity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct EntityState {
    pub(crate) number: usize,
    pub(crate) kind: i32,
    pub(crate) flags: i32,
    pub(crate) position: Trajectory,
    pub(crate) angles: Vec3,
    /// Whom an event is about: for a death the victim, and then the killer.
    pub(crate) others: [i32; 2],
    /// For an item its number, and for a mover its model.
    pub(crate) model: i32,
    /// Whether an item has been dropped.
    pub(crate) is_dropped: bool,
    /// The slot of a player, or of the one whose corpse it is.
    pub(crate) client: usize,
    /// How far a player's top is above its origin.
    pub(crate) top: f32,
    /// Its last event, with two bits that change each time.
    pub(crate) event: i32,
    /// A bit for each power-up.
    pub(crate) power_ups: i32,
    pub(crate) weapon: i32,
}

impl EntityState {
    pub(crate) const SIZE: usize = 208;

    pub(crate) fn read(bytes: &[u8; Self::SIZE]) -> Self {
        let words = Words(bytes.as_chunks().0);
        let [kind, start, duration] = words.integers(3);
        Self {
            number: words.integer(0) as usize,
            kind: words.integer(1),
            flags: words.integer(2),
            position: Trajectory {
                kind,
                start,
                duration,
                base: words.vector(6) / METRE,
                delta: words.vector(9) / METRE,
            },
            angles: words.vector(15),
            others: words.integers(35),
            model: words.integer(40),
            is_dropped: words.integer(41) != 0,
            client: words.integer(42) as usize,
            top: ((words.integer(44) >> 16 & 255) - 32) as f32 / METRE,
            event: words.integer(45),
            power_ups: words.integer(47),
            weapon: words.integer(48),
        }
    }
}

/// What a client's keys and mouse say, up to a time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UserCommand {
    pub(crate) time: i32,
    /// In 65,536ths of a turn.
    pub(crate) angles: [i32; 3],
    pub(crate) buttons: i32,
    pub(crate) weapon: u8,
    /// Forward, to the right and up.
    pub(crate) moves: [i8; 3],
}

impl UserCommand {
    pub(crate) fn bytes(&self) -> Vec<u8> {
        let words = [self.time].into_iter().chain(self.angles).chain([self.buttons]);
        words.flat_map(i32::to_ne_bytes).chain([self.weapon]).chain(self.moves.map(i8::cast_unsigned)).collect()
    }
}

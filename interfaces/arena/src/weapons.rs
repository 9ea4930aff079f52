//! The weapons. Each way of moving has one for each of a level's markers, so any level can be played either way.

use tercel_body::Slot;

/// How many weapons each way of moving has. Everyone starts with the first, which never runs out.
pub(crate) const WEAPONS: usize = 6;
/// The characters that stand for the weapons in a level, from the second on.
pub(crate) const MARKERS: [char; WEAPONS - 1] = ['s', 'm', 'r', 'l', 'g'];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Gun {
    pub(crate) name: &'static str,
    pub(crate) slot: Slot,
    /// Ticks from one shot to the next.
    pub(crate) period: u32,
    /// How many pellets go in one shot.
    pub(crate) pellets: u8,
    /// The damage of each pellet.
    pub(crate) damage: i32,
    /// How many degrees each pellet can stray.
    pub(crate) spread: f32,
    /// The shots that come with it, and the most that can be carried.
    pub(crate) ammo: Option<(u32, u32)>,
    pub(crate) shot: Option<Shot>,
    /// What a practised player expects of it: damage in a second, and between which ranges.
    pub(crate) power: f32,
    pub(crate) range: [f32; 2],
}

/// What a weapon fires, unless it hits at once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shot {
    pub(crate) name: &'static str,
    pub(crate) speed: f32,
    /// One that falls also bounces.
    pub(crate) gravity: f32,
    /// Ticks until it goes off or fades.
    pub(crate) fuse: u32,
    pub(crate) blast: Option<Blast>,
    /// Degrees a second that it turns towards an enemy ahead of it.
    pub(crate) homing: f32,
    /// Whether only its fuse sets it off.
    pub(crate) is_timed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Blast {
    pub(crate) radius: f32,
    /// At the centre. It falls to nothing at the radius.
    pub(crate) damage: f32,
}

const fn bolt(speed: f32) -> Shot {
    Shot { name: "bolt", speed, gravity: 0.0, fuse: 40, blast: None, homing: 0.0, is_timed: false }
}

const fn missile(name: &'static str, speed: f32, radius: f32, damage: f32) -> Shot {
    Shot { name, blast: Some(Blast { radius, damage }), ..bolt(speed) }
}

const fn gun(name: &'static str, period: u32, damage: i32, power: f32, range: [f32; 2]) -> Gun {
    Gun { name, slot: Slot::Primary, period, pellets: 1, damage, spread: 0.0, ammo: None, shot: None, power, range }
}

pub(crate) const ON_FOOT: [Gun; WEAPONS] = [
    Gun { shot: Some(bolt(31.0)), ..gun("blaster", 5, 15, 15.0, [0.0, 14.0]) },
    Gun { pellets: 12, spread: 5.0, ammo: Some((10, 30)), ..gun("shotgun", 10, 8, 65.0, [0.0, 9.0]) },
    Gun { spread: 2.0, ammo: Some((60, 200)), ..gun("machinegun", 1, 8, 45.0, [0.0, 24.0]) },
    Gun { ammo: Some((8, 20)), ..gun("railgun", 15, 100, 50.0, [9.0, 100.0]) },
    Gun {
        ammo: Some((8, 25)),
        shot: Some(missile("rocket", 20.0, 3.75, 100.0)),
        ..gun("rocket-launcher", 8, 20, 55.0, [5.0, 16.0])
    },
    Gun {
        ammo: Some((8, 25)),
        shot: Some(Shot { gravity: 12.0, fuse: 20, ..missile("grenade", 19.0, 5.0, 110.0) }),
        ..gun("grenade-launcher", 11, 10, 30.0, [7.0, 16.0])
    },
];

pub(crate) const IN_FLIGHT: [Gun; WEAPONS] = [
    Gun { shot: Some(bolt(45.0)), ..gun("laser", 3, 10, 15.0, [0.0, 16.0]) },
    Gun {
        pellets: 3,
        spread: 4.0,
        ammo: Some((40, 100)),
        shot: Some(bolt(50.0)),
        ..gun("spreadfire", 3, 10, 55.0, [0.0, 11.0])
    },
    Gun { spread: 2.0, ammo: Some((80, 200)), ..gun("vulcan", 1, 8, 40.0, [0.0, 24.0]) },
    Gun { ammo: Some((10, 20)), shot: Some(bolt(150.0)), ..gun("fusion", 12, 80, 45.0, [10.0, 100.0]) },
    Gun {
        slot: Slot::Secondary,
        ammo: Some((6, 20)),
        shot: Some(missile("missile", 32.0, 4.0, 45.0)),
        ..gun("concussion-missile", 7, 10, 30.0, [5.0, 16.0])
    },
    Gun {
        slot: Slot::Secondary,
        ammo: Some((4, 10)),
        shot: Some(Shot { homing: 70.0, ..missile("homing-missile", 22.0, 4.0, 45.0) }),
        ..gun("homing-missile", 10, 10, 35.0, [7.0, 40.0])
    },
];

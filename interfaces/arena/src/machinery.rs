//! A match's devices at work: lifts that rise, doors that open, and pads and teleporters that take players away.

use glam::Vec3;
use parry3d::bounding_volume::Aabb;
use tercel_api::Events;
use tercel_body::{Controls, Keys};

use crate::{
    devices::{Devices, LIFT_SPEED, Lift, PAD_CLEARANCE},
    level::layout::CELL,
    motion::GRAVITY,
    movement::TICK,
    solids::bounds,
    state::{FOOTSTEPS, MatchState, REACH},
};

/// The ticks for which a lift waits at the top, and a door stays open.
const LIFT_WAIT: u64 = 12;
const DOOR_WAIT: u64 = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Going {
    Up,
    /// It waits at the top until this tick, and then goes down.
    Down(u64),
}

#[derive(Clone, Debug)]
pub(crate) struct Machinery {
    /// The height of each lift's platform, and where it is going.
    lifts: Vec<(f32, Going)>,
    /// For each door, the tick until which it is open.
    doors: Vec<u64>,
}

impl Machinery {
    pub(crate) fn new(devices: &Devices) -> Self {
        let lifts = devices.lifts.iter().map(|lift| (lift.foot.z, Going::Down(0))).collect();
        Self { lifts, doors: vec![0; devices.doors.len()] }
    }

    /// Runs the devices for a tick, once the players have moved.
    pub(crate) fn advance(&mut self, state: &mut MatchState, controls: &[Controls], events: &mut Events) {
        let stage = state.stage.clone();
        let devices = &stage.devices;
        state.movers.clear();
        for (lift, (height, going)) in devices.lifts.iter().zip(&mut self.lifts) {
            move_lift(lift, height, going, state, events);
            // It stands on a column, so nobody is ever under it.
            state.movers.extend((*height > lift.foot.z).then(|| bounds(lift.foot, CELL / 2.0, *height - lift.foot.z)));
        }
        for (door, until) in devices.doors.iter().zip(&mut self.doors) {
            let is_pressing = |player: &usize| {
                let fighter = &state.fighters[*player];
                fighter.is_alive()
                    && controls[*player].keys.contains(Keys::USE)
                    && fighter.motion.position.distance(door.button) < REACH
            };
            if let Some(player) = state.turn_order().find(is_pressing) {
                if *until <= state.tick {
                    events.tell(player, "opened a door");
                    state.make_sound("machinery", player, FOOTSTEPS);
                }
                *until = state.tick + DOOR_WAIT;
            }
            // It does not shut on anyone.
            if *until == state.tick
                && state.fighters.iter().any(|it| is_over(&door.bounds, it.motion.position, it.motion.radius))
            {
                *until += 1;
            }
        }
        // Doors in one cell are one door, with several buttons.
        let doors = || devices.doors.iter().map(|door| door.bounds).zip(&self.doors);
        let is_shut = |cell: &Aabb| doors().all(|(other, &until)| other != *cell || until <= state.tick);
        state.movers.extend(doors().map(|(cell, _)| cell).filter(is_shut));
        if !(devices.pads.is_empty() && devices.teleporters.is_empty()) {
            (0..state.fighters.len()).for_each(|player| take_away(devices, state, player, events));
            state.index_fighters();
        }
    }
}

/// Whether a player's body is over some part of a box.
fn is_over(solid: &Aabb, feet: Vec3, radius: f32) -> bool {
    let (place, margin) = (feet.truncate(), radius - 0.01);
    (place + margin).cmpgt(solid.mins.truncate()).all() && (place - margin).cmplt(solid.maxs.truncate()).all()
}

fn move_lift(lift: &Lift, height: &mut f32, going: &mut Going, state: &mut MatchState, events: &mut Events) {
    let before = *height;
    let is_calling = |player: &usize| {
        let fighter = &state.fighters[*player];
        fighter.is_alive() && Devices::is_on(lift.foot, fighter.motion.position, -0.2)
    };
    match *going {
        Going::Up if before >= lift.top => *going = Going::Down(state.tick + LIFT_WAIT),
        Going::Up => *height = (before + LIFT_SPEED * TICK).min(lift.top),
        Going::Down(from) if from > state.tick => {}
        Going::Down(_) if before > lift.foot.z => *height = (before - LIFT_SPEED * TICK).max(lift.foot.z),
        Going::Down(_) => {
            if let Some(player) = state.turn_order().find(is_calling) {
                *going = Going::Up;
                events.tell(player, "took a lift");
                state.make_sound("machinery", player, FOOTSTEPS);
            }
        }
    }
    let platform = bounds(lift.foot, CELL / 2.0, 0.0);
    for motion in state.fighters.iter_mut().map(|fighter| &mut fighter.motion) {
        if is_over(&platform, motion.position, motion.radius) && (before - 0.01..*height).contains(&motion.position.z) {
            motion.position.z = *height;
        }
    }
}

/// Throws or teleports a player who is on a pad or a teleporter.
fn take_away(devices: &Devices, state: &mut MatchState, player: usize, events: &mut Events) {
    let fighter = &mut state.fighters[player];
    let (feet, is_alive) = (fighter.motion.position, fighter.is_alive());
    let end = |ways: &[[Vec3; 2]]| {
        ways.iter().find(|[from, _]| is_alive && Devices::is_on(*from, feet, 0.0)).map(|[_, to]| *to)
    };
    if let Some(to) = end(&devices.teleporters) {
        fighter.motion.position = to;
        fighter.motion.velocity = Vec3::ZERO;
        events.tell(player, "teleported");
    } else if let Some(to) = end(&devices.pads) {
        let apex = feet.z.max(to.z) + PAD_CLEARANCE;
        let [rising, falling] = [feet.z, to.z].map(|height| (2.0 * (apex - height) / GRAVITY).sqrt());
        fighter.motion.velocity = ((to - feet) / (rising + falling)).with_z(rising * GRAVITY);
        fighter.motion.is_on_ground = false;
        events.tell(player, "took a jump pad");
    } else {
        return;
    }
    state.make_sound("machinery", player, FOOTSTEPS);
}

//! Keeps an agile walker from running off an edge, and gets it moving when it has long been in one place.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use tercel_api::Random;

use super::legs::push;
use crate::{
    agility::is_afloat,
    context::Context,
    controls::{AXES, Controls, Keys},
    geometry::{direction, rotation},
    navigator::Manoeuvre,
    quaternion::Rotation,
    walk_test::MAX_STEP_DOWN,
    world::Terrain,
};

/// How long a body takes to stop once it has begun to, and about how long to come up to speed.
const BRAKING_SECONDS: f32 = 0.06;
const ACCELERATING_SECONDS: f32 = 0.12;
/// A body in the air that is this many times faster than it can run has been thrown.
const THROWN: f32 = 1.3;
/// A body that has tried for this long to leave a place, and is still within [`SAME_PLACE`] of it, breaks out.
const TRAPPED_SECONDS: f64 = 4.0;
const SAME_PLACE: f32 = 3.5;
const BREAK_OUT_SECONDS: f64 = 0.7;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Footing {
    /// Whether a pad or a blast has thrown it, and it has yet to land.
    is_thrown: bool,
    /// The place that it has not yet left, and since when it has tried to.
    post: Option<(Vec3, f64)>,
    /// The direction in which it is breaking out, and until when.
    break_out: Option<(Vec3, f64)>,
}

/// Whether going a short way would take a body over an edge. Unless it `minds_any_drop`, one that does no harm is none.
fn is_edge(cx: &Context<'_, impl Terrain>, way: Vec3, minds_any_drop: bool) -> bool {
    let strides = (way.length() / 0.5).ceil().clamp(1.0, 8.0);
    let deepest = if minds_any_drop { MAX_STEP_DOWN } else { cx.build.deepest_drop };
    let mut feet = cx.player.entity.position;
    for _ in 0..strides as u8 {
        let next = feet + way / strides;
        if let Some(floor) = cx.world.step(feet, next).filter(|floor| feet.z - floor.z <= MAX_STEP_DOWN) {
            feet = floor;
            continue;
        }
        // At the very edge the walk test finds neither the ledge nor what is below it.
        let beyond = next + way.normalize_or_zero() * cx.player.entity.radius;
        let is_harmless = cx.world.step(beyond, beyond).is_some_and(|floor| feet.z - floor.z <= deepest);
        return !is_harmless && cx.world.has_room(feet + Vec3::Z * 0.1, next + Vec3::Z * 0.1);
    }
    false
}

impl Footing {
    /// The body has got where it was going, or is going nowhere.
    pub(super) fn rest(&mut self) {
        self.post = None;
    }

    /// Runs and jumps in any direction, for a body whose routes have long got it nowhere. It may be on a ledge that the
    /// graph does not have, or wedged where it has no footing.
    pub(super) fn break_out(&mut self, cx: &Context<'_, impl Terrain>, random: &mut Random) -> Option<Manoeuvre> {
        let feet = cx.player.entity.position;
        self.post = self.post.filter(|(post, _)| post.distance(feet) < SAME_PLACE);
        let (_, since) = *self.post.get_or_insert((feet, cx.now));
        self.break_out = self.break_out.filter(|&(_, until)| cx.now < until);
        if self.break_out.is_none() && cx.now - since > TRAPPED_SECONDS {
            let raised = feet + Vec3::Z * MAX_STEP_DOWN;
            let ways = [(); 6].map(|()| direction(360.0 * random.fraction() as f32, 0.0));
            let open = |length: f32| ways.into_iter().find(|&way| cx.world.has_room(raised, raised + way * length));
            let way = open(SAME_PLACE).or_else(|| open(1.0)).unwrap_or(ways[0]);
            self.break_out = Some((way, cx.now + BREAK_OUT_SECONDS));
        }
        let (way, _) = self.break_out?;
        // A jump's key must come up before it works again.
        let keys = if cx.ticks % 4 < 2 { Keys::JUMP | Keys::USE } else { Keys::empty() };
        Some(Manoeuvre { keys, ..Manoeuvre::pushing(way) })
    }

    /// Changes the movement keys if they would take the body over an edge, or spoil the flight from a jump pad.
    pub(super) fn keep(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        gun: Quat,
        minds_any_drop: bool,
        controls: &mut Controls,
    ) {
        let (own, speed, tick) = (&cx.player.entity, cx.build.speed, cx.build.tick as f32);
        let is_swimming = is_afloat(cx.world, own.position);
        let is_airborne = cx.player.is_on_ground == Some(false) && !is_swimming;
        self.is_thrown = is_airborne && own.velocity.length() > if self.is_thrown { 0.3 } else { THROWN * speed };
        let walking = AXES[0][0] | AXES[0][1] | AXES[1][0] | AXES[1][1];
        if self.is_thrown {
            controls.keys.remove(walking);
        }
        if is_airborne || is_swimming || self.break_out.is_some() {
            return;
        }
        let (velocity, wish) = (own.velocity.with_z(0.0), controls.walking(gun));
        let is_safe = |wish: Vec3| {
            let next = velocity.lerp(wish * speed, (tick / ACCELERATING_SECONDS).min(1.0));
            !is_edge(cx, next * (tick + BRAKING_SECONDS), minds_any_drop)
        };
        // A body that is already in harm's way has nothing to lose by moving.
        if is_safe(wish) || velocity.length() < 0.5 * speed && cx.world.step(own.position, own.position).is_none() {
            return;
        }
        let turned = [35.0, -35.0, 70.0, -70.0, 110.0, -110.0].map(|degrees| rotation(Vec3::Z, degrees).rotate(wish));
        controls.keys.remove(walking | Keys::JUMP);
        push(cx, turned.into_iter().find(|&wish| is_safe(wish)).unwrap_or(-velocity), gun, controls);
    }
}

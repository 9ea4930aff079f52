//! The step-wise walk test: whether a straight line can be walked, with no obstacle and no drop-off.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{body::Moment, geometry::level, settings::Build, world::Terrain};

const STRIDE: f32 = 0.5;
/// A drop that can be climbed again.
pub(super) const KERB: f32 = 0.7;
/// How far above or below a place a walker can be and still be at it. Whatever it goes to may be in mid-jump.
pub(crate) const HEADROOM: f32 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    /// It has run out of steps for this tick.
    Pending,
    Blocked,
    /// With where it ended.
    Clear(Vec3),
}

/// A test that can be spread over ticks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct WalkTest {
    at: Vec3,
    stride: Vec3,
    left: u32,
    deepest_drop: f32,
    /// Whether the way back may differ.
    pub(super) has_dropped: bool,
}

impl WalkTest {
    pub(super) fn new(build: &Build, from: Vec3, to: Vec3) -> Self {
        let way = level(to - from, build.is_flying);
        let left = (way.length() / STRIDE).ceil() as u32;
        Self { at: from, stride: way / left.max(1) as f32, left, deepest_drop: build.deepest_drop, has_dropped: false }
    }

    pub(super) fn run(&mut self, terrain: &impl Terrain, steps: &mut u32) -> Verdict {
        while self.left > 0 {
            let Some(fewer) = steps.checked_sub(1) else { return Verdict::Pending };
            *steps = fewer;
            let intended = self.at + self.stride;
            match terrain.step(self.at, intended) {
                Some(end) if end.is_finite() && intended.z - end.z <= self.deepest_drop.max(KERB) => {
                    self.has_dropped |= intended.z - end.z > KERB;
                    (self.at, self.left) = (end, self.left - 1);
                }
                _ => return Verdict::Blocked,
            }
        }
        Verdict::Clear(self.at)
    }

    /// The same, but it must end at the height of `to`, and not on a floor above or below it.
    pub(super) fn run_to(&mut self, terrain: &impl Terrain, to: Vec3, steps: &mut u32) -> Verdict {
        match self.run(terrain, steps) {
            Verdict::Clear(end) if (end.z - to.z).abs() > HEADROOM => Verdict::Blocked,
            verdict => verdict,
        }
    }
}

/// A test that is short enough to finish at once.
pub(super) fn leads_to(terrain: &impl Terrain, build: &Build, from: Vec3, to: Vec3) -> bool {
    matches!(WalkTest::new(build, from, to).run_to(terrain, to, &mut { u32::MAX }), Verdict::Clear(_))
}

/// Whether a body could go a short way from where it is, and come back.
pub(crate) fn can_walk(at: &Moment<'_, impl Terrain>, way: Vec3) -> bool {
    let from = at.player.entity.position;
    let mut test = WalkTest { deepest_drop: KERB, ..WalkTest::new(at.build, from, from + way) };
    matches!(test.run(at.world, &mut 16), Verdict::Clear(_))
}

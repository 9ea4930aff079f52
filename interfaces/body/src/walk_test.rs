//! The step-wise walk test: whether a straight line can be walked, with no obstacle and no drop-off.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{context::Context, geometry::level, settings::Build, world::Terrain};

const STRIDE: f32 = 0.5;
/// A drop that can be climbed again.
pub(crate) const MAX_STEP_DOWN: f32 = 0.7;
/// How far above or below a place a walker can be and still be at it. Whatever it goes to may be in mid-jump.
pub(crate) const HEADROOM: f32 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    /// It has run out of steps for this tick.
    Pending,
    Blocked,
    /// With where it ended.
    Clear(Vec3),
}

/// A test that can be spread over ticks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct WalkTest {
    #[serde(rename = "at")]
    position: Vec3,
    stride: Vec3,
    left: u32,
    deepest_drop: f32,
    /// Whether it has gone down a drop that cannot be climbed, so that the way back may differ.
    pub(crate) has_dropped: bool,
}

impl WalkTest {
    pub(crate) fn new(build: &Build, from: Vec3, to: Vec3) -> Self {
        let way = level(to - from, build.is_flying);
        let left = (way.length() / STRIDE).ceil() as u32;
        Self {
            position: from,
            stride: way / left.max(1) as f32,
            left,
            // An agile walker takes a drop as a link, and steers while it falls.
            deepest_drop: if build.agility().is_some() { 0.0 } else { build.deepest_drop },
            has_dropped: false,
        }
    }

    /// Goes on with the test for at most `steps` steps, and takes those that it used from `steps`.
    pub(crate) fn run(&mut self, terrain: &impl Terrain, steps: &mut u32) -> Verdict {
        while self.left > 0 {
            if *steps == 0 {
                return Verdict::Pending;
            }
            *steps -= 1;
            let intended = self.position + self.stride;
            match terrain.step(self.position, intended) {
                Some(end) if end.is_finite() && intended.z - end.z <= self.deepest_drop.max(MAX_STEP_DOWN) => {
                    self.has_dropped |= intended.z - end.z > MAX_STEP_DOWN;
                    self.position = end;
                    self.left -= 1;
                }
                _ => return Verdict::Blocked,
            }
        }
        Verdict::Clear(self.position)
    }

    /// Runs the test, which must also end at the height of `to`, and not on a floor above or below it.
    pub(crate) fn run_to(&mut self, terrain: &impl Terrain, to: Vec3, steps: &mut u32) -> Verdict {
        match self.run(terrain, steps) {
            Verdict::Clear(end) if (end.z - to.z).abs() > HEADROOM => Verdict::Blocked,
            verdict => verdict,
        }
    }
}

/// Whether a player can walk straight from one place to another. It is for ways short enough to test at once.
pub(crate) fn leads_to(terrain: &impl Terrain, build: &Build, from: Vec3, to: Vec3) -> bool {
    matches!(WalkTest::new(build, from, to).run_to(terrain, to, &mut { u32::MAX }), Verdict::Clear(_))
}

/// Whether a body could go a short way from where it is, and come back.
pub(crate) fn can_walk(cx: &Context<'_, impl Terrain>, way: Vec3) -> bool {
    let from = cx.player.entity.position;
    let mut test = WalkTest { deepest_drop: MAX_STEP_DOWN, ..WalkTest::new(cx.build, from, from + way) };
    matches!(test.run(cx.world, &mut 16), Verdict::Clear(_))
}

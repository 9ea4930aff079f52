//! A map as terrain: the walk test, made of the traces by which the games move a player.

use tercel_body::{Entity, Terrain, Vec3};

use crate::{
    METRE,
    devices::{Devices, Trigger, overlaps},
};

pub(crate) const HEIGHT: f32 = 56.0 / METRE;
pub(crate) const STAIR: f32 = 18.0 / METRE;
/// Feet rest a little above the floor.
pub(crate) const HAIR: f32 = 0.25 / METRE;
/// The least upward part of the normal of a floor that can be stood on.
pub(crate) const STEEPEST: f32 = 0.7;
/// A route goes only where there is floor this near to a player's middle, and at most [`SUPPORT_DEPTH`] below its feet.
const SUPPORT: f32 = 7.0 / METRE;
const SUPPORT_DEPTH: f32 = 22.0 / METRE;
/// How far down a floor is looked for.
const DEEPEST: f32 = 64.0;
/// A route keeps this far from a trigger, since a player does not keep exactly to it.
const TRIGGER_MARGIN: f32 = 4.0 / METRE;

/// What a point is in, other than air.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liquid {
    /// It burns.
    Lava,
    /// It hurts more slowly.
    Slime,
    /// It can be swum.
    Water,
}

impl Liquid {
    /// The liquid among a point's contents. The games agree on these bits.
    pub fn of(contents: i32) -> Option<Self> {
        [(8, Self::Lava), (16, Self::Slime), (32, Self::Water)]
            .into_iter()
            .find(|(bit, _)| contents & bit != 0)
            .map(|it| it.1)
    }

    fn name(self) -> &'static str {
        ["lava", "slime", "water"][self as usize]
    }
}

/// How far a box has got.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    /// The fraction of the way.
    pub fraction: f32,
    /// The direction that the surface faces which stopped it, if one did.
    pub normal: Vec3,
    /// Whether that is a ladder.
    pub is_ladder: bool,
}

/// A map's solid shape. All lengths are in metres, and none is NaN or infinite.
pub trait Collision {
    /// Half the width of a player.
    const RADIUS: f32;

    /// The fraction of the way at which a line of sight meets something.
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32>;

    /// Moves a box of a player's height and this half-width by the middle of its underside, through any door that
    /// opens by itself. `None` if it is stuck where it starts.
    fn sweep(&self, from: Vec3, to: Vec3, radius: f32) -> Option<Sweep>;

    /// The liquid at a point.
    fn liquid(&self, at: Vec3) -> Option<Liquid>;

    /// Whether such a box touches a trigger's model on its way, given that it touches the model's bounds.
    fn touches(&self, _model: usize, _from: Vec3, _to: Vec3, _radius: f32) -> bool {
        true
    }
}

/// A map's shape and its devices, which together are a body's terrain.
#[derive(Clone, Copy)]
pub struct Ground<'a, C> {
    /// The shape.
    pub collision: C,
    /// The devices.
    pub devices: &'a Devices,
}

impl<C: Collision> Ground<'_, C> {
    /// How deep a player stands, from 0 to 3, and in what.
    pub fn immersion(&self, player: &Entity) -> (i32, Option<&'static str>) {
        let liquid = |share: f32| self.collision.liquid(player.position + Vec3::Z * player.height * share);
        ([0.02, 0.44, 0.86].into_iter().map_while(liquid).count() as i32, liquid(0.02).map(Liquid::name))
    }

    /// Where a player's feet get to on a straight way.
    pub(crate) fn slide(&self, from: Vec3, to: Vec3) -> Option<(Vec3, Sweep)> {
        self.collision.sweep(from, to, C::RADIUS).map(|sweep| (from.lerp(to, sweep.fraction), sweep))
    }

    /// The floor below a place, whatever is on it.
    pub(crate) fn floor(&self, from: Vec3) -> Option<Vec3> {
        let (end, sweep) = self.slide(from, from - Vec3::Z * DEEPEST)?;
        (sweep.fraction < 1.0 && sweep.normal.z >= STEEPEST).then_some(end)
    }

    /// The first trigger that a box of a player's height touches on a straight way.
    pub(crate) fn trigger(&self, from: Vec3, to: Vec3, radius: f32) -> Option<&Trigger> {
        let side = Vec3::new(radius, radius, 0.0);
        let region = [from.min(to) - side, from.max(to) + side + Vec3::Z * HEIGHT];
        self.devices.triggers.iter().find(|trigger| {
            let touches = |(model, shift)| self.collision.touches(model, from - shift, to - shift, radius);
            overlaps(region, trigger.bounds) && trigger.model.is_none_or(touches)
        })
    }

    /// Across, or else up and across, as the games move a player over a stair. Returns where that leaves it in the air.
    fn cross(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        let across = |start: Vec3| self.slide(start, to.with_z(start.z)).filter(|(_, sweep)| sweep.fraction == 1.0);
        let raised = || self.slide(from, from + Vec3::Z * STAIR).and_then(|(raised, _)| across(raised));
        across(from).or_else(raised).map(|(end, _)| end)
    }
}

impl<C: Collision> Terrain for Ground<'_, C> {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        if from.is_finite() && to.is_finite() { self.collision.ray(from, to) } else { Some(0.0) }
    }

    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        let from = Some(from + Vec3::Z * HAIR).filter(|from| from.is_finite() && to.is_finite())?;
        // A steep flight has two stairs within one step.
        let in_halves = || self.cross(self.floor(self.cross(from, from.midpoint(to))?)? + Vec3::Z * HAIR, to);
        let over = self.cross(from, to).or_else(in_halves)?;
        let end = self.floor(over)?;
        let above = end + Vec3::Z * HAIR;
        let is_supported = self.collision.sweep(above, end - Vec3::Z * SUPPORT_DEPTH, SUPPORT)?.fraction < 1.0;
        let is_harmless = !matches!(self.collision.liquid(end + Vec3::Z / METRE), Some(Liquid::Lava | Liquid::Slime))
            && self.trigger(over, end, C::RADIUS + TRIGGER_MARGIN).is_none();
        (is_supported && is_harmless).then_some(end)
    }

    fn has_room(&self, from: Vec3, to: Vec3) -> bool {
        let [from, to] = [from, to].map(|end| end + Vec3::Z * HAIR);
        from.is_finite() && to.is_finite() && self.slide(from, to).is_some_and(|(_, sweep)| sweep.fraction == 1.0)
    }

    fn is_water(&self, at: Vec3) -> bool {
        at.is_finite() && self.collision.liquid(at) == Some(Liquid::Water)
    }

    fn is_ladder(&self, from: Vec3, to: Vec3) -> bool {
        let [from, to] = [from, to].map(|end| end + Vec3::Z * HAIR);
        from.is_finite() && to.is_finite() && self.slide(from, to).is_some_and(|(_, sweep)| sweep.is_ladder)
    }
}

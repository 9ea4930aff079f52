//! What a body means to do.

use arrayvec::ArrayString;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{controls::Keys, entity::Posture};

/// Knowledge's name for a goal, by which it hears that the goal is acquired.
pub(crate) type Label = ArrayString<32>;

/// A place that the navigator finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Spot {
    Cover,
    Peek,
    Hideout,
    Frontier,
}

pub(crate) const SPOTS: [(&str, Spot); 4] =
    [("cover", Spot::Cover), ("peek", Spot::Peek), ("hideout", Spot::Hideout), ("frontier", Spot::Frontier)];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Place {
    Point(Vec3),
    /// An entity, for as long as it is sensed.
    Target(u32),
    Spot(Spot),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Go {
    pub(crate) place: Place,
    pub(crate) inner: f32,
    pub(crate) outer: f32,
    pub(crate) action: Keys,
    pub(crate) label: Label,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Orbit {
    pub(crate) place: Place,
    pub(crate) radius: f32,
    /// 1 to the left, -1 to the right.
    pub(crate) way: f32,
    pub(crate) tilt: f32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Point {
    pub(crate) place: Place,
    /// Above the place. For an entity the default is whatever part of it shows.
    pub(crate) height: Option<f32>,
    pub(crate) tolerance: f32,
    pub(crate) leads: bool,
    pub(crate) action: Keys,
    pub(crate) label: Label,
}

/// An enemy's place, and the way that it was going.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Imagine {
    pub(crate) place: Vec3,
    pub(crate) bearing: Option<f32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Travel {
    Go(Go),
    Orbit(Orbit),
    /// Its `inner` is the radius to get out of.
    Flee(Go),
}

impl Go {
    pub(crate) fn to(place: Place, label: Label) -> Self {
        Self { place, inner: 0.6, outer: 0.85, action: Keys::empty(), label }
    }
}

impl Point {
    pub(crate) fn at(place: Place, label: Label) -> Self {
        Self { place, height: None, tolerance: 0.5, leads: false, action: Keys::empty(), label }
    }
}

/// The settings that commands have made. Each is `None` until one speaks of it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Intent {
    /// -1, 0 or 1, in the order of [`AXES`](crate::controls::AXES).
    pub(crate) axes: [Option<i8>; 6],
    /// A heading and a pitch.
    pub(crate) angles: [Option<f32>; 2],
    pub(crate) runs: Option<bool>,
    pub(crate) target: Option<u32>,
    pub(crate) faces_target: Option<bool>,
    pub(crate) moves_to_target: Option<bool>,
    pub(crate) leads_target: Option<bool>,
    /// Whether to hold the primary and the secondary trigger.
    pub(crate) fires: [Option<bool>; 2],
    pub(crate) posture: Option<Posture>,
    pub(crate) travel: Option<Travel>,
    pub(crate) point: Option<Point>,
    pub(crate) glance: Option<Point>,
    pub(crate) cover_from: Option<Place>,
    pub(crate) hideout_over: Option<Place>,
    #[serde(default)]
    pub(crate) imagine: Option<Imagine>,
    /// Where the imagined enemy goes to, and the seconds since it set out.
    #[serde(default)]
    pub(crate) intercept: Option<(Place, f32)>,
}

impl Intent {
    /// Each setting from this intent if it has it, and otherwise from the other.
    pub(crate) fn or(&self, other: &Self) -> Self {
        fn each<T: Copy, const N: usize>(first: [Option<T>; N], second: [Option<T>; N]) -> [Option<T>; N] {
            std::array::from_fn(|place| first[place].or(second[place]))
        }
        Self {
            axes: each(self.axes, other.axes),
            angles: each(self.angles, other.angles),
            runs: self.runs.or(other.runs),
            target: self.target.or(other.target),
            faces_target: self.faces_target.or(other.faces_target),
            moves_to_target: self.moves_to_target.or(other.moves_to_target),
            leads_target: self.leads_target.or(other.leads_target),
            fires: each(self.fires, other.fires),
            posture: self.posture.or(other.posture),
            travel: self.travel.or(other.travel),
            point: self.point.or(other.point),
            glance: self.glance.or(other.glance),
            cover_from: self.cover_from.or(other.cover_from),
            hideout_over: self.hideout_over.or(other.hideout_over),
            imagine: self.imagine.or(other.imagine),
            intercept: self.intercept.or(other.intercept),
        }
    }

    /// Lets go of the keys that would spoil the crossing of a link, and gives up the gun if that needs it.
    pub(crate) fn give_way_to_link(&mut self, look: Option<(Vec3, Keys)>) {
        self.axes[..3].fill(None);
        self.posture = None;
        self.runs = None;
        if let Some((place, action)) = look {
            self.point = Some(Point { action, tolerance: 0.2, ..Point::at(Place::Point(place), Label::new()) });
            self.angles = [None; 2];
            self.axes[3..].fill(None);
        }
    }

    /// Spells out `facetarget` and `movetotarget` as goals for the servos, unless those have goals already.
    pub(crate) fn with_target(mut self) -> Self {
        let Some(place) = self.target.map(Place::Target) else { return self };
        let label = Label::from("target").unwrap_or_default();
        let point = Point { leads: self.leads_target == Some(true), ..Point::at(place, label) };
        if self.faces_target == Some(true) {
            self.point.get_or_insert(point);
        }
        if self.moves_to_target == Some(true) {
            self.travel.get_or_insert(Travel::Go(Go::to(place, label)));
        }
        self
    }
}

/// The keys of the primary and the secondary weapon.
pub(crate) const TRIGGERS: [Keys; 2] = [Keys::FIRE, Keys::FIRE_SECONDARY];

pub(crate) fn posture_key(posture: Posture) -> Keys {
    [Keys::empty(), Keys::CROUCH, Keys::PRONE][posture as usize]
}

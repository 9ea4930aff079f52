//! The level as an enemy finds it: how far the items are from where it was, and its route to the goal that it is thought to have.
//!
//! It uses only what the body knows of the level. What the enemy would want is for knowledge to decide.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Senses;

use super::{
    chart::KnownGraph,
    forecast::{Forecast, HORIZON},
    supplies::{ItemFacts, Supplies},
};
use crate::{
    context::Context,
    entity::ItemKind,
    geometry::direction,
    intent::{Imagine, Intent, Place},
    senses::{coordinates, rounded},
    walk_test::leads_to,
    world::Terrain,
};

/// An enemy is imagined this far ahead of where it was, so that what lies behind it seems farther.
const MOMENTUM: [f32; 2] = [3.0, 1.5];
/// A place that has moved less than this is the same.
const SAME_PLACE: f32 = 1.5;
/// The least time between two searches of one kind.
const SEARCH_SECONDS: f64 = 0.5;
/// The prospects are found again after this long, since items come and go.
const REFRESH_SECONDS: f64 = 3.0;

/// The item of one kind that is worth most for the way to it from the imagined place.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Prospect {
    id: u32,
    kind: ItemKind,
    position: Vec3,
    worth: f32,
    range: f32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Imagined {
    /// The place that was asked for, and when.
    place: Vec3,
    since: f64,
    /// Where the enemy's routes start.
    start: Vec3,
}

/// What the forecast was made for, and when.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Goal {
    place: Vec3,
    item: Option<u32>,
    since: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Prediction {
    imagined: Option<Imagined>,
    prospects: Vec<Prospect>,
    goal: Option<Goal>,
    forecast: Forecast,
}

impl Prediction {
    pub(super) fn clear(&mut self) {
        self.imagined = None;
        self.prospects.clear();
        self.goal = None;
    }

    pub(super) fn update(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        chart: &KnownGraph,
        supplies: &Supplies,
        intent: &Intent,
    ) {
        let Some(imagine) = intent.imagine else { return self.clear() };
        let is_stale =
            |(old, since): (Vec3, f64), new: Vec3| old.distance(new) > SAME_PLACE && cx.now - since >= SEARCH_SECONDS;
        let start = match self.imagined {
            Some(Imagined { place, since, start })
                if !is_stale((place, since), imagine.place) && cx.now - since < REFRESH_SECONDS =>
            {
                start
            }
            _ => self.imagine(cx, chart, supplies, imagine),
        };
        self.prospects
            .retain(|prospect| supplies.is_due(prospect.id, cx.now + f64::from(prospect.range / cx.build.speed)));
        let located = intent.intercept.and_then(|(place, seconds)| match place {
            Place::Point(place) => Some((place, None, seconds)),
            Place::Target(id) => Some((self.prospects.iter().find(|it| it.id == id)?.position, Some(id), seconds)),
            Place::Spot(_) => None,
        });
        let Some((place, item, seconds)) = located else { return self.goal = None };
        if self.goal.is_none_or(|old| old.item != item || is_stale((old.place, old.since), place)) {
            self.goal = Some(Goal { place, item, since: cx.now });
            self.forecast.plan(cx, chart.graph(), start, place);
        }
        self.forecast.advance(cx, chart, seconds * cx.build.speed);
    }

    /// Finds the prospects from a new place, and returns where the enemy's routes start.
    fn imagine(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        chart: &KnownGraph,
        supplies: &Supplies,
        imagine: Imagine,
    ) -> Vec3 {
        self.clear();
        let feet = cx.world.step(imagine.place, imagine.place).unwrap_or(imagine.place);
        let onward = imagine.bearing.map(|bearing| MOMENTUM.map(|length| feet + direction(bearing, 0.0) * length));
        let start =
            onward.into_iter().flatten().find(|&ahead| leads_to(cx.world, cx.build, feet, ahead)).unwrap_or(feet);
        self.imagined = Some(Imagined { place: imagine.place, since: cx.now, start });
        let Some(first) = chart.graph().nearest(cx.world, cx.build, start) else { return start };
        let mut best = [None::<Prospect>; ItemKind::ALL.len()];
        for ItemFacts { id, kind, position, worth, range, due } in supplies.items(chart, first, start, HORIZON) {
            let best = &mut best[kind as usize];
            let is_better = |other: Prospect| worth * (other.range + 5.0) > other.worth * (range + 5.0);
            if due <= cx.now + f64::from(range / cx.build.speed) && best.is_none_or(is_better) {
                *best = Some(Prospect { id, kind, position, worth, range });
            }
        }
        self.prospects.extend(best.into_iter().flatten());
        start
    }

    /// Writes `enemy-supply` and `enemy-forecast`.
    pub(super) fn report<W>(&self, cx: &Context<'_, W>, senses: &mut Senses) {
        for prospect in &self.prospects {
            let supply = &mut senses.member("enemy-supply", prospect.id.into());
            supply.set("id", prospect.id).set("kind", prospect.kind.name()).set("worth", rounded(prospect.worth));
            coordinates(prospect.position, supply.set("range", rounded(prospect.range.round())));
        }
        if let Some(goal) = self.goal {
            self.forecast.report(cx, goal.item, senses);
        }
    }
}

//! The navigator: finds the way to a goal, and the places that tactics ask for.

mod chart;
mod course;
mod crossing;
mod forecast;
mod frontier;
mod helper_nodes;
mod prediction;
mod recovery;
mod route;
mod supplies;
mod tactics;
mod traversal;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::{Random, Senses};

pub(crate) use self::course::{Course, Manoeuvre};
use self::{
    chart::KnownGraph,
    frontier::Visits,
    helper_nodes::HelperRoute,
    prediction::Prediction,
    recovery::{Recovery, RecoveryAction},
    route::{Directions, Route, Setbacks},
    supplies::Supplies,
    tactics::{Cover, PlaceSearch},
    traversal::Traversal,
};
use crate::{
    context::Context,
    graph::Graph,
    intent::{Intent, Spot},
    link::Link,
    senses::{Eyes, Sight, coordinates, rounded},
    settings::{Build, Navigation},
    world::{Terrain, World},
};

/// The least time between two searches for one kind of place.
const RETRY_SECONDS: f64 = 0.6;

/// The cached result of a search for a place. It stays for as long as it is asked for and holds, so that a goal made from it does not wander.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct CachedQuery<T> {
    answer: Option<T>,
    next_try: f64,
}

impl<T> Default for CachedQuery<T> {
    fn default() -> Self {
        Self { answer: None, next_try: 0.0 }
    }
}

impl<T> CachedQuery<T> {
    fn ask(&mut self, now: f64, holds: impl FnOnce(&T) -> bool, find: impl FnOnce() -> Option<T>) {
        if now >= self.next_try && !self.answer.as_ref().is_some_and(holds) {
            self.answer = find();
            self.next_try = now + RETRY_SECONDS;
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Navigator {
    chart: KnownGraph,
    route: Route,
    helper_route: HelperRoute,
    recovery: Recovery,
    visits: Visits,
    supplies: Supplies,
    cover: CachedQuery<Cover>,
    hideout: CachedQuery<Vec3>,
    frontier: CachedQuery<Vec3>,
    safety: CachedQuery<Vec3>,
    /// The height of the eyes when standing.
    eye: f32,
    /// Only an agile body has one.
    #[serde(default)]
    traversal: Option<Box<Traversal>>,
    #[serde(default)]
    prediction: Prediction,
}

impl Navigator {
    pub(crate) fn new(build: &Build) -> Self {
        Self {
            chart: KnownGraph::new(build),
            route: Route::default(),
            helper_route: HelperRoute::default(),
            recovery: Recovery::default(),
            visits: Visits::default(),
            supplies: Supplies::default(),
            cover: CachedQuery::default(),
            hideout: CachedQuery::default(),
            frontier: CachedQuery::default(),
            safety: CachedQuery::default(),
            eye: 0.0,
            traversal: None,
            prediction: Prediction::default(),
        }
    }

    /// Puts a restored navigator back on its level. Returns whether all that it names is there.
    pub(crate) fn reattach(&mut self, build: &Build) -> bool {
        // The game may number its waypoints otherwise than when the snapshot was taken.
        if build.graph.is_some() {
            self.supplies.forget_waypoints();
        }
        self.chart.reattach(build)
            && self.helper_route.fits(build.helper_nodes.len())
            && self.supplies.waypoints().all(|waypoint| self.graph().has(waypoint))
    }

    pub(crate) fn graph(&self) -> &Graph {
        self.chart.graph()
    }

    /// Reads what it uses in most ticks into the processor's cache. The result means nothing.
    pub(crate) fn warm(&self) -> u32 {
        self.supplies.warm() ^ self.route.warm() ^ self.eye.to_bits() ^ u32::from(self.recovery.is_stuck())
    }

    /// Learns from where the body is.
    pub(crate) fn observe_terrain(&mut self, cx: &Context<'_, impl Terrain>, drops_node: bool) {
        self.eye = self.eye.max(cx.player.eye);
        self.visits.note(cx.now, cx.player.entity.position);
        if cx.build.agility().is_some() && self.traversal.get_or_insert_default().is_displaced(cx) {
            self.route.clear();
            self.recovery.rest();
        }
        // The floor of a moving lift is no place for a waypoint.
        if !self.traversal.as_ref().is_some_and(|traversal| traversal.is_underway()) {
            self.chart.learn(cx, drops_node);
        }
    }

    /// Works out what `imagine` and `intercept` ask for.
    pub(crate) fn predict(&mut self, cx: &Context<'_, impl Terrain>, intent: &Intent) {
        self.prediction.update(cx, &self.chart, &self.supplies, intent);
    }

    /// Finds cover from a `threat` and a hideout over a `watched` place. It drops the result of whichever is not asked for.
    pub(crate) fn answer(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        threat: Option<Vec3>,
        watched: Option<Vec3>,
        random: &mut Random,
    ) {
        let search_from = |other| PlaceSearch { cx, chart: &self.chart, eye: self.eye, other };
        let is_near = |place: Vec3| place.distance(cx.player.entity.position) < 20.0;
        match threat.map(search_from) {
            Some(from) => {
                let holds = |cover: &Cover| is_near(cover.place) && from.hides(cover.place, cover.posture);
                self.cover.ask(cx.now, holds, || from.cover());
            }
            None => self.cover = CachedQuery::default(),
        }
        match watched.map(search_from) {
            Some(over) => self.hideout.ask(cx.now, |&place| over.has_view(place), || over.hideout(random)),
            None => self.hideout = CachedQuery::default(),
        }
    }

    pub(crate) fn find(&mut self, cx: &Context<'_, impl Terrain>, spot: Spot, random: &mut Random) -> Option<Vec3> {
        match spot {
            Spot::Cover => Some(self.cover.answer?.place),
            Spot::Peek => self.cover.answer?.peek,
            Spot::Hideout => self.hideout.answer,
            Spot::Frontier => {
                // What is this near has been seen, and going right up to it would mean slowing down.
                let is_ahead = |place: &Vec3| place.distance(cx.player.entity.position) > 1.5 * cx.build.spacing;
                self.frontier.ask(cx.now, is_ahead, || self.visits.frontier(cx, &self.chart, random));
                self.frontier.answer
            }
        }
    }

    pub(crate) fn item(&self, id: u32) -> Option<Vec3> {
        self.supplies.position(id)
    }

    pub(crate) fn steer(&mut self, cx: &Context<'_, impl Terrain>, goal: Vec3, random: &mut Random) -> Course {
        let course = match cx.settings.navigation {
            Navigation::AStar => self.follow_route(cx, goal),
            Navigation::HelperNodes => self.helper_route.follow(cx, goal, false),
        };
        self.watch(cx, course, random)
    }

    fn follow_route(&mut self, cx: &Context<'_, impl Terrain>, goal: Vec3) -> Course {
        let mut aim = goal;
        if let Some(traversal) = &mut self.traversal {
            traversal.aim(cx, goal);
            if let Some(course) = traversal.advance(cx) {
                self.route.clear();
                return course;
            }
            // The crossing that has just ended may have opened a door.
            aim = traversal.aim(cx, goal);
        }
        let setbacks = Setbacks { recovery: &self.recovery, traversal: self.traversal.as_deref() };
        match (self.route.follow(cx, &self.chart, aim, setbacks), &mut self.traversal) {
            (Directions::Follow(leg), _) => Course::Follow(leg),
            (Directions::Cross(crossing), Some(traversal)) => {
                traversal.begin(crossing, goal);
                traversal.advance(cx).unwrap_or(Course::Wait)
            }
            _ => Course::NoWay,
        }
    }

    /// Goes on with a crossing that is under way. A body in mid-jump cannot take up another goal.
    pub(crate) fn finish_crossing(&mut self, cx: &Context<'_, impl Terrain>) -> Option<Course> {
        let traversal = self.traversal.as_mut().filter(|traversal| traversal.is_underway())?;
        self.route.clear();
        traversal.advance(cx)
    }

    /// The link that the body is crossing.
    pub(crate) fn link(&self) -> Option<&Link> {
        self.traversal.as_ref()?.link()
    }

    /// The way out of a radius round a place.
    pub(crate) fn flee(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        danger: Vec3,
        radius: f32,
        random: &mut Random,
    ) -> Course {
        if cx.settings.navigation == Navigation::HelperNodes {
            let course = self.helper_route.follow(cx, danger, true);
            return self.watch(cx, course, random);
        }
        let from = PlaceSearch { cx, chart: &self.chart, eye: self.eye, other: danger };
        self.safety.ask(cx.now, |place| place.distance(danger) > radius, || from.safety(radius + 0.5));
        // If nowhere is safe, the farthest corner will have to do.
        let goal = self.safety.answer.filter(|place| place.distance(cx.player.entity.position) > 0.5);
        goal.map_or(Course::NoWay, |goal| self.steer(cx, goal, random))
    }

    /// Checks that following a course makes progress, and changes the course if it does not.
    fn watch(&mut self, cx: &Context<'_, impl Terrain>, course: Course, random: &mut Random) -> Course {
        let Course::Follow(leg) = course else {
            self.recovery.rest();
            return course;
        };
        match self.recovery.watch(cx, leg, random) {
            RecoveryAction::None => Course::Follow(leg),
            RecoveryAction::Wriggle(way) => Course::Wriggle(way),
            RecoveryAction::Replan => {
                self.route.clear();
                self.helper_route.replan(cx.now);
                Course::Follow(leg)
            }
            RecoveryAction::GiveUp => Course::NoWay,
        }
    }

    /// Notes that there is no way to the goal, so that it is not chosen again soon. `id` is its entity, if it is one.
    pub(crate) fn give_up(&mut self, now: f64, id: Option<u32>) {
        if let Some(frontier) = self.frontier.answer.take() {
            self.visits.note(now, frontier);
        }
        if let Some(id) = id {
            self.supplies.shun(now, id);
        }
    }

    /// Drops the route, since the body is not travelling.
    pub(crate) fn rest(&mut self) {
        self.route.clear();
        self.helper_route.clear();
        self.recovery.rest();
        self.safety = CachedQuery::default();
        if let Some(traversal) = &mut self.traversal {
            traversal.rest();
        }
    }

    /// Drops all that it was asked for, but keeps what it knows of the level.
    pub(crate) fn die(&mut self, now: f64) {
        self.rest();
        self.cover = CachedQuery::default();
        self.hideout = CachedQuery::default();
        self.prediction.clear();
        if let Some(traversal) = &mut self.traversal {
            traversal.die(now);
        }
    }

    pub(crate) fn stop_exploring(&mut self) {
        self.frontier = CachedQuery::default();
    }

    pub(crate) fn is_stuck(&self) -> bool {
        self.recovery.is_stuck()
    }

    pub(crate) fn forget_items(&mut self) {
        self.supplies = Supplies::default();
    }

    pub(crate) fn observe_items(&mut self, cx: &Context<'_, impl World>, eyes: &Eyes, sight: &Sight) {
        self.supplies.observe(cx, eyes, sight);
    }

    /// Learns from a sound that an item has been taken.
    pub(crate) fn hear_pickup<W>(&mut self, cx: &Context<'_, W>, place: Vec3) {
        self.supplies.hear_pickup(cx, place);
    }

    /// Writes `cover`, `hideout`, `supply`, `returning-supply`, `enemy-supply` and `enemy-forecast`.
    pub(crate) fn report(&mut self, cx: &Context<'_, impl World>, senses: &mut Senses) {
        let locate = |place: Vec3, senses: &mut Senses| {
            coordinates(place, senses.set("range", rounded(place.distance(cx.player.entity.position))));
        };
        if let Some(Cover { place, posture, peek }) = self.cover.answer {
            locate(place, senses.object("cover").set("posture", posture.name()).set("peek", peek.is_some()));
        }
        if let Some(place) = self.hideout.answer {
            locate(place, &mut senses.object("hideout"));
        }
        if senses.reads("supply") || senses.reads("returning-supply") {
            self.supplies.report(cx, &self.chart, senses);
        }
        self.prediction.report(cx, senses);
    }
}

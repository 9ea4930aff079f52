//! The navigator: finds the way to a goal, and the places that tactics ask for.

mod chart;
mod frontier;
mod graph;
mod helpers;
mod recovery;
mod route;
mod search;
mod supplies;
mod tactics;
mod walk;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::{Random, Senses};

pub use self::graph::{Graph, Waypoint};
use self::{
    chart::Chart,
    frontier::Visits,
    helpers::HelperRoute,
    recovery::{Recovery, Remedy},
    route::Route,
    supplies::Supplies,
    tactics::{Cover, Outlook},
};
pub(crate) use self::{
    route::Leg,
    supplies::Need,
    walk::{HEADROOM, can_walk},
};
use crate::{
    body::Moment,
    intent::Spot,
    senses::{Eyes, Sight, coordinates, rounded},
    settings::{Build, Navigation},
    world::{Terrain, World},
};

/// A question that has found no answer is put again after this long.
const PATIENCE: f64 = 0.6;

/// What the legs should do about a goal.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Course {
    Follow(Leg),
    /// Stand still, while a walk test goes on.
    Wait,
    /// Work loose, in this direction.
    Wriggle(Vec3),
    NoWay,
}

/// An answer stays for as long as it is asked for and holds, so that a goal made from it does not wander.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Question<T> {
    answer: Option<T>,
    next_try: f64,
}

impl<T> Default for Question<T> {
    fn default() -> Self {
        Self { answer: None, next_try: 0.0 }
    }
}

impl<T> Question<T> {
    fn ask(&mut self, now: f64, holds: impl FnOnce(&T) -> bool, find: impl FnOnce() -> Option<T>) {
        if now >= self.next_try && !self.answer.as_ref().is_some_and(holds) {
            (self.answer, self.next_try) = (find(), now + PATIENCE);
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Navigator {
    chart: Chart,
    route: Route,
    helper_route: HelperRoute,
    recovery: Recovery,
    visits: Visits,
    supplies: Supplies,
    cover: Question<Cover>,
    hideout: Question<Vec3>,
    frontier: Question<Vec3>,
    safety: Question<Vec3>,
    /// The height of the eyes when standing.
    eye: f32,
}

impl Navigator {
    pub(crate) fn new(build: &Build) -> Self {
        let (route, helper_route, recovery, visits, supplies, cover, hideout, frontier, safety) = Default::default();
        Self {
            chart: Chart::new(build),
            route,
            helper_route,
            recovery,
            visits,
            supplies,
            cover,
            hideout,
            frontier,
            safety,
            eye: 0.0,
        }
    }

    /// Puts a restored navigator back on its level. Returns whether all that it names is there.
    pub(crate) fn reattach(&mut self, build: &Build) -> bool {
        self.chart.reattach(build)
            && self.helper_route.fits(build.helper_nodes.len())
            && self.supplies.waypoints().all(|waypoint| self.graph().has(waypoint))
    }

    pub(crate) fn graph(&self) -> &Graph {
        self.chart.graph()
    }

    /// Learns from where the body is.
    pub(crate) fn look_about(&mut self, at: &Moment<'_, impl Terrain>, drops_node: bool) {
        self.eye = self.eye.max(at.player.eye);
        self.visits.note(at.now, at.player.entity.position);
        self.chart.learn(at, drops_node);
    }

    /// Answers the questions that are asked in this tick, each about a place, and drops the answers to the others.
    pub(crate) fn answer(
        &mut self,
        at: &Moment<'_, impl Terrain>,
        [threat, watched]: [Option<Vec3>; 2],
        random: &mut Random,
    ) {
        let outlook = |other| Outlook { at, chart: &self.chart, eye: self.eye, other };
        let is_near = |place: Vec3| place.distance(at.player.entity.position) < 20.0;
        match threat.map(outlook) {
            Some(from) => {
                let holds = |cover: &Cover| is_near(cover.place) && from.hides(cover.place, cover.posture);
                self.cover.ask(at.now, holds, || from.cover());
            }
            None => self.cover = Question::default(),
        }
        match watched.map(outlook) {
            Some(over) => self.hideout.ask(at.now, |&place| over.has_view(place), || over.hideout(random)),
            None => self.hideout = Question::default(),
        }
    }

    pub(crate) fn find(&mut self, at: &Moment<'_, impl Terrain>, spot: Spot, random: &mut Random) -> Option<Vec3> {
        match spot {
            Spot::Cover => Some(self.cover.answer?.place),
            Spot::Peek => self.cover.answer?.peek,
            Spot::Hideout => self.hideout.answer,
            Spot::Frontier => {
                // What is this near has been seen, and going right up to it would mean slowing down.
                let is_ahead = |place: &Vec3| place.distance(at.player.entity.position) > 1.5 * at.build.spacing;
                self.frontier.ask(at.now, is_ahead, || self.visits.frontier(at, &self.chart, random));
                self.frontier.answer
            }
        }
    }

    pub(crate) fn item(&self, id: u32) -> Option<Vec3> {
        self.supplies.position(id)
    }

    pub(crate) fn steer(&mut self, at: &Moment<'_, impl Terrain>, goal: Vec3, random: &mut Random) -> Course {
        let course = match at.settings.navigation {
            Navigation::AStar => {
                self.route.follow(at, &self.chart, goal, &self.recovery).map_or(Course::NoWay, Course::Follow)
            }
            Navigation::HelperNodes => self.helper_route.follow(at, goal, false),
        };
        self.watch(at, course, random)
    }

    /// The way out of a radius round a place.
    pub(crate) fn flee(
        &mut self,
        at: &Moment<'_, impl Terrain>,
        danger: Vec3,
        radius: f32,
        random: &mut Random,
    ) -> Course {
        if at.settings.navigation == Navigation::HelperNodes {
            let course = self.helper_route.follow(at, danger, true);
            return self.watch(at, course, random);
        }
        let from = Outlook { at, chart: &self.chart, eye: self.eye, other: danger };
        self.safety.ask(at.now, |place| place.distance(danger) > radius, || from.safety(radius + 0.5));
        // If nowhere is safe, the farthest corner will have to do.
        let goal = self.safety.answer.filter(|place| place.distance(at.player.entity.position) > 0.5);
        goal.map_or(Course::NoWay, |goal| self.steer(at, goal, random))
    }

    fn watch(&mut self, at: &Moment<'_, impl Terrain>, course: Course, random: &mut Random) -> Course {
        let Course::Follow(leg) = course else {
            self.recovery.rest();
            return course;
        };
        match self.recovery.watch(at, leg, random) {
            Remedy::None => Course::Follow(leg),
            Remedy::Wriggle(way) => Course::Wriggle(way),
            Remedy::Replan => {
                self.route.clear();
                self.helper_route.replan(at.now);
                Course::Follow(leg)
            }
            Remedy::GiveUp => Course::NoWay,
        }
    }

    /// There is no way to the goal, which may be this entity.
    pub(crate) fn give_up(&mut self, now: f64, id: Option<u32>) {
        if let Some(frontier) = self.frontier.answer.take() {
            self.visits.note(now, frontier);
        }
        id.into_iter().for_each(|id| self.supplies.shun(now, id));
    }

    /// The body is not travelling.
    pub(crate) fn rest(&mut self) {
        self.route.clear();
        self.helper_route.clear();
        self.recovery.rest();
        self.safety = Question::default();
    }

    pub(crate) fn stop_exploring(&mut self) {
        self.frontier = Question::default();
    }

    pub(crate) fn is_stuck(&self) -> bool {
        self.recovery.is_stuck()
    }

    pub(crate) fn forget_items(&mut self) {
        self.supplies = Supplies::default();
    }

    pub(crate) fn observe_items(&mut self, at: &Moment<'_, impl World>, eyes: &Eyes, sight: &Sight) {
        self.supplies.observe(at, eyes, sight);
    }

    /// Writes `cover`, `hideout` and `supply`.
    pub(crate) fn report(&mut self, at: &Moment<'_, impl World>, senses: &mut Senses) {
        let locate = |place: Vec3, senses: &mut Senses| {
            coordinates(place, senses.set("range", rounded(place.distance(at.player.entity.position))));
        };
        if let Some(Cover { place, posture, peek }) = self.cover.answer {
            locate(place, senses.object("cover").set("posture", posture.name()).set("peek", peek.is_some()));
        }
        if let Some(place) = self.hideout.answer {
            locate(place, &mut senses.object("hideout"));
        }
        if senses.reads("supply") {
            self.supplies.report(at, &self.chart, senses);
        }
    }
}

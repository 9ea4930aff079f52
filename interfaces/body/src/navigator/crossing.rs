//! Crossing one link: what the body does in each tick of a jump, a climb, a ride and the rest.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::course::Manoeuvre;
use crate::{
    agility::{Agility, is_afloat},
    context::Context,
    controls::Keys,
    link::{Link, LinkKind, Press},
    passages::RUN_UP,
    walk_test::{MAX_STEP_DOWN, can_walk, leads_to},
    world::Terrain,
};

/// A crossing has failed when it has taken this many seconds more than its link should.
const PATIENCE: f64 = 3.0;
/// A flight has succeeded if it ends this near to its landing, and on the same floor.
const NEAR_LANDING: f32 = 4.0;
/// How long a button is pressed for.
const PRESS_SECONDS: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Phase {
    /// It is on its way to the start.
    Approach,
    /// It is going back from the start of a jump, to take a run at it.
    RunUp,
    /// It has been at the start since this time, and goes on into the link.
    Enter(f64),
    /// It is in the air, on the ladder or on the lift, where no other goal may have the legs.
    Underway,
    /// It walks off the lift, or through the door.
    Leave,
}

pub(super) enum Progress {
    Going(Manoeuvre),
    /// The button has been pressed. The door is at this threshold.
    Opened(Vec3),
    Done,
    Failed,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Crossing {
    pub(super) link: Link,
    /// The waypoints before and after the link.
    pub(super) start: Vec3,
    landing: Vec3,
    /// The length of the route from the start on.
    pub(super) length: f32,
    phase: Phase,
    deadline: Option<f64>,
}

/// The body, as a crossing needs it.
struct Walker<'a, W> {
    cx: &'a Context<'a, W>,
    agility: Agility,
    feet: Vec3,
    /// Its velocity, without the part that is up or down.
    velocity: Vec3,
    is_swimming: bool,
    is_airborne: bool,
}

impl<W: Terrain> Walker<'_, W> {
    fn offset(&self, place: Vec3) -> Vec3 {
        (place - self.feet).with_z(0.0)
    }

    /// Whether it is as near to a place as its next tick could bring it.
    fn is_at(&self, place: Vec3) -> bool {
        self.offset(place).length() < (0.7 * self.velocity.length() * self.cx.build.tick as f32).max(0.35)
    }

    fn has_way_to(&self, place: Vec3) -> bool {
        let raised = self.feet + Vec3::Z * 0.1;
        self.cx.world.has_room(raised, place.with_z(raised.z))
    }

    fn go(&self, to: Vec3, speed: f32) -> Manoeuvre {
        let full = self.cx.build.speed;
        Manoeuvre::towards(self.feet, to, speed.clamp(0.3 * full, full), self.is_swimming)
    }

    fn run(&self, to: Vec3) -> Manoeuvre {
        self.go(to, self.cx.build.speed)
    }

    /// Goes to a place and stays there.
    fn stand_at(&self, place: Vec3) -> Manoeuvre {
        let distance = self.offset(place).length();
        if distance < 0.35 { Manoeuvre::default() } else { self.go(place, 4.0 * distance) }
    }

    /// The seconds until it falls to the height of a landing, and the change of velocity that would bring it down there.
    fn correction(&self, landing: Vec3) -> Option<(f32, Vec3)> {
        let flight = self.agility.flight(self.cx.player.entity.velocity.z, landing.z - self.feet.z)?;
        Some((flight, self.offset(landing) / flight.max(self.cx.build.tick as f32) - self.velocity))
    }

    fn steer_to(&self, landing: Vec3) -> Manoeuvre {
        let least = 0.6 * self.agility.air_control * self.cx.build.tick as f32;
        let change = self.correction(landing).map_or(self.offset(landing), |(_, change)| change);
        Manoeuvre::pushing(if change.length() > least { change } else { Vec3::ZERO })
    }
}

impl Crossing {
    pub(super) fn new(link: Link, [start, landing]: [Vec3; 2], length: f32) -> Self {
        Self { link, start, landing, length, phase: Phase::Approach, deadline: None }
    }

    /// The rest of a door's crossing, for a body that has come from its button to its threshold.
    pub(super) fn through_door(self) -> Self {
        Self { phase: Phase::Leave, deadline: None, ..self }
    }

    /// Whether it must be finished, whatever goal the body has now.
    pub(super) fn is_underway(&self) -> bool {
        self.phase == Phase::Underway || self.phase == Phase::Leave && self.link.kind == LinkKind::Lift
    }

    pub(super) fn advance(&mut self, cx: &Context<'_, impl Terrain>, agility: Agility) -> Progress {
        let seconds = if matches!(self.link.kind, LinkKind::Door { .. }) { 0.0 } else { self.link.seconds };
        if cx.now > *self.deadline.get_or_insert(cx.now + PATIENCE + f64::from(seconds)) {
            return Progress::Failed;
        }
        let own = &cx.player.entity;
        let is_swimming = is_afloat(cx.world, own.position);
        let is_airborne = cx.player.is_on_ground == Some(false) && !is_swimming;
        let walker =
            &Walker { cx, agility, feet: own.position, velocity: own.velocity.with_z(0.0), is_swimming, is_airborne };
        if self.phase == Phase::Leave {
            let is_through = walker.is_at(self.landing) || walker.offset(self.landing).length() < 0.6;
            return if is_through { Progress::Done } else { Progress::Going(walker.run(self.landing)) };
        }
        match self.link.kind {
            LinkKind::Drop => self.drop(walker),
            LinkKind::Jump => self.jump(walker),
            LinkKind::Climb => self.climb(walker),
            LinkKind::Launch { push } => self.launch(walker, push),
            LinkKind::Lift => self.ride(walker),
            LinkKind::Teleport => self.teleport(walker),
            LinkKind::Door { button, press, threshold } => self.press(walker, button, press, threshold),
        }
    }

    /// Goes to the start, until it is there or has a straight way to `next`.
    fn approach(&mut self, walker: &Walker<'_, impl Terrain>, next: Vec3) -> Option<Manoeuvre> {
        if self.phase == Phase::Approach && (walker.is_at(self.start) || walker.has_way_to(next)) {
            self.phase = Phase::Enter(walker.cx.now);
        }
        (self.phase == Phase::Approach).then(|| walker.run(self.start))
    }

    fn outcome(&self, walker: &Walker<'_, impl Terrain>) -> Progress {
        let is_there = walker.offset(self.landing).length() < NEAR_LANDING
            && (walker.is_swimming || (walker.feet.z - self.landing.z).abs() < 1.5 * MAX_STEP_DOWN);
        if is_there { Progress::Done } else { Progress::Failed }
    }

    fn drop(&mut self, walker: &Walker<'_, impl Terrain>) -> Progress {
        if walker.is_airborne {
            self.phase = Phase::Underway;
            return Progress::Going(walker.steer_to(self.landing));
        } else if walker.feet.z < self.start.z.midpoint(self.landing.z)
            || walker.is_swimming && !is_afloat(walker.cx.world, self.start)
        {
            return self.outcome(walker);
        } else if self.phase == Phase::Underway {
            // It has only skipped down a stair on its way to the ledge.
            self.phase = Phase::Approach;
        }
        let flight = walker.agility.flight(0.0, self.landing.z - walker.feet.z).unwrap_or(1.0);
        let pace = walker.offset(self.landing).length() / flight;
        Progress::Going(self.approach(walker, self.landing).unwrap_or(walker.go(self.landing, pace)))
    }

    fn jump(&mut self, walker: &Walker<'_, impl Terrain>) -> Progress {
        let Walker { cx, agility, feet, velocity, .. } = *walker;
        let way = (self.landing - self.start).with_z(0.0);
        let ahead = way.normalize_or_zero();
        if self.phase == Phase::Underway {
            if walker.is_airborne {
                // Against the face of what it jumps on to, it has no speed to correct, and only presses on.
                let is_below = feet.z < self.landing.z && way.length() < 3.0 * cx.build.spacing;
                let manoeuvre = if is_below { Manoeuvre::pushing(ahead) } else { walker.steer_to(self.landing) };
                return Progress::Going(manoeuvre);
            } else if walker.offset(self.start).length() > 0.45 * way.length() || (feet.z - self.start.z).abs() > 0.5 {
                return self.outcome(walker);
            }
            // It has come down where it went up. The key must be let go before the next try.
            self.phase = Phase::Approach;
            return Progress::Going(Manoeuvre::default());
        }
        let Some(flight) = agility.flight(agility.jump, self.landing.z - feet.z.max(self.start.z)) else {
            return Progress::Failed;
        };
        let pace = way.length() / flight;
        let needs_run = pace > agility.leeway(flight);
        let run_up = self.start - ahead * RUN_UP;
        let to_start = walker.offset(self.start);
        let is_askew = to_start.normalize_or_zero().dot(ahead) < 0.8 && velocity.dot(ahead) < 0.7 * pace;
        let is_on_mark = to_start.dot(ahead) < velocity.dot(ahead).max(2.0) * cx.build.tick as f32
            && to_start.reject_from_normalized(ahead).length() < 0.5;
        // Keys give only a few speeds, so it may jump too fast if there is floor where that would bring it down.
        let error = velocity - walker.offset(self.landing) / flight;
        let overshoot = ahead * (error.dot(ahead) - agility.leeway(flight)) * flight;
        let is_fit = || {
            let is_fast =
                error.dot(ahead) > 0.0 && error.reject_from_normalized(ahead).length() < agility.leeway(flight);
            error.length() < agility.leeway(flight)
                || !needs_run && self.landing.z > self.start.z + agility.stair && velocity.dot(ahead) > -0.5
                || is_fast && leads_to(cx.world, cx.build, self.landing, self.landing + overshoot)
        };
        if self.phase == Phase::RunUp {
            if !walker.is_at(run_up) && can_walk(cx, walker.offset(run_up).clamp_length_max(0.4)) {
                return Progress::Going(walker.go(run_up, 6.0 * walker.offset(run_up).length()));
            }
            self.phase = Phase::Enter(cx.now);
        } else if is_on_mark && is_fit() && !walker.is_airborne {
            self.phase = Phase::Underway;
            return Progress::Going(Manoeuvre { keys: Keys::JUMP, ..walker.go(self.landing, pace) });
        } else if needs_run && (is_on_mark || is_askew && self.phase == Phase::Approach) {
            self.phase = Phase::RunUp;
            return Progress::Going(walker.run(run_up));
        } else if is_on_mark {
            return Progress::Going(Manoeuvre::pushing(-velocity));
        }
        // With a run it aims through the start, so that it is on the line of the jump when it gets there.
        Progress::Going(if needs_run {
            walker.go(self.start + ahead * 0.3, 1.1 * pace)
        } else {
            walker.go(self.start, pace)
        })
    }

    fn climb(&mut self, walker: &Walker<'_, impl Terrain>) -> Progress {
        let is_up = walker.feet.z > self.landing.z - 0.3 && !walker.is_swimming;
        if is_up && (walker.is_at(self.landing) || !walker.is_airborne && walker.offset(self.landing).length() < 1.0) {
            return Progress::Done;
        }
        let ahead = (self.landing - self.start).with_z(0.0).normalize_or_zero();
        let [astray, slip] = [walker.offset(self.start), walker.velocity].map(|it| it.reject_from_normalized(ahead));
        let has_fallen_off = astray.length() > 1.0 && !walker.is_airborne && !is_up;
        // With any speed to the side it would slide off the ladder.
        let is_ready = walker.offset(self.start).length() < 0.6 && slip.length() < 0.25 * walker.cx.build.speed;
        if has_fallen_off || self.phase == Phase::Approach && !is_ready {
            self.phase = Phase::Approach;
            return Progress::Going(walker.go(self.start, 3.0 * walker.offset(self.start).length()));
        }
        self.phase = Phase::Underway;
        let look = Some((walker.cx.player.eyes() + ahead * 10.0, Keys::empty()));
        let keys = if is_up { Keys::empty() } else { Keys::UP };
        Progress::Going(Manoeuvre { keys, look, ..Manoeuvre::pushing(ahead + 0.5 * astray - 0.3 * slip) })
    }

    fn launch(&mut self, walker: &Walker<'_, impl Terrain>, push: Vec3) -> Progress {
        let Walker { cx, agility, feet, .. } = *walker;
        let velocity = cx.player.entity.velocity;
        if self.phase != Phase::Underway {
            if !(walker.is_airborne
                && (velocity.z > 0.8 * agility.jump || walker.velocity.length() > 1.3 * cx.build.speed))
            {
                return Progress::Going(self.approach(walker, self.link.from).unwrap_or(walker.run(self.link.from)));
            }
            self.phase = Phase::Underway;
        } else if !walker.is_airborne {
            // A flight may lead to another pad, which the body touches for a tick.
            return if velocity.z > agility.jump {
                Progress::Going(Manoeuvre::default())
            } else {
                self.outcome(walker)
            };
        }
        // Until the landing can be steered to, it keeps to the flight that the link was found by.
        let can_steer = walker.correction(self.landing).is_some_and(|(flight, change)| {
            let over = self.landing.with_z(self.landing.z.max(feet.z));
            let is_in_reach = change.length() < 0.5 * agility.air_control * flight + 1.0;
            is_in_reach && (push == Vec3::ZERO || feet.z > self.landing.z && cx.world.has_room(feet, over))
        });
        Progress::Going(if can_steer { walker.steer_to(self.landing) } else { Manoeuvre::pushing(push) })
    }

    fn teleport(&mut self, walker: &Walker<'_, impl Terrain>) -> Progress {
        let Link { from, to, radius, .. } = self.link;
        if walker.feet.distance(to) < walker.feet.distance(from) {
            return Progress::Done;
        }
        let is_below_sill =
            from.z - walker.feet.z > walker.agility.stair && walker.offset(from).length() < radius + 1.5;
        let keys = if is_below_sill && !walker.is_airborne { Keys::JUMP } else { Keys::empty() };
        let entering = walker.run(from);
        Progress::Going(self.approach(walker, from).unwrap_or(Manoeuvre { keys: entering.keys | keys, ..entering }))
    }

    fn ride(&mut self, walker: &Walker<'_, impl Terrain>) -> Progress {
        let Link { from, to, radius, .. } = self.link;
        let (world, feet, stair) = (walker.cx.world, walker.feet, walker.agility.stair);
        let is_aboard = walker.offset(from).abs().max_element() < radius + 0.3;
        if is_aboard && feet.z > self.landing.z.min(to.z) - 0.3 {
            self.phase = Phase::Leave;
            return Progress::Going(walker.run(self.landing));
        } else if is_aboard && feet.z > from.z + stair {
            self.phase = Phase::Underway;
            return Progress::Going(walker.stand_at(from));
        } else if self.phase == Phase::Underway && !is_aboard {
            return Progress::Failed;
        }
        let above = from + Vec3::Z * stair;
        let is_down = world.has_room(above, to.with_z(to.z.max(above.z)))
            && world.step(above, above).is_some_and(|floor| (floor.z - from.z).abs() < stair);
        let is_rising_under_it = is_aboard && feet.z > from.z + 0.05 && !walker.is_airborne;
        Progress::Going(walker.stand_at(if is_down || is_rising_under_it { from } else { self.start }))
    }

    fn press(&mut self, walker: &Walker<'_, impl Terrain>, button: Vec3, press: Press, threshold: Vec3) -> Progress {
        let now = walker.cx.now;
        let Phase::Enter(since) = self.phase else {
            if walker.is_at(self.link.from) {
                self.phase = Phase::Enter(now);
            }
            let is_open = walker.has_way_to(self.link.from);
            return Progress::Going(walker.run(if is_open || walker.is_at(self.start) {
                self.link.from
            } else {
                self.start
            }));
        };
        // Turning to face a button may take as long again.
        if now - since > PRESS_SECONDS * if press == Press::Touch { 1.0 } else { 2.0 } {
            return Progress::Opened(threshold);
        }
        Progress::Going(match press {
            Press::Touch => walker.go(button, 0.0),
            Press::Use => Manoeuvre { look: Some((button, Keys::USE)), ..walker.stand_at(self.link.from) },
            Press::Shoot => Manoeuvre { look: Some((button, Keys::FIRE)), ..walker.stand_at(self.link.from) },
        })
    }
}

//! The parts of a map that move or do something: doors, buttons, lifts, teleporters, jump pads and traps.

use std::collections::{HashMap, HashSet};

use tercel_body::{Press, Vec3};

use crate::{Bounds, METRE, entities::MapEntity};

/// A chain of relays is followed through at most so many entities.
const MAX_CHAIN: usize = 32;
/// A door opens by itself if what sets it off is this near to it.
const BESIDE: f32 = 1.5;
/// A trigger that is this near to the middle of a platform is touched by whoever stands there.
const ON_TOP: f32 = 0.4;
/// From a player's feet up to the point by which the games place it.
pub(crate) const ORIGIN_HEIGHT: f32 = 24.0 / METRE;

/// How a route treats a mover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is an obstacle or a floor, wherever it is.
    Solid,
    /// It opens for whoever comes near, so it is in nobody's way.
    Opening,
    /// It never rests, so it is no floor to plan on.
    Restless,
}

/// A solid part of a map that can move.
#[derive(Clone, Debug)]
pub struct Mover {
    /// The number of its model, which the map writes after a `*`.
    pub model: usize,
    /// How a route treats it.
    pub role: Role,
    /// How far it is from where it was built, when nothing has set it off.
    pub rest: Vec3,
}

/// What happens to a player who touches a trigger.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    Harm,
    /// It is put with its feet here.
    Teleport(Vec3),
    /// It is given this velocity.
    Push(Vec3),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Trigger {
    pub(crate) bounds: Bounds,
    /// Its shape within those, if it has one, and where that has been moved to.
    pub(crate) model: Option<(usize, Vec3)>,
    pub(crate) effect: Effect,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lift {
    /// Where it rests, at the bottom.
    pub(crate) bounds: Bounds,
    pub(crate) height: f32,
    pub(crate) speed: f32,
}

/// A door that must be opened, with one thing that opens it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LockedDoor {
    pub(crate) bounds: Bounds,
    pub(crate) button: Bounds,
    pub(crate) press: Press,
}

/// A map's devices.
#[derive(Clone, Debug, Default)]
pub struct Devices {
    /// Its solid parts that can move.
    pub movers: Vec<Mover>,
    pub(crate) triggers: Vec<Trigger>,
    pub(crate) lifts: Vec<Lift>,
    pub(crate) doors: Vec<LockedDoor>,
}

/// Where something that opens a door is, and how it is worked.
type Button = (Bounds, Press);

/// A map's entities, with the ways to get from one to others.
struct Wiring<'a> {
    entities: &'a [MapEntity],
    named: HashMap<&'a str, Vec<&'a MapEntity>>,
    model_bounds: &'a dyn Fn(usize) -> Option<Bounds>,
}

fn model(entity: &MapEntity) -> Option<usize> {
    entity.get("model")?.strip_prefix('*')?.parse().ok()
}

pub(crate) fn middle([low, high]: Bounds) -> Vec3 {
    low.midpoint(high)
}

pub(crate) fn overlaps(one: Bounds, other: Bounds) -> bool {
    one[0].cmple(other[1]).all() && one[1].cmpge(other[0]).all()
}

impl<'a> Wiring<'a> {
    fn bounds(&self, entity: &MapEntity) -> Option<Bounds> {
        Some((self.model_bounds)(model(entity)?)?.map(|corner| corner + entity.origin()))
    }

    fn targets(&self, entity: &MapEntity) -> &[&'a MapEntity] {
        entity.get("target").and_then(|name| self.named.get(name)).map_or(&[], Vec::as_slice)
    }

    /// All that an entity sets off, itself or through relays.
    fn sets_off(&self, entity: &MapEntity) -> Vec<&'a MapEntity> {
        let mut found = self.targets(entity).to_vec();
        for next in 0..MAX_CHAIN {
            match found.get(next).map(|it| it.class()) {
                Some("target_relay" | "trigger_relay" | "target_delay") => found.extend(self.targets(found[next])),
                Some(_) => {}
                None => break,
            }
        }
        found
    }

    /// What a teleporter, a pad or a trap does. `from` is its middle.
    fn effect(&self, entity: &MapEntity, from: Vec3, gravity: f32) -> Option<Effect> {
        let target = self.targets(entity).first().map(|target| target.origin());
        let speed = entity.number("speed").unwrap_or(1000.0) / METRE;
        match (entity.class(), target) {
            // With the first flag a trap starts switched off, and a teleporter is only for spectators.
            ("trigger_hurt" | "trigger_teleport", _) if entity.has_flag(1) => None,
            ("trigger_hurt" | "target_kill", _) => Some(Effect::Harm),
            ("trigger_teleport" | "target_teleporter", Some(to)) => {
                Some(Effect::Teleport(to - Vec3::Z * (ORIGIN_HEIGHT - 0.1)))
            }
            ("misc_teleporter", Some(to)) => Some(Effect::Teleport(to - Vec3::Z * (ORIGIN_HEIGHT - 0.4))),
            // The target is the top of the flight.
            ("trigger_push" | "target_push", Some(apex)) => {
                let seconds = Some((2.0 * (apex.z - from.z) / gravity).sqrt()).filter(|seconds| seconds.is_normal())?;
                Some(Effect::Push(((apex - from) / seconds).with_z(seconds * gravity)))
            }
            ("target_push", None) => Some(Effect::Push(entity.direction() * speed)),
            ("trigger_push", None) => Some(Effect::Push(entity.direction() * speed * 10.0)),
            ("trigger_multiple", _) => {
                let relayed = self.sets_off(entity).into_iter().filter(|it| it.class().starts_with("target_"));
                relayed.filter_map(|it| self.effect(it, it.origin(), gravity)).next()
            }
            _ => None,
        }
    }

    fn trigger(&self, entity: &MapEntity, gravity: f32) -> Option<Trigger> {
        let pad = || [Vec3::new(-8.0, -8.0, 8.0), Vec3::new(8.0, 8.0, 24.0)].map(|it| entity.origin() + it / METRE);
        let bounds = if entity.class() == "misc_teleporter" { pad() } else { self.bounds(entity)? };
        let effect = self.effect(entity, middle(bounds), gravity)?;
        Some(Trigger { bounds, model: model(entity).map(|model| (model, entity.origin())), effect })
    }

    /// Whether a door rises for a player who stands in the middle of its top, as maps make lifts of their own.
    fn is_lift(&self, door: &MapEntity, bounds: Bounds) -> bool {
        let feet = middle(bounds).with_z(bounds[1].z);
        let player = [feet - Vec3::splat(ON_TOP), feet + Vec3::splat(ON_TOP)];
        let raises_it = |trigger: &MapEntity| {
            self.bounds(trigger).is_some_and(|it| overlaps(it, player) && it[0].z >= player[0].z)
                && self.sets_off(trigger).iter().any(|&it| std::ptr::eq(it, door))
        };
        door.direction() == Vec3::Z && self.entities.iter().filter(|it| it.class() == "trigger_multiple").any(raises_it)
    }

    /// The bounds of a door and the others of its team, and what opens them. That is `None` if they open by themselves.
    fn door(&self, door: &MapEntity) -> Option<(Bounds, Option<Vec<Button>>)> {
        let is_of_team = |other: &&MapEntity| {
            std::ptr::eq(*other, door) || door.get("team").is_some() && other.get("team") == door.get("team")
        };
        let team: Vec<_> = self.entities.iter().filter(is_of_team).collect();
        let whole =
            team.iter().filter_map(|it| self.bounds(it)).reduce(|all, it| [all[0].min(it[0]), all[1].max(it[1])])?;
        let names: HashSet<_> = team.iter().filter_map(|it| it.get("targetname")).collect();
        let mut buttons = Vec::from_iter(team.iter().find_map(|it| it.number("health")).map(|_| (whole, Press::Shoot)));
        let mut opens_by_itself = names.is_empty() && buttons.is_empty();
        let is_opened = |it: &&MapEntity| it.get("targetname").is_some_and(|name| names.contains(name));
        let openers =
            self.entities.iter().filter(|it| matches!(it.class(), "func_button" | "trigger_multiple" | "trigger_once"));
        for opener in openers.filter(|opener| self.sets_off(opener).iter().any(is_opened)) {
            let Some(bounds) = self.bounds(opener) else { continue };
            opens_by_itself |=
                opener.class() != "func_button" && overlaps(bounds, [whole[0] - BESIDE, whole[1] + BESIDE]);
            buttons.push((bounds, if opener.number("health").is_some() { Press::Shoot } else { Press::Touch }));
        }
        Some((whole, (!opens_by_itself).then_some(buttons)))
    }
}

impl Devices {
    /// Finds the devices among a map's entities. `model_bounds` tells where each of its models was built, in metres.
    pub fn new(entities: &[MapEntity], model_bounds: &dyn Fn(usize) -> Option<Bounds>, gravity: f32) -> Self {
        let mut named = HashMap::<_, Vec<_>>::new();
        for entity in entities {
            if let Some(name) = entity.get("targetname") {
                named.entry(name).or_default().push(entity);
            }
        }
        let wiring = Wiring { entities, named, model_bounds };
        let triggers = entities.iter().filter_map(|entity| wiring.trigger(entity, gravity)).collect();
        let mut devices = Self { triggers, ..Self::default() };
        for entity in entities {
            if let Some((model, bounds)) = model(entity).zip(wiring.bounds(entity))
                && let Some((role, shift)) = devices.add_mover(&wiring, entity, bounds)
            {
                devices.movers.push(Mover { model, role, rest: entity.origin() + shift });
            }
        }
        devices
    }

    /// Notes the lift or the door that an entity is. Returns its role and where it rests, if it is a mover at all.
    fn add_mover(&mut self, wiring: &Wiring<'_>, entity: &MapEntity, bounds: Bounds) -> Option<(Role, Vec3)> {
        let size = bounds[1] - bounds[0];
        let lip = entity.number("lip").unwrap_or(8.0) / METRE;
        Some(match entity.class() {
            "func_plat" => {
                let height = entity.number("height").map_or(size.z - lip, |height| height / METRE);
                let speed = entity.number("speed").unwrap_or(200.0) / METRE;
                if entity.get("targetname").is_none() {
                    self.lifts.push(Lift { bounds: bounds.map(|corner| corner - Vec3::Z * height), height, speed });
                }
                (Role::Solid, -Vec3::Z * height)
            }
            // With the first flag it starts open, and being set off shuts it.
            "func_door" if entity.has_flag(1) => {
                (Role::Solid, entity.direction() * (entity.direction().abs().dot(size) - lip))
            }
            "func_door" if wiring.is_lift(entity, bounds) => {
                let speed = entity.number("speed").unwrap_or(100.0) / METRE;
                self.lifts.push(Lift { bounds, height: size.z - lip, speed });
                (Role::Solid, Vec3::ZERO)
            }
            "func_door" | "func_door_rotating" => match wiring.door(entity)? {
                (_, None) => (Role::Opening, Vec3::ZERO),
                (whole, Some(buttons)) => {
                    if self.doors.iter().all(|known| known.bounds != whole) {
                        self.doors.extend(buttons.into_iter().map(|(button, press)| LockedDoor {
                            bounds: whole,
                            button,
                            press,
                        }));
                    }
                    (Role::Solid, Vec3::ZERO)
                }
            },
            "func_static" | "func_wall" | "func_button" => (Role::Solid, Vec3::ZERO),
            "func_bobbing" | "func_train" | "func_rotating" | "func_pendulum" => (Role::Restless, Vec3::ZERO),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::entities::parse_entities;

    #[test]
    fn a_door_that_rises_under_a_player_is_a_lift_and_one_that_rises_before_it_is_not() {
        let entities = parse_entities(
            r#"{ "classname" "func_door" "model" "*1" "angle" "-1" "lip" "-128" "targetname" "up" }
            { "classname" "trigger_multiple" "model" "*2" "target" "up" }"#,
        );
        let door = [Vec3::ZERO, Vec3::new(3.0, 3.0, 0.5)];
        let with_trigger =
            |low: Vec3| Devices::new(&entities, &|model| Some([door, [low, Vec3::splat(2.0)]][model - 1]), 25.0);
        let lift = with_trigger(Vec3::new(1.0, 1.0, 0.5));
        assert_eq!((lift.lifts[0].height, lift.movers[0].role), (4.5, Role::Solid));
        let doorway = with_trigger(Vec3::new(-2.0, -2.0, 0.0));
        assert_eq!((doorway.lifts.len(), doorway.movers[0].role), (0, Role::Opening));
    }
}

//! Writes what has been sensed on the input link. Numbers are rounded, so that what has hardly moved has not changed.

use glam::Vec3;
use tercel_api::{Senses, Symbol};

use super::sight::{Group, Sighting};
use crate::{
    context::Context,
    entity::{Details, Entity, Posture, Weapon},
    geometry::{angle_off, elevation, heading, level, nearest_whole, roll},
    need::Need,
    quaternion::Rotation,
    walk_test::can_walk,
    world::World,
};

/// How far aside a dodge takes a body.
const DODGE: f32 = 2.0;

/// Rounds to two decimals.
#[inline(always)]
pub(crate) fn rounded(number: f32) -> f64 {
    nearest_whole(f64::from(number) * 100.0) / 100.0
}

fn degrees(angle: f32) -> f64 {
    nearest_whole(f64::from(angle) * 10.0) / 10.0
}

#[inline(always)]
fn optional<'a>(senses: &mut Senses, name: &str, value: Option<impl Into<Symbol<'a>>>) {
    if let Some(value) = value {
        senses.set(name, value);
    }
}

pub(crate) fn coordinates(vector: Vec3, senses: &mut Senses) {
    senses.set("x", rounded(vector.x)).set("y", rounded(vector.y)).set("z", rounded(vector.z));
}

fn velocity(entity: &Entity, senses: &mut Senses) {
    if senses.reads("velocity") {
        coordinates(entity.velocity, &mut senses.object("velocity"));
    }
}

pub(super) fn direction<W>(cx: &Context<'_, W>, towards: Vec3, senses: &mut Senses) {
    if senses.reads("bearing") {
        senses.set("bearing", degrees(heading(towards)));
    }
    if senses.reads("angle-off") {
        let [left, up] = angle_off(cx.player.entity.orientation, towards, cx.build.is_flying);
        senses.object("angle-off").set("h", degrees(left)).set("v", degrees(up));
    }
}

pub(super) fn locate<W>(cx: &Context<'_, W>, position: Vec3, centre: Vec3, senses: &mut Senses) {
    coordinates(position, senses);
    senses.set("range", rounded(centre.distance(cx.player.entity.centre())));
    direction(cx, centre - cx.player.eyes(), senses);
}

fn appearance(entity: &Entity, details: &Details<'_>, senses: &mut Senses) {
    optional(senses, "name", details.name);
    optional(senses, "skin", details.skin);
    optional(senses, "model", details.model);
    optional(senses, "weapon", details.weapon);
    optional(senses, "team", details.team);
    optional(senses, "watertype", details.watertype);
    optional(senses, "activity", details.activity);
    optional(senses, "health", details.health);
    senses.set("deadflag", if entity.is_dead { "dead" } else { "alive" });
    optional(senses, "waterlevel", details.waterlevel);
    optional(senses, "posture", details.posture.map(Posture::name));
    velocity(entity, senses);
}

pub(super) fn sighting(cx: &Context<'_, impl World>, sighting: &Sighting, senses: &mut Senses) {
    let entity = &sighting.entity;
    let own = &cx.player.entity;
    let details = cx.world.details(entity);
    let senses = &mut senses.member(sighting.group.name(), entity.id.into());
    senses.set("id", i64::from(entity.id));
    optional(senses, "classname", details.classname);
    locate(cx, entity.position, entity.centre(), senses);
    match sighting.group {
        Group::Enemy | Group::Friend => {
            appearance(entity, &details, senses);
            let offset = entity.position - own.position;
            if senses.reads("aspect") {
                senses
                    .object("aspect")
                    .set("h", degrees(angle_off(entity.orientation, -offset, cx.build.is_flying)[0]));
            }
            senses.object("sensor").set("infront", offset.dot(own.orientation.ahead()) > 0.0);
        }
        Group::Item => {
            if let Some(need) = Need::of(&details) {
                senses.set("kind", need.kind.name()).set("lack", rounded(need.lack(cx)));
            }
        }
        Group::Projectile => {
            velocity(entity, senses);
            senses.set("blast", rounded(details.blast.unwrap_or(0.0))).set("speed", rounded(entity.velocity.length()));
            approach(cx, entity, senses);
        }
        Group::Object => {
            optional(senses, "blast", details.blast.map(rounded));
            optional(senses, "activity", details.activity);
        }
    }
}

/// The time until a projectile is nearest to something that stands still, and the offset from it then.
pub(crate) fn closest_approach(own: &Entity, projectile: &Entity) -> (f32, Vec3) {
    let offset = own.centre() - projectile.centre();
    let time = offset.dot(projectile.velocity) / projectile.velocity.length_squared().max(0.01);
    (time, offset - projectile.velocity * time.max(0.0))
}

/// How near a projectile will come if the body stands still, when, and which way is out of its path.
fn approach(cx: &Context<'_, impl World>, projectile: &Entity, senses: &mut Senses) {
    let own = &cx.player.entity;
    let is_flying = cx.build.is_flying;
    let (time, clearance) = closest_approach(own, projectile);
    senses.set("miss", rounded(clearance.length()));
    if time < 0.0 {
        return;
    }
    senses.set("time", rounded(time));
    // A body that is already moving is quicker to go on than to turn back.
    let away = clearance + own.velocity * 0.15;
    for (name, axis, words) in [("escape", Vec3::Y, ["left", "right"]), ("vertical-escape", Vec3::Z, ["up", "down"])] {
        if senses.reads(name) && (is_flying || axis == Vec3::Y) {
            let side = level(own.orientation.rotate(axis), is_flying).normalize_or_zero() * DODGE;
            let mut ways = [(words[0], side), (words[1], -side)];
            if away.dot(side) < 0.0 {
                ways.reverse();
            }
            let open = ways.into_iter().find(|(_, way)| can_walk(cx, *way));
            optional(senses, name, open.map(|(word, _)| word));
        }
    }
}

pub(super) fn own(cx: &Context<'_, impl World>, senses: &mut Senses) {
    let (player, entity) = (&cx.player, &cx.player.entity);
    let ahead = entity.orientation.ahead();
    coordinates(entity.position, senses);
    let mut set_if_read = |name, value: &dyn Fn() -> f64| {
        if senses.reads(name) {
            senses.set(name, value());
        }
    };
    set_if_read("heading", &|| degrees(heading(ahead)));
    set_if_read("pitch", &|| degrees(elevation(ahead)));
    set_if_read("roll", &|| degrees(roll(entity.orientation)));
    set_if_read("speed", &|| rounded(entity.velocity.length()));
    set_if_read("light", &|| rounded(cx.world.light(entity.centre())));
    appearance(entity, &player.details, senses);
    optional(senses, "classname", player.details.classname);
    optional(senses, "armour", player.armour);
    optional(senses, "frags", player.frags);
    optional(senses, "on-ground", player.is_on_ground);
    senses.set("flying", cx.build.is_flying);
}

pub(super) fn weapon(weapon: &Weapon<'_>, senses: &mut Senses) {
    senses.set("name", weapon.name).set("slot", weapon.slot.name()).set("selected", weapon.is_selected);
    senses.set("loaded", weapon.ammo.is_none_or(|(shots, _)| shots > 0));
    optional(senses, "ammo", weapon.ammo.map(|(shots, _)| i64::from(shots)));
    optional(senses, "rounds", weapon.rounds);
    senses.set("power", rounded(weapon.power)).set("blast", rounded(weapon.blast));
    senses.set("shortest", rounded(weapon.range[0])).set("longest", rounded(weapon.range[1]));
    optional(senses, "speed", weapon.speed.map(rounded));
}

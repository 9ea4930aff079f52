//! A tank's input and output links, as in part 3 of the Soar tutorial.

use tercel_api::{Command, Kind, Senses, Vocabulary};

use super::{ENERGY_CHARGER, HEALTH_CHARGER, MAX_RADAR, Motion, Tank, Tanks, TanksControls};
use crate::{
    board::{COLOURS, WALL, colour_names},
    compass::{Cell, Direction, Side},
};

const POSITIONS: [&str; 3] = ["left", "center", "right"];

pub(super) fn vocabulary() -> Vocabulary {
    let sides = || Kind::object(Side::NAMES.map(|side| (side, Kind::flag())));
    let switch = || Kind::choice(["on", "off"]);
    let blip = || [("distance", Kind::Integer), ("position", Kind::choice(POSITIONS))];
    let tank = ("tank", Kind::set(blip().into_iter().chain([("color", Kind::choice(colour_names()))])));
    let radar = ["energy", "health", "missiles", "obstacle", "open"].map(|name| (name, Kind::set(blip())));
    let smell = [
        ("color", Kind::choice(colour_names().chain(["none"]))),
        ("distance", Kind::Either(vec![Kind::Integer, Kind::choice(["none"])])),
    ];
    Vocabulary::new("tanks")
        .sensors(["blocked", "incoming", "rwaves"].map(|name| (name, sides())))
        .sensors([
            ("radar", Kind::object(radar.into_iter().chain([tank]))),
            ("smell", Kind::object(smell)),
            ("sound", Kind::choice(Side::NAMES.into_iter().chain(["silent"]))),
            ("direction", Kind::choice(Direction::NAMES)),
            ("my-color", Kind::choice(colour_names())),
            ("radar-status", switch()),
            ("shield-status", switch()),
            ("random", Kind::Float),
        ])
        .sensors(
            ["clock", "energy", "health", "missiles", "radar-distance", "radar-setting", "x", "y"]
                .map(|name| (name, Kind::Integer)),
        )
        .sensors(["energyrecharger", "healthrecharger", "resurrect", "resurrected"].map(|name| (name, Kind::flag())))
        .commands([
            ("move", Kind::object([("direction", Kind::choice(Side::NAMES.into_iter().chain(["none"])))])),
            ("rotate", Kind::object([("direction", Kind::choice(["left", "right"]))])),
            ("fire", Kind::object([("weapon", Kind::choice(["missile"]))])),
            ("radar", Kind::object([("switch", switch())])),
            ("radar-power", Kind::object([("setting", Kind::Integer)])),
            ("shields", Kind::object([("switch", switch())])),
        ])
}

pub(super) fn sense(game: &Tanks, player: usize, senses: &mut Senses) {
    let tank = &game.tanks[player];
    let sides = Side::ALL.map(|side| (side.name(), tank.facing.turned(side)));
    let on_or_off = |on| if on { "on" } else { "off" };

    // The tutorial's bots rely on this being new each tick, so that their next move is proposed afresh.
    let mut blocked = senses.object("blocked");
    sides.iter().for_each(|&(side, way)| _ = blocked.renew(side, game.is_blocked(tank.cell.towards(way, 1))));
    let mut incoming = senses.object("incoming");
    sides.iter().for_each(|&(side, way)| _ = incoming.set(side, game.is_incoming(player, way)));
    let mut rwaves = senses.object("rwaves");
    sides.iter().for_each(|&(side, way)| _ = rwaves.set(side, game.is_scanned(player, way)));
    let mut smell = senses.object("smell");
    match game.smell(player) {
        Some((other, distance)) => smell.set("color", COLOURS[other].0).set("distance", distance),
        None => smell.set("color", "none").set("distance", "none"),
    };
    let (reach, block) = game.radar_reach(tank);
    let ground = game.map.at(tank.cell);
    senses
        .set("sound", game.sound(player).map_or("silent", Side::name))
        .set("clock", game.clock)
        .set("direction", tank.facing.name())
        .set("energy", tank.energy)
        .set("energyrecharger", ground == ENERGY_CHARGER)
        .set("health", tank.health)
        .set("healthrecharger", ground == HEALTH_CHARGER)
        .set("missiles", tank.missiles)
        .set("my-color", COLOURS[player].0)
        .set("radar-distance", reach + i32::from(block.is_some()))
        .set("radar-setting", tank.radar_setting)
        .set("radar-status", on_or_off(tank.radar))
        .set("random", tank.luck)
        // The tutorial spells this one both ways.
        .set("resurrect", tank.resurrected)
        .set("resurrected", tank.resurrected)
        .set("shield-status", on_or_off(tank.shields))
        .set("x", tank.cell.x)
        .set("y", tank.cell.y);

    let mut radar = senses.object("radar");
    if tank.radar {
        for (distance, column) in (0..=reach).flat_map(|distance| (0..3).map(move |column| (distance, column))) {
            if (distance, column) != (0, 1) {
                sense_cell(game, tank, distance, column, &mut radar);
            }
        }
        if block.is_some() {
            sense_cell(game, tank, reach + 1, 1, &mut radar);
        }
    }
}

/// A blip keeps its identifier while the same kind of thing shows in the same place on the screen.
fn sense_cell(game: &Tanks, tank: &Tank, distance: i32, column: i32, radar: &mut Senses) {
    let cell: Cell = tank.cell.towards(tank.facing, distance).towards(tank.facing.turned(Side::Right), column - 1);
    let ground = match game.map.at(cell) {
        WALL => Some("obstacle"),
        HEALTH_CHARGER => Some("health"),
        ENERGY_CHARGER => Some("energy"),
        _ => game.packs.contains(&cell).then_some("missiles"),
    };
    let occupant = game.occupant(cell);
    let top = occupant.map(|_| "tank").or(ground.is_none().then_some("open"));
    for kind in ground.into_iter().chain(top) {
        let mut blip = radar.member(kind, (3 * distance + column) as u64);
        blip.set("distance", distance).set("position", POSITIONS[column as usize]);
        if let Some(other) = occupant.filter(|_| kind == "tank") {
            blip.set("color", COLOURS[other].0);
        }
    }
}

/// `None` if the command lacks its parameter, is out of range, or is a second move or turn in the same tick.
pub(super) fn obey(command: Command, controls: &mut TanksControls) -> Option<()> {
    let word = |parameter| command.get(parameter)?.as_text();
    match command.name().as_text()? {
        "move" | "rotate" if controls.motion.is_some() => return None,
        "move" => controls.motion = Some(Side::named(word("direction")?).map_or(Motion::Stay, Motion::Move)),
        "rotate" => controls.motion = Some(Motion::Rotate(Side::named(word("direction")?)?)),
        "fire" => controls.fire = true,
        "radar" => controls.radar = Some(word("switch")? == "on"),
        "shields" => controls.shields = Some(word("switch")? == "on"),
        "radar-power" => {
            let setting = i32::try_from(command.get("setting")?.as_integer()?).ok()?;
            controls.radar_setting = Some(Some(setting).filter(|setting| (1..=MAX_RADAR).contains(setting))?);
        }
        _ => return None,
    }
    Some(())
}

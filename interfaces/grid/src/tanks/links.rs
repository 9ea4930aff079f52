//! A tank's input and output links.

use tercel_api::{Command, Kind, Senses, Symbol, Vocabulary};

use super::{ENERGY_CHARGER, HEALTH_CHARGER, MAX_RADAR, Motion, Tanks, TanksControls};
use crate::{
    board::{COLOURS, WALL, colour_names},
    compass::{Direction, Side},
};

const POSITIONS: [&str; 3] = ["left", "center", "right"];

pub(super) fn vocabulary() -> Vocabulary {
    let sides = || Kind::object(Side::NAMES.map(|side| (side, Kind::flag())));
    let apply_switches = || Kind::choice(["on", "off"]);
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
            ("current-score", Kind::object(colour_names().map(|colour| (colour, Kind::Integer)))),
            ("sound", Kind::choice(Side::NAMES.into_iter().chain(["silent"]))),
            ("direction", Kind::choice(Direction::NAMES)),
            ("my-color", Kind::choice(colour_names())),
            ("radar-status", apply_switches()),
            ("shield-status", apply_switches()),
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
            ("radar", Kind::object([("switch", apply_switches())])),
            ("radar-power", Kind::object([("setting", Kind::Integer)])),
            ("shields", Kind::object([("switch", apply_switches())])),
        ])
}

pub(super) fn sense(game: &Tanks, player: usize, senses: &mut Senses) {
    let tank = &game.tanks[player];
    let sides = Side::ALL.map(|side| (side.name(), tank.facing.turned(side)));
    let on_or_off = |on| if on { "on" } else { "off" };
    // A tank that starts a new life senses everything anew.
    let write = |senses: &mut Senses, attribute, value: Symbol| {
        if tank.resurrected {
            senses.renew(attribute, value);
        } else {
            senses.set(attribute, value);
        }
    };

    // The tutorial promises that this is new in each tick, so that a bot's next move is proposed afresh.
    let mut blocked = senses.object("blocked");
    for (side, way) in sides {
        blocked.renew(side, game.is_blocked(tank.cell.towards(way, 1)));
    }
    let mut incoming = senses.object("incoming");
    for (side, way) in sides {
        write(&mut incoming, side, game.is_incoming(player, way).into());
    }
    let mut rwaves = senses.object("rwaves");
    let waves = game.radar_waves(player);
    for (side, way) in sides {
        write(&mut rwaves, side, waves[way as usize].into());
    }
    let (colour, distance) = match game.smell(player) {
        Some((other, distance)) => (COLOURS[other].0, distance.into()),
        None => ("none", "none".into()),
    };
    let mut smell = senses.object("smell");
    write(&mut smell, "color", colour.into());
    write(&mut smell, "distance", distance);
    let mut scores = senses.object("current-score");
    for (colour, tank) in colour_names().zip(&game.tanks) {
        write(&mut scores, colour, tank.stats.score.into());
    }

    let ground = game.map.at(tank.cell);
    let readings: [(_, Symbol); _] = [
        ("sound", game.sound(player).map_or("silent", Side::name).into()),
        ("clock", game.clock.into()),
        ("direction", tank.facing.name().into()),
        ("energy", tank.energy.into()),
        ("energyrecharger", (ground == ENERGY_CHARGER).into()),
        ("health", tank.health.into()),
        ("healthrecharger", (ground == HEALTH_CHARGER).into()),
        ("missiles", tank.missiles.into()),
        ("my-color", COLOURS[player].0.into()),
        ("radar-distance", game.radar_distance(tank).into()),
        ("radar-setting", tank.radar_setting.into()),
        ("radar-status", on_or_off(tank.radar).into()),
        ("random", tank.random_number.into()),
        // The tutorial spells this one both ways.
        ("resurrect", tank.resurrected.into()),
        ("resurrected", tank.resurrected.into()),
        ("shield-status", on_or_off(tank.shields).into()),
        ("x", tank.cell.x.into()),
        ("y", tank.cell.y.into()),
    ];
    for (attribute, value) in readings {
        write(senses, attribute, value);
    }
    if tank.radar {
        sense_radar(game, player, &mut senses.object("radar"));
    }
}

/// Each cell is one blip. It keeps its identifier while the tank stands still and the same kind of thing shows there.
fn sense_radar(game: &Tanks, player: usize, radar: &mut Senses) {
    let tank = &game.tanks[player];
    for (distance, column, cell) in game.radar_cells(tank) {
        let occupant = game.occupant(cell);
        let kind = match game.map.at(cell) {
            _ if occupant.is_some() => "tank",
            WALL => "obstacle",
            HEALTH_CHARGER => "health",
            ENERGY_CHARGER => "energy",
            _ if game.packs.contains(&cell) => "missiles",
            _ => "open",
        };
        let key = 3 * (distance + i32::from(tank.view) * (MAX_RADAR + 1)) + column;
        let mut blip = radar.member(kind, key as u64);
        blip.set("distance", distance).set("position", POSITIONS[column as usize]);
        if let Some(other) = occupant {
            blip.set("color", COLOURS[other].0);
        }
    }
}

/// The controls once a command has been added to them.
///
/// It is `None` if the command lacks its parameter, is the second of its name in the tick, or is a move after a turn.
pub(super) fn controls_after(command: Command, mut controls: TanksControls) -> Option<TanksControls> {
    let word = |parameter| command.get(parameter)?.as_text();
    match (command.name().as_text()?, controls.motion) {
        ("move", None) => controls.motion = Some(Side::named(word("direction")?).map_or(Motion::Stay, Motion::Move)),
        // A turn takes the place of a move.
        ("rotate", None | Some(Motion::Stay | Motion::Move(_))) => {
            controls.motion = Some(Motion::Rotate(Side::named(word("direction")?)?));
        }
        ("move", Some(Motion::Rotate(_))) if word("direction")? == "none" => {}
        ("fire", _) if !controls.fire => controls.fire = true,
        ("radar", _) if controls.radar.is_none() => controls.radar = Some(word("switch")? == "on"),
        ("shields", _) if controls.shields.is_none() => controls.shields = Some(word("switch")? == "on"),
        ("radar-power", _) if controls.radar_setting.is_none() => {
            controls.radar_setting = Some(command.get("setting")?.as_integer()?.clamp(0, MAX_RADAR.into()) as i32);
        }
        _ => return None,
    }
    Some(controls)
}

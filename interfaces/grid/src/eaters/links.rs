//! An eater's input and output links.

use tercel_api::{Command, Kind, Senses, Symbol, Vocabulary};

use super::{BONUS, Eaters, EatersControls, Motion, NORMAL};
use crate::{
    board::{COLOURS, WALL, colour_names},
    compass::{Cell, Direction},
};

/// How many cells an eater sees in each direction.
pub(super) const REACH: i32 = 2;
const SIDE: usize = 2 * REACH as usize + 1;

pub(super) fn vocabulary() -> Vocabulary {
    let direction = || Kind::choice(Direction::NAMES);
    let colour = || Kind::choice(colour_names());
    let content = Kind::choice(["wall", "empty", "eater", "normalfood", "bonusfood"]);
    let cell =
        [("content", content), ("content-name", colour()), ("eater-color", colour()), ("eater-score", Kind::Integer)];
    let eater = [
        ("direction", direction()),
        ("name", colour()),
        ("score", Kind::Integer),
        ("x", Kind::Integer),
        ("y", Kind::Integer),
    ];
    Vocabulary::new("eaters")
        .sensors([
            ("eater", Kind::object(eater)),
            ("clock", Kind::Integer),
            ("random", Kind::Float),
            ("my-location", Kind::object(cell.into_iter().chain(Direction::NAMES.map(|name| (name, Kind::Same))))),
        ])
        .commands([
            ("move", Kind::object([("direction", Kind::choice(Direction::NAMES.into_iter().chain(["none"])))])),
            ("jump", Kind::object([("direction", direction())])),
            ("dont-eat", Kind::object([])),
        ])
}

/// The cells keep their identifiers and links as the eater moves; only their contents change. After it has acted, its
/// position and all contents count as new even where they are equal, so that rules propose its next move afresh.
pub(super) fn sense(game: &Eaters, player: usize, senses: &mut Senses) {
    let eater = &game.eaters[player];
    let write = |senses: &mut Senses, attribute, value: Symbol| {
        if eater.has_acted {
            senses.renew(attribute, value);
        } else {
            senses.set(attribute, value);
        }
    };
    let mut own = senses.set("clock", game.clock).set("random", eater.random_number).object("eater");
    own.set("direction", eater.facing.name()).set("name", COLOURS[player].0).set("score", eater.score);
    write(&mut own, "x", eater.cell.x.into());
    write(&mut own, "y", eater.cell.y.into());

    let offsets = || (-REACH..=REACH).flat_map(|y| (-REACH..=REACH).map(move |x| Cell { x, y }));
    let index = |offset: Cell| (offset.y + REACH) as usize * SIDE + (offset.x + REACH) as usize;
    let mut spots = [senses.object("my-location").spot(); SIDE * SIDE];
    for distance in 1..=2 * REACH {
        for offset in offsets().filter(|offset| offset.distance(Cell::default()) == distance) {
            let direction = outward(offset);
            let inner = spots[index(offset.towards(direction, -1))];
            spots[index(offset)] = senses.at(inner).object(direction.name()).spot();
        }
    }
    for offset in offsets() {
        let mut seen = senses.at(spots[index(offset)]);
        for direction in Direction::ALL {
            let next = offset.towards(direction, 1);
            if next.x.abs() <= REACH && next.y.abs() <= REACH && (next == Cell::default() || outward(next) != direction)
            {
                seen.link(direction.name(), spots[index(next)]);
            }
        }
        let cell = Cell { x: eater.cell.x + offset.x, y: eater.cell.y + offset.y };
        let ground = match game.content(cell) {
            WALL => "wall",
            NORMAL => "normalfood",
            BONUS => "bonusfood",
            _ => "empty",
        };
        let Some(other) = game.occupant(cell) else {
            write(&mut seen, "content", ground.into());
            continue;
        };
        let name = COLOURS[other].0;
        seen.set("content-name", name).set("eater-color", name).set("eater-score", game.eaters[other].score);
        write(&mut seen, "content", "eater".into());
        if ground != "empty" {
            seen.add("content", ground);
        }
    }
}

/// The controls once a command has been added to them.
///
/// It is `None` if the command lacks its direction, or is a second move, jump or `dont-eat` in the tick.
pub(super) fn controls_after(command: Command, mut controls: EatersControls) -> Option<EatersControls> {
    let word = || command.get("direction")?.as_text();
    match (command.name().as_text()?, controls.motion) {
        ("move", None) => controls.motion = Some(Direction::named(word()?).map_or(Motion::Stay, Motion::Move)),
        ("jump", None) => controls.motion = Some(Motion::Jump(Direction::named(word()?)?)),
        ("dont-eat", _) if !controls.leaves_food => controls.leaves_food = true,
        _ => return None,
    }
    Some(controls)
}

/// The last step of the way from the centre to a cell: first east or west, then north or south.
fn outward(offset: Cell) -> Direction {
    match (offset.x, offset.y) {
        (_, ..=-1) => Direction::North,
        (_, 1..) => Direction::South,
        (1.., _) => Direction::East,
        _ => Direction::West,
    }
}

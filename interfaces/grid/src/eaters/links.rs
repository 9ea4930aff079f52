//! An eater's input and output links, as in part 2 of the Soar tutorial.

use tercel_api::{Kind, Senses, Symbol, Vocabulary};

use super::{BONUS, Eaters, NORMAL};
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
    let cell = [("content", content), ("eater-color", colour()), ("eater-score", Kind::Integer)];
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
            ("my-location", Kind::object(cell.into_iter().chain(Direction::NAMES.map(|name| (name, Kind::Same))))),
        ])
        .commands(["move", "jump"].map(|name| (name, Kind::object([("direction", direction())]))))
}

/// The cells keep their identifiers and links as the eater moves; only their contents change. After it has acted, its
/// position and all contents count as new even where they are equal, so that rules propose its next move afresh.
pub(super) fn sense(game: &Eaters, player: usize, senses: &mut Senses) {
    let eater = &game.eaters[player];
    let write = |senses: &mut Senses, attribute, value: Symbol| {
        _ = if eater.stirred { senses.renew(attribute, value) } else { senses.set(attribute, value) };
    };
    let mut own = senses.set("clock", game.clock).object("eater");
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
        let content = match (game.occupant(cell), game.content(cell)) {
            (Some(other), _) => {
                seen.set("eater-color", COLOURS[other].0).set("eater-score", game.eaters[other].score);
                "eater"
            }
            (_, WALL) => "wall",
            (_, NORMAL) => "normalfood",
            (_, BONUS) => "bonusfood",
            _ => "empty",
        };
        write(&mut seen, "content", content.into());
    }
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

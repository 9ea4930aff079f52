//! A match from above, for a terminal.

use tercel_api::{Glyph, PLAYER_COLOURS, Picture};
use tercel_body::{Class, Entity, Vec3, arrow};
use tercel_quake::drawing::extent;

/// The cells along the longer side of the picture.
const CELLS: f32 = 35.0;

/// The first `agents` slots have agents, which get their colours.
pub(crate) fn picture(floor: &[Vec3], things: impl Iterator<Item = Entity>, agents: usize) -> Picture {
    let [low, high] = extent(floor).unwrap_or_default();
    let side = ((high - low).truncate().max_element() / CELLS).max(1.0);
    let cell = |place: Vec3| [high.y - place.y, place.x - low.x].map(|along| (along / side).round() as usize);
    let [rows, columns] = cell(Vec3::new(high.x, low.y, 0.0));
    let mut picture = vec![vec![Glyph { text: "  ", colour: 0 }; columns + 1]; rows + 1];
    let marks = things.map(|thing| {
        let id = thing.id as usize;
        let (text, colour) = match thing.class {
            Class::Actor => {
                (arrow(&thing), if id < agents { PLAYER_COLOURS[id % PLAYER_COLOURS.len()].1 } else { 250 })
            }
            Class::Item => ("+ ", 220),
            _ => ("* ", 214),
        };
        (thing.position, Glyph { text, colour })
    });
    for (place, glyph) in floor.iter().map(|&place| (place, Glyph { text: "· ", colour: 240 })).chain(marks) {
        let [row, column] = cell(place);
        picture[row.min(rows)][column.min(columns)] = glyph;
    }
    picture
}

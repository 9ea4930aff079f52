//! The level from above, with the player and what it sees, for a log's viewer and for a terminal.

use glam::{Vec2, Vec3};
use tercel_api::{Colour, Glyph, Picture, Scene};
use tercel_body::{Class, Entity, Rotation, arrow, on_page};

use crate::{level::Level, things::Thing};

/// The cells along the longer side of a terminal's picture.
const CELLS: f32 = 31.0;

const CORPSE: Colour = 0x454B57;
const ACTOR: Colour = 0xF2555A;
const ITEM: Colour = 0xE8D27A;
const PROJECTILE: Colour = 0xFFB347;
const OBSTACLE: Colour = 0xB5533C;
const STEP: Colour = 0x2E3544;
const WALL: Colour = 0x98A2B3;

fn appearance(entity: &Entity) -> (Glyph, Colour) {
    let (text, colour, paint) = match entity.class {
        Class::Actor if entity.is_dead => ("x ", 240, CORPSE),
        Class::Actor => ("& ", 196, ACTOR),
        Class::Item => ("+ ", 220, ITEM),
        Class::Projectile => ("* ", 214, PROJECTILE),
        _ => ("o ", 166, OBSTACLE),
    };
    (Glyph { text, colour }, paint)
}

pub(crate) fn map(level: &Level, scene: &mut Scene) {
    let [low, high] = [level.bounds[0] - 1.0, level.bounds[1] + 1.0];
    scene.rectangle(on_page(Vec3::new(low.x, high.y, 0.0)), (high - low).into(), 0x1B202B);
    for (is_barrier, colour) in [(false, STEP), (true, WALL)] {
        for line in level.lines.iter().filter(|line| line.is_barrier() == is_barrier) {
            scene.line(on_page(line.ends[0].extend(0.0)), on_page(line.ends[1].extend(0.0)), colour);
        }
    }
    let things =
        [(ACTOR, "enemy"), (CORPSE, "dead"), (ITEM, "item"), (PROJECTILE, "projectile"), (OBSTACLE, "obstacle")];
    for (colour, label) in things.into_iter().chain([(WALL, "wall"), (STEP, "passable line")]) {
        scene.legend(colour, label);
    }
}

pub(crate) fn scene(own: &Entity, things: &[Thing], scene: &mut Scene) {
    // Coarse numbers make a smaller log.
    let spot = |place: Vec3| on_page((place * 32.0).round() / 32.0);
    for it in things {
        scene.disc(spot(it.entity.position), it.entity.radius, appearance(&it.entity).1);
    }
    scene.body(0, spot(own.position), spot(own.orientation.ahead()), 1.5 * own.radius, 0x46C778);
}

pub(crate) fn picture(level: &Level, own: &Entity, things: &[Thing]) -> Picture {
    let [low, high] = level.bounds;
    let side = (high - low).max_element() / CELLS;
    let cell = |point: Vec2| [high.y - point.y, point.x - low.x].map(|along| (along / side).round() as usize);
    let [rows, columns] = cell(Vec2::new(high.x, low.y));
    let mut picture = vec![vec![Glyph { text: "  ", colour: 0 }; columns + 1]; rows + 1];
    let mut put = |point: Vec2, glyph| {
        let [row, column] = cell(point);
        picture[row.min(rows)][column.min(columns)] = glyph;
    };
    for [from, to] in level.lines.iter().filter(|line| line.is_barrier()).map(|line| line.ends) {
        let pieces = (2.0 * from.distance(to) / side).ceil().max(1.0);
        for at in 0..=pieces as u32 {
            put(from.lerp(to, at as f32 / pieces), Glyph { text: "██", colour: 242 });
        }
    }
    for thing in things {
        put(thing.entity.position.truncate(), appearance(&thing.entity).0);
    }
    put(own.position.truncate(), Glyph { text: arrow(own), colour: 46 });
    picture
}

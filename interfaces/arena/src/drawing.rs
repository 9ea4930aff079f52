//! A match from above, for a log's viewer and for a terminal.

use glam::{Vec2, Vec3};
use parry3d::bounding_volume::Aabb;
use tercel_api::{Colour, Glyph, Picture, Scene};
use tercel_body::{Entity, Rotation, arrow, on_page};

use crate::{
    combat::{Combat, Tracer},
    devices::TRIGGER,
    items::{ITEM, Pickup},
    level::layout::{CELL, Cell, Marker, Prop, centre},
    stage::{BARREL, CRATE, FURNITURE, PILLAR, Stage, rectangles},
    state::MatchState,
};

/// The glyph, its colour, and the viewer's colour for a chest, a bed, a bench, a bar and a jukebox.
const PROPS: [(&str, u8, Colour); 5] =
    [("[]", 178, 0x9C7A2E), ("zz", 67, 0x46628C), ("┬┬", 137, 0x7A6A55), ("╥╥", 131, 0x8C4F46), ("♪ ", 176, 0x8C5A94)];

const WALL: Colour = 0x667085;
const FIRE: Colour = 0xFFB347;
const WOOD: Colour = 0x6B5840;
const RUST: Colour = 0xB5533C;
const CORPSE: Colour = 0x454B57;
const DOOR: Colour = 0x9C6B3C;
/// The name, the glyph and its colour, and the viewer's colour for each sort of device but the doors.
const DEVICES: [(&str, &str, u8, Colour); 6] = [
    ("water", "≈≈", 33, 0x1F4A73),
    ("lift", "↕ ", 250, 0x8A93A6),
    ("ladder", "╫╫", 137, 0x8C7A55),
    ("jump pad", "^^", 46, 0x3FA66A),
    ("teleporter", "()", 129, 0x8F62C9),
    ("button", "! ", 208, 0xD98A3D),
];
/// A terminal shows at most this many rows and columns of cells, from the north-western corner.
const WINDOW: [usize; 2] = [32, 40];

/// The colour of a cell, if it has ground. Higher ground is paler, and dark ground darker.
fn cell_colour(cell: Cell, is_aloft: bool) -> Option<Colour> {
    let shade = cell.ground.map(|ground| (ground * 7.0).min(45.0) as Colour * 0x010101);
    let base = if cell.is_dark {
        0x12161F
    } else if is_aloft {
        0x23323A
    } else {
        0x252B38
    };
    if cell.is_wall { Some(WALL) } else { shade.map(|shade| base + shade) }
}

/// An item's glyph, its colour, and the viewer's colour.
fn appearance(pickup: Pickup) -> (&'static str, u8, Colour) {
    match pickup {
        Pickup::Health => ("+ ", 41, 0x5FD68B),
        Pickup::Armour => ("A ", 81, 0x63C7E8),
        Pickup::Ammo => ("= ", 180, 0xB8A27A),
        Pickup::Weapon(weapon) => (["", "s ", "m ", "r ", "l ", "g "][weapon], 220, 0xE8D27A),
    }
}

fn rectangle(scene: &mut Scene, [low, high]: [Vec2; 2], colour: Colour) {
    scene.rectangle(on_page(Vec3::new(low.x, high.y, 0.0)), (high - low).into(), colour);
}

/// A place on the page, rounded, since coarse numbers make a smaller log.
fn rounded_on_page(place: Vec3) -> [f32; 2] {
    on_page((place * 32.0).round() / 32.0)
}

fn legend(scene: &mut Scene) {
    let items =
        [(Pickup::Health, "health"), (Pickup::Armour, "armour"), (Pickup::Ammo, "ammo"), (Pickup::Weapon(0), "weapon")];
    let items = items.map(|(pickup, label)| (appearance(pickup).2, label));
    let props =
        [Prop::Chest, Prop::Bed, Prop::Bench, Prop::Bar, Prop::Jukebox].map(|it| (PROPS[it as usize].2, it.name()));
    let others = [
        (RUST, "barrel"),
        (FIRE, "rocket or blast"),
        (CORPSE, "dead"),
        (WALL, "wall"),
        (WOOD, "crate"),
        (DOOR, "door"),
    ];
    let devices = DEVICES.map(|(name, .., colour)| (colour, name));
    for (colour, label) in items.into_iter().chain(others).chain(props).chain(devices) {
        scene.legend(colour, label);
    }
}

impl Stage {
    /// The corners of each device, with its place in [`DEVICES`].
    fn device_areas(&self) -> impl Iterator<Item = (usize, [Vec2; 2])> {
        let devices = &self.devices;
        let corners = |region: &Aabb| [region.mins.truncate(), region.maxs.truncate()];
        let round = |middle: Vec3, half: f32| [middle.truncate() - half, middle.truncate() + half];
        let areas: [Vec<_>; 6] = [
            devices.pools.iter().map(corners).collect(),
            devices.lifts.iter().map(|lift| round(lift.foot, CELL / 2.0)).collect(),
            devices.ladders.iter().map(corners).collect(),
            devices.pads.iter().map(|pad| round(pad[0], TRIGGER)).collect(),
            devices.teleporters.iter().map(|teleporter| round(teleporter[0], TRIGGER)).collect(),
            devices.doors.iter().map(|door| round(door.button, 0.3)).collect(),
        ];
        areas.into_iter().enumerate().flat_map(|(sort, areas)| areas.into_iter().map(move |area| (sort, area)))
    }

    pub(crate) fn draw_map(&self, scene: &mut Scene) {
        let layout = &self.layout;
        let [low, high] = self.extent();
        rectangle(scene, [low - 0.5, high + 0.5], WALL);
        let mut tile = Vec::new();
        for (floor, (_, cells)) in layout.floors.iter().enumerate() {
            // A wall below goes all the way up.
            let is_open = |index: usize| !layout.floors[..floor].iter().any(|(_, below)| below[index].is_wall);
            tile.extend(rectangles(layout, |index| cell_colour(cells[index], floor > 0).filter(|_| is_open(index))));
        }
        for ([_, row, column], marker) in layout.markers() {
            let block = |half: f32| [centre(row, column) - half, centre(row, column) + half];
            match marker {
                Marker::Crate => tile.push((WOOD, block(CRATE[0]))),
                Marker::Pillar => tile.push((WALL, block(PILLAR))),
                Marker::Prop(prop) => tile.push((PROPS[prop as usize].2, block(FURNITURE[0]))),
                _ => {}
            }
        }
        tile.extend(self.device_areas().map(|(sort, area)| (DEVICES[sort].3, area)));
        for offset in self.offsets() {
            for &(colour, corners) in tile.iter() {
                rectangle(scene, corners.map(|corner| corner + offset), colour);
            }
        }
        legend(scene);
    }

    fn glyph(&self, row: usize, column: usize) -> Glyph {
        let layout = &self.layout;
        let cells =
            (0..layout.floors.len()).map(|floor| layout.cell([floor, row % layout.rows, column % layout.columns]));
        let top = cells.clone().rfind(|cell| cell.ground.is_some()).unwrap_or_default();
        let middle = centre(row, column);
        let device = self.device_areas().find(|(_, [low, high])| middle.cmpgt(*low).all() && middle.cmplt(*high).all());
        if let Some((sort, _)) = device {
            return Glyph { text: DEVICES[sort].1, colour: DEVICES[sort].2 };
        }
        let (text, colour) = match top.marker {
            _ if cells.into_iter().any(|cell| cell.is_wall) => ("██", 242),
            Some(Marker::Crate) => ("▒▒", 137),
            Some(Marker::Pillar) => ("▐▌", 242),
            Some(Marker::Prop(prop)) => (PROPS[prop as usize].0, PROPS[prop as usize].1),
            _ if top.ground > Some(1.0) => ("░░", 240),
            _ if top.ground > Some(0.0) => ("::", 240),
            _ if top.is_dark => ("  ", 0),
            _ => ("· ", 238),
        };
        Glyph { text, colour }
    }
}

fn present_items(state: &MatchState) -> impl Iterator<Item = (Vec3, Pickup)> {
    state.stage.items.iter().zip(&state.items).filter(|(_, from)| **from <= state.tick).map(|(item, _)| *item)
}

fn present_barrels(state: &MatchState) -> impl Iterator<Item = Vec3> {
    state.stage.barrels.iter().zip(&state.barrels).filter(|(_, from)| **from <= state.tick).map(|(barrel, _)| *barrel)
}

pub(crate) fn draw_scene(state: &MatchState, combat: &Combat, scene: &mut Scene) {
    for door in state.shut_doors() {
        rectangle(scene, [door.bounds.mins.truncate(), door.bounds.maxs.truncate()], DOOR);
    }
    for (place, pickup) in present_items(state) {
        scene.disc(rounded_on_page(place), ITEM[0], appearance(pickup).2);
    }
    for place in present_barrels(state) {
        scene.disc(rounded_on_page(place), BARREL[0], RUST);
    }
    for tracer in &combat.tracers {
        match *tracer {
            Tracer::Shot(player, [from, to]) => {
                scene.line(rounded_on_page(from), rounded_on_page(to), state.colour(player).2)
            }
            Tracer::Explosion(at, radius) => scene.disc(rounded_on_page(at), radius / 2.0, FIRE),
        }
    }
    for projectile in &combat.projectiles {
        let (radius, colour) =
            if projectile.shot.blast.is_some() { (0.3, FIRE) } else { (0.18, state.colour(projectile.owner).2) };
        scene.disc(rounded_on_page(projectile.position), radius, colour);
    }
    for (player, fighter) in state.fighters.iter().enumerate() {
        let place = rounded_on_page(fighter.motion.position);
        let motion = &fighter.motion;
        if fighter.is_alive() {
            // A little larger than life, so that the way it faces can be made out.
            scene.body(
                player,
                place,
                rounded_on_page(motion.orientation.ahead()),
                1.5 * motion.radius,
                state.colour(player).2,
            );
        } else {
            scene.disc(place, motion.radius, CORPSE);
        }
    }
}

/// `players` has the entity of each player, in order.
pub(crate) fn draw_picture(state: &MatchState, combat: &Combat, players: impl Iterator<Item = Entity>) -> Picture {
    let stage = &state.stage;
    let [rows, columns] =
        [(stage.layout.rows * stage.tiles).min(WINDOW[0]), (stage.layout.columns * stage.tiles).min(WINDOW[1])];
    let wall = Glyph { text: "██", colour: 242 };
    let mut picture = vec![vec![wall; columns + 2]; rows + 2];
    for index in 0..rows * columns {
        picture[index / columns + 1][index % columns + 1] = stage.glyph(index / columns, index % columns);
    }
    let mut put = |place: Vec3, text, colour| {
        let [row, column] = [-place.y, place.x].map(|along| (along / CELL + 0.5) as usize);
        if row < rows && column < columns {
            picture[row + 1][column + 1] = Glyph { text, colour };
        }
    };
    for (place, pickup) in present_items(state) {
        put(place, appearance(pickup).0, appearance(pickup).1);
    }
    for door in state.shut_doors() {
        put(door.foot, "▓▓", 137);
    }
    for place in present_barrels(state) {
        put(place, "o ", 166);
    }
    for projectile in &combat.projectiles {
        put(projectile.position, "* ", state.colour(projectile.owner).1);
    }
    for (player, entity) in players.enumerate() {
        put(entity.position, arrow(&entity), state.colour(player).1);
    }
    picture
}

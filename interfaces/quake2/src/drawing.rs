//! The game from above, for a log's viewer. The server tells nothing of a map's shape, so its floor is what the bots have learned.

use tercel::{
    Colour, PLAYER_COLOURS, Roster,
    body::{Class, Vec3, on_page},
};

use crate::{bot::Bot, frame::Frame};

/// The protocol has no room for a map that is wider, in metres.
const WIDEST: f32 = 256.0;

const FLOOR: Colour = 0x343C4E;
const CORPSE: Colour = 0x454B57;
const ACTOR: Colour = 0xD8DEE9;
const ITEM: Colour = 0xE8D27A;
const PROJECTILE: Colour = 0xFFB347;
const LEGEND: [(Colour, &str); 5] = [
    (ACTOR, "player or monster"),
    (CORPSE, "dead"),
    (ITEM, "item"),
    (PROJECTILE, "projectile"),
    (FLOOR, "known floor"),
];

/// Returns whether there was anything to draw.
pub(crate) fn map(roster: &mut Roster<Bot>) -> bool {
    let places = roster.iter().flat_map(|(.., bot)| bot.body.graph().places()).map(Vec3::round);
    let places: Vec<_> = places.filter(|place| place.abs().max_element() <= WIDEST).collect();
    let corners = places.iter().map(|&place| (place, place)).reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
    let Some((low, high)) = corners else { return false };
    let [columns, rows, _] = (high - low + 1.0).to_array().map(|length| length as usize);
    let mut is_floor = vec![false; columns * rows];
    for at in places.iter() {
        is_floor[(high.y - at.y) as usize * columns + (at.x - low.x) as usize] = true;
    }
    roster.draw_map(|scene| {
        scene.rectangle([low.x - 2.0, -high.y - 2.0], [columns as f32 + 3.0, rows as f32 + 3.0], 0x12161F);
        scene.dots([low.x, -high.y], (&is_floor, columns), |&is_floor| is_floor, 0.75, FLOOR);
        LEGEND.into_iter().for_each(|(colour, label)| scene.legend(colour, label));
    });
    true
}

pub(crate) fn scene(roster: &mut Roster<Bot>, frame: &Frame) {
    // Coarse numbers make a smaller log.
    let spot = |place: Vec3| on_page((place * 32.0).round() / 32.0);
    let seated: Vec<_> = roster.iter().filter_map(|(player, .., bot)| Some((bot.slot? as u32, player))).collect();
    roster.draw_scene(|scene| {
        for entity in frame.things.iter().map(|thing| &thing.entity) {
            let place = spot(entity.position);
            let facing = spot(entity.orientation * Vec3::X);
            match (entity.class, seated.iter().find(|(slot, _)| *slot == entity.id)) {
                _ if entity.is_dead => scene.disc(place, entity.radius, CORPSE),
                (_, Some(&(_, player))) => {
                    let colour = PLAYER_COLOURS[player % PLAYER_COLOURS.len()].2;
                    scene.body(player, place, facing, 1.5 * entity.radius, colour);
                }
                (Class::Actor, _) => scene.disc(place, 1.5 * entity.radius, ACTOR),
                (Class::Item, _) => scene.disc(place, 0.35, ITEM),
                _ => scene.disc(place, 0.3, PROJECTILE),
            }
        }
    });
}

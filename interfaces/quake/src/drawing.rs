//! A game from above, for a log's viewer. A map's floor is drawn as the waypoints that the bots go by.

use tercel_api::{Colour, PLAYER_COLOURS, Scene};
use tercel_body::{Class, Entity, Rotation, Vec3, on_page};

/// Waypoints that are farther than this from the origin are left out, which bounds the size of a drawing.
const WIDEST: f32 = 512.0;
/// From the lowest floors to the highest.
const FLOORS: [Colour; 4] = [0x293040, 0x343C4E, 0x424C61, 0x535F78];
const CORPSE: Colour = 0x454B57;
const ACTOR: Colour = 0xD8DEE9;
const ITEM: Colour = 0xE8D27A;
const PROJECTILE: Colour = 0xFFB347;
const LEGEND: [(Colour, &str); 6] = [
    (ACTOR, "player or monster"),
    (CORPSE, "dead"),
    (ITEM, "item"),
    (PROJECTILE, "projectile"),
    (FLOORS[0], "lowest floor"),
    (FLOORS[3], "highest floor"),
];

/// The corners of the box that holds some places.
pub fn extent(places: &[Vec3]) -> Option<[Vec3; 2]> {
    places.iter().map(|&place| [place; 2]).reduce(|all, one| [all[0].min(one[0]), all[1].max(one[1])])
}

/// Draws a dot for each square metre that has a waypoint, paler where the highest of them is higher.
pub fn floor(places: impl Iterator<Item = Vec3>, scene: &mut Scene) {
    let places: Vec<_> = places.map(Vec3::round).filter(|place| place.abs().max_element() <= WIDEST).collect();
    let Some([low, high]) = extent(&places) else { return };
    let [columns, rows, storeys] = (high - low + 1.0).to_array().map(|length| length as usize);
    let mut shades = vec![None; columns * rows];
    for place in places {
        let shade = &mut shades[(high.y - place.y) as usize * columns + (place.x - low.x) as usize];
        *shade = Some((place.z - low.z) as usize * FLOORS.len() / storeys).max(*shade);
    }
    scene.rectangle([low.x - 2.0, -high.y - 2.0], [columns as f32 + 3.0, rows as f32 + 3.0], 0x12161F);
    for (shade, colour) in FLOORS.into_iter().enumerate() {
        scene.dots([low.x, -high.y], (&shades, columns), |&own| own == Some(shade), 0.75, colour);
    }
    LEGEND.into_iter().for_each(|(colour, label)| scene.legend(colour, label));
}

/// Draws one thing. `player` is the number of its agent, if it has one.
pub fn entity(entity: &Entity, player: Option<usize>, scene: &mut Scene) {
    // Coarse numbers make a smaller log.
    let spot = |place: Vec3| on_page((place * 32.0).round() / 32.0);
    let place = spot(entity.position);
    match (entity.class, player) {
        _ if entity.is_dead => scene.disc(place, entity.radius, CORPSE),
        (_, Some(player)) => {
            let colour = PLAYER_COLOURS[player % PLAYER_COLOURS.len()].2;
            scene.body(player, place, spot(entity.orientation.ahead()), 1.5 * entity.radius, colour);
        }
        (Class::Actor, _) => scene.disc(place, 1.5 * entity.radius, ACTOR),
        (Class::Item, _) => scene.disc(place, 0.35, ITEM),
        _ => scene.disc(place, 0.3, PROJECTILE),
    }
}

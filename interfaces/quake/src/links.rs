//! A map's devices as links for the navigator: where each is entered, and where it leaves a player.

use tercel_body::{Agility, Link, LinkKind, Press, Rotation, Terrain, Vec3, orientation};

use crate::{
    Bounds,
    devices::{Effect, Lift, LockedDoor, Trigger, middle},
    terrain::{Collision, Ground, HAIR, HEIGHT, STAIR, STEEPEST},
};

/// A flight from a jump pad is worked out in steps of this many seconds, for at most so many steps.
const FLIGHT_STEP: f32 = 0.025;
const MAX_FLIGHT_STEPS: u16 = 320;
/// The air control of the games does not add to a speed beyond this.
const RUNNING: f32 = 10.0;
/// A button that is any farther from its door is not worth the walk.
const FARTHEST_BUTTON: f32 = 30.0;
const SIDES: [Vec3; 4] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y];

/// The links of a map whose movers are all at rest.
pub fn links<C: Collision>(ground: &Ground<'_, C>, agility: Agility) -> Vec<Link> {
    let devices = ground.devices;
    let triggers = devices.triggers.iter().flat_map(|trigger| trigger_links(ground, agility, trigger));
    let lifts = devices.lifts.iter().filter_map(|lift| lift_link(ground, lift));
    triggers.chain(lifts).chain(devices.doors.iter().flat_map(|door| door_links(ground, door))).collect()
}

fn half_size([low, high]: Bounds) -> Vec3 {
    (high - low) / 2.0
}

fn link(kind: LinkKind, [from, to]: [Vec3; 2], radius: f32, seconds: f32) -> Link {
    let mut link = Link::new(kind, from, to);
    link.radius = radius;
    link.seconds = seconds;
    link
}

/// Where a player can stand, or swim, and touch a trigger. Its middle may be in a wall.
fn entrance<C: Collision>(ground: &Ground<'_, C>, trigger: &Trigger) -> Option<Vec3> {
    let (centre, half) = (middle(trigger.bounds), half_size(trigger.bounds));
    let beside = |margin: f32| SIDES.map(|side| centre + side * (half + margin));
    let places = [centre].into_iter().chain(beside(0.0)).chain(beside(0.8 * C::RADIUS));
    let heights = [0.1, STAIR, 2.0 * STAIR, -HEIGHT / 2.0].map(|height| trigger.bounds[0].z + height);
    let is_touching =
        |feet: &Vec3| ground.trigger(*feet, *feet, C::RADIUS).is_some_and(|it| it.effect == trigger.effect);
    let mut open = places.flat_map(|place| heights.map(|z| place.with_z(z))).filter(|&it| ground.has_room(it, it));
    open.find_map(|place| ground.floor(place).filter(is_touching).or(Some(place).filter(is_touching)))
}

fn trigger_links<C: Collision>(ground: &Ground<'_, C>, agility: Agility, trigger: &Trigger) -> Vec<Link> {
    let radius = half_size(trigger.bounds).truncate().max_element();
    match (trigger.effect, entrance(ground, trigger)) {
        // A teleporter may set a player down in the air, or on a pad.
        (Effect::Teleport(to), Some(from)) => {
            let arrival = fly(ground, agility, to, Vec3::ZERO);
            Vec::from_iter(arrival.map(|(to, seconds)| link(LinkKind::Teleport, [from, to], radius, 0.2 + seconds)))
        }
        (Effect::Push(_), Some(from)) => {
            let flight = |push: Vec3| {
                let (to, seconds) = fly(ground, agility, from, push)?;
                Some(link(LinkKind::Launch { push }, [from, to], radius, seconds + push.length()))
            };
            // Many a pad throws straight up, and leaves it to the player to push on to a ledge.
            let mut found = Vec::from_iter(flight(Vec3::ZERO));
            let pushes = (0..8_u8).map(|eighth| orientation(45.0 * f32::from(eighth), 0.0).ahead());
            for steered in pushes.filter_map(flight).filter(|steered| steered.to.z > from.z + 1.5) {
                let is_known =
                    |known: &Link| (known.to.z - steered.to.z).abs() < 1.0 && known.to.distance(steered.to) < 10.0;
                if !found.iter().any(is_known) {
                    found.push(steered);
                }
            }
            found
        }
        _ => Vec::new(),
    }
}

/// Where a player lands who is let go at a place and pushes one way throughout, and after how long. `None` if it comes
/// to harm, or never lands.
fn fly<C: Collision>(ground: &Ground<'_, C>, agility: Agility, start: Vec3, push: Vec3) -> Option<(Vec3, f32)> {
    let (mut feet, mut velocity) = (start + Vec3::Z * HAIR, Vec3::ZERO);
    let first = ground.trigger(feet, feet, C::RADIUS).map(|trigger| trigger.effect);
    for step in 0..MAX_FLIGHT_STEPS {
        match ground.trigger(feet, feet, C::RADIUS).map(|trigger| trigger.effect) {
            Some(Effect::Harm) => return None,
            // Steering from one pad to the next is too fine a thing.
            Some(effect) if Some(effect) != first && push != Vec3::ZERO => return None,
            Some(Effect::Push(thrown)) => velocity = thrown,
            Some(Effect::Teleport(to)) => (feet, velocity) = (to, Vec3::ZERO),
            None if ground.is_water(feet + Vec3::Z) && velocity.z <= 0.0 => {
                return Some((feet, f32::from(step) * FLIGHT_STEP));
            }
            None => {}
        }
        velocity += push * (RUNNING - velocity.dot(push)).clamp(0.0, agility.air_control * FLIGHT_STEP);
        let mut way = (velocity - Vec3::Z * agility.gravity * FLIGHT_STEP / 2.0) * FLIGHT_STEP;
        velocity.z -= agility.gravity * FLIGHT_STEP;
        for _ in 0..3 {
            let (end, sweep) = ground.slide(feet, feet + way)?;
            feet = end;
            if sweep.fraction == 1.0 {
                break;
            } else if sweep.normal.z >= STEEPEST && velocity.z <= 0.0 && ground.trigger(feet, feet, C::RADIUS).is_none()
            {
                // It slides on a little, which takes it clear of an edge that it has only just reached.
                let onward = feet + velocity.with_z(0.0).normalize_or_zero() * 0.5;
                let landing = ground.step(feet, onward).filter(|it| feet.z - it.z < STAIR);
                let in_place = || ground.step(feet, feet).filter(|_| push == Vec3::ZERO);
                return Some((landing.or_else(in_place)?, f32::from(step) * FLIGHT_STEP));
            }
            let along = |vector: Vec3| vector - sweep.normal * 1.001 * vector.dot(sweep.normal).min(0.0);
            (way, velocity) = (along(way * (1.0 - sweep.fraction)), along(velocity));
        }
    }
    None
}

fn lift_link<C: Collision>(ground: &Ground<'_, C>, lift: &Lift) -> Option<Link> {
    let from = ground.floor(middle(lift.bounds).with_z(lift.bounds[1].z + 0.1))?;
    let radius = half_size(lift.bounds).truncate().max_element();
    Some(link(LinkKind::Lift, [from, from + Vec3::Z * lift.height], radius, 1.5 + lift.height / lift.speed.abs()))
}

/// Where a player stands to press a button.
fn stand<C: Collision>(ground: &Ground<'_, C>, door: &LockedDoor) -> Option<Vec3> {
    let (centre, half) = (middle(door.button), half_size(door.button));
    let gaps: &[f32] = if door.press == Press::Shoot { &[5.0, 3.0, 1.5] } else { &[C::RADIUS + 0.2] };
    let beside = gaps.iter().flat_map(|gap| SIDES.map(|side| centre + side * (half + gap)));
    // The middle comes last, since that may be on top of a button that cannot be climbed.
    let places = beside.chain((door.press == Press::Touch).then_some(centre));
    let heights = [door.button[0].z + STAIR, door.button[1].z + 0.1, centre.z - HEIGHT];
    let floors =
        places.flat_map(|place| heights.map(|z| place.with_z(z))).filter_map(|place| ground.step(place, place));
    floors.into_iter().find(|&feet| {
        let eyes = feet + Vec3::Z * 0.85 * HEIGHT;
        let nearest = eyes.clamp(door.button[0] - 0.1, door.button[1] + 0.1);
        ground.is_clear(eyes, nearest) && (door.press == Press::Shoot || door.button[0].z < feet.z + HEIGHT)
    })
}

/// A link to each side of an upright door that the button may open the way to. A hatch in a floor has none.
fn door_links<C: Collision>(ground: &Ground<'_, C>, door: &LockedDoor) -> Vec<Link> {
    let (centre, half) = (middle(door.bounds), half_size(door.bounds));
    let across = if half.x < half.y { Vec3::X } else { Vec3::Y };
    let side = |way: Vec3| {
        let place = (centre + way * (half + C::RADIUS + 0.4)).with_z(door.bounds[0].z + STAIR);
        ground.step(place, place).filter(|floor| place.z - floor.z < 2.0 * STAIR)
    };
    let (Some(from), Some(one), Some(other)) = (stand(ground, door), side(across), side(-across)) else {
        return Vec::new();
    };
    let distance = from.distance(centre);
    let is_useful = |&[threshold, beyond]: &[Vec3; 2]| {
        // The way from a far button may wind, and come to the door from either side.
        2.0 * half.z >= HEIGHT
            && distance < FARTHEST_BUTTON
            && (distance > 10.0 || from.distance(threshold) < from.distance(beyond))
    };
    let through = |[threshold, beyond]: [Vec3; 2]| {
        let kind = LinkKind::Door { button: middle(door.button), press: door.press, threshold };
        link(kind, [from, beyond], 0.0, 1.5 + 2.0 * distance / RUNNING)
    };
    [[one, other], [other, one]].into_iter().filter(is_useful).map(through).collect()
}

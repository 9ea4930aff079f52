//! What the bots' clients have been sent in one frame, as things and sounds. Each body decides how much of it is sensed.

use tercel_body::{Class, Details, Entity, Posture, Sound, Vec3, orientation};
use tercel_quake::METRE;

use crate::{
    level::{Level, ORIGIN_HEIGHT},
    state::EntityState,
    things::{WeaponType, item},
};

/// The kinds of entity. One that is only an event has that event's number added to the last.
const PLAYER: i32 = 1;
const ITEM: i32 = 2;
const MISSILE: i32 = 3;
const MOVER: i32 = 4;
const HIDDEN: i32 = 10;
const EVENT: i32 = 13;
/// An entity's flags. With the second, an event is that of the player whom it names.
const DEAD: i32 = 1;
const PLAYER_EVENT: i32 = 0x10;
const FIRING: i32 = 0x100;
const INVISIBLE: i32 = 1 << 4;
const OBITUARY: i32 = 60;
/// The entities below this number are the players.
const MAX_CLIENTS: usize = 64;

pub(crate) const RADIUS: f32 = 15.0 / METRE;
/// A client's sounds fade out at this distance.
const EARSHOT: f32 = 1330.0 / METRE;

/// Something that can be seen.
#[derive(Clone, Debug)]
pub(crate) struct Thing {
    pub(crate) entity: Entity,
    /// All but a player's name and looks.
    pub(crate) details: Details<'static>,
    /// The slot of the player that it is, or was.
    pub(crate) client: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    /// In the order of their numbers.
    states: Vec<EntityState>,
    pub(crate) things: Vec<Thing>,
    pub(crate) sounds: Vec<Sound>,
    /// The slots of each who has just died and of its killer, which is no slot if that was the map.
    pub(crate) deaths: Vec<[usize; 2]>,
}

/// The kind of sound that goes with an event, and its volume.
fn sound(event: i32) -> Option<(&'static str, f32)> {
    Some(match event {
        1..=5 | 10..=18 => ("footsteps", 0.6),
        19 => ("pickup", 1.0),
        21 | 22 => ("weapon", 0.5),
        23 => ("gunfire", 1.0),
        40 | 42 | 43 => ("noise", 1.0),
        50..=52 => ("explosion", 1.0),
        56 => ("pain", 1.0),
        _ => return None,
    })
}

fn sized(id: u32, class: Class, position: Vec3, [radius, height]: [f32; 2]) -> Entity {
    let mut entity = Entity::new(id, class, position);
    entity.radius = radius;
    entity.height = height;
    entity
}

/// A player's body.
pub(crate) fn player(id: usize, origin: Vec3, angles: Vec3, is_ducked: bool, is_dead: bool) -> Entity {
    let height = if is_dead {
        16.0
    } else if is_ducked {
        40.0
    } else {
        56.0
    };
    let mut entity = sized(id as u32, Class::Actor, origin - Vec3::Z * ORIGIN_HEIGHT, [RADIUS, height / METRE]);
    entity.orientation = orientation(angles.y, -angles.x);
    entity.is_dead = is_dead;
    entity
}

pub(crate) fn player_details(entity: &Entity, weapon: i32, level: &Level) -> Details<'static> {
    let mut details = Details::default();
    let (depth, liquid) = level.ground().immersion(entity);
    details.classname = Some("player");
    details.weapon = WeaponType::numbered(weapon).map(|weapon| weapon.name);
    details.posture = Some(if entity.height < 1.5 { Posture::Crouch } else { Posture::Stand });
    details.waterlevel = Some(depth);
    details.watertype = liquid;
    details
}

impl Thing {
    fn new(state: &EntityState, time: i32, level: &Level) -> Option<Self> {
        let (origin, velocity) = state.position.at(time);
        let is_dead = state.flags & DEAD != 0;
        // A number is used again for other things, which must not be taken for the first.
        let id = (state.kind as u32) << 24 | ((state.model + state.weapon) as u32 & 255) << 16 | state.number as u32;
        let (mut entity, details) = match state.kind {
            PLAYER if state.power_ups & INVISIBLE != 0 && state.flags & FIRING == 0 => return None,
            // A player who has been blown to pieces is hidden, but the pieces show that it is dead.
            PLAYER | HIDDEN if state.kind == PLAYER || is_dead && state.number < MAX_CLIENTS => {
                let entity = player(state.number, origin, state.angles, state.top < 0.75, is_dead);
                (entity, player_details(&entity, state.weapon, level))
            }
            ITEM => {
                let mut details = item(state.model, level.rules.weapon_respawn)?;
                details.respawn = if state.is_dropped { Some(f32::INFINITY) } else { details.respawn };
                (sized(id, Class::Item, origin - Vec3::Z * RADIUS, [RADIUS, 2.0 * RADIUS]), details)
            }
            MISSILE => {
                let (name, _, blast) = WeaponType::numbered(state.weapon)?.shot?;
                let mut details = Details::default();
                details.classname = Some(name);
                details.blast = Some(blast / METRE);
                (sized(id, Class::Projectile, origin - Vec3::Z * 0.15, [0.15, 0.3]), details)
            }
            _ => return None,
        };
        entity.velocity = velocity;
        Some(Self { entity, details, client: (entity.class == Class::Actor).then_some(state.client) })
    }
}

impl Frame {
    /// Goes on to the entities that the clients have been sent for this time, and moves the level's movers.
    pub(crate) fn advance(&mut self, mut states: Vec<EntityState>, time: i32, level: &mut Level) {
        states.sort_by_key(|state| state.number);
        states.dedup_by_key(|state| state.number);
        let movers = states.iter().filter(|state| state.kind == MOVER);
        level.move_to(&Vec::from_iter(movers.map(|state| (state.model as usize, state.position.at(time).0))));
        self.things = states.iter().filter_map(|state| Thing::new(state, time, level)).collect();
        self.sounds.clear();
        self.deaths.clear();
        for state in &states {
            let Some(event) = self.new_event(state) else { continue };
            if event == OBITUARY {
                self.deaths.push(state.others.map(|slot| slot as usize));
            } else if let Some((kind, volume)) = sound(event) {
                let mut sound = Sound::new(kind, state.position.at(time).0, volume * EARSHOT);
                let is_passed_on = state.kind > EVENT && state.flags & PLAYER_EVENT != 0;
                sound.source = Some(if is_passed_on { state.others[0] as u32 } else { state.number as u32 });
                self.sounds.push(sound);
            }
        }
        self.states = states;
    }

    /// An entity's event, unless it had that in the last frame too. An event is sent for several.
    fn new_event(&self, state: &EntityState) -> Option<i32> {
        let before =
            self.states.binary_search_by_key(&state.number, |it| it.number).ok().map(|place| &self.states[place]);
        if state.kind > EVENT {
            let is_new = before.is_none_or(|it| (it.kind, it.position.base) != (state.kind, state.position.base));
            is_new.then_some((state.kind - EVENT) & 255)
        } else {
            before.is_none_or(|before| before.event != state.event).then_some(state.event & 255)
        }
    }
}

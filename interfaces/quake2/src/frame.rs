//! All that the server would send to clients in one frame. Each bot's body decides how much of it is seen.

use tercel::body::{Class, Details, Entity, ItemKind, Posture, Sound, Vec3, orientation};
use tercel_quake::ChatMessage;

use crate::{
    FRAME, METRE,
    foreign::{abi::Edict, server::Server},
    level::Level,
    network::{Names, Network},
    things::{WeaponType, likeness},
};

/// An edict's flags.
const HIDDEN: i32 = 1;
const CORPSE: i32 = 2;
/// A player's flags of movement, and the kinds of it from which one is dead.
pub(crate) const DUCKED: u8 = 1;
const DEAD: i32 = 2;
/// The rules that make teams of those who share a skin, or a model.
const SKIN_TEAMS: u32 = 0x40;
const MODEL_TEAMS: u32 = 0x80;

#[derive(Clone, Debug)]
pub(crate) struct Thing {
    pub(crate) entity: Entity,
    classname: String,
    /// A player's name, model and skin.
    looks: Option<[String; 3]>,
    team: Option<String>,
    kind: Option<ItemKind>,
    weapon: Option<&'static str>,
    blast: Option<f32>,
    posture: Option<Posture>,
    water: Option<(i32, Option<&'static str>)>,
}

impl Thing {
    fn new(id: u32, class: Class, classname: &str, edict: &Edict) -> Self {
        let [origin, before, mins, maxs] =
            [edict.state.origin, edict.state.old_origin, edict.mins, edict.maxs].map(|it| Vec3::from(it) / METRE);
        let mut entity = Entity::new(id, class, origin + Vec3::Z * mins.z);
        // A missile is a point, but is drawn larger.
        entity.radius = maxs.x.max(0.15);
        entity.height = (maxs.z - mins.z).max(0.15);
        entity.velocity = if class == Class::Item { Vec3::ZERO } else { (origin - before) / FRAME };
        entity.orientation = orientation(edict.state.angles[1], 0.0);
        entity.is_dead = edict.flags & CORPSE != 0;
        Self {
            entity,
            classname: classname.into(),
            looks: None,
            team: None,
            kind: None,
            weapon: None,
            blast: None,
            posture: None,
            water: None,
        }
    }

    fn player(
        slot: usize,
        edict: &Edict,
        server: &Server,
        names: &Names,
        level: &Level<'_>,
        rules: u32,
    ) -> Option<Self> {
        let state = server.player(slot)?;
        let looks @ [_, model, skin] = names.player(slot)?;
        let mut thing = Self::new(slot as u32, Class::Actor, "player", edict);
        let entity = &mut thing.entity;
        entity.velocity = Vec3::from(state.movement.velocity.map(f32::from)) / 8.0 / METRE;
        entity.orientation = orientation(state.view_angles[1], -state.view_angles[0]);
        entity.is_dead = state.movement.kind >= DEAD;
        let team = if rules & MODEL_TEAMS != 0 { Some(model) } else { Some(skin).filter(|_| rules & SKIN_TEAMS != 0) };
        thing.looks = Some(looks.map(String::from));
        thing.team = team.filter(|it| !it.is_empty()).map(String::from);
        thing.weapon = WeaponType::of_skin(edict.state.skin).map(|arm| arm.name);
        thing.posture = Some(if state.movement.flags & DUCKED != 0 { Posture::Crouch } else { Posture::Stand });
        thing.water = Some(level.immersion(entity));
        Some(thing)
    }

    fn other(number: usize, edict: &Edict, names: &Names) -> Option<Self> {
        let like = likeness(names.model(edict.state.model))?;
        // An edict is used again for other things, which must not be taken for the first.
        let id = (edict.state.model as u32) << 16 | number as u32;
        let thing = Self::new(id, like.class, like.classname, edict);
        Some(Self { kind: like.kind, weapon: like.weapon, blast: like.blast, ..thing })
    }

    /// What it has said, if a line that the game has printed is its chat. That is `name: text`, or `(name): text` to a team.
    pub(crate) fn chat(&self, line: &str) -> Option<ChatMessage> {
        let from = self.details().name?;
        let to_all = line.strip_prefix(&format!("{from}: "));
        let to_team = line.strip_prefix(&format!("({from}): "));
        Some(ChatMessage { from: from.into(), text: to_all.or(to_team)?.trim().into(), is_for_team: to_all.is_none() })
    }

    /// Nobody sees another's health.
    pub(crate) fn details(&self) -> Details<'_> {
        let mut details = Details::default();
        let look = |part: usize| self.looks.as_ref().map(|it| &*it[part]);
        details.name = look(0);
        details.model = look(1);
        details.skin = look(2);
        details.classname = Some(&*self.classname);
        details.team = self.team.as_deref();
        details.kind = self.kind;
        details.weapon = self.weapon;
        details.blast = self.blast;
        details.waterlevel = self.water.map(|(level, _)| level);
        details.watertype = self.water.and_then(|(_, kind)| kind);
        details.posture = self.posture;
        details
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    /// Players come first.
    pub(crate) things: Vec<Thing>,
    pub(crate) sounds: Vec<Sound>,
}

impl Frame {
    pub(crate) fn take(server: &Server, network: &mut Network, level: &Level<'_>) -> Self {
        let slots = server.number(c"maxclients") as usize;
        let rules = server.number(c"dmflags");
        let thing = |number: usize| match server.edict(number).filter(|edict| edict.flags & HIDDEN == 0)? {
            edict if number <= slots => Thing::player(number, &edict, server, &network.names, level, rules),
            edict => Thing::other(number, &edict, &network.names),
        };
        let mut frame = Self { things: (1..server.edict_count()).filter_map(thing).collect(), sounds: Vec::new() };
        let mut teams = Vec::new();
        for Thing { entity, team, .. } in &mut frame.things {
            teams.push(&*team);
            entity.team = team.as_ref().and(teams.iter().position(|other| *other == team)).map(|first| first as u32);
        }
        for mut sound in network.sounds.drain(..) {
            sound.team = sound.source.and_then(|id| frame.find(id)?.entity.team);
            frame.sounds.push(sound);
        }
        frame
    }

    /// A player's id is its slot.
    pub(crate) fn find(&self, id: u32) -> Option<&Thing> {
        self.things.iter().find(|thing| thing.entity.id == id)
    }
}

//! The things that a game describes. What it leaves as `None` is not sensed.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::order::Order;

/// What sort of thing an entity is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Class {
    /// A player or a monster. It is a `friend` if it shares the observer's team, and otherwise an `enemy`.
    Actor,
    /// Something to pick up.
    Item,
    /// Something that has been fired or thrown.
    Projectile,
    /// Anything else that is worth seeing, such as a barrel.
    Object,
}

/// Where something is and how it moves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entity {
    /// Unique in the game, and the same for as long as the thing lasts.
    pub id: u32,
    /// Its sort.
    pub class: Class,
    /// The middle of its underside: a player's feet.
    pub position: Vec3,
    /// In metres a second.
    pub velocity: Vec3,
    /// Where its gun points. See [`orientation`](crate::orientation).
    pub orientation: Quat,
    /// Half its width.
    pub radius: f32,
    /// From its underside to its top.
    pub height: f32,
    /// Its side. With none, everyone is its enemy.
    pub team: Option<u32>,
    /// Its own light, from 0 to 1, which shows it in the dark.
    pub glow: f32,
    /// Whether it is a corpse.
    pub is_dead: bool,
}

impl Entity {
    /// Something of a person's size that stands still and faces along x.
    pub fn new(id: u32, class: Class, position: Vec3) -> Self {
        let velocity = Vec3::ZERO;
        let orientation = Quat::IDENTITY;
        Self {
            id,
            class,
            position,
            velocity,
            orientation,
            radius: 0.5,
            height: 1.75,
            team: None,
            glow: 0.0,
            is_dead: false,
        }
    }

    /// Its middle.
    pub fn centre(&self) -> Vec3 {
        self.position + Vec3::Z * (self.height / 2.0)
    }

    pub(crate) fn is_with(&self, team: Option<u32>) -> bool {
        team.is_some() && self.team == team
    }
}

/// What an entity looks like.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Details<'a> {
    /// A player's name.
    pub name: Option<&'a str>,
    /// The game's word for such things. A weapon that lies about has the name that it has when it is carried.
    pub classname: Option<&'a str>,
    /// What it wears.
    pub skin: Option<&'a str>,
    /// Its shape.
    pub model: Option<&'a str>,
    /// Its health, where 100 is whole.
    pub health: Option<i32>,
    /// The weapon in its hands or, for ammunition, the weapon that takes it.
    pub weapon: Option<&'a str>,
    /// Its team's name.
    pub team: Option<&'a str>,
    /// How deep it stands in a liquid, from 0 to 3.
    pub waterlevel: Option<i32>,
    /// Which liquid.
    pub watertype: Option<&'a str>,
    /// How it stands.
    pub posture: Option<Posture>,
    /// What it is seen to be doing, such as `fighting`, or its state, such as `open`.
    pub activity: Option<&'a str>,
    /// What an item is for.
    pub kind: Option<ItemKind>,
    /// What an item is worth beside a usual one of its kind, which is worth 1. It multiplies the `lack` that is sensed.
    pub worth: Option<f32>,
    /// The most health or armour that an item can bring a player up to, if that is not 100.
    pub most: Option<i32>,
    /// How long an item takes to come back, if not [the usual time](crate::Build::item_respawn). It is infinite for one
    /// that has been dropped.
    pub respawn: Option<f32>,
    /// How far its explosion would reach.
    pub blast: Option<f32>,
}

/// What an item is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ItemKind {
    /// It heals.
    Health,
    /// It protects.
    Armour,
    /// It is a weapon.
    Weapon,
    /// It loads one weapon, or all.
    Ammo,
    /// It is worth having at any time.
    PowerUp,
}

impl ItemKind {
    pub(crate) const ALL: [Self; 5] = [Self::Health, Self::Armour, Self::Weapon, Self::Ammo, Self::PowerUp];

    pub(crate) fn name(self) -> &'static str {
        ["health", "armour", "weapon", "ammo", "power-up"][self as usize]
    }
}

/// How a walker stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Posture {
    /// Upright.
    #[default]
    Stand,
    /// About half as tall.
    Crouch,
    /// Flat on the ground.
    Prone,
}

impl Posture {
    pub(crate) const ALL: [Self; 3] = [Self::Stand, Self::Crouch, Self::Prone];

    pub(crate) fn name(self) -> &'static str {
        ["stand", "crouch", "prone"][self as usize]
    }
}

/// What a player knows of itself.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Player<'a> {
    /// Its body.
    pub entity: Entity,
    /// Its name, health and so on.
    pub details: Details<'a>,
    /// The height of its eyes and its gun above its feet.
    pub eye: f32,
    /// Its armour, where 100 is whole.
    pub armour: Option<i32>,
    /// Whether it stands on something.
    pub is_on_ground: Option<bool>,
    /// Its score.
    pub frags: Option<i64>,
    /// The leader of its squad, whose place it knows by radio.
    pub commander: Option<Entity>,
}

impl Player<'_> {
    /// A living player with its eyes near the top of its head.
    pub fn new(entity: Entity) -> Self {
        let details = Details::default();
        Self {
            entity,
            details,
            eye: 0.85 * entity.height,
            armour: None,
            is_on_ground: None,
            frags: None,
            commander: None,
        }
    }

    pub(crate) fn eyes(&self) -> Vec3 {
        self.entity.position + Vec3::Z * self.eye
    }
}

/// Which trigger fires a weapon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// The only one, in most games.
    Primary,
    /// A second one, such as a ship's missiles.
    Secondary,
}

impl Slot {
    pub(crate) const ALL: [Self; 2] = [Self::Primary, Self::Secondary];

    pub(crate) fn name(self) -> &'static str {
        ["primary", "secondary"][self as usize]
    }
}

/// A carried weapon, with what a practised player knows of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Weapon<'a> {
    /// The game's number for it, by which [`Controls`](crate::Controls) ask for it.
    pub id: u32,
    /// Its name.
    pub name: &'a str,
    /// Its trigger.
    pub slot: Slot,
    /// Whether that trigger fires it now.
    pub is_selected: bool,
    /// The shots left and the most that can be carried, unless they never run out.
    pub ammo: Option<(u32, u32)>,
    /// The shots left before it must be reloaded, if it must be.
    pub rounds: Option<u32>,
    /// The damage that it does in a second, at a range that suits it.
    pub power: f32,
    /// The shortest and longest ranges that suit it.
    pub range: [f32; 2],
    /// The speed of its shots, unless they hit at once.
    pub speed: Option<f32>,
    /// How fast its shots gather speed downwards.
    pub gravity: f32,
    /// How far their explosions reach.
    pub blast: f32,
    /// The time from the pull of its trigger to its shot.
    pub delay: f32,
}

impl<'a> Weapon<'a> {
    /// A primary weapon that is put away, hits at once at any range, and never runs out.
    pub fn new(id: u32, name: &'a str) -> Self {
        let (slot, range) = (Slot::Primary, [0.0, 1000.0]);
        Self {
            id,
            name,
            slot,
            is_selected: false,
            ammo: None,
            rounds: None,
            power: 1.0,
            range,
            speed: None,
            gravity: 0.0,
            blast: 0.0,
            delay: 0.0,
        }
    }
}

/// Something that a player carries and can use, other than a weapon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Carried<'a> {
    /// The game's number for it, by which [`Controls`](crate::Controls) ask for it.
    pub id: u32,
    /// Its name.
    pub name: &'a str,
    /// How many.
    pub count: u32,
}

impl<'a> Carried<'a> {
    /// So many of a thing.
    pub fn new(id: u32, name: &'a str, count: u32) -> Self {
        Self { id, name, count }
    }
}

/// A sound.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sound {
    /// Such as `gunfire`, `footsteps` or `explosion`.
    pub kind: &'static str,
    /// Where it was made.
    pub position: Vec3,
    /// How far it carries in the open.
    pub radius: f32,
    /// The entity that made it, which does not hear it. No listener is told this.
    pub source: Option<u32>,
    /// The team that knows it for one of its own.
    pub team: Option<u32>,
    /// Where a shot or a shout was aimed. Those near that line can tell.
    pub direction: Option<Vec3>,
}

impl Sound {
    /// A sound that nobody owns.
    pub fn new(kind: &'static str, position: Vec3, radius: f32) -> Self {
        Self { kind, position, radius, source: None, team: None, direction: None }
    }
}

/// Something that reaches one player without being seen or heard.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Feeling<'a> {
    /// It was hurt.
    Damage {
        /// The health and armour lost.
        amount: i32,
        /// The direction that the blow came from, unless it was a fall or the like.
        from: Option<Vec3>,
    },
    /// It ran into something.
    Touch {
        /// Into what, unless it was a wall.
        entity: Option<Entity>,
        /// In which direction.
        towards: Vec3,
    },
    /// It was sent a message.
    Message {
        /// The sender's name.
        from: &'a str,
        /// The words.
        text: &'a str,
        /// Whether only the team got it.
        is_for_team: bool,
        /// The sender, if a voice or a radio tells where it is.
        sender: Option<Entity>,
    },
    /// It was given an order.
    Order(&'a Order),
}

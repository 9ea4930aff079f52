//! One player in a match.

use arrayvec::ArrayVec;
use glam::Vec3;
use tercel_body::Keys;

use crate::{
    everyday::Person,
    items::Goods,
    movement::{Motion, Movement},
    weapons::WEAPONS,
};

/// Full health, and full armour.
pub(crate) const WHOLE: i32 = 100;
/// The share of a blow that armour takes.
const ABSORBED: f32 = 0.6;
/// The most messages that reach a player in one tick.
pub(crate) const INBOX: usize = 8;

/// One trigger.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hand {
    pub(crate) weapon: Option<usize>,
    /// The tick in which it can next fire.
    pub(crate) ready: u64,
    /// Shots since it was reloaded.
    pub(crate) spent: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    Alive,
    /// Until this tick.
    Dead(u64),
    /// It has left, or is dead for good.
    Gone,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Record {
    pub(crate) frags: i64,
    pub(crate) deaths: i64,
    /// Deaths by its own hand, and friends killed.
    pub(crate) blunders: i64,
    pub(crate) damage: i64,
    pub(crate) items: i64,
    /// The most ticks on end in which it tried to move and got nowhere.
    pub(crate) stuck: i64,
}

#[derive(Clone, Debug)]
pub(crate) struct Fighter {
    pub(crate) name: String,
    pub(crate) team: Option<u32>,
    pub(crate) life: Life,
    pub(crate) motion: Motion,
    pub(crate) health: i32,
    pub(crate) armour: i32,
    /// By weapon, if it is carried.
    pub(crate) shots: [Option<u32>; WEAPONS],
    /// By slot.
    pub(crate) hands: [Hand; 2],
    /// The tick until which its muzzle flash shows it.
    pub(crate) lit_until: u64,
    /// In the last tick: all the damage, and the worst blow with its direction.
    pub(crate) hurt: (i32, i32, Option<Vec3>),
    /// The entity that it ran into, and in which direction.
    pub(crate) touched: Option<(u32, Vec3)>,
    /// Places among the last tick's messages.
    pub(crate) inbox: ArrayVec<u32, INBOX>,
    pub(crate) record: Record,
    pub(crate) person: Person,
    /// Where it has been trying to get away from, and for how many ticks.
    rut: (Vec3, i64),
}

impl Fighter {
    pub(crate) fn new(name: String, team: Option<u32>, motion: Motion) -> Self {
        let mut shots = [None; WEAPONS];
        shots[0] = Some(0);
        let hands = [Hand { weapon: Some(0), ..Hand::default() }, Hand::default()];
        let (hurt, touched, inbox, record, person, rut) = Default::default();
        let (life, health) = (Life::Alive, WHOLE);
        Self {
            name,
            team,
            life,
            motion,
            health,
            armour: 0,
            shots,
            hands,
            lit_until: 0,
            hurt,
            touched,
            inbox,
            record,
            person,
            rut,
        }
    }

    pub(crate) fn revive(&mut self, motion: Motion, movement: Movement) {
        let (before, mut person) = (std::mem::take(&mut self.person), Person::default());
        (person.skin, person.leader, person.places) = (before.skin, before.leader, before.places);
        person.gear = before.gear;
        *self = Self { record: self.record, person, ..Self::new(std::mem::take(&mut self.name), self.team, motion) };
        self.equip(movement);
    }

    /// Gives it its gear, with the last weapon of each slot in hand.
    pub(crate) fn equip(&mut self, movement: Movement) {
        for index in 0..self.person.gear.len() {
            let goods = self.person.gear[index];
            goods.give(self, movement);
            if let Goods::Weapon(weapon) = goods {
                self.hands[movement.guns()[weapon].slot as usize].weapon = Some(weapon);
            }
        }
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.life == Life::Alive
    }

    pub(crate) fn is_with(&self, other: &Self) -> bool {
        self.team.is_some() && self.team == other.team
    }

    pub(crate) fn score(&self) -> i64 {
        self.record.frags - self.record.blunders
    }

    /// The height of its eyes and its gun.
    pub(crate) fn eye(&self, movement: Movement) -> f32 {
        self.motion.height * if movement == Movement::Foot { 0.82 } else { 0.5 }
    }

    pub(crate) fn suffer(&mut self, amount: i32, from: Option<Vec3>) {
        let absorbed = ((amount as f32 * ABSORBED).round() as i32).min(self.armour);
        (self.armour, self.health) = (self.armour - absorbed, self.health - (amount - absorbed));
        let (total, worst, direction) = self.hurt;
        self.hurt = if amount > worst { (total + amount, amount, from) } else { (total + amount, worst, direction) };
    }

    /// This is the game's own measure, and owes nothing to what the body thinks of its progress.
    pub(crate) fn note_progress(&mut self, keys: Keys) {
        let is_trying =
            keys.intersects(Keys::FORWARD | Keys::BACKWARD | Keys::LEFT | Keys::RIGHT | Keys::UP | Keys::DOWN);
        let has_left = self.motion.position.distance(self.rut.0) > 1.0;
        self.rut = if has_left { (self.motion.position, 0) } else { (self.rut.0, self.rut.1 + i64::from(is_trying)) };
        self.record.stuck = self.record.stuck.max(self.rut.1);
    }
}

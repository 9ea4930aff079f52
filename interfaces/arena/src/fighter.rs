//! One player in a match: its body, weapons, score and life outside a fight.

use arrayvec::ArrayVec;
use glam::Vec3;
use tercel_body::{Keys, Order};

use crate::{items::Pickup, motion::Motion, movement::Movement, weapons::WEAPONS};

/// Full health, and full armour.
const FULL: i32 = 100;
/// What one item of health, and one of armour, gives.
const HEALTH_PER_ITEM: i32 = 35;
const ARMOUR_PER_ITEM: i32 = 50;
/// The share of a blow that armour takes.
const ABSORBED: f32 = 0.6;
/// The most messages that reach a player in one tick.
pub(crate) const INBOX: usize = 8;

/// The weapon on one trigger.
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
    /// It respawns in this tick.
    Dead(u64),
    /// It has left, or is dead for good.
    Gone,
}

/// What is counted over all of a player's lives.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stats {
    pub(crate) frags: i64,
    pub(crate) deaths: i64,
    /// How often it has killed itself or a friend.
    pub(crate) friendly_kills: i64,
    pub(crate) damage: i64,
    pub(crate) items: i64,
    /// The most ticks on end in which it tried to move and got nowhere.
    pub(crate) stuck: i64,
}

/// The damage that a player has taken in one tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Damage {
    pub(crate) total: i32,
    worst: i32,
    /// The direction of the worst blow, if it had one.
    pub(crate) from: Option<Vec3>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pastime {
    Sleep,
    Work,
    Drink,
    Dance,
}

/// An offer to sell a grenade.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offer {
    pub(crate) seller: usize,
    pub(crate) tick: u64,
}

/// What a player has beyond a deathmatch's needs. Of this, only the first four fields outlast a death.
#[derive(Clone, Debug, Default)]
pub(crate) struct Person {
    pub(crate) skin: Option<String>,
    pub(crate) leader: Option<usize>,
    /// The named places that only this player knows.
    pub(crate) places: Vec<(String, Vec3)>,
    /// What it starts each life with.
    pub(crate) gear: Vec<Pickup>,
    /// How many charges and grenades it has.
    pub(crate) carried: [u32; 2],
    /// Which of those two it would use next.
    pub(crate) in_hand: usize,
    /// The tick in which it can next plant or throw one.
    pub(crate) busy_until: u64,
    pub(crate) money: u32,
    pub(crate) is_holstered: bool,
    pub(crate) pastime: Option<Pastime>,
    pub(crate) has_surrendered: bool,
    /// Whether its body has been searched since it fell.
    pub(crate) is_searched: bool,
    /// Whether it has left its leader's formation, and not yet come back.
    pub(crate) has_strayed: bool,
    /// The last offer that it was made.
    pub(crate) offer: Option<Offer>,
    /// The ticks in which it last fired, and was last hurt.
    pub(crate) fired: Option<u64>,
    pub(crate) wounded: Option<u64>,
    /// The order that it was given in the last tick.
    pub(crate) order: Option<Order>,
}

#[derive(Clone, Debug)]
pub(crate) struct Fighter {
    pub(crate) name: String,
    pub(crate) team: Option<u32>,
    pub(crate) life: Life,
    pub(crate) motion: Motion,
    pub(crate) health: i32,
    pub(crate) armour: i32,
    /// The shots that are left for each weapon, or `None` for one that it does not carry.
    pub(crate) shots: [Option<u32>; WEAPONS],
    /// The primary and the secondary trigger.
    pub(crate) hands: [Hand; 2],
    /// The tick until which its muzzle flash shows it.
    pub(crate) lit_until: u64,
    /// What it took in the last tick.
    pub(crate) damage: Damage,
    /// The entity that it ran into in the last tick, and in which direction.
    pub(crate) touched: Option<(u32, Vec3)>,
    /// What it has heard, as indices among the last tick's messages.
    pub(crate) inbox: ArrayVec<u32, INBOX>,
    pub(crate) stats: Stats,
    pub(crate) person: Person,
    /// The place that it has not yet left by more than a metre, and for how many ticks it has tried to.
    stuck_at: Vec3,
    stuck_ticks: i64,
}

/// Adds to health or armour, up to the full amount. Returns false if it was full already.
fn top_up(amount: &mut i32, by: i32) -> bool {
    if *amount >= FULL {
        return false;
    }
    *amount = (*amount + by).min(FULL);
    true
}

impl Fighter {
    pub(crate) fn new(name: String, team: Option<u32>, motion: Motion) -> Self {
        let mut shots = [None; WEAPONS];
        shots[0] = Some(0);
        Self {
            name,
            team,
            life: Life::Alive,
            motion,
            health: FULL,
            armour: 0,
            shots,
            hands: [Hand { weapon: Some(0), ..Hand::default() }, Hand::default()],
            lit_until: 0,
            damage: Damage::default(),
            touched: None,
            inbox: ArrayVec::new(),
            stats: Stats::default(),
            person: Person::default(),
            stuck_at: Vec3::ZERO,
            stuck_ticks: 0,
        }
    }

    pub(crate) fn revive(&mut self, motion: Motion, movement: Movement) {
        let Person { skin, leader, places, gear, .. } = std::mem::take(&mut self.person);
        let person = Person { skin, leader, places, gear, ..Person::default() };
        *self = Self { stats: self.stats, person, ..Self::new(std::mem::take(&mut self.name), self.team, motion) };
        self.equip(movement);
    }

    /// Gives it its gear, with the last weapon of each slot in hand.
    pub(crate) fn equip(&mut self, movement: Movement) {
        for index in 0..self.person.gear.len() {
            let pickup = self.person.gear[index];
            self.pick_up(pickup, movement);
            if let Pickup::Weapon(weapon) = pickup {
                self.hands[movement.guns()[weapon].slot as usize].weapon = Some(weapon);
            }
        }
    }

    /// Takes an item. Returns false if the item does it no good, and should be left lying.
    pub(crate) fn pick_up(&mut self, pickup: Pickup, movement: Movement) -> bool {
        if self.person.has_surrendered {
            return false;
        }
        match pickup {
            Pickup::Health => top_up(&mut self.health, HEALTH_PER_ITEM),
            Pickup::Armour => top_up(&mut self.armour, ARMOUR_PER_ITEM),
            Pickup::Ammo => {
                let mut is_useful = false;
                for weapon in 0..WEAPONS {
                    if self.shots[weapon].is_some() {
                        is_useful |= self.add_ammo(weapon, movement);
                    }
                }
                is_useful
            }
            Pickup::Weapon(weapon) => {
                self.hands[movement.guns()[weapon].slot as usize].weapon.get_or_insert(weapon);
                self.add_ammo(weapon, movement)
            }
        }
    }

    /// Gives it a weapon with one batch of shots. Returns whether that changed anything.
    fn add_ammo(&mut self, weapon: usize, movement: Movement) -> bool {
        let (batch, most) = movement.guns()[weapon].ammo.unwrap_or_default();
        let before = self.shots[weapon];
        self.shots[weapon] = Some((before.unwrap_or(0) + batch).min(most));
        self.shots[weapon] != before
    }

    /// Forgets what happened to it in the last tick.
    pub(crate) fn begin_tick(&mut self) {
        self.damage = Damage::default();
        self.touched = None;
        self.person.order = None;
        self.inbox.clear();
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.life == Life::Alive
    }

    pub(crate) fn is_teammate_of(&self, other: &Self) -> bool {
        self.team.is_some() && self.team == other.team
    }

    pub(crate) fn score(&self) -> i64 {
        self.stats.frags - self.stats.friendly_kills
    }

    /// The height of its eyes and its gun.
    pub(crate) fn eye(&self, movement: Movement) -> f32 {
        self.motion.height * if movement == Movement::Foot { 0.82 } else { 0.5 }
    }

    pub(crate) fn take_damage(&mut self, amount: i32, from: Option<Vec3>) {
        let absorbed = ((amount as f32 * ABSORBED).round() as i32).min(self.armour);
        self.armour -= absorbed;
        self.health -= amount - absorbed;
        self.damage.total += amount;
        if amount > self.damage.worst {
            self.damage.worst = amount;
            self.damage.from = from;
        }
    }

    /// Keeps [`Stats::stuck`]. That is the game's own measure, and owes nothing to what the body thinks of its progress.
    pub(crate) fn note_progress(&mut self, keys: Keys) {
        let moving = Keys::FORWARD | Keys::BACKWARD | Keys::LEFT | Keys::RIGHT | Keys::UP | Keys::DOWN;
        if self.motion.position.distance(self.stuck_at) > 1.0 {
            self.stuck_at = self.motion.position;
            self.stuck_ticks = 0;
        } else if keys.intersects(moving) {
            self.stuck_ticks += 1;
        }
        self.stats.stuck = self.stats.stuck.max(self.stuck_ticks);
    }
}

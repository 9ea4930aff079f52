//! What players do besides fighting: sleep, work, drink and dance, search, trade, give up, and keep formation.

use glam::Vec3;
use tercel_api::{Events, Kind, Senses, Vocabulary};
use tercel_body::{Controls, Keys, Order, Sound};

use crate::{arena::Arena, items::Goods, level::Prop, movement::TICKS_A_SECOND, weapons::WEAPONS};

/// The arena's own keys, in the order of their numbers.
pub(crate) const OWN_KEYS: [&str; 9] =
    ["sleep", "work", "drink", "dance", "draw", "holster", "surrender", "offer", "buy"];
pub(crate) const DRAW: Keys = Keys::own(4);
const HOLSTER: Keys = Keys::own(5);
const SURRENDER: Keys = Keys::own(6);
const OFFER: Keys = Keys::own(7);
const BUY: Keys = Keys::own(8);

/// For the first of those keys: what must be within reach, how it looks, and the event when it starts.
const PASTIMES: [(Option<Prop>, &str, &str); 4] = [
    (Some(Prop::Bed), "sleeping", "sleeps"),
    (Some(Prop::Bench), "working", "works"),
    (Some(Prop::Bar), "drinking", "drinks"),
    (None, "dancing", "dances"),
];
pub(crate) const SLEEP: usize = 0;

pub(crate) const REACH: f32 = 2.0;
const TALKING: f32 = 4.0;
/// The ticks for which an offer stands, a shot makes one look as if fighting, and a wound as if hurt.
const OFFER_STANDS: u64 = 40;
pub(crate) const FIGHTING: u64 = 30;
const HURTING: u64 = 20;
/// What a chest holds, and what a grenade costs.
const TREASURE: u32 = 20;
const PRICE: u32 = 5;
/// A soldier is in formation within the first of these of its leader, and out of it beyond the second.
const FORMATION: [f32; 2] = [4.5, 9.0];
const MUSIC: f32 = 30.0;

/// A player's life outside a fight.
#[derive(Clone, Debug, Default)]
pub(crate) struct Person {
    pub(crate) skin: Option<String>,
    pub(crate) leader: Option<usize>,
    pub(crate) places: Vec<(String, Vec3)>,
    /// What it starts each life with.
    pub(crate) gear: Vec<Goods>,
    /// Charges and grenades, and which is in hand.
    pub(crate) carried: [u32; 2],
    pub(crate) in_hand: usize,
    pub(crate) busy_until: u64,
    pub(crate) money: u32,
    pub(crate) is_holstered: bool,
    pub(crate) pastime: Option<usize>,
    pub(crate) has_surrendered: bool,
    is_searched: bool,
    has_strayed: bool,
    /// Who has offered it goods, and when.
    offer: Option<(usize, u64)>,
    /// When it last fired, and was last hurt.
    pub(crate) fired: Option<u64>,
    pub(crate) wounded: Option<u64>,
    /// In the last tick.
    pub(crate) order: Option<Order>,
}

pub(crate) fn extend(vocabulary: Vocabulary) -> Vocabulary {
    let place = ["x", "y", "z", "range"].map(|name| (name, Kind::Float)).into_iter().chain([("name", Kind::Text)]);
    vocabulary.sensors([("hour", Kind::Float), ("money", Kind::Integer), ("place", Kind::set(place))])
}

impl Arena {
    /// From 0 up to 24, if the match has a day.
    fn hour(&self) -> Option<f64> {
        self.rules.day.map(|day| (day.start + self.tick as f64 / f64::from(day.hour.max(1))) % 24.0)
    }

    pub(crate) fn sense_everyday(&self, player: usize, senses: &mut Senses) {
        let fighter = &self.fighters[player];
        // To six minutes, so that rules about the hour are not tried again in every tick.
        self.hour().into_iter().for_each(|hour| _ = senses.set("hour", (hour * 10.0 + 1e-9).floor() / 10.0));
        senses.set("money", fighter.person.money);
        for ((name, place), key) in fighter.person.places.iter().chain(&self.places).zip(0..) {
            let mut sensed = senses.member("place", key);
            sensed.set("name", &**name).set("x", place.x).set("y", place.y).set("z", place.z);
            sensed.set("range", place.distance(fighter.motion.position).round());
        }
    }

    /// What a player is seen to be doing.
    pub(crate) fn activity(&self, player: usize) -> &'static str {
        let (fighter, person) = (&self.fighters[player], &self.fighters[player].person);
        let is_within = |ticks, then: Option<u64>| then.is_some_and(|then| self.tick < then + ticks);
        match person.pastime {
            _ if !fighter.is_alive() => ["fallen", "searched"][usize::from(person.is_searched)],
            _ if person.has_surrendered => "surrendered",
            _ if is_within(FIGHTING, person.fired) => "fighting",
            _ if is_within(HURTING, person.wounded) => "hurt",
            Some(pastime) => PASTIMES[pastime].1,
            None => "idle",
        }
    }

    fn prop_in_reach(&self, player: usize, kind: Prop) -> impl Iterator<Item = usize> {
        let place = self.fighters[player].motion.position;
        let is_it =
            move |&prop: &usize| self.stage.props[prop].1 == kind && self.stage.props[prop].0.distance(place) < REACH;
        self.stage.prop_grid.near(place, REACH).filter(is_it)
    }

    /// The nearest other player within a range that passes a test, with no wall between.
    fn nearest(&self, player: usize, range: f32, test: impl Fn(usize) -> bool) -> Option<usize> {
        let place = self.fighters[player].motion.centre();
        let centre = |other: usize| self.fighters[other].motion.centre();
        let is_near = |&other: &usize| {
            centre(other).distance(place) < range && self.stage.solids.ray(place, centre(other)).is_none()
        };
        let others =
            self.fighter_grid.near(place, range).filter(|&other| other != player && test(other)).filter(is_near);
        others.min_by(|&one, &other| centre(one).distance(place).total_cmp(&centre(other).distance(place)))
    }

    pub(crate) fn live(&mut self, player: usize, controls: &Controls, events: &mut Events) {
        let keys = controls.keys;
        let can =
            |&pastime: &usize| PASTIMES[pastime].0.is_none_or(|prop| self.prop_in_reach(player, prop).next().is_some());
        let pastime = (0..PASTIMES.len()).filter(|&pastime| keys.contains(Keys::own(pastime))).find(can);
        let fighter = &mut self.fighters[player];
        let before = std::mem::replace(&mut fighter.person.pastime, pastime);
        if before != pastime {
            before.filter(|&before| before == SLEEP).into_iter().for_each(|_| events.tell(player, "rises"));
            pastime.into_iter().for_each(|pastime| events.tell(player, PASTIMES[pastime].2));
        }
        fighter.person.is_holstered |= keys.contains(HOLSTER);
        if keys.contains(SURRENDER) && !std::mem::replace(&mut fighter.person.has_surrendered, true) {
            (fighter.shots, fighter.hands, fighter.person.carried) = ([None; WEAPONS], Default::default(), [0; 2]);
            events.tell(player, "surrendered");
        }
        if keys.contains(Keys::USE) && !self.throw_back(player, events) {
            self.search(player, events);
        }
        self.trade(player, keys, events);
        self.keep_formation(player, events);
    }

    fn search(&mut self, player: usize, events: &mut Events) {
        let is_unsearched = |other: usize| self.fighters[other].health == 0 && !self.fighters[other].person.is_searched;
        let chest = self.prop_in_reach(player, Prop::Chest).find(|&chest| !self.opened[chest]);
        let found = if let Some(fallen) = self.nearest(player, REACH, is_unsearched) {
            events.tell_of(player, "searched", fallen);
            self.fighters[fallen].person.is_searched = true;
            std::mem::take(&mut self.fighters[fallen].person.money)
        } else if let Some(chest) = chest {
            events.tell(player, "opened a chest");
            self.opened[chest] = true;
            TREASURE
        } else {
            0
        };
        self.fighters[player].person.money = self.fighters[player].person.money.saturating_add(found);
    }

    fn trade(&mut self, player: usize, keys: Keys, events: &mut Events) {
        let (tick, own) = (self.tick, &self.fighters[player]);
        let is_fresh = |&(_, then): &(usize, u64)| tick < then + OFFER_STANDS;
        let is_faced = |other: usize| {
            let towards = self.fighters[other].motion.position - own.motion.position;
            self.fighters[other].is_alive() && towards.normalize_or_zero().dot(own.motion.orientation * Vec3::X) > 0.8
        };
        let customer = keys.contains(OFFER).then(|| self.nearest(player, TALKING, is_faced)).flatten();
        let offer = own.person.offer.filter(|offer| is_fresh(offer) && keys.contains(BUY) && own.person.money >= PRICE);
        let seller = offer.and_then(|(seller, _)| self.nearest(player, TALKING, |other| other == seller));
        if let Some(customer) = customer
            && self.fighters[customer].person.offer.replace((player, tick)).filter(is_fresh).is_none()
        {
            events.tell_of(player, "offered goods to", customer);
        }
        if let Some(seller) = seller {
            let buyer = &mut self.fighters[player].person;
            (buyer.offer, buyer.money, buyer.carried[1]) =
                (None, buyer.money - PRICE, buyer.carried[1].saturating_add(1));
            self.fighters[seller].person.money = self.fighters[seller].person.money.saturating_add(PRICE);
            events.tell_of(player, "bought from", seller);
        }
    }

    fn keep_formation(&mut self, player: usize, events: &mut Events) {
        let Some(leader) = self.fighters[player].person.leader.filter(|&leader| self.fighters[leader].is_alive())
        else {
            return;
        };
        let gap = self.fighters[leader].motion.position.distance(self.fighters[player].motion.position);
        let has_strayed = &mut self.fighters[player].person.has_strayed;
        if gap < FORMATION[0] && std::mem::take(has_strayed) {
            events.tell(player, "in formation");
        }
        *has_strayed |= gap > FORMATION[1];
    }

    pub(crate) fn play_music(&mut self) {
        let Some(((from, until), hour)) = self.rules.day.and_then(|day| day.music).zip(self.hour()) else { return };
        if self.tick.is_multiple_of((TICKS_A_SECOND / 2).into())
            && (hour - from).rem_euclid(24.0) < (until - from).rem_euclid(24.0)
        {
            let jukeboxes = self.stage.props.iter().filter(|(_, kind)| *kind == Prop::Jukebox);
            self.sounds.extend(jukeboxes.map(|&(place, _)| Sound::new("music", place + Vec3::Z, MUSIC)));
        }
    }
}

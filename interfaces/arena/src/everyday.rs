//! What players do besides fighting: sleep, work, drink and dance, search, trade, give up, and keep formation.

use glam::Vec3;
use tercel_api::{Events, Kind, Senses, Vocabulary};
use tercel_body::{Keys, Rotation, Sound, Terrain};

use crate::{
    fighter::{Offer, Pastime},
    keys,
    level::layout::Prop,
    movement::TICKS_A_SECOND,
    stage::Stage,
    state::{FIGHTING, MatchState, REACH},
    weapons::WEAPONS,
};

/// How near two players must be to trade.
const TRADE_RANGE: f32 = 4.0;
/// The ticks for which an offer stands.
const OFFER_TICKS: u64 = 40;
/// The ticks after a wound for which a player looks hurt.
const HURT_TICKS: u64 = 20;
/// The money in a chest.
const TREASURE: u32 = 20;
const GRENADE_PRICE: u32 = 5;
/// A soldier comes into formation within this distance of its leader.
const IN_FORMATION: f32 = 4.5;
/// A soldier leaves formation beyond this distance from its leader.
const OUT_OF_FORMATION: f32 = 9.0;
/// How far a jukebox is heard.
const MUSIC_RANGE: f32 = 30.0;

struct PastimeRule {
    pastime: Pastime,
    key: Keys,
    /// What must be within reach.
    prop: Option<Prop>,
    /// What others see.
    activity: &'static str,
    /// The event when it starts.
    event: &'static str,
}

/// In the order of [`Pastime`]'s variants. A player who holds several of the keys does the first that it can.
const PASTIMES: [PastimeRule; 4] = [
    PastimeRule {
        pastime: Pastime::Sleep,
        key: keys::SLEEP,
        prop: Some(Prop::Bed),
        activity: "sleeping",
        event: "sleeps",
    },
    PastimeRule {
        pastime: Pastime::Work,
        key: keys::WORK,
        prop: Some(Prop::Bench),
        activity: "working",
        event: "works",
    },
    PastimeRule {
        pastime: Pastime::Drink,
        key: keys::DRINK,
        prop: Some(Prop::Bar),
        activity: "drinking",
        event: "drinks",
    },
    PastimeRule { pastime: Pastime::Dance, key: keys::DANCE, prop: None, activity: "dancing", event: "dances" },
];

/// Adds the sensors that [`Everyday::sense`] writes.
pub(crate) fn extend(vocabulary: Vocabulary) -> Vocabulary {
    let place = ["x", "y", "z", "range"].map(|name| (name, Kind::Float)).into_iter().chain([("name", Kind::Text)]);
    vocabulary.sensors([("hour", Kind::Float), ("money", Kind::Integer), ("place", Kind::set(place))])
}

/// The state of everyday life that belongs to no one player.
#[derive(Clone, Debug)]
pub(crate) struct Everyday {
    /// The named places that every player knows.
    pub(crate) places: Vec<(String, Vec3)>,
    /// For each piece of furniture, whether it is a chest that has been opened.
    pub(crate) opened: Vec<bool>,
}

impl Everyday {
    pub(crate) fn new(stage: &Stage) -> Self {
        Self { places: Vec::new(), opened: vec![false; stage.props.len()] }
    }

    pub(crate) fn sense(&self, state: &MatchState, player: usize, senses: &mut Senses) {
        let fighter = &state.fighters[player];
        if let Some(hour) = hour(state) {
            // It is rounded down to six minutes, so that rules about the hour are not matched again in every tick.
            senses.set("hour", (hour * 10.0 + 1e-9).floor() / 10.0);
        }
        senses.set("money", fighter.person.money);
        for ((name, place), key) in fighter.person.places.iter().chain(&self.places).zip(0..) {
            let mut sensed = senses.member("place", key);
            sensed.set("name", &**name).set("x", place.x).set("y", place.y).set("z", place.z);
            sensed.set("range", place.distance(fighter.motion.position).round());
        }
    }

    /// Has a player take the money of the nearest body within reach or, failing that, of a chest.
    pub(crate) fn search(&mut self, state: &mut MatchState, player: usize, events: &mut Events) {
        let is_unsearched =
            |other: usize| state.fighters[other].health == 0 && !state.fighters[other].person.is_searched;
        let chest = props_in_reach(state, player, Prop::Chest).find(|&chest| !self.opened[chest]);
        let found = if let Some(fallen) = nearest(state, player, REACH, is_unsearched) {
            events.tell_of(player, "searched", fallen);
            state.fighters[fallen].person.is_searched = true;
            std::mem::take(&mut state.fighters[fallen].person.money)
        } else if let Some(chest) = chest {
            events.tell(player, "opened a chest");
            self.opened[chest] = true;
            TREASURE
        } else {
            0
        };
        let person = &mut state.fighters[player].person;
        person.money = person.money.saturating_add(found);
    }
}

/// The time of day, from 0 up to 24, if the match has a day.
fn hour(state: &MatchState) -> Option<f64> {
    state.rules.day.map(|day| (day.start + state.tick as f64 / f64::from(day.hour.max(1))) % 24.0)
}

/// What a player is seen to be doing.
pub(crate) fn activity(state: &MatchState, player: usize) -> &'static str {
    let fighter = &state.fighters[player];
    let person = &fighter.person;
    let is_within = |ticks, then: Option<u64>| then.is_some_and(|then| state.tick < then + ticks);
    if !fighter.is_alive() {
        if person.is_searched { "searched" } else { "fallen" }
    } else if person.has_surrendered {
        "surrendered"
    } else if is_within(FIGHTING, person.fired) {
        "fighting"
    } else if is_within(HURT_TICKS, person.wounded) {
        "hurt"
    } else {
        person.pastime.map_or("idle", |pastime| PASTIMES[pastime as usize].activity)
    }
}

fn props_in_reach(state: &MatchState, player: usize, kind: Prop) -> impl Iterator<Item = usize> {
    let place = state.fighters[player].motion.position;
    state.stage.prop_grid.near(place, REACH).filter(move |&index| {
        let (position, prop) = state.stage.props[index];
        prop == kind && position.distance(place) < REACH
    })
}

/// The nearest other player within a range that passes a test, with no wall between.
fn nearest(state: &MatchState, player: usize, range: f32, test: impl Fn(usize) -> bool) -> Option<usize> {
    let centre = |player: usize| state.fighters[player].motion.centre();
    let place = centre(player);
    let is_near =
        |&other: &usize| centre(other).distance(place) < range && state.ground().ray(place, centre(other)).is_none();
    let others = state.fighter_grid.near(place, range).filter(|&other| other != player && test(other)).filter(is_near);
    others.min_by(|&one, &other| centre(one).distance(place).total_cmp(&centre(other).distance(place)))
}

/// Starts or ends a player's pastime, which lasts only as long as its key is held.
pub(crate) fn update_pastime(state: &mut MatchState, player: usize, held: Keys, events: &mut Events) {
    let is_at_hand = |prop| props_in_reach(state, player, prop).next().is_some();
    let rule = PASTIMES.iter().find(|rule| held.contains(rule.key) && rule.prop.is_none_or(is_at_hand));
    let pastime = rule.map(|rule| rule.pastime);
    let person = &mut state.fighters[player].person;
    if pastime == person.pastime {
        return;
    }
    if person.pastime == Some(Pastime::Sleep) {
        events.tell(player, "rises");
    }
    if let Some(rule) = rule {
        events.tell(player, rule.event);
    }
    person.pastime = pastime;
}

/// Has a player holster its weapon, or give up all that it could fight with.
pub(crate) fn put_weapons_away(state: &mut MatchState, player: usize, held: Keys, events: &mut Events) {
    let fighter = &mut state.fighters[player];
    if held.contains(keys::HOLSTER) {
        fighter.person.is_holstered = true;
    }
    if held.contains(keys::SURRENDER) && !fighter.person.has_surrendered {
        fighter.person.has_surrendered = true;
        fighter.person.carried = [0; 2];
        fighter.shots = [None; WEAPONS];
        fighter.hands = Default::default();
        events.tell(player, "surrendered");
    }
}

/// Has a player offer a grenade to whoever it faces, or buy one that it has been offered.
pub(crate) fn trade(state: &mut MatchState, player: usize, held: Keys, events: &mut Events) {
    let tick = state.tick;
    let stands = |offer: Offer| tick < offer.tick + OFFER_TICKS;
    let motion = state.fighters[player].motion;
    let is_faced = |other: usize| {
        let towards = state.fighters[other].motion.position - motion.position;
        state.fighters[other].is_alive() && towards.normalize_or_zero().dot(motion.orientation.ahead()) > 0.8
    };
    if held.contains(keys::OFFER)
        && let Some(customer) = nearest(state, player, TRADE_RANGE, is_faced)
    {
        let earlier = state.fighters[customer].person.offer.replace(Offer { seller: player, tick });
        if !earlier.is_some_and(stands) {
            events.tell_of(player, "offered goods to", customer);
        }
    }
    let person = &state.fighters[player].person;
    if held.contains(keys::BUY)
        && person.money >= GRENADE_PRICE
        && let Some(offer) = person.offer
        && stands(offer)
        && let Some(seller) = nearest(state, player, TRADE_RANGE, |other| other == offer.seller)
    {
        let buyer = &mut state.fighters[player].person;
        buyer.offer = None;
        buyer.money -= GRENADE_PRICE;
        let [_charges, grenades] = &mut buyer.carried;
        *grenades = grenades.saturating_add(1);
        let earnings = &mut state.fighters[seller].person.money;
        *earnings = earnings.saturating_add(GRENADE_PRICE);
        events.tell_of(player, "bought from", seller);
    }
}

/// Tells when a soldier that had strayed from its leader is back.
pub(crate) fn watch_formation(state: &mut MatchState, player: usize, events: &mut Events) {
    let Some(leader) = state.fighters[player].person.leader.filter(|&leader| state.fighters[leader].is_alive()) else {
        return;
    };
    let gap = state.fighters[leader].motion.position.distance(state.fighters[player].motion.position);
    let person = &mut state.fighters[player].person;
    if gap < IN_FORMATION && person.has_strayed {
        person.has_strayed = false;
        events.tell(player, "in formation");
    } else if gap > OUT_OF_FORMATION {
        person.has_strayed = true;
    }
}

/// Has the jukeboxes make their sound twice a second, in the hours when they play.
pub(crate) fn play_music(state: &mut MatchState) {
    let Some((from, until)) = state.rules.day.and_then(|day| day.music) else { return };
    let is_playing = hour(state).is_some_and(|hour| (hour - from).rem_euclid(24.0) < (until - from).rem_euclid(24.0));
    if is_playing && state.tick.is_multiple_of((TICKS_A_SECOND / 2).into()) {
        let jukeboxes = state.stage.props.iter().filter(|(_, kind)| *kind == Prop::Jukebox);
        state.sounds.extend(jukeboxes.map(|&(place, _)| Sound::new("music", place + Vec3::Z, MUSIC_RANGE)));
    }
}

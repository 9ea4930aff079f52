//! Records what tanks sense in real matches, as readings for Tercel and as changes to elements for Soar.

use std::{
    collections::{BTreeMap, HashSet},
    path::PathBuf,
};

use clap::value_parser;
use serde::Serialize;
use serde_json::json;
use tercel::{
    Agent, Game, KnowledgeBase, Object, Senses, Session, Symbol, Until,
    program::Program,
    scenario::{AnyGame, Scenario},
};

use crate::{Outcome, load_for, tick};

#[derive(clap::Args)]
#[group(id = "recording")]
pub(crate) struct Options {
    /// The bot's file
    bot: PathBuf,
    /// How many tanks to record, four to a match
    #[arg(long, default_value_t = 20, value_parser = value_parser!(u32).range(1..))]
    streams: u32,
    /// How many ticks to record
    #[arg(long, default_value_t = 100)]
    pub(crate) ticks: usize,
}

/// All that one tank sensed in one tick, or the part of it below one object.
pub(crate) struct Reading(Vec<(&'static str, Sensed)>);

enum Sensed {
    Constant(Symbol<'static>),
    /// A new element with the value of the one before it.
    Renewed(Symbol<'static>),
    /// Its key is the timetag of its element.
    Object(u64, Reading),
}

impl Reading {
    pub(crate) fn write(&self, senses: &mut Senses) {
        for (attribute, sensed) in &self.0 {
            match sensed {
                Sensed::Constant(value) => _ = senses.set(attribute, *value),
                Sensed::Renewed(value) => _ = senses.renew(attribute, *value),
                Sensed::Object(key, reading) => reading.write(&mut senses.member(attribute, *key)),
            }
        }
    }
}

/// By tank, then by tick.
type Streams<T> = Vec<Vec<T>>;

pub(crate) struct Recording {
    pub(crate) scenario: Scenario,
    pub(crate) knowledge: KnowledgeBase,
    pub(crate) readings: Streams<Reading>,
    changes: Streams<Changes>,
}

/// One tick's changes to an input link. An element goes by its timetag, and so does the object that is its value.
#[derive(Serialize)]
pub(crate) struct Changes {
    /// What is below a removed element goes with it, and is not listed.
    removed: Vec<u64>,
    /// Each with its timetag, parents first.
    added: Vec<(u64, Element)>,
}

#[derive(Clone, PartialEq, Serialize)]
struct Element {
    parent: u64,
    attribute: &'static str,
    /// Null for an object.
    value: serde_json::Value,
}

const INPUT_LINK: u64 = 0;

pub(crate) fn streams(options: &Options) -> Outcome {
    Ok(json!(record(options)?.changes))
}

/// The same options always give the same recording.
pub(crate) fn record(options: &Options) -> Outcome<Recording> {
    let scenario = Scenario::load("tanks")?;
    let knowledge = load_for(&scenario, &options.bot)?;
    let (readings, changes) = listen(scenario.start(&vec![knowledge.clone(); options.streams as usize], 1)?, options)?;
    Ok(Recording { scenario, knowledge, readings, changes })
}

fn listen(mut session: Session<AnyGame>, options: &Options) -> Outcome<(Streams<Reading>, Streams<Changes>)> {
    let no_rules = KnowledgeBase::new(Program::default())?;
    let mut words = Words::default();
    let new_tank = |_| (Listener::new(&no_rules), Listener::new(&no_rules), Vec::new(), Vec::new());
    let mut tanks: Vec<_> = (0..options.streams).map(new_tank).collect();
    for _ in 0..options.ticks {
        for (player, (live, replayed, readings, changes)) in tanks.iter_mut().enumerate() {
            let (reading, in_game) = live.hear(&mut words, |senses| session.game().sense(player, senses));
            // Soar's changes are taken from the very calls that Tercel is timed on.
            let (_, in_replay) = replayed.hear(&mut words, |senses| reading.write(senses));
            if (in_game.added.len(), in_game.removed.len()) != (in_replay.added.len(), in_replay.removed.len()) {
                return Err("a recorded reading changes other elements than the game did".into());
            }
            readings.push(reading);
            changes.push(in_replay);
        }
        tick(&mut session)?;
    }
    Ok(tanks.into_iter().map(|(_, _, readings, changes)| (readings, changes)).unzip())
}

/// One copy of each word for all the readings, as a game would have in its string literals.
#[derive(Default)]
struct Words(HashSet<&'static str>);

impl Words {
    fn keep(&mut self, symbol: Symbol) -> &'static str {
        let word = symbol.to_string();
        self.0.get(&*word).copied().unwrap_or_else(|| {
            let kept = &*word.leak();
            self.0.insert(kept);
            kept
        })
    }
}

/// An agent with no rules, whose input link therefore shows just what the game does to it.
struct Listener {
    agent: Agent,
    before: BTreeMap<u64, Element>,
}

impl Listener {
    fn new(no_rules: &KnowledgeBase) -> Self {
        Self { agent: Agent::new(no_rules, 0), before: BTreeMap::new() }
    }

    fn hear(&mut self, words: &mut Words, write: impl FnOnce(&mut Senses)) -> (Reading, Changes) {
        self.agent.sense(|senses| write(senses));
        self.agent.step(Until::Settled, &mut ());
        let mut now = BTreeMap::new();
        let reading = self.read(self.agent.input_link(), INPUT_LINK, words, &mut now);
        let stands = |timetag| timetag == INPUT_LINK || now.contains_key(&timetag);
        let removed = self.before.iter().filter(|&(&timetag, element)| !stands(timetag) && stands(element.parent));
        let added = now.iter().filter(|(timetag, _)| !self.before.contains_key(timetag));
        let changes = Changes {
            removed: removed.map(|(&timetag, _)| timetag).collect(),
            added: added.map(|(&timetag, element)| (timetag, element.clone())).collect(),
        };
        self.before = now;
        (reading, changes)
    }

    fn read(&self, object: Object, parent: u64, words: &mut Words, now: &mut BTreeMap<u64, Element>) -> Reading {
        let mut reading = Vec::new();
        for augmentation in object.augmentations() {
            let (timetag, attribute) = (augmentation.timetag(), words.keep(augmentation.attribute()));
            let (constant, value) = match augmentation.value() {
                Symbol::Integer(integer) => (Symbol::Integer(integer), json!(integer)),
                Symbol::Float(float) => (Symbol::Float(float), json!(float)),
                Symbol::Text(text) => (Symbol::Text(words.keep(text.into())), json!(text)),
                Symbol::Identifier(name) => (Symbol::Identifier(name), serde_json::Value::Null),
            };
            let element = Element { parent, attribute, value };
            let is_renewed = || !self.before.contains_key(&timetag) && self.before.values().any(|old| *old == element);
            let sensed = match augmentation.object() {
                Some(inner) => Sensed::Object(timetag, self.read(inner, timetag, words, now)),
                None if is_renewed() => Sensed::Renewed(constant),
                None => Sensed::Constant(constant),
            };
            now.insert(timetag, element);
            reading.push((attribute, sensed));
        }
        // A game writes its sensors in the same order in every tick, not by their age.
        reading.sort_by_key(|&(attribute, _)| attribute);
        Reading(reading)
    }
}

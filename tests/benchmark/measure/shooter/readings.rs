//! What the shooters of a crowd sensed, as one flat list of calls that costs next to nothing to go through.

use std::{fs, io::Seek, path::Path};

use clap::value_parser;
use serde::{Deserialize, Serialize};
use tercel::{
    Agent, Senses,
    log::{self, Datum, Log, Recording},
    scenario::Scenario,
};

use crate::Outcome;

const SEED: u64 = 1;

#[derive(clap::Args)]
pub(crate) struct Size {
    /// How many shooters to record
    #[arg(long, default_value_t = Size::default().shooters, value_parser = value_parser!(u32).range(2..))]
    shooters: u32,
    /// How many ticks to record
    #[arg(long, default_value_t = Size::default().ticks, value_parser = value_parser!(u32).range(1..))]
    ticks: u32,
}

impl Default for Size {
    fn default() -> Self {
        Self { shooters: 64, ticks: 200 }
    }
}

/// The readings are numbered tick by tick, so a shooter's next one is [`shooters`](Self::shooters) further on.
#[derive(Serialize, Deserialize)]
pub(super) struct Readings {
    shooters: usize,
    /// One copy of each attribute and string, as a game would have in its literals.
    words: Vec<String>,
    calls: Vec<Call>,
    /// Where each reading starts among the calls, and where the last one ends.
    bounds: Vec<usize>,
}

/// A sensed value, and the steps of its path. The path `enemy[4].range` has the steps `enemy[4]` and `range`.
type Leaf<'a> = (Vec<&'a str>, &'a Datum);

/// A place among the words.
type Word = u16;

/// A call on [`Senses`], with its attribute first. An object's own calls follow it, and it says how many they are.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Call {
    Integer(Word, i64),
    Float(Word, f64),
    Text(Word, Word),
    Object(Word, u32),
    /// The last field is its key.
    Member(Word, u32, u64),
}

impl Readings {
    pub(super) fn record(size: &Size) -> Outcome<Self> {
        let (knowledge, shooters) = (super::shooter()?, size.shooters as usize);
        let mut session = Scenario::load("crowd")?.start(&vec![knowledge.clone(); shooters], SEED)?;
        let mut file = tempfile::tempfile()?;
        session.record(file.try_clone()?, "crowd", &["shooter"], Recording::default())?;
        (0..size.ticks).for_each(|_| session.tick());
        session.finish_recording()?;
        file.rewind()?;

        let mut readings = Self { shooters, words: Vec::new(), calls: Vec::new(), bounds: vec![0] };
        // It never thinks. It only says which sensors the shooter reads.
        let mut listener = Agent::new(&knowledge, SEED).selective();
        let mut log = Log::new(file)?;
        while let Some(tick) = log.next_tick()? {
            for call in tick.turns.iter().flat_map(|turn| &turn.calls) {
                if let log::Call::Sense(reading) = call {
                    let values = reading.values();
                    let leaves = Vec::from_iter(values.iter().map(|(path, value)| (path.split('.').collect(), value)));
                    let mut outcome = Ok(());
                    listener.sense(|senses| outcome = readings.push_object(&leaves, 0, senses));
                    outcome?;
                    readings.bounds.push(readings.calls.len());
                }
            }
        }
        if readings.bounds.len() - 1 != shooters * size.ticks as usize {
            return Err("not every shooter had one reading in every tick".into());
        }
        Ok(readings)
    }

    /// Adds the calls of the object that is `depth` steps down the paths of all these leaves.
    ///
    /// A log has every sensor. A body asks whether an object is read before it works that out, but writes most plain
    /// fields whether or not they are read. So this drops unread objects, and keeps unread fields.
    fn push_object(&mut self, leaves: &[Leaf], depth: usize, senses: &mut Senses) -> Outcome<()> {
        for below in leaves.chunk_by(|(one, _), (other, _)| one[depth] == other[depth]) {
            let (steps, value) = &below[0];
            let (name, key) = match steps[depth].strip_suffix(']').and_then(|step| step.split_once('[')) {
                Some((name, key)) => (name, Some(key.parse()?)),
                None => (steps[depth], None),
            };
            let attribute = self.word(name)?;
            if steps.len() == depth + 1 {
                let call = match (value, key) {
                    (Datum::Integer(integer), None) => Call::Integer(attribute, *integer),
                    (Datum::Float(float), None) => Call::Float(attribute, *float),
                    (Datum::Text(text), None) => Call::Text(attribute, self.word(text)?),
                    _ => return Err(format!("the sensor `{}` is not one plain value", steps.join(".")).into()),
                };
                self.calls.push(call);
            } else if senses.rules_read(name) {
                let first = self.calls.len();
                self.push_object(below, depth + 1, &mut senses.member(name, key.unwrap_or_default()))?;
                let count = u32::try_from(self.calls.len() - first)?;
                let opening = key.map_or(Call::Object(attribute, count), |key| Call::Member(attribute, count, key));
                self.calls.insert(first, opening);
            }
        }
        Ok(())
    }

    fn word(&mut self, text: &str) -> Outcome<Word> {
        let place = self.words.iter().position(|word| word == text).unwrap_or(self.words.len());
        if place == self.words.len() {
            self.words.push(text.into());
        }
        Ok(place.try_into()?)
    }

    pub(super) fn save(&self, file: &Path) -> Outcome<()> {
        Ok(fs::write(file, rmp_serde::to_vec(self)?).map_err(|error| format!("{}: {error}", file.display()))?)
    }

    pub(super) fn load(file: &Path) -> Outcome<Self> {
        let bytes = fs::read(file).map_err(|error| format!("{}: {error}", file.display()))?;
        Ok(rmp_serde::from_slice(&bytes).map_err(|_| format!("{} was not written by `readings`", file.display()))?)
    }

    pub(super) fn shooters(&self) -> usize {
        self.shooters
    }

    pub(super) fn ticks(&self) -> usize {
        (self.bounds.len() - 1) / self.shooters
    }

    /// The calls in a reading, on average.
    pub(super) fn mean_calls(&self) -> f64 {
        self.calls.len() as f64 / (self.bounds.len() - 1) as f64
    }

    pub(super) fn write(&self, reading: usize, senses: &mut Senses) {
        self.write_object(&self.calls[self.bounds[reading]..self.bounds[reading + 1]], senses);
    }

    fn write_object(&self, mut calls: &[Call], senses: &mut Senses) {
        let word = |word: Word| &*self.words[usize::from(word)];
        while let Some((&call, rest)) = calls.split_first() {
            calls = rest;
            let (mut object, count) = match call {
                Call::Object(attribute, count) => (senses.object(word(attribute)), count),
                Call::Member(attribute, count, key) => (senses.member(word(attribute), key), count),
                Call::Integer(attribute, integer) => {
                    senses.set(word(attribute), integer);
                    continue;
                }
                Call::Float(attribute, float) => {
                    senses.set(word(attribute), float);
                    continue;
                }
                Call::Text(attribute, text) => {
                    senses.set(word(attribute), word(text));
                    continue;
                }
            };
            let own;
            (own, calls) = calls.split_at(count as usize);
            self.write_object(own, &mut object);
        }
    }
}

//! All that an agent knows, apart from which operators are selected.

use std::collections::BTreeMap;

use super::{runs::Candidate, team::Hold};
use crate::{
    model::{Binder, Constant, Expression, File, Group, Name, lookup},
    tally::Event,
    turn::{Object, Reading, number_text},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value {
    Constant(Constant),
    /// An index into [`World::objects`].
    Object(usize),
    /// An index into [`World::records`].
    Record(usize),
}

impl Value {
    pub(super) fn constant(self) -> Option<Constant> {
        if let Self::Constant(constant) = self { Some(constant) } else { None }
    }

    /// Sorts the members of a set: first the object that has been there longest, or the lowest constant. In
    /// the shared world it is the first in the set, and the generator keeps those in the order of their keys.
    pub(super) fn seniority(self, world: &World) -> f64 {
        match self {
            Self::Object(index) if world.objects[index].sensor == "post" => world.objects[index].key.unwrap() as f64,
            Self::Object(index) | Self::Record(index) => index as f64,
            Self::Constant(constant) => constant.number().expect("only lists of numbers are generated as sets"),
        }
    }
}

pub(super) struct Record {
    pub(super) memory: Name,
    pub(super) key: Value,
    pub(super) kept: Vec<(Name, Constant)>,
    pub(super) first_tick: u64,
    /// When its subject went out of sight.
    pub(super) lost: Option<f64>,
    pub(super) is_previously_known: bool,
    pub(super) is_settled: bool,
    pub(super) is_dropped: bool,
}

/// Where a run that resumes was interrupted.
pub(super) struct Bookmark {
    pub(super) arguments: Vec<String>,
    pub(super) step: usize,
    pub(super) member: Option<Value>,
    pub(super) reason: Option<Value>,
    pub(super) event: Option<Value>,
    pub(super) reserved: Option<Vec<Hold>>,
    pub(super) rest: Vec<Value>,
    pub(super) locals: Vec<Option<Value>>,
}

/// An operator's number, a place in its `consider`, and the candidate's arguments if the cooldown is that one's own.
type CooldownKey = (usize, usize, Vec<String>);

pub(super) struct World<'a> {
    pub(super) file: &'a File,
    pub(super) tick: u64,
    /// The time that has passed, which never goes back.
    pub(super) now: f64,
    last_clock: Option<f64>,
    pub(super) sensors: Vec<(Name, Constant)>,
    /// Every object that was ever sensed, oldest first. One that has gone keeps its last values, for ending actions.
    pub(super) objects: Vec<Object>,
    /// The objects of this reading, in its order.
    pub(super) in_sight: Vec<usize>,
    /// The first event that an operator has taken in this tick.
    pub(super) first_taken: Option<usize>,
    /// Every record that was ever made, oldest first. One that was dropped keeps its last values too.
    pub(super) records: Vec<Record>,
    pub(super) variables: BTreeMap<Name, Constant>,
    /// When the time of each timer is up.
    pub(super) timers: BTreeMap<Name, f64>,
    /// When each cooldown is over.
    pub(super) cooldowns: BTreeMap<CooldownKey, f64>,
    /// By the number of the operator.
    pub(super) bookmarks: BTreeMap<usize, Bookmark>,
    /// What the rest of its team holds.
    pub(super) others_hold: Vec<Hold>,
    /// How often each operator has ended, by its number.
    pub(super) runs: BTreeMap<usize, i64>,
    /// Whether a variable, a timer, a memory, a cooldown or a count of `runs` that the file reads has changed.
    pub(super) has_changed: bool,
    /// The commands of this tick so far.
    pub(super) commands: Vec<String>,
    pub(super) events: Vec<Event>,
}

impl<'a> World<'a> {
    pub(super) fn new(file: &'a File) -> Self {
        let meters = file.meters.iter().map(|meter| (meter.name, Constant::Float(meter.start)));
        Self {
            file,
            tick: 0,
            now: 0.0,
            last_clock: None,
            sensors: Vec::new(),
            objects: Vec::new(),
            in_sight: Vec::new(),
            first_taken: None,
            records: Vec::new(),
            variables: file.variables.iter().chain(&file.team).copied().chain(meters).collect(),
            timers: BTreeMap::new(),
            cooldowns: BTreeMap::new(),
            bookmarks: BTreeMap::new(),
            others_hold: Vec::new(),
            runs: BTreeMap::new(),
            has_changed: false,
            commands: Vec::new(),
            events: Vec::new(),
        }
    }

    /// Begins a tick.
    pub(super) fn sense(&mut self, reading: &Reading) {
        self.tick += 1;
        self.sensors.clone_from(&reading.values);
        if let Some(clock) = lookup(&reading.values, "clock").and_then(|clock| clock.number()) {
            self.now += self.last_clock.map_or(0.0, |last| (clock - last).max(0.0));
            self.last_clock = Some(clock);
        }

        // An object stays the same only while it is in every reading. One that comes back is a new one, except
        // in the shared world.
        let mut before = std::mem::take(&mut self.in_sight);
        before.extend((0..self.objects.len()).filter(|&index| self.objects[index].sensor == "post"));
        for object in &reading.objects {
            let is_same = |old: &Object| old.sensor == object.sensor && old.key == object.key;
            if let Some(&index) = before.iter().find(|&&index| is_same(&self.objects[index])) {
                self.objects[index] = object.clone();
                self.in_sight.push(index);
            } else {
                self.in_sight.push(self.objects.len());
                self.objects.push(object.clone());
            }
        }
    }

    /// The events that were sent after this one, if some operator of the file waits for their kind.
    pub(super) fn events_after(&self, taken: usize) -> Vec<usize> {
        fn waits_for(group: &Group, name: Name) -> bool {
            let is_own = |wait: &Binder| matches!(wait.set, Expression::Name(own) if own == name);
            group.members.iter().any(|it| it.wait.as_ref().is_some_and(is_own) || waits_for(&it.below, name))
        }
        let stays = |&index: &usize| index > taken && waits_for(&self.file.top, self.objects[index].sensor);
        self.in_sight.iter().copied().filter(stays).collect()
    }

    /// The records that a memory has now, oldest first.
    pub(super) fn records_of(&self, memory: &str) -> Vec<usize> {
        let is_own = |record: &Record| !record.is_dropped && record.memory == memory;
        (0..self.records.len()).filter(|&index| is_own(&self.records[index])).collect()
    }

    pub(super) fn has_left_its_set(&self, member: Value) -> bool {
        match member {
            Value::Constant(_) => false,
            Value::Object(index) => !self.in_sight.contains(&index),
            Value::Record(index) => self.records[index].is_dropped,
        }
    }

    pub(super) fn take_event(&mut self, event: Value) {
        let Value::Object(taken) = event else { unreachable!("an event is an object") };
        self.in_sight.retain(|&index| index != taken);
        self.first_taken = Some(self.first_taken.map_or(taken, |first| first.min(taken)));
        self.has_changed = true;
        self.events.push(Event::FinishedWait);
    }

    /// A text that is the same for a thing that has gone and come back, and for every agent.
    pub(super) fn label(&self, value: Value) -> String {
        match value {
            Value::Constant(constant) => constant.number().map_or_else(|| constant.to_string(), number_text),
            Value::Object(index) => format!("{} {:?}", self.objects[index].sensor, self.objects[index].key),
            Value::Record(index) => format!("record {}", self.label(self.records[index].key)),
        }
    }

    pub(super) fn labels(&self, arguments: &[(Name, Value)]) -> Vec<String> {
        arguments.iter().map(|&(_, argument)| self.label(argument)).collect()
    }

    pub(super) fn cooldown_key(&self, candidate: &Candidate, place: usize, is_own: bool) -> CooldownKey {
        (candidate.operator.number, place, self.labels(if is_own { &candidate.arguments } else { &[] }))
    }

    /// Whether a timer or a cooldown with this end is still running.
    pub(super) fn is_before(&self, end: Option<&f64>) -> bool {
        end.is_some_and(|&end| self.now < end)
    }
}

//! "Memories", which step 1 of a tick brings up to date.

use super::{
    expressions::Scope,
    world::{Record, Value, World},
};
use crate::{
    model::{Constant, Memory, Name},
    tally::Event,
};

/// Something that a memory would have a record of, as it is sensed now.
struct Sighting {
    key: Value,
    kept: Vec<(Name, Constant)>,
}

impl World<'_> {
    /// Returns whether a record has been made, given new values, lost sight of, found again or dropped.
    pub(super) fn update_memories(&mut self) -> bool {
        let before = self.contents();
        for memory in &self.file.memories {
            let mut sightings = if memory.is_notebook { Vec::new() } else { self.sightings(memory) };
            for index in self.records_of(memory.name) {
                match sightings.iter().position(|sighting| sighting.key == self.records[index].key) {
                    Some(place) => self.refresh(index, sightings.remove(place)),
                    None => self.lose(index, memory),
                }
            }
            for newcomer in sightings {
                self.admit(newcomer, memory);
            }
        }
        self.contents() != before
    }

    /// The records as text, in which an integer differs from the float that it equals.
    fn contents(&self) -> Vec<String> {
        let text = |it: &Record| format!("{:?}", (&it.kept, it.lost, it.is_dropped)).replace("(-0.0)", "(0.0)");
        self.records.iter().map(text).collect()
    }

    /// One sighting for each key, from the oldest member that has it. The oldest members come first.
    fn sightings(&self, memory: &Memory) -> Vec<Sighting> {
        let outside = Scope::default();
        let mut scopes = vec![outside.clone()];
        if let Some(each) = &memory.each {
            let mut members = self.members(each, &outside);
            members.sort_by(|one, other| one.seniority(self).total_cmp(&other.seniority(self)));
            scopes = members.into_iter().map(|member| outside.with(each.name, member)).collect();
        }
        let mut sightings = Vec::<Sighting>::new();
        for sighting in scopes.iter().filter_map(|scope| self.sighting(memory, scope)) {
            if sightings.iter().all(|older| older.key != sighting.key) {
                sightings.push(sighting);
            }
        }
        sightings
    }

    fn sighting(&self, memory: &Memory, scope: &Scope) -> Option<Sighting> {
        if !self.allows(&memory.when, scope) {
            return None;
        }
        let key = match (&memory.key, scope.arguments.first()) {
            (Some(key), _) => Value::Constant(self.constant(key, scope)?),
            (None, Some(&(_, member))) => member,
            (None, None) => Value::Constant(Constant::Text("the single record")),
        };
        let kept = memory.keep.iter().map(|(field, value)| Some((*field, self.constant(value, scope)?)));
        Some(Sighting { key, kept: kept.collect::<Option<_>>()? })
    }

    fn refresh(&mut self, index: usize, sighting: Sighting) {
        let record = &mut self.records[index];
        record.kept = sighting.kept;
        record.is_previously_known |= record.first_tick != self.tick;
        if record.lost.take().is_some() {
            record.is_settled = false;
            self.events.push(Event::Return);
        }
    }

    fn lose(&mut self, index: usize, memory: &Memory) {
        let record = &mut self.records[index];
        let lost = *record.lost.get_or_insert(self.now);
        if memory.expires.is_some_and(|expires| self.now >= lost + expires) {
            record.is_dropped = true;
            self.events.push(Event::Expiry);
        }
    }

    /// The action `remember`. Its record is out of sight from now on.
    pub(super) fn remember(&mut self, name: Name, kept: Vec<(Name, Constant)>) {
        let memory = self.file.memories.iter().find(|memory| memory.name == name).expect("it names a memory");
        let key = Value::Constant(if memory.key.is_some() { kept[0].1 } else { Constant::Text("the single record") });
        let known = self.records_of(name).into_iter().find(|&index| self.records[index].key == key);
        if known.is_none() {
            self.admit(Sighting { key, kept: Vec::new() }, memory);
        }
        let last = self.records.len() - 1;
        let record = &mut self.records[known.unwrap_or(last)];
        let is_as_it_was =
            record.kept == kept && record.lost == Some(self.now) && record.is_previously_known && !record.is_settled;
        self.has_changed |= !is_as_it_was;
        (record.kept, record.lost) = (kept, Some(self.now));
        (record.is_previously_known, record.is_settled) = (known.is_some(), false);
        self.events.push(Event::Note);
    }

    /// In a full memory, a newcomer replaces the record that has been out of sight longest, or else waits.
    fn admit(&mut self, newcomer: Sighting, memory: &Memory) {
        let records = self.records_of(memory.name);
        if memory.capacity.is_some_and(|capacity| records.len() >= capacity) {
            let lost = records.into_iter().filter_map(|index| Some((self.records[index].lost?, index)));
            let Some((_, longest)) = lost.reduce(|longest, other| if other < longest { other } else { longest }) else {
                return;
            };
            self.records[longest].is_dropped = true;
            self.events.push(Event::Eviction);
        }
        self.records.push(Record {
            memory: memory.name,
            key: newcomer.key,
            kept: newcomer.kept,
            first_tick: self.tick,
            lost: None,
            is_previously_known: false,
            is_settled: false,
            is_dropped: false,
        });
        self.events.push(Event::NewRecord);
    }
}

//! Who is in a log and when, and its events. Making it runs no agent.

use std::ops::RangeInclusive;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::{Value, json};
use tercel::log::{About, Log, Section, Tick};

use super::shared_file::SharedFile;
use crate::command::helpers::logs::{has_changed, out_of_play, player_names, title};

#[derive(Deserialize)]
struct LoggedEvent {
    #[serde(default)]
    agent: String,
    #[serde(default)]
    event: String,
}

#[derive(Clone, Copy)]
struct Event {
    tick: u64,
    /// The places among the texts of who did it, and of the words that follow that name.
    actor: u32,
    words: u32,
}

/// All the agents that have had one name.
#[derive(Default)]
struct Entry {
    knowledge: String,
    /// The first and the last tick of each time that it was in the log.
    stays: Vec<(u64, Option<u64>)>,
    /// What it did, and what was done to it.
    events: Vec<Event>,
}

pub(super) struct Index {
    title: String,
    tick_seconds: Option<f64>,
    /// The names of the game's sensors, if the log says what they are.
    sensors: Option<Vec<String>>,
    first: u64,
    last: u64,
    agents: IndexMap<String, Entry, RandomState>,
    /// Goes up whenever an agent joins or leaves.
    revision: u64,
    texts: IndexSet<String, RandomState>,
    /// The sections as they stand. The same events in two ticks are stored once, so they are kept too.
    players: Vec<String>,
    out_of_play: Vec<usize>,
    events: Vec<LoggedEvent>,
}

impl Index {
    /// An index of the ticks from `first` on.
    pub(super) fn new(about: &About, first: u64) -> Self {
        Self {
            title: title(about),
            tick_seconds: about.tick_seconds,
            sensors: about
                .vocabulary
                .as_ref()
                .map(|game| game.sensors.keys().chain(game.events.keys()).cloned().collect()),
            first,
            last: 0,
            agents: IndexMap::default(),
            revision: 1,
            texts: IndexSet::default(),
            players: Vec::new(),
            out_of_play: Vec::new(),
            events: Vec::new(),
        }
    }

    /// The last tick that it has, or 0.
    pub(super) fn last(&self) -> u64 {
        self.last
    }

    /// The names of the agents that are in any of its ticks, in the order of their joining.
    pub(super) fn agents(&self) -> impl Iterator<Item = &str> {
        let is_there = |entry: &Entry| entry.stays.iter().any(|(_, last)| last.is_none_or(|last| last >= self.first));
        self.agents.iter().filter(move |(_, entry)| is_there(entry)).map(|(name, _)| name.as_str())
    }

    /// Adds the tick that the log has just read. Those before the first are wanted too, from the last snapshots on.
    pub(super) fn add(&mut self, tick: &Tick, log: &Log<SharedFile>) {
        let is_start = std::mem::replace(&mut self.last, tick.number) == 0;
        self.add_members(tick, is_start);
        if has_changed(tick, "players") {
            self.players = player_names(log);
        }
        if has_changed(tick, "events") {
            self.events = log.section("events").and_then(Section::read).unwrap_or_default();
        }
        let events = std::mem::take(&mut self.events);
        events.iter().for_each(|it| self.add_event(&it.agent, &it.event));
        self.events = events;
        if has_changed(tick, "out_of_play") {
            let before = std::mem::replace(&mut self.out_of_play, out_of_play(log));
            let new = self.out_of_play.iter().filter(|player| !is_start && before.binary_search(player).is_err());
            for name in Vec::from_iter(new.filter_map(|&player| self.players.get(player).cloned())) {
                self.add_event(&name, "is out of play");
            }
        }
    }

    fn add_members(&mut self, tick: &Tick, is_start: bool) {
        self.revision += u64::from(!tick.all_joined.is_empty() || !tick.all_left.is_empty());
        for member in &tick.all_joined {
            let entry = self.agents.entry(member.name.clone()).or_default();
            entry.knowledge.clone_from(&member.knowledge);
            entry.stays.push((tick.number, None));
        }
        for member in &tick.all_left {
            // Its successor may have joined in this same tick, so the stay that ends is the oldest.
            let stays = self.agents.get_mut(&member.name).into_iter().flat_map(|entry| entry.stays.iter_mut().rev());
            stays.take_while(|(_, last)| last.is_none()).last().into_iter().for_each(|stay| stay.1 = Some(tick.number));
            self.add_event(&member.name, "left");
        }
        for member in tick.all_joined.iter().filter(|_| !is_start) {
            self.add_event(&member.name, "joined");
        }
    }

    fn add_event(&mut self, actor: &str, words: &str) {
        if self.last < self.first || words.is_empty() {
            return;
        }
        let [actor_place, words_place] = [actor, words]
            .map(|text| self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0) as u32);
        // What is done to another ends in that one's name, as in `killed blue`.
        let mut endings = words.match_indices(' ').map(|(space, _)| &words[space + 1..]);
        let other = endings.find(|&name| name != actor && self.agents.contains_key(name));
        for name in [actor].into_iter().chain(other) {
            if let Some(entry) = self.agents.get_mut(name) {
                entry.events.push(Event { tick: self.last, actor: actor_place, words: words_place });
            }
        }
    }

    /// What the page starts from. It has the agents that `is_shown` picks, unless the page knows this revision of them.
    pub(super) fn summary(&self, known_revision: u64, is_shown: impl Fn(&str) -> bool) -> Value {
        let describe = |name: &str| json!({"name": name, "knowledge": self.agents[name].knowledge, "stays": self.agents[name].stays});
        let agents = (known_revision != self.revision)
            .then(|| Vec::from_iter(self.agents().filter(|name| is_shown(name)).map(describe)));
        json!({
            "title": self.title,
            "tickSeconds": self.tick_seconds,
            "sensors": self.sensors,
            "first": self.first,
            "last": self.last,
            "revision": self.revision,
            "agents": agents,
        })
    }

    /// For each of these agents, its events in these ticks, each as its tick, who did it, and what.
    pub(super) fn events(&self, agents: &[String], ticks: RangeInclusive<u64>) -> String {
        let of = |name: &String| {
            let all = self.agents.get(name).map_or(&[][..], |entry| &entry.events);
            let from = all[all.partition_point(|event| event.tick < *ticks.start())..].iter();
            let within = from.take_while(|event| event.tick <= *ticks.end());
            Vec::from_iter(within.map(|it| (it.tick, &self.texts[it.actor as usize], &self.texts[it.words as usize])))
        };
        serde_json::to_string(&Vec::from_iter(agents.iter().map(of))).expect("events are plain data")
    }
}

//! What the page is told: every tick of some agents' minds, with all that repeats stored once.
//!
//! `story.js` has the same types. Texts, reasons, choices and worlds are named by their places in tables.

use std::{collections::HashMap, fs::File, hash::Hash};

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::{Value, json};
use tercel::{
    Agent, KnowledgeBase, Probe, Scene,
    explain::{Candidate, CandidateStatus, Choice, Reason},
    log::{About, Log, Member, Player, Replay, Tick},
};

use crate::helpers::{
    explanation::describe_steps,
    logs::title,
    moment::{commands, demonstrated_goals},
};

type Index = usize;

/// Stores each distinct value once, and names it by its index.
#[derive(Serialize)]
#[serde(transparent)]
struct Table<T: Hash + Eq>(IndexSet<T>);

impl<T: Hash + Eq> Default for Table<T> {
    fn default() -> Self {
        Self(IndexSet::new())
    }
}

impl<T: Hash + Eq> Table<T> {
    fn intern(&mut self, item: impl Into<T>) -> Index {
        self.0.insert_full(item.into()).0
    }
}

#[derive(Default, Serialize)]
struct Tables {
    texts: Table<String>,
    /// Lists of places, in whichever table their use implies.
    lists: Table<Vec<Index>>,
}

/// What makes an element the same from one tick to the next. An operator file's have no lasting timetags.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Timetag(u64),
    Texts([u64; 3]),
}

/// One agent over the ticks that the page shows.
#[derive(Default, Serialize)]
struct Mind {
    name: String,
    knowledge: String,
    /// The paths that its knowledge declares.
    declared: IndexSet<String>,
    #[serde(skip)]
    last_knowledge: Option<KnowledgeBase>,
    /// Its first tick, and for each from there on a list: lanes, choices, decisions, endings, commands, speech, retrievals.
    first: u64,
    frames: Vec<Index>,
    /// Each element's identifier, attribute and value, and its first and last tick.
    memory: Vec<[u64; 5]>,
    /// The places in `memory` of the elements that are there now.
    #[serde(skip)]
    present: HashMap<Identity, usize>,
}

#[derive(Default, Serialize)]
pub(super) struct Story {
    title: String,
    first: u64,
    #[serde(rename = "isCutOff")]
    pub(super) is_cut_off: bool,
    /// Everyone who is ever a player. A number in the log may pass from one to another, so the page has these places.
    players: IndexSet<String>,
    /// Those who are players now, by their numbers in the log.
    #[serde(skip)]
    current_players: Vec<String>,
    /// For each section that the page shows, its value at each tick in which it changed.
    sections: IndexMap<&'static str, Vec<(u64, Value)>>,
    ticks: u64,
    minds: Vec<Mind>,
    #[serde(flatten)]
    tables: Tables,
}

impl Story {
    pub(super) fn new(about: &About, first: u64) -> Self {
        Self { title: title(about), first, ..Self::default() }
    }

    pub(super) fn has_agent(&self, name: &str) -> bool {
        self.minds.iter().any(|mind| mind.name == name)
    }

    /// Its agents and its ticks.
    pub(super) fn size(&self) -> (u64, u64) {
        (self.minds.len() as u64, self.ticks)
    }

    pub(super) fn add(&mut self, tick: &Tick, replay: &mut Replay<File>) {
        for player in replay.players() {
            let Member { name, knowledge, .. } = player.member();
            let continues = |mind: &Mind| mind.name == *name && mind.first + mind.frames.len() as u64 == tick.number;
            let place = self.minds.iter().rposition(continues).unwrap_or_else(|| {
                let name = name.clone();
                let knowledge = knowledge.clone();
                self.minds.push(Mind { name, knowledge, first: tick.number, ..Mind::default() });
                self.minds.len() - 1
            });
            self.minds[place].add(tick, player, &mut self.tables);
        }
        self.add_sections(tick, replay.log());
        self.ticks += 1;
    }

    fn add_sections(&mut self, tick: &Tick, log: &Log<File>) {
        let has_changed = |name: &str| tick.changed.iter().any(|changed| **changed == *name);
        let have_players_changed = self.ticks == 0 || has_changed("players") || !tick.joined.is_empty();
        if have_players_changed {
            self.current_players = log.section("players").and_then(|section| section.read()).unwrap_or_default();
        }
        let number = |name: &str| self.current_players.iter().position(|player| player == name);
        let mut place =
            |number: usize| self.current_players.get(number).map(|name| self.players.insert_full(name.clone()).0);
        let host = self.minds.iter().find_map(|mind| number(&mind.name)).unwrap_or(0);
        for name in ["map", "scene", "scores", "events", "circuits"] {
            let is_due = self.ticks == 0 || has_changed(name) || (have_players_changed && name != "map");
            let Some(section) = log.section(name).filter(|_| is_due) else { continue };
            let value = match name {
                "scores" => section.read::<Vec<serde_json::Number>>().map(|scores| {
                    self.minds.iter().map(|mind| json!(number(&mind.name).and_then(|it| scores.get(it)))).collect()
                }),
                "events" => section.read::<Vec<HashMap<String, String>>>().map(|mut events| {
                    let is_shown = |name: &String| self.minds.iter().any(|mind| mind.name == *name);
                    events.retain(|it| it.contains_key("event") && it.get("agent").is_some_and(is_shown));
                    events.iter().map(|it| json!([it["agent"], it["event"]])).collect()
                }),
                "circuits" => section.read::<Vec<Probe>>().map(|probes| {
                    let mut unit = |(name, signal): (String, [f32; 3])| {
                        let [activation, steering, pitch] = signal.map(|part| (100.0 * part).round() as i64);
                        json!([self.tables.texts.intern(name), activation, steering, pitch])
                    };
                    probes
                        .into_iter()
                        .map(|it| json!([place(it.player), Vec::from_iter(it.units.into_iter().map(&mut unit))]))
                        .collect()
                }),
                _ => section.read::<Scene>().map(|scene| renumbered(json!(scene.shapes_around(host)), &mut place)),
            };
            let values = self.sections.entry(name).or_default();
            if let Some(value) = value {
                values.push((tick.number, value));
            }
        }
    }
}

/// The shapes, with each player's number in the log replaced by its place in the page.
fn renumbered(mut shapes: Value, mut place: impl FnMut(usize) -> Option<Index>) -> Value {
    for (kind, parts) in shapes.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut).flatten() {
        if matches!(&**kind, "body" | "sight") {
            parts[0] = json!(parts[0].as_u64().and_then(|number| place(number as usize)));
        }
    }
    shapes
}

impl Mind {
    fn add(&mut self, tick: &Tick, player: &Player, tables: &mut Tables) {
        let Some(inspector) = &player.inspector else { return };
        let agent = inspector.moment().unwrap_or(player.agent());
        if !self.last_knowledge.as_ref().is_some_and(|last| last.is(agent.knowledge())) {
            self.declared.extend(agent.knowledge().program().declared_operators());
            self.last_knowledge = Some(agent.knowledge().clone());
        }
        let lanes = agent.lanes().into_iter().map(|lane| {
            let parts = [tables.texts(lane.channels()), tables.texts(lane.names().map(|name| name.to_string()))];
            tables.lists.intern(parts)
        });
        let mut lanes: Vec<_> = lanes.collect();
        let shown = demonstrated_goals(tick, &self.name);
        if let Some(goals) = &shown {
            let mut lane = |names: &Vec<String>| {
                let parts = [tables.lists.intern([]), tables.texts(names)];
                tables.lists.intern(parts)
            };
            lanes = goals.iter().map(&mut lane).collect();
        }
        let decisions =
            inspector.marks().iter().map(|mark| format!("{}: {}", mark.decision, describe_steps(&mark.steps)));
        let decisions = decisions.chain(shown.map(|_| "played by its host".into()));
        let frame = [
            lanes,
            agent.choices().iter().map(|choice| tables.choice(choice)).collect(),
            decisions.chain(player.agent().end().map(ToString::to_string)).map(|it| tables.texts.intern(it)).collect(),
            inspector.endings().iter().map(|ending| tables.reason(&ending.reason)).collect(),
            commands(tick, &self.name).into_iter().map(|command| tables.texts.intern(command)).collect(),
            player.speech().trim().lines().map(|line| tables.texts.intern(line)).collect(),
            inspector.retrievals().iter().map(|retrieval| tables.reason(&retrieval.into())).collect(),
        ];
        let frame = frame.map(|list| tables.lists.intern(list));
        self.frames.push(tables.lists.intern(frame));
        // An agent that takes over a name has timetags of its own.
        if tick.joined.iter().any(|member| member.name == self.name) {
            self.present.clear();
        }
        self.add_memory(agent, tick.number, tables);
    }

    fn add_memory(&mut self, agent: &Agent, tick: u64, tables: &mut Tables) {
        let before = std::mem::take(&mut self.present);
        let has_timetags = agent.knowledge().program().operators.is_none();
        for element in agent.memory() {
            let mut texts = || {
                let value = element.value().spelled() + if element.is_acceptable() { " +" } else { "" };
                [element.identifier().to_string(), element.attribute().to_string(), value]
                    .map(|text| tables.texts.intern(text) as u64)
            };
            let key = if has_timetags { Identity::Timetag(element.timetag()) } else { Identity::Texts(texts()) };
            let place = before.get(&key).copied().unwrap_or_else(|| {
                let [identifier, attribute, value] = texts();
                self.memory.push([identifier, attribute, value, tick, tick]);
                self.memory.len() - 1
            });
            self.memory[place][4] = tick;
            self.present.insert(key, place);
        }
    }
}

impl Tables {
    fn texts<T: Into<String>>(&mut self, texts: impl IntoIterator<Item = T>) -> Index {
        let places: Vec<_> = texts.into_iter().map(|text| self.texts.intern(text)).collect();
        self.lists.intern(places)
    }

    /// Its text, its position, and then the reasons behind it.
    fn reason(&mut self, reason: &Reason) -> Index {
        let position = reason.position.as_ref().map(ToString::to_string).unwrap_or_default();
        let mut parts = vec![self.texts.intern(&reason.text), self.texts.intern(position)];
        parts.extend(reason.because.iter().map(|deeper| self.reason(deeper)));
        self.lists.intern(parts)
    }

    /// Its heading, and then its candidates.
    fn choice(&mut self, choice: &Choice) -> Index {
        let mut parts = vec![self.texts.intern(choice.heading())];
        parts.extend(choice.candidates.iter().map(|candidate| self.candidate(candidate)));
        self.lists.intern(parts)
    }

    /// Its path, label, standing, status, rank and weight, and then its reasons.
    fn candidate(&mut self, candidate: &Candidate) -> Index {
        let standing = match candidate.status {
            CandidateStatus::Selected => "selected",
            status if status.is_unfit() => "unfit",
            _ => "beaten",
        };
        let [rank, weight] =
            [candidate.rank, candidate.weight].map(|it| it.map(|it| it.to_string()).unwrap_or_default());
        let texts = [&*candidate.path, &candidate.label, standing, &candidate.status.to_string(), &rank, &weight];
        let mut parts = texts.map(|text| self.texts.intern(text)).to_vec();
        parts.extend(candidate.reasons.iter().map(|reason| self.reason(reason)));
        self.lists.intern(parts)
    }
}

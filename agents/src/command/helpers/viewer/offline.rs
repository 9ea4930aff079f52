//! A page with its data inside it, which needs nothing else.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
    ops::RangeInclusive,
    sync::Mutex,
};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::DeflateEncoder};
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use serde_json::json;
use tercel::{
    Scene,
    log::{Log, Replay, ReplayError, Section},
};

use super::{
    index::Index,
    knowledge,
    mind::{Detail, MindBlocks},
    page,
    shared_file::SharedFile,
    world::WorldBlock,
};
use crate::command::helpers::{
    failure::Failure,
    logs::{LogFile, player_names},
    progress::Progress,
    terminal::{counted, say},
};

/// A page holds this many agents and agent-ticks, unless it is told which. More would make a large file.
const DEFAULT_AGENTS: usize = 16;
const DEFAULT_AGENT_TICKS: u64 = 20_000;
/// The ticks of a block. A log usually has snapshots as often, so a block starts with no replaying.
const BLOCK_TICKS: u64 = 512;

/// The part of a log that is asked for.
pub(crate) struct Selection<'a> {
    /// With none, the page has the first that there are.
    pub(crate) agents: &'a [String],
    pub(crate) from: u64,
    pub(crate) to: Option<u64>,
}

/// Blocks that one thread makes from one pass through some ticks.
enum Job<'a> {
    Minds(&'a [String]),
    /// The world that this agent is in.
    World(&'a str),
}

/// What the page can ask for, by name. Each is compressed JSON in Base64.
#[derive(Default)]
struct Resources {
    packed: BTreeMap<String, String>,
    knowledge: BTreeSet<u64>,
}

impl Resources {
    fn add(&mut self, name: String, json: &str) {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
        let bytes = encoder.write_all(json.as_bytes()).and_then(|()| encoder.finish()).expect("it writes to memory");
        self.packed.insert(name, BASE64_STANDARD.encode(bytes));
    }
}

pub(crate) struct OfflinePage {
    source: SharedFile,
    log: Log<SharedFile>,
    index: Index,
    first: u64,
    /// The agents that it has, each with the first of them that is in the same world.
    agents: IndexMap<String, String>,
    /// Whether the log has ticks after the page's last.
    has_more_ticks: bool,
}

impl OfflinePage {
    /// Finds out which agents and ticks the page is to have.
    pub(crate) fn new(file: &LogFile, source: SharedFile, selection: &Selection) -> Result<Self, Failure> {
        let Selection { agents: named, from, to } = *selection;
        let mut log = Log::new(source.clone()).map_err(|error| file.fault(error))?;
        let mut index = Index::new(log.about(), from);
        log.only(|_| false);
        log.seek(from).map_err(|error| file.fault(error))?;
        let mut shown: IndexSet<String> = named.iter().cloned().collect();
        let (mut most, mut worlds) = (DEFAULT_AGENTS, (Scene::default(), Vec::new()));
        let (mut agent_ticks, mut has_more_ticks) = (0, false);
        while let Some(tick) = log.next_tick().map_err(|error| file.fault(error))? {
            has_more_ticks = to.map_or(agent_ticks >= DEFAULT_AGENT_TICKS, |to| tick.number > to);
            if has_more_ticks {
                break;
            }
            index.add(&tick, &log);
            if tick.number == from {
                worlds = (log.section("scene").and_then(Section::read).unwrap_or_default(), player_names(&log));
                if log.members().count() > DEFAULT_AGENTS {
                    most = most.min(worlds.0.players_of_first_world().unwrap_or(most));
                }
            }
            if tick.number >= from {
                let present = || tick.all_left.iter().map(|member| &**member).chain(log.members());
                for member in present().filter(|_| named.is_empty()) {
                    shown.extend((shown.len() < most).then(|| member.name.clone()));
                }
                agent_ticks += present().filter(|member| shown.contains(&member.name)).count().max(1) as u64;
            }
        }
        if index.last() < from {
            return Err(file.too_short(&log, from));
        } else if let Some(name) = named.iter().find(|name| index.agents().all(|known| known != *name)) {
            return Err(Failure::unknown(name, "an agent in those ticks", index.agents()));
        }
        let world_of = |agent: &str| worlds.0.world_of(worlds.1.iter().position(|name| name == agent).unwrap_or(0));
        let shown: Vec<_> = index.agents().filter(|name| shown.contains(*name)).map(|it| (it, world_of(it))).collect();
        let host = |world| shown.iter().find(|it| it.1 == world).map_or("", |it| it.0);
        let agents = shown.iter().map(|&(name, world)| (name.into(), host(world).into())).collect();
        let page = Self { source, log, index, first: from, agents, has_more_ticks };
        page.say_what_is_left_out(file, selection);
        Ok(page)
    }

    fn say_what_is_left_out(&self, file: &LogFile, selection: &Selection) {
        let (count, all) = (self.agents.len(), self.index.agents().count());
        if count < all && selection.agents.is_empty() {
            say(format_args!(
                "note: the page has {count} of {all} agents; --agent chooses others, and --serve shows all"
            ));
        }
        if self.has_more_ticks && selection.to.is_none() {
            let last = self.index.last();
            say(format_args!(
                "note: the page ends at tick {last}; --from and --to choose others, and --serve shows all"
            ));
        }
        file.note_if_cut_off(&self.log);
    }

    /// Such as `400 ticks of 4 agents`.
    pub(crate) fn size(&self) -> String {
        let ticks = counted(self.index.last() + 1 - self.first, "tick");
        format!("{ticks} of {}", counted(self.agents.len() as u64, "agent"))
    }

    fn run(&self, job: &Job, ticks: RangeInclusive<u64>) -> Result<Resources, ReplayError> {
        let (mut resources, first) = (Resources::default(), *ticks.start());
        let mut log = Log::new(self.source.clone())?;
        log.learn_from(&self.log);
        let agents = if let Job::Minds(agents) = job { agents.to_vec() } else { Vec::new() };
        log.only(move |member| agents.contains(&member.name));
        let mut replay = Replay::new(log);
        replay.seek(first)?;
        match *job {
            Job::Minds(agents) => {
                let minds = MindBlocks::new(&mut replay, agents, ticks, Detail::Reasons);
                minds.fault.map_or(Ok(()), Err)?;
                resources.knowledge.extend(minds.knowledge);
                for (agent, block) in agents.iter().zip(minds.blocks) {
                    resources.add(format!("mind {first} {agent}"), &block);
                }
            }
            Job::World(agent) => {
                let world = WorldBlock::new(replay.log(), agent, ticks, |_| false)?;
                resources.add(format!("world {first} {agent}"), &world.block);
                world.maps.iter().for_each(|(key, map)| resources.add(format!("map {key}"), map));
            }
        }
        Ok(resources)
    }

    fn blocks(&self, agents: &[String]) -> Result<Resources, ReplayError> {
        let blocks = (self.first - 1) / BLOCK_TICKS..=(self.index.last() - 1) / BLOCK_TICKS;
        let ticks = |block| self.first.max(block * BLOCK_TICKS + 1)..=self.index.last().min((block + 1) * BLOCK_TICKS);
        // Each job reads past all the other agents, so those of a crowd are not split further than the threads need.
        let is_crowd = self.index.agents().count() > DEFAULT_AGENTS;
        let group = if is_crowd { agents.len().div_ceil(rayon::current_num_threads()) } else { 1 };
        let mut hosts: IndexSet<&str> = self.agents.values().map(String::as_str).collect();
        hosts.extend(agents.is_empty().then_some(""));
        let jobs = Vec::from_iter(agents.chunks(group).map(Job::Minds).chain(hosts.into_iter().map(Job::World)));
        let work = Vec::from_iter(blocks.flat_map(|block| jobs.iter().map(move |job| (job, block))));
        let progress = Mutex::new((Progress::new(Some(work.len() as u64), "parts", true), 0));
        let run = |&(job, block): &(&Job, u64)| {
            let resources = self.run(job, ticks(block));
            if let Ok((progress, done)) = progress.lock().as_deref_mut() {
                *done += 1;
                progress.set_position(*done);
            }
            resources
        };
        let mut all = Resources::default();
        for resources in work.par_iter().with_max_len(1).map(run).collect::<Vec<_>>() {
            let Resources { packed, knowledge } = resources?;
            all.packed.extend(packed);
            all.knowledge.extend(knowledge);
        }
        Ok(all)
    }

    pub(crate) fn html(&mut self) -> Result<String, ReplayError> {
        let agents = Vec::from_iter(self.agents.keys().cloned());
        let mut resources = self.blocks(&agents)?;
        for number in std::mem::take(&mut resources.knowledge) {
            let knowledge = self.log.knowledge(number)?;
            resources.add(format!("knowledge {number}"), &knowledge::outline(&knowledge));
            resources.add(format!("sources {number}"), &knowledge::sources(&knowledge));
        }
        resources.add("events".into(), &self.index.events(&agents, self.first..=self.index.last()));
        let mut summary = self.index.summary(0, |name| self.agents.contains_key(name));
        summary["state"] = json!(match () {
            () if self.has_more_ticks => "part",
            () if self.log.is_cut_off() => "unfinished",
            () => "whole",
        });
        summary["allAgents"] = json!(self.index.agents().count());
        let worlds = Vec::from_iter(self.agents.values());
        Ok(page::html(&json!({
            "summary": summary, "blockTicks": BLOCK_TICKS, "worlds": worlds, "resources": resources.packed
        })))
    }
}

//! What handles stand for. Each has a generation, so one that has been freed never comes to mean something else.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
};

use serde_json::Value;
use slotmap::{DefaultKey, Key, KeyData, SlotMap};
use tercel::{BrainFile, HostFunctions, Loaded, Loader, Vocabulary, json::JsonRoster};

use crate::status::{Outcome, TercelStatus};

/// A game's sensors and commands.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct TercelVocabulary {
    /// Opaque. 0 is none.
    pub id: u64,
}

/// Compiled knowledge, which any number of agents share.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct TercelKnowledge {
    /// Opaque. 0 is none.
    pub id: u64,
}

/// The choices for loading knowledge: a vocabulary, parameters, files in memory and the game's functions.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct TercelLoader {
    /// Opaque. 0 is none.
    pub id: u64,
}

/// Agents that step together, and their log.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct TercelPopulation {
    /// Opaque. 0 is none.
    pub id: u64,
}

/// One member of a population.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct TercelAgent {
    /// Opaque. 0 is none.
    pub id: u64,
}

/// The sensors that have been set for one agent.
pub(crate) struct AgentSensors {
    pub(crate) handle: u64,
    /// Always an object.
    pub(crate) sensors: Value,
    /// Whether the roster has yet to be told of them.
    pub(crate) has_changed: bool,
}

pub(crate) struct Population {
    pub(crate) roster: JsonRoster,
    /// By name, one for each agent.
    pub(crate) agents: HashMap<Arc<str>, AgentSensors>,
    pub(crate) brain_file: Option<BrainFile>,
}

pub(crate) struct NamedKnowledge {
    pub(crate) loaded: Loaded,
    /// What a log calls it.
    pub(crate) name: String,
}

#[derive(Clone, Default)]
pub(crate) struct LoadOptions {
    /// With the vocabulary, if there is one.
    pub(crate) loader: Loader,
    pub(crate) parameters: BTreeMap<String, String>,
    pub(crate) files: HashMap<PathBuf, Arc<[u8]>>,
    pub(crate) functions: HostFunctions,
}

/// What a handle stands for.
#[derive(Clone)]
pub(crate) enum Resource {
    Vocabulary(Arc<Vocabulary>),
    Knowledge(Arc<NamedKnowledge>),
    Loader(Arc<Mutex<LoadOptions>>),
    Population(Arc<Mutex<Population>>),
    Agent(TercelPopulation, Arc<str>),
}

static HANDLES: LazyLock<Mutex<SlotMap<DefaultKey, Resource>>> = LazyLock::new(Mutex::default);

/// It is never held while a population is waited for, or while anything large is dropped.
fn handles() -> MutexGuard<'static, SlotMap<DefaultKey, Resource>> {
    HANDLES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many handles have yet to be freed, for a game's own check for leaks.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_live_handles() -> usize {
    handles().len()
}

pub(crate) fn register(resource: Resource) -> u64 {
    handles().insert(resource).data().as_ffi()
}

pub(crate) fn release(id: u64) {
    // The table is unlocked before what it held is dropped.
    let released = handles().remove(KeyData::from_ffi(id).into());
    drop(released);
}

fn find<T>(id: u64, noun: &str, pick: impl FnOnce(Resource) -> Option<T>) -> Outcome<T> {
    let key = KeyData::from_ffi(id);
    let resource = handles().get(key.into()).filter(|_| key.as_ffi() == id).cloned();
    let fault = if id == 0 { "is zero" } else { "has been freed, or is of something else" };
    resource.and_then(pick).ok_or_else(|| TercelStatus::Handle.because(format_args!("the {noun}'s handle {fault}")))
}

impl TercelVocabulary {
    pub(crate) fn get(self) -> Outcome<Arc<Vocabulary>> {
        find(self.id, "vocabulary", |resource| if let Resource::Vocabulary(it) = resource { Some(it) } else { None })
    }
}

impl TercelKnowledge {
    pub(crate) fn get(self) -> Outcome<Arc<NamedKnowledge>> {
        find(self.id, "knowledge", |resource| if let Resource::Knowledge(it) = resource { Some(it) } else { None })
    }
}

impl TercelLoader {
    pub(crate) fn with<T>(self, work: impl FnOnce(&mut LoadOptions) -> T) -> Outcome<T> {
        let shared =
            find(self.id, "loader", |resource| if let Resource::Loader(it) = resource { Some(it) } else { None })?;
        Ok(work(&mut shared.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl TercelPopulation {
    pub(crate) fn get(self) -> Outcome<Arc<Mutex<Population>>> {
        find(self.id, "population", |resource| if let Resource::Population(it) = resource { Some(it) } else { None })
    }

    pub(crate) fn with<T>(self, work: impl FnOnce(&mut Population) -> Outcome<T>) -> Outcome<T> {
        let shared = self.get()?;
        let mut population =
            shared.lock().map_err(|_| TercelStatus::Panic.because("the population has had a fault"))?;
        // Another thread may have freed it while this one waited.
        self.get().and_then(|_| work(&mut population))
    }
}

impl TercelAgent {
    fn get(self) -> Outcome<(TercelPopulation, Arc<str>)> {
        find(
            self.id,
            "agent",
            |resource| if let Resource::Agent(of, name) = resource { Some((of, name)) } else { None },
        )
    }

    pub(crate) fn with<T>(self, work: impl FnOnce(&mut Population, &str) -> Outcome<T>) -> Outcome<T> {
        self.get()?.0.with(|population| work(population, &self.get()?.1))
    }
}

impl Population {
    pub(crate) fn sensors_of(&mut self, name: &str) -> &mut AgentSensors {
        self.agents.get_mut(name).expect("an agent with a handle has its sensors")
    }

    /// Tells the roster of an agent's sensors, if any has been set since it was last told.
    pub(crate) fn send_sensors(&mut self, name: &str) -> Outcome {
        let agent = self.agents.get_mut(name).expect("an agent with a handle has its sensors");
        agent.send(name, &mut self.roster)
    }

    pub(crate) fn send_all_sensors(&mut self) -> Outcome {
        self.agents.iter_mut().try_for_each(|(name, agent)| agent.send(name, &mut self.roster))
    }
}

impl AgentSensors {
    fn send(&mut self, name: &str, roster: &mut JsonRoster) -> Outcome {
        if self.has_changed {
            roster.sense(name, &self.sensors)?;
            self.has_changed = false;
        }
        Ok(())
    }
}

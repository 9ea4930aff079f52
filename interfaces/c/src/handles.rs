//! What handles stand for. Each has a generation, so one that has been freed never comes to mean something else.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
};

use serde_json::{Map, Value};
use slotmap::{DefaultKey, Key, KeyData, SlotMap};
use tercel::{BrainFile, Loaded, Vocabulary, json::Ensemble};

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
#[derive(Default)]
pub(crate) struct Sheet {
    pub(crate) handle: u64,
    pub(crate) sensors: Map<String, Value>,
    /// Whether the ensemble has yet to be told of them.
    pub(crate) has_changed: bool,
}

pub(crate) struct Population {
    pub(crate) ensemble: Ensemble,
    /// By name, one for each agent.
    pub(crate) sheets: HashMap<Arc<str>, Sheet>,
    pub(crate) brain_file: Option<BrainFile>,
}

#[derive(Clone)]
pub(crate) enum Held {
    Vocabulary(Arc<Vocabulary>),
    /// With its name in a log.
    Knowledge(Arc<(Loaded, String)>),
    Population(Arc<Mutex<Population>>),
    Agent(TercelPopulation, Arc<str>),
}

static HANDLES: LazyLock<Mutex<SlotMap<DefaultKey, Held>>> = LazyLock::new(Mutex::default);

/// It is never held while a population is waited for, or while anything large is dropped.
fn handles() -> MutexGuard<'static, SlotMap<DefaultKey, Held>> {
    HANDLES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many handles have yet to be freed, for a game's own check for leaks.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_live_handles() -> usize {
    handles().len()
}

pub(crate) fn hold(held: Held) -> u64 {
    handles().insert(held).data().as_ffi()
}

pub(crate) fn release(id: u64) {
    let released = handles().remove(KeyData::from_ffi(id).into());
    drop(released);
}

fn find<T>(id: u64, noun: &str, pick: impl FnOnce(Held) -> Option<T>) -> Outcome<T> {
    let key = KeyData::from_ffi(id);
    let held = handles().get(key.into()).filter(|_| key.as_ffi() == id).cloned();
    let fault = if id == 0 { "is zero" } else { "has been freed, or is of something else" };
    held.and_then(pick).ok_or_else(|| TercelStatus::Handle.because(format_args!("the {noun}'s handle {fault}")))
}

impl TercelVocabulary {
    pub(crate) fn get(self) -> Outcome<Arc<Vocabulary>> {
        find(self.id, "vocabulary", |held| if let Held::Vocabulary(it) = held { Some(it) } else { None })
    }
}

impl TercelKnowledge {
    pub(crate) fn get(self) -> Outcome<Arc<(Loaded, String)>> {
        find(self.id, "knowledge", |held| if let Held::Knowledge(it) = held { Some(it) } else { None })
    }
}

impl TercelPopulation {
    pub(crate) fn get(self) -> Outcome<Arc<Mutex<Population>>> {
        find(self.id, "population", |held| if let Held::Population(it) = held { Some(it) } else { None })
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
        find(self.id, "agent", |held| if let Held::Agent(of, name) = held { Some((of, name)) } else { None })
    }

    pub(crate) fn with<T>(self, work: impl FnOnce(&mut Population, &str) -> Outcome<T>) -> Outcome<T> {
        self.get()?.0.with(|population| work(population, &self.get()?.1))
    }
}

impl Population {
    pub(crate) fn sheet(&mut self, name: &str) -> &mut Sheet {
        self.sheets.get_mut(name).expect("an agent with a handle has a sheet")
    }
}

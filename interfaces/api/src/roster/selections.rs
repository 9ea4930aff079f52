//! How often an agent has selected each of its operators.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, PoisonError},
};

use tercel_engine::KnowledgeBase;

/// More paths than this means that operators are being named at run time, and the rest are counted together.
const MOST_PATHS: usize = 512;
/// The hash under which the paths past that limit are counted.
const OTHERS: u64 = 0;

/// Paths of operators, such as `attack/fire`, by their hashes. A session's agents share one copy of each.
#[derive(Clone, Default)]
pub(crate) struct OperatorPaths(Arc<Mutex<HashMap<u64, String>>>);

/// A path's hash, its words and its count, as a snapshot stores them.
pub(crate) type SavedSelection = (u64, String, u64);

pub(crate) struct Selections {
    /// Each path's hash and its count, in the order of the hashes.
    counts: Vec<(u64, u64)>,
    paths: OperatorPaths,
}

impl Selections {
    pub(crate) fn new(paths: &OperatorPaths, knowledge: &KnowledgeBase) -> Self {
        let declared = knowledge.program().operators.as_ref().map_or(0, |hierarchy| hierarchy.operators.len());
        Self { counts: Vec::with_capacity(declared.min(MOST_PATHS)), paths: paths.clone() }
    }

    /// `path` is called only if no agent has taken it before.
    pub(crate) fn count(&mut self, hash: u64, path: impl FnOnce() -> String) {
        match self.counts.binary_search_by_key(&hash, |&(known, _)| known) {
            Ok(place) => self.counts[place].1 = self.counts[place].1.saturating_add(1),
            Err(_) if self.counts.len() >= MOST_PATHS && hash != OTHERS => self.count_other(),
            Err(place) => {
                self.paths.0.lock().unwrap_or_else(PoisonError::into_inner).entry(hash).or_insert_with(path);
                self.counts.insert(place, (hash, 1));
            }
        }
    }

    fn count_other(&mut self) {
        self.count(OTHERS, || "(others)".into());
    }

    pub(crate) fn stored(&self) -> Vec<SavedSelection> {
        let paths = self.paths.0.lock().unwrap_or_else(PoisonError::into_inner);
        self.counts.iter().map(|&(hash, count)| (hash, paths[&hash].clone(), count)).collect()
    }

    pub(crate) fn restore(&mut self, stored: Vec<SavedSelection>) {
        let mut paths = self.paths.0.lock().unwrap_or_else(PoisonError::into_inner);
        self.counts = stored.iter().map(|&(hash, _, count)| (hash, count)).collect();
        self.counts.sort_unstable();
        paths.extend(stored.into_iter().map(|(hash, path, _)| (hash, path)));
    }

    pub(crate) fn by_path(&self) -> BTreeMap<String, u64> {
        self.stored().into_iter().map(|(_, path, count)| (path, count)).collect()
    }
}

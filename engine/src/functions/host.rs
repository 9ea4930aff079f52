//! Functions that the host provides.

use std::{fmt, sync::Arc};

use indexmap::IndexMap;

use super::{Effects, Invocation, Outcome};
use crate::{memory::WorkingMemory, program::Constant, symbol::Symbol};

pub(crate) type HostResult = Result<Option<Constant>, String>;

type Body = dyn Fn(&[Symbol<'_>], Option<WorkingMemory<'_>>) -> HostResult + Send + Sync;

/// Functions that rules may call by name, or through `(exec name ...)`.
///
/// Agents call them from any thread, and stay deterministic only if they are. A log keeps their results.
#[derive(Clone, Default)]
pub struct HostFunctions(IndexMap<String, Arc<Body>>);

impl HostFunctions {
    /// Adds a function. An `Err` becomes a warning that names the rule; it and `Ok(None)` drop the action that needed
    /// the value.
    #[must_use]
    pub fn with(
        self,
        name: impl Into<String>,
        body: impl Fn(&[Symbol<'_>]) -> Result<Option<Constant>, String> + Send + Sync + 'static,
    ) -> Self {
        self.with_memory(name, move |arguments, _| body(arguments))
    }

    /// Adds a function that is also given working memory, when a Soar rule calls it. A
    /// [selective](crate::Agent::selective) agent's lacks the sensors that no rule reads.
    #[must_use]
    pub fn with_memory(
        mut self,
        name: impl Into<String>,
        body: impl Fn(&[Symbol<'_>], Option<WorkingMemory<'_>>) -> Result<Option<Constant>, String> + Send + Sync + 'static,
    ) -> Self {
        self.0.insert(name.into(), Arc::new(body));
        self
    }

    /// Functions whose results a replay takes from its log, and which fail if it has none.
    pub(crate) fn recorded(names: Vec<String>) -> Self {
        let body: Arc<Body> = Arc::new(|_, _| Err("the log has no result for these arguments".into()));
        Self(names.into_iter().map(|name| (name, body.clone())).collect())
    }

    /// The names of the functions.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn index_of(&self, name: &str) -> Option<usize> {
        self.0.get_index_of(name)
    }

    pub(crate) fn name(&self, index: usize) -> &str {
        self.0.get_index(index).map_or("", |(name, _)| name)
    }

    /// Calls one of them, unless `effects` answers in its place.
    pub(crate) fn call(
        &self,
        index: usize,
        arguments: &[Symbol<'_>],
        memory: Option<WorkingMemory<'_>>,
        effects: &mut dyn Effects,
    ) -> HostResult {
        effects.call_host(self.name(index), arguments, &mut || self.0[index](arguments, memory))
    }
}

impl fmt::Debug for HostFunctions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}

impl Invocation<'_> {
    /// Passes the arguments from `first` on.
    pub(super) fn call_host(&mut self, index: usize, first: usize) -> Outcome {
        let arguments: Vec<_> =
            self.arguments[first..].iter().map(|&it| self.memory.symbol(self.symbols, it)).collect();
        let memory = WorkingMemory { symbols: self.symbols, memory: self.memory };
        let result = self.host.call(index, &arguments, Some(memory), self.effects);
        result?.map_or(Ok(None), |constant| self.give(&constant))
    }
}

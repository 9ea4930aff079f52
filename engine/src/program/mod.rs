//! Rules as plain, serialisable data: what every notation produces and the engine compiles.

mod brain_spec;
mod concepts;
mod conditions;
mod constant_table;
mod display;
mod episodes;
mod flat;
mod identity;
mod index;
mod learning;
mod listing;
mod memories;
pub mod operators;
mod rule;
mod settings;
mod source_map;
pub(crate) mod vocabulary;

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

pub use crate::symbol::Constant;
pub use brain_spec::{BrainSpec, TunableWeight};
pub use concepts::{Concepts, Usage};
pub use conditions::{Column, Conditions, Table};
pub use constant_table::StoredValue;
pub use episodes::{Episodes, Recorded};
pub use learning::{Apoptosis, Chunking, Experience, Learning, Method, Reinforcement, Schedule, Sort};
pub use memories::{
    Activation, ActivationMode, Decay, Episodic, MemoryUse, Semantic, Spreading, Trigger, UpdatePolicy,
};
pub use rule::{
    Action, Call, Condition, Expression, Name, Pattern, Preference, Relation, Rule, Support, Term, Test, Tests,
};
pub use settings::{Exploration, Policy, Reduction, Settings};
pub use source_map::{DeclaredOperator, Role, SourceMap, SourceSpan};
pub(crate) use {
    concepts::{Edge, normalise},
    constant_table::{ConstantTable, Target},
    episodes::Fact,
    identity::Identities,
    index::ProgramIndex,
};

/// A set of rules and the settings that they run under.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Program {
    /// Rules that fire in the same wave fire in this order.
    pub rules: Vec<Rule>,
    /// How the decision cycle behaves.
    pub settings: Settings,
    /// What the author wrote, if the rules were generated from it.
    #[serde(default, rename = "outline")]
    pub source_map: SourceMap,
    /// What a communal brain may change, if anything.
    #[serde(default, rename = "temperament")]
    pub brain_spec: Option<BrainSpec>,
    /// The typed productions of an operator file, which run beside the rules.
    #[serde(default)]
    pub operators: Option<operators::Hierarchy>,
    /// What is in semantic memory at the start. All its agents share it.
    #[serde(default)]
    pub concepts: Arc<Concepts>,
    /// What is in episodic memory at the start. Each agent goes on from a copy of it.
    #[serde(default)]
    pub episodes: Arc<Episodes>,
}

impl Program {
    /// A program with the default settings.
    pub fn new(rules: Vec<Rule>) -> Self {
        Self { rules, ..Self::default() }
    }

    /// The paths of the operators that it declares, each after the one above it.
    pub fn declared_operators(&self) -> Vec<String> {
        match &self.operators {
            Some(hierarchy) => hierarchy.paths().into_iter().skip(1).collect(),
            None => self.source_map.operators.iter().map(|declared| declared.path.clone()).collect(),
        }
    }

    /// The long-term memories that an agent which runs it has.
    pub fn memory_use(&self) -> MemoryUse {
        MemoryUse::of(self)
    }

    /// Whether an agent that runs it can learn anything.
    pub fn learns(&self) -> bool {
        self.settings.learning != Learning::Never
            || self.settings.reinforcement.enabled
            || self.rules.iter().any(|rule| rule.template)
    }
}

/// Where the author wrote something.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    /// The file, as the author named it.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

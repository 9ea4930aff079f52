//! Turns a program into a [`KnowledgeBase`]: checks each rule, orders its conditions, and merges it into the network.
//!
//! The result, which `plan` describes, holds no match state, so any number of agents share it.

mod actions;
mod attribute_stats;
mod clause;
mod filter_table;
mod footprint;
mod input_filter;
mod knowledge;
mod names;
mod network;
pub(crate) mod operators;
mod order;
pub(crate) mod plan;
mod steps;
mod validate;

use crate::{
    compile::plan::{Graft, NegationUse, Network, RulePlan},
    functions::HostFunctions,
    program::{Position, Program, Rule},
    symbol::{SharedSymbols, Value},
};
use network::{Builder, SharedPrefixes};

pub use knowledge::KnowledgeBase;
pub use validate::{MAX_CONDITIONS, MAX_NESTING, action_order, check_rule};
pub(crate) use {
    filter_table::{FilterNode, InputFilter},
    knowledge::Knowledge,
};

/// Why a rule cannot be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{position}: in rule `{rule}`: {message}")]
#[non_exhaustive]
pub struct RuleError {
    /// The rule's name.
    pub rule: String,
    /// The condition or action at fault.
    pub position: Position,
    /// What is wrong.
    pub message: String,
}

/// Every error in a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
pub struct CompileError(pub Vec<RuleError>);

#[derive(Clone)]
pub(crate) struct Compiled {
    pub(crate) symbols: SharedSymbols,
    pub(crate) network: Network,
    pub(crate) rules: Vec<RulePlan>,
    /// Whether any rule could notice a state's `^smem`, `^epmem` or `^reward-link`. If not, states go without.
    pub(crate) sees_module_links: bool,
    /// What the rules could read of the input link, and of each part of it.
    pub(crate) input_filter: InputFilter,
    /// Whether agents can learn anything.
    pub(crate) learns: bool,
    stats: attribute_stats::AttributeStats,
    /// Those of the rules that were added later, which share only the first conditions' joins with the rest.
    prefixes: SharedPrefixes,
}

pub(crate) fn compile(program: &Program, functions: &HostFunctions) -> Result<Compiled, CompileError> {
    let errors: Vec<_> = program.rules.iter().flat_map(|rule| check_rule(rule, functions)).collect();
    if !errors.is_empty() {
        return Err(CompileError(errors));
    }
    let mut symbols = SharedSymbols::default();
    let lowered: Vec<_> = program.rules.iter().map(|rule| clause::lower(rule, &mut symbols)).collect();
    let stats = attribute_stats::AttributeStats::of(program, &lowered, &mut symbols);
    let mut network = network::empty();
    let mut prefixes = SharedPrefixes::default();
    let mut rules = Vec::with_capacity(lowered.len());
    let mut places = Vec::with_capacity(lowered.len());
    for (index, (rule, lowered)) in (0..).zip(program.rules.iter().zip(&lowered)) {
        let left = steps::left_side(lowered, &stats);
        places.push(left.places.clone());
        let negations = merge(&mut Builder::new(&mut network, &mut prefixes, index), &left);
        rules.push(actions::plan(rule, lowered, left, negations, &mut symbols, functions));
    }
    let sees_module_links =
        lowered.iter().any(clause::Lowered::sees_module_links) || rules.iter().any(actions::sees_module_links);
    let input_filter = InputFilter::new(&input_filter::attributes_read(&lowered, &rules, &places), &symbols);
    tracing::debug!(rules = rules.len(), nodes = network.nodes.len(), "compiled a knowledge base");
    Ok(Compiled {
        symbols,
        network,
        rules,
        sees_module_links,
        input_filter,
        learns: program.learns(),
        stats,
        prefixes: SharedPrefixes::default(),
    })
}

fn merge(builder: &mut Builder, left: &steps::LeftSide) -> Box<[NegationUse]> {
    builder.add_rule(&left.steps);
    (0..).zip(&left.negations).map(|(place, negation)| builder.add_negation(place, negation)).collect()
}

impl Compiled {
    /// Adds a sound rule that reads nothing which the others could not. `many_valued` helps to order its conditions.
    pub(crate) fn add(&mut self, rule: &Rule, functions: &HostFunctions, many_valued: &[Value]) -> Graft {
        self.stats.note_many_valued(many_valued);
        let lowered = clause::lower(rule, &mut self.symbols);
        let left = steps::left_side(&lowered, &self.stats);
        let mut builder = Builder::new(&mut self.network, &mut self.prefixes, self.rules.len() as u32);
        let negations = merge(&mut builder, &left);
        let graft = builder.graft();
        self.rules.push(actions::plan(rule, &lowered, left, negations, &mut self.symbols, functions));
        graft
    }
}

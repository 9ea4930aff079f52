//! Turns a program into a plan: check each rule, order its conditions, merge it into the network.

mod actions;
mod attention;
mod clause;
mod network;
mod order;
mod steps;
mod validate;

use crate::{
    functions::HostFunctions,
    plan::{Attention, Network, RulePlan},
    program::{Position, Program},
    symbol_table::SharedSymbols,
};

pub use validate::{MAX_CONDITIONS, MAX_NESTING, check_rule};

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

pub(crate) struct Compiled {
    pub(crate) symbols: SharedSymbols,
    pub(crate) network: Network,
    pub(crate) rules: Vec<RulePlan>,
    /// Whether any rule could notice a state's `^smem`, `^epmem` or `^reward-link`. If not, states go without.
    pub(crate) sees_module_links: bool,
    /// The first entry is the input link's.
    pub(crate) attention: Vec<Attention>,
}

pub(crate) fn compile(program: &Program, functions: &HostFunctions) -> Result<Compiled, CompileError> {
    let errors: Vec<_> = program.rules.iter().flat_map(|rule| check_rule(rule, functions)).collect();
    if !errors.is_empty() {
        return Err(CompileError(errors));
    }
    let mut symbols = SharedSymbols::default();
    let lowered: Vec<_> = program.rules.iter().map(|rule| clause::lower(rule, &mut symbols)).collect();
    let habits = order::Habits::of(program, &lowered, &mut symbols);
    let mut builder = network::Builder::default();
    let mut rules = Vec::with_capacity(lowered.len());
    let mut places = Vec::with_capacity(lowered.len());
    for (index, (rule, lowered)) in (0..).zip(program.rules.iter().zip(&lowered)) {
        let left = steps::left_side(lowered, &habits);
        builder.add_rule(index, &left.steps);
        places.push(left.places.clone());
        let negations = (0..).zip(&left.negations).map(|(place, it)| builder.add_negation(index, place, it)).collect();
        rules.push(actions::plan(rule, lowered, left, negations, &mut symbols, functions));
    }
    let sees_module_links =
        lowered.iter().any(clause::Lowered::sees_module_links) || rules.iter().any(actions::sees_module_links);
    let network = builder.finish();
    let attention = attention::attention(&lowered, &rules, &places);
    tracing::debug!(rules = rules.len(), nodes = network.nodes.len(), "compiled a knowledge base");
    Ok(Compiled { symbols, network, rules, sees_module_links, attention })
}

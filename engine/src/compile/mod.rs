//! Turns a program into a plan: check each rule, order its conditions, merge it into the network.

mod actions;
mod attention;
mod clause;
mod habits;
mod network;
mod order;
mod steps;
mod validate;

use crate::{
    functions::HostFunctions,
    link::{Focus, Names},
    plan::{Graft, NegationUse, Network, RulePlan},
    program::{Position, Program, Rule},
    symbol_table::SharedSymbols,
    value::Value,
};
use network::{Builder, Trunks};

pub use validate::{MAX_CONDITIONS, MAX_NESTING, action_order, check_rule};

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
    pub(crate) attention: (Focus, Box<[Names<Focus>]>),
    /// Whether agents can learn anything.
    pub(crate) learns: bool,
    habits: habits::Habits,
    /// Those of the rules that were added later, which share only the first conditions' joins with the rest.
    trunks: Trunks,
}

pub(crate) fn compile(program: &Program, functions: &HostFunctions) -> Result<Compiled, CompileError> {
    let errors: Vec<_> = program.rules.iter().flat_map(|rule| check_rule(rule, functions)).collect();
    if !errors.is_empty() {
        return Err(CompileError(errors));
    }
    let mut symbols = SharedSymbols::default();
    let lowered: Vec<_> = program.rules.iter().map(|rule| clause::lower(rule, &mut symbols)).collect();
    let habits = habits::Habits::of(program, &lowered, &mut symbols);
    let (mut network, mut trunks) = (network::empty(), Trunks::default());
    let mut rules = Vec::with_capacity(lowered.len());
    let mut places = Vec::with_capacity(lowered.len());
    for (index, (rule, lowered)) in (0..).zip(program.rules.iter().zip(&lowered)) {
        let left = steps::left_side(lowered, &habits);
        places.push(left.places.clone());
        let negations = merge(&mut Builder::new(&mut network, &mut trunks, index), &left);
        rules.push(actions::plan(rule, lowered, left, negations, &mut symbols, functions));
    }
    let sees_module_links =
        lowered.iter().any(clause::Lowered::sees_module_links) || rules.iter().any(actions::sees_module_links);
    let attention = Focus::tables(&attention::attention(&lowered, &rules, &places), &symbols);
    tracing::debug!(rules = rules.len(), nodes = network.nodes.len(), "compiled a knowledge base");
    Ok(Compiled {
        symbols,
        network,
        rules,
        sees_module_links,
        attention,
        learns: program.learns(),
        habits,
        trunks: Trunks::default(),
    })
}

fn merge(builder: &mut Builder, left: &steps::LeftSide) -> Box<[NegationUse]> {
    builder.add_rule(&left.steps);
    (0..).zip(&left.negations).map(|(place, negation)| builder.add_negation(place, negation)).collect()
}

impl Compiled {
    /// Adds a sound rule that reads nothing which the others could not. `many_valued` helps to order its conditions.
    pub(crate) fn add(&mut self, rule: &Rule, functions: &HostFunctions, many_valued: &[Value]) -> Graft {
        self.habits.note_many_valued(many_valued);
        let lowered = clause::lower(rule, &mut self.symbols);
        let left = steps::left_side(&lowered, &self.habits);
        let mut builder = Builder::new(&mut self.network, &mut self.trunks, self.rules.len() as u32);
        let (negations, graft) = (merge(&mut builder, &left), builder.graft());
        self.rules.push(actions::plan(rule, &lowered, left, negations, &mut self.symbols, functions));
        graft
    }
}

//! Turns a program into a [`KnowledgeBase`]: checks each rule, orders its conditions, and merges it into the network.
//!
//! The result, which `network` and `plan` describe, holds no match state, so any number of agents share it.

mod actions;
mod attribute_stats;
mod builder;
mod clause;
mod filter_table;
mod footprint;
mod input_filter;
mod knowledge;
mod names;
pub(crate) mod network;
pub(crate) mod operators;
mod order;
pub(crate) mod plan;
mod steps;
mod validate;

use std::{borrow::Cow, sync::Arc};

use crate::{
    compile::{
        network::{Graft, Network},
        plan::{NegationUse, ReadAttributes, RulePlan},
    },
    functions::HostFunctions,
    program::{MemoryUse, Position, Program, Rule},
    store::Layered,
    symbol::SharedSymbols,
};
use builder::{Builder, SharedPrefixes};

pub use knowledge::{KnowledgeBase, SourceFile};
pub use validate::{MAX_CONDITIONS, MAX_NESTING, action_order, check_rule};
pub(crate) use {
    filter_table::{FilterNode, InputFilter},
    knowledge::Knowledge,
};

/// With fewer rules than this, all their actions are compiled at once, so that no tick has to wait for that.
const MANY_RULES: usize = 1_000;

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
    pub(crate) rules: Layered<Arc<RulePlan>>,
    /// Whether any rule could notice a state's `^smem`, `^epmem` or `^reward-link`. If not, states go without.
    pub(crate) sees_module_links: bool,
    /// Whether agents can learn anything.
    pub(crate) learns: bool,
    pub(crate) memory_use: MemoryUse,
    /// Whether any rule asks which concept an object is an instance of.
    pub(crate) tests_concepts: bool,
    stats: Arc<attribute_stats::AttributeStats>,
    /// Those of the rules that were added later, which share only the first conditions' joins with the rest.
    prefixes: SharedPrefixes,
}

pub(crate) fn compile(program: &Program, functions: &HostFunctions) -> Result<Compiled, CompileError> {
    // Each table is checked, studied and ordered once.
    let tables = Tables::of(program);
    let firsts = || tables.iter().map(|(first, _)| first);
    let errors: Vec<_> = firsts().flat_map(|rule| check_rule(rule, functions)).collect();
    if !errors.is_empty() {
        return Err(CompileError(errors));
    }
    let mut symbols = SharedSymbols::default();
    // Lowered rules are large, so each pass lowers them again.
    let stats = attribute_stats::AttributeStats::of(&program.settings, firsts(), &mut symbols);
    let memory_use = program.memory_use();
    let mut network = builder::empty();
    let mut prefixes = SharedPrefixes::default();
    let mut rules = Layered::default();
    let mut sees_module_links = program.settings.keeps_unread;
    for (first, rest) in tables.iter() {
        let lowered = clause::lower(first, &mut symbols);
        let mut left = steps::left_side(&lowered, &stats);
        let negations = merge(&mut Builder::new(&mut network, &mut prefixes, rules.len() as u32), &left);
        let plan = Arc::new(actions::plan(first, &lowered, &left, negations));
        sees_module_links |= actions::intern(first, &mut symbols, functions);
        sees_module_links = sees_module_links || lowered.sees_module_links();
        if tables.0.len() < MANY_RULES {
            plan.right_side.get_or_init(|| actions::right_side(first, &plan, &symbols, functions));
        }
        rules.push(plan.clone());
        for (table, row) in rest.iter().filter_map(|rule| rule.conditions.as_row()) {
            left.change_row(&first.conditions, table, row, &mut symbols);
            Builder::new(&mut network, &mut prefixes, rules.len() as u32).add_rule(&left.steps);
            rules.push(plan.clone());
        }
    }
    drop(prefixes);
    rules.share();
    network.nodes.share();
    network.negations.share();
    tracing::debug!(rules = rules.len(), nodes = network.nodes.len(), "compiled a knowledge base");
    Ok(Compiled {
        symbols,
        network,
        rules,
        sees_module_links,
        learns: program.learns(),
        memory_use,
        tests_concepts: firsts().any(Rule::tests_concepts),
        stats: stats.into(),
        prefixes: SharedPrefixes::default(),
    })
}

/// A program's rules by table, each with its first rule listed, if that was compact. Any other rule is a table of one.
struct Tables<'a>(Vec<(Option<Box<Rule>>, &'a [Rule])>);

impl<'a> Tables<'a> {
    fn of(program: &'a Program) -> Self {
        let listed = |first: &Rule| if let Cow::Owned(listed) = first.listed() { Some(listed.into()) } else { None };
        Self(program.rules.chunk_by(Rule::is_variant_of).map(|table| (listed(&table[0]), table)).collect())
    }

    /// The first rule of each, with the rest of its rules.
    fn iter(&self) -> impl Iterator<Item = (&Rule, &'a [Rule])> + Clone {
        self.0.iter().map(|(listed, table)| (listed.as_deref().unwrap_or(&table[0]), &table[1..]))
    }
}

fn merge(builder: &mut Builder, left: &steps::LeftSide) -> Box<[NegationUse]> {
    builder.add_rule(&left.steps);
    (0..).zip(&left.negations).map(|(place, negation)| builder.add_negation(place, negation)).collect()
}

impl Compiled {
    /// Works out what the rules of its program could read of the input link.
    fn input_filter(&self, program: &Program, functions: &HostFunctions) -> InputFilter {
        let tables = Tables::of(program);
        // A memory may keep any sensor, for rules to read from what it gives back.
        let has_memory = self.memory_use.semantic || self.memory_use.episodic;
        if has_memory || !input_filter::is_worth_following(tables.iter().map(|(first, _)| first)) {
            return InputFilter::new(&[ReadAttributes { whole: true, ..ReadAttributes::default() }], &self.symbols);
        }
        // Every constant is in the table already, so the copy stays as it is.
        let (mut symbols, mut index) = (self.symbols.clone(), 0);
        let followed = tables.iter().map(|(first, rest)| {
            let lowered = clause::lower(first, &mut symbols);
            let plan = &self.rules[index];
            index += 1 + rest.len();
            let bindings = actions::bindings(&first.conditions, &plan.matched);
            let places = lowered.names.iter().map(|name| bindings.get(name).copied()).collect();
            (
                plan.right_side.get_or_init(|| actions::right_side(first, plan, &self.symbols, functions)),
                lowered,
                places,
            )
        });
        InputFilter::new(&input_filter::attributes_read(followed.collect()), &self.symbols)
    }

    /// Adds a sound rule that reads nothing which the others could not. `has_siblings` helps to order its conditions: it
    /// says which of the positive ones have matched one of several values.
    pub(crate) fn add(&mut self, rule: &Rule, functions: &HostFunctions, has_siblings: &[bool]) -> Graft {
        let mut lowered = clause::lower(rule, &mut self.symbols);
        lowered.note_siblings(has_siblings);
        let left = steps::left_side(&lowered, &self.stats);
        let mut builder = Builder::new(&mut self.network, &mut self.prefixes, self.rules.len() as u32);
        let negations = merge(&mut builder, &left);
        let graft = builder.graft();
        let plan = actions::plan(rule, &lowered, &left, negations);
        actions::intern(rule, &mut self.symbols, functions);
        plan.right_side.get_or_init(|| actions::right_side(rule, &plan, &self.symbols, functions));
        self.rules.push(Arc::new(plan));
        graft
    }
}

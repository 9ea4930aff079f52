//! Compiles typed productions into the [`Code`] that all agents of a knowledge base share.

mod actions;
pub(crate) mod code;
mod definitions;
pub(crate) mod details;
mod formulas;
mod frame;
pub(crate) mod layout;
mod nodes;
pub(crate) mod rules;

use self::{
    actions::Actions,
    code::{Code, RuleNeeds},
    definitions::Definitions,
    formulas::Formulas,
    frame::Frame,
    layout::INPUT,
    nodes::Nodes,
};
use super::RuleError;
use crate::{
    functions::HostFunctions,
    platform::with_large_stack,
    program::{
        Position, Program,
        operators::{Hierarchy, Meaning},
    },
};

/// Compiles a program's operators, if it has any, and adds to its rules what they need to work beside them.
pub(super) fn compile(program: &mut Program, functions: &HostFunctions) -> Result<Option<Code>, RuleError> {
    if program.operators.is_none() {
        return Ok(None);
    }
    let compiled = with_large_stack(|| {
        let rules = rules::adapt(program, functions);
        program.operators.as_ref().map(|hierarchy| build(hierarchy, program, rules, functions)).transpose()
    });
    compiled.map_err(|error| fault("", &Position::default())(error.to_string()))?
}

fn fault(name: &str, position: &Position) -> impl FnOnce(String) -> RuleError {
    move |message| RuleError { rule: name.into(), position: position.clone(), message }
}

/// The most arguments that any operator has, with those of the operators above.
fn most_arguments(hierarchy: &Hierarchy) -> usize {
    let mut counts = Vec::new();
    for operator in &hierarchy.operators {
        counts.push(counts.get(operator.parent).unwrap_or(&0) + operator.each.len() + operator.pick.iter().len());
    }
    counts.into_iter().max().unwrap_or(0)
}

fn build(
    hierarchy: &Hierarchy,
    program: &Program,
    mut rules: Option<RuleNeeds>,
    functions: &HostFunctions,
) -> Result<Code, RuleError> {
    let Some(top) = hierarchy.operators.first().filter(|top| top.name.is_empty() && !top.group.has_steps()) else {
        return Err(fault("", &Position::default())("a hierarchy starts with its top group".into()));
    };
    let is_fact = |meaning: &Meaning| matches!(meaning, Meaning::Fact(_) | Meaning::Goal(_));
    let facts = hierarchy.definitions.iter().filter(|it| is_fact(&it.meaning)).count();
    let mut formulas = Formulas::new(functions, &hierarchy.shared, Frame::new(facts, most_arguments(hierarchy)));
    let mut definitions = Definitions::default();
    for pass in [Definitions::declare, Definitions::define, Definitions::define_memory] {
        for it in &hierarchy.definitions {
            pass(&mut definitions, &mut formulas, it).map_err(fault(&it.name, &it.position))?;
        }
    }
    let mut nodes = Nodes::new(&mut formulas, &definitions, rules.as_ref());
    for (it, path) in hierarchy.operators.iter().zip(hierarchy.paths()) {
        nodes.add(it, path).map_err(fault(&it.name, &it.position))?;
    }
    nodes.complete(rules.as_ref());
    let Nodes { nodes, actions: Actions { signatures, .. }, channels, .. } = nodes;
    let features = std::mem::take(&mut definitions.features).complete(&mut formulas, &nodes, hierarchy.planning);
    let paths: foldhash::HashMap<_, _> = nodes.iter().map(|node| node.path.clone()).zip(0..).collect();
    let clock = formulas.layout.clock(&hierarchy.clock, formulas.uses_time);
    if formulas.layout.is_full || paths.len() < nodes.len() {
        let message = format!("two operators have one path, or the file reads more than {} different fields", u16::MAX);
        return Err(fault("", &top.position)(message));
    }
    if let Some(rules) = &mut rules {
        let names = definitions.all.keys().enumerate();
        rules.definitions = names.filter(|(_, name)| rules.reads(name)).map(|(place, _)| place).collect();
        let reads_argument = nodes.iter().flat_map(|node| &node.binders).any(|binder| rules.reads(&binder.name));
        rules.reaches_sensors = rules.reads("input-link") || reads_argument || !rules.definitions.is_empty();
    }
    let learned = hierarchy.learned.iter().filter(|it| it.value.is_finite()).filter_map(|it| {
        let choice = *paths.get(&it.choice)?;
        let named =
            |name: &str| nodes[choice as usize].children.iter().find(|&&child| nodes[child as usize].name == name);
        let operator = it.operator.as_ref().map_or(Some(None), |name| named(name.as_str()).copied().map(Some))?;
        Some(((choice, it.situation.clone(), operator), it.clone()))
    });
    let learned = learned.collect();
    let layout = formulas.layout.finish(hierarchy.sensors.as_ref(), &hierarchy.shared, rules.as_ref());
    let (memories, has_circular_memories) = definitions.take_memories();
    Ok(Code {
        state_base: layout.shape(INPUT).width(),
        layout,
        nodes,
        paths,
        definitions: definitions.all,
        provided: (0..)
            .zip(&hierarchy.definitions)
            .filter(|(_, it)| it.meaning == Meaning::Provided)
            .map(|(at, _)| at)
            .collect(),
        facts: definitions.facts,
        stateful_registers: formulas.frame.stateful,
        sensor_registers: formulas.frame.sensors,
        memories,
        has_circular_memories,
        signatures: signatures.into_iter().collect(),
        state: formulas.state,
        frame: formulas.frame.values,
        argument_base: formulas.frame.argument_base as usize,
        channels: channels.into_iter().map(String::from).collect(),
        has_substates: hierarchy.operators.iter().any(|it| it.substate.is_some()),
        clock,
        phrases: formulas.phrases,
        learned,
        rules,
        functions: functions.clone(),
        exploration: program.settings.exploration.clone(),
        reinforcement: program.settings.reinforcement,
        most_learned: program.settings.max_learned_rules as usize,
        features,
    })
}

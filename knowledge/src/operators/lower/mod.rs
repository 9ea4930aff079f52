//! Turns the tree of a file's operators into typed productions, and checks the types on the way.

mod actions;
mod brain;
mod details;
mod formulas;
mod memories;
mod operators;
mod scope;

use std::collections::BTreeSet;

use tercel_engine::{
    HostFunctions, Kind, Vocabulary,
    program::{BrainSpec, Rule, operators::Hierarchy},
};
use tercel_text::closest;

pub(crate) use self::scope::HISTORY;
use self::scope::Scope;
use super::{
    check::{faults::Faults, reach, steps},
    read::{
        design::{Definition, Design},
        hierarchy::Tree,
    },
};

/// What a file is checked against.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub(super) vocabulary: Option<&'a Vocabulary>,
    /// For the events and the shared world.
    pub(super) common: &'a Vocabulary,
    pub(super) functions: &'a HostFunctions,
    /// Whether it imports any Soar rules.
    pub(super) has_rules: bool,
    pub(super) rules: &'a [Rule],
    /// The name of its personality, unless its `brain` gives one.
    pub(super) name: &'a str,
}

/// The last of the result is the names of the sensors and fields that are read. It all means nothing if a fault has been reported.
pub(super) fn lower<'a>(
    design: &'a Design,
    tree: &Tree,
    surroundings: Surroundings<'a>,
    faults: Faults<'a>,
) -> (Hierarchy, Option<BrainSpec>, BTreeSet<String>) {
    let mut scope = Scope::new(design, surroundings, faults);
    let brain_spec = brain::brain_spec(&mut scope, &tree.nodes);
    for (name, _) in &design.definitions.0 {
        let defined = scope.define(name, name.at);
        scope.faults.note(defined);
    }
    scope.give_rates();
    let mut hierarchy = Hierarchy::default();
    hierarchy.operators = operators::lower_all(&mut scope, &tree.nodes);
    scope.faults.subject = design.start;
    warn_of_unused(&mut scope, tree);
    warn_of_unanswered(&mut scope, tree);
    scope.strings.warn_of_strays(&mut scope.faults);
    steps::check(&tree.nodes, &mut scope.faults);
    reach::check(&tree.nodes, &mut scope);
    hierarchy.clock = design.clock.as_deref().unwrap_or("clock").into();
    hierarchy.sensors = surroundings.vocabulary.map(|vocabulary| vocabulary.sensors.clone());
    hierarchy.shared = surroundings.common.world.clone();
    let as_set = |(name, kind): (&String, &Kind)| (name.clone(), Kind::Set(Box::new(kind.clone())));
    hierarchy.shared.extend(surroundings.common.events.iter().map(as_set));
    hierarchy.planning = design.planning;
    hierarchy.learned = design.learned.iter().map(Into::into).collect();
    let names_read = std::mem::take(&mut scope.names_read);
    hierarchy.definitions = scope.into_definitions();
    (hierarchy, brain_spec, names_read)
}

fn warn_of_unused(scope: &mut Scope, tree: &Tree) {
    let design = scope.design;
    let library = || design.shared.0.iter().filter(|(name, _)| design.library.contains(&name.text));
    // One that only an idle response or script names is there for whoever does use that.
    let is_on_call = |name: &str| {
        design.inherited.iter().any(|it| it == name) || library().any(|(_, operator)| operator.mentions(name))
    };
    for (name, _) in design.definitions.0.iter().filter(|(_, it)| matches!(it, Definition::Parameter(_))) {
        if !scope.is_mentioned(name) && !scope.faults.has_errors() && !is_on_call(name) {
            let hint = closest(name, design.definitions.names().filter(|other| *other != name.text));
            scope.faults.warn(name.at, format!("nothing uses the parameter `{}`{hint}", name.text));
        }
    }
    for (name, _) in &design.shared.0 {
        if !tree.used.contains(&name.text) && !design.library.contains(&name.text) {
            scope.faults.warn(name.at, format!("`{}` can never be selected: no operator is `like` it", name.text));
        }
    }
    if tree.nodes.len() == 1 {
        scope.faults.warn(design.start, "this file has no operators".into());
    }
}

/// A misspelt `provided` fact would never have a value, and a misspelt `substate` would never be done.
fn warn_of_unanswered(scope: &mut Scope, tree: &Tree) {
    let provided = scope.design.definitions.0.iter().filter(|(_, it)| matches!(it, Definition::Provided));
    let substates = tree.nodes.iter().filter_map(|node| node.operator.substate.as_ref());
    let names = Vec::from_iter(provided.map(|(name, _)| name).chain(substates));
    if names.is_empty() || scope.faults.has_errors() {
        return;
    }
    let text = String::from_iter(scope.surroundings.rules.iter().map(Rule::to_string));
    let words = BTreeSet::from_iter(text.split(|it: char| it.is_whitespace() || "(){}^|.".contains(it)));
    for name in names.into_iter().filter(|name| !words.contains(&*name.text)) {
        let hint = closest(name, words.iter().copied());
        scope.faults.warn(name.at, format!("no imported Soar rule mentions `{}`{hint}", name.text));
    }
}

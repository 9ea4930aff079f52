//! Operator files: goals, tactics and behaviours in RON, and through them directives and cards.
//!
//! `read` gathers a file and its imports into one tree, and `lower` makes that into the engine's typed productions, with the
//! help of `check`.

mod check;
mod lower;
mod read;
pub(crate) mod saving;

use std::{collections::BTreeSet, path::Path};

use tercel_engine::{Vocabulary, program::Program};
use tercel_text::Source;

use self::{
    check::faults::Faults,
    lower::Surroundings,
    read::{
        design::{Design, Reader},
        hierarchy::Tree,
    },
    saving::Origin,
};
pub(crate) use self::{
    check::kinds,
    lower::HISTORY,
    read::{
        design::distinct,
        syntax::{self, KEYWORDS},
        tokens::{self, is_name},
    },
};
use crate::{context::LoadContext, soar};

/// What an operator file says besides its productions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extras {
    pub(crate) graphviz: String,
    pub(crate) clock: String,
    pub(crate) vocabulary: Option<Vocabulary>,
    /// The events and the world, which may be declared though the rest is not.
    pub(crate) common: Vocabulary,
    /// The name of every sensor and field that it reads, unless its sensors are declared or it has Soar rules.
    pub(crate) names_read: Option<BTreeSet<String>>,
    /// What a file of its agents' learning imports.
    pub(crate) origins: Vec<Origin>,
}

/// Compiles an operator file with all that it imports. Without a game, it is checked against what it declares.
pub(crate) fn compile(
    source: &Source,
    parameters: &[(String, String)],
    context: &mut LoadContext,
) -> (soar::Compiled, Extras) {
    let identity = context.store.identity(Path::new(source.name()));
    let mut reader = Reader::new(context);
    reader.file(source, identity);
    reader.replace_parameters(parameters, source);
    let Reader { design, soar, has_failed, .. } = reader;
    let vocabulary = context.game.or(design.vocabulary.as_ref());
    let mut compiled = soar.finish(vocabulary.filter(|_| context.game.is_some() || !has_failed), context);
    if has_failed {
        return (compiled, Extras::default());
    }
    let (graphviz, mut names_read, common) = add_operators(&mut compiled.program, &design, source, context);
    let clock = design.clock.as_deref().unwrap_or("clock").to_owned();
    names_read.insert(clock.clone());
    let names_read = (vocabulary.is_none() && !design.has_rules).then_some(names_read);
    (
        compiled,
        Extras {
            graphviz,
            clock,
            common,
            names_read,
            vocabulary: vocabulary.cloned(),
            origins: design.origins.clone(),
        },
    )
}

/// The events and the world of a file that has no game. If it declares neither those nor its sensors, its events are all that
/// a `wait` or an `on` names, with any fields.
fn common_vocabulary(design: &Design, tree: &Tree) -> Vocabulary {
    let mut common = design.common.clone();
    if design.vocabulary.is_none() && common.events.is_empty() {
        for it in tree.nodes.iter().map(|node| &node.operator) {
            let texts = it.on.iter().flat_map(|on| &on.0).map(|(events, _)| events).chain(&it.wait);
            for binder in texts.filter_map(|text| syntax::parse(text, |parser| parser.binder(false)).ok()) {
                if let syntax::Form::Name(name) = binder.set.form {
                    common.events.insert(name, crate::kinds::unknown());
                }
            }
        }
    }
    common
}

/// Adds a file's operators and settings to the Soar rules that it imports. Returns the hierarchy for Graphviz,
/// the names of the sensors and fields that it reads, and its events and world.
fn add_operators(
    program: &mut Program,
    design: &Design,
    source: &Source,
    context: &mut LoadContext,
) -> (String, BTreeSet<String>, Vocabulary) {
    let mut faults = Faults::new(&context.files, &mut context.report, design.start);
    let mut tree = Tree::new(design);
    tree.errors.drain(..).for_each(|error| _ = faults.note::<()>(Err(error)));
    if faults.has_errors() {
        return Default::default();
    }
    let common = context.game.cloned().unwrap_or_else(|| common_vocabulary(design, &tree));
    let surroundings = Surroundings {
        vocabulary: context.game.or(design.vocabulary.as_ref()),
        common: &common,
        functions: context.functions,
        has_rules: design.has_rules,
        rules: &program.rules,
        name: &Path::new(source.name()).file_stem().unwrap_or_default().to_string_lossy(),
    };
    let (hierarchy, brain_spec, names_read) = lower::lower(design, &tree, surroundings, faults);
    let settings = &mut program.settings;
    settings.wait_on_state_no_change = true;
    // Or else a result would rest on the preference by which the operators announce their choice.
    settings.results_rest_on_selection = false;
    settings.max_elaborations = settings.max_elaborations.max(MOST_ELABORATIONS);
    settings.exploration.utility_cutoff = design.cutoff.unwrap_or(settings.exploration.utility_cutoff);
    if hierarchy.operators.iter().any(|operator| operator.learn.is_some()) {
        design.rates.apply(settings);
    }
    (program.operators, program.brain_spec) = (Some(hierarchy), brain_spec);
    (tree.graphviz(), names_read, common)
}

/// Beside operators, a phase of Soar rules is never cut short. The agent's budget still bounds it.
const MOST_ELABORATIONS: u32 = 100_000;

//! Operator files: goals, tactics and behaviours in RON, and through them directives and cards, compiled to ordinary rules.

mod actions;
mod aggregate;
mod brain;
mod cards;
mod compiler;
mod condition;
mod design;
mod directives;
mod file;
mod hierarchy;
pub(crate) mod kinds;
mod learning;
mod lifecycle;
mod memory;
mod motive;
mod names;
mod reach;
mod scaffold;
mod selection;
pub(crate) mod syntax;
pub(crate) mod tokens;
mod value;

use std::path::Path;

use tercel_engine::{Vocabulary, program::Program};
use tercel_text::{Source, closest};

pub(crate) use self::design::distinct;
use self::{
    compiler::Compiler,
    design::{Definition, Design, Reader},
    file::listed,
    hierarchy::Hierarchy,
};
pub(crate) use self::{names::HISTORY, syntax::KEYWORDS, tokens::is_name};
use crate::{context::LoadContext, soar};

/// Long chains of derived values take many waves. The agent's budget still bounds them.
const MAX_ELABORATIONS: u32 = 100_000;

/// The compiler's own attributes that say why an operator can or cannot be selected.
const TELLING: [(&str, &str); 7] = [
    ("*step", "its script is at"),
    ("*blocked", ""),
    ("*resting", ""),
    ("*achieved", ""),
    ("*done", ""),
    ("*row", ""),
    ("*member", ""),
];

/// The compiler's own attributes that have many values, which a rule should look through last.
const SETS: [&str; 3] = ["*option", "*row", "*member"];

/// What an operator file says besides its rules.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extras {
    pub(crate) graphviz: String,
    pub(crate) clock: String,
    pub(crate) vocabulary: Option<Vocabulary>,
}

/// The rules of an operator file, without those of the Soar files that it imports.
#[derive(Default)]
struct Translation {
    program: Program,
    cutoff: Option<f64>,
    /// Set if any choice is learned.
    rates: Option<learning::Rates>,
    extras: Extras,
}

impl Translation {
    /// Joins the imported rules and their settings.
    fn join(&mut self, imported: &mut Program) {
        imported.rules.splice(0..0, std::mem::take(&mut self.program.rules));
        imported.source_map = std::mem::take(&mut self.program.source_map);
        imported.brain_spec = self.program.brain_spec.take();
        let settings = &mut imported.settings;
        settings.wait_on_state_no_change = true;
        settings.results_rest_on_selection = false;
        settings.multi_attributes.extend(SETS.map(|attribute| (attribute.into(), 10)));
        settings.max_elaborations = MAX_ELABORATIONS;
        settings.exploration.utility_cutoff = self.cutoff.unwrap_or(settings.exploration.utility_cutoff);
        if let Some(rates) = self.rates {
            rates.apply(settings);
        }
    }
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
    let mut own = if has_failed { Translation::default() } else { translate(&design, source, context) };
    let mut compiled = soar.finish(context.game.or(own.extras.vocabulary.as_ref()), context);
    own.join(&mut compiled.program);
    (compiled, own.extras)
}

fn translate(design: &Design, source: &Source, context: &mut LoadContext) -> Translation {
    let mut compiled = Translation { cutoff: design.cutoff, ..Translation::default() };
    let mut hierarchy = Hierarchy::new(design);
    let errors = std::mem::take(&mut hierarchy.errors);
    let vocabulary = context.game.or(design.vocabulary.as_ref());
    let mut compiler = Compiler::new(design, &hierarchy.nodes, vocabulary, context);
    errors.into_iter().for_each(|error| _ = compiler.attempt(|_| Err::<(), _>(error)));
    if !compiler.has_errors() {
        let personality = Path::new(source.name()).file_stem().unwrap_or_default();
        let brain_spec = compiler.brain_spec(&personality.to_string_lossy());
        compiler.everything(&hierarchy.used);
        compiled.program = Program::new(compiler.rules);
        compiled.program.brain_spec = brain_spec;
        compiled.rates = hierarchy.nodes.iter().any(|node| node.operator.learn.is_some()).then_some(design.rates);
        compiled.program.source_map = compiler.source_map;
        let clock = design.clock.as_deref().unwrap_or("clock").to_owned();
        compiled.extras = Extras { graphviz: hierarchy.graphviz(), clock, vocabulary: vocabulary.cloned() };
    }
    compiled
}

impl Compiler<'_> {
    fn everything(&mut self, used: &[String]) {
        let (design, agent) = (self.design, self.subject.clone());
        self.source_map.telling = TELLING.map(|(attribute, words)| (attribute.into(), words.into())).into();
        self.source_map.root = Some("known".into());
        self.source_map.readiness = Some("*able".into());
        self.scaffold();
        for (name, _) in &design.definitions.0 {
            self.attempt(|this| this.define(name, name.at));
        }
        let mut is_sound = vec![true; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            if index > 0 {
                self.subject = (node.path.clone(), node.name.at.or(agent.1));
                // Without its arguments, all that uses them would be a false error.
                let filters = is_sound[node.parent].then(|| self.attempt(|this| this.options(index))).flatten();
                is_sound[index] = filters.is_some();
                let Some(filters) = filters else { continue };
                self.readiness(index, &filters);
                self.runs(index);
            }
            listed(&node.operator.prefer).iter().for_each(|text| _ = self.attempt(|this| this.preference(index, text)));
            node.operator.learn.iter().for_each(|learn| _ = self.attempt(|this| this.learned_choice(index, learn)));
            if index > 0 {
                self.lifecycle(index);
            }
        }
        let library = || design.shared.0.iter().filter(|(name, _)| design.library.contains(&name.text));
        let is_on_call = |name: &str| {
            library().any(|(_, operator)| operator.mentions(name)) || design.inherited.iter().any(|it| it == name)
        };
        for (name, definition) in &design.definitions.0 {
            self.subject = (format!("{}*{}", definition.noun(), name.text), name.at);
            match definition {
                Definition::Memory(_) | Definition::Queue(_) => _ = self.attempt(|this| this.histories(name)),
                // One that only an idle response or script names is there for whoever does use that.
                Definition::Parameter(_)
                    if !self.mentioned.contains(&name.text) && !self.has_errors() && !is_on_call(name) =>
                {
                    let hint = closest(name, design.definitions.names().filter(|other| *other != name.text));
                    self.warn(name.at, format!("nothing uses the parameter `{}`{hint}", name.text));
                }
                _ => {}
            }
        }
        self.subject = agent;
        if self.uses_count {
            self.counting();
        }
        for (name, _) in design
            .shared
            .0
            .iter()
            .filter(|(name, _)| !used.contains(&name.text) && !design.library.contains(&name.text))
        {
            self.warn(name.at, format!("`{}` can never be selected: no operator is `like` it", name.text));
        }
        if self.nodes.len() == 1 {
            self.warn(design.start, "this file has no operators".into());
        }
        self.check_reach();
    }
}

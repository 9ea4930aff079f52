//! The parts of Soar that are not built. Turning one on is an error only if the rules would then use it.

use tercel_engine::program::{Condition, Position, Rule, Term, Test};

use super::settings::switch;
use crate::diagnostic::Diagnostic;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Module {
    Semantic,
    Episodic,
    Spatial,
    Activation,
    Forgetting,
}

/// The modules that are on, each with the command that turned it on.
#[derive(Default)]
pub(super) struct Modules(Vec<(Module, Position)>);

impl Modules {
    pub(super) fn configure(&mut self, module: Module, words: &[&str], position: &Position) -> Result<(), String> {
        let (module, on) = match (module, words) {
            (Module::Activation, ["--set" | "-s", "forgetting", value]) => {
                (Module::Forgetting, !matches!(*value, "off" | "disabled"))
            }
            (_, ["--set" | "-s", "learning" | "activation", value]) => (module, switch(value)?),
            (Module::Semantic, ["--add" | "-a", ..]) => (module, true),
            (_, [option]) => match switch(option) {
                Ok(on) => (module, on),
                Err(_) => return Ok(()),
            },
            _ => return Ok(()),
        };
        self.0.retain(|(other, _)| *other != module);
        self.0.extend(on.then(|| (module, position.clone())));
        Ok(())
    }

    fn is_on(&self, module: Module) -> bool {
        self.0.iter().any(|(other, _)| *other == module)
    }

    /// An error for each module that would change what the rules do.
    pub(super) fn refusals(&self, rules: &[Rule]) -> impl Iterator<Item = Diagnostic> {
        self.0.iter().filter_map(|(module, position)| {
            let through = |link| rules.iter().find(|rule| tests_attribute(rule, link));
            let (name, user) = match module {
                Module::Semantic => ("semantic memory (smem)", through("smem")),
                Module::Episodic => ("episodic memory (epmem)", through("epmem")),
                Module::Spatial => ("the spatial system (svs)", through("svs")),
                Module::Forgetting if self.is_on(Module::Activation) => {
                    ("forgetting by activation (wma)", rules.first())
                }
                Module::Activation | Module::Forgetting => return None,
            };
            let message = format!("{name} is not supported, and rule `{}` would use it", user?.name);
            Some(Diagnostic::error(message).at(position.clone()))
        })
    }
}

fn tests_attribute(rule: &Rule, name: &str) -> bool {
    let mut tests = rule.conditions.iter().flat_map(Condition::patterns).flat_map(|pattern| &pattern.attribute);
    tests.any(|test| match test {
        Test::Equal(Term::Constant(constant)) => *constant == name.into(),
        Test::OneOf(constants) => constants.contains(&name.into()),
        _ => false,
    })
}

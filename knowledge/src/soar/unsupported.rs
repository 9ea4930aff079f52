//! The parts of Soar that are not built. Turning one on is an error only if the rules would then use it.

use tercel_engine::program::{Condition, Position, Rule, Term, Test};
use tercel_text::Diagnostic;

use super::options::{Arguments, OptionTable, complete, switch};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Module {
    Semantic,
    Episodic,
    Spatial,
    Activation,
    Forgetting,
}

impl Module {
    /// The options of its command, and the names of its settings.
    fn vocabulary(self) -> (&'static OptionTable, &'static str) {
        match self {
            Self::Semantic => (
                &[
                    ('a', "add"),
                    ('b', "backup"),
                    ('c', "clear"),
                    ('d', "disable"),
                    ('d', "off"),
                    ('e', "enable"),
                    ('e', "on"),
                    ('g', "get"),
                    ('h', "history"),
                    ('i', "init"),
                    ('P', "precalculate"),
                    ('q', "query"),
                    ('r', "remove"),
                    ('s', "set"),
                    ('S', "stats"),
                    ('t', "timers"),
                    ('x', "export"),
                ],
                "activate-on-add activate-on-query activation-mode append base-decay base-incremental-threshes \
                 base-inhibition base-unused-age-offset base-update-policy cache-size database initial-variable-id \
                 lazy-commit learning merge optimization page-size path spreading spreading-baseline \
                 spreading-continue-probability spreading-depth-limit spreading-edge-update-factor \
                 spreading-edge-updating spreading-limit spreading-loop-avoidance spreading-wma-source thresh timers",
            ),
            Self::Episodic => (
                &[
                    ('b', "backup"),
                    ('c', "close"),
                    ('d', "disable"),
                    ('d', "off"),
                    ('e', "enable"),
                    ('e', "on"),
                    ('g', "get"),
                    ('i', "init"),
                    ('p', "print"),
                    ('s', "set"),
                    ('S', "stats"),
                    ('t', "timers"),
                    ('v', "viz"),
                ],
                "append balance cache-size database exclusions force graph-match graph-match-ordering lazy-commit \
                 learning merge optimization page-size path phase timers trigger",
            ),
            Self::Spatial => (
                &[
                    ('d', "disable"),
                    ('d', "off"),
                    ('e', "enable"),
                    ('e', "on"),
                    ('D', "disable-in-substates"),
                    ('E', "enable-in-substates"),
                ],
                "",
            ),
            Self::Activation | Self::Forgetting => (
                &[('g', "get"), ('h', "history"), ('s', "set"), ('S', "stats"), ('t', "timers")],
                "activation decay-rate decay-thresh fake-forgetting forget-wme forgetting max-pow-cache petrov-approx \
                 timers",
            ),
        }
    }
}

/// The modules that are on, each with the command that turned it on.
#[derive(Default)]
pub(super) struct Modules(Vec<(Module, Position)>);

impl Modules {
    pub(super) fn configure(&mut self, module: Module, words: &[&str], position: &Position) -> Result<(), String> {
        // These words are the spatial system's own, which no rule can see unless it is refused.
        if module == Module::Spatial && self.is_on(module) && words.first().is_some_and(|it| !it.starts_with('-')) {
            return Ok(());
        }
        let (options, settings) = module.vocabulary();
        let arguments = Arguments::read(words, options)?;
        let (module, on) = match (arguments.only_option()?, &arguments.operands[..]) {
            ("set", &[name, value]) => match complete(name, settings.split(' '), "setting")? {
                "learning" | "activation" => (module, switch(value)?),
                "forgetting" => (Module::Forgetting, value != "off"),
                _ => return Ok(()),
            },
            ("enable", []) | ("add", [_]) => (module, true),
            ("disable", []) => (module, false),
            ("backup" | "export", _) => return Err("knowledge cannot write a file".into()),
            ("", [] | ["?" | "help"]) => return Ok(()),
            ("", _) if module == Module::Spatial => return Err("the spatial system (svs) is not on".into()),
            ("" | "set", _) => return Err("a setting is changed with `--set NAME VALUE`".into()),
            (option @ ("enable" | "disable"), _) => return Err(format!("`--{option}` takes no value")),
            ("add", _) => return Err("`--add` takes one pair of braces".into()),
            _ => return Ok(()),
        };
        self.0.retain(|(other, _)| *other != module);
        if on {
            self.0.push((module, position.clone()));
        }
        Ok(())
    }

    fn is_on(&self, module: Module) -> bool {
        self.0.iter().any(|(other, _)| *other == module)
    }

    /// An error for each module that would change what the rules do.
    pub(super) fn errors(&self, rules: &[Rule]) -> impl Iterator<Item = Diagnostic> {
        self.0.iter().filter_map(|(module, position)| {
            let rule_testing = |link| rules.iter().find(|rule| tests_attribute(rule, link));
            let (name, user) = match module {
                Module::Semantic => ("semantic memory (smem)", rule_testing("smem")),
                Module::Episodic => ("episodic memory (epmem)", rule_testing("epmem")),
                Module::Spatial => ("the spatial system (svs)", rule_testing("svs")),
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

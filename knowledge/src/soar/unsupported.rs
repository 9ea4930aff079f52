//! Soar's spatial system, which is not built. Turning it on is an error only if the rules would then use it.

use tercel_engine::program::{Position, Rule};
use tercel_text::Diagnostic;

use super::{
    options::{Arguments, OptionTable},
    settings::Outcome,
};

const SVS: &OptionTable = &[
    ('d', "disable"),
    ('d', "off"),
    ('e', "enable"),
    ('e', "on"),
    ('D', "disable-in-substates"),
    ('E', "enable-in-substates"),
];

/// The command that turned it on, if it is on.
#[derive(Default)]
pub(super) struct SpatialSystem(Option<Position>);

impl SpatialSystem {
    pub(super) fn configure(&mut self, words: &[&str], position: &Position) -> Outcome {
        // These words are the system's own, which no rule can see unless it is refused.
        if self.0.is_some() && words.first().is_some_and(|word| !word.starts_with('-')) {
            return Ok(());
        }
        let arguments = Arguments::read(words, SVS)?;
        match (arguments.only_option()?, &arguments.operands[..]) {
            ("enable", []) => self.0 = Some(position.clone()),
            ("disable", []) => self.0 = None,
            ("", [] | ["?" | "help"]) => {}
            ("", _) => return Err("the spatial system (svs) is not on".into()),
            (option @ ("enable" | "disable"), _) => return Err(format!("`--{option}` takes no value")),
            _ => {}
        }
        Ok(())
    }

    /// An error if it would change what the rules do.
    pub(super) fn error(&self, rules: &[Rule]) -> Option<Diagnostic> {
        let position = self.0.clone()?;
        let user = rules.iter().find(|rule| rule.tests_attribute("svs"))?;
        let message = format!("the spatial system (svs) is not supported, and rule `{}` would use it", user.name);
        Some(Diagnostic::error(message).at(position))
    }
}

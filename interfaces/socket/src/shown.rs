//! A turn that the game has played itself, checked against its vocabulary.

use serde_json::Value;
use tercel_engine::{Kind, Symbol, Vocabulary, log::Demonstration};

use crate::request::{Given, Shown};

impl Shown {
    /// The error is words that follow "in the demonstration of `red`,".
    pub(crate) fn check(&self, vocabulary: &Vocabulary) -> Result<Demonstration, String> {
        let mut shown = Demonstration::new();
        for lane in &self.stack {
            shown = shown.goal(lane.iter().map(String::as_str));
        }
        for Given { name, parameters } in &self.commands {
            let fields = vocabulary.commands.get(name).and_then(|kind| kind.fields(&vocabulary.commands));
            let fields = fields.ok_or_else(|| format!("`{name}` is not a declared command with parameters"))?;
            let mut checked = Vec::new();
            for (parameter, value) in parameters.iter().filter(|(_, value)| !value.is_null()) {
                let kind = fields.get(parameter).ok_or_else(|| format!("`{name}` has no parameter `{parameter}`"))?;
                let constant = constant(value, kind).ok_or_else(|| format!("`{name}.{parameter}` should be {kind}"))?;
                checked.push((parameter.as_str(), constant));
            }
            shown = shown.command(name, checked);
        }
        Ok(shown)
    }
}

fn constant<'a>(value: &'a Value, kind: &Kind) -> Option<Symbol<'a>> {
    let whole = value.as_i64().or(value.as_f64().filter(|float| float.fract() == 0.0).map(|float| float as i64));
    let readings = [
        value.as_bool().map(Symbol::from),
        value.as_str().map(Symbol::Text),
        value.as_f64().filter(|_| !value.is_i64()).map(Symbol::Float),
        whole.map(Symbol::Integer),
    ];
    readings.into_iter().flatten().find(|&symbol| kind.admits(symbol))
}

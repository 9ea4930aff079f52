//! The teacher's commands, sorted by name and by the parameters that they have.

use indexmap::{IndexMap, IndexSet};
use tercel_engine::{
    Vocabulary,
    log::{Datum, Order},
};

use super::{
    episode::Observation,
    spelling::{quoted, remark},
    tables::{Sort, Words},
    ticks::Ticks,
};
use crate::operators::{is_name, kinds};

const MAX_FORMS: usize = 256;

/// The value that a parameter was given in one tick.
pub(super) struct Argument {
    pub(super) tick: usize,
    pub(super) sort: Sort,
    pub(super) value: f32,
    pub(super) datum: Datum,
}

/// A command with one set of parameters.
pub(super) struct Form {
    pub(super) name: String,
    pub(super) ticks: Ticks,
    pub(super) parameters: IndexMap<String, Vec<Argument>>,
}

impl Argument {
    /// As a constant of an expression.
    pub(super) fn written(&self) -> Option<String> {
        match self.datum {
            Datum::Text(ref text) => quoted(text),
            _ => self.datum.symbol().as_number().map(|number| match self.datum {
                Datum::Integer(integer) => integer.to_string(),
                // What came from a narrower float is as well spelled by that.
                _ if f64::from(self.value) == number => self.value.to_string(),
                _ => number.to_string(),
            }),
        }
    }
}

/// An order's parameters as an operator would give them, unless none could give it.
pub(super) fn parameters(order: &Order, vocabulary: Option<&Vocabulary>) -> Option<Vec<(String, Datum)>> {
    let name = order.name.symbol().as_text().filter(|name| is_name(name))?;
    let declared = match vocabulary {
        Some(vocabulary) => Some(kinds::fields(vocabulary.commands.get(name)?)?),
        None => None,
    };
    if !matches!(order.value, Datum::Identifier(_)) {
        // A plain value stands for the first parameter.
        let (first, _) =
            declared?.first().filter(|(first, kind)| is_name(first) && kind.admits(order.value.symbol()))?;
        return Some(vec![(first.clone(), order.value.clone())]);
    }
    let is_fit = |(name, value): &&(String, Datum)| {
        let is_declared = declared.is_none_or(|fields| fields.get(name).is_some_and(|it| it.admits(value.symbol())));
        is_name(name) && name != "status" && is_declared
    };
    let mut parameters: Vec<_> = order.parameters.iter().filter(is_fit).cloned().collect();
    parameters.dedup_by(|one, other| one.0 == other.0);
    parameters.sort_by_key(|(name, _)| declared.and_then(|fields| fields.get_index_of(name)));
    Some(parameters)
}

/// `notes` gets a line for each command that cannot be written, or not always.
pub(super) fn forms(
    observations: &[&Observation],
    vocabulary: Option<&Vocabulary>,
    words: &mut Words,
    notes: &mut IndexSet<String>,
) -> Vec<Form> {
    // A command that is given twice in a tick is a second form.
    let mut forms: IndexMap<(String, Vec<String>, usize), Form> = IndexMap::new();
    for (tick, observation) in observations.iter().enumerate() {
        for order in &observation.commands {
            let name = order.name.symbol().to_string();
            let Some(given) = parameters(order, vocabulary) else {
                let note = format!("`{}` is left out: no operator can give that command.", remark(&name));
                notes.extend((notes.len() < MAX_FORMS).then_some(note));
                continue;
            };
            let encode = |(name, datum): (String, Datum)| {
                words.encode(&datum).map(|(sort, value)| (name, Argument { tick, sort, value, datum }))
            };
            let given: Vec<_> = given.into_iter().filter_map(encode).collect();
            if given.iter().any(|(_, argument)| argument.sort == Sort::Word && argument.written().is_none()) {
                notes.insert(format!("`{name}` is given strings with an apostrophe, which cannot be constants."));
            }
            let mut key = (name.clone(), given.iter().map(|(name, _)| name.clone()).collect(), 0);
            while forms.get(&key).is_some_and(|form| form.ticks.has(tick)) {
                key.2 += 1;
            }
            if forms.len() == MAX_FORMS && !forms.contains_key(&key) {
                notes.insert(format!("Commands are left out, after the first {MAX_FORMS} forms."));
                continue;
            }
            let blank = || Form { name, ticks: Ticks::none(observations.len()), parameters: IndexMap::new() };
            let form = forms.entry(key).or_insert_with(blank);
            form.ticks.insert(tick);
            for (name, argument) in given {
                form.parameters.entry(name).or_default().push(argument);
            }
        }
    }
    forms.into_values().collect()
}

//! The rules that a load has gathered, in the order of their definition. No two have the same name, or are duplicates.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::BuildHasher,
    num::NonZeroUsize,
    sync::Arc,
};

use foldhash::{HashMap, fast::FixedState};
use tercel_engine::program::{Constant, Rule, Settings};
use tercel_text::{Diagnostic, brief};

use super::{duplicates, match_order::Hints, parser::Parsed, symbol_order::SymbolOrder};

pub(super) struct Entry {
    pub(super) rule: Rule,
    pub(super) is_default: bool,
    /// Whether it has fired in a `run` since the last `soar init`.
    pub(super) has_fired: bool,
    /// `None` while no other rule has had its [sketch](duplicates::sketch), since it can then have no duplicate.
    shape: Option<Shape>,
}

/// A rule's [shape](duplicates::shape), after its hash. Shapes often start alike, so the hash tells them apart sooner.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Shape(u64, Arc<[u8]>);

/// Sorts the rules so that those of one shape are neighbours, and among them those of one value.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FormKey {
    shape: Shape,
    /// The rule's [`duplicates::value`]: whether it is a float, and its bits.
    value: Option<(bool, u64)>,
    number: usize,
}

impl Entry {
    fn key(&self, number: usize) -> Option<FormKey> {
        let value = duplicates::value(&self.rule).and_then(|value| match value {
            Constant::Integer(integer) => Some((false, integer.cast_unsigned())),
            Constant::Float(float) => Some((true, float.to_bits())),
            Constant::Text(_) => None,
        });
        Some(FormKey { shape: self.shape.clone()?, value, number })
    }
}

/// What a command did with one rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RuleChange {
    /// It added the rule of this name.
    Added(String),
    /// It removed the rule of this name, perhaps to replace it.
    Removed(String),
    /// It did not add a rule, since that repeats another.
    Ignored {
        /// The rule that was not added.
        name: String,
        /// The one that it repeats.
        original: String,
    },
}

#[derive(Default)]
pub(super) struct Rulebook {
    /// By a number that grows with each definition.
    rules: BTreeMap<usize, Entry>,
    by_name: HashMap<String, usize>,
    by_form: BTreeSet<FormKey>,
    /// Each sketch that a rule has had, with the number of the first such rule until that is given its shape.
    sketches: HashMap<u64, Option<NonZeroUsize>>,
    last_number: usize,
    /// The rules up to this number have their shapes.
    last_shaped: usize,
    pub(super) symbol_order: SymbolOrder,
    /// Only a console asks for them. They then take the place of warnings.
    changes: Option<Vec<RuleChange>>,
}

impl Rulebook {
    /// The changes since the last call. None are noted before the first.
    pub(super) fn take_changes(&mut self) -> Vec<RuleChange> {
        self.changes.replace(Vec::new()).unwrap_or_default()
    }

    fn note(&mut self, change: impl FnOnce() -> RuleChange) {
        if let Some(changes) = &mut self.changes {
            changes.push(change());
        }
    }

    pub(super) fn len(&self) -> usize {
        self.rules.len()
    }

    pub(super) fn to_rules(&self) -> Vec<Rule> {
        self.rules.values().map(|entry| entry.rule.clone()).collect()
    }

    pub(super) fn into_rules(self) -> Vec<Rule> {
        let Self { rules, by_name, by_form, sketches, .. } = self;
        drop((by_name, by_form, sketches));
        rules.into_values().map(|entry| entry.rule).collect()
    }

    /// A rule replaces one of the same name, and is dropped if it repeats one of another name. Returns the warnings.
    pub(super) fn add(&mut self, parsed: Parsed, settings: &Settings) -> Vec<Diagnostic> {
        self.add_row(parsed, 0, settings)
    }

    /// As [`add`](Self::add), for the row of a table that has this number. Only the first can have new constants outside its values.
    pub(super) fn add_row(&mut self, parsed: Parsed, row: usize, settings: &Settings) -> Vec<Diagnostic> {
        let listed = parsed.rule.listed();
        if row == 0 {
            self.symbol_order.intern_rule(&listed);
        } else {
            self.symbol_order.intern_values(&listed);
        }
        let sketch = duplicates::sketch(&listed);
        self.insert(
            Entry { rule: parsed.rule, is_default: parsed.is_default, has_fired: false, shape: None },
            sketch,
            settings,
        )
    }

    fn shape(&self, rule: &Rule, settings: &Settings) -> Shape {
        let hints = Hints { multi_attributes: &settings.multi_attributes, symbol_order: &self.symbol_order };
        let bytes = duplicates::shape(&rule.listed(), hints);
        Shape(FixedState::default().hash_one(&bytes), bytes.into())
    }

    /// Gives the rule of this number its shape, if it is still there and has none.
    fn give_shape(&mut self, number: usize, settings: &Settings) {
        if let Some(rule) = self.rules.get(&number).filter(|entry| entry.shape.is_none()).map(|it| &it.rule) {
            let shape = self.shape(rule, settings);
            let entry = self.rules.get_mut(&number).expect("it has just been found");
            entry.shape = Some(shape);
            self.by_form.extend(entry.key(number));
        }
    }

    /// A shape depends on the hints as they were when its rule was defined, so this comes before they change.
    pub(super) fn give_all_shapes(&mut self, settings: &Settings) {
        for number in self.last_shaped + 1..=self.last_number {
            self.give_shape(number, settings);
        }
        self.last_shaped = self.last_number;
    }

    fn insert(&mut self, mut entry: Entry, sketch: u64, settings: &Settings) -> Vec<Diagnostic> {
        let own = NonZeroUsize::new(self.last_number + 1);
        if let Some(first) = self.sketches.insert(sketch, own) {
            self.sketches.insert(sketch, None);
            first.into_iter().for_each(|first| self.give_shape(first.get(), settings));
            entry.shape = Some(self.shape(&entry.rule, settings));
        }
        let mut warnings = Vec::new();
        let mut warn = |message: String| {
            warnings.push(Diagnostic::warning(message).at(entry.rule.position.clone()).in_rule(&entry.rule.name));
        };
        if let Some(&number) = self.by_name.get(&entry.rule.name) {
            let earlier = &self.rules[&number];
            if (entry.shape.is_none() || earlier.key(0) != entry.key(0)) && !earlier.is_default {
                warn(format!("it replaces the rule of the same name at {}", earlier.rule.position));
            }
            self.remove(number);
        }
        if let Some(original) = self.repeated_by(&entry, settings.chunking.ignores_values) {
            let original = original.name.clone();
            warn(format!("it repeats `{original}` and is dropped"));
            self.note(|| RuleChange::Ignored { name: entry.rule.name.clone(), original });
        } else {
            self.note(|| RuleChange::Added(entry.rule.name.clone()));
            self.last_number += 1;
            self.by_name.insert(entry.rule.name.clone(), self.last_number);
            self.by_form.extend(entry.key(self.last_number));
            self.rules.insert(self.last_number, entry);
        }
        if self.changes.is_some() { Vec::new() } else { warnings }
    }

    /// The rule that an entry is a duplicate of, if there is one.
    fn repeated_by(&self, entry: &Entry, ignores_values: bool) -> Option<&Rule> {
        let mut wanted = entry.key(0)?;
        if ignores_values {
            wanted.value = None;
        }
        let next = self.by_form.range(&wanted..).next()?;
        let is_same = next.shape == wanted.shape && (ignores_values || next.value == wanted.value);
        is_same.then(|| &self.rules[&next.number].rule)
    }

    /// Takes back its rules as a run has left them, each with whether it fired, and adds those that come after them.
    /// Returns the warnings.
    pub(super) fn take_trained(&mut self, trained: Vec<(Rule, bool)>, settings: &Settings) -> Vec<Diagnostic> {
        let mut trained = trained.into_iter();
        for ((&number, entry), (rule, has_fired)) in self.rules.iter_mut().zip(&mut trained) {
            if entry.rule.value() != rule.value() {
                entry.key(number).map(|key| self.by_form.remove(&key));
                entry.rule = rule;
                self.by_form.extend(entry.key(number));
            } else {
                entry.rule = rule;
            }
            entry.has_fired |= has_fired;
        }
        let mut warnings = Vec::new();
        for (rule, has_fired) in trained {
            let listed = rule.listed();
            self.symbol_order.intern_rule(&listed);
            let sketch = duplicates::sketch(&listed);
            warnings.extend(self.insert(Entry { rule, is_default: false, has_fired, shape: None }, sketch, settings));
        }
        warnings
    }

    pub(super) fn forget_firings(&mut self) {
        for entry in self.rules.values_mut() {
            entry.has_fired = false;
        }
    }

    pub(super) fn set_interrupt(&mut self, name: &str, interrupt: bool) -> Result<(), String> {
        let number = self.number_of(name)?;
        if let Some(entry) = self.rules.get_mut(&number) {
            entry.rule.interrupt = interrupt;
        }
        Ok(())
    }

    pub(super) fn remove_named(&mut self, name: &str) -> Result<(), String> {
        let number = self.number_of(name)?;
        self.remove(number);
        Ok(())
    }

    pub(super) fn remove_where(&mut self, is_removed: impl Fn(&Entry) -> bool) {
        let numbers: Vec<_> =
            self.rules.iter().filter(|(_, entry)| is_removed(entry)).map(|(number, _)| *number).collect();
        for number in numbers {
            self.remove(number);
        }
    }

    fn number_of(&self, name: &str) -> Result<usize, String> {
        self.by_name.get(name).copied().ok_or_else(|| format!("there is no rule `{}`", brief(name)))
    }

    fn remove(&mut self, number: usize) {
        if let Some(entry) = self.rules.remove(&number) {
            self.by_name.remove(&entry.rule.name);
            entry.key(number).map(|key| self.by_form.remove(&key));
            self.note(|| RuleChange::Removed(entry.rule.name));
        }
    }
}

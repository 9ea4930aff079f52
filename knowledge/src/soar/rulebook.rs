//! The rules that a load has gathered, in the order of their definition. No two have the same name, or are duplicates.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::BuildHasher,
    rc::Rc,
};

use foldhash::{HashMap, fast::FixedState};
use tercel_engine::program::{Constant, Rule, Settings};
use tercel_text::{Diagnostic, brief};

use super::{
    duplicates::{self, Skeleton},
    match_order::Hints,
    parser::Parsed,
    symbol_order::SymbolOrder,
};

pub(super) struct Entry {
    pub(super) rule: Rule,
    pub(super) is_default: bool,
    /// Whether it has fired in a `run` since the last `soar init`.
    pub(super) has_fired: bool,
    shape: Shape,
}

/// A rule's [shape](Skeleton::fill), after its hash. Shapes often start alike, so the hash tells them apart sooner.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Shape(u64, Rc<[u8]>);

/// Sorts the rules so that those of one shape are neighbours, and among them those of one value.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FormKey {
    shape: Shape,
    /// The rule's [`duplicates::value`]: whether it is a float, and its bits.
    value: Option<(bool, u64)>,
    number: usize,
}

impl Entry {
    fn key(&self, number: usize) -> FormKey {
        let value = duplicates::value(&self.rule).and_then(|value| match value {
            Constant::Integer(integer) => Some((false, integer.cast_unsigned())),
            Constant::Float(float) => Some((true, float.to_bits())),
            Constant::Text(_) => None,
        });
        FormKey { shape: self.shape.clone(), value, number }
    }
}

#[derive(Default)]
pub(super) struct Rulebook {
    /// By a number that grows with each definition.
    rules: BTreeMap<usize, Entry>,
    by_name: HashMap<String, usize>,
    by_form: BTreeSet<FormKey>,
    last_number: usize,
    pub(super) symbol_order: SymbolOrder,
}

impl Rulebook {
    pub(super) fn len(&self) -> usize {
        self.rules.len()
    }

    pub(super) fn to_rules(&self) -> Vec<Rule> {
        self.rules.values().map(|entry| entry.rule.clone()).collect()
    }

    pub(super) fn into_rules(self) -> Vec<Rule> {
        self.rules.into_values().map(|entry| entry.rule).collect()
    }

    /// A rule replaces one of the same name, and is dropped if it repeats one of another name. Returns the warnings.
    pub(super) fn add(&mut self, parsed: Parsed, settings: &Settings) -> Vec<Diagnostic> {
        let shape = self.shape(&parsed.rule, settings);
        self.insert(Entry { rule: parsed.rule, is_default: parsed.is_default, has_fired: false, shape }, settings)
    }

    /// As [`add`](Self::add), for a rule that is known to have this skeleton.
    pub(super) fn add_like(&mut self, parsed: Parsed, skeleton: &Skeleton, settings: &Settings) -> Vec<Diagnostic> {
        self.symbol_order.intern_values(&parsed.rule);
        let shape = self.fill(skeleton, &parsed.rule);
        self.insert(Entry { rule: parsed.rule, is_default: parsed.is_default, has_fired: false, shape }, settings)
    }

    pub(super) fn skeleton(&mut self, rule: &Rule, settings: &Settings) -> Skeleton {
        self.symbol_order.intern_rule(rule);
        Skeleton::of(rule, Hints { multi_attributes: &settings.multi_attributes, symbol_order: &self.symbol_order })
    }

    fn fill(&self, skeleton: &Skeleton, rule: &Rule) -> Shape {
        let bytes = skeleton.fill(rule, &self.symbol_order);
        Shape(FixedState::default().hash_one(&bytes), bytes.into())
    }

    fn shape(&mut self, rule: &Rule, settings: &Settings) -> Shape {
        let skeleton = self.skeleton(rule, settings);
        self.fill(&skeleton, rule)
    }

    fn insert(&mut self, entry: Entry, settings: &Settings) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        let mut warn = |message: String| {
            warnings.push(Diagnostic::warning(message).at(entry.rule.position.clone()).in_rule(&entry.rule.name));
        };
        if let Some(&number) = self.by_name.get(&entry.rule.name) {
            let earlier = &self.rules[&number];
            if earlier.key(0) != entry.key(0) && !earlier.is_default {
                warn(format!("it replaces the rule of the same name at {}", earlier.rule.position));
            }
            self.remove(number);
        }
        if let Some(original) = self.repeated_by(&entry, settings.chunking.ignores_values) {
            warn(format!("it repeats `{}` and is dropped", original.name));
        } else {
            self.last_number += 1;
            self.by_name.insert(entry.rule.name.clone(), self.last_number);
            self.by_form.insert(entry.key(self.last_number));
            self.rules.insert(self.last_number, entry);
        }
        warnings
    }

    /// The rule that an entry is a duplicate of, if there is one.
    fn repeated_by(&self, entry: &Entry, ignores_values: bool) -> Option<&Rule> {
        let mut wanted = entry.key(0);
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
                self.by_form.remove(&entry.key(number));
                entry.rule = rule;
                self.by_form.insert(entry.key(number));
            } else {
                entry.rule = rule;
            }
            entry.has_fired |= has_fired;
        }
        let mut warnings = Vec::new();
        for (rule, has_fired) in trained {
            let shape = self.shape(&rule, settings);
            warnings.extend(self.insert(Entry { rule, is_default: false, has_fired, shape }, settings));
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
            self.by_form.remove(&entry.key(number));
        }
    }
}

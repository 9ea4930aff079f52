//! The rules that a load has gathered, in the order of their definition. No two have the same name, or are duplicates.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use foldhash::HashMap;
use tercel_engine::program::{Rule, Settings};
use tercel_text::{Diagnostic, brief};

use super::{duplicates, match_order::Hints, parser::Parsed, seniority::Seniority};

pub(super) struct Entry {
    pub(super) rule: Rule,
    pub(super) is_default: bool,
    /// In a `run` since the last `soar init`.
    pub(super) has_fired: bool,
    shape: Rc<str>,
}

impl Entry {
    fn key(&self, number: usize) -> (Rc<str>, String, usize) {
        let value = duplicates::value(&self.rule).map(|value| format!("{value:?}"));
        (self.shape.clone(), value.unwrap_or_default(), number)
    }
}

#[derive(Default)]
pub(super) struct Rulebook {
    /// By number.
    rules: BTreeMap<usize, Entry>,
    by_name: HashMap<String, usize>,
    /// Each rule's shape, value and number.
    by_form: BTreeSet<(Rc<str>, String, usize)>,
    last_number: usize,
    pub(super) seniority: Seniority,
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

    fn shape(&mut self, rule: &Rule, settings: &Settings) -> Rc<str> {
        self.seniority.meet(rule);
        duplicates::shape(rule, Hints { multi_attributes: &settings.multi_attributes, seniority: &self.seniority })
            .into()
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

    fn repeated_by(&self, entry: &Entry, ignores_values: bool) -> Option<&Rule> {
        let (shape, value, _) = entry.key(0);
        let start = (shape, if ignores_values { String::new() } else { value }, 0);
        let (shape, value, number) = self.by_form.range(&start..).next()?;
        (*shape == start.0 && (ignores_values || *value == start.1)).then(|| &self.rules[number].rule)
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
        let add = |(rule, has_fired)| {
            let shape = self.shape(&rule, settings);
            self.insert(Entry { rule, is_default: false, has_fired, shape }, settings)
        };
        trained.flat_map(add).collect()
    }

    pub(super) fn forget_firings(&mut self) {
        self.rules.values_mut().for_each(|entry| entry.has_fired = false);
    }

    pub(super) fn set_interrupt(&mut self, name: &str, interrupt: bool) -> Result<(), String> {
        let number = self.number_of(name)?;
        self.rules.entry(number).and_modify(|entry| entry.rule.interrupt = interrupt);
        Ok(())
    }

    pub(super) fn remove_named(&mut self, name: &str) -> Result<(), String> {
        self.number_of(name).map(|number| self.remove(number))
    }

    pub(super) fn remove_where(&mut self, goes: impl Fn(&Entry) -> bool) {
        let numbers: Vec<_> = self.rules.iter().filter(|(_, entry)| goes(entry)).map(|(number, _)| *number).collect();
        numbers.into_iter().for_each(|number| self.remove(number));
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

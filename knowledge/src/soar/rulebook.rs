//! The rules that a load has gathered, in the order of their definition. No two have the same name or the same form.

use std::{collections::BTreeMap, rc::Rc};

use foldhash::HashMap;
use tercel_engine::program::Rule;

use super::{duplicates::standard_form, parser::Parsed};
use crate::diagnostic::{Diagnostic, brief};

#[derive(Default)]
pub(super) struct Rulebook {
    /// By number, each with its standard form.
    rules: BTreeMap<usize, (Parsed, Rc<str>)>,
    by_name: HashMap<String, usize>,
    by_form: HashMap<Rc<str>, usize>,
    last_number: usize,
}

impl Rulebook {
    pub(super) fn len(&self) -> usize {
        self.rules.len()
    }

    pub(super) fn to_rules(&self) -> Vec<Rule> {
        self.rules.values().map(|(parsed, _)| parsed.rule.clone()).collect()
    }

    pub(super) fn into_rules(self) -> Vec<Rule> {
        self.rules.into_values().map(|(parsed, _)| parsed.rule).collect()
    }

    /// A rule replaces one of the same name, and is dropped if it repeats one of another name. Returns the warnings.
    pub(super) fn add(&mut self, parsed: Parsed) -> Vec<Diagnostic> {
        let form: Rc<str> = standard_form(&parsed.rule).into();
        let mut warnings = Vec::new();
        let mut warn = |message: String| {
            warnings.push(Diagnostic::warning(message).at(parsed.rule.position.clone()).in_rule(&parsed.rule.name));
        };
        if let Some(&number) = self.by_name.get(&parsed.rule.name) {
            let (earlier, earlier_form) = &self.rules[&number];
            if *earlier_form != form && !earlier.is_default {
                warn(format!("it replaces the rule of the same name at {}", earlier.rule.position));
            }
            self.remove(number);
        }
        if let Some(number) = self.by_form.get(&form) {
            warn(format!("it repeats `{}` and is dropped", self.rules[number].0.rule.name));
        } else {
            self.last_number += 1;
            self.by_name.insert(parsed.rule.name.clone(), self.last_number);
            self.by_form.insert(form.clone(), self.last_number);
            self.rules.insert(self.last_number, (parsed, form));
        }
        warnings
    }

    /// Takes back its rules as training has left them, and adds those that come after them. Returns the warnings.
    pub(super) fn take_trained(&mut self, trained: Vec<Rule>) -> Vec<Diagnostic> {
        let mut trained = trained.into_iter();
        for ((&number, (parsed, form)), rule) in self.rules.iter_mut().zip(&mut trained) {
            if parsed.rule.value() != rule.value() {
                self.by_form.remove(form);
                *form = standard_form(&rule).into();
                self.by_form.insert(form.clone(), number);
            }
            parsed.rule = rule;
        }
        trained.flat_map(|rule| self.add(Parsed { rule, is_default: false, repeated: 0 })).collect()
    }

    pub(super) fn set_interrupt(&mut self, name: &str, interrupt: bool) -> Result<(), String> {
        let number = self.number_of(name)?;
        self.rules.entry(number).and_modify(|(parsed, _)| parsed.rule.interrupt = interrupt);
        Ok(())
    }

    pub(super) fn remove_named(&mut self, name: &str) -> Result<(), String> {
        self.number_of(name).map(|number| self.remove(number))
    }

    pub(super) fn remove_where(&mut self, goes: fn(&Parsed) -> bool) {
        let numbers: Vec<_> =
            self.rules.iter().filter(|(_, (parsed, _))| goes(parsed)).map(|(number, _)| *number).collect();
        numbers.into_iter().for_each(|number| self.remove(number));
    }

    fn number_of(&self, name: &str) -> Result<usize, String> {
        self.by_name.get(name).copied().ok_or_else(|| format!("there is no rule `{}`", brief(name)))
    }

    fn remove(&mut self, number: usize) {
        if let Some((parsed, form)) = self.rules.remove(&number) {
            self.by_name.remove(&parsed.rule.name);
            self.by_form.remove(&form);
        }
    }
}

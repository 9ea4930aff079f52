//! Finds comparisons of a variable with a string that it never has.

use foldhash::HashMap;
use tercel_engine::{
    Kind,
    program::{
        Constant,
        operators::{Form, Formula},
    },
};
use tercel_text::{Location, closest};

use super::{
    faults::Faults,
    kinds::{self, Typing},
};

#[derive(Default)]
pub(in crate::operators) struct Strings {
    /// By variable, all the strings that it is given, as long as those are known.
    given: HashMap<String, Vec<String>>,
    /// Variables, and the strings that they are compared with.
    compared: Vec<(String, String, Location)>,
}

impl Strings {
    pub(in crate::operators) fn declare(&mut self, variable: &str, first: &Constant) {
        if let Constant::Text(first) = first
            && !["yes", "no"].contains(&&**first)
        {
            self.given.insert(variable.into(), vec![first.clone()]);
        }
    }

    pub(in crate::operators) fn note_assignment(&mut self, variable: &str, value: &Typing) {
        let possible = kinds::alternatives(&value.kind);
        if possible.is_empty() || !possible.iter().all(|kind| matches!(kind, Kind::Choice(_))) {
            self.given.remove(variable);
        } else if let Some(given) = self.given.get_mut(variable) {
            given.extend(kinds::words(&value.kind).map(String::from));
        }
    }

    pub(in crate::operators) fn note_comparison(&mut self, one: &Formula, other: &Typing) {
        let Form::Defined(variable) = &one.form else { return };
        for (constant, at) in other.literals.iter().filter(|_| self.given.contains_key(variable)) {
            if let Constant::Text(text) = constant {
                self.compared.push((variable.clone(), text.clone(), *at));
            }
        }
    }

    pub(in crate::operators) fn warn_of_strays(&self, faults: &mut Faults) {
        for (variable, text, at) in self.compared.iter().filter(|_| !faults.has_errors()).collect::<Vec<_>>() {
            if let Some(given) = self.given.get(variable).filter(|given| !given.contains(text)) {
                let hint = closest(text, given.iter().map(String::as_str));
                faults.warn(*at, format!("nothing ever sets `{variable}` to '{text}'{hint}"));
            }
        }
    }
}

//! The fields of an operator file that have to do with learned choices.

use serde::{Deserialize, Serialize};
use tercel_engine::program::{Policy, Settings, operators::LearnedValue};
use tercel_text::{Text, Texts};

/// An operator's `learn`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::operators) struct Learn {
    pub(in crate::operators) reward: Text,
    #[serde(default)]
    pub(in crate::operators) by: Texts,
}

impl Learn {
    pub(in crate::operators) fn texts(&self) -> impl Iterator<Item = &Text> {
        self.by.0.iter().chain([&self.reward])
    }
}

/// A file's `learning`, which holds for all of its learned choices.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::operators) struct Rates {
    rate: f64,
    discount: f64,
    trace: f64,
    temperature: f64,
}

impl Default for Rates {
    fn default() -> Self {
        Self { rate: 0.1, discount: 0.5, trace: 0.0, temperature: 0.1 }
    }
}

impl Rates {
    pub(in crate::operators) fn are_sound(&self) -> bool {
        [self.rate, self.discount, self.trace].iter().all(|it| (0.0..=1.0).contains(it))
            && self.temperature.is_finite()
            && self.temperature > 0.0
    }

    pub(in crate::operators) fn apply(self, settings: &mut Settings) {
        let it = &mut settings.reinforcement;
        (it.enabled, it.learning_rate, it.discount_rate, it.trace_decay) = (true, self.rate, self.discount, self.trace);
        (settings.exploration.policy, settings.exploration.temperature) = (Policy::Boltzmann, self.temperature);
    }
}

/// A file's `learned`: what an agent had learned when it was saved.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::operators) struct Learned {
    pub(in crate::operators) values: Vec<Value>,
    /// Soar text.
    pub(in crate::operators) rules: Option<Text>,
}

/// One number of a learned choice.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::operators) struct Value {
    choice: String,
    situation: String,
    /// Empty for the worth of the situation.
    #[serde(skip_serializing_if = "String::is_empty")]
    operator: String,
    value: f64,
    immediate: f64,
    updates: u64,
}

impl From<&LearnedValue> for Value {
    fn from(it: &LearnedValue) -> Self {
        let (choice, situation, operator) =
            (it.choice.clone(), it.situation.clone(), it.operator.clone().unwrap_or_default());
        Self {
            choice,
            situation,
            operator,
            value: it.value,
            immediate: it.experience.immediate,
            updates: it.experience.updates,
        }
    }
}

impl From<&Value> for LearnedValue {
    fn from(it: &Value) -> Self {
        let mut learned = Self::default();
        (learned.choice, learned.situation) = (it.choice.clone(), it.situation.clone());
        learned.operator = Some(it.operator.clone()).filter(|name| !name.is_empty());
        (learned.value, learned.experience.immediate, learned.experience.updates) =
            (it.value, it.immediate, it.updates);
        learned
    }
}

impl Value {
    pub(super) fn is_sound(&self) -> bool {
        self.value.is_finite() && self.immediate.is_finite()
    }
}

//! Learned choices. A candidate's value is the worth of the situation plus its operator's advantage there.

use std::fmt::Write;

use super::{candidates::Offers, evaluator::Evaluator};
use crate::{
    blackboard::Blackboard,
    compile::operators::code::{Code, Learn, Node, ValueKey},
    learn::{Estimate, Sharing},
    program::{Experience, operators::LearnedValue},
    symbol::Symbol,
};

/// What a group that learns knows as it chooses.
pub(crate) struct Situation<'a> {
    group: u32,
    learn: &'a Learn,
    /// `None` while anything that tells situations apart is missing.
    words: Option<String>,
}

/// Adds one of the things that tell situations apart to the words for one.
pub(crate) fn describe(words: &mut String, name: &str, value: Symbol<'_>) {
    _ = write!(words, "{}{name} = {}", if words.is_empty() { "" } else { ", " }, value.spelled());
}

/// A value as the agent has learned it or, failing that, as it was given.
fn value(code: &Code, blackboard: &Blackboard, key: &ValueKey) -> f64 {
    let own = blackboard.annex.as_ref().and_then(|it| it.estimates.get(&(it.value_keys.get_index_of(key)? as u32)));
    own.map_or_else(|| code.learned.get(key).map_or(0.0, |given| given.value), Estimate::value)
}

impl<'a> Situation<'a> {
    /// `None` if the group does not learn. Otherwise `values` gets each offer's value, if there is a situation.
    pub(crate) fn of(
        evaluator: &mut Evaluator,
        offers: &Offers,
        group: &'a Node,
        values: &mut Vec<f64>,
    ) -> Option<Self> {
        let learn = group.learn.as_ref()?;
        evaluator.enter(offers.owner);
        let words = learn.by.iter().try_fold(String::new(), |mut words, (name, formula)| {
            let value = evaluator.value(formula);
            describe(&mut words, name, evaluator.symbol(value).filter(|_| !value.is_object())?);
            Some(words)
        });
        let situation = Self { group: group.lineage.last().copied().unwrap_or(0), learn, words };
        if let Some(mut key) = situation.key(None) {
            let worth = value(evaluator.code, evaluator.blackboard, &key);
            values.extend(offers.list.iter().map(|offer| {
                key.2 = Some(offer.node);
                worth + value(evaluator.code, evaluator.blackboard, &key)
            }));
        }
        Some(situation)
    }

    fn key(&self, operator: Option<u32>) -> Option<ValueKey> {
        Some((self.group, self.words.clone()?, operator))
    }

    /// The worth of the situation or an operator's advantage in it, if there is a situation.
    pub(crate) fn value(&self, evaluator: &Evaluator, operator: Option<u32>) -> Option<f64> {
        Some(value(evaluator.code, evaluator.blackboard, &self.key(operator)?))
    }

    pub(crate) fn words(&self) -> &str {
        self.words.as_deref().unwrap_or_default()
    }

    /// Updates the group's last choice by what has followed it, and remembers this one, which has this value.
    pub(super) fn learn(&self, evaluator: &mut Evaluator, offers: &Offers, operator: u32, value: Option<f64>) {
        evaluator.enter(offers.owner);
        let (code, score) = (evaluator.code, evaluator.number(&self.learn.reward));
        let annex = evaluator.blackboard.annex();
        let keys: Vec<_> = [None, Some(operator)].into_iter().filter_map(|operator| self.key(operator)).collect();
        let is_full =
            annex.value_keys.len() >= code.most_learned && !keys.iter().all(|it| annex.value_keys.contains(it));
        let mut numbers = Vec::new();
        for key in keys.into_iter().filter(|_| !is_full) {
            let given = code.learned.get(&key).map_or((0.0, Experience::default()), |it| (it.value, it.experience));
            let number = annex.value_keys.insert_full(key).0 as u32;
            annex.estimates.entry(number).or_insert(Estimate::new(given.0, given.1));
            numbers.push(number);
        }
        let episode = annex.episodes.entry(self.group).or_default();
        episode.note_score(&code.reinforcement, score);
        if !numbers.is_empty() {
            episode.update(&code.reinforcement, &mut annex.estimates, Sharing::Baseline, value);
        }
        episode.remember(numbers, true);
        if is_full {
            let message = format!("the agent has learned {} values, and learns no new ones", code.most_learned);
            evaluator.warn(None, message);
        }
    }
}

/// All that an agent's choices have learned, with what they were given.
pub(crate) fn learned_values(code: &Code, blackboard: &Blackboard) -> Vec<LearnedValue> {
    let mut all = code.learned.clone();
    let Some(annex) = &blackboard.annex else { return all.into_values().collect() };
    for (key @ (choice, situation, operator), estimate) in annex.value_keys.iter().zip(annex.estimates.values()) {
        let learned = LearnedValue {
            choice: code.node(*choice).path.clone(),
            situation: situation.clone(),
            operator: operator.map(|operator| code.node(operator).name.clone()),
            value: estimate.value(),
            experience: Experience { updates: estimate.updates, immediate: estimate.immediate },
        };
        all.insert(key.clone(), learned);
    }
    all.into_values().collect()
}

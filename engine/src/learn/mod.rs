//! What an agent learns: chunks, rules made from templates, and the values of numeric preferences.
//!
//! A chunk starts as the justification of a result. `chunking` decides whether it may become a rule, `explanation`
//! follows the `identities` through the substate's work, and `generalise` and `repair` make a rule of that. Once the wave
//! has fired, `rules` adds it to the agent's own copy of its knowledge, with the justification as its first firing.
//! `reinforce` is reinforcement learning.

mod chunking;
mod explanation;
mod fingerprint;
mod generalise;
mod gradient;
mod identities;
mod original;
mod reinforce;
mod repair;
mod rules;
mod schema;
mod template;
mod wording;

pub(crate) use {
    chunking::{Chunker, Study, Substate},
    gradient::Gradient,
    reinforce::{Episode, Estimate, Estimates, Reinforcer, Sharing},
    rules::LearnedRules,
    schema::Schema,
    template::apply_template,
};

use std::sync::Arc;

use crate::{
    compile::Knowledge,
    decide::{Choice, ChoiceLearner},
    memory::Memory,
    program::{Action, Experience, Expression, Preference, Program, Term},
    support::Supports,
    symbol::Value,
};

/// All that an agent has learned and is learning. Only an agent whose knowledge lets it learn has one.
#[derive(Clone)]
pub(crate) struct Learner {
    pub(crate) rules: LearnedRules,
    pub(crate) chunker: Chunker,
    pub(crate) reinforcer: Reinforcer,
}

impl Learner {
    pub(crate) fn new(knowledge: &Knowledge) -> Box<Self> {
        let reinforcer = Reinforcer::new(knowledge.program.settings.reinforcement);
        Box::new(Self { rules: LearnedRules::default(), chunker: Chunker::default(), reinforcer })
    }

    /// The learner of an agent that starts again. It keeps its rules and their values, but no credit that is due.
    pub(crate) fn restarted(mut self: Box<Self>) -> Box<Self> {
        self.chunker = Chunker::default();
        self.rules.pending.clear();
        self.reinforcer.episodes.clear();
        self.reinforcer.tasks.clear();
        self.reinforcer.gradient.iter_mut().for_each(|gradient| gradient.ratios.clear());
        self
    }

    /// The constants that the agent's own symbol table must keep, though no element may have them.
    pub(crate) fn constants(&self) -> impl Iterator<Item = Value> {
        let mut of_forms = Vec::new();
        for form in self.chunker.forms.values() {
            form.each_constant(&mut |value| of_forms.extend(value.as_own().map(|_| value)));
        }
        self.rules.constants().chain(of_forms)
    }

    /// Gives each learnable rule of the agent's program the value that learning has left it with.
    pub(crate) fn write_values(&self, program: &mut Program) {
        for (&rule, estimate) in &self.reinforcer.estimates {
            let rule = &mut program.rules[rule as usize];
            if estimate.updates > rule.experience.updates
                && let [Action::Prefer { preference: Preference::IndifferentTo(value), .. }] =
                    Arc::make_mut(&mut rule.actions)
            {
                *value = Expression::Term(Term::Constant(estimate.value().into())).into();
                rule.experience = Experience { updates: estimate.updates, immediate: estimate.immediate };
            }
        }
    }
}

impl ChoiceLearner for Learner {
    fn chose(&mut self, knowledge: &Knowledge, memory: &Memory, supports: &mut Supports, choice: &Choice) {
        if self.reinforcer.is_enabled() {
            self.reinforcer.update_last_choice(knowledge, memory, supports, choice);
        }
    }

    fn selected(&mut self, knowledge: &Knowledge, memory: &Memory, supports: &Supports, choice: &Choice) {
        if self.reinforcer.is_enabled() {
            self.reinforcer.remember_choice(knowledge, memory, supports, choice);
        }
    }

    fn leaving_state(&mut self, memory: &Memory, supports: &mut Supports) {
        self.reinforcer.leave_state(memory, supports);
        self.chunker.above_result = self.chunker.above_result.min(memory.depth() - 1);
    }
}

//! What a mind learns: chunks, rules from templates, and the values of numeric preferences.
//!
//! A chunk starts as the justification of a result. `explanation` follows the [`identities`] through the substate's
//! work, `generalise` and `repair` make a rule of that, and once the wave has fired, `acquire` adds the rule to the
//! agent's own copy of its knowledge and hands it the justification as its first firing.

mod acquire;
mod chunking;
mod explanation;
mod fingerprint;
mod generalise;
mod identities;
mod original;
mod reinforce;
mod repair;
mod schema;
mod stored;
mod template;
mod wording;

use std::sync::Arc;

use foldhash::{HashMap, HashSet, fast::FixedState};
use indexmap::IndexMap;

pub(super) use chunking::Study;
pub(crate) use stored::regrow;

use super::{
    Mind,
    support::{Instantiation, InstantiationId, Status},
};
use crate::{
    knowledge::Knowledge,
    memory::{ElementId, Level},
    program::{Action, Experience, Expression, Preference, Program, Reinforcement, Rule, Term},
    value::Value,
};
use reinforce::{Episode, Estimate};
use schema::Schema;

/// A rule that waits for the end of the wave.
#[derive(Clone)]
struct Lesson {
    /// Its name has yet to get a number.
    rule: Rule,
    schema: Arc<Schema>,
    /// The rules that it was learned from.
    sources: Vec<u32>,
    /// What its positive conditions matched then, and for a chunk the justification that rests on those.
    elements: Vec<ElementId>,
    firing: InstantiationId,
}

/// What has been worked out about one rule, on demand.
#[derive(Clone, Default)]
struct Studied {
    schema: Option<Arc<Schema>>,
    /// Without referents, and with them.
    fingerprints: [Option<u64>; 2],
}

/// Only a mind whose knowledge lets it learn has one.
#[derive(Clone, Default)]
pub(super) struct Learner {
    rules: Vec<Studied>,
    /// The forms of justifications. An entry counts only while its instantiation is `FORMED`.
    forms: HashMap<InstantiationId, Arc<Schema>>,
    lessons: Vec<Lesson>,
    /// For each rule that has been added, those that it was learned from.
    sources: Vec<Vec<u32>>,
    /// The names of those rules, so that finding a free one takes no search through them.
    names: HashSet<String>,
    /// Whether it has been refused a rule for want of room, and the rule to warn of if that is news.
    is_full: bool,
    refused: Option<u32>,
    /// The states down to this one have had a result in a state below them.
    above_result: Level,
    chunks_in_decision: u32,
    /// The rules whose results have repeated a known rule in this decision, once for each time.
    repeats: Vec<u32>,
    reinforcement: Reinforcement,
    /// By rule, for those that have supported a choice.
    estimates: IndexMap<u32, Estimate, FixedState>,
    /// By level.
    episodes: Vec<Episode>,
    /// By the `^:task` that names them.
    tasks: IndexMap<Value, Episode, FixedState>,
}

impl Learner {
    pub(super) fn new(knowledge: &Knowledge) -> Box<Self> {
        Box::new(Self { reinforcement: knowledge.program.settings.reinforcement, ..Self::default() })
    }

    pub(super) fn end_decision(&mut self) {
        self.chunks_in_decision = 0;
        self.repeats.clear();
    }

    /// The constants that the agent's own symbol table must keep.
    pub(super) fn constants(&self) -> impl Iterator<Item = Value> {
        let schemas = self.rules.iter().filter_map(|studied| studied.schema.as_ref()).chain(self.forms.values());
        schemas.flat_map(|schema| schema.constants())
    }
}

impl Mind {
    fn learner(&self) -> &Learner {
        self.learner.as_ref().expect("a mind that learns has a learner")
    }

    fn learner_mut(&mut self) -> &mut Learner {
        self.learner.as_mut().expect("a mind that learns has a learner")
    }

    fn schema(&mut self, knowledge: &Knowledge, rule: u32) -> Arc<Schema> {
        let Self { learner, memory, .. } = self;
        let rules = &mut learner.as_mut().expect("a mind that learns has a learner").rules;
        rules.resize_with(knowledge.rules.len(), Studied::default);
        let read =
            || Schema::of(&knowledge.program.rules[rule as usize], |it| memory.constant(&knowledge.symbols, it)).into();
        Arc::clone(rules[rule as usize].schema.get_or_insert_with(read))
    }

    /// `None` if a reload has taken its rule away, or it was justified while nothing could be learned.
    fn schema_of(&mut self, knowledge: &Knowledge, instantiation: InstantiationId) -> Option<Arc<Schema>> {
        let Instantiation { rule, status, .. } = self.supports.instantiations[instantiation];
        if !knowledge.has_rule(rule) {
            None
        } else if status.contains(Status::JUSTIFICATION) {
            self.learner().forms.get(&instantiation).filter(|_| status.contains(Status::FORMED)).cloned()
        } else {
            Some(self.schema(knowledge, rule))
        }
    }

    /// The agent's own program, with each value as learning has left it.
    pub(crate) fn learned_program(&self, knowledge: &Knowledge) -> Program {
        let mut program = knowledge.program.clone();
        for (&rule, estimate) in self.learner.iter().flat_map(|learner| &learner.estimates) {
            let rule = &mut program.rules[rule as usize];
            if estimate.updates > rule.experience.updates
                && let [Action::Prefer { preference: Preference::IndifferentTo(value), .. }] = &mut rule.actions[..]
            {
                *value = Expression::Term(Term::Constant(estimate.value().into()));
                rule.experience = Experience { updates: estimate.updates, immediate: estimate.immediate };
            }
        }
        program
    }
}

//! Writing down what a mind has learned, and taking it up again.

use std::sync::Arc;

use foldhash::HashSet;

use super::{
    super::{
        Mind, REMOVED_RULE,
        support::{InstantiationId, Status},
    },
    Learner,
    reinforce::{Episode, Estimate},
    schema::Schema,
};
use crate::{
    compile::check_rule,
    knowledge::{Knowledge, KnowledgeBase},
    program::{Action, Position, Rule},
    snapshot::{
        RestoreError,
        state::{self, Index, Learned, State},
    },
    symbol_table::Key,
};

const UNSOUND: RestoreError = RestoreError::Damaged("a learned rule is not sound");

/// The knowledge with the rules that the state had learned. Under other knowledge, a rule is left out if that has it
/// already, or lacks one that it was learned from.
pub(crate) fn regrow(origin: &KnowledgeBase, state: &State) -> Result<KnowledgeBase, RestoreError> {
    let (mut knowledge, given) = (origin.clone(), origin.0.identities());
    let mut kept = HashSet::default();
    for learned in state.learned.iter().flat_map(|learned| &learned.rules) {
        let is_known = |identity: &u64| given.rules.contains(identity) || kept.contains(identity);
        let is_sound = !learned.rule.template && check_rule(&learned.rule, &origin.0.functions).is_empty();
        if is_sound && learned.sources.iter().all(is_known) && !is_known(&learned.identity) {
            kept.insert(learned.identity);
            knowledge.own().add(learned.rule.clone(), &[]);
        } else if state.knowledge == given.program {
            return Err(UNSOUND);
        }
    }
    Ok(knowledge)
}

impl Mind {
    /// `instantiations` are in the order of the state's table, and `place` gives a rule's place in its own.
    pub(in crate::mind) fn capture_learning(
        &self,
        knowledge: &Knowledge,
        instantiations: &[InstantiationId],
        place: &mut dyn FnMut(u32) -> Index,
    ) -> Option<Box<Learned>> {
        let (learner, identities) = (self.learner.as_ref()?, &knowledge.identities().rules);
        let rules =
            (knowledge.origin().rules.len()..).zip(&learner.sources).map(|(rule, sources)| state::LearnedRule {
                rule: knowledge.program.rules[rule].clone(),
                identity: identities[rule],
                sources: sources.iter().map(|&source| identities[source as usize]).collect(),
            });
        let having = |status| {
            let all = (0..).zip(instantiations);
            all.filter(move |&(_, &it)| self.supports.instantiations[it].status.contains(status))
        };
        let form = |it| learner.forms[it].to_rule(&self.memory, &knowledge.symbols, &Position::default());
        let estimates = learner.estimates.iter().map(|(&rule, it)| state::Estimate {
            rule: place(rule),
            updates: it.updates,
            numbers: [it.immediate, it.future, it.log_rate, it.drift].map(f64::to_bits),
        });
        let estimates = estimates.collect();
        let mut episode = |it: &Episode| state::Episode {
            rules: it.rules.iter().map(|&rule| place(rule)).collect(),
            reward: it.reward.to_bits(),
            gap: it.gap,
            below: it.below,
            traces: it.traces.iter().map(|(&rule, trace)| (place(rule), trace.to_bits())).collect(),
            score: it.score.map(f64::to_bits),
        };
        let episodes = learner.episodes.iter().map(&mut episode).collect();
        let name = |task| self.memory.symbol(&knowledge.symbols, task).as_text().map(String::from);
        let tasks = learner.tasks.iter().filter_map(|(&task, it)| Some((name(task)?, episode(it)))).collect();
        Some(Box::new(Learned {
            rules: rules.collect(),
            forms: having(Status::FORMED).map(|(index, it)| (index, form(it))).collect(),
            unlearnable: having(Status::UNLEARNABLE).map(|(index, _)| index).collect(),
            estimates,
            episodes,
            tasks,
            above_result: learner.above_result,
            chunks_in_decision: learner.chunks_in_decision,
            repeats: learner.repeats.iter().map(|&rule| place(rule)).collect(),
            is_full: learner.is_full,
        }))
    }

    /// `knowledge` has been [regrown](regrow). The two tables turn the state's places into handles.
    pub(in crate::mind) fn restore_learning(
        &mut self,
        knowledge: &Knowledge,
        stored: &Learned,
        instantiations: &[InstantiationId],
        rules: &[u32],
    ) -> Result<(), RestoreError> {
        let missing = || RestoreError::Damaged("what it has learned names a record that it does not have");
        let rule = |index: Index| rules.get(index as usize).copied().ok_or_else(missing);
        let instantiation = |index: Index| instantiations.get(index as usize).copied().ok_or_else(missing);
        let mut learner = Learner::new(knowledge);
        (learner.above_result, learner.chunks_in_decision, learner.is_full) =
            (stored.above_result, stored.chunks_in_decision, stored.is_full);
        let identities = &knowledge.identities().rules;
        let first = knowledge.origin().rules.len();
        for learned in stored.rules.iter().filter(|it| identities.get_index_of(&it.identity) >= Some(first)) {
            let sources = learned.sources.iter().filter_map(|source| identities.get_index_of(source));
            learner.sources.push(sources.map(|source| source as u32).collect());
            learner.names.insert(learned.rule.name.clone());
        }
        if first + learner.sources.len() != knowledge.rules.len() {
            return Err(UNSOUND);
        }
        for (index, form) in &stored.forms {
            if !is_form(form) {
                return Err(UNSOUND);
            }
            let schema = Schema::of(form, |constant| self.memory.constant(&knowledge.symbols, constant));
            learner.forms.insert(instantiation(*index)?, Arc::new(schema));
            self.supports.instantiations[instantiation(*index)?].status |= Status::FORMED;
        }
        for &index in &stored.unlearnable {
            self.supports.instantiations[instantiation(index)?].status |= Status::UNLEARNABLE;
        }
        for it in &stored.estimates {
            let ([immediate, future, log_rate, drift], updates) =
                (it.numbers.map(f64::from_bits), it.updates.min(1 << 55));
            if knowledge.program.rules.get(rule(it.rule)? as usize).and_then(Rule::value).is_some() {
                learner.estimates.insert(rule(it.rule)?, Estimate { immediate, future, updates, log_rate, drift });
            }
        }
        let estimated = |index| rule(index).ok().filter(|rule| learner.estimates.contains_key(rule));
        let episode = |it: &state::Episode| Episode {
            rules: it.rules.iter().filter_map(|&index| estimated(index)).collect(),
            reward: f64::from_bits(it.reward),
            gap: it.gap,
            below: it.below,
            traces: it
                .traces
                .iter()
                .filter_map(|&(index, trace)| Some((estimated(index)?, f64::from_bits(trace))))
                .collect(),
            score: it.score.map(f64::from_bits),
        };
        let episodes = stored.episodes.iter().take(usize::from(self.depth()) + 1).map(episode).collect();
        let tasks =
            stored.tasks.iter().filter_map(|(name, it)| Some((knowledge.symbols.find(Key::Text(name))?, episode(it))));
        (learner.episodes, learner.tasks) = (episodes, tasks.collect());
        learner.repeats =
            stored.repeats.iter().filter_map(|&index| rule(index).ok()).filter(|&it| it != REMOVED_RULE).collect();
        self.learner = Some(learner);
        Ok(())
    }
}

/// A justification's form may have loose ends, which no rule could.
fn is_form(form: &Rule) -> bool {
    form.actions.iter().all(|action| matches!(action, Action::Prefer { .. }))
}

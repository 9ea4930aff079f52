//! Writing down what an agent has learned, and taking it up again.

use std::sync::Arc;

use foldhash::HashSet;

use super::{
    RestoreError,
    state::{self, Index, Learned, State},
};
use crate::{
    compile::{Knowledge, KnowledgeBase, check_rule},
    cycle::AgentState,
    learn::{Episode, Estimate, Learner, Schema},
    memory::InstantiationId,
    program::{Action, Position, Rule},
    support::{InstantiationFlags, REMOVED_RULE},
    symbol::Key,
};

const UNSOUND: RestoreError = RestoreError::Damaged("a learned rule is not sound");

/// The knowledge with the rules that the state had learned. Under other knowledge, a rule is left out if that has it
/// already, or lacks one that it was learned from.
pub(crate) fn regrow(origin: &KnowledgeBase, state: &State) -> Result<KnowledgeBase, RestoreError> {
    let mut knowledge = origin.clone();
    let given = origin.0.identities();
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
    let identities = state.memories.iter().flat_map(|memories| &memories.forgotten).filter(|it| kept.contains(*it));
    let forgotten = identities.filter_map(|identity| knowledge.0.identities().rules.get_index_of(identity));
    let forgotten: Vec<_> = forgotten.map(|rule| rule as u32).collect();
    if !forgotten.is_empty() {
        knowledge.own().forget(&forgotten);
    }
    Ok(knowledge)
}

/// `instantiations` are in the order of the state's table, and `place` gives a rule's place in its own.
pub(super) fn capture_learner(
    knowledge: &Knowledge,
    agent: &AgentState,
    instantiations: &[InstantiationId],
    place: &mut dyn FnMut(u32) -> Index,
) -> Option<Box<Learned>> {
    let learner = agent.learner.as_ref()?;
    let identities = &knowledge.identities().rules;
    let rules =
        (knowledge.origin().rules.len()..).zip(learner.rules.sources()).map(|(rule, sources)| state::LearnedRule {
            rule: knowledge.program.rules[rule].clone(),
            identity: identities[rule],
            sources: sources.iter().map(|&source| identities[source as usize]).collect(),
        });
    let having = |flags| {
        let all = (0..).zip(instantiations);
        all.filter(move |&(_, &it)| agent.supports.instantiations[it].flags.contains(flags))
    };
    let form = |it| learner.chunker.forms[it].to_rule(&agent.memory, &knowledge.symbols, &Position::default());
    let estimates = learner.reinforcer.estimates.iter().map(|(&rule, it)| state::Estimate {
        rule: place(rule),
        updates: it.updates,
        numbers: estimate_bits(it),
    });
    let estimates = estimates.collect();
    let mut episode = |it: &Episode| stored_episode(it, place);
    let episodes = learner.reinforcer.episodes.iter().map(&mut episode).collect();
    let name = |task| agent.memory.symbol(&knowledge.symbols, task).as_text().map(String::from);
    let tasks = learner.reinforcer.tasks.iter().filter_map(|(&task, it)| Some((name(task)?, episode(it)))).collect();
    // A repeat may name a chunk that was to be added at the end of a wave, in which the agent stopped first.
    let repeats = learner.chunker.repeats.iter().filter(|&&rule| knowledge.has_rule(rule));
    Some(Box::new(Learned {
        rules: rules.collect(),
        forms: having(InstantiationFlags::FORMED).map(|(index, it)| (index, form(it))).collect(),
        unlearnable: having(InstantiationFlags::UNLEARNABLE).map(|(index, _)| index).collect(),
        estimates,
        episodes,
        tasks,
        above_result: learner.chunker.above_result,
        chunks_in_decision: learner.chunker.chunks_in_decision,
        repeats: repeats.map(|&rule| place(rule)).collect(),
        is_full: learner.rules.is_full,
    }))
}

/// `knowledge` has been [regrown](regrow). The two tables turn the state's places into handles.
pub(super) fn restore_learner(
    knowledge: &Knowledge,
    agent: &mut AgentState,
    stored: &Learned,
    instantiations: &[InstantiationId],
    rules: &[u32],
) -> Result<(), RestoreError> {
    let missing = || RestoreError::Damaged("what it has learned names a record that it does not have");
    let rule = |index: Index| rules.get(index as usize).copied().ok_or_else(missing);
    let instantiation = |index: Index| instantiations.get(index as usize).copied().ok_or_else(missing);
    let mut learner = Learner::new(knowledge);
    learner.chunker.above_result = stored.above_result;
    learner.chunker.chunks_in_decision = stored.chunks_in_decision;
    learner.rules.is_full = stored.is_full;
    let identities = &knowledge.identities().rules;
    let first = knowledge.origin().rules.len();
    for learned in stored.rules.iter().filter(|it| identities.get_index_of(&it.identity) >= Some(first)) {
        let sources = learned.sources.iter().filter_map(|source| identities.get_index_of(source));
        learner.rules.note(&learned.rule.name, sources.map(|source| source as u32).collect());
    }
    if first + learner.rules.sources().len() != knowledge.rules.len() {
        return Err(UNSOUND);
    }
    for (index, form) in &stored.forms {
        if !is_form(form) {
            return Err(UNSOUND);
        }
        let schema = Schema::of(form, |constant| agent.memory.constant(&knowledge.symbols, constant));
        learner.chunker.forms.insert(instantiation(*index)?, Arc::new(schema));
        agent.supports.instantiations[instantiation(*index)?].flags |= InstantiationFlags::FORMED;
    }
    for &index in &stored.unlearnable {
        agent.supports.instantiations[instantiation(index)?].flags |= InstantiationFlags::UNLEARNABLE;
    }
    for it in &stored.estimates {
        if knowledge.program.rules.get(rule(it.rule)? as usize).and_then(Rule::value).is_some() {
            learner.reinforcer.estimates.insert(rule(it.rule)?, estimate_of(it.numbers, it.updates));
        }
    }
    let estimated = |index| rule(index).ok().filter(|rule| learner.reinforcer.estimates.contains_key(rule));
    let episode = |it: &state::Episode| restored_episode(it, &estimated);
    let episodes = stored.episodes.iter().take(usize::from(agent.memory.depth()) + 1).map(episode).collect();
    let tasks =
        stored.tasks.iter().filter_map(|(name, it)| Some((knowledge.symbols.find(Key::Text(name))?, episode(it))));
    let tasks = tasks.collect();
    learner.reinforcer.episodes = episodes;
    learner.reinforcer.tasks = tasks;
    learner.chunker.repeats =
        stored.repeats.iter().filter_map(|&index| rule(index).ok()).filter(|&it| it != REMOVED_RULE).collect();
    agent.learner = Some(learner);
    Ok(())
}

pub(super) fn estimate_bits(it: &Estimate) -> [u64; 4] {
    [it.immediate, it.future, it.log_rate, it.drift].map(f64::to_bits)
}

pub(super) fn estimate_of(bits: [u64; 4], updates: u64) -> Estimate {
    let [immediate, future, log_rate, drift] = bits.map(f64::from_bits);
    Estimate { immediate, future, updates: updates.min(1 << 55), log_rate, drift }
}

/// `place` gives the stored place of a rule or a learned value.
pub(super) fn stored_episode(it: &Episode, place: &mut dyn FnMut(u32) -> Index) -> state::Episode {
    state::Episode {
        rules: it.rules.iter().map(|&rule| place(rule)).collect(),
        reward: it.reward.to_bits(),
        gap: it.gap,
        below: it.below,
        traces: it.traces.iter().map(|(&rule, trace)| (place(rule), trace.to_bits())).collect(),
        score: it.score.map(f64::to_bits),
    }
}

/// `estimated` gives the number of what is at a stored place, if that has an estimate.
pub(super) fn restored_episode(it: &state::Episode, estimated: &dyn Fn(Index) -> Option<u32>) -> Episode {
    Episode {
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
    }
}

/// A justification's form may have loose ends, which no rule could.
fn is_form(form: &Rule) -> bool {
    form.actions.iter().all(|action| matches!(action, Action::Prefer { .. }))
}

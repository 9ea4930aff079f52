//! Where each candidate of a choice fell.
//!
//! Who is left standing comes from the very filters that decide. Only the name of the step is worked out here.

use super::CandidateStatus;
use crate::{
    compile::plan::PreferenceKind::*,
    cycle::{AgentState, View},
    decide::{Candidate, Impasse, Kinds, PreferenceSource, Proposals, RulePreferences, Utility, narrow, numeric_value},
    memory::{Level, ObjectId, WmeId},
    symbol::{Value, word},
};

/// How one proposal fares.
pub(super) struct Verdict {
    pub(super) proposal: WmeId,
    pub(super) status: CandidateStatus,
    /// The operator that has its place.
    pub(super) winner: Option<Value>,
    pub(super) rank: Option<f64>,
    pub(super) weight: Option<f64>,
}

/// How a state's proposed operators fare, oldest first.
pub(super) fn operator_verdicts(view: View<'_>, level: Level) -> Vec<Verdict> {
    let AgentState { memory, supports, stack, .. } = view.state;
    let source = RulePreferences { memory, supports };
    let mut candidates = Proposals::default();
    source.gather(supports.state(level).proposals, &mut candidates);
    let all = candidates.standing.clone();
    let impasse = candidates.filter(&source, &view.knowledge.program.settings.exploration);
    let winner = stack.goal(level).selected.get().map(|selected| memory.elements[selected].value);
    judge(view, &all, &all, &mut candidates, impasse, winner)
}

/// How the activities that are proposed for an object fare, oldest first.
pub(super) fn activity_verdicts(view: View<'_>, owner: ObjectId) -> Vec<Verdict> {
    let AgentState { memory, supports, .. } = view.state;
    let Some(slot) = memory.find_slot(owner, word::ACTIVITY) else { return Vec::new() };
    let source = RulePreferences { memory, supports };
    let activity = |element: WmeId| memory.elements[element].value;
    let running: Vec<_> = memory.present(owner, word::RUNNING).map(activity).collect();
    let mut candidates = Proposals::default();
    source.gather(slot, &mut candidates);
    let mut contenders = candidates.standing.clone();
    let mut verdicts = Vec::new();
    while !contenders.is_empty() {
        let first = narrow(&source, &view.knowledge.program.settings.exploration, &contenders, &mut candidates);
        let standing = || candidates.standing.iter().map(|candidate| candidate.id);
        let winner = standing().find(|&proposal| running.contains(&activity(proposal)));
        let leaves = |candidate: &mut Candidate<WmeId>| match winner.or(standing().next()) {
            Some(winner) => source.clash(winner, candidate.id),
            None => first.is_none_or(|first| first == candidate.id),
        };
        let all = contenders.clone();
        let leaving: Vec<_> = contenders.extract_if(.., leaves).collect();
        verdicts.extend(judge(view, &all, &leaving, &mut candidates, None, winner.map(activity)));
    }
    verdicts.sort_by_key(|verdict| memory.elements[verdict.proposal].timetag);
    verdicts
}

/// The verdicts on the `judged` among `all`, of which the filters have `left` some standing.
fn judge(
    view: View<'_>,
    all: &[Candidate<WmeId>],
    judged: &[Candidate<WmeId>],
    left: &mut Proposals,
    impasse: Option<Impasse>,
    winner: Option<Value>,
) -> Vec<Verdict> {
    let AgentState { memory, supports, explorer, .. } = view.state;
    let source = &RulePreferences { memory, supports };
    let settings = &view.knowledge.program.settings.exploration;
    let kinds = Kinds::of(all);
    let mut before_utility = Proposals::default();
    before_utility.standing.extend(all);
    before_utility.filter_symbolically(source, kinds);
    left.weigh(source, settings, explorer.temperature);
    let place = |among: &Proposals, id| among.standing.iter().position(|candidate| candidate.id == id);
    let eligible: foldhash::HashSet<_> = all.iter().filter(|it| it.kinds.is_eligible()).map(|it| it.id).collect();
    let status = |Candidate { id, kinds: own }| match (place(left, id), impasse) {
        (Some(_), Some(impasse)) => CandidateStatus::Impasse(impasse),
        (Some(_), _) if winner == Some(memory.elements[id].value) => CandidateStatus::Selected,
        (Some(place), _) if kinds.has_utility() && left.weights[place] == 0.0 => CandidateStatus::BelowCutoff,
        (Some(_), _) if winner.is_none() => CandidateStatus::Waiting,
        (Some(_), _) => CandidateStatus::NotDrawn,
        _ if kinds.has(Require) => CandidateStatus::NotRequired,
        _ if own.has(Prohibit) => CandidateStatus::Prohibited,
        _ if own.has(Reject) => CandidateStatus::Rejected,
        _ if place(&before_utility, id).is_some() => {
            if Utility::of(source, settings, id).weight > 0.0 {
                CandidateStatus::Outranked
            } else {
                CandidateStatus::Weightless
            }
        }
        _ if source.betters(id).any(|(_, better)| eligible.contains(&better)) => CandidateStatus::Worse,
        _ if !own.has(Best) && Kinds::of(&before_utility.standing).has(Best) => CandidateStatus::NotBest,
        _ => CandidateStatus::Worst,
    };
    let verdict = |&candidate: &Candidate<WmeId>| {
        let Candidate { id, kinds: own } = candidate;
        let utility = (kinds.has_utility() && own.is_eligible()).then(|| Utility::of(source, settings, id));
        let numeric = own.has(NumericIndifferent).then(|| numeric_value(source, id, settings.average));
        // In the draw, learned values may have scaled its weight.
        let drawn = place(left, id).map(|place| left.weights[place]).filter(|&weight| weight > 0.0);
        Verdict {
            proposal: id,
            status: status(candidate),
            winner: winner.filter(|&winner| winner != memory.elements[id].value),
            rank: utility.map(|utility| utility.rank),
            weight: utility.map(|utility| drawn.unwrap_or(utility.weight)).or(numeric),
        }
    };
    judged.iter().filter(|it| it.kinds.has(Acceptable) || it.kinds.has(Require)).map(verdict).collect()
}

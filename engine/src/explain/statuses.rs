//! Where each candidate of a choice fell.
//!
//! Who is left standing comes from the very filters that decide. Only the name of the step is worked out here.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::CandidateStatus;
use crate::{
    compile::plan::PreferenceKind::*,
    cycle::{AgentState, View},
    decide::{
        Candidate, Candidates, Explorer, Impasse, Kinds, PreferenceSource, Proposals, RulePreferences, Utility, narrow,
        numeric_value,
    },
    memory::{Level, ObjectId, WmeId},
    program::Exploration,
    symbol::word,
};

/// How one candidate fares.
pub(super) struct Verdict<Id = WmeId> {
    pub(super) id: Id,
    pub(super) status: CandidateStatus,
    /// The candidate that has its place.
    pub(super) winner: Option<Id>,
    pub(super) rank: Option<f64>,
    pub(super) weight: Option<f64>,
}

/// How a state's proposed operators fare, oldest first.
pub(super) fn operator_verdicts(view: View<'_>, level: Level) -> Vec<Verdict> {
    let AgentState { memory, supports, stack, explorer, .. } = view.state;
    let (source, mut all) = (RulePreferences { memory, supports }, Proposals::default());
    source.gather(supports.state(level).proposals, &mut all);
    let selected = stack.goal(level).selected.get().map(|selected| memory.elements[selected].value);
    let is_selected = |proposal: WmeId| selected == Some(memory.elements[proposal].value);
    single_verdicts(&source, &view.knowledge.program.settings.exploration, explorer, &all.standing, &is_selected)
}

/// How the activities that are proposed for an object fare, oldest first.
pub(super) fn activity_verdicts(view: View<'_>, owner: ObjectId) -> Vec<Verdict> {
    let AgentState { memory, supports, explorer, .. } = view.state;
    let Some(slot) = memory.find_slot(owner, word::ACTIVITY) else { return Vec::new() };
    let (source, mut all) = (RulePreferences { memory, supports }, Proposals::default());
    source.gather(slot, &mut all);
    let activity = |element: WmeId| memory.elements[element].value;
    let running: Vec<_> = memory.present(owner, word::RUNNING).map(activity).collect();
    let settings = &view.knowledge.program.settings.exploration;
    let mut verdicts =
        contest_verdicts(&source, settings, explorer, &all.standing, &|it| running.contains(&activity(it)));
    verdicts.sort_by_key(|verdict| memory.elements[verdict.id].timetag);
    verdicts
}

/// How candidates fare where one is selected.
pub(super) fn single_verdicts<S: PreferenceSource<Id: Hash + Default, Reason: Default>>(
    source: &S,
    settings: &Exploration,
    explorer: &Explorer,
    all: &[Candidate<S::Id>],
    is_selected: &dyn Fn(S::Id) -> bool,
) -> Vec<Verdict<S::Id>> {
    let mut left = Candidates::default();
    left.standing.extend(all);
    let impasse = left.filter(source, settings);
    let winner = all.iter().map(|candidate| candidate.id).find(|&id| is_selected(id));
    Round { source, settings, explorer, all, impasse, winner }.judge(all, &mut left)
}

/// How candidates fare where as many are picked as can run side by side.
pub(super) fn contest_verdicts<S: PreferenceSource<Id: Hash + Default, Reason: Default>>(
    source: &S,
    settings: &Exploration,
    explorer: &Explorer,
    all: &[Candidate<S::Id>],
    is_selected: &dyn Fn(S::Id) -> bool,
) -> Vec<Verdict<S::Id>> {
    /// Past this many picks, the rest of those that are selected leave together, or explaining a crowd of lanes would
    /// take the square of their number.
    const MOST_ROUNDS: usize = 64;
    let (mut contenders, mut left, mut verdicts) = (all.to_vec(), Candidates::default(), Vec::new());
    for round in 0.. {
        if round == MOST_ROUNDS {
            let selected = contenders.extract_if(.., |it| is_selected(it.id));
            let status = CandidateStatus::Selected;
            verdicts.extend(selected.map(|it| Verdict { id: it.id, status, winner: None, rank: None, weight: None }));
        }
        if contenders.is_empty() {
            break;
        }
        let first = narrow(source, settings, &contenders, &mut left);
        let standing = || left.standing.iter().map(|candidate| candidate.id);
        let winner = standing().find(|&id| is_selected(id));
        let leaves = |candidate: &mut Candidate<S::Id>| match winner.or(standing().next()) {
            _ if round >= MOST_ROUNDS => true,
            Some(winner) => source.clash(winner, candidate.id),
            None => first.is_none_or(|first| first == candidate.id),
        };
        let all = &contenders.clone();
        let leaving: Vec<_> = contenders.extract_if(.., leaves).collect();
        verdicts.extend(Round { source, settings, explorer, all, impasse: None, winner }.judge(&leaving, &mut left));
    }
    verdicts
}

/// One pass of some candidates through the filters.
struct Round<'a, S: PreferenceSource> {
    source: &'a S,
    settings: &'a Exploration,
    explorer: &'a Explorer,
    all: &'a [Candidate<S::Id>],
    impasse: Option<Impasse>,
    winner: Option<S::Id>,
}

impl<S: PreferenceSource<Id: Hash + Default, Reason: Default>> Round<'_, S> {
    /// The verdicts on some of the candidates, of all of which the filters have `left` some standing.
    fn judge(self, judged: &[Candidate<S::Id>], left: &mut Candidates<S::Id, S::Reason>) -> Vec<Verdict<S::Id>> {
        let Self { source, settings, explorer, all, impasse, winner } = self;
        let kinds = Kinds::of(all);
        let mut before_utility = Candidates::default();
        before_utility.standing.extend(all);
        before_utility.filter_symbolically(source, kinds);
        let has_best = Kinds::of(&before_utility.standing).has(Best);
        let before_utility: HashSet<_> = before_utility.standing.iter().map(|it| it.id).collect();
        left.weigh(source, settings, explorer.temperature);
        let weights: HashMap<_, _> = left.standing.iter().map(|it| it.id).zip(left.weights.iter().copied()).collect();
        let eligible: HashSet<_> = all.iter().filter(|it| it.kinds.is_eligible()).map(|it| it.id).collect();
        let status = |Candidate { id, kinds: own }| match (weights.get(&id), impasse) {
            (Some(_), Some(impasse)) => CandidateStatus::Impasse(impasse),
            (Some(_), _) if winner == Some(id) => CandidateStatus::Selected,
            (Some(&weight), _) if kinds.has_utility() && weight == 0.0 => CandidateStatus::BelowCutoff,
            (Some(_), _) if winner.is_none() => CandidateStatus::Waiting,
            (Some(_), _) => CandidateStatus::NotDrawn,
            _ if kinds.has(Require) => CandidateStatus::NotRequired,
            _ if own.has(Prohibit) => CandidateStatus::Prohibited,
            _ if own.has(Reject) => CandidateStatus::Rejected,
            _ if before_utility.contains(&id) && Utility::of(source, settings, id).weight > 0.0 => {
                CandidateStatus::Outranked
            }
            _ if before_utility.contains(&id) => CandidateStatus::Weightless,
            _ if source.betters(id).any(|(_, better)| eligible.contains(&better)) => CandidateStatus::Worse,
            _ if !own.has(Best) && has_best => CandidateStatus::NotBest,
            _ => CandidateStatus::Worst,
        };
        let verdict = |&candidate: &Candidate<S::Id>| {
            let Candidate { id, kinds: own } = candidate;
            let utility = (kinds.has_utility() && own.is_eligible()).then(|| Utility::of(source, settings, id));
            let numeric = own.has(NumericIndifferent).then(|| numeric_value(source, id, settings.average));
            // In the draw, learned values may have scaled its weight.
            let drawn = weights.get(&id).copied().filter(|&weight| weight > 0.0);
            Verdict {
                id,
                status: status(candidate),
                winner: winner.filter(|&winner| winner != id),
                rank: utility.map(|utility| utility.rank),
                weight: utility.map(|utility| drawn.unwrap_or(utility.weight)).or(numeric),
            }
        };
        judged.iter().filter(|it| it.kinds.has(Acceptable) || it.kinds.has(Require)).map(verdict).collect()
    }
}

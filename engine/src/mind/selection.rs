//! What a state's operator preferences mean: the filters that narrow its candidates down.

use super::{
    Mind,
    goals::Impasse,
    support::{Preference, PreferenceId},
};
use crate::{
    memory::{ElementFlags, ElementId, Level, SlotId},
    plan::PreferenceKind::{self, *},
};

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) proposal: ElementId,
    /// One bit for each kind of preference that it has.
    kinds: u16,
}

impl Candidate {
    pub(super) fn has(self, kind: PreferenceKind) -> bool {
        self.kinds & 1 << kind as u16 != 0
    }

    /// Whether the first filters could let it through.
    pub(super) fn may_win(self) -> bool {
        self.has(Require) || self.has(Acceptable) && !self.has(Reject) && !self.has(Prohibit)
    }

    pub(super) fn has_utility(self) -> bool {
        self.has(Rank) || self.has(Bonus) || self.has(Multiplier)
    }

    /// The kinds of preference that any of them has.
    pub(super) fn union(candidates: &[Self]) -> Self {
        Self { proposal: ElementId::NONE, kinds: candidates.iter().fold(0, |kinds, other| kinds | other.kinds) }
    }
}

/// The state of one pass through the filters.
#[derive(Clone, Default)]
pub(super) struct Ballot {
    /// Those still standing, oldest first.
    pub(super) candidates: Vec<Candidate>,
    /// The preferences that made a difference, if `explains` is set.
    pub(super) reasons: Vec<PreferenceId>,
    pub(super) explains: bool,
    pub(super) weights: Vec<f64>,
    /// The candidates before the filter in hand.
    before: Vec<Candidate>,
}

impl Ballot {
    pub(super) fn clear(&mut self) {
        let Self { candidates, reasons, explains, weights, before } = self;
        [candidates, before].into_iter().for_each(Vec::clear);
        reasons.clear();
        weights.clear();
        *explains = false;
    }
}

impl Mind {
    /// Returns the impasse among the remaining candidates. If there is none, any one of them may be selected.
    #[inline]
    pub(super) fn filter_candidates(&mut self, level: Level, ballot: &mut Ballot) -> Option<Impasse> {
        self.gather_candidates(self.goal(level).proposals, ballot);
        let all = Candidate::union(&ballot.candidates);
        if all.kinds == 1 << Acceptable as u16 && ballot.candidates.len() == 1 {
            return None;
        }
        ballot.candidates.reverse();
        if let Some(impasse) = self.filter_symbolically(all, ballot) {
            return Some(impasse);
        } else if all.has_utility() && !all.has(Require) {
            self.screen(&mut ballot.candidates);
        }
        (ballot.candidates.len() > 1 && !self.are_indifferent(&ballot.candidates)).then_some(Impasse::Tie)
    }

    /// Starts a ballot with everything in a slot that has a preference, newest first.
    #[inline(always)]
    pub(super) fn gather_candidates(&self, slot: SlotId, ballot: &mut Ballot) {
        ballot.candidates.clear();
        ballot.reasons.clear();
        for proposal in self.memory.filed(slot) {
            let kinds = self.preferences_of(proposal).fold(0, |kinds, (_, record)| kinds | 1 << record.kind as u16);
            ballot.candidates.push(Candidate { proposal, kinds });
        }
    }

    /// Soar's filters, from require down to worst. `all` is the candidates' union.
    #[inline(always)]
    pub(super) fn filter_symbolically(&mut self, all: Candidate, ballot: &mut Ballot) -> Option<Impasse> {
        if all.has(Require) {
            ballot.candidates.retain(|candidate| candidate.has(Require));
            let fails = ballot.candidates.len() > 1 || ballot.candidates[0].has(Prohibit);
            return fails.then_some(Impasse::ConstraintFailure);
        }
        if ballot.explains && (all.has(Reject) || all.has(Prohibit)) {
            for kind in [Prohibit, Reject] {
                ballot.reasons.extend(ballot.candidates.iter().filter_map(|&candidate| self.first_of(candidate, kind)));
            }
        }
        ballot
            .candidates
            .retain(|candidate| candidate.has(Acceptable) && !candidate.has(Reject) && !candidate.has(Prohibit));
        if ballot.candidates.len() > 1 && (all.has(Better) || all.has(Worse)) && !self.drop_dominated(ballot) {
            return Some(Impasse::Conflict);
        }
        if ballot.candidates.len() > 1 && all.has(Best) {
            self.keep_if_any(ballot, Best, true);
        }
        if ballot.candidates.len() > 1 && all.has(Worst) {
            self.keep_if_any(ballot, Worst, false);
        }
        None
    }

    #[inline(always)]
    pub(super) fn preferences_of(&self, proposal: ElementId) -> impl Iterator<Item = (PreferenceId, &Preference)> {
        self.supports
            .of_element(&self.memory, proposal)
            .map(|preference| (preference, &self.supports.preferences[preference]))
    }

    fn first_of(&self, candidate: Candidate, kind: PreferenceKind) -> Option<PreferenceId> {
        self.preferences_of(candidate.proposal)
            .find(|(_, record)| record.kind == kind)
            .map(|(preference, _)| preference)
    }

    /// Keeps the candidates that have, or lack, a kind of preference, unless that would leave none.
    fn keep_if_any(&self, ballot: &mut Ballot, kind: PreferenceKind, wanted: bool) {
        if ballot.candidates.iter().any(|candidate| candidate.has(kind) == wanted) {
            if ballot.explains {
                ballot.reasons.extend(ballot.candidates.iter().filter_map(|&candidate| self.first_of(candidate, kind)));
            }
            ballot.candidates.retain(|candidate| candidate.has(kind) == wanted);
        }
    }

    /// The binary preferences that name an operator on either side, as (preference, kind, first, second).
    pub(super) fn comparisons(
        &self,
        proposal: ElementId,
    ) -> impl Iterator<Item = (PreferenceId, PreferenceKind, ElementId, ElementId)> {
        self.preferences_of(proposal).filter_map(move |(preference, record)| {
            let binary = if record.kind == Referent { record.twin } else { preference };
            let record = &self.supports.preferences[binary];
            record.is_binary().then(|| (binary, record.kind, record.element, self.supports.referent(binary)))
        })
    }

    /// The operators that `proposal` is said to be better than (`wins`) or worse than, each with the preference.
    pub(super) fn rivals(&self, proposal: ElementId, wins: bool) -> impl Iterator<Item = (PreferenceId, ElementId)> {
        self.comparisons(proposal).filter_map(move |(preference, kind, first, second)| {
            let (winner, loser) = match kind {
                Better => (first, second),
                Worse => (second, first),
                _ => return None,
            };
            let (own, other) = if wins { (winner, loser) } else { (loser, winner) };
            (own == proposal && other != proposal).then_some((preference, other))
        })
    }

    /// Drops each candidate that is worse than another, unless all are. Returns whether any was left.
    fn drop_dominated(&mut self, ballot: &mut Ballot) -> bool {
        ballot.before.clone_from(&ballot.candidates);
        self.mark_candidates(&ballot.before, true);
        let is_candidate = |proposal: ElementId| self.memory.elements[proposal].flags.contains(ElementFlags::MARK);
        ballot
            .candidates
            .retain(|candidate| !self.rivals(candidate.proposal, false).any(|(_, winner)| is_candidate(winner)));
        self.mark_candidates(&ballot.before, false);
        if ballot.candidates.is_empty() {
            ballot.candidates.clone_from(&ballot.before);
            return false;
        }
        for candidate in ballot.candidates.iter().filter(|_| ballot.explains) {
            ballot.before.clear();
            for (preference, loser) in self.rivals(candidate.proposal, true) {
                if !ballot.before.iter().any(|beaten| beaten.proposal == loser) {
                    ballot.before.push(Candidate { proposal: loser, kinds: 0 });
                    ballot.reasons.push(preference);
                }
            }
        }
        true
    }

    fn mark_candidates(&mut self, candidates: &[Candidate], mark: bool) {
        for candidate in candidates {
            self.memory.elements[candidate.proposal].flags.set(ElementFlags::MARK, mark);
        }
    }

    /// Whether each candidate is indifferent outright, or to each of the others.
    fn are_indifferent(&self, candidates: &[Candidate]) -> bool {
        let pairwise = candidates.iter().filter(|candidate| {
            !(candidate.has(Indifferent) || candidate.has(NumericIndifferent) || candidate.has_utility())
        });
        pairwise.into_iter().all(|one| {
            candidates.iter().filter(|other| other.proposal != one.proposal).all(|other| {
                self.comparisons(one.proposal).any(|(_, kind, first, second)| {
                    kind == BinaryIndifferent && (first == other.proposal || second == other.proposal)
                })
            })
        })
    }

    /// Adds the reasons for having drawn `winner` from several indifferent candidates.
    pub(super) fn explain_draw(&self, winner: Candidate, ballot: &mut Ballot) {
        let numeric = self
            .preferences_of(winner.proposal)
            .filter(|(_, record)| matches!(record.kind, NumericIndifferent | Rank | Bonus | Multiplier));
        ballot.reasons.extend(numeric.map(|(preference, _)| preference));
        let is_numeric = |proposal| self.preferences_of(proposal).any(|(_, record)| record.kind == NumericIndifferent);
        let binary = self.comparisons(winner.proposal).filter(|&(_, kind, first, second)| {
            kind == BinaryIndifferent && !(is_numeric(first) && is_numeric(second))
        });
        ballot.reasons.extend(binary.map(|(preference, ..)| preference));
    }
}

//! Preference semantics: the filters that narrow candidates down, and the impasses that they can end in.
//!
//! The filters run in the order of the Soar manual's chapter on preference resolution: require; acceptable, prohibit and
//! reject; better and worse; best; worst. Dual utility then screens by rank. If several are left and they are not all
//! indifferent, that is a tie.

use serde::{Deserialize, Serialize};

use crate::{
    compile::plan::PreferenceKind::{self, *},
    program::Exploration,
};

/// Why a substate exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Impasse {
    /// There are several operators, and nothing to choose between them.
    Tie,
    /// Every operator is worse than some other.
    Conflict,
    /// Several operators are required, or the required one is prohibited.
    ConstraintFailure,
    /// The selected operator has stayed selected.
    OperatorNoChange,
    /// There is no operator to select.
    StateNoChange,
}

impl Impasse {
    /// The substate's `^impasse`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tie => "tie",
            Self::Conflict => "conflict",
            Self::ConstraintFailure => "constraint-failure",
            Self::OperatorNoChange | Self::StateNoChange => "no-change",
        }
    }

    /// The substate's `^attribute`.
    pub fn attribute(self) -> &'static str {
        if self == Self::StateNoChange { "state" } else { "operator" }
    }
}

/// Where candidates' preferences come from. This is all that the decision procedure knows of them.
pub(crate) trait PreferenceSource {
    /// Names a candidate. The order is only for look-ups, and never affects a decision.
    type Id: Copy + Ord;
    /// Names a preference, so that a decision can say which ones settled it.
    type Reason: Copy;

    /// A candidate's preferences, each with its kind and its number, which is 0 if it has none.
    fn preferences(&self, id: Self::Id) -> impl Iterator<Item = (Self::Reason, PreferenceKind, f64)>;

    /// Gives `visit` the kind and the number of each of those. A source that has several lists of them is quicker this way.
    #[inline(always)]
    fn each_preference(&self, id: Self::Id, mut visit: impl FnMut(PreferenceKind, f64)) {
        self.preferences(id).for_each(|(_, kind, number)| visit(kind, number));
    }

    /// The binary preferences that name a candidate on either side.
    fn comparisons(&self, id: Self::Id) -> impl Iterator<Item = Comparison<Self::Id, Self::Reason>>;

    /// Whether two activities need the same channel, and so cannot run side by side. Each clashes with itself.
    fn clash(&self, one: Self::Id, other: Self::Id) -> bool;

    /// The candidates that are said to be better than this one, each with the preference that says so.
    fn betters(&self, id: Self::Id) -> impl Iterator<Item = (Self::Reason, Self::Id)> {
        let ranked = self.comparisons(id).filter_map(|comparison| comparison.ranking());
        ranked
            .filter(move |&(_, better, worse)| worse == id && better != id)
            .map(|(reason, better, _)| (reason, better))
    }
}

/// A preference that says `first` is better than, worse than or indifferent to `second`.
pub(crate) struct Comparison<Id, Reason> {
    pub(crate) reason: Reason,
    pub(crate) kind: PreferenceKind,
    pub(crate) first: Id,
    pub(crate) second: Id,
}

impl<Id, Reason> Comparison<Id, Reason> {
    /// The preference, the better one and the worse one, unless it says that they are indifferent.
    #[inline(always)]
    pub(crate) fn ranking(self) -> Option<(Reason, Id, Id)> {
        match self.kind {
            Better => Some((self.reason, self.first, self.second)),
            Worse => Some((self.reason, self.second, self.first)),
            _ => None,
        }
    }
}

/// A set of kinds of preference.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Kinds(u16);

impl Kinds {
    #[inline(always)]
    fn with(self, kind: PreferenceKind) -> Self {
        Self(self.0 | 1 << kind as u16)
    }

    /// The kinds that any of the candidates has.
    #[inline(always)]
    pub(crate) fn of<Id>(candidates: &[Candidate<Id>]) -> Self {
        Self(candidates.iter().fold(0, |kinds, candidate| kinds | candidate.kinds.0))
    }

    #[inline(always)]
    pub(crate) fn has(self, kind: PreferenceKind) -> bool {
        self.0 & 1 << kind as u16 != 0
    }

    /// Whether a candidate with these is acceptable, and neither rejected nor prohibited.
    pub(crate) fn is_eligible(self) -> bool {
        self.has(Acceptable) && !self.has(Reject) && !self.has(Prohibit)
    }

    pub(crate) fn has_utility(self) -> bool {
        self.has(Rank) || self.has(Bonus) || self.has(Multiplier)
    }
}

/// Something that has preferences, and the kinds of them that it has.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<Id> {
    pub(crate) id: Id,
    pub(crate) kinds: Kinds,
}

impl<Id: Copy> Candidate<Id> {
    #[inline(always)]
    pub(crate) fn new(source: &impl PreferenceSource<Id = Id>, id: Id) -> Self {
        let mut kinds = Kinds::default();
        source.each_preference(id, |kind, _| kinds = kinds.with(kind));
        Self { id, kinds }
    }
}

/// The candidates of one choice, as they pass through the filters.
#[derive(Clone, Default)]
pub(crate) struct Candidates<Id, Reason> {
    /// Those that are still standing, oldest first.
    pub(crate) standing: Vec<Candidate<Id>>,
    /// Whether to collect `reasons`.
    pub(crate) wants_reasons: bool,
    /// The preferences that have made a difference.
    pub(crate) reasons: Vec<Reason>,
    /// For a draw, the weight of each one that is standing.
    pub(crate) weights: Vec<f64>,
    /// A buffer for the filter in hand.
    ids: Vec<Id>,
}

impl<Id: Copy + Ord, Reason: Copy> Candidates<Id, Reason> {
    pub(crate) fn clear(&mut self) {
        let Self { standing, wants_reasons, reasons, weights, ids } = self;
        standing.clear();
        reasons.clear();
        weights.clear();
        ids.clear();
        *wants_reasons = false;
    }

    /// Runs all the filters. Returns the impasse among those that are left; if there is none, any of them may be
    /// selected.
    #[inline]
    pub(crate) fn filter(
        &mut self,
        source: &impl PreferenceSource<Id = Id, Reason = Reason>,
        settings: &Exploration,
    ) -> Option<Impasse> {
        let all = Kinds::of(&self.standing);
        if self.standing.len() == 1 && all == Kinds::default().with(Acceptable) {
            return None;
        }
        if let Some(impasse) = self.filter_symbolically(source, all) {
            return Some(impasse);
        }
        if all.has_utility() && !all.has(Require) {
            self.keep_highest_rank(source, settings);
        }
        let is_tie = self.standing.len() > 1 && !self.are_indifferent(source);
        is_tie.then_some(Impasse::Tie)
    }

    /// Runs Soar's filters, from require down to worst. `all` has the kinds of preference that any candidate has.
    #[inline(always)]
    pub(crate) fn filter_symbolically(
        &mut self,
        source: &impl PreferenceSource<Id = Id, Reason = Reason>,
        all: Kinds,
    ) -> Option<Impasse> {
        if all.has(Require) {
            self.standing.retain(|candidate| candidate.kinds.has(Require));
            let fails = self.standing.len() > 1 || self.standing[0].kinds.has(Prohibit);
            return fails.then_some(Impasse::ConstraintFailure);
        }
        if self.wants_reasons && (all.has(Reject) || all.has(Prohibit)) {
            self.note_reasons(source, Prohibit);
            self.note_reasons(source, Reject);
        }
        self.standing.retain(|candidate| candidate.kinds.is_eligible());
        if self.standing.len() > 1 && (all.has(Better) || all.has(Worse)) && !self.drop_dominated(source) {
            return Some(Impasse::Conflict);
        }
        if self.standing.len() > 1 && all.has(Best) {
            self.keep_if_any(source, Best, true);
        }
        if self.standing.len() > 1 && all.has(Worst) {
            self.keep_if_any(source, Worst, false);
        }
        None
    }

    /// Adds each candidate's first preference of one kind to the reasons.
    fn note_reasons(&mut self, source: &impl PreferenceSource<Id = Id, Reason = Reason>, wanted: PreferenceKind) {
        for candidate in &self.standing {
            if let Some((reason, ..)) = source.preferences(candidate.id).find(|&(_, kind, _)| kind == wanted) {
                self.reasons.push(reason);
            }
        }
    }

    /// Keeps the candidates that have, or that lack, a kind of preference, unless that would leave none.
    fn keep_if_any(
        &mut self,
        source: &impl PreferenceSource<Id = Id, Reason = Reason>,
        kind: PreferenceKind,
        has: bool,
    ) {
        if self.standing.iter().any(|candidate| candidate.kinds.has(kind) == has) {
            if self.wants_reasons {
                self.note_reasons(source, kind);
            }
            self.standing.retain(|candidate| candidate.kinds.has(kind) == has);
        }
    }

    /// Drops each candidate that is worse than another. Returns false, and drops none, if all of them are.
    fn drop_dominated(&mut self, source: &impl PreferenceSource<Id = Id, Reason = Reason>) -> bool {
        let Self { standing, ids, .. } = self;
        ids.clear();
        ids.extend(standing.iter().map(|candidate| candidate.id));
        ids.sort_unstable();
        let mut kept = 0;
        for index in 0..standing.len() {
            if !source.betters(standing[index].id).any(|(_, better)| ids.binary_search(&better).is_ok()) {
                standing[kept] = standing[index];
                kept += 1;
            }
        }
        if kept == 0 {
            return false;
        }
        standing.truncate(kept);
        if self.wants_reasons {
            self.note_comparisons(source);
        }
        true
    }

    /// Adds to the reasons one preference for each rival that a standing candidate is better than.
    fn note_comparisons(&mut self, source: &impl PreferenceSource<Id = Id, Reason = Reason>) {
        let beaten = &mut self.ids;
        for &Candidate { id, .. } in &self.standing {
            beaten.clear();
            for (reason, better, worse) in source.comparisons(id).filter_map(Comparison::ranking) {
                if better == id && worse != id && !beaten.contains(&worse) {
                    beaten.push(worse);
                    self.reasons.push(reason);
                }
            }
        }
    }

    /// Whether each candidate is indifferent outright, or to each of the others.
    fn are_indifferent(&self, source: &impl PreferenceSource<Id = Id, Reason = Reason>) -> bool {
        let is_indifferent_to = |one: Id, other: Id| {
            source.comparisons(one).any(|it| it.kind == BinaryIndifferent && (it.first == other || it.second == other))
        };
        self.standing.iter().all(|&Candidate { id, kinds }| {
            kinds.has(Indifferent)
                || kinds.has(NumericIndifferent)
                || kinds.has_utility()
                || self.standing.iter().all(|other| other.id == id || is_indifferent_to(id, other.id))
        })
    }

    /// Adds the reasons for having drawn `winner` from several indifferent candidates.
    pub(crate) fn note_draw(&mut self, source: &impl PreferenceSource<Id = Id, Reason = Reason>, winner: Id) {
        for (reason, kind, _) in source.preferences(winner) {
            if matches!(kind, NumericIndifferent | Rank | Bonus | Multiplier) {
                self.reasons.push(reason);
            }
        }
        let is_numeric = |id: Id| source.preferences(id).any(|(_, kind, _)| kind == NumericIndifferent);
        for Comparison { reason, kind, first, second } in source.comparisons(winner) {
            if kind == BinaryIndifferent && !(is_numeric(first) && is_numeric(second)) {
                self.reasons.push(reason);
            }
        }
    }
}

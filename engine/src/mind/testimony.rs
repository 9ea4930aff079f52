//! What a mind can tell of its own state, for explanations: who supports what, and where each candidate fell.
//!
//! Who is left standing comes from the very filters that decide. Only the name of the step is worked out here.

use foldhash::HashMap;

use super::{
    Impasse, Mind,
    selection::{Ballot, Candidate},
    support::{Entry, InstantiationId, PreferenceId, Status},
};
use crate::{
    explain::Fate,
    knowledge::Knowledge,
    matcher::Standing,
    memory::{ElementId, Level, ObjectId},
    plan::PreferenceKind::{self, *},
    symbol_table::word,
    value::Value,
};

/// One firing of a rule.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    instantiation: u32,
    /// It may have been reloaded away.
    pub(crate) rule: u32,
    pub(crate) is_persistent: bool,
}

/// A preference in force for an element.
pub(crate) struct Backing {
    pub(crate) kind: PreferenceKind,
    pub(crate) number: f64,
    /// The other operator of a binary preference, whose kind is as seen from this one.
    pub(crate) other: Option<ElementId>,
    pub(crate) source: Source,
}

pub(crate) struct Verdict {
    pub(crate) proposal: ElementId,
    pub(crate) fate: Fate,
    /// The operator that has its place.
    pub(crate) winner: Option<Value>,
    pub(crate) rank: Option<f64>,
    pub(crate) weight: Option<f64>,
}

/// The elements that each instantiation matches now, in the author's order.
pub(crate) struct Matches(HashMap<u32, Vec<ElementId>>);

impl Mind {
    pub(crate) fn backing(&self, element: ElementId) -> Vec<Backing> {
        let backing = self.preferences_of(element).map(|(preference, record)| {
            let is_second = record.kind == Referent;
            let preference: PreferenceId = if is_second { record.twin } else { preference };
            let record = &self.supports.preferences[preference];
            let (kind, other) = match record.kind {
                Better if is_second => (Worse, Some(record.element)),
                Worse if is_second => (Better, Some(record.element)),
                kind if is_second => (kind, Some(record.element)),
                kind => (kind, record.is_binary().then(|| self.supports.referent(preference))),
            };
            let firing = &self.supports.instantiations[record.instantiation];
            let is_persistent = firing.status.contains(Status::O_SUPPORT);
            let source = Source { instantiation: record.instantiation.raw(), rule: firing.rule, is_persistent };
            Backing { kind, number: record.number, other, source }
        });
        // A result has its justification beside it for as long as its substate lasts.
        let is_repeated = |it: &Backing| {
            self.supports.instantiations[InstantiationId::from_raw(it.source.instantiation)]
                .status
                .contains(Status::JUSTIFICATION)
        };
        let (justified, mut backing): (Vec<_>, Vec<_>) = backing.partition(is_repeated);
        for one in justified {
            if !backing.iter().any(|it| (it.source.rule, it.kind, it.other) == (one.source.rule, one.kind, one.other)) {
                backing.push(one);
            }
        }
        backing.sort_by_key(|it| (it.source.rule, it.kind as u8, it.other.map(|it| self.memory.elements[it].timetag)));
        backing
    }

    pub(crate) fn matches(&self, knowledge: &Knowledge) -> Matches {
        let fired = self.matcher.matches(knowledge).filter_map(|found| match found.standing {
            Standing::Fired(instantiation) => Some((instantiation, found.elements)),
            Standing::Waiting(..) => None,
        });
        Matches(fired.collect())
    }

    /// The rules that match and have yet to fire, once for each match.
    pub(crate) fn agenda(&self, knowledge: &Knowledge) -> Vec<u32> {
        let waiting = self.matcher.matches(knowledge).filter(|found| matches!(found.standing, Standing::Waiting(..)));
        let mut rules: Vec<_> = waiting.map(|found| found.rule).collect();
        rules.sort_unstable();
        rules
    }

    /// What a firing rests on, if that is still known, and whether that is one element for each of its rule's conditions.
    pub(crate) fn grounds_of(&self, source: Source, matches: &Matches) -> (Vec<ElementId>, bool) {
        if let Some(elements) = matches.0.get(&source.instantiation) {
            return (elements.clone(), true);
        }
        let record = &self.supports.instantiations[InstantiationId::from_raw(source.instantiation)];
        let traced = self.supports.entries[record.trace.indices()].iter().filter_map(|entry| match *entry {
            Entry::Matched { element, .. } => Some(element),
            _ => None,
        });
        let mut grounds: Vec<_> = traced.collect();
        if grounds.is_empty() && record.status.contains(Status::JUSTIFICATION) && record.watch.is_some() {
            grounds.extend(self.matcher.grounds(record.watch));
        }
        grounds.retain(|&element| self.memory.elements[element].is_present());
        grounds.sort_unstable_by_key(|&element| self.memory.elements[element].timetag);
        (grounds, false)
    }

    /// How a state's proposed operators fare, oldest first.
    pub(crate) fn verdicts(&mut self, knowledge: &Knowledge, level: Level) -> Vec<Verdict> {
        let (mut ballot, goal) = (Ballot::default(), self.goal(level));
        let winner = goal.selected.get().map(|selected| self.value_of(selected));
        self.gather_candidates(goal.proposals, &mut ballot);
        let pool: Vec<_> = ballot.candidates.iter().rev().copied().collect();
        let impasse = self.filter_candidates(level, &mut ballot);
        self.judge(knowledge, &pool, &pool, &mut ballot, impasse, winner)
    }

    /// How the activities that are proposed for an object fare, oldest first.
    pub(crate) fn activity_verdicts(&mut self, knowledge: &Knowledge, owner: ObjectId) -> Vec<Verdict> {
        let Some(slot) = self.memory.find_slot(owner, word::ACTIVITY) else { return Vec::new() };
        let running: Vec<_> = self.memory.present(owner, word::RUNNING).map(|element| self.value_of(element)).collect();
        let (mut ballot, mut verdicts) = (Ballot::default(), Vec::new());
        self.gather_candidates(slot, &mut ballot);
        let mut pool: Vec<_> = ballot.candidates.iter().rev().copied().collect();
        while !pool.is_empty() {
            let first = self.filter_activities(&pool, &mut ballot);
            let standing = || ballot.candidates.iter().map(|candidate| self.value_of(candidate.proposal));
            let winner = standing().find(|activity| running.contains(activity));
            let leaves = |candidate: &mut Candidate| match (winner.or(standing().next()), first) {
                (Some(winner), _) => self.clash(winner, self.value_of(candidate.proposal)),
                (None, first) => first.is_none_or(|first| first.proposal == candidate.proposal),
            };
            let all = pool.clone();
            let leaving: Vec<_> = pool.extract_if(.., leaves).collect();
            verdicts.extend(self.judge(knowledge, &all, &leaving, &mut ballot, None, winner));
        }
        verdicts.sort_by_key(|verdict| self.memory.elements[verdict.proposal].timetag);
        verdicts
    }

    /// The verdicts on some of a pool, of which the filters have left those in the ballot.
    fn judge(
        &mut self,
        knowledge: &Knowledge,
        pool: &[Candidate],
        judged: &[Candidate],
        ballot: &mut Ballot,
        impasse: Option<Impasse>,
        winner: Option<Value>,
    ) -> Vec<Verdict> {
        let settings = &knowledge.program.settings.exploration;
        let mut symbolic = Ballot::default();
        symbolic.candidates.extend(pool);
        let all = Candidate::union(pool);
        self.filter_symbolically(all, &mut symbolic);
        self.fill_weights(ballot, settings.utility_cutoff);
        let place = |among: &[Candidate], proposal| among.iter().position(|it| it.proposal == proposal);
        let is_eligible = |it: &Candidate| it.has(Acceptable) && !it.has(Reject) && !it.has(Prohibit);
        let eligible: foldhash::HashSet<_> = pool.iter().filter(|it| is_eligible(it)).map(|it| it.proposal).collect();
        let fate = |it: Candidate| match (place(&ballot.candidates, it.proposal), impasse) {
            (Some(_), Some(impasse)) => Fate::Impasse(impasse),
            (Some(_), _) if winner == Some(self.value_of(it.proposal)) => Fate::Selected,
            (Some(place), _) if all.has_utility() && ballot.weights[place] == 0.0 => Fate::BelowCutoff,
            (Some(_), _) if winner.is_none() => Fate::Waiting,
            (Some(_), _) => Fate::NotDrawn,
            _ if all.has(Require) => Fate::NotRequired,
            _ if it.has(Prohibit) => Fate::Prohibited,
            _ if it.has(Reject) => Fate::Rejected,
            _ if place(&symbolic.candidates, it.proposal).is_some() => {
                if self.utility(it).1 > 0.0 {
                    Fate::Outranked
                } else {
                    Fate::Weightless
                }
            }
            _ if self.rivals(it.proposal, false).any(|(_, better)| eligible.contains(&better)) => Fate::Worse,
            _ if !it.has(Best) && Candidate::union(&symbolic.candidates).has(Best) => Fate::NotBest,
            _ => Fate::Worst,
        };
        let verdict = |&it: &Candidate| {
            let utility = (all.has_utility() && is_eligible(&it)).then(|| self.utility(it));
            let numeric = it.has(NumericIndifferent).then(|| self.numeric_value(it.proposal, settings.average));
            let winner = winner.filter(|&winner| winner != self.value_of(it.proposal));
            // In the draw, learned values have scaled it.
            let drawn =
                place(&ballot.candidates, it.proposal).map(|place| ballot.weights[place]).filter(|&it| it > 0.0);
            let (rank, weight) = (utility.map(|it| it.0), utility.map(|it| drawn.unwrap_or(it.1)).or(numeric));
            Verdict { proposal: it.proposal, fate: fate(it), winner, rank, weight }
        };
        judged.iter().filter(|it| it.has(Acceptable) || it.has(Require)).map(verdict).collect()
    }
}

//! The decision procedure on candidates that come from a plain table, with no rules and no working memory.

use super::{Candidate, Candidates, Comparison, Contenders, Impasse, PreferenceSource};
use crate::{
    compile::plan::PreferenceKind::{self, *},
    program::Exploration,
};

/// Each row is a candidate, a kind of preference, and its number or its other candidate. Candidates whose numbers have
/// the same tens share a channel.
struct Table<'a>(&'a [(u8, PreferenceKind, u8)]);

impl PreferenceSource for Table<'_> {
    type Id = u8;
    type Reason = usize;

    fn preferences(&self, id: u8) -> impl Iterator<Item = (usize, PreferenceKind, f64)> {
        self.0.iter().enumerate().filter(move |(_, row)| row.0 == id).map(|(place, row)| (place, row.1, row.2.into()))
    }

    fn comparisons(&self, id: u8) -> impl Iterator<Item = Comparison<u8, usize>> {
        let all = self.0.iter().enumerate().map(|(reason, &(first, kind, second))| Comparison {
            reason,
            kind,
            first,
            second,
        });
        all.filter(move |it| {
            matches!(it.kind, Better | Worse | BinaryIndifferent) && [it.first, it.second].contains(&id)
        })
    }

    fn clash(&self, one: u8, other: u8) -> bool {
        one / 10 == other / 10
    }
}

fn candidates(table: &Table) -> Candidates<u8, usize> {
    let mut candidates = Candidates::default();
    let proposed = table.0.iter().filter(|row| row.1 == Acceptable);
    candidates.standing.extend(proposed.map(|row| Candidate::new(table, row.0)));
    candidates
}

#[test]
fn preferences_leave_candidates_or_an_impasse() {
    let decide = |more: &[(u8, PreferenceKind, u8)]| {
        let rows = [&[(1, Acceptable, 0), (2, Acceptable, 0)], more].concat();
        let mut candidates = candidates(&Table(&rows));
        let impasse = candidates.filter(&Table(&rows), &Exploration::default());
        (impasse, candidates.standing.iter().map(|candidate| candidate.id).collect::<Vec<_>>())
    };
    assert_eq!(decide(&[]), (Some(Impasse::Tie), vec![1, 2]));
    assert_eq!(decide(&[(1, BinaryIndifferent, 2)]), (None, vec![1, 2]));
    assert_eq!(decide(&[(2, Better, 1), (1, Best, 0)]), (None, vec![2]));
    assert_eq!(decide(&[(2, Better, 1), (2, Reject, 0)]), (None, vec![1]));
    assert_eq!(decide(&[(2, Better, 1), (2, Worse, 1)]), (Some(Impasse::Conflict), vec![1, 2]));
    assert_eq!(decide(&[(1, Require, 0), (1, Prohibit, 0)]), (Some(Impasse::ConstraintFailure), vec![1]));
    assert_eq!(decide(&[(1, Rank, 5), (1, Multiplier, 0), (2, Rank, 3)]), (None, vec![2]));
}

#[test]
fn each_channel_gets_one_pick_and_what_runs_keeps_its_own() {
    let table =
        Table(&[(11, Acceptable, 0), (12, Acceptable, 0), (21, Acceptable, 0), (22, Acceptable, 0), (22, Best, 0)]);
    let mut candidates = candidates(&table);
    let mut contenders = Contenders::default();
    contenders.start(&candidates.standing);
    let pick = || contenders.pick(&table, &Exploration::default(), &mut candidates, |id| id == 12, |_| 0);
    let picks: Vec<_> = std::iter::from_fn(pick).map(|pick| (pick.id, pick.is_new)).collect();
    assert_eq!(picks, [(22, true), (12, false)]);
}

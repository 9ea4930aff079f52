//! Channels: choosing several candidates that can run side by side.
//!
//! Picks are made one after another by the usual filters. After each, the candidates that clash with it leave the
//! contest. There is no substate in which to resolve an impasse, so the candidates in one count as indifferent.

use super::{Candidate, Candidates, Kinds, PreferenceSource};
use crate::{compile::plan::PreferenceKind, program::Exploration};

/// The candidates that clash with no pick so far, oldest first.
#[derive(Clone, Default)]
pub(crate) struct Contenders<Id>(Vec<Candidate<Id>>);

/// A candidate that has won its channels.
pub(crate) struct Pick<Id> {
    pub(crate) id: Id,
    /// False if it was running already.
    pub(crate) is_new: bool,
}

impl<Id: Copy + Ord> Contenders<Id> {
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// Starts a contest among those of the candidates that the first filters could let through.
    pub(crate) fn start(&mut self, candidates: &[Candidate<Id>]) {
        self.0.clear();
        self.0.extend(candidates.iter().filter(|it| it.kinds.has(PreferenceKind::Require) || it.kinds.is_eligible()));
    }

    /// Takes those that `is_wanted` picks out of the contest, if there are more than `few` of them.
    pub(crate) fn take_many(&mut self, few: usize, is_wanted: impl Fn(Id) -> bool) -> impl Iterator<Item = Id> {
        let are_many = self.0.len() > few && self.0.iter().filter(|it| is_wanted(it.id)).count() > few;
        self.0.extract_if(.., move |it| are_many && is_wanted(it.id)).map(|it| it.id)
    }

    /// Makes the next pick, and leaves in `candidates` those that it was among. One that is running wins over its equals,
    /// so there is a draw only if none of them is.
    pub(crate) fn pick<S: PreferenceSource<Id = Id>>(
        &mut self,
        source: &S,
        settings: &Exploration,
        candidates: &mut Candidates<Id, S::Reason>,
        is_running: impl Fn(Id) -> bool,
        mut draw: impl FnMut(&mut Candidates<Id, S::Reason>) -> usize,
    ) -> Option<Pick<Id>> {
        loop {
            let first = narrow(source, settings, &self.0, candidates)?;
            if candidates.standing.is_empty() {
                // None of the best has any weight. Without the first of them, a worse one may get its turn.
                self.0.retain(|other| other.id != first);
                continue;
            }
            let running = candidates.standing.iter().position(|candidate| is_running(candidate.id));
            let place = match running {
                Some(place) => place,
                None if candidates.standing.len() > 1 => draw(candidates),
                None => 0,
            };
            let id = candidates.standing[place].id;
            self.0.retain(|other| !source.clash(id, other.id));
            return Some(Pick { id, is_new: running.is_none() });
        }
    }
}

/// Leaves in `candidates` those of the contenders that may be picked next. Returns the first that Soar's filters left,
/// which dual utility may have removed since.
pub(crate) fn narrow<S: PreferenceSource>(
    source: &S,
    settings: &Exploration,
    contenders: &[Candidate<S::Id>],
    candidates: &mut Candidates<S::Id, S::Reason>,
) -> Option<S::Id> {
    contenders.clone_into(&mut candidates.standing);
    candidates.filter_symbolically(source, Kinds::of(contenders));
    let first = candidates.standing.first().map(|candidate| candidate.id);
    candidates.keep_highest_rank(source, settings);
    first
}

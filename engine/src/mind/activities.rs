//! Activities: operators that run side by side, on channels, instead of on the stack.
//!
//! Rules give preferences for an object's `^:activity` as for a state's `^operator`. Each decision picks from them by
//! the same filters, again and again, until every candidate left clashes with one already picked. The picks are the
//! object's `^:running`.

use super::{
    Context, Mind,
    selection::{Ballot, Candidate},
};
use crate::{
    memory::{ElementId, ObjectId, Origin, object_of},
    symbol_table::word,
    value::Value,
    view::View,
};

impl Mind {
    /// An `^:activity` element only carries preferences, and is never in working memory.
    #[cold]
    pub(super) fn note_activity_change(&mut self, element: ElementId) {
        let owner = self.memory.elements[element].object;
        if !self.changed_activities.contains(&owner) {
            self.memory.objects[owner].references += 1;
            self.changed_activities.push(owner);
        }
        if self.memory.elements[element].first_preference == 0 {
            self.remove_element(element);
        }
    }

    /// Returns whether any activity has started.
    #[cold]
    pub(super) fn decide_activities(&mut self, cx: &mut Context) -> bool {
        let mut started = Vec::new();
        // They were noted in the matcher's order, which must not reach the draws.
        self.changed_activities.sort_unstable_by_key(|&owner| self.memory.objects[owner].name);
        for owner in std::mem::take(&mut self.changed_activities) {
            let running = self.memory.present(owner, word::RUNNING);
            let running: Vec<_> = running.map(|element| (element, self.value_of(element))).collect();
            let picks = self.pick_activities(cx, owner, &running);
            for &(element, _) in running.iter().filter(|(_, activity)| !picks.contains(activity)) {
                self.remove_input(element);
                cx.tell(|witness| witness.ended());
            }
            for pick in picks.into_iter().filter(|pick| running.iter().all(|(_, activity)| activity != pick)) {
                started.push(self.memory.add(owner, word::RUNNING, pick, Origin::Input));
            }
            self.memory.release_object(owner);
        }
        if !started.is_empty() {
            View::new(cx.knowledge, self).walk_lanes(&mut |lane, _| {
                if lane.last_element().is_some_and(|last| started.contains(&last)) {
                    cx.observer.started(lane);
                    cx.tell(|witness| witness.started(lane));
                }
            });
        }
        self.commit(cx.knowledge);
        !started.is_empty()
    }

    pub(super) fn value_of(&self, element: ElementId) -> Value {
        self.memory.elements[element].value
    }

    fn pick_activities(&mut self, cx: &Context, owner: ObjectId, running: &[(ElementId, Value)]) -> Vec<Value> {
        let Some(slot) = self.memory.find_slot(owner, word::ACTIVITY) else { return Vec::new() };
        let mut ballot = std::mem::take(&mut self.scratch.ballot);
        ballot.explains = false;
        self.gather_candidates(slot, &mut ballot);
        let mut pool = ballot.candidates.clone();
        pool.reverse();
        let mut picks = Vec::new();
        while let Some(first) = self.filter_activities(&pool, &mut ballot) {
            let is_running = |candidate: &Candidate| {
                running.iter().any(|(_, activity)| *activity == self.value_of(candidate.proposal))
            };
            let index = match ballot.candidates.iter().position(is_running) {
                None if ballot.candidates.len() > 1 => {
                    self.draw(&cx.knowledge.program.settings.exploration, &mut ballot)
                }
                index => index.unwrap_or(0),
            };
            if let Some(winner) = ballot.candidates.get(index).filter(|it| {
                self.is_reinforced() && !running.iter().any(|(_, activity)| *activity == self.value_of(it.proposal))
            }) {
                self.reinforce(cx.knowledge, None, &ballot.candidates, winner.proposal);
                self.remember_choice(cx.knowledge, None, winner.proposal);
            }
            match ballot.candidates.get(index).map(|winner| self.value_of(winner.proposal)) {
                Some(winner) => {
                    picks.push(winner);
                    pool.retain(|other| !self.clash(winner, self.value_of(other.proposal)));
                }
                None => pool.retain(|other| other.proposal != first.proposal),
            }
        }
        self.scratch.ballot = ballot;
        picks
    }

    /// Leaves in the ballot those of the pool that may be picked next. Returns the first that the symbolic filters left.
    pub(super) fn filter_activities(&mut self, pool: &[Candidate], ballot: &mut Ballot) -> Option<Candidate> {
        pool.clone_into(&mut ballot.candidates);
        // There is no substate in which to resolve an impasse, so those in one count as indifferent.
        self.filter_symbolically(Candidate::union(pool), ballot);
        let first = ballot.candidates.first().copied();
        self.screen(&mut ballot.candidates);
        first
    }

    /// An activity that claims no channel claims them all.
    pub(super) fn clash(&self, one: Value, other: Value) -> bool {
        let claims = |activity: Value| {
            let elements = object_of(activity).into_iter().flat_map(|object| self.memory.present(object, word::CLAIMS));
            elements.map(|element| self.value_of(element))
        };
        let is_exclusive = |activity| claims(activity).next().is_none();
        is_exclusive(one) || is_exclusive(other) || claims(one).any(|channel| claims(other).any(|it| it == channel))
    }
}

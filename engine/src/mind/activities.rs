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

/// The lists that picking activities needs. They are empty between decisions.
#[derive(Clone, Default)]
pub(super) struct Roll {
    /// One owner's `^:running` elements with their values, its candidates that clash with no pick, and its picks.
    running: Vec<(ElementId, Value)>,
    pool: Vec<Candidate>,
    picks: Vec<Value>,
    /// Of all the owners.
    started: Vec<ElementId>,
    owners: Vec<ObjectId>,
}

impl Roll {
    pub(super) fn clear(&mut self) {
        let Self { running, pool, picks, started, owners } = self;
        running.clear();
        pool.clear();
        picks.clear();
        started.clear();
        owners.clear();
    }

    fn is_running(&self, activity: Value) -> bool {
        self.running.iter().any(|&(_, running)| running == activity)
    }
}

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
        let mut roll = std::mem::take(&mut self.scratch.roll);
        roll.owners.append(&mut self.changed_activities);
        // They were noted in the matcher's order, which must not reach the draws.
        roll.owners.sort_unstable_by_key(|&owner| std::cmp::Reverse(self.memory.objects[owner].name));
        while let Some(owner) = roll.owners.pop() {
            let running = self.memory.present(owner, word::RUNNING);
            roll.running.extend(running.map(|element| (element, self.value_of(element))));
            self.pick_activities(cx, owner, &mut roll);
            for &(element, _) in roll.running.iter().filter(|(_, activity)| !roll.picks.contains(activity)) {
                self.remove_input(element);
                cx.tell(|witness| witness.ended());
            }
            for index in 0..roll.picks.len() {
                if !roll.is_running(roll.picks[index]) {
                    roll.started.push(self.memory.add(owner, word::RUNNING, roll.picks[index], Origin::Input));
                }
            }
            roll.running.clear();
            roll.picks.clear();
            self.memory.release_object(owner);
        }
        let has_started = !roll.started.is_empty();
        if has_started {
            View::new(cx.knowledge, self).walk_lanes(&mut |lane, _| {
                if lane.last_element().is_some_and(|last| roll.started.contains(&last)) {
                    cx.observer.started(lane);
                    cx.tell(|witness| witness.started(lane));
                }
            });
        }
        roll.started.clear();
        self.scratch.roll = roll;
        self.commit(cx.knowledge);
        has_started
    }

    pub(super) fn value_of(&self, element: ElementId) -> Value {
        self.memory.elements[element].value
    }

    fn pick_activities(&mut self, cx: &Context, owner: ObjectId, roll: &mut Roll) {
        let Some(slot) = self.memory.find_slot(owner, word::ACTIVITY) else { return };
        let mut ballot = self.scratch.ballot.take().unwrap_or_default();
        ballot.explains = false;
        self.gather_candidates(slot, &mut ballot);
        roll.pool.extend(ballot.candidates.iter().rev().filter(|candidate| candidate.may_win()));
        while let Some(first) = self.filter_activities(&roll.pool, &mut ballot) {
            let running = ballot.candidates.iter().position(|it| roll.is_running(self.value_of(it.proposal)));
            let index = match running {
                None if ballot.candidates.len() > 1 => {
                    self.draw(&cx.knowledge.program.settings.exploration, &mut ballot)
                }
                index => index.unwrap_or(0),
            };
            let Some(winner) = ballot.candidates.get(index).map(|winner| winner.proposal) else {
                roll.pool.retain(|other| other.proposal != first.proposal);
                continue;
            };
            if running.is_none() && self.is_reinforced() {
                self.reinforce(cx.knowledge, None, &ballot.candidates, winner);
                self.remember_choice(cx.knowledge, None, winner);
            }
            roll.picks.push(self.value_of(winner));
            roll.pool.retain(|other| !self.clash(self.value_of(winner), self.value_of(other.proposal)));
        }
        roll.pool.clear();
        self.scratch.ballot = Some(ballot);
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

//! The decision phase, and the checks between decisions that earlier ones still stand.

use super::{
    Mind,
    goals::Impasse,
    selection::{Ballot, Candidate},
};
use crate::{
    knowledge::Knowledge,
    memory::{Element, ElementFlags, ElementId, Level, Origin, TOP},
    plan::PreferenceKind,
    symbol_table::word,
    value::Value,
};

/// What a decision did at the bottom of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Selected,
    NewState,
    Waited,
}

impl Mind {
    /// Makes one change to the stack, at the highest state that needs one. With `waits`, a state no-change impasse is
    /// left unmade.
    #[inline]
    pub(super) fn decide(&mut self, knowledge: &Knowledge, waits: bool) -> Outcome {
        let mut ballot = self.scratch.ballot.take().unwrap_or_default();
        let depth = self.depth();
        let mut level = if self.highest_change == 0 { depth } else { self.highest_change.min(depth) };
        let outcome = loop {
            if (level == depth || self.is_decidable(level))
                && let Some(outcome) = self.decide_at(knowledge, level, waits, &mut ballot)
            {
                break outcome;
            }
            level += 1;
        };
        self.scratch.ballot = Some(ballot);
        self.highest_change = 0;
        self.commit(knowledge);
        if !self.changed.is_empty() {
            self.decide_elements();
            self.commit(knowledge);
        }
        outcome
    }

    #[inline(always)]
    fn is_decidable(&self, level: Level) -> bool {
        self.goal(level).selected.is_none() && self.goal(level).changed
    }

    /// Returns `None` if the impasse below `level` still stands, which it cannot at the bottom.
    #[inline(always)]
    fn decide_at(&mut self, knowledge: &Knowledge, level: Level, waits: bool, ballot: &mut Ballot) -> Option<Outcome> {
        let mut impasse = None;
        ballot.candidates.clear();
        if self.is_decidable(level) {
            ballot.explains = level > TOP && knowledge.program.settings.results_rest_on_selection;
            impasse = self.filter_candidates(level, ballot);
            if level > TOP {
                self.clear_selectors(level);
            }
        }
        self.goal_mut(level).changed = false;
        if impasse.is_none() && !ballot.candidates.is_empty() {
            self.select(knowledge, level, ballot);
            return Some(Outcome::Selected);
        }
        let has_operator = self.goal(level).selected.is_some();
        let impasse = impasse.unwrap_or(if has_operator { Impasse::OperatorNoChange } else { Impasse::StateNoChange });
        if level < self.depth() && self.goal(level + 1).impasse == Some(impasse) {
            self.update_items(level + 1, &ballot.candidates);
            return None;
        }
        self.pop_goals_below(level);
        if waits && impasse == Impasse::StateNoChange {
            return Some(Outcome::Waited);
        }
        self.push_goal(Some(impasse));
        self.update_items(level + 1, &ballot.candidates);
        Some(Outcome::NewState)
    }

    #[inline(always)]
    fn select(&mut self, knowledge: &Knowledge, level: Level, ballot: &mut Ballot) {
        let mut winner = ballot.candidates[0];
        if ballot.candidates.len() > 1 {
            let index = self.draw(&knowledge.program.settings.exploration, ballot);
            winner = ballot.candidates[index];
            if ballot.explains {
                self.explain_draw(winner, ballot);
            }
        }
        if self.is_reinforced() {
            self.reinforce(knowledge, Some(level), &ballot.candidates, winner.proposal);
        }
        let cause = self.proposer(winner.proposal).expect("a candidate is proposed");
        let proposer = self.supports.preferences[cause].instantiation;
        self.supports.hold(proposer);
        if ballot.explains && !ballot.reasons.is_empty() {
            self.supports.hold(proposer);
            self.goal_mut(level).proposer = proposer;
            for &reason in &ballot.reasons {
                let record = &self.supports.preferences[reason];
                // A lower state's preference is a result, and its justification is among the reasons too.
                if record.level <= level {
                    self.goals[usize::from(level)].selectors.push(record.instantiation);
                    self.supports.hold(record.instantiation);
                }
            }
        }
        if level < self.depth() {
            self.pop_goals_below(level);
        }
        let Element { object, value, .. } = self.memory.elements[winner.proposal];
        // It need not count as a link, since it goes when the proposal does.
        let slot = self.memory.slot(object, word::OPERATOR);
        let selected = self.memory.file(slot, word::OPERATOR, value, Origin::Selection);
        self.memory.support(selected, cause.raw());
        self.goal_mut(level).selected = selected;
        if self.is_reinforced() {
            self.remember_choice(knowledge, Some(level), winner.proposal);
        }
    }

    /// Keeps a substate's `^item` and `^non-numeric` in step with the candidates. Their counts are always renewed.
    fn update_items(&mut self, level: Level, candidates: &[Candidate]) {
        if candidates.is_empty() {
            return;
        }
        let non_numeric = candidates.iter().filter(|candidate| !candidate.has(PreferenceKind::NumericIndifferent));
        self.update_list(level, word::ITEM, word::ITEM_COUNT, candidates.iter().map(|candidate| candidate.proposal));
        self.update_list(
            level,
            word::NON_NUMERIC,
            word::NON_NUMERIC_COUNT,
            non_numeric.map(|candidate| candidate.proposal),
        );
    }

    fn update_list(
        &mut self,
        level: Level,
        attribute: Value,
        counter: Value,
        proposals: impl Iterator<Item = ElementId> + Clone,
    ) {
        let state = self.goal(level).state;
        let slot = self.goal(level - 1).proposals;
        // A proposal stays marked while it has no item.
        proposals.clone().for_each(|proposal| self.memory.elements[proposal].flags |= ElementFlags::MARK);
        let mut old = std::mem::take(&mut self.scratch.elements);
        old.extend(self.memory.present(state, attribute).filter(|&e| self.memory.elements[e].origin == Origin::Item));
        old.extend(self.memory.present(state, counter).filter(|&e| self.memory.elements[e].origin == Origin::Impasse));
        for element in old.drain(..) {
            let Element { origin, value, cause, .. } = self.memory.elements[element];
            let proposal = self.memory.find_value(slot, value).filter(|_| origin == Origin::Item);
            match proposal.filter(|&proposal| self.memory.elements[proposal].flags.contains(ElementFlags::MARK)) {
                Some(proposal) => {
                    self.tie_item(element, proposal);
                    self.memory.release(ElementId::from_raw(cause));
                }
                None => self.drop_element(element),
            }
        }
        self.scratch.elements = old;
        let mut count = 0;
        for proposal in proposals {
            count += 1;
            if self.memory.elements[proposal].flags.contains(ElementFlags::MARK) {
                let item = self.memory.add(state, attribute, self.memory.elements[proposal].value, Origin::Item);
                self.tie_item(item, proposal);
            }
        }
        if let Some(count) = Value::small_integer(count).filter(|_| count > 0) {
            self.memory.add(state, counter, count, Origin::Impasse);
        }
    }

    fn tie_item(&mut self, item: ElementId, proposal: ElementId) {
        self.memory.elements[proposal].flags -= ElementFlags::MARK;
        self.memory.elements[item].cause = proposal.raw();
        self.memory.hold(proposal);
    }

    /// Undoes the highest decision, down to `level`, that the preferences no longer bear out. Returns whether all stood.
    #[inline(always)]
    pub(super) fn check_decisions(&mut self, knowledge: &Knowledge, level: Level) -> bool {
        self.has_nothing_to_check() || self.check_changed_decisions(knowledge, level.min(self.depth()))
    }

    /// Whether no preference has changed where there is a decision to undo.
    #[inline(always)]
    pub(super) fn has_nothing_to_check(&self) -> bool {
        let depth = self.depth();
        self.highest_change == 0 || self.highest_change == depth && self.goal(depth).selected.is_none()
    }

    #[inline(never)]
    fn check_changed_decisions(&mut self, knowledge: &Knowledge, lowest: Level) -> bool {
        for level in self.highest_change..lowest + 1 {
            let goal = self.goal(level);
            if goal.changed && !goal.verified && (goal.selected.is_some() || level < self.depth()) {
                if !self.decision_stands(level) {
                    self.undo_decision(level);
                    self.commit(knowledge);
                    return false;
                }
                self.goal_mut(level).verified = true;
            }
        }
        true
    }

    fn decision_stands(&mut self, level: Level) -> bool {
        let mut ballot = self.scratch.ballot.take().unwrap_or_default();
        ballot.explains = false;
        let impasse = self.filter_candidates(level, &mut ballot);
        let value = |element: ElementId| self.memory.elements[element].value;
        let stands = match self.goal(level).selected.get() {
            Some(selected) => {
                impasse.is_none() && ballot.candidates.iter().any(|c| value(c.proposal) == value(selected))
            }
            None => impasse.is_some() && impasse == self.goal(level + 1).impasse,
        };
        self.scratch.ballot = Some(ballot);
        stands
    }
}

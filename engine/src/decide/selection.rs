//! The decision phase, and the checks between decisions that the earlier ones still stand.
//!
//! A decision makes exactly one change to the stack: it selects an operator, makes a substate, or waits.

use super::Choice;
use super::{Candidate, Decider, Explorer, Impasse, Proposals, RulePreferences};
use crate::{
    compile::plan::PreferenceKind,
    memory::{InstantiationId, Level, Memory, Origin, PreferenceId, TOP, WmeFlags, WmeId, WmeRecord},
    support::PreferenceRecord,
    symbol::{Random, Value, word},
};

/// What a decision did at the bottom of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Selected,
    NewState,
    Waited,
}

impl Decider<'_> {
    /// Makes one change to the stack, at the highest state that needs one. With `waits`, a state no-change impasse is
    /// left unmade.
    #[inline]
    pub(crate) fn decide(&mut self, waits: bool, explorer: &Explorer, random: &mut Random) -> Outcome {
        let mut candidates = self.stack.scratch.candidates.take().unwrap_or_default();
        let depth = self.memory.depth();
        let highest_change = self.supports.changes.highest_state;
        let mut level = if highest_change == 0 { depth } else { highest_change.min(depth) };
        let outcome = loop {
            if level == depth || self.is_decidable(level) {
                let Some(impasse) = self.find_impasse(level, &mut candidates) else {
                    self.select(level, &mut candidates, explorer, random);
                    break Outcome::Selected;
                };
                if level == depth || self.stack.goal(level + 1).impasse != Some(impasse) {
                    break self.make_substate(level, impasse, waits, &candidates.standing);
                }
                // The impasse below this state still stands, so the change is further down.
                self.update_items(level + 1, &candidates.standing);
            }
            level += 1;
        };
        self.stack.scratch.candidates = Some(candidates);
        self.supports.changes.highest_state = 0;
        self.commit();
        if !self.supports.changes.elements.is_empty() {
            self.commit_wave();
        }
        outcome
    }

    #[inline(always)]
    fn is_decidable(&self, level: Level) -> bool {
        self.stack.goal(level).selected.is_none() && self.supports.state(level).has_changed
    }

    /// Runs a state's proposals through the filters.
    #[inline]
    fn filter(&self, level: Level, candidates: &mut Proposals) -> Option<Impasse> {
        let source = RulePreferences { memory: self.memory, supports: self.supports };
        source.gather(self.supports.state(level).proposals, candidates);
        candidates.filter(&source, &self.knowledge.program.settings.exploration)
    }

    /// The impasse at a state, or `None` if one of the candidates that this leaves can be selected.
    #[inline(always)]
    fn find_impasse(&mut self, level: Level, candidates: &mut Proposals) -> Option<Impasse> {
        let mut impasse = None;
        candidates.standing.clear();
        if self.is_decidable(level) {
            candidates.wants_reasons = level > TOP && self.knowledge.program.settings.results_rest_on_selection;
            impasse = self.filter(level, candidates);
            if level > TOP {
                self.supports.clear_selectors(level);
            }
        }
        self.supports.state_mut(level).has_changed = false;
        if impasse.is_some() || !candidates.standing.is_empty() {
            impasse
        } else if self.stack.goal(level).selected.is_some() {
            Some(Impasse::OperatorNoChange)
        } else {
            Some(Impasse::StateNoChange)
        }
    }

    #[inline(always)]
    fn make_substate(&mut self, level: Level, impasse: Impasse, waits: bool, items: &[Candidate<WmeId>]) -> Outcome {
        self.pop_states_below(level);
        if waits && impasse == Impasse::StateNoChange {
            return Outcome::Waited;
        }
        self.push_state(Some(impasse));
        self.update_items(level + 1, items);
        Outcome::NewState
    }

    #[inline(always)]
    fn select(&mut self, level: Level, candidates: &mut Proposals, explorer: &Explorer, random: &mut Random) {
        let mut winner = candidates.standing[0].id;
        if candidates.standing.len() > 1 {
            let source = RulePreferences { memory: self.memory, supports: self.supports };
            let place = explorer.draw(&source, &self.knowledge.program.settings.exploration, candidates, random);
            winner = candidates.standing[place].id;
            if candidates.wants_reasons {
                candidates.note_draw(&source, winner);
            }
        }
        let choice = || Choice { level: Some(level), candidates: &candidates.standing, winner, explorer };
        if let Some(learner) = &mut self.learner {
            learner.chose(self.knowledge, self.memory, self.supports, &choice());
        }
        let cause = self.supports.proposer(self.memory, winner).expect("a candidate is proposed");
        let proposer = self.supports.preferences[cause].instantiation;
        self.supports.hold(proposer);
        if candidates.wants_reasons && !candidates.reasons.is_empty() {
            self.keep_selectors(level, proposer, &candidates.reasons);
        }
        self.pop_states_below(level);
        let WmeRecord { object, value, .. } = self.memory.elements[winner];
        // It need not count as a link to the operator, since it goes when the proposal does.
        let slot = self.memory.slot(object, word::OPERATOR);
        let selected = self.memory.file(slot, word::OPERATOR, value, Origin::Selection);
        self.memory.support(selected, cause);
        self.stack.goal_mut(level).selected = selected;
        if let Some(learner) = &mut self.learner {
            learner.selected(self.knowledge, self.memory, self.supports, &choice());
        }
    }

    /// Keeps the firings that settled a substate's decision, because its results rest on them too. Soar calls them
    /// operator selection knowledge.
    fn keep_selectors(&mut self, level: Level, proposer: InstantiationId, reasons: &[PreferenceId]) {
        let supports = &mut *self.supports;
        supports.hold(proposer);
        supports.state_mut(level).proposer = proposer;
        for &reason in reasons {
            let PreferenceRecord { instantiation, level: made_at, .. } = supports.preferences[reason];
            // A lower state's preference is a result, and its justification is among the reasons too.
            if made_at <= level {
                supports.state_mut(level).selectors.push(instantiation);
                supports.hold(instantiation);
            }
        }
    }

    /// Keeps a substate's `^item` and `^non-numeric` in step with the candidates. Their counts are always renewed.
    fn update_items(&mut self, level: Level, candidates: &[Candidate<WmeId>]) {
        if candidates.is_empty() {
            return;
        }
        let non_numeric = candidates.iter().filter(|it| !it.kinds.has(PreferenceKind::NumericIndifferent));
        self.update_list(level, word::ITEM, word::ITEM_COUNT, candidates.iter().map(|it| it.id));
        self.update_list(level, word::NON_NUMERIC, word::NON_NUMERIC_COUNT, non_numeric.map(|it| it.id));
    }

    fn update_list(
        &mut self,
        level: Level,
        attribute: Value,
        counter: Value,
        proposals: impl Iterator<Item = WmeId> + Clone,
    ) {
        let Self { memory, supports, stack, .. } = self;
        let state = memory.state(level);
        let slot = supports.state(level - 1).proposals;
        // A proposal stays marked for as long as it has no item.
        for proposal in proposals.clone() {
            memory.elements[proposal].flags |= WmeFlags::MARK;
        }
        let old = &mut stack.scratch.old_items;
        old.extend(memory.present(state, attribute).filter(|&it| memory.elements[it].origin == Origin::Item));
        old.extend(memory.present(state, counter).filter(|&it| memory.elements[it].origin == Origin::Impasse));
        for element in old.drain(..) {
            let record = &memory.elements[element];
            if record.origin == Origin::Item
                && let Some(proposal) = memory.find_value(slot, record.value)
                && memory.elements[proposal].flags.contains(WmeFlags::MARK)
            {
                let old_proposal = record.item_proposal();
                bind_item(memory, element, proposal);
                memory.release(old_proposal);
            } else {
                supports.drop_element(memory, element);
            }
        }
        let mut count = 0;
        for proposal in proposals {
            count += 1;
            if memory.elements[proposal].flags.contains(WmeFlags::MARK) {
                let item = memory.add(state, attribute, memory.elements[proposal].value, Origin::Item);
                bind_item(memory, item, proposal);
            }
        }
        if count > 0
            && let Some(count) = Value::small_integer(count)
        {
            memory.add(state, counter, count, Origin::Impasse);
        }
    }

    /// Undoes the highest decision, down to `lowest`, that the preferences no longer bear out. Returns whether all stood.
    #[inline(never)]
    pub(crate) fn check_decisions(&mut self, lowest: Level) -> bool {
        let depth = self.memory.depth();
        for level in self.supports.changes.highest_state..lowest.min(depth) + 1 {
            let state = self.supports.state(level);
            let has_decision = self.stack.goal(level).selected.is_some() || level < depth;
            if state.has_changed && !state.is_verified && has_decision {
                if !self.decision_stands(level) {
                    self.undo_decision(level);
                    self.commit();
                    return false;
                }
                self.supports.state_mut(level).is_verified = true;
            }
        }
        true
    }

    fn decision_stands(&mut self, level: Level) -> bool {
        let mut candidates = self.stack.scratch.candidates.take().unwrap_or_default();
        candidates.wants_reasons = false;
        let impasse = self.filter(level, &mut candidates);
        let value = |element: WmeId| self.memory.elements[element].value;
        let stands = match self.stack.goal(level).selected.get() {
            Some(selected) => impasse.is_none() && candidates.standing.iter().any(|it| value(it.id) == value(selected)),
            None => impasse.is_some() && impasse == self.stack.goal(level + 1).impasse,
        };
        self.stack.scratch.candidates = Some(candidates);
        stands
    }
}

/// Makes an impasse's item stand for a proposal. The item counts among that proposal's references.
fn bind_item(memory: &mut Memory, item: WmeId, proposal: WmeId) {
    memory.elements[proposal].flags -= WmeFlags::MARK;
    memory.elements[item].set_item_proposal(proposal);
    memory.hold(proposal);
}

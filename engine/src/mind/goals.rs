//! The goal stack: making and removing states.

use serde::{Deserialize, Serialize};

use super::{
    Mind,
    dependencies::Dependencies,
    support::{InstantiationId, PreferenceId, Status},
};
use crate::{
    memory::{ElementId, Level, ObjectFlags, ObjectId, Origin, SlotFlags, SlotId, value_of},
    program::Support,
    symbol_table::word,
    value::Value,
};

/// Why a substate exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Impasse {
    /// Several operators, and nothing to choose between them.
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

    fn description(self) -> [(Value, Value); 4] {
        let (attribute, impasse, choices) = match self {
            Self::Tie => (word::OPERATOR, word::TIE, word::MULTIPLE),
            Self::Conflict => (word::OPERATOR, word::CONFLICT, word::MULTIPLE),
            Self::ConstraintFailure => (word::OPERATOR, word::CONSTRAINT_FAILURE, word::NONE),
            Self::OperatorNoChange => (word::OPERATOR, word::NO_CHANGE, word::NONE),
            Self::StateNoChange => (word::STATE, word::NO_CHANGE, word::NONE),
        };
        [(word::ATTRIBUTE, attribute), (word::IMPASSE, impasse), (word::CHOICES, choices), (word::QUIESCENCE, word::T)]
    }
}

/// A state on the stack.
#[derive(Clone, Default)]
pub(crate) struct Goal {
    pub(crate) state: ObjectId,
    /// None for the top state.
    pub(crate) impasse: Option<Impasse>,
    /// The `^operator` element. It holds the instantiation of its `cause`.
    pub(crate) selected: ElementId,
    pub(super) proposals: SlotId,
    /// Whether operator preferences have changed since the last decision here.
    pub(super) changed: bool,
    /// Whether that decision has been found to agree with the preferences as they now are.
    pub(super) verified: bool,
    /// The kind of wave that was firing here when a higher state took over.
    pub(super) suspended: Option<Support>,
    pub(super) first_instantiation: InstantiationId,
    /// In a substate, the instantiations whose preferences settled the last decision, and the one that proposed its
    /// winner. All are held.
    pub(super) selectors: Vec<InstantiationId>,
    pub(super) proposer: InstantiationId,
    pub(super) dependencies: Dependencies,
}

impl Mind {
    pub(super) fn push_goal(&mut self, impasse: Option<Impasse>) -> ObjectId {
        let level = self.depth() + 1;
        let superstate = self.memory.states.last().map_or(word::NIL, |&state| value_of(state));
        let state = self.memory.new_object(b'S', level);
        self.memory.objects[state].flags = ObjectFlags::STATE | ObjectFlags::ANCHORED;
        self.memory.states.push(state);
        if self.goals.len() <= usize::from(level) {
            if self.goals.len() == self.goals.capacity() {
                self.goals.reserve_exact(1 + self.goals.len() / 4);
            }
            self.matcher.agendas.reserve_exact(self.goals.capacity() - self.matcher.agendas.len());
            self.goals.push(Goal::default());
            self.matcher.agendas.resize_with(self.goals.len(), Default::default);
        }
        let proposals = self.memory.slot(state, Value::PROPOSALS);
        let goal = self.goal_mut(level);
        (goal.state, goal.impasse, goal.proposals, goal.suspended) = (state, impasse, proposals, None);
        (goal.changed, goal.verified) = (false, false);

        self.memory.add(state, word::TYPE, word::STATE, Origin::Impasse);
        self.memory.add(state, word::SUPERSTATE, superstate, Origin::Impasse);
        for (attribute, value) in impasse.into_iter().flat_map(Impasse::description) {
            self.memory.add(state, attribute, value, Origin::Impasse);
        }
        if self.has_module_links {
            self.add_module_links(state);
        } else {
            // Other identifiers must get the same names either way.
            b"RECRLCR".iter().for_each(|&letter| _ = self.memory.next_name(letter));
        }
        state
    }

    /// Soar's links to reward and to its memories. Nothing answers on them, but programs may test or copy them.
    pub(super) fn add_module_links(&mut self, state: ObjectId) {
        let level = self.memory.objects[state].level;
        let mut add = |parent, attribute, letter| {
            let child = self.memory.new_object(letter, level);
            let element = self.memory.add(parent, attribute, value_of(child), Origin::Rule);
            let slot = self.memory.elements[element].slot;
            self.memory.slots[slot].flags |= SlotFlags::MODULE_LINK;
            child
        };
        add(state, word::REWARD_LINK, b'R');
        let [episodic, _] = [(word::EPMEM, b'E'), (word::SMEM, b'L')].map(|(attribute, letter)| {
            let link = add(state, attribute, letter);
            add(link, word::COMMAND, b'C');
            add(link, word::RESULT, b'R');
            link
        });
        self.memory.add(episodic, word::PRESENT_ID, Value::small_integer(1).expect("1 is small"), Origin::Input);
    }

    /// Removes the states below `level`, and withdraws every preference that was made in them.
    pub(super) fn pop_goals_below(&mut self, level: Level) {
        for doomed in (level + 1..=self.depth()).rev() {
            if self.learner.is_some() {
                self.leave_state(doomed);
            }
            self.clear_dependencies(doomed);
            self.deselect(doomed);
            self.clear_selectors(doomed);
            let mut instantiation = std::mem::take(&mut self.goal_mut(doomed).first_instantiation);
            while instantiation.is_some() {
                let record = &mut self.supports.instantiations[instantiation];
                record.status |= Status::ORPHAN;
                let first = record.first_preference;
                instantiation = record.next;
                self.withdraw_from_removed(first, doomed);
            }
            self.abandoned.append(&mut self.matcher.agendas[usize::from(doomed)].retractions);
            self.memory.pop_state();
        }
    }

    /// Withdraws an instantiation's preferences, from its first. The state's own elements are about to be collected
    /// whole, so they need not be decided one by one.
    #[inline(always)]
    fn withdraw_from_removed(&mut self, mut preference: PreferenceId, level: Level) {
        while preference.is_some() {
            let record = &self.supports.preferences[preference];
            let (element, next) = (record.element, record.next_of_instantiation);
            if record.in_force {
                self.unfile(preference);
                if self.memory.elements[element].state_level < level {
                    self.mark_changed(element);
                }
            }
            preference = next;
        }
    }

    pub(super) fn clear_selectors(&mut self, level: Level) {
        let goal = &mut self.goals[usize::from(level)];
        for instantiation in goal.selectors.drain(..).chain(std::mem::take(&mut goal.proposer).get()) {
            self.supports.release(instantiation);
        }
    }

    #[inline(always)]
    fn deselect(&mut self, level: Level) {
        if let Some(selected) = std::mem::take(&mut self.goal_mut(level).selected).get() {
            let cause = PreferenceId::from_raw(std::mem::take(&mut self.memory.elements[selected].cause));
            self.supports.release(self.supports.preferences[cause].instantiation);
            self.drop_element(selected);
        }
    }

    /// Removes a state's operator and all the states below it.
    #[inline(always)]
    pub(super) fn undo_decision(&mut self, level: Level) {
        self.deselect(level);
        if level < self.depth() {
            self.pop_goals_below(level);
        }
    }
}

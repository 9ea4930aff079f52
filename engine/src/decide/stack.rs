//! The goal stack: making and removing states.
//!
//! A state's level is its place on the stack, from 1 at the top. Working memory lists the states' objects, and `support`
//! keeps the records of each state's firings; this keeps what was decided at each.

use super::{Decider, Impasse, Proposals};
use crate::{
    memory::{Level, ObjectFlags, ObjectId, Origin, PreferenceId, SlotFlags, WmeId, value_of},
    program::Support,
    symbol::{Value, word},
};

/// What has been decided at one state.
#[derive(Clone, Default)]
pub(crate) struct Goal {
    /// None for the top state.
    pub(crate) impasse: Option<Impasse>,
    /// The `^operator` element. It holds the instantiation of the preference that proposed it.
    pub(crate) selected: WmeId,
    /// The kind of wave that was firing here when a higher state took over.
    pub(crate) suspended: Option<Support>,
}

#[derive(Clone)]
pub(crate) struct GoalStack {
    /// By level, so index 0 is unused. Entries past the bottom state's level mean nothing.
    goals: Vec<Goal>,
    /// Whether the states have links to Soar's modules, which they get only if the rules could notice them.
    pub(crate) has_module_links: bool,
    pub(crate) scratch: StackScratch,
}

/// Buffers that are empty between the host's calls.
#[derive(Clone, Default)]
pub(crate) struct StackScratch {
    /// It is boxed, since each decision takes it out and puts it back.
    pub(super) candidates: Option<Box<Proposals>>,
    pub(super) old_items: Vec<WmeId>,
}

impl StackScratch {
    pub(crate) fn clear(&mut self) {
        let Self { candidates, old_items } = self;
        if let Some(candidates) = candidates {
            candidates.clear();
        }
        old_items.clear();
    }
}

impl GoalStack {
    pub(crate) fn new(has_module_links: bool) -> Self {
        Self { goals: Vec::new(), has_module_links, scratch: StackScratch::default() }
    }

    #[inline(always)]
    pub(crate) fn goal(&self, level: Level) -> &Goal {
        &self.goals[usize::from(level)]
    }

    #[inline(always)]
    pub(crate) fn goal_mut(&mut self, level: Level) -> &mut Goal {
        &mut self.goals[usize::from(level)]
    }

    /// Forgets which waves were interrupted, since a new phase begins.
    pub(crate) fn clear_suspensions(&mut self) {
        for goal in &mut self.goals {
            goal.suspended = None;
        }
    }
}

/// The attributes and values that tell a substate why it exists.
fn description(impasse: Impasse) -> [(Value, Value); 4] {
    let (attribute, impasse, choices) = match impasse {
        Impasse::Tie => (word::OPERATOR, word::TIE, word::MULTIPLE),
        Impasse::Conflict => (word::OPERATOR, word::CONFLICT, word::MULTIPLE),
        Impasse::ConstraintFailure => (word::OPERATOR, word::CONSTRAINT_FAILURE, word::NONE),
        Impasse::OperatorNoChange => (word::OPERATOR, word::NO_CHANGE, word::NONE),
        Impasse::StateNoChange => (word::STATE, word::NO_CHANGE, word::NONE),
    };
    [(word::ATTRIBUTE, attribute), (word::IMPASSE, impasse), (word::CHOICES, choices), (word::QUIESCENCE, word::T)]
}

impl Decider<'_> {
    /// Makes sure that each part has an entry for every level down to this one.
    #[inline]
    pub(crate) fn reserve_level(&mut self, level: Level) {
        let levels = usize::from(level) + 1;
        let goals = &mut self.stack.goals;
        if goals.len() >= levels {
            return;
        }
        // The room grows by a quarter rather than doubling, since every agent of a crowd pays for its slack.
        if goals.capacity() < levels {
            goals.reserve_exact(levels - goals.len() + goals.len() / 4);
        }
        goals.resize_with(levels, Goal::default);
        self.supports.grow_states(levels, goals.capacity());
        self.rete.matcher.grow_agendas(levels, goals.capacity());
    }

    /// Puts an object that is to be a state at the bottom of the stack.
    #[inline]
    pub(crate) fn enter_state(&mut self, state: ObjectId, impasse: Option<Impasse>) {
        self.memory.objects[state].flags |= ObjectFlags::STATE;
        self.memory.states.push(state);
        let level = self.memory.depth();
        self.reserve_level(level);
        *self.stack.goal_mut(level) = Goal { impasse, ..Goal::default() };
        let records = self.supports.state_mut(level);
        records.proposals = self.memory.slot(state, Value::PROPOSALS);
        records.has_changed = false;
        records.is_verified = false;
    }

    /// Makes a new state at the bottom of the stack.
    pub(crate) fn push_state(&mut self, impasse: Option<Impasse>) -> ObjectId {
        let superstate = self.memory.states.last().map_or(word::NIL, |&state| value_of(state));
        let state = self.memory.new_object(b'S', self.memory.depth() + 1);
        self.memory.objects[state].flags = ObjectFlags::ANCHORED;
        self.enter_state(state, impasse);

        self.memory.add(state, word::TYPE, word::STATE, Origin::Impasse);
        self.memory.add(state, word::SUPERSTATE, superstate, Origin::Impasse);
        if let Some(impasse) = impasse {
            for (attribute, value) in description(impasse) {
                self.memory.add(state, attribute, value, Origin::Impasse);
            }
        }
        if self.stack.has_module_links {
            self.add_module_links(state);
        } else {
            // Other identifiers must get the same names either way.
            for &letter in b"RECRLCR" {
                self.memory.next_name(letter);
            }
        }
        state
    }

    /// Adds Soar's links to reward and to its memories.
    pub(crate) fn add_module_links(&mut self, state: ObjectId) {
        let memory = &mut *self.memory;
        let level = memory.objects[state].level;
        let mut add = |parent, attribute, letter| {
            let child = memory.new_object(letter, level);
            let element = memory.add(parent, attribute, value_of(child), Origin::Rule);
            let slot = memory.elements[element].slot;
            memory.slots[slot].flags |= SlotFlags::MODULE_LINK;
            child
        };
        add(state, word::REWARD_LINK, b'R');
        let [episodic, _] = [(word::EPMEM, b'E'), (word::SMEM, b'L')].map(|(attribute, letter)| {
            let link = add(state, attribute, letter);
            add(link, word::COMMAND, b'C');
            add(link, word::RESULT, b'R');
            link
        });
        let time = memory.long_term.as_ref().and_then(|marks| marks.present_id).unwrap_or(1);
        memory.add(episodic, word::PRESENT_ID, Value::small_integer(time.into()).expect("it is small"), Origin::Input);
    }

    /// Removes the states below `level`, and withdraws every preference that was made in them.
    #[inline(always)]
    pub(super) fn pop_states_below(&mut self, level: Level) {
        while level < self.memory.depth() {
            self.pop_state();
        }
    }

    #[inline(never)]
    fn pop_state(&mut self) {
        let level = self.memory.depth();
        if let Some(learner) = &mut self.learner {
            learner.leaving_state(self.memory, self.supports);
        }
        self.supports.clear_dependencies(self.memory, level);
        self.deselect(level);
        self.supports.clear_selectors(level);
        self.supports.abandon_state(self.memory, self.rete, level);
        self.memory.pop_state();
    }

    #[inline(always)]
    fn deselect(&mut self, level: Level) {
        let Some(selected) = std::mem::take(&mut self.stack.goal_mut(level).selected).get() else { return };
        let record = &mut self.memory.elements[selected];
        let proposer = self.supports.preferences[record.supporter()].instantiation;
        record.set_supporter(PreferenceId::NONE);
        self.supports.release(proposer);
        self.supports.drop_element(self.memory, selected);
    }

    /// Removes a state's operator and all the states below it.
    #[inline(always)]
    pub(super) fn undo_decision(&mut self, level: Level) {
        self.deselect(level);
        self.pop_states_below(level);
    }
}

//! An agent: a knowledge base and one mind's state.

use std::fmt;

use crate::{
    budget::{Budget, Extent, Stop, Until},
    knowledge::KnowledgeBase,
    lane::Lane,
    link::{Command, Senses, Status},
    log::Journalled,
    mind::{Means, Mind, Sleeper, regrow},
    observer::Observer,
    program::{Program, Rule},
    snapshot::{RestoreError, Snapshot, state::State},
    symbol::{Identifier, Symbol},
    view::{Augmentation, Frame, Object, View},
    witness::{Both, Witness},
};

/// One thinker. The same knowledge, seed and inputs always give the same decisions.
///
/// The clone of an agent that is being recorded is not recorded.
#[derive(Clone)]
pub struct Agent {
    /// What it was given or, once it has learned a rule, its own copy of that.
    pub(crate) knowledge: KnowledgeBase,
    pub(crate) mind: Sleeper,
    pub(crate) journal: Journalled,
}

impl Agent {
    /// An agent with only its top state, and the [default budget](Budget::default).
    pub fn new(knowledge: &KnowledgeBase, seed: u64) -> Self {
        Self::with_mind(knowledge, Mind::new(&knowledge.0, seed))
    }

    pub(crate) fn with_mind(knowledge: &KnowledgeBase, mind: Mind) -> Self {
        Self { knowledge: knowledge.clone(), mind: Sleeper::new(mind), journal: Journalled::default() }
    }

    /// Replaces its budget. Do it before the agent is enrolled in a log, which keeps it as it was then.
    #[must_use]
    pub fn with_budget(mut self, budget: Budget) -> Self {
        self.mind.get_mut().budget = budget;
        self
    }

    /// Makes it leave off its input link whatever none of its rules could read, which saves time and memory and changes
    /// no decision. This is right only where each sensed object has one path to it, so that no reading uses
    /// [`Senses::link`].
    #[must_use]
    pub fn selective(mut self) -> Self {
        self.mind.get_mut().reading.is_selective = true;
        self
    }

    /// The knowledge that it was given.
    pub fn knowledge(&self) -> &KnowledgeBase {
        self.knowledge.origin()
    }

    /// The rules that it was given, and then those that it has learned. Numeric preferences have their first values.
    pub fn rules(&self) -> &[Rule] {
        &self.knowledge.program().rules
    }

    /// Its knowledge with all that it has learned: new rules, and each numeric preference at its present value.
    pub fn program(&self) -> Program {
        self.mind.peek(|mind| mind.learned_program(&self.knowledge.0))
    }

    /// Compiles its [`program`](Self::program), for other agents to start from or to [reload](Self::reload).
    pub fn publish(&self) -> KnowledgeBase {
        KnowledgeBase::with_functions(self.program(), self.knowledge.0.functions.clone())
            .expect("each rule was checked when it was added")
    }

    /// Tells it all that it senses now. The engine works out what has changed.
    pub fn sense(&mut self, write: impl for<'a, 'reading> FnOnce(&mut Senses<'a, 'reading>)) {
        if self.end().is_none() {
            self.mind.get_mut().sense(&self.knowledge.0, self.journal.get().map(|journal| journal.sense()), write);
        }
    }

    /// Thinks for one tick of a game, within its budget.
    pub fn step(&mut self, until: Until, observer: &mut dyn Observer) -> Stop {
        self.think(Extent::Until(until), observer, None)
    }

    /// Makes up to `decisions` decisions and stops just after the last, before applying it, as Soar's `run` does.
    pub fn run(&mut self, decisions: u64, observer: &mut dyn Observer) -> Stop {
        self.think(Extent::Decisions(decisions), observer, None)
    }

    pub(crate) fn think(
        &mut self,
        extent: Extent,
        observer: &mut dyn Observer,
        witness: Option<&mut dyn Witness>,
    ) -> Stop {
        let mut think = |witness: Option<&mut dyn Witness>| {
            let means = &mut Means { knowledge: &mut self.knowledge, observer, witness: witness.map(|it| it as _) };
            match extent {
                Extent::Until(until) => self.mind.get_mut().step(means, until),
                Extent::Decisions(decisions) => self.mind.get_mut().run(means, decisions),
            }
        };
        let Some(journal) = self.journal.get() else { return think(witness) };
        journal.think(extent);
        let stop = match witness {
            Some(witness) => think(Some(&mut Both(journal, witness))),
            None => think(Some(journal)),
        };
        journal.stop(&stop);
        journal.goals(View::new(&self.knowledge.0, self.mind.get()));
        stop
    }

    /// Gives `obey` each command that is new since the last call or is [held](Command::is_held), oldest first.
    pub fn take_commands(&mut self, obey: impl FnMut(Command<'_>) -> Status) {
        match self.journal.get() {
            Some(journal) => journal.commands(|noted| self.mind.get_mut().deliver(&self.knowledge.0, noted), obey),
            None => self.mind.get_mut().deliver(&self.knowledge.0, obey),
        }
    }

    /// Answers a command that was left [pending](Status::Pending). Returns false if it has left the output link.
    pub fn answer(&mut self, command: Identifier, status: Status) -> bool {
        self.journal.get().into_iter().for_each(|journal| journal.answer(command, status));
        self.mind.get_mut().answer(&self.knowledge.0, command, status)
    }

    /// All of its state, to save. It may be in the middle of a substate, or paused in the middle of a phase.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::new(self.state())
    }

    pub(crate) fn state(&self) -> State {
        self.mind.peek(|mind| mind.capture(&self.knowledge.0))
    }

    /// The agent of a snapshot, which goes on exactly as the first would have. The knowledge must be what it had.
    pub fn restore(knowledge: &KnowledgeBase, snapshot: &Snapshot) -> Result<Self, RestoreError> {
        let state = snapshot.state()?;
        if snapshot.is_of(knowledge) { Self::from_state(knowledge, state) } else { Err(RestoreError::OtherKnowledge) }
    }

    /// The agent of a snapshot under any knowledge, as if it had been restored and then [reloaded](Self::reload).
    pub fn restore_under(knowledge: &KnowledgeBase, snapshot: &Snapshot) -> Result<Self, RestoreError> {
        Self::from_state(knowledge, snapshot.state()?)
    }

    pub(crate) fn from_state(knowledge: &KnowledgeBase, state: &State) -> Result<Self, RestoreError> {
        let knowledge = regrow(knowledge, state)?;
        Ok(Self::with_mind(&knowledge, Mind::restore(&knowledge.0, state)?))
    }

    /// Swaps its knowledge. What it remembers stays, and so does all that unchanged rules support, such as its selected
    /// operators. In its next step, rules that have gone or changed retract and new ones fire. What it has
    /// learned stays if the rules that it came from do. An error changes nothing.
    pub fn reload(&mut self, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        Self { knowledge: self.knowledge, mind: self.mind, .. } = Self::from_state(knowledge, &self.state())?;
        self.journal.get().into_iter().for_each(|journal| journal.reload(knowledge));
        Ok(())
    }

    /// The output link, with every command that stands, new or not.
    pub fn output_link(&self) -> Object<'_> {
        self.view().object(self.mind.get().output_link)
    }

    /// The input link.
    pub fn input_link(&self) -> Object<'_> {
        self.view().object(self.mind.get().input_link)
    }

    /// The states, from the top down.
    pub fn stack(&self) -> impl DoubleEndedIterator<Item = Frame<'_>> + ExactSizeIterator + Clone {
        self.view().stack()
    }

    /// What it is doing: a lane for each activity that runs side by side, or one for the stack's operators.
    pub fn lanes(&self) -> Vec<Lane<'_>> {
        let mut lanes = Vec::new();
        self.view().walk_lanes(&mut |lane, is_leaf| lanes.extend(is_leaf.then(|| lane.clone())));
        lanes
    }

    /// The name of each operator at the top of a [lane](Self::lanes).
    #[doc(hidden)] // For communal brains.
    pub fn top_operators(&self) -> impl Iterator<Item = Symbol<'_>> {
        let top = self.stack().next().into_iter();
        let operators = top.flat_map(|top| top.state().running().chain(top.operator()));
        operators.filter_map(|operator| operator.object()?.get("name"))
    }

    /// All of working memory.
    pub fn memory(&self) -> Vec<Augmentation<'_>> {
        self.view().memory()
    }

    /// How many decisions it has made.
    pub fn decisions(&self) -> u64 {
        self.mind.decisions()
    }

    /// How many times its rules have fired.
    pub fn firings(&self) -> u64 {
        self.mind.firings()
    }

    /// The bytes that count against [`Budget::memory`]: the most that it has needed so far.
    pub fn footprint(&self) -> usize {
        self.mind.bytes()
    }

    /// Why it has stopped for good, if it has.
    pub fn end(&self) -> Option<&Stop> {
        self.mind.end()
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::new(&self.knowledge.0, self.mind.get())
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").field("decisions", &self.decisions()).field("end", &self.end()).finish_non_exhaustive()
    }
}

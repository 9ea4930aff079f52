//! An agent: a shared knowledge base, and a state of its own.

mod brain;
mod notices;
mod turn;

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

pub use notices::{Notices, TurnObserver};

use crate::{
    brain::Eligibility,
    compile::KnowledgeBase,
    cycle::{AgentState, Budget, Extent, Listeners, Observer, PackedState, Stop, Until, View},
    io::{Command, Frame, Lane, Object, Senses, Status, Wme},
    journal::JournalSlot,
    pacing::Pace,
    program::{Program, Rule},
    snapshot::{
        RestoreError, Snapshot, capture, regrow, restore,
        state::{Membership, State},
    },
    symbol::Identifier,
};

/// One working memory and goal stack, over a knowledge base. The same knowledge, seed and inputs always give the same decisions.
///
/// The clone of an agent that is being recorded is not recorded.
///
/// Knowledge usually comes from a file, by way of the `tercel` crate's `Loader`. Here one rule is built as data.
///
/// ```
/// use tercel_engine::{Agent, KnowledgeBase, Stop, program::*};
///
/// // sp {stop (state <s> ^superstate nil) --> (halt)}
/// let equal = |term| vec![Test::Equal(term)];
/// let mut top = Pattern::default();
/// top.state = true;
/// top.identifier = equal(Term::Variable("s".into()));
/// top.attribute = equal(Term::Constant("superstate".into()));
/// top.value = equal(Term::Constant("nil".into()));
/// let halt = Call::new("halt", Vec::new(), Position::default());
/// let rule = Rule::new("stop", vec![Condition::Present(top)], vec![Action::Call(halt)]);
/// let knowledge = KnowledgeBase::new(Program::new(vec![rule]))?;
///
/// let mut agent = Agent::new(&knowledge, 1);
/// assert_eq!(agent.run(10, &mut ()), Stop::Halted);
/// # Ok::<(), tercel_engine::CompileError>(())
/// ```
#[derive(Clone)]
pub struct Agent {
    /// What it was given or, once it has learned a rule, its own copy of that.
    pub(crate) knowledge: KnowledgeBase,
    pub(crate) state: PackedState,
    pub(crate) journal: JournalSlot,
    pub(crate) pace: Pace,
    /// Its part in its personality's communal brain, from the first time that it is wanted.
    pub(crate) eligibility: Option<Box<Eligibility>>,
    /// Only [`tick`](Self::tick) keeps them. A host that steps it has an observer instead.
    pub(crate) notices: Option<Box<Notices>>,
}

impl Agent {
    /// An agent with only its top state, and the [default budget](Budget::default).
    pub fn new(knowledge: &KnowledgeBase, seed: u64) -> Self {
        Self::with_state(knowledge, AgentState::new(&knowledge.0, seed))
    }

    pub(crate) fn with_state(knowledge: &KnowledgeBase, state: AgentState) -> Self {
        Self {
            knowledge: knowledge.clone(),
            state: PackedState::new(state),
            journal: JournalSlot::default(),
            pace: Pace::default(),
            eligibility: None,
            notices: None,
        }
    }

    /// Replaces its budget. Do it before the agent is enrolled in a log, which keeps it as it was then.
    #[must_use]
    pub fn with_budget(mut self, budget: Budget) -> Self {
        self.state.get_mut().budget = budget;
        self
    }

    /// Makes it leave off its input link whatever none of its rules could read, which saves time and memory and changes
    /// no decision. It lasts until a reading [links](Senses::link) to something that has been left off.
    #[must_use]
    pub fn selective(mut self) -> Self {
        self.state.get_mut().input.is_selective = true;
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
        self.state.peek(|state| state.learned_program(&self.knowledge.0))
    }

    /// Compiles its [`program`](Self::program), for other agents to start from or to [reload](Self::reload).
    pub fn publish(&self) -> KnowledgeBase {
        KnowledgeBase::with_functions(self.program(), self.knowledge.0.functions.clone())
            .expect("each rule was checked when it was added")
    }

    /// Tells it all that it senses now. The engine works out what has changed.
    pub fn sense(&mut self, write: impl for<'a, 'reading> FnOnce(&mut Senses<'a, 'reading>)) {
        if self.end().is_none() {
            self.state.get_mut().sense(&self.knowledge.0, self.journal.get().map(|journal| journal.sense()), write);
        }
    }

    /// Thinks for one tick of a game, within its budget.
    ///
    /// If a host's function or the observer panics, the agent [stops](Stop::Panicked), and the panic goes on.
    pub fn step(&mut self, until: Until, observer: &mut dyn Observer) -> Stop {
        self.think(Extent::Until(until), Listeners::new(observer))
    }

    /// Makes up to `decisions` decisions and stops just after the last, before applying it, as Soar's `run` does.
    pub fn run(&mut self, decisions: u64, observer: &mut dyn Observer) -> Stop {
        self.think(Extent::Decisions(decisions), Listeners::new(observer))
    }

    pub(crate) fn think(&mut self, extent: Extent, mut listeners: Listeners) -> Stop {
        let state = self.state.get_mut();
        let mut think = |listeners: &mut Listeners| {
            let think = AssertUnwindSafe(|| match extent {
                Extent::Until(until) => state.step(&mut self.knowledge, listeners, until),
                Extent::Decisions(decisions) => state.run(&mut self.knowledge, listeners, decisions),
            });
            catch_unwind(think).inspect_err(|_| state.abandon())
        };
        let outcome = match self.journal.get() {
            None => think(&mut listeners),
            Some(journal) => {
                journal.think(extent);
                let outcome = think(&mut listeners.with(journal));
                journal.stop(outcome.as_ref().unwrap_or(&Stop::Panicked));
                journal.goals(View::new(&self.knowledge.0, state));
                outcome
            }
        };
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Gives `obey` each command that is new since the last call or is [held](Command::is_held), oldest first.
    ///
    /// If `obey` panics, that command and the rest are answered with an error before the panic goes on.
    pub fn take_commands(&mut self, mut obey: impl FnMut(Command<'_>) -> Status) {
        if matches!(self.end(), Some(Stop::Panicked)) {
            return;
        }
        let mut panic = None;
        let obey = |command: Command<'_>| match panic {
            Some(_) => Status::Error,
            None => catch_unwind(AssertUnwindSafe(|| obey(command))).unwrap_or_else(|caught| {
                panic = Some(caught);
                Status::Error
            }),
        };
        match self.journal.get() {
            Some(journal) => journal.commands(|noted| self.state.get_mut().deliver(&self.knowledge.0, noted), obey),
            None => self.state.get_mut().deliver(&self.knowledge.0, obey),
        }
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    /// The [held](Command::is_held) commands that stand, oldest first, without giving them.
    pub fn held_commands(&self) -> impl Iterator<Item = Command<'_>> {
        self.state.get().output.held_commands(self.view().memory())
    }

    /// Answers a command that was left [pending](Status::Pending). Returns false if it has left the output link.
    pub fn answer(&mut self, command: Identifier, status: Status) -> bool {
        if let Some(journal) = self.journal.get() {
            journal.answer(command, status);
        }
        self.state.get_mut().answer(&self.knowledge.0, command, status)
    }

    /// All of its state, to save. It may be in the middle of a substate, or paused in the middle of a phase.
    pub fn snapshot(&self) -> Snapshot {
        let eligibility = self.eligibility.as_deref().map(Eligibility::stored);
        Snapshot::new(self.capture(), Membership { pace: self.pace.stored(), eligibility })
    }

    pub(crate) fn capture(&self) -> State {
        self.state.peek(|state| capture(&self.knowledge.0, state))
    }

    /// The agent of a snapshot, which goes on exactly as the first would have. The knowledge must be what it had.
    pub fn restore(knowledge: &KnowledgeBase, snapshot: &Snapshot) -> Result<Self, RestoreError> {
        let (state, membership) = snapshot.open(knowledge)?;
        if !snapshot.is_of(knowledge) {
            return Err(RestoreError::OtherKnowledge);
        }
        Self::from_state(knowledge, &state)?.with_membership(membership)
    }

    /// The agent of a snapshot under any knowledge, as if it had been restored and then [reloaded](Self::reload).
    /// Under the knowledge that it had, one that has stopped stays so.
    pub fn restore_under(knowledge: &KnowledgeBase, snapshot: &Snapshot) -> Result<Self, RestoreError> {
        let (state, membership) = snapshot.open(knowledge)?;
        let agent = if state.end.is_some() && !snapshot.is_of(knowledge) {
            Self::afresh(knowledge, state.into_owned())
        } else {
            Self::from_state(knowledge, &state)
        };
        agent?.with_membership(membership)
    }

    pub(crate) fn from_state(knowledge: &KnowledgeBase, state: &State) -> Result<Self, RestoreError> {
        let knowledge = regrow(knowledge, state)?;
        Ok(Self::with_state(&knowledge, restore(&knowledge.0, state)?))
    }

    fn afresh(knowledge: &KnowledgeBase, state: State) -> Result<Self, RestoreError> {
        let newborn = Self::new(knowledge, state.counters.seed).capture();
        Self::from_state(knowledge, &state.afresh(newborn))
    }

    fn with_membership(mut self, membership: Option<&Membership>) -> Result<Self, RestoreError> {
        if let Some(Membership { pace, eligibility }) = membership {
            self.pace = Pace::restore(pace)?;
            self.eligibility = eligibility.as_ref().and_then(|stored| Eligibility::restore(self.knowledge(), stored));
        }
        Ok(self)
    }

    /// Swaps its knowledge. What it remembers stays, and so does all that unchanged rules support, such as its selected
    /// operators. In its next step, rules that have gone or changed retract and new ones fire. What it has
    /// learned stays if the rules that it came from do. An error changes nothing.
    ///
    /// This revives an agent that has [stopped](Self::end), under any knowledge. It may have been cut off halfway
    /// through a change, so it starts afresh with only what it has learned, and senses nothing until its next reading.
    pub fn reload(&mut self, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        let is_revival = self.end().is_some();
        if is_revival { self.revive(knowledge) } else { self.swap_knowledge(knowledge) }?;
        let stored = self.eligibility.as_deref().map(Eligibility::stored).filter(|_| !is_revival);
        self.eligibility = stored.and_then(|stored| Eligibility::restore(knowledge, &stored));
        if let Some(notices) = &mut self.notices {
            notices.start_afresh();
        }
        if let Some(journal) = self.journal.get() {
            journal.reload(knowledge, is_revival);
        }
        Ok(())
    }

    pub(crate) fn swap_knowledge(&mut self, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        Self { knowledge: self.knowledge, state: self.state, .. } = Self::from_state(knowledge, &self.capture())?;
        Ok(())
    }

    pub(crate) fn revive(&mut self, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        Self { knowledge: self.knowledge, state: self.state, .. } = Self::afresh(knowledge, self.capture())?;
        Ok(())
    }

    /// The output link, with every command that stands, new or not.
    pub fn output_link(&self) -> Object<'_> {
        self.view().object(self.state.get().output.object)
    }

    /// The input link.
    pub fn input_link(&self) -> Object<'_> {
        self.view().object(self.state.get().input.object)
    }

    /// The states, from the top down.
    pub fn stack(&self) -> impl DoubleEndedIterator<Item = Frame<'_>> + ExactSizeIterator + Clone {
        self.view().stack().frames()
    }

    /// What it is doing: a lane for each activity that runs side by side, or one for the stack's operators.
    pub fn lanes(&self) -> Vec<Lane<'_>> {
        let mut lanes = Vec::new();
        self.view().stack().walk_lanes(&mut |lane, is_leaf| lanes.extend(is_leaf.then(|| lane.clone())));
        lanes
    }

    /// All of working memory.
    pub fn memory(&self) -> Vec<Wme<'_>> {
        self.view().memory().all()
    }

    /// How many decisions it has made.
    pub fn decisions(&self) -> u64 {
        self.state.decisions()
    }

    /// How many times its rules have fired.
    pub fn firings(&self) -> u64 {
        self.state.firings()
    }

    /// The work that it has done, as a [`FrameBudget`](crate::FrameBudget) counts it: its decisions and its firings.
    pub fn work(&self) -> u64 {
        self.decisions() + self.firings()
    }

    /// The bytes that count against [`Budget::memory`]: the most that it has needed so far.
    pub fn footprint(&self) -> usize {
        self.state.bytes()
    }

    /// Its claim on turns, where a [`FrameBudget`](crate::FrameBudget) shares them out.
    pub fn pace(&self) -> &Pace {
        &self.pace
    }

    /// Its claim on turns, to change.
    pub fn pace_mut(&mut self) -> &mut Pace {
        &mut self.pace
    }

    /// Why it has stopped, if it has. It then thinks no more until it is [reloaded](Self::reload).
    pub fn end(&self) -> Option<&Stop> {
        self.state.end()
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::new(&self.knowledge.0, self.state.get())
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").field("decisions", &self.decisions()).field("end", &self.end()).finish_non_exhaustive()
    }
}

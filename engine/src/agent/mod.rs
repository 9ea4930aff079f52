//! An agent: a shared knowledge base, and a state of its own.

mod controls;
mod editor;
mod mind;
mod notices;
mod saving;
mod turn;

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

pub(crate) use mind::Mind;
pub use {
    controls::Controls,
    editor::{EditIndex, Editor},
    notices::{Notices, TurnObserver},
};

use std::sync::Arc;

use crate::{
    blackboard::Given,
    brain::Eligibility,
    compile::KnowledgeBase,
    cycle::{Budget, Extent, Listeners, Observer, Stop, Until, View},
    io::{Command, Expansion, Frame, Lane, Object, Senses, StackView, Status, Wme},
    journal::JournalSlot,
    operators::learning::learned_values,
    pacing::Pace,
    program::{Concepts, Episodes},
    program::{Program, Rule},
    symbol::{Identifier, Symbol},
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
/// let equal = |term| [Test::Equal(term)].into();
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
    pub(crate) mind: Mind,
    pub(crate) journal: JournalSlot,
    /// Absent until a host changes it.
    pace: Option<Box<Pace>>,
    /// Its part in its personality's communal brain, from the first time that it is wanted.
    pub(crate) eligibility: Option<Box<Eligibility>>,
    /// Only [`tick`](Self::tick) keeps them. A host that steps it has an observer instead.
    pub(crate) notices: Option<Box<Notices>>,
}

impl Agent {
    /// An agent with only its top state, and the [default budget](Budget::default).
    pub fn new(knowledge: &KnowledgeBase, seed: u64) -> Self {
        Self::with_mind(knowledge, Mind::new(&knowledge.0, seed))
    }

    pub(crate) fn with_mind(knowledge: &KnowledgeBase, mind: Mind) -> Self {
        Self {
            knowledge: knowledge.clone(),
            mind,
            journal: JournalSlot::default(),
            pace: None,
            eligibility: None,
            notices: None,
        }
    }

    /// Replaces its budget. Do it before the agent is enrolled in a log, which keeps it as it was then.
    #[must_use]
    pub fn with_budget(mut self, budget: Budget) -> Self {
        self.mind.set_budget(budget);
        self
    }

    /// Makes it leave off its input link whatever none of its rules could read, which saves time and memory and changes
    /// no decision. It lasts until a reading [links](Senses::link) to something that has been left off.
    #[must_use]
    pub fn selective(mut self) -> Self {
        self.mind.make_selective();
        // Or its first reading would have to wait for this.
        self.knowledge.0.input_filter();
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

    /// Those of its [rules](Self::rules) that it has forgotten, by apoptosis. They match nothing.
    pub fn forgotten_chunks(&self) -> impl Iterator<Item = &Rule> {
        self.knowledge.0.forgotten().map(|rule| &self.rules()[rule as usize])
    }

    /// Its knowledge with all that it has learned: new rules, and each numeric preference and learned choice at its present
    /// value. It also has all of the agent's [concepts](Self::concepts).
    pub fn program(&self) -> Program {
        let knowledge = &*self.knowledge.0;
        let state = match &self.mind {
            Mind::Rules(state) => return state.learned_program(knowledge),
            Mind::Operators(state) => state,
        };
        let mut program =
            self.mind.rules().map_or_else(|| knowledge.program.clone(), |it| it.learned_program(knowledge));
        // Compiling adds them again, after whatever rules have been learned.
        program.rules.retain(|rule| !rule.is_adapter());
        program.operators.iter_mut().for_each(|it| it.learned = learned_values(knowledge.code(), &state.blackboard));
        program
    }

    /// All that is in its semantic memory: its knowledge's concepts, as it has changed them, and those that it has stored.
    pub fn concepts(&self) -> Arc<Concepts> {
        let semantic = self.mind.rules().and_then(|state| state.long_term.as_ref()?.semantic.as_ref());
        semantic.map_or_else(|| self.knowledge.program().concepts.clone(), |semantic| semantic.memory.concepts())
    }

    /// All that is in its episodic memory.
    pub fn episodes(&self) -> Arc<Episodes> {
        let episodic = self.mind.rules().and_then(|state| state.long_term.as_ref()?.episodic.as_ref());
        episodic.map_or_else(|| self.knowledge.program().episodes.clone(), |it| it.recorder.graph.episodes().into())
    }

    /// Whether its working memory has elements that will be forgotten unless rules use them.
    pub fn is_forgetting(&self) -> bool {
        let activation = self.mind.rules().and_then(|state| state.long_term.as_ref()?.activation.as_ref());
        activation.is_some_and(|activation| activation.histories.has_due())
    }

    /// Compiles its [`program`](Self::program), for other agents to start from or to [reload](Self::reload).
    pub fn publish(&self) -> KnowledgeBase {
        KnowledgeBase::with_functions(self.program(), self.knowledge.0.functions.clone())
            .expect("each rule was checked when it was added")
            .with_sources_of(&self.knowledge)
    }

    /// Tells it all that it senses now. The engine works out what has changed.
    #[inline]
    pub fn sense(&mut self, write: impl for<'a, 'reading> FnOnce(&mut Senses<'a, 'reading>)) {
        if self.end().is_none() {
            self.log_world();
            self.mind.sense(&self.knowledge.0, self.journal.get().map(|journal| journal.sense()), write);
        }
    }

    /// Thinks for one tick of a game, within its budget.
    ///
    /// If a host's function or the observer panics, the agent [stops](Stop::Panicked), and the panic goes on.
    #[inline]
    pub fn step(&mut self, until: Until, observer: &mut dyn Observer) -> Stop {
        self.think(Extent::Until(until), Listeners::new(observer))
    }

    /// Makes up to `decisions` decisions and stops just after the last, before applying it, as Soar's `run` does.
    pub fn run(&mut self, decisions: u64, observer: &mut dyn Observer) -> Stop {
        self.think(Extent::Decisions(decisions), Listeners::new(observer))
    }

    #[inline]
    pub(crate) fn think(&mut self, extent: Extent, mut listeners: Listeners) -> Stop {
        match self.journal.0 {
            None => self.mind.think(&mut self.knowledge, &mut listeners, extent),
            Some(_) => self.think_with_journal(extent, listeners),
        }
    }

    #[inline(never)]
    fn think_with_journal(&mut self, extent: Extent, mut listeners: Listeners) -> Stop {
        self.log_world();
        let Some(journal) = self.journal.get() else { return self.think(extent, listeners) };
        journal.think(extent);
        let think = || self.mind.think(&mut self.knowledge, &mut listeners.with(journal), extent);
        let outcome = catch_unwind(AssertUnwindSafe(think));
        journal.stop(outcome.as_ref().unwrap_or(&Stop::Panicked));
        self.log_goals();
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Notes the world that it is about to take up, if it is being recorded.
    #[inline]
    fn log_world(&mut self) {
        if let Some(journal) = self.journal.get()
            && let Some(world) = self.mind.operators().and_then(|state| state.world())
        {
            journal.world(world);
        }
    }

    /// Notes its lanes after a step, unless the log can tell them already.
    fn log_goals(&mut self) {
        if let Some(mut journal) = self.journal.0.take_if(|journal| journal.wants_goals()) {
            journal.goals(|visit| self.mind.walk_lanes(&self.knowledge.0, self, visit));
            self.journal.0 = Some(journal);
        }
    }

    /// Gives `obey` each command that is new since the last call or is [held](Command::is_held), oldest first.
    ///
    /// If `obey` panics, that command and the rest are answered with an error before the panic goes on.
    #[inline]
    pub fn take_commands(&mut self, mut obey: impl FnMut(Command<'_>) -> Status) {
        if matches!(self.end(), Some(Stop::Panicked)) {
            return;
        }
        let (mut panic, mut failures) = (None, Vec::new());
        let obey = |command: Command<'_>| match panic {
            Some(_) => Status::Error,
            None => match catch_unwind(AssertUnwindSafe(|| obey(command))) {
                Ok(Status::Failed(reason)) => {
                    failures.extend(command.parameters().map(|parameters| (parameters.identifier(), reason)));
                    Status::Error
                }
                Ok(status) => status,
                Err(caught) => {
                    panic = Some(caught);
                    Status::Error
                }
            },
        };
        match self.journal.get() {
            Some(journal) => journal.commands(|noted| self.mind.deliver(&self.knowledge.0, noted), obey),
            None => self.mind.deliver(&self.knowledge.0, obey),
        }
        for (command, reason) in failures {
            self.fail(command, reason);
        }
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    /// Answers a command that was left [pending](Status::Pending). Returns false if it has left the output link.
    pub fn answer(&mut self, command: Identifier, status: Status) -> bool {
        if let Status::Failed(reason) = status {
            return self.fail(command, reason);
        } else if let Some(journal) = self.journal.get() {
            journal.answer(command, status);
        }
        self.mind.answer(&self.knowledge.0, command, status, None)
    }

    /// [Answers](Self::answer) a command with an error, and gives the operator that waits for it this `reason`.
    pub fn fail(&mut self, command: Identifier, reason: &str) -> bool {
        if let Some(journal) = self.journal.get() {
            journal.fail(command, reason);
        }
        self.mind.answer(&self.knowledge.0, command, Status::Error, Some(reason))
    }

    /// How many decisions it has made.
    pub fn decisions(&self) -> u64 {
        self.mind.decisions()
    }

    /// How many times its rules have fired. An operator file's selections, actions and new commands count as firings.
    pub fn firings(&self) -> u64 {
        self.mind.firings()
    }

    /// The work that it has done, as a [`FrameBudget`](crate::FrameBudget) counts it: its decisions and its firings
    /// and, for an operator file, as many more as its expressions have taken the time of.
    pub fn work(&self) -> u64 {
        self.decisions() + self.firings() + self.mind.operators().map_or(0, |state| state.blackboard.effort)
    }

    /// The bytes that count against [`Budget::memory`]: the most that its Soar rules have needed so far, and
    /// what its operators have now.
    pub fn footprint(&self) -> usize {
        self.mind.bytes()
    }

    /// Its claim on turns, where a [`FrameBudget`](crate::FrameBudget) shares them out.
    pub fn pace(&self) -> &Pace {
        self.pace.as_deref().unwrap_or(&Pace::DEFAULT)
    }

    /// Its claim on turns, to change.
    pub fn pace_mut(&mut self) -> &mut Pace {
        self.pace.get_or_insert_default()
    }

    /// Why it has stopped, if it has. It then thinks no more until it is [reloaded](Self::reload).
    #[inline]
    pub fn end(&self) -> Option<&Stop> {
        self.mind.end()
    }
}

/// Its links, its stack and its working memory.
impl Agent {
    /// The [held](Command::is_held) commands that stand, oldest first, without giving them.
    pub fn held_commands(&self) -> impl Iterator<Item = Command<'_>> {
        let knowledge = &*self.knowledge.0;
        let given = self.mind.operators().into_iter().flat_map(|state| Given::all(knowledge.code(), &state.blackboard));
        let by_rules =
            self.mind.rules().into_iter().flat_map(|it| it.output.held_commands(View::new(knowledge, it).memory()));
        given.filter(|command| command.is_held()).map(Command::of).chain(by_rules)
    }

    /// Whether a command could still be [answered](Self::answer).
    pub(crate) fn has_command(&self, command: Identifier) -> bool {
        let knowledge = &*self.knowledge.0;
        let mut given =
            self.mind.operators().into_iter().flat_map(|state| Given::all(knowledge.code(), &state.blackboard));
        let link = self.mind.rules().map(|state| View::new(knowledge, state).object(state.output.object));
        given.any(|it| it.identifier() == command)
            || link.is_some_and(|link| link.unordered().any(|it| it.value() == Symbol::Identifier(command)))
    }

    /// The output link, with every command that stands, new or not.
    pub fn output_link(&self) -> Object<'_> {
        self.view().object(self.view().state.output.object)
    }

    /// The input link.
    pub fn input_link(&self) -> Object<'_> {
        self.view().object(self.view().state.input.object)
    }

    /// The states, from the top down.
    pub fn stack(&self) -> impl DoubleEndedIterator<Item = Frame<'_>> + ExactSizeIterator + Clone {
        self.view().stack().frames()
    }

    /// What it is doing: a lane for each activity that runs side by side, or one for the stack's operators.
    pub fn lanes(&self) -> Vec<Lane<'_>> {
        let mut lanes = Vec::new();
        self.mind.walk_lanes(&self.knowledge.0, self, &mut |lane| lanes.push(lane.clone()));
        lanes
    }

    /// All of working memory.
    pub fn memory(&self) -> Vec<Wme<'_>> {
        self.view().memory().all()
    }

    /// Its working memory. That of an agent with operators is made for the purpose.
    pub(crate) fn view(&self) -> View<'_> {
        let state = match &self.mind {
            Mind::Rules(state) => state,
            Mind::Operators(state) => &state.expanded(&self.knowledge.0).state,
        };
        View::new(&self.knowledge.0, state)
    }
}

impl Expansion for Agent {
    fn stack(&self) -> StackView<'_> {
        self.view().stack()
    }

    fn operators_down_to(&self, run: usize) -> Vec<Object<'_>> {
        let state = self.mind.operators().expect("only an agent with operators has runs");
        state.expanded(&self.knowledge.0).operators_down_to(state.view(&self.knowledge.0), run)
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").field("decisions", &self.decisions()).field("end", &self.end()).finish_non_exhaustive()
    }
}

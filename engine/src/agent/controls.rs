//! What Soar lets a host do to a running agent, beyond giving it readings and taking its commands.

use super::{Agent, EditIndex, Editor, Mind};
use crate::{
    compile::KnowledgeBase,
    cycle::{AgentState, Extent, Listener, Listeners, Observer, Phase, Stop, Stride},
    functions::Memories,
    io::Wme,
    journal::{call, edit},
    memory::WorkingMemory,
    program::StoredValue,
    smem::{Cue, Layer, SemanticMemory, Sources},
    snapshot::{RestoreError, Saved},
    symbol::{Random, Symbol},
};

/// Fine control of an agent that has only Soar rules: phases one at a time, elements by their names, and changes of
/// rules in the middle of a run. A log records all of it. On an agent of an operator file, it changes nothing.
///
/// ```
/// use tercel_engine::{Agent, Controls, EditIndex, KnowledgeBase, Phase, Stride, program::Program};
///
/// let mut agent = Agent::new(&KnowledgeBase::new(Program::default())?, 1);
/// let link = agent.input_link().identifier();
/// let mut controls = Controls::of(&mut agent);
/// controls.edit(&mut EditIndex::default(), |editor| editor.add(link, "fuel".into(), 3.into()));
/// controls.advance(Stride::Phase, &mut (), &mut |_| ());
/// assert_eq!(Controls::phase(&agent), Phase::Propose);
/// assert_eq!(agent.input_link().get("fuel"), Some(3.into()));
/// # Ok::<(), tercel_engine::CompileError>(())
/// ```
pub struct Controls<'a>(&'a mut Agent);

/// Tells of the rules that fire.
struct Firings<'a>(&'a mut dyn FnMut(u32));

impl Observer for Firings<'_> {}

impl Listener for Firings<'_> {
    fn firing(&mut self, rule: u32) {
        self.0(rule);
    }
}

impl<'a> Controls<'a> {
    /// The controls of this agent.
    pub fn of(agent: &'a mut Agent) -> Self {
        Self(agent)
    }

    /// The phase that an agent is in, or will start with.
    pub fn phase(agent: &Agent) -> Phase {
        agent.mind.rules().map_or(Phase::Input, |state| state.phase)
    }

    /// Any agent's working memory, to print.
    pub fn memory(agent: &Agent) -> WorkingMemory<'_> {
        WorkingMemory { symbols: &agent.knowledge.0.symbols, memory: &agent.view().state.memory }
    }

    /// All the elements that an agent's output link leads to, in the order in which Soar gives them to a client.
    pub fn output(agent: &Agent) -> Vec<Wme<'_>> {
        let view = agent.view();
        let elements = view.state.output.contents(&view.state.memory, &view.state.supports);
        elements.into_iter().map(|element| view.memory().wme(element)).collect()
    }

    /// One of the numbers of `smem --stats` or `epmem --stats`, if the agent's rules use that memory.
    pub fn statistic(agent: &Agent, memory: &str, name: &str) -> Option<i64> {
        agent.mind.rules()?.long_term.as_ref()?.statistic(memory, name)?.as_integer()
    }

    /// Goes on for one stride, and gives `firing` the place among the agent's [rules](Agent::rules) of each that fires.
    ///
    /// It gives [`Stop::Decided`] unless something has cut the stride short or asked for a stop. As in Soar, passing
    /// `max-goal-depth` only pauses the agent.
    pub fn advance(&mut self, stride: Stride, observer: &mut dyn Observer, firing: &mut dyn FnMut(u32)) -> Stop {
        self.0.think(Extent::Stride(stride), Listeners::new(observer).with(&mut Firings(firing)))
    }

    /// Makes one batch of changes to working memory.
    pub fn edit<T>(&mut self, index: &mut EditIndex, change: impl FnOnce(&mut Editor<'_>) -> T) -> T {
        let Agent { knowledge, mind, journal, .. } = self.0;
        let mut state = rules_only(mind);
        state.iter_mut().for_each(|state| state.commit_last_call(&knowledge.0));
        let mut journal = journal.get();
        journal.iter_mut().for_each(|journal| journal.encoder().number(call::EDITS));
        let state = state.filter(|state| state.end.is_none());
        let mut editor = Editor { knowledge: &knowledge.0, state, index, journal };
        let outcome = change(&mut editor);
        editor.journal.iter_mut().for_each(|journal| journal.encoder().number(edit::END));
        outcome
    }

    /// Does what Soar's `soar init` does: the agent starts again with only its top state, and its counts at 0. It keeps
    /// what it has learned, its concepts and its generator, and loses its episodes.
    pub fn restart(&mut self) {
        if let Some(state) = rules_only(&mut self.0.mind) {
            state.restart(&self.0.knowledge.0);
            self.note([call::RESTART]);
        }
    }

    /// Seeds its generator again.
    pub fn reseed(&mut self, seed: u64) {
        if let Some(state) = rules_only(&mut self.0.mind) {
            state.registers.random = Random::new(seed);
            self.note([call::RESEED, seed]);
        }
    }

    /// Gives it knowledge that has been made from its own, and so has those of its learned rules and of its concepts
    /// that it is to keep. Unlike a [reload](Agent::reload), it leaves an agent that has stopped as it is.
    ///
    /// `removed` are places among its present [rules](Agent::rules). Such a rule retracts and loses what its value has
    /// learned, even if the new knowledge has one just like it. An error changes nothing.
    pub fn revise(
        &mut self,
        knowledge: &KnowledgeBase,
        removed: &[u32],
        keeps_episodes: bool,
    ) -> Result<(), RestoreError> {
        let Saved::Rules(mut state) = self.0.capture() else { return Ok(()) };
        state.revise(&self.0.knowledge.0, &knowledge.0, removed, keeps_episodes);
        Agent { knowledge: self.0.knowledge, mind: self.0.mind, .. } =
            Agent::from_saved(knowledge, Saved::Rules(state))?;
        let numbers = [call::REVISION, keeps_episodes.into(), removed.len() as u64];
        self.note(numbers.into_iter().chain(removed.iter().map(|&rule| rule.into())));
        self.0.journal.get().into_iter().for_each(|journal| journal.reloads.push(knowledge.clone()));
        Ok(())
    }

    /// The concept that a query of semantic memory would retrieve. A value of `None` stands for any. As in Soar, it
    /// does not count as an access.
    pub fn query(
        &mut self,
        present: Vec<(Symbol<'_>, Option<StoredValue<'_>>)>,
        absent: Vec<(Symbol<'_>, Option<StoredValue<'_>>)>,
    ) -> Option<u32> {
        let program = self.0.knowledge.program();
        let cue = Cue { present, absent, ..Cue::default() };
        let mut unused = None;
        let memory = semantic_memory(&mut self.0.mind)
            .unwrap_or_else(|| unused.insert(SemanticMemory::new(Layer::new(program.concepts.clone()).into())));
        Some(memory.query(&program.settings.semantic, &cue, &Sources::new(), &mut 0)?.concept)
    }

    fn note(&mut self, numbers: impl IntoIterator<Item = u64>) {
        if let Some(journal) = self.0.journal.get() {
            journal.encoder().numbers(numbers);
            // Its operators may have ended without a decision.
            journal.tells_goals = true;
            journal.may_have_new_goals = true;
        }
    }
}

fn rules_only(mind: &mut Mind) -> Option<&mut AgentState> {
    if mind.operators().is_some() { None } else { mind.rules_mut() }
}

fn semantic_memory(mind: &mut Mind) -> Option<&mut SemanticMemory> {
    Some(&mut rules_only(mind)?.long_term.as_mut()?.semantic.as_mut()?.memory)
}

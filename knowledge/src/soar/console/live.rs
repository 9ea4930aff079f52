//! A console's agent, and keeping it in step with the interpreter's rules, settings and concepts.
//!
//! Between runs the interpreter is the owner of all three. Before a command changes any, it *absorbs* what the agent has
//! learned and stored. The agent is then *stale* until it is next needed, when it is given the result.

use std::{sync::Arc, time::Duration};

use foldhash::{HashMap, HashSet};
use tercel_engine::{
    Agent, Budget, Controls, EditIndex, Editor, HostFunctions, KnowledgeBase, Phase, PrintOptions, Random, Stop,
    Stride, program::Program,
};

use super::trace::{Trace, TraceText};
use crate::{context::LoadContext, soar::Interpreter};

pub(super) struct Live {
    pub(super) agent: Agent,
    index: EditIndex,
    /// What has happened to the knowledge since the agent was given it. `None` if nothing has.
    revision: Option<Revision>,
    /// Whether the agent has run or been changed. Until then, it is simply made again.
    has_started: bool,
    /// Whether the knowledge has the agent's episodes, which an agent cannot keep while its episodic memory is off.
    has_parked_episodes: bool,
    seed: u64,
    /// Seeds for an `srand` that gives none.
    seeds: Random,
    pub(super) restarts: u64,
    pub(super) cycles: u64,
    pub(super) time: Duration,
    /// The rules that fired in the last stride, each with how much text there had been before it.
    pub(super) fired: Vec<(u32, usize)>,
    /// By rule, how many times it has fired.
    counts: Vec<u64>,
    pub(super) trace: Trace,
    /// Another handle of the trace's.
    pub(super) text: TraceText,
    pub(super) print_options: PrintOptions,
}

#[derive(Default)]
pub(super) struct Revision {
    /// The names of the rules that have been removed or replaced.
    pub(super) removed: HashSet<String>,
    pub(super) clears_episodes: bool,
}

/// An agent of a lab has the machine to itself, and Soar sets it no limit.
fn new_agent(knowledge: &KnowledgeBase, seed: u64) -> Agent {
    let mut budget = Budget::GENEROUS;
    (budget.memory, budget.matches) = (usize::MAX, 20 * budget.matches);
    Agent::new(knowledge, seed).with_budget(budget)
}

impl Live {
    pub(super) fn new(functions: HostFunctions, seed: u64) -> Self {
        let mut program = Program::default();
        program.settings.keeps_unread = true;
        let knowledge = KnowledgeBase::with_functions(program, functions).expect("it has nothing to fault");
        let trace = Trace::default();
        Self {
            agent: new_agent(&knowledge, seed),
            index: EditIndex::default(),
            revision: None,
            has_started: false,
            has_parked_episodes: false,
            seed,
            seeds: Random::new(!seed),
            restarts: 0,
            cycles: 0,
            time: Duration::ZERO,
            fired: Vec::new(),
            counts: Vec::new(),
            text: trace.text.clone(),
            trace,
            print_options: PrintOptions::default(),
        }
    }

    /// Takes an agent that has the interpreter's knowledge.
    pub(super) fn replace(&mut self, agent: Agent) {
        (self.agent, self.has_started) = (agent, true);
    }

    pub(super) fn is_stale(&self) -> bool {
        self.revision.is_some()
    }

    /// Has the interpreter absorb what the agent has learned and stored, unless it has, and makes the agent stale.
    pub(super) fn revise(&mut self, interpreter: &mut Interpreter) -> &mut Revision {
        if !self.is_stale() && self.has_started {
            let forgotten: HashSet<_> = self.agent.forgotten_chunks().map(|rule| &rule.name).collect();
            let rules = self.agent.rules().iter().enumerate().filter(|(_, rule)| !forgotten.contains(&rule.name));
            let rules = rules.map(|(place, rule)| (rule.clone(), self.count(place) > 0));
            interpreter.absorb(rules.collect(), self.agent.concepts());
        }
        self.revision.get_or_insert_default()
    }

    /// Gives a stale agent the interpreter's knowledge.
    pub(super) fn settle(
        &mut self,
        interpreter: &mut Interpreter,
        context: &mut LoadContext,
    ) -> Result<&mut Agent, String> {
        let Some(revision) = &self.revision else { return Ok(&mut self.agent) };
        if revision.clears_episodes && std::mem::take(&mut self.has_parked_episodes) {
            interpreter.keep_episodes(Arc::default());
        } else if !revision.clears_episodes && self.is_episodic_memory_turned_off(interpreter) {
            self.has_parked_episodes = true;
            interpreter.keep_episodes(self.agent.episodes());
        }
        let program = interpreter.runnable_program(context).map_err(|error| error.to_string())?;
        let knowledge =
            KnowledgeBase::with_functions(program, context.functions.clone()).map_err(|it| it.to_string())?;
        if self.has_started {
            let rules = (0..).zip(self.agent.rules());
            let (removed, kept): (Vec<_>, Vec<_>) = rules.partition(|(_, rule)| revision.removed.contains(&rule.name));
            let removed: Vec<u32> = removed.into_iter().map(|(place, _)| place).collect();
            let counts: HashMap<_, _> =
                kept.iter().map(|&(place, it)| (&it.name, self.count(place as usize))).collect();
            let counts =
                knowledge.program().rules.iter().map(|rule| counts.get(&rule.name).copied().unwrap_or(0)).collect();
            let outcome = Controls::of(&mut self.agent).revise(&knowledge, &removed, !revision.clears_episodes);
            outcome.map_err(|error| error.to_string())?;
            self.counts = counts;
        } else {
            self.agent = new_agent(&knowledge, self.seed);
        }
        self.revision = None;
        self.fired.clear();
        Ok(&mut self.agent)
    }

    fn is_episodic_memory_turned_off(&self, interpreter: &Interpreter) -> bool {
        self.agent.knowledge().program().settings.episodic.enabled
            && !interpreter.configuration.settings.episodic.enabled
    }

    /// How many times the rule at this place has fired.
    pub(super) fn count(&self, rule: usize) -> u64 {
        self.counts.get(rule).copied().unwrap_or(0)
    }

    /// The controls of an agent that is not stale.
    pub(super) fn controls(&mut self) -> Controls<'_> {
        self.has_started = true;
        Controls::of(&mut self.agent)
    }

    pub(super) fn advance(&mut self, stride: Stride) -> Stop {
        let (was_running, start) = (self.agent.end().is_none(), self.text.position());
        self.cycles += u64::from(was_running && Controls::phase(&self.agent) == Phase::Output);
        self.has_started = true;
        self.fired.clear();
        let mut firing = |rule: u32| self.fired.push((rule, self.text.position()));
        let stop = Controls::of(&mut self.agent).advance(stride, &mut self.trace, &mut firing);
        let rules = self.agent.rules();
        self.counts.resize(rules.len(), 0);
        self.fired.iter().for_each(|&(rule, _)| self.counts[rule as usize] += 1);
        self.trace.note_firings(&mut self.fired, rules);
        if was_running {
            self.trace.note_stop(&stop);
        }
        self.trace.pass_on(start);
        stop
    }

    pub(super) fn edit<T>(&mut self, change: impl FnOnce(&mut Editor<'_>) -> T) -> T {
        self.has_started = true;
        Controls::of(&mut self.agent).edit(&mut self.index, change)
    }

    pub(super) fn reseed(&mut self, seed: Option<u64>) {
        self.seed = seed.unwrap_or_else(|| self.seeds.bits());
        Controls::of(&mut self.agent).reseed(self.seed);
    }

    /// A stale agent may be restarted too, since that keeps all that the interpreter has absorbed.
    pub(super) fn restart(&mut self, interpreter: &mut Interpreter) {
        if self.has_parked_episodes {
            self.revise(interpreter).clears_episodes = true;
        }
        Controls::of(&mut self.agent).restart();
        interpreter.rules.forget_firings();
        self.counts.clear();
        (self.cycles, self.time) = (0, Duration::ZERO);
        self.restarts += 1;
        let start = self.text.position();
        self.trace.note_restart();
        self.trace.pass_on(start);
    }
}

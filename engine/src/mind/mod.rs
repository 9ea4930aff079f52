//! One agent's state, and the decision cycle that works on it.

mod actions;
mod activities;
mod backtrace;
mod blame;
mod capture;
mod commit;
mod cycle;
mod decide;
mod dependencies;
mod exploration;
mod fire;
mod goals;
mod justify;
mod learning;
mod preferences;
mod restore;
mod scratch;
mod selection;
mod sharing;
mod sleep;
mod support;
mod testimony;
mod trace;
mod utility;
mod waves;

pub use goals::Impasse;
pub(crate) use {
    cycle::Phase,
    decide::Outcome,
    goals::Goal,
    learning::regrow,
    sharing::Workspace,
    sleep::Sleeper,
    testimony::{Backing, Matches, Source, Verdict},
};

use crate::{
    budget::{Budget, Stop},
    functions::Registers,
    knowledge::{Knowledge, KnowledgeBase},
    link::Reading,
    matcher::{Loss, Matcher, Meter, Pass},
    memory::{ElementId, Level, Memory, ObjectId, Origin, TOP, value_of},
    observer::Observer,
    program::Policy,
    symbol_table::word,
    witness::Witness,
};
use {scratch::Scratch, support::Supports};

/// In place of the rule of an instantiation that has outlived it.
const REMOVED_RULE: u32 = u32::MAX;

/// What a mind thinks with, but does not own. Between waves, learning may add to the knowledge.
pub(crate) struct Means<'a> {
    pub(crate) knowledge: &'a mut KnowledgeBase,
    pub(crate) observer: &'a mut dyn Observer,
    pub(crate) witness: Option<&'a mut dyn Witness>,
}

impl Means<'_> {
    #[inline(always)]
    fn context(&mut self) -> Context<'_> {
        let witness = self.witness.as_mut().map(|witness| &mut **witness as _);
        Context { knowledge: &self.knowledge.0, observer: self.observer, witness }
    }
}

/// The means, for as long as the knowledge stays as it is.
pub(crate) struct Context<'a> {
    pub(crate) knowledge: &'a Knowledge,
    pub(crate) observer: &'a mut dyn Observer,
    pub(crate) witness: Option<&'a mut dyn Witness>,
}

impl Context<'_> {
    #[inline(always)]
    fn tell(&mut self, news: impl FnOnce(&mut dyn Witness)) {
        if let Some(witness) = &mut self.witness {
            std::hint::cold_path();
            news(*witness);
        }
    }
}

#[derive(Clone)]
pub(crate) struct Mind {
    pub(crate) memory: Memory,
    matcher: Matcher,
    supports: Supports,
    /// By level; the first is a spare. Entries below the bottom state are kept for their buffers.
    goals: Vec<Goal>,
    /// The highest state whose operator preferences have changed since the last decision, or 0.
    highest_change: Level,
    /// Ordinary elements, and proposals, whose preferences have changed.
    changed: Vec<ElementId>,
    changed_proposals: Vec<ElementId>,
    /// The objects whose preferences for activities have changed since the last decision. Each is held.
    changed_activities: Vec<ObjectId>,
    /// Whether any operator was ever prohibited.
    has_prohibited: bool,
    /// Whether the states have links to Soar's modules, which they get only if the rules could notice them.
    has_module_links: bool,
    /// Retractions that were waiting at states that have gone.
    abandoned: Vec<Loss>,
    phase: cycle::Phase,
    waves: waves::Waves,
    pub(crate) seed: u64,
    pub(crate) registers: Registers,
    parameters: exploration::Parameters,
    /// Whether, in a draw by dual utility, numeric preferences scale a weight as Boltzmann's policy would, or add to it.
    values_are_exponents: bool,
    learner: Option<Box<learning::Learner>>,
    pub(crate) firings: u64,
    firings_at_last_turn: u64,
    /// The rules of the latest firings, as a ring.
    recent: [u32; 8],
    /// The rule that has asked for an interrupt.
    interrupter: Option<u32>,
    /// Why the agent has stopped. Only a reload starts it again.
    pub(crate) end: Option<Box<Stop>>,
    pub(crate) budget: Budget,
    /// The size of its own copy of its knowledge, or 0 until it has learned a rule.
    knowledge_bytes: usize,
    pub(crate) input_link: ObjectId,
    pub(crate) output_link: ObjectId,
    pub(crate) reading: Reading,
    pub(crate) scratch: Scratch,
}

impl Mind {
    pub(crate) fn new(knowledge: &Knowledge, seed: u64) -> Self {
        let mut memory = Memory::default();
        let [io, input_link, output_link] = [(); 3].map(|()| memory.new_object(b'I', TOP));
        let mut mind = Self { input_link, output_link, ..Self::blank(knowledge, memory, seed) };
        let top = mind.push_goal(None);
        mind.memory.add(top, word::IO, value_of(io), Origin::Input);
        mind.memory.add(io, word::INPUT_LINK, value_of(input_link), Origin::Input);
        mind.memory.add(io, word::OUTPUT_LINK, value_of(output_link), Origin::Input);
        mind
    }

    /// A mind with no state and no links yet.
    fn blank(knowledge: &Knowledge, memory: Memory, seed: u64) -> Self {
        Self {
            memory,
            matcher: Matcher::default(),
            supports: Supports::default(),
            goals: vec![Goal::default()],
            highest_change: 0,
            changed: Vec::new(),
            changed_proposals: Vec::new(),
            changed_activities: Vec::new(),
            has_prohibited: false,
            has_module_links: knowledge.sees_module_links,
            abandoned: Vec::new(),
            phase: cycle::Phase::Input,
            waves: waves::Waves::default(),
            seed,
            registers: Registers::new(seed),
            parameters: exploration::Parameters::new(&knowledge.program.settings.exploration),
            values_are_exponents: knowledge.program.settings.exploration.policy == Policy::Boltzmann,
            learner: knowledge.learns.then(|| learning::Learner::new(knowledge)),
            firings: 0,
            firings_at_last_turn: 0,
            recent: [REMOVED_RULE; 8],
            interrupter: None,
            end: None,
            budget: Budget::default(),
            knowledge_bytes: knowledge.own_bytes(),
            input_link: ObjectId::NONE,
            output_link: ObjectId::NONE,
            reading: Reading::default(),
            scratch: Scratch::default(),
        }
    }

    /// The level of the bottom state.
    #[inline(always)]
    pub(crate) fn depth(&self) -> Level {
        self.memory.states.len() as Level
    }

    #[inline(always)]
    pub(crate) fn goal(&self, level: Level) -> &Goal {
        &self.goals[usize::from(level)]
    }

    #[inline(always)]
    fn goal_mut(&mut self, level: Level) -> &mut Goal {
        &mut self.goals[usize::from(level)]
    }

    #[inline(always)]
    fn pass<'a>(&'a mut self, knowledge: &'a Knowledge) -> Pass<'a> {
        Pass::new(knowledge, &mut self.memory, &mut self.matcher, &mut self.scratch.batch, &mut self.scratch.path)
    }

    pub(crate) fn meter(&mut self) -> &mut Option<Box<Meter>> {
        &mut self.matcher.meter
    }

    /// Gives it up after a panic has cut a step short, which leaves its records half changed.
    pub(crate) fn abandon(&mut self) {
        self.scratch.clear();
        self.end = Some(Box::new(Stop::Panicked));
    }

    /// The bytes that working memory and match state may take.
    #[inline(always)]
    fn room(&self) -> usize {
        self.budget.memory_limit().saturating_sub(self.knowledge_bytes)
    }

    /// The size of its working memory and match state.
    pub(crate) fn bytes(&self) -> usize {
        self.memory.bytes() + self.matcher.bytes() + self.supports.bytes()
    }
}

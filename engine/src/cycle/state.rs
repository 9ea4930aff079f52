//! All of one agent's state, as a struct of its parts.

use super::{Budget, Phase, Stop, View, firing::FiringScratch, limits::FiringCount, waves::Waves};
use crate::{
    compile::Knowledge,
    decide::{ActivityScratch, Decider, Explorer, GoalStack},
    functions::Registers,
    io::{Command, InputDelta, InputLink, InputWriter, OutputLink, Senses, Status},
    learn::Learner,
    long_term::LongTerm,
    memory::{Memory, Origin, TOP, value_of},
    program::Program,
    rete::Rete,
    support::Supports,
    symbol::{Identifier, word},
};

#[derive(Clone)]
pub(crate) struct AgentState {
    pub(crate) memory: Memory,
    pub(crate) rete: Rete,
    pub(crate) supports: Supports,
    pub(crate) stack: GoalStack,
    pub(crate) explorer: Explorer,
    /// Only an agent whose knowledge lets it learn has one.
    pub(crate) learner: Option<Box<Learner>>,
    /// Only an agent whose knowledge uses a long-term memory has one.
    pub(crate) long_term: Option<Box<LongTerm>>,
    pub(crate) input: InputLink,
    pub(crate) output: OutputLink,
    pub(crate) registers: Registers,
    pub(crate) seed: u64,

    pub(crate) phase: Phase,
    pub(crate) waves: Waves,
    pub(crate) firings: FiringCount,
    /// The rule that has asked for an interrupt.
    pub(crate) interrupter: Option<u32>,
    /// Why the agent has stopped. Only a reload starts it again.
    pub(crate) end: Option<Box<Stop>>,
    pub(crate) budget: Budget,
    /// The size of its own copy of its knowledge, or 0 until it has learned a rule.
    pub(super) knowledge_bytes: usize,
    pub(super) scratch: CycleScratch,
}

/// Buffers that are empty between the host's calls.
#[derive(Clone, Default)]
pub(super) struct CycleScratch {
    pub(super) firing: FiringScratch,
    pub(super) activities: ActivityScratch,
}

/// Borrows the parts that a [`Decider`] needs. A method would borrow all of the state, and leave none for its caller.
macro_rules! decider {
    ($state:expr, $knowledge:expr) => {
        $crate::decide::Decider {
            knowledge: $knowledge,
            memory: &mut $state.memory,
            rete: &mut $state.rete,
            supports: &mut $state.supports,
            stack: &mut $state.stack,
            learner: $state.learner.as_deref_mut().map(|learner| learner as &mut dyn $crate::decide::ChoiceLearner),
        }
    };
}
pub(super) use decider;

impl AgentState {
    /// The state of a new agent: a top state with its two links.
    pub(crate) fn new(knowledge: &Knowledge, seed: u64) -> Self {
        Self::blank(knowledge, seed).started(knowledge)
    }

    /// Gives a [blank](Self::blank) state its top state and its links.
    fn started(mut self, knowledge: &Knowledge) -> Self {
        let [io, input, output] = [(); 3].map(|()| self.memory.new_object(b'I', TOP));
        self.input.object = input;
        self.output.object = output;
        let top = self.decider(knowledge).push_state(None);
        self.memory.add(top, word::IO, value_of(io), Origin::Input);
        self.memory.add(io, word::INPUT_LINK, value_of(input), Origin::Input);
        self.memory.add(io, word::OUTPUT_LINK, value_of(output), Origin::Input);
        self
    }

    /// Starts again, with only what has been learned or stored in semantic memory.
    pub(crate) fn restart(&mut self, knowledge: &Knowledge) {
        let mut fresh = Self::blank(knowledge, self.seed);
        // Learned rules mention these by their numbers.
        fresh.memory.symbols = std::mem::take(&mut self.memory.symbols);
        fresh.learner = self.learner.take().map(|learner| learner.restarted());
        if let Some((new, old)) = fresh.long_term.as_mut().zip(self.long_term.take()) {
            new.semantic.iter_mut().zip(old.semantic).for_each(|(new, old)| new.memory = old.memory);
            new.apoptosis = old.apoptosis;
        }
        fresh.explorer = self.explorer.clone();
        fresh.registers.random = self.registers.random.clone();
        fresh.registers.constants = self.registers.constants;
        fresh.budget = self.budget;
        fresh.input.is_selective = self.input.is_selective;
        *self = fresh.started(knowledge);
    }

    /// A state with nothing in working memory, not even a top state.
    pub(crate) fn blank(knowledge: &Knowledge, seed: u64) -> Self {
        let mut memory = Memory::default();
        Self {
            long_term: LongTerm::new(knowledge, &mut memory),
            memory,
            rete: Rete::default(),
            supports: Supports::default(),
            stack: GoalStack::new(knowledge.sees_module_links),
            explorer: Explorer::new(&knowledge.program.settings.exploration),
            learner: knowledge.learns.then(|| Learner::new(knowledge)),
            input: InputLink::default(),
            output: OutputLink::default(),
            registers: Registers::new(seed),
            seed,
            phase: Phase::Input,
            waves: Waves::default(),
            firings: FiringCount::default(),
            interrupter: None,
            end: None,
            budget: Budget::default(),
            knowledge_bytes: knowledge.own_bytes(),
            scratch: CycleScratch::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn decider<'a>(&'a mut self, knowledge: &'a Knowledge) -> Decider<'a> {
        decider!(self, knowledge)
    }

    /// Takes a whole reading from the host.
    pub(crate) fn sense(
        &mut self,
        knowledge: &Knowledge,
        log: Option<&mut InputDelta>,
        write: impl for<'a, 'reading> FnOnce(&mut Senses<'a, 'reading>),
    ) {
        self.commit_last_call(knowledge);
        Senses::write_reading(InputWriter::new(&mut self.input, decider!(self, knowledge)), log, write);
    }

    /// Gives `obey` each command that is new or held.
    pub(crate) fn deliver(&mut self, knowledge: &Knowledge, obey: impl FnMut(Command<'_>) -> Status) {
        self.commit_last_call(knowledge);
        self.output.deliver(&mut decider!(self, knowledge), obey);
    }

    /// How many commands are new, and not held.
    pub(crate) fn count_new_commands(&self, knowledge: &Knowledge) -> usize {
        self.output.count_new_commands(View::new(knowledge, self).memory())
    }

    /// Whether any command is new or held.
    #[inline]
    pub(crate) fn has_commands(&self) -> bool {
        self.output.has_new_command(&self.memory)
    }

    /// Returns false if there is no such command on the output link.
    pub(crate) fn answer(&mut self, knowledge: &Knowledge, command: Identifier, status: Status) -> bool {
        self.commit_last_call(knowledge);
        self.output.answer(&mut decider!(self, knowledge), command, status)
    }

    /// Shows the matcher what the host's last call changed, before its next changes more. A snapshot has to do that too,
    /// since it cannot store unmatched changes. Doing it always means that taking a snapshot changes no decision.
    #[inline]
    pub(crate) fn commit_last_call(&mut self, knowledge: &Knowledge) {
        if self.memory.has_changes() {
            self.match_pending_input(knowledge);
        }
    }

    /// The agent's own program, with each value as learning has left it, and with the concepts that it has stored.
    pub(crate) fn learned_program(&self, knowledge: &Knowledge) -> Program {
        let mut program = knowledge.program.clone();
        if let Some(learner) = &self.learner {
            learner.write_values(&mut program);
        }
        let mut numbers = 0..;
        program.rules.retain(|_| numbers.next().is_some_and(|rule| !knowledge.is_forgotten(rule)));
        if let Some(semantic) = self.long_term.as_ref().and_then(|long_term| long_term.semantic.as_ref()) {
            program.concepts = semantic.memory.concepts();
        }
        program
    }

    /// Stops the agent after a panic has cut a step short, which leaves its records half changed.
    pub(crate) fn abandon(&mut self) {
        self.clear_scratch();
        self.end = Some(Box::new(Stop::Panicked));
    }

    /// A handle means nothing to another agent, so buffers are always handed over empty, however the last call ended.
    pub(super) fn clear_scratch(&mut self) {
        self.rete.scratch.clear();
        self.supports.scratch.clear();
        self.stack.scratch.clear();
        self.input.scratch.clear();
        self.output.scratch.clear();
        self.scratch.firing.clear();
        self.scratch.activities.clear();
    }

    /// Its size, with that of its own copy of its knowledge.
    pub(crate) fn bytes_with_knowledge(&self) -> usize {
        self.bytes() + self.knowledge_bytes
    }

    /// The size of its working memory, its match state and its own part of its long-term memories.
    pub(crate) fn bytes(&self) -> usize {
        let long_term = self.long_term.as_ref().map_or(0, |long_term| long_term.bytes());
        self.memory.bytes() + self.rete.matcher.bytes() + self.supports.bytes() + long_term
    }
}

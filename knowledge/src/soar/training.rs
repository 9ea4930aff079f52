//! `run` in a file: an agent runs the rules that have loaded so far, and what it learns becomes part of them.
//!
//! The runs of one load are limited in all, and each agent's seed follows from the load's, so a load ends and repeats.

use std::sync::Arc;

use tercel_engine::{
    Agent, Budget, HostFunctions, KnowledgeBase, Stop,
    program::{Concepts, Program, Rule},
};

use super::options::{Arguments, OptionTable, whole};

/// How many decisions all the runs of one load may make. Each counts for at least one for every rule that it compiles.
pub(super) const MAX_DECISIONS: u64 = 2_000_000;

pub(super) const RUN: &OptionTable = &[
    ('d', "decision"),
    ('e', "elaboration"),
    ('f', "forever"),
    ('g', "goal"),
    ('i', "interleave"),
    ('n', "noupdate"),
    ('o', "output"),
    ('p', "phase"),
    ('s', "self"),
    ('u', "update"),
];

/// The runs since the last `soar init` that were not made, because nothing would have been learned.
#[derive(Default)]
enum Skipped {
    #[default]
    Nothing,
    /// They can still be made, as this many decisions of one program.
    Decisions(Box<Program>, u64),
    /// They can no longer be made, since they were not of whole decisions or the program changed between them.
    Lost,
}

/// What a run leaves behind: the rules, each with whether it fired, and the concepts. The program's rules come first, in
/// their order.
type Trained = (Vec<(Rule, bool)>, Arc<Concepts>);

#[derive(Default)]
pub(super) struct Training {
    /// It lasts until `soar init`, or until its rules or settings change.
    agent: Option<Agent>,
    /// How many agents have been made.
    agents: u64,
    /// How much of [`MAX_DECISIONS`] has been used.
    spent: u64,
    skipped: Skipped,
}

impl Training {
    /// Forgets the agent and its skipped runs, as `soar init` does. What has been spent stays spent.
    pub(super) fn reset(&mut self) {
        self.agent = None;
        self.skipped = Skipped::Nothing;
    }

    /// Records a run that is not made now. `decisions` is `None` for a run that could not have been made.
    pub(super) fn skip(&mut self, program: Program, decisions: Option<u64>) {
        self.skipped = match (std::mem::take(&mut self.skipped), decisions) {
            (Skipped::Nothing, Some(count)) => Skipped::Decisions(program.into(), count),
            (Skipped::Decisions(same, earlier), Some(count)) if *same == program => {
                Skipped::Decisions(same, earlier.saturating_add(count))
            }
            _ => Skipped::Lost,
        };
    }

    /// The decisions that `program` has yet to make before it is known which of its rules have fired.
    pub(super) fn take_skipped(&mut self, program: &Program) -> Result<Option<u64>, String> {
        match std::mem::take(&mut self.skipped) {
            Skipped::Nothing => Ok(None),
            Skipped::Decisions(same, count) if *same == *program => Ok(Some(count)),
            _ => {
                Err("it is not known which rules have fired; `--never-fired` needs a run of whole decisions, with no \
                      change of rules or settings after it"
                    .into())
            }
        }
    }

    /// Makes so many decisions with `program`.
    pub(super) fn run(
        &mut self,
        wanted: u64,
        program: Program,
        functions: &HostFunctions,
        seed: u64,
    ) -> Result<Trained, String> {
        self.spent += program.rules.len() as u64;
        let too_long = || format!("the runs of one load may make {MAX_DECISIONS} decisions in all");
        let left = MAX_DECISIONS.checked_sub(self.spent).ok_or_else(too_long)?;
        let agent = match self.agent.take().filter(|agent| agent.program() == program) {
            Some(agent) => agent,
            None => {
                let knowledge =
                    KnowledgeBase::with_functions(program, functions.clone()).map_err(|it| it.to_string())?;
                self.agents += 1;
                // No two of them, nor the agent that is then made from the seed, draw the same numbers.
                Agent::new(&knowledge, seed ^ self.agents << 32).with_budget(Budget::GENEROUS)
            }
        };
        let agent = self.agent.insert(agent);
        let before = agent.decisions();
        let (stop, fired) = agent.run_noting_firings(wanted.min(left));
        self.spent += agent.decisions() - before;
        match stop {
            Stop::Decided if wanted > left => Err(too_long()),
            Stop::Exhausted(ref overrun) | Stop::Paused(ref overrun)
                if overrun.resource != tercel_engine::Resource::MaxGoalDepth =>
            {
                Err(format!("in this run the agent {stop}"))
            }
            _ => Ok((agent.program().rules.into_iter().zip(fired).collect(), agent.concepts())),
        }
    }
}

/// How many decisions `run WORDS` asks for. `None` if it counts something else.
pub(super) fn decisions(words: &[&str]) -> Result<Option<u64>, String> {
    let mut arguments = Arguments::read(words, RUN)?;
    // How a run is interleaved matters only among several agents.
    let step = arguments.operands.iter().position(|word| matches!(*word, "d" | "e" | "o" | "p"));
    if let Some(place) = step.filter(|_| arguments.has("interleave")) {
        arguments.operands.remove(place);
    }
    let count = match arguments.operands[..] {
        [] if arguments.has("decision") && !arguments.has("forever") => 1,
        [] => u64::MAX,
        [count] => whole(count)?,
        _ => return Err("`run` takes one number".into()),
    };
    Ok((!["elaboration", "goal", "output", "phase"].iter().any(|unit| arguments.has(unit))).then_some(count))
}

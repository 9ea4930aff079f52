//! `run` in a file: an agent runs the rules that have loaded so far, and what it learns becomes part of them.

use tercel_engine::{
    Agent, Budget, HostFunctions, KnowledgeBase, Stop,
    program::{Program, Rule},
};

use crate::diagnostic::brief;

/// How many decisions all the runs of one load may make. Each counts for at least one for every rule that it compiles.
const MAX_DECISIONS: u64 = 2_000_000;

#[derive(Default)]
pub(super) struct Training {
    /// It lasts until `soar init`, or until its rules or settings change.
    agent: Option<Agent>,
    agents: u64,
    spent: u64,
}

impl Training {
    pub(super) fn start_afresh(&mut self) {
        self.agent = None;
    }

    /// Carries out `run WORDS`, and returns the rules as it leaves them: those of `program` first, in their order.
    pub(super) fn run(
        &mut self,
        words: &[&str],
        program: Program,
        functions: &HostFunctions,
        seed: u64,
    ) -> Result<Vec<Rule>, String> {
        let wanted = decisions(words)?;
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
        let stop = agent.run(wanted.min(left), &mut ());
        self.spent += agent.decisions() - before;
        match stop {
            Stop::Decided if wanted > left => Err(too_long()),
            Stop::Exhausted(ref overrun) | Stop::Paused(ref overrun)
                if overrun.resource != tercel_engine::Resource::MaxGoalDepth =>
            {
                Err(format!("in this run the agent {stop}"))
            }
            _ => Ok(agent.program().rules),
        }
    }
}

fn decisions(words: &[&str]) -> Result<u64, String> {
    let mut count = u64::MAX;
    for word in words {
        match (*word, word.parse()) {
            (_, Ok(number)) => count = number,
            ("-d" | "--decision" | "-f" | "--forever" | "-s" | "--self" | "-n" | "--noupdate", _) => {}
            _ => return Err(format!("in a file, `run` takes a number of decisions, and not `{}`", brief(word))),
        }
    }
    Ok(count)
}

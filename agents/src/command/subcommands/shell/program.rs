//! A program with no game, run as `tercel run` would.

use tercel::{
    Agent, Budget, Console, Controls, HostFunctions, KnowledgeBase, Observer, Retrieval, Stop, Warning,
    explain::{Cost, Inspector},
};

use super::timeline::{Lookback, Segment, SegmentHandler, Timeline};
use crate::command::helpers::{explanation::Explanation, failure::Failure, knowledge::contents, terminal::say};

/// When there are more checkpoints than this, or they are larger together, every other one goes.
const MAX_CHECKPOINTS: usize = 64;
const MAX_BYTES: usize = 512 << 20;
/// How many decisions before the present are watched, to see what has ended.
const LOOKBACK: u64 = 100;

pub(super) struct Program {
    agent: Agent,
    /// It is made for the first command that changes the agent.
    console: Option<Console>,
    seed: u64,
    /// The agent at its start or just after the last such command, and then after every `interval` decisions. Going
    /// back runs on from one of them.
    checkpoints: Vec<Agent>,
    interval: u64,
    is_at_decision: bool,
}

#[derive(Default)]
struct Speech(String);

impl Observer for Speech {
    fn wants_text(&self) -> bool {
        true
    }

    fn wrote(&mut self, text: &str) {
        self.0 += text;
    }

    fn wants_retrievals(&self) -> bool {
        true
    }

    fn retrieved(&mut self, retrieval: &Retrieval) {
        let fresh_line = if self.0.is_empty() || self.0.ends_with('\n') { "" } else { "\n" };
        self.0 += &format!("{fresh_line}        {retrieval}\n");
    }

    fn warned(&mut self, warning: Warning) {
        self.0 += &format!("\nwarning: {warning}\n");
    }
}

/// Runs on to a decision, through any interrupts.
fn run_to(agent: &mut Agent, decision: u64, mut run: impl FnMut(&mut Agent)) {
    while agent.decisions() < decision && agent.end().is_none() {
        run(agent);
    }
}

impl Program {
    pub(super) fn new(knowledge: &KnowledgeBase, seed: u64) -> Self {
        let agent = Agent::new(knowledge, seed).with_budget(Budget::GENEROUS);
        Self { checkpoints: vec![agent.clone()], agent, console: None, seed, interval: 64, is_at_decision: true }
    }

    /// The earliest decision that can be gone back to.
    fn first(&self) -> u64 {
        self.checkpoints[0].decisions()
    }

    /// The agent as it was just after a decision.
    fn at(&self, decision: u64) -> Agent {
        let place = (decision.saturating_sub(self.first()) / self.interval) as usize;
        let mut agent = self.checkpoints[place.min(self.checkpoints.len() - 1)].clone();
        run_to(&mut agent, decision, |agent| _ = agent.run(decision - agent.decisions(), &mut ()));
        agent
    }

    fn keep_checkpoint(&mut self) {
        if self.agent.decisions() == self.first() + self.checkpoints.len() as u64 * self.interval {
            self.checkpoints.push(self.agent.clone());
            if self.checkpoints.len() > MAX_CHECKPOINTS
                || self.checkpoints.iter().map(Agent::footprint).sum::<usize>() > MAX_BYTES
            {
                self.checkpoints = std::mem::take(&mut self.checkpoints).into_iter().step_by(2).collect();
                self.interval *= 2;
            }
        }
    }

    /// Has an inspector watch from a decision to the present, each decision as a tick.
    fn watch(&self, from: u64, mut inspector: Inspector) -> Inspector {
        let mut run = |agent: &mut Agent| {
            inspector.begin(agent.decisions() + 1);
            inspector.run(agent, 1, &mut ());
        };
        let mut agent = self.at(from);
        run_to(&mut agent, self.agent.decisions(), &mut run);
        if !self.is_at_decision {
            run(&mut agent);
        }
        inspector
    }
}

impl Timeline for Program {
    fn introduction(&self) -> String {
        format!("{}, with no game.", contents(self.agent.knowledge().program().operators.as_ref(), self.agent.rules()))
    }

    fn agent(&self) -> &Agent {
        &self.agent
    }

    fn place(&self) -> String {
        format!("decision {}", self.agent.decisions())
    }

    fn advance(&mut self, handler: &mut SegmentHandler) -> Result<Option<String>, Failure> {
        let mut inspector = Inspector::default();
        let knowledge = self.agent.knowledge().clone();
        loop {
            let mut speech = Speech::default();
            inspector.begin(0);
            let stop = inspector.run(&mut self.agent, 1, &mut speech);
            let mark = inspector.marks().first();
            self.is_at_decision = mark.is_some();
            if self.is_at_decision {
                self.keep_checkpoint();
            }
            let has_arrived = handler(Segment {
                tick: None,
                decision: mark.map(|mark| (mark.decision, &mark.steps[..])),
                paths: mark.map_or(&[], |mark| &mark.paths),
                rules: &knowledge.program().rules,
                fired: mark.map_or(inspector.fired_since(), |mark| &mark.fired),
                speech: &speech.0,
                commands: &[],
            })?;
            if stop != Stop::Decided || has_arrived {
                return Ok((stop != Stop::Decided).then(|| format!("The agent {stop}.")));
            }
        }
    }

    fn rewind(&mut self, decision: u64) -> Result<(), Failure> {
        if decision == 0 && self.first() > 0 {
            Controls::of(&mut self.agent).restart();
            self.checkpoints = vec![self.agent.clone()];
        } else if decision < self.first() {
            return Err(Failure::input(format_args!(
                "the agent was changed at decision {}, and cannot go back before that",
                self.first()
            )));
        }
        self.agent = self.at(decision);
        self.is_at_decision = true;
        Ok(())
    }

    fn change(&mut self, mut line: &str) -> Result<String, Failure> {
        let console =
            self.console.take().or_else(|| Console::of(self.agent.clone(), HostFunctions::default(), self.seed));
        let console = console.ok_or_else(|| Failure::input("Soar's commands cannot change an operator file"))?;
        let console = self.console.insert(console);
        *console.agent_as_it_was() = self.agent.clone();
        let (mut text, mut error) = (String::new(), None);
        while error.is_none() && !line.trim().is_empty() {
            let reply = console.execute(line);
            reply.warnings.iter().for_each(say);
            error = reply.error.or(reply.request.map(|_| "give `run`, `step` or `init` on a line of its own".into()));
            text += &reply.text;
            line = &line[reply.length..];
        }
        self.agent = console.agent().map_err(Failure::input)?.clone();
        (self.checkpoints, self.interval, self.is_at_decision) = (vec![self.agent.clone()], 64, true);
        error.map_or(Ok(text), |error| Err(Failure::input(error.trim_start_matches("error: "))))
    }

    fn is_at_decision(&self) -> bool {
        self.is_at_decision
    }

    fn look_back(&mut self) -> Result<Lookback, Failure> {
        let inspector =
            self.watch(self.agent.decisions().saturating_sub(LOOKBACK), Inspector::default().with_endings());
        let explanation = Explanation::new(&self.agent, &inspector, "decision");
        Ok(Lookback { inspector, unit: "decision", explanation })
    }

    fn costs(&mut self) -> Result<Vec<Cost>, Failure> {
        Ok(self.watch(0, Inspector::default().with_costs()).costs())
    }
}

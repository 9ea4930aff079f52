//! A program with no game, run as `tercel run` would.

use tercel::{
    Agent, Budget, KnowledgeBase, Observer, Retrieval, Stop, Warning,
    explain::{Cost, Inspector},
};

use super::timeline::{Lookback, Segment, SegmentHandler, Timeline};
use crate::helpers::{explanation::Explanation, failure::Failure, knowledge::contents};

/// When there are more checkpoints than this, or they are larger together, every other one goes.
const MAX_CHECKPOINTS: usize = 64;
const MAX_BYTES: usize = 512 << 20;
/// How many decisions before the present are watched, to see what has ended.
const LOOKBACK: u64 = 100;

pub(super) struct Program {
    agent: Agent,
    /// The agent at its start, and then after every `interval` decisions. Going back runs on from one of them.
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
        Self { checkpoints: vec![agent.clone()], agent, interval: 64, is_at_decision: true }
    }

    /// The agent as it was just after a decision.
    fn at(&self, decision: u64) -> Agent {
        let mut agent = self.checkpoints[((decision / self.interval) as usize).min(self.checkpoints.len() - 1)].clone();
        run_to(&mut agent, decision, |agent| _ = agent.run(decision - agent.decisions(), &mut ()));
        agent
    }

    fn keep_checkpoint(&mut self) {
        if self.agent.decisions() == self.checkpoints.len() as u64 * self.interval {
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
        self.agent = self.at(decision);
        self.is_at_decision = true;
        Ok(())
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

//! Keeps a tick of an agent's operators within its budget.

use super::{bridge::Bridge, evaluator::Evaluator, subject::Subject};
use crate::{
    blackboard::mix,
    compile::operators::code::Node,
    cycle::{Overrun, Resource, Stop},
};

/// How many rounds may be free for each one in the budget. A loop can make new candidates for ever.
const MOST_FREE: usize = 20;
/// How many operators a notice of a loop names.
const MOST_NAMED: usize = 6;

/// Counts a tick's rounds against the budget of decisions. The first start of each candidate is free, so that it takes a
/// loop or a great many candidates to spend it.
#[derive(Default)]
pub(super) struct Rounds {
    budget: u32,
    /// How many rounds have done something, and at how many to ask whether they will ever end.
    count: usize,
    most: usize,
    /// The operator of each run that has started, with a hash of its arguments.
    started: Vec<(u16, u64)>,
}

impl Rounds {
    #[inline(always)]
    pub(super) fn start(&mut self, budget: u32) {
        (self.budget, self.count, self.most) = (budget, 0, budget as usize);
        self.started.clear();
    }

    #[inline(always)]
    pub(super) fn note_start(&mut self, evaluator: &Evaluator, run: usize, node: &Node) {
        let arguments = if !node.has_bindings { 0 } else { seed_of_run(evaluator, run) };
        self.started.push((evaluator.blackboard.runs[run].node, arguments));
    }

    #[inline(always)]
    pub(super) fn count(&mut self, evaluator: &mut Evaluator, bridge: Option<&Bridge>) -> Result<(), Box<Stop>> {
        self.count += 1;
        if self.count < self.most && has_matches_to_spare(evaluator) {
            Ok(())
        } else {
            self.ask_for_more(evaluator, bridge)
        }
    }

    #[cold]
    fn ask_for_more(&mut self, evaluator: &mut Evaluator, bridge: Option<&Bridge>) -> Result<(), Box<Stop>> {
        check_budget(evaluator)?;
        let (code, budget) = (evaluator.code, self.budget as usize);
        if self.count < budget {
            return Ok(());
        }
        self.started.sort_unstable();
        let starts = Vec::from_iter(self.started.chunk_by(PartialEq::eq));
        let free = starts.len().min(budget.saturating_mul(MOST_FREE).max(code.nodes.len()));
        self.most = budget.saturating_add(free);
        if self.count < self.most && has_matches_to_spare(evaluator) {
            return Ok(());
        }
        let mut repeated = Vec::from_iter(starts.iter().filter(|starts| starts.len() > 2).map(|starts| starts[0].0));
        repeated.dedup();
        let operator = repeated.first().map(|&node| Subject::Operator(node.into()));
        let rule = bridge.and_then(Bridge::busiest_rule);
        let busiest = operator.map(|it| it.name(code)).or(rule).or(Some(evaluator.subject.name(code)));
        if let Some(operator) = operator {
            let names = repeated.iter().take(MOST_NAMED).map(|&node| format!("`{}`", code.node(node).path));
            evaluator.attend(operator);
            evaluator
                .warn(None, format!("{} started again and again in one tick", Vec::from_iter(names).join(" and ")));
        }
        Err(Stop::Paused(Overrun { resource: Resource::Decisions, limit: self.budget.into(), busiest }).into())
    }
}

/// An agent recovers from a pause, so that must come well before its matches run out.
#[inline(always)]
fn has_matches_to_spare(evaluator: &Evaluator) -> bool {
    evaluator.steps <= evaluator.most_steps / 2
}

/// A hash of a run's arguments, and of the members that loops above it are at. It is the same for a record which has been
/// forgotten and made again.
#[inline(never)]
fn seed_of_run(evaluator: &Evaluator, run: usize) -> u64 {
    let (code, blackboard) = (evaluator.code, &*evaluator.blackboard);
    let arguments = blackboard.arguments(code, &blackboard.runs[run]).iter();
    let above = std::iter::successors(blackboard.parent(run), |&run| blackboard.parent(run));
    let sees_locals = code.node(blackboard.runs[run].node).details.sees_locals;
    let members = above.take_while(|_| sees_locals).filter_map(|above| {
        Some(blackboard.slot(code, above, code.node(blackboard.runs[above].node).details.repeat.as_ref()?.1))
    });
    arguments.copied().chain(members).map(|value| blackboard.heap.seed(&code.layout, value)).fold(0, mix)
}

/// The error is that it has run out of matches or of memory.
#[inline(always)]
pub(super) fn check_budget(evaluator: &mut Evaluator) -> Result<(), Box<Stop>> {
    let bytes = evaluator.blackboard.bytes() + size_of_val(&evaluator.buffers.commands[..]);
    if evaluator.culprit.is_none() && evaluator.steps <= evaluator.most_steps && bytes <= evaluator.most_bytes {
        return Ok(());
    }
    Err(exhaustion(evaluator))
}

#[cold]
fn exhaustion(evaluator: &mut Evaluator) -> Box<Stop> {
    let (resource, limit) = if evaluator.steps > evaluator.most_steps {
        (Resource::Matches, evaluator.most_steps)
    } else {
        (Resource::Memory, evaluator.most_bytes as u64)
    };
    let busiest = Some(evaluator.culprit.get_or_insert(evaluator.subject).name(evaluator.code));
    Stop::Exhausted(Overrun { resource, limit, busiest }).into()
}

//! Takes an operator that has a `plan` from one step to the next.
//!
//! Before each step the problem is grounded again. The plan stands if that is just what the plan expected, and is otherwise
//! searched for anew.

use xxhash_rust::xxh3::xxh3_64;

use super::{
    candidates::{hash_arguments, seed_of_arguments},
    evaluator::Evaluator,
    grounding::ground,
    sets::{self, Visit},
};
use crate::{
    blackboard::{Number, mix},
    compile::operators::{
        code::Node,
        details::{Outcome, slot},
    },
    planner::{Plan, Progress, Search, Step},
    program::operators::Sign,
    symbol::Word,
};

/// How many dead ends an agent remembers.
const MOST_DEAD_ENDS: usize = 32;

pub(super) enum Planned {
    /// It is not current if its search began in an earlier tick.
    Step {
        is_current: bool,
    },
    /// The search goes on in the next tick.
    Searching,
    Nothing,
}

/// The candidate in hand, as a step of its plan.
pub(super) fn step_in_hand(evaluator: &Evaluator, node: &Node) -> Step {
    let arguments = &evaluator.frame[evaluator.code.argument_base..][..node.arguments];
    Step {
        place: node.place,
        arguments: hash_arguments(evaluator, 0, &arguments[node.arguments - node.binders.len()..]),
    }
}

/// The step that the plan of the run with this number is at.
pub(super) fn current(evaluator: &Evaluator, owner: u32) -> Option<Step> {
    evaluator.blackboard.annex.as_ref()?.plan(owner)?.current
}

pub(super) fn is_current(evaluator: &Evaluator, owner: Option<u32>, node: &Node) -> bool {
    owner.and_then(|owner| current(evaluator, owner)) == Some(step_in_hand(evaluator, node))
}

/// A reload that changes the limit of a search gives each goal another chance.
fn dead_end_key(evaluator: &Evaluator, node: &Node) -> u64 {
    let goal = mix(xxh3_64(node.path.as_bytes()), evaluator.code.features.planning.most.into());
    seed_of_arguments(evaluator, goal, node.arguments)
}

/// Whether the candidate in hand has found no plan for the problem that it has now.
pub(super) fn is_dead_end(evaluator: &mut Evaluator, node: &Node) -> bool {
    let dead_ends = evaluator.blackboard.annex.as_ref().map_or(&[][..], |annex| &annex.dead_ends);
    let key = if dead_ends.is_empty() { return false } else { dead_end_key(evaluator, node) };
    let known = dead_ends.iter().find(|(own, _)| *own == key).map(|&(_, problem)| problem);
    known.is_some_and(|known| known == ground(evaluator, node, &[]).problem.fingerprint_without_costs())
}

fn with_plan<T>(evaluator: &mut Evaluator, run: usize, work: impl FnOnce(&mut Evaluator, &mut Plan) -> T) -> T {
    let id = evaluator.blackboard.runs[run].id;
    let mut plan = evaluator.blackboard.annex().take_plan(id).unwrap_or_default();
    let outcome = work(evaluator, &mut plan);
    let past_all = evaluator.code.node(evaluator.blackboard.runs[run].node).children.len() as u16;
    evaluator.blackboard.runs[run].step = plan.current.map_or(past_all, |step| step.place);
    let plans = &mut evaluator.blackboard.annex().plans;
    plans.reserve_exact(1);
    plans.push((id, plan));
    outcome
}

/// Gives the plan of the run in hand its next step.
pub(super) fn choose_step(evaluator: &mut Evaluator, run: usize) -> Planned {
    let (node, limits) = (evaluator.code.node(evaluator.blackboard.runs[run].node), evaluator.code.features.planning);
    with_plan(evaluator, run, |evaluator, plan| {
        let mut search = match plan.search.take() {
            Some(search) => *search,
            None => {
                let problem = ground(evaluator, node, &plan.failed).problem;
                if let Some(step) = plan.rest.pop()
                    && let (now, next) = problem.fingerprints(step)
                    && now == plan.expected
                {
                    (plan.current, plan.expected) = (Some(step), next);
                    return Planned::Step { is_current: true };
                }
                Search::new(problem)
            }
        };
        let before = search.work();
        let progress = search.advance(u64::from(limits.most).min(before + u64::from(limits.per_tick)));
        evaluator.steps += search.work() - before;
        (plan.current, plan.rest) = (None, Vec::new());
        match progress {
            Progress::Found(mut steps) if !steps.is_empty() => {
                plan.current = steps.pop();
                plan.expected = plan.current.map_or(0, |step| search.problem.fingerprints(step).1);
                plan.rest = steps;
                Planned::Step { is_current: before == 0 }
            }
            Progress::Unfinished if search.work() < limits.most.into() => {
                plan.search = Some(Box::new(search));
                Planned::Searching
            }
            _ => {
                if matches!(progress, Progress::Unfinished) {
                    let advice = "give it a nearer goal, or raise the `most` in `planning`";
                    evaluator.warn(
                        None,
                        format!("it gave up its search for a plan after {} steps of work; {advice}", limits.most),
                    );
                }
                if plan.failed.is_empty() {
                    note_dead_end(evaluator, node, search.problem.fingerprint_without_costs());
                }
                Planned::Nothing
            }
        }
    })
}

fn note_dead_end(evaluator: &mut Evaluator, node: &Node, problem: u64) {
    let key = dead_end_key(evaluator, node);
    let dead_ends = &mut evaluator.blackboard.annex().dead_ends;
    dead_ends.retain(|(own, _)| *own != key);
    if dead_ends.len() >= MOST_DEAD_ENDS {
        dead_ends.remove(0);
    }
    dead_ends.push((key, problem));
}

/// Leaves the current step of a run's plan, which can no longer run.
pub(super) fn drop_step(evaluator: &mut Evaluator, run: usize) {
    with_plan(evaluator, run, |_, plan| plan.current = None);
}

/// Leaves the current step of a run's plan. If it is done, it must be in hand, and the variables that it gives are set.
pub(super) fn end_step(evaluator: &mut Evaluator, run: usize, has_failed: bool) {
    let (code, it) = (evaluator.code, evaluator.blackboard.runs[run]);
    let step = code.node(it.node).children.get(usize::from(it.step)).map(|&step| code.node(step));
    with_plan(evaluator, run, |_, plan| plan.failed.extend(plan.current.take().filter(|_| has_failed)));
    let Some(step) = step.filter(|_| !has_failed) else { return };
    evaluator.blackboard.set_slot(code, run, slot::REASON, Word::MISSING);
    let mut changes = Vec::new();
    for outcome in step.details.gives.iter().filter(|outcome| outcome.variable.is_some()) {
        for_each_member(evaluator, outcome, &mut |evaluator| changes.push((outcome, evaluator.value(&outcome.value))));
    }
    for (outcome, value) in changes {
        let (Some(cell), Some(&value)) = (outcome.variable, evaluator.heap().members(&value).first()) else { continue };
        let old = evaluator.blackboard.state(code, cell);
        let new = if outcome.is_added { evaluator.calculate(&outcome.value, Sign::Add, old, value) } else { value };
        match code.features.meters.iter().find(|meter| meter.cell == cell) {
            Some(meter) => evaluator.heap().number(new).map(Number::float).map(|number| meter.clamp(number)),
            None => Some(new).filter(|new| !new.is_missing()),
        }
        .into_iter()
        .for_each(|new| evaluator.store(cell, new));
    }
}

/// Calls `visit` for each member that an outcome is for, with that bound, or once if it has none.
pub(super) fn for_each_member(evaluator: &mut Evaluator, outcome: &Outcome, visit: &mut dyn FnMut(&mut Evaluator)) {
    let Some(each) = &outcome.each else { return visit(evaluator) };
    sets::scan(evaluator, each, &mut |evaluator, _| {
        if !evaluator.allows(&each.filter) {
            return Visit::Drop;
        }
        visit(evaluator);
        Visit::Keep
    });
}

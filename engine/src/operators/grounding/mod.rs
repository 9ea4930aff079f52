//! Makes a planner's problem of an operator's `plan`, as things stand now.
//!
//! Each candidate of its steps is an action, and whatever they `give` is a fluent. All else that their formulas read is
//! worked out here, once, and taken to stay as it is.

mod fluents;
mod formulas;

use smallvec::SmallVec;

pub(crate) use self::fluents::{Fluents, Place};
use self::formulas::Grounder;
use super::{
    candidates::{Unfit, assess_for_plan, each_binding},
    evaluator::Evaluator,
    picks::Picking,
    planning::{for_each_member, step_in_hand},
    subject::Subject,
};
use crate::{
    compile::operators::code::{Node, Score},
    planner::{Action, Effect, Problem, Step, Term, Terms, Value},
    symbol::Word,
};

/// A problem, with what it takes to speak of it. The words are only good until the agent's heap is next collected.
pub(crate) struct Grounded {
    pub(crate) problem: Problem,
    pub(crate) fluents: Fluents,
    pub(crate) candidates: Vec<Candidate>,
}

pub(crate) struct Candidate {
    pub(crate) node: u32,
    pub(crate) step: Step,
    pub(crate) arguments: SmallVec<[Word; 3]>,
}

impl Candidate {
    fn bind<'a>(&self, evaluator: &mut Evaluator<'a, '_>) -> &'a Node {
        let node = evaluator.code.node(self.node);
        evaluator.attend(Subject::Operator(self.node));
        evaluator.arguments(self.arguments.len()).copy_from_slice(&self.arguments);
        evaluator.bind_locals(node);
        node
    }
}

/// Lists the candidates that could be steps, and notes what each gives.
fn gather(evaluator: &mut Evaluator, node: &Node, failed: &[Step], fluents: &mut Fluents) -> Vec<Candidate> {
    let mut candidates = Vec::with_capacity(node.children.len());
    for &index in &node.children {
        let (child, picking) = (evaluator.code.node(index), Picking { is_for_plan: true, ..Picking::new(index, None) });
        evaluator.attend(Subject::Operator(index));
        evaluator.steps += 1;
        each_binding(evaluator, child, 0, (true, picking), &mut |evaluator| {
            let step = step_in_hand(evaluator, child);
            if !failed.contains(&step)
                && assess_for_plan(evaluator, evaluator.code.node(index)).is_ok_and(Score::has_weight)
            {
                candidates.push(Candidate {
                    node: index,
                    step,
                    arguments: (*evaluator.arguments(child.arguments)).into(),
                });
                for outcome in &child.details.gives {
                    for_each_member(evaluator, outcome, &mut |evaluator| fluents.add(evaluator, outcome));
                }
            }
            true
        });
    }
    candidates
}

/// The candidates of a step that no plan can use, each with the reason, as far as the first few.
pub(crate) fn left_out<'a>(evaluator: &mut Evaluator<'a, '_>, step: u32, most: usize) -> Vec<(Vec<Word>, Unfit<'a>)> {
    let (node, mut found) = (evaluator.code.node(step), Vec::new());
    let picking = Picking { is_for_plan: true, ..Picking::new(step, None) };
    let mut unfit = Vec::new();
    each_binding(evaluator, node, 0, (!node.details.picks, picking), &mut |evaluator| {
        if assess_for_plan(evaluator, evaluator.code.node(step)).is_err() {
            unfit.push(evaluator.arguments(node.arguments).to_vec());
        }
        unfit.len() < most
    });
    for arguments in unfit {
        evaluator.arguments(arguments.len()).copy_from_slice(&arguments);
        found.extend(assess_for_plan(evaluator, node).err().map(|unfit| (arguments, unfit)));
    }
    found
}

/// The problem of the candidate or the run in hand, without the steps that have `failed`.
pub(crate) fn ground(evaluator: &mut Evaluator, node: &Node, failed: &[Step]) -> Grounded {
    let (focus, subject) = (evaluator.focus, evaluator.subject);
    evaluator.focus.run = None;
    let mut fluents = Fluents::default();
    let candidates = gather(evaluator, node, failed, &mut fluents);
    let mut grounder = Grounder::new(fluents, Terms::with_capacity(6 * candidates.len()));
    let mut actions = Vec::with_capacity(candidates.len());
    for candidate in &candidates {
        let mut effects = SmallVec::new();
        for outcome in &candidate.bind(evaluator).details.gives {
            for_each_member(evaluator, outcome, &mut |evaluator| {
                if let Some(fluent) = grounder.fluents.find_target(evaluator, &outcome.target) {
                    let value = grounder.effect(evaluator, fluent, outcome);
                    effects.push(Effect { fluent, is_added: outcome.is_added, value });
                }
            });
        }
        actions.push(Action { step: candidate.step, needs: SmallVec::new(), effects, cost: 0 });
    }
    // Only now is it known which values each fluent can have.
    grounder.knows_domains = true;
    for (candidate, action) in candidates.iter().zip(&mut actions) {
        let details = &candidate.bind(evaluator).details;
        details.needs.iter().for_each(|needs| grounder.tests(evaluator, needs, &mut action.needs));
        action.cost = match &details.cost {
            Some(cost) => grounder.term(evaluator, cost),
            None => grounder.terms.add(Term::Constant(Value::of_number(1.0))),
        };
    }
    evaluator.focus = focus;
    evaluator.attend(subject);
    let mut goal = SmallVec::new();
    node.until.iter().for_each(|until| grounder.tests(evaluator, until, &mut goal));
    let Grounder { fluents, terms, .. } = grounder;
    let mut problem = Problem { terms, start: fluents.start(evaluator), actions, goal };
    problem.drop_irrelevant();
    Grounded { problem, fluents, candidates }
}

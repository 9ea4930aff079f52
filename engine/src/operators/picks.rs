//! An operator's `pick`: the argument of which only one value makes a candidate.

use super::{
    candidates::{Unfit, assess, assess_for_plan},
    evaluator::{Evaluator, Focus},
    sets::{self, Visit},
};
use crate::{
    blackboard::Stage,
    compile::operators::code::{Effect, Expr, Node, Period, Score},
};

/// What a pick must know of the operator's place in its group.
#[derive(Clone, Copy)]
pub(super) struct Picking<'a> {
    pub(super) index: u32,
    /// The number of the run above, if there is one yet.
    pub(super) owner: Option<u32>,
    /// The operator's runs there.
    pub(super) runs: &'a [usize],
    /// Whether it picks for a plan, which may yet meet the operator's needs.
    pub(super) is_for_plan: bool,
}

impl Picking<'_> {
    pub(super) fn new(index: u32, owner: Option<u32>) -> Self {
        Self { index, owner, runs: &[], is_for_plan: false }
    }

    fn assess<'a>(self, evaluator: &mut Evaluator<'a, '_>) -> Result<Score, Unfit<'a>> {
        match self.is_for_plan {
            true => assess_for_plan(evaluator, evaluator.code.node(self.index)),
            false => assess(evaluator, self.owner, self.index),
        }
    }
}

/// Whether the parts of an operator's `when` that are the same for all that it could pick hold.
pub(super) fn are_gates_open(evaluator: &mut Evaluator, node: &Node) -> bool {
    all_hold(evaluator, &node.when, &node.details.gates)
}

fn all_hold(evaluator: &mut Evaluator, condition: &Option<Expr>, gates: &[usize]) -> bool {
    condition.iter().all(|condition| gates.iter().all(|&gate| evaluator.holds(&condition.conjuncts()[gate])))
}

/// Whether what is wrong with the candidate in hand would be wrong whatever else it picked.
fn rules_out_all(node: &Node, unfit: Unfit) -> bool {
    let picked = node.binders.last().map(|binder| binder.register);
    let is_own = |register| Some(register) == picked || node.details.locals.iter().any(|it| it.register == register);
    let is_common = |expr: &Expr| !expr.depends_on(&is_own);
    match unfit {
        Unfit::Achieved(until) => is_common(until),
        Unfit::Taken(reservation) => reservation.key.iter().all(is_common),
        Unfit::Vetoed(it) => {
            let number = match &it.effect {
                Effect::Rank(number) | Effect::Bonus(number) | Effect::Multiplier(number) => Some(number),
                Effect::Veto => None,
            };
            !matches!(it.period, Period::OwnCooldown(..)) && it.condition.iter().chain(number).all(is_common)
        }
        _ => false,
    }
}

/// Binds the last argument to the value that a run has, if that is still fit, or else to the best that is, and calls
/// `visit`. Without `prunes`, it also visits a run that is unfit and, if none is fit, the best of the rest.
pub(super) fn pick(
    evaluator: &mut Evaluator,
    node: &Node,
    picking: Picking,
    prunes: bool,
    visit: &mut dyn FnMut(&mut Evaluator) -> bool,
) -> bool {
    let (code, outside) = (evaluator.code, evaluator.focus);
    let binder = node.binders.last().expect("a pick is an argument");
    let mut has_visited = false;
    for &run in picking.runs {
        let (blackboard, it) = (&*evaluator.blackboard, evaluator.blackboard.runs[run]);
        let (&member, before) = blackboard.arguments(code, &it).split_last().expect("it has picked");
        let mut pairs = before.iter().zip(&evaluator.frame[code.argument_base..]);
        if it.stage == Stage::Ended || !pairs.all(|(&one, &other)| blackboard.heap.are_equal(one, other)) {
            continue;
        }
        evaluator.focus = Focus { run: Some(run), epoch: it.epoch };
        let is_there = sets::contains(evaluator, binder, member);
        let is_fit = is_there
            && (!binder.filters_early || evaluator.allows(&binder.filter))
            && picking.assess(evaluator).is_ok_and(Score::has_weight);
        evaluator.focus = outside;
        if is_fit {
            return visit(evaluator);
        } else if is_there && !prunes {
            has_visited = true;
            visit(evaluator);
        }
    }
    let order = binder.order.as_deref().map(|(first, number)| (*first, number));
    let accept = &mut |evaluator: &mut Evaluator| match picking.assess(evaluator) {
        Ok(score) if score.has_weight() => Visit::Keep,
        Err(unfit) if rules_out_all(node, unfit) => Visit::Stop,
        _ => Visit::Drop,
    };
    let may_start = are_gates_open(evaluator, node)
        && (picking.is_for_plan || all_hold(evaluator, &node.details.needs, &node.details.need_gates));
    if may_start && sets::best(evaluator, binder, order, accept).is_some() {
        return visit(evaluator);
    } else if prunes || has_visited {
        return true;
    }
    let has_any = sets::best(evaluator, binder, order, &mut |_| Visit::Keep).is_some() || {
        let set = evaluator.range(binder);
        !evaluator.bind(binder, set, 0).is_missing()
    };
    !has_any || visit(evaluator)
}

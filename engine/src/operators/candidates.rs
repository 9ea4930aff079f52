//! Finds an operator's candidates, and judges each by itself.

use foldhash::HashMap;

use super::{
    evaluator::{Evaluator, Focus},
    subject::Subject,
};
use crate::{
    blackboard::{Marks, Stage, mix},
    compile::operators::code::{Consideration, Effect, Expr, Node, Period},
    program::operators::Group,
    symbol::Word,
};

/// The limit on a product of multipliers, as for Soar rules' preferences.
const HEAVIEST: f64 = 1e290;
/// With more runs of one operator than this, they are indexed by their arguments.
const FEW_RUNS: usize = 8;

/// Why a candidate cannot be selected, whatever others there are.
#[derive(Clone, Copy)]
pub(crate) enum Unfit<'a> {
    Fails(&'a Expr),
    /// Its `until` holds already.
    Achieved(&'a Expr),
    /// It has had its turn in this tick.
    Spent,
    /// It is a script, none of whose steps can run.
    NoStep,
    Vetoed(&'a Consideration),
}

/// What a candidate's considerations come to. Each is `None` if none of its kind applies.
#[derive(Clone, Copy, Default)]
pub(crate) struct Score {
    pub(crate) rank: Option<f64>,
    pub(crate) bonus: Option<f64>,
    pub(crate) multiplier: Option<f64>,
}

impl Score {
    #[inline(always)]
    pub(super) fn has_weight(self) -> bool {
        self.bonus.unwrap_or(1.0) * self.multiplier.unwrap_or(1.0) > 0.0
    }
}

/// A candidate that is fit to be selected.
#[derive(Clone, Copy)]
pub(crate) struct Offer {
    pub(crate) node: u32,
    /// Where its arguments start in the list of all offers' arguments.
    pub(crate) arguments: usize,
    pub(crate) focus: Focus,
    pub(crate) score: Score,
}

/// The offers of one group.
#[derive(Default)]
pub(crate) struct Offers {
    pub(crate) list: Vec<Offer>,
    pub(crate) arguments: Vec<Word>,
    /// The run whose group it is, or `None` at the top.
    pub(crate) owner: Option<usize>,
    /// The group's runs, in the order of their operators.
    pub(super) running: Vec<usize>,
    /// The runs of the operator in hand, by their arguments, if there are many.
    index: HashMap<u64, usize>,
}

/// Binds each combination of an operator's own arguments from the `first` on, until `visit` returns false. With `prunes`,
/// it leaves out those that an early filter rules out.
pub(crate) fn each_binding(
    evaluator: &mut Evaluator,
    node: &Node,
    first: usize,
    prunes: bool,
    visit: &mut dyn FnMut(&mut Evaluator) -> bool,
) -> bool {
    let Some(binder) = node.binders.get(first) else { return visit(evaluator) };
    let set = evaluator.range(binder);
    (0..set.count()).all(|place| {
        evaluator.bind(binder, set, place);
        let is_ruled_out = prunes && binder.filters_early && !evaluator.allows(&binder.filter);
        !evaluator.is_exhausted() && (is_ruled_out || each_binding(evaluator, node, first + 1, prunes, visit))
    })
}

/// A hash of the arguments that are bound.
pub(crate) fn hash_arguments(evaluator: &Evaluator, seed: u64, arguments: &[Word]) -> u64 {
    arguments.iter().fold(seed, |hash, &value| mix(hash, evaluator.heap().identity(&evaluator.code.layout, value)))
}

/// What is noted of a candidate that has had its turn under the run with this number. A step has it for all its candidates.
pub(crate) fn spent_key(evaluator: &mut Evaluator, owner: u32, node: u32) -> u64 {
    let (code, seed) = (evaluator.code, mix(owner.into(), node.into()));
    let is_step = code.node(code.node(node).parent).group == Group::Script;
    let arguments =
        &evaluator.registers.values[code.argument_base..][..if is_step { 0 } else { code.node(node).arguments }];
    hash_arguments(evaluator, seed, arguments)
}

#[inline]
pub(super) fn is_spent(evaluator: &mut Evaluator, owner: u32, node: u32) -> bool {
    evaluator.blackboard.annex.as_ref().is_some_and(|annex| !annex.spent.is_empty()) && {
        let key = spent_key(evaluator, owner, node);
        evaluator.blackboard.annex().spent.contains(&key)
    }
}

/// Judges the candidate whose arguments are bound and have passed the early filters. `owner` is the number of the run
/// above it, or `None` if that has yet to be selected.
#[inline]
pub(crate) fn assess<'a>(
    evaluator: &mut Evaluator<'a, '_>,
    owner: Option<u32>,
    index: u32,
) -> Result<Score, Unfit<'a>> {
    let node = evaluator.code.node(index);
    if let Some(when) = node.when.as_ref().filter(|when| !evaluator.holds(when)) {
        return Err(Unfit::Fails(when));
    }
    let late_filters = node.binders.iter().filter(|binder| !binder.filters_early);
    if let Some(filter) = late_filters.filter_map(|binder| binder.filter.as_ref()).find(|it| !evaluator.holds(it)) {
        return Err(Unfit::Fails(filter));
    }
    if evaluator.focus.run.is_none() {
        if let Some(until) = node.until.as_ref().filter(|until| evaluator.holds(until)) {
            return Err(Unfit::Achieved(until));
        } else if owner.is_some_and(|owner| is_spent(evaluator, owner, index)) {
            return Err(Unfit::Spent);
        } else if node.group == Group::Script && !node.enables_steps && !could_run_a_step(evaluator, index) {
            return Err(Unfit::NoStep);
        }
    }
    let mut score = Score::default();
    for consideration in &node.considerations {
        if !applies(evaluator, consideration) {
            continue;
        }
        let (Effect::Rank(number) | Effect::Bonus(number) | Effect::Multiplier(number)) = &consideration.effect else {
            return Err(Unfit::Vetoed(consideration));
        };
        let Some(number) = evaluator.number(number) else { continue };
        if number <= 0.0 && consideration.veto.is_some() {
            return Err(Unfit::Vetoed(consideration));
        }
        let number = number.clamp(-HEAVIEST, HEAVIEST);
        match consideration.effect {
            Effect::Rank(_) => score.rank = Some(score.rank.map_or(number, |rank| rank.max(number))),
            Effect::Bonus(_) => score.bonus = Some(score.bonus.unwrap_or(0.0) + number),
            _ => score.multiplier = Some((score.multiplier.unwrap_or(1.0) * number.max(0.0)).min(HEAVIEST)),
        }
    }
    Ok(score)
}

/// Whether a consideration applies to the candidate in hand.
#[inline(always)]
pub(crate) fn applies(evaluator: &mut Evaluator, consideration: &Consideration) -> bool {
    let is_in_period = match consideration.period {
        Period::Always => true,
        Period::Selected => evaluator.focus.run.is_some(),
        Period::Cooldown(cell, _) => evaluator.is_before(cell),
    };
    is_in_period && evaluator.allows(&consideration.condition)
}

#[inline(never)]
fn could_run_a_step(evaluator: &mut Evaluator, script: u32) -> bool {
    let code = evaluator.code;
    let could_run = code.node(script).children.iter().any(|&step| {
        evaluator.attend(Subject::Operator(step));
        evaluator.steps += 1;
        !each_binding(evaluator, code.node(step), 0, true, &mut |evaluator| assess(evaluator, None, step).is_err())
    });
    evaluator.attend(Subject::Operator(script));
    could_run
}

impl Offers {
    /// Starts on the group of a run, or on the top group, with no offers.
    #[inline]
    pub(crate) fn start(&mut self, evaluator: &mut Evaluator, owner: Option<usize>) {
        self.list.clear();
        self.arguments.clear();
        self.running.clear();
        self.owner = owner;
        let runs = &evaluator.blackboard.runs;
        for child in evaluator.blackboard.children(owner) {
            if runs[child].stage != Stage::Ended {
                self.running.push(child);
            }
        }
        evaluator.enter(owner);
    }

    /// The number of the run whose group it is. That of the top group is 0.
    #[inline]
    pub(crate) fn owner_id(&self, evaluator: &Evaluator) -> u32 {
        self.owner.map_or(0, |owner| evaluator.blackboard.runs[owner].id)
    }

    /// The operator whose group it is.
    pub(crate) fn group<'a>(&self, evaluator: &Evaluator<'a, '_>) -> &'a Node {
        evaluator.code.node(self.owner.map_or(0, |owner| evaluator.blackboard.runs[owner].node))
    }

    pub(crate) fn arguments_of(&self, offer: &Offer, node: &Node) -> &[Word] {
        &self.arguments[offer.arguments..][..node.arguments]
    }

    /// Adds the offers of one of the group's operators.
    #[inline]
    pub(crate) fn gather(&mut self, evaluator: &mut Evaluator, index: u32) {
        let node = evaluator.code.node(index);
        let (own, epoch) = self.prepare(evaluator, index);
        if node.binders.is_empty() {
            evaluator.focus = self.focus(evaluator, self.running[own].first().copied(), epoch);
            return self.offer(evaluator, index);
        }
        self.visit(evaluator, index, true, &mut |this, evaluator| {
            this.offer(evaluator, index);
            true
        });
    }

    /// Turns to each candidate of one of the group's operators, until `visit` returns false.
    pub(crate) fn visit(
        &mut self,
        evaluator: &mut Evaluator,
        index: u32,
        prunes: bool,
        visit: &mut dyn FnMut(&mut Self, &mut Evaluator) -> bool,
    ) {
        let node = evaluator.code.node(index);
        let (own, epoch) = self.prepare(evaluator, index);
        self.index.clear();
        if own.len() > FEW_RUNS {
            let blackboard = &*evaluator.blackboard;
            let hash =
                |run: usize| hash_arguments(evaluator, 0, blackboard.arguments(evaluator.code, &blackboard.runs[run]));
            self.index.extend(self.running[own.clone()].iter().map(|&run| (hash(run), run)));
        }
        evaluator.focus = Focus { run: None, epoch };
        each_binding(evaluator, node, 0, prunes, &mut |evaluator| {
            let run = self.run_in_hand(evaluator, node, own.clone());
            evaluator.focus = self.focus(evaluator, run, epoch);
            let goes_on = visit(self, evaluator);
            evaluator.focus = Focus { run: None, epoch };
            goes_on
        });
    }

    /// Returns the places in `running` of an operator's runs, and the turn whose draws its other candidates go by: that of
    /// whatever has their place.
    #[inline(always)]
    fn prepare(&self, evaluator: &mut Evaluator, index: u32) -> (std::ops::Range<usize>, u32) {
        evaluator.attend(Subject::Operator(index));
        evaluator.steps += 1;
        let (code, blackboard) = (evaluator.code, &*evaluator.blackboard);
        let node_of = |&run: &usize| u32::from(blackboard.runs[run].node);
        let own = match self.running[..] {
            [] => 0..0,
            [only] => 0..usize::from(node_of(&only) == index),
            _ => {
                self.running.partition_point(|it| node_of(it) < index)
                    ..self.running.partition_point(|it| node_of(it) <= index)
            }
        };
        let node = code.node(index);
        if !code.node(node.parent).has_chance {
            return (own, blackboard.turn);
        }
        let mut runs = self.running.iter().map(|&run| &blackboard.runs[run]);
        let holder = runs.find(|run| !run.marks.contains(Marks::LEAVING) && code.node(run.node).clashes_with(node));
        (own, holder.map_or(blackboard.turn, |holder| holder.epoch))
    }

    #[inline(always)]
    fn focus(&self, evaluator: &Evaluator, run: Option<usize>, epoch: u32) -> Focus {
        Focus { run, epoch: run.map_or(epoch, |run| evaluator.blackboard.runs[run].epoch) }
    }

    /// The run whose arguments are those that are bound.
    fn run_in_hand(&self, evaluator: &Evaluator, node: &Node, own: std::ops::Range<usize>) -> Option<usize> {
        let (code, blackboard) = (evaluator.code, &*evaluator.blackboard);
        let bound = &evaluator.registers.values[code.argument_base..][..node.arguments];
        if own.len() > FEW_RUNS {
            return self.index.get(&hash_arguments(evaluator, 0, bound)).copied();
        }
        self.running[own].iter().copied().find(|&run| {
            let arguments = blackboard.arguments(code, &blackboard.runs[run]);
            arguments.iter().zip(bound).all(|(&one, &other)| blackboard.heap.are_equal(one, other))
        })
    }

    /// Adds the candidate in hand, if it is fit.
    #[inline(always)]
    fn offer(&mut self, evaluator: &mut Evaluator, index: u32) {
        if let Ok(score) = assess(evaluator, Some(self.owner_id(evaluator)), index) {
            self.add(evaluator, index, score);
        }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, evaluator: &mut Evaluator, node: u32, score: Score) {
        self.list.push(Offer { node, arguments: self.arguments.len(), focus: evaluator.focus, score });
        let count = evaluator.code.node(node).arguments;
        if count > 0 {
            self.arguments.extend_from_slice(evaluator.arguments(count));
        }
    }
}

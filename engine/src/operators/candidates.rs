//! Finds an operator's candidates, and judges each by itself.

use std::{
    hash::{BuildHasher, Hash, Hasher},
    num::NonZeroU64,
    ops::Range,
};

use foldhash::{HashMap, quality::FixedState};
use smallvec::SmallVec;

use super::{
    evaluator::{Evaluator, Focus},
    picks::{self, Picking},
    planning,
    sets::{self, Visit},
    subject::Subject,
    teamwork,
};
use crate::{
    blackboard::{Marks, Run, Stage, mix},
    compile::operators::{
        code::{Binder, Consideration, Effect, Expr, Node, Period, Score},
        details::{Reservation, slot},
    },
    program::operators::Group,
    symbol::Word,
};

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
    /// Its `needs` are not met.
    Unmet(&'a Expr),
    Taken(&'a Reservation),
    /// It would fail at once for this reason, since its steps cannot run.
    Unable(Word),
    /// It has found no plan, and nothing that bears on that has changed.
    NoPlan,
    /// It is not the step that its plan is at.
    Unplanned,
    /// It is a loop over no members.
    NoMember,
}

/// What would become of a step if its turn came now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Prospect {
    Runs,
    /// Its purpose is met already.
    Achieved,
    /// It cannot run, for this reason, in a way that makes a script fail.
    Fails(Word),
    Skipped,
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

impl Offer {
    /// One that is only for a draw, and so needs no arguments.
    #[inline(always)]
    pub(super) fn bare(node: u32, score: Score) -> Self {
        Self { node, arguments: 0, focus: Focus::default(), score }
    }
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
pub(super) fn each_binding(
    evaluator: &mut Evaluator,
    node: &Node,
    first: usize,
    (prunes, picking): (bool, Picking),
    visit: &mut dyn FnMut(&mut Evaluator) -> bool,
) -> bool {
    let Some(binder) = node.binders.get(first) else { return visit(evaluator) };
    if first + 1 == node.binders.len() && node.details.picks {
        return picks::pick(evaluator, node, picking, prunes, visit);
    }
    let set = evaluator.range(binder);
    (0..set.count()).all(|place| {
        evaluator.bind(binder, set, place);
        let is_ruled_out = prunes && binder.filters_early && !evaluator.allows(&binder.filter);
        !evaluator.is_exhausted()
            && (is_ruled_out || each_binding(evaluator, node, first + 1, (prunes, picking), visit))
    })
}

/// A hash of the first few arguments that are bound. It is the same for a thing that has gone and come back.
pub(crate) fn seed_of_arguments(evaluator: &Evaluator, seed: u64, count: usize) -> u64 {
    let arguments = evaluator.frame[evaluator.code.argument_base..][..count].iter();
    arguments.fold(seed, |hash, &value| mix(hash, evaluator.heap().seed(&evaluator.code.layout, value)))
}

/// A hash of the arguments that are bound.
pub(crate) fn hash_arguments(evaluator: &Evaluator, seed: u64, arguments: &[Word]) -> u64 {
    arguments.iter().fold(seed, |hash, &value| mix(hash, evaluator.heap().identity(&evaluator.code.layout, value)))
}

/// What is noted of a candidate that has had its turn under the run with this number. A step of a `script` or a `try` has
/// it for all its candidates, and a turn for each member of a loop.
pub(crate) fn spent_key(evaluator: &mut Evaluator, owner: u32, node: u32) -> NonZeroU64 {
    let (code, seed) = (evaluator.code, mix(owner.into(), node.into()));
    let parent = code.node(code.node(node).parent);
    let arguments = match (&parent.details.repeat, parent.group) {
        (Some((member, _)), _) => &evaluator.frame[member.register as usize..][..1],
        (None, Group::Script | Group::Try) => &[],
        (None, _) => &evaluator.frame[code.argument_base..][..code.node(node).arguments],
    };
    NonZeroU64::MIN | hash_arguments(evaluator, seed, arguments)
}

#[inline(always)]
pub(super) fn is_spent(evaluator: &mut Evaluator, owner: u32, node: u32) -> bool {
    evaluator.blackboard.has_spent_any() && {
        std::hint::cold_path();
        let key = spent_key(evaluator, owner, node);
        evaluator.blackboard.has_spent(key)
    }
}

/// Judges the candidate whose arguments are bound and have passed the early filters. `owner` is the number of the run
/// above it, or `None` if that has yet to be selected.
#[inline(always)]
pub(crate) fn assess<'a>(
    evaluator: &mut Evaluator<'a, '_>,
    owner: Option<u32>,
    index: u32,
) -> Result<Score, Unfit<'a>> {
    let node = evaluator.code.node(index);
    if node.is_elaborate {
        return assess_elaborate(evaluator, owner, index);
    }
    check_when(evaluator, node)?;
    if evaluator.focus.run.is_none() {
        check_start(evaluator, owner, index)?;
        if node.group == Group::Script && !node.enables_steps {
            check_steps(evaluator, index)?;
        }
    }
    score(evaluator, node)
}

#[inline(never)]
fn assess_elaborate<'a>(evaluator: &mut Evaluator<'a, '_>, owner: Option<u32>, index: u32) -> Result<Score, Unfit<'a>> {
    let (code, node) = (evaluator.code, evaluator.code.node(index));
    if code.node(node.parent).group == Group::Plan && !planning::is_current(evaluator, owner, node) {
        return Err(Unfit::Unplanned);
    }
    check_conditions(evaluator, node)?;
    if evaluator.focus.run.is_none() {
        check_start(evaluator, owner, index)?;
        if let Some(needs) = node.details.needs.as_ref().filter(|needs| !evaluator.holds(needs)) {
            return Err(Unfit::Unmet(needs));
        } else if node.group.has_steps() && !node.enables_steps {
            check_steps(evaluator, index)?;
        }
    }
    let score = score(evaluator, node)?;
    check_reservations(evaluator, node).map(|()| score)
}

/// Judges the candidate in hand by all that a plan cannot change.
pub(super) fn assess_for_plan<'a>(evaluator: &mut Evaluator<'a, '_>, node: &'a Node) -> Result<Score, Unfit<'a>> {
    check_conditions(evaluator, node)?;
    let score = score(evaluator, node)?;
    check_reservations(evaluator, node).map(|()| score)
}

#[inline(always)]
fn check_when<'a>(evaluator: &mut Evaluator, node: &'a Node) -> Result<(), Unfit<'a>> {
    node.when.as_ref().filter(|when| !evaluator.holds(when)).map_or(Ok(()), |when| Err(Unfit::Fails(when)))
}

#[inline(always)]
fn check_conditions<'a>(evaluator: &mut Evaluator, node: &'a Node) -> Result<(), Unfit<'a>> {
    if node.slots > 0 {
        evaluator.bind_locals(node);
    }
    check_when(evaluator, node)?;
    let mut late = node.binders.iter().filter(|binder| !binder.filters_early).filter_map(|it| it.filter.as_ref());
    late.find(|filter| !evaluator.holds(filter)).map_or(Ok(()), |filter| Err(Unfit::Fails(filter)))
}

#[inline(always)]
fn check_start<'a>(evaluator: &mut Evaluator<'a, '_>, owner: Option<u32>, index: u32) -> Result<(), Unfit<'a>> {
    match evaluator.code.node(index).until.as_ref().filter(|until| evaluator.holds(until)) {
        Some(until) => Err(Unfit::Achieved(until)),
        None if owner.is_some_and(|owner| is_spent(evaluator, owner, index)) => Err(Unfit::Spent),
        None => Ok(()),
    }
}

#[inline(always)]
fn check_reservations<'a>(evaluator: &mut Evaluator, node: &'a Node) -> Result<(), Unfit<'a>> {
    let taken = node.details.reserves.iter().find(|reservation| !teamwork::is_free(evaluator, reservation));
    taken.map_or(Ok(()), |reservation| Err(Unfit::Taken(reservation)))
}

#[inline(always)]
fn score<'a>(evaluator: &mut Evaluator, node: &'a Node) -> Result<Score, Unfit<'a>> {
    let mut score = node.base;
    for consideration in &node.considerations[node.constants..] {
        if !applies(evaluator, consideration) {
            continue;
        }
        match consideration.literal.or_else(|| number_of(evaluator, consideration)) {
            Some(number) if number <= 0.0 && consideration.veto.is_some() => return Err(Unfit::Vetoed(consideration)),
            Some(number) => score.add(&consideration.effect, number),
            None if matches!(consideration.effect, Effect::Veto) => return Err(Unfit::Vetoed(consideration)),
            None => {}
        }
    }
    Ok(score)
}

#[inline(never)]
fn number_of(evaluator: &mut Evaluator, consideration: &Consideration) -> Option<f64> {
    match &consideration.effect {
        Effect::Rank(number) | Effect::Bonus(number) | Effect::Multiplier(number) => evaluator.number(number),
        Effect::Veto => None,
    }
}

/// Whether the candidate in hand is [fit](assess).
#[inline(never)]
pub(super) fn is_fit(evaluator: &mut Evaluator, owner: Option<u32>, index: u32) -> bool {
    assess(evaluator, owner, index).is_ok()
}

/// Whether a consideration applies to the candidate in hand.
#[inline(always)]
pub(crate) fn applies(evaluator: &mut Evaluator, consideration: &Consideration) -> bool {
    let is_in_period = match consideration.period {
        Period::Always => true,
        Period::Selected => evaluator.focus.run.is_some(),
        Period::Cooldown(cell, _) => evaluator.is_before(cell),
        Period::OwnCooldown(salt, arguments, _) => own_cooldown(evaluator, salt, arguments).is_some(),
    };
    is_in_period && evaluator.allows(&consideration.condition)
}

/// How much is left of a cooldown that the candidate in hand has for itself.
#[inline(never)]
pub(crate) fn own_cooldown(evaluator: &Evaluator, salt: u64, arguments: u32) -> Option<f64> {
    let cooldowns = Some(&evaluator.blackboard.annex.as_ref()?.cooldowns).filter(|it| !it.is_empty())?;
    let over = cooldowns.get(&seed_of_arguments(evaluator, salt, arguments as usize))?;
    Some(over - evaluator.blackboard.now).filter(|&left| left > 0.0)
}

/// Checks that the candidate in hand, which has steps, would not be over as soon as it had started.
#[inline(never)]
fn check_steps<'a>(evaluator: &mut Evaluator<'a, '_>, index: u32) -> Result<(), Unfit<'a>> {
    let (code, node) = (evaluator.code, evaluator.code.node(index));
    if node.slots > 0 {
        if node.group == Group::Plan {
            return if planning::is_dead_end(evaluator, node) { Err(Unfit::NoPlan) } else { Ok(()) };
        } else if node.details.bookmark.is_some_and(|cell| !evaluator.blackboard.state(code, cell).is_missing()) {
            return Ok(());
        } else if let Some((binder, _)) = &node.details.repeat {
            let accept = &mut |it: &mut Evaluator| if it.allows(&binder.filter) { Visit::Keep } else { Visit::Drop };
            return sets::best(evaluator, binder, None, accept).map(drop).ok_or(Unfit::NoMember);
        }
    }
    let is_try = node.group == Group::Try;
    let mut verdict = Err(if is_try { Unfit::Unable(code.features.reasons.unable) } else { Unfit::NoStep });
    for &step in &node.children {
        verdict = match (prospect(evaluator, step), is_try) {
            (Prospect::Runs, _) => Ok(()),
            (Prospect::Fails(reason), false) => Err(Unfit::Unable(reason)),
            (Prospect::Achieved, true) => Err(Unfit::NoStep),
            (Prospect::Fails(reason), true) => {
                // A later alternative may be just for this reason.
                let own = node.details.locals.iter().find(|local| local.slot == slot::REASON);
                own.into_iter().for_each(|local| *evaluator.register(local.register) = reason);
                verdict = Err(Unfit::Unable(reason));
                continue;
            }
            _ => continue,
        };
        break;
    }
    evaluator.attend(Subject::Operator(index));
    verdict
}

/// The prospect of a step under the arguments that are bound, as if it were not running.
pub(crate) fn prospect(evaluator: &mut Evaluator, step: u32) -> Prospect {
    let (node, reasons) = (evaluator.code.node(step), &evaluator.code.features.reasons);
    evaluator.attend(Subject::Operator(step));
    evaluator.steps += 1;
    evaluator.focus.run = None;
    let mut best = Prospect::Skipped;
    if node.details.picks && picks::are_gates_open(evaluator, node) {
        best = Prospect::Fails(reasons.unable);
    }
    // Where nothing can be picked, the nearest miss says why.
    each_binding(evaluator, node, 0, (!node.details.picks, Picking::new(step, None)), &mut |evaluator| {
        let is_left_out = |binder: &Binder| {
            (binder.filters_early && !evaluator.allows(&binder.filter)) || !sets::has_key(evaluator, binder)
        };
        if node.details.picks && node.binders.iter().any(is_left_out) {
            return true;
        }
        best = match assess(evaluator, None, step) {
            Ok(_) => Prospect::Runs,
            _ if best == Prospect::Achieved => best,
            Err(Unfit::Achieved(_)) => Prospect::Achieved,
            Err(Unfit::NoStep) if node.group == Group::Try => Prospect::Achieved,
            Err(Unfit::Unmet(_)) => Prospect::Fails(reasons.unable),
            Err(Unfit::Taken(_)) => Prospect::Fails(reasons.taken),
            Err(Unfit::Unable(reason)) => Prospect::Fails(reason),
            Err(Unfit::NoPlan) => Prospect::Fails(reasons.no_plan),
            Err(_) => best,
        };
        best != Prospect::Runs
    });
    best
}

impl Offers {
    /// Starts on the group of a run, or on the top group, with no offers.
    #[inline(always)]
    pub(crate) fn start(&mut self, evaluator: &mut Evaluator, owner: Option<usize>) {
        self.list.clear();
        self.arguments.clear();
        self.running.clear();
        self.owner = owner;
        let blackboard = &*evaluator.blackboard;
        for child in blackboard.children(owner).filter(|&child| blackboard.runs[child].stage != Stage::Ended) {
            self.running.push(child);
        }
        evaluator.enter(owner);
    }

    /// The number of the run whose group it is. That of the top group is 0.
    #[inline(always)]
    pub(crate) fn owner_id(&self, evaluator: &Evaluator) -> u32 {
        self.owner.map_or(0, |owner| evaluator.blackboard.runs[owner].id)
    }

    /// A hash of all that a choice among the offers depends on. `None` if any has an object, whose fields may change.
    pub(super) fn fingerprint(&self, evaluator: &Evaluator) -> Option<u64> {
        let mut hasher = FixedState::default().build_hasher();
        for Offer { node, focus, score, .. } in &self.list {
            let run = focus.run.map(|run| evaluator.blackboard.runs[run].id);
            (node, run, [score.rank, score.bonus, score.multiplier].map(f64::to_bits), score.given).hash(&mut hasher);
        }
        let has_objects = self.arguments.iter().any(|argument| argument.is_object());
        (!has_objects).then(|| hash_arguments(evaluator, hasher.finish(), &self.arguments))
    }

    /// The operator whose group it is.
    pub(crate) fn group<'a>(&self, evaluator: &Evaluator<'a, '_>) -> &'a Node {
        evaluator.code.node(self.owner.map_or(0, |owner| evaluator.blackboard.runs[owner].node))
    }

    pub(crate) fn arguments_of(&self, offer: &Offer, node: &Node) -> &[Word] {
        &self.arguments[offer.arguments..][..node.arguments]
    }

    /// Adds the offers of some of the group's operators, which are in the order of the file. With `is_first_enough`, it
    /// stops after the first operator that has any.
    #[inline(never)]
    pub(super) fn gather(&mut self, evaluator: &mut Evaluator, group: &Node, members: &[u32], is_first_enough: bool) {
        let (owner, turn) = (Some(self.owner_id(evaluator)), evaluator.blackboard.turn);
        // The first of the group's runs whose operator has not been passed, and that operator.
        let (mut next, mut next_node) = (0, self.node_of(evaluator, 0));
        evaluator.steps += members.len() as u64;
        for &index in members {
            if group.has_chance || !evaluator.code.node(index).binders.is_empty() {
                self.gather_each(evaluator, index);
            } else {
                while next_node < index {
                    next += 1;
                    next_node = self.node_of(evaluator, next);
                }
                evaluator.attend(Subject::Operator(index));
                evaluator.focus = Focus { run: (next_node == index).then(|| self.running[next]), epoch: turn };
                if let Ok(score) = assess(evaluator, owner, index) {
                    self.add(evaluator, index, score);
                }
            }
            if is_first_enough && !self.list.is_empty() {
                break;
            }
        }
    }

    /// The operator of the run at this place among the group's, or a number past all operators.
    #[inline(always)]
    fn node_of(&self, evaluator: &Evaluator, place: usize) -> u32 {
        self.running.get(place).map_or(u32::MAX, |&run| evaluator.blackboard.runs[run].node.into())
    }

    #[inline(never)]
    pub(super) fn gather_each(&mut self, evaluator: &mut Evaluator, index: u32) {
        let owner = Some(self.owner_id(evaluator));
        self.visit(evaluator, index, true, &mut |this, evaluator| {
            if let Ok(score) = assess(evaluator, owner, index) {
                this.add(evaluator, index, score);
            }
            true
        });
    }

    /// Whether any candidate of a script's step is fit.
    #[inline(always)]
    pub(super) fn has_fit_candidate(&mut self, evaluator: &mut Evaluator, script: usize, step: u32) -> bool {
        let blackboard = &*evaluator.blackboard;
        let Run { id, node, .. } = blackboard.runs[script];
        if !evaluator.code.node(node).is_plain {
            return self.has_any_fit_candidate(evaluator, script, step);
        }
        let is_own = |run: &Run| u32::from(run.node) == step && run.stage != Stage::Ended;
        let run = blackboard.children(Some(script)).find(|&run| is_own(&blackboard.runs[run]));
        evaluator.enter(Some(script));
        evaluator.attend(Subject::Operator(step));
        evaluator.steps += 1;
        evaluator.focus.run = run;
        is_fit(evaluator, Some(id), step)
    }

    #[inline(never)]
    fn has_any_fit_candidate(&mut self, evaluator: &mut Evaluator, script: usize, step: u32) -> bool {
        self.start(evaluator, Some(script));
        let (owner, mut has_any) = (Some(self.owner_id(evaluator)), false);
        self.visit(evaluator, step, true, &mut |_, evaluator| {
            has_any = is_fit(evaluator, owner, step);
            !has_any
        });
        has_any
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
        if prunes
            && let [run] = self.running[own.clone()]
            && self.bind_current_step(evaluator, node, run)
        {
            let is_candidate = node.binders.iter().all(|binder| {
                let argument = *evaluator.register(binder.register);
                sets::contains(evaluator, binder, argument)
                    && (!binder.filters_early || evaluator.allows(&binder.filter))
            });
            evaluator.focus = self.focus(evaluator, Some(run), epoch);
            if is_candidate {
                visit(self, evaluator);
            }
            evaluator.focus = Focus { run: None, epoch };
            return;
        }
        self.index.clear();
        if own.len() > FEW_RUNS {
            let blackboard = &*evaluator.blackboard;
            let hash =
                |run: usize| hash_arguments(evaluator, 0, blackboard.arguments(evaluator.code, &blackboard.runs[run]));
            self.index.extend(self.running[own.clone()].iter().map(|&run| (hash(run), run)));
        }
        evaluator.focus = Focus { run: None, epoch };
        let runs =
            SmallVec::<[usize; 2]>::from_slice(if node.details.picks { &self.running[own.clone()] } else { &[] });
        let picking = Picking { runs: &runs, ..Picking::new(index, Some(self.owner_id(evaluator))) };
        each_binding(evaluator, node, 0, (prunes, picking), &mut |evaluator| {
            let run = self.run_in_hand(evaluator, node, own.clone());
            evaluator.focus = self.focus(evaluator, run, epoch);
            let goes_on = visit(self, evaluator);
            evaluator.focus = Focus { run: None, epoch };
            goes_on
        });
    }

    /// Whether a run is the step that its plan is at, so that no other candidate could be fit. It is then in hand.
    #[inline(always)]
    fn bind_current_step(&self, evaluator: &mut Evaluator, node: &Node, run: usize) -> bool {
        let is_planned = evaluator.code.node(node.parent).group == Group::Plan && !node.details.picks;
        is_planned && evaluator.blackboard.runs[run].stage == Stage::Started && {
            evaluator.enter(Some(run));
            planning::is_current(evaluator, Some(self.owner_id(evaluator)), node)
        }
    }

    /// Returns the places in `running` of an operator's runs, and the turn whose draws its other candidates go by: that of
    /// whatever has their place.
    #[inline(always)]
    fn prepare(&self, evaluator: &mut Evaluator, index: u32) -> (Range<usize>, u32) {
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
    fn run_in_hand(&self, evaluator: &Evaluator, node: &Node, own: Range<usize>) -> Option<usize> {
        let (code, blackboard) = (evaluator.code, &*evaluator.blackboard);
        let bound = &evaluator.frame[code.argument_base..][..node.arguments];
        if own.len() > FEW_RUNS {
            return self.index.get(&hash_arguments(evaluator, 0, bound)).copied();
        }
        self.running[own].iter().copied().find(|&run| {
            let arguments = blackboard.arguments(code, &blackboard.runs[run]);
            arguments.iter().zip(bound).all(|(&one, &other)| blackboard.heap.are_equal(one, other))
        })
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

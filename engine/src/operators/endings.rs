//! How runs end, and how scripts move on.

use std::ops::Range;

use super::{
    candidates::{is_spent, seed_of_arguments, spent_key},
    evaluator::Evaluator,
    progress, sets,
    tick::Tick,
};
use crate::{
    blackboard::{Marks, Run, Stage},
    compile::operators::code::{Node, Period},
    cycle::Cause,
    program::operators::Group,
    symbol::Word,
};

impl Tick<'_, '_> {
    /// Ends the runs that are done. Returns whether any script has moved on or any run ended.
    #[inline(always)]
    pub(super) fn finish_all(&mut self) -> bool {
        // Often only a run that has just started is due. The walk from the top is then only for what follows from it.
        let (first, blackboard) = (self.first_due, &*self.evaluator.blackboard);
        if first > 0 && first + 1 == blackboard.runs.len() {
            let has_moved = self.finish_from(blackboard.parent(first), first, first);
            if has_moved {
                self.finish_from(None, 0, first);
            }
            return has_moved;
        }
        self.finish_from(None, 0, first)
    }

    /// Does that for the runs of one group from this `child` on, each after those below it. None is due before `first`.
    #[inline(never)]
    fn finish_from(&mut self, owner: Option<usize>, mut child: usize, first: usize) -> bool {
        let end = self.evaluator.blackboard.below(owner).end;
        let (mut has_moved, mut first_done) = (false, None);
        while child < end {
            let (stage, next) =
                (self.evaluator.blackboard.runs[child].stage, self.evaluator.blackboard.runs[child].next());
            if stage == Stage::Started && next > first {
                has_moved |= child + 1 < next.min(end) && self.finish_from(Some(child), child + 1, first);
                if self.evaluator.has_changed {
                    self.recheck(Some(child));
                }
                if self.marks(child).contains(Marks::CHECK_ENDING) && self.finish(child, owner) {
                    has_moved = true;
                    let is_done = self.evaluator.blackboard.runs[child].stage == Stage::Ended;
                    first_done = first_done.or(is_done.then_some(child));
                }
            }
            child = next;
        }
        if let Some((owner, first_done)) = owner.zip(first_done) {
            let node = self.evaluator.code.node(self.evaluator.blackboard.runs[owner].node);
            if node.slots > 0 {
                self.hear_of_ending(owner, first_done);
            } else if node.group == Group::Script {
                self.leave_step(owner, Some(first_done));
            }
        }
        has_moved
    }

    /// Moves a run's script on, and ends the run if it is done. Returns whether it has done either.
    #[inline(always)]
    fn finish(&mut self, run: usize, owner: Option<usize>) -> bool {
        let node = self.evaluator.code.node(self.evaluator.blackboard.runs[run].node);
        if node.slots > 0 {
            return self.finish_elaborate(run, owner);
        }
        let has_moved = node.group == Group::Script && self.skip_steps(run);
        *self.marks(run) -= Marks::CHECK_ENDING;
        let Some(cause) = self.completion(run, node) else { return has_moved };
        if node.arguments > 0 && !self.has_its_arguments(run) {
            return has_moved;
        }
        self.close(run, owner, cause);
        true
    }

    /// Ends a run that is done or has failed.
    #[inline(always)]
    pub(super) fn close(&mut self, run: usize, owner: Option<usize>, cause: Cause) {
        self.end(run, cause);
        // One that has used up an event cannot go round for ever.
        if self.marks(run).intersects(Marks::NEW | Marks::FAILED) && cause != Cause::Event {
            self.evaluator.enter(Some(run));
            self.spend(owner, self.evaluator.blackboard.runs[run].node.into());
        }
        self.recheck(owner);
    }

    /// Keeps the candidate in hand from being chosen again in this tick, or it could go round for ever.
    #[inline(never)]
    pub(super) fn spend(&mut self, owner: Option<usize>, node: u32) {
        let owner = owner.map_or(0, |owner| self.evaluator.blackboard.runs[owner].id);
        let key = spent_key(&mut self.evaluator, owner, node);
        self.evaluator.blackboard.spend(key);
    }

    /// Why a run that has no slots is done, if it is.
    #[inline(always)]
    fn completion(&mut self, run: usize, node: &Node) -> Option<Cause> {
        let cause = self.limit_reached(run, node).or(node.is_instant.then_some(Cause::Instant));
        cause.or_else(|| self.completion_by_rules(run, node))
    }

    /// Turns to a run, and tells whether its `until`, its `lasts` or its script has made it done.
    #[inline(always)]
    pub(super) fn limit_reached(&mut self, run: usize, node: &Node) -> Option<Cause> {
        self.evaluator.enter(Some(run));
        self.set_deadline(run, node);
        let Run { due, step, .. } = self.evaluator.blackboard.runs[run];
        if node.until.as_ref().is_some_and(|until| self.evaluator.holds(until)) {
            Some(Cause::Until)
        } else if self.evaluator.blackboard.now >= due {
            Some(Cause::Lasts)
        } else {
            (node.group == Group::Script && usize::from(step) >= node.children.len()).then_some(Cause::Script)
        }
    }

    #[inline(always)]
    pub(super) fn completion_by_rules(&self, run: usize, node: &Node) -> Option<Cause> {
        let bridge = self.bridge.as_ref().filter(|_| node.substate.is_some());
        bridge.is_some_and(|bridge| bridge.is_complete(&self.evaluator, run)).then_some(Cause::Completed)
    }

    /// Works out when the `lasts` of the run in hand runs out, unless that is known.
    #[inline(always)]
    pub(super) fn set_deadline(&mut self, run: usize, node: &Node) {
        if let Some(lasts) = node.lasts.as_ref().filter(|_| self.evaluator.blackboard.runs[run].due.is_nan()) {
            let span = self.evaluator.number(&lasts.value).unwrap_or(f64::NAN);
            let it = &mut self.evaluator.blackboard.runs[run];
            it.due = it.since + span;
        }
    }

    /// Whether each of a run's arguments is still in its set, but for those that have been picked.
    #[inline(never)]
    pub(super) fn has_its_arguments(&mut self, run: usize) -> bool {
        let evaluator = &mut self.evaluator;
        let (code, node) = (evaluator.code, evaluator.code.node(evaluator.blackboard.runs[run].node));
        evaluator.enter(Some(run));
        node.arguments == 0
            || node.lineage.iter().map(|&above| code.node(above)).all(|above| {
                above.binders[..above.binders.len() - usize::from(above.details.picks)].iter().all(|binder| {
                    let argument = *evaluator.register(binder.register);
                    sets::contains(evaluator, binder, argument)
                })
            })
    }

    /// Moves a script past the steps that cannot run. Returns whether there were any.
    #[inline(never)]
    pub(super) fn skip_steps(&mut self, script: usize) -> bool {
        let mut has_moved = false;
        loop {
            let Run { id, node, step, .. } = self.evaluator.blackboard.runs[script];
            let Some(&step) = self.evaluator.code.node(node).children.get(usize::from(step)) else { return has_moved };
            // After a change of state, memories and Soar rules must catch up before a step is judged.
            let must_wait = self.evaluator.has_changed || is_spent(&mut self.evaluator, id, step);
            if must_wait || self.can_run(script, step) || !self.has_its_arguments(script) {
                return has_moved;
            }
            let is_elaborate = self.evaluator.code.node(node).slots > 0;
            if is_elaborate && self.is_decided_by(script, step) {
                return has_moved;
            }
            self.skip_step(script, step);
            has_moved = true;
        }
    }

    #[inline(never)]
    fn skip_step(&mut self, script: usize, step: u32) {
        self.tell(|listener, view| listener.step_skipped(view, script, step));
        self.spend(Some(script), step);
        let runs = &self.evaluator.blackboard.runs;
        let first = self.evaluator.blackboard.children(Some(script)).find(|&run| runs[run].stage == Stage::Started);
        self.leave_step(script, first);
    }

    #[inline(always)]
    pub(super) fn can_run(&mut self, script: usize, step: u32) -> bool {
        self.scratch.chooser.offers.has_fit_candidate(&mut self.evaluator, script, step)
    }

    /// Ends what runs of a script's step, and takes it to the next. `run` is the one that `next` speaks of.
    #[inline(never)]
    pub(super) fn leave_step(&mut self, script: usize, run: Option<usize>) {
        let code = self.evaluator.code;
        let it = self.evaluator.blackboard.runs[script];
        let has_finished = run.is_some_and(|run| self.evaluator.blackboard.runs[run].stage == Stage::Ended);
        self.end_below(script, if has_finished { Cause::StepOver } else { Cause::Lost });
        let Some(step) = code.node(it.node).children.get(usize::from(it.step)).map(|&step| code.node(step)) else {
            return;
        };
        self.evaluator.enter(run.or(Some(script)));
        if run.is_none() {
            self.evaluator.focus.run = None;
            self.evaluator.arguments(step.arguments)[code.node(it.node).arguments..].fill(Word::MISSING);
            step.details.locals.iter().for_each(|local| *self.evaluator.register(local.register) = Word::MISSING);
        }
        let branch = step.next.iter().find(|(_, condition)| self.evaluator.allows(condition));
        self.evaluator.blackboard.runs[script].step = branch.map_or(it.step + 1, |&(next, _)| next);
        self.recheck(Some(script));
    }

    #[inline(always)]
    pub(super) fn end_below(&mut self, run: usize, cause: Cause) {
        let Range { start: mut child, end } = self.evaluator.blackboard.below(Some(run));
        while child < end {
            self.end(child, cause);
            child = self.evaluator.blackboard.runs[child].next();
        }
    }

    /// Ends the runs that have lost their places, each after those below it.
    pub(super) fn end_losers(&mut self, owner: Option<usize>) {
        let Range { start: mut child, end } = self.evaluator.blackboard.below(owner);
        while child < end {
            if self.marks(child).contains(Marks::LEAVING) {
                self.end(child, Cause::Told);
                let code = self.evaluator.code;
                // It may have lost its place only by being selected, and so could win it again.
                if code.node(code.node(self.evaluator.blackboard.runs[child].node).parent).reads_selection {
                    self.recheck(owner);
                }
            } else if !self.evaluator.blackboard.below(Some(child)).is_empty() {
                self.end_losers(Some(child));
            }
            child = self.evaluator.blackboard.runs[child].next();
        }
    }

    /// Ends a run and all below it, unless it has ended.
    pub(super) fn end(&mut self, run: usize, cause: Cause) {
        let Run { stage, node, .. } = self.evaluator.blackboard.runs[run];
        if stage == Stage::Ended {
            return;
        } else if stage != Stage::Chosen && cause != Cause::Told {
            self.tell(|listener, view| listener.run_ending(view, run, cause));
        }
        self.end_below(run, Cause::Above);
        if let Some(bridge) = &mut self.bridge {
            bridge.withdraw(&self.evaluator, run);
        }
        self.first_ended = self.first_ended.min(run);
        self.evaluator.blackboard.runs[run].stage = Stage::Ended;
        let node = self.evaluator.code.node(node);
        if stage == Stage::Started && node.has_aftermath {
            self.wind_up(run, node, cause);
        }
    }

    /// Begins the cooldowns of a run that has ended, carries out its last actions, and counts it.
    #[inline(never)]
    fn wind_up(&mut self, run: usize, node: &Node, cause: Cause) {
        let (now, evaluator) = (self.evaluator.blackboard.now, &mut self.evaluator);
        evaluator.enter(Some(run));
        for (cell, span) in node.cooldowns() {
            if let Some(span) = evaluator.number(&span.value) {
                evaluator.store(cell, Word::float(now + span));
                *evaluator.blackboard.state_mut(evaluator.code, cell + 1) = Word::float(now);
            }
        }
        if node.considerations.len() > node.constants {
            begin_own_cooldowns(evaluator, node);
        }
        evaluator.perform_all(match cause {
            Cause::Failed(_) if !node.details.on_fail.is_empty() => &node.details.on_fail,
            _ if cause.is_done() => &node.on_done,
            _ => &node.on_interrupt,
        });
        if node.slots > 0 {
            progress::put_away(evaluator, run, cause);
        }
        if let Some(cell) = node.runs {
            let runs = evaluator.blackboard.state(evaluator.code, cell).as_small_integer().unwrap_or(0);
            evaluator.store(cell, Word::small_integer(runs + 1).unwrap_or(Word::ZERO));
        }
    }
}

fn begin_own_cooldowns(evaluator: &mut Evaluator, node: &Node) {
    for consideration in &node.considerations {
        if let Period::OwnCooldown(salt, _, span) = &consideration.period
            && let Some(span) = evaluator.number(&span.value)
        {
            let (key, over) = (seed_of_arguments(evaluator, *salt, node.arguments), evaluator.blackboard.now + span);
            evaluator.blackboard.annex().cooldowns.insert(key, over);
            evaluator.note_change();
        }
    }
}

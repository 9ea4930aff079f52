//! How runs end, and how scripts move on.

use super::{
    candidates::{assess, is_spent, spent_key},
    tick::Tick,
};
use crate::{
    blackboard::{Marks, Stage},
    cycle::Cause,
    program::operators::Group,
    symbol::Word,
};

impl Tick<'_, '_> {
    /// Ends the runs below one, or at the top, that are done. Returns whether any script has moved on or any run ended.
    #[inline]
    pub(super) fn finish_below(&mut self, owner: Option<usize>) -> bool {
        let runs = &self.evaluator.blackboard.runs;
        let (mut child, end) = owner.map_or((0, runs.len()), |owner| (owner + 1, owner + runs[owner].size as usize));
        let script = owner.filter(|&owner| self.evaluator.code.node(runs[owner].node).group == Group::Script);
        let mut has_moved = false;
        while child < end {
            let run = self.evaluator.blackboard.runs[child];
            if run.stage == Stage::Started && (run.size > 1 || self.evaluator.code.node(run.node).can_finish) {
                has_moved |= self.finish(child, owner);
                if let Some(script) = script.filter(|_| self.evaluator.blackboard.runs[child].stage == Stage::Ended) {
                    self.leave_step(script, Some(child));
                    break;
                }
            }
            child += run.size as usize;
        }
        has_moved
    }

    /// Ends a run if it is done, after those below it.
    fn finish(&mut self, run: usize, owner: Option<usize>) -> bool {
        let mut has_moved = self.finish_below(Some(run));
        let node = self.evaluator.code.node(self.evaluator.blackboard.runs[run].node);
        if !self.marks(Some(run)).contains(Marks::CHECK_ENDING) || !node.can_finish {
            return has_moved;
        }
        if node.group == Group::Script {
            has_moved |= self.skip_steps(run);
        }
        *self.marks(Some(run)) -= Marks::CHECK_ENDING;
        let Some(cause) = self.completion(run).filter(|_| self.has_its_arguments(run)) else { return has_moved };
        self.end(run, cause);
        if self.marks(Some(run)).contains(Marks::NEW) {
            self.evaluator.enter(Some(run));
            self.spend(owner, self.evaluator.blackboard.runs[run].node.into());
        }
        *self.marks(owner) |= Marks::CHECK_ALL;
        true
    }

    /// Keeps the candidate in hand from being chosen again in this tick, or it could go round for ever.
    fn spend(&mut self, owner: Option<usize>, node: u32) {
        let owner = owner.map_or(0, |owner| self.evaluator.blackboard.runs[owner].id);
        let key = spent_key(&mut self.evaluator, owner, node);
        self.evaluator.blackboard.annex().spent.insert(key);
    }

    /// Why a run is done, if it is.
    #[inline]
    fn completion(&mut self, run: usize) -> Option<Cause> {
        self.evaluator.enter(Some(run));
        self.set_deadline(run);
        let it = self.evaluator.blackboard.runs[run];
        let node = self.evaluator.code.node(it.node);
        if node.until.as_ref().is_some_and(|until| self.evaluator.holds(until)) {
            Some(Cause::Until)
        } else if self.evaluator.blackboard.now >= it.due {
            Some(Cause::Lasts)
        } else if node.group == Group::Script && usize::from(it.step) >= node.children.len() {
            Some(Cause::Script)
        } else if node.is_instant {
            Some(Cause::Instant)
        } else {
            let bridge = self.bridge.as_ref().filter(|_| node.substate.is_some());
            bridge.is_some_and(|bridge| bridge.is_complete(&self.evaluator, run)).then_some(Cause::Completed)
        }
    }

    /// Works out when the `lasts` of the run in hand runs out, unless that is known.
    #[inline]
    pub(super) fn set_deadline(&mut self, run: usize) {
        let it = &self.evaluator.blackboard.runs[run];
        if let Some(lasts) = self.evaluator.code.node(it.node).lasts.as_ref().filter(|_| it.due.is_nan()) {
            let due = it.since + self.evaluator.number(&lasts.value).unwrap_or(f64::NAN);
            self.evaluator.blackboard.runs[run].due = due;
        }
    }

    /// Whether each of a run's arguments is still in its set.
    fn has_its_arguments(&mut self, run: usize) -> bool {
        let evaluator = &mut self.evaluator;
        let (code, node) = (evaluator.code, evaluator.code.node(evaluator.blackboard.runs[run].node));
        evaluator.enter(Some(run));
        node.arguments == 0
            || code.arguments_of(node).all(|binder| {
                let (set, argument) = (evaluator.value(&binder.set), *evaluator.register(binder.register));
                let (heap, members) = (evaluator.heap(), evaluator.heap().members(&set));
                members.contains(&argument) || members.iter().any(|&member| heap.are_equal(member, argument))
            })
    }

    /// Moves a script past the steps that cannot run. Returns whether there were any.
    fn skip_steps(&mut self, script: usize) -> bool {
        let mut has_moved = false;
        loop {
            let it = self.evaluator.blackboard.runs[script];
            let Some(&step) = self.evaluator.code.node(it.node).children.get(usize::from(it.step)) else { break };
            // After a change of state, memories and Soar rules must catch up before a step is judged.
            let must_wait = self.evaluator.has_changed || is_spent(&mut self.evaluator, it.id, step);
            if must_wait || self.can_run(script, step) || !self.has_its_arguments(script) {
                break;
            }
            self.tell(|listener, view| listener.step_skipped(view, script, step));
            self.spend(Some(script), step);
            let runs = &self.evaluator.blackboard.runs;
            let first = self.evaluator.blackboard.children(Some(script)).find(|&run| runs[run].stage == Stage::Started);
            self.leave_step(script, first);
            has_moved = true;
        }
        has_moved
    }

    fn can_run(&mut self, script: usize, step: u32) -> bool {
        let (offers, mut is_fit) = (&mut self.scratch.chooser.offers, false);
        offers.start(&mut self.evaluator, Some(script));
        let owner = Some(offers.owner_id(&self.evaluator));
        offers.visit(&mut self.evaluator, step, true, &mut |_, evaluator| {
            is_fit = assess(evaluator, owner, step).is_ok();
            !is_fit
        });
        is_fit
    }

    /// Ends what runs of a script's step, and takes it to the next. `run` is the one that `next` speaks of.
    fn leave_step(&mut self, script: usize, run: Option<usize>) {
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
        }
        let branch = step.next.iter().find(|(_, condition)| self.evaluator.allows(condition));
        let script = &mut self.evaluator.blackboard.runs[script];
        script.step = branch.map_or(it.step + 1, |&(next, _)| next);
        script.marks |= Marks::CHECK_ALL;
    }

    fn end_below(&mut self, run: usize, cause: Cause) {
        let (mut child, end) = (run + 1, run + self.evaluator.blackboard.runs[run].size as usize);
        while child < end {
            self.end(child, cause);
            child += self.evaluator.blackboard.runs[child].size as usize;
        }
    }

    /// Ends the runs that have lost their places, each after those below it.
    pub(super) fn end_losers(&mut self, owner: Option<usize>) {
        let runs = &self.evaluator.blackboard.runs;
        let (mut child, end) = owner.map_or((0, runs.len()), |owner| (owner + 1, owner + runs[owner].size as usize));
        while child < end {
            if self.marks(Some(child)).contains(Marks::LEAVING) {
                self.end(child, Cause::Told);
                let code = self.evaluator.code;
                // It may have lost its place only by being selected, and so could win it again.
                if code.node(code.node(self.evaluator.blackboard.runs[child].node).parent).reads_selection {
                    *self.marks(owner) |= Marks::CHECK_ALL;
                }
            } else {
                self.end_losers(Some(child));
            }
            child += self.evaluator.blackboard.runs[child].size as usize;
        }
    }

    /// Ends a run and all below it, unless it has ended.
    pub(super) fn end(&mut self, run: usize, cause: Cause) {
        let it = self.evaluator.blackboard.runs[run];
        if it.stage == Stage::Ended {
            return;
        } else if it.stage != Stage::Chosen && cause != Cause::Told {
            self.tell(|listener, view| listener.run_ending(view, run, cause));
        }
        self.end_below(run, Cause::Above);
        if let Some(bridge) = &mut self.bridge {
            bridge.withdraw(&self.evaluator, run);
        }
        self.has_endings = true;
        let evaluator = &mut self.evaluator;
        evaluator.blackboard.runs[run].stage = Stage::Ended;
        if it.stage != Stage::Started {
            return;
        }
        evaluator.enter(Some(run));
        let (node, now) = (evaluator.code.node(it.node), evaluator.blackboard.now);
        for (cell, span) in node.cooldowns() {
            if let Some(span) = evaluator.number(&span.value) {
                evaluator.store(cell, Word::float(now + span));
                *evaluator.blackboard.state_mut(evaluator.code, cell + 1) = Word::float(now);
            }
        }
        evaluator.perform_all(if cause.is_done() { &node.on_done } else { &node.on_interrupt });
        if let Some(cell) = node.runs {
            let runs = evaluator.blackboard.state(evaluator.code, cell).as_small_integer().unwrap_or(0);
            evaluator.store(cell, Word::small_integer(runs + 1).unwrap_or(Word::ZERO));
        }
    }
}

//! An operator's plan, and why it has none. The problem is grounded again, as things stand.

use super::formulas::Reasoner;
use crate::{
    compile::operators::code::Node,
    explain::{Reason, rounded},
    operators::grounding::{Grounded, Place, ground, left_out},
    planner::{Progress, Search, Step, Test},
};

/// How many steps of a plan are listed, how many of those that could meet one need, and how far back needs are followed.
const MOST_STEPS: usize = 40;
const MOST_HELPERS: usize = 3;
const DEEPEST: usize = 6;

impl Reasoner<'_, '_, '_> {
    /// A step by its name and its own arguments, if it is still a candidate.
    fn step(&self, node: &Node, grounded: &Grounded, step: Step) -> String {
        let code = self.evaluator.code;
        match grounded.candidates.iter().find(|candidate| candidate.step == step) {
            Some(candidate) => self.label(code.node(candidate.node), &candidate.arguments),
            None => node.children.get(usize::from(step.place)).map_or("", |&child| &code.node(child).name).into(),
        }
    }

    fn failed_steps(&mut self, node: &Node, failed: &[Step]) -> Vec<Reason> {
        let all = ground(self.evaluator, node, &[]);
        let failed = failed.iter().take(MOST_STEPS).map(|&step| self.step(node, &all, step));
        failed.map(|step| Reason::new(format!("{step} has failed, and is not tried again"))).collect()
    }

    /// The steps that the search was not given.
    fn unusable_steps(&mut self, node: &Node, grounded: &Grounded) -> Vec<Reason> {
        let (code, focus, mut reasons) = (self.evaluator.code, self.evaluator.focus, Vec::new());
        self.evaluator.focus.run = None;
        for (&index, step) in node.children.iter().map(|index| (index, code.node(*index))) {
            let unfit = left_out(self.evaluator, index, MOST_HELPERS);
            if unfit.is_empty() && !step.binders.is_empty() && grounded.candidates.iter().all(|it| it.node != index) {
                reasons.push(Reason::new(format!("{} has no candidate left", step.name)).at(&step.position));
            }
            for (arguments, unfit) in unfit {
                self.evaluator.arguments(arguments.len()).copy_from_slice(&arguments);
                self.evaluator.bind_locals(step);
                let text = format!("{} is not there to be planned with", self.label(step, &arguments));
                reasons.push(Reason::new(text).at(&step.position).because(self.unfitness(step, unfit)));
            }
            if reasons.len() >= MOST_STEPS {
                break;
            }
        }
        self.evaluator.focus = focus;
        reasons
    }

    /// The plan of the run in hand.
    pub(super) fn plan(&mut self, run: usize) -> Reason {
        let it = self.evaluator.blackboard.runs[run];
        let (node, annex) = (self.evaluator.code.node(it.node), self.evaluator.blackboard.annex.as_ref());
        let plan = annex.and_then(|annex| annex.plan(it.id)).cloned().unwrap_or_default();
        let failed = self.failed_steps(node, &plan.failed);
        if let Some(search) = &plan.search {
            let text = format!("it is searching for a plan, and has done {} steps of work", search.work());
            return Reason::new(text).because(failed);
        }
        let grounded = ground(self.evaluator, node, &[]);
        let steps = plan.current.iter().chain(plan.rest.iter().rev());
        let (problem, mut state) = (&grounded.problem, grounded.problem.start.clone());
        let (mut listed, mut total) = (Vec::new(), 0.0);
        for (number, &step) in (1..).zip(steps) {
            let action = problem.actions.iter().find(|action| action.step == step);
            let cost = action.and_then(|action| problem.cost(action, &state));
            action.into_iter().for_each(|action| problem.apply(action, &state.clone(), &mut state));
            total += cost.unwrap_or(0.0);
            let cost = cost.map(|cost| format!(", at a cost of {}", rounded(cost))).unwrap_or_default();
            listed.push(Reason::new(format!("{number}. {}{cost}", self.step(node, &grounded, step))));
        }
        let text = format!("its plan has {} step(s) to go, which cost {}", listed.len(), rounded(total));
        listed.truncate(MOST_STEPS);
        Reason::new(text).because(listed.into_iter().chain(failed))
    }

    /// Why the candidate or the run in hand has no plan without the steps that have `failed`.
    pub(super) fn lack_of_plan(&mut self, node: &Node, failed: &[Step]) -> Reason {
        let (grounded, most) = (ground(self.evaluator, node, failed), self.evaluator.code.features.planning.most);
        let mut search = Search::new(grounded.problem.clone());
        let because = match search.unreachable(&grounded.problem.goal) {
            Some(test) => self.unreachable(node, &grounded, &search, test, &mut Vec::new()),
            None => Reason::new(match search.advance(most.into()) {
                Progress::Impossible => {
                    "each part of its goal could be met, but no order of steps meets them all".into()
                }
                Progress::Unfinished => {
                    format!("the search gave up after {most} steps of work, the `most` in `planning`")
                }
                Progress::Found(..) => "there was none when the search began, though there is one now".into(),
            }),
        };
        Reason::new("it has no plan").at(&node.position).because(
            [because].into_iter().chain(self.failed_steps(node, failed)).chain(self.unusable_steps(node, &grounded)),
        )
    }

    /// Why no steps can make a test true. `above` are the steps that want it.
    fn unreachable(
        &mut self,
        node: &Node,
        grounded: &Grounded,
        search: &Search,
        test: &Test,
        above: &mut Vec<Step>,
    ) -> Reason {
        let (code, problem) = (self.evaluator.code, &grounded.problem);
        let phrase = test.phrase.and_then(|phrase| code.phrases.get(phrase as usize));
        let mut text = format!("`{}` cannot be made true", phrase.map_or("a condition", |(words, _)| words));
        if let Some(Place::Field(object, name)) = test.simple.map(|it| grounded.fluents.list[it.fluent as usize].place)
        {
            let name = self.evaluator.symbol(name).map(|name| name.to_string()).unwrap_or_default();
            text += &format!(", for {}", self.names.field(code, self.evaluator.heap(), object, &name).0);
        }
        let mut because = Vec::new();
        for action in problem.actions.iter().filter(|action| problem.helps(action, test)).take(MOST_HELPERS) {
            let step = self.step(node, grounded, action.step);
            let is_circular = above.contains(&action.step);
            let words = if is_circular { "but it is what needs this" } else { "but its `needs` cannot be met" };
            let need = search.unreachable(&action.needs).filter(|_| above.len() < DEEPEST && !is_circular);
            above.push(action.step);
            let need = need.map(|need| self.unreachable(node, grounded, search, need, above));
            above.pop();
            because.push(Reason::new(format!("{step} could give it, {words}")).because(need));
        }
        if because.is_empty() {
            because.push(Reason::new("it fails now, and no step that is a candidate gives it"));
        }
        let reason = Reason::new(text).because(because);
        match phrase {
            Some((_, position)) => reason.at(position),
            None => reason,
        }
    }
}

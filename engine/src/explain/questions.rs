//! The questions that an agent answers about the present.

use super::{
    CandidateStatus, Choice, Outline, Progress, Reason, explainer::Explainer, introspection::agenda, operators,
    outline, verdict,
};
use crate::{
    agent::Agent,
    cycle::{Extent, Listener, Listeners, Observer, OperatorView, Stop, View},
    io::Wme,
    program::Rule,
};

impl Agent {
    /// Every choice that stands, from the top down, with its candidates and all the reasons for how they fare.
    pub fn choices(&self) -> Vec<Choice> {
        match self.operator_view() {
            Some(view) => operators::choices(view),
            None => Explainer::new(self.view()).choices(),
        }
    }

    /// Why an operator is selected, or why not: the step that removes it, the condition that fails, or the operator
    /// above it that is not selected. `operator` is a path or the end of one, and each that it fits gets a reason.
    /// If the agent has [stopped](Self::end), that comes first.
    pub fn why(&self, operator: &str) -> Vec<Reason> {
        let reasons = self.operator_view().map(|view| operators::why(view, operator)).unwrap_or_else(|| {
            let mut explainer = Explainer::new(self.view());
            let choices = explainer.choices();
            explainer.verdict(&choices, operator, &mut Vec::new())
        });
        self.stoppage().filter(|_| !reasons.is_empty()).into_iter().chain(reasons).collect()
    }

    /// Why each selected operator is. If the agent has [stopped](Self::end), that comes first.
    pub fn why_selected(&self) -> Vec<Reason> {
        let candidates = self.choices().into_iter().flat_map(|choice| choice.candidates);
        let selected = candidates.filter(|candidate| candidate.status == CandidateStatus::Selected);
        self.stoppage().into_iter().chain(selected.map(|candidate| candidate.account())).collect()
    }

    /// The events that came in its last tick, in order, but for those that a `wait` has taken.
    pub fn events_heard(&self) -> Vec<Reason> {
        self.operator_view().map(operators::events).unwrap_or_default()
    }

    /// The timers of its operator file that are running, each with the time that it has left.
    pub fn timers(&self) -> Vec<(&str, f64)> {
        self.operator_view().map(operators::timers).unwrap_or_default()
    }

    /// The path of each selected operator that has a plan or locals, with those behind it.
    pub fn plans_and_locals(&self) -> Vec<Reason> {
        self.operator_view().map(operators::plans_and_locals).unwrap_or_default()
    }

    /// Its [lanes](Self::lanes) as plain data. Those of Soar rules have their impasses too.
    pub fn outlines(&self) -> Vec<Outline> {
        match self.mind.operators() {
            Some(_) => self.lanes().iter().map(Outline::from).collect(),
            None => outline::of_stack(self.view().stack()),
        }
    }

    pub(super) fn operator_view(&self) -> Option<OperatorView<'_>> {
        self.mind.operators().map(|state| state.view(&self.knowledge.0))
    }

    pub(super) fn rule_view(&self) -> Option<View<'_>> {
        self.mind.rules().map(|state| View::new(&self.knowledge.0, state))
    }

    fn stoppage(&self) -> Option<Reason> {
        self.end().map(|stop| Reason::new(format!("the agent thinks no more, since it {stop}")))
    }

    /// The paths of the operators that its knowledge declares, or the names of those that its rules propose, sorted.
    pub fn operators(&self) -> Vec<String> {
        verdict::operators(self.knowledge.program())
    }

    /// Why an element of its working memory is there: each preference for it, and the rules and facts behind those.
    /// Another agent's element has no reasons here.
    pub fn support(&self, element: Wme<'_>) -> Vec<Reason> {
        let view = self.view();
        if !element.is_in(&view.state.memory) {
            return Vec::new();
        }
        let known = self.stack().next().and_then(|top| top.state().object("known"));
        let name =
            element.attribute().as_text().filter(|_| known.is_some_and(|it| it.identifier() == element.identifier()));
        match self.operator_view().zip(name).and_then(|(view, name)| operators::definition(view, name)) {
            Some(reason) => vec![reason],
            None => Explainer::new(view).support(element.element()),
        }
    }

    /// How far the rule of this name matches, if there is one.
    pub fn progress(&self, rule: &str) -> Option<Progress> {
        let rule = self.knowledge.program().rules.iter().find(|it| it.name == rule)?;
        Some(Explainer::new(self.rule_view()?).progress(rule))
    }

    /// The rules that match and have yet to fire, once for each match.
    pub fn agenda(&self) -> Vec<&Rule> {
        let rules = &self.knowledge.program().rules;
        self.rule_view().into_iter().flat_map(agenda).map(|rule| &rules[rule as usize]).collect()
    }

    /// [Runs](Self::run) unobserved, and tells for each of the agent's [rules](Self::rules) whether it fired.
    pub fn run_noting_firings(&mut self, decisions: u64) -> (Stop, Vec<bool>) {
        let mut fired = FiredRules(Vec::new());
        let stop = self.think(Extent::Decisions(decisions), Listeners::new(&mut ()).with(&mut fired));
        fired.0.resize(self.rules().len(), false);
        let kept = (0..).zip(fired.0).filter(|&(rule, _)| !self.knowledge().0.is_forgotten(rule));
        (stop, kept.map(|(_, has_fired)| has_fired).collect())
    }
}

/// By rule, whether it has fired.
struct FiredRules(Vec<bool>);

impl Observer for FiredRules {}

impl Listener for FiredRules {
    fn firing(&mut self, rule: u32) {
        self.0.resize(self.0.len().max(rule as usize + 1), false);
        self.0[rule as usize] = true;
    }
}

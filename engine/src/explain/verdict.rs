//! Why one operator is selected, or is not even a candidate.

use super::{
    CandidateStatus, Choice, Reason,
    explainer::Explainer,
    fits,
    patterns::{additions, attribute_of, constant_of},
    search::Partial,
};
use crate::{
    memory::value_of,
    program::{Condition, DeclaredOperator, Expression, Program, Rule, Term, Test},
    symbol::{Symbol, word},
};

/// The names of the operators that a rule proposes.
fn proposed(rule: &Rule) -> impl Iterator<Item = String> {
    let is_operator = |name: &str| {
        let mut proposals = additions(rule, "operator").chain(additions(rule, ":activity"));
        proposals.any(|(_, value)| matches!(value, Expression::Term(term) if term.variable() == Some(name)))
    };
    additions(rule, "name").filter(move |(object, _)| is_operator(object)).filter_map(|(_, value)| match value {
        Expression::Term(Term::Constant(name)) => Some(Symbol::from(name).to_string()),
        _ => None,
    })
}

pub(super) fn operators(program: &Program) -> Vec<String> {
    let declared = program.declared_operators().into_iter();
    let mut operators: Vec<_> = declared.chain(program.rules.iter().flat_map(proposed)).collect();
    operators.sort_unstable();
    operators.dedup();
    operators
}

fn is_selected(choices: &[Choice], is_meant: impl Fn(&str) -> bool) -> bool {
    choices
        .iter()
        .flat_map(|choice| &choice.candidates)
        .any(|it| it.status == CandidateStatus::Selected && is_meant(&it.path))
}

impl<'a> Explainer<'a> {
    /// `asked` are the operators whose verdicts are waiting for this one.
    pub(super) fn verdict(&mut self, choices: &[Choice], name: &str, asked: &mut Vec<String>) -> Vec<Reason> {
        asked.push(name.into());
        let program = &self.view.knowledge.program;
        // A whole path means that operator alone.
        let is_whole = program.source_map.operators.iter().any(|declared| declared.path == name);
        let is_meant = |path: &str| if is_whole { path == name } else { fits(path, name) };
        let candidates = || choices.iter().flat_map(|choice| &choice.candidates).filter(|it| is_meant(&it.path));
        let mut reasons = Vec::new();
        for candidate in candidates() {
            let mut account = candidate.account();
            let above = candidate.path.rsplit_once('/');
            account.text.insert_str(0, &above.map_or_else(String::new, |(above, _)| format!("{above}/")));
            reasons.push(account);
        }
        for declared in program.source_map.operators.iter().filter(|declared| is_meant(&declared.path)) {
            if candidates().all(|candidate| candidate.path != declared.path) {
                reasons.push(self.absence(choices, declared, asked));
            }
        }
        let own = name.rsplit('/').next().unwrap_or(name);
        let proposers = program.rules.iter().filter(|rule| reasons.is_empty() && proposed(rule).any(|it| it == own));
        let because: Vec<_> = proposers.map(|rule| self.idleness(choices, rule, asked)).collect();
        reasons.extend((!because.is_empty()).then(|| Reason::new(format!("{name} is not proposed")).because(because)));
        reasons
    }

    /// Why a declared operator is not ready, if it is there to be asked. A step of a script can be passed over before it
    /// has ever been proposed.
    pub(super) fn hindrances(&mut self, name: &str) -> Vec<Reason> {
        let memory = &self.view.state.memory;
        let mut reasons = Vec::new();
        for (element, record) in memory.elements.all().filter(|(_, it)| it.attribute == word::NAME && it.is_present()) {
            let rule = self.maker(element).and_then(|maker| self.rule(maker)).map(|rule| &rule.name);
            let mut declared = self.source_map().operators.iter();
            if let Some(declared) = declared.find(|it| Some(&it.rule) == rule && fits(&it.path, name)) {
                let operator = value_of(record.object);
                let at = &declared.position;
                self.start_afresh();
                let because = self.unreadiness(operator);
                let reason = Reason::new(format!("{} is not ready", self.label(operator))).at(at).because(because);
                reasons.extend((!reason.because.is_empty()).then_some(reason));
            }
        }
        reasons
    }

    /// Why a declared operator has no candidate.
    pub(super) fn absence(
        &mut self,
        choices: &[Choice],
        declared: &DeclaredOperator,
        asked: &mut Vec<String>,
    ) -> Reason {
        let path = &declared.path;
        let mut above = path.match_indices('/').map(|(end, _)| &path[..end]);
        if let Some(above) = above.find(|&above| !is_selected(choices, |path| path == above)) {
            let text = format!("{path} is not a candidate, since {above} above it is not selected");
            return Reason::new(text).at(&declared.position).because(self.verdict(choices, above, asked));
        }
        self.start_afresh();
        let rule = self.view.knowledge.program.rules.iter().find(|rule| rule.name == declared.rule);
        let because = rule.map_or_else(Vec::new, |rule| self.failing(rule, &rule.conditions, &Partial::default()));
        let text = format!("{path} is not a candidate{}", if because.is_empty() { " yet" } else { "" });
        Reason::new(text).at(&declared.position).because(because)
    }

    /// Why a rule proposes nothing. By Soar's custom a substate is named after the operator above, so a rule that asks
    /// for a state or a selected operator of another operator's name is one of that operator's own.
    fn idleness(&mut self, choices: &[Choice], rule: &'a Rule, asked: &mut Vec<String>) -> Reason {
        self.start_afresh();
        let mut because = self.failing(rule, &rule.conditions, &Partial::default());
        if because.is_empty() {
            return Reason::new(format!("rule `{}` matches, and has yet to fire", rule.name)).at(&rule.position);
        }
        let patterns = || rule.conditions.iter().filter_map(Condition::positive);
        let is_selection = |object: &[Test]| {
            patterns().any(|it| attribute_of(it) == Some("operator") && !it.acceptable && *it.value == *object)
        };
        let names =
            patterns().filter(|it| attribute_of(it) == Some("name") && (it.state || is_selection(&it.identifier)));
        let known = operators(&self.view.knowledge.program);
        for name in names.filter_map(|pattern| constant_of(&pattern.value)) {
            let is_met = self.view.stack().frames().any(|frame| frame.state().get("name") == Some(Symbol::Text(name)));
            let is_new = known.iter().any(|it| it == name) && !asked.iter().any(|it| it == name);
            if is_new && !is_met && !is_selected(choices, |path| fits(path, name)) {
                let text = format!("{name} above it is not selected");
                because = vec![Reason::new(text).because(self.verdict(choices, name, asked))];
                break;
            }
        }
        Reason::new(format!("rule `{}` does not match", rule.name)).at(&rule.position).because(because)
    }
}

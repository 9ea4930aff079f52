//! The choices that stand, their candidates, and the preferences for those.

use super::{
    Candidate, Choice, Reason,
    explainer::Explainer,
    introspection::{ElementSupport, support_of},
    rounded,
    search::Partial,
    statuses::{Verdict, activity_verdicts, operator_verdicts},
};
use crate::{
    compile::plan::PreferenceKind::{self, *},
    io::Lane,
    memory::{ObjectId, TOP, WmeId, WmeRecord, object_of},
    program::{Pattern, Rule, SourceMap, Term, Test},
    symbol::{Symbol, Value, word},
};

/// How many of an operator's arguments are shown, and how many of a candidate's preferences explained.
const MOST_ARGUMENTS: usize = 6;
const MOST_PREFERENCES: usize = 24;

impl<'a> Explainer<'a> {
    pub(super) fn choices(&mut self) -> Vec<Choice> {
        let mut choices = self.choices_for(None);
        for declared in &self.source_map().operators {
            let under = declared.path.rsplit_once('/').map_or("", |(under, _)| under);
            let has_candidate = choices.iter().flat_map(|it| &it.candidates).any(|it| it.path == declared.path);
            if let Some(place) = choices.iter().rposition(|choice| choice.under == under).filter(|_| !has_candidate) {
                let absence = self.absence(&choices, declared, &mut Vec::new());
                choices[place].absent.push(absence);
            }
        }
        // The substate of a declared operator with none below it is only how the operator waits.
        let is_declared = |path: &str| self.source_map().operators.iter().any(|declared| declared.path == path);
        choices.retain(|it| !(it.candidates.is_empty() && it.absent.is_empty() && is_declared(&it.under)));
        choices
    }

    /// With `only`, just that operator gets its reasons.
    pub(super) fn choices_for(&mut self, only: Option<Value>) -> Vec<Choice> {
        let view = self.view;
        let mut sites = Vec::new();
        let mut lane = Lane::default();
        for (frame, level) in view.stack().frames().zip(TOP..) {
            let state = view.state.memory.state(level);
            sites.push((lane.to_string(), state, frame.impasse(), false, operator_verdicts(view, level)));
            sites.push((lane.to_string(), state, None, true, activity_verdicts(view, state)));
            if let Some(operator) = frame.operator() {
                lane.push(operator);
            }
        }
        view.stack().walk_operators(&mut |lane| {
            let owner = lane.last_element().and_then(|last| object_of(view.state.memory.elements[last].value));
            sites.extend(owner.map(|it| (lane.to_string(), it, None, true, activity_verdicts(view, it))));
        });
        // Where there is nothing to choose from, a choice is kept only to say which declared operators are missing.
        let stacked: Vec<_> = sites.iter().filter(|site| !site.3).map(|site| site.0.clone()).collect();
        let is_above = |under: &str| {
            let mut paths = self.source_map().operators.iter().filter_map(|it| it.path.rsplit_once('/'));
            paths.any(|(above, _)| above == under) && !stacked.iter().any(|it| it == under)
        };
        sites.retain(|(under, .., is_side_by_side, verdicts)| {
            !is_side_by_side || !verdicts.is_empty() || is_above(under)
        });
        let choice = |(under, owner, impasse, is_side_by_side, verdicts): (String, ObjectId, _, _, Vec<Verdict>)| {
            let candidates = verdicts.iter().map(|verdict| self.candidate(&under, verdict, only)).collect();
            Choice {
                owner: view.object(owner).identifier(),
                under,
                impasse,
                is_side_by_side,
                candidates,
                absent: Vec::new(),
            }
        };
        sites.into_iter().map(choice).collect()
    }

    fn name(&self, operator: Value) -> String {
        let name = object_of(operator).and_then(|object| self.view.object(object).get("name"));
        name.map_or("(unnamed)".into(), |name| name.to_string())
    }

    /// An operator's name and arguments. A sensed object is shown with its own name, if it has one.
    pub(super) fn label(&self, operator: Value) -> String {
        let Some(object) = object_of(operator) else { return self.value(operator) };
        let memory = &self.view.state.memory;
        let records = memory.augmentations(object).into_iter().map(|element| &memory.elements[element]);
        let arguments =
            records.filter(|it| it.attribute != word::NAME && !SourceMap::is_private(self.view.symbol(it.attribute)));
        let arguments: Vec<_> = arguments
            .take(MOST_ARGUMENTS)
            .map(|it| format!("{}: {}", self.view.symbol(it.attribute), self.argument(it.value, 2)))
            .collect();
        if arguments.is_empty() {
            self.name(operator)
        } else {
            format!("{}({})", self.name(operator), arguments.join(", "))
        }
    }

    /// An object of the operator's own with little in it is spelled out, to this depth.
    fn argument(&self, value: Value, depth: usize) -> String {
        let (Some(object), shown) = (object_of(value), self.value(value)) else { return self.value(value) };
        let memory = &self.view.state.memory;
        let parts: Vec<_> = memory.augmentations(object).into_iter().map(|element| &memory.elements[element]).collect();
        let is_plain = shown == self.view.symbol(value).to_string() && (1..=3).contains(&parts.len());
        match self.view.object(object).get("name") {
            Some(name @ Symbol::Text(_)) => name.spelled(),
            _ if depth > 0 && is_plain => {
                let part = |it: &&WmeRecord| {
                    format!("{}: {}", self.view.symbol(it.attribute), self.argument(it.value, depth - 1))
                };
                format!("({})", parts.iter().map(part).collect::<Vec<_>>().join(", "))
            }
            _ => shown,
        }
    }

    pub(super) fn proposal_label(&self, proposal: WmeId) -> String {
        self.label(self.view.state.memory.elements[proposal].value)
    }

    pub(super) fn candidate(&mut self, under: &str, verdict: &Verdict, only: Option<Value>) -> Candidate {
        let &Verdict { id: proposal, status, winner, rank, weight } = verdict;
        let operator = self.view.state.memory.elements[proposal].value;
        self.start_afresh();
        let mut reasons = Vec::new();
        if only.is_none_or(|only| only == operator) {
            let marks = self.marks(operator, |attribute| self.source_map().readiness.as_deref() == Some(attribute));
            let is_ready = !marks.is_empty();
            reasons.extend(marks.into_iter().flat_map(|mark| self.fact(mark, true)));
            reasons.extend(self.support(proposal));
            // While nothing may start, it is not rejected for its own conditions, though they fail.
            reasons.extend(if is_ready { Vec::new() } else { self.unreadiness(operator) });
        }
        let path = format!("{under}{}{}", if under.is_empty() { "" } else { "/" }, self.name(operator));
        Candidate {
            position: self.source_map().operators.iter().find(|it| it.path == path).map(|it| it.position.clone()),
            identifier: object_of(operator).map(|object| self.view.object(object).identifier()).unwrap_or_default(),
            path,
            label: self.label(operator),
            status,
            winner: winner.map(|winner| self.proposal_label(winner)),
            rank,
            weight,
            reasons,
        }
    }

    /// An object's elements that have a wanted attribute, newest first.
    pub(super) fn marks(&self, object: Value, is_wanted: impl Fn(&str) -> bool) -> Vec<WmeId> {
        let memory = &self.view.state.memory;
        let has_marks = !self.source_map().telling.is_empty();
        let mut marks = object_of(object).filter(|_| has_marks).map_or_else(Vec::new, |it| memory.augmentations(it));
        marks.retain(|&it| self.view.symbol(memory.elements[it].attribute).as_text().is_some_and(&is_wanted));
        marks.reverse();
        marks
    }

    /// Why a declared operator's own conditions fail.
    pub(super) fn unreadiness(&mut self, operator: Value) -> Vec<Reason> {
        let Some(attribute) = &self.source_map().readiness else { return Vec::new() };
        let pattern = Pattern { identifier: [Test::Equal(Term::Variable("".into()))].into(), ..Pattern::default() };
        let partial = Partial { bindings: vec![("", operator)], ..Partial::default() };
        let is_new = self.missed.insert((Some(operator), attribute));
        if is_new { self.makers(attribute, &pattern, &partial) } else { Vec::new() }
    }

    /// Each preference for an element, and why it is there.
    pub(super) fn support(&mut self, element: WmeId) -> Vec<Reason> {
        if support_of(self.view.state, element).is_empty() { self.fact(element, false) } else { self.opinions(element) }
    }

    /// Why Soar rules provide a fact to the operators beside them, or do not.
    pub(super) fn provided(&mut self, name: &str) -> Vec<Reason> {
        let top = self.view.object(self.view.state.memory.state(TOP));
        let facts = top.object("known").into_iter().flat_map(|known| known.augmentations());
        let elements: Vec<_> = facts.filter(|it| it.attribute() == Symbol::Text(name)).map(|it| it.element()).collect();
        if !elements.is_empty() {
            return elements.into_iter().take(MOST_ARGUMENTS).flat_map(|element| self.support(element)).collect();
        }
        let knowledge = self.view.knowledge;
        let idle = |rule: &'a Rule| {
            let because = self.failing(rule, &rule.conditions, &Partial::default());
            Reason::new(format!("rule `{}` does not match", rule.name)).at(&rule.position).because(because)
        };
        knowledge.index().writers(&knowledge.program, name).take(MOST_ARGUMENTS).map(idle).collect()
    }

    /// Each preference for an element that is a rule's own, and not how the operators beside it announce a choice.
    pub(super) fn opinions(&mut self, element: WmeId) -> Vec<Reason> {
        let mut reasons = Vec::new();
        let mut support = support_of(self.view.state, element);
        support.retain(|it| !self.rule(it.source).is_some_and(|rule| rule.is_adapter()));
        // A notation's rule that orders many operators says the same of each pair.
        let is_alike = |one: &ElementSupport, other: &ElementSupport| {
            let is_ordering = one.other.is_some() && self.rule(one.source).is_some_and(|rule| rule.generated);
            one.source == other.source || is_ordering && (one.source.rule, one.kind) == (other.source.rule, other.kind)
        };
        for (source, count) in support.chunk_by(is_alike).collect::<Vec<_>>().into_iter().zip(0..) {
            let rule = self.rule(source[0].source);
            let is_generated = rule.is_some_and(|rule| rule.generated);
            let is_routine = |kind: PreferenceKind| is_generated && matches!(kind, Acceptable | Indifferent);
            let said = source.chunk_by(|one, other| one.kind == other.kind).filter(|same| !is_routine(same[0].kind));
            let said: Vec<_> = said.map(|same| self.preference(same)).collect();
            let because = if count < MOST_PREFERENCES { self.firing(source[0].source) } else { Vec::new() };
            let said = said.join(", ");
            // A preference and its rule make one line.
            reasons.extend(match <[Reason; 1]>::try_from(because) {
                Ok([only]) if said.is_empty() => vec![only],
                Ok([only]) => {
                    let colon = if is_generated { ":" } else { "," };
                    vec![Reason { text: format!("{said}{colon} {}", only.text), ..only }]
                }
                Err(because) if said.is_empty() => because,
                Err(because) => vec![Reason::new(said).because(because)],
            });
        }
        reasons
    }

    /// Preferences of one kind.
    fn preference(&self, same: &[ElementSupport]) -> String {
        let others = same.iter().filter_map(|it| Some(self.label(self.view.state.memory.elements[it.other?].value)));
        let other = others.collect::<Vec<_>>().join(", ");
        let number = same.iter().map(|it| rounded(it.number)).collect::<Vec<_>>().join(" and ");
        match same[0].kind {
            Acceptable | Referent => "acceptable".into(),
            Reject => "reject".into(),
            Require => "require".into(),
            Prohibit => "prohibit".into(),
            Best => "best".into(),
            Worst => "worst".into(),
            Indifferent => "indifferent".into(),
            Better => format!("better than {other}"),
            Worse => format!("worse than {other}"),
            BinaryIndifferent => format!("indifferent to {other}"),
            NumericIndifferent => format!("value {number}"),
            Rank => format!("rank {number}"),
            Bonus => format!("bonus {number}"),
            Multiplier => format!("times {number}"),
        }
    }
}

//! Why conditions cannot be met: the first that fails, what it meets instead, and why no rule has made what it wants.

use super::{
    Progress, Reason, add,
    explainer::Explainer,
    patterns::{additions, attribute_of, written},
    rounded,
    search::{Partial, Search},
    shown,
};
use crate::{
    memory::object_of,
    program::{Condition, Expression, Pattern, Role, Rule, SourceMap, Term, Test},
    symbol::{Symbol, Value},
};

/// How many values of one attribute are shown.
const MOST_MET: usize = 6;

impl<'a> Explainer<'a> {
    /// Why some conditions of a rule cannot be met. It is empty if they can, or if only a notation's plumbing fails.
    pub(super) fn failing(&mut self, rule: &'a Rule, conditions: &'a [Condition], start: &Partial<'a>) -> Vec<Reason> {
        let search = Search::run(self.view, conditions, start, false);
        let Some(condition) = search.failure() else { return Vec::new() };
        if search.has_given_up() {
            return vec![Reason::new("it has too many partial matches to look through").at(&rule.position)];
        }
        let source_map = self.source_map();
        let attribute = condition.patterns().next().and_then(|pattern| attribute_of(pattern));
        let is_told = self.is_telling(attribute) || attribute.is_some() && attribute == source_map.readiness.as_deref();
        let is_sensed = |pattern: &Pattern| {
            search.furthest.first().and_then(|it| self.path_to(object_of(it.subject(pattern)?)?)).is_some()
        };
        let is_told = is_told || condition.patterns().into_iter().any(is_sensed);
        if rule.generated && !is_told && !self.is_quoted(condition) {
            return Vec::new();
        }
        let mut because = Vec::new();
        for partial in &search.furthest {
            let found = match condition {
                Condition::Present(pattern) => self.missing(rule, pattern, partial),
                Condition::Absent(inner, _) => {
                    let found = Search::run(self.view, inner, partial, false).furthest;
                    found.first().map_or_else(Vec::new, |found| self.holding(rule, inner, found))
                }
            };
            for reason in found {
                add(&mut because, reason);
            }
        }
        if search.others() > 0 && because.len() > 1 {
            because.push(Reason::new(format!("(and {} more that fail here too)", search.others())));
        }
        if !rule.generated {
            return vec![
                Reason::new(format!("`{}` fails", written(condition))).at(condition.position()).because(because),
            ];
        }
        let is_absent = |pattern| search.furthest.iter().all(|partial| partial.met(self.view, pattern).is_empty());
        let is_test = self.phrase_at(condition.position()).is_some_and(|phrase| phrase.role != Role::Value);
        if is_test || condition.positive().is_some_and(is_absent) {
            self.quoted(condition, false, because)
        } else {
            because
        }
    }

    /// What a pattern meets instead of what it wants, or why no rule has made that.
    pub(super) fn missing(&mut self, rule: &'a Rule, pattern: &'a Pattern, partial: &Partial<'a>) -> Vec<Reason> {
        let subject = partial.subject(pattern);
        let attribute = attribute_of(pattern);
        let is_private = rule.generated && attribute.is_some_and(|it| SourceMap::is_private(Symbol::Text(it)));
        if is_private && pattern.value.iter().any(|test| test.variable().is_some_and(|it| partial.get(it).is_some())) {
            // It looks up one row of a table, and the other rows are beside the point.
            return Vec::new();
        }
        let met = partial.met(self.view, pattern);
        // A fact may be `no` only for want of `yes`, and then it cannot be the reason for that.
        if met.iter().any(|element| !self.open.contains(element)) {
            let mut reasons = Vec::new();
            for &element in met.iter().take(MOST_MET) {
                let because = self.fact(element, rule.generated);
                let value = self.view.memory().wme(element).value();
                reasons.extend(match (is_private, self.is_telling(attribute)) {
                    (false, _) => because,
                    (_, true) => vec![Reason::new(self.statement(element, true))],
                    _ => vec![Reason::new(format!("it works out to {}", shown(value))).because(because)],
                });
            }
            reasons.extend(self.standards(rule, pattern, partial));
            return reasons;
        }
        let Some(attribute) = attribute else { return vec![Reason::new("nothing has such an attribute")] };
        let is_new = self.missed.insert((subject, attribute));
        let because = if is_new { self.makers(attribute, pattern, partial) } else { Vec::new() };
        let text =
            match (subject.map(|it| self.view.symbol(it)), subject.and_then(object_of).and_then(|it| self.path_to(it)))
            {
                _ if is_private || !met.is_empty() => return because,
                (_, Some(path)) if because.is_empty() => format!("{path}{attribute} is not sensed"),
                _ if rule.generated => format!("{attribute} has no value"),
                (Some(Symbol::Identifier(name)), _) => format!("{name} has no ^{attribute}"),
                (Some(constant), _) => format!("{} is not an object", constant.spelled()),
                (None, _) => format!("no state has ^{attribute}"),
            };
        vec![Reason::new(text).because(because)]
    }

    /// What a pattern's value is compared with, where the author's words do not show it.
    pub(super) fn standards(&mut self, rule: &Rule, pattern: &Pattern, partial: &Partial) -> Vec<Reason> {
        let phrase = self.phrase_at(&pattern.position).filter(|_| rule.generated);
        let is_hidden =
            |number: f64| number > f64::MIN / 2.0 && phrase.is_some_and(|it| !it.text.contains(&rounded(number)));
        let standard = |value: Symbol| Reason::new(format!("it is compared with {}", shown(value)));
        let mut reasons = Vec::new();
        for test in pattern.value.iter() {
            let (Test::Equal(term) | Test::Compare(_, term)) = test else { continue };
            let sets = |(it, _): &&(&Pattern, _)| {
                it.value.iter().any(|it| it.variable().is_some_and(|it| Some(it) == term.variable()))
            };
            match (term, partial.matched.iter().chain(&partial.outer).find(sets)) {
                (_, Some(&(_, element))) => {
                    let because = self.fact(element, rule.generated);
                    let it = self.view.memory().wme(element);
                    let is_hidden = rule.generated && SourceMap::is_private(it.attribute()) && it.object().is_none();
                    reasons.extend(if is_hidden { vec![standard(it.value()).because(because)] } else { because });
                }
                (Term::Constant(constant), _) if Symbol::from(constant).as_number().is_some_and(is_hidden) => {
                    reasons.push(standard(constant.into()));
                }
                _ => {}
            }
        }
        reasons
    }

    /// Why each rule that could make what a pattern wants has not.
    pub(super) fn makers(&mut self, attribute: &str, pattern: &Pattern, partial: &Partial<'a>) -> Vec<Reason> {
        let view = self.view;
        let subject = partial.subject(pattern);
        let mut reasons = Vec::new();
        // Every operator's name and every proposal would qualify.
        if matches!(attribute, "name" | "operator") {
            return reasons;
        }
        let links = view.state.memory.elements.all().filter(|(_, it)| Some(it.value) == subject && it.is_present());
        let ways_in: Vec<_> = links.map(|(_, link)| link.attribute).collect();
        for rule in view.knowledge.index().writers(&view.knowledge.program, attribute) {
            let is_wanted = |value: &Expression| match value {
                Expression::Term(Term::Constant(constant)) => {
                    let value = view.state.memory.find_constant(&view.knowledge.symbols, constant.into());
                    value.is_none_or(|value| pattern.value.iter().all(|test| partial.passes(view, value, test)))
                }
                _ => true,
            };
            let patterns = || rule.conditions.iter().filter_map(Condition::positive);
            let is_matched = |name: &str| patterns().flat_map(Pattern::variables).any(|it| it == name);
            let Some((identifier, value)) =
                additions(rule, attribute).find(|(it, value)| is_wanted(value) && is_matched(it))
            else {
                continue;
            };
            // It is for another object if it finds its own by a link that does not lead to this one.
            let leads_here = |link: &Pattern| {
                let passes = |&it: &Value| link.attribute.iter().all(|test| Partial::default().passes(view, it, test));
                ways_in.iter().any(passes)
            };
            let mut links = patterns().filter(|it| it.value.iter().any(|test| test.variable() == Some(identifier)));
            if subject.is_some() && !links.all(leads_here) {
                continue;
            }
            let start =
                Partial { bindings: subject.map(|it| (identifier, it)).into_iter().collect(), ..Partial::default() };
            if rule.generated {
                let mut failure = self.deeper(|this| this.failing(rule, &rule.conditions, &start));
                if failure.is_empty() && matches!(value, Expression::Call(_)) {
                    failure.extend(self.fault(rule, &start));
                }
                for reason in failure {
                    add(&mut reasons, reason);
                }
            } else if self.depth < 2 && reasons.len() < MOST_MET {
                let failure = self.deeper(|this| this.failing(rule, &rule.conditions, &start));
                let verdict = if failure.is_empty() { "matches, and may yet fire" } else { "does not match" };
                let text = format!("rule `{}`, which would make it, {verdict}", rule.name);
                reasons.push(Reason::new(text).at(&rule.position).because(failure));
            }
        }
        reasons
    }

    /// A rule that matches and has made nothing has had its function fail.
    fn fault(&mut self, rule: &'a Rule, start: &Partial<'a>) -> Option<Reason> {
        let search = Search::run(self.view, &rule.conditions, start, false);
        let found = search.furthest.first().filter(|_| search.failure().is_none())?;
        let because = self.deeper(|this| this.holding(rule, &rule.conditions, found));
        Some(Reason::new("it cannot be worked out, as when it divides by zero").because(because))
    }

    pub(super) fn progress(&mut self, rule: &'a Rule) -> Progress {
        let search = Search::run(self.view, &rule.conditions, &Partial::default(), true);
        let conditions = search.order.iter().copied().map(written).zip(search.counts.iter().copied()).collect();
        let failure = self.failing(rule, &rule.conditions, &Partial::default());
        Progress { conditions, is_partial: search.has_given_up(), failure }
    }
}

//! Why an element is in working memory, and why conditions are met.
//!
//! A rule that the author wrote is explained by its name and conditions. A generated one is explained by its
//! documentation and the author's phrases, and the rest of it is passed over in silence.

use super::{
    Reason, add,
    explainer::Explainer,
    introspection::Source,
    patterns::{attribute_of, written},
    search::{Partial, compared},
};
use crate::{
    memory::{Origin, TOP, WmeId, object_of, value_of},
    program::{Condition, Pattern, Rule, SourceMap},
    support::RETRIEVAL,
};

/// How many of a count's members are explained.
const MOST_MEMBERS: usize = 8;

impl<'a> Explainer<'a> {
    /// An element, and why it is there. One that a notation keeps for itself is replaced by why it is there.
    pub(super) fn fact(&mut self, element: WmeId, is_generated: bool) -> Vec<Reason> {
        let record = &self.view.state.memory.elements[element];
        let maker = (record.origin == Origin::Rule && self.seen.insert(element) && !self.is_argument(element))
            .then(|| self.maker(element))
            .flatten();
        self.open.push(element);
        let because = maker.map_or_else(Vec::new, |maker| self.firing(maker));
        self.open.pop();
        if is_generated && SourceMap::is_private(self.view.symbol(record.attribute)) {
            let is_number = self.view.symbol(record.value).as_number().is_some();
            return match maker {
                // That the notation keeps a deadline or a step in mind is nothing to the author.
                Some(maker) if maker.is_persistent && self.rule(maker).is_some_and(|it| it.documentation.is_none()) => {
                    Vec::new()
                }
                // A number that comes from no condition is a count of the object's other elements.
                Some(_) if because.is_empty() && is_number => {
                    let members = self.marks(value_of(record.object), |attribute| self.is_telling(Some(attribute)));
                    members.into_iter().rev().take(MOST_MEMBERS).flat_map(|member| self.fact(member, true)).collect()
                }
                _ => because,
            };
        }
        vec![Reason::new(self.statement(element, is_generated)).because(because)]
    }

    /// A firing, and what it rests on.
    pub(super) fn firing(&mut self, source: Source) -> Vec<Reason> {
        if source.rule == RETRIEVAL {
            return vec![Reason::new("as the answer of a long-term memory")];
        }
        let Some(rule) = self.rule(source) else { return vec![Reason::new("by a rule that a reload has removed")] };
        let (grounds, is_match) = self.grounds(source);
        let because = self.deeper(|this| {
            if !is_match {
                let grounds = grounds.into_iter().filter(|_| !rule.generated);
                return this.facts(&grounds.collect::<Vec<_>>());
            }
            let mut partial = Partial::default();
            for (pattern, element) in rule.conditions.iter().filter_map(Condition::positive).zip(grounds) {
                partial.bind(this.view, pattern, element);
            }
            this.holding(rule, &rule.conditions, &partial)
        });
        let text = match &rule.documentation {
            Some(origin) if rule.learned => format!("by rule `{}`, {origin}", rule.name),
            _ if !rule.generated && source.is_persistent => format!("remembered from rule `{}`", rule.name),
            _ if !rule.generated => format!("by rule `{}`", rule.name),
            Some(meaning) => meaning.clone(),
            None if source.is_persistent && !is_match => "remembered".into(),
            None => return because,
        };
        // What a notation adds for all operators alike stands at the very start of the file.
        let is_placed = !rule.generated || (rule.position.line, rule.position.column) != (1, 1);
        vec![Reason { text, position: is_placed.then(|| rule.position.clone()), because }]
    }

    /// Leaves out the elements that only lead to others of them, and those that the architecture always provides.
    fn facts(&mut self, elements: &[WmeId]) -> Vec<Reason> {
        let state = self.view.state;
        let memory = &self.view.state.memory;
        let mut reasons = Vec::new();
        for &element in elements {
            let record = &memory.elements[element];
            let leads_on = elements.iter().any(|&other| Some(memory.elements[other].object) == object_of(record.value));
            let is_link =
                object_of(record.value).is_some_and(|it| [state.input.object, state.output.object].contains(&it));
            let is_given = is_link || record.origin == Origin::Impasse && memory.objects[record.object].level == TOP;
            if !(is_given || leads_on) {
                for reason in self.fact(element, false) {
                    add(&mut reasons, reason);
                }
            }
        }
        reasons
    }

    /// Why some conditions of a rule are met.
    pub(super) fn holding(
        &mut self,
        rule: &'a Rule,
        conditions: &'a [Condition],
        partial: &Partial<'a>,
    ) -> Vec<Reason> {
        let elements: Vec<_> = partial.matched.iter().map(|&(_, element)| element).collect();
        let mut reasons = if rule.generated { Vec::new() } else { self.facts(&elements) };
        let view = self.view;
        let memory = &self.view.state.memory;
        // A notation compares a sensor with a value of its own only for a deadline, which no phrase shows.
        let is_late = |pattern: &Pattern| {
            let is_own = |name| {
                partial.outer.iter().any(|&(it, element)| {
                    it.value.iter().any(|test| test.variable() == Some(name))
                        && SourceMap::is_private(view.symbol(memory.elements[element].attribute))
                })
            };
            compared(pattern).any(is_own)
        };
        for condition in conditions {
            let because = match condition {
                Condition::Absent(..) if !rule.generated => {
                    vec![Reason::new(format!("`{}` holds", written(condition)))]
                }
                Condition::Absent(inner, _) => match &inner[..] {
                    _ if self.is_quoted(condition) => self.failing(rule, inner, partial),
                    [Condition::Present(only)] if self.is_authors(attribute_of(only)) => {
                        self.missing(rule, only, partial)
                    }
                    _ => Vec::new(),
                },
                Condition::Present(pattern)
                    if rule.generated
                        && (self.is_quoted(condition)
                            || self.is_telling(attribute_of(pattern))
                            || is_late(pattern)) =>
                {
                    let matched = partial.matched.iter().find(|(it, _)| std::ptr::eq(*it, pattern)).map(|&(_, it)| it);
                    let leads_on = |&element: &WmeId| {
                        let record = &memory.elements[element];
                        (record.origin == Origin::Input || self.is_argument(element))
                            && elements.iter().any(|&it| Some(memory.elements[it].object) == object_of(record.value))
                    };
                    let fact = matched.filter(|it| !leads_on(it)).map_or_else(Vec::new, |it| self.fact(it, true));
                    let standards = if is_late(pattern) { self.standards(rule, pattern, partial) } else { Vec::new() };
                    [fact, standards].concat()
                }
                Condition::Present(_) => Vec::new(),
            };
            let because = if rule.generated { self.quoted(condition, true, because) } else { because };
            for reason in because {
                add(&mut reasons, reason);
            }
        }
        reasons
    }
}

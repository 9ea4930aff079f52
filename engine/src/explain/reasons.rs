//! Why an element is in working memory, and why one is not.
//!
//! A rule that the author wrote is explained by its name and conditions. A generated one is explained by its
//! documentation and the author's phrases, and the rest of it is passed over in silence.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::{
    Progress, Reason, add, rounded,
    search::{Partial, Search},
    shown,
};
use crate::{
    memory::{ElementId, ObjectId, Origin, TOP, object_of},
    mind::{Matches, Source},
    plan::PreferenceKind,
    program::{Action, Condition, Expression, Outline, Pattern, Phrase, Position, Preference, Rule, Term, Test},
    symbol::Symbol,
    value::Value,
    view::View,
};

/// How many rules deep one explanation goes, and how many it looks into in all.
const DEEPEST: usize = 12;
const MOST_RULES: usize = 120;
/// How many values of one attribute are shown.
const MOST_MET: usize = 6;

pub(super) struct Explainer<'a> {
    pub(super) view: View<'a>,
    matches: OnceCell<Matches>,
    /// The path to each object on the input link, ending in a full stop unless it is empty.
    sensed: OnceCell<HashMap<ObjectId, String>>,
    /// The elements, and the missing ones, that the explanation in hand has gone into.
    seen: HashSet<ElementId>,
    missed: HashSet<(Option<Value>, &'a str)>,
    /// The elements whose reasons are being worked out.
    open: Vec<ElementId>,
    depth: usize,
    rules: usize,
}

/// The one attribute that a pattern tests for.
pub(super) fn attribute_of(pattern: &Pattern) -> Option<&str> {
    constant_of(&pattern.attribute)
}

pub(super) fn constant_of(tests: &[Test]) -> Option<&str> {
    tests.iter().find_map(|test| if let Test::Equal(term) = test { text_of(term) } else { None })
}

fn text_of(term: &Term) -> Option<&str> {
    if let Term::Constant(constant) = term { Symbol::from(constant).as_text() } else { None }
}

/// What a rule's actions add under one attribute, as the identifier's variable and the value.
pub(super) fn additions<'r>(rule: &'r Rule, wanted: &str) -> impl Iterator<Item = (&'r str, &'r Expression)> {
    rule.actions.iter().filter_map(move |action| match action {
        Action::Prefer { identifier, attribute: Expression::Term(attribute), value, preference, .. }
            if text_of(attribute) == Some(wanted)
                && matches!(preference, Preference::Acceptable | Preference::Require) =>
        {
            Some((&**identifier, value))
        }
        _ => None,
    })
}

/// A condition, with the variables that stand for the dots of a path named as Soar names them.
fn written(condition: &Condition) -> String {
    condition.to_string().replace("*-*", "*")
}

/// Puts what is behind each unwanted reason in its place, at any depth. Several generated rules may stand behind one
/// phrase, and that one which only works out a number has matched does not mean that the phrase holds.
fn without(reasons: Vec<Reason>, is_unwanted: &dyn Fn(&Reason) -> bool) -> Vec<Reason> {
    let strip = |mut reason: Reason| {
        reason.because = without(reason.because, is_unwanted);
        if is_unwanted(&reason) { reason.because } else { vec![reason] }
    };
    reasons.into_iter().flat_map(strip).collect()
}

impl<'a> Explainer<'a> {
    pub(super) fn new(view: View<'a>) -> Self {
        let (matches, sensed, seen, missed, open) = Default::default();
        Self { view, matches, sensed, seen, missed, open, depth: 0, rules: 0 }
    }

    /// What follows will stand by itself.
    pub(super) fn start_afresh(&mut self) {
        (self.seen, self.missed, self.rules) = Default::default();
    }

    pub(super) fn outline(&self) -> &'a Outline {
        &self.view.knowledge.program.outline
    }

    fn phrase_at(&self, position: &Position) -> Option<&'a Phrase> {
        self.view.knowledge.concordance().phrase_at(&self.view.knowledge.program, position)
    }

    pub(super) fn rule(&self, source: Source) -> Option<&'a Rule> {
        self.view.knowledge.program.rules.get(source.rule as usize)
    }

    pub(super) fn grounds(&self, source: Source) -> (Vec<ElementId>, bool) {
        self.view.mind.grounds_of(source, self.matches.get_or_init(|| self.view.mind.matches(self.view.knowledge)))
    }

    /// The firing that keeps an element in working memory.
    pub(super) fn maker(&self, element: ElementId) -> Option<Source> {
        let adds = [PreferenceKind::Acceptable, PreferenceKind::Require];
        self.view.mind.backing(element).into_iter().find(|it| adds.contains(&it.kind)).map(|it| it.source)
    }

    pub(super) fn path_to(&self, object: ObjectId) -> Option<&str> {
        let memory = &self.view.mind.memory;
        let paths = self.sensed.get_or_init(|| {
            let mut paths = HashMap::from_iter([(self.view.mind.input_link, String::new())]);
            let mut queue = std::collections::VecDeque::from([self.view.mind.input_link]);
            while let Some(object) = queue.pop_front() {
                for record in memory.augmentations(object).into_iter().map(|element| &memory.elements[element]) {
                    let is_new = |inner: &ObjectId| record.origin == Origin::Input && !paths.contains_key(inner);
                    if let Some(inner) = object_of(record.value).filter(is_new) {
                        let (attribute, member) = (self.view.symbol(record.attribute), self.view.object(inner));
                        let which = match member.get("name") {
                            _ if memory.present(object, record.attribute).nth(1).is_none() => String::new(),
                            Some(Symbol::Text(name)) => format!("[{name}]"),
                            _ => format!("[{}]", member.identifier()),
                        };
                        paths.insert(inner, format!("{}{attribute}{which}.", paths[&object]));
                        queue.push_back(inner);
                    }
                }
            }
            paths
        });
        paths.get(&object).map(String::as_str)
    }

    /// A sensed object goes by its path.
    pub(super) fn value(&self, value: Value) -> String {
        let path = object_of(value).and_then(|object| self.path_to(object)).and_then(|path| path.strip_suffix('.'));
        path.map_or_else(|| shown(self.view.symbol(value)), String::from)
    }

    /// An element in words. `is_generated` says whether the rule that it matters to is.
    pub(super) fn statement(&self, element: ElementId, is_generated: bool) -> String {
        let record = &self.view.mind.memory.elements[element];
        let attribute = self.view.symbol(record.attribute).to_string();
        match self.path_to(record.object).filter(|_| record.origin == Origin::Input) {
            Some(_) if object_of(record.value).is_some() => format!("sensed {}", self.value(record.value)),
            Some(path) => format!("sensed {path}{attribute} = {}", self.value(record.value)),
            None if is_generated => format!("{} = {}", attribute.trim_start_matches('*'), self.value(record.value)),
            None => self.view.augmentation(element).to_string(),
        }
    }

    fn is_telling(&self, attribute: Option<&str>) -> bool {
        attribute.is_some_and(|attribute| self.outline().telling.iter().any(|it| it == attribute))
    }

    /// Whether the want of this attribute is the author's doing: it is readiness, or one of their facts.
    fn is_authors(&self, attribute: Option<&str>) -> bool {
        let is_fact = |name: &str| name != "operator" && !Outline::is_private(Symbol::Text(name));
        attribute.is_some_and(|name| is_fact(name) || self.outline().readiness.as_deref() == Some(name))
    }

    /// Whether an element is an argument of a declared operator, which needs no reason.
    fn is_argument(&self, element: ElementId) -> bool {
        let rule = self.maker(element).and_then(|maker| self.rule(maker));
        rule.is_some_and(|rule| self.outline().operators.iter().any(|declared| declared.rule == rule.name))
    }

    /// Goes one rule deeper, if the explanation is not too large already.
    fn deeper(&mut self, explain: impl FnOnce(&mut Self) -> Vec<Reason>) -> Vec<Reason> {
        if self.depth >= DEEPEST || self.rules >= MOST_RULES {
            return vec![Reason::new("(and more, left out)")];
        }
        (self.depth, self.rules) = (self.depth + 1, self.rules + 1);
        let reasons = explain(self);
        self.depth -= 1;
        reasons
    }

    /// An element, and why it is there. One that a notation keeps for itself is replaced by why it is there.
    pub(super) fn fact(&mut self, element: ElementId, is_generated: bool) -> Vec<Reason> {
        let record = &self.view.mind.memory.elements[element];
        let maker = (record.origin == Origin::Rule && self.seen.insert(element) && !self.is_argument(element))
            .then(|| self.maker(element))
            .flatten();
        self.open.push(element);
        let because = maker.map_or_else(Vec::new, |maker| self.firing(maker));
        self.open.pop();
        if is_generated && Outline::is_private(self.view.symbol(record.attribute)) {
            return because;
        }
        vec![Reason::new(self.statement(element, is_generated)).because(because)]
    }

    /// A firing, and what it rests on.
    pub(super) fn firing(&mut self, source: Source) -> Vec<Reason> {
        let Some(rule) = self.rule(source) else { return vec![Reason::new("by a rule that a reload has removed")] };
        let (grounds, is_match) = self.grounds(source);
        let because = self.deeper(|this| {
            if !is_match {
                let grounds = grounds.into_iter().filter(|_| !rule.generated);
                return this.facts(&grounds.collect::<Vec<_>>(), false);
            }
            let mut partial = Partial::default();
            for (pattern, element) in rule.conditions.iter().filter_map(Condition::positive).zip(grounds) {
                partial.bind(this.view, pattern, element);
            }
            this.holding(rule, &rule.conditions, &partial)
        });
        let text = match &rule.documentation {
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
    fn facts(&mut self, elements: &[ElementId], is_generated: bool) -> Vec<Reason> {
        let (mind, memory, mut reasons) = (self.view.mind, &self.view.mind.memory, Vec::new());
        for &element in elements {
            let record = &memory.elements[element];
            let leads_on = elements.iter().any(|&other| Some(memory.elements[other].object) == object_of(record.value));
            let is_link = object_of(record.value).is_some_and(|it| [mind.input_link, mind.output_link].contains(&it));
            let is_given = is_link || record.origin == Origin::Impasse && memory.objects[record.object].level == TOP;
            if !(is_given || leads_on && (record.origin != Origin::Rule || !is_generated)) {
                self.fact(element, is_generated).into_iter().for_each(|reason| add(&mut reasons, reason));
            }
        }
        reasons
    }

    /// Puts reasons behind the phrase that a condition comes from. A value that is there needs no mention.
    fn quoted(&self, condition: &Condition, holds: bool, because: Vec<Reason>) -> Vec<Reason> {
        let phrase = self.phrase_at(condition.position());
        let Some(phrase) = phrase.filter(|phrase| phrase.is_test || !holds) else { return because };
        let verdict = [["has no value", ""], ["fails", "holds"]][usize::from(phrase.is_test)][usize::from(holds)];
        let quote = format!("`{}` ", phrase.text);
        let because =
            without(because, &|it| it.position.as_ref() == Some(&phrase.start) && it.text.starts_with(&quote));
        vec![Reason::new(quote + verdict).at(&phrase.start).because(because)]
    }

    /// Why some conditions of a rule are met.
    fn holding(&mut self, rule: &'a Rule, conditions: &'a [Condition], partial: &Partial<'a>) -> Vec<Reason> {
        let elements: Vec<_> = partial.matched.iter().map(|&(_, element)| element).collect();
        let mut reasons = if rule.generated { Vec::new() } else { self.facts(&elements, false) };
        let memory = &self.view.mind.memory;
        for condition in conditions {
            let is_quoted = self.phrase_at(condition.position()).is_some();
            let because = match condition {
                Condition::Absent(..) if !rule.generated => {
                    vec![Reason::new(format!("`{}` holds", written(condition)))]
                }
                Condition::Absent(inner, _) => match &inner[..] {
                    _ if is_quoted => self.failing(rule, inner, partial),
                    [Condition::Present(only)] if self.is_authors(attribute_of(only)) => {
                        self.missing(rule, only, partial)
                    }
                    _ => Vec::new(),
                },
                Condition::Present(pattern)
                    if rule.generated && (is_quoted || self.is_telling(attribute_of(pattern))) =>
                {
                    let matched = partial.matched.iter().find(|(it, _)| std::ptr::eq(*it, pattern)).map(|&(_, it)| it);
                    let leads_on = |&element: &ElementId| {
                        let record = &memory.elements[element];
                        (record.origin == Origin::Input || self.is_argument(element))
                            && elements.iter().any(|&it| Some(memory.elements[it].object) == object_of(record.value))
                    };
                    matched.filter(|it| !leads_on(it)).map_or_else(Vec::new, |element| self.fact(element, true))
                }
                Condition::Present(_) => Vec::new(),
            };
            let because = if rule.generated { self.quoted(condition, true, because) } else { because };
            because.into_iter().for_each(|reason| add(&mut reasons, reason));
        }
        reasons
    }

    /// Why some conditions of a rule cannot be met. It is empty if they can, or if only a notation's plumbing fails.
    pub(super) fn failing(&mut self, rule: &'a Rule, conditions: &'a [Condition], start: &Partial<'a>) -> Vec<Reason> {
        let search = Search::run(self.view, conditions, start, false);
        let Some(condition) = search.failure() else { return Vec::new() };
        if search.has_given_up() {
            return vec![Reason::new("it has too many partial matches to look through").at(&rule.position)];
        }
        let outline = self.outline();
        let attribute = condition.patterns().first().and_then(|pattern| attribute_of(pattern));
        let is_told = self.is_telling(attribute) || attribute.is_some() && attribute == outline.readiness.as_deref();
        if rule.generated && !is_told && self.phrase_at(condition.position()).is_none() {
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
            found.into_iter().for_each(|reason| add(&mut because, reason));
        }
        if !rule.generated {
            return vec![
                Reason::new(format!("`{}` fails", written(condition))).at(condition.position()).because(because),
            ];
        }
        let is_absent = |pattern| search.furthest.iter().all(|partial| partial.met(self.view, pattern).is_empty());
        let is_test = self.phrase_at(condition.position()).is_some_and(|phrase| phrase.is_test);
        if is_test || condition.positive().is_some_and(is_absent) {
            self.quoted(condition, false, because)
        } else {
            because
        }
    }

    /// What a pattern meets instead of what it wants, or why no rule has made that.
    fn missing(&mut self, rule: &'a Rule, pattern: &'a Pattern, partial: &Partial<'a>) -> Vec<Reason> {
        let (subject, attribute) = (partial.subject(pattern), attribute_of(pattern));
        let is_private = rule.generated && attribute.is_some_and(|it| Outline::is_private(Symbol::Text(it)));
        if is_private && pattern.value.iter().any(|test| test.variable().is_some_and(|it| partial.get(it).is_some())) {
            // It looks up one row of a table, and the other rows are beside the point.
            return Vec::new();
        }
        let met = partial.met(self.view, pattern);
        // A fact may be `no` only for want of `yes`, and then it cannot be the reason for that.
        if met.iter().any(|element| !self.open.contains(element)) {
            let mut reasons = Vec::new();
            for &element in met.iter().take(MOST_MET) {
                let (because, value) = (self.fact(element, rule.generated), self.view.augmentation(element).value());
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
    fn standards(&mut self, rule: &Rule, pattern: &Pattern, partial: &Partial) -> Vec<Reason> {
        let phrase = self.phrase_at(&pattern.position).filter(|_| rule.generated);
        let is_hidden =
            |number: f64| number > f64::MIN / 2.0 && phrase.is_some_and(|it| !it.text.contains(&rounded(number)));
        let standard = |value: Symbol| Reason::new(format!("it is compared with {}", shown(value)));
        let mut reasons = Vec::new();
        for test in &pattern.value {
            let (Test::Equal(term) | Test::Compare(_, term)) = test else { continue };
            let sets = |(it, _): &&(&Pattern, _)| {
                it.value.iter().any(|it| it.variable().is_some_and(|it| Some(it) == term.variable()))
            };
            match (term, partial.matched.iter().find(sets)) {
                (_, Some(&(_, element))) => {
                    let (because, it) = (self.fact(element, rule.generated), self.view.augmentation(element));
                    let is_hidden = rule.generated && Outline::is_private(it.attribute()) && it.object().is_none();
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
    fn makers(&mut self, attribute: &str, pattern: &Pattern, partial: &Partial<'a>) -> Vec<Reason> {
        let (view, subject, mut reasons) = (self.view, partial.subject(pattern), Vec::new());
        // Every operator's name and every proposal would qualify.
        if matches!(attribute, "name" | "operator") {
            return reasons;
        }
        let links = view.mind.memory.elements.all().filter(|(_, it)| Some(it.value) == subject && it.is_present());
        let ways_in: Vec<_> = links.map(|(_, link)| link.attribute).collect();
        for rule in view.knowledge.concordance().writers(&view.knowledge.program, attribute) {
            let is_wanted = |value: &Expression| match value {
                Expression::Term(Term::Constant(constant)) => {
                    let value = view.mind.memory.find_constant(&view.knowledge.symbols, constant.into());
                    value.is_none_or(|value| pattern.value.iter().all(|test| partial.passes(view, value, test)))
                }
                _ => true,
            };
            let patterns = || rule.conditions.iter().filter_map(Condition::positive);
            let is_matched = |name: &str| patterns().flat_map(Pattern::variables).any(|it| it == name);
            let Some((identifier, _)) =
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
                Partial { bindings: subject.map(|it| (identifier, it)).into_iter().collect(), matched: Vec::new() };
            if rule.generated {
                let failure = self.deeper(|this| this.failing(rule, &rule.conditions, &start));
                failure.into_iter().for_each(|reason| add(&mut reasons, reason));
            } else if self.depth < 2 && reasons.len() < MOST_MET {
                let failure = self.deeper(|this| this.failing(rule, &rule.conditions, &start));
                let verdict = if failure.is_empty() { "matches, and may yet fire" } else { "does not match" };
                let text = format!("rule `{}`, which would make it, {verdict}", rule.name);
                reasons.push(Reason::new(text).at(&rule.position).because(failure));
            }
        }
        reasons
    }

    pub(super) fn progress(&mut self, rule: &'a Rule) -> Progress {
        let search = Search::run(self.view, &rule.conditions, &Partial::default(), true);
        let conditions = search.order.iter().copied().map(written).zip(search.counts.iter().copied()).collect();
        let failure = self.failing(rule, &rule.conditions, &Partial::default());
        Progress { conditions, is_partial: search.has_given_up(), failure }
    }
}

//! What all of an explanation's parts share: the agent, how far they have gone, and the words for its elements.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::{Reason, shown};
use crate::{
    memory::{ElementId, ObjectId, Origin, object_of},
    mind::{Matches, Source},
    plan::PreferenceKind,
    program::{Condition, Outline, Phrase, Position, Rule},
    symbol::Symbol,
    value::Value,
    view::View,
};

/// How many rules deep one explanation goes, and how many it looks into in all.
const DEEPEST: usize = 12;
const MOST_RULES: usize = 120;

pub(super) struct Explainer<'a> {
    pub(super) view: View<'a>,
    matches: OnceCell<Matches>,
    /// The path to each object on the input link, ending in a full stop unless it is empty.
    sensed: OnceCell<HashMap<ObjectId, String>>,
    /// The elements, and the missing ones, that the explanation in hand has gone into.
    pub(super) seen: HashSet<ElementId>,
    pub(super) missed: HashSet<(Option<Value>, &'a str)>,
    /// The elements whose reasons are being worked out.
    pub(super) open: Vec<ElementId>,
    pub(super) depth: usize,
    rules: usize,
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

    pub(super) fn phrase_at(&self, position: &Position) -> Option<&'a Phrase> {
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

    pub(super) fn is_telling(&self, attribute: Option<&str>) -> bool {
        attribute.is_some_and(|attribute| self.outline().telling.iter().any(|it| it == attribute))
    }

    /// Whether the want of this attribute is the author's doing: it is readiness, or one of their facts.
    pub(super) fn is_authors(&self, attribute: Option<&str>) -> bool {
        let is_fact = |name: &str| name != "operator" && !Outline::is_private(Symbol::Text(name));
        attribute.is_some_and(|name| is_fact(name) || self.outline().readiness.as_deref() == Some(name))
    }

    /// Whether an element is an argument of a declared operator, which needs no reason.
    pub(super) fn is_argument(&self, element: ElementId) -> bool {
        let rule = self.maker(element).and_then(|maker| self.rule(maker));
        rule.is_some_and(|rule| self.outline().operators.iter().any(|declared| declared.rule == rule.name))
    }

    /// Goes one rule deeper, if the explanation is not too large already.
    pub(super) fn deeper(&mut self, explain: impl FnOnce(&mut Self) -> Vec<Reason>) -> Vec<Reason> {
        if self.depth >= DEEPEST || self.rules >= MOST_RULES {
            return vec![Reason::new("(and more, left out)")];
        }
        (self.depth, self.rules) = (self.depth + 1, self.rules + 1);
        let reasons = explain(self);
        self.depth -= 1;
        reasons
    }

    /// Puts reasons behind the phrase that a condition comes from. A value that is there needs no mention.
    pub(super) fn quoted(&self, condition: &Condition, holds: bool, because: Vec<Reason>) -> Vec<Reason> {
        let phrase = self.phrase_at(condition.position());
        let Some(phrase) = phrase.filter(|phrase| phrase.is_test || !holds) else { return because };
        let verdict = [["has no value", ""], ["fails", "holds"]][usize::from(phrase.is_test)][usize::from(holds)];
        let quote = format!("`{}` ", phrase.text);
        let because =
            without(because, &|it| it.position.as_ref() == Some(&phrase.start) && it.text.starts_with(&quote));
        vec![Reason::new(quote + verdict).at(&phrase.start).because(because)]
    }
}

//! What all of an explanation's parts share: the agent, how far they have gone, and the words for its elements.

use std::{cell::OnceCell, collections::VecDeque};

use foldhash::{HashMap, HashSet};

use super::{
    Reason,
    introspection::{Matches, Source, support_of},
    shown,
};
use crate::{
    compile::plan::PreferenceKind,
    cycle::View,
    memory::{ObjectId, Origin, WmeId, object_of},
    program::{Condition, Position, Role, Rule, SourceMap, SourceSpan},
    symbol::{Symbol, Value},
};

/// How many rules deep one explanation goes, and how many it looks into in all.
const DEEPEST: usize = 12;
const MOST_RULES: usize = 120;

pub(super) struct Explainer<'a> {
    pub(super) view: View<'a>,
    matches: OnceCell<Matches>,
    /// The path to each object that is sensed, or that an author has a name for. It ends in a full stop unless it is empty.
    paths: OnceCell<HashMap<ObjectId, (String, Origin)>>,
    /// The elements, and the missing ones, that the explanation in hand has gone into.
    pub(super) seen: HashSet<WmeId>,
    pub(super) missed: HashSet<(Option<Value>, &'a str)>,
    /// The elements whose reasons are being worked out.
    pub(super) open: Vec<WmeId>,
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
        Self {
            view,
            matches: OnceCell::new(),
            paths: OnceCell::new(),
            seen: HashSet::default(),
            missed: HashSet::default(),
            open: Vec::new(),
            depth: 0,
            rules: 0,
        }
    }

    /// What follows will stand by itself.
    pub(super) fn start_afresh(&mut self) {
        self.seen.clear();
        self.missed.clear();
        self.rules = 0;
    }

    pub(super) fn source_map(&self) -> &'a SourceMap {
        &self.view.knowledge.program.source_map
    }

    pub(super) fn phrase_at(&self, position: &Position) -> Option<&'a SourceSpan> {
        self.view.knowledge.index().phrases_at(&self.view.knowledge.program, position).first().copied()
    }

    /// Whether a condition, or any within it, comes from the author's words.
    pub(super) fn is_quoted(&self, condition: &Condition) -> bool {
        let inner = condition.patterns().map(|pattern| &pattern.position);
        inner.chain([condition.position()]).any(|position| self.phrase_at(position).is_some())
    }

    pub(super) fn rule(&self, source: Source) -> Option<&'a Rule> {
        self.view.knowledge.program.rules.get(source.rule as usize)
    }

    pub(super) fn grounds(&self, source: Source) -> (Vec<WmeId>, bool) {
        self.matches.get_or_init(|| Matches::new(self.view)).grounds(self.view.state, source)
    }

    /// The firing that keeps an element in working memory.
    pub(super) fn maker(&self, element: WmeId) -> Option<Source> {
        let adds = [PreferenceKind::Acceptable, PreferenceKind::Require];
        support_of(self.view.state, element).into_iter().find(|it| adds.contains(&it.kind)).map(|it| it.source)
    }

    fn path(&self, object: ObjectId) -> Option<(&str, Origin)> {
        let paths = self.paths.get_or_init(|| {
            let top = self.view.stack().frames().next();
            let mut paths = HashMap::default();
            let root = top.zip(self.source_map().root.as_ref()).and_then(|(top, root)| top.state().object(root));
            self.explore(self.view.state.input.object, Origin::Input, &mut paths);
            if let Some(root) = root {
                self.explore(root.handle(), Origin::Rule, &mut paths);
            }
            paths
        });
        paths.get(&object).map(|(path, origin)| (&**path, *origin))
    }

    /// One of several objects goes by its name or else, if it is sensed, by the host's key for it.
    fn explore(&self, root: ObjectId, origin: Origin, paths: &mut HashMap<ObjectId, (String, Origin)>) {
        let state = self.view.state;
        let mut queue = VecDeque::from([root]);
        paths.insert(root, (String::new(), origin));
        while let Some(object) = queue.pop_front() {
            for record in state.memory.augmentations(object).into_iter().map(|element| &state.memory.elements[element])
            {
                let attribute = self.view.symbol(record.attribute);
                let is_new = |it: &ObjectId| {
                    record.origin == origin && !SourceMap::is_private(attribute) && !paths.contains_key(it)
                };
                let Some(inner) = object_of(record.value).filter(is_new) else { continue };
                let sensed = record.reading_index().and_then(|index| state.input.entries.get(index));
                let is_alone = state.memory.present(object, record.attribute).nth(1).is_none();
                let which = match (self.view.object(inner).get("name"), sensed) {
                    _ if is_alone => String::new(),
                    (Some(Symbol::Text(name)), _) => format!("[{name}]"),
                    (_, Some(sensed)) => format!("[{}]", sensed.key),
                    _ => format!("[{}]", self.view.symbol(record.value)),
                };
                paths.insert(inner, (format!("{}{attribute}{which}.", paths[&object].0), origin));
                queue.push_back(inner);
            }
        }
    }

    /// The path to an object on the input link.
    pub(super) fn path_to(&self, object: ObjectId) -> Option<&str> {
        self.path(object).filter(|&(_, origin)| origin == Origin::Input).map(|(path, _)| path)
    }

    /// An object goes by its path, if it has one.
    pub(super) fn value(&self, value: Value) -> String {
        let path = object_of(value).and_then(|object| self.path(object)?.0.strip_suffix('.'));
        path.map_or_else(|| shown(self.view.symbol(value)), String::from)
    }

    /// An element in words. `is_generated` says whether the rule that it matters to is.
    pub(super) fn statement(&self, element: WmeId, is_generated: bool) -> String {
        let record = &self.view.state.memory.elements[element];
        let attribute = self.view.symbol(record.attribute).to_string();
        let value = self.value(record.value);
        let is_sensed = record.origin == Origin::Input && self.path_to(record.object).is_some();
        let name = format!("{}{attribute}", self.path(record.object).map_or("", |(path, _)| path));
        let is_own_path = value.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with('['));
        match (is_sensed, object_of(record.value).is_some() && is_own_path, self.source_map().telling.get(&attribute)) {
            (true, true, _) => format!("sensed {value}"),
            (true, ..) => format!("sensed {name} = {value}"),
            _ if !is_generated => self.view.memory().wme(element).to_string(),
            (.., Some(words)) if !words.is_empty() => format!("{words} {}", value.trim_start_matches('*')),
            (_, true, _) => format!("there is {value}"),
            _ => format!("{} = {value}", name.trim_start_matches('*')),
        }
    }

    pub(super) fn is_telling(&self, attribute: Option<&str>) -> bool {
        attribute.is_some_and(|attribute| self.source_map().telling.contains_key(attribute))
    }

    /// Whether the want of this attribute is the author's doing: it is readiness, or one of their facts.
    pub(super) fn is_authors(&self, attribute: Option<&str>) -> bool {
        let is_fact = |name: &str| name != "operator" && !SourceMap::is_private(Symbol::Text(name));
        attribute.is_some_and(|name| is_fact(name) || self.source_map().readiness.as_deref() == Some(name))
    }

    /// Whether an element is an argument of a declared operator, which needs no reason.
    pub(super) fn is_argument(&self, element: WmeId) -> bool {
        let rule = self.maker(element).and_then(|maker| self.rule(maker));
        rule.is_some_and(|rule| self.source_map().operators.iter().any(|declared| declared.rule == rule.name))
    }

    /// Goes one rule deeper, if the explanation is not too large already.
    pub(super) fn deeper(&mut self, explain: impl FnOnce(&mut Self) -> Vec<Reason>) -> Vec<Reason> {
        if self.depth >= DEEPEST || self.rules >= MOST_RULES {
            return vec![Reason::new("(and more, left out)")];
        }
        self.depth += 1;
        self.rules += 1;
        let reasons = explain(self);
        self.depth -= 1;
        reasons
    }

    /// Puts reasons behind the phrase that a condition comes from, and that behind any quantifier round it.
    pub(super) fn quoted(&self, condition: &Condition, holds: bool, mut because: Vec<Reason>) -> Vec<Reason> {
        let phrases = self.view.knowledge.index().phrases_at(&self.view.knowledge.program, condition.position());
        for (_, phrase) in phrases.iter().enumerate().filter(|(place, it)| *place == 0 || it.role == Role::Quantifier) {
            let quote = format!("`{}`", phrase.text);
            let text = match (phrase.role, holds) {
                // A bare name or list says no more than the value does.
                (Role::Value, true) if !phrase.text.contains([' ', '(']) || phrase.text.starts_with('[') => continue,
                (Role::Value, true) => format!("from {quote}"),
                (Role::Value, false) => format!("{quote} has no value"),
                (_, true) => format!("{quote} holds"),
                (_, false) => format!("{quote} fails"),
            };
            let is_same = |it: &Reason| {
                it.position.as_ref() == Some(&phrase.start) && it.text.trim_start_matches("from ").starts_with(&quote)
            };
            because = vec![Reason::new(text).at(&phrase.start).because(without(because, &is_same))];
        }
        because
    }
}

//! What a name can mean where it stands, and the record of the names that have been looked up.

use indexmap::IndexMap;
use tercel_engine::{Fields, Kind};
use tercel_knowledge::builtins;

use super::{
    declarations::{Declarations, SHARED},
    words::{self, Word},
};
use crate::{
    document::Document,
    fields::{self, Record},
    project::Texts,
    symbol::{Analysis, Class, Completion, Mention, Place, Span, Symbol, choices_of, composed, field_kind, fields_of},
};

/// One source of names. Where a name stands, it is looked for in some of these, in order.
#[derive(Clone, Copy)]
pub(super) enum Names<'k> {
    /// Arguments, locals and the members of sets.
    Bound,
    /// The definitions that have one of these nouns, or all if there are none.
    Definitions(&'static [&'static str]),
    /// With those of the shared world.
    Sensors,
    Events,
    Commands,
    /// The fields of an object, or a command's parameters.
    FieldsOf(Option<&'k Kind>),
    ChoicesOf(Option<&'k Kind>),
    Children(usize),
    Words(&'static [Word]),
    Record(Record),
    Files,
}

pub(super) struct Scope<'a, 'p> {
    pub(super) declarations: &'a Declarations<'p>,
    pub(super) document: &'p Document,
    pub(super) texts: &'a Texts,
    pub(super) cursor: Option<usize>,
    /// The innermost is last.
    pub(super) bound: Vec<Symbol>,
    pub(super) is_in_operator: bool,
    pub(super) analysis: Analysis,
}

/// The entry of one name, or with no name all of them.
fn entries<'m, T>(map: &'m IndexMap<String, T>, only: Option<&str>) -> impl Iterator<Item = (&'m String, &'m T)> {
    let one = only.and_then(|name| map.get_key_value(name));
    one.into_iter().chain(map.iter().take(if only.is_some() { 0 } else { usize::MAX }))
}

impl<'a, 'p> Scope<'a, 'p> {
    pub(super) fn new(declarations: &'a Declarations<'p>, document: &'p Document, texts: &'a Texts) -> Self {
        let (bound, analysis) = Default::default();
        Self { declarations, document, texts, cursor: None, bound, is_in_operator: false, analysis }
    }

    fn declared(&self, table: &Fields, only: Option<&str>, class: Class, noun: &'static str) -> Vec<Symbol> {
        let symbol = |(name, kind): (&String, &Kind)| Symbol {
            place: self.declarations.vocabulary_places.get(name).cloned(),
            snippet: (class == Class::Command).then(|| format!("{name}($0)")),
            ..Symbol::new(name, class, noun).of_kind(Some(field_kind(table, kind)))
        };
        entries(table, only).map(symbol).collect()
    }

    fn files(&self, only: Option<&str>) -> Vec<Symbol> {
        let file = |name: &str| {
            let path = self.texts.resolve(name, &self.document.path);
            let builtin = builtins().iter().find(|builtin| builtin.name == name);
            let symbol = Symbol::new(name, Class::File, if builtin.is_some() { "built-in knowledge" } else { "file" });
            let is_there = builtin.is_some() || self.texts.buffers.contains_key(&path) || path.is_file();
            let meaning = builtin.map(|builtin| builtin.description.into()).unwrap_or_default();
            is_there.then(|| Symbol { place: Some(Place { path: path.into(), span: 0..0 }), meaning, ..symbol })
        };
        if let Some(name) = only {
            return Vec::from_iter(file(name));
        }
        let beside = Texts::beside(&self.document.path, &[".ron", ".soar", ".json"]).into_iter();
        beside.chain(builtins().iter().map(|it| it.name.into())).filter_map(|name| file(&name)).collect()
    }

    /// What one name means, or with no name all that any could.
    fn symbols(&self, names: Names<'_>, only: Option<&str>) -> Vec<Symbol> {
        let Declarations { definitions, vocabulary, .. } = self.declarations;
        let fits = |name: &str| only.is_none_or(|only| only == name);
        match names {
            Names::Bound => self.bound.iter().rev().filter(|symbol| fits(&symbol.name)).cloned().collect(),
            Names::Definitions(nouns) => {
                let own = entries(definitions, only).filter(|(_, it)| nouns.is_empty() || nouns.contains(&it.noun));
                own.map(|(name, definition)| definition.symbol(name)).collect()
            }
            Names::Sensors => {
                let tables = [(&vocabulary.sensors, "sensor"), (&vocabulary.world, "sensor of the shared world")];
                tables.into_iter().flat_map(|(table, noun)| self.declared(table, only, Class::Sensor, noun)).collect()
            }
            Names::Events => self.declared(&vocabulary.events, only, Class::Sensor, "event"),
            Names::Commands => self.declared(&vocabulary.commands, only, Class::Command, "command"),
            Names::FieldsOf(kind) => {
                let fields = kind.and_then(fields_of).unwrap_or_default();
                let symbols = self.declared(&fields, only, Class::Sensor, "field");
                symbols.into_iter().map(|symbol| Symbol { place: None, ..symbol }).collect()
            }
            Names::ChoicesOf(kind) => {
                let choices = kind.into_iter().flat_map(choices_of).filter(|word| fits(word));
                choices.map(|word| Symbol::new(word, Class::Constant, "string").of_kind(kind.cloned())).collect()
            }
            Names::Children(operator) => {
                let children = match only {
                    Some(name) => Vec::from_iter(self.declarations.child(operator, name).map(|child| (name, child))),
                    None => self.declarations.children(operator).map(|(name, child)| (name.as_str(), child)).collect(),
                };
                children.into_iter().map(|(name, child)| self.declarations.operator_symbol(name, child)).collect()
            }
            Names::Words(words) => words.iter().filter(|word| fits(word.0)).map(words::symbol).collect(),
            Names::Record(record) => record.fields().filter(|field| fits(field.0)).map(fields::symbol).collect(),
            Names::Files => self.files(only),
        }
    }

    pub(super) fn has_cursor(&self, span: &Span) -> bool {
        self.cursor.is_some_and(|cursor| (span.start..=span.end).contains(&cursor))
    }

    /// Offers all these names for a word, if the cursor is on it.
    pub(super) fn offer(&mut self, span: Span, sources: &[Names<'_>]) {
        if self.has_cursor(&span) {
            let mut unique = IndexMap::new();
            for symbol in sources.iter().flat_map(|&names| self.symbols(names, None)).filter(|it| !it.name.is_empty()) {
                unique.entry((symbol.name.clone(), symbol.class == Class::Function)).or_insert(symbol);
            }
            self.analysis.completion = Completion { span, symbols: unique.into_values().collect() };
        }
    }

    pub(super) fn find(&self, name: &str, sources: &[Names<'_>]) -> Option<Symbol> {
        let name = composed(name);
        sources.iter().find_map(|&names| self.symbols(names, Some(&name)).into_iter().next())
    }

    /// Looks a name up, and notes that it has been mentioned. If it is not found, it is taken to be of the `usual` class.
    pub(super) fn mention(&mut self, span: Span, name: &str, sources: &[Names<'_>], usual: Class) -> Option<Symbol> {
        self.offer(span.clone(), sources);
        let symbol = self.find(name, sources);
        self.note(span, symbol.as_ref().map_or(usual, |symbol| symbol.class), symbol.clone());
        symbol
    }

    pub(super) fn note(&mut self, span: Span, class: Class, symbol: Option<Symbol>) {
        self.analysis.mentions.extend((!span.is_empty()).then_some(Mention { span, class, symbol }));
    }

    /// Gives a name a meaning from here on, and notes that it is defined here.
    pub(super) fn bind(&mut self, span: Span, name: &str, noun: &'static str, kind: Option<Kind>) {
        let symbol =
            Symbol::new(&composed(name), Class::Argument, noun).of_kind(kind).at(self.document.place(span.clone()));
        self.note(span, Class::Argument, Some(symbol.clone()));
        self.bound.push(symbol);
    }

    /// The same for a name that no one has written, such as `it`.
    pub(super) fn bind_implicit(&mut self, name: &str, noun: &'static str, kind: Option<Kind>) {
        self.bound.push(Symbol::new(name, Class::Argument, noun).of_kind(kind));
    }

    /// The shared operator of a name.
    pub(super) fn shared(&self, name: &str) -> Option<usize> {
        self.declarations.child(SHARED, &composed(name))
    }
}

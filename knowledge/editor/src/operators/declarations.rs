//! All that a file and its imports have named: definitions, operators, sensors and commands.

use std::collections::HashMap;

use indexmap::IndexMap;
use tercel_engine::{Fields, Kind, Vocabulary};

use crate::{
    document::{Document, Notation},
    fields::{Holds, Record},
    project::Project,
    ron::{Form, Node},
    symbol::{Class, Place, Symbol, name_length},
};

/// The places among the operators of two that stand for the top group and for the shared operators.
pub(crate) const TOP: usize = 0;
pub(crate) const SHARED: usize = 1;
/// How many times `like` is followed. Operators can be like one another in a circle while they are being written.
pub(crate) const MOST_MODELS: usize = 16;

/// A name where it is defined, and what it is given there.
#[derive(Clone, Copy)]
pub(crate) struct Site<'p> {
    pub(crate) document: &'p Document,
    pub(crate) key: &'p Node,
    pub(crate) value: Option<&'p Node>,
}

impl Site<'_> {
    fn place(&self) -> Place {
        self.document.place(self.key.name_span())
    }

    fn symbol(&self, name: &str, class: Class, noun: &'static str, origin: Option<Place>) -> Symbol {
        let code = self.value.map(|value| self.document.quote(value)).unwrap_or_default();
        let meaning = self.document.comment_above(self.key.span.start);
        Symbol { code, meaning, place: Some(self.place()), origin, ..Symbol::new(name, class, noun) }
    }
}

pub(crate) struct Definition<'p> {
    pub(crate) site: Site<'p>,
    pub(crate) noun: &'static str,
    pub(crate) record: Option<Record>,
    /// It is worked out once all the definitions are known.
    pub(crate) kind: Option<Kind>,
    /// A name that is not written as such where it is defined has none, and so cannot be renamed.
    origin: Option<Place>,
}

#[derive(Default)]
pub(crate) struct Operator<'p> {
    /// Where it is declared, and then where it is changed.
    pub(crate) sites: Vec<Site<'p>>,
    pub(crate) parent: usize,
    origin: Option<Place>,
    children: IndexMap<String, usize>,
}

#[derive(Default)]
pub(crate) struct Declarations<'p> {
    pub(crate) definitions: IndexMap<String, Definition<'p>>,
    pub(crate) operators: Vec<Operator<'p>>,
    pub(crate) vocabulary: Vocabulary,
    /// Where the sensors, commands and events are that the files themselves declare.
    pub(crate) vocabulary_places: HashMap<String, Place>,
    /// Each operator, by where the key is that declares or changes it.
    by_key: HashMap<Place, usize>,
}

fn kind_of(node: &Node) -> Kind {
    let inner = node.items().next();
    let items = || inner.into_iter().flat_map(Node::items);
    match &node.form {
        Form::Word(word) if word == "Integer" => Kind::Integer,
        Form::Word(word) if word == "Float" => Kind::Float,
        Form::Word(word) if word == "Same" => Kind::Same,
        Form::Group { name, .. } if name == "Choice" => Kind::Choice(items().map(Node::name).collect()),
        Form::Group { name, .. } if name == "Either" => Kind::Either(items().map(kind_of).collect()),
        Form::Group { name, .. } if name == "Object" => Kind::Object(inner.map(fields_of).unwrap_or_default()),
        Form::Group { name, .. } if name == "Set" => Kind::Set(Box::new(inner.map_or(Kind::Text, kind_of))),
        _ => Kind::Text,
    }
}

fn fields_of(map: &Node) -> Fields {
    map.members().filter_map(|(key, kind)| Some((key.name(), kind_of(kind?)))).collect()
}

impl<'p> Declarations<'p> {
    pub(crate) fn new(project: &'p Project, game: Option<&Vocabulary>) -> Self {
        let mut this = Self { operators: vec![Operator::default(), Operator::default()], ..Self::default() };
        for document in &project.documents {
            match (document.notation, &document.tree.root) {
                (Notation::Operators, Some(root)) => this.add_record(document, Record::File, root),
                (Notation::Vocabulary, _) => this.add_vocabulary(document),
                _ => {}
            }
        }
        if let Some(game) = game {
            this.vocabulary = game.clone();
        }
        this
    }

    fn add_vocabulary(&mut self, document: &Document) {
        let Ok(read) = serde_json::from_str::<Vocabulary>(&document.text) else { return };
        let own = &mut self.vocabulary;
        let tables = [&mut own.sensors, &mut own.commands, &mut own.events, &mut own.world];
        for (table, fields) in tables.into_iter().zip([read.sensors, read.commands, read.events, read.world]) {
            for name in fields.keys() {
                // Of those with this name, the least indented is the one at the top.
                let found = document.text.match_indices(&format!("\"{name}\"")).map(|(at, _)| at).collect::<Vec<_>>();
                let indentation = |&at: &usize| at - document.text[..at].trim_end().len();
                let span = found.into_iter().min_by_key(indentation).map_or(0..0, |at| at + 1..at + 1 + name.len());
                self.vocabulary_places.insert(name.clone(), document.place(span));
            }
            table.extend(fields);
        }
    }

    fn define(&mut self, site: Site<'p>, noun: &'static str, record: Option<Record>) {
        let name = site.key.name();
        let origin = self.definitions.get(&name).and_then(|old| old.origin.clone()).unwrap_or_else(|| site.place());
        self.definitions.insert(name, Definition { site, noun, record, kind: None, origin: Some(origin) });
    }

    fn imply(&mut self, name: &str, site: Site<'p>, noun: &'static str) {
        self.definitions.insert(name.into(), Definition { site, noun, record: None, kind: None, origin: None });
    }

    fn add_record(&mut self, document: &'p Document, record: Record, node: &'p Node) {
        let entries = node.entries().iter().filter_map(|entry| entry.key.as_ref().zip(entry.value.as_ref()));
        let mut fields =
            Vec::from_iter(entries.filter_map(|(key, value)| Some((record.field(&key.name())?, key, value))));
        // These name operators that the other fields declare.
        fields.sort_by_key(|((name, holds, _), ..)| {
            (matches!(holds, Holds::Tailored | Holds::Directives), *name == "change")
        });
        for ((name, holds, _), key, value) in fields {
            let sites = value.members().map(|(key, value)| Site { document, key, value });
            match holds {
                Holds::Defines(noun) => sites.for_each(|site| self.define(site, noun, None)),
                Holds::Lists(noun) => {
                    value.strings().for_each(|key| self.define(Site { document, key, value: None }, noun, None))
                }
                Holds::Named(noun, record) => sites.for_each(|site| self.add_named(site, noun, record)),
                Holds::Parameter => {
                    self.imply(&name.replace('_', "-"), Site { document, key, value: Some(value) }, "parameter")
                }
                Holds::One(inner) => self.add_record(document, inner, value),
                Holds::Operators => sites.for_each(|site| self.add_operator(TOP, site.key.name(), site)),
                Holds::Shared => sites.for_each(|site| self.add_operator(SHARED, site.key.name(), site)),
                Holds::Tailored => sites.for_each(|site| self.tailor(site, name == "add")),
                Holds::Directives => {
                    for response in value.items().filter_map(|directive| directive.items().nth(1)).map(Node::name) {
                        let shared = self.child(SHARED, &response);
                        self.operators[TOP].children.extend(shared.map(|shared| (response, shared)));
                    }
                }
                Holds::Kinds => {
                    let Vocabulary { sensors, commands, events, world, .. } = &mut self.vocabulary;
                    let tables = [("sensors", sensors), ("commands", commands), ("events", events), ("world", world)];
                    tables
                        .into_iter()
                        .filter(|table| table.0 == name)
                        .for_each(|table| table.1.extend(fields_of(value)));
                    self.vocabulary_places.extend(sites.map(|site| (site.key.name(), site.place())));
                }
                _ => {}
            }
            if matches!(holds, Holds::One(Record::Queue) | Holds::Named(_, Record::Deck)) {
                let queue = if name == "decks" { "wants".into() } else { name.replace('_', "-") };
                self.imply(&queue, Site { document, key, value: None }, "queue");
            }
        }
    }

    fn add_named(&mut self, site: Site<'p>, noun: &'static str, record: Record) {
        self.define(site, noun, Some(record));
        match (record, site.value) {
            (Record::Deck, Some(deck)) => self.add_record(site.document, record, deck),
            // A card is a top operator too, by the same name.
            (Record::Card, _) => self.add_operator(TOP, site.key.name(), site),
            _ => {}
        }
    }

    fn add_operator(&mut self, parent: usize, name: String, site: Site<'p>) {
        let own = site.key.name_span();
        let last = site.key.text().and_then(|path| Some(path.span_of(path.value.rfind('/')? + 1..path.value.len())));
        let replaced = self.operators[parent].children.get(&name).and_then(|&old| self.operators[old].origin.clone());
        let origin = replaced.unwrap_or_else(|| site.document.place(last.unwrap_or(own)));
        let operator = self.operators.len();
        self.operators.push(Operator { parent, origin: Some(origin), ..Operator::default() });
        self.operators[parent].children.insert(name, operator);
        self.add_site(operator, site);
    }

    fn add_site(&mut self, operator: usize, site: Site<'p>) {
        self.operators[operator].sites.push(site);
        self.by_key.insert(site.place(), operator);
        let groups = Record::Operator.fields().filter(|field| field.1 == Holds::Operators);
        let groups = groups.filter_map(|(name, ..)| site.value?.field(name));
        for (key, value) in groups.flat_map(Node::members) {
            self.add_operator(operator, key.name(), Site { document: site.document, key, value });
        }
    }

    fn tailor(&mut self, site: Site<'p>, is_new: bool) {
        let path = site.key.name();
        let mut steps = Vec::from_iter(path.split('/'));
        let new = steps.pop_if(|_| is_new);
        match (steps.into_iter().try_fold(TOP, |above, name| self.child(above, name)), new) {
            (Some(parent), Some(name)) => self.add_operator(parent, name.into(), site),
            (Some(operator), None) => self.add_site(operator, site),
            (None, _) => {}
        }
    }

    pub(crate) fn operator_at(&self, key: &Place) -> Option<usize> {
        self.by_key.get(key).copied()
    }

    /// An operator, and then the shared ones that it is like.
    pub(crate) fn with_models(&self, operator: usize) -> impl Iterator<Item = usize> {
        let model = |&operator: &usize| {
            let mut bodies = self.operators[operator].sites.iter().rev().filter_map(|site| site.value);
            let like = bodies.find_map(|body| body.field("like").or(body.field("want")))?.name();
            self.operators[SHARED].children.get(&like[..name_length(&like)]).copied()
        };
        std::iter::successors(Some(operator), model).take(MOST_MODELS)
    }

    /// The operators below one. A path can also start with a shared operator, but that is not listed here.
    pub(crate) fn children(&self, operator: usize) -> impl Iterator<Item = (&String, usize)> {
        self.with_models(operator).flat_map(|it| &self.operators[it].children).map(|(name, &child)| (name, child))
    }

    pub(crate) fn child(&self, operator: usize, name: &str) -> Option<usize> {
        let mut owners = self.with_models(operator).chain((operator == TOP).then_some(SHARED));
        owners.find_map(|owner| self.operators[owner].children.get(name).copied())
    }

    pub(crate) fn operator_symbol(&self, name: &str, operator: usize) -> Symbol {
        let Operator { sites, origin, parent, .. } = &self.operators[operator];
        let noun = if *parent == SHARED { "shared operator" } else { "operator" };
        let mut symbol = sites[0].symbol(name, Class::Operator, noun, origin.clone());
        let changes = sites[1..].iter().filter_map(|site| Some(site.document.quote(site.value?)));
        symbol.code.extend(changes.map(|change| format!("\n// changed by\n{change}")));
        symbol
    }
}

impl Definition<'_> {
    pub(crate) fn symbol(&self, name: &str) -> Symbol {
        self.site.symbol(name, Class::Definition, self.noun, self.origin.clone()).of_kind(self.kind.clone())
    }
}

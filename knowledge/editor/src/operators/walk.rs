//! Going through an operator file or a file of cases, field by field.

use indexmap::IndexSet;
use tercel_engine::{Fields, Kind};

use super::{
    declarations::{Declarations, SHARED, TOP},
    phrase::{Phrase, set_of},
    scope::{Names, Scope},
    words,
};
use crate::{
    document::{Document, Notation},
    fields::{Holds, Record, Syntax, Table},
    project::Texts,
    ron::{Form, Node},
    symbol::{Analysis, Class, Place, fields_of},
};

/// A definition may use later ones. Each round finds the kinds of those that are one more such step away.
const MOST_ROUNDS: usize = 6;

/// The record that a whole file is.
pub(crate) fn root_record(document: &Document) -> Record {
    if document.notation == Notation::Cases { Record::Cases } else { Record::File }
}

pub(crate) fn analyse<'p>(
    mut declarations: Declarations<'p>,
    document: &'p Document,
    texts: &Texts,
    cursor: Option<usize>,
) -> Analysis {
    for _ in 0..MOST_ROUNDS {
        let mut is_settled = true;
        for place in 0..declarations.definitions.len() {
            let kind = Walk::new(&declarations, declarations.definitions[place].site.document, texts).kind_of(place);
            is_settled &= kind == std::mem::replace(&mut declarations.definitions[place].kind, kind.clone());
        }
        if is_settled {
            break;
        }
    }
    let mut walk = Walk::new(&declarations, document, texts);
    let is_in_comment = |&cursor: &usize| document.tree.comments.iter().any(|it| it.start < cursor && cursor <= it.end);
    walk.scope.cursor = cursor.filter(|cursor| !is_in_comment(cursor));
    if let Some(root) = &document.tree.root {
        walk.record(root_record(document), root, TOP);
    }
    walk.scope.analysis
}

/// The strings that a variable starts as, or that its own file sets it to.
fn strings_given(document: &Document, name: &str, first: &str) -> Kind {
    let settings =
        document.text.split("set ").filter_map(|rest| rest.strip_prefix(name)?.trim_start().strip_prefix('='));
    let strings =
        [first].into_iter().chain(settings).filter_map(|value| value.trim_start().strip_prefix('\'')?.split_once('\''));
    Kind::choice(strings.map(|(string, _)| string).collect::<IndexSet<_>>())
}

fn binds(holds: Holds) -> bool {
    matches!(holds, Holds::Text(Syntax::Binder) | Holds::Locals)
}

struct Walk<'a, 'p> {
    scope: Scope<'a, 'p>,
}

impl<'a, 'p> Walk<'a, 'p> {
    fn new(declarations: &'a Declarations<'p>, document: &'p Document, texts: &'a Texts) -> Self {
        Self { scope: Scope::new(declarations, document, texts) }
    }

    /// The kind of the definition at a place, as far as those of the others are known.
    fn kind_of(&mut self, place: usize) -> Option<Kind> {
        let definition = &self.scope.declarations.definitions[place];
        let value = definition.site.value;
        match (definition.noun, definition.record) {
            ("timer", _) => Some(Kind::flag()),
            ("queue", _) => set_of(self.goal_kind()),
            (_, Some(Record::Meter | Record::Deck)) => Some(Kind::Float),
            (_, Some(record)) => {
                let (value, fields) = value.map(|value| (value, self.record(record, value, TOP)))?;
                let is_set = record != Record::Memory || value.field("each").or(value.field("key")).is_some();
                let own = [("age", Kind::Float), ("previously-known", Kind::flag()), ("settled", Kind::flag())];
                let record =
                    Kind::Object(fields.into_iter().chain(own.map(|(name, kind)| (name.into(), kind))).collect());
                if is_set { set_of(Some(record)) } else { Some(record) }
            }
            ("variable" | "team variable", _) if value?.name().starts_with('\'') => {
                Some(strings_given(definition.site.document, &definition.site.key.name(), &value?.name()))
            }
            (_, None) => self.strings(value?, Syntax::Expression, TOP),
        }
    }

    /// A goal or a want may be of any type, so it has the fields of them all.
    fn goal_kind(&self) -> Option<Kind> {
        let goals = self.scope.declarations.definitions.values();
        let goals = goals.filter(|it| matches!(it.record, Some(Record::Goal | Record::Card)));
        let fields: Fields = goals.filter_map(|it| fields_of(it.kind.as_ref()?)).flatten().collect();
        (!fields.is_empty()).then(|| Kind::Object(fields.into_iter().chain([("type".into(), Kind::Text)]).collect()))
    }

    fn bind_motives(&mut self) {
        let definitions = &self.scope.declarations.definitions;
        let has = |queues: &[&str]| queues.iter().any(|queue| definitions.contains_key(*queue));
        for (name, is_there) in [("goal", has(&["known-goals", "acquired-goals"])), ("want", has(&["wants"]))] {
            if is_there {
                self.scope.bind_implicit(name, "argument", self.goal_kind());
            }
        }
    }

    /// Reads a string, or each in a list. Returns the kind of the last.
    fn strings(&mut self, node: &Node, syntax: Syntax, operator: usize) -> Option<Kind> {
        match &node.form {
            Form::Text(text) => {
                let bound = self.scope.bound.len();
                let kind = Phrase::read(&mut self.scope, text, syntax, operator);
                self.scope.bound.truncate(bound + usize::from(syntax == Syntax::Binder));
                kind
            }
            Form::Word(word) => Some(if word.starts_with(char::is_alphabetic) { Kind::flag() } else { Kind::Float }),
            Form::Group { .. } => node.items().fold(None, |_, item| self.strings(item, syntax, operator)),
        }
    }

    fn key(&mut self, key: &Node, sources: &[Names<'_>], usual: Class) -> Option<Kind> {
        self.scope.mention(key.name_span(), &key.name(), sources, usual)?.kind
    }

    /// Notes a name where it is defined. A new name has nothing to be completed to.
    fn declare(&mut self, key: &Node, sources: &[Names<'_>], class: Class) {
        let symbol = self.scope.find(&key.name(), sources);
        self.scope.note(key.name_span(), class, symbol);
    }

    /// Offers the fields that a record lacks, if the cursor is where one could start.
    fn field_names(&mut self, record: Record, node: &Node) {
        let mut span = self.scope.cursor.filter(|&at| node.span.start < at && at <= node.span.end).map(|at| at..at);
        let is_closed = self.scope.document.text[node.span.clone()].ends_with(')');
        span.take_if(|span| is_closed && span.start == node.span.end);
        let mut has_colon = false;
        for entry in node.entries() {
            let name = entry.member().map(|(name, _)| name).filter(|name| name.text().is_none());
            name.into_iter().for_each(|name| self.declare(name, &[Names::Record(record)], Class::Field));
            let end = entry.value.as_ref().map_or(entry.span.end + 1, |value| value.span.end);
            if let Some(name) = name.filter(|name| self.scope.has_cursor(&name.span)) {
                (span, has_colon) = (Some(name.span.clone()), entry.key.is_some());
            } else if self.scope.has_cursor(&(entry.span.start + 1..end)) {
                span = None;
            }
        }
        let Some(span) = span else { return };
        self.scope.offer(span.clone(), &[Names::Record(record)]);
        let others =
            Vec::from_iter(node.entries().iter().filter_map(|it| it.key.as_ref()).filter(|key| key.span != span));
        let offered = &mut self.scope.analysis.completion.symbols;
        offered.retain(|field| others.iter().all(|key| key.name() != field.name));
        offered.iter_mut().filter(|_| has_colon).for_each(|field| field.snippet = None);
    }

    /// Returns the fields that it keeps, if it makes records.
    fn record(&mut self, record: Record, node: &Node, operator: usize) -> Fields {
        let (mut kept, bound) = (Fields::new(), self.scope.bound.len());
        if !node.is_in('(') {
            return kept;
        }
        self.field_names(record, node);
        if record == Record::Card {
            self.bind_motives();
        }
        for (name, holds, _) in record.fields() {
            let Some(value) = node.field(name) else { continue };
            match (name, holds) {
                (_, Holds::Kept) => {
                    for (key, value) in value.members() {
                        self.scope.note(key.name_span(), Class::Field, None);
                        let kind = value.and_then(|value| self.strings(value, Syntax::Expression, TOP));
                        kept.insert(key.name(), kind.unwrap_or(Kind::Either(Vec::new())));
                    }
                }
                ("id", _) => {
                    _ = kept.insert("id".into(), self.strings(value, Syntax::Expression, TOP).unwrap_or(Kind::Float))
                }
                _ => self.value(name, holds, value, operator),
            }
            match name {
                "at" => kept.extend(["x", "y", "z"].map(|axis| (axis.into(), Kind::Float))),
                "fields" => kept.extend(value.strings().map(|field| (field.name(), Kind::Either(Vec::new())))),
                _ => {}
            }
        }
        self.scope.bound.truncate(bound);
        kept
    }

    /// Reads the value of a field of this name.
    fn value(&mut self, name: &str, holds: Holds, node: &Node, operator: usize) {
        let definitions = &[Names::Definitions(&[])];
        match holds {
            Holds::Plain | Holds::Kept => {}
            Holds::Text(syntax) => _ = self.strings(node, syntax, operator),
            Holds::Parameter => _ = self.strings(node, Syntax::Expression, TOP),
            Holds::One(record) => _ = self.record(record, node, operator),
            Holds::Several(record) => node.items().for_each(|item| _ = self.record(record, item, operator)),
            Holds::Lists(_) => node.strings().for_each(|key| self.declare(key, definitions, Class::Definition)),
            Holds::Directives => node.items().for_each(|directive| self.directive(directive, name == "directives")),
            Holds::Kinds => self.kinds(node),
            _ => node.members().for_each(|(key, value)| self.member(holds, key, value, operator)),
        }
    }

    fn member(&mut self, holds: Holds, key: &Node, value: Option<&Node>, operator: usize) {
        let bound = self.scope.bound.len();
        let strings = |this: &mut Self, syntax| value.and_then(|value| this.strings(value, syntax, operator));
        match holds {
            Holds::Defines(_) | Holds::Named(..) => {
                self.declare(key, &[Names::Definitions(&[])], Class::Definition);
                self.offer_imported(key, holds);
                match (holds, value) {
                    (Holds::Named(_, record), Some(value)) => _ = self.record(record, value, TOP),
                    _ => _ = strings(self, Syntax::Expression),
                }
            }
            Holds::Locals => {
                let kind = strings(self, Syntax::Expression);
                return self.scope.bind(key.name_span(), &key.name(), "local", kind);
            }
            Holds::Handlers => {
                self.strings(key, Syntax::Binder, operator);
                strings(self, Syntax::Action);
            }
            Holds::Weights => {
                self.key(key, &[Names::Children(TOP)], Class::Operator);
                strings(self, Syntax::Expression);
            }
            Holds::Cases => {
                value.into_iter().flat_map(Node::items).for_each(|it| _ = self.record(Record::Step, it, TOP))
            }
            Holds::Values(table) => {
                let names = match table {
                    Table::Sensors => Names::Sensors,
                    Table::Events => Names::Events,
                    Table::Commands => Names::Commands,
                    Table::Definitions => Names::Definitions(&[]),
                };
                self.sensed(key, value, names);
            }
            _ => self.operator(holds, key, value),
        }
        self.scope.bound.truncate(bound);
    }

    /// A new definition may replace an imported one of its sort.
    fn offer_imported(&mut self, key: &Node, holds: Holds) {
        let (Holds::Defines(noun) | Holds::Named(noun, _)) = holds else { return };
        if key.text().is_some() && self.scope.has_cursor(&key.name_span()) {
            self.scope.offer(key.name_span(), &[Names::Definitions(&[])]);
            let is_imported = |place: &Place| place.path != self.scope.document.path;
            self.scope
                .analysis
                .completion
                .symbols
                .retain(|it| it.noun == noun && it.place.as_ref().is_some_and(is_imported));
        }
    }

    /// One entry of a case's `see`, or the like.
    fn sensed(&mut self, key: &Node, value: Option<&Node>, names: Names<'_>) {
        let kind = self.key(key, &[names], Class::Sensor);
        if self.scope.has_cursor(&key.span) {
            self.scope.analysis.completion.symbols.iter_mut().for_each(|symbol| symbol.snippet = None);
        }
        for value in
            value.into_iter().flat_map(|value| [value].into_iter().chain(value.items().filter(|_| value.is_in('['))))
        {
            if value.text().is_some() {
                self.key(value, &[Names::ChoicesOf(kind.as_ref())], Class::Constant);
            }
            value.members().for_each(|(key, inner)| self.sensed(key, inner, Names::FieldsOf(kind.as_ref())));
        }
    }

    fn kinds(&mut self, node: &Node) {
        match &node.form {
            Form::Word(_) => _ = self.key(node, &[Names::Words(words::KINDS)], Class::Keyword),
            Form::Group { entries, .. } => {
                for entry in entries {
                    entry.key.iter().for_each(|key| self.scope.note(key.name_span(), Class::Field, None));
                    match (&entry.value, self.scope.cursor) {
                        (Some(value), _) => self.kinds(value),
                        (None, Some(at)) if (entry.span.end..entry.span.end + 2).contains(&at) => {
                            self.scope.offer(at..at, &[Names::Words(words::KINDS)]);
                        }
                        (None, _) => {}
                    }
                }
            }
            Form::Text(_) => {}
        }
    }

    fn directive(&mut self, node: &Node, has_goal_type: bool) {
        let bound = self.scope.bound.len();
        self.bind_motives();
        for (place, item) in node.items().enumerate() {
            match place {
                0 if has_goal_type => _ = self.key(item, &[Names::Definitions(&["goal type"])], Class::Constant),
                0 => {}
                1 => _ = self.strings(item, Syntax::Like, TOP),
                _ => _ = self.strings(item, Syntax::Expression, TOP),
            }
        }
        self.scope.bound.truncate(bound);
    }

    fn operator(&mut self, holds: Holds, key: &Node, body: Option<&Node>) {
        let declarations = self.scope.declarations;
        let operator = declarations.operator_at(&self.scope.document.place(key.name_span()));
        if holds == Holds::Tailored {
            self.strings(key, Syntax::Path, TOP);
            let above =
                std::iter::successors(operator, |&it| Some(declarations.operators[it].parent).filter(|_| it > SHARED));
            self.bind_motives();
            Vec::from_iter(above.skip(1)).into_iter().rev().for_each(|above| self.inherit(above, None));
        } else {
            let symbol = operator.map(|operator| declarations.operator_symbol(&key.name(), operator));
            self.scope.note(key.name_span(), Class::Operator, symbol);
        }
        if holds == Holds::Shared {
            self.bind_motives();
        }
        let Some(body) = body else { return };
        operator.into_iter().for_each(|operator| self.inherit(operator, Some(body)));
        let was_in_operator = std::mem::replace(&mut self.scope.is_in_operator, true);
        self.record(Record::Operator, body, operator.unwrap_or(TOP));
        self.scope.is_in_operator = was_in_operator;
    }

    /// Binds the arguments and locals that an operator has from anywhere but this body: from what it is like, or changes.
    fn inherit(&mut self, operator: usize, body: Option<&Node>) {
        let Scope { declarations, texts, .. } = self.scope;
        let models = Vec::from_iter(declarations.with_models(operator));
        for site in models.into_iter().rev().flat_map(|model| &declarations.operators[model].sites) {
            let Some(other) = site.value.filter(|&other| body.is_none_or(|body| !std::ptr::eq(body, other))) else {
                continue;
            };
            let mut walk = Walk::new(declarations, site.document, texts);
            walk.scope.bound = std::mem::take(&mut self.scope.bound);
            for (name, holds, _) in Record::Operator.fields().take_while(|field| binds(field.1)) {
                other.field(name).into_iter().for_each(|value| walk.value(name, holds, value, operator));
            }
            self.scope.bound = walk.scope.bound;
        }
    }
}

//! The conditions and actions of one rule.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use tercel_engine::{Fields, Kind, Vocabulary, builtin_functions};

use super::tokens::Token;
use crate::{
    document::Document,
    symbol::{Analysis, Class, Completion, Mention, Span, Symbol, choices_of, field_kind, fields_of},
};

/// A variable's kind may come from a later condition. Each round follows one more such step.
const ROUNDS: usize = 3;

/// What all the rules of a file share.
pub(super) struct Context<'a> {
    document: &'a Document,
    state: Kind,
    /// Those that the file has anywhere.
    attributes: BTreeSet<&'a str>,
    cursor: Option<usize>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        document: &'a Document,
        game: Option<&Vocabulary>,
        attributes: BTreeSet<&'a str>,
        cursor: Option<usize>,
    ) -> Self {
        let link = |fields: Option<&Fields>| Kind::Object(fields.cloned().unwrap_or_default());
        let links =
            [("input-link", link(game.map(|it| &it.sensors))), ("output-link", link(game.map(|it| &it.commands)))];
        let state = Kind::object([
            ("io", Kind::object(links)),
            ("operator", Kind::object([("name", Kind::Text)])),
            ("superstate", Kind::Same),
            ("type", Kind::choice(["state"])),
            ("impasse", Kind::choice(["tie", "conflict", "constraint-failure", "no-change"])),
            ("attribute", Kind::choice(["operator", "state"])),
            ("choices", Kind::choice(["none", "multiple", "constraint-failure"])),
            ("item", Kind::set([("name", Kind::Text)])),
            ("quiescence", Kind::choice(["t"])),
        ]);
        Self { document, state, attributes, cursor }
    }
}

/// A pair of round brackets that is open.
#[derive(Default)]
struct Clause {
    /// The kind of the object that it is about, and that of the values of its last attribute.
    subject: Option<Kind>,
    value: Option<Kind>,
    has_attribute: bool,
}

pub(super) struct Rule<'r, 'a> {
    context: &'r Context<'a>,
    variables: IndexMap<&'a str, Symbol>,
    mentions: Vec<Mention>,
    completion: Option<Completion>,
}

impl<'r, 'a> Rule<'r, 'a> {
    /// `tokens` are those after the rule's name.
    pub(super) fn read(context: &'r Context<'a>, tokens: &[(Token, Span)], analysis: &mut Analysis) {
        let mut tokens = tokens.to_vec();
        let end = |(token, span): &(Token, Span)| match token {
            Token::Mark('}') => span.end,
            _ => context.document.text.len() - context.document.text[span.end..].trim_start().len() + 1,
        };
        let inside = tokens.first().zip(tokens.last()).map(|(first, last)| first.1.start..end(last));
        let touches = |at, (token, span): &(Token, Span)| {
            !matches!(token, Token::Mark(_)) && (span.start..=span.end).contains(&at)
        };
        // If the cursor touches no word, an empty one stands where it is.
        if let Some(at) = context.cursor.filter(|at| inside.is_some_and(|it| it.contains(at)))
            && !tokens.iter().any(|token| touches(at, token))
        {
            tokens.insert(tokens.partition_point(|(_, span)| span.start < at), (Token::Word, at..at));
        }
        let mut rule = Self { context, variables: IndexMap::new(), mentions: Vec::new(), completion: None };
        for _ in 0..ROUNDS {
            rule.mentions.clear();
            rule.pass(&tokens);
        }
        analysis.mentions.append(&mut rule.mentions);
        analysis.completion = rule.completion.unwrap_or(std::mem::take(&mut analysis.completion));
    }

    fn note(&mut self, span: &Span, class: Class, symbol: Option<Symbol>, offers: impl FnOnce(&Self) -> Vec<Symbol>) {
        if self.context.cursor.is_some_and(|cursor| (span.start..=span.end).contains(&cursor)) {
            self.completion = Some(Completion { span: span.clone(), symbols: offers(self) });
        }
        self.mentions.extend((!span.is_empty()).then(|| Mention { span: span.clone(), class, symbol }));
    }

    /// The strings that a value can be, and the rule's variables.
    fn values(&self, kind: Option<&Kind>) -> Vec<Symbol> {
        let choices = kind.into_iter().flat_map(choices_of).map(|word| Symbol::new(word, Class::Constant, "symbol"));
        choices.chain(self.variables.values().filter(|it| it.name.ends_with('>')).cloned()).collect()
    }

    /// Returns the kind that it has, which is `kind` if it had none.
    fn variable(&mut self, span: &Span, kind: Option<&Kind>) -> Option<Kind> {
        let (document, name) = (self.context.document, &self.context.document.text[span.clone()]);
        let new = || Symbol::new(name, Class::Argument, "variable").at(document.place(span.clone()));
        let symbol = self.variables.entry(name).or_insert_with(new);
        symbol.kind = symbol.kind.take().or_else(|| match kind? {
            Kind::Set(member) => Some((**member).clone()),
            kind => Some(kind.clone()),
        });
        let symbol = symbol.clone();
        self.note(span, Class::Argument, Some(symbol.clone()), |this| this.values(None));
        symbol.kind
    }

    /// Returns the kind of its values.
    fn attribute(&mut self, span: &Span, owner: Option<&Kind>) -> Option<Kind> {
        let (name, fields) = (&self.context.document.text[span.clone()], owner.and_then(fields_of).unwrap_or_default());
        let symbol = |(name, kind): (&String, &Kind)| {
            Symbol::new(name, Class::Sensor, "attribute").of_kind(Some(field_kind(&fields, kind)))
        };
        let own = fields.get_key_value(name).map(symbol);
        // A game's objects have only what it declares. A state or an operator can have anything.
        let is_open =
            fields.is_empty() || fields.contains_key("superstate") || fields.len() == 1 && fields.contains_key("name");
        self.note(span, Class::Sensor, own.clone(), |this| {
            let others = this.context.attributes.iter().filter(|name| is_open && !fields.contains_key(**name));
            fields.iter().map(symbol).chain(others.map(|name| Symbol::new(name, Class::Sensor, "attribute"))).collect()
        });
        own?.kind
    }

    fn pass(&mut self, tokens: &[(Token, Span)]) {
        let (mut clauses, mut is_action, mut before) = (vec![Clause::default()], false, Token::Word);
        for (token, span) in tokens {
            let (word, depth) = (&self.context.document.text[span.clone()], clauses.len());
            let clause = &mut clauses[depth - 1];
            match (*token, std::mem::replace(&mut before, *token)) {
                (Token::Mark('('), _) => {
                    // A condition within a value, as in `^io (^input-link <in>)`, is about that value.
                    let subject = clause.value.clone().filter(|_| !is_action);
                    clauses.push(Clause { subject, ..Clause::default() });
                }
                (Token::Mark(')'), _) if depth > 1 => _ = clauses.pop(),
                (Token::Mark(_), _) => {}
                (Token::Word, Token::Mark(mark @ ('^' | '.'))) => {
                    let owner = if mark == '^' { &clause.subject } else { &clause.value };
                    (clause.value, clause.has_attribute) = (self.attribute(span, owner.as_ref()), true);
                }
                (Token::Variable, Token::Mark('^' | '.')) => {
                    self.variable(span, None);
                    (clause.value, clause.has_attribute) = (None, true);
                }
                (Token::Variable, _) if clause.has_attribute => _ = self.variable(span, clause.value.as_ref()),
                (Token::Variable, _) => clause.subject = self.variable(span, clause.subject.as_ref()),
                (Token::Word, Token::Mark('(')) if is_action => {
                    let function = |name| Symbol::new(name, Class::Function, "function");
                    let offers =
                        |this: &Self| this.values(None).into_iter().chain(builtin_functions().map(function)).collect();
                    self.note(span, Class::Function, builtin_functions().find(|&it| it == word).map(function), offers);
                }
                (Token::Word, Token::Mark('(')) if word == "state" => {
                    clause.subject = Some(self.context.state.clone());
                    self.note(span, Class::Keyword, None, |_| Vec::new());
                }
                (Token::Word, _) if word == "-->" || word.starts_with(':') => {
                    is_action |= word == "-->";
                    self.note(span, Class::Keyword, None, |_| Vec::new());
                }
                (Token::Word | Token::Quoted, _) => {
                    let class = match word.parse::<f64>() {
                        Ok(_) if !word.starts_with(char::is_alphabetic) => Class::Number,
                        _ if *token == Token::Word && !word.contains(char::is_alphanumeric) => Class::Mark,
                        _ => Class::Constant,
                    };
                    self.note(span, class, None, |this| this.values(clause.value.as_ref()));
                }
            }
        }
    }
}

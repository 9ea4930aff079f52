//! Reading one string of an operator file. It takes any text, and makes what sense it can of it.

use tercel_engine::Kind;

use super::{
    declarations::{SHARED, TOP},
    scope::{Names, Scope},
    words::{self, Word},
};
use crate::{
    fields::Syntax,
    ron::Text,
    symbol::{Class, Span, Symbol, composed, fields_of, name_length},
};

/// The loader refuses a longer string, so nothing more is said of one. This also bounds how deep brackets go.
const MOST_TOKENS: usize = 400;
const AGGREGATES: [&str; 7] = ["any", "all", "count", "sum", "nearest", "least", "most"];
const SETTABLE: &[&str] = &["variable", "team variable", "meter"];
const RECORDS: &[&str] = &["memory", "goal type", "card", "queue"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    Name,
    Number,
    /// What stands between two apostrophes.
    Quoted,
    Mark,
}

/// If the cursor touches no word, an empty name stands where it is.
fn tokens(text: &str, cursor: Option<usize>) -> Vec<(Token, Span)> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next().filter(|_| tokens.len() < MOST_TOKENS) {
        let (start, rest) = (at, &text[at..]);
        if first == '\'' {
            let length = rest[1..].find('\'').unwrap_or(rest.len() - 1);
            tokens.push((Token::Quoted, start + 1..start + 1 + length));
            at = text.len().min(start + length + 2);
        } else if first.is_ascii_digit() {
            at += rest.find(|it: char| !it.is_ascii_digit() && !matches!(it, '.' | 'e')).unwrap_or(rest.len());
            tokens.push((Token::Number, start..at));
        } else if let length @ 1.. = name_length(rest) {
            // A hyphen at the cursor is the middle of a name that is being typed.
            at += length + usize::from(rest[length..].starts_with('-') && cursor == Some(start + length + 1));
            tokens.push((Token::Name, start..at));
        } else {
            at += first.len_utf8();
            tokens.extend((!first.is_whitespace()).then_some((Token::Mark, start..at)));
        }
    }
    let touches =
        |cursor, (token, span): &(Token, Span)| *token != Token::Mark && (span.start..=span.end).contains(&cursor);
    if let Some(cursor) = cursor.filter(|&cursor| !tokens.iter().any(|token| touches(cursor, token))) {
        tokens.insert(tokens.partition_point(|(_, span)| span.start < cursor), (Token::Name, cursor..cursor));
    }
    tokens
}

fn member(kind: Option<Kind>) -> Option<Kind> {
    match kind? {
        Kind::Set(member) => Some(*member),
        kind => Some(kind),
    }
}

pub(super) fn set_of(member: Option<Kind>) -> Option<Kind> {
    member.map(|member| Kind::Set(Box::new(member)))
}

pub(super) struct Phrase<'s, 'a, 'p> {
    scope: &'s mut Scope<'a, 'p>,
    text: &'s Text,
    tokens: Vec<(Token, Span)>,
    next: usize,
    /// What a string that comes next would be compared with or given to.
    expected: Option<Kind>,
}

impl<'s, 'a, 'p> Phrase<'s, 'a, 'p> {
    /// Reads a string that stands in an operator, or at the top. Returns its kind, if it is a value whose kind is known.
    pub(super) fn read(scope: &'s mut Scope<'a, 'p>, text: &'s Text, syntax: Syntax, operator: usize) -> Option<Kind> {
        let tokens = tokens(&text.value, scope.cursor.and_then(|cursor| text.place_of(cursor)));
        let parent = scope.declarations.operators[operator].parent;
        let mut this = Self { scope, text, tokens, next: 0, expected: None };
        let mut kind = None;
        match syntax {
            Syntax::Expression => kind = this.query(),
            Syntax::Binder => _ = this.binder(),
            Syntax::Action => this.action(words::ACTIONS),
            Syntax::Command => this.action(&[]),
            Syntax::Consideration => _ = this.name(&[Names::Words(words::CONSIDERATIONS)], Class::Keyword),
            Syntax::Failure => this.skip(Class::Constant),
            Syntax::Sibling => _ = this.name(&[Names::Children(parent)], Class::Operator),
            Syntax::Next => _ = this.name(&[Names::Children(parent), Names::Words(words::END)], Class::Operator),
            Syntax::Like => this.like(),
            Syntax::Preference => this.preference(operator),
            Syntax::Path | Syntax::Removal => this.operator_path(syntax == Syntax::Removal),
            Syntax::Import => _ = this.scope.mention(text.span(), &text.value, &[Names::Files], Class::File),
            Syntax::Label => this.scope.note(text.span(), Class::Constant, None),
        }
        if !matches!(syntax, Syntax::Import | Syntax::Label | Syntax::Path | Syntax::Removal) {
            // A consideration's word has a value after it. After the others, only a joining word makes sense.
            this.sequence(syntax != Syntax::Consideration || this.is(0, "if"));
            while this.take().is_some() {
                this.sequence(false);
            }
        }
        kind
    }

    fn word(&self, ahead: usize) -> Option<(Token, &'s str)> {
        self.tokens.get(self.next + ahead).map(|(token, span)| (*token, &self.text.value[span.clone()]))
    }

    fn is(&self, ahead: usize, word: &str) -> bool {
        self.word(ahead).is_some_and(|(token, own)| token != Token::Quoted && own == word)
    }

    fn is_name(&self, ahead: usize) -> bool {
        self.word(ahead).is_some_and(|(token, _)| token == Token::Name)
    }

    /// The next word, and where it is in the file.
    fn take(&mut self) -> Option<(&'s str, Span)> {
        let (word, span) = (self.word(0)?.1, self.text.span_of(self.tokens[self.next].1.clone()));
        self.next += 1;
        Some((word, span))
    }

    fn skip(&mut self, class: Class) {
        self.take().into_iter().for_each(|(_, span)| self.scope.note(span, class, None));
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.is(0, mark) && self.take().is_some()
    }

    /// Looks up the next word, if it is a name.
    fn name(&mut self, sources: &[Names<'_>], usual: Class) -> Option<Symbol> {
        let (name, span) = self.is_name(0).then(|| self.take())??;
        self.scope.mention(span, name, sources, usual)
    }

    fn joiner(&mut self) {
        self.name(&[Names::Words(words::JOINERS)], Class::Sensor);
    }

    /// Reads values and what joins them, up to a comma or a closing bracket. `has_value` says that one has just ended.
    fn sequence(&mut self, mut has_value: bool) -> Option<Kind> {
        let (mut kind, mut joined) = (None, None);
        while let Some((token, word)) = self.word(0) {
            match (token, word) {
                (Token::Mark, "," | ")" | "]") => break,
                (Token::Mark, "(" | "[") | (Token::Number | Token::Quoted, _) => {}
                (Token::Mark, _) => {
                    self.expected = kind.clone().filter(|_| word == "=" || word == "!").or(self.expected.take());
                    joined = if "+-*/%".contains(word) { joined.or(Some(Kind::Float)) } else { Some(Kind::flag()) };
                    has_value = false;
                    self.skip(Class::Mark);
                    continue;
                }
                (Token::Name, _) if has_value || matches!(word, "not" | "and" | "or" | "in" | "where" | "by") => {
                    self.expected = kind.clone().filter(|_| word == "in");
                    (joined, has_value) = (Some(Kind::flag()), word == "each");
                    match word {
                        "not" => _ = self.name(&[Names::Words(words::VALUES)], Class::Keyword),
                        _ => self.joiner(),
                    }
                    if word == "by" && (self.is(0, "least") || self.is(0, "most")) && !self.is(1, "(")
                        || word == "by" && self.is(0, "")
                    {
                        self.name(&[Names::Words(words::ORDERS)], Class::Keyword);
                    } else if word == "for" && self.is(1, "in") {
                        self.rebind_earlier();
                    }
                    continue;
                }
                (Token::Name, _) => {}
            }
            (kind, has_value) = (self.path(), true);
        }
        joined.or(kind)
    }

    /// In `gives`, a `for` at the end names a member that the words before it have used.
    fn rebind_earlier(&mut self) {
        let (start, end) = (self.text.span().start, self.text.span_of(self.tokens[self.next].1.clone()).start);
        self.binder();
        let (Some(symbol), file) = (self.scope.bound.last().cloned(), &self.scope.document.text) else { return };
        let earlier = self.scope.analysis.mentions.iter_mut().rev().take_while(|mention| mention.span.start >= start);
        for mention in earlier.filter(|it| it.span.start < end && !file[..it.span.start].ends_with('.')) {
            if composed(&file[mention.span.clone()]) == symbol.name {
                (mention.class, mention.symbol) = (symbol.class, Some(symbol.clone()));
            }
        }
    }

    /// Whether `name in set` comes next, and then `where` or `by`.
    fn is_at_subset(&self) -> bool {
        let is_end = |&ahead: &usize| ["and", "or", "if", "where", "by", ","].iter().any(|word| self.is(ahead, word));
        let end = || (3..self.tokens.len() - self.next).find(is_end);
        self.is_name(0) && self.is(1, "in") && end().is_some_and(|end| self.is(end, "where") || self.is(end, "by"))
    }

    /// An expression or a subset.
    fn query(&mut self) -> Option<Kind> {
        if !self.is_at_subset() {
            return self.sequence(false);
        }
        let bound = self.scope.bound.len();
        let member = self.binder();
        self.scope.bound.truncate(bound);
        set_of(member)
    }

    /// Leaves the member's name bound, and returns its kind.
    fn binder(&mut self) -> Option<Kind> {
        let name = (self.is_name(0) && self.is(1, "in")).then(|| self.take()).flatten();
        if name.is_some() {
            self.joiner();
        }
        let kind = member(self.path());
        match name {
            Some((name, span)) => self.scope.bind(span, name, "member of a set", kind.clone()),
            None => self.scope.bind_implicit("it", "member of a set", kind.clone()),
        }
        self.sequence(true);
        kind
    }

    fn path(&mut self) -> Option<Kind> {
        let mut kind = self.atom();
        loop {
            if self.eat(".") {
                kind = self.name(&[Names::FieldsOf(kind.as_ref())], Class::Sensor).and_then(|field| field.kind);
            } else if self.eat("[") {
                // It picks a member of a set, or else a field of an object, whose fields are then all alike.
                let fields = kind.as_ref().filter(|kind| !kind.is_set()).and_then(fields_of);
                self.expected = fields.as_ref().map(|fields| Kind::Choice(fields.keys().cloned().collect()));
                self.list("]");
                kind = fields.map_or_else(|| member(kind), |fields| fields.into_values().next());
            } else {
                return kind;
            }
        }
    }

    /// Reads up to a closing bracket, and returns the kind of each item.
    fn list(&mut self, closer: &str) -> Vec<Option<Kind>> {
        let (mut kinds, expected) = (Vec::new(), self.expected.take());
        while kinds.is_empty() || self.eat(",") {
            self.expected.clone_from(&expected);
            kinds.push(self.query());
        }
        self.eat(closer);
        kinds
    }

    fn atom(&mut self) -> Option<Kind> {
        match self.word(0)? {
            (Token::Number, _) => {
                self.skip(Class::Number);
                Some(Kind::Float)
            }
            (Token::Quoted, _) => {
                let (word, span) = self.take()?;
                self.scope.mention(span, word, &[Names::ChoicesOf(self.expected.as_ref())], Class::Constant);
                Some(Kind::Text)
            }
            _ if self.eat("(") => self.list(")").swap_remove(0),
            _ if self.eat("[") => set_of(self.list("]").swap_remove(0)),
            (Token::Name, name) if self.is(1, "(") => self.call(name),
            _ => {
                let history = if self.scope.is_in_operator { words::HISTORY } else { &[] };
                let own = [Names::Bound, Names::Definitions(&[]), Names::Sensors, Names::Events];
                let sources = [&own[..], &[Names::Words(history), Names::Words(words::VALUES)]].concat();
                let (name, span) = self.is_name(0).then(|| self.take())??;
                let symbol = self.scope.mention(span.clone(), name, &sources, Class::Sensor);
                self.scope.offer(span, &[&sources[..], &[Names::Words(words::FUNCTIONS)]].concat());
                if matches!(name, "true" | "false") { Some(Kind::flag()) } else { symbol?.kind }
            }
        }
    }

    fn call(&mut self, name: &str) -> Option<Kind> {
        let is_known = self.name(&[Names::Words(words::FUNCTIONS)], Class::Function).is_some();
        self.eat("(");
        let bound = self.scope.bound.len();
        let member = AGGREGATES.contains(&name).then(|| self.binder()).flatten();
        let arguments = self.list(")");
        self.scope.bound.truncate(bound);
        match name {
            "least" | "most" | "nearest" => member,
            "any" | "all" | "known" => Some(Kind::flag()),
            "if" => arguments.into_iter().skip(1).flatten().next(),
            "first" => arguments.into_iter().next().flatten(),
            "range" => set_of(Some(Kind::Integer)),
            "concat" => Some(Kind::Text),
            _ => is_known.then_some(Kind::Float),
        }
    }

    /// `(name: value, ...)`, whose names are those of an object's fields.
    fn named_values(&mut self, owner: Option<&Kind>, usual: Class) {
        let mut goes_on = self.eat("(");
        while goes_on {
            let (start, has_colon) = (self.next, self.is(1, ":"));
            self.expected = self.name(&[Names::FieldsOf(owner)], usual).and_then(|field| field.kind);
            let is_on_name =
                self.tokens.get(start).is_some_and(|it| self.scope.has_cursor(&self.text.span_of(it.1.clone())));
            for field in self.scope.analysis.completion.symbols.iter_mut().filter(|_| is_on_name && !has_colon) {
                field.snippet = Some(format!("{}: $0", field.name));
            }
            self.eat(":");
            self.query();
            goes_on = self.eat(",");
        }
        self.eat(")");
    }

    fn action(&mut self, verbs: &'static [Word]) {
        let (verb, is_command) = (self.word(0).map_or("", |word| word.1), self.is(1, "("));
        let verbs = if is_command { &[] } else { verbs };
        // A game may have a command of a verb's name, which its brackets tell apart.
        let is_verb = verbs.iter().any(|word| word.0 == verb);
        let sources =
            if is_verb { [Names::Words(verbs), Names::Commands] } else { [Names::Commands, Names::Words(verbs)] };
        let command = self.name(&sources, Class::Command);
        let nouns = match verb {
            _ if is_command => return self.named_values(command.and_then(|it| it.kind).as_ref(), Class::Field),
            "print" => {
                self.sequence(false);
                return;
            }
            "set" => SETTABLE,
            "start" | "stop" => &["timer"],
            "forget" | "settle" | "remember" => RECORDS,
            _ => return,
        };
        let sources = [Names::Bound, Names::Definitions(nouns)];
        let takes_bound = matches!(verb, "set" | "forget" | "settle");
        let target = self.name(&sources[usize::from(!takes_bound)..], Class::Definition).and_then(|it| it.kind);
        if verb == "remember" {
            self.named_values(target.as_ref(), Class::Field);
        }
        self.expected = target;
    }

    /// Its arguments are locals of the shared operator. Those that it does not declare are known there by name alone.
    fn like(&mut self) {
        let model = self.word(0).and_then(|(_, name)| self.scope.shared(name));
        self.name(&[Names::Children(SHARED)], Class::Operator);
        let sites = model.into_iter().flat_map(|model| &self.scope.declarations.operators[model].sites);
        let locals = sites.filter_map(|site| site.value?.field("locals")).flat_map(|locals| locals.members());
        let locals = Kind::Object(locals.map(|(key, _)| (key.name(), Kind::Float)).collect());
        let first = self.scope.analysis.mentions.len();
        self.named_values(Some(&locals), Class::Argument);
        let file = &self.scope.document.text;
        for mention in &mut self.scope.analysis.mentions[first..] {
            if file[mention.span.end..].trim_start().starts_with(':') {
                (mention.class, mention.symbol) = (Class::Argument, None);
            }
        }
    }

    fn preference(&mut self, operator: usize) {
        let extremes = if self.is(1, ">") { &[] } else { words::EXTREMES };
        let first = self.name(&[Names::Children(operator), Names::Words(extremes)], Class::Operator);
        let mut goes_on = first.is_some_and(|first| first.class == Class::Keyword) || self.eat(">");
        while goes_on {
            self.name(&[Names::Children(operator)], Class::Operator);
            goes_on = self.eat(">");
        }
    }

    fn operator_path(&mut self, may_be_definition: bool) {
        let mut above = Some(TOP);
        while let Some((_, name)) = self.word(0).filter(|_| self.is_name(0)) {
            let definitions =
                (may_be_definition && self.next == 0 && !self.is(1, "/")).then_some(Names::Definitions(&[]));
            self.name(&Vec::from_iter(above.map(Names::Children).into_iter().chain(definitions)), Class::Operator);
            above = above.and_then(|above| self.scope.declarations.child(above, &composed(name)));
            if !self.eat("/") {
                break;
            }
        }
    }
}

//! The grammar of what stands between an operator file's quotes: expressions, actions, considerations and preferences.

use tercel_engine::program::Constant;
use tercel_text::{Location, Text, closest};

use super::tokens::{Checked, Token, error_at, tokens};

const DEEPEST: usize = 32;
pub(crate) const KEYWORDS: [&str; 8] = ["and", "or", "not", "in", "if", "where", "true", "false"];
pub(super) const AGGREGATES: [&str; 6] = ["any", "all", "count", "nearest", "least", "most"];

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub(crate) form: Form,
    pub(crate) at: Location,
    /// The author's words for it, if it is a whole test or value, which an explanation would quote.
    pub(super) phrase: Option<Text>,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Constant(Constant),
    Name(String),
    Field(Box<Expression>, String),
    Index(Box<[Expression; 2]>),
    List(Vec<Expression>),
    Not(Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
    Call(String, Vec<Expression>),
    Aggregate(&'static str, Box<Binder>, Option<Box<Expression>>),
}

/// `name in set where filter`
#[derive(Clone, Debug)]
pub(crate) struct Binder {
    pub(super) name: Text,
    pub(super) set: Expression,
    pub(super) filter: Option<Expression>,
}

pub(crate) enum Action {
    Command(Text, Vec<(Text, Expression)>),
    Set(Text, Expression),
    Start(Text, Expression),
    Stop(Text),
    Forget(Text),
    Settle(Text),
    Print(Vec<Expression>),
}

pub(super) enum Consideration {
    /// The preference, and its number.
    Utility(&'static str, Expression),
    /// A minimum rank while it is selected.
    Inertia(Expression),
    Veto,
    Cooldown {
        shortest: Expression,
        longest: Option<Expression>,
        multiplier: Option<Expression>,
    },
}

pub(super) enum Preference {
    /// Each is better than all those after it.
    Order(Vec<Text>),
    /// `>` for best or `<` for worst.
    Extreme(&'static str, Text),
}

pub(crate) struct Parser {
    text: Text,
    tokens: Vec<(Token, Location)>,
    next: usize,
    depth: usize,
}

/// Reads all of a text with one of the parser's methods.
pub(crate) fn parse<T>(text: &Text, what: impl FnOnce(&mut Parser) -> Checked<T>) -> Checked<T> {
    let mut parser = Parser { text: text.clone(), tokens: tokens(text)?, next: 0, depth: 0 };
    let parsed = what(&mut parser)?;
    match parser.peek(0) {
        Token::End => Ok(parsed),
        Token::Mark("=") => error_at(parser.at(), "to compare, write `==`"),
        _ => parser.expected("nothing more"),
    }
}

/// The same, for something that may end in `if` and a condition.
pub(super) fn conditional<T>(text: &Text, what: fn(&mut Parser) -> Checked<T>) -> Checked<(T, Option<Expression>)> {
    parse(text, |parser| Ok((what(parser)?, parser.after("if")?)))
}

impl Expression {
    pub(super) fn new(form: Form, at: Location) -> Self {
        Self { form, at, phrase: None }
    }

    pub(super) fn binary(mark: &'static str, left: Self, right: Self) -> Self {
        let at = left.at;
        Self::new(Form::Binary(mark, Box::new([left, right])), at)
    }
}

impl Parser {
    fn peek(&self, ahead: usize) -> &Token {
        self.tokens.get(self.next + ahead).map_or(&Token::End, |(token, _)| token)
    }

    fn at(&self) -> Location {
        self.tokens[self.next].1
    }

    fn is(&self, ahead: usize, word: &str) -> bool {
        matches!(self.peek(ahead), Token::Mark(mark) if *mark == word)
            || matches!(self.peek(ahead), Token::Name(name) if name == word)
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.is(0, word);
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, word: &str) -> Checked<()> {
        if self.eat(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    fn expected<T>(&self, what: &str) -> Checked<T> {
        error_at(self.at(), format!("expected {what}, but found {}", self.peek(0).describe()))
    }

    fn after(&mut self, word: &str) -> Checked<Option<Expression>> {
        self.eat(word).then(|| self.expression()).transpose()
    }

    pub(super) fn name(&mut self) -> Checked<Text> {
        let Token::Name(text) = self.peek(0).clone() else { return self.expected("a name") };
        self.next += 1;
        Ok(Text { text, at: self.tokens[self.next - 1].1 })
    }

    fn list<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && !self.is(0, close) {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(items)
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Checked<Expression>) -> Checked<Expression> {
        if self.depth == DEEPEST {
            return error_at(self.at(), format!("this is nested more than {DEEPEST} deep"));
        }
        self.depth += 1;
        let parsed = inner(self);
        self.depth -= 1;
        parsed
    }

    fn chain(&mut self, marks: &[&'static str], operand: fn(&mut Self) -> Checked<Expression>) -> Checked<Expression> {
        let mut left = operand(self)?;
        while let (at, Some(&mark)) = (self.at(), marks.iter().find(|mark| self.eat(mark))) {
            left = Expression::binary(mark, left, operand(self)?);
            // An explanation finds a phrase by a position that lies in none of its parts.
            if matches!(mark, "and" | "or") {
                left.at = at;
            }
        }
        Ok(left)
    }

    pub(super) fn expression(&mut self) -> Checked<Expression> {
        self.nested(|parser| parser.quoted(|parser| parser.chain(&["or"], |it| it.chain(&["and"], Self::negation))))
    }

    /// Parses something, and keeps the words for it unless it has its own already, inside brackets.
    fn quoted(&mut self, inner: fn(&mut Self) -> Checked<Expression>) -> Checked<Expression> {
        let at = self.at();
        let mut expression = inner(self)?;
        let words =
            at.since(self.text.at).zip(self.at().since(self.text.at)).map(|(start, end)| &self.text[start..end]);
        expression.phrase = expression.phrase.or(words.map(|words| Text { text: words.trim_end().into(), at }));
        Ok(expression)
    }

    fn negation(&mut self) -> Checked<Expression> {
        self.quoted(Self::comparison)
    }

    fn comparison(&mut self) -> Checked<Expression> {
        let at = self.at();
        if self.eat("not") {
            return Ok(Expression::new(Form::Not(Box::new(self.nested(Self::negation)?)), at));
        }
        let left = self.sum()?;
        match ["==", "!=", "<", "<=", ">", ">=", "in"].into_iter().find(|mark| self.eat(mark)) {
            Some(mark) => Ok(Expression::binary(mark, left, self.sum()?)),
            None => Ok(left),
        }
    }

    fn sum(&mut self) -> Checked<Expression> {
        self.chain(&["+", "-"], |parser| parser.chain(&["*", "/", "%"], Self::path))
    }

    fn path(&mut self) -> Checked<Expression> {
        let at = self.at();
        if self.eat("-") {
            let zero = Expression::new(Form::Constant(0.into()), at);
            return Ok(Expression::binary("-", zero, self.nested(Self::path)?));
        }
        let mut path = self.atom()?;
        loop {
            if self.eat(".") {
                let field = self.name()?;
                path = Expression::new(Form::Field(Box::new(path), field.text), field.at);
            } else if self.eat("[") {
                path = Expression::new(Form::Index(Box::new([path, self.expression()?])), at);
                self.expect("]")?;
            } else {
                return Ok(path);
            }
        }
    }

    fn atom(&mut self) -> Checked<Expression> {
        let at = self.at();
        let form = match self.peek(0).clone() {
            Token::Constant(constant) => {
                self.next += 1;
                Form::Constant(constant)
            }
            _ if self.eat("true") => Form::Constant("yes".into()),
            _ if self.eat("false") => Form::Constant("no".into()),
            _ if self.eat("[") => Form::List(self.list("]", Self::expression)?),
            _ if self.eat("(") => return self.expression().and_then(|inner| self.expect(")").map(|()| inner)),
            Token::Name(name) if self.is(1, "(") => {
                self.next += 2;
                match AGGREGATES.into_iter().find(|aggregate| *aggregate == name) {
                    Some(aggregate) => {
                        let (binder, key) = (self.binder(false)?, self.after(",")?);
                        self.expect(")")?;
                        Form::Aggregate(aggregate, Box::new(binder), key.map(Box::new))
                    }
                    None => Form::Call(name, self.list(")", Self::expression)?),
                }
            }
            Token::Name(name) if !KEYWORDS.contains(&&*name) => Form::Name(self.name()?.text),
            _ => return self.expected("a value"),
        };
        Ok(Expression::new(form, at))
    }

    /// A member that the author does not name is called `it`.
    pub(super) fn binder(&mut self, needs_name: bool) -> Checked<Binder> {
        let mut name = Text { text: "it".into(), at: self.at() };
        if needs_name || self.is(1, "in") {
            name = self.name()?;
            self.expect("in")?;
        }
        Ok(Binder { name, set: self.quoted(|parser| parser.nested(Self::path))?, filter: self.after("where")? })
    }

    pub(crate) fn action(&mut self) -> Checked<Action> {
        let word = self.name()?;
        if self.eat("(") {
            let parameter =
                |parser: &mut Self| Ok((parser.name()?, parser.expect(":").and_then(|()| parser.expression())?));
            return Ok(Action::Command(word, self.list(")", parameter)?));
        }
        Ok(match &*word {
            "set" => Action::Set(self.name()?, self.expect("=").and_then(|()| self.expression())?),
            "start" => Action::Start(self.name()?, self.expect("for").and_then(|()| self.expression())?),
            "stop" => Action::Stop(self.name()?),
            "forget" => Action::Forget(self.name()?),
            "settle" => Action::Settle(self.name()?),
            "print" => {
                let mut parts = vec![self.expression()?];
                while let Some(part) = self.after(",")? {
                    parts.push(part);
                }
                Action::Print(parts)
            }
            other => {
                let hint = closest(other, ["set", "start", "stop", "forget", "settle", "print"]);
                return error_at(word.at, format!("a command has brackets, as in `{other}(...)`{hint}"));
            }
        })
    }

    pub(super) fn consideration(&mut self) -> Checked<Consideration> {
        const WORDS: [&str; 7] = ["rank", "bonus", "times", "veto", "inertia", "commit", "cooldown"];
        let word = self.name()?;
        Ok(match &*word {
            "rank" => Consideration::Utility(":rank", self.expression()?),
            "bonus" => Consideration::Utility(":bonus", self.expression()?),
            "times" => Consideration::Utility(":multiplier", self.expression()?),
            "inertia" | "commit" => Consideration::Inertia(self.expression()?),
            "veto" => Consideration::Veto,
            "cooldown" => Consideration::Cooldown {
                shortest: self.expression()?,
                longest: self.after("to")?,
                multiplier: self.after("times")?,
            },
            other => {
                let hint = closest(other, WORDS);
                return error_at(word.at, format!("a consideration starts with one of {}{hint}", WORDS.join(", ")));
            }
        })
    }

    pub(super) fn preference(&mut self) -> Checked<Preference> {
        for (word, mark) in [("best", ">"), ("worst", "<")] {
            if !self.is(1, ">") && self.eat(word) {
                return Ok(Preference::Extreme(mark, self.name()?));
            }
        }
        let mut order = vec![self.name()?];
        while order.len() == 1 || self.is(0, ">") {
            self.expect(">")?;
            order.push(self.name()?);
        }
        Ok(Preference::Order(order))
    }
}

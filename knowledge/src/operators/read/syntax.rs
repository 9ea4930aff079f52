//! The grammar of what stands between an operator file's quotes: expressions, actions, considerations and preferences.

use tercel_engine::program::{
    Constant,
    operators::{Aggregate, Comparator},
};
use tercel_text::{Location, Text, closest};

use super::tokens::{Checked, Token, error_at, tokens};

const DEEPEST: usize = 32;
pub(crate) const KEYWORDS: [&str; 8] = ["and", "or", "not", "in", "if", "where", "true", "false"];
pub(in crate::operators) const AGGREGATES: [&str; 6] = ["any", "all", "count", "nearest", "least", "most"];

/// What stands for the name of an aggregate in a subset, which has none.
pub(in crate::operators) const SUBSET: &str = "";

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub(crate) form: Form,
    pub(crate) at: Location,
    /// The author's words for it, if it is a whole test or value, which an explanation would quote.
    pub(in crate::operators) phrase: Option<Text>,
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

/// `name in set where filter by least number`
#[derive(Clone, Debug)]
pub(crate) struct Binder {
    pub(in crate::operators) name: Text,
    pub(in crate::operators) set: Expression,
    pub(in crate::operators) filter: Option<Expression>,
    /// With `least` or `most`, if the author has written either.
    pub(in crate::operators) order: Option<(Option<Aggregate>, Expression)>,
}

pub(crate) enum Action {
    Command(Text, Vec<(Text, Expression)>),
    Set(Text, Expression),
    Start(Text, Expression),
    Stop(Text),
    Forget(Text),
    Settle(Text),
    Print(Vec<Expression>),
    Remember(Text, Vec<(Text, Expression)>),
}

/// One entry of `gives`.
pub(in crate::operators) struct Outcome {
    pub(in crate::operators) target: Expression,
    pub(in crate::operators) is_added: bool,
    pub(in crate::operators) value: Expression,
    pub(in crate::operators) each: Option<Binder>,
}

pub(in crate::operators) enum Consideration {
    Rank(Expression),
    Bonus(Expression),
    Times(Expression),
    /// A minimum rank while it is selected.
    Inertia(Expression),
    Veto,
    Cooldown {
        shortest: Expression,
        longest: Option<Box<Expression>>,
        multiplier: Option<Expression>,
        /// Whether each candidate has its own.
        is_own: bool,
    },
}

pub(in crate::operators) enum Preference {
    /// Each is better than all those after it.
    Order(Vec<Text>),
    Best(Text),
    Worst(Text),
}

pub(crate) struct Parser {
    text: Text,
    tokens: Vec<(Token, Location)>,
    next: usize,
    depth: usize,
}

/// The comparison that a mark stands for.
pub(in crate::operators) fn comparator(mark: &str) -> Option<Comparator> {
    use Comparator::*;
    [Equal, Unequal, Less, AtMost, Greater, AtLeast].into_iter().find(|comparator| comparator.mark() == mark)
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
pub(in crate::operators) fn conditional<T>(
    text: &Text,
    what: fn(&mut Parser) -> Checked<T>,
) -> Checked<(T, Option<Expression>)> {
    parse(text, |parser| Ok((what(parser)?, parser.after("if")?)))
}

impl Expression {
    pub(in crate::operators) fn new(form: Form, at: Location) -> Self {
        Self { form, at, phrase: None }
    }

    pub(in crate::operators) fn binary(mark: &'static str, left: Self, right: Self) -> Self {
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

    pub(in crate::operators) fn name(&mut self) -> Checked<Text> {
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
        while let Some(&mark) = marks.iter().find(|mark| self.eat(mark)) {
            left = Expression::binary(mark, left, operand(self)?);
        }
        Ok(left)
    }

    pub(in crate::operators) fn expression(&mut self) -> Checked<Expression> {
        self.nested(|parser| parser.quoted(|parser| parser.chain(&["or"], |it| it.chain(&["and"], Self::negation))))
    }

    /// Parses something, and keeps the words for it unless it has its own already, inside brackets.
    fn quoted(&mut self, inner: fn(&mut Self) -> Checked<Expression>) -> Checked<Expression> {
        let at = self.at();
        let mut expression = inner(self)?;
        let words = match at.since(self.text.at).zip(self.at().since(self.text.at)) {
            Some((start, end)) => Some(&self.text[start..end]),
            // A number without quotes has no places within it, and is the whole text.
            None => matches!(expression.form, Form::Constant(_))
                .then_some(&*self.text.text)
                .filter(|_| self.tokens.len() == 2),
        };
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
            _ if self.eat("(") => return self.query().and_then(|inner| self.expect(")").map(|()| inner)),
            Token::Name(name) if self.is(1, "(") => {
                self.next += 2;
                // The host may have a `sum` of its own.
                let sum = self.is(1, "in").then_some("sum");
                match AGGREGATES.into_iter().chain(sum).find(|aggregate| *aggregate == name) {
                    Some(aggregate) => {
                        let (binder, key) = (self.binder(false)?, self.after(",")?);
                        self.expect(")")?;
                        Form::Aggregate(aggregate, Box::new(binder), key.map(Box::new))
                    }
                    None => Form::Call(name, self.list(")", Self::query)?),
                }
            }
            Token::Name(name) if !KEYWORDS.contains(&&*name) => Form::Name(self.name()?.text),
            _ => return self.expected("a value"),
        };
        Ok(Expression::new(form, at))
    }

    /// A member that the author does not name is called `it`.
    pub(in crate::operators) fn binder(&mut self, needs_name: bool) -> Checked<Binder> {
        let mut name = Text { text: "it".into(), at: self.at() };
        if needs_name || self.is(1, "in") {
            name = self.name()?;
            self.expect("in")?;
        }
        Ok(Binder {
            name,
            set: self.quoted(|parser| parser.nested(Self::path))?,
            filter: self.after("where")?,
            order: None,
        })
    }

    pub(in crate::operators) fn ordered_binder(&mut self) -> Checked<Binder> {
        let binder = self.binder(true)?;
        if !self.eat("by") {
            return Ok(binder);
        }
        let words = [("least", Aggregate::Least), ("most", Aggregate::Most)];
        let first = words.into_iter().find(|(word, _)| self.eat(word)).map(|(_, first)| first);
        let (at, number) = (self.at(), self.expression()?);
        if first.is_none() && matches!((&number.form, self.peek(0)), (Form::Name(_), Token::Name(_))) {
            return error_at(at, "the order is `by least ...` or `by most ...`");
        }
        Ok(Binder { order: Some((first, number)), ..binder })
    }

    /// Whether a name, `in` and a path come next, and then `where` or `by`.
    fn is_at_subset(&self) -> bool {
        let (mut ahead, mut depth) = (2, 0_usize);
        while self.is(1, "in") {
            match self.peek(ahead) {
                Token::Mark("(" | "[") => depth += 1,
                Token::Mark(")" | "]") if depth > 0 => depth -= 1,
                Token::End => break,
                _ if depth > 0 || ahead == 2 || self.is(ahead, ".") || self.is(ahead - 1, ".") => {}
                _ => return self.is(ahead, "where") || self.is(ahead, "by"),
            }
            ahead += 1;
        }
        false
    }

    /// An expression or a subset. A subset stands only where nothing else could follow it.
    pub(in crate::operators) fn query(&mut self) -> Checked<Expression> {
        if !self.is_at_subset() {
            return self.expression();
        }
        self.nested(|parser| {
            parser.quoted(|parser| {
                let at = parser.at();
                Ok(Expression::new(Form::Aggregate(SUBSET, Box::new(parser.ordered_binder()?), None), at))
            })
        })
    }

    /// A name or a string.
    pub(in crate::operators) fn reason(&mut self) -> Checked<String> {
        match self.peek(0).clone() {
            Token::Name(text) | Token::Constant(Constant::Text(text))
                if !self.is(0, "if") && (self.is(1, "if") || matches!(self.peek(1), Token::End)) =>
            {
                self.next += 1;
                Ok(text)
            }
            _ => error_at(self.at(), "give a word for the reason and then any condition, as in `lost if not enemy`"),
        }
    }

    fn named_values(&mut self) -> Checked<Vec<(Text, Expression)>> {
        self.list(")", |parser| Ok((parser.name()?, parser.expect(":").and_then(|()| parser.expression())?)))
    }

    /// The name of a shared operator, and any arguments for it.
    pub(in crate::operators) fn model(&mut self) -> Checked<(Text, Vec<(Text, Expression)>)> {
        Ok((self.name()?, if self.eat("(") { self.named_values()? } else { Vec::new() }))
    }

    pub(in crate::operators) fn outcome(&mut self) -> Checked<Outcome> {
        let (at, is_denied) = (self.at(), self.eat("not"));
        let target = self.quoted(|parser| parser.nested(Self::path))?;
        let constant = |constant| Expression::new(Form::Constant(constant), at);
        let sign = ["+", "-"].into_iter().find(|sign| !is_denied && self.eat(sign));
        let value = if sign.is_some() || !is_denied && self.is(0, "=") {
            self.expect("=").and_then(|()| self.expression())?
        } else {
            constant(if is_denied { "no" } else { "yes" }.into())
        };
        let value = if sign == Some("-") { Expression::binary("-", constant(0.into()), value) } else { value };
        if ["==", "!=", "<", "<=", ">", ">="].into_iter().any(|mark| self.is(0, mark)) {
            return error_at(self.at(), "a step gives a change, as in `fed`, `not fed`, `at = 'home'` or `wood += 2`");
        }
        let each = self.eat("for").then(|| self.binder(true)).transpose()?;
        Ok(Outcome { target, is_added: sign.is_some(), value, each })
    }

    /// What follows `set`.
    fn assignment(&mut self) -> Checked<Action> {
        let name = self.name()?;
        let sign = ["+", "-"].into_iter().find(|sign| self.eat(sign));
        let value = self.expect("=").and_then(|()| self.expression())?;
        let old = Expression::new(Form::Name(name.text.clone()), name.at);
        Ok(Action::Set(name, if let Some(sign) = sign { Expression::binary(sign, old, value) } else { value }))
    }

    pub(crate) fn action(&mut self) -> Checked<Action> {
        let word = self.name()?;
        if self.eat("(") {
            return Ok(Action::Command(word, self.named_values()?));
        }
        Ok(match &*word {
            "set" => self.assignment()?,
            "start" => Action::Start(self.name()?, self.expect("for").and_then(|()| self.expression())?),
            "stop" => Action::Stop(self.name()?),
            "forget" => Action::Forget(self.name()?),
            "settle" => Action::Settle(self.name()?),
            "remember" => Action::Remember(self.name()?, self.expect("(").and_then(|()| self.named_values())?),
            "print" => {
                let mut parts = vec![self.expression()?];
                while let Some(part) = self.after(",")? {
                    parts.push(part);
                }
                Action::Print(parts)
            }
            other => {
                let hint = closest(other, ["set", "start", "stop", "forget", "settle", "remember", "print"]);
                return error_at(word.at, format!("a command has brackets, as in `{other}(...)`{hint}"));
            }
        })
    }

    pub(in crate::operators) fn consideration(&mut self) -> Checked<Consideration> {
        const WORDS: [&str; 7] = ["rank", "bonus", "times", "veto", "inertia", "commit", "cooldown"];
        let word = self.name()?;
        Ok(match &*word {
            "rank" => Consideration::Rank(self.expression()?),
            "bonus" => Consideration::Bonus(self.expression()?),
            "times" => Consideration::Times(self.expression()?),
            "inertia" | "commit" => Consideration::Inertia(self.expression()?),
            "veto" => Consideration::Veto,
            "cooldown" => Consideration::Cooldown {
                shortest: self.expression()?,
                longest: self.after("to")?.map(Box::new),
                is_own: self.eat("each"),
                multiplier: self.after("times")?,
            },
            other => {
                let hint = closest(other, WORDS);
                return error_at(word.at, format!("a consideration starts with one of {}{hint}", WORDS.join(", ")));
            }
        })
    }

    pub(in crate::operators) fn preference(&mut self) -> Checked<Preference> {
        for (word, extreme) in [("best", Preference::Best as fn(Text) -> Preference), ("worst", Preference::Worst)] {
            if !self.is(1, ">") && self.eat(word) {
                return Ok(extreme(self.name()?));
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

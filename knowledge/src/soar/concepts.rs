//! The clauses of `smem --add`, `smem --remove` and `smem --query`.

use foldhash::HashMap;
use tercel_engine::{
    Symbol,
    program::{Concepts, Constant, StoredValue},
};
use tercel_text::brief;

use super::{
    error::SyntaxError,
    lexer::{Lexer, Token},
};

/// A value in a clause.
enum Value {
    Constant(Constant),
    Concept(u32),
}

impl Value {
    fn stored(&self) -> StoredValue<'_> {
        match self {
            Self::Constant(constant) => StoredValue::Constant(constant.into()),
            Self::Concept(concept) => StoredValue::Object(*concept),
        }
    }
}

struct Reader<'a, 'text> {
    concepts: &'a mut Concepts,
    lexer: Lexer<'text>,
    token: Token<'text>,
    offset: usize,
    /// The concepts that one command's variables stand for.
    variables: HashMap<&'text str, u32>,
    /// Whether a concept that it names may be new.
    declares: bool,
}

/// Carries out `smem --add`. As in Soar, the clauses end at the first thing that starts none; that is then returned, as a
/// warning. Offsets are in `text`.
pub(super) fn add(concepts: &mut Concepts, text: &str) -> Result<Option<SyntaxError>, SyntaxError> {
    let mut reader = Reader::new(concepts, text, true)?;
    loop {
        reader.expect("(", "`(`, to start a clause such as (<a> ^name rose)")?;
        reader.add_clause()?;
        match reader.token {
            Token::Mark("(") => {}
            Token::End => return Ok(None),
            _ => {
                let message = format!("{} starts no clause, so the rest is not added", reader.token.describe());
                return Ok(Some(SyntaxError::new(reader.offset, message)));
            }
        }
    }
}

/// Carries out `smem --remove`. With `is_forced`, it is no error to name what the concept does not have.
pub(super) fn remove(concepts: &mut Concepts, text: &str, is_forced: bool) -> Result<(), SyntaxError> {
    let mut reader = Reader::new(concepts, text, false)?;
    reader.expect("(", "`(`, to start a clause such as (@1 ^name)")?;
    let concept = reader.concept()?.ok_or_else(|| reader.expected("a concept, such as `@1`"))?;
    if reader.token == Token::Mark(")") {
        reader.concepts.remove(concept, |_, _| true);
    }
    while reader.eat("^")? {
        let offset = reader.offset;
        let attribute = reader.attribute()?;
        let mut values = Vec::new();
        while let Some(value) = reader.value()? {
            values.push(value);
        }
        let is_named = |name: Symbol<'_>, value: StoredValue<'_>| {
            name == (&attribute).into() && (values.is_empty() || values.iter().any(|it| it.stored() == value))
        };
        if !reader.concepts.remove(concept, is_named) && !is_forced {
            return Err(SyntaxError::new(offset, format!("@{concept} does not have this")));
        }
    }
    reader.expect(")", "`^` or `)`")
}

/// How many clauses the text of an `smem --add` has.
pub(super) fn count_clauses(text: &str) -> usize {
    let (mut lexer, mut depth, mut count) = (Lexer::new(text), 0_usize, 0);
    while let Some((token, _)) = lexer.next().ok().filter(|(token, _)| *token != Token::End) {
        count += usize::from(depth == 0 && token == Token::Mark("("));
        depth = (depth + usize::from(token == Token::Mark("("))).saturating_sub((token == Token::Mark(")")).into());
    }
    count
}

/// The attributes of `smem --query`, each with whether it must be present, and with its value unless any will do.
pub(super) struct Cue(Vec<(bool, Constant, Option<Value>)>);

impl Cue {
    /// Those that must be present, or else those that must be absent.
    pub(super) fn demands(&self, are_present: bool) -> Vec<(Symbol<'_>, Option<StoredValue<'_>>)> {
        let wanted = self.0.iter().filter(|(is_present, ..)| *is_present == are_present);
        wanted.map(|(_, attribute, value)| (attribute.into(), value.as_ref().map(Value::stored))).collect()
    }
}

/// Reads the clause of `smem --query`.
pub(super) fn read_cue(text: &str) -> Result<Cue, SyntaxError> {
    // A concept is named by its number, so the reader needs none of the agent's.
    let mut concepts = Concepts::default();
    let mut reader = Reader::new(&mut concepts, text, true)?;
    reader.expect("(", "`(`, to start a clause such as (<a> ^name rose)")?;
    reader.concept()?.ok_or_else(|| reader.expected("a variable"))?;
    let mut cue = Vec::new();
    while !reader.eat(")")? {
        let is_present = !reader.eat("-")?;
        reader.expect("^", "`^`, `-^` or `)`")?;
        let (attribute, first) = (reader.attribute()?, cue.len());
        loop {
            let is_open = matches!(reader.token, Token::Variable(_));
            let Some(value) = reader.value()? else { break };
            cue.push((is_present, attribute.clone(), (!is_open).then_some(value)));
        }
        cue.extend((cue.len() == first).then_some((is_present, attribute, None)));
    }
    Ok(Cue(cue))
}

impl<'a, 'text> Reader<'a, 'text> {
    fn new(concepts: &'a mut Concepts, text: &'text str, declares: bool) -> Result<Self, SyntaxError> {
        let mut lexer = Lexer::new(text);
        let (token, offset) = lexer.next()?;
        Ok(Self { concepts, lexer, token, offset, variables: HashMap::default(), declares })
    }

    fn advance(&mut self) -> Result<Token<'text>, SyntaxError> {
        let (token, offset) = self.lexer.next()?;
        self.offset = offset;
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn eat(&mut self, mark: &str) -> Result<bool, SyntaxError> {
        let is_there = self.token == Token::Mark(mark);
        if is_there {
            self.advance()?;
        }
        Ok(is_there)
    }

    fn expect(&mut self, mark: &str, wanted: &str) -> Result<(), SyntaxError> {
        if self.eat(mark)? { Ok(()) } else { Err(self.expected(wanted)) }
    }

    fn expected(&self, wanted: &str) -> SyntaxError {
        let found = if self.token == Token::End { "the end of the command".into() } else { self.token.describe() };
        SyntaxError::new(self.offset, format!("expected {wanted}, but found {found}"))
    }

    /// A clause whose `(` has been read.
    fn add_clause(&mut self) -> Result<(), SyntaxError> {
        let subject = self.concept()?.ok_or_else(|| self.expected("a variable, or a concept such as `@1`"))?;
        while self.eat("^")? {
            let (mut owner, mut attribute) = (subject, self.attribute()?);
            while self.eat(".")? {
                let inner = self.concepts.add_concept();
                self.concepts.add(owner, (&attribute).into(), StoredValue::Object(inner));
                (owner, attribute) = (inner, self.attribute()?);
            }
            // As in Soar, an attribute with no value adds nothing if another follows it.
            if self.token == Token::Mark(")") {
                return Err(self.expected("a value"));
            }
            while let Some(value) = self.value()? {
                self.concepts.add(owner, (&attribute).into(), value.stored());
                if let (Some(weight), Value::Concept(target)) = (self.weight()?, value) {
                    self.concepts.set_weight(owner, target, weight);
                }
            }
        }
        self.expect(")", "a value, `^` or `)`")
    }

    /// The number in brackets that may follow a value. Soar takes 0 for none.
    fn weight(&mut self) -> Result<Option<f64>, SyntaxError> {
        if !self.eat("(")? {
            return Ok(None);
        }
        let number =
            if let Token::Constant(constant) = &self.token { Symbol::from(constant).as_number() } else { None };
        let weight = number.filter(|&weight| weight >= 0.0);
        let weight =
            weight.ok_or_else(|| self.expected("a link's weight (or is a `)` missing before this clause?)"))?;
        self.advance()?;
        self.expect(")", "`)` after a link's weight")?;
        Ok((weight > 0.0).then_some(weight))
    }

    fn constant(&mut self) -> Result<Option<Constant>, SyntaxError> {
        let constant = match &mut self.token {
            // Unlike in a rule, a word that is shaped like an identifier stays as it is written.
            Token::Word(word) if !word.starts_with('@') => (*word).into(),
            Token::Constant(constant) => std::mem::replace(constant, Constant::Integer(0)),
            _ => return Ok(None),
        };
        self.advance()?;
        Ok(Some(constant))
    }

    fn attribute(&mut self) -> Result<Constant, SyntaxError> {
        self.constant()?.ok_or_else(|| self.expected("an attribute, which in semantic memory is a constant"))
    }

    fn value(&mut self) -> Result<Option<Value>, SyntaxError> {
        Ok(match self.constant()? {
            Some(constant) => Some(Value::Constant(constant)),
            None => self.concept()?.map(Value::Concept),
        })
    }

    /// A variable, `@12` or `@name`.
    fn concept(&mut self) -> Result<Option<u32>, SyntaxError> {
        let offset = self.offset;
        let name = match self.token {
            Token::Variable(name) if self.declares => {
                self.advance()?;
                return Ok(Some(*self.variables.entry(name).or_insert_with(|| self.concepts.add_concept())));
            }
            Token::Word(word) if word.starts_with('@') => {
                self.advance()?;
                word[1..].to_owned()
            }
            Token::Mark("@") => {
                self.advance()?;
                let name = self.constant()?.ok_or_else(|| self.expected("a number or a name after `@`"))?;
                Symbol::from(&name).to_string()
            }
            _ => return Ok(None),
        };
        self.named(&name).map(Some).map_err(|message| SyntaxError::new(offset, message))
    }

    fn named(&mut self, name: &str) -> Result<u32, String> {
        let is_number = name.strip_prefix('-').unwrap_or(name).bytes().all(|byte| byte.is_ascii_digit());
        let concept = if is_number {
            let number = name.parse().ok().filter(|number| (1..=Concepts::MAX_IDENTIFIER).contains(number));
            Some(number.ok_or_else(|| format!("a concept's number is from 1 to {}", Concepts::MAX_IDENTIFIER))?)
        } else {
            self.concepts.alias(name)
        };
        if !self.declares {
            return concept
                .filter(|&it| self.concepts.contains(it))
                .ok_or_else(|| format!("there is no @{}", brief(name)));
        }
        let concept = concept.unwrap_or_else(|| self.concepts.add_concept());
        self.concepts.declare(concept);
        if !is_number {
            self.concepts.set_alias(name, concept);
        }
        Ok(concept)
    }
}

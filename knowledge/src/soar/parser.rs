//! Reads one rule: its head here, and its two sides in `conditions` and `actions`.
//!
//! It stops at a rule's first error. Nesting, and the text that shorthands stand for, are limited.

use tercel_engine::{
    HostFunctions, MAX_NESTING, check_rule,
    program::{Constant, Name, Position, Rule, Support, Term},
};
use tercel_text::{Diagnostic, Severity, closest};

use super::{
    error::SyntaxError,
    lexer::{Lexer, Token, spelling},
    scoping,
    shared_terms::SharedTerms,
};
use crate::report::Report;

/// Every diagnostic about a rule has a copy of its name.
const MAX_NAME_BYTES: usize = 10_000;
/// The most text that one rule's shorthands may repeat.
const MAX_REPEATED_BYTES: usize = 4 << 20;
/// How many of the characters that mean nothing in one rule get a warning.
const MAX_IGNORED_REPORTED: usize = 3;

/// A rule, and the flags that matter only while loading.
pub(super) struct Parsed {
    pub(super) rule: Rule,
    pub(super) is_default: bool,
    /// How many bytes longer it would be with its shorthands written out.
    pub(super) repeated: usize,
}

pub(super) struct Parser<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    pub(super) token: Token<'a>,
    pub(super) offset: usize,
    locate: &'a dyn Fn(usize) -> Position,
    pub(super) functions: &'a HostFunctions,
    pub(super) shared: &'a mut SharedTerms,
    pub(super) warnings: Vec<SyntaxError>,
    /// The rule's name, once it has been read.
    name: Option<String>,
    /// How many variables have been made up.
    generated: usize,
    depth: usize,
    /// How many bytes the shorthands so far stand for.
    repeated: usize,
}

/// Reads and checks one rule, and adds what is wrong with it to `diagnostics`, which start empty. `None` if it is not sound.
///
/// `locate` turns an offset in `text` into a place in the author's file.
pub(super) fn read_rule(
    text: &str,
    locate: &dyn Fn(usize) -> Position,
    functions: &HostFunctions,
    shared: &mut SharedTerms,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Parsed> {
    let is_sound = |found: &[Diagnostic]| found.iter().all(|diagnostic| diagnostic.severity == Severity::Warning);
    let mut parsed = parse(text, locate, functions, shared, diagnostics)?;
    scoping::resolve(&mut parsed.rule, diagnostics);
    if is_sound(diagnostics) {
        diagnostics.extend(check_rule(&parsed.rule, functions).into_iter().map(Diagnostic::from));
    }
    is_sound(diagnostics).then_some(parsed)
}

fn parse(
    text: &str,
    locate: &dyn Fn(usize) -> Position,
    functions: &HostFunctions,
    shared: &mut SharedTerms,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Parsed> {
    let mut parser = Parser {
        text,
        lexer: Lexer::new(text),
        token: Token::End,
        offset: 0,
        locate,
        functions,
        shared,
        warnings: Vec::new(),
        name: None,
        generated: 0,
        depth: 0,
        repeated: 0,
    };
    let parsed = parser.rule();
    let ignored = parser.lexer.ignored.iter().take(MAX_IGNORED_REPORTED).map(|&offset| {
        let character = text[offset..].chars().next().unwrap_or_default().escape_debug();
        SyntaxError::new(offset, format!("`{character}` means nothing outside bars and is passed over"))
    });
    let mut report = |mut diagnostic: Diagnostic, offset| {
        diagnostic.rule = parser.name.clone();
        diagnostics.push(diagnostic.at(locate(offset)));
    };
    for warning in ignored.chain(parser.warnings).take(Report::LIMIT) {
        report(Diagnostic::warning(warning.message), warning.offset);
    }
    match parsed {
        Ok(parsed) => Some(parsed),
        Err(error) => {
            report(Diagnostic::error(error.message), error.offset);
            None
        }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn advance(&mut self) -> Result<Token<'a>, SyntaxError> {
        let (next, offset) = self.lexer.next()?;
        self.offset = offset;
        Ok(std::mem::replace(&mut self.token, next))
    }

    #[inline(always)]
    pub(super) fn at(&self, mark: &str) -> bool {
        matches!(self.token, Token::Mark(found) if found == mark)
    }

    /// Passes the mark if it is next.
    #[inline(always)]
    pub(super) fn eat(&mut self, mark: &str) -> Result<bool, SyntaxError> {
        let is_next = self.at(mark);
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    pub(super) fn expect(&mut self, mark: &str, purpose: &str) -> Result<(), SyntaxError> {
        if self.eat(mark)? { Ok(()) } else { Err(self.expected(&format!("`{mark}` {purpose}"))) }
    }

    pub(super) fn expected(&self, what: &str) -> SyntaxError {
        SyntaxError::new(self.offset, format!("expected {what}, but found {}", self.token.describe()))
    }

    pub(super) fn position(&self) -> Position {
        (self.locate)(self.offset)
    }

    /// Runs `inner` one level further in, so that no input can overflow the stack.
    pub(super) fn nested<T>(
        &mut self,
        inner: impl FnOnce(&mut Self) -> Result<T, SyntaxError>,
    ) -> Result<T, SyntaxError> {
        if self.depth == MAX_NESTING {
            return Err(SyntaxError::new(
                self.offset,
                format!("negations, conditions or calls are nested more than {MAX_NESTING} deep"),
            ));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    /// Counts text that a shorthand stands for, as `^a 1 2` does for a second `^a`, before it is copied.
    pub(super) fn repeat(&mut self, bytes: usize) -> Result<(), SyntaxError> {
        self.repeated = self.repeated.saturating_add(bytes);
        if self.repeated > MAX_REPEATED_BYTES {
            let message = format!("with its shorthands written out, the rule passes {} MiB", MAX_REPEATED_BYTES >> 20);
            return Err(SyntaxError::new(self.offset, message));
        }
        Ok(())
    }

    /// A variable that the author did not use, starting like `after` so that its identifiers get that letter.
    pub(super) fn fresh_variable(&mut self, after: Option<&Term>) -> Name {
        let word = match after {
            Some(Term::Variable(word)) => word.as_str(),
            Some(Term::Constant(Constant::Text(word))) => word.as_str(),
            Some(Term::Constant(Constant::Integer(_))) => "i",
            _ => "",
        };
        let letter = word.chars().next().filter(char::is_ascii_alphabetic).unwrap_or('v').to_ascii_lowercase();
        // No author can write a name with `#` in it.
        self.generated += 1;
        format!("{letter}#{}", self.generated).into()
    }

    /// A variable or a constant, if one is next.
    pub(super) fn term(&mut self) -> Result<Option<Term>, SyntaxError> {
        let term = match &self.token {
            Token::Variable(name) => Term::Variable((*name).into()),
            Token::Constant(constant) => Term::Constant(constant.clone()),
            Token::Word(word) => {
                if word.starts_with('<') || word.ends_with('>') {
                    let message = format!(
                        "{} is a string, not a variable; is a bracket or a space missing?",
                        self.token.describe()
                    );
                    self.warnings.push(SyntaxError::new(self.offset, message));
                }
                Term::Constant(Constant::Text(spelling(word)))
            }
            _ => return Ok(None),
        };
        self.advance()?;
        Ok(Some(term))
    }

    fn rule(&mut self) -> Result<Parsed, SyntaxError> {
        self.advance()?;
        let name = match &self.token {
            Token::Word(name) => (*name).to_owned(),
            Token::Constant(Constant::Text(name)) => name.clone(),
            _ => return Err(self.expected("the rule's name")),
        };
        if name.len() > MAX_NAME_BYTES {
            return Err(SyntaxError::new(self.offset, format!("a rule's name has at most {MAX_NAME_BYTES} bytes")));
        }
        let mut parsed = Parsed { rule: Rule::default(), is_default: false, repeated: 0 };
        parsed.rule.position = self.position();
        parsed.rule.name.clone_from(&name);
        self.name = Some(name);
        self.advance()?;
        if let Token::Documentation(text) = &self.token {
            parsed.rule.documentation = Some(text.clone());
            self.advance()?;
        }
        while let Token::Word(flag) = self.token {
            self.flag(flag, &mut parsed)?;
            self.advance()?;
        }
        parsed.rule.conditions = self.conditions()?.into();
        if !self.eat("-->")? {
            let has_arrow = self.text[self.offset..].contains("-->");
            return Err(self.expected(if has_arrow {
                "a condition or `-->`"
            } else {
                "`-->` between the conditions and the actions"
            }));
        }
        let mut actions = Vec::new();
        while self.token != Token::End {
            self.action(&mut actions)?;
        }
        parsed.rule.actions = actions.into();
        Ok(Parsed { repeated: self.repeated, ..parsed })
    }

    fn flag(&self, flag: &str, parsed: &mut Parsed) -> Result<(), SyntaxError> {
        match flag {
            ":o-support" => parsed.rule.support = Some(Support::Operator),
            ":i-support" => parsed.rule.support = Some(Support::Instantiation),
            ":interrupt" => parsed.rule.interrupt = true,
            ":chunk" => parsed.rule.learned = true,
            ":default" => parsed.is_default = true,
            ":explain" => {}
            ":template" => parsed.rule.template = true,
            _ => {
                let mut error = self.expected("a flag such as `:o-support`, or `(` to start a condition");
                error.message +=
                    &closest(flag, [":o-support", ":i-support", ":interrupt", ":chunk", ":default", ":template"]);
                return Err(error);
            }
        }
        Ok(())
    }
}

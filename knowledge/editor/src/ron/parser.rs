//! From tokens to a tree, going on after any mistake.

use std::{iter::Peekable, vec};

use super::{
    Entry, Fault, Form, Node, Repair, Tree,
    lexer::{Token, tokens},
};
use crate::symbol::Span;

/// Brackets within more than this are passed over, which bounds every recursion over the tree.
const DEEPEST: usize = 256;

fn closer(bracket: char) -> char {
    match bracket {
        '(' => ')',
        '[' => ']',
        _ => '}',
    }
}

pub(crate) fn parse(text: &str) -> Tree {
    let (tree, is_balanced) = Parser::run(text, false);
    // The brackets do not say which of them was never closed, but the indentation usually does.
    if is_balanced { tree } else { Parser::run(text, true).0 }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Peekable<vec::IntoIter<(Token, Span, Indentation)>>,
    /// The end of the last token that was taken.
    end: usize,
    /// The brackets that are open.
    open: Vec<char>,
    faults: Vec<Fault>,
    trusts_indentation: bool,
    is_balanced: bool,
}

#[derive(Clone, Copy, Default)]
struct Indentation {
    /// That of the token's line.
    width: usize,
    starts_line: bool,
}

impl<'a> Parser<'a> {
    fn run(text: &'a str, trusts_indentation: bool) -> (Tree, bool) {
        let (mut tree, mut indentation, mut end) = (Tree::default(), Indentation::default(), 0);
        let indented = |(token, span): (Token, Span)| {
            let line = text[std::mem::replace(&mut end, span.end)..span.start].rsplit_once(['\n', '\r']);
            indentation =
                Indentation { width: line.map_or(indentation.width, |it| it.1.len()), starts_line: line.is_some() };
            (token, span, indentation)
        };
        let tokens = Vec::from_iter(tokens(text, &mut tree).into_iter().map(indented)).into_iter().peekable();
        let faults = std::mem::take(&mut tree.faults);
        let mut parser = Self { text, tokens, end: 0, open: Vec::new(), faults, trusts_indentation, is_balanced: true };
        tree.root = parser.value();
        if let Some((_, span, _)) = parser.tokens.next() {
            let message = "there is more here after the file's last bracket";
            parser.faults.push(Fault::new(span.clone(), message, Repair::Remove(span.start..text.len())));
            parser.is_balanced = false;
        }
        (Tree { faults: parser.faults, ..tree }, parser.is_balanced)
    }

    fn take(&mut self) -> Option<(Token, Span, Indentation)> {
        self.tokens.next().inspect(|(_, span, _)| self.end = span.end)
    }

    fn mark(&mut self) -> Option<char> {
        if let Some(&(Token::Mark(mark), ..)) = self.tokens.peek() { Some(mark) } else { None }
    }

    fn eat(&mut self, mark: char) -> bool {
        self.mark() == Some(mark) && self.take().is_some()
    }

    fn value(&mut self) -> Option<Node> {
        if self.mark().is_some_and(|mark| !"([{".contains(mark) || self.open.len() == DEEPEST) {
            return None;
        }
        let (token, span, indentation) = self.take()?;
        let word = &self.text[span.clone()];
        let is_named = word.starts_with(char::is_uppercase) && self.mark() == Some('(') && self.open.len() < DEEPEST;
        let form = match token {
            Token::Text(text) => Form::Text(text),
            Token::Word if is_named && self.eat('(') => {
                let mut entries = self.entries('(', span.clone(), indentation.width);
                if let ("Some", [Entry { key: None, value, .. }]) = (word, &mut entries[..]) {
                    return value.take();
                }
                Form::Group { name: word.into(), bracket: '(', entries }
            }
            Token::Word => Form::Word(word.into()),
            Token::Mark(bracket) => Form::Group {
                name: String::new(),
                bracket,
                entries: self.entries(bracket, span.clone(), indentation.width),
            },
        };
        Some(Node { span: span.start..self.end, form })
    }

    /// Whether the innermost group, which began in a line of this indentation, has ended without its bracket.
    fn is_left_open(&mut self, width: usize) -> bool {
        let Some(&(ref token, _, next)) = self.tokens.peek() else { return true };
        let closes = |bracket: &char| matches!(*token, Token::Mark(mark) if mark == closer(*bracket));
        let is_own = self.open.last().is_some_and(closes);
        // The file's own fields may start in any column.
        let is_outdented = next.starts_line && self.open.len() > 1 && next.width < width + usize::from(!is_own);
        self.trusts_indentation && is_outdented || !is_own && self.open.iter().any(closes)
    }

    fn entries(&mut self, bracket: char, opening: Span, width: usize) -> Vec<Entry> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut lacks_comma = false;
        self.open.push(bracket);
        loop {
            if self.is_left_open(width) {
                let repair = Repair::Insert(self.end, closer(bracket).into());
                self.faults.push(Fault::new(opening, format!("this `{bracket}` is not closed"), repair));
                self.is_balanced = false;
                break;
            } else if self.eat(closer(bracket)) {
                break;
            }
            let before = self.end;
            let Some(entry) = self.entry(width) else {
                let Some((_, span, _)) = self.take() else { continue };
                let message = format!("this `{}` does not belong here", &self.text[span.clone()]);
                self.faults.push(Fault::new(span.clone(), message, Repair::Remove(span)));
                continue;
            };
            if lacks_comma {
                let at = self.text.floor_char_boundary(before - 1);
                self.faults.push(Fault::new(
                    at..before,
                    "a `,` is missing after this",
                    Repair::Insert(before, ",".into()),
                ));
            }
            let has_comma = self.eat(',');
            let entry = Entry { span: entry.span.start..self.end, ..entry };
            let is_bare_name = matches!(entry.value, Some(Node { form: Form::Word(ref word), .. }) if word.starts_with(char::is_lowercase));
            let is_whole = match (&entry.key, bracket) {
                (Some(_), _) => entry.value.is_some(),
                (None, '(') => {
                    !is_bare_name || matches!(self.text[entry.span.clone()].trim_end_matches(','), "true" | "false")
                }
                (None, _) => bracket == '[',
            };
            if !is_whole {
                let message =
                    if entry.key.is_some() { "this has no value yet" } else { "this needs a `:` and a value" };
                self.faults.push(Fault::new(entry.span.clone(), message, Repair::Remove(entry.span.clone())));
            }
            lacks_comma = is_whole && !has_comma;
            entries.push(entry);
        }
        self.open.pop();
        entries
    }

    fn entry(&mut self, width: usize) -> Option<Entry> {
        let first = self.value()?;
        let start = first.span.start;
        if !self.eat(':') {
            return Some(Entry { key: None, value: Some(first), span: start..self.end });
        }
        // What follows may be the next key.
        let after = self.tokens.peek().map(|(_, span, _)| self.text[span.end..].trim_start_matches([' ', '\t']));
        let is_key = self.mark().is_none() && after.is_some_and(|after| after.starts_with(':'));
        let value = if is_key || self.is_left_open(width) { None } else { self.value() };
        Some(Entry { key: Some(first), value, span: start..self.end })
    }
}

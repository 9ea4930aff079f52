//! The Soar language: command files, and the rules in them.

mod actions;
mod commands;
mod conditions;
mod duplicates;
mod generate;
mod learning;
mod lexer;
mod missing;
mod parser;
mod print;
mod rulebook;
mod scoping;
mod script;
mod session;
mod settings;
mod training;

pub use print::soar_text;
pub(crate) use {parser::parse_rule, session::Session};

/// A mistake at a byte offset of the file in hand.
#[derive(Debug)]
struct Fault {
    offset: usize,
    message: String,
}

impl Fault {
    fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }
}

//! The Soar language: command files, and the rules in them.

mod actions;
mod aliases;
mod allowance;
mod commands;
mod conditions;
mod duplicates;
mod generate;
mod learning;
mod lexer;
mod match_order;
mod missing;
mod options;
mod parser;
mod print;
mod production;
mod rulebook;
mod scoping;
mod script;
mod seniority;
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

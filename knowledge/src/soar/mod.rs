//! The Soar language: command files, and the rules in them.
//!
//! `script` splits a file into commands, and the `interpreter` carries each out. For `sp` it calls the `parser`, and
//! adds the rule to the `rulebook`. A command that would change what rules do is either carried out as Soar does or
//! refused; only those that print are ignored.

mod actions;
mod aliases;
mod commands;
mod concepts;
mod conditions;
pub mod console;
mod directories;
mod duplicates;
mod error;
mod generate;
mod interpreter;
mod learning;
mod lexer;
mod match_order;
mod memories;
mod memory_settings;
mod options;
mod parser;
mod paths;
mod print;
mod print_options;
mod production;
mod quota;
mod rulebook;
mod scoping;
mod script;
mod settings;
mod shared_terms;
mod symbol_order;
mod table;
mod training;
mod unsupported;

pub(crate) use interpreter::{Compiled, Interpreter, compile};
pub use print::soar_text;

//! The shell's table of commands, and what their implementations share for reading arguments and printing.

use std::{fmt::Display, io::Write};

use crate::command::helpers::{failure::Failure, terminal::sanitize};

/// Each command's names, its arguments, and what it does. The first name is its own, and the rest are Soar's or shorter.
pub(super) const COMMANDS: &[(&[&str], &str, &str)] = &[
    (&["step", "s", "d"], "[N]", "Make one decision, or N"),
    (&["run", "r", "continue"], "[N]", "Go on to a breakpoint or the end, or for N decisions"),
    (&["back", "b"], "[N]", "Go back one decision, or N"),
    (&["goto"], "N", "Go to just after decision N"),
    (&["tick", "t"], "[T]", "In a game, go to the next tick, or to tick T"),
    (&["agent"], "[NAME]", "In a game, list the agents, or follow another"),
    (&["init", "init-soar"], "", "Go back to the start"),
    (&["print", "p"], "[-d DEPTH] [-i] ID", "Print an object: S1, <s>, <ss>, <ts> or <o>; -i adds timetags"),
    (&["print"], "RULE | --stack | --all", "Print a rule, the stack, or the names of all rules"),
    (&["print"], "[-d DEPTH] @N | @", "Print a concept of semantic memory, or all of them"),
    (&["smem"], "", "Count the concepts of semantic memory"),
    (&["epmem"], "[N]", "Say which episodes there are, or print one"),
    (&["matches"], "[RULE]", "Show how far a rule matches, or the rules that are about to fire"),
    (&["preferences", "pref"], "[ID] [ATTRIBUTE]", "Show the preferences for operators, or what supports an element"),
    (&["sp"], "{...}", "Add a rule, on one line; source, excise and Soar's other commands work too"),
    (&["why"], "[OPERATOR]", "Explain this moment, or why an operator is selected, is not, or ended"),
    (&["break", "pbreak"], "[NAME]...", "Stop after a rule fires or an operator is selected; alone, list them"),
    (&["delete"], "[NAME]...", "Remove breakpoints; alone, all of them"),
    (&["profile", "firing-counts", "fc"], "[N]", "List the 20 rules that have cost most so far, or N"),
    (&["stats"], "", "Count decisions, firings and memory"),
    (&["trace", "watch", "w"], "0|1|3", "While running, print nothing, decisions, or also firings"),
    (&["help", "?"], "", "List the commands"),
    (&["quit", "exit", "q"], "", "Leave"),
];

/// The one argument that a command takes, if it was given.
pub(super) fn one_argument<'a>(words: &[&'a str]) -> Result<Option<&'a str>, Failure> {
    match words {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        [_, extra, ..] => Err(Failure::input(format_args!("`{extra}` is one word too many"))),
    }
}

/// The one number that a command takes, if it was given.
pub(super) fn number(words: &[&str]) -> Result<Option<u64>, Failure> {
    let Some(word) = one_argument(words)? else { return Ok(None) };
    word.parse().map(Some).map_err(|_| Failure::input(format_args!("`{word}` is not a whole number")))
}

pub(super) fn write_line(out: &mut impl Write, text: impl Display) -> Result<(), Failure> {
    Ok(writeln!(out, "{}", sanitize(&text.to_string()))?)
}

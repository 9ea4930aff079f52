//! What the shell moves through.

use tercel::{
    Agent,
    explain::{Cost, Inspector},
    log::Step,
    program::Rule,
};

use crate::{Failure, account::Account};

/// A stretch of thinking that ends in a decision, or else at the end of a tick or of the run.
pub(super) struct Passage<'a> {
    pub(super) tick: Option<u64>,
    /// The decision's number, and what it did.
    pub(super) decision: Option<(u64, &'a [Step])>,
    /// The paths of the operators that it selected.
    pub(super) paths: &'a [String],
    pub(super) rules: &'a [Rule],
    /// Places among the rules.
    pub(super) fired: &'a [u32],
    /// What the agent wrote, and the commands that it gave.
    pub(super) speech: &'a str,
    pub(super) commands: &'a [String],
}

/// Is told of each passage, and says whether to stop after it.
pub(super) type Guide<'a> = dyn FnMut(Passage) -> Result<bool, Failure> + 'a;

/// One agent's life, in which any moment can be reached again.
pub(super) trait Timeline {
    /// A sentence that says what it is.
    fn introduction(&self) -> String;

    /// The agent at the present moment.
    fn agent(&self) -> &Agent;

    /// The present moment, in a few words.
    fn place(&self) -> String;

    /// Goes on until `guide` says to stop. If it cannot go that far, returns why not.
    fn advance(&mut self, guide: &mut Guide) -> Result<Option<String>, Failure>;

    /// Goes back to just after a decision that has been made, or with 0 to the start.
    fn rewind(&mut self, decision: u64) -> Result<(), Failure>;

    /// Whether the present moment is just after a decision, and not later.
    fn is_at_decision(&self) -> bool;

    /// An inspector that has watched the way to the present moment, with what it counts, and the account of that moment.
    fn hindsight(&mut self) -> Result<(Inspector, &'static str, Account), Failure>;

    /// What each rule has cost from the start until now.
    fn costs(&mut self) -> Result<Vec<Cost>, Failure>;

    /// The agents between which the shell can switch.
    fn agents(&self) -> &[String] {
        &[]
    }

    fn next_tick_number(&self) -> u64 {
        0
    }

    /// Goes to a tick, of this agent or another. `None` keeps what it is now.
    fn visit(&mut self, _agent: Option<&str>, _tick: Option<u64>) -> Result<(), Failure> {
        Err(Failure::input("a program with no game has one agent and no ticks; `goto` goes to a decision"))
    }
}

//! The trait through which the shell moves back and forth in an agent's run, be it a program's or one in a log.

use tercel::{
    Agent,
    explain::{Cost, Inspector},
    log::Step,
    program::Rule,
};

use crate::command::helpers::{explanation::Explanation, failure::Failure};

/// A stretch of thinking that ends in a decision, or else at the end of a tick or of the run.
pub(super) struct Segment<'a> {
    pub(super) tick: Option<u64>,
    /// The decision's number, and what it did.
    pub(super) decision: Option<(u64, &'a [Step])>,
    /// The paths of the operators that it selected.
    pub(super) paths: &'a [String],
    pub(super) rules: &'a [Rule],
    /// The rules that fired, as indices in `rules`.
    pub(super) fired: &'a [u32],
    /// What the agent wrote, and the commands that it gave.
    pub(super) speech: &'a str,
    pub(super) commands: &'a [String],
}

/// Is told of each segment, and says whether to stop after it.
pub(super) type SegmentHandler<'a> = dyn FnMut(Segment) -> Result<bool, Failure> + 'a;

/// What `why` needs to know of the present moment.
pub(super) struct Lookback {
    /// It has watched the way to this moment.
    pub(super) inspector: Inspector,
    /// What the inspector counts: `tick`, or for a program `decision`.
    pub(super) unit: &'static str,
    pub(super) explanation: Explanation,
}

/// One agent's run, in which any moment can be reached again.
pub(super) trait Timeline {
    /// A sentence that says what it is.
    fn introduction(&self) -> String;

    /// The agent at the present moment.
    fn agent(&self) -> &Agent;

    /// The present moment, in a few words.
    fn place(&self) -> String;

    /// Goes on until `handler` says to stop. If it cannot go that far, returns why not.
    fn advance(&mut self, handler: &mut SegmentHandler) -> Result<Option<String>, Failure>;

    /// Goes back to just after a decision that has been made, or with 0 to the start.
    fn rewind(&mut self, decision: u64) -> Result<(), Failure>;

    /// Whether the present moment is just after a decision, and not later.
    fn is_at_decision(&self) -> bool;

    /// Runs the recent past again under an inspector, to explain the present moment.
    fn look_back(&mut self) -> Result<Lookback, Failure>;

    /// What each rule has cost from the start until now.
    fn costs(&mut self) -> Result<Vec<Cost>, Failure>;

    /// Carries out commands of Soar's that may change the agent, and returns their text.
    fn change(&mut self, _line: &str) -> Result<String, Failure> {
        Err(Failure::input("a log cannot be changed; this command needs a program of Soar rules"))
    }

    /// The agents between which the shell can switch.
    fn agents(&self) -> &[String] {
        &[]
    }

    /// The tick that `tick` goes to when it is given none.
    fn next_tick_number(&self) -> u64 {
        0
    }

    /// Goes to a tick, of this agent or another. `None` keeps what it is now.
    fn jump_to(&mut self, _agent: Option<&str>, _tick: Option<u64>) -> Result<(), Failure> {
        Err(Failure::input("a program with no game has one agent and no ticks; `goto` goes to a decision"))
    }
}

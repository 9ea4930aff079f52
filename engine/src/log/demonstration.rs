//! A turn that the host plays itself, as for a human, and only shows to the log.

use super::{Datum, Order};
use crate::{
    agent::Agent,
    knowledge::KnowledgeBase,
    link::Status,
    program::Program,
    symbol::{Identifier, Symbol},
};

/// The goals and commands of one tick of a player that its host drives.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Demonstration {
    /// For each thing that the player is doing at once, its goals from the top down.
    pub goals: Vec<Vec<Datum>>,
    /// What it told the game to do.
    pub commands: Vec<Order>,
}

impl Demonstration {
    /// A tick with no goal and no command.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a stack of goals, from the top down. Add one for each thing that the player does side by side.
    #[must_use]
    pub fn goal<'a>(mut self, stack: impl IntoIterator<Item = &'a str>) -> Self {
        let stack: Vec<_> = stack.into_iter().map(|name| Datum::Text(name.into())).collect();
        self.goals.extend((!stack.is_empty()).then_some(stack));
        self
    }

    /// Adds a command. One that is held, as a key is, must be added in every tick.
    #[must_use]
    pub fn command<'a>(mut self, name: &str, parameters: impl IntoIterator<Item = (&'a str, Symbol<'a>)>) -> Self {
        // An agent's identifier means nothing to the game, and is no constant to the log.
        let constants = parameters.into_iter().filter(|(_, value)| !matches!(value, Symbol::Identifier(_)));
        let parameters = constants.map(|(name, value)| (name.to_owned(), value.into())).collect();
        let value = Datum::Identifier(Identifier::new(b'C', self.commands.len() as u64 + 1));
        self.commands.push(Order { name: Datum::Text(name.into()), value, parameters, status: Status::Complete });
        self
    }
}

impl Agent {
    /// An agent with no rules, to stand in a log for a player that the host [drives itself](Self::demonstrate).
    pub fn stand_in() -> Self {
        Self::new(&KnowledgeBase::new(Program::default()).expect("no rules have no errors"), 0)
    }

    /// Tells the log, if there is one, what the host did in this agent's place. Call it after [`sense`](Self::sense),
    /// instead of [`step`](Self::step). It changes nothing in the agent.
    pub fn demonstrate(&mut self, demonstration: &Demonstration) {
        self.journal.get().into_iter().for_each(|journal| journal.demonstration(demonstration));
    }
}

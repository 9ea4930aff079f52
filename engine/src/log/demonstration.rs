//! A turn that the host plays itself, as for a human, and only shows to the log.

use super::{Datum, Order};
use crate::{
    agent::Agent,
    compile::KnowledgeBase,
    io::Status,
    journal::{Journal, STATUSES, call},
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
        if !stack.is_empty() {
            self.goals.push(stack);
        }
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
        if let Some(journal) = self.journal.get() {
            write(journal, demonstration);
        }
    }
}

fn write(journal: &mut Journal, Demonstration { goals, commands }: &Demonstration) {
    journal.encoder().number(call::DEMONSTRATION);
    for lane in goals.iter().filter(|lane| !lane.is_empty()) {
        journal.lane(lane.iter().map(|name| name.symbol()));
    }
    journal.encoder().number(0);
    for order in commands {
        journal.encoder().symbol(order.name.symbol());
        journal.encoder().symbol(order.value.symbol());
        if let Symbol::Identifier(_) = order.value.symbol() {
            let parameters = order.parameters.iter().map(|(name, value)| (name, value.symbol()));
            for (name, value) in parameters.filter(|(_, value)| !matches!(value, Symbol::Identifier(_))) {
                journal.encoder().text(name);
                journal.encoder().symbol(value);
            }
            journal.encoder().maybe(None);
        }
        journal.one_of(&STATUSES, order.status);
    }
    journal.encoder().maybe(None);
    // The agent's own goals stand again when it next thinks.
    journal.tells_goals = true;
    journal.may_have_new_goals = true;
}

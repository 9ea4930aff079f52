//! One player's place on a roster, and its turn.

use tercel_engine::{Agent, Brains, Command, Senses, Status, Until, ValueError, Vocabulary, World};

use super::tally::Tally;

/// What a roster keeps beside each agent, and may use on any thread during that agent's turn.
pub(super) struct Seat<State> {
    pub(super) player: usize,
    /// The host's own, such as the player's controls.
    pub(super) state: State,
    pub(super) tally: Tally,
}

/// What all the turns of a tick share.
#[derive(Clone, Copy)]
pub(super) struct TurnSettings<'a> {
    pub(super) vocabulary: &'a Vocabulary,
    pub(super) brains: &'a Brains,
    pub(super) until: Until,
    pub(super) world: Option<&'a World>,
}

/// One agent's part in a tick of a [`Roster`](crate::Roster): it senses, and then it acts.
///
/// An agent that does not act sits the tick out, and one that acts without sensing keeps its last reading.
pub struct Turn<'a> {
    player: usize,
    agent: &'a mut Agent,
    tally: &'a mut Tally,
    settings: TurnSettings<'a>,
}

impl<State> Seat<State> {
    pub(super) fn give_turn(
        &mut self,
        agent: &mut Agent,
        settings: TurnSettings<'_>,
        take_turn: impl FnOnce(&mut State, &mut Turn<'_>),
    ) {
        self.tally.begin_turn(agent);
        if let Some(world) = settings.world {
            agent.share(world);
        }
        take_turn(&mut self.state, &mut Turn { player: self.player, agent, tally: &mut self.tally, settings });
    }
}

impl<'a> Turn<'a> {
    /// Whose turn it is.
    pub fn player(&self) -> usize {
        self.player
    }

    /// The agent, as it is now.
    pub fn agent(&self) -> &Agent {
        self.agent
    }

    /// The game's sensors and commands.
    pub fn vocabulary(&self) -> &'a Vocabulary {
        self.settings.vocabulary
    }

    /// What the agent has written in this turn, if the roster [listens](crate::Roster::listening).
    pub fn speech(&self) -> &str {
        self.tally.speech.as_deref().unwrap_or_default()
    }

    /// Adds a trouble that the host has found to the agent's notices, unless it has been told before.
    pub fn notice(&mut self, text: impl Into<String>) {
        self.tally.notices.add(text.into());
    }

    /// Tells the agent all that it senses now.
    pub fn sense(&mut self, write: impl for<'senses, 'reading> FnOnce(&mut Senses<'senses, 'reading>)) {
        self.agent.sense_with(self.settings.brains, write);
    }

    /// Has the agent read a world that only some players share. One for all is [the roster's](crate::Roster::share).
    pub fn share(&mut self, world: &World) {
        self.agent.share(world);
    }

    /// Thinks within its budget, and gives `obey` each new or held command, which may lack a parameter. One that is
    /// outside the vocabulary is a notice instead. An agent that has stopped does nothing.
    pub fn act(&mut self, mut obey: impl FnMut(Command<'_>) -> Status) {
        self.try_act(|command| Ok(obey(command)));
    }

    /// [Acts](Self::act) for a host that may fail to read a command, as by [`Command::parse`]. Such a command is
    /// answered with an error, and the reason is a notice.
    pub fn try_act(&mut self, obey: impl FnMut(Command<'_>) -> Result<Status, ValueError>) {
        self.agent.act(self.settings.until, Some(self.settings.vocabulary), self.tally, obey);
    }
}

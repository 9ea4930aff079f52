//! Saving a session, and going on from there.

use serde::{Deserialize, Serialize};
use tercel_engine::{Agent, KnowledgeBase, RestoreError, Sealed, Snapshot};

use super::Session;
use crate::{game::Game, school::School, seat::History, selections::Selections};

/// A [`Session`] between two ticks, without its game or its knowledge. It saves and loads through any serde format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SessionSnapshot(Stored);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Stored {
    #[serde(rename = "tercel-session-1")]
    First { agents: Vec<Snapshot>, progress: Sealed },
}

#[derive(Serialize, Deserialize)]
struct Progress {
    seed: u64,
    ticks: u64,
    school: School,
    players: Vec<Player>,
}

#[derive(Serialize, Deserialize)]
struct Player {
    history: History,
    selections: Vec<(u64, String, u64)>,
}

impl<G: Game> Session<G> {
    /// Its agents, its brains and its counts, to save beside the game's own state.
    pub fn snapshot(&self) -> SessionSnapshot {
        let players = self.population.iter().map(|(_, seat)| Player {
            history: seat.tally.history.clone(),
            selections: seat.tally.selections.as_ref().map(Selections::stored).unwrap_or_default(),
        });
        let progress =
            Progress { seed: self.seed, ticks: self.ticks, school: self.school.clone(), players: players.collect() };
        let agents = self.population.iter().map(|(agent, _)| agent.snapshot()).collect();
        SessionSnapshot(Stored::First { agents, progress: Sealed::new(&progress) })
    }

    /// Goes on from a snapshot exactly as its session would have, given the same game. Each player must have the
    /// knowledge that it had then. An error changes nothing.
    pub fn restore(&mut self, snapshot: &SessionSnapshot) -> Result<(), RestoreError> {
        self.restore_with(snapshot, Agent::restore)
    }

    /// Goes on from a snapshot under whatever knowledge the players have now, as after a [reload](Self::reload).
    pub fn restore_under(&mut self, snapshot: &SessionSnapshot) -> Result<(), RestoreError> {
        self.restore_with(snapshot, Agent::restore_under)
    }

    fn restore_with(
        &mut self,
        SessionSnapshot(Stored::First { agents, progress }): &SessionSnapshot,
        restore: fn(&KnowledgeBase, &Snapshot) -> Result<Agent, RestoreError>,
    ) -> Result<(), RestoreError> {
        let Progress { seed, ticks, school, players } = progress.open()?;
        if players.len() != agents.len() || ticks > i64::MAX as u64 {
            return Err(RestoreError::Damaged("its counts are out of range"));
        } else if agents.len() != self.ids.len() {
            return Err(RestoreError::Unfit("it has another number of players"));
        }
        let agents = self.population.iter().zip(agents).map(|((own, _), agent)| restore(own.knowledge(), agent));
        for (player, agent) in agents.collect::<Result<Vec<_>, _>>()?.into_iter().enumerate() {
            self.replace_agent(player, agent);
        }
        for ((_, seat), Player { history, selections }) in self.population.iter_mut().zip(players) {
            seat.tally.history = history;
            if let Some(own) = &mut seat.tally.selections {
                own.restore(selections);
            }
        }
        (self.seed, self.ticks, self.school) = (seed, ticks, school);
        Ok(())
    }
}

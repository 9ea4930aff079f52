//! A roster's teams, by name.

use std::collections::BTreeMap;

use tercel_engine::{Agent, Team, program::Constant};

/// The variables of each team, by its name, as a snapshot keeps them.
pub(crate) type SavedTeams = BTreeMap<String, BTreeMap<String, Constant>>;

#[derive(Default)]
pub(super) struct Teams(BTreeMap<String, Team>);

impl Teams {
    /// A team is made when it is first named.
    pub(super) fn named(&mut self, name: &str) -> &Team {
        self.0.entry(name.into()).or_default()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &Team)> {
        self.0.iter().map(|(name, team)| (&**name, team))
    }

    pub(super) fn get(&self, name: &str) -> Option<&Team> {
        self.0.get(name)
    }

    /// An agent that has no use for a team is left out of it, so that it still thinks in parallel with the others.
    pub(super) fn seat(&mut self, agent: &mut Agent, team: &str, player: usize, name: &str) {
        if agent.uses_team() { agent.join(self.named(team), player as u64, name) } else { agent.leave_team() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn saved(&self) -> SavedTeams {
        self.0.iter().map(|(name, team)| (name.clone(), team.variables())).collect()
    }

    /// The teams stay the same ones, since the host may have clones of them.
    pub(super) fn restore(&mut self, saved: SavedTeams) {
        self.0.values().for_each(|team| team.set_variables(BTreeMap::new()));
        for (name, variables) in saved {
            self.named(&name).set_variables(variables);
        }
    }
}

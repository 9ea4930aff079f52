//! Saving all the bodies of a game, and going on from there.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tercel_api::RestoreError;
use tercel_reflex::{Swarm, SwarmSnapshot};

use super::{Embodied, Simulation};
use crate::body::snapshot::BodySnapshot;

/// The bodies of an [`Embodied`] between two ticks, with their reflexes and without the world. It saves and loads
/// through any serde format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EmbodiedSnapshot(Stored);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Stored {
    #[serde(rename = "tercel-bodies-1")]
    First { bodies: Vec<BodySnapshot>, reflexes: Option<SwarmSnapshot> },
}

impl<W: Simulation> Embodied<W> {
    /// Its bodies, to save beside the world's own state.
    pub fn snapshot(&self) -> EmbodiedSnapshot {
        let bodies = (0..self.bodies.len()).map(|player| self.body(player).snapshot()).collect();
        EmbodiedSnapshot(Stored::First { bodies, reflexes: self.reflexes.as_ref().map(|(swarm, _)| swarm.snapshot()) })
    }

    /// Makes its bodies go on from a snapshot exactly as they would have. It must have the same level, players and
    /// reflex circuit. An error changes nothing.
    pub fn restore(&mut self, snapshot: &EmbodiedSnapshot) -> Result<(), RestoreError> {
        const OTHER_REFLEXES: RestoreError = RestoreError::Unfit("its bodies have other reflexes");
        let Stored::First { bodies, reflexes } = &snapshot.0;
        if bodies.len() != self.bodies.len() {
            return Err(RestoreError::Unfit("it has another number of players"));
        }
        let swarm = match (&self.reflexes, reflexes) {
            (None, None) => None,
            (Some((own, _)), Some(stored)) => {
                let swarm = Swarm::restore(own.circuit(), stored).ok().filter(|swarm| swarm.len() == own.len());
                Some(swarm.ok_or(OTHER_REFLEXES)?)
            }
            _ => return Err(OTHER_REFLEXES),
        };
        let restore = |(player, stored)| {
            let mut body = self.body(player).clone();
            body.restore(stored).map(|()| Mutex::new(body))
        };
        self.bodies = bodies.iter().enumerate().map(restore).collect::<Result<_, _>>()?;
        if let (Some((own, _)), Some(swarm)) = (&mut self.reflexes, swarm) {
            *own = swarm;
        }
        Ok(())
    }
}

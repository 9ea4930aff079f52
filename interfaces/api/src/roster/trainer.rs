//! The communal brains of a roster, and what it takes to teach them.

use serde::{Deserialize, Serialize};
use tercel_engine::{Agent, Brains, Feedback, Random};

/// Snapshots store this, with the names of its fields.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct BrainTrainer {
    pub(super) brains: Brains,
    random: Random,
    /// What has been learned since the last tick ended, as words that follow a player's name.
    lessons: Vec<(usize, String)>,
}

impl BrainTrainer {
    pub(super) fn new(seed: u64) -> Self {
        // Games and agents start their generators from the seed and from its complement.
        Self { brains: Brains::default(), random: Random::new(seed.rotate_left(17) ^ 2), lessons: Vec::new() }
    }

    pub(super) fn teach(&mut self, player: usize, agent: &mut Agent, feedback: Feedback) {
        if let Some(words) = agent.instruct(feedback, &mut self.brains, &mut self.random) {
            self.lessons.push((player, words));
        }
    }

    pub(super) fn take_lessons(&mut self) -> Vec<(usize, String)> {
        std::mem::take(&mut self.lessons)
    }
}

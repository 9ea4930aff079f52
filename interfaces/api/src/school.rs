//! The communal brains of a session or a roster, and what it takes to teach them.

use serde::{Deserialize, Serialize};
use tercel_engine::{Agent, Brains, Feedback, Random};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct School {
    pub(crate) brains: Brains,
    random: Random,
    /// What has been learned since the last tick ended, by player.
    pub(crate) lessons: Vec<(usize, String)>,
}

impl School {
    pub(crate) fn new(seed: u64) -> Self {
        // Games and agents start their generators from the seed and from its complement.
        Self { brains: Brains::default(), random: Random::new(seed.rotate_left(17) ^ 2), lessons: Vec::new() }
    }

    pub(crate) fn teach(&mut self, player: usize, agent: &mut Agent, feedback: Feedback) {
        let lesson = agent.instruct(feedback, &mut self.brains, &mut self.random);
        self.lessons.extend(lesson.map(|words| (player, words)));
    }
}

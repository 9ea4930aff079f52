//! Which rules fire in a run.

use crate::{Agent, Stop, budget::Extent, witness::Witness};

/// By the rules' places.
struct Fired(Vec<bool>);

impl Witness for Fired {
    fn firing(&mut self, rule: u32) {
        self.0.resize(self.0.len().max(rule as usize + 1), false);
        self.0[rule as usize] = true;
    }
}

impl Agent {
    /// [Runs](Self::run) unobserved, and tells for each of the agent's [rules](Self::rules) whether it fired.
    #[doc(hidden)] // Public only for `tercel-knowledge`.
    pub fn run_noting_firings(&mut self, decisions: u64) -> (Stop, Vec<bool>) {
        let mut fired = Fired(Vec::new());
        let stop = self.think(Extent::Decisions(decisions), &mut (), Some(&mut fired));
        fired.0.resize(self.rules().len(), false);
        (stop, fired.0)
    }
}

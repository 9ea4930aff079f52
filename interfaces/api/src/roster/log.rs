//! A roster's log, and what its viewer shows of the game.

use std::io::Write;

use serde::Serialize;
use tercel_engine::log::{RecordError, Recording};

use super::Roster;
use crate::scene::Scene;

impl<State> Roster<State> {
    /// Records a log from now on, whose tick 1 is the next to end. A log that was being recorded is left cut off.
    pub fn record(
        &mut self,
        out: impl Write + Send + Sync + 'static,
        title: &str,
        settings: Recording,
    ) -> Result<(), RecordError> {
        self.log.start(out, (title, self.seed, &self.vocabulary), settings)?;
        self.is_recast = true;
        for (entry, name) in self.entries.iter().zip(&self.names) {
            if let Some(entry) = entry
                && let Some((agent, _)) = self.population.get_mut(entry.id)
            {
                self.log.write(|recorder| recorder.enrol(agent, name, &entry.knowledge_name));
            }
        }
        self.log.take_error()
    }

    /// Whether a log is being written.
    pub fn is_recording(&self) -> bool {
        self.log.is_recording()
    }

    /// Why the log has stopped, if it has failed. The game goes on without it.
    pub fn recording_error(&self) -> Option<&RecordError> {
        self.log.error()
    }

    /// Ends the log, if there is one, and says whether all of it was written.
    pub fn finish_recording(&mut self) -> Result<(), RecordError> {
        self.log.finish()
    }

    /// Draws what seldom changes, from above. `draw` is called only while a log is being written.
    pub fn draw_map(&mut self, draw: impl FnOnce(&mut Scene)) {
        self.log.draw("map", draw);
    }

    /// Draws all the rest in the same way: things, players and their fields of view. It stays until it is drawn again.
    pub fn draw_scene(&mut self, draw: impl FnOnce(&mut Scene)) {
        self.log.draw("scene", draw);
    }

    /// Sets a player's score, which starts at 0.
    pub fn set_score(&mut self, player: usize, score: f64) {
        if let Some(Some(entry)) = self.entries.get_mut(player) {
            entry.score = score;
        }
    }

    /// Sets any other [section](tercel_engine::log::Recorder::section), such as `circuits` to a list of
    /// [`Probe`](crate::Probe)s.
    pub fn section(&mut self, name: &str, value: &impl Serialize) {
        self.log.write(|recorder| recorder.section(name, value));
    }
}

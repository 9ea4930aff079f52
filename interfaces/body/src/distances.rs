//! How far it is to a goal from the waypoints round it. That is the same for all who share a graph, so it is worked out once.

use std::sync::{PoisonError, RwLock};

use foldhash::HashMap;

use crate::waypoint::{Way, Waypoint};

/// The lengths of the routes to one goal.
#[derive(Debug)]
pub(crate) struct DistanceTable {
    /// The starts, in the order of their numbers.
    starts: Box<[Starts]>,
    /// For each start, the square root of its length as a share of the longest. That keeps the short ones the most exact.
    shares: Box<[u8]>,
    /// From any other waypoint it is at least this far.
    pub(crate) longest: f32,
}

/// Which of 32 waypoints in a row are starts. Waypoints that are near each other mostly have numbers that are.
#[derive(Debug)]
struct Starts {
    /// Their numbers, divided by 32.
    row: u32,
    bits: u32,
    /// How many starts have lower numbers.
    before: u32,
}

impl DistanceTable {
    fn new(mut routes: Vec<Way>) -> Self {
        routes.sort_unstable_by_key(|(start, _)| start.0);
        let longest = routes.iter().map(|&(_, length)| length).fold(0.0, f32::max);
        let share = |&(_, length): &Way| ((length / longest).sqrt() * f32::from(u8::MAX)).round() as u8;
        let mut before = 0;
        let starts = routes.chunk_by(|one, other| one.0.0 / 32 == other.0.0 / 32).map(|row| {
            let bits = row.iter().fold(0, |bits, (start, _)| bits | 1 << (start.0 % 32));
            let starts = Starts { row: row[0].0.0 / 32, bits, before };
            before += bits.count_ones();
            starts
        });
        Self { starts: starts.collect(), shares: routes.iter().map(share).collect(), longest }
    }

    pub(crate) fn from(&self, start: Waypoint) -> Option<f32> {
        let row = self.starts.binary_search_by_key(&(start.0 / 32), |starts| starts.row).ok()?;
        let (Starts { bits, before, .. }, bit) = (&self.starts[row], 1 << (start.0 % 32));
        let place = (before + (bits & (bit - 1)).count_ones()) as usize;
        let root = (bits & bit != 0).then(|| f32::from(self.shares[place]) / f32::from(u8::MAX))?;
        Some(root * root * self.longest)
    }
}

/// The tables of the goals that have been asked for. What it holds never changes an answer, so a clone starts empty.
#[derive(Debug, Default)]
pub(crate) struct DistanceCache(RwLock<HashMap<Waypoint, DistanceTable>>);

impl Clone for DistanceCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl DistanceCache {
    /// Reads a goal's table, which `routes` fills if there is none yet. With `most` tables, it starts again.
    pub(crate) fn read<T>(
        &self,
        goal: Waypoint,
        most: usize,
        routes: impl FnOnce() -> Vec<Way>,
        read: impl FnOnce(&DistanceTable) -> T,
    ) -> T {
        if let Some(table) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&goal) {
            return read(table);
        }
        let table = DistanceTable::new(routes());
        let mut tables = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if tables.len() >= most {
            tables.clear();
        }
        read(tables.entry(goal).or_insert(table))
    }

    pub(crate) fn clear(&mut self) {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_has_the_length_from_each_start_and_from_no_other_waypoint() {
        let starts = [900, 0, 31, 32, 5, 63, 64_000];
        let length = |start: u32| (start % 97) as f32 * 0.7;
        let table = DistanceTable::new(starts.map(|start| (Waypoint(start), length(start))).into());
        for waypoint in 0..65_000 {
            let step = (length(waypoint) * table.longest).sqrt() / 250.0;
            let is_near = table.from(Waypoint(waypoint)).map(|found| (found - length(waypoint)).abs() <= step);
            assert_eq!(is_near, starts.contains(&waypoint).then_some(true), "{waypoint}");
        }
    }
}

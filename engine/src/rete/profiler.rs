//! Counting where match attempts go, at no cost to an agent that is not being profiled.
//!
//! The matcher's budget of attempts is its *fuel*. While it is profiled, all of that is held in reserve, so every attempt
//! takes the slow path for having run out, which counts the attempt and pays for it from the reserve.

use super::{Matcher, TokenId};
use crate::compile::network::{Network, NodeId, Role};

#[derive(Clone, Default)]
pub(crate) struct Profiler {
    /// By node.
    attempts: Vec<u64>,
    reserve: i64,
}

impl Matcher {
    /// Pays for attempts at a token's node. Returns false if the matcher must give up.
    #[inline(always)]
    pub(super) fn spend(&mut self, token: TokenId, attempts: i64) -> bool {
        self.fuel -= attempts;
        self.fuel >= 0 || self.draw_on_reserve(token)
    }

    pub(crate) fn attempts_left(&self) -> i64 {
        self.fuel.saturating_add(self.profiler.as_ref().map_or(0, |profiler| profiler.reserve))
    }

    /// Counts work that was done for no rule, such as a search of a long-term memory, as so many attempts.
    pub(crate) fn spend_elsewhere(&mut self, attempts: u64) {
        let mut attempts = i64::try_from(attempts).unwrap_or(i64::MAX);
        if let Some(profiler) = &mut self.profiler {
            let drawn = attempts.min(profiler.reserve.max(0));
            profiler.reserve -= drawn;
            attempts -= drawn;
        }
        self.fuel = self.fuel.saturating_sub(attempts);
    }

    #[cold]
    fn draw_on_reserve(&mut self, token: TokenId) -> bool {
        let node = self.tokens[token].node as usize;
        let has_room = self.bytes() <= self.room;
        let Some(profiler) = self.profiler.as_mut().filter(|profiler| has_room && profiler.reserve + self.fuel >= 0)
        else {
            return false;
        };
        profiler.attempts.resize(profiler.attempts.len().max(node + 1), 0);
        profiler.attempts[node] += self.fuel.unsigned_abs();
        profiler.reserve += std::mem::take(&mut self.fuel);
        true
    }

    #[inline(always)]
    pub(crate) fn refuel(&mut self, attempts: u64, room: usize) {
        self.fuel = i64::try_from(attempts).unwrap_or(i64::MAX);
        self.room = room;
        if let Some(profiler) = &mut self.profiler {
            profiler.reserve = std::mem::take(&mut self.fuel);
        }
    }
}

impl Profiler {
    /// The attempts for each rule. Rules that share a condition share its attempts evenly.
    pub(crate) fn by_rule(&self, network: &Network, rules: usize) -> Vec<f64> {
        let nodes = &network.nodes;
        let mut attempts: Vec<_> =
            (0..nodes.len()).map(|node| self.attempts.get(node).map_or(0.0, |&it| it as f64)).collect();
        let mut parents = vec![None; nodes.len()];
        let mut sharers = vec![0.0; nodes.len()];
        // A node is made after the one above it.
        for index in (0..nodes.len()).rev() {
            let node = &nodes[index];
            sharers[index] = f64::from(u8::from(node.role == Role::Terminal));
            for child in node.children().map(|child: NodeId| child as usize).filter(|&child| child > index) {
                parents[child] = Some(index);
                sharers[index] += sharers[child];
                if sharers[child] == 0.0 {
                    // It is inside a negation, which belongs to the rules behind the negative node.
                    attempts[index] += std::mem::take(&mut attempts[child]);
                }
            }
        }
        let mut shares = vec![0.0; nodes.len()];
        let mut costs = vec![0.0; rules];
        for (index, node) in nodes.iter().enumerate() {
            shares[index] =
                parents[index].map_or(0.0, |parent| shares[parent]) + attempts[index] / sharers[index].max(1.0);
            match node.role {
                Role::Terminal => costs[node.rule as usize] += shares[index],
                // Justifications watch a rule's negations through negative nodes of their own.
                Role::Negative if parents[index].is_none() => costs[node.rule as usize] += attempts[index],
                _ => {}
            }
        }
        costs
    }
}

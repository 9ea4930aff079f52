//! Apoptosis: a chunk that is not used is forgotten. As in Soar, a use is counted when its match ends.

use foldhash::HashSet;

use crate::{
    decay::Histories,
    decide::Decider,
    program::{Apoptosis, Decay},
};

#[derive(Clone)]
pub(crate) struct ChunkActivation {
    /// By rule.
    pub(crate) histories: Histories<u32>,
}

impl Default for ChunkActivation {
    fn default() -> Self {
        Self { histories: Histories::new(1, []) }
    }
}

impl ChunkActivation {
    /// Returns the chunks that have faded and match nothing. The caller spares those whose values learning has needed.
    pub(super) fn end_cycle(&mut self, decider: &mut Decider) -> Vec<u32> {
        let knowledge = decider.knowledge;
        let settings = &knowledge.program.settings.reinforcement;
        let decay =
            Decay { rate: settings.apoptosis_decay, threshold: settings.apoptosis_threshold, estimates_old_uses: true };
        let ended = decider.memory.long_term.as_mut().and_then(|marks| marks.ended_matches.as_mut());
        for number in ended.into_iter().flat_map(|ended| ended.drain(..)) {
            let is_own = number as usize >= knowledge.origin().rules.len() && !knowledge.is_forgotten(number);
            let chunk = knowledge.program.rules.get(number as usize).filter(|rule| is_own && rule.learned);
            if chunk.is_some_and(|chunk| settings.apoptosis == Apoptosis::Chunks || chunk.value().is_some()) {
                self.histories.add_uses(number, 1);
            }
        }
        self.histories.enter_uses(&decay, true);
        let mut faded = self.histories.end_cycle(&decay);
        if !faded.is_empty() {
            let matching: HashSet<_> = decider.rete.matcher.matches(knowledge).map(|found| found.rule).collect();
            faded.retain(|rule| !matching.contains(rule));
        }
        faded
    }
}

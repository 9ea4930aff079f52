//! Activities: operators that run side by side, on channels, instead of on the stack.
//!
//! Rules give preferences for an object's `^:activity` as for a state's `^operator`. That object is the activities'
//! *owner*. Each decision picks among them, as `channels` describes, and the picks are the owner's `^:running`.

use super::{Choice, Contenders, Decider, Explorer, Proposals, RulePreferences};
use crate::{
    compile::Knowledge,
    memory::{Memory, ObjectId, Origin, SlotId, WmeId, object_of},
    symbol::{Random, Value, word},
};

/// What one decision does with activities, and the buffers that it needs.
#[derive(Clone, Default)]
pub(crate) struct ActivityScratch {
    /// The `^:running` elements that the last decision added.
    pub(crate) started: Vec<WmeId>,
    /// Whether the last decision ended any activity.
    pub(crate) has_any_ended: bool,
    owners: Vec<ObjectId>,
    /// The `^:running` elements of the owner in hand, each with its activity.
    running: Vec<(WmeId, Value)>,
    contenders: Contenders<WmeId>,
    picks: Vec<Value>,
}

impl ActivityScratch {
    pub(crate) fn clear(&mut self) {
        let Self { started, has_any_ended, owners, running, contenders, picks } = self;
        started.clear();
        owners.clear();
        running.clear();
        contenders.clear();
        picks.clear();
        *has_any_ended = false;
    }

    /// Starts and ends the activities of each owner whose preferences have changed. The caller must then commit.
    #[cold]
    pub(crate) fn decide(&mut self, decider: &mut Decider, explorer: &Explorer, random: &mut Random) {
        self.clear();
        self.owners.append(&mut decider.supports.changes.activity_owners);
        // They were noted in the matcher's order, which must not reach the draws.
        self.owners.sort_unstable_by_key(|&owner| std::cmp::Reverse(decider.memory.objects[owner].name));
        while let Some(owner) = self.owners.pop() {
            let running = decider.memory.present(owner, word::RUNNING);
            self.running.extend(running.map(|element| (element, decider.memory.elements[element].value)));
            self.running.retain(|&(_, activity)| !is_declared(decider.knowledge, decider.memory, activity));
            if let Some(slot) = decider.memory.find_slot(owner, word::ACTIVITY) {
                self.pick(decider, slot, explorer, random);
            }
            for &(element, activity) in &self.running {
                if !self.picks.contains(&activity) {
                    decider.remove_input(element);
                    self.has_any_ended = true;
                }
            }
            for &activity in &self.picks {
                if !is_running(&self.running, activity) {
                    self.started.push(decider.memory.add(owner, word::RUNNING, activity, Origin::Input));
                }
            }
            self.running.clear();
            self.picks.clear();
            decider.memory.release_object(owner);
        }
    }

    /// Fills `picks` from the proposals in one owner's slot.
    fn pick(&mut self, decider: &mut Decider, slot: SlotId, explorer: &Explorer, random: &mut Random) {
        let Decider { knowledge, memory, supports, stack, learner, .. } = decider;
        let settings = &knowledge.program.settings.exploration;
        let candidates = stack.scratch.candidates.get_or_insert_default();
        candidates.wants_reasons = false;
        RulePreferences { memory, supports }.gather(slot, candidates);
        candidates.standing.retain(|it| !is_declared(knowledge, memory, memory.elements[it.id].value));
        self.contenders.start(&candidates.standing);
        loop {
            let source = RulePreferences { memory, supports };
            let runs = |proposal: WmeId| is_running(&self.running, memory.elements[proposal].value);
            let draw = |candidates: &mut Proposals| explorer.draw(&source, settings, candidates, random);
            let Some(pick) = self.contenders.pick(&source, settings, candidates, runs, draw) else { break };
            if pick.is_new
                && let Some(learner) = learner
            {
                let choice = Choice { level: None, candidates: &candidates.standing, winner: pick.id, explorer };
                learner.chose(knowledge, memory, supports, &choice);
                learner.selected(knowledge, memory, supports, &choice);
            }
            self.picks.push(memory.elements[pick.id].value);
        }
    }
}

/// Whether an activity is an operator file's, whose own group starts and ends it.
fn is_declared(knowledge: &Knowledge, memory: &Memory, activity: Value) -> bool {
    let has_key = |activity| memory.present(activity, word::KEY).next().is_some();
    knowledge.operators.is_some() && object_of(activity).is_some_and(has_key)
}

fn is_running(running: &[(WmeId, Value)], activity: Value) -> bool {
    running.iter().any(|&(_, other)| other == activity)
}

//! Firing the matches on an agenda, in their order.

use super::{
    Context, Mind,
    actions::Firing,
    support::{PreferenceId, Status},
};
use crate::{
    knowledge::Knowledge,
    matcher::TokenId,
    memory::{Level, ObjectId, TOP, object_of},
    plan::RulePlan,
    program::Support,
};

impl Mind {
    /// Fires the matches of one support at one state, except those that would change an object at `guard` or above.
    ///
    /// They fire in the order of their rules, and within a rule by the ages of what its conditions matched, taken in
    /// the author's order. Nothing in that depends on how the matcher found them.
    #[inline(always)]
    pub(super) fn fire_agenda(&mut self, cx: &mut Context, level: Level, support: Support, guard: Level) {
        let agenda = self.matcher.agendas[usize::from(level)].of(support);
        if let [token] = agenda[..] {
            agenda.clear();
            self.fire(cx, token, level, support, guard);
        } else {
            self.fire_several(cx, level, support, guard);
        }
        self.assert_fired();
    }

    #[inline(never)]
    fn fire_several(&mut self, cx: &mut Context, level: Level, support: Support, guard: Level) {
        let knowledge = cx.knowledge;
        let mut firing = std::mem::take(&mut self.scratch.firing);
        while let Some(token) = self.matcher.agendas[usize::from(level)].of(support).pop() {
            firing.push((self.matcher.rule(&knowledge.network, token), 0, token));
        }
        self.sort_firings(knowledge, &mut firing);
        for &(.., token) in &firing {
            if !self.fire(cx, token, level, support, guard) {
                break;
            }
        }
        firing.clear();
        self.scratch.firing = firing;
    }

    fn sort_firings(&mut self, knowledge: &Knowledge, firing: &mut [(u32, u32, TokenId)]) {
        firing.sort_unstable_by_key(|&(rule, ..)| rule);
        let (path, timetags) = (&mut self.scratch.path, &mut self.scratch.timetags);
        for same_rule in firing.chunk_by_mut(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
            let matched = &knowledge.rules[same_rule[0].0 as usize].matched;
            for (_, start, token) in same_rule.iter_mut() {
                *start = timetags.len() as u32;
                self.matcher.elements(&knowledge.network, *token, path);
                timetags.extend(matched.iter().map(|&depth| self.memory.elements[path[usize::from(depth)]].timetag));
            }
            same_rule.sort_unstable_by_key(|&(_, start, _)| &timetags[start as usize..][..matched.len()]);
            timetags.clear();
        }
    }

    /// Fires a match that has left the agenda, or puts it back if it is guarded. Returns false if memory has run out.
    #[inline(never)]
    fn fire(&mut self, cx: &mut Context, token: TokenId, level: Level, support: Support, guard: Level) -> bool {
        let rule = self.matcher.rule(&cx.knowledge.network, token);
        self.matcher.elements(&cx.knowledge.network, token, &mut self.scratch.path);
        let plan = &cx.knowledge.rules[rule as usize];
        if guard > 0 && self.is_guarded(plan, guard) {
            self.matcher.schedule(token, support);
            return true;
        }
        self.recent[self.firings as usize % self.recent.len()] = rule;
        self.firings += 1;
        cx.tell(|witness| witness.firing(rule));
        let status = if support == Support::Operator { Status::O_SUPPORT } else { Status::empty() };
        let instantiation = self.new_instantiation(rule, level, status);
        self.matcher.mark_fired(token, instantiation.raw());
        for _ in 0..plan.new_identifiers {
            self.scratch.new_objects.push(ObjectId::NONE);
        }

        let mut firing = Firing { rule, instantiation, level, support, last: PreferenceId::NONE, has_result: false };
        for instruction in &plan.instructions {
            self.execute(cx, &mut firing, instruction);
        }
        while let Some(object) = self.scratch.new_objects.pop() {
            if object.is_some() {
                self.memory.release_object(object);
            }
        }
        if firing.last.is_some() {
            self.scratch.fired.push(instantiation);
            if level > TOP {
                self.record_trace(plan, instantiation, level);
            }
            if firing.has_result {
                self.justify(cx.knowledge, instantiation);
            }
        }
        !(self.firings.is_multiple_of(16) && self.check_memory(cx.knowledge))
    }

    #[inline(never)]
    fn is_guarded(&self, plan: &RulePlan, guard: Level) -> bool {
        let mut objects = plan.targets.iter().filter_map(|&place| object_of(self.at(place)));
        objects.any(|object| self.memory.objects[object].level <= guard)
    }
}

//! Firing the matches on one state's agenda, and returning their results to the states above.

use super::actions::Firing;
use super::{AgentState, Listeners};
use crate::{
    compile::{
        Knowledge,
        plan::{Place, RulePlan},
    },
    functions::Copied,
    learn::{Learner, Study, Substate},
    memory::{InstantiationId, Level, ObjectId, PreferenceId, TOP, TokenId, object_of},
    program::{Learning, Support},
    rete::{Rete, ReteScratch},
    support::{Grounds, Instantiation, InstantiationFlags, Justifier, Results},
    symbol::Value,
};

/// What all the firings of one state in one wave share.
pub(super) struct Context<'a, 'listeners> {
    pub(super) knowledge: &'a Knowledge,
    pub(super) listeners: &'a mut Listeners<'listeners>,
    pub(super) level: Level,
    pub(super) support: Support,
    /// A match that would change an object at this level or above waits for a later wave. 0 holds none back.
    pub(super) guard: Level,
}

/// A match that is about to fire.
#[derive(Clone, Copy)]
struct Due {
    rule: u32,
    token: TokenId,
    /// Where its elements' ages start in `timetags`, while the matches of its rule are being sorted.
    first_timetag: u32,
}

/// Buffers that are empty between waves.
#[derive(Clone, Default)]
pub(super) struct FiringScratch {
    due: Vec<Due>,
    timetags: Vec<u64>,
    depths: Vec<usize>,
    /// The objects that the firing in hand has made, which it holds until it ends.
    pub(super) new_objects: Vec<ObjectId>,
    pub(super) copies: Vec<Copied>,
    pub(super) operands: Vec<Value>,
    pub(super) text: String,
    results: Results,
    grounds: Grounds,
}

impl FiringScratch {
    pub(super) fn clear(&mut self) {
        let Self { due, timetags, depths, new_objects, copies, operands, text, results, grounds } = self;
        due.clear();
        timetags.clear();
        depths.clear();
        new_objects.clear();
        copies.clear();
        operands.clear();
        text.clear();
        results.clear();
        grounds.clear();
    }
}

impl AgentState {
    /// Fires a state's matches of one support, and puts their preferences in force.
    ///
    /// They fire in the order of their rules, and within a rule by the ages of what its conditions matched, taken in
    /// the author's order. Nothing in that depends on how the matcher found them.
    #[inline(always)]
    pub(super) fn fire_agenda(&mut self, context: &mut Context) {
        let agenda = self.rete.matcher.agendas[usize::from(context.level)].of(context.support);
        if let [token] = agenda[..] {
            agenda.clear();
            self.fire(context, token);
        } else {
            self.fire_several(context);
        }
        self.supports.assert_fired(&mut self.memory);
    }

    #[inline(never)]
    fn fire_several(&mut self, context: &mut Context) {
        let mut due = std::mem::take(&mut self.scratch.firing.due);
        let matcher = &mut self.rete.matcher;
        while let Some(token) = matcher.agendas[usize::from(context.level)].of(context.support).pop() {
            due.push(Due { rule: matcher.rule(&context.knowledge.network, token), token, first_timetag: 0 });
        }
        self.sort_firings(context.knowledge, &mut due);
        for &Due { token, .. } in &due {
            if !self.fire(context, token) {
                break;
            }
        }
        due.clear();
        self.scratch.firing.due = due;
    }

    fn sort_firings(&mut self, knowledge: &Knowledge, due: &mut [Due]) {
        due.sort_unstable_by_key(|it| it.rule);
        let Rete { matcher, scratch: ReteScratch { path, .. } } = &mut self.rete;
        let FiringScratch { timetags, depths, .. } = &mut self.scratch.firing;
        for same_rule in due.chunk_by_mut(|one, other| one.rule == other.rule).filter(|group| group.len() > 1) {
            // What they have all matched cannot tell them apart.
            let own = matcher.unshared_depths(&knowledge.network, same_rule.iter().map(|it| it.token));
            let matched = knowledge.rules[same_rule[0].rule as usize].matched.iter();
            depths.extend(matched.map(|&depth| usize::from(depth)).filter(|depth| own.contains(depth)));
            for Due { token, first_timetag, .. } in same_rule.iter_mut() {
                *first_timetag = timetags.len() as u32;
                matcher.trace_end(*token, &mut path[own.clone()]);
                timetags.extend(depths.iter().map(|&depth| self.memory.elements[path[depth]].timetag));
            }
            same_rule.sort_unstable_by_key(|it| &timetags[it.first_timetag as usize..][..depths.len()]);
            timetags.clear();
            depths.clear();
        }
    }

    /// Fires a match that has left the agenda, or puts it back if it is guarded. Returns false if memory has run out.
    #[inline(never)]
    fn fire(&mut self, context: &mut Context, token: TokenId) -> bool {
        let Context { knowledge, level, support, guard, .. } = *context;
        let rule = self.rete.matcher.rule(&knowledge.network, token);
        self.rete.matcher.elements(&knowledge.network, token, &mut self.rete.scratch.path);
        let plan = &*knowledge.rules[rule as usize];
        if guard > 0 && self.is_guarded(plan, guard) {
            self.rete.matcher.schedule(token, support);
            return true;
        }
        self.firings.note(rule);
        context.listeners.tell(|listener| listener.firing(rule));
        let mut flags = InstantiationFlags::empty();
        flags.set(InstantiationFlags::O_SUPPORT, support == Support::Operator);
        let instantiation = self.supports.add_instantiation(Instantiation::new(rule, level, flags));
        self.rete.matcher.mark_fired(token, instantiation);
        let right_side = knowledge.right_side(rule, plan);
        for _ in 0..right_side.new_identifiers {
            self.scratch.firing.new_objects.push(ObjectId::NONE);
        }

        let mut firing = Firing { rule, instantiation, level, support, last: PreferenceId::NONE, has_result: false };
        for instruction in &right_side.instructions {
            firing.execute(self, context, instruction);
        }
        while let Some(object) = self.scratch.firing.new_objects.pop() {
            if object.is_some() {
                self.memory.release_object(object);
            }
        }
        if firing.last.is_some() {
            self.supports.scratch.fired.push(instantiation);
            if level > TOP {
                self.supports.trace_firing(&mut self.memory, instantiation, plan, &self.rete.scratch.path, level);
            }
            if firing.has_result {
                self.return_results(knowledge, instantiation);
            }
        }
        // Adding up an agent's size takes a while, so it is done only now and then.
        let has_outgrown = self.firings.total.is_multiple_of(16) && self.check_memory(knowledge);
        !has_outgrown
    }

    /// The value at one place of the match in hand.
    #[inline(always)]
    pub(super) fn at(&self, place: Place) -> Value {
        self.memory.elements[self.rete.scratch.path[usize::from(place.depth)]].field(place.field)
    }

    #[inline(never)]
    fn is_guarded(&self, plan: &RulePlan, guard: Level) -> bool {
        let mut objects = plan.targets.iter().filter_map(|&place| object_of(self.at(place)));
        objects.any(|object| self.memory.objects[object].level <= guard)
    }

    /// Justifies a firing's results, then that justification's own results, and so on up the stack. With chunking, each
    /// step is studied for a rule first.
    #[inline(never)]
    fn return_results(&mut self, knowledge: &Knowledge, firing: InstantiationId) {
        let Self { memory, rete, supports, stack, registers, .. } = self;
        let FiringScratch { results, grounds, .. } = &mut self.scratch.firing;
        let is_chunking = knowledge.program.settings.learning != Learning::Never;
        let mut learner = self.learner.as_deref_mut().filter(|_| is_chunking);
        let mut source = firing;
        while supports.instantiations[source].level > TOP {
            let record = &supports.instantiations[source];
            let level = record.level;
            if learner.as_ref().is_some_and(|learner| learner.chunker.has_chunked_enough(knowledge, record)) {
                break;
            }
            results.find(memory, supports, source);
            let results = &results.preferences[..];
            if results.is_empty() {
                break;
            }
            grounds.backtrace(knowledge, memory, supports, results, level);
            if grounds.matched.is_empty() {
                break;
            }
            let study = learner.as_mut().map(|Learner { chunker, rules, .. }| {
                let impasse = stack.goal(level).impasse.expect("a substate has an impasse");
                let substate = Substate { knowledge, memory, supports, level, impasse, decisions: registers.decisions };
                chunker.study(rules, substate, source, results, grounds)
            });
            let mut justifier = Justifier { compiled: knowledge, memory, rete, supports };
            if matches!(study, Some(Study::Known)) {
                justifier.drop_results(firing, results);
                break;
            }
            source = justifier.justify(source, results, grounds);
            if let (Some(Learner { chunker, rules, .. }), Some(study)) = (&mut learner, study) {
                chunker.conclude(rules, supports, source, study);
            }
        }
        Justifier { compiled: knowledge, memory, rete, supports }.spend_rejects(firing);
    }
}

//! Adding learned rules to the agent's own knowledge, while it thinks.

use std::sync::Arc;

use super::{
    super::{
        Means, Mind,
        support::{InstantiationId, Status},
    },
    Lesson,
    schema::Schema,
};
use crate::{
    knowledge::Knowledge,
    memory::{ElementId, TOP},
};

impl Mind {
    /// Whether a rule, or one that is about to be added, is the same as `schema`. Without `referents`, the values of
    /// numeric preferences may differ.
    pub(super) fn is_known(&mut self, knowledge: &Knowledge, schema: &Schema, referents: bool) -> bool {
        let size = (schema.patterns.len(), schema.actions.len());
        let mut wanted = None;
        let mut wanted = || *wanted.get_or_insert_with(|| schema.fingerprint(referents));
        for (rule, plan) in (0..).zip(&knowledge.rules) {
            if (plan.matched.len(), plan.instructions.len()) == size
                && !knowledge.program.rules[rule as usize].template
                && self.fingerprint(knowledge, rule, referents) == wanted()
            {
                return true;
            }
        }
        let waiting = self.learner().lessons.iter().map(|lesson| &lesson.schema);
        waiting
            .filter(|it| (it.patterns.len(), it.actions.len()) == size)
            .any(|it| it.fingerprint(referents) == wanted())
    }

    fn fingerprint(&mut self, knowledge: &Knowledge, rule: u32, referents: bool) -> u64 {
        let known = self.learner().rules.get(rule as usize).and_then(|it| it.fingerprints[usize::from(referents)]);
        known.unwrap_or_else(|| {
            let fingerprint = self.schema(knowledge, rule).fingerprint(referents);
            *self.learner_mut().rules[rule as usize].fingerprints[usize::from(referents)].insert(fingerprint)
        })
    }

    /// If there is no room, `rule` is blamed for wanting it.
    pub(super) fn has_room_to_learn(&mut self, knowledge: &Knowledge, rule: u32) -> bool {
        let learner = self.learner_mut();
        let has_room =
            learner.sources.len() + learner.lessons.len() < knowledge.program.settings.max_learned_rules as usize;
        if !has_room && !std::mem::replace(&mut learner.is_full, true) {
            learner.refused = Some(rule);
        }
        has_room
    }

    #[inline(always)]
    pub(in crate::mind) fn has_lessons(&self) -> bool {
        self.learner.as_ref().is_some_and(|learner| !learner.lessons.is_empty() || learner.refused.is_some())
    }

    /// Adds the rules that a wave has learned. Working memory has yet to follow that wave.
    #[cold]
    pub(in crate::mind) fn acquire(&mut self, means: &mut Means) {
        if let Some(rule) = self.learner_mut().refused.take() {
            let limit = means.knowledge.program().settings.max_learned_rules;
            means
                .context()
                .warn::<()>(rule, format!("the agent has learned {limit} rules (max-learned-rules), and adds no more"));
        }
        for lesson in std::mem::take(&mut self.learner_mut().lessons) {
            // The copy is paid for before it is taken.
            if self.pay_for(&means.knowledge.0) {
                self.add_rule(means.knowledge.own(), lesson);
                self.pay_for(&means.knowledge.0);
            }
        }
    }

    /// Counts a copy of the knowledge against its memory. Returns false, and stops the agent, if there is no room.
    fn pay_for(&mut self, knowledge: &Knowledge) -> bool {
        self.knowledge_bytes = knowledge.bytes();
        self.matcher.room = self.room();
        !self.check_memory(knowledge)
    }

    fn add_rule(&mut self, knowledge: &mut Knowledge, lesson: Lesson) {
        let Lesson { mut rule, schema, sources, elements, firing } = lesson;
        for value in schema.constants() {
            if let Some(number) = value.as_own() {
                knowledge.symbols_mut().adopt(self.memory.symbols.get(number), value);
            }
        }
        let index = knowledge.rules.len();
        let names = (self.learner().sources.len() + 1..).map(|number| format!("{}*{number}", rule.name));
        let is_free = |name: &String| knowledge.origin().program.rules.iter().all(|it| it.name != *name);
        rule.name = names
            .into_iter()
            .find(|name| is_free(name) && !self.learner().names.contains(name))
            .expect("there are more numbers than rules");
        let learner = self.learner_mut();
        learner.names.insert(rule.name.clone());
        learner.sources.push(sources);
        learner.rules.resize_with(index + 1, Default::default);
        learner.rules[index].schema = Some(Arc::clone(&schema));

        let records = elements.iter().map(|&element| &self.memory.elements[element]);
        let has_siblings = records.filter(|it| it.is_present() && (it.next.is_some() || it.previous.is_some()));
        let many_valued: Vec<_> = has_siblings.map(|it| it.attribute).collect();
        let graft = knowledge.add(rule, &many_valued);
        self.extend_path(knowledge);
        self.pass(knowledge).graft(&graft);
        if firing.is_some() && self.supports.instantiations[firing].watch.is_some() {
            self.refract(knowledge, index as u32, firing, &elements);
        }
    }

    /// Makes a justification the chunk's firing on its own grounds, so that the chunk does not fire on them again.
    fn refract(&mut self, knowledge: &Knowledge, rule: u32, firing: InstantiationId, elements: &[ElementId]) {
        let Some(token) = self.matcher.waiting_match(knowledge, rule, elements, &mut self.scratch.path) else {
            return;
        };
        self.matcher.resume(token, firing.raw());
        let record = &mut self.supports.instantiations[firing];
        (record.rule, record.status) = (rule, record.status - Status::JUSTIFICATION - Status::FORMED);
        let (root, signature) = (std::mem::take(&mut record.watch), record.signature);
        self.supports.justifications.remove(&signature);
        self.pass(knowledge).unwatch(root);
        if self.supports.instantiations[firing].level == TOP {
            // It had only the negations that it watched.
            self.supports.forget_trace(&mut self.memory, firing);
        }
    }
}

//! Whether a result becomes a chunk.

use std::sync::Arc;

use super::{
    super::{
        Mind,
        backtrace::Grounds,
        support::{Entry, Instantiation, InstantiationId, PreferenceId, Status},
    },
    Lesson,
    generalise::Draft,
    schema::Schema,
};
use crate::{
    compile::check_rule,
    knowledge::Knowledge,
    memory::{Level, ObjectFlags, TOP},
    program::{Learning, Rule},
};

/// How many of the rules that led to a result its chunk's documentation names.
const MOST_NAMED: usize = 12;

/// What came of studying some results.
pub(in crate::mind) enum Study {
    /// A known rule makes them.
    Known,
    /// No chunk may come of them, nor of anything that rests on them.
    Unlearnable,
    /// They have a justification, which no backtrace will pass through.
    Justified,
    /// The justification has this form, and may be the first firing of a chunk.
    Formed(Box<Form>),
}

pub(in crate::mind) struct Form {
    schema: Arc<Schema>,
    lesson: Option<Lesson>,
}

impl Mind {
    /// Whether this decision has had all the chunks that it may, or all the repeats that the rule may.
    pub(in crate::mind) fn has_chunked_enough(&self, knowledge: &Knowledge, source: InstantiationId) -> bool {
        let (settings, learner) = (&knowledge.program.settings.chunking, self.learner());
        let Instantiation { rule, status, .. } = self.supports.instantiations[source];
        let repeats = learner.repeats.iter().filter(|&&it| it == rule && !status.contains(Status::JUSTIFICATION));
        learner.chunks_in_decision >= settings.max_chunks || repeats.count() >= settings.max_duplicates as usize
    }

    /// A justification is the firing of no rule, unless it is the first of a chunk. That chunk waits for the end of
    /// the wave, and its number is the one that it will get then.
    fn rule_of_firing(&self, knowledge: &Knowledge, firing: InstantiationId) -> Option<u32> {
        let Instantiation { rule, status, .. } = self.supports.instantiations[firing];
        if !status.contains(Status::JUSTIFICATION) {
            return Some(rule);
        }
        let place = self.learner().lessons.iter().rposition(|lesson| lesson.firing == firing)?;
        Some((knowledge.rules.len() + place) as u32)
    }

    fn learns(&self, knowledge: &Knowledge, level: Level) -> bool {
        let (settings, flags) = (&knowledge.program.settings, self.memory.objects[self.goal(level).state].flags);
        let is_chosen = match settings.learning {
            Learning::Never => false,
            Learning::Always => true,
            Learning::Flagged => flags.contains(ObjectFlags::FORCE_LEARN),
            Learning::Unflagged => !flags.contains(ObjectFlags::DONT_LEARN),
        };
        is_chosen && !(settings.chunking.bottom_only && level <= self.learner().above_result)
    }

    /// If it gives a form, it leaves in `grounds` what that form's conditions match, in their order.
    pub(in crate::mind) fn study(
        &mut self,
        knowledge: &Knowledge,
        source: InstantiationId,
        results: &[PreferenceId],
        grounds: &mut Grounds,
    ) -> Study {
        let Instantiation { rule, level, .. } = self.supports.instantiations[source];
        let learns = self.learns(knowledge, level) && self.has_room_to_learn(knowledge, rule);
        self.learner_mut().above_result = self.learner().above_result.max(level - 1);
        if grounds.is_unlearnable {
            return Study::Unlearnable;
        } else if !learns && self.level_of(grounds) == TOP {
            return Study::Justified;
        }
        let Some(explanation) = self.explain(knowledge, results, level) else { return Study::Unlearnable };
        let mut sources: Vec<_> = explanation.steps.keys().map(|&it| self.supports.instantiations[it].rule).collect();
        let mut draft = self.generalise(explanation, results);
        if draft.has_local_negation && !knowledge.program.settings.chunking.allow_local_negations {
            return Study::Unlearnable;
        }
        let mut lesson = None;
        if learns {
            self.learner_mut().chunks_in_decision += 1;
            if !self.repair(&mut draft, level) {
                return Study::Unlearnable;
            }
            draft.mark_states(&self.memory);
            let ignores_value = knowledge.program.settings.chunking.ignores_values && draft.schema.actions.len() == 1;
            if self.is_known(knowledge, &draft.schema, !ignores_value) {
                let repeater = self.rule_of_firing(knowledge, source);
                self.learner_mut().repeats.extend(repeater);
                return Study::Known;
            }
            sources.sort_unstable();
            sources.dedup();
            let chunk = self.chunk(knowledge, &draft, rule, &sources, level);
            if !check_rule(&chunk, &knowledge.functions).is_empty() {
                return Study::Unlearnable;
            }
            lesson = Some((chunk, sources));
        }
        let schema = Arc::new(draft.schema);
        let elements = draft.matched.iter().filter_map(Entry::element).collect();
        grounds.matched = draft.matched;
        let lesson = lesson.map(|(rule, sources)| Lesson {
            rule,
            schema: schema.clone(),
            sources,
            elements,
            firing: InstantiationId::NONE,
        });
        Study::Formed(Box::new(Form { schema, lesson }))
    }

    fn chunk(&self, knowledge: &Knowledge, draft: &Draft, source: u32, sources: &[u32], level: Level) -> Rule {
        let rules = &knowledge.program.rules;
        let (source, impasse) = (&rules[source as usize], self.goal(level).impasse.expect("a substate has an impasse"));
        let others = sources.iter().map(|&it| &rules[it as usize]).filter(|it| it.name != source.name);
        let names: Vec<_> = others.map(|it| format!("`{}`", it.name)).collect();
        let mut documentation = format!(
            "learned at decision {}, from a result of `{}` in an impasse ({} {})",
            self.registers.decisions,
            source.name,
            impasse.attribute(),
            impasse.name()
        );
        if !names.is_empty() {
            documentation += &format!(", by way of {}", names[..names.len().min(MOST_NAMED)].join(", "));
        }
        if names.len() > MOST_NAMED {
            documentation += &format!(" and {} more", names.len() - MOST_NAMED);
        }
        // A chunk of a chunk is named after the first rule.
        let stem = source.name.strip_prefix("chunk*").and_then(|it| it.rsplit_once('*')).filter(|_| source.learned);
        Rule {
            name: format!("chunk*{}", stem.map_or(&*source.name, |(stem, _)| stem)),
            documentation: Some(documentation),
            learned: true,
            ..draft.schema.to_rule(&self.memory, &knowledge.symbols, &source.position)
        }
    }

    /// Ties what came of a study to the justification that was then made.
    pub(in crate::mind) fn conclude(&mut self, justification: InstantiationId, study: Study) {
        match study {
            Study::Known | Study::Justified => {}
            Study::Unlearnable => self.supports.instantiations[justification].status |= Status::UNLEARNABLE,
            Study::Formed(form) => {
                let Form { schema, lesson } = *form;
                self.supports.instantiations[justification].status |= Status::FORMED;
                let learner = self.learner_mut();
                learner.forms.insert(justification, schema);
                learner.lessons.extend(lesson.map(|lesson| Lesson { firing: justification, ..lesson }));
            }
        }
    }
}

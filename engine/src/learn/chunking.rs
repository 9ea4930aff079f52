//! Whether a result becomes a chunk, and what that chunk is called.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{
    LearnedRules, Schema,
    explanation::explain,
    generalise::{Draft, generalise},
    repair::repair,
    rules::PendingRule,
};
use crate::{
    compile::{Knowledge, check_rule},
    decide::Impasse,
    memory::{InstantiationId, Level, Memory, ObjectFlags, PreferenceId, TOP, object_of},
    program::{Action, Call, Expression, Learning, Rule, Term},
    support::{Grounds, Instantiation, InstantiationFlags, RETRIEVAL, Supports, TraceEntry},
};

/// How many of the rules that led to a result its chunk's documentation names.
const MOST_NAMED: usize = 12;

/// What came of studying some results.
pub(crate) enum Study {
    /// A known rule makes them.
    Known,
    /// No chunk may come of them, nor of anything that rests on them.
    Unlearnable,
    /// They get a justification, which no backtrace will pass through.
    Justified,
    /// Their justification has this form, and may be the first firing of a chunk.
    Formed(Box<Form>),
}

/// A justification written as a rule.
pub(crate) struct Form {
    schema: Arc<Schema>,
    chunk: Option<PendingRule>,
}

/// The substate whose results are being studied, with the parts of the agent that tell how it got them.
pub(crate) struct Substate<'a> {
    pub(crate) knowledge: &'a Knowledge,
    pub(crate) memory: &'a mut Memory,
    pub(crate) supports: &'a Supports,
    pub(crate) level: Level,
    pub(crate) impasse: Impasse,
    /// How many decisions the agent has made.
    pub(crate) decisions: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Chunker {
    /// The forms of justifications. An entry counts only while its instantiation is `FORMED`.
    pub(crate) forms: HashMap<InstantiationId, Arc<Schema>>,
    forms_after_sweep: usize,
    /// The states down to this one have had a result in a state below them, so bottom-up learning passes them over.
    pub(crate) above_result: Level,
    pub(crate) chunks_in_decision: u32,
    /// The rules whose results have repeated a known rule in this decision, once for each time.
    pub(crate) repeats: Vec<u32>,
}

impl Chunker {
    pub(crate) fn end_decision(&mut self, supports: &Supports) {
        if self.forms.len() > 2 * self.forms_after_sweep + 8 {
            self.sweep_forms(supports);
        }
        self.chunks_in_decision = 0;
        self.repeats.clear();
    }

    /// Drops the forms that no longer count.
    pub(crate) fn sweep_forms(&mut self, supports: &Supports) {
        self.forms.retain(|&justification, _| {
            let record = &supports.instantiations[justification];
            record.references > 0 && record.flags.contains(InstantiationFlags::FORMED)
        });
        self.forms_after_sweep = self.forms.len();
    }

    /// Whether this decision has had all the chunks that it may, or all the repeats that the rule of `source` may.
    pub(crate) fn has_chunked_enough(&self, knowledge: &Knowledge, source: &Instantiation) -> bool {
        let settings = &knowledge.program.settings.chunking;
        let repeats = self.repeats.iter().filter(|&&rule| rule == source.rule && !source.is_justification());
        self.chunks_in_decision >= settings.max_chunks || repeats.count() >= settings.max_duplicates as usize
    }

    /// Whether the settings let this substate's results become chunks.
    fn learns_in(&self, substate: &Substate) -> bool {
        let settings = &substate.knowledge.program.settings;
        let flags = substate.memory.objects[substate.memory.state(substate.level)].flags;
        let is_chosen = match settings.learning {
            Learning::Never => false,
            Learning::Always => true,
            Learning::Flagged => flags.contains(ObjectFlags::FORCE_LEARN),
            Learning::Unflagged => !flags.contains(ObjectFlags::DONT_LEARN),
        };
        is_chosen && !(settings.chunking.bottom_only && substate.level <= self.above_result)
    }

    /// Studies the results of `source`. If that gives a form, `grounds` is left with what that form's conditions match,
    /// in their order.
    pub(crate) fn study(
        &mut self,
        rules: &mut LearnedRules,
        mut substate: Substate,
        source: InstantiationId,
        results: &[PreferenceId],
        grounds: &mut Grounds,
    ) -> Study {
        let Substate { knowledge, supports, level, .. } = substate;
        let settings = &knowledge.program.settings.chunking;
        let rule = supports.instantiations[source].rule;
        let learns = self.learns_in(&substate) && rules.has_room(knowledge, rule);
        self.above_result = self.above_result.max(level - 1);
        if grounds.is_unlearnable {
            return Study::Unlearnable;
        } else if !learns && grounds.level(substate.memory) == TOP {
            return Study::Justified;
        }
        let Some(explanation) = explain(&mut substate, rules, &self.forms, results) else { return Study::Unlearnable };
        let mut sources: Vec<_> = explanation.steps.keys().map(|&step| supports.instantiations[step].rule).collect();
        sources.retain(|&source| source != RETRIEVAL);
        let mut draft = generalise(substate.memory, supports, explanation, results);
        if draft.has_local_negation && !settings.allow_local_negations {
            return Study::Unlearnable;
        }
        let mut chunk = None;
        if learns {
            self.chunks_in_decision += 1;
            if !repair(&substate, &mut draft) {
                return Study::Unlearnable;
            }
            draft.mark_states(substate.memory);
            let ignores_value = settings.ignores_values && draft.schema.actions.len() == 1;
            let links = if settings.links_instances { instances_among(&substate, results) } else { Vec::new() };
            let linking = (!links.is_empty()).then(|| draft.schema.with_calls(links.len()));
            if rules.has(knowledge, substate.memory, linking.as_ref().unwrap_or(&draft.schema), !ignores_value) {
                self.repeats.extend(rule_of_firing(&substate, rules, source));
                return Study::Known;
            }
            sources.sort_unstable();
            sources.dedup();
            sources.shrink_to_fit();
            let mut written = write_chunk(&substate, &draft, rule, &sources);
            if !links.is_empty() {
                add_links(&mut written, &links);
            }
            if !check_rule(&written, &knowledge.functions).is_empty() {
                return Study::Unlearnable;
            }
            chunk = Some((written, linking));
        }
        let schema = Arc::new(draft.schema);
        let chunk = chunk.map(|(rule, linking)| {
            let elements = draft.matched.iter().filter_map(TraceEntry::element).collect();
            let schema = linking.map_or_else(|| schema.clone(), Arc::new);
            PendingRule { rule, schema, sources, elements, firing: InstantiationId::NONE }
        });
        grounds.matched = draft.matched;
        Study::Formed(Box::new(Form { schema, chunk }))
    }

    /// Ties what came of a study to the justification that was then made.
    pub(crate) fn conclude(
        &mut self,
        rules: &mut LearnedRules,
        supports: &mut Supports,
        justification: InstantiationId,
        study: Study,
    ) {
        let flags = &mut supports.instantiations[justification].flags;
        match study {
            Study::Known | Study::Justified => {}
            Study::Unlearnable => *flags |= InstantiationFlags::UNLEARNABLE,
            Study::Formed(form) => {
                *flags |= InstantiationFlags::FORMED;
                self.forms.insert(justification, form.schema);
                if let Some(chunk) = form.chunk {
                    rules.pending.push(PendingRule { firing: justification, ..chunk });
                }
            }
        }
    }
}

/// A justification is the firing of no rule, unless it is the first of a chunk. That chunk waits for the end of the
/// wave, and its number is the one that it will get then.
fn rule_of_firing(substate: &Substate, rules: &LearnedRules, firing: InstantiationId) -> Option<u32> {
    let record = &substate.supports.instantiations[firing];
    if !record.is_justification() {
        return Some(record.rule);
    }
    let place = rules.pending.iter().rposition(|pending| pending.firing == firing)?;
    Some((substate.knowledge.rules.len() + place) as u32)
}

/// The substate's instances of concepts that results lead to: the place of the first such result, and the concept.
fn instances_among(substate: &Substate, results: &[PreferenceId]) -> Vec<(usize, u32)> {
    let memory = &*substate.memory;
    let mut known = HashSet::default();
    let instances = results.iter().enumerate().filter_map(|(place, &result)| {
        let object = object_of(memory.elements[substate.supports.preferences[result].element].value)?;
        let is_new = memory.objects[object].level >= substate.level && known.insert(object);
        Some((place, memory.concept_of(object).filter(|_| is_new)?))
    });
    instances.collect()
}

/// Makes a chunk link the values of its actions at these places to these concepts.
fn add_links(chunk: &mut Rule, links: &[(usize, u32)]) {
    let calls = links.iter().filter_map(|&(place, concept)| {
        let Action::Prefer { value, .. } = &chunk.actions[place] else { return None };
        let arguments = vec![Expression::clone(value), Expression::Term(Term::Constant(i64::from(concept).into()))];
        Some(Action::Call(Call::new("link-stm-to-ltm", arguments, chunk.position.clone())))
    });
    chunk.actions = chunk.actions.iter().cloned().chain(calls).collect();
}

/// The draft as a rule. It is named after `source`, which made the result, and its documentation names the `sources`.
fn write_chunk(substate: &Substate, draft: &Draft, source: u32, sources: &[u32]) -> Rule {
    let Substate { knowledge, impasse, decisions, .. } = *substate;
    let rules = &knowledge.program.rules;
    let source = &rules[source as usize];
    let others = sources.iter().map(|&rule| &rules[rule as usize]).filter(|rule| rule.name != source.name);
    let names: Vec<_> = others.map(|rule| format!("`{}`", rule.name)).collect();
    let mut documentation = format!(
        "learned at decision {decisions}, from a result of `{}` in an impasse ({} {})",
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
    documentation.shrink_to_fit();
    // A chunk of a chunk is named after the first rule.
    let stem = source.name.strip_prefix("chunk*").and_then(|name| name.rsplit_once('*')).filter(|_| source.learned);
    Rule {
        name: format!("chunk*{}", stem.map_or(&*source.name, |(stem, _)| stem)),
        documentation: Some(documentation),
        learned: true,
        ..draft.schema.to_rule(substate.memory, &knowledge.symbols, &source.position)
    }
}

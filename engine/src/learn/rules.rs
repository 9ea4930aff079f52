//! The rules that an agent has learned, and adding them to its own knowledge while it thinks.
//!
//! The knowledge cannot change during a wave, so a new rule waits for the wave's end.

use std::sync::Arc;

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::Schema;
use crate::{
    compile::Knowledge,
    memory::{InstantiationId, Memory, WmeId},
    program::Rule,
    rete::Rete,
    support::{Justifier, Supports},
    symbol::Value,
};

/// A rule that waits for the end of the wave.
#[derive(Clone)]
pub(crate) struct PendingRule {
    /// Its name has yet to get a number.
    pub(super) rule: Rule,
    pub(super) schema: Arc<Schema>,
    /// The rules that it was learned from.
    pub(super) sources: Vec<u32>,
    /// What its positive conditions matched then.
    pub(super) elements: Vec<WmeId>,
    /// For a chunk, the justification that rests on those elements.
    pub(super) firing: InstantiationId,
}

/// What has been worked out about one rule, on demand.
#[derive(Clone, Default)]
struct Analysis {
    schema: Option<Arc<Schema>>,
    /// The schema that it was written from. That numbers its variables otherwise, but has the same fingerprints.
    learned_from: Option<Arc<Schema>>,
    /// Without the values of numeric preferences, and with them.
    fingerprints: [Option<u64>; 2],
}

#[derive(Clone, Default)]
pub(crate) struct LearnedRules {
    /// By rule, for those that the agent was given too.
    analyses: Vec<Analysis>,
    has_schemas: bool,
    constants: HashSet<Value>,
    pub(super) pending: Vec<PendingRule>,
    /// For each rule that has been added, those that it was learned from.
    sources: Vec<Vec<u32>>,
    /// Hashes of the names of those rules, so that finding a free one takes no search through them.
    names: HashSet<u64>,
    /// Whether a rule has ever been refused because of `max-learned-rules`.
    pub(crate) is_full: bool,
    /// The rule that wanted the first such, until the host has been warned.
    refused: Option<u32>,
}

fn read(knowledge: &Knowledge, memory: &mut Memory, rule: u32) -> Schema {
    Schema::of(&knowledge.program.rules[rule as usize].listed(), |constant| {
        memory.constant(&knowledge.symbols, constant)
    })
}

impl LearnedRules {
    /// For each rule that has been added, those that it was learned from.
    pub(crate) fn sources(&self) -> &[Vec<u32>] {
        &self.sources
    }

    /// Notes that the knowledge has got one more learned rule.
    pub(crate) fn note(&mut self, name: &str, sources: Vec<u32>) {
        self.names.insert(xxh3_64(name.as_bytes()));
        self.sources.push(sources);
    }

    /// The agent's own symbols that the schemas of rules mention.
    pub(super) fn constants(&self) -> impl Iterator<Item = Value> {
        self.constants.iter().copied()
    }

    fn analysis(&mut self, rule: usize) -> &mut Analysis {
        self.analyses.resize_with(self.analyses.len().max(rule + 1), Analysis::default);
        &mut self.analyses[rule]
    }

    pub(super) fn schema(&mut self, knowledge: &Knowledge, memory: &mut Memory, rule: u32) -> Arc<Schema> {
        self.analysis(rule as usize).schema.clone().unwrap_or_else(|| {
            let schema = Arc::new(read(knowledge, memory, rule));
            schema.each_constant(&mut |value| self.constants.extend(value.as_own().map(|_| value)));
            self.analysis(rule as usize).schema = Some(schema.clone());
            self.has_schemas = true;
            schema
        })
    }

    /// Drops the schemas that it has read, which take more room than the rules themselves.
    pub(crate) fn forget_schemas(&mut self) {
        if std::mem::take(&mut self.has_schemas) {
            self.analyses.iter_mut().for_each(|analysis| (analysis.schema, analysis.learned_from) = (None, None));
        }
    }

    /// Whether a rule, or one that is about to be added, is the same as `schema`. Without `referents`, the values of
    /// numeric preferences may differ.
    pub(super) fn has(&mut self, knowledge: &Knowledge, memory: &mut Memory, schema: &Schema, referents: bool) -> bool {
        let size = (schema.patterns.len(), schema.actions.len());
        let mut wanted = None;
        let mut wanted = || *wanted.get_or_insert_with(|| schema.fingerprint(referents));
        for (rule, plan) in (0..).zip(knowledge.rules.iter()) {
            if plan.matched.len() == size.0
                && knowledge.program.rules[rule as usize].actions.len() == size.1
                && !knowledge.program.rules[rule as usize].template
                && !knowledge.is_forgotten(rule)
                && self.fingerprint(knowledge, memory, rule, referents) == wanted()
            {
                return true;
            }
        }
        self.pending.iter().any(|PendingRule { schema, .. }| {
            (schema.patterns.len(), schema.actions.len()) == size && schema.fingerprint(referents) == wanted()
        })
    }

    fn fingerprint(&mut self, knowledge: &Knowledge, memory: &mut Memory, rule: u32, referents: bool) -> u64 {
        if let Some(known) = self.analyses.get(rule as usize).and_then(|it| it.fingerprints[usize::from(referents)]) {
            return known;
        }
        let fingerprint = match self.analyses.get(rule as usize).and_then(|it| it.learned_from.as_ref()) {
            Some(schema) => schema.fingerprint(referents),
            None => read(knowledge, memory, rule).fingerprint(referents),
        };
        debug_assert_eq!(fingerprint, read(knowledge, memory, rule).fingerprint(referents));
        self.analysis(rule as usize).learned_from = None;
        self.analysis(rule as usize).fingerprints[usize::from(referents)] = Some(fingerprint);
        fingerprint
    }

    /// Whether `max-learned-rules` allows one more. If not, `rule` is the one that the warning will name.
    pub(super) fn has_room(&mut self, knowledge: &Knowledge, rule: u32) -> bool {
        let has_room = self.sources.len() + self.pending.len() < knowledge.program.settings.max_learned_rules as usize;
        if !has_room && !self.is_full {
            self.is_full = true;
            self.refused = Some(rule);
        }
        has_room
    }

    /// Whether the last wave has left a rule to add, or a refusal to warn of.
    #[inline(always)]
    pub(crate) fn has_news(&self) -> bool {
        !self.pending.is_empty() || self.refused.is_some()
    }

    pub(crate) fn take_refusal(&mut self) -> Option<u32> {
        self.refused.take()
    }

    pub(crate) fn take_pending(&mut self) -> Vec<PendingRule> {
        std::mem::take(&mut self.pending)
    }

    /// Adds a rule to the agent's own knowledge, and finds its matches. Working memory has yet to follow the wave.
    pub(crate) fn add(
        &mut self,
        knowledge: &mut Knowledge,
        memory: &mut Memory,
        rete: &mut Rete,
        supports: &mut Supports,
        PendingRule { mut rule, schema, sources, elements, firing }: PendingRule,
    ) {
        schema.each_constant(&mut |value| {
            if let Some(number) = value.as_own() {
                knowledge.symbols_mut().adopt(memory.symbols.get(number), value);
                self.constants.insert(value);
            }
        });
        rule.name = self.free_name(knowledge, &rule.name);
        self.note(&rule.name, sources);
        let index = knowledge.rules.len();
        self.analysis(index).learned_from = Some(schema);
        self.has_schemas = true;

        let records = elements.iter().map(|&element| &memory.elements[element]);
        let has_siblings: Vec<_> =
            records.map(|it| it.is_present() && (it.next.is_some() || it.previous.is_some())).collect();
        let graft = knowledge.add(rule, &has_siblings);
        rete.extend_path(&knowledge.network);
        rete.pass(knowledge, memory).graft(&graft);
        if firing.is_some() {
            Justifier { compiled: knowledge, memory, rete, supports }.adopt(firing, index as u32, &elements);
        }
    }

    fn free_name(&self, knowledge: &Knowledge, stem: &str) -> String {
        let given = &knowledge.origin().program.rules;
        let mut names = (self.sources.len() + 1..).map(|number| format!("{stem}*{number}"));
        let is_learned = |name: &str| self.names.contains(&xxh3_64(name.as_bytes()));
        let free = names.find(|name| given.iter().all(|rule| rule.name != *name) && !is_learned(name));
        let mut name = free.expect("there are more numbers than rules");
        name.shrink_to_fit();
        name
    }
}

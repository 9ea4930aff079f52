//! The long-term memories as text.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashSet;
use tercel_engine::{
    Agent, Controls, PrintOptions, Symbol,
    program::{ActivationMode, Concepts, Episodes, StoredValue},
};

/// A concept as Soar prints it, with its activation.
fn concept_line(concepts: &Concepts, concept: u32, activation: Option<f64>) -> String {
    let mut values = BTreeMap::<String, String>::new();
    let spell =
        |symbol: Symbol<'_>| if let Symbol::Float(it) = symbol { format!("{it:.16}") } else { symbol.spelled() };
    for (attribute, value) in concepts.augmentations(concept) {
        *values.entry(spell(attribute)).or_default() += &match value {
            StoredValue::Constant(constant) => format!(" {}", spell(constant)),
            StoredValue::Object(target) => format!(" @{target}"),
        };
    }
    let augmentations: String = values.iter().map(|(attribute, values)| format!(" ^{attribute}{values}")).collect();
    let activation = activation.or(concepts.usage(concept).map(|usage| usage.activation())).unwrap_or(0.0);
    format!("(@{concept}{augmentations} [{activation:+.3}])\n")
}

/// `print @` and `print @NAME`, with the concepts that it leads to within the depth. `name` is what follows the `@`.
pub(super) fn concepts(concepts: &Concepts, name: &str, options: PrintOptions) -> Result<String, String> {
    let line = |concept: u32| match concepts.usage(concept) {
        _ if !options.is_exact => concept_line(concepts, concept, None),
        Some(usage) => format!("{} [{:+.3}]\n", concepts.spell(concept), usage.activation()),
        None => concepts.spell(concept) + "\n",
    };
    if name.is_empty() {
        let mut all = concepts.identifiers();
        all.sort_unstable();
        let is_empty = all.is_empty() && options.is_exact;
        return Ok(if is_empty { "Semantic memory is empty.\n".into() } else { all.into_iter().map(line).collect() });
    }
    let root = match name.parse().ok().or_else(|| concepts.alias(name)).filter(|&it| concepts.contains(it)) {
        Some(root) => root,
        None if options.is_exact => return Err(format!("semantic memory has no @{name}")),
        None => return Ok(format!("LTI @{name} not found in semantic memory.")),
    };
    let (mut text, mut seen) = (String::new(), HashSet::from_iter([root]));
    let mut unprinted = VecDeque::from([(root, 0)]);
    while let Some((concept, level)) = unprinted.pop_front() {
        text += &("  ".repeat(level as usize) + &line(concept));
        for (_, value) in concepts.augmentations(concept).filter(|_| level + 1 < options.depth) {
            if let StoredValue::Object(target) = value
                && seen.insert(target)
            {
                unprinted.push_back((target, level + 1));
            }
        }
    }
    Ok(text)
}

/// The answer to `smem --query`. By recency, Soar shows the activation that a retrieval would have given.
pub(super) fn query(agent: &Agent, found: Option<u32>) -> String {
    let concepts = agent.concepts();
    let is_by_recency = agent.knowledge().program().settings.semantic.mode == ActivationMode::Recency;
    let line = |concept| concept_line(&concepts, concept, is_by_recency.then_some(concepts.accesses() as f64 + 1.0));
    let answer = found.map_or_else(|| "SMem| No results for query.".into(), line);
    answer + "\nSMem| Query complete.\n"
}

pub(super) fn semantic_summary(concepts: &Concepts) -> String {
    let (size, accesses) = (concepts.len(), concepts.accesses());
    let noun = if size == 1 { "concept" } else { "concepts" };
    format!("Semantic memory has {size} {noun}, and the number of accesses is {accesses}.\n")
}

/// Which episodes there are, as words that follow "episodic memory".
pub(super) fn span(episodes: &Episodes) -> String {
    let times = episodes.times();
    times
        .clone()
        .last()
        .map_or_else(|| "has no episodes".into(), |last| format!("has episodes {} to {last}", times.start))
}

pub(super) fn episode(episodes: &Episodes, time: u32) -> Result<String, String> {
    let is_there = episodes.times().contains(&time);
    is_there
        .then(|| episodes.spell(time))
        .ok_or_else(|| format!("there is no such episode; episodic memory {}", span(episodes)))
}

/// `smem --stats` and `epmem --stats`, with the name of one figure or with none.
pub(super) fn statistics(agent: &Agent, memory: &str, wanted: &[&str]) -> Result<String, String> {
    let names: &[&str] =
        if memory == "smem" { &["Retrieves", "Queries", "Stores", "Nodes", "Edges"] } else { &["Time", "Queries"] };
    // A memory that no rule uses has only what it started with.
    let figure = |name: &str| {
        Controls::statistic(agent, memory, name).unwrap_or_else(|| match name {
            "nodes" => agent.concepts().len() as i64,
            "edges" => agent.concepts().all_augmentations().count() as i64,
            "time" => agent.episodes().times().end.into(),
            _ => 0,
        })
    };
    match wanted {
        [] => Ok(names
            .iter()
            .map(|name| format!("{:<20}{:>20}\n", format!("{name}:"), figure(&name.to_lowercase())))
            .collect()),
        [name] if names.iter().any(|known| known.to_lowercase() == *name) => Ok(format!(" {}\n", figure(name))),
        _ => Err(format!("`{memory} --stats` takes one of: {}", names.join(", ").to_lowercase())),
    }
}

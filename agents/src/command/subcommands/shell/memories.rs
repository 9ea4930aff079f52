//! The shell's commands that look into an agent's long-term memories.

use std::{collections::HashSet, io::Write};

use tercel::{Agent, program::StoredValue};

use super::syntax::{number, write_line};
use crate::helpers::{failure::Failure, terminal::counted};

/// `print @` and `print @NAME`, with the concepts that it leads to within `depth`. `name` is what follows the `@`.
pub(super) fn print_concepts(agent: &Agent, name: &str, depth: u64, out: &mut impl Write) -> Result<(), Failure> {
    let concepts = agent.concepts();
    let mut unprinted: Vec<_> = if name.is_empty() {
        let mut all = concepts.identifiers();
        all.sort_unstable_by(|one, other| other.cmp(one));
        all.into_iter().map(|concept| (concept, depth)).collect()
    } else {
        let concept = name.parse().ok().or_else(|| concepts.alias(name)).filter(|&it| concepts.contains(it));
        vec![(concept.ok_or_else(|| Failure::input(format_args!("semantic memory has no @{name}")))?, 1)]
    };
    if unprinted.is_empty() {
        return write_line(out, "Semantic memory is empty.");
    }
    let mut seen: HashSet<_> = unprinted.iter().map(|&(concept, _)| concept).collect();
    while let Some((concept, level)) = unprinted.pop() {
        let activation = concepts.usage(concept).map(|usage| format!(" [{:+.3}]", usage.activation()));
        write_line(out, concepts.spell(concept) + &activation.unwrap_or_default())?;
        for (_, value) in concepts.augmentations(concept).collect::<Vec<_>>().into_iter().rev() {
            if let StoredValue::Object(target) = value
                && level < depth
                && seen.insert(target)
            {
                unprinted.push((target, level + 1));
            }
        }
    }
    Ok(())
}

pub(super) fn semantic(agent: &Agent, out: &mut impl Write) -> Result<(), Failure> {
    let concepts = agent.concepts();
    let (size, accesses) = (counted(concepts.len() as u64, "concept"), concepts.accesses());
    write_line(out, format_args!("Semantic memory has {size}, and the number of accesses is {accesses}."))
}

/// With a number it prints that episode.
pub(super) fn episodic(agent: &Agent, words: &[&str], out: &mut impl Write) -> Result<(), Failure> {
    let episodes = agent.episodes();
    let times = episodes.times();
    let summary = match times.clone().last() {
        Some(last) => format!("has episodes {} to {last}", times.start),
        None => "has no episodes".into(),
    };
    let words: Vec<_> = words.iter().copied().filter(|word| !matches!(*word, "-p" | "--print")).collect();
    let Some(time) = number(&words)? else { return write_line(out, format_args!("Episodic memory {summary}.")) };
    let time = u32::try_from(time).ok().filter(|time| times.contains(time));
    let time =
        time.ok_or_else(|| Failure::input(format_args!("there is no such episode; episodic memory {summary}")))?;
    episodes.spell(time).lines().try_for_each(|line| write_line(out, line))
}

//! The tables of episodic memory.
//!
//! Soar has a row for each element, and one for each interval in which it held: a point, a range, or one that holds now.
//! An interval of an element that leads to a node also says which concept that node was an instance of.

use std::{collections::BTreeMap, ops::RangeInclusive};

use foldhash::HashMap;
use indexmap::IndexSet;
use tercel_engine::program::{Episodes, Recorded, StoredValue};

use super::file::{File, Outcome, SymbolWriter, damaged};

pub(super) const VERSION: &str = "2.0";

const TABLES: &str = "
    CREATE TABLE epmem_episodes (episode_id INTEGER PRIMARY KEY);
    CREATE TABLE epmem_nodes (n_id INTEGER, lti_id INTEGER);
    CREATE TABLE epmem_wmes_constant (
        wc_id INTEGER PRIMARY KEY AUTOINCREMENT, parent_n_id INTEGER, attribute_s_id INTEGER, value_s_id INTEGER);
    CREATE TABLE epmem_wmes_constant_point (wc_id INTEGER, episode_id INTEGER);
    CREATE TABLE epmem_wmes_constant_range (rit_id INTEGER, start_episode_id INTEGER, end_episode_id INTEGER, wc_id INTEGER);
    CREATE TABLE epmem_wmes_constant_now (wc_id INTEGER, start_episode_id INTEGER);
    CREATE TABLE epmem_wmes_identifier (
        wi_id INTEGER PRIMARY KEY AUTOINCREMENT, parent_n_id INTEGER, attribute_s_id INTEGER, child_n_id INTEGER,
        last_episode_id INTEGER);
    CREATE TABLE epmem_wmes_identifier_point (wi_id INTEGER, episode_id INTEGER, lti_id INTEGER);
    CREATE TABLE epmem_wmes_identifier_range (
        rit_id INTEGER, start_episode_id INTEGER, end_episode_id INTEGER, wi_id INTEGER, lti_id INTEGER);
    CREATE TABLE epmem_wmes_identifier_now (wi_id INTEGER, start_episode_id INTEGER, lti_id INTEGER)";

type Interval = RangeInclusive<u32>;

/// Sorts intervals, and joins those that touch.
fn merged(mut intervals: Vec<Interval>) -> Vec<Interval> {
    intervals.sort_unstable_by_key(|interval| *interval.start());
    intervals.dedup_by(|next, last| {
        let touches = *next.start() <= last.end() + 1;
        if touches {
            *last = *last.start()..=*last.end().max(next.end());
        }
        touches
    });
    intervals
}

/// By element, its intervals, each with the concept that its value then was an instance of, or 0.
fn intervals(file: File, kind: &str, times: &Interval) -> Outcome<HashMap<i64, Vec<(Interval, u32)>>> {
    let (key, concept) = if kind == "constant" { ("wc_id", "0") } else { ("wi_id", "IFNULL(lti_id, 0)") };
    let now = format!("start_episode_id, {}", times.end());
    let mut all = HashMap::<i64, Vec<_>>::default();
    for (table, ends) in
        [("point", "episode_id, episode_id"), ("range", "start_episode_id, end_episode_id"), ("now", &now)]
    {
        file.each(&format!("SELECT {key}, {ends}, {concept} FROM epmem_wmes_{kind}_{table}"), |row| {
            let interval = row.get::<_, u32>(1)?.max(*times.start())..=row.get::<_, u32>(2)?.min(*times.end());
            if !interval.is_empty() {
                all.entry(row.get(0)?).or_default().push((interval, row.get(3)?));
            }
            Ok(())
        })?;
    }
    Ok(all)
}

pub(super) fn read(file: File) -> Outcome<Episodes> {
    let symbols = file.symbols("epmem")?;
    let mut times = 1..=1;
    file.each("SELECT IFNULL(MIN(episode_id), 1), IFNULL(MAX(episode_id), 0) FROM epmem_episodes", |row| {
        times = row.get(0)?..=row.get(1)?;
        Ok(())
    })?;
    if *times.start() == 0 || *times.end() > Episodes::MAX_TIME {
        return Err(damaged("an episode's number is out of range"));
    }
    let mut episodes = Episodes::new(*times.start()..times.end() + 1);
    let mut nodes = IndexSet::<i64>::from([0]);
    let mut instances = BTreeMap::<(u32, u32), Vec<Interval>>::new();
    for (kind, columns) in [("identifier", "wi_id, child_n_id"), ("constant", "wc_id, value_s_id")] {
        let mut intervals = intervals(file, kind, &times)?;
        file.each(
            &format!("SELECT {columns}, parent_n_id, attribute_s_id FROM epmem_wmes_{kind} ORDER BY 1"),
            |row| {
                let Some(own) = intervals.remove(&row.get(0)?) else { return Ok(()) };
                let node = nodes.insert_full(row.get(2)?).0 as u32;
                let value = if kind == "constant" {
                    StoredValue::Constant(symbols.get(row.get(1)?)?)
                } else {
                    let child = nodes.insert_full(row.get(1)?).0 as u32;
                    for (interval, concept) in own.iter().filter(|(_, concept)| *concept != 0) {
                        instances.entry((child, *concept)).or_default().push(interval.clone());
                    }
                    StoredValue::Object(child)
                };
                let recorded = Recorded::Element(node, symbols.get(row.get(3)?)?, value);
                episodes.add(recorded, merged(own.into_iter().map(|(interval, _)| interval).collect()));
                Ok(())
            },
        )?;
    }
    for ((node, concept), intervals) in instances {
        episodes.add(Recorded::Instance(node, concept), merged(intervals));
    }
    Ok(episodes)
}

/// Where a range hangs in Soar's interval tree: at that one of its episodes whose number ends in the most zero bits.
fn fork(interval: &Interval) -> u32 {
    let bit = ((interval.start() - 1) ^ interval.end()).ilog2();
    interval.end() >> bit << bit
}

/// Cuts an interval where its node becomes, or stops being, an instance. `instances` are sorted.
fn pieces(interval: Interval, instances: &[(Interval, u32)]) -> Vec<(Interval, u32)> {
    let (mut first, last) = interval.into_inner();
    let mut pieces = Vec::new();
    let later = &instances[instances.partition_point(|(own, _)| *own.end() < first)..];
    for (own, concept) in later.iter().take_while(|(own, _)| *own.start() <= last) {
        let (start, end) = (first.max(*own.start()), last.min(*own.end()));
        pieces.extend([(first..=start - 1, 0), (start..=end, *concept)]);
        first = first.max(end + 1);
    }
    pieces.push((first..=last, 0));
    pieces.retain(|(piece, _)| !piece.is_empty());
    pieces
}

pub(super) fn write(file: File, episodes: &Episodes) -> Outcome {
    let mut symbols = SymbolWriter::create(file, "epmem", VERSION, 0)?;
    // Soar counts on the numbers of these two.
    symbols.number("root".into())?;
    symbols.number("operator*".into())?;
    file.run(TABLES)?;
    for time in episodes.times() {
        file.insert("epmem_episodes", [&time])?;
    }
    let mut instances = HashMap::<u32, Vec<(Interval, u32)>>::default();
    for (recorded, intervals) in episodes.all() {
        if let Recorded::Instance(node, concept) = recorded {
            instances.entry(node).or_default().extend(intervals.map(|interval| (interval, concept)));
        }
    }
    instances.values_mut().for_each(|own| own.sort_unstable_by_key(|(interval, _)| *interval.start()));
    let (mut constants, mut links, mut last_node) = (0, 0, 0);
    for (recorded, intervals) in episodes.all() {
        let Recorded::Element(node, attribute, value) = recorded else { continue };
        let attribute = symbols.number(attribute)?;
        let intervals: Vec<_> = intervals.collect();
        match value {
            StoredValue::Constant(constant) => {
                constants += 1;
                file.insert("epmem_wmes_constant", [&constants, &node, &attribute, &symbols.number(constant)?])?;
                intervals.iter().try_for_each(|interval| write_interval(file, constants, interval, None))?;
            }
            StoredValue::Object(child) => {
                links += 1;
                last_node = last_node.max(child);
                let last = intervals.last().map_or(0, |interval| *interval.end());
                file.insert("epmem_wmes_identifier", [&links, &node, &attribute, &child, &last])?;
                let own = instances.get(&child).map_or(&[][..], |own| own);
                let mut pieces = intervals.into_iter().flat_map(|interval| pieces(interval, own));
                pieces.try_for_each(|(piece, concept)| write_interval(file, links, &piece, Some(concept)))?;
            }
        }
    }
    for node in 0..=last_node {
        file.insert("epmem_nodes", [&node, &0])?;
    }
    // For each of two trees: its offset, its left root, its right root and its least step. Then the next node.
    let tree = [0, 0, 1 << episodes.times().end.ilog2(), 1];
    for (key, value) in (0..).zip(tree.into_iter().chain(tree).chain([last_node + 1])) {
        file.insert("epmem_persistent_variables", [&key, &value])?;
    }
    Ok(())
}

/// Only an element that leads to a node has a `concept`.
fn write_interval(file: File, element: i64, interval: &Interval, concept: Option<u32>) -> Outcome {
    let (first, last) = (interval.start(), interval.end());
    match (concept, first == last) {
        (None, true) => file.insert("epmem_wmes_constant_point", [&element, first]),
        (None, false) => file.insert("epmem_wmes_constant_range", [&fork(interval), first, last, &element]),
        (Some(concept), true) => file.insert("epmem_wmes_identifier_point", [&element, first, &concept]),
        (Some(it), false) => file.insert("epmem_wmes_identifier_range", [&fork(interval), first, last, &element, &it]),
    }
}

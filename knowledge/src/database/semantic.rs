//! The tables of semantic memory.

use foldhash::HashMap;
use tercel_engine::program::{ActivationMode, Concepts, StoredValue, Usage};

use super::file::{File, Outcome, SymbolWriter, damaged};

pub(super) const VERSION: &str = "3.0";

/// The activation that Soar gives the augmentations of a concept which has never been used.
const UNUSED: f64 = -1e9;
/// Soar's default for `thresh`, which it also takes from a file.
const THRESH: i64 = 100;

/// The tables that hold the contents, and the indexes by which Soar searches them.
const CONTENTS: &str = "
    CREATE TABLE smem_lti (
        lti_id INTEGER PRIMARY KEY, total_augmentations INTEGER, activation_base_level REAL, activations_total REAL,
        activations_last INTEGER, activations_first INTEGER, activation_spread REAL, activation_value REAL,
        lti_augmentations INTEGER);
    CREATE TABLE smem_lti_alias (alias TEXT PRIMARY KEY, lti_id INTEGER);
    CREATE TABLE smem_prohibited (lti_id INTEGER PRIMARY KEY, prohibited INTEGER, dirty INTEGER);
    CREATE TABLE smem_augmentations (
        lti_id INTEGER, attribute_s_id INTEGER, value_constant_s_id INTEGER, value_lti_id INTEGER, activation_value REAL,
        edge_weight REAL)";
const INDEXES: &str = "
    CREATE INDEX smem_by_last_access ON smem_lti (activations_last);
    CREATE INDEX smem_by_concept ON smem_augmentations (lti_id, attribute_s_id, value_constant_s_id, value_lti_id);
    CREATE INDEX smem_by_value ON smem_augmentations (attribute_s_id, value_constant_s_id, value_lti_id, activation_value);
    CREATE INDEX smem_by_attribute ON smem_augmentations (attribute_s_id, activation_value);
    CREATE TABLE smem_attribute_frequency (attribute_s_id INTEGER PRIMARY KEY, edge_frequency INTEGER);
    INSERT INTO smem_attribute_frequency SELECT attribute_s_id, COUNT(DISTINCT lti_id) FROM smem_augmentations GROUP BY 1;
    CREATE TABLE smem_wmes_constant_frequency AS SELECT attribute_s_id, value_constant_s_id, COUNT(*) AS edge_frequency
        FROM smem_augmentations WHERE value_lti_id = 0 GROUP BY 1, 2;
    CREATE UNIQUE INDEX smem_constant_counts ON smem_wmes_constant_frequency (attribute_s_id, value_constant_s_id);
    CREATE TABLE smem_wmes_lti_frequency AS SELECT attribute_s_id, value_lti_id, COUNT(*) AS edge_frequency
        FROM smem_augmentations WHERE value_lti_id != 0 GROUP BY 1, 2;
    CREATE UNIQUE INDEX smem_link_counts ON smem_wmes_lti_frequency (attribute_s_id, value_lti_id)";

/// Soar works out spreading in these, and opens no file that lacks one.
const SCRATCH: [(&str, &str); 9] = [
    ("likelihoods", "lti_j, lti_i, num_appearances_i_j, PRIMARY KEY (lti_j, lti_i)"),
    ("trajectory_num", "lti_id INTEGER PRIMARY KEY, num_appearances REAL"),
    (
        "current_spread",
        "lti_id, num_appearances_i_j, num_appearances, lti_source, sign, PRIMARY KEY (lti_source, lti_id)",
    ),
    (
        "uncommitted_spread",
        "lti_id, num_appearances_i_j, num_appearances, lti_source, sign, PRIMARY KEY (lti_source, lti_id)",
    ),
    ("committed_spread", "lti_id, num_appearances_i_j, num_appearances, lti_source, PRIMARY KEY (lti_source, lti_id)"),
    (
        "current_spread_activations",
        "lti_id INTEGER PRIMARY KEY, activation_base_level, activation_spread, activation_value",
    ),
    ("to_delete", "lti_id INTEGER PRIMARY KEY"),
    ("invalid_parents", "lti_id INTEGER PRIMARY KEY"),
    ("constants_store", "smem_act_max, smem_act_low"),
];

/// Ten columns whose names differ in their numbers.
fn numbered(stem: &str) -> String {
    (1..=Usage::HISTORY).map(|number| format!("{stem}{number}")).collect::<Vec<_>>().join(", ")
}

fn identifier(number: i64) -> Outcome<u32> {
    let concept = u32::try_from(number).ok().filter(|concept| (1..=Concepts::MAX_IDENTIFIER).contains(concept));
    concept.ok_or_else(|| damaged(&format!("a concept's number is not from 1 to {}", Concepts::MAX_IDENTIFIER)))
}

fn time(number: Option<i64>) -> u64 {
    number.unwrap_or(0).clamp(0, 1 << 50).unsigned_abs()
}

pub(super) fn read(file: File) -> Outcome<Concepts> {
    let symbols = file.symbols("smem")?;
    let mut concepts = Concepts::default();
    let mut usages = Vec::new();
    let mut links = HashMap::<u32, f64>::default();
    let columns = "lti_id, activation_value, activations_total, activations_first, activations_last, lti_augmentations";
    file.each(&format!("SELECT {columns} FROM smem_lti"), |row| {
        let concept = identifier(row.get(0)?)?;
        concepts.declare(concept);
        links.insert(concept, row.get::<_, Option<f64>>(5)?.unwrap_or(0.0));
        if let Some(activation) = row.get::<_, Option<f64>>(1)?.filter(|&it| it != 0.0 && it != UNUSED) {
            let mut usage = Usage::default();
            usage.set_activation(activation);
            usage.accesses = time(row.get::<_, Option<f64>>(2)?.map(|total| total as i64));
            usage.last = time(row.get(4)?);
            usage.first = time(row.get(3)?).min(usage.last);
            usages.push((concept, usage));
        }
        Ok(())
    })?;
    // As in Soar, new concepts are numbered on from the file's highest.
    concepts.number_from(links.keys().max().map_or(1, |highest| highest + 1));
    let mut usages: indexmap::IndexMap<_, _> = usages.into_iter().collect();
    file.each(&format!("SELECT lti_id, {} FROM smem_activation_history", numbered("t")), |row| {
        let Some(usage) = usages.get_mut(&identifier(row.get(0)?)?) else { return Ok(()) };
        let times = (1..=Usage::HISTORY).map(|column| row.get(column).map(time)).collect::<Result<Vec<_>, _>>()?;
        usage.recent = times.into_iter().filter(|time| (1..=usage.last).contains(time)).collect();
        Ok(())
    })?;
    file.each("SELECT lti_id, dirty FROM smem_prohibited WHERE prohibited = 1", |row| {
        let Some(usage) = usages.get_mut(&identifier(row.get(0)?)?) else { return Ok(()) };
        (usage.is_prohibited, usage.has_mistake) = (true, row.get(1)?);
        Ok(())
    })?;
    for (concept, usage) in usages {
        concepts.set_usage(concept, usage);
    }
    let columns = "lti_id, attribute_s_id, value_constant_s_id, value_lti_id, edge_weight";
    file.each(&format!("SELECT {columns} FROM smem_augmentations ORDER BY rowid"), |row| {
        let concept = identifier(row.get(0)?)?;
        let value = match row.get(3)? {
            0 => StoredValue::Constant(symbols.get(row.get(2)?)?),
            target => StoredValue::Object(identifier(target)?),
        };
        concepts.add(concept, symbols.get(row.get(1)?)?, value);
        let is_uneven = |&weight: &f64| weight > 0.0 && links.get(&concept).is_none_or(|count| weight != 1.0 / count);
        if let (StoredValue::Object(target), Some(weight)) = (value, row.get::<_, Option<f64>>(4)?.filter(is_uneven)) {
            concepts.set_weight(concept, target, weight);
        }
        Ok(())
    })?;
    if file.has_table("smem_lti_alias")? {
        file.each("SELECT alias, lti_id FROM smem_lti_alias", |row| {
            concepts.set_alias(&row.get::<_, String>(0)?, identifier(row.get(1)?)?);
            Ok(())
        })?;
    }
    Ok(concepts)
}

pub(super) fn write(file: File, concepts: &Concepts, mode: Option<ActivationMode>) -> Outcome {
    let mut symbols = SymbolWriter::create(file, "smem", VERSION, 1)?;
    file.run(CONTENTS)?;
    let history = format!("lti_id INTEGER PRIMARY KEY, {}, {}", numbered("t"), numbered("touch"));
    let paths = format!("lti_id, {}, valid_bit", numbered("lti"));
    for (table, columns) in
        SCRATCH.into_iter().chain([("activation_history", &*history), ("likelihood_trajectories", &paths)])
    {
        file.run(&format!("CREATE TABLE smem_{table} ({columns})"))?;
    }
    let mut links = HashMap::default();
    for concept in concepts.identifiers() {
        let count =
            concepts.augmentations(concept).filter(|(_, value)| matches!(value, StoredValue::Object(_))).count();
        links.insert(concept, count as f64);
        write_concept(file, concepts, concept, count as i64)?;
    }
    let mut edges = 0;
    for (concept, attribute, value) in concepts.all_augmentations() {
        let (constant, target, weight) = match value {
            StoredValue::Constant(constant) => (symbols.number(constant)?, 0, 0.0),
            StoredValue::Object(it) => (0, it, concepts.weight(concept, it).unwrap_or(1.0 / links[&concept])),
        };
        let activation = concepts.usage(concept).map_or(UNUSED, Usage::activation);
        file.insert(
            "smem_augmentations",
            [&concept, &symbols.number(attribute)?, &constant, &target, &activation, &weight],
        )?;
        edges += 1;
    }
    for (name, concept) in concepts.aliases() {
        file.insert("smem_lti_alias", [&name, &concept])?;
    }
    let mode = mode.unwrap_or(ActivationMode::Recency) as i64;
    for (key, value) in (0..).zip([concepts.accesses() as i64 + 1, concepts.len() as i64, edges, THRESH, mode]) {
        file.insert("smem_persistent_variables", [&key, &value])?;
    }
    file.run(INDEXES)
}

fn write_concept(file: File, concepts: &Concepts, concept: u32, links: i64) -> Outcome {
    let usage = concepts.usage(concept).cloned().unwrap_or_default();
    let size = concepts.augmentations(concept).count() as i64;
    let [accesses, last, first] = [usage.accesses, usage.last, usage.first].map(|number| number as i64);
    let activation = usage.activation();
    file.insert("smem_lti", [&concept, &size, &activation, &accesses, &last, &first, &0.0, &activation, &links])?;
    file.insert("smem_prohibited", [&concept, &usage.is_prohibited, &usage.has_mistake])?;
    if usage.recent.is_empty() {
        return Ok(());
    }
    let times = || (0..Usage::HISTORY).map(|place| usage.recent.get(place).map_or(0, |&time| time as i64));
    let values = [concept.into()].into_iter().chain(times()).chain(times().map(|time| time.min(1)));
    file.insert_all("smem_activation_history", 1 + 2 * Usage::HISTORY, rusqlite::params_from_iter(values))
}

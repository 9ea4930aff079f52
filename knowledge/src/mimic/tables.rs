//! The readings as tables: one with a row for each tick, and for each set one with a row for each member in each tick.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use tercel_engine::{
    Fields, Kind, Vocabulary,
    log::{Datum, InputRecord},
};

use super::{
    episode::Observation,
    spelling::{is_free_name, joined},
};
use crate::operators::{is_name, kinds};

/// How many objects deep a sensor may lie, and how many of them may be of the kind [`Kind::Same`].
const MAX_DEPTH: usize = 6;
const MAX_HOPS: usize = 2;
const MAX_PATHS: usize = 1024;
/// A whole number much larger than this could not be written in an expression.
const LARGEST: f64 = 1e18;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sort {
    Number,
    /// A string, by its place among the [`Words`].
    Word,
    /// 1 where it is sensed.
    Object,
}

/// The values at one path that are of one sort. A missing value is NaN.
pub(super) struct Column {
    /// From the row's object. It is empty for a member that is a constant.
    pub(super) path: String,
    pub(super) sort: Sort,
    pub(super) values: Vec<f32>,
}

#[derive(Default)]
pub(super) struct Table {
    pub(super) path: String,
    /// The tick of each row, in order.
    pub(super) ticks: Vec<usize>,
    pub(super) columns: Vec<Column>,
}

#[derive(Default)]
pub(super) struct Words(IndexSet<Arc<str>>);

impl Words {
    /// A constant as a table has it, unless it cannot be computed with.
    pub(super) fn encode(&mut self, datum: &Datum) -> Option<(Sort, f32)> {
        match datum {
            Datum::Text(text) => {
                let place = self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.clone()).0);
                Some((Sort::Word, place as f32))
            }
            // Adding 0 turns -0 into 0, which sorting would tell apart.
            _ => datum.symbol().as_number().filter(|it| it.abs() < LARGEST).map(|it| (Sort::Number, it as f32 + 0.0)),
        }
    }

    pub(super) fn text(&self, code: f32) -> &str {
        &self.0[code as usize]
    }
}

/// A path that has been met.
#[derive(Default)]
struct Node {
    path: String,
    table: usize,
    /// What is declared there and below, if there is a vocabulary.
    kind: Option<Kind>,
    fields: Option<Fields>,
    is_set: bool,
    depth: usize,
    hops: usize,
    columns: [Option<usize>; 3],
    /// An attribute that no expression can read has none.
    children: HashMap<String, Option<usize>>,
}

pub(super) struct Tables {
    /// The first is the ticks' own.
    pub(super) tables: Vec<Table>,
    pub(super) words: Words,
    /// Game time at each tick, if it is always sensed.
    pub(super) clock: Option<Vec<f64>>,
    nodes: Vec<Node>,
    /// Each node, object and row that this tick has walked. Links could lead to them by more ways than can be counted.
    walked: HashSet<(usize, usize, usize)>,
}

impl Table {
    pub(super) fn rows(&self, tick: usize) -> std::ops::Range<usize> {
        self.ticks.partition_point(|&other| other < tick)..self.ticks.partition_point(|&other| other <= tick)
    }

    /// Each tick that has rows, and their numbers.
    pub(super) fn groups(&self) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
        self.ticks.chunk_by(|one, other| one == other).scan(0, |start, rows| {
            *start += rows.len();
            Some((rows[0], *start - rows.len()..*start))
        })
    }
}

impl Tables {
    pub(super) fn new(observations: &[&Observation], vocabulary: Option<&Vocabulary>) -> Self {
        let root = Node { fields: vocabulary.map(|it| it.sensors.clone()), ..Node::default() };

        let mut this = Self {
            tables: vec![Table::default()],
            words: Default::default(),
            clock: Default::default(),
            nodes: vec![root],
            walked: Default::default(),
        };
        let mut objects: Vec<Vec<InputRecord>> = Vec::new();
        for (tick, observation) in observations.iter().enumerate() {
            for list in &mut objects {
                list.clear();
            }
            for (percept, number) in observation.reading.records().zip(1..) {
                objects.resize_with(objects.len().max(number + 1), Vec::new);
                objects[percept.owner].push(percept);
            }
            this.tables[0].ticks.push(tick);
            this.walked.clear();
            this.walk(&objects, &mut vec![0], 0, tick);
        }
        for Table { ticks, columns, .. } in &mut this.tables {
            for column in columns.iter_mut() {
                column.values.resize(ticks.len(), f32::NAN);
            }
        }
        let time = |observation: &&Observation| {
            let mut records = observation.reading.records();
            records.find(|it| it.owner == 0 && it.attribute == "clock")?.constant?.symbol().as_number()
        };
        if this.tables[0].columns.iter().any(|column| column.path == "clock") {
            this.clock = observations.iter().map(|observation| time(observation).filter(|it| it.is_finite())).collect();
        }
        this
    }

    /// The attributes that have been met on the input link.
    pub(super) fn sensors(&self) -> impl Iterator<Item = String> {
        self.nodes[0].children.keys().cloned()
    }

    /// `trail` has the objects on the way here, and last this one.
    fn walk(&mut self, objects: &[Vec<InputRecord>], trail: &mut Vec<usize>, node: usize, tick: usize) {
        for percept in objects.get(trail[trail.len() - 1]).into_iter().flatten() {
            let Some(child) = self.child(node, percept) else { continue };
            let Node { is_set, table, kind, fields, .. } = &self.nodes[child];
            let value = match (percept.constant, percept.object) {
                (Some(datum), _) if kind.as_ref().is_none_or(|it| it.admits(datum.symbol())) => {
                    self.words.encode(datum)
                }
                (_, Some(object)) if !trail.contains(&object) && kind.is_some() == fields.is_some() => {
                    Some((Sort::Object, 1.0))
                }
                _ => None,
            };
            let Some((sort, value)) = value else { continue };
            let table = &mut self.tables[*table];
            if *is_set {
                table.ticks.push(tick);
            }
            let Node { columns, path, .. } = &mut self.nodes[child];
            let column = *columns[sort as usize].get_or_insert_with(|| {
                table.columns.push(Column { path: path.clone(), sort, values: Vec::new() });
                table.columns.len() - 1
            });
            let row = table.ticks.len() - 1;
            table.columns[column].values.resize(row, f32::NAN);
            table.columns[column].values.push(value);
            if let Some(object) = percept.object
                && self.walked.insert((child, object, row))
            {
                trail.push(object);
                self.walk(objects, trail, child, tick);
                trail.pop();
            }
        }
    }

    fn child(&mut self, parent: usize, percept: &InputRecord) -> Option<usize> {
        if let Some(&known) = self.nodes[parent].children.get(percept.attribute) {
            return known;
        }
        let child = self.meet(parent, percept).map(|node| {
            self.nodes.push(node);
            self.nodes.len() - 1
        });
        self.nodes[parent].children.insert(percept.attribute.into(), child);
        child
    }

    fn meet(&mut self, parent: usize, &InputRecord { attribute, is_member, .. }: &InputRecord) -> Option<Node> {
        let above = &self.nodes[parent];
        let (kind, is_hop) = match &above.fields {
            Some(fields) => (Some(kinds::field(fields, attribute)?), fields[attribute] == Kind::Same),
            None => (None, false),
        };
        let is_set = kind.as_ref().map_or(is_member, |kind| matches!(kind, Kind::Set(_)));
        let depth = above.depth + 1;
        let hops = above.hops + usize::from(is_hop);
        let is_readable = if parent == 0 { is_free_name(attribute) } else { is_name(attribute) };
        let is_too_far = depth > MAX_DEPTH || hops > MAX_HOPS || self.nodes.len() > MAX_PATHS;
        if !is_readable || is_too_far || is_set && above.table > 0 {
            return None;
        }
        let mut path = joined(&above.path, attribute);
        let mut table = above.table;
        if is_set {
            table = self.tables.len();
            self.tables.push(Table { path: std::mem::take(&mut path), ..Table::default() });
        }
        let fields = kind.as_ref().and_then(kinds::fields).cloned();
        Some(Node { path, table, kind, fields, is_set, depth, hops, ..Node::default() })
    }
}

/// The values that are there, each once and in order, with how often it occurs.
pub(super) fn tally(values: impl IntoIterator<Item = f32>) -> Vec<(f32, usize)> {
    let mut known: Vec<_> = values.into_iter().filter(|value| !value.is_nan()).collect();
    known.sort_unstable_by(f32::total_cmp);
    known.chunk_by(|one, other| one == other).map(|same| (same[0], same.len())).collect()
}

//! A rule's conditions. Most rules of a large program are rows of a table or chunks, and those are kept in a compact form.

use std::{
    fmt,
    ops::Deref,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Condition, Pattern, Position, Tests};

/// The left-hand side of a [`Rule`](super::Rule). It reads as a slice, and its clones share it.
#[derive(Clone)]
pub struct Conditions(Form);

#[derive(Clone)]
enum Form {
    Listed(Arc<[Condition]>),
    Compact(Arc<Compact>),
}

struct Compact {
    source: Source,
    /// The list, once someone has borrowed it.
    listed: OnceLock<Arc<[Condition]>>,
}

enum Source {
    Row(Arc<Table>, usize),
    /// A list of [`Unplaced`] conditions, which all have this position.
    Bytes(Box<[u8]>, Position),
}

/// Conditions that differ only in the constants that some of them test for: one row for each combination.
#[derive(Debug)]
pub struct Table {
    first: Arc<[Condition]>,
    columns: Vec<Column>,
}

/// The values that one condition of a [`Table`] takes.
#[derive(Debug)]
pub struct Column {
    /// The condition's place in the list.
    pub condition: usize,
    /// Each tests for one constant.
    pub values: Vec<Tests>,
}

impl Table {
    /// `None` unless each column has values, all of them plain constants, and a positive condition of its own.
    pub fn new(conditions: &[Condition], columns: Vec<Column>) -> Option<Self> {
        let mut first = conditions.to_vec();
        let mut is_taken = vec![false; first.len()];
        for Column { condition, values } in &columns {
            let Condition::Present(pattern) = first.get_mut(*condition)? else { return None };
            for value in values.iter().rev() {
                pattern.value = value.clone();
                pattern.constant_value()?;
            }
            if values.is_empty() || std::mem::replace(&mut is_taken[*condition], true) {
                return None;
            }
        }
        Some(Self { first: first.into(), columns })
    }

    /// The place of each column's condition, with its value in the row of this number. The first column varies fastest.
    pub(crate) fn values(&self, mut row: usize) -> impl Iterator<Item = (usize, &Tests)> {
        self.columns.iter().map(move |Column { condition, values }| {
            let value = &values[row % values.len()];
            row /= values.len();
            (*condition, value)
        })
    }

    fn row(&self, row: usize) -> Arc<[Condition]> {
        let mut conditions = self.first.clone();
        let own = Arc::make_mut(&mut conditions);
        for (place, value) in self.values(row) {
            if let Condition::Present(pattern) = &mut own[place] {
                pattern.value = value.clone();
            }
        }
        conditions
    }
}

/// A condition without its position.
#[derive(Serialize, Deserialize)]
enum Unplaced {
    Present { fields: [Tests; 3], state: bool, acceptable: bool },
    Absent(Vec<Unplaced>),
}

impl Unplaced {
    /// `None` if any of them is not at `position`.
    fn all(conditions: &[Condition], position: &Position) -> Option<Vec<Self>> {
        let unplace = |condition: &Condition| match condition {
            _ if condition.position() != position => None,
            &Condition::Present(Pattern { ref identifier, ref attribute, ref value, state, acceptable, .. }) => {
                Some(Self::Present { fields: [identifier, attribute, value].map(Tests::clone), state, acceptable })
            }
            Condition::Absent(inner, _) => Some(Self::Absent(Self::all(inner, position)?)),
        };
        conditions.iter().map(unplace).collect()
    }

    fn at(self, position: &Position) -> Condition {
        match self {
            Self::Present { fields: [identifier, attribute, value], state, acceptable } => {
                Condition::Present(Pattern {
                    state,
                    identifier,
                    attribute,
                    value,
                    acceptable,
                    position: position.clone(),
                })
            }
            Self::Absent(inner) => {
                Condition::Absent(inner.into_iter().map(|it| it.at(position)).collect(), position.clone())
            }
        }
    }
}

impl Source {
    fn list(&self) -> Arc<[Condition]> {
        match self {
            Self::Row(table, row) => table.row(*row),
            Self::Bytes(bytes, position) => {
                let conditions: Vec<Unplaced> = postcard::from_bytes(bytes).expect("they were written so");
                conditions.into_iter().map(|condition| condition.at(position)).collect()
            }
        }
    }
}

impl Conditions {
    /// The row of a table that has this number, from 0.
    pub fn row(table: &Arc<Table>, row: usize) -> Self {
        Self::compact(Source::Row(table.clone(), row))
    }

    fn compact(source: Source) -> Self {
        Self(Form::Compact(Arc::new(Compact { source, listed: OnceLock::new() })))
    }

    /// The table that they are a row of, and the row's number.
    pub(crate) fn as_row(&self) -> Option<(&Arc<Table>, usize)> {
        let Form::Compact(compact) = &self.0 else { return None };
        if let Source::Row(table, row) = &compact.source { Some((table, *row)) } else { None }
    }

    /// Keeps them as bytes, if they all have one position, as a learned rule's do. Returns how many bytes those are.
    pub(crate) fn pack(&mut self) -> Option<usize> {
        let position = self.first()?.position().clone();
        let bytes = postcard::to_stdvec(&Unplaced::all(self, &position)?).ok()?;
        let length = bytes.len();
        *self = Self::compact(Source::Bytes(bytes.into(), position));
        Some(length)
    }

    /// Whether reading them as a slice makes them take more room from then on.
    pub(super) fn is_compact(&self) -> bool {
        matches!(self.0, Form::Compact(_))
    }

    /// A list for one look, which leaves compact conditions so.
    pub(super) fn list(&self) -> Arc<[Condition]> {
        match &self.0 {
            Form::Listed(conditions) => conditions.clone(),
            Form::Compact(compact) => compact.listed.get().cloned().unwrap_or_else(|| compact.source.list()),
        }
    }

    /// Like [`list`](Self::list), but the constants that a table's row tests for may be another row's.
    pub(super) fn outline(&self) -> Arc<[Condition]> {
        self.as_row().map_or_else(|| self.list(), |(table, _)| table.first.clone())
    }

    /// The conditions, to change. They are first copied if they are shared.
    pub fn make_mut(&mut self) -> &mut [Condition] {
        if self.is_compact() {
            self.0 = Form::Listed(self.list());
        }
        let Form::Listed(conditions) = &mut self.0 else { unreachable!("they have just been listed") };
        Arc::make_mut(conditions)
    }
}

impl Deref for Conditions {
    type Target = [Condition];

    #[inline]
    fn deref(&self) -> &[Condition] {
        match &self.0 {
            Form::Listed(conditions) => conditions,
            Form::Compact(compact) => compact.listed.get_or_init(|| compact.source.list()),
        }
    }
}

impl Default for Conditions {
    fn default() -> Self {
        Self(Form::Listed(Arc::default()))
    }
}

impl From<Arc<[Condition]>> for Conditions {
    fn from(conditions: Arc<[Condition]>) -> Self {
        Self(Form::Listed(conditions))
    }
}

impl From<Vec<Condition>> for Conditions {
    fn from(conditions: Vec<Condition>) -> Self {
        Self(Form::Listed(conditions.into()))
    }
}

impl FromIterator<Condition> for Conditions {
    fn from_iter<I: IntoIterator<Item = Condition>>(conditions: I) -> Self {
        Self(Form::Listed(conditions.into_iter().collect()))
    }
}

impl PartialEq for Conditions {
    fn eq(&self, other: &Self) -> bool {
        self.list() == other.list()
    }
}

impl fmt::Debug for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list().fmt(f)
    }
}

/// They are stored as a list, whatever their form.
impl Serialize for Conditions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.list().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Conditions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}

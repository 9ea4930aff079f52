//! A query's cue: the elements under `^query` and `^neg-query`, as a graph without cycles.

use foldhash::{HashMap, HashSet};

use super::graph::Graph;
use crate::{
    memory::{Memory, ObjectId, WmeId, WmeRecord, object_of},
    symbol::SharedSymbols,
};

/// How deeply a cue's objects may nest.
const MAX_DEPTH: usize = 200;

/// A cue nests more deeply than this.
pub(crate) struct TooDeep(pub(crate) usize);

/// What an element of a cue asks of its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// This constant. `None` if no episode has it.
    Constant(Option<u32>),
    /// Any node. The cue's own object has no elements.
    AnyNode,
    /// A node that fits the variable at this place.
    Variable(usize),
}

/// One element of a cue.
pub(super) struct Literal {
    pub(super) element: WmeId,
    /// The place of the variable that it belongs to.
    pub(super) owner: usize,
    /// `None` if no episode has it.
    pub(super) attribute: Option<u32>,
    pub(super) wanted: Wanted,
    /// Its value, if that is an object.
    pub(super) object: Option<ObjectId>,
    pub(super) is_negative: bool,
    /// What it adds to the score, if it is a leaf.
    pub(super) weight: f64,
}

impl Literal {
    pub(super) fn is_leaf(&self) -> bool {
        !matches!(self.wanted, Wanted::Variable(_))
    }
}

/// An object of a cue that has elements.
#[derive(Default)]
pub(super) struct Variable {
    /// The places of its literals.
    pub(super) literals: Vec<usize>,
    /// How many literals lead to it. A node fits it only while all of them lead to that node.
    pub(super) incoming: u32,
}

pub(crate) struct Cue {
    /// Each comes after those of its value.
    pub(super) literals: Vec<Literal>,
    /// The first stands for the top state.
    pub(super) variables: Vec<Variable>,
}

struct Reader<'a> {
    memory: &'a Memory,
    symbols: &'a SharedSymbols,
    graph: &'a Graph,
    cue: Cue,
    variables: HashMap<ObjectId, usize>,
    /// The objects on the way to the one in hand. An element that leads back to one of them is left out.
    path: HashSet<ObjectId>,
    is_negative: bool,
}

impl Cue {
    /// `weigh` gives what one of its elements counts for.
    pub(crate) fn read(
        memory: &Memory,
        symbols: &SharedSymbols,
        graph: &Graph,
        (query, negative): (ObjectId, Option<ObjectId>),
        weigh: impl Fn(WmeId) -> f64,
    ) -> Result<Self, TooDeep> {
        let cue = Self { literals: Vec::new(), variables: vec![Variable { literals: Vec::new(), incoming: 1 }] };
        let path = [query].into_iter().chain(negative).collect();
        let mut reader =
            Reader { memory, symbols, graph, cue, variables: HashMap::default(), path, is_negative: false };
        reader.read_elements(query, 0)?;
        if let Some(negative) = negative.filter(|&negative| negative != query) {
            reader.is_negative = true;
            reader.read_elements(negative, 0)?;
        }
        for literal in reader.cue.literals.iter_mut().filter(|literal| literal.is_leaf()) {
            literal.weight = if literal.is_negative { -weigh(literal.element) } else { weigh(literal.element) };
        }
        Ok(reader.cue)
    }

    pub(crate) fn elements(&self) -> impl Iterator<Item = WmeId> {
        self.literals.iter().map(|literal| literal.element)
    }

    pub(super) fn leaves(&self) -> impl Iterator<Item = &Literal> {
        self.literals.iter().filter(|literal| literal.is_leaf())
    }

    /// How many of its elements have no elements under them.
    pub(crate) fn size(&self) -> usize {
        self.leaves().count()
    }

    /// The score of an episode that has all that it asks for, and nothing that it asks against.
    pub(crate) fn perfect_score(&self) -> f64 {
        self.leaves().filter(|leaf| !leaf.is_negative).map(|leaf| leaf.weight).sum()
    }
}

impl Reader<'_> {
    fn read_elements(&mut self, object: ObjectId, owner: usize) -> Result<(), TooDeep> {
        let Self { memory, symbols, graph, .. } = *self;
        let find = |value| graph.constants.find(memory.symbol(symbols, value));
        for element in memory.augmentations(object) {
            let WmeRecord { attribute, value, .. } = memory.elements[element];
            let wanted = match object_of(value) {
                None => Some(Wanted::Constant(find(value))),
                Some(child) => self.read_object(child)?,
            };
            let Some(wanted) = wanted else { continue };
            if let Wanted::Variable(variable) = wanted {
                self.cue.variables[variable].incoming += 1;
            }
            self.cue.variables[owner].literals.push(self.cue.literals.len());
            self.cue.literals.push(Literal {
                element,
                owner,
                attribute: Some(attribute).filter(|&it| object_of(it).is_none()).and_then(find),
                wanted,
                object: object_of(value),
                is_negative: self.is_negative,
                weight: 0.0,
            });
        }
        Ok(())
    }

    /// `None` for an object that closes a cycle, or whose elements all do.
    fn read_object(&mut self, object: ObjectId) -> Result<Option<Wanted>, TooDeep> {
        if self.path.contains(&object) {
            return Ok(None);
        } else if !self.memory.filed_under(object).any(|element| self.memory.elements[element].is_present()) {
            return Ok(Some(Wanted::AnyNode));
        } else if self.path.len() > MAX_DEPTH {
            return Err(TooDeep(MAX_DEPTH));
        }
        let next = self.cue.variables.len();
        let variable = *self.variables.entry(object).or_insert(next);
        if variable == next {
            self.cue.variables.push(Variable::default());
            self.path.insert(object);
            self.read_elements(object, variable)?;
            self.path.remove(&object);
        }
        Ok((!self.cue.variables[variable].literals.is_empty()).then_some(Wanted::Variable(variable)))
    }
}

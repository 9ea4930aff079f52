//! The input filter: which sensors any rule could read, laid out for a quick look-up of each one in every reading.

use super::{names::Names, plan::ReadAttributes};
use crate::symbol::{SharedSymbols, Value};

/// How much of one sensed object the rules could read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FilterNode {
    Everything,
    /// The attributes in this table of the [`InputFilter`].
    Part(u32),
    Nothing,
}

#[derive(Clone)]
pub(crate) struct InputFilter {
    /// The node of the input link itself.
    pub(crate) root: FilterNode,
    /// For each object that is read in part, the node of each attribute that is read.
    tables: Box<[Names<(Value, FilterNode)>]>,
}

impl InputFilter {
    /// The first of the `objects` is the input link.
    pub(super) fn new(objects: &[ReadAttributes], symbols: &SharedSymbols) -> Self {
        let node =
            |index: usize| if objects[index].whole { FilterNode::Everything } else { FilterNode::Part(index as u32) };
        let table = |object: &ReadAttributes| {
            let named = |(&attribute, &child): (&Value, &usize)| {
                Some((symbols.get(attribute.as_shared()?).as_text()?, (attribute, node(child))))
            };
            Names::new(Vec::from_iter(object.children.iter().filter_map(named)).into_iter())
        };
        Self { root: node(0), tables: objects.iter().map(table).collect() }
    }

    /// The node that an attribute leads to in the table of a [`FilterNode::Part`], and the attribute's value if the look-up has found it.
    #[inline(always)]
    pub(crate) fn child(&self, table: u32, attribute: &str) -> (FilterNode, Option<Value>) {
        match self.tables[table as usize].find(attribute) {
            Some((attribute, child)) => (child, Some(attribute)),
            None => (FilterNode::Nothing, None),
        }
    }
}

//! The match network: its nodes, and the ways on from each.
//!
//! Most nodes have one way on, which they hold themselves. So a node fills one line of the processor's cache, and a chain
//! of conditions takes no other memory.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::plan::{Check, Operand, Place};
use crate::{store::Layered, symbol::Value};

pub(crate) type NodeId = u32;

/// Which elements a join looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(crate) enum Source {
    /// Those of one identifier and attribute.
    Slot(Place, Value),
    /// Those of one identifier, and of the attribute that is bound at the second place.
    BoundSlot(Place, Place),
    /// Those of one identifier.
    Object(Place),
    /// Those of any identifier with this attribute, which may be `ANY_ATTRIBUTE` or `PROPOSALS`.
    Everywhere { states_only: bool, attribute: Value },
    /// Those of any identifier with the attribute that is bound at a place.
    BoundEverywhere { states_only: bool, attribute: Place },
}

impl Source {
    /// The elements of an identifier and an attribute, either of which may be unknown.
    pub(super) fn new(identifier: Option<Place>, attribute: Option<Operand>, states_only: bool) -> Self {
        match (identifier, attribute) {
            (Some(identifier), Some(Operand::Constant(attribute))) => Self::Slot(identifier, attribute),
            (Some(identifier), Some(Operand::Bound(attribute))) => Self::BoundSlot(identifier, attribute),
            (Some(identifier), None) => Self::Object(identifier),
            (None, Some(Operand::Constant(attribute))) => Self::Everywhere { attribute, states_only },
            (None, Some(Operand::Bound(attribute))) => Self::BoundEverywhere { attribute, states_only },
            (None, None) => Self::Everywhere { attribute: Value::ANY_ATTRIBUTE, states_only },
        }
    }

    /// Its identifier and attribute, if it is one slot.
    #[inline(always)]
    pub(crate) fn slot(self) -> Option<(Place, Operand)> {
        match self {
            Self::Slot(identifier, attribute) => Some((identifier, Operand::Constant(attribute))),
            Self::BoundSlot(identifier, attribute) => Some((identifier, Operand::Bound(attribute))),
            _ => None,
        }
    }

    /// Its attribute, and whether it is only of states, if it has no identifier.
    #[inline(always)]
    pub(crate) fn everywhere(self) -> Option<(Operand, bool)> {
        match self {
            Self::Everywhere { attribute, states_only } => Some((Operand::Constant(attribute), states_only)),
            Self::BoundEverywhere { attribute, states_only } => Some((Operand::Bound(attribute), states_only)),
            _ => None,
        }
    }
}

/// The attributes and values that every rule goes on to demand of the object that a join finds.
pub(crate) type JoinIndexKey = Box<[(Value, Place)]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Role {
    /// Waits for elements.
    Join,
    /// A whole match of its rule.
    Terminal,
    /// A negation. Its join, or else its [`inner`](Branches::inner) node, starts a search for blockers. While there are
    /// none, it goes on to [`then`](Branches::then).
    Negative,
    /// A whole match of a negation's conditions. It blocks the negative node at that depth.
    Blocker { negative_depth: u16 },
    /// Something that a justification rests on.
    Ground,
    /// Only holds an element and children.
    Holder,
}

/// One way on from a join, for the elements that pass its checks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Arm {
    pub(crate) checks: Box<[Check]>,
    pub(crate) successors: SmallVec<[NodeId; 4]>,
}

/// All the conditions, of any number of rules, that look at the same elements after the same partial match.
#[derive(Clone, Debug, Default)]
pub(crate) struct Branches {
    /// Arms that demand a constant value, sorted by it.
    pub(crate) keyed: Vec<(Value, Arm)>,
    pub(crate) general: SmallVec<[Arm; 1]>,
    pub(crate) index_key: JoinIndexKey,
    /// These two are a negative node's.
    pub(crate) inner: Option<NodeId>,
    pub(crate) then: SmallVec<[NodeId; 4]>,
}

impl Branches {
    /// The arms that demand exactly `value`.
    #[inline(always)]
    pub(crate) fn keyed_on(&self, value: Value) -> &[(Value, Arm)] {
        match &self.keyed[..] {
            [] => &[],
            [only] if only.0 == value => &self.keyed,
            [_] => &[],
            _ => self.search(value),
        }
    }

    #[inline(never)]
    fn search(&self, value: Value) -> &[(Value, Arm)] {
        // A few keys are quicker to read through than to halve, since no load waits for the one before.
        let is_before = |(key, _): &(Value, Arm)| *key < value;
        let first = match self.keyed.len() {
            ..=8 => self.keyed.iter().take_while(|arm| is_before(arm)).count(),
            _ => self.keyed.partition_point(is_before),
        };
        let rest = &self.keyed[first..];
        &rest[..rest.iter().position(|(key, _)| *key != value).unwrap_or(rest.len())]
    }
}

#[derive(Clone, Debug, Default)]
#[repr(u8)]
pub(crate) enum Ways {
    /// One arm with one successor. If it is not `is_keyed`, any value will do. Until the successor has been made, it is 0.
    One {
        is_keyed: bool,
        successor: NodeId,
        key: Value,
        checks: Box<[Check]>,
    },
    Many(Box<Branches>),
    #[default]
    None,
}

impl Ways {
    pub(super) fn one(key: Option<Value>, checks: &[Check], successor: NodeId) -> Self {
        Self::One { is_keyed: key.is_some(), successor, key: key.unwrap_or_default(), checks: checks.into() }
    }

    /// Its branches, to add to. It takes that form if it had another.
    pub(super) fn branch(&mut self) -> &mut Branches {
        if !matches!(self, Self::Many(_)) {
            let mut branches = Branches::default();
            if let Self::One { is_keyed, successor, key, checks } = std::mem::take(self) {
                let arm = Arm { checks, successors: [successor].into_iter().filter(|&it| it != 0).collect() };
                if is_keyed { branches.keyed = vec![(key, arm)] } else { branches.general.push(arm) }
            }
            *self = Self::Many(Box::new(branches));
        }
        let Self::Many(branches) = self else { unreachable!("it has just been given branches") };
        branches
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) role: Role,
    pub(crate) source: Option<Source>,
    pub(crate) ways: Ways,
    /// How many tokens stand above this node's tokens.
    pub(crate) depth: u16,
    /// Whether it is in the `then` of a negative node.
    pub(crate) follows_negative: bool,
    /// The first rule that needed it, to blame for its tokens.
    pub(crate) rule: u32,
}

const _: () = assert!(size_of::<Node>() <= 64);

impl Node {
    #[inline(always)]
    pub(crate) fn branches(&self) -> Option<&Branches> {
        if let Ways::Many(branches) = &self.ways { Some(branches) } else { None }
    }

    #[inline(always)]
    pub(crate) fn index_key(&self) -> &[(Value, Place)] {
        self.branches().map_or(&[], |branches| &branches.index_key)
    }

    /// Each arm's key, checks and successors. Those with keys come first.
    pub(crate) fn arms(&self) -> impl Iterator<Item = (Option<Value>, &[Check], &[NodeId])> + Clone {
        let only = match &self.ways {
            Ways::One { is_keyed, successor, key, checks } => {
                Some((is_keyed.then_some(*key), &checks[..], std::slice::from_ref(successor)))
            }
            _ => None,
        };
        let (keyed, general) = self.branches().map_or((&[][..], &[][..]), |it| (&it.keyed[..], &it.general[..]));
        let arms = keyed.iter().map(|(key, arm)| (Some(*key), arm)).chain(general.iter().map(|arm| (None, arm)));
        only.into_iter().chain(arms.map(|(key, arm)| (key, &arm.checks[..], &arm.successors[..])))
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = NodeId> {
        let negative = self.branches().into_iter().flat_map(|it| it.then.iter().chain(&it.inner));
        self.arms().flat_map(|(.., successors)| successors).chain(negative).copied()
    }
}

/// The joins for first conditions. They need no tokens: each new element is offered to those of its attribute.
#[derive(Clone, Debug, Default)]
pub(crate) struct Roots {
    /// By the attribute's index in the shared symbol table; 0 for none.
    pub(crate) by_symbol: Vec<NodeId>,
    /// For numeric attributes.
    pub(crate) by_value: HashMap<Value, NodeId>,
    pub(crate) any_attribute: NodeId,
    pub(crate) proposals: NodeId,
    pub(crate) used: bool,
}

/// The match network: a tree of nodes in which rules with the same first conditions share their nodes. Those of the
/// rules that an agent learns are its own, and hang from its own copies of the first conditions' joins.
#[derive(Clone, Debug, Default)]
pub(crate) struct Network {
    pub(crate) nodes: Layered<Node>,
    pub(crate) state_roots: Roots,
    pub(crate) other_roots: Roots,
    pub(crate) negations: Layered<Negation>,
    /// One more than the deepest place.
    pub(crate) path_length: usize,
}

impl Network {
    pub(crate) const HOLDER: NodeId = 0;
    pub(crate) const GROUND: NodeId = 1;
    /// A ground that stands while the negative node of a [`Negation`] is unblocked.
    pub(crate) const NEGATED_GROUND: NodeId = 2;
}

/// Where a rule that is added to a network in use leaves the nodes that already have tokens.
pub(crate) enum Graft {
    /// At its first condition. The node has only the new rule's way on.
    Root(Node),
    /// At the join of this number, for which the node stands with only the new way on.
    Join(NodeId, Node),
    /// Behind a negative node, with the new successor.
    Negative(NodeId, NodeId),
}

/// A rule's negation compiled on its own, so that a justification can watch it after the rule's match has gone.
#[derive(Clone, Debug)]
pub(crate) struct Negation {
    /// Its token ends a chain that holds one argument at each depth.
    pub(crate) negative: NodeId,
    /// The arguments that must be among a justification's grounds for the negation to be part of it.
    pub(crate) anchors: Box<[u16]>,
    /// The first rule that has it, and its place in that rule's [`negations`](super::plan::RulePlan::negations).
    pub(crate) first_use: (u32, u32),
}

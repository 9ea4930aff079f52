//! Compiled rules: the match network and the actions. A plan holds no match state, so all agents share one.
//!
//! The enums that the hot loops branch on are `repr(u8)`, since a tag in a niche takes several instructions to read.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

pub(crate) use crate::memory::Field;
use crate::{
    functions::Function,
    program::{Preference, Relation, Support},
    store::Layered,
    symbol::Value,
};

/// Where a variable's value is: a field of the element matched at some depth of the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) depth: u16,
    pub(crate) field: Field,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Operand {
    Constant(Value),
    Bound(Place),
}

/// A test on elements already matched.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Check {
    Equal(Place, Operand),
    Compare(Place, Relation, Operand),
    /// The values are sorted.
    OneOf(Place, Box<[Value]>),
    IsState(Place),
}

/// Which elements a join looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(crate) enum Source {
    /// Those of one identifier and attribute.
    Slot(Place, Operand),
    /// Those of one identifier.
    Object(Place),
    /// Those of any identifier with this attribute, which may be `ANY_ATTRIBUTE` or `PROPOSALS`.
    Everywhere { attribute: Operand, states_only: bool },
}

pub(crate) type NodeId = u32;

/// The attributes and values that every rule goes on to demand of the object that a join finds.
pub(crate) type JoinIndexKey = Box<[(Value, Place)]>;

/// One way on from a join.
#[derive(Clone, Debug, Default)]
pub(crate) struct Arm {
    pub(crate) checks: Box<[Check]>,
    pub(crate) successors: Vec<NodeId>,
}

/// All the conditions, of any number of rules, that look at the same elements after the same partial match.
#[derive(Clone, Debug, Default)]
pub(crate) struct Join {
    /// Arms that demand a constant value, sorted by it.
    pub(crate) keyed: Vec<(Value, Arm)>,
    pub(crate) general: Vec<Arm>,
}

impl Join {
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

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Role {
    /// Waits for elements.
    Join,
    /// A negation. Its join, or else its `inner` node, starts a search for blockers; while there are none, it
    /// continues to `then`.
    Negative { inner: Option<NodeId>, then: Vec<NodeId> },
    /// A whole match of a negation's conditions. It blocks the negative node at that depth.
    Blocker { negative_depth: u16 },
    /// A whole match of a rule.
    Terminal { rule: u32 },
    /// Something that a justification rests on.
    Ground,
    /// Only holds an element and children.
    Holder,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) role: Role,
    pub(crate) source: Option<Source>,
    pub(crate) join: Join,
    pub(crate) index_key: JoinIndexKey,
    /// How many tokens stand above this node's tokens.
    pub(crate) depth: u16,
    /// Whether it is in the `then` of a negative node.
    pub(crate) follows_negative: bool,
    /// The first rule that needed it, to blame for its tokens.
    pub(crate) rule: u32,
}

impl Node {
    pub(crate) fn children(&self) -> impl Iterator<Item = NodeId> {
        let (inner, then) =
            if let Role::Negative { inner, then } = &self.role { (*inner, &then[..]) } else { (None, &[][..]) };
        let arms = self.join.keyed.iter().map(|(_, arm)| arm).chain(&self.join.general);
        arms.flat_map(|arm| &arm.successors).chain(then).copied().chain(inner)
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
    /// The first rule that has it, and its place in that rule's [`negations`](RulePlan::negations).
    pub(crate) first_use: (u32, u32),
}

/// A [`Negation`] and where a rule finds its arguments, as (index in [`RulePlan::matched`], field).
#[derive(Clone, Debug)]
pub(crate) struct NegationUse {
    pub(crate) negation: u32,
    pub(crate) arguments: Box<[(u16, Field)]>,
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Formula {
    Constant(Value),
    Bound(Place),
    /// The firing's new identifier of this number, made on first use.
    New {
        number: u16,
        letter: u8,
    },
    Call(Box<Application>),
}

/// A call of a function. It is kept apart so that a formula is small.
#[derive(Clone, Debug)]
pub(crate) struct Application {
    pub(crate) function: Function,
    pub(crate) arguments: Box<[Formula]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum PreferenceKind {
    #[default]
    Acceptable,
    Reject,
    Require,
    Prohibit,
    Best,
    Worst,
    Indifferent,
    Better,
    Worse,
    BinaryIndifferent,
    NumericIndifferent,
    Rank,
    Bonus,
    Multiplier,
    /// Not an author's preference: it keeps the second operator of a binary preference linked and findable.
    Referent,
}

impl From<&Preference> for PreferenceKind {
    fn from(preference: &Preference) -> Self {
        match preference {
            Preference::Acceptable => Self::Acceptable,
            Preference::Reject => Self::Reject,
            Preference::Require => Self::Require,
            Preference::Prohibit => Self::Prohibit,
            Preference::Best => Self::Best,
            Preference::Worst => Self::Worst,
            Preference::Indifferent => Self::Indifferent,
            Preference::Better(_) => Self::Better,
            Preference::Worse(_) => Self::Worse,
            Preference::IndifferentTo(_) => Self::BinaryIndifferent,
            Preference::Rank(_) => Self::Rank,
            Preference::Bonus(_) => Self::Bonus,
            Preference::Multiplier(_) => Self::Multiplier,
        }
    }
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Instruction {
    /// `action` is its place among the author's actions.
    Prefer {
        identifier: Formula,
        attribute: Formula,
        value: Formula,
        kind: PreferenceKind,
        referent: Option<Box<Formula>>,
        action: u16,
    },
    Call(Formula),
    /// All that a template does: it adds a rule.
    Template,
}

/// What is needed to schedule and fire one rule.
#[derive(Clone, Debug)]
pub(crate) struct RulePlan {
    /// The depths of the positive conditions, in the author's order.
    pub(crate) matched: Box<[u16]>,
    /// `None` when it depends on the match.
    pub(crate) support: Option<Support>,
    /// The depths of the conditions that could match a selected operator.
    pub(crate) operator_tests: Box<[u16]>,
    /// The matched identifiers that the actions change.
    pub(crate) targets: Box<[Place]>,
    /// The identifiers that get an acceptable `^operator`.
    pub(crate) proposes_for: Box<[Place]>,
    pub(crate) instructions: Box<[Instruction]>,
    pub(crate) new_identifiers: u16,
    pub(crate) negations: Box<[NegationUse]>,
    pub(crate) interrupt: bool,
}

/// Which attributes of one sensed object the rules could read.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReadAttributes {
    /// All of them, and all that lies below.
    pub(crate) whole: bool,
    /// Otherwise these, each with the index of its own entry.
    pub(crate) children: HashMap<Value, usize>,
}

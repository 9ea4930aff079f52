//! Merges sequences of steps into one tree of nodes.

use foldhash::HashMap;

use super::steps::{LooseNegation, Step};
use crate::{
    compile::{
        network::{Arm, Graft, JoinIndexKey, Negation, Network, Node, NodeId, Role, Source, Ways},
        plan::{Check, NegationUse},
    },
    symbol::Value,
};

/// A list of successors that is still growing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Outlet {
    /// By its place among the arms of the same key.
    Keyed(NodeId, Value, usize),
    General(NodeId, usize),
    Inner(NodeId),
    Then(NodeId),
}

impl Outlet {
    fn node(self) -> NodeId {
        let (Self::Keyed(node, ..) | Self::General(node, _) | Self::Inner(node) | Self::Then(node)) = self;
        node
    }
}

type ArmKey = (NodeId, Option<Value>, Box<[Check]>);

/// The first so many ways on from one place are found by reading them. Only the rest are entered in [`SharedPrefixes`].
const FEW: usize = 8;

/// Where the arms of a key start.
fn first_of(keyed: &[(Value, Arm)], key: Value) -> usize {
    keyed.partition_point(|(other, _)| *other < key)
}

/// An index of the parts of a network that later rules may share.
#[derive(Clone, Default)]
pub(super) struct SharedPrefixes {
    joins: HashMap<(Outlet, Source, JoinIndexKey), NodeId>,
    arms: HashMap<ArmKey, usize>,
    negatives: HashMap<(Outlet, Vec<Step>), NodeId>,
    negations: HashMap<(usize, Vec<Step>), u32>,
}

/// Adds one rule.
pub(super) struct Builder<'a> {
    network: &'a mut Network,
    prefixes: &'a mut SharedPrefixes,
    rule: u32,
    /// The nodes from this one on can have no tokens yet.
    first_new: NodeId,
    /// The way on to the first of those.
    stem: Option<(Outlet, NodeId)>,
}

pub(super) fn empty() -> Network {
    let mut network = Network::default();
    let mut prefixes = SharedPrefixes::default();
    let mut builder = Builder::new(&mut network, &mut prefixes, 0);
    let fixed = [Role::Holder, Role::Ground, Role::Ground].map(|role| builder.node(role, None, 0));
    debug_assert_eq!(fixed, [Network::HOLDER, Network::GROUND, Network::NEGATED_GROUND]);
    network.nodes[Network::NEGATED_GROUND as usize].follows_negative = true;
    network
}

impl<'a> Builder<'a> {
    pub(super) fn new(network: &'a mut Network, prefixes: &'a mut SharedPrefixes, rule: u32) -> Self {
        Self { network, prefixes, rule, first_new: 0, stem: None }
    }

    pub(super) fn add_rule(&mut self, steps: &[Step]) {
        let Some((Step::Join { source, key, checks, .. }, rest)) = steps.split_first() else {
            unreachable!("a rule starts with a positive condition")
        };
        let root = self.root(*source);
        self.first_new = self.network.nodes.len() as NodeId;
        let outlet = self.arm(root, *key, checks);
        self.chain(outlet, rest, 0, Role::Terminal);
    }

    /// Where the rule that was added leaves the older nodes.
    pub(super) fn graft(&mut self) -> Graft {
        let (outlet, successor) = self.stem.expect("every rule ends in a node of its own");
        let Some((key, checks, _)) = self.arm_at(outlet) else { return Graft::Negative(outlet.node(), successor) };
        let Node { source, depth, .. } = self.network.nodes[outlet.node() as usize];
        let ways = Ways::one(key, checks, successor);
        let node = Node { role: Role::Join, source, ways, depth, follows_negative: false, rule: self.rule };
        if self.network.nodes[successor as usize].depth == 0 {
            Graft::Root(node)
        } else {
            Graft::Join(outlet.node(), node)
        }
    }

    pub(super) fn add_negation(&mut self, place: u32, loose: &LooseNegation) -> NegationUse {
        let key = (loose.arguments.len(), loose.steps.clone());
        let negation = self.prefixes.negations.get(&key).copied().unwrap_or_else(|| {
            let negative = self.negative(&loose.steps, loose.arguments.len() as u16 - 1);
            self.network.nodes[negative as usize].ways.branch().then.push(Network::NEGATED_GROUND);
            self.network.negations.push(Negation {
                negative,
                anchors: loose.anchors.clone(),
                first_use: (self.rule, place),
            });
            self.network.negations.len() as u32 - 1
        });
        self.prefixes.negations.insert(key, negation);
        NegationUse { negation, arguments: loose.arguments.clone() }
    }

    fn node(&mut self, role: Role, source: Option<Source>, depth: u16) -> NodeId {
        self.network.path_length = self.network.path_length.max(usize::from(depth) + 2);
        self.network.nodes.push(Node {
            role,
            source,
            ways: Ways::None,
            depth,
            follows_negative: false,
            rule: self.rule,
        });
        self.network.nodes.len() as NodeId - 1
    }

    fn root(&mut self, source: Source) -> NodeId {
        let Source::Everywhere { attribute, states_only } = source else { unreachable!("nothing is bound yet") };
        let next = self.network.nodes.len() as NodeId;
        let roots = if states_only { &mut self.network.state_roots } else { &mut self.network.other_roots };
        roots.used = true;
        let root = match (attribute, attribute.as_shared()) {
            (Value::ANY_ATTRIBUTE, _) => &mut roots.any_attribute,
            (Value::PROPOSALS, _) => &mut roots.proposals,
            (_, Some(index)) => {
                roots.by_symbol.resize(roots.by_symbol.len().max(index as usize + 1), 0);
                &mut roots.by_symbol[index as usize]
            }
            (_, None) => roots.by_value.entry(attribute).or_default(),
        };
        if *root != 0 && *root as usize >= self.network.nodes.shared().len() {
            return *root;
        }
        // A root has no tokens, so a copy can take the place of one that is shared.
        let shared = std::mem::replace(root, next);
        self.node(Role::Join, Some(source), 0);
        if shared != 0 {
            self.network.nodes[next as usize].ways = self.network.nodes[shared as usize].ways.clone();
        }
        next
    }

    /// The key, the checks and the successors of an outlet that is an arm.
    fn arm_at(&self, outlet: Outlet) -> Option<(Option<Value>, &[Check], &[NodeId])> {
        let node = &self.network.nodes[outlet.node() as usize];
        let (key, arm) = match (outlet, node.branches()) {
            (Outlet::Inner(_) | Outlet::Then(_), _) => return None,
            (_, None) => return node.arms().next(),
            (Outlet::Keyed(_, key, place), Some(it)) => (Some(key), &it.keyed[first_of(&it.keyed, key) + place].1),
            (Outlet::General(_, place), Some(it)) => (None, &it.general[place]),
        };
        Some((key, &arm.checks, &arm.successors))
    }

    fn successors(&self, outlet: Outlet) -> &[NodeId] {
        match (outlet, self.network.nodes[outlet.node() as usize].branches()) {
            (Outlet::Then(_), Some(branches)) => &branches.then,
            _ => self.arm_at(outlet).map_or(&[], |(.., successors)| successors),
        }
    }

    fn attach(&mut self, outlet: Outlet, node: NodeId) {
        if outlet.node() < self.first_new {
            self.stem = Some((outlet, node));
        }
        self.network.nodes[node as usize].follows_negative = matches!(outlet, Outlet::Then(_));
        match (outlet, &mut self.network.nodes[outlet.node() as usize].ways) {
            (Outlet::Inner(_), ways) => ways.branch().inner = Some(node),
            (Outlet::Then(_), ways) => ways.branch().then.push(node),
            (_, Ways::One { successor: successor @ 0, .. }) => *successor = node,
            (Outlet::General(_, place), ways) => ways.branch().general[place].successors.push(node),
            (Outlet::Keyed(_, key, place), ways) => {
                let keyed = &mut ways.branch().keyed;
                let first = first_of(keyed, key);
                keyed[first + place].1.successors.push(node);
            }
        }
    }

    fn arm(&mut self, node: NodeId, key: Option<Value>, checks: &[Check]) -> Outlet {
        let outlet = |place| key.map_or(Outlet::General(node, place), |key| Outlet::Keyed(node, key, place));
        let own = &mut self.network.nodes[node as usize];
        if matches!(own.ways, Ways::None) {
            own.ways = Ways::one(key, checks, 0);
            return outlet(0);
        } else if own.branches().is_none() && own.arms().any(|arm| (arm.0, arm.1) == (key, checks)) {
            return outlet(0);
        }
        let join = own.ways.branch();
        let has_checks = |arm: &Arm| *arm.checks == *checks;
        let start = key.map_or(0, |key| first_of(&join.keyed, key));
        let (count, found) = match key {
            Some(key) => {
                let same = &join.keyed[start..join.keyed.partition_point(|(other, _)| *other <= key)];
                (same.len(), same.iter().take(FEW).position(|(_, arm)| has_checks(arm)))
            }
            None => (join.general.len(), join.general.iter().take(FEW).position(has_checks)),
        };
        let place = found.unwrap_or_else(|| match count {
            ..FEW => count,
            _ => *self.prefixes.arms.entry((node, key, checks.into())).or_insert(count),
        });
        if place == count {
            let arm = Arm { checks: checks.into(), ..Arm::default() };
            match key {
                Some(key) => {
                    // Most lists stay short, and a `Vec` would make room for twice as many.
                    if join.keyed.len() == join.keyed.capacity() {
                        join.keyed.reserve_exact(1 + join.keyed.len() / 2);
                    }
                    join.keyed.insert(start + count, (key, arm));
                }
                None => join.general.push(arm),
            }
        }
        outlet(place)
    }

    /// The join that hangs from an outlet and looks at these elements. It is added if there is none that may be changed.
    fn join(&mut self, outlet: Outlet, source: Source, index_key: &JoinIndexKey, depth: u16) -> NodeId {
        let successors = self.successors(outlet);
        let first = &successors[..successors.len().min(FEW)];
        let nodes = &self.network.nodes;
        let is_same = |&&id: &&NodeId| {
            let node = &nodes[id as usize];
            id as usize >= nodes.shared().len()
                && matches!(node.role, Role::Join)
                && node.source == Some(source)
                && *node.index_key() == **index_key
        };
        let next = nodes.len() as NodeId;
        let (found, count) = (first.iter().find(is_same).copied(), first.len());
        let node = found.unwrap_or_else(|| match count {
            ..FEW => next,
            _ => *self.prefixes.joins.entry((outlet, source, index_key.clone())).or_insert(next),
        });
        if node == next {
            self.node(Role::Join, Some(source), depth);
            self.attach(outlet, node);
            if !index_key.is_empty() {
                self.network.nodes[node as usize].ways.branch().index_key = index_key.clone();
            }
        }
        node
    }

    /// Hangs `steps` and then a node of role `end` from `outlet`, whose successors are at `depth`.
    fn chain(&mut self, mut outlet: Outlet, steps: &[Step], depth: u16, end: Role) {
        for (step, depth) in steps.iter().zip(depth..) {
            outlet = match step {
                Step::Join { source, key, checks, index_key } => {
                    let node = self.join(outlet, *source, index_key, depth);
                    self.arm(node, *key, checks)
                }
                Step::Negative(inner) => {
                    let key = (outlet, inner.clone());
                    Outlet::Then(self.prefixes.negatives.get(&key).copied().unwrap_or_else(|| {
                        let negative = self.negative(inner, depth);
                        self.attach(outlet, negative);
                        self.prefixes.negatives.insert(key, negative);
                        negative
                    }))
                }
            };
        }
        let node = self.node(end, None, depth + steps.len() as u16);
        self.attach(outlet, node);
    }

    fn negative(&mut self, steps: &[Step], depth: u16) -> NodeId {
        let blocker = Role::Blocker { negative_depth: depth };
        if let Some((Step::Join { source, key, checks, .. }, rest)) = steps.split_first() {
            let negative = self.node(Role::Negative, Some(*source), depth);
            let outlet = self.arm(negative, *key, checks);
            self.chain(outlet, rest, depth + 1, blocker);
            negative
        } else {
            let negative = self.node(Role::Negative, None, depth);
            self.chain(Outlet::Inner(negative), steps, depth + 1, blocker);
            negative
        }
    }
}

//! Merges sequences of steps into one tree of nodes.

use foldhash::HashMap;

use super::steps::{LooseNegation, Step};
use crate::{
    plan::{Arm, Check, Join, Negation, NegationUse, Network, Node, NodeId, Role, Roots, Source},
    value::Value,
};

/// A list of successors that is still growing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Outlet {
    Keyed(NodeId, usize),
    General(NodeId, usize),
    Inner(NodeId),
    Then(NodeId),
}

type ArmKey = (NodeId, Option<Value>, Box<[Check]>);

pub(super) struct Builder {
    network: Network,
    /// `None` stands for the root.
    joins: HashMap<(Option<Outlet>, Source), NodeId>,
    arms: HashMap<ArmKey, Outlet>,
    gates: HashMap<(Outlet, Vec<Step>), NodeId>,
    negations: HashMap<(usize, Vec<Step>), u32>,
    rule: u32,
}

impl Default for Builder {
    fn default() -> Self {
        let network = Network {
            nodes: Vec::new(),
            state_roots: Roots::default(),
            other_roots: Roots::default(),
            negations: Vec::new(),
            path_length: 0,
        };
        let (joins, arms, gates, negations) = Default::default();
        let mut builder = Self { network, joins, arms, gates, negations, rule: 0 };
        let fixed = [Role::Holder, Role::Ground, Role::Ground].map(|role| builder.node(role, None, 0));
        debug_assert_eq!(fixed, [Network::HOLDER, Network::GROUND, Network::GROUND_BEHIND_GATE]);
        builder.network.nodes[Network::GROUND_BEHIND_GATE as usize].behind_gate = true;
        builder
    }
}

impl Builder {
    pub(super) fn add_rule(&mut self, rule: u32, steps: &[Step]) {
        self.rule = rule;
        let Some((Step::Join { source, key, checks }, rest)) = steps.split_first() else {
            unreachable!("a rule starts with a positive condition")
        };
        let root = self.root(*source);
        let outlet = self.arm(root, *key, checks);
        self.chain(outlet, rest, 0, Role::Terminal { rule });
    }

    pub(super) fn add_negation(&mut self, rule: u32, place: u32, loose: &LooseNegation) -> NegationUse {
        self.rule = rule;
        let key = (loose.arguments.len(), loose.steps.clone());
        let negation = self.negations.get(&key).copied().unwrap_or_else(|| {
            let gate = self.gate(&loose.steps, loose.arguments.len() as u16 - 1);
            self.successors(Outlet::Then(gate)).expect("a gate has successors").push(Network::GROUND_BEHIND_GATE);
            self.network.negations.push(Negation { gate, anchors: loose.anchors.clone(), first_use: (rule, place) });
            self.network.negations.len() as u32 - 1
        });
        self.negations.insert(key, negation);
        NegationUse { negation, arguments: loose.arguments.clone() }
    }

    pub(super) fn finish(mut self) -> Network {
        for node in &mut self.network.nodes {
            node.join.keyed.sort_by_key(|(key, _)| *key);
        }
        self.network
    }

    fn node(&mut self, role: Role, source: Option<Source>, depth: u16) -> NodeId {
        self.network.path_length = self.network.path_length.max(usize::from(depth) + 2);
        self.network.nodes.push(Node {
            role,
            source,
            join: Join::default(),
            depth,
            behind_gate: false,
            rule: self.rule,
        });
        self.network.nodes.len() as NodeId - 1
    }

    fn root(&mut self, source: Source) -> NodeId {
        if let Some(&node) = self.joins.get(&(None, source)) {
            return node;
        }
        let Source::Everywhere { attribute, states_only } = source else { unreachable!("nothing is bound yet") };
        let node = self.node(Role::Join, None, 0);
        self.joins.insert((None, source), node);
        let roots = if states_only { &mut self.network.state_roots } else { &mut self.network.other_roots };
        roots.used = true;
        match (attribute, attribute.as_shared()) {
            (Value::ANY_ATTRIBUTE, _) => roots.any_attribute = node,
            (Value::PROPOSALS, _) => roots.proposals = node,
            (_, Some(index)) => {
                roots.by_symbol.resize(roots.by_symbol.len().max(index as usize + 1), 0);
                roots.by_symbol[index as usize] = node;
            }
            (_, None) => drop(roots.by_value.insert(attribute, node)),
        }
        node
    }

    fn successors(&mut self, outlet: Outlet) -> Option<&mut Vec<NodeId>> {
        let nodes = &mut self.network.nodes;
        match outlet {
            Outlet::Keyed(node, arm) => Some(&mut nodes[node as usize].join.keyed[arm].1.successors),
            Outlet::General(node, arm) => Some(&mut nodes[node as usize].join.general[arm].successors),
            Outlet::Then(node) => match &mut nodes[node as usize].role {
                Role::Gate { then, .. } => Some(then),
                _ => None,
            },
            Outlet::Inner(_) => None,
        }
    }

    fn attach(&mut self, outlet: Outlet, node: NodeId) {
        self.network.nodes[node as usize].behind_gate = matches!(outlet, Outlet::Then(_));
        if let Some(successors) = self.successors(outlet) {
            successors.push(node);
        } else if let Outlet::Inner(gate) = outlet
            && let Role::Gate { inner, .. } = &mut self.network.nodes[gate as usize].role
        {
            *inner = Some(node);
        }
    }

    fn arm(&mut self, node: NodeId, key: Option<Value>, checks: &[Check]) -> Outlet {
        let join = &mut self.network.nodes[node as usize].join;
        *self.arms.entry((node, key, checks.into())).or_insert_with(|| {
            let arm = Arm { checks: checks.into(), successors: Vec::new() };
            if let Some(key) = key {
                join.keyed.push((key, arm));
                Outlet::Keyed(node, join.keyed.len() - 1)
            } else {
                join.general.push(arm);
                Outlet::General(node, join.general.len() - 1)
            }
        })
    }

    /// Hangs `steps` and then a node of role `end` from `outlet`, whose successors are at `depth`.
    fn chain(&mut self, mut outlet: Outlet, steps: &[Step], depth: u16, end: Role) {
        for (step, depth) in steps.iter().zip(depth..) {
            outlet = match step {
                Step::Join { source, key, checks } => {
                    let node = self.joins.get(&(Some(outlet), *source)).copied().unwrap_or_else(|| {
                        let node = self.node(Role::Join, Some(*source), depth);
                        self.attach(outlet, node);
                        self.joins.insert((Some(outlet), *source), node);
                        node
                    });
                    self.arm(node, *key, checks)
                }
                Step::Gate(inner) => {
                    let key = (outlet, inner.clone());
                    Outlet::Then(self.gates.get(&key).copied().unwrap_or_else(|| {
                        let gate = self.gate(inner, depth);
                        self.attach(outlet, gate);
                        self.gates.insert(key, gate);
                        gate
                    }))
                }
            };
        }
        let node = self.node(end, None, depth + steps.len() as u16);
        self.attach(outlet, node);
    }

    fn gate(&mut self, steps: &[Step], depth: u16) -> NodeId {
        let role = Role::Gate { inner: None, then: Vec::new() };
        let blocker = Role::Blocker { gate_depth: depth };
        if let Some((Step::Join { source, key, checks }, rest)) = steps.split_first() {
            let gate = self.node(role, Some(*source), depth);
            let outlet = self.arm(gate, *key, checks);
            self.chain(outlet, rest, depth + 1, blocker);
            gate
        } else {
            let gate = self.node(role, None, depth);
            self.chain(Outlet::Inner(gate), steps, depth + 1, blocker);
            gate
        }
    }
}

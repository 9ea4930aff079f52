//! The tree of operators, with each use of a shared one written out.

use std::fmt::Write;

use tercel_engine::program::operators::Group;
use tercel_text::{Named, Text, closest};

use super::{
    design::{Design, distinct},
    file::{Operator, listed},
    tokens::{Checked, CompileError, NAME_RULE, error_at, is_name},
};

const MOST_OPERATORS: usize = 5_000;
/// Deeper than this, an agent with Soar rules beside its operators would pass its default budget of states.
const DEEPEST: usize = 90;

pub(in crate::operators) struct Node {
    pub(in crate::operators) name: Text,
    /// Such as `attack/fire`; empty for the root.
    pub(in crate::operators) path: String,
    /// Without its sub-operators.
    pub(in crate::operators) operator: Operator,
    /// The root is its own.
    pub(in crate::operators) parent: usize,
    pub(in crate::operators) children: Vec<usize>,
    pub(in crate::operators) group: Group,
}

/// A parent comes before its children, and the root first.
pub(in crate::operators) struct Tree {
    pub(in crate::operators) nodes: Vec<Node>,
    pub(in crate::operators) errors: Vec<CompileError>,
    /// The shared operators that something is like.
    pub(in crate::operators) used: foldhash::HashSet<String>,
}

impl Tree {
    pub(in crate::operators) fn new(design: &Design) -> Self {
        let mut tree = Self { nodes: Vec::new(), errors: Vec::new(), used: Default::default() };
        let name = Text { text: String::new(), at: design.start };
        if let Err(fatal) = tree.grow(&design.shared, name, design.root.clone(), 0, &mut Vec::new()) {
            tree.errors.push(fatal);
        }
        tree
    }

    /// `models` are the shared operators that those above are like.
    fn grow(
        &mut self,
        shared: &Named<Operator>,
        name: Text,
        mut operator: Operator,
        parent: usize,
        models: &mut Vec<String>,
    ) -> Checked<()> {
        let (index, outer) = (self.nodes.len(), models.len());
        let path = match self.nodes.get(parent).filter(|_| parent > 0) {
            Some(parent) => format!("{}/{}", parent.path, name.text),
            None => name.text.clone(),
        };
        if index > MOST_OPERATORS || path.split('/').count() > DEEPEST {
            return error_at(
                name.at,
                format!("a hierarchy has at most {MOST_OPERATORS} operators and {DEEPEST} levels"),
            );
        } else if index > 0 && !is_name(&name) {
            return error_at(name.at, NAME_RULE);
        } else if let Some(before) = &operator.before {
            return error_at(before.at, "`before` belongs in `add` and `change`; here, write the operators in order");
        }
        while let Some(like) = operator.model()? {
            let Some(model) = shared.get(&like).cloned() else {
                let fault = match operator.motive.filter(|_| models.len() == outer) {
                    Some(motive) => format!("there is no {} `{}`", motive.model_noun(), like.text),
                    None => format!("`{}` is not shared", like.text),
                };
                return error_at(like.at, fault + &closest(&like, shared.names()));
            };
            if let Some(start) = models.iter().position(|model| *model == like.text) {
                let cycle = models[start..].join(" -> ");
                return error_at(like.at, format!("the hierarchy has a cycle: {cycle} -> {}", like.text));
            }
            self.used.insert(like.text.clone());
            models.push(like.text);
            operator.copy(model);
        }
        operator.motive.clone().into_iter().for_each(|motive| motive.complete(&mut operator));
        let mut groups: Vec<_> = operator.groups().map(|(group, members)| (group, std::mem::take(members))).collect();
        let (group, members) = groups.pop().unwrap_or_default();
        if !groups.is_empty() {
            self.errors.push(CompileError(
                name.at,
                "an operator has only one of `operators`, `priority`, `script`, `try` and `plan`".into(),
            ));
        }
        distinct(&members)?;
        self.nodes.push(Node { name, path, operator, parent, children: Vec::new(), group });
        if index > 0 {
            self.nodes[parent].children.push(index);
        }
        members.0.into_iter().try_for_each(|(name, member)| self.grow(shared, name, member, index, models))?;
        models.truncate(outer);
        Ok(())
    }

    pub(in crate::operators) fn graphviz(&self) -> String {
        let escaped = |text: &str| {
            text.split_whitespace().collect::<Vec<_>>().join(" ").replace('\\', "\\\\").replace('"', "\\\"")
        };
        let mut graph = String::from("digraph operators {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n");
        graph += "  n0 [label=\"\", shape=point];\n";
        for (index, Node { name, operator, parent, .. }) in self.nodes.iter().enumerate().skip(1) {
            let mut label = name.text.clone();
            let fields = [
                ("each", listed(&operator.each)),
                ("pick", operator.pick.as_slice()),
                ("when", operator.when.as_slice()),
                ("for", operator.repeat.as_slice()),
                ("achieve", operator.achieve.as_slice()),
            ];
            for (field, texts) in fields.into_iter().chain([("claims", listed(&operator.claims))]) {
                texts.iter().for_each(|text| _ = write!(label, "\\n{field} {}", escaped(text)));
            }
            let siblings = &self.nodes[*parent];
            let place = siblings.children.partition_point(|&child| child <= index);
            let edge = match siblings.group {
                Group::Priority => format!(" [label=\"{place}\"]"),
                Group::Script => format!(" [label=\"step {place}\", style=dashed]"),
                Group::Try => format!(" [label=\"try {place}\", style=dashed]"),
                Group::Plan => " [style=dotted]".into(),
                _ => String::new(),
            };
            _ = writeln!(graph, "  n{index} [label=\"{label}\"];\n  n{parent} -> n{index}{edge};");
        }
        graph + "}\n"
    }
}

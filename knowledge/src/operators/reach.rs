//! Finds operators that can never be selected, and preferences that contradict one another.

use std::cmp::Ordering;

use tercel_engine::{Symbol, program::Constant};

use super::{
    compiler::Compiler,
    condition::holds,
    file::{Group, listed},
    hierarchy::Node,
    syntax::{Expression, Form, Parser, Preference, conditional, parse},
    tokens::error_at,
    value::Shape,
};

/// A path, a comparison and a constant.
type Demand = (String, &'static str, Constant);

fn path(expression: &Expression) -> Option<String> {
    match &expression.form {
        Form::Name(name) => Some(name.clone()),
        Form::Field(object, name) => Some(format!("{}.{name}", path(object)?)),
        _ => None,
    }
}

/// Whether some one value meets both demands.
fn are_compatible((_, mark, one): &Demand, (_, other_mark, other): &Demand) -> bool {
    let Some((one, other)) = Symbol::from(one).as_number().zip(Symbol::from(other).as_number()) else {
        let order = (one == other).then_some(Ordering::Equal);
        return (*mark != "==" || holds(other_mark, order)) && (*other_mark != "==" || holds(mark, order));
    };
    let trials = [f64::MIN, one, f64::midpoint(one, other), other, f64::MAX];
    trials.iter().any(|trial| holds(mark, trial.partial_cmp(&one)) && holds(other_mark, trial.partial_cmp(&other)))
}

/// Whether it is a candidate at all times, and clashes with all others.
fn is_ever_present(node: &Node) -> bool {
    let it = &node.operator;
    let texts = [&it.when, &it.until, &it.lasts].iter().all(|text| text.is_none());
    texts
        && it.motive.is_none()
        && [&it.each, &it.consider, &it.claims].iter().all(|texts| texts.is_none())
        && node.group != Group::Script
}

impl Compiler<'_> {
    fn literal(&self, expression: &Expression) -> Option<Constant> {
        match &expression.form {
            Form::Constant(constant) => Some(constant.clone()),
            Form::Binary("-", parts) => {
                let [left, right] = [0, 1].map(|side| Symbol::from(&self.literal(&parts[side])?).as_number());
                Some(Constant::Float(left? - right?))
            }
            Form::Name(name) => match &self.defined.get(name)?.as_ref()?.shape {
                Shape::Constant(constant) => Some(constant.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether a path surely has one value, so that it cannot meet opposite demands.
    fn is_single(&self, path: &str) -> bool {
        let mut steps = path.split('.');
        let first = steps.next().unwrap_or_default();
        let sensor = || Some(self.vocabulary?.sensors.get(first)?.clone().into());
        let typing = self.defined.get(first).and_then(|value| Some(value.as_ref()?.typing.clone())).or_else(sensor);
        let typing = steps.fold(typing, |typing, step| typing?.field(step, self.subject.1).ok());
        typing.is_some_and(|typing| !typing.is_set)
    }

    fn demands(&self, expression: &Expression, demands: &mut Vec<Demand>) {
        match &expression.form {
            Form::Binary("and", parts) => parts.iter().for_each(|part| self.demands(part, demands)),
            Form::Binary(mark @ ("==" | "!=" | "<" | "<=" | ">" | ">="), parts) => {
                demands.extend(
                    path(&parts[0]).zip(self.literal(&parts[1])).map(|(path, constant)| (path, *mark, constant)),
                );
            }
            Form::Not(inner) => demands.extend(path(inner).map(|path| (path, "==", "no".into()))),
            _ => demands.extend(path(expression).map(|path| (path, "!=", "no".into()))),
        }
    }

    fn rank(&self, node: &Node) -> Option<f64> {
        let Some(rank) = &node.operator.rank else { return node.operator.motive.is_none().then_some(0.0) };
        Symbol::from(&self.literal(&parse(rank, Parser::expression).ok()?)?).as_number()
    }

    pub(super) fn check_reach(&mut self) {
        let nodes = self.nodes;
        let mut demands: Vec<Vec<Demand>> = Vec::new();
        for node in nodes {
            let mut all = demands.get(node.parent).cloned().unwrap_or_default();
            let inherited = all.len();
            let when = node.operator.when.iter().filter_map(|when| parse(when, Parser::expression).ok());
            when.for_each(|when| self.demands(&when, &mut all));
            let clashes = |own: &&Demand| {
                all.iter().any(|other| other.0 == own.0 && !are_compatible(own, other)) && self.is_single(&own.0)
            };
            if let Some((path, ..)) = all[inherited..].iter().find(clashes) {
                self.warn(
                    node.name.at,
                    format!("`{}` can never be selected: no `{path}` meets all its conditions", node.path),
                );
            }
            demands.push(all);
            self.check_group(node);
        }
    }

    fn check_group(&mut self, node: &Node) {
        let members: Vec<_> = node.children.iter().map(|&child| &self.nodes[child]).collect();
        let mut better: Vec<Vec<usize>> = (0..members.len())
            .map(|own| if node.group == Group::Priority { (own + 1..members.len()).collect() } else { Vec::new() })
            .collect();
        for text in listed(&node.operator.prefer) {
            let Ok((Preference::Order(names), None)) = conditional(text, Parser::preference) else { continue };
            let place = |name: &str| members.iter().position(|member| member.name.text == name);
            let order: Vec<_> = names.iter().filter_map(|name| place(name)).collect();
            for (at, &one) in order.iter().enumerate() {
                better[one].extend(&order[at + 1..]);
            }
            if let Some(&looped) = order.iter().find(|&&start| leads_back(&better, start)) {
                let message = format!("this makes `{}` better than itself", members[looped].name.text);
                self.attempt(|_| error_at::<()>(text.at, message));
                return;
            }
        }
        let is_by_rank = node.group == Group::Operators && listed(&node.operator.prefer).is_empty();
        for (own, member) in members.iter().enumerate() {
            let rank = self.rank(member).filter(|_| is_by_rank && member.operator.consider.is_none());
            let beats = |(other, rival): &(usize, &&Node)| {
                let outranks = || rank.zip(self.rank(rival)).is_some_and(|(own, its)| its > own);
                is_ever_present(rival) && (better[*other].contains(&own) || outranks())
            };
            if let Some((_, rival)) = members.iter().enumerate().find(beats) {
                let message =
                    format!("`{}` can never be selected: `{}` always comes first", member.path, rival.name.text);
                self.warn(member.name.at, message);
            } else if node.group == Group::Priority && member.operator.rank.is_some() && member.operator.each.is_none()
            {
                self.warn(member.name.at, "under `priority` the order decides, so `rank` has no effect".into());
            }
        }
    }
}

fn leads_back(edges: &[Vec<usize>], start: usize) -> bool {
    let (mut seen, mut open) = (vec![false; edges.len()], vec![start]);
    while let Some(at) = open.pop() {
        open.extend(edges[at].iter().filter(|&&next| !std::mem::replace(&mut seen[next], true)));
    }
    seen[start]
}

//! Finds operators that can never be selected, and preferences that contradict one another.

use std::cmp::Ordering;

use tercel_engine::{
    Symbol,
    program::{
        Constant,
        operators::{Comparator, Group},
    },
};
use tercel_text::Location;

use super::{faults::Faults, kinds::Typing};
use crate::operators::read::{
    file::listed,
    hierarchy::Node,
    syntax::{Expression, Form, Parser, Preference, comparator, conditional, parse},
    tokens::error_at,
};

/// What is known of a file's names.
pub(in crate::operators) trait Knowledge<'a> {
    /// A parameter's value, if it is one constant.
    fn parameter(&self, name: &str) -> Option<&Constant>;

    /// What a definition or a sensor is.
    fn typing(&self, name: &str) -> Option<Typing>;

    fn faults(&mut self) -> &mut Faults<'a>;
}

/// A path, a comparison and a constant.
type Demand = (String, Comparator, Constant);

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
        return (*mark != Comparator::Equal || other_mark.admits(order))
            && (*other_mark != Comparator::Equal || mark.admits(order));
    };
    let trials = [f64::MIN, one, f64::midpoint(one, other), other, f64::MAX];
    trials.iter().any(|trial| mark.admits(trial.partial_cmp(&one)) && other_mark.admits(trial.partial_cmp(&other)))
}

/// Whether it is a candidate at all times, and clashes with all others.
fn is_ever_present(node: &Node) -> bool {
    let it = &node.operator;
    let texts = [&it.when, &it.until, &it.lasts].iter().all(|text| text.is_none());
    texts
        && it.motive.is_none()
        && it.substate.is_none()
        && [&it.each, &it.consider, &it.claims].iter().all(|texts| texts.is_none())
        && [&it.pick, &it.needs, &it.command, &it.wait, &it.timeout].iter().all(|text| text.is_none())
        && [&it.reserves, &it.fail].iter().all(|texts| texts.is_none())
        && !node.group.has_steps()
}

fn literal<'a>(expression: &Expression, known: &impl Knowledge<'a>) -> Option<Constant> {
    match &expression.form {
        Form::Constant(constant) => Some(constant.clone()),
        Form::Binary("-", parts) => {
            let [left, right] = [0, 1].map(|side| Symbol::from(&literal(&parts[side], known)?).as_number());
            Some(Constant::Float(left? - right?))
        }
        Form::Name(name) => known.parameter(name).cloned(),
        _ => None,
    }
}

/// Whether a path surely has one value, so that it cannot meet opposite demands.
fn is_single<'a>(path: &str, known: &impl Knowledge<'a>) -> bool {
    let mut steps = path.split('.');
    let first = known.typing(steps.next().unwrap_or_default());
    steps.fold(first, |typing, step| typing?.field(step, Location::default()).ok()).is_some_and(|typing| !typing.is_set)
}

fn gather_demands<'a>(expression: &Expression, known: &impl Knowledge<'a>, demands: &mut Vec<Demand>) {
    match &expression.form {
        Form::Binary("and", parts) => parts.iter().for_each(|part| gather_demands(part, known, demands)),
        Form::Binary(mark, parts) => {
            let demand = || Some((path(&parts[0])?, comparator(mark)?, literal(&parts[1], known)?));
            demands.extend(demand());
        }
        Form::Not(inner) => demands.extend(path(inner).map(|path| (path, Comparator::Equal, "no".into()))),
        _ => demands.extend(path(expression).map(|path| (path, Comparator::Unequal, "no".into()))),
    }
}

/// An operator's rank, if that is a constant.
fn rank<'a>(node: &Node, known: &impl Knowledge<'a>) -> Option<f64> {
    let Some(rank) = &node.operator.rank else { return node.operator.motive.is_none().then_some(0.0) };
    Symbol::from(&literal(&parse(rank, Parser::expression).ok()?, known)?).as_number()
}

pub(in crate::operators) fn check<'a>(nodes: &[Node], known: &mut impl Knowledge<'a>) {
    // The demands of the operator in hand and those above it, and by operator where its own end.
    let (mut demands, mut ends) = (Vec::<Demand>::new(), Vec::new());
    for node in nodes {
        let inherited = ends.get(node.parent).copied().unwrap_or(0);
        demands.truncate(inherited);
        let when = node.operator.when.iter().filter_map(|when| parse(when, Parser::expression).ok());
        when.for_each(|when| gather_demands(&when, known, &mut demands));
        let clashes = |own: &&Demand| {
            demands.iter().any(|other| other.0 == own.0 && !are_compatible(own, other)) && is_single(&own.0, known)
        };
        if let Some((path, ..)) = demands[inherited..].iter().find(clashes) {
            let message = format!("`{}` can never be selected: no `{path}` meets all its conditions", node.path);
            known.faults().warn(node.name.at, message);
        }
        ends.push(demands.len());
        check_group(nodes, node, known);
    }
}

fn check_group<'a>(nodes: &[Node], node: &Node, known: &mut impl Knowledge<'a>) {
    let members: Vec<_> = node.children.iter().map(|&child| &nodes[child]).collect();
    let is_priority = node.group == Group::Priority;
    // By member, those that it is said to be better than. Of a `priority` only the next is listed.
    let mut better: Vec<Vec<usize>> =
        (1..=members.len()).map(|next| Vec::from_iter((is_priority && next < members.len()).then_some(next))).collect();
    for text in listed(&node.operator.prefer) {
        let Ok((Preference::Order(names), None)) = conditional(text, Parser::preference) else { continue };
        let place = |name: &str| members.iter().position(|member| member.name.text == name);
        let order: Vec<_> = names.iter().filter_map(|name| place(name)).collect();
        for (at, &one) in order.iter().enumerate() {
            better[one].extend(&order[at + 1..]);
        }
        if let Some(&looped) = order.iter().find(|&&start| leads_back(&better, start)) {
            let message = format!("this makes `{}` better than itself", members[looped].name.text);
            known.faults().note::<()>(error_at(text.at, message));
            return;
        }
    }
    // By member, the first that is always there and is better.
    let mut rivals = vec![None; members.len()];
    let present: Vec<_> = (0..members.len()).filter(|&member| is_ever_present(members[member])).collect();
    for &rival in present.iter().rev() {
        better[rival].iter().for_each(|&worse| rivals[worse] = Some(rival));
    }
    let is_by_rank = node.group == Group::Operators && listed(&node.operator.prefer).is_empty();
    let ranked = present.iter().filter_map(|&rival| Some((rank(members[rival], known)?, rival))).filter(|_| is_by_rank);
    let highest = ranked.reduce(|highest, other| if other.0 > highest.0 { other } else { highest });
    for (own, member) in members.iter().enumerate() {
        let earlier = present.first().copied().filter(|&first| is_priority && first < own);
        let is_outranked = |&(its, _): &(f64, usize)| {
            member.operator.consider.is_none() && rank(member, known).is_some_and(|own| its > own)
        };
        if let Some(rival) = earlier.or(rivals[own]).or(highest.filter(is_outranked).map(|(_, rival)| rival)) {
            let message =
                format!("`{}` can never be selected: `{}` always comes first", member.path, members[rival].name.text);
            known.faults().warn(member.name.at, message);
        } else if is_priority && member.operator.rank.is_some() && member.operator.each.is_none() {
            known.faults().warn(member.name.at, "under `priority` the order decides, so `rank` has no effect".into());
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

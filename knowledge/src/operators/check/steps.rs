//! Finds steps that keep those after them from ever running, and other fields that can never come into play.

use tercel_engine::program::operators::Group;

use super::faults::Faults;
use crate::operators::read::hierarchy::Node;

pub(in crate::operators) fn check(nodes: &[Node], faults: &mut Faults) {
    // By operator, whether it or one below it can fail. Each comes after its parent.
    let mut can_fail = vec![false; nodes.len()];
    for (index, node) in nodes.iter().enumerate().rev() {
        let it = &node.operator;
        let is_demanding = it.needs.is_some() || it.pick.is_some() || it.reserves.is_some();
        can_fail[index] |= it.command.is_some() || it.timeout.is_some() || it.fail.is_some();
        can_fail[index] |= matches!(node.group, Group::Try | Group::Plan);
        can_fail[node.parent] |= can_fail[index] || is_demanding && nodes[node.parent].group.has_steps();
    }
    for (node, _) in nodes.iter().zip(&can_fail).filter(|(_, can_fail)| !**can_fail) {
        if let Some(retry) = &node.operator.retry {
            faults.warn(retry.at, format!("`{}` cannot fail, so it is never retried", node.path));
        }
    }
    for parent in nodes.iter().filter(|node| node.group.has_steps()) {
        for &index in &parent.children {
            let step = &nodes[index];
            let is_last = parent.children.last() == Some(&index);
            if let Some(fault) = fault_of_step(parent, step, is_last, can_fail[index]) {
                faults.warn(step.name.at, format!("the step `{}` {fault}", step.path));
            }
        }
    }
}

fn fault_of_step(parent: &Node, step: &Node, is_last: bool, can_fail: bool) -> Option<&'static str> {
    let it = &step.operator;
    let has_work = it.hold.is_some() || !step.children.is_empty() && !step.group.has_steps();
    let may_be_passed =
        [&it.when, &it.pick].iter().any(|it| it.is_some()) || it.each.is_some() || it.consider.is_some();
    let can_be_done = [&it.command, &it.until, &it.lasts, &it.wait, &it.substate].iter().any(|it| it.is_some());
    let is_followed = !is_last || it.next.is_some() || parent.operator.repeat.is_some();
    let goes_on = has_work && !can_be_done && !may_be_passed;
    if goes_on && !can_fail && (is_followed || parent.group == Group::Plan) {
        Some("can never end; give it an `until`, a `lasts` or a `when`")
    } else if goes_on && is_followed && parent.group == Group::Script {
        Some("can fail but never be done, so no step follows it; give it an `until`, a `lasts` or a `when`")
    } else if parent.group == Group::Try
        && !is_last
        && !can_fail
        && !may_be_passed
        && it.needs.is_none()
        && it.reserves.is_none()
        && it.repeat.is_none()
    {
        Some("cannot fail, so the alternatives after it are never tried")
    } else {
        None
    }
}

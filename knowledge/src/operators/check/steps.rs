//! Finds steps that can never end, and so keep those after them from ever running.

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
    for parent in nodes.iter().filter(|node| node.group.has_steps()) {
        for &index in &parent.children {
            let (step, it) = (&nodes[index], &nodes[index].operator);
            let has_work = it.hold.is_some() || !step.children.is_empty() && !step.group.has_steps();
            let has_ending =
                [&it.when, &it.until, &it.lasts, &it.wait, &it.substate, &it.pick].iter().any(|it| it.is_some())
                    || [&it.each, &it.consider].iter().any(|it| it.is_some());
            let is_last =
                parent.children.last() == Some(&index) && it.next.is_none() && parent.operator.repeat.is_none();
            if has_work && !has_ending && !can_fail[index] && (!is_last || parent.group == Group::Plan) {
                let advice = "give it an `until`, a `lasts` or a `when`";
                faults.warn(step.name.at, format!("the step `{}` can never end; {advice}", step.path));
            }
        }
    }
}

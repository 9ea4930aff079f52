//! The lanes of an agent that has operators.

use super::{OperatorState, Sites, evaluate_on_copy};
use crate::{
    compile::Knowledge,
    cycle::View,
    io::{DeclaredRun, Expansion, Lane},
    memory::value_of,
};

impl OperatorState {
    /// Visits each lane. Those of Soar rules' own operators come last, each after the run that it goes on from.
    pub(crate) fn walk_lanes<'a>(
        &'a self,
        knowledge: &'a Knowledge,
        expansion: &'a dyn Expansion,
        visit: &mut dyn FnMut(&Lane<'a>),
    ) {
        let (code, runs) = (knowledge.code(), &self.blackboard.runs);
        let declared = |run: usize| DeclaredRun { code, node: code.node(runs[run].node), run, expansion };
        let mut others = Vec::new();
        if let Some(companion) = self.companion.as_ref().filter(|_| code.rules.as_ref().is_some_and(|it| it.decides)) {
            let sites = Sites { knowledge, state: &companion.state };
            View::new(knowledge, &companion.state).stack().walk_lanes(&mut |lane, is_leaf| {
                let (above, own) = lane.split_after(|operator| sites.key(value_of(operator.handle())).is_some());
                if is_leaf && !own.is_empty() {
                    let run = above.and_then(|above| {
                        let is_above = |found: Option<(_, _)>| found.is_some_and(|(_, it)| it == above.handle());
                        evaluate_on_copy(self.view(knowledge), |it| {
                            (0..runs.len()).find(|&run| is_above(sites.operator(it, run)))
                        })
                    });
                    others.push((run, Lane::joined(run.map(declared), own)));
                }
            });
        }
        for run in (0..runs.len()).filter(|&run| self.blackboard.below(Some(run)).is_empty()) {
            if !others.iter().any(|(above, _)| *above == Some(run)) {
                visit(&Lane::of(declared(run)));
            }
        }
        others.iter().for_each(|(_, lane)| visit(lane));
    }
}

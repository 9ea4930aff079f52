//! Lanes: the paths of selected operators, from a goal down to a behaviour.

use std::fmt;

use smallvec::SmallVec;

use super::{DeclaredRun, Object, StackView, Wme};
use crate::{compile::operators::code::Node, memory::WmeId, symbol::Symbol};

/// Rules could make activities nest for ever, or branch beyond counting.
const DEEPEST: usize = 256;
const MOST_VISITS: usize = 100_000;

/// Selected operators, each a sub-operator of the one before. It displays as their names with slashes between.
#[derive(Clone, Default)]
pub struct Lane<'a> {
    /// The last of those that an operator file declares, which come first.
    declared: Option<DeclaredRun<'a>>,
    /// Those that Soar rules have selected.
    selected: SmallVec<[Wme<'a>; 4]>,
}

impl<'a> Lane<'a> {
    #[inline]
    pub(crate) fn of(declared: DeclaredRun<'a>) -> Self {
        Self { declared: Some(declared), selected: SmallVec::new() }
    }

    pub(crate) fn joined(declared: Option<DeclaredRun<'a>>, selected: &[Wme<'a>]) -> Self {
        Self { declared, selected: selected.into() }
    }

    /// The last of the selected operators that `is_wanted` picks, and those below it.
    pub(crate) fn split_after(&self, is_wanted: impl Fn(Object<'a>) -> bool) -> (Option<Object<'a>>, &[Wme<'a>]) {
        let last = self.selected.iter().rposition(|operator| operator.object().is_some_and(&is_wanted));
        (last.and_then(|last| self.selected[last].object()), &self.selected[last.map_or(0, |last| last + 1)..])
    }

    fn nodes(&self) -> impl Iterator<Item = &'a Node> + Clone + use<'a> {
        self.declared.into_iter().flat_map(|it| it.node.lineage.iter().map(move |&node| it.code.node(node)))
    }

    /// Its operators, from the top down. One that is not an object is left out.
    pub fn operators(&self) -> impl Iterator<Item = Object<'a>> {
        let declared = self.declared.into_iter().flat_map(|it| it.expansion.operators_down_to(it.run));
        declared.chain(self.selected.iter().filter_map(|operator| operator.object()))
    }

    /// The `^name` of each of its operators, from the top down.
    pub fn names(&self) -> impl Iterator<Item = Symbol<'a>> + Clone {
        let name = |operator: &Wme<'a>| operator.object()?.get("name");
        let selected = self.selected.iter().map(move |operator| name(operator).unwrap_or(Symbol::Text("(unnamed)")));
        self.nodes().map(|node| Symbol::Text(&node.name)).chain(selected)
    }

    /// The channels that the lowest of its operators to claim any has claimed.
    pub fn channels(&self) -> Vec<&'a str> {
        let claims = |operator: Object<'a>| {
            let claims = operator.augmentations().filter(|it| it.attribute() == Symbol::Text(":claims"));
            claims.filter_map(|claim| claim.value().as_text()).collect::<Vec<_>>()
        };
        let declared = self.declared.into_iter().flat_map(|DeclaredRun { code, .. }| {
            self.nodes()
                .map(|node| node.claims.iter().flatten().map(|&channel| &*code.channels[channel as usize]).collect())
        });
        declared
            .chain(self.selected.iter().filter_map(|operator| operator.object()).map(claims))
            .filter(|channels: &Vec<_>| !channels.is_empty())
            .last()
            .unwrap_or_default()
    }

    pub(crate) fn last_element(&self) -> Option<WmeId> {
        self.selected.last().map(|operator| operator.element())
    }

    pub(crate) fn push(&mut self, operator: Wme<'a>) {
        self.selected.push(operator);
    }

    /// Visits this lane extended by each activity that runs under `owner`. Returns whether there were any.
    fn branch(&mut self, owner: Option<Object<'a>>, visits: &mut usize, visit: &mut dyn FnMut(&Self, bool)) -> bool {
        let mut has_any = false;
        for activity in owner.filter(|_| self.selected.len() < DEEPEST).into_iter().flat_map(Object::running) {
            has_any = true;
            *visits += 1;
            if *visits <= MOST_VISITS {
                self.selected.push(activity);
                let is_leaf = !self.branch(activity.object(), visits, visit);
                visit(self, is_leaf);
                self.selected.pop();
            }
        }
        has_any
    }
}

impl fmt::Display for Lane<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.names().enumerate().try_for_each(|(depth, name)| write!(f, "{}{name}", if depth == 0 { "" } else { "/" }))
    }
}

impl<'a> StackView<'a> {
    /// Visits the path to each selected operator and each activity, every one after those above it.
    pub(crate) fn walk_operators(self, visit: &mut dyn FnMut(&Lane<'a>)) {
        let mut seen = foldhash::HashSet::default();
        let mut paths = Vec::new();
        self.walk_lanes(&mut |lane, _| {
            let is_new = |&length: &usize| seen.insert(lane.selected[length - 1].element());
            paths.extend(
                (1..=lane.selected.len()).filter(is_new).map(|length| Lane::joined(None, &lane.selected[..length])),
            );
        });
        paths.iter().for_each(visit);
    }

    /// Visits the path to each activity and to the stack's last operator, and says whether it ends there.
    pub(crate) fn walk_lanes(self, visit: &mut dyn FnMut(&Lane<'a>, bool)) {
        let mut lane = Lane::default();
        let mut visits = 0;
        let mut has_branches = false;
        for frame in self.frames() {
            has_branches |= lane.branch(Some(frame.state()), &mut visits, visit);
            if let Some(operator) = frame.operator() {
                lane.selected.push(operator);
                has_branches = lane.branch(operator.object(), &mut visits, visit);
            }
        }
        if !lane.selected.is_empty() {
            visit(&lane, !has_branches);
        }
    }
}

//! Lanes: the paths of selected operators, from a goal down to a behaviour.

use std::fmt;

use smallvec::SmallVec;

use super::{Object, StackView, Wme};
use crate::{memory::WmeId, symbol::Symbol};

/// Rules could make activities nest for ever, or branch beyond counting.
const DEEPEST: usize = 256;
const MOST_VISITS: usize = 100_000;

/// Selected operators, each a sub-operator of the one before. It displays as their names with slashes between.
#[derive(Clone, Default)]
pub struct Lane<'a>(SmallVec<[Wme<'a>; 8]>);

impl<'a> Lane<'a> {
    /// Its operators, from the top down. One that is not an object is left out.
    pub fn operators(&self) -> impl Iterator<Item = Object<'a>> {
        self.0.iter().filter_map(|operator| operator.object())
    }

    /// The `^name` of each of its operators, from the top down.
    pub fn names(&self) -> impl Iterator<Item = Symbol<'a>> + Clone {
        let name = |operator: &Wme<'a>| operator.object()?.get("name");
        self.0.iter().map(move |operator| name(operator).unwrap_or(Symbol::Text("(unnamed)")))
    }

    /// The channels that the lowest of its operators to claim any has claimed.
    pub fn channels(&self) -> Vec<&'a str> {
        let claims = |operator: Object<'a>| {
            let claims = operator.augmentations().filter(|it| it.attribute() == Symbol::Text(":claims"));
            claims.filter_map(|claim| claim.value().as_text()).collect::<Vec<_>>()
        };
        self.operators().map(claims).filter(|channels| !channels.is_empty()).last().unwrap_or_default()
    }

    pub(crate) fn last_element(&self) -> Option<WmeId> {
        self.0.last().map(|operator| operator.element())
    }

    pub(crate) fn push(&mut self, operator: Wme<'a>) {
        self.0.push(operator);
    }

    /// Visits this lane extended by each activity that runs under `owner`. Returns whether there were any.
    fn branch(&mut self, owner: Option<Object<'a>>, visits: &mut usize, visit: &mut dyn FnMut(&Self, bool)) -> bool {
        let mut has_any = false;
        for activity in owner.filter(|_| self.0.len() < DEEPEST).into_iter().flat_map(Object::running) {
            has_any = true;
            *visits += 1;
            if *visits <= MOST_VISITS {
                self.0.push(activity);
                let is_leaf = !self.branch(activity.object(), visits, visit);
                visit(self, is_leaf);
                self.0.pop();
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
            let is_new = |&length: &usize| seen.insert(lane.0[length - 1].element());
            paths.extend((1..=lane.0.len()).filter(is_new).map(|length| Lane(lane.0[..length].into())));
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
                lane.0.push(operator);
                has_branches = lane.branch(operator.object(), &mut visits, visit);
            }
        }
        if !lane.0.is_empty() {
            visit(&lane, !has_branches);
        }
    }
}

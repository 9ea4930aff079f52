//! An agent's lanes as plain data, with the impasses between its operators.

use crate::{
    decide::Impasse,
    io::{Frame, Lane, StackView},
};

/// One level of an [`Outline`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Level {
    /// The name of the operator that is selected there.
    Operator(String),
    /// No operator is selected there, and this impasse has made a state below.
    Impasse(Impasse),
}

/// A [lane](Lane), level by level from the top down.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// The [channels](Lane::channels) that it has claimed.
    pub channels: Vec<String>,
    /// In the lane of Soar's stack there is one for each state, so an operator in a substate is never the first.
    pub levels: Vec<Level>,
}

impl From<&Lane<'_>> for Outline {
    fn from(lane: &Lane<'_>) -> Self {
        Self {
            channels: lane.channels().into_iter().map(String::from).collect(),
            levels: lane.names().map(|name| Level::Operator(name.to_string())).collect(),
        }
    }
}

/// The lanes of an agent that has only Soar rules: its activities, and then its stack.
pub(super) fn of_stack(stack: StackView<'_>) -> Vec<Outline> {
    let frames: Vec<_> = stack.frames().collect();
    let selected = frames.iter().rev().find_map(|frame| frame.operator()).map(|operator| operator.element());
    let (mut lanes, mut own) = (Vec::new(), None);
    stack.walk_lanes(&mut |lane, is_leaf| match lane.last_element() == selected {
        true if is_leaf => own = Some(Outline::from(lane)),
        false if is_leaf => lanes.push(lane.into()),
        _ => {}
    });
    let level = |(depth, frame): (usize, &Frame)| match frame.operator() {
        Some(_) => Some(Level::Operator(frame.operator_name().map_or("(unnamed)".into(), |name| name.to_string()))),
        None => frames.get(depth + 1)?.impasse().map(Level::Impasse),
    };
    let levels: Vec<_> = frames.iter().enumerate().filter_map(level).collect();
    if own.is_some() || levels.iter().any(|level| matches!(level, Level::Impasse(_))) {
        lanes.push(Outline { levels, ..own.unwrap_or_default() });
    }
    lanes
}

//! What a tick does once, before its first round: meters move, and handlers hear of events.

use smallvec::SmallVec;

use super::evaluator::Evaluator;
use crate::{blackboard::Stage, compile::operators::details::Meter, symbol::Word};

/// Moves each meter by its rate, for so much time. All the rates are worked out before any meter moves.
pub(super) fn move_meters(evaluator: &mut Evaluator, time: f64) {
    let meters = &evaluator.code.features.meters;
    let rate = |meter: &Meter| {
        evaluator.take_up(meter.definition);
        evaluator.number(&meter.rate)
    };
    for (meter, rate) in meters.iter().zip(SmallVec::<[_; 4]>::from_iter(meters.iter().map(rate))) {
        let old = evaluator.heap().number(evaluator.blackboard.state(evaluator.code, meter.cell));
        if let Some(new) = old.zip(rate).map(|(old, rate)| old.float() + rate * time).filter(|new| !new.is_nan()) {
            evaluator.store(meter.cell, meter.clamp(new));
        }
    }
}

/// Gives each event, in the order in which they were sent, to the file's handlers and then to those of the runs.
pub(super) fn handle_events(evaluator: &mut Evaluator) {
    let (code, blackboard) = (evaluator.code, &*evaluator.blackboard);
    let mut events: Vec<(u32, Word)> = Vec::new();
    for &cell in &code.features.events {
        events.extend(blackboard.heap.members(&blackboard.state(code, cell)).iter().map(|&event| (cell, event)));
    }
    events.sort_by_key(|&(_, event)| blackboard.heap.born(event));
    for (cell, event) in events {
        for owner in [None].into_iter().chain((0..evaluator.blackboard.runs.len()).map(Some)) {
            let run = owner.map(|run| &evaluator.blackboard.runs[run]);
            let handlers = &code.node(run.map_or(0, |run| run.node)).details.handlers;
            let has_started = run.is_none_or(|run| run.stage == Stage::Started);
            for handler in handlers.iter().filter(|handler| handler.cell == cell && has_started) {
                evaluator.enter(owner);
                evaluator.bind(&handler.binder, event, 0);
                if !evaluator.is_exhausted() && evaluator.allows(&handler.binder.filter) {
                    evaluator.perform_all(&handler.actions);
                }
            }
        }
    }
}

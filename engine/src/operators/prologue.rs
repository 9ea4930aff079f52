//! What a tick does once, before its first round: events come in, meters move, and handlers hear of the events.

use smallvec::SmallVec;

use super::evaluator::Evaluator;
use crate::{blackboard::Stage, compile::operators::details::Meter, symbol::Word};

/// The most events of one name that stay from one tick to the next.
const MOST_STAYING: usize = 1_000;

/// Replaces the last tick's events with those that have come since, and returns those in order with their state cells.
///
/// If an operator has taken one, the steps after it may not have had their turn yet. So the later events that they could wait
/// for stay.
pub(super) fn take_queue(evaluator: &mut Evaluator) -> Vec<(u32, Word)> {
    let (code, features) = (evaluator.code, &evaluator.code.features);
    let annex = evaluator.blackboard.annex.as_mut();
    let (queue, first_taken) =
        annex.map(|it| (std::mem::take(&mut it.queue), it.first_taken.take())).unwrap_or_default();
    let has_any = |&cell: &u32| !evaluator.blackboard.state(code, cell).is_missing();
    if queue.is_empty() && !features.events.iter().any(has_any) {
        return queue;
    }
    let mut events = queue.clone();
    for &cell in &features.events {
        let old = std::mem::replace(evaluator.blackboard.state_mut(code, cell), Word::MISSING);
        let Some(taken) = first_taken.filter(|_| features.awaited_events.contains(&cell)) else { continue };
        let heap = evaluator.heap();
        let later = heap.members(&old).iter().rev().take_while(|&&event| heap.born(event) > taken.get());
        events.extend(later.clone().take(MOST_STAYING).map(|&event| (cell, event)));
        if later.count() > MOST_STAYING {
            evaluator
                .warn(None, format!("more than {MOST_STAYING} events wait for their steps, so the oldest are dropped"));
        }
    }
    events.sort_by_key(|&(cell, event)| (cell, evaluator.heap().born(event)));
    for events in events.chunk_by(|one, other| one.0 == other.0) {
        let members = Vec::from_iter(events.iter().map(|&(_, event)| event));
        *evaluator.blackboard.state_mut(code, events[0].0) = evaluator.blackboard.heap.set(&members);
    }
    evaluator.note_change();
    queue
}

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
pub(super) fn handle_events(evaluator: &mut Evaluator, events: &[(u32, Word)]) {
    let code = evaluator.code;
    for &(cell, event) in events {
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

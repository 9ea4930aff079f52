//! What a run keeps in its slots: its locals, its place in a loop and the command that it waits for. A run that resumes
//! leaves them in a *bookmark*: a list of a hash of its arguments, its step, and then its slots.

use smallvec::SmallVec;

use super::{candidates::seed_of_arguments, evaluator::Evaluator, sets};
use crate::{
    blackboard::{Answer, Delivery, Header, Stage},
    compile::operators::{code::Node, details::slot},
    cycle::Cause,
    program::operators::Group,
    symbol::Word,
};

fn node_of<'a>(evaluator: &Evaluator<'a, '_>, run: usize) -> &'a Node {
    evaluator.code.node(evaluator.blackboard.runs[run].node)
}

/// What a bookmark has of the arguments that are bound.
fn bookmark_key(evaluator: &Evaluator, node: &Node) -> Word {
    Word::small_integer((seed_of_arguments(evaluator, 0, node.arguments) >> 17) as i64).expect("47 bits are small")
}

/// Fills the slots of the run in hand, which is starting. Returns whether it goes on from a bookmark.
#[inline(never)]
pub(super) fn set_up(evaluator: &mut Evaluator, run: usize) -> bool {
    let (code, node) = (evaluator.code, node_of(evaluator, run));
    let bookmark =
        node.details.bookmark.map(|cell| std::mem::replace(evaluator.blackboard.state_mut(code, cell), Word::MISSING));
    let kept = SmallVec::<[Word; 12]>::from_slice(evaluator.heap().members(&bookmark.unwrap_or(Word::MISSING)));
    let kept = match &kept[..] {
        [key, step, slots @ ..] if *key == bookmark_key(evaluator, node) => {
            evaluator.blackboard.runs[run].step = step.as_small_integer().unwrap_or(0) as u16;
            slots
        }
        _ => &[],
    };
    for (place, &value) in kept.iter().enumerate().filter(|&(place, _)| place >= slot::REST) {
        evaluator.blackboard.set_slot(code, run, place, value);
    }
    fill_locals(evaluator, run);
    !kept.is_empty()
}

/// Gives each local of the run in hand that has no value its first.
pub(crate) fn fill_locals(evaluator: &mut Evaluator, run: usize) {
    for local in &node_of(evaluator, run).details.locals {
        let own = evaluator.blackboard.slot(evaluator.code, run, local.slot);
        let value = local.first.as_ref().filter(|_| own.is_missing()).map_or(own, |first| evaluator.value(first));
        *evaluator.register(local.register) = value;
        evaluator.blackboard.set_slot(evaluator.code, run, local.slot, value);
    }
}

/// Takes the run in hand to its first step, with the first member of its loop.
#[inline(never)]
pub(super) fn begin_steps(evaluator: &mut Evaluator, run: usize) {
    let node = node_of(evaluator, run);
    let has_step = match &node.details.repeat {
        Some((binder, _)) => {
            let members = sets::in_order(evaluator, binder);
            evaluator.blackboard.set_slot(evaluator.code, run, slot::REST, members);
            next_member(evaluator, run)
        }
        None => node.group != Group::Plan,
    };
    evaluator.blackboard.runs[run].step = if has_step { 0 } else { node.children.len() as u16 };
}

/// Takes the loop of the run in hand to the next member that is still there. Returns false if there is none, or no loop.
pub(super) fn next_member(evaluator: &mut Evaluator, run: usize) -> bool {
    let code = evaluator.code;
    let Some((binder, own)) = &node_of(evaluator, run).details.repeat else { return false };
    loop {
        let rest = evaluator.blackboard.slot(code, run, slot::REST);
        let (member, rest) = match *evaluator.heap().members(&rest) {
            [] => return false,
            [only] => (only, Word::MISSING),
            [first, last] => (first, last),
            [first, ..] => (first, Word::set(rest.span().start + 1, rest.count() - 1)),
        };
        evaluator.blackboard.set_slot(code, run, slot::REST, rest);
        evaluator.steps += 1;
        if evaluator.is_exhausted() {
            return false;
        } else if sets::contains(evaluator, binder, member) && evaluator.allows(&binder.filter) {
            evaluator.blackboard.set_slot(code, run, *own, member);
            return true;
        }
    }
}

/// Drops the plan of the run in hand, which has ended, and leaves a bookmark if it resumes and was interrupted.
#[inline(never)]
pub(super) fn put_away(evaluator: &mut Evaluator, run: usize, cause: Cause) {
    let (code, node, it) = (evaluator.code, node_of(evaluator, run), evaluator.blackboard.runs[run]);
    evaluator.blackboard.annex.iter_mut().for_each(|annex| drop(annex.take_plan(it.id)));
    let is_interrupted = !cause.is_done() && !matches!(cause, Cause::Failed(_));
    if let Some(cell) = node.details.bookmark.filter(|_| is_interrupted) {
        let head = [bookmark_key(evaluator, node), Word::small_integer(it.step.into()).unwrap_or(Word::ZERO)];
        let slots = (0..node.slots.into()).map(|place| evaluator.blackboard.slot(code, run, place));
        let list = SmallVec::<[Word; 12]>::from_iter(head.into_iter().chain(slots));
        *evaluator.blackboard.state_mut(code, cell) = evaluator.blackboard.heap.set(&list);
    }
}

/// What the host has said of the command that a run waits for. `None` if it has none in the outbox, or on its way there.
pub(super) fn answer(evaluator: &Evaluator, run: usize) -> Option<Answer> {
    let number = evaluator.blackboard.slot(evaluator.code, run, slot::COMMAND).as_small_integer()?;
    let mut headers = Header::all(&evaluator.blackboard.outbox).chain(Header::all(&evaluator.buffers.commands));
    let own = headers.find(|(_, header)| header.state == Delivery::Awaited && i64::from(header.id) == number);
    own.map(|(_, header)| header.answer)
}

/// Drops the awaited commands whose runs have ended or begun again.
pub(super) fn withdraw_commands(evaluator: &mut Evaluator) {
    let (code, blackboard) = (evaluator.code, &*evaluator.blackboard);
    let waiting = (0..blackboard.runs.len()).filter(|&run| {
        blackboard.runs[run].stage == Stage::Started && node_of(evaluator, run).details.command.is_some()
    });
    let numbers = waiting.filter_map(|run| blackboard.slot(code, run, slot::COMMAND).as_small_integer());
    let mut numbers = SmallVec::<[i64; 4]>::from_iter(numbers);
    numbers.sort_unstable();
    let is_gone =
        |header: Header| header.state == Delivery::Awaited && numbers.binary_search(&header.id.into()).is_err();
    Header::remove(&mut evaluator.blackboard.outbox, is_gone);
    Header::remove(&mut evaluator.buffers.commands, is_gone);
}

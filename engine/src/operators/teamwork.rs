//! An agent's dealings with its team in one step.
//!
//! All that it learns from the team passes through its listeners, as the result of a host's function does. So a log has it,
//! and an agent replays without its team.

use super::evaluator::Evaluator;
use crate::{
    blackboard::{Blackboard, Stage, mix},
    compile::operators::{code::Code, details::Reservation},
    functions::Effects,
    symbol::{Constant, Symbol},
    team::{Hold, Member, TeamState},
};

/// What a log calls the two questions. No host's function can have such a name in an operator file.
const VARIABLE: &str = ":team";
const RIVALS: &str = ":rivals";
/// How many of a tick's refusals are kept for explanations, and how many of those with the names of the holders.
const MOST_REFUSALS: usize = 64;
const MOST_RIVALS: usize = 4;

/// A member and its team, which is locked for the step.
pub(crate) struct Teammates<'a> {
    pub(super) member: &'a Member,
    pub(super) team: &'a TeamState,
}

/// Gives the agent its team's variables. One that has no team keeps its own.
pub(super) fn read_variables(evaluator: &mut Evaluator) {
    let (code, teammates) = (evaluator.code, evaluator.teammates);
    for variable in &code.features.team {
        let mut ask =
            || Ok(teammates.map(|it| it.team.variables.get(&variable.name).unwrap_or(&variable.first).clone()));
        if let Ok(Some(value)) = evaluator.listeners.call_host(VARIABLE, &[Symbol::Text(&variable.name)], &mut ask) {
            let value = evaluator.blackboard.heap.constant(&code.layout, Symbol::from(&value));
            evaluator.store(variable.cell, value);
        }
    }
}

/// Gives the team those of the agent's variables that differ from a `known` blackboard's, or else from its own.
pub(super) fn write_variables(code: &Code, blackboard: &Blackboard, team: &mut TeamState, known: Option<&Blackboard>) {
    for variable in &code.features.team {
        let [own, old] =
            [Some(blackboard), known].map(|it| it?.heap.symbol(&code.layout, it?.state(code, variable.cell)));
        let old = old.unwrap_or_else(|| team.variables.get(&variable.name).unwrap_or(&variable.first).into());
        if let Some(new) = own.filter(|&own| own != old).and_then(Symbol::to_constant) {
            team.variables.insert(variable.name.clone(), new);
        }
    }
}

/// What a reservation stands for, for the candidate in hand. `None` if its key is missing.
pub(crate) fn hold(evaluator: &mut Evaluator, reservation: &Reservation) -> Option<Hold> {
    let places = reservation.places;
    let Some(key) = &reservation.key else { return Some(Hold { key: reservation.pool, places }) };
    let (value, layout) = (evaluator.value(key), &evaluator.code.layout);
    let (heap, &value) = (evaluator.heap(), evaluator.heap().members(&value).first()?);
    let pool = if reservation.is_pool || value.is_object() { reservation.pool } else { 0 };
    Some(Hold { key: mix(pool, heap.seed(layout, value)), places })
}

/// Whether the candidate in hand could have a reservation. An explanation goes by what the last tick was told.
pub(super) fn is_free(evaluator: &mut Evaluator, reservation: &Reservation) -> bool {
    let Some(wanted) = hold(evaluator, reservation) else { return false };
    if !evaluator.may_call_host {
        return evaluator.blackboard.annex.as_ref().is_none_or(|annex| !annex.refusals.contains(&wanted.key));
    }
    let teammates = evaluator.teammates;
    let mut ask = || Ok(teammates.and_then(|it| it.member.rivals(it.team, wanted)).map(Constant::Text));
    let answer = evaluator.listeners.call_host(RIVALS, &[Symbol::Integer(wanted.key as i64)], &mut ask);
    let Ok(Some(Constant::Text(rivals))) = answer else { return true };
    let annex = evaluator.blackboard.annex();
    if annex.refusals.len() < MOST_REFUSALS {
        annex.refusals.push(wanted.key);
        annex.rivals.extend((annex.rivals.len() < MOST_RIVALS).then_some(rivals));
    }
    false
}

/// Notes what the runs have reserved, now that a step is over.
pub(super) fn note_holds(evaluator: &mut Evaluator) {
    let mut holds = evaluator.blackboard.annex.as_mut().map(|it| std::mem::take(&mut it.holds)).unwrap_or_default();
    holds.clear();
    for run in 0..evaluator.blackboard.runs.len() {
        let it = &evaluator.blackboard.runs[run];
        let node = evaluator.code.node(it.node);
        if !node.details.reserves.is_empty() && it.stage != Stage::Ended {
            evaluator.enter(Some(run));
            evaluator.bind_locals(node);
            holds.extend(node.details.reserves.iter().filter_map(|reservation| hold(evaluator, reservation)));
        }
    }
    holds.sort_unstable();
    holds.dedup_by_key(|hold| hold.key);
    if holds.capacity() > 0 {
        evaluator.blackboard.annex().holds = holds;
    }
}

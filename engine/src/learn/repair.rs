//! Connecting a draft's loose ends to a state.
//!
//! A substate can reach an object of a higher state without testing the way to it: one that it made itself and has
//! since returned, for instance. The chunk gets conditions for a way that working memory has now.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::{
    Substate,
    generalise::Draft,
    schema::{Expression, Pattern, Term, Variable},
};
use crate::{
    memory::{Memory, ObjectId, Origin, WmeId, WmeRecord, object_of, value_of},
    symbol::{Value, word},
};

/// Returns whether every condition and action now hangs from a state above the substate.
pub(super) fn repair(substate: &Substate, draft: &mut Draft) -> bool {
    for _ in 0..=draft.values.len() {
        let connected = connected(substate.memory, draft);
        let Some(loose) = loose_end(draft, &connected) else { return true };
        let Some(object) = draft.values[loose as usize].and_then(object_of) else { return false };
        // The way starts at the nearest object that is connected already.
        let held = |(value, &is_connected): (&Option<Value>, &bool)| value.and_then(object_of).filter(|_| is_connected);
        let starts = (0..).zip(draft.values.iter().zip(&connected).map(held));
        let starts: Vec<_> = starts.filter_map(|(variable, object)| Some((object?, variable))).collect();
        if !connect_loose_end(substate, draft, object, loose, &starts) {
            return false;
        }
    }
    false
}

/// For each variable, whether the conditions lead to it from a state.
fn connected(memory: &Memory, draft: &Draft) -> Vec<bool> {
    let mut connected = vec![false; draft.values.len()];
    let mut open: Vec<_> = draft.schema.patterns.iter().map(Pattern::terms).collect();
    let mut before = usize::MAX;
    while std::mem::replace(&mut before, open.len()) != open.len() {
        open.retain(|terms| {
            let hangs =
                matches!(terms[0], Term::Variable(it) if connected[it as usize]) || draft.is_state(memory, terms[0]);
            for term in terms.iter().filter(|_| hangs) {
                if let &Term::Variable(variable) = term {
                    connected[variable as usize] = true;
                }
            }
            !hangs
        });
    }
    connected
}

/// Adds conditions that lead to `loose`, which stands for `object`. Returns false if nothing leads there.
fn connect_loose_end(
    substate: &Substate,
    draft: &mut Draft,
    object: ObjectId,
    loose: Variable,
    starts: &[(ObjectId, Variable)],
) -> bool {
    let Substate { supports, level, .. } = *substate;
    let memory = &*substate.memory;
    let own_level = memory.objects[object].level;
    if own_level >= level {
        return false;
    }
    let state = memory.state(own_level);
    let Some(mut way) = shortest_way(memory, state, object) else { return false };
    let is_held = |object| starts.iter().any(|&(held, _)| held == object);
    // A state that no condition has is reached from the lowest that one has, or else tested on its own.
    let lowest = (own_level + 1..level).rev().find(|&it| is_held(memory.state(it)));
    if !is_held(state) || way.is_empty() {
        let link = |level| memory.present(memory.state(level), word::SUPERSTATE).last();
        let chain = lowest.into_iter().flat_map(|lowest| (own_level + 1..=lowest).rev().filter_map(link));
        way.splice(..0, chain);
    }
    let mut variables: HashMap<_, _> = starts.iter().rev().copied().collect();
    if way.is_empty() {
        way.extend(memory.present(state, word::TYPE).last());
        variables.insert(object, loose);
    }
    for (index, &element) in way.iter().enumerate() {
        let WmeRecord { object: owner, attribute, value, origin, .. } = memory.elements[element];
        let mut term = |value: Value| match object_of(value) {
            Some(it) => Term::Variable(*variables.entry(it).or_insert_with(|| draft.new_variable(memory, Some(value)))),
            None => Term::Constant(value),
        };
        let is_last = index + 1 == way.len() && value == value_of(object);
        let terms = [term(value_of(owner)), term(attribute), if is_last { Term::Variable(loose) } else { term(value) }];
        let acceptable = origin == Origin::Proposal;
        if !draft.schema.patterns.iter().any(|pattern| (pattern.terms(), pattern.acceptable) == (terms, acceptable)) {
            draft.schema.patterns.push(Pattern::new(terms, acceptable));
            draft.matched.push(supports.entry_for(memory, element, level));
        }
    }
    !way.is_empty()
}

/// The shortest chain of elements from one object to another; of several, the oldest.
fn shortest_way(memory: &Memory, from: ObjectId, to: ObjectId) -> Option<Vec<WmeId>> {
    let mut arrivals: HashMap<_, _> = [(from, WmeId::NONE)].into_iter().collect();
    let mut open = VecDeque::from([from]);
    while !arrivals.contains_key(&to) {
        for element in memory.augmentations(open.pop_front()?) {
            if let Some(next) = object_of(memory.elements[element].value).filter(|it| !arrivals.contains_key(it)) {
                arrivals.insert(next, element);
                open.push_back(next);
            }
        }
    }
    let back = std::iter::successors(arrivals[&to].get(), |&it| arrivals[&memory.elements[it].object].get());
    let mut way: Vec<_> = back.collect();
    way.reverse();
    Some(way)
}

/// A variable that something hangs from, and that nothing leads to.
fn loose_end(draft: &Draft, connected: &[bool]) -> Option<Variable> {
    let variable = |term: Term| if let Term::Variable(variable) = term { Some(variable) } else { None };
    let patterns = &draft.schema.patterns;
    let loose = || patterns.iter().filter_map(|it| variable(it.tests[0].term)).filter(|&it| !connected[it as usize]);
    let is_root = |&it: &Variable| patterns.iter().all(|pattern| pattern.tests[2].term != Term::Variable(it));
    let in_actions = || {
        let part =
            |expression: &Expression| if let Expression::Term(term) = expression { variable(*term) } else { None };
        let mut known = connected.to_vec();
        draft.schema.actions.iter().find_map(|action| {
            let owner = part(&action.parts[0]).filter(|&owner| !known[owner as usize]);
            for made in action.parts[1..].iter().filter_map(part) {
                known[made as usize] = true;
            }
            owner
        })
    };
    loose().find(is_root).or_else(|| loose().next()).or_else(in_actions)
}

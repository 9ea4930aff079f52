//! Clears working memory of what other knowledge has left there and that no rule would ever retract.

use crate::{
    compile::{Knowledge, operators::code::DefinitionKind},
    cycle::AgentState,
    memory::{Memory, ObjectId, Origin, TOP, WmeId, object_of},
    symbol::{Symbol, word},
};

fn elements(memory: &Memory, object: ObjectId) -> Vec<WmeId> {
    let mut elements: Vec<_> = memory.filed_under(object).collect();
    elements.sort_unstable_by_key(|&element| memory.elements[element].timetag);
    elements
}

/// Removes groups that no adapter reads any more. For an agent whose operators were once translated into rules, it also keeps
/// that `^known` object with only what the author's own rules have put there, and removes those operators' commands.
pub(super) fn remove(knowledge: &Knowledge, state: &mut AgentState) {
    let (code, memory) = (knowledge.code(), &state.memory);
    let name = |element: WmeId| {
        memory.symbol(&knowledge.symbols, memory.elements[element].attribute).as_text().unwrap_or_default()
    };
    let value = |element: WmeId| memory.elements[element].value;
    let of_top = elements(memory, memory.state(TOP));
    let decides = code.rules.as_ref().is_some_and(|rules| rules.decides);
    let is_group = |it: WmeId| [word::GROUP, word::GROUPS].contains(&memory.elements[it].attribute);
    let mut unwanted: Vec<_> = of_top.iter().copied().filter(|&it| is_group(it) && !decides).collect();
    let is_translated = |&link: &WmeId| {
        let mut marks = object_of(value(link)).into_iter().flat_map(|known| memory.filed_under(known));
        name(link) == "known" && memory.elements[link].origin == Origin::Rule && marks.any(|it| name(it) == "*in")
    };
    let link = of_top.iter().copied().find(is_translated);
    if let Some(known) = link.and_then(|link| object_of(value(link))) {
        let is_defined = |it: WmeId| {
            code.definitions.get(name(it)).is_some_and(|it| !matches!(it.kind, DefinitionKind::Provided(..)))
        };
        unwanted.extend(elements(memory, known).into_iter().filter(|&it| name(it).starts_with('*') || is_defined(it)));
        let issued: Vec<_> = unwanted.iter().filter(|&&it| name(it) == "*issued").map(|&it| value(it)).collect();
        unwanted.extend(elements(memory, state.output.object).into_iter().filter(|&it| issued.contains(&value(it))));
    }
    let known = link.map(value);
    let mut decider = state.decider(knowledge);
    if let Some(known) = known {
        let attribute = decider.memory.constant(&knowledge.symbols, Symbol::Text("known"));
        decider.memory.add(decider.memory.state(TOP), attribute, known, Origin::Input);
    }
    decider.remove_outright(&unwanted);
    // The blackboard shows the rules its own reading.
    if !state.input.entries.is_empty() {
        state.sense(knowledge, None, |_| {});
    }
}

//! What an agent's records tell of why an element is there: each preference for it, and the firing behind that.

use foldhash::HashMap;

use crate::{
    compile::plan::PreferenceKind,
    cycle::{AgentState, View},
    memory::{InstantiationId, WmeId},
    rete::Standing,
    support::TraceEntry,
};

/// One firing of a rule.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Source {
    instantiation: InstantiationId,
    /// A reload may have taken it away.
    pub(super) rule: u32,
    pub(super) is_persistent: bool,
}

/// A preference in force for an element.
pub(super) struct ElementSupport {
    pub(super) kind: PreferenceKind,
    pub(super) number: f64,
    /// The other operator of a binary preference, whose kind is as seen from this one.
    pub(super) other: Option<WmeId>,
    pub(super) source: Source,
}

/// The preferences for an element, by rule and kind.
pub(super) fn support_of(state: &AgentState, element: WmeId) -> Vec<ElementSupport> {
    let AgentState { memory, supports, .. } = state;
    let all = supports.of_element(memory, element).map(|(preference, record)| {
        let is_second = record.kind == PreferenceKind::Referent;
        let preference = if is_second { record.twin } else { preference };
        let record = &supports.preferences[preference];
        let (kind, other) = match record.kind {
            PreferenceKind::Better if is_second => (PreferenceKind::Worse, Some(record.element)),
            PreferenceKind::Worse if is_second => (PreferenceKind::Better, Some(record.element)),
            kind if is_second => (kind, Some(record.element)),
            kind => (kind, record.is_binary().then(|| supports.referent(preference))),
        };
        let firing = supports.maker(preference);
        let source =
            Source { instantiation: record.instantiation, rule: firing.rule, is_persistent: firing.has_o_support() };
        ElementSupport { kind, number: record.number, other, source }
    });
    // A result has its justification beside it for as long as its substate lasts, and one of the two is enough.
    let (justified, mut found): (Vec<_>, Vec<_>) =
        all.partition(|it| supports.instantiations[it.source.instantiation].is_justification());
    for one in justified {
        if !found.iter().any(|it| (it.source.rule, it.kind, it.other) == (one.source.rule, one.kind, one.other)) {
            found.push(one);
        }
    }
    found.sort_by_key(|it| (it.source.rule, it.kind as u8, it.other.map(|other| memory.elements[other].timetag)));
    found
}

/// The rules that match and have yet to fire, once for each match.
pub(super) fn agenda(view: View<'_>) -> Vec<u32> {
    let matches = view.state.rete.matcher.matches(view.knowledge);
    let waiting = matches.filter(|found| matches!(found.standing, Standing::Waiting(..)));
    let mut rules: Vec<_> = waiting.map(|found| found.rule).collect();
    rules.sort_unstable();
    rules
}

/// The elements that each instantiation matches now, in the author's order.
pub(super) struct Matches(HashMap<InstantiationId, Vec<WmeId>>);

impl Matches {
    pub(super) fn new(view: View<'_>) -> Self {
        let fired = view.state.rete.matcher.matches(view.knowledge).filter_map(|found| match found.standing {
            Standing::Fired(instantiation) => Some((instantiation, found.elements)),
            Standing::Waiting(..) => None,
        });
        Self(fired.collect())
    }

    /// What a firing rests on, if that is still known, and whether that is one element for each of its rule's conditions.
    pub(super) fn grounds(&self, state: &AgentState, source: Source) -> (Vec<WmeId>, bool) {
        if let Some(elements) = self.0.get(&source.instantiation) {
            return (elements.clone(), true);
        }
        let AgentState { memory, rete, supports, .. } = state;
        let record = &supports.instantiations[source.instantiation];
        let mut grounds: Vec<_> = supports.trace(source.instantiation).iter().filter_map(TraceEntry::element).collect();
        if grounds.is_empty() && record.is_justification() && record.watch.is_some() {
            grounds.extend(rete.matcher.grounds(record.watch));
        }
        grounds.retain(|&element| memory.elements[element].is_present());
        grounds.sort_unstable_by_key(|&element| memory.elements[element].timetag);
        (grounds, false)
    }
}

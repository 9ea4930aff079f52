//! Finds, in Soar's working memory, the states and objects that stand for the operators' groups and candidates.
//!
//! A group on the stack has a state of its own, below the operator that it belongs to. A group on channels shares the state
//! of the nearest operator above it that is on the stack.
//!
//! A state lists its groups, and a group its candidates, for the adapters to match. Each is also found by its key, which is
//! its attribute under the state's `^:groups` or under the group.

use smallvec::SmallVec;

use super::{
    candidates::{Offers, hash_arguments},
    evaluator::Evaluator,
    preferences::Opinions,
};
use crate::{
    compile::{Knowledge, operators::code::Node},
    cycle::AgentState,
    decide::{Impasse, RulePreferences},
    memory::{Level, ObjectId, Origin, TOP, WmeId, object_of, value_of},
    symbol::{Value, Word, word},
};

/// Where a group chooses.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) level: Level,
    /// The top state, or the operator that the group belongs to.
    pub(crate) owner: ObjectId,
    /// Its object under the state's `^:group`, once it has one.
    pub(crate) group: Option<ObjectId>,
}

#[derive(Clone, Copy)]
pub(crate) struct Sites<'a> {
    pub(crate) knowledge: &'a Knowledge,
    pub(crate) state: &'a AgentState,
}

/// What tells a candidate from the others of its group, under any knowledge.
pub(super) fn candidate_key(evaluator: &Evaluator, node: &Node, arguments: &[Word]) -> Value {
    let hash = hash_arguments(evaluator, node.fingerprint, arguments);
    Value::small_integer((hash >> 17) as i64).expect("47 bits are small")
}

/// What tells the group of the run with this number from others.
pub(super) fn group_key(owner: u32) -> Value {
    Value::small_integer(owner.into()).expect("32 bits are small")
}

impl<'a> Sites<'a> {
    pub(crate) fn preferences(self) -> RulePreferences<'a> {
        RulePreferences { memory: &self.state.memory, supports: &self.state.supports }
    }

    /// The values that the operators have given an attribute, newest first.
    pub(crate) fn shown(self, object: ObjectId, attribute: Value) -> impl Iterator<Item = Value> + use<'a> {
        let memory = &self.state.memory;
        let first = memory.find_slot(object, attribute).and_then(|slot| memory.filed(slot).next());
        let elements =
            std::iter::successors(first, |&it| memory.elements[it].next.get()).map(|it| &memory.elements[it]);
        elements.filter(|it| it.origin == Origin::Input && it.is_present()).map(|it| it.value)
    }

    /// The key of a group or a candidate. Soar rules' own operators have none.
    #[inline]
    pub(crate) fn key(self, object: Value) -> Option<Value> {
        let memory = &self.state.memory;
        let key = &memory.elements[memory.filed(memory.find_slot(object_of(object)?, word::KEY)?).next()?];
        (key.origin == Origin::Input && key.is_present()).then_some(key.value)
    }

    /// The object that the operators have put under an attribute.
    #[inline]
    pub(super) fn under(self, object: ObjectId, attribute: Value) -> Option<ObjectId> {
        object_of(self.shown(object, attribute).next()?)
    }

    /// Where the group of a run chooses, or the top group. `None` until Soar's stack has followed the operators' that far.
    pub(crate) fn site(self, evaluator: &Evaluator, owner: Option<usize>) -> Option<Site> {
        let (memory, blackboard) = (&self.state.memory, &*evaluator.blackboard);
        let (level, object, id) = match owner {
            None => (TOP, memory.state(TOP), 0),
            Some(run) => {
                let (Site { level, .. }, operator) = self.operator(evaluator, run)?;
                let node = evaluator.code.node(blackboard.runs[run].node);
                let is_on_stack = !evaluator.code.node(node.parent).has_lanes;
                let has_substate = level < memory.depth() && self.stack_has(level, operator);
                (
                    if is_on_stack { has_substate.then_some(level + 1)? } else { level },
                    operator,
                    blackboard.runs[run].id,
                )
            }
        };
        let group = self.under(memory.state(level), word::GROUPS).and_then(|groups| self.under(groups, group_key(id)));
        Some(Site { level, owner: object, group })
    }

    fn stack_has(self, level: Level, operator: ObjectId) -> bool {
        self.selected(level) == Some(value_of(operator))
            && self.state.stack.goal(level + 1).impasse == Some(Impasse::OperatorNoChange)
    }

    pub(crate) fn selected(self, level: Level) -> Option<Value> {
        self.state.stack.goal(level).selected.get().map(|selected| self.state.memory.elements[selected].value)
    }

    /// The object that stands for a run, and where it was chosen.
    pub(crate) fn operator(self, evaluator: &Evaluator, run: usize) -> Option<(Site, ObjectId)> {
        let (code, blackboard) = (evaluator.code, &*evaluator.blackboard);
        let site = self.site(evaluator, blackboard.parent(run))?;
        let it = &blackboard.runs[run];
        let wanted = candidate_key(evaluator, code.node(it.node), blackboard.arguments(code, it));
        Some((site, self.under(site.group?, wanted)?))
    }

    /// The object that stands for each of a group's offers, if it has one yet, with the offer's key.
    pub(crate) fn objects(
        self,
        evaluator: &Evaluator,
        site: Site,
        offers: &Offers,
    ) -> SmallVec<[(Value, Option<ObjectId>); 12]> {
        let found = offers.list.iter().map(|offer| {
            let node = evaluator.code.node(offer.node);
            let key = candidate_key(evaluator, node, offers.arguments_of(offer, node));
            (key, site.group.and_then(|group| self.under(group, key)))
        });
        found.collect()
    }

    /// Finds the proposals of the `objects` of a group's offers, and the rules' own candidates beside them.
    pub(crate) fn gather(
        self,
        evaluator: &Evaluator,
        (site, offers): (Site, &Offers),
        objects: impl Iterator<Item = Option<ObjectId>>,
        opinions: &mut Opinions,
    ) {
        let (code, AgentState { memory, supports, .. }) = (evaluator.code, self.state);
        let slot = supports.state(site.level).proposals;
        let proposal = |object: Option<ObjectId>| memory.find_value(slot, value_of(object?));
        opinions.proposals.extend(objects.map(|object| proposal(object).unwrap_or(WmeId::NONE)));
        let has_lanes = offers.group(evaluator).has_lanes;
        let rivals = if has_lanes { memory.find_slot(site.owner, word::ACTIVITY) } else { Some(slot) };
        if let Some(activities) = rivals.filter(|_| has_lanes) {
            let twin = |proposal: &WmeId| memory.find_value(activities, memory.elements[proposal.get()?].value);
            opinions.activities.extend(opinions.proposals.iter().map(|it| twin(it).unwrap_or(WmeId::NONE)));
        }
        for list in [&opinions.proposals, &opinions.activities] {
            opinions.places.extend(list.iter().copied().zip(0..).filter(|(proposal, _)| proposal.is_some()));
        }
        let is_own = |it: &WmeId| !opinions.places.contains_key(it) && self.key(memory.elements[*it].value).is_none();
        let own = rivals.map(|slot| Vec::from_iter(memory.filed(slot).filter(is_own))).unwrap_or_default();
        let mut other_channels = indexmap::IndexSet::new();
        for proposal in own.into_iter().rev() {
            let value = memory.elements[proposal].value;
            let values = |object, attribute| memory.present(object, attribute).map(|it| memory.elements[it].value);
            let mut channel = |claim: Value| {
                let declared = memory
                    .symbol(&self.knowledge.symbols, claim)
                    .as_text()
                    .and_then(|it| code.channels.get_index_of(it));
                declared.unwrap_or_else(|| code.channels.len() + other_channels.insert_full(claim).0) as u32
            };
            let claims: Vec<_> =
                object_of(value).into_iter().flat_map(|it| values(it, word::CLAIMS)).map(&mut channel).collect();
            let is_selected = if has_lanes {
                values(site.owner, word::RUNNING).any(|running| running == value)
            } else {
                self.selected(site.level) == Some(value)
            };
            opinions.selected.extend(is_selected.then_some(opinions.proposals.len()));
            opinions.claims.push(Some(claims).filter(|claims| has_lanes && !claims.is_empty()));
            opinions.places.insert(proposal, opinions.proposals.len());
            opinions.proposals.push(proposal);
        }
    }
}

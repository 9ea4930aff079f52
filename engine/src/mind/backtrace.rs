//! Finding what a substate's results rest on outside that substate.

use super::{
    Mind,
    support::{Entry, InstantiationId, PreferenceId, Status},
};
use crate::{
    knowledge::Knowledge,
    memory::{Element, ElementFlags, ElementId, Level, ObjectFlags, Origin, object_of},
    symbol_table::word,
    value::Value,
};

/// The outcome of a backtrace.
#[derive(Clone, Default)]
pub(super) struct Grounds {
    /// The elements of higher states that were matched, each once, as `Entry::Matched`.
    pub(super) matched: Vec<Entry>,
    /// The negations that hang from those, each with the range of its arguments.
    pub(super) negations: Vec<(u32, usize, usize)>,
    pub(super) arguments: Vec<Value>,
    /// Whether the work tested `^quiescence t`, or rests on a result from which nothing may be learned.
    pub(super) is_unlearnable: bool,
}

impl Grounds {
    pub(super) fn clear(&mut self) {
        self.matched.clear();
        self.negations.clear();
        self.arguments.clear();
        self.is_unlearnable = false;
    }
}

impl Mind {
    /// Fills `grounds` for `results`, which were made at `level`.
    pub(super) fn backtrace(
        &mut self,
        knowledge: &Knowledge,
        results: &[PreferenceId],
        level: Level,
        grounds: &mut Grounds,
    ) {
        grounds.clear();
        let mut visited = std::mem::take(&mut self.scratch.instantiations);
        for &result in results {
            self.visit(self.supports.preferences[result].instantiation, &mut visited);
        }
        let mut next = 0;
        while let Some(&instantiation) = visited.get(next) {
            next += 1;
            self.trace_through(instantiation, level, grounds, &mut visited);
            self.gather_negations(knowledge, instantiation, level, grounds);
        }
        for instantiation in visited.drain(..) {
            let status = &mut self.supports.instantiations[instantiation].status;
            *status -= Status::MARK;
            grounds.is_unlearnable |= status.contains(Status::UNLEARNABLE);
        }
        self.scratch.instantiations = visited;
        for &entry in &grounds.matched {
            if let Entry::Matched { element, .. } = entry {
                self.memory.elements[element].flags -= ElementFlags::MARK;
            }
        }
        if !grounds.negations.is_empty() {
            self.keep_anchored(knowledge, grounds);
        }
    }

    #[inline(always)]
    fn visit(&mut self, instantiation: InstantiationId, visited: &mut Vec<InstantiationId>) {
        let status = &mut self.supports.instantiations[instantiation].status;
        if !status.contains(Status::MARK) {
            *status |= Status::MARK;
            visited.push(instantiation);
        }
    }

    fn trace_through(
        &mut self,
        instantiation: InstantiationId,
        level: Level,
        grounds: &mut Grounds,
        visited: &mut Vec<InstantiationId>,
    ) {
        if self.goal(level).proposer == instantiation {
            for index in 0..self.goal(level).selectors.len() {
                self.visit(self.goal(level).selectors[index], visited);
            }
        }
        for index in self.supports.instantiations[instantiation].trace.indices() {
            match self.supports.entries[index] {
                entry @ Entry::Matched { element, cause, .. } => {
                    let Element { object, origin, attribute, cause: proposal, .. } = self.memory.elements[element];
                    if self.memory.objects[object].level < level {
                        self.add_ground(element, entry, grounds);
                    } else if cause.is_some() {
                        if self.supports.preferences[cause].level == level {
                            self.visit(self.supports.preferences[cause].instantiation, visited);
                        }
                    } else if origin == Origin::Item && self.memory.objects[object].level == level {
                        let element = ElementId::from_raw(proposal);
                        self.add_ground(
                            element,
                            Entry::Matched { element, cause: PreferenceId::NONE, level: level - 1 },
                            grounds,
                        );
                    } else {
                        grounds.is_unlearnable |= origin == Origin::Impasse && attribute == word::QUIESCENCE;
                    }
                }
                Entry::Selector(selector) => self.visit(selector, visited),
                Entry::Negation(_) | Entry::Argument(_) => {}
            }
        }
    }

    #[inline(always)]
    fn add_ground(&mut self, element: ElementId, entry: Entry, grounds: &mut Grounds) {
        let flags = &mut self.memory.elements[element].flags;
        if !flags.contains(ElementFlags::MARK) {
            *flags |= ElementFlags::MARK;
            grounds.matched.push(entry);
        }
    }

    fn gather_negations(
        &self,
        knowledge: &Knowledge,
        instantiation: InstantiationId,
        level: Level,
        grounds: &mut Grounds,
    ) {
        let record = &self.supports.instantiations[instantiation];
        let trace = &self.supports.entries[record.trace.indices()];
        let value = |entry: &Entry, field| match *entry {
            Entry::Matched { element, .. } => self.memory.elements[element].field(field),
            _ => unreachable!("an argument comes from an element"),
        };
        let mut add = |negation: u32, arguments: &mut dyn Iterator<Item = Value>| {
            let start = grounds.arguments.len();
            grounds.arguments.extend(arguments);
            let arguments = &grounds.arguments[start..];
            // No ground mentions an object of the substate, unless it is the substate itself.
            let could_be_ground = |&anchor: &u16| {
                object_of(arguments[usize::from(anchor)])
                    .is_some_and(|object| self.memory.objects[object].level < level)
            };
            if knowledge.network.negations[negation as usize].anchors.iter().all(could_be_ground) {
                grounds.negations.push((negation, start, grounds.arguments.len()));
            } else {
                grounds.arguments.truncate(start);
            }
        };
        if record.status.contains(Status::JUSTIFICATION) {
            for (index, entry) in trace.iter().enumerate() {
                if let Entry::Negation(negation) = *entry {
                    let arguments = trace[index + 1..].iter().map_while(Entry::argument);
                    add(negation, &mut arguments.map(|argument| self.memory.elements[argument].value));
                }
            }
        } else if let Some(plan) = knowledge.rules.get(record.rule as usize).filter(|_| !trace.is_empty()) {
            for used in &plan.negations {
                add(
                    used.negation,
                    &mut used.arguments.iter().map(|&(index, field)| value(&trace[usize::from(index)], field)),
                );
            }
        }
    }

    /// Drops repeated negations, and those on objects that no ground mentions.
    fn keep_anchored(&mut self, knowledge: &Knowledge, grounds: &mut Grounds) {
        let Grounds { matched, negations, arguments, .. } = grounds;
        let mark_mentioned = |mind: &mut Self, mark: bool| {
            for entry in matched.iter() {
                let Entry::Matched { element, .. } = *entry else { continue };
                let Element { object, value, .. } = mind.memory.elements[element];
                for object in [object].into_iter().chain(object_of(value)) {
                    mind.memory.objects[object].flags.set(ObjectFlags::MARK, mark);
                }
            }
        };
        mark_mentioned(self, true);
        negations.retain(|&(negation, start, _)| {
            knowledge.network.negations[negation as usize].anchors.iter().all(|&anchor| {
                let object = object_of(arguments[start + usize::from(anchor)]);
                object.is_some_and(|object| self.memory.objects[object].flags.contains(ObjectFlags::MARK))
            })
        });
        mark_mentioned(self, false);
        negations.sort_unstable_by_key(|&(negation, start, end)| (negation, &arguments[start..end]));
        negations.dedup_by_key(|&mut (negation, start, end)| (negation, &arguments[start..end]));
    }
}

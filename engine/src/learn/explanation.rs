//! The explanation of a substate's results: a backtrace that follows identities from rule to rule.

use std::sync::Arc;

use arrayvec::ArrayVec;
use foldhash::{HashMap, fast::FixedState};
use indexmap::IndexMap;

use super::{
    LearnedRules, Substate,
    identities::{Identities, Identity},
    original::Original,
    schema::{Condition, Constraint, Expression, Schema, Term},
};
use crate::{
    compile::Knowledge,
    functions::Function,
    memory::{
        Field, InstantiationId, Level, Memory, ObjectFlags, Origin, PreferenceId, WmeId, WmeRecord, object_of, value_of,
    },
    program::Sort,
    support::{InstantiationFlags, PreferenceRecord, RETRIEVAL, Supports, TraceEntry},
    symbol::{Value, word},
};

/// A firing that the results rest on.
#[derive(Clone)]
pub(super) struct Step {
    pub(super) schema: Arc<Schema>,
    /// The identity of its first variable. The rest follow.
    pub(super) first: Identity,
}

/// One condition that matched an element of a higher state.
pub(super) struct Ground {
    pub(super) entry: TraceEntry,
    pub(super) element: WmeId,
    pub(super) identities: [Identity; 3],
}

/// Where one part of a preference came from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Identity(Identity),
    /// A call, by the places of its step, action and part.
    Call(usize, usize, usize),
}

/// Where a preference's identifier, attribute and value came from, and its referent if it has one.
pub(super) type Sources = ArrayVec<Source, 4>;

#[derive(Default)]
pub(super) struct Explanation {
    pub(super) identities: Identities,
    pub(super) steps: IndexMap<InstantiationId, Step, FixedState>,
    pub(super) grounds: Vec<Ground>,
    /// What the steps demanded besides equality, each with the identity that it is about and its step's place.
    pub(super) constraints: Vec<(Identity, Constraint, usize)>,
    /// Negations that no step has written, each with the place of the step whose variables it uses.
    pub(super) negations: Vec<(Vec<Condition>, usize)>,
    /// For each result, its parts.
    pub(super) results: Vec<Sources>,
}

/// The work rests on a firing whose rule is no longer known, or on a copy that no rule can repeat.
struct Unexplainable;

type Explained<T = ()> = Result<T, Unexplainable>;

struct IdentityTracer<'a> {
    knowledge: &'a Knowledge,
    memory: &'a mut Memory,
    supports: &'a Supports,
    rules: &'a mut LearnedRules,
    forms: &'a HashMap<InstantiationId, Arc<Schema>>,
    level: Level,
    found: Explanation,
    /// The identities that all tests of one element share: its identifier's and its value's.
    shared: HashMap<WmeId, [Identity; 2]>,
    /// The identities of the objects that a step deep-copied, and of their copies.
    copied: HashMap<(usize, Value), Identity>,
}

/// `None` if no rule can be made of the work that led to the results. `forms` are those of justifications.
pub(super) fn explain(
    substate: &mut Substate,
    rules: &mut LearnedRules,
    forms: &HashMap<InstantiationId, Arc<Schema>>,
    results: &[PreferenceId],
) -> Option<Explanation> {
    let mut tracer = IdentityTracer {
        knowledge: substate.knowledge,
        memory: substate.memory,
        supports: substate.supports,
        rules,
        forms,
        level: substate.level,
        found: Explanation::default(),
        shared: HashMap::default(),
        copied: HashMap::default(),
    };
    tracer.results(results).ok()?;
    let mut next = 0;
    while next < tracer.found.steps.len() {
        tracer.trace(next).ok()?;
        next += 1;
    }
    Some(tracer.found)
}

impl IdentityTracer<'_> {
    /// There is none if a reload has taken its rule away, or if it was justified while nothing could be learned.
    fn schema_of(&mut self, instantiation: InstantiationId) -> Explained<Arc<Schema>> {
        let record = &self.supports.instantiations[instantiation];
        if record.rule == RETRIEVAL {
            // A memory's answer is like a rule with no text, which has copied all that it matched and made.
            Ok(Arc::default())
        } else if !self.knowledge.has_rule(record.rule) {
            Err(Unexplainable)
        } else if !record.is_justification() {
            Ok(self.rules.schema(self.knowledge, self.memory, record.rule))
        } else if record.flags.contains(InstantiationFlags::FORMED) {
            self.forms.get(&instantiation).cloned().ok_or(Unexplainable)
        } else {
            Err(Unexplainable)
        }
    }

    fn value(&self, identity: Identity) -> Explained<Value> {
        self.found.identities.value(identity).ok_or(Unexplainable)
    }

    fn step_at(&self, place: usize) -> (InstantiationId, Step) {
        let (&instantiation, step) = self.found.steps.get_index(place).expect("a place comes from `step`");
        (instantiation, step.clone())
    }

    fn results(&mut self, results: &[PreferenceId]) -> Explained {
        let mut links = HashMap::default();
        for &result in results {
            let parts = self.sources(result)?;
            let identity = |part: usize| match parts.get(part) {
                Some(&Source::Identity(identity)) => Some(identity),
                _ => None,
            };
            // What hangs from a result is a result because of that very link.
            let owner = identity(0).ok_or(Unexplainable)?;
            if let Some(&link) = links.get(&self.value(owner)?) {
                self.found.identities.join(owner, link);
            }
            for link in (2..4).filter_map(identity) {
                let value = self.value(link)?;
                if object_of(value).is_some_and(|object| self.memory.objects[object].level >= self.level) {
                    links.entry(value).or_insert(link);
                }
            }
            self.found.results.push(parts);
        }
        Ok(())
    }

    /// Returns the step's place. Its variables are bound at once, and its conditions traced in their turn.
    fn step(&mut self, instantiation: InstantiationId) -> Explained<usize> {
        if let Some(place) = self.found.steps.get_index_of(&instantiation) {
            return Ok(place);
        }
        let schema = self.schema_of(instantiation)?;
        let first = self.found.identities.allot(schema.letters.len());
        let trace = self.supports.trace(instantiation);
        for (pattern, entry) in schema.patterns.iter().zip(trace.get(..schema.patterns.len()).ok_or(Unexplainable)?) {
            let TraceEntry::Matched { element, .. } = *entry else { return Err(Unexplainable) };
            for (test, field) in pattern.tests.iter().zip(Field::ALL) {
                for term in test.equal_terms() {
                    if let Term::Variable(variable) = term {
                        self.found.identities.bind(first + variable, self.memory.elements[element].field(field));
                    }
                }
            }
        }
        Ok(self.found.steps.insert_full(instantiation, Step { schema, first }).0)
    }

    fn identity(&mut self, first: Identity, term: Term) -> Identity {
        match term {
            Term::Variable(variable) => first + variable,
            Term::Constant(value) => self.found.identities.literal(value),
            Term::Local(_) => unreachable!("only negations have local variables"),
        }
    }

    /// Where the parts of a preference came from. Its firing becomes a step.
    fn sources(&mut self, preference: PreferenceId) -> Explained<Sources> {
        let PreferenceRecord { instantiation, element, action, .. } = self.supports.preferences[preference];
        let place = self.step(instantiation)?;
        let Step { schema, first } = self.found.steps[place].clone();
        let fields = Field::ALL.map(|field| self.memory.elements[element].field(field));
        if action == PreferenceRecord::COPIED {
            return Ok(fields.into_iter().map(|copy| Source::Identity(self.copied_identity(place, copy))).collect());
        }
        let is_binary = self.supports.preferences[preference].is_binary();
        let referent = is_binary.then(|| self.memory.elements[self.supports.referent(preference)].value);
        let values = [Some(fields[0]), Some(fields[1]), Some(fields[2]), referent];
        let parts = &schema
            .actions
            .get(usize::from(action))
            .filter(|action| !action.parts.is_empty())
            .ok_or(Unexplainable)?
            .parts;
        let mut sources = Sources::new();
        for (part, (expression, value)) in parts.iter().zip(values).enumerate() {
            sources.push(match expression {
                Expression::Term(term) => {
                    let identity = self.identity(first, *term);
                    if let (Some(value), None) = (value, self.found.identities.value(identity)) {
                        self.found.identities.bind(identity, value);
                    }
                    Source::Identity(identity)
                }
                Expression::Call(..) => match (copied_term(expression), value) {
                    (Some(_), Some(copy)) => Source::Identity(self.copied_identity(place, copy)),
                    _ => Source::Call(place, usize::from(action), part),
                },
            });
        }
        Ok(sources)
    }

    /// A copy never shares its original's identity, so a chunk makes a new object for it.
    fn copied_identity(&mut self, step: usize, value: Value) -> Identity {
        let identities = &mut self.found.identities;
        match object_of(value) {
            Some(_) => *self.copied.entry((step, value)).or_insert_with(|| identities.free(value)),
            None => identities.literal(value),
        }
    }

    /// A chunk makes a copy element by element, so it must match only what has the very shape of the step's original.
    fn demand_original(&mut self, place: usize) -> Explained {
        let (instantiation, Step { schema, first }) = self.step_at(place);
        let roots = || schema.actions.iter().flat_map(|action| &action.parts).filter_map(copied_term);
        if self.supports.trace(instantiation).len() == schema.patterns.len() && roots().next().is_none() {
            return Ok(());
        }
        let mut original = Original::default();
        // The objects of the original count as further variables of the step.
        let term = |tracer: &mut Self, value: Value| match object_of(value) {
            Some(_) => Term::Variable(tracer.copied_identity(place, value) - first),
            None => Term::Constant(value),
        };
        for root in roots() {
            let argument = self.identity(first, root);
            let value = self.value(argument)?;
            let copied = self.copied_identity(place, value);
            self.found.identities.join(argument, copied);
            original.add_root(term(self, value));
        }
        // A firing's trace ends with the elements that it copied.
        let matched = self.supports.trace(instantiation).iter().map_while(TraceEntry::element);
        for element in matched.skip(schema.patterns.len()) {
            original.add(Field::ALL.map(|field| self.memory.elements[element].field(field)).map(|it| term(self, it)));
        }
        let (constraints, negations) = original.demands().ok_or(Unexplainable)?;
        self.found.constraints.extend(constraints.into_iter().map(|(object, it)| (first + object, it, place)));
        self.found.negations.extend(negations.into_iter().map(|negation| (vec![negation], place)));
        Ok(())
    }

    fn trace(&mut self, place: usize) -> Explained {
        let (instantiation, Step { schema, first }) = self.step_at(place);
        if self.supports.instantiations[instantiation].flags.contains(InstantiationFlags::UNLEARNABLE) {
            return Err(Unexplainable);
        }
        if self.supports.state(self.level).proposer == instantiation {
            for &selector in &self.supports.state(self.level).selectors {
                self.step(selector)?;
            }
        }
        for (number, &entry) in self.supports.trace(instantiation).iter().enumerate() {
            let element = match entry {
                TraceEntry::Matched { element, .. } => element,
                TraceEntry::Selector(selector) => {
                    self.step(selector)?;
                    continue;
                }
                TraceEntry::Negation(_) | TraceEntry::Argument(_) => continue,
            };
            let Some(pattern) = schema.patterns.get(number) else {
                let values = Field::ALL.map(|field| self.memory.elements[element].field(field));
                let identities = values.map(|value| self.copied_identity(place, value));
                self.condition(entry, identities)?;
                continue;
            };
            let identities = pattern.terms().map(|term| self.identity(first, term));
            for (test, subject) in pattern.tests.iter().zip(identities) {
                for constraint in &test.constraints {
                    if let Constraint::Equal(term) = *constraint {
                        let other = self.identity(first, term);
                        self.found.identities.join(subject, other);
                    } else {
                        self.found.constraints.push((subject, constraint.clone(), place));
                    }
                }
            }
            self.condition(entry, identities)?;
        }
        if self.supports.instantiations[instantiation].rule == RETRIEVAL { Ok(()) } else { self.demand_original(place) }
    }

    fn condition(&mut self, entry: TraceEntry, identities: [Identity; 3]) -> Explained {
        let TraceEntry::Matched { element, cause, .. } = entry else { return Ok(()) };
        let WmeRecord { object, origin, attribute, .. } = self.memory.elements[element];
        let own_level = self.memory.objects[object].level;
        if own_level < self.level {
            self.ground(Ground { entry, element, identities });
        } else if cause.is_some() {
            if self.supports.preferences[cause].level == self.level {
                self.connect(identities, cause)?;
            }
        } else if own_level == self.level && origin == Origin::Item {
            self.item(element, identities)?;
        } else if own_level == self.level && origin == Origin::Impasse && attribute == word::SUPERSTATE {
            self.share(element, identities);
        }
        Ok(())
    }

    /// Joins a condition with the action that made what it matched.
    fn connect(&mut self, identities: [Identity; 3], cause: PreferenceId) -> Explained {
        for (part, source) in self.sources(cause)?.into_iter().enumerate() {
            match (source, identities.get(part)) {
                (Source::Identity(made), Some(&tested)) => self.found.identities.join(made, tested),
                (Source::Identity(_), None) => {}
                (Source::Call(step, action, part), tested) => {
                    if let Some(&tested) = tested {
                        self.found.identities.make_literal(tested);
                    }
                    let Step { schema, first } = self.found.steps[step].clone();
                    self.fix_arguments(first, &schema.actions[action].parts[part]);
                }
            }
        }
        Ok(())
    }

    /// A chunk cannot test what a function gave, so it demands the arguments that gave it.
    fn fix_arguments(&mut self, first: Identity, expression: &Expression) {
        match expression {
            &Expression::Term(Term::Variable(variable)) => self.found.identities.make_literal(first + variable),
            Expression::Term(_) => {}
            Expression::Call(name, arguments) => {
                if Function::resolve(name, &self.knowledge.functions).is_ok_and(Function::fixes_arguments) {
                    for argument in arguments.iter() {
                        self.fix_arguments(first, argument);
                    }
                }
            }
        }
    }

    /// Joins the identifier and value with those of every other test of the element. Returns whether it is the first.
    fn share(&mut self, element: WmeId, [identifier, _, value]: [Identity; 3]) -> bool {
        let known = self.shared.insert(element, [identifier, value]);
        for (one, other) in known.into_iter().flatten().zip([identifier, value]) {
            self.found.identities.join(one, other);
        }
        known.is_none()
    }

    /// An impasse's item stands for the proposal in the state above.
    fn item(&mut self, item: WmeId, identities: [Identity; 3]) -> Explained {
        if self.share(item, identities) {
            let object = self.memory.elements[item].object;
            let memory = &*self.memory;
            let link = memory
                .present(object, word::SUPERSTATE)
                .find(|&it| memory.elements[it].origin == Origin::Impasse)
                .ok_or(Unexplainable)?;
            let element = memory.elements[item].item_proposal();
            let above = self.found.identities.free(value_of(memory.elements[element].object));
            let operator = self.found.identities.literal(word::OPERATOR);
            self.share(link, [identities[0], operator, above]);
            let entry = TraceEntry::Matched { element, cause: PreferenceId::NONE, level: self.level - 1 };
            self.ground(Ground { entry, element, identities: [above, operator, identities[2]] });
        }
        Ok(())
    }

    fn ground(&mut self, ground: Ground) {
        let [identifier, _, value] = ground.identities;
        if let Some([_, other]) = self.shared.insert(ground.element, [identifier, value])
            && self.is_singleton(ground.element)
        {
            self.found.identities.join(value, other);
        }
        self.found.grounds.push(ground);
    }

    fn is_singleton(&self, element: WmeId) -> bool {
        let WmeRecord { object, attribute, value, origin, state_level, .. } = self.memory.elements[element];
        let is_architectural = match origin {
            Origin::Selection => true,
            Origin::Impasse => [word::SUPERSTATE, word::TYPE, word::IMPASSE, word::ATTRIBUTE].contains(&attribute),
            _ => state_level != 0 && [word::REWARD_LINK, word::SMEM, word::EPMEM].contains(&attribute),
        };
        let settings = &self.knowledge.program.settings.chunking;
        let is_declared = |name| match settings.singletons.get(name) {
            Some(&(identifier, own)) => self.is_of(value_of(object), identifier) && self.is_of(value, own),
            None => settings.automatic_singletons,
        };
        is_architectural || self.memory.symbol(&self.knowledge.symbols, attribute).as_text().is_some_and(is_declared)
    }

    fn is_of(&self, value: Value, sort: Sort) -> bool {
        let memory = &*self.memory;
        let is_proposed = |level| memory.find_value(self.supports.state(level).proposals, value).is_some();
        sort == Sort::Any
            || sort
                == match object_of(value) {
                    None => Sort::Constant,
                    Some(object) if memory.objects[object].flags.contains(ObjectFlags::STATE) => Sort::State,
                    Some(_) if (1..=self.memory.depth()).any(is_proposed) => Sort::Operator,
                    Some(_) => Sort::Identifier,
                }
    }
}

/// The argument of a call of `deep-copy`.
fn copied_term(expression: &Expression) -> Option<Term> {
    match expression {
        Expression::Call(function, arguments) if function == "deep-copy" => match arguments[..] {
            [Expression::Term(term)] => Some(term),
            _ => None,
        },
        _ => None,
    }
}

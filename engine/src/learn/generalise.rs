//! From an explanation to a rule: free identities become variables, and the rest constants.

use foldhash::{HashMap, HashSet, fast::FixedState};
use indexmap::IndexSet;

use super::{
    explanation::{Explanation, Ground, Source},
    identities::{Identities, Identity},
    schema::{Action, Condition, Constraint, Expression, Pattern, Schema, Term, Test, Variable},
};
use crate::{
    compile::plan::PreferenceKind,
    memory::{Memory, ObjectFlags, Origin, PreferenceId, object_of},
    support::{Supports, TraceEntry},
    symbol::Value,
};

/// A rule in the making.
#[derive(Default)]
pub(super) struct Draft {
    pub(super) schema: Schema,
    /// What each pattern matched.
    pub(super) matched: Vec<TraceEntry>,
    /// What each variable stood for, if that is known.
    pub(super) values: Vec<Option<Value>>,
    /// Whether the work tested for an absence that no rule of a higher state can test.
    pub(super) has_local_negation: bool,
}

impl Draft {
    pub(super) fn new_variable(&mut self, memory: &Memory, value: Option<Value>) -> Variable {
        self.values.push(value);
        self.schema.new_variable(value.and_then(object_of).map_or(b'c', |it| memory.objects[it].name.letter()))
    }

    pub(super) fn is_state(&self, memory: &Memory, term: Term) -> bool {
        let Term::Variable(variable) = term else { return false };
        let object = self.values[variable as usize].and_then(object_of);
        object.is_some_and(|object| memory.objects[object].flags.contains(ObjectFlags::STATE))
    }

    /// Marks the first test of each state as one. As in Soar, a state that the conditions lead to from another is left
    /// unmarked, so that any object can take its place.
    pub(super) fn mark_states(&mut self, memory: &Memory) {
        let mut targets = HashMap::<Term, Vec<Term>>::default();
        for pattern in &mut self.schema.patterns {
            let [identifier, attribute, value] = pattern.terms();
            targets.entry(identifier).or_default().extend([attribute, value]);
            pattern.state = false;
        }
        let is_led_to: HashSet<_> = targets.values().flatten().copied().collect();
        let mut reached = HashSet::default();
        // What is left for the second round can only be reached by way of a cycle.
        for is_first_round in [true, false] {
            for index in 0..self.schema.patterns.len() {
                let term = self.schema.patterns[index].tests[0].term;
                if self.is_state(memory, term)
                    && !(is_first_round && is_led_to.contains(&term))
                    && !reached.contains(&term)
                {
                    self.schema.patterns[index].state = true;
                    let mut open = vec![term];
                    while let Some(term) = open.pop() {
                        open.extend(targets.get(&term).filter(|_| reached.insert(term)).into_iter().flatten());
                    }
                }
            }
        }
    }
}

struct Generaliser<'a> {
    memory: &'a Memory,
    identities: Identities,
    draft: Draft,
    /// By root identity.
    variables: Vec<Option<Variable>>,
    /// For each variable of the conditions, the pattern and field that first has it.
    sites: Vec<(usize, usize)>,
    /// The first variable for each object that the conditions mention.
    objects: HashMap<Value, Variable>,
}

/// Makes a rule of the explanation of these results.
pub(super) fn generalise(
    memory: &Memory,
    supports: &Supports,
    explanation: Explanation,
    results: &[PreferenceId],
) -> Draft {
    let Explanation { identities, steps, grounds, constraints, negations, results: sources } = explanation;
    let variables = vec![None; identities.len()];
    let mut generaliser = Generaliser {
        memory,
        identities,
        variables,
        draft: Draft::default(),
        sites: Vec::new(),
        objects: HashMap::default(),
    };
    generaliser.conditions(&grounds);
    let mut known = HashSet::default();
    for (subject, constraint, step) in constraints {
        generaliser.constrain(subject, constraint, steps[step].first, &mut known);
    }
    for step in steps.values() {
        for negation in step.schema.negations.iter() {
            generaliser.negation(negation, step.first);
        }
    }
    for (negation, step) in negations.iter() {
        generaliser.negation(negation, steps[*step].first);
    }
    for (&result, parts) in results.iter().zip(sources) {
        let parts = parts.into_iter().map(|source| match source {
            Source::Identity(identity) => Expression::Term(generaliser.made(identity)),
            Source::Call(step, action, part) => {
                generaliser.expression(&steps[step].schema.actions[action].parts[part], steps[step].first)
            }
        });
        let parts = parts.collect();
        let kind = match supports.preferences[result].kind {
            // They are written alike.
            PreferenceKind::NumericIndifferent => PreferenceKind::BinaryIndifferent,
            kind => kind,
        };
        generaliser.draft.schema.actions.push(Action { kind, parts });
    }
    generaliser.draft
}

impl Generaliser<'_> {
    fn conditions(&mut self, grounds: &[Ground]) {
        let mut known = HashSet::default();
        for ground in grounds {
            let place = self.draft.schema.patterns.len();
            let terms = [0, 1, 2].map(|field| self.tested(ground.identities[field], (place, field)));
            let acceptable = self.memory.elements[ground.element].origin == Origin::Proposal;
            if known.insert((terms, acceptable)) {
                self.draft.schema.patterns.push(Pattern::new(terms, acceptable));
                self.draft.matched.push(ground.entry);
            }
        }
    }

    fn tested(&mut self, identity: Identity, site: (usize, usize)) -> Term {
        let root = self.identities.root(identity) as usize;
        let value = self.identities.value(identity).expect("a condition has matched");
        if let Some(variable) = self.variables[root] {
            return Term::Variable(variable);
        } else if object_of(value).is_none() && self.identities.is_literal(identity) {
            return Term::Constant(value);
        }
        let variable = self.draft.new_variable(self.memory, Some(value));
        self.variables[root] = Some(variable);
        self.sites.push(site);
        if object_of(value).is_some() {
            self.objects.entry(value).or_insert(variable);
        }
        Term::Variable(variable)
    }

    /// `None` for an identifier that no condition has.
    fn known(&mut self, identity: Identity) -> Option<Term> {
        let variable = self.variables[self.identities.root(identity) as usize].map(Term::Variable);
        variable.or(self.identities.value(identity).filter(|&value| object_of(value).is_none()).map(Term::Constant))
    }

    fn rewritten(&mut self, term: Term, first: Identity) -> Option<Term> {
        if let Term::Variable(variable) = term { self.known(first + variable) } else { Some(term) }
    }

    /// A constraint stays if it bears on a variable, and both of its sides can be said.
    fn constrain(
        &mut self,
        subject: Identity,
        constraint: Constraint,
        first: Identity,
        known: &mut HashSet<(Variable, Constraint)>,
    ) {
        let other = match constraint {
            Constraint::Compare(relation, term) => self.rewritten(term, first).map(|term| (relation, term)),
            _ => None,
        };
        let (variable, constraint) = match (self.known(subject), other) {
            (Some(Term::Variable(one)), Some((relation, Term::Variable(other)))) if one < other => {
                (other, Constraint::Compare(relation.converse(), Term::Variable(one)))
            }
            (Some(Term::Variable(variable)), Some((relation, other))) => {
                (variable, Constraint::Compare(relation, other))
            }
            (Some(constant), Some((relation, Term::Variable(variable)))) => {
                (variable, Constraint::Compare(relation.converse(), constant))
            }
            (Some(Term::Variable(variable)), None) if matches!(constraint, Constraint::OneOf(_)) => {
                (variable, constraint)
            }
            _ => return,
        };
        if known.insert((variable, constraint.clone())) {
            let (pattern, field) = self.sites[variable as usize];
            self.draft.schema.patterns[pattern].tests[field].constraints.push(constraint);
        }
    }

    /// In a negation, an identifier with no variable of its own takes that of a condition which matched the same one.
    /// `None` for a term that the positive conditions do not settle.
    fn negated(&mut self, term: Term, first: Identity) -> Option<Term> {
        let Term::Variable(variable) = term else { return matches!(term, Term::Constant(_)).then_some(term) };
        let by_value = self.identities.value(first + variable).and_then(|value| self.objects.get(&value).copied());
        self.known(first + variable).or(by_value.map(Term::Variable))
    }

    /// Its own variables are numbered as they appear, so that equal negations look alike.
    fn negation(&mut self, conditions: &[Condition], first: Identity) {
        // Most are one test of the substate's own memory, and are not worth rewriting.
        if let [Condition::Present(only)] = conditions
            && !matches!(self.negated(only.tests[0].term, first), Some(Term::Variable(_)))
        {
            self.draft.has_local_negation = true;
            return;
        }
        let mut locals = IndexSet::<_, FixedState>::default();
        let negation = Condition::map(conditions, &mut |pattern| {
            let tests = pattern.tests.each_ref().map(|test| {
                let mut local = |term| Term::Local(locals.insert_full(term).0 as u32);
                // An identifier of the substate could be any.
                let term = self.negated(test.term, first).unwrap_or_else(|| local(test.term));
                let mut operand = |term| match term {
                    Term::Local(_) => Some(local(term)),
                    _ => self.negated(term, first),
                };
                let constraints = test.constraints.iter().filter_map(|constraint| match *constraint {
                    Constraint::Equal(term) => operand(term).map(Constraint::Equal),
                    Constraint::Compare(relation, term) => operand(term).map(|it| Constraint::Compare(relation, it)),
                    Constraint::OneOf(_) => Some(constraint.clone()),
                });
                Test { term, constraints: constraints.collect() }
            });
            Pattern { tests, ..*pattern }
        });
        if !is_anchored(&negation) {
            self.draft.has_local_negation = true;
        } else if !self.draft.schema.negations.contains(&negation) {
            self.draft.schema.negations.push(negation);
        }
    }

    /// An identifier that no condition has becomes a new one.
    fn made(&mut self, identity: Identity) -> Term {
        self.known(identity).unwrap_or_else(|| {
            let variable = self.draft.new_variable(self.memory, self.identities.value(identity));
            self.variables[self.identities.root(identity) as usize] = Some(variable);
            Term::Variable(variable)
        })
    }

    fn expression(&mut self, expression: &Expression, first: Identity) -> Expression {
        match expression {
            &Expression::Term(Term::Variable(variable)) => Expression::Term(self.made(first + variable)),
            Expression::Term(_) => expression.clone(),
            Expression::Call(function, arguments) => {
                Expression::Call(function.clone(), arguments.iter().map(|it| self.expression(it, first)).collect())
            }
        }
    }
}

/// Whether all of a negation hangs from variables of the positive conditions.
fn is_anchored(negation: &[Condition]) -> bool {
    let mut open = Condition::patterns(negation);
    let mut reached = Vec::new();
    loop {
        let before = open.len();
        open.retain(|pattern| {
            let [identifier, attribute, value] = pattern.terms();
            let hangs = matches!(identifier, Term::Variable(_)) || reached.contains(&identifier);
            reached.extend([attribute, value].into_iter().filter(|_| hangs));
            !hangs
        });
        if open.len() == before {
            return open.is_empty();
        }
    }
}

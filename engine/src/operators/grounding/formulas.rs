//! Works out all of a formula that does not depend on fluents, and leaves a planner's term for the rest.
//!
//! Where the planner lacks an operation, as in `distance(site[at], goal)`, the formula is worked out for each value that the
//! fluent can have.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::fluents::{Fluents, Place, value_of};
use crate::{
    compile::operators::{
        code::{Call, Expr, Function, Op, Query},
        details::Outcome,
    },
    operators::Evaluator,
    planner::{Term, TermId, Terms, Test, Value},
    program::operators::{Aggregate, Comparator, Sign},
    symbol::Word,
};

/// A term takes about as long to make as this many operations, and counting it so bounds their memory too.
const STEPS_IN_A_TERM: u64 = 8;

#[derive(Clone, Copy)]
enum Part {
    Known(Word),
    Open(TermId),
}

/// The error is a term whose value an operation must know.
type Attempt<T = Part> = Result<T, TermId>;

pub(super) struct Grounder {
    pub(super) fluents: Fluents,
    pub(super) terms: Terms,
    pub(super) knows_domains: bool,
    /// The values that some fluents are taken to have.
    assumed: Vec<(u32, Word)>,
    /// By fact, whether it could read a fluent.
    facts: HashMap<u32, bool>,
}

impl Grounder {
    pub(super) fn new(fluents: Fluents, terms: Terms) -> Self {
        Self { fluents, terms, knows_domains: false, assumed: Vec::new(), facts: HashMap::default() }
    }

    /// The value of an outcome, which becomes one that its fluent can have.
    pub(super) fn effect(&mut self, evaluator: &mut Evaluator, fluent: u32, outcome: &Outcome) -> TermId {
        let value = self.part(evaluator, &outcome.value);
        let own = &mut self.fluents.list[fluent as usize];
        match value {
            Part::Known(value) if !outcome.is_added => {
                let is_new = !own.domain.iter().any(|&known| evaluator.heap().are_equal(known, value));
                own.domain.extend(is_new.then_some(value));
            }
            _ => own.is_unbounded = true,
        }
        self.close(evaluator, value)
    }

    pub(super) fn term(&mut self, evaluator: &mut Evaluator, expr: &Expr) -> TermId {
        let part = self.part(evaluator, expr);
        self.close(evaluator, part)
    }

    /// Adds the tests that must all hold for a condition to.
    pub(super) fn tests(&mut self, evaluator: &mut Evaluator, condition: &Expr, tests: &mut SmallVec<[Test; 2]>) {
        for conjunct in condition.conjuncts() {
            match self.condition(evaluator, conjunct) {
                Part::Known(Word::YES) => {}
                part => {
                    let term = self.close(evaluator, part);
                    self.add_tests(term, conjunct.phrase.or(condition.phrase), tests);
                }
            }
        }
    }

    fn add_tests(&self, term: TermId, phrase: Option<u32>, tests: &mut SmallVec<[Test; 2]>) {
        match self.terms.get(term) {
            Term::All(parts) => parts.iter().for_each(|&part| self.add_tests(part, phrase, tests)),
            _ => tests.push(Test::new(&self.terms, term, phrase)),
        }
    }

    fn open(&mut self, evaluator: &mut Evaluator, term: Term) -> Part {
        evaluator.steps += STEPS_IN_A_TERM;
        Part::Open(self.terms.add(term))
    }

    fn close(&mut self, evaluator: &Evaluator, part: Part) -> TermId {
        match part {
            Part::Known(value) => self.terms.add(Term::Constant(value_of(evaluator, value))),
            Part::Open(term) => term,
        }
    }

    /// Whether a formula could read a fluent, whatever is bound.
    fn may_change(&mut self, evaluator: &Evaluator, expr: &Expr) -> bool {
        let is_own = match &expr.op {
            Op::Field(_, place) => self.fluents.has_field(Some(Word::spelled(place.name as usize))),
            Op::Index(_) | Op::Lookup(_) => self.fluents.has_field(None),
            _ => Place::of_name(expr).is_some_and(|place| self.fluents.find(evaluator, place).is_some()),
        };
        let Op::Fact(fact) = expr.op else {
            return is_own || expr.has_part(&mut |part| self.may_change(evaluator, part));
        };
        is_own
            || self.facts.get(&fact).copied().unwrap_or_else(|| {
                let may_change = self.may_change(evaluator, &evaluator.code.facts[fact as usize].value);
                *self.facts.entry(fact).or_insert(may_change)
            })
    }

    fn fluent(&mut self, evaluator: &mut Evaluator, place: Place) -> Option<Part> {
        let fluent = self.fluents.find(evaluator, place)?;
        Some(match self.assumed.iter().find(|(own, _)| *own == fluent) {
            Some(&(_, value)) => Part::Known(value),
            None => self.open(evaluator, Term::Fluent(fluent)),
        })
    }

    fn part(&mut self, evaluator: &mut Evaluator, expr: &Expr) -> Part {
        evaluator.steps += 1;
        if evaluator.is_exhausted() {
            return Part::Known(Word::MISSING);
        }
        self.attempt(evaluator, expr).unwrap_or_else(|term| self.tabulate(evaluator, expr, term))
    }

    /// A condition that is known is `yes` or `no`.
    fn condition(&mut self, evaluator: &mut Evaluator, expr: &Expr) -> Part {
        match self.part(evaluator, expr) {
            Part::Known(value) => Part::Known(Word::flag(evaluator.has_truth(value))),
            open => open,
        }
    }

    fn known(&mut self, evaluator: &mut Evaluator, expr: &Expr) -> Attempt<Word> {
        match self.part(evaluator, expr) {
            Part::Known(value) => Ok(value),
            Part::Open(term) => Err(term),
        }
    }

    /// Works a formula out for each value of a fluent that a term reads.
    fn tabulate(&mut self, evaluator: &mut Evaluator, expr: &Expr, term: TermId) -> Part {
        let mut fluent = 0;
        self.terms.reads(term, &mut |read| fluent = read);
        let own = &self.fluents.list[fluent as usize];
        if own.is_unbounded || !self.knows_domains {
            evaluator.complain(expr, "is more than a plan can follow, so it is taken to keep its present value");
            return Part::Known(evaluator.value(expr));
        }
        let (mut keys, mut terms) = (Vec::new(), Vec::new());
        for value in own.domain.clone() {
            self.assumed.push((fluent, value));
            keys.push(value_of(evaluator, value));
            terms.push(self.term(evaluator, expr));
            self.assumed.pop();
        }
        self.open(evaluator, Term::Table(fluent, keys.into(), terms.into()))
    }

    /// A field that is a fluent, or else `present`.
    fn field(&mut self, evaluator: &mut Evaluator, place: Option<Place>, present: Word) -> Part {
        place.and_then(|place| self.fluent(evaluator, place)).unwrap_or(Part::Known(present))
    }

    fn attempt(&mut self, evaluator: &mut Evaluator, expr: &Expr) -> Attempt {
        if let Some(part) = Place::of_name(expr).and_then(|place| self.fluent(evaluator, place)) {
            return Ok(part);
        }
        Ok(match &expr.op {
            Op::Fact(fact) if self.may_change(evaluator, expr) => {
                self.part(evaluator, &evaluator.code.facts[*fact as usize].value)
            }
            Op::Aggregate(query) if self.may_change(evaluator, expr) => self.query(evaluator, expr, query)?,
            Op::Call(call) if self.may_change(evaluator, expr) => self.call(evaluator, expr, call)?,
            Op::Field(owner, place) => {
                let object = self.known(evaluator, owner)?;
                let (name, present) = (Word::spelled(place.name as usize), evaluator.field(object, *place));
                self.field(evaluator, Place::of_field(evaluator, owner, object, name), present)
            }
            Op::Lookup(parts) if evaluator.is_shared_set(&parts[0]) => {
                let key = self.known(evaluator, &parts[1])?;
                Part::Known(evaluator.look_up(&parts[0], key))
            }
            Op::Index(parts) | Op::Lookup(parts) => {
                let (object, name) = (self.known(evaluator, &parts[0])?, self.known(evaluator, &parts[1])?);
                let is_lookup = matches!(expr.op, Op::Lookup(_)) && name.count() == 1;
                let present =
                    if is_lookup { evaluator.member(object, name) } else { evaluator.named_field(object, name) };
                self.field(evaluator, Place::of_field(evaluator, &parts[0], object, name), present)
            }
            Op::Calculate(sign, parts) => {
                let parts = [0, 1].map(|side| self.part(evaluator, &parts[side]));
                self.calculation(evaluator, expr, *sign, parts)
            }
            Op::Compare(comparator, parts) => {
                let parts = [0, 1].map(|side| self.part(evaluator, &parts[side]));
                self.comparison(evaluator, *comparator, parts)?
            }
            Op::OneOf(member, words) => {
                let one = |word: &Word| {
                    let member = self.part(evaluator, member);
                    self.comparison(evaluator, Comparator::Equal, [member, Part::Known(*word)])
                };
                let parts = words.iter().map(one).collect::<Attempt<Vec<_>>>()?;
                self.join(evaluator, Word::YES, parts)
            }
            Op::And(parts) | Op::Or(parts) => {
                let (decisive, mut open) = (Word::flag(matches!(expr.op, Op::Or(_))), Vec::new());
                for part in parts {
                    if let Part::Known(truth) = *open.push_mut(self.condition(evaluator, part))
                        && truth == decisive
                    {
                        break;
                    }
                }
                self.join(evaluator, decisive, open)
            }
            Op::Not(inner) => {
                let inner = self.condition(evaluator, inner);
                self.negation(evaluator, inner)
            }
            Op::Known(inner) => match self.part(evaluator, inner) {
                Part::Known(value) => Part::Known(Word::flag(!value.is_missing())),
                Part::Open(term) => self.open(evaluator, Term::Known(term)),
            },
            Op::If(parts) => match self.condition(evaluator, &parts[0]) {
                Part::Known(truth) => self.part(evaluator, &parts[if truth == Word::YES { 1 } else { 2 }]),
                Part::Open(condition) => {
                    let [then, otherwise] = [1, 2].map(|branch| self.term(evaluator, &parts[branch]));
                    self.open(evaluator, Term::If([condition, then, otherwise]))
                }
            },
            _ => Part::Known(evaluator.value(expr)),
        })
    }

    fn negation(&mut self, evaluator: &mut Evaluator, condition: Part) -> Part {
        match condition {
            Part::Known(truth) => Part::Known(Word::flag(truth != Word::YES)),
            Part::Open(term) => self.open(evaluator, Term::Not(term)),
        }
    }

    /// Joins conditions by `or` if `yes` is decisive, and otherwise by `and`.
    fn join(&mut self, evaluator: &mut Evaluator, decisive: Word, conditions: impl IntoIterator<Item = Part>) -> Part {
        let mut open = Vec::new();
        for condition in conditions {
            match condition {
                Part::Known(truth) if truth == decisive => return condition,
                Part::Known(_) => {}
                Part::Open(term) => open.push(term),
            }
        }
        if open.is_empty() {
            return Part::Known(Word::flag(decisive != Word::YES));
        }
        self.open(evaluator, if decisive == Word::YES && open.len() > 1 { Term::Any(open) } else { Term::All(open) })
    }

    fn calculation(&mut self, evaluator: &mut Evaluator, at: &Expr, sign: Sign, parts: [Part; 2]) -> Part {
        match parts {
            [Part::Known(Word::MISSING), _] | [_, Part::Known(Word::MISSING)] => Part::Known(Word::MISSING),
            [Part::Known(left), Part::Known(right)] => Part::Known(evaluator.calculate(at, sign, left, right)),
            _ => {
                let terms = parts.map(|part| self.close(evaluator, part));
                self.open(evaluator, Term::Calculate(sign, terms))
            }
        }
    }

    fn comparison(&mut self, evaluator: &mut Evaluator, comparator: Comparator, parts: [Part; 2]) -> Attempt {
        Ok(match parts {
            [Part::Known(left), Part::Known(right)] => {
                Part::Known(Word::flag(evaluator.compare_any(comparator, left, right)))
            }
            [Part::Known(Word::MISSING), _] | [_, Part::Known(Word::MISSING)] => Part::Known(Word::NO),
            [Part::Known(set), Part::Open(term)] | [Part::Open(term), Part::Known(set)] if set.is_set() => {
                return Err(term);
            }
            _ => {
                let terms = parts.map(|part| self.close(evaluator, part));
                self.open(evaluator, Term::Compare(comparator, terms))
            }
        })
    }

    fn call(&mut self, evaluator: &mut Evaluator, at: &Expr, call: &Call) -> Attempt {
        let parts = SmallVec::<[Part; 4]>::from_iter(call.arguments.iter().map(|it| self.part(evaluator, it)));
        let known = parts.iter().map(|part| match *part {
            Part::Known(value) => Ok(value),
            Part::Open(term) => Err(term),
        });
        let open = match known.collect::<Attempt<SmallVec<[Word; 4]>>>() {
            Ok(values) if values.contains(&Word::MISSING) && !matches!(call.function, Function::Sum) => {
                return Ok(Part::Known(Word::MISSING));
            }
            Ok(mut values) => return Ok(Part::Known(evaluator.apply_to_each(at, &call.function, &mut values))),
            Err(term) => term,
        };
        let mut terms = Vec::from_iter(parts.iter().map(|&part| self.close(evaluator, part)));
        let term = match call.function {
            Function::Min => Term::Least(terms),
            Function::Max => Term::Most(terms),
            Function::Clamp => {
                let high = terms.split_off(2);
                Term::Least([self.terms.add(Term::Most(terms))].into_iter().chain(high).collect())
            }
            Function::Abs => {
                let zero = self.terms.add(Term::Constant(Value::of_number(0.0)));
                let again = self.term(evaluator, &call.arguments[0]);
                terms.push(self.terms.add(Term::Calculate(Sign::Subtract, [zero, again])));
                Term::Most(terms)
            }
            _ => return Err(open),
        };
        Ok(self.open(evaluator, term))
    }

    /// Which member is the least or the most, and which are in a subset, is taken to stay as it is.
    fn query(&mut self, evaluator: &mut Evaluator, at: &Expr, Query { kind, binder, each, .. }: &Query) -> Attempt {
        if matches!(kind, Aggregate::Least | Aggregate::Most | Aggregate::Subset) {
            return Ok(Part::Known(evaluator.value(at)));
        }
        let (set, mut parts) = (self.known(evaluator, &binder.set)?, Vec::new());
        let set = if set.is_set() { evaluator.without_repeats(set) } else { set };
        for place in 0..set.count() {
            evaluator.bind(binder, set, place);
            let counts = binder.filter.as_ref().map_or(Part::Known(Word::YES), |it| self.condition(evaluator, it));
            if matches!(counts, Part::Known(Word::NO)) {
                continue;
            }
            let own = match each {
                Some(number) if *kind == Aggregate::Sum => self.part(evaluator, number),
                Some(condition) => self.condition(evaluator, condition),
                None => Part::Known(Word::YES),
            };
            parts.push(match kind {
                Aggregate::All => {
                    let is_exempt = self.negation(evaluator, counts);
                    self.join(evaluator, Word::YES, [is_exempt, own])
                }
                Aggregate::Any => self.join(evaluator, Word::NO, [counts, own]),
                Aggregate::Count => {
                    let counts = self.join(evaluator, Word::NO, [counts, own]);
                    self.share(evaluator, counts, Part::Known(Word::number(1.0)))
                }
                _ => self.share(evaluator, counts, own),
            });
        }
        if matches!(kind, Aggregate::Any | Aggregate::All) {
            return Ok(self.join(evaluator, Word::flag(*kind == Aggregate::Any), parts));
        } else if parts.iter().all(|part| matches!(part, Part::Known(_))) {
            let values =
                parts.iter().filter_map(|part| if let Part::Known(value) = *part { Some(value) } else { None });
            return Ok(Part::Known(values.fold(Word::ZERO, |sum, value| evaluator.add_up(at, sum, value))));
        }
        let terms = parts.into_iter().map(|part| self.close(evaluator, part)).collect();
        Ok(self.open(evaluator, Term::Sum(terms)))
    }

    /// What a member adds to a sum.
    fn share(&mut self, evaluator: &mut Evaluator, counts: Part, number: Part) -> Part {
        match counts {
            Part::Known(truth) => {
                if truth == Word::YES {
                    number
                } else {
                    Part::Known(Word::ZERO)
                }
            }
            Part::Open(condition) => {
                let [number, zero] = [number, Part::Known(Word::ZERO)].map(|part| self.close(evaluator, part));
                self.open(evaluator, Term::If([condition, number, zero]))
            }
        }
    }
}

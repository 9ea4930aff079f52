//! Recognises a rule that repeats another under a new name, which Soar drops.
//!
//! To Soar, two rules are the same if they end at the same node of its network and have the same actions. So their
//! conditions count in the [order of matching](super::match_order), their actions in the order of running, and a
//! variable is only the place that binds it. Flags do not count.

use std::{
    hash::{BuildHasher, Hash, Hasher},
    mem::discriminant,
};

use foldhash::fast::FixedState;
use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;
use tercel_engine::{
    Symbol, action_order,
    program::{Action, Call, Condition, Constant, Expression, Pattern, Preference, Relation, Rule, Term, Test},
};

use super::match_order::{Hints, key_term, match_order};

/// The number that a rule's one action compares an operator with. Under `chunk-stop` it does not tell rules apart.
pub(super) fn value(rule: &Rule) -> Option<&Constant> {
    use Preference::{Better, IndifferentTo, Worse};
    match &rule.actions[..] {
        [Action::Prefer { preference: Better(referent) | Worse(referent) | IndifferentTo(referent), .. }] => {
            referent.constant().filter(|constant| !matches!(constant, Constant::Text(_)))
        }
        _ => None,
    }
}

/// A number that is equal for rules of one [`shape`], and for few others. It needs no order of matching,
/// so it is far quicker to get.
pub(super) fn sketch(rule: &Rule) -> u64 {
    fn constant(term: Option<&Term>) -> Option<Symbol<'_>> {
        if let Term::Constant(constant) = term? { Some(constant.into()) } else { None }
    }
    let hash = |pair: [Option<Symbol<'_>>; 2]| {
        FixedState::default().hash_one(pair.map(|it| it.map(|it| (it.as_text(), it.as_integer()))))
    };
    let patterns = rule.conditions.iter().filter_map(Condition::positive);
    // What is tested of one object is hashed together, since a table's rows often only swap the values of two objects.
    let mut objects = Objects::default();
    for tests in patterns.clone().flat_map(Pattern::fields).filter(|tests| tests.len() > 1) {
        objects.unite(tests.iter().filter_map(Test::variable));
    }
    for pattern in patterns {
        let sum = objects.sum_of(pattern.identifier.iter().find_map(Test::variable).unwrap_or_default());
        *sum = sum.wrapping_add(hash([&pattern.attribute, &pattern.value].map(|tests| constant(key_term(tests)))));
    }
    let tested = objects.sums.into_iter().filter(|&sum| sum != 0).map(|sum| FixedState::default().hash_one(sum));
    let made = rule.actions.iter().map(|action| {
        let mut operands = action.operands().map(|operand| constant(operand.term()));
        hash([(); 2].map(|()| operands.next().flatten())).rotate_left(1)
    });
    tested.chain(made).fold(rule.conditions.len() as u64, u64::wrapping_add)
}

/// A sum for each object that a rule's variables name. Variables that one field equates name one object.
#[derive(Default)]
struct Objects<'a> {
    /// Each with the place of its object's sum.
    names: SmallVec<[(&'a str, usize); 16]>,
    sums: SmallVec<[u64; 16]>,
}

impl<'a> Objects<'a> {
    fn place_of(&mut self, name: &'a str) -> usize {
        self.names.iter().rfind(|(other, _)| *other == name).map(|&(_, place)| place).unwrap_or_else(|| {
            self.names.push((name, self.sums.len()));
            self.sums.push(0);
            self.sums.len() - 1
        })
    }

    fn unite(&mut self, mut names: impl Iterator<Item = &'a str>) {
        let Some(first) = names.next() else { return };
        for name in names {
            let [kept, merged] = [first, name].map(|name| self.place_of(name));
            self.names.iter_mut().filter(|(_, place)| *place == merged).for_each(|(_, place)| *place = kept);
        }
    }

    fn sum_of(&mut self, name: &'a str) -> &mut u64 {
        let place = self.place_of(name);
        &mut self.sums[place]
    }
}

/// Bytes that are equal for two rules which are the same but for their [`value`]s. The rule's constants must be in the
/// hints' order.
pub(super) fn shape(rule: &Rule, hints: Hints) -> Vec<u8> {
    let bindings = IndexMap::with_capacity_and_hasher(rule.conditions.len() + 1, FixedState::default());
    let mut writer = Writer { bytes: Bytes(Vec::with_capacity(256)), bindings, sites: 0, hints };
    // Soar takes a template and a rule that it has made for duplicates, and so drops a saved value.
    writer.put(rule.template);
    writer.conditions(&rule.conditions);
    let has_value = value(rule).is_some();
    for index in action_order(rule) {
        writer.action(&rule.actions[index], has_value);
    }
    writer.bytes.0
}

/// A field of a condition, numbered in the order of matching, or a new identifier of the actions.
type Site = usize;

/// One part of a shape. A constant is its number in the [`SymbolOrder`](super::symbol_order::SymbolOrder).
#[derive(PartialEq, Eq, Hash)]
enum Part<'a> {
    Open,
    Close,
    Site(Site),
    Constant(Option<usize>),
    State,
    Preference,
    /// No relation is equality.
    Compare(Option<Relation>, Box<Part<'a>>),
    OneOf(Vec<Part<'a>>),
    Call(&'a str, usize),
}

/// Keeps all that is hashed into it, so two values give the same bytes only if they are equal.
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Most numbers are small, and a load keeps the shape of every rule.
    fn write_usize(&mut self, number: usize) {
        let mut rest = number;
        while rest >= 0x80 {
            self.0.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.0.push(rest as u8);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes themselves are compared")
    }
}

/// Writes a rule's shape, with a site in place of each variable.
struct Writer<'a> {
    bytes: Bytes,
    bindings: IndexMap<&'a str, Site, FixedState>,
    sites: usize,
    hints: Hints<'a>,
}

impl<'a> Writer<'a> {
    fn put(&mut self, part: impl Hash) {
        part.hash(&mut self.bytes);
    }

    fn constant(&self, constant: &Constant) -> Part<'a> {
        Part::Constant(self.hints.symbol_order.of(constant))
    }

    fn new_site(&mut self) -> Site {
        self.sites += 1;
        self.sites
    }

    /// Writes them in the order of matching.
    fn conditions(&mut self, conditions: &'a [Condition]) {
        let order = match_order(conditions, &|name| self.bindings.contains_key(name), self.hints);
        let mut placed = Vec::with_capacity(conditions.len());
        for &place in &order {
            let condition = &conditions[place];
            self.put((Part::Open, condition.positive().map(|pattern| pattern.acceptable)));
            if let Some(pattern) = condition.positive() {
                placed.push((place, pattern, pattern.fields().map(|tests| self.field(tests))));
            } else if let Condition::Absent(inner, _) = condition {
                let outer = self.bindings.len();
                self.conditions(inner);
                self.bindings.truncate(outer);
                self.put(Part::Close);
            }
        }
        placed.sort_unstable_by_key(|&(place, ..)| place);
        self.other_tests(placed.into_iter().map(|(_, pattern, sites)| (pattern, sites)));
    }

    /// Writes what the field must equal, and returns the site that its other tests are about.
    fn field(&mut self, tests: &'a [Test]) -> Site {
        let own = self.new_site();
        let site = match key_term(tests) {
            Some(Term::Variable(name)) => *self.bindings.entry(name).or_insert(own),
            _ => own,
        };
        match key_term(tests) {
            Some(Term::Constant(constant)) => self.put(self.constant(constant)),
            _ => self.put(Part::Site(site)),
        }
        for name in tests.iter().filter(|_| tests.len() > 1).filter_map(Test::variable) {
            self.bindings.entry(name).or_insert(site);
        }
        site
    }

    /// Each test moves to the first site at which it can be made. Those of one site keep their written order.
    fn other_tests(&mut self, patterns: impl Iterator<Item = (&'a Pattern, [Site; 3])>) {
        let mut tests = IndexSet::<_, FixedState>::default();
        for (pattern, sites) in patterns {
            if pattern.state {
                tests.insert((sites[0], Part::State));
            }
            for (field, site) in pattern.fields().into_iter().zip(sites) {
                let key = key_term(field);
                let others = field.iter().filter(|test| !matches!(test, Test::Equal(term) if Some(term) == key));
                tests.extend(others.filter_map(|test| self.test(site, test)));
            }
        }
        tests.sort_by(|one, other| one.0.cmp(&other.0));
        for (site, test) in tests {
            self.put((test, site));
        }
    }

    /// The site at which a test can first be made, and the test itself.
    ///
    /// `None` for a variable that only gives its site another name.
    fn test(&self, site: Site, test: &Test) -> Option<(Site, Part<'a>)> {
        let (relation, other) = match test {
            Test::Equal(Term::Variable(name)) => (None, self.bindings.get(&**name).filter(|&&other| other != site)?),
            Test::Compare(relation, Term::Variable(name)) => (Some(*relation), self.bindings.get(&**name)?),
            Test::Equal(Term::Constant(it)) => return Some((site, Part::Compare(None, self.constant(it).into()))),
            Test::Compare(relation, Term::Constant(it)) => {
                return Some((site, Part::Compare(Some(*relation), self.constant(it).into())));
            }
            Test::OneOf(all) => return Some((site, Part::OneOf(all.iter().map(|it| self.constant(it)).collect()))),
            _ => return None,
        };
        let relation = if *other > site { relation.map(Relation::converse) } else { relation };
        Some((site.max(*other), Part::Compare(relation, Part::Site(site.min(*other)).into())))
    }

    fn variable(&mut self, name: &'a str) {
        let site = self.bindings.get(name).copied().unwrap_or_else(|| self.new_site());
        self.bindings.insert(name, site);
        self.put(Part::Site(site));
    }

    fn action(&mut self, action: &'a Action, has_value: bool) {
        match action {
            Action::Prefer { identifier, preference, .. } => {
                self.put((Part::Preference, discriminant(preference)));
                self.variable(identifier);
                for part in action.operands().take(if has_value { 2 } else { 3 }) {
                    self.expression(part);
                }
            }
            Action::Call(call) => self.call(call),
            _ => {}
        }
    }

    fn expression(&mut self, expression: &'a Expression) {
        match expression {
            Expression::Term(Term::Variable(name)) => self.variable(name),
            Expression::Term(Term::Constant(constant)) => self.put(self.constant(constant)),
            Expression::Call(call) => self.call(call),
            _ => {}
        }
    }

    fn call(&mut self, call: &'a Call) {
        self.put(Part::Call(&call.function, call.arguments.len()));
        for argument in &call.arguments {
            self.expression(argument);
        }
    }
}

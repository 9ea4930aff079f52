//! The incremental matcher must agree with a slow, obvious one, on random rules and random changes.

use std::collections::{BTreeMap, BTreeSet};

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use tercel_engine::{
    Agent, Budget, KnowledgeBase, Random, Stop, Symbol, Until,
    program::{
        Action, Condition, Constant, Expression, Pattern, Position, Preference, Program, Relation, Rule, Term, Test,
    },
};

const ATTRIBUTES: [&str; 3] = ["a", "b", "c"];
const NODES: usize = 5;

/// An owned symbol.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Atom {
    Identifier(tercel_engine::Identifier),
    Text(String),
    Integer(i64),
}

impl From<Symbol<'_>> for Atom {
    fn from(symbol: Symbol<'_>) -> Self {
        match symbol {
            Symbol::Identifier(identifier) => Self::Identifier(identifier),
            Symbol::Integer(integer) => Self::Integer(integer),
            other => Self::Text(other.to_string()),
        }
    }
}

type Bindings = BTreeMap<String, Atom>;
type Fact = ([Atom; 3], u64);

fn holds(left: &Atom, relation: Relation, right: &Atom) -> bool {
    let same_type = std::mem::discriminant(left) == std::mem::discriminant(right);
    let order = if same_type { left.cmp(right) } else { std::cmp::Ordering::Less };
    match relation {
        Relation::NotEqual => left != right,
        Relation::Less => order.is_lt(),
        Relation::LessOrEqual => order.is_le(),
        Relation::Greater => order.is_gt(),
        Relation::GreaterOrEqual => order.is_ge(),
        _ => same_type,
    }
}

/// Every way to match the conditions, by trying every fact for every positive one, and only then all the rest.
fn matches(conditions: &[Condition], outer: &Bindings, facts: &[Fact]) -> Vec<(Bindings, Vec<Fact>)> {
    let patterns: Vec<_> = conditions.iter().filter_map(Condition::positive).collect();
    let mut partial = vec![(outer.clone(), Vec::<Fact>::new())];
    for pattern in &patterns {
        let extend = |(bindings, matched): &(Bindings, Vec<Fact>), fact: &Fact| {
            let mut bindings = bindings.clone();
            for (tests, field) in pattern.fields().into_iter().zip(&fact.0) {
                let passes = |test: &Test| match test {
                    Test::Equal(Term::Variable(name)) => {
                        bindings.entry(name.to_string()).or_insert(field.clone()) == field
                    }
                    Test::Equal(Term::Constant(constant)) => Atom::from(Symbol::from(constant)) == *field,
                    Test::OneOf(constants) => {
                        constants.iter().any(|constant| Atom::from(Symbol::from(constant)) == *field)
                    }
                    _ => true,
                };
                tests.iter().all(passes).then_some(())?;
            }
            let is_state = matches!(&fact.0[0], Atom::Identifier(name) if name.to_string() == "S1");
            (is_state || !pattern.state).then(|| (bindings, [matched.clone(), vec![fact.clone()]].concat()))
        };
        partial = partial.iter().flat_map(|one| facts.iter().filter_map(|fact| extend(one, fact))).collect();
    }
    partial.retain(|(bindings, matched)| {
        let mut fields =
            patterns.iter().zip(matched).flat_map(|(pattern, fact)| pattern.fields().into_iter().zip(&fact.0));
        let compares = fields.all(|(tests, field)| {
            tests.iter().all(|test| match test {
                Test::Compare(relation, Term::Variable(name)) => holds(field, *relation, &bindings[name.as_str()]),
                Test::Compare(relation, Term::Constant(constant)) => {
                    holds(field, *relation, &Symbol::from(constant).into())
                }
                _ => true,
            })
        });
        compares
            && conditions
                .iter()
                .all(|c| !matches!(c, Condition::Absent(inner, _) if !matches(inner, bindings, facts).is_empty()))
    });
    partial
}

fn variable(name: &str) -> Term {
    Term::Variable(name.into())
}

fn pattern(identifier: &str, attribute: Vec<Test>, value: Vec<Test>) -> Pattern {
    Pattern::new(vec![Test::Equal(variable(identifier))], attribute, value, Position::default())
}

fn word(text: &str) -> Vec<Test> {
    vec![Test::Equal(Term::Constant(text.into()))]
}

struct Inventor {
    random: Random,
    variables: usize,
}

impl Inventor {
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        self.random.pick(items).unwrap().clone()
    }

    fn constant(&mut self) -> Constant {
        if self.random.below(5) == 0 { self.pick(&ATTRIBUTES).into() } else { (self.random.below(3) as i64).into() }
    }

    fn fresh(&mut self, bound: &mut Vec<String>) -> Test {
        self.variables += 1;
        bound.push(format!("v{}", self.variables));
        Test::Equal(variable(&bound[bound.len() - 1]))
    }

    fn value(&mut self, bound: &mut Vec<String>) -> Vec<Test> {
        use Relation::*;
        let known = variable(&self.pick(bound));
        match self.random.below(9) {
            0 => vec![Test::Equal(Term::Constant(self.constant()))],
            1 | 2 => vec![Test::Equal(known)],
            3 => vec![Test::OneOf(vec![self.constant(), self.constant()]), self.fresh(bound)],
            4 | 5 => {
                let other = if self.random.below(2) == 0 { known } else { Term::Constant(self.constant()) };
                let relation = self.pick(&[NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, SameType]);
                vec![self.fresh(bound), Test::Compare(relation, other)]
            }
            _ => vec![self.fresh(bound)],
        }
    }

    fn conditions(&mut self, bound: &mut Vec<String>, depth: usize) -> Vec<Condition> {
        let mut conditions = Vec::new();
        for _ in 0..=self.random.below(if depth == 0 { 4 } else { 2 }) {
            let last = if depth < 3 && self.random.below(4) == 0 {
                Condition::Absent(self.conditions(&mut bound.clone(), depth + 1), Position::default())
            } else if self.random.below(6) == 0 {
                // One of all the nodes, by values that are known: the matcher sifts these.
                let known =
                    [(); 2].map(|()| (word(self.pick(&ATTRIBUTES)), vec![Test::Equal(variable(&self.pick(bound)))]));
                conditions.push(Condition::Present(pattern("in", word("node"), vec![self.fresh(bound)])));
                let [one, other] = known.map(|(attribute, value)| pattern(&bound[bound.len() - 1], attribute, value));
                conditions.extend((self.random.below(3) == 0).then_some(Condition::Present(other)));
                Condition::Present(one)
            } else {
                let identifier = if self.random.below(2) == 0 { bound[0].clone() } else { self.pick(bound) };
                let attribute = match self.random.below(8) {
                    0 => vec![Test::OneOf(vec!["a".into(), "b".into()]), self.fresh(bound)],
                    1 => vec![self.fresh(bound)],
                    2 => vec![Test::Equal(variable(&self.pick(bound)))],
                    _ => word(self.pick(&ATTRIBUTES)),
                };
                let mut pattern = pattern(&identifier, attribute, self.value(bound));
                if self.random.below(12) == 0 && pattern.attribute.iter().all(|test| test.variable().is_none()) {
                    pattern.identifier = [self.fresh(bound)].into();
                }
                Condition::Present(pattern)
            };
            conditions.push(last);
        }
        conditions
    }

    /// Each match hangs a new object with all its bindings from the output link, which no condition reads.
    fn rule(&mut self, number: usize) -> Rule {
        let link =
            |from, attribute, to| Condition::Present(pattern(from, word(attribute), vec![Test::Equal(variable(to))]));
        let mut top = pattern("s", word("io"), vec![Test::Equal(variable("io"))]);
        top.state = true;
        let top = Condition::Present(top);
        let mut bound = vec!["n".to_owned()];
        let mut conditions =
            vec![top, link("io", "input-link", "in"), link("io", "output-link", "out"), link("in", "node", "n")];
        conditions.extend(self.conditions(&mut bound, 0));
        let make = |identifier: &str, attribute: String, value: &str| Action::Prefer {
            identifier: identifier.into(),
            attribute: Expression::Term(Term::Constant(Constant::Text(attribute))).into(),
            value: Expression::Term(variable(value)).into(),
            preference: Preference::Acceptable,
            position: Position::default(),
        };
        let actions = bound.iter().map(|name| make("match", format!("?{name}"), name));
        Rule::new(
            format!("rule{number}"),
            conditions,
            [make("out", format!("rule{number}"), "match")].into_iter().chain(actions).collect(),
        )
    }
}

/// A fact about a node: its attribute, and a constant or another node.
type Edge = (usize, &'static str, Result<Constant, usize>);

fn sense(agent: &mut Agent, nodes: &[bool], edges: &[Edge]) {
    agent.sense(|senses| {
        let spots: Vec<_> =
            (0..NODES).map(|node| nodes[node].then(|| senses.member("node", node as u64).spot())).collect();
        for (node, attribute, value) in edges {
            let Some(spot) = spots[*node] else { continue };
            match value {
                Ok(constant) => _ = senses.at(spot).add(attribute, constant),
                Err(other) => _ = spots[*other].map(|other| _ = senses.at(spot).link(attribute, other)),
            }
        }
    });
}

fn check(seed: u64) -> usize {
    let mut inventor = Inventor { random: Random::new(seed), variables: 0 };
    let rules: Vec<_> = (0..5).map(|number| inventor.rule(number)).collect();
    let knowledge = KnowledgeBase::new(Program::new(rules.clone())).unwrap();
    let mut agent = Agent::new(&knowledge, 1).with_budget(Budget::GENEROUS);
    let (mut nodes, mut edges) = ([true; NODES], Vec::<Edge>::new());
    let mut before = (BTreeSet::new(), BTreeSet::new());
    let mut total = 0;
    for tick in 0..10 {
        for _ in 0..=if tick == 0 { 55 } else { inventor.random.below(6) } {
            let node = inventor.random.below(NODES as u64) as usize;
            match inventor.random.below(10) {
                0 => nodes[node] ^= true,
                1..=3 if !edges.is_empty() => drop(edges.remove(inventor.random.below(edges.len() as u64) as usize)),
                4..=6 => edges.push((node, inventor.pick(&ATTRIBUTES), Ok(inventor.constant()))),
                _ => edges.push((node, inventor.pick(&ATTRIBUTES), Err(inventor.random.below(NODES as u64) as usize))),
            }
        }
        sense(&mut agent, &nodes, &edges);
        assert_eq!(agent.step(Until::Settled, &mut ()), Stop::Settled);

        let memory = agent.memory();
        let sensed = memory.iter().filter(|element| !element.attribute().to_string().starts_with(['?', 'r']));
        let facts: Vec<Fact> = sensed
            .map(|e| ([Atom::Identifier(e.identifier()), e.attribute().into(), e.value().into()], e.timetag()))
            .collect();
        let (mut instances, mut objects) = (BTreeSet::new(), BTreeSet::new());
        for rule in &rules {
            let mut expected = Vec::new();
            for (mut bindings, matched) in matches(&rule.conditions, &Bindings::new(), &facts) {
                bindings.retain(|name, _| name == "n" || name.starts_with('v'));
                instances.insert((&rule.name, matched));
                expected.push(bindings);
            }
            let made =
                agent.output_link().augmentations().filter(|element| element.attribute() == Symbol::Text(&rule.name));
            let made: Vec<_> = made.map(|element| element.object().unwrap()).collect();
            objects.extend(made.iter().map(|object| object.identifier()));
            let read = |object: &tercel_engine::Object| {
                object.augmentations().map(|e| (e.attribute().to_string()[1..].to_owned(), e.value().into())).collect()
            };
            let mut found: Vec<Bindings> = made.iter().map(read).collect();
            found.sort();
            expected.sort();
            assert_eq!(found, expected, "seed {seed}: {rule:#?}");
        }
        // A match of the same elements neither retracts nor fires again, so it keeps its object.
        assert_eq!(objects.intersection(&before.1).count(), instances.intersection(&before.0).count(), "seed {seed}");
        total += instances.len();
        before = (instances, objects);
    }
    total
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn matches_agree_with_the_obvious_matcher(seed: u64) {
        check(seed);
    }
}

#[test]
fn the_random_rules_do_match_things() {
    let total: usize = (0..40).map(check).sum();
    assert!(total > 2000, "only {total} matches");
}

//! Conditions with their constants interned and their variables numbered.

use foldhash::fast::FixedState;
use indexmap::IndexSet;
use smallvec::{SmallVec, smallvec};

use crate::{
    program::{Condition, Relation, Rule, Term, Test},
    symbol::{SharedSymbols, Value, word},
};

pub(super) type Variable = usize;

/// The names of a rule's variables, by number.
pub(super) type Names<'a> = IndexSet<&'a str, FixedState>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Atom {
    Constant(Value),
    Variable(Variable),
}

/// The tests on one field.
#[derive(Default)]
pub(super) struct Demands {
    pub(super) constants: SmallVec<[Value; 2]>,
    pub(super) variables: SmallVec<[Variable; 2]>,
    pub(super) comparisons: Vec<(Relation, Atom)>,
    /// Each is sorted.
    pub(super) choices: Vec<Box<[Value]>>,
}

impl Demands {
    pub(super) fn constant(&self) -> Option<Value> {
        self.constants.first().copied()
    }

    /// Whether the field could be `value`, as far as constants tell.
    pub(super) fn admits(&self, value: Value) -> bool {
        self.constants.iter().all(|constant| *constant == value)
            && self.choices.iter().all(|choice| choice.contains(&value))
            && !self.comparisons.contains(&(Relation::NotEqual, Atom::Constant(value)))
    }

    pub(super) fn compared(&self) -> impl Iterator<Item = Variable> {
        self.comparisons.iter().filter_map(|(_, atom)| match atom {
            Atom::Variable(variable) => Some(*variable),
            Atom::Constant(_) => None,
        })
    }
}

/// What a rule's text tells of an object, by how the rule reaches it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ParentAttribute {
    /// It is a state, or nothing leads to it.
    Any,
    /// It is a value of this attribute.
    Under(Value),
    /// It is a value of an attribute that the rule does not name.
    Unnamed,
}

pub(super) struct Triple {
    /// Its identifier's.
    pub(super) parent: ParentAttribute,
    pub(super) identifier: Demands,
    pub(super) attribute: Demands,
    pub(super) value: Demands,
    pub(super) state: bool,
    pub(super) acceptable: bool,
    /// Whether it has been seen to match one of several values.
    pub(super) has_siblings: bool,
}

impl Triple {
    pub(super) fn fields(&self) -> [&Demands; 3] {
        [&self.identifier, &self.attribute, &self.value]
    }

    /// The variables that it binds, unless something else has.
    pub(super) fn equated(&self) -> impl Iterator<Item = Variable> {
        self.fields().into_iter().flat_map(|demands| demands.variables.iter().copied())
    }

    /// The variables that other conditions can hang from.
    pub(super) fn reached(&self) -> impl Iterator<Item = Variable> {
        self.attribute.variables.iter().chain(&self.value.variables).copied()
    }
}

#[expect(clippy::large_enum_variant, reason = "nearly every clause is the large variant")]
pub(super) enum Clause {
    Present(Triple),
    Absent(Vec<Clause>),
}

impl Clause {
    pub(super) fn triple(&self) -> Option<&Triple> {
        match self {
            Self::Present(triple) => Some(triple),
            Self::Absent(_) => None,
        }
    }

    /// Every triple in it, however deeply negated.
    pub(super) fn triples(&self) -> SmallVec<[&Triple; 4]> {
        match self {
            Self::Present(triple) => smallvec![triple],
            Self::Absent(inner) => inner.iter().flat_map(Self::triples).collect(),
        }
    }

    /// Every variable in it, once, in order of appearance.
    pub(super) fn variables(&self) -> SmallVec<[Variable; 4]> {
        let mut variables = SmallVec::new();
        for demands in self.triples().into_iter().flat_map(Triple::fields) {
            for variable in demands.variables.iter().copied().chain(demands.compared()) {
                if !variables.contains(&variable) {
                    variables.push(variable);
                }
            }
        }
        variables
    }
}

/// A rule's left-hand side.
pub(super) struct Lowered<'a> {
    pub(super) clauses: Vec<Clause>,
    pub(super) names: Names<'a>,
    /// By variable.
    pub(super) parents: Vec<ParentAttribute>,
}

impl Lowered<'_> {
    /// `None` if the conditions do not have the variable.
    pub(super) fn parent(&self, name: &str) -> Option<ParentAttribute> {
        self.names.get_index_of(name).map(|variable| self.parents[variable])
    }

    /// There is a flag for each positive condition.
    pub(super) fn note_siblings(&mut self, flags: &[bool]) {
        let triples =
            self.clauses.iter_mut().filter_map(|it| if let Clause::Present(triple) = it { Some(triple) } else { None });
        triples.zip(flags).for_each(|(triple, &flag)| triple.has_siblings = flag);
    }

    /// A variable attribute is harmless on the input and output links, but nothing else is known not to be a state.
    pub(super) fn sees_module_links(&self) -> bool {
        let triples: Vec<_> = self.clauses.iter().flat_map(Clause::triples).collect();
        let mut under_io = vec![false; self.names.len()];
        for triple in &triples {
            let link = matches!(triple.attribute.constant(), Some(word::INPUT_LINK | word::OUTPUT_LINK));
            if link || triple.identifier.variables.iter().any(|&variable| under_io[variable]) {
                for &variable in triple.value.variables.iter() {
                    under_io[variable] = true;
                }
            }
        }
        triples.iter().any(|triple| {
            !triple.identifier.variables.iter().any(|&variable| under_io[variable])
                && MODULE_LINKS.iter().any(|&link| triple.attribute.admits(link))
        })
    }
}

pub(super) const MODULE_LINKS: [Value; 3] = [word::SMEM, word::EPMEM, word::REWARD_LINK];

pub(super) fn lower<'a>(rule: &'a Rule, symbols: &mut SharedSymbols) -> Lowered<'a> {
    let mut names = Names::with_capacity_and_hasher(rule.conditions.len() + 1, FixedState::default());
    let mut clauses = clauses(&rule.conditions, &mut names, symbols);
    let mut parents = vec![ParentAttribute::Any; names.len()];
    let triples = Vec::from_iter(clauses.iter().flat_map(Clause::triples));
    for triple in triples.iter().rev() {
        let parent = triple.attribute.constant().map_or(ParentAttribute::Unnamed, ParentAttribute::Under);
        for &variable in triple.value.variables.iter() {
            parents[variable] = parent;
        }
    }
    let states = triples.iter().filter(|triple| triple.state).flat_map(|triple| &triple.identifier.variables);
    for &state in states {
        parents[state] = ParentAttribute::Any;
    }
    note_parents(&mut clauses, &parents);
    Lowered { clauses, names, parents }
}

fn note_parents(clauses: &mut [Clause], parents: &[ParentAttribute]) {
    for clause in clauses {
        match clause {
            Clause::Present(triple) => {
                triple.parent = triple.identifier.variables.first().map_or(ParentAttribute::Any, |&it| parents[it])
            }
            Clause::Absent(inner) => note_parents(inner, parents),
        }
    }
}

fn clauses<'a>(conditions: &'a [Condition], names: &mut Names<'a>, symbols: &mut SharedSymbols) -> Vec<Clause> {
    let lower = |condition: &'a Condition| match condition {
        Condition::Present(pattern) => {
            let [identifier, attribute, value] = pattern.fields().map(|tests| demands(tests, names, symbols));
            Clause::Present(Triple {
                parent: ParentAttribute::Any,
                identifier,
                attribute,
                value,
                state: pattern.state,
                acceptable: pattern.acceptable,
                has_siblings: false,
            })
        }
        Condition::Absent(inner, _) => Clause::Absent(clauses(inner, names, symbols)),
    };
    conditions.iter().map(lower).collect()
}

fn demands<'a>(tests: &'a [Test], names: &mut Names<'a>, symbols: &mut SharedSymbols) -> Demands {
    let mut demands = Demands::default();
    for test in tests {
        match test {
            Test::Equal(Term::Constant(constant)) => demands.constants.push(symbols.intern(constant.into())),
            Test::Equal(Term::Variable(name)) => demands.variables.push(names.insert_full(name).0),
            Test::Compare(relation, Term::Constant(constant)) => {
                demands.comparisons.push((*relation, Atom::Constant(symbols.intern(constant.into()))));
            }
            Test::Compare(relation, Term::Variable(name)) => {
                demands.comparisons.push((*relation, Atom::Variable(names.insert_full(name).0)));
            }
            Test::OneOf(constants) => {
                let mut values: Vec<_> = constants.iter().map(|constant| symbols.intern(constant.into())).collect();
                values.sort_unstable();
                values.dedup();
                match values[..] {
                    [only] => demands.constants.push(only),
                    _ => demands.choices.push(values.into()),
                }
            }
        }
    }
    demands
}

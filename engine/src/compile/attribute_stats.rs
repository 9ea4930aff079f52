//! What a program as a whole suggests about its attributes. It guides the order of conditions, so a wrong guess costs only time.

use foldhash::{HashMap, HashSet};

use super::clause::{Clause, Lowered, ParentAttribute, Triple};
use crate::{
    program::{Action, Expression, Preference, Program, Rule, Term},
    symbol::{SharedSymbols, Symbol, Value, word},
};

/// Evidence spreads through copies, and through rules that fire once for each of several values, for this many rounds.
const ROUNDS: usize = 3;

#[derive(Clone, Default)]
pub(super) struct AttributeStats {
    /// For each attribute, the objects on which it may have several values. One name often serves both for a list of
    /// coordinates and for one square's own.
    many_valued: HashMap<Value, HashSet<ParentAttribute>>,
    /// Some rule removes values of these.
    volatile: HashSet<Value>,
}

/// An acceptable preference for an attribute that the rule names.
struct Addition<'a> {
    identifier: &'a str,
    attribute: Value,
    /// The value, if it is a variable.
    variable: Option<&'a str>,
}

impl AttributeStats {
    pub(super) fn of(program: &Program, lowered: &[Lowered], symbols: &mut SharedSymbols) -> Self {
        let mut stats = Self { volatile: [word::OPERATOR].into_iter().collect(), ..Self::default() };
        stats.note_many_valued(&[word::ITEM, word::NON_NUMERIC]);
        for (attribute, _) in program.settings.multi_attributes.iter().filter(|(_, count)| **count > 1) {
            stats.note(symbols.intern(Symbol::Text(attribute)), ParentAttribute::Any);
        }
        let additions: Vec<_> = program.rules.iter().map(|rule| stats.read_actions(rule, symbols)).collect();
        let mut copies: HashMap<ParentAttribute, HashSet<ParentAttribute>> = HashMap::default();
        copies.insert(
            ParentAttribute::Under(word::OPERATOR),
            [word::ITEM, word::NON_NUMERIC].map(ParentAttribute::Under).into_iter().collect(),
        );
        for (additions, lowered) in additions.iter().zip(lowered) {
            stats.read_rule(additions, lowered, &mut copies);
        }
        for _ in 0..ROUNDS {
            for parents in stats.many_valued.values_mut().filter(|parents| !parents.contains(&ParentAttribute::Any)) {
                let others: Vec<_> =
                    parents.iter().filter_map(|parent| copies.get(parent)).flatten().copied().collect();
                parents.extend(others);
            }
            for (additions, lowered) in additions.iter().zip(lowered) {
                stats.read_repetition(additions, lowered);
            }
        }
        stats
    }

    fn read_actions<'a>(&mut self, rule: &'a Rule, symbols: &mut SharedSymbols) -> Vec<Addition<'a>> {
        let mut additions = Vec::new();
        for action in &rule.actions {
            if let Action::Prefer {
                identifier,
                attribute: Expression::Term(Term::Constant(name)),
                value,
                preference,
                ..
            } = action
            {
                let attribute = symbols.intern(name.into());
                let variable = if let Expression::Term(Term::Variable(name)) = value { Some(&**name) } else { None };
                match preference {
                    Preference::Reject => _ = self.volatile.insert(attribute),
                    Preference::Acceptable => additions.push(Addition { identifier, attribute, variable }),
                    _ => {}
                }
            }
        }
        additions
    }

    /// Notes values that one rule makes or tests side by side, and under which attributes it puts objects again.
    fn read_rule(
        &mut self,
        additions: &[Addition],
        lowered: &Lowered,
        copies: &mut HashMap<ParentAttribute, HashSet<ParentAttribute>>,
    ) {
        let hung: HashMap<_, _> =
            additions.iter().filter_map(|it| Some((it.variable?, ParentAttribute::Under(it.attribute)))).collect();
        let mut made = HashSet::default();
        for &Addition { identifier, attribute, variable } in additions {
            if !made.insert((identifier, attribute)) {
                self.note(
                    attribute,
                    lowered.parent(identifier).or(hung.get(identifier).copied()).unwrap_or(ParentAttribute::Any),
                );
            }
            if let Some(parent) = variable.and_then(|name| lowered.parent(name).or(hung.get(name).copied())) {
                copies.entry(parent).or_default().insert(ParentAttribute::Under(attribute));
            }
        }
        let mut tested = HashSet::default();
        for triple in lowered.clauses.iter().filter_map(Clause::triple) {
            // A repeated path such as `^io.a ^io.b` is no sign; two values told apart are.
            let told_apart = triple.value.compared().next().is_some();
            if let Some(attribute) = triple.attribute.constant()
                && !tested.insert((triple.identifier.variables.first(), attribute))
                && told_apart
            {
                self.note(attribute, triple.parent);
            }
        }
    }

    /// A rule that fires for each of several values hangs as many new objects from an object that it matched before those.
    fn read_repetition(&mut self, additions: &[Addition], lowered: &Lowered) {
        let triples = || lowered.clauses.iter().filter_map(Clause::triple);
        let mut varied = vec![false; lowered.names.len()];
        for triple in triples() {
            if self.is_many_valued(triple) || triple.identifier.variables.iter().any(|&variable| varied[variable]) {
                for &variable in triple.value.variables.iter() {
                    varied[variable] = true;
                }
            }
        }
        for addition in additions.iter().filter(|_| varied.contains(&true)) {
            if let Some(owner) = lowered.names.get_index_of(addition.identifier).filter(|&owner| !varied[owner])
                && addition.variable.is_some_and(|value| !lowered.names.contains(value))
            {
                self.note(addition.attribute, lowered.parents[owner]);
            }
        }
    }

    fn note(&mut self, attribute: Value, parent: ParentAttribute) {
        if attribute != word::OPERATOR {
            self.many_valued.entry(attribute).or_default().insert(if parent == ParentAttribute::Unnamed {
                ParentAttribute::Any
            } else {
                parent
            });
        }
    }

    /// Takes in that these attributes have been seen with several values.
    pub(super) fn note_many_valued(&mut self, attributes: &[Value]) {
        for &attribute in attributes.iter() {
            self.note(attribute, ParentAttribute::Any);
        }
    }

    pub(super) fn is_many_valued(&self, triple: &Triple) -> bool {
        let parents = triple.attribute.constant().and_then(|attribute| self.many_valued.get(&attribute));
        parents.is_some_and(|parents| {
            triple.parent == ParentAttribute::Any
                || parents.contains(&ParentAttribute::Any)
                || parents.contains(&triple.parent)
        })
    }

    pub(super) fn is_volatile(&self, attribute: Value) -> bool {
        self.volatile.contains(&attribute)
    }
}

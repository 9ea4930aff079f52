//! What a program as a whole suggests about its attributes. It guides the order of conditions, so a wrong guess costs only time.

use foldhash::{HashMap, HashSet};

use super::clause::{Clause, Lowered, ParentAttribute, Triple, Variable, lower};
use crate::{
    program::{Action, Preference, Rule, Settings, Term},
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

/// A rule that hangs new objects from some that it has matched.
struct Maker {
    /// By variable.
    parents: Vec<ParentAttribute>,
    /// For each variable that a positive condition has as its value: that condition's identifier and attribute.
    links: Vec<(Variable, Option<Variable>, Option<Value>)>,
    /// The objects that get the new ones, each with the attribute.
    owners: Vec<(Variable, Value)>,
}

impl Maker {
    fn of(additions: &[Addition], lowered: &Lowered) -> Option<Self> {
        let new = additions.iter().filter(|it| it.variable.is_some_and(|value| !lowered.names.contains(value)));
        let owners: Vec<_> =
            new.filter_map(|it| Some((lowered.names.get_index_of(it.identifier)?, it.attribute))).collect();
        let links = lowered.clauses.iter().filter_map(Clause::triple).flat_map(|triple| {
            let identifier = triple.identifier.variables.first().copied();
            triple.value.variables.iter().map(move |&value| (value, identifier, triple.attribute.constant()))
        });
        (!owners.is_empty()).then(|| Self { parents: lowered.parents.clone(), links: links.collect(), owners })
    }
}

impl AttributeStats {
    pub(super) fn of<'a>(
        settings: &Settings,
        rules: impl Iterator<Item = &'a Rule>,
        symbols: &mut SharedSymbols,
    ) -> Self {
        let mut stats = Self { volatile: [word::OPERATOR].into_iter().collect(), ..Self::default() };
        stats.note(word::ITEM, ParentAttribute::Any);
        stats.note(word::NON_NUMERIC, ParentAttribute::Any);
        for (attribute, _) in settings.multi_attributes.iter().filter(|(_, count)| **count > 1) {
            stats.note(symbols.intern(Symbol::Text(attribute)), ParentAttribute::Any);
        }
        let mut copies: HashMap<ParentAttribute, HashSet<ParentAttribute>> = HashMap::default();
        copies.insert(
            ParentAttribute::Under(word::OPERATOR),
            [word::ITEM, word::NON_NUMERIC].map(ParentAttribute::Under).into_iter().collect(),
        );
        let mut makers = Vec::new();
        for rule in rules {
            let lowered = lower(rule, symbols);
            let additions = stats.read_actions(rule, symbols);
            stats.read_rule(&additions, &lowered, &mut copies);
            makers.extend(Maker::of(&additions, &lowered));
        }
        for _ in 0..ROUNDS {
            for parents in stats.many_valued.values_mut().filter(|parents| !parents.contains(&ParentAttribute::Any)) {
                let others: Vec<_> =
                    parents.iter().filter_map(|parent| copies.get(parent)).flatten().copied().collect();
                parents.extend(others);
            }
            for maker in &makers {
                stats.read_repetition(maker);
            }
        }
        stats
    }

    fn read_actions<'a>(&mut self, rule: &'a Rule, symbols: &mut SharedSymbols) -> Vec<Addition<'a>> {
        let mut additions = Vec::new();
        for action in rule.actions.iter() {
            if let Action::Prefer { identifier, attribute, value, preference, .. } = action
                && let Some(name) = attribute.constant()
            {
                let attribute = symbols.intern(name.into());
                let variable = value.term().and_then(Term::variable);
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
        // For each variable, how many conditions have it as their value.
        let mut sources = vec![0; lowered.names.len()];
        for &variable in lowered.clauses.iter().filter_map(Clause::triple).flat_map(|triple| &triple.value.variables) {
            sources[variable] += 1;
        }
        let mut tested = HashSet::with_capacity_and_hasher(lowered.clauses.len(), Default::default());
        for triple in lowered.clauses.iter().filter_map(Clause::triple) {
            // A repeated path such as `^io.a ^io.b` is no sign. Two values are, if they are compared or found elsewhere.
            let is_found_elsewhere = triple.value.variables.iter().any(|&variable| sources[variable] > 1);
            let told_apart = is_found_elsewhere || triple.value.compared().next().is_some();
            if let Some(attribute) = triple.attribute.constant()
                && !tested.insert((triple.identifier.variables.first(), attribute))
                && told_apart
            {
                self.note(attribute, triple.parent);
            }
        }
    }

    /// A rule that fires for each of several values hangs as many new objects from an object that it matched before those.
    fn read_repetition(&mut self, maker: &Maker) {
        let mut varied = vec![false; maker.parents.len()];
        for &(value, identifier, attribute) in &maker.links {
            let parent = identifier.map_or(ParentAttribute::Any, |identifier| maker.parents[identifier]);
            varied[value] |=
                self.has_many(parent, attribute) || identifier.is_some_and(|identifier| varied[identifier]);
        }
        if varied.contains(&true) {
            for &(owner, attribute) in maker.owners.iter().filter(|&&(owner, _)| !varied[owner]) {
                self.note(attribute, maker.parents[owner]);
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

    pub(super) fn is_many_valued(&self, triple: &Triple) -> bool {
        triple.has_siblings || self.has_many(triple.parent, triple.attribute.constant())
    }

    fn has_many(&self, parent: ParentAttribute, attribute: Option<Value>) -> bool {
        attribute.and_then(|attribute| self.many_valued.get(&attribute)).is_some_and(|parents| {
            parent == ParentAttribute::Any || parents.contains(&ParentAttribute::Any) || parents.contains(&parent)
        })
    }

    pub(super) fn is_volatile(&self, attribute: Value) -> bool {
        self.volatile.contains(&attribute)
    }
}

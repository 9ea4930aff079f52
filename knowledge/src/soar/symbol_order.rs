//! The order in which Soar would have interned a load's constants, by which it breaks ties among conditions.
//!
//! Constants are only ever added, so each keeps its number even if the rules that had it are excised.

use std::borrow::Cow;

use foldhash::fast::FixedState;
use indexmap::IndexSet;
use tercel_engine::program::{Action, Condition, Constant, Expression, Pattern, Rule, Term, Test};

/// The words that Soar knows before it reads any rule.
const ARCHITECTURAL: &str = "problem-space state operator superstate io object attribute impasse choices none \
    constraint-failure no-change multiple item-count non-numeric-count constant conflict tie item non-numeric \
    quiescence t nil type goal name input-link output-link reward-link reward value epmem command result retrieved \
    status match-score cue-size normalized-match-score match-cardinality memory-id present-id no-memory graph-match \
    mapping node cue success failure bad-cmd retrieve next previous query neg-query before after prohibit yes no smem \
    depth-retrieved activation depth store-new link-to-new-ltm link-to-ltm store math-query less greater \
    less-or-equal greater-or-equal max min";

pub(super) struct SymbolOrder(IndexSet<String, FixedState>);

impl Default for SymbolOrder {
    fn default() -> Self {
        Self(ARCHITECTURAL.split(' ').map(str::to_owned).collect())
    }
}

fn spelling(constant: &Constant) -> Cow<'_, str> {
    match constant {
        Constant::Text(text) => text.into(),
        number => format!("{number:?}").into(),
    }
}

impl SymbolOrder {
    /// The number of a constant, which is greater the later it was interned.
    pub(super) fn of(&self, constant: &Constant) -> Option<usize> {
        self.0.get_index_of(&*spelling(constant))
    }

    pub(super) fn intern_rule(&mut self, rule: &Rule) {
        for test in rule.conditions.iter().flat_map(Condition::patterns).flat_map(Pattern::fields).flatten() {
            match test {
                Test::Equal(Term::Constant(it)) | Test::Compare(_, Term::Constant(it)) => self.intern(it),
                Test::OneOf(constants) => {
                    for constant in constants {
                        self.intern(constant);
                    }
                }
                _ => {}
            }
        }
        for action in &rule.actions {
            match action {
                Action::Prefer { attribute, value, preference, .. } => {
                    self.intern_expressions([attribute, value].into_iter().chain(preference.referent()));
                }
                Action::Call(call) => self.intern_expressions(&call.arguments),
                _ => {}
            }
        }
    }

    fn intern_expressions<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expression>) {
        for expression in expressions {
            match expression {
                Expression::Term(Term::Constant(constant)) => self.intern(constant),
                Expression::Call(call) => self.intern_expressions(&call.arguments),
                _ => {}
            }
        }
    }

    pub(super) fn intern(&mut self, constant: &Constant) {
        if self.of(constant).is_none() {
            self.0.insert(spelling(constant).into_owned());
        }
    }
}

//! The order in which Soar would have interned a load's constants, by which it breaks ties among conditions.
//!
//! Constants are only ever added, so each keeps its number even if the rules that had it are excised.

use foldhash::HashMap;
use tercel_engine::program::{Action, Condition, Constant, Expression, Pattern, Rule, Term, Test};

/// The words that Soar knows before it reads any rule.
const ARCHITECTURAL: &str = "problem-space state operator superstate io object attribute impasse choices none \
    constraint-failure no-change multiple item-count non-numeric-count constant conflict tie item non-numeric \
    quiescence t nil type goal name input-link output-link reward-link reward value epmem command result retrieved \
    status match-score cue-size normalized-match-score match-cardinality memory-id present-id no-memory graph-match \
    mapping node cue success failure bad-cmd retrieve next previous query neg-query before after prohibit yes no smem \
    depth-retrieved activation depth store-new link-to-new-ltm link-to-ltm store math-query less greater \
    less-or-equal greater-or-equal max min";

pub(super) struct SymbolOrder {
    texts: HashMap<String, usize>,
    /// By whether it is a float, and its bits.
    numbers: HashMap<(bool, u64), usize>,
}

impl Default for SymbolOrder {
    fn default() -> Self {
        Self { texts: ARCHITECTURAL.split(' ').map(str::to_owned).zip(0..).collect(), numbers: HashMap::default() }
    }
}

impl SymbolOrder {
    /// The number of a constant, which is greater the later it was interned.
    pub(super) fn of(&self, constant: &Constant) -> Option<usize> {
        match constant {
            Constant::Text(text) => self.texts.get(text),
            Constant::Integer(integer) => self.numbers.get(&(false, integer.cast_unsigned())),
            Constant::Float(float) => self.numbers.get(&(true, float.to_bits())),
        }
        .copied()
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
        self.intern_expressions(rule.actions.iter().flat_map(Action::operands));
    }

    /// As [`intern_rule`](Self::intern_rule), if only the plain values of the rule's positive conditions can be new.
    pub(super) fn intern_values(&mut self, rule: &Rule) {
        for constant in rule.conditions.iter().filter_map(Condition::positive).filter_map(Pattern::constant_value) {
            self.intern(constant);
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
            let next = self.texts.len() + self.numbers.len();
            match constant {
                Constant::Text(text) => self.texts.insert(text.clone(), next),
                Constant::Integer(integer) => self.numbers.insert((false, integer.cast_unsigned()), next),
                Constant::Float(float) => self.numbers.insert((true, float.to_bits()), next),
            };
        }
    }
}

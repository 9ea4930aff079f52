//! Compiles a rule's right-hand side, and works out as much of its support as its text tells.

use std::sync::OnceLock;

use foldhash::{HashMap, fast::FixedState};
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::{
    clause::{Lowered, MODULE_LINKS, Names},
    steps::LeftSide,
    validate::schedule,
};
use crate::{
    compile::plan::{Application, Field, Formula, Instruction, NegationUse, Place, RightSide, RulePlan},
    functions::{Function, HostFunctions},
    program::{Action, Call, Condition, Expression, Preference, Rule, Support, Term, Test},
    symbol::{Identifier, SharedSymbols, Symbol},
};

/// All of a rule's plan but its right side.
pub(super) fn plan(rule: &Rule, lowered: &Lowered, left: &LeftSide, negations: Box<[NegationUse]>) -> RulePlan {
    let mut targets = IndexSet::<_, FixedState>::default();
    let mut proposes_for = SmallVec::<[Place; 2]>::new();
    // Actions come in runs on one identifier.
    let mut last = ("", None);
    for action in rule.actions.iter().filter(|_| !rule.template) {
        let Action::Prefer { identifier, attribute, preference, .. } = action else { continue };
        if last.0 != identifier {
            last = (identifier, lowered.names.get_index_of(identifier.as_str()).and_then(|it| left.places[it]));
            targets.extend(last.1);
        }
        let is_operator = || attribute.constant().is_some_and(|it| Symbol::from(it) == Symbol::Text("operator"));
        if let (Some(place), Preference::Acceptable) = (last.1, preference)
            && is_operator()
            && !proposes_for.contains(&place)
        {
            proposes_for.push(place);
        }
    }
    let never_applies = left.operator_tests.is_empty() || targets.is_empty();
    RulePlan {
        support: rule.support.or(never_applies.then_some(Support::Instantiation)),
        matched: left.matched[..].into(),
        operator_tests: left.operator_tests[..].into(),
        targets: targets.into_iter().collect(),
        proposes_for: proposes_for[..].into(),
        right_side: OnceLock::new(),
        negations,
        interrupt: rule.interrupt,
    }
}

/// Enters the constants of a rule's actions in the symbol table. Returns whether the actions name a module link, or call a
/// function that reads whole objects.
pub(super) fn intern(rule: &Rule, symbols: &mut SharedSymbols, functions: &HostFunctions) -> bool {
    let reads_memory = |call: &Call| Function::resolve(&call.function, functions).is_ok_and(|it| it.reads_memory());
    let mut sees_module_links = false;
    let mut open = Vec::new();
    for action in rule.actions.iter() {
        sees_module_links |= matches!(action, Action::Call(call) if reads_memory(call));
        open.extend(action.operands());
        while let Some(expression) = open.pop() {
            match expression {
                Expression::Term(Term::Variable(_)) => {}
                Expression::Term(Term::Constant(constant)) => {
                    sees_module_links |= MODULE_LINKS.contains(&symbols.intern(constant.into()));
                }
                Expression::Call(call) => {
                    sees_module_links |= reads_memory(call);
                    open.extend(&call.arguments);
                }
            }
        }
    }
    sees_module_links && !rule.template
}

/// Where a match has each variable that the positive conditions bind. `matched` has their depths.
pub(super) fn bindings<'a>(conditions: &'a [Condition], matched: &[u16]) -> HashMap<&'a str, Place> {
    let mut bindings = HashMap::with_capacity_and_hasher(matched.len() + 1, Default::default());
    for (pattern, &depth) in conditions.iter().filter_map(Condition::positive).zip(matched) {
        for (tests, field) in pattern.fields().into_iter().zip(Field::ALL) {
            for name in tests.iter().filter_map(Test::variable) {
                bindings.entry(name).or_insert(Place { depth, field });
            }
        }
    }
    bindings
}

/// Compiles a rule's actions, whose constants have been [interned](intern).
pub(super) fn right_side(
    rule: &Rule,
    plan: &RulePlan,
    symbols: &SharedSymbols,
    functions: &HostFunctions,
) -> RightSide {
    if rule.template {
        return RightSide { instructions: [Instruction::Template].into(), new_identifiers: 0 };
    }
    let bindings = bindings(&rule.conditions, &plan.matched);
    let ordered = schedule(&rule.actions, &|name| bindings.contains_key(name)).0;
    let mut compiler = Compiler { bindings, new: Names::default(), symbols, functions };
    let instructions = ordered.into_iter().map(|place| compiler.action(&rule.actions[place], place)).collect();
    RightSide { instructions, new_identifiers: compiler.new.len() as u16 }
}

struct Compiler<'a> {
    bindings: HashMap<&'a str, Place>,
    new: Names<'a>,
    symbols: &'a SharedSymbols,
    functions: &'a HostFunctions,
}

impl<'a> Compiler<'a> {
    fn action(&mut self, action: &'a Action, place: usize) -> Instruction {
        match action {
            Action::Call(call) => Instruction::Call(self.call(call)),
            Action::Prefer { identifier, attribute, value, preference, .. } => Instruction::Prefer {
                identifier: self.variable(identifier),
                attribute: self.expression(attribute),
                value: self.expression(value),
                referent: preference.referent().map(|referent| self.expression(referent).into()),
                kind: preference.into(),
                action: place as u16,
            },
        }
    }

    fn variable(&mut self, name: &'a str) -> Formula {
        match self.bindings.get(name) {
            Some(&place) => Formula::Bound(place),
            None => Formula::New { number: self.new.insert_full(name).0 as u16, letter: Identifier::letter_for(name) },
        }
    }

    fn expression(&mut self, expression: &'a Expression) -> Formula {
        match expression {
            Expression::Term(Term::Variable(name)) => self.variable(name),
            Expression::Term(Term::Constant(constant)) => {
                Formula::Constant(self.symbols.value(constant.into()).expect("it has been interned"))
            }
            Expression::Call(call) => self.call(call),
        }
    }

    fn call(&mut self, call: &'a Call) -> Formula {
        let function = Function::resolve(&call.function, self.functions).expect("validation resolved it");
        let arguments = call.arguments.iter().map(|argument| self.expression(argument)).collect();
        Formula::Call(Box::new(Application { function, arguments }))
    }
}

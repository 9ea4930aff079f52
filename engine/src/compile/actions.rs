//! Compiles a rule's right-hand side, and works out as much of its support as its text tells.

use foldhash::fast::FixedState;
use indexmap::IndexSet;

use super::{
    clause::{Lowered, MODULE_LINKS, Names},
    steps::LeftSide,
    validate::schedule,
};
use crate::{
    compile::plan::{Application, Formula, Instruction, NegationUse, Place, PreferenceKind, RulePlan},
    functions::{Function, HostFunctions},
    program::{Action, Call, Expression, Rule, Support, Term},
    symbol::{Identifier, SharedSymbols, word},
};

struct Compiler<'a> {
    names: &'a Names<'a>,
    places: &'a [Option<Place>],
    new: Names<'a>,
    symbols: &'a mut SharedSymbols,
    functions: &'a HostFunctions,
}

pub(super) fn plan(
    rule: &Rule,
    lowered: &Lowered,
    left: &LeftSide,
    negations: Box<[NegationUse]>,
    symbols: &mut SharedSymbols,
    functions: &HostFunctions,
) -> RulePlan {
    let is_bound = |name: &str| lowered.names.get_index_of(name).is_some_and(|it| left.places[it].is_some());
    let ordered = schedule(&rule.actions, &is_bound).0;
    let mut compiler =
        Compiler { names: &lowered.names, places: &left.places, new: Names::default(), symbols, functions };
    let instructions: Box<[_]> = if rule.template {
        [Instruction::Template].into()
    } else {
        ordered.into_iter().map(|place| compiler.action(&rule.actions[place], place)).collect()
    };

    let mut targets = IndexSet::<_, FixedState>::default();
    let mut proposes_for = IndexSet::<_, FixedState>::default();
    for instruction in &instructions {
        if let Instruction::Prefer { identifier: Formula::Bound(place), attribute, kind, .. } = instruction {
            targets.insert(*place);
            if matches!((attribute, kind), (Formula::Constant(word::OPERATOR), PreferenceKind::Acceptable)) {
                proposes_for.insert(*place);
            }
        }
    }
    let never_applies = left.operator_tests.is_empty() || targets.is_empty();
    RulePlan {
        support: rule.support.or(never_applies.then_some(Support::Instantiation)),
        new_identifiers: compiler.new.len() as u16,
        matched: left.matched[..].into(),
        operator_tests: left.operator_tests[..].into(),
        targets: targets.into_iter().collect(),
        proposes_for: proposes_for.into_iter().collect(),
        instructions,
        negations,
        interrupt: rule.interrupt,
    }
}

/// Whether the actions name a module link, or call a function that reads whole objects.
pub(super) fn sees_module_links(plan: &RulePlan) -> bool {
    fn sees(formula: &Formula) -> bool {
        match formula {
            Formula::Constant(value) => MODULE_LINKS.contains(value),
            Formula::Call(call) => call.function.reads_memory() || call.arguments.iter().any(sees),
            Formula::Bound(_) | Formula::New { .. } => false,
        }
    }
    plan.instructions.iter().any(|instruction| match instruction {
        Instruction::Prefer { attribute, value, referent, .. } => {
            sees(attribute) || sees(value) || referent.as_deref().is_some_and(sees)
        }
        Instruction::Call(call) => sees(call),
        Instruction::Template => false,
    })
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
        match self.names.get_index_of(name).and_then(|variable| self.places[variable]) {
            Some(place) => Formula::Bound(place),
            None => Formula::New { number: self.new.insert_full(name).0 as u16, letter: Identifier::letter_for(name) },
        }
    }

    fn expression(&mut self, expression: &'a Expression) -> Formula {
        match expression {
            Expression::Term(Term::Variable(name)) => self.variable(name),
            Expression::Term(Term::Constant(constant)) => Formula::Constant(self.symbols.intern(constant.into())),
            Expression::Call(call) => self.call(call),
        }
    }

    fn call(&mut self, call: &'a Call) -> Formula {
        let function = Function::resolve(&call.function, self.functions).expect("validation resolved it");
        let arguments = call.arguments.iter().map(|argument| self.expression(argument)).collect();
        Formula::Call(Box::new(Application { function, arguments }))
    }
}

//! Making a learnable rule from a match of a template.

use std::sync::Arc;

use foldhash::HashMap;

use super::{
    LearnedRules,
    generalise::Draft,
    rules::PendingRule,
    schema::{Action, Condition, Constraint, Expression, Pattern, Term, Test},
};
use crate::{
    compile::{Knowledge, check_rule},
    memory::{Field, InstantiationId, Memory, WmeId, object_of},
    program::{Relation, Rule},
};

/// Adds the rule that a match of a template stands for, unless it is known or there is no room. It has the template's
/// conditions, with constants wherever they matched constants. `path` has the elements of the match, by depth.
///
/// The error is a warning for the template's author.
#[cold]
pub(crate) fn apply_template(
    knowledge: &Knowledge,
    memory: &mut Memory,
    rules: &mut LearnedRules,
    rule: u32,
    path: &[WmeId],
) -> Result<(), &'static str> {
    let template = rules.schema(knowledge, memory, rule);
    let depths = knowledge.rules[rule as usize].matched.iter();
    let elements: Vec<_> = depths.map(|&depth| path[usize::from(depth)]).collect();
    let mut draft = Draft::default();
    let mut objects = HashMap::default();
    let mut terms = HashMap::default();
    for (pattern, &element) in template.patterns.iter().zip(&elements) {
        for (test, field) in pattern.tests.iter().zip(Field::ALL) {
            let value = memory.elements[element].field(field);
            let term = match object_of(value) {
                Some(it) => {
                    Term::Variable(*objects.entry(it).or_insert_with(|| draft.new_variable(memory, Some(value))))
                }
                None => Term::Constant(value),
            };
            terms.extend(test.equal_terms().map(|old| (old, term)));
        }
    }
    let term = |old: Term| if let Term::Variable(_) = old { terms[&old] } else { old };
    let constraint = |constraint: &Constraint| match *constraint {
        Constraint::Equal(old) => Constraint::Equal(term(old)),
        Constraint::Compare(relation, old) => Constraint::Compare(relation, term(old)),
        Constraint::OneOf(_) => constraint.clone(),
    };
    // Of a positive condition's constraints, the constants settle all but that two objects differ.
    let rewrite = |pattern: &Pattern, is_negated: bool| {
        let is_open =
            |it: &Constraint| is_negated || matches!(it, Constraint::Compare(Relation::NotEqual, Term::Variable(_)));
        let tests = pattern.tests.each_ref().map(|test| Test {
            term: term(test.term),
            constraints: test.constraints.iter().map(constraint).filter(is_open).collect(),
        });
        Pattern { tests, ..*pattern }
    };
    let schema = &mut draft.schema;
    schema.patterns = template.patterns.iter().map(|pattern| rewrite(pattern, false)).collect();
    schema.negations = template.negations.iter().map(|it| Condition::map(it, &mut |it| rewrite(it, true))).collect();
    let parts = template.actions[0].parts.iter().map(|part| match *part {
        Expression::Term(old) => Expression::Term(term(old)),
        Expression::Call(..) => unreachable!("a template calls no function"),
    });
    schema.actions.push(Action { parts: parts.collect(), ..template.actions[0] });
    draft.mark_states(memory);
    let has_owner = matches!(draft.schema.actions[0].parts[0], Expression::Term(Term::Variable(_)));
    if has_owner && (rules.has(knowledge, memory, &draft.schema, false) || !rules.has_room(knowledge, rule)) {
        return Ok(());
    }
    let source = &knowledge.program.rules[rule as usize];
    let made = has_owner.then(|| Rule {
        name: format!("rl*{}", source.name),
        documentation: source.documentation.clone(),
        generated: source.generated,
        ..draft.schema.to_rule(memory, &knowledge.symbols, &source.position)
    });
    let Some(made) = made.filter(|it| it.value().is_some() && check_rule(it, &knowledge.functions).is_empty()) else {
        return Err("the template made no numeric preference of this match, so no rule was added");
    };
    let schema = Arc::new(draft.schema);
    rules.pending.push(PendingRule {
        rule: made,
        schema,
        sources: vec![rule],
        elements,
        firing: InstantiationId::NONE,
    });
    Ok(())
}

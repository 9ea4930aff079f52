//! Making a learnable rule from a match of a template.

use std::sync::Arc;

use foldhash::HashMap;

use super::{
    super::{Context, Mind, support::InstantiationId},
    Lesson,
    generalise::Draft,
    schema::{Action, Condition, Constraint, Expression, Pattern, Term, Test},
};
use crate::{
    compile::check_rule,
    memory::object_of,
    plan::Field,
    program::{Relation, Rule},
};

impl Mind {
    /// The new rule has the template's conditions, with constants wherever it matched them. The match is on the path.
    #[cold]
    pub(in crate::mind) fn apply_template(&mut self, cx: &mut Context, rule: u32) -> Option<()> {
        let knowledge = cx.knowledge;
        let template = self.schema(knowledge, rule);
        let elements =
            knowledge.rules[rule as usize].matched.iter().map(|&depth| self.scratch.path[usize::from(depth)]);
        let elements: Vec<_> = elements.collect();
        let (mut draft, mut objects, mut terms) = (Draft::default(), HashMap::default(), HashMap::default());
        for (pattern, &element) in template.patterns.iter().zip(&elements) {
            for (test, field) in pattern.tests.iter().zip(Field::ALL) {
                let value = self.memory.elements[element].field(field);
                let term = match object_of(value) {
                    Some(it) => Term::Variable(
                        *objects.entry(it).or_insert_with(|| draft.new_variable(&self.memory, Some(value))),
                    ),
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
            let is_open = |it: &Constraint| {
                is_negated || matches!(it, Constraint::Compare(Relation::NotEqual, Term::Variable(_)))
            };
            let tests = pattern.tests.each_ref().map(|test| Test {
                term: term(test.term),
                constraints: test.constraints.iter().map(constraint).filter(is_open).collect(),
            });
            Pattern { tests, ..*pattern }
        };
        let schema = &mut draft.schema;
        schema.patterns = template.patterns.iter().map(|pattern| rewrite(pattern, false)).collect();
        schema.negations =
            template.negations.iter().map(|it| Condition::map(it, &mut |it| rewrite(it, true))).collect();
        let parts = template.actions[0].parts.iter().map(|part| match *part {
            Expression::Term(old) => Expression::Term(term(old)),
            Expression::Call(..) => unreachable!("a template calls no function"),
        });
        schema.actions.push(Action { parts: parts.collect(), ..template.actions[0] });
        draft.mark_states(&self.memory);
        let has_owner = matches!(draft.schema.actions[0].parts[0], Expression::Term(Term::Variable(_)));
        if has_owner && (self.is_known(knowledge, &draft.schema, false) || !self.has_room_to_learn(knowledge, rule)) {
            return None;
        }
        let source = &knowledge.program.rules[rule as usize];
        let made = has_owner.then(|| Rule {
            name: format!("rl*{}", source.name),
            documentation: source.documentation.clone(),
            generated: source.generated,
            ..draft.schema.to_rule(&self.memory, &knowledge.symbols, &source.position)
        });
        let Some(made) = made.filter(|it| it.value().is_some() && check_rule(it, &knowledge.functions).is_empty())
        else {
            return cx.warn(rule, "the template made no numeric preference of this match, so no rule was added".into());
        };
        let (schema, firing) = (Arc::new(draft.schema), InstantiationId::NONE);
        self.learner_mut().lessons.push(Lesson { rule: made, schema, sources: vec![rule], elements, firing });
        None
    }
}

//! A `gp` whose lists are all of constants that conditions test for, as in a table of values to be learned.
//!
//! Its rules differ in nothing else, so all but the first are made from that one, with no parsing and no checks.

use std::sync::Arc;

use tercel_engine::program::{self, Column, Conditions, Constant, Term, Test};

use super::{
    generate::{Generated, Template},
    lexer::{Lexer, Token, spelling},
    parser::Parsed,
    script::is_pasted,
    shared_terms::SharedTerms,
};

/// With a list's number after it, it stands for that list's value in a trial rule.
const MARK: char = '\u{1}';

pub(super) struct Table {
    first: Parsed,
    rows: Arc<program::Table>,
}

/// The constant that a list's value stands for, if it means the same wherever a value may be.
fn constant(text: &str) -> Option<Constant> {
    let mut lexer = Lexer::new(text);
    let constant = match lexer.next().ok()?.0 {
        Token::Constant(constant) => constant,
        Token::Word(word) if !word.starts_with(['<', ':']) && !word.ends_with('>') => Constant::Text(spelling(word)),
        _ => return None,
    };
    (lexer.next().ok()?.0 == Token::End && lexer.ignored.is_empty()).then_some(constant)
}

fn mark(list: usize) -> String {
    format!("{MARK}{list}")
}

impl Table {
    /// `None` if the template is of another kind. `parse` gives the rule of a text, if there is nothing to say about it.
    pub(super) fn of(
        template: &Template,
        shared: &mut SharedTerms,
        mut parse: impl FnMut(&Generated, &mut SharedTerms) -> Option<Parsed>,
    ) -> Option<Self> {
        if !template.has_lone_lists() || is_pasted(template.text()) || template.text().contains([MARK, '\\']) {
            return None;
        }
        let first = parse(&template.rule(0), shared)?;
        let trial = parse(&template.with_values(|list| format!("|{}|", mark(list))), shared)?;
        let mut columns = Vec::new();
        for (list, texts) in template.lists().enumerate() {
            let marked = [Test::Equal(Term::Constant(Constant::Text(mark(list))))];
            let condition =
                trial.rule.conditions.iter().position(|it| it.positive().is_some_and(|it| *it.value == marked))?;
            let values = texts.map(|text| Some(shared.equal(Term::Constant(constant(text)?))));
            columns.push(Column { condition, values: values.collect::<Option<_>>()? });
        }
        let table = Self { rows: Arc::new(program::Table::new(&trial.rule.conditions, columns)?), first: trial };
        (table.rule(0).rule == first.rule).then_some(Self { first, ..table })
    }

    /// The rule with this number, from 0. The first list varies fastest.
    pub(super) fn rule(&self, index: usize) -> Parsed {
        let mut rule = self.first.rule.clone();
        rule.conditions = Conditions::row(&self.rows, index);
        Parsed { rule, ..self.first }
    }
}

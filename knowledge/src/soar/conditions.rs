//! Reads a rule's left-hand side, undoing Soar's shorthands into one pattern for each attribute tested.
//!
//! The number of conditions is checked as they are made, so a shorthand cannot make a rule of any size.

use tercel_engine::{
    MAX_CONDITIONS,
    program::{Condition, Name, Pattern, Relation, Term, Test, Tests},
};

use super::{error::SyntaxError, lexer::Token, parser::Parser};

fn with(tests: &[Test], test: Test) -> Tests {
    tests.iter().cloned().chain([test]).collect()
}

/// A test that nothing passes.
fn never() -> Test {
    Test::OneOf(Vec::new())
}

/// The term that a field must equal, which later conditions repeat to mean that field again.
fn equality_term(tests: &[Test]) -> Option<&Term> {
    tests.iter().find_map(|test| match test {
        Test::Equal(term) => Some(term),
        _ => None,
    })
}

impl Parser<'_> {
    /// One or more conditions.
    pub(super) fn conditions(&mut self) -> Result<Vec<Condition>, SyntaxError> {
        let mut conditions = Vec::new();
        while conditions.is_empty() || self.at("(") || self.at("{") || self.at("-") {
            if self.at("-") {
                let position = self.position();
                self.advance()?;
                let mut inner = self.group()?;
                inner.shrink_to_fit();
                conditions.push(Condition::Absent(inner, position));
            } else {
                conditions.extend(self.group()?);
            }
            self.check_count(&conditions)?;
        }
        Ok(conditions)
    }

    /// The conditions in one pair of braces or of parentheses.
    fn group(&mut self) -> Result<Vec<Condition>, SyntaxError> {
        if !self.eat("{")? {
            return Ok(self.object()?.1);
        }
        let inner = self.nested(Self::conditions)?;
        self.expect("}", "to end the group of conditions")?;
        Ok(inner)
    }

    /// The same tests, and one that binds a new variable.
    fn with_fresh_variable(&mut self, tests: &[Test]) -> (Tests, Name) {
        let variable = self.fresh_variable(None);
        (with(tests, Test::Equal(Term::Variable(variable.clone()))), variable)
    }

    fn check_count(&self, conditions: &[Condition]) -> Result<(), SyntaxError> {
        if conditions.len() > MAX_CONDITIONS {
            return Err(SyntaxError::new(self.offset, format!("the rule has more than {MAX_CONDITIONS} conditions")));
        }
        Ok(())
    }

    /// The conditions in one pair of parentheses, and the variable for their identifier.
    fn object(&mut self) -> Result<(Name, Vec<Condition>), SyntaxError> {
        let start = self.offset;
        let position = self.position();
        self.expect("(", "to start a condition")?;
        let kind = if let Token::Word(kind @ ("state" | "impasse")) = self.token { Some(kind) } else { None };
        if kind.is_some() {
            self.advance()?;
        }
        let offset = self.offset;
        let mut tests = if self.at_attribute() { Tests::default() } else { self.tests()? };
        let tests_length = self.offset - offset;
        let variable = match equality_term(&tests) {
            Some(Term::Variable(variable)) => variable.clone(),
            Some(_) => {
                return Err(SyntaxError::new(
                    offset,
                    "a condition starts with a variable such as <s>, or with `state`",
                ));
            }
            None => {
                let variable;
                (tests, variable) = self.with_fresh_variable(&tests);
                variable
            }
        };
        // Attribute impasses, which `impasse` tests for, left Soar with version 8.
        if kind == Some("impasse") {
            tests = with(&tests, never());
        }

        let mut conditions = Vec::new();
        let identifier = self.shared.variable(variable.clone());
        while !self.eat(")")? {
            self.attribute((&identifier, variable.len()), &mut conditions)?;
            self.check_count(&conditions)?;
        }
        if conditions.is_empty() && kind.is_some() {
            return Err(SyntaxError::new(
                start,
                "a state needs an attribute test, such as `^type state` or `^superstate nil`",
            ));
        } else if conditions.is_empty() {
            conditions.push(Condition::Present(Pattern::new(identifier, [], [], position)));
        }
        // The tests on the identifier go with the first positive condition or, if there is none, with each negation.
        let has_positive = conditions.iter().any(|condition| condition.positive().is_some());
        self.repeat(if has_positive { 0 } else { tests_length.saturating_mul(conditions.len()) })?;
        let holders = conditions.iter_mut().filter(|condition| !has_positive || condition.positive().is_some());
        for pattern in holders.take(if has_positive { 1 } else { usize::MAX }).filter_map(first_pattern) {
            pattern.identifier.clone_from(&tests);
            pattern.state = kind == Some("state");
        }
        Ok((variable, conditions))
    }

    fn at_attribute(&self) -> bool {
        self.at("^") || self.at("-") || self.at(")")
    }

    /// Reads `^a.b.c` and its values. The identifier comes with the length of its name.
    fn attribute(&mut self, identifier: (&Tests, usize), conditions: &mut Vec<Condition>) -> Result<(), SyntaxError> {
        let negation = self.at("-").then(|| self.position());
        self.eat("-")?;
        let mut position = self.position();
        if !self.eat("^")? {
            return Err(self.expected(if negation.is_some() {
                "`^` and an attribute"
            } else {
                "`^` and an attribute, or `)`"
            }));
        }
        let first = conditions.len();
        let attribute_start = self.offset;
        let (mut identifier, identifier_length) = (identifier.0.clone(), identifier.1);
        let mut attribute = self.tests()?;
        while self.eat(".")? {
            let variable = self.fresh_variable(equality_term(&attribute));
            let value = self.shared.variable(variable);
            conditions.push(Condition::Present(Pattern::new(identifier, attribute, value.clone(), position)));
            identifier = value;
            position = self.position();
            attribute = self.tests()?;
            self.check_count(conditions)?;
        }
        let subject_length = identifier_length + self.offset - attribute_start;
        loop {
            self.repeat(subject_length)?;
            let (value, below) = self.value()?;
            let acceptable = self.eat("+")?;
            let is_last = self.at_attribute();
            if !is_last && equality_term(&attribute).is_none() {
                attribute = self.with_fresh_variable(&attribute).0;
            }
            // The attribute's tests are made once. The patterns for further values only name the same attribute.
            let again = equality_term(&attribute).filter(|_| !is_last).map(|term| self.shared.equal(term.clone()));
            let mut pattern = Pattern::new(identifier.clone(), attribute, value, position.clone());
            pattern.acceptable = acceptable;
            conditions.push(Condition::Present(pattern));
            conditions.extend(below);
            self.check_count(conditions)?;
            let Some(again) = again else { break };
            attribute = again;
        }
        if let Some(position) = negation {
            let inner = conditions.drain(first..).collect();
            conditions.push(Condition::Absent(inner, position));
        }
        Ok(())
    }

    /// A value's tests, and the conditions on it if it is written as an object.
    fn value(&mut self) -> Result<(Tests, Vec<Condition>), SyntaxError> {
        if self.at_attribute() {
            Ok((Tests::default(), Vec::new()))
        } else if self.at("(") {
            let (variable, below) = self.nested(Self::object)?;
            Ok((self.shared.variable(variable), below))
        } else if self.at("-->") || self.token == Token::End {
            Err(self.expected("`)` to end the condition"))
        } else {
            Ok((self.tests()?, Vec::new()))
        }
    }

    /// One test, or several in braces.
    fn tests(&mut self) -> Result<Tests, SyntaxError> {
        if let Some(tests) = self.shared.tests.known(&self.token) {
            self.advance()?;
            return Ok(tests);
        } else if !self.eat("{")? {
            return Ok(match self.test()? {
                Test::Equal(term) => self.shared.equal(term),
                test => [test].into(),
            });
        }
        let mut tests = vec![self.test()?];
        while !self.eat("}")? {
            tests.push(self.test()?);
        }
        Ok(tests.into())
    }

    fn test(&mut self) -> Result<Test, SyntaxError> {
        let mark = if let Token::Mark(mark) = self.token { mark } else { "" };
        let relation = match mark {
            "<<" => return self.disjunction(),
            "@+" | "@-" => {
                let relation = if mark == "@+" { Relation::Instance } else { Relation::NotInstance };
                self.advance()?;
                return Ok(Test::Compare(relation, Term::Constant(0.into())));
            }
            "@" => Relation::SameConcept,
            "!@" => Relation::NotSameConcept,
            "<>" => Relation::NotEqual,
            "<" => Relation::Less,
            "<=" => Relation::LessOrEqual,
            ">" => Relation::Greater,
            ">=" => Relation::GreaterOrEqual,
            "<=>" => Relation::SameType,
            _ => {
                self.eat("=")?;
                return Ok(Test::Equal(self.operand()?));
            }
        };
        self.advance()?;
        Ok(Test::Compare(relation, self.operand()?))
    }

    fn operand(&mut self) -> Result<Term, SyntaxError> {
        self.term()?.ok_or_else(|| self.expected("a variable or a constant"))
    }

    fn disjunction(&mut self) -> Result<Test, SyntaxError> {
        self.advance()?;
        let mut constants = Vec::new();
        while !self.eat(">>")? {
            let term = if matches!(self.token, Token::Variable(_)) { None } else { self.term()? };
            let Some(Term::Constant(constant)) = term else { return Err(self.expected("a constant or `>>`")) };
            constants.push(constant);
        }
        Ok(Test::OneOf(constants))
    }
}

fn first_pattern(condition: &mut Condition) -> Option<&mut Pattern> {
    match condition {
        Condition::Present(pattern) => Some(pattern),
        Condition::Absent(inner, _) => inner.first_mut().and_then(first_pattern),
        _ => None,
    }
}

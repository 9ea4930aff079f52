//! Compiles expressions that are true or false.

use std::cmp::Ordering;

use tercel_engine::{Kind, program::Constant};
use tercel_text::Location;

use super::{
    compiler::{Compiler, Conditions, Scope},
    kinds::{self, Typing, mismatch, overlap},
    syntax::{Expression, Form},
    tokens::{Checked, error_at},
    value::{Shape, Value},
};

/// Soar takes a string for less than any number, so a test for "less" also asks for more than this.
const LOWEST: &str = "-1.0e308";

fn mirrored(mark: &str) -> &'static str {
    let pairs = [("<", ">"), ("<=", ">="), (">", "<"), (">=", "<="), ("!=", "!=")];
    pairs.into_iter().find(|(own, _)| *own == mark).map_or("==", |(_, other)| other)
}

pub(super) fn holds(mark: &str, order: Option<Ordering>) -> bool {
    match order {
        Some(Ordering::Less) => matches!(mark, "<" | "<=" | "!="),
        Some(Ordering::Equal) => matches!(mark, "==" | "<=" | ">="),
        Some(Ordering::Greater) => matches!(mark, ">" | ">=" | "!="),
        None => mark == "!=",
    }
}

impl Compiler<'_> {
    /// Adds conditions that match, perhaps in several ways, while the expression is true.
    pub(super) fn test(&mut self, expression: &Expression, scope: &Scope, out: &mut Conditions) -> Checked<()> {
        let at = self.quote(expression, true);
        match &expression.form {
            Form::Binary("and", parts) => {
                // A mistake on the left does not hide one on the right.
                let left = self.attempt(|this| this.test(&parts[0], scope, out));
                self.test(&parts[1], scope, out)?;
                return left.map_or(error_at(at, ""), Ok);
            }
            Form::Binary("or", _) => {
                let (attribute, mut rest, mut is_possible) = (self.attribute("holds"), vec![expression], false);
                while let Some(part) = rest.pop() {
                    if let Form::Binary("or", parts) = &part.form {
                        rest.extend(parts.iter().rev());
                    } else {
                        let mut own = Conditions::default();
                        self.attempt(|this| this.test(part, scope, &mut own));
                        is_possible |= !own.are_impossible;
                        self.store(&attribute, "yes", scope, &own);
                    }
                }
                self.recall_flag(&attribute, at, scope, out);
                out.are_impossible |= !is_possible;
            }
            Form::Not(inner) => {
                let mut own = Conditions::default();
                self.test(inner, scope, &mut own)?;
                self.deny(own, at, scope, out);
            }
            Form::Binary(mark @ ("==" | "!=" | "<" | "<=" | ">" | ">="), parts) => {
                let (left, right) = (self.stored(&parts[0], scope, out)?, self.stored(&parts[1], scope, out)?);
                check_comparison(mark, [&left.typing, &right.typing], [parts[0].at, parts[1].at])?;
                self.compare(mark, left, right, at, out);
            }
            Form::Binary("in", parts) => {
                let member = self.stored(&parts[0], scope, out)?;
                let mut own = Conditions::default();
                let set = self.value(&parts[1], scope, &mut own)?;
                check_comparison("==", [&member.typing, &set.typing], [parts[0].at, parts[1].at])?;
                match (&member.shape, &set.shape) {
                    (Shape::Place { .. }, Shape::List(items))
                        if items.iter().all(|it| matches!(it, Constant::Text(_))) =>
                    {
                        let items: Vec<_> = items.iter().map(Constant::to_string).collect();
                        self.require(&member, &format!("<< {} >>", items.join(" ")), at, out);
                    }
                    _ => {
                        let set = self.keep(set, own, parts[1].at, scope, out);
                        self.compare("==", member, set, at, out);
                    }
                }
            }
            Form::Call(name, arguments) if name == "known" => {
                let [argument] = &arguments[..] else { return error_at(at, "`known` takes one value") };
                let value = self.stored(argument, scope, out)?;
                self.term(&value, at, out);
            }
            Form::Aggregate(name @ ("any" | "all"), binder, condition) => {
                let (inner, mut own) = self.members_of(binder, scope)?;
                let mut wanted = Conditions::default();
                match condition {
                    Some(condition) => self.test(condition, &inner, &mut wanted)?,
                    None if *name == "all" => return error_at(at, "`all` takes a set and a condition"),
                    None => {}
                }
                if *name == "any" {
                    own.extend(wanted);
                    out.extend(own);
                } else {
                    self.deny(wanted, at, &inner, &mut own);
                    self.deny(own, at, scope, out);
                }
            }
            _ => {
                let value = self.stored(expression, scope, out)?;
                let object = Kind::object([]);
                if !overlap(&value.typing.kind, &Kind::Either(vec![Kind::flag(), object])) {
                    let kind = &value.typing.kind;
                    return error_at(
                        at,
                        format!("this is {kind}, not true or false; compare it, or ask if it is `known(...)`"),
                    );
                }
                match value.shape {
                    Shape::Constant(constant) if constant == "no".into() => out.fail(at),
                    Shape::Constant(_) => {}
                    _ => self.require(&value, "<> no", at, out),
                }
            }
        }
        Ok(())
    }

    /// Conditions that match in exactly one way while the expression is true, however its parts vary.
    pub(super) fn flag(&mut self, expression: &Expression, scope: &Scope) -> Checked<Conditions> {
        let mut own = Conditions::default();
        self.test(expression, scope, &mut own)?;
        Ok(self.flag_of(own, expression.at, scope))
    }

    /// The same for a condition that may have been left out.
    pub(super) fn guard(&mut self, expression: Option<&Expression>, scope: &Scope) -> Checked<Conditions> {
        expression.map_or(Ok(Conditions::default()), |expression| self.flag(expression, scope))
    }

    fn flag_of(&mut self, conditions: Conditions, at: Location, scope: &Scope) -> Conditions {
        if conditions.is_empty() || conditions.are_impossible {
            return conditions;
        }
        let (attribute, mut flag) = (self.attribute("holds"), Conditions::default());
        self.store(&attribute, "yes", scope, &conditions);
        self.recall_flag(&attribute, at, scope, &mut flag);
        flag
    }

    fn recall_flag(&mut self, attribute: &str, at: Location, scope: &Scope, out: &mut Conditions) {
        let flag = self.recall(attribute, kinds::unknown().into(), at, scope, out);
        self.require(&flag, "yes", at, out);
    }

    /// Negations are never nested, since Soar mismatches some that are.
    fn deny(&mut self, inner: Conditions, at: Location, scope: &Scope, out: &mut Conditions) {
        let inner = if inner.has_negation() { self.flag_of(inner, at, scope) } else { inner };
        out.negate(inner, at);
    }

    /// Asks that a place's value pass some tests.
    pub(super) fn require(&mut self, value: &Value, tests: &str, at: Location, out: &mut Conditions) {
        if let Shape::Place { object, attribute, variable } = &value.shape {
            // Soar drops a variable that stands beside a constant, but not one beside a disjunction.
            let is_constant = !tests.starts_with(['<', '>']);
            let tests = match variable {
                Some(variable) if is_constant => format!("{{ {variable} << {tests} >> }}"),
                Some(variable) => format!("{{ {variable} {tests} }}"),
                None => format!("{{ {tests} }}"),
            };
            out.push(format!("({object} ^{attribute} {tests})"), at);
        }
    }

    pub(super) fn compare(&mut self, mark: &str, left: Value, right: Value, at: Location, out: &mut Conditions) {
        match (&left.shape, &right.shape) {
            (Shape::Constant(one), Shape::Constant(other)) => {
                let numeric = left.number().zip(right.number()).and_then(|(one, other)| one.partial_cmp(&other));
                if !holds(mark, numeric.or((one == other).then_some(Ordering::Equal))) {
                    out.fail(at);
                }
            }
            (Shape::Constant(_), _) => self.compare(mirrored(mark), right, left, at, out),
            (_, Shape::Constant(text @ Constant::Text(_))) => {
                self.require(&left, &format!("{}{}", if mark == "!=" { "<> " } else { "" }, text), at, out);
            }
            // An integer and a float can be equal here, though not to Soar.
            _ if mark == "!=" => {
                let (left, right) = (self.bound(left, at, out), self.bound(right, at, out));
                let mut equal = Conditions::default();
                self.compare("==", left, right, at, &mut equal);
                out.negate(equal, at);
            }
            _ => {
                let right = self.bound(right, at, out);
                let other = self.term(&right, at, out);
                let tests = match mark {
                    "==" => format!(">= {other} <= {other}"),
                    "<" | "<=" if !left.typing.is_surely_number() => format!("{mark} {other} > {LOWEST}"),
                    _ => format!("{mark} {other}"),
                };
                if mark.starts_with('<') && !right.typing.is_surely_number() {
                    self.require(&right, &format!("> {LOWEST}"), at, out);
                }
                self.require(&left, &tests, at, out);
            }
        }
    }
}

fn check_comparison(mark: &str, sides: [&Typing; 2], places: [Location; 2]) -> Checked<()> {
    for own in 0..2 {
        let (typing, other) = (sides[own], sides[1 - own]);
        if !matches!(mark, "==" | "!=") && !overlap(&typing.kind, &Kind::Float) {
            return error_at(places[own], format!("`{mark}` compares numbers, but this is {}", describe(typing)));
        } else if other.literals.is_empty() || typing.literals.len() == 1 && other.literals.len() > 1 {
            for (literal, at) in &typing.literals {
                if let Some(message) = mismatch(literal, &other.kind) {
                    return error_at(at.or(places[own]), message);
                }
            }
        }
    }
    // A parameter may well differ from the string that it is compared with.
    let are_strings = sides.iter().all(|side| !side.literals.is_empty() && overlap(&side.kind, &Kind::Text));
    if are_strings || overlap(&sides[0].kind, &sides[1].kind) {
        return Ok(());
    }
    error_at(places[0], format!("this compares {} with {}", describe(sides[0]), describe(sides[1])))
}

fn describe(typing: &Typing) -> String {
    match &typing.literals[..] {
        [(Constant::Text(text), _)] => format!("the string '{text}'"),
        _ => typing.kind.to_string(),
    }
}

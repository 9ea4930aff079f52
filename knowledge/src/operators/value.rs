//! Compiles expressions that give a value.
//!
//! Rules can compute only in their actions, so a computed value that a condition needs is first put in working memory
//! by a rule of its own. Such values lag by a wave or two, which is harmless since decisions wait for quiescence.

use tercel_engine::{Kind, Symbol, program::Constant};
use tercel_text::{Location, closest};

use super::{
    compiler::{Compiler, Conditions, Mode, Scope},
    kinds::{self, Typing},
    memory::PREVIOUSLY_KNOWN,
    syntax::{AGGREGATES, Expression, Form},
    tokens::{Checked, error_at},
};

/// Functions of numbers, with their fewest and most arguments.
const NUMERIC: [(&str, usize, usize); 12] = [
    ("abs", 1, 1),
    ("min", 2, usize::MAX),
    ("max", 2, usize::MAX),
    ("sqrt", 1, 1),
    ("sin", 1, 1),
    ("cos", 1, 1),
    ("atan2", 2, 2),
    ("int", 1, 1),
    ("power", 2, 2),
    ("linear", 5, usize::MAX),
    ("logistic", 3, 3),
    ("random", 2, 2),
];

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Constant(Constant),
    List(Vec<Constant>),
    /// An attribute of an object, with the variable that holds its value if a condition has bound one.
    Place {
        object: String,
        attribute: String,
        variable: Option<String>,
    },
    /// A function call, for an action.
    Computed(String),
}

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub(super) shape: Shape,
    pub(super) typing: Typing,
}

impl Value {
    pub(super) fn place(object: &str, attribute: String, typing: impl Into<Typing>) -> Self {
        Self { shape: Shape::Place { object: object.into(), attribute, variable: None }, typing: typing.into() }
    }

    pub(super) fn computed(call: String, kind: Kind) -> Self {
        Self { shape: Shape::Computed(call), typing: kind.into() }
    }

    pub(super) fn number(&self) -> Option<f64> {
        if let Shape::Constant(constant) = &self.shape { Symbol::from(constant).as_number() } else { None }
    }
}

/// A name of the author's, as an attribute or a value in Soar text.
pub(super) fn word(name: &str) -> String {
    Constant::from(name).to_string()
}

fn fold(mark: &str, left: &Value, right: &Value) -> Option<Constant> {
    if let (Shape::Constant(Constant::Integer(left)), Shape::Constant(Constant::Integer(right))) =
        (&left.shape, &right.shape)
        && mark != "/"
    {
        let operations = [i64::checked_add, i64::checked_sub, i64::checked_mul, i64::checked_rem];
        return operations["+-*%".find(mark)?](*left, *right).map(Constant::Integer);
    }
    let (left, right) = (left.number()?, right.number()?);
    let results = [left + right, left - right, left * right, left / right];
    Some(results["+-*/".find(mark)?]).filter(|float| float.is_finite()).map(Constant::Float)
}

impl Compiler<'_> {
    /// Adds to `out` the conditions that the value needs. They do not match while any part of it is missing.
    pub(super) fn value(&mut self, expression: &Expression, scope: &Scope, out: &mut Conditions) -> Checked<Value> {
        let at = self.quote(expression, false);
        match &expression.form {
            Form::Constant(constant) => {
                Ok(Value { shape: Shape::Constant(constant.clone()), typing: Typing::literal(constant, at) })
            }
            Form::Name(name) => self.name(name, at, scope, out),
            Form::Field(object, name) => {
                let object = self.stored(object, scope, out)?;
                let typing = object.typing.field(name, at)?;
                self.uses_age |= name == "age";
                self.uses_edge |= name == PREVIOUSLY_KNOWN;
                Ok(Value::place(&self.term(&object, at, out), word(name), typing))
            }
            Form::Index(parts) => self.index(&parts[0], &parts[1], scope, out),
            Form::List(items) => {
                let (mut constants, mut typings) = (Vec::new(), Vec::new());
                for item in items {
                    let Value { shape: Shape::Constant(constant), typing } = self.value(item, scope, out)? else {
                        return error_at(item.at, "a list holds only constants");
                    };
                    constants.push(constant);
                    typings.push(typing);
                }
                if constants.is_empty() {
                    return error_at(at, "a list cannot be empty");
                }
                Ok(Value { shape: Shape::List(constants), typing: Typing { is_set: true, ..Typing::union(typings) } })
            }
            Form::Binary(mark @ ("+" | "-" | "*" | "/" | "%"), parts) => {
                let (left, right) = (self.number(&parts[0], scope, out)?, self.number(&parts[1], scope, out)?);
                if let Some(constant) = fold(mark, &left, &right) {
                    return Ok(Value { typing: Typing::literal(&constant, at), shape: Shape::Constant(constant) });
                } else if matches!(*mark, "/" | "%") && right.number() == Some(0.0) {
                    return error_at(parts[1].at, "this divides by zero");
                }
                let (left, right) = (self.term(&left, at, out), self.term(&right, at, out));
                Ok(Value::computed(format!("({} {left} {right})", mark.replace('%', "mod")), Kind::Float))
            }
            Form::Call(name, arguments) if name != "known" => self.call(name, arguments, at, scope, out),
            Form::Aggregate(name @ ("count" | "nearest" | "least" | "most"), binder, key) => {
                self.aggregate(name, binder, key.as_deref(), scope, out)
            }
            _ => {
                let [yes, no] = ["yes", "no"].map(|text| Expression::new(Form::Constant(text.into()), at));
                self.choose([expression, &yes, &no], scope, out)
            }
        }
    }

    pub(super) fn number(&mut self, expression: &Expression, scope: &Scope, out: &mut Conditions) -> Checked<Value> {
        let value = self.value(expression, scope, out)?;
        value.typing.fit(&Kind::Float, expression.at).map(|()| value)
    }

    /// One value of a wanted kind, as it stands in an action.
    pub(super) fn operand(
        &mut self,
        expression: &Expression,
        wanted: &Kind,
        scope: &Scope,
        out: &mut Conditions,
    ) -> Checked<String> {
        let value = self.value(expression, scope, out)?;
        value.typing.fit(wanted, expression.at)?;
        Ok(self.term(&value, expression.at, out))
    }

    /// A value that conditions can test: a constant or a place.
    pub(super) fn stored(&mut self, expression: &Expression, scope: &Scope, out: &mut Conditions) -> Checked<Value> {
        let mut own = Conditions::default();
        let value = self.value(expression, scope, &mut own)?;
        Ok(self.keep(value, own, expression.at, scope, out))
    }

    /// The same for a value that has been compiled, with the conditions that it needs.
    pub(super) fn keep(
        &mut self,
        value: Value,
        own: Conditions,
        at: Location,
        scope: &Scope,
        out: &mut Conditions,
    ) -> Value {
        let terms = match &value.shape {
            Shape::Computed(call) => call.clone(),
            Shape::List(constants) => constants.iter().map(Constant::to_string).collect::<Vec<_>>().join(" "),
            _ => {
                out.extend(own);
                return value;
            }
        };
        let attribute = self.attribute("value");
        self.store(&attribute, &terms, scope, &own);
        self.recall(&attribute, value.typing, at, scope, out)
    }

    /// Keeps an intermediate value on the scope's holder; inside an aggregate, one for each member.
    pub(super) fn store(&mut self, attribute: &str, terms: &str, scope: &Scope, conditions: &Conditions) {
        let actions = match self.members(scope) {
            members if members.is_empty() => format!("({} ^{attribute} {terms})", scope.holder),
            members => format!("({} ^{attribute} <row>) (<row> {members} ^*value {terms})", scope.holder),
        };
        self.rule("value", Mode::Elaboration, scope, conditions, &actions);
    }

    pub(super) fn recall(
        &mut self,
        attribute: &str,
        typing: Typing,
        at: Location,
        scope: &Scope,
        out: &mut Conditions,
    ) -> Value {
        if scope.locals.is_empty() {
            return Value::place(scope.holder, attribute.into(), typing);
        }
        let row = self.variable();
        out.push(format!("({} ^{attribute} {row}) ({row} {})", scope.holder, self.members(scope)), at);
        Value::place(&row, "*value".into(), typing)
    }

    fn members(&mut self, scope: &Scope) -> String {
        let bound = |(name, value): &(String, Value)| {
            format!("^*of*{name} {} ", self.term(value, Location::default(), &mut Conditions::default()))
        };
        scope.locals.iter().map(bound).collect()
    }

    /// The text that stands for a value in a test or an action.
    pub(super) fn term(&mut self, value: &Value, at: Location, out: &mut Conditions) -> String {
        match &value.shape {
            Shape::Constant(constant) => constant.to_string(),
            Shape::List(constants) => constants.iter().map(Constant::to_string).collect::<Vec<_>>().join(" "),
            Shape::Computed(text) | Shape::Place { variable: Some(text), .. } => text.clone(),
            Shape::Place { object, attribute, variable: None } => {
                let variable = self.variable();
                out.push(format!("({object} ^{attribute} {variable})"), at);
                variable
            }
        }
    }

    /// The same value, with a variable bound to it.
    pub(super) fn bound(&mut self, mut value: Value, at: Location, out: &mut Conditions) -> Value {
        let term = self.term(&value, at, out);
        if let Shape::Place { variable, .. } = &mut value.shape {
            *variable = Some(term);
        }
        value
    }

    /// `object[name]`
    fn index(&mut self, object: &Expression, name: &Expression, scope: &Scope, out: &mut Conditions) -> Checked<Value> {
        let (at, object, index) = (name.at, self.stored(object, scope, out)?, self.stored(name, scope, out)?);
        if !kinds::overlap(&object.typing.kind, &Kind::object([])) {
            return error_at(at, format!("this picks an attribute of what is {}, not an object", object.typing.kind));
        }
        index.typing.fit(&Kind::Text, at)?;
        for (literal, own) in &index.typing.literals {
            object.typing.field(Symbol::from(literal).as_text().unwrap_or_default(), own.or(at))?;
        }
        let fields = kinds::words(&index.typing.kind).filter_map(|name| object.typing.field(name, at).ok());
        let fields: Vec<_> = fields.collect();
        let typing = Typing { is_set: fields.iter().any(|field| field.is_set), ..Typing::union(fields) };
        Ok(Value::place(&self.term(&object, at, out), self.term(&index, at, out), typing))
    }

    /// `if(condition, then, otherwise)`
    fn choose(&mut self, parts: [&Expression; 3], scope: &Scope, out: &mut Conditions) -> Checked<Value> {
        let [condition, then, otherwise] = parts;
        let (holds, attribute) = (self.flag(condition, scope)?, self.attribute("value"));
        let mut fails = Conditions::default();
        // It has no position, since the author's words there say the opposite.
        fails.negate(holds.clone(), Location::default());
        let mut typings = Vec::new();
        for (mut conditions, branch) in [(holds, then), (fails, otherwise)] {
            let value = self.value(branch, scope, &mut conditions)?;
            value.typing.fit(&kinds::unknown(), branch.at)?;
            let term = self.term(&value, branch.at, &mut conditions);
            self.store(&attribute, &term, scope, &conditions);
            typings.push(value.typing);
        }
        Ok(self.recall(&attribute, Typing::union(typings), condition.at, scope, out))
    }

    fn call(
        &mut self,
        name: &str,
        arguments: &[Expression],
        at: Location,
        scope: &Scope,
        out: &mut Conditions,
    ) -> Checked<Value> {
        let is_hosts = self.functions.names().any(|known| known == name);
        let numeric = NUMERIC.into_iter().find(|(known, ..)| *known == name && !is_hosts);
        match (name, arguments, numeric) {
            ("if", [condition, then, otherwise], _) => return self.choose([condition, then, otherwise], scope, out),
            ("if", ..) => return error_at(at, "`if` takes a condition and two values"),
            ("linear", ..) if arguments.len().is_multiple_of(2) => {
                return error_at(at, "`linear` takes an input and two or more points: linear(x, x0, y0, x1, y1)");
            }
            (.., Some((_, fewest, most))) if !(fewest..=most).contains(&arguments.len()) => {
                let more = if most > fewest { " or more" } else { "" };
                return error_at(
                    at,
                    format!("`{name}` takes {fewest}{more} number(s), but is given {}", arguments.len()),
                );
            }
            (.., None) if !is_hosts && name != "concat" => {
                let own = NUMERIC.map(|(name, ..)| name).into_iter().chain(AGGREGATES).chain(["if", "known", "concat"]);
                let hint = closest(name, self.functions.names().chain(own.map(|name| -> &str { name })));
                return error_at(at, format!("there is no function `{name}`{hint}"));
            }
            _ => {}
        }
        let wanted = if numeric.is_some() { Kind::Float } else { kinds::unknown() };
        let terms: Vec<_> =
            arguments.iter().map(|argument| self.operand(argument, &wanted, scope, out)).collect::<Checked<_>>()?;
        Ok(match (numeric, &terms[..]) {
            (Some(("random", ..)), [low, high]) => {
                Value::computed(format!("(+ {low} (* (- {high} {low}) (rand-float)))"), wanted)
            }
            _ => Value::computed(format!("({name} {})", terms.join(" ")), wanted),
        })
    }
}

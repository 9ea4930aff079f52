//! "Expressions". Each has a list of values: none if it is missing, and one for each member if it is a set.

use std::{cell::Cell, rc::Rc};

use super::world::{Value, World};
use crate::model::{Arithmetic, Binder, Comparison, Constant, Expression, Name, Operator, lookup};

pub(super) type Arguments = Vec<(Name, Value)>;

/// Where a value is kept that a run can change.
pub(super) type Slot = Rc<Cell<Option<Value>>>;

/// What an expression's words mean where it stands.
#[derive(Clone, Default)]
pub(super) struct Scope<'a> {
    /// The operator whose `runs` is meant.
    pub(super) operator: Option<&'a Operator>,
    pub(super) arguments: Arguments,
    /// The names of those arguments that were picked.
    pub(super) picks: Vec<Name>,
    /// Locals, the members of loops, the events that were waited for, and reasons.
    pub(super) locals: Vec<(Name, Slot)>,
    /// When the operator was selected, if it is.
    pub(super) since: Option<f64>,
}

impl Scope<'_> {
    pub(super) fn with(&self, name: Name, member: Value) -> Self {
        let mut inner = self.clone();
        inner.arguments.push((name, member));
        inner
    }
}

impl World<'_> {
    pub(super) fn holds(&self, condition: &Expression, scope: &Scope) -> bool {
        self.values(condition, scope).iter().any(|&value| value != Value::Constant(Constant::flag(false)))
    }

    /// A condition that was left out allows everything.
    pub(super) fn allows(&self, condition: &Option<Expression>, scope: &Scope) -> bool {
        condition.as_ref().is_none_or(|condition| self.holds(condition, scope))
    }

    pub(super) fn constant(&self, expression: &Expression, scope: &Scope) -> Option<Constant> {
        self.values(expression, scope).first()?.constant()
    }

    pub(super) fn number(&self, expression: &Expression, scope: &Scope) -> Option<f64> {
        self.constant(expression, scope)?.number()
    }

    /// The members of a set that pass its `where`, in the set's order.
    pub(super) fn members(&self, binder: &Binder, scope: &Scope) -> Vec<Value> {
        let mut members = self.values(&binder.set, scope);
        members.retain(|&member| self.allows(&binder.filter, &scope.with(binder.name, member)));
        members
    }

    /// The same, in the binder's order. One that has no number to be ordered by is left out.
    pub(super) fn ordered_members(&self, binder: &Binder, scope: &Scope) -> Vec<Value> {
        let members = self.members(binder, scope);
        let Some((is_most, number)) = &binder.order else { return members };
        let key = |member| {
            Some((self.number(number, &scope.with(binder.name, member))? * if *is_most { -1.0 } else { 1.0 }, member))
        };
        let mut keyed = Vec::from_iter(members.into_iter().filter_map(key));
        keyed.sort_by(|one, other| one.0.partial_cmp(&other.0).expect("no number is NaN"));
        keyed.into_iter().map(|(_, member)| member).collect()
    }

    pub(super) fn values(&self, expression: &Expression, scope: &Scope) -> Vec<Value> {
        let values = |expression| self.values(expression, scope);
        let holds = |condition| self.holds(condition, scope);
        match expression {
            Expression::Constant(constant) => one(Some(*constant)),
            Expression::List(items) => items.iter().copied().map(Value::Constant).collect(),
            Expression::Name(name) => self.named(name, scope),
            Expression::Field(object, field) => {
                values(object).into_iter().flat_map(|object| one(self.field(object, field))).collect()
            }
            Expression::Calculate(left, arithmetic, right) => {
                let operands = self.constant(left, scope).zip(self.constant(right, scope));
                one(operands.and_then(|(left, right)| calculate(left, *arithmetic, right)))
            }
            Expression::Abs(number) => one(self.constant(number, scope).and_then(absolute)),
            Expression::Compare(left, comparison, right) => {
                let (left, right) = (values(left), values(right));
                flag(left.iter().any(|&left| right.iter().any(|&right| compare(left, *comparison, right))))
            }
            Expression::And(left, right) => flag(holds(left) && holds(right)),
            Expression::Or(left, right) => flag(holds(left) || holds(right)),
            Expression::Not(condition) => flag(!holds(condition)),
            Expression::Known(value) => flag(!values(value).is_empty()),
            Expression::If(condition, then, otherwise) => values(if holds(condition) { then } else { otherwise }),
            Expression::Any(binder) => flag(!self.members(binder, scope).is_empty()),
            Expression::All(binder, condition) => {
                let passes = |member| self.holds(condition, &scope.with(binder.name, member));
                flag(self.members(binder, scope).into_iter().all(passes))
            }
            Expression::Count(binder) => one(Some(Constant::Integer(self.members(binder, scope).len() as i64))),
            Expression::Least(binder, measure) => self.least(binder, measure, 1.0, scope),
            Expression::Most(binder, measure) => self.least(binder, measure, -1.0, scope),
            Expression::Nearest(binder) => {
                self.least(binder, &Expression::Name(binder.name).field("distance"), 1.0, scope)
            }
            Expression::Sum(binder, number) => {
                let members = self.members(binder, scope).into_iter();
                let mut numbers = members.filter_map(|member| self.constant(number, &scope.with(binder.name, member)));
                one(numbers.try_fold(Constant::Integer(0), |sum, number| calculate(sum, Arithmetic::Add, number)))
            }
            Expression::First(binder, count) => {
                self.ordered_members(binder, scope).into_iter().take(*count as usize).collect()
            }
            Expression::Lookup(set, key) => {
                let (mut members, key) = (self.named(set, scope), self.constant(key, scope));
                members.retain(|&member| self.field(member, "id") == key);
                members
            }
            Expression::Round(number) => one(self.number(number, scope).map(|it| Constant::Integer(it.round() as i64))),
            Expression::Clamp(number, low, high) => {
                let raised =
                    self.constant(number, scope).and_then(|it| calculate(it, Arithmetic::Max, Constant::Integer(*low)));
                one(raised.and_then(|raised| calculate(raised, Arithmetic::Min, Constant::Integer(*high))))
            }
            Expression::Selected => flag(scope.since.is_some()),
            Expression::Elapsed => one(scope.since.map(|since| Constant::Float(self.now - since))),
            Expression::Runs => {
                let operator = scope.operator.expect("`runs` stands in an operator");
                one(Some(Constant::Integer(self.runs.get(&operator.number).copied().unwrap_or(0))))
            }
        }
    }

    fn named(&self, name: Name, scope: &Scope) -> Vec<Value> {
        if let Some(&argument) = lookup(&scope.arguments, name) {
            vec![argument]
        } else if let Some(slot) = lookup(&scope.locals, name) {
            Vec::from_iter(slot.get())
        } else if let Some(fact) = lookup(&self.file.facts, name) {
            self.values(fact, &Scope::default())
        } else if let Some(&value) = self.variables.get(name).or(lookup(&self.sensors, name)) {
            one(Some(value))
        } else if self.file.timers.contains(&name) {
            flag(self.is_before(self.timers.get(name)))
        } else if self.file.memories.iter().any(|memory| memory.name == name) {
            self.records_of(name).into_iter().map(Value::Record).collect()
        } else {
            let sensed = self.in_sight.iter().copied().filter(|&index| self.objects[index].sensor == name);
            sensed.map(Value::Object).collect()
        }
    }

    fn field(&self, object: Value, field: &str) -> Option<Constant> {
        match object {
            Value::Constant(_) => None,
            Value::Object(index) => lookup(&self.objects[index].fields, field).copied(),
            Value::Record(index) => {
                let record = &self.records[index];
                match field {
                    "age" => Some(Constant::Float(record.lost.map_or(0.0, |lost| self.now - lost))),
                    "previously-known" => Some(Constant::flag(record.is_previously_known)),
                    "settled" => record.is_settled.then(|| Constant::flag(true)),
                    _ => lookup(&record.kept, field).copied(),
                }
            }
        }
    }

    /// The member whose measure times `sign` is lowest. One whose measure is missing takes no part.
    fn least(&self, binder: &Binder, measure: &Expression, sign: f64, scope: &Scope) -> Vec<Value> {
        let measured = self.members(binder, scope).into_iter().filter_map(|member| {
            let measure = self.number(measure, &scope.with(binder.name, member))?;
            Some(((sign * measure, member.seniority(self)), member))
        });
        let least = measured.reduce(|least, other| if other.0 < least.0 { other } else { least });
        least.map(|(_, member)| member).into_iter().collect()
    }
}

fn one(constant: Option<Constant>) -> Vec<Value> {
    constant.map(Value::Constant).into_iter().collect()
}

fn flag(is_true: bool) -> Vec<Value> {
    one(Some(Constant::flag(is_true)))
}

fn absolute(number: Constant) -> Option<Constant> {
    match number {
        Constant::Integer(integer) => Some(Constant::Integer(integer.abs())),
        _ => Some(Constant::Float(number.number()?.abs())),
    }
}

/// Two integers give an integer, except when they are divided. A calculation that fails is missing.
fn calculate(left: Constant, arithmetic: Arithmetic, right: Constant) -> Option<Constant> {
    if let (Constant::Integer(left), Constant::Integer(right)) = (left, right) {
        match arithmetic {
            Arithmetic::Add => return Some(Constant::Integer(left + right)),
            Arithmetic::Subtract => return Some(Constant::Integer(left - right)),
            Arithmetic::Multiply => return Some(Constant::Integer(left * right)),
            Arithmetic::Remainder => return left.checked_rem(right).map(Constant::Integer),
            Arithmetic::Min => return Some(Constant::Integer(left.min(right))),
            Arithmetic::Max => return Some(Constant::Integer(left.max(right))),
            Arithmetic::Divide => {}
        }
    }
    let (left, right) = (left.number()?, right.number()?);
    let result = match arithmetic {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => left / right,
        Arithmetic::Remainder => return None,
        Arithmetic::Min => left.min(right),
        Arithmetic::Max => left.max(right),
    };
    result.is_finite().then_some(Constant::Float(result))
}

fn compare(left: Value, comparison: Comparison, right: Value) -> bool {
    let number = |value: Value| value.constant()?.number();
    let numbers = number(left).zip(number(right));
    match comparison {
        Comparison::Equal | Comparison::In => left == right,
        Comparison::Unequal => left != right,
        Comparison::Less => numbers.is_some_and(|(left, right)| left < right),
        Comparison::AtMost => numbers.is_some_and(|(left, right)| left <= right),
        Comparison::Greater => numbers.is_some_and(|(left, right)| left > right),
        Comparison::AtLeast => numbers.is_some_and(|(left, right)| left >= right),
    }
}

//! Arithmetic and functions. Integers stay integers until a float joins in, and what goes wrong has no value.

use std::fmt::Write;

use super::evaluator::Evaluator;
use crate::{
    blackboard::{Number, mix},
    compile::operators::code::{Call, Expr, FieldPlace, Function, Lifetime, Site},
    functions::{MAX_TEXT, linear, logistic, truncate},
    program::operators::Sign,
    symbol::{Symbol, Word},
};

const BY_ZERO: &str = "division by zero";
/// The most numbers that `range` gives.
const LONGEST_RANGE: i64 = 100_000;
const OVERFLOW: &str = "the result overflows a 64-bit integer";

type Outcome<T> = Result<T, String>;

/// Writes a value as it stands in text: a number with no more digits than it needs.
pub(super) fn write_plainly(text: &mut String, symbol: Symbol<'_>) {
    _ = match symbol {
        Symbol::Float(float) if float == 0.0 || (1e-6..1e15).contains(&float.abs()) => {
            // Twelve digits absorb binary error, so that 0.1 + 0.2 is 0.3.
            write!(text, "{}", format!("{float:.11e}").parse().ok().filter(|_| float.fract() != 0.0).unwrap_or(float))
        }
        Symbol::Float(float) => write!(text, "{float:e}"),
        other => write!(text, "{other}"),
    };
}

impl Evaluator<'_, '_> {
    #[inline(never)]
    pub(super) fn calculation(&mut self, at: &Expr, sign: Sign, [left, right]: &[Expr; 2]) -> Word {
        let left = self.value(left);
        if left.is_missing() {
            return left;
        }
        let right = self.value(right);
        self.calculate(at, sign, left, right)
    }

    #[inline(always)]
    pub(super) fn calculate(&mut self, at: &Expr, sign: Sign, left: Word, right: Word) -> Word {
        let has_float = left.as_float().is_some() || right.as_float().is_some();
        if let (true, Some(left), Some(right)) = (has_float, left.as_small_number(), right.as_small_number()) {
            let result = match sign {
                Sign::Add => left + right,
                Sign::Subtract => left - right,
                Sign::Multiply => left * right,
                Sign::Divide => left / right,
                Sign::Remainder => f64::NAN,
            };
            if result.is_finite() {
                return Word::number(result);
            }
        }
        self.calculate_any(at, sign, left, right)
    }

    #[inline(never)]
    fn calculate_any(&mut self, at: &Expr, sign: Sign, left: Word, right: Word) -> Word {
        if left.is_set() || right.is_set() {
            return self.map(left, &mut |this, left| {
                this.map(right, &mut |this, right| this.calculate(at, sign, left, right))
            });
        } else if right.is_missing() {
            return right;
        }
        let outcome = self.numeric(left).and_then(|left| arithmetic(sign, left, self.numeric(right)?));
        outcome.and_then(|number| self.give(number)).unwrap_or_else(|cause| self.fault(at, cause))
    }

    #[inline(always)]
    fn numeric(&self, value: Word) -> Outcome<Number> {
        self.heap().number(value).ok_or_else(|| self.wrong(value, "a number"))
    }

    #[cold]
    fn wrong(&self, value: Word, wanted: &str) -> String {
        match self.symbol(value) {
            Some(Symbol::Identifier(_)) | None => format!("an object is not {wanted}"),
            Some(symbol) => format!("{} is not {wanted}", symbol.spelled()),
        }
    }

    #[inline(always)]
    fn give(&mut self, number: Number) -> Outcome<Word> {
        match number {
            Number::Integer(integer) => Ok(self.blackboard.heap.integer(integer)),
            Number::Float(float) if float.is_finite() => Ok(Word::float(float)),
            Number::Float(float) if float.is_nan() => Err("the result is not a number".into()),
            Number::Float(_) => Err("the result overflows a float".into()),
        }
    }

    #[inline(never)]
    pub(super) fn call(&mut self, at: &Expr, call: &Call) -> Word {
        match (&call.function, &call.arguments[..]) {
            (function @ (Function::Abs | Function::Int | Function::Whole), [only]) => {
                let value = self.value(only);
                let quickly = if value.is_missing() { Some(value) } else { apply_to_number(function, value) };
                quickly.unwrap_or_else(|| self.apply_to_each(at, function, &mut [value]))
            }
            (function @ (Function::Min | Function::Max), [one, other]) => {
                let one = self.value(one);
                let other = if one.is_missing() { one } else { self.value(other) };
                let quickly = if other.is_missing() { Some(other) } else { apply_to_numbers(function, &[one, other]) };
                quickly.unwrap_or_else(|| self.apply_to_each(at, function, &mut [one, other]))
            }
            (Function::Sum, [only]) => {
                let values = self.value(only);
                self.add_up(at, Word::ZERO, values)
            }
            _ => self.call_with_list(at, call),
        }
    }

    /// Where an object is. Its `z` may be missing.
    #[inline]
    pub(super) fn point(&mut self, object: Word, places: &[FieldPlace; 3]) -> Option<[f64; 3]> {
        let [x, y, z] = places.map(|place| self.field(object, place));
        let number = |value: Word| value.as_small_number().or_else(|| self.heap().number(value).map(Number::float));
        Some([number(x)?, number(y)?, if z.is_missing() { 0.0 } else { number(z)? }])
    }

    fn first(&mut self, set: Word, count: Word) -> Outcome<Word> {
        Ok(match (self.numeric(count)?.float() as usize).min(set.count()) {
            0 => Word::MISSING,
            1 => self.heap().members(&set)[0],
            count => Word::set(set.span().start, count),
        })
    }

    fn count_up_to(&mut self, end: f64) -> Outcome<Word> {
        if end > LONGEST_RANGE as f64 {
            return Err(format!("a range has at most {LONGEST_RANGE} numbers"));
        }
        let numbers = Vec::from_iter((0..end.ceil() as i64).filter_map(Word::small_integer));
        self.steps += numbers.len() as u64;
        Ok(self.blackboard.heap.set(&numbers))
    }

    #[inline(never)]
    fn call_with_list(&mut self, at: &Expr, call: &Call) -> Word {
        const FEW: usize = 8;
        let (count, mut few, mut many) = (call.arguments.len(), [Word::MISSING; FEW], Vec::new());
        if count > FEW {
            many.resize(count, Word::MISSING);
        }
        let arguments = if count > FEW { &mut many[..] } else { &mut few[..count] };
        for (value, argument) in arguments.iter_mut().zip(&call.arguments) {
            *value = self.value(argument);
            if value.is_missing() {
                return *value;
            }
        }
        apply_to_numbers(&call.function, arguments).unwrap_or_else(|| self.apply_to_each(at, &call.function, arguments))
    }

    /// Applies a function to each combination of its arguments' values.
    #[inline(never)]
    pub(super) fn apply_to_each(&mut self, at: &Expr, function: &Function, arguments: &mut [Word]) -> Word {
        let whole = usize::from(matches!(function, Function::First | Function::Sum));
        let Some(place) = (whole..arguments.len()).find(|&place| arguments[place].is_set()) else {
            return self.apply(at, function, arguments).unwrap_or_else(|cause| self.fault(at, cause));
        };
        let set = arguments[place];
        let results = self.map(set, &mut |this, member| {
            arguments[place] = member;
            this.apply_to_each(at, function, arguments)
        });
        arguments[place] = set;
        results
    }

    /// The compiler has checked the number of arguments.
    fn apply(&mut self, at: &Expr, function: &Function, arguments: &[Word]) -> Outcome<Word> {
        let float = |place: usize| self.numeric(arguments[place]).map(Number::float);
        let result = match function {
            Function::Min | Function::Max => self.extreme(arguments, matches!(function, Function::Max))?,
            Function::Abs => match self.numeric(arguments[0])? {
                Number::Integer(integer) => Number::Integer(integer.checked_abs().ok_or(OVERFLOW)?),
                Number::Float(float) => Number::Float(float.abs()),
            },
            Function::Sqrt => Number::Float(float(0)?.sqrt()),
            Function::Sin => Number::Float(libm::sin(float(0)?)),
            Function::Cos => Number::Float(libm::cos(float(0)?)),
            Function::Atan2 => Number::Float(libm::atan2(float(0)?, float(1)?)),
            Function::Power => Number::Float(libm::pow(float(0)?, float(1)?)),
            Function::Linear => Number::Float(linear(arguments.len(), float)?),
            Function::Logistic => Number::Float(logistic(float(0)?, float(1)?, float(2)?)),
            Function::Int => self.integer(arguments[0])?,
            Function::Whole => {
                if arguments[0].as_float().is_some_and(|float| float.fract() != 0.0) {
                    let cause = "has a fraction, which is dropped since the game takes an integer; write `int(...)` if that is meant";
                    self.complain(at, cause);
                }
                self.integer(arguments[0])?
            }
            Function::Random(site) => {
                let (low, high) = (float(0)?, float(1)?);
                Number::Float(low + (high - low) * self.fraction(site, arguments))
            }
            Function::Round => match self.numeric(arguments[0])? {
                Number::Float(float) => Number::Integer(truncate(float.round()).ok_or(OVERFLOW)?),
                integer => integer,
            },
            Function::Clamp => {
                let raised = self.extreme(&arguments[..2], true).and_then(|number| self.give(number))?;
                self.extreme(&[raised, arguments[2]], false)?
            }
            Function::Distance(places) => {
                let [Some(one), Some(other)] = [0, 1].map(|side| self.point(arguments[side], &places[side])) else {
                    let plain = arguments.iter().find(|argument| !argument.is_object());
                    return plain.map_or(Ok(Word::MISSING), |&plain| Err(self.wrong(plain, "an object")));
                };
                let [x, y, z] = [0, 1, 2].map(|axis| one[axis] - other[axis]);
                Number::Float((x * x + y * y + z * z).sqrt())
            }
            Function::Range => return float(0).and_then(|end| self.count_up_to(end)),
            Function::First => return self.first(arguments[0], arguments[1]),
            Function::Sum => return Ok(self.add_up(at, Word::ZERO, arguments[0])),
            Function::Concat => return self.concatenate(arguments),
            Function::Host(index, site) => return self.ask_host(*index, site, arguments),
        };
        self.give(result)
    }

    #[inline]
    fn extreme(&self, arguments: &[Word], is_greatest: bool) -> Outcome<Number> {
        let mut best = self.numeric(arguments[0])?;
        for &argument in &arguments[1..] {
            best = match (best, self.numeric(argument)?) {
                (Number::Integer(a), Number::Integer(b)) => {
                    Number::Integer(if is_greatest { a.max(b) } else { a.min(b) })
                }
                (a, b) => Number::Float(if is_greatest { a.float().max(b.float()) } else { a.float().min(b.float()) }),
            };
        }
        Ok(best)
    }

    /// Drops a fraction, and reads a string.
    fn integer(&self, value: Word) -> Outcome<Number> {
        let number = match self.symbol(value) {
            Some(Symbol::Text(text)) => {
                let text = text.trim();
                let read = text.parse().map(Number::Integer).or_else(|_| text.parse().map(Number::Float));
                read.map_err(|_| self.wrong(value, "a number"))?
            }
            _ => self.numeric(value)?,
        };
        match number {
            Number::Float(float) => Ok(Number::Integer(truncate(float).ok_or(OVERFLOW)?)),
            integer => Ok(integer),
        }
    }

    fn concatenate(&mut self, arguments: &[Word]) -> Outcome<Word> {
        let mut text = std::mem::take(&mut self.buffers.text);
        text.clear();
        for symbol in arguments.iter().filter_map(|&argument| self.symbol(argument)) {
            write_plainly(&mut text, symbol);
            if text.len() > MAX_TEXT {
                return Err(format!("the result is longer than {MAX_TEXT} bytes"));
            }
        }
        self.steps += text.len() as u64 / 64;
        let value = self.blackboard.heap.text(&self.code.layout, &text);
        self.buffers.text = text;
        Ok(value)
    }

    /// A hash of a call that is the same for as long as its result should stand.
    fn occasion(&self, site: &Site, arguments: &[Word]) -> u64 {
        let period = match site.lifetime {
            Lifetime::Choice => self.focus.epoch,
            Lifetime::Run => self.focus.run.map_or(0, |run| self.blackboard.runs[run].id),
            Lifetime::Call | Lifetime::Agent => 0,
        };
        let bound = site.registers.iter().map(|&register| &self.frame[register as usize]);
        let seeds = bound.chain(arguments).map(|&value| self.heap().seed(&self.code.layout, value));
        seeds.fold(mix(site.salt, period.into()), mix)
    }

    /// A number from 0 up to 1. One that must stand is a hash, so it needs no room and no formula disturbs another.
    fn fraction(&mut self, site: &Site, arguments: &[Word]) -> f64 {
        if site.lifetime == Lifetime::Call {
            return self.blackboard.random.fraction();
        }
        (mix(self.occasion(site, arguments), self.blackboard.seed) >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Outside an action, the host is asked again only if the arguments change or a tick goes by without the call.
    fn ask_host(&mut self, function: usize, site: &Site, arguments: &[Word]) -> Outcome<Word> {
        let (layout, turn) = (&self.code.layout, self.blackboard.turn);
        let identities = arguments.iter().map(|&value| self.heap().identity(layout, value));
        let key = match site.lifetime {
            Lifetime::Call => None,
            Lifetime::Run => Some(self.occasion(site, arguments)),
            Lifetime::Choice | Lifetime::Agent => Some(identities.fold(site.salt, mix)),
        };
        let known = key.and_then(|key| self.blackboard.annex.as_mut()?.results.get_mut(&key));
        let result = if let Some((result, wanted)) = known {
            *wanted = turn;
            result.clone()
        } else if self.may_call_host {
            let symbols: Vec<_> = arguments.iter().filter_map(|&it| self.blackboard.heap.symbol(layout, it)).collect();
            let result = self.code.functions.call(function, &symbols, None, self.listeners);
            if let Some(key) = key {
                self.blackboard.annex().results.insert(key, (result.clone().ok().flatten(), turn));
            }
            result?
        } else {
            None
        };
        match result.as_ref().map(Symbol::from) {
            Some(Symbol::Float(float)) => self.give(Number::Float(float)),
            Some(symbol) => Ok(self.blackboard.heap.constant(layout, symbol)),
            None => Ok(Word::MISSING),
        }
    }
}

/// The result of a function of one small number, where that is plain.
#[inline(always)]
fn apply_to_number(function: &Function, value: Word) -> Option<Word> {
    let Some(float) = value.as_float().filter(|float| float.abs() < 1e14) else {
        let integer = value.as_small_integer()?;
        return Word::small_integer(if matches!(function, Function::Abs) { integer.abs() } else { integer });
    };
    match function {
        Function::Abs => Some(Word::number(float.abs())),
        Function::Int => Word::small_integer(float as i64),
        _ => None,
    }
}

/// The result of a function of several small numbers, where that is plain.
#[inline(always)]
fn apply_to_numbers(function: &Function, arguments: &[Word]) -> Option<Word> {
    let result = match (function, arguments) {
        (Function::Min | Function::Max, &[one, other]) if one.as_float().is_some() || other.as_float().is_some() => {
            let (one, other) = (one.as_small_number()?, other.as_small_number()?);
            if matches!(function, Function::Max) { one.max(other) } else { one.min(other) }
        }
        (Function::Linear, _) => {
            linear(arguments.len(), |place| arguments[place].as_small_number().ok_or_else(String::new)).ok()?
        }
        _ => return None,
    };
    result.is_finite().then(|| Word::number(result))
}

fn arithmetic(sign: Sign, left: Number, right: Number) -> Outcome<Number> {
    let whole = |result: Option<i64>| Ok(Number::Integer(result.ok_or(OVERFLOW)?));
    match (sign, left, right) {
        (Sign::Divide | Sign::Remainder, ..) if right.float() == 0.0 => Err(BY_ZERO.into()),
        (Sign::Add, Number::Integer(left), Number::Integer(right)) => whole(left.checked_add(right)),
        (Sign::Subtract, Number::Integer(left), Number::Integer(right)) => whole(left.checked_sub(right)),
        (Sign::Multiply, Number::Integer(left), Number::Integer(right)) => whole(left.checked_mul(right)),
        (Sign::Remainder, Number::Integer(left), Number::Integer(right)) => whole(Some(left.wrapping_rem(right))),
        (Sign::Remainder, ..) => Err("`%` takes integers".into()),
        (Sign::Add, ..) => Ok(Number::Float(left.float() + right.float())),
        (Sign::Subtract, ..) => Ok(Number::Float(left.float() - right.float())),
        (Sign::Multiply, ..) => Ok(Number::Float(left.float() * right.float())),
        (Sign::Divide, ..) => Ok(Number::Float(left.float() / right.float())),
    }
}

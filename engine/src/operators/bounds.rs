//! Bounds on a formula's value over a cluster of a shared set's members, by which a search passes over most of them.
//!
//! Rounding never reverses an order, so the same operations on the ends of ranges bound what the evaluator works out.

use smallvec::SmallVec;

use super::evaluator::Evaluator;
use crate::{
    blackboard::Axis,
    compile::operators::code::{Expr, FieldPlace, Function, Op},
    program::operators::{Comparator, Sign},
};

/// The lowest and the highest that a number can be, if there is one.
type Range = (f64, f64);

const ANY: Range = (f64::NEG_INFINITY, f64::INFINITY);
/// More axes than this would make a tree of little use.
const MOST_AXES: usize = 6;

pub(super) enum Bound {
    Fixed(Range),
    Axis(usize),
    Calculate(Sign, Box<[Bound; 2]>),
    /// From the point on these axes to a fixed one.
    Distance([(usize, f64); 3]),
    Abs(Box<Bound>),
    Least(Vec<Bound>),
    Most(Vec<Bound>),
}

/// The bounds of a binder's formulas, for the member in one register.
pub(super) struct Bounds {
    register: u32,
    pub(super) axes: SmallVec<[Axis; 3]>,
    /// Comparisons that a member must pass.
    tests: Vec<(Comparator, [Bound; 2])>,
}

impl Bounds {
    pub(super) fn new(register: u32) -> Self {
        Self { register, axes: SmallVec::new(), tests: Vec::new() }
    }

    /// Takes in what it can of a condition that a member must meet.
    pub(super) fn require(&mut self, evaluator: &mut Evaluator, condition: &Expr) {
        for part in condition.conjuncts() {
            let Op::Compare(comparator, sides) = &part.op else { continue };
            let known = self.axes.len();
            match [0, 1].map(|side| self.of(evaluator, &sides[side])) {
                [Bound::Fixed(ANY), _] | [_, Bound::Fixed(ANY)] => self.axes.truncate(known),
                _ if *comparator == Comparator::Unequal => self.axes.truncate(known),
                sides => self.tests.push((*comparator, sides)),
            }
        }
    }

    /// Whether a member whose numbers are in these ranges could meet the conditions.
    #[inline]
    pub(super) fn admits(&self, ranges: &[Range]) -> bool {
        self.tests.iter().all(|(comparator, [left, right])| {
            let (left, right) = (left.range(ranges), right.range(ranges));
            match comparator {
                Comparator::Less | Comparator::AtMost => left.0 <= right.1,
                Comparator::Greater | Comparator::AtLeast => left.1 >= right.0,
                Comparator::Equal | Comparator::Unequal => left.0 <= right.1 && left.1 >= right.0,
            }
        })
    }

    /// The fields by which a formula leads from the member, if that is all that it does.
    fn path(&self, expr: &Expr) -> Option<SmallVec<[u32; 2]>> {
        match &expr.op {
            Op::Register(register) if *register == self.register => Some(SmallVec::new()),
            Op::Field(object, place) => self.path(object).map(|path| path.into_iter().chain([place.name]).collect()),
            _ => None,
        }
    }

    /// Whether a formula is a name or a constant that is the same for every member. Working it out can do no harm.
    fn is_fixed(&self, expr: &Expr) -> bool {
        match &expr.op {
            Op::Constant(_) | Op::Sensor(_) | Op::State(_) | Op::Fact(_) | Op::World(_) => true,
            Op::Register(register) => *register != self.register,
            Op::Field(object, _) => self.is_fixed(object),
            _ => false,
        }
    }

    fn axis(&mut self, axis: Axis) -> Option<usize> {
        self.axes
            .iter()
            .position(|known| *known == axis)
            .or_else(|| (self.axes.len() < MOST_AXES).then(|| self.axes.push(axis)).map(|()| self.axes.len() - 1))
    }

    pub(super) fn of(&mut self, evaluator: &mut Evaluator, expr: &Expr) -> Bound {
        self.bound(evaluator, expr).unwrap_or(Bound::Fixed(ANY))
    }

    fn bound(&mut self, evaluator: &mut Evaluator, expr: &Expr) -> Option<Bound> {
        if let Some(path) = self.path(expr) {
            return self.axis(Axis { path, is_optional: false }).map(Bound::Axis);
        } else if self.is_fixed(expr) {
            let number = evaluator.value(expr).as_small_number().filter(|number| number.is_finite())?;
            return Some(Bound::Fixed((number, number)));
        }
        let call = match &expr.op {
            Op::Calculate(sign, parts) if *sign != Sign::Remainder => {
                return Some(Bound::Calculate(*sign, Box::new([0, 1].map(|side| self.of(evaluator, &parts[side])))));
            }
            Op::Call(call) => call,
            _ => return None,
        };
        let mut all = |parts: &[Expr]| Vec::from_iter(parts.iter().map(|part| self.of(evaluator, part)));
        match (&call.function, &call.arguments[..]) {
            (Function::Min, parts) => Some(Bound::Least(all(parts))),
            (Function::Max, parts) => Some(Bound::Most(all(parts))),
            (Function::Abs, parts) => all(parts).pop().map(|inner| Bound::Abs(inner.into())),
            (Function::Clamp, parts) => {
                let (raised, mut high) = (Bound::Most(all(&parts[..2])), all(&parts[2..]));
                high.push(raised);
                Some(Bound::Least(high))
            }
            (Function::Distance(places), [one, other]) if self.is_fixed(one) => {
                self.distance(evaluator, other, one, places[0])
            }
            (Function::Distance(places), [one, other]) if self.is_fixed(other) => {
                self.distance(evaluator, one, other, places[1])
            }
            _ => None,
        }
    }

    fn distance(
        &mut self,
        evaluator: &mut Evaluator,
        member: &Expr,
        fixed: &Expr,
        places: [FieldPlace; 3],
    ) -> Option<Bound> {
        let (path, fixed) = (self.path(member)?, evaluator.value(fixed));
        let (point, mut axes) = (evaluator.point(fixed, &places)?, [(0, 0.0); 3]);
        for (axis, place) in places.iter().enumerate() {
            let path = path.iter().copied().chain([place.name]).collect();
            axes[axis] = (self.axis(Axis { path, is_optional: axis == 2 })?, point[axis]);
        }
        Some(Bound::Distance(axes))
    }
}

/// The range of the magnitudes in a range.
#[inline]
fn magnitude((low, high): Range) -> Range {
    (low.max(-high).max(0.0), high.max(-low))
}

impl Bound {
    pub(super) fn range(&self, ranges: &[Range]) -> Range {
        let fold = |parts: &[Self], pick: fn(f64, f64) -> f64| {
            let ranges = parts.iter().map(|part| part.range(ranges));
            ranges.reduce(|one, other| (pick(one.0, other.0), pick(one.1, other.1))).unwrap_or(ANY)
        };
        let (low, high) = match self {
            Self::Fixed(range) => *range,
            Self::Axis(axis) => ranges[*axis],
            Self::Abs(inner) => magnitude(inner.range(ranges)),
            Self::Least(parts) => fold(parts, f64::min),
            Self::Most(parts) => fold(parts, f64::max),
            Self::Distance(axes) => {
                let [x, y, z] = axes.map(|(axis, from)| magnitude((ranges[axis].0 - from, ranges[axis].1 - from)));
                ((x.0 * x.0 + y.0 * y.0 + z.0 * z.0).sqrt(), (x.1 * x.1 + y.1 * y.1 + z.1 * z.1).sqrt())
            }
            Self::Calculate(sign, parts) => calculate(*sign, parts[0].range(ranges), parts[1].range(ranges)),
        };
        // Integers that floats cannot tell apart are still told apart by the evaluator.
        const EXACT: f64 = (1_u64 << 53) as f64;
        (if low.abs() < EXACT { low } else { ANY.0 }, if high.abs() < EXACT { high } else { ANY.1 })
    }
}

fn calculate(sign: Sign, left: Range, right: Range) -> Range {
    let corners = |operation: fn(f64, f64) -> f64| {
        let corners = [(left.0, right.0), (left.0, right.1), (left.1, right.0), (left.1, right.1)];
        let corners = corners.map(|(left, right)| operation(left, right));
        let range = corners.iter().fold((ANY.1, ANY.0), |(low, high), &it| (low.min(it), high.max(it)));
        if corners.iter().any(|corner| corner.is_nan()) { ANY } else { range }
    };
    match sign {
        Sign::Add => (left.0 + right.0, left.1 + right.1),
        Sign::Subtract => (left.0 - right.1, left.1 - right.0),
        Sign::Multiply => corners(|left, right| left * right),
        Sign::Divide if right.0 > 0.0 || right.1 < 0.0 => corners(|left, right| left / right),
        Sign::Divide | Sign::Remainder => ANY,
    }
}

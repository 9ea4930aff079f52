//! The sensors, fields, facts and variables that a plan's steps change.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::{
    blackboard::mix,
    compile::operators::{
        code::{Expr, Op},
        details::Outcome,
    },
    operators::Evaluator,
    planner::Value,
    symbol::Word,
};

/// No more fluents than this are searched, and more are indexed.
const FEW: usize = 16;

/// Where a value is.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Sensor(u32),
    World(u32),
    State(u32),
    Fact(u32),
    /// An object, and a string.
    Field(Word, Word),
    /// The key of a name whose object is missing, and a string. Steps that add to such a field bring the object about.
    Absent(u64, Word),
}

pub(crate) struct Fluent {
    pub(crate) place: Place,
    key: u64,
    /// The values that it can have, starting with its present one.
    pub(super) domain: SmallVec<[Word; 3]>,
    /// Whether it can have others too, as when it is added to.
    pub(super) is_unbounded: bool,
}

#[derive(Default)]
pub(crate) struct Fluents {
    pub(crate) list: Vec<Fluent>,
    /// Their places by their keys, if they are many.
    index: HashMap<u64, u32>,
}

/// The value that stands for one of an agent's in a plan. Of several, it is the first.
pub(super) fn value_of(evaluator: &Evaluator, value: Word) -> Value {
    let heap = evaluator.heap();
    match heap.members(&value).first().copied() {
        None => Value::MISSING,
        Some(flag @ (Word::YES | Word::NO)) => Value::flag(flag == Word::YES),
        Some(first) => match heap.number(first) {
            Some(number) => Value::of_number(number.float()),
            None => Value::of_symbol(heap.identity(&evaluator.code.layout, first)),
        },
    }
}

impl Place {
    /// The place that a formula is, if it is a name.
    pub(super) fn of_name(expr: &Expr) -> Option<Self> {
        match expr.op {
            Op::Sensor(cell) => Some(Self::Sensor(cell)),
            Op::World(cell) => Some(Self::World(cell)),
            Op::State(cell) => Some(Self::State(cell)),
            Op::Fact(fact) => Some(Self::Fact(fact)),
            _ => None,
        }
    }

    /// The place that a formula names now.
    fn of(evaluator: &mut Evaluator, expr: &Expr) -> Option<Self> {
        let (owner, name) = match &expr.op {
            Op::Field(owner, place) => (&**owner, Word::spelled(place.name as usize)),
            Op::Index(parts) | Op::Lookup(parts) => (&parts[0], evaluator.value(&parts[1])),
            _ => return Self::of_name(expr),
        };
        let object = evaluator.value(owner);
        Self::of_field(evaluator, owner, object, name)
    }

    /// The place of a field of an object, which is the value of the formula `owner`.
    pub(super) fn of_field(evaluator: &Evaluator, owner: &Expr, object: Word, name: Word) -> Option<Self> {
        match name.count() {
            1 if object.is_object() => Some(Self::Field(object, name)),
            1 if object.is_missing() => Some(Self::Absent(Self::of_name(owner)?.key(evaluator), name)),
            _ => None,
        }
    }

    fn key(self, evaluator: &Evaluator) -> u64 {
        match self {
            Self::Sensor(cell) => u64::from(cell) << 2,
            Self::World(cell) => u64::from(cell) << 2 | 1,
            Self::State(cell) => u64::from(cell) << 2 | 2,
            Self::Fact(fact) => u64::from(fact) << 2 | 3,
            // A string that the code spells has no other form.
            Self::Field(object, name) if name.is_spelled() => {
                (evaluator.heap().born(object) + 1) << 24 ^ name.bits().wrapping_mul(0x9E37_79B9_7F4A_7C15)
            }
            Self::Field(object, name) => {
                mix(evaluator.heap().born(object), evaluator.heap().identity(&evaluator.code.layout, name))
            }
            Self::Absent(owner, name) => mix(evaluator.heap().identity(&evaluator.code.layout, name), owner),
        }
    }
}

impl Fluents {
    #[inline]
    pub(super) fn find(&self, evaluator: &Evaluator, place: Place) -> Option<u32> {
        let key = place.key(evaluator);
        if self.list.len() <= FEW {
            return self.list.iter().position(|fluent| fluent.key == key).map(|place| place as u32);
        }
        self.index.get(&key).copied()
    }

    pub(super) fn find_target(&self, evaluator: &mut Evaluator, target: &Expr) -> Option<u32> {
        Place::of(evaluator, target).and_then(|place| self.find(evaluator, place))
    }

    /// Makes a fluent of an outcome's target, unless that is one already or sets a field of nothing.
    pub(super) fn add(&mut self, evaluator: &mut Evaluator, Outcome { target, is_added, .. }: &Outcome) {
        let place = Place::of(evaluator, target).filter(|it| *is_added || !matches!(it, Place::Absent(..)));
        let Some(place) = place.filter(|&it| self.find(evaluator, it).is_none()) else { return };
        let (key, domain) = (place.key(evaluator), SmallVec::from_iter([evaluator.value(target)]));
        self.list.push(Fluent { place, key, domain, is_unbounded: false });
        if self.list.len() > FEW {
            let unindexed = (0..).zip(&self.list).skip(self.index.len());
            self.index.extend(unindexed.map(|(place, fluent)| (fluent.key, place)));
        }
    }

    /// Whether any is a field of this name or, with none, a field at all.
    pub(super) fn has_field(&self, name: Option<Word>) -> bool {
        let is_meant = |own: Word| name.is_none_or(|name| name == own);
        self.list.iter().any(|it| matches!(it.place, Place::Field(_, own) | Place::Absent(_, own) if is_meant(own)))
    }

    pub(super) fn start(&self, evaluator: &Evaluator) -> Vec<Value> {
        self.list.iter().map(|fluent| value_of(evaluator, fluent.domain[0])).collect()
    }
}

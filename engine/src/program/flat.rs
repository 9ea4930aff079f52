//! A formula's stored form: a list of its parts, each before those within it.
//!
//! Serde takes kilobytes of stack for each level of a nested value, and a long sum has hundreds of levels.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{
    Position,
    operators::{Binder, Form, Formula},
};

/// Stands for a formula that follows in the list. It is not `()`, which some formats cannot tell from `None`.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Gap {
    Next,
}

type Part = (Form<Gap>, Option<(String, Position)>);

impl<F> Form<F> {
    /// The same form around other formulas, which are made from its own in the order in which they are written.
    fn map<G>(&self, make: &mut dyn FnMut(&F) -> Option<G>) -> Option<Form<G>> {
        let mut list = |parts: &[F]| parts.iter().map(&mut *make).collect::<Option<Vec<G>>>();
        let mut one = |part: &F| list(std::slice::from_ref(part))?.pop();
        Some(match self {
            Self::Constant(constant) => Form::Constant(constant.clone()),
            Self::List(constants) => Form::List(constants.clone()),
            Self::Sensor(name) => Form::Sensor(name.clone()),
            Self::World(name) => Form::World(name.clone()),
            Self::Defined(name) => Form::Defined(name.clone()),
            Self::Bound(name) => Form::Bound(name.clone()),
            Self::Selected => Form::Selected,
            Self::Elapsed => Form::Elapsed,
            Self::Runs => Form::Runs,
            Self::Field(object, name) => Form::Field(one(object)?.into(), name.clone()),
            Self::Not(inner) => Form::Not(one(inner)?.into()),
            Self::Known(inner) => Form::Known(one(inner)?.into()),
            Self::Whole(inner) => Form::Whole(one(inner)?.into()),
            Self::Aggregate(kind, binder, each) => {
                let set = one(&binder.set)?;
                let filter = binder.filter.as_ref().map_or(Some(None), |filter| one(filter).map(Some))?;
                let each = each.as_ref().map_or(Some(None), |each| one(each).map(Some))?;
                let order = binder.order.as_ref().map_or(Some(None), |(first, by)| Some(Some((*first, one(by)?))))?;
                let binder = Binder { name: binder.name.clone(), set, filter, order };
                Form::Aggregate(*kind, binder.into(), each.map(Box::new))
            }
            Self::Index(parts, names) => Form::Index(list(&parts[..])?.try_into().ok()?, names.clone()),
            Self::Lookup(parts) => Form::Lookup(list(&parts[..])?.try_into().ok()?),
            Self::Calculate(sign, parts) => Form::Calculate(*sign, list(&parts[..])?.try_into().ok()?),
            Self::Compare(comparator, parts) => Form::Compare(*comparator, list(&parts[..])?.try_into().ok()?),
            Self::If(parts) => Form::If(list(&parts[..])?.try_into().ok()?),
            Self::And(parts) => Form::And(list(parts)?),
            Self::Or(parts) => Form::Or(list(parts)?),
            Self::Call(name, arguments) => Form::Call(name.clone(), list(arguments)?),
        })
    }
}

fn flatten(formula: &Formula, parts: &mut Vec<Part>) {
    parts.extend(formula.form.map(&mut |_| Some(Gap::Next)).map(|form| (form, formula.phrase.clone())));
    formula.form.map(&mut |inner| {
        flatten(inner, parts);
        Some(())
    });
}

/// `None` if the parts run out, or nest more than `room` deep.
fn build(parts: &mut std::vec::IntoIter<Part>, room: usize) -> Option<Formula> {
    let ((form, phrase), room) = parts.next().zip(room.checked_sub(1))?;
    Some(Formula { form: form.map(&mut |_| build(parts, room))?, phrase })
}

impl Serialize for Formula {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut parts = Vec::new();
        flatten(self, &mut parts);
        parts.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Formula {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut parts = Vec::<Part>::deserialize(deserializer)?.into_iter();
        let formula = build(&mut parts, Self::MAX_DEPTH).filter(|_| parts.next().is_none());
        formula.ok_or_else(|| D::Error::custom("a formula's parts do not fit together, or nest too deeply"))
    }
}

//! What the checker knows of a value's type. It complains only of what is surely wrong.

use tercel_engine::{Kind, program::Constant};
use tercel_text::{Location, closest};

pub(crate) use crate::kinds::{alternatives, field, fields, mismatch, overlap, unknown, words};
use crate::operators::read::tokens::{Checked, error_at};

/// What a value is known to be.
#[derive(Clone, Debug)]
pub(in crate::operators) struct Typing {
    pub(in crate::operators) kind: Kind,
    /// Whether it may have several values at once.
    pub(in crate::operators) is_set: bool,
    /// Whether a float among its values may really have a fraction. The kinds of variables and sums do not say.
    pub(in crate::operators) has_true_floats: bool,
    /// Constants that the author wrote and that it may be.
    pub(in crate::operators) literals: Vec<(Constant, Location)>,
}

/// Facts that each use the one before twice would otherwise double these lists at every step.
fn without_repeats<'a, T: Clone + PartialEq + 'a>(items: impl Iterator<Item = &'a T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(item) {
            kept.push(item.clone());
        }
    }
    kept
}

impl From<Kind> for Typing {
    fn from(kind: Kind) -> Self {
        Self { is_set: matches!(kind, Kind::Set(_)), kind, has_true_floats: false, literals: Vec::new() }
    }
}

impl Typing {
    pub(in crate::operators) fn literal(constant: &Constant, at: Location) -> Self {
        let kind = match constant {
            Constant::Text(text) => Kind::choice([&**text]),
            Constant::Integer(_) => Kind::Integer,
            Constant::Float(_) => Kind::Float,
        };
        let has_true_floats = matches!(constant, Constant::Float(float) if float.fract() != 0.0);
        Self { kind, is_set: false, has_true_floats, literals: vec![(constant.clone(), at)] }
    }

    /// A value that may be any one of these.
    pub(in crate::operators) fn union(all: Vec<Self>) -> Self {
        let literals = without_repeats(all.iter().flat_map(|typing| &typing.literals));
        let is_known = all.iter().all(|typing| !alternatives(&typing.kind).is_empty());
        let listed: indexmap::IndexSet<_> = all.iter().flat_map(|typing| words(&typing.kind)).collect();
        let kinds = all.iter().flat_map(|typing| alternatives(&typing.kind));
        let mut kinds = without_repeats(kinds.filter(|kind| !matches!(kind, Kind::Choice(_))));
        kinds.extend((!listed.is_empty()).then(|| Kind::choice(listed)));
        Self {
            kind: if is_known { Kind::Either(kinds) } else { unknown() },
            is_set: false,
            has_true_floats: false,
            literals,
        }
    }

    /// That of something which a game has declared.
    pub(in crate::operators) fn declared(kind: Kind) -> Self {
        Self { has_true_floats: true, ..kind.into() }
    }

    pub(in crate::operators) fn may_have_fraction(&self) -> bool {
        self.has_true_floats && alternatives(&self.kind) == [&Kind::Float]
    }

    /// One of its values.
    pub(in crate::operators) fn member(self) -> Self {
        let kind = if let Kind::Set(member) = self.kind { *member } else { self.kind };
        Self { kind, is_set: false, ..self }
    }

    /// Checks that it is one value, which can be of the wanted kind.
    pub(in crate::operators) fn fit(&self, wanted: &Kind, at: Location) -> Checked<()> {
        if self.is_set {
            return error_at(at, "this may be several values; pick one with `each`, `nearest`, `least` or `most`");
        }
        for (constant, own) in &self.literals {
            if let Some(message) = mismatch(constant, wanted) {
                return error_at(own.or(at), message);
            }
        }
        if overlap(&self.kind, wanted) { Ok(()) } else { error_at(at, format!("this is {}, not {wanted}", self.kind)) }
    }

    pub(in crate::operators) fn field(&self, name: &str, at: Location) -> Checked<Self> {
        let kind = match fields(&self.kind) {
            None if alternatives(&self.kind).is_empty() => unknown(),
            None => return error_at(at, format!("this is {}, which has no `{name}`", self.kind)),
            Some(fields) => match field(fields, name) {
                Some(kind) => kind,
                None => {
                    let hint = closest(name, fields.keys().map(String::as_str));
                    return error_at(at, format!("this object has no `{name}`{hint}"));
                }
            },
        };
        Ok(Self {
            is_set: self.is_set || matches!(kind, Kind::Set(_)),
            has_true_floats: self.has_true_floats,
            ..kind.into()
        })
    }
}

/// Checks that two values can be compared by this mark.
pub(in crate::operators) fn check_comparison(mark: &str, sides: [&Typing; 2], places: [Location; 2]) -> Checked<()> {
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

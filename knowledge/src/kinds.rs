//! Questions about the kinds of a game's vocabulary, which the checkers of every notation ask.
//!
//! A kind that is not known overlaps every other, so a checker complains only of what is surely wrong.

use tercel_engine::{Fields, Kind, program::Constant};
use tercel_text::closest;

/// The kind of something that no vocabulary describes.
pub(crate) fn unknown() -> Kind {
    Kind::Either(Vec::new())
}

/// The plain kinds that a kind allows. Empty if nothing is known.
pub(crate) fn alternatives(kind: &Kind) -> Vec<&Kind> {
    match kind {
        Kind::Either(kinds) => kinds.iter().flat_map(alternatives).collect(),
        Kind::Set(member) => alternatives(member),
        plain => vec![plain],
    }
}

/// Whether some value could be of both kinds. Integers and floats count as one.
pub(crate) fn overlap(one: &Kind, other: &Kind) -> bool {
    let meet = |one: &Kind, other: &Kind| match (one, other) {
        (Kind::Choice(words), Kind::Choice(others)) => words.iter().any(|word| others.contains(word)),
        (Kind::Integer | Kind::Float, Kind::Integer | Kind::Float)
        | (Kind::Text | Kind::Choice(_), Kind::Text | Kind::Choice(_))
        | (Kind::Object(_) | Kind::Same, Kind::Object(_) | Kind::Same) => true,
        _ => false,
    };
    let (ones, others) = (alternatives(one), alternatives(other));
    ones.is_empty() || others.is_empty() || ones.iter().any(|one| others.iter().any(|other| meet(one, other)))
}

/// The strings that a kind lists.
pub(crate) fn words(kind: &Kind) -> impl Iterator<Item = &str> {
    let lists = alternatives(kind).into_iter();
    lists.flat_map(|kind| if let Kind::Choice(words) = kind { &words[..] } else { &[] }).map(String::as_str)
}

/// Why a constant can never equal a value of this kind, if it cannot.
pub(crate) fn mismatch(constant: &Constant, kind: &Kind) -> Option<String> {
    match constant {
        Constant::Text(text) if !overlap(&Kind::choice([&**text]), kind) => {
            Some(format!("'{text}' is not {kind}{}", closest(text, words(kind))))
        }
        Constant::Integer(_) | Constant::Float(_) if !overlap(&Kind::Float, kind) => {
            Some(format!("a number is not {kind}"))
        }
        _ => None,
    }
}

/// The kind of one of an object's attributes.
pub(crate) fn field(fields: &Fields, name: &str) -> Option<Kind> {
    fields.get(name).map(|kind| if *kind == Kind::Same { Kind::Object(fields.clone()) } else { kind.clone() })
}

/// The attributes of the object that a kind allows, if it allows one.
pub(crate) fn fields(kind: &Kind) -> Option<&Fields> {
    alternatives(kind).into_iter().find_map(|kind| if let Kind::Object(fields) = kind { Some(fields) } else { None })
}

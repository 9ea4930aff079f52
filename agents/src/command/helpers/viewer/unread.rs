//! The sensors that an agent was given and did not keep, since its knowledge does not read them. The log has them all.

use std::fmt;

use tercel::{
    Identifier, Object, Symbol,
    log::{InputRecord, Reading},
};

/// Objects nested deeper than this are not compared. Links can lead round in a circle.
const DEEPEST: usize = 16;

/// An object that has unread sensors.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Owner {
    Kept(Identifier),
    /// One that is not in working memory at all, by a number that the caller has given it.
    Unread(usize),
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kept(identifier) => identifier.fmt(f),
            Self::Unread(number) => write!(f, "?{number}"),
        }
    }
}

/// Takes the sensors that are found.
pub(super) trait UnreadSink {
    fn constant(&mut self, owner: Owner, attribute: &str, value: Symbol<'_>);

    /// `place` is the object's among those of this attribute.
    fn new_object(&mut self, owner: Owner, attribute: &str, place: usize) -> Owner;
}

/// A reading as a tree, without its links.
pub(super) struct Sensed<'a> {
    /// For each object's number, its records in the order of their attributes.
    objects: Vec<Vec<InputRecord<'a>>>,
}

impl<'a> Sensed<'a> {
    pub(super) fn new(reading: &'a Reading) -> Self {
        let mut objects = vec![Vec::new(); reading.records().count() + 1];
        for (record, number) in reading.records().zip(1..) {
            if record.object.is_none_or(|object| object == number) {
                objects[record.owner].push(record);
            }
        }
        objects.iter_mut().for_each(|records| records.sort_by_key(|record| record.attribute));
        Self { objects }
    }

    fn slots(&self, object: usize) -> impl Iterator<Item = &[InputRecord<'a>]> {
        self.objects[object].chunk_by(|one, other| one.attribute == other.attribute)
    }

    /// Whether an object of working memory could be what is kept of a sensed one.
    fn could_be(&self, kept: Object<'_>, object: usize, depth: usize) -> bool {
        let agrees = |slot: &[InputRecord]| match (slot, kept.get(slot[0].attribute)) {
            ([InputRecord { constant: Some(constant), .. }], Some(value)) => {
                constant.symbol() == value
                    || value.as_number().is_some_and(|it| constant.symbol().as_number() == Some(it))
            }
            ([InputRecord { attribute, object: Some(inner), .. }], Some(_)) if depth < DEEPEST => {
                kept.object(attribute).is_some_and(|kept| self.could_be(kept, *inner, depth + 1))
            }
            _ => true,
        };
        self.slots(object).all(agrees)
    }

    /// Finds all that the input link lacks.
    pub(super) fn find_unread(&self, input_link: Object<'_>, sink: &mut impl UnreadSink) {
        self.compare(Some(input_link), Owner::Kept(input_link.identifier()), 0, sink);
    }

    fn compare(&self, kept: Option<Object<'_>>, owner: Owner, object: usize, sink: &mut impl UnreadSink) {
        let elements = Vec::from_iter(kept.into_iter().flat_map(Object::augmentations));
        for slot in self.slots(object) {
            let attribute = slot[0].attribute;
            let mut own = Vec::from_iter(elements.iter().filter(|it| it.attribute() == Symbol::Text(attribute)));
            let is_unread = own.is_empty();
            for (place, record) in slot.iter().enumerate() {
                match (record.constant, record.object) {
                    (Some(constant), _) if is_unread => sink.constant(owner, attribute, constant.symbol()),
                    (None, Some(inner)) if is_unread => {
                        self.compare(None, sink.new_object(owner, attribute, place), inner, sink)
                    }
                    (None, Some(inner)) => {
                        let fits = |it: Object| slot.len() == 1 || self.could_be(it, inner, 0);
                        let found = own.iter().position(|element| element.object().is_some_and(fits));
                        if let Some(kept) = found.and_then(|found| own.remove(found).object()) {
                            self.compare(Some(kept), Owner::Kept(kept.identifier()), inner, sink);
                        }
                    }
                    _ => {}
                }
            }
        }
    }
}

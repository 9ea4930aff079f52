//! The calls of a reading that a selective agent has left off its input link.
//!
//! They are kept until the reading ends, because a link can still give rules a path to any of them.

use std::ops::Range;

use super::input::Place;
use crate::{log::Stroke, symbol::Symbol};

/// What a call was given besides its attribute.
#[derive(Clone, Copy)]
pub(super) enum Argument<'a> {
    Constant(Symbol<'a>),
    /// A member's key, or 0 for a single object.
    Key(u64),
    Target(Place),
}

#[derive(Clone)]
struct Call {
    stroke: Stroke,
    owner: Place,
    attribute: Range<usize>,
    /// If this is a string, it is left empty here and follows the attribute, up to `end`.
    argument: Argument<'static>,
    end: usize,
    /// Its number on the tape, if it is there.
    taped: u32,
}

#[derive(Clone, Default)]
pub(crate) struct UnreadCalls {
    calls: Vec<Call>,
    text: String,
    /// For each call that has since been carried out, the object that it made, if it made one.
    pub(super) made: Vec<Place>,
}

impl UnreadCalls {
    /// Keeps a call, and returns its number, counted from 1.
    #[inline]
    pub(super) fn push(
        &mut self,
        stroke: Stroke,
        owner: Place,
        attribute: &str,
        argument: Argument,
        taped: u32,
    ) -> u32 {
        let start = self.text.len();
        self.text.push_str(attribute);
        let attribute = start..self.text.len();
        let argument = match argument {
            Argument::Constant(Symbol::Text(text)) => {
                self.text.push_str(text);
                Argument::Constant(Symbol::Text(""))
            }
            Argument::Constant(Symbol::Integer(integer)) => Argument::Constant(Symbol::Integer(integer)),
            Argument::Constant(Symbol::Float(float)) => Argument::Constant(Symbol::Float(float)),
            Argument::Constant(Symbol::Identifier(name)) => Argument::Constant(Symbol::Identifier(name)),
            Argument::Key(key) => Argument::Key(key),
            Argument::Target(place) => Argument::Target(place),
        };
        self.calls.push(Call { stroke, owner, attribute, argument, end: self.text.len(), taped });
        self.calls.len() as u32
    }

    /// What each call was given to [`push`](Self::push), oldest first.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Stroke, Place, &str, Argument<'_>, u32)> {
        self.calls.iter().map(|call| {
            let argument = match call.argument {
                Argument::Constant(Symbol::Text(_)) => {
                    Argument::Constant(Symbol::Text(&self.text[call.attribute.end..call.end]))
                }
                other => other,
            };
            (call.stroke, call.owner, &self.text[call.attribute.clone()], argument, call.taped)
        })
    }

    pub(crate) fn clear(&mut self) {
        self.calls.clear();
        self.text.clear();
        self.made.clear();
    }
}

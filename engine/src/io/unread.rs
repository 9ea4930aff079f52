//! The calls of a reading that a selective agent has left off its input link.
//!
//! They are kept until the reading ends, because a link can still give rules a path to any of them.

use std::ops::Range;

use super::rule_senses::Place;
use crate::{io::SenseOp, symbol::Symbol};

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
    operation: SenseOp,
    owner: Place,
    attribute: Range<usize>,
    /// If this is a string, it is left empty here and follows the attribute, up to `end`.
    argument: Argument<'static>,
    end: usize,
    /// Its number in the log, or 0.
    logged: u32,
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
        operation: SenseOp,
        owner: Place,
        attribute: &str,
        argument: Argument,
        logged: u32,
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
        self.calls.push(Call { operation, owner, attribute, argument, end: self.text.len(), logged });
        self.calls.len() as u32
    }

    /// What each call was given to [`push`](Self::push), oldest first.
    pub(super) fn iter(&self) -> impl Iterator<Item = (SenseOp, Place, &str, Argument<'_>, u32)> {
        self.calls.iter().map(|call| {
            let argument = match call.argument {
                Argument::Constant(Symbol::Text(_)) => {
                    Argument::Constant(Symbol::Text(&self.text[call.attribute.end..call.end]))
                }
                other => other,
            };
            (call.operation, call.owner, &self.text[call.attribute.clone()], argument, call.logged)
        })
    }

    pub(crate) fn clear(&mut self) {
        self.calls.clear();
        self.text.clear();
        self.made.clear();
    }
}

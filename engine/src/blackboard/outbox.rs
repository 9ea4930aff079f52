//! The commands that operators have given.
//!
//! They are kept in one list of cells: for each a header, and then its parameters in the order of its signature. Those that
//! are held come last.

use super::Blackboard;
use crate::{
    compile::operators::code::{Code, Signature},
    symbol::{Identifier, Symbol, Word},
};

/// The cell before a command's parameters.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    /// The number in its identifier.
    pub(crate) id: u32,
    /// Its place among the code's signatures or, past those, among the agent's own.
    pub(crate) signature: u32,
    pub(crate) state: Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Delivery {
    /// The host has yet to be given it.
    New,
    /// The host has it, and has yet to answer.
    Pending,
    Held,
}

impl Header {
    #[inline(always)]
    pub(crate) fn pack(self) -> Word {
        Word::raw(u64::from(self.id) << 32 | u64::from(self.signature) << 2 | self.state as u64)
    }

    #[inline(always)]
    pub(crate) fn unpack(cell: Word) -> Self {
        let state = [Delivery::New, Delivery::Pending, Delivery::Held, Delivery::Held][cell.bits() as usize & 3];
        Self { id: (cell.bits() >> 32) as u32, signature: cell.bits() as u32 >> 2, state }
    }
}

/// One command.
#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    pub(crate) code: &'a Code,
    pub(crate) blackboard: &'a Blackboard,
    pub(crate) signature: &'a Signature,
    /// Where its header is.
    pub(crate) start: usize,
}

impl<'a> Given<'a> {
    /// The command whose header is at this place in the outbox, unless that is its end.
    #[inline(always)]
    pub(crate) fn at(code: &'a Code, blackboard: &'a Blackboard, start: usize) -> Option<Self> {
        let header = Header::unpack(*blackboard.outbox.get(start)?);
        Some(Self { code, blackboard, signature: blackboard.signature(code, header), start })
    }

    pub(crate) fn all(code: &'a Code, blackboard: &'a Blackboard) -> impl Iterator<Item = Self> {
        std::iter::successors(Self::at(code, blackboard, 0), move |last| Self::at(code, blackboard, last.end()))
    }

    #[inline(always)]
    pub(crate) fn end(self) -> usize {
        self.start + 1 + self.signature.parameters.len()
    }

    #[inline(always)]
    pub(crate) fn header(self) -> Header {
        Header::unpack(self.blackboard.outbox[self.start])
    }

    #[inline]
    pub(crate) fn is_held(self) -> bool {
        self.header().state == Delivery::Held
    }

    /// Beside Soar rules the numbers start high, since the rules name their own commands.
    #[inline]
    pub(crate) fn identifier(self) -> Identifier {
        Identifier::new(
            b'C',
            u64::from(self.header().id) + if self.code.rules.is_some() { 1_000_000_000_000 } else { 0 },
        )
    }

    #[inline]
    pub(crate) fn parameters(self) -> impl Iterator<Item = (&'a str, Word)> {
        let values = &self.blackboard.outbox[self.start + 1..self.end()];
        self.signature.parameters.iter().map(|name| &**name).zip(values.iter().copied())
    }

    #[inline]
    pub(crate) fn get(self, parameter: &str) -> Option<Symbol<'a>> {
        let place = self.signature.parameters.iter().position(|name| **name == *parameter)?;
        self.blackboard.heap.symbol(&self.code.layout, self.blackboard.outbox[self.start + 1 + place])
    }
}

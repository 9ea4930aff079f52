//! The commands that operators have given.
//!
//! They are kept in one list of cells: for each a header, and then its parameters in the order of its signature. Those that
//! are held come last.

use super::Blackboard;
use crate::{
    compile::operators::code::{Code, Signature},
    symbol::{Identifier, Symbol, Word},
};

/// The most commands that wait for answers. A host that never answers would otherwise fill the agent's memory.
const MOST_PENDING: usize = 1_024;
/// How far ahead among the last tick's held commands one is looked for.
const HELD_WINDOW: usize = 16;

/// The cell before a command's parameters.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    /// The number in its identifier. Only the low 28 bits are kept.
    pub(crate) id: u32,
    /// Its place among the code's signatures or, past those, among the agent's own.
    pub(crate) signature: u32,
    pub(crate) parameters: u8,
    pub(crate) state: Delivery,
    pub(crate) answer: Answer,
    /// How many new commands Soar rules had given before it, as far as that can be counted.
    pub(crate) after: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Delivery {
    /// The host has yet to be given it.
    New,
    /// The host has it. Once that has answered, it stays only until the next step.
    Delivered,
    Held,
    /// A run waits for its answer. The host is given it in every tick until it has answered.
    Awaited,
}

/// What the host has last said of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Answer {
    None,
    Complete,
    Error,
}

impl Header {
    /// That of a command which has no number yet.
    #[inline(always)]
    pub(crate) fn new(signature: u32, parameters: usize, state: Delivery) -> Self {
        Self { id: 0, signature, parameters: parameters as u8, state, answer: Answer::None, after: 0 }
    }

    /// The header of each command in a list that is laid out as the outbox is, with its place.
    pub(crate) fn all(cells: &[Word]) -> impl Iterator<Item = (usize, Self)> {
        let at = |start: usize| Some((start, Self::unpack(*cells.get(start)?)));
        std::iter::successors(at(0), move |&(start, header)| at(start + header.width()))
    }

    /// Takes the commands that `is_gone` picks out of such a list.
    pub(crate) fn remove(cells: &mut Vec<Word>, mut is_gone: impl FnMut(Self) -> bool) {
        let (mut start, mut kept) = (0, 0);
        while let Some(header) = cells.get(start).map(|&cell| Self::unpack(cell)) {
            if !is_gone(header) {
                cells.copy_within(start..start + header.width(), kept);
                kept += header.width();
            }
            start += header.width();
        }
        cells.truncate(kept);
    }

    /// How many cells its command has.
    #[inline(always)]
    pub(crate) fn width(self) -> usize {
        1 + usize::from(self.parameters)
    }

    #[inline(always)]
    pub(crate) fn pack(self) -> Word {
        let marks = u64::from(self.after) << 4 | (self.answer as u64) << 2 | self.state as u64;
        Word::raw(u64::from(self.id) << 36 | u64::from(self.signature) << 20 | marks << 8 | u64::from(self.parameters))
    }

    /// A packed header with another state and answer.
    #[inline(always)]
    pub(crate) fn with_status(cell: Word, state: Delivery, answer: Answer) -> Word {
        Word::raw(cell.bits() & !(0xF << 8) | ((answer as u64) << 2 | state as u64) << 8)
    }

    /// A packed header that has no number yet, with this one.
    #[inline(always)]
    fn with_id(cell: Word, id: u32) -> Word {
        Word::raw(cell.bits() | u64::from(id) << 36)
    }

    #[inline(always)]
    pub(crate) fn unpack(cell: Word) -> Self {
        let (bits, low) = (cell.bits(), cell.bits() as u32 >> 8);
        let state = match low & 3 {
            0 => Delivery::New,
            1 => Delivery::Delivered,
            2 => Delivery::Held,
            _ => Delivery::Awaited,
        };
        let answer = match low >> 2 & 3 {
            0 => Answer::None,
            1 => Answer::Complete,
            _ => Answer::Error,
        };
        let (id, signature) = ((bits >> 36) as u32, u32::from((bits >> 20) as u16));
        Self { id, signature, parameters: bits as u8, state, answer, after: (low >> 4) as u8 }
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
        self.start + self.header().width()
    }

    #[inline(always)]
    pub(crate) fn header(self) -> Header {
        Header::unpack(self.blackboard.outbox[self.start])
    }

    #[inline]
    pub(crate) fn is_held(self) -> bool {
        let Header { state, answer, .. } = self.header();
        state == Delivery::Held || state == Delivery::Awaited && answer == Answer::None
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
    pub(crate) fn parameter(self, place: usize) -> (&'a str, Word) {
        (&self.signature.parameters[place], self.blackboard.outbox[self.start + 1 + place])
    }

    #[inline]
    pub(crate) fn parameters(self) -> impl Iterator<Item = (&'a str, Word)> {
        (0..self.signature.parameters.len()).map(move |place| self.parameter(place))
    }

    #[inline]
    pub(crate) fn get(self, parameter: &str) -> Option<Symbol<'a>> {
        let place = self.signature.parameters.iter().position(|name| **name == *parameter)?;
        self.blackboard.heap.symbol(&self.code.layout, self.blackboard.outbox[self.start + 1 + place])
    }
}

impl Blackboard {
    /// Replaces the commands that are held or answered with these, of which those from `first_held` on are held. One
    /// that was held before with the same parameters keeps its number and its answer.
    #[inline]
    pub(crate) fn post(&mut self, commands: &mut [Word], first_held: usize) {
        let (kept, mut next_old) = self.keep_unanswered();
        let mut rest = &mut commands[first_held..];
        while let Some(header) = rest.first().map(|&cell| Header::unpack(cell)) {
            let command;
            (command, rest) = rest.split_at_mut(header.width());
            command[0] = match self.find_held(next_old, command) {
                Some(old) => {
                    next_old = old + command.len();
                    self.outbox[old]
                }
                None => Header::with_id(command[0], self.next_firing()),
            };
        }
        self.outbox.truncate(kept);
        if self.outbox.capacity() < kept + commands.len() {
            self.outbox.reserve_exact(commands.len() + kept / 4);
        }
        self.outbox.extend_from_slice(commands);
    }

    /// Moves the commands that still wait for the host to the front. Returns their end, and the start of the held ones.
    #[inline(always)]
    fn keep_unanswered(&mut self) -> (usize, usize) {
        let (mut start, mut kept, mut pending) = (0, 0, 0);
        while let Some(header) = self.header_at(start).filter(|header| header.state != Delivery::Held) {
            if header.answer == Answer::None || header.state == Delivery::Awaited {
                self.outbox.copy_within(start..start + header.width(), kept);
                kept += header.width();
                pending += usize::from(header.state == Delivery::Delivered);
            }
            start += header.width();
        }
        if pending > MOST_PENDING {
            let first = (MOST_PENDING..pending).fold(0, |start, _| start + Header::unpack(self.outbox[start]).width());
            self.outbox.copy_within(first..kept, 0);
            kept -= first;
        }
        (kept, start)
    }

    #[inline(always)]
    pub(crate) fn header_at(&self, start: usize) -> Option<Header> {
        self.outbox.get(start).map(|&cell| Header::unpack(cell))
    }

    /// Where the same command as this one is, among the first few from `start` on.
    #[inline(always)]
    fn find_held(&self, mut start: usize, command: &[Word]) -> Option<usize> {
        for _ in 0..HELD_WINDOW {
            let old = self.header_at(start)?;
            if old.signature == Header::unpack(command[0]).signature {
                let mut pairs = self.outbox[start + 1..].iter().zip(&command[1..]);
                if pairs.all(|(&old, &new)| self.heap.is_same(old, new)) {
                    return Some(start);
                }
            }
            start += old.width();
        }
        None
    }
}

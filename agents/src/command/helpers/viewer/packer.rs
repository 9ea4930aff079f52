//! JSON in which nothing is said twice.
//!
//! There are only strings and arrays. Each is written out where it first occurs, and takes the next number when it ends.
//! Wherever it occurs again, that number stands for it. From one tick to the next, nearly all of a mind is the same.

use std::{
    fmt::{Display, Write as _},
    io::Write as _,
};

use foldhash::HashMap;
use tercel::program::Position;

/// Writes the items of one array.
#[derive(Default)]
pub(super) struct Packer {
    /// Every item is followed by a comma.
    json: Vec<u8>,
    texts: HashMap<Box<str>, u32>,
    lists: HashMap<Box<[u32]>, u32>,
    /// The numbers of some of the texts, which nearly every reason has one of.
    positions: HashMap<Position, u32>,
    /// The numbers of the items of the arrays that are being written.
    open: Vec<u32>,
    /// How many of those, from the first, are in `json`. The rest are held back in case their array has occurred before.
    written: usize,
    /// Where in `open` each array starts whose bracket is held back too.
    unopened: Vec<usize>,
    scratch: String,
}

impl Packer {
    fn next_number(&self) -> u32 {
        (self.texts.len() + self.lists.len()) as u32
    }

    /// Writes all that has been held back, since something new has come.
    fn catch_up(&mut self) {
        let mut starts = self.unopened.drain(..).peekable();
        for place in self.written..=self.open.len() {
            while starts.next_if_eq(&place).is_some() {
                self.json.push(b'[');
            }
            if let Some(number) = self.open.get(place) {
                _ = write!(self.json, "{number},");
            }
        }
    }

    fn add_new(&mut self, number: u32) {
        self.json.push(b',');
        self.open.push(number);
        self.written = self.open.len();
    }

    pub(super) fn text(&mut self, text: &str) {
        if let Some(&number) = self.texts.get(text) {
            return self.open.push(number);
        }
        self.catch_up();
        _ = serde_json::to_writer(&mut self.json, text);
        let number = self.next_number();
        self.texts.insert(text.into(), number);
        self.add_new(number);
    }

    /// Writes something as the string that it displays as.
    pub(super) fn display(&mut self, value: impl Display) {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        _ = write!(text, "{value}");
        self.text(&text);
        self.scratch = text;
    }

    /// The same, with the empty string for nothing.
    pub(super) fn optional(&mut self, value: Option<impl Display>) {
        match value {
            Some(value) => self.display(value),
            None => self.text(""),
        }
    }

    /// The same for a position, but sooner.
    pub(super) fn position(&mut self, position: Option<&Position>) {
        if let Some(&number) = position.and_then(|position| self.positions.get(position)) {
            return self.open.push(number);
        }
        self.optional(position);
        self.positions.extend(position.cloned().zip(self.open.last().copied()));
    }

    /// Writes an array of whatever `fill` writes.
    pub(super) fn list(&mut self, fill: impl FnOnce(&mut Self)) {
        let start = self.open.len();
        self.unopened.push(start);
        fill(self);
        // An array with anything new in it is new, so one that is known has had nothing written.
        if let Some(&number) = self.lists.get(&self.open[start..]) {
            self.unopened.pop();
            self.open.truncate(start);
            return self.open.push(number);
        }
        self.catch_up();
        self.json.pop_if(|last| *last == b',');
        self.json.push(b']');
        let number = self.next_number();
        self.lists.insert(self.open.drain(start..).collect(), number);
        self.add_new(number);
    }

    /// Writes an array with what `write` writes for each of some things.
    pub(super) fn each<T>(&mut self, things: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        self.list(|packer| things.into_iter().for_each(|thing| write(packer, thing)));
    }

    pub(super) fn finish(mut self) -> String {
        self.catch_up();
        self.json.pop();
        format!("[{}]", String::from_utf8_lossy(&self.json))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_has_occurred_is_written_as_its_number() {
        let mut packer = Packer::default();
        for rows in [[["a", "b"], ["a", "b"]], [["a", "b"], ["a", "b"]], [["a", "b"], ["b", "\""]]] {
            packer.each(rows, |packer, row| packer.each(row, Packer::text));
        }
        packer.list(|packer| packer.list(|_| {}));
        packer.text("b");
        assert_eq!(packer.finish(), r#"[[["a","b"],2],3,[2,[1,"\""]],[[]],1]"#);
        assert_eq!(Packer::default().finish(), "[]");
    }
}

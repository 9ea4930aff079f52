//! What a bot types at its console, as the game reads it.

use std::ffi::{c_char, c_int};

/// Each string ends in a zero. Some games write to them.
#[derive(Clone, Debug)]
pub(crate) struct Command {
    /// With an empty one last, for any place that is out of range.
    words: Vec<Vec<u8>>,
    rest: Vec<u8>,
}

impl Command {
    /// A client's console could not send a quotation mark or a line's end, so a game may not be ready for them.
    pub(crate) fn new(name: &str, rest: &str) -> Self {
        let plain = |character| if character == ' ' || char::is_ascii_graphic(&character) { character } else { '?' };
        let rest: String = rest.replace('"', "'").chars().map(plain).collect();
        let ended = |text: &str| [text.as_bytes(), &[0]].concat();
        Self {
            words: [name].into_iter().chain(rest.split_whitespace()).chain([""]).map(ended).collect(),
            rest: ended(&rest),
        }
    }

    pub(crate) fn count(&self) -> c_int {
        self.words.len() as c_int - 1
    }

    pub(crate) fn word(&mut self, place: c_int) -> *const c_char {
        let place = (place as usize).min(self.words.len() - 1);
        self.words[place].as_mut_ptr().cast()
    }

    pub(crate) fn rest(&mut self) -> *const c_char {
        self.rest.as_mut_ptr().cast()
    }
}

//! The names that the server gives its clients for the numbers in what they are sent.

use std::{collections::HashMap, ffi::c_int, ops::Range};

const ITEMS: Range<c_int> = 1056..1312;
const PLAYERS: Range<c_int> = 1312..1568;

#[derive(Debug, Default)]
pub(crate) struct Names {
    models: HashMap<c_int, String>,
    sounds: HashMap<c_int, String>,
    strings: HashMap<c_int, String>,
}

impl Names {
    pub(crate) fn add_model(&mut self, index: c_int, name: impl FnOnce() -> String) {
        self.models.entry(index).or_insert_with(name);
    }

    pub(crate) fn add_sound(&mut self, index: c_int, name: impl FnOnce() -> String) {
        self.sounds.entry(index).or_insert_with(name);
    }

    pub(crate) fn configure(&mut self, index: c_int, text: String) {
        if ITEMS.contains(&index) || PLAYERS.contains(&index) {
            self.strings.insert(index, text);
        }
    }

    pub(crate) fn model(&self, index: c_int) -> &str {
        self.models.get(&index).map_or("", |name| name)
    }

    pub(crate) fn sound(&self, index: c_int) -> &str {
        self.sounds.get(&index).map_or("", |name| name)
    }

    /// By its place in an inventory.
    pub(crate) fn item(&self, item: usize) -> Option<&str> {
        self.strings.get(&ITEMS.clone().nth(item)?).map(|name| &**name)
    }

    /// A client's name, model and skin.
    pub(crate) fn player(&self, slot: usize) -> Option<[&str; 3]> {
        let (name, looks) = self.strings.get(&PLAYERS.clone().nth(slot.checked_sub(1)?)?)?.split_once('\\')?;
        let (model, skin) = looks.split_once('/').unwrap_or((looks, looks));
        Some([name, model, skin])
    }
}

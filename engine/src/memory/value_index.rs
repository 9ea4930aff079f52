//! Finding the objects that have an attribute with a certain value, without looking through them all.
//!
//! Few agents ever ask, so an attribute is listed only from the first time that one does. Nothing is struck off when an
//! element goes. Readers check what they find, and the whole is written again once it is half stale.

use foldhash::HashMap;

use super::{Memory, ObjectId, WmeId, WmeRecord};
use crate::{store::Arena, symbol::Value};

#[derive(Clone, Default)]
pub(crate) struct ValueIndex {
    attributes: Vec<Value>,
    /// By attribute and value.
    lists: HashMap<Value, List>,
    /// Each with the place of the one before it in its list.
    entries: Vec<(ObjectId, u32)>,
    /// With more entries than this, it is written again.
    most_entries: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct List {
    pub(crate) length: u32,
    last: u32,
}

impl ValueIndex {
    #[inline(always)]
    fn enter(&mut self, record: &WmeRecord) {
        if record.is_present() && self.attributes.contains(&record.attribute) {
            self.append(record);
        }
    }

    #[inline(never)]
    fn append(&mut self, record: &WmeRecord) {
        let list = self.lists.entry(Value::pair(record.attribute, record.value)).or_default();
        self.entries.push((record.object, list.last));
        *list = List { length: list.length + 1, last: self.entries.len() as u32 - 1 };
    }

    #[cold]
    fn write(&mut self, elements: &Arena<WmeRecord>) {
        self.lists.clear();
        self.entries.clear();
        for (_, record) in elements.all() {
            self.enter(record);
        }
        self.most_entries = 2 * self.entries.len() + elements.peak() / 8;
    }

    pub(crate) fn list(&self, attribute: Value, value: Value) -> List {
        self.lists.get(&Value::pair(attribute, value)).copied().unwrap_or_default()
    }

    /// Objects that had, or have, a list's attribute and value, among a few that never did. One may come twice.
    pub(crate) fn read(&self, list: List) -> impl Iterator<Item = ObjectId> {
        (0..list.length).scan(list.last, |place, _| {
            let (object, before) = self.entries[*place as usize];
            *place = before;
            Some(object)
        })
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.entries[..]) + size_of::<(Value, List)>() * self.lists.len()
    }
}

impl Memory {
    /// Enters an element that is new to the matcher. Only the attributes of value watchers are ever listed.
    #[inline]
    pub(crate) fn update_value_index(&mut self, element: WmeId) {
        let Some(value_index) = &mut self.value_index else { return };
        if value_index.entries.len() > value_index.most_entries {
            value_index.write(&self.elements);
        } else {
            value_index.enter(&self.elements[element]);
        }
    }

    /// Makes the value index list these attributes too.
    pub(crate) fn index_values_of(&mut self, attributes: impl Iterator<Item = Value>) {
        let value_index = self.value_index.get_or_insert_default();
        for attribute in attributes {
            if !value_index.attributes.contains(&attribute) {
                value_index.attributes.push(attribute);
                value_index.write(&self.elements);
            }
        }
    }
}

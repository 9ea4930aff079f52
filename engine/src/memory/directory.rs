//! Finding the objects that have an attribute with a certain value, without looking through them all.
//!
//! Few agents ever ask, so an attribute is listed only from the first time that one does. Nothing is struck off when an
//! element goes. Readers check what they find, and the whole is written again once it is half stale.

use foldhash::HashMap;

use super::{Element, ElementId, Memory};
use crate::{arena::Arena, value::Value};

#[derive(Clone, Default)]
pub(crate) struct Directory {
    attributes: Vec<Value>,
    /// By attribute and value.
    lists: HashMap<Value, List>,
    /// Each with the place of the one before it in its list.
    entries: Vec<(ElementId, u32)>,
    /// With more entries than this, it is written again.
    most_entries: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct List {
    pub(crate) length: u32,
    last: u32,
}

impl Directory {
    #[inline]
    fn enter(&mut self, element: ElementId, record: &Element) {
        if record.is_present() && self.attributes.contains(&record.attribute) {
            let list = self.lists.entry(Value::pair(record.attribute, record.value)).or_default();
            self.entries.push((element, list.last));
            *list = List { length: list.length + 1, last: self.entries.len() as u32 - 1 };
        }
    }

    #[cold]
    fn write(&mut self, elements: &Arena<Element>) {
        self.lists.clear();
        self.entries.clear();
        elements.all().for_each(|(element, record)| self.enter(element, record));
        self.most_entries = 2 * self.entries.len() + elements.peak() / 8;
    }

    /// Elements that had, or have, a list's attribute and value, among a few that never did. One may come twice.
    pub(crate) fn read(&self, list: List) -> impl Iterator<Item = ElementId> {
        (0..list.length).scan(list.last, |place, _| {
            let (element, before) = self.entries[*place as usize];
            *place = before;
            Some(element)
        })
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.entries[..]) + size_of::<(Value, List)>() * self.lists.len()
    }
}

impl Memory {
    /// Enters the elements that are waiting for the matcher.
    #[inline]
    pub(crate) fn update_directory(&mut self) {
        let Some(directory) = &mut self.directory else { return };
        if directory.entries.len() > directory.most_entries {
            directory.write(&self.elements);
        } else {
            self.added.iter().for_each(|&element| directory.enter(element, &self.elements[element]));
        }
    }

    /// The directory's list of the elements with this attribute and value.
    pub(crate) fn list(&mut self, attribute: Value, value: Value) -> List {
        let directory = self.directory.get_or_insert_default();
        if !directory.attributes.contains(&attribute) {
            directory.attributes.push(attribute);
            directory.write(&self.elements);
        }
        directory.lists.get(&Value::pair(attribute, value)).copied().unwrap_or_default()
    }
}

//! Finding a slot by identifier and attribute, and an element by its value.
//!
//! A slot stays when it empties, because it is usually wanted again, and goes with its object. Only slots whose
//! attribute is made at run time could pile up, so those are swept now and then.

use super::{Memory, ObjectFlags, ObjectId, Origin, Slot, SlotFlags, SlotId, WmeId, WmeRecord, object_of};
use crate::symbol::Value;

/// Up to this many elements, scanning a slot beats hashing.
const NARROW: u8 = 12;

/// A chained hash table whose links are in the slots themselves.
#[derive(Clone)]
pub(super) struct Table {
    /// Their number is a power of two.
    buckets: Vec<SlotId>,
    slots: usize,
    /// Slots with run-time attributes made since the last sweep.
    passing: usize,
}

impl Default for Table {
    fn default() -> Self {
        Self { buckets: vec![SlotId::NONE; 64], slots: 0, passing: 0 }
    }
}

impl Table {
    /// The attribute is usually known first, so it alone is mixed, and the object is only added.
    #[inline(always)]
    fn bucket(&self, object: ObjectId, attribute: Value) -> usize {
        (attribute.mixed() as usize).wrapping_add(object.raw() as usize) & self.buckets.len().wrapping_sub(1)
    }

    pub(super) fn warm(&self) {
        std::hint::black_box(self.buckets.iter().step_by(16).fold(0, |sum, slot| sum ^ slot.raw()));
    }

    pub(super) fn wants_sweep(&self) -> bool {
        self.passing > self.slots / 2 + 32
    }
}

impl Memory {
    #[inline(always)]
    pub(crate) fn find_slot(&self, object: ObjectId, attribute: Value) -> Option<SlotId> {
        let mut slot = self.table.buckets[self.table.bucket(object, attribute)];
        while slot.is_some() {
            let record = &self.slots[slot];
            if record.object == object && record.attribute == attribute {
                return Some(slot);
            }
            slot = record.next_in_bucket;
        }
        None
    }

    #[inline(always)]
    pub(crate) fn slot(&mut self, object: ObjectId, attribute: Value) -> SlotId {
        self.find_slot(object, attribute).unwrap_or_else(|| self.new_slot(object, attribute))
    }

    #[inline(never)]
    fn new_slot(&mut self, object: ObjectId, attribute: Value) -> SlotId {
        if self.table.slots == self.table.buckets.len() || self.slots.is_full() {
            return self.new_slot_with_room(object, attribute);
        }
        self.table.slots += 1;
        self.table.passing += usize::from(!attribute.is_fixed());
        let bucket = self.table.bucket(object, attribute);
        let first_in_bucket = &mut self.table.buckets[bucket];
        let owner = &mut self.objects[object];
        let slot = self.slots.insert(Slot {
            attribute,
            object,
            next_in_bucket: *first_in_bucket,
            next_of_object: owner.first_slot,
            ..Slot::default()
        });
        *first_in_bucket = slot;
        owner.first_slot = slot;
        if attribute == Value::ANY_ATTRIBUTE {
            owner.any_slot = slot;
        }
        slot
    }

    /// Starting again after growing leaves the usual way with no registers to save.
    #[cold]
    #[inline(never)]
    fn new_slot_with_room(&mut self, object: ObjectId, attribute: Value) -> SlotId {
        if self.slots.is_full() {
            self.slots.grow();
        } else {
            self.double_table();
        }
        self.new_slot(object, attribute)
    }

    /// Makes a table of twice the size from the objects' lists of slots.
    fn double_table(&mut self) {
        self.table.buckets = vec![SlotId::NONE; 2 * self.table.buckets.len()];
        for object in self.objects.handles() {
            let mut slot = self.objects[object].first_slot;
            while slot.is_some() {
                let record = &mut self.slots[slot];
                let bucket = self.table.bucket(object, record.attribute);
                record.next_in_bucket = std::mem::replace(&mut self.table.buckets[bucket], slot);
                slot = record.next_of_object;
            }
        }
    }

    #[inline(always)]
    fn free_slot(&mut self, slot: SlotId) {
        let Slot { object, attribute, next_in_bucket, first_element, first_waiter, .. } = self.slots[slot];
        debug_assert!(first_element.is_none() && first_waiter.is_none());
        let bucket = self.table.bucket(object, attribute);
        let mut before = self.table.buckets[bucket];
        if before == slot {
            self.table.buckets[bucket] = next_in_bucket;
        } else {
            while self.slots[before].next_in_bucket != slot {
                before = self.slots[before].next_in_bucket;
            }
            self.slots[before].next_in_bucket = next_in_bucket;
        }
        self.table.slots -= 1;
        self.slots.remove(slot);
    }

    /// They are all empty: an element or a waiting token would be keeping the object alive.
    pub(super) fn free_slots(&mut self, object: ObjectId) {
        let mut slot = std::mem::take(&mut self.objects[object].first_slot);
        while slot.is_some() {
            self.free_slot(slot);
            slot = self.slots[slot].next_of_object;
        }
    }

    #[cold]
    pub(super) fn sweep_slots(&mut self) {
        self.table.passing = 0;
        for object in self.objects.handles() {
            let mut slot = std::mem::take(&mut self.objects[object].first_slot);
            while slot.is_some() {
                let Slot { attribute, first_element, first_waiter, next_of_object, .. } = self.slots[slot];
                if attribute.is_fixed() || first_element.is_some() || first_waiter.is_some() {
                    self.slots[slot].next_of_object = std::mem::replace(&mut self.objects[object].first_slot, slot);
                } else {
                    self.free_slot(slot);
                }
                slot = next_of_object;
            }
        }
    }

    /// Whether a slot is wide, and [`find_value`](Self::find_value) finds all that is in it.
    #[inline(always)]
    pub(crate) fn is_indexed(&self, slot: SlotId) -> bool {
        self.slots[slot].flags.bits() == SlotFlags::INDEXED.bits()
    }

    /// The record that preferences for this value share, if there is one.
    #[inline(always)]
    pub(crate) fn find_value(&self, slot: SlotId, value: Value) -> Option<WmeId> {
        if self.slots[slot].flags.contains(SlotFlags::INDEXED) {
            return self.wide.get(&(slot, value)).copied();
        }
        self.filed(slot)
            .find(|&element| self.elements[element].value == value && takes_preferences(self.elements[element].origin))
    }

    /// Enters a slot's newest element in the index of wide slots, and the first time all the older ones too.
    #[inline(never)]
    pub(super) fn index(&mut self, slot: SlotId, mut element: WmeId) {
        let was_indexed = self.slots[slot].flags.contains(SlotFlags::INDEXED);
        self.slots[slot].flags |= SlotFlags::INDEXED;
        while element.is_some() {
            let record = &self.elements[element];
            if takes_preferences(record.origin) {
                self.wide.insert((slot, record.value), element);
            }
            if object_of(record.value).is_some_and(|it| self.objects[it].flags.contains(ObjectFlags::ANCHORED)) {
                self.slots[slot].flags |= SlotFlags::FOREIGN;
            }
            element = if was_indexed { WmeId::NONE } else { record.next };
        }
    }

    /// Strikes an element that has left a wide slot from the index.
    #[inline(never)]
    pub(super) fn unindex(&mut self, slot: SlotId, element: WmeId) {
        let record = &mut self.slots[slot];
        if record.first_element.is_none() {
            record.length = 0;
            record.flags = SlotFlags::empty();
        }
        let WmeRecord { origin, value, .. } = self.elements[element];
        if takes_preferences(origin) {
            self.wide.remove(&(slot, value));
        }
    }
}

/// Each returns false if the slot is wide, so that the index must hear of the element.
impl Slot {
    #[inline(always)]
    pub(super) fn count_in(&mut self, origin: Origin) -> bool {
        if !takes_preferences(origin) {
            self.flags |= SlotFlags::FOREIGN;
        } else if self.length < NARROW {
            self.length += 1;
        } else {
            return false;
        }
        true
    }

    #[inline(always)]
    pub(super) fn count_out(&mut self, origin: Origin) -> bool {
        let is_narrow = !self.flags.contains(SlotFlags::INDEXED);
        if is_narrow {
            self.length -= u8::from(takes_preferences(origin));
        }
        is_narrow
    }
}

fn takes_preferences(origin: Origin) -> bool {
    matches!(origin, Origin::Rule | Origin::Proposal)
}

//! The records that working memory is made of.

use serde::{Deserialize, Serialize};

use super::{PreferenceId, TokenId};
use crate::{
    store::{Handle, Record},
    symbol::{Identifier, Value},
};

pub(crate) type ObjectId = Handle<ObjectRecord>;
pub(crate) type SlotId = Handle<Slot>;
pub(crate) type WmeId = Handle<WmeRecord>;

/// The depth of a state: 1 for the top state, and 0 for "none".
pub(crate) type Level = u16;
pub(crate) const TOP: Level = 1;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(crate) struct ObjectFlags: u8 {
        /// It is a state on the goal stack.
        const STATE = 1;
        /// It is or was a state, so links to it do not count.
        const ANCHORED = 1 << 1;
        /// Nothing links to it, and nothing is about to collect it.
        const UNLINKED = 1 << 2;
        /// Set during one walk of the graph and cleared before that walk ends.
        const MARK = 1 << 3;
        /// A rule called `force-learn` on it.
        const FORCE_LEARN = 1 << 4;
        /// A rule called `dont-learn` on it.
        const DONT_LEARN = 1 << 5;
        /// It is an instance of a concept in semantic memory.
        const INSTANCE = 1 << 6;
        /// Episodic memory has a node for it.
        const RECORDED = 1 << 7;
    }

    #[derive(Clone, Copy, Default)]
    pub(crate) struct SlotFlags: u8 {
        /// Its rule-made elements are in the index of wide slots.
        const INDEXED = 1;
        /// It has held elements that no rule made, which that index leaves out, or links to states, which are not tracked.
        const FOREIGN = 1 << 1;
        /// It holds a module link, which goes as soon as a rule touches the slot.
        const MODULE_LINK = 1 << 2;
        /// On a slot of `everywhere`: no object has this attribute, so there is no need to look.
        const BARREN = 1 << 3;
    }

    #[derive(Clone, Copy, Default)]
    pub(crate) struct WmeFlags: u8 {
        /// It is in a slot. It may still be waiting for support, or hidden by a reject.
        const FILED = 1;
        /// It is in working memory. This is set at most once in a record's life.
        const PRESENT = 1 << 1;
        /// It counts as a link to its value.
        const LINK = 1 << 2;
        /// Its preferences have changed since it was last decided.
        const CHANGED = 1 << 3;
        /// It has o-support from the top state, so more of the same would add nothing.
        const PERSISTENT = 1 << 4;
        /// Set during one walk and cleared before that walk ends.
        const MARK = 1 << 5;
        /// It is a command that the host has been given.
        const DELIVERED = 1 << 6;
    }
}

/// One of an element's three fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Field {
    Identifier,
    Attribute,
    Value,
}

impl Field {
    pub(crate) const ALL: [Self; 3] = [Self::Identifier, Self::Attribute, Self::Value];
}

/// What an identifier names.
#[derive(Clone, Default)]
pub(crate) struct ObjectRecord {
    pub(crate) name: Identifier,
    /// The level of the highest state from which it can be reached.
    pub(crate) level: Level,
    pub(crate) flags: ObjectFlags,
    /// How many element records mention it.
    pub(crate) references: u32,
    pub(crate) first_slot: SlotId,
    /// Its slot for `ANY_ATTRIBUTE`, if it has one.
    pub(crate) any_slot: SlotId,
    /// The link that shows its level to be right. Proofs form a tree under each state.
    pub(crate) proof: WmeId,
    pub(crate) first_link: WmeId,
}

/// The elements of one identifier and attribute, and the tokens that wait for them.
#[derive(Clone, Default)]
pub(crate) struct Slot {
    pub(crate) attribute: Value,
    pub(crate) object: ObjectId,
    pub(crate) next_in_bucket: SlotId,
    pub(crate) next_of_object: SlotId,
    /// The newest comes first.
    pub(crate) first_element: WmeId,
    /// The newest of the tokens that wait for its elements.
    pub(crate) first_waiter: TokenId,
    /// Counted only until the slot is indexed.
    pub(crate) length: u8,
    pub(crate) flags: SlotFlags,
}

/// Who put an element in working memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Origin {
    /// Preferences. A slot has at most one such record for each value.
    #[default]
    Rule,
    /// Preferences for an operator. It is present, as `^operator <o> +`, while one of them proposes it.
    Proposal,
    /// The decision procedure: a state's `^operator`.
    Selection,
    /// The description of an impasse.
    Impasse,
    /// An impasse's `^item` or `^non-numeric`.
    Item,
    /// The host.
    Input,
    /// Nobody: the record only carries a value for the matcher.
    Loose,
}

impl Origin {
    /// Whether a preference explains such an element.
    #[inline(always)]
    pub(crate) fn has_supporter(self) -> bool {
        matches!(self, Self::Rule | Self::Proposal | Self::Selection)
    }
}

/// A working memory element, from its first preference until nothing remembers it.
#[derive(Clone, Default)]
pub(crate) struct WmeRecord {
    pub(crate) attribute: Value,
    pub(crate) value: Value,
    /// Its age. Firing order and candidate order rest on it.
    pub(crate) timetag: u64,
    pub(crate) object: ObjectId,
    pub(crate) slot: SlotId,
    pub(crate) next: WmeId,
    pub(crate) previous: WmeId,
    /// Neighbours among the links to the same value.
    pub(crate) next_link: WmeId,
    pub(crate) previous_link: WmeId,
    /// The newest of the tokens that have matched it.
    pub(crate) first_token: TokenId,
    /// The first of the preferences in force for it.
    pub(crate) first_preference: PreferenceId,
    /// Why it is there. Its `origin` says which of [`supporter`](Self::supporter), [`item_proposal`](Self::item_proposal)
    /// and [`reading_index`](Self::reading_index) reads this. They share a field, since an agent's size is mostly these records.
    pub(super) cause: u32,
    /// One while it is filed, and one for each preference or backtrace that names it.
    pub(crate) references: u32,
    /// The level of its identifier if that is a state, else 0.
    pub(crate) state_level: Level,
    /// The state whose goal dependency set holds it.
    pub(crate) dependent: Level,
    pub(crate) flags: WmeFlags,
    pub(crate) origin: Origin,
}

impl WmeRecord {
    #[inline(always)]
    pub(crate) fn field(&self, field: Field) -> Value {
        match field {
            Field::Identifier => Value::identifier(self.object.raw()),
            Field::Attribute => self.attribute,
            Field::Value => self.value,
        }
    }

    /// The preference that explains it, if any does.
    #[inline(always)]
    pub(crate) fn supporter(&self) -> PreferenceId {
        debug_assert!(self.origin.has_supporter());
        PreferenceId::from_raw(self.cause)
    }

    #[inline(always)]
    pub(crate) fn set_supporter(&mut self, preference: PreferenceId) {
        debug_assert!(self.origin.has_supporter());
        self.cause = preference.raw();
    }

    /// The proposal that an impasse's item stands for. The item holds it.
    pub(crate) fn item_proposal(&self) -> WmeId {
        debug_assert_eq!(self.origin, Origin::Item);
        WmeId::from_raw(self.cause)
    }

    pub(crate) fn set_item_proposal(&mut self, proposal: WmeId) {
        debug_assert_eq!(self.origin, Origin::Item);
        self.cause = proposal.raw();
    }

    /// A sensor's place in the latest reading that has it.
    #[inline(always)]
    pub(crate) fn reading_index(&self) -> Option<usize> {
        (self.origin == Origin::Input).then_some(self.cause as usize)
    }

    #[inline(always)]
    pub(crate) fn set_reading_index(&mut self, index: usize) {
        debug_assert_eq!(self.origin, Origin::Input);
        self.cause = index as u32;
    }

    pub(crate) fn is_present(&self) -> bool {
        self.flags.contains(WmeFlags::PRESENT)
    }
}

/// The object that a value names, if it is an identifier.
#[inline(always)]
pub(crate) fn object_of(value: Value) -> Option<ObjectId> {
    value.as_identifier().map(Handle::from_raw)
}

pub(crate) fn value_of(object: ObjectId) -> Value {
    Value::identifier(object.raw())
}

impl Record for ObjectRecord {
    type Kind = Self;

    fn free_link(&mut self) -> &mut u32 {
        self.proof.raw_mut()
    }
}

impl Record for Slot {
    type Kind = Self;

    fn free_link(&mut self) -> &mut u32 {
        self.next_in_bucket.raw_mut()
    }
}

impl Record for WmeRecord {
    type Kind = Self;

    fn free_link(&mut self) -> &mut u32 {
        self.previous_link.raw_mut()
    }
}

// An agent's size is mostly these.
const _: () = assert!(size_of::<ObjectRecord>() == 32 && size_of::<Slot>() == 32 && size_of::<WmeRecord>() == 72);

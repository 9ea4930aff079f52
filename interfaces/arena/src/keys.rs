//! The keys that the arena adds to those of any body.

use tercel_body::Keys;

/// Their names, in the order of their numbers.
pub(crate) const OWN_KEYS: [&str; 9] =
    ["sleep", "work", "drink", "dance", "draw", "holster", "surrender", "offer", "buy"];

pub(crate) const SLEEP: Keys = Keys::own(0);
pub(crate) const WORK: Keys = Keys::own(1);
pub(crate) const DRINK: Keys = Keys::own(2);
pub(crate) const DANCE: Keys = Keys::own(3);
pub(crate) const DRAW: Keys = Keys::own(4);
pub(crate) const HOLSTER: Keys = Keys::own(5);
pub(crate) const SURRENDER: Keys = Keys::own(6);
pub(crate) const OFFER: Keys = Keys::own(7);
pub(crate) const BUY: Keys = Keys::own(8);

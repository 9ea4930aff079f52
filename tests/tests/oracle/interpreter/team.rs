//! What the agents of a team share.

use std::collections::BTreeMap;

use super::{expressions::Scope, world::World};
use crate::model::{Constant, Name, Reservation, lookup};

/// Something that is reserved: the name of its pool, if it has one, and its key as text.
pub(super) type Hold = (Option<Name>, String);

#[derive(Default)]
pub(crate) struct Team {
    /// Those that have been set.
    pub(super) variables: BTreeMap<Name, Constant>,
    /// What each member held at the end of its last tick, by its number.
    pub(super) holds: BTreeMap<usize, Vec<Hold>>,
}

impl World<'_> {
    /// `None` if its key is missing.
    pub(super) fn hold(&self, Reservation { pool, key }: &Reservation, scope: &Scope) -> Option<Hold> {
        let Some(key) = key else { return Some((*pool, String::new())) };
        Some((*pool, self.label(*self.values(key, scope).first()?)))
    }

    /// Whether the rest of the team leaves a place.
    pub(super) fn is_free(&self, reservation: &Reservation, scope: &Scope) -> bool {
        let places = reservation.pool.and_then(|pool| lookup(&self.file.pools, pool)).map_or(1, |&places| places);
        self.hold(reservation, scope)
            .is_some_and(|hold| self.others_hold.iter().filter(|it| **it == hold).count() < places)
    }
}

//! The commander slot: the last order that a body was given, until it is dismissed.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Senses;

use super::report::{coordinates, rounded};
use crate::body::Moment;

/// An order, from a commander or from the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Order {
    /// Such as `attack`, `defend`, `demolish`, `formation` or `hit-the-dirt`.
    pub name: String,
    /// The name of the one soldier that it is for. Otherwise it is for the whole squad.
    pub to: Option<String>,
    /// The entity that it is about, which the soldier need not see.
    pub target: Option<u32>,
    /// Where that is, or the place that it is about.
    pub position: Option<Vec3>,
}

impl Order {
    /// An order about nothing in particular.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CommanderSlot {
    /// With when it was last given.
    order: Option<Box<(Order, f64)>>,
    /// It goes up for each new order, but not for one that is repeated.
    number: u64,
}

impl CommanderSlot {
    pub(crate) fn receive(&mut self, now: f64, order: &Order) {
        match self.order.as_deref_mut() {
            // A target moves, but another place is another order.
            Some((old, given))
                if old.name == order.name
                    && old.target == order.target
                    && (old.target.is_some() || old.position == order.position) =>
            {
                (old.position, *given) = (order.position, now);
            }
            _ => (self.order, self.number) = (Some(Box::new((order.clone(), now))), self.number + 1),
        }
    }

    pub(crate) fn dismiss(&mut self) {
        self.order = None;
    }

    /// Writes `order` and `commander`.
    pub(crate) fn report<W>(&self, at: &Moment<'_, W>, senses: &mut Senses) {
        let locate = |place: Vec3, senses: &mut Senses| {
            coordinates(place, senses.set("range", rounded(place.distance(at.player.entity.position))));
        };
        if let Some((order, given)) = self.order.as_deref() {
            let senses = &mut senses.member("order", self.number);
            senses.set("name", &*order.name).set("age", rounded((at.now - given) as f32));
            order.target.into_iter().for_each(|id| _ = senses.set("id", id));
            order.position.into_iter().for_each(|place| locate(place, senses));
        }
        if let Some(commander) = at.player.commander {
            let senses = &mut senses.object("commander");
            locate(commander.position, senses.set("id", commander.id));
            senses.set("deadflag", if commander.is_dead { "dead" } else { "alive" });
        }
    }
}

//! The commander slot: the last order that a body was given, until it is dismissed.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Senses;

use super::report::{coordinates, rounded};
use crate::{context::Context, order::Order};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CommanderSlot {
    /// The order, and the time at which it was last given.
    order: Option<Box<(Order, f64)>>,
    /// It goes up for each new order, but not for one that is repeated.
    number: u64,
}

impl CommanderSlot {
    pub(crate) fn receive(&mut self, now: f64, order: &Order) {
        match self.order.as_deref_mut() {
            // An order about an entity is the same order wherever that has moved. One about a place is not.
            Some((old, given))
                if old.name == order.name
                    && old.target == order.target
                    && (old.target.is_some() || old.position == order.position) =>
            {
                old.position = order.position;
                *given = now;
            }
            _ => {
                self.order = Some(Box::new((order.clone(), now)));
                self.number += 1;
            }
        }
    }

    pub(crate) fn dismiss(&mut self) {
        self.order = None;
    }

    /// Writes `order` and `commander`.
    pub(crate) fn report<W>(&self, cx: &Context<'_, W>, senses: &mut Senses) {
        let locate = |place: Vec3, senses: &mut Senses| {
            coordinates(place, senses.set("range", rounded(place.distance(cx.player.entity.position))));
        };
        if let Some((order, given)) = self.order.as_deref() {
            let senses = &mut senses.member("order", self.number);
            senses.set("name", &*order.name).set("age", rounded((cx.now - given) as f32));
            if let Some(id) = order.target {
                senses.set("id", id);
            }
            if let Some(place) = order.position {
                locate(place, senses);
            }
        }
        if let Some(commander) = cx.player.commander {
            let senses = &mut senses.object("commander");
            locate(commander.position, senses.set("id", commander.id));
            senses.set("deadflag", if commander.is_dead { "dead" } else { "alive" });
        }
    }
}

//! Decides what a body senses. Whatever neither a rule nor a log would read is not worked out.

mod commander;
mod hearing;
mod report;
mod sight;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Senses;

pub use self::commander::Order;
use self::{
    commander::CommanderSlot,
    hearing::{Heard, Nerve},
};
pub(crate) use self::{
    report::{coordinates, passage, rounded},
    sight::{Eyes, Group, Sight, Sighting},
};
use crate::{
    body::Moment,
    entity::{Class, Feeling},
    world::World,
};

/// The most touches, and the most messages, in one tick.
const MOST_FEELINGS: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Perception {
    pub(crate) sight: Sight,
    /// Whether a circuit looks out for enemies and projectiles, whatever the rules read.
    pub(crate) has_reflexes: bool,
    pub(crate) slot: CommanderSlot,
    /// By group, whether the rules read it. The servos use no other, so a log that reads all changes nothing.
    is_attended: [bool; Group::ALL.len()],
    sounds: Nerve<Heard>,
    wounds: Nerve<(i32, Option<Vec3>)>,
}

impl Perception {
    /// Returns whether the rules have only now begun to attend to items.
    pub(crate) fn see(&mut self, at: &Moment<'_, impl World>, eyes: &Eyes, senses: &mut Senses) -> bool {
        let knew_items = self.attends(Group::Item);
        for group in Group::ALL {
            let is_attended = senses.rules_read(group.name())
                || match group {
                    Group::Item => senses.rules_read("supply"),
                    // Whoever can aim at enemies must see friends, so as not to shoot them.
                    Group::Friend => self.attends(Group::Enemy) && at.player.entity.team.is_some(),
                    Group::Enemy | Group::Projectile => self.has_reflexes,
                    Group::Object => false,
                };
            if std::mem::replace(&mut self.is_attended[group as usize], is_attended) != is_attended {
                self.sight.forget(group);
            }
            let is_wanted = senses.reads(group.name());
            if (is_attended || is_wanted) && !at.player.entity.is_dead {
                self.sight.look(at, eyes, group);
            }
            if is_wanted {
                self.sight.noticed(at, group).for_each(|sighting| report::sighting(at, sighting, senses));
            }
        }
        !knew_items && self.attends(Group::Item)
    }

    pub(crate) fn attends(&self, group: Group) -> bool {
        self.is_attended[group as usize]
    }

    /// What the servos may use of a group.
    pub(crate) fn attended<W>(&self, at: &Moment<'_, W>, group: Group) -> impl Iterator<Item = &Sighting> {
        self.sight.noticed(at, group).filter(move |_| self.attends(group))
    }

    pub(crate) fn find<W>(&self, at: &Moment<'_, W>, id: u32) -> Option<&Sighting> {
        Group::ALL.into_iter().find_map(|group| self.attended(at, group).find(|sighting| sighting.entity.id == id))
    }

    pub(crate) fn hear(&mut self, at: &Moment<'_, impl World>, senses: &mut Senses) {
        if senses.reads("sound") && !at.player.entity.is_dead {
            hearing::listen(at).for_each(|heard| self.sounds.send(at.now, heard));
        }
        for (number, heard) in std::iter::from_fn(|| self.sounds.receive(at)).enumerate() {
            let mut sound = senses.member("sound", at.key(number));
            sound.set("kind", &*heard.kind).set("loudness", rounded(heard.loudness)).set("friendly", heard.is_friendly);
            report::locate(at, heard.position, heard.position, &mut sound);
            if let Some((miss, aside)) = heard.line_of_fire {
                sound.set("miss", rounded(miss));
                aside.into_iter().for_each(|aside| coordinates(aside, &mut sound.object("aside")));
            }
        }
    }

    pub(crate) fn feel(&mut self, at: &Moment<'_, impl World>, senses: &mut Senses) {
        let (mut total, mut worst, mut touches, mut messages) = (0, (0, None), 0, 0);
        at.world.feelings(at.index, |feeling| match feeling {
            Feeling::Damage { amount, from } => {
                total = amount.saturating_add(total);
                worst = if amount > worst.0 { (amount, from) } else { worst };
            }
            Feeling::Touch { entity, towards } if touches < MOST_FEELINGS && senses.reads("touch") => {
                let kind = match entity {
                    None => "wall",
                    Some(other) if other.class != Class::Actor => "object",
                    Some(other) if at.player.entity.is_with(other.team) => "friend",
                    Some(_) => "enemy",
                };
                report::direction(at, towards, senses.member("touch", touches as u64).set("kind", kind));
                touches += 1;
            }
            Feeling::Message { from, text, is_for_team, sender } if messages < MOST_FEELINGS => {
                let message = &mut senses.member("message", at.key(messages));
                message.set("from", from).set("text", text).set("team", is_for_team);
                sender
                    .into_iter()
                    .for_each(|it| report::locate(at, it.position, it.centre(), message.set("id", it.id)));
                messages += 1;
            }
            Feeling::Order(order) => self.slot.receive(at.now, order),
            _ => {}
        });
        self.slot.report(at, senses);
        if total > 0 {
            self.wounds.send(at.now, (total, worst.1));
        }
        if let Some((amount, from)) = self.wounds.receive(at) {
            let mut damage = senses.member("damage", at.key(0));
            damage.set("amount", amount);
            from.into_iter().for_each(|from| report::direction(at, from, &mut damage));
        }
    }
}

/// Writes `clock`, `self`, `weapon` and `inventory`.
pub(crate) fn know_self(at: &Moment<'_, impl World>, senses: &mut Senses) {
    senses.set("clock", (at.now * 1e6).round() / 1e6);
    if senses.reads("self") {
        report::own(at, &mut senses.object("self"));
    }
    if senses.reads("inventory") {
        at.world.inventory(at.index, |it| {
            _ = senses.member("inventory", it.id.into()).set("name", it.name).set("count", it.count)
        });
    }
    if senses.reads("weapon") {
        at.world.weapons(at.index, |weapon| report::weapon(&weapon, &mut senses.member("weapon", weapon.id.into())));
    }
}

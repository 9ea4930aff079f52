//! Decides what a body senses. Whatever neither a rule nor a log would read is not worked out.

mod commander;
mod hearing;
mod report;
mod sight;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Senses;

use self::{
    commander::CommanderSlot,
    hearing::{DelayLine, Heard},
};
pub(crate) use self::{
    report::{closest_approach, coordinates, rounded},
    sight::{Eyes, Group, Sight, Sighting},
};
use crate::{
    context::Context,
    entity::{Class, Feeling},
    world::World,
};

/// The most touches, and the most messages, in one tick.
const MAX_FEELINGS: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Perception {
    pub(crate) sight: Sight,
    /// Whether a circuit looks out for enemies and projectiles, whatever the rules read.
    pub(crate) has_reflexes: bool,
    pub(crate) slot: CommanderSlot,
    /// By group, whether the rules read it. The servos use no other, so a log that reads all changes nothing.
    is_attended: [bool; Group::ALL.len()],
    sounds: DelayLine<Heard>,
    wounds: DelayLine<(i32, Option<Vec3>)>,
}

impl Perception {
    /// Writes what is in sight. Returns whether the rules have only now begun to attend to items.
    pub(crate) fn see(&mut self, cx: &Context<'_, impl World>, eyes: &Eyes, senses: &mut Senses) -> bool {
        let knew_items = self.attends(Group::Item);
        for group in Group::ALL {
            let is_attended = senses.rules_read(group.name())
                || match group {
                    Group::Item => {
                        ["supply", "returning-supply", "enemy-supply"].iter().any(|name| senses.rules_read(name))
                    }
                    // Whoever can aim at enemies must see friends, so as not to shoot them.
                    Group::Friend => self.attends(Group::Enemy) && cx.player.entity.team.is_some(),
                    Group::Enemy | Group::Projectile => self.has_reflexes,
                    Group::Object => false,
                };
            if self.attends(group) != is_attended {
                self.is_attended[group as usize] = is_attended;
                self.sight.forget(group);
            }
        }
        let is_read = Group::ALL.map(|group| senses.reads(group.name()));
        if !cx.player.entity.is_dead {
            self.sight.look(cx, eyes, Group::ALL.map(|group| self.attends(group) || is_read[group as usize]));
        }
        for group in Group::ALL.into_iter().filter(|&group| is_read[group as usize]) {
            for sighting in self.sight.noticed(cx, group) {
                report::sighting(cx, sighting, senses);
            }
        }
        !knew_items && self.attends(Group::Item)
    }

    pub(crate) fn attends(&self, group: Group) -> bool {
        self.is_attended[group as usize]
    }

    /// What the servos may use of a group.
    pub(crate) fn attended<W>(&self, cx: &Context<'_, W>, group: Group) -> impl Iterator<Item = &Sighting> {
        self.sight.noticed(cx, group).filter(move |_| self.attends(group))
    }

    pub(crate) fn find<W>(&self, cx: &Context<'_, W>, id: u32) -> Option<&Sighting> {
        Group::ALL.into_iter().find_map(|group| self.attended(cx, group).find(|sighting| sighting.entity.id == id))
    }

    /// Writes `sound`, and tells `pickup` where each item seems to have been taken.
    pub(crate) fn hear(&mut self, cx: &Context<'_, impl World>, senses: &mut Senses, mut pickup: impl FnMut(Vec3)) {
        if senses.reads("sound") && !cx.player.entity.is_dead {
            for heard in hearing::listen(cx) {
                self.sounds.send(cx, hearing::MAX_HEARD, heard);
            }
        }
        for (number, heard) in std::iter::from_fn(|| self.sounds.receive(cx)).enumerate() {
            // What is heard only for a log must change nothing.
            if heard.kind == "pickup" && senses.rules_read("sound") {
                pickup(heard.position);
            }
            let mut sound = senses.member("sound", cx.key(number));
            sound.set("kind", &*heard.kind).set("loudness", rounded(heard.loudness)).set("friendly", heard.is_friendly);
            report::locate(cx, heard.position, heard.position, &mut sound);
            if let Some((miss, aside)) = heard.line_of_fire {
                sound.set("miss", rounded(miss));
                if let Some(aside) = aside {
                    coordinates(aside, &mut sound.object("aside"));
                }
            }
        }
    }

    /// Writes `touch`, `message`, `damage` and the commander slot.
    pub(crate) fn feel(&mut self, cx: &Context<'_, impl World>, senses: &mut Senses) {
        let mut total = 0;
        let mut worst = (0, None);
        let mut touches = 0;
        let mut messages = 0;
        cx.world.feelings(cx.index, |feeling| match feeling {
            Feeling::Damage { amount, from } => {
                total = amount.saturating_add(total);
                if amount > worst.0 {
                    worst = (amount, from);
                }
            }
            Feeling::Touch { entity, towards } if touches < MAX_FEELINGS && senses.reads("touch") => {
                let kind = match entity {
                    None => "wall",
                    Some(other) if other.class != Class::Actor => "object",
                    Some(other) if cx.player.entity.is_with(other.team) => "friend",
                    Some(_) => "enemy",
                };
                report::direction(cx, towards, senses.member("touch", touches as u64).set("kind", kind));
                touches += 1;
            }
            Feeling::Message { from, text, is_for_team, sender } if messages < MAX_FEELINGS => {
                let message = &mut senses.member("message", cx.key(messages));
                message.set("from", from).set("text", text).set("team", is_for_team);
                if let Some(sender) = sender {
                    report::locate(cx, sender.position, sender.centre(), message.set("id", sender.id));
                }
                messages += 1;
            }
            Feeling::Order(order) => self.slot.receive(cx.now, order),
            _ => {}
        });
        self.slot.report(cx, senses);
        if total > 0 {
            self.wounds.send(cx, 1, (total, worst.1));
        }
        if let Some((amount, from)) = self.wounds.receive(cx) {
            let mut damage = senses.member("damage", cx.key(0));
            damage.set("amount", amount);
            if let Some(from) = from {
                report::direction(cx, from, &mut damage);
            }
        }
    }
}

/// Writes `clock`, `self`, `weapon` and `inventory`.
pub(crate) fn report_self(cx: &Context<'_, impl World>, senses: &mut Senses) {
    senses.set("clock", (cx.now * 1e6).round() / 1e6);
    if senses.reads("self") {
        report::own(cx, &mut senses.object("self"));
    }
    if senses.reads("inventory") {
        cx.world.inventory(cx.index, |it| {
            senses.member("inventory", it.id.into()).set("name", it.name).set("count", it.count);
        });
    }
    if senses.reads("weapon") {
        cx.world.weapons(cx.index, |weapon| report::weapon(&weapon, &mut senses.member("weapon", weapon.id.into())));
    }
}

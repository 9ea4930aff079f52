//! One bot's client: its world in a frame, and the buttons that it presses.

use tercel::{
    Turn,
    body::{Carried, Class, Controls, Details, Entity, Feeling, Keys, Player, Sound, Terrain, Vec3, Weapon, World},
};
use tercel_quake::ChatMessage;

use crate::{
    METRE,
    foreign::abi::UserCommand,
    frame::{DUCKED, Frame, Thing},
    level::Level,
    network::Network,
    status::Status,
    things::{USABLE, WEAPON_TYPES},
};

const ATTACK: u8 = 1;
const USE: u8 = 2;
pub(crate) const ANY_KEY: u8 = 128;
/// What a client sends for a key, walking and running.
const PACES: [i16; 2] = [200, 400];
/// The height of the eyes, standing and ducked.
const EYES: [f32; 2] = [46.0 / METRE, 22.0 / METRE];
/// A frame's milliseconds: one to turn and fire in, and the rest to move in, in steps as short as a client's.
pub(crate) const STEPS: [u8; 4] = [1, 33, 33, 33];

pub(crate) type Bot = tercel_quake::Bot<Client>;

#[derive(Debug, Default)]
pub(crate) struct Client {
    pub(crate) status: Status,
    pub(crate) messages: Vec<ChatMessage>,
    /// The item that it has taken in hand.
    chosen: Option<u32>,
}

/// A frame as one bot's [`World`].
struct View<'a> {
    own: &'a Thing,
    frame: &'a Frame,
    level: &'a Level<'a>,
    status: &'a Status,
    messages: &'a [ChatMessage],
    commander: Option<u32>,
}

pub(crate) fn take_turn(bot: &mut Bot, frame: &Frame, level: &Level<'_>, turn: &mut Turn<'_>) {
    let Bot { slot, body, commander, controls, client: Client { status, messages, .. }, .. } = bot;
    let Some(own) = slot.and_then(|slot| frame.find(slot as u32)).filter(|_| !status.is_frozen()) else { return };
    let view = View { own, frame, level, status, messages, commander: *commander };
    turn.sense(|senses| body.sense(&view, senses));
    turn.act(|command| body.command(&view, command));
    *controls = Some(body.drive(&view));
}

impl Client {
    /// One of this frame's commands. The game fires at once when the trigger is newly down, and otherwise only after all
    /// have moved. So the trigger comes up in the last step, and the first fires where the bot aimed from.
    pub(crate) fn user_command(&self, controls: &Controls, step: usize) -> UserCommand {
        let state = &self.status.state;
        let is_down = |keys| controls.keys.intersects(keys);
        let pace = PACES[usize::from(is_down(Keys::RUN))];
        let along = |more, less| (i16::from(is_down(more)) - i16::from(is_down(less))) * pace;
        let angles =
            [(state.view_angles[0] - controls.pitch).clamp(-89.0, 89.0), state.view_angles[1] + controls.yaw, 0.0];
        let short =
            |axis: usize| (angles[axis] * 65_536.0 / 360.0) as i32 - i32::from(state.movement.delta_angles[axis]);
        let fires = is_down(Keys::FIRE) && step + 1 < STEPS.len();
        UserCommand {
            milliseconds: STEPS[step],
            buttons: if fires { ATTACK } else { 0 } | if is_down(Keys::USE) { USE } else { 0 },
            angles: std::array::from_fn(|axis| short(axis) as i16),
            moves: [
                along(Keys::FORWARD, Keys::BACKWARD),
                along(Keys::RIGHT, Keys::LEFT),
                along(Keys::UP | Keys::JUMP, Keys::DOWN | Keys::CROUCH),
            ],
            ..UserCommand::default()
        }
    }

    /// What a player would do at the console, or by a key that is bound to it.
    pub(crate) fn type_commands(&mut self, slot: usize, controls: &Controls, network: &mut Network) {
        self.chosen = controls.item.or(self.chosen);
        let weapon = controls.primary.and_then(|id| Some(WEAPON_TYPES.get(id as usize)?.item));
        let item = self.chosen.filter(|_| controls.keys.contains(Keys::USE_INVENTORY));
        let item = item.and_then(|id| Some(USABLE.get(id as usize)?.0));
        for item in [weapon, item].into_iter().flatten() {
            network.queue_command(slot, "use", item);
        }
        if let Some(gesture) = &controls.wave {
            network.queue_command(slot, "wave", &gesture.to_string());
        }
        if let Some(speech) = &controls.speech {
            network.queue_command(slot, if speech.is_for_team { "say_team" } else { "say" }, &speech.text);
        }
        if self.status.is_inventory_due() {
            // The first opens the inventory, which is when the game sends it, and the second shuts it.
            for _ in 0..2 {
                network.queue_command(slot, "inven", "");
            }
        }
    }
}

impl Terrain for View<'_> {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.level.ray(from, to)
    }

    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        self.level.step(from, to)
    }

    fn has_room(&self, from: Vec3, to: Vec3) -> bool {
        self.level.has_room(from, to)
    }

    fn is_water(&self, at: Vec3) -> bool {
        self.level.is_water(at)
    }

    fn is_ladder(&self, from: Vec3, to: Vec3) -> bool {
        self.level.is_ladder(from, to)
    }
}

impl World for View<'_> {
    fn player(&self, _: usize) -> Player<'_> {
        let mut own = Player::new(self.own.entity);
        let status = self.status;
        own.details = self.own.details();
        own.details.health = Some(status.health());
        own.details.weapon = status.gun.map(|gun| gun.name);
        own.eye = EYES[usize::from(status.state.movement.flags & DUCKED != 0)];
        own.armour = Some(status.armour());
        own.frags = Some(status.frags());
        own.is_on_ground = Some(status.is_on_ground());
        let commander = self.commander.and_then(|id| self.frame.find(id)).map(|thing| thing.entity);
        own.commander = commander.filter(|it| it.team.is_some() && it.team == own.entity.team);
        own
    }

    fn entities(&self, class: Class, _: Vec3, _: f32, visit: impl FnMut(Entity)) {
        self.frame.things.iter().map(|thing| thing.entity).filter(|entity| entity.class == class).for_each(visit);
    }

    fn details(&self, entity: &Entity) -> Details<'_> {
        self.frame.find(entity.id).map(Thing::details).unwrap_or_default()
    }

    fn weapons<'a>(&'a self, _: usize, visit: impl FnMut(Weapon<'a>)) {
        self.status.weapons().for_each(visit);
    }

    fn inventory<'a>(&'a self, _: usize, visit: impl FnMut(Carried<'a>)) {
        self.status.usable().for_each(visit);
    }

    fn sounds(&self, _: Vec3, visit: impl FnMut(Sound)) {
        self.frame.sounds.iter().copied().for_each(visit);
    }

    fn feelings<'a>(&'a self, _: usize, mut visit: impl FnMut(Feeling<'a>)) {
        if let Some((amount, from)) = self.status.wound {
            visit(Feeling::Damage { amount, from });
        }
        self.messages.iter().for_each(|message| visit(message.feeling()));
    }
}

//! One bot's client: what it knows of its own player, and the commands that it sends for a body's controls.

use tercel_body::{Carried, Controls, Keys, Rotation, Vec3, Weapon, orientation};
use tercel_quake::ChatMessage;

use crate::{
    state::{PlayerState, UserCommand},
    things::{HOLDABLE, WEAPON_TYPES},
};

/// A command's buttons.
const ATTACK: i32 = 1;
const USE_HOLDABLE: i32 = 4;
const GESTURE: i32 = 8;
const WALKING: i32 = 16;
/// What a client sends for a key, walking and running.
const PACES: [f32; 2] = [64.0, 127.0];

#[derive(Clone, Debug, Default)]
pub(crate) struct Client {
    pub(crate) state: PlayerState,
    /// The weapon that it has asked for, which every command must name.
    weapon: i32,
    /// The health and armour lost in the last frame, and where that came from.
    pub(crate) wound: Option<(i32, Option<Vec3>)>,
    /// What has been said to it since its last turn, each with the speaker's slot.
    pub(crate) chat: Vec<(usize, ChatMessage)>,
    /// The slot of the player whose orders it takes.
    pub(crate) commander: Option<usize>,
}

impl Client {
    pub(crate) fn read(&mut self, state: PlayerState) {
        let before = std::mem::replace(&mut self.state, state);
        if before.lives != state.lives {
            self.weapon = state.weapon;
        }
        // Health and armour above 100 run down by one a second, which is no wound.
        let lost = |before: i32, now: i32| (before - now - i32::from(before > 100)).max(0);
        let amount = lost(before.health, state.health) + lost(before.armour, state.armour);
        let [pitch, yaw] = state.damage_angles.map(|angle| angle as f32 * 360.0 / 256.0);
        let from = (state.damage_angles != [255; 2]).then(|| -orientation(yaw, -pitch).ahead());
        self.wound = (amount > 0 && before.lives == state.lives && before.health > 0).then_some((amount, from));
    }

    pub(crate) fn weapons(&self) -> impl Iterator<Item = Weapon<'_>> {
        WEAPON_TYPES.iter().filter(|it| self.state.weapons >> it.number & 1 != 0).map(|it| {
            let mut weapon = it.carried(self.state.ammo[it.number as usize]);
            weapon.is_selected = it.number == self.weapon;
            weapon
        })
    }

    pub(crate) fn holdable(&self) -> Option<Carried<'static>> {
        HOLDABLE
            .iter()
            .find(|(number, _)| *number == self.state.holdable)
            .map(|&(number, name)| Carried::new(number as u32, name, 1))
    }

    /// Two commands, which bring its player up to a time. The first takes a millisecond, so that it turns and fires from
    /// where it aimed, and the second is for moving.
    pub(crate) fn commands(&mut self, controls: &Controls, time: i32) -> [UserCommand; 2] {
        self.weapon = controls.primary.map_or(self.weapon, |id| id as i32);
        let state = &self.state;
        let is_down = |keys| controls.keys.intersects(keys);
        let button = |is_pressed: bool, bit: i32| i32::from(is_pressed) * bit;
        let buttons = button(is_down(Keys::FIRE), ATTACK)
            | button(is_down(Keys::USE_INVENTORY), USE_HOLDABLE)
            | button(controls.wave.is_some(), GESTURE)
            | button(!is_down(Keys::RUN), WALKING);
        let view = [(state.view_angles.x - controls.pitch).clamp(-87.0, 87.0), state.view_angles.y + controls.yaw, 0.0];
        let angles = std::array::from_fn(|axis| {
            ((view[axis] * 65_536.0 / 360.0).round() as i32 - state.delta_angles[axis]) & 0xFFFF
        });
        // The game takes the speed from the largest of the three, and only the direction from the rest.
        let way = controls.walking(orientation(0.0, 0.0));
        let way = way / way.abs().max_element().max(f32::EPSILON);
        let up = f32::from(is_down(Keys::UP | Keys::JUMP)) - f32::from(is_down(Keys::DOWN | Keys::CROUCH));
        let moves = [way.x, -way.y, up].map(|amount| (amount * PACES[usize::from(is_down(Keys::RUN))]).round() as i8);
        let command = UserCommand { time, angles, buttons, weapon: self.weapon as u8, moves };
        [UserCommand { time: (state.command_time + 1).min(time), ..command }, command]
    }
}

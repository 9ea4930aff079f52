//! Turns a body's controls into ViZDoom's buttons.

use tercel_body::{Controls, Keys};

use crate::TICS;

/// Degrees a tic.
pub(crate) const FASTEST_TURN: f32 = 10.0;
/// The smallest turn that Doom tells apart. It rounds down to these, which must not take a turn past the limit.
const NOTCH: f32 = 360.0 / 65_536.0;

pub(crate) const TURN: &str = "TURN_LEFT_RIGHT_DELTA";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Button {
    Key(Keys),
    Turn,
    Look,
    Slot(u32),
    Unused,
}

impl Button {
    fn named(name: &str) -> Self {
        Self::Key(match name {
            "MOVE_FORWARD" => Keys::FORWARD,
            "MOVE_BACKWARD" => Keys::BACKWARD,
            "MOVE_LEFT" => Keys::LEFT,
            "MOVE_RIGHT" => Keys::RIGHT,
            "SPEED" => Keys::RUN,
            "ATTACK" => Keys::FIRE,
            "ALTATTACK" => Keys::FIRE_SECONDARY,
            "USE" => Keys::USE,
            "JUMP" => Keys::JUMP,
            "CROUCH" => Keys::CROUCH,
            TURN => return Self::Turn,
            "LOOK_UP_DOWN_DELTA" => return Self::Look,
            _ => {
                let slot = name.strip_prefix("SELECT_WEAPON").and_then(|slot| slot.parse().ok());
                return slot.map_or(Self::Unused, Self::Slot);
            }
        })
    }
}

/// The buttons that a game has, in its order.
#[derive(Clone, Debug)]
pub(crate) struct Buttons {
    all: Vec<Button>,
    /// The slot that was last asked for, and the tics until it can be asked for again. A second press while the weapon
    /// is coming up would go on to the next weapon of that slot.
    asked: (u32, u32),
}

impl Buttons {
    pub(crate) fn new(names: &[String]) -> Self {
        Self { all: names.iter().map(|name| Button::named(name)).collect(), asked: (0, 0) }
    }

    pub(crate) fn keys(&self) -> Keys {
        let keys = |button: &Button| match *button {
            Button::Key(key) => key,
            Button::Turn => Keys::TURN_LEFT | Keys::TURN_RIGHT,
            Button::Look => Keys::LOOK_UP | Keys::LOOK_DOWN,
            Button::Slot(_) | Button::Unused => Keys::empty(),
        };
        self.all.iter().map(keys).collect()
    }

    pub(crate) fn can_select(&self, slot: u32) -> bool {
        self.all.contains(&Button::Slot(slot))
    }

    /// A value for each button.
    pub(crate) fn press(&mut self, controls: &Controls) -> Vec<f32> {
        self.asked.1 = self.asked.1.saturating_sub(1);
        let slot = controls.primary.filter(|&slot| slot != self.asked.0 || self.asked.1 == 0);
        self.asked = slot.map_or(self.asked, |slot| (slot, TICS));
        let mouse = |degrees: f32| degrees.clamp(NOTCH - FASTEST_TURN, FASTEST_TURN - NOTCH);
        let value = |button: &Button| match *button {
            Button::Key(key) => controls.keys.contains(key).into(),
            // Doom's mouse turns to the right.
            Button::Turn => mouse(-controls.yaw),
            Button::Look => mouse(controls.pitch),
            Button::Slot(own) => (slot == Some(own)).into(),
            Button::Unused => 0.0,
        };
        self.all.iter().map(value).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_are_capped_and_a_slot_is_pressed_once_while_its_weapon_comes_up() {
        let mut buttons = Buttons::new(&["ATTACK", "TURN_LEFT", TURN, "SELECT_WEAPON3"].map(String::from));
        assert_eq!(buttons.keys(), Keys::FIRE | Keys::TURN_LEFT | Keys::TURN_RIGHT);
        let mut controls = Controls::default();
        controls.keys = Keys::FIRE | Keys::TURN_LEFT;
        controls.yaw = 90.0;
        controls.primary = Some(3);
        let tics: Vec<_> = (0..TICS).map(|_| buttons.press(&controls)).collect();
        assert_eq!(tics[0], [1.0, 0.0, NOTCH - 10.0, 1.0]);
        assert!(tics[1..].iter().all(|values| values[3] == 0.0));
        assert_eq!(buttons.press(&controls)[3], 1.0);
    }
}

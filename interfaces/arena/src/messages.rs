//! What players tell one another: speech, radio, gestures and orders.

use tercel_api::{Events, PLAYER_COLOURS};
use tercel_body::{Controls, Keys, Order, Speech};

use crate::{
    fighter::{INBOX, Life},
    state::{EARSHOT, MatchState},
};

/// What was said in the last tick. A player's inbox holds indices into it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Messages {
    /// Each with its speaker.
    said: Vec<(usize, Speech)>,
    /// How many of them each team has had on its radio.
    radio_calls: [usize; PLAYER_COLOURS.len()],
}

impl Messages {
    pub(crate) fn clear(&mut self) {
        self.said.clear();
        self.radio_calls.fill(0);
    }

    /// The message at an index that an inbox holds, with its speaker.
    pub(crate) fn get(&self, index: u32) -> &(usize, Speech) {
        &self.said[index as usize]
    }

    /// Passes on whatever a player's controls tell the others, which includes that it leaves.
    pub(crate) fn send(&mut self, state: &mut MatchState, player: usize, controls: &Controls, events: &mut Events) {
        if let Some(gesture) = controls.wave {
            events.tell(player, format!("made gesture {gesture}"));
        }
        if controls.keys.contains(Keys::DISCONNECT) {
            state.fighters[player].life = Life::Gone;
            events.tell(player, "left");
        }
        for order in &controls.orders {
            give_order(state, player, order);
        }
        if let Some(speech) = &controls.speech {
            events
                .tell(player, format!("said{}: {}", if speech.is_for_team { " to the team" } else { "" }, speech.text));
            self.deliver(state, player, speech);
        }
    }

    /// A player whose inbox is full misses the message.
    fn deliver(&mut self, state: &mut MatchState, player: usize, speech: &Speech) {
        let index = self.said.len() as u32;
        self.said.push((player, speech.clone()));
        if !speech.is_for_team {
            state.make_aimed_sound("voice", player, EARSHOT);
            let place = state.fighters[player].motion.position;
            for other in state.fighter_grid.near(place, EARSHOT).filter(|&other| other != player) {
                _ = state.fighters[other].inbox.try_push(index);
            }
            return;
        }
        let Some(team) = state.fighters[player].team else { return };
        // Each call takes a pass over all the players, so those that no inbox could hold are dropped first.
        let calls = &mut self.radio_calls[team as usize];
        if *calls >= INBOX {
            return;
        }
        *calls += 1;
        for (other, fighter) in state.fighters.iter_mut().enumerate() {
            if other != player && fighter.team == Some(team) {
                _ = fighter.inbox.try_push(index);
            }
        }
    }
}

/// Gives an order to those whom `leader` leads, or to the one of them that it names.
fn give_order(state: &mut MatchState, leader: usize, order: &Order) {
    for soldier in state.fighters.iter_mut().take(state.cast_size) {
        if soldier.person.leader == Some(leader) && order.is_for(&soldier.name) {
            soldier.person.order = Some(order.clone());
        }
    }
}

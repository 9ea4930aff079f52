//! What players tell one another: speech, radio, gestures and orders.

use tercel_api::{Events, Feedback};
use tercel_body::{Controls, Keys, Order};

use crate::{
    arena::{Arena, EARSHOT},
    cast::{Due, Word},
    fighter::{INBOX, Life},
};

impl Arena {
    pub(crate) fn signal(&mut self, player: usize, controls: &Controls, events: &mut Events) {
        if let Some(gesture) = controls.wave {
            events.tell(player, format!("made gesture {gesture}"));
        }
        if controls.keys.contains(Keys::DISCONNECT) {
            self.fighters[player].life = Life::Gone;
            events.tell(player, "left");
        }
        controls.orders.iter().for_each(|order| self.command(player, order));
        let Some(speech) = &controls.speech else { return };
        events.tell(player, format!("said{}: {}", if speech.is_for_team { " to the team" } else { "" }, speech.text));
        let (number, speaker) = (self.messages.len() as u32, &self.fighters[player]);
        let (team, place) = (speaker.team, speaker.motion.position);
        self.messages.push((player, speech.clone()));
        if !speech.is_for_team {
            self.aimed_sound("voice", player, EARSHOT);
            for other in self.fighter_grid.near(place, EARSHOT).filter(|&other| other != player) {
                _ = self.fighters[other].inbox.try_push(number);
            }
        } else if let Some(calls) =
            team.map(|team| &mut self.radio_calls[team as usize]).filter(|calls| **calls < INBOX)
        {
            // Nobody could take in more, and each call goes past every player.
            *calls += 1;
            let mates =
                self.fighters.iter_mut().enumerate().filter(|(other, mate)| *other != player && mate.team == team);
            mates.for_each(|(_, mate)| _ = mate.inbox.try_push(number));
        }
    }

    /// A squad is those whose leader the player is.
    fn command(&mut self, player: usize, order: &Order) {
        let cast = self.fighters.iter_mut().take(self.cast_size);
        for soldier in
            cast.filter(|it| it.person.leader == Some(player) && order.to.as_ref().is_none_or(|to| *to == it.name))
        {
            soldier.person.order = Some(order.clone());
        }
    }

    /// Gives the host's orders and rewards for this tick. Its orders come after any commander's.
    pub(crate) fn cue(&mut self, events: &mut Events) {
        while let Some(Due { to, word, .. }) = self.cues.pop_if(|due| due.tick <= self.tick) {
            match word {
                Word::Order(mut order) => {
                    let target = order.target.and_then(|target| self.fighters.get(target as usize));
                    order.position = order.position.or(target.map(|target| target.motion.position));
                    to.iter().for_each(|&player| self.fighters[player].person.order = Some(order.clone()));
                }
                Word::Reward(reward) => to.iter().for_each(|&player| events.judge(player, Feedback::Reward(reward))),
            }
        }
    }
}

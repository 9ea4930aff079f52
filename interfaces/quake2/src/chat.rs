//! What is said to a bot, and the orders in it.

use tercel::body::{Entity, Order, Terrain, Vec3};

use crate::frame::Thing;

/// How far off a person can point.
const POINTING: f32 = 100.0;

#[derive(Clone, Debug)]
pub(crate) struct ChatMessage {
    pub(crate) from: String,
    pub(crate) text: String,
    pub(crate) is_for_team: bool,
}

impl ChatMessage {
    /// The game prints `name: text`, or `(name): text` to a team.
    pub(crate) fn new(speaker: &Thing, line: &str) -> Option<Self> {
        let from = speaker.details().name?;
        let to_all = line.strip_prefix(&format!("{from}: "));
        let to_team = line.strip_prefix(&format!("({from}): "));
        Some(Self { from: from.into(), text: to_all.or(to_team)?.trim().into(), is_for_team: to_all.is_none() })
    }

    /// The name of the order that it gives the bot of this name. One that starts with a name is for that bot alone.
    fn order_name(&self, bot: &str) -> Option<&'static str> {
        let words = |text: &str| -> Vec<_> {
            let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
            words.map(str::to_lowercase).collect()
        };
        let said = words(&self.text);
        let phrases = [said.strip_prefix(&words(bot)[..]), Some(&said[..])];
        phrases.into_iter().flatten().find_map(|phrase| match &*phrase.join(" ") {
            "follow me" => Some("formation"),
            "hold here" => Some("defend"),
            "attack" => Some("attack"),
            "at ease" => Some("at-ease"),
            _ => None,
        })
    }

    /// `defend` is about where the speaker stands, and `attack` about where the speaker is looking.
    pub(crate) fn order(&self, bot: &str, speaker: &Entity, terrain: &impl Terrain) -> Option<Order> {
        let mut order = Order::new(self.order_name(bot)?);
        order.position = match &*order.name {
            "defend" => Some(speaker.position),
            "attack" => {
                let eyes = speaker.position + Vec3::Z * 0.82 * speaker.height;
                let way = speaker.orientation * Vec3::X;
                let reach = POINTING * terrain.ray(eyes, eyes + way * POINTING).unwrap_or(1.0);
                let short = eyes + way * (reach - 1.0).max(0.0);
                Some(short - Vec3::Z * POINTING * terrain.ray(short, short - Vec3::Z * POINTING).unwrap_or(0.0))
            }
            _ => None,
        };
        Some(order)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_is_the_whole_of_what_is_said_but_for_a_name() {
        for (text, order) in [
            ("Follow me!", Some("formation")),
            ("bot-1, hold  here.", Some("defend")),
            ("BOT-1: attack", Some("attack")),
            ("bot-12 attack", None),
            ("do not attack", None),
            ("", None),
        ] {
            let message = ChatMessage { from: String::new(), text: text.into(), is_for_team: true };
            assert_eq!(message.order_name("bot-1"), order, "{text}");
        }
    }
}

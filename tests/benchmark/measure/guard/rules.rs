//! The built-in `guard`, driven as a game would drive it.

use tercel::{Agent, KnowledgeBase, Status, Symbol, Until};

use super::story::{Orders, Situation};

pub(super) fn recruit(knowledge: &KnowledgeBase, seed: u64) -> Agent {
    Agent::new(knowledge, seed).selective()
}

pub(super) fn tick(agent: &mut Agent, clock: usize, situation: &Situation) -> Orders {
    agent.sense(|senses| {
        senses
            .set("clock", clock as f64)
            .set("health", situation.health)
            .set("at-alarm", situation.at_alarm)
            .set("alarm-ringing", situation.alarm_ringing);
        if let Some(intruder) = &situation.intruder {
            senses
                .object("intruder")
                .set("name", &*intruder.name)
                .set("distance", intruder.distance)
                .set("attacking", intruder.attacking)
                .set("entering", intruder.entering)
                .set("rude", intruder.rude);
        }
    });
    agent.step(Until::Settled, &mut ());
    let mut orders = Orders::default();
    agent.take_commands(|command| {
        let order = match command.name().as_text() {
            Some("stand") => &mut orders.stand,
            Some("aim") => &mut orders.aim,
            Some("shout") => &mut orders.shout,
            Some("strike") => &mut orders.strike,
            Some("run") if command.get("to") == Some(Symbol::Text("alarm")) => &mut orders.run_to_alarm,
            Some("run") => &mut orders.run_to_intruder,
            Some("pull-alarm") => &mut orders.pull_alarm,
            _ => return Status::Error,
        };
        *order = true;
        Status::Complete
    });
    orders
}

//! The guard's sensors and commands.

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Post {
    clock: f64,
    intruder: Option<Intruder>,
    at_alarm: bool,
    alarm_ringing: bool,
    health: f32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Intruder {
    name: String,
    distance: f32,
    attacking: bool,
    entering: bool,
    rude: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Deed {
    Stand {},
    Aim { at: String },
    Run { to: String },
    Strike {},
    PullAlarm {},
    Shout { words: String },
}

//! The guard as a state machine in plain Rust.

use super::story::{Guard, Orders, Situation};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PlainGuard {
    Standing,
    Fighting,
    RunningToAlarm,
    PullingAlarm,
}

impl Guard for PlainGuard {
    fn new() -> Self {
        Self::Standing
    }

    fn tick(&mut self, situation: &Situation, mut toss: impl FnMut() -> bool) -> Orders {
        let before = *self;
        let go_to_alarm = if situation.at_alarm { Self::PullingAlarm } else { Self::RunningToAlarm };
        *self = match before {
            Self::PullingAlarm if !situation.alarm_ringing => before,
            Self::RunningToAlarm if !situation.alarm_ringing => go_to_alarm,
            _ if situation.needs_help() => go_to_alarm,
            Self::Fighting if situation.intruder.is_some() => before,
            _ if situation.could_raise_alarm() && toss() => go_to_alarm,
            _ if situation.is_provoked() => Self::Fighting,
            _ => Self::Standing,
        };
        let (is_new, strike, none) = (*self != before, situation.is_in_reach(), Orders::default());
        match self {
            Self::Standing => Orders { stand: true, ..none },
            Self::Fighting => Orders { aim: true, shout: is_new, strike, run_to_intruder: !strike, ..none },
            Self::RunningToAlarm => Orders { run_to_alarm: true, ..none },
            Self::PullingAlarm => Orders { pull_alarm: is_new, ..none },
        }
    }
}

//! The guard as a behaviour tree of the crate `bonsai-bt`.

use bonsai_bt::{
    ActionArgs, BT,
    Behavior::{Action, Select, Sequence, WaitForever, WhenAll, While},
    Event, Status, UpdateArgs,
};

use super::story::{Guard, Orders, Situation};

pub(super) struct TreeGuard(BT<Leaf, ()>);

#[derive(Clone, Copy)]
enum Leaf {
    ChoosesAlarm,
    UntilAlarmRings,
    RunToAlarm,
    PullAlarm,
    IsProvoked,
    Shout,
    UntilFightEnds,
    Aim,
    StrikeIfInReach,
    CloseIn,
    StandUntilProvoked,
}

impl Guard for TreeGuard {
    /// Each branch keeps running for as long as it applies, since the crate copies a subtree whenever it enters one.
    fn new() -> Self {
        let until = |end, body| While(Box::new(Action(end)), body);
        let ring = until(Leaf::UntilAlarmRings, vec![Action(Leaf::RunToAlarm), Action(Leaf::PullAlarm), WaitForever]);
        let attack = Select(vec![Action(Leaf::StrikeIfInReach), Action(Leaf::CloseIn)]).memory(false);
        let fight = until(Leaf::UntilFightEnds, vec![WhenAll(vec![Action(Leaf::Aim), attack])]);
        let choice = Select(vec![
            Sequence(vec![Action(Leaf::ChoosesAlarm), ring]),
            Sequence(vec![Action(Leaf::IsProvoked), Action(Leaf::Shout), fight]),
            Action(Leaf::StandUntilProvoked),
        ]);
        Self(BT::new(While(Box::new(WaitForever), vec![choice]), ()))
    }

    fn tick(&mut self, situation: &Situation, mut toss: impl FnMut() -> bool) -> Orders {
        let check = |holds| if holds { Status::Success } else { Status::Failure };
        let until = |is_done| if is_done { Status::Success } else { Status::Running };
        let give = |order: &mut bool, status| {
            *order = true;
            status
        };
        let mut orders = Orders::default();
        self.0.tick(&Event::from(UpdateArgs { dt: 1.0 }), &mut |leaf: ActionArgs<Event, Leaf>, _| {
            let status = match leaf.action {
                Leaf::ChoosesAlarm => check(situation.needs_help() || situation.could_raise_alarm() && toss()),
                Leaf::UntilAlarmRings => until(situation.alarm_ringing),
                Leaf::RunToAlarm if situation.at_alarm => Status::Success,
                Leaf::RunToAlarm => give(&mut orders.run_to_alarm, Status::Running),
                Leaf::PullAlarm => give(&mut orders.pull_alarm, Status::Success),
                Leaf::IsProvoked => check(situation.is_provoked()),
                Leaf::Shout => give(&mut orders.shout, Status::Success),
                Leaf::UntilFightEnds => until(situation.intruder.is_none() || situation.needs_help()),
                Leaf::Aim => give(&mut orders.aim, Status::Running),
                Leaf::StrikeIfInReach if situation.is_in_reach() => give(&mut orders.strike, Status::Running),
                Leaf::StrikeIfInReach => Status::Failure,
                Leaf::CloseIn => give(&mut orders.run_to_intruder, Status::Running),
                Leaf::StandUntilProvoked if situation.is_provoked() => Status::Success,
                Leaf::StandUntilProvoked => give(&mut orders.stand, Status::Running),
            };
            (status, leaf.dt)
        });
        orders
    }
}

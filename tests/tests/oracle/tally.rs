//! Counts of what the compared ticks had in them, so that the test cannot pass by comparing too little.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Event {
    Tick,
    TickWithSeveralLanes,
    TickWithThreeLevels,
    Command,
    ActionLeftOut,
    Start,
    Done,
    DoneAtOnce,
    Interruption,
    EndingWithoutArgument,
    WinnerThatNeverStarted,
    Once,
    OnceBeforeChoice,
    Cooldown,
    SkippedStep,
    NextTaken,
    FinishedScript,
    NewRecord,
    Return,
    Expiry,
    Eviction,
    Forgetting,
    Settling,
    Restoration,
    CompleteCommand,
    FailedCommand,
    Timeout,
    Failure,
    FailureFromBelow,
    UnableStep,
    Retry,
    NextAlternative,
    LoopMember,
    Resumption,
    FinishedWait,
    Staying,
    Handling,
    Note,
    Reservation,
    NewReservation,
}

/// How often each event must come about in a hundred cases. Most are about half of what the generator gives.
pub(crate) const FEWEST: &[(Event, u64)] = &[
    (Event::Tick, 3_000),
    (Event::TickWithSeveralLanes, 220),
    (Event::TickWithThreeLevels, 170),
    (Event::Command, 6_000),
    (Event::ActionLeftOut, 350),
    (Event::Start, 1_400),
    (Event::Done, 800),
    (Event::DoneAtOnce, 450),
    (Event::Interruption, 550),
    (Event::EndingWithoutArgument, 110),
    (Event::WinnerThatNeverStarted, 10),
    (Event::Once, 300),
    (Event::OnceBeforeChoice, 15),
    (Event::Cooldown, 300),
    (Event::SkippedStep, 270),
    (Event::NextTaken, 150),
    (Event::FinishedScript, 120),
    (Event::NewRecord, 400),
    (Event::Return, 100),
    (Event::Expiry, 130),
    (Event::Eviction, 110),
    (Event::Forgetting, 50),
    (Event::Settling, 140),
    (Event::Restoration, 280),
];

/// The same for elaborate files.
pub(crate) const FEWEST_IN_ELABORATE: &[(Event, u64)] = &[
    (Event::Tick, 5_000),
    (Event::CompleteCommand, 300),
    (Event::FailedCommand, 320),
    (Event::Timeout, 380),
    (Event::Failure, 1_600),
    (Event::FailureFromBelow, 240),
    (Event::UnableStep, 65),
    (Event::Retry, 350),
    (Event::NextAlternative, 100),
    (Event::LoopMember, 600),
    (Event::Resumption, 25),
    (Event::FinishedWait, 200),
    (Event::Staying, 20),
    (Event::Handling, 2_100),
    (Event::Note, 850),
    (Event::NewReservation, 20),
    (Event::Reservation, 600),
    (Event::Restoration, 750),
];

#[derive(Debug, Default)]
pub(crate) struct Tally(BTreeMap<Event, u64>);

impl Tally {
    pub(crate) fn add(&mut self, events: impl IntoIterator<Item = Event>) {
        for event in events {
            *self.0.entry(event).or_default() += 1;
        }
    }

    pub(crate) fn assert_enough(&self, wanted: &[(Event, u64)], cases: u64) {
        for &(event, fewest) in wanted {
            let count = self.0.get(&event).copied().unwrap_or(0);
            assert!(count * 100 >= fewest * cases, "{event:?} is too rare in {cases} cases: {self:#?}");
        }
    }
}

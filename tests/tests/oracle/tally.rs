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
}

/// How often each event must come about in a hundred cases. Most are about half of what the generator gives.
const FEWEST: [(Event, u64); 24] = [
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

#[derive(Debug, Default)]
pub(crate) struct Tally(BTreeMap<Event, u64>);

impl Tally {
    pub(crate) fn add(&mut self, events: impl IntoIterator<Item = Event>) {
        for event in events {
            *self.0.entry(event).or_default() += 1;
        }
    }

    pub(crate) fn assert_enough(&self, cases: u64) {
        for (event, fewest) in FEWEST {
            let count = self.0.get(&event).copied().unwrap_or(0);
            assert!(count * 100 >= fewest * cases, "{event:?} is too rare in {cases} cases: {self:#?}");
        }
    }
}

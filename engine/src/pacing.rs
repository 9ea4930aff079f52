//! Spreads a population's thinking over frames, by the work that it does and never by the clock.

use serde::{Deserialize, Serialize};

use crate::snapshot::{RestoreError, state};

/// How much work a population may do in a frame, on average. A turn's work is 1, and 1 more for each decision and each firing.
///
/// Those who think in a frame are chosen before any does, by what their last turns cost, so that they can think in parallel.
/// What a frame overspends, the next ones pay back. What it leaves, they may use, up to half a frame's worth.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameBudget {
    work: Option<u64>,
    /// What is left for this frame, which is below zero while a debt is paid back.
    balance: i64,
    /// What a turn has lately cost anyone, which is the guess for a newcomer's.
    usual: u64,
}

/// One agent's claim on a [`FrameBudget`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    rate: f64,
    /// The turns that it is owed.
    credit: f64,
    /// A running mean of its turns' work, or 0 before its first.
    cost: u64,
    /// How many turns it has had, which settles ties: else those early in the order would get more.
    turns: u64,
    is_chosen: bool,
    /// The work of its turn in this frame.
    spent: u64,
}

/// A rate that is not above 0 and at most 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RateError(f64);

impl std::fmt::Display for RateError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a rate is the turns in a frame, above 0 and at most 1, and {} is not", self.0)
    }
}

impl std::error::Error for RateError {}

/// A turn in every frame.
impl Default for Pace {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// Sums of rates such as a tenth fall just short of a whole turn.
const SLACK: f64 = 1e-9;
/// Before anyone has thought, a turn is guessed to cost this.
const FIRST_GUESS: u64 = 100;

fn is_rate(rate: f64) -> bool {
    rate > 0.0 && rate <= 1.0
}

impl Pace {
    pub(crate) const DEFAULT: Self = Self { rate: 1.0, credit: 0.0, cost: 0, turns: 0, is_chosen: false, spent: 0 };

    /// Asks for so many turns a frame: 0.25 is one in four frames. Agents with different `number`s take them in different frames.
    pub fn set_rate(&mut self, rate: f64, number: u64) -> Result<(), RateError> {
        if !is_rate(rate) {
            return Err(RateError(rate));
        }
        // Multiples of the golden ratio spread evenly however many are taken. Only a first change sets the phase, so
        // that an agent whose rate is set in every frame still comes due.
        if self.rate == 1.0 && rate < 1.0 {
            self.credit = (number as f64 * 0.618_033_988_749_895).fract();
        }
        self.rate = rate;
        Ok(())
    }

    /// The turns that it asks for in a frame.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// Whether it thinks in this frame.
    pub fn is_chosen(&self) -> bool {
        self.is_chosen
    }

    /// Notes its turn, in which its [work](crate::Agent::work) grew by this much.
    pub fn spend(&mut self, work: u64) {
        self.spent = work + 1;
        self.cost = if self.cost == 0 { self.spent } else { (self.cost + self.spent).div_ceil(2) };
    }

    /// Spends a turn's credit. Turns that it has missed are not made up for.
    fn take_turn(&mut self) {
        self.turns += 1;
        self.is_chosen = true;
        self.credit = if self.credit < 1.0 + self.rate { self.credit - 1.0 } else { 0.0 };
    }

    pub(crate) fn stored(&self) -> state::Pace {
        let Self { rate, credit, cost, turns, spent, is_chosen: _ } = *self;
        state::Pace { rate: rate.to_bits(), credit: credit.to_bits(), cost, turns, spent }
    }

    pub(crate) fn restore(
        &state::Pace { rate, credit, cost, turns, spent }: &state::Pace,
    ) -> Result<Self, RestoreError> {
        let (rate, credit) = (f64::from_bits(rate), f64::from_bits(credit));
        let is_sound = is_rate(rate) && credit.is_finite() && cost.max(turns).max(spent) < 1 << 55;
        let pace = Self { rate, credit, cost, turns, spent, is_chosen: false };
        is_sound.then_some(pace).ok_or(RestoreError::Damaged("its pace is out of range"))
    }
}

impl FrameBudget {
    /// So much work a frame, and at least 1. The default has no limit, and only keeps to the rates.
    pub fn new(work: u64) -> Self {
        Self { work: Some(work.max(1)), ..Self::default() }
    }

    /// The work that it allows in a frame, if it has a limit.
    pub fn work(&self) -> Option<u64> {
        self.work
    }

    /// Starts a frame. Of those who are due, it chooses as many as it can afford, the most overdue first. So when there is
    /// too little to go round, all slow down, and those who asked for more turns still get more.
    ///
    /// The paces must come in the same order in every run.
    pub fn choose<'a>(&mut self, paces: impl IntoIterator<Item = &'a mut Pace>) {
        let mut due = Vec::new();
        // The work and the turns of the last frame.
        let mut spent = 0_u64;
        let mut turns = 0;
        for pace in paces {
            spent = spent.saturating_add(pace.spent);
            turns += u64::from(pace.spent > 0);
            pace.credit += pace.rate;
            pace.spent = 0;
            pace.is_chosen = false;
            if pace.credit + SLACK < 1.0 {
                continue;
            }
            if self.work.is_some() {
                due.push(pace);
            } else {
                pace.take_turn();
            }
        }
        let Some(work) = self.work else { return };
        self.usual = spent.checked_div(turns).unwrap_or(self.usual);
        let work = i64::try_from(work).unwrap_or(i64::MAX);
        self.balance = self.balance.saturating_sub_unsigned(spent).min(work / 2).saturating_add(work);
        due.sort_by(|one, other| other.credit.total_cmp(&one.credit).then(one.turns.cmp(&other.turns)));
        let mut left = self.balance.max(0) as u64;
        for pace in due {
            if left == 0 {
                break;
            }
            let expected_cost = [pace.cost, self.usual].into_iter().find(|&cost| cost > 0).unwrap_or(FIRST_GUESS);
            left = left.saturating_sub(expected_cost);
            pace.take_turn();
        }
    }
}

//! Explanations: why an agent does what it does, why not something else, and why it stopped.
//!
//! An agent answers for the present, through [`choices`](crate::Agent::choices) and [`why`](crate::Agent::why). An
//! [`Inspector`] watches it think, and so can also answer for the past. Nothing is kept for an agent that is not asked.

mod absence;
mod choices;
mod endings;
mod explainer;
mod inspector;
mod introspection;
mod operators;
mod outline;
mod patterns;
mod presence;
mod questions;
mod search;
mod statuses;
mod step;
mod verdict;

use std::fmt;

use serde::Serialize;

pub use {
    endings::Ending,
    inspector::{Cost, Episode, Inspector, Mark},
    operators::Definition,
    outline::{Level, Outline},
    step::Step,
};

use crate::{
    decide::Impasse,
    long_term::Retrieval,
    program::Position,
    symbol::{Datum, Identifier},
};

/// A statement, and the statements behind it. It displays as an indented tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Reason {
    /// What is so. The author's own words stand between backticks.
    pub text: String,
    /// Where the author wrote what it speaks of.
    pub position: Option<Position>,
    /// Why it is so.
    pub because: Vec<Reason>,
}

impl From<&Retrieval> for Reason {
    fn from(retrieval: &Retrieval) -> Self {
        Self::new(retrieval.summary()).because([Self::new(retrieval.reason.clone())])
    }
}

impl Reason {
    /// A statement with no position, and nothing behind it.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    fn at(self, position: &Position) -> Self {
        Self { position: (position.line > 0).then(|| position.clone()), ..self }
    }

    /// This statement with more behind it. What is already there is not added again.
    #[must_use]
    pub fn because(mut self, reasons: impl IntoIterator<Item = Self>) -> Self {
        for reason in reasons {
            add(&mut self.because, reason);
        }
        self
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        write!(f, "{:indent$}{}", "", self.text)?;
        if let Some(position) = &self.position {
            write!(f, "  ({position})")?;
        }
        for reason in &self.because {
            f.write_str("\n")?;
            reason.write(f, indent + 2)?;
        }
        Ok(())
    }
}

/// Adds a reason to others, or to the one among them that says the same.
fn add(reasons: &mut Vec<Reason>, reason: Reason) {
    match reasons.iter_mut().find(|it| it.text == reason.text && it.position == reason.position) {
        Some(same) => reason.because.into_iter().for_each(|deeper| add(&mut same.because, deeper)),
        None => reasons.push(reason),
    }
}

/// A width, as in `{:4}`, indents the whole tree.
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, f.width().unwrap_or(0))
    }
}

/// One place where an agent chooses: a state's operator, or the activities that run side by side under something.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// The path of the operators above, such as `attack`. It is empty at the top.
    pub under: String,
    /// The state, or the owner of the activities.
    pub owner: Identifier,
    /// Why that state exists, if it is a substate.
    pub impasse: Option<Impasse>,
    /// Whether the candidates are activities.
    pub is_side_by_side: bool,
    /// Oldest first.
    pub candidates: Vec<Candidate>,
    /// Why each other operator that is declared here has no candidate.
    pub absent: Vec<Reason>,
}

/// A proposed operator, and how it fares.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its object.
    pub identifier: Identifier,
    /// Its name after those of the operators above, such as `attack/fire`.
    pub path: String,
    /// Its name and its arguments, such as `dodge(side: left)`.
    pub label: String,
    /// Where the author declared it, in a notation that declares operators.
    pub position: Option<Position>,
    /// The step of the decision at which it fell, if it did.
    #[serde(rename = "fate")]
    pub status: CandidateStatus,
    /// The label of the operator that has its place, if another has.
    pub winner: Option<String>,
    /// Its rank, where the choice goes by utility.
    pub rank: Option<f64>,
    /// Its weight in a draw, or the sum of its numeric preferences.
    pub weight: Option<f64>,
    /// Why it is a candidate, and each preference for it, with the rules and facts behind them.
    pub reasons: Vec<Reason>,
}

/// What a decision makes of a candidate. The steps that remove one are in the order in which they are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CandidateStatus {
    /// It is selected.
    Selected,
    /// It has passed every step, and the next decision may select it.
    Waiting,
    /// It is among those that the preferences cannot decide between.
    Impasse(Impasse),
    /// Another is required.
    NotRequired,
    /// It is prohibited.
    Prohibited,
    /// It is rejected.
    Rejected,
    /// Another is better.
    Worse,
    /// Another is best.
    NotBest,
    /// It is worst.
    Worst,
    /// Its weight is 0.
    Weightless,
    /// Another has a higher rank.
    Outranked,
    /// Its weight is too small a part of the heaviest.
    BelowCutoff,
    /// Another was drawn, now or before, and stays for as long as it passes every step.
    NotDrawn,
}

impl CandidateStatus {
    /// Whether the candidate falls by itself, whatever others there are.
    pub fn is_unfit(self) -> bool {
        matches!(self, Self::Rejected | Self::Prohibited | Self::Weightless)
    }
}

impl fmt::Display for CandidateStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Selected => "selected",
            Self::Waiting => "waiting for a decision",
            Self::Impasse(impasse) => return write!(f, "in a {} impasse", impasse.name()),
            Self::NotRequired => "passed over, since another is required",
            Self::Prohibited => "prohibited",
            Self::Rejected => "rejected",
            Self::Worse => "worse than another",
            Self::NotBest => "passed over, since another is best",
            Self::Worst => "passed over as worst",
            Self::Weightless => "weightless",
            Self::Outranked => "outranked",
            Self::BelowCutoff => "below the cutoff of weights",
            Self::NotDrawn => "not drawn",
        })
    }
}

impl Choice {
    /// Where it is, such as `Under attack, in S3 (operator no-change)`.
    pub fn heading(&self) -> String {
        let under = if self.under.is_empty() { "At the top".into() } else { format!("Under {}", self.under) };
        match self.impasse {
            _ if self.is_side_by_side => under,
            Some(impasse) if self.under.is_empty() => {
                format!("In {} ({} {})", self.owner, impasse.attribute(), impasse.name())
            }
            Some(impasse) => format!("{under}, in {} ({} {})", self.owner, impasse.attribute(), impasse.name()),
            None => format!("{under}, in {}", self.owner),
        }
    }
}

impl Candidate {
    /// Its status as a sentence, with its reasons behind that.
    pub fn account(&self) -> Reason {
        let numbers = [("rank", self.rank), ("weight", self.weight)];
        let numbers = numbers.into_iter().filter_map(|(name, number)| Some(format!(", {name} {}", rounded(number?))));
        let winner =
            self.winner.iter().filter(|_| !self.status.is_unfit()).map(|winner| format!("; {winner} has its place"));
        let text = format!("{} is {}{}", self.label, self.status, numbers.chain(winner).collect::<String>());
        Reason { text, position: self.position.clone(), because: self.reasons.clone() }
    }
}

/// To five significant digits.
fn rounded(number: f64) -> String {
    let short: f64 = format!("{number:.4e}").parse().unwrap_or(number);
    if short == 0.0 || (1e-5..1e9).contains(&short.abs()) { short.to_string() } else { format!("{short:e}") }
}

/// How far a rule's conditions are met.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Each condition as Soar text, with the number of ways to meet it and all before it. They are in the author's
    /// order, as far as their variables allow.
    pub conditions: Vec<(String, u64)>,
    /// Whether the search was given up, so that the numbers are too low.
    pub is_partial: bool,
    /// The first condition that cannot be met, and what it met instead.
    pub failure: Vec<Reason>,
}

/// Whether `name` is an operator's path or the end of it, as `fire` is of `attack/fire`. Questions name operators so.
pub fn fits(path: &str, name: &str) -> bool {
    path.strip_suffix(name).is_some_and(|above| above.is_empty() || above.ends_with('/'))
}

/// A value as an explanation shows it.
fn shown(value: impl Into<Datum>) -> String {
    match value.into() {
        Datum::Float(float) if float.fract() != 0.0 => rounded(float),
        datum => datum.to_string(),
    }
}

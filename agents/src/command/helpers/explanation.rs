//! The explanation of an agent's state at one moment, which `why` and the shell print.

use std::{
    collections::HashSet,
    io::{self, Write},
};

use serde::Serialize;
use tercel::{
    Agent, Retrieval,
    explain::{CandidateStatus, Choice, Ending, Inspector, Reason, fits},
    log::Step,
};

use super::{failure::Failure, terminal::sanitize};

#[derive(Serialize)]
struct DecisionSummary {
    decision: u64,
    did: String,
}

/// An operator on the stack, and when it was selected.
#[derive(Serialize)]
struct SelectedOperator {
    path: String,
    since: Option<u64>,
}

/// Why an agent of a log did not think in a tick.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Idleness {
    /// Whether the game has taken it out of play, as when it has died. If not, its host only gave it no turn.
    #[serde(rename = "out_of_play")]
    pub(crate) is_out_of_play: bool,
    /// The tick of its last turn, if that is among those that were watched.
    pub(crate) last_turn: Option<u64>,
}

impl Idleness {
    pub(crate) fn reason(self) -> Reason {
        let last = self.last_turn.map(|tick| format!(", in tick {tick}")).unwrap_or_default();
        Reason::new(match self.is_out_of_play {
            true => format!("it has been out of play since its last turn{last}, so it does nothing"),
            false => format!("it had no turn in this tick, so all is as it stood after its last{last}"),
        })
    }
}

#[derive(Serialize)]
pub(crate) struct Explanation {
    /// What the inspector counts: `tick`, or for a program `decision`.
    #[serde(skip)]
    unit: &'static str,
    decisions: Vec<DecisionSummary>,
    pub(crate) commands: Vec<String>,
    pub(crate) speech: String,
    stopped: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stopped_in: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) idle: Option<Idleness>,
    stack: Vec<SelectedOperator>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    heard: Vec<Reason>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    retrieved: Vec<Retrieval>,
    ended: Vec<Ending>,
    choices: Vec<Choice>,
}

/// What a decision did, as words that follow an agent's name.
pub(crate) fn describe_steps(steps: &[Step]) -> String {
    steps.iter().map(Step::to_string).collect::<Vec<_>>().join(", ")
}

impl Explanation {
    pub(crate) fn new(agent: &Agent, inspector: &Inspector, unit: &'static str) -> Self {
        let choices = agent.choices();
        let selected =
            choices.iter().flat_map(|choice| &choice.candidates).filter(|it| it.status == CandidateStatus::Selected);
        let mut stack: Vec<_> =
            selected.map(|it| SelectedOperator { path: it.path.clone(), since: inspector.since(&it.path) }).collect();
        stack.sort_by(|one, other| one.path.split('/').cmp(other.path.split('/')));
        let marks = inspector.marks().iter().filter(|mark| mark.decision <= agent.decisions());
        Self {
            unit,
            decisions: marks
                .map(|mark| DecisionSummary { decision: mark.decision, did: describe_steps(&mark.steps) })
                .collect(),
            commands: Vec::new(),
            speech: String::new(),
            stopped: agent.end().map(ToString::to_string),
            stopped_in: None,
            idle: None,
            stack,
            heard: agent.events_heard(),
            retrieved: inspector.retrievals().to_vec(),
            ended: inspector.endings().to_vec(),
            choices,
        }
    }

    /// An agent that is out of play still has its last operators, but they do nothing, so they are not told of.
    pub(crate) fn set_idle(&mut self, idleness: Idleness) {
        self.idle = Some(idleness);
        if idleness.is_out_of_play {
            self.stack.clear();
            self.choices.clear();
        }
        self.heard.clear();
    }

    fn stop_lines(&self) -> Vec<String> {
        let Some(stop) = &self.stopped else { return Vec::new() };
        let when = self.stopped_in.map(|tick| format!("in tick {tick}, ")).unwrap_or_default();
        vec![format!("{when}the agent {stop}"), "all below is as it stood then, and no decision follows".into()]
    }

    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let since = |it: &SelectedOperator| {
            it.since.map(|since| format!("  (since {} {since})", self.unit)).unwrap_or_default()
        };
        let lines = |lines: Vec<String>, if_empty: &str| {
            if lines.is_empty() && !if_empty.is_empty() {
                return vec![Reason::new(if_empty)];
            }
            lines.into_iter().map(Reason::new).collect()
        };
        let stack = self.stack.iter().map(|it| format!("{}{}", it.path, since(it))).collect();
        let decisions = self.decisions.iter().map(|it| format!("{}: {}", it.decision, it.did)).collect();
        let mut parts: Vec<(String, Vec<Reason>)> = vec![
            ("Stopped".into(), lines(self.stop_lines(), "")),
            ("No turn".into(), self.idle.iter().map(|idleness| idleness.reason()).collect()),
            ("Stack".into(), lines(stack, "no operator is selected")),
            ("Heard".into(), self.heard.clone()),
            ("Decisions".into(), lines(decisions, "none")),
            ("Retrieved".into(), self.retrieved.iter().map(Reason::from).collect()),
            ("Commands".into(), lines(self.commands.clone(), "")),
            ("Wrote".into(), lines(self.speech.trim().lines().map(String::from).collect(), "")),
            ("Ended".into(), self.ended.iter().map(|ending| ending.reason.clone()).collect()),
        ];
        for choice in &self.choices {
            let mut candidates: Vec<_> = choice.candidates.iter().collect();
            candidates.sort_by_key(|candidate| candidate.status != CandidateStatus::Selected);
            let mut accounts: Vec<_> = candidates.into_iter().map(|candidate| candidate.account()).collect();
            accounts.extend(choice.absent.iter().cloned());
            let is_bare = accounts.is_empty()
                && self.choices.iter().all(|other| other.owner != choice.owner || other.candidates.is_empty());
            if is_bare {
                accounts.push(Reason::new("nothing is proposed"));
            }
            parts.push((choice.heading(), accounts));
        }
        let mut printed = HashSet::new();
        for (heading, reasons) in parts.into_iter().filter(|(_, reasons)| !reasons.is_empty()) {
            writeln!(out, "\n{}", sanitize(&heading))?;
            for reason in reasons {
                write_reason(out, &abridged(reason, &mut printed), 2)?;
            }
        }
        Ok(())
    }
}

/// Replaces each long chain of reasons that is among those `printed` by "as above", and adds the others to them.
fn abridged(mut reason: Reason, printed: &mut HashSet<Reason>) -> Reason {
    let is_long = reason.because.len() > 1 || reason.because.iter().any(|deeper| !deeper.because.is_empty());
    if is_long && !printed.insert(reason.clone()) {
        reason.text += ", as above";
        reason.because.clear();
    }
    reason.because = reason.because.into_iter().map(|deeper| abridged(deeper, printed)).collect();
    reason
}

pub(crate) fn write_reason(out: &mut impl Write, reason: &Reason, indent: usize) -> io::Result<()> {
    writeln!(out, "{}", sanitize(&format!("{reason:indent$}")))
}

/// Why an operator is selected or is not, and why it last ended.
pub(crate) fn explain_operator(
    agent: &Agent,
    inspector: &Inspector,
    idleness: Option<Idleness>,
    unit: &str,
    name: &str,
) -> Result<Vec<Reason>, Failure> {
    let mut reasons = agent.why(name);
    let choices = agent.choices();
    let candidates = || choices.iter().flat_map(|choice| &choice.candidates);
    for selected in candidates().filter(|it| it.status == CandidateStatus::Selected && fits(&it.path, name)) {
        if let Some(since) = inspector.since(&selected.path) {
            reasons.push(Reason::new(format!("{} was selected in {unit} {since}", selected.path)));
        }
    }
    for Ending { since, tick, reason, .. } in inspector.last_endings(name) {
        let since = since.map(|since| format!(", having been selected in {unit} {since}")).unwrap_or_default();
        let mut reason = reason.clone();
        reason.text += &format!(" in {unit} {tick}{since}");
        reasons.push(reason);
    }
    if reasons.is_empty() {
        let operators = agent.operators();
        let names: std::collections::BTreeSet<_> =
            operators.iter().filter_map(|path| path.rsplit('/').next()).collect();
        let known = names.into_iter().chain(operators.iter().map(String::as_str).filter(|path| path.contains('/')));
        return Err(Failure::unknown(name, "an operator that this knowledge proposes", known));
    }
    if idleness.is_some_and(|idleness| idleness.is_out_of_play) {
        reasons.clear();
    }
    Ok(idleness.map(Idleness::reason).into_iter().chain(reasons).collect())
}

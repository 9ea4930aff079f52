//! An agent's account of one moment, which `why` and the shell print.

use std::{
    collections::HashSet,
    io::{self, Write},
};

use serde::Serialize;
use tercel::{
    Agent,
    explain::{Choice, Ending, Fate, Inspector, Reason, fits},
    log::Step,
};

use crate::{Failure, logs::unknown, terminal::inert};

#[derive(Serialize)]
struct Decided {
    decision: u64,
    did: String,
}

#[derive(Serialize)]
struct Selected {
    path: String,
    since: Option<u64>,
}

#[derive(Serialize)]
pub(crate) struct Account {
    /// What the inspector counts: `tick`, or for a program `decision`.
    #[serde(skip)]
    unit: &'static str,
    decisions: Vec<Decided>,
    pub(crate) commands: Vec<String>,
    pub(crate) speech: String,
    stopped: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stopped_in: Option<u64>,
    stack: Vec<Selected>,
    ended: Vec<Ending>,
    choices: Vec<Choice>,
}

/// What a decision did, as words that follow an agent's name.
pub(crate) fn deeds(steps: &[Step]) -> String {
    steps.iter().map(Step::to_string).collect::<Vec<_>>().join(", ")
}

impl Account {
    pub(crate) fn new(agent: &Agent, inspector: &Inspector, unit: &'static str) -> Self {
        let choices = agent.choices();
        let selected = choices.iter().flat_map(|choice| &choice.candidates).filter(|it| it.fate == Fate::Selected);
        let mut stack: Vec<_> =
            selected.map(|it| Selected { path: it.path.clone(), since: inspector.since(&it.path) }).collect();
        stack.sort_by(|one, other| one.path.split('/').cmp(other.path.split('/')));
        let marks = inspector.marks().iter().filter(|mark| mark.decision <= agent.decisions());
        Self {
            unit,
            decisions: marks.map(|mark| Decided { decision: mark.decision, did: deeds(&mark.steps) }).collect(),
            commands: Vec::new(),
            speech: String::new(),
            stopped: agent.end().map(ToString::to_string),
            stopped_in: None,
            stack,
            ended: inspector.endings().to_vec(),
            choices,
        }
    }

    fn stop_lines(&self) -> Vec<String> {
        let Some(stop) = &self.stopped else { return Vec::new() };
        let when = self.stopped_in.map(|tick| format!("in tick {tick}, ")).unwrap_or_default();
        vec![format!("{when}the agent {stop}"), "all below is as it stood then, and no decision follows".into()]
    }

    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let since =
            |it: &Selected| it.since.map(|since| format!("  (since {} {since})", self.unit)).unwrap_or_default();
        let lines = |lines: Vec<String>, otherwise: &str| {
            let otherwise = (lines.is_empty() && !otherwise.is_empty()).then(|| otherwise.into());
            lines.into_iter().chain(otherwise).map(Reason::new).collect()
        };
        let stack = self.stack.iter().map(|it| format!("{}{}", it.path, since(it))).collect();
        let decisions = self.decisions.iter().map(|it| format!("{}: {}", it.decision, it.did)).collect();
        let mut parts: Vec<(String, Vec<Reason>)> = vec![
            ("Stopped".into(), lines(self.stop_lines(), "")),
            ("Stack".into(), lines(stack, "no operator is selected")),
            ("Decisions".into(), lines(decisions, "none")),
            ("Commands".into(), lines(self.commands.clone(), "")),
            ("Wrote".into(), lines(self.speech.trim().lines().map(String::from).collect(), "")),
            ("Ended".into(), self.ended.iter().map(|ending| ending.reason.clone()).collect()),
        ];
        for choice in &self.choices {
            let mut candidates: Vec<_> = choice.candidates.iter().collect();
            candidates.sort_by_key(|candidate| candidate.fate != Fate::Selected);
            let mut accounts: Vec<_> = candidates.into_iter().map(|candidate| candidate.account()).collect();
            accounts.extend(choice.absent.iter().cloned());
            let is_bare = accounts.is_empty()
                && self.choices.iter().all(|other| other.owner != choice.owner || other.candidates.is_empty());
            accounts.extend(is_bare.then(|| Reason::new("nothing is proposed")));
            parts.push((choice.heading(), accounts));
        }
        let mut told = HashSet::new();
        for (heading, reasons) in parts.into_iter().filter(|(_, reasons)| !reasons.is_empty()) {
            writeln!(out, "\n{}", inert(&heading))?;
            reasons.into_iter().try_for_each(|reason| write_reason(out, &abridged(reason, &mut told), 2))?;
        }
        Ok(())
    }
}

/// A long story is told once.
fn abridged(mut reason: Reason, told: &mut HashSet<Reason>) -> Reason {
    let is_long = reason.because.len() > 1 || reason.because.iter().any(|deeper| !deeper.because.is_empty());
    if is_long && !told.insert(reason.clone()) {
        reason.text += ", as above";
        reason.because.clear();
    }
    reason.because = reason.because.into_iter().map(|deeper| abridged(deeper, told)).collect();
    reason
}

pub(crate) fn write_reason(out: &mut impl Write, reason: &Reason, indent: usize) -> io::Result<()> {
    writeln!(out, "{}", inert(&format!("{reason:indent$}")))
}

/// Why an operator is selected or is not, and why it last ended.
pub(crate) fn of_operator(
    agent: &Agent,
    inspector: &Inspector,
    unit: &str,
    name: &str,
) -> Result<Vec<Reason>, Failure> {
    let mut reasons = agent.why(name);
    let choices = agent.choices();
    let candidates = || choices.iter().flat_map(|choice| &choice.candidates);
    for selected in candidates().filter(|it| it.fate == Fate::Selected && fits(&it.path, name)) {
        let since = inspector.since(&selected.path);
        reasons.extend(since.map(|since| Reason::new(format!("{} was selected in {unit} {since}", selected.path))));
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
        return Err(unknown(name, "an operator that this knowledge proposes", known));
    }
    Ok(reasons)
}

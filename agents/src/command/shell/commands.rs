//! The shell's commands, and those of them that move.

use std::{collections::BTreeSet, io::Write};

use tercel::{explain::fits, log::Step};

use super::{
    inspection,
    timeline::{Passage, Timeline},
};
use crate::{
    Failure,
    account::{of_operator, write_reason},
    logs::unknown,
    scoreboard::write_columns,
    signals,
    terminal::{counted, inert},
};

/// Each command's names, its arguments, and what it does. The first name is its own, and the rest are Soar's or shorter.
pub(super) const COMMANDS: &[(&[&str], &str, &str)] = &[
    (&["step", "s", "d"], "[N]", "Make one decision, or N"),
    (&["run", "r", "continue"], "[N]", "Go on to a breakpoint or the end, or for N decisions"),
    (&["back", "b"], "[N]", "Go back one decision, or N"),
    (&["goto"], "N", "Go to just after decision N"),
    (&["tick", "t"], "[T]", "In a game, go to the next tick, or to tick T"),
    (&["agent"], "[NAME]", "In a game, list the agents, or follow another"),
    (&["init", "init-soar"], "", "Go back to the start"),
    (&["print", "p"], "[-d DEPTH] [-i] ID", "Print an object: S1, <s>, <ss>, <ts> or <o>; -i adds timetags"),
    (&["print"], "RULE | --stack | --all", "Print a rule, the stack, or the names of all rules"),
    (&["matches"], "[RULE]", "Show how far a rule matches, or the rules that are about to fire"),
    (&["preferences", "pref"], "[ID] [ATTRIBUTE]", "Show the preferences for operators, or what supports an element"),
    (&["why"], "[OPERATOR]", "Explain this moment, or why an operator is selected, is not, or ended"),
    (&["break", "pbreak"], "[NAME]...", "Stop after a rule fires or an operator is selected; alone, list them"),
    (&["delete"], "[NAME]...", "Remove breakpoints; alone, all of them"),
    (&["profile", "firing-counts", "fc"], "[N]", "List the 20 rules that have cost most so far, or N"),
    (&["stats"], "", "Count decisions, firings and memory"),
    (&["trace", "watch", "w"], "0|1|3", "While running, print nothing, decisions, or also firings"),
    (&["help", "?"], "", "List the commands"),
    (&["quit", "exit", "q"], "", "Leave"),
];

pub(super) struct Debugger {
    pub(super) timeline: Box<dyn Timeline>,
    /// The names of rules and of operators.
    breakpoints: BTreeSet<String>,
    trace: u64,
}

/// The one number that a command takes, if it was given.
pub(super) fn number(words: &[&str]) -> Result<Option<u64>, Failure> {
    let parse = |word: &str| word.parse().map_err(|_| Failure::input(format_args!("`{word}` is not a whole number")));
    one(words)?.map(parse).transpose()
}

pub(super) fn one<'a>(words: &[&'a str]) -> Result<Option<&'a str>, Failure> {
    words
        .get(1)
        .map_or(Ok(words.first().copied()), |extra| Err(Failure::input(format_args!("`{extra}` is one word too many"))))
}

pub(super) fn line(out: &mut impl Write, text: impl std::fmt::Display) -> Result<(), Failure> {
    Ok(writeln!(out, "{}", inert(&text.to_string()))?)
}

impl Debugger {
    pub(super) fn new(timeline: Box<dyn Timeline>) -> Self {
        signals::catch_ctrl_c();
        Self { timeline, breakpoints: BTreeSet::new(), trace: 1 }
    }

    /// Returns whether to go on.
    pub(super) fn obey(&mut self, text: &str, out: &mut impl Write) -> Result<bool, Failure> {
        let words: Vec<_> = text.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        if words.iter().any(|word| word.contains([char::REPLACEMENT_CHARACTER, '\0'])) {
            return Err(Failure::input(format!("`{}` is not UTF-8 text; save the script as UTF-8", words.join(" "))));
        }
        // Soar 9.6 has these under a heading.
        let words = match &words[..] {
            ["production" | "soar", rest @ ..] if !rest.is_empty() => rest,
            words => words,
        };
        let Some((&word, words)) = words.split_first() else { return Ok(true) };
        let Some((names, ..)) = COMMANDS.iter().find(|(names, ..)| names.contains(&word)) else {
            return Err(unknown(word, "a command", COMMANDS.iter().map(|(names, ..)| names[0])));
        };
        let decisions = self.timeline.agent().decisions();
        let counts: Vec<_> = words.iter().copied().filter(|word| !matches!(*word, "-d" | "--decision")).collect();
        match names[0] {
            "step" => self.run(number(&counts)?.unwrap_or(1), true, out)?,
            "run" => self.run(number(&counts)?.unwrap_or(u64::MAX), true, out)?,
            "back" => {
                let count = number(words)?.unwrap_or(1).saturating_sub((!self.timeline.is_at_decision()).into());
                self.rewind(decisions.saturating_sub(count), out)?;
            }
            "goto" => match number(words)?.ok_or_else(|| Failure::input("`goto` takes a decision's number"))? {
                decision if decision > decisions => self.run(decision - decisions, false, out)?,
                decision => self.rewind(decision, out)?,
            },
            "init" => self.rewind(0, out)?,
            "tick" => {
                let tick = number(words)?.unwrap_or_else(|| self.timeline.next_tick_number()).max(1);
                self.timeline.visit(None, Some(tick))?;
                self.locate(out)?;
            }
            "agent" if words.is_empty() && !self.timeline.agents().is_empty() => {
                line(out, self.timeline.agents().join(" "))?
            }
            "agent" => self.timeline.visit(Some(&words.join(" ")), None).and_then(|()| self.locate(out))?,
            "print" => inspection::print(self.timeline.agent(), words, out)?,
            "matches" => inspection::matches(self.timeline.agent(), one(words)?, out)?,
            "preferences" => inspection::preferences(self.timeline.agent(), words, out)?,
            "stats" => inspection::statistics(self.timeline.agent(), out)?,
            "profile" => inspection::profile(self.timeline.costs()?, number(words)?, out)?,
            "why" => self.why(one(words)?, out)?,
            "break" | "delete" => self.breakpoints(names[0] == "delete", words, out)?,
            "trace" => self.trace = number(words)?.ok_or_else(|| Failure::input("`trace` takes a level: 0, 1 or 3"))?,
            "help" => {
                let row = |(names, arguments, purpose): &(&[&str], &str, &str)| {
                    vec![format!("{} {arguments}", names[0]), names[1..].join(" "), (*purpose).into()]
                };
                write_columns(out, &COMMANDS.iter().map(row).collect::<Vec<_>>(), 3)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn locate(&self, out: &mut impl Write) -> Result<(), Failure> {
        let lanes: Vec<_> = self.timeline.agent().lanes().iter().map(ToString::to_string).collect();
        let doing = if lanes.is_empty() { "no operator".into() } else { lanes.join(" + ") };
        line(out, format_args!("At {}: {doing}", self.timeline.place()))
    }

    fn rewind(&mut self, decision: u64, out: &mut impl Write) -> Result<(), Failure> {
        self.timeline.rewind(decision)?;
        self.locate(out)
    }

    /// Unless `is_watched`, it neither traces nor stops at breakpoints.
    fn run(&mut self, mut decisions: u64, is_watched: bool, out: &mut impl Write) -> Result<(), Failure> {
        let Self { timeline, breakpoints, trace } = self;
        if decisions == 0 {
            return Ok(());
        }
        let (mut buffer, mut halt, mut last_tick) = (std::io::BufWriter::new(&mut *out), None, None);
        signals::reset();
        let end = timeline.advance(&mut |passage| {
            if is_watched {
                halt = hit(&passage, breakpoints);
                print(&passage, *trace, &mut last_tick, &mut buffer)?;
            }
            halt = halt.take().or_else(|| signals::is_cancelled().then(|| "Cancelled.".into()));
            decisions -= u64::from(passage.decision.is_some());
            Ok(decisions == 0 || halt.is_some())
        })?;
        buffer.flush()?;
        drop(buffer);
        let is_news = halt.is_some() || end.is_some() || !is_watched || self.trace == 0;
        halt.into_iter().chain(end).try_for_each(|reason| line(out, reason))?;
        if is_news { self.locate(out) } else { Ok(()) }
    }

    fn why(&mut self, operator: Option<&str>, out: &mut impl Write) -> Result<(), Failure> {
        let (inspector, unit, account) = self.timeline.hindsight()?;
        let Some(operator) = operator else {
            line(out, format_args!("At {}", self.timeline.place()))?;
            return Ok(account.write(out)?);
        };
        let reasons = of_operator(self.timeline.agent(), &inspector, unit, operator)?;
        Ok(reasons.iter().try_for_each(|reason| write_reason(out, reason, 0))?)
    }

    fn breakpoints(&mut self, mut deletes: bool, words: &[&str], out: &mut impl Write) -> Result<(), Failure> {
        deletes |= words.iter().any(|word| matches!(*word, "-c" | "--clear"));
        let names: Vec<_> = words.iter().copied().filter(|word| !word.starts_with('-')).collect();
        let (agent, operators) = (self.timeline.agent(), self.timeline.agent().operators());
        let rules = || agent.rules().iter().map(|rule| &*rule.name);
        if deletes && names.is_empty() {
            self.breakpoints.clear();
        }
        for name in names {
            if deletes && !self.breakpoints.remove(name) {
                return Err(unknown(name, "a breakpoint", self.breakpoints.iter().map(String::as_str)));
            } else if !deletes {
                let is_operator = |path: &String| fits(path, name) || fits(name, path);
                if !rules().any(|rule| rule == name) && !operators.iter().any(is_operator) {
                    let own = operators.iter().filter_map(|path| path.rsplit('/').next());
                    return Err(unknown(name, "a rule or an operator", own.chain(rules())));
                }
                self.breakpoints.insert(name.into());
            }
        }
        let names: String = self.breakpoints.iter().map(|name| format!("\n  {name}")).collect();
        line(out, format_args!("{}{names}", counted(self.breakpoints.len() as u64, "breakpoint")))
    }
}

/// What to say if a passage meets a breakpoint.
fn hit(passage: &Passage, breakpoints: &BTreeSet<String>) -> Option<String> {
    breakpoints.first()?;
    let mut fired = passage.fired.iter().filter_map(|&rule| passage.rules.get(rule as usize));
    let rule = fired.find(|rule| breakpoints.contains(&rule.name));
    let mut selected = passage.paths.iter().filter(|path| breakpoints.iter().any(|name| fits(path, name)));
    let operator = selected.next().map(|path| format!("Breakpoint: {path} was selected."));
    rule.map(|rule| format!("Breakpoint: {} fired ({}).", rule.name, rule.position)).or(operator)
}

/// Prints as Soar's trace does.
fn print(passage: &Passage, level: u64, last_tick: &mut Option<u64>, out: &mut impl Write) -> Result<(), Failure> {
    let mut lines = Vec::new();
    if level >= 3 {
        let fired = passage.fired.iter().filter_map(|&rule| passage.rules.get(rule as usize));
        lines.extend(fired.map(|rule| format!("Firing {}", rule.name)));
    }
    lines.extend(passage.speech.trim_matches('\n').lines().map(String::from));
    if level >= 1 {
        let (decision, steps) = passage.decision.unwrap_or_default();
        lines.extend(steps.iter().map(|step| {
            let (depth, what) = match *step {
                Step::Operator(depth, _) => (depth, format!("   O: {}", step.operator().unwrap_or_default())),
                Step::Impasse(depth, impasse) => (depth, format!("==>S: {} {}", impasse.attribute(), impasse.name())),
                Step::Wait(depth) => (depth, "   waiting".into()),
                _ => (0, format!("   A: {}", step.operator().unwrap_or_default())),
            };
            format!("{decision:>6}: {}{what}", "   ".repeat(depth))
        }));
        lines.extend((!passage.commands.is_empty()).then(|| format!("        -> {}", passage.commands.join(", "))));
    }
    if !lines.is_empty() && std::mem::replace(last_tick, passage.tick) != passage.tick {
        lines.splice(..0, passage.tick.map(|tick| format!("tick {tick}")));
    }
    lines.into_iter().try_for_each(|text| line(out, text))
}

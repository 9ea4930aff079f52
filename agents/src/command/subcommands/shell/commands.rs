//! The debugger: it runs each of the shell's commands, and itself implements those that move through time.

use std::{collections::BTreeSet, io::Write, ops::ControlFlow};

use tercel::{Console, explain::fits, log::Step};

use super::{
    counts,
    syntax::{COMMANDS, number, one_argument, write_line},
    timeline::{Lookback, Segment, Timeline},
};
use crate::command::helpers::{
    explanation::{explain_operator, write_reason},
    failure::Failure,
    signals,
    terminal::{counted, write_columns},
};

pub(super) struct Debugger {
    pub(super) timeline: Box<dyn Timeline>,
    /// The names of rules and of operators.
    breakpoints: BTreeSet<String>,
    /// The trace level, as Soar numbers it.
    trace: u64,
}

impl Debugger {
    pub(super) fn new(timeline: Box<dyn Timeline>) -> Self {
        signals::catch_ctrl_c();
        Self { timeline, breakpoints: BTreeSet::new(), trace: 1 }
    }

    /// Runs one line of input. It breaks if that is `quit`.
    pub(super) fn execute(&mut self, text: &str, out: &mut impl Write) -> Result<ControlFlow<()>, Failure> {
        let words: Vec<_> = text.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        if words.iter().any(|word| word.contains([char::REPLACEMENT_CHARACTER, '\0'])) {
            return Err(Failure::input(format!("`{}` is not UTF-8 text; save the script as UTF-8", words.join(" "))));
        }
        // Soar 9.6 has these under a heading.
        let words = match &words[..] {
            ["production" | "soar", rest @ ..] if !rest.is_empty() => rest,
            words => words,
        };
        let Some((&word, words)) = words.split_first() else { return Ok(ControlFlow::Continue(())) };
        let Some((names, ..)) = COMMANDS.iter().find(|(names, ..)| names.contains(&word)) else {
            if !Console::knows(text) {
                return Err(Failure::unknown(word, "a command", COMMANDS.iter().map(|(names, ..)| names[0])));
            }
            return self.pass_on(text, out).map(ControlFlow::Continue);
        };
        let decisions = self.timeline.agent().decisions();
        let steps: Vec<_> = words.iter().copied().filter(|word| !matches!(*word, "-d" | "--decision")).collect();
        match names[0] {
            "step" => self.run(number(&steps)?.unwrap_or(1), true, out)?,
            "run" => self.run(number(&steps)?.unwrap_or(u64::MAX), true, out)?,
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
                self.timeline.jump_to(None, Some(tick))?;
                self.print_position(out)?;
            }
            "agent" if words.is_empty() && !self.timeline.agents().is_empty() => {
                write_line(out, self.timeline.agents().join(" "))?
            }
            "agent" => self.timeline.jump_to(Some(&words.join(" ")), None).and_then(|()| self.print_position(out))?,
            "print" | "matches" | "preferences" | "smem" | "epmem" | "sp" => self.pass_on(text, out)?,
            "stats" => counts::statistics(self.timeline.agent(), out)?,
            "profile" => {
                let costs = self.timeline.costs()?;
                counts::profile(self.timeline.agent(), costs, number(words)?, out)?;
            }
            "why" => self.why(one_argument(words)?, out)?,
            "break" | "delete" => self.breakpoints(names[0] == "delete", words, out)?,
            "trace" => self.trace = number(words)?.ok_or_else(|| Failure::input("`trace` takes a level: 0, 1 or 3"))?,
            "help" => {
                let row = |(names, arguments, purpose): &(&[&str], &str, &str)| {
                    vec![format!("{} {arguments}", names[0]), names[1..].join(" "), (*purpose).into()]
                };
                write_columns(out, &COMMANDS.iter().map(row).collect::<Vec<_>>(), 3)?;
            }
            _ => return Ok(ControlFlow::Break(())),
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Has the interpreter of Soar's commands carry out a line.
    fn pass_on(&mut self, line: &str, out: &mut impl Write) -> Result<(), Failure> {
        let text = match Console::inspect(self.timeline.agent(), line) {
            Some(shown) => shown.map_err(Failure::input)?,
            None => self.timeline.change(line)?,
        };
        text.lines().try_for_each(|line| write_line(out, line.trim_end()))
    }

    /// Prints the present moment, and the operators that are selected.
    fn print_position(&self, out: &mut impl Write) -> Result<(), Failure> {
        let lanes: Vec<_> = self.timeline.agent().lanes().iter().map(ToString::to_string).collect();
        let doing = if lanes.is_empty() { "no operator".into() } else { lanes.join(" + ") };
        write_line(out, format_args!("At {}: {doing}", self.timeline.place()))
    }

    fn rewind(&mut self, decision: u64, out: &mut impl Write) -> Result<(), Failure> {
        self.timeline.rewind(decision)?;
        self.print_position(out)
    }

    /// Makes this many decisions. Unless `is_watched`, it neither traces nor stops at breakpoints.
    fn run(&mut self, mut decisions: u64, is_watched: bool, out: &mut impl Write) -> Result<(), Failure> {
        let Self { timeline, breakpoints, trace } = self;
        if decisions == 0 {
            return Ok(());
        }
        let mut buffer = std::io::BufWriter::new(&mut *out);
        let mut halt = None;
        let mut last_tick = None;
        signals::reset();
        let end = timeline.advance(&mut |segment| {
            if is_watched {
                halt = breakpoint_hit(&segment, breakpoints);
                print(&segment, *trace, &mut last_tick, &mut buffer)?;
            }
            if halt.is_none() && signals::is_cancelled() {
                halt = Some("Cancelled.".into());
            }
            if segment.decision.is_some() {
                decisions -= 1;
            }
            Ok(decisions == 0 || halt.is_some())
        })?;
        buffer.flush()?;
        drop(buffer);
        let is_position_unclear = halt.is_some() || end.is_some() || !is_watched || self.trace == 0;
        for reason in [halt, end].into_iter().flatten() {
            write_line(out, reason)?;
        }
        if is_position_unclear { self.print_position(out) } else { Ok(()) }
    }

    fn why(&mut self, operator: Option<&str>, out: &mut impl Write) -> Result<(), Failure> {
        let Lookback { inspector, unit, explanation } = self.timeline.look_back()?;
        let Some(operator) = operator else {
            write_line(out, format_args!("At {}", self.timeline.place()))?;
            return Ok(explanation.write(out)?);
        };
        let reasons = explain_operator(self.timeline.agent(), &inspector, explanation.idle, unit, operator)?;
        Ok(reasons.iter().try_for_each(|reason| write_reason(out, reason, 0))?)
    }

    fn breakpoints(&mut self, mut deletes: bool, words: &[&str], out: &mut impl Write) -> Result<(), Failure> {
        deletes |= words.iter().any(|word| matches!(*word, "-c" | "--clear"));
        let names: Vec<_> = words.iter().copied().filter(|word| !word.starts_with('-')).collect();
        let agent = self.timeline.agent();
        let operators = self.timeline.agent().operators();
        let rules = || agent.rules().iter().map(|rule| &*rule.name);
        if deletes && names.is_empty() {
            self.breakpoints.clear();
        }
        for name in names {
            if deletes && !self.breakpoints.remove(name) {
                return Err(Failure::unknown(name, "a breakpoint", self.breakpoints.iter().map(String::as_str)));
            } else if !deletes {
                let is_operator = |path: &String| fits(path, name) || fits(name, path);
                if !rules().any(|rule| rule == name) && !operators.iter().any(is_operator) {
                    let own = operators.iter().filter_map(|path| path.rsplit('/').next());
                    return Err(Failure::unknown(name, "a rule or an operator", own.chain(rules())));
                }
                self.breakpoints.insert(name.into());
            }
        }
        let names: String = self.breakpoints.iter().map(|name| format!("\n  {name}")).collect();
        write_line(out, format_args!("{}{names}", counted(self.breakpoints.len() as u64, "breakpoint")))
    }
}

/// What to say if a segment meets a breakpoint.
fn breakpoint_hit(segment: &Segment, breakpoints: &BTreeSet<String>) -> Option<String> {
    if breakpoints.is_empty() {
        return None;
    }
    let mut fired = segment.fired.iter().filter_map(|&rule| segment.rules.get(rule as usize));
    let rule = fired.find(|rule| breakpoints.contains(&rule.name));
    let mut selected = segment.paths.iter().filter(|path| breakpoints.iter().any(|name| fits(path, name)));
    let operator = selected.next().map(|path| format!("Breakpoint: {path} was selected."));
    rule.map(|rule| format!("Breakpoint: {} fired ({}).", rule.name, rule.position)).or(operator)
}

/// Prints as Soar's trace does.
fn print(segment: &Segment, level: u64, last_tick: &mut Option<u64>, out: &mut impl Write) -> Result<(), Failure> {
    let mut lines = Vec::new();
    if level >= 3 {
        let fired = segment.fired.iter().filter_map(|&rule| segment.rules.get(rule as usize));
        lines.extend(fired.map(|rule| format!("Firing {}", rule.name)));
    }
    lines.extend(segment.speech.trim_matches('\n').lines().map(String::from));
    if level >= 1 {
        let (decision, steps) = segment.decision.unwrap_or_default();
        lines.extend(steps.iter().map(|step| {
            let (depth, what) = match *step {
                Step::Operator(depth, _) => (depth, format!("   O: {}", step.operator().unwrap_or_default())),
                Step::Impasse(depth, impasse) => (depth, format!("==>S: {} {}", impasse.attribute(), impasse.name())),
                Step::Wait(depth) => (depth, "   waiting".into()),
                _ => (0, format!("   A: {}", step.operator().unwrap_or_default())),
            };
            format!("{decision:>6}: {}{what}", "   ".repeat(depth))
        }));
        if !segment.commands.is_empty() {
            lines.push(format!("        -> {}", segment.commands.join(", ")));
        }
    }
    if !lines.is_empty() && *last_tick != segment.tick {
        *last_tick = segment.tick;
        if let Some(tick) = segment.tick {
            lines.insert(0, format!("tick {tick}"));
        }
    }
    lines.into_iter().try_for_each(|text| write_line(out, text))
}

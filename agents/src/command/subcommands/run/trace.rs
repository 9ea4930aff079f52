//! Listens to a run: prints Soar's trace, or keeps it for JSON.

use std::{
    collections::HashSet,
    io::{self, BufWriter, Write},
};

use serde::Serialize;
use tercel::{Change, Decision, Lane, Observer, RuleRef, Warning};

use crate::command::helpers::{
    streams,
    terminal::{sanitize, say},
};

/// One decision, as `--json` gives it.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Step {
    Operator { depth: usize, operator: Option<String> },
    Impasse { depth: usize, impasse: &'static str, attribute: &'static str },
    Wait { depth: usize, wait: bool },
}

/// Where decisions and written text go.
pub(crate) enum Sink {
    Nowhere,
    Kept { trace: Vec<Step>, output: String },
    Printed(Printer),
}

pub(crate) struct Listener {
    pub(crate) sink: Sink,
    /// How many of the latest decisions in a row were waits.
    pub(crate) waits: u64,
    /// A rule that fails tends to fail on every firing, so each is warned of once.
    warned: HashSet<RuleRef>,
}

impl Listener {
    pub(crate) fn new(sink: Sink) -> Self {
        Self { sink, waits: 0, warned: HashSet::new() }
    }

    /// About how much it holds for JSON.
    pub(crate) fn kept_bytes(&self) -> usize {
        let Sink::Kept { trace, output } = &self.sink else { return 0 };
        size_of_val(&trace[..]) + output.len()
    }

    /// Sends out what has been printed, and reports any failure to print since the last call.
    pub(crate) fn flush(&mut self) -> io::Result<()> {
        let Sink::Printed(printer) = &mut self.sink else { return Ok(()) };
        std::mem::replace(&mut printer.outcome, Ok(())).and_then(|()| printer.out.flush())
    }

    /// Ends the last line.
    pub(crate) fn finish(&mut self) -> io::Result<()> {
        if let Sink::Printed(printer) = &mut self.sink {
            printer.fresh_line();
        }
        self.flush()
    }
}

impl Observer for Listener {
    fn decided(&mut self, decision: Decision<'_>) {
        self.waits =
            if matches!(decision.change(), Change::Operator | Change::Impasse(_)) { 0 } else { self.waits + 1 };
        match &mut self.sink {
            Sink::Nowhere => {}
            Sink::Printed(printer) => printer.decision(decision),
            Sink::Kept { trace, .. } => {
                let depth = decision.frame().depth();
                trace.push(match decision.change() {
                    Change::Operator => Step::Operator {
                        depth,
                        operator: decision.frame().operator_name().map(|name| name.to_string()),
                    },
                    Change::Impasse(impasse) => {
                        Step::Impasse { depth, impasse: impasse.name(), attribute: impasse.attribute() }
                    }
                    _ => Step::Wait { depth, wait: true },
                });
            }
        }
    }

    fn started(&mut self, lane: &Lane<'_>) {
        self.waits = 0;
        if let Sink::Printed(printer) = &mut self.sink {
            printer.fresh_line();
            printer.print(&format!("           A: {lane}\n"));
        }
    }

    fn wants_text(&self) -> bool {
        !matches!(self.sink, Sink::Nowhere)
    }

    fn wrote(&mut self, text: &str) {
        match &mut self.sink {
            Sink::Nowhere => {}
            Sink::Kept { output, .. } => output.push_str(text),
            Sink::Printed(printer) => printer.print(text),
        }
    }

    fn warned(&mut self, warning: Warning) {
        if self.warned.insert(warning.source.clone()) {
            if let Sink::Printed(printer) = &mut self.sink {
                printer.fresh_line();
                _ = printer.out.flush();
            }
            say(format_args!("warning: {warning}"));
        }
    }
}

/// Prints as Soar does at trace level 1.
pub(crate) struct Printer {
    out: BufWriter<Box<dyn Write>>,
    at_line_start: bool,
    outcome: io::Result<()>,
}

impl Printer {
    pub(crate) fn new() -> Self {
        let mut printer =
            Self { out: BufWriter::new(Box::new(streams::stdout())), at_line_start: true, outcome: Ok(()) };
        printer.print("     0: ==>S: S1\n");
        printer
    }

    fn print(&mut self, text: &str) {
        if self.outcome.is_ok() && !text.is_empty() {
            self.outcome = self.out.write_all(sanitize(text).as_bytes());
            self.at_line_start = text.ends_with('\n');
        }
    }

    fn fresh_line(&mut self) {
        if !self.at_line_start {
            self.print("\n");
        }
    }

    fn decision(&mut self, decision: Decision<'_>) {
        let frame = decision.frame();
        let what = match (decision.change(), frame.operator()) {
            (Change::Impasse(impasse), _) => {
                format!("==>S: {} ({} {})", frame.state().identifier(), impasse.attribute(), impasse.name())
            }
            (_, Some(operator)) => {
                format!(
                    "   O: {}{}",
                    operator.value(),
                    frame.operator_name().map_or_else(String::new, |name| format!(" ({name})"))
                )
            }
            _ => format!("   waiting in {}", frame.state().identifier()),
        };
        self.fresh_line();
        self.print(&format!("{:>6}: {}{what}\n", decision.number(), "   ".repeat(frame.depth())));
    }
}

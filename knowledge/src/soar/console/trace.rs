//! What an agent prints as it runs, in Soar's words.

use std::{
    fmt::{Display, Write},
    fs::File,
    io::{self, LineWriter, Write as _},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use foldhash::HashSet;
use tercel_engine::{Change, Decision, Frame, Observer, Resource, Stop, Warning, program::Rule};

/// The trace and what rules have written, until the host takes them. A clone is another handle of the same text.
#[derive(Clone, Debug, Default)]
pub struct TraceText(Arc<Mutex<Untaken>>);

#[derive(Debug, Default)]
struct Untaken {
    text: String,
    /// How many bytes have been taken.
    start: usize,
}

impl TraceText {
    fn untaken(&self) -> MutexGuard<'_, Untaken> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&self, text: &str) {
        self.untaken().text += text;
    }

    /// How many bytes there have been, taken or not.
    pub fn position(&self) -> usize {
        let untaken = self.untaken();
        untaken.start + untaken.text.len()
    }

    /// Whether there is nothing to take.
    pub fn is_empty(&self) -> bool {
        self.untaken().text.is_empty()
    }

    /// Takes what there is before a [position](Self::position).
    pub fn take_until(&self, position: usize) -> String {
        let mut untaken = self.untaken();
        let length = untaken.text.floor_char_boundary(position.saturating_sub(untaken.start));
        untaken.start += length;
        untaken.text.drain(..length).collect()
    }

    /// Takes all that there is.
    pub fn take(&self) -> String {
        self.take_until(usize::MAX)
    }
}

pub(super) struct Trace {
    pub(super) text: TraceText,
    pub(super) xml: String,
    /// Whether the host reads each of those.
    pub(super) keeps_text: bool,
    pub(super) keeps_xml: bool,
    /// Soar's `trace` level, and its settings `output enabled` and `output agent-writes`.
    pub(super) level: u32,
    pub(super) is_enabled: bool,
    pub(super) has_writes: bool,
    /// The names of the rules whose firings are shown at any level.
    pub(super) watched: HashSet<String>,
    /// The file of `output log`, or why it could not be written.
    pub(super) log: Option<io::Result<LineWriter<File>>>,
}

impl Default for Trace {
    fn default() -> Self {
        Self {
            text: TraceText::default(),
            xml: String::new(),
            keeps_text: false,
            keeps_xml: false,
            level: 1,
            is_enabled: true,
            has_writes: true,
            watched: HashSet::default(),
            log: None,
        }
    }
}

/// A state as a line of the trace or of the stack, after the column for a decision's number.
pub(super) fn state_line(frame: Frame<'_>) -> String {
    let impasse = frame.impasse().map(|it| format!("({} {})", it.attribute(), it.name())).unwrap_or_default();
    format!("{}==>S: {} {impasse}", "   ".repeat(frame.depth()), frame.state().identifier())
}

/// The same for its operator, if it has one.
pub(super) fn operator_line(frame: Frame<'_>) -> Option<String> {
    let name = frame.operator_name().map(|name| format!("({name})")).unwrap_or_default();
    Some(format!("{}   O: {} {name}", "   ".repeat(frame.depth()), frame.operator()?.value()))
}

impl Trace {
    fn shows(&self, level: u32) -> bool {
        (self.keeps_text || self.log.is_some()) && self.is_enabled && self.level >= level
    }

    /// Adds to the file of `output log`, if there is one.
    pub(super) fn write_log(&mut self, text: &str) {
        if let Some(Ok(file)) = &mut self.log
            && let Err(error) = file.write_all(text.as_bytes())
        {
            self.log = Some(Err(error));
        }
    }

    /// Logs the text from a position on. It is dropped if the host does not read it.
    pub(super) fn pass_on(&mut self, start: usize) {
        if self.log.is_some() {
            let text = self.text.clone();
            let untaken = text.untaken();
            self.write_log(&untaken.text[start.saturating_sub(untaken.start)..]);
            drop(untaken);
            if !self.keeps_text {
                text.take();
            }
        }
    }

    pub(super) fn close_log(&mut self) -> io::Result<()> {
        self.log.take().map_or(Ok(()), |log| log?.flush())
    }

    fn add_element(&mut self, tag: &str, attributes: &[(&str, &dyn Display)]) {
        let escape = |value: String| {
            value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
        };
        let attributes = attributes.iter().map(|(name, value)| format!(" {name}=\"{}\"", escape(value.to_string())));
        _ = write!(self.xml, "<{tag}{}></{tag}>", attributes.collect::<String>());
    }

    /// `tag` names the element that it is in the XML.
    pub(super) fn say(&mut self, tag: Option<&str>, text: &str) {
        if self.shows(0) {
            self.text.push(text);
        }
        if let Some(tag) = tag.filter(|_| self.keeps_xml) {
            self.add_element(tag, &[("string", &text)]);
        }
    }

    fn add_decision(&mut self, decision: Decision<'_>) {
        let (frame, number) = (decision.frame(), decision.number());
        let (state, depth) = (frame.state().identifier(), frame.depth());
        let (count, level) = (("decision_cycle_count", &number as _), ("stack_level", &depth as _));
        match (frame.operator(), frame.impasse()) {
            (Some(operator), _) => {
                let name = frame.operator_name().unwrap_or("".into());
                self.add_element(
                    "operator",
                    &[("current_operator_id", &operator.value()), count, ("name", &name), level],
                );
            }
            (None, Some(impasse)) => {
                let (object, kind) =
                    (("impasse_object", &impasse.attribute() as _), ("impasse_type", &impasse.name() as _));
                self.add_element("state", &[("current_state_id", &state), count, object, kind, level]);
            }
            (None, None) => self.add_element("state", &[("current_state_id", &state), count, level]),
        }
    }

    /// Puts a line in the text where each rule fired, and moves their positions to suit.
    pub(super) fn note_firings(&mut self, fired: &mut [(u32, usize)], rules: &[Rule]) {
        if !self.shows(if self.watched.is_empty() { 3 } else { 0 }) {
            return;
        }
        let untaken = &mut *self.text.untaken();
        let (old, mut copied) = (std::mem::take(&mut untaken.text), 0);
        for (rule, position) in fired {
            let end = position.saturating_sub(untaken.start);
            untaken.text += &old[std::mem::replace(&mut copied, end)..end];
            *position = untaken.start + untaken.text.len();
            let name = &rules[*rule as usize].name;
            if self.level >= 3 || self.watched.contains(name) {
                _ = writeln!(untaken.text, "\nFiring {name}");
            }
        }
        untaken.text += &old[copied..];
    }

    pub(super) fn note_restart(&mut self) {
        if self.shows(1) {
            self.say(None, "\n     0: ==>S: S1 ");
        }
    }

    pub(super) fn note_stop(&mut self, stop: &Stop) {
        let words = match stop {
            Stop::Decided | Stop::Interrupted(_) => return,
            Stop::Halted => "System halted.".into(),
            Stop::Paused(overrun) if overrun.resource == Resource::MaxGoalDepth => {
                format!("Goal stack depth exceeded {} on a no-change impasse.", overrun.limit)
            }
            _ => format!("The agent {stop}."),
        };
        if self.shows(0) {
            self.text.push(&format!("\n{words}\n"));
        }
    }
}

impl Observer for Trace {
    fn decided(&mut self, decision: Decision<'_>) {
        if self.keeps_xml && self.level > 0 {
            self.add_decision(decision);
        }
        if self.shows(1) {
            let frame = decision.frame();
            let operator = operator_line(frame).filter(|_| decision.change() == Change::Operator);
            self.text.push(&format!("\n{:>6}: {}", decision.number(), operator.unwrap_or_else(|| state_line(frame))));
        }
    }

    fn wants_text(&self) -> bool {
        (self.shows(0) || self.keeps_xml) && self.has_writes
    }

    fn wrote(&mut self, text: &str) {
        self.say(Some("rhs_write"), text);
    }

    fn warned(&mut self, warning: Warning) {
        if self.shows(0) {
            self.text.push(&format!("\nWarning: {warning}\n"));
        }
    }
}

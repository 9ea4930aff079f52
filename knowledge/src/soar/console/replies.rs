//! What Soar answers to the commands that change something. Hosts print these answers, and some parse them.

use std::path::Path;

use super::RuleChange;
use crate::soar::{Interpreter, commands::Command, concepts::count_clauses, options::is_option, print::all_commands};

/// The version of Soar whose behaviour this is, and Tercel's own.
pub(super) fn version() -> String {
    format!("9.6.5 (Tercel {})", env!("CARGO_PKG_VERSION"))
}

fn productions(count: usize) -> String {
    format!("{count} production{}", if count == 1 { "" } else { "s" })
}

pub(super) fn seeded(seed: Option<u64>) -> String {
    let seed = seed.map_or_else(|| "new random value.".into(), |seed| seed.to_string());
    format!("Random number generator seed set to {seed}\n")
}

/// `None` if there is no such level.
pub(super) fn trace_level(level: u32) -> Option<String> {
    const LEVELS: [&str; 6] = [
        " All trace messages disabled.",
        " Decision cycles, state creation and operator selection",
        " As level 1",
        " All rule firings",
        " As level 3",
        " As level 3",
    ];
    let meaning = LEVELS.get(level as usize)?;
    Some(format!(
        "Trace level {level} enabled: {meaning}\n\nFor a full list of trace options, use 'trace' (no arguments)\n"
    ))
}

/// The answer to a command that has set or asked for a setting, or changed a long-term memory. A question that has no
/// answer here is an error.
pub(super) fn of_setting(command: &Command, interpreter: &Interpreter) -> Result<String, String> {
    let words = command.texts();
    let option = words.iter().find(|word| is_option(word)).map_or("", |word| word.trim_start_matches('-'));
    let is = |name: &str| !option.is_empty() && name.starts_with(option);
    let operands: Vec<_> = words.iter().copied().filter(|word| !is_option(word)).collect();
    let value = |start: String| {
        let commands = all_commands(&interpreter.configuration.current());
        commands.iter().find_map(|it| it.strip_prefix(&start)?.strip_prefix(' ')).map(String::from)
    };
    let memory = if command.name == "smem" { "Semantic" } else { "Episodic" };
    let text = match (command.name, command.subcommand, &operands[..]) {
        ("smem", _, [clauses]) if is("add") => Some("@".repeat(count_clauses(clauses))),
        ("smem" | "epmem", _, [name, value]) if is("set") => Some(format!("{name} is now {value}\n")),
        ("smem" | "epmem", _, [name]) if is("get") => {
            value(format!("{} --set {name}", command.name)).map(|value| format!("{name} is {value}\n"))
        }
        ("smem" | "epmem", _, []) if is("enable") || is("on") => Some(format!("{memory} memory enabled.\n")),
        ("smem" | "epmem", _, []) if is("disable") || is("off") => Some(format!("{memory} memory disabled.\n")),
        ("smem" | "epmem", _, []) if is("init") => Some(format!("{memory} memory system re-initialized.\n")),
        ("smem", _, []) if is("clear") => Some(format!("{memory} memory system cleared.\n")),
        ("wm", "activation", [name]) if is("get") => value(format!("wm activation --set {name}")),
        ("rl" | "chunk" | "soar" | "decide", "", []) if words.is_empty() => {
            let commands = all_commands(&interpreter.configuration.current());
            Some(commands.into_iter().filter(|it| it.starts_with(command.name)).map(|it| it + "\n").collect())
        }
        ("rl", _, [name]) if is("get") => value(format!("rl --set {name}")),
        ("chunk", _, [when @ ("always" | "never" | "flagged" | "unflagged" | "only" | "except")]) => {
            Some(format!("Learns rules in states: {when}\n"))
        }
        ("chunk", _, [name]) => value(format!("chunk {name}")).map(|value| format!("{name} is {value}\n")),
        ("decide", "indifferent-selection", []) if words.is_empty() => {
            let commands = all_commands(&interpreter.configuration.current());
            commands.iter().find_map(|it| it.strip_prefix("decide indifferent-selection --")).map(String::from)
        }
        ("chunk", _, [name, value]) => Some(format!("{name} is now {value}\n")),
        ("soar", "max-elaborations", [limit]) => {
            Some(format!("The maximum number of elaborations in a phase is now {limit}.\n"))
        }
        ("soar", "max-goal-depth", [limit]) => Some(format!("The maximum goal depth is now {limit}.\n")),
        ("soar", "wait-snc", _) if !words.is_empty() => {
            let waits = interpreter.configuration.settings.wait_on_state_no_change;
            let what = if waits { "wait instead of impassing" } else { "impasse" };
            Some(format!("Soar will now {what} when a state doesn't change.\n"))
        }
        ("soar", "stop-phase", _) => {
            let phase = interpreter.configuration.stop_phase.replace("decision", "decide");
            Some(format!("Soar will now stop before the {phase} phase.\n"))
        }
        ("soar", name, []) if words.is_empty() => value(format!("soar {name}")).map(|it| format!("{name} is {it}\n")),
        ("decide", "indifferent-selection", []) => ["epsilon", "temperature"]
            .into_iter()
            .find(|name| *name == option || option == &name[..1])
            .and_then(|name| value(format!("decide indifferent-selection --{name}"))),
        _ => None,
    };
    let is_question = ["get", "stats", "trace", "history", "timers"].into_iter().any(|name| option == name)
        || option == "S"
        || option == "g" && command.name != "decide";
    match text {
        None if is_question => Err(format!("`{} {}` is not supported", command.name, words.join(" "))),
        text => Ok(text.unwrap_or_default()),
    }
}

/// Counts the rules of one `source`, with those of the files inside it.
#[derive(Default)]
pub(super) struct SourceSummary {
    depth: usize,
    is_verbose: bool,
    is_disabled: bool,
    sourced: usize,
    ignored: usize,
    excised: Vec<String>,
    /// Whether there has been a rule since a file last ended.
    has_marks: bool,
}

impl SourceSummary {
    pub(super) fn enter(&mut self, words: &[&str]) -> String {
        if self.depth == 0 {
            let has = |name: &str| words.iter().any(|word| is_option(word) && name.starts_with(word.trim_matches('-')));
            (self.is_verbose, self.is_disabled) = (has("verbose"), has("disable"));
        }
        self.depth += 1;
        let name = words.iter().find(|word| !is_option(word)).and_then(|path| Path::new(path).file_name());
        name.filter(|_| self.is_verbose).map(|name| format!("Sourcing {}.\n", name.display())).unwrap_or_default()
    }

    /// Soar's marks: `*` for a rule that is added, after `#` if it replaces one.
    pub(super) fn define(&mut self, changes: &[RuleChange]) -> String {
        self.has_marks = true;
        let mark = |change: &RuleChange| match change {
            RuleChange::Added(_) => {
                self.sourced += 1;
                "*".into()
            }
            RuleChange::Removed(name) => {
                self.excised.push(name.clone());
                "#".into()
            }
            RuleChange::Ignored { name, original } => {
                self.ignored += 1;
                format!("\nIgnoring {name} because it is a duplicate of {original} ")
            }
        };
        changes.iter().map(mark).collect()
    }

    pub(super) fn excise(&mut self, changes: &[RuleChange]) -> String {
        let had_marks = self.has_marks;
        self.define(changes);
        self.has_marks = had_marks;
        format!("{} excised.\n", productions(changes.len()))
    }

    pub(super) fn leave(&mut self) -> String {
        self.depth -= 1;
        let mut text = String::from(if std::mem::take(&mut self.has_marks) { "\n" } else { "" });
        if self.depth > 0 || self.is_disabled {
            return text;
        }
        text += &format!("Total: {} sourced.", productions(self.sourced));
        if !self.excised.is_empty() {
            text += &format!(" {} excised.", productions(self.excised.len()));
            if self.is_verbose {
                text += &format!("\nExcised productions:\n\t{}", self.excised.join("\n\t"));
            }
        }
        if self.ignored > 0 {
            text += &format!(" {} ignored.", productions(self.ignored));
        }
        text + "\n"
    }
}

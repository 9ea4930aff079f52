//! What a Soar file's commands and rules leave behind when it is loaded.
//!
//! The ignored tests hold the same tables, and many more spellings, against Soar 9.6.5. They need Python with `soar-sml`,
//! which `SOAR_PYTHON` names: `cargo test --workspace --test loading -- --ignored`.

mod commands;
mod duplicates;

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use tercel::{LoadError, Loader, soar_text};

#[derive(Debug, PartialEq)]
struct Outcome {
    /// A command for each setting that is not the default, joined by `; `.
    settings: String,
    /// The sorted names, with `!` after each that has a break.
    rules: String,
}

fn load(text: &str) -> Result<Outcome, LoadError> {
    let knowledge = Loader::new().text("a.soar", text)?.knowledge;
    let printed = soar_text(knowledge.program());
    let settings: Vec<_> = printed.lines().take_while(|line| !line.is_empty()).collect();
    let rules = knowledge.program().rules.iter();
    let mut rules: Vec<_> = rules.map(|rule| rule.name.clone() + if rule.interrupt { "!" } else { "" }).collect();
    rules.sort();
    Ok(Outcome { settings: settings.join("; "), rules: rules.join(" ") })
}

struct Soar {
    process: Child,
    answers: BufReader<ChildStdout>,
    /// The last line of each text that has crashed it.
    crashes: Vec<String>,
}

impl Soar {
    fn start() -> Self {
        let mut command = Command::new(std::env::var("SOAR_PYTHON").unwrap_or("python3".into()));
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/soar/loader.py"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("Python starts");
        Self { answers: BufReader::new(process.stdout.take().unwrap()), process, crashes: Vec::new() }
    }

    /// `None` if Soar refuses it, or crashes.
    fn load(&mut self, text: &str) -> Option<Outcome> {
        let mut line = String::new();
        writeln!(self.process.stdin.as_mut().unwrap(), "{}", serde_json::json!(text)).unwrap();
        self.answers.read_line(&mut line).unwrap();
        let answer: serde_json::Value = serde_json::from_str(&line).expect("Soar answers; is soar-sml installed?");
        let [settings, rules] = ["settings", "rules"].map(|key| answer.get(key)?.as_str());
        self.crashes.extend(text.lines().last().filter(|_| answer == "crashed").map(str::to_owned));
        // Settings that we refuse stay as Soar has spelt them.
        let settings = load(settings?).map_or(settings?.to_owned(), |outcome| outcome.settings);
        Some(Outcome { settings, rules: rules?.to_owned() })
    }
}

impl Drop for Soar {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }
}

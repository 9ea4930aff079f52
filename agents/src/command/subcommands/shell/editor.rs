//! Reading the shell's lines, with history and completion on a terminal.

use std::{
    io::{self, BufRead, IsTerminal},
    path::PathBuf,
};

use rustyline::{
    CompletionType, Config, Context, Editor, Helper, completion::Completer, error::ReadlineError,
    highlight::Highlighter, hint::Hinter, history::FileHistory, validate::Validator,
};

use super::{commands::Debugger, syntax::COMMANDS};
use crate::command::helpers::{failure::Failure, terminal::sanitize};

/// What can be completed now.
#[derive(Default)]
struct Completions {
    agents: Vec<String>,
    rules: Vec<String>,
    operators: Vec<String>,
    identifiers: Vec<String>,
}

impl Completions {
    fn of(debugger: &Debugger) -> Self {
        let agent = debugger.timeline.agent();
        let mut operators = agent.operators();
        operators.extend(operators.clone().iter().filter_map(|path| Some(path.rsplit_once('/')?.1.into())));
        Self {
            agents: debugger.timeline.agents().into(),
            rules: agent.rules().iter().map(|rule| rule.name.clone()).collect(),
            operators,
            identifiers: agent.memory().iter().map(|element| element.identifier().to_string()).collect(),
        }
    }
}

impl Completer for Completions {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..end].rfind(' ').map_or(0, |space| space + 1);
        let command = line[..start].split_whitespace().find(|word| *word != "production");
        let own = |word| COMMANDS.iter().find(|(names, ..)| names.contains(&word)).map_or("", |(names, ..)| names[0]);
        let commands = COMMANDS.iter().map(|(names, ..)| names[0].to_owned()).collect();
        let lists: &[&Vec<String>] = match command.map(own) {
            None => &[&commands],
            Some("agent") => &[&self.agents],
            Some("why") => &[&self.operators],
            Some("matches") => &[&self.rules],
            Some("break" | "delete") => &[&self.operators, &self.rules],
            Some("print") => &[&self.identifiers, &self.rules],
            Some("preferences") => &[&self.identifiers],
            Some(_) => &[],
        };
        let fitting = lists.iter().copied().flatten().filter(|name| name.starts_with(&line[start..end]));
        let mut fitting: Vec<_> = fitting.map(|name| sanitize(name).into_owned()).collect();
        fitting.sort_unstable();
        fitting.dedup();
        if let [only] = &mut fitting[..] {
            only.push(' ');
        }
        Ok((start, fitting))
    }
}

impl Hinter for Completions {
    type Hint = String;
}

impl Highlighter for Completions {}
impl Validator for Completions {}
impl Helper for Completions {}

/// The shell's input. It has no editor if the lines come from a script.
pub(super) struct Lines(Option<Editor<Completions, FileHistory>>);

fn history() -> Option<PathBuf> {
    std::env::home_dir().map(|home| home.join(".tercel_history"))
}

impl Lines {
    pub(super) fn new() -> Result<Self, Failure> {
        let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true).build();
        let mut editor =
            io::stdin().is_terminal().then(|| Editor::with_config(config)).transpose().map_err(Failure::input)?;
        // The shell works as well without a history, of which there is none the first time.
        if let Some(editor) = &mut editor
            && let Some(file) = history()
        {
            _ = editor.load_history(&file);
        }
        Ok(Self(editor))
    }

    pub(super) fn is_interactive(&self) -> bool {
        self.0.is_some()
    }

    /// `None` at the end of the input.
    pub(super) fn next(&mut self, debugger: &Debugger) -> Result<Option<String>, Failure> {
        let Some(editor) = &mut self.0 else {
            let mut line = Vec::new();
            let length = io::stdin().lock().read_until(b'\n', &mut line).map_err(Failure::input)?;
            return Ok((length > 0).then(|| String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').into()));
        };
        editor.set_helper(Some(Completions::of(debugger)));
        match editor.readline(&format!("{}> ", sanitize(&debugger.timeline.place()))) {
            Ok(line) => {
                if let Some(file) = history() {
                    _ = editor.append_history(&file);
                }
                Ok(Some(line))
            }
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            Err(ReadlineError::Eof) => Ok(None),
            Err(error) => Err(Failure::input(error)),
        }
    }
}

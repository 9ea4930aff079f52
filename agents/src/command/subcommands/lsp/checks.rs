//! Checking the open files on a thread of its own. A load can take seconds, and typing must not wait for it.

use std::{
    collections::HashMap,
    io,
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    sync::mpsc::{Receiver, Sender, channel},
    thread,
    time::Duration,
};

use lsp_server::{Connection, Notification};
use serde_json::{Value, json};
use tercel_editor::{Level, Lines, Problem, Workspace};

use super::files::{Buffer, Files, range};

/// A check waits for a pause in the typing that is this long.
const PAUSE: Duration = Duration::from_millis(80);
/// As much as the main thread has, on which `tercel check` loads the same files.
const STACK_BYTES: usize = 8 << 20;

/// The files as they were at one moment, in the order in which to check them.
struct Round {
    workspace: Workspace,
    buffers: Vec<(PathBuf, Buffer)>,
}

pub(super) struct Checks(Sender<Round>);

impl Checks {
    pub(super) fn start<'a>(scope: &'a thread::Scope<'a, '_>, connection: &'a Connection) -> io::Result<Self> {
        let (sender, rounds) = channel();
        let publish = |params| {
            _ = connection.sender.send(Notification::new("textDocument/publishDiagnostics".into(), params).into())
        };
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || work(&rounds, publish))?;
        Ok(Self(sender))
    }

    /// Checks every open file, since any may import the one that has changed. That one comes first.
    pub(super) fn request(&self, files: &Files, changed: Option<&Path>) {
        let mut buffers = Vec::from_iter(files.buffers.clone());
        buffers.sort_by_key(|(path, _)| Some(&**path) != changed);
        _ = self.0.send(Round { workspace: files.workspace.clone(), buffers });
    }
}

fn diagnostics(workspace: &Workspace, path: &Path) -> Value {
    let text = workspace.text(path).unwrap_or_default();
    let lines = Lines::new(&text);
    let diagnostic = |Problem { span, level, message }| {
        let severity = match level {
            Level::Error => 1,
            Level::Warning => 2,
            Level::Hint => 4,
        };
        json!({"range": range(&lines, &span), "severity": severity, "source": "tercel", "message": message})
    };
    let problems = panic::catch_unwind(AssertUnwindSafe(|| workspace.problems(path)));
    problems.unwrap_or_default().into_iter().map(diagnostic).collect()
}

fn work(rounds: &Receiver<Round>, publish: impl Fn(Value)) {
    // By URI, what the editor was last sent.
    let mut published: HashMap<String, Value> = HashMap::new();
    let mut next = None;
    while let Some(mut round) = next.take().or_else(|| rounds.recv().ok()) {
        while let Ok(later) = rounds.recv_timeout(PAUSE) {
            round = later;
        }
        for (uri, _) in published.extract_if(|uri, _| round.buffers.iter().all(|(_, buffer)| buffer.uri != *uri)) {
            publish(json!({"uri": uri, "diagnostics": []}));
        }
        for (path, Buffer { uri, version }) in &round.buffers {
            let params = json!({"uri": uri, "version": version, "diagnostics": diagnostics(&round.workspace, path)});
            if published.insert(uri.clone(), params.clone()).as_ref() != Some(&params) {
                publish(params);
            }
            next = rounds.try_recv().ok();
            if next.is_some() {
                break;
            }
        }
    }
}

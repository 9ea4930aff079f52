//! `tercel lsp`: a language server on the standard streams. What it knows is in `tercel_editor`.

mod checks;
mod files;
mod replies;

use std::{
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
    sync::Arc,
    thread,
};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use tercel_editor::Workspace;

use self::{
    checks::Checks,
    files::{Files, path_of},
};
use crate::command::helpers::{failure::Failure, games};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The game of the files that name none: a built-in game, or a vocabulary's .json file
    #[arg(long, value_name = "NAME")]
    game: Option<String>,
    /// Some editors add this. The standard streams are always used
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(crate) fn lsp(options: &Options) -> Result<(), Failure> {
    let (connection, streams) = Connection::stdio();
    let (id, client) = connection.initialize_start().map_err(Failure::input)?;
    let reply = json!({
        "capabilities": replies::capabilities(),
        "serverInfo": {"name": "tercel", "version": env!("CARGO_PKG_VERSION")},
    });
    connection.initialize_finish(id, reply).map_err(Failure::input)?;
    let is_shut_down = thread::scope(|scope| Server::new(&connection, options, &client, scope)?.run())?;
    drop(connection);
    if !is_shut_down {
        return Err(Failure::input("the editor has gone without a `shutdown`"));
    }
    streams.join().map_err(Failure::input)
}

struct Server<'a> {
    connection: &'a Connection,
    files: Files,
    checks: Checks,
    takes_snippets: bool,
}

impl<'a> Server<'a> {
    fn new(
        connection: &'a Connection,
        options: &Options,
        client: &Value,
        scope: &'a thread::Scope<'a, '_>,
    ) -> Result<Self, Failure> {
        let builtins = tempfile::Builder::new().prefix("tercel-built-in-").tempdir().map_err(Failure::input)?;
        let mut workspace = Workspace::new(builtins.path().into());
        let folders = client["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        workspace.folders = folders.chain([&client["rootUri"]]).filter_map(Value::as_str).map(path_of).collect();
        workspace.games = games::all().into();
        let game = client["initializationOptions"]["game"].as_str().filter(|name| !name.is_empty());
        match game.or(options.game.as_deref()).map(games::find_or_read).transpose() {
            Ok(game) => workspace.usual_game = game.map(Arc::new),
            Err(Failure::Input(message)) => {
                let message = Notification::new("window/showMessage".into(), json!({"type": 1, "message": message}));
                _ = connection.sender.send(message.into());
            }
            Err(other) => return Err(other),
        }
        let item = &client["capabilities"]["textDocument"]["completion"]["completionItem"];
        let checks = Checks::start(scope, connection).map_err(Failure::input)?;
        Ok(Self {
            connection,
            files: Files::new(workspace, builtins),
            checks,
            takes_snippets: item["snippetSupport"] == true,
        })
    }

    /// Returns whether the editor has ended it as the protocol asks.
    fn run(mut self) -> Result<bool, Failure> {
        for message in &self.connection.receiver {
            match message {
                Message::Request(request) if self.connection.handle_shutdown(&request).map_err(Failure::input)? => {
                    return Ok(true);
                }
                Message::Request(request) => _ = self.connection.sender.send(self.answer(request).into()),
                Message::Notification(notification) if notification.method == "exit" => break,
                Message::Notification(notification) => self.take_note(&notification),
                Message::Response(_) => {}
            }
        }
        Ok(false)
    }

    fn answer(&self, Request { id, method, params }: Request) -> Response {
        let answer = || replies::answer(&self.files, &method, &params, self.takes_snippets);
        // A fault in one answer must not cost the editor its server.
        match panic::catch_unwind(AssertUnwindSafe(answer)) {
            Ok(Some(Ok(result))) => Response::new_ok(id, result),
            Ok(Some(Err(refusal))) => Response::new_err(id, ErrorCode::RequestFailed as i32, refusal),
            Ok(None) => Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("there is no `{method}` here")),
            Err(_) => Response::new_err(id, ErrorCode::InternalError as i32, format!("`{method}` has failed")),
        }
    }

    fn take_note(&mut self, Notification { method, params }: &Notification) {
        let document = &params["textDocument"];
        let (uri, version) = (document["uri"].as_str().unwrap_or_default(), document["version"].as_i64());
        let whole = params["contentChanges"].as_array().and_then(|changes| changes.last()).unwrap_or(document);
        let mut changed: Option<PathBuf> = None;
        match (method.as_str(), whole["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
                changed = Some(self.files.open(uri, version, text))
            }
            ("textDocument/didClose", _) => self.files.close(uri),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => {}
            _ => return,
        }
        self.checks.request(&self.files, changed.as_deref());
    }
}

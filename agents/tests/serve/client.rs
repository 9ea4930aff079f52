//! A server to test, and clients for it.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, ChildStderr, Stdio},
    time::Duration,
};

use serde_json::{Value, json};
use tempfile::TempDir;
use tercel::{Loader, Vocabulary};
use tercel_socket::{Knowledge, Provider, Server};

use crate::common::command;

pub(crate) const WALKER: &str = r#"(priority: {
    "leave": (when: "x < 5", priority: {"stride": (hold: "walk(steps: 1)")}),
    "wander": (operators: {"left": (lasts: 1, hold: "walk(steps: -1)"), "right": (lasts: 1, hold: "walk(steps: 2)")}),
})"#;

pub(crate) fn hello() -> Value {
    let sensors = json!({"x": "Integer", "clock": "Float"});
    let commands = json!({"walk": {"Object": {"steps": "Integer"}}});
    json!({"type": "hello", "version": 1, "vocabulary": {"name": "corridor", "sensors": sensors, "commands": commands}})
}

pub(crate) fn add(agents: &[&str]) -> Value {
    json!({"type": "add", "agents": agents})
}

pub(crate) fn tick(sensors: Value) -> Value {
    json!({"type": "tick", "sensors": sensors})
}

pub(crate) fn lines(requests: &[Value]) -> Vec<u8> {
    requests.iter().flat_map(|request| format!("{request}\n").into_bytes()).collect()
}

pub(crate) fn replies(output: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(output).into_iter().map(Result::unwrap).collect()
}

#[track_caller]
pub(crate) fn assert_error(reply: &Value, code: &str, words: &str) {
    assert!(reply["code"] == code && reply["message"].as_str().unwrap().contains(words), "{reply}");
}

/// A file's name and its text.
pub(crate) struct Text(&'static str, &'static str);

impl Provider for Text {
    fn knowledge(&self, vocabulary: &Vocabulary) -> Result<Knowledge, String> {
        let loaded = Loader::new().game(vocabulary.clone()).text(self.0, self.1).map_err(|error| error.to_string())?;
        Ok(Knowledge::new(self.0, loaded.knowledge, Vec::new()))
    }
}

/// A server in this process.
pub(crate) fn server(name: &'static str, text: &'static str) -> Server<Text> {
    Server::new(Text(name, text))
}

pub(crate) fn converse(server: &Server<Text>, input: &[u8]) -> Vec<Value> {
    let mut output = Vec::new();
    server.converse(input, &mut output);
    replies(&output)
}

/// The exit status, replies and standard error of the command, given all of its input.
pub(crate) fn piped(folder: &TempDir, arguments: &str, input: &[u8]) -> (i32, Vec<Value>, String) {
    let path = folder.path().join("input");
    std::fs::write(&path, input).unwrap();
    let output = command(folder, arguments).stdin(std::fs::File::open(path).unwrap()).output().unwrap();
    (output.status.code().unwrap(), replies(&output.stdout), String::from_utf8(output.stderr).unwrap())
}

/// The command, listening on a free port of loopback.
pub(crate) struct Listening {
    pub(crate) child: Child,
    pub(crate) address: String,
    news: BufReader<ChildStderr>,
}

impl Listening {
    pub(crate) fn start(folder: &TempDir, arguments: &str) -> Self {
        let mut child = command(folder, &format!("serve {arguments} --listen 0")).stdin(Stdio::null()).spawn().unwrap();
        let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let news = BufReader::new(child.stderr.take().unwrap());
        Self { child, address: first.strip_prefix("listening on ").unwrap().into(), news }
    }

    pub(crate) fn connect(&self) -> Client<TcpStream, TcpStream> {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Client::new(stream.try_clone().unwrap(), stream)
    }

    /// Waits for the line that says how a client ended.
    pub(crate) fn end_of(&mut self, client: u64) -> String {
        let starts = [format!("client {client} left"), format!("client {client} was")];
        let mut lines = (&mut self.news).lines().map(Result::unwrap);
        lines.find(|line| starts.iter().any(|start| line.starts_with(start))).unwrap()
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub(crate) struct Client<R, W> {
    input: BufReader<R>,
    pub(crate) output: W,
}

impl<R: Read, W: Write> Client<R, W> {
    pub(crate) fn new(input: R, output: W) -> Self {
        Self { input: BufReader::new(input), output }
    }

    /// Null once the server has closed its end.
    pub(crate) fn reply(&mut self) -> Value {
        (&mut self.input).lines().next().map_or(Value::Null, |line| serde_json::from_str(&line.unwrap()).unwrap())
    }

    pub(crate) fn ask(&mut self, request: Value) -> Value {
        self.output.write_all(&lines(&[request])).unwrap();
        self.reply()
    }

    /// Says `hello`, and adds `red`.
    pub(crate) fn seated(mut self) -> Self {
        assert_eq!(self.ask(hello())["type"], "welcome");
        assert_eq!(self.ask(add(&["red"]))["count"], 1);
        self
    }

    #[track_caller]
    pub(crate) fn assert_plays(&mut self) {
        let reply = self.ask(tick(json!({"red": {"x": 0, "clock": 0}})));
        assert_eq!(reply["agents"]["red"]["commands"][0]["parameters"], json!({"steps": 1}), "{reply}");
    }
}

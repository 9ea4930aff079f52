//! What a client may say.

use indexmap::IndexMap;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::Value;
use tercel_api::{Feedback, json::Drawing};
use tercel_engine::{Identifier, Vocabulary};

use crate::{
    VERSION,
    fault::{Code, Fault},
};

/// How deeply a line's lists and objects may nest.
pub(crate) const DEEPEST: usize = 64;

pub(crate) enum Request {
    Hello(Hello),
    Add(Add),
    Remove(Remove),
    Tick(Tick),
    Reload,
    Ping,
    Bye,
}

/// What is read first. Serde's own tagging would copy the whole line, and lose the column of an error.
#[derive(Deserialize)]
struct Head {
    r#type: Type,
    version: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase", variant_identifier)]
enum Type {
    Hello,
    Add,
    Remove,
    Tick,
    Reload,
    Ping,
    Bye,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bare {
    #[serde(rename = "type")]
    _type: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hello {
    #[serde(rename = "type")]
    _type: IgnoredAny,
    #[serde(rename = "version")]
    _version: IgnoredAny,
    pub(crate) vocabulary: Option<Vocabulary>,
    pub(crate) game: Option<String>,
    pub(crate) seed: Option<u64>,
    pub(crate) until: Option<Until>,
    #[serde(default)]
    pub(crate) pending: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase", variant_identifier)]
pub(crate) enum Until {
    Settled,
    Output,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Add {
    #[serde(rename = "type")]
    _type: IgnoredAny,
    pub(crate) agents: Vec<String>,
    #[serde(default)]
    pub(crate) seeds: IndexMap<String, u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Remove {
    #[serde(rename = "type")]
    _type: IgnoredAny,
    pub(crate) agents: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tick {
    #[serde(rename = "type")]
    _type: IgnoredAny,
    pub(crate) sensors: IndexMap<String, Value>,
    #[serde(default)]
    pub(crate) answers: Vec<Answer>,
    #[serde(default)]
    pub(crate) feedback: Vec<Judgement>,
    #[serde(default)]
    pub(crate) demonstrations: IndexMap<String, Shown>,
    pub(crate) map: Option<Drawing>,
    pub(crate) scene: Option<Drawing>,
    #[serde(default)]
    pub(crate) scores: IndexMap<String, f64>,
    #[serde(default)]
    pub(crate) events: Vec<Event>,
}

/// A turn that the game has played itself.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `stack` and `commands`")]
pub(crate) struct Shown {
    #[serde(default)]
    pub(crate) stack: Vec<Vec<String>>,
    #[serde(default)]
    pub(crate) commands: Vec<Given>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `name` and `parameters`")]
pub(crate) struct Given {
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) parameters: IndexMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `agent`, `id` and `status`")]
pub(crate) struct Answer {
    pub(crate) agent: String,
    pub(crate) id: Identifier,
    pub(crate) status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase", variant_identifier)]
pub(crate) enum Status {
    Complete,
    Error,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `agent` and `result`")]
pub(crate) struct Judgement {
    pub(crate) agent: String,
    pub(crate) result: Feedback,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `agent` and `event`")]
pub(crate) struct Event {
    pub(crate) agent: String,
    pub(crate) event: String,
}

impl Request {
    pub(crate) fn read(line: &str) -> Result<Self, Fault> {
        if line.ends_with(" HTTP/1.1") || line.ends_with(" HTTP/1.0") {
            // Or else any web page could send requests to a server on its reader's machine, as the body of a form.
            return Err(Code::Malformed.fatal("this is not HTTP: send one JSON object on each line"));
        } else if !line.trim_ascii_start().starts_with('{') {
            return Err(Code::Malformed.fault("a line should be one JSON object, such as {\"type\": \"ping\"}"));
        }
        check_nesting(line)?;
        let head: Head = parse(line)?;
        let bare = |request| parse(line).map(|_: Bare| request);
        match head.r#type {
            // A later version's `hello` may have other fields, which are then not the fault to tell.
            Type::Hello if head.version.as_ref().and_then(Value::as_f64) != Some(VERSION as f64) => {
                let given = head.version.map_or_else(|| "missing".into(), |version| version.to_string());
                Err(Code::Version.fault(format_args!("`version` is {given}, but this server speaks version {VERSION}")))
            }
            Type::Hello => parse(line).map(Self::Hello),
            Type::Add => parse(line).map(Self::Add),
            Type::Remove => parse(line).map(Self::Remove),
            Type::Tick => parse(line).map(Self::Tick),
            Type::Reload => bare(Self::Reload),
            Type::Ping => bare(Self::Ping),
            Type::Bye => bare(Self::Bye),
        }
    }
}

fn parse<T: DeserializeOwned>(line: &str) -> Result<T, Fault> {
    serde_json::from_str(line).map_err(|error| {
        // Its "line 1" would contradict the reply's own count of lines.
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        let cause = if error.is_eof() { "the line ends before its JSON does" } else { cause };
        Code::Malformed.fault(format_args!("{cause}, at byte {}", error.column()))
    })
}

fn check_nesting(line: &str) -> Result<(), Fault> {
    let (mut depth, mut is_quoted, mut bytes) = (0usize, false, line.bytes().enumerate());
    while let Some((place, byte)) = bytes.next() {
        match (byte, is_quoted) {
            (b'"', _) => is_quoted = !is_quoted,
            (b'\\', true) => _ = bytes.next(),
            (b'{' | b'[', false) if depth == DEEPEST => {
                let message = format!("the line nests deeper than the limit of {DEEPEST}, at byte {}", place + 1);
                return Err(Code::Limit.fault(message));
            }
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

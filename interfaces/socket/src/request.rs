//! What a client may say.

use indexmap::IndexMap;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::Value;
use tercel_api::json::{AgentEvent, AgentFeedback, Answer, DemonstratedTurn, Drawing, SentEvent, Tick};
use tercel_engine::Vocabulary;

use crate::{
    VERSION,
    error::{Code, RequestError},
};

/// How deeply a line's lists and objects may nest. It is `serde_json`'s own limit, which protects the stack.
pub(crate) const MAX_NESTING: usize = 127;

pub(crate) enum Request {
    Hello(Box<Hello>),
    Add(Add),
    Remove(Remove),
    Tick(Box<Tick>),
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

/// A request that has only its type.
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

/// A [`Tick`] as it is on a line, with its type.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TickLine {
    #[serde(rename = "type")]
    _type: IgnoredAny,
    sensors: IndexMap<String, Value>,
    world: Option<Value>,
    #[serde(default)]
    send: Vec<SentEvent>,
    #[serde(default)]
    teams: IndexMap<String, String>,
    #[serde(default)]
    team_variables: IndexMap<String, IndexMap<String, Value>>,
    #[serde(default)]
    traits: IndexMap<String, IndexMap<String, Value>>,
    #[serde(default)]
    answers: Vec<Answer>,
    #[serde(default)]
    feedback: Vec<AgentFeedback>,
    #[serde(default)]
    demonstrations: IndexMap<String, DemonstratedTurn>,
    map: Option<Drawing>,
    scene: Option<Drawing>,
    #[serde(default)]
    scores: IndexMap<String, f64>,
    #[serde(default)]
    events: Vec<AgentEvent>,
}

impl From<TickLine> for Tick {
    fn from(line: TickLine) -> Self {
        Self {
            sensors: line.sensors,
            world: line.world,
            send: line.send,
            teams: line.teams,
            team_variables: line.team_variables,
            traits: line.traits,
            answers: line.answers,
            feedback: line.feedback,
            demonstrations: line.demonstrations,
            map: line.map,
            scene: line.scene,
            scores: line.scores,
            events: line.events,
        }
    }
}

impl Request {
    pub(crate) fn read(line: &str) -> Result<Self, RequestError> {
        if line.ends_with(" HTTP/1.1") || line.ends_with(" HTTP/1.0") {
            // Or else any web page could send requests to a server on its reader's machine, as the body of a form.
            return Err(Code::Malformed.fatal("this is not HTTP: send one JSON object on each line"));
        }
        if !line.trim_ascii_start().starts_with('{') {
            return Err(Code::Malformed.error("a line should be one JSON object, such as {\"type\": \"ping\"}"));
        }
        let head: Head = parse(line)?;
        let bare = |request| parse(line).map(|_: Bare| request);
        match head.r#type {
            // A later version's `hello` may have other fields, which are then not the fault to tell.
            Type::Hello if head.version.as_ref().and_then(Value::as_f64) != Some(VERSION as f64) => {
                let given = head.version.map_or_else(|| "missing".into(), |version| version.to_string());
                Err(Code::Version.error(format_args!("`version` is {given}, but this server speaks version {VERSION}")))
            }
            Type::Hello => parse(line).map(Self::Hello),
            Type::Add => parse(line).map(Self::Add),
            Type::Remove => parse(line).map(Self::Remove),
            Type::Tick => parse(line).map(|tick: TickLine| Self::Tick(Box::new(tick.into()))),
            Type::Reload => bare(Self::Reload),
            Type::Ping => bare(Self::Ping),
            Type::Bye => bare(Self::Bye),
        }
    }
}

fn parse<T: DeserializeOwned>(line: &str) -> Result<T, RequestError> {
    serde_json::from_str(line).map_err(|error| {
        // Its "line 1" would contradict the reply's own count of lines.
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        let byte = error.column();
        if error.is_eof() {
            Code::Malformed.error(format_args!("the line ends before its JSON does, at byte {byte}"))
        } else if error.is_syntax() && cause == "recursion limit exceeded" {
            Code::Limit.error(format_args!("the line nests deeper than the limit of {MAX_NESTING}, at byte {byte}"))
        } else {
            Code::Malformed.error(format_args!("{cause}, at byte {byte}"))
        }
    })
}

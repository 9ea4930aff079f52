//! What a client is told when a request is refused.

use std::fmt::Display;

use serde::Serialize;
use serde_json::{Value, json};

/// A message may quote a name that fills a whole line. The middle of a longer one is left out.
const LONGEST_MESSAGE: usize = 16 << 10;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Code {
    Malformed,
    Limit,
    Order,
    Version,
    Knowledge,
    Agent,
    Sensor,
    Timeout,
    Server,
}

#[derive(Debug)]
pub(crate) struct Fault {
    code: Code,
    pub(crate) message: String,
    /// Whether the connection ends with it.
    pub(crate) is_fatal: bool,
}

impl Code {
    pub(crate) fn fault(self, message: impl Display) -> Fault {
        let mut message = message.to_string();
        if message.len() > LONGEST_MESSAGE {
            let [start, end] = [LONGEST_MESSAGE / 2, message.len() - LONGEST_MESSAGE / 4];
            message.replace_range(message.floor_char_boundary(start)..message.floor_char_boundary(end), "...");
        }
        Fault { code: self, message, is_fatal: false }
    }

    pub(crate) fn fatal(self, message: impl Display) -> Fault {
        Fault { is_fatal: true, ..self.fault(message) }
    }
}

impl Fault {
    pub(crate) fn reply(&self, line: u64) -> Value {
        json!({"type": "error", "code": self.code, "message": self.message, "line": line, "fatal": self.is_fatal})
    }
}

//! What a client is told when a request is refused.

use std::fmt::Display;

use serde::Serialize;
use serde_json::{Value, json};
use tercel_api::json::RosterError;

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
pub(crate) struct RequestError {
    code: Code,
    pub(crate) message: String,
    /// Whether the connection ends with it.
    pub(crate) is_fatal: bool,
}

impl Code {
    pub(crate) fn error(self, message: impl Display) -> RequestError {
        let mut message = message.to_string();
        if message.len() > LONGEST_MESSAGE {
            let start = LONGEST_MESSAGE / 2;
            let end = message.len() - LONGEST_MESSAGE / 4;
            message.replace_range(message.floor_char_boundary(start)..message.floor_char_boundary(end), "...");
        }
        RequestError { code: self, message, is_fatal: false }
    }

    pub(crate) fn fatal(self, message: impl Display) -> RequestError {
        RequestError { is_fatal: true, ..self.error(message) }
    }
}

impl RequestError {
    pub(crate) fn reply(&self, line: u64) -> Value {
        json!({"type": "error", "code": self.code, "message": self.message, "line": line, "fatal": self.is_fatal})
    }
}

impl From<RosterError> for RequestError {
    fn from(error: RosterError) -> Self {
        let code = match error {
            RosterError::Agent(_) => Code::Agent,
            RosterError::Sensors(_) => Code::Sensor,
            RosterError::Argument(_) => Code::Malformed,
            _ => Code::Server,
        };
        code.error(error)
    }
}

//! One client, from its first line to its last: each request gets exactly one reply.

use std::io::{self, BufReader, Read, Write};

use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    error::{Code, RequestError},
    game::{ClientGame, Commands},
    lines::Lines,
    request::Request,
    server::{Outcome, Provider, Server},
};

/// As much as a main thread usually has, since knowledge is compiled on these threads.
const STACK_BYTES: usize = 8 << 20;
const READ_BYTES: usize = 64 << 10;

/// What a conversation is about to wait for.
#[derive(Clone, Copy)]
pub(crate) enum Wait {
    Hello,
    Request,
    Reply,
}

/// The reply to a tick is by far the largest, so it is written without first becoming a [`Value`].
#[derive(Serialize)]
#[serde(untagged)]
enum Reply {
    Commands(Commands),
    Other(Value),
}

struct Conversation<'a, P> {
    server: &'a Server<P>,
    client: u64,
    game: Option<ClientGame>,
    is_over: bool,
    outcome: Outcome,
}

impl<P: Provider> Server<P> {
    /// Serves one client, as client 1, until it says `bye` or its input ends. It waits for as long as the streams do.
    pub fn converse(&self, input: impl Read + Send, output: impl Write + Send) -> Outcome {
        self.serve_client(1, input, output, &|_| {})
    }

    /// The whole conversation runs in a pool of its own, so that no client's agents wait in a queue behind another's.
    pub(crate) fn serve_client(
        &self,
        client: u64,
        input: impl Read + Send,
        mut output: impl Write + Send,
        expect: &(dyn Fn(Wait) + Sync),
    ) -> Outcome {
        let conversation =
            Conversation { server: self, client, game: None, is_over: false, outcome: Outcome::default() };
        match rayon::ThreadPoolBuilder::new().num_threads(self.threads).stack_size(STACK_BYTES).build() {
            Ok(pool) => pool.install(|| conversation.run(input, output, expect)),
            Err(error) => {
                let error = Code::Server.fatal(format_args!("cannot start a thread: {error}"));
                _ = send(&mut output, &error.reply(0));
                Outcome { failure: Some(error.message), ..Outcome::default() }
            }
        }
    }
}

/// Tells a client that there will be no conversation, with a fatal error that it reads as the reply to its first line.
pub fn refuse(mut output: impl Write, cause: &str) -> io::Result<()> {
    send(&mut output, &Code::Server.fatal(cause).reply(0))
}

pub(crate) fn send(output: &mut impl Write, reply: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(reply)?;
    line.push(b'\n');
    output.write_all(&line)?;
    output.flush()
}

impl<P: Provider> Conversation<'_, P> {
    fn run(mut self, input: impl Read, mut output: impl Write, expect: &dyn Fn(Wait)) -> Outcome {
        let mut lines = Lines::new(BufReader::with_capacity(READ_BYTES, input), self.server.limits.line_bytes);
        while !self.is_over {
            expect(if self.game.is_some() { Wait::Request } else { Wait::Hello });
            let Some(line) = lines.next().transpose() else { break };
            let reply = line.and_then(Request::read).and_then(|request| self.answer(request));
            let reply = reply.unwrap_or_else(|error| Reply::Other(self.refuse(error, lines.number)));
            expect(Wait::Reply);
            if let Err(error) = send(&mut output, &reply) {
                // A client may leave without waiting for its `goodbye`.
                if !self.is_over {
                    self.outcome.failure = Some(format!("cannot reply to line {}: {error}", lines.number));
                }
                break;
            }
        }
        self.close();
        self.outcome
    }

    fn answer(&mut self, request: Request) -> Result<Reply, RequestError> {
        let reply = match (request, &mut self.game) {
            (Request::Ping, _) => json!({"type": "pong"}),
            (Request::Bye, _) => self.goodbye(),
            (Request::Hello(hello), None) => {
                let (game, welcome) = ClientGame::open(*hello, self.server, self.client)?;
                self.game = Some(game);
                welcome
            }
            (Request::Hello(_), Some(_)) => return Err(Code::Order.error("`hello` has been said already")),
            (_, None) => return Err(Code::Order.error("the first request should be a `hello` that succeeds")),
            (Request::Add(add), Some(game)) => game.add(add)?,
            (Request::Remove(remove), Some(game)) => game.remove(remove)?,
            (Request::Reload, Some(game)) => game.reload(&self.server.provider)?,
            (Request::Tick(tick), Some(game)) => return game.tick(*tick).map(Reply::Commands),
        };
        Ok(Reply::Other(reply))
    }

    fn goodbye(&mut self) -> Value {
        let digest = self.game.as_ref().map_or(0, ClientGame::digest);
        self.close();
        let mut reply = json!({"type": "goodbye", "ticks": self.outcome.ticks, "digest": format!("{digest:016x}")});
        if let Some(error) = &self.outcome.log_failure {
            reply["log_error"] = json!(error);
        }
        if let Some(error) = &self.outcome.brain_failure {
            reply["brain_error"] = json!(error);
        }
        reply
    }

    fn refuse(&mut self, error: RequestError, line: u64) -> Value {
        let placed = || format!("line {line}: {}", error.message);
        if error.is_fatal {
            self.outcome.failure = Some(placed());
            self.close();
        } else {
            self.outcome.refused += 1;
            self.outcome.first_refusal.get_or_insert_with(placed);
        }
        error.reply(line)
    }

    /// Finishes the log and saves the brains. That comes before the last reply, so a client that has read it can open both.
    fn close(&mut self) {
        self.is_over = true;
        if let Some(mut game) = self.game.take() {
            self.outcome.ticks = game.ticks();
            self.outcome.log_failure = game.finish_log().err();
            self.outcome.brain_failure = game.finish_brains().err();
        }
    }
}

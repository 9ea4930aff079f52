//! One client, from its first line to its last: each request gets exactly one reply.

use std::io::{self, BufReader, Read, Write};

use serde_json::{Value, json};

use crate::{
    fault::{Code, Fault},
    lines::Lines,
    request::Request,
    server::{Outcome, Provider, Server},
    table::Table,
};

/// As much as a main thread usually has, since knowledge is compiled on these threads.
const STACK_BYTES: usize = 8 << 20;
const READ_BYTES: usize = 64 << 10;

/// What a conversation is about to wait for.
#[derive(Clone, Copy)]
pub(crate) enum Wait {
    Greeting,
    Request,
    Reply,
}

struct Conversation<'a, P> {
    server: &'a Server<P>,
    client: u64,
    table: Option<Table>,
    is_over: bool,
    outcome: Outcome,
}

impl<P: Provider> Server<P> {
    /// Serves one client, as client 1, until it says `bye` or its input ends. It waits for as long as the streams do.
    pub fn converse(&self, input: impl Read + Send, output: impl Write + Send) -> Outcome {
        self.attend(1, input, output, &|_| {})
    }

    /// The whole conversation runs in a pool of its own, so that no client's agents wait in a queue behind another's.
    pub(crate) fn attend(
        &self,
        client: u64,
        input: impl Read + Send,
        mut output: impl Write + Send,
        expect: &(dyn Fn(Wait) + Sync),
    ) -> Outcome {
        let conversation =
            Conversation { server: self, client, table: None, is_over: false, outcome: Outcome::default() };
        match rayon::ThreadPoolBuilder::new().num_threads(self.threads).stack_size(STACK_BYTES).build() {
            Ok(pool) => pool.install(|| conversation.run(input, output, expect)),
            Err(error) => {
                let fault = Code::Server.fatal(format_args!("cannot start a thread: {error}"));
                _ = send(&mut output, &fault.reply(0));
                Outcome { failure: Some(fault.message), ..Outcome::default() }
            }
        }
    }
}

/// Tells a client that there will be no conversation, with a fatal error that it reads as the reply to its first line.
pub fn refuse(mut output: impl Write, cause: &str) -> io::Result<()> {
    send(&mut output, &Code::Server.fatal(cause).reply(0))
}

pub(crate) fn send(output: &mut impl Write, reply: &Value) -> io::Result<()> {
    let mut line = serde_json::to_vec(reply)?;
    line.push(b'\n');
    output.write_all(&line).and_then(|()| output.flush())
}

impl<P: Provider> Conversation<'_, P> {
    fn run(mut self, input: impl Read, mut output: impl Write, expect: &dyn Fn(Wait)) -> Outcome {
        let mut lines = Lines::new(BufReader::with_capacity(READ_BYTES, input), self.server.limits.line_bytes);
        while !self.is_over {
            expect(if self.table.is_some() { Wait::Request } else { Wait::Greeting });
            let Some(line) = lines.next().transpose() else { break };
            let reply = line.and_then(Request::read).and_then(|request| self.answer(request));
            let reply = reply.unwrap_or_else(|fault| self.refuse(fault, lines.number));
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

    fn answer(&mut self, request: Request) -> Result<Value, Fault> {
        match (request, &mut self.table) {
            (Request::Ping, _) => Ok(json!({"type": "pong"})),
            (Request::Bye, table) => {
                let digest = table.as_ref().map_or(0, |table| table.roster.digest());
                self.close();
                let mut reply =
                    json!({"type": "goodbye", "ticks": self.outcome.ticks, "digest": format!("{digest:016x}")});
                self.outcome.log_failure.iter().for_each(|error| reply["log_error"] = json!(error));
                self.outcome.brain_failure.iter().for_each(|error| reply["brain_error"] = json!(error));
                Ok(reply)
            }
            (Request::Hello(hello), None) => {
                let (table, welcome) = Table::open(hello, self.server, self.client)?;
                self.table = Some(table);
                Ok(welcome)
            }
            (Request::Hello(_), Some(_)) => Err(Code::Order.fault("`hello` has been said already")),
            (_, None) => Err(Code::Order.fault("the first request should be a `hello` that succeeds")),
            (Request::Add(add), Some(table)) => table.add(add),
            (Request::Remove(remove), Some(table)) => table.remove(remove),
            (Request::Tick(tick), Some(table)) => table.tick(tick),
            (Request::Reload, Some(table)) => table.reload(&self.server.provider),
        }
    }

    fn refuse(&mut self, fault: Fault, line: u64) -> Value {
        let placed = || format!("line {line}: {}", fault.message);
        if fault.is_fatal {
            self.outcome.failure = Some(placed());
            self.close();
        } else {
            self.outcome.refused += 1;
            self.outcome.first_refusal.get_or_insert_with(placed);
        }
        fault.reply(line)
    }

    /// Finishes the log and saves the brains. That comes before the last reply, so a client that has read it can open both.
    fn close(&mut self) {
        self.is_over = true;
        if let Some(mut table) = self.table.take() {
            self.outcome.ticks = table.roster.ticks();
            self.outcome.log_failure = table.roster.finish_recording().err().map(|error| error.to_string());
            self.outcome.brain_failure = table.finish_brains().err();
        }
    }
}

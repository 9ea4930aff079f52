//! A log as the records that `tercel export` prints.

use std::{
    collections::VecDeque,
    io::{Read, Seek},
};

use serde_json::{Map, Value, json};
use tercel_api::Scene;
use tercel_engine::log::{Call, Datum, Edit, HostCall, Log, LogError, Order, Section, SharedReading, Step, Tick};

/// The records of a log, read a tick at a time. The last is an `end`, or an error.
pub struct Records<R> {
    log: Log<R>,
    ready: VecDeque<Value>,
    is_over: bool,
}

impl<R: Read + Seek> Records<R> {
    /// Starts where the log stands.
    pub fn new(log: Log<R>) -> Self {
        let about = log.about();
        let first = json!({
            "record": "log", "version": log.version(), "title": about.title, "seed": about.seed, "vocabulary": about.vocabulary
        });
        Self { log, ready: [first].into(), is_over: false }
    }

    /// The log, as far as it has been read.
    pub fn log(&self) -> &Log<R> {
        &self.log
    }

    /// A world is told once, with all who have taken it up in this tick.
    fn queue_worlds(&mut self, tick: &Tick) {
        let mut worlds: Vec<(&SharedReading, Vec<&str>)> = Vec::new();
        for (turn, call) in tick.turns.iter().flat_map(|turn| turn.calls.iter().map(move |call| (turn, call))) {
            let Call::World(world) = call else { continue };
            match worlds.iter_mut().rfind(|(known, _)| *known == world) {
                Some((_, agents)) => agents.push(&turn.agent.name),
                None => worlds.push((world, vec![&turn.agent.name])),
            }
        }
        self.ready.extend(worlds.into_iter().map(|(world, agents)| {
            json!({"record": "world", "tick": tick.number, "agents": agents, "sensors": world.reading().values()})
        }));
    }

    fn queue_records(&mut self, tick: &Tick) {
        self.queue_worlds(tick);
        let mut push = |record: &str, agent: &str, fields: Value| {
            let mut line = json!({"record": record, "tick": tick.number, "agent": agent});
            if let (Value::Object(line), Value::Object(fields)) = (&mut line, fields) {
                line.extend(fields);
            }
            self.ready.push_back(line);
        };
        for it in &tick.joined {
            push("joined", &it.name, json!({"knowledge": it.knowledge}));
        }
        for turn in &tick.turns {
            turn.calls.iter().flat_map(records).for_each(|(record, fields)| push(record, &turn.agent.name, fields));
        }
        for member in &tick.left {
            push("left", &member.name, json!({}));
        }
        for name in &tick.changed {
            // A value that JSON cannot hold, such as a map with lists for keys, must not cost the rest of the log.
            let scene =
                self.log.section(name).filter(|_| matches!(&**name, "map" | "scene")).and_then(Section::read::<Scene>);
            let value = scene
                .map_or_else(|| serde_json::to_value(self.log.section(name)), |it| serde_json::to_value(it.shapes()));
            let value = value.unwrap_or_else(|it| json!({"error": it.to_string()}));
            self.ready.push_back(json!({"record": "section", "tick": tick.number, "name": name, "value": value}));
        }
    }
}

impl<R: Read + Seek> Iterator for Records<R> {
    type Item = Result<Value, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && !self.is_over {
            match self.log.next_tick() {
                Ok(Some(tick)) => self.queue_records(&tick),
                Ok(None) => {
                    self.is_over = true;
                    let end = json!({"record": "end", "ticks": self.log.position(), "cut_off": self.log.is_cut_off()});
                    return Some(Ok(end));
                }
                Err(error) => {
                    self.is_over = true;
                    return Some(Err(error));
                }
            }
        }
        self.ready.pop_front().map(Ok)
    }
}

fn records(call: &Call) -> Vec<(&'static str, Value)> {
    match call {
        Call::Sense(reading) => vec![("input", json!({"sensors": reading.values()}))],
        Call::Think(thought) => {
            let calls = thought.host_calls.iter().filter_map(host_call);
            let steps = thought.steps.iter().map(|step| ("decision", decision(step)));
            calls.chain(steps).chain([("stop", json!({"stop": thought.stop}))]).collect()
        }
        Call::Commands(orders) => orders.iter().map(|order| ("command", command(order))).collect(),
        Call::Answer(command, status) => vec![("answer", json!({"value": command, "status": status.name()}))],
        Call::Fail(command, reason) => vec![("answer", json!({"value": command, "status": "error", "reason": reason}))],
        Call::Event(name, reading) => vec![("event", json!({"event": name, "values": reading.values()}))],
        Call::Trait(name, value) => vec![("trait", json!({"name": name, "value": value}))],
        Call::Reload(number) => vec![("reload", json!({"number": number, "revived": false}))],
        Call::Revival(number) => vec![("reload", json!({"number": number, "revived": true}))],
        Call::Revision { knowledge, .. } => vec![("reload", json!({"number": knowledge, "revived": false}))],
        Call::Edits(edits) => edits.iter().filter_map(edit).collect(),
        Call::Restart => vec![("restart", json!({}))],
        Call::Goals(goals) => vec![("goals", json!({"goals": goals}))],
        Call::Demonstration(shown) => {
            let commands = shown.commands.iter().map(|order| ("command", command(order)));
            [("demonstration", json!({"goals": shown.goals}))].into_iter().chain(commands).collect()
        }
        _ => Vec::new(),
    }
}

fn edit(edit: &Edit) -> Option<(&'static str, Value)> {
    let added = |timetag, object, attribute, value| {
        ("add", json!({"timetag": timetag, "object": object, "attribute": attribute, "value": value}))
    };
    match edit {
        Edit::Add(timetag, object, attribute, value) => Some(added(timetag, object, attribute, json!(value))),
        Edit::AddObject(timetag, object, attribute, new) => Some(added(timetag, object, attribute, json!(new))),
        Edit::Remove(timetag) => Some(("remove", json!({"timetag": timetag}))),
        _ => None,
    }
}

/// A log has an agent's questions to its team among the calls of the host's functions.
fn host_call(call: &HostCall) -> Option<(&'static str, Value)> {
    let (result, error) = (call.result.as_ref().ok(), call.result.as_ref().err());
    Some(match &*call.function {
        ":team" => ("team", json!({"variable": call.arguments.first(), "value": result?.as_ref()?})),
        ":rivals" => ("taken", json!({"by": result?.as_ref()?})),
        function => {
            ("call", json!({"function": function, "arguments": call.arguments, "result": result, "error": error}))
        }
    })
}

fn decision(step: &Step) -> Value {
    match step {
        Step::Operator(depth, name) => json!({"depth": depth, "operator": name}),
        Step::Impasse(depth, it) => json!({"depth": depth, "impasse": it.name(), "attribute": it.attribute()}),
        Step::Wait(depth) => json!({"depth": depth, "wait": true}),
        step => json!({"activity": step.operator()}),
    }
}

/// A command's record, in which a parameter with several values has a list.
fn command(order: &Order) -> Value {
    let values = |same: &[(String, Datum)]| match same {
        [(_, only)] => json!(only),
        _ => same.iter().map(|(_, value)| json!(value)).collect(),
    };
    let parameters =
        order.parameters.chunk_by(|one, other| one.0 == other.0).map(|same| (same[0].0.clone(), values(same)));
    let parameters: Map<_, _> = parameters.collect();
    json!({"command": order.name, "value": order.value, "parameters": parameters, "status": order.status.name()})
}

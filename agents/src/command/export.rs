//! `tercel export`: a log as JSON Lines.

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use indexmap::IndexMap;
use serde_json::{Value, json};
use tercel::{
    Scene,
    log::{Call, Datum, Order, Section, Step, VERSION},
};

use crate::{Failure, logs::LogFile};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogFile,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(crate) fn export(options: &Options) -> Result<(), Failure> {
    let mut log = options.log.open()?;
    let mut out: Box<dyn Write> = match &options.output {
        Some(path) => Box::new(LogFile::output(path)?),
        None => Box::new(BufWriter::new(io::stdout().lock())),
    };
    let mut write =
        |record: Value| serde_json::to_writer(&mut out, &record).map_err(io::Error::from).and_then(|()| writeln!(out));
    let about = log.about();
    write(
        json!({"record": "log", "version": VERSION, "title": about.title, "seed": about.seed, "vocabulary": about.vocabulary}),
    )?;
    while let Some(tick) = log.next_tick().map_err(|error| options.log.fault(error))? {
        let mut tell = |record: &str, agent: &str, fields: Value| {
            let mut line = json!({"record": record, "tick": tick.number, "agent": agent});
            if let (Value::Object(line), Value::Object(fields)) = (&mut line, fields) {
                line.extend(fields);
            }
            write(line)
        };
        tick.joined.iter().try_for_each(|it| tell("joined", &it.name, json!({"knowledge": it.knowledge})))?;
        for turn in &tick.turns {
            turn.calls
                .iter()
                .flat_map(records)
                .try_for_each(|(record, fields)| tell(record, &turn.agent.name, fields))?;
        }
        tick.left.iter().try_for_each(|member| tell("left", &member.name, json!({})))?;
        for name in &tick.changed {
            // A value that JSON cannot hold, such as a map with lists for keys, must not cost the rest of the log.
            let scene =
                log.section(name).filter(|_| matches!(&**name, "map" | "scene")).and_then(Section::read::<Scene>);
            let value =
                scene.map_or_else(|| serde_json::to_value(log.section(name)), |it| serde_json::to_value(it.shapes()));
            let value = value.unwrap_or_else(|it| json!({"error": it.to_string()}));
            write(json!({"record": "section", "tick": tick.number, "name": name, "value": value}))?;
        }
    }
    write(json!({"record": "end", "ticks": log.position(), "cut_off": log.is_cut_off()}))?;
    options.log.note_cut(&log);
    Ok(out.flush()?)
}

fn records(call: &Call) -> Vec<(&'static str, Value)> {
    match call {
        Call::Sense(reading) => vec![("input", json!({"sensors": reading.values()}))],
        Call::Think(thought) => {
            let calls = thought.host_calls.iter().map(|it| {
                let (result, error) = (it.result.as_ref().ok(), it.result.as_ref().err());
                ("call", json!({"function": it.function, "arguments": it.arguments, "result": result, "error": error}))
            });
            let steps = thought.steps.iter().map(|step| ("decision", decision(step)));
            calls.chain(steps).chain([("stop", json!({"stop": thought.stop}))]).collect()
        }
        Call::Commands(orders) => orders.iter().map(|order| ("command", command(order))).collect(),
        Call::Answer(command, status) => vec![("answer", json!({"value": command, "status": status.name()}))],
        Call::Reload(number) => vec![("reload", json!({"number": number}))],
        _ => Vec::new(),
    }
}

fn decision(step: &Step) -> Value {
    match step {
        Step::Operator(depth, name) => json!({"depth": depth, "operator": name}),
        Step::Impasse(depth, it) => json!({"depth": depth, "impasse": it.name(), "attribute": it.attribute()}),
        Step::Wait(depth) => json!({"depth": depth, "wait": true}),
        step => json!({"activity": step.operator()}),
    }
}

/// A parameter with several values has a list.
fn command(order: &Order) -> Value {
    let values = |same: &[(String, Datum)]| match same {
        [(_, only)] => json!(only),
        _ => same.iter().map(|(_, value)| json!(value)).collect(),
    };
    let parameters = order.parameters.chunk_by(|one, other| one.0 == other.0).map(|same| (&same[0].0, values(same)));
    let parameters: IndexMap<_, _> = parameters.collect();
    json!({"command": order.name, "value": order.value, "parameters": parameters, "status": order.status.name()})
}

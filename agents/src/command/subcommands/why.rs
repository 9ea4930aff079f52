//! `tercel why`: one agent's reasons at one tick of a log.

use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};
use tercel::{
    explain::{CandidateStatus, Inspector, Reason, fits},
    log::Replay,
};

use crate::command::helpers::{
    explanation::{explain_operator, write_reason},
    failure::Failure,
    logs::LogFile,
    moment::{AgentAtTick, parse_tick},
    terminal::sanitize,
};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogFile,
    /// Whose reasons [default: the only agent's]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// When, counted from 1
    #[arg(long, value_name = "T", value_parser = parse_tick)]
    tick: u64,
    /// Only why this operator is selected, is not, or has ended: a name, or a path such as attack/fire
    #[arg(long, value_name = "NAME")]
    operator: Option<String>,
    /// Just after this one of the tick's decisions [default: after its last]
    #[arg(long, value_name = "N")]
    decision: Option<u64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn only_agent(file: &LogFile) -> Result<String, Failure> {
    let mut log = file.open()?;
    log.only(|_| false);
    log.next_tick().map_err(|error| file.fault(error))?;
    match &log.members().take(4).map(|member| &*member.name).collect::<Vec<_>>()[..] {
        [only] => Ok((*only).into()),
        [] => Err(Failure::input("say whose reasons with --agent")),
        names => Err(Failure::input(format_args!("say whose reasons with --agent, such as {}", names.join(" or ")))),
    }
}

/// How an operator fared earlier in the tick, if it was selected or a candidate then and is not by its end.
fn earlier(moment: &AgentAtTick, operator: &str) -> Option<Reason> {
    let then = moment.inspector.answer()?;
    let candidates = moment.agent.choices().into_iter().flat_map(|choice| choice.candidates);
    let now = candidates.filter(|it| fits(&it.path, operator)).map(|it| it.status == CandidateStatus::Selected).max();
    let heading = Reason::new(format!("earlier in this tick, after decision {}", then.decision));
    (Some(then.was_selected) > now).then(|| heading.because(then.reasons.clone()))
}

pub(crate) fn why(options: &Options) -> Result<(), Failure> {
    let Options { log: file, tick, .. } = options;
    let agent = &match &options.agent {
        Some(agent) => agent.clone(),
        None => only_agent(file)?,
    };
    let mut inspector = Inspector::default();
    if let Some(operator) = &options.operator
        && options.decision.is_none()
    {
        inspector = inspector.with_question(operator, *tick);
    }
    let moment = AgentAtTick::new(file, &mut Replay::new(file.open()?), agent, *tick, options.decision, inspector)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let mut report = json!({"agent": agent, "knowledge": moment.knowledge, "tick": tick});
    let when = options.decision.map(|decision| format!(", just after decision {decision}")).unwrap_or_default();
    let heading = format!("{agent} ({}) at tick {tick}{when}", moment.knowledge);
    if let Some(operator) = &options.operator {
        let mut reasons = explain_operator(&moment.agent, &moment.inspector, moment.idleness, "tick", operator)?;
        if let Some(reason) = earlier(&moment, operator) {
            reasons.insert(0, reason);
        }
        if !options.json {
            writeln!(out, "{}\n", sanitize(&heading))?;
            for reason in &reasons {
                write_reason(&mut out, reason, 0)?;
            }
        }
        report["operator"] = json!(operator);
        report["reasons"] = json!(reasons);
    } else if options.json {
        if let (Value::Object(report), Value::Object(explanation)) = (&mut report, json!(moment.explanation())) {
            report.extend(explanation);
        }
    } else {
        writeln!(out, "{}", sanitize(&heading))?;
        moment.explanation().write(&mut out)?;
    }
    if options.json {
        writeln!(out, "{report}")?;
    }
    Ok(out.flush()?)
}

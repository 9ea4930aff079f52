//! `tercel why`: one agent's reasons at one tick of a log.

use std::io::{self, BufWriter, Write};

use serde_json::json;
use tercel::{explain::Reason, log::Replay};

use crate::{
    Failure,
    account::{of_operator, write_reason},
    logs::LogFile,
    terminal::inert,
    visit::Visit,
};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogFile,
    /// Whose reasons
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// When, counted from 1
    #[arg(long, value_name = "T", value_parser = clap::value_parser!(u64).range(1..))]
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

pub(crate) fn why(options: &Options) -> Result<(), Failure> {
    let Options { log: file, agent, tick, .. } = options;
    let mut replay = Replay::new(file.open()?);
    let visit = Visit::new((file, &mut replay), agent, *tick, options.decision)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let mut report = json!({"agent": agent, "knowledge": visit.knowledge, "tick": tick});
    let moment = options.decision.map(|decision| format!(", just after decision {decision}")).unwrap_or_default();
    let heading = format!("{agent} ({}) at tick {tick}{moment}", visit.knowledge);
    if let Some(operator) = &options.operator {
        let mut reasons = of_operator(&visit.agent, &visit.inspector, "tick", operator)?;
        if let Some(decision) = visit.fleeting(operator).filter(|_| options.decision.is_none()) {
            let earlier = Visit::new((file, &mut replay), agent, *tick, Some(decision))?.agent.why(operator);
            if !earlier.iter().all(|reason| reasons.contains(reason)) {
                reasons.insert(0, Reason::new(format!("earlier, at decision {decision}")).because(earlier));
            }
        }
        if !options.json {
            writeln!(out, "{}\n", inert(&heading))?;
            reasons.iter().try_for_each(|reason| write_reason(&mut out, reason, 0))?;
        }
        (report["operator"], report["reasons"]) = (json!(operator), json!(reasons));
    } else if let (Some(report), serde_json::Value::Object(account), true) =
        (report.as_object_mut(), json!(visit.account()), options.json)
    {
        report.extend(account);
    } else {
        writeln!(out, "{}", inert(&heading))?;
        visit.account().write(&mut out)?;
    }
    if options.json {
        writeln!(out, "{report}")?;
    }
    Ok(out.flush()?)
}

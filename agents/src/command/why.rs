//! `tercel why`: one agent's reasons at one tick of a log.

use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};
use tercel::{
    explain::{Fate, Inspector, Reason, fits},
    log::Replay,
};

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
    /// Whose reasons [default: the only agent's]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// When, counted from 1
    #[arg(long, value_name = "T", value_parser = crate::visit::tick)]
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
fn earlier(visit: &Visit, operator: &str) -> Option<Reason> {
    let then = visit.inspector.answer()?;
    let candidates = visit.agent.choices().into_iter().flat_map(|choice| choice.candidates);
    let now = candidates.filter(|it| fits(&it.path, operator)).map(|it| it.fate == Fate::Selected).max();
    let heading = Reason::new(format!("earlier in this tick, after decision {}", then.decision));
    (Some(then.was_selected) > now).then(|| heading.because(then.reasons.clone()))
}

pub(crate) fn why(options: &Options) -> Result<(), Failure> {
    let Options { log: file, tick, .. } = options;
    let agent = &options.agent.clone().map_or_else(|| only_agent(file), Ok)?;
    let question = options.operator.iter().filter(|_| options.decision.is_none());
    let inspector = question.fold(Inspector::default(), |inspector, operator| inspector.with_question(operator, *tick));
    let visit = Visit::new((file, &mut Replay::new(file.open()?)), agent, *tick, options.decision, inspector)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let mut report = json!({"agent": agent, "knowledge": visit.knowledge, "tick": tick});
    let moment = options.decision.map(|decision| format!(", just after decision {decision}")).unwrap_or_default();
    let heading = format!("{agent} ({}) at tick {tick}{moment}", visit.knowledge);
    if let Some(operator) = &options.operator {
        let mut reasons = of_operator(&visit.agent, &visit.inspector, "tick", operator)?;
        reasons.splice(..0, earlier(&visit, operator));
        if !options.json {
            writeln!(out, "{}\n", inert(&heading))?;
            reasons.iter().try_for_each(|reason| write_reason(&mut out, reason, 0))?;
        }
        (report["operator"], report["reasons"]) = (json!(operator), json!(reasons));
    } else if options.json {
        if let (Value::Object(report), Value::Object(account)) = (&mut report, json!(visit.account())) {
            report.extend(account);
        }
    } else {
        writeln!(out, "{}", inert(&heading))?;
        visit.account().write(&mut out)?;
    }
    if options.json {
        writeln!(out, "{report}")?;
    }
    Ok(out.flush()?)
}

//! `tercel why`: one agent's reasons at one tick of a log.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
};

use serde_json::json;
use tercel::{
    Agent,
    explain::{Inspector, fits},
    log::{Call, Log, Replay, Tick},
};

use crate::{
    Failure,
    account::{Account, of_operator, write_reason},
    logs::{LogFile, unknown},
    terminal::inert,
};

/// How many ticks before the one asked for are watched at least, to see what has ended and when things began.
const HINDSIGHT: u64 = 100;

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

/// One agent at one moment of a log.
pub(crate) struct Visit {
    pub(crate) knowledge: String,
    /// At the moment asked for, and at the end of the tick.
    pub(crate) agent: Agent,
    pub(crate) afterwards: Agent,
    pub(crate) inspector: Inspector,
    commands: Vec<String>,
    speech: String,
}

/// The commands of a tick, with any answer but the usual.
pub(crate) fn commands(tick: &Tick, agent: &str) -> Vec<String> {
    let calls = tick.turns.iter().filter(|turn| turn.agent.name == agent).flat_map(|turn| &turn.calls);
    let orders = calls.flat_map(|call| if let Call::Commands(orders) = call { &orders[..] } else { &[] });
    let words = |order: &tercel::log::Order| match order.status {
        tercel::Status::Complete => order.to_string(),
        status => format!("{order}: {}", status.name()),
    };
    orders.map(words).collect()
}

/// A replay of one agent.
pub(crate) fn replay_of(mut log: Log<File>, agent: &str) -> Replay<File> {
    let name = agent.to_owned();
    log.only(move |member| member.name == name);
    Replay::new(log)
}

impl Visit {
    /// The replay must be [of this agent](replay_of).
    pub(crate) fn new(
        (file, replay): (&LogFile, &mut Replay<File>),
        agent: &str,
        tick: u64,
        decision: Option<u64>,
    ) -> Result<Self, Failure> {
        replay.inspect(Some(Inspector::default().with_endings().with_moment(decision)));
        replay.seek(tick.saturating_sub(HINDSIGHT)).map_err(|error| file.fault(error))?;
        let recorded = loop {
            match replay.next_tick().map_err(|error| file.fault(error))? {
                Some(recorded) if recorded.number == tick => break recorded,
                Some(_) => {}
                None => return Err(file.too_short(replay.log(), tick)),
            }
        };
        let Some(player) = replay.players().last() else {
            let members = replay.log().members().map(|member| &*member.name);
            return Err(unknown(agent, &format!("an agent at tick {tick}"), members));
        };
        let inspector = player.inspector.clone().unwrap_or_default();
        if let Some(decision) = decision.filter(|_| inspector.moment().is_none()) {
            let made = match inspector.marks() {
                [] => "none".into(),
                [only] => format!("only {}", only.decision),
                [first, .., last] => format!("{} to {}", first.decision, last.decision),
            };
            return Err(Failure::input(format_args!(
                "{agent} made no decision {decision} in tick {tick}; it made {made}"
            )));
        }
        Ok(Self {
            knowledge: player.member().knowledge.clone(),
            agent: inspector.moment().unwrap_or(player.agent()).clone(),
            afterwards: player.agent().clone(),
            inspector,
            commands: commands(&recorded, agent),
            speech: player.speech().into(),
        })
    }

    pub(crate) fn account(&self) -> Account {
        let mut account = Account::new(&self.agent, &self.inspector, "tick");
        (account.commands, account.speech) = (self.commands.clone(), self.speech.clone());
        account
    }

    /// The decision of this tick that selected an operator which was gone again by its last.
    fn fleeting(&self, operator: &str) -> Option<u64> {
        let name = operator.rsplit('/').next().unwrap_or(operator);
        let selects = |step: &tercel::log::Step| step.operator().is_some_and(|path| fits(&path, name));
        let mark = self.inspector.marks().iter().rfind(|mark| mark.steps.iter().any(selects))?;
        let has_ended = |it: &tercel::explain::Ending| fits(&it.path, operator) && it.decision >= mark.decision;
        self.inspector.endings().iter().any(has_ended).then_some(mark.decision)
    }
}

pub(crate) fn why(options: &Options) -> Result<(), Failure> {
    let Options { log: file, agent, tick, .. } = options;
    let mut replay = replay_of(file.open()?, agent);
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
                reasons.insert(
                    0,
                    tercel::explain::Reason::new(format!("earlier, at decision {decision}")).because(earlier),
                );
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

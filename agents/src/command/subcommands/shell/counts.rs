//! The shell's commands that count what an agent has done.

use std::io::Write;

use tercel::{Agent, explain::Cost};

use super::syntax::write_line;
use crate::command::helpers::{
    failure::Failure,
    knowledge::contents,
    terminal::{counted, write_columns},
};

const DEFAULT_ROWS: u64 = 20;

pub(super) fn statistics(agent: &Agent, out: &mut impl Write) -> Result<(), Failure> {
    let counts = [
        contents(agent.knowledge().program().operators.as_ref(), agent.rules()),
        counted(agent.decisions(), "decision"),
        counted(agent.firings(), "firing"),
        counted(agent.memory().len() as u64, "element"),
    ];
    write_line(out, format_args!("{} in working memory", counts.join(", ")))
}

pub(super) fn profile(agent: &Agent, costs: Vec<Cost>, rows: Option<u64>, out: &mut impl Write) -> Result<(), Failure> {
    let total: f64 = costs.iter().map(Cost::work).sum();
    if total == 0.0 {
        return write_line(out, "No rule has cost anything yet.");
    }
    let row = |cost: &Cost| {
        let numbers =
            [cost.firings.to_string(), format!("{:.0}", cost.attempts), format!("{:.1}%", 100.0 * cost.work() / total)];
        [cost.rule.clone(), cost.position.to_string()].into_iter().chain(numbers).collect()
    };
    let header = match agent.knowledge().program().operators {
        None => ["rule", "where", "firings", "match attempts", "share"],
        Some(_) => ["name", "where", "times", "operations", "share"],
    };
    let header = header.map(String::from).to_vec();
    let costly = costs
        .iter()
        .filter(|cost| cost.work() > 0.0)
        .take(rows.unwrap_or(DEFAULT_ROWS).try_into().unwrap_or(usize::MAX));
    Ok(write_columns(out, &[header].into_iter().chain(costly.map(row)).collect::<Vec<_>>(), 2)?)
}

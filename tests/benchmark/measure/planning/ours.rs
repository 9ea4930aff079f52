//! A problem as an operator file.

use tercel::{Agent, Loader, Status, Symbol, Until};

use super::{
    Planner,
    problems::{Problem, Value, Values},
};
use crate::Outcome;

/// No plan here has more steps.
const MOST_STEPS: usize = 100;

fn condition(values: &Values) -> String {
    let part = |(name, value): &(String, Value)| match value {
        Value::Flag(flag) => format!("{}{name}", if *flag { "" } else { "not " }),
        Value::Number(least) => format!("{name} >= {least}"),
    };
    Vec::from_iter(values.iter().map(part)).join(" and ")
}

/// The goal is taken up afresh whenever the sensor `attempt` changes.
fn source(problem: &Problem) -> String {
    let mut steps = String::new();
    for action in &problem.actions {
        let give = |value: &(String, Value)| match value {
            (name, Value::Number(more)) => format!("{name} += {more}"),
            flag => condition(&vec![flag.clone()]),
        };
        let needs =
            if action.needs.is_empty() { String::new() } else { format!("needs: {:?},", condition(&action.needs)) };
        let (name, gives, cost) = (&action.name, Vec::from_iter(action.gives.iter().map(give)), action.cost);
        steps += &format!(r#""{name}": ({needs} gives: {gives:?}, cost: {cost}, do: "{name}()"),"#);
    }
    format!(
        r#"(operators: {{"goal": (each: "a in attempt", achieve: {:?}, plan: {{{steps}}})}})"#,
        condition(&problem.goal)
    )
}

fn take_turn(agent: &mut Agent, attempt: i64, state: &Values, mut obey: impl FnMut(Symbol<'_>) -> Status) {
    agent.sense(|senses| {
        senses.set("clock", attempt).set("attempt", attempt);
        for (name, value) in state {
            match *value {
                Value::Flag(flag) => senses.set(name, flag),
                Value::Number(number) => senses.set(name, number),
            };
        }
    });
    agent.step(Until::Settled, &mut ());
    agent.take_commands(|command| obey(command.name()));
}

/// What is timed is a whole tick: the agent senses, drops its old plan, makes a new one and gives its first command.
pub(super) fn planner(problem: &Problem) -> Outcome<Planner<'_>> {
    let mut agent = Agent::new(&Loader::new().text("planner.ron", &source(problem))?.knowledge, 1);
    let (mut state, mut plan) = (problem.start.clone(), Vec::new());
    for _ in 0..MOST_STEPS {
        let mut given = None;
        take_turn(&mut agent, 0, &state, |name| {
            given = Some(name.to_string());
            Status::Complete
        });
        let Some(action) = given else { break };
        state = problem.after(&state, &action).ok_or("a step's needs were not met")?;
        plan.push(action);
    }
    let mut attempt = 0;
    let run = move || {
        attempt += 1;
        let mut has_plan = false;
        take_turn(&mut agent, attempt, &problem.start, |_| {
            has_plan = true;
            Status::Pending
        });
        has_plan
    };
    Ok(Planner { name: "tercel", plan, run: Box::new(run) })
}

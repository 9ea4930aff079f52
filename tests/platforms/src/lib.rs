//! What each platform is asked to do. `tests/platforms/check` compares the answers.

pub mod deepest;
mod matches;

use std::error::Error;

use tercel::{Agent, Loader};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Carries out one request, and gives a line to compare, followed by any bytes for another platform to read.
///
/// - `play SCENARIO [PLAYER...]` gives a match's digest, and then a snapshot and a log from its middle.
/// - `resume` takes what `play` gave, goes on from the snapshot, and replays the log.
/// - `replay` takes a log.
/// - `think` loads and runs knowledge with no game.
pub fn answer(request: &str, input: &[u8]) -> Outcome<Vec<u8>> {
    let (line, bytes) = match request.split_whitespace().collect::<Vec<_>>()[..] {
        ["play", ref words @ ..] => matches::play(words)?,
        ["resume"] => (matches::resume(input.splitn(2, |&byte| byte == b'\n').last().unwrap_or_default())?, Vec::new()),
        ["replay"] => (format!("{} ticks", matches::replay(input)?), Vec::new()),
        ["think"] => (think()?, Vec::new()),
        _ => return Err(format!("`{request}` is no request").into()),
    };
    Ok([line.as_bytes(), b"\n", &bytes].concat())
}

fn think() -> Outcome<String> {
    for files in deepest::each_alone() {
        if !deepest::runs(&mut Agent::new(&files.load()?.knowledge, 1)) {
            return Err(format!("the deepest {} gave no command", files.what).into());
        }
    }
    let coward = r#"(sensors: {"x": Integer}, commands: {"run": Object({})}, priority: {"flee": (when: "x < 3", hold: "run()")})"#;
    let mut agent = Agent::new(&Loader::new().text("coward.ron", coward)?.knowledge, 1);
    let has_run = deepest::runs(&mut agent);
    let error = Loader::new().text("coward.ron", &coward.replace("x <", "y <")).err().ok_or("a mistake has loaded")?;
    let place = error.0[0].position.as_ref().ok_or("the mistake has no place")?;
    Ok(format!("runs: {has_run}; why: {:?}; mistake at {place}", agent.why("flee")[0].to_string()))
}

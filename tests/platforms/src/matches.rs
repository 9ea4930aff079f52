//! Matches that one platform plays, and that another takes up in the middle.

use std::{
    io::{self, Cursor, Write},
    path::PathBuf,
    sync::{Arc, Mutex},
};

use serde::{Deserialize, Serialize};
use tercel::{
    Game, KnowledgeBase, Loader, Session, SessionSnapshot, Vocabulary,
    body::{Embodied, EmbodiedSnapshot, Settings},
    log::{Log, Recording, Replay},
    scenario::Scenario,
};
use tercel_arena::{Arena, Level, Movement, Rules, Stage};
use tercel_text::Source;

use crate::Outcome;

/// In place of a scenario's name, for a match whose bodies are saved too. A scenario keeps its own out of reach.
const WITH_BODIES: &str = "bodies";
const SEED: u64 = 1;

/// The middle of a match. The world is the game's to save, so whoever resumes plays up to there again.
#[derive(Serialize, Deserialize)]
struct Saved {
    words: Vec<String>,
    tick: u64,
    session: SessionSnapshot,
    bodies: Option<EmbodiedSnapshot>,
    /// It starts at that tick.
    log: Vec<u8>,
    /// The tick and the digest at the end of the log.
    logged: (u64, u64),
}

#[derive(Clone, Default)]
struct SharedBytes(Arc<Mutex<Vec<u8>>>);

impl Write for SharedBytes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().expect("no writer panics").write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn load_all(names: &[PathBuf], vocabulary: Vocabulary) -> Outcome<Vec<KnowledgeBase>> {
    let loader = Loader::new().game(vocabulary);
    names.iter().map(|name| Ok(loader.load(name)?.knowledge)).collect()
}

/// The session of a scenario and its players, and how many ticks it lasts.
fn start_scenario(words: &[String]) -> Outcome<(Session<impl Game + use<>>, u64)> {
    let (name, players) = words.split_first().ok_or("a match needs a scenario")?;
    let mut scenario = Scenario::load(name)?;
    scenario.override_players(&Vec::from_iter(players.iter().map(PathBuf::from)), None);
    let knowledge = load_all(&scenario.players, scenario.vocabulary())?;
    let seated = knowledge.iter().cycle().take(scenario.count.unwrap_or(knowledge.len()));
    Ok((scenario.start(&Vec::from_iter(seated.cloned()), SEED)?, scenario.ticks))
}

fn start_bodies() -> Outcome<Session<Embodied<Arena>>> {
    let (name, text) = Level::BUILT_IN[0];
    let level = Source::new(name, text).parse_ron().map_err(|error| error.to_string())?;
    let arena = Arena::new(&Stage::new(&level, Movement::Foot, 1)?, Rules::default(), 4, SEED);
    let knowledge = load_all(&["shooter".into()], Arena::vocabulary(Movement::Foot))?;
    Ok(Session::new(Embodied::new(arena, Settings::default(), SEED)?, &vec![knowledge[0].clone(); 4], SEED)?)
}

fn play_until(session: &mut Session<impl Game>, tick: u64) {
    while session.ticks() < tick && !session.is_over() {
        session.tick();
    }
}

/// Gives the digest of the whole match, and its middle.
pub(crate) fn play(words: &[&str]) -> Outcome<(String, Vec<u8>)> {
    let words: Vec<_> = words.iter().map(|&word| word.to_owned()).collect();
    if words == [WITH_BODIES] {
        return play_and_save(words, start_bodies()?, 3000, |game| Some(game.snapshot()));
    }
    let (session, ticks) = start_scenario(&words)?;
    play_and_save(words, session, ticks, |_| None)
}

fn play_and_save<G: Game>(
    words: Vec<String>,
    mut session: Session<G>,
    ticks: u64,
    save_bodies: fn(&G) -> Option<EmbodiedSnapshot>,
) -> Outcome<(String, Vec<u8>)> {
    play_until(&mut session, ticks / 10);
    let (tick, snapshot, bodies) = (session.ticks(), session.snapshot(), save_bodies(session.game()));
    let log = SharedBytes::default();
    session.record(log.clone(), &words[0], &["knowledge"], Recording::default())?;
    play_until(&mut session, 2 * tick);
    session.finish_recording()?;
    let (log, logged) = (log.0.lock().expect("no writer panics").clone(), (session.ticks(), session.digest()));
    play_until(&mut session, ticks);
    let line = format!("{:016x} after {} ticks", session.digest(), session.ticks());
    Ok((line, rmp_serde::to_vec_named(&Saved { words, tick, session: snapshot, bodies, log, logged })?))
}

/// Checks that a match goes on from its middle as it did where it was saved, and that its log replays.
pub(crate) fn resume(bytes: &[u8]) -> Outcome<String> {
    let saved: Saved = rmp_serde::from_slice(bytes)?;
    let reached = match &saved.bodies {
        Some(bodies) => {
            let mut session = start_bodies()?;
            play_until(&mut session, saved.tick);
            session.game_mut().restore(bodies)?;
            go_on(session, &saved)?
        }
        None => go_on(start_scenario(&saved.words)?.0, &saved)?,
    };
    let replayed = replay(&saved.log)?;
    if reached != saved.logged || replayed == 0 || replayed != saved.logged.0 - saved.tick {
        return Err(format!("it reached {reached:?} and not {:?}, and replayed {replayed} ticks", saved.logged).into());
    }
    Ok(format!("{replayed} ticks"))
}

fn go_on(mut session: Session<impl Game>, saved: &Saved) -> Outcome<(u64, u64)> {
    play_until(&mut session, saved.tick);
    session.restore(&saved.session)?;
    play_until(&mut session, saved.logged.0);
    Ok((session.ticks(), session.digest()))
}

/// Counts a log's ticks. It is an error if an agent decides otherwise than the log says.
pub(crate) fn replay(log: &[u8]) -> Outcome<u64> {
    let (mut replay, mut ticks) = (Replay::new(Log::new(Cursor::new(log))?), 0);
    while replay.next_tick()?.is_some() {
        ticks += 1;
    }
    Ok(ticks)
}

//! The content of a session's, a roster's and a body's snapshots, given its checksum and played on from.

use std::{path::Path, sync::LazyLock};

use serde_json::{Value, json};
use tercel::{
    Events, Feedback, FrameBudget, Game, Roster, Session, Status,
    body::{Embodied, Navigation, Settings},
};
use tercel_arena::{Arena, Level, Movement, Rules, Stage};

use super::{
    forgery::seal,
    targets::{Outcome, built_in},
};

const PLAN: [&str; 4] = [".S....##...h", "..##..##....", "..##.......m", "......##...S"];

fn session(arena: &Arena, navigation: Navigation) -> Session<Embodied<Arena>> {
    let mut settings = Settings::default();
    settings.navigation = navigation;
    let knowledge = ["specops-veteran"; 2].map(|name| built_in(Path::new(name)).unwrap());
    Session::new(Embodied::new(arena.clone(), settings, 1).unwrap(), &knowledge, 1).unwrap()
}

/// A world in the middle of a match, and the snapshots of its session and its bodies under each navigator.
static SAVED: LazyLock<(Arena, Value, Vec<Value>)> = LazyLock::new(|| {
    let arena = Arena::new(&Stage::new(&Level::new(&PLAN), Movement::Foot, 1).unwrap(), Rules::default(), 2, 1);
    let sessions = [Navigation::AStar, Navigation::HelperNodes].map(|navigation| {
        let mut session = session(&arena, navigation);
        (0..40).for_each(|_| session.tick());
        session
    });
    let bodies = sessions.iter().flat_map(|it| [0, 1].map(|player| json!(it.game().body(player).snapshot())));
    (sessions[0].game().world().clone(), json!(sessions[0].snapshot()), bodies.collect())
});

fn play(roster: &mut Roster) {
    let knowledge = built_in(Path::new("specops-veteran")).unwrap();
    for name in ["a", "b", "c"] {
        let player = roster.join(name, &knowledge, "", ()).unwrap();
        roster.think(|(), turn| turn.act(|_| Status::Complete));
        roster.instruct(player, Feedback::Victory);
        roster.end_tick(&Events::default());
    }
    roster.leave(1);
}

fn empty_roster() -> Roster {
    Roster::new(Arena::vocabulary(Movement::Foot), 1).with_frame_budget(FrameBudget::new(50))
}

/// Each starts with a byte that says what it is of.
pub fn samples() -> Vec<Vec<u8>> {
    let (mut roster, (_, session, bodies)) = (empty_roster(), &*SAVED);
    play(&mut roster);
    let roster = json!(roster.snapshot());
    let sealed = [(0, &session["tercel-session-2"]["progress"]), (1, &roster["tercel-roster-2"])];
    let sealed = sealed.into_iter().chain(bodies.iter().map(|body| (2, &body["tercel-body-3"])));
    let sample =
        |(kind, sealed): (u8, &Value)| [vec![kind], serde_json::from_value(sealed["bytes"].clone()).unwrap()].concat();
    sealed.map(sample).collect()
}

pub fn restore(bytes: &[u8]) -> Outcome {
    let (kind, content) = bytes.split_first().ok_or("it is empty")?;
    let (arena, saved, _) = &*SAVED;
    let mut session = session(arena, Navigation::AStar);
    match kind % 3 {
        0 => {
            let mut saved = saved.clone();
            saved["tercel-session-2"]["progress"] = seal(content);
            session.restore(&serde_json::from_value(saved)?)?;
        }
        1 => {
            let mut roster = empty_roster();
            roster.restore(&serde_json::from_value(json!({"tercel-roster-2": seal(content)}))?)?;
            play(&mut roster);
            empty_roster().restore(&roster.snapshot()).expect("a snapshot that nobody has touched restores");
            return Ok(());
        }
        _ => session.game().body(0).restore(&serde_json::from_value(json!({"tercel-body-3": seal(content)}))?)?,
    }
    (0..4).for_each(|_| session.tick());
    (0..session.game().players()).for_each(|player| drop(session.summary(player)));
    Ok(())
}

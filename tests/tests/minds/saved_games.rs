//! A saved roster goes on as it would have, with its rates, its frame budget and its brains.

use tercel::{
    Agent, Events, Feedback, FrameBudget, Kind, KnowledgeBase, Loader, RestoreError, Roster, RosterSnapshot, Snapshot,
    Status, Vocabulary,
};
use tercel_tests::through_every_format;

const FIGHTER: &str = r#"(responses: {"fight": (hold: "strike()"), "hide": (hold: "duck(at: clock)")},
    directives: [("unconditional", "fight", 5, 0), ("unconditional", "hide", 4, 0)],
    brain: (weights: {"fight": (2, 6), "hide": (3, 5)}, curiosity: 0.5, recall: 6))"#;

fn ring() -> Vocabulary {
    let commands = [("strike", Kind::object([])), ("duck", Kind::object([("at", Kind::Integer)]))];
    Vocabulary::new("ring").sensors([("clock", Kind::Integer)]).commands(commands)
}

fn fighter() -> KnowledgeBase {
    Loader::new().game(ring()).text("fighter.ron", FIGHTER).unwrap().knowledge
}

/// Players come and go, ask for rates, and are judged before their next turn. Gives the commands.
fn tick(roster: &mut Roster<Vec<String>>, knowledge: &KnowledgeBase) -> Vec<(usize, Vec<String>)> {
    let clock = roster.ticks();
    if clock < 8 || clock.is_multiple_of(9) {
        let player = roster.join(&format!("p{clock}"), knowledge, "fighter", Vec::new()).unwrap();
        roster.set_rate(player, [1.0, 0.3, 0.7][clock as usize % 3]).unwrap();
    } else if clock.is_multiple_of(7) {
        roster.leave(clock as usize % 5);
    }
    roster.instruct(clock as usize % 6, if clock.is_multiple_of(4) { Feedback::Defeat } else { Feedback::Victory });
    roster.think(|commands, turn| {
        turn.sense(|senses| _ = senses.set("clock", clock as i64));
        turn.act(|command| {
            commands.push(command.name().to_string());
            Status::Complete
        });
    });
    roster.end_tick(&Events::default());
    let mut commands: Vec<_> =
        roster.states_mut().map(|(player, commands)| (player, std::mem::take(commands))).collect();
    commands.sort();
    commands
}

type Saved = (RosterSnapshot, Vec<(String, Snapshot)>);

fn save(roster: &Roster<Vec<String>>) -> Saved {
    (roster.snapshot(), roster.iter().map(|(_, name, agent, _)| (name.into(), agent.snapshot())).collect())
}

fn load((shared, agents): &Saved, knowledge: &KnowledgeBase) -> Roster<Vec<String>> {
    let mut roster = Roster::new(ring(), 0);
    roster.restore(shared).unwrap();
    for (name, snapshot) in agents.iter().rev() {
        roster.join_as(name, Agent::restore(knowledge, snapshot).unwrap(), "fighter", Vec::new()).unwrap();
    }
    roster
}

fn started() -> Roster<Vec<String>> {
    Roster::new(ring(), 5).with_frame_budget(FrameBudget::new(8))
}

#[test]
fn a_roster_that_is_saved_in_every_tick_goes_on_the_same() {
    let (knowledge, mut straight, mut restored, mut turns) = (fighter(), started(), started(), 0);
    for clock in 0..60 {
        restored = load(&through_every_format(&save(&restored)), &knowledge);
        let expected = tick(&mut straight, &knowledge);
        assert_eq!(tick(&mut restored, &knowledge), expected, "tick {clock}");
        assert_eq!((restored.brains(), restored.digest()), (straight.brains(), straight.digest()), "tick {clock}");
        turns += expected.iter().filter(|(_, commands)| !commands.is_empty()).count();
    }
    assert!((30..200).contains(&turns), "the frame budget should bind, and there were {turns} turns");
    assert_ne!(straight.brains().personalities["fighter"].weights["fight"], 5.0);
    assert!(matches!(restored.restore(&straight.snapshot()), Err(RestoreError::Unfit(_))));
}

/// What users have stored must go on opening.
#[test]
fn a_stored_roster_goes_on() {
    let (knowledge, mut straight) = (fighter(), started());
    (0..16).for_each(|_| drop(tick(&mut straight, &knowledge)));
    let text = zstd::decode_all(&include_bytes!("../../stored/roster-1.zst")[..]).unwrap();
    let mut restored = load(&serde_json::from_slice(&text).unwrap(), &knowledge);
    let seats =
        |roster: &Roster<_>| Vec::from_iter(roster.iter().map(|it| (it.0, it.1.to_owned(), it.2.pace().rate())));
    assert_eq!((restored.ticks(), restored.frame_budget().work(), seats(&restored)), (16, Some(8), seats(&straight)));
    assert_ne!(restored.brains().personalities["fighter"].weights["fight"], 5.0);
    // What its agents' turns cost was stored too, so who has the next ones depends on the engine that stored it.
    let turns = (0..16).flat_map(|_| tick(&mut restored, &knowledge)).filter(|(_, commands)| !commands.is_empty());
    let players = std::collections::BTreeSet::from_iter(turns.map(|(player, _)| player));
    assert!(seats(&straight).iter().all(|seat| players.contains(&seat.0)), "{players:?}");
}

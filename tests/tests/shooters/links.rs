//! Routes that do more than walk, on the level that has every kind of link.

use std::{collections::BTreeSet, sync::Arc};

use rayon::prelude::*;
use tercel::{
    Agent, Events, Session, Until,
    body::{Body, Embodied, Settings, Simulation, Vec3, World},
};
use tercel_arena::{Arena, Level, Movement, Rules, Stage};
use tercel_text::Source;

use crate::bout::{Bout, at, mind};

fn stage_of(text: &str) -> Result<Arc<Stage>, String> {
    Stage::new(&Source::new("level", text).parse_ron().unwrap(), Movement::Foot, 1).map_err(|error| error.to_string())
}

pub(crate) fn gantry() -> Arc<Stage> {
    stage_of(Level::BUILT_IN.iter().find(|(name, _)| *name == "gantry").unwrap().1).unwrap()
}

pub(crate) fn traveller(stage: &Arc<Stage>, [from, to]: [Vec3; 2], is_charted: bool, seed: u64) -> Bout {
    let mut rules = Rules::default();
    rules.charted = is_charted;
    let mut arena = Arena::new(stage, rules, 1, seed);
    arena.place(0, from, 90.0 * seed as f32);
    let go = format!("go(x: {}, y: {}, z: {})", to.x, to.y, to.z);
    let text = format!(
        "(facts: {{\"a\": \"acquired.position\", \"l\": \"route.link\"}}, operators: {{\"go\": (hold: {go:?})}})"
    );
    Bout(Session::new(Embodied::new(arena, Settings::default(), seed).unwrap(), &[mind(&text)], seed).unwrap())
}

/// The kinds of link that it has used, if it arrives unhurt within so many ticks.
fn travel(mut bout: Bout, ticks: u32) -> Result<BTreeSet<String>, Vec3> {
    let mut links = BTreeSet::new();
    for _ in 0..ticks {
        links.insert(bout.run(1).sensed(0, "route.link"));
        if bout.sensed(0, "acquired.position") == "goal" && bout.health(0) == 100 {
            return Ok(links);
        }
    }
    Err(bout.place(0))
}

/// Each with a place that only it leads to.
fn goals() -> [(&'static [&'static str], Vec3); 8] {
    [
        (&["lift"], at(1, 1).with_z(4.0)),
        (&["climb"], at(8, 1).with_z(3.5)),
        (&["climb", "jump"], at(12, 1).with_z(3.5)),
        (&["launch"], at(22, 1).with_z(4.0)),
        (&["jump"], at(22, 5).with_z(1.0)),
        (&["door"], at(1, 12)),
        (&["teleport"], at(22, 13)),
        (&["drop", "swim"], at(10, 10)),
    ]
}

#[test]
fn it_gets_to_what_only_a_link_leads_to_and_back_from_any_side() {
    let (stage, starts) = (gantry(), [at(1, 4), at(15, 4), at(21, 7), at(3, 9), at(17, 13)]);
    goals().into_par_iter().for_each(|(needed, goal)| {
        for (seed, start) in (0..).zip(starts) {
            let links = travel(traveller(&stage, [start, goal], true, seed), 160)
                .unwrap_or_else(|end| panic!("{needed:?} from {start}: {end}"));
            assert!(needed.iter().all(|link| links.contains(*link)), "{needed:?} from {start}: {links:?}");
            travel(traveller(&stage, [goal, start], true, seed), 160)
                .unwrap_or_else(|end| panic!("back from {needed:?} to {start}: {end}"));
        }
    });
}

#[test]
fn a_body_that_learns_the_level_learns_its_links() {
    let stage = gantry();
    goals().into_par_iter().for_each(|(needed, goal)| {
        let links = travel(traveller(&stage, [at(11, 7), goal], false, 1), 900)
            .unwrap_or_else(|end| panic!("{needed:?}: {end}"));
        assert!(needed.iter().all(|link| links.contains(*link)), "{needed:?}: {links:?}");
    });
}

#[test]
fn a_shut_door_stops_a_player_and_its_sight() {
    use tercel::body::Terrain;
    let arena = Arena::new(&gantry(), Rules::default(), 1, 1);
    let [outside, inside] = [at(6, 12), at(2, 12)];
    assert!(!arena.is_clear(outside + Vec3::Z, inside + Vec3::Z) && !arena.has_room(outside, inside));
    let mut bout = traveller(&gantry(), [outside, inside], true, 1);
    assert!(bout.until(60, |bout| bout.arena().is_clear(outside + Vec3::Z, inside + Vec3::Z)).is_some());
    assert!(bout.until(100, |bout| !bout.arena().has_room(outside, inside)).is_some());
}

#[test]
fn no_route_leads_into_a_pit_that_has_no_way_out() {
    let level = r#"(jumps: true, floors: [(plan: ["6S6.6.6.6.", "6.6...6.6.", "6.6.6.6.6."])])"#;
    let mut bout = traveller(&stage_of(level).unwrap(), [at(0, 0).with_z(3.0), at(2, 1)], true, 1);
    assert_eq!(bout.until(100, |bout| bout.place(0).z < 2.0), None);
}

#[test]
fn a_mistake_in_a_device_is_named() {
    for (device, words) in [
        ("Lift(at: (9, 1), top: 3)", "device 1: there is no cell (9, 1) in a level of 3 by 1"),
        ("Ladder(at: (1, 1), top: 40)", "`top` is 40, but should be from 1 to 4"),
        ("Door(at: (3, 1), button: (1, 1))", "cell (3, 1) is a wall"),
        ("Water(from: (1, 1), to: (2, 1), depth: NaN)", "`depth` is NaN"),
        ("Teleporter(at: (2, 1), to: (2, 1))", "device 1: `to` is a teleporter"),
    ] {
        let error = stage_of(&format!("(floors: [(plan: [\".S..##\"])], devices: [{device}])")).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_door_with_a_button_on_each_side_leads_both_ways() {
    let doors = "Door(at: (4, 2), button: (2, 1)), Door(at: (4, 2), button: (6, 1))";
    let plan = r#"["......##......", ".S...........m", "......##......"]"#;
    let stage = stage_of(&format!("(floors: [(plan: {plan})], devices: [{doors}])")).unwrap();
    for way in [[at(0, 1), at(6, 1)], [at(6, 1), at(0, 1)]] {
        assert!(travel(traveller(&stage, way, true, 1), 60).unwrap().contains("door"));
    }
}

#[test]
fn a_swimmer_dives_all_the_way_to_an_item() {
    let plan = r#"[".S........", "..........", ".....s....", ".........."]"#;
    let water = "Water(from: (2, 2), to: (5, 4), depth: 4)";
    let stage = stage_of(&format!("(ceiling: 9, floors: [(plan: {plan})], devices: [{water}])")).unwrap();
    let mut arena = Arena::new(&stage, Rules::default(), 1, 1);
    arena.place(0, at(4, 2).with_z(1.4), 180.0);
    let dive = r#"(operators: {"dive": (each: "s in supply", hold: [
        "go(x: 4, y: -4, z: 1.4) if clock < 2", "go(target: s.id, inner: 0.3) if clock >= 2"])})"#;
    let mut bout = Bout(Session::new(Embodied::new(arena, Settings::default(), 1).unwrap(), &[mind(dive)], 1).unwrap());
    assert!(bout.until(50, |bout| bout.stat(0, "items") == 1).is_some(), "{}", bout.place(0));
}

#[test]
fn a_body_that_only_walks_goes_the_long_way_round_a_link() {
    let plan = r#"["....##....", ".S..##...m", "....##....", "....##....", "....##....", "....##....", ".........."]"#;
    let stage =
        stage_of(&format!("(floors: [(plan: {plan})], devices: [Teleporter(at: (1, 1), to: (5, 1))])")).unwrap();
    let mut arena = Arena::new(&stage, Rules::default(), 1, 1);
    let mut build = arena.build();
    build.agility = None;
    let mut body = Body::new(0, Arc::new(build), Settings::default(), 1).unwrap();
    let mut agent = Agent::new(&mind("go(x: 8, y: 0, z: 0)"), 1);
    arena.place(0, at(1, 1), 0.0);
    for _ in 0..80 {
        agent.sense(|senses| body.sense(&arena, senses));
        agent.step(Until::Settled, &mut ());
        agent.take_commands(|command| body.command(&arena, command));
        arena.advance(&[body.drive(&arena)], &mut Events::default());
    }
    assert!(arena.player(0).entity.position.distance(at(4, 0)) < 1.0);
}

//! The navigator.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use tercel::{
    Events, Session,
    body::{
        Build, Class, Controls, Embodied, Entity, Graph, Player, Posture, Settings, Simulation, Terrain, Vec3, World,
    },
};
use tercel_arena::{Arena, Movement, Rules};

use crate::bout::{Bout, Setup, at, hall, mind, stage, with};

const MAZE: [&str; 9] = [
    ".S..##..............##....",
    "....##..##########..##....",
    "....##..##......##..##....",
    "....##..##..##..##........",
    "....##......##..##########",
    "....##########............",
    "........##....########....",
    "##..##..##..........##....",
    "....##..............##....",
];

fn go(to: Vec3) -> String {
    format!("go(x: {}, y: {}, z: {})", to.x, to.y, to.z)
}

fn has_arrived(bout: &Bout) -> bool {
    bout.sensed(0, "acquired.position") == "goal"
}

fn uncharted() -> Setup {
    let mut setup = Setup::default();
    setup.rules.charted = false;
    setup
}

/// Rooms in a ring, whose doors make the way from the first to the second go all the way round.
fn ring() -> Vec<String> {
    let walls = (0..10).map(|row| (4, row)).chain((4..12).map(|column| (column, 10)));
    with(hall(14), "##", walls)
}

#[test]
fn it_finds_a_long_way_round_on_a_given_graph_and_on_its_own() {
    for (setup, most) in [(Setup::default(), 85), (uncharted(), 220), (Setup::default().flying(), 110)] {
        let mut bout = setup.start(&ring(), &[(&go(at(6, 1)), at(1, 1), 0.0)]);
        assert!(bout.until(most, has_arrived).is_some(), "{}", bout.place(0));
        assert!(bout.stat(0, "stuck") < 10);
    }
}

#[test]
fn its_own_graph_holds_only_what_it_has_seen_and_grows_as_it_explores() {
    let mut bout = uncharted().start(&ring(), &[("go(to: 'frontier')", at(1, 1), 0.0)]);
    let known = |bout: &Bout| bout.0.game().body(0).graph().len();
    let cells = 14 * 14 - 18;
    assert!((4..cells / 3).contains(&known(bout.run(3))));
    assert!(bout.until(400, |bout| known(bout) >= cells).is_some(), "{}", known(&bout));
    assert_eq!(known(bout.run(50)), cells);
}

#[test]
fn where_there_is_no_way_it_says_so() {
    for setup in [Setup::default(), uncharted()] {
        let mut bout = setup.start(&MAZE, &[(&go(at(12, 0)), at(0, 0), 0.0)]);
        assert!(bout.until(600, |bout| bout.sensed(0, "route.failed") == "goal").is_some(), "{}", bout.place(0));
    }
}

#[test]
fn it_climbs_stairs_takes_a_short_drop_and_goes_round_a_deep_one() {
    let terraces = |top: &str| {
        let mut rows = with(hall(12), top, [(9, 0), (9, 1), (9, 2)]);
        (1..=9).filter(|step| step.to_string().as_str() < &top[..1]).for_each(|step| {
            rows = with(rows.clone(), &format!("{step}."), [(step + 9 - top[..1].parse::<usize>().unwrap(), 0)]);
        });
        rows
    };
    for (top, height, drops) in [("4.", 2.0, true), ("9.", 4.5, false)] {
        let mut rows = terraces(top);
        rows = with(rows, ".S", [(0, 0)]);
        let summit = at(9, 2).with_z(height);
        let mut bout = Setup::default().start(&rows, &[(&go(summit), at(9, 4), 0.0)]);
        assert!(bout.until(120, has_arrived).is_some() && (bout.place(0).z - height).abs() < 0.01, "{}", bout.place(0));
        let mut bout = Setup::default().start(&rows, &[(&go(at(9, 4)), summit, 0.0)]);
        bout.until(60, |bout| bout.arena().player(0).is_on_ground == Some(false) || has_arrived(bout)).unwrap();
        assert_eq!(bout.place(0).z > height - 0.4, drops);
        assert!(bout.until(60, has_arrived).is_some());
    }
}

#[test]
fn it_works_loose_from_what_the_walk_test_knows_nothing_of() {
    // Someone stands in the nearer of two doors, and a barrel in the way to the other.
    let rows =
        with(with(hall(12), "##", (0..12).filter(|row| ![3, 8].contains(row)).map(|row| (5, row))), ".x", [(3, 7)]);
    for seed in 1..=8 {
        let players = [(&*go(at(9, 3)), at(1, 3), 0.0), ("", at(5, 3), 0.0)];
        let mut bout = Setup::seeded(seed).start(&rows, &players);
        let has_held_the_door = |bout: &mut Bout| {
            bout.arena_mut().place(1, at(5, 3), 0.0);
            has_arrived(bout.run(1))
        };
        assert!((0..120).any(|_| has_held_the_door(&mut bout)), "seed {seed}: {}", bout.place(0));
        assert!(bout.stat(0, "stuck") < 30);
    }
}

#[test]
fn cover_is_hidden_from_the_threat_and_a_peek_is_not() {
    for (thing, posture) in [("##", Posture::Stand), (".o", Posture::Crouch)] {
        let rows = with(hall(20), thing, [(6, 12)]);
        let text = r#"(operators: {"hide": (hold: [
            "find-cover(x: 32, y: -24)", "go(to: if(clock < 3, 'cover', 'peek'))", "posture(stance: cover.posture) if clock < 3",
        ])})"#;
        let mut bout = Setup::default().start(&rows, &[(text, at(5, 9), 0.0), ("", at(16, 12), 180.0)]);
        assert!(bout.has_line(1, 0) && !bout.run(29).has_line(1, 0), "{thing} {}", bout.place(0));
        assert_eq!(bout.arena().player(0).details.posture, Some(posture));
        let hidden = bout.place(0);
        assert!(bout.run(15).has_line(0, 1) && bout.place(0).distance(hidden) < 3.5);
    }
}

#[test]
fn a_hideout_is_dark_and_has_a_view() {
    // The nearer dark corner is behind a wall.
    let rows = with(with(hall(16), ".~", [(0, 9), (1, 9), (7, 15), (8, 15)]), "##", [(3, 7), (3, 8), (3, 9), (3, 10)]);
    let hide = "find-hideout(x: 20, y: -16); go(to: 'hideout')";
    let mut bout = Setup::default().start(&rows, &[(hide, at(4, 12), 0.0), ("", at(10, 8), 0.0)]);
    assert!(bout.until(60, |bout| bout.sensed(0, "acquired.position") == "hideout").is_some());
    bout.run(5);
    assert!(bout.arena().light(bout.body(0).centre()) < 0.5 && bout.has_line(0, 1), "{}", bout.place(0));
}

#[test]
fn it_knows_the_way_to_an_item_that_it_has_seen_and_when_it_is_due_again() {
    let rows = with(ring(), ".h", [(6, 1)]);
    let text = r#"(facts: {"kit": "least(s in supply where s.kind == 'health', s.range)"},
        operators: {"fetch": (when: "clock > 3 and kit", hold: "go(target: kit.id)")})"#;
    let mut bout = Setup::default().start(&rows, &[(text, at(10, 1), 180.0)]);
    assert_eq!(bout.run(5).sensed(0, "supply.kind"), "", "it lacks no health");
    bout.arena_mut().place(0, at(2, 1), 180.0);
    bout.arena_mut().set_health(0, 10);
    let range: f32 = bout.run(15).sensed(0, "supply.range").parse().unwrap();
    assert!((55.0..70.0).contains(&range), "it is 8 metres away, but {range} by the way round");
    assert!(bout.until(110, |bout| bout.health(0) > 10).is_some());
    assert_eq!(bout.run(5).sensed(0, "supply.kind"), "");
    bout.arena_mut().place(0, at(2, 1), 180.0);
    let due = bout.until(300, |bout| bout.sensed(0, "supply.kind") == "health").unwrap();
    assert!((190..205).contains(&due), "{due}");
}

/// The arena with another build, which counts the steps of the walk test.
struct Refitted(Arena, Build, AtomicU32);

impl Terrain for Refitted {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.0.ray(from, to)
    }

    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        self.2.fetch_add(1, Ordering::Relaxed);
        self.0.step(from, to)
    }
}

impl World for Refitted {
    fn player(&self, player: usize) -> Player<'_> {
        self.0.player(player)
    }

    fn entities(&self, _: Class, _: Vec3, _: f32, _: impl FnMut(Entity)) {}
}

impl Simulation for Refitted {
    fn name(&self) -> &str {
        "refitted"
    }

    fn build(&self) -> Build {
        self.1.clone()
    }

    fn players(&self) -> usize {
        1
    }

    fn advance(&mut self, controls: &[Controls], events: &mut Events) {
        assert!(self.1.keys.contains(controls[0].keys), "{:?}", controls[0].keys);
        self.0.advance(controls, events);
    }
}

fn refitted(
    rows: &[String],
    goal: Vec3,
    walk_steps: u32,
    refit: impl FnOnce(&mut Build),
) -> Session<Embodied<Refitted>> {
    let (mut arena, mut settings) =
        (Arena::new(&stage(rows, Movement::Foot), Rules::default(), 1, 1), Settings::default());
    let mut build = arena.build();
    arena.place(0, at(1, 1), 180.0);
    refit(&mut build);
    settings.walk_steps = walk_steps;
    Session::new(Embodied::new(Refitted(arena, build, AtomicU32::new(0)), settings, 1).unwrap(), &[mind(&go(goal))], 1)
        .unwrap()
}

fn arrives(mut session: Session<Embodied<Refitted>>, goal: Vec3, ticks: u32) -> bool {
    (0..ticks).for_each(|_| session.tick());
    session.game().world().player(0).entity.position.distance(goal) < 1.0
}

#[test]
fn a_long_walk_test_is_spread_over_ticks() {
    let mut session = refitted(&hall(14), at(12, 1), 10, |_| {});
    let mut steps = || {
        session.tick();
        session.game().world().2.swap(0, Ordering::Relaxed)
    };
    assert_eq!([(); 7].map(|()| steps()), [10, 10, 10, 10, 4, 0, 0]);
}

#[test]
fn a_designers_few_waypoints_serve_as_a_graph() {
    let session = refitted(&ring(), at(6, 1), 32, |build| {
        let mut graph = Graph::new(10.0);
        let waypoints = [at(2, 2), at(2, 12), at(13, 12), at(13, 8), at(7, 3)].map(|place| graph.add(place));
        waypoints.windows(2).for_each(|pair| graph.link(pair[0], pair[1]));
        build.graph = Some(Arc::new(graph));
    });
    assert!(arrives(session, at(6, 1), 110));
}

#[test]
fn a_game_with_only_forward_and_turning_keys_turns_first_and_then_walks() {
    use tercel::body::Keys;
    let session = refitted(&ring(), at(6, 1), 32, |build| {
        (build.keys, build.twist) = (Keys::FORWARD | Keys::TURN_LEFT | Keys::TURN_RIGHT, 0.0);
    });
    assert!(arrives(session, at(6, 1), 220));
}

#[test]
fn it_finds_a_way_that_takes_a_wide_search() {
    let rows = with(hall(110), "##", (0..108).map(|row| (55, row)));
    let mut bout = Setup::default().start(&rows, &[(&go(at(57, 1)), at(53, 1), 0.0)]);
    assert!(bout.until(520, has_arrived).is_some(), "{}", bout.place(0));
}

#[test]
fn by_helper_nodes_it_tries_the_nearest_to_its_goal_first_and_then_the_least_recently_visited() {
    // The node nearest to the goal is up a blind alley.
    let walls = (0..9).map(|row| (6, row)).chain((2..6).map(|column| (column, 3)));
    let rows = with(with(hall(12), "##", walls), ".n", [(5, 1), (1, 2), (1, 10), (8, 10)]);
    let mut setup = Setup::default();
    setup.settings.navigation = tercel::body::Navigation::HelperNodes;
    let mut bout = setup.start(&rows, &[(&go(at(8, 1)), at(2, 1), 0.0)]);
    for place in [at(5, 1), at(1, 2), at(1, 10), at(8, 10), at(8, 1)] {
        assert!(bout.until(40, |bout| bout.place(0).distance(place) < 1.0).is_some(), "{place} {}", bout.place(0));
    }
    let mut bout = setup.start(&with(rows, "##", (9..12).map(|row| (6, row))), &[(&go(at(8, 1)), at(2, 1), 0.0)]);
    assert!(bout.until(400, |bout| bout.sensed(0, "route.failed") == "goal").is_some());
}

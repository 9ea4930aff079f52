//! Eaters and TankSoar: whole games, their links and their bots.

use tercel::{
    Agent, Game, Kind, KnowledgeBase, Loader, Roster, Session, Status, Symbol, Vocabulary,
    scenario::{AnyGame, Scenario},
};
use tercel_grid::{Eaters, Map, Tanks};
use tercel_tests::knowledge;

/// A bot that, on each tick, gives the commands of the rules whose conditions on the input link `<in>` hold.
pub(crate) fn reflexes(rules: &[(&str, &str)]) -> KnowledgeBase {
    let mut text = "sp {propose (state <s> ^superstate nil ^io.input-link <in>) (<in> ^<< blocked my-location >>.<< forward content >>)
        --> (<s> ^operator.name act)}
        sp {clear (state <s> ^operator <o> ^io.output-link <out>) (<out> ^<a> <c>) (<c> ^status) --> (<out> ^<a> <c> -)}\n"
        .to_owned();
    for (index, (conditions, commands)) in rules.iter().enumerate() {
        text += &format!(
            "sp {{act*{index} (state <s> ^operator <o> ^io.input-link <in> ^io.output-link <out>) (<in> {conditions}) --> (<out> {commands})}}\n"
        );
    }
    knowledge(&text)
}

fn tanks(rows: &[&str], players: &[KnowledgeBase], seed: u64) -> Session<Tanks> {
    Session::new(Tanks::new(&Map::new(rows).unwrap(), players.len(), seed).unwrap(), players, seed).unwrap()
}

/// An agent that senses all that a player could now.
pub(crate) fn probe<G: Game>(session: &Session<G>, player: usize) -> Agent {
    let mut probe = Agent::new(&knowledge(""), 0);
    probe.sense(|senses| session.game().sense(player, senses));
    probe
}

/// What a player would sense now, along a path of attributes.
pub(crate) fn sensed<G: Game>(session: &Session<G>, player: usize, path: &str) -> String {
    let probe = probe(session, player);
    let mut steps: Vec<_> = path.split('.').collect();
    let last = steps.pop().unwrap();
    let object = steps.into_iter().try_fold(probe.input_link(), |object, step| object.object(step));
    object.and_then(|object| object.get(last)).unwrap_or(Symbol::Text("")).to_string()
}

#[test]
fn driving_into_a_wall_hurts_and_a_wreck_comes_back() {
    let mut session = tanks(&[".#."], &[reflexes(&[("^clock", "^move.direction forward")])], 1);
    session.tick();
    assert_eq!(sensed(&session, 0, "health"), "900");
    (0..9).for_each(|_| session.tick());
    assert_eq!(["health", "resurrect"].map(|sensor| sensed(&session, 0, sensor)), ["1000", "yes"]);
    assert_eq!(session.game().standing(0).score, -2.0);
}

#[test]
fn radar_and_shields_cost_energy_and_the_radar_sees_the_wall() {
    let mut session =
        tanks(&[".#."], &[reflexes(&[("^clock", "^radar.switch on ^radar-power.setting 5 ^shields.switch on")])], 1);
    session.tick();
    let found = ["energy", "radar-distance", "radar.obstacle.distance", "shield-status"]
        .map(|sensor| sensed(&session, 0, sensor));
    assert_eq!(found, ["975", "1", "1", "on"]);
}

#[test]
fn three_hits_kill_and_score_but_shields_hold() {
    let gunner = reflexes(&[
        ("^clock 1", "^radar.switch on ^radar-power.setting 9"),
        ("^radar.tank.position center", "^fire.weapon missile"),
        ("^clock > 1 -^radar.tank.position center", "^rotate.direction left"),
    ]);
    let mut session = tanks(&["...."], &[gunner.clone(), reflexes(&[("^clock", "^move.direction none")])], 2);
    while session.game().standing(1).stats["deaths"] == 0 {
        assert!(session.ticks() < 20);
        session.tick();
    }
    assert_eq!([0, 1].map(|player| session.game().standing(player).score as i64), [3 * 2 + 3, -3 - 2]);

    let mut session = tanks(&["...."], &[gunner, reflexes(&[("^clock", "^shields.switch on")])], 2);
    while sensed(&session, 1, "energy").parse::<i32>().unwrap() > 700 {
        session.tick();
    }
    assert!(session.ticks() < 12);
    assert_eq!(
        ["health", "smell.color", "current-score.red"].map(|sensor| sensed(&session, 1, sensor)),
        ["1000", "red", "2"]
    );
}

#[test]
fn an_eater_sees_two_cells_eats_and_pays_for_jumps() {
    let jumper = reflexes(&[("^my-location.{<d> << east west >>}.<d>.content bonusfood", "^jump.direction <d>")]);
    let mut session = Session::new(Eaters::new(&Map::new(&["*#*"]).unwrap(), 1, 1).unwrap(), &[jumper], 1).unwrap();
    assert_eq!(
        ["my-location.content", "my-location.north.east.south.west.content"].map(|path| sensed(&session, 0, path)),
        ["eater"; 2]
    );
    session.tick();
    assert_eq!((session.game().standing(0).score, session.is_over()), (10.0 - 5.0, true));
}

#[test]
fn a_bad_command_is_reported_once_and_the_game_goes_on() {
    let mut session = tanks(&["..."], &[reflexes(&[("^clock", "^mvoe.direction forward")])], 1);
    let notices: Vec<_> = (0..5)
        .flat_map(|_| {
            session.tick();
            session.notices().to_vec()
        })
        .collect();
    assert_eq!(
        notices.iter().map(|notice| notice.text.as_str()).collect::<Vec<_>>(),
        ["gave a bad command: tanks has no command `mvoe`"]
    );
}

/// Plays to the end, checking that agents sense only what is declared, and gives the digest and how each did.
/// Eaters are judged by what they ate, since their collisions level their scores.
fn play_out(mut session: Session<AnyGame>) -> (u64, Vec<i64>) {
    let vocabulary = session.game().vocabulary();
    while session.ticks() < 300 && !session.is_over() {
        session.tick();
        vocabulary.check_input(probe(&session, 0).input_link()).unwrap();
        assert_eq!(session.notices(), []);
    }
    let standings = (0..session.game().players()).map(|player| session.game().standing(player));
    (session.digest(), standings.map(|it| it.stats.get("eaten").copied().unwrap_or(it.score as i64)).collect())
}

fn play(scenario: &str, bots: [&str; 2], count: usize, seed: u64, threads: usize) -> (u64, Vec<i64>) {
    let bots = bots.map(|bot| Loader::new().load(bot).unwrap().knowledge);
    let players: Vec<_> = bots.iter().cycle().take(count).cloned().collect();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| play_out(Scenario::load(scenario).unwrap().start(&players, seed).unwrap()))
}

#[test]
fn the_digest_depends_on_the_seed_and_not_on_the_threads() {
    for (scenario, bots) in [("tanks", ["hunter", "sentry"]), ("eaters", ["forager", "grazer"])] {
        let [one, three] = [1, 3].map(|threads| play(scenario, bots, 70, 5, threads));
        assert_eq!(one, three);
        assert_ne!(one.0, play(scenario, bots, 70, 6, 3).0);
        let total = |first| one.1.iter().skip(first).step_by(2).sum::<i64>();
        assert!(total(0) > total(1) && total(1) > 0, "{scenario}: {} against {}", total(0), total(1));
    }
}

#[test]
fn only_a_refused_command_that_lacks_its_declared_parameters_is_a_notice() {
    let commands = [("wave", Kind::object([])), ("walk", Kind::object([("steps", Kind::Integer)]))];
    for (command, notices) in [("^wave <c>", 0), ("^walk.steps 1", 0), ("^walk <c>", 1), ("^walk.paces 1", 1)] {
        let rule = format!("sp {{act (state <s> ^io.output-link <out>) --> (<out> {command})}}");
        let mut roster = Roster::new(Vocabulary::new("yard").commands(commands.clone()), 1);
        roster.join("ann", &knowledge(&rule), "act", ()).unwrap();
        roster.think(|_, turn| turn.act(|_| Status::Error));
        assert_eq!(roster.notices().len(), notices, "{command}");
    }
}

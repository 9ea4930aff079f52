//! The rules of Eaters and TankSoar, one at a time. The right values are those of SoarGroup/Domains-Eaters-TankSoar.

use tercel::{Agent, Game, Session};
use tercel_grid::{Eaters, Map, Tanks};
use tercel_tests::knowledge;

use crate::games::{probe, reflexes, sensed};

/// A player's start, as values of `x`, `y` and `direction`, of which the last may be left out. Then the commands that
/// it gives when each condition on its input link holds.
type Player<'a> = (&'a str, &'a [(&'a str, &'a str)]);

const ALWAYS: &str = "^clock";
const FORWARD: &[(&str, &str)] = &[(ALWAYS, "^move.direction forward")];
const FIRE_ONCE: &[(&str, &str)] = &[("^clock 1", "^fire.weapon missile")];

/// The first match, by seed, in which the players start as they should.
fn staged<G: Game>(new: impl Fn(usize, u64) -> G, players: &[Player]) -> Session<G> {
    let mut probe = Agent::new(&knowledge(""), 0);
    let mut is_staged = |game: &G| {
        players.iter().enumerate().all(|(player, (start, _))| {
            probe.sense(|senses| game.sense(player, senses));
            let own = probe.input_link().object("eater").unwrap_or(probe.input_link());
            start.split(' ').zip(["x", "y", "direction"]).all(|(it, name)| own.get(name).unwrap().to_string() == it)
        })
    };
    let game = (0..1_000_000).map(|seed| new(players.len(), seed)).find(|game| is_staged(game)).unwrap();
    let bots: Vec<_> = players.iter().map(|(_, rules)| reflexes(rules)).collect();
    Session::new(game, &bots, 1).unwrap()
}

fn tanks(rows: &[&str], players: &[Player]) -> Session<Tanks> {
    let map = Map::new(rows).unwrap();
    staged(|players, seed| Tanks::new(&map, players, seed).unwrap(), players)
}

fn eaters(rows: &[&str], players: &[Player]) -> Session<Eaters> {
    let map = Map::new(rows).unwrap();
    staged(|players, seed| Eaters::new(&map, players, seed).unwrap(), players)
}

fn after<G: Game>(ticks: usize, mut session: Session<G>) -> Session<G> {
    (0..ticks).for_each(|_| session.tick());
    session
}

/// What a player senses along each of some paths.
fn readings<G: Game>(session: &Session<G>, player: usize, paths: &str) -> String {
    paths.split(' ').map(|path| sensed(session, player, path)).collect::<Vec<_>>().join(" ")
}

fn everyones<G: Game>(session: &Session<G>, path: &str) -> Vec<String> {
    (0..session.game().players()).map(|player| sensed(session, player, path)).collect()
}

fn scores<G: Game>(session: &Session<G>) -> Vec<i64> {
    (0..session.game().players()).map(|player| session.game().score(player) as i64).collect()
}

#[test]
fn a_tank_feels_the_radar_in_just_the_cells_that_it_shows() {
    let scanner: Player = ("1 2 east", &[("^clock 1", "^radar.switch on ^radar-power.setting 2")]);
    let waves = [["backward", "left", "", ""], ["-", "left", "left", ""], ["forward", "left", "", ""]];
    for (row, y) in waves.into_iter().zip(1..) {
        for (from, x) in row.into_iter().zip(1..).filter(|(from, _)| *from != "-") {
            let session = after(1, tanks(&["...."; 3], &[scanner, (&format!("{x} {y} north"), &[])]));
            let sides = ["forward", "right", "backward", "left"].into_iter();
            let felt: String = sides.filter(|side| sensed(&session, 1, &format!("rwaves.{side}")) == "yes").collect();
            let seen = sensed(&session, 0, "radar.tank.color");
            assert_eq!((&*felt, seen == "blue"), (from, !from.is_empty()), "at {x}, {y}");
        }
    }
}

#[test]
fn a_wall_stops_the_side_columns_too() {
    let scanner: Player = ("1 1 east", &[("^clock 1", "^radar.switch on ^radar-power.setting 99")]);
    for (start, felt) in [("2 2 north", "yes"), ("3 2 north", "no")] {
        let session = after(1, tanks(&["..#.", "...."], &[scanner, (start, &[])]));
        assert_eq!(sensed(&session, 1, "rwaves.left"), felt);
        assert_eq!(readings(&session, 0, "radar-distance radar-setting"), "2 14");
    }
}

#[test]
fn the_radar_is_absent_while_off_and_new_after_a_move() {
    let rules = [("^clock 1", "^radar.switch on"), ("^clock 3", "^move.direction forward")];
    let mut session = tanks(&["...."], &[("1 1 east", &rules)]);
    assert!(probe(&session, 0).input_link().object("radar").is_none());
    let mut watcher = Agent::new(&knowledge(""), 0);
    let [first, standing, moved] = [(); 3].map(|()| {
        session.tick();
        watcher.sense(|senses| session.game().sense(0, senses));
        watcher.input_link().object("radar").unwrap().object("obstacle").unwrap().identifier()
    });
    assert!(first == standing && standing != moved);
}

#[test]
fn a_tank_is_heard_when_it_moves_or_turns_but_not_when_it_is_stopped() {
    for (command, sound) in [
        ("^move.direction backward", "backward"),
        ("^rotate.direction left", "backward"),
        ("^move.direction left", "silent"),
        ("^move.direction none", "silent"),
    ] {
        let session = after(1, tanks(&["...."], &[("2 1 east", &[(ALWAYS, command)]), ("4 1 east", &[])]));
        assert_eq!(everyones(&session, "sound"), ["silent", sound], "{command}");
    }
}

#[test]
fn a_collision_hurts_each_tank_once_for_each_that_it_meets() {
    let cases: [(&[Player], &[&str]); 4] = [
        (&[("1 1 east", FORWARD), ("2 1", &[])], &["900", "900"]),
        (&[("1 1 east", FORWARD), ("2 1 west", FORWARD)], &["900", "900"]),
        (&[("1 1 east", FORWARD), ("2 1", &[]), ("3 1 west", FORWARD)], &["800", "800", "800"]),
        (&[("1 1 east", FORWARD), ("2 1 east", FORWARD), ("4 1 west", FORWARD)], &["900", "800", "900"]),
    ];
    for (players, health) in cases {
        let session = tanks(&["...."], players);
        let (starts, session) = (everyones(&session, "x"), after(1, session));
        assert_eq!(everyones(&session, "health"), health);
        assert_eq!(everyones(&session, "x"), starts);
    }
    let convoy = after(1, tanks(&["...."], &[("1 1 east", FORWARD), ("2 1 east", FORWARD)]));
    assert_eq!([everyones(&convoy, "x"), everyones(&convoy, "health")], [["2", "3"], ["1000", "1000"]]);
}

#[test]
fn a_charger_heals_250_and_a_tank_that_is_rammed_there_dies() {
    let bumper = [("^clock < 4", "^move.direction left"), ("^clock 4", "^move.direction forward")];
    let rammer = [("^clock 5", "^move.direction forward")];
    let session = after(4, tanks(&[".H.."], &[("1 1 east", &bumper), ("3 1 west", &rammer)]));
    assert_eq!(readings(&session, 0, "health healthrecharger"), "950 yes");
    assert_eq!(scores(&after(1, session)), [-2, 3]);
}

#[test]
fn a_missile_covers_two_cells_in_its_first_tick_of_flight() {
    for (x, arrival) in [(2, 1), (4, 2), (5, 3), (6, 4), (8, 5)] {
        let session = tanks(&["........"], &[("1 1 east", FIRE_ONCE), (&format!("{x} 1"), &[])]);
        let session = after(arrival - 1, session);
        assert_eq!(sensed(&session, 1, "health"), "1000", "{x}");
        assert_eq!(sensed(&after(1, session), 1, "health"), "600", "{x}");
    }
}

#[test]
fn a_hit_on_shields_scores_and_all_who_finish_a_tank_have_the_kill() {
    let session = tanks(&["..."], &[("1 1 east", FIRE_ONCE), ("2 1", &[(ALWAYS, "^shields.switch on")])]);
    assert_eq!(readings(&after(1, session), 1, "health energy current-score.red current-score.blue"), "1000 730 2 -1");

    let gunner = [("^clock 3", "^fire.weapon missile")];
    let victim = [("^clock 1", "^move.direction forward ^shields.switch on ^radar.switch on ^radar-power.setting 3")];
    let session = tanks(&[".E.", "#.."], &[("1 1 east", &gunner), ("3 1 west", &gunner), ("2 2 north", &victim)]);
    let session = after(3, session);
    assert_eq!(scores(&session), [5, 5, -4]);
    assert_eq!(readings(&session, 2, "resurrect shield-status radar-status radar-setting"), "yes on on 3");
}

#[test]
fn the_last_energy_keeps_shields_up_and_turns_the_radar_down() {
    let both = [("^clock 1", "^shields.switch on ^radar.switch on ^radar-power.setting 13")];
    let session = after(31, tanks(&["..."], &[("1 1", &both)]));
    assert_eq!(readings(&session, 0, "energy shield-status radar-status"), "0 on off");
    assert_eq!(sensed(&after(1, session), 0, "shield-status"), "off");
    let session = after(72, tanks(&["..."], &[("1 1", &[("^clock 1", "^radar.switch on ^radar-power.setting 14")])]));
    assert_eq!(readings(&session, 0, "energy radar-status radar-setting"), "0 on 6");
}

#[test]
fn tanks_start_as_if_resurrected_and_only_rivals_are_reset_for_not_firing() {
    assert_eq!(sensed(&tanks(&["..."], &[("1 1", &[])]), 0, "resurrect"), "yes");
    assert_eq!(everyones(&after(100, tanks(&["..."], &[("1 1", &[])])), "resurrect"), ["no"]);
    assert_eq!(everyones(&after(100, tanks(&["..."], &[("1 1", &[]), ("3 1", &[])])), "resurrect"), ["yes"; 2]);
}

#[test]
fn a_turn_takes_the_place_of_a_move() {
    for commands in ["^move.direction forward ^rotate.direction left", "^rotate.direction left ^move.direction forward"]
    {
        let session = after(1, tanks(&["..."], &[("1 1 east", &[(ALWAYS, commands)])]));
        assert_eq!(readings(&session, 0, "x direction"), "1 north");
    }
}

#[test]
fn an_eater_pays_5_for_a_wall_whether_it_moves_or_jumps_into_it() {
    for (command, outcome) in [
        ("^move.direction north", "1 -5"),
        ("^jump.direction east", "1 -5"),
        ("^move.direction east", "2 5"),
        ("^move.direction none", "1 0"),
    ] {
        let session = after(1, eaters(&["..#."], &[("1 1", &[(ALWAYS, command)])]));
        assert_eq!((&*readings(&session, 0, "eater.x eater.score"), session.notices()), (outcome, &[][..]));
    }
}

#[test]
fn eaters_eat_before_they_collide_and_share_no_debts() {
    let [east, west] = [[(ALWAYS, "^move.direction east")], [(ALWAYS, "^move.direction west")]];
    assert_eq!(scores(&after(1, eaters(&["_*_"], &[("1 1", &east), ("3 1", &west)]))), [5, 5]);
    let jumper = [(ALWAYS, "^jump.direction east ^dont-eat <c>")];
    let session = after(1, eaters(&["___."], &[("1 1", &jumper), ("3 1", &[(ALWAYS, "^dont-eat <c>")])]));
    assert_eq!((scores(&session), session.game().standing(0).stats["collisions"]), (vec![-5, 0], 1));
}

#[test]
fn an_eater_may_leave_its_food_and_senses_names_and_chance() {
    let rules = [("^clock 1", "^move.direction east ^dont-eat <c>")];
    let session = eaters(&["_*_."], &[("1 1", &rules), ("3 1", &[])]);
    let (luck, session) = (sensed(&session, 0, "random"), after(1, session));
    let probe = probe(&session, 0);
    let here = probe.input_link().object("my-location").unwrap().augmentations();
    let mut contents: Vec<_> =
        here.filter(|it| it.attribute().as_text() == Some("content")).map(|it| it.value().to_string()).collect();
    contents.sort();
    assert_eq!(contents, ["bonusfood", "eater"]);
    assert_eq!(readings(&session, 0, "eater.score my-location.east.content-name"), "0 blue");
    assert_ne!(luck, sensed(&session, 0, "random"));
    assert_eq!(scores(&after(1, session)), [10, 0]);
}

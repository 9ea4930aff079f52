//! Commands, and the servos that carry them out.

use tercel::{
    Game,
    body::{Keys, Posture, Vec3, World, heading},
};

use crate::bout::{Bout, Setup, at, hall};

fn alone(setup: Setup, commands: &str) -> Bout {
    setup.start(&hall(30), &[(commands, at(15, 15), 0.0)])
}

/// Soar rules that give these commands once, plain, as figure 3 writes them.
fn once(commands: &str) -> String {
    format!("sp {{give (state <s> ^superstate nil ^io.output-link <out>) --> (<out> {commands})}}")
}

#[test]
fn the_vocabulary_has_all_of_figure_3() {
    let vocabulary = alone(Setup::default(), "").0.game().vocabulary();
    let commands = "thrust sidestep turn face climb aim look jump centerview run facetarget movetotarget leadtarget change \
        continuousfire fireonce dropnode disconnect wave say say_team selecttarget roll lift";
    assert!(commands.split(' ').all(|name| vocabulary.commands.contains_key(name)));
    let enemy = vocabulary.sensors["enemy"].fields(&vocabulary.sensors).unwrap();
    let sensors = "name classname skin model health deadflag weapon team waterlevel watertype velocity range angle-off aspect sensor";
    assert!(sensors.split(' ').all(|name| enemy.contains_key(name)));
}

#[test]
fn a_plain_command_stands_until_it_is_replaced() {
    let moved = |commands: &str| alone(Setup::default(), &once(commands)).run(10).place(0) - at(15, 15);
    let is_near = |one: Vec3, other: Vec3| one.distance(other) < 0.8;
    assert!(is_near(moved("^thrust forward"), Vec3::X * 8.7), "{}", moved("^thrust forward"));
    assert!(is_near(moved("^thrust backward ^run off"), Vec3::NEG_X * 4.4));
    assert!(is_near(moved("^sidestep left"), Vec3::Y * 8.7));
    assert_eq!(moved("^thrust off ^jump no"), Vec3::ZERO);
    assert!(alone(Setup::default(), &once("^jump yes")).run(3).place(0).z > 1.2);
    assert!((alone(Setup::default(), &once("^turn left")).run(4).heading(0) - 80.0).abs() < 0.01);
    let mut bout = alone(Setup::default(), &once("^face -130 ^aim 20"));
    let ahead = bout.run(10).body(0).orientation * Vec3::X;
    assert!((heading(ahead) + 130.0).abs() < 0.1 && (ahead.z.asin().to_degrees() - 20.0).abs() < 0.1);
}

#[test]
fn a_held_command_ends_with_its_operator() {
    let text = r#"(operators: {"dash": (
        when: "clock < 0.5", hold: ["thrust(direction: 'forward')", "posture(stance: 'crouch')"],
    )})"#;
    let mut bout = alone(Setup::default(), text);
    assert_eq!(bout.run(5).arena().player(0).details.posture, Some(Posture::Crouch));
    let place = bout.run(5).place(0);
    assert!(place.x > 31.0 && bout.run(5).place(0) == place);
    assert_eq!(bout.arena().player(0).details.posture, Some(Posture::Stand));
}

#[test]
fn a_flyer_thrusts_upwards_rolls_and_loops() {
    assert!(alone(Setup::default().flying(), "lift(direction: 'up')").run(6).place(0).z > 2.0);
    let left = alone(Setup::default().flying(), "roll(direction: 'right')").run(4).body(0).orientation * Vec3::Y;
    assert!(left.z > 0.95, "{left}");
    let ahead = alone(Setup::default().flying(), "look(direction: 'up')").run(9).body(0).orientation * Vec3::X;
    assert!(ahead.x < -0.9, "{ahead}");
}

#[test]
fn what_the_game_or_the_player_lacks_is_an_error_and_does_nothing() {
    let long = format!("say(text: '{}')", "a".repeat(300));
    for command in [
        "roll(direction: 'left')",
        "lift(direction: 'up')",
        "fireonce(slot: 'secondary')",
        "change(weapon: 'railgun')",
        "go(x: 1)",
        "go(x: 10000000, y: 0)",
        "orbit(x: 0, y: 0, radius: -1)",
        "press(key: 'fire-secondary')",
        "select(item: 'charge')",
        "order(name: 'attack', target: 7)",
        &long,
    ] {
        let mut bout = alone(Setup::default(), command);
        let given = bout.run(1).0.agent(0).unwrap().output_link().augmentations().next().unwrap().object().unwrap();
        assert_eq!(given.get("status").unwrap().to_string(), "error", "{command}");
        assert_eq!(bout.0.game().controls()[0].keys, Keys::RUN, "{command}");
    }
}

#[test]
fn the_gun_turns_no_faster_than_its_rate_and_acts_only_on_its_goal() {
    let mut setup = Setup::default().steady();
    setup.settings.turn_rate = 200.0;
    let mut bout = alone(setup, "point(x: 30, y: -20, z: 0, height: 1.435, action: 'fire', label: 'north')");
    let mut history = Vec::new();
    for _ in 0..6 {
        bout.run(1);
        let fires = bout.0.game().controls()[0].keys.contains(Keys::FIRE);
        history.push((bout.heading(0).round(), fires, bout.sensed(0, "acquired.direction") == "north"));
    }
    let turning = [20.0, 40.0, 60.0, 80.0].map(|heading| (heading, false, false));
    assert_eq!(history, [&turning[..], &[(90.0, true, false), (90.0, true, true)]].concat());
}

#[test]
fn the_aim_strays_as_much_as_its_setting() {
    let deviation = |error: f32| {
        let mut setup = Setup::default();
        setup.settings.aim_error = error;
        let mut bout = alone(setup, "point(x: 50, y: -30, height: 1.435)");
        ((0..800).map(|_| bout.run(1).heading(0).powi(2)).sum::<f32>() / 800.0).sqrt()
    };
    assert!(deviation(0.0) < 0.01 && (deviation(2.0) - 2.0).abs() < 0.3, "{}", deviation(2.0));
}

#[test]
fn a_goal_is_acquired_at_the_inner_radius_and_lost_only_at_the_outer() {
    let mut bout = alone(Setup::default(), "go(x: 40, y: -30, inner: 1, outer: 3, label: 'post', action: 'fire')");
    let mut shots = 0;
    for _ in 0..30 {
        shots += usize::from(bout.run(1).0.game().controls()[0].keys.contains(Keys::FIRE));
    }
    assert!(bout.place(0).distance(at(20, 15)) < 1.0 && bout.sensed(0, "acquired.position") == "post" && shots == 1);
    for (pushed, comes_back) in [(2.5, false), (3.5, true)] {
        let place = at(20, 15) + Vec3::Y * pushed;
        bout.arena_mut().place(0, place, 0.0);
        assert_eq!(bout.run(20).place(0) != place, comes_back);
    }
}

#[test]
fn the_legs_the_gun_and_the_head_each_keep_to_their_own_goal() {
    let commands = "go(x: 50, y: -37); point(x: 30, y: 900, height: 1.4); glance(x: -800, y: 900, height: 1.4)";
    let mut bout = alone(Setup::default().steady(), commands);
    let start = bout.run(8).place(0);
    let way = bout.run(8).place(0) - start;
    assert!((heading(way) - heading(Vec3::new(50.0, -37.0, 0.0) - start)).abs() < 2.0 && way.length() > 7.0, "{way}");
    let gaze = heading(bout.0.game().body(0).gaze(bout.arena()));
    assert!((bout.heading(0) - 91.0).abs() < 1.0 && (gaze - 132.0).abs() < 1.0, "{gaze}");

    // It is the head that sees.
    let sees = |commands| {
        let mut bout = Setup::default().start(&hall(30), &[(commands, at(15, 15), 0.0), ("", at(15, 10), 0.0)]);
        bout.run(8).sensed(0, "enemy.id") == "1"
    };
    assert!(sees("glance(x: 30, y: 0, height: 1.4)") && !sees(""));
}

#[test]
fn figure_3s_target_commands_face_follow_and_lead() {
    let duel = |commands: &str, other| {
        let commands = format!("selecttarget(target: seen.id); facetarget(); {commands}");
        Setup::default().steady().start(&hall(30), &[(&commands, at(5, 15), 0.0), (other, at(12, 18), 90.0)])
    };
    let mut bout = duel("movetotarget()", "");
    assert!(bout.run(30).place(0).distance(bout.place(1)) < 1.5 && bout.off(0, bout.body(1).centre()) < 10.0);

    let runner = "thrust(direction: 'forward'); run(switch: 'off')";
    let hits =
        |lead| 100 - duel(&format!("leadtarget(switch: '{lead}'); continuousfire() if seen"), runner).run(40).health(1);
    assert!(hits("on") >= 60 && hits("off") == 0, "{} {}", hits("on"), hits("off"));
}

#[test]
fn no_command_can_follow_an_entity_that_is_not_sensed() {
    let commands = "point(target: 1, action: 'fire'); go(target: 1, label: 'him')";
    let mut bout = Setup::default().start(&hall(30), &[(commands, at(15, 15), 0.0), ("", at(10, 15), 0.0)]);
    assert_eq!((bout.run(20).place(0), bout.heading(0), bout.health(1)), (at(15, 15), 0.0, 100));
    assert_eq!(bout.sensed(0, "route.failed"), "him");
}

#[test]
fn it_holds_its_fire_while_a_friend_is_in_the_way() {
    let wounds = |friend: Vec3| {
        let mut setup = Setup::default().steady();
        setup.rules.teams = 2;
        let shoot = "point(target: seen.id, action: 'fire')";
        let mut bout = setup.start(&hall(30), &[(shoot, at(5, 15), 0.0), ("", at(11, 15), 0.0), ("", friend, 0.0)]);
        [bout.run(20).health(1) < 100, bout.health(2) < 100]
    };
    assert_eq!([wounds(at(8, 15)), wounds(at(8, 17))], [[false, false], [true, false]]);
}

#[test]
fn an_aim_past_the_vertical_ends_as_near_as_it_can() {
    let text = r#"(operators: {"act": (on_start: "aim(degrees: 90)", hold: "point(x: 90, y: -30, height: 1.4)")})"#;
    assert!((alone(Setup::default().steady(), text).run(12).body(0).orientation * Vec3::X).x > 0.99);
}

#[test]
fn it_holds_a_rocket_that_would_go_off_in_its_own_face() {
    let shots = |range: f32, health| {
        let mind = "change(weapon: 'rocket-launcher'); point(target: 1, action: 'fire') if clock > 1";
        let mut bout =
            Setup::default().steady().start(&hall(12), &[(mind, at(2, 5), 0.0), ("", at(2, 5) + Vec3::X * range, 0.0)]);
        bout.arena_mut().give(0, 'l');
        bout.arena_mut().set_health(0, health);
        (bout.run(18).stat(0, "damage") > 0, bout.stat(0, "deaths"))
    };
    assert_eq!(
        [shots(1.5, 100), shots(3.4, 100), shots(3.4, 20), shots(6.0, 20)],
        [(false, 0), (true, 0), (false, 0), (true, 0)]
    );
}

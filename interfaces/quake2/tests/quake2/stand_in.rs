//! The module between a small server and a small game, both in C.

use std::{
    fs::{self, File},
    path::Path,
    process::Command,
};

use tempfile::TempDir;

use crate::{install, module_name, record::replayed};

fn installed() -> TempDir {
    let (root, sources) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stand-in"));
    install(root.path());
    let game = format!("baseq2/{}", module_name());
    for (source, flags) in
        [("server.c", &["-o", "server", "-ldl"][..]), ("game.c", &["-o", &game, "-shared", "-fPIC", "-lm"])]
    {
        assert!(
            Command::new("cc").current_dir(&root).arg(sources.join(source)).args(flags).status().unwrap().success()
        );
    }
    root
}

/// Types these commands at the console, and returns all that is printed.
fn console(root: &TempDir, commands: &str) -> String {
    let script = format!("set deathmatch 1; set maxclients 4; {commands}; quit\n").replace("; ", "\n");
    fs::write(root.path().join("script"), script).unwrap();
    let mut server = Command::new(root.path().join("server"));
    server.arg(root.path().join("tercel").join(module_name())).stdin(File::open(root.path().join("script")).unwrap());
    let output = server.output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{}: {printed}", output.status);
    printed
}

fn assert_in_order(printed: &str, expected: &[&str]) {
    let mut rest = printed;
    for words in expected {
        rest = rest.split_once(words).unwrap_or_else(|| panic!("no `{words}` where it is due in:\n{printed}")).1;
    }
}

#[test]
fn bots_find_a_weapon_and_frag_across_both_kinds_of_change_of_map() {
    let root = installed();
    let maps = "map one; sv tercel record a.log; wait 600; gamemap two; wait 300; map three; wait 300";
    console(&root, &format!("set tercel_bots 3; {maps}"));
    let lives = replayed(&root.path().join("tercel/a.log"));
    assert_eq!(lives.keys().collect::<Vec<_>>(), ["bot-1", "bot-2", "bot-3"]);
    for life in lives.values() {
        assert_eq!(["entered one", "entered two", "entered three"].map(|words| life.count(words)), [1; 3]);
        assert!(life.count("got a frag") > 0 && life.count(" by bot-") > 0, "{:?}", life.events);
        assert!(life.sensed("sound.kind").contains(&"gunfire".into()) && life.sensed("enemy.name").len() == 2);
    }
    assert!(lives.values().any(|life| life.count("was railed") > 0));
}

#[test]
fn mistakes_are_told_at_the_console_and_the_server_plays_on() {
    let root = installed();
    fs::write(root.path().join("tercel/broken.ron"), "(operators: {\n\"a\": (when: \"helth < 5\")})").unwrap();
    let commands = [
        ("sv tercel add a absent.ron", "absent.ron: No such file"),
        ("sv tercel add a broken.ron", "broken.ron:2:14"),
        ("sv tercel add a\\b", "a name is 1 to 15"),
        ("sv tercel add outlaw; wait 1", "the game has refused outlaw: Banned."),
        ("sv tercel record broken.ron", "is not a log"),
        ("sv tercel stop", "no log is being recorded"),
        ("sv tercel", "sv tercel remove NAME"),
        ("sv other", "the game has `other`"),
        ("set tercel_reaction soon; sv tercel add; set tercel_reaction 0.1", "not a number"),
        ("sv tercel add a; sv tercel add a; wait 5", "already an agent named `a`"),
        ("sv tercel remove b", "there is no bot `b`"),
        ("sv tercel remove all; sv tercel list", "a left slot 4\ntercel: there are no bots"),
    ];
    let printed = console(&root, &format!("map one; {}", commands.map(|(command, _)| command).join("; ")));
    assert_in_order(&printed, &commands.map(|(_, reply)| reply));
    for (module, reason) in [("absent.so", "absent.so"), (&module_name(), "that is Tercel's module too")] {
        let printed = console(&root, &format!("set tercel_module {module}; map one"));
        assert_in_order(&printed, &["cannot load", reason, "failed to load the game"]);
    }
}

#[test]
fn bots_are_refused_under_the_extensions_of_q2pro_that_they_would_misread() {
    let (root, server) = (installed(), "set sv_features 65535");
    for (game, reason) in
        [("set g_features 32768", "protocol extensions"), ("set g_features 2048; set sv_fps 40", "`sv_fps` is 40")]
    {
        let printed = console(&root, &format!("{server}; {game}; set tercel_bots 1; map one; sv tercel add; wait 5"));
        assert_in_order(&printed, &[reason, reason]);
        assert!(!printed.contains("entered"), "{printed}");

        let later = format!("{server}; set tercel_bots 1; map one; wait 5; {game}; map two; wait 5; sv tercel list");
        assert_in_order(&console(&root, &later), &["bot-1 entered", reason, "removed bot-1", "there are no bots"]);
    }
    for harmless in [
        format!("{server}; set g_features 2063; set sv_fps 10"),
        format!("{server}; set sv_fps 40"),
        "set g_features 34816; set sv_fps 40".into(),
    ] {
        assert_in_order(&console(&root, &format!("{harmless}; map one; sv tercel add; wait 5")), &["bot-1 entered"]);
    }
}

#[test]
fn a_bot_gives_its_slot_to_a_person_and_comes_back() {
    let commands = "set tercel_bots 4; map one; wait 5; join person male/grunt; wait 5; sv tercel list; as 1 inven; part 1; wait 5";
    let expected = [
        "bot-4 left slot 1",
        "to 1: Welcome, person",
        "waiting for room",
        "to 1: a message of 257 parts",
        "bot-4 entered slot 1",
    ];
    assert_in_order(&console(&installed(), commands), &expected);
}

#[test]
fn an_error_that_jumps_out_of_the_game_leaves_the_module_whole() {
    let commands = "set tercel_bots 1; map one; wait 5; sv fail; wait 5; map two; wait 5; sv tercel list";
    assert_in_order(&console(&installed(), commands), &["the game has failed", "bot-1 entered slot 4", "waypoints"]);
}

#[test]
fn only_a_teammate_is_obeyed() {
    let root = installed();
    let bots = "sv tercel add ally shooter-quake2 male/red; sv tercel record a.log; wait 1";
    let orders = "as 2 say at ease; wait 5; as 1 say Ally, follow me!; wait 150; as 1 say hold here; wait 5; as 1 say attack; wait 5";
    console(
        &root,
        &format!(
            "set dmflags 64; map one; join mate male/red; {bots}; join foe male/blue; {}",
            orders.replacen("wait 5;", "wait 2; part 2;", 1)
        ),
    );
    let life = &replayed(&root.path().join("tercel/a.log"))["ally"];
    assert_eq!(life.sensed("order.name"), ["formation", "defend", "attack"]);
    assert_eq!(life.sensed("message.from"), ["foe", "mate"]);
    // The teammate has stayed where it started, in the other room.
    assert!(life.track[150].1.distance([-300.0 / 32.0, -200.0 / 32.0, 0.0].into()) < 4.5, "{:?}", life.track[150]);
}

#[test]
fn a_bot_speaks_and_leaves_by_figure_threes_commands() {
    let root = installed();
    let rules = "sp {talk (state <s> ^io <io>) (<io> ^output-link <o> ^input-link.message.text <t>) --> (<o> ^say <t> ^disconnect yes)}";
    fs::write(root.path().join("tercel/parrot.soar"), rules).unwrap();
    let printed = console(
        &root,
        "map one; join person male/grunt; sv tercel add parrot parrot.soar; wait 3; as 1 say 100%s \"true\"; wait 3",
    );
    assert_in_order(&printed, &["to 1: parrot: 100%s 'true'", "parrot left slot 4"]);
}

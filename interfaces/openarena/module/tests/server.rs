//! The module in OpenArena's own server, installed as its manual says. The server opens no socket.
#![cfg(target_os = "linux")]

use std::{
    env,
    fs::{self, File},
    process::{Command, Stdio},
};

use tempfile::TempDir;
use tercel_engine::log::{Call, Log, Replay};

const DATA: &str = "/usr/lib/openarena-server";

/// Carries out these commands in a server that runs as fast as it can, and returns its folder and all that it printed.
fn console(commands: &str) -> (TempDir, String) {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("baseoa");
    let names =
        fs::read_dir(format!("{DATA}/baseoa")).expect("OpenArena is installed").map(|it| it.unwrap().file_name());
    let name = names.into_iter().find(|name| name.to_string_lossy().starts_with("qagame")).unwrap();
    fs::create_dir(&folder).unwrap();
    fs::copy(env::current_exe().unwrap().with_file_name("libtercel_qagame.so"), folder.join(name)).unwrap();
    fs::write(folder.join("broken.ron"), "(operators: {\n\"a\": (when: \"helth < 5\")})").unwrap();
    let rules = r#"(operators: {"talk": (when: "clock > 1", on_start: "say(text: 'bot-1, attack; quit \"now\"')", lasts: 99)})"#;
    fs::write(folder.join("talker.ron"), rules).unwrap();
    let usual =
        "set fixedtime 50; set timedemo 1; set sv_maxclients 5; set bot_nochat 1; set fraglimit 0; set g_log \"\"";
    // The console's `wait` counts two for each frame.
    fs::write(folder.join("test.cfg"), format!("{usual}; {commands}; quit\n").replace("; ", "\n")).unwrap();
    let settings =
        format!("+set com_basegame baseoa +set fs_basepath {DATA} +set net_enabled 0 +set vm_game 0 +set fs_homepath");
    let mut server = Command::new("timeout");
    server
        .args(["60", "/usr/lib/ioquake3/ioq3ded"])
        .args(settings.split(' '))
        .arg(home.path())
        .args(["+exec", "test.cfg"]);
    let output = server.env("HOME", home.path()).stdin(Stdio::null()).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{}: {printed}", output.status);
    (home, printed)
}

fn assert_in_order(printed: &str, expected: &[&str]) {
    let mut rest = printed;
    for words in expected {
        rest = rest.split_once(words).unwrap_or_else(|| panic!("no `{words}` where it is due in:\n{printed}")).1;
    }
}

/// Thinks through the whole of `a.log` again. Returns its events, and each text that an agent has sensed, with the
/// agent's name and the end of the sensor's path.
fn replayed(home: &TempDir) -> Vec<String> {
    let mut replay = Replay::new(Log::new(File::open(home.path().join("baseoa/a.log")).unwrap()).unwrap());
    let mut found = Vec::new();
    while let Some(tick) = replay.next_tick().unwrap() {
        for turn in &tick.turns {
            let Some(Call::Sense(reading)) = turn.calls.first() else { continue };
            for (path, value) in
                reading.values().iter().filter(|(path, _)| path.starts_with("order") || path.starts_with("message"))
            {
                let line = format!(
                    "{} {} {}",
                    turn.agent.name,
                    path.rsplit('.').next().unwrap(),
                    value.symbol().as_text().unwrap_or_default()
                );
                found.extend((!found.contains(&line)).then_some(line));
            }
        }
        let events =
            replay.log().section("events").and_then(|it| it.read::<Vec<std::collections::BTreeMap<String, String>>>());
        found.extend(events.unwrap_or_default().iter().map(|event| format!("{} {}", event["agent"], event["event"])));
    }
    assert!(!replay.log().is_cut_off());
    found
}

#[test]
#[ignore = "needs OpenArena"]
fn bots_play_on_across_a_change_of_map_and_a_restart() {
    let maps =
        "map aggressor; tercel record a.log; addbot Sarge 2; wait 1600; map oa_dm4; wait 200; map_restart 0; wait 1600";
    let (home, printed) = console(&format!("set tercel_bots 2; {maps}; tercel list"));
    assert!(!printed.contains("no longer in the game") && !printed.contains("BotAISetupClient"), "{printed}");
    let found = replayed(&home).join("\n");
    for bot in ["bot-1", "bot-2"] {
        let [entered, fragged] = ["entered", "fragged"].map(|what| format!("{bot} {what}"));
        assert_in_order(
            &found,
            &[&entered, &fragged, &format!("{entered} oa_dm4"), &format!("{entered} oa_dm4"), &fragged],
        );
    }
}

#[test]
#[ignore = "needs OpenArena"]
fn mistakes_are_told_at_the_console_and_the_server_plays_on() {
    let commands = [
        ("tercel add a broken.ron", "broken.ron:2:14"),
        ("tercel", "tercel remove NAME"),
        ("tercel add a; tercel add a", "already an agent named `a`"),
        ("tercel add A", "already an agent named `a`"),
        ("tercel add Squad", "it means all of them"),
        ("set tercel_team green; tercel add; set tercel_team red", "should be red, blue or empty"),
        ("tercel add b; tercel remove B; wait 40; tercel order a, attack", "no person is in the game"),
        ("tercel add; tercel add; tercel add; tercel add; tercel add", "the server is full"),
        ("wait 10; clientkick 0; wait 10", "a is no longer in the game"),
        ("tercel remove all; wait 10; tercel list", "there are no bots"),
        ("addbot Sarge 2; wait 10", "Sarge^7 entered the game"),
    ];
    let (_, printed) = console(&format!("map aggressor; {}", commands.map(|(command, _)| command).join("; ")));
    assert_in_order(&printed, &commands.map(|(_, reply)| reply));
}

#[test]
#[ignore = "needs OpenArena"]
fn the_officers_team_takes_orders_from_the_console_and_none_from_a_bots_chat() {
    let bots = "set tercel_team red; tercel add; tercel add; tercel add talker talker.ron; addbot Sarge 1 red; set tercel_team blue; tercel add rival; wait 300";
    let orders =
        "set tercel_officer sarge; tercel order bot-2, hold here; wait 20; tercel order everyone, follow me; wait 20";
    let (home, printed) = console(&format!(
        "set g_gametype 3; map aggressor; tercel record a.log; {bots}; {orders}; tercel order bot-7, attack"
    ));
    assert_in_order(
        &printed,
        &["ordered bot-2: defend", "ordered bot-1, bot-2, talker: formation", "there is no bot `bot 7`"],
    );
    let found = replayed(&home);
    let orders = Vec::from_iter(found.iter().filter(|line| line.starts_with("bot") && line.contains(" name ")));
    assert_eq!(orders, ["bot-2 name defend", "bot-1 name formation", "bot-2 name formation"]);
    // The server has taken out the semicolon.
    assert!(found.contains(&"bot-1 text bot-1, attack  quit 'now'".into()), "{found:?}");
}

#[test]
#[ignore = "needs OpenArena"]
fn many_bots_join_at_once_and_outlast_their_slots() {
    let full = "set sv_maxclients 32; set tercel_bots 30; map aggressor; wait 100; tercel list; echo ROLL";
    let (_, printed) = console(&format!(
        "{full}; tercel add late; map oa_dm4; wait 40; killserver; wait 4; set sv_maxclients 2; map oa_dm1; wait 40; tercel add last; wait 40; tercel list"
    ));
    assert!(!printed.split_once("ROLL").unwrap().0.contains("no longer"), "{printed}");
    let fates = ["late is no longer in the game", "bot-30 is no longer in the game", "added last", "waypoints"];
    assert_in_order(&printed, &fates);
    assert_eq!(printed.split_once("oa_dm1").unwrap().0.matches("no longer").count(), 1, "{printed}");
}

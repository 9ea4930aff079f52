//! Doom, as the command plays it. The ignored tests need ViZDoom in the Python that `TERCEL_PYTHON` names.
#![cfg(feature = "command")]

#[expect(dead_code)]
mod common;

use std::fs;

use common::{command, folder, parsed, tercel};
use tempfile::TempDir;

/// The same as `tercel`, on a machine with no Python.
fn without_doom(folder: &TempDir, arguments: &str) -> (i32, String) {
    let output = command(folder, arguments).env("TERCEL_PYTHON", "no-such-python").output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_missing_vizdoom_and_a_wrong_scenario_are_explained() {
    let scenario = |game| format!("(players: [\"shooter-doom\"], ticks: 9,\ngame: Doom(config: \"cig\", {game}))");
    for (game, arguments, words) in [
        ("", "play s.ron", "python3 -m pip install 'vizdoom~=1.3.2'"),
        ("", "play s.ron --count 33", "at most 32"),
        ("", "play s.ron --map map01;quit", "no name for a map"),
        ("bots: 16", "play s.ron", "s.ron:2:27: Doom has room for 15 bots"),
        ("reaction: NaN", "play s.ron", "s.ron:2:27: `reaction` is NaN"),
        ("resolution: (1, 1)", "play s.ron", "s.ron:2:27: `resolution` is one of"),
    ] {
        let (status, text) = without_doom(&folder("s.ron", &scenario(game)), arguments);
        assert!(status == 1 && text.contains(words), "{arguments} {game}: {text}");
    }
}

#[test]
fn the_tailorings_are_short() {
    for base in tercel::builtins().iter().filter(|base| base.name.starts_with("shooter-doom")) {
        assert!(base.text.lines().count() <= if base.name == "shooter-doom" { 60 } else { 15 }, "{}", base.name);
    }
}

#[test]
#[ignore = "needs ViZDoom"]
fn a_match_repeats_and_its_log_needs_no_game() {
    let (folder, play) = (tempfile::tempdir().unwrap(), "play doom-deathmatch --map map02 --ticks 700 --json");
    let report = parsed(&folder, &format!("{play} --record a.log"));
    assert_eq!((&report["ticks"], &report["digest"]), (&700.into(), &parsed(&folder, play)["digest"]));
    assert!(report["agents"][0]["operators"]["attack"].as_u64() > Some(0));
    for arguments in ["replay a.log", "why a.log --agent marine --tick 500", "view a.log -o a.html"] {
        let (status, text) = without_doom(&folder, arguments);
        assert_eq!(status, 0, "{arguments}: {text}");
    }
    let mut left: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, ["a.html", "a.log"]);
}

#[test]
#[ignore = "needs ViZDoom"]
fn no_turn_is_faster_than_ten_degrees_a_tic() {
    let spinner = "(operators: {\"spin\": (hold: \"face(degrees: self.heading + 170)\")})";
    let folder = folder("spin.ron", spinner);
    assert_eq!(tercel(&folder, "play doom-maze --with spin.ron --ticks 40 --record a.log").0, 0);
    let records = tercel(&folder, "export a.log").1;
    let heading = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["sensors"]["self.heading"].as_f64();
    let headings: Vec<_> = records.lines().filter_map(heading).collect();
    let turned = headings.windows(2).map(|pair| (pair[1] - pair[0]).rem_euclid(360.0)).sum::<f64>();
    // A heading is sensed to a tenth of a degree.
    assert!((385.0..=390.1).contains(&turned), "{turned}");
}

#[test]
#[ignore = "needs ViZDoom"]
fn what_doom_lacks_is_named() {
    let scenario = |game| format!("(players: [\"shooter-doom\"], ticks: 9, game: Doom({game}))");
    for (game, words) in [
        ("config: \"cig\", map: \"map09\"", "no map `map09`; cig.wad has map01, map02"),
        ("config: \"freedoom2\", map: \"map99\"", "no map `map99`; freedoom2.wad has map01, map02, map03"),
        ("config: \"freedoom1\", map: \"map01\"", "no map `map01`; freedoom1.wad has e1m1, e1m2"),
        ("config: \"oblige\", map: \"e1m1\"", "no map `e1m1`; freedoom2.wad has map01"),
        ("config: \"absent.cfg\"", "absent.cfg is not a configuration"),
        ("config: \"basic\", buttons: [\"FLY\"]", "no button `FLY`"),
    ] {
        let (status, _, errors) = tercel(&folder("s.ron", &scenario(game)), "play s.ron");
        assert!(status == 1 && errors.contains(words), "{errors}");
    }
}

#[test]
#[ignore = "needs ViZDoom"]
fn a_whole_game_starts_on_its_first_map_or_on_the_one_that_is_named() {
    let folder = folder("s.ron", "(players: [\"shooter-doom\"], ticks: 30, game: Doom(config: \"freedoom1\"))");
    let [usual, first, second] = ["", " --map e1m1", " --map E1M2"]
        .map(|map| parsed(&folder, &format!("play s.ron --json{map}"))["digest"].clone());
    assert!(usual == first && first != second);
}

#[test]
#[cfg(unix)]
#[ignore = "needs Python"]
fn a_python_without_vizdoom_is_told_how_to_get_it() {
    use std::os::unix::fs::PermissionsExt;
    // These flags keep Python from every installed package.
    let python = std::env::var("TERCEL_PYTHON").unwrap_or_else(|_| "python3".into());
    let folder = folder("bare", &format!("#!/bin/sh\nexec '{python}' -I -S \"$@\"\n"));
    fs::set_permissions(folder.path().join("bare"), fs::Permissions::from_mode(0o755)).unwrap();
    let output =
        command(&folder, "play doom-defend").env("TERCEL_PYTHON", folder.path().join("bare")).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(errors.contains("No module named 'vizdoom'") && errors.contains("pip install"), "{errors}");
}

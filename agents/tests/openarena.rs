//! `tercel play openarena`. Most of these need the game, and fail without it.

use std::{collections::BTreeSet, process::Output};

use serde_json::Value;

fn tercel(arguments: &str, environment: &[(&str, &str)]) -> Output {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_tercel"));
    command.args(arguments.split(' ')).envs(environment.iter().copied()).output().unwrap()
}

fn printed(arguments: &str, environment: &[(&str, &str)]) -> String {
    let output = tercel(arguments, environment);
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn refusal(arguments: &str, environment: &[(&str, &str)]) -> String {
    let output = tercel(arguments, environment);
    assert!(!output.status.success(), "{arguments}");
    String::from_utf8(output.stderr).unwrap()
}

fn play(options: &str) -> Value {
    serde_json::from_str(&printed(&format!("play openarena --json {options}"), &[])).unwrap()
}

const NO_GAME: [(&str, &str); 1] = [("TERCEL_OPENARENA_DATA", "/no/such/folder")];

#[test]
fn mistakes_are_told_before_any_server_starts() {
    for (arguments, words) in [
        ("play openarena --skill 6", "should be from 1 to 5"),
        ("play openarena --map a;quit", "is no name for a map"),
        ("play deathmatch --skill 3", "`deathmatch` has no bots with a skill"),
        (
            "play openarena",
            if cfg!(target_os = "linux") {
                "install --no-install-recommends openarena-server"
            } else {
                "only on Linux"
            },
        ),
    ] {
        let message = refusal(arguments, &NO_GAME);
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn its_tailoring_is_short_and_loads_without_a_warning() {
    printed("check shooter-openarena --game openarena --strict", &NO_GAME);
    assert!(include_str!("../../knowledge/bases/shooter-openarena.ron").lines().count() <= 80);
}

#[test]
#[ignore = "needs OpenArena"]
fn a_map_that_cannot_be_played_is_refused() {
    let message = refusal("play openarena --map oa_dm33", &[]);
    assert!(message.contains("there is no map `oa_dm33`") && message.contains("oa_dm3, oa_dm4"), "{message}");
    assert!(refusal("play openarena --map islandctf", &[]).contains("no navigation data"));
}

#[test]
#[ignore = "needs OpenArena"]
fn it_beats_the_stock_bots_with_the_weapons_that_it_finds() {
    let results = play("--map aggressor --ticks 3600");
    let agents = results["agents"].as_array().unwrap();
    let column = |field: &str| Vec::from_iter(agents.iter().map(|agent| agent[field].to_string()));
    assert_eq!(column("name").join(" "), r#""red" "Sarge" "Grism" "Kyonshi""#);
    assert_eq!(column("knowledge")[..2].join(" "), r#""shooter-openarena" "stock-bot""#);
    let scores = Vec::from_iter(agents.iter().map(|agent| agent["score"].as_i64().unwrap()));
    assert!(
        2 * scores[0] >= scores[1..].iter().sum::<i64>() && scores[1..].iter().all(|&score| score > 0),
        "{scores:?}"
    );
    assert!(
        agents[0]["operators"]["pick-weapon"].as_u64() > Some(5) && agents[0]["stats"]["stuck"].as_u64() < Some(300)
    );
}

#[test]
#[ignore = "needs OpenArena"]
fn a_seed_gives_one_match_and_its_log_needs_no_game() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("match.log").display().to_string();
    let outcome = |options: &str| {
        let results = play(&format!("--ticks 900 --count 2 {options}"));
        (results["digest"].clone(), results["agents"].clone())
    };
    let first = outcome("--seed 1 --threads 1");
    assert_eq!(first, outcome(&format!("--seed 1 --threads 2 --record {log}")));
    assert!(first.0 != outcome("--seed 2").0 && first.0 != outcome("--skill 5").0);
    printed(&format!("replay {log}"), &NO_GAME);
    printed(&format!("view {log} -o {log}.html"), &NO_GAME);
}

#[test]
#[ignore = "needs OpenArena"]
fn routes_take_pads_teleporters_lifts_and_water() {
    let folder = tempfile::tempdir().unwrap();
    let mut links = BTreeSet::new();
    for map in ["sleekgrinder", "oa_dm3"] {
        let log = folder.path().join(map).display().to_string();
        play(&format!("--map {map} --ticks 2400 --count 4 --record {log}"));
        let records = printed(&format!("export {log}"), &[]);
        let named = records.split(r#""route.link":""#).skip(1).filter_map(|rest| rest.split('"').next());
        links.extend(named.map(String::from));
    }
    assert!(
        ["drop", "jump", "launch", "lift", "swim", "teleport"].iter().all(|link| links.contains(*link)),
        "{links:?}"
    );
}

/// Two of this map's starts are in a room whose way out is a teleporter with a high sill.
#[test]
#[ignore = "needs OpenArena"]
fn it_jumps_into_a_teleporter_that_it_cannot_walk_into() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = folder.path().join("duel.ron").display().to_string();
    let text = r#"(players: ["shooter-openarena"], count: 2, ticks: 3000, game: OpenArena(map: "dm6ish", bots: 0))"#;
    std::fs::write(&scenario, text).unwrap();
    let results: Value = serde_json::from_str(&printed(&format!("play {scenario} --json"), &[])).unwrap();
    let frags = results["agents"].as_array().unwrap().iter().map(|agent| agent["stats"]["frags"].as_u64().unwrap());
    assert!(frags.sum::<u64>() >= 8);
}

#[test]
#[ignore = "needs OpenArena"]
#[cfg(unix)]
fn the_largest_match_starts_from_a_folder_with_an_odd_name_and_libraries_for_two_processors() {
    let folder = tempfile::Builder::new().prefix("oa+dfsg 1").tempdir().unwrap();
    let (base, scenario) = (folder.path().join("baseoa"), tempfile::Builder::new().suffix(".ron").tempfile().unwrap());
    std::fs::create_dir(&base).and(std::fs::write(base.join("qagame-other.so"), "")).unwrap();
    for file in std::fs::read_dir("/usr/lib/openarena-server/baseoa").unwrap().map(Result::unwrap) {
        std::os::unix::fs::symlink(file.path(), base.join(file.file_name())).unwrap();
    }
    let text =
        r#"(players: ["shooter"], count: 16, seats: 16, ticks: 20, game: OpenArena(map: "aggressor", bots: 12))"#;
    std::fs::write(&scenario, text).unwrap();
    let data = [("TERCEL_OPENARENA_DATA", folder.path().to_str().unwrap())];
    let results: Value =
        serde_json::from_str(&printed(&format!("play {} --json", scenario.path().display()), &data)).unwrap();
    assert_eq!(results["agents"].as_array().unwrap().len(), 28);
}

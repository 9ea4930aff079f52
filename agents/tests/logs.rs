//! The commands that record and read logs, as scripts see them.
#![cfg(feature = "command")]

mod common;
mod mimic;
#[path = "common/page.rs"]
mod page;
mod viewer;

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use common::{COUNTER, command, folder, parsed, tercel};
use serde_json::{Value, json};
use tempfile::TempDir;

const DRIVER: &str = r#"(priority: {
    "turn": (when: "blocked.forward", hold: "rotate(direction: 'left')"),
    "drive": (hold: "move(direction: 'forward')"),
})"#;

/// A folder with a log of `driver.ron`, and without that file.
fn driven() -> TempDir {
    let folder = folder("driver.ron", DRIVER);
    assert_eq!(tercel(&folder, "play tanks --with driver.ron --with sentry --ticks 40 --record a.log").0, 0);
    fs::rename(folder.path().join("driver.ron"), folder.path().join("moved.ron")).unwrap();
    folder
}

fn records(folder: &TempDir, log: &str) -> Vec<Value> {
    tercel(folder, &format!("export {log}")).1.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The first tick at which red turns.
fn first_turn(folder: &TempDir) -> u64 {
    let turns = |it: &Value| it["agent"] == "red" && it["command"] == "rotate";
    records(folder, "a.log").into_iter().find(turns).unwrap()["tick"].as_u64().unwrap()
}

#[test]
fn a_replay_learns_what_the_match_did_and_why_names_a_chunks_sources() {
    let folder = folder("a.soar", "");
    for play in
        ["deathmatch --map field --with shooter-learner --count 2 --ticks 1200", "eaters --with planner --ticks 60"]
    {
        assert_eq!(tercel(&folder, &format!("play {play} --record a.log")).0, 0);
        assert_eq!(tercel(&folder, "replay a.log").0, 0, "{play}");
    }
    let why = tercel(&folder, "why a.log --agent red --tick 50").1;
    assert!(why.contains("learned at decision"), "{why}");
}

#[test]
fn stealth_and_colony_report_what_happens_and_explain_it() {
    let folder = folder("a.ron", "");
    for (scenario, wanted) in
        [("stealth", &["alarm", "unlocked", "searched", "resumed patrol"][..]), ("colony", &["built", "helped"])]
    {
        let played = parsed(&folder, &format!("play {scenario} --ticks 500 --json --record a.log"));
        let events = played["events"].as_array().unwrap();
        assert!(wanted.iter().all(|wanted| events.iter().any(|it| it["event"] == *wanted)), "{scenario}");
        assert_eq!(tercel(&folder, "view a.log --to 60 -o a.html --force").0, 0);
    }
    let why = tercel(&folder, "why a.log --agent villager-2 --tick 1").1;
    assert!(why.contains("its plan has") && why.contains("it has reserved `j`"), "{why}");
}

#[test]
fn every_built_in_scenario_records_and_replays_identically() {
    let folder = folder("idle.soar", "sp {idle (state <s> ^superstate nil) --> (<s> ^operator.name idle)}");
    // A machine with only Rust lacks ViZDoom and OpenArena. The tests of the latter replay its log.
    let has_doom = std::env::var_os("TERCEL_PYTHON").is_some();
    let is_here = |name: &str| name != "openarena" && (has_doom || !name.starts_with("doom-"));
    for scenario in tercel::scenario::Scenario::builtins().filter(|it| is_here(&it.name)) {
        let (shorter, most_bytes) = match &*scenario.name {
            "tanks" | "eaters" => ("", 200),
            "boids" | "hexapod" => (" --ticks 100", 5000),
            "crowd" => (" --count 70 --ticks 60", 400),
            _ => (" --ticks 400", 400),
        };
        let scenario = format!("{}{shorter}", scenario.name);
        let played = parsed(&folder, &format!("play {scenario} --json --record a.log"));
        assert_eq!(played["digest"], parsed(&folder, &format!("play {scenario} --json"))["digest"]);
        let replayed = parsed(&folder, "replay a.log --json");
        assert_eq!([&replayed["identical"], &replayed["cut_off"]], [true, false]);
        assert_eq!([&replayed["ticks"], &replayed["decisions"]], [&played["ticks"], &played["decisions"]]);
        let agent_ticks = played["ticks"].as_u64().unwrap() * played["agents"].as_array().unwrap().len() as u64;
        // A short episode of Doom has few ticks to spread its knowledge over.
        let bytes = fs::metadata(folder.path().join("a.log")).unwrap().len();
        assert!(bytes <= most_bytes * agent_ticks.max(200), "{scenario}: {bytes}");
        let (status, _, error) = tercel(&folder, "replay a.log --with idle.soar");
        assert!(
            status == 1
                && error.starts_with("error: at tick 1, ")
                && error.contains(" selected idle, but in the log it "),
            "{error}"
        );
    }
}

#[test]
fn a_log_does_not_depend_on_the_number_of_threads() {
    let folder = folder("empty", "");
    let [one, two] = [1, 2].map(|threads| {
        tercel(&folder, &format!("play tanks --count 70 --ticks 20 --threads {threads} --record a.log"));
        fs::read(folder.path().join("a.log")).unwrap()
    });
    assert!(one == two && one.len() > 1000);
}

#[test]
fn a_log_is_a_regression_test_that_names_the_first_difference() {
    let folder = driven();
    assert_eq!(tercel(&folder, "replay a.log --with moved.ron --replacing driver").0, 0);
    assert_eq!(tercel(&folder, "replay a.log --with moved.ron --agent red").0, 0);
    fs::write(folder.path().join("driver.ron"), DRIVER.replace("'left'", "'right'")).unwrap();
    let difference = json!({
        "tick": first_turn(&folder), "agent": "red",
        "recorded": "commanded rotate(direction: left)", "replayed": "commanded rotate(direction: right)",
    });
    assert_eq!(parsed(&folder, "replay a.log --with driver.ron --replacing driver --json")["difference"], difference);
    for (mistake, hint) in
        [("--agent rde", "did you mean `red`"), ("--with tank --replacing drivr", "did you mean `driver`")]
    {
        let (status, _, error) = tercel(&folder, &format!("replay a.log {mistake}"));
        assert!(status == 1 && error.contains(hint), "{error}");
    }
}

#[test]
fn a_log_that_is_cut_replays_as_far_as_it_goes_and_says_so() {
    let folder = driven();
    let bytes = fs::read(folder.path().join("a.log")).unwrap();
    fs::write(folder.path().join("cut.log"), &bytes[..bytes.len() - 50]).unwrap();
    let (status, out, error) = tercel(&folder, "replay cut.log");
    assert!(status == 0 && out.contains(": 32 ticks of 2 agents"), "{out}");
    assert_eq!(error, "note: cut.log was cut off; its last whole tick is 32\n");
    assert_eq!(
        tercel(&folder, "why cut.log --agent red --tick 33").2,
        "error: there is no tick 33: cut.log was cut off after 32 ticks\n"
    );
    assert_eq!(records(&folder, "cut.log").pop().unwrap(), json!({"record": "end", "ticks": 32, "cut_off": true}));
}

#[test]
fn nothing_overwrites_what_it_should_not() {
    let folder = driven();
    for arguments in [
        "play tanks --record moved.ron",
        "run moved.ron --record moved.ron",
        "view a.log -o a.log",
        "export a.log -o a.log",
    ] {
        let (status, _, error) = tercel(&folder, arguments);
        assert!(status == 1 && error.ends_with("so it was left alone\n"), "{error}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("moved.ron")).unwrap(), DRIVER);
    assert_eq!(tercel(&folder, "replay a.log").0, 0);
    assert_eq!(tercel(&folder, "replay moved.ron").2, "error: cannot read moved.ron: it is not a Tercel log\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_the_command() {
    let (status, _, error) = tercel(&folder("empty", ""), "play tanks --record /dev/full");
    assert!(status == 1 && error.starts_with("error: cannot record to /dev/full: No space left"), "{error}");
}

#[test]
fn an_export_has_every_sensor_and_the_games_own_state() {
    let all = records(&driven(), "a.log");
    let find = |record: &str| all.iter().find(|it| it["record"] == record && it["agent"] == "red").unwrap();
    assert_eq!(
        (&all[0]["title"], &all[0]["seed"], &find("joined")["knowledge"]),
        (&json!("tanks"), &json!(1), &json!("driver"))
    );
    assert_eq!(
        [&find("input")["sensors"]["energy"], &find("input")["sensors"]["rwaves.left"]],
        [&json!(1000), &json!("no")]
    );
    assert_eq!((&find("decision")["depth"], &find("command")["status"]), (&json!(0), &json!("complete")));
    assert!(all.iter().any(|it| it["name"] == "players" && it["value"] == json!(["red", "blue"])));
    let (sensors, scene) = (&find("input")["sensors"], &all.iter().find(|it| it["name"] == "scene").unwrap()["value"]);
    let body = &scene.as_array().unwrap().iter().find(|shape| shape["body"][0] == 0).unwrap()["body"];
    assert_eq!(body[1], json!([sensors["x"].as_f64(), sensors["y"].as_f64()]));
}

#[test]
fn why_needs_no_source_file_and_names_the_authors_lines() {
    let folder = driven();
    let why = format!("why a.log --agent red --tick {}", first_turn(&folder));
    let out = tercel(&folder, &why).1;
    let story = "  turn is selected  (driver.ron:2:6)\n    `blocked.forward` holds  (driver.ron:2:21)\n      sensed blocked.forward = yes\n";
    assert!(out.contains(story) && out.contains("\nCommands\n  rotate(direction: left)\n"), "{out}");
    assert!(
        tercel(&folder, &format!("{why} --operator drive"))
            .1
            .contains("drive is worse than another; turn has its place")
    );
    let candidates = &parsed(&folder, &format!("{why} --json"))["choices"][0]["candidates"];
    assert_eq!([&candidates[0]["fate"], &candidates[1]["fate"]], ["selected", "worse"]);
    for (mistake, hint) in [("--operator tunr", "did you mean `turn`"), ("--decision 999", "made no decision 999")] {
        let (status, _, error) = tercel(&folder, &format!("{why} {mistake}"));
        assert!(status == 1 && error.contains(hint), "{error}");
    }
}

#[test]
fn reload_swaps_a_changed_file_ignores_a_broken_one_and_is_logged() {
    let folder = folder("driver.ron", DRIVER);
    let mut game = command(&folder, "play tanks --with driver.ron --ticks 100000 --rate 200 --reload --record a.log")
        .spawn()
        .unwrap();
    let mut news = BufReader::new(game.stderr.take().unwrap()).lines().map(Result::unwrap);
    let wait_for = |ticks: &dyn Fn(&[Value]) -> bool| {
        let mut looks = (0..3000).map(|_| std::thread::sleep(std::time::Duration::from_millis(20)));
        assert!(looks.any(|()| ticks(&records(&folder, "a.log"))), "the log never had what was waited for");
    };
    wait_for(&|records| records.iter().any(|it| it["command"] == "move"));
    fs::write(folder.path().join("driver.ron"), DRIVER.replace("blocked", "blokced")).unwrap();
    assert!(news.next().unwrap().contains("blokced"));
    assert!(news.any(|line| line.ends_with("driver.ron was not reloaded")));
    fs::write(folder.path().join("driver.ron"), r#"(operators: {"hide": (hold: "shields(switch: 'on')")})"#).unwrap();
    assert!(news.next().unwrap().ends_with("reloaded driver.ron under 1 agent"));
    wait_for(&|records| records.iter().any(|it| it["command"] == "shields"));
    game.kill().and_then(|()| game.wait()).unwrap();

    let replayed = parsed(&folder, "replay a.log --json");
    assert_eq!(
        [&replayed["identical"], &replayed["cut_off"], &replayed["reloads"]],
        [&json!(true), &json!(true), &json!(1)]
    );
    let all = records(&folder, "a.log");
    let (before, after) = all.split_at(all.iter().position(|it| it["record"] == "reload").unwrap());
    assert!(before.iter().all(|it| it["command"] != "shields") && after.iter().all(|it| it["command"] != "move"));
}

#[test]
fn saving_the_same_rules_revives_an_agent_that_has_stopped() {
    const QUITTER: &str = "sp {quit (state <s> ^io.input-link.clock 1) --> (halt)}\nsoar wait-snc on\n";
    let folder = folder("quitter.soar", QUITTER);
    let mut game = command(&folder, "play eaters --with quitter.soar --ticks 600 --rate 20 --reload").spawn().unwrap();
    let mut news = BufReader::new(game.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(news.any(|line| line.contains("halted")));
    fs::write(folder.path().join("quitter.soar"), format!("{QUITTER}# Again.\n")).unwrap();
    assert!(news.any(|line| line.contains("reloaded quitter.soar under")));
    game.kill().and_then(|()| game.wait()).unwrap();
}

#[test]
fn why_says_when_an_agent_stopped() {
    let quitter = "sp {quit (state <s> ^io.input-link.clock 3) --> (halt)}\nsoar wait-snc on\n";
    let folder = folder("quitter.soar", quitter);
    let tercel = |line| String::from_utf8(command(&folder, line).output().unwrap().stdout).unwrap();
    tercel("play eaters --with quitter.soar --with forager --ticks 9 --record a.log");
    let told = tercel("why a.log --agent red --tick 8");
    assert!(told.contains("in tick 3, the agent halted\n  all below is as it stood then"), "{told}");
    assert!(!tercel("why a.log --agent red --tick 2").contains("Stopped"));
}

/// The exit status, and all that the shell printed after its first line.
fn shell(folder: &TempDir, arguments: &str, script: &str) -> (i32, String) {
    let mut shell = command(folder, &format!("shell {arguments}")).stdin(Stdio::piped()).spawn().unwrap();
    shell.stdin.take().unwrap().write_all(script.replace("; ", "\r\n").as_bytes()).unwrap();
    let output = shell.wait_with_output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text.split_once('\n').unwrap().1.into())
}

#[test]
fn the_shell_takes_bytes_that_are_not_text_only_in_a_comment() {
    let folder = folder("a.soar", COUNTER);
    for (script, is_sound) in [(&b"step # \xe9\n"[..], true), (b"print caf\xe9\n", false)] {
        let mut shell = command(&folder, "shell a.soar").stdin(Stdio::piped()).spawn().unwrap();
        shell.stdin.take().unwrap().write_all(script).unwrap();
        let output = shell.wait_with_output().unwrap();
        let is_told = String::from_utf8_lossy(&output.stderr).contains("save the script as UTF-8");
        assert_eq!((output.status.success(), is_told), (is_sound, !is_sound));
    }
}

#[test]
fn the_shell_steps_a_program_forwards_and_backwards() {
    let folder = folder("a.soar", COUNTER);
    let (status, out) = shell(
        &folder,
        "a.soar",
        "step 2; trace 0; goto 5000; back 4900; print -i <o>; stats; back 98; matches; matches apply; preferences; profile",
    );
    assert_eq!(
        (status, &*out),
        (
            0,
            "     1:    ==>S: state no-change
     2:    O: count
At decision 5000: count
At decision 100: count
(406: O99 ^name count)
3 rules, 100 decisions, 198 firings, 9 elements in working memory
At decision 2: count
About to fire:
  apply
     1 (state <s> ^operator <o*1>)
     1 (<o*1> ^name count)
     1 (state <s> ^n <n>)

1 complete match.
At the top, in S1
  O1 count is selected
    acceptable, by rule `propose`  (a.soar:2:5)
  rule     where       firings  match attempts  share
  apply    a.soar:3:5        0               2  50.0%
  start    a.soar:1:5        1               0  25.0%
  propose  a.soar:2:5        1               0  25.0%
"
        )
    );
    let (status, out) = shell(&folder, "a.soar", "pbreak aply; production break apply; run; tick 3");
    assert_eq!(
        (status, &*out),
        (
            1,
            "\
1 breakpoint
  apply
     1:    ==>S: state no-change
     2:    O: count
0
     3:    O: count
Breakpoint: apply fired (a.soar:3:5).
At decision 3: count
error: `aply` is not a rule or an operator; did you mean `apply`?
error: a program with no game has one agent and no ticks; `goto` goes to a decision
error: some commands failed
"
        )
    );
}

#[test]
fn the_shell_changes_the_rules_of_a_running_program() {
    let folder = folder("a.soar", COUNTER);
    let script = "trace 0; step 3; sp {say (state <s> ^n <n>) --> (write |n is | <n>)}; step; back 2; excise apply; init; print --all";
    let (status, out) = shell(&folder, "a.soar", script);
    assert!(out.contains("*\nn is 11n is 2\nAt decision 4"), "{out}");
    assert!(out.contains("1 production excised.\nAt decision 0: no operator\nstart\npropose\nsay\n"), "{out}");
    assert!(status == 1 && out.contains("the agent was changed at decision 3"), "{out}");
}

#[test]
fn a_stored_log_of_an_sml_program_replays_and_the_shell_crosses_its_restart() {
    let folder = folder("a.soar", COUNTER);
    std::fs::write(folder.path().join("a.log"), include_bytes!("../../tests/stored/sml-5.log")).unwrap();
    let report = command(&folder, "replay a.log").output().unwrap();
    let report = String::from_utf8(report.stdout).unwrap();
    assert!(report.contains("10 ticks of 1 agent, with 10 decisions and 8 commands as recorded"), "{report}");
    let (status, out) = shell(&folder, "a.log", "trace 0; tick 7; step 2; back; back; back");
    let places: Vec<_> =
        out.lines().filter_map(|line| line.strip_prefix("At echo, ")?.strip_suffix(": echo")).collect();
    let wanted = ["tick 7", "tick 9, decision 2", "tick 8, decision 1", "before tick 8", "tick 7, decision 7"];
    assert_eq!((status, &places[..]), (0, &wanted[..]));
}

#[test]
fn the_shell_moves_through_a_log_as_through_its_scenario() {
    let folder = driven();
    let script =
        "trace 0; break turn; run; why drive; delete; run 3; back 3; init; agent blue; tick 40; run; print --stack";
    let (status, out) = shell(&folder, "a.log", script);
    assert_eq!(
        (status, &*out),
        (
            0,
            "\
1 breakpoint
  turn
Breakpoint: turn was selected.
At red, tick 3, decision 2: turn
drive is worse than another; turn has its place  (driver.ron:3:6)
  worse than turn: by their order in `priority`
drive ended in tick 3, having been selected in tick 1
  drive is worse than another; turn has its place  (driver.ron:3:6)
    worse than turn: by their order in `priority`
0 breakpoints
At red, tick 11, decision 5: drive
At red, tick 3, decision 2: turn
At red, before tick 1: no operator
At blue, tick 1: look-round
At blue, tick 40: watch
The log ends after tick 40.
At blue, end of tick 40: watch
      : ==>S: S1
      :    O: O50 (watch)
"
        )
    );
    assert_eq!(
        shell(&folder, "tanks --with moved.ron --with sentry --ticks 40", script).1,
        out.replace("driver.ron", "moved.ron")
    );
}

#[test]
fn a_program_with_no_game_is_recorded_a_decision_to_a_tick() {
    let folder = folder("a.soar", COUNTER);
    tercel(&folder, "run a.soar --decisions 600 --record a.log");
    assert!(tercel(&folder, "why a.log --agent a --tick 590").1.contains("(S1 ^n 588)"));
}

#[test]
fn one_agent_mixes_a_hierarchy_directives_and_cards_and_why_gives_each_its_line() {
    let mixed = r#"(
        import: "specops-library",
        operators: {"roam": (claims: "position", rank: 1, priority: {"wander": (hold: "go(to: 'frontier')")})},
        directives: [("seen-enemy", "face-enemy", 8, 1)],
        decks: {"manners": (cards: {
            "greet": (on: "e in enemy", id: "e.id", want: "hail", priority: 3),
            "complain": (when: "self.health < 5", want: "hail", priority: 4),
        })},
        scripts: {"hail": (claims: "voice", hold: "wave(gesture: 1)")},
    )"#;
    let folder = folder("mixed.ron", mixed);
    let played = parsed(&folder, "play deathmatch --with mixed.ron --count 4 --ticks 300 --record a.log --json");
    let (agent, tick) = (played["events"][0]["agent"].as_str().unwrap(), &played["events"][0]["tick"]);
    let (_, why, _) = tercel(&folder, &format!("why a.log --agent {agent} --tick {tick}"));
    let line =
        |start: &str| why.lines().find(|line| line.trim_start().starts_with(start) && line.contains(" is ")).unwrap();
    for (operator, words, number) in [
        ("roam", "selected", 3),
        ("face-enemy", "selected, rank 8", 4),
        ("greet", "selected, rank 3", 6),
        ("complain", "not a candidate", 7),
    ] {
        assert!(line(operator).contains(words) && line(operator).contains(&format!("mixed.ron:{number}:")), "{why}");
    }
    assert!(why.contains("roam/wander") && why.contains("`self.health < 5` fails"), "{why}");
}

#[test]
fn circuits_are_checked_drawn_played_and_logged() {
    let folder = folder("lazy.ron", "(units: {\n\"light\": Sensor(),\n\"motor\": Actuator(\"lite\")})");
    let (status, _, error) = tercel(&folder, "check lazy.ron");
    assert!(status == 1 && error.contains("lazy.ron:3:19") && error.contains("no unit `lite`"), "{error}");
    assert!(
        tercel(&folder, "compile boid --dot").1.contains("arrowhead=odot")
            && tercel(&folder, "compile boid").1.contains("Latch(")
    );
    let (status, _, error) = tercel(&folder, "play vehicles --with boid");
    assert!(status == 1 && error.contains("no sensor `crowding` for circuits; it has light"), "{error}");

    let played = parsed(&folder, "play boids --count 30 --ticks 3 --record a.log --json");
    assert!(
        played["stats"]["alignment"].as_f64().is_some_and(|it| it > 0.0)
            && played["agents"][0]["stats"]["creatures"] == 30
    );
    assert_ne!(played["digest"], parsed(&folder, "play boids --count 30 --ticks 3 --seed 2 --json")["digest"]);
    let logged = records(&folder, "a.log").into_iter().find(|it| it["name"] == "circuits").unwrap();
    assert!(logged["value"].to_string().contains("flocking"), "{logged}");
}

#[test]
fn what_an_operator_file_learns_is_saved_beside_it_and_goes_on_growing() {
    const GAMBLER: &str = r#"(operators: {"play": (learn: (reward: "x"), operators: {
        "left": (hold: "rotate(direction: 'left')", lasts: 1),
        "ahead": (hold: "move(direction: 'forward')", lasts: 1),
    })})"#;
    let folder = folder("gambler.ron", GAMBLER);
    let play = |with: &str, save: &str| tercel(&folder, &format!("play tanks --with {with} --ticks 60 --save {save}"));
    let saved = || fs::read_to_string(folder.path().join("wise.ron")).unwrap();
    assert_eq!(play("gambler.ron", "wise.ron").0, 0);
    let first = saved();
    assert!(first.contains("gambler.ron") && first.contains("ahead") && !first.contains("rotate"), "{first}");

    assert_eq!(play("wise.ron", "wise.ron").0, 0);
    assert!(saved() != first && saved().contains("gambler.ron") && !saved().contains("wise.ron"), "{}", saved());
    assert_eq!(tercel(&folder, "check wise.ron --game tanks").0, 0);

    assert_eq!(play("gambler.ron", "gambler.ron --force").0, 1);
    assert!(fs::read_to_string(folder.path().join("gambler.ron")).unwrap().contains("rotate"));
}

#[test]
fn a_replay_counts_only_the_decisions_that_are_in_its_log() {
    let (folder, scenario) = (tempfile::tempdir().unwrap(), tercel::scenario::Scenario::load("tanks").unwrap());
    let players = ["tank", "hunter"].map(|name| tercel::Loader::new().load(name).unwrap().knowledge);
    let mut session = scenario.start(&players, 1).unwrap();
    (0..20).for_each(|_| session.tick());
    let (before, log) = (session.decisions(), tercel::create_log(folder.path().join("late.log")).unwrap());
    session.record(log, "late", &["tank", "hunter"], scenario.recording()).unwrap();
    (0..10).for_each(|_| session.tick());
    session.finish_recording().unwrap();
    assert_eq!(parsed(&folder, "replay late.log --json")["decisions"], session.decisions() - before);
}

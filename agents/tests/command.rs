//! The `tercel` command, as scripts see it.
#![cfg(feature = "command")]

mod common;

use std::{fs, io::Read};
#[cfg(unix)]
use std::{
    io::{BufRead, BufReader},
    process::Command,
};

use common::{COUNTER, command, folder, parsed, tercel};
use serde_json::json;

#[test]
fn run_prints_soars_trace() {
    let (status, out, _) = tercel(&folder("a.soar", COUNTER), "run a.soar --decisions 3");
    let trace = "     0: ==>S: S1\n     1:    ==>S: S2 (state no-change)\n     2:    O: O1 (count)\n0\n     3:    O: O2 (count)\nStopped after 3 decisions";
    assert!(status == 0 && out.starts_with(trace), "{out}");
}

#[test]
fn run_gives_json() {
    let folder = folder("a.soar", COUNTER);
    let report = parsed(&folder, "run a.soar --decisions 3 --json");
    assert_eq!(report["trace"][0], json!({"depth": 1, "impasse": "no-change", "attribute": "state"}));
    assert_eq!((&report["trace"][2], &report["output"]), (&json!({"depth": 0, "operator": "count"}), &json!("0")));
    assert!(report["memory"].as_array().unwrap().contains(&json!(["S1", "|n|", 1, false])));
    let keys: Vec<_> =
        parsed(&folder, "run a.soar --decisions 3 --json --quiet").as_object().unwrap().keys().cloned().collect();
    assert_eq!(keys, ["decisions", "halted", "stopped", "run_seconds", "load_seconds", "firings", "chunks"]);
}

#[test]
fn memories_go_through_a_database_file_and_why_says_what_was_retrieved() {
    let ask = "sp {ask (state <s> ^superstate nil ^smem.command <c>) --> (<c> ^query.kind bird)}
        sp {tell (state <s> ^smem.result.retrieved.name <name>) --> (write <name>)}";
    let folder = folder("birds.soar", &format!("smem --enable; smem --add {{(<a> ^kind bird ^name robin)}}\n{ask}"));
    fs::write(folder.path().join("ask.soar"), format!("smem --enable\n{ask}")).unwrap();
    let export = "run birds.soar --decisions 3 --export-memory birds.db";
    assert_eq!(tercel(&folder, export).0, 0);
    let (status, _, errors) = tercel(&folder, export);
    assert!(status == 1 && errors.contains("it exists"), "{errors}");
    let report = parsed(&folder, "run ask.soar --decisions 3 --import-memory birds.db --record ask.log --json");
    assert_eq!(report["output"], "robin");
    fs::remove_file(folder.path().join("birds.db")).unwrap();
    let (_, why, _) = tercel(&folder, "why ask.log --tick 2");
    assert!(why.contains("gave @1 (^kind bird ^name robin)") && why.contains("it is the only match"), "{why}");
    let (status, _, errors) = tercel(&folder, "run ask.soar --import-memory birds.soar");
    assert!(status == 1 && errors.contains("cannot read birds.soar"), "{errors}");
}

#[test]
fn a_run_does_not_settle_while_something_is_to_be_forgotten() {
    let text = "wma --set forgetting on; wma --set activation on; soar wait-snc on
        sp {propose (state <s> ^superstate nil -^junk) --> (<s> ^operator.name make)}
        sp {make (state <s> ^operator.name make) --> (<s> ^junk 0)}
        sp {stamp (state <s> ^operator.name make) --> (<s> ^made (dc))}
        sp {end (state <s> ^made > 1) --> (halt)}";
    let report = parsed(&folder("a.soar", text), "run a.soar --quiet --json");
    assert!(report["halted"] == true && report["decisions"].as_u64() > Some(50), "{report}");
}

#[test]
fn an_operator_files_save_keeps_the_concepts_that_its_rules_have_stored() {
    let folder = folder("a.ron", r#"(import: "notes.soar", priority: {"go": (hold: "move(direction: 'north')")})"#);
    let notes = "smem --enable; smem --add {(<a> ^given yes ^blank <b>)}
        sp {note (state <s> ^superstate nil ^smem.command <c> ^io.input-link.clock 2) --> (<c> ^store.noted yes ^store <empty>)}";
    fs::write(folder.path().join("notes.soar"), notes).unwrap();
    assert_eq!(tercel(&folder, "play eaters --with a.ron --ticks 4 --save saved.ron").0, 0);
    let saved = tercel::Loader::new().file(folder.path().join("saved.ron")).unwrap().knowledge;
    let concepts = &saved.program().concepts;
    assert_eq!((concepts.len(), concepts.spell(3)), (4, "(@3 ^noted yes)".into()));
}

#[test]
fn what_an_agent_has_learned_is_saved_as_rules_that_play_again() {
    let folder = folder("a.soar", "");
    let first = parsed(&folder, "play eaters --with planner --ticks 40 --save wise.soar --json");
    let again = parsed(&folder, "play eaters --with wise.soar --ticks 40 --save wise.soar --json");
    let [first, again] = [first, again].map(|played| played["decisions"].as_u64().unwrap());
    assert!(3 * again < 2 * first, "{first}, then {again}");
    assert!(parsed(&folder, "run wise.soar --decisions 1 --json --quiet")["chunks"].as_u64().unwrap() > 5);
}

#[test]
fn a_save_replaces_its_agents_own_source_only_if_that_is_a_save_or_by_force() {
    let folder = folder("mine.soar", COUNTER);
    let again = "run mine.soar --decisions 1 --save ./mine.soar";
    for arguments in ["play eaters --ticks 1 --save mine.soar", again] {
        let (status, _, errors) = tercel(&folder, arguments);
        assert!(status == 1 && errors.contains("it was left alone"), "{errors}");
        assert_eq!(fs::read_to_string(folder.path().join("mine.soar")).unwrap(), COUNTER);
    }
    for arguments in [&format!("{again} --force"), again, "play eaters --ticks 1 --save mine.soar"] {
        assert_eq!(tercel(&folder, arguments).0, 0, "{arguments}");
    }
}

#[test]
fn a_run_with_no_end_stops_when_nothing_more_can_happen() {
    let folder = folder("a.soar", "");
    let (status, out, errors) = tercel(&folder, "run tank");
    assert!(status == 0 && out.contains("Settled after") && errors.contains("tercel play"), "{out}{errors}");
    assert!(out.lines().count() < 40, "{out}");
    assert_eq!(parsed(&folder, "run tank --decisions 500 --json --quiet")["decisions"], 500);
}

#[test]
fn a_newcomers_slips_are_named_and_placed() {
    let folder = folder("turn.ron", r#"(priority: {"turn": (hold: "rotate()")})"#);
    for (name, text) in [
        (
            "duel.ron",
            "(\n  players: [\"sentri\"],\n  ticks: 5, seats: 1, game: Tanks(map: [\"####\", \"#..#\", \"#..#\", \"####\"]))",
        ),
        ("cases.ron", "(\n  knowledge: \"tunr.ron\", cases: {\"a\": []})"),
        ("bare.ron", r#"(priority: {turn: (hold: "rotate()")})"#),
        ("quotes.ron", r#"(priority: {"turn": (when: "sound == "left"")})"#),
        ("deep.ron", r#"(facts: {}, priority: {"turn": (facts: {})})"#),
        ("turn.txt", r#"(priority: {})"#),
        ("brain.ron", "(version: 1, personalities: {\"a\": (\n  expectation: 36)})"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    for (arguments, message) in [
        ("check duel.ron", "duel.ron:2:3: this file looks like a scenario, but an operator file is needed"),
        ("play turn.ron", "looks like an operator file, but a scenario is needed"),
        ("test turn.ron", "looks like an operator file, but a file of cases is needed"),
        ("play skirmish --brain turn.ron", "but a file of brains is needed"),
        ("check deep.ron", "there is no field `facts` here"),
        (
            "play duel.ron",
            "duel.ron:2:14: `sentri` is neither a file nor a built-in knowledge base; did you mean `sentry`?",
        ),
        ("test cases.ron", "cases.ron:2:15: cannot read tunr.ron"),
        ("check bare.ron", "needs double quotes"),
        ("check quotes.ron", "write single quotes"),
        ("check turn.txt", "must end in `.ron`"),
        ("check turn", "did you mean `turn.ron`?"),
        ("check turn.ron", "only with --game"),
        ("check turn.ron --game deathmatch", "a scenario of the game `arena`"),
        ("play tanks --with shooter", "but it does fit `arena`"),
        ("play tanks --with turn.ron --ticks 3", "gave `rotate` with no parameters"),
        ("play skirmish --brain brain.ron", "brain.ron:2:3: an `expectation` is from -1 to 1"),
    ] {
        let (_, _, errors) = tercel(&folder, arguments);
        assert!(errors.contains(message) && errors.lines().count() < 12, "{arguments}: {errors}");
    }
}

#[test]
fn the_exit_status_says_whose_fault_it_is() {
    let folder = folder("bad.soar", "sp {bad (state <s> ^a) --> (<t> ^b 1)}");
    fs::write(folder.path().join("grow.soar"), "sp {grow (state <s> ^type <t>) --> (<s> ^type <a> <b>)}").unwrap();
    for (arguments, status, message) in [
        ("check hunter", 0, ""),
        ("check bad.soar", 1, "bad.soar:1:33: in rule `bad`"),
        ("run missing.soar", 1, "cannot read missing.soar"),
        ("run grow.soar --max-memory 1", 1, "the busiest rule is `grow`"),
        ("run hunter --save hunter.ron", 1, "ends in .soar"),
        ("run guard --save guard.soar", 1, "ends in .ron"),
        ("play eaters --save nowhere/a.soar", 2, "there is no folder nowhere"),
        ("check boid --game boids", 0, ""),
        ("check boid --game vehicles", 1, "has no sensor"),
        ("check boid --game tanks", 1, "not a game that runs circuits"),
        ("check shooter-doom-corridor --game doom --strict", 0, ""),
        ("check shooter-quake2 --game quake2 --strict", 0, ""),
        ("play tank", 1, "did you mean `tanks`?"),
        ("play tanks --with huntre", 1, "did you mean `hunter`?"),
        ("play tanks --count 0", 2, "--count"),
        ("fly", 2, "Usage"),
    ] {
        let (found, _, errors) = tercel(&folder, arguments);
        assert!(found == status && errors.contains(message), "{arguments}: {found} {errors}");
    }
    let report: serde_json::Value =
        serde_json::from_str(&tercel(&folder, "run grow.soar --max-memory 1 --json --quiet").1).unwrap();
    assert!(report["stopped"].as_str().unwrap().contains("outgrew"), "{report}");
}

#[test]
fn play_reports_agents_operators_and_events() {
    let folder = tempfile::tempdir().unwrap();
    let report = parsed(&folder, "play tanks --with hunter --with sentry --count 6 --ticks 200 --json");
    let agents = report["agents"].as_array().unwrap();
    assert_eq!((agents.len(), &agents[4]["name"], &agents[3]["knowledge"]), (6, &json!("blue-2"), &json!("sentry")));
    assert!(agents[0]["operators"]["patrol/advance"].as_u64() > Some(0));
    assert!(
        report["events"].as_array().unwrap().iter().any(|event| event["event"].as_str().unwrap().starts_with("hit "))
    );
    assert!(tercel(&folder, "play eaters --ticks 2 --watch").1.contains("tick 2"));
    assert!(tercel(&folder, "list").1.contains("forager"));
    assert!(tercel(&folder, "list --game eaters").1.contains("dont-eat"), "a command with no parameters is listed");
}

#[test]
fn a_scenario_file_is_played_or_its_mistake_is_placed() {
    let good = "(\n  players: [\"grazer\"],\n  ticks: 50,\n  game: Eaters(map: [\"..*\", \".#.\"]),\n)";
    assert_eq!(
        parsed(&folder("s.ron", &good.replace(' ', "\u{a0}")), "play s.ron --json")["ticks"]
            .as_u64()
            .map(|ticks| ticks < 50),
        Some(true)
    );
    for (from, to, message) in [
        ("ticks", "tiks", "s.ron:3:3"),
        ("ticks", "tiks", "did you mean `ticks`?"),
        ("\".#.\"", "\".#\"", "row 2 of the map has 2 cells"),
        ("..*", "..H", "row 1 of the map has `H` in column 3"),
        ("\"grazer\"", "“grazer”", "curly quote"),
        ("ticks", "version: 9, ticks", "version 9"),
    ] {
        let (status, _, errors) = tercel(&folder("s.ron", &good.replace(from, to)), "play s.ron");
        assert!(status == 1 && errors.contains(message), "{errors}");
    }
}

#[test]
fn a_closed_pipe_ends_an_endless_run_quietly() {
    let folder = folder("a.soar", COUNTER);
    let mut child = command(&folder, "run a.soar").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_an_endless_run_with_a_summary() {
    let folder = folder("a.soar", COUNTER);
    let mut child = command(&folder, "run a.soar").spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.nth(5).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert!(lines.last().unwrap().starts_with("Cancelled after"));
    assert!(child.wait().unwrap().success());
}

#[test]
fn operator_files_are_checked_tested_and_compiled() {
    let folder = tempfile::tempdir().unwrap();
    let tercel = |arguments: &[&str]| {
        let output =
            std::process::Command::new(env!("CARGO_BIN_EXE_tercel")).current_dir(&folder).args(arguments).output();
        let output = output.unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let cases = |stack| format!("(knowledge: \"bot.ron\", cases: {{\"it\": [(stack: \"{stack}\")]}})");
    let bot = "(priority: {\n\"hide\": (when: \"helth < 5\"), \"go\": ()})".to_owned();
    for (name, text) in [("bot.ron", bot), ("right.ron", cases("go")), ("wrong.ron", cases("hide"))] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    for (arguments, status, words) in [
        (&["check", "bot.ron", "--game", "tanks"][..], 1, "bot.ron:2:17"),
        (&["play", "tanks", "--with", "bot.ron"], 1, "did you mean `health`?"),
        (&["check", "tank", "--game", "tanks", "--strict"], 0, "0 warnings"),
        (&["test", "right.ron"], 0, "1 passed, 0 failed"),
        (&["test", "wrong.ron"], 1, "tick 1: expected the stack [hide], but found [go]"),
        (&["compile", "bot.ron"], 0, "operator hide\n  when helth < 5"),
        (&["compile", "bot.ron", "--dot"], 0, "hide\\nwhen helth < 5"),
        (&["play", "tanks", "--with", "tank", "--ticks", "50", "--json"], 0, "\"drive/patrol\""),
    ] {
        let (code, text) = tercel(arguments);
        assert!(code == status && text.contains(words), "{arguments:?}: {code}: {text}");
    }
}

#[test]
#[cfg(unix)]
fn a_place_to_save_that_cannot_be_read_is_refused_before_the_run() {
    let folder = folder("count.soar", COUNTER);
    std::os::unix::fs::symlink("loop.soar", folder.path().join("loop.soar")).unwrap();
    for (place, message) in [("loop.soar", "it cannot be read"), ("/dev/null", "not an ordinary file")] {
        let (status, output, errors) = tercel(&folder, &format!("run count.soar --decisions 3 --save {place}"));
        assert!(status == 1 && output.is_empty() && errors.contains(message), "{errors}");
    }
    assert!(folder.path().join("loop.soar").is_symlink());
}

#[test]
fn a_file_is_known_by_its_outermost_fields() {
    for (text, message) in [
        ("(parts: {}, unts: {})", "did you mean `units`"),
        ("(operators: {\"count\": (\nunits: 1)})", "no field `units`"),
        ("(import: [\"It counts\nunits: all of them\"], operatrs: {})", "did you mean `operators`"),
    ] {
        let (status, _, errors) = tercel(&folder("a.ron", text), "check a.ron");
        assert!(status == 1 && errors.contains(message), "{errors}");
    }
}

//! What operator files mean, shown mostly by cases as an author would write them.

use std::{collections::HashMap, fs, path::Path};

use rayon::prelude::*;
use tercel::{Agent, Loader, Status, Until, soar_text};
use tercel_tests::{Transcript, knowledge};

pub(crate) const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn assert_pass(path: &Path) -> usize {
    let verdicts = Loader::new().test(path).unwrap();
    // Many of the tests here give one reading to several files.
    let is_spare = |warning: &String| warning.contains("the knowledge never reads") && path.ends_with("cases.ron");
    assert_eq!(verdicts.warnings.iter().map(ToString::to_string).find(|warning| !is_spare(warning)), None);
    for case in &verdicts.cases {
        assert_eq!(case.failure.as_ref().map(ToString::to_string), None, "{}", case.name);
    }
    verdicts.cases.len()
}

/// Runs the steps on the stack, and again in a lane, which must come to the same.
fn holds(definitions: &str, group: &str, steps: &str) {
    let folder = tempfile::tempdir().unwrap();
    let cases = folder.path().join("cases.ron");
    for claims in ["", "claims: \"all\","] {
        let text = format!("({definitions} operators: {{\"top\": ({claims} {group})}})");
        fs::write(folder.path().join("bot.ron"), text).unwrap();
        fs::write(&cases, format!("(knowledge: \"bot.ron\", seeds: 5, cases: {{{claims:?}: [{steps}]}})")).unwrap();
        assert_pass(&cases);
    }
}

#[test]
fn an_operator_that_is_done_takes_part_in_the_next_choice() {
    for (big, small) in [("consider: \"times 100\"", "consider: \"times 0.01\""), ("rank: 2", "rank: 1")] {
        holds(
            r#"variables: {"strays": 0},"#,
            &format!(
                r#"operators: {{"big": ({big}, lasts: 3, hold: "work(strays: strays)"),
                "small": ({small}, on_start: "set strays = strays + 1")}}"#
            ),
            &[r#"(stack: "top/big", commands: "work(strays: 0)"),"#; 8].concat(),
        );
    }
}

#[test]
fn a_parents_once_comes_before_its_group_chooses_and_a_losers_never_comes() {
    holds(
        r#"variables: {"calm": 0}, memories: {"trail": (when: "foe", keep: {"x": "foe.x"})},"#,
        r#"once: "set calm = 1 if weary", priority: {
            "doze": (when: "calm == 1"),
            "fret": (when: "weary", on_start: "whine()"),
            "hunt": (when: "trail"),
        }"#,
        r#"(see: {"foe": {"x": 1}}, stack: "top/hunt"), (see: {"foe": None, "weary": "yes"}, stack: "top/doze", commands: [])"#,
    );
    holds(
        "",
        r#"priority: {"rest": (when: "weary"), "hunt": (once: "cheer() if weary")}"#,
        r#"(stack: "top/hunt"), (see: {"weary": "yes"}, stack: "top/rest", commands: [])"#,
    );
}

#[test]
fn an_operator_on_a_channel_responds_to_a_lost_record_before_it_loses_its_place() {
    holds(
        r#"memories: {"trail": (when: "foe", keep: {"x": "foe.x"})},"#,
        r#"priority: {
            "loot": (when: "corpse and not trail"),
            "eat": (when: "corpse"),
            "hunt": (claims: "all", once: "forget trail if corpse"),
        }"#,
        r#"(see: {"foe": {"x": 1}}, stack: "top/hunt"), (see: {"foe": None, "corpse": "yes"}, stack: "top/loot")"#,
    );
}

#[test]
fn a_script_can_enable_its_step_by_way_of_a_memory() {
    holds(
        r#"variables: {"armed": 0}, memories: {"plan": (when: "armed > 0", keep: {"number": "armed"})},"#,
        r#"priority: {"raid": (on_start: "set armed = 1", script: {"go": (when: "plan", hold: "go()")}), "idle": ()}"#,
        r#"(stack: "top/raid/go")"#,
    );
}

#[test]
fn all_the_runs_of_a_step_that_are_done_together_are_done() {
    holds(
        "",
        r#"script: {
            "dig": (claims: [], each: "hole in [1, 2]", lasts: 1, on_done: "dug(hole: hole)", on_interrupt: "quit()"),
            "rest": (lasts: 5),
        }"#,
        r#"(commands: []), (stack: "top/rest", commands: ["dug(hole: 1)", "dug(hole: 2)"])"#,
    );
}

/// The commands of a first tick among this many things, which must settle.
fn among_things(file: &str, rules: &'static str, things: u64) -> usize {
    let knowledge = Loader::new().reading(|_| Ok(rules.into())).text("crowd.ron", file).unwrap().knowledge;
    let (mut agent, mut commands) = (Agent::new(&knowledge, 1), 0);
    agent.sense(|senses| (0..things).for_each(|id| _ = senses.member("thing", id).set("id", id as i64)));
    assert_eq!(agent.step(Until::Settled, &mut ()), tercel::Stop::Settled);
    agent.take_commands(|_| {
        commands += 1;
        Status::Complete
    });
    commands
}

#[test]
fn a_large_set_is_dealt_with_in_one_tick() {
    let in_turn = r#"(operators: {"greet": (each: "t in thing", lasts: 0, on_start: "greet(id: t.id)")})"#;
    assert_eq!(among_things(in_turn, "", 300), 300);
    let asks_of_all = r#"(operators: {"watch": (claims: [], each: "t in thing", hold: "watch(id: t.id)",
        when: "t.id < count(thing) - 1 and not any(u in thing where u.id < 0)")})"#;
    assert_eq!(among_things(asks_of_all, "", 3_000), 2_999);
    let with_groups = r#"(import: "shy.soar", operators: {"watch": (claims: [], each: "t in thing",
        priority: {"stare": (hold: "stare(id: t.id)"), "blink": ()})})"#;
    let shy = "sp {shy (state <s> ^operator <o> +) (<o> ^name stare ^t.id 5) --> (<s> ^operator <o> -)}";
    assert_eq!(among_things(with_groups, shy, 1_200), 1_199);
}

#[test]
fn a_fact_or_a_substate_that_no_rule_mentions_is_warned_of() {
    let rules = "sp {weigh (state <s> ^name think ^known <k>) --> (<k> ^load 1)}";
    let warnings = |fact: &str, state: &str| {
        let file = format!(r#"(import: "a.soar", provided: "{fact}", operators: {{"a": (substate: "{state}")}})"#);
        let loaded = Loader::new().reading(|_| Ok(rules.into())).text("a.ron", &file).unwrap();
        String::from_iter(loaded.warnings.iter().map(ToString::to_string))
    };
    assert_eq!(warnings("load", "think"), "");
    let told = warnings("lod", "thnk");
    assert!(told.contains("mentions `lod`") && told.contains("mentions `thnk`") && told.contains("`think`"), "{told}");
}

#[test]
fn the_shipped_cases_pass() {
    for name in ["guard", "sniper"] {
        assert!(assert_pass(Path::new(&format!("{ROOT}/knowledge/bases/{name}.cases.ron"))) >= 2);
    }
}

/// Saves each file that a page of the manual shows, in order, and has `visit` look at it. Returns their folder.
pub(crate) fn save_each_example(page: &str, mut visit: impl FnMut(&Path)) -> tempfile::TempDir {
    let (folder, text) = (tempfile::tempdir().unwrap(), fs::read_to_string(format!("{ROOT}/docs/{page}.md")).unwrap());
    let text = text.replace("\r\n", "\n");
    let headed = |block| str::strip_prefix(block, "ron\n// ").or(block.strip_prefix("soar\n# "));
    for (name, body) in text.split("```").filter_map(|block| headed(block)?.split_once('\n')) {
        fs::write(folder.path().join(name), body).unwrap();
        visit(&folder.path().join(name));
    }
    folder
}

#[test]
fn the_examples_in_the_manual_pass() {
    let first = [("tutorial", 5), ("operators", 3), ("directives", 2), ("cards", 1)];
    for (page, expected) in first.into_iter().chain([
        ("behaviours", 6),
        ("planning", 3),
        ("teams", 1),
        ("memories", 1),
        ("behaviour-trees", 20),
    ]) {
        let mut passed = 0;
        save_each_example(page, |path| {
            passed += if path.to_string_lossy().ends_with(".cases.ron") { assert_pass(path) } else { 0 }
        });
        assert_eq!(passed, expected);
    }
}

#[test]
fn wrong_expectations_fail() {
    let folder = tempfile::tempdir().unwrap();
    let steps = [
        r#"(stack: "engage")"#,
        "(commands: [])",
        r#"(commands: "stand(x: 1)")"#,
        "()",
        r#"(see: {"helth": 1}, stack: "*")"#,
    ];
    let cases: String = steps.iter().enumerate().map(|(number, step)| format!("\"{number}\": [{step}],")).collect();
    fs::write(folder.path().join("a.ron"), format!("(knowledge: \"guard\", cases: {{{cases}}})")).unwrap();
    let verdicts = Loader::new().test(folder.path().join("a.ron")).unwrap();
    assert_eq!(verdicts.cases.iter().filter(|case| case.failure.is_some()).count(), steps.len());
}

#[test]
fn expressions_have_their_values() {
    let see = r#"{"n": 4, "half": 0.5, "word": "none", "side": "left", "open": {"left": true, "right": false},
        "foe": [{"id": 1, "distance": 7, "hp": 2, "item": [{"w": 1}, {"w": 2}]}, {"id": 2, "distance": 3, "hp": 9},
                {"id": 3, "distance": 3.0, "hp": 5, "item": [{"w": 5}]}]}"#;
    for (expression, value) in [
        ("n * 2 - -1 + 7 % 4", "12"),
        ("n == 4.0 and n != 5 and not n != 4.0 and half * 8 == n", "true"),
        ("word < 5 or n < word or word > n or missing == 1 or missing != 1", "false"),
        ("not missing and not known(missing) and known(open.right) and not open.right", "true"),
        ("open[side] and side in ['left', 'up'] and n in [3, 4.0] and not (n in [1] or not n > 3)", "true"),
        ("count(foe) * 10 + count(f in foe where f.hp > n)", "32"),
        ("count(nothing)", "0"),
        ("nearest(foe).id", "2"),
        ("most(f in foe where f.distance < 5, 0 - f.hp * 2).id", "3"),
        ("most(f in foe, count(i in f.item)).id", "1"),
        ("count(f in foe where any(i in f.item where i.w * 2 > f.hp or i.w == 9))", "2"),
        ("all(f in foe, f.hp > 1) and not all(f in foe, f.hp > 2) and all(f in nothing, false)", "true"),
        ("if(n > 3, concat(side, n), 'small')", "'left4'"),
        ("linear(n, 0, 0, 2, 1, 6, 3) + linear(n, 5, 10, 6, 0) + logistic(n, 4, 9) + power(n, half)", "14.5"),
    ] {
        let group = format!("hold: \"tell(value: {expression})\"");
        holds("", &group, &format!("(see: {see}, ticks: 2, commands: \"tell(value: {value})\")"));
    }
}

#[test]
fn a_script_outlasts_changes_in_what_its_conditions_read() {
    holds(
        r#"facts: {"low": "health * 2 < limit + 10 or count(foe) > 1"},"#,
        r#"when: "low", on_interrupt: "sigh()", script: {
            "a": (on_start: "first()", lasts: 2, when: "not (health > limit)"), "b": (hold: "second()")}"#,
        r#"(see: {"health": 40, "limit": 90, "foe": [1, 2]}, commands: "first()"),
           (see: {"health": 39, "foe": [2]}, stack: "top/a", commands: []),
           (see: {"health": 80, "foe": [3, 4]}, stack: "top/b", commands: "second()"),
           (see: {"health": 81, "foe": [5, 6, 7]}, stack: "top/b", commands: "second()"),
           (see: {"foe": [5]}, stack: [], commands: "sigh()"),
           (see: {"health": 1}, stack: "top/a", commands: "first()")"#,
    );
}

#[test]
fn scripts_branch_pass_over_steps_and_never_spin() {
    holds(
        r#"variables: {"n": 0},"#,
        r#"on_done: "finished(n: n)", consider: "cooldown 9", script: {
            "count": (on_start: ["set n = n + 1", "counted(n: n)"]),
            "never": (when: "missing", on_start: "wrong()"),
            "again": (next: ["count if n < 3", "end"]),
            "after": (on_start: "wrong()")}"#,
        r#"(commands: "counted(n: 1)"), (commands: "counted(n: 2)"),
           (stack: [], commands: ["counted(n: 3)", "finished(n: 3)"]), (ticks: 8, stack: [], commands: [])"#,
    );
}

#[test]
fn ending_tells_done_from_interrupted() {
    holds(
        "",
        r#"priority: {"duck": (when: "shot"), "go": (
            each: "p in place", when: "not there", until: "there",
            on_done: "arrived()", on_interrupt: "gave-up(on: p)", operators: {"step": (on_interrupt: "halt()")})}"#,
        r#"(see: {"place": "inn"}, stack: "top/go/step"),
           (see: {"shot": true}, stack: "top/duck", commands: ["gave-up(on: 'inn')", "halt()"]),
           (see: {"shot": false}, commands: []),
           (see: {"there": true}, stack: "top", commands: ["arrived()", "halt()"])"#,
    );
}

#[test]
fn once_fires_on_each_rising_edge_and_timers_run_out() {
    holds(
        r#"timers: "alert","#,
        r#"once: ["start alert for 2 if noise > 3", "cry(at: noise) if noise > 3", "stop alert if calm"],
           hold: "scan(for: elapsed) if alert""#,
        r#"(commands: []), (see: {"noise": 5}, commands: ["cry(at: 5)", "scan(for: 1)"]),
           (see: {"noise": 6}, commands: "scan(for: 2)"), (commands: []), (see: {"noise": 0}, commands: []),
           (see: {"noise": 9}, commands: ["cry(at: 9)", "scan()"]), (see: {"calm": true}, commands: [])"#,
    );
}

#[test]
fn nothing_starts_on_a_memory_that_is_about_to_change() {
    holds(
        r#"memories: {"heard": (when: "noise", keep: {"x": "noise.x"}, expires: 2)},"#,
        r#"priority: {"rest": (when: "not noise and not heard"), "look": (when: "heard.x > 0", on_start: "look(x: heard.x)"),
            "fidget": (on_start: "wrong()")}"#,
        r#"(stack: "top/rest"), (see: {"noise": {"x": 4}}, commands: "look(x: 4)"),
           (see: {"noise": None}, ticks: 2, stack: "top/look", commands: []), (stack: "top/rest", commands: [])"#,
    );
}

#[test]
fn a_full_memory_drops_what_was_lost_longest() {
    holds(
        r#"memories: {"seen": (each: "e in foe", key: "e", keep: {"who": "e"}, capacity: 2)},"#,
        r#"operators: {"tell": (each: "s in seen", claims: [], hold: "tell(who: s.who)", once: "forget s if s.who == drop")}"#,
        r#"(see: {"foe": ["a", "b"]}, commands: ["tell(who: 'a')", "tell(who: 'b')"]),
           (see: {"foe": ["a", "b", "c"]}, commands: ["tell(who: 'a')", "tell(who: 'b')"]),
           (see: {"foe": ["b"]}), (see: {"foe": []}),
           (see: {"foe": ["d"]}, commands: ["tell(who: 'b')", "tell(who: 'd')"]),
           (see: {"drop": "b"}, commands: "tell(who: 'd')"),
           (see: {"foe": ["e", "f", "g", "h"]}, commands: ["tell()", "tell()"])"#,
    );
}

#[test]
fn inertia_goes_with_its_operator_and_a_cooldown_covers_all_candidates() {
    holds(
        "",
        r#"operators: {"idle": (), "chase": (when: "foe", rank: -1, consider: ["rank 10 if angry", "inertia 7"]),
            "loot": (each: "c in chest", rank: 8, lasts: 1, consider: "cooldown 2", on_start: "open()")}"#,
        r#"(see: {"foe": true, "angry": true}, stack: "top/chase"), (see: {"angry": false}, stack: "top/chase"),
           (see: {"foe": false}, stack: "top/idle"), (see: {"foe": true}, stack: "top/idle"),
           (see: {"chest": [1, 2]}, commands: "open()"), (ticks: 2, stack: "top/idle", commands: []), (commands: "open()")"#,
    );
}

#[test]
fn preferences_come_first_but_a_weightless_operator_gives_way() {
    holds(
        "",
        r#"prefer: ["a > b", "best c if urgent", "worst c if not urgent"],
           operators: {"a": (consider: "times w"), "b": (rank: 5), "c": ()}"#,
        r#"(see: {"w": 1}, stack: "top/a"), (see: {"w": 0}, stack: "top/b"), (see: {"urgent": true}, stack: "top/c")"#,
    );
}

#[test]
fn a_deep_stack_changes_in_one_tick() {
    let tower = |name: &str| {
        (0..20).fold(format!("hold: \"{name}()\""), |inner, _| format!("operators: {{\"down\": ({inner})}}"))
    };
    let group = format!("priority: {{\"a\": (when: \"x\", {}), \"b\": ({})}}", tower("a"), tower("b"));
    holds(
        "",
        &group,
        r#"(commands: "b()"), (see: {"x": true}, commands: "a()"), (see: {"x": false}, commands: "b()")"#,
    );
}

#[test]
fn a_game_tailors_shared_operators_and_mixes_in_soar_rules() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        (
            "base.ron",
            r#"(shared: {"go": (priority: {"run": (when: "fit"), "walk": (hold: "walk()")})},
                priority: {"nap": (when: "true"), "flee": (like: "go", when: "afraid"), "roam": (like: "go")})"#,
        ),
        ("fear.soar", "sp {fear (state <s> ^known <k> ^io.input-link.ghost) --> (<k> ^afraid yes)}"),
        (
            "game.ron",
            r#"(import: ["base.ron", "fear.soar"], provided: "afraid", remove: ["nap", "roam/run"],
                change: {"go/run": (hold: "sprint()")})"#,
        ),
        (
            "cases.ron",
            r#"(knowledge: "game.ron", cases: {"it": [(see: {"fit": true}, stack: "roam/walk"),
                (see: {"ghost": 1}, stack: "flee/run", commands: "sprint()")]})"#,
        ),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    assert_pass(&folder.path().join("cases.ron"));
}

#[test]
fn an_agent_with_nothing_new_fires_no_rule() {
    let text = r#"(memories: {"m": (when: "x", expires: 500)}, timers: "t",
        priority: {"a": (when: "m", lasts: 400, on_start: "start t for 300", hold: "go() if t")})"#;
    let mut agent = Agent::new(&Loader::new().text("idle.ron", text).unwrap().knowledge, 1);
    let mut counts = Vec::new();
    for clock in 0..100 {
        agent.sense(|senses| _ = senses.set("clock", clock).set("x", clock == 0));
        agent.step(Until::Output, &mut ());
        let mut given = 0;
        agent.take_commands(|_| {
            given += 1;
            Status::Complete
        });
        counts.push((agent.firings(), agent.decisions(), given));
    }
    assert_eq!((counts[2], counts[2].2), (counts[99], 1));
}

#[test]
fn the_snipers_picks_fit_the_weights_in_the_slides() {
    const DRAWS: u64 = 100_000;
    let people = [
        ("colonel", "military", "officer", 280.0, 1),
        ("sergeant", "military", "nco", 120.0, 3),
        ("private", "military", "enlisted", 50.0, 5),
        ("driver", "military", "enlisted", 300.0, 4),
        ("clerk", "civilian", "enlisted", 175.0, 5),
        ("mayor", "civilian", "officer", 60.0, 2),
        ("far", "military", "officer", 301.0, 5),
        ("near", "military", "officer", 49.0, 5),
        ("hidden", "military", "officer", 100.0, 0),
    ];
    let weights = people.map(|(_, side, grade, distance, hits)| {
        let by_side = if side == "military" { 10.0 } else { 0.1 };
        let by_grade = HashMap::from([("officer", 16.0), ("nco", 4.0), ("enlisted", 1.0)])[grade];
        let by_range = if (50.0..=300.0).contains(&distance) { 2.0 - 1.5 * (distance - 50.0) / 250.0 } else { 0.0 };
        by_side * by_grade * by_range * f64::from(hits) / 5.0
    });
    let sniper = Loader::new().load("sniper").unwrap().knowledge;
    let pick = |seed| {
        let (mut agent, mut picked) = (Agent::new(&sniper, seed), None);
        agent.sense(|senses| {
            senses.set("clock", 0).set("retreat-clear", true);
            for (key, (name, side, grade, distance, hits)) in (0..).zip(people) {
                let mut person = senses.member("person", key);
                person.set("name", name).set("side", side).set("grade", grade).set("distance", distance);
                person.set("hits", hits).set("attempts", 5);
            }
        });
        agent.step(Until::Settled, &mut ());
        agent.take_commands(|command| {
            picked = people.iter().position(|person| command.get("at").and_then(|at| at.as_text()) == Some(person.0));
            Status::Complete
        });
        picked.unwrap()
    };
    let picks: Vec<_> = (0..DRAWS).into_par_iter().map(pick).collect();
    let mut chi_squared = 0.0;
    for (index, weight) in weights.iter().enumerate() {
        let seen = picks.iter().filter(|&&pick| pick == index).count() as f64;
        let expected = DRAWS as f64 * weight / weights.iter().sum::<f64>();
        assert!(expected > 0.0 || seen == 0.0, "{:?}", people[index]);
        chi_squared += if expected > 0.0 { (seen - expected).powi(2) / expected } else { 0.0 };
    }
    // The 0.001 point for five degrees of freedom.
    assert!(chi_squared < 20.515, "{chi_squared}");
}

#[test]
fn soar_rules_can_use_dual_utility() {
    let shares = |settings: &str, preferences: [&str; 3]| {
        let [a, b, c] = preferences;
        let knowledge = knowledge(&format!(
            "{settings}\nsp {{p (state <s> ^superstate nil) -->
                (<s> ^operator <a> + {a} ^operator <b> + {b} ^operator <c> + {c}) (<a> ^name a) (<b> ^name b) (<c> ^name c)}}"
        ));
        let mut transcript = Transcript::default();
        (0..1000).for_each(|seed| _ = Agent::new(&knowledge, seed).run(1, &mut transcript));
        ["a", "b", "c"].map(|name| (transcript.steps.iter().filter(|step| *step == name).count() + 125) / 250)
    };
    assert_eq!(shares("", [":rank 0.5", ":rank 9 :multiplier 0", ""]), [4, 0, 0]);
    assert_eq!(shares("", [":bonus 1 = 2", ":multiplier 1", ":multiplier -1 :multiplier -1"]), [3, 1, 0]);
    assert_eq!(shares("", [":rank 9 <", ":bonus 1", ":rank -1"]), [0, 4, 0]);
    assert_eq!(shares("decide utility-cutoff 0.5", [":bonus 3", ":bonus 1", ":bonus 3"]), [2, 0, 2]);
    assert_eq!(shares("", [":multiplier 0", ":bonus -1", ":bonus 0"]), [0, 0, 0]);
}

#[test]
fn printed_rules_load_as_the_same_rules() {
    for builtin in tercel::builtins() {
        let printed = soar_text(Loader::new().load(builtin.name).unwrap().knowledge.program());
        let again = soar_text(knowledge(&printed).program());
        let rules = |text: &str| text.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n");
        assert!(rules(&printed) == rules(&again), "{}", builtin.name);
    }
}

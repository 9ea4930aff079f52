//! Events, plans and commands that take time, where their timing or a reload makes a difference.

use std::fs;

use serde_json::{Value, json};
use tercel::{
    Agent, Loader, Sensed, Until,
    json::{JsonRoster, SentEvent, Tick},
};

/// Runs the steps of one case. `@` in the knowledge is `one` at first, and `other` in the file `other.ron`.
fn assert_case(knowledge: &str, [one, other]: [&str; 2], steps: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("one.ron"), knowledge.replace('@', one)).unwrap();
    fs::write(folder.path().join("other.ron"), knowledge.replace('@', other)).unwrap();
    let cases = format!(r#"(knowledge: "one.ron", pending: ["go", "fly"], cases: {{"c": [{steps}]}})"#);
    fs::write(folder.path().join("cases.ron"), cases).unwrap();
    let verdicts = Loader::new().test(folder.path().join("cases.ron")).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(verdicts.cases[0].failure.as_ref().map(ToString::to_string), None);
}

fn roster_of(knowledge: &str) -> JsonRoster {
    let loaded = Loader::new().text("a.ron", knowledge).unwrap_or_else(|error| panic!("{error}"));
    let mut roster = JsonRoster::new(loaded.vocabulary().unwrap().clone(), 1);
    roster.add("a", &loaded.knowledge, "a", None).unwrap();
    roster
}

#[test]
fn events_that_come_together_each_end_a_step_and_are_handled_once() {
    let knowledge = r#"(variables: {"heard": 0}, on: {"p in ping": "set heard += p.n"}, operators: {"a": (script: {
        "one": (wait: "ping"),
        "two": (wait: "ping", hold: "say(n: 2)"),
        "three": (wait: "p in ping", on_start: "say(n: 3)", on_done: "say(n: p.n)"),
        "four": (wait: "ping"),
    })})"#;
    let steps = r#"(), (send: {"ping": [{"n": 10}, {"n": 20}, {"n": 30}]}, commands: "say(n: 2)"), (commands: "say(n: 3)"),
        (commands: "say(n: 30)", stack: "a/four"), (stack: "a/four", values: {"heard": 60})"#;
    assert_case(knowledge, ["", ""], steps);
}

#[test]
fn a_wait_that_repeats_gets_every_event() {
    let steps = r#"(send: {"ping": [{}, {}, {}, {}]}), (ticks: 2), (ticks: 2, values: {"got": 4})"#;
    for operator in [r#"(wait: "ping", on_done: @)"#, r#"(script: {"b": (wait: "ping"), "c": (on_start: @)})"#] {
        let knowledge = format!(r#"(variables: {{"got": 0}}, operators: {{"a": {operator}}})"#);
        assert_case(&knowledge, [r#""set got += 1""#, ""], steps);
    }
}

#[test]
fn an_operator_begins_again_when_what_it_reserves_changes() {
    let steps = r#"(see: {"room": 1}, ticks: 2, commands: "go(to: 1)"), (see: {"room": 2}, commands: "go(to: 2)")"#;
    assert_case(r#"(operators: {"a": (reserves: "room", do: "go(to: room)")})"#, ["", ""], steps);
}

#[test]
fn a_reload_does_not_try_a_goal_again_unless_it_could_now_have_a_plan() {
    let knowledge =
        r#"(priority: {"a": (achieve: "rich", on_fail: "sigh()", plan: {"rob": (@ gives: "rich", do: "go()")})})"#;
    let (armed, steps) = (r#"needs: "gun","#, r#"(commands: "sigh()"), (reload: "other.ron", commands: [@])"#);
    assert_case(knowledge, [armed, r#"needs: "gun", timeout: 5,"#], &steps.replace('@', ""));
    assert_case(knowledge, [armed, ""], &steps.replace('@', r#""go()""#));
}

#[test]
fn each_event_brings_back_a_want_that_was_settled() {
    let knowledge = r#"(events: {"knock": Object({})}, scripts: {"open": (do: "go()")},
        decks: {"d": (cards: {"door": (when: "knock", expires: 20, want: "open", priority: 2)})})"#;
    let steps = r#"(send: {"knock": {}}), (answer: {"go": Complete}, send: {"knock": {}}, commands: []),
        (send: {"knock": {}}, commands: "go()"), (answer: {"go": Complete}), (commands: [])"#;
    assert_case(knowledge, ["", ""], steps);
}

#[test]
fn a_plan_can_add_to_an_object_that_is_not_sensed_but_not_set_its_fields() {
    let knowledge =
        r#"(operators: {"a": (achieve: "bag.wood >= 2", plan: {"chop": (gives: "bag.wood @ 2", do: "go()")})})"#;
    assert_case(knowledge, ["+=", ""], r#"(stack: "a/chop")"#);
    assert_case(knowledge, ["=", ""], r#"(stack: []), (see: {"bag": {"wood": 0}}, stack: "a/chop")"#);
}

#[test]
fn a_reload_keeps_a_plans_step_and_what_has_failed() {
    let knowledge = r#"(operators: {"a": (achieve: "fed", plan: {@
        "buy": (gives: "fed", do: "go(to: 1)"),
        "hunt": (gives: "fed", cost: 5, do: "go(to: 2)", on_interrupt: "sigh()"),
    })})"#;
    let steps = r#"(commands: "go(to: 1)"), (answer: {"go": Error}, commands: "go(to: 2)"),
        (reload: "other.ron", commands: "go(to: 2)"), (answer: {"go": Error}, stack: "a/beg")"#;
    assert_case(knowledge, ["", r#""beg": (gives: "fed", cost: 3, do: "go(to: 3)"),"#], steps);
}

#[test]
fn a_reload_that_changes_a_do_gives_the_new_command() {
    let steps = r#"(commands: "go(to: 1)"), (reload: "other.ron", commands: "fly(to: 1)")"#;
    assert_case(r#"(operators: {"a": (do: "@(to: 1)")})"#, ["go", "fly"], steps);
}

const DECLARED: &str = r#"sensors: {"clock": Integer, "wood": Integer, "axe": Integer}, commands: {"go": Object({})},
    events: {"ping": Object({})}"#;

#[test]
fn why_names_the_steps_that_a_search_was_not_given() {
    let mut roster = roster_of(&format!(
        r#"({DECLARED}, operators: {{"a": (achieve: "wood > 0", plan: {{
            "chop": (when: "axe > 0", gives: "wood += 1", do: "go()"), "forge": (gives: "axe += 1", do: "go()")}})}})"#
    ));
    roster.sense("a", &json!({"wood": 0, "axe": 0})).unwrap();
    roster.step();
    roster.step();
    let why = String::from_iter(roster.why("a", Some("a")).unwrap().iter().map(ToString::to_string));
    assert!(why.contains("chop is not there to be planned with") && why.contains("axe > 0"), "{why}");
}

const LISTENER: &str = r#"(sensors: {"clock": Integer}, commands: {}, events: {"ping": Object({"n": Integer})},
    variables: {"sum": 0}, on: {"p in ping where p.n > 0": "set sum += p.n"}, operators: {"idle": ()})"#;

#[test]
fn events_cost_the_same_after_a_load_and_are_listed() {
    let knowledge = Loader::new().text("a.ron", LISTENER).unwrap().knowledge;
    let mut agent = Agent::new(&knowledge, 1);
    (0..300).for_each(|n| agent.send("ping", &Sensed::of_data(&json!({"n": n}), None).unwrap()).unwrap());
    let mut restored = Agent::restore(&knowledge, &agent.snapshot()).unwrap();
    for agent in [&mut agent, &mut restored] {
        agent.step(Until::Settled, &mut ());
    }
    assert_eq!(json!(restored.snapshot()), json!(agent.snapshot()));
    let heard = agent.events_heard();
    assert_eq!([&*heard[1].text, &heard[40].text], ["ping(n: 1)", "and 260 more"]);
    assert!(heard[1].to_string().contains("the file has an `on` for it"), "{}", heard[1]);
}

#[test]
fn a_search_that_gives_up_says_so() {
    let mut roster = roster_of(&format!(
        r#"({DECLARED}, planning: (most: 500), operators: {{"a": (achieve: "wood == 3", plan: {{
            "chop": (gives: "wood += 2", do: "go()")}})}})"#
    ));
    roster.step();
    let notices = String::from_iter(roster.notices().map(|(_, text)| text));
    assert!(notices.contains("gave up its search for a plan after 500 steps"), "{notices}");
}

#[test]
fn an_agent_that_missed_an_event_is_reported_when_it_next_thinks() {
    let mut roster = roster_of(&format!(r#"({DECLARED}, operators: {{"a": (wait: "ping")}})"#));
    let ping = || serde_json::from_value::<SentEvent>(json!({"agent": "a", "event": "ping"})).unwrap();
    for _ in 0..2 {
        roster.play(Tick { send: (0..6_000).map(|_| ping()).collect(), ..Tick::default() }).unwrap();
    }
    let sensors = [("a".into(), Value::Object(Default::default()))].into_iter().collect();
    let reports = roster.play(Tick { sensors, ..Tick::default() }).unwrap();
    assert!(reports["a"].notices.concat().contains("missed the event `ping`"), "{reports:?}");
}

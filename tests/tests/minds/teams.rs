//! Teams, events, traits and the shared world, as a host sees them.

use std::io::Cursor;

use serde_json::{Value, json};
use tercel::{
    Agent, KnowledgeBase, Loader, Random, Status, Until, Vocabulary, World,
    export::Records,
    json::JsonRoster,
    log::{Log, Replay},
};
use tercel_tests::fuzzing::targets::Guards;

const PORTER: &str = r#"(
    traits: {"strength": 50},
    team: {"hauled": 0},
    variables: {"whistles": 0},
    on: {"whistle": "set whistles = whistles + 1"},
    priority: {
        "rest": (when: "tired"),
        "haul": (pick: "c in crate where c.kilos <= strength by most c.kilos", reserves: "c", locals: {"load": "c.kilos"},
            achieve: "delivered", on_done: "set hauled = hauled + load", on_fail: "complain(of: reason)", plan: {
                "lift": (gives: "holding", do: "lift(id: c.id)", retry: 1),
                "carry": (needs: "holding", gives: "delivered", do: "carry(id: c.id)"),
            }),
    },
)"#;

fn yard() -> Vocabulary {
    let (flag, id) = (json!({"Choice": ["yes", "no"]}), json!({"Object": {"id": "Integer"}}));
    serde_json::from_value(json!({
        "name": "yard",
        "sensors": {"tired": flag, "holding": flag, "delivered": flag},
        "commands": {"lift": id, "carry": id, "complain": {"Object": {"of": "Text"}}},
        "events": {"whistle": {"Object": {"pitch": "Integer"}}},
        "world": {"crate": {"Set": {"Object": {"id": "Integer", "kilos": "Integer"}}}},
    }))
    .unwrap()
}

fn porter(text: &str) -> KnowledgeBase {
    Loader::new().game(yard()).text("porter.ron", text).unwrap_or_else(|error| panic!("{error}")).knowledge
}

/// A roster with no agents, and one crate of 30 kilos.
fn empty_yard() -> JsonRoster {
    let mut roster = JsonRoster::new(yard(), 1);
    ["lift", "carry"].into_iter().for_each(|command| roster.leave_pending(command).unwrap());
    roster.share(&json!({"crate": [{"id": 7, "kilos": 30}]})).unwrap();
    roster
}

/// After one tick, so `ann` has the crate.
fn gang() -> JsonRoster {
    let mut roster = empty_yard();
    ["ann", "bob"].into_iter().for_each(|name| roster.add(name, &porter(PORTER), "porter", None).unwrap());
    roster.step();
    roster
}

fn haulers(roster: &JsonRoster) -> Vec<&str> {
    roster.names().filter(|name| roster.stack(name).unwrap().iter().any(|lane| lane[0] == "haul")).collect()
}

fn fail(roster: &mut JsonRoster, name: &str, reason: &str) {
    let id = roster.commands(name).unwrap()[0].id.unwrap().to_string();
    assert!(roster.fail(name, &id, reason).unwrap());
}

fn why(roster: &JsonRoster, name: &str, operator: &str) -> String {
    roster.why(name, Some(operator)).unwrap().iter().map(ToString::to_string).collect()
}

#[test]
fn a_reservation_is_released_however_its_holder_ends() {
    let soar = Loader::new().text("a.soar", "sp {stop (state <s> ^superstate nil) --> (halt)}").unwrap().knowledge;
    let glutton = porter(
        &PORTER
            .replace("when: \"tired\"", "when: \"any(a in range(9999) where any(b in range(9999) where a + b < 0))\""),
    );
    let endings: [&dyn Fn(&mut JsonRoster); 9] = [
        &|it| it.sense("ann", &json!({"tired": true})).unwrap(),
        &|it| it.sense("ann", &json!({"delivered": true})).unwrap(),
        &|it| it.set_trait("ann", "strength", &json!(5)).unwrap(),
        &|it| it.remove("ann").unwrap(),
        &|it| it.set_team("ann", "night").unwrap(),
        &|it| it.reload("ann", &porter(r#"(operators: {"rest": ()})"#)).unwrap(),
        &|it| it.reload("ann", &soar).unwrap(),
        &|it| it.reload("ann", &glutton).unwrap(),
        &|it| {
            fail(it, "ann", "stuck");
            it.step();
            fail(it, "ann", "stuck");
        },
    ];
    for (number, end) in endings.into_iter().enumerate() {
        let mut roster = gang();
        roster.step();
        assert_eq!(haulers(&roster), ["ann"]);
        end(&mut roster);
        roster.step();
        assert!(haulers(&roster).contains(&"bob"), "ending {number}");
    }
}

#[test]
fn a_reload_keeps_a_reservation_a_trait_and_a_command_that_is_under_way() {
    let mut roster = gang();
    roster.set_trait("ann", "strength", &json!(35)).unwrap();
    let before = roster.commands("ann").unwrap().to_vec();
    roster.send("ann", "whistle", &Value::Null).unwrap();
    roster.reload("ann", &porter(&PORTER.replace("50", "10").replace("retry: 1", "retry: 2"))).unwrap();
    roster.step_one("bob").unwrap();
    roster.step();
    assert_eq!((haulers(&roster), roster.commands("ann").unwrap()), (vec!["ann"], &before[..]));
    assert_eq!([roster.value("ann", "strength").unwrap(), roster.value("ann", "whistles").unwrap()], [35, 1]);
}

#[test]
fn an_agent_that_seldom_thinks_hears_every_event_once() {
    let mut roster = gang();
    roster.set_rate("bob", 0.25).unwrap();
    for tick in 0..48 {
        if tick < 40 {
            roster.send("bob", "whistle", &json!({"pitch": 1})).unwrap();
        }
        roster.step();
    }
    assert_eq!(roster.value("bob", "whistles").unwrap(), 40);

    let mut refusal = |event, values| roster.send("bob", event, &values).unwrap_err().to_string();
    assert!(refusal("whistel", Value::Null).contains("has no event `whistel`"));
    assert!(refusal("whistle", json!({"pitch": "high"})).contains("`whistle.pitch`"));
    let accepted = (0..20_000).take_while(|_| roster.send("bob", "whistle", &Value::Null).is_ok()).count();
    roster.step_one("bob").unwrap();
    assert_eq!((accepted, roster.value("bob", "whistles").unwrap()), (10_000, json!(10_040)));
}

#[test]
fn why_shows_the_plan_the_holder_and_why_there_is_no_plan() {
    let roster = gang();
    let plan = why(&roster, "ann", "haul");
    assert!(
        ["1. lift", "2. carry", "which cost 2", "it has reserved `c`", "load = 30"].iter().all(|it| plan.contains(it)),
        "{plan}"
    );
    assert!(why(&roster, "ann", "lift").contains("waits for the game's answer to lift(id: 7)"));
    assert!(why(&roster, "bob", "haul").contains("`c` is reserved by ann"), "{}", why(&roster, "bob", "haul"));

    let idler = porter(&PORTER.replace("gives: \"holding\",", "needs: \"tired\", gives: \"holding\","));
    let mut roster = empty_yard();
    roster.add("ann", &idler, "porter", None).unwrap();
    (0..2).for_each(|_| roster.step());
    let lack = why(&roster, "ann", "haul");
    assert!(
        ["it has no plan", "`delivered` cannot be", "carry(c: crate[7]) could give it", "`tired` cannot be"]
            .iter()
            .all(|it| lack.contains(it)),
        "{lack}"
    );
}

#[test]
fn a_log_has_it_all_and_replays_with_no_team() {
    let (mut roster, log) = (gang(), Guards::default());
    roster.record(|| Ok(log.clone()), "yard").unwrap();
    roster.set_trait("bob", "strength", &json!(60)).unwrap();
    roster.send("bob", "whistle", &json!({"pitch": 3})).unwrap();
    roster.set_team_variable("", "hauled", &json!(4)).unwrap();
    fail(&mut roster, "ann", "stuck");
    roster.step();
    roster.share(&json!({"crate": [{"id": 7, "kilos": 30}, {"id": 8, "kilos": 55}]})).unwrap();
    roster.step();
    roster.finish_recording().unwrap();
    let bytes = log.0.lock().unwrap().clone();

    let mut replay = Replay::new(Log::new(Cursor::new(&bytes)).unwrap());
    replay.next_tick().unwrap();
    assert!(replay.players().last().unwrap().agent().why("haul")[0].to_string().contains("reserved by ann"));
    while replay.next_tick().unwrap().is_some() {}
    let bob = replay.players().last().unwrap().agent();
    let state =
        |agent: &Agent| ["state", "details"].map(|part| json!(agent.snapshot())["tercel-agent-4"][part].clone());
    assert!(state(bob) == state(roster.agent("bob").unwrap()) && state(bob)[1].is_object());

    let records = Vec::from_iter(Records::new(Log::new(Cursor::new(&bytes)).unwrap()).map(Result::unwrap));
    for wanted in [
        json!({"record": "trait", "agent": "bob", "name": "strength", "value": 60}),
        json!({"record": "event", "agent": "bob", "event": "whistle", "values": {"whistle.pitch": 3}}),
        json!({"record": "answer", "agent": "ann", "status": "error", "reason": "stuck"}),
        json!({"record": "team", "variable": "hauled", "value": 4}),
        json!({"record": "taken", "agent": "bob", "by": "ann"}),
        json!({"record": "world", "tick": 2, "agents": ["ann", "bob"]}),
    ] {
        let is_it = |record: &Value| wanted.as_object().unwrap().iter().all(|(field, value)| record[field] == *value);
        assert!(records.iter().any(is_it), "{wanted} is not in {records:#?}");
    }
}

/// The roster's snapshot and each agent's, with `ann` on her second attempt, an event waiting and a second team.
fn saved_gang() -> Vec<String> {
    let mut roster = gang();
    roster.add("cy", &porter(PORTER), "porter", None).unwrap();
    roster.set_team("cy", "night").unwrap();
    roster.set_team_variable("night", "hauled", &json!(4)).unwrap();
    roster.set_trait("cy", "strength", &json!(31)).unwrap();
    fail(&mut roster, "ann", "stuck");
    roster.step();
    roster.send("bob", "whistle", &Value::Null).unwrap();
    [roster.shared_snapshot(None).unwrap()]
        .into_iter()
        .chain(roster.names().map(|it| roster.snapshot(it).unwrap()))
        .collect()
}

/// What users have stored must go on opening.
#[test]
fn a_saved_gang_goes_on() {
    let stored = Vec::from_iter(include_str!("../../stored/gang-2.jsonl").lines().map(String::from));
    for saved in [saved_gang(), stored] {
        let mut roster = empty_yard();
        roster.restore_shared(saved[0].as_bytes()).unwrap();
        for (name, snapshot) in ["ann", "bob", "cy"].into_iter().zip(&saved[1..]).rev() {
            roster.restore(name, &porter(PORTER), "porter", snapshot.as_bytes(), false).unwrap();
        }
        roster.step_one("bob").unwrap();
        roster.sense("cy", &json!({"delivered": true})).unwrap();
        roster.step();
        assert_eq!((haulers(&roster), roster.team_of("cy").unwrap()), (vec!["ann"], "night"));
        let values = [("bob", "whistles"), ("cy", "strength"), ("cy", "hauled"), ("ann", "hauled")];
        assert_eq!(values.map(|(name, value)| roster.value(name, value).unwrap()), [1, 31, 34, 0]);
        fail(&mut roster, "ann", "too-heavy");
        roster.step();
        assert_eq!(json!(roster.commands("ann").unwrap())[0]["parameters"], json!({"of": "too-heavy"}));
    }
}

/// A large set of the world is searched by a tree, and an agent's own set member by member.
#[test]
fn a_question_about_the_world_has_the_answer_that_it_has_about_a_sensor() {
    let questions = [
        "least(j in job, distance(j, me)).id",
        "most(j in job where j.pay >= me.x / 20 and j.x < me.y, j.pay * 3 - distance(me, j)).id",
        "least(j in job where j.kind == 'b', abs(j.x - me.x) + max(j.y, 10) / (j.pay + 1)).id",
        "most(j in job, clamp(j.x - me.y, -5, 5) * min(j.y, me.x)).id",
        "least(j in job, me.x / (j.pay - 3)).id",
        "count(j in job where distance(j, me) <= 15 and j.pay != 2)",
        "sum(j in job where j.x == me.x, j.pay)",
        "if(any(j in job where j.pay * j.y > me.x * 9), 1, 0)",
        "sum(k in first(j in job where j.y > me.y by most j.x - j.pay, 3), k.id)",
        "job[me.x].pay",
    ];
    let holds = Vec::from_iter(questions.iter().map(|question| format!("say(it: {question})")));
    let fields = json!({"id": "Integer", "x": "Float", "y": "Float", "pay": "Integer", "kind": "Text"})
        .to_string()
        .replace(":\"", ":")
        .replace("\",", ",")
        .replace("\"}", "}");
    let operators = format!(r#"operators: {{"ask": (hold: {holds:?})}}"#);
    let texts = [format!("({operators})"), format!(r#"(world: {{"job": Set(Object({fields}))}}, {operators})"#)];
    let [own, shared] =
        texts.map(|text| Loader::new().text("a.ron", &text).unwrap_or_else(|error| panic!("{error}")).knowledge);
    let mut answered = 0;
    for seed in 0..60 {
        let mut random = Random::new(seed);
        let mut number = |most| random.below(most) as i64;
        let mut job = |id: i64| {
            let (x, y) = (number(100) as f64, number(100) as f64);
            json!({"id": id, "x": x, "y": (number(20) > 0).then_some(y), "pay": number(10), "kind": (["a", "b"][id as usize % 2])})
        };
        let jobs = Vec::from_iter((0..[0, 1, 49, 300][seed as usize % 4]).map(&mut job));
        let sensors = json!({"me": {"x": number(100), "y": number(100)}, "job": jobs});
        let answers = |knowledge: &KnowledgeBase| {
            let (mut agent, mut answers) = (Agent::new(knowledge, 1), Vec::new());
            agent.share(&World::of_data(&json!({"job": jobs}), None).unwrap());
            agent.sense(|senses| tercel::Sensed::of_data(&sensors, None).unwrap().write(senses));
            agent.step(Until::Settled, &mut ());
            agent.take_commands(|command| {
                answers.push(command.get("it").unwrap().as_number());
                Status::Complete
            });
            answers
        };
        assert_eq!(answers(&shared), answers(&own), "seed {seed}");
        answered += answers(&own).len();
    }
    assert!(answered > 400, "{answered}");
}

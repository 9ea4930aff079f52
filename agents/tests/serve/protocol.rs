//! Conversations that go well.

use std::{fs, process::Stdio};

use serde_json::{Value, json};

use crate::{
    client::{Client, WALKER, add, assert_error, converse, hello, lines, piped, server, tick},
    common::{COUNTER, command, folder, tercel},
};

#[test]
fn the_conversation_in_the_manual_is_what_happens() {
    let page = include_str!("../../../docs/socket.md").replace("\r\n", "\n");
    let marked = |mark| page.lines().filter_map(move |line| line.strip_prefix(mark));
    let requests: String = marked("→ ").flat_map(|line| [line, "\n"]).collect();
    let mut expected: Vec<Value> = marked("← ").map(|line| serde_json::from_str(line).unwrap()).collect();
    let knowledge = page.split("```ron\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let (status, replies, _) = piped(&folder("walker.ron", knowledge), "serve walker.ron --stdio", requests.as_bytes());
    assert_eq!((status, replies.len()), (0, 5));
    // These two are opaque to a client, and change with how operators compile.
    for (line, pointer) in [(2, "/agents/red/commands/0/id"), (4, "/digest")] {
        *expected[line].pointer_mut(pointer).unwrap() = replies[line].pointer(pointer).unwrap().clone();
    }
    assert_eq!(replies, expected);
}

#[test]
fn agents_come_and_go_and_sit_ticks_out() {
    let near = json!({"x": 0, "clock": 0});
    let requests = [
        hello(),
        add(&["red", "blue"]),
        tick(json!({"blue": near, "red": near})),
        tick(json!({"blue": near})),
        json!({"type": "remove", "agents": ["red"]}),
        tick(json!({"red": near})),
        add(&["red"]),
        tick(json!({"red": near})),
    ];
    let replies = converse(&server("walker.ron", WALKER), &lines(&requests));
    let names = |reply: &Value| reply["agents"].as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ");
    assert_eq!([names(&replies[2]), names(&replies[3])], ["blue red", "blue"]);
    assert_eq!(replies[3]["agents"]["blue"]["stack"], json!([["leave", "stride"]]));
    assert_eq!(replies[4], json!({"type": "removed", "count": 1}));
    assert_error(&replies[5], "agent", "`sensors` names `red`, but there is no such agent");
    assert_eq!((&replies[7]["tick"], &replies[7]["agents"]["red"]), (&json!(3), &replies[2]["agents"]["red"]));
}

#[test]
fn a_client_can_answer_send_events_and_share() {
    const PORTER: &str = r#"(traits: {"pace": 1}, team: {"trouble": "'none'", "open": false}, operators: {"shift": (when: "open", script: {
        "stand-by": (wait: "whistle"),
        "go": (pick: "p in post by least p.id", reserves: "p", do: "walk(steps: p.id * pace)", on_fail: "set trouble = reason"),
    })})"#;
    let mut hello = hello();
    hello["pending"] = json!(["walk"]);
    hello["vocabulary"]["events"] = json!({"whistle": {"Object": {}}});
    hello["vocabulary"]["world"] = json!({"post": {"Set": {"Object": {"id": "Integer"}}}});
    let names = ["red", "blue", "green"];
    let with = |fields: Value| {
        let mut request = tick(json!({"red": {}, "blue": {}, "green": {}}));
        request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        request
    };
    let mut requests = vec![hello, add(&names)];
    requests.push(with(json!({"team_variables": {"": {"open": true}}, "traits": {"blue": {"pace": "quick"}}})));
    requests.push(with(json!({"send": [{"agent": "red", "event": "shout"}]})));
    requests.push(with(json!({"teams": {"green": "night"}, "traits": {"blue": {"pace": 10}}})));
    requests.push(with(json!({
        "world": {"post": [{"id": 2}, {"id": 1}]},
        "team_variables": {"": {"open": true}, "night": {"open": true}},
        "send": names.map(|name| json!({"agent": name, "event": "whistle"})),
    })));
    let play = |requests: &[Value]| converse(&server("porter.ron", PORTER), &lines(requests));
    let replies = play(&requests);
    assert_error(&replies[2], "malformed", "in the traits of `blue`");
    assert_error(&replies[3], "sensor", "has no event `shout`");
    assert_eq!(replies[4].get("team_variables"), None);
    assert_eq!(names.map(|name| replies[5]["agents"][name]["commands"][0]["parameters"]["steps"].clone()), [1, 20, 1]);

    let id = &replies[5]["agents"]["red"]["commands"][0]["id"];
    requests.push(with(json!({"answers": [{"agent": "red", "id": id, "status": "error", "reason": "mud"}]})));
    assert_eq!(
        play(&requests)[6]["team_variables"],
        json!({"": {"open": true, "trouble": "mud"}, "night": {"open": true}})
    );
}

#[test]
fn only_seeds_decide_what_agents_do() {
    let play = |count: usize, threads, seed: u64, seeds: Value| {
        let names: Vec<_> = (0..count).rev().map(|number| format!("a{number}")).collect();
        let mut requests = vec![hello(), json!({"type": "add", "agents": names, "seeds": seeds})];
        requests[0]["seed"] = seed.into();
        let senses = |clock| tick(names.iter().map(|name| (name, json!({"x": 9, "clock": clock}))).collect());
        requests.extend((0..24).map(senses).chain([json!({"type": "bye"})]));
        let mut server = server("walker.ron", WALKER);
        server.threads = threads;
        converse(&server, &lines(&requests))
    };
    let path = |replies: &[Value], name: &str| -> Vec<_> {
        replies[2..26].iter().map(|reply| reply["agents"][name]["stack"][0][1].as_str().unwrap().to_owned()).collect()
    };
    let crowd = play(70, 1, 5, json!({}));
    assert_eq!(crowd, play(70, 3, 5, json!({})));
    assert_eq!(path(&crowd, "a0"), path(&play(1, 1, 5, json!({})), "a0"));
    assert_ne!(path(&crowd, "a0"), path(&crowd, "a1"));
    assert_ne!(path(&crowd, "a0"), path(&play(1, 1, 6, json!({})), "a0"));
    let twins = play(2, 1, 5, json!({"a0": 8, "a1": 8}));
    assert_eq!(path(&twins, "a0"), path(&twins, "a1"));
}

#[test]
fn a_game_answers_commands() {
    let rules = "sp {walk (state <s> ^superstate nil ^io.output-link <out>) --> (<out> ^walk.steps 1)}
        sp {hear (state <s> ^io.output-link.walk.status <status>) --> (write <status>)}";
    let heard = |pending: Value, status: Option<&str>| {
        let mut requests = vec![hello(), add(&["red"]), tick(json!({"red": {}}))];
        requests[0]["pending"] = pending;
        let server = server("walker.soar", rules);
        let id = converse(&server, &lines(&requests))[2]["agents"]["red"]["commands"][0]["id"].clone();
        let answers = Vec::from_iter(status.map(|status| json!({"agent": "red", "id": id, "status": status})));
        requests.push(json!({"type": "tick", "sensors": {"red": {}}, "answers": answers}));
        let reply = converse(&server, &lines(&requests)).remove(3);
        assert_eq!(reply["agents"]["red"]["commands"], json!([]));
        reply["agents"]["red"]["wrote"].clone()
    };
    assert_eq!(heard(json!([]), None), "complete");
    assert_eq!(heard(json!([]), Some("error")), "error");
    assert_eq!(heard(json!(["walk"]), None), Value::Null);
    assert_eq!(heard(json!(["walk"]), Some("complete")), "complete");
}

#[test]
fn an_agent_in_trouble_is_told_of_and_the_rest_go_on() {
    let rules = "sp {fly (state <s> ^io <io>) (<io> ^input-link.x 1 ^output-link <out>) --> (<out> ^fly.to moon)}
        sp {stop (state <s> ^io.input-link.x 2) --> (halt)}
        sp {walk (state <s> ^io <io>) (<io> ^input-link.x 3 ^output-link <out>) --> (<out> ^walk.steps 1)}";
    let all = tick(json!({"a": {"x": 1}, "b": {"x": 2}, "c": {"x": 3}}));
    let replies = converse(&server("a.soar", rules), &lines(&[hello(), add(&["a", "b", "c"]), all.clone(), all]));
    let agents = &replies[2]["agents"];
    assert_eq!(agents["a"]["notices"], json!(["gave a bad command: corridor has no command `fly`"]));
    assert_eq!((&agents["a"]["commands"], &agents["c"]["commands"][0]["name"]), (&json!([]), &json!("walk")));
    assert_eq!(replies[3]["agents"]["b"]["stopped"], "halted");
}

#[test]
fn knowledge_is_checked_against_the_vocabulary_and_reloads() {
    let folder = folder("walker.ron", WALKER);
    let mut child = command(&folder, "serve walker.ron --stdio").stdin(Stdio::piped()).spawn().unwrap();
    let mut client = Client::new(child.stdout.take().unwrap(), child.stdin.take().unwrap());
    assert_error(&client.ask(json!({"type": "hello", "version": 1, "game": "eaters"})), "knowledge", "walker.ron:2:");
    assert_error(&client.ask(json!({"type": "hello", "version": 1, "game": "eater"})), "malformed", "`eaters`");
    let mut client = client.seated();
    fs::write(folder.path().join("walker.ron"), WALKER.replace("x <", "y <")).unwrap();
    assert_error(&client.ask(json!({"type": "reload"})), "knowledge", "`y`");
    client.assert_plays();
    fs::write(folder.path().join("walker.ron"), WALKER.replace("steps: 1", "steps: 7")).unwrap();
    assert_eq!(client.ask(json!({"type": "reload"})), json!({"type": "reloaded", "warnings": []}));
    let reply = client.ask(tick(json!({"red": {"x": 0, "clock": 1}})));
    assert_eq!(reply["agents"]["red"]["commands"][0]["parameters"]["steps"], 7);
    assert_eq!(client.ask(json!({"type": "bye"}))["ticks"], 2);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_game_may_name_a_built_in_vocabulary() {
    let hello = json!({"type": "hello", "version": 1, "game": "arena"});
    let requests = lines(&[hello, add(&["bot"]), tick(json!({"bot": {"clock": 0}}))]);
    let (status, replies, _) = piped(&folder("none", ""), "serve shooter --stdio", &requests);
    assert_eq!((status, &replies[0]["vocabulary"]["sensors"]["clock"]), (0, &json!("Float")), "{replies:?}");
    assert!(replies[2]["agents"]["bot"]["stack"].is_array(), "{}", replies[2]);
}

#[test]
fn the_exit_status_says_whose_fault_it_is() {
    let folder = folder("bad.ron", "(priority: ");
    for (arguments, status, message) in [
        ("serve guard", 2, "--stdio"),
        ("serve guard --stdio --listen 0", 2, "cannot be used with"),
        ("serve guard --listen localhost", 2, "HOST:PORT"),
        ("serve guard --listen 0 --timeout 0", 2, "above 0"),
        ("serve guard --stdio --max-agents 0", 2, "--max-agents"),
        ("serve bad.ron --listen 0", 1, "bad.ron:1:"),
        ("serve guard --listen 0 --record missing/a.log", 1, "cannot record to missing/a.log"),
        ("serve guard --stdio", 0, ""),
    ] {
        let (actual, out, error) = tercel(&folder, arguments);
        assert!(actual == status && out.is_empty() && error.contains(message), "{arguments}: {actual} {error}");
    }
}

#[test]
fn budgets_are_the_operators_to_set_and_a_client_hears_of_an_agent_that_spends_one() {
    let folder = folder("a.soar", COUNTER);
    let input = lines(&[hello(), add(&["red"]), tick(json!({"red": {}})), tick(json!({"red": {}}))]);
    let told = |flags: &str| {
        let (_, replies, _) = piped(&folder, &format!("serve a.soar --stdio {flags}"), &input);
        [2, 3].map(|line| replies[line]["agents"]["red"].clone())
    };
    for (flag, words) in [("--max-decisions 7", "its 7 decisions"), ("--max-waves 9", "its 9 elaboration waves")] {
        let [red, _] = told(flag);
        assert!(red["notices"][0].as_str().unwrap().contains(words) && red["stopped"].is_null(), "{red}");
    }
    for red in told("--max-matches 3") {
        assert!(red["stopped"].as_str().unwrap().contains("its 3 match attempts"), "{red}");
    }
}

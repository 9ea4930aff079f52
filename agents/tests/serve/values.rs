//! Sensors and commands of every kind, as JSON.

use serde_json::{Value, json};

use crate::client::{add, assert_error, converse, lines, server, tick};

/// Hands back all that it senses, as the parameters of one command.
const ECHO: &str = "sp {echo (state <s> ^superstate nil ^io <io>) (<io> ^input-link.all <all> ^output-link <out>)
    --> (<out> ^echo <e>) (<e> ^all <all> ^:held yes ^private yes)}
    sp {greet (state <s> ^io.input-link.all.foes <foe>) --> (write |+|)}
    sp {jump (state <s> ^io <io>) (<io> ^input-link.jump <how> ^output-link <out>) --> (<out> ^jump <how>)}";

fn echoes(readings: &[Value]) -> Vec<Value> {
    let flag = json!({"Choice": ["yes", "no"]});
    let all = json!({"Object": {
        "count": "Integer", "range": "Float", "word": "Text", "lit": flag, "side": {"Choice": ["left", "right"]},
        "any": {"Either": ["Integer", "Float", "Text"]}, "tags": {"Set": "Text"}, "next": "Same",
        "foes": {"Set": {"Object": {"name": "Text", "range": "Float"}}},
    }});
    let commands = json!({"echo": {"Object": {"all": all}}, "jump": flag});
    let vocabulary = json!({"name": "echo", "sensors": {"all": all, "jump": "Text"}, "commands": commands});
    let mut requests = vec![json!({"type": "hello", "version": 1, "vocabulary": vocabulary}), add(&["red"])];
    requests.extend(readings.iter().map(|reading| tick(json!({"red": reading}))));
    converse(&server("echo.soar", ECHO), &lines(&requests)).split_off(2)
}

#[test]
fn the_vocabulary_gives_each_value_its_form() {
    let sent = json!({"count": 3.0, "range": 2, "word": "é\n", "lit": false, "side": null, "any": 1.5,
        "tags": ["a", "b"], "next": {"lit": "yes", "any": 4}, "foes": [{"name": "imp", "$key": 7}]});
    let expected = json!({"count": 3, "range": 2.0, "word": "é\n", "lit": false, "any": 1.5, "tags": ["a", "b"],
        "next": {"lit": true, "any": 4, "tags": [], "foes": []}, "foes": [{"name": "imp"}]});
    let replies = echoes(&[json!({"all": sent}), json!({"jump": true}), json!({"jump": "high"})]);
    assert_eq!(replies[0]["agents"]["red"]["commands"][0]["parameters"], json!({"all": expected}), "{}", replies[0]);
    assert_eq!(replies[1]["agents"]["red"]["commands"], json!([{"name": "jump", "value": true}]));
    assert!(replies[2]["agents"]["red"]["notices"][0].as_str().unwrap().contains("`jump` is `high`"));
}

#[test]
fn members_keep_their_identity_by_key_name_or_place() {
    let foes = [
        json!([{"name": "imp"}, {"name": "ogre"}]),
        json!([{"name": "ogre", "range": 1}, {"name": "imp"}]),
        json!([{"name": "ogre"}, {"name": "bat"}]),
        json!([{"name": "bat", "$key": 1}, {"name": "bat", "$key": 2}]),
        json!([{"name": "rat", "$key": 2.0}]),
        json!([{"range": 1}]),
        json!([{"range": 2}, {"range": 3}]),
    ];
    let replies = echoes(&foes.map(|foes| json!({"all": {"foes": foes}})));
    let newcomers = replies.iter().map(|reply| reply["agents"]["red"]["wrote"].as_str().map_or(0, str::len));
    assert_eq!(newcomers.collect::<Vec<_>>(), [2, 0, 1, 2, 0, 1, 1]);
}

#[test]
fn a_sensor_that_does_not_fit_is_named() {
    let nested = |depth| (1..depth).fold(json!({}), |inner, _| json!({"next": inner}));
    let tags = |count| json!({"tags": Vec::from_iter((0..count).map(|tag: u32| tag.to_string()))});
    let cases = [
        (
            json!({"cuont": 1}),
            "in what `red` senses, `all.cuont` is not a declared sensor; in its place there are count,",
        ),
        (json!({"count": 1.5}), "`all.count` is 1.5, but should be an integer"),
        (json!({"count": u64::MAX}), "should be an integer"),
        (json!({"count": "1"}), "`all.count` is \"1\", but"),
        (json!({"word": 1}), "should be a string"),
        (json!({"range": [1]}), "`all.range` is a list, but should be a number"),
        (json!({"side": "up"}), "should be one of left, right"),
        (json!({"tags": "a"}), "should be a list"),
        (json!({"tags": [["a"]]}), "`all.tags[0]` is a list"),
        (json!({"foes": [{}, {"range": true}]}), "`all.foes[1].range` is true"),
        (json!({"foes": [{"name": "a"}, {"name": "a"}]}), "`all.foes[1]` has the same `name` as member 0"),
        (json!({"foes": [{"$key": []}]}), "`all.foes[0].$key` is a list"),
        (tags(1001), "has 1001 members, but the limit is 1000"),
        (nested(33), "more than 32 objects deep"),
    ];
    let readings = cases.iter().map(|(all, _)| all.clone()).chain([tags(1000), nested(32)]);
    let replies = echoes(&Vec::from_iter(readings.map(|all| json!({"all": all}))));
    cases.iter().zip(&replies).for_each(|((_, words), reply)| assert_error(reply, "sensor", words));
    let [longest, deepest] = &replies[cases.len()..] else { panic!("each line has one reply") };
    assert_eq!(longest["agents"]["red"]["commands"][0]["parameters"]["all"]["tags"][999], "999");
    assert_eq!(deepest["agents"]["red"]["commands"][0]["name"], "echo");
}

#[test]
fn a_command_that_leads_back_to_itself_is_refused() {
    let rules = "sp {knot (state <s> ^superstate nil ^io.output-link <out>) --> (<out> ^knot <k>) (<k> ^next <k>)}";
    let vocabulary = json!({"name": "rope", "sensors": {}, "commands": {"knot": {"Object": {"next": "Same"}}}});
    let hello = json!({"type": "hello", "version": 1, "vocabulary": vocabulary});
    let replies = converse(&server("knot.soar", rules), &lines(&[hello, add(&["red"]), tick(json!({"red": {}}))]));
    let red = &replies[2]["agents"]["red"];
    assert!(red["commands"] == json!([]) && red["notices"][0].as_str().unwrap().contains("32 levels"), "{red}");
}

//! A Rust struct, JSON and a file of cases mean the same to an agent, and its commands mean the same to all three.

use std::fs;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tercel::{
    Agent, Events, Loader, Roster, Vocabulary, create_log,
    json::JsonRoster,
    log::{Log, Recording},
};
use tercel_tests::knowledge;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Sensors {
    clock: Option<f64>,
    range: Option<f64>,
    count: Option<i64>,
    foes: Vec<Option<Foe>>,
}

#[derive(Serialize, Deserialize)]
struct Foe {
    id: Option<i64>,
    name: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Order {
    Say { what: String },
}

/// Says what type each number has, and greets each new foe. In Soar an integer never equals a float.
const RULES: &str = "
    sp {float (state <s> ^io <io>) (<io> ^input-link.range 3.0 ^output-link <o>) --> (<o> ^say.what float)}
    sp {integer (state <s> ^io <io>) (<io> ^input-link.range 3 ^output-link <o>) --> (<o> ^say.what integer)}
    sp {time (state <s> ^io <io>) (<io> ^input-link.clock 9.0 ^output-link <o>) --> (<o> ^say.what late)}
    sp {foe (state <s> ^io <io>) (<io> ^input-link.foes <foe> ^output-link <o>) --> (<o> ^say.what foe)}
    sp {bad (state <s> ^io <io>) (<io> ^input-link.count 13 ^output-link <o>) --> (<o> ^say.what 13)}";

fn vocabulary() -> Vocabulary {
    Vocabulary::of::<Sensors, Order>("field").unwrap()
}

/// What an agent says in each tick, or the first error or notice.
type Said = Result<Vec<Vec<String>>, String>;

fn through_types(readings: &[Value]) -> Said {
    let mut agent = Agent::new(&knowledge(RULES), 1);
    let mut said = Vec::new();
    for reading in readings {
        let sensors = Sensors::deserialize(reading).unwrap();
        let orders = agent.tick::<Order>(&sensors).map_err(|error| error.to_string())?;
        if let Some(notice) = agent.notices().first() {
            return Err(notice.clone());
        }
        said.push(orders.into_iter().map(|Order::Say { what }| what).collect());
    }
    Ok(said)
}

fn through_json(readings: &[Value]) -> Said {
    let mut roster = JsonRoster::new(vocabulary(), 1);
    roster.add("a", &knowledge(RULES), "", Some(1)).unwrap();
    let mut said = Vec::new();
    for reading in readings {
        roster.sense("a", reading).map_err(|error| error.to_string())?;
        roster.step();
        if let Some((_, notice)) = roster.notices().next() {
            return Err(notice.into());
        }
        let commands = roster.commands("a").unwrap().iter();
        said.push(commands.map(|it| it.value.get("what").unwrap().as_symbol().unwrap().to_string()).collect());
    }
    Ok(said)
}

/// The failure of a case that sees these readings and expects these words, as it is printed.
fn through_a_case(readings: &[Value], expected: &[&[&str]]) -> Option<String> {
    let mut steps = String::new();
    for (reading, words) in readings.iter().zip(expected) {
        let commands: Vec<_> = words.iter().map(|what| format!("say(what: '{what}')")).collect();
        steps += &format!("\n(see: {}, commands: {commands:?}),", reading.to_string().replace("null", "None"));
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cases.ron");
    fs::write(folder.path().join("rules.soar"), RULES).unwrap();
    fs::write(&path, format!("(knowledge: \"rules.soar\", cases: {{\"case\": [{steps}]}})")).unwrap();
    let mut verdicts = Loader::new().game(vocabulary()).test(path).unwrap();
    verdicts.cases.remove(0).failure.map(|failure| failure.to_string())
}

#[track_caller]
fn all_say(readings: &[Value], expected: &[&[&str]]) {
    assert_eq!(through_types(readings).unwrap(), expected);
    assert_eq!(through_json(readings).unwrap(), expected);
    assert_eq!(through_a_case(readings, expected), None);
}

#[track_caller]
fn data_is_refused(reading: &Value, words: &str) {
    let readings = std::slice::from_ref(reading);
    for error in [through_json(readings).unwrap_err(), through_a_case(readings, &[&[]]).unwrap()] {
        assert!(error.contains(words), "{error}");
    }
}

#[track_caller]
fn all_refuse(reading: Value, words: &str) {
    data_is_refused(&reading, words);
    let error = through_types(&[reading]).unwrap_err();
    assert!(error.contains(words), "{error}");
}

#[test]
fn a_number_becomes_what_is_declared() {
    all_say(&[json!({"range": 3}), json!({"range": 3.0})], &[&["float"], &[]]);
    data_is_refused(&json!({"count": 1.5}), "`count` is 1.5, but should be an integer");
}

#[test]
fn the_clock_of_a_case_is_of_its_declared_kind() {
    let mut expected: [&[&str]; 9] = [&[]; 9];
    expected[8] = &["late"];
    assert_eq!(through_a_case(&vec![json!({}); 9], &expected), None);
}

#[test]
fn a_member_is_known_by_its_id_or_else_its_name_or_else_its_place() {
    let foes = [
        json!([{"id": 1, "name": "imp"}, {"id": 2, "name": "imp"}]),
        json!([{"id": 2, "name": "bat"}, {"name": "rat"}]),
        json!([{"name": "rat"}, null]),
        json!([{"id": 1}, {}]),
    ];
    all_say(&foes.map(|foes| json!({"foes": foes})), &[&["foe", "foe"], &["foe"], &[], &["foe", "foe"]]);
}

#[test]
fn two_members_may_not_share_a_key() {
    all_refuse(json!({"foes": [{"name": "imp"}, {}, {"name": "imp"}]}), "`foes[2]` has the same `name` as member 0");
    all_refuse(json!({"foes": [{"id": 7}, {"id": 7, "name": "bat"}]}), "`foes[1]` has the same `id` as member 0");
}

#[test]
fn only_a_set_is_a_list() {
    data_is_refused(&json!({"range": [1, 2]}), "`range` is a list, but should be a number");
    data_is_refused(&json!({"foes": {"id": 1}}), "`foes` is an object, but should be a list");
}

#[test]
fn a_command_of_the_wrong_kind_reaches_no_host() {
    all_refuse(json!({"count": 13}), "gave a bad command: ");
}

#[test]
fn a_case_points_at_the_name_that_is_wrong() {
    let failure = through_a_case(&[json!({}), json!({"foes": [{"id": 1}, {"nmae": "imp"}]})], &[&[], &[]]).unwrap();
    assert!(failure.contains("`foes[1].nmae` is not a declared sensor"), "{failure}");
    assert!(failure.contains("did you mean `name`?") && failure.contains("cases.ron:3:27"), "{failure}");
}

#[test]
fn dropping_a_roster_finishes_its_log() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.log");
    let mut roster = Roster::<()>::new(vocabulary(), 1);
    roster.record(create_log(&path).unwrap(), "field", Recording::default()).unwrap();
    roster.end_tick(&Events::default());
    drop(roster);
    let records = tercel::export::Records::new(Log::new(fs::File::open(path).unwrap()).unwrap());
    assert_eq!(records.last().unwrap().unwrap(), json!({"record": "end", "ticks": 1, "cut_off": false}));
}

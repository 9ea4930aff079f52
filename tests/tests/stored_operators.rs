//! Agents of the built-in operator files, saved in the middle of a behaviour by the first release, go on as they would
//! have there. `stored/README.md` says what each of them was doing.

use std::{collections::BTreeMap, fs::File, path::Path};

use serde::Deserialize;
use tercel::{Agent, Command, Loader, Object, Senses, Snapshot, Status, Stop, Symbol, Until, scenario::Scenario};

/// Ages and weights are sums, which need not be added up in the same order as they were.
const ROUNDING: f64 = 1e-9;

/// A snapshot, and what the agent that it was taken of knew and went on to do.
#[derive(Deserialize)]
struct Stored {
    knowledge: String,
    scenario: String,
    snapshot: Snapshot,
    /// Sorted, as are a tick's lanes and commands.
    lanes: Vec<String>,
    variables: BTreeMap<String, Value>,
    /// Whether each was running.
    timers: BTreeMap<String, bool>,
    /// The records of each memory, goal type and card.
    memories: BTreeMap<String, Vec<BTreeMap<String, Value>>>,
    /// The path and weight of each candidate under `attack`, if the agent learns.
    weights: Vec<(String, f64)>,
    ticks: Vec<Tick>,
}

#[derive(Deserialize)]
struct Tick {
    reading: Fields,
    commands: Vec<String>,
    lanes: Vec<String>,
}

type Fields = Vec<(String, Value)>;

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Value {
    Integer(i64),
    Float(f64),
    Text(String),
    Object(Fields),
    Member { key: u64, fields: Fields },
}

impl Value {
    /// As in an expression, the integer 4 equals the float 4.0.
    fn is(&self, found: Option<Symbol>) -> bool {
        let is_near = |stored: f64, found: f64| (stored - found).abs() < ROUNDING;
        match (self, found) {
            (Self::Text(stored), Some(Symbol::Text(found))) => stored == found,
            (&Self::Integer(stored), Some(Symbol::Integer(found))) => stored == found,
            (&Self::Integer(stored), Some(Symbol::Float(found))) => is_near(stored as f64, found),
            (&Self::Float(stored), Some(Symbol::Integer(found))) => is_near(stored, found as f64),
            (&Self::Float(stored), Some(Symbol::Float(found))) => is_near(stored, found),
            _ => false,
        }
    }
}

fn write(fields: &Fields, senses: &mut Senses) {
    for (attribute, sensed) in fields {
        match sensed {
            Value::Integer(integer) => _ = senses.set(attribute, *integer),
            Value::Float(float) => _ = senses.set(attribute, *float),
            Value::Text(text) => _ = senses.set(attribute, &**text),
            Value::Object(fields) => write(fields, &mut senses.object(attribute)),
            Value::Member { key, fields } => write(fields, &mut senses.member(attribute, *key)),
        }
    }
}

fn restore(file: &str) -> (Agent, Stored) {
    let file = File::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("stored").join(file)).unwrap();
    let stored: Stored = serde_json::from_slice(&zstd::decode_all(file).unwrap()).unwrap();
    let loader = Loader::new().game(Scenario::load(&stored.scenario).unwrap().vocabulary());
    let mut knowledge = loader.load(&stored.knowledge).unwrap().knowledge;
    if stored.knowledge.starts_with("shooter") {
        // It restores under today's shooter too, but that has gained commands which the stored agent never gave.
        Agent::restore(&knowledge, &stored.snapshot).unwrap();
        let blind = format!("(import: {:?}, parameters: {{\"anticipation\": 0}})", stored.knowledge);
        knowledge = loader.text("blind.ron", &blind).unwrap().knowledge;
    }
    (Agent::restore(&knowledge, &stored.snapshot).unwrap(), stored)
}

fn sorted(words: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut words = Vec::from_iter(words);
    words.sort();
    words
}

fn lanes(agent: &Agent) -> Vec<String> {
    sorted(agent.lanes().iter().map(ToString::to_string))
}

/// A command as a call with its parameters sorted. A whole number is spelled alike as an integer and as a float.
fn spelled(command: Command) -> String {
    let parameters = command.parameters().into_iter().flat_map(Object::augmentations);
    let own = parameters.filter(|it| !matches!(it.attribute().as_text(), Some(":held" | "status")));
    let words = own.map(|parameter| match parameter.value() {
        // Adding zero takes the sign off a negative zero.
        Symbol::Float(float) => format!("{}: {}", parameter.attribute(), float + 0.0),
        value => format!("{}: {value}", parameter.attribute()),
    });
    format!("{}({})", command.name(), sorted(words).join(", "))
}

fn assert_remembers(agent: &Agent, stored: &Stored) {
    let (memory, top) = (agent.memory(), agent.stack().next().unwrap().state().identifier());
    let values = |owner, attribute: &str| -> Vec<Symbol> {
        let elements = memory.iter().filter(|it| Symbol::Identifier(it.identifier()) == owner);
        elements.filter(|it| it.attribute() == Symbol::Text(attribute)).map(|it| it.value()).collect()
    };
    let value = |owner, attribute: &str| values(owner, attribute).pop();
    let known = value(Symbol::Identifier(top), "known").expect("the top state has `^known`");

    for (name, expected) in &stored.variables {
        assert!(expected.is(value(known, name)), "`{name}` is {:?}, not {expected:?}", value(known, name));
    }
    for (name, &was_running) in &stored.timers {
        assert_eq!(value(known, name) == Some(Symbol::Text("yes")), was_running, "whether `{name}` is running");
    }
    for (name, expected) in &stored.memories {
        let mut records = values(known, name);
        assert_eq!(records.len(), expected.len(), "the number of records of `{name}`");
        for fields in expected {
            let is_same = |&record: &_| fields.iter().all(|(field, kept)| kept.is(value(record, field)));
            let Some(place) = records.iter().position(is_same) else {
                let elements = memory.iter().filter(|it| records.contains(&Symbol::Identifier(it.identifier())));
                panic!("`{name}` lacks {fields:?} among {:?}", Vec::from_iter(elements.map(ToString::to_string)));
            };
            records.swap_remove(place);
        }
    }
}

fn assert_goes_on(mut agent: Agent, stored: &Stored) {
    assert_eq!(lanes(&agent), stored.lanes, "the lanes on restoring");
    assert_remembers(&agent, stored);
    for (tick, number) in stored.ticks.iter().zip(1..) {
        agent.sense(|senses| write(&tick.reading, senses));
        assert_eq!(agent.step(Until::Settled, &mut ()), Stop::Settled, "tick {number}");
        let mut commands = Vec::new();
        agent.take_commands(|command| {
            commands.push(spelled(command));
            Status::Complete
        });
        assert_eq!(lanes(&agent), tick.lanes, "the lanes in tick {number}");
        assert_eq!(sorted(commands), tick.commands, "the commands in tick {number}");
    }
}

#[test]
fn a_shooter_goes_on_with_its_script_timer_and_variables() {
    let (agent, stored) = restore("shooter-camping-1.zst");
    assert_goes_on(agent, &stored);
}

#[test]
fn a_shooter_sits_out_its_cooldown() {
    let (agent, stored) = restore("shooter-cooling-1.zst");
    assert_goes_on(agent, &stored);
}

#[test]
fn a_townsman_goes_on_with_his_memories_and_wants() {
    let (agent, stored) = restore("town-1.zst");
    assert_goes_on(agent, &stored);
}

#[test]
fn a_veteran_goes_on_with_his_goals() {
    let (agent, stored) = restore("specops-veteran-1.zst");
    assert_goes_on(agent, &stored);
}

#[test]
fn a_learner_goes_on_with_what_it_has_learned() {
    let (agent, stored) = restore("shooter-learner-1.zst");
    assert!(agent.program() != *agent.knowledge().program(), "it has only the knowledge that it was given");

    let choices = agent.choices().into_iter().filter(|choice| choice.under == "attack");
    let candidates = choices.flat_map(|choice| choice.candidates).filter(|it| !it.status.is_unfit());
    let mut found: Vec<_> = candidates.filter_map(|it| Some((it.path, it.weight?))).collect();
    found.sort_by(|(one, _), (other, _)| one.cmp(other));
    let mut expected = stored.weights.clone();
    expected.sort_by(|(one, _), (other, _)| one.cmp(other));
    let is_same =
        |(one, other): (&(String, f64), &(String, f64))| one.0 == other.0 && (one.1 - other.1).abs() < ROUNDING;
    assert!(found.len() == expected.len() && found.iter().zip(&expected).all(is_same), "{found:?} for {expected:?}");

    assert_goes_on(agent, &stored);
}

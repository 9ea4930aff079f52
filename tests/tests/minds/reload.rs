//! Swapping knowledge under a running agent.

use tercel::{Agent, KnowledgeBase, Loader, Status, Until};
use tercel_tests::{knowledge, memory};

const GUARD: &str = r#"(
    variables: {"alarms": 0},
    priority: {
        "chase": (when: "noise", on_start: ["set alarms = alarms + 1", "shout(count: alarms)"], priority: {
            "run": (when: "far", hold: "move(speed: 5)"),
            "search": (hold: "look()"),
        }),
        "idle": (hold: "stand()"),
    },
)"#;

fn guard(old: &str, new: &str) -> KnowledgeBase {
    assert!(GUARD.contains(old));
    Loader::new().text("guard.ron", &GUARD.replace(old, new)).unwrap_or_else(|error| panic!("{error}")).knowledge
}

/// What it does in one tick, and how many decisions that takes.
fn tick(agent: &mut Agent, noise: bool) -> (String, u64) {
    let (before, mut commands) = (agent.decisions(), Vec::new());
    agent.sense(|senses| _ = senses.set("noise", noise).set("far", true).set("tired", true));
    agent.step(Until::Settled, &mut ());
    agent.take_commands(|command| {
        let number = ["count", "speed"].into_iter().find_map(|name| command.get(name));
        commands.push(format!("{}{}", command.name(), number.map(|it| it.to_string()).unwrap_or_default()));
        Status::Complete
    });
    commands.sort();
    (format!("{}: {}", agent.lanes()[0], commands.join(" ")), agent.decisions() - before)
}

fn chasing() -> Agent {
    let mut agent = Agent::new(&guard("", ""), 1).selective();
    assert_eq!(tick(&mut agent, true).0, "chase/run: move5 shout1");
    tick(&mut agent, true);
    agent
}

#[test]
fn a_changed_command_takes_effect_while_its_operators_stay_selected_and_memories_survive() {
    let mut agent = chasing();
    agent.reload(&guard("speed: 5", "speed: 9")).unwrap();
    assert_eq!(tick(&mut agent, true), ("chase/run: move9".into(), 0));
    tick(&mut agent, false);
    assert_eq!(tick(&mut agent, true).0, "chase/run: move9 shout2");
}

#[test]
fn a_new_operator_can_take_over_by_a_sensor_that_nothing_read_before() {
    let mut agent = chasing();
    agent.reload(&guard(r#""run":"#, r#""rest": (when: "tired", hold: "sit()"), "run":"#)).unwrap();
    assert_eq!(tick(&mut agent, true).0, "chase/rest: sit");
}

#[test]
fn a_removed_operator_ends_and_lets_go_of_its_commands() {
    let mut agent = chasing();
    agent.reload(&guard(r#""run": (when: "far", hold: "move(speed: 5)"),"#, "")).unwrap();
    assert_eq!(tick(&mut agent, true).0, "chase/search: look");
}

#[test]
fn a_removed_rule_retracts_what_it_supported_and_not_what_it_remembered() {
    let kept = "sp {kept (state <s> ^superstate nil) --> (<s> ^kept.inner yes)}";
    let mut agent = Agent::new(
        &knowledge(&format!(
            "{kept}
             sp {{belief (state <s> ^superstate nil) --> (<s> ^belief yes)}}
             sp {{memory :o-support (state <s> ^superstate nil) --> (<s> ^memory yes)}}"
        )),
        1,
    );
    agent.step(Until::Settled, &mut ());
    let (mut expected, firings) = (memory(&agent), agent.firings());
    assert_eq!(expected.extract_if(.., |element| element.contains("^belief")).count(), 1);
    agent.reload(&knowledge(kept)).unwrap();
    agent.step(Until::Settled, &mut ());
    assert_eq!((memory(&agent), agent.firings()), (expected, firings));
}

#[test]
fn a_run_that_is_under_way_takes_up_a_new_script_or_a_new_lasts() {
    let errand =
        |text: &str| Loader::new().text("a.ron", &format!("(operators: {{\"errand\": ({text})}})")).unwrap().knowledge;
    let script = r#"script: {"one": (lasts: 1), "two": (hold: "wait()")}"#;
    let (mut agent, mut clock) = (Agent::new(&errand(r#"on_start: "go()""#), 1), 0);
    let mut think = |text: &str, ticks| {
        agent.reload(&errand(text)).unwrap();
        for _ in 0..ticks {
            clock += 1;
            agent.sense(|senses| _ = senses.set("clock", clock));
            agent.step(Until::Settled, &mut ());
        }
        agent.lanes().iter().map(ToString::to_string).collect::<String>()
    };
    assert_eq!(think(r#"on_start: "go()""#, 1), "errand");
    assert_eq!(think(script, 3), "errand/two");
    assert_eq!(think(&script.replace("two", "deux"), 1), "errand/one");
    assert_eq!(think(&script.replace("two", "deux"), 1), "errand/deux");
    assert_eq!(think(&format!("lasts: 2, consider: \"cooldown 9\", {}", script.replace("two", "deux")), 3), "");
}

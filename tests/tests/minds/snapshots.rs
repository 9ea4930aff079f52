//! Saving and restoring agents and populations.

use proptest::prelude::*;
use tercel::{
    Agent, Budget, KnowledgeBase, Loader, Population, PopulationSnapshot, RestoreError, Snapshot, Status, Stop, Until,
};
use tercel_tests::{Transcript, generator::Generated, knowledge, memory, seeded, through_every_format};

fn through_json(agent: &Agent) -> Agent {
    let text = serde_json::to_string(&agent.snapshot()).unwrap();
    Agent::restore(agent.knowledge(), &serde_json::from_str(&text).unwrap()).unwrap()
}

/// Runs one agent straight through, and another that is saved and restored after every call.
pub(crate) fn assert_restores_exactly(knowledge: &KnowledgeBase, waves: u32, calls: usize) {
    let mut budget = Budget::default();
    budget.waves = waves;
    let mut straight = Agent::new(knowledge, 1).with_budget(budget);
    let mut restored = straight.clone();
    for call in 0..calls {
        restored = through_json(&restored);
        let (mut expected, mut found) = (Transcript::default(), Transcript::default());
        let stop = straight.run(1, &mut expected);
        if matches!(stop, Stop::Exhausted(_)) {
            return;
        }
        assert_eq!((restored.run(1, &mut found), found), (stop, expected), "call {call}");
        assert_eq!((memory(&restored), restored.firings()), (memory(&straight), straight.firings()), "call {call}");
    }
    assert_eq!(restored.program(), straight.program());
}

proptest! {
    #![proptest_config(seeded(100))]

    /// With few waves to a call, most snapshots are taken in the middle of a phase.
    #[test]
    fn a_random_program_goes_on_the_same_from_any_moment(seed in 0..1_000_000u64, waves in prop_oneof![1..4u32, Just(1000)]) {
        assert_restores_exactly(&knowledge(&Generated::new(seed).text(0)), waves, 40);
    }

    /// A restored agent matches its chunks afresh, so this also tests adding them to a network in use.
    #[test]
    fn a_random_program_learns_the_same_from_any_moment(seed in 0..1_000_000u64, waves in prop_oneof![1..4u32, Just(1000)]) {
        let mode = ["always", "always; chunk bottom-only on", "always; chunk automatically-create-singletons off"][seed as usize % 3];
        let text = Generated::new(seed).with(&format!("chunk {mode}; rl --set learning on")).text(0);
        assert_restores_exactly(&knowledge(&text), waves, 25);
    }

    #[test]
    fn a_random_program_survives_a_change_to_any_other(seed in 0..1_000_000u64, dropped in 0..10usize, decisions in 0..20u64) {
        let mut generated = Generated::new(seed);
        let mut agent = Agent::new(&knowledge(&generated.text(0)), 1);
        agent.run(decisions, &mut ());
        generated.rules.remove(dropped);
        let mut extra = Generated::new(seed + 1).rules.swap_remove(dropped);
        extra.0 = format!("new-{}", extra.0);
        generated.rules.push(extra);
        let before = memory(&agent);
        agent.reload(&knowledge(&generated.text(0))).unwrap();
        prop_assert!(before.iter().all(|element| memory(&agent).contains(element)));
        let mut twin = through_json(&agent);
        prop_assert_eq!(twin.run(20, &mut ()), agent.run(20, &mut ()));
        prop_assert_eq!(memory(&twin), memory(&agent));
    }
}

const COUNTER: &str = "
    sp {propose (state <s> ^superstate nil) --> (<s> ^operator.name work)}
    sp {start (state <s> ^superstate.operator.name work -^count) --> (<s> ^operator.name start)}
    sp {apply*start (state <s> ^operator.name start) --> (<s> ^count 0)}
    sp {add (state <s> ^count <n>) --> (<s> ^operator <o> +) (<o> ^name add)}
    sp {apply*add (state <s> ^operator.name add ^count <n>) --> (<s> ^count <n> - (+ <n> (rand-int 1000)))}";

#[test]
fn the_generator_and_a_substates_memory_are_restored() {
    assert_restores_exactly(&knowledge(COUNTER), 1000, 12);
    let mut agent = Agent::new(&knowledge(COUNTER), 1);
    agent.run(8, &mut ());
    assert!(through_json(&agent).stack().nth(1).unwrap().state().get("count").unwrap().as_integer() > Some(0));
}

#[test]
fn a_timer_that_is_running_ends_on_time_after_a_restore() {
    let text =
        r#"(timers: "wait", priority: {"idle": (when: "wait"), "arm": (on_start: ["start wait for 5", "beep()"])})"#;
    let knowledge = Loader::new().text("timer.ron", text).unwrap().knowledge;
    let beeps = |is_saved: bool| {
        let (mut agent, mut beeps) = (Agent::new(&knowledge, 1), Vec::new());
        for clock in 1..=12 {
            agent.sense(|senses| _ = senses.set("clock", clock).add("tag", "a").add("tag", f64::NAN));
            agent = if is_saved { through_json(&agent) } else { agent };
            agent.step(Until::Settled, &mut ());
            agent.take_commands(|_| {
                beeps.push(clock);
                Status::Complete
            });
            agent = if is_saved { through_json(&agent) } else { agent };
        }
        (beeps, memory(&agent))
    };
    assert_eq!(beeps(true).0, [1, 6, 11]);
    assert_eq!(beeps(true), beeps(false));
}

#[test]
fn other_knowledge_is_refused_unless_asked_for_but_names_and_layout_do_not_count() {
    let mut agent = Agent::new(&knowledge(COUNTER), 1);
    agent.run(6, &mut ());
    let snapshot = agent.snapshot();
    for changed in [COUNTER.replace("1000", "999"), format!("soar wait-snc on\n{COUNTER}")] {
        assert_eq!(Agent::restore(&knowledge(&changed), &snapshot).unwrap_err(), RestoreError::OtherKnowledge);
        assert_eq!(memory(&Agent::restore_under(&knowledge(&changed), &snapshot).unwrap()), memory(&agent));
    }
    let respelled = format!("# A comment.\n{}", COUNTER.replace("apply*add", "increase").replace("<n>", "<number>"));
    assert!(Agent::restore(&knowledge(&respelled), &snapshot).is_ok());
}

#[test]
fn a_changed_or_newer_snapshot_is_refused() {
    let knowledge = knowledge(COUNTER);
    let mut agent = Agent::new(&knowledge, 1);
    agent.run(6, &mut ());
    let text = serde_json::to_string(&agent.snapshot()).unwrap();
    let edited: Snapshot = serde_json::from_str(&text.replace("\"decisions\":6", "\"decisions\":7")).unwrap();
    assert_eq!(
        Agent::restore(&knowledge, &edited).unwrap_err().to_string(),
        "the snapshot is damaged: its checksum is wrong"
    );
    let newer = serde_json::from_str::<Snapshot>(&text.replace("tercel-agent-2", "tercel-agent-9")).unwrap_err();
    assert!(newer.to_string().contains("`tercel-agent-9`, expected one of `tercel-agent-1`"), "{newer}");
}

#[test]
fn an_agent_that_has_stopped_stays_stopped_and_keeps_its_memory() {
    for text in [
        "sp {stop (state <s> ^superstate nil) --> (<s> ^last words) (halt)}",
        "sp {start (state <s> ^superstate nil) --> (<s> ^n 1 2 3 4 5 6 7 8)}
         sp {grow (state <s> ^n <a> ^n <b> ^n <c>) --> (<s> ^n (+ <a> (* <b> <c>)))}",
    ] {
        let mut budget = Budget::default();
        budget.memory = 1 << 18;
        let mut agent = Agent::new(&knowledge(text), 1).with_budget(budget);
        let stop = agent.run(5, &mut ());
        let mut restored = through_json(&agent);
        assert!(stop.is_final());
        assert_eq!((restored.run(5, &mut ()), memory(&restored)), (stop, memory(&agent)));
    }
}

#[test]
fn a_population_keeps_its_order_its_names_and_its_data() {
    let bases = [knowledge(COUNTER), knowledge(&COUNTER.replace("1000", "5"))];
    let mut population = Population::default();
    let ids: Vec<_> = (0..5).map(|seed| population.insert(Agent::new(&bases[seed % 2], seed as u64), seed)).collect();
    population.remove(ids[1]);
    let think = |population: &mut Population<usize>| {
        population.for_each(|agent, _| _ = agent.run(7, &mut ()));
        population.iter().map(|(agent, &data)| (data, memory(agent))).collect::<Vec<_>>()
    };
    think(&mut population);
    let text = serde_json::to_string(&population.snapshot()).unwrap();
    let saved = || serde_json::from_str::<PopulationSnapshot<usize>>(&text).unwrap();
    let mut restored = Population::restore(&bases, saved()).unwrap();
    assert_eq!(think(&mut restored), think(&mut population));
    assert_eq!(
        ids.iter().map(|&id| restored.get(id).map(|(_, &data)| data)).collect::<Vec<_>>(),
        [Some(0), None, Some(2), Some(3), Some(4)]
    );
    assert_eq!(Population::restore(&bases[..1], saved()).err(), Some(RestoreError::OtherKnowledge));
}

#[test]
fn snapshots_go_through_every_kind_of_format() {
    let texts = (0..24)
        .map(|seed| Generated::new(seed).with(["", "chunk always; rl --set learning on"][seed as usize % 2]).text(0));
    let runaway = knowledge("soar max-goal-depth 3\nsp {idle (state <s> ^superstate nil) --> (<s> ^idle yes)}");
    let planner = Loader::new().load("planner").unwrap().knowledge;
    let bases: Vec<_> = texts.map(|text| knowledge(&text)).chain([planner, runaway]).collect();
    let mut population = Population::default();
    for base in &bases {
        let mut agent = Agent::new(base, 1);
        agent.run(12, &mut ());
        assert_eq!(through_every_format(&agent.snapshot()), agent.snapshot());
        population.insert(agent, String::from("data"));
    }
    assert!(population.iter().any(|(agent, _)| agent.rules().iter().any(|rule| rule.learned)));
    assert!(population.iter().any(|(agent, _)| agent.end().is_some()));
    let restored = Population::restore(&bases, through_every_format(&population.snapshot())).unwrap();
    let contents =
        |it: &Population<String>| it.iter().map(|(agent, data)| (memory(agent), data.clone())).collect::<Vec<_>>();
    assert_eq!(contents(&restored), contents(&population));
}

#[test]
fn a_stored_snapshot_of_an_agent_with_operators_restores() {
    let stored: Snapshot = serde_json::from_str(include_str!("../../stored/agent-3.json")).unwrap();
    let knowledge = Loader::new().load("guard").unwrap().knowledge;
    let mut guard = Agent::restore(&knowledge, &through_every_format(&stored)).unwrap();
    assert_eq!(guard.lanes()[0].to_string(), "ring-alarm/go");
    assert_eq!(guard.input_link().object("intruder").unwrap().get("name"), Some("thief".into()));
    // Nothing provokes him any longer, so only the stored run can take him on to the next step.
    guard.sense(|senses| _ = senses.set("clock", 2.0).set("at-alarm", true).set("alarm-ringing", false));
    guard.step(Until::Settled, &mut ());
    assert_eq!(guard.lanes()[0].to_string(), "ring-alarm/pull");
}

/// What users have stored must go on opening, and keeps its checksum when it is stored again.
#[test]
fn a_stored_snapshot_of_each_version_restores() {
    for text in [include_str!("../../stored/agent-1.json"), include_str!("../../stored/agent-2.json")] {
        let mut agent = Agent::new(&knowledge(COUNTER), 1);
        agent.run(8, &mut ());
        let stored: Snapshot = through_every_format(&serde_json::from_str(text).unwrap());
        let mut restored = Agent::restore(agent.knowledge(), &stored).unwrap();
        assert_eq!((restored.run(5, &mut ()), memory(&restored)), (agent.run(5, &mut ()), memory(&agent)));
        let edited = serde_json::from_str(&text.replace("\"decisions\":8", "\"decisions\":7")).unwrap();
        assert!(matches!(Agent::restore(agent.knowledge(), &edited), Err(RestoreError::Damaged(_))));
    }
}

#[test]
fn an_unlimited_budget_is_stored_so_that_a_32_bit_processor_can_read_it() {
    let mut budget = tercel::Budget::default();
    budget.memory = usize::MAX;
    for name in ["guard", "hunter"] {
        let agent = Agent::new(&tercel::Loader::new().load(name).unwrap().knowledge, 1).with_budget(budget);
        let text = serde_json::to_string(&agent.snapshot()).unwrap();
        assert!(text.contains(&format!(r#""memory":{},"#, u32::MAX)), "{text}");
    }
}

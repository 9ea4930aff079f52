//! Semantic and episodic memory, and forgetting. `tests/soar/memories.py` compares their answers with Soar's.

use std::{fs, io::Cursor};

use tercel::{
    Agent, Budget, Database, Loader, Observer, Population, Retrieval, Snapshot, Stop, Until,
    log::{About, Log, Recorder, Recording, Replay},
};
use tercel_tests::{Transcript, fuzzing::samples::REMEMBERING, knowledge, memory, run, through_every_format};

use crate::{operators::save_each_example, snapshots::assert_restores_exactly};

/// Takes one step a decision, and has `^step` while it does.
const STEPS: &str = "
    sp {start (state <s> ^superstate nil -^step) --> (<s> ^operator <o> +) (<o> ^name start)}
    sp {apply*start (state <s> ^operator.name start) --> (<s> ^step 1)}
    sp {step (state <s> ^superstate nil ^step <n>) --> (<s> ^operator <o> +) (<o> ^n <n>)}
    sp {apply*step (state <s> ^operator.n <n>) --> (<s> ^step <n> - ^step (+ <n> 1))}";

const VARIANTS: [&str; 5] = [
    "",
    "smem --set activation-mode base-level; smem --set base-update-policy incremental; epmem --set phase selection",
    "smem --set activation-mode base-level; smem --set spreading on; smem --set spreading-edge-updating on
     wma --set decay-thresh 0.6; wma --set forgetting on; wma --set activation on; epmem --set balance 0.5",
    "chunk always; chunk add-ltm-links on; rl --set apoptosis chunks; rl --set apoptosis-thresh 0.5",
    "rl --set learning on; rl --set learning-policy off-policy-gq-lambda; rl --set eligibility-trace-decay-rate 0.5",
];

#[derive(Default)]
struct Retrievals(Vec<String>);

impl Observer for Retrievals {
    fn wants_retrievals(&self) -> bool {
        true
    }

    fn retrieved(&mut self, retrieval: &Retrieval) {
        self.0.push(retrieval.to_string());
    }
}

/// What the memories answer when each command stands for one step.
fn answers(settings: &str, link: &str, commands: &[&str]) -> Vec<String> {
    let rules = commands.iter().zip(1..).map(|(command, step)| {
        format!("sp {{ask*{step} (state <s> ^step {step} ^{link}.command <c>) --> (<c> {command})}}\n")
    });
    let text = format!("{link} --enable\n{settings}\n{STEPS}\n{}", rules.collect::<String>());
    let mut retrievals = Retrievals::default();
    Agent::new(&knowledge(&text), 1).run(commands.len() as u64 + 2, &mut retrievals);
    retrievals.0.iter().map(|it| it.split_once("` gave ").unwrap().1.to_owned()).collect()
}

#[test]
fn the_manuals_birds_eat_worms_and_say_why() {
    let folder = save_each_example("memories", |_| {});
    let birds = knowledge(&fs::read_to_string(folder.path().join("birds.soar")).unwrap());
    let (mut transcript, mut retrievals) = (Transcript::default(), Retrievals::default());
    assert_eq!(Agent::new(&birds, 1).run(5, &mut transcript), Stop::Halted);
    assert_eq!(transcript.output, "A robin eats a worm\n");
    Agent::new(&birds, 1).run(5, &mut retrievals);
    assert!(
        include_str!("../../../docs/memories.md").replace("\r\n", "\n").contains(&retrievals.0[0]),
        "{:?}",
        retrievals.0
    );
}

#[test]
fn a_query_finds_the_most_active_match_and_names_its_rival() {
    let store = "smem --add {(@1 ^kind bird ^size 3) (@2 ^kind bird ^size 9) (@3 ^kind fish ^size 5)}";
    let commands = ["^query.size 3", "^query.kind bird", "^query.kind bird ^math-query.size.max 0", "^query.kind cat"];
    let expected = [
        "@1 (^kind bird ^size 3): it is the only match",
        "@1 (^kind bird ^size 3): its recency is 1, against none for @2, the next match",
        "@2 (^kind bird ^size 9): it has the extreme number; @1 is next",
        "nothing: no concept matches the cue",
    ];
    assert_eq!(answers(store, "smem", &commands), expected);
}

/// Soar gives @1 here: it keeps the number of a concept that it has rejected.
#[test]
fn an_extreme_is_taken_among_the_matches_only() {
    let store = "smem --add {(@2 ^size 9 ^kind a) (@1 ^size 2 ^kind a) (@3 ^size 9) (@4 ^kind a) (@5 ^kind a)}";
    assert!(answers(store, "smem", &["^query.kind a ^math-query.size.max 0"])[0].starts_with("@2 "));
}

#[test]
fn episodes_are_found_by_cue_and_by_time() {
    let commands =
        ["^retrieve 9", "^query.step 1", "^next <n>", "^query.step 2 ^prohibit 2", "^query.superstate nil ^before 3"];
    let expected = [
        "nothing: that is none of the episodes, which are 1 to 1",
        "episode 1: it is the latest that has the whole cue",
        "episode 2: it was asked for by its time",
        "episode 1: it is the latest with the best score, 0 of 1",
        "episode 2: it is the latest that has the whole cue",
    ];
    assert_eq!(answers("", "epmem", &commands), expected);
}

#[test]
fn an_agent_that_remembers_goes_on_the_same_from_any_moment() {
    for (variant, waves) in VARIANTS.into_iter().flat_map(|variant| [(variant, 1), (variant, 1000)]) {
        assert_restores_exactly(
            &knowledge(&format!("{variant}\n{REMEMBERING}")),
            waves,
            if waves == 1 { 300 } else { 80 },
        );
    }
}

#[test]
fn each_variant_of_the_remembering_program_shows_its_feature() {
    let outputs = VARIANTS.map(|variant| run(&format!("{variant}\n{REMEMBERING}"), 200));
    assert!(outputs.iter().all(|(_, transcript, stop)| transcript.warnings.is_empty() && *stop == Stop::Decided));
    let (plain, transcript, _) = &outputs[0];
    assert!(plain.concepts().len() > 10 && plain.episodes().times() == (1..200));
    assert!(transcript.output.contains("concept") && transcript.output.contains("episode"));
    assert!(memory(&outputs[2].0).len() < memory(plain).len());
    assert!(outputs[3].0.forgotten_chunks().count() > 0);
    assert_ne!(outputs[4].0.program().rules, plain.program().rules);
}

#[test]
fn memories_are_the_same_in_a_crowd_and_in_a_replay() {
    let knowledge = knowledge(&format!("{}\n{REMEMBERING}", VARIANTS[2]));
    let (mut alone, mut crowd, mut bytes) = (Agent::new(&knowledge, 1), Population::default(), Vec::new());
    let members = Vec::from_iter((0..40).map(|_| crowd.insert(Agent::new(&knowledge, 1), ())));
    let mut settings = Recording::default();
    settings.ticks_per_snapshot = 8;
    let mut recorder = Recorder::new(&mut bytes, &About::new("test"), settings).unwrap();
    recorder.enrol(&mut alone, "alone", "remembering").unwrap();
    for _ in 0..30 {
        alone.step(Until::Output, &mut ());
        recorder.end_tick([&mut alone]).unwrap();
        crowd.for_each(|agent, ()| _ = agent.step(Until::Output, &mut ()));
    }
    recorder.finish().unwrap();
    assert_eq!(memory(crowd.get(members[39]).unwrap().0), memory(&alone));
    let mut replay = Replay::new(Log::new(Cursor::new(&bytes[..])).unwrap());
    replay.seek(29).unwrap();
    while replay.next_tick().unwrap().is_some() {}
    let replayed = replay.players().next().unwrap().agent();
    assert_eq!(
        (memory(replayed), replayed.concepts(), replayed.episodes()),
        (memory(&alone), alone.concepts(), alone.episodes())
    );
}

#[test]
fn a_stored_snapshot_with_memories_goes_on() {
    let knowledge = knowledge(&format!("{}\n{REMEMBERING}", VARIANTS[2]));
    let mut straight = Agent::new(&knowledge, 1);
    straight.run(25, &mut ());
    let stored: Snapshot = serde_json::from_str(include_str!("../../stored/agent-5.json")).unwrap();
    let snapshots = [through_every_format(&straight.snapshot()), stored];
    straight.run(25, &mut ());
    for snapshot in snapshots {
        let mut restored = Agent::restore(&knowledge, &snapshot).unwrap();
        restored.run(25, &mut ());
        assert_eq!((memory(&restored), restored.episodes()), (memory(&straight), straight.episodes()));
    }
}

#[test]
fn agents_share_the_programs_concepts_and_not_what_they_store() {
    let concepts: String = (1..=5000).map(|number| format!("(@{number} ^number {number})")).collect();
    let rules = "sp {ask (state <s> ^step 1 ^smem.command <c>) --> (<c> ^query.number 7)}
        sp {keep (state <s> ^operator.n 1 ^smem.result.retrieved <r>) --> (<s> ^kept <r>) (<r> ^seen yes)}
        sp {store (state <s> ^step 2 ^kept <r> ^smem.command <c>) --> (<c> ^store <r>)}";
    let knowledge = knowledge(&format!("smem --enable; smem --add {{{concepts}}}\n{STEPS}\n{rules}"));
    let mut agent = Agent::new(&knowledge, 1);
    agent.run(5, &mut ());
    assert_eq!(agent.concepts().spell(7), "(@7 ^number 7 ^seen yes)");
    assert_eq!(Agent::new(&knowledge, 1).concepts().spell(7), "(@7 ^number 7)");
    assert!(agent.footprint() < 30_000, "{}", agent.footprint());
}

#[test]
fn a_reload_keeps_what_was_stored_and_renumbers_it_if_it_must() {
    let text = format!("{STEPS}\nsp {{store (state <s> ^step 1 ^smem.command <c>) --> (<c> ^store.name mine)}}");
    let mut agent = Agent::new(&knowledge(&format!("smem --enable\n{text}")), 1);
    agent.run(3, &mut ());
    agent.reload(&knowledge(&format!("smem --enable; smem --add {{(@1 ^name given)}}\n{text}"))).unwrap();
    assert_eq!([1, 2].map(|it| agent.concepts().spell(it)), ["(@1 ^name given)", "(@2 ^name mine)"]);
}

#[test]
fn old_episodes_are_forgotten_before_the_budget_is_spent_but_stored_concepts_spend_it() {
    let mut budget = Budget::default();
    budget.memory = 400_000;
    let recalling = format!("epmem --enable\n{STEPS}\nsp {{ask (state <s> ^step 0 ^epmem <e>) --> (halt)}}");
    let (mut agent, mut transcript) =
        (Agent::new(&knowledge(&recalling), 1).with_budget(budget), Transcript::default());
    assert_eq!(agent.run(20_000, &mut transcript), Stop::Decided);
    assert!(agent.episodes().times().start > 10_000 && transcript.warnings[0].contains("older half are forgotten"));
    let storing = "sp {store (state <s> ^step <n> ^smem.command <c>) --> (<c> ^store.number <n>)}";
    let mut agent = Agent::new(&knowledge(&format!("smem --enable\n{STEPS}\n{storing}")), 1).with_budget(budget);
    assert!(matches!(agent.run(20_000, &mut ()), Stop::Exhausted(_)));
}

#[test]
fn a_database_file_gives_back_both_memories_and_a_damaged_one_is_an_error() {
    let (agent, ..) = run(REMEMBERING, 60);
    let bytes = Database::of(&agent).to_bytes().unwrap();
    let loader = Loader::new().database(Database::from_bytes(&bytes).unwrap());
    let read = loader.text("empty.soar", "").unwrap().knowledge;
    let (concepts, episodes) = (&read.program().concepts, &read.program().episodes);
    assert_eq!((concepts.len(), episodes.times()), (agent.concepts().len(), agent.episodes().times()));
    assert!(concepts.identifiers().into_iter().all(|it| concepts.spell(it) == agent.concepts().spell(it)));
    let length = |text: String| text.split_whitespace().count();
    assert!(episodes.times().all(|time| length(episodes.spell(time)) == length(agent.episodes().spell(time))));
    for damaged in [&bytes[..bytes.len() / 2], b"not a database"] {
        assert!(Database::from_bytes(damaged).is_err());
    }
}

#[test]
fn a_memory_that_is_left_off_answers_nothing_and_loading_says_so() {
    let text = "smem --add {(<a> ^x 1)}
        sp {ask (state <s> ^superstate nil ^smem.command <c>) --> (<c> ^query.x 1)}
        sp {tell (state <s> ^smem.result.success) --> (halt)}";
    assert_eq!(run(text, 3).2, Stop::Decided);
    assert!(Loader::new().text("a.soar", text).unwrap().warnings[0].message.contains("`smem --enable` missing"));
    assert_eq!(run(&format!("{text}; smem --enable"), 3).2, Stop::Halted);
}

/// Soar gives these numbers.
#[test]
fn a_rule_can_stop_and_start_the_recording() {
    let rules = "sp {off (state <s> ^step 2) --> (cmd epmem --set trigger none)}
        sp {on (state <s> ^step 5) --> (cmd epmem --set trigger dc)}
        sp {tell (state <s> ^operator.n << 4 7 >> ^epmem.present-id <next>) -(<s> ^told) --> (write <next> | |)}";
    assert_eq!(run(&format!("epmem --enable\n{STEPS}\n{rules}"), 9).1.output, "2 5 ");
}

#[test]
fn a_command_gives_its_value_and_one_that_is_lacking_fails_as_it_fires() {
    let text = "smem --enable; smem --add {(<a> ^x 1) (<b> ^x 2)}
        sp {count (state <s> ^superstate nil ^smem <m>) --> (write (cmd smem --stats nodes) | | (cmd |stats -d|))}
        sp {excise (state <s> ^superstate nil) --> (cmd excise count)}";
    let (_, transcript, _) = run(text, 1);
    assert_eq!(transcript.output, "2 0");
    assert!(transcript.warnings[0].contains("`excise count` is not a command that a rule can give"));
}

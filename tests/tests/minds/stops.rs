//! An agent that has stopped says so, and a reload revives it.

use std::{fs::File, io::Cursor};

use serde_json::json;
use tercel::{
    Agent, Budget, Events, Kind, KnowledgeBase, Loader, Resource, Roster, Status, Stop, Until, Vocabulary,
    json::JsonRoster,
    log::{Log, Recording, Replay},
    report::{EventHistory, Results},
    scenario::Scenario,
};
use tercel_tests::knowledge;

const WALKER: &str = r#"(operators: {"walk": (when: "x < 5", hold: "walk()")})"#;
const RUNAWAY: &str = "sp {start (state <s> ^superstate nil) --> (<s> ^cell <c> ^operator.name walk)}
    sp {split (state <s> ^cell <c>) --> (<s> ^cell <a> <b>)}";

fn corridor() -> Vocabulary {
    Vocabulary::new("corridor").sensors([("x", Kind::Integer)]).commands([("walk", Kind::object([]))])
}

fn walker() -> KnowledgeBase {
    Loader::new().game(corridor()).text("walker.ron", WALKER).unwrap().knowledge
}

fn budget(memory: usize) -> Budget {
    let mut budget = Budget::default();
    budget.memory = memory;
    budget
}

/// The tick's notices. Each player's state counts its commands.
fn tick(roster: &mut Roster<u32>) -> Vec<String> {
    roster.think(|commands, turn| {
        turn.sense(|senses| _ = senses.set("x", 0));
        turn.act(|_| {
            *commands += 1;
            Status::Complete
        });
    });
    roster.end_tick(&Events::default());
    roster.notices().iter().map(|notice| notice.text.clone()).collect()
}

#[test]
fn a_stop_is_told_once_and_a_reload_revives_the_agent_also_in_its_log() {
    let (mut roster, log) =
        (Roster::new(corridor(), 1).with_budget(budget(1 << 18)), tempfile::NamedTempFile::new().unwrap());
    roster.record(File::create(log.path()).unwrap(), "", Recording::default()).unwrap();
    roster.join("a", &knowledge(RUNAWAY), "", 0).unwrap();
    for first in [1, 3] {
        assert!(
            matches!(&tick(&mut roster)[..], [notice] if notice.starts_with("stopped: it outgrew its 262144 bytes"))
        );
        assert!(tick(&mut roster).is_empty());
        assert_eq!(roster.stopped(0).unwrap().tick, first);
        let why = roster.get(0).unwrap().0.why("walk");
        assert!(why[0].text.starts_with("the agent thinks no more, since it stopped: it outgrew"), "{}", why[0]);
        // Not through the roster, which must notice all the same.
        roster.get_mut(0).unwrap().0.reload(&knowledge(RUNAWAY)).unwrap();
        assert_eq!(roster.stopped(0), None);
    }
    tick(&mut roster);
    roster.reload(0, &walker()).unwrap();
    assert!(tick(&mut roster).is_empty());
    assert_eq!((roster.stopped(0), *roster.get(0).unwrap().1), (None, 1));
    roster.finish_recording().unwrap();

    let written = std::fs::read(log.path()).unwrap();
    for bytes in [&written[..], include_bytes!("../../stored/revival-2.log")] {
        let mut replay = Replay::new(Log::new(Cursor::new(bytes)).unwrap());
        while replay.next_tick().unwrap().is_some() {}
        assert_eq!(replay.players().next().unwrap().agent().lanes()[0].to_string(), "walk");
    }
}

#[test]
fn a_stop_outside_a_step_is_told_too() {
    let mut roster = Roster::new(corridor(), 1).with_budget(budget(1 << 16));
    let walker = knowledge("sp {walk (state <s> ^io.input-link.x < 5) --> (<s> ^operator.name walk)}");
    roster.join("a", &walker, "", 0).unwrap();
    let agent = roster.get_mut(0).unwrap().0;
    (0..2).for_each(|_| agent.sense(|senses| (0..2000).for_each(|x| _ = senses.add("x", x))));
    let restored = Agent::restore(&walker, &agent.snapshot()).unwrap();
    roster.join_as("b", restored, "", 0).unwrap();
    let notices = tick(&mut roster);
    assert!(notices.len() == 2 && notices.iter().all(|it| it.starts_with("stopped: it outgrew")), "{notices:?}");
}

#[test]
fn a_revived_agent_keeps_what_it_has_learned_and_senses_its_last_reading() {
    let text = "chunk always
        sp {propose (state <s> ^superstate nil -^done) --> (<s> ^operator.name work)}
        sp {work (state <s> ^superstate <t>) (<t> ^operator.name work) --> (<t> ^done yes)}
        sp {stop (state <s> ^done) --> (halt)}";
    let mut roster = JsonRoster::new(corridor(), 1);
    roster.add("a", &knowledge(text), "", None).unwrap();
    roster.sense("a", &json!({"x": 1})).unwrap();
    roster.step();
    assert_eq!(roster.stopped("a").unwrap().unwrap(), "halted");
    assert!(roster.why("a", None).unwrap()[0].text.ends_with("since it halted"));
    let snapshot = roster.agent("a").unwrap().snapshot();
    assert_eq!(Agent::restore_under(&knowledge(text), &snapshot).unwrap().end(), Some(&Stop::Halted));

    let mended =
        knowledge(&text.replace(
            "^done) --> (halt)",
            "^done ^io <io>) (<io> ^input-link.x 1 ^output-link <o>) --> (<o> ^walk <w>)",
        ));
    assert_eq!(Agent::restore_under(&mended, &snapshot).unwrap().end(), None);
    roster.reload("a", &mended).unwrap();
    let before = roster.agent("a").unwrap().decisions();
    roster.step();
    assert_eq!((roster.stopped("a").unwrap(), roster.commands("a").unwrap().len()), (None, 1));
    assert_eq!(roster.agent("a").unwrap().decisions(), before + 1, "its chunk spares it the substate");
}

#[test]
fn a_report_names_a_stop_and_counts_the_notices_past_the_eighth() {
    let faults: String = (0..20)
        .map(|number| format!("sp {{r{number} (state <s> ^superstate nil) --> (<s> ^a{number} (/ 1 0))}}\n"))
        .collect();
    let players = [
        knowledge(RUNAWAY),
        knowledge(&format!("soar wait-snc on\n{faults}")),
        knowledge("sp {h (state <s> ^type) --> (halt)}"),
    ];
    let (mut session, mut history) =
        (Scenario::load("eaters").unwrap().start(&players, 1).unwrap(), EventHistory::default());
    session.tick();
    history.record(&session);
    let report = json!(Results::new("eaters", 1, 0.0, &session, &[], &history));
    let [runaway, faulty, halter] = [0, 1, 2].map(|player| &report["agents"][player]);
    assert_eq!((&runaway["stopped"]["tick"], &runaway["stopped"]["halted"]), (&json!(1), &json!(false)));
    assert_eq!(halter["stopped"], json!({"tick": 1, "reason": "halted", "halted": true}));
    assert_eq!((&faulty["stopped"], &faulty["notices_omitted"]), (&json!(null), &json!(12)));
    let told: Vec<_> = session.notices().iter().filter(|it| it.player == 1).map(|it| &*it.text).collect();
    assert_eq!(
        told[8..],
        ["has had troubles beyond its first 8: 1 so far", "has had troubles beyond its first 8: 10 so far"]
    );
}

#[test]
fn a_learners_copy_of_its_knowledge_counts_against_its_memory() {
    let idle: String =
        (0..2000).map(|number| format!("sp {{idle{number} (state <s> ^a{number} <x>) --> (<s> ^b <x>)}}\n")).collect();
    let learner = |mode: &str, memory| {
        let text = format!(
            "chunk {mode}\n{idle}
            sp {{propose (state <s> ^superstate nil -^done) --> (<s> ^operator.name work)}}
            sp {{work (state <s> ^superstate <t>) (<t> ^operator.name work) --> (<t> ^done yes)}}"
        );
        let mut agent = Agent::new(&knowledge(&text), 1).with_budget(budget(memory));
        agent.step(Until::Settled, &mut ());
        agent
    };
    let (sharing, copying) = (learner("never", 1 << 17), learner("always", 1 << 22));
    assert!(sharing.end().or(copying.end()).is_none() && copying.footprint() > sharing.footprint() + 2000 * 150);
    assert!(copying.footprint() < sharing.footprint() + 2000 * 400, "it shares the network and the rules' parts");
    let restored = Agent::restore(copying.knowledge(), &copying.snapshot()).unwrap();
    assert!(restored.footprint() > 2000 * 150);
    let stopped = learner("always", 1 << 17);
    assert!(
        matches!(stopped.end(), Some(Stop::Exhausted(it)) if (it.resource, it.limit) == (Resource::Memory, 1 << 17))
    );
    assert_eq!(stopped.rules().len(), sharing.rules().len(), "it took no copy");
}

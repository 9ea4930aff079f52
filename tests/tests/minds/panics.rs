//! An action that is dropped, or a host that panics, leaves nothing behind for this agent or the next.

use std::{
    io::Cursor,
    panic::{AssertUnwindSafe, catch_unwind},
};

use tercel::{
    Agent, HostFunctions, KnowledgeBase, Loader, Population, Status, Stop, Symbol, Until,
    log::{About, Log, Recorder, Recording, Replay},
    program::Constant,
};
use tercel_tests::{Transcript, knowledge, memory};

const ECHO: &str = "sp {echo (state <s> ^superstate nil ^io <io>) (<io> ^input-link.clock <c> ^output-link <out>)
    --> (<out> ^say <first> ^say <second>) (<first> ^at <c>) (<second> ^at (+ <c> 1))}";

/// Its function panics when the clock is 2, in the middle of an action that has copied and made objects.
fn fragile() -> KnowledgeBase {
    let half = |arguments: &[Symbol]| {
        assert_ne!(arguments[1], Symbol::Integer(2));
        Ok(Some(Constant::Integer(1)))
    };
    let rule = "sp {call (state <s> ^superstate nil ^io.input-link <in>) (<in> ^clock <c>)
        --> (<s> ^made <new>) (<new> ^n (+ 1 (half (deep-copy <in>) <c>)))}";
    Loader::new().functions(HostFunctions::default().with("half", half)).text("fragile.soar", rule).unwrap().knowledge
}

/// Returns whether the step panicked.
fn turn(agent: &mut Agent, clock: i64) -> bool {
    agent.sense(|senses| _ = senses.set("clock", clock).object("thing").set("size", 3));
    catch_unwind(AssertUnwindSafe(|| agent.step(Until::Settled, &mut ()))).is_err()
}

#[test]
fn the_copies_of_a_dropped_action_go_with_it() {
    let dropped = [
        "(<s> ^n (+ (deep-copy <in>) 1))",
        "(<s> ^(deep-copy <in>) (/ 1 0))",
        "(<s> ^operator (deep-copy <in>) :rank high)",
    ];
    for action in dropped {
        let program = |action| {
            let rule = format!(
                "sp {{copy (state <s> ^superstate nil ^io.input-link <in>) (<in> ^clock) --> {action} (<s> ^after yes)}}"
            );
            let (mut agent, mut transcript) = (Agent::new(&knowledge(&rule), 1), Transcript::default());
            agent.sense(|senses| _ = senses.set("clock", 1));
            agent.step(Until::Settled, &mut transcript);
            (agent.memory().iter().map(ToString::to_string).collect::<Vec<_>>(), transcript.warnings.len())
        };
        // This is dropped before it copies anything.
        assert_eq!(program(action), program("(<s> ^n (deep-copy (/ 1 0)))"), "{action}");
    }
}

#[test]
fn neighbours_in_a_population_are_untouched_by_dropped_copies_and_caught_panics() {
    let copier = "sp {copy (state <s> ^superstate nil ^io.input-link <in>) (<in> ^clock <c>) --> (<s> ^n (+ (deep-copy <in>) 1))}";
    let (troubled, echo) = ([knowledge(copier), fragile()], knowledge(ECHO));
    for count in [30, 600] {
        let (mut population, mut alone) = (Population::default(), Agent::new(&echo, 1));
        for number in 0..count {
            population.insert(Agent::new(if number % 2 == 0 { &troubled[number / 2 % 2] } else { &echo }, 1), 0);
        }
        for clock in 1..=4 {
            population.for_each(|agent, panics| *panics += i32::from(turn(agent, clock)));
            turn(&mut alone, clock);
        }
        for (agent, &panics) in population.iter() {
            let is_fragile = agent.knowledge().is(&troubled[1]);
            assert_eq!((panics, agent.end()), (is_fragile.into(), is_fragile.then_some(&Stop::Panicked)));
            assert!(!agent.knowledge().is(&echo) || memory(agent) == memory(&alone));
        }
    }
}

#[test]
fn a_log_replays_past_a_panic_in_any_of_the_hosts_code() {
    let (mut bytes, mut agents) = (Vec::new(), [Agent::new(&fragile(), 1), Agent::new(&knowledge(ECHO), 1)]);
    let mut recorder = Recorder::new(&mut bytes, &About::default(), Recording::default()).unwrap();
    agents.iter_mut().zip(["fragile", "echo"]).for_each(|(agent, name)| recorder.enrol(agent, name, name).unwrap());
    for clock in 1..=4 {
        let [caller, echo] = &mut agents;
        if clock == 4 {
            caller.reload(&fragile()).unwrap();
        }
        assert_eq!(turn(caller, clock), clock == 2);

        let half_sensed = || echo.sense(|senses| panic!("{}", senses.set("clock", clock).reads("thing")));
        assert!(catch_unwind(AssertUnwindSafe(half_sensed)).is_err());
        assert_eq!(echo.input_link().augmentations().count(), 1, "the reading ends where the host did");
        turn(echo, clock);
        assert!(catch_unwind(AssertUnwindSafe(|| echo.take_commands(|_| -> Status { panic!() }))).is_err());
        let answers = echo.output_link().augmentations().map(|command| command.object().unwrap().get("status"));
        assert_eq!(answers.collect::<Vec<_>>(), [Some(Symbol::Text("error")); 2]);
        recorder.end_tick(&mut agents).unwrap();
    }
    recorder.finish().unwrap();
    let mut replay = Replay::new(Log::new(Cursor::new(bytes)).unwrap());
    let stopped = std::iter::from_fn(|| {
        replay.next_tick().unwrap().map(|_| replay.players().next().unwrap().agent().end().is_some())
    });
    assert_eq!(stopped.collect::<Vec<_>>(), [false, true, true, false]);
}

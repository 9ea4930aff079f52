//! Whatever a program does, it ends within its budget and the culprit is named.

use tercel::{Agent, Budget, Overrun, Population, Resource, Stop, Until};
use tercel_tests::{generator::Generated, knowledge, run};

const COUNTING: &str =
    "sp {start (state <s> ^superstate nil) --> (<s> ^n 0)}\nsp {count (state <s> ^n <n>) --> (<s> ^n (+ <n> 1))}";
const DOUBLING: &str = "sp {start (state <s> ^superstate nil) --> (<s> ^cell <c>)}\nsp {split (state <s> ^cell <c>) --> (<s> ^cell <a> <b>)}";

fn step(text: &str) -> (Agent, Stop) {
    let mut agent = Agent::new(&knowledge(text), 1);
    let stop = agent.step(Until::Output, &mut ());
    (agent, stop)
}

fn blame(stop: &Stop) -> (Resource, &str, bool) {
    let (Stop::Paused(Overrun { resource, busiest, .. }) | Stop::Exhausted(Overrun { resource, busiest, .. })) = stop
    else {
        panic!("{stop:?}")
    };
    (*resource, busiest.as_ref().map_or("", |rule| &rule.rule), stop.is_final())
}

#[test]
fn a_set_is_not_multiplied_by_itself_when_another_condition_finds_its_members() {
    let members: String = (0..60).map(|it| format!("(<map> ^object <o{it}>) ")).collect();
    let text = format!(
        "sp {{make (state <s> ^superstate nil) --> (<s> ^map <map> ^fact <f> <g>) {members} (<f> ^1 <o1> ^2 <o2> ^3 <o3>)}}
        sp {{find (state <s> ^map <map> ^fact <f>) (<map> ^object <a> <b> <c>) (<f> ^1 <a> ^2 <b> ^3 <c>) --> (halt)}}"
    );
    let mut budget = tercel::Budget::default();
    budget.matches = 2_000;
    assert_eq!(Agent::new(&knowledge(&text), 1).with_budget(budget).run(1, &mut ()), Stop::Halted);
}

#[test]
fn endless_elaboration_is_cut_short_with_a_warning() {
    let (_, transcript, stop) = run(COUNTING, 2);
    assert_eq!(stop, Stop::Decided);
    assert!(transcript.warnings[0].contains("in rule `count`: it was still firing after 100 waves"));
}

#[test]
fn spent_waves_pause_an_agent_until_its_next_step() {
    let (mut agent, stop) = step(&format!("soar max-elaborations 1000000000\n{COUNTING}"));
    assert_eq!((blame(&stop), agent.firings()), ((Resource::Waves, "count", false), 1000));
    agent.step(Until::Output, &mut ());
    assert_eq!(agent.firings(), 2000);
}

#[test]
fn spent_decisions_pause_an_agent() {
    let (agent, stop) = step("sp {dither (state <s> ^superstate nil -^operator.name) --> (<s> ^operator.name wait)}");
    assert_eq!((blame(&stop), agent.decisions()), ((Resource::MaxNilOutputCycles, "dither", false), 15));
    let (agent, stop) = step(
        "soar max-nil-output-cycles 500
        sp {dither (state <s> ^superstate nil -^operator.name) --> (<s> ^operator.name wait)}",
    );
    assert_eq!((blame(&stop), agent.decisions()), ((Resource::Decisions, "dither", false), 100));
}

#[test]
fn doubling_runs_out_of_memory() {
    let (agent, stop) = step(DOUBLING);
    assert_eq!(blame(&stop), (Resource::Memory, "split", true));
    assert!(agent.footprint() < 2 * Budget::default().memory);
}

#[test]
fn doubling_by_deep_copy_or_by_text_runs_out_too() {
    let copying = "sp {start (state <s> ^superstate nil) --> (<s> ^box <b> ^last <b>)}
        sp {copy (state <s> ^box <b> ^last <l>) --> (<b> ^inner (deep-copy <b>)) (<s> ^last <next>)}";
    assert_eq!(blame(&step(copying).1), (Resource::Memory, "copy", true));
    let text = "sp {start (state <s> ^superstate nil) --> (<s> ^text ab)}\nsp {join (state <s> ^text <t>) --> (<s> ^text (concat <t> <t>))}";
    assert!(run(text, 1).1.warnings[0].contains("in rule `join`: (concat): the result is longer than"));
}

#[test]
fn a_cross_product_is_stopped_inside_the_matcher() {
    let values: String = (0..200).map(|n| format!(" {n}")).collect();
    let fill = format!("sp {{fill (state <s> ^superstate nil) --> (<s> ^n{values})}}");
    let stop =
        step(&format!("{fill}\nsp {{cross (state <s> ^n <a> <b> <c> <d> <e>) --> (<s> ^x (+ <a> <b> <c> <d> <e>))}}"))
            .1;
    assert_eq!(blame(&stop), (Resource::Memory, "cross", true));
    let stop =
        step(&format!("{fill}\nsp {{sieve (state <s> ^n <a> <b> {{<c> < <a> > <a> <> <b>}}) --> (<s> ^x <c>)}}")).1;
    assert_eq!(blame(&stop), (Resource::Matches, "sieve", true));
}

#[test]
fn an_endless_impasse_names_the_rule_that_proposes_it() {
    let (agent, _, stop) = run("sp {recurse (state <s> ^type state) --> (<s> ^operator.name again)}", 1000);
    assert_eq!((blame(&stop), agent.stack().len()), ((Resource::MaxGoalDepth, "recurse", true), 101));
    let (_, _, stop) = run("sp {quarrel (state <s> ^type state) --> (<s> ^operator <a> <b>)}", 100_000);
    assert_eq!(blame(&stop), (Resource::GoalDepth, "quarrel", true));
}

#[test]
fn a_failing_function_drops_only_its_own_action() {
    for (call, cause) in [
        ("(/ 1 0)", "division by zero"),
        ("(mod 1 0)", "division by zero"),
        ("(round-off 1 0)", "division by zero"),
        ("(div -9223372036854775808 -1)", "overflows"),
        ("(abs -9223372036854775808)", "overflows"),
        ("(* 1.0e300 1.0e300)", "overflows"),
        ("(int 1.0e300)", "overflows"),
        ("(int |99999999999999999999999999999999999999999999|)", "overflows"),
        ("(sqrt -1)", "not a number"),
        ("(+ a 1)", "`a` is not a number"),
    ] {
        let (_, transcript, _) =
            run(&format!("sp {{sum (state <s> ^superstate nil) --> (write {call}) (write on)}}"), 1);
        assert_eq!(transcript.output, "on", "{call}");
        assert!(transcript.warnings[0].contains("in rule `sum`") && transcript.warnings[0].contains(cause), "{call}");
    }
}

#[test]
fn one_agents_end_does_not_disturb_the_others() {
    let mut population = Population::default();
    let [wild, tame] =
        [DOUBLING, "sp {greet (state <s> ^superstate nil ^io.output-link <o>) --> (<o> ^wave yes)}"].map(knowledge);
    (0..40).for_each(|seed| _ = population.insert(Agent::new(if seed == 7 { &wild } else { &tame }, seed), None));
    population.for_each(|agent, stop| *stop = Some(agent.step(Until::Output, &mut ())));
    assert_eq!(population.iter().filter(|(_, stop)| **stop == Some(Stop::Output)).count(), 39);
}

#[test]
fn memory_does_not_grow_with_time() {
    for body in [
        // New strings and attributes on every decision.
        "sp {apply (state <s> ^operator.name ^n <n> ^box <b>) --> (<s> ^n <n> - (+ <n> 1)) (<b> ^(concat a <n>) x - ^(concat a (+ <n> 1)) x)}",
        // A new substate and a result.
        "sp {apply (state <s> ^superstate <t>) (<t> ^operator.name ^n <n> -^stop) --> (<t> ^n <n> - (+ <n> 1))}",
        // The same result from the same grounds, for ever.
        "sp {apply (state <s> ^superstate <t> -^flip) (<t> ^superstate nil) --> (<t> ^same yes) (<s> ^flip yes)}\nsoar wait-snc on",
    ] {
        let start = "sp {start :o-support (state <s> ^superstate nil) --> (<s> ^n 0 ^box <b>)}\nsp {go (state <s> ^n) --> (<s> ^operator.name go)}";
        let (mut agent, ..) = run(&format!("{start}\n{body}"), 1000);
        let early = agent.footprint();
        assert_eq!(agent.run(9000, &mut ()), Stop::Decided);
        assert!(agent.footprint() < early + 4096, "{body}: {early} grew to {}", agent.footprint());
    }
}

/// Debug builds check every handle and list, so this finds slips in the engine's bookkeeping.
#[test]
fn generated_programs_end_the_same_whether_run_whole_or_in_pieces() {
    let mut budget = Budget::GENEROUS;
    budget.memory = 200_000;
    for seed in 10_000..10_300 {
        let mut whole = Agent::new(&knowledge(&Generated::new(seed).text(0)), seed).with_budget(budget);
        let mut pieces = whole.clone();
        whole.run(60, &mut ());
        (0..20).for_each(|_| _ = pieces.run(3, &mut ()));
        let memory = |agent: &Agent| agent.memory().iter().map(ToString::to_string).collect::<Vec<_>>();
        assert!(whole.end().is_some() || memory(&whole) == memory(&pieces), "seed {seed}");
    }
}

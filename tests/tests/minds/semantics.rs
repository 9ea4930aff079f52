//! Soar's semantics, one behaviour at a time.

use tercel::{Agent, HostFunctions, Loader, Stop, Symbol, program::Constant};
use tercel_tests::{Transcript, knowledge, run};

const TOP: &str = "(state <s> ^superstate nil)";

fn steps(text: &str, decisions: u64) -> String {
    run(text, decisions).1.steps.join(" ")
}

fn values(agent: &Agent, attribute: &str) -> Vec<String> {
    let top = agent.stack().next().unwrap().state();
    top.augmentations()
        .filter(|element| element.attribute() == Symbol::Text(attribute))
        .map(|element| element.value().to_string())
        .collect()
}

fn proposing(preferences: &str) -> String {
    format!("sp {{propose {TOP} --> (<s> ^operator {preferences}) (<a> ^name a) (<b> ^name b) (<c> ^name c)}}")
}

/// Soar gives these numbers, and Rosie's serial numbers rely on it.
#[test]
fn integers_wrap() {
    let sums = "(+ 9223372036854775807 1) | | (- -9223372036854775807 2) | | (* 4611686018427387905 100)";
    let (_, transcript, _) = run(&format!("sp {{sums (state <s> ^superstate nil) --> (write {sums})}}"), 1);
    assert_eq!(transcript.output, "-9223372036854775808 9223372036854775807 100");
}

#[test]
fn each_rule_of_a_table_matches_its_own_values() {
    let text = "gp {t (state <s> ^a [1 2 3] ^type state ^b.c [x y] -^d 1) --> (<s> ^hit <h>)}
        sp {set (state <s> ^superstate nil) --> (<s> ^a 2 3 ^b.c y)}";
    let (agent, ..) = run(text, 1);
    assert_eq!(agent.firings(), 3);
    assert_eq!(agent.rules().len(), 7);
}

#[test]
fn each_preference_type_decides_as_the_manual_says() {
    for (preferences, expected) in [
        ("<a> + <b> + <c> +", "Tie"),
        ("<a> + <b> + - <c> + ~", "a"),
        ("<a> + >, <b> + ! <c> +", "b"),
        ("<a> ! <b> ! <c> +", "ConstraintFailure"),
        ("<a> ! ~ <b> + <c> +", "ConstraintFailure"),
        ("<a> + <, <b> + <, <c> +", "c"),
        ("<a> + <b> + >, <c> +", "b"),
        ("<a> + > <b> <b> + > <c> <c> + >", "a"),
        ("<a> + < <b> <b> + <c> + < <b>", "b"),
        ("<a> + > <b> <b> + > <c> <c> + > <a>", "Conflict"),
        ("<a> + > <b> <b> + > <a> <c> +", "c"),
        ("<a> + = <b> <b> + <c> +", "Tie"),
        ("<a> + = 0 <b> + = 5 <c> + = -2", "b"),
        ("<a> - <b> - <c> -", "StateNoChange"),
    ] {
        assert_eq!(steps(&proposing(preferences), 1), expected, "{preferences}");
    }
    assert_ne!(steps(&proposing("<a> + = <b> = <c> <b> + = <c> <c> +"), 1), "Tie");
}

/// The share of 4,000 seeds on which each of a, b and c is selected.
fn shares(settings: &str, preferences: &str) -> [f64; 3] {
    let knowledge = knowledge(&format!("{settings}\n{}", proposing(preferences)));
    let mut transcript = Transcript::default();
    (0..4000).for_each(|seed| _ = Agent::new(&knowledge, seed).run(1, &mut transcript));
    ["a", "b", "c"].map(|name| transcript.steps.iter().filter(|step| *step == name).count() as f64 / 4000.0)
}

#[test]
fn exploration_policies_draw_in_their_proportions() {
    let valued = "<a> + = 1 <b> + = 1 = 2 <c> + = 0";
    let [a, b] = [1f64.exp(), 3f64.exp()];
    for (settings, preferences, expected) in [
        ("", "<a> + =, <b> + =, <c> + =", [1.0 / 3.0; 3]),
        ("", valued, [0.25, 0.75, 0.0]),
        ("decide numeric-indifferent-mode --avg", valued, [0.4, 0.6, 0.0]),
        ("inds --first", valued, [1.0, 0.0, 0.0]),
        ("inds --last", valued, [0.0, 0.0, 1.0]),
        ("inds -g; inds --epsilon 0.3", valued, [0.1, 0.8, 0.1]),
        ("inds -b; inds --temperature 1", valued, [a, b, 1.0].map(|weight| weight / (a + b + 1.0))),
    ] {
        let found = shares(settings, preferences);
        assert!(
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.03),
            "{settings}: {found:?}"
        );
    }
}

#[test]
fn epsilon_falls_when_it_is_told_to() {
    let program = |reduce| {
        format!(
            "inds -g; inds -e 1; inds -p epsilon linear; inds -r epsilon linear 0.1; inds --auto-reduce {reduce}
             sp {{propose (state <s> ^superstate nil -^operator.name) --> (<s> ^operator <a> + = 1 <b> + = 2) (<a> ^name a) (<b> ^name b)}}"
        )
    };
    assert!(run(&program("off"), 60).1.steps[11..].contains(&"a".into()));
    assert!(!run(&program("on"), 60).1.steps[11..].contains(&"a".into()));
}

#[test]
fn applications_persist_and_elaborations_do_not() {
    let (agent, ..) = run(
        &format!(
            "sp {{propose (state <s> ^superstate nil -^done) --> (<s> ^operator.name go ^wanting yes)}}
             sp {{apply {TOP} (<s> ^operator.name go) --> (<s> ^done yes)}}"
        ),
        2,
    );
    assert_eq!((values(&agent, "done"), values(&agent, "wanting")), (vec!["yes".into()], vec![]));
}

#[test]
fn an_operator_elaboration_keeps_i_support_however_many_states_it_matches_in() {
    let (agent, ..) = run(
        "sp {propose (state <s> ^type state) --> (<s> ^operator.name go)}
         sp {mark (state <s> ^operator <o> -^dark) --> (<o> ^lit yes)}
         sp {darken (state <s> ^superstate.superstate nil ^operator.lit) --> (<s> ^dark yes)}",
        4,
    );
    let lit: Vec<_> =
        agent.stack().filter_map(|frame| Some(frame.operator()?.object()?.get("lit").is_some())).collect();
    assert_eq!(lit, [true, false]);
}

#[test]
fn a_result_outlives_its_substate_for_as_long_as_its_grounds_hold() {
    let program = format!(
        "sp {{start :o-support {TOP} --> (<s> ^fuel yes)}}
         sp {{derive (state <s> ^attribute state ^superstate <top>) (<top> ^fuel yes -^rain) --> (<top> ^fire <f>) (<f> ^hot yes)}}
         sp {{propose (state <s> ^fire.hot) --> (<s> ^operator.name wait)}}
         sp {{apply (state <s> ^operator.name wait) --> (<s> ^CHANGE)}}"
    );
    for (change, fires) in [("other yes", 1), ("fuel yes -", 0), ("rain yes", 0)] {
        let (agent, transcript, _) = run(&program.replace("CHANGE", change), 3);
        assert_eq!(transcript.steps[..2], ["StateNoChange", "wait"]);
        assert_eq!(values(&agent, "fire").len(), fires, "{change}");
    }
}

#[test]
fn a_substate_goes_when_what_it_remembered_changes() {
    let program = format!(
        "sp {{start :o-support {TOP} --> (<s> ^seen 1 ^unseen 1)}}
         sp {{task {TOP} (<s> ^seen) --> (<s> ^ready yes)}}
         sp {{propose*task (state <s> ^ready) --> (<s> ^operator.name task)}}
         sp {{propose*note (state <s> ^superstate.operator.name task -^noted) --> (<s> ^operator.name note)}}
         sp {{note (state <s> ^operator.name note ^superstate.seen <n>) --> (<s> ^noted <n>)}}
         sp {{propose*change (state <s> ^noted 1) --> (<s> ^operator.name change)}}
         sp {{change (state <s> ^operator.name change ^superstate <top>) (<top> ^WHICH 1) --> (<top> ^WHICH 1 - 2)}}"
    );
    let depth_after = |which| run(&program.replace("WHICH", which), 6).0.stack().len();
    assert_eq!((depth_after("seen"), depth_after("unseen")), (2, 3));
}

#[test]
fn objects_that_only_lead_to_one_another_are_removed() {
    let (_, transcript, _) = run(
        &format!(
            "sp {{build :o-support {TOP} --> (<s> ^ring <a>) (<a> ^next <b>) (<b> ^next <a> ^gem yes)}}
             sp {{propose (state <s> ^ring) --> (<s> ^operator.name drop)}}
             sp {{drop (state <s> ^operator.name drop ^ring <a>) --> (<s> ^ring <a> - ^dropped yes)}}
             sp {{kept (state <s> ^dropped) (<any> ^gem yes) --> (write kept)}}
             sp {{gone (state <s> ^dropped) -(<any> ^gem yes) --> (write gone)}}"
        ),
        3,
    );
    assert_eq!(transcript.output, "gone");
}

#[test]
fn rules_fire_in_their_order_and_then_by_age() {
    let (_, transcript, _) = run(
        &format!(
            "sp {{build {TOP} --> (<s> ^n 3 1 2 ^m x y)}}
             sp {{first (state <s> ^m <m> ^n <n>) --> (write <m> <n> | |)}}
             sp {{second (state <s> ^n <n>) --> (write <n>)}}"
        ),
        1,
    );
    assert_eq!(transcript.output, "x3 x1 x2 y3 y1 y2 312");
}

#[test]
fn waiting_makes_no_substate() {
    assert_eq!(steps("soar wait-snc on", 2), "wait wait");
}

#[test]
fn an_interrupt_ends_the_phase_and_a_halt_ends_the_agent() {
    let (mut agent, _, stop) = run(
        &format!(
            "sp {{pause {TOP} --> (interrupt) (<s> ^a 1)}}\nsp {{more (state <s> ^a) --> (<s> ^b 1)}}\nsp {{end (state <s> ^impasse) --> (halt)}}"
        ),
        5,
    );
    assert!(matches!(stop, Stop::Interrupted(rule) if rule.rule == "pause"));
    assert_eq!((agent.decisions(), values(&agent, "b").len()), (0, 1));
    assert_eq!([agent.run(5, &mut ()), agent.run(5, &mut ())], [Stop::Halted, Stop::Halted]);
    assert_eq!(agent.decisions(), 1);
}

#[test]
fn functions_give_the_right_values() {
    for (call, expected) in [
        ("(+ 1 2 3)", "6"),
        ("(- 10 1 2.5)", "6.500000"),
        ("(* 140737488355327 2)", "281474976710654"),
        ("(ifeq (+ 140737488355327 1) 140737488355328 same other)", "same"),
        ("(/ 8)", "0.125000"),
        ("(div -7 2)", "-3"),
        ("(mod -7 2)", "-1"),
        ("(max 3 1.5)", "3.000000"),
        ("(int -2.7)", "-2"),
        ("(int |12abc|)", "12"),
        ("(float |1e3|)", "1000.000000"),
        ("(round-off 7.44 0.25)", "7.500000"),
        ("(round-off 0.35 0.1)", "0.400000"),
        ("(round-off 7.6 5)", "10"),
        ("(round-off -7 2)", "-8"),
        ("(ifeq (round-off 3.14159 0.1) 3.1 exact inexact)", "exact"),
        ("(round-off-heading 526.432 0.5)", "166.500000"),
        ("(round-off-heading 181 1)", "-179"),
        ("(compute-heading 0 0 10 10)", "45"),
        ("(compute-heading 0 0 0 -7)", "180"),
        ("(compute-range 0 0 3 4)", "5"),
        ("(extrapolate-y-position 10 45 3 4)", "2"),
        ("(haversine 0 0 0 1)", "111.194927"),
        ("(compute-dice-probability 2 6 1 ge)", "0.305556"),
        ("(concat a 1 |-| 2.0)", "a1-2.000000"),
        ("(capitalize-symbol élan)", "Élan"),
        ("(strlen |a b|)", "3"),
        ("(string 1.5)", "1.50000000000000000"),
        ("(ifeq (float (string 1.234e-30)) 1.234e-30 same changed)", "same"),
        ("(make-constant-symbol a)", "a1"),
        ("(size <n>)", "3"),
        ("(product <n>)", "24"),
        ("(set-mean <n> a)", "2.500000"),
        ("(set-stdev <n> a)", "0.500000"),
        ("(set-count <s> n a)", "2"),
    ] {
        let program = format!(
            "sp {{build {TOP} --> (<s> ^n <n>) (<n> ^a 2 3 ^b 4)}}\nsp {{call (state <s> ^n <n>) --> (write {call})}}"
        );
        assert_eq!(run(&program, 1).1.output, expected, "{call}");
    }
}

#[test]
fn a_deep_copy_has_the_same_shape_and_new_identifiers() {
    let (_, transcript, _) = run(
        &format!(
            "sp {{build {TOP} --> (<s> ^old <a>) (<a> ^next <b>) (<b> ^next <a> ^gem 7)}}
             sp {{copy (state <s> ^old <a>) --> (<s> ^new (deep-copy <a>))}}
             sp {{see (state <s> ^old <a> ^new {{<c> <> <a>}}) (<c> ^next <d>) (<d> ^next <c> ^gem <g>) --> (write <g>)}}"
        ),
        1,
    );
    assert_eq!(transcript.output, "7");
}

#[test]
fn rules_call_the_hosts_functions() {
    let functions = HostFunctions::default().with("double", |arguments| match arguments {
        [Symbol::Integer(integer)] => Ok(Some(Constant::Integer(2 * integer))),
        _ => Err("it wants one integer".into()),
    });
    let text = format!("sp {{call {TOP} --> (write (double 4) (exec double 5)) (write (double x))}}");
    let loaded = Loader::new().functions(functions).text("host.soar", &text).unwrap();
    let mut transcript = Transcript::default();
    Agent::new(&loaded.knowledge, 1).run(1, &mut transcript);
    assert_eq!((transcript.output.as_str(), loaded.warnings.len()), ("810", 0));
    assert!(transcript.warnings[0].contains("in rule `call`: (double): it wants one integer"));
}

#[test]
fn a_program_survives_serialisation() {
    let program = Loader::new().load("hunter").unwrap().knowledge.program().clone();
    assert_eq!(
        serde_json::from_str::<tercel::program::Program>(&serde_json::to_string(&program).unwrap()).unwrap(),
        program
    );
}

#[test]
fn stop_soar_waits_for_a_decision_and_an_interrupt_does_not() {
    let counter = "sp {start (state <s> ^superstate nil -^n) --> (<s> ^operator.n 0)}
        sp {propose (state <s> ^n <n>) --> (<s> ^operator.n <n>)}
        sp {apply (state <s> ^operator.n <n>) --> (<s> ^n <n> - (+ <n> 1))}";
    let (proposed, selected) = ("(state <s> ^operator <o> +) (<o> ^n 2)", "(state <s> ^operator.n 2)");
    for (rules, decisions) in [
        (format!("sp {{stop {TOP} --> (cmd stop-soar)}}"), 2),
        (format!("sp {{stop {proposed} --> (cmd stop-soar)}}"), 3),
        (format!("sp {{stop {selected} --> (cmd stop-soar)}}"), 4),
        (format!("sp {{stop {selected} --> (interrupt)}}"), 3),
        (format!("sp {{first {selected} --> (interrupt)}} sp {{stop {selected} --> (cmd stop-soar)}}"), 3),
    ] {
        let (mut agent, _, stop) = run(&format!("{counter}\n{}", rules.replace("} sp", "}; sp")), 10);
        assert!(matches!(stop, Stop::Interrupted(_)), "{rules}: {stop:?}");
        assert_eq!((agent.decisions(), agent.run(3, &mut ())), (decisions, Stop::Decided), "{rules}");
    }
}

#[test]
fn a_stop_that_is_waiting_outlasts_a_snapshot() {
    let rules = |action| knowledge(&format!("sp {{stop {TOP} --> ({action})}}"));
    let mut agent = Agent::new(&rules("cmd stop-soar"), 1);
    assert_eq!(agent.run(1, &mut ()), Stop::Decided);
    let mut restored = Agent::restore(agent.knowledge(), &agent.snapshot()).unwrap();
    assert!(matches!(restored.run(5, &mut ()), Stop::Interrupted(_)));
    assert_eq!(restored.decisions(), 2);
    // Stored snapshots know the rule by the identity of this one.
    assert!(Agent::restore(agent.knowledge(), &Agent::new(&rules("interrupt"), 1).snapshot()).is_ok());
}

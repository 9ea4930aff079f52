//! What an agent says of its choices, and of those that it did not make.

use proptest::prelude::*;
use tercel::{
    Agent, Impasse, Loader, Senses, Status, Until,
    explain::{CandidateStatus, Inspector, Reason},
};
use tercel_tests::{generator::Generated, knowledge, memory, run, seeded};

/// The fates of the operators `a`, `b` and `c` under these preferences.
fn fates(preferences: &str) -> Vec<CandidateStatus> {
    let text = format!(
        "decide indifferent-selection --first
         sp {{all (state <s> ^superstate nil) --> (<s> ^operator <a> + <b> + <c> +) (<a> ^name a) (<b> ^name b) (<c> ^name c) {preferences}}}"
    );
    run(&text, 1).0.choices()[0].candidates.iter().map(|candidate| candidate.status).collect()
}

#[test]
fn each_candidate_is_told_the_step_that_removed_it() {
    use CandidateStatus::*;
    let tie = CandidateStatus::Impasse(tercel::Impasse::Tie);
    for (preferences, expected) in [
        ("<a> - <b> ~", [Rejected, Prohibited, Selected]),
        ("<b> ! <a> >", [NotRequired, Selected, NotRequired]),
        ("<a> > <b> <c> < <a>", [Selected, Worse, Worse]),
        ("<a> - <a> > <b>, <c> <", [Rejected, Selected, Worst]),
        ("<a> >, <b> >, <b> <", [Selected, Worst, NotBest]),
        ("<a> =, <b> =, <c> <", [Selected, NotDrawn, Worst]),
        ("<c> <", [tie, tie, Worst]),
        ("<a> :rank 2 <b> :rank 3 <c> :rank 9 <c> :multiplier 0", [Outranked, Selected, Weightless]),
    ] {
        assert_eq!(fates(&format!("(<s> ^operator {preferences})")), expected, "{preferences}");
    }
}

#[test]
fn a_weight_is_told_as_learned_values_have_scaled_it() {
    let text = "decide indifferent-selection --boltzmann
        decide indifferent-selection --temperature 2
        sp {all (state <s> ^superstate nil) --> (<s> ^operator <a> + <b> +) (<a> ^name a) (<b> ^name b)
            (<s> ^operator <a> :bonus 3) (<s> ^operator <b> :bonus 5) (<s> ^operator <a> = 7) (<s> ^operator <b> = 5)}";
    let choices = run(text, 1).0.choices();
    let weights: Vec<_> = choices[0].candidates.iter().map(|candidate| candidate.weight.unwrap()).collect();
    assert!(weights[0] == 3.0 && (weights[1] - 5.0 / std::f64::consts::E).abs() < 1e-12, "{weights:?}");
}

fn said(reasons: &[Reason]) -> String {
    reasons.iter().map(|reason| format!("{reason}\n")).collect()
}

/// Thinks for one tick.
fn tick(agent: &mut Agent, inspector: &mut Inspector, clock: u32, write: impl Fn(&mut Senses)) {
    inspector.begin(clock.into());
    agent.sense(|senses| write(senses.set("clock", clock)));
    inspector.step(agent, Until::Settled, &mut ());
    agent.take_commands(|_| Status::Complete);
}

fn watched(name: &str, text: &str) -> (Agent, Inspector) {
    let knowledge = Loader::new().text(name, text).unwrap_or_else(|error| panic!("{error}")).knowledge;
    (Agent::new(&knowledge, 1), Inspector::default().with_endings())
}

const HUNTER: &str = r#"(
parameters: {"reach": 2},
facts: {"prey": "nearest(animal)", "hungry": "food * 2 < 10 or greedy"},
priority: {
"hunt": (when: "hungry and prey", priority: {
"bite": (when: "prey.distance <= reach", consider: "veto if muzzled"),
"chase": (),
}),
"nap": (lasts: 2, consider: "cooldown 5"),
"idle": (),
})"#;

fn meadow(food: i32, distance: i32) -> impl Fn(&mut Senses) {
    move |senses| {
        senses.set("food", food).set("greedy", false).set("muzzled", true);
        senses.member("animal", 1).set("name", "hare").set("distance", distance);
        senses.member("animal", 2).set("name", "deer").set("distance", 30);
    }
}

#[test]
fn an_operator_that_is_not_chosen_gives_the_failing_condition_and_the_value_that_it_met() {
    let (mut agent, mut inspector) = watched("wolf.ron", HUNTER);
    tick(&mut agent, &mut inspector, 1, meadow(3, 1));
    assert_eq!(
        said(&agent.why("bite")),
        "\
hunt/bite is rejected  (wolf.ron:6:2)
  reject: `veto if muzzled` applies  (wolf.ron:6:53)
    `muzzled` holds  (wolf.ron:6:61)
      sensed muzzled = yes
"
    );
    let (mut agent, mut inspector) = watched("wolf.ron", &HUNTER.replace("if muzzled", "if not muzzled"));
    tick(&mut agent, &mut inspector, 1, meadow(3, 7));
    assert_eq!(
        said(&agent.why("hunt/bite")),
        "\
hunt/bite is rejected  (wolf.ron:6:2)
  reject: `prey.distance <= reach` fails  (wolf.ron:6:17)
    sensed animal[hare].distance = 7
    prey = animal[hare]
      from `nearest(animal)`  (wolf.ron:3:18)
        sensed animal[hare].distance = 7
    it is compared with 2
"
    );
    assert_eq!(
        said(&agent.why("hunt")),
        "\
hunt is selected  (wolf.ron:5:2)
  `hungry` holds  (wolf.ron:5:17)
    hungry = yes
      `food * 2 < 10 or greedy` holds  (wolf.ron:3:47)
        `food * 2 < 10` holds  (wolf.ron:3:47)
          it works out to 6
            sensed food = 3
  `prey` holds  (wolf.ron:5:28)
    prey = animal[hare]
      from `nearest(animal)`  (wolf.ron:3:18)
        sensed animal[hare].distance = 7
  better than nap, idle: by their order in `priority`
"
    );
    assert_eq!(agent.why("fly"), []);
}

#[test]
fn an_operator_under_one_that_is_not_selected_gives_that_ones_reason() {
    let (mut agent, mut inspector) = watched("wolf.ron", HUNTER);
    tick(&mut agent, &mut inspector, 1, meadow(8, 7));
    assert_eq!(
        said(&agent.why("chase")),
        "\
hunt/chase is not a candidate, since hunt above it is not selected  (wolf.ron:7:2)
  hunt is rejected  (wolf.ron:5:2)
    reject: `hungry` fails  (wolf.ron:5:17)
      hungry = no
        `food * 2 < 10 or greedy` fails  (wolf.ron:3:47)
          `food * 2 < 10` fails  (wolf.ron:3:47)
            it works out to 16
              sensed food = 8
          `greedy` fails  (wolf.ron:3:64)
            sensed greedy = no
"
    );
}

fn endings(inspector: &Inspector) -> String {
    said(&inspector.endings().iter().map(|ending| ending.reason.clone()).collect::<Vec<_>>())
}

#[test]
fn an_operator_that_ends_says_why_on_the_stack_and_in_a_lane() {
    for text in [HUNTER.to_owned(), HUNTER.replace("\"idle\": ()", "\"idle\": (claims: \"legs\")")] {
        let (mut agent, mut inspector) = watched("wolf.ron", &text);
        tick(&mut agent, &mut inspector, 1, meadow(3, 7));
        tick(&mut agent, &mut inspector, 2, meadow(8, 7));
        let ended = endings(&inspector);
        assert!(ended.starts_with("hunt ended\n  hunt is rejected") && ended.contains("sensed food = 8"), "{ended}");
        assert!(ended.ends_with("hunt/chase ended\n  hunt above it ended\n"), "{ended}");
        tick(&mut agent, &mut inspector, 4, meadow(8, 7));
        assert!(endings(&inspector).contains("it is done, by its `lasts`  (wolf.ron:9:16)"), "{}", endings(&inspector));
        let nap = inspector.last_endings("nap").next().unwrap();
        assert_eq!((nap.since, nap.tick, inspector.since("idle")), (Some(2), 4, Some(4)));
        tick(&mut agent, &mut inspector, 5, meadow(3, 7));
        assert!(
            endings(&inspector).contains("worse than hunt: by their order in `priority`"),
            "{}",
            endings(&inspector)
        );
        assert!(said(&agent.why("nap")).contains("`cooldown 5` applies"), "{}", said(&agent.why("nap")));
    }
}

#[test]
fn a_step_of_a_script_ends_by_its_until_and_the_next_waits_its_turn() {
    let text = r#"(operators: {"errand": (script: {"go": (hold: "walk()", until: "x >= 3"), "knock": (lasts: 9)})})"#;
    let (mut agent, mut inspector) = watched("errand.ron", text);
    tick(&mut agent, &mut inspector, 1, |senses| _ = senses.set("x", 0));
    assert_eq!(
        said(&agent.why("knock")),
        "\
errand/knock is not a candidate  (errand.ron:1:76)
  its script is at go
"
    );
    tick(&mut agent, &mut inspector, 2, |senses| _ = senses.set("x", 3));
    assert_eq!(
        endings(&inspector),
        "\
errand/go ended
  it is done, by its `until`  (errand.ron:1:65)
    `x >= 3` holds  (errand.ron:1:65)
      sensed x = 3
"
    );
}

#[test]
fn ranks_and_weights_come_with_the_considerations_that_gave_them() {
    let (mut agent, mut inspector) =
        (Agent::new(&Loader::new().load("sniper").unwrap().knowledge, 1), Inspector::default());
    inspector = inspector.with_moment(Some(2));
    tick(&mut agent, &mut inspector, 1, |senses| {
        senses.set("retreat-clear", true).set("watched", true);
        for (key, name, grade) in [(1, "major", "officer"), (2, "cook", "enlisted")] {
            let mut person = senses.member("person", key);
            person.set("name", name).set("side", "military").set("grade", grade);
            person.set("distance", 50).set("hits", 1).set("attempts", 2);
        }
    });
    let choices = inspector.moment().unwrap().choices();
    let numbers = choices
        .iter()
        .flat_map(|choice| &choice.candidates)
        .map(|it| (&*it.label, it.rank.unwrap(), it.weight.unwrap()));
    let expected = [
        ("wait", 0.0, 1.0),
        ("shoot", 10.0, 1.0),
        ("flee", 3.0, 1.0),
        ("target(victim: major)", 0.0, 160.0),
        ("target(victim: cook)", 0.0, 10.0),
    ];
    assert_eq!(numbers.collect::<Vec<_>>(), expected);
    let major = said(&choices[1].candidates[0].reasons);
    assert!(major.contains("times 16: `times 16 if victim.grade == 'officer'` applies  (sniper.ron:39:"), "{major}");
    assert!(major.contains("sensed person[major].grade = officer"), "{major}");
}

const SOAR: &str = "sp {name (state <s> ^superstate.operator.name <n>) --> (<s> ^name <n>)}
sp {threat (state <s> ^superstate nil ^io.input-link.range < 5) --> (<s> ^threat yes)}
sp {propose*attack (state <s> ^threat yes) --> (<s> ^operator.name attack)}
sp {propose*fire (state <s> ^name attack) --> (<s> ^operator.name fire)}
sp {propose*wait (state <s> ^superstate nil ^io.input-link.clock <c>) --> (<s> ^operator <o> + <) (<o> ^name wait)}";

#[test]
fn soar_rules_are_explained_by_their_own_conditions() {
    let (mut agent, mut inspector) = watched("bot.soar", SOAR);
    tick(&mut agent, &mut inspector, 1, |senses| _ = senses.set("range", 9));
    assert_eq!(
        said(&agent.why("fire")),
        "\
fire is not proposed
  rule `propose*fire` does not match  (bot.soar:4:5)
    attack above it is not selected
      attack is not proposed
        rule `propose*attack` does not match  (bot.soar:3:5)
          `(state <s> ^threat yes)` fails  (bot.soar:3:31)
            no state has ^threat
              rule `threat`, which would make it, does not match  (bot.soar:2:5)
                `(<i*2> ^range < 5)` fails  (bot.soar:2:54)
                  sensed range = 9
"
    );
    let progress = agent.progress("threat").unwrap();
    assert_eq!(progress.conditions.iter().map(|(_, count)| *count).collect::<Vec<_>>(), [1, 1, 1, 0]);
    tick(&mut agent, &mut inspector, 2, |senses| _ = senses.set("range", 2));
    assert_eq!(
        endings(&inspector),
        "\
wait ended
  rule `propose*wait` withdrew its proposal  (bot.soar:5:5)
    sensed clock = 1 gave way to sensed clock = 2
"
    );
    assert_eq!(
        said(&agent.why("attack")),
        "\
attack is selected
  acceptable, by rule `propose*attack`  (bot.soar:3:5)
    (S1 ^threat yes)
      by rule `threat`  (bot.soar:2:5)
        sensed range = 2
"
    );
    assert_eq!(agent.choices()[1].impasse, Some(Impasse::OperatorNoChange));
}

#[test]
fn a_profile_puts_the_costly_rule_first() {
    let text = "sp {fill (state <s> ^superstate nil) --> (<s> ^n 1 2 3 4 5 6 7 8 9)}
        sp {cross (state <s> ^n <a> ^n <b> ^n { > <a> < <b> > 100 }) --> (<s> ^found yes)}";
    let (mut agent, mut inspector) = (Agent::new(&knowledge(text), 1), Inspector::default().with_costs());
    inspector.run(&mut agent, 2, &mut ());
    let costs = inspector.costs();
    assert_eq!(costs.iter().map(|cost| (&*cost.rule, cost.firings)).collect::<Vec<_>>(), [("cross", 0), ("fill", 1)]);
    assert!(costs[0].attempts > 5.0 * costs[1].attempts, "{costs:?}");
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn explanations_agree_with_the_engine_and_change_nothing(seed in 0..1_000_000u64) {
        let mut plain = Agent::new(&knowledge(&Generated::new(seed).text(0)), 1);
        let (mut agent, mut inspector) = (plain.clone(), Inspector::default().with_endings().with_costs().with_moment(None));
        for _ in 0..15 {
            prop_assert_eq!(inspector.run(&mut agent, 1, &mut ()), plain.run(1, &mut ()));
            prop_assert_eq!(memory(&agent), memory(&plain));
            let choices = agent.choices();
            agent.operators().iter().for_each(|name| assert!(!agent.why(name).is_empty()));
            for (frame, choice) in agent.stack().zip(&choices).filter(|_| agent.end().is_none()) {
                let selected = choice.candidates.iter().filter(|it| it.status == CandidateStatus::Selected).map(|it| it.identifier);
                let operator = frame.operator().and_then(|it| it.object()).map(|it| it.identifier());
                prop_assert!(selected.into_iter().all(|it| Some(it) == operator));
            }
            // The plain search finds at least the matches that the matcher has waiting.
            for same in agent.agenda().chunk_by(|one, other| one.name == other.name).filter(|_| agent.end().is_none()) {
                let progress = agent.progress(&same[0].name).unwrap();
                prop_assert!(progress.failure.is_empty() && progress.conditions.last().unwrap().1 >= same.len() as u64);
            }
        }
    }
}

/// What is said of an operator with this `when`, in one line.
fn verdict(definitions: &str, when: &str) -> String {
    let (mut agent, mut inspector) =
        watched("a.ron", &format!("({definitions} operators: {{\"it\": (when: \"{when}\")}})"));
    tick(&mut agent, &mut inspector, 1, meadow(3, 7));
    fn line(reason: &Reason) -> String {
        let because: Vec<_> = reason.because.iter().map(line).collect();
        if because.is_empty() { reason.text.clone() } else { format!("{} < {} >", reason.text, because.join("; ")) }
    }
    agent.why("it")[0].because.iter().map(line).collect::<Vec<_>>().join("; ")
}

#[test]
fn each_statement_is_true_of_the_phrase_that_it_quotes() {
    for (definitions, when, expected) in [
        ("", "if(food < 5 and greedy, 1, 0) > 0", "it works out to 0 < `greedy` fails < sensed greedy = no > >"),
        (
            "",
            "10 / (food - 3) > 1",
            "it cannot be worked out, as when it divides by zero < from `food - 3` < sensed food = 3 > >",
        ),
        (
            "",
            "any(a in animal where a.distance < 5)",
            "`a.distance < 5` fails < sensed animal[hare].distance = 7; sensed animal[deer].distance = 30 >",
        ),
        ("", "all(a in animal, a.distance < 9)", "`a.distance < 9` fails < sensed animal[deer].distance = 30 >"),
        (
            "",
            "not (food > 1 and muzzled)",
            "`food > 1` holds < sensed food = 3 >; `muzzled` holds < sensed muzzled = yes >",
        ),
        (
            r#"facts: {"near": "count(a in animal where a.distance < 9)"},"#,
            "near > 1",
            "near = 1 < from `count(a in animal where a.distance < 9)` < the count is 1 < `a.distance < 9` holds < sensed animal[hare].distance = 7 > > > >",
        ),
    ] {
        assert_eq!(verdict(definitions, when), format!("reject: `{when}` fails < {expected} >"));
    }
}

#[test]
fn deadlines_are_given_and_a_step_that_is_passed_over_says_why() {
    let text = r#"(timers: "alarm", priority: {
        "wary": (when: "alarm"),
        "round": (consider: "cooldown 9", on_done: "start alarm for 3", script: {"skip": (when: "x > 5"), "go": (lasts: 1)}),
        "visit": (each: "g in guest"),
    })"#;
    let (mut agent, inspector) = watched("a.ron", text);
    let mut inspector = inspector.with_question("skip", 1);
    let mut at = |clock| {
        tick(&mut agent, &mut inspector, clock, |senses| _ = senses.set("x", 0));
        (agent.clone(), inspector.clone())
    };
    let (agent, inspector) = at(1);
    let skip = said(&inspector.answer().unwrap().reasons);
    assert!(skip.contains("`x > 5` fails") && skip.contains("sensed x = 0"), "{skip}");
    let absent = said(&agent.choices()[0].absent);
    assert!(absent.starts_with("visit is not a candidate") && absent.contains("guest is not sensed"), "{absent}");
    let ended = endings(&at(2).1);
    assert!(ended.contains("round/go ended\n  it is done, by its `lasts`"), "{ended}");
    let agent = at(6).0;
    for (operator, deadline) in [("wary", "alarm = no, since it ran out 1 ago"), ("round", "cooling down, for 5 more")]
    {
        let reason = said(&agent.why(operator));
        assert!(reason.contains(deadline), "{reason}");
    }
}

#[test]
fn a_proposal_that_its_own_selection_withdraws_names_the_negation() {
    let (mut agent, mut inspector) =
        watched("a.soar", "sp {wait (state <s> ^superstate nil -^operator.name wait) --> (<s> ^operator.name wait)}");
    inspector.run(&mut agent, 2, &mut ());
    assert!(endings(&inspector).contains("^name wait) }` failed for a moment"), "{}", endings(&inspector));
}

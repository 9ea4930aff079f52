//! Chunking and reinforcement learning.

use tercel::{Agent, Budget, Loader, Snapshot, Stop, Until, program::Rule, soar_text};
use tercel_tests::{Transcript, knowledge, memory, run};

/// Counts from 0 to 6. Each step is an operator that only a substate can apply, by the rules that follow.
const COUNTER: &str = "
    sp {start :o-support (state <s> ^superstate nil) --> (<s> ^n 0 ^step 1 ^limit 6)}
    sp {propose (state <s> ^superstate nil ^limit <l> ^n < <l>) --> (<s> ^operator <o>) (<o> ^name count)}
    sp {stop (state <s> ^superstate nil ^n <l> ^limit <l>) --> (halt)}
    sp {copy (state <s> ^superstate <t>) (<t> ^operator.name count ^n <n> ^step <d>) --> (<s> ^from <n> ^by <d>)}
";
const ADD: &str = "sp {add (state <s> ^from <n> ^by <d> ^superstate <t>) --> (<t> ^n <n> - (+ <n> <d>))}\n";
const ADD_IN_TWO_STEPS: &str = "
    sp {sum (state <s> ^from <n> ^by <d>) --> (<s> ^sum (+ <n> <d>))}
    sp {add (state <s> ^from <n> ^sum <m> ^superstate <t>) --> (<t> ^n <n> - <m>)}
";

fn chunks(agent: &Agent) -> Vec<&Rule> {
    agent.rules().iter().filter(|rule| rule.learned).collect()
}

/// The chunks and the impasses of a count to the end.
fn count(rules: &str, commands: &str) -> (usize, usize) {
    let (agent, transcript, stop) = run(&format!("{COUNTER}{rules}\n{commands}"), 100);
    assert_eq!(stop, Stop::Halted, "{commands}: {:?}", transcript.steps);
    (chunks(&agent).len(), transcript.steps.iter().filter(|step| *step == "OperatorNoChange").count())
}

fn words(rule: &Rule) -> String {
    let text = rule.to_string();
    text[text.find("(state").unwrap()..].split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_chunk_is_as_general_as_the_work_that_it_sums_up() {
    assert_eq!(count(ADD, "chunk never"), (0, 6));
    assert_eq!(count(ADD, "chunk always"), (1, 1));
    // A later rule rested on the sum, which no condition can test, so each chunk holds for one number.
    assert_eq!(count(ADD_IN_TWO_STEPS, "chunk always"), (6, 6));

    let (agent, ..) = run(&format!("chunk always{COUNTER}{ADD}"), 100);
    let text = words(chunks(&agent)[0]);
    assert!(text.contains("^name count") && text.contains("(+ <c1> <c2>)") && !text.contains("^from"), "{text}");
}

#[test]
fn the_settings_choose_what_is_learned() {
    let quiescent = ADD.replace("^superstate <t>", "^superstate <t> ^quiescence t");
    let negated = ADD.replace("^superstate <t>", "^superstate <t> -^doubt");
    let flag = |function| format!("{ADD}sp {{flag (state <s> ^impasse no-change) --> ({function} <s>)}}");
    for (rules, commands, learns) in [
        (&quiescent, "chunk always", false),
        (&negated, "chunk always", true),
        (&negated, "chunk always; chunk allow-local-negations off", false),
        (&ADD.to_owned(), "chunk only", false),
        (&flag("force-learn"), "chunk only", true),
        (&ADD.to_owned(), "chunk except", true),
        (&flag("dont-learn"), "chunk except", false),
    ] {
        assert_eq!(count(rules, commands), if learns { (1, 1) } else { (0, 6) }, "{commands}: {rules}");
    }
}

#[test]
fn constraints_and_negations_of_the_substate_reach_the_chunk() {
    let rules = "chunk always
        sp {start (state <s> ^superstate nil) --> (<s> ^size 5 ^door <d>)}
        sp {copy (state <s> ^superstate <t>) (<t> ^superstate nil ^size <n> ^door <d>) --> (<s> ^n <n> ^way <d>)}
        sp {judge (state <s> ^n > 3 ^way <d> ^superstate <t>) (<d> -^locked) --> (<t> ^fits yes)}";
    let (agent, ..) = run(rules, 1 + 1);
    let text = words(chunks(&agent)[0]);
    assert!(text.contains("^size { <c1> > 3 }") && text.contains("-(<d1> ^locked"), "{text}");
}

#[test]
fn a_comparison_outlasts_one_side_becoming_literal() {
    let rules = "chunk always
        sp {start (state <s> ^superstate nil) --> (<s> ^low 2 ^high 7)}
        sp {double (state <s> ^superstate <t>) (<t> ^superstate nil ^low <l> ^high {<h> > <l>}) --> (<s> ^twice (* 2 <h>))}
        sp {judge (state <s> ^twice 14 ^superstate <t>) --> (<t> ^done yes)}";
    let text = words(chunks(&run(rules, 2).0)[0]);
    assert!(text.contains("^high 7") && text.contains("^low { <c1> < 7 }"), "{text}");
}

#[test]
fn a_chunk_gets_the_way_to_an_object_that_its_substate_returned_earlier() {
    let rules = "chunk always
        sp {make (state <s> ^superstate.superstate nil) --> (<s> ^thing <x>)}
        sp {give (state <s> ^thing <x> ^superstate <t>) (<t> ^superstate nil) --> (<t> ^gift <x>) (<s> ^given yes)}
        sp {wrap (state <s> ^thing <x> ^given yes) --> (<x> ^wrapped yes)}";
    let (agent, ..) = run(rules, 2);
    let text = words(chunks(&agent)[1]);
    assert!(text.contains("^gift <x1>)") && text.contains("(<x1> ^wrapped yes)"), "{text}");
}

/// The counts are Soar's.
#[test]
fn results_that_repeat_a_known_rule_are_dropped_up_to_max_dupes() {
    let results = |maker: &str| {
        let rules = format!(
            "chunk always
            sp {{start (state <s> ^superstate nil) --> (<s> ^item 1 2 3 4 5 6 7 8)}}
            sp {{known (state <t> ^superstate nil ^item <i>) --> (<t> ^result <x>) (<x> ^of <i>)}}
            sp {{make (state <s> {maker} <t>) (<t> ^superstate nil ^item <i>) --> (<t> ^result <x>) (<x> ^of <i>)}}"
        );
        let (agent, ..) = run(&rules, 3);
        (chunks(&agent).len(), memory(&agent).iter().filter(|element| element.contains("^result")).count())
    };
    assert_eq!(results("^superstate"), (0, 8 + 5));
    // The first result gives a chunk for the state between, whose own result is its first repeat.
    assert_eq!(results("^superstate.superstate"), (1, 8 + 4 + 5));
}

#[test]
fn a_chunk_that_repeats_a_written_rule_of_a_substate_is_known() {
    let rules = "chunk always
        sp {near (state <s> ^superstate <t>) (<t> ^superstate nil) --> (<t> ^result <x>)}
        sp {far (state <s> ^superstate.superstate <t>) (<t> ^superstate nil) --> (<t> ^result <x>)}";
    let (agent, ..) = run(rules, 3);
    assert_eq!(chunks(&agent).iter().map(|rule| &*rule.name).collect::<Vec<_>>(), ["chunk*near*1"]);
}

#[test]
fn chunks_that_differ_only_in_value_are_one_unless_chunk_stop_is_off() {
    let learned = |commands| {
        let rules = format!(
            "chunk always; {commands}
            sp {{offer (state <s> ^superstate nil) --> (<s> ^operator <a> <b>) (<a> ^name left) (<b> ^name right)}}
            gp {{judge (state <s> ^item <o> ^superstate <t>) (<o> ^name left) --> (<t> ^operator <o> = [1 2]) (<s> ^seen yes)}}"
        );
        chunks(&run(&rules, 2).0).len()
    };
    assert_eq!((learned(""), learned("rl --set chunk-stop off")), (1, 2));
}

/// Has a substate copy two maps in turn. Each copy must have its map's shape and none of its objects. Returns the
/// chunks and the impasses.
fn copy_maps(first: &str, second: &str, copier: &str) -> (usize, usize) {
    let second = second.replace("<a>", "<d>").replace("<b>", "<e>").replace("<c>", "<f>");
    let rules = format!(
        "chunk always; decide indifferent-selection --first; soar wait-snc on
        sp {{start (state <s> ^superstate nil) --> (<s> ^job <j> <k>) (<j> ^map <a>) (<k> ^map <d>) {first} {second}}}
        sp {{propose (state <s> ^job <j>) (<j> -^copy) --> (<s> ^operator <o> + =) (<o> ^name copy ^job <j>)}}
        {copier}"
    );
    let (agent, transcript, _) = run(&rules, 8);
    let elements = agent.memory();
    let under = |owner: &str, attribute: Option<&str>| -> Vec<[String; 2]> {
        let all = elements.iter().map(|it| it.to_string().trim_matches(['(', ')']).replace('^', ""));
        let parts = all.map(|text| text.split(' ').map(str::to_owned).collect::<Vec<_>>());
        let own = parts.filter(|it| it[0] == owner && attribute.is_none_or(|attribute| it[1] == attribute));
        own.map(|it| [it[1].clone(), it[2].clone()]).collect()
    };
    // The identifiers that a root leads to, and their elements without identifiers.
    let survey = |root: &str| {
        let (mut objects, mut shape, mut next) = (vec![root.to_owned()], Vec::new(), 0);
        while let Some(object) = objects.get(next).cloned() {
            next += 1;
            for [attribute, value] in under(&object, None) {
                let is_object = value.starts_with(char::is_uppercase);
                shape.push(format!("{attribute} {}", if is_object { "" } else { &value }));
                objects.extend((is_object && !objects.contains(&value)).then_some(value));
            }
        }
        shape.sort();
        (objects, shape)
    };
    let jobs = under("S1", Some("job"));
    assert_eq!(jobs.len(), 2);
    for [_, job] in jobs {
        let ([[_, map]], [[_, copy]]) = (&under(&job, Some("map"))[..], &under(&job, Some("copy"))[..]) else {
            panic!("{job} should have one map and one copy: {:?}", memory(&agent));
        };
        let ((originals, shape), (copies, copied_shape)) = (survey(map), survey(copy));
        assert_eq!((originals.len(), shape), (copies.len(), copied_shape), "{first} {second}");
        assert!(copies.iter().all(|copy| !originals.contains(copy)), "{first} {second}");
    }
    (chunks(&agent).len(), transcript.steps.iter().filter(|step| *step == "OperatorNoChange").count())
}

#[test]
fn a_chunk_makes_a_true_and_separate_copy() {
    let at_once = "sp {copy (state <s> ^superstate.operator.job <j>) (<j> ^map <m>) --> (<j> ^copy (deep-copy <m>))}";
    let later = "sp {copy (state <s> ^superstate.operator.job.map <m>) --> (<s> ^draft (deep-copy <m>))}
        sp {give (state <s> ^draft <c> ^superstate.operator.job <j>) --> (<j> ^copy <c>)}";
    let ring = "(<a> ^label cave ^exit <b>) (<b> ^label pit ^exit <a>)";
    for copier in [at_once, later] {
        assert_eq!(copy_maps(ring, ring, copier), (1, 1));
        for (first, second) in [
            (ring, &*format!("{ring} (<b> ^depth 3)")),
            (ring, &format!("{ring} (<a> ^label home)")),
            ("(<a> ^left <b> ^right <c>)", "(<a> ^left <b> ^right <b>)"),
            ("(<a> ^left <b>)", "(<a> ^left 3)"),
            ("", ring),
        ] {
            assert_eq!(copy_maps(first, second, copier), (2, 2), "{second}");
        }
        // A chunk would match each of these in two ways.
        assert_eq!(copy_maps("(<a> ^exit <b> <c>)", "(<a> ^exit <b> <c>)", copier), (0, 2));
    }
}

#[test]
fn chunks_are_an_agents_own_until_it_publishes_them() {
    let shared = knowledge(&format!("chunk always{COUNTER}{ADD_IN_TWO_STEPS}"));
    let decisions = |knowledge: &tercel::KnowledgeBase| {
        let mut agent = Agent::new(knowledge, 1);
        assert_eq!(agent.run(100, &mut ()), Stop::Halted);
        agent
    };
    let (first, second) = (decisions(&shared), decisions(&shared));
    assert!(first.knowledge().is(&shared) && shared.program().rules.iter().all(|rule| !rule.learned));
    assert_eq!((first.decisions(), second.decisions()), (13, 13));
    assert_eq!(decisions(&first.publish()).decisions(), 7);
    assert_eq!(decisions(&knowledge(&soar_text(&first.program()))).decisions(), 7);
    assert_eq!(count(ADD_IN_TWO_STEPS, "chunk always; run 6; soar init"), (6, 4));
}

#[test]
fn an_agent_stops_adding_rules_at_its_limit_and_says_so_once() {
    let (agent, transcript, stop) =
        run(&format!("chunk always; soar max-learned-rules 2{COUNTER}{ADD_IN_TWO_STEPS}"), 100);
    assert_eq!((chunks(&agent).len(), stop, transcript.warnings.len()), (2, Stop::Halted, 1));
    assert!(transcript.warnings[0].contains("max-learned-rules"), "{:?}", transcript.warnings);
}

#[test]
fn an_agent_that_has_no_room_for_its_chunks_can_still_be_saved() {
    // The chunks of these two rules each have a result, and the second repeats the first's.
    let rules = knowledge(
        "chunk always
        sp {one (state <s> ^superstate <m>) (<m> ^superstate <top> ^impasse no-change) (<top> ^superstate nil)
            --> (<top> ^x 1)}
        sp {other (state <s> ^superstate <m>) (<m> ^superstate <top> ^choices none) (<top> ^superstate nil)
            --> (<top> ^x 1)}",
    );
    let mut stopped_while_learning = 0;
    for kilobytes in 1..40 {
        let mut budget = tercel::Budget::default();
        budget.memory = kilobytes << 10;
        let mut agent = Agent::new(&rules, 1).with_budget(budget);
        agent.run(3, &mut ());
        stopped_while_learning += usize::from(agent.end().is_some() && agent.firings() == 2);
        assert_eq!(Agent::restore(&rules, &agent.snapshot()).unwrap().end(), agent.end());
    }
    assert!(stopped_while_learning > 0);
}

#[test]
fn a_host_that_panics_at_that_warning_loses_no_chunk() {
    struct Alarmed;
    impl tercel::Observer for Alarmed {
        fn warned(&mut self, warning: tercel::Warning) {
            panic!("{warning}");
        }
    }
    let rules = knowledge(&format!("chunk always; soar max-learned-rules 2{COUNTER}{ADD_IN_TWO_STEPS}"));
    let mut agent = Agent::new(&rules, 1);
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| agent.run(100, &mut Alarmed))).is_err());
    assert_eq!(chunks(&Agent::restore(&rules, &agent.snapshot()).unwrap()).len(), 2);
}

#[test]
fn a_reload_keeps_the_chunks_whose_rules_are_still_there() {
    let text = format!("chunk always{COUNTER}{ADD_IN_TWO_STEPS}");
    let kept = |other: &tercel::KnowledgeBase| {
        let (mut agent, ..) = run(&text, 8);
        agent.reload(other).unwrap();
        let kept = chunks(&agent).len();
        assert_eq!(agent.run(100, &mut ()), Stop::Halted);
        kept
    };
    assert_eq!(kept(&knowledge(&format!("{text} sp {{more (state <s> ^n 3) --> (<s> ^half yes)}}"))), 3);
    assert_eq!(kept(&knowledge(&text.replace("(+ <n> <d>)", "(+ <d> <n>)"))), 0);
    assert_eq!(kept(&run(&text, 8).0.publish()), 3);
}

#[test]
fn a_chunk_keeps_a_word_that_only_the_game_has_said() {
    let rules = "chunk always; soar wait-snc on
        sp {propose (state <s> ^superstate nil ^io.input-link <in>) (<in> ^word <w>) -(<s> ^heard <w>)
            --> (<s> ^operator <o>) (<o> ^name hear ^word <w>)}
        sp {measure (state <s> ^superstate.operator.word <w>) --> (<s> ^same (string <w>))}
        sp {note (state <s> ^same <w> ^superstate <t>) --> (<t> ^heard <w>)}
        sp {propose-forgetting (state <s> ^heard <w> ^io.input-link.word <> <w>) --> (<s> ^operator <o> + >) (<o> ^forget <w>)}
        sp {forget (state <s> ^operator.forget <w>) --> (<s> ^heard <w> -)}";
    let mut agent = Agent::new(&knowledge(rules), 1);
    let mut impasses = |word: &str| {
        let mut transcript = Transcript::default();
        agent.sense(|senses| _ = senses.set("word", word));
        agent.step(Until::Settled, &mut transcript);
        transcript.steps.iter().filter(|step| *step == "OperatorNoChange").count()
    };
    // Enough words for the agent's table of strings to be swept more than once.
    let words: Vec<_> = (0..300).map(|number| format!("word-{number}")).collect();
    assert_eq!(words.iter().map(|word| impasses(word)).sum::<usize>(), 300);
    assert_eq!(words.iter().map(|word| impasses(word)).sum::<usize>(), 0);
}

#[test]
fn why_says_what_a_chunk_was_learned_from() {
    let rules = "chunk always
        sp {offer (state <s> ^superstate nil) --> (<s> ^operator <a> <b>) (<a> ^name left) (<b> ^name right)}
        sp {look (state <s> ^item <o>) (<o> ^name left) --> (<s> ^liked <o>)}
        sp {settle (state <s> ^liked <o> ^superstate <t>) --> (<t> ^operator <o> >)}";
    let (agent, ..) = run(rules, 2);
    let why = agent.why("left")[0].to_string();
    assert!(why.contains("from a result of `settle` in an impasse (operator tie), by way of `look`"), "{why}");
}

/// Takes steps 0, 1 and 2 in turn and halts, with a reward of 1 after the last. Step 1 may have no value.
fn walk(valued: &str, commands: &str) -> Vec<f64> {
    let rules = format!(
        "rl --set learning on; rl --set learning-rate 0.5; rl --set discount-rate 0.8; {commands}
        sp {{start :o-support (state <s> ^superstate nil) --> (<s> ^at 0)}}
        sp {{propose (state <s> ^at {{<n> < 3}}) --> (<s> ^operator <o>) (<o> ^from <n>)}}
        sp {{apply (state <s> ^at <n> ^operator.from <n>) --> (<s> ^at <n> - (+ <n> 1))}}
        sp {{value :template (state <s> ^operator <o> +) (<o> ^from << {valued} >>) --> (<s> ^operator <o> = 0)}}
        sp {{reward (state <s> ^at 3 ^reward-link <r>) --> (<r> ^reward.value 1)}}
        sp {{stop (state <s> ^reward-link.reward) --> (halt)}}"
    );
    let (agent, _, stop) = run(&format!("{rules}\nrun 10; soar init"), 10);
    assert_eq!(stop, Stop::Halted);
    agent.program().rules.iter().filter_map(Rule::value).map(|value| (value * 1e9).round() / 1e9).collect()
}

#[test]
fn rewards_reach_earlier_choices_by_updates_traces_and_gaps() {
    // After two walks: 0.5 and then 0.75 for the last step, and half of 0.8 times 0.5 for the one before.
    assert_eq!(walk("0 1 2", ""), [0.0, 0.2, 0.75]);
    // Across a gap, the discount counts twice.
    assert_eq!(walk("0 2", ""), [0.16, 0.75]);
    assert_eq!(walk("0 2", "rl --set temporal-discount off"), [0.2, 0.75]);
    assert_eq!(walk("0 2", "rl --set temporal-extension off"), [0.0, 0.75]);
    // With whole traces, each step moves halfway to its discounted reward in each walk.
    assert_eq!(walk("0 1 2", "rl --set eligibility-trace-decay-rate 1"), [0.48, 0.6, 0.75]);
    assert_eq!(walk("0 1 2", "rl --set decay-mode exp"), [0.0, 0.4, 1.0]);
    assert_eq!(walk("0 1 2", "rl --set learning off"), [0.0; 3]);
}

#[test]
fn q_learning_looks_to_the_best_candidate_and_sarsa_to_the_chosen() {
    let first_value = |method| {
        let rules = format!(
            "rl --set learning on; rl --set learning-policy {method}; decide indifferent-selection --first
            sp {{go (state <s> ^superstate nil -^gone) --> (<s> ^operator <o>) (<o> ^name go)}}
            sp {{apply (state <s> ^operator.name go) --> (<s> ^gone yes)}}
            sp {{offer (state <s> ^gone) --> (<s> ^operator <a> <b>) (<a> ^name poor) (<b> ^name rich)}}
            gp {{value (state <s> ^operator <o> +) (<o> ^name [go poor]) --> (<s> ^operator <o> = 0)}}
            sp {{rich (state <s> ^operator <o> +) (<o> ^name rich) --> (<s> ^operator <o> = 10)}}"
        );
        let (agent, transcript, _) = run(&rules, 2);
        assert_eq!(transcript.steps, ["go", "poor"]);
        agent.program().rules.iter().find_map(Rule::value).unwrap()
    };
    assert_eq!(first_value("sarsa"), 0.0);
    assert!((first_value("q-learning") - 0.3 * 0.9 * 10.0).abs() < 1e-9);
}

/// A gambler for whom `left` pays by day and `right` by night. Returns how many of the last 200 pulls paid.
fn gamble(learn: &str, claims: &str, restores: bool) -> (i64, Agent) {
    let file = format!(
        r#"({learn} operators: {{
            "left": ({claims} hold: "left()", lasts: 1), "right": ({claims} hold: "right()", lasts: 1),
        }})"#
    );
    let knowledge = Loader::new().text("gambler.ron", &file).unwrap_or_else(|error| panic!("{error}")).knowledge;
    let (mut agent, mut coins, mut before) = (Agent::new(&knowledge, 1).with_budget(Budget::GENEROUS), 0, 0);
    for tick in 0..600 {
        let is_day = tick / 25 % 2 == 0;
        before = if tick == 400 { coins } else { before };
        agent.sense(|senses| {
            _ = senses.set("clock", tick).set("coins", coins).set("sun", if is_day { "up" } else { "down" })
        });
        agent.step(Until::Settled, &mut ());
        agent.take_commands(|command| {
            coins += i64::from((command.name().to_string() == "left") == is_day);
            tercel::Status::Complete
        });
        if restores && tick % 7 == 0 {
            let snapshot: Snapshot = serde_json::from_str(&serde_json::to_string(&agent.snapshot()).unwrap()).unwrap();
            agent = Agent::restore(&knowledge, &snapshot).unwrap();
        }
    }
    (coins - before, agent)
}

#[test]
fn an_operator_file_learns_a_choice_in_each_situation_on_the_stack_and_on_channels() {
    let learn = r#"learn: (reward: "coins", by: "sun"), learning: (rate: 0.5),"#;
    for claims in ["", r#"claims: "hand","#] {
        let (paid, agent) = gamble(learn, claims, false);
        assert!(paid > 170, "{claims}: {paid}");
        assert!((70..130).contains(&gamble("", claims, false).0));
        let (again, restored) = gamble(learn, claims, true);
        assert_eq!((again, restored.program(), memory(&restored)), (paid, agent.program(), memory(&agent)));
        assert_eq!(agent.program().operators.unwrap().learned.len(), 2 + 4);
    }
}

#[test]
fn a_chunk_that_was_learned_of_a_linked_state_also_matches_a_plain_object() {
    let text = "chunk always
        sp {things (state <s> ^superstate nil) --> (<s> ^colour red ^copy.colour red)}
        sp {first (state <s> ^superstate nil -^done 1) --> (<s> ^operator <o>) (<o> ^n 1 ^world <s>)}
        sp {second (state <s> ^done 1 -^done 2 ^copy <c>) --> (<s> ^operator <o>) (<o> ^n 2 ^world <c>)}
        sp {look (state <s> ^superstate.operator.world <w>) --> (<s> ^world <w>)}
        sp {work (state <s> ^world.colour red ^superstate <top>) (<top> ^operator.n <n>) --> (<top> ^done <n>)}
        sp {stop (state <s> ^done 2) --> (halt)}";
    let (agent, _, stop) = tercel_tests::run(text, 10);
    assert_eq!((stop, agent.decisions()), (tercel::Stop::Halted, 3));
}

#[test]
fn mistakes_about_learning_are_named() {
    let pair = r#"operators: {"a": (hold: "a()"), "b": (hold: "b()")}"#;
    for (name, text, message) in [
        ("a.soar", "rl --set learning-rate 2".to_owned(), "a number from 0 to 1"),
        ("a.soar", "rl --set learning-policy on-line".into(), "(there are: sarsa, q-learning, on-policy-gq-lambda"),
        ("a.soar", "chunk singleton thing size any".into(), "sort of symbol"),
        ("a.soar", "sp {t :template (state <s> ^a <a>) --> (<s> ^b <a>)}".into(), "a template has one action"),
        ("a.soar", "chunk always; sp {a (state <s> ^a) --> (halt)}; run 3 --phase".into(), "a number of decisions"),
        ("a.ron", r#"(learn: (reward: "x"), priority: {"a": (hold: "a()")})"#.into(), "two or more `operators`"),
        ("a.ron", format!(r#"(learn: (reward: "'gold'"), {pair})"#), "a.ron:1"),
        ("a.ron", format!(r#"(learn: (reward: "x"), learning: (rate: 3), {pair})"#), "from 0 to 1"),
    ] {
        let error = Loader::new().text(name, &text).unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}

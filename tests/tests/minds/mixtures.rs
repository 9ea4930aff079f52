//! Soar rules beside an operator file: what they read, propose and prefer, and the work that is handed to them.

use serde_json::json;

use crate::player::{Player, mixture};

const NOTHING: [&str; 0] = [];
/// The same tests are made on the stack and in a lane.
const CLAIMS: [&str; 2] = ["", r#"claims: "all","#];

#[test]
fn rules_read_sensors_and_definitions_and_provide_facts() {
    let mut player = Player::with_rules(
        r#"(import: "rules.soar", provided: "threat", parameters: {"limit": 5}, variables: {"scares": 0},
            memories: {"met": (each: "f in foe", key: "f.id", keep: {"id": "f.id", "might": "f.might"})},
            priority: {"flee": (each: "t in threat", on_start: "set scares = scares + 1", hold: "flee(from: t.id)")})"#,
        "sp {fear (state <s> ^known <k> ^io.input-link.dark yes) (<k> ^limit <l> ^met <m> ^scares < 2) (<m> ^might > <l>)
         --> (<k> ^threat <m>)}",
    );
    assert_eq!(player.tick(json!({"foe": [{"id": 1, "might": 2}, {"id": 2, "might": 9}]})), NOTHING);
    assert_eq!(player.tick(json!({"foe": [], "dark": true})), ["flee 2"]);
    player.restore();
    assert_eq!(player.wait(), ["flee 2"]);
    assert_eq!(player.tick(json!({"dark": false})), NOTHING);
    // The second scare is one too many, and the rule hears of it in the same tick.
    assert_eq!(player.tick(json!({"dark": true})), NOTHING);
}

#[test]
fn rules_prefer_candidates_by_their_arguments_at_any_level() {
    for claims in CLAIMS {
        let mut player = Player::with_rules(
            &format!(
                r#"(import: "rules.soar", operators: {{"fight": ({claims} operators: {{
                    "hit": (each: "f in foe", hold: "hit(it: f.id)"), "wait": (rank: -1, hold: "wait()")}})}})"#
            ),
            "sp {weakest (state <s> ^operator <a> + ^operator <b> +) (<a> ^f.health <h>) (<b> ^f.health > <h>)
             --> (<s> ^operator <a> > <b>)}
             sp {mercy (state <s> ^operator <o> +) (<o> ^name hit ^f.health 1) --> (<s> ^operator <o> -)}",
        );
        let foes =
            |healths: [i64; 2]| json!({"foe": [{"id": 1, "health": healths[0]}, {"id": 2, "health": healths[1]}]});
        assert_eq!(player.tick(foes([9, 5])), ["hit 2"]);
        assert_eq!(player.tick(foes([3, 5])), ["hit 1"]);
        player.restore();
        assert_eq!(player.tick(foes([1, 5])), ["hit 2"]);
        let reasons: String = player.agent.why("hit").iter().map(ToString::to_string).collect();
        assert!(reasons.contains("mercy"), "{reasons}");
        assert_eq!(player.tick(foes([1, 1])), ["wait"]);
    }
}

#[test]
fn rules_see_and_prefer_what_runs_on_channels_as_activities() {
    let operators = r#"(import: "rules.soar", operators: {"walk": (claims: "legs", hold: "walk()"),
        "run": (claims: "legs", when: "chased", rank: 1, hold: "run()"), "hum": (claims: "voice", hold: "hum()")})"#;
    for rule in [
        "sp {stubborn (state <s> ^:running <o> ^io.input-link.proud yes) (<o> ^name walk) --> (<s> ^:activity <o> >)}",
        "sp {stubborn (state <s> ^operator <o> + ^io.input-link.proud yes) (<o> ^name run) --> (<s> ^operator <o> -)}",
    ] {
        let mut player = Player::with_rules(operators, rule);
        assert_eq!(player.tick(json!({"proud": true})), ["walk", "hum"]);
        assert_eq!(player.tick(json!({"chased": true})), ["walk", "hum"]);
        assert_eq!(player.tick(json!({"proud": false})), ["run", "hum"]);
    }
}

#[test]
fn an_operator_of_the_rules_competes_with_the_files() {
    let mut player = Player::with_rules(
        r#"(import: "rules.soar", operators: {"walk": (hold: "walk()", on_interrupt: "halt()"),
            "duck": (when: "shot", rank: 9, hold: "duck()")})"#,
        "sp {propose (state <s> ^superstate nil ^io.input-link.pollen yes) --> (<s> ^operator <o> + :rank 5) (<o> ^name sneeze)}
         sp {apply (state <s> ^operator.name sneeze ^io.output-link <out>) --> (<out> ^sneeze.times 2)}",
    );
    assert_eq!(player.wait(), ["walk"]);
    assert_eq!(player.tick(json!({"pollen": true})), ["halt", "sneeze 2"]);
    assert_eq!(player.lanes(), ["sneeze"]);
    assert_eq!(player.tick(json!({"shot": true})), ["duck"]);
    assert_eq!(player.tick(json!({"shot": false, "pollen": false})), ["walk"]);
    assert_eq!(player.notices.unread(), NOTHING);
}

/// Finds the shortest way from a sensed number to another, by adding 1 or doubling, and writes each number on it.
const COUNTING: &str = "
    source look-ahead
    sp {start (state <s> ^name count ^superstate.operator.task <task>) (<task> ^from <from> ^to <to>)
        --> (<s> ^goal <to> ^look-ahead <l>) (<l> ^depth 4 ^options 2 ^keep goal)}
    sp {first :o-support (state <s> ^name count ^superstate.operator.task.from <from> -^number) --> (<s> ^number <from>)}
    sp {propose (state <s> ^goal <goal> ^number { <n> < <goal> }) --> (<s> ^operator <add> + ^operator <double> +)
        (<add> ^name add ^option 1 ^makes (+ <n> 1)) (<double> ^name double ^option 2 ^makes (* <n> 2))}
    sp {rule-out (state <s> ^goal <goal> ^number >= <goal>) --> (<s> ^ruled-out 1 2)}
    sp {arrive (state <s> ^goal <goal> ^trying.makes <goal>) --> (<s> ^number <goal> ^gain 100)}
    sp {go-on (state <s> ^goal <goal> ^trying.makes { <n> <> <goal> }) --> (<s> ^number <n> ^gain -1)}
    sp {apply (state <s> ^operator.makes <new> ^number { <old> <> <new> } ^topstate.io.output-link <out>)
        --> (<s> ^number <old> - <new>) (<out> ^step.to <new>)}
    sp {top (state <s> ^name count) (state <top> ^superstate nil) --> (<s> ^topstate <top>)}
    sp {done (state <s> ^name count ^goal <goal> ^number <goal> ^superstate.operator <o>) --> (<o> ^status complete)}";

/// Has the rules count from 2 to 10. Returns the commands, and the decisions that it took.
fn count(player: &mut Player, task: i64) -> (Vec<String>, u64) {
    let before = player.agent.decisions();
    let mut commands = player.tick(json!({"job": [{"id": task, "from": 2, "to": 10}]}));
    for _ in 0..50 {
        if commands.last().is_none_or(|last| last != "report") {
            player.restore();
            commands.extend(player.wait());
        }
    }
    (commands, player.agent.decisions() - before)
}

#[test]
fn look_ahead_and_chunking_serve_an_operator() {
    for claims in CLAIMS {
        let operators = format!(
            r#"(import: "rules.soar", operators: {{"work": ({claims} each: "task in job", script: {{
                "think": (substate: "count"), "tell": (on_start: "report()", lasts: 999)}})}})"#
        );
        let rules = format!("{COUNTING}\nchunk only\nsp {{learn (state <s> ^weighing) --> (force-learn <s>)}}");
        let mut player = Player::with_rules(&operators, &rules);
        let [(first, slow), (second, quick)] = [1, 2].map(|task| count(&mut player, task));
        assert_eq!(first, ["step 4", "step 5", "step 10", "report"]);
        assert_eq!(second, first);
        assert!(2 * quick < slow, "{slow} and then {quick}");
        assert!(player.agent.rules().iter().any(|rule| rule.learned));
        // Another agent starts with what this one has learned.
        assert!(2 * count(&mut Player::of(&player.agent.publish()), 1).1 < slow);
    }
}

#[test]
fn a_substate_goes_with_its_operator_and_with_a_reload() {
    let operators = r#"(import: "rules.soar", priority: {"flee": (when: "danger", hold: "flee()"),
        "ponder": (substate: "muse", on_interrupt: "blink()")})"#;
    let rules =
        "sp {muse (state <s> ^name muse ^superstate.io.output-link <out>) --> (<s> ^operator <o> +) (<o> ^name muse)}";
    let mut player = Player::with_rules(operators, rules);
    player.wait();
    assert_eq!(player.lanes(), ["ponder/muse"]);
    assert_eq!(player.tick(json!({"danger": true})), ["blink", "flee"]);
    assert_eq!(player.lanes(), ["flee"]);
    player.tick(json!({"danger": false}));
    assert_eq!(player.lanes(), ["ponder/muse"]);
    player.agent.reload(&mixture(r#"(priority: {"rest": (hold: "rest()")})"#, "")).unwrap();
    assert_eq!(player.wait(), ["blink", "rest"]);
    assert_eq!(player.lanes(), ["rest"]);
}

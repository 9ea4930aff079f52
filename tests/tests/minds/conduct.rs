//! What the oracle cannot say of operator files: chance, reloads, faults, text, and how their cost grows.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::player::{Player, mixture};

const NOTHING: [&str; 0] = [];

fn crowd(count: usize) -> Value {
    (0..count).map(|id| json!({"id": id, "distance": (id * 7 + 3) % count})).collect()
}

/// The work of the second tick, in which all has started.
fn steady_work(operators: &str, sensors: Value) -> u64 {
    let mut player = Player::new(operators);
    assert!(!player.tick(sensors).is_empty());
    let before = player.agent.work();
    player.wait();
    player.agent.work() - before
}

#[test]
fn work_grows_no_faster_than_a_set() {
    for operators in [
        r#"(operators: {"aim": (hold: "aim(at: nearest(foe).id, of: count(f in foe where f.distance > 3))")})"#,
        r#"(priority: {"a": (each: "f in foe where f.id < 0"), "b": (each: "f in foe", hold: "b()"), "c": (each: "f in foe")})"#,
        r#"(prefer: "a > b", operators: {"a": (each: "f in foe", hold: "a()"), "b": (each: "f in foe")})"#,
        r#"(operators: {"watch": (each: "f in foe", claims: [], hold: "watch(it: f.id)")})"#,
        r#"(memories: {"met": (each: "f in foe", key: "f.id", keep: {"distance": "f.distance"})},
            operators: {"recall": (hold: "recall(far: most(m in met, m.distance).distance)")})"#,
    ] {
        let [few, many] = [100, 1_000].map(|count| steady_work(operators, json!({"foe": crowd(count)})));
        assert!(many <= 11 * few, "{few} and {many} for {operators}");
    }
}

#[test]
fn the_deepest_hierarchy_starts_in_one_tick() {
    let tower = (1..90).fold("hold: \"dig()\"".to_owned(), |inner, _| format!("priority: {{\"down\": ({inner})}}"));
    let mut player = Player::new(&format!("(priority: {{\"down\": ({tower})}})"));
    assert_eq!(player.wait(), ["dig"]);
    assert_eq!(player.notices.unread(), NOTHING);
}

#[test]
fn what_passes_through_an_agent_does_not_stay_in_it() {
    let mut player = Player::new(
        r#"(variables: {"last": "''"}, memories: {"met": (each: "p in person", key: "p.name", keep: {"name": "p.name"}, expires: 3)},
            operators: {"greet": (each: "m in met", lasts: 1, on_start: "set last = concat('Hello, ', m.name)", hold: "say(it: last)")})"#,
    );
    let mut footprints = (0..2_000).map(|number| {
        player.tick(json!({"person": [{"name": format!("stranger {number:04}")}]}));
        player.agent.footprint()
    });
    let early = footprints.by_ref().take(200).max();
    assert_eq!(footprints.max(), early);
}

fn share_of(wanted: &str, operators: &str) -> f64 {
    let mut player = Player::new(operators);
    (0..2_000).filter(|_| player.wait() == [wanted]).count() as f64 / 2_000.0
}

#[test]
fn a_condition_draws_for_each_choice_and_next_each_time() {
    for operators in [
        r#"(priority: {"rare": (when: "random(0, 4) < 1", lasts: 1, hold: "rare()"), "usual": (lasts: 1)})"#,
        r#"(priority: {"rare": (when: "random(0, 4) < 1", lasts: 1, hold: "rare()")})"#,
        r#"(priority: {"rare": (consider: "veto if random(0, 4) > 1", lasts: 1, hold: "rare()"), "usual": (lasts: 1)})"#,
        r#"(operators: {"rare": (rank: "random(0, 4)", lasts: 1, hold: "rare()"), "usual": (rank: 3, lasts: 1)})"#,
        r#"(priority: {"loop": (script: {"wait": (lasts: 1, next: ["rare if random(0, 4) < 1", "wait"]),
            "rare": (on_start: "rare()", next: "wait")})})"#,
    ] {
        let share = share_of("rare", operators);
        assert!((0.21..0.29).contains(&share), "{share} for {operators}");
    }
}

#[test]
fn a_draw_stands_for_as_long_as_the_page_says() {
    let mut player = Player::new(
        r#"(facts: {"temper": "random(0, 1)"}, priority: {"go": (when: "random(0, 1) < 0.5", lasts: 5,
            on_start: "start()", hold: "go(temper: temper, way: random(0, 1))")})"#,
    );
    let ticks: Vec<_> = (0..200).map(|_| player.wait()).collect();
    let runs = ticks.iter().filter(|commands| commands.len() == 2).count();
    let values = |place| HashSet::<&str>::from_iter(ticks.iter().filter_map(|it| it.last()?.split(' ').nth(place)));
    assert_eq!((values(1).len(), values(2).len()), (1, runs));
    // No run but the last has been cut short by a second draw of its condition.
    assert!(runs > 20 && ticks.iter().filter(|commands| !commands.is_empty()).count() > 5 * (runs - 1));
}

#[test]
fn a_failed_calculation_withholds_its_command_and_is_told_with_its_place() {
    let mut player = Player::new("(operators: {\"go\": (hold: [\n\"steer(by: x / y, speed: 1)\", \"wave()\"])})");
    assert_eq!(player.tick(json!({"x": 1, "y": 0})), ["wave"]);
    let notice = &player.notices.unread()[0];
    assert!(notice.contains("agent.ron:2:12") && notice.contains("`x / y` has no value: division by zero"), "{notice}");
}

#[test]
fn operators_that_go_round_in_circles_are_named_and_the_agent_goes_on() {
    let mut player = Player::new(
        r#"(variables: {"open": false}, priority: {"sit": (when: "tired", hold: "sit()"),
            "unlock": (when: "not open", on_start: "set open = true"), "lock": (on_start: "set open = false")})"#,
    );
    player.wait();
    assert!(player.notices.unread().iter().any(|it| it.contains("`unlock` and `lock` started again and again")));
    assert_eq!(player.tick(json!({"tired": true})), ["sit"]);
}

#[test]
fn wide_integers_and_text_come_through_whole() {
    let mut player = Player::new(
        r#"(variables: {"kept": 0}, operators: {"tell": (each: "t in thing", on_start: "set kept = t.id + 1",
            hold: "tell(id: t.id, next: kept, words: concat('it''s ', t.size, ' by ', 0.1 + t.size - 1.8))")})"#,
    );
    let expected = ["tell 9007199254740993 9007199254740994 it's 2 by 0.3"];
    assert_eq!(player.tick(json!({"thing": [{"id": 9_007_199_254_740_993_i64, "size": 2.0}]})), expected);
    player.restore();
    assert_eq!(player.wait(), expected);
}

#[test]
fn a_reload_ends_what_it_removes_from_the_inside_out_and_forgets_it() {
    let with = r#"(priority: {"cook": (each: "d in dish", consider: "cooldown 50", on_interrupt: "cover(it: d.name)",
        operators: {"stir": (hold: "stir(runs: runs)", on_interrupt: "drop-spoon()")}), "rest": (hold: "rest()")})"#;
    let mut player = Player::new(with);
    assert_eq!(player.tick(json!({"dish": [{"name": "soup"}]})), ["stir 0"]);
    player.agent.reload(&mixture(r#"(priority: {"rest": (hold: "rest()")})"#, "")).unwrap();
    player.restore();
    assert_eq!(player.wait(), ["drop-spoon", "cover soup", "rest"]);
    player.agent.reload(&mixture(with, "")).unwrap();
    assert_eq!(player.wait(), ["stir 0"]);
}

#[test]
fn a_changed_span_counts_from_when_it_began() {
    let text = |span: u32| {
        format!(
            r#"(parameters: {{"span": {span}}}, priority: {{"nap": (lasts: "span", consider: "cooldown span", hold: "nap()")}})"#
        )
    };
    let mut player = Player::new(&text(100));
    assert_eq!([player.wait(), player.wait()], [["nap"], ["nap"]]);
    player.agent.reload(&mixture(&text(3), "")).unwrap();
    assert_eq!([player.wait().len(), player.wait().len()], [1, 0]);
    player.agent.reload(&mixture(&text(2), "")).unwrap();
    assert_eq!([player.wait().len(), player.wait().len()], [0, 1]);
}

#[test]
fn why_names_a_member_by_its_id() {
    let mut player = Player::new(r#"(operators: {"chase": (each: "f in foe where f.distance < 5")})"#);
    player.tick(json!({"foe": [{"id": 17, "distance": 9}, {"id": 42, "distance": 2}]}));
    let reasons: String = player.agent.why("chase").iter().map(ToString::to_string).collect();
    assert!(
        reasons.contains("chase(f: foe[42]) is selected") && reasons.contains("sensed foe[17].distance = 9"),
        "{reasons}"
    );
}

#[test]
fn a_profile_gives_the_cost_by_fact_and_operator() {
    let mut player = Player::new(
        r#"(facts: {"closest": "nearest(foe)", "idle": "count(foe)"}, operators: {"aim": (hold: "aim(at: closest.id)")})"#,
    );
    player.tick(json!({"foe": crowd(100)}));
    let mut inspector = tercel::explain::Inspector::default().with_costs();
    for _ in 0..3 {
        inspector.step(&mut player.agent, tercel::Until::Settled, &mut ());
    }
    let costs = inspector.costs();
    assert_eq!((&*costs[0].rule, costs[0].firings), ("closest", 3));
    assert!(costs[0].attempts >= 300.0 && costs.iter().any(|it| it.rule == "aim" && it.attempts > 0.0));
    assert!(costs.iter().all(|it| it.rule != "idle" || it.work() == 0.0));
}

#[test]
fn a_log_holds_the_longest_sum() {
    use tercel::log::{About, Log, Recorder, Recording, Replay};
    let mut player = Player::new(&format!(r#"(operators: {{"add": (hold: "tell(sum: x{})")}})"#, " + x".repeat(196)));
    let mut bytes = Vec::new();
    let mut recorder = Recorder::new(&mut bytes, &About::new("sums"), Recording::default()).unwrap();
    recorder.enrol(&mut player.agent, "clerk", "sums").unwrap();
    assert_eq!(player.tick(json!({"x": 1})), ["tell 197"]);
    recorder.end_tick([&mut player.agent]).unwrap();
    recorder.finish().unwrap();
    let mut replay = Replay::new(Log::new(std::io::Cursor::new(bytes)).unwrap());
    assert!(replay.next_tick().unwrap().is_some());
}

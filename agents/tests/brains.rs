//! Communal brains, from the author's `brain` to the file that keeps them.
#![cfg(feature = "command")]

#[expect(dead_code, reason = "the other tests use the rest")]
mod common;

use std::{fs, thread::sleep, time::Duration};

use common::{command, folder, parsed, tercel};
use tercel::{BrainFile, Brains, Events, Feedback, Loader, Roster, Status, Vocabulary};

const SOLDIER: &str = r#"(
    responses: {"fight": (hold: "strike()"), "hide": (hold: "duck()")},
    directives: [("unconditional", "fight", 5, 0), ("unconditional", "hide", 4, 0)],
    brain: (weights: {"fight": (2, 6), "hide": (3, 5)}, rate: 0.25, curiosity: 0, recall: 4),
)"#;

fn squad(text: &str, soldiers: usize) -> Roster {
    let knowledge = Loader::new().text("soldier.ron", text).unwrap().knowledge;
    let mut roster = Roster::new(Vocabulary::new("drill"), 1);
    (0..soldiers).for_each(|number| _ = roster.join(&number.to_string(), &knowledge, "soldier", ()).unwrap());
    roster
}

/// Plays a tick that ends with this feedback, and says what each did in it.
fn tick(roster: &mut Roster, feedback: &[(usize, Feedback)]) -> Vec<String> {
    let clock = roster.ticks() as i64;
    roster.think(|_, turn| {
        turn.sense(|senses| _ = senses.set("clock", clock).set("wolf", true));
        turn.act(|_| Status::Complete);
    });
    let mut events = Events::default();
    feedback.iter().for_each(|&(player, feedback)| events.judge(player, feedback));
    roster.end_tick(&events);
    roster.iter().map(|(_, _, agent, _)| agent.lanes()[0].to_string()).collect()
}

fn weights(roster: &Roster) -> Vec<f64> {
    roster.brains().personalities["soldier"].weights.values().copied().collect()
}

#[test]
fn what_one_is_punished_for_all_give_up_even_a_newcomer() {
    let mut roster = squad(SOLDIER, 2);
    assert_eq!(tick(&mut roster, &[]), ["fight", "fight"]);
    roster.instruct(0, Feedback::Reward(-1.5));
    assert_eq!(weights(&roster), [3.5, 4.0]);
    let knowledge = roster.leave(0).unwrap().0.knowledge().clone();
    roster.join("recruit", &knowledge, "soldier", ()).unwrap();
    assert_eq!(tick(&mut roster, &[]), ["hide", "hide"]);
    // The second soldier fought a tick ago, so that has three quarters of a part in his reward.
    roster.instruct(1, Feedback::Reward(1.0));
    assert_eq!(weights(&roster), [4.25, 4.5]);
}

#[test]
fn victories_raise_and_defeats_lower_but_never_past_the_bounds() {
    let mut roster = squad(SOLDIER, 1);
    tick(&mut roster, &[(0, Feedback::Victory)]);
    assert_eq!(weights(&roster), [6.0, 4.0]);
    for feedback in [Feedback::Victory, Feedback::Reward(f64::INFINITY), Feedback::Reward(f64::NAN)] {
        tick(&mut roster, &[(0, feedback)]);
        assert_eq!(weights(&roster), [6.0, 4.0]);
    }
    (0..30).for_each(|_| _ = tick(&mut roster, &[(0, Feedback::Defeat)]));
    let brain = &roster.brains().personalities["soldier"];
    assert_eq!((brain.victories, brain.defeats, brain.weights["hide"]), (2, 30, 3.0));
    assert!((2.0..3.0).contains(&brain.weights["fight"]), "{brain:?}");
}

#[test]
fn feedback_applies_in_the_order_of_the_players() {
    // At the upper bound a reward is lost, so the order shows.
    let [rewarded, punished] = [(0, Feedback::Reward(2.0)), (1, Feedback::Reward(-1.0))];
    for feedback in [[rewarded, punished], [punished, rewarded]] {
        let mut roster = squad(SOLDIER, 2);
        tick(&mut roster, &feedback);
        assert_eq!(weights(&roster), [5.0, 4.0]);
    }
}

#[test]
fn a_cards_priority_learns_and_its_decks_still_counts() {
    let villager = r#"(
        decks: {"nerve": (priority: 10, cards: {"stand": (when: "wolf", want: "fight", priority: 2)}),
                "fear": (cards: {"run": (when: "wolf", want: "flee", priority: 11)})},
        scripts: {"fight": (hold: "strike()"), "flee": (hold: "bolt()")},
        brain: (weights: {"stand": (0, 3)}, rate: 0.25, curiosity: 0),
    )"#;
    let mut roster = squad(villager, 1);
    let deeds = [(); 3].map(|()| tick(&mut roster, &[(0, Feedback::Defeat)]).remove(0));
    assert_eq!(deeds, ["stand", "stand", "run"]);
}

#[test]
fn the_curious_try_other_weights_and_the_frozen_neither_try_nor_learn() {
    let curious = SOLDIER.replace("rate: 0.25, curiosity: 0", "rate: 0, curiosity: 1");
    for (are_frozen, hides) in [(false, true), (true, false)] {
        let (mut roster, mut brains) = (squad(&curious, 1), Brains::default());
        brains.are_frozen = are_frozen;
        roster.set_brains(brains);
        assert_eq!((0..20).any(|_| tick(&mut roster, &[(0, Feedback::Victory)]) == ["hide"]), hides);
        assert_eq!(roster.brains().personalities.is_empty(), are_frozen);
    }
}

#[test]
fn a_faulty_brain_is_refused_with_its_place() {
    for (from, to, message) in [
        (r#""fight": (2, 6)"#, r#""figth": (2, 6)"#, "no directive or card `figth`; did you mean `fight`"),
        ("(2, 6)", "(6, 2)", "the weight 5, which is not from 6 to 2"),
        ("(2, 6)", r#"(2, "health")"#, "a bound is a constant number"),
        (r#""fight", 5"#, r#""fight", "health""#, "only a constant can be learned"),
        (r#""hide": (3, 5)"#, r#""fight": (3, 5)"#, "defined twice"),
        ("rate: 0.25", "rate: -1", "`rate` is from 0 to 1"),
        ("recall: 4", "recall: 0.5", "whole number of ticks"),
    ] {
        let error = Loader::new().text("soldier.ron", &SOLDIER.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(message) && error.contains("soldier.ron:"), "{error}");
    }
}

#[test]
fn a_brain_lasts_from_run_to_run_and_its_match_replays_on_any_threads() {
    let other = "(version: 1, personalities: {\"sni\\\"per\": (victories: 7, weights: {\"wait\": 1.5})})";
    let folder = folder("brain.ron", other);
    let play = "play skirmish --count 36 --ticks 150 --json";
    let first = parsed(&folder, &format!("{play} --brain brain.ron --record a.log --threads 2"));
    let alone = parsed(&folder, &format!("{play} --threads 1"));
    assert_eq!(
        (&first["digest"], &first["brains"]["specops-veteran"]),
        (&alone["digest"], &alone["brains"]["specops-veteran"])
    );
    assert_eq!(tercel(&folder, "replay a.log").0, 0);
    assert!(tercel(&folder, "export a.log").1.contains("learned from a defeat: rush"));

    let second = parsed(&folder, &format!("{play} --brain brain.ron"));
    let fights = |report: &serde_json::Value| report["brains"]["specops-veteran"]["defeats"].as_u64().unwrap();
    assert!(fights(&second) > fights(&first) && second["digest"] != first["digest"]);
    let saved = BrainFile::open(folder.path().join("brain.ron")).unwrap();
    assert_eq!(serde_json::json!(saved.brains().personalities), second["brains"]);
    assert_eq!(saved.brains().personalities["sni\"per"].victories, 7);
}

#[test]
fn a_scenarios_instructor_teaches() {
    let scenario = r#"(players: ["specops-veteran"], ticks: 5, game: Arena(level: "field", cast: (
        members: [(name: "pupil", at: (5, 5)), (name: "dummy", at: (10, 5))],
        instructor: [(tick: 5, to: "pupil", reward: -2)],
    )), count: 2)"#;
    let report = parsed(&folder("drill.ron", scenario), "play drill.ron --json");
    assert_eq!(report["brains"]["specops-veteran"]["weights"]["rush"], 9.0);
}

#[test]
fn a_bad_brain_file_is_refused_and_left_alone() {
    for (text, message) in [
        ("(version: 2, novelty: 1)", "of version 2"),
        ("(version: 1, personalities: {\"a\": (weights: {\"b\": NaN})})", "not finite"),
        ("(version: 1, personalities: {\"a\": (), \"a\": ()})", "`a` twice"),
        (SOLDIER, "responses"),
        ("(version: 1, personalities: {\"a\": (", "brain.ron:1"),
    ] {
        let folder = folder("brain.ron", text);
        let (status, _, error) = tercel(&folder, "play skirmish --brain brain.ron");
        assert!(status == 1 && error.contains(message) && error.contains("brain.ron:"), "{error}");
        assert_eq!(fs::read_to_string(folder.path().join("brain.ron")).unwrap(), text);
    }
}

/// Whatever a reader can see at some moment is what a kill at that moment would leave.
#[test]
fn a_process_that_is_read_and_killed_while_it_saves_never_shows_a_broken_file() {
    let ballast: String = (0..1500).map(|number| format!("\"other-{number}\": (victories: 1),")).collect();
    let folder = folder("brain.ron", &format!("(version: 1, personalities: {{{ballast}}})"));
    let path = folder.path().join("brain.ron");
    for round in 0..4 {
        let mut child =
            command(&folder, "play skirmish --ticks 1000000 --brain brain.ron --save-every 1").spawn().unwrap();
        let (mut saves, mut last) = (0, path.metadata().unwrap().modified().unwrap());
        while saves < 3 {
            assert!(child.try_wait().unwrap().is_none());
            let text = fs::read_to_string(&path).unwrap();
            assert!(text.contains("other-1499") && text.trim_end().ends_with(')'), "{} bytes", text.len());
            let modified = path.metadata().unwrap().modified().unwrap();
            saves += u32::from(std::mem::replace(&mut last, modified) != modified);
        }
        sleep(Duration::from_millis(7 * round));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(BrainFile::open(&path).unwrap().brains().personalities.len() >= 1500);
    }
}

#[test]
fn brains_of_version_1_open() {
    let file = BrainFile::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/stored/brains-1.ron")).unwrap();
    let brain = &file.brains().personalities["specops-veteran"];
    assert_eq!((brain.victories, brain.defeats, brain.expectation), (100, 38, 0.355_641_275_339_631_6));
    assert_eq!(
        brain.weights.values().copied().collect::<Vec<_>>(),
        [9.110_968_390_909_049, 8.512_994_031_664_874, 10.0]
    );
}

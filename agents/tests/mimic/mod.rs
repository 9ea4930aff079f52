//! `tercel mimic`, and the logs of players that a host drives itself.

use std::{fs, io::Cursor};

use serde_json::{Value, json};
use tempfile::TempDir;
use tercel::{
    Agent, Events, Kind, Loader, Random, Roster, Senses, Symbol, Vocabulary,
    log::{About, Demonstration, Log, Recorder, Recording},
    mimic::{Episode, Mimic},
};

use crate::{
    common::{folder, parsed, tercel},
    records,
};

fn farm() -> Vocabulary {
    let number = |name| (name, Kind::Integer);
    Vocabulary::new("farm")
        .sensors([number("clock"), number("fatigue"), number("noise")])
        .sensors([("crop", Kind::set([number("id"), number("ripeness"), number("distance")]))])
        .sensors([("crow", Kind::object([number("bearing")]))])
        .commands([("pick", Kind::object([number("target")])), ("face", Kind::object([number("degrees")]))])
        .commands([("sleep", Kind::object([])), ("say", Kind::object([("text", Kind::Text)]))])
}

/// A player written in Rust. It sleeps from when it is worn out until it is rested, and otherwise picks the ripest
/// crop. Beside that it faces where it last saw a crow, for a while.
#[derive(Default)]
struct Farmer {
    fatigue: i64,
    is_asleep: bool,
    /// Its bearing, and the last tick in which it was seen.
    crow: Option<(i64, i64)>,
}

impl Farmer {
    /// `names` are those of its three top goals.
    fn play(&mut self, clock: i64, random: &mut Random, senses: &mut Senses, names: [&str; 3]) -> Demonstration {
        let mut draw = |below: u64| random.below(below) as i64;
        self.fatigue += if self.is_asleep { -2 - draw(9) } else { 1 + draw(7) };
        self.is_asleep = self.fatigue >= if self.is_asleep { 20 } else { 80 };
        senses.set("clock", clock).set("fatigue", self.fatigue).set("noise", draw(100));
        let crops: Vec<_> = (0..draw(4)).map(|place| (4 * draw(250) + place, 4 * clock + place)).collect();
        for &(ripeness, id) in &crops {
            senses.member("crop", id as u64).set("id", id).set("ripeness", ripeness).set("distance", draw(50));
        }
        if draw(15) == 0 {
            let (bearing, _) = *self.crow.insert((draw(360), clock));
            senses.object("crow").set("bearing", bearing);
        }
        let mut shown = match crops.iter().max() {
            _ if self.is_asleep => Demonstration::new().goal([names[0]]).command("sleep", []),
            Some(&(_, id)) => Demonstration::new().goal([names[1], "harvest"]).command("pick", [("target", id.into())]),
            None => Demonstration::new().goal([names[1], "grumble"]).command("say", [("text", Symbol::Text(GRUMBLE))]),
        };
        if let Some((bearing, _)) = self.crow.filter(|&(_, seen)| clock - seen <= 4) {
            shown = shown.goal([names[2]]).command("face", [("degrees", bearing.into())]);
        }
        shown
    }
}

const GRUMBLE: &str = "no \"crops\" \\ |here|\n), // again";
const NAMES: [&str; 3] = ["rest", "work", "watch"];

/// Records the farmer as `ann`, whose seat has this agent, and as `bob` without its goals.
fn record(folder: &TempDir, log: &str, seed: u64, agent: Agent, names: [&str; 3]) {
    let (mut roster, mut random, mut farmer) = (Roster::new(farm(), seed), Random::new(seed), Farmer::default());
    roster.record(fs::File::create(folder.path().join(log)).unwrap(), "farm", Recording::default()).unwrap();
    let ann = roster.join_as("ann", agent, "human", ()).unwrap();
    let bob = roster.join_as("bob", Agent::stand_in(), "human", ()).unwrap();
    for clock in 0..1200 {
        let (agent, mut shown) = (roster.get_mut(ann).unwrap().0, Demonstration::new());
        agent.sense(|senses| shown = farmer.play(clock, &mut random, senses, names));
        agent.demonstrate(&shown);
        shown.goals.clear();
        roster.get_mut(bob).unwrap().0.demonstrate(&shown);
        roster.end_tick(&Events::default());
    }
    roster.finish_recording().unwrap();
}

/// A folder with `a.log` and `b.log` of the farmer.
fn farmed(names: [&str; 3]) -> TempDir {
    let folder = folder("mine.ron", "(operators: {})");
    [("a.log", 1), ("b.log", 2)]
        .into_iter()
        .for_each(|(log, seed)| record(&folder, log, seed, Agent::stand_in(), names));
    folder
}

fn text(folder: &TempDir, file: &str) -> String {
    fs::read_to_string(folder.path().join(file)).unwrap()
}

#[track_caller]
fn assert_agrees(report: &Value, counts: [usize; 2]) {
    for (rows, count) in ["goals", "commands"].into_iter().zip(counts) {
        assert_eq!(report[rows].as_array().unwrap().len(), count, "{report}");
        for row in report[rows].as_array().unwrap() {
            assert!(["recall", "precision"].iter().all(|it| row[it].as_f64().unwrap() > 0.95), "{row}");
        }
    }
}

#[test]
fn a_player_with_no_knowledge_teaches_its_conditions_actions_endings_and_memories() {
    let folder = farmed(NAMES);
    assert_agrees(&parsed(&folder, "mimic a.log --agent ann -o m.ron --test b.log --json"), [5, 4]);
    let file = text(&folder, "m.ron");
    for part in ["selected or fatigue", "until: \"fatigue", "most(c in crop, c.ripeness)", "last-crow.bearing"] {
        assert!(file.contains(part), "{part} is not in {file}");
    }
    assert!(!file.contains("noise") && file.lines().count() < 45, "{file}");
}

#[test]
fn the_knowledge_in_a_log_makes_no_difference() {
    let folder = farmed(NAMES);
    let decoy = r#"(priority: {"rest": (when: "noise > 50", hold: "say(text: 'decoy')"), "work": (hold: "sleep()")})"#;
    let decoy = Loader::new().game(farm()).text("decoy.ron", decoy).unwrap().knowledge;
    record(&folder, "decoy.log", 1, Agent::new(&decoy, 1), NAMES);
    for (log, file) in [("a.log", "a.ron"), ("decoy.log", "decoy.ron")] {
        let (status, _, said) = tercel(&folder, &format!("mimic {log} --agent ann -o {file}"));
        assert!(status == 0 && said.contains("held out and not learned from: the last quarter"), "{said}");
    }
    assert_eq!(text(&folder, "a.ron"), text(&folder, "decoy.ron"));
}

#[test]
fn any_name_of_a_goal_stays_text() {
    let folder = farmed(["take a nap", "take-a-nap", "if\n\"), \u{1b}[2J*/"]);
    assert_agrees(&parsed(&folder, "mimic a.log --agent ann -o m.ron --test b.log --json"), [5, 4]);
    let (_, table, _) = tercel(&folder, "mimic a.log --agent ann -o m.ron --test b.log");
    assert!(table.contains("take a nap") && !(table + &text(&folder, "m.ron")).contains('\u{1b}'));
}

#[test]
fn sensors_that_all_link_to_one_another_are_read_in_good_time() {
    let (mut bytes, mut player) = (Vec::new(), Agent::stand_in());
    let mut recorder = Recorder::new(&mut bytes, &About::new("maze"), Recording::default()).unwrap();
    recorder.enrol(&mut player, "ann", "human").unwrap();
    for tick in 0..200 {
        let health: i64 = tick * 37 % 100;
        player.sense(|senses| {
            senses.set("health", health);
            let rooms: Vec<_> = (0..20).map(|room| senses.object(&format!("room-{room}")).spot()).collect();
            for &from in &rooms {
                rooms.iter().for_each(|&to| _ = senses.at(from).link("next", to));
            }
        });
        player.demonstrate(&Demonstration::new().goal([if health < 30 { "flee" } else { "fight" }]));
        recorder.end_tick([&mut player]).unwrap();
    }
    recorder.finish().unwrap();
    let episode = Episode::read(&mut Log::new(Cursor::new(bytes)).unwrap(), "ann").unwrap();
    let mimic = Mimic::learn(&[episode], |_, _| {}).unwrap();
    assert!(mimic.text().contains("health"), "{}", mimic.text());
}

#[test]
fn mimics_of_operators_and_of_soar_rules_agree_and_score() {
    let folder = folder("unused.ron", "");
    let play = |player: &str, flags: String| {
        let players = format!("--with {player} --with hunter --with sentry --with hunter");
        parsed(&folder, &format!("play tanks {players} {flags} --json"))["agents"][0]["score"].as_f64().unwrap()
    };
    (1..=16).for_each(|seed| _ = play("tank", format!("--seed {seed} --record {seed}.log")));
    let logs = (1..=16).map(|seed| format!("{seed}.log")).collect::<Vec<_>>().join(" ");
    for (agent, teacher) in [("red", "tank"), ("blue", "hunter")] {
        let report = parsed(&folder, &format!("mimic {logs} --agent {agent} -o m.ron --json"));
        assert_eq!((&report["held_out"], &report["tested_on"]), (&json!(true), &json!("4 logs, 13.log to 16.log")));
        let recall = |field: &str| report[field].as_f64().unwrap();
        assert!(recall("mean_recall") > 0.85 && recall("mean_recall_all_levels") > 0.7, "{report}");
        assert_eq!(tercel(&folder, "check m.ron --game tanks --strict").0, 0);
        let total = |player| (21..41).map(|seed| play(player, format!("--seed {seed}"))).sum::<f64>();
        let (own, teachers) = (total("m.ron"), total(teacher));
        assert!(own > 0.7 * teachers, "{own} against {teachers}: {}", text(&folder, "m.ron"));
    }
}

#[test]
fn a_log_tells_when_an_activity_ends_with_no_other_to_start() {
    let blink = r#"(operators: {"idle": (claims: []), "blink": (claims: [], when: "clock % 4 == 0")})"#;
    let folder = folder("blink.ron", blink);
    assert_eq!(tercel(&folder, "play eaters --with blink.ron --ticks 6 --record a.log").0, 0);
    let told = records(&folder, "a.log").into_iter().filter(|it| it["record"] == "goals");
    let told: Vec<_> = told.map(|it| it["goals"].clone()).collect();
    assert_eq!(told, [json!([["idle"]]), json!([["idle"], ["blink"]]), json!([["idle"]])]);
}

#[test]
fn bad_input_is_named_and_leaves_the_output_alone() {
    let folder = farmed(NAMES);
    assert_eq!(tercel(&folder, "mimic a.log --agent ann -o m.ron").0, 0);
    assert_eq!(tercel(&folder, "play tanks --ticks 3 --record tanks.log").0, 0);
    let (before, mut bytes) = (text(&folder, "m.ron"), fs::read(folder.path().join("a.log")).unwrap());
    let middle = bytes.len() / 2;
    fs::write(folder.path().join("copy.log"), &bytes).unwrap();
    fs::write(folder.path().join("cut.log"), &bytes[..middle]).unwrap();
    bytes[middle] ^= 1;
    fs::write(folder.path().join("damaged.log"), bytes).unwrap();
    let mut other = Roster::new(Vocabulary::new("pond"), 1);
    other.record(fs::File::create(folder.path().join("pond.log")).unwrap(), "pond", Recording::default()).unwrap();
    let ann = other.join_as("ann", Agent::stand_in(), "human", ()).unwrap();
    for tick in 0..400 {
        other.get_mut(ann).unwrap().0.demonstrate(&Demonstration::new().goal([&*format!("fish-{tick}")]));
        other.end_tick(&Events::default());
    }
    other.finish_recording().unwrap();

    for (arguments, status, words) in [
        ("a.log --agent anne -o m.ron", 1, "`anne` is not an agent of a.log"),
        ("a.log --agent ann -o m.ron --test tanks.log", 1, "`ann` is not an agent of tanks.log"),
        ("a.log --agent bob -o m.ron", 1, "cannot learn from a.log: `bob` has no annotations"),
        ("a.log pond.log --agent ann -o m.ron", 1, "different games: a.log is of `farm`, and pond.log of `pond`"),
        ("a.log --agent ann -o m.ron --test pond.log", 1, "different games"),
        ("a.log --agent ann -o m.ron --test copy.log", 1, "copy.log is no test: it is the same play as a.log"),
        ("b.log damaged.log --agent ann -o m.ron", 1, "cannot read damaged.log: it is damaged at byte"),
        ("mine.ron --agent ann -o m.ron", 1, "it is not a Tercel log"),
        ("missing.log --agent ann -o m.ron", 1, "cannot read missing.log"),
        ("pond.log --agent ann -o m.ron", 1, "more than 200 different goals"),
        ("tanks.log --agent red -o m.ron", 1, "too few ticks"),
        ("a.log --agent ann -o a.log", 1, "which this command reads"),
        ("a.log --agent ann -o m.soar", 1, "ends in .ron"),
        ("a.log --agent ann -o nowhere/m.ron", 1, "there is no folder nowhere"),
        ("a.log --agent ann -o mine.ron", 1, "--force replaces it"),
        ("a.log -o m.ron", 2, "--agent"),
        ("--agent ann -o m.ron", 2, "<LOG>"),
    ] {
        let (found, out, said) = tercel(&folder, &format!("mimic {arguments}"));
        assert!(found == status && out.is_empty() && said.contains(words), "{arguments}: {found}, {said}");
    }
    assert_eq!((text(&folder, "m.ron"), text(&folder, "mine.ron")), (before, "(operators: {})".into()));
    let (status, _, said) = tercel(&folder, "mimic cut.log --agent ann -o mine.ron --force");
    assert!(
        status == 0 && said.contains("cut.log was cut off") && text(&folder, "mine.ron").contains("harvest"),
        "{said}"
    );
}

#[test]
fn the_other_commands_take_a_demonstration_for_what_it_is() {
    let folder = farmed(NAMES);
    let replay = parsed(&folder, "replay a.log --json");
    assert_eq!((&replay["identical"], &replay["demonstrations"]), (&json!(true), &json!(2400)));
    let (status, _, said) = tercel(&folder, "why a.log --agent ann --tick 600");
    assert!(
        status == 1 && said.contains("ann was played by its host at tick 600") && said.contains("goals: "),
        "{said}"
    );
    let own: Vec<_> = records(&folder, "a.log").into_iter().filter(|it| it["agent"] == "ann").collect();
    assert_eq!(own.iter().filter(|it| it["record"] == "demonstration" && it["goals"][0][0].is_string()).count(), 1200);
    assert!(own.iter().any(|it| it["parameters"]["text"] == GRUMBLE));
    assert_eq!(tercel(&folder, "view a.log --to 100 -o a.html").0, 0);
    let frames = crate::page::resource(&folder, "mind 1 ann").to_string();
    assert!(["played", "harvest", "pick(target: "].iter().all(|it| frames.contains(it)));
}

#[test]
fn a_sensed_word_that_the_teacher_never_gave_is_not_copied() {
    let folder = folder("unused.ron", "");
    for seed in 1..=4 {
        tercel(&folder, &format!("play tanks --with tank --with hunter --ticks 400 --seed {seed} --record {seed}.log"));
    }
    assert_eq!(tercel(&folder, "mimic 1.log 2.log 3.log 4.log --agent red -o m.ron").0, 0);
    assert!(text(&folder, "m.ron").contains("if(sound in ["), "{}", text(&folder, "m.ron"));
    for seed in 1..=5 {
        let (_, _, notes) = tercel(&folder, &format!("play tanks --with m.ron --with hunter --seed {seed}"));
        assert!(!notes.contains("bad command"), "{notes}");
    }
}

#[test]
fn a_mimic_does_not_swap_back_what_it_has_just_taken_up() {
    let (mut bytes, mut player, mut random) = (Vec::new(), Agent::stand_in(), Random::new(1));
    let mut recorder = Recorder::new(&mut bytes, &About::new("shed"), Recording::default()).unwrap();
    recorder.enrol(&mut player, "ann", "human").unwrap();
    let (mut edges, mut held) = ([0, 1, 2, 3], 0);
    for _ in 0..1500 {
        let changed = random.below(12) as usize;
        edges
            .iter_mut()
            .skip(changed)
            .take(1)
            .for_each(|edge| *edge = (4 * random.below(200) as usize + changed) as i64);
        player.sense(|senses| {
            for (id, edge) in edges.into_iter().enumerate() {
                let is_held = if id == held { "yes" } else { "no" };
                senses.member("tool", id as u64).set("id", id as i64).set("edge", edge).set("held", is_held);
            }
        });
        let best = (0..4).max_by_key(|&id| edges[id]).unwrap();
        player.demonstrate(&if std::mem::replace(&mut held, best) == best {
            Demonstration::new().goal(["work"]).command("cut", [])
        } else {
            Demonstration::new().goal(["swap"]).command("take", [("id", (best as i64).into())])
        });
        recorder.end_tick([&mut player]).unwrap();
    }
    recorder.finish().unwrap();
    let episode = Episode::read(&mut Log::new(Cursor::new(bytes)).unwrap(), "ann").unwrap();
    let mimic = Mimic::learn(&[episode], |_, _| {}).unwrap();
    assert!(mimic.text().contains(r#""chosen-tool": "most(t in tool, t.edge)""#), "{}", mimic.text());
    assert!(mimic.text().contains("take(id: chosen-tool.id)"), "{}", mimic.text());
}

//! Sensors and commands as Rust types, and thinking that is spread over frames.

#[path = "../../guard/types.rs"]
mod guard;

use serde::{Deserialize, Serialize};
use tercel::{
    Agent, Brains, Events, Feedback, FrameBudget, Kind, Loader, Pace, Random, Roster, Sensed, Status, Vocabulary,
};

use guard::{Deed, Post};

#[test]
fn the_guard_decides_as_in_every_binding() {
    let (loaded, vocabulary) =
        (Loader::new().load("guard").unwrap(), Vocabulary::of::<Post, Deed>("guard.ron").unwrap());
    assert_eq!(Some(&vocabulary), loaded.vocabulary());
    let decisions = |seed| {
        let mut guard = Agent::new(&loaded.knowledge, seed);
        let tick = |line| {
            let deeds: Vec<Deed> = guard.tick(&serde_json::from_str::<Post>(line).unwrap()).unwrap();
            let name = |deed| format!(" {}", serde_json::json!(deed).as_object().unwrap().keys().next().unwrap());
            format!("{}:{}\n", guard.lanes()[0], deeds.iter().map(name).collect::<String>())
        };
        include_str!("../../guard/story.jsonl").lines().map(tick).collect::<String>()
    };
    assert_eq!(decisions(1), include_str!("../../guard/decisions.txt").replace("\r\n", "\n"), "\n{}", decisions(1));
    assert_ne!(decisions(1), decisions(2));
}

#[derive(Serialize, Deserialize)]
struct Field {
    enemy: Vec<Foe>,
    scent: Vec<Side>,
}

#[derive(Serialize, Deserialize)]
struct Foe {
    id: u32,
    range: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Side {
    Left,
    Right,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Move {
    Greet { id: u8, loudly: Option<bool>, ways: Vec<Side> },
    Turn(Side),
    Rest,
}

#[test]
fn members_keep_their_identity_and_commands_are_checked() {
    let rules = "sp {greet (state <s> ^io <io>) (<io> ^input-link.enemy.id <id> ^output-link <o>)
                 --> (<o> ^greet <g>) (<g> ^id <id> ^ways left right ^note mine)}
                 sp {turn (state <s> ^io <io>) (<io> ^input-link.scent right ^output-link <o>) --> (<o> ^turn right ^rest yes)}";
    let mut agent = Agent::new(&tercel_tests::knowledge(rules), 1);
    let mut tick = |ids: &[u32], scent: &[Side]| {
        let enemy = ids.iter().map(|&id| Foe { id, range: 1.0 }).collect();
        agent.tick::<Move>(&Field { enemy, scent: scent.into() }).map_err(|error| error.to_string())
    };
    let greet = |id| Move::Greet { id, loudly: None, ways: vec![Side::Left, Side::Right] };
    assert_eq!(tick(&[1], &[]), Ok(vec![greet(1)]));
    assert_eq!(tick(&[2, 1], &[]), Ok(vec![greet(2)]));
    assert_eq!(tick(&[1], &[Side::Left, Side::Right]), Ok(vec![Move::Turn(Side::Right), Move::Rest]));
    assert!(tick(&[1, 1], &[]).unwrap_err().starts_with("`enemy[1]` has the same `id` as member 0"));
    assert_eq!(tick(&[4, 300, 5], &[]), Ok(vec![greet(4), greet(5)]));
    assert_eq!(agent.notices(), ["gave a bad command: in `greet.id`: invalid value: integer `300`, expected u8"]);

    let vocabulary = Vocabulary::of::<Field, Move>("field").unwrap();
    assert_eq!(vocabulary.sensors["enemy"], Kind::set([("id", Kind::Integer), ("range", Kind::Float)]));
    assert_eq!(
        (&vocabulary.commands["turn"], &vocabulary.commands["rest"]),
        (&Kind::choice(["left", "right"]), &Kind::object([]))
    );
}

const EMPTY: Field = Field { enemy: Vec::new(), scent: Vec::new() };

#[test]
fn a_tick_tells_of_a_fault_in_a_rule_and_of_a_stop_once() {
    let rules = "sp {divide (state <s> ^superstate nil) --> (<s> ^n (/ 1 0)) (halt)}";
    let mut agent = Agent::new(&tercel_tests::knowledge(rules), 1);
    assert_eq!(agent.tick::<Move>(&EMPTY), Ok(Vec::new()));
    let [fault, stop] = agent.notices() else { panic!("{:?}", agent.notices()) };
    assert!(fault.starts_with("had a fault at test.soar:1:5: in rule `divide`: (/)") && stop == "halted", "{fault}");
    assert_eq!((agent.tick::<Move>(&EMPTY), agent.notices()), (Ok(Vec::new()), &[][..]));
}

#[test]
fn a_tick_uses_what_a_brain_has_learned_from_it() {
    let text = r#"(responses: {"left": (hold: "greet(id: 1, ways: 'left')"), "idle": (hold: "rest()")},
        directives: [("unconditional", "left", 5, 0), ("unconditional", "idle", 4, 0)], brain: (weights: {"left": (2, 6)}, rate: 0.25))"#;
    let (knowledge, mut brains) = (Loader::new().text("host.ron", text).unwrap().knowledge, Brains::default());
    let mut agent = Agent::new(&knowledge, 1);
    agent.instruct(Feedback::Victory, &mut brains, &mut Random::new(1));
    assert_eq!(brains.personalities["host"].victories, 1, "it counts before the first tick too");
    let mut agent = Agent::new(&knowledge, 1);
    assert!(matches!(agent.tick_with(&EMPTY, &brains).unwrap()[..], [Move::Greet { .. }]));
    let lesson = agent.instruct(Feedback::Reward(-1.5), &mut brains, &mut Random::new(1));
    assert_eq!(lesson.unwrap(), "learned from a punishment: left 5.000 to 3.500");
    assert_eq!(Agent::new(&knowledge, 2).tick_with(&EMPTY, &brains), Ok(vec![Move::Rest]));
}

#[test]
fn types_that_have_no_counterpart_are_named() {
    #[derive(Serialize, Deserialize)]
    struct Placed {
        at: [f32; 2],
    }
    #[derive(Deserialize)]
    struct Chain {
        _next: Option<Box<Chain>>,
    }
    for (error, words) in [
        (Sensed::of(&Placed { at: [0.0; 2] }).unwrap_err(), "in `at`: a tuple or an array"),
        (Sensed::of(&Foe { id: 1, range: f64::NAN }).unwrap_err(), "`range` is not a finite"),
        (Sensed::of(&5).unwrap_err(), "fields of a struct"),
        (Vocabulary::of::<Placed, Move>("").unwrap_err(), "in `at`: a tuple"),
        (Vocabulary::of::<Chain, Move>("").unwrap_err(), "holds itself"),
        (Vocabulary::of::<Foe, Foe>("").unwrap_err(), "variants of an enum"),
    ] {
        assert!(error.to_string().contains(words), "{error}");
    }
}

/// Each agent's turns, and each frame's work, for 200 guards of whom the odd ones ask for a quarter of the turns.
fn paced(budget: FrameBudget, threads: usize) -> (Vec<u64>, Vec<u64>) {
    let guard = Loader::new().load("guard").unwrap();
    let mut roster = Roster::new(guard.vocabulary().unwrap().clone(), 1).with_frame_budget(budget);
    for number in 0..200 {
        let player = roster.join(&number.to_string(), &guard.knowledge, "guard", 0).unwrap();
        roster.set_rate(player, [1.0, 0.25][number % 2]).unwrap();
    }
    let story = include_str!("../../guard/story.jsonl").lines();
    let story: Vec<_> = story.map(|line| Sensed::of(&serde_json::from_str::<Post>(line).unwrap()).unwrap()).collect();
    let total = |roster: &Roster<u64>| roster.iter().map(|(.., agent, turns)| agent.work() + turns).sum::<u64>();
    let frame = |_| {
        let before = total(&roster);
        roster.think(|turns, turn| {
            turn.sense(|senses| story[*turns as usize % story.len()].write(senses));
            turn.act(|_| Status::Complete);
            *turns += 1;
        });
        roster.end_tick(&Events::default());
        total(&roster) - before
    };
    let work =
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| (0..200).map(frame).collect());
    (roster.iter().map(|(.., turns)| *turns).collect(), work)
}

#[test]
fn rates_are_kept_and_a_frame_budget_is_shared_fairly_on_any_number_of_threads() {
    let (turns, unlimited) = paced(FrameBudget::default(), 1);
    assert!(turns.chunks(2).all(|pair| pair == [200, 50]), "{turns:?}");

    let allowed = unlimited.iter().sum::<u64>() / 200 / 5;
    let (turns, work) = paced(FrameBudget::new(allowed), 1);
    assert_eq!((&turns, &work), (&paced(FrameBudget::new(allowed), 3).0, &paced(FrameBudget::new(allowed), 2).1));
    let share = work.iter().sum::<u64>() as f64 / (200 * allowed) as f64;
    assert!((0.85..1.01).contains(&share), "{share}");
    let [eager, idle] = [0, 1].map(|first| turns.iter().skip(first).step_by(2).copied().collect::<Vec<_>>());
    for group in [&eager, &idle] {
        assert!(group.iter().max().unwrap() - group.iter().min().unwrap() <= 2 && !group.contains(&0), "{group:?}");
    }
    assert!((3..=5).contains(&((eager[0] as f64 / idle[0] as f64).round() as u64)), "{} {}", eager[0], idle[0]);
    assert!(Pace::default().set_rate(f64::NAN, 0).is_err());
}

#[derive(Serialize)]
struct Camp {
    clock: u64,
    tent: Vec<Tent>,
    flag: Option<Flag>,
    unread: Vec<Flag>,
}

#[derive(Serialize)]
struct Tent {
    name: Option<String>,
    scent: Vec<Side>,
    flag: Option<Flag>,
}

#[derive(Serialize)]
struct Flag {
    #[serde(rename = "$key")]
    key: Option<u64>,
    height: f64,
}

fn camp(clock: u64, random: &mut Random) -> Camp {
    let flag =
        |random: &mut Random| Flag { key: Some(random.below(3)).filter(|&key| key > 0), height: random.fraction() };
    let mut tent = Vec::new();
    for name in [Some("red"), None, Some("blue"), None, Some("grey")] {
        let scent = [Side::Left, Side::Right, Side::Left][..random.below(4) as usize].to_vec();
        let flag = (random.below(3) > 0).then(|| flag(random));
        if random.below(3) > 0 {
            tent.push(Tent { name: name.map(String::from), scent, flag });
        }
    }
    Camp { clock, tent, flag: (random.below(2) == 0).then(|| flag(random)), unread: vec![flag(random)] }
}

/// `tick` writes a struct straight onto the blackboard, and other hosts go by way of a [`Sensed`].
#[test]
fn a_struct_is_sensed_alike_with_and_without_a_copy_and_a_bad_one_not_at_all() {
    let file = r#"(
        sensors: {
            "clock": Integer, "flag": Object({"height": Float}), "unread": Set(Object({"height": Float})),
            "tent": Set(Object({"name": Text, "scent": Set(Text), "flag": Object({"height": Float})})),
        },
        memories: {"seen": (each: "t in tent", keep: {"height": "t.flag.height"}, expires: 3)},
        operators: {"visit": (each: "t in tent where t.scent == 'right'", when: "not (flag.height > 0.9)", lasts: 2)},
    )"#;
    let knowledge = Loader::new().text("camp.ron", file).unwrap().knowledge;
    let stored = |agent: &Agent| serde_json::to_string(&agent.snapshot()).unwrap();
    for mut direct in [Agent::new(&knowledge, 1), Agent::new(&knowledge, 1).selective()] {
        let (mut copying, mut random) = (direct.clone(), Random::new(7));
        for clock in 0..200 {
            let mut spoiled = camp(clock, &mut random);
            spoiled.unread[0].height = f64::NAN;
            let error = direct.tick::<Move>(&spoiled).unwrap_err().to_string();
            assert_eq!(error, Sensed::of(&spoiled).unwrap_err().to_string());
            assert_eq!(stored(&direct), stored(&copying));

            let reading = camp(clock, &mut random);
            direct.tick::<Move>(&reading).unwrap();
            copying.sense(|senses| Sensed::of(&reading).unwrap().write(senses));
            copying.step(tercel::Until::Settled, &mut ());
        }
        assert!(direct.decisions() > 50);
    }
}

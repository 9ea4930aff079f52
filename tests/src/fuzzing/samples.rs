//! Sound inputs for the fuzzer to start from: what ships, and a few that use what those do not.

use std::{
    fs::{self, File},
    path::Path,
    sync::LazyLock,
};

use crate::{generator::Generated, knowledge};
use serde_json::json;
use tercel::{
    Agent, Budget, KnowledgeBase, Loader, Sensed, Senses, Session, World, builtin_functions, builtins,
    log::Recording,
    scenario::{AnyGame, Scenario},
};

use super::forgery::{join_frames, unseal_log};

type Samples = Vec<Vec<u8>>;

/// Has every numeric field of the arena.
pub const FULL_SCENARIO: &str = r#"(version: 1, players: ["specops-veteran"], count: 2, ticks: 9, seats: 4,
    budget: (decisions: 100, waves: 1000, matches: 5000000, memory: 16000000, goal_depth: 100),
    game: Arena(level: "bunker", players_per_tile: 8,
        rules: (teams: 0, respawn: 2, magazine: 8, day: (hour: 12, start: 8.5, music: (22, 23))),
        body: (sight: 40, field_of_view: 110, vertical_field_of_view: 100, attention: 3, hearing: 1, muffling: 0.5,
            hearing_error: 0.1, reaction: 0.1, turn_rate: 400, aim_error: 0.8, walk_steps: 32),
        cast: (places: {"door": (4, 7)},
            members: [
                (name: "a", at: (2, 2), facing: 10, health: 5, charges: 1, grenades: 1, money: 3, places: {"bed": (3, 3)}),
                (name: "b", at: (5, 2), gear: "mm"),
            ],
            cues: [(tick: 2, to: "a", order: "go", at: (3, 4))], instructor: [(tick: 3, to: "b", reward: 0.5)])))"#;

pub const FULL_DOOM: &str = r#"(players: ["shooter-doom"], ticks: 9,
    game: Doom(config: "cig", bots: 7, resolution: (320, 240), reaction: 0.2, aim_error: 0.8))"#;

pub const FULL_TANKS: &str =
    r#"(players: ["tank"], count: 2, ticks: 9, game: Tanks(map: ["....", ".E#.", "...H"], winning_score: 50))"#;

pub const FULL_LEVEL: &str = r#"(version: 1, ceiling: 8.0, floors: [
    (height: 0.0, plan: [".S.......h", "..........", ".m.......S"]), (height: 4.0, plan: ["..        ", "          ", "          "])])"#;

pub const FULL_CIRCUIT: &str = r#"(version: 1,
    parts: {"delay": {"in": Input, "out": Buffer("in", 0.5)}},
    units: {
        "light": Sensor(directional: true, response: Logarithmic, gain: 2, most: 1), "mood": Setting(0.5),
        "late": Part("delay", {"in": "light"}), "half": Constant("late.out", 0.5), "on": Threshold("half", 0.1),
        "bell": Gaussian("light", 0.5, 0.2), "held": Command("on", 3),
        "mix": WeightedSum([("bell", 0.5), ("held", (start: 0.2, by: "mood", rate: 0.01, least: 0, most: 1))]),
        "mean": WeightedAverage([("mix", 2), ("light", -1)]), "motor": Actuator("mean"),
    })"#;

const COMMANDS: &str = r#"soar max-elaborations 5; soar max-goal-depth 4; soar max-gp 50; soar max-learned-rules 9
    alias rule sp; srand 7; multi-attributes n 3; decide utility-cutoff 0.1; pushd a; popd
    decide indifferent-selection --boltzmann; decide indifferent-selection --temperature 2
    rl --set learning on; rl --set discount-rate 0.9; rl --set eligibility-trace-decay-rate 0.5; chunk always
    gp {offer "doc" (state <s> ^superstate nil -^[a b]) --> (<s> ^operator <o> + :rank [1 2] :bonus 2) (<o> ^name [x y])}
    sp {value :template (state <s> ^operator <o> +) (<o> ^name { <n> <> z << x y >> }) --> (<s> ^operator <o> = 0.5)}
    sp {pay :o-support (state <s> ^reward-link <r> ^operator.name x) -{(<s> ^n > 3)} --> (<r> ^reward.value 1) (<s> ^n 4)}
    sp {lane (state <s> ^superstate nil) --> (<s> ^:activity <a> +) (<a> ^name walk ^:claims legs)}
    sp {spare (state <s> ^n <n>) --> (write |n is | <n> (crlf))}
    excise spare"#;

/// Stores, queries and recalls at random, in the top state and in substates, and writes what it finds.
pub const REMEMBERING: &str = "smem --enable; epmem --enable
    smem --add {(@1 ^colour 0 ^size 1 ^near @2 (0.3) ^near @3) (@2 ^colour 1 ^size 2.5 ^near @1) (<c> ^colour 2 ^size 4)}
    sp {start (state <s> ^superstate nil -^step) --> (<s> ^operator <o> +) (<o> ^name start)}
    sp {apply*start (state <s> ^operator.name start) --> (<s> ^step 1 ^roll 0 ^hue 0)}
    sp {step (state <s> ^superstate nil ^step <n>) --> (<s> ^operator <o> + =) (<o> ^n <n>)}
    sp {value (state <s> ^operator <o> + ^hue 1) (<o> ^n) --> (<s> ^operator <o> = 0.5)}
    sp {pay (state <s> ^reward-link <r> ^roll <roll>) --> (<r> ^reward.value <roll>)}
    sp {apply*step (state <s> ^operator.n <n> ^step <n> ^roll <roll> ^hue <hue>)
        --> (<s> ^step <n> - (+ <n> 1) ^roll <roll> - (+ 0 (mod (+ <roll> 1 (rand-int 5)) 7)) ^hue <hue> - (mod (+ <hue> 1) 3))}
    sp {store (state <s> ^roll 0 ^step <n> ^hue <hue> ^smem.command <c>) --> (<c> ^store <new>) (<new> ^colour <hue> ^size <n>)}
    sp {query (state <s> ^roll << 1 2 >> ^hue <hue> ^smem.command <c>) --> (<c> ^query.colour <hue> ^depth 2)}
    sp {least (state <s> ^roll 3 ^smem.command <c>) --> (<c> ^query.size <any> ^math-query.size.min 0)}
    sp {keep (state <s> ^operator.n <n> ^smem.result.retrieved {@+ <it>}) --> (<s> ^kept <it>) (write |concept | (@ <it>) (crlf))}
    sp {recall (state <s> ^roll 4 ^hue <hue> ^epmem.command <c>) --> (<c> ^query <q> ^neg-query.roll 4) (<q> ^kept.colour <hue>)}
    sp {next (state <s> ^roll 5 ^epmem.command <c>) --> (<c> ^next <any>)}
    sp {tell (state <s> ^epmem.result.memory-id <time>) --> (write |episode | <time> (crlf))}
    sp {ponder (state <s> ^roll 6 ^step <n> -^pondered <n>) --> (<s> ^operator <o> + >) (<o> ^name ponder ^at <n>)}
    sp {ponder*ask (state <s> ^superstate <top> ^smem.command <c>) (<top> ^operator.name ponder ^hue <hue>) --> (<c> ^query.colour <hue>)}
    sp {ponder*end (state <s> ^superstate <top> ^smem.result.retrieved <it>) (<top> ^operator.at <n>) --> (<top> ^pondered <n> ^thought <it>)}";

fn files(folder: &str, is_wanted: impl Fn(&str) -> bool) -> Samples {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().filter(|path| is_wanted(&path.to_string_lossy())).map(|path| fs::read(path).unwrap()).collect()
}

fn with(mut samples: Samples, texts: &[&str]) -> Samples {
    samples.extend(texts.iter().map(|&text| text.into()));
    samples
}

/// Even seeds learn.
fn generated(seed: u64) -> String {
    Generated::new(seed / 2)
        .with(if seed.is_multiple_of(2) { "chunk always; rl --set learning on" } else { "" })
        .text(0)
}

/// For each function, rules that call it in each of some usual ways that it accepts.
fn calls() -> Samples {
    let ways =
        ["", "3", "<s>", "|a b|", "7 2", "2.5 -1", "<s> n", "<s> n x", "abc 1 2", "1 2 3", "1 2 3 4", "1 0 2 3 4"];
    let program = |function| {
        let rules = ways.iter().enumerate().map(|(number, arguments)| {
            format!("sp {{r{number} (state <s> ^n 1) --> (<s> ^r{number} ({function} {arguments}))}}\n")
        });
        let rules: String = rules.filter(|rule| Loader::new().text("a.soar", rule).is_ok()).collect();
        format!("sp {{n (state <s> ^superstate nil) --> (<s> ^n 1 2.5 <o>) (<o> ^x 4)}}\n{rules}").into()
    };
    builtin_functions().map(program).collect()
}

pub fn soar() -> Samples {
    let mut samples = files("knowledge/bases", |name| name.ends_with(".soar"));
    samples.extend((0..24).map(|seed| generated(seed).into()).chain(calls()));
    with(with(samples, &[COMMANDS; 12]), &[REMEMBERING; 8])
}

/// Can fail, wait, loop, plan and share, on what [`sense`] gives.
const ERRAND: &str = r#"(events: {"noise": Object({"distance": Integer})}, world: {"post": Set(Object({"id": Integer, "x": Float}))},
    traits: {"calm": 1}, team: {"alarm": 0}, pools: {"seats": 2}, variables: {"wood": 0}, planning: (per_tick: 12, most: 900),
    meters: {"fear": (range: (0, 9), rate: "count(enemy) - calm")}, memories: {"heard": (fields: ["at"], key: "at", capacity: 2)},
    on: {"n in noise": "remember heard(at: n.distance)"}, shared: {"go": (do: "walk(to: place)", timeout: 2, retry: 1)},
    operators: {
        "round": (claims: [], when: "clock != 2", for: "i in range(3) by most i", resume: true, locals: {"seen": "intruder"}, script: {
            "go": (try: {"walk": (like: "go(place: i)"), "wait": (wait: "noise", fail: "bored if elapsed > 1")})}),
        "guard": (claims: [], pick: "e in enemy by least e.distance", reserves: ["e", "seats"], consider: "cooldown 2 each"),
        "stand": (claims: [], pick: "p in post by least abs(p.x - fear)", on_start: "set alarm = sum(heard.at)"),
        "stock": (claims: [], achieve: "wood >= 3 and axe", plan: {
            "buy": (gives: "axe", do: "buy()"), "chop": (each: "n in [1, 2]", gives: "wood += n", cost: "n + wood", lasts: 1)}),
    })"#;

/// Most of the rest take a tenth of a second to compile, so only their words are lent.
pub fn operators() -> Samples {
    let names = ["guard", "sniper", "tank", "taxi", "pacer", "stealth-guard"];
    let small = builtins().iter().filter(|it| names.contains(&it.name)).map(|it| it.text.into()).collect();
    let personality = r#"(parameters: {"low": 30, "sides": [1, 2]}, timers: "rest",
        known_goals: (types: {"seen": (on: "e in enemy", keep: {"far": "e.distance"})}),
        responses: {"fight": (hold: "strike(at: goal.far)"), "hide": (hold: "duck()", on_start: "start rest for 2")},
        directives: [("seen", "fight", 5, 0.5), ("unconditional", "hide", 4, 0)],
        brain: (weights: {"fight": (2, 6), "hide": (3, 5)}, rate: 0.05, recall: 20, curiosity: 0.2))"#;
    let cards = r#"(most_wants: 3, scripts: {"twirl": (script: {"a": (hold: "turn(by: 2 * health)", lasts: 2), "b": (lasts: 1)})},
        decks: {"d": (priority: 2, cards: {"c": (when: "health < 90 and count(enemy) > 0", want: "twirl", priority: 1)})})"#;
    with(small, &[personality, cards, ERRAND, ERRAND])
}

pub fn large_operators() -> Samples {
    files("knowledge/bases", |name| name.ends_with(".ron") && !name.ends_with(".cases.ron"))
}

pub fn cases() -> Samples {
    let once = |text: Vec<u8>| String::from_utf8(text).unwrap().replace("seeds: ", "seeds: 1, // ").into();
    files("knowledge/bases", |name| name.ends_with(".cases.ron")).into_iter().map(once).collect()
}

pub fn scenarios() -> Samples {
    with(files("agents/scenarios", |_| true), &[FULL_SCENARIO, FULL_SCENARIO, FULL_SCENARIO, FULL_DOOM, FULL_TANKS])
}

pub fn levels() -> Samples {
    with(files("interfaces/arena/levels", |_| true), &[FULL_LEVEL; 4])
}

pub fn circuits() -> Samples {
    with(files("interfaces/reflex/circuits", |_| true), &[FULL_CIRCUIT; 4])
}

pub fn brains() -> Samples {
    files("tests/stored", |name| name.ends_with("brains-1.ron"))
}

pub fn conversations() -> Samples {
    let vocabulary = Loader::new().load("guard").unwrap().vocabulary().cloned();
    let mut hello = json!({"type": "hello", "version": 1, "seed": 3, "until": "settled", "pending": ["run"]});
    hello["vocabulary"] = json!(vocabulary);
    hello["vocabulary"]["sensors"]["crowd"] =
        json!({"Set": {"Object": {"id": "Integer", "next": "Same", "mood": {"Either": ["Text", "Float"]}}}});
    hello["vocabulary"]["events"] = json!({"noise": {"Object": {"x": "Integer"}}});
    hello["vocabulary"]["world"] = json!({"post": {"Set": {"Object": {"id": "Integer"}}}});
    let crowd = json!([{"id": 1, "mood": "calm", "next": {"id": 3}}, {"$key": "k", "mood": 0.5}]);
    let intruder = json!({"name": "thief", "distance": 5, "entering": true});
    let lines = [
        hello,
        json!({"type": "add", "agents": ["red", "blue"], "seeds": {"red": 4}}),
        json!({"type": "tick", "sensors": {"red": {"clock": 1, "health": 40, "intruder": intruder}, "blue": {"crowd": crowd}},
            "map": [{"box": [[0, 0], [9, 9], 255]}, {"line": [[0, 0], [1, 1], 0]}, {"disc": [[1, 1], 2, 0]}]}),
        json!({"type": "reload"}),
        json!({"type": "tick", "sensors": {"red": {"clock": 2, "crowd": crowd, "at-alarm": true}},
            "answers": [{"agent": "red", "id": "C3", "status": "error", "reason": "lost"}], "scores": {"red": 3},
            "send": [{"agent": "red", "event": "noise", "values": {"x": 1}}], "world": {"post": [{"id": 1}]},
            "teams": {"red": "north"}, "team_variables": {"north": {"alarm": true}}, "traits": {"red": {}},
            "events": [{"agent": "red", "event": "rang"}],
            "scene": [{"body": ["red", [1, 1], [0, 1], 0.5, 0]}, {"sight": ["red", [[0, 0], [1, 1]]]}]}),
        json!({"type": "remove", "agents": ["blue"]}),
        json!({"type": "ping"}),
        json!({"type": "bye"}),
    ];
    vec![lines.map(|line| format!("{line}\n")).concat().into()]
}

/// Plays a few ticks, and gives the log and the first agent.
fn recorded(mut session: Session<AnyGame>) -> (Vec<u8>, Agent) {
    let (file, mut settings) = (tempfile::NamedTempFile::new().unwrap(), Recording::default());
    (settings.ticks_per_write, settings.ticks_per_snapshot) = (2, 4);
    session.record(File::create(file.path()).unwrap(), "sample", &["any"], settings).unwrap();
    (0..7).for_each(|_| session.tick());
    session.finish_recording().unwrap();
    (fs::read(file.path()).unwrap(), session.agent(0).unwrap().clone())
}

static GAMES: LazyLock<[(Vec<u8>, Agent); 7]> = LazyLock::new(|| {
    [
        ("tanks", "hunter"),
        ("eaters", "forager"),
        ("eaters", "planner"),
        ("hexapod", "pacer"),
        ("tanks", "tank"),
        ("stealth", "stealth-guard"),
        ("colony", "villager"),
    ]
    .map(|(game, player)| {
        let knowledge = Loader::new().load(player).unwrap().knowledge;
        recorded(Scenario::load(game).unwrap().start(&[knowledge], 1).unwrap())
    })
});

pub fn logs() -> Samples {
    GAMES.iter().map(|(log, _)| log.clone()).collect()
}

pub fn unsealed_logs() -> Samples {
    GAMES.iter().map(|(log, _)| join_frames(&unseal_log(log))).collect()
}

pub fn sense(senses: &mut Senses, tick: i64) {
    senses.set("clock", tick).set("health", 90 - 25 * tick);
    senses.member("enemy", tick as u64 / 3).set("distance", 4 - tick);
    senses.object("intruder").set("name", "thief").set("distance", 4 - tick).set("rude", "yes");
}

/// Most are in substates, and in the middle of a phase.
pub static AGENTS: LazyLock<Vec<Agent>> = LazyLock::new(|| {
    let paused = |(text, calls): (String, u64)| {
        let mut budget = Budget::default();
        (budget.waves, budget.goal_depth) = (1 + calls as u32 % 3, 8);
        let mut agent = Agent::new(&knowledge(&text), 1).with_budget(budget);
        for _ in 0..4 + calls % 24 {
            let mut next = agent.clone();
            next.sense(|senses| sense(senses, 1));
            if next.run(1, &mut ()).is_final() {
                break;
            }
            agent = next;
        }
        if calls % 20 == 7 {
            agent.run(100, &mut ());
        }
        agent
    };
    let texts = (0..40).map(generated).chain([COMMANDS.replace("pushd a; popd", "")]);
    let forgetting = "smem --set spreading on; wma --set forgetting on; wma --set activation on; chunk always";
    let texts = texts.chain(["", forgetting, forgetting, ""].map(|settings| format!("{settings}\n{REMEMBERING}")));
    let hierarchies =
        ["", "import: \"rules.soar\","].into_iter().flat_map(|import| [3, 6].map(|ticks| playing(import, ticks)));
    texts
        .zip(0..)
        .map(paused)
        .chain(GAMES.iter().map(|(_, agent)| agent.clone()))
        .chain(hierarchies)
        .chain([1, 3, 7].map(on_errands))
        .collect()
});

/// An agent of an operator file that has every kind of state, with commands that it has yet to give.
fn playing(import: &str, ticks: i64) -> Agent {
    const RULE: &str = "sp {spare (state <s> ^operator <o> +) (<o> ^e.distance 1) --> (<s> ^operator <o> -)}";
    const FIELDS: &str = r#"variables: {"foe": "''"}, timers: "wary", learn: (reward: "health", by: "wary"),
        memories: {"seen": (each: "e in enemy", keep: {"distance": "e.distance"}, expires: 5, capacity: 2)},
        operators: {
            "fight": (each: "e in enemy", claims: "hands", consider: "cooldown 1 to 2", script: {
                "aim": (lasts: 1, on_start: ["start wary for 2", "set foe = concat(intruder.name, runs)"]),
                "fire": (hold: "fire(at: e, luck: random(0, 1))", once: "shout(at: foe) if wary", until: "elapsed > 1")}),
            "look": (each: "s in seen", claims: [], when: "random(0, 1) < 0.9", on_interrupt: "forget s"),
        }"#;
    let loader = Loader::new().reading(|_: &_| Ok(RULE.into()));
    let mut agent = Agent::new(&loader.text("playing.ron", &format!("({import} {FIELDS})")).unwrap().knowledge, 1);
    for tick in 0..ticks {
        agent.sense(|senses| sense(senses, tick));
        agent.step(tercel::Until::Settled, &mut ());
    }
    agent
}

fn on_errands(ticks: i64) -> Agent {
    let mut agent = Agent::new(&Loader::new().text("errand.ron", ERRAND).unwrap().knowledge, 1);
    agent.share(&World::of_data(&json!({"post": [{"id": 1, "x": 2.5}, {"id": 2, "x": 0.5}]}), None).unwrap());
    agent.set_trait("calm", 0.5).unwrap();
    for tick in 0..ticks {
        agent.sense(|senses| sense(senses, tick));
        agent.step(tercel::Until::Settled, &mut ());
        agent.send("noise", &Sensed::of_data(&json!({"distance": tick}), None).unwrap()).unwrap();
    }
    agent
}

pub fn snapshots() -> Samples {
    let all = AGENTS.iter().map(|agent| serde_json::to_vec(&agent.snapshot()).unwrap());
    all.filter(|text| text.len() < 60_000).collect()
}

pub fn programs() -> Samples {
    let guard = Loader::new().load("guard").unwrap().knowledge;
    let all = AGENTS[32..].iter().map(Agent::knowledge).chain([&guard]);
    all.map(|knowledge: &KnowledgeBase| serde_json::to_vec(knowledge.program()).unwrap()).collect()
}

//! Soar's commands on a running agent, and the controls under them.

use std::io::Cursor;

use tercel::{
    Agent, Console, Controls, EditIndex, HostFunctions, Identifier, Loader, Random, Stride, Symbol,
    console::Request,
    log::{About, Log, Recorder, Recording, Replay},
};

const RULES: &str = "
    chunk always; smem --enable; epmem --enable; epmem --set trigger dc; rl --set learning on
    sp {propose (state <s> ^superstate nil ^io.input-link.<any> <thing>) (<thing> ^n <n>) -(<s> ^seen <n>)
        --> (<s> ^operator <o> +) (<o> ^name see ^n <n>)}
    sp {value (state <s> ^operator <o> +) (<o> ^name see) --> (<s> ^operator <o> = 0)}
    sp {work (state <s> ^superstate <up>) (<up> ^operator.n <n>) --> (<up> ^seen <n>)}
    sp {keep (state <s> ^superstate nil ^seen <n> ^smem.command <c> ^reward-link <r>) --> (<c> ^store.n <n>) (<r> ^reward.value 1)}
    soar wait-snc on";

fn execute(console: &mut Console, mut line: &str) -> Result<String, String> {
    let mut text = String::new();
    while !line.trim().is_empty() {
        let reply = console.execute(line);
        reply.error.map_or(Ok(()), Err)?;
        if reply.request == Some(Request::Restart) {
            console.restart();
        }
        text += &reply.text;
        line = &line[reply.length..];
    }
    Ok(text)
}

fn console(rules: &str) -> Console {
    let mut console = Console::new(HostFunctions::default(), 1);
    execute(&mut console, rules).unwrap();
    console
}

fn cycles(console: &mut Console, count: usize) {
    (0..5 * count).for_each(|_| _ = console.advance(Stride::Phase).unwrap());
}

fn memory(agent: &Agent) -> Vec<String> {
    agent.memory().iter().map(|element| format!("{} {element}", element.timetag())).collect()
}

/// Edits that name any object and any element, whether or not those are still there.
fn edit_at_random(console: &mut Console, random: &mut Random) {
    let agent = console.agent().unwrap();
    let mut objects: Vec<_> = agent.memory().iter().map(|element| element.identifier()).collect();
    objects.extend((1..9).filter_map(|number| Identifier::parse(&format!("T{number}"))));
    objects.extend([agent.input_link().identifier(); 20]);
    let last = agent.memory().iter().map(|element| element.timetag()).max().unwrap();
    let edit = |editor: &mut tercel::Editor<'_>| {
        for _ in 0..random.below(6) {
            let [object, other] = [(); 2].map(|()| *random.pick(&objects).unwrap());
            let attribute = Symbol::Text(random.pick(&["n", "thing", "operator", "seen", "superstate"]).unwrap());
            match random.below(5) {
                0 => _ = editor.add(object, attribute, Symbol::Identifier(other)),
                1 => _ = editor.add(object, attribute, (random.below(9) as i64).into()),
                2 => _ = editor.remove(last.saturating_sub(random.below(last.min(60)))),
                _ => {
                    let thing = editor.add_object(object, "thing".into(), 't');
                    thing.and_then(|(_, thing)| editor.add(thing, "n".into(), (random.below(30) as i64).into()));
                }
            }
        }
    };
    console.edit(edit).unwrap();
}

#[test]
fn whatever_a_host_does_replays_and_survives_a_snapshot() {
    let commands = [
        "init-soar",
        "srand",
        "excise --chunks",
        "sp {work (state <s> ^superstate <up>) (<up> ^operator.n <n>) --> (<up> ^seen <n>)}",
        "sp {value (state <s> ^operator <o> +) (<o> ^name see) --> (<s> ^operator <o> = 0)}",
        "smem --add {(<a> ^n 3)}",
        "smem --query {(<a> ^n <any>)}",
        "smem --clear",
        "epmem --init",
        "rl --set learning-rate 0.5",
        "chunk never",
        "chunk always",
        "print -d 9 <ts>; print --all --full; preferences; stats",
    ];
    let (mut chunks, mut concepts) = (0, 0);
    for seed in 0..40 {
        let (mut console, mut random, mut bytes) = (console(RULES), Random::new(seed), Vec::new());
        let mut settings = Recording::default();
        settings.ticks_per_snapshot = 7;
        let mut recorder = Recorder::new(&mut bytes, &About::new("console"), settings).unwrap();
        console.edit(|_| ()).unwrap();
        recorder.enrol(console.agent().unwrap(), "a", "rules").unwrap();
        let mut states = Vec::new();
        for _ in 0..60 {
            edit_at_random(&mut console, &mut random);
            if random.below(4) == 0 {
                execute(&mut console, random.pick(&commands).unwrap()).unwrap();
            }
            for _ in 0..=random.below(12) {
                console.advance(*random.pick(&[Stride::Phase, Stride::Wave]).unwrap()).unwrap();
            }
            let agent = console.agent().unwrap();
            chunks += agent.rules().iter().filter(|rule| rule.learned).count();
            concepts += agent.concepts().len();
            states.push(memory(agent));
            recorder.end_tick([agent]).unwrap();
        }
        recorder.finish().unwrap();
        for first in [1, 23, 50] {
            let mut replay = Replay::new(Log::new(Cursor::new(&bytes)).unwrap());
            replay.seek(first).unwrap();
            while let Some(tick) = replay.next_tick().unwrap_or_else(|error| panic!("seed {seed}: {error}")) {
                let replayed = memory(replay.players().next().unwrap().agent());
                assert_eq!(replayed, states[tick.number as usize - 1], "seed {seed}, tick {}", tick.number);
            }
        }
    }
    assert!(chunks > 100 && concepts > 100, "{chunks} and {concepts}");
}

#[test]
fn phases_and_waves_make_the_decisions_that_a_run_makes() {
    let rules = "
        sp {start (state <s> ^superstate nil -^n) --> (<s> ^operator <o> + = <p> + =) (<o> ^n 1) (<p> ^n 2)}
        sp {first (state <s> ^superstate nil ^operator.n <n> -^n) --> (<s> ^n <n>)}
        sp {more (state <s> ^n <n>) --> (<s> ^operator <o> + = <p> + =) (<o> ^by 1) (<p> ^by <n>)}
        sp {add (state <s> ^superstate <up>) (<up> ^operator.by <by> ^n <n>) --> (<up> ^n <n> - (mod (+ <n> <by>) 97))}";
    let knowledge = Loader::new().text("a.soar", rules).unwrap().knowledge;
    for (seed, stride) in (0..20).zip([Stride::Phase, Stride::Wave].into_iter().cycle()) {
        let (mut run, mut stepped) = (Agent::new(&knowledge, seed), Agent::new(&knowledge, seed));
        run.run(30, &mut ());
        let mut firings = 0;
        while stepped.decisions() < run.decisions() {
            Controls::of(&mut stepped).advance(stride, &mut (), &mut |_| firings += 1);
        }
        assert_eq!((memory(&stepped), firings), (memory(&run), run.firings()));
    }
}

#[test]
fn a_chunk_outlasts_the_rules_that_it_came_from_but_not_its_own_excision() {
    let mut console = console(RULES);
    execute(&mut console, "wm add I2 thing *; wm add I4 n 3").unwrap();
    cycles(&mut console, 4);
    let chunk = execute(&mut console, "print --chunks").unwrap();
    assert!(chunk.starts_with("chunk"), "{chunk}");
    assert_eq!(
        execute(&mut console, "excise work; print --chunks").unwrap(),
        format!("1 production excised.\n{chunk}")
    );
    assert_eq!(execute(&mut console, &format!("excise {chunk}; print --chunks")).unwrap(), "1 production excised.\n");
}

#[test]
fn the_links_cannot_be_removed_and_an_index_may_come_from_another_agent() {
    let knowledge = Loader::new().text("a.soar", "sp {a (state <s> ^io <io>) --> (<s> ^b c)}").unwrap().knowledge;
    let mut index = EditIndex::default();
    for extra in [500, 0] {
        let mut agent = Agent::new(&knowledge, 1);
        let (link, before) = (agent.input_link().identifier(), memory(&agent));
        Controls::of(&mut agent).edit(&mut index, |editor| {
            assert!((0..600).all(|timetag| !editor.remove(timetag)));
            assert!(editor.add(Identifier::parse("T400").unwrap(), "a".into(), 1.into()).is_none());
            (0..extra).for_each(|_| _ = editor.add_object(link, "thing".into(), 't').unwrap());
        });
        assert_eq!(memory(&agent).len(), before.len() + extra);
    }
}

#[test]
fn a_rule_can_print_an_object() {
    let rules = "
        sp {make (state <s> ^superstate nil) --> (<s> ^box <b>) (<b> ^lid.weight 1.5 ^name |tea caddy|)}
        sp {show (state <s> ^box <b>) --> (<s> ^text (cmd p -d 2 <b>))}";
    let mut agent = Agent::new(&Loader::new().text("a.soar", rules).unwrap().knowledge, 1);
    agent.run(1, &mut ());
    let text = agent.stack().next().unwrap().state().get("text");
    assert_eq!(text, Some("(B1 ^lid L2 ^name |tea caddy|)\n  (L2 ^weight 1.500000)\n".into()));
}

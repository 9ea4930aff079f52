//! The input and output links, as a host uses them.

use tercel::{Agent, Kind, Senses, Status, Stop, Symbol, Until, Vocabulary};
use tercel_tests::{Transcript, knowledge};

fn agent(rules: &str) -> Agent {
    let links = "sp {links (state <s> ^superstate nil ^io <io>) (<io> ^input-link <i> ^output-link <o>) --> (<s> ^in <i> ^out <o>)}";
    Agent::new(&knowledge(&format!("{links}\n{rules}")), 1)
}

/// What the agent writes in one settled step.
fn tick(agent: &mut Agent, senses: impl FnOnce(&mut Senses)) -> String {
    let mut transcript = Transcript::default();
    agent.sense(senses);
    assert_eq!(agent.step(Until::Settled, &mut transcript), Stop::Settled);
    transcript.output
}

#[test]
fn only_changed_or_renewed_values_fire_rules() {
    let mut agent = agent(
        "sp {see (state <s> ^in.health <h>) --> (write <h>)}\nsp {blind (state <s> ^in <i>) (<i> -^health) --> (write none)}",
    );
    assert_eq!(tick(&mut agent, |senses| _ = senses.set("health", 40)), "40");
    assert_eq!(tick(&mut agent, |senses| _ = senses.set("other", 1).set("health", 40)), "");
    assert_eq!(tick(&mut agent, |senses| _ = senses.renew("health", 40)), "40");
    assert_eq!(tick(&mut agent, |senses| _ = senses.set("health", 1).set("health", 39)), "39");
    assert_eq!(tick(&mut agent, |senses| _ = senses.set("health", 39.0)), "39.000000");
    assert_eq!(tick(&mut agent, |_| {}), "none");
}

#[test]
fn a_member_keeps_its_identifier_while_its_key_is_sensed() {
    let mut agent = agent("sp {see (state <s> ^in.enemy <e>) (<e> ^name <n>) --> (write <n> <e>)}");
    let mut see = |enemies: &[(u64, &str)]| {
        tick(&mut agent, |senses| {
            enemies.iter().for_each(|&(key, name)| _ = senses.member("enemy", key).set("name", name))
        })
    };
    assert_eq!(see(&[(7, "ogre"), (9, "imp")]), "ogreE2impE3");
    assert_eq!(see(&[(9, "imp"), (7, "troll")]), "trollE2");
    assert_eq!(see(&[(9, "imp")]), "");
    assert_eq!(see(&[(7, "troll"), (9, "imp")]), "trollE4");
}

#[test]
fn a_sensor_may_change_between_an_object_and_a_value_even_within_a_reading() {
    let mut agent = agent("");
    for _ in 0..3 {
        tick(&mut agent, |senses| {
            senses.object("target").set("x", 1);
            senses.set("target", "none");
        });
        assert_eq!(agent.input_link().get("target"), Some(Symbol::Text("none")));
        tick(&mut agent, |senses| _ = senses.object("target").set("x", 1));
        assert_eq!(agent.input_link().object("target").unwrap().get("x"), Some(Symbol::Integer(1)));
    }
}

#[test]
fn a_command_is_given_once_in_the_tick_that_decided_it_and_its_answer_is_sensed() {
    let mut agent = agent(
        "sp {propose (state <s> ^in.danger <d>) --> (<s> ^operator <o>) (<o> ^name flee ^from <d>)}
         sp {apply (state <s> ^operator.from <d> ^out <out>) --> (<out> ^run.from <d>)}
         sp {hear (state <s> ^out.run.status <status>) --> (write <status>)}",
    );
    agent.sense(|senses| _ = senses.set("danger", "fire"));
    assert_eq!(agent.step(Until::Output, &mut ()), Stop::Output);
    let mut given = Vec::new();
    for _ in 0..2 {
        agent.take_commands(|command| {
            given.push((
                format!("{} {}", command.name(), command.get("from").unwrap()),
                command.parameters().unwrap().identifier(),
            ));
            Status::Pending
        });
    }
    assert_eq!((given.len(), given[0].0.as_str()), (1, "run fire"));
    assert!(agent.answer(given[0].1, Status::Complete));
    assert_eq!(tick(&mut agent, |senses| _ = senses.set("danger", "fire")), "complete");
}

#[test]
fn a_settled_step_builds_the_whole_stack_and_then_costs_no_decisions() {
    let mut agent = agent(
        "sp {goal (state <s> ^in.mode <m>) --> (<s> ^operator.name <m>)}
         sp {tactic (state <s> ^superstate.operator.name attack) --> (<s> ^operator.name charge)}",
    );
    let stack =
        |agent: &Agent| agent.stack().filter_map(|frame| Some(frame.operator_name()?.to_string())).collect::<Vec<_>>();
    tick(&mut agent, |senses| _ = senses.set("mode", "attack"));
    let decisions = agent.decisions();
    tick(&mut agent, |senses| _ = senses.set("mode", "attack"));
    assert_eq!((stack(&agent), agent.decisions()), (vec!["attack".into(), "charge".into()], decisions));
    tick(&mut agent, |senses| _ = senses.set("mode", "rest"));
    assert_eq!(stack(&agent), ["rest"]);
}

#[test]
fn an_interrupt_ends_a_step_without_losing_its_commands() {
    let mut agent = agent("sp {alarm (state <s> ^out <out>) --> (interrupt) (<out> ^shout yes)}");
    assert!(matches!(agent.step(Until::Output, &mut ()), Stop::Interrupted(rule) if rule.rule == "alarm"));
    assert_eq!(agent.output_link().get("shout"), Some(Symbol::Text("yes")));
}

#[test]
fn a_vocabulary_says_what_is_wrong_with_commands_and_readings() {
    let vocabulary = Vocabulary::new("maze")
        .sensors([("enemy", Kind::set([("range", Kind::Float)]))])
        .commands([("move", Kind::object([("way", Kind::choice(["up", "down"]))]))]);
    let mut agent = agent("sp {act (state <s> ^out <o>) --> (<o> ^move.way up ^move.way sideways ^fly high)}");
    tick(&mut agent, |senses| _ = senses.member("enemy", 1).set("range", "far"));
    let mut verdicts = Vec::new();
    agent.take_commands(|command| {
        verdicts.push(vocabulary.check_command(command).err().map(|mismatch| mismatch.to_string()).unwrap_or_default());
        Status::Complete
    });
    assert_eq!(verdicts, ["", "`move.way` is `sideways`, but should be one of up, down", "maze has no command `fly`"]);
    assert_eq!(
        vocabulary.check_input(agent.input_link()).unwrap_err().to_string(),
        "`enemy.range` is `far`, but should be a number"
    );
}

#[test]
fn a_selective_agent_leaves_out_only_what_no_rule_could_reach() {
    let write = |senses: &mut Senses| {
        senses.set("clock", 1).member("enemy", 1).set("name", "imp").object("weapon").set("range", 3).set("ammo", 9);
    };
    for (rules, kept) in [
        ("(state <s> ^in.enemy.name <x>) --> (write <x>)", "enemy name"),
        ("(state <s> ^in <i>) (<i> -^enemy.weapon.ammo 0) --> (write armed)", "enemy weapon ammo"),
        ("(state <s> ^in.enemy.weapon.<any> <x>) --> (write <x>)", "enemy weapon range ammo"),
        (
            "(state <s> ^in.enemy <e>) --> (<s> ^foe.it (ifeq a a <e> <e>))}\nsp {two (state <s> ^foe.<a>.name <x>) --> (write <x>)",
            "enemy name",
        ),
        (
            "(state <s> ^in.enemy <e>) --> (<s> ^foes.<e> 1)}\nsp {two (state <s> ^foes.<e>) (<e> ^name <x>) --> (write <x>)",
            "enemy name",
        ),
        (
            "(state <s> ^in.enemy <e>) --> (<s> ^operator <e> <o>)}\nsp {two (state <s> ^item.name <x>) --> (write <x>)",
            "enemy name",
        ),
        ("(state <s> ^in) (<any> ^ammo <x>) --> (write <x>)", "clock enemy name weapon range ammo"),
        ("(state <s> ^in.enemy <e>) --> (write (size <e>))", "clock enemy name weapon range ammo"),
    ] {
        let mut full = agent(&format!("sp {{one {rules}}}"));
        let mut selective = full.clone().selective();
        let written = tick(&mut full, write);
        assert!(!written.is_empty() && tick(&mut selective, write) == written, "{rules}");
        let mut found = Vec::new();
        let mut objects = vec![selective.input_link()];
        while let Some(object) = objects.pop() {
            found.extend(object.augmentations().map(|element| element.attribute().to_string()));
            objects.extend(object.augmentations().filter_map(|element| element.object()));
        }
        assert_eq!(found.join(" "), kept, "{rules}");
    }
}

#[test]
fn a_link_leads_a_selective_agent_to_what_it_had_left_out() {
    let rules = "sp {see (state <s> ^in.target <t>) (<t> ^name <n> ^weapon.range <r> ^late <l> ^ally.name <a>) --> (write <n> <r> <l> <a>)}";
    let write = |senses: &mut Senses, is_linked: bool| {
        let ally = senses.object("friend").set("name", "elf").spot();
        let mut enemy = senses.member("enemy", 7);
        enemy.set("name", "imp").link("ally", ally).object("weapon").set("range", 3);
        let enemy = enemy.spot();
        if is_linked {
            senses.link("target", enemy);
        }
        senses.at(enemy).set("late", 1);
    };
    let mut agent = agent(rules).selective();
    assert_eq!(tick(&mut agent, |senses| write(senses, false)), "");
    assert!(agent.input_link().augmentations().next().is_none(), "no rule could read any of it yet");
    assert_eq!(tick(&mut agent, |senses| write(senses, true)), "imp31elf");
    assert_eq!(tick(&mut agent, |senses| write(senses, true)), "", "nothing has changed");
}

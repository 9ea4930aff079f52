//! Minds that come, go, sleep and get into trouble.

use std::fs::File;

use bevy_app::{App, FixedUpdate};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use tercel::{
    Feedback, FrameBudget, Status, Stop,
    log::{Log, Recording, Replay},
};
use tercel_bevy::{Mind, Minds, Notice};

use crate::{Step, Walker, app_with, compile, corridor, drain, steps};

const WALKER: &str = r#"(priority: {
    "far": (when: "x > 0", hold: "walk(steps: x)"),
    "near": (hold: "walk(steps: 1)", on_start: "open()"),
})"#;

fn spawn(app: &mut App, text: &str) -> Entity {
    let knowledge = compile(app, if text.starts_with('(') { "walker.ron" } else { "walker.soar" }, text);
    app.world_mut().spawn((Name::new("ann"), Walker::default(), Mind::new(knowledge))).id()
}

fn minds(app: &mut App) -> Mut<'_, Minds<Walker>> {
    app.world_mut().resource_mut()
}

fn notices(app: &mut App) -> Vec<String> {
    drain::<Notice>(app).iter().map(Notice::to_string).collect()
}

#[test]
fn a_log_replays_though_minds_come_and_go() {
    let (mut app, folder) = (app_with(corridor()), tempfile::tempdir().unwrap());
    let path = folder.path().join("walk.log");
    minds(&mut app).record(tercel::create_log(&path).unwrap(), "walk", Recording::default()).unwrap();
    let (first, second) = (spawn(&mut app, WALKER), spawn(&mut app, WALKER));
    app.update();
    assert_eq!(minds(&mut app).name(second), Some("ann-2"));
    minds(&mut app).tell(first, "fell");
    app.world_mut().despawn(first);
    app.update();
    let third = spawn(&mut app, WALKER);
    app.update();
    assert_eq!(minds(&mut app).name(third), Some("ann"));
    app.world_mut().entity_mut(second).remove::<Mind<Walker>>();
    app.update();
    drop(app);

    let (mut replay, mut present) = (Replay::new(Log::new(File::open(path).unwrap()).unwrap()), Vec::new());
    while replay.next_tick().unwrap().is_some() {
        present.push(replay.players().count());
    }
    assert_eq!(present, [2, 1, 2, 1]);
    assert!(!replay.log().is_cut_off());
}

#[test]
fn a_disabled_mind_sleeps_and_a_replaced_one_starts_anew() {
    let mut app = app_with(corridor());
    let ann = spawn(&mut app, WALKER);
    app.update();
    assert!(steps(&app, ann).contains(&Step::Open {}));
    app.world_mut().entity_mut(ann).insert((Disabled, Walker { x: 7 }));
    app.update();
    app.world_mut().entity_mut(ann).remove::<Disabled>().insert(Walker::default());
    app.update();
    assert_eq!(steps(&app, ann), [Step::Walk { steps: 1 }]);

    let knowledge = app.world().get::<Mind<Walker>>(ann).unwrap().knowledge().clone();
    app.world_mut().entity_mut(ann).insert(Mind::new(knowledge));
    app.update();
    assert!(steps(&app, ann).contains(&Step::Open {}));
}

#[test]
fn a_slow_mind_holds_its_commands_between_turns() {
    let mut app = app_with(corridor());
    let ann = spawn(&mut app, WALKER);
    app.update();
    let mut mind = app.world_mut().get_mut::<Mind<Walker>>(ann).unwrap();
    assert!(mind.set_rate(0.0).is_err());
    mind.set_rate(0.25).unwrap();
    let mut turns = 0;
    for x in 2..18 {
        app.world_mut().entity_mut(ann).insert(Walker { x });
        app.update();
        let [Step::Walk { steps }] = steps(&app, ann)[..] else { panic!("only the held command goes on") };
        turns += u32::from(i64::from(steps) == x);
    }
    assert_eq!(turns, 4);
}

#[test]
fn minds_tick_only_in_their_schedule() {
    let mut app = app_with(corridor().in_schedule(FixedUpdate));
    let ann = spawn(&mut app, WALKER);
    app.update();
    assert!(!app.world().get::<Mind<Walker>>(ann).unwrap().is_awake());
    app.world_mut().run_schedule(FixedUpdate);
    assert!(steps(&app, ann).contains(&Step::Walk { steps: 1 }));
}

#[test]
fn a_pending_command_is_answered_later() {
    let rules = "
        sp {open (state <s> ^superstate nil ^io.output-link <out>) --> (<out> ^open <door>)}
        sp {enter (state <s> ^io.output-link <out>) (<out> ^open.status complete) --> (<out> ^walk.steps 3)}";
    let mut app = app_with(corridor());
    let ann = spawn(&mut app, rules);
    app.update();
    let (door, _) = app.world().get::<Mind<Walker>>(ann).unwrap().pending().next().unwrap();
    app.update();
    assert_eq!(steps(&app, ann), []);
    assert!(minds(&mut app).answer(ann, door, Status::Complete));
    app.update();
    assert_eq!(steps(&app, ann), [Step::Walk { steps: 3 }]);
}

#[test]
fn troubles_reach_the_game_once() {
    let mut app = app_with(corridor());
    let ann = spawn(&mut app, WALKER);
    let mut only_notice = |change: &dyn Fn(&mut App)| {
        change(&mut app);
        app.update();
        let [notice] = &notices(&mut app)[..] else { panic!("there should be one notice") };
        app.update();
        assert!(notices(&mut app).is_empty());
        notice.clone()
    };
    let notice = only_notice(&|app| _ = app.world_mut().entity_mut(ann).insert(Walker { x: 300 }));
    assert!(notice.starts_with("ann gave a bad command") && notice.contains("steps"), "{notice}");
    let notice = only_notice(&|app| _ = app.world_mut().entity_mut(ann).remove::<Walker>());
    assert_eq!(notice, "ann cannot think without the component `plugin::Walker`");
    let notice = only_notice(&|app| {
        let snapshot = minds(app).agent(ann).unwrap().snapshot();
        let other = compile(app, "walker.ron", &WALKER.replace("x > 0", "x > 1"));
        app.world_mut().spawn((Name::new("bob"), Walker::default(), Mind::restored(other.clone(), snapshot.clone())));
        app.world_mut().spawn((Name::new("cy"), Walker::default(), Mind::restored_under(other, snapshot)));
    });
    assert!(notice.starts_with("bob cannot be restored: "), "{notice}");
}

#[test]
fn what_one_mind_is_punished_for_the_others_give_up() {
    let text = r#"(
        responses: {"stride": (hold: "walk(steps: 9)"), "creep": (hold: "walk(steps: 1)")},
        directives: [("unconditional", "stride", 5, 0), ("unconditional", "creep", 4, 0)],
        brain: (weights: {"stride": (2, 6)}, rate: 0.25),
    )"#;
    let mut app = app_with(corridor());
    let (first, second) = (spawn(&mut app, text), spawn(&mut app, text));
    app.update();
    assert_eq!(steps(&app, second), [Step::Walk { steps: 9 }]);
    minds(&mut app).instruct(first, Feedback::Reward(-1.5));
    assert_eq!(minds(&mut app).brains().personalities["walker"].weights["stride"], 3.5);
    app.update();
    assert_eq!(steps(&app, second), [Step::Walk { steps: 1 }]);
    minds(&mut app).set_brains(Default::default());
    app.update();
    assert_eq!(steps(&app, second), [Step::Walk { steps: 9 }]);
}

#[test]
fn a_mind_that_has_stopped_says_so_until_new_knowledge_revives_it() {
    let mut app = app_with(corridor());
    let ann = spawn(&mut app, "sp {stop (state <s> ^superstate nil) --> (halt)}");
    let stopped = |app: &App| app.world().get::<Mind<Walker>>(ann).unwrap().stopped().cloned();
    app.update();
    assert_eq!((stopped(&app), notices(&mut app)), (Some(Stop::Halted), vec!["ann halted".into()]));
    let mended = compile(&mut app, "walker.ron", WALKER);
    app.world_mut().get_mut::<Mind<Walker>>(ann).unwrap().set_knowledge(mended);
    app.update();
    assert!(stopped(&app).is_none() && steps(&app, ann).contains(&Step::Walk { steps: 1 }));
}

#[test]
fn a_saved_game_goes_on_with_its_rates_its_frame_budget_and_its_held_commands() {
    let mut first = app_with(corridor().with_frame_budget(FrameBudget::new(12)));
    let walkers = [1.0, 0.25, 0.6].map(|rate| {
        let walker = spawn(&mut first, WALKER);
        first.world_mut().get_mut::<Mind<Walker>>(walker).unwrap().set_rate(rate).unwrap();
        walker
    });
    let play = |app: &mut App, walkers: [Entity; 3], ticks: std::ops::Range<i64>| {
        let tick = |x| {
            walkers.iter().for_each(|&walker| _ = app.world_mut().entity_mut(walker).insert(Walker { x }));
            app.update();
            walkers.map(|walker| steps(app, walker))
        };
        ticks.map(tick).collect::<Vec<_>>()
    };
    play(&mut first, walkers, 1..14);

    let (mut second, saved) = (app_with(corridor()), minds(&mut first));
    let knowledge = compile(&mut second, "walker.ron", WALKER);
    minds(&mut second).restore(&saved.snapshot()).unwrap();
    let restored = walkers.map(|walker| {
        let mind = Mind::restored(knowledge.clone(), saved.agent(walker).unwrap().snapshot());
        second.world_mut().spawn((Name::new(saved.name(walker).unwrap().to_owned()), Walker::default(), mind)).id()
    });
    assert_eq!(play(&mut second, restored, 14..40), play(&mut first, walkers, 14..40));
    assert_eq!(minds(&mut second).digest(), minds(&mut first).digest());
}

//! The interface as a careless caller meets it.

use std::{
    ffi::{CStr, CString, c_char},
    ptr::{null, null_mut},
};

use crate::{TercelStatus as Status, status::call, *};

fn made<T: Default>(make: impl FnOnce(*mut T) -> Status) -> T {
    let mut out = T::default();
    assert_eq!(make(&raw mut out), Status::Ok, "{}", string(tercel_error_message()));
    out
}

fn string(pointer: *const c_char) -> String {
    unsafe { CStr::from_ptr(pointer) }.to_str().unwrap().into()
}

#[track_caller]
fn fails(status: Status, expected: Status, words: &str) {
    let message = string(tercel_error_message());
    assert!(status == expected && message.contains(words), "{status:?}: {message}");
}

fn hunter() -> (TercelPopulation, TercelKnowledge, TercelAgent) {
    let json = cr#"{"name": "wood", "sensors": {"enemy": {"Set": {"Object": {"range": "Float", "kind": "Text"}}}},
        "commands": {"shoot": {"Object": {"at": "Text", "range": "Float", "spin": "Integer"}}}}"#;
    let source = cr#"(facts: {"foe": "least(e in enemy, e.range)"},
        operators: {"shoot": (when: "foe", hold: "shoot(at: foe.kind, range: foe.range)")})"#;
    unsafe {
        let vocabulary = made(|out| tercel_vocabulary_new(json.as_ptr(), out));
        let knowledge = made(|out| tercel_knowledge_parse(c"hunter.ron".as_ptr(), source.as_ptr(), vocabulary, out));
        let population = made(|out| tercel_population_new(vocabulary, out));
        (population, knowledge, made(|out| tercel_agent_new(population, c"a".as_ptr(), knowledge, 1, out)))
    }
}

#[test]
fn members_are_set_and_unset_by_their_keys() {
    let (population, _, agent) = hunter();
    let target = || unsafe {
        assert_eq!(tercel_population_step(population), Status::Ok);
        (made(|out| tercel_command_count(agent, out)) > 0)
            .then(|| string(made(|out| tercel_command_text(agent, 0, c"at".as_ptr(), out))))
    };
    unsafe {
        tercel_set_json(agent, cr#"{"enemy": [{"$key": 7, "kind": "orc", "range": 9}]}"#.as_ptr());
        tercel_set_text(agent, c"enemy[imp].kind".as_ptr(), c"imp".as_ptr());
        tercel_set_number(agent, c"enemy[imp].range".as_ptr(), 5.0);
        assert_eq!(target().unwrap(), "imp");
        tercel_set_integer(agent, c"enemy[7].range".as_ptr(), 2);
        assert_eq!(target().unwrap(), "orc");
        assert_eq!(made(|out| tercel_command_number(agent, 0, c"range".as_ptr(), out)), 2.0);
        fails(tercel_command_integer(agent, 0, c"spin".as_ptr(), &mut 0), Status::Absent, "`shoot` has no `spin`");
        fails(tercel_command_flag(agent, 0, c"at".as_ptr(), &mut false), Status::Argument, "not a flag");
        tercel_unset(agent, c"enemy[7]".as_ptr());
        assert_eq!(target().unwrap(), "imp");
        tercel_unset(agent, c"".as_ptr());
        assert_eq!(target(), None);
    }
}

#[test]
fn agents_hear_events_share_a_world_and_fail_with_reasons() {
    let source = cr#"(commands: {"haul": Object({"id": Integer})}, events: {"whistle": Object({})},
        world: {"crate": Set(Object({"id": Integer}))}, traits: {"lowest": 0}, team: {"trouble": "'none'"},
        operators: {"shift": (script: {"stand-by": (wait: "whistle"), "haul": (pick: "c in crate where c.id >= lowest by least c.id",
            reserves: "c", do: "haul(id: c.id)", on_fail: "set trouble = reason")})})"#;
    unsafe {
        let knowledge =
            made(|out| tercel_knowledge_parse(c"a.ron".as_ptr(), source.as_ptr(), TercelVocabulary::default(), out));
        let vocabulary = made(|out| tercel_knowledge_vocabulary(knowledge, out));
        assert!(string(made(|out| tercel_vocabulary_json(vocabulary, out))).contains("\"whistle\""));
        let gang = made(|out| tercel_population_new(vocabulary, out));
        let agents =
            [c"a", c"b", c"c", c"d"].map(|name| made(|out| tercel_agent_new(gang, name.as_ptr(), knowledge, 1, out)));
        tercel_population_leave_pending(gang, c"haul".as_ptr());
        tercel_population_share(gang, cr#"{"crate": [{"id": 1}, {"id": 2}, {"id": 3}, {"id": 4}]}"#.as_ptr());
        tercel_agent_set_team(agents[2], c"night".as_ptr());
        tercel_agent_set_trait(agents[3], c"lowest".as_ptr(), c"4".as_ptr());
        assert_eq!(agents.map(|agent| tercel_agent_send(agent, c"whistle".as_ptr(), null())), [Status::Ok; 4]);
        tercel_population_step(gang);
        assert_eq!(agents.map(|agent| made(|out| tercel_command_integer(agent, 0, c"id".as_ptr(), out))), [1, 2, 1, 4]);

        tercel_command_fail(agents[0], made(|out| tercel_command_id(agents[0], 0, out)), c"stuck".as_ptr());
        tercel_team_set(gang, c"night".as_ptr(), c"trouble".as_ptr(), c"\"dark\"".as_ptr());
        tercel_population_step(gang);
        assert_eq!(string(made(|out| tercel_team_variables(gang, c"".as_ptr(), out))), r#"{"trouble":"stuck"}"#);
        assert_eq!(string(made(|out| tercel_agent_value(agents[2], c"trouble".as_ptr(), out))), r#""dark""#);
        fails(tercel_agent_send(agents[0], c"shout".as_ptr(), null()), Status::Sensors, "no event `shout`");
        fails(tercel_population_share(gang, c"{".as_ptr()), Status::Argument, "is not JSON");
        fails(tercel_agent_set_trait(agents[0], c"lowest".as_ptr(), null()), Status::Argument, "a number");
    }
}

#[test]
fn an_agent_that_has_stopped_says_so_until_it_is_reloaded() {
    let (population, knowledge, agent) = hunter();
    let (halt, none) = (c"sp {stop (state <s> ^superstate nil) --> (halt)}", TercelVocabulary::default());
    unsafe {
        let stopped = || string(made(|out| tercel_agent_stopped(agent, out)));
        tercel_set_json(agent, cr#"{"enemy": [{"kind": "orc", "range": 9}]}"#.as_ptr());
        tercel_agent_reload(agent, made(|out| tercel_knowledge_parse(c"a.soar".as_ptr(), halt.as_ptr(), none, out)));
        tercel_population_step(population);
        assert_eq!(stopped(), "halted");
        assert_eq!(tercel_agent_reload(agent, knowledge), Status::Ok);
        tercel_population_step(population);
        assert_eq!((&*stopped(), made(|out| tercel_command_count(agent, out))), ("", 1));
    }
}

#[test]
fn a_saved_population_keeps_its_rates_and_its_frame_budget() {
    let ((first, knowledge, agent), (second, _, other)) = (hunter(), hunter());
    let saved = |text| CString::new(string(text)).unwrap();
    unsafe {
        let turns = |population, agent| {
            let turn = |_| (tercel_population_step(population), made(|out| tercel_agent_has_thought(agent, out))).1;
            (0..30).map(turn).collect::<Vec<_>>()
        };
        tercel_agent_set_rate(agent, 0.3);
        tercel_population_set_frame_budget(first, 1);
        turns(first, agent);
        let shared = saved(made(|out| tercel_population_snapshot(first, out)));
        let own = saved(made(|out| tercel_agent_snapshot(agent, out)));
        fails(tercel_population_restore(second, shared.as_ptr()), Status::Snapshot, "before any agent");
        tercel_agent_free(other);
        assert_eq!(tercel_population_restore(second, shared.as_ptr()), Status::Ok);
        let restored = made(|out| tercel_agent_restore(second, c"a".as_ptr(), knowledge, own.as_ptr(), false, out));
        let expected = turns(first, agent);
        assert!(expected.contains(&true) && expected.contains(&false));
        assert_eq!(turns(second, restored), expected);
    }
}

#[test]
fn bad_arguments_are_errors_that_name_their_cause() {
    let ((population, knowledge, agent), none) = (hunter(), TercelVocabulary::default());
    let (other, loaded) = (&mut TercelAgent::default(), &mut TercelKnowledge::default());
    unsafe {
        fails(tercel_set_number(agent, null(), 1.0), Status::Argument, "`path` is null");
        fails(
            tercel_set_text(agent, c"enemy[1].kind".as_ptr(), c"a\xFF".as_ptr()),
            Status::Argument,
            "not UTF-8, from byte 1",
        );
        fails(tercel_set_number(agent, c"enemy[1].range".as_ptr(), f64::NAN), Status::Sensors, "NaN");
        fails(tercel_set_number(agent, c"enemy[1].rnage".as_ptr(), 1.0), Status::Sensors, "not a declared sensor");
        fails(tercel_set_number(agent, c"enemy.range".as_ptr(), 1.0), Status::Sensors, "should be a list");
        fails(tercel_set_number(agent, c"enemy[1".as_ptr(), 1.0), Status::Argument, "not a path");
        fails(tercel_unset(agent, c"enmey".as_ptr()), Status::Sensors, "not a declared sensor");
        fails(tercel_set_json(agent, c"[".as_ptr()), Status::Sensors, "line 1");
        fails(tercel_command_name(agent, 0, &mut null()), Status::Argument, "no command 0");
        fails(tercel_agent_stack(agent, null_mut()), Status::Argument, "`out` is null");
        fails(tercel_agent_why(agent, c"flee".as_ptr(), &mut null()), Status::Argument, "it has shoot");
        fails(tercel_agent_new(population, c"a".as_ptr(), knowledge, 1, other), Status::Argument, "already");
        let restored = tercel_agent_restore(population, c"b".as_ptr(), knowledge, c"{}".as_ptr(), false, other);
        fails(restored, Status::Snapshot, "not a snapshot");
        let parsed = tercel_knowledge_parse(c"a.ron".as_ptr(), c"(\noprators: {})".as_ptr(), none, loaded);
        fails(parsed, Status::Knowledge, "a.ron:2:1");
        fails(tercel_population_record(population, c"no/such/folder.log".as_ptr()), Status::Log, "no/such/folder.log");
    }
    fails(tercel_agent_set_rate(agent, 0.0), Status::Argument, "above 0");
    assert_eq!(tercel_population_step(population), Status::Ok);
}

#[test]
fn zeroed_stale_and_mistaken_handles_are_errors() {
    let (population, knowledge, agent) = hunter();
    fails(tercel_agent_step(TercelAgent::default()), Status::Handle, "is zero");
    fails(tercel_agent_step(TercelAgent { id: knowledge.id }), Status::Handle, "something else");
    fails(tercel_agent_step(TercelAgent { id: agent.id ^ 1 << 32 }), Status::Handle, "freed");
    assert_eq!([tercel_knowledge_free(knowledge), tercel_agent_step(agent)], [Status::Ok; 2]);
    assert_eq!(tercel_population_free(population), Status::Ok);
    // These take the places that have been freed.
    hunter();
    for status in [tercel_agent_step(agent), tercel_population_free(population), tercel_knowledge_free(knowledge)] {
        fails(status, Status::Handle, "has been freed");
    }
}

#[test]
fn a_panic_does_not_cross_and_spoils_only_its_population() {
    let ((population, _, agent), (_, _, other)) = (hunter(), hunter());
    fails(call(|| population.with(|_| panic!("out of cheese"))), Status::Panic, "out of cheese");
    fails(tercel_agent_step(agent), Status::Panic, "has had a fault");
    assert_eq!([tercel_agent_step(other), tercel_population_free(population)], [Status::Ok; 2]);
}

#[test]
fn a_population_can_be_freed_while_other_threads_use_it() {
    let (population, _, agent) = hunter();
    std::thread::scope(|scope| {
        let step = || std::iter::repeat_with(|| tercel_agent_step(agent)).find(|&status| status != Status::Ok);
        let threads = [scope.spawn(step), scope.spawn(step)];
        assert_eq!(tercel_population_free(population), Status::Ok);
        assert_eq!(threads.map(|thread| thread.join().unwrap()), [Some(Status::Handle); 2]);
    });
}

#[test]
fn a_brain_learns_and_lasts_from_one_population_to_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let path = CString::new(folder.path().join("brains.ron").to_str().unwrap()).unwrap();
    let json = cr#"{"name": "drill", "sensors": {}, "commands": {}}"#;
    let source =
        cr#"(responses: {"fight": (), "hide": ()}, brain: (weights: {"fight": (2, 6)}, rate: 0.25, curiosity: 0),
        directives: [("unconditional", "fight", 5, 0), ("unconditional", "hide", 4, 0)])"#;
    let doing = |agent| {
        assert_eq!(unsafe { tercel_set_json(agent, c"{}".as_ptr()) }, Status::Ok);
        assert_eq!(tercel_agent_step(agent), Status::Ok);
        string(made(|out| unsafe { tercel_agent_stack(agent, out) }))
    };
    unsafe {
        let vocabulary = made(|out| tercel_vocabulary_new(json.as_ptr(), out));
        let knowledge = made(|out| tercel_knowledge_parse(c"a.ron".as_ptr(), source.as_ptr(), vocabulary, out));
        let soldier = |are_frozen| {
            let population = made(|out| tercel_population_new(vocabulary, out));
            fails(tercel_population_save_brains(population), Status::Argument, "no file");
            assert_eq!(tercel_population_open_brains(population, path.as_ptr(), are_frozen), Status::Ok);
            let agent = made(|out| tercel_agent_new(population, c"a".as_ptr(), knowledge, 1, out));
            (population, agent)
        };
        let (population, agent) = soldier(false);
        assert_eq!(doing(agent), "fight");
        fails(tercel_agent_reward(agent, f64::NAN), Status::Argument, "finite");
        assert_eq!([tercel_agent_reward(agent, -0.5), tercel_agent_judge(agent, false)], [Status::Ok; 2]);
        assert_eq!(doing(agent), "hide");
        assert_eq!(tercel_population_save_brains(population), Status::Ok);

        let (population, agent) = soldier(true);
        assert_eq!(doing(agent), "hide");
        std::fs::write(path.to_str().unwrap(), "(version: 9)").unwrap();
        fails(tercel_population_open_brains(population, path.as_ptr(), false), Status::Brains, "version 9");
    }
}

#[test]
fn a_loader_has_files_parameters_and_functions_and_its_errors_have_places() {
    use std::ffi::c_void;

    /// Its context counts its calls, and is set to -1 when it is released.
    unsafe extern "C" fn twice(
        context: *mut c_void,
        arguments: *const TercelValue,
        _: usize,
        result: *mut TercelValue,
    ) {
        unsafe {
            *context.cast::<i32>() += 1;
            (*result).kind = TercelValueKind::Integer as u32;
            (*result).integer = 2 * (*arguments).integer;
        }
    }
    unsafe extern "C" fn release(context: *mut c_void) {
        unsafe { *context.cast::<i32>() = -1 }
    }

    let json = cr#"{"name": "a", "sensors": {}, "commands": {"go": {"Object": {"n": "Integer"}}}}"#;
    let base = br#"(parameters: {"n": 1}, operators: {"a": (hold: "go(n: twice(n))")})"#;
    let mut calls = 0;
    let calls = &raw mut calls;
    unsafe {
        let vocabulary = made(|out| tercel_vocabulary_new(json.as_ptr(), out));
        let loader = made(|out| tercel_loader_new(vocabulary, out));
        assert_eq!(tercel_loader_add_file(loader, c"ai\\base.ron".as_ptr(), base.as_ptr(), base.len()), Status::Ok);
        assert_eq!(tercel_loader_set_parameter(loader, c"n".as_ptr(), c"21".as_ptr()), Status::Ok);
        let load = |out| tercel_loader_load(loader, c"ai/main.ron".as_ptr(), cr#"(import: "base.ron")"#.as_ptr(), out);
        fails(load(&mut TercelKnowledge::default()), Status::Knowledge, "twice");
        assert_eq!(tercel_error_diagnostic_count(), 1);
        let diagnostic = made(|out| tercel_error_diagnostic(0, out));
        assert_eq!((diagnostic.line, diagnostic.column, diagnostic.is_error), (1, 55, true));
        assert!(string(diagnostic.file).ends_with("base.ron") && string(diagnostic.message).contains("twice"));

        let added = tercel_loader_add_function(loader, c"twice".as_ptr(), Some(twice), calls.cast(), Some(release));
        assert_eq!(added, Status::Ok);
        let knowledge = made(load);
        let population = made(|out| tercel_population_new(vocabulary, out));
        let agent = made(|out| tercel_agent_new(population, c"a".as_ptr(), knowledge, 1, out));
        assert_eq!([tercel_loader_free(loader), tercel_knowledge_free(knowledge)], [Status::Ok; 2]);
        assert_eq!(tercel_agent_step(agent), Status::Ok);
        assert_eq!((made(|out| tercel_command_integer(agent, 0, c"n".as_ptr(), out)), *calls), (42, 1));
        assert_eq!((tercel_population_free(population), *calls), (Status::Ok, -1));
    }
}

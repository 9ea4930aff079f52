//! The deepest knowledge, on threads as small as a host's may be. A failure here aborts the whole program.

use std::{io::Cursor, thread};

use tercel::{
    Agent, Loader,
    log::{About, Log, Recorder, Recording, Replay},
};
use tercel_platforms::deepest::{combined, each_alone, facts, hierarchy, runs, sum};

fn on_stack<T: Send>(kilobytes: usize, name: &str, work: impl FnOnce() -> T + Send) -> T {
    let builder = thread::Builder::new().name(name.into()).stack_size(kilobytes << 10);
    thread::scope(|scope| builder.spawn_scoped(scope, work).unwrap().join().unwrap())
}

#[test]
fn the_deepest_knowledge_loads_on_a_small_thread() {
    for files in each_alone().into_iter().chain(combined()) {
        on_stack(128, files.what, || drop(files.load().unwrap()));
    }
}

#[test]
fn knowledge_that_is_too_deep_is_refused_on_a_small_thread() {
    for text in [hierarchy(91, "", "x"), hierarchy(400, "", "x"), hierarchy(1, &facts(32, sum), "f0")] {
        let error = on_stack(128, "refusal", || Loader::new().text("deep.ron", &text).unwrap_err()).to_string();
        assert!(
            ["90 levels", "nested too deeply", "more than 1500 deep"].iter().any(|it| error.contains(it)),
            "{error}"
        );
    }
}

#[test]
fn the_deepest_knowledge_thinks_explains_itself_and_is_saved_and_replayed() {
    let alone = each_alone().into_iter().map(|files| (512, files));
    for (kilobytes, files) in alone.chain(combined().into_iter().map(|files| (1024, files))) {
        on_stack(kilobytes, files.what, || {
            let knowledge = files.load().unwrap().knowledge;
            let (mut agent, mut log) = (Agent::new(&knowledge, 1), Vec::new());
            let mut recorder = Recorder::new(&mut log, &About::default(), Recording::default()).unwrap();
            recorder.enrol(&mut agent, "deep", "").unwrap();
            assert!(runs(&mut agent));
            recorder.end_tick([&mut agent]).unwrap();
            recorder.finish().unwrap();
            assert!(agent.why("a").iter().all(|reason| !reason.to_string().is_empty()));
            Agent::restore(&knowledge, &agent.snapshot()).unwrap();

            let mut replay = Replay::new(Log::new(Cursor::new(log)).unwrap());
            assert!(replay.next_tick().unwrap().is_some());
        });
    }
}

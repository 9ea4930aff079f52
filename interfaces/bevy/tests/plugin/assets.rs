//! Knowledge files that load, change and break.

use std::{
    path::Path,
    sync::mpsc,
    time::{Duration, Instant},
};

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{
    AssetApp, AssetLoadFailedEvent, AssetPlugin, AssetServer,
    io::{
        AssetSourceBuilder, AssetSourceEvent, AssetSourceId, AssetWatcher,
        memory::{Dir, MemoryAssetReader},
    },
};
use bevy_ecs::prelude::*;
use tercel_bevy::{Knowledge, Mind};

use crate::{Step, Walker, corridor, drain, steps};

/// An app whose assets are in memory, and are watched.
struct Studio {
    app: App,
    folder: Dir,
    announce: Box<dyn Fn(AssetSourceEvent)>,
}

struct Watcher;

impl AssetWatcher for Watcher {}

impl Studio {
    fn new(files: &[(&str, &str)]) -> Self {
        let (mut app, folder, (sender, receiver)) = (App::new(), Dir::default(), mpsc::channel());
        files.iter().for_each(|(path, text)| folder.insert_asset_text(Path::new(path), text));
        let root = folder.clone();
        let source = AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }));
        let source = source.with_watcher(move |events| {
            sender.send(events).unwrap();
            Some(Box::new(Watcher))
        });
        let assets = AssetPlugin { watch_for_changes_override: Some(true), ..AssetPlugin::default() };
        app.register_asset_source(AssetSourceId::Default, source);
        app.add_plugins((TaskPoolPlugin::default(), assets, corridor()));
        let events = receiver.try_recv().unwrap();
        Self { app, folder, announce: Box::new(move |event| events.try_send(event).unwrap()) }
    }

    fn spawn(&mut self, path: &'static str) -> Entity {
        let mind = Mind::<Walker>::new(self.app.world().resource::<AssetServer>().load(path));
        self.app.world_mut().spawn((Walker::default(), mind)).id()
    }

    fn save(&self, path: &str, text: &str) {
        self.folder.insert_asset_text(Path::new(path), text);
        (self.announce)(AssetSourceEvent::ModifiedAsset(path.into()));
    }

    fn until<T>(&mut self, mut outcome: impl FnMut(&mut App) -> Option<T>) -> T {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            self.app.update();
            if let Some(outcome) = outcome(&mut self.app) {
                return outcome;
            }
            assert!(Instant::now() < deadline, "it never happened");
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn until_it_walks(&mut self, walker: Entity, far: u8) {
        self.until(|app| (steps(app, walker) == [Step::Walk { steps: far }]).then_some(()));
    }

    fn failure(&mut self) -> String {
        self.until(|app| drain::<AssetLoadFailedEvent<Knowledge<Walker>>>(app).pop()).error.to_string()
    }
}

fn walking(far: &str) -> String {
    format!("(\n    operators: {{\"go\": (hold: \"walk(steps: {far})\")}},\n)")
}

#[test]
fn an_edit_keeps_what_a_mind_remembers() {
    let text = r#"(variables: {"pace": 1}, priority: {
        "learn": (when: "x > 0 and pace < x", on_start: "set pace = x"),
        "go": (hold: "walk(steps: pace + 0)"),
    })"#;
    let mut studio = Studio::new(&[("walker.ron", text)]);
    let walker = studio.spawn("walker.ron");
    studio.app.world_mut().entity_mut(walker).insert(Walker { x: 5 });
    studio.until_it_walks(walker, 5);
    studio.app.world_mut().entity_mut(walker).insert(Walker::default());
    studio.save("walker.ron", &text.replace("+ 0", "+ 10"));
    studio.until_it_walks(walker, 15);
}

#[test]
fn a_broken_edit_is_reported_and_changes_nothing() {
    let mut studio = Studio::new(&[("walker.ron", &walking("1"))]);
    let early = studio.spawn("walker.ron");
    studio.until_it_walks(early, 1);
    studio.save("walker.ron", &walking("y"));
    let failure = studio.failure();
    assert!(failure.contains("walker.ron:2:") && failure.contains("`y`"), "{failure}");
    let late = studio.spawn("walker.ron");
    studio.until_it_walks(late, 1);
    assert_eq!(steps(&studio.app, early), [Step::Walk { steps: 1 }]);
    studio.save("walker.ron", &walking("2"));
    studio.until_it_walks(early, 2);
}

#[test]
fn imports_are_watched_even_while_missing_or_broken() {
    let files = [("minds/a.ron", r#"(import: "../common/b.ron")"#), ("common/b.ron", r#"(import: "c.ron")"#)];
    let mut studio = Studio::new(&files);
    let walker = studio.spawn("minds/a.ron");
    let failure = studio.failure();
    assert!(failure.contains("common/b.ron:1:") && failure.contains("c.ron"), "{failure}");
    assert!(!studio.app.world().get::<Mind<Walker>>(walker).unwrap().is_awake());
    studio.save("common/c.ron", &walking("y"));
    assert!(studio.failure().contains("common/c.ron:2:"));
    for far in [1, 2] {
        studio.save("common/c.ron", &walking(&far.to_string()));
        studio.until_it_walks(walker, far);
    }
}

#[test]
fn soar_files_source_other_assets() {
    let rule = |far| format!("sp {{go (state <s> ^superstate nil ^io.output-link <o>) --> (<o> ^walk.steps {far})}}");
    let mut studio = Studio::new(&[("a.soar", "pushd rules\nsource go.soar\npopd"), ("rules/go.soar", &rule(1))]);
    let walker = studio.spawn("a.soar");
    studio.until_it_walks(walker, 1);
    studio.save("rules/go.soar", &rule(2));
    studio.until_it_walks(walker, 2);
}

#[test]
fn imports_cannot_go_round_or_leave_the_assets() {
    for (import, cause) in [("./minds/../a.ron", "imports itself"), ("../b.ron", "outside the folder of assets")] {
        let mut studio = Studio::new(&[("a.ron", &format!("(import: {import:?})"))]);
        studio.spawn("a.ron");
        let failure = studio.failure();
        assert!(failure.contains("a.ron:1:") && failure.contains(cause), "{failure}");
    }
}

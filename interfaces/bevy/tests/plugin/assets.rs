//! Knowledge files that load, change and break.

use std::{
    path::Path,
    sync::mpsc,
    time::{Duration, Instant},
};

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{
    Asset, AssetApp, AssetLoadFailedEvent, AssetLoader, AssetMode, AssetPath, AssetPlugin, AssetServer, Assets,
    LoadContext, LoadedFolder,
    io::{
        AssetSourceBuilder, AssetSourceEvent, AssetSourceId, AssetWatcher, Reader,
        memory::{Dir, MemoryAssetReader, MemoryAssetWriter},
    },
    processor::{AssetProcessor, FileTransactionLogFactory},
};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tercel_bevy::{Knowledge, KnowledgeFile, Mind, Sensors, TercelPlugin};

use crate::{Step, Walker, corridor, drain, steps};

/// An app whose assets are in memory, and are watched.
struct Studio {
    app: App,
    folder: Dir,
    announce: Box<dyn Fn(AssetSourceEvent)>,
    /// The processor's output, and the watcher of that.
    processed: (Dir, Box<dyn Fn(AssetSourceEvent)>),
    _processor_log: TempDir,
}

struct Watcher;

impl AssetWatcher for Watcher {}

impl Studio {
    fn new(files: &[(&str, &str)]) -> Self {
        Self::with(files, AssetMode::Unprocessed, |app| _ = app.add_plugins(corridor()))
    }

    fn with(files: &[(&str, &str)], mode: AssetMode, add_plugins: impl FnOnce(&mut App)) -> Self {
        let (mut app, folder, output) = (App::new(), Dir::default(), Dir::default());
        files.iter().for_each(|(path, text)| folder.insert_asset_text(Path::new(path), text));
        let (root, read, written) = (folder.clone(), output.clone(), output.clone());
        let [(watcher, events), (output_watcher, output_events)] = [(); 2].map(|()| {
            let (sender, receiver) = mpsc::channel();
            let watcher = move |events| {
                sender.send(events).unwrap();
                Some(Box::new(Watcher) as Box<dyn AssetWatcher>)
            };
            (watcher, receiver)
        });
        let source = AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }))
            .with_processed_reader(move || Box::new(MemoryAssetReader { root: read.clone() }))
            .with_processed_writer(move |_| Some(Box::new(MemoryAssetWriter { root: written.clone() })))
            .with_watcher(watcher)
            .with_processed_watcher(output_watcher);
        let assets = AssetPlugin {
            mode,
            use_asset_processor_override: Some(true),
            watch_for_changes_override: Some(true),
            ..AssetPlugin::default()
        };
        app.register_asset_source(AssetSourceId::Default, source);
        app.add_plugins((TaskPoolPlugin::default(), assets));
        let log = tempfile::tempdir().unwrap();
        if let Some(processor) = app.world().get_resource::<AssetProcessor>() {
            let factory = FileTransactionLogFactory { file_path: log.path().join("log") };
            processor.data().set_log_factory(Box::new(factory)).unwrap();
        }
        add_plugins(&mut app);
        let [announce, announce_output] = [events, output_events].map(|events| {
            let events = events.try_recv();
            Box::new(move |event| events.as_ref().unwrap().try_send(event).unwrap()) as Box<dyn Fn(AssetSourceEvent)>
        });
        Self { app, folder, announce, processed: (output, announce_output), _processor_log: log }
    }

    fn server(&self) -> &AssetServer {
        self.app.world().resource()
    }

    fn spawn(&mut self, path: impl Into<AssetPath<'static>>) -> Entity {
        let mind = Mind::<Walker>::new(self.server().load(path));
        self.app.world_mut().spawn((Walker::default(), mind)).id()
    }

    fn save(&self, path: &str, text: &str) {
        self.folder.insert_asset_text(Path::new(path), text);
        (self.announce)(AssetSourceEvent::ModifiedAsset(path.into()));
    }

    fn save_and_process(&mut self, path: &str, text: &str) {
        self.save(path, text);
        let output = self.processed.0.clone();
        self.until(|_| output.get_asset(Path::new(path)).filter(|copy| copy.value() == text.as_bytes()));
        (self.processed.1)(AssetSourceEvent::ModifiedAsset(path.into()));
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

#[test]
fn plain_ron_and_its_imports_load_and_reload_under_the_processor() {
    let files =
        [("a.ron", r#"(import: "b.ron")"#), ("b.ron", &walking("1")), ("c.soar", "source d.txt"), ("d.txt", "")];
    let mut studio = Studio::with(&files, AssetMode::Processed, |app| _ = app.add_plugins(corridor()));
    let walkers = [studio.spawn("a.ron"), studio.spawn(Knowledge::<Walker>::in_file("a.ron"))];
    walkers.iter().for_each(|&walker| studio.until_it_walks(walker, 1));
    studio.save_and_process("b.ron", &walking("2"));
    walkers.iter().for_each(|&walker| studio.until_it_walks(walker, 2));
    studio.spawn("c.soar");
    assert!(studio.failure().contains("must end in `.ron` or `.soar`"));
}

#[derive(Component, Default, Serialize, Deserialize)]
struct Singer {
    pitch: i64,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Song {
    Sing { note: i64 },
}

impl Sensors for Singer {
    type Command = Song;
}

fn two_kinds(app: &mut App) {
    app.add_plugins((corridor(), TercelPlugin::<Singer>::new("choir").unwrap()));
}

#[test]
fn each_file_of_a_folder_gets_the_vocabulary_that_it_fits() {
    let singing = r#"(operators: {"hum": (hold: "sing(note: pitch + 4)")})"#;
    let files = [("minds/a.tercel.ron", &*walking("x + 3")), ("minds/b.ron", singing)];
    for mode in [AssetMode::Unprocessed, AssetMode::Processed] {
        let mut studio = Studio::with(&files, mode, two_kinds);
        let folder = studio.server().load_folder("minds");
        let mut handles = studio.until(|app| {
            let is_loaded = app.world().resource::<AssetServer>().is_loaded_with_dependencies(&folder);
            Some(app.world().resource::<Assets<LoadedFolder>>().get(&folder).filter(|_| is_loaded)?.handles.clone())
        });
        handles.sort_by_key(|handle| handle.path().map(ToString::to_string));
        let loaded = studio.app.world().resource::<Assets<KnowledgeFile>>();
        let [a, b] = [0, 1].map(|place| loaded.get(&handles[place].clone().typed()).unwrap());
        assert!(a.of::<Singer>().is_none() && b.of::<Walker>().is_none());
        let minds = (Mind::new(a.of::<Walker>().unwrap()), Mind::new(b.of::<Singer>().unwrap()));
        let both = studio.app.world_mut().spawn((Walker::default(), Singer::default(), minds)).id();
        studio.until_it_walks(both, 3);
        let songs: Vec<_> = studio.app.world().get::<Mind<Singer>>(both).unwrap().commands().collect();
        assert_eq!(songs, [&Song::Sing { note: 4 }]);
    }
}

#[test]
fn with_two_kinds_a_file_is_found_by_its_kind_and_one_that_fits_neither_says_why() {
    let files = [("a.ron", r#"(import: "b.ron")"#), ("b.ron", &walking("1")), ("c.ron", &walking("y"))];
    for is_processed in [false, true] {
        let mode = if is_processed { AssetMode::Processed } else { AssetMode::Unprocessed };
        let mut studio = Studio::with(&files, mode, two_kinds);
        let walker = studio.spawn(Knowledge::<Walker>::in_file("a.ron"));
        studio.until_it_walks(walker, 1);
        if is_processed {
            studio.save_and_process("b.ron", &walking("2"));
        } else {
            studio.save("b.ron", &walking("2"));
        }
        studio.until_it_walks(walker, 2);
        studio.spawn(Knowledge::<Walker>::in_file("c.ron"));
        let failure = studio.failure();
        assert!(["`corridor`", "`choir`", "c.ron:2:"].iter().all(|words| failure.contains(words)), "{failure}");
    }
}

#[derive(Asset, TypePath)]
struct Level;

#[derive(TypePath)]
struct LevelLoader;

impl AssetLoader for LevelLoader {
    type Asset = Level;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(&self, _: &mut dyn Reader, _: &(), _: &mut LoadContext<'_>) -> std::io::Result<Level> {
        Ok(Level)
    }

    fn extensions(&self) -> &[&str] {
        &["ron"]
    }
}

#[test]
fn a_game_keeps_its_own_loader_for_ron() {
    let files = [("level.ron", "()"), ("a.tercel.ron", r#"(import: "b.ron")"#), ("b.ron", &walking("1"))];
    let mut studio = Studio::with(&files, AssetMode::Processed, |app| {
        app.init_asset::<Level>().register_asset_loader(LevelLoader).add_plugins(corridor());
    });
    let (level, walker) = (studio.server().load::<Level>("level.ron"), studio.spawn("a.tercel.ron"));
    studio.until_it_walks(walker, 1);
    studio.until(|app| app.world().resource::<Assets<Level>>().contains(&level).then_some(()));
}

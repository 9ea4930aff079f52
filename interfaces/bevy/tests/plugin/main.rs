//! The plugin, in apps without a window. It is one binary, since each would link Bevy again.

mod assets;
#[path = "../../examples/gate.rs"]
mod gate;
mod guard;
mod lives;
mod teams;

use std::{process::ExitCode, sync::mpsc, time::Duration};

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, Assets, Handle};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use tercel::Status;
use tercel_bevy::{Knowledge, Mind, Minds, Sensors, TercelPlugin};

#[derive(Component, Default, Serialize, Deserialize)]
struct Walker {
    x: i64,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Step {
    Walk { steps: u8 },
    Open {},
}

impl Sensors for Walker {
    type Command = Step;

    fn status(step: &Step) -> Status {
        if matches!(step, Step::Open {}) { Status::Pending } else { Status::Complete }
    }
}

fn app_with<S: Sensors>(plugin: TercelPlugin<S>) -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), plugin));
    app
}

fn corridor() -> TercelPlugin<Walker> {
    TercelPlugin::new("corridor").unwrap()
}

fn steps(app: &App, walker: Entity) -> Vec<Step> {
    app.world().get::<Mind<Walker>>(walker).unwrap().commands().cloned().collect()
}

fn compile(app: &mut App, name: &str, text: &str) -> Handle<Knowledge<Walker>> {
    let loaded = app.world().resource::<Minds<Walker>>().loader().text(name, text).unwrap();
    app.world_mut().resource_mut::<Assets<Knowledge<Walker>>>().add(loaded)
}

fn drain<M: Message>(app: &mut App) -> Vec<M> {
    app.world_mut().resource_mut::<Messages<M>>().drain().collect()
}

#[test]
fn the_manuals_example_runs() {
    let manual = include_str!("../../../../docs/bevy.md");
    assert!(manual.contains(&include_str!("../../examples/gate.rs").replace("pub(crate) fn main", "fn main")));
    assert!(manual.contains(include_str!("../../assets/walker.ron")));
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(gate::main()));
    assert_eq!(receiver.recv_timeout(Duration::from_secs(120)), Ok(ExitCode::SUCCESS));
}

//! A traveller walks to a gate and knocks, with no window.

use std::process::ExitCode;

use bevy_app::{App, AppExit, ScheduleRunnerPlugin, Startup, TaskPoolPlugin, Update};
use bevy_asset::{AssetLoadFailedEvent, AssetPlugin, AssetServer};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use tercel_bevy::{Knowledge, Mind, Minds, Sensors, TercelPlugin, TercelSystems};

#[derive(Component, Serialize, Deserialize)]
struct Traveller {
    distance: f32,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Deed {
    Walk { metres: f32 },
    Shout { words: String },
}

impl Sensors for Traveller {
    type Command = Deed;
}

fn spawn(mut commands: Commands, server: Res<AssetServer>) {
    let mind = Mind::<Traveller>::new(server.load("walker.ron"));
    commands.spawn((Name::new("pedlar"), Traveller { distance: 6.0 }, mind));
}

fn obey(
    mut travellers: Query<(Entity, &Mind<Traveller>, &mut Traveller)>,
    minds: Res<Minds<Traveller>>,
    mut exit: MessageWriter<AppExit>,
) {
    for (entity, mind, mut traveller) in &mut travellers {
        for deed in mind.commands() {
            match deed {
                Deed::Walk { metres } => traveller.distance -= metres,
                Deed::Shout { words } => {
                    println!("{words}");
                    minds.agent(entity).iter().flat_map(|agent| agent.why("knock")).for_each(|why| println!("{why}"));
                    exit.write(AppExit::Success);
                }
            }
        }
    }
}

fn give_up(mut failures: MessageReader<AssetLoadFailedEvent<Knowledge<Traveller>>>, mut exit: MessageWriter<AppExit>) {
    for failure in failures.read() {
        eprintln!("{}", failure.error);
        exit.write(AppExit::error());
    }
}

pub(crate) fn main() -> ExitCode {
    let exit = App::new()
        .add_plugins((TaskPoolPlugin::default(), ScheduleRunnerPlugin::default(), AssetPlugin::default()))
        .add_plugins(TercelPlugin::<Traveller>::new("gate").expect("the types make a vocabulary"))
        .add_systems(Startup, spawn)
        .add_systems(Update, (obey.in_set(TercelSystems::Act), give_up))
        .run();
    if exit.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

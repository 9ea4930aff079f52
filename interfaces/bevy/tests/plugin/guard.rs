//! The built-in guard, alone and in crowds.

#[path = "../../../../tests/guard/types.rs"]
mod types;

use bevy_app::App;
use bevy_asset::{Assets, Handle};
use bevy_ecs::{
    component::{Mutable, StorageType},
    prelude::*,
};
use tercel::FrameBudget;
use tercel_bevy::{Knowledge, Mind, Minds, Sensors, TercelPlugin};

use self::types::{Deed, Post};
use crate::{Step, Walker, app_with, compile, corridor, steps};

const DECISIONS: &str = include_str!("../../../../tests/guard/decisions.txt");

impl Component for Post {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Mutable;
}

impl Sensors for Post {
    type Command = Deed;
}

fn story() -> impl Iterator<Item = Post> {
    include_str!("../../../../tests/guard/story.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

fn courtyard(frame_budget: FrameBudget) -> (App, Handle<Knowledge<Post>>) {
    let mut app = app_with(TercelPlugin::<Post>::new("courtyard").unwrap().with_frame_budget(frame_budget));
    let loaded = app.world().resource::<Minds<Post>>().loader().load("guard").unwrap();
    let guard = app.world_mut().resource_mut::<Assets<Knowledge<Post>>>().add(loaded);
    (app, guard)
}

fn tick(app: &mut App, guard: Entity, post: Post) -> String {
    app.world_mut().entity_mut(guard).insert(post);
    app.update();
    let name = |deed| format!(" {}", serde_json::json!(deed).as_object().unwrap().keys().next().unwrap());
    let deeds: String = app.world().get::<Mind<Post>>(guard).unwrap().commands().map(name).collect();
    format!("{}:{deeds}\n", app.world().resource::<Minds<Post>>().agent(guard).unwrap().lanes()[0])
}

#[test]
fn the_guard_decides_as_in_every_binding() {
    let (mut app, knowledge) = courtyard(FrameBudget::default());
    let guard = app.world_mut().spawn(Mind::seeded(knowledge, 1)).id();
    assert_eq!(story().map(|post| tick(&mut app, guard, post)).collect::<String>(), DECISIONS.replace("\r\n", "\n"));
}

#[test]
fn a_saved_guard_goes_on_in_another_app() {
    let (mut app, knowledge) = courtyard(FrameBudget::default());
    let guard = app.world_mut().spawn(Mind::seeded(knowledge, 1)).id();
    let mut decisions: String = story().take(10).map(|post| tick(&mut app, guard, post)).collect();
    let saved = serde_json::to_string(&app.world().resource::<Minds<Post>>().agent(guard).unwrap().snapshot()).unwrap();

    let (mut app, knowledge) = courtyard(FrameBudget::default());
    let guard = app.world_mut().spawn(Mind::restored(knowledge, serde_json::from_str(&saved).unwrap())).id();
    decisions.extend(story().skip(10).map(|post| tick(&mut app, guard, post)));
    assert_eq!(decisions, DECISIONS.replace("\r\n", "\n"));
}

#[test]
fn a_crowd_decides_alike_on_any_number_of_threads() {
    let digest = |threads, frame_budget: FrameBudget| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let (mut app, knowledge) = courtyard(frame_budget);
            let guards: Vec<_> = (0..200).map(|_| app.world_mut().spawn(Mind::new(knowledge.clone())).id()).collect();
            for post in story() {
                guards.iter().for_each(|&guard| _ = app.world_mut().entity_mut(guard).insert(post.clone()));
                app.update();
            }
            app.world().resource::<Minds<Post>>().digest()
        })
    };
    let (free, limited) = (digest(1, FrameBudget::default()), digest(1, FrameBudget::new(500)));
    assert_ne!(free, limited);
    assert_eq!((digest(4, FrameBudget::default()), digest(4, FrameBudget::new(500))), (free, limited));
}

#[test]
fn two_kinds_of_mind_share_an_app() {
    let (mut app, knowledge) = courtyard(FrameBudget::default());
    app.add_plugins(corridor());
    let walking = compile(&mut app, "walker.ron", r#"(operators: {"go": (hold: "walk(steps: 1)")})"#);
    let both = app.world_mut().spawn((Mind::seeded(knowledge, 1), Mind::new(walking), Walker::default())).id();
    assert_eq!(tick(&mut app, both, story().next().unwrap()), "stand-guard: stand\n");
    assert_eq!(steps(&app, both), [Step::Walk { steps: 1 }]);
}

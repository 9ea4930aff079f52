//! Minds that hear events, share a world and fail with reasons.

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use tercel::{Status, ValueError, Vocabulary, World};
use tercel_bevy::{Knowledge, Mind, Minds, Notice, Sensors, TercelPlugin};

use crate::{app_with, drain};

#[derive(Component, Serialize, Deserialize)]
struct Porter {}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Order {
    Haul { id: i64 },
}

#[derive(Serialize, Deserialize)]
struct Whistle {
    pitch: i64,
}

#[derive(Serialize, Deserialize)]
struct Yard {
    crates: Vec<i64>,
}

impl Sensors for Porter {
    type Command = Order;

    fn vocabulary(game: &str) -> Result<Vocabulary, ValueError> {
        Vocabulary::of::<Self, Order>(game)?.with_event::<Whistle>("whistle")?.with_world::<Yard>()
    }

    fn status(_: &Order) -> Status {
        Status::Pending
    }
}

const PORTER: &str = r#"(traits: {"lowest": 0}, team: {"trouble": "'none'"}, operators: {"shift": (script: {
    "stand-by": (wait: "w in whistle where w.pitch > 1"),
    "haul": (pick: "c in crates where c >= lowest by least c", reserves: "c", do: "haul(id: c)", on_fail: "set trouble = reason"),
})})"#;

#[test]
fn what_a_mind_is_given_before_it_wakes_is_not_lost() {
    let mut app = app_with(TercelPlugin::<Porter>::new("yard").unwrap());
    let mut minds = app.world_mut().resource_mut::<Minds<Porter>>();
    minds.share(World::of(&Yard { crates: vec![1, 2, 3, 4] }).unwrap());
    let loaded = minds.loader().text("porter.ron", PORTER).unwrap();
    let knowledge = app.world_mut().resource_mut::<bevy_asset::Assets<Knowledge<Porter>>>().add(loaded);
    let porters = [("", 0), ("", 0), ("night", 0), ("", 4)].map(|(team, lowest)| {
        let mut mind = Mind::new(knowledge.clone());
        mind.set_team(team);
        mind.set_trait("lowest", i64::from(lowest));
        mind.send("whistle", &Whistle { pitch: 2 }).unwrap();
        app.world_mut().spawn((Porter {}, mind)).id()
    });
    app.update();
    let hauls = porters.map(|porter| {
        app.world()
            .get::<Mind<Porter>>(porter)
            .unwrap()
            .pending()
            .next()
            .map(|(id, Order::Haul { id: load })| (id, *load))
            .unwrap()
    });
    assert_eq!(hauls.map(|(_, load)| load), [1, 2, 1, 4]);

    assert!(app.world_mut().resource_mut::<Minds<Porter>>().fail(porters[0], hauls[0].0, "stuck"));
    app.world_mut().get_mut::<Mind<Porter>>(porters[1]).unwrap().send("shout", &Whistle { pitch: 2 }).unwrap();
    app.update();
    assert_eq!(app.world_mut().resource_mut::<Minds<Porter>>().team("").get("trouble"), Some("stuck".into()));
    assert!(drain::<Notice>(&mut app)[0].text.starts_with("missed the event `shout`"));
}

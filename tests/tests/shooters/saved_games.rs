//! A saved match goes on as it would have, with its bodies' routes and what they have learned of the level.

use std::sync::LazyLock;

use tercel::{
    KnowledgeBase, RestoreError, Session, SessionSnapshot,
    body::{Embodied, EmbodiedSnapshot, Navigation, Settings},
    scenario::load_circuit,
};
use tercel_arena::{Arena, Movement, Rules};
use tercel_tests::through_every_format;

use crate::{
    bout::{at, hall, mind, stage, with},
    links::{gantry, traveller},
};

fn arena(side: usize, charted: bool) -> Arena {
    let walls = (1..side - 2).flat_map(|row| [(3, row), (6, row + 1)]);
    let rows = with(with(with(hall(side), "##", walls), ".S", [(side - 1, side - 1)]), ".h", [(4, 4), (8, 1)]);
    let mut rules = Rules::default();
    rules.charted = charted;
    Arena::new(&stage(&rows, Movement::Foot), rules, 2, 1)
}

type Saved = (SessionSnapshot, EmbodiedSnapshot);

fn start(world: Arena, navigation: Navigation, seed: u64) -> Session<Embodied<Arena>> {
    let mut settings = Settings::default();
    settings.navigation = navigation;
    let game =
        Embodied::new(world, settings, seed).unwrap().with_reflexes(&load_circuit("dodge".as_ref()).unwrap()).unwrap();
    Session::new(game, &*MINDS, seed).unwrap()
}

static MINDS: LazyLock<[KnowledgeBase; 2]> = LazyLock::new(|| ["shooter", "specops-veteran"].map(mind));

fn load(world: Arena, (session, bodies): &Saved) -> Result<Session<Embodied<Arena>>, RestoreError> {
    let mut restored = start(world, Navigation::AStar, 99);
    restored.game_mut().restore(bodies)?;
    restored.restore(session).map(|()| restored)
}

fn assert_goes_on(world: Arena, navigation: Navigation) -> Session<Embodied<Arena>> {
    let (mut straight, mut restored) = (start(world.clone(), navigation, 1), start(world, navigation, 1));
    for tick in 0..200 {
        if tick % 23 == 0 {
            let saved = through_every_format(&(restored.snapshot(), restored.game().snapshot()));
            restored = load(restored.game().world().clone(), &saved).unwrap();
        }
        [&mut straight, &mut restored].into_iter().for_each(Session::tick);
        assert_eq!(restored.game().controls(), straight.game().controls(), "tick {tick}");
    }
    assert_eq!((restored.digest(), restored.summary(0)), (straight.digest(), straight.summary(0)));
    assert_eq!((restored.brains(), restored.ticks()), (straight.brains(), 200));
    restored
}

#[test]
fn a_match_goes_on_the_same_with_either_navigator() {
    for navigation in [Navigation::AStar, Navigation::HelperNodes] {
        assert_goes_on(arena(10, true), navigation);
    }
}

#[test]
fn a_body_keeps_the_map_that_it_has_learned() {
    assert!(assert_goes_on(arena(10, false), Navigation::AStar).game().body(0).graph().len() > 20);
}

#[test]
fn another_level_is_refused() {
    let session = start(arena(10, true), Navigation::AStar, 1);
    let saved = (session.snapshot(), session.game().snapshot());
    for error in [load(arena(12, true), &saved).err(), load(arena(10, false), &saved).err()] {
        assert_eq!(error.unwrap().to_string(), "the snapshot does not fit: it is of a body on another level");
    }
}

/// What users have stored must go on opening. The world is the game's to store, and is played up to that tick again.
#[test]
fn a_stored_match_goes_on() {
    let mut straight = start(arena(10, false), Navigation::AStar, 1);
    (0..20).for_each(|_| straight.tick());
    let saved =
        rmp_serde::from_slice(&zstd::decode_all(&include_bytes!("../../stored/match-1.zst")[..]).unwrap()).unwrap();
    let (session, bodies): Saved = saved;
    let mut restored = start(straight.game().world().clone(), Navigation::AStar, 99);
    restored.game_mut().restore(&bodies).unwrap();
    // The built-in knowledge has changed since.
    restored.restore_under(&session).unwrap();
    assert_eq!((restored.ticks(), restored.game().body(0).graph().len()), (20, straight.game().body(0).graph().len()));
    (0..10).for_each(|_| restored.tick());
    assert!(restored.decisions() >= straight.decisions() && restored.notices().is_empty());
}

/// It is in the air, between a jump pad and its landing.
#[test]
fn a_body_goes_on_with_the_link_that_it_is_crossing() {
    let bout = || traveller(&gantry(), [at(15, 4), at(22, 1).with_z(4.0)], false, 1);
    let (mut straight, mut restored) = (bout(), bout());
    let ticks = straight.until(100, |bout| bout.sensed(0, "route.link") == "launch" && bout.place(0).z > 2.0).unwrap();
    let saved: EmbodiedSnapshot = through_every_format(&straight.0.game().snapshot());
    restored.run(ticks).0.game_mut().restore(&saved).unwrap();
    assert_eq!(restored.run(30).place(0), straight.run(30).place(0));

    for path in ["stored/bodies-2.zst", "stored/bodies-3.zst"] {
        let (mut stored, file) = (bout(), zstd::decode_all(&std::fs::read(path).unwrap()[..]).unwrap());
        stored.run(ticks).0.game_mut().restore(&rmp_serde::from_slice(&file).unwrap()).unwrap();
        assert_eq!(stored.run(1).sensed(0, "route.link"), "launch");
        assert!(stored.until(60, |bout| bout.sensed(0, "acquired.position") == "goal").is_some());
    }
}

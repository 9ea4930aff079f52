//! The shipped scenarios, played as they are.

use std::collections::BTreeMap;

use rayon::prelude::*;
use tercel::{
    Game, Loader, Session,
    body::{Embodied, Settings, Vec3, World},
    log::Recording,
    scenario::Scenario,
};
use tercel_arena::{Arena, Level, Movement, Rules, Stage};

use crate::bout::{Bout, Setup, at, hall, mind, with};

const FIGURE_1: [&str; 14] = [
    "attack",
    "retreat",
    "explore",
    "collect-power-ups",
    "attack/circle-strafe",
    "attack/charge",
    "attack/chase",
    "attack/snipe",
    "attack/pop-out",
    "attack/camp",
    "attack/camp/find-hidden-location",
    "attack/camp/select-weapon",
    "attack/camp/wait-for-target",
    "attack/camp/shoot-target",
];

#[derive(Clone, Copy)]
struct Play {
    ticks: u64,
    is_recorded: bool,
}

struct Outcome {
    digest: u64,
    /// By player.
    summaries: Vec<tercel::Summary>,
}

impl Play {
    fn run<G: Game>(self, mut session: Session<G>) -> Outcome {
        if self.is_recorded {
            session.record(std::io::sink(), "test", &["test"], Recording::default()).unwrap();
        }
        for _ in 0..self.ticks {
            session.tick();
            assert_eq!(session.notices(), []);
        }
        let summaries = (0..session.game().players()).filter_map(|player| session.summary(player)).collect();
        Outcome { digest: session.digest(), summaries }
    }
}

fn play(name: &str, with: &[&str], count: usize, seed: u64, how: Play) -> Outcome {
    let scenario = Scenario::load(name).unwrap();
    let names = if with.is_empty() { scenario.players.clone() } else { with.iter().map(Into::into).collect() };
    let loader = Loader::new().game(scenario.vocabulary());
    let minds: Vec<_> = names.iter().map(|name| loader.load(name).unwrap().knowledge).collect();
    how.run(scenario.start(&Vec::from_iter(minds.into_iter().cycle().take(count)), seed).unwrap())
}

fn ticks(ticks: u64) -> Play {
    Play { ticks, is_recorded: false }
}

#[test]
fn every_operator_of_figure_1_is_selected_on_foot_and_in_flight() {
    for (scenario, base) in [("deathmatch", "shooter"), ("flight", "shooter-flight")] {
        let outcomes: Vec<_> =
            (1..=2).into_par_iter().map(|seed| play(scenario, &[base], 4, seed, ticks(3000))).collect();
        let summaries = || outcomes.iter().flat_map(|outcome| &outcome.summaries);
        for path in FIGURE_1 {
            assert!(summaries().any(|summary| summary.operators.contains_key(path)), "{scenario}: {path}");
        }
        assert!(summaries().all(|it| it.standing.stats["stuck"] < 50 && it.standing.stats["frags"] > 5));
    }
}

/// Standing still on purpose is no fault, but nothing else excuses it: not a wall, and not a mind with nothing to do.
#[test]
fn nobody_stays_in_one_place_for_five_seconds_unless_it_lies_in_wait() {
    let cases = Level::BUILT_IN[..5].iter().flat_map(|level| [(level, Movement::Foot), (level, Movement::Flight)]);
    let cases: Vec<_> = cases.filter(|(level, movement)| level.0 != "mine" || *movement == Movement::Flight).collect();
    cases.into_par_iter().enumerate().for_each(|(seed, (&(name, text), movement))| {
        let stage = Stage::new(&tercel_text::Source::new(name, text).parse_ron().unwrap(), movement, 1).unwrap();
        let mut rules = Rules::default();
        rules.charted = seed % 3 > 0;
        let game = Embodied::new(Arena::new(&stage, rules, 4, seed as u64), Settings::default(), 1).unwrap();
        let minds = ["shooter-flight", "berserker", "marksman", "camper"].map(mind);
        let (mut bout, mut posts) = (Bout(Session::new(game, &minds, 1).unwrap()), [(Vec3::ZERO, 0); 4]);
        for tick in 0..1000 {
            bout.run(1);
            for (player, (post, since)) in posts.iter_mut().enumerate() {
                let is_waiting = ["attack/snipe", "attack/camp/wait", "attack/camp/shoot", "respawn"]
                    .iter()
                    .any(|it| bout.does(player, it));
                if is_waiting || bout.place(player).distance(*post) > 1.0 {
                    (*post, *since) = (bout.place(player), tick);
                }
                assert!(
                    tick - *since < 50,
                    "{name} {movement:?}, tick {tick}: {player} at {post}, {:?}",
                    bout.0.activity(player)
                );
            }
        }
        assert!((0..4).map(|player| bout.arena().player(player).frags.unwrap()).sum::<i64>() > 5);
    });
}

#[test]
fn the_personalities_differ_visibly() {
    let mut counts = BTreeMap::<(usize, &str), u64>::new();
    for outcome in (1..=6).into_par_iter().map(|seed| play("deathmatch", &[], 4, seed, ticks(2000))).collect::<Vec<_>>()
    {
        for (player, summary) in outcome.summaries.iter().enumerate() {
            FIGURE_1.iter().for_each(|path| {
                *counts.entry((player, path)).or_default() += summary.operators.get(*path).unwrap_or(&0)
            });
        }
    }
    let stands_out =
        |own: usize, path| (0..4).all(|other| other == own || counts[&(own, path)] * 2 > 3 * counts[&(other, path)]);
    assert!(stands_out(1, "attack/charge") && counts[&(1, "retreat")] == 0, "{counts:?}");
    assert!(
        stands_out(2, "attack/snipe") && stands_out(2, "attack/pop-out") && stands_out(3, "attack/camp"),
        "{counts:?}"
    );
}

#[test]
fn a_match_depends_on_its_seed_alone_and_not_on_threads_or_a_log() {
    let digest = |threads, seed, is_recorded| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            play("crowd", &["shooter", "shooter-reflex", "camper"], 260, seed, Play { ticks: 25, is_recorded }).digest
        })
    };
    let first = digest(1, 1, false);
    assert!(first == digest(3, 1, true) && first != digest(2, 2, false));
}

#[test]
fn a_log_changes_nothing_where_there_are_more_items_than_a_body_can_remember() {
    let items = (1..15).flat_map(|row| (1..15).step_by(3).map(move |column| (column, row)));
    let rows = items
        .zip("smrlgab".chars().cycle())
        .fold(hall(16), |rows, (cell, item)| with(rows, &format!(".{item}"), [cell]));
    let digest = |is_recorded| {
        let players =
            [(0, 0), (15, 0), (0, 15), (15, 15)].map(|(column, row)| ("shooter-reflex", at(column, row), 0.0));
        Play { ticks: 900, is_recorded }.run(Setup::default().start(&rows, &players).0).digest
    };
    assert_eq!(digest(false), digest(true));
}

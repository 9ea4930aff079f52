//! What the guards of `stealth` do, judged by where they go and by what the game reports.

use std::{collections::BTreeMap, fs};

use tercel::{Game, KnowledgeBase, Loader, Session, scenario::Scenario};
use tercel_grid::{Beat, Map, Stealth};

use crate::operators::{ROOT, save_each_example};

const SEEDS: u64 = 24;
const TICKS: u64 = 1500;

/// The rows of the built-in scenario's map, and its beats.
fn level() -> (Map, Vec<Beat>) {
    let text = fs::read_to_string(format!("{ROOT}/agents/scenarios/stealth.ron")).unwrap();
    let rows = Vec::from_iter(text.lines().filter_map(|line| line.trim().strip_prefix('"')?.strip_suffix("\",")));
    let routes = [(4, 11, 3, 7), (17, 24, 3, 7), (4, 11, 11, 8), (17, 24, 11, 8)];
    let beat = |(number, (left, right, far, near))| Beat {
        route: vec![(left, far), (right, far), (right, near), (left, near)],
        has_key: number % 3 == 0,
    };
    (Map::new(&rows).unwrap(), routes.into_iter().enumerate().map(beat).collect())
}

fn start(guard: &KnowledgeBase, seed: u64) -> Session<Stealth> {
    let (map, beats) = level();
    Session::new(Stealth::new(&map, &beats, 4, seed).unwrap(), &vec![guard.clone(); 4], seed).unwrap()
}

/// What one guard did and saw in one tick.
struct Moment {
    cell: (i32, i32),
    sees_thief: bool,
    is_striking: bool,
    events: Vec<String>,
}

/// By guard and then by tick.
fn play(guard: &KnowledgeBase, seed: u64) -> Vec<Vec<Moment>> {
    let (mut session, mut lives) = (start(guard, seed), Vec::from_iter((0..4).map(|_| Vec::new())));
    for _ in 0..TICKS {
        session.tick();
        assert_eq!(session.notices(), []);
        for (player, life) in lives.iter_mut().enumerate() {
            let (game, events) = (session.game(), session.events().iter().filter(|event| event.player == player));
            life.push(Moment {
                cell: game.guard(player),
                sees_thief: game.sighting(player).is_some(),
                is_striking: game.is_striking(player),
                events: events.map(|event| event.text.to_string()).collect(),
            });
        }
    }
    lives
}

fn edited(from: &str, to: &str) -> KnowledgeBase {
    let text = tercel::builtins().iter().find(|it| it.name == "stealth-guard").unwrap().text;
    assert!(text.contains(from) && text.lines().count() <= 60);
    Loader::new().text("guard.ron", &text.replace(from, to)).unwrap().knowledge
}

fn guard() -> KnowledgeBase {
    edited("", "")
}

fn ticks_of<'a>(life: &'a [Moment], event: &'a str) -> impl Iterator<Item = usize> + 'a {
    (0..life.len()).filter(move |&tick| life[tick].events.iter().any(|own| own == event))
}

fn count(lives: &[Vec<Moment>], event: &str) -> usize {
    lives.iter().map(|life| ticks_of(life, event).count()).sum()
}

fn most_strikers(lives: &[Vec<Moment>]) -> usize {
    (0..TICKS as usize).map(|tick| lives.iter().filter(|life| life[tick].is_striking).count()).max().unwrap()
}

/// How often a guard who has struck the thief before is the only one to see it, and merely stands and looks.
fn looks_after_calming_down(lives: &[Vec<Moment>]) -> usize {
    let is_alone = |tick: usize| lives.iter().filter(|life| life[tick].sees_thief).count() == 1;
    let looks = |life: &Vec<Moment>| {
        let is_looking = |tick: usize| {
            let now = &life[tick];
            now.sees_thief && !now.is_striking && now.cell == life[tick - 1].cell && is_alone(tick)
        };
        let first_blow = life.iter().position(|moment| moment.is_striking).unwrap_or(life.len());
        (first_blow + 2..life.len()).filter(|&tick| is_looking(tick - 1) && is_looking(tick)).count()
    };
    lives.iter().map(looks).sum()
}

#[test]
fn guards_patrol_search_raise_the_alarm_and_get_past_doors() {
    let (guard, (_, beats)) = (guard(), level());
    let (mut pairs, mut calm_looks) = (0, 0);
    for seed in 0..SEEDS {
        let lives = play(&guard, seed);
        for event in ["alarm", "unlocked", "searched", "resumed patrol", "caught the thief"] {
            assert!(count(&lives, event) > 0, "seed {seed}: nobody has {event}");
        }
        assert!(most_strikers(&lives) <= 2, "seed {seed}");
        pairs += usize::from(most_strikers(&lives) == 2);

        for (life, beat) in lives.iter().zip(&beats) {
            let is_near = |one: (i32, i32), other: (i32, i32)| (one.0 - other.0).abs() + (one.1 - other.1).abs() <= 1;
            assert!(life.windows(2).all(|pair| is_near(pair[0].cell, pair[1].cell)));
            // A locked door lies between the first two waypoints, so one with no key has gone round.
            let visits =
                |waypoint| life.windows(2).filter(|pair| pair[0].cell != waypoint && pair[1].cell == waypoint).count();
            assert!(beat.route.iter().all(|&waypoint| visits(waypoint) >= 4), "seed {seed}");
            assert_eq!(ticks_of(life, "unlocked").next().is_some(), beat.has_key, "seed {seed}");
            assert!(ticks_of(life, "resumed patrol").all(|tick| beat.route.contains(&life[tick].cell)));
            // Suspicion takes time to grow, so nobody rings who has not had a good look.
            for tick in ticks_of(life, "alarm") {
                assert_eq!(life[tick].cell, (14, 8));
                assert!(life[..tick].iter().any(|moment| moment.sees_thief), "seed {seed}");
            }
        }
        calm_looks += looks_after_calming_down(&lives);
    }
    assert!(pairs as u64 > SEEDS / 2, "{pairs} seeds had two attackers");
    assert!(calm_looks as u64 > SEEDS, "only {calm_looks} calmed down");
}

/// So the checks above can fail.
#[test]
fn guards_without_the_pool_the_calm_or_the_resuming_fail_those_checks() {
    let nervous = edited("-calm", "0 * calm");
    let looks = |guard: &KnowledgeBase| (0..8).map(|seed| looks_after_calming_down(&play(guard, seed))).sum::<usize>();
    assert!(looks(&guard()) > 4 * looks(&nervous), "{} and {}", looks(&guard()), looks(&nervous));
    let (mob, forgetful) = (edited("\"attackers\": 2", "\"attackers\": 4"), edited("resume: true, ", ""));
    assert!((0..SEEDS).any(|seed| most_strikers(&play(&mob, seed)) > 2));
    let resumed = |guard: &KnowledgeBase| (0..4).map(|seed| count(&play(guard, seed), "resumed patrol")).sum::<usize>();
    assert!(resumed(&guard()) > 2 * resumed(&forgetful));
}

#[test]
fn the_guide_builds_the_built_in_guard() {
    let folder = save_each_example("stealth", |_| {});
    let loader = Loader::new().game(Scenario::load("stealth").unwrap().vocabulary());
    let told = |guard: &KnowledgeBase| {
        let mut counts = BTreeMap::new();
        play(guard, 1)
            .into_iter()
            .flatten()
            .flat_map(|it| it.events)
            .for_each(|it| *counts.entry(it).or_insert(0) += 1);
        counts
    };
    let mut last = BTreeMap::new();
    for (step, news) in (1..).zip([None, Some("unlocked"), Some("searched"), Some("alarm"), Some("caught the thief")]) {
        let loaded = loader.file(folder.path().join(format!("guard-{step}.ron"))).unwrap();
        assert!(loaded.warnings.is_empty(), "{}", loaded.warnings[0]);
        let counts = told(&loaded.knowledge);
        assert!(
            news.map_or(counts.is_empty(), |news| counts.contains_key(news) && !last.contains_key(news)),
            "{counts:?}"
        );
        last = counts;
    }
    assert_eq!(last, told(&guard()));
    let verdicts = loader.test(folder.path().join("guard.cases.ron")).unwrap();
    assert_eq!(verdicts.cases[0].failure.as_ref().map(ToString::to_string), None);
}

#[test]
fn a_match_that_is_saved_in_every_tick_goes_on_the_same() {
    let guard = guard();
    let (mut straight, mut restored) = (start(&guard, 3), start(&guard, 3));
    for tick in 0..500 {
        let (snapshot, game) = (restored.snapshot(), restored.game().clone());
        // By turns it goes into a new session, and back into one whose agents still hold things.
        if tick % 2 == 0 {
            restored = Session::new(game, &vec![guard.clone(); 4], 0).unwrap();
        }
        restored.restore(&snapshot).unwrap();
        straight.tick();
        restored.tick();
        assert_eq!(restored.digest(), straight.digest(), "tick {tick}");
    }
    assert!(straight.team("guards").get("alert-until").is_some() && straight.game().standing(0).score > 0.0);
}

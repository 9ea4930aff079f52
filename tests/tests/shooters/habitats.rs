//! The behaviours that emerge from the built-in circuits.

use rayon::prelude::*;
use tercel::{
    Events, Game,
    reflex::{
        Circuit, Design, Signal,
        habitats::{Boids, Cockroaches, Habitat, Hexapods, Terrarium, Vehicles},
    },
};

fn terrarium<H: Habitat>(habitat: H, circuit: &str) -> Terrarium<H> {
    Terrarium::new(habitat, &[("own".into(), Circuit::parse(circuit).unwrap())]).unwrap()
}

fn run<H: Habitat>(terrarium: &mut Terrarium<H>, ticks: u32) -> &H {
    (0..ticks).for_each(|_| terrarium.step(&mut Events::default()));
    terrarium.habitat()
}

fn measure<H: Habitat>(terrarium: &Terrarium<H>, name: &str) -> f64 {
    terrarium.standing(0).measures[name]
}

fn seeds(test: impl Fn(u64) + Sync + Send) {
    (1..=20).into_par_iter().for_each(test);
}

/// For each tick, a vehicle's range from the lamp, its speed, and whether the lamp was lit.
fn journey(circuit: &str, seed: u64) -> Vec<(f32, f32, bool)> {
    let mut world = terrarium(Vehicles::new(1, seed), circuit);
    let tick = |_| {
        let (before, is_lit) = (world.habitat().pose(0).place, world.habitat().is_lit());
        let range = before.distance(world.habitat().lamp());
        // A step across the edge is no measure of speed.
        (
            range,
            Some(run(&mut world, 1).pose(0).place.distance(before)).filter(|&step| step < 1.0).unwrap_or(f32::NAN),
            is_lit,
        )
    };
    (0..590).map(tick).filter(|(_, speed, _)| !speed.is_nan()).collect()
}

#[test]
fn the_vehicles_stir_seek_rest_and_persist() {
    seeds(|seed| {
        let [sensitive, seeking, resting, persistent] =
            ["sensitive", "seeking", "resting", "persistent"].map(|it| journey(&format!("light-{it}"), seed));
        let mut lit: Vec<_> = sensitive.iter().filter(|step| step.2).collect();
        lit.sort_by(|one, other| one.0.total_cmp(&other.0));
        assert!(
            lit.windows(2).all(|pair| pair[0].1 >= pair[1].1 - 1e-4) && lit[0].1 > lit[lit.len() - 1].1,
            "seed {seed}"
        );
        let arrival = seeking.iter().position(|step| step.0 < 2.0).unwrap();
        assert!(
            seeking[arrival].1 >= seeking[0].1 && seeking[arrival..].iter().all(|step| step.0 < 3.0),
            "seed {seed}"
        );
        assert!(resting[430].0 < 5.0 && resting[430].1 < 0.02, "seed {seed}: {:?}", resting[430]);
        assert!(resting.iter().filter(|step| !step.2).all(|step| step.1 > 0.29));
        assert!(persistent[560].0 < 8.0, "seed {seed}: {:?}", persistent[560]);
        let in_the_dark = |steps: &[(f32, f32, bool)]| {
            steps[400..].iter().filter(|step| !step.2).map(|step| step.1).collect::<Vec<_>>()
        };
        assert!(
            in_the_dark(&seeking).iter().all(|&speed| speed == 0.0)
                && in_the_dark(&persistent).iter().all(|&speed| speed > 0.04)
        );
    });
}

#[test]
fn boids_align_and_seldom_collide() {
    let (_, text) = Design::BUILT_IN.iter().find(|(name, _)| *name == "boid").unwrap();
    let reckless = text.replace(r#"Actuator("choice")"#, r#"Actuator("flocking")"#);
    (1..=8).into_par_iter().for_each(|seed| {
        let [mut careful, mut reckless] = ["boid", &reckless].map(|circuit| terrarium(Boids::new(200, seed), circuit));
        assert!(measure(&careful, "alignment") < 0.3);
        run(&mut careful, 2000);
        run(&mut reckless, 2000);
        let found = [measure(&careful, "alignment"), measure(&careful, "collisions"), measure(&reckless, "collisions")];
        assert!(found[0] > 0.9 && 5.0 * found[1] <= found[2], "seed {seed}: {found:?}");
    });
}

const LADDER: [[usize; 2]; 7] = [[0, 1], [1, 2], [3, 4], [4, 5], [0, 3], [1, 4], [2, 5]];

/// Which feet are up, tick by tick. No two neighbours ever are.
fn walk(world: &mut Terrarium<Hexapods>, paces: [f32; 2], ticks: u32) -> Vec<[bool; 6]> {
    for swarm in world.swarms_mut() {
        for (name, pace) in ["left-pace", "right-pace"].into_iter().zip(paces) {
            swarm.set(0, swarm.circuit().setting(name).unwrap(), Signal::plain(pace));
        }
    }
    let gait: Vec<_> = (0..ticks).map(|_| run(world, 1).lifted(0)).collect();
    assert!(gait.iter().all(|up| LADDER.iter().all(|pair| !(up[pair[0]] && up[pair[1]]))));
    gait
}

fn hexapod(seed: u64, roughness: f32) -> Terrarium<Hexapods> {
    terrarium(Hexapods::new(1, seed, roughness), "six-legs")
}

fn picture(gait: &[[bool; 6]]) -> String {
    (0..6)
        .map(|leg| gait.iter().take(150).map(|up| if up[leg] { '#' } else { '.' }).collect::<String>() + "\n")
        .collect()
}

#[test]
fn the_hexapod_has_a_wave_gait_when_slow_and_a_tripod_when_fast() {
    seeds(|seed| {
        let mut world = hexapod(seed, 0.0);
        let slow = &walk(&mut world, [0.12; 2], 1400)[900..];
        for hind in [2, 5] {
            let starts = |leg: usize| (1..slow.len()).filter(move |&tick| slow[tick][leg] && !slow[tick - 1][leg]);
            let follows = |leg: usize, tick| starts(leg).find(|&later| later > tick).filter(|later| later - tick < 14);
            let waves = starts(hind)
                .filter(|&tick| tick < 470)
                .map(|tick| follows(hind - 1, tick).and_then(|tick| follows(hind - 2, tick)));
            let waves: Vec<_> = waves.collect();
            assert!(waves.len() >= 4 && waves.iter().all(Option::is_some), "seed {seed}\n{}", picture(slow));
        }
        assert!(slow.iter().all(|up| up.iter().filter(|is| **is).count() <= 2), "seed {seed}\n{}", picture(slow));

        let fast = &walk(&mut world, [1.0; 2], 400)[200..];
        let tripods = [[true, false, true, false, true, false], [false, true, false, true, false, true]];
        let share = |tripod| fast.iter().filter(|up| **up == tripod).count() as f32 / fast.len() as f32;
        assert!(tripods.into_iter().all(|tripod| share(tripod) > 0.3), "seed {seed}\n{}", picture(fast));
    });
}

#[test]
fn the_hexapod_steers_crosses_rough_ground_and_walks_on_without_a_leg() {
    seeds(|seed| {
        let outcome = |paces, roughness| {
            let mut world = hexapod(seed, roughness);
            walk(&mut world, paces, 600);
            (measure(&world, "distance"), measure(&world, "turned"))
        };
        let (straight, rough) = (outcome([0.4; 2], 0.0), outcome([0.4; 2], 0.7));
        assert!(
            straight.0 > 12.0 && straight.1.abs() < 15.0 && rough.0 > 0.75 * straight.0,
            "seed {seed}: {straight:?} {rough:?}"
        );
        assert!(outcome([0.5, 0.25], 0.0).1 > 120.0 && outcome([0.25, 0.5], 0.0).1 < -120.0);

        let mut world = hexapod(seed, 0.0);
        walk(&mut world, [0.4; 2], 100 + seed as u32);
        world.habitat_mut().amputate(seed as usize % 6);
        let before = measure(&world, "distance");
        let gait = walk(&mut world, [0.4; 2], 600);
        assert!(measure(&world, "distance") - before > 0.75 * straight.0, "seed {seed}");
        assert_eq!((0..6).filter(|&leg| gait[500..].iter().any(|up| up[leg])).count(), 5);
    });
}

#[test]
fn the_cockroach_wanders_seeks_eats_its_fill_and_looks_again() {
    seeds(|seed| {
        let (mut world, mut story, mut travelled) = (terrarium(Cockroaches::new(1, seed), "roach"), Vec::new(), 0.0);
        for tick in 0..2600 {
            let (before, mut events) = (world.habitat().pose(0).place, Events::default());
            world.step(&mut events);
            travelled += if tick < 300 { world.habitat().pose(0).place.distance(before) } else { 0.0 };
            story.extend(events.iter().map(|event| (event.text.to_string(), tick, world.habitat().larder(0).0)));
        }
        let words: Vec<_> = story.iter().map(|(text, ..)| &**text).take(8).collect();
        let meal = ["eats", "stops eating"];
        assert_eq!(words, [meal, meal, ["eats", "had its food taken away"], meal].concat(), "seed {seed}: {story:?}");
        assert!(travelled > 30.0 && story[0].1 > 300, "seed {seed}: {story:?}");
        for (text, _, energy) in &story {
            assert!(
                if text == "stops eating" { *energy > 0.95 } else { (0.4..0.8).contains(energy) },
                "seed {seed}: {story:?}"
            );
        }
        assert!(story[6].1 - story[5].1 < 300, "seed {seed}: {story:?}");
    });
}

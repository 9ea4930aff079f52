//! Times 100,000 circuits on one thread three ways, and then `boids` at two sizes. The contenders take turns, and each one's
//! median counts.

use std::{hint::black_box, time::Instant};

use tercel_api::{Events, Random};
use tercel_reflex::{
    Circuit, Signal, Swarm,
    habitats::{Boids, Terrarium},
};

const CREATURES: usize = 100_000;

/// The built-in `boid`, as a game programmer would write it.
#[derive(Clone, Copy, Default)]
struct Boid {
    sensors: [Signal; 3],
    is_avoiding: bool,
    motor: Signal,
}

impl Boid {
    fn think(&mut self) {
        let [centre, heading, crowding] = self.sensors;
        let crowding = Signal { activation: (crowding.activation * 1.3).min(1.0), ..crowding };
        self.is_avoiding = crowding.activation > if self.is_avoiding { 0.45 } else { 0.55 };
        let mix = |centre: f32, heading: f32| (centre * 0.01 + heading).clamp(-1.0, 1.0);
        self.motor = match self.is_avoiding {
            true => Signal {
                activation: crowding.activation * 0.7,
                steering: crowding.steering * 0.7,
                pitch: crowding.pitch * 0.7,
            },
            false => Signal {
                activation: mix(centre.activation, heading.activation),
                steering: mix(centre.steering, heading.steering),
                pitch: mix(centre.pitch, heading.pitch),
            },
        };
    }
}

fn medians<const N: usize>(rounds: usize, mut contenders: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let start = Instant::now();
            contender();
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    times.map(|mut times| *times.select_nth_unstable_by(rounds / 2, f64::total_cmp).1)
}

fn circuits(circuit: &Circuit) {
    let (mut swarm, mut boids, mut random) =
        (Swarm::new(circuit, CREATURES), vec![Boid::default(); CREATURES], Random::new(1));
    let sensors = ["centre", "match", "crowding"].map(|name| circuit.sensor(name).expect("the boid has it"));
    for (creature, boid) in boids.iter_mut().enumerate() {
        let mut draw = || random.fraction() as f32;
        boid.sensors =
            [(); 3].map(|()| Signal { activation: draw(), steering: 2.0 * draw() - 1.0, pitch: 2.0 * draw() - 1.0 });
        sensors.into_iter().zip(boid.sensors).for_each(|(port, signal)| swarm.set(creature, port, signal));
    }
    let mut states: Vec<_> = (0..CREATURES).flat_map(|creature| swarm.state(creature)).collect();
    let (width, mut signals) = (states.len() / CREATURES, Vec::new());
    let [vector, interpreted, plain] = medians(
        101,
        [
            &mut || black_box(&mut swarm).step(),
            &mut || black_box(&mut states).chunks_mut(width).for_each(|state| circuit.evaluate(state, &mut signals)),
            &mut || black_box(&mut boids).iter_mut().for_each(Boid::think),
        ],
    );
    let motor = circuit.actuator("motor").expect("the boid has it");
    assert!(boids.iter().enumerate().all(|(creature, boid)| swarm.get(creature, motor) == boid.motor));
    println!("{CREATURES} circuits: swarm {vector:.3} ms");
    println!("  scalar interpreter {interpreted:.3} ms, {:.1} times as long", interpreted / vector);
    println!("  plain Rust {plain:.3} ms, {:.2} times as long", plain / vector);
}

fn flocks(circuit: &Circuit) {
    let flock = |count| Terrarium::new(Boids::new(count, 1), &[("boid".into(), circuit.clone())]).expect("it fits");
    let [mut small, mut large] = [CREATURES / 10, CREATURES].map(flock);
    let [few, many] =
        medians(201, [&mut || small.step(&mut Events::default()), &mut || large.step(&mut Events::default())]);
    println!("a tick of boids: {few:.2} ms for 10,000 and {many:.2} ms for 100,000, {:.1} times as long", many / few);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let circuit = Circuit::parse("boid")?;
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        circuits(&circuit);
        flocks(&circuit);
    });
    Ok(())
}

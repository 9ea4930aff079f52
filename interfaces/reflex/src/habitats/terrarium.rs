//! Joins a habitat, its swarms and their keepers.

use std::ops::Range;

use rayon::prelude::*;
use tercel_api::{
    Command, Draw, Events, Game, Glyph, Kind, PLAYER_COLOURS, Picture, Probe, Scene, Senses, Standing, Status,
    Vocabulary,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::habitat::Habitat;
use crate::{
    circuit::Circuit,
    design::CircuitError,
    join::extend,
    signal::{Port, Signal},
    swarm::Swarm,
};

/// A scene has no more creatures than this.
const MAX_DRAWN: usize = 2_000;
/// A terminal's picture has this many cells each way.
const CELLS: usize = 30;
/// Fewer creatures than this are not worth waking another thread for.
const MIN_PER_THREAD: usize = 1_024;

/// One player's circuit, and the creatures that have it.
struct Colony {
    name: String,
    swarm: Swarm,
    creatures: Range<usize>,
    /// For each of the habitat's sensors and actuators, the circuit's, if it has one.
    ports: [Vec<Option<Port>>; 2],
    /// Its first creature's state before the last step.
    watched: Vec<f32>,
}

/// A habitat as a game. Each circuit gets an equal share of the creatures, and is one player.
///
/// ```
/// use tercel_api::Events;
/// use tercel_reflex::{
///     Circuit,
///     habitats::{Habitat, Terrarium, Vehicles},
/// };
///
/// let circuit = Circuit::parse(r#"(units: {"full": Setting(1.0), "motor": Actuator("full")})"#)?;
/// let mut terrarium = Terrarium::new(Vehicles::new(10, 1), &[("driver".into(), circuit)])?;
/// let start = terrarium.habitat().pose(0);
/// terrarium.step(&mut Events::default());
/// assert_ne!(terrarium.habitat().pose(0).place, start.place);
/// # Ok::<(), tercel_reflex::CircuitError>(())
/// ```
pub struct Terrarium<H> {
    habitat: H,
    colonies: Vec<Colony>,
    /// The sensors' signals, creature by creature.
    sensed: Vec<Signal>,
    /// The actuators' signals, creature by creature.
    actuated: Vec<Signal>,
    ticks: i64,
}

impl<H: Habitat> Terrarium<H> {
    /// Each circuit comes with its player's name. It is an error if one has a sensor that the habitat lacks.
    pub fn new(habitat: H, circuits: &[(String, Circuit)]) -> Result<Self, CircuitError> {
        let [sensors, actuators] = H::ports();
        let count = habitat.creatures();
        let colony = |(player, (name, circuit)): (usize, &(String, Circuit))| {
            circuit.check_sensors(H::NAME, &sensors)?;
            let creatures = count * player / circuits.len()..count * (player + 1) / circuits.len();
            let ports = [
                sensors.iter().map(|name| circuit.sensor(name)).collect(),
                actuators.iter().map(|name| circuit.actuator(name)).collect(),
            ];
            Ok(Colony {
                name: name.clone(),
                swarm: Swarm::new(circuit, creatures.len()),
                creatures,
                ports,
                watched: circuit.first_state(),
            })
        };
        let colonies = circuits.iter().enumerate().map(colony).collect::<Result<_, _>>()?;
        let [sensed, actuated] = [&sensors, &actuators].map(|ports| vec![Signal::default(); count * ports.len()]);
        Ok(Self { habitat, colonies, sensed, actuated, ticks: 0 })
    }

    /// The sensors and commands of its keepers, for loading their knowledge before there is a terrarium.
    pub fn keeper_vocabulary() -> Vocabulary {
        extend(Vocabulary::new(H::NAME).sensors([("clock", Kind::Integer)]))
    }

    /// The habitat.
    pub fn habitat(&self) -> &H {
        &self.habitat
    }

    /// The habitat, to change between ticks.
    pub fn habitat_mut(&mut self) -> &mut H {
        &mut self.habitat
    }

    /// Each swarm, in the order of the players.
    pub fn swarms_mut(&mut self) -> impl Iterator<Item = &mut Swarm> {
        self.colonies.iter_mut().map(|colony| &mut colony.swarm)
    }

    /// Senses, evaluates the circuits and moves the habitat on.
    pub fn step(&mut self, events: &mut Events) {
        let width = self.sensed.len() / self.habitat.creatures().max(1);
        let habitat = &self.habitat;
        let sense = |(creature, sensors): (usize, &mut [Signal])| habitat.sense(creature, sensors);
        if habitat.creatures() < 2 * MIN_PER_THREAD {
            self.sensed.chunks_mut(width.max(1)).enumerate().for_each(sense);
        } else {
            self.sensed.par_chunks_mut(width.max(1)).enumerate().with_min_len(MIN_PER_THREAD).for_each(sense);
        }
        for Colony { swarm, creatures, ports: [sensors, actuators], watched, .. } in &mut self.colonies {
            for (own, creature) in creatures.clone().enumerate() {
                let sensed = sensors.iter().zip(&self.sensed[creature * width..]);
                for (port, signal) in sensed.filter_map(|(port, &signal)| Some(((*port)?, signal))) {
                    swarm.set(own, port, signal);
                }
            }
            swarm.copy_state(0, watched);
            swarm.step();
            for (own, creature) in creatures.clone().enumerate() {
                for (port, actuated) in actuators.iter().zip(&mut self.actuated[creature * actuators.len()..]) {
                    *actuated = port.map_or(Signal::default(), |port| swarm.get(own, port));
                }
            }
        }
        let player = |creature| self.colonies.partition_point(|colony| colony.creatures.end <= creature);
        self.habitat.advance(&self.actuated, &mut |creature, event| events.tell(player(creature), event));
        self.ticks += 1;
    }

    /// Some of the creatures, each with its player.
    fn drawn(&self) -> impl Iterator<Item = (usize, usize)> {
        let most = MAX_DRAWN / self.colonies.len().max(1);
        self.colonies
            .iter()
            .enumerate()
            .flat_map(move |(player, it)| it.creatures.clone().take(most).map(move |creature| (player, creature)))
    }
}

impl<H: Habitat> Game for Terrarium<H> {
    type Controls = Vec<(Port, Signal)>;

    fn vocabulary(&self) -> Vocabulary {
        Self::keeper_vocabulary()
    }

    fn players(&self) -> usize {
        self.colonies.len()
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        let swarm = &self.colonies[player].swarm;
        swarm.sense(0..swarm.len(), senses.set("clock", self.ticks));
    }

    fn command(&self, player: usize, command: Command, tunings: &mut Self::Controls) -> Status {
        let Some(tuning) = self.colonies[player].swarm.circuit().tuning(command) else { return Status::Error };
        tunings.push(tuning);
        Status::Complete
    }

    fn advance(&mut self, controls: &[Self::Controls], events: &mut Events) {
        for (swarm, tunings) in self.swarms_mut().zip(controls) {
            for &(port, value) in tunings {
                for creature in 0..swarm.len() {
                    swarm.set(creature, port, value);
                }
            }
        }
        self.step(events);
    }

    fn standing(&self, player: usize) -> Standing {
        let Colony { name, creatures, .. } = &self.colonies[player];
        let mut standing = Standing::new(name, 0.0).with([("creatures", creatures.len() as i64)]);
        standing.measures.extend(self.habitat.measures(creatures.clone()));
        standing
    }

    fn score(&self, _: usize) -> f64 {
        0.0
    }

    fn measures(&self) -> Vec<(&'static str, f64)> {
        self.habitat.measures(0..self.habitat.creatures())
    }

    fn digest(&self) -> u64 {
        let poses = (0..self.habitat.creatures()).map(|creature| self.habitat.pose(creature));
        let numbers = poses.flat_map(|pose| [pose.place.x, pose.place.y, pose.heading.x, pose.heading.y]);
        numbers.fold(0, |digest, number| xxh3_64_with_seed(&number.to_le_bytes(), digest))
    }

    fn probes(&self, probes: &mut Vec<Probe>) {
        probes
            .extend(self.colonies.iter().enumerate().map(|(player, it)| it.swarm.circuit().probe(player, &it.watched)));
    }

    fn map(&self, scene: &mut Scene) {
        scene.rectangle([0.0; 2], [self.habitat.side(); 2], 0x252B38);
        self.habitat.legend().iter().for_each(|&(colour, label)| scene.legend(colour, label));
    }

    fn scene(&self, scene: &mut Scene) {
        self.habitat.discs(&mut |centre, radius, colour| scene.disc(centre.into(), radius, colour));
        for (player, creature) in self.drawn() {
            let pose = self.habitat.pose(creature);
            let round = |vector: glam::Vec2| ((vector * 32.0).round() / 32.0).into();
            scene.body(
                player,
                round(pose.place),
                round(pose.heading),
                0.6,
                PLAYER_COLOURS[player % PLAYER_COLOURS.len()].2,
            );
        }
    }
}

impl<H: Habitat> Draw for Terrarium<H> {
    fn draw(&self) -> Picture {
        let mut picture = vec![vec![Glyph { text: "· ", colour: 238 }; CELLS]; CELLS];
        let mut put = |place: glam::Vec2, glyph| {
            let [column, row] =
                (place / self.habitat.side() * CELLS as f32).to_array().map(|along| (along as usize).min(CELLS - 1));
            picture[row][column] = glyph;
        };
        self.habitat.discs(&mut |centre, radius, _| {
            put(centre, Glyph { text: if radius < 0.5 { "• " } else { "()" }, colour: 250 })
        });
        for (player, creature) in self.drawn() {
            let pose = self.habitat.pose(creature);
            let eighth =
                (libm::atan2f(pose.heading.y, pose.heading.x) / std::f32::consts::FRAC_PI_4 + 8.5) as usize % 8;
            put(
                pose.place,
                Glyph {
                    text: ["→ ", "↘ ", "↓ ", "↙ ", "← ", "↖ ", "↑ ", "↗ "][eighth],
                    colour: PLAYER_COLOURS[player % PLAYER_COLOURS.len()].1,
                },
            );
        }
        picture
    }
}

//! The habitats for reflex circuits, as a scenario sets them up. They all have the same settings.
//!
//! A habitat is one match, with one player for each circuit: the keeper of that circuit's swarm.

use std::{
    marker::PhantomData,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use tercel_engine::Vocabulary;
use tercel_reflex::{
    Circuit, CircuitError,
    habitats::{Boids, Cockroaches, Habitat, Hexapods, Terrarium, Vehicles},
};
use tercel_text::Diagnostic;

use crate::scenario::{
    any_game::AnyGame,
    circuits::{self, is_circuit},
    file::{FieldError, ScenarioFile},
    setup::{CircuitHost, GameSetup, MAX_PLAYERS, PlayerOverrides},
};

const MAX_CIRCUITS: usize = 64;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::scenario) struct HabitatSetup<H> {
    circuits: Vec<PathBuf>,
    creatures: usize,
    /// How rough the ground is. Only hexapods feel it.
    #[serde(default)]
    roughness: f32,
    #[serde(skip)]
    habitat: PhantomData<H>,
}

/// A habitat that a scenario can make.
trait FromSetup: Habitat + Send + Sized + 'static {
    fn from_setup(setup: &HabitatSetup<Self>, seed: u64) -> Self;
}

impl FromSetup for Vehicles {
    fn from_setup(setup: &HabitatSetup<Self>, seed: u64) -> Self {
        Self::new(setup.creatures, seed)
    }
}

impl FromSetup for Boids {
    fn from_setup(setup: &HabitatSetup<Self>, seed: u64) -> Self {
        Self::new(setup.creatures, seed)
    }
}

impl FromSetup for Hexapods {
    fn from_setup(setup: &HabitatSetup<Self>, seed: u64) -> Self {
        Self::new(setup.creatures, seed, setup.roughness)
    }
}

impl FromSetup for Cockroaches {
    fn from_setup(setup: &HabitatSetup<Self>, seed: u64) -> Self {
        Self::new(setup.creatures, seed)
    }
}

/// Checks that a habitat has all of a circuit's sensors.
fn check_circuit<H: Habitat>(circuit: &Circuit) -> Result<(), CircuitError> {
    let [sensors, _actuators] = H::ports();
    circuit.check_sensors(H::NAME, &sensors)
}

impl<H> HabitatSetup<H> {
    /// The name of a circuit's player: its file's stem, with its number if an earlier circuit has the same stem.
    fn player_name(&self, index: usize) -> String {
        let stem = |path: &PathBuf| path.file_stem().unwrap_or_default().display().to_string();
        let name = stem(&self.circuits[index]);
        let is_repeat = self.circuits[..index].iter().any(|earlier| stem(earlier) == name);
        if is_repeat { format!("{name}-{}", index + 1) } else { name }
    }
}

impl<H: FromSetup> GameSetup for HabitatSetup<H> {
    fn vocabulary(&self) -> Vocabulary {
        Terrarium::<H>::keeper_vocabulary()
    }

    fn start(&self, _players: usize, _seats: usize, seed: u64) -> Result<AnyGame, Diagnostic> {
        let mut named = Vec::new();
        for (index, path) in self.circuits.iter().enumerate() {
            named.push((self.player_name(index), circuits::load_checked(path, check_circuit::<H>)?));
        }
        let terrarium = Terrarium::new(H::from_setup(self, seed), &named);
        terrarium.map(AnyGame::new).map_err(|error| Diagnostic::error(error.to_string()))
    }

    fn check(&self, _seats: usize) -> Result<(), FieldError> {
        if !(1..=MAX_CIRCUITS).contains(&self.circuits.len()) {
            return Err(FieldError::new("circuits", format!("a habitat has 1 to {MAX_CIRCUITS} circuits")));
        }
        if !(1..=MAX_PLAYERS).contains(&self.creatures) {
            return Err(FieldError::new("creatures", format!("`creatures` is from 1 to {MAX_PLAYERS}")));
        }
        if !(0.0..=0.9).contains(&self.roughness) {
            return Err(FieldError::new("roughness", "`roughness` is from 0 to 0.9"));
        }
        Ok(())
    }

    fn load(&mut self, file: &ScenarioFile, _map: Option<&Path>) -> Result<(), Diagnostic> {
        for name in &mut self.circuits {
            *name = circuits::resolve(file, name);
        }
        Ok(())
    }

    fn files(&self) -> Vec<PathBuf> {
        self.circuits.iter().filter(|name| !circuits::is_built_in(name)).cloned().collect()
    }

    /// Circuits among the players replace its circuits, and the count is of creatures.
    fn take_overrides(&mut self, overrides: &mut PlayerOverrides) {
        let circuits: Vec<_> = overrides.players.extract_if(.., |name| is_circuit(name)).collect();
        if !circuits.is_empty() {
            self.circuits = circuits;
        }
        if let Some(count) = overrides.count {
            self.creatures = count;
        }
        overrides.count = Some(self.circuits.len());
    }

    fn fixed_seats(&self) -> Option<usize> {
        Some(self.circuits.len())
    }

    fn circuit_host() -> Option<CircuitHost> {
        Some(CircuitHost { game: H::NAME, check: check_circuit::<H> })
    }
}

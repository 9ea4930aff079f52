//! A scenario's settings for a habitat.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use tercel_knowledge::Diagnostic;
use tercel_reflex::habitats::{Habitat, Terrarium};

use super::{
    MOST_PLAYERS,
    circuit::{beside, fits, is_built_in, load_for},
};

const MOST_CIRCUITS: usize = 64;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HabitatSetup {
    circuits: Vec<PathBuf>,
    pub(super) creatures: usize,
    #[serde(default)]
    pub(super) roughness: f32,
}

impl HabitatSetup {
    /// The field that is wrong, and how.
    pub(super) fn fault(&self) -> Option<(&'static str, String)> {
        if !(1..=MOST_CIRCUITS).contains(&self.circuits.len()) {
            Some(("circuits", format!("a habitat has 1 to {MOST_CIRCUITS} circuits")))
        } else if !(1..=MOST_PLAYERS).contains(&self.creatures) {
            Some(("creatures", format!("`creatures` is from 1 to {MOST_PLAYERS}")))
        } else {
            (!(0.0..=0.9).contains(&self.roughness)).then(|| ("roughness", "`roughness` is from 0 to 0.9".into()))
        }
    }

    pub(super) fn locate(&mut self, scenario: &Path) {
        self.circuits.iter_mut().for_each(|name| *name = beside(scenario, name));
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.circuits.iter().filter(|name| !is_built_in(name)).cloned().collect()
    }

    /// Takes other circuits, if there are any. Returns how many it has, which is the number of players.
    pub(super) fn recast(&mut self, circuits: Vec<PathBuf>) -> usize {
        if !circuits.is_empty() {
            self.circuits = circuits;
        }
        self.circuits.len()
    }

    pub(super) fn terrarium<H: Habitat>(&self, habitat: H) -> Result<Terrarium<H>, Diagnostic> {
        let stem = |path: &PathBuf| path.file_stem().unwrap_or_default().display().to_string();
        let load = |(place, path): (usize, &PathBuf)| {
            let is_repeat = self.circuits[..place].iter().any(|earlier| stem(earlier) == stem(path));
            let name = if is_repeat { format!("{}-{}", stem(path), place + 1) } else { stem(path) };
            Ok((name, load_for(path, fits::<H>)?))
        };
        let circuits: Vec<_> = self.circuits.iter().enumerate().map(load).collect::<Result<_, Diagnostic>>()?;
        Terrarium::new(habitat, &circuits).map_err(|error| Diagnostic::error(error.to_string()))
    }
}

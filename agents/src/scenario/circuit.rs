//! Finding and loading circuits, for a habitat, the arena or the command.

use std::path::{Path, PathBuf};

use tercel_arena::Arena;
use tercel_body::Embodied;
use tercel_knowledge::{Diagnostic, FileKind, LoadError, Source, closest};
use tercel_reflex::{
    Circuit, CircuitError, Design,
    habitats::{Boids, Cockroaches, Habitat, Hexapods, Vehicles},
};

use super::is_file_of;

/// Whether this is a built-in circuit's name, or a file that is meant as a circuit, be it sound or not.
#[doc(hidden)] // Public only for the command.
pub fn is_circuit(name: &Path) -> bool {
    is_built_in(name) || is_file_of(FileKind::Circuit, name)
}

pub(super) fn is_built_in(name: &Path) -> bool {
    name.to_str().and_then(Design::built_in).is_some()
}

/// A circuit that a scenario's file names: a built-in one, or a path from that file.
pub(super) fn beside(scenario: &Path, name: &Path) -> PathBuf {
    if is_built_in(name) { name.into() } else { scenario.with_file_name(name.display().to_string().replace('\\', "/")) }
}

/// The built-in circuits, each with a line about it.
pub fn circuits() -> impl Iterator<Item = (&'static str, String)> {
    Design::BUILT_IN.iter().map(|&(name, text)| {
        (
            name,
            Source::new(name, text).parse_ron::<Design>().expect("the tests load every built-in circuit").description,
        )
    })
}

/// Loads the built-in circuit of this name or, if there is none, the file at this path.
pub fn load_circuit(name: &Path) -> Result<Circuit, LoadError> {
    Ok(load_for(name, |_| Ok(()))?)
}

/// The same, if the built-in game of this name has all its sensors.
pub fn load_circuit_for(name: &Path, game: &str) -> Result<Circuit, LoadError> {
    let check = match game {
        Vehicles::NAME => fits::<Vehicles>,
        Boids::NAME => fits::<Boids>,
        Hexapods::NAME => fits::<Hexapods>,
        Cockroaches::NAME => fits::<Cockroaches>,
        "arena" => Embodied::<Arena>::check_reflexes,
        _ => return Err(Diagnostic::error(format!("`{game}` is not a game that runs circuits")).into()),
    };
    Ok(load_for(name, check)?)
}

/// The same, if it passes a game's check.
pub(super) fn load_for(
    path: &Path,
    check: impl FnOnce(&Circuit) -> Result<(), CircuitError>,
) -> Result<Circuit, Diagnostic> {
    let name = path.display().to_string();
    let source = match Design::built_in(&name) {
        Some(text) => Source::new(&name, text),
        None => Source::read(path).map_err(|error| {
            Diagnostic::error(format!(
                "cannot read {name}: {error}{}",
                closest(&name, Design::BUILT_IN.iter().map(|(name, _)| *name))
            ))
        })?,
    };
    let circuit = Circuit::new(&source.parse_ron()?).and_then(|circuit| check(&circuit).map(|()| circuit));
    circuit.map_err(|error| {
        Diagnostic::error(error.to_string()).at(source.position(error.offset_in(source.text()))).quoting(&source)
    })
}

/// Checks that a habitat has all of a circuit's sensors.
pub(super) fn fits<H: Habitat>(circuit: &Circuit) -> Result<(), CircuitError> {
    circuit.check_sensors(H::NAME, &H::ports()[0])
}

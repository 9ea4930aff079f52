//! Finding and loading circuits, for a habitat, the arena or the command.

use std::path::{Path, PathBuf};

use tercel_reflex::{Circuit, CircuitError, Design};
use tercel_text::{Diagnostic, FileKind, LoadError, Source, closest};

use super::file::{ScenarioFile, is_file_of};

/// Whether this is a built-in circuit's name, or a file with a circuit's fields. Such a file may still fail to load.
pub fn is_circuit(name: &Path) -> bool {
    is_built_in(name) || is_file_of(FileKind::Circuit, name)
}

pub(super) fn is_built_in(name: &Path) -> bool {
    name.to_str().and_then(Design::built_in).is_some()
}

/// Where a circuit's name in a scenario leads: to the built-in circuit of that name, or else to a file.
pub(super) fn resolve(file: &ScenarioFile, name: &Path) -> PathBuf {
    if is_built_in(name) { name.into() } else { file.resolve(name) }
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
    Ok(load_checked(name, |_| Ok(()))?)
}

/// Loads a built-in circuit or a file, which must pass a game's `check`.
pub(super) fn load_checked(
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
    circuit.map_err(|error| source.error_at(error.place(), error.to_string()))
}

//! The file in which communal brains last from run to run.

use std::{
    fmt::Write,
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Deserializer, de::Error};
use tercel_api::{Brain, Brains};
use tercel_knowledge::{Diagnostic, Entries, LoadError, Source};

use crate::replace_file;

/// The newest version of the format.
const VERSION: u32 = 1;

/// A RON file with a brain for each of any number of personalities.
#[derive(Clone, Debug)]
pub struct BrainFile {
    path: PathBuf,
    /// As they were when they were last read or saved.
    brains: Brains,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    personalities: Entries<StoredBrain>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoredBrain {
    victories: u64,
    defeats: u64,
    expectation: Finite,
    weights: Entries<Finite>,
}

#[derive(Default)]
struct Finite(f64);

impl<'de> Deserialize<'de> for Finite {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        if number.is_finite() { Ok(Self(number)) } else { Err(D::Error::custom("this number is not finite")) }
    }
}

impl BrainFile {
    /// Reads a file. One that does not exist yet has no brains, so its personalities start as they shipped.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, LoadError> {
        let path = path.into();
        Ok(Self { brains: read(&path)?, path })
    }

    /// The brains, for a [session](crate::Session::set_brains) or a roster.
    pub fn brains(&self) -> &Brains {
        &self.brains
    }

    /// Saves the brains that have changed since it was opened or last saved. The others stay as the file has them now, so
    /// runs that teach different personalities can take turns with one file. It is replaced whole or not at all.
    pub fn save(&mut self, brains: &Brains) -> Result<(), LoadError> {
        let mut stored = read(&self.path)?;
        let changed = brains.personalities.iter().filter(|&(name, it)| self.brains.personalities.get(name) != Some(it));
        stored.personalities.extend(changed.map(|(name, brain)| (name.clone(), brain.clone())));
        let unsaved = |error| Diagnostic::error(format!("cannot save to {}: {error}", self.path.display()));
        text(&stored).and_then(|text| replace_file(&self.path, text.as_bytes())).map_err(unsaved)?;
        self.brains = brains.clone();
        Ok(())
    }
}

fn read(path: &Path) -> Result<Brains, Diagnostic> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let mut brains = Brains::default();
    let source = match Source::read(path) {
        Ok(source) if source.text().trim().is_empty() => return Ok(brains),
        Ok(source) => source,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(brains),
        Err(error) => return Err(Diagnostic::error(format!("cannot read {}: {error}", path.display()))),
    };
    // A newer file may have other fields, so its version is looked at first.
    if let Ok(Versioned { version: version @ (0 | 2..) }) = source.parse_ron() {
        let message = format!("these brains are of version {version}, but the only one known here is {VERSION}");
        let place = source.position(source.text().find("version").unwrap_or(0));
        return Err(Diagnostic::error(message).at(place).quoting(&source));
    }
    for (name, stored) in source.parse_ron::<Stored>()?.personalities.0 {
        if !(-1.0..=1.0).contains(&stored.expectation.0) {
            let start = source.text().find(&format!("{name:?}")).unwrap_or(0);
            let place = source.position(start + source.text()[start..].find("expectation").unwrap_or(0));
            return Err(Diagnostic::error("an `expectation` is from -1 to 1").at(place).quoting(&source));
        }
        let mut brain = Brain::default();
        (brain.victories, brain.defeats, brain.expectation) = (stored.victories, stored.defeats, stored.expectation.0);
        brain.weights.extend(stored.weights.0.into_iter().map(|(name, Finite(weight))| (name, weight)));
        brains.personalities.insert(name, brain);
    }
    Ok(brains)
}

/// Rust and RON spell strings and floats alike.
fn text(brains: &Brains) -> io::Result<String> {
    let mut text = format!("(\n    version: {VERSION},\n    personalities: {{\n");
    for (name, Brain { victories, defeats, expectation, weights, .. }) in &brains.personalities {
        if !weights.values().chain([expectation]).all(|number| number.is_finite()) {
            return Err(io::Error::other(format!("the brain of `{name}` has a number that is not finite")));
        }
        _ = writeln!(text, "        {name:?}: (\n            victories: {victories},\n            defeats: {defeats},");
        _ = writeln!(text, "            expectation: {expectation:?},\n            weights: {{");
        weights.iter().for_each(|(name, weight)| _ = writeln!(text, "                {name:?}: {weight:?},"));
        text += "            },\n        ),\n";
    }
    Ok(text + "    },\n)\n")
}

//! The file in which communal brains last from run to run.
//!
//! A save holds a lock, merges what has been learned with what the file holds by then, and changes only the numbers.
//! The file is replaced whole or not at all, and never with text that could not be read again.

mod edit;
mod lock;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::Deserialize;
use tercel_api::{Brain, Brains};
use tercel_text::{Diagnostic, LoadError, Named, Place, Source};

use crate::{Replacement, replace_file};
use lock::SaveLock;

/// The newest version of the format.
const VERSION: u32 = 1;
const NOT_FINITE: &str = "this number is not finite";

/// A RON file with a brain for each of any number of personalities.
///
/// ```
/// use tercel::BrainFile;
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("brains.ron");
/// std::fs::write(&path, "(version: 1, personalities: {\"guard\": (victories: 2 /* so far */)})")?;
///
/// let mut file = BrainFile::open(&path)?;
/// let mut brains = file.brains().clone();
/// brains.personalities["guard"].victories += 1;
/// file.save(&brains)?;
/// assert!(std::fs::read_to_string(&path)?.contains("victories: 3 /* so far */"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct BrainFile {
    path: PathBuf,
    /// As they were read, or as they were last given to `save`. Only what has changed since then is news to the file.
    brains: Brains,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    personalities: Named<StoredBrain>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoredBrain {
    victories: u64,
    defeats: u64,
    expectation: f64,
    weights: Named<f64>,
}

impl BrainFile {
    /// Reads a file. One that does not exist yet has no brains, so its personalities start as they shipped.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, LoadError> {
        let path = path.into();
        let brains = read(&path)?.as_ref().map(parse).transpose()?.unwrap_or_default();
        Ok(Self { path, brains })
    }

    /// The brains, for a [session](crate::Session::set_brains) or a roster.
    pub fn brains(&self) -> &Brains {
        &self.brains
    }

    /// Takes the brains of a saved game for its starting point, so that a save adds only what is learned from now on,
    /// and undoes nothing that the file has learned since.
    pub fn resume(&mut self, brains: &Brains) {
        self.brains = brains.clone();
    }

    /// Adds to the file what the brains have learned since it was opened or last saved. Any number of games may share
    /// a file: they take turns, and each one's lessons are [merged](Brain::merge) with what it holds by then.
    ///
    /// Only the numbers change, so comments stay. The file is replaced whole or not at all.
    pub fn save(&mut self, brains: &Brains) -> Result<(), LoadError> {
        let unsaved = |error| Diagnostic::error(format!("cannot save to {}: {error}", self.path.display()));
        check_numbers(brains).map_err(unsaved)?;
        let _lock = SaveLock::acquire(&self.path).map_err(unsaved)?;
        let source = read(&self.path)?;
        let stored = source.as_ref().map(parse).transpose()?.unwrap_or_default();
        let merged = self.merged(stored.clone(), brains);
        if merged != stored || source.is_none() {
            self.write(source.as_ref(), &stored, &merged).map_err(unsaved)?;
        }
        self.brains = brains.clone();
        Ok(())
    }

    /// Writes the brains to a new file beside this one, as `k.1.ron` is beside `k.ron`, and returns its path. It is for
    /// a game that must end although [`save`](Self::save) has failed, as it does while an author's edit is half done.
    pub fn keep_beside(&self, brains: &Brains) -> io::Result<PathBuf> {
        check_numbers(brains)?;
        let mut file = Replacement::new(&self.path)?;
        file.write_all(&edit::edited(&empty_file(), &Brains::default(), brains).map_err(io::Error::other)?)?;
        file.keep_beside()
    }

    /// What the file holds, with the difference between `brains` and the starting point added.
    fn merged(&self, mut stored: Brains, brains: &Brains) -> Brains {
        let unlearned = Brain::default();
        for (name, after) in &brains.personalities {
            let before = self.brains.personalities.get(name);
            if before == Some(after) {
                continue;
            }
            match stored.personalities.get_mut(name) {
                Some(brain) => brain.merge(before.unwrap_or(&unlearned), after),
                None => {
                    stored.personalities.insert(name.clone(), after.clone());
                }
            }
        }
        stored
    }

    fn write(&self, source: Option<&Source>, stored: &Brains, merged: &Brains) -> io::Result<()> {
        let edited = |old: &[u8]| edit::edited(old, stored, merged);
        let new = match source {
            // The bytes are edited, so that all else stays as its author saved it. Where only the cleaned text parses,
            // as with UTF-16 or an unseen mark inside a number, that is edited instead.
            Some(source) => edited(&fs::read(&self.path)?).or_else(|_| edited(source.text().as_bytes())),
            None => edited(&empty_file()),
        };
        let new = new.map_err(io::Error::other)?;
        // A file that has outgrown the limits on what is read would lose every brain in it.
        let unreadable = |error: Diagnostic| io::Error::other(format!("it could not be read again: {}", error.message));
        parse(&Source::new("", &String::from_utf8_lossy(&new))).map_err(unreadable)?;
        replace_file(&self.path, &new)
    }
}

fn empty_file() -> Vec<u8> {
    format!("(\n    version: {VERSION},\n    personalities: {{\n    }},\n)\n").into()
}

/// `None` if there is no file, or nothing in it.
fn read(path: &Path) -> Result<Option<Source>, Diagnostic> {
    match Source::read(path) {
        Ok(source) => Ok(Some(source).filter(|source| !source.text().trim().is_empty())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Diagnostic::error(format!("cannot read {}: {error}", path.display()))),
    }
}

fn parse(source: &Source) -> Result<Brains, Diagnostic> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    // A newer file may have other fields, so its version is looked at first.
    if let Ok(Versioned { version: version @ (0 | 2..) }) = source.parse_ron() {
        let message = format!("these brains are of version {version}, but the only one known here is {VERSION}");
        return Err(source.error_at(&Place::of("version"), message));
    }
    let personalities = source.parse_ron::<Stored>()?.personalities;
    let mut brains = Brains::default();
    for (index, (name, stored)) in personalities.0.into_iter().enumerate() {
        let place = Place::of("personalities").item(index);
        let brain = stored.checked(source, &place)?;
        if brains.personalities.insert(name.to_string(), brain).is_some() {
            return Err(source.error_at(&place, format!("this map has `{}` twice", name.text)));
        }
    }
    Ok(brains)
}

impl StoredBrain {
    /// The brain that is written at a place of a file, if its numbers are sound.
    fn checked(self, source: &Source, place: &Place) -> Result<Brain, Diagnostic> {
        if !(-1.0..=1.0).contains(&self.expectation) {
            let message = if self.expectation.is_finite() { "an `expectation` is from -1 to 1" } else { NOT_FINITE };
            return Err(source.error_at(&place.field("expectation"), message));
        }
        let mut brain = Brain::default();
        brain.victories = self.victories;
        brain.defeats = self.defeats;
        brain.expectation = self.expectation;
        for (index, (name, weight)) in self.weights.0.into_iter().enumerate() {
            let error = |message: &str| Err(source.error_at(&place.field("weights").item(index), message));
            if !weight.is_finite() {
                return error(NOT_FINITE);
            }
            if brain.weights.insert(name.to_string(), weight).is_some() {
                return error(&format!("this map has `{}` twice", name.text));
            }
        }
        Ok(brain)
    }
}

/// Refuses what could not be read again.
fn check_numbers(brains: &Brains) -> io::Result<()> {
    for (name, Brain { expectation, weights, .. }) in &brains.personalities {
        if !weights.values().chain([expectation]).all(|number| number.is_finite()) {
            return Err(io::Error::other(format!("the brain of `{name}` has a number that is not finite")));
        } else if !(-1.0..=1.0).contains(expectation) {
            return Err(io::Error::other(format!("the `expectation` of `{name}` is not from -1 to 1")));
        }
    }
    Ok(())
}

//! Keeping what agents have learned: `--save`, for an agent's rules, and `--brain`, for its personality's weights.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use tercel::{Agent, BrainFile, Game, KnowledgeBase, Session, replace_file, soar_text};

use crate::{Failure, terminal::say};

/// The first line of what `--save` writes.
const SAVED: &str = "# Saved by Tercel. `--save` may replace a file that starts with this line.";

/// Refuses a place that is plainly wrong before anything has been learned that would be lost.
fn place_to_write(word: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(word);
    match path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        Some(folder) => Err(format!("there is no folder {}", folder.display())),
        None if path.is_dir() => Err("it is a folder".into()),
        None => Ok(path),
    }
}

pub(crate) fn place_to_save(word: &str) -> Result<PathBuf, String> {
    if Path::new(word).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) {
        return Err("what is saved is Soar rules, so give it a name that ends in .soar".into());
    }
    place_to_write(word)
}

/// Refuses to replace a file, unless it was saved before or is the very one that the agent is loaded from.
pub(crate) fn check_save(path: &Path, source: &Path) -> Result<(), Failure> {
    let mut start = Vec::new();
    let is_read = path.is_file()
        && File::open(path).and_then(|file| file.take(SAVED.len() as u64).read_to_end(&mut start)).is_ok();
    if !is_read
        || start.is_empty()
        || start == SAVED.as_bytes()
        || path.canonicalize().ok() == source.canonicalize().ok()
    {
        return Ok(());
    }
    Err(Failure::input(format_args!(
        "cannot save to {}: it was not written by --save, so it was left alone",
        path.display()
    )))
}

pub(crate) fn save_learned(agent: &Agent, path: &Path) -> Result<(), Failure> {
    replace_file(path, format!("{SAVED}\n{}", soar_text(&agent.program())).as_bytes())
        .map_err(|error| Failure::input(format_args!("cannot save to {}: {error}", path.display())))
}

#[derive(clap::Args)]
pub(crate) struct BrainOptions {
    /// Start the personalities' communal brains from this file, if it exists, and keep them there
    #[arg(long, value_name = "FILE", value_parser = place_to_write)]
    brain: Option<PathBuf>,
    /// Save the brains after every so many ticks, as well as at the end
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "brain")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    save_every: u64,
    /// Use the brains' weights as they are: learn nothing, try no others, and save nothing
    #[arg(long)]
    frozen: bool,
}

/// Sees that a match's brains are saved.
pub(crate) struct BrainKeeper<'a> {
    options: &'a BrainOptions,
    file: Option<BrainFile>,
}

impl BrainOptions {
    /// Whether the match depends on more than its scenario and its seed.
    pub(crate) fn are_given(&self) -> bool {
        self.brain.is_some() || self.frozen
    }

    pub(crate) fn open<'a>(
        &self,
        players: impl Iterator<Item = &'a KnowledgeBase>,
    ) -> Result<BrainKeeper<'_>, Failure> {
        if let Some(path) = self.brain.as_ref().filter(|path| self.frozen && !path.exists()) {
            return Err(Failure::input(format_args!("there is no file {} to take brains from", path.display())));
        }
        let file = self.brain.as_ref().map(BrainFile::open).transpose()?;
        let temperaments: Vec<_> = players.filter_map(|knowledge| knowledge.program().temperament.as_ref()).collect();
        if self.are_given() && temperaments.is_empty() {
            return Err(Failure::input("no player's knowledge has a `brain`"));
        }
        for temperament in temperaments {
            let brain = file.as_ref().and_then(|file| file.brains().personalities.get(&temperament.name));
            if brain.is_none() && file.is_some() && self.frozen {
                say(format_args!(
                    "warning: the file has no brain for `{}`, so it plays as it shipped",
                    temperament.name
                ));
            }
            for (name, weight) in brain.into_iter().flat_map(|brain| &brain.weights) {
                let doubt = match temperament.leanings.iter().find(|leaning| leaning.operator == *name) {
                    Some(leaning) if (leaning.bounds.0..=leaning.bounds.1).contains(weight) => continue,
                    Some(_) => "is beyond its bounds, and counts as at the nearer one",
                    None => "is not one that it can learn; it is kept, but not used",
                };
                say(format_args!("warning: the weight of {name:?} in the brain of `{}` {doubt}", temperament.name));
            }
        }
        Ok(BrainKeeper { options: self, file })
    }
}

impl BrainKeeper<'_> {
    pub(crate) fn install<G: Game>(&self, session: &mut Session<G>) {
        let mut brains = self.file.as_ref().map(|file| file.brains().clone()).unwrap_or_default();
        brains.are_frozen = self.options.frozen;
        session.set_brains(brains);
    }

    pub(crate) fn save_if_due<G: Game>(&mut self, session: &Session<G>) -> Result<(), Failure> {
        if session.ticks().is_multiple_of(self.options.save_every) { self.save(session) } else { Ok(()) }
    }

    pub(crate) fn save<G: Game>(&mut self, session: &Session<G>) -> Result<(), Failure> {
        let mut file = self.file.iter_mut().filter(|_| !self.options.frozen);
        Ok(file.try_for_each(|file| file.save(session.brains()))?)
    }
}

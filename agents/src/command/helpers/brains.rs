//! `--brain`: keeping a personality's weights from run to run.

use std::path::{Path, PathBuf};

use tercel::{BrainFile, Brains, KnowledgeBase, LoadError, Replacement};

use super::{failure::Failure, paths::parse_output_path, terminal::say};

#[derive(clap::Args)]
pub(crate) struct BrainOptions {
    /// Start the personalities' communal brains from this file, if it exists, and keep them there
    #[arg(long, value_name = "FILE", value_parser = parse_output_path)]
    brain: Option<PathBuf>,
    /// Save the brains after every so many ticks, as well as at the end
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "brain")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    save_every: u64,
    /// Use the brains' weights as they are: learn nothing, try no others, and save nothing
    #[arg(long)]
    frozen: bool,
}

/// Saves a match's brains to their file, if it has one and they are not frozen.
pub(crate) struct BrainSaver {
    file: Option<BrainFile>,
    save_every: u64,
    is_frozen: bool,
}

impl BrainOptions {
    /// Whether the match depends on more than its scenario and its seed.
    pub(crate) fn are_given(&self) -> bool {
        self.brain.is_some() || self.frozen
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.brain.as_deref()
    }

    /// Reads the file, if there is one.
    pub(crate) fn saver(&self) -> Result<BrainSaver, LoadError> {
        let file = self.brain.as_ref().map(BrainFile::open).transpose()?;
        Ok(BrainSaver { file, save_every: self.save_every, is_frozen: self.frozen })
    }

    /// Reads the file, if there is one, and checks that it and the flags suit the players' knowledge.
    pub(crate) fn open<'a>(&self, players: impl Iterator<Item = &'a KnowledgeBase>) -> Result<BrainSaver, Failure> {
        if let Some(path) = &self.brain
            && self.frozen
            && !path.exists()
        {
            return Err(Failure::input(format_args!("there is no file {} to take brains from", path.display())));
        }
        if let Some(path) = &self.brain
            && !self.frozen
        {
            // It is better to hear of this now than when there is something to lose.
            let cannot_save = |error| Failure::input(format_args!("cannot save to {}: {error}", path.display()));
            Replacement::new(path).map_err(cannot_save)?;
        }
        let saver = self.saver()?;
        let file = saver.file.as_ref();
        let brain_specs: Vec<_> = players.filter_map(|knowledge| knowledge.program().brain_spec.as_ref()).collect();
        if self.are_given() && brain_specs.is_empty() {
            return Err(Failure::input("no player's knowledge has a `brain`"));
        }
        for brain_spec in brain_specs {
            let brain = file.and_then(|file| file.brains().personalities.get(&brain_spec.name));
            if brain.is_none() && file.is_some() && self.frozen {
                say(format_args!(
                    "warning: the file has no brain for `{}`, so it plays as it shipped",
                    brain_spec.name
                ));
            }
            for (name, weight) in brain.into_iter().flat_map(|brain| &brain.weights) {
                let problem = match brain_spec.tunables.iter().find(|tunable| tunable.operator == *name) {
                    Some(tunable) if (tunable.bounds.0..=tunable.bounds.1).contains(weight) => continue,
                    Some(_) => "is beyond its bounds, and counts as at the nearer one",
                    None => "is not one that it can learn; it is kept, but not used",
                };
                say(format_args!("warning: the weight of {name:?} in the brain of `{}` {problem}", brain_spec.name));
            }
        }
        Ok(saver)
    }
}

impl BrainSaver {
    /// The brains to start with.
    pub(crate) fn brains(&self) -> Brains {
        let mut brains = self.file.as_ref().map(|file| file.brains().clone()).unwrap_or_default();
        brains.are_frozen = self.is_frozen;
        brains
    }

    pub(crate) fn is_due(&self, ticks: u64) -> bool {
        ticks.is_multiple_of(self.save_every)
    }

    pub(crate) fn save(&mut self, brains: &Brains) -> Result<(), LoadError> {
        match &mut self.file {
            Some(file) if !self.is_frozen => file.save(brains),
            _ => Ok(()),
        }
    }

    /// The last save. If it fails, there is no other chance, so the brains are kept in a new file.
    pub(crate) fn finish(&mut self, brains: &Brains) -> Result<(), Failure> {
        let (Err(error), Some(file)) = (self.save(brains), &self.file) else { return Ok(()) };
        Err(Failure::Input(match file.keep_beside(brains) {
            Ok(path) => format!("{error}\nnote: that file was left alone, and the brains are in {}", path.display()),
            Err(cause) => format!("{error}\nnote: the brains could not be kept beside it either: {cause}"),
        }))
    }
}

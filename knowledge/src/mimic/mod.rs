//! Learning operators by watching: from the sensors, commands and annotated goals in logs, to an operator file.
//!
//! [Read](Episode::read) a player's episodes, [learn](Mimic::learn) from some, and find the [agreement](Mimic::agreement)
//! on the others. `docs/mimic.md` is the manual.

mod actions;
mod agreement;
mod arguments;
mod choice;
mod commands;
mod episode;
mod features;
mod focus;
mod goals;
mod induce;
mod lesson;
mod literals;
mod spelling;
mod tables;
mod ticks;
mod writer;

use indexmap::{IndexMap, IndexSet};
use tercel_engine::{KnowledgeBase, Vocabulary, log::LogError};

use self::{
    actions::Attribution,
    features::Features,
    goals::Goal,
    literals::Language,
    spelling::{Names, remark},
    tables::Tables,
    ticks::Ticks,
    writer::Writer,
};
pub use self::{
    agreement::{Agreement, Overlap},
    episode::Episode,
};
use crate::{LoadError, Loader};

/// The most ticks to learn from, and the most in one episode.
pub const MAX_TICKS: usize = 100_000;
/// The most goals that a teacher may have, at all levels.
pub const MAX_GOALS: usize = 200;

/// Why nothing can be learned.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MimicError {
    /// A log cannot be read.
    #[error(transparent)]
    Log(#[from] LogError),
    /// A log has no agent of that name.
    #[error("it has no agent named `{name}`")]
    UnknownAgent {
        /// The name that was asked for.
        name: String,
        /// Some that it has.
        known: Vec<String>,
    },
    /// The agent of this name never has a goal.
    #[error("`{0}` has no annotations: it selects no operator, and its host names no goal for it")]
    NoAnnotations(String),
    /// The episodes do not all have one vocabulary.
    #[error("the logs are of different games")]
    DifferentGames,
    /// There are more than [`MAX_TICKS`].
    #[error("there are more than {MAX_TICKS} ticks of the teacher, which is the limit")]
    TooLong,
    /// There are more than [`MAX_GOALS`].
    #[error("the teacher has more than {MAX_GOALS} different goals, which is the limit")]
    TooManyGoals,
    /// No top goal has a condition that is better than none.
    #[error("nothing that the teacher senses tells when it takes up any of its goals; record more play")]
    NothingLearned,
    /// What was learned does not load, as when it passes a limit of operator files.
    #[error("what was learned cannot be written as an operator file:\n{0}")]
    Unwritable(LoadError),
}

/// Operators that have been learned from a teacher. The same episodes always give the same.
#[derive(Clone, Debug)]
pub struct Mimic {
    text: String,
    notes: Vec<String>,
    knowledge: KnowledgeBase,
    vocabulary: Option<Vocabulary>,
    /// The teacher's names for each operator and those above it, by its path.
    goals: IndexMap<String, Vec<String>>,
}

impl Mimic {
    /// Learns on the threads of the current `rayon` pool. `progress` is told the steps that are done, and all that there are.
    pub fn learn(episodes: &[Episode], mut progress: impl FnMut(usize, usize)) -> Result<Self, MimicError> {
        let vocabulary = episodes.first().ok_or(MimicError::NothingLearned)?.vocabulary();
        let moments: Vec<_> = episodes.iter().flat_map(|episode| &episode.moments).collect();
        if episodes.iter().any(|episode| episode.vocabulary() != vocabulary) {
            return Err(MimicError::DifferentGames);
        } else if moments.len() > MAX_TICKS {
            return Err(MimicError::TooLong);
        }
        let (mut root, mut notes) = (Goal::root(&moments)?, IndexSet::new());
        let mut tables = Tables::new(&moments, vocabulary);
        let forms = commands::forms(&moments, vocabulary, &mut tables.words, &mut notes);
        let births = Ticks::listed(moments.len(), (0..moments.len()).filter(|&tick| moments[tick].is_first));
        let declared = vocabulary.into_iter().flat_map(|vocabulary| vocabulary.sensors.keys().cloned());
        let mut names = Names::besides(declared.chain(tables.sensors()));
        let variable = names.fresh("option");
        let mut features = Features::new(tables, &forms, births, names);
        let (names, language) = (std::mem::take(&mut features.names), Language::new(features));

        let (mut done, steps) = (0, root.count() + forms.len());
        let mut step = || {
            done += 1;
            progress(done, steps);
        };
        root.learn_selection(&language, &mut step);
        if !root.children.iter().any(Goal::is_learned) {
            return Err(MimicError::NothingLearned);
        }
        let mut is_given = IndexMap::<&str, bool>::new();
        for form in &forms {
            let attribution = Attribution { language: &language, form, variable: &variable };
            *is_given.entry(&form.name).or_default() |= attribution.assign(&mut root);
            step();
        }
        let lost = is_given.iter().filter(|(_, is_given)| !**is_given);
        notes.extend(lost.map(|(name, _)| format!("`{name}` is left out: no goal, sensor or constant explains it.")));

        let game = vocabulary.map(|it| format!(" of {}", remark(&it.name))).unwrap_or_default();
        let opening = [
            format!("Learned by `tercel mimic` from {} ticks{game}.", moments.len()),
            "In each `priority`, the first goal that can be is selected. Goals that share no lane run side by side."
                .into(),
        ];
        let (mut writer, notes) = (Writer::new(&language, names, &variable), Vec::from_iter(notes));
        let text = writer.file(&root, &[&opening[..], &notes].concat());
        let loader = vocabulary.into_iter().cloned().fold(Loader::new(), Loader::game);
        let knowledge = loader.text("mimic.ron", &text).map_err(MimicError::Unwritable)?.knowledge;
        Ok(Self { text, notes, knowledge, vocabulary: vocabulary.cloned(), goals: writer.goals })
    }

    /// The operator file.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// A sentence for each of the teacher's commands that it lacks, wholly or in part. The file's opening comment has them too.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The file, loaded.
    pub fn knowledge(&self) -> &KnowledgeBase {
        &self.knowledge
    }
}

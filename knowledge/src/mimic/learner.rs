//! Learning from episodes, step by step, and its result.

use indexmap::{IndexMap, IndexSet};
use tercel_engine::{KnowledgeBase, Vocabulary};

use super::{
    attribution::Attribution,
    commands,
    episode::Episode,
    error::{MAX_TICKS, MimicError},
    features::Features,
    goals::Goal,
    literals::Language,
    spelling::{Names, remark},
    tables::Tables,
    ticks::Ticks,
    writer::Writer,
};
use crate::Loader;

/// Operators that have been learned from a teacher. The same episodes always give the same operators.
#[derive(Clone, Debug)]
pub struct Mimic {
    text: String,
    notes: Vec<String>,
    pub(super) knowledge: KnowledgeBase,
    pub(super) vocabulary: Option<Vocabulary>,
    /// The teacher's names for each operator and those above it, by its path.
    pub(super) goals: IndexMap<String, Vec<String>>,
}

impl Mimic {
    /// Learns on the threads of the current `rayon` pool. `progress` is told the steps that are done, and all that there are.
    pub fn learn(episodes: &[Episode], mut progress: impl FnMut(usize, usize)) -> Result<Self, MimicError> {
        let vocabulary = episodes.first().ok_or(MimicError::NothingLearned)?.vocabulary();
        let observations: Vec<_> = episodes.iter().flat_map(|episode| &episode.observations).collect();
        if episodes.iter().any(|episode| episode.vocabulary() != vocabulary) {
            return Err(MimicError::DifferentGames);
        } else if observations.len() > MAX_TICKS {
            return Err(MimicError::TooLong);
        }
        let mut root = Goal::root(&observations)?;
        let mut notes = IndexSet::new();
        let mut tables = Tables::new(&observations, vocabulary);
        let forms = commands::forms(&observations, vocabulary, &mut tables.words, &mut notes);
        let life_starts =
            Ticks::listed(observations.len(), (0..observations.len()).filter(|&tick| observations[tick].is_first));
        let declared = vocabulary.into_iter().flat_map(|vocabulary| vocabulary.sensors.keys().cloned());
        let mut names = Names::besides(declared.chain(tables.sensors()));
        let variable = names.fresh("option");
        let mut features = Features::new(tables, &forms, life_starts, names);
        let names = std::mem::take(&mut features.names);
        let language = Language::new(features);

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
            format!("Learned by `tercel mimic` from {} ticks{game}.", observations.len()),
            "In each `priority`, the first goal that can be is selected. Goals that share no lane run side by side."
                .into(),
        ];
        let mut writer = Writer::new(&language, names, &variable);
        let notes = Vec::from_iter(notes);
        let text = writer.file(&root, &[&opening[..], &notes].concat());
        let loader = match vocabulary {
            Some(vocabulary) => Loader::new().game(vocabulary.clone()),
            None => Loader::new(),
        };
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

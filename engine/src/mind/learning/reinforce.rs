//! Reinforcement learning: rewards move the values of the rules that supported a choice.

use foldhash::fast::FixedState;
use indexmap::IndexMap;

use super::{
    super::{
        Mind,
        selection::Candidate,
        support::{PreferenceId, Status},
    },
    Learner,
};
use crate::{
    knowledge::Knowledge,
    memory::{ElementId, Level, ObjectId, TOP, object_of},
    plan::PreferenceKind,
    program::{Method, Reinforcement, Schedule},
    symbol_table::word,
    value::Value,
};

/// Low enough that sums and differences of values stay finite, however learning diverges.
const HIGHEST: f64 = 1e290;
/// The part of a task's update that goes to the first of several rules. That one stands for the situation, and must take up
/// what all choices there earn before the one that happens to be made most does.
const BASELINE_SHARE: f64 = 0.9;

/// A rule's value, in two parts. The end of a substate updates only the first.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub(super) immediate: f64,
    pub(super) future: f64,
    pub(super) updates: u64,
    /// For delta-bar-delta: the logarithm of the rule's learning rate, and a fading sum of its changes.
    pub(super) log_rate: f64,
    pub(super) drift: f64,
}

impl Estimate {
    pub(super) fn value(&self) -> f64 {
        self.immediate + self.future
    }

    fn rate(&mut self, settings: &Reinforcement, error: f64) -> f64 {
        let count = self.updates as f64 + 1.0;
        match settings.schedule {
            Schedule::Constant => settings.learning_rate,
            Schedule::Harmonic => 1.0 / count,
            Schedule::Logarithmic => 1.0 / (libm::log(count) + 1.0),
            Schedule::DeltaBarDelta => {
                self.log_rate = bounded(self.log_rate + settings.meta_learning_rate * error * self.drift);
                let rate = bounded(libm::exp(self.log_rate));
                self.drift = bounded(self.drift * (1.0 - rate).max(0.0) + rate * error);
                rate
            }
        }
    }
}

fn bounded(number: f64) -> f64 {
    if number.is_nan() { 0.0 } else { number.clamp(-HIGHEST, HIGHEST) }
}

/// Whose choices follow one another.
#[derive(Clone, Copy)]
enum Chooser {
    /// A state, for as long as it lasts. Its rewards are on its reward link.
    State(Level),
    /// All the states, and owners of activities, that have this `^:task`. Its reward is the rise of their `^:score`.
    Task(Value, ObjectId),
}

/// The choices of one state or task.
#[derive(Clone, Default)]
pub(super) struct Episode {
    /// The rules that supported the last learned choice, once for each preference.
    pub(super) rules: Vec<u32>,
    /// The discounted reward since then.
    pub(super) reward: f64,
    /// How many operators without such support, and how many decisions in substates, have come since then.
    pub(super) gap: u32,
    pub(super) below: u32,
    pub(super) traces: IndexMap<u32, f64, FixedState>,
    /// A task's score when it was last seen.
    pub(super) score: Option<f64>,
}

impl Episode {
    fn discount(&self, settings: &Reinforcement, steps: u32) -> f64 {
        let age = f64::from(self.below)
            + f64::from(steps)
            + if settings.temporal_discount { f64::from(self.gap) } else { 0.0 };
        libm::pow(settings.discount_rate, age)
    }
}

impl Mind {
    /// A rule's numeric preference as learning has left it.
    #[inline]
    pub(in crate::mind) fn learned_value(&self, rule: u32) -> Option<f64> {
        self.learner.as_ref()?.estimates.get(&rule).map(Estimate::value)
    }

    #[inline(always)]
    pub(in crate::mind) fn is_reinforced(&self) -> bool {
        self.learner.as_ref().is_some_and(|learner| learner.reinforcement.enabled)
    }

    /// The preferences of learnable rules for an operator, each with its rule.
    fn learnable(&self, knowledge: &Knowledge, proposal: ElementId) -> impl Iterator<Item = (PreferenceId, u32)> {
        self.preferences_of(proposal).filter_map(|(preference, record)| {
            let firing = &self.supports.instantiations[record.instantiation];
            let is_learnable = record.kind == PreferenceKind::NumericIndifferent
                && !firing.status.contains(Status::JUSTIFICATION)
                && knowledge.program.rules.get(firing.rule as usize)?.value().is_some();
            is_learnable.then_some((preference, firing.rule))
        })
    }

    /// `None` for an owner of activities that names no task.
    fn chooser(&self, owner: ObjectId, level: Option<Level>) -> Option<Chooser> {
        let tasks = self.memory.present(owner, word::TASK).map(|element| self.memory.elements[element].value);
        // Only a constant of the rules is sure to outlast its element.
        tasks
            .filter(|task| task.as_shared().is_some())
            .last()
            .map(|task| Chooser::Task(task, owner))
            .or(level.map(Chooser::State))
    }

    /// Updates the last choice of a state at `level`, or of an owner of activities, by what has followed it. The states
    /// below have yet to go.
    #[cold]
    pub(in crate::mind) fn reinforce(
        &mut self,
        knowledge: &Knowledge,
        level: Option<Level>,
        candidates: &[Candidate],
        winner: ElementId,
    ) {
        let Some(chooser) = self.chooser(self.memory.elements[winner].object, level) else { return };
        let settings = knowledge.program.settings.reinforcement;
        let average = knowledge.program.settings.exploration.average;
        let value = |proposal| Some(self.numeric_value(proposal, average)).filter(|it| !it.is_nan()).unwrap_or(0.0);
        let rivals = candidates.iter().map(|it| it.proposal).filter(|_| settings.method == Method::QLearning);
        let next = rivals.fold(winner, |best, rival| if value(rival) > value(best) { rival } else { best });
        let (worth, is_learned) = (value(next), self.learnable(knowledge, next).next().is_some());
        if level.is_some() {
            (TOP..=self.depth()).for_each(|level| self.collect_reward(level));
        }
        if let Chooser::Task(_, owner) = chooser {
            let scores =
                self.memory.present(owner, word::SCORE).filter_map(|it| self.memory.elements[it].value.as_number());
            let (score, episode) = (scores.last(), self.episode(chooser));
            let rise = score.zip(episode.score).map_or(0.0, |(now, then)| now - then);
            episode.reward = bounded(episode.reward + rise * episode.discount(&settings, 0));
            episode.score = score.or(episode.score);
        }
        if is_learned || !settings.temporal_extension {
            self.update(chooser, Some(worth));
        }
        if next != winner {
            self.episode(chooser).traces.clear();
        }
    }

    /// Notes which rules supported what has been selected.
    #[cold]
    pub(in crate::mind) fn remember_choice(&mut self, knowledge: &Knowledge, level: Option<Level>, winner: ElementId) {
        let Some(chooser) = self.chooser(self.memory.elements[winner].object, level) else { return };
        let mut rules: Vec<_> = self.learnable(knowledge, winner).map(|(_, rule)| rule).collect();
        rules.sort_unstable();
        for &rule in &rules {
            let written = &knowledge.program.rules[rule as usize];
            let (immediate, updates) = (written.experience.immediate, written.experience.updates);
            let future = written.value().unwrap_or(0.0) - immediate;
            self.learner_mut().estimates.entry(rule).or_insert(Estimate {
                immediate,
                future,
                updates,
                log_rate: -3.0,
                drift: 0.0,
            });
        }
        let episode = self.episode(chooser);
        if !rules.is_empty() || !knowledge.program.settings.reinforcement.temporal_extension {
            episode.rules = rules;
        } else if !episode.rules.is_empty() {
            episode.gap = episode.gap.saturating_add(1);
        }
    }

    /// The last update of a substate that is about to go.
    #[cold]
    pub(in crate::mind) fn leave_state(&mut self, level: Level) {
        if self.is_reinforced() {
            self.collect_reward(level);
            self.update(Chooser::State(level), None);
        }
        let learner = self.learner_mut();
        learner.episodes.truncate(usize::from(level));
        learner.above_result = learner.above_result.min(level - 1);
    }

    /// After a halt nothing more is to come, in any state.
    #[cold]
    pub(in crate::mind) fn end_episodes(&mut self) {
        for level in (TOP..=self.depth()).rev() {
            self.collect_reward(level);
            self.update(Chooser::State(level), Some(0.0));
        }
    }

    fn episode(&mut self, chooser: Chooser) -> &mut Episode {
        let Learner { episodes, tasks, .. } = self.learner_mut();
        match chooser {
            Chooser::State(level) => {
                episodes.resize_with(episodes.len().max(usize::from(level) + 1), Episode::default);
                &mut episodes[usize::from(level)]
            }
            Chooser::Task(task, _) => tasks.entry(task).or_default(),
        }
    }

    fn collect_reward(&mut self, level: Level) {
        if self.episode(Chooser::State(level)).rules.is_empty() {
            return;
        }
        let (settings, reward) = (self.learner().reinforcement, self.reward_of(self.goal(level).state));
        let is_above = level < self.depth();
        let episode = self.episode(Chooser::State(level));
        episode.reward = bounded(episode.reward + reward * episode.discount(&settings, 0));
        episode.below = episode.below.saturating_add(u32::from(is_above && settings.hierarchy_discount));
    }

    /// The sum of the numbers at `^reward-link.reward.value`.
    fn reward_of(&self, owner: ObjectId) -> f64 {
        let memory = &self.memory;
        let values =
            |object, attribute| memory.present(object, attribute).map(|element| memory.elements[element].value);
        let rewards =
            values(owner, word::REWARD_LINK).filter_map(object_of).flat_map(|link| values(link, word::REWARD));
        rewards.filter_map(object_of).flat_map(|reward| values(reward, word::VALUE)).filter_map(Value::as_number).sum()
    }

    /// `next` is the worth of what follows, or `None` if the state ends.
    fn update(&mut self, chooser: Chooser, next: Option<f64>) {
        let depth = self.depth();
        let mut episode = std::mem::take(self.episode(chooser));
        let learner = self.learner_mut();
        let settings = learner.reinforcement;
        if !episode.rules.is_empty() {
            let discount = episode.discount(&settings, 1);
            episode.traces.retain(|_, trace| {
                *trace *= settings.trace_decay * discount;
                settings.trace_decay > 0.0 && *trace >= settings.trace_tolerance
            });
            let (mut immediate, mut future) = (0.0, 0.0);
            let count = episode.rules.len() as f64;
            for (place, rule) in episode.rules.iter().enumerate() {
                (immediate, future) =
                    (immediate + learner.estimates[rule].immediate, future + learner.estimates[rule].future);
                *episode.traces.entry(*rule).or_default() += match chooser {
                    // As in Soar, a choice whose substate still stands gets no share.
                    Chooser::State(level) if level < depth => 0.0,
                    Chooser::Task(..) if count > 1.0 && place == 0 => BASELINE_SHARE,
                    Chooser::Task(..) if count > 1.0 => (1.0 - BASELINE_SHARE) / (count - 1.0),
                    _ => 1.0 / count,
                };
            }
            let errors = (episode.reward - immediate, discount * next.unwrap_or(0.0) - future);
            for (rule, trace) in &episode.traces {
                let estimate = &mut learner.estimates[rule];
                let step = estimate.rate(&settings, errors.0 + errors.1) * trace;
                estimate.immediate = bounded(estimate.immediate + step * errors.0);
                estimate.future = bounded(estimate.future + if next.is_some() { step * errors.1 } else { 0.0 });
                estimate.updates += 1;
            }
            self.refresh_preferences(chooser, &episode);
        }
        *self.episode(chooser) = Episode { gap: 0, below: 0, reward: 0.0, ..episode };
    }

    /// Gives the preferences in force their rules' new values.
    fn refresh_preferences(&mut self, chooser: Chooser, episode: &Episode) {
        let activities =
            if let Chooser::Task(_, owner) = chooser { self.memory.find_slot(owner, word::ACTIVITY) } else { None };
        let slots = (TOP..=self.depth()).map(|level| self.goal(level).proposals).chain(activities);
        let proposals = slots.flat_map(|slot| self.memory.filed(slot));
        let changes =
            proposals.flat_map(|proposal| self.preferences_of(proposal)).filter_map(|(preference, record)| {
                let firing = &self.supports.instantiations[record.instantiation];
                let is_moved =
                    episode.traces.contains_key(&firing.rule) && !firing.status.contains(Status::JUSTIFICATION);
                Some((preference, self.learned_value(firing.rule).filter(|_| is_moved)?))
            });
        for (preference, value) in changes.collect::<Vec<_>>() {
            self.supports.preferences[preference].number = value;
        }
    }
}

//! Reinforcement learning: rewards move the values of the rules that supported a choice.
//!
//! A choice is updated when the next one of the same state or task is made, by the rewards between the two and the
//! worth of that next choice. The preferences in force always have their rules' latest values.

use foldhash::fast::FixedState;
use indexmap::IndexMap;

use super::{Gradient, gradient::importance};
use crate::{
    compile::{Knowledge, plan::PreferenceKind},
    decide::{Choice, RulePreferences, numeric_value},
    memory::{Level, Memory, ObjectId, TOP, WmeId, object_of},
    program::{Experience, Method, Reinforcement, Schedule},
    support::Supports,
    symbol::{Value, word},
};

/// Low enough that sums and differences of values stay finite, however learning diverges.
const HIGHEST: f64 = 1e290;
/// The part of a task's update that goes to the first of several rules. That one stands for the situation, and must take up
/// what all choices there earn before the one that happens to be made most does.
const BASELINE_SHARE: f64 = 0.9;

/// A rule's value, in two parts. The end of a substate updates only the first.
#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub(crate) immediate: f64,
    pub(crate) future: f64,
    pub(crate) updates: u64,
    /// For delta-bar-delta: the logarithm of the rule's learning rate, and a fading sum of its changes.
    pub(crate) log_rate: f64,
    pub(crate) drift: f64,
}

impl Estimate {
    /// The estimate to go on learning from, for a value that has come of this experience.
    pub(crate) fn new(value: f64, Experience { updates, immediate }: Experience) -> Self {
        Self { immediate, future: value - immediate, updates, log_rate: -3.0, drift: 0.0 }
    }

    pub(crate) fn value(&self) -> f64 {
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

pub(super) fn bounded(number: f64) -> f64 {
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

impl Chooser {
    /// `None` for an owner of activities that names no task.
    fn of(memory: &Memory, choice: &Choice) -> Option<Self> {
        let owner = memory.elements[choice.winner].object;
        let tasks = memory.present(owner, word::TASK).map(|element| memory.elements[element].value);
        // Only a constant of the rules is sure to outlast its element.
        match tasks.filter(|task| task.as_shared().is_some()).last() {
            Some(task) => Some(Self::Task(task, owner)),
            None => choice.level.map(Self::State),
        }
    }
}

/// The choices of one state or task.
#[derive(Clone, Default)]
pub(crate) struct Episode {
    /// The rules that supported the last learned choice, once for each preference.
    pub(crate) rules: Vec<u32>,
    /// The discounted reward since then.
    pub(crate) reward: f64,
    /// How many operators without such support, and how many decisions in substates, have come since then.
    pub(crate) gap: u32,
    pub(crate) below: u32,
    pub(crate) traces: IndexMap<u32, f64, FixedState>,
    /// A task's score when it was last seen.
    pub(crate) score: Option<f64>,
}

impl Episode {
    fn discount(&self, settings: &Reinforcement, steps: u32) -> f64 {
        let age = f64::from(self.below)
            + f64::from(steps)
            + if settings.temporal_discount { f64::from(self.gap) } else { 0.0 };
        libm::pow(settings.discount_rate, age)
    }

    /// Counts the rise of a task's score as a reward.
    pub(crate) fn note_score(&mut self, settings: &Reinforcement, score: Option<f64>) {
        let rise = score.zip(self.score).map_or(0.0, |(now, then)| now - then);
        self.reward = bounded(self.reward + rise * self.discount(settings, 0));
        self.score = score.or(self.score);
    }

    /// Notes what supported the choice that has just been made.
    pub(crate) fn remember(&mut self, rules: Vec<u32>, spans_gaps: bool) {
        if !rules.is_empty() || !spans_gaps {
            self.rules = rules;
        } else if !self.rules.is_empty() {
            self.gap = self.gap.saturating_add(1);
        }
    }

    /// Moves the values behind the last learned choice. `next` is the worth of what follows, or `None` if nothing does.
    pub(crate) fn update(
        &mut self,
        settings: &Reinforcement,
        estimates: &mut Estimates,
        sharing: Sharing,
        next: Option<f64>,
    ) {
        if !self.rules.is_empty() {
            self.update_traces(settings, sharing, 1.0);
            self.move_values(settings, estimates, next);
        }
        self.start_over();
    }

    fn start_over(&mut self) {
        (self.gap, self.below, self.reward) = (0, 0, 0.0);
    }

    /// Fades the traces, scales them by an importance ratio, and adds those of the last learned choice.
    fn update_traces(&mut self, settings: &Reinforcement, sharing: Sharing, ratio: f64) {
        let discount = self.discount(settings, 1);
        self.traces.retain(|_, trace| {
            *trace *= settings.trace_decay * discount;
            let is_kept = settings.trace_decay > 0.0 && *trace >= settings.trace_tolerance;
            *trace = bounded(*trace * ratio);
            is_kept
        });
        let count = self.rules.len() as f64;
        for (place, rule) in self.rules.iter().enumerate() {
            *self.traces.entry(*rule).or_default() += match sharing {
                Sharing::None => 0.0,
                Sharing::Baseline if count > 1.0 && place == 0 => BASELINE_SHARE,
                Sharing::Baseline if count > 1.0 => (1.0 - BASELINE_SHARE) / (count - 1.0),
                _ => 1.0 / count,
            };
        }
    }

    fn move_values(&self, settings: &Reinforcement, estimates: &mut Estimates, next: Option<f64>) {
        let sum = |part: fn(&Estimate) -> f64| self.rules.iter().fold(0.0, |sum, rule| sum + part(&estimates[rule]));
        let immediate_error = self.reward - sum(|estimate| estimate.immediate);
        let future_error = self.discount(settings, 1) * next.unwrap_or(0.0) - sum(|estimate| estimate.future);
        for (rule, trace) in &self.traces {
            let estimate = &mut estimates[rule];
            let step = estimate.rate(settings, immediate_error + future_error) * trace;
            estimate.immediate = bounded(estimate.immediate + step * immediate_error);
            estimate.future = bounded(estimate.future + if next.is_some() { step * future_error } else { 0.0 });
            estimate.updates += 1;
        }
    }
}

/// Estimates, by the numbers of the rules or learned values that they are of.
pub(crate) type Estimates = IndexMap<u32, Estimate, FixedState>;

/// How an update is shared among the values that supported a choice.
#[derive(Clone, Copy)]
pub(crate) enum Sharing {
    None,
    Even,
    /// The first gets most of it.
    Baseline,
}

/// An agent's learned values, and the choices that wait for their updates.
#[derive(Clone)]
pub(crate) struct Reinforcer {
    settings: Reinforcement,
    /// By rule, for those that have supported a choice.
    pub(crate) estimates: Estimates,
    /// By level.
    pub(crate) episodes: Vec<Episode>,
    /// By the `^:task` that names them.
    pub(crate) tasks: IndexMap<Value, Episode, FixedState>,
    /// Only GQ(λ) has one.
    pub(crate) gradient: Option<Box<Gradient>>,
}

impl Reinforcer {
    pub(super) fn new(settings: Reinforcement) -> Self {
        let gradient = settings.method.has_gradient().then(Box::default);
        Self { settings, estimates: IndexMap::default(), episodes: Vec::new(), tasks: IndexMap::default(), gradient }
    }

    pub(super) fn is_enabled(&self) -> bool {
        self.settings.enabled
    }

    /// A rule's numeric preference as learning has left it, if the rule has ever supported a choice.
    #[inline]
    pub(crate) fn value(&self, rule: u32) -> Option<f64> {
        self.estimates.get(&rule).map(Estimate::value)
    }

    /// Updates the choice before this one, of the same state or task, by what has followed it.
    #[cold]
    pub(super) fn update_last_choice(
        &mut self,
        knowledge: &Knowledge,
        memory: &Memory,
        supports: &mut Supports,
        choice: &Choice,
    ) {
        let Some(chooser) = Chooser::of(memory, choice) else { return };
        let settings = self.settings;
        let source = RulePreferences { memory, supports };
        let value = |proposal| {
            let value = numeric_value(&source, proposal, knowledge.program.settings.exploration.average);
            if value.is_nan() { 0.0 } else { value }
        };
        // SARSA goes by what was chosen, and Q-learning by the best that could have been.
        let mut next = choice.winner;
        if settings.method.is_greedy() {
            for rival in choice.candidates {
                if value(rival.id) > value(next) {
                    next = rival.id;
                }
            }
        }
        let worth = value(next);
        let is_learned = learnable_rules(knowledge, memory, supports, next).next().is_some();
        // It goes by the values that the choice was made by, which the update is about to change.
        let counts = || {
            !settings.temporal_extension || learnable_rules(knowledge, memory, supports, choice.winner).next().is_some()
        };
        let ratio = (settings.method == Method::OffPolicyGq && counts()).then(|| {
            let values: Vec<_> = choice.candidates.iter().map(|candidate| value(candidate.id)).collect();
            importance(knowledge.program.settings.exploration.policy, choice.explorer, &values, value(choice.winner))
        });
        if choice.level.is_some() {
            for level in TOP..=memory.depth() {
                self.collect_reward(memory, level);
            }
        }
        if let Chooser::Task(_, owner) = chooser {
            let scores = memory.present(owner, word::SCORE).filter_map(|it| memory.elements[it].value.as_number());
            let score = scores.last();
            self.episode(chooser).note_score(&settings, score);
        }
        if is_learned || !settings.temporal_extension {
            self.update(memory, supports, chooser, Some(worth));
        }
        if let (Some(gradient), Some(ratio), Chooser::State(level)) = (&mut self.gradient, ratio, chooser) {
            *gradient.ratio(level.into()) = ratio;
        }
        if next != choice.winner {
            self.episode(chooser).traces.clear();
        }
    }

    /// Notes which rules supported what has been chosen.
    #[cold]
    pub(super) fn remember_choice(
        &mut self,
        knowledge: &Knowledge,
        memory: &Memory,
        supports: &Supports,
        choice: &Choice,
    ) {
        let Some(chooser) = Chooser::of(memory, choice) else { return };
        let mut rules: Vec<_> = learnable_rules(knowledge, memory, supports, choice.winner).collect();
        rules.sort_unstable();
        for &rule in &rules {
            let written = &knowledge.program.rules[rule as usize];
            self.estimates.entry(rule).or_insert(Estimate::new(written.value().unwrap_or(0.0), written.experience));
        }
        let spans_gaps = self.settings.temporal_extension;
        self.episode(chooser).remember(rules, spans_gaps);
    }

    /// Makes the last update of the bottom state, which is about to be removed.
    pub(super) fn leave_state(&mut self, memory: &Memory, supports: &mut Supports) {
        let level = memory.depth();
        if self.is_enabled() {
            self.collect_reward(memory, level);
            self.update(memory, supports, Chooser::State(level), None);
        }
        self.episodes.truncate(usize::from(level));
    }

    /// Makes the last update of every state, since after a halt nothing more is to come.
    #[cold]
    pub(crate) fn end_episodes(&mut self, memory: &Memory, supports: &mut Supports) {
        if !self.is_enabled() {
            return;
        }
        for level in (TOP..=memory.depth()).rev() {
            self.collect_reward(memory, level);
            self.update(memory, supports, Chooser::State(level), Some(0.0));
        }
    }

    fn episode(&mut self, chooser: Chooser) -> &mut Episode {
        match chooser {
            Chooser::State(level) => {
                self.episodes.resize_with(self.episodes.len().max(usize::from(level) + 1), Episode::default);
                &mut self.episodes[usize::from(level)]
            }
            Chooser::Task(task, _) => self.tasks.entry(task).or_default(),
        }
    }

    fn collect_reward(&mut self, memory: &Memory, level: Level) {
        let settings = self.settings;
        let episode = self.episode(Chooser::State(level));
        if episode.rules.is_empty() {
            return;
        }
        let reward = reward_of(memory, memory.state(level));
        episode.reward = bounded(episode.reward + reward * episode.discount(&settings, 0));
        if level < memory.depth() && settings.hierarchy_discount {
            episode.below = episode.below.saturating_add(1);
        }
    }

    /// `next` is the worth of what follows, or `None` if the state ends.
    fn update(&mut self, memory: &Memory, supports: &mut Supports, chooser: Chooser, next: Option<f64>) {
        let mut episode = std::mem::take(self.episode(chooser));
        let sharing = match chooser {
            // As in Soar, a choice whose substate still stands gets no share.
            Chooser::State(level) if level < memory.depth() => Sharing::None,
            Chooser::State(_) => Sharing::Even,
            Chooser::Task(..) => Sharing::Baseline,
        };
        let settings = &self.settings;
        if let (Some(gradient), Chooser::State(level)) = (&mut self.gradient, chooser)
            && !episode.rules.is_empty()
        {
            let preferences =
                memory.filed(supports.state(level).proposals).flat_map(|it| supports.of_element(memory, it));
            let numeric = preferences.filter(|(_, record)| record.kind == PreferenceKind::NumericIndifferent);
            let mut proposers: Vec<_> = numeric.map(|(preference, _)| supports.maker(preference).rule).collect();
            proposers.sort_unstable();
            episode.update_traces(settings, sharing, *gradient.ratio(level.into()));
            let apply = |estimates: &mut Estimates| episode.move_values(settings, estimates, next);
            gradient.update(settings, &episode, &mut self.estimates, &proposers, apply);
            episode.start_over();
        } else {
            episode.update(settings, &mut self.estimates, sharing, next);
        }
        if !episode.rules.is_empty() {
            self.refresh_preferences(memory, supports, chooser, &episode);
        }
        *self.episode(chooser) = episode;
    }

    /// Gives the preferences in force their rules' new values.
    fn refresh_preferences(&self, memory: &Memory, supports: &mut Supports, chooser: Chooser, episode: &Episode) {
        let activities = match chooser {
            Chooser::Task(_, owner) => memory.find_slot(owner, word::ACTIVITY),
            Chooser::State(_) => None,
        };
        let slots = (TOP..=memory.depth()).map(|level| supports.state(level).proposals).chain(activities);
        let mut changes = Vec::new();
        for proposal in slots.flat_map(|slot| memory.filed(slot)) {
            for (preference, record) in supports.of_element(memory, proposal) {
                let firing = &supports.instantiations[record.instantiation];
                if episode.traces.contains_key(&firing.rule) && !firing.is_justification() {
                    changes.extend(self.value(firing.rule).map(|value| (preference, value)));
                }
            }
        }
        for (preference, value) in changes {
            supports.preferences[preference].number = value;
        }
    }
}

/// The rule of each numeric preference for an operator that learning can change.
fn learnable_rules(
    knowledge: &Knowledge,
    memory: &Memory,
    supports: &Supports,
    proposal: WmeId,
) -> impl Iterator<Item = u32> {
    supports.of_element(memory, proposal).filter_map(|(_, record)| {
        let firing = &supports.instantiations[record.instantiation];
        let is_learnable = record.kind == PreferenceKind::NumericIndifferent
            && !firing.is_justification()
            && knowledge.program.rules.get(firing.rule as usize)?.value().is_some();
        is_learnable.then_some(firing.rule)
    })
}

/// The sum of the numbers at a state's `^reward-link.reward.value`.
fn reward_of(memory: &Memory, state: ObjectId) -> f64 {
    let values = |object, attribute| memory.present(object, attribute).map(|element| memory.elements[element].value);
    let rewards = values(state, word::REWARD_LINK).filter_map(object_of).flat_map(|link| values(link, word::REWARD));
    rewards.filter_map(object_of).flat_map(|reward| values(reward, word::VALUE)).filter_map(Value::as_number).sum()
}

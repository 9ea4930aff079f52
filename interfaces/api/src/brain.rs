//! Communal brains: the weights that all agents of a personality share, and how experience moves them.

mod merge;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use tercel_engine::{
    Agent, KnowledgeBase, Random, Senses, Symbol,
    program::{Leaning, Temperament},
};

/// How far one victory or defeat moves what a brain expects. It is slower than the weights, so that a change of
/// fortune stays a surprise for long enough to move them.
const HABITUATION: f64 = 0.01;

/// Something that a player's brain learns from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Feedback {
    /// It has won a fight.
    Victory,
    /// It has lost one.
    Defeat,
    /// An instructor's reward or, below 0, punishment. 1 counts for as much as a victory in an even match.
    Reward(f64),
}

/// It is written as `"victory"`, `"defeat"` or a number.
impl<'de> Deserialize<'de> for Feedback {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "feedback is \"victory\", \"defeat\" or a number")]
        enum Written {
            Fight(Fight),
            Reward(f64),
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "lowercase")]
        enum Fight {
            Victory,
            Defeat,
        }
        Ok(match Written::deserialize(deserializer)? {
            Written::Fight(Fight::Victory) => Self::Victory,
            Written::Fight(Fight::Defeat) => Self::Defeat,
            Written::Reward(reward) => Self::Reward(reward),
        })
    }
}

/// What one personality has learned.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Brain {
    /// How many it has had.
    pub victories: u64,
    /// How many it has had.
    pub defeats: u64,
    /// How its fights have gone lately, from -1 for all lost to 1 for all won. Only what differs from this teaches it.
    pub expectation: f64,
    /// By directive or card. One that is missing is as it shipped, and one beyond its bounds counts as at the bound.
    pub weights: IndexMap<String, f64>,
    /// How the weights that this copy has learned were shipped and bounded, which a [merge](Self::merge) needs.
    #[serde(skip)]
    leanings: IndexMap<String, Leaning>,
}

/// Brains are equal if they have learned the same.
impl PartialEq for Brain {
    fn eq(&self, other: &Self) -> bool {
        let Self { victories, defeats, expectation, weights, leanings: _ } = self;
        (victories, defeats, expectation, weights)
            == (&other.victories, &other.defeats, &other.expectation, &other.weights)
    }
}

/// A brain for each personality.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Brains {
    /// By the personality's name.
    pub personalities: IndexMap<String, Brain>,
    /// Whether agents only use the weights: they learn nothing, and try no others.
    pub are_frozen: bool,
}

/// One agent's part in its personality's brain.
pub(crate) struct Pupil {
    knowledge: KnowledgeBase,
    /// By leaning: for how many more ticks it has a part in what happens.
    traces: Vec<u32>,
    /// The weights that it is trying in place of the brain's, or none.
    whims: Vec<f64>,
}

fn weight(brain: Option<&Brain>, leaning: &Leaning) -> f64 {
    let learned = brain.and_then(|brain| brain.weights.get(&leaning.operator)).filter(|weight| !weight.is_nan());
    learned.map_or(leaning.shipped, |weight| weight.max(leaning.bounds.0).min(leaning.bounds.1))
}

impl Pupil {
    /// Keeps a pupil in step with an agent whose knowledge may have been swapped.
    pub(crate) fn follow(pupil: &mut Option<Box<Self>>, agent: &Agent) {
        let knowledge = agent.knowledge();
        if !pupil.as_ref().is_some_and(|pupil| pupil.knowledge.is(knowledge)) {
            *pupil = knowledge.program().temperament.as_ref().map(|temperament| {
                let traces = vec![0; temperament.leanings.len()];
                Box::new(Self { knowledge: knowledge.clone(), traces, whims: Vec::new() })
            });
        }
    }

    fn temperament(knowledge: &KnowledgeBase) -> &Temperament {
        knowledge.program().temperament.as_ref().expect("only an agent with a temperament is a pupil")
    }

    pub(crate) fn sense(&self, brains: &Brains, senses: &mut Senses) {
        let temperament = Self::temperament(&self.knowledge);
        let (brain, mut weights) = (brains.personalities.get(&temperament.name), senses.object(Temperament::ATTRIBUTE));
        for (index, leaning) in temperament.leanings.iter().enumerate() {
            let whim = self.whims.get(index).filter(|_| !brains.are_frozen);
            weights.set(&leaning.operator, whim.copied().unwrap_or_else(|| weight(brain, leaning)));
        }
    }

    /// Notes what the agent is doing at the end of its turn.
    pub(crate) fn watch(&mut self, agent: &Agent) {
        let temperament = Self::temperament(&self.knowledge);
        for (trace, leaning) in self.traces.iter_mut().zip(&temperament.leanings) {
            let is_active = agent.top_operators().any(|name| name == Symbol::Text(&leaning.operator));
            *trace = if is_active { temperament.recall } else { trace.saturating_sub(1) };
        }
    }

    /// Moves the weights of what it has lately been doing. Returns words for the log, if any has moved.
    pub(crate) fn learn(&mut self, feedback: Feedback, brains: &mut Brains, random: &mut Random) -> Option<String> {
        if brains.are_frozen {
            return None;
        }
        let temperament = Self::temperament(&self.knowledge);
        let brain = brains.personalities.entry(temperament.name.clone()).or_default();
        let (surprise, cause) = match feedback {
            Feedback::Victory => (brain.tally(true), "a victory"),
            Feedback::Defeat => (brain.tally(false), "a defeat"),
            Feedback::Reward(reward) if reward.is_nan() => return None,
            Feedback::Reward(reward) => (reward, if reward < 0.0 { "a punishment" } else { "a reward" }),
        };
        let mut moves = Vec::new();
        for (leaning, &trace) in temperament.leanings.iter().zip(&self.traces) {
            let ((lowest, highest), old) = (leaning.bounds, weight(Some(brain), leaning));
            let reach = temperament.rate * (highest - lowest) * f64::from(trace) / f64::from(temperament.recall.max(1));
            let new = if reach > 0.0 { (old + surprise * reach).max(lowest).min(highest) } else { old };
            brain.weights.insert(leaning.operator.clone(), new);
            if brain.leanings.get(&leaning.operator) != Some(leaning) {
                brain.leanings.insert(leaning.operator.clone(), leaning.clone());
            }
            moves.extend((new != old).then(|| format!("{} {old:.3} to {new:.3}", leaning.operator)));
        }
        if !matches!(feedback, Feedback::Reward(_)) {
            // The next fight is judged by what is done in it, and perhaps with other weights.
            self.traces.fill(0);
            self.whims.clear();
            if random.fraction() < temperament.curiosity {
                let draw = |&Leaning { bounds: (low, high), .. }| low + (high - low) * random.fraction();
                self.whims.extend(temperament.leanings.iter().map(draw));
            }
        }
        (!moves.is_empty()).then(|| format!("learned from {cause}: {}", moves.join(", ")))
    }
}

impl Brain {
    /// Counts a fight, and returns by how much it went better than expected.
    fn tally(&mut self, is_won: bool) -> f64 {
        let (count, result) = if is_won { (&mut self.victories, 1.0) } else { (&mut self.defeats, -1.0) };
        *count = count.saturating_add(1);
        let expected = if self.expectation.is_nan() { 0.0 } else { self.expectation.clamp(-1.0, 1.0) };
        self.expectation = expected + HABITUATION * (result - expected);
        result - expected
    }
}

/// The brains of a session or a roster, and what it takes to teach them.
pub(crate) struct School {
    pub(crate) brains: Brains,
    random: Random,
    /// What has been learned since the last tick ended, by player.
    pub(crate) lessons: Vec<(usize, String)>,
}

impl School {
    pub(crate) fn new(seed: u64) -> Self {
        // Games and agents start their generators from the seed and from its complement.
        Self { brains: Brains::default(), random: Random::new(seed.rotate_left(17) ^ 2), lessons: Vec::new() }
    }

    pub(crate) fn teach(&mut self, player: usize, pupil: &mut Option<Box<Pupil>>, feedback: Feedback) {
        let lesson = pupil.as_mut().and_then(|pupil| pupil.learn(feedback, &mut self.brains, &mut self.random));
        self.lessons.extend(lesson.map(|words| (player, words)));
    }
}

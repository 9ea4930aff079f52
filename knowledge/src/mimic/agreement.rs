//! How well a mimic agrees with its teacher, found by running it in the engine on the teacher's sensors.

use indexmap::{IndexMap, IndexSet};
use tercel_engine::{Agent, Command, Status, Symbol, Until, log::Datum};

use super::{commands::parameters, episode::Episode, error::MimicError, goals::MAX_DEPTH, learner::Mimic};

/// Numbers that differ by less than this are the same argument.
const TOLERANCE: f64 = 1e-3;

/// How often the teacher and the mimic each did one thing, and how often both did in the same tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overlap {
    /// The teacher's count.
    pub teacher: u64,
    /// The mimic's count.
    pub mimic: u64,
    /// How often both did it in the same tick.
    pub both: u64,
}

/// What a mimic did with the sensors of some episodes, against what the teacher did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Agreement {
    /// How many ticks were compared.
    pub ticks: u64,
    /// Ticks for each goal, by its names from the top down. Each goal is followed by those below it.
    pub goals: IndexMap<Vec<String>, Overlap>,
    /// Commands by name. Two are shared if all their parameters are the same.
    pub commands: IndexMap<String, Overlap>,
}

impl Overlap {
    /// The share of the teacher's that the mimic had too, if the teacher had any.
    pub fn recall(self) -> Option<f64> {
        (self.teacher > 0).then(|| self.both as f64 / self.teacher as f64)
    }

    /// The share of the mimic's that the teacher had too, if the mimic had any.
    pub fn precision(self) -> Option<f64> {
        (self.mimic > 0).then(|| self.both as f64 / self.mimic as f64)
    }
}

impl Agreement {
    /// The mean recall of the teacher's goals, each counting alike, down to this many levels: 1 for the top goals.
    pub fn mean_recall(&self, levels: usize) -> Option<f64> {
        let goals = self.goals.iter().filter(|(path, _)| path.len() <= levels);
        let recalls: Vec<_> = goals.filter_map(|(_, overlap)| overlap.recall()).collect();
        (!recalls.is_empty()).then(|| recalls.iter().sum::<f64>() / recalls.len() as f64)
    }
}

/// Each goal of some stacks, with those above it.
fn goals(stacks: impl Iterator<Item = Vec<String>>) -> IndexSet<Vec<String>> {
    stacks.flat_map(|stack| (1..=stack.len().min(MAX_DEPTH)).map(move |length| stack[..length].to_vec())).collect()
}

fn is_same(command: Command<'_>, parameters: &[(String, Datum)]) -> bool {
    let is_near = |one: Symbol, other: Symbol| match one.as_number().zip(other.as_number()) {
        Some((one, other)) => (one - other).abs() < TOLERANCE,
        None => one == other,
    };
    let own = command.parameters().into_iter().flat_map(|object| object.unordered());
    own.filter(|it| !matches!(it.attribute(), Symbol::Text("status" | ":held"))).count() == parameters.len()
        && parameters.iter().all(|(name, value)| command.get(name).is_some_and(|own| is_near(own, value.symbol())))
}

impl Mimic {
    /// Runs the mimic on the sensors of these episodes. It sees none of their goals or commands.
    pub fn agreement(&self, episodes: &[Episode]) -> Result<Agreement, MimicError> {
        if episodes.iter().any(|episode| episode.vocabulary != self.vocabulary) {
            return Err(MimicError::DifferentGames);
        }
        let mut agreement = Agreement::default();
        let mut agent = Agent::new(&self.knowledge, 1);
        for observation in episodes.iter().flat_map(|episode| &episode.observations) {
            if observation.is_first {
                agent = Agent::new(&self.knowledge, agreement.ticks);
            }
            agreement.ticks += 1;
            agent.sense(|senses| observation.reading.write(senses));
            agent.step(Until::Settled, &mut ());

            let shown =
                goals(observation.goals.iter().map(|stack| stack.iter().map(|name| name.to_string()).collect()));
            let own = goals(agent.lanes().iter().filter_map(|lane| self.goals.get(&lane.to_string()).cloned()));
            for goal in shown.union(&own) {
                let overlap = agreement.goals.entry(goal.clone()).or_default();
                let has = |set: &IndexSet<_>| set.contains(goal);
                overlap.teacher += u64::from(has(&shown));
                overlap.mimic += u64::from(has(&own));
                overlap.both += u64::from(has(&shown) && has(&own));
            }

            let mut given = Vec::new();
            for order in &observation.commands {
                let name = order.name.symbol().to_string();
                agreement.commands.entry(name.clone()).or_default().teacher += 1;
                given.extend(parameters(order, self.vocabulary.as_ref()).map(|parameters| (name, parameters)));
            }
            agent.take_commands(|command| {
                let twin = given.iter().position(|(name, parameters)| command.is(name) && is_same(command, parameters));
                let overlap = agreement.commands.entry(command.name().to_string()).or_default();
                overlap.mimic += 1;
                overlap.both += u64::from(twin.map(|place| given.swap_remove(place)).is_some());
                Status::Complete
            });
        }
        agreement.goals.sort_keys();
        agreement.commands.sort_keys();
        Ok(agreement)
    }
}

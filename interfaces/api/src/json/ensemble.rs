//! Named agents that are told and asked everything as JSON values. The bindings for other languages wrap this.

use std::{fmt, io::Write};

use serde_json::Value;
use tercel_engine::{
    Agent, Budget, Identifier, KnowledgeBase, Snapshot, Status, Until, Vocabulary, explain::Reason, log::Recording,
};

use super::{Reading, stack, take_commands};
use crate::{Brains, Events, Feedback, FrameBudget, Roster, RosterSnapshot, Turn};

/// What was wrong with a call to an [`Ensemble`]. Such a call has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// There is no agent of that name, or there is one already.
    Agent(String),
    /// The sensors do not fit the vocabulary.
    Sensors(String),
    /// A snapshot is damaged, or of other knowledge; or an agent cannot take up new knowledge.
    Snapshot(String),
    /// The log could not be written.
    Log(String),
    /// Another argument is out of its range.
    Argument(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Agent(text) | Self::Sensors(text) | Self::Snapshot(text) | Self::Log(text) | Self::Argument(text)) =
            self;
        f.write_str(text)
    }
}

impl std::error::Error for Refusal {}

#[derive(Default)]
struct Desk {
    /// What it was last told, and whether it has sensed that. One that is revived senses it again.
    reading: Option<Reading>,
    has_sensed: bool,
    has_thought: bool,
    commands: Vec<Value>,
    speech: String,
}

/// A [`Roster`] whose sensors are set one agent at a time, and whose commands are read afterwards.
pub struct Ensemble {
    roster: Roster<Desk>,
    vocabulary: Vocabulary,
    pending: Vec<String>,
}

impl Desk {
    fn take_turn(&mut self, turn: &mut Turn<'_>, vocabulary: &Vocabulary, pending: &[String]) {
        if let Some(reading) = self.reading.as_ref().filter(|_| !self.has_sensed) {
            turn.sense(|senses| reading.sense(senses));
        }
        self.has_sensed = true;
        self.commands.extend(take_commands(turn, vocabulary, pending));
        (self.has_thought, self.speech) = (true, turn.speech().into());
    }
}

impl Ensemble {
    /// One with no agents. Those that are given no seed get one from `seed` and their names.
    pub fn new(vocabulary: Vocabulary, seed: u64) -> Self {
        Self { roster: Roster::new(vocabulary.clone(), seed).listening(), vocabulary, pending: Vec::new() }
    }

    /// Gives this budget to those who are added from now on.
    #[must_use]
    pub fn with_budget(mut self, budget: Budget) -> Self {
        self.roster = self.take_roster().with_budget(budget);
        self
    }

    /// Sets how long an agent thinks in one step.
    #[must_use]
    pub fn with_until(mut self, until: Until) -> Self {
        self.roster = self.take_roster().with_until(until);
        self
    }

    /// Leaves commands of these names with no `^status` until they are [answered](Self::answer). Any other is `complete` at once.
    pub fn with_pending(mut self, pending: Vec<String>) -> Result<Self, Refusal> {
        pending.iter().try_for_each(|command| self.leave_pending(command)).map(|()| self)
    }

    /// The same for one more name, between steps.
    pub fn leave_pending(&mut self, command: &str) -> Result<(), Refusal> {
        if !self.vocabulary.commands.contains_key(command) {
            return Err(Refusal::Argument(format!("`{command}` is not a declared command")));
        }
        self.pending.push(command.into());
        Ok(())
    }

    fn take_roster(&mut self) -> Roster<Desk> {
        std::mem::replace(&mut self.roster, Roster::new(Vocabulary::default(), 0))
    }

    /// Limits the [work](FrameBudget) of each [`step`](Self::step).
    pub fn set_frame_budget(&mut self, work: Option<u64>) {
        self.roster.set_frame_budget(work.map(FrameBudget::new).unwrap_or_default());
    }

    /// The most work in a step, if there is a limit.
    pub fn frame_budget(&self) -> Option<u64> {
        self.roster.frame_budget().work()
    }

    /// Its sensors and commands.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// Its agents' names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.roster.iter().map(|(_, name, ..)| name)
    }

    fn player(&self, name: &str) -> Result<usize, Refusal> {
        self.roster.find(name).ok_or_else(|| Refusal::Agent(format!("there is no agent named `{name}`")))
    }

    fn member(&self, name: &str) -> Result<(&Agent, &Desk), Refusal> {
        Ok(self.roster.get(self.player(name)?).expect("a name is a member's"))
    }

    fn member_mut(&mut self, name: &str) -> Result<(&mut Agent, &mut Desk), Refusal> {
        let player = self.player(name)?;
        Ok(self.roster.get_mut(player).expect("a name is a member's"))
    }

    /// Adds a new agent. Its knowledge comes with the name that a log calls it by.
    pub fn add(
        &mut self,
        name: &str,
        (knowledge, title): (&KnowledgeBase, &str),
        seed: Option<u64>,
    ) -> Result<(), Refusal> {
        let joined = match seed {
            Some(seed) => self.roster.join_as(name, self.roster.recruit(knowledge, seed), title, Desk::default()),
            None => self.roster.join(name, knowledge, title, Desk::default()),
        };
        joined.map(drop).map_err(|error| Refusal::Agent(error.to_string()))
    }

    /// Adds the agent of a [`snapshot`](Self::snapshot). The knowledge must be what it had, unless it `adapts`.
    pub fn restore(
        &mut self,
        name: &str,
        (knowledge, title): (&KnowledgeBase, &str),
        snapshot: &[u8],
        adapts: bool,
    ) -> Result<(), Refusal> {
        let unreadable = |error| Refusal::Snapshot(format!("that is not a snapshot of an agent: {error}"));
        let snapshot: Snapshot = serde_json::from_slice(snapshot).map_err(unreadable)?;
        let agent =
            if adapts { Agent::restore_under(knowledge, &snapshot) } else { Agent::restore(knowledge, &snapshot) };
        let agent = agent.map_err(|error| Refusal::Snapshot(error.to_string()))?;
        self.roster.join_as(name, agent, title, Desk::default()).map(drop).map_err(|it| Refusal::Agent(it.to_string()))
    }

    /// An agent's whole state, as JSON. Sensors that it has yet to think on are no part of it.
    pub fn snapshot(&self, name: &str) -> Result<String, Refusal> {
        serde_json::to_string(&self.agent(name)?.snapshot()).map_err(|error| Refusal::Snapshot(error.to_string()))
    }

    /// What its agents [share](Roster::snapshot), as JSON: the frame budget, the brains and the tick. With a name, it
    /// is as if there were no other agent.
    pub fn shared_snapshot(&self, only: Option<&str>) -> Result<String, Refusal> {
        let snapshot = match only {
            Some(name) => self.roster.snapshot_of(self.player(name)?),
            None => self.roster.snapshot(),
        };
        serde_json::to_string(&snapshot).map_err(|error| Refusal::Snapshot(error.to_string()))
    }

    /// Goes on from a [`shared_snapshot`](Self::shared_snapshot). Its agents are [restored](Self::restore) afterwards.
    pub fn restore_shared(&mut self, snapshot: &[u8]) -> Result<(), Refusal> {
        let unreadable = |error: serde_json::Error| {
            let cause = match serde_json::from_slice::<Snapshot>(snapshot) {
                Ok(_) => "it is an agent's, which `restore` takes".into(),
                Err(_) => error.to_string(),
            };
            Refusal::Snapshot(format!("that is not a snapshot of a population: {cause}"))
        };
        let snapshot: RosterSnapshot = serde_json::from_slice(snapshot).map_err(unreadable)?;
        self.roster.restore(&snapshot).map_err(|error| Refusal::Snapshot(error.to_string()))
    }

    /// Takes an agent out.
    pub fn remove(&mut self, name: &str) -> Result<(), Refusal> {
        self.roster.leave(self.player(name)?);
        Ok(())
    }

    /// [Swaps](Agent::reload) an agent's knowledge.
    pub fn reload(&mut self, name: &str, knowledge: &KnowledgeBase) -> Result<(), Refusal> {
        let is_revival = self.agent(name)?.end().is_some();
        self.roster.reload(self.player(name)?, knowledge).map_err(|error| Refusal::Snapshot(error.to_string()))?;
        self.member_mut(name)?.1.has_sensed &= !is_revival;
        Ok(())
    }

    /// Why an agent has stopped, if it has, as words that follow its name. A [`reload`](Self::reload) revives it.
    pub fn stopped(&self, name: &str) -> Result<Option<String>, Refusal> {
        Ok(self.agent(name)?.end().map(ToString::to_string))
    }

    /// Sets the [turns](crate::Pace::set_rate) that an agent asks for in a step.
    pub fn set_rate(&mut self, name: &str, rate: f64) -> Result<(), Refusal> {
        self.roster.set_rate(self.player(name)?, rate).map_err(|error| Refusal::Argument(error.to_string()))
    }

    /// Sets all that an agent senses, from its next turn on.
    pub fn sense(&mut self, name: &str, sensors: Value) -> Result<(), Refusal> {
        let reading = Reading::new(sensors, &self.vocabulary);
        let desk = self.member_mut(name)?.1;
        desk.reading = Some(reading.map_err(|misfit| Refusal::Sensors(format!("in what `{name}` senses, {misfit}")))?);
        desk.has_sensed = false;
        Ok(())
    }

    /// One tick, in which all think whose turn it is, in parallel.
    pub fn step(&mut self) {
        self.clear_desks();
        self.roster.think(|desk, turn| desk.take_turn(turn, &self.vocabulary, &self.pending));
        self.roster.end_tick(&Events::default());
    }

    /// One tick, in which only this agent thinks, whatever its rate.
    pub fn step_one(&mut self, name: &str) -> Result<(), Refusal> {
        let player = self.player(name)?;
        self.member_mut(name)?.1.commands.clear();
        self.roster.think_alone(player, |desk, turn| desk.take_turn(turn, &self.vocabulary, &self.pending));
        self.roster.end_tick(&Events::default());
        Ok(())
    }

    fn clear_desks(&mut self) {
        for (_, desk) in self.roster.states_mut() {
            desk.has_thought = false;
            desk.commands.clear();
            desk.speech.clear();
        }
    }

    /// How many ticks there have been.
    pub fn ticks(&self) -> u64 {
        self.roster.ticks()
    }

    /// Whether an agent had a turn in the last step. If not it has no commands, and those that it held still stand.
    pub fn has_thought(&self, name: &str) -> Result<bool, Refusal> {
        Ok(self.member(name)?.1.has_thought)
    }

    /// Its new and held commands in the last step.
    pub fn commands(&self, name: &str) -> Result<&[Value], Refusal> {
        Ok(&self.member(name)?.1.commands)
    }

    /// What its rules wrote in the last step.
    pub fn speech(&self, name: &str) -> Result<&str, Refusal> {
        Ok(&self.member(name)?.1.speech)
    }

    /// Its selected operators, as a [list of lanes](stack).
    pub fn stack(&self, name: &str) -> Result<Value, Refusal> {
        self.agent(name).map(stack)
    }

    /// The last step's new troubles, each with the name of the agent that it follows.
    pub fn notices(&self) -> impl Iterator<Item = (&str, &str)> {
        self.roster.notices().iter().filter_map(|notice| Some((self.roster.name(notice.player)?, &*notice.text)))
    }

    /// Answers the command with this `id`. Returns false if the agent has withdrawn it.
    pub fn answer(&mut self, name: &str, id: &str, status: Status) -> Result<bool, Refusal> {
        let command = Identifier::parse(id).ok_or_else(|| Refusal::Argument(format!("`{id}` is no command's id")))?;
        Ok(self.member_mut(name)?.0.answer(command, status))
    }

    /// Teaches an agent's communal [brain](Brains), if it has one, from what it has lately been doing.
    pub fn instruct(&mut self, name: &str, feedback: Feedback) -> Result<(), Refusal> {
        if matches!(feedback, Feedback::Reward(reward) if !reward.is_finite()) {
            return Err(Refusal::Argument("a reward is a finite number".into()));
        }
        self.roster.instruct(self.player(name)?, feedback);
        Ok(())
    }

    /// The personalities' communal brains.
    pub fn brains(&self) -> &Brains {
        self.roster.brains()
    }

    /// Replaces the brains, as with those of an earlier run.
    pub fn set_brains(&mut self, brains: Brains) {
        self.roster.set_brains(brains);
    }

    /// Why an operator is selected or is not, by its name or its path. With none, why each of the selected ones is.
    pub fn why(&self, name: &str, operator: Option<&str>) -> Result<Vec<Reason>, Refusal> {
        let agent = self.agent(name)?;
        let Some(operator) = operator else { return Ok(agent.why_selected()) };
        let unknown = || format!("this knowledge proposes no `{operator}`; it has {}", agent.operators().join(", "));
        Some(agent.why(operator)).filter(|reasons| !reasons.is_empty()).ok_or_else(|| Refusal::Argument(unknown()))
    }

    /// An agent, for all else.
    pub fn agent(&self, name: &str) -> Result<&Agent, Refusal> {
        Ok(self.member(name)?.0)
    }

    /// Records a log from now on, to the file that `open` gives. It is not called if a log is being recorded already.
    pub fn record<W: Write + Send + Sync + 'static>(
        &mut self,
        open: impl FnOnce() -> std::io::Result<W>,
        title: &str,
    ) -> Result<(), Refusal> {
        if self.roster.is_recording() {
            return Err(Refusal::Log("a log is being recorded already".into()));
        }
        let out = open().map_err(|error| Refusal::Log(error.to_string()))?;
        self.roster.record(out, title, Recording::default()).map_err(|error| Refusal::Log(error.to_string()))
    }

    /// Ends the log, if there is one, and says whether all of it was written. Dropping the ensemble ends it too.
    pub fn finish_recording(&mut self) -> Result<(), Refusal> {
        self.roster.finish_recording().map_err(|error| Refusal::Log(error.to_string()))
    }
}

impl Drop for Ensemble {
    fn drop(&mut self) {
        _ = self.finish_recording();
    }
}

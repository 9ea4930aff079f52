//! Named agents that are told their sensors as JSON values.

use std::io::{self, Write};

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use tercel_engine::{
    Agent, Brains, Budget, Feedback, FrameBudget, Identifier, KnowledgeBase, OwnedCommand, Snapshot, Status, Team,
    Until, Vocabulary,
    explain::Reason,
    log::{RecordError, Recording},
};

use super::{
    error::RosterError,
    mailbox::{Mailbox, TurnReport, stack},
    tick::{CheckedTick, Tick, check_feedback},
    values::{constant_value, read_constant, read_event, read_sensors, read_world},
};
use crate::{
    game::Events,
    roster::{Roster, RosterSnapshot},
};

/// A [`Roster`] whose agents go by their names, and whose sensors are JSON values.
///
/// A host either sets each agent's [sensors](Self::sense), [steps](Self::step) and then reads the
/// [commands](Self::commands), or it [plays](Self::play) a whole tick in one call.
///
/// ```
/// use serde_json::json;
/// use tercel_api::{Kind, Vocabulary, json::JsonRoster};
///
/// let vocabulary = Vocabulary::new("corridor").sensors([("x", Kind::Integer)]).commands([("walk", Kind::object([]))]);
/// let rules = r#"(operators: {"leave": (when: "x < 3", hold: "walk()")})"#;
/// let knowledge = tercel_knowledge::Loader::new().text("walker.ron", rules)?.knowledge;
///
/// let mut roster = JsonRoster::new(vocabulary, 1);
/// roster.add("ann", &knowledge, "walker", None)?;
/// roster.sense("ann", &json!({"x": 0}))?;
/// roster.step();
/// assert_eq!(roster.commands("ann")?[0].name, "walk");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct JsonRoster {
    roster: Roster<Mailbox>,
    /// The names of the commands that have no status until the host answers them.
    pending: Vec<String>,
}

fn snapshot_text(snapshot: &impl Serialize) -> Result<String, RosterError> {
    serde_json::to_string(snapshot).map_err(|error| RosterError::Snapshot(error.to_string()))
}

fn command_id(id: &str) -> Result<Identifier, RosterError> {
    Identifier::parse(id).ok_or_else(|| RosterError::Argument(format!("`{id}` is no command's id")))
}

/// Settings.
impl JsonRoster {
    /// A roster with no agents. Those that are given no seed get one from `seed` and their names.
    pub fn new(vocabulary: Vocabulary, seed: u64) -> Self {
        Self { roster: Roster::new(vocabulary, seed).listening(), pending: Vec::new() }
    }

    /// Gives this budget to those who are added from now on.
    #[must_use]
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { roster: self.roster.with_budget(budget), ..self }
    }

    /// Sets how long an agent thinks in one step.
    #[must_use]
    pub fn with_until(self, until: Until) -> Self {
        Self { roster: self.roster.with_until(until), ..self }
    }

    /// Leaves commands of this name with no `^status` until they are [answered](Self::answer). Any other is `complete`
    /// at once.
    pub fn leave_pending(&mut self, command: &str) -> Result<(), RosterError> {
        if !self.vocabulary().commands.contains_key(command) {
            return Err(RosterError::Argument(format!("`{command}` is not a declared command")));
        }
        self.pending.push(command.into());
        Ok(())
    }

    /// As [`Roster::set_parallel`].
    pub fn set_parallel(&mut self, is_parallel: bool) {
        self.roster.set_parallel(is_parallel);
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
        self.roster.vocabulary()
    }
}

/// Agents.
impl JsonRoster {
    /// Adds a new agent. A log calls its knowledge `knowledge_name`.
    pub fn add(
        &mut self,
        name: &str,
        knowledge: &KnowledgeBase,
        knowledge_name: &str,
        seed: Option<u64>,
    ) -> Result<(), RosterError> {
        let mailbox = Mailbox::default();
        match seed {
            Some(seed) => self.roster.join_as(name, self.roster.recruit(knowledge, seed), knowledge_name, mailbox)?,
            None => self.roster.join(name, knowledge, knowledge_name, mailbox)?,
        };
        Ok(())
    }

    /// Takes an agent out.
    pub fn remove(&mut self, name: &str) -> Result<(), RosterError> {
        self.roster.leave(self.player(name)?);
        Ok(())
    }

    /// [Swaps](Agent::reload) an agent's knowledge.
    pub fn reload(&mut self, name: &str, knowledge: &KnowledgeBase) -> Result<(), RosterError> {
        let is_revival = self.agent(name)?.end().is_some();
        self.roster.reload(self.player(name)?, knowledge)?;
        if is_revival {
            self.member_mut(name)?.1.sense_again();
        }
        Ok(())
    }

    /// Sets the [turns](crate::Pace::set_rate) that an agent asks for in a step.
    pub fn set_rate(&mut self, name: &str, rate: f64) -> Result<(), RosterError> {
        self.roster.set_rate(self.player(name)?, rate).map_err(|error| RosterError::Argument(error.to_string()))
    }

    /// Its agents' names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.roster.iter().map(|(_, name, ..)| name)
    }

    /// Whether an agent has this name.
    pub fn contains(&self, name: &str) -> bool {
        self.roster.find(name).is_some()
    }

    /// How many agents there are.
    pub fn len(&self) -> usize {
        self.roster.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.roster.is_empty()
    }

    /// The agent of this name.
    pub fn agent(&self, name: &str) -> Result<&Agent, RosterError> {
        Ok(self.member(name)?.0)
    }

    /// An agent's selected operators: for each [lane](Agent::lanes), their names from the top down.
    pub fn stack(&self, name: &str) -> Result<Vec<Vec<String>>, RosterError> {
        self.agent(name).map(stack)
    }

    /// Why an agent has stopped, if it has, as words that follow its name. A [`reload`](Self::reload) revives it.
    pub fn stopped(&self, name: &str) -> Result<Option<String>, RosterError> {
        Ok(self.agent(name)?.end().map(ToString::to_string))
    }

    /// Why an operator is selected or is not, by its name or its path. With none, why each of the selected ones is.
    pub fn why(&self, name: &str, operator: Option<&str>) -> Result<Vec<Reason>, RosterError> {
        let agent = self.agent(name)?;
        let Some(operator) = operator else { return Ok(agent.why_selected()) };
        let reasons = agent.why(operator);
        if reasons.is_empty() {
            let known = agent.operators().join(", ");
            return Err(RosterError::Argument(format!("this knowledge proposes no `{operator}`; it has {known}")));
        }
        Ok(reasons)
    }

    fn player(&self, name: &str) -> Result<usize, RosterError> {
        self.roster.find(name).ok_or_else(|| RosterError::Agent(format!("there is no agent named `{name}`")))
    }

    fn member(&self, name: &str) -> Result<(&Agent, &Mailbox), RosterError> {
        Ok(self.roster.get(self.player(name)?).expect("a name is a member's"))
    }

    fn member_mut(&mut self, name: &str) -> Result<(&mut Agent, &mut Mailbox), RosterError> {
        let player = self.player(name)?;
        Ok(self.roster.get_mut(player).expect("a name is a member's"))
    }
}

/// Ticks.
impl JsonRoster {
    /// Sets all that an agent senses, from its next turn on.
    pub fn sense(&mut self, name: &str, sensors: &Value) -> Result<(), RosterError> {
        let reading = read_sensors(name, sensors, self.vocabulary());
        self.member_mut(name)?.1.post(reading?);
        Ok(())
    }

    /// One tick, in which all think whose turn it is, in parallel.
    pub fn step(&mut self) {
        self.discard_reports();
        self.roster.think(|mailbox, turn| {
            mailbox.take_turn(turn, &self.pending);
        });
        self.roster.end_tick(&Events::default());
    }

    /// One tick, in which only this agent thinks, whatever its rate.
    pub fn step_one(&mut self, name: &str) -> Result<(), RosterError> {
        self.roster.think_alone(self.player(name)?, |mailbox, turn| {
            mailbox.take_turn(turn, &self.pending);
        });
        self.roster.end_tick(&Events::default());
        Ok(())
    }

    /// One tick, in which those think for whom it has sensors, if it is their turn. It hands over their reports by
    /// name, in the order of the sensors, and keeps neither those nor the sensors.
    pub fn play(&mut self, tick: Tick) -> Result<IndexMap<String, TurnReport>, RosterError> {
        let tick = CheckedTick::new(tick, &self.roster)?;
        self.discard_reports();
        Ok(tick.play(&mut self.roster, &self.pending))
    }

    fn discard_reports(&mut self) {
        for (_, mailbox) in self.roster.states_mut() {
            mailbox.take_report();
        }
    }

    /// How many ticks there have been.
    pub fn ticks(&self) -> u64 {
        self.roster.ticks()
    }

    /// A hash of every decision and command so far. It does not depend on the number of threads.
    pub fn digest(&self) -> u64 {
        self.roster.digest()
    }

    /// Whether an agent had a turn in the last step. If not it has no commands, and those that it held still stand.
    pub fn has_thought(&self, name: &str) -> Result<bool, RosterError> {
        Ok(self.member(name)?.1.report().is_some())
    }

    /// An agent's new and held commands in the last step.
    pub fn commands(&self, name: &str) -> Result<&[OwnedCommand], RosterError> {
        Ok(self.member(name)?.1.report().map_or(&[], |report| &report.commands))
    }

    /// What an agent's rules wrote in the last step.
    pub fn speech(&self, name: &str) -> Result<&str, RosterError> {
        Ok(self.member(name)?.1.report().map_or("", |report| &report.wrote))
    }

    /// The last step's new troubles, each with the name of the agent that it follows.
    pub fn notices(&self) -> impl Iterator<Item = (&str, &str)> {
        self.roster.notices().iter().filter_map(|notice| Some((self.roster.name(notice.player)?, &*notice.text)))
    }

    /// Answers the command with this `id`. Returns false if the agent has withdrawn it.
    pub fn answer(&mut self, name: &str, id: &str, status: Status) -> Result<bool, RosterError> {
        let id = command_id(id)?;
        Ok(self.member_mut(name)?.0.answer(id, status))
    }

    /// [Answers](Self::answer) a command with an error, and gives the operator that waits for it this `reason`.
    pub fn fail(&mut self, name: &str, id: &str, reason: &str) -> Result<bool, RosterError> {
        let id = command_id(id)?;
        Ok(self.member_mut(name)?.0.fail(id, reason))
    }

    /// Queues a declared event for an agent's next turn. Its values are an object, or null if it has none.
    pub fn send(&mut self, name: &str, event: &str, values: &Value) -> Result<(), RosterError> {
        let values = read_event(name, event, values, self.vocabulary())?;
        let sent = self.member_mut(name)?.0.send(event, &values);
        sent.map_err(|error| RosterError::Sensors(format!("`{name}` cannot be sent `{event}`: {error}")))
    }
}

/// What agents share, and what each has of its own.
impl JsonRoster {
    /// Sets the whole of the world that all agents read, from their next turns on. A snapshot does not have it.
    pub fn share(&mut self, world: &Value) -> Result<(), RosterError> {
        self.roster.share(read_world(world, self.vocabulary())?);
        Ok(())
    }

    /// Moves an agent to the team of this name. All start in the team whose name is empty.
    pub fn set_team(&mut self, name: &str, team: &str) -> Result<(), RosterError> {
        self.roster.set_team(self.player(name)?, team);
        Ok(())
    }

    /// The name of an agent's team.
    pub fn team_of(&self, name: &str) -> Result<&str, RosterError> {
        Ok(self.roster.team_of(self.player(name)?).unwrap_or_default())
    }

    /// The variables that the host or a member has set in a team. `yes` and `no` are booleans.
    pub fn team_variables(&self, team: &str) -> serde_json::Map<String, Value> {
        let variables = self.roster.find_team(team).map(Team::variables).unwrap_or_default();
        variables.into_iter().map(|(name, value)| (name, constant_value(&value))).collect()
    }

    /// The [variables](Self::team_variables) of each team that has any, by its name.
    pub fn all_team_variables(&self) -> serde_json::Map<String, Value> {
        let teams = self.roster.teams().map(|(name, _)| (name, self.team_variables(name)));
        teams.filter(|(_, variables)| !variables.is_empty()).map(|(name, it)| (name.into(), it.into())).collect()
    }

    /// Sets a team's variable to a number, a string or a boolean.
    pub fn set_team_variable(&mut self, team: &str, variable: &str, value: &Value) -> Result<(), RosterError> {
        let value = read_constant(variable, value)?;
        self.roster.team(team).set(variable, value);
        Ok(())
    }

    /// Gives one of an agent's [traits](Agent::set_trait) a number, a string or a boolean.
    pub fn set_trait(&mut self, name: &str, which: &str, value: &Value) -> Result<(), RosterError> {
        let value = read_constant(which, value)?;
        self.member_mut(name)?.0.set_trait(which, value).map_err(|error| RosterError::Argument(error.to_string()))
    }

    /// The [value](Agent::value) of a variable, a fact or another of an agent's definitions, or null if it has none.
    pub fn value(&self, name: &str, definition: &str) -> Result<Value, RosterError> {
        Ok(self.agent(name)?.value(definition).as_ref().map_or(Value::Null, constant_value))
    }
}

/// Communal brains.
impl JsonRoster {
    /// Teaches an agent's communal [brain](Brains), if it has one, from what it has lately been doing.
    pub fn instruct(&mut self, name: &str, feedback: Feedback) -> Result<(), RosterError> {
        let feedback = check_feedback(feedback)?;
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
}

/// Snapshots.
impl JsonRoster {
    /// An agent's whole state, as JSON. Sensors that it has yet to think on are no part of it.
    pub fn snapshot(&self, name: &str) -> Result<String, RosterError> {
        snapshot_text(&self.agent(name)?.snapshot())
    }

    /// Adds the agent of a [`snapshot`](Self::snapshot). The knowledge must be what it had, unless it `adapts`.
    pub fn restore(
        &mut self,
        name: &str,
        knowledge: &KnowledgeBase,
        knowledge_name: &str,
        snapshot: &[u8],
        adapts: bool,
    ) -> Result<(), RosterError> {
        let unreadable = |error| RosterError::Snapshot(format!("that is not a snapshot of an agent: {error}"));
        let snapshot: Snapshot = serde_json::from_slice(snapshot).map_err(unreadable)?;
        let restore = if adapts { Agent::restore_under } else { Agent::restore };
        self.roster.join_as(name, restore(knowledge, &snapshot)?, knowledge_name, Mailbox::default())?;
        Ok(())
    }

    /// What its agents [share](Roster::snapshot), as JSON: the frame budget, the brains, the teams and the tick. With a name, it
    /// is as if there were no other agent.
    pub fn shared_snapshot(&self, only: Option<&str>) -> Result<String, RosterError> {
        match only {
            Some(name) => snapshot_text(&self.roster.snapshot_of(self.player(name)?)),
            None => snapshot_text(&self.roster.snapshot()),
        }
    }

    /// Goes on from a [`shared_snapshot`](Self::shared_snapshot). Its agents are [restored](Self::restore) afterwards.
    pub fn restore_shared(&mut self, snapshot: &[u8]) -> Result<(), RosterError> {
        let unreadable = |error: serde_json::Error| {
            let cause = match serde_json::from_slice::<Snapshot>(snapshot) {
                Ok(_) => "it is an agent's, which `restore` takes".into(),
                Err(_) => error.to_string(),
            };
            RosterError::Snapshot(format!("that is not a snapshot of a population: {cause}"))
        };
        let snapshot: RosterSnapshot = serde_json::from_slice(snapshot).map_err(unreadable)?;
        Ok(self.roster.restore(&snapshot)?)
    }
}

/// The log.
impl JsonRoster {
    /// Records a log from now on, to the file that `open` gives. It is not called if a log is being recorded already.
    pub fn record<W: Write + Send + Sync + 'static>(
        &mut self,
        open: impl FnOnce() -> io::Result<W>,
        title: &str,
    ) -> Result<(), RosterError> {
        if self.is_recording() {
            return Err(RosterError::Log("a log is being recorded already".into()));
        }
        let out = open().map_err(|error| RosterError::Log(error.to_string()))?;
        Ok(self.roster.record(out, title, Recording::default())?)
    }

    /// Whether a log is being written.
    pub fn is_recording(&self) -> bool {
        self.roster.is_recording()
    }

    /// Why the log has stopped, if it has failed. The game goes on without it.
    pub fn recording_error(&self) -> Option<&RecordError> {
        self.roster.recording_error()
    }

    /// Ends the log, if there is one, and says whether all of it was written. Dropping the roster ends it too.
    pub fn finish_recording(&mut self) -> Result<(), RosterError> {
        Ok(self.roster.finish_recording()?)
    }
}

//! One client's game, from its `hello` on: each request becomes calls to a [`JsonRoster`], and their results a reply.
//!
//! Each request is checked whole before any of it is done, so one that is refused changes nothing.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value, json};
use tercel_api::json::{JsonRoster, Tick, TurnReport};
use tercel_engine::{Sensed, Until};

use crate::{
    VERSION,
    error::{Code, RequestError},
    quota::Quota,
    request::{self, Add, Hello, Remove},
    server::{BrainStore, Knowledge, Limits, Provider, Server},
};

/// In bytes.
const LONGEST_NAME: usize = 128;

pub(crate) struct ClientGame {
    roster: JsonRoster,
    /// What new agents are given.
    knowledge: Knowledge,
    most_agents: usize,
    brain_store: Option<Box<dyn BrainStore>>,
}

/// The reply to a `tick`.
#[derive(Serialize)]
#[serde(tag = "type", rename = "commands")]
pub(crate) struct Commands {
    tick: u64,
    agents: IndexMap<String, TurnReport>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    team_variables: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    log_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    brain_error: Option<String>,
}

impl ClientGame {
    /// The game, and the `welcome` to it.
    pub(crate) fn open(
        hello: Hello,
        server: &Server<impl Provider>,
        client: u64,
    ) -> Result<(Self, Value), RequestError> {
        let Server { provider, limits, .. } = server;
        let vocabulary = match (hello.vocabulary, &hello.game) {
            (Some(vocabulary), None) => vocabulary,
            (None, Some(game)) => provider.game(game).map_err(|error| Code::Malformed.error(error))?,
            _ => return Err(Code::Malformed.error("`hello` takes either a `vocabulary` or the name of a `game`")),
        };
        let seed = hello.seed.unwrap_or(server.seed);
        let until = match hello.until {
            Some(request::Until::Output) => Until::Output,
            Some(request::Until::Settled) | None => Until::Settled,
        };
        let mut roster = JsonRoster::new(vocabulary, seed).with_budget(limits.budget).with_until(until);
        for name in &hello.pending {
            let undeclared =
                |_| Code::Malformed.error(format!("`pending` has `{name}`, which is not a declared command"));
            roster.leave_pending(name).map_err(undeclared)?;
        }
        let knowledge = provider.knowledge(roster.vocabulary()).map_err(|error| Code::Knowledge.error(error))?;
        let brain_store = provider.brains(client).map_err(|error| Code::Server.fatal(error))?;
        if let Some(store) = &brain_store {
            roster.set_brains(store.brains());
        }
        if let Some(out) = provider.log(client).map_err(|error| Code::Server.fatal(error))? {
            let title = roster.vocabulary().name.clone();
            let started = roster.record(|| Ok(Quota::new(out, limits.log_bytes)), &title);
            started.map_err(|error| Code::Server.fatal(format_args!("cannot record: {error}")))?;
        }
        let game = Self { roster, knowledge, most_agents: limits.agents, brain_store };
        let mut welcome = game.welcome(seed, limits);
        if hello.game.is_some() {
            welcome["vocabulary"] = json!(game.roster.vocabulary());
        }
        Ok((game, welcome))
    }

    fn welcome(&self, seed: u64, limits: &Limits) -> Value {
        json!({
            "type": "welcome",
            "version": VERSION,
            "knowledge": self.knowledge.name,
            "warnings": self.knowledge.warnings,
            "seed": seed,
            "recording": self.roster.is_recording(),
            "limits": {
                "line_bytes": limits.line_bytes,
                "nesting": request::MAX_NESTING,
                "list": Sensed::MAX_MEMBERS,
                "agents": limits.agents,
                "timeout": limits.timeout.as_secs_f64(),
            },
        })
    }

    pub(crate) fn add(&mut self, Add { agents, seeds, .. }: Add) -> Result<Value, RequestError> {
        let count = self.roster.len() + agents.len();
        if count > self.most_agents {
            let most = self.most_agents;
            return Err(Code::Limit.error(format_args!("that would make {count} agents, but the limit is {most}")));
        }
        let names = distinct(&agents)?;
        for (place, name) in agents.iter().enumerate() {
            if name.is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
                let rule = format!("a name has 1 to {LONGEST_NAME} bytes, and no control characters");
                return Err(Code::Agent.error(format_args!("`agents[{place}]` is not fit to be a name: {rule}")));
            }
            if self.roster.contains(name) {
                return Err(Code::Agent.error(format_args!("there is already an agent named `{name}`")));
            }
        }
        if let Some(name) = seeds.keys().find(|name| !names.contains(name.as_str())) {
            return Err(Code::Agent.error(format_args!("`seeds` names `{name}`, who is not among `agents`")));
        }
        for name in &agents {
            self.roster.add(name, &self.knowledge.base, &self.knowledge.name, seeds.get(name).copied())?;
        }
        Ok(json!({"type": "added", "count": count}))
    }

    pub(crate) fn remove(&mut self, Remove { agents, .. }: Remove) -> Result<Value, RequestError> {
        distinct(&agents)?;
        if let Some(name) = agents.iter().find(|name| !self.roster.contains(name)) {
            return Err(Code::Agent.error(format_args!("`agents` names `{name}`, but there is no such agent")));
        }
        for name in &agents {
            self.roster.remove(name)?;
        }
        Ok(json!({"type": "removed", "count": self.roster.len()}))
    }

    pub(crate) fn tick(&mut self, tick: Tick) -> Result<Commands, RequestError> {
        let agents = self.roster.play(tick)?;
        let tick = self.roster.ticks();
        let log_error = self.roster.recording_error().map(ToString::to_string);
        let brain_error = match &mut self.brain_store {
            Some(store) if store.is_due(tick) => store.save(self.roster.brains()).err(),
            _ => None,
        };
        Ok(Commands { tick, agents, team_variables: self.roster.all_team_variables(), log_error, brain_error })
    }

    pub(crate) fn reload(&mut self, provider: &impl Provider) -> Result<Value, RequestError> {
        self.knowledge = provider.knowledge(self.roster.vocabulary()).map_err(|error| Code::Knowledge.error(error))?;
        let mut warnings = self.knowledge.warnings.clone();
        let names: Vec<_> = self.roster.names().map(String::from).collect();
        for name in names {
            if let Err(error) = self.roster.reload(&name, &self.knowledge.base) {
                warnings.push(format!("`{name}` keeps its old knowledge: {error}"));
            }
        }
        Ok(json!({"type": "reloaded", "warnings": warnings}))
    }

    pub(crate) fn ticks(&self) -> u64 {
        self.roster.ticks()
    }

    pub(crate) fn digest(&self) -> u64 {
        self.roster.digest()
    }

    pub(crate) fn finish_log(&mut self) -> Result<(), String> {
        self.roster.finish_recording().map_err(|error| error.to_string())
    }

    pub(crate) fn finish_brains(&mut self) -> Result<(), String> {
        match &mut self.brain_store {
            Some(store) => store.finish(self.roster.brains()),
            None => Ok(()),
        }
    }
}

fn distinct(agents: &[String]) -> Result<HashSet<&str>, RequestError> {
    let mut names = HashSet::new();
    match agents.iter().find(|name| !names.insert(name.as_str())) {
        Some(name) => Err(Code::Agent.error(format_args!("`agents` names `{name}` twice"))),
        None => Ok(names),
    }
}

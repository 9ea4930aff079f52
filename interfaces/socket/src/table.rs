//! One client's game, from its `hello` on: its knowledge and its agents.
//!
//! Each request is checked whole before any of it is done, so one that is refused changes nothing.

use std::collections::HashSet;

use serde_json::{Value, json};
use tercel_api::{Roster, json::LONGEST_LIST};
use tercel_engine::{Until, Vocabulary, log::Recording};

use crate::{
    VERSION,
    fault::{Code, Fault},
    quota::Quota,
    request::{self, Add, Hello, Remove},
    server::{BrainStore, Knowledge, Provider, Server},
    tick::Exchange,
};

/// In bytes.
const LONGEST_NAME: usize = 128;

pub(crate) struct Table {
    pub(crate) roster: Roster<Exchange>,
    /// The commands that have no status until the client answers them.
    pub(crate) pending: Vec<String>,
    /// A copy of the roster's, for its agents' turns, during which the roster is borrowed.
    pub(crate) vocabulary: Vocabulary,
    knowledge: Knowledge,
    most_agents: usize,
    pub(crate) brain_store: Option<Box<dyn BrainStore>>,
}

impl Table {
    /// The table, and the `welcome` to it.
    pub(crate) fn open(hello: Hello, server: &Server<impl Provider>, client: u64) -> Result<(Self, Value), Fault> {
        let (provider, limits) = (&server.provider, server.limits);
        let vocabulary = match (hello.vocabulary, &hello.game) {
            (Some(vocabulary), None) => vocabulary,
            (None, Some(game)) => provider.game(game).map_err(|error| Code::Malformed.fault(error))?,
            _ => return Err(Code::Malformed.fault("`hello` takes either a `vocabulary` or the name of a `game`")),
        };
        if let Some(name) = hello.pending.iter().find(|name| !vocabulary.commands.contains_key(*name)) {
            return Err(Code::Malformed.fault(format_args!("`pending` has `{name}`, which is not a declared command")));
        }
        let knowledge = provider.knowledge(&vocabulary).map_err(|error| Code::Knowledge.fault(error))?;
        let seed = hello.seed.unwrap_or(server.seed);
        let until = if let Some(request::Until::Output) = hello.until { Until::Output } else { Until::Settled };
        let mut roster = Roster::new(vocabulary.clone(), seed).with_budget(limits.budget).with_until(until).listening();
        let brain_store = provider.brains(client).map_err(|error| Code::Server.fatal(error))?;
        brain_store.iter().for_each(|store| roster.set_brains(store.brains()));
        if let Some(out) = provider.log(client).map_err(|error| Code::Server.fatal(error))? {
            let started = roster.record(Quota::new(out, limits.log_bytes), &vocabulary.name, Recording::default());
            started.map_err(|error| Code::Server.fatal(format_args!("cannot record: {error}")))?;
        }
        let mut welcome = json!({
            "type": "welcome",
            "version": VERSION,
            "knowledge": knowledge.name,
            "warnings": knowledge.warnings,
            "seed": seed,
            "recording": roster.is_recording(),
            "limits": {
                "line_bytes": limits.line_bytes,
                "nesting": request::DEEPEST,
                "list": LONGEST_LIST,
                "agents": limits.agents,
                "timeout": limits.timeout.as_secs_f64(),
            },
        });
        if hello.game.is_some() {
            welcome["vocabulary"] = json!(vocabulary);
        }
        let (pending, most_agents) = (hello.pending, limits.agents);
        Ok((Self { roster, pending, vocabulary, knowledge, most_agents, brain_store }, welcome))
    }

    pub(crate) fn save_brains(&mut self) -> Result<(), String> {
        self.brain_store.iter_mut().try_for_each(|store| store.save(self.roster.brains()))
    }

    pub(crate) fn finish_brains(&mut self) -> Result<(), String> {
        self.brain_store.iter_mut().try_for_each(|store| store.finish(self.roster.brains()))
    }

    /// The number of an agent that a request names in this field.
    pub(crate) fn player(&self, name: &str, field: &str) -> Result<usize, Fault> {
        let stranger = || Code::Agent.fault(format_args!("`{field}` names `{name}`, but there is no such agent"));
        self.roster.find(name).ok_or_else(stranger)
    }

    pub(crate) fn add(&mut self, Add { agents, seeds, .. }: Add) -> Result<Value, Fault> {
        let (count, most) = (self.roster.len() + agents.len(), self.most_agents);
        if count > most {
            return Err(Code::Limit.fault(format_args!("that would make {count} agents, but the limit is {most}")));
        }
        let names = distinct(&agents)?;
        for (place, name) in agents.iter().enumerate() {
            if name.is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
                let rule = format!("a name has 1 to {LONGEST_NAME} bytes, and no control characters");
                return Err(Code::Agent.fault(format_args!("`agents[{place}]` is not fit to be a name: {rule}")));
            } else if self.roster.find(name).is_some() {
                return Err(Code::Agent.fault(format_args!("there is already an agent named `{name}`")));
            }
        }
        if let Some(name) = seeds.keys().find(|name| !names.contains(name.as_str())) {
            return Err(Code::Agent.fault(format_args!("`seeds` names `{name}`, who is not among `agents`")));
        }
        let (roster, Knowledge { base, name: label, .. }) = (&mut self.roster, &self.knowledge);
        for name in &agents {
            let joined = match seeds.get(name) {
                Some(&seed) => roster.join_as(name, roster.recruit(base, seed), label, Exchange::default()),
                None => roster.join(name, base, label, Exchange::default()),
            };
            joined.map_err(|error| Code::Agent.fault(error))?;
        }
        Ok(json!({"type": "added", "count": count}))
    }

    pub(crate) fn remove(&mut self, Remove { agents, .. }: Remove) -> Result<Value, Fault> {
        distinct(&agents)?;
        let players: Vec<_> = agents.iter().map(|name| self.player(name, "agents")).collect::<Result<_, _>>()?;
        players.into_iter().for_each(|player| _ = self.roster.leave(player));
        Ok(json!({"type": "removed", "count": self.roster.len()}))
    }

    pub(crate) fn reload(&mut self, provider: &impl Provider) -> Result<Value, Fault> {
        self.knowledge = provider.knowledge(&self.vocabulary).map_err(|error| Code::Knowledge.fault(error))?;
        let mut warnings = self.knowledge.warnings.clone();
        let players: Vec<_> = self.roster.iter().map(|(player, name, ..)| (player, name.to_owned())).collect();
        for (player, name) in players {
            if let Err(error) = self.roster.reload(player, &self.knowledge.base) {
                warnings.push(format!("`{name}` keeps its old knowledge: {error}"));
            }
        }
        Ok(json!({"type": "reloaded", "warnings": warnings}))
    }
}

fn distinct(agents: &[String]) -> Result<HashSet<&str>, Fault> {
    let mut names = HashSet::new();
    match agents.iter().find(|name| !names.insert(name.as_str())) {
        Some(name) => Err(Code::Agent.fault(format_args!("`agents` names `{name}` twice"))),
        None => Ok(names),
    }
}

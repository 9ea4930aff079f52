//! For each kind of input, a function that reads any bytes and uses what it has read. None may panic or hang.
//!
//! Each gives the message of a refusal.

use std::{
    collections::HashMap,
    error::Error,
    fs,
    io::{self, Cursor, Write},
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, Mutex},
};

use crate::Transcript;
use tempfile::TempDir;
use tercel::{
    Agent, BrainFile, Brains, Budget, Game, KnowledgeBase, Loaded, Loader, Session, Status, Until, Vocabulary,
    builtins,
    explain::Inspector,
    export::Records,
    log::{Log, Replay},
    reflex::Swarm,
    scenario::{AnyGame, Scenario, load_circuit},
    soar_text,
};
use tercel_socket::{Knowledge, Provider, Server};

use super::{
    forgery::{seal_log, seal_snapshot, split_frames},
    samples::{AGENTS, FULL_SCENARIO, sense},
};

pub type Outcome = Result<(), Box<dyn Error>>;

/// A file in a folder of its own, which lasts while the first part is held.
pub fn on_disk(bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("input.ron");
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

/// The loader sees no other file.
fn load(name: &'static str, bytes: &[u8]) -> Result<Loaded, Box<dyn Error>> {
    let bytes = bytes.to_vec();
    let read = move |path: &Path| (path == name).then(|| bytes.clone()).ok_or(io::ErrorKind::NotFound.into());
    let loaded = Loader::new().reading(read).file(name).map_err(|error| error.to_string())?;
    loaded.warnings.iter().for_each(|warning| drop(warning.to_string()));
    Ok(loaded)
}

pub(super) fn explain(agent: &Agent) {
    agent.choices();
    agent.lanes();
    agent.operators().iter().take(3).for_each(|operator| drop(agent.why(operator)));
    agent.memory().into_iter().rev().take(3).for_each(|element| drop(agent.support(element)));
}

/// Thinks for a few ticks, under a budget that a runaway soon spends.
fn exercise(agent: Agent) -> Agent {
    let mut budget = Budget::default();
    (budget.decisions, budget.waves, budget.matches, budget.memory) = (8, 60, 50_000, 1 << 20);
    let (mut agent, observer) = (agent.with_budget(budget), &mut Transcript::default());
    explain(&agent);
    agent.run(4, observer);
    for tick in 1..4 {
        agent.sense(|senses| sense(senses, tick));
        agent.step(Until::Settled, observer);
        agent.take_commands(|_| Status::Complete);
    }
    agent
}

fn use_knowledge(knowledge: &KnowledgeBase) -> Outcome {
    soar_text(knowledge.program());
    let agent = exercise(Agent::new(knowledge, 1));
    explain(&agent);
    Agent::restore(knowledge, &agent.snapshot()).expect("a snapshot that nobody has touched restores");
    Ok(())
}

pub fn soar(bytes: &[u8]) -> Outcome {
    use_knowledge(&load("input.soar", bytes)?.knowledge)
}

pub fn operators(bytes: &[u8]) -> Outcome {
    use_knowledge(&load("input.ron", bytes)?.knowledge)
}

/// Rules as data, which a log holds with no notation's checks before them.
pub fn program(bytes: &[u8]) -> Outcome {
    use_knowledge(&KnowledgeBase::new(serde_json::from_slice(bytes)?)?)
}

pub fn cases(bytes: &[u8]) -> Outcome {
    let (_folder, path) = on_disk(bytes);
    let verdicts = Loader::new().test(path).map_err(|error| error.to_string())?;
    verdicts.cases.iter().filter_map(|case| case.failure.as_ref()).for_each(|failure| drop(failure.to_string()));
    Ok(())
}

/// Its checksum is put right first.
pub fn snapshot(bytes: &[u8]) -> Outcome {
    let snapshot = seal_snapshot(&serde_json::from_slice(bytes)?).ok_or("it is of an older version")?;
    // Under knowledge that differs at all, a state need not agree with the rules, so far less is refused.
    static KINDRED: LazyLock<Vec<KnowledgeBase>> = LazyLock::new(|| {
        let kindred = |agent: &Agent| {
            let mut program = agent.knowledge().program().clone();
            program.settings.max_elaborations += 1;
            KnowledgeBase::new(program).unwrap()
        };
        AGENTS.iter().map(kindred).collect()
    });
    let own = AGENTS.iter().position(|it| snapshot.is_of(it.knowledge())).unwrap_or(0);
    let knowledge = if bytes.len().is_multiple_of(3) { AGENTS[own].knowledge() } else { &KINDRED[own] };
    let mut agent = exercise(Agent::restore_under(knowledge, &snapshot)?);
    agent.program();
    // Under other rules nearly all that it believes retracts, which tries every count of references.
    agent.reload(AGENTS[1].knowledge())?;
    agent.run(2, &mut ());
    Ok(())
}

pub fn log(bytes: &[u8]) -> Outcome {
    let exported = Records::new(Log::new(Cursor::new(bytes))?).try_for_each(|record| record.map(drop));
    let mut replay = Replay::new(Log::new(Cursor::new(bytes))?);
    replay.inspect(Some(Inspector::default().with_endings().with_costs()));
    let replayed = [1, 6, u64::MAX].map(|tick| -> Outcome {
        replay.seek(tick)?;
        for _ in 0..4 {
            replay.next_tick()?;
        }
        replay.players().for_each(|player| explain(player.agent()));
        Ok(())
    });
    exported?;
    replayed.into_iter().collect()
}

/// Frames, which are given their checksums.
pub fn forged_log(bytes: &[u8]) -> Outcome {
    log(&seal_log(&split_frames(bytes)))
}

#[derive(Clone, Default)]
pub struct Guards(pub Arc<Mutex<Vec<u8>>>);

impl Write for Guards {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Provider for Guards {
    fn knowledge(&self, _: &Vocabulary) -> Result<Knowledge, String> {
        Ok(Knowledge::new("guard", built_in(Path::new("guard")).unwrap(), Vec::new()))
    }

    fn log(&self, _: u64) -> Result<Option<Box<dyn Write + Send + Sync>>, String> {
        Ok(Some(Box::new(self.clone())))
    }
}

/// Whatever a client says, the replies are JSON Lines and the log replays.
pub fn socket(bytes: &[u8]) -> Outcome {
    let (mut server, mut replies) = (Server::new(Guards::default()), Vec::new());
    server.threads = 1;
    let outcome = server.converse(bytes, &mut replies);
    for reply in String::from_utf8(replies).unwrap().lines() {
        assert!(serde_json::from_str::<serde_json::Value>(reply).unwrap()["type"].is_string());
    }
    let log = server.provider.0.lock().unwrap();
    if !log.is_empty() {
        let mut replay = Replay::new(Log::new(Cursor::new(&*log)).unwrap());
        while replay.next_tick().unwrap().is_some() {}
    }
    outcome.first_refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
}

pub(super) fn built_in(name: &Path) -> Option<KnowledgeBase> {
    static LOADED: LazyLock<Mutex<HashMap<&str, KnowledgeBase>>> = LazyLock::new(Mutex::default);
    let name = builtins().iter().find(|it| name == it.name)?.name;
    Some(LOADED.lock().unwrap().entry(name).or_insert_with(|| Loader::new().load(name).unwrap().knowledge).clone())
}

/// Gives the brains as they are after a few ticks.
fn play_briefly(mut session: Session<AnyGame>, brains: Brains) -> Brains {
    session.set_brains(brains);
    session.record(io::sink(), "input", &["any"], Default::default()).unwrap();
    for _ in 0..8 {
        session.tick();
    }
    for player in 0..session.game().players() {
        let standing = session.game().standing(player);
        assert!(standing.score.is_finite() && standing.measures.iter().all(|(_, it)| it.is_finite()), "{standing:?}");
    }
    session.brains().clone()
}

/// With few players, and never in Doom.
fn play(mut scenario: Scenario, with: &[PathBuf], brains: Brains) -> Result<Brains, Box<dyn Error>> {
    if scenario.vocabulary().name == "doom" {
        return Ok(brains);
    }
    scenario.override_players(with, Some(scenario.count.unwrap_or(scenario.players.len()).clamp(2, 8)));
    let players = scenario.players.iter().cycle().take(scenario.count.unwrap_or(1));
    let knowledge: Vec<_> = players.map(|name| built_in(name)).collect::<Option<_>>().ok_or("a player is unknown")?;
    Ok(play_briefly(scenario.start(&knowledge, 1).map_err(|error| error.to_string())?, brains))
}

pub fn scenario(bytes: &[u8]) -> Outcome {
    let (_folder, path) = on_disk(bytes);
    play(Scenario::load(path).map_err(|error| error.to_string())?, &[], Brains::default()).map(drop)
}

/// On foot or in flight, by its length.
pub fn level(bytes: &[u8]) -> Outcome {
    let (_folder, path) = on_disk(bytes);
    let (name, player) =
        if bytes.len().is_multiple_of(4) { ("flight", "shooter-flight") } else { ("deathmatch", "specops-veteran") };
    let mut scenario = Scenario::load_on(name, Some(&path)).map_err(|error| error.to_string())?;
    scenario.override_players(&[player.into()], Some(2));
    play(scenario, &[], Brains::default()).map(drop)
}

pub fn circuit(bytes: &[u8]) -> Outcome {
    let (_folder, path) = on_disk(bytes);
    let circuit = load_circuit(&path).map_err(|error| error.to_string())?;
    let mut swarm = Swarm::new(&circuit, 3);
    for tick in 0..20 {
        let signal = tercel::reflex::Signal::steered(tick as f32 / 19.0, -0.5);
        circuit.sensors().for_each(|(_, port)| swarm.set(tick % 3, port, signal));
        swarm.step();
    }
    Swarm::restore(&circuit, &swarm.snapshot()).expect("a circuit's numbers stay finite");
    Ok(())
}

/// What has been learned from it can be saved and read again.
pub fn brain(bytes: &[u8]) -> Outcome {
    let ((_folder, path), (_other, scenario)) = (on_disk(bytes), on_disk(FULL_SCENARIO.as_bytes()));
    let mut file = BrainFile::open(&path).map_err(|error| error.to_string())?;
    let learned = play(Scenario::load(scenario).unwrap(), &[], file.brains().clone()).unwrap();
    file.save(&learned).unwrap();
    assert_eq!(BrainFile::open(&path).unwrap().brains(), &learned);
    Ok(())
}

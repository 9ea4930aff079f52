//! The viewer's server, and reading a log while it grows. The page itself is tested in browsers.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::Child,
};

use tempfile::TempDir;
use tercel::{
    Loader,
    log::{Completeness, Log},
};

use crate::{
    DRIVER,
    common::{command, folder, parsed, tercel},
    driven,
};

struct Server {
    child: Child,
    host: String,
    token: String,
}

impl Server {
    fn start(folder: &TempDir) -> Self {
        let mut child = command(folder, "view a.log --serve").spawn().unwrap();
        let url = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let parts = Vec::from_iter(url.split('/'));
        Self { host: parts[2].into(), token: parts[3].into(), child }
    }

    /// The status and the body of the answer. `TOKEN` and `HOST` stand for the right ones.
    fn send(&self, head: &str) -> (u32, String) {
        let (mut stream, mut answer) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let head = head.replace("TOKEN", &self.token).replace("HOST", &self.host).replace('\n', "\r\n");
        stream.write_all(format!("{head}\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn get(&self, path: &str) -> (u32, String) {
        self.send(&format!("GET /TOKEN/{path} HTTP/1.1\nHost: HOST"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn the_server_answers_only_its_own_token_and_host_and_only_from_the_log() {
    let folder = driven();
    let (server, other) = (Server::start(&folder), Server::start(&folder));
    let port = server.host.strip_prefix("127.0.0.1:").unwrap();
    assert_eq!(server.send(&format!("GET /TOKEN/ HTTP/1.1\nhost: LocalHost:{port}")).0, 200);
    let refused = [
        "GET / HTTP/1.1\nHost: HOST".to_owned(),
        "GET //summary?revision=0 HTTP/1.1\nHost: HOST".into(),
        format!("GET /{}/ HTTP/1.1\nHost: HOST", other.token),
        format!("GET /{}/ HTTP/1.1\nHost: HOST", &server.token[..31]),
        "GET /TOKEN/ HTTP/1.1".into(),
        format!("GET /TOKEN/ HTTP/1.1\nHost: elsewhere.test:{port}"),
        "GET /TOKEN/ HTTP/1.1\nHost: HOST.elsewhere.test".into(),
        "GET /TOKEN/ HTTP/1.1\nHost: HOST\nHost: elsewhere.test".into(),
    ];
    for head in refused {
        let (status, body) = server.send(&head);
        assert!(status == 403 && !body.contains(&server.token), "{head}");
    }
    assert_eq!(server.send("POST /TOKEN/ HTTP/1.1\nHost: HOST").0, 405);
    assert_eq!(server.send("\0").0, 400);
    let paths = [
        ("moved.ron", 404),
        ("../moved.ron", 404),
        ("map?key=moved.ron", 404),
        ("sources?key=moved.ron", 400),
        ("sources?key=99", 422),
        ("reasons?agent=red&from=0&to=1", 400),
        ("reasons?agent=red&from=9&to=2", 400),
        ("reasons?agent=red&from=1&to=18446744073709551615", 400),
    ];
    for (path, status) in paths {
        assert_eq!(server.get(path).0, status, "{path}");
    }
    while !server.get("summary?revision=0").1.contains("\"whole\"") {}
    assert!(server.get("reasons?agent=red&from=33&to=40").1.contains("blocked.forward"));
    assert!(server.get("sources?key=0").1.contains("rotate(direction: 'left')"));
}

#[test]
fn a_port_that_is_taken_costs_no_older_log() {
    let (folder, taken) = (driven(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (before, port) = (fs::read(folder.path().join("a.log")).unwrap(), taken.local_addr().unwrap().port());
    let (status, _, error) = tercel(&folder, &format!("play tanks --view --port {port} --record a.log"));
    assert!(status == 1 && error.contains(&format!("cannot listen on port {port}")), "{error}");
    assert_eq!(fs::read(folder.path().join("a.log")).unwrap(), before);
}

#[test]
fn a_log_is_read_on_as_it_grows_from_wherever_it_was_cut() {
    let folder = folder("driver.ron", DRIVER);
    // The first tick of so many takes several frames.
    assert_eq!(tercel(&folder, "play tanks --with driver.ron --count 3000 --ticks 3 --record a.log").0, 0);
    let (path, bytes) = (folder.path().join("b.log"), fs::read(folder.path().join("a.log")).unwrap());
    let read_on = |log: &mut Log<File>| {
        Vec::from_iter(
            std::iter::from_fn(|| log.next_tick().unwrap()).map(|it| (it.number, it.joined.len(), it.turns.len())),
        )
    };
    let whole = read_on(&mut Log::new(File::open(folder.path().join("a.log")).unwrap()).unwrap());
    let mut file = File::create(&path).unwrap();
    file.write_all(&bytes[..4096]).unwrap();
    let (mut log, mut ticks) = (Log::new(File::open(&path).unwrap()).unwrap(), Vec::new());
    for more in bytes[4096..].chunks(997) {
        file.write_all(more).unwrap();
        log.resume();
        ticks.extend(read_on(&mut log));
    }
    assert_eq!((&ticks, ticks[0], log.completeness()), (&whole, (1, 3000, 3000), Some(Completeness::Whole)));
    assert!(!log.is_overwritten());
    drop(file);
    assert_eq!(tercel(&folder, "play tanks --record b.log").0, 0);
    assert!(log.is_overwritten());
}

#[test]
fn knowledge_has_its_sources_as_they_were_loaded_or_not_at_all() {
    let text = r#"(import: ["tank", "rules.soar"])"#;
    let folder = folder("own.ron", text);
    let rule = "sp {r (state <s> ^superstate nil) --> (<s> ^seen 1)}";
    fs::write(folder.path().join("rules.soar"), rule).unwrap();
    let knowledge = Loader::new().file(folder.path().join("own.ron")).unwrap().knowledge;
    let texts = || Vec::from_iter(knowledge.sources().into_iter().map(|file| file.text.to_string()));
    let tank = tercel::builtins().iter().find(|builtin| builtin.name == "tank").unwrap().text.replace("\r\n", "\n");
    assert_eq!(texts(), [text, &tank, rule]);
    for name in ["own.ron", "rules.soar"] {
        fs::write(folder.path().join(name), "\n").unwrap();
    }
    assert_eq!(texts(), [text, &tank]);
}

#[test]
fn why_says_that_a_dead_agent_does_nothing() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(tercel(&folder, "play marauders --ticks 160 --record a.log").0, 0);
    let stack = |tick| parsed(&folder, &format!("why a.log --agent leader --tick {tick} --json"))["stack"].to_string();
    assert!(stack(100).contains("shoot"));
    assert_eq!(stack(101), "[]");
    let (_, answer, _) = tercel(&folder, "why a.log --agent leader --tick 160 --operator shoot");
    assert!(
        answer.ends_with("it has been out of play since its last turn, in tick 100, so it does nothing\n"),
        "{answer}"
    );
}

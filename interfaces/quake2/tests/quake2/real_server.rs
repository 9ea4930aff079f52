//! The module in Yamagi Quake II. `QUAKE2_SERVER` is the path of its `q2ded`, which has `baseq2/game.so` beside it.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    net::UdpSocket,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    },
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::mpsc::{Receiver, channel},
    thread,
    time::Duration,
};

use tempfile::TempDir;
use tercel::body::Vec3;
use tercel_arena::Level;

use crate::{
    bsp::{Part, bsp},
    client::Client,
    install, module_name,
    record::replayed,
};

/// The server refuses to run as root.
const NOBODY: u32 = 65_534;

struct Server {
    root: TempDir,
    port: u16,
    child: Child,
    lines: Receiver<String>,
}

impl Server {
    /// It listens on loopback alone, and tells no master server of itself.
    fn start(maps: &[(&str, Vec<u8>)], settings: &str) -> Self {
        let original = PathBuf::from(env::var_os("QUAKE2_SERVER").expect("set QUAKE2_SERVER to the path of q2ded"));
        let root = tempfile::tempdir().unwrap();
        let (path, game) = (root.path(), format!("baseq2/{}", module_name()));
        install(path);
        fs::copy(original.with_file_name(&game), path.join(game)).and(fs::copy(&original, path.join("q2ded"))).unwrap();
        maps.iter().for_each(|(name, map)| fs::write(path.join(format!("baseq2/maps/{name}.bsp")), map).unwrap());
        let port = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        // It would keep back what it prints to a pipe.
        let mut command = Command::new("stdbuf");
        command.arg("-oL").arg(path.join("q2ded"));
        let usual =
            format!("-portable +set ip 127.0.0.1 +set public 0 +set port {port} +set game tercel +set cl_maxfps 1000");
        command.args(format!("{usual} +set deathmatch 1 +set maxclients 8 {settings} +map {}", maps[0].0).split(' '));
        if path.metadata().unwrap().uid() == 0 {
            for folder in ["", "baseq2", "tercel"] {
                fs::set_permissions(path.join(folder), fs::Permissions::from_mode(0o777)).unwrap();
            }
            command.uid(NOBODY).gid(NOBODY);
        }
        let mut child =
            command.current_dir(path).env("HOME", path).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (out, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        thread::spawn(move || {
            out.split(b'\n')
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into()))
        });
        let mut server = Self { root, port, child, lines };
        // What is typed before the map is up would be put off until a person joins.
        server.await_line("teams with");
        server
    }

    fn await_line(&mut self, words: &str) {
        let next = || self.lines.recv_timeout(Duration::from_secs(60)).unwrap_or_else(|_| panic!("no `{words}` came"));
        std::iter::repeat_with(next).inspect(|line| println!("{line}")).find(|line| line.contains(words));
    }

    /// The server takes each write for a line.
    fn type_in(&mut self, command: &str) {
        self.child.stdin.as_ref().unwrap().write_all(format!("{command}\n").as_bytes()).unwrap();
    }

    fn command(&mut self, command: &str, reply: &str) {
        self.type_in(command);
        self.await_line(reply);
    }

    /// Returns the path of its log. `QUAKE2_LOGS` names a folder to keep a copy in.
    fn quit(&mut self, log: &str) -> PathBuf {
        self.type_in("quit");
        assert!(self.child.wait().unwrap().success());
        let path = self.root.path().join("tercel").join(log);
        env::var_os("QUAKE2_LOGS")
            .into_iter()
            .for_each(|folder| _ = fs::copy(&path, PathBuf::from(folder).join(log)).unwrap());
        path
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
#[ignore = "needs a Quake II server"]
fn four_bots_play_three_maps_of_four_minutes() {
    let map = |name| (name, bsp(Level::BUILT_IN.iter().find(|(own, _)| *own == name).unwrap().1, &[]));
    let maps = ["foundry", "cloister", "crypt"].map(map);
    let mut server =
        Server::start(&maps, "+set sv_maplist foundry,cloister +set timelimit 4 +set timedemo 1 +set tercel_bots 2");
    fs::write(server.root.path().join("tercel/broken.ron"), "(operators: {\"a\": (when: \"helth < 5\")})").unwrap();
    server.command("sv tercel add c absent.ron", "absent.ron: No such file");
    server.command("sv tercel add c broken.ron", "broken.ron:1:");
    server.command("sv tercel add c", "added c");
    server.command("sv tercel add d", "added d");
    server.command("sv tercel record match.log", "recording");
    // The bots end the first intermission themselves, and `map` unloads the game.
    (0..2).for_each(|_| server.await_line("Timelimit hit"));
    server.command("map crypt", "Timelimit hit");

    let lives = replayed(&server.quit("match.log"));
    assert_eq!(lives.len(), 4);
    for (name, life) in &lives {
        let [frags, weapons, stay] = [life.count("got a frag"), life.count("found a"), life.longest_stay()];
        println!("{name}: {frags} frags, {weapons} weapons found, never more than {stay} frames in one place");
        assert_eq!(["entered cloister", "entered crypt"].map(|words| life.count(words)), [1; 2]);
        assert!(life.track.len() > 6_000 && frags >= 10 && weapons >= 10 && stay < 300);
    }
}

#[test]
#[ignore = "needs a Quake II server"]
fn a_bot_opens_a_door_and_obeys_a_person() {
    let level = r#"(floors: [(plan: [
        "..........##..........",
        "...S......##.......l..",
        "......................",
        "...S......##..........",
        "..........##..........",
    ])])"#;
    let door = [Vec3::new(9.75, -5.0, 0.0), Vec3::new(10.25, -3.0, 3.0)];
    let mut server = Server::start(
        &[("rooms", bsp(level, &[Part::Model(door, "classname=func_door,angle=-1")]))],
        "+set dmflags 64 +set timescale 5",
    );
    server.command("sv tercel record orders.log", "recording");
    server.command("sv tercel add ally shooter-quake2 male/red", "ally entered the game");
    let mut person = Client::join(server.port, "person", "male/red");
    for (frames, order) in
        [(300, "say_team follow me"), (100, "say ally, hold here"), (50, "say attack"), (50, "say at ease")]
    {
        (0..frames).for_each(|_| _ = person.frame());
        person.command(order);
        person.await_bytes(order.split_once(' ').unwrap().1.as_bytes());
    }
    server.command("sv tercel remove ally", "ally disconnected");

    let life = &replayed(&server.quit("orders.log"))["ally"];
    assert_eq!(life.count("found a rocket-launcher"), 1);
    assert_eq!(life.sensed("order.name")[..3], ["formation", "defend", "attack"]);
    assert_eq!(life.sensed("friend.name"), ["person"]);
    assert!(life.track[400..440].iter().all(|(_, place)| place.x < 7.0), "{:?}", &life.track[400..440]);
}

#[test]
#[ignore = "needs a Quake II server"]
fn bots_get_to_every_part_of_a_level_with_each_kind_of_link() {
    let solid = |low: [f32; 3], high: [f32; 3]| [Vec3::from(low), Vec3::from(high)];
    let parts = [
        Part::Model(solid([5.0, -3.0, -0.25], [7.0, -1.0, 4.0]), "classname=func_plat,height=124"),
        Part::Ladder(solid([15.0, -3.125, 0.0], [17.0, -3.0, 3.5])),
        Part::Model(solid([35.5, -8.5, 0.0], [36.5, -7.5, 0.25]), "classname=trigger_push,angles=-66 45 0,speed=61"),
        Part::Model(
            solid([7.75, -25.0, 0.0], [8.25, -23.0, 3.0]),
            "classname=func_door,angle=-1,targetname=door,wait=6",
        ),
        Part::Model(solid([11.75, -20.25, 0.75], [12.25, -19.75, 1.5]), "classname=func_button,angle=90,target=door"),
        Part::Point("classname=misc_teleporter,origin=0 -896 24,target=out"),
        Part::Point("classname=misc_teleporter,origin=1472 -896 24,target=out"),
        Part::Point("classname=misc_teleporter,origin=896 -896 24,target=vault"),
        Part::Point("classname=misc_teleporter_dest,origin=704 -320 24,targetname=out"),
        Part::Point("classname=misc_teleporter_dest,origin=1280 -768 24,targetname=vault"),
        Part::Water(solid([17.0, -23.0, 0.0], [25.0, -17.0, 2.6])),
    ];
    let gantry = bsp(Level::BUILT_IN.iter().find(|(name, _)| *name == "gantry").unwrap().1, &parts);
    let mut server = Server::start(&[("gantry", gantry)], "+set timelimit 10 +set timedemo 1 +set tercel_bots 1");
    // A shooter that has things to fetch and somebody to fight may never look behind the door.
    let explorer = r#"(operators: {"explore": (hold: "go(to: 'frontier')")})"#;
    fs::write(server.root.path().join("tercel/explorer.ron"), explorer).unwrap();
    server.command("sv tercel add explorer explorer.ron", "added explorer");
    server.command("sv tercel record links.log", "recording");
    server.await_line("Timelimit hit");

    let lives = replayed(&server.quit("links.log"));
    let places = || lives.values().flat_map(|life| &life.track).map(|&(_, place)| place);
    let visits = [
        ("lift", solid([-1.0, -5.0, 3.9], [4.0, 1.0, 4.1])),
        ("climb", solid([13.0, -3.0, 3.4], [19.0, 1.0, 3.6])),
        ("jump", solid([21.0, -3.0, 3.4], [25.0, 1.0, 3.6])),
        ("launch", solid([39.0, -5.0, 3.9], [47.0, 1.0, 4.1])),
        ("door", solid([-1.0, -29.0, -0.1], [7.0, -21.0, 0.1])),
        ("teleport", solid([39.0, -29.0, -0.1], [47.0, -23.0, 0.1])),
        ("swim", solid([17.0, -23.0, -0.1], [25.0, -17.0, 1.0])),
    ];
    for (link, [low, high]) in visits {
        let frames = places().filter(|place| place.cmpge(low).all() && place.cmple(high).all()).count();
        println!("{link}: {frames} frames beyond it");
        let was_used = lives.values().any(|life| life.sensed("route.link").contains(&link.into()));
        assert!(frames > 0 && was_used, "{link}");
    }
    assert!(
        lives.values().all(|life| life.longest_stay() < 150),
        "{:?}",
        Vec::from_iter(lives.values().map(|it| it.longest_stay()))
    );
}

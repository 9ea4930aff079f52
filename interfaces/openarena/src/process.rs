//! A server in another process, with the relay for its module. It opens no socket, and writes only to a folder of its own.

use std::{
    env,
    fs::{self, File},
    io::{self, BufReader, Read, Write},
    path::{Path, PathBuf, absolute},
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

use tempfile::TempDir;

use crate::{
    FRAME_RATE,
    server::{Call, Channel},
};

const RELAY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/relay.so"));
/// The variables that name the server and the folder that has `baseoa`, each with where Debian and Ubuntu put that.
const SERVER: (&str, &str) = ("TERCEL_OPENARENA_SERVER", "/usr/lib/ioquake3/ioq3ded");
const DATA: (&str, &str) = ("TERCEL_OPENARENA_DATA", "/usr/lib/openarena-server");
const TRANSCRIPT: &str = "transcript";
/// The kind of request that ends the questions about a call.
const RESUME: i32 = -1;
/// The variable whose commands follow `map`. They list the maps and quit, unless the map has started and emptied it.
pub(crate) const AFTER_MAP: &str = "tercel_after_map";

/// Why OpenArena cannot be played.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OpenArenaError {
    /// The game is not there.
    #[error(
        "OpenArena's server is missing ({0}). On Debian or Ubuntu, install it with\n\n    \
         sudo apt-get install --no-install-recommends openarena-server\n\n\
         Otherwise set {server} to ioquake3's `ioq3ded`, and {data} to the folder that has `baseoa`",
        server = SERVER.0,
        data = DATA.0
    )]
    Missing(String),
    /// It would not start, or has stopped.
    #[error("OpenArena: {0}")]
    Failed(String),
}

impl From<io::Error> for OpenArenaError {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

#[derive(Debug)]
pub(crate) struct Process {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    home: TempDir,
}

fn chosen((variable, usual): (&str, &str)) -> io::Result<PathBuf> {
    absolute(env::var_os(variable).filter(|path| !path.is_empty()).unwrap_or(usual.into()))
}

/// The names of the game's own libraries, one for each kind of processor. The relay takes their place.
fn game_libraries(data: &Path) -> Result<Vec<String>, OpenArenaError> {
    let folder = data.join("baseoa");
    let names =
        fs::read_dir(&folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let libraries: Vec<_> = names.filter(|name| name.starts_with("qagame") && name.ends_with(".so")).collect();
    match libraries.is_empty() {
        true => Err(OpenArenaError::Missing(format!("there is no qagame*.so in {}", folder.display()))),
        false => Ok(libraries),
    }
}

impl Process {
    /// Starts a server with room for so many players, on a map whose name has been checked.
    pub(crate) fn start(map: &str, slots: usize, seed: u64) -> Result<Self, OpenArenaError> {
        if RELAY.is_empty() {
            return Err(OpenArenaError::Failed("it can be played only on Linux".into()));
        }
        let (program, data, home) = (chosen(SERVER)?, chosen(DATA)?, tempfile::tempdir()?);
        let folder = home.path().join("baseoa");
        fs::create_dir(&folder)?;
        game_libraries(&data)?.iter().try_for_each(|name| fs::write(folder.join(name), RELAY))?;
        // The server would split a path on its command line at a `+`, so it is given none of the user's.
        #[cfg(unix)]
        std::os::unix::fs::symlink(data, home.path().join("data"))?;
        // `fixedtime` and `timedemo` run the frames as fast as they can be worked out.
        let (frame, seed) = (1000 / FRAME_RATE, (seed ^ seed >> 31 ^ seed >> 62) & 0x7FFF_FFFF);
        let script = format!(
            "set sv_pure 0; set sv_maxclients {slots}; set sv_fps {FRAME_RATE}; set fixedtime {frame}; set timedemo 1\n\
             set bot_enable 1; set bot_nochat 1; set g_gametype 0; set fraglimit 0; set timelimit 0; set g_log \"\"\n\
             set tercel_seed {seed}; set {AFTER_MAP} \"dir maps bsp; quit\"\nmap {map}\nvstr {AFTER_MAP}\n"
        );
        fs::write(folder.join("match.cfg"), script)?;
        let mut command = Command::new(&program);
        command.args(
            "+set com_basegame baseoa +set dedicated 1 +set net_enabled 0 +set vm_game 0 +set ttycon 0".split(' '),
        );
        command.args("+set fs_basepath data +set fs_homepath . +exec match.cfg".split(' '));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(home.path().join(TRANSCRIPT))?);
        // Ctrl-C would end it before the match's log had been finished. It ends when its input does.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let missing = |error| OpenArenaError::Missing(format!("{} does not start: {error}", program.display()));
        let mut child = command.env("HOME", home.path()).current_dir(&home).spawn().map_err(missing)?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both were piped");
        Ok(Self { child, input, output: BufReader::with_capacity(1 << 16, output), home })
    }

    fn send(&mut self, request: [i32; 8], data: &[u8]) -> io::Result<()> {
        self.input.write_all(&[request.map(i32::to_ne_bytes).as_flattened(), data].concat())
    }

    fn receive(&mut self) -> io::Result<[i32; 2]> {
        let mut words = [[0; 4]; 2];
        self.output.read_exact(words.as_flattened_mut())?;
        Ok(words.map(i32::from_ne_bytes))
    }

    /// Waits for the server's next call.
    pub(crate) fn next_call(&mut self) -> io::Result<Call> {
        let [command, argument] = self.receive()?;
        Call::new(command, argument).ok_or_else(|| io::Error::other("the server has sent what the relay would not"))
    }

    /// Lets the server go on from its call, with these actions.
    pub(crate) fn resume(&mut self, actions: &[u8]) -> io::Result<()> {
        self.send([RESUME, 0, 0, 0, 0, 0, actions.len() as i32, 0], actions)
    }

    /// Says why a match on `map` has failed. If the server has ended, what it last printed is most often the reason.
    pub(crate) fn explain(&self, error: &io::Error, map: &str) -> OpenArenaError {
        if !matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe) {
            return OpenArenaError::Failed(error.to_string());
        }
        let printed = fs::read(self.home.path().join(TRANSCRIPT)).unwrap_or_default();
        let printed = String::from_utf8_lossy(&printed);
        let lines = || printed.lines().map(str::trim);
        OpenArenaError::Failed(if printed.contains("Can't find map") {
            let mut maps: Vec<_> =
                lines().filter(|line| !line.contains(' ')).filter_map(|line| line.strip_suffix(".bsp")).collect();
            maps.sort_unstable();
            format!("there is no map `{map}`; the maps are {}", maps.join(", "))
        } else {
            let last = lines()
                .rfind(|line| line.contains("ERROR"))
                .or(lines().rfind(|line| line.contains(char::is_alphabetic)));
            format!("the server has ended (its last words: {})", last.unwrap_or("none"))
        })
    }
}

impl Channel for Process {
    fn ask(&mut self, question: [i32; 8], data: &mut Vec<u8>) -> io::Result<i32> {
        self.send(question, data)?;
        let [result, length] = self.receive()?;
        data.resize(length.clamp(0, question[7]) as usize, 0);
        self.output.read_exact(data)?;
        Ok(result)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

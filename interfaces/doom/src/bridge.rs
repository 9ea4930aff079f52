//! The Python process that has ViZDoom in it, and the lines that go to and from it.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    path::{Path, absolute},
    process::{Child, Command, Stdio},
    sync::{
        Mutex, PoisonError,
        mpsc::{Receiver, RecvTimeoutError, channel},
    },
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempDir;

use crate::{setup::Setup, status::variables};

/// How long Doom may take to start or to play a tic, and to shut down.
const PATIENCE: [Duration; 2] = [Duration::from_secs(60), Duration::from_secs(5)];
const TRANSCRIPT: &str = "transcript";

/// Why Doom cannot be played.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DoomError {
    /// Python is not there.
    #[error(
        "Doom needs Python, but `{python}` does not start ({cause}). Set TERCEL_PYTHON to a Python, and give that ViZDoom with\n\n    \
         python3 -m pip install 'vizdoom~=1.3.2'"
    )]
    NoPython {
        /// The interpreter that was tried.
        python: String,
        /// What went wrong.
        cause: String,
    },
    /// ViZDoom is not there.
    #[error(
        "Doom needs ViZDoom 1.3.2 or later, which `{python}` lacks ({cause}). Install it with\n\n    \
         {python} -m pip install 'vizdoom~=1.3.2'\n\nor set TERCEL_PYTHON to a Python that has it"
    )]
    Missing {
        /// The interpreter that was tried.
        python: String,
        /// What went wrong.
        cause: String,
    },
    /// It would not start, or has stopped.
    #[error("Doom: {0}")]
    Failed(String),
}

impl From<io::Error> for DoomError {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// A floor, a ceiling and the lines round them, each with whether it stops a player. In Doom's units, like a [`Label`].
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct SourceMap {
    pub(crate) floor: f32,
    pub(crate) ceiling: f32,
    pub(crate) lines: Vec<([f32; 2], [f32; 2], bool)>,
}

/// Something on the screen.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Label {
    pub(crate) id: u32,
    pub(crate) name: String,
    pub(crate) category: String,
    pub(crate) position: [f32; 3],
    pub(crate) velocity: [f32; 3],
    pub(crate) angle: f32,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct State {
    /// In the order of [`variables`].
    pub(crate) values: Vec<f32>,
    pub(crate) labels: Vec<Label>,
    /// The mean square of the last tic's samples, for the left ear and the right, if the game has sound.
    pub(crate) power: Option<[f32; 2]>,
    pub(crate) reward: f64,
    pub(crate) is_over: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message {
    /// The buttons, in the order of their values, and the sectors.
    Level(Vec<String>, Vec<SourceMap>),
    State(State),
    Missing(String),
    Failure(String),
}

#[derive(Debug)]
pub(crate) struct Bridge {
    python: OsString,
    child: Child,
    /// A thread reads them, since a pipe cannot be read with a time limit. The lock only makes a game `Sync`.
    lines: Mutex<Receiver<String>>,
    /// Doom leaves files wherever it is run.
    folder: TempDir,
}

fn python() -> OsString {
    let chosen = std::env::var_os("TERCEL_PYTHON").filter(|name| !name.is_empty());
    chosen.unwrap_or_else(|| if cfg!(windows) { "python" } else { "python3" }.into())
}

impl Bridge {
    /// Starts Doom, and returns its buttons and its level too. The first state is still to be read.
    pub(crate) fn open(setup: &Setup, seed: u32) -> Result<(Self, Vec<String>, Vec<SourceMap>), DoomError> {
        let mut bridge = Self::spawn()?;
        let config =
            if setup.has_stock_config() { setup.config.with_extension("cfg") } else { absolute(&setup.config)? };
        bridge.send(&json!({
            "config": config.to_string_lossy(),
            "map": setup.map,
            "bots": setup.bots,
            "buttons": ([&setup.buttons[..], &[crate::buttons::TURN.into()]].concat()),
            "resolution": format!("RES_{}X{}", setup.resolution.0, setup.resolution.1),
            "window": setup.is_shown,
            "seed": seed,
            "variables": variables(),
        }));
        match bridge.receive()? {
            Message::Level(buttons, outlines) => Ok((bridge, buttons, outlines)),
            _ => Err(DoomError::Failed("the level did not come first".into())),
        }
    }

    fn spawn() -> Result<Self, DoomError> {
        let (python, folder) = (python(), tempfile::tempdir()?);
        let is_path = Path::new(&python).components().count() > 1;
        let mut command = Command::new(if is_path { absolute(&python)?.into() } else { python.clone() });
        command.args(["-c", include_str!("bridge.py")]).current_dir(&folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(folder.path().join(TRANSCRIPT))?);
        // Ctrl-C would end it before it had freed its shared memory. It ends when its input does.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let missing =
            |error: io::Error| DoomError::NoPython { python: python.display().to_string(), cause: error.to_string() };
        let mut child = command.spawn().map_err(missing)?;
        let out = child.stdout.take().expect("it was piped");
        let (sender, lines) = channel();
        thread::Builder::new()
            .spawn(move || BufReader::new(out).lines().map_while(Result::ok).try_for_each(|line| sender.send(line)))?;
        Ok(Self { python, child, lines: Mutex::new(lines), folder })
    }

    /// A line that cannot be sent means that the process has ended, and the next read says why.
    pub(crate) fn send(&mut self, line: &impl Serialize) {
        if let (Some(input), Ok(text)) = (&mut self.child.stdin, serde_json::to_string(line)) {
            _ = input.write_all((text + "\n").as_bytes());
        }
    }

    pub(crate) fn state(&mut self) -> Result<State, DoomError> {
        match self.receive()? {
            Message::State(state) if state.values.len() >= crate::status::VARIABLES => Ok(state),
            _ => Err(DoomError::Failed("a state was due, and something else came".into())),
        }
    }

    fn receive(&mut self) -> Result<Message, DoomError> {
        let line = self.lines.get_mut().unwrap_or_else(PoisonError::into_inner).recv_timeout(PATIENCE[0]);
        let line = line.map_err(|error| match error {
            RecvTimeoutError::Timeout => self.failure(&format!("no answer came in {} s", PATIENCE[0].as_secs())),
            RecvTimeoutError::Disconnected => self.failure(&format!("`{}` has ended", self.python.display())),
        })?;
        match serde_json::from_str(&line) {
            Ok(Message::Missing(cause)) => Err(DoomError::Missing { python: self.python.display().to_string(), cause }),
            Ok(Message::Failure(cause)) => Err(self.failure(&cause)),
            Ok(message) => Ok(message),
            Err(error) => Err(self.failure(&format!("`{}` sent an unreadable line: {error}", self.python.display()))),
        }
    }

    /// With the last thing that Python or Doom printed, which is most often the reason.
    fn failure(&self, what: &str) -> DoomError {
        let printed = fs::read(self.folder.path().join(TRANSCRIPT)).unwrap_or_default();
        DoomError::Failed(match String::from_utf8_lossy(&printed).lines().rfind(|line| !line.trim().is_empty()) {
            Some(last) => format!("{what} (its last words: {})", last.trim()),
            None => what.into(),
        })
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let started = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && started.elapsed() < PATIENCE[1] {
            thread::sleep(Duration::from_millis(5));
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

//! Where a recorder's frames go: straight to the writer, or by way of a thread that compresses and writes them.

use std::{
    io::{self, Write},
    sync::mpsc::{SyncSender, TryRecvError, sync_channel},
    thread::{self, JoinHandle},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::frame::{FrameWriter, Kind};
use crate::{
    compile::{KnowledgeBase, SourceFile},
    platform::{HAS_THREADS, with_large_stack},
};

/// How many frames may wait for the thread. Beyond that the recorder waits, so a slow disk costs no memory.
const BACKLOG: usize = 32;
/// How long the thread rests when it has caught up. Waking it for each frame would cost the game more than the writing.
const REST: Duration = Duration::from_millis(3);

#[derive(Serialize, Deserialize)]
pub(super) struct StoredKnowledge<P> {
    pub(super) name: String,
    pub(super) functions: Vec<String>,
    pub(super) program: P,
    #[serde(default)]
    pub(super) sources: Vec<SourceFile>,
}

pub(super) enum Frame {
    Packed(Kind, u64, Vec<u8>),
    /// Its number and name. It is large, so it is packed by whoever writes it.
    Knowledge(u64, String, KnowledgeBase),
}

impl Frame {
    fn write(self, writer: &mut FrameWriter<impl Write>) -> io::Result<()> {
        match self {
            Self::Packed(kind, index, content) => writer.write(kind, index, &content),
            Self::Knowledge(number, name, knowledge) => {
                let packed = with_large_stack(|| {
                    let functions = knowledge.0.functions.names().map(String::from).collect();
                    let (program, sources) = (knowledge.program(), knowledge.sources());
                    rmp_serde::to_vec_named(&StoredKnowledge { name, functions, program, sources })
                })?;
                writer.write(Kind::Knowledge, number, &packed.map_err(io::Error::other)?)
            }
        }
    }
}

pub(super) struct FrameSink<W> {
    route: Route<W>,
    /// The process that started the log.
    owner: u32,
}

enum Route<W> {
    Direct(FrameWriter<W>),
    Thread(SyncSender<Frame>, JoinHandle<io::Result<()>>),
    /// After a failure, part of a frame may have been written, and anything after it would look like damage.
    Closed,
}

/// Only Unix forks, and WebAssembly has no number for its process.
fn process() -> u32 {
    if cfg!(unix) { std::process::id() } else { 0 }
}

impl<W: Write> FrameSink<W> {
    pub(super) fn new(writer: FrameWriter<W>) -> Self {
        Self { route: Route::Direct(writer), owner: process() }
    }

    pub(super) fn move_to_background(&mut self) -> io::Result<()>
    where
        W: Send + 'static,
    {
        if HAS_THREADS {
            self.route = std::mem::replace(&mut self.route, Route::Closed).in_background()?;
        }
        Ok(())
    }

    /// Whether this is a forked child's copy, which shares the parent's file and has none of its threads.
    pub(super) fn is_inherited(&self) -> bool {
        self.owner != process()
    }

    /// The thread's failure comes to light a few frames later.
    pub(super) fn write(&mut self, frame: Frame) -> io::Result<()> {
        let is_inherited = self.is_inherited();
        let written = match &mut self.route {
            _ if is_inherited => Err(io::Error::other("the log belongs to the process that this one was forked from")),
            Route::Direct(writer) => frame.write(writer),
            Route::Thread(sender, _) => {
                sender.send(frame).map_err(|_| io::Error::other("the log's thread has stopped"))
            }
            Route::Closed => Err(io::Error::other("an earlier write to the log failed")),
        };
        written.or_else(|error| self.close().and(Err(error)))
    }

    /// Waits until all is written.
    pub(super) fn close(&mut self) -> io::Result<()> {
        match std::mem::replace(&mut self.route, Route::Closed) {
            // Even to drop it could flush the parent's bytes, or wait for a lock that the parent's thread had.
            route if self.is_inherited() => {
                std::mem::forget(route);
                Ok(())
            }
            Route::Thread(sender, thread) => {
                drop(sender);
                thread.thread().unpark();
                thread.join().unwrap_or_else(|_| Err(io::Error::other("the log's writer panicked")))
            }
            Route::Direct(_) | Route::Closed => Ok(()),
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        matches!(self.route, Route::Closed)
    }
}

impl<W: Write + Send + 'static> Route<W> {
    fn in_background(self) -> io::Result<Self> {
        let Self::Direct(mut writer) = self else { return Ok(self) };
        let (sender, frames) = sync_channel::<Frame>(BACKLOG);
        let write = move || {
            let mut has_rested = false;
            loop {
                match if has_rested { frames.recv().map_err(TryRecvError::from) } else { frames.try_recv() } {
                    Ok(frame) => frame.write(&mut writer).map(|()| has_rested = false)?,
                    Err(TryRecvError::Disconnected) => return Ok(()),
                    Err(TryRecvError::Empty) => {
                        thread::park_timeout(REST);
                        has_rested = true;
                    }
                }
            }
        };
        Ok(Self::Thread(sender, thread::Builder::new().name("tercel-log".into()).spawn(write)?))
    }
}

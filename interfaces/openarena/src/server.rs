//! What can be asked of a server, and done on it. `foreign/wrapper.h` describes the requests that this writes.

use std::io;

use crate::state::{EntityState, PlayerState, UserCommand};

/// The kinds of request.
const CALL: i32 = 0;
const PLAYERS: i32 = 1;
const SNAPSHOT: i32 = 2;
const JOIN: i32 = 3;
const THINK: i32 = 4;

/// The server's functions, by their numbers.
mod function {
    pub(super) const PRINT: i32 = 0;
    pub(super) const SET_VARIABLE: i32 = 5;
    pub(super) const VARIABLE: i32 = 7;
    pub(super) const WORD_COUNT: i32 = 8;
    pub(super) const WORD: i32 = 9;
    pub(super) const OPEN: i32 = 10;
    pub(super) const READ: i32 = 11;
    pub(super) const CLOSE: i32 = 13;
    pub(super) const CONSOLE_COMMAND: i32 = 14;
    pub(super) const DROP_CLIENT: i32 = 16;
    pub(super) const CONFIG_STRING: i32 = 19;
    pub(super) const USERINFO: i32 = 20;
    pub(super) const SET_USERINFO: i32 = 21;
    pub(super) const ALLOCATE_CLIENT: i32 = 34;
    pub(super) const FREE_CLIENT: i32 = 35;
    pub(super) const CONSOLE_MESSAGE: i32 = 210;
    pub(super) const CLIENT_COMMAND: i32 = 402;
}

/// The longest text that the server has, with its zero.
const MAX_TEXT: usize = 1024;
/// The most entities in a snapshot.
const MAX_SNAPSHOT: usize = 256;
/// The most bytes of actions after one call. The wrapper has room for these.
const MAX_ACTIONS: usize = 1 << 16;

/// A call from the server that the wrapper tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// A map has been loaded, or restarted.
    Start,
    /// The map is about to end.
    Stop,
    /// The client in this slot has had a command carried out. No action can follow.
    ClientCommand(usize),
    /// The frame of this time, in milliseconds, is about to be run.
    Frame(i32),
    /// A command has been typed that the server does not know.
    ConsoleCommand,
}

impl Call {
    /// From the wrapper's numbers for a call and its first argument.
    pub fn new(command: i32, argument: i32) -> Option<Self> {
        Some(match command {
            0 => Self::Start,
            1 => Self::Stop,
            6 => Self::ClientCommand(usize::try_from(argument).ok()?),
            8 => Self::Frame(argument),
            9 => Self::ConsoleCommand,
            _ => return None,
        })
    }
}

/// The way to the wrapper, be it in this process or another.
pub trait Channel {
    /// Has a question answered. `data` is replaced by the answer's, and the result is returned.
    fn ask(&mut self, question: [i32; 8], data: &mut Vec<u8>) -> io::Result<i32>;
}

#[derive(Clone, Copy)]
enum Argument<'a> {
    Number(i32),
    Text(&'a str),
    /// A pointer to so many bytes for the server to write to. A call has at most one.
    Out(usize),
}

use Argument::{Number, Out, Text};

/// Writes a request. What the server is to write to comes first in its data, so that an answer is only that.
fn request(kind: i32, function: i32, arguments: &[Argument<'_>]) -> ([i32; 8], Vec<u8>) {
    let room =
        arguments.iter().find_map(|argument| if let Out(room) = *argument { Some(room) } else { None }).unwrap_or(0);
    let mut header = [kind, function, 0, 0, 0, 0, 0, room as i32];
    let mut data = Vec::new();
    for (place, &argument) in arguments.iter().enumerate() {
        header[2] |= i32::from(!matches!(argument, Number(_))) << place;
        header[3 + place] = match argument {
            Number(number) => number,
            Out(_) => 0,
            Text(text) => {
                data.resize(data.len().max(room), 0);
                let start = data.len();
                data.extend(text.bytes().filter(|&byte| byte != 0).take(MAX_TEXT - 1).chain([0]));
                start as i32
            }
        };
    }
    data.resize(data.len().next_multiple_of(4), 0);
    header[6] = data.len() as i32;
    (header, data)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

/// A server. A question is answered at once, and an action waits until the present [`Call`] is over.
#[derive(Debug, Default)]
pub struct Server<C> {
    pub(crate) channel: C,
    actions: Vec<u8>,
}

impl<C: Channel> Server<C> {
    pub(crate) fn new(channel: C) -> Self {
        Self { channel, actions: Vec::new() }
    }

    fn ask(&mut self, kind: i32, function: i32, arguments: &[Argument<'_>]) -> io::Result<(i32, Vec<u8>)> {
        let (question, mut data) = request(kind, function, arguments);
        Ok((self.channel.ask(question, &mut data)?, data))
    }

    fn call(&mut self, function: i32, arguments: &[Argument<'_>]) -> io::Result<i32> {
        Ok(self.ask(CALL, function, arguments)?.0)
    }

    /// Calls one of the functions that take a key, a buffer and its size.
    fn look_up(&mut self, function: i32, key: Argument<'_>) -> io::Result<(i32, String)> {
        let (result, data) = self.ask(CALL, function, &[key, Out(MAX_TEXT), Number(MAX_TEXT as i32)])?;
        Ok((result, text(&data)))
    }

    fn act(&mut self, (header, data): ([i32; 8], Vec<u8>)) {
        if self.actions.len() + size_of_val(&header) + data.len() <= MAX_ACTIONS {
            self.actions.extend(header.iter().flat_map(|word| word.to_ne_bytes()).chain(data));
        }
    }

    /// The actions that have been asked for since this was last called.
    pub fn take_actions(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.actions)
    }

    /// Prints lines on the console, each marked as Tercel's.
    pub fn print(&mut self, lines: &str) -> io::Result<()> {
        for line in lines.lines() {
            let line = format!("tercel: {}\n", &line[..line.floor_char_boundary(900)]);
            self.call(function::PRINT, &[Text(&line)])?;
        }
        Ok(())
    }

    /// A console variable, which is empty if it has not been set.
    pub fn variable(&mut self, name: &str) -> io::Result<String> {
        Ok(self.look_up(function::VARIABLE, Text(name))?.1)
    }

    /// A console variable as a number.
    pub fn number(&mut self, name: &str) -> io::Result<Option<f32>> {
        Ok(self.variable(name)?.trim().parse().ok().filter(|number: &f32| number.is_finite()))
    }

    pub(crate) fn set_variable(&mut self, name: &str, value: &str) -> io::Result<()> {
        self.call(function::SET_VARIABLE, &[Text(name), Text(value)]).map(drop)
    }

    /// The words of the command that is being carried out.
    pub fn words(&mut self) -> io::Result<Vec<String>> {
        (0..self.call(function::WORD_COUNT, &[])?)
            .map(|place| Ok(self.look_up(function::WORD, Number(place))?.1))
            .collect()
    }

    /// Adds a line to those that the console has yet to carry out.
    pub(crate) fn append_command(&mut self, line: &str) -> io::Result<()> {
        const APPEND: i32 = 2;
        self.call(function::CONSOLE_COMMAND, &[Number(APPEND), Text(&format!("{line}\n"))]).map(drop)
    }

    /// One of the game's files, from whichever archive the server takes it from.
    pub(crate) fn file(&mut self, path: &str) -> io::Result<Option<Vec<u8>>> {
        let (length, handle) = self.ask(CALL, function::OPEN, &[Text(path), Out(4), Number(0)])?;
        let handle = handle.first_chunk().map_or(0, |&bytes| i32::from_ne_bytes(bytes));
        let Some(room) = usize::try_from(length).ok().filter(|_| handle != 0) else { return Ok(None) };
        let (_, bytes) = self.ask(CALL, function::READ, &[Out(room), Number(length), Number(handle)])?;
        self.call(function::CLOSE, &[Number(handle)])?;
        Ok(Some(bytes))
    }

    /// What the game tells every client of the player in a slot, as keys and values between backslashes.
    pub(crate) fn player_info(&mut self, slot: usize) -> io::Result<String> {
        const FIRST: i32 = 544;
        Ok(self.look_up(function::CONFIG_STRING, Number(FIRST + slot as i32))?.1)
    }

    /// What the client in a slot has told the server of itself, in the same form.
    pub(crate) fn userinfo(&mut self, slot: usize) -> io::Result<String> {
        Ok(self.look_up(function::USERINFO, Number(slot as i32))?.1)
    }

    /// The states of the players in the first slots.
    pub(crate) fn players(&mut self, slots: usize) -> io::Result<Vec<PlayerState>> {
        let (_, data) = self.ask(PLAYERS, 0, &[Out(slots * PlayerState::SIZE)])?;
        Ok(data.as_chunks().0.iter().map(PlayerState::read).collect())
    }

    /// The entities that the client in a slot was last sent.
    pub(crate) fn snapshot(&mut self, slot: usize) -> io::Result<Vec<EntityState>> {
        let (_, data) = self.ask(SNAPSHOT, 0, &[Number(slot as i32), Out(MAX_SNAPSHOT * EntityState::SIZE)])?;
        Ok(data.as_chunks().0.iter().map(EntityState::read).collect())
    }

    /// The next command that the server has for a client. A client that does not ask for them is dropped as timed out.
    pub(crate) fn message(&mut self, slot: usize) -> io::Result<Option<String>> {
        let (found, message) = self.look_up(function::CONSOLE_MESSAGE, Number(slot as i32))?;
        Ok((found != 0).then_some(message))
    }

    /// Empties the queue of a slot whose bot has yet to join. The server drops a client whose queue is full.
    pub fn discard_messages(&mut self, slot: usize) -> io::Result<()> {
        while self.message(slot)?.is_some() {}
        Ok(())
    }

    /// Takes a free slot for a bot. In a team game it will be on the team `red` or `blue`, or for `free` on the smaller.
    pub fn allocate(&mut self, team: &str) -> io::Result<Option<usize>> {
        let Ok(slot) = usize::try_from(self.call(function::ALLOCATE_CLIENT, &[])?) else { return Ok(None) };
        // The game takes a bot's team from this key, whatever the bot asks for later.
        self.call(function::SET_USERINFO, &[Number(slot as i32), Text(&format!("\\team\\{team}"))])?;
        Ok(Some(slot))
    }

    /// The server shuts down if it is asked about a slot that it lacks, and it may have been started again with fewer.
    pub(crate) fn has_slot(&mut self, slot: usize) -> io::Result<bool> {
        Ok(self.number("sv_maxclients")?.is_some_and(|slots| slot < slots as usize))
    }

    /// Gives back a slot whose bot has never joined.
    pub fn free(&mut self, slot: usize) -> io::Result<()> {
        if self.has_slot(slot)? { self.call(function::FREE_CLIENT, &[Number(slot as i32)]).map(drop) } else { Ok(()) }
    }

    /// Has the bot in a slot join the game, with these keys added to its `userinfo`.
    pub(crate) fn join(&mut self, slot: usize, keys: &str) -> io::Result<()> {
        let userinfo = self.userinfo(slot)? + keys;
        self.act(request(CALL, function::SET_USERINFO, &[Number(slot as i32), Text(&userinfo)]));
        self.act(request(JOIN, 0, &[Number(slot as i32)]));
        Ok(())
    }

    /// Has the client in a slot leave the game.
    pub fn drop_client(&mut self, slot: usize) {
        self.act(request(CALL, function::DROP_CLIENT, &[Number(slot as i32), Text("left the game")]));
    }

    /// Has a client type a line at its console.
    pub(crate) fn client_command(&mut self, slot: usize, line: &str) {
        self.act(request(CALL, function::CLIENT_COMMAND, &[Number(slot as i32), Text(line)]));
    }

    pub(crate) fn think(&mut self, slot: usize, command: &UserCommand) {
        let data = command.bytes();
        self.act(([THINK, 0, 0, slot as i32, 0, 0, data.len() as i32, 0], data));
    }
}

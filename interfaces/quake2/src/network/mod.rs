//! What stands in for the bots' network channels: it keeps what the game tells them, and queues what they ask of it.

mod command;
mod names;
mod sounds;

use std::{
    collections::{BTreeMap, VecDeque},
    ffi::{CString, c_int},
};

use tercel::body::Sound;

pub(crate) use self::{command::Command, names::Names};
use crate::foreign::abi::{USERINFO, UserCommand, Vector};

/// The levels of printing that are an obituary, and chat.
const OBITUARY: c_int = 1;
const CHAT: c_int = 3;
/// The first byte of the message that lists an inventory.
const INVENTORY: c_int = 5;
/// More than this in one frame is dropped, so that nothing grows while no bot listens.
const MAX_KEPT: usize = 256;

/// One part of a message to clients.
#[derive(Clone, Debug)]
pub(crate) enum MessagePart {
    /// With which of the server's four functions for integers wrote it.
    Integer(usize, c_int),
    Float(f32),
    Angle(f32),
    String(CString),
    Position(Vector),
    Direction(Option<Vector>),
}

/// A call to the game for one client. It has no destructor, since the game may never return from it.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::large_enum_variant)]
pub(crate) enum Call {
    Enter([u8; USERINFO]),
    Think(UserCommand),
    /// Its words are in [`Network::command`].
    Command,
    Leave,
}

/// What has come for one bot since it last looked.
#[derive(Debug, Default)]
pub(crate) struct Inbox {
    /// Each line with the slot of whoever said it.
    pub(crate) chat: Vec<(usize, String)>,
    /// How many it has of each item.
    pub(crate) inventory: Option<Vec<u32>>,
}

#[derive(Debug)]
enum Seat {
    Person,
    Bot(Inbox),
}

#[derive(Debug, Default)]
pub(crate) struct Network {
    /// By slot, which is the number of a client's edict.
    seats: BTreeMap<usize, Seat>,
    calls: VecDeque<(usize, Call, Option<Command>)>,
    /// The bot that the game is being told has left. It may still print to it.
    leaving: Option<usize>,
    /// The command that the game is carrying out, if it is a bot's.
    pub(crate) command: Option<Command>,
    /// The client whose command that is, bot or person.
    pub(crate) speaker: Option<usize>,
    /// What has been written and not yet sent.
    pub(crate) message: Vec<MessagePart>,
    pub(crate) names: Names,
    pub(crate) sounds: Vec<Sound>,
    pub(crate) obituaries: Vec<String>,
    /// Lines for the server's console.
    pub(crate) console: Vec<String>,
}

fn push_bounded<T>(list: &mut Vec<T>, entry: T) {
    if list.len() < MAX_KEPT {
        list.push(entry);
    }
}

impl Network {
    pub(crate) fn has_bot(&self, slot: usize) -> bool {
        matches!(self.seats.get(&slot), Some(Seat::Bot(_)))
    }

    pub(crate) fn has_people(&self) -> bool {
        self.seats.values().any(|seat| matches!(seat, Seat::Person))
    }

    pub(crate) fn seat_person(&mut self, slot: usize, is_there: bool) {
        if is_there {
            self.seats.insert(slot, Seat::Person);
        } else {
            self.seats.remove(&slot);
        }
    }

    /// The highest slot that is free. The server gives people the lowest that it knows of no client in.
    pub(crate) fn free_slot(&self, slots: usize) -> Option<usize> {
        (1..=slots).rev().find(|slot| !self.seats.contains_key(slot))
    }

    /// Queues a bot's entry into the game. `userinfo` is cut to fit.
    pub(crate) fn enter(&mut self, slot: usize, userinfo: &str) {
        let mut buffer = [0; USERINFO];
        for (place, byte) in buffer[..USERINFO - 1].iter_mut().zip(userinfo.bytes()) {
            *place = byte;
        }
        self.seats.insert(slot, Seat::Bot(Inbox::default()));
        self.calls.push_back((slot, Call::Enter(buffer), None));
    }

    pub(crate) fn think(&mut self, slot: usize, command: UserCommand) {
        self.calls.push_back((slot, Call::Think(command), None));
    }

    pub(crate) fn queue_command(&mut self, slot: usize, name: &str, rest: &str) {
        self.calls.push_back((slot, Call::Command, Some(Command::new(name, rest))));
    }

    pub(crate) fn leave(&mut self, slot: usize) {
        self.calls.push_back((slot, Call::Leave, None));
    }

    /// Drops what the bots were about to do, and has those that are in the game leave it.
    pub(crate) fn leave_all(&mut self) {
        for (slot, call, _) in std::mem::take(&mut self.calls) {
            if matches!(call, Call::Enter(_)) {
                self.seats.remove(&slot);
            }
        }
        let bots: Vec<_> = self.seats.keys().copied().filter(|&slot| self.has_bot(slot)).collect();
        for slot in bots {
            self.leave(slot);
        }
    }

    /// Frees the slot of a bot that the game would not have.
    pub(crate) fn vacate(&mut self, slot: usize) {
        self.seats.remove(&slot);
    }

    /// Takes the next queued call, which the caller is to make at once. The one before it must be over.
    pub(crate) fn next_call(&mut self) -> Option<(usize, Call)> {
        if let Some(slot) = self.leaving.take() {
            self.vacate(slot);
        }
        self.command = None;
        self.speaker = None;
        let (slot, call, command) = self.calls.pop_front()?;
        self.speaker = command.as_ref().map(|_| slot);
        self.command = command;
        self.leaving = matches!(call, Call::Leave).then_some(slot);
        Some((slot, call))
    }

    /// Resets it for a new map. The game has forgotten its clients, and the server its names. People stay connected unless it has shut down too.
    pub(crate) fn start_afresh(&mut self, keeps_people: bool) {
        let mut seats = std::mem::take(&mut self.seats);
        seats.retain(|_, seat| keeps_people && matches!(seat, Seat::Person));
        *self = Self { seats, console: std::mem::take(&mut self.console), ..Self::default() };
    }

    fn inbox_of(&mut self, slot: usize) -> Option<&mut Inbox> {
        if let Seat::Bot(inbox) = self.seats.get_mut(&slot)? { Some(inbox) } else { None }
    }

    pub(crate) fn collect(&mut self, slot: usize) -> Inbox {
        self.inbox_of(slot).map(std::mem::take).unwrap_or_default()
    }

    /// Chat is put down to the client whose command is being carried out, so nobody can speak in another's name.
    pub(crate) fn print(&mut self, slot: usize, level: c_int, text: String) {
        if let Some(speaker) = self.speaker.filter(|&speaker| level == CHAT && speaker != slot)
            && let Some(inbox) = self.inbox_of(slot)
        {
            push_bounded(&mut inbox.chat, (speaker, text));
        }
    }

    pub(crate) fn announce(&mut self, level: c_int, text: String) {
        if level == OBITUARY {
            push_bounded(&mut self.obituaries, text);
        }
    }

    /// Gives a bot the message that has been written.
    pub(crate) fn deliver(&mut self, slot: usize) {
        let message = std::mem::take(&mut self.message);
        if let (Some(inbox), [MessagePart::Integer(_, INVENTORY), counts @ ..]) = (self.inbox_of(slot), &message[..]) {
            let count =
                |part: &MessagePart| if let MessagePart::Integer(_, count @ 0..) = *part { count as u32 } else { 0 };
            inbox.inventory = Some(counts.iter().map(count).collect());
        }
    }
}

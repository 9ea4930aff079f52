//! One agent's part of a tick, read back from its journal.

use std::{fmt, sync::Arc};

use super::{Datum, Demonstration, Member, Reading, SharedReading, Step};
use crate::{
    cycle::{Extent, Stride, Until},
    io::Status,
    journal::{COMMAND_DEPTH, IMPASSES, STATUSES, STOPS, call, edit, event},
    store::wire::{Cursor, Fault},
    symbol::{Identifier, Symbol},
};

/// The most entries in all the readings of a turn. A few bytes can copy a whole reading.
pub(super) const MOST_SENSED: usize = 1 << 20;

/// What the host did with one agent in one tick.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Turn {
    /// The agent.
    pub agent: Arc<Member>,
    /// In order.
    pub calls: Vec<Call>,
}

impl Turn {
    /// What the host did in the agent's place, if it played this turn itself.
    pub fn demonstration(&self) -> Option<&Demonstration> {
        self.calls.iter().rev().find_map(|call| if let Call::Demonstration(shown) = call { Some(shown) } else { None })
    }
}

/// One of the host's calls on an agent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Call {
    /// [`sense`](crate::Agent::sense)
    Sense(Reading),
    /// [`step`](crate::Agent::step) or [`run`](crate::Agent::run)
    Think(StepRecord),
    /// [`take_commands`](crate::Agent::take_commands)
    Commands(Vec<Order>),
    /// [`answer`](crate::Agent::answer)
    Answer(Identifier, Status),
    /// [`reload`](crate::Agent::reload), with the number of the [knowledge](super::Log::knowledge).
    Reload(u64),
    /// It was reloaded after it had stopped, and so starts afresh with this knowledge.
    Revival(u64),
    /// Not a call, but the agent's [lanes](crate::Agent::lanes) after the thought before. They are told where its
    /// decisions do not imply them, and stand until they are told again.
    Goals(Vec<Vec<Datum>>),
    /// [`demonstrate`](crate::Agent::demonstrate)
    Demonstration(Demonstration),
    /// [`fail`](crate::Agent::fail), with the reason.
    Fail(Identifier, Arc<str>),
    /// [`send`](crate::Agent::send). The reading has one object, of the event's name.
    Event(Arc<str>, Reading),
    /// [`set_trait`](crate::Agent::set_trait)
    Trait(Arc<str>, Datum),
    /// The [shared](crate::Agent::share) world, before the first reading or step that has it, and again after each snapshot.
    World(SharedReading),
    /// [`Controls::edit`](crate::Controls::edit)
    Edits(Vec<Edit>),
    /// [`Controls::restart`](crate::Controls::restart)
    Restart,
    /// [`Controls::reseed`](crate::Controls::reseed)
    Reseed(u64),
    /// [`Controls::revise`](crate::Controls::revise)
    Revision {
        /// The number of the [knowledge](super::Log::knowledge).
        knowledge: u64,
        /// The places of the rules that were removed.
        removed: Vec<u32>,
        /// Whether the agent kept its episodes.
        keeps_episodes: bool,
    },
}

/// One change that a host made to working memory. Each has the timetag of its element.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edit {
    /// [`Editor::add`](crate::Editor::add), with the object, the attribute and the value.
    Add(u64, Identifier, Datum, Datum),
    /// [`Editor::add_object`](crate::Editor::add_object), with the object, the attribute and the new object.
    AddObject(u64, Identifier, Datum, Identifier),
    /// [`Editor::remove`](crate::Editor::remove)
    Remove(u64),
}

/// What an agent did when it was asked to think.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StepRecord {
    pub(super) extent: Extent,
    /// Its decisions.
    pub steps: Vec<Step>,
    /// What its rules asked of the host.
    pub host_calls: Vec<HostCall>,
    /// The kind of [`Stop`](crate::Stop), such as `settled`.
    pub stop: &'static str,
}

/// A call of a host function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostCall {
    /// Its name.
    pub function: Arc<str>,
    /// What it was given.
    pub arguments: Vec<Datum>,
    /// What it gave back.
    pub result: Result<Option<Datum>, Arc<str>>,
}

/// A command that the host was given. It displays as a call, such as `move(direction: left)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Order {
    /// The attribute on the output link.
    pub name: Datum,
    /// An identifier if it has parameters.
    pub value: Datum,
    /// Each constant that it leads to, by its path, sorted.
    pub parameters: Vec<(String, Datum)>,
    /// The host's answer.
    pub status: Status,
}

impl Order {
    /// Whether a game could not tell them apart.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.name.is_like(other.name.symbol())
            && self.value.is_like(other.value.symbol())
            && self.parameters == other.parameters
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = self.parameters.iter().map(|(path, value)| format!("{path}: {value}"));
        let plain = Some(&self.value).filter(|value| !matches!(value, Datum::Identifier(_))).map(Datum::to_string);
        write!(f, "{}({})", self.name, plain.into_iter().chain(parameters).collect::<Vec<_>>().join(", "))
    }
}

/// Reads one agent's journal. It must be given all of it since the last snapshot.
#[derive(Default)]
pub(super) struct Decoder {
    reading: Reading,
}

impl Decoder {
    /// `reloads` has the knowledge of each reload among the calls, and `worlds` each world.
    pub(super) fn calls(
        &mut self,
        bytes: &[u8],
        reloads: &[u64],
        worlds: &[SharedReading],
    ) -> Result<Vec<Call>, Fault> {
        let cursor = &mut Cursor(bytes);
        let mut calls = Vec::new();
        let (mut reloads, mut worlds) = (reloads.iter(), worlds.iter());
        let mut room = MOST_SENSED;
        while !cursor.0.is_empty() {
            calls.push(match cursor.number()? {
                call::SENSE => {
                    self.reading = self.reading.edited(cursor, &mut room)?;
                    Call::Sense(self.reading.clone())
                }
                call::RUN => thought(Extent::Decisions(cursor.number()?), cursor)?,
                call::UNTIL_OUTPUT => thought(Extent::Until(Until::Output), cursor)?,
                call::UNTIL_SETTLED => thought(Extent::Until(Until::Settled), cursor)?,
                call::COMMANDS => Call::Commands(orders(cursor)?),
                call::GOALS => Call::Goals(lanes(cursor)?),
                call::DEMONSTRATION => {
                    Call::Demonstration(Demonstration { goals: lanes(cursor)?, commands: orders(cursor)? })
                }
                call::ANSWER => Call::Answer(cursor.identifier()?, cursor.one_of(&STATUSES)?),
                call::RELOAD => Call::Reload(*reloads.next().ok_or("a reload has no knowledge")?),
                call::REVIVAL => Call::Revival(*reloads.next().ok_or("a revival has no knowledge")?),
                call::FAIL => Call::Fail(cursor.identifier()?, cursor.text()?),
                call::EVENT => Call::Event(cursor.text()?, Reading::default().edited_tree(cursor, &mut room)?),
                call::TRAIT => Call::Trait(cursor.text()?, cursor.symbol()?),
                call::WORLD => Call::World(worlds.next().ok_or("a turn names a world that it lacks")?.clone()),
                call::PHASE => thought(Extent::Stride(Stride::Phase), cursor)?,
                call::WAVE => thought(Extent::Stride(Stride::Wave), cursor)?,
                call::EDITS => Call::Edits(edits(cursor)?),
                call::RESTART => Call::Restart,
                call::RESEED => Call::Reseed(cursor.number()?),
                call::REVISION => Call::Revision {
                    keeps_episodes: cursor.one_of(&[false, true])?,
                    removed: cursor.list(Cursor::small)?,
                    knowledge: *reloads.next().ok_or("a revision has no knowledge")?,
                },
                _ => return Err("a turn has an unknown call"),
            });
        }
        Ok(calls)
    }
}

fn thought(extent: Extent, cursor: &mut Cursor) -> Result<Call, Fault> {
    let mut steps = Vec::new();
    let mut host_calls = Vec::new();
    loop {
        match cursor.number()? {
            event::STOP => {
                return Ok(Call::Think(StepRecord { extent, steps, host_calls, stop: cursor.one_of(&STOPS)? }));
            }
            event::OPERATOR => steps.push(Step::Operator(cursor.small()?, cursor.maybe()?)),
            event::IMPASSE => steps.push(Step::Impasse(cursor.small()?, cursor.one_of(&IMPASSES)?)),
            event::WAIT => steps.push(Step::Wait(cursor.small()?)),
            event::ACTIVITY => steps.push(Step::Activity(cursor.list(Cursor::symbol)?)),
            kind @ (event::RESULT | event::FAILURE) => host_calls.push(HostCall {
                function: cursor.text()?,
                arguments: cursor.list(Cursor::symbol)?,
                result: if kind == event::RESULT { Ok(cursor.maybe()?) } else { Err(cursor.text()?) },
            }),
            _ => return Err("a step has an unknown event"),
        }
    }
}

fn edits(cursor: &mut Cursor) -> Result<Vec<Edit>, Fault> {
    let mut edits = Vec::new();
    loop {
        edits.push(match cursor.number()? {
            edit::END => return Ok(edits),
            edit::ADD => Edit::Add(cursor.number()?, cursor.identifier()?, cursor.symbol()?, cursor.symbol()?),
            edit::ADD_OBJECT => {
                Edit::AddObject(cursor.number()?, cursor.identifier()?, cursor.symbol()?, cursor.identifier()?)
            }
            edit::REMOVE => Edit::Remove(cursor.number()?),
            _ => return Err("a turn has an unknown edit"),
        });
    }
}

fn lanes(cursor: &mut Cursor) -> Result<Vec<Vec<Datum>>, Fault> {
    let next = || Some(cursor.list(Cursor::symbol)).filter(|lane| !lane.as_ref().is_ok_and(Vec::is_empty));
    std::iter::from_fn(next).collect()
}

fn orders(cursor: &mut Cursor) -> Result<Vec<Order>, Fault> {
    let mut orders = Vec::new();
    while let Some(name) = cursor.maybe()? {
        let value = cursor.symbol()?;
        let mut parameters = Vec::new();
        if let Datum::Identifier(_) = value {
            read_parameters(cursor, "", 1, &mut parameters)?;
        }
        parameters.sort_by_cached_key(|(path, value)| (path.clone(), value.to_string()));
        orders.push(Order { name, value, parameters, status: cursor.one_of(&STATUSES)? });
    }
    Ok(orders)
}

fn read_parameters(
    cursor: &mut Cursor,
    prefix: &str,
    depth: usize,
    found: &mut Vec<(String, Datum)>,
) -> Result<(), Fault> {
    while let Some(attribute) = cursor.maybe()? {
        let path = match attribute.symbol() {
            Symbol::Identifier(_) => format!("{prefix}*"),
            name => format!("{prefix}{name}"),
        };
        match cursor.symbol()? {
            Datum::Identifier(_) if depth == COMMAND_DEPTH => {}
            Datum::Identifier(_) => read_parameters(cursor, &(path + "."), depth + 1, found)?,
            value => found.push((path, value)),
        }
    }
    Ok(())
}

//! Hands the commands on the output link to the host, and takes its answers back.

use foldhash::{HashSet, fast::FixedState};
use indexmap::IndexSet;

use super::{MemoryView, Object};
use crate::{
    blackboard::{Answer, Given},
    decide::Decider,
    memory::{Memory, ObjectId, Origin, WmeFlags, WmeId, object_of},
    support::Supports,
    symbol::{Identifier, Symbol, word},
};

/// An element of the output link, such as `^move M1` with `(M1 ^direction north)`, or plain `^jump yes`.
#[derive(Clone, Copy)]
pub struct Command<'a>(Source<'a>);

#[derive(Clone, Copy)]
enum Source<'a> {
    Rules(MemoryView<'a>, WmeId),
    Operators(Given<'a>),
}

impl<'a> Command<'a> {
    #[inline]
    pub(crate) fn of(given: Given<'a>) -> Self {
        Self(Source::Operators(given))
    }

    /// The operator's command that it is, if it is one.
    #[inline(always)]
    pub(super) fn given(self) -> Option<Given<'a>> {
        if let Source::Operators(given) = self.0 { Some(given) } else { None }
    }

    /// The attribute.
    #[inline]
    pub fn name(self) -> Symbol<'a> {
        match self.0 {
            Source::Rules(view, element) => view.wme(element).attribute(),
            Source::Operators(given) => Symbol::Text(&given.signature.name),
        }
    }

    /// Whether the attribute is this string.
    #[inline]
    pub fn is(self, name: &str) -> bool {
        self.name() == Symbol::Text(name)
    }

    /// The value: an identifier if the command has parameters.
    #[inline]
    pub fn value(self) -> Symbol<'a> {
        match self.0 {
            Source::Rules(view, element) => view.wme(element).value(),
            Source::Operators(given) => Symbol::Identifier(given.identifier()),
        }
    }

    /// The object that holds its parameters.
    #[inline]
    pub fn parameters(self) -> Option<Object<'a>> {
        match self.0 {
            Source::Rules(view, element) => view.wme(element).object(),
            Source::Operators(given) => Some(Object::of_command(given)),
        }
    }

    /// One parameter.
    #[inline]
    pub fn get(self, parameter: &str) -> Option<Symbol<'a>> {
        self.parameters()?.get(parameter)
    }

    /// Whether it is given again in every tick until it is released, as by an operator's `hold` or `do`, or a rule's
    /// `^:held`.
    #[inline]
    pub fn is_held(self) -> bool {
        match self.0 {
            Source::Rules(..) => self.parameters().is_some_and(|parameters| parameters.newest(word::HELD).is_some()),
            Source::Operators(given) => given.is_held(),
        }
    }
}

/// The host's answer to a command, which the agent senses as the command's `^status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// No `^status` yet.
    Pending,
    /// `^status complete`
    Complete,
    /// `^status error`
    Error,
    /// An error with a word for its cause, which is the `reason` of the operator that waits for the command.
    Failed(&'static str),
}

impl Status {
    #[inline]
    pub(crate) fn answer(self) -> Answer {
        match self {
            Self::Pending => Answer::None,
            Self::Complete => Answer::Complete,
            Self::Error | Self::Failed(_) => Answer::Error,
        }
    }

    /// `pending`, `complete` or `error`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Complete => "complete",
            Self::Error | Self::Failed(_) => "error",
        }
    }
}

/// The output link, on which rules put commands.
#[derive(Clone, Default)]
pub(crate) struct OutputLink {
    pub(crate) object: ObjectId,
    /// The commands that are being delivered. It is empty between the host's calls.
    pub(crate) scratch: Vec<WmeId>,
}

impl OutputLink {
    /// The commands that are given again in every tick, oldest first.
    pub(crate) fn held_commands<'a>(&self, view: MemoryView<'a>) -> impl Iterator<Item = Command<'a>> + use<'a> {
        view.memory
            .augmentations(self.object)
            .into_iter()
            .map(move |it| Command(Source::Rules(view, it)))
            .filter(|command| command.is_held())
    }

    /// All the elements that it leads to, object by object, in the order in which Soar gives them to a client: older
    /// ones first, but those of one firing in reverse, and an attribute's values together.
    pub(crate) fn contents(&self, memory: &Memory, supports: &Supports) -> Vec<WmeId> {
        let firing = |element: WmeId| {
            let record = &memory.elements[element];
            let supporter = record.origin.has_supporter().then(|| record.supporter().get()).flatten();
            supporter.map(|preference| supports.preferences[preference].instantiation)
        };
        let (mut all, mut seen) = (Vec::new(), HashSet::default());
        let mut unvisited = Vec::new();
        let mut next = Some(self.object);
        while let Some(object) = next {
            let mut elements = memory.augmentations(object);
            elements.retain(|&element| memory.elements[element].origin != Origin::Proposal);
            elements.chunk_by_mut(|&one, &other| firing(one) == firing(other)).for_each(<[_]>::reverse);
            if elements.len() > 2 {
                let attributes: IndexSet<_, FixedState> =
                    elements.iter().map(|&it| memory.elements[it].attribute).collect();
                elements.sort_by_cached_key(|&it| attributes.get_index_of(&memory.elements[it].attribute));
            }
            unvisited.extend(elements.iter().filter_map(|&it| object_of(memory.elements[it].value)));
            all.append(&mut elements);
            next = std::iter::from_fn(|| unvisited.pop()).find(|&inner| inner != self.object && seen.insert(inner));
        }
        all
    }

    pub(crate) fn has_new_command(&self, memory: &Memory) -> bool {
        undelivered(memory, self.object).next().is_some()
    }

    pub(crate) fn count_new_commands(&self, view: MemoryView<'_>) -> usize {
        undelivered(view.memory, self.object).filter(|&it| !Command(Source::Rules(view, it)).is_held()).count()
    }

    /// Gives `obey` each command that is new or held, oldest first, and puts its answer in working memory.
    pub(crate) fn deliver(&mut self, decider: &mut Decider, mut obey: impl FnMut(Command<'_>) -> Status) {
        self.scratch.extend(undelivered(decider.memory, self.object));
        self.scratch.sort_unstable_by_key(|&command| decider.memory.elements[command].timetag);
        for command in self.scratch.drain(..) {
            let view = MemoryView { symbols: &decider.knowledge.symbols, memory: decider.memory };
            let offered = Command(Source::Rules(view, command));
            let is_held = offered.is_held();
            let status = obey(offered);
            decider.memory.elements[command].flags.set(WmeFlags::DELIVERED, !is_held);
            set_status(decider, command, status);
        }
    }

    /// Answers the command whose parameters have this identifier. Returns false if there is none.
    pub(crate) fn answer(&self, decider: &mut Decider, identifier: Identifier, status: Status) -> bool {
        let memory = &*decider.memory;
        let is_named = |&command: &WmeId| {
            let element = &memory.elements[command];
            element.is_present() && object_of(element.value).is_some_and(|it| memory.objects[it].name == identifier)
        };
        let Some(command) = memory.filed_under(self.object).find(is_named) else { return false };
        set_status(decider, command, status);
        true
    }
}

fn undelivered(memory: &Memory, link: ObjectId) -> impl Iterator<Item = WmeId> {
    memory.filed_under(link).filter(|&element| {
        let flags = memory.elements[element].flags;
        flags.contains(WmeFlags::PRESENT) && !flags.contains(WmeFlags::DELIVERED)
    })
}

fn set_status(decider: &mut Decider, command: WmeId, status: Status) {
    let memory = &*decider.memory;
    let Some(object) = object_of(memory.elements[command].value) else { return };
    let value = match status {
        Status::Pending => return,
        Status::Complete => word::COMPLETE,
        Status::Error | Status::Failed(_) => word::ERROR,
    };
    let old = memory.present(object, word::STATUS).find(|&old| memory.elements[old].origin == Origin::Input);
    if let Some(old) = old {
        if memory.elements[old].value == value {
            return;
        }
        decider.remove_input(old);
    }
    decider.memory.add(object, word::STATUS, value, Origin::Input);
}

//! The functions that a rule's actions can call.
//!
//! Each file has a table `ALL` of related functions, so a new built-in function is one more entry in one of them. A
//! function reaches its agent only through its [`Invocation`], and the host only through [`Effects`].

mod arithmetic;
mod control;
mod curves;
mod host;
mod memories;
mod navigation;
mod objects;
mod text;

use std::{fmt, ops::RangeInclusive};

pub use host::HostFunctions;
pub(crate) use {
    arithmetic::small_arithmetic,
    curves::{linear, logistic},
    host::HostResult,
    memories::Memories,
};

use crate::{
    memory::{Level, Memory, ObjectId, WmeId, object_of},
    symbol::{Random, SharedSymbols, Symbol, Value},
};

/// The longest string that a function may make, in bytes.
pub(crate) const MAX_TEXT: usize = 1 << 20;
const ANY: usize = usize::MAX;

/// A value, nothing, or why the call failed.
type Outcome = Result<Option<Value>, String>;

/// What a function gives back, and so where it may be called.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// It gives a value, so it is called inside an action.
    Value,
    /// It gives none, so it is an action by itself.
    Effect,
    Either,
}

/// How much of working memory a function reads. Sensors that it could read must not be filtered out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reads {
    Nothing,
    /// The elements of the objects that it is given.
    Objects,
    /// Those, and the elements of the objects that they lead to.
    Structures,
}

pub(crate) struct Builtin {
    name: &'static str,
    arguments: RangeInclusive<usize>,
    usage: Use,
    reads: Reads,
    /// Whether a chunk that rests on its value must demand the very arguments that gave it.
    fixes_arguments: bool,
    body: fn(&mut Invocation) -> Outcome,
}

/// A function that reads only its arguments' values.
const fn builtin(
    name: &'static str,
    arguments: RangeInclusive<usize>,
    usage: Use,
    body: fn(&mut Invocation) -> Outcome,
) -> Builtin {
    Builtin { name, arguments, usage, reads: Reads::Nothing, fixes_arguments: true, body }
}

impl Builtin {
    const fn reading(self, reads: Reads) -> Self {
        Self { reads, ..self }
    }

    /// Lets a chunk keep variables for its arguments. Soar does so for `ifeq` and for most functions on strings.
    const fn with_free_arguments(self) -> Self {
        Self { fixes_arguments: false, ..self }
    }
}

fn builtins() -> impl Iterator<Item = &'static Builtin> {
    [arithmetic::ALL, text::ALL, objects::ALL, navigation::ALL, control::ALL, memories::ALL, curves::ALL]
        .into_iter()
        .flatten()
}

/// The names of the built-in functions, which a notation can offer when an author misspells one.
pub fn builtin_functions() -> impl Iterator<Item = &'static str> {
    builtins().map(|builtin| builtin.name)
}

#[derive(Clone, Copy)]
pub(crate) enum Function {
    Builtin(&'static Builtin),
    /// An index into the host's functions.
    Host(usize),
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin(builtin) => f.write_str(builtin.name),
            Self::Host(index) => write!(f, "host function {index}"),
        }
    }
}

impl Function {
    /// The host's functions hide built-in ones, so that a new built-in never changes an existing program.
    pub(crate) fn resolve(name: &str, host: &HostFunctions) -> Result<Self, String> {
        let builtin = || builtins().find(|builtin| builtin.name == name).map(Self::Builtin);
        host.index_of(name).map(Self::Host).or_else(builtin).ok_or_else(|| format!("there is no function `{name}`"))
    }

    /// Checks a call's shape.
    pub(crate) fn accepts(self, name: &str, count: usize, wants_value: bool) -> Result<(), String> {
        let Self::Builtin(Builtin { arguments, usage, .. }) = self else { return Ok(()) };
        let least = *arguments.start();
        let most = *arguments.end();
        if !arguments.contains(&count) {
            let expected = match most {
                ANY => format!("at least {least}"),
                _ if most == least => least.to_string(),
                _ => format!("{least} to {most}"),
            };
            Err(format!("`{name}` takes {expected} argument(s), but is given {count}"))
        } else if wants_value && *usage == Use::Effect {
            Err(format!("`{name}` gives no value, so it can only be an action by itself"))
        } else if !wants_value && *usage == Use::Value {
            Err(format!("`{name}` only gives a value, so it cannot be an action by itself"))
        } else {
            Ok(())
        }
    }

    pub(crate) fn reads_memory(&self) -> bool {
        matches!(self, Self::Builtin(builtin) if builtin.reads != Reads::Nothing)
    }

    /// Whether it reads only the objects that it is given, and not those that they lead to.
    pub(crate) fn is_shallow(&self) -> bool {
        matches!(self, Self::Builtin(builtin) if builtin.reads == Reads::Objects)
    }

    /// Whether a chunk that rests on its value must demand its arguments.
    pub(crate) fn fixes_arguments(self) -> bool {
        match self {
            Self::Builtin(builtin) => builtin.fixes_arguments,
            Self::Host(_) => true,
        }
    }

    pub(crate) fn name(self, host: &HostFunctions) -> &str {
        match self {
            Self::Builtin(builtin) => builtin.name,
            Self::Host(index) => host.name(index),
        }
    }

    #[inline]
    pub(crate) fn call(self, invocation: &mut Invocation) -> Outcome {
        match self {
            Self::Builtin(builtin) => (builtin.body)(invocation),
            Self::Host(index) => invocation.call_host(index, 0),
        }
    }
}

/// The part of an agent's state that functions read and write.
#[derive(Clone)]
pub(crate) struct Registers {
    pub(crate) random: Random,
    pub(crate) decisions: u64,
    pub(crate) halt: bool,
    pub(crate) interrupt: bool,
    /// Cleared once the agent has outgrown its memory, so that one firing cannot go on copying.
    pub(crate) may_copy: bool,
    /// The last number that `make-constant-symbol` used.
    pub(crate) constants: u64,
}

impl Registers {
    pub(crate) fn new(seed: u64) -> Self {
        Self { random: Random::new(seed), decisions: 0, halt: false, interrupt: false, may_copy: true, constants: 0 }
    }
}

/// An element that `deep-copy` wants made.
#[derive(Clone, Copy)]
pub(crate) struct Copied {
    pub(crate) original: WmeId,
    pub(crate) object: ObjectId,
    pub(crate) attribute: Value,
    pub(crate) value: Value,
}

/// What a function can do outside its agent.
pub(crate) trait Effects {
    /// Whether anyone reads what rules write. If not, the text is never put together.
    fn wants_text(&self) -> bool;

    fn write(&mut self, text: &str);

    /// Calls a host function through `body`, or answers in its place.
    fn call_host(
        &mut self,
        function: &str,
        arguments: &[Symbol<'_>],
        body: &mut dyn FnMut() -> HostResult,
    ) -> HostResult;
}

/// One call, and all that it may touch.
pub(crate) struct Invocation<'a> {
    pub(crate) arguments: &'a [Value],
    pub(crate) memory: &'a mut Memory,
    pub(crate) symbols: &'a SharedSymbols,
    pub(crate) host: &'a HostFunctions,
    pub(crate) registers: &'a mut Registers,
    pub(crate) effects: &'a mut dyn Effects,
    pub(crate) memories: Option<&'a mut dyn Memories>,
    pub(crate) text: &'a mut String,
    /// Objects that the firing holds until it ends.
    pub(crate) new_objects: &'a mut Vec<ObjectId>,
    pub(crate) copies: &'a mut Vec<Copied>,
    /// The level for new objects.
    pub(crate) level: Level,
}

impl Invocation<'_> {
    fn symbol(&self, index: usize) -> Symbol<'_> {
        self.memory.symbol(self.symbols, self.arguments[index])
    }

    fn wrong(&self, index: usize, wanted: &str) -> String {
        format!("`{}` is not {wanted}", self.symbol(index))
    }

    fn number(&self, index: usize) -> Result<f64, String> {
        self.symbol(index).as_number().ok_or_else(|| self.wrong(index, "a number"))
    }

    fn integer(&self, index: usize) -> Result<i64, String> {
        self.symbol(index).as_integer().ok_or_else(|| self.wrong(index, "an integer"))
    }

    fn string(&self, index: usize) -> Result<&str, String> {
        self.symbol(index).as_text().ok_or_else(|| self.wrong(index, "a string"))
    }

    fn object(&self, index: usize) -> Result<ObjectId, String> {
        object_of(self.arguments[index]).ok_or_else(|| self.wrong(index, "an identifier"))
    }

    /// The outcome that is this constant, unless it is out of range.
    fn give<'s>(&mut self, constant: impl Into<Symbol<'s>>) -> Outcome {
        match constant.into() {
            Symbol::Float(float) if float.is_nan() => Err("the result is not a number".into()),
            Symbol::Float(float) if float.is_infinite() => Err("the result overflows a float".into()),
            Symbol::Text(text) if text.len() > MAX_TEXT => Err(too_long()),
            constant => Ok(Some(self.memory.constant(self.symbols, constant))),
        }
    }

    /// `None` stands for overflow.
    fn give_integer(&mut self, integer: Option<i64>) -> Outcome {
        self.give(integer.ok_or("the result overflows a 64-bit integer")?)
    }
}

fn too_long() -> String {
    format!("the result is longer than {MAX_TEXT} bytes")
}

/// Drops the fraction. `None` if the rest does not fit.
pub(crate) fn truncate(float: f64) -> Option<i64> {
    (float >= i64::MIN as f64 && float < i64::MAX as f64).then_some(float as i64)
}

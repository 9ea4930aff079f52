//! Random operator files that are busy, and readings to play them on.
//!
//! The files have no `random` and no `learn`, and seldom leave a choice to a draw. They also keep clear of what the
//! page leaves open; a comment says so at each such place.

mod actions;
mod expressions;
mod failure;
mod groups;
mod readings;
mod utility;

pub(crate) use self::{
    actions::COMMANDS,
    failure::{EVENTS, REASONS, SHARED},
    readings::{SENSORS, readings},
};
use crate::{
    dice::Dice,
    model::{Comparison, Constant, Expression, File, Memory, Name},
};

const WORDS: [Name; 3] = ["left", "right", "back"];
const TIMERS: [Name; 2] = ["fuse", "pause"];
const FACTS: [Name; 3] = ["first", "second", "third"];
const MEMORIES: [Name; 3] = ["seen", "heard", "noted"];

/// `tally` is always an integer, `level` is any number, and `either` is given integers and whole floats by turns.
/// `cue` is all that a script's `on_start` changes, and only the `when` of a step reads it.
const VARIABLES: [(Name, Constant); 5] = [
    ("tally", Constant::Integer(0)),
    ("level", Constant::Float(1.5)),
    ("either", Constant::Integer(1)),
    ("mood", Constant::Text("left")),
    ("cue", Constant::Integer(0)),
];

/// What a name or a member of a set stands for. Sensed objects and records all have an `id` and a `distance`.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Condition,
    Integer,
    Number,
    Sensed,
    Record,
}

/// What an expression may use where it stands, besides sensors and definitions.
#[derive(Clone, Default)]
struct Context {
    /// The arguments, and then the members that enclosing questions have named.
    members: Vec<(Name, Sort)>,
    /// Whether `selected`, `elapsed` and `runs` mean anything.
    is_in_operator: bool,
    /// Whether the operator has ended. The page does not say what `selected` is then, nor a dropped record's `age`.
    is_ending: bool,
    /// Those of the members that are locals.
    locals: Vec<Name>,
    /// Whether it is under a `try`.
    has_reason: bool,
}

impl Context {
    /// Adds a member, and returns its name.
    fn name_another(&mut self, sort: Sort) -> Name {
        const NAMES: [Name; 20] =
            ["p", "q", "r", "s", "t", "u", "v", "w", "x", "y", "z", "o", "n", "m", "l", "k", "j", "i", "h", "g"];
        let name = NAMES[self.members.len()];
        self.members.push((name, sort));
        name
    }
}

struct Generator {
    dice: Dice,
    /// Whether the file may fail, wait, loop and share.
    is_elaborate: bool,
    /// The memory that `remember` writes to.
    notebook: Option<Name>,
    /// The facts and the single memories so far. Using only these rules out cycles.
    definitions: Vec<(Name, Sort)>,
    /// The sensed sets and the memories that are sets, each with the sort of its members.
    sets: Vec<(Name, Sort)>,
    memories: Vec<Name>,
    operators: usize,
}

/// The same seed gives the same file.
pub(crate) fn file(seed: u64, is_elaborate: bool) -> File {
    let sets = vec![("enemy", Sort::Sensed), ("item", Sort::Sensed)];
    let definitions = vec![("goal", Sort::Sensed)];
    Generator {
        dice: Dice::new(seed),
        is_elaborate,
        notebook: None,
        definitions,
        sets,
        memories: Vec::new(),
        operators: 0,
    }
    .file()
}

impl Generator {
    fn maybe<T>(&mut self, percent: usize, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.dice.percent(percent).then(|| make(self))
    }

    /// None, or else one or two.
    fn few<T>(&mut self, percent: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let count = if self.dice.percent(percent) { 1 + self.dice.below(2) } else { 0 };
        (0..count).map(|_| make(self)).collect()
    }

    fn file(mut self) -> File {
        let mut file = File { variables: VARIABLES.into(), timers: TIMERS.into(), ..File::default() };
        // A high cutoff lets small differences of weight decide without a draw.
        file.cutoff = self.dice.percent(60).then_some(0.97);
        for (fact, memory) in FACTS.into_iter().zip(MEMORIES) {
            file.memories.extend(self.maybe(55, |this| this.memory(memory)));
            file.facts.extend(self.maybe(60, |this| this.fact(fact)));
        }
        file.facts.push(("cued", Expression::Name("cue").compare(Comparison::Greater, Expression::integer(0))));
        if self.is_elaborate {
            // No memory has it, since the page does not say which of the world's members has been there longest.
            self.sets.push(("post", Sort::Sensed));
            self.share(&mut file);
        }
        file.top = self.top_group();
        file
    }

    fn fact(&mut self, name: Name) -> (Name, Expression) {
        let context = Context::default();
        let (expression, sort) = match self.dice.below(4) {
            0 => (self.condition(&context, 2), Sort::Condition),
            1 => (self.integer(&context, 2), Sort::Integer),
            2 => (self.number(&context, 2), Sort::Number),
            _ => self.extreme(&context, 1),
        };
        self.definitions.push((name, sort));
        (name, expression)
    }

    fn notebook(&mut self, name: Name) -> Memory {
        let key = self.dice.percent(70).then_some(Expression::Name("id"));
        let (expires, capacity) = (self.maybe(60, |this| this.dice.halves(1, 5)), key.as_ref().map(|_| 2));
        if key.is_some() { &mut self.sets } else { &mut self.definitions }.push((name, Sort::Record));
        self.memories.push(name);
        self.notebook = Some(name);
        Memory { name, key, expires, capacity, is_notebook: true, ..Memory::default() }
    }

    fn memory(&mut self, name: Name) -> Memory {
        let mut memory = Memory { name, ..Memory::default() };
        if self.notebook.is_none() && self.extra(45, |_| ()).is_some() {
            return self.notebook(name);
        }
        let mut context = Context::default();
        let id = if self.dice.percent(65) {
            let (each, inner, _) = self.binder_of_objects(&context, 1);
            let member = Expression::Name(each.name);
            // Members often share their `distance`, and sometimes lack it.
            memory.key = self.maybe(70, |this| member.clone().field(this.dice.pick(&["id", "id", "distance"])));
            memory.when = self.maybe(20, |this| this.condition(&inner, 1));
            memory.each = Some(each);
            context = inner;
            member.field("id")
        } else {
            memory.when = Some(self.condition(&context, 1));
            memory.key = self.dice.percent(40).then_some(Expression::Name("health"));
            Expression::Name("health")
        };
        memory.keep = vec![("id", id), ("distance", self.bounded_number(&context))];
        memory.expires = self.maybe(70, |this| this.dice.halves(0, 5));
        if memory.each.is_some() || memory.key.is_some() {
            // One with no limit at all would grow for the whole case, and make it slow.
            let chance = if memory.expires.is_some() { 60 } else { 100 };
            memory.capacity = self.maybe(chance, |this| 1 + this.dice.below(3));
            self.sets.push((name, Sort::Record));
        } else {
            self.definitions.push((name, Sort::Record));
        }
        self.memories.push(name);
        memory
    }
}

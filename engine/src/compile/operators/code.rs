//! Typed productions as the engine runs them: every name has become a place, and every formula a tree of operations.
//!
//! An agent's heap starts with the input link's row, and then has a *state cell* for each variable, timer, memory,
//! provided fact, cooldown and count of runs. What lasts only for a tick is in the *registers* of a frame: first
//! one that is always unknown, then the facts, then the arguments, and then in any order the members that aggregates bind,
//! the constants, and copies of sensors and state cells.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::{
    details::{Details, Features},
    layout::{HEADER, INPUT, Layout},
};
use crate::{
    compile::plan::PreferenceKind,
    functions::HostFunctions,
    program::{
        Exploration, Position, Reinforcement,
        operators::{Aggregate, Comparator, Group, LearnedValue, Sign},
    },
    symbol::Word,
};

/// The compiled operators of a knowledge base.
pub(crate) struct Code {
    pub(crate) layout: Layout,
    /// The first stands for the file.
    pub(crate) nodes: Vec<Node>,
    /// Each node's place, by its path.
    pub(crate) paths: HashMap<String, u32>,
    pub(crate) definitions: IndexMap<String, Definition>,
    /// The places of the provided facts among the definitions.
    pub(crate) provided: Vec<u32>,
    pub(crate) facts: Vec<Fact>,
    /// The registers that a change of state makes unknown again.
    pub(crate) stateful_registers: Vec<u32>,
    /// The registers that have copies of sensors, each with its cell.
    pub(crate) sensor_registers: Vec<(u32, u32)>,
    /// Each comes after those that it reads, unless they read one another.
    pub(crate) memories: Vec<Memory>,
    pub(crate) has_circular_memories: bool,
    pub(crate) signatures: Vec<Signature>,
    /// The first value of each state cell.
    pub(crate) state: Vec<Expr>,
    /// Where the state cells start.
    pub(crate) state_base: usize,
    /// The registers as a tick begins.
    pub(crate) frame: Vec<Word>,
    /// The register of an operator's first argument.
    pub(crate) argument_base: usize,
    pub(crate) channels: IndexSet<String>,
    /// Whether any operator hands its work to Soar rules.
    pub(crate) has_substates: bool,
    /// The cell of the sensor that tells the time.
    pub(crate) clock: usize,
    pub(crate) phrases: Vec<(String, Position)>,
    pub(crate) learned: IndexMap<ValueKey, LearnedValue>,
    /// `None` if there are no Soar rules.
    pub(crate) rules: Option<RuleNeeds>,
    pub(crate) functions: HostFunctions,
    pub(crate) exploration: Exploration,
    pub(crate) reinforcement: Reinforcement,
    pub(crate) most_learned: usize,
    pub(crate) features: Features,
}

/// A choice's node, a situation, and the sub-operator whose advantage a number is, if it is not the situation's worth.
pub(crate) type ValueKey = (u32, String, Option<u32>);

/// What the Soar rules beside the operators could notice of them.
#[derive(Default)]
pub(crate) struct RuleNeeds {
    /// The attributes that they test.
    pub(crate) attributes: HashSet<String>,
    /// Whether they could read any attribute.
    pub(crate) reads_everything: bool,
    /// Whether they have to do with operators, and so need the candidates and the stack.
    pub(crate) decides: bool,
    /// Whether they could get at a sensed object: on the input link, in a definition or as an argument.
    pub(crate) reaches_sensors: bool,
    /// The definitions that they read, by their places.
    pub(crate) definitions: Vec<usize>,
    /// The rules by which candidates are proposed to them.
    pub(crate) adapters: Range<u32>,
}

impl RuleNeeds {
    pub(crate) fn reads(&self, attribute: &str) -> bool {
        self.reads_everything || self.attributes.contains(attribute)
    }
}

pub(crate) struct Definition {
    pub(crate) position: Position,
    pub(crate) kind: DefinitionKind,
    pub(crate) value: Expr,
}

/// The numbers are those of state cells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DefinitionKind {
    Parameter,
    Fact,
    /// With the shape of its objects.
    Provided(u32, u16),
    Variable(u32),
    Timer(u32),
    /// With the shape of its records.
    Memory(u32, u16),
    /// With the cell of the input link's row through which a host writes one.
    Event(u32, u16),
    Trait(u32),
    Team(u32),
    /// With its places.
    Pool(u32),
}

pub(crate) struct Fact {
    pub(crate) value: Expr,
    /// Its place among the definitions.
    pub(crate) definition: u32,
}

/// A formula.
pub(crate) struct Expr {
    pub(crate) op: Op,
    pub(crate) shortcut: Shortcut,
    /// The place of the author's words for it, if it has any.
    pub(crate) phrase: Option<u32>,
}

/// Where the value of a name, a constant or a field of one can usually be read, without carrying out its operation.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shortcut {
    /// For any other formula, the one that is always unknown.
    pub(crate) register: u32,
    /// For a field, its offset in objects of this [class](Word::class). Otherwise 0.
    pub(crate) offset: u32,
    pub(crate) class: u32,
}

#[repr(u8)]
pub(crate) enum Op {
    Constant(Word),
    Wide(i64),
    List(Box<[Expr]>),
    /// A cell of the input link's row.
    Sensor(u32),
    State(u32),
    Register(u32),
    Fact(u32),
    /// Whether the time in a state cell is yet to come.
    Timer(u32),
    /// The records in a state cell that have this `type`.
    Goals(u32, Word),
    Selected,
    Elapsed,
    Field(Box<Expr>, FieldPlace),
    Index(Box<[Expr; 2]>),
    Calculate(Sign, Box<[Expr; 2]>),
    Compare(Comparator, Box<[Expr; 2]>),
    /// A comparison with a list of the code's strings.
    OneOf(Box<Expr>, Box<[Word]>),
    And(Box<[Expr]>),
    Or(Box<[Expr]>),
    Not(Box<Expr>),
    Known(Box<Expr>),
    If(Box<[Expr; 3]>),
    Call(Box<Call>),
    Aggregate(Box<Query>),
    /// A cell of the first row of the shared world.
    World(u32),
    Lookup(Box<[Expr; 2]>),
}

/// Where a field is in objects of the shape that is expected. In any other it is found by its name.
#[derive(Clone, Copy)]
pub(crate) struct FieldPlace {
    pub(crate) shape: u16,
    pub(crate) offset: u16,
    /// The number of the name among the code's strings.
    pub(crate) name: u32,
}

pub(crate) struct Call {
    pub(crate) function: Function,
    pub(crate) arguments: Box<[Expr]>,
}

pub(crate) enum Function {
    Abs,
    Min,
    Max,
    Sqrt,
    Sin,
    Cos,
    Atan2,
    Int,
    Power,
    Linear,
    Logistic,
    Concat,
    Whole,
    Round,
    Clamp,
    /// With the places of `x`, `y` and `z` in each of its arguments.
    Distance(Box<[[FieldPlace; 3]; 2]>),
    Range,
    First,
    Sum,
    Random(Site),
    /// With its place among the host's functions.
    Host(usize, Site),
}

/// A call whose result may stand for longer than a tick.
pub(crate) struct Site {
    /// Tells it from every other call. It is kept by a reload that leaves its operator or definition alone.
    pub(crate) salt: u64,
    pub(crate) lifetime: Lifetime,
    /// The arguments and members that are bound where it stands.
    pub(crate) registers: Box<[u32]>,
}

/// For how long a call's result stands, if its arguments do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lifetime {
    Call,
    Choice,
    Run,
    Agent,
}

pub(crate) struct Query {
    pub(crate) kind: Aggregate,
    pub(crate) binder: Binder,
    pub(crate) each: Option<Expr>,
    /// The register that keeps its answer, if it stands in a loop and is the same all the way round.
    pub(crate) answer: Option<u32>,
}

pub(crate) struct Binder {
    pub(crate) name: String,
    pub(crate) register: u32,
    pub(crate) set: Expr,
    pub(crate) filter: Option<Expr>,
    /// Whether the filter can be tried as soon as this is bound, since it does not ask about the whole candidate.
    pub(crate) filters_early: bool,
    /// Whether the least or the most of a number comes first.
    pub(crate) order: Option<Box<(Aggregate, Expr)>>,
    pub(crate) shared: Option<Box<SharedSet>>,
}

/// A set of the shared world, which is gone through where it lies.
pub(crate) struct SharedSet {
    pub(crate) cell: u32,
    /// Those of the named subsets by way of which a binder has it.
    pub(crate) filters: Vec<Expr>,
}

pub(crate) struct Memory {
    pub(crate) definition: u32,
    pub(crate) cell: u32,
    pub(crate) shape: u16,
    pub(crate) sightings: Vec<Sighting>,
    pub(crate) expires: Option<Expr>,
    pub(crate) capacity: usize,
}

pub(crate) struct Sighting {
    /// Missing unless the memory is a queue of goals.
    pub(crate) goal: Word,
    /// Whether it is a goal that events bring about. Each tick's are new, so they bring back one that was settled.
    pub(crate) is_of_events: bool,
    pub(crate) each: Option<Binder>,
    pub(crate) when: Option<Expr>,
    pub(crate) key: Option<Expr>,
    /// Each with its offset in the record.
    pub(crate) keep: Vec<(u16, Expr)>,
}

/// A command's name and the names of its parameters.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub(crate) name: Box<str>,
    pub(crate) parameters: Box<[Box<str>]>,
}

/// An operator.
#[derive(Default)]
pub(crate) struct Node {
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) position: Position,
    pub(crate) parent: u32,
    /// The operators from the top down to this one.
    pub(crate) lineage: Box<[u32]>,
    /// A hash of what Soar rules are shown of any candidate of it: its name, its channels and its substate.
    pub(crate) fingerprint: u64,
    /// Its place among its siblings.
    pub(crate) place: u16,
    /// Its own arguments. Those of the operators above come before them.
    pub(crate) binders: Vec<Binder>,
    pub(crate) arguments: usize,
    pub(crate) when: Option<Expr>,
    pub(crate) until: Option<Expr>,
    pub(crate) lasts: Option<Span>,
    /// The first `constants` of them always apply, and always come to `base`.
    pub(crate) considerations: Vec<Consideration>,
    pub(crate) constants: usize,
    pub(crate) base: Score,
    /// `None` stands for every channel.
    pub(crate) claims: Option<Vec<u32>>,
    pub(crate) hold: Vec<Action>,
    pub(crate) once: Vec<Action>,
    pub(crate) on_start: Vec<Action>,
    pub(crate) on_done: Vec<Action>,
    pub(crate) on_interrupt: Vec<Action>,
    /// Each with the place of a step.
    pub(crate) next: Vec<(u16, Option<Expr>)>,
    pub(crate) substate: Option<String>,
    /// The state cell that counts its runs, if anything reads that.
    pub(crate) runs: Option<u32>,
    /// Whether it is a step that is done as soon as it has started.
    pub(crate) is_instant: bool,
    /// Whether it can be done in any way.
    pub(crate) can_finish: bool,
    /// Whether its ending has actions, begins a cooldown or is counted.
    pub(crate) has_aftermath: bool,
    /// Whether its start has actions or anything to work out.
    pub(crate) has_opening: bool,
    /// Whether it has arguments, or can name locals.
    pub(crate) has_bindings: bool,
    /// Whether it takes more than its `when`, its `until` and its considerations to judge a candidate of it.
    pub(crate) is_elaborate: bool,
    /// How many [slots](super::details::slot) a run of it has. One that has any may fail, wait or repeat.
    pub(crate) slots: u16,
    pub(crate) details: Box<Details>,
    /// Whether it is a script that may make one of its steps able to run by starting.
    pub(crate) enables_steps: bool,

    pub(crate) children: Vec<u32>,
    pub(crate) group: Group,
    /// Whether its sub-operators run on channels, and not on the stack.
    pub(crate) has_lanes: bool,
    pub(crate) preferences: Vec<Preference>,
    pub(crate) learn: Option<Learn>,
    /// Whether its sub-operators' conditions ask which of them is selected, in a way that could undo a choice.
    pub(crate) reads_selection: bool,
    /// Whether they draw numbers.
    pub(crate) has_chance: bool,
    /// Whether it has none of those but `reads_selection`, and each sub-operator has only one candidate.
    pub(crate) is_plain: bool,
}

/// A length of time.
pub(crate) struct Span {
    pub(crate) value: Expr,
    /// A hash of the formula and of the facts in it, by which a reload notices a change.
    pub(crate) fingerprint: u64,
}

pub(crate) struct Consideration {
    pub(crate) effect: Effect,
    /// The effect's number, if that never changes and is no veto.
    pub(crate) literal: Option<f64>,
    pub(crate) period: Period,
    pub(crate) condition: Option<Expr>,
    pub(crate) veto: Option<String>,
    pub(crate) meaning: String,
    pub(crate) position: Position,
}

pub(crate) enum Effect {
    Rank(Expr),
    Bonus(Expr),
    Multiplier(Expr),
    Veto,
}

/// What a candidate's considerations come to.
#[derive(Clone, Copy)]
pub(crate) struct Score {
    pub(crate) rank: f64,
    pub(crate) bonus: f64,
    pub(crate) multiplier: f64,
    pub(crate) given: Parts,
}

bitflags::bitflags! {
    /// The parts of a score that some consideration has given.
    #[derive(Clone, Copy, Hash)]
    pub(crate) struct Parts: u64 {
        const RANK = 1;
        const BONUS = 2;
        const MULTIPLIER = 4;
    }
}

pub(crate) enum Period {
    Always,
    Selected,
    /// The state cell has the time at which it is over, and the next cell that at which it began.
    Cooldown(u32, Span),
    /// With a hash that tells it from other cooldowns, and the number of its operator's arguments.
    OwnCooldown(u64, u32, Span),
}

pub(crate) struct Preference {
    pub(crate) order: Order,
    pub(crate) condition: Option<Expr>,
    pub(crate) words: String,
    pub(crate) position: Position,
}

pub(crate) enum Order {
    Chain(Vec<u32>),
    Best(u32),
    Worst(u32),
}

pub(crate) struct Learn {
    pub(crate) reward: Expr,
    /// Each with its words.
    pub(crate) by: Vec<(String, Expr)>,
}

pub(crate) struct Action {
    pub(crate) act: Act,
    pub(crate) condition: Option<Expr>,
}

pub(crate) enum Act {
    /// The place of its signature, and its parameters.
    Command(u32, Box<[Expr]>),
    Set(u32, Expr),
    Start(u32, Expr),
    Stop(u32),
    Forget(Expr),
    Settle(Expr),
    Print(Box<[Expr]>),
    /// The operator that has the local, and its place among that one's.
    SetLocal(u32, u32, Expr),
    /// The place of the meter.
    SetMeter(u32, Expr),
    Remember(Box<Note>),
}

/// What the action `remember` writes.
pub(crate) struct Note {
    /// The memory's state cell, the shape of its records, and the most of them.
    pub(crate) cell: u32,
    pub(crate) shape: u16,
    pub(crate) capacity: usize,
    /// Each with its offset in the record.
    pub(crate) fields: Vec<(u16, Expr)>,
    /// The place of the key among those.
    pub(crate) key: Option<usize>,
}

impl From<Op> for Expr {
    fn from(op: Op) -> Self {
        Self { op, shortcut: Shortcut::default(), phrase: None }
    }
}

impl Expr {
    /// Whether any of the formulas right within it is picked. Those of the facts that it names do not count.
    pub(crate) fn has_part<'a>(&'a self, is_picked: &mut dyn FnMut(&'a Self) -> bool) -> bool {
        match &self.op {
            Op::Field(inner, _) | Op::OneOf(inner, _) | Op::Not(inner) | Op::Known(inner) => is_picked(inner),
            Op::Index(parts) | Op::Lookup(parts) | Op::Calculate(_, parts) | Op::Compare(_, parts) => {
                parts.iter().any(is_picked)
            }
            Op::List(parts) | Op::And(parts) | Op::Or(parts) => parts.iter().any(is_picked),
            Op::If(parts) => parts.iter().any(is_picked),
            Op::Call(call) => call.arguments.iter().any(is_picked),
            Op::Aggregate(query) => {
                let Binder { set, filter, order, .. } = &query.binder;
                [set].into_iter().chain(filter).chain(order.iter().map(|it| &it.1)).chain(&query.each).any(is_picked)
            }
            _ => false,
        }
    }

    /// Whether it may differ with what is in a register that `is_meant` picks, or from one candidate to the next.
    pub(crate) fn depends_on(&self, is_meant: &dyn Fn(u32) -> bool) -> bool {
        match &self.op {
            Op::Register(register) => is_meant(*register),
            Op::Selected | Op::Elapsed => true,
            Op::Call(call) if matches!(call.function, Function::Random(_) | Function::Host(..)) => true,
            _ => self.has_part(&mut |part| part.depends_on(is_meant)),
        }
    }

    /// The conditions that must all hold for it to.
    pub(crate) fn conjuncts(&self) -> &[Self] {
        if let Op::And(parts) = &self.op { parts } else { std::slice::from_ref(self) }
    }

    /// The number that it is, if it is a constant.
    pub(crate) fn literal(&self) -> Option<f64> {
        if let Op::Constant(value) = self.op { value.as_small_number() } else { None }
    }
}

impl DefinitionKind {
    pub(crate) fn cell(self) -> Option<u32> {
        match self {
            Self::Parameter | Self::Fact | Self::Pool(_) => None,
            Self::Event(cell, _) | Self::Trait(cell) | Self::Team(cell) => Some(cell),
            Self::Provided(cell, _) | Self::Variable(cell) | Self::Timer(cell) | Self::Memory(cell, _) => Some(cell),
        }
    }
}

impl Fact {
    #[inline(always)]
    pub(crate) fn register(number: u32) -> u32 {
        number + 1
    }
}

impl Default for Score {
    fn default() -> Self {
        Self { rank: 0.0, bonus: 1.0, multiplier: 1.0, given: Parts::empty() }
    }
}

impl Score {
    /// The limit on a number, and on a product of multipliers, as for Soar rules' preferences.
    const HEAVIEST: f64 = 1e290;

    /// Takes in a consideration that applies, with its number.
    #[inline(always)]
    pub(crate) fn add(&mut self, effect: &Effect, number: f64) {
        let number = number.clamp(-Self::HEAVIEST, Self::HEAVIEST);
        match effect {
            Effect::Rank(_) => {
                self.rank = if self.given.contains(Parts::RANK) && self.rank > number { self.rank } else { number };
                self.given |= Parts::RANK;
            }
            Effect::Bonus(_) => {
                self.bonus = if self.given.contains(Parts::BONUS) { self.bonus + number } else { number };
                self.given |= Parts::BONUS;
            }
            _ => {
                self.multiplier = (self.multiplier * number.max(0.0)).min(Self::HEAVIEST);
                self.given |= Parts::MULTIPLIER;
            }
        }
    }

    #[inline(always)]
    pub(crate) fn has_weight(self) -> bool {
        self.bonus * self.multiplier > 0.0
    }

    /// The same, as the preferences that a Soar rule would give.
    #[inline(always)]
    pub(crate) fn preferences(self) -> impl Iterator<Item = (PreferenceKind, f64)> {
        let part = |part, kind, number| self.given.contains(part).then_some((kind, number)).into_iter();
        part(Parts::RANK, PreferenceKind::Rank, self.rank)
            .chain(part(Parts::BONUS, PreferenceKind::Bonus, self.bonus))
            .chain(part(Parts::MULTIPLIER, PreferenceKind::Multiplier, self.multiplier))
    }
}

impl Consideration {
    /// Its number, if that never changes, always applies and is no veto.
    pub(crate) fn constant(&self) -> Option<f64> {
        self.literal.filter(|_| matches!(self.period, Period::Always) && self.condition.is_none())
    }
}

impl Signature {
    /// An agent has fewer signatures than this, each with fewer parameters than the next, so that a command's header has
    /// room for both numbers.
    pub(crate) const MOST: usize = 1 << 16;
    pub(crate) const MOST_PARAMETERS: usize = 1 << 8;
}

impl Node {
    /// Its cooldowns, each with its state cell.
    pub(crate) fn cooldowns(&self) -> impl Iterator<Item = (u32, &Span)> {
        self.considerations.iter().filter_map(|it| match &it.period {
            Period::Cooldown(cell, span) => Some((*cell, span)),
            _ => None,
        })
    }

    /// How many cells a run of it has: its arguments, whether each `once` has been carried out, and then its slots.
    pub(crate) fn run_cells(&self) -> usize {
        self.arguments + self.once.len() + usize::from(self.slots)
    }

    /// Whether a candidate of it could not run beside one of another operator, or beside another of its own.
    pub(crate) fn clashes_with(&self, other: &Self) -> bool {
        match (&self.claims, &other.claims) {
            (Some(own), Some(others)) => own.iter().any(|channel| others.contains(channel)),
            _ => true,
        }
    }
}

impl Code {
    #[inline(always)]
    pub(crate) fn node(&self, node: impl Into<u32>) -> &Node {
        &self.nodes[node.into() as usize]
    }

    /// The binders of all an operator's arguments, from the top down.
    pub(crate) fn arguments_of<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Binder> {
        node.lineage.iter().flat_map(|&above| &self.node(above).binders)
    }

    /// The sub-operator of this name.
    pub(crate) fn child(&self, node: u32, name: &str) -> Option<u32> {
        self.node(node).children.iter().copied().find(|&child| self.node(child).name == name)
    }

    /// Its operator that takes over the runs of one of other code: that with the same path and the same arguments.
    pub(crate) fn counterpart(&self, other: &Self, node: &Node) -> Option<&Node> {
        let own = self.node(*self.paths.get(&node.path)?);
        self.arguments_of(own).map(|it| &it.name).eq(other.arguments_of(node).map(|it| &it.name)).then_some(own)
    }

    /// The sensor that tells the time.
    pub(crate) fn clock_name(&self) -> &str {
        self.layout.text(self.layout.shape(INPUT).fields[self.clock - HEADER].name as usize)
    }

    pub(crate) fn definition(&self, place: u32) -> (&str, &Definition) {
        let (name, definition) = self.definitions.get_index(place as usize).expect("code names only its own parts");
        (name, definition)
    }
}

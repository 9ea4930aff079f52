//! Typed productions: an operator file as data, with its author's words and positions.
//!
//! Everything refers to everything else by name, so that a snapshot can be taken up under other knowledge.

use serde::{Deserialize, Serialize};

use super::{Constant, Experience, Position, vocabulary::Fields};

/// The operators of a file, and the names that it defines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Hierarchy {
    /// The sensor that tells the time.
    pub clock: String,
    /// What can be sensed, if that is known.
    pub sensors: Option<Fields>,
    /// The sensors of the shared world, and the events.
    pub shared: Fields,
    /// The limits on the search for a plan.
    pub planning: Planning,
    /// A fact comes after the facts that it reads.
    pub definitions: Vec<Definition>,
    /// The first has no name, and stands for the file: its sub-operators are the top ones. Each of the others comes
    /// after its parent.
    pub operators: Vec<Operator>,
    /// What its learned choices start from.
    pub learned: Vec<LearnedValue>,
}

/// The limits on the search for a plan, in steps of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Planning {
    /// After so many, the search goes on in the next tick.
    pub per_tick: u32,
    /// After so many, it gives up.
    pub most: u32,
}

impl Planning {
    /// The highest that either may be.
    pub const LIMIT: u32 = 2_000_000;
}

impl Default for Planning {
    fn default() -> Self {
        Self { per_tick: 20_000, most: 200_000 }
    }
}

/// A name that a file defines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// The name.
    pub name: String,
    /// Where the author wrote it.
    pub position: Position,
    /// What it stands for.
    pub meaning: Meaning,
}

/// What a name stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Meaning {
    /// A constant, or a list of them. Formulas have its value in place of its name, so only Soar rules read it.
    Parameter(Formula),
    /// A formula that is always up to date.
    Fact(Formula),
    /// A fact that Soar rules put under `^known`.
    Provided,
    /// A variable, with its first value.
    Variable(Constant),
    /// A timer.
    Timer,
    /// Records of what has been sensed.
    Memory(Memory),
    /// The records of the memory of this name whose `type` is the definition's own name.
    Goal(String),
    /// The events of this name that have come since the last tick.
    Event,
    /// A constant that the host may replace for each agent.
    Trait(Constant),
    /// A variable that all of a team share, with its first value.
    Team(Constant),
    /// A variable that changes with time.
    Meter(Meter),
    /// Something that so many agents of a team can reserve at once.
    Pool(u32),
}

/// A number that moves at a rate, within a range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    /// Its first value.
    pub start: f64,
    /// Its lowest and its highest.
    pub range: (f64, f64),
    /// How much it changes in a unit of time.
    pub rate: Formula,
}

/// How a memory gets and loses its records.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Memory {
    /// The ways in. Of two with the same goal type and key, the first counts.
    pub sightings: Vec<Sighting>,
    /// How long a record is kept once it is out of sight, unless its sighting has said.
    pub expires: Option<Formula>,
    /// The most records.
    pub capacity: Option<u64>,
    /// The fields that the action `remember` gives its records, if it has no sightings.
    pub fields: Vec<String>,
    /// The one of those that tells records apart. Without it there is only one.
    pub key: Option<String>,
}

/// One way into a memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sighting {
    /// The records' `type`, in a memory that several types of goal share.
    pub goal: Option<String>,
    /// The things that may be seen.
    pub each: Option<Binder>,
    /// What must hold for one to be seen.
    pub when: Option<Formula>,
    /// What tells one record from another. Without it there is only one.
    pub key: Option<Formula>,
    /// The record's fields.
    pub keep: Vec<(String, Formula)>,
    /// How long the record is kept once it is out of sight.
    pub expires: Option<Formula>,
}

/// `name in set where filter by least number`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binder<F = Formula> {
    /// What each member is called.
    pub name: String,
    /// The members.
    pub set: F,
    /// Which of them count.
    pub filter: Option<F>,
    /// Whether those with the [least](Aggregate::Least) or the [most](Aggregate::Most) of a number come first.
    pub order: Option<(Aggregate, F)>,
}

/// How the operators of one group are chosen among.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Group {
    /// By preferences and dual utility.
    #[default]
    Operators,
    /// The first that can be selected.
    Priority,
    /// One after another.
    Script,
    /// One after another, until one is done.
    Try,
    /// In whatever order is the cheapest way to make the operator's `until` true.
    Plan,
}

impl Group {
    /// Whether its operators are steps, of which one at a time is up for selection.
    #[inline(always)]
    pub fn has_steps(self) -> bool {
        matches!(self, Self::Script | Self::Try | Self::Plan)
    }

    /// The field of an operator file that holds it.
    pub fn field(self) -> &'static str {
        ["operators", "priority", "script", "try", "plan"][self as usize]
    }
}

/// One operator. The fields are those of an operator file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Operator {
    /// Its own name.
    pub name: String,
    /// Its parent's place among the operators.
    pub parent: usize,
    /// Where the author wrote it.
    pub position: Position,
    /// Its own arguments.
    pub each: Vec<Binder>,
    /// What must hold while it is selected.
    pub when: Option<Formula>,
    /// What makes it done.
    pub until: Option<Formula>,
    /// After how long it is done.
    pub lasts: Option<Formula>,
    /// Its ranks, weights and vetoes.
    pub consider: Vec<Consideration>,
    /// Its channels. Without a list, it clashes with all its siblings.
    pub claims: Option<Vec<String>>,
    /// The commands that it gives in every tick.
    pub hold: Vec<Deed>,
    /// What it does whenever a condition becomes true.
    pub once: Vec<Deed>,
    /// What it does when it starts.
    pub on_start: Vec<Deed>,
    /// What it does when it is done.
    pub on_done: Vec<Deed>,
    /// What it does when it ends otherwise.
    pub on_interrupt: Vec<Deed>,
    /// For a step, where its script may go on.
    pub next: Vec<Branch>,
    /// The name of the substate in which Soar rules do its work.
    pub substate: Option<String>,
    /// How its sub-operators are chosen among.
    pub group: Group,
    /// The preferences among them.
    pub prefer: Vec<Ordering>,
    /// How it learns to choose among them.
    pub learn: Option<LearnedChoice>,
    /// One more argument, of which only the best value makes a candidate.
    pub pick: Option<Binder>,
    /// The variables of each of its runs, with their first values.
    pub locals: Vec<(String, Formula)>,
    /// What must hold for it to start.
    pub needs: Option<Formula>,
    /// What it keeps from the rest of its team while it is selected.
    pub reserves: Vec<Reservation>,
    /// The command whose answer ends it.
    pub command: Option<Act>,
    /// The event that makes it done.
    pub wait: Option<Binder>,
    /// Reasons, each with the condition under which it fails for that reason.
    pub fail: Vec<(String, Option<Formula>)>,
    /// After how long it fails.
    pub timeout: Option<Formula>,
    /// How often it begins again instead of failing, and under what condition.
    pub retry: Option<(Formula, Option<Formula>)>,
    /// What it does when it fails.
    pub on_fail: Vec<Deed>,
    /// The members for each of which it goes through its steps.
    pub repeat: Option<Binder>,
    /// Whether its steps go on from where they were interrupted.
    pub resumes: bool,
    /// What it does about events while it is selected.
    pub handlers: Vec<Handler>,
    /// For a step of a plan, what it changes.
    pub gives: Vec<Outcome>,
    /// For a step of a plan, what it costs, if that is not 1.
    pub cost: Option<Formula>,
}

/// One entry of an operator's `reserves`. It has at least one of the two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reservation {
    /// The pool. Without one, there is room for one agent.
    pub pool: Option<String>,
    /// What is reserved, or what tells one pool of this name from another.
    pub key: Option<Formula>,
}

/// Actions that are carried out once for each of some events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handler {
    /// The events.
    pub events: Binder,
    /// The actions.
    pub deeds: Vec<Deed>,
}

/// One entry of a step's `gives`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The sensor, field, fact or variable that changes.
    pub target: Formula,
    /// Whether the value is added to it, and does not replace it.
    pub is_added: bool,
    /// The value.
    pub value: Formula,
    /// The members for each of which it does.
    pub each: Option<Binder>,
}

/// Something that bears on whether an operator is chosen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Consideration {
    /// What it does to the candidate.
    pub effect: Effect,
    /// When it can apply.
    pub period: Period,
    /// What must also hold.
    pub condition: Option<Formula>,
    /// If a number of zero or less is a veto, the words that say so.
    pub veto: Option<String>,
    /// What it means that it applies, for explanations.
    pub meaning: String,
    /// Where the author wrote it.
    pub position: Position,
}

/// What a consideration does to a candidate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Effect {
    /// Gives it at least this rank.
    Rank(Formula),
    /// Adds to its weight.
    Bonus(Formula),
    /// Multiplies its weight.
    Multiplier(Formula),
    /// Rules it out.
    Veto,
}

/// When a consideration can apply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Period {
    /// At any time.
    Always,
    /// While the candidate is selected.
    Selected,
    /// For this long after each time that the operator ends.
    Cooldown(Formula),
    /// The same, for the candidate that has ended alone.
    OwnCooldown(Formula),
}

/// A preference among the operators of a group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ordering {
    /// What it says.
    pub order: Order,
    /// What must hold for it to apply.
    pub condition: Option<Formula>,
    /// The author's words.
    pub words: String,
    /// Where they are.
    pub position: Position,
}

/// What a preference says of operators, which it names by their places in the hierarchy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Order {
    /// Each is better than all those after it.
    Chain(Vec<usize>),
    /// It is best.
    Best(usize),
    /// It is worst.
    Worst(usize),
}

/// One entry of a step's `next`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    /// The step to go on with, by its place in the script. One past the last ends the script.
    pub step: usize,
    /// What must hold.
    pub condition: Option<Formula>,
}

/// An operator's `learn`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearnedChoice {
    /// A running total.
    pub reward: Formula,
    /// What tells situations apart.
    pub by: Vec<Formula>,
}

/// One number that a learned choice has learned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LearnedValue {
    /// The path of the operator that has the choice, which is empty for the top group.
    pub choice: String,
    /// The situation, such as `sun = yes, hour = 3`.
    pub situation: String,
    /// The sub-operator whose advantage it is, or `None` for the worth of the situation.
    pub operator: Option<String>,
    /// The number.
    pub value: f64,
    /// What has gone into it.
    pub experience: Experience,
}

/// An action with its condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deed {
    /// What is done.
    pub act: Act,
    /// What must hold.
    pub condition: Option<Formula>,
}

/// What an action does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Act {
    /// Gives a command, with named parameters.
    Command(String, Vec<(String, Formula)>),
    /// Sets a variable, or a local.
    Set(String, Formula),
    /// Starts a timer for so long.
    Start(String, Formula),
    /// Stops a timer.
    Stop(String),
    /// Drops records: those of a memory, or the one that an argument names.
    Forget(Formula),
    /// Marks such records as settled.
    Settle(Formula),
    /// Writes a line.
    Print(Vec<Formula>),
    /// Gives a record of a memory these fields.
    Remember(String, Vec<(String, Formula)>),
}

/// An expression. It is stored as a flat list of its parts.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// What it is made of.
    pub form: Form,
    /// The author's words for it and where they start, if it is a whole test or value that an explanation would quote.
    pub phrase: Option<(String, Position)>,
}

/// What a formula is made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Form<F = Formula> {
    /// A constant.
    Constant(Constant),
    /// A set of constants.
    List(Vec<Constant>),
    /// An attribute of the input link.
    Sensor(String),
    /// A definition.
    Defined(String),
    /// An argument, a local, or a member that an aggregate has bound.
    Bound(String),
    /// Whether the operator is selected.
    Selected,
    /// For how long it has been.
    Elapsed,
    /// How often it has ended.
    Runs,
    /// A field of an object.
    Field(Box<F>, String),
    /// The field of the first whose name is the second, with all the names that it may be, if they are known.
    Index(Box<[F; 2]>, Option<Vec<String>>),
    /// Arithmetic.
    Calculate(Sign, Box<[F; 2]>),
    /// A comparison, which holds if it does for any of the values on either side.
    Compare(Comparator, Box<[F; 2]>),
    /// Whether all hold.
    And(Vec<F>),
    /// Whether any holds.
    Or(Vec<F>),
    /// Whether it fails.
    Not(Box<F>),
    /// Whether it has a value.
    Known(Box<F>),
    /// A condition and two values.
    If(Box<[F; 3]>),
    /// A function of the host's or, failing that, of the engine's.
    Call(String, Vec<F>),
    /// A number for a parameter that takes an integer. If a fraction has to be dropped, the host is told.
    Whole(Box<F>),
    /// A question about a set, with a condition or a number for each member.
    Aggregate(Aggregate, Box<Binder<F>>, Option<Box<F>>),
    /// A sensor of the shared world.
    World(String),
    /// The member of the first whose key is the second or, failing that, the field of that name.
    Lookup(Box<[F; 2]>),
}

/// An operation of arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sign {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`, which always gives a float.
    Divide,
    /// `%`, which takes integers.
    Remainder,
}

/// A comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparator {
    /// `==`
    Equal,
    /// `!=`
    Unequal,
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `>`
    Greater,
    /// `>=`
    AtLeast,
}

/// A question about a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Aggregate {
    /// Whether the condition holds for any member.
    Any,
    /// Whether it holds for all.
    All,
    /// For how many it holds.
    Count,
    /// The member with the lowest number.
    Least,
    /// The member with the highest number.
    Most,
    /// The sum of the numbers.
    Sum,
    /// The members themselves, in the binder's order.
    Subset,
}

impl Formula {
    /// How deeply one may nest.
    pub const MAX_DEPTH: usize = 420;
    /// How deeply one may nest together with the facts that it reads.
    pub const MAX_DEPTH_WITH_FACTS: usize = 1_500;
}

impl From<Form> for Formula {
    fn from(form: Form) -> Self {
        Self { form, phrase: None }
    }
}

impl Comparator {
    /// How it is written.
    pub fn mark(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }

    /// Whether it holds of two numbers.
    #[inline(always)]
    pub fn holds(self, left: f64, right: f64) -> bool {
        match self {
            Self::Equal => left == right,
            Self::Unequal => left != right,
            Self::Less => left < right,
            Self::AtMost => left <= right,
            Self::Greater => left > right,
            Self::AtLeast => left >= right,
        }
    }

    /// Whether it holds of two values that are in this order, or in none.
    #[inline(always)]
    pub fn admits(self, order: Option<std::cmp::Ordering>) -> bool {
        use std::cmp::Ordering::{Equal, Greater, Less};
        match self {
            Self::Equal => order == Some(Equal),
            Self::Unequal => order != Some(Equal),
            Self::Less => order == Some(Less),
            Self::AtMost => matches!(order, Some(Less | Equal)),
            Self::Greater => order == Some(Greater),
            Self::AtLeast => matches!(order, Some(Greater | Equal)),
        }
    }
}

impl Hierarchy {
    /// The path of each operator, such as `attack/fire`. The first is empty.
    pub fn paths(&self) -> Vec<String> {
        let mut paths: Vec<String> = Vec::with_capacity(self.operators.len());
        for operator in &self.operators {
            paths.push(match paths.get(operator.parent).filter(|above| !above.is_empty()) {
                Some(above) => format!("{above}/{}", operator.name),
                None => operator.name.clone(),
            });
        }
        paths
    }
}

//! An operator file as a tree. The generator makes it, the interpreter runs it, and the engine gets it as text.

/// A value that can be written in a file, sensed, or given in a command.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Constant {
    Integer(i64),
    Float(f64),
    Text(&'static str),
}

impl Constant {
    pub(crate) fn flag(is_true: bool) -> Self {
        Self::Text(if is_true { "yes" } else { "no" })
    }

    pub(crate) fn text(self) -> Option<Name> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn number(self) -> Option<f64> {
        match self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Float(float) => Some(float),
            Self::Text(_) => None,
        }
    }
}

/// The integer `4` equals the float `4.0`.
impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(one), Self::Text(other)) => one == other,
            _ => self.number() == other.number(),
        }
    }
}

pub(crate) type Name = &'static str;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Min,
    Max,
}

#[derive(Clone, Copy)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
}

#[derive(Clone)]
pub(crate) enum Expression {
    Constant(Constant),
    List(Vec<Constant>),
    /// A sensor, a definition, an argument, or the member that a [`Binder`] names.
    Name(Name),
    Field(Box<Self>, Name),
    Calculate(Box<Self>, Arithmetic, Box<Self>),
    Abs(Box<Self>),
    Compare(Box<Self>, Comparison, Box<Self>),
    And(Box<Self>, Box<Self>),
    Or(Box<Self>, Box<Self>),
    Not(Box<Self>),
    Known(Box<Self>),
    If(Box<Self>, Box<Self>, Box<Self>),
    Any(Box<Binder>),
    All(Box<Binder>, Box<Self>),
    Count(Box<Binder>),
    Least(Box<Binder>, Box<Self>),
    Most(Box<Binder>, Box<Self>),
    Nearest(Box<Binder>),
    Sum(Box<Binder>, Box<Self>),
    /// The first few members, in the binder's order.
    First(Box<Binder>, i64),
    /// The member of a set that has this `id`.
    Lookup(Name, Box<Self>),
    Round(Box<Self>),
    Clamp(Box<Self>, i64, i64),
    Selected,
    Elapsed,
    Runs,
}

impl Expression {
    pub(crate) fn integer(integer: i64) -> Self {
        Self::Constant(Constant::Integer(integer))
    }

    pub(crate) fn float(float: f64) -> Self {
        Self::Constant(Constant::Float(float))
    }

    pub(crate) fn field(self, field: Name) -> Self {
        Self::Field(self.into(), field)
    }

    pub(crate) fn calculate(self, arithmetic: Arithmetic, right: Self) -> Self {
        Self::Calculate(self.into(), arithmetic, right.into())
    }

    pub(crate) fn compare(self, comparison: Comparison, right: Self) -> Self {
        Self::Compare(self.into(), comparison, right.into())
    }
}

/// `name in set where filter by least number`
#[derive(Clone)]
pub(crate) struct Binder {
    pub(crate) name: Name,
    pub(crate) set: Expression,
    pub(crate) filter: Option<Expression>,
    /// Whether those with the most of a number come first, and that number.
    pub(crate) order: Option<(bool, Expression)>,
}

/// Something that may end in `if` and a condition.
pub(crate) struct Guarded<T> {
    pub(crate) what: T,
    pub(crate) condition: Option<Expression>,
}

pub(crate) enum Action {
    Command(Name, Vec<(Name, Expression)>),
    Set(Name, Expression),
    Start(Name, Expression),
    Stop(Name),
    Forget(Name),
    Settle(Name),
    Remember(Name, Vec<(Name, Expression)>),
}

pub(crate) struct Handler {
    pub(crate) events: Binder,
    pub(crate) actions: Vec<Guarded<Action>>,
}

/// It has a pool, a key or both.
pub(crate) struct Reservation {
    pub(crate) pool: Option<Name>,
    pub(crate) key: Option<Expression>,
}

pub(crate) struct Meter {
    pub(crate) name: Name,
    pub(crate) start: f64,
    pub(crate) range: (f64, f64),
    pub(crate) rate: Expression,
}

pub(crate) enum Consideration {
    Rank(Expression),
    Inertia(Expression),
    Veto,
    Bonus(Expression),
    Times(Expression),
    /// With no multiplier it is a veto.
    Cooldown {
        span: Expression,
        times: Option<Expression>,
        /// Whether each candidate has its own.
        is_own: bool,
    },
}

pub(crate) enum Preference {
    /// Each is better than all those after it.
    Order(Vec<Name>),
    Best(Name),
    Worst(Name),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum GroupKind {
    #[default]
    Operators,
    Priority,
    Script,
    Try,
}

impl GroupKind {
    pub(crate) fn has_steps(self) -> bool {
        matches!(self, Self::Script | Self::Try)
    }
}

#[derive(Default)]
pub(crate) struct Group {
    pub(crate) kind: GroupKind,
    pub(crate) members: Vec<Operator>,
    pub(crate) prefer: Vec<Guarded<Preference>>,
}

#[derive(Default)]
pub(crate) struct Operator {
    /// Its place among all the operators, in the order of the file.
    pub(crate) number: usize,
    pub(crate) name: Name,
    pub(crate) each: Vec<Binder>,
    pub(crate) when: Option<Expression>,
    pub(crate) until: Option<Expression>,
    pub(crate) lasts: Option<Expression>,
    pub(crate) rank: Option<Expression>,
    pub(crate) consider: Vec<Guarded<Consideration>>,
    pub(crate) claims: Option<Vec<Name>>,
    pub(crate) hold: Vec<Guarded<Action>>,
    pub(crate) once: Vec<Guarded<Action>>,
    pub(crate) on_start: Vec<Guarded<Action>>,
    pub(crate) on_done: Vec<Guarded<Action>>,
    pub(crate) on_interrupt: Vec<Guarded<Action>>,
    /// The names of steps, or `end`.
    pub(crate) next: Vec<Guarded<Name>>,
    /// It has no members if there are no sub-operators.
    pub(crate) below: Group,
    pub(crate) pick: Option<Binder>,
    pub(crate) locals: Vec<(Name, Expression)>,
    pub(crate) needs: Option<Expression>,
    pub(crate) reserves: Vec<Reservation>,
    /// Its `do`.
    pub(crate) command: Option<Action>,
    pub(crate) wait: Option<Binder>,
    pub(crate) fail: Vec<Guarded<Name>>,
    pub(crate) timeout: Option<Expression>,
    pub(crate) retry: Option<Guarded<Expression>>,
    pub(crate) on_fail: Vec<Guarded<Action>>,
    /// Its `for`.
    pub(crate) repeat: Option<Binder>,
    pub(crate) resumes: bool,
    pub(crate) on: Vec<Handler>,
}

impl Operator {
    /// Whether it is done at once, as a step.
    pub(crate) fn has_nothing_to_wait_for(&self) -> bool {
        let has_ending = self.until.is_some() || self.lasts.is_some() || self.timeout.is_some();
        let waits = self.command.is_some() || self.wait.is_some();
        !has_ending && !waits && self.hold.is_empty() && self.below.members.is_empty()
    }
}

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) name: Name,
    pub(crate) each: Option<Binder>,
    pub(crate) when: Option<Expression>,
    pub(crate) key: Option<Expression>,
    pub(crate) keep: Vec<(Name, Expression)>,
    pub(crate) expires: Option<f64>,
    pub(crate) capacity: Option<usize>,
    /// Whether its records come only from `remember`, with an `id` and a `distance`. Any `key` is then the `id`.
    pub(crate) is_notebook: bool,
}

#[derive(Default)]
pub(crate) struct File {
    pub(crate) cutoff: Option<f64>,
    pub(crate) facts: Vec<(Name, Expression)>,
    pub(crate) variables: Vec<(Name, Constant)>,
    pub(crate) timers: Vec<Name>,
    /// Each comes after those that it reads.
    pub(crate) memories: Vec<Memory>,
    pub(crate) meters: Vec<Meter>,
    pub(crate) team: Vec<(Name, Constant)>,
    pub(crate) pools: Vec<(Name, usize)>,
    pub(crate) on: Vec<Handler>,
    pub(crate) top: Group,
}

/// What `name` stands for in a list of named things.
pub(crate) fn lookup<'a, T>(list: &'a [(Name, T)], name: &str) -> Option<&'a T> {
    list.iter().rfind(|(own, _)| *own == name).map(|(_, item)| item)
}

//! Writes the model as RON.

use std::fmt::{self, Display, Formatter};

use crate::model::{
    Action, Arithmetic, Binder, Comparison, Consideration, Constant, Expression, File, Group, GroupKind, Guarded,
    Handler, Memory, Meter, Name, Operator, Preference, Reservation,
};

const INDENT: &str = "    ";

impl File {
    /// The text of the file, with the caller's own fields first.
    pub(crate) fn text(&self, header: &[&str]) -> String {
        let mut fields = Fields(header.iter().map(|field| field.to_string()).collect());
        fields.plain("cutoff", self.cutoff);
        fields.map("facts", quoted_entries(&self.facts));
        fields.map("variables", quoted_entries(&self.variables));
        fields.list("timers", &self.timers);
        // They go in reverse, so that the engine has to work out which reads which.
        fields.map("memories", self.memories.iter().rev().map(|memory| (memory.name, memory_text(memory))).collect());
        let meter = |Meter { name, start, range, rate }: &Meter| {
            (*name, format!("(start: {start}, range: {range:?}, rate: {})", quote(rate)))
        };
        fields.map("meters", self.meters.iter().map(meter).collect());
        fields.map("team", quoted_entries(&self.team));
        fields.map("pools", quoted_entries(&self.pools));
        fields.handlers(&self.on);
        fields.group(&self.top);
        fields.block("(", ")")
    }
}

/// The fields of a struct or the entries of a map. A field with nothing to say is left out.
#[derive(Default)]
struct Fields(Vec<String>);

impl Fields {
    fn plain(&mut self, name: &str, value: Option<impl Display>) {
        self.0.extend(value.map(|value| format!("{name}: {value}")));
    }

    fn quoted(&mut self, name: &str, value: Option<impl Display>) {
        self.plain(name, value.map(quote));
    }

    fn list(&mut self, name: &str, items: &[impl Display]) {
        self.plain(name, (!items.is_empty()).then(|| quoted_list(items)));
    }

    fn map(&mut self, name: &str, entries: Vec<(impl Display, String)>) {
        let entries = Self(entries.iter().map(|(key, value)| format!("\"{key}\": {value}")).collect());
        self.plain(name, (!entries.0.is_empty()).then(|| entries.block("{", "}")));
    }

    fn handlers(&mut self, handlers: &[Handler]) {
        self.map("on", handlers.iter().map(|handler| (&handler.events, quoted_list(&handler.actions))).collect());
    }

    fn group(&mut self, group: &Group) {
        let name = match group.kind {
            GroupKind::Operators => "operators",
            GroupKind::Priority => "priority",
            GroupKind::Script => "script",
            GroupKind::Try => "try",
        };
        self.list("prefer", &group.prefer);
        self.map(name, group.members.iter().map(|member| (member.name, operator_text(member))).collect());
    }

    fn block(&self, open: &str, close: &str) -> String {
        let line = |field: &String| format!("{INDENT}{},\n", field.replace('\n', &format!("\n{INDENT}")));
        format!("{open}\n{}{close}", self.0.iter().map(line).collect::<String>())
    }
}

fn memory_text(memory: &Memory) -> String {
    let mut fields = Fields::default();
    fields.quoted("each", memory.each.as_ref());
    fields.quoted("when", memory.when.as_ref());
    fields.quoted("key", memory.key.as_ref());
    fields.list("fields", if memory.is_notebook { &["id", "distance"] } else { &[][..] });
    fields.map("keep", quoted_entries(&memory.keep));
    fields.plain("expires", memory.expires);
    fields.plain("capacity", memory.capacity);
    fields.block("(", ")")
}

fn operator_text(operator: &Operator) -> String {
    let mut fields = Fields::default();
    fields.list("each", &operator.each);
    fields.quoted("when", operator.when.as_ref());
    fields.quoted("until", operator.until.as_ref());
    fields.quoted("lasts", operator.lasts.as_ref());
    fields.quoted("rank", operator.rank.as_ref());
    fields.list("consider", &operator.consider);
    fields.plain("claims", operator.claims.as_deref().map(quoted_list));
    fields.list("hold", &operator.hold);
    fields.list("once", &operator.once);
    fields.list("on_start", &operator.on_start);
    fields.list("on_done", &operator.on_done);
    fields.list("on_interrupt", &operator.on_interrupt);
    fields.list("next", &operator.next);
    fields.quoted("pick", operator.pick.as_ref());
    fields.map("locals", quoted_entries(&operator.locals));
    fields.quoted("needs", operator.needs.as_ref());
    fields.list("reserves", &operator.reserves);
    fields.quoted("do", operator.command.as_ref());
    fields.quoted("wait", operator.wait.as_ref());
    fields.list("fail", &operator.fail);
    fields.quoted("timeout", operator.timeout.as_ref());
    fields.quoted("retry", operator.retry.as_ref());
    fields.list("on_fail", &operator.on_fail);
    fields.quoted("for", operator.repeat.as_ref());
    fields.plain("resume", operator.resumes.then_some(true));
    fields.handlers(&operator.on);
    fields.group(&operator.below);
    fields.block("(", ")")
}

fn quote(text: impl Display) -> String {
    format!("\"{text}\"")
}

fn quoted_list(items: &[impl Display]) -> String {
    format!("[{}]", commas(items.iter().map(quote)))
}

fn quoted_entries(entries: &[(Name, impl Display)]) -> Vec<(Name, String)> {
    entries.iter().map(|(name, value)| (*name, quote(value))).collect()
}

pub(crate) fn commas(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `name: value, ...`
pub(crate) fn named(entries: &[(impl Display, impl Display)]) -> String {
    commas(entries.iter().map(|(name, value)| format!("{name}: {value}")))
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(f, "{integer}"),
            // Unlike `Display`, this keeps the point in a whole number.
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Text(text) => write!(f, "'{text}'"),
        }
    }
}

/// Every operation is in brackets, so nothing depends on precedence.
impl Display for Expression {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(constant) => write!(f, "{constant}"),
            Self::List(items) => write!(f, "[{}]", commas(items)),
            Self::Name(name) => write!(f, "{name}"),
            Self::Field(object, field) => write!(f, "{object}.{field}"),
            Self::Calculate(left, arithmetic, right) => match arithmetic {
                Arithmetic::Add => write!(f, "({left} + {right})"),
                Arithmetic::Subtract => write!(f, "({left} - {right})"),
                Arithmetic::Multiply => write!(f, "({left} * {right})"),
                Arithmetic::Divide => write!(f, "({left} / {right})"),
                Arithmetic::Remainder => write!(f, "({left} % {right})"),
                Arithmetic::Min => write!(f, "min({left}, {right})"),
                Arithmetic::Max => write!(f, "max({left}, {right})"),
            },
            Self::Abs(number) => write!(f, "abs({number})"),
            Self::Compare(left, comparison, right) => write!(f, "({left} {comparison} {right})"),
            Self::And(left, right) => write!(f, "({left} and {right})"),
            Self::Or(left, right) => write!(f, "({left} or {right})"),
            Self::Not(condition) => write!(f, "(not {condition})"),
            Self::Known(value) => write!(f, "known({value})"),
            Self::If(condition, then, otherwise) => write!(f, "if({condition}, {then}, {otherwise})"),
            Self::Any(binder) => write!(f, "any({binder})"),
            Self::All(binder, condition) => write!(f, "all({binder}, {condition})"),
            Self::Count(binder) => write!(f, "count({binder})"),
            Self::Least(binder, measure) => write!(f, "least({binder}, {measure})"),
            Self::Most(binder, measure) => write!(f, "most({binder}, {measure})"),
            Self::Nearest(binder) => write!(f, "nearest({binder})"),
            Self::Sum(binder, number) => write!(f, "sum({binder}, {number})"),
            Self::First(binder, count) => write!(f, "first({binder}, {count})"),
            Self::Lookup(set, key) => write!(f, "{set}[{key}]"),
            Self::Round(number) => write!(f, "round({number})"),
            Self::Clamp(number, low, high) => write!(f, "clamp({number}, {low}, {high})"),
            Self::Selected => write!(f, "selected"),
            Self::Elapsed => write!(f, "elapsed"),
            Self::Runs => write!(f, "runs"),
        }
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Equal => "==",
            Self::Unequal => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
            Self::In => "in",
        })
    }
}

impl Display for Binder {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.name != "it" {
            write!(f, "{} in ", self.name)?;
        }
        write!(f, "{}", self.set)?;
        self.filter.iter().try_for_each(|filter| write!(f, " where {filter}"))?;
        let mut order = self.order.iter().map(|(is_most, number)| (if *is_most { "most" } else { "least" }, number));
        order.try_for_each(|(first, number)| write!(f, " by {first} {number}"))
    }
}

impl Display for Reservation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.pool, &self.key) {
            (Some(pool), Some(key)) => write!(f, "{pool}[{key}]"),
            (None, Some(key)) => write!(f, "{key}"),
            (pool, None) => write!(f, "{}", pool.unwrap_or_default()),
        }
    }
}

impl<T: Display> Display for Guarded<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.what)?;
        self.condition.iter().try_for_each(|condition| write!(f, " if {condition}"))
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(name, parameters) => write!(f, "{name}({})", named(parameters)),
            Self::Set(variable, value) => write!(f, "set {variable} = {value}"),
            Self::Start(timer, span) => write!(f, "start {timer} for {span}"),
            Self::Stop(timer) => write!(f, "stop {timer}"),
            Self::Forget(name) => write!(f, "forget {name}"),
            Self::Settle(name) => write!(f, "settle {name}"),
            Self::Remember(name, fields) => write!(f, "remember {name}({})", named(fields)),
        }
    }
}

impl Display for Consideration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rank(rank) => write!(f, "rank {rank}"),
            Self::Inertia(rank) => write!(f, "inertia {rank}"),
            Self::Veto => write!(f, "veto"),
            Self::Bonus(bonus) => write!(f, "bonus {bonus}"),
            Self::Times(times) => write!(f, "times {times}"),
            Self::Cooldown { span, times, is_own } => {
                write!(f, "cooldown {span}{}", if *is_own { " each" } else { "" })?;
                times.iter().try_for_each(|times| write!(f, " times {times}"))
            }
        }
    }
}

impl Display for Preference {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Order(names) => write!(f, "{}", names.join(" > ")),
            Self::Best(name) => write!(f, "best {name}"),
            Self::Worst(name) => write!(f, "worst {name}"),
        }
    }
}

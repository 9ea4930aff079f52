//! Typed productions as text: what `tercel compile` prints, and what a snapshot's hash of them is taken from.
//!
//! Positions and the author's wording are left out, so two hierarchies that read alike here act alike.

use std::fmt::{self, Display, Formatter};

use super::{
    Constant,
    operators::{
        Act, Aggregate, Binder, Comparator, Consideration, Deed, Definition, Effect, Form, Formula, Handler, Hierarchy,
        Meaning, Meter, Operator, Order, Outcome, Period, Planning, Reservation, Sighting, Sign,
    },
};

/// Items with something between them.
struct Joined<I>(I, &'static str);

impl<I: Iterator<Item: Display> + Clone> Display for Joined<I> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (place, item) in self.0.clone().enumerate() {
            write!(f, "{}{item}", if place == 0 { "" } else { self.1 })?;
        }
        Ok(())
    }
}

/// A word and a formula, if there is the formula.
struct Clause<'a>(&'static str, &'a Option<Formula>);

impl Display for Clause<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.1.as_ref().map_or(Ok(()), |formula| write!(f, " {} {formula}", self.0))
    }
}

/// A constant as an operator file spells it.
struct Literal<'a>(&'a Constant);

impl Display for Literal<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Constant::Text(text) => write!(f, "'{}'", text.replace('\'', "''")),
            number => number.fmt(f),
        }
    }
}

/// A formula, in brackets if it binds no more tightly than this.
struct Operand<'a>(&'a Formula, u8);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if precedence(&self.0.form) <= self.1 { write!(f, "({})", self.0) } else { self.0.fmt(f) }
    }
}

fn precedence(form: &Form) -> u8 {
    match form {
        Form::Or(_) => 1,
        Form::And(_) => 2,
        Form::Not(_) => 3,
        Form::Compare(..) => 4,
        Form::Calculate(Sign::Add | Sign::Subtract, _) => 5,
        Form::Calculate(..) => 6,
        _ => 7,
    }
}

impl Display for Sign {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(["+", "-", "*", "/", "%"][*self as usize])
    }
}

impl Display for Comparator {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.mark())
    }
}

impl Display for Aggregate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(["any", "all", "count", "least", "most", "sum", ""][*self as usize])
    }
}

impl Display for Binder {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}{}", self.name, Operand(&self.set, 6), Clause("where", &self.filter))?;
        self.order.iter().try_for_each(|(first, number)| write!(f, " by {first} {number}"))
    }
}

impl Display for Formula {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let own = precedence(&self.form);
        match &self.form {
            Form::Constant(constant) => Literal(constant).fmt(f),
            Form::List(constants) => write!(f, "[{}]", Joined(constants.iter().map(Literal), ", ")),
            Form::Sensor(name) | Form::World(name) | Form::Defined(name) | Form::Bound(name) => f.write_str(name),
            Form::Selected => f.write_str("selected"),
            Form::Elapsed => f.write_str("elapsed"),
            Form::Runs => f.write_str("runs"),
            Form::Field(object, name) => write!(f, "{}.{name}", Operand(object, 6)),
            Form::Index(parts, _) | Form::Lookup(parts) => write!(f, "{}[{}]", Operand(&parts[0], 6), parts[1]),
            Form::Calculate(sign, parts) => {
                write!(f, "{} {sign} {}", Operand(&parts[0], own - 1), Operand(&parts[1], own))
            }
            Form::Compare(Comparator::Equal, parts) if matches!(parts[1].form, Form::List(_)) => {
                write!(f, "{} in {}", Operand(&parts[0], own), parts[1])
            }
            Form::Compare(mark, parts) => write!(f, "{} {mark} {}", Operand(&parts[0], own), Operand(&parts[1], own)),
            Form::And(parts) => Joined(parts.iter().map(|part| Operand(part, own)), " and ").fmt(f),
            Form::Or(parts) => Joined(parts.iter().map(|part| Operand(part, own)), " or ").fmt(f),
            Form::Not(inner) => write!(f, "not {}", Operand(inner, 4)),
            Form::Known(inner) => write!(f, "known({inner})"),
            Form::If(parts) => write!(f, "if({})", Joined(parts.iter(), ", ")),
            Form::Call(name, arguments) => write!(f, "{name}({})", Joined(arguments.iter(), ", ")),
            // It depends on the game's vocabulary, and changes no value that is given.
            Form::Whole(inner) => inner.fmt(f),
            Form::Aggregate(name, binder, None) => write!(f, "{name}({binder})"),
            Form::Aggregate(name, binder, Some(each)) => write!(f, "{name}({binder}, {each})"),
        }
    }
}

impl Display for Act {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let named = |values: &[(String, Formula)]| {
            Joined(values.iter().map(|(name, value)| format!("{name}: {value}")), ", ").to_string()
        };
        match self {
            Act::Command(name, parameters) => write!(f, "{name}({})", named(parameters)),
            Act::Remember(name, fields) => write!(f, "remember {name}({})", named(fields)),
            Act::Set(name, value) => write!(f, "set {name} = {value}"),
            Act::Start(name, span) => write!(f, "start {name} for {span}"),
            Act::Stop(name) => write!(f, "stop {name}"),
            Act::Forget(records) => write!(f, "forget {records}"),
            Act::Settle(records) => write!(f, "settle {records}"),
            Act::Print(parts) => write!(f, "print {}", Joined(parts.iter(), ", ")),
        }
    }
}

impl Display for Deed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.act, Clause("if", &self.condition))
    }
}

impl Display for Handler {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.events.fmt(f)?;
        self.deeds.iter().try_for_each(|deed| write!(f, "\n    {deed}"))
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.target, if self.is_added { "+=" } else { "=" }, self.value)?;
        self.each.iter().try_for_each(|each| write!(f, " for {each}"))
    }
}

impl Display for Reservation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (&self.pool, &self.key) {
            (Some(pool), Some(key)) => write!(f, "{pool}[{key}]"),
            (Some(pool), None) => pool.fmt(f),
            (None, key) => key.iter().try_for_each(|key| key.fmt(f)),
        }
    }
}

impl Display for Consideration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.effect {
            Effect::Rank(number) => write!(f, "rank {number}"),
            Effect::Bonus(number) => write!(f, "bonus {number}"),
            Effect::Multiplier(number) => write!(f, "times {number}"),
            Effect::Veto => f.write_str("veto"),
        }?;
        match &self.period {
            Period::Always => Ok(()),
            Period::Selected => f.write_str(" while selected"),
            Period::Cooldown(span) => write!(f, " for {span} after each run"),
            Period::OwnCooldown(span) => write!(f, " for {span} after each run of the same candidate"),
        }?;
        write!(f, "{}{}", Clause("if", &self.condition), if self.veto.is_some() { " (0 is a veto)" } else { "" })
    }
}

impl Display for Sighting {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "see{}", self.goal.iter().map(|goal| format!(" {goal}")).collect::<String>())?;
        if let Some(each) = &self.each {
            write!(f, " each {each}")?;
        }
        write!(f, "{}{}{}", Clause("when", &self.when), Clause("by", &self.key), Clause("expires", &self.expires))?;
        self.keep.iter().try_for_each(|(name, value)| write!(f, "\n    keep {name} = {value}"))
    }
}

impl Display for Definition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match &self.meaning {
            Meaning::Parameter(value) => write!(f, "parameter {name} = {value}"),
            Meaning::Fact(value) => write!(f, "fact {name} = {value}"),
            Meaning::Provided => write!(f, "provided {name}"),
            Meaning::Variable(first) => write!(f, "variable {name} = {}", Literal(first)),
            Meaning::Event => write!(f, "event {name}"),
            Meaning::Trait(usual) => write!(f, "trait {name} = {}", Literal(usual)),
            Meaning::Team(first) => write!(f, "team variable {name} = {}", Literal(first)),
            Meaning::Pool(places) => write!(f, "pool {name} of {places}"),
            Meaning::Meter(Meter { start, range: (low, high), rate }) => {
                write!(f, "meter {name} = {start} from {low} to {high} at the rate {rate}")
            }
            Meaning::Timer => write!(f, "timer {name}"),
            Meaning::Goal(queue) => write!(f, "goal {name} in {queue}"),
            Meaning::Memory(memory) => {
                write!(f, "memory {name}{}", Clause("expires", &memory.expires))?;
                memory.capacity.iter().try_for_each(|most| write!(f, " capacity {most}"))?;
                memory.key.iter().try_for_each(|key| write!(f, " by {key}"))?;
                memory.fields.iter().try_for_each(|field| write!(f, "\n  field {field}"))?;
                memory.sightings.iter().try_for_each(|sighting| write!(f, "\n  {sighting}"))
            }
        }
    }
}

fn lines<T: Display>(f: &mut Formatter<'_>, field: &str, items: impl IntoIterator<Item = T>) -> fmt::Result {
    items.into_iter().try_for_each(|item| writeln!(f, "  {field} {item}"))
}

impl Hierarchy {
    /// `children` and `siblings` are places among the operators.
    fn write_operator(
        &self,
        f: &mut Formatter<'_>,
        it: &Operator,
        children: &[usize],
        siblings: &[usize],
    ) -> fmt::Result {
        let name = |&place: &usize| self.operators.get(place).map_or("", |operator| &operator.name);
        lines(f, "each", &it.each)?;
        lines(f, "pick", &it.pick)?;
        lines(f, "local", it.locals.iter().map(|(name, first)| format!("{name} = {first}")))?;
        lines(f, "when", &it.when)?;
        lines(f, "needs", &it.needs)?;
        lines(f, "gives", &it.gives)?;
        lines(f, "cost", &it.cost)?;
        lines(f, "reserves", &it.reserves)?;
        lines(f, "claims", it.claims.as_ref().map(|claims| format!("[{}]", claims.join(", "))))?;
        lines(f, "consider", &it.consider)?;
        lines(f, "until", &it.until)?;
        lines(f, "lasts", &it.lasts)?;
        lines(f, "on_start", &it.on_start)?;
        lines(f, "once", &it.once)?;
        lines(f, "hold", &it.hold)?;
        lines(f, "on_done", &it.on_done)?;
        lines(f, "on_interrupt", &it.on_interrupt)?;
        lines(f, "on", &it.handlers)?;
        lines(f, "do", &it.command)?;
        lines(f, "wait", &it.wait)?;
        lines(f, "fail", it.fail.iter().map(|(reason, condition)| format!("{reason}{}", Clause("if", condition))))?;
        lines(f, "timeout", &it.timeout)?;
        lines(f, "retry", it.retry.iter().map(|(times, condition)| format!("{times}{}", Clause("if", condition))))?;
        lines(f, "on_fail", &it.on_fail)?;
        lines(f, "for", &it.repeat)?;
        lines(f, "resume", it.resumes.then_some("true"))?;
        lines(f, "substate", &it.substate)?;
        for branch in &it.next {
            writeln!(f, "  next {}{}", siblings.get(branch.step).map_or("end", name), Clause("if", &branch.condition))?;
        }
        if !children.is_empty() || it.group.has_steps() {
            writeln!(f, "  {} {}", it.group.field(), Joined(children.iter().map(name), ", "))?;
        }
        for ordering in &it.prefer {
            let order = match &ordering.order {
                Order::Chain(chain) => Joined(chain.iter().map(name), " > ").to_string(),
                Order::Best(place) => format!("best {}", name(place)),
                Order::Worst(place) => format!("worst {}", name(place)),
            };
            writeln!(f, "  prefer {order}{}", Clause("if", &ordering.condition))?;
        }
        lines(f, "learn from", it.learn.iter().map(|learn| &learn.reward))?;
        lines(f, "learn by", it.learn.iter().flat_map(|learn| &learn.by))
    }
}

impl Display for Hierarchy {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "clock {}", self.clock)?;
        if self.planning != Planning::default() {
            writeln!(f, "planning {} in a tick, {} in all", self.planning.per_tick, self.planning.most)?;
        }
        self.definitions.iter().try_for_each(|definition| writeln!(f, "{definition}"))?;
        let mut children = vec![Vec::new(); self.operators.len()];
        for (place, operator) in self.operators.iter().enumerate().skip(1) {
            children.get_mut(operator.parent).into_iter().for_each(|siblings| siblings.push(place));
        }
        for ((operator, path), own) in self.operators.iter().zip(self.paths()).zip(&children) {
            if path.is_empty() { writeln!(f, "\ntop") } else { writeln!(f, "\noperator {path}") }?;
            self.write_operator(f, operator, own, children.get(operator.parent).map_or(&[], Vec::as_slice))?;
        }
        for it in &self.learned {
            let what = it.operator.as_ref().map_or("worth".into(), |name| format!("advantage of {name}"));
            writeln!(f, "learned {} [{}] {what} = {:?}", it.choice, it.situation, it.value)?;
        }
        Ok(())
    }
}

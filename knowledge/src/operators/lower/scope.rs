//! What names mean: members, arguments, an operator's own history, definitions, and last of all sensors.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use tercel_engine::{
    Kind, Symbol,
    program::{
        BrainSpec, Constant,
        operators::{self, Form, Formula, Meaning},
    },
};
use tercel_text::{Location, Text, closest};

use super::{Surroundings, memories};
use crate::operators::{
    check::{
        faults::Faults,
        kinds::{self, Typing, unknown},
        reach::Knowledge,
        strings::Strings,
    },
    read::{
        design::{Definition, Design},
        file::Meter,
        syntax::{KEYWORDS, Parser, parse},
        tokens::{Checked, NAME_RULE, error_at, is_name},
    },
};

pub(crate) const HISTORY: [&str; 3] = ["selected", "elapsed", "runs"];
/// How long a chain of definitions that use one another may be.
const DEEPEST: usize = 32;

/// A formula, and what is known of its values.
#[derive(Clone)]
pub(super) struct Typed {
    pub(super) formula: Formula,
    pub(super) typing: Typing,
}

impl Typed {
    pub(super) fn new(form: Form, typing: impl Into<Typing>) -> Self {
        Self { formula: form.into(), typing: typing.into() }
    }

    pub(super) fn literal(constant: Constant, at: Location) -> Self {
        Self { typing: Typing::literal(&constant, at), formula: Form::Constant(constant).into() }
    }

    pub(super) fn constant(&self) -> Option<&Constant> {
        if let Form::Constant(constant) = &self.formula.form { Some(constant) } else { None }
    }

    pub(super) fn number(&self) -> Option<f64> {
        Symbol::from(self.constant()?).as_number()
    }
}

/// What a variable or a local can be set to, whose first value is of this type.
pub(super) fn widened(first: &Typing) -> Typing {
    match &first.literals[..] {
        [] if first.kind == Kind::Integer => Kind::Float.into(),
        [] => first.clone(),
        _ if first.is_set => Typing { literals: Vec::new(), ..first.clone() },
        [(Constant::Text(flag), _)] if ["yes", "no"].contains(&&**flag) => Kind::flag().into(),
        [(Constant::Text(_), _)] => Kind::Text.into(),
        [_] => Kind::Float.into(),
        _ => unknown().into(),
    }
}

/// The names that can be used where an expression stands.
#[derive(Clone, Default)]
pub(super) struct Bindings {
    /// The operator's arguments and locals with those above, and then the members that aggregates have bound.
    pub(super) names: Vec<(String, Typing)>,
    /// How many of them are not such members.
    pub(super) arguments: usize,
    /// The places among them of the locals that can be set, each with where it is defined.
    pub(super) locals: Vec<(usize, Location)>,
    /// Whether it stands in an operator, and not in a definition or at the top.
    pub(super) is_in_operator: bool,
}

impl Bindings {
    /// Keeps the last name bound when an expression is over.
    pub(super) fn keep_last(&mut self) {
        self.arguments = self.names.len();
    }

    /// Drops the last few names that have been [kept](Self::keep_last).
    pub(super) fn unbind(&mut self, count: usize) {
        self.arguments -= count;
        self.names.truncate(self.arguments);
    }
}

pub(super) struct Scope<'a> {
    pub(super) design: &'a Design,
    pub(super) surroundings: Surroundings<'a>,
    pub(super) faults: Faults<'a>,
    pub(super) bindings: Bindings,
    /// The design's definitions, by name.
    declared: HashMap<&'a str, (&'a Text, &'a Definition)>,
    /// What each name that has been lowered stands for, or `None` if it is at fault. And those that are being lowered.
    defined: HashMap<&'a str, Option<Typed>>,
    defining: Vec<&'a str>,
    /// How many expressions are being lowered, with those of the definitions that are.
    pub(super) depth: usize,
    /// Each after those that it uses.
    definitions: Vec<operators::Definition>,
    /// By queue, the ways in that its goal types have given it, each with its type's place in the file.
    sightings: HashMap<&'a str, Vec<operators::Sighting>>,
    mentioned: HashSet<&'a str>,
    /// Where the locals that have been read are defined.
    pub(super) read_locals: Vec<Location>,
    pub(super) strings: Strings,
    /// The sensors and fields that have been read.
    pub(super) names_read: BTreeSet<String>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(design: &'a Design, surroundings: Surroundings<'a>, faults: Faults<'a>) -> Self {
        let declared = design.definitions.0.iter().map(|(name, it)| (&**name, (name, it))).collect();
        let (bindings, defined, defining, definitions, sightings, mentioned, read_locals, strings) = Default::default();
        Self {
            design,
            surroundings,
            faults,
            bindings,
            declared,
            defined,
            defining,
            depth: 0,
            definitions,
            sightings,
            mentioned,
            read_locals,
            strings,
            names_read: BTreeSet::new(),
        }
    }

    pub(super) fn declaration(&self, name: &str) -> Option<&'a Definition> {
        self.declared.get(name).map(|&(_, definition)| definition)
    }

    pub(super) fn is_mentioned(&self, name: &str) -> bool {
        self.mentioned.contains(name)
    }

    /// The definitions, with each queue's ways in.
    pub(super) fn into_definitions(mut self) -> Vec<operators::Definition> {
        for definition in &mut self.definitions {
            if let (Meaning::Memory(memory), Some(mut sightings)) =
                (&mut definition.meaning, self.sightings.remove(&*definition.name))
            {
                sightings
                    .sort_by_cached_key(|it| it.goal.as_ref().and_then(|goal| self.design.definitions.index(goal)));
                memory.sightings = sightings;
            }
        }
        self.definitions
    }

    pub(super) fn name(&mut self, name: &str, at: Location) -> Checked<Typed> {
        if let Some(place) = self.bindings.names.iter().rposition(|(bound, _)| bound == name) {
            self.read_locals.extend(self.bindings.locals.iter().filter(|local| local.0 == place).map(|local| local.1));
            return Ok(Typed::new(Form::Bound(name.into()), self.bindings.names[place].1.clone()));
        }
        match name {
            "selected" if self.bindings.is_in_operator => Ok(Typed::new(Form::Selected, Kind::flag())),
            "runs" if self.bindings.is_in_operator => Ok(Typed::new(Form::Runs, Kind::Integer)),
            "elapsed" if self.bindings.is_in_operator => {
                self.need_clock(at).map(|()| Typed::new(Form::Elapsed, Kind::Float))
            }
            _ => match self.declared.get_key_value(name) {
                Some((_, (_, Definition::Pool(_)))) => error_at(at, format!("`{name}` is a pool, for `reserves`")),
                Some((&name, _)) => {
                    self.mentioned.insert(name);
                    self.define(name, at)
                }
                None => self.sensor(name, at),
            },
        }
    }

    /// Whether a name stands for events where nothing else has taken it.
    pub(super) fn is_event(&self, name: &str) -> bool {
        let is_sensor = self.surroundings.vocabulary.is_some_and(|game| game.sensors.contains_key(name));
        self.surroundings.common.events.contains_key(name) && !self.declared.contains_key(name) && !is_sensor
    }

    fn sensor(&mut self, name: &str, at: Location) -> Checked<Typed> {
        let common = self.surroundings.common;
        let is_sensor = self.surroundings.vocabulary.is_some_and(|game| game.sensors.contains_key(name));
        if [is_sensor, common.events.contains_key(name), common.world.contains_key(name)]
            .map(u8::from)
            .iter()
            .sum::<u8>()
            > 1
        {
            return error_at(
                at,
                format!("`{name}` is declared as more than one of a sensor, an event and a part of the world"),
            );
        } else if let Some((name, kind)) = common.events.get_key_value(name) {
            if !matches!(kind, Kind::Object(_)) && *kind != crate::kinds::unknown() {
                return error_at(at, format!("the event `{name}` is declared as {kind}, but an event is an `Object`"));
            } else if self.mentioned.insert(name) {
                let position = self.faults.position(at);
                self.definitions.push(operators::Definition { name: name.clone(), position, meaning: Meaning::Event });
            }
            return Ok(Typed::new(Form::Defined(name.clone()), Typing::declared(Kind::Set(Box::new(kind.clone())))));
        } else if let Some(kind) = common.world.get(name) {
            self.names_read.insert(name.into());
            return Ok(Typed::new(Form::World(name.into()), Typing::declared(kind.clone())));
        }
        let Some(vocabulary) = self.surroundings.vocabulary.filter(|_| name != BrainSpec::ATTRIBUTE) else {
            self.names_read.insert(name.into());
            return Ok(Typed::new(Form::Sensor(name.into()), unknown()));
        };
        if let Some(kind) = kinds::field(&vocabulary.sensors, name) {
            return Ok(Typed::new(Form::Sensor(name.into()), Typing::declared(kind)));
        } else if HISTORY.contains(&name) {
            return error_at(at, format!("`{name}` speaks of an operator, so it can only stand in one"));
        } else if name == "reason" {
            return error_at(at, "`reason` can only stand in `on_fail`, in `retry` and in the alternatives of a `try`");
        }
        let own = self.bindings.names.iter().map(|(name, _)| name);
        let known = own
            .chain([&vocabulary.sensors, &common.events, &common.world].into_iter().flat_map(|it| it.keys()))
            .map(String::as_str)
            .chain(self.design.definitions.names());
        let mut hint = closest(name, known.chain(HISTORY));
        if hint.is_empty() {
            hint = format!("; a string is written '{name}'");
        }
        error_at(at, format!("`{name}` is not a sensor of {}, and nothing here defines it{hint}", vocabulary.name))
    }

    /// Checks that there is a sensor that tells the time.
    pub(super) fn need_clock(&self, at: Location) -> Checked<()> {
        let (name, own) = self.design.clock.as_ref().map_or(("clock", at), |name| (&**name, name.at));
        match self.surroundings.vocabulary {
            Some(game) if !game.sensors.get(name).is_some_and(|kind| kinds::overlap(kind, &Kind::Float)) => error_at(
                own,
                format!("this needs the time, but {} has no number `{name}`; name one with `clock:`", game.name),
            ),
            _ => Ok(()),
        }
    }

    /// Checks that something new may have this name.
    pub(super) fn check_name(&self, name: &Text) -> Checked<()> {
        if !is_name(name) {
            error_at(name.at, NAME_RULE)
        } else if KEYWORDS.contains(&&**name) || HISTORY.contains(&&**name) {
            error_at(name.at, format!("`{}` is a word of the language, so it cannot be a name", name.text))
        } else if let Some(game) = self.surroundings.vocabulary.filter(|game| game.sensors.contains_key(&name.text)) {
            error_at(name.at, format!("`{}` is already a sensor of {}", name.text, game.name))
        } else {
            Ok(())
        }
    }

    /// Does something where no argument or member can be named.
    pub(super) fn globally<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.bindings);
        let outcome = work(self);
        self.bindings = outer;
        outcome
    }

    /// What a defined name stands for. Its definition is lowered the first time that it is needed.
    pub(super) fn define(&mut self, name: &str, at: Location) -> Checked<Typed> {
        if let Some(start) = self.defining.iter().position(|&other| other == name) {
            let chain = self.defining[start..].join(" -> ");
            return error_at(at, format!("`{name}` depends on itself: {chain} -> {name}"));
        } else if self.defining.len() == DEEPEST {
            return error_at(at, format!("definitions depend on one another more than {DEEPEST} deep"));
        }
        if let Some(&(key, definition)) = self.declared.get(name).filter(|_| !self.defined.contains_key(name)) {
            let subject = key.at.or(self.faults.subject);
            let outer = std::mem::replace(&mut self.faults.subject, subject);
            self.defining.push(key);
            let lowered = self.check_name(key).and_then(|()| self.globally(|this| this.definition(key, definition)));
            let value = self.faults.note(lowered).map(|(meaning, value)| {
                let position = self.faults.position(key.at);
                self.definitions.push(operators::Definition { name: key.text.clone(), position, meaning });
                value
            });
            self.defining.pop();
            self.faults.subject = outer;
            self.defined.insert(key, value);
        }
        self.defined.get(name).cloned().flatten().map_or(error_at(at, ""), Ok)
    }

    /// A definition's meaning, and what stands for its name in formulas.
    fn definition(&mut self, name: &Text, definition: &'a Definition) -> Checked<(Meaning, Typed)> {
        let (meaning, typing): (_, Typing) = match definition {
            Definition::Parameter(text) => {
                return self.constant(text).map(|it| (Meaning::Parameter(it.formula.clone()), it));
            }
            Definition::Provided => (Meaning::Provided, unknown().into()),
            Definition::Timer => (Meaning::Timer, self.need_clock(name.at).map(|()| Kind::flag())?.into()),
            Definition::Memory(memory) => memories::memory(self, name, memory)?,
            Definition::Queue(capacity) => memories::queue(self, name, capacity)?,
            Definition::Goal(queue, sighting) => {
                self.define(queue, name.at)?;
                let (sightings, typing) = memories::goal_type(self, name, sighting)?;
                self.sightings.entry(queue).or_default().extend(sightings);
                (Meaning::Goal((*queue).into()), typing)
            }
            Definition::Variable(text) | Definition::Trait(text) | Definition::Team(text) => {
                let first = self.constant(text)?;
                first.typing.fit(&unknown(), text.at)?;
                let (kind, first) = (widened(&first.typing).kind, first.constant().expect("it is not a list").clone());
                let meaning = match definition {
                    Definition::Trait(_) => Meaning::Trait(first),
                    Definition::Team(_) => Meaning::Team(first),
                    _ => {
                        self.strings.declare(name, &first);
                        Meaning::Variable(first)
                    }
                };
                (meaning, kind.into())
            }
            Definition::Pool(text) => match self.constant(text)?.constant() {
                Some(&Constant::Integer(places @ 1..=1_000_000)) => (Meaning::Pool(places as u32), unknown().into()),
                _ => return error_at(text.at, "a pool has a whole number of places, from 1 to 1000000"),
            },
            Definition::Meter(meter) => (self.meter(name, meter)?, Typing::declared(Kind::Float)),
            Definition::Fact(text) => {
                let value = self.value(&parse(text, Parser::query)?)?;
                (Meaning::Fact(value.formula), value.typing)
            }
        };
        Ok((meaning, Typed::new(Form::Defined(name.text.clone()), typing)))
    }

    /// Its rate may read it, and whatever else does, so that is [lowered](Self::give_rates) after all definitions.
    fn meter(&mut self, name: &Text, Meter { range: (low, high), start, .. }: &Meter) -> Checked<Meaning> {
        self.need_clock(name.at)?;
        let mut number = |text: &Text| self.constant(text)?.number().map_or(error_at(text.at, "expected a number"), Ok);
        let (range, first) = ((number(low)?, number(high)?), start.as_ref().unwrap_or(low));
        match number(first)? {
            _ if range.0 > range.1 => error_at(low.at, "a meter's `range` is its lowest value and then its highest"),
            start if !(range.0..=range.1).contains(&start) => error_at(first.at, "a meter starts within its `range`"),
            start => Ok(Meaning::Meter(operators::Meter { start, range, rate: Form::Constant(0.into()).into() })),
        }
    }

    pub(super) fn give_rates(&mut self) {
        for place in 0..self.definitions.len() {
            let Some(Definition::Meter(meter)) = self.declaration(&self.definitions[place].name) else { continue };
            let rate = parse(&meter.rate, Parser::expression).and_then(|rate| self.globally(|this| this.number(&rate)));
            if let (Some(rate), Meaning::Meter(meter)) = (self.faults.note(rate), &mut self.definitions[place].meaning)
            {
                meter.rate = rate;
            }
        }
    }

    /// A text that must be a constant, or a list of them.
    pub(super) fn constant(&mut self, text: &Text) -> Checked<Typed> {
        let value = self.globally(|this| this.value(&parse(text, Parser::expression)?))?;
        match value.formula.form {
            Form::Constant(_) | Form::List(_) => Ok(value),
            _ => error_at(text.at, "this must be a constant, such as 3, true or \"'left'\""),
        }
    }
}

impl<'a> Knowledge<'a> for Scope<'a> {
    fn parameter(&self, name: &str) -> Option<&Constant> {
        self.defined.get(name)?.as_ref()?.constant()
    }

    fn typing(&self, name: &str) -> Option<Typing> {
        let sensor = || Some(self.surroundings.vocabulary?.sensors.get(name)?.clone().into());
        self.defined.get(name).and_then(|value| Some(value.as_ref()?.typing.clone())).or_else(sensor)
    }

    fn faults(&mut self) -> &mut Faults<'a> {
        &mut self.faults
    }
}

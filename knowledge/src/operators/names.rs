//! What names mean: members, arguments, an operator's own history, definitions, and last of all sensors.

use tercel_engine::{Kind, program::BrainSpec};
use tercel_text::{Location, Text, closest};

use super::{
    compiler::{Compiler, Conditions, Mode, Scope},
    design::Definition,
    kinds::{self, Typing, unknown},
    syntax::{Expression, Form, KEYWORDS, Parser, parse},
    tokens::{Checked, NAME_RULE, error_at, is_name},
    value::{Shape, Value, word},
};

pub(crate) const HISTORY: [&str; 3] = ["selected", "elapsed", "runs"];
/// The deadline of a timer that is not running.
pub(super) const LONG_AGO: &str = "-1.0e308";
/// How long a chain of definitions that use one another may be.
const DEEPEST: usize = 32;

fn is_condition(expression: &Expression) -> bool {
    match &expression.form {
        Form::Binary(mark, _) => !"+-*/%".contains(mark),
        Form::Aggregate(name, ..) => matches!(*name, "any" | "all"),
        Form::Call(name, _) => name == "known",
        form => matches!(form, Form::Not(_)),
    }
}

impl Compiler<'_> {
    pub(super) fn name(&mut self, name: &str, at: Location, scope: &Scope, out: &mut Conditions) -> Checked<Value> {
        if let Some((_, member)) = scope.locals.iter().rfind(|(local, _)| local == name) {
            Ok(member.clone())
        } else if let Some((_, typing)) = self.arguments[scope.node].iter().find(|(argument, _)| argument == name) {
            Ok(Value::place(scope.holder, word(name), typing.clone()))
        } else if HISTORY.contains(&name) && scope.node > 0 {
            self.history(name, at, scope, out)
        } else if self.design.definitions.index(name).is_some() {
            self.mentioned.insert(name.into());
            self.define(name, at)
        } else {
            self.sensor(name, at, scope)
        }
    }

    fn sensor(&self, name: &str, at: Location, scope: &Scope) -> Checked<Value> {
        let Some(vocabulary) = self.vocabulary.filter(|_| name != BrainSpec::ATTRIBUTE) else {
            return Ok(Value::place("<in>", word(name), unknown()));
        };
        if let Some(kind) = kinds::field(&vocabulary.sensors, name) {
            return Ok(Value::place("<in>", word(name), kind));
        }
        let own =
            scope.locals.iter().map(|(name, _)| name).chain(self.arguments[scope.node].iter().map(|(name, _)| name));
        let known = own.chain(vocabulary.sensors.keys()).map(String::as_str).chain(self.design.definitions.names());
        let mut hint = closest(name, known.chain(HISTORY));
        if hint.is_empty() {
            hint = format!("; a string is written '{name}'");
        }
        error_at(at, format!("`{name}` is not a sensor of {}, and nothing here defines it{hint}", vocabulary.name))
    }

    /// The sensor that tells game time.
    pub(super) fn clock(&mut self, at: Location) -> Checked<String> {
        let (name, own) = self.design.clock.as_ref().map_or(("clock", at), |name| (&**name, name.at));
        match self.vocabulary {
            Some(game) if !game.sensors.get(name).is_some_and(|kind| kinds::overlap(kind, &Kind::Float)) => error_at(
                own,
                format!("this needs the time, but {} has no number `{name}`; name one with `clock:`", game.name),
            ),
            _ => Ok(word(name)),
        }
    }

    /// Conditions that hold until the time in one of `<k>`'s attributes. A negation makes no firing as time passes.
    pub(super) fn before(&mut self, attribute: &str, at: Location) -> Checked<Conditions> {
        let mut conditions = Conditions::default().and(format!("(<k> ^{attribute} {{ <due> > {LONG_AGO} }})"));
        conditions.push(format!("-(<in> ^{} >= <due>)", self.clock(at)?), at);
        Ok(conditions)
    }

    fn history(&mut self, name: &str, at: Location, scope: &Scope, out: &mut Conditions) -> Checked<Value> {
        if name == "runs" {
            self.needs[scope.node].runs = true;
            return Ok(Value::place("<k>", format!("*runs*{}", self.nodes[scope.node].path), Kind::Integer));
        }
        let mut run = scope.holder.to_owned();
        if run == "<o>" {
            run = self.variable();
            out.push(format!("(<o> ^*run {run})"), at);
        }
        if name == "selected" {
            return Ok(Value::place(&run, "*selected".into(), Kind::flag()));
        }
        self.needs[scope.node].start_time = true;
        let (now, since) = (self.variable(), self.variable());
        out.push(format!("(<in> ^{} {now}) ({run} ^*since {since})", self.clock(at)?), at);
        Ok(Value::computed(format!("(- {now} {since})"), Kind::Float))
    }

    pub(super) fn check_name(&self, name: &Text) -> Checked<()> {
        if !is_name(name) {
            error_at(name.at, NAME_RULE)
        } else if KEYWORDS.contains(&&**name) || HISTORY.contains(&&**name) {
            error_at(name.at, format!("`{}` is a word of the language, so it cannot be a name", name.text))
        } else if let Some(game) = self.vocabulary.filter(|game| game.sensors.contains_key(&name.text)) {
            error_at(name.at, format!("`{}` is already a sensor of {}", name.text, game.name))
        } else {
            Ok(())
        }
    }

    /// Compiles a definition the first time that it is needed.
    pub(super) fn define(&mut self, name: &str, at: Location) -> Checked<Value> {
        if let Some(start) = self.defining.iter().position(|other| other == name) {
            return error_at(
                at,
                format!("`{name}` depends on itself: {} -> {name}", self.defining[start..].join(" -> ")),
            );
        } else if self.defining.len() == DEEPEST {
            return error_at(at, format!("definitions depend on one another more than {DEEPEST} deep"));
        }
        let definitions = &self.design.definitions;
        if let Some((key, definition)) = definitions.index(name).map(|index| &definitions.0[index])
            && !self.defined.contains_key(name)
        {
            let outer = std::mem::replace(&mut self.subject, (format!("{}*{name}", definition.noun()), key.at));
            self.defining.push(name.into());
            let value = self.attempt(|this| this.check_name(key).and_then(|()| this.definition(key, definition)));
            self.defining.pop();
            self.subject = outer;
            self.defined.insert(name.into(), value);
        }
        self.defined.get(name).cloned().flatten().map_or(error_at(at, ""), Ok)
    }

    fn definition(&mut self, name: &Text, definition: &Definition) -> Checked<Value> {
        let (scope, mut conditions, attribute) = (self.global(), Conditions::default(), word(name));
        let typing: Typing = match definition {
            Definition::Parameter(text) => return self.constant(text),
            Definition::Provided => unknown().into(),
            Definition::Memory(memory) => self.memory(name, memory)?,
            Definition::Queue(capacity) => self.queue(name, capacity)?,
            Definition::Goal(queue, sighting) => self.goal_type(name, queue, sighting)?,
            Definition::Variable(text) => {
                let first = self.constant(text)?;
                first.typing.fit(&unknown(), text.at)?;
                let term = self.term(&first, text.at, &mut conditions);
                self.cell(&attribute, &term);
                match first.shape {
                    Shape::Constant(flag) if ["yes", "no"].contains(&&*flag.to_string()) => Kind::flag(),
                    _ if first.number().is_some() => Kind::Float,
                    _ => Kind::Text,
                }
                .into()
            }
            Definition::Timer => {
                let deadline = format!("*timer*{}", name.text);
                self.cell(&deadline, LONG_AGO);
                let running = self.before(&deadline, name.at)?;
                return Ok(self.switch(&attribute, &running));
            }
            Definition::Fact(text) => {
                let expression = parse(text, Parser::expression)?;
                if is_condition(&expression) {
                    self.test(&expression, &scope, &mut conditions)?;
                    return Ok(self.switch(&attribute, &conditions));
                }
                let value = self.value(&expression, &scope, &mut conditions)?;
                let term = self.term(&value, text.at, &mut conditions);
                self.rule("value", Mode::Elaboration, &scope, &conditions, &format!("(<k> ^{attribute} {term})"));
                value.typing
            }
        };
        Ok(Value::place("<k>", attribute, typing))
    }

    /// A fact that is `yes` while the conditions hold, and otherwise `no`.
    fn switch(&mut self, attribute: &str, conditions: &Conditions) -> Value {
        let (scope, yes) = (self.global(), format!("(<k> ^{attribute} yes)"));
        self.rule("yes", Mode::Elaboration, &scope, conditions, &yes);
        self.plain("no", Mode::Elaboration, &scope, &format!("-{yes}"), &format!("(<k> ^{attribute} no)"));
        Value::place("<k>", attribute.into(), Kind::flag())
    }

    pub(super) fn constant(&mut self, text: &Text) -> Checked<Value> {
        let value = self.value(&parse(text, Parser::expression)?, &self.global(), &mut Conditions::default())?;
        match value.shape {
            Shape::Constant(_) | Shape::List(_) => Ok(value),
            _ => error_at(text.at, "this must be a constant, such as 3, true or \"'left'\""),
        }
    }

    /// An attribute of `<k>` that always has one value, which actions replace.
    pub(super) fn cell(&mut self, attribute: &str, first: &str) {
        let scope = self.global();
        self.plain(
            "first",
            Mode::Upkeep,
            &scope,
            &format!("-(<k> ^{attribute})"),
            &format!("(<k> ^{attribute} {first})"),
        );
        // Of values that are set at the same moment, the greatest stands.
        let rivals = format!("(<k> ^{attribute} <high> ^{attribute} {{ <low> < <high> }})");
        self.plain("settle", Mode::Upkeep, &scope, &rivals, &format!("(<k> ^{attribute} <low> -)"));
    }
}

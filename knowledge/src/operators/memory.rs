//! Compiles memories: records that follow something while it is sensed, and outlive it.
//!
//! A *sighting* is an elaboration of what is sensed now. A record is kept for each key that has had one.

use tercel_engine::{Fields, Kind};

use super::{
    compiler::{Compiler, Conditions, Mode},
    design::distinct,
    file::Memory,
    kinds::{Typing, unknown},
    syntax::{Parser, parse},
    tokens::{Checked, is_name, slip},
    value::word,
};
use crate::written::Text;

impl Compiler<'_> {
    pub(super) fn memory(&mut self, name: &Text, memory: &Memory) -> Checked<Typing> {
        let (sighted, records, clock) = (format!("*sighting*{}", name.text), word(name), self.clock(name.at)?);
        let mut fields = self.sightings(&sighted, memory)?;
        let global = self.global();
        let mut record = global.clone();
        record.prefix = record.prefix.and(format!("(<k> ^{records} <m>)"));
        let forget = format!("(<k> ^{records} <m> -)");

        let first = format!(
            "(<k> ^{sighted} <row>) (<row> ^*key <key>) -{{(<k> ^{sighted} {{ <twin> < <row> }}) (<twin> ^*key <key>)}}"
        );
        self.plain("follow", Mode::Elaboration, &record, &format!("(<m> ^*key <key>) {first}"), "(<m> ^*fresh <row>)");
        let unrecorded = format!("{first} -{{(<k> ^{records} <m>) (<m> ^*key <key>)}}");
        let mut create = Conditions::default().and(&unrecorded);
        if let Some(capacity) = &memory.capacity {
            // With a capacity, records are made one at a time, so that each sees the count that the last one left.
            let waiting = format!("*waiting*{}", name.text);
            self.rule("wait", Mode::Elaboration, &global, &create, &format!("(<k> ^{waiting} <row>)"));
            create = create.and(format!("-(<k> ^{waiting} < <row>) (<k> ^*room*{} yes)", name.text));
            self.capacity(name, capacity, &forget)?;
        }
        self.rule("create", Mode::Upkeep, &global, &create, &format!("(<k> ^{records} <new>) (<new> ^*key <key>)"));
        for field in fields.keys().map(|field| word(field)) {
            let fresh = format!("(<m> ^*fresh.{field} <new>)");
            let (missing, outdated) =
                (format!("{fresh} -(<m> ^{field})"), format!("{fresh} (<m> ^{field} {{ <old> <> <new> }})"));
            self.plain("fill", Mode::Upkeep, &record, &missing, &format!("(<m> ^{field} <new>)"));
            self.plain("update", Mode::Upkeep, &record, &outdated, &format!("(<m> ^{field} <old> - ^{field} <new>)"));
        }
        let lost = format!("-(<m> ^*fresh) -(<m> ^*lost) (<in> ^{clock} <now>)");
        self.plain("lose", Mode::Upkeep, &record, &lost, "(<m> ^*lost <now>)");
        self.plain("regain", Mode::Upkeep, &record, "(<m> ^*fresh <row> ^*lost <then>)", "(<m> ^*lost <then> -)");
        if let Some(expires) = &memory.expires {
            let mut lost = Conditions::default().and("(<m> ^*lost <then>)");
            let span = self.operand(&parse(expires, Parser::expression)?, &Kind::Float, &global, &mut lost)?;
            self.rule("deadline", Mode::Elaboration, &record, &lost, &format!("(<m> ^*due (+ <then> {span}))"));
            self.plain(
                "expire",
                Mode::Upkeep,
                &record,
                &format!("(<m> ^*due <due>) -(<m> ^*fresh) (<in> ^{clock} >= <due>)"),
                &forget,
            );
        }
        fields.insert("age".into(), Kind::Float);
        let kind = Kind::Object(fields);
        Ok(if memory.each.is_some() || memory.key.is_some() { Kind::Set(Box::new(kind)) } else { kind }.into())
    }

    /// Returns the kinds of what is kept.
    fn sightings(&mut self, attribute: &str, memory: &Memory) -> Checked<Fields> {
        let global = self.global();
        let (scope, mut conditions) = match &memory.each {
            Some(each) => self.members_of(&parse(each, |parser| parser.binder(true))?, &global)?,
            None => (global.clone(), Conditions::default()),
        };
        if let Some(when) = &memory.when {
            self.test(&parse(when, Parser::expression)?, &scope, &mut conditions)?;
        }
        let key = match (&memory.key, scope.locals.last()) {
            (Some(key), _) => self.operand(&parse(key, Parser::expression)?, &unknown(), &scope, &mut conditions)?,
            (None, Some((_, member))) => self.term(member, self.subject.1, &mut conditions),
            (None, None) => "only".into(),
        };
        distinct(&memory.keep)?;
        let (mut fields, mut actions) = (Fields::new(), format!("(<k> ^{attribute} <row>) (<row> ^*key {key})"));
        for (field, text) in &memory.keep.0 {
            if !is_name(field) || field.text == "age" {
                return slip(field.at, format!("`{}` cannot be the name of something kept", field.text));
            }
            let value = self.value(&parse(text, Parser::expression)?, &scope, &mut conditions)?;
            value.typing.fit(&unknown(), text.at)?;
            actions += &format!(" (<row> ^{} {})", word(field), self.term(&value, text.at, &mut conditions));
            fields.insert(field.text.clone(), value.typing.kind);
        }
        self.rule("sight", Mode::Elaboration, &global, &conditions, &actions);
        Ok(fields)
    }

    /// A newcomer displaces the record that has been out of sight longest. While all are in sight, it waits.
    fn capacity(&mut self, name: &Text, capacity: &Text, forget: &str) -> Checked<()> {
        let Some(most) = self.constant(capacity)?.number().filter(|most| *most >= 1.0 && most.fract() == 0.0) else {
            return slip(capacity.at, "`capacity` is a whole number from 1 up");
        };
        let (scope, records, most, name) = (self.global(), word(name), most as i64, &name.text);
        self.uses_count = true;
        self.plain("tally", Mode::Elaboration, &scope, "", &format!("(<k> ^*tally <table> ^*tally*{name} <table>)"));
        let table = format!("(<k> ^*tally*{name} <table>)");
        self.plain(
            "count",
            Mode::Elaboration,
            &scope,
            &format!("{table} (<k> ^{records} <m>)"),
            "(<table> ^*member <m>)",
        );
        self.plain(
            "room",
            Mode::Elaboration,
            &scope,
            &format!("{table} (<table> ^*count < {most})"),
            &format!("(<k> ^*room*{name} yes)"),
        );
        let oldest = format!(
            "{table} (<table> ^*count >= {most}) (<k> ^*waiting*{name} <row> ^{records} <m>) (<m> ^*lost <then> -^*fresh)
            -{{(<k> ^{records} <older>) (<older> ^*lost < <then>)}}
            -{{(<k> ^{records} {{ <peer> < <m> }}) (<peer> ^*lost <then>)}}"
        );
        self.plain("displace", Mode::Upkeep, &scope, &oldest, forget);
        Ok(())
    }

    /// An age changes every tick, so it is kept only if something reads one.
    pub(super) fn ages(&mut self, name: &Text) -> Checked<()> {
        let (scope, clock, record) = (self.global(), self.clock(name.at)?, format!("(<k> ^{} <m>)", word(name)));
        self.plain("age", Mode::Elaboration, &scope, &format!("{record} -(<m> ^*lost)"), "(<m> ^age 0)");
        let lost = format!("{record} (<m> ^*lost <then>) (<in> ^{clock} <now>)");
        self.plain("age", Mode::Elaboration, &scope, &lost, "(<m> ^age (- <now> <then>))");
        Ok(())
    }
}

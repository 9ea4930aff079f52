//! Compiles memories: records that follow something while it is sensed, and outlive it.
//!
//! A *sighting* is an elaboration of what is sensed now. A record is kept for each key that has had one.

use tercel_engine::{Fields, Kind};
use tercel_text::{Named, Text};

use super::{
    compiler::{Compiler, Conditions, Mode, Scope},
    design::distinct,
    file::{Memory, Sighting},
    kinds::{Typing, unknown},
    syntax::{Expression, Form, Parser, parse},
    tokens::{Checked, error_at, is_name},
    value::word,
};

pub(super) const PREVIOUSLY_KNOWN: &str = "previously-known";

/// What every record has, besides what is kept.
fn with_history(mut fields: Fields) -> Kind {
    fields.extend(
        [("age", Kind::Float), (PREVIOUSLY_KNOWN, Kind::flag()), ("settled", Kind::flag())]
            .map(|(name, kind)| (name.into(), kind)),
    );
    Kind::Object(fields)
}

/// A rule that makes a sighting, as far as it has been put together.
struct Draft {
    scope: Scope,
    conditions: Conditions,
    actions: String,
    fields: Fields,
}

impl Compiler<'_> {
    pub(super) fn memory(&mut self, name: &Text, memory: &Memory) -> Checked<Typing> {
        let mut draft = self.draft(memory.each.as_ref(), memory.when.as_ref())?;
        let key = match (&memory.key, draft.scope.locals.last()) {
            (Some(key), _) => {
                self.operand(&parse(key, Parser::expression)?, &unknown(), &draft.scope, &mut draft.conditions)?
            }
            (None, Some((_, member))) => self.term(member, self.subject.1, &mut draft.conditions),
            (None, None) => "only".into(),
        };
        let fields = self.sight(name, &key, draft, &memory.keep)?;
        let record = self.keep_records(name, memory.capacity.as_ref())?;
        fields.keys().for_each(|field| self.follow(&record, &word(field), &word(field)));
        if let Some(expires) = &memory.expires {
            let mut lost = Conditions::default().and("(<m> ^*lost <then>)");
            let span = self.operand(&parse(expires, Parser::expression)?, &Kind::Float, &self.global(), &mut lost)?;
            self.expire(name, &record, &lost, &span)?;
        }
        let kind = with_history(fields);
        Ok(if memory.each.is_some() || memory.key.is_some() { Kind::Set(Box::new(kind)) } else { kind }.into())
    }

    /// A memory whose sightings come from its goal types. Each sighting brings its own fields, and how long it is kept.
    pub(super) fn queue(&mut self, name: &Text, capacity: &Text) -> Checked<Typing> {
        let record = self.keep_records(name, Some(capacity))?;
        self.follow(&record, "{ <field> <> *key }", "<field>");
        self.expire(name, &record, &Conditions::default().and("(<m> ^*lost <then> ^*span <span>)"), "<span>")?;
        Ok(Kind::Set(Box::new(with_history([("type".into(), Kind::Text)].into()))).into())
    }

    pub(super) fn goal_type(&mut self, name: &Text, queue: &str, first: &Sighting) -> Checked<Typing> {
        self.define(queue, name.at)?;
        let (mut fields, mut rest) = (Fields::new(), vec![(first, None)]);
        while let Some((sighting, inherited)) = rest.pop() {
            let expires = sighting.expires.as_ref().or(inherited);
            rest.extend(sighting.also.iter().map(|other| (other, expires)));
            fields.extend(self.detect(name, queue, sighting, expires)?);
        }
        let typed = format!("(<k> ^{queue} <m>) (<m> ^type {})", word(name));
        // The second rule adds nothing to the first. It leads an explanation from a missing goal to the stimulus that it lacks.
        let sighted = format!("(<k> ^*detected*{} <row> ^{queue} <m>) (<m> ^*fresh <row> ^type)", name.text);
        self.source_map.telling.insert(format!("*detected*{}", name.text), String::new());
        for conditions in [typed, sighted] {
            self.plain("type", Mode::Elaboration, &self.global(), &conditions, &format!("(<k> ^{} <m>)", word(name)));
        }
        Ok(Kind::Set(Box::new(with_history(fields))).into())
    }

    fn detect(&mut self, name: &Text, queue: &str, sighting: &Sighting, expires: Option<&Text>) -> Checked<Fields> {
        let (mut draft, mut key) = (self.draft(sighting.each.as_ref(), sighting.when.as_ref())?, word(name));
        self.note(&mut draft, "type", &Expression::new(Form::Constant(name.text.as_str().into()), name.at))?;
        if let Some(id) = &sighting.id {
            key = format!("(concat {key} | | {})", self.note(&mut draft, "id", &parse(id, Parser::expression)?)?);
        }
        if let Some(place) = sighting.at.as_ref().map(|at| parse(at, Parser::expression)).transpose()? {
            for axis in ["x", "y", "z"] {
                self.note(
                    &mut draft,
                    axis,
                    &Expression::new(Form::Field(Box::new(place.clone()), axis.into()), place.at),
                )?;
            }
        }
        if let Some(expires) = expires {
            let span =
                self.operand(&parse(expires, Parser::expression)?, &Kind::Float, &draft.scope, &mut draft.conditions)?;
            draft.actions += &format!(" (<row> ^*span {span})");
        }
        draft.actions += &format!(" (<k> ^*detected*{} <row>)", name.text);
        self.sight(queue, &key, draft, &sighting.keep)
    }

    fn draft(&mut self, each: Option<&Text>, when: Option<&Text>) -> Checked<Draft> {
        let global = self.global();
        let (scope, mut conditions) = match each {
            Some(each) => self.members_of(&parse(each, |parser| parser.binder(true))?, &global)?,
            None => (global, Conditions::default()),
        };
        if let Some(when) = when {
            self.test(&parse(when, Parser::expression)?, &scope, &mut conditions)?;
        }
        Ok(Draft { scope, conditions, actions: String::new(), fields: Fields::new() })
    }

    /// Gives a sighting a field, and returns its value.
    fn note(&mut self, draft: &mut Draft, field: &str, expression: &Expression) -> Checked<String> {
        let value = self.value(expression, &draft.scope, &mut draft.conditions)?;
        value.typing.fit(&unknown(), expression.at)?;
        let term = self.term(&value, expression.at, &mut draft.conditions);
        draft.actions += &format!(" (<row> ^{} {term})", word(field));
        draft.fields.insert(field.into(), value.typing.kind);
        Ok(term)
    }

    /// Finishes the rule. Returns the kinds of what is kept.
    fn sight(&mut self, memory: &str, key: &str, mut draft: Draft, keep: &Named<Text>) -> Checked<Fields> {
        distinct(keep)?;
        for (field, text) in &keep.0 {
            if !is_name(field)
                || ["age", PREVIOUSLY_KNOWN, "settled"].contains(&&**field)
                || draft.fields.contains_key(&field.text)
            {
                return error_at(field.at, format!("`{}` cannot be the name of something kept", field.text));
            }
            self.note(&mut draft, field, &parse(text, Parser::expression)?)?;
        }
        let actions = format!("(<k> ^*sighting*{memory} <row>) (<row> ^*key {key}){}", draft.actions);
        self.rule("sight", Mode::Elaboration, &self.global(), &draft.conditions, &actions);
        Ok(draft.fields)
    }

    /// Makes records, and notes when each is lost from sight. Returns the scope in which `<m>` is one.
    fn keep_records(&mut self, name: &Text, capacity: Option<&Text>) -> Checked<Scope> {
        let (sighted, records, clock) = (format!("*sighting*{}", name.text), word(name), self.clock(name.at)?);
        let (global, record) = (self.global(), self.record(name));
        let first = format!(
            "(<k> ^{sighted} <row>) (<row> ^*key <key>) -{{(<k> ^{sighted} {{ <twin> < <row> }}) (<twin> ^*key <key>)}}"
        );
        self.plain("follow", Mode::Elaboration, &record, &format!("(<m> ^*key <key>) {first}"), "(<m> ^*fresh <row>)");
        let unrecorded = format!("{first} -{{(<k> ^{records} <m>) (<m> ^*key <key>)}}");
        let mut create = Conditions::default().and(&unrecorded);
        if let Some(capacity) = capacity {
            // With a capacity, records are made one at a time, so that each sees the count that the last one left.
            let waiting = format!("*waiting*{}", name.text);
            self.rule("wait", Mode::Elaboration, &global, &create, &format!("(<k> ^{waiting} <row>)"));
            create = create.and(format!("-(<k> ^{waiting} < <row>) (<k> ^*room*{} yes)", name.text));
            self.capacity(name, capacity, &format!("(<k> ^{records} <m> -)"))?;
        }
        self.rule("create", Mode::Upkeep, &global, &create, &format!("(<k> ^{records} <new>) (<new> ^*key <key>)"));
        let lost = format!("-(<m> ^*fresh) -(<m> ^*lost) (<in> ^{clock} <now>)");
        self.plain("lose", Mode::Upkeep, &record, &lost, "(<m> ^*lost <now>)");
        self.plain("regain", Mode::Upkeep, &record, "(<m> ^*fresh <row> ^*lost <then>)", "(<m> ^*lost <then> -)");
        Ok(record)
    }

    fn record(&self, name: &str) -> Scope {
        let mut record = self.global();
        record.prefix = record.prefix.and(format!("(<k> ^{} <m>)", word(name)));
        record
    }

    /// Keeps the fields that pass `test` as the sighting has them.
    fn follow(&mut self, record: &Scope, test: &str, field: &str) {
        let fresh = format!("(<m> ^*fresh <row>) (<row> ^{test} <new>)");
        let (missing, outdated) =
            (format!("{fresh} -(<m> ^{field})"), format!("{fresh} (<m> ^{field} {{ <old> <> <new> }})"));
        self.plain("fill", Mode::Upkeep, record, &missing, &format!("(<m> ^{field} <new>)"));
        self.plain("update", Mode::Upkeep, record, &outdated, &format!("(<m> ^{field} <old> - ^{field} <new>)"));
    }

    /// `lost` binds `<then>`, and whatever `span` needs.
    fn expire(&mut self, name: &Text, record: &Scope, lost: &Conditions, span: &str) -> Checked<()> {
        self.rule("deadline", Mode::Elaboration, record, lost, &format!("(<m> ^*due (+ <then> {span}))"));
        let is_due = format!("(<m> ^*due <due>) -(<m> ^*fresh) (<in> ^{} >= <due>)", self.clock(name.at)?);
        self.plain("expire", Mode::Upkeep, record, &is_due, &format!("(<k> ^{} <m> -)", word(name)));
        Ok(())
    }

    /// A newcomer displaces the record that has been out of sight longest. While all are in sight, it waits.
    fn capacity(&mut self, name: &Text, capacity: &Text, forget: &str) -> Checked<()> {
        let Some(most) = self.constant(capacity)?.number().filter(|most| *most >= 1.0 && most.fract() == 0.0) else {
            return error_at(capacity.at, "`capacity` is a whole number from 1 up");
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

    /// The fields of a record's history cost firings, so each is kept only if something reads one.
    pub(super) fn histories(&mut self, name: &Text) -> Checked<()> {
        let (record, clock) = (self.record(name), self.clock(name.at)?);
        let (uses_age, uses_edge, uses_settling) = (self.uses_age, self.uses_edge, self.uses_settling);
        let mut rule = |purpose, mode, conditions: &str, actions: &str| {
            self.plain(purpose, mode, &record, &conditions.replace("NOW", &format!("<in> ^{clock}")), actions);
        };
        if uses_age {
            rule("age", Mode::Elaboration, "-(<m> ^*lost)", "(<m> ^age 0)");
            rule("age", Mode::Elaboration, "(<m> ^*lost <then>) (NOW <now>)", "(<m> ^age (- <now> <then>))");
        }
        if uses_edge {
            rule("new", Mode::Upkeep, "-(<m> ^*born) (NOW <now>)", "(<m> ^*born <now> ^previously-known no)");
            let again = "(<m> ^previously-known no ^*fresh <row> ^*born <then>) (NOW <> <then>)";
            rule("again", Mode::Upkeep, again, "(<m> ^previously-known no - ^previously-known yes)");
        }
        if uses_settling {
            rule("unsettle", Mode::Upkeep, "(<m> ^settled yes ^*fresh <row> ^*lost <then>)", "(<m> ^settled yes -)");
        }
        Ok(())
    }
}

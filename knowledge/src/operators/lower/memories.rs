//! Lowers memories, and the queues of goals and wants that directives and cards have.

use tercel_engine::{
    Fields, Kind,
    program::operators::{self, Form, Formula, Meaning},
};
use tercel_text::{Location, Named, Text, closest};

use super::{details::needs_event, scope::Scope};
use crate::operators::{
    check::kinds::{Typing, unknown},
    read::{
        design::distinct,
        file::{Memory, Sighting},
        syntax::{self, Expression, Parser, parse},
        tokens::{Checked, error_at, is_name},
    },
};

/// What every record has, besides what is kept.
fn history() -> [(&'static str, Kind); 3] {
    [("age", Kind::Float), ("previously-known", Kind::flag()), ("settled", Kind::flag())]
}

fn record(mut fields: Fields) -> Kind {
    fields.extend(history().map(|(name, kind)| (name.into(), kind)));
    Kind::Object(fields)
}

/// A way into a memory, as far as it has been put together, and the kinds of its fields.
#[derive(Default)]
struct Draft {
    sighting: operators::Sighting,
    fields: Fields,
}

impl Draft {
    /// Leaves the member's name bound, if there is one.
    fn new(scope: &mut Scope, each: Option<&Text>, when: Option<&Text>) -> Checked<Self> {
        let mut draft = Self::default();
        if let Some(each) = each {
            let binder = parse(each, |parser| parser.binder(true))?;
            let bound = scope.bind(&binder)?;
            draft.sighting.each = Some(operators::Binder { filter: scope.guard(binder.filter.as_ref())?, ..bound });
        }
        draft.sighting.when = scope.condition(when)?;
        Ok(draft)
    }

    /// Gives the record a field, and returns its formula.
    fn keep(&mut self, scope: &mut Scope, field: &str, expression: &Expression) -> Checked<Formula> {
        let value = scope.operand(expression, &unknown())?;
        self.fields.insert(field.into(), value.typing.kind);
        self.sighting.keep.push((field.into(), value.formula.clone()));
        Ok(value.formula)
    }

    fn keep_all(&mut self, scope: &mut Scope, keep: &Named<Text>) -> Checked<()> {
        distinct(keep)?;
        for (field, text) in &keep.0 {
            if !is_name(field)
                || history().iter().any(|(name, _)| *name == field.text)
                || self.fields.contains_key(&field.text)
            {
                return error_at(field.at, format!("`{}` cannot be the name of something kept", field.text));
            }
            self.keep(scope, field, &parse(text, Parser::expression)?)?;
        }
        Ok(())
    }
}

fn span(scope: &mut Scope, text: Option<&Text>) -> Checked<Option<Formula>> {
    text.map(|text| scope.number(&parse(text, Parser::expression)?)).transpose()
}

fn capacity(scope: &mut Scope, text: &Text) -> Checked<u64> {
    match scope.constant(text)?.number().filter(|most| *most >= 1.0 && most.fract() == 0.0) {
        Some(most) => Ok(most as u64),
        None => error_at(text.at, "`capacity` is a whole number from 1 up"),
    }
}

pub(super) fn memory(scope: &mut Scope, name: &Text, memory: &Memory) -> Checked<(Meaning, Typing)> {
    if let Some(fields) = &memory.fields {
        return notebook(scope, name, memory, &fields.0);
    }
    let draft = scope.globally(|scope| {
        let mut draft = Draft::new(scope, memory.each.as_ref(), memory.when.as_ref())?;
        draft.sighting.key = match &memory.key {
            Some(key) => Some(scope.operand(&parse(key, Parser::expression)?, &unknown())?.formula),
            None => draft.sighting.each.as_ref().map(|each| Form::Bound(each.name.clone()).into()),
        };
        draft.keep_all(scope, &memory.keep).map(|()| draft)
    })?;
    scope.need_clock(name.at)?;
    let mut lowered = operators::Memory::default();
    lowered.capacity = memory.capacity.as_ref().map(|text| capacity(scope, text)).transpose()?;
    lowered.expires = span(scope, memory.expires.as_ref())?;
    let kind =
        if draft.sighting.key.is_some() { Kind::Set(Box::new(record(draft.fields))) } else { record(draft.fields) };
    lowered.sightings.push(draft.sighting);
    Ok((Meaning::Memory(lowered), kind.into()))
}

/// A memory that the action `remember` fills.
fn notebook(scope: &mut Scope, name: &Text, memory: &Memory, fields: &[Text]) -> Checked<(Meaning, Typing)> {
    scope.need_clock(name.at)?;
    if memory.each.is_some() || memory.when.is_some() || !memory.keep.0.is_empty() {
        return error_at(
            name.at,
            "a memory with `fields` is filled by `remember`, so it has no `each`, `when` or `keep`",
        );
    }
    let mut kinds = Fields::new();
    for field in fields {
        let is_own = history().iter().any(|(name, _)| *name == field.text);
        if !is_name(field) || is_own || kinds.insert(field.text.clone(), unknown()).is_some() {
            return error_at(field.at, format!("`{}` cannot be the name of something kept", field.text));
        }
    }
    if let Some(key) = memory.key.as_ref().filter(|key| !kinds.contains_key(&key.text)) {
        let hint = closest(key, kinds.keys().map(String::as_str));
        return error_at(key.at, format!("the `key` of a memory with `fields` is one of those{hint}"));
    }
    let mut lowered = operators::Memory::default();
    (lowered.fields, lowered.key) = (kinds.keys().cloned().collect(), memory.key.as_ref().map(|key| key.text.clone()));
    lowered.capacity = memory.capacity.as_ref().map(|text| capacity(scope, text)).transpose()?;
    lowered.expires = span(scope, memory.expires.as_ref())?;
    let kind = if memory.key.is_some() { Kind::Set(Box::new(record(kinds))) } else { record(kinds) };
    Ok((Meaning::Memory(lowered), kind.into()))
}

/// A memory whose ways in come from its goal types.
pub(super) fn queue(scope: &mut Scope, name: &Text, most: &Text) -> Checked<(Meaning, Typing)> {
    scope.need_clock(name.at)?;
    let mut memory = operators::Memory::default();
    memory.capacity = Some(capacity(scope, most)?);
    Ok((Meaning::Memory(memory), Kind::Set(Box::new(record([("type".into(), Kind::Text)].into()))).into()))
}

/// The ways into its queue that a type of goal has, and the kind of its goals.
pub(super) fn goal_type(
    scope: &mut Scope,
    name: &Text,
    first: &Sighting,
) -> Checked<(Vec<operators::Sighting>, Typing)> {
    let (mut sightings, mut fields, mut rest) = (Vec::new(), Fields::new(), vec![(first, None)]);
    while let Some((sighting, inherited)) = rest.pop() {
        let expires = sighting.expires.as_ref().or(inherited);
        rest.extend(sighting.also.iter().map(|other| (other, expires)));
        let draft = scope.globally(|scope| goal(scope, name, sighting, expires))?;
        fields.extend(draft.fields);
        sightings.push(draft.sighting);
    }
    Ok((sightings, Kind::Set(Box::new(record(fields))).into()))
}

fn goal(scope: &mut Scope, name: &Text, sighting: &Sighting, expires: Option<&Text>) -> Checked<Draft> {
    let mut draft = Draft::new(scope, sighting.each.as_ref(), sighting.when.as_ref())?;
    draft.sighting.goal = Some(name.text.clone());
    draft.fields.insert("type".into(), Kind::choice([&**name]));
    if let Some(id) = &sighting.id {
        draft.sighting.key = Some(draft.keep(scope, "id", &parse(id, Parser::expression)?)?);
    }
    if let Some(place) = sighting.at.as_ref().map(|at| parse(at, Parser::expression)).transpose()? {
        for axis in ["x", "y", "z"] {
            draft.keep(
                scope,
                axis,
                &Expression::new(syntax::Form::Field(Box::new(place.clone()), axis.into()), place.at),
            )?;
        }
    }
    let each = sighting.each.as_ref().map(|each| parse(each, |parser| parser.binder(true))).transpose()?;
    let when = sighting.when.as_ref().map(|when| parse(when, Parser::expression)).transpose()?;
    let is_of_events = each.iter().map(|each| &each.set).chain(&when).any(|it| needs_event(scope, it));
    // A card that names no `expires` is given one that has no place.
    if is_of_events && expires.is_some_and(|expires| expires.at == Location::default()) {
        let text =
            format!("an event lasts one tick, so the want of `{}` would go in the next; give it `expires`", name.text);
        scope.faults.warn(name.at, text);
    }
    draft.sighting.expires = span(scope, expires)?;
    draft.keep_all(scope, &sighting.keep).map(|()| draft)
}

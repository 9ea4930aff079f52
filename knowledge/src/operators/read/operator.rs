//! One operator, as it is written.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor},
};
use tercel_engine::program::operators::Group;
use tercel_text::{Named, Text, Texts};

use super::{
    file::{listed, mentions},
    learning::Learn,
    motive::Motive,
    syntax::{Parser, parse},
    tokens::Checked,
};

/// Declares [`Operator`], and how each of its fields is read by the name that a file has for it.
///
/// Serde's own code would pass whole operators by value, which takes over 20 kB of stack for each level of a hierarchy.
/// This fills one in place, on the heap.
macro_rules! operator {
    (groups { $($group:ident: $group_name:literal,)* } fields { $($field:ident: $name:literal $kind:ty,)* }) => {
        /// Every field is optional, so that a `change` or a `like` replaces only those that it gives.
        #[derive(Clone, Default)]
        pub(in crate::operators) struct Operator {
            $(pub(in crate::operators) $field: $kind,)*
            $(pub(in crate::operators) $group: Option<Named<Operator>>,)*
            /// Each `like` by which it has come to be what it is and that has arguments, outermost first.
            pub(in crate::operators) calls: Vec<Text>,
            pub(in crate::operators) motive: Option<Box<Motive>>,
        }

        const NAMES: &[&str] = &[$($name,)* $($group_name,)*];

        /// In the order of [`NAMES`].
        #[derive(Clone, Copy, Deserialize)]
        #[serde(field_identifier)]
        #[expect(non_camel_case_types)]
        enum Field {
            $(#[serde(rename = $name)] $field,)*
            $(#[serde(rename = $group_name)] $group,)*
        }

        impl Operator {
            fn read_field<'de, A: MapAccess<'de>>(&mut self, field: Field, map: &mut A) -> Result<(), A::Error> {
                match field {
                    $(Field::$field => read_into(&mut self.$field, map),)*
                    $(Field::$group => map.next_value::<Option<_>>().map(|group| self.$group = group.map(unboxed)),)*
                }
            }
        }
    };
}

operator! {
    groups {
        operators: "operators",
        priority: "priority",
        script: "script",
        alternatives: "try",
        plan: "plan",
    }
    fields {
        like: "like" Option<Text>,
        before: "before" Option<Text>,
        each: "each" Option<Texts>,
        when: "when" Option<Text>,
        until: "until" Option<Text>,
        lasts: "lasts" Option<Text>,
        rank: "rank" Option<Text>,
        consider: "consider" Option<Texts>,
        claims: "claims" Option<Texts>,
        hold: "hold" Option<Texts>,
        once: "once" Option<Texts>,
        on_start: "on_start" Option<Texts>,
        on_done: "on_done" Option<Texts>,
        on_interrupt: "on_interrupt" Option<Texts>,
        next: "next" Option<Texts>,
        substate: "substate" Option<Text>,
        prefer: "prefer" Option<Texts>,
        learn: "learn" Option<Learn>,
        pick: "pick" Option<Text>,
        locals: "locals" Named<Text>,
        needs: "needs" Option<Text>,
        reserves: "reserves" Option<Texts>,
        command: "do" Option<Text>,
        wait: "wait" Option<Text>,
        fail: "fail" Option<Texts>,
        timeout: "timeout" Option<Text>,
        retry: "retry" Option<Text>,
        on_fail: "on_fail" Option<Texts>,
        repeat: "for" Option<Text>,
        resume: "resume" Option<bool>,
        on: "on" Option<Named<Texts>>,
        achieve: "achieve" Option<Text>,
        gives: "gives" Option<Texts>,
        cost: "cost" Option<Text>,
    }
}

/// It is not inlined, so that the room for its value is not taken again at each level of a hierarchy.
#[inline(never)]
fn read_into<'de, T: Deserialize<'de>, A: MapAccess<'de>>(place: &mut T, map: &mut A) -> Result<(), A::Error> {
    map.next_value().map(|value| *place = value)
}

#[inline(never)]
fn unboxed(members: Named<Boxed>) -> Named<Operator> {
    Named(members.0.into_iter().map(|(name, Boxed(operator))| (name, *operator)).collect())
}

#[derive(Default)]
struct Boxed(Box<Operator>);

impl<'de> Visitor<'de> for Boxed {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an operator, as in (when: ..., hold: ...)")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut is_given = [false; NAMES.len()];
        while let Some(field) = map.next_key::<Field>()? {
            if std::mem::replace(&mut is_given[field as usize], true) {
                return Err(de::Error::duplicate_field(NAMES[field as usize]));
            }
            self.0.read_field(field, &mut map)?;
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Boxed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Operator", NAMES, Self::default())
    }
}

impl<'de> Deserialize<'de> for Operator {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Boxed::deserialize(deserializer).map(|Boxed(operator)| *operator)
    }
}

impl Operator {
    pub(in crate::operators) fn groups(&mut self) -> impl Iterator<Item = (Group, &mut Named<Self>)> {
        let all = [
            (Group::Operators, &mut self.operators),
            (Group::Priority, &mut self.priority),
            (Group::Script, &mut self.script),
            (Group::Try, &mut self.alternatives),
            (Group::Plan, &mut self.plan),
        ];
        all.into_iter().filter_map(|(group, members)| Some((group, members.as_mut()?)))
    }

    /// Takes each field that `other` gives.
    pub(in crate::operators) fn overlay(&mut self, mut other: Self) {
        if other.groups().next().is_some() {
            (self.operators, self.priority, self.script) = (other.operators, other.priority, other.script);
            (self.alternatives, self.plan) = (other.alternatives, other.plan);
        }
        self.locals.0.retain(|(name, _)| other.locals.index(name).is_none());
        self.locals.0.append(&mut other.locals.0);
        self.calls.splice(..0, other.calls);
        macro_rules! take {
            ($($field:ident)*) => { $(self.$field = other.$field.or(self.$field.take());)* };
        }
        take!(like each when until lasts rank consider claims hold once on_start on_done on_interrupt next substate prefer learn motive);
        take!(pick needs reserves command wait fail timeout retry on_fail repeat resume on achieve gives cost);
    }

    /// The name of the shared operator that it is like, if any.
    pub(in crate::operators) fn model(&self) -> Checked<Option<Text>> {
        let name =
            |like: &Text| if like.contains('(') { parse(like, Parser::model).map(|it| it.0) } else { Ok(like.clone()) };
        self.like.as_ref().map(name).transpose()
    }

    /// Takes all that it does not give itself from the shared operator that it is like.
    pub(in crate::operators) fn copy(&mut self, mut model: Self) {
        self.calls.extend(self.like.take().filter(|like| like.contains('(')));
        model.overlay(std::mem::take(self));
        *self = model;
    }

    /// Whether a name stands in any of its expressions, or its sub-operators'.
    pub(in crate::operators) fn mentions(&self, name: &str) -> bool {
        let lists = [
            &self.each,
            &self.consider,
            &self.hold,
            &self.once,
            &self.on_start,
            &self.on_done,
            &self.on_interrupt,
            &self.next,
            &self.reserves,
            &self.fail,
            &self.on_fail,
            &self.gives,
        ];
        let mut texts = [&self.when, &self.until, &self.lasts, &self.rank, &self.like, &self.pick, &self.needs]
            .into_iter()
            .chain([&self.command, &self.wait, &self.timeout, &self.retry, &self.repeat, &self.achieve, &self.cost])
            .flatten()
            .chain(self.locals.0.iter().map(|(_, first)| first).chain(&self.calls))
            .chain(self.on.iter().flat_map(|on| &on.0).flat_map(|(events, deeds)| deeds.0.iter().chain([events])))
            .chain(lists.into_iter().flat_map(listed))
            .chain(self.learn.iter().flat_map(Learn::texts));
        let mut below = [&self.operators, &self.priority, &self.script, &self.alternatives, &self.plan]
            .into_iter()
            .flatten()
            .flat_map(|members| &members.0);
        texts.any(|text| mentions(text, name)) || below.any(|(_, member)| member.mentions(name))
    }
}

//! The outline of an operator file or of a file of cases.

use crate::{
    fields::{Holds, Record},
    ron::{Entry, Node},
    symbol::{Class, Heading},
};

fn heading(entry: &Entry, class: Class, children: Vec<Heading>) -> Option<Heading> {
    let key = entry.key.as_ref().or(entry.value.as_ref())?;
    let name = Some(key.name()).filter(|name| !name.trim().is_empty())?;
    Some(Heading { name, class, name_span: key.name_span(), span: entry.span.clone(), children })
}

/// The headings of what a field names.
fn members(holds: Holds, node: &Node) -> Vec<Heading> {
    let (class, record) = match holds {
        Holds::Operators | Holds::Shared | Holds::Tailored => (Class::Operator, Some(Record::Operator)),
        Holds::Named(_, record) => (Class::Definition, Some(record)),
        Holds::Defines(_) | Holds::Lists(_) => (Class::Definition, None),
        Holds::Kinds => (Class::Sensor, None),
        Holds::Cases => (Class::Operator, None),
        Holds::One(record) => return within(record, node),
        _ => return Vec::new(),
    };
    if node.text().is_some() {
        return vec![Heading {
            name: node.name(),
            class,
            name_span: node.name_span(),
            span: node.span.clone(),
            children: Vec::new(),
        }];
    }
    let below = |entry: &Entry| record.zip(entry.value.as_ref()).map(|(record, value)| within(record, value));
    node.entries().iter().filter_map(|entry| heading(entry, class, below(entry).unwrap_or_default())).collect()
}

/// Each field of a record that names anything, with the headings of that.
fn sections(record: Record, node: &Node) -> impl Iterator<Item = (&Entry, Vec<Heading>)> {
    node.entries().iter().filter_map(move |entry| {
        let (_, holds, _) = record.field(&entry.key.as_ref()?.name())?;
        Some((entry, members(holds, entry.value.as_ref()?))).filter(|(_, members)| !members.is_empty())
    })
}

fn within(record: Record, node: &Node) -> Vec<Heading> {
    sections(record, node).flat_map(|(_, members)| members).collect()
}

pub(crate) fn outline(record: Record, root: &Node) -> Vec<Heading> {
    sections(record, root).filter_map(|(entry, members)| heading(entry, Class::Field, members)).collect()
}

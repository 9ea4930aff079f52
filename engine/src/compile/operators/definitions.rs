//! Compiles a file's definitions: its facts, its state and its memories.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    code::{Definition, DefinitionKind, Expr, Fact, Memory, Op, Sighting},
    details::{Features, Meter, TeamVariable},
    formulas::{Checked, Formulas, Place, Reads, Reference},
    layout::{INPUT, record},
};
use crate::{
    program::operators::{self, Aggregate, Form, Meaning},
    symbol::Word,
};

#[derive(Default)]
pub(super) struct Definitions<'a> {
    pub(super) features: Features,
    /// The memories that the action `remember` fills, by name.
    pub(super) notebooks: foldhash::HashMap<&'a str, &'a operators::Memory>,
    pub(super) all: IndexMap<String, Definition>,
    pub(super) facts: Vec<Fact>,
    /// Each with the state cells that it reads.
    memories: Vec<(Memory, BTreeSet<u32>)>,
    /// By state cell, the cells of the memories that read it.
    readers: foldhash::HashMap<u32, Vec<u32>>,
    /// The cells of the provided facts.
    pub(super) provided: Vec<u32>,
}

impl<'a> Definitions<'a> {
    /// Gives a definition its state cell, if it has one. Any formula can then name it, wherever that stands.
    pub(super) fn declare(&mut self, formulas: &mut Formulas<'a>, it: &'a operators::Definition) -> Checked<()> {
        let missing = Op::Constant(Word::MISSING);
        let (kind, cell, shape) = match &it.meaning {
            Meaning::Parameter(_) => return self.insert(it, DefinitionKind::Parameter, missing),
            Meaning::Fact(_) | Meaning::Goal(_) => return self.insert(it, DefinitionKind::Fact, missing),
            Meaning::Provided => {
                let (cell, shape) = (formulas.new_cell(missing), formulas.layout.new_shape());
                self.provided.push(cell);
                (DefinitionKind::Provided(cell, shape), cell, Some(shape))
            }
            Meaning::Variable(first) => {
                let first = formulas.constant(first);
                let cell = formulas.new_cell(first);
                (DefinitionKind::Variable(cell), cell, Some(formulas.layout.new_shape()))
            }
            Meaning::Pool(places) => return self.insert(it, DefinitionKind::Pool(*places), missing),
            Meaning::Event => {
                let (cell, (place, shape)) = (formulas.new_cell(missing), formulas.layout.field(INPUT, &it.name));
                self.features.events.push(cell);
                (DefinitionKind::Event(cell, place.offset), cell, Some(shape))
            }
            Meaning::Trait(first) | Meaning::Team(first) => {
                let value = formulas.constant(first);
                let cell = formulas.new_cell(value);
                if matches!(it.meaning, Meaning::Trait(_)) {
                    (DefinitionKind::Trait(cell), cell, None)
                } else {
                    self.features.team.push(TeamVariable { name: it.name.clone(), cell, first: first.clone() });
                    (DefinitionKind::Team(cell), cell, None)
                }
            }
            Meaning::Meter(meter) => {
                if !(meter.range.0..=meter.range.1).contains(&meter.start) {
                    return Err("it starts outside its range".into());
                }
                let cell = formulas.new_cell(Op::Constant(Word::float(meter.start)));
                formulas.uses_time = true;
                (DefinitionKind::Variable(cell), cell, None)
            }
            Meaning::Timer => {
                let cell = formulas.new_cell(missing);
                formulas.uses_time = true;
                (DefinitionKind::Timer(cell), cell, None)
            }
            Meaning::Memory(memory) => {
                let cell = formulas.new_cell(missing);
                let shape = formulas.layout.record_shape(cell, memory.sightings.iter().any(|it| it.goal.is_some()));
                formulas.layout.name(shape, &it.name);
                formulas.uses_time = true;
                self.notebooks.extend(memory.sightings.is_empty().then_some((&*it.name, memory)));
                (DefinitionKind::Memory(cell, shape), cell, Some(shape))
            }
        };
        let place = if it.meaning == Meaning::Timer { Place::Timer(cell) } else { Place::State(cell) };
        let reads = Reads { state: [cell].into(), ..Reads::default() };
        formulas.defined.insert(&it.name, Reference { place, shapes: Vec::from_iter(shape), reads });
        self.insert(it, kind, formulas.reference(&it.name)?.0)
    }

    fn insert(&mut self, it: &operators::Definition, kind: DefinitionKind, value: Op) -> Checked<()> {
        match self.all.insert(it.name.clone(), Definition { position: it.position.clone(), kind, value: value.into() })
        {
            None => Ok(()),
            Some(_) => Err("it is defined twice".into()),
        }
    }

    /// Compiles the formulas of a definition that has been declared. A memory's and a meter's wait until all facts are known.
    pub(super) fn define(&mut self, formulas: &mut Formulas<'a>, it: &'a operators::Definition) -> Checked<()> {
        formulas.begin(&it.name);
        let (value, shapes, spelling) = match &it.meaning {
            Meaning::Parameter(value) => {
                self.all[&it.name].value = formulas.compile(value)?;
                return Ok(());
            }
            Meaning::Fact(formula) => {
                let (value, shapes) = formulas.with_shapes(formula)?;
                if let Form::Aggregate(Aggregate::Subset, subset, _) = &formula.form
                    && subset.order.is_none()
                    && !formulas.reads.chance
                {
                    formulas.subsets.insert(&it.name, subset);
                }
                (value, shapes, formula.to_string())
            }
            Meaning::Goal(queue) => {
                let Some(DefinitionKind::Memory(cell, shape)) = self.all.get(queue).map(|queue| queue.kind) else {
                    return Err(format!("`{queue}` is not a memory"));
                };
                formulas.reads.state.insert(cell);
                (Op::Goals(cell, formulas.text(&it.name)).into(), vec![shape], String::new())
            }
            _ => return Ok(()),
        };
        let fact = self.facts.len() as u32;
        let mut reads = std::mem::take(&mut formulas.reads);
        reads.facts = xxh3_64_with_seed(spelling.as_bytes(), reads.facts);
        reads.depth += 1;
        formulas.frame.stateful.extend((!reads.state.is_empty()).then_some(Fact::register(fact)));
        formulas.defined.insert(&it.name, Reference { place: Place::Fact(fact), shapes, reads });
        let (place, _, definition) = self.all.get_full_mut(&it.name).expect("it has been declared");
        definition.value = Op::Fact(fact).into();
        self.facts.push(Fact { value, definition: place as u32 });
        Ok(())
    }

    pub(super) fn define_memory(&mut self, formulas: &mut Formulas<'a>, it: &'a operators::Definition) -> Checked<()> {
        let (place, _, definition) = self.all.get_full(&it.name).expect("it has been declared");
        if let (Meaning::Meter(meter), DefinitionKind::Variable(cell)) = (&it.meaning, definition.kind) {
            formulas.begin(&it.name);
            let rate = formulas.compile(&meter.rate)?;
            self.features.meters.push(Meter { definition: place as u32, cell, range: meter.range, rate });
        }
        let (Meaning::Memory(memory), DefinitionKind::Memory(cell, shape)) = (&it.meaning, definition.kind) else {
            return Ok(());
        };
        formulas.begin(&it.name);
        let sightings = memory
            .sightings
            .iter()
            .map(|it| sighting(formulas, it, shape, &self.features.events))
            .collect::<Checked<_>>()?;
        let expires = formulas.optional(&memory.expires)?;
        let memory = Memory { definition: place as u32, cell, shape, sightings, expires, capacity: capacity(memory) };
        formulas.reads.state.iter().for_each(|&read| self.readers.entry(read).or_default().push(cell));
        self.memories.push((memory, std::mem::take(&mut formulas.reads.state)));
        Ok(())
    }

    /// Adds to some state cells those of the memories that read them, directly or through others.
    pub(super) fn add_dependents(&self, cells: &mut BTreeSet<u32>) {
        let mut pending = Vec::from_iter(cells.iter().copied());
        while let Some(cell) = pending.pop() {
            pending.extend(self.readers.get(&cell).into_iter().flatten().filter(|&&memory| cells.insert(memory)));
        }
    }

    /// The memories, each after those that it reads, and whether some read one another so that this cannot be.
    pub(super) fn take_memories(&mut self) -> (Vec<Memory>, bool) {
        let places: foldhash::HashMap<_, _> =
            self.memories.iter().enumerate().map(|(at, it)| (it.0.cell, at)).collect();
        let mut waiting: Vec<_> = std::mem::take(&mut self.memories).into_iter().map(Some).collect();
        let (mut ordered, mut is_circular) = (Vec::new(), false);
        let mut is_placed = vec![false; waiting.len()];
        for first in 0..waiting.len() {
            let mut open = Vec::from_iter(waiting[first].take());
            while let Some((_, reads)) = open.last_mut() {
                let Some(cell) = reads.pop_first() else {
                    let (memory, _) = open.pop().expect("it is the last");
                    is_placed[places[&memory.cell]] = true;
                    ordered.push(memory);
                    continue;
                };
                if let Some(&other) = places.get(&cell).filter(|&&other| !is_placed[other]) {
                    is_circular |= waiting[other].is_none();
                    open.extend(waiting[other].take());
                }
            }
        }
        (ordered, is_circular)
    }
}

pub(super) fn capacity(memory: &operators::Memory) -> usize {
    memory.capacity.map_or(usize::MAX, |most| most.try_into().unwrap_or(usize::MAX))
}

/// Compiles what a record keeps, each with its offset.
pub(super) fn kept<'a>(
    formulas: &mut Formulas<'a>,
    shape: u16,
    fields: impl Iterator<Item = (&'a str, &'a operators::Formula)>,
) -> Checked<Vec<(u16, Expr)>> {
    let field = |(name, formula)| {
        let (place, holder) = formulas.layout.field(shape, name);
        if usize::from(place.offset) < record::TYPE {
            return Err(format!("`{name}` cannot be the name of something kept"));
        }
        Ok((place.offset, formulas.stored(formula, holder)?))
    };
    fields.map(field).collect()
}

fn sighting<'a>(
    formulas: &mut Formulas<'a>,
    it: &'a operators::Sighting,
    shape: u16,
    events: &[u32],
) -> Checked<Sighting> {
    let each = it.each.as_ref().map(|each| formulas.bind_member(each)).transpose()?;
    let when = formulas.optional(&it.when)?;
    let key = formulas.optional(&it.key)?;
    let span = it.expires.iter().map(|span| (record::name(record::SPAN), span));
    let keep = kept(formulas, shape, it.keep.iter().map(|(name, formula)| (&**name, formula)).chain(span))?;
    formulas.bound.clear();
    let goal = it.goal.as_ref().map_or(Word::MISSING, |goal| formulas.text(goal));
    let mut triggers = each.iter().map(|each| &each.set).chain(when.iter().flat_map(|when| when.conjuncts()));
    let is_of_events =
        it.goal.is_some() && triggers.any(|it| matches!(it.op, Op::State(cell) if events.contains(&cell)));
    Ok(Sighting { goal, is_of_events, each, when, key, keep })
}

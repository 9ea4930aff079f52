//! Compiles actions.

use std::collections::BTreeSet;

use foldhash::fast::FixedState;
use indexmap::IndexSet;

use super::{
    code::{Act, Action, DefinitionKind, Expr, Lifetime, Note, Signature},
    definitions::{self, Definitions},
    formulas::{Checked, Formulas},
};
use crate::program::operators::{self, Deed, Formula};

pub(super) struct Actions<'a, 'f> {
    definitions: &'f Definitions<'a>,
    pub(super) signatures: IndexSet<Signature, FixedState>,
    /// The state cells that the actions in hand change, and whether any sets a local.
    pub(super) changed: BTreeSet<u32>,
    pub(super) sets_local: bool,
}

impl<'a, 'f> Actions<'a, 'f> {
    pub(super) fn new(definitions: &'f Definitions<'a>) -> Self {
        Self { definitions, signatures: IndexSet::default(), changed: BTreeSet::new(), sets_local: false }
    }

    pub(super) fn start_afresh(&mut self) {
        self.changed.clear();
        self.sets_local = false;
    }

    /// The lifetimes are those of calls in the actions' conditions, and in the rest of them.
    pub(super) fn all(
        &mut self,
        formulas: &mut Formulas<'a>,
        deeds: &'a [Deed],
        in_condition: Lifetime,
        in_act: Lifetime,
    ) -> Checked<Vec<Action>> {
        let action = |deed: &'a Deed| {
            formulas.lifetime = in_condition;
            let condition = formulas.optional(&deed.condition)?;
            formulas.lifetime = in_act;
            Ok(Action { act: self.act(formulas, &deed.act)?, condition })
        };
        deeds.iter().map(action).collect()
    }

    pub(super) fn held(&mut self, formulas: &mut Formulas<'a>, deeds: &'a [Deed]) -> Checked<Vec<Action>> {
        let held = self.all(formulas, deeds, Lifetime::Run, Lifetime::Run)?;
        if held.iter().any(|action| !matches!(action.act, Act::Command(..))) {
            return Err("only a command can be held".into());
        }
        Ok(held)
    }

    pub(super) fn kind(&self, name: &str) -> Option<DefinitionKind> {
        self.definitions.all.get(name).map(|definition| definition.kind)
    }

    pub(super) fn act(&mut self, formulas: &mut Formulas<'a>, act: &'a operators::Act) -> Checked<Act> {
        let mut timer = |name: &str| match self.kind(name) {
            Some(DefinitionKind::Timer(cell)) => {
                self.changed.insert(cell);
                Ok(cell)
            }
            _ => Err(format!("there is no timer `{name}`")),
        };
        match act {
            operators::Act::Start(name, span) => Ok(Act::Start(timer(name)?, formulas.compile(span)?)),
            operators::Act::Stop(name) => timer(name).map(Act::Stop),
            operators::Act::Command(name, parameters) => self.command(formulas, name, parameters),
            operators::Act::Print(parts) => formulas.all(parts).map(Act::Print),
            operators::Act::Forget(records) => self.records(formulas, records).map(Act::Forget),
            operators::Act::Settle(records) => self.records(formulas, records).map(Act::Settle),
            operators::Act::Set(name, value) => self.assignment(formulas, name, value),
            operators::Act::Remember(name, fields) => self.note(formulas, name, fields),
        }
    }

    fn assignment(&mut self, formulas: &mut Formulas<'a>, name: &str, value: &'a Formula) -> Checked<Act> {
        let bound = formulas.bound.iter().rfind(|(bound, ..)| *bound == name);
        let local = bound.and_then(|(_, register, shapes)| Some((*formulas.locals.get(register)?, *shapes.last()?)));
        if let Some(((node, place), holder)) = local {
            self.sets_local = true;
            return Ok(Act::SetLocal(node, place, formulas.stored(value, holder)?));
        }
        let Some(DefinitionKind::Variable(cell) | DefinitionKind::Team(cell)) = self.kind(name) else {
            return Err(format!("there is no variable `{name}`"));
        };
        self.changed.insert(cell);
        let value = match formulas.defined[name].shapes.first() {
            Some(&holder) => formulas.stored(value, holder)?,
            None => formulas.compile(value)?,
        };
        Ok(match self.definitions.features.meters.iter().position(|meter| meter.cell == cell) {
            Some(meter) => Act::SetMeter(meter as u32, value),
            None => Act::Set(cell, value),
        })
    }

    fn note(&mut self, formulas: &mut Formulas<'a>, name: &str, fields: &'a [(String, Formula)]) -> Checked<Act> {
        let (Some(DefinitionKind::Memory(cell, shape)), Some(memory)) =
            (self.kind(name), self.definitions.notebooks.get(name))
        else {
            return Err(format!("there is no memory `{name}` that has `fields`"));
        };
        let place = |key| fields.iter().position(|(name, _)| name == key).ok_or(format!("it lacks the key `{key}`"));
        let key = memory.key.as_ref().map(place).transpose()?;
        let fields = definitions::kept(formulas, shape, fields.iter().map(|(name, value)| (&**name, value)))?;
        self.changed.insert(cell);
        Ok(Act::Remember(Box::new(Note { cell, shape, capacity: definitions::capacity(memory), fields, key })))
    }

    fn records(&mut self, formulas: &mut Formulas<'a>, formula: &'a Formula) -> Checked<Expr> {
        let (records, shapes) = formulas.with_shapes(formula)?;
        self.changed.extend(shapes.into_iter().filter_map(|shape| formulas.layout.memory_of(shape)));
        Ok(records)
    }

    fn command(
        &mut self,
        formulas: &mut Formulas<'a>,
        name: &str,
        parameters: &'a [(String, Formula)],
    ) -> Checked<Act> {
        let names = parameters.iter().map(|(name, _)| Box::from(&**name)).collect();
        let (signature, _) = self.signatures.insert_full(Signature { name: name.into(), parameters: names });
        if signature >= Signature::MOST || parameters.len() >= Signature::MOST_PARAMETERS {
            return Err("the file has too many different commands, or one with too many parameters".into());
        }
        let mut value = |(_, formula): &'a (String, Formula)| {
            let (value, shapes) = formulas.with_shapes(formula)?;
            // The game may read anything of an object that it is handed.
            shapes.into_iter().for_each(|shape| formulas.layout.open(shape));
            Ok(value)
        };
        Ok(Act::Command(signature as u32, parameters.iter().map(&mut value).collect::<Checked<_>>()?))
    }
}

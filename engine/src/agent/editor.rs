//! Adding elements to working memory and removing them one by one, by their names and timetags.

use foldhash::HashMap;

use crate::{
    compile::Knowledge,
    cycle::AgentState,
    journal::{Journal, edit},
    memory::{Memory, ObjectFlags, ObjectId, Origin, TOP, WmeId, object_of, value_of},
    symbol::{Identifier, Symbol, Value, word},
};

/// Remembers where the objects and elements of earlier [edits](crate::Controls::edit) are, so that later ones need no
/// search. It only saves time: whatever it says is checked, so it may be new, or have served any other agent.
#[derive(Clone, Debug, Default)]
pub struct EditIndex {
    objects: HashMap<Identifier, ObjectId>,
    elements: HashMap<u64, WmeId>,
}

/// Whether a state leads to an object, or did until the edits in hand.
fn is_linked(memory: &Memory, object: ObjectId) -> bool {
    let record = &memory.objects[object];
    let is_state = || record.flags.contains(ObjectFlags::STATE);
    let is_anchored = record.flags.contains(ObjectFlags::ANCHORED);
    record.references > 0 && if is_anchored { is_state() } else { !record.flags.contains(ObjectFlags::UNLINKED) }
}

impl EditIndex {
    fn object(&mut self, memory: &Memory, output_link: ObjectId, name: Identifier) -> Option<ObjectId> {
        let is_it = |&object: &ObjectId| memory.objects.has(object) && memory.objects[object].name == name;
        let known = self.objects.get(&name).copied().filter(is_it);
        // An object that rules have made is nearly always a command.
        let commands = memory.filed_under(output_link).filter_map(|it| object_of(memory.elements[it].value));
        let object = known.or_else(|| commands.into_iter().find(is_it)).or_else(|| {
            let all = memory.objects.all().filter(|(_, record)| record.references > 0);
            self.objects = all.map(|(object, record)| (record.name, object)).collect();
            self.objects.get(&name).copied()
        });
        object.filter(|&object| memory.is_named(object) && is_linked(memory, object))
    }

    fn take_element(&mut self, memory: &Memory, timetag: u64) -> Option<WmeId> {
        let is_it = |&element: &WmeId| memory.elements.has(element) && memory.elements[element].timetag == timetag;
        let element = self.elements.remove(&timetag).filter(is_it).or_else(|| {
            let all = memory.elements.all().filter(|(_, record)| record.references > 0);
            self.elements = all.map(|(element, record)| (record.timetag, element)).collect();
            self.elements.remove(&timetag)
        });
        element.filter(|&element| memory.elements[element].is_present())
    }

    /// Forgets what has gone, once that is most of what it has.
    fn prune(&mut self, memory: &Memory) {
        if self.objects.len() + self.elements.len() > 2 * (memory.objects.peak() + memory.elements.peak()) {
            *self = Self::default();
        }
    }
}

/// One batch of changes to working memory. Rules see none of them until the agent next thinks.
///
/// What it adds needs no support. It stays until it is removed, or until no state leads to its object.
pub struct Editor<'a> {
    pub(super) knowledge: &'a Knowledge,
    /// `None` if the agent has stopped, or has operators.
    pub(super) state: Option<&'a mut AgentState>,
    pub(super) index: &'a mut EditIndex,
    pub(super) journal: Option<&'a mut Journal>,
}

impl Editor<'_> {
    /// Adds an element, and returns its timetag. `None` if the object or an identifier among the other two is not in
    /// working memory, or if only a decision may add such an element.
    pub fn add(&mut self, object: Identifier, attribute: Symbol<'_>, value: Symbol<'_>) -> Option<u64> {
        let (parent, name) = self.place(object, attribute)?;
        let held = self.value(value)?;
        let timetag = self.put(parent, name, held)?;
        self.note(edit::ADD, timetag, &[Symbol::Identifier(object), attribute, value]);
        Some(timetag)
    }

    /// [Adds](Self::add) an element whose value is a new object, with a name that starts with `letter`.
    pub fn add_object(&mut self, object: Identifier, attribute: Symbol<'_>, letter: char) -> Option<(u64, Identifier)> {
        let (parent, name) = self.place(object, attribute)?;
        let memory = &mut self.state.as_mut()?.memory;
        let letter = if letter.is_ascii_alphabetic() { letter.to_ascii_uppercase() as u8 } else { b'I' };
        let child = memory.new_object(letter, memory.objects[parent].level);
        let identifier = memory.objects[child].name;
        self.index.objects.insert(identifier, child);
        let timetag = self.put(parent, name, value_of(child))?;
        self.note(edit::ADD_OBJECT, timetag, &[Symbol::Identifier(object), attribute, Symbol::Identifier(identifier)]);
        Some((timetag, identifier))
    }

    /// Removes an element that a host or a rule has added. Returns whether there was one with this timetag.
    pub fn remove(&mut self, timetag: u64) -> bool {
        let Some(state) = &mut self.state else { return false };
        let Some(element) = self.index.take_element(&state.memory, timetag) else { return false };
        let record = &state.memory.elements[element];
        let is_link = [(word::INPUT_LINK, state.input.object), (word::OUTPUT_LINK, state.output.object)]
            .iter()
            .any(|&(attribute, link)| (record.attribute, record.value) == (attribute, value_of(link)))
            || (record.object, record.attribute) == (state.memory.state(TOP), word::IO);
        match record.origin {
            Origin::Input if !is_link => state.decider(self.knowledge).remove_input(element),
            Origin::Rule if record.first_preference.is_some() && record.attribute != word::ACTIVITY => {
                state.decider(self.knowledge).remove_outright(&[element]);
            }
            _ => return false,
        }
        self.note(edit::REMOVE, timetag, &[]);
        true
    }

    fn value(&mut self, symbol: Symbol<'_>) -> Option<Value> {
        let state = self.state.as_mut()?;
        match symbol {
            Symbol::Identifier(name) => self.index.object(&state.memory, state.output.object, name).map(value_of),
            constant => Some(state.memory.constant(&self.knowledge.symbols, constant)),
        }
    }

    fn place(&mut self, object: Identifier, attribute: Symbol<'_>) -> Option<(ObjectId, Value)> {
        let attribute = self.value(attribute)?;
        let state = self.state.as_mut()?;
        let object = self.index.object(&state.memory, state.output.object, object)?;
        let is_state = state.memory.objects[object].flags.contains(ObjectFlags::STATE);
        let is_decided = is_state && [word::OPERATOR, word::ACTIVITY, word::RUNNING].contains(&attribute);
        (!is_decided).then_some((object, attribute))
    }

    /// Once the agent has outgrown its memory, which stops it when it next thinks, no more edits are made.
    fn put(&mut self, object: ObjectId, attribute: Value, value: Value) -> Option<u64> {
        let state = self.state.as_mut()?;
        let element = state.memory.add(object, attribute, value, Origin::Input);
        let timetag = state.memory.elements[element].timetag;
        self.index.prune(&state.memory);
        self.index.elements.insert(timetag, element);
        if state.bytes() > state.budget.memory_limit() {
            self.state = None;
        }
        Some(timetag)
    }

    fn note(&mut self, kind: u64, timetag: u64, symbols: &[Symbol<'_>]) {
        if let Some(journal) = &mut self.journal {
            journal.encoder().numbers([kind, timetag]);
            symbols.iter().for_each(|&symbol| journal.encoder().symbol(symbol));
        }
    }
}

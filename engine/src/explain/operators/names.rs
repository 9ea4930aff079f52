//! What explanations call the objects of a blackboard: the paths by which an author would reach them.

use std::{cell::OnceCell, collections::VecDeque, sync::Arc};

use foldhash::HashMap;

use crate::{
    blackboard::{Blackboard, Heap, SharedHeap},
    compile::operators::{
        code::{Code, DefinitionKind, Node},
        layout::record,
    },
    explain::shown,
    symbol::{Symbol, Word},
};

/// How many of a set's members, or of an operator's arguments, are shown.
const MOST_SHOWN: usize = 6;

pub(super) struct Names {
    /// Each object's path, and whether it is sensed. The input link's is empty.
    paths: HashMap<Word, (String, bool)>,
    /// The shared world, with the paths of its own objects once any is wanted.
    world: Option<(Arc<SharedHeap>, OnceCell<Box<Names>>)>,
}

/// A member's `id` or its `name`, or a record's key.
fn own_name(code: &Code, heap: &Heap, member: Word) -> Option<String> {
    let field = |name| heap.symbol(&code.layout, heap.field(&code.layout, member, name));
    let is_record = code.layout.shape(member.shape()).memory.is_some();
    let mut own = ["id", "name", record::name(record::KEY)].into_iter().filter_map(field);
    match own.find(|it| !(matches!(it, Symbol::Identifier(_)) || is_record && *it == Symbol::from(true)))? {
        Symbol::Text(name) => Some(name.into()),
        number => Some(shown(number)),
    }
}

/// What tells a member from the others of its set: its own name, the host's key for it, or else its place.
fn tag(code: &Code, heap: &Heap, member: Word, place: usize) -> String {
    // A larger key is a hash.
    let has_key = code.layout.shape(member.shape()).memory.is_none() && u32::try_from(heap.key(member)).is_ok();
    let fallback = || if has_key { heap.key(member).to_string() } else { format!("#{}", place + 1) };
    own_name(code, heap, member).unwrap_or_else(fallback)
}

impl Names {
    fn of_sensors(code: &Code, heap: &Heap) -> Self {
        let mut names = Self { paths: HashMap::from_iter([(Heap::INPUT_LINK, (String::new(), true))]), world: None };
        names.explore(code, heap, VecDeque::from([Heap::INPUT_LINK]));
        names
    }

    /// An object's path, and whether it is sensed.
    fn path(&self, code: &Code, heap: &Heap, object: Word) -> Option<&(String, bool)> {
        let shared = self.world.as_ref().filter(|_| object.is_object()).and_then(|(world, names)| {
            let original = world.find(heap, object)?;
            names.get_or_init(|| Box::new(Self::of_sensors(code, &world.heap))).paths.get(&original)
        });
        shared.or_else(|| self.paths.get(&object))
    }

    pub(super) fn new(code: &Code, blackboard: &Blackboard) -> Self {
        let heap = &blackboard.heap;
        let mut names = Self::of_sensors(code, heap);
        names.world = blackboard.annex.as_ref().and_then(|annex| Some((annex.world.clone()?, OnceCell::new())));
        let mut queue = VecDeque::new();
        for (name, definition) in &code.definitions {
            if let DefinitionKind::Memory(cell, _)
            | DefinitionKind::Provided(cell, _)
            | DefinitionKind::Event(cell, _) = definition.kind
            {
                names.add(code, heap, (name, false), blackboard.state(code, cell), &mut queue);
            }
        }
        names.explore(code, heap, queue);
        names
    }

    fn explore(&mut self, code: &Code, heap: &Heap, mut queue: VecDeque<Word>) {
        while let Some(object) = queue.pop_front() {
            for (name, value) in
                heap.fields(&code.layout, object).filter(|(name, value)| value.is_local() && !name.starts_with(":k"))
            {
                let (path, is_sensed) = self.field(code, heap, object, name);
                self.add(code, heap, (&path, is_sensed), value, &mut queue);
            }
        }
    }

    fn add(
        &mut self,
        code: &Code,
        heap: &Heap,
        (path, is_sensed): (&str, bool),
        value: Word,
        queue: &mut VecDeque<Word>,
    ) {
        for (place, &member) in heap.members(&value).iter().enumerate() {
            if member.is_object() && !self.paths.contains_key(&member) {
                let is_record = code.layout.shape(member.shape()).memory.is_some();
                let goal =
                    heap.symbol(&code.layout, heap.field(&code.layout, member, "type")).and_then(Symbol::as_text);
                let path = goal.filter(|goal| is_record && code.definitions.contains_key(*goal)).unwrap_or(path);
                let tag = tag(code, heap, member, place);
                let is_alone = !value.is_set() && heap.field(&code.layout, member, "id").is_missing()
                    || goal == Some(path) && tag.starts_with('#');
                let path = if is_alone { path.to_owned() } else { format!("{path}[{tag}]") };
                self.paths.insert(member, (path, is_sensed));
                queue.push_back(member);
            }
        }
    }

    /// The path to a field of an object, and whether it is sensed.
    pub(super) fn field(&self, code: &Code, heap: &Heap, object: Word, name: &str) -> (String, bool) {
        match self.path(code, heap, object) {
            Some((path, is_sensed)) if path.is_empty() => (name.into(), *is_sensed),
            Some((path, is_sensed)) => (format!("{path}.{name}"), *is_sensed),
            None => (format!("its last {name}"), false),
        }
    }

    pub(super) fn value(&self, code: &Code, heap: &Heap, value: Word) -> String {
        let members = heap.members(&value);
        let one = |&member: &Word| match heap.symbol(&code.layout, member) {
            Some(Symbol::Identifier(_)) => match (self.path(code, heap, member), own_name(code, heap, member)) {
                (Some((path, _)), _) => path.clone(),
                (None, None) => "something that has gone".into(),
                (None, Some(name)) => format!("{name}, which has gone"),
            },
            symbol => symbol.map(shown).unwrap_or_default(),
        };
        let more = (members.len() > MOST_SHOWN).then(|| format!("and {} more", members.len() - MOST_SHOWN));
        Vec::from_iter(members.iter().take(MOST_SHOWN).map(one).chain(more)).join(", ")
    }

    /// An operator's name and arguments, such as `dodge(side: left)`. An object that has a name and no id goes by that.
    pub(super) fn label(&self, code: &Code, heap: &Heap, node: &Node, arguments: &[Word]) -> String {
        let argument = |value: Word| {
            let name =
                heap.symbol(&code.layout, heap.field(&code.layout, value, "name")).filter(|it| it.as_text().is_some());
            let name = name.filter(|_| heap.field(&code.layout, value, "id").is_missing());
            name.map_or_else(|| self.value(code, heap, value), Symbol::spelled)
        };
        let pairs = code.arguments_of(node).zip(arguments).take(MOST_SHOWN);
        let arguments: Vec<_> = pairs.map(|(binder, &value)| format!("{}: {}", binder.name, argument(value))).collect();
        if arguments.is_empty() { node.name.clone() } else { format!("{}({})", node.name, arguments.join(", ")) }
    }
}

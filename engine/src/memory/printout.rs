//! Working memory as Soar's `print` shows it. Programs parse that text, so its order and its line breaks are Soar's.

use std::{cmp::Reverse, collections::VecDeque, fmt::Write};

use foldhash::HashMap;

use super::{Memory, ObjectId, Origin, WmeId, object_of};
use crate::symbol::{Identifier, SharedSymbols, Symbol, Value, word};

/// A line is broken before an element that would reach this column.
const WIDTH: usize = 80;

/// An agent's working memory, to print. A [host function](crate::HostFunctions::with_memory) can have it in the middle
/// of a firing.
#[derive(Clone, Copy)]
pub struct WorkingMemory<'a> {
    pub(crate) symbols: &'a SharedSymbols,
    pub(crate) memory: &'a Memory,
}

/// The options of `print`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrintOptions {
    /// How many levels of objects to show.
    pub depth: u32,
    /// Whether each element has a line, followed at once by those of its value.
    pub is_tree: bool,
    /// Whether each element has a line with its timetag.
    pub has_timetags: bool,
    /// Whether floats have all their digits and an attribute's values come oldest first, unlike in Soar.
    pub is_exact: bool,
}

impl Default for PrintOptions {
    fn default() -> Self {
        Self { depth: 1, is_tree: false, has_timetags: false, is_exact: false }
    }
}

impl<'a> WorkingMemory<'a> {
    /// The object that a word names: an identifier such as `S1`, or one of Soar's context variables, such as `<s>`.
    pub fn find(self, name: &str) -> Option<Identifier> {
        self.resolve(name).map(|object| self.memory.objects[object].name)
    }

    /// The text for the object that a word [names](Self::find), if there is one.
    pub fn print(self, name: &str, options: PrintOptions) -> Option<String> {
        self.resolve(name).map(|object| self.print_object(object, options))
    }

    pub(crate) fn resolve(self, name: &str) -> Option<ObjectId> {
        let states = &self.memory.states;
        let above = |levels: usize| states.iter().nth_back(levels).copied();
        let operator = |state: Option<ObjectId>| {
            let mut elements = self.memory.present(state?, word::OPERATOR).map(|it| &self.memory.elements[it]);
            object_of(elements.find(|element| element.origin == Origin::Selection)?.value)
        };
        match name {
            "<s>" => above(0),
            "<ss>" => above(1),
            "<sss>" => above(2),
            "<ts>" => states.first().copied(),
            "<o>" => operator(above(0)),
            "<so>" => operator(above(1)),
            "<sso>" => operator(above(2)),
            "<to>" => operator(states.first().copied()),
            _ => self.memory.find_object(Identifier::parse(name)?),
        }
    }

    pub(crate) fn print_object(self, root: ObjectId, options: PrintOptions) -> String {
        let mut printer =
            Printer { view: self, options, levels: self.levels(root, options.depth), text: String::new() };
        let mut tasks = vec![Task::Object(root, 0)];
        while let Some(task) = tasks.pop() {
            let first = tasks.len();
            printer.carry_out(task, &mut tasks);
            tasks[first..].reverse();
        }
        printer.text
    }

    /// The objects within a depth, each with its distance from the root.
    fn levels(self, root: ObjectId, depth: u32) -> HashMap<ObjectId, u32> {
        let mut levels = HashMap::from_iter([(root, 0)]);
        let mut unvisited = VecDeque::from([(root, 1)]);
        while let Some((object, below)) = unvisited.pop_front().filter(|&(_, below)| below < depth) {
            for inner in self.memory.augmentations(object).into_iter().flat_map(|element| self.objects_in(element)) {
                levels.entry(inner).or_insert_with(|| {
                    unvisited.push_back((inner, below + 1));
                    below
                });
            }
        }
        levels
    }

    fn objects_in(self, element: WmeId) -> impl Iterator<Item = ObjectId> {
        let record = &self.memory.elements[element];
        [record.attribute, record.value].into_iter().filter_map(object_of)
    }
}

/// Something to print, at its level.
enum Task {
    Object(ObjectId, u32),
    Line(WmeId, u32),
}

struct Printer<'a> {
    view: WorkingMemory<'a>,
    options: PrintOptions,
    /// The objects that have yet to be printed. Each is printed where it is nearest to the root.
    levels: HashMap<ObjectId, u32>,
    text: String,
}

impl Printer<'_> {
    /// Adds to `later` what comes next, in order.
    fn carry_out(&mut self, task: Task, later: &mut Vec<Task>) {
        let (object, level) = match task {
            Task::Line(element, level) => return self.line(element, level),
            Task::Object(object, level) if self.levels.get(&object) == Some(&level) => (object, level),
            Task::Object(..) => return,
        };
        self.levels.remove(&object);
        let elements = self.sorted(object);
        for &element in &elements {
            if self.options.is_tree {
                later.push(Task::Line(element, level));
            } else if self.options.has_timetags {
                self.line(element, level);
            }
            later.extend(self.view.objects_in(element).map(|inner| Task::Object(inner, level + 1)));
        }
        if !(self.options.is_tree || self.options.has_timetags || elements.is_empty()) {
            self.clause(object, &elements, 2 * level as usize);
        }
    }

    fn sorted(&self, object: ObjectId) -> Vec<WmeId> {
        let memory = self.view.memory;
        let mut elements = memory.augmentations(object);
        elements.sort_by_cached_key(|&element| {
            let record = &memory.elements[element];
            let (group, is_newest_first) = match record.origin {
                _ if self.options.is_exact => (0, false),
                Origin::Impasse | Origin::Item => (0, true),
                Origin::Input => (1, true),
                Origin::Proposal => (3, true),
                _ => (2, false),
            };
            (self.spell(record.attribute), group, Reverse(if is_newest_first { record.timetag } else { 0 }))
        });
        elements
    }

    fn spell(&self, value: Value) -> String {
        match self.view.memory.symbol(self.view.symbols, value) {
            float @ Symbol::Float(_) if !self.options.is_exact => float.to_string(),
            symbol => symbol.spelled(),
        }
    }

    /// An object's name, and the concept that it is an instance of.
    fn name(&self, value: Value) -> String {
        match object_of(value).and_then(|object| self.view.memory.concept_of(object)) {
            Some(concept) => format!("{} (@{concept})", self.spell(value)),
            None => self.spell(value),
        }
    }

    fn augmentation(&self, element: WmeId) -> String {
        let record = &self.view.memory.elements[element];
        let mark = if record.origin == Origin::Proposal { " +" } else { "" };
        format!(" ^{} {}{mark}", self.name(record.attribute), self.name(record.value))
    }

    fn line(&mut self, element: WmeId, level: u32) {
        let record = &self.view.memory.elements[element];
        let timetag = if self.options.has_timetags { format!("{}: ", record.timetag) } else { String::new() };
        let (name, rest) = (self.view.memory.objects[record.object].name, self.augmentation(element));
        _ = writeln!(self.text, "{}({timetag}{name}{rest})", "  ".repeat(level as usize));
    }

    fn clause(&mut self, object: ObjectId, elements: &[WmeId], indent: usize) {
        let mut line = format!("{}({}", " ".repeat(indent), self.view.memory.objects[object].name);
        for &element in elements {
            let words = self.augmentation(element);
            // Soar counts columns from 1.
            if 1 + line.len() + words.len() >= WIDTH {
                _ = writeln!(self.text, "{}", std::mem::replace(&mut line, " ".repeat(indent + 6)));
            }
            line += &words;
        }
        _ = writeln!(self.text, "{line})");
    }
}

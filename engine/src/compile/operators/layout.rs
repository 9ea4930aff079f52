//! Where the fields of objects are, and the strings that the code spells.
//!
//! Each path that the file reads, such as `enemy.velocity`, has a *shape*: the fields that are read there, each at a
//! fixed offset in the object's row. So has each memory. Whatever else an object has is found by name.

use foldhash::fast::FixedState;
use indexmap::{IndexMap, IndexSet};

use super::code::{FieldPlace, RuleNeeds};
use crate::{
    compile::names::Names,
    program::vocabulary::{Fields, Kind},
    symbol::Word,
};

/// The cells of a row before its fields: the host's key for the object, and its age with the start of its other fields.
pub(crate) const HEADER: usize = 2;
/// The shape of objects that nothing is known of. It has no fields, and keeps all that it is given.
pub(crate) const OPEN: u16 = 0;
/// The shape of the input link.
pub(crate) const INPUT: u16 = 1;

/// An object that is declared with more fields than this is likely to lack most, so they are not given places in advance.
const MOST_DECLARED: usize = 32;

/// The offsets of the fields that every record has. Names that start with a colon are hidden from authors.
pub(crate) mod record {
    pub(crate) const AGE: usize = 2;
    pub(crate) const PREVIOUSLY_KNOWN: usize = 3;
    pub(crate) const SETTLED: usize = 4;
    pub(crate) const KEY: usize = 5;
    /// When its subject went out of sight.
    pub(crate) const LOST: usize = 6;
    /// The turn in which it was made.
    pub(crate) const TURN: usize = 7;
    /// Only the records of a queue of goals have these two.
    pub(crate) const TYPE: usize = 8;
    pub(crate) const SPAN: usize = 9;
    pub(crate) const NAMES: [&str; 8] =
        ["age", "previously-known", "settled", ":key", ":lost", ":turn", "type", ":span"];

    pub(crate) fn name(offset: usize) -> &'static str {
        NAMES[offset - super::HEADER]
    }
}

pub(crate) struct Layout {
    pub(crate) shapes: Vec<Shape>,
    texts: Vec<Box<str>>,
    numbers: Names<u32>,
    /// The attributes that Soar rules test, if there are any that could get at a sensor.
    pub(crate) mirrored: Option<Names<()>>,
    /// Whether any field of any object may be read: by such rules, or by a second path that a reading gives the object.
    pub(crate) keeps_all: bool,
    /// A shape in which no field is found, for objects that are left out.
    pub(crate) blank: Shape,
}

pub(crate) struct Shape {
    /// In the order of the row.
    pub(crate) fields: Vec<Field>,
    by_name: Names<Field>,
    /// Whether any field at all may be read.
    pub(crate) is_open: bool,
    /// For a record, its memory's state cell.
    pub(crate) memory: Option<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub(crate) name: u32,
    pub(crate) offset: u16,
    /// The shape of the objects in it.
    pub(crate) shape: u16,
    /// False if no formula reads it, as with a label that is only kept so that explanations can name its object.
    pub(crate) is_read: bool,
    /// Whether Soar rules could read it.
    pub(crate) is_mirrored: bool,
}

impl Shape {
    #[inline(always)]
    pub(crate) fn find(&self, name: &str) -> Option<Field> {
        self.by_name.find(name)
    }

    #[inline(always)]
    pub(crate) fn width(&self) -> usize {
        HEADER + self.fields.len()
    }
}

impl Layout {
    #[inline(always)]
    pub(crate) fn shape(&self, shape: u16) -> &Shape {
        &self.shapes[usize::from(shape)]
    }

    #[inline(always)]
    pub(crate) fn text(&self, number: usize) -> &str {
        &self.texts[number]
    }

    /// A string's value, if the code spells it.
    #[inline(always)]
    pub(crate) fn spelled(&self, text: &str) -> Option<Word> {
        match text {
            "yes" => Some(Word::YES),
            "no" => Some(Word::NO),
            _ => self.numbers.find(text).map(|number| Word::spelled(number as usize)),
        }
    }
}

#[derive(Default)]
struct Draft {
    /// By the number of its name: a field's shape, and whether it is read.
    fields: IndexMap<u32, (u16, bool), FixedState>,
    is_open: bool,
    memory: Option<u32>,
    /// The number of the name under which its objects are found.
    name: Option<u32>,
}

/// Gathers the layout while formulas are compiled. A field's offset is settled when it is first read.
pub(super) struct LayoutBuilder {
    shapes: Vec<Draft>,
    texts: IndexSet<Box<str>, FixedState>,
    /// Objects of the second shape are stored where they are read as the first.
    aliases: Vec<(u16, u16)>,
    pub(super) is_full: bool,
}

impl LayoutBuilder {
    pub(super) fn new() -> Self {
        let shapes = vec![Draft { is_open: true, ..Draft::default() }, Draft::default()];
        Self { shapes, texts: ["no", "yes"].into_iter().map(Box::from).collect(), aliases: Vec::new(), is_full: false }
    }

    pub(super) fn number(&mut self, text: &str) -> u32 {
        self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0) as u32
    }

    pub(super) fn new_shape(&mut self) -> u16 {
        let Ok(shape) = u16::try_from(self.shapes.len()) else {
            self.is_full = true;
            return OPEN;
        };
        self.shapes.push(Draft::default());
        shape
    }

    pub(super) fn record_shape(&mut self, cell: u32, is_queue: bool) -> u16 {
        let shape = self.new_shape();
        self.shapes[usize::from(shape)].memory = Some(cell);
        for name in &record::NAMES[..if is_queue { record::NAMES.len() } else { record::TYPE - HEADER }] {
            self.field(shape, name);
        }
        shape
    }

    /// The state cell of the memory whose records have this shape.
    pub(super) fn memory_of(&self, shape: u16) -> Option<u32> {
        self.shapes[usize::from(shape)].memory
    }

    /// Notes that a field is read. Returns its place, and the shape of the objects in it.
    pub(super) fn field(&mut self, shape: u16, name: &str) -> (FieldPlace, u16) {
        let name = self.number(name);
        if !self.shapes[usize::from(shape)].fields.contains_key(&name) {
            let inner = self.new_shape();
            self.shapes[usize::from(inner)].name = Some(name);
            self.shapes[usize::from(shape)].fields.insert(name, (inner, true));
        }
        let (place, _, &(inner, _)) = self.shapes[usize::from(shape)].fields.get_full(&name).expect("it was added");
        self.is_full |= HEADER + place > usize::from(u16::MAX);
        (FieldPlace { shape, offset: (HEADER + place) as u16, name }, inner)
    }

    /// The cell of the sensor that tells the time. It has one even if nothing reads it, since a reload may ask how long
    /// an operator has run.
    pub(super) fn clock(&mut self, name: &str, is_read: bool) -> usize {
        if is_read {
            return self.field(INPUT, name).0.offset.into();
        }
        let name = self.number(name);
        let field = self.shapes[usize::from(INPUT)].fields.entry(name);
        let offset = HEADER + field.index();
        field.or_insert((OPEN, false));
        self.is_full |= offset > usize::from(u16::MAX);
        offset
    }

    /// Notes that anything may be read of objects of this shape.
    pub(super) fn open(&mut self, shape: u16) {
        self.shapes[usize::from(shape)].is_open = true;
    }

    /// Notes that objects of the shape `stored` are kept in a place whose own shape is `holder`.
    pub(super) fn alias(&mut self, holder: u16, stored: u16) {
        self.aliases.push((holder, stored));
    }

    /// An object that is stored keeps all its fields, if any is read from where it is stored.
    fn spread_openness(&mut self) {
        let mut stored_in = vec![Vec::new(); self.shapes.len()];
        let mut opened: Vec<_> = (0..self.shapes.len()).filter(|&shape| self.shapes[shape].is_open).collect();
        for &(holder, stored) in &self.aliases {
            stored_in[usize::from(holder)].push(stored);
            opened.extend((!self.shapes[usize::from(holder)].fields.is_empty()).then_some(usize::from(stored)));
        }
        let mut is_done = vec![false; self.shapes.len()];
        while let Some(shape) = opened.pop() {
            if !std::mem::replace(&mut is_done[shape], true) {
                self.shapes[shape].is_open = true;
                let inner = self.shapes[shape].fields.values().map(|&(inner, _)| inner);
                opened.extend(inner.chain(stored_in[shape].iter().copied()).map(usize::from));
            }
        }
    }

    /// Makes the members of each set keep an `id` or a `name`, if they have one, so that explanations can use it. An object
    /// of which anything may be read, as `bag` is by `bag[item]`, gets a place for each constant that it is declared to have.
    fn add_declared_fields(&mut self, sensors: &Fields) {
        let mut pending = vec![(INPUT, sensors, false)];
        while let Some((shape, declared, is_member)) = pending.pop() {
            for (&name, &(inner, _)) in &self.shapes[usize::from(shape)].fields {
                let kind = declared.get(&*self.texts[name as usize]);
                pending.extend(kind.and_then(|kind| Some((inner, kind.fields(declared)?, kind.is_set()))));
            }
            if shape != OPEN && self.shapes[usize::from(shape)].is_open && declared.len() <= MOST_DECLARED {
                let is_constant =
                    |kind: &Kind| matches!(kind, Kind::Integer | Kind::Float | Kind::Text | Kind::Choice(_));
                for (name, _) in declared.iter().filter(|(_, kind)| is_constant(kind)) {
                    let name = self.number(name);
                    self.shapes[usize::from(shape)].fields.entry(name).or_insert((OPEN, true));
                }
            }
            let is_kept = |label: &str| {
                let number = self.texts.get_index_of(label);
                number.is_some_and(|number| self.shapes[usize::from(shape)].fields.contains_key(&(number as u32)))
            };
            let labels = ["id", "name"];
            if let Some(label) = labels.into_iter().find(|label| is_member && declared.contains_key(*label))
                && !labels.into_iter().any(is_kept)
            {
                let name = self.number(label);
                self.shapes[usize::from(shape)].fields.insert(name, (OPEN, false));
            }
        }
    }

    /// The name of the field whose objects have this shape, or nothing.
    pub(super) fn name_of(&self, shape: u16) -> &str {
        self.shapes[usize::from(shape)].name.map_or("", |name| &self.texts[name as usize])
    }

    pub(super) fn sensor_name(&self, cell: u32) -> &str {
        let field = self.shapes[usize::from(INPUT)].fields.get_index((cell as usize).saturating_sub(HEADER));
        field.map_or("", |(&name, _)| &self.texts[name as usize])
    }

    pub(super) fn name(&mut self, shape: u16, name: &str) {
        self.shapes[usize::from(shape)].name = Some(self.number(name));
    }

    /// `shared` are the events and the sensors of the world.
    pub(super) fn finish(mut self, sensors: Option<&Fields>, shared: &Fields, rules: Option<&RuleNeeds>) -> Layout {
        self.spread_openness();
        sensors.into_iter().chain([shared]).for_each(|sensors| self.add_declared_fields(sensors));
        let (texts, rules) = (self.texts, rules.filter(|rules| rules.reaches_sensors));
        let shape = |draft: Draft| {
            let field = |(place, (name, (shape, is_read))): (usize, (u32, (u16, bool)))| {
                let text = &texts[name as usize];
                let is_mirrored = !text.starts_with(':') && rules.is_some_and(|rules| rules.reads(text));
                Field { name, offset: (HEADER + place) as u16, shape, is_read: is_read || is_mirrored, is_mirrored }
            };
            let fields: Vec<_> = draft.fields.into_iter().enumerate().map(field).collect();
            let by_name = Names::new(fields.iter().map(|field| (&*texts[field.name as usize], *field)));
            Shape { fields, by_name, is_open: draft.is_open, memory: draft.memory }
        };
        Layout {
            shapes: self.shapes.into_iter().map(shape).collect(),
            numbers: Names::new(texts.iter().enumerate().map(|(number, text)| (&**text, number as u32))),
            texts: texts.into_iter().collect(),
            mirrored: rules.map(|rules| Names::new(rules.attributes.iter().map(|name| (&**name, ())))),
            keeps_all: sensors.is_none_or(|sensors| !sensors.values().all(Kind::is_tree))
                || rules.is_some_and(|rules| rules.reads_everything),
            blank: Shape { fields: Vec::new(), by_name: Names::new(std::iter::empty()), is_open: false, memory: None },
        }
    }
}

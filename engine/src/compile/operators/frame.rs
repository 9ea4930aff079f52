//! Gives registers to whatever formulas read most: facts, arguments, members, constants, sensors and state cells.

use foldhash::HashMap;

use super::code::{Fact, Op, Shortcut};
use crate::symbol::Word;

pub(super) struct Frame {
    /// Each register's value as a tick begins.
    pub(super) values: Vec<Word>,
    /// Those that have copies of sensors, each with its cell.
    pub(super) sensors: Vec<(u32, u32)>,
    /// Those that a change of state makes unknown again.
    pub(super) stateful: Vec<u32>,
    /// The register of an operator's first argument.
    pub(super) argument_base: u32,
    copies: HashMap<Source, u32>,
}

#[derive(PartialEq, Eq, Hash)]
enum Source {
    Constant(Word),
    Sensor(u32),
    State(u32),
    World(u32),
}

impl Frame {
    pub(super) fn new(facts: usize, arguments: usize) -> Self {
        let argument_base = Fact::register(facts as u32);
        let mut values = vec![Word::UNKNOWN; argument_base as usize];
        values.resize(values.len() + arguments, Word::MISSING);
        Self { values, sensors: Vec::new(), stateful: Vec::new(), argument_base, copies: HashMap::default() }
    }

    pub(super) fn add(&mut self, first: Word) -> u32 {
        self.values.push(first);
        self.values.len() as u32 - 1
    }

    fn copy_of(&mut self, source: Source) -> u32 {
        if let Some(&register) = self.copies.get(&source) {
            return register;
        }
        let register = self.add(if let Source::Constant(value) = source { value } else { Word::UNKNOWN });
        match source {
            Source::Constant(_) | Source::World(_) => {}
            Source::Sensor(cell) => self.sensors.push((register, cell)),
            Source::State(_) => self.stateful.push(register),
        }
        self.copies.insert(source, register);
        register
    }

    pub(super) fn shortcut(&mut self, op: &Op) -> Shortcut {
        let register = match *op {
            Op::Register(register) => register,
            Op::Fact(fact) => Fact::register(fact),
            Op::Constant(value) => self.copy_of(Source::Constant(value)),
            Op::Sensor(cell) => self.copy_of(Source::Sensor(cell)),
            Op::State(cell) => self.copy_of(Source::State(cell)),
            Op::World(cell) => self.copy_of(Source::World(cell)),
            Op::Field(ref object, place) if object.shortcut.offset == 0 && place.offset != 0 => {
                let class = Word::object(place.shape, 0).class();
                return Shortcut { register: object.shortcut.register, offset: place.offset.into(), class };
            }
            _ => 0,
        };
        Shortcut { register, ..Shortcut::default() }
    }
}

//! Many creatures with one circuit. Their state lies cell by cell in blocks, so one instruction does a whole block.

use std::cell::Cell;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wide::f32x8;

use crate::{
    circuit::Circuit,
    design::CircuitError,
    program::{Instruction, Operation, Program, Register},
    signal::{Port, Signal},
};

/// The vectors in a row, and so the creatures in a block. A row is long enough for the processor to fetch ahead, and a block
/// small enough to stay in its cache.
const VECTORS: usize = 64;
const BLOCK: usize = 8 * VECTORS;
/// Fewer blocks than this are not worth waking another thread for.
const MIN_PER_THREAD: usize = 16;

/// The state of any number of creatures that have one circuit.
#[derive(Clone, Debug)]
pub struct Swarm {
    circuit: Circuit,
    count: usize,
    /// For each block, a row for each cell.
    state: Vec<f32x8>,
    /// For each share of the blocks, a row for each scratch register.
    scratch: Vec<Vec<f32x8>>,
}

/// A swarm at one moment, without its circuit. It saves and loads through any serde format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SwarmSnapshot(Stored);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Stored {
    #[serde(rename = "tercel-swarm-1")]
    First { circuit: u64, creatures: Vec<Vec<f32>> },
}

fn rows(values: impl Iterator<Item = f32>) -> Vec<f32x8> {
    values.flat_map(|value| [f32x8::splat(value); VECTORS]).collect()
}

impl Swarm {
    /// Creatures that have sensed nothing yet, numbered from 0.
    pub fn new(circuit: &Circuit, count: usize) -> Self {
        let state = rows(circuit.0.state.iter().copied()).repeat(count.div_ceil(BLOCK));
        Self { circuit: circuit.clone(), count, state, scratch: Vec::new() }
    }

    /// Their circuit.
    pub fn circuit(&self) -> &Circuit {
        &self.circuit
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn place(&self, creature: usize, cell: usize) -> usize {
        assert!(creature < self.count, "there is no creature {creature}");
        (creature / BLOCK * self.circuit.0.state.len() + cell) * VECTORS + creature % BLOCK / 8
    }

    fn read(&self, creature: usize, cell: usize) -> f32 {
        self.state[self.place(creature, cell)].as_array()[creature % 8]
    }

    fn write(&mut self, creature: usize, cell: usize, value: f32) {
        let place = self.place(creature, cell);
        self.state[place].as_mut_array()[creature % 8] = value;
    }

    /// Sets a creature's sensor or setting, until it is next set. What is out of range is brought into it.
    ///
    /// # Panics
    /// If there is no such creature. [`get`](Self::get) and [`state`](Self::state) panic then too.
    pub fn set(&mut self, creature: usize, port: Port, signal: Signal) {
        for (cell, value) in port.admit(signal) {
            self.write(creature, cell, value);
        }
    }

    /// A creature's actuator, as the last step left it.
    pub fn get(&self, creature: usize, port: Port) -> Signal {
        Signal::of(std::array::from_fn(
            |part| if part < port.width { self.read(creature, port.cell + part) } else { 0.0 },
        ))
    }

    /// One creature's state, as [`Circuit::evaluate`] takes it.
    pub fn state(&self, creature: usize) -> Vec<f32> {
        (0..self.circuit.0.state.len()).map(|cell| self.read(creature, cell)).collect()
    }

    /// Copies one creature's [state](Self::state) into a buffer, for a caller that does so in every tick and must not
    /// allocate. The buffer is a state of the same circuit. It is left as it was if there is no such creature.
    pub fn copy_state(&self, creature: usize, state: &mut [f32]) {
        if creature < self.count {
            for (cell, value) in state.iter_mut().enumerate() {
                *value = self.read(creature, cell);
            }
        }
    }

    /// Evaluates every creature once, on the threads of the current `rayon` pool. After the first step it allocates nothing.
    pub fn step(&mut self) {
        let program = &self.circuit.0.program;
        let block = self.circuit.0.state.len() * VECTORS;
        let blocks = self.count.div_ceil(BLOCK);
        if block == 0 || blocks == 0 {
            return;
        }
        let shares = (blocks / MIN_PER_THREAD).clamp(1, rayon::current_num_threads());
        self.scratch.resize_with(shares, || rows(program.scratch.iter().map(|constant| constant.unwrap_or(0.0))));
        let work = |(share, scratch): (&mut [f32x8], &mut Vec<f32x8>)| {
            for state in share.chunks_exact_mut(block) {
                run(program, state, scratch, self.count.div_ceil(8));
            }
        };
        if shares == 1 {
            work((&mut self.state, &mut self.scratch[0]));
        } else {
            self.state.par_chunks_mut(blocks.div_ceil(shares) * block).zip(&mut self.scratch).for_each(work);
        }
    }

    /// All of its state, to save.
    pub fn snapshot(&self) -> SwarmSnapshot {
        let creatures = (0..self.count).map(|creature| self.state(creature)).collect();
        SwarmSnapshot(Stored::First { circuit: self.circuit.0.identity, creatures })
    }

    /// The swarm of a snapshot, which goes on exactly as the first would have. The circuit must be what it had.
    pub fn restore(circuit: &Circuit, snapshot: &SwarmSnapshot) -> Result<Self, CircuitError> {
        let Stored::First { circuit: identity, creatures } = &snapshot.0;
        let is_sound =
            |state: &Vec<f32>| state.len() == circuit.0.state.len() && state.iter().all(|value| value.is_finite());
        if *identity != circuit.0.identity || !creatures.iter().all(is_sound) {
            return Err(CircuitError::new(Default::default(), "the snapshot is of another circuit, or is damaged"));
        }
        let mut swarm = Self::new(circuit, creatures.len());
        for (creature, state) in creatures.iter().enumerate() {
            for (cell, &value) in state.iter().enumerate() {
                swarm.write(creature, cell, value);
            }
        }
        Ok(swarm)
    }
}

type Row = [Cell<f32x8>; VECTORS];

/// Runs the program for one block, or for no more of each row than these vectors. A result may be one of its own operands, hence the cells.
fn run(program: &Program, state: &mut [f32x8], scratch: &mut [f32x8], vectors: usize) {
    let [state, scratch]: [&[Row]; 2] =
        [state, scratch].map(|vectors| Cell::from_mut(vectors).as_slice_of_cells().as_chunks().0);
    let row = |register: Register| match register {
        Register::Cell(cell) => &state[cell],
        Register::Scratch(number) => &scratch[number],
    };
    for Instruction { operation, result, operands } in &program.instructions {
        macro_rules! apply {
            (|$($operand:ident),*| $value:expr) => {{
                let (result, &[$($operand),*]) = (row(*result), &operands[..]) else { unreachable!("each has its operands") };
                $(let $operand = row($operand);)*
                for (place, result) in result[..vectors.min(VECTORS)].iter().enumerate() {
                    $(let $operand = $operand[place].get();)*
                    result.set($value);
                }
            }};
        }
        match operation {
            Operation::Copy => apply!(|a| a),
            Operation::Add => apply!(|a, b| a + b),
            Operation::Subtract => apply!(|a, b| a - b),
            Operation::Multiply => apply!(|a, b| a * b),
            Operation::Divide => apply!(|a, b| a / b),
            Operation::Root => apply!(|a| a.sqrt()),
            Operation::MultiplyAdd => apply!(|a, b, c| a * b + c),
            Operation::Mix => apply!(|a, b, c| (a * b + c).fast_max(-f32x8::ONE).fast_min(f32x8::ONE)),
            Operation::Clamp => apply!(|a, b, c| a.fast_max(b).fast_min(c)),
            Operation::Choose => apply!(|a, b, c, d| a.simd_gt(b).select(c, d)),
            Operation::Latch => apply!(|a, b, c, d| a.simd_gt(b.simd_gt(f32x8::ZERO).select(c, d)) & f32x8::ONE),
        }
    }
}

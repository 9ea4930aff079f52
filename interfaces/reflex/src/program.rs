//! Compiles ordered units to a flat list of arithmetic instructions, with no branches.
//!
//! Each part of a signal is a register of its own, so a part that is always 0, or that only passes through, costs nothing.

use std::fmt;

use crate::{
    design::{Response, Unit, Weight},
    scalar::{COMMAND_THRESHOLD, FAINT, HYSTERESIS, LOGARITHM},
    wiring::Node,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Register {
    /// A cell of the creatures' state.
    Cell(usize),
    /// A constant, or a result that lasts only for the tick.
    Scratch(usize),
}

/// Each takes as many of an instruction's operands as it needs: a, b, c and d.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Copy,
    Add,
    Subtract,
    Multiply,
    Divide,
    Root,
    /// a × b + c, rounded twice.
    MultiplyAdd,
    /// a × b + c, brought within -1 and 1.
    Mix,
    /// a, but at least b and at most c.
    Clamp,
    /// c if a is more than b, or else d.
    Choose,
    /// 1 if a is more than c, or than d while b is 0; or else 0.
    Latch,
}

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub(crate) operation: Operation,
    pub(crate) result: Register,
    pub(crate) operands: Vec<Register>,
}

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub(crate) instructions: Vec<Instruction>,
    /// For each scratch register, its value if it is a constant.
    pub(crate) scratch: Vec<Option<f32>>,
}

type Parts = [Register; 3];

const ZERO: Register = Register::Scratch(0);
const ONE: Register = Register::Scratch(1);

impl Program {
    pub(crate) fn new(nodes: &[Node], cells: &[usize]) -> Self {
        let mut program = Self { instructions: Vec::new(), scratch: vec![Some(0.0), Some(1.0)] };
        let steers = steering(nodes);
        let mut signals = Vec::new();
        let mut updates = Vec::new();
        for ((node, &cell), &steers) in nodes.iter().zip(cells).zip(&steers) {
            let parts = program.output(&node.unit, cell, &signals);
            signals.push(if steers { parts } else { [parts[0], ZERO, ZERO] });
        }
        for ((node, &cell), own) in nodes.iter().zip(cells).zip(&signals) {
            program.remember(&node.unit, cell, own, &signals, &mut updates);
        }
        for (cell, value) in updates {
            program.write(cell, Operation::Copy, &[value]);
        }
        program.fuse();
        program
    }

    fn constant(&mut self, value: f32) -> Register {
        Register::Scratch(self.scratch.iter().position(|&known| known == Some(value)).unwrap_or_else(|| {
            self.scratch.push(Some(value));
            self.scratch.len() - 1
        }))
    }

    fn write(&mut self, cell: usize, operation: Operation, operands: &[Register]) {
        self.instructions.push(Instruction { operation, result: Register::Cell(cell), operands: operands.into() });
    }

    /// Emits an instruction and returns its result's register. It emits none where an operand already is the exact result.
    fn emit(&mut self, operation: Operation, operands: &[Register]) -> Register {
        match (operation, operands) {
            (Operation::Multiply, &[ZERO, _] | &[_, ZERO]) => ZERO,
            (Operation::Multiply, &[same, ONE])
            | (Operation::Add, &[same, ZERO])
            | (Operation::MultiplyAdd, &[ZERO, _, same]) => same,
            (Operation::MultiplyAdd, &[one, other, ZERO]) => self.emit(Operation::Multiply, &[one, other]),
            (Operation::MultiplyAdd, &[one, ONE, other]) => self.emit(Operation::Add, &[one, other]),
            (Operation::Choose, &[_, _, one, other]) if one == other => one,
            _ => {
                let result = Register::Scratch(self.scratch.len());
                self.scratch.push(None);
                self.instructions.push(Instruction { operation, result, operands: operands.into() });
                result
            }
        }
    }

    /// Emits an instruction whose operands are some registers and then some constants.
    fn emit_with(&mut self, operation: Operation, registers: &[Register], constants: &[f32]) -> Register {
        let constants: Vec<_> = constants.iter().map(|&value| self.constant(value)).collect();
        self.emit(operation, &[registers, &constants].concat())
    }

    fn limit(&mut self, value: Register) -> Register {
        if value == ZERO { ZERO } else { self.emit_with(Operation::Clamp, &[value], &[-1.0, 1.0]) }
    }

    /// A polynomial, highest power first.
    fn series(&mut self, x: Register, coefficients: &[f32]) -> Register {
        let first = self.constant(coefficients[0]);
        coefficients[1..].iter().fold(first, |sum, &next| self.emit_with(Operation::MultiplyAdd, &[sum, x], &[next]))
    }

    fn choose(&mut self, [more, less]: [Register; 2], then: Parts, otherwise: Parts) -> Parts {
        std::array::from_fn(|part| self.emit(Operation::Choose, &[more, less, then[part], otherwise[part]]))
    }

    fn switch(&mut self, cell: usize, control: Parts, zero: Parts, one: Parts) -> Parts {
        let [low, high] = HYSTERESIS.map(|level| self.constant(level));
        self.write(cell, Operation::Latch, &[control[0], Register::Cell(cell), low, high]);
        self.choose([Register::Cell(cell), ZERO], one, zero)
    }

    fn sum(&mut self, terms: &[(Parts, Register)], is_average: bool) -> Parts {
        // Every signal is within -1 and 1, so one alone that is not amplified needs no limit.
        let is_within = matches!(*terms, [(_, Register::Scratch(weight))] if self.scratch[weight].is_some_and(|it| it.abs() <= 1.0));
        std::array::from_fn(|part| {
            let sum = terms
                .iter()
                .fold(ZERO, |sum, &(input, weight)| self.emit(Operation::MultiplyAdd, &[input[part], weight, sum]));
            let shared =
                self.emit_with(Operation::Multiply, &[sum], &[if is_average { 1.0 / terms.len() as f32 } else { 1.0 }]);
            if is_within { shared } else { self.limit(shared) }
        })
    }

    fn logarithm(&mut self, x: Register) -> Register {
        let stretched = self.emit_with(Operation::MultiplyAdd, &[x], &[9.0, 1.0]);
        let root = (0..3).fold(stretched, |root, _| self.emit(Operation::Root, &[root]));
        let sides = [Operation::Subtract, Operation::Add].map(|operation| self.emit(operation, &[root, ONE]));
        let ratio = self.emit(Operation::Divide, &sides);
        let square = self.emit(Operation::Multiply, &[ratio, ratio]);
        let series = self.series(square, &LOGARITHM);
        self.emit(Operation::Multiply, &[series, ratio])
    }

    fn bell(&mut self, input: Register, centre: f32, width: f32) -> Register {
        let off = self.emit_with(Operation::Subtract, &[input], &[centre]);
        let x = self.emit_with(Operation::Multiply, &[off], &[1.0 / width]);
        let square = self.emit(Operation::Multiply, &[x, x]);
        let part = self.emit_with(Operation::Multiply, &[square], &[1.0 / 32.0]);
        let part = self.emit_with(Operation::Clamp, &[part], &[0.0, 8.0]);
        let series = self.series(part, &[1.0 / 6.0, 0.5, 1.0, 1.0]);
        let root = self.emit(Operation::Divide, &[ONE, series]);
        (0..4).fold(root, |power, _| self.emit(Operation::Multiply, &[power, power]))
    }

    fn output(&mut self, unit: &Unit<usize>, cell: usize, signals: &[Parts]) -> Parts {
        let held = [0, 1, 2].map(|part| Register::Cell(cell + part));
        let silence = [ZERO; 3];
        let with = |input: usize, activation| [activation, signals[input][1], signals[input][2]];
        match *unit {
            Unit::Sensor { response, gain, most, .. } => {
                let felt = if response == Response::Logarithmic { self.logarithm(held[0]) } else { held[0] };
                let gained = self.emit_with(Operation::Multiply, &[felt], &[gain]);
                let is_within = gained == held[0] && most == 1.0;
                [
                    if is_within { gained } else { self.emit_with(Operation::Clamp, &[gained], &[0.0, most]) },
                    held[1],
                    held[2],
                ]
            }
            Unit::Setting(_) | Unit::Buffer(..) => held,
            Unit::Sum(ref inputs) | Unit::Average(ref inputs) => self.sum(
                &Vec::from_iter(inputs.iter().map(|&input| (signals[input], ONE))),
                matches!(unit, Unit::Average(_)),
            ),
            Unit::WeightedSum(ref terms) | Unit::WeightedAverage(ref terms) => {
                let mut learned = (cell..).map(Register::Cell);
                let term = |(input, weight): &(usize, Weight<usize>)| match *weight {
                    Weight::Fixed(weight) => (signals[*input], self.constant(weight)),
                    Weight::Adaptive(_) => (signals[*input], learned.next().unwrap_or(ZERO)),
                };
                let terms: Vec<_> = terms.iter().map(term).collect();
                self.sum(&terms, matches!(unit, Unit::WeightedAverage(_)))
            }
            Unit::Multiply(input, control) => {
                with(input, self.emit(Operation::Multiply, &[signals[input][0], signals[control][0]]))
            }
            Unit::Constant(input, factor) => {
                let product = self.emit_with(Operation::Multiply, &[signals[input][0]], &[factor]);
                with(input, self.limit(product))
            }
            Unit::Invert(input) => {
                let rest = self.emit(Operation::Subtract, &[ONE, signals[input][0]]);
                with(input, self.limit(rest))
            }
            Unit::Threshold(input, level) => {
                with(input, self.emit_with(Operation::Choose, &[signals[input][0]], &[level, 1.0, 0.0]))
            }
            Unit::Gaussian(input, centre, width) => with(input, self.bell(signals[input][0], centre, width)),
            Unit::Switch { zero, one, control } => self.switch(cell, signals[control], signals[zero], signals[one]),
            Unit::PassOnZero(input, control) => self.switch(cell, signals[control], signals[input], silence),
            Unit::PassOnOne(input, control) => self.switch(cell, signals[control], silence, signals[input]),
            Unit::WinnerTakesAll(ref inputs) => {
                let stronger = |best: Parts, other: Parts| self.choose([other[0], best[0]], other, best);
                inputs.iter().map(|&input| signals[input]).reduce(stronger).unwrap_or(silence)
            }
            Unit::Command(input, lasts) => {
                let input = signals[input];
                let left = Register::Cell(cell + 3);
                let level = self.constant(COMMAND_THRESHOLD);
                let fewer = self.emit(Operation::Subtract, &[left, ONE]);
                let full = self.constant(f32::from(lasts) + 1.0);
                let fewer = self.emit(Operation::Clamp, &[fewer, ZERO, full]);
                self.write(cell + 3, Operation::Choose, &[input[0], level, full, fewer]);
                for part in 0..3 {
                    self.write(cell + part, Operation::Choose, &[input[0], level, input[part], held[part]]);
                }
                self.choose([left, ZERO], held, silence)
            }
            Unit::Actuator(input) => {
                let parts = signals[input].into_iter().enumerate().filter(|&(_, value)| value != ZERO);
                for (part, value) in parts {
                    self.write(cell + part, Operation::Copy, &[value]);
                }
                signals[input]
            }
            Unit::Through(input) => signals[input],
            Unit::Input | Unit::Part(..) => unreachable!("wiring has written the parts out"),
        }
    }

    /// Works out what buffers and weights become. They are written only when all have been.
    fn remember(
        &mut self,
        unit: &Unit<usize>,
        cell: usize,
        own: &Parts,
        signals: &[Parts],
        updates: &mut Vec<(usize, Register)>,
    ) {
        match unit {
            Unit::Buffer(input, rate) => {
                for part in (0..3).filter(|&part| own[part] != ZERO) {
                    let kept = self.emit_with(Operation::Multiply, &[own[part]], &[1.0 - rate]);
                    let rate = self.constant(*rate);
                    let mixed = self.emit(Operation::MultiplyAdd, &[signals[*input][part], rate, kept]);
                    let faded = [Operation::Add, Operation::Subtract]
                        .into_iter()
                        .fold(mixed, |value, it| self.emit_with(it, &[value], &[FAINT]));
                    updates.push((cell + part, faded));
                }
            }
            Unit::WeightedSum(terms) | Unit::WeightedAverage(terms) => {
                let adaptive =
                    terms.iter().filter_map(
                        |(input, weight)| if let Weight::Adaptive(it) = weight { Some((input, it)) } else { None },
                    );
                for ((&input, it), cell) in adaptive.zip(cell..) {
                    let both = self.emit(Operation::Multiply, &[signals[it.by][0], signals[input][0]]);
                    let rate = self.constant(it.rate);
                    let grown = self.emit(Operation::MultiplyAdd, &[both, rate, Register::Cell(cell)]);
                    updates.push((cell, self.emit_with(Operation::Clamp, &[grown], &[it.least, it.most])));
                }
            }
            _ => {}
        }
    }
}

/// By node, whether a directional sensor can reach it. If not, its steering and its pitch are always 0.
fn steering(nodes: &[Node]) -> Vec<bool> {
    let mut steers: Vec<_> =
        nodes.iter().map(|node| matches!(node.unit, Unit::Sensor { directional: true, .. })).collect();
    let mut listeners = vec![Vec::new(); nodes.len()];
    for (listener, node) in nodes.iter().enumerate() {
        for (wire, _) in node.unit.wires() {
            listeners[wire].push(listener);
        }
    }
    let mut open: Vec<_> = (0..nodes.len()).filter(|&node| steers[node]).collect();
    while let Some(node) = open.pop() {
        for &listener in &listeners[node] {
            if !steers[listener] {
                steers[listener] = true;
                open.push(listener);
            }
        }
    }
    steers
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |&register: &Register| match register {
            Register::Cell(cell) => format!("state[{cell}]"),
            Register::Scratch(number) => self.scratch[number].map_or(format!("t{number}"), |value| value.to_string()),
        };
        self.instructions.iter().try_for_each(|Instruction { operation, result, operands }| {
            writeln!(f, "{} = {operation:?}({})", name(result), Vec::from_iter(operands.iter().map(name)).join(", "))
        })
    }
}

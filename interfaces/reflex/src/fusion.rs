//! Shortens a program without changing a bit of its results. A swarm's time goes on loads and stores, so each result that
//! need not be stored is a gain.

use crate::program::{Instruction, Operation, Program, Register};

impl Program {
    /// Merges each instruction whose result is read only once into its reader, where one instruction can do both.
    pub(crate) fn fuse(&mut self) {
        let mut reads = vec![0_u32; self.scratch.len()];
        for operand in self.instructions.iter().flat_map(|instruction| &instruction.operands) {
            if let Register::Scratch(number) = *operand {
                reads[number] += 1;
            }
        }
        let is_passing = |register| matches!(register, Register::Scratch(number) if reads[number] == 1);
        let mut fused: Vec<Instruction> = Vec::new();
        for instruction in std::mem::take(&mut self.instructions) {
            if instruction.operation == Operation::Copy
                && is_passing(instruction.operands[0])
                && let Some(source) = source_of(&instruction, &mut fused)
            {
                source.result = instruction.result;
            } else if let Some(last) = fused.last_mut().filter(|last| is_passing(last.result))
                && let Some(both) = self.merged(last, &instruction)
            {
                *last = both;
            } else {
                fused.push(instruction);
            }
        }
        self.instructions = fused;
    }

    fn merged(&self, first: &Instruction, second: &Instruction) -> Option<Instruction> {
        let is = |register, value| matches!(register, Register::Scratch(number) if self.scratch[number] == Some(value));
        let (operation, operands) = match (first.operation, second.operation, &second.operands[..]) {
            (Operation::Multiply, Operation::Add, &[other, product]) if product == first.result => {
                (Operation::MultiplyAdd, [&first.operands[..], &[other]].concat())
            }
            (Operation::MultiplyAdd, Operation::Clamp, &[sum, least, most])
                if sum == first.result && is(least, -1.0) && is(most, 1.0) =>
            {
                (Operation::Mix, first.operands.clone())
            }
            _ => return None,
        };
        Some(Instruction { operation, result: second.result, operands })
    }
}

/// The recent instruction that made what is copied, if nothing since has touched the cell that it is copied to.
fn source_of<'a>(copy: &Instruction, earlier: &'a mut [Instruction]) -> Option<&'a mut Instruction> {
    const RECENT: usize = 32;
    let (value, cell) = (copy.operands[0], copy.result);
    let matters = |it: &&mut Instruction| it.result == value || it.result == cell || it.operands.contains(&cell);
    earlier.iter_mut().rev().take(RECENT).find(matters).filter(|it| it.result == value)
}

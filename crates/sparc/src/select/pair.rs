//! Work on two words at once, in 32-bit code.
//!
//! The carry and `%y` pass from one operation to the next. The allocator's edits between them touch neither,
//! and so the first result may take the register of a source.

use dag::{Memory, Node, PairOp};
use regalloc::Operand;
use rtl::{Extension, Problem};

use super::memory::Address;
use super::{Selector, immediate, value_of};
use crate::cells::Home;
use crate::isa::{Inst, Op, Reg, RegSet, Simm13};
use crate::registers::{self, unit};
use crate::selected::{Step, Var};

impl Selector<'_> {
    /// The low and the high word that a node makes, or `%g0` for one that nothing reads.
    pub(super) fn results(&self, node: Node) -> [Var; 2] {
        [node + 1, node + 2].map(|word| if self.is_wanted[word] { value_of(word).into() } else { Var::ZERO })
    }

    pub(super) fn pair(&mut self, node: Node, op: PairOp) -> Result<(), Problem> {
        let [low, high] = self.results(node);
        if op == PairOp::Split {
            self.split_double(self.operand(node, 0), [low, high]);
            return Ok(());
        }
        let (left, right) = (self.register(self.operand(node, 0)), self.source(self.operand(node, 1)));
        let [alone, first, second] = match op {
            PairOp::Add => [Op::Add, Op::Addcc, Op::Addx],
            PairOp::Subtract => [Op::Sub, Op::Subcc, Op::Subx],
            _ => {
                self.overwrite_y()?;
                let op = if op == PairOp::Multiply(Extension::Sign) { Op::Smul } else { Op::Umul };
                self.out.emit(Inst::binary(op, left, right, low));
                if high != Var::ZERO {
                    self.out.emit(Inst::unary(Op::RdY, Var::ZERO, high));
                }
                return Ok(());
            }
        };
        if high == Var::ZERO {
            self.out.emit(Inst::binary(alone, left, right, low));
            return Ok(());
        }
        let [mut upper, mut addend] = [2, 3].map(|position| self.operand(node, position));
        if op == PairOp::Add && self.dag.constant(upper).is_some() {
            (upper, addend) = (addend, upper);
        }
        let (upper, addend) = (self.register(upper), self.source(addend));
        self.out.emit(Inst::binary(first, left, right, low));
        self.out.emit(Inst::binary(second, upper, addend, high));
        Ok(())
    }

    /// The dividend's high word is in `%y`.
    pub(super) fn divide_word(&mut self, extension: Extension, left: Node, right: Node, result: Var) {
        let (left, right) = (self.register(left), self.source(right));
        let (op, high) = match extension {
            Extension::Sign => (Op::Sdiv, self.compute(Op::Sra, left, immediate(31))),
            Extension::Zero => (Op::Udiv, Var::ZERO),
        };
        self.out.emit(Inst::compare(Op::WrY, high, Var::ZERO));
        self.out.emit(Inst::binary(op, left, right, result));
    }

    pub(super) fn overwrite_y(&self) -> Result<(), Problem> {
        let Some(cell) = self.pins.cell_at(Home::State(0)) else { return Ok(()) };
        let message = "`{0}` is pinned to `%y`, which this multiplication or division overwrites";
        Err(Problem { cells: vec![cell], ..Problem::new(self.out.origin, message) })
    }

    fn split_double(&mut self, double: Node, [low, high]: [Var; 2]) {
        let (double, scratch) = (self.register(double), self.scratch());
        self.out.emit(scratch.access(Op::Stdf, double));
        self.access_pair(scratch, Op::Ldd, [low, high]);
    }

    pub(super) fn join_words(&mut self, node: Node, result: Var) {
        let (words, scratch) =
            ([0, 1].map(|position| self.register(self.operand(node, position))), self.scratch());
        self.access_pair(scratch, Op::Std, words);
        self.out.emit(scratch.access(Op::Lddf, result));
    }

    pub(super) fn load_pair(&mut self, node: Node, memory: Memory) -> Result<(), Problem> {
        let (address, words) = (self.pair_address(self.operand(node, 0)), self.results(node));
        self.access_memory_pair(address, memory, Op::Ldd, words)
    }

    pub(super) fn store_pair(&mut self, node: Node, memory: Memory) -> Result<(), Problem> {
        let address = self.pair_address(self.operand(node, 0));
        let words = [1, 2].map(|position| match self.operand(node, position) {
            word if memory.access.is_plain() => self.register(word),
            word => self.value(word).into(),
        });
        self.access_memory_pair(address, memory, Op::Std, words)
    }

    /// One from which the second word is in reach too.
    fn pair_address(&mut self, node: Node) -> Address {
        if let Some(place) = self.frame_place(node, Some(0)) {
            return Address::Frame(place);
        }
        match self.dag.as_binary_constant(node, rtl::BinaryOp::Add) {
            Some((_, offset @ -4096..4092)) if !self.uses.is_data(node) => {
                Address::Sum(self.register(self.operand(node, 0)), Simm13::of(offset as i32).into())
            }
            _ => Address::Sum(self.register(node), Var::ZERO.into()),
        }
    }

    /// A volatile access must be one instruction, so it gets a pair of registers whatever that costs.
    fn access_memory_pair(
        &mut self,
        address: Address,
        memory: Memory,
        op: Op,
        words: [Var; 2],
    ) -> Result<(), Problem> {
        if memory.access.is_plain() {
            self.access_pair(address, op, words);
            return Ok(());
        }
        let free = registers::integers(&self.target);
        let mut pairs = (Reg::g(2).number()..Reg::FP.number()).step_by(2).map(Reg::new);
        let first = pairs.find(|&first| (RegSet::run(first, 2) - free).is_empty()).ok_or_else(|| {
            Problem::new(self.out.origin, "too many registers are reserved: this access needs a pair")
        })?;
        let fixed =
            [Reg::new(first.number() + 1), first].into_iter().zip(words).filter_map(|(register, word)| {
                let operand = if op == Op::Ldd { Operand::write } else { Operand::read };
                Some(operand(word.value()?).fixed(unit(register)))
            });
        let operands = address.base().map(Operand::read).into_iter().chain(fixed).collect();
        let clobbers = if op == Op::Ldd { RegSet::run(first, 2) } else { RegSet::EMPTY };
        self.out.bound_operation(
            self.dag,
            operands,
            &[address.access_as(memory, op, first.into())],
            clobbers,
        );
        Ok(())
    }

    /// One `ldd` or `std` if the words get a pair of registers, and otherwise an instruction for each.
    fn access_pair(&mut self, address: Address, op: Op, [low, high]: [Var; 2]) {
        match (op, low, high) {
            (Op::Ldd, Var::ZERO, _) => self.out.emit(address.access(Op::Ld, high)),
            (Op::Ldd, _, Var::ZERO) => self.out.emit(address.after(4).access(Op::Ld, low)),
            _ => {
                let mut step = address.access(op, high);
                if let Step::Inst(inst) | Step::InFrame(inst, ..) = &mut step {
                    *inst = inst.with_low_word(low);
                }
                let operand = if op == Op::Ldd { Operand::write } else { Operand::read };
                let words = [high, low].into_iter().filter_map(Var::value).map(operand);
                self.out.operation(address.base().map(Operand::read).into_iter().chain(words), [step]);
                if low.value().is_some() && high.value().is_some() && low != high {
                    self.out.wish_for_pair();
                }
            }
        }
    }
}

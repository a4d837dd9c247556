//! Loads and stores, and the address forms that they take.

use dag::{Memory, Node};
use elf::RelocationKind;
use rtl::{Align, BinaryOp, Extension, Type};

use super::address::FramePlace;
use super::{Selector, Source, immediate};
use crate::abi;
use crate::isa::{Class, Inst, Op, Simm13};
use crate::selected::{Area, Step, Var};

#[derive(Clone, Copy)]
pub(super) enum Address {
    Sum(Var, Source),
    Frame(FramePlace),
}

impl Address {
    pub fn access(self, op: Op, data: Var) -> Step {
        match self {
            Address::Sum(base, offset) => Inst::load(op, base, offset, data).into(),
            Address::Frame((area, offset)) => {
                Step::InFrame(Inst::load(op, Var::ZERO, Var::ZERO, data), area, offset)
            }
        }
    }

    /// Of one with a constant offset, which must stay in reach.
    pub fn after(self, bytes: i32) -> Address {
        match self {
            Address::Sum(base, Source::Imm(offset)) => Address::Sum(base, immediate(offset.get() + bytes)),
            Address::Sum(base, _) => Address::Sum(base, immediate(bytes)),
            Address::Frame((area, offset)) => Address::Frame((area, offset + bytes)),
        }
    }

    pub fn base(self) -> Option<regalloc::Value> {
        if let Address::Sum(base, _) = self { base.value() } else { None }
    }

    pub fn access_as(self, memory: Memory, op: Op, data: Var) -> Step {
        let mut step = self.access(op, data);
        if let Step::Inst(inst) | Step::InFrame(inst, ..) = &mut step {
            inst.is_ordered = !memory.access.is_plain();
        }
        step
    }
}

impl Selector<'_> {
    pub(super) fn load(&mut self, node: Node, memory: Memory, result: Var) {
        if memory.is_swapped {
            return self.swapped_access(node, memory, [Op::Lduha, Op::Lda, Op::Ldxa], result);
        }
        let is_signed = memory.extension == Extension::Sign;
        let op = match (self.dag[node].ty, memory.bytes) {
            (Type::F32, _) => Op::Ldf,
            (Type::F64, _) => Op::Lddf,
            (_, 1) if is_signed => Op::Ldsb,
            (_, 1) => Op::Ldub,
            (_, 2) if is_signed => Op::Ldsh,
            (_, 2) => Op::Lduh,
            (Type::I64, 4) if is_signed => Op::Ldsw,
            (_, 4) => Op::Ld,
            _ => Op::Ldx,
        };
        let address = self.address(self.operand(node, 0));
        match address {
            // A far one would need a second register.
            Address::Frame((_, 0..1024)) if self.dag[node].op.is_invariant() => {
                self.out.constant(result, [address.access(op, result)]);
            }
            _ => self.out.emit(address.access_as(memory, op, result)),
        }
    }

    pub(super) fn load_constant(&mut self, node: Node, bits: u64, result: Var) {
        let (ty, number) = (self.dag[node].ty, self.pool_number());
        let (pool, size) = (&mut self.tables.code.constants[number], ty.bytes() as usize);
        let offset = *self.pool_offsets.entry((bits, ty)).or_insert_with(|| {
            pool.align = pool.align.max(Align::of(size as u64));
            pool.bytes.resize(pool.bytes.len().next_multiple_of(size), 0);
            pool.bytes.extend(&bits.to_be_bytes()[8 - size..]);
            pool.bytes.len() - size
        });
        let base = self.register(self.operand(node, 0));
        let offset = Simm13::new(offset as i64).map(Source::from).unwrap_or_else(|| {
            let far = Var::from(self.out.fresh(Class::Int));
            self.constant(offset as i64, far);
            far.into()
        });
        self.emit_invariant(Inst::load(self.for_precision(node, [Op::Ldf, Op::Lddf]), base, offset, result));
    }

    pub(super) fn store(&mut self, node: Node, memory: Memory) {
        let value = self.operand(node, 1);
        if memory.is_swapped {
            let value = self.register(value);
            return self.swapped_access(node, memory, [Op::Stha, Op::Sta, Op::Stxa], value);
        }
        let op = match (self.dag[value].ty, memory.bytes) {
            (Type::F32, _) => Op::Stf,
            (Type::F64, _) => Op::Stdf,
            (_, 1) => Op::Stb,
            (_, 2) => Op::Sth,
            (_, 4) => Op::St,
            _ => Op::Stx,
        };
        let (address, value) = (self.address(self.operand(node, 0)), self.register(value));
        self.out.emit(address.access_as(memory, op, value));
    }

    /// The number of the address space takes the place of an offset. `ops` are for 2, 4 and 8 bytes.
    fn swapped_access(&mut self, node: Node, memory: Memory, ops: [Op; 3], data: Var) {
        let address = self.operand(node, 0);
        let is_indexed = self
            .dag
            .as_binary(address, BinaryOp::Add)
            .is_some_and(|(_, index)| self.dag.constant(index).is_none() && self.uses.is_private(address));
        let [base, index] = match is_indexed {
            true => [0, 1].map(|position| self.register(self.operand(address, position))),
            false => [self.register(address), Var::ZERO],
        };
        self.out.emit(Inst::little_endian(ops[usize::from(memory.bytes / 4)], base, index, data));
    }

    /// A sum that is needed as a value anyway is not taken apart, which would keep its terms alive too.
    pub(super) fn address(&mut self, node: Node) -> Address {
        if let Some(place) = self.frame_place(node, Some(0)) {
            return Address::Frame(place);
        }
        let folds = !self.uses.is_data(node);
        match self.dag[node].op {
            dag::Op::AddressLow(reference, offset) if folds => {
                let kind = self.absolute_low_kind();
                let high = self.register(self.operand(node, 0));
                Address::Sum(high, self.symbolic(kind, reference, offset).into())
            }
            dag::Op::Binary(BinaryOp::Add, _) if folds => {
                let (base, offset) = (self.operand(node, 0), self.operand(node, 1));
                let is_immediate = self.dag.constant(offset).and_then(Simm13::new).is_some();
                if is_immediate || self.uses.is_placed(offset) && !self.uses.has_hotter_user(node) {
                    return Address::Sum(self.register(base), self.source(offset));
                }
                Address::Sum(self.register(node), Var::ZERO.into())
            }
            _ => Address::Sum(self.register(node), Var::ZERO.into()),
        }
    }

    /// Eight bytes that carry a value between integer and float registers. The caller's slots need no frame.
    pub(super) fn scratch(&mut self) -> Address {
        if self.function.signature.fixed.is_none() {
            return Address::Frame((Area::Incoming, abi::SPARE_SLOT_OFFSET));
        }
        self.frame.has_scratch = true;
        Address::Frame((Area::Scratch, 0))
    }

    pub(super) fn absolute_low_kind(&self) -> RelocationKind {
        if self.is_44_bit() { RelocationKind::L44 } else { RelocationKind::Lo10 }
    }
}

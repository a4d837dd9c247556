//! Accesses that are misaligned or in the other byte order.
//!
//! A load takes in the byte swap that alone uses it, and a store the one that it alone uses. A misaligned load that
//! is only stored again keeps its pieces apart. All three are planned first, since the load must know of its user.

use rtl::{Access, Align, BinaryOp, Type, UnaryOp, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Legalizer, Scalar};
use crate::analysis::Analysis;
use crate::{Memory, Node, Op};

/// How many instructions may lie between a load and the store that takes its pieces, which each hold a register.
const COPY_REACH: usize = 8;

#[derive(Clone)]
pub(super) enum Fusion {
    /// This load gives the value of that swap.
    SwappedLoad(Value),
    /// This store takes the operand of the swap that it names.
    SwappedStore,
    /// A load or a store does this swap's work.
    Absorbed,
    /// This load is only stored, by that store.
    CopiedLoad(Value),
    /// This store has its value in pieces that suit this alignment.
    Pieces(Align, Vec<Scalar>),
}

pub(super) fn plan(analysis: &Analysis<'_>) -> FxHashMap<Value, Fusion> {
    use rtl::Op as R;
    let (function, mut fusions) = (analysis.function, FxHashMap::default());
    let is_private = |value: Value| {
        let ty = function[value].ty;
        analysis.uses[value] == 1 && ty.is_int() && !ty.is_vector() && ty.bits().is_multiple_of(8)
    };
    let private_load = |value: Value| match function[value].op {
        R::Load(access, _) if access.is_plain() && is_private(value) => Some(access),
        _ => None,
    };
    for body in analysis.order.iter().map(|&block| analysis.body(block)) {
        for (position, &value) in body.iter().enumerate() {
            match function[value].op {
                R::Unary(UnaryOp::SwapBytes) if analysis.uses[value] > 0 => {
                    let load = function.operand(value, 0);
                    if private_load(load).is_some() {
                        fusions.extend([(load, Fusion::SwappedLoad(value)), (value, Fusion::Absorbed)]);
                    }
                }
                R::Store(access, _) if access.is_plain() => {
                    let stored = function.operand(value, 1);
                    let is_swap = function[stored].op == R::Unary(UnaryOp::SwapBytes);
                    let is_misaligned = access.align.bytes() < function[stored].ty.bytes().into();
                    let earlier = body[..position].iter().rev().filter(|&&it| analysis.uses[it] > 0);
                    if is_swap && is_private(stored) && !fusions.contains_key(&stored) {
                        fusions.extend([(value, Fusion::SwappedStore), (stored, Fusion::Absorbed)]);
                    } else if is_misaligned
                        && private_load(stored).is_some_and(|load| load.align == access.align)
                        && earlier.take(COPY_REACH).any(|&it| it == stored)
                    {
                        fusions.insert(stored, Fusion::CopiedLoad(value));
                    }
                }
                _ => {}
            }
        }
    }
    fusions
}

impl Legalizer<'_> {
    pub(super) fn copy_fused(&mut self, value: Value, fusion: Fusion) {
        let function = self.function;
        let (rtl::Op::Load(access, _) | rtl::Op::Store(access, _)) = function[value].op else { return };
        let (address, ty) = (self.accessed(value), function[value].ty);
        let align = self.alignment(address, access.align);
        match fusion {
            Fusion::SwappedLoad(swap) => {
                let swapped = self.load_swapped(address, ty.bytes(), access);
                self.define(swap, &swapped.parts);
            }
            Fusion::SwappedStore => {
                let unswapped = self.scalar(function.operand(function.operand(value, 1), 0), 0);
                self.store_swapped(address, &unswapped, access);
            }
            Fusion::CopiedLoad(store) => {
                let pieces = self.load_pieces(address, ty.bytes(), access);
                let whole = self.join(&pieces.iter().rev().cloned().collect::<Vec<_>>());
                self.define(value, &whole.parts);
                self.fusions.insert(store, Fusion::Pieces(align, pieces.into_vec()));
            }
            Fusion::Pieces(loaded, pieces) if loaded == align => {
                let mut offset = 0;
                for piece in &pieces {
                    let address = self.offset_address(address, offset);
                    self.store_piece(address, piece, access.at_offset(offset));
                    offset += u64::from(piece.bits / 8);
                }
            }
            Fusion::Pieces(..) | Fusion::Absorbed => {
                let stored = function.operand(value, 1);
                let parts = self.parts(stored);
                self.store(address, function[stored].ty, &parts, access);
            }
        }
    }

    /// Through memory where the machine can read it backwards, and shifts would be much longer.
    pub(super) fn swap_bytes(&mut self, value: &Scalar) -> Scalar {
        let is_long = value.bits >= 64 || value.bits >= 32 && self.prefers_size(5.0, 5.0);
        let is_constant = value.parts.iter().all(|&part| self.out.dag.constant(part).is_some());
        if !self.machine.has_swapped_accesses
            || !is_long
            || is_constant
            || !matches!(value.bits, 32 | 64 | 128)
        {
            return self.reverse(value, 8);
        }
        let (address, access) = (self.scratch(0), Access::aligned(Align::of(self.machine.stack_align)));
        self.store(address, Type::int(value.bits), &value.parts, access);
        self.load_swapped(address, value.bits / 8, access)
    }

    fn load_swapped(&mut self, address: Node, bytes: u32, access: Access) -> Scalar {
        if self.machine.has_swapped_accesses && self.straddles(address, bytes, access) {
            return self.load_straddling(address, bytes, access, true);
        }
        let mut pieces = SmallVec::<[Scalar; 4]>::new();
        for (offset, size) in self.chunks(bytes.into(), self.swapped_alignment(address, access)) {
            let memory = Memory { is_swapped: size > 1, ..Memory::new(access.at_offset(offset), size) };
            let address = self.offset_address(address, offset);
            pieces.push(Scalar::one(size * 8, self.out.load(memory, self.machine.word, address)));
        }
        self.join(&pieces)
    }

    fn store_swapped(&mut self, address: Node, value: &Scalar, access: Access) {
        for (offset, size) in self.chunks((value.bits / 8).into(), self.swapped_alignment(address, access)) {
            let memory = Memory { is_swapped: size > 1, ..Memory::new(access.at_offset(offset), size) };
            let piece = self.field(value, offset as u32 * 8, size * 8).low();
            let operands = [self.offset_address(address, offset), self.out.low_bits(piece, size * 8)];
            self.out.effect(Op::Store(memory), Type::NOTHING, &operands);
        }
    }

    /// Without swapped accesses, single bytes still take fewer instructions than a swap in registers.
    fn swapped_alignment(&self, address: Node, access: Access) -> Align {
        let widest = if self.machine.has_swapped_accesses { self.machine.word.bytes() } else { 1 };
        self.alignment(address, access.align).min(Align::of(widest.into()))
    }

    /// Whether [`Self::load_straddling`] is allowed, and shorter than loading each piece.
    pub(super) fn straddles(&self, address: Node, bytes: u32, access: Access) -> bool {
        self.machine.optimize
            && self.word_bits == 64
            && bytes.is_multiple_of(8)
            && access.is_plain()
            && self.alignment(address, access.align) == Align::BYTE
    }

    /// Shifts each word out of the two aligned ones that hold its first and its last byte, which are one and the same
    /// if it is aligned after all. So it touches no page or cache line that the bytes do not.
    pub(super) fn load_straddling(
        &mut self,
        start: Node,
        bytes: u32,
        access: Access,
        is_swapped: bool,
    ) -> Scalar {
        use BinaryOp::*;
        let memory = Memory { is_swapped, ..Memory::new(Access { align: Align::of(8), ..access }, 8) };
        let skipped = self.out.with_constant(Shl, start, 3);
        let counts = [skipped, self.out.negate(skipped)];
        let shifts = if is_swapped { [ShrU, Shl] } else { [Shl, ShrU] };
        let mut whole = Scalar { bits: bytes * 8, parts: SmallVec::new() };
        for offset in (0..u64::from(bytes)).step_by(8) {
            let [first, last] = [0, 1].map(|side| {
                let byte = self.offset_address(start, offset + 7 * side as u64);
                let address = self.out.with_constant(And, byte, -8);
                let word = self.out.load(memory, self.machine.word, address);
                self.out.binary(shifts[side], word, counts[side])
            });
            whole.parts.push(self.out.binary(Or, first, last));
        }
        if !is_swapped {
            whole.parts.reverse();
        }
        whole
    }
}

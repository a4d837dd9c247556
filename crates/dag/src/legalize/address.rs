//! The addresses of symbols and of objects in the frame.

use base::low_mask;
use rtl::{Align, BinaryOp, Slot, SlotData, SlotRole, Symbol, TlsModel};

use super::Legalizer;
use crate::{Addressing, Area, Carriage, Node, Op, Reference};

/// An absolute address and its offset share a relocation only while the sum surely fits the code model.
const LARGEST_FOLDED_OFFSET: i32 = 1 << 20;

/// What a constant address refers to, and how far past that it lies.
pub(crate) fn address_of(op: rtl::Op) -> Option<(Reference, i32)> {
    match op {
        rtl::Op::Symbol(symbol, offset) => Some((Reference::Symbol(symbol), offset)),
        rtl::Op::Label(block) => Some((Reference::Label(block), 0)),
        rtl::Op::String(bytes) => Some((Reference::String(bytes), 0)),
        _ => None,
    }
}

impl Legalizer<'_> {
    pub(super) fn address(&mut self, reference: Reference, offset: i32) -> Node {
        let word = self.machine.word;
        let base = match (reference, self.machine.addressing) {
            (Reference::Symbol(symbol), _) if let Some(model) = self.function.symbols[symbol].tls => {
                self.thread_local(symbol, model)
            }
            (Reference::Label(_), _) => self.out.pure(Op::Address(reference, 0), word, &[]),
            (_, Addressing::GlobalOffsetTable) => {
                let table = self.out.pure(Op::GlobalBase, word, &[]);
                self.out.pure(Op::GlobalEntry(reference), word, &[table])
            }
            (_, Addressing::Absolute) => {
                let folded = if (0..LARGEST_FOLDED_OFFSET).contains(&offset) { offset } else { 0 };
                let high = self.out.pure(Op::AddressHigh(reference, folded), word, &[]);
                let low = self.out.pure(Op::AddressLow(reference, folded), word, &[high]);
                return self.out.with_constant(BinaryOp::Add, low, (offset - folded).into());
            }
        };
        let offset = self.out.constant(offset.into());
        match self.out.dag.constant(offset) {
            Some(0) => base,
            _ => self.out.pure(Op::Binary(BinaryOp::Add, rtl::NoWrap::NONE), word, &[base, offset]),
        }
    }

    fn thread_local(&mut self, symbol: Symbol, model: TlsModel) -> Node {
        let word = self.machine.word;
        let model = model.max(self.machine.tls_models[usize::from(!self.function.symbols[symbol].local)]);
        let table = (model != TlsModel::LocalExec).then(|| self.out.pure(Op::GlobalBase, word, &[]));
        self.out.pure(Op::ThreadLocal(symbol, model), word, table.as_slice())
    }

    pub(super) fn external(&mut self, name: &str) -> Reference {
        let externals = &mut self.out.dag.externals;
        let index = externals.iter().position(|other| other == name).unwrap_or_else(|| {
            externals.push(name.into());
            externals.len() - 1
        });
        Reference::External(index as u32)
    }

    pub(super) fn copy_slots(&mut self) {
        self.out.dag.slots = self.function.slots.iter().map(|&slot| self.frame_object(slot)).collect();
        let bytes = self.machine.word.bytes().into();
        for each in &self.machine.homes.carried {
            if matches!(each.way, Carriage::Slot(slot) if slot >= self.out.dag.slots.next_idx()) {
                self.temporary(bytes, Align::of(bytes));
            }
        }
    }

    /// An object that wants more alignment than the stack has gets room to be aligned at run time.
    /// Any other is aligned for the widest access that fits in it.
    fn frame_object(&self, slot: SlotData) -> SlotData {
        let stack = Align::of(self.machine.stack_align);
        if slot.align > stack {
            return SlotData {
                bytes: slot.bytes.saturating_add(slot.align.bytes() - stack.bytes()),
                align: stack,
                ..slot
            };
        }
        let widest = Align::of(1 << slot.bytes.clamp(1, self.widest_access()).ilog2());
        SlotData { align: slot.align.max(widest), ..slot }
    }

    pub(super) fn slot_address(&mut self, slot: Slot) -> Node {
        self.aligned_slot(slot, self.function.slots[slot].align)
    }

    fn aligned_slot(&mut self, slot: Slot, align: Align) -> Node {
        let start = self.out.pure(Op::Frame(Area::Slot(slot)), self.machine.word, &[]);
        if align.bytes() > self.machine.stack_align { self.round_up(start, align) } else { start }
    }

    /// The address of a new object in the frame.
    pub(super) fn temporary(&mut self, bytes: u64, align: Align) -> Node {
        let object = self.frame_object(SlotData { bytes, align, role: SlotRole::Object });
        let slot = self.out.dag.slots.push(object);
        self.aligned_slot(slot, align)
    }

    /// The address of one of a few 16-byte objects that every expansion may use for a moment.
    pub(super) fn scratch(&mut self, which: usize) -> Node {
        let align = Align::of(self.machine.stack_align);
        while self.scratch_slots.len() <= which {
            self.scratch_slots.push(self.out.dag.slots.push(SlotData {
                bytes: 16,
                align,
                role: SlotRole::Object,
            }));
        }
        self.aligned_slot(self.scratch_slots[which], align)
    }

    pub(super) fn round_up(&mut self, word: Node, align: Align) -> Node {
        let mask = low_mask(align.log2()) as i64;
        if self.out.known(word).possible & mask as u64 == 0 {
            return word;
        }
        let raised = self.out.with_constant(BinaryOp::Add, word, mask);
        self.out.with_constant(BinaryOp::And, raised, !mask)
    }

    pub(super) fn offset_address(&mut self, address: Node, offset: u64) -> Node {
        match self.out.dag.as_binary_constant(address, BinaryOp::Add) {
            Some((base, first)) if offset != 0 && self.machine.immediates.contains(&first) => {
                self.out.with_constant(BinaryOp::Add, base, first.wrapping_add(offset as i64))
            }
            _ => self.out.with_constant(BinaryOp::Add, address, offset as i64),
        }
    }

    /// The better of a promised alignment and the one that the address is seen to have.
    pub(super) fn alignment(&self, address: Node, promised: Align) -> Align {
        promised.max(Align::of(self.out.known(address).possible))
    }
}

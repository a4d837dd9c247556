//! The effects that the machine provides.

use rtl::{Access, Align, BinaryOp, Extension, Primitive, Type, Value};
use smallvec::smallvec;

use super::{Legalizer, Parts};
use crate::{Area, Node, Op};

impl Legalizer<'_> {
    pub(super) fn primitive(&mut self, primitive: Primitive, ty: Type, operands: &[Value]) -> Parts {
        let word = self.machine.word;
        let words: Parts = operands.iter().map(|&operand| self.word(operand)).collect();
        let access = |align, volatile| Access { volatile, ..Access::aligned(align) };
        match primitive {
            Primitive::Atomic(op, access) => {
                let operand = self.scalar(operands[1], 0);
                self.read_modify_write(op, words[0], &operand, access).parts
            }
            Primitive::CompareSwap(access) => {
                let (expected, new) = (self.scalar(operands[1], 0), self.scalar(operands[2], 0));
                self.compare_swap(words[0], &expected, &new, access).parts
            }
            Primitive::CopyMemory { to, from, may_overlap, volatile, inline } => {
                let accesses = [access(to, volatile), access(from, volatile)];
                self.copy_memory([words[0], words[1], words[2]], accesses, may_overlap, inline);
                Parts::new()
            }
            Primitive::FillMemory { to, volatile, inline } => {
                self.fill_memory([words[0], words[1], words[2]], access(to, volatile), inline);
                Parts::new()
            }
            Primitive::AllocateStack(align) => smallvec![self.allocate_stack(words[0], align)],
            Primitive::VariadicArguments => {
                smallvec![self.out.pure(Op::Frame(Area::Incoming(self.entry.named_bytes)), word, &[])]
            }
            Primitive::NextArgument => self.next_argument(words[0], ty),
            Primitive::CycleCounter if self.machine.has_word_pairs => {
                let count = self.out.effect(Op::Primitive(primitive), ty, &[]);
                self.out.words_of(count)[..].into()
            }
            _ if ty == Type::NOTHING => {
                self.out.effect(Op::Primitive(primitive), ty, &words);
                Parts::new()
            }
            _ => smallvec![self.out.effect(Op::Primitive(primitive), word, &words)],
        }
    }

    fn allocate_stack(&mut self, bytes: Node, align: Align) -> Node {
        let stack = Align::of(self.machine.stack_align);
        let slack = align.bytes().saturating_sub(stack.bytes());
        let padded = self.out.with_constant(BinaryOp::Add, bytes, slack as i64);
        let rounded = self.round_up(padded, stack.max(self.function.attributes.stack_align));
        let start =
            self.out.effect(Op::Primitive(Primitive::AllocateStack(stack)), self.machine.word, &[rounded]);
        if slack > 0 { self.round_up(start, align) } else { start }
    }

    /// Each scalar takes whole slots, and lies at their end.
    fn next_argument(&mut self, list: Node, ty: Type) -> Parts {
        let (word, (element, lanes)) = (self.machine.word, self.travelling_shape(ty));
        let access = Access::natural(word.bytes());
        let mut next = self.load(list, word, access, Extension::Zero)[0];
        let mut parts = Parts::new();
        for _ in 0..lanes {
            if self.machine.convention.passes_by_reference(element) {
                let address = self.load(next, word, access, Extension::Zero)[0];
                parts.extend(self.load_referred(address, element).parts);
                next = self.offset_address(next, word.bytes().into());
                continue;
            }
            let align = self.machine.convention.slot_align(element);
            if align > access.align {
                next = self.round_up(next, align);
            }
            let size = element.bytes().next_multiple_of(word.bytes());
            let padding = u64::from(size - element.bytes());
            let address = self.offset_address(next, padding);
            parts.extend(self.load(address, element, access.at_offset(padding), Extension::Zero));
            next = self.offset_address(next, size.into());
        }
        self.store(list, word, &[next], access);
        parts
    }
}

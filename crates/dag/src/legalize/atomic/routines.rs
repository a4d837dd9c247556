//! Calls to libatomic. It has routines for the aligned sizes up to eight bytes, and others for any size.

use rtl::{Access, Align, AtomicOp, Extension, Ordering, Param, Type};

use crate::Node;
use crate::legalize::{Legalizer, Scalar};

impl Legalizer<'_> {
    pub(super) fn load_by_routine(&mut self, address: Node, bits: u32, access: Access) -> Scalar {
        if let Some(ty) = sized_type(bits, access) {
            return Scalar { bits, ..self.call_sized("load", ty, &[address], None, &[ordering(access)]) };
        }
        let buffer = self.buffer(bits);
        self.call_for_any_size("load", bits, &[address, buffer], &[ordering(access)]);
        self.read_buffer(buffer, bits)
    }

    pub(super) fn store_by_routine(&mut self, address: Node, value: &Scalar, access: Access) {
        if let Some(ty) = sized_type(value.bits, access) {
            self.call_sized("store", ty, &[address], Some(value), &[ordering(access)]);
        } else {
            let buffer = self.buffer_of(value);
            self.call_for_any_size("store", value.bits, &[address, buffer], &[ordering(access)]);
        }
    }

    /// `None` if no one routine does it.
    pub(super) fn modify_by_routine(
        &mut self,
        op: AtomicOp,
        address: Node,
        operand: &Scalar,
        access: Access,
    ) -> Option<Scalar> {
        use AtomicOp::*;
        let ty = sized_type(operand.bits, access).filter(|ty| ty.bits() == operand.bits)?;
        let stem = match op {
            Swap => "exchange".into(),
            Add | Sub | And | Nand | Or | Xor => format!("fetch_{}", op.name()),
            MaxS | MinS | MaxU | MinU => return None,
        };
        Some(self.call_sized(&stem, ty, &[address], Some(operand), &[ordering(access)]))
    }

    pub(super) fn compare_swap_by_routine(
        &mut self,
        address: Node,
        expected: &Scalar,
        new: &Scalar,
        access: Access,
    ) -> Scalar {
        let failure = match ordering(access) {
            Ordering::Release => Ordering::Relaxed,
            Ordering::AcquireRelease => Ordering::Acquire,
            same => same,
        };
        let (seen, orderings) = (self.buffer_of(expected), [ordering(access), failure]);
        if let Some(ty) = sized_type(new.bits, access) {
            self.call_sized("compare_exchange", ty, &[address, seen], Some(new), &orderings);
        } else {
            let desired = self.buffer_of(new);
            self.call_for_any_size("compare_exchange", new.bits, &[address, seen, desired], &orderings);
        }
        self.read_buffer(seen, new.bits)
    }

    fn call_sized(
        &mut self,
        stem: &str,
        ty: Type,
        addresses: &[Node],
        value: Option<&Scalar>,
        orderings: &[Ordering],
    ) -> Scalar {
        let param = Param { extension: Some(Extension::Zero), ..Param::plain(ty) };
        let mut arguments: Vec<_> = addresses.iter().map(|&address| self.word_argument(address)).collect();
        arguments.extend(value.map(|value| (param, value.clone())));
        arguments.extend(orderings.iter().map(|&ordering| self.ordering_argument(ordering)));
        self.call_routine(&format!("__atomic_{stem}_{}", ty.bytes()), &arguments, Some(ty))
    }

    fn call_for_any_size(&mut self, stem: &str, bits: u32, addresses: &[Node], orderings: &[Ordering]) {
        let size = self.out.constant(bits.div_ceil(8).into());
        let mut arguments: Vec<_> =
            [size].iter().chain(addresses).map(|&word| self.word_argument(word)).collect();
        arguments.extend(orderings.iter().map(|&ordering| self.ordering_argument(ordering)));
        self.call_routine(&format!("__atomic_{stem}"), &arguments, None);
    }

    fn ordering_argument(&mut self, ordering: Ordering) -> (Param, Scalar) {
        // C's numbers leave a gap for `memory_order_consume`.
        let number = self.out.constant([0, 2, 3, 4, 5][ordering as usize]);
        self.word_argument(number)
    }

    fn buffer(&mut self, bits: u32) -> Node {
        self.temporary(bits.div_ceil(8).into(), Align::of(self.machine.stack_align))
    }

    fn buffer_of(&mut self, value: &Scalar) -> Node {
        let buffer = self.buffer(value.bits);
        self.store(buffer, Type::int(value.bits), &value.parts, Access::default());
        buffer
    }

    fn read_buffer(&mut self, buffer: Node, bits: u32) -> Scalar {
        Scalar { bits, parts: self.load(buffer, Type::int(bits), Access::default(), Extension::Zero) }
    }
}

fn sized_type(bits: u32, access: Access) -> Option<Type> {
    (bits <= 64 && super::is_natural(bits, access)).then(|| Type::int(bits.next_multiple_of(8)))
}

fn ordering(access: Access) -> Ordering {
    access.atomic.unwrap_or(Ordering::Sequential)
}

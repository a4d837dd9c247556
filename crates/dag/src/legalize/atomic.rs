//! Atomic operations, built on compare-and-swap. What the machine cannot do calls libatomic.

mod routines;

use base::low_mask;
use rtl::{Access, AtomicOp, BinaryOp, IntCondition, Ordering, Primitive, Type};

use super::{Legalizer, Scalar};
use crate::{Memory, Node, Op};

const CONTENDED: f32 = 0.05;

/// A byte or half-word as a part of the aligned 32 bits around it.
struct Field {
    container: Node,
    shift: Node,
    others: Node,
}

impl Legalizer<'_> {
    /// Whether one instruction loads or stores it.
    fn is_indivisible(&self, bits: u32, access: Access) -> bool {
        bits <= self.word_bits && is_natural(bits, access)
    }

    fn is_lock_free(&self, bits: u32, access: Access) -> bool {
        self.machine.has_compare_swap && self.is_indivisible(bits, access)
    }

    pub(super) fn atomic_load(&mut self, address: Node, bits: u32, access: Access) -> Scalar {
        if !self.is_indivisible(bits, access) {
            return self.load_by_routine(address, bits, access);
        }
        let value = self.out.load(Memory::new(access, bits.div_ceil(8)), self.machine.word, address);
        if access.atomic != Some(Ordering::Relaxed) {
            self.fence(Ordering::Acquire);
        }
        Scalar::one(bits, value)
    }

    pub(super) fn atomic_store(&mut self, address: Node, value: &Scalar, access: Access) {
        let value = &self.in_whole_bytes(value);
        if !self.is_indivisible(value.bits, access) {
            return self.store_by_routine(address, value, access);
        }
        self.fenced(access, |this| this.store_chunk(address, value.low(), value.bits.div_ceil(8), access));
    }

    pub(super) fn compare_swap(
        &mut self,
        address: Node,
        expected: &Scalar,
        new: &Scalar,
        access: Access,
    ) -> Scalar {
        if !new.bits.is_multiple_of(8) {
            // The machine would also compare the bits above the value.
            return self.update(address, new.bits, access, |this, old| {
                let is_expected =
                    this.compare(IntCondition::Eq, &Scalar { bits: new.bits, ..old.clone() }, expected);
                let new = this.in_whole_bytes(new);
                this.select(is_expected, &new, old)
            });
        }
        if !self.is_lock_free(new.bits, access) {
            return self.compare_swap_by_routine(address, expected, new, access);
        }
        self.fenced(access, |this| {
            if new.bits >= 32 {
                return this.swap_if_equal(address, expected, new);
            }
            // Tries again only if the neighbours changed.
            let field = this.field_at(address, new.bits);
            let (first, mut old) = (this.peek(field.container, 32), None);
            this.repeat(&first.parts, CONTENDED, |this, state| {
                let [expected, new] = [expected, new].map(|value| this.insert_field(&field, state[0], value));
                let seen = this.swap_if_equal(field.container, &expected, &new);
                old = Some(this.out.binary(BinaryOp::ShrU, seen.low(), field.shift));
                let changed = this.out.binary(BinaryOp::Xor, seen.low(), state[0]);
                let neighbours = Scalar::one(32, this.out.binary(BinaryOp::And, changed, field.others));
                (this.compare_constant(IntCondition::Ne, &neighbours, 0), seen.parts)
            });
            Scalar::one(new.bits, old.expect("the loop has a body"))
        })
    }

    pub(super) fn read_modify_write(
        &mut self,
        op: AtomicOp,
        address: Node,
        operand: &Scalar,
        access: Access,
    ) -> Scalar {
        if !self.is_lock_free(operand.bits, access) {
            if op == AtomicOp::Swap && operand.bits == 32 && self.machine.has_swap && is_natural(32, access) {
                let (op, operands) =
                    (Op::Primitive(Primitive::Atomic(op, relaxed(32))), [address, operand.low()]);
                return Scalar::one(
                    32,
                    self.fenced(access, |this| this.out.effect(op, this.machine.word, &operands)),
                );
            }
            if let Some(old) = self.modify_by_routine(op, address, operand, access) {
                return old;
            }
        }
        self.update(address, operand.bits, access, |this, old| {
            let new = this.modified(op, &Scalar { bits: operand.bits, ..old.clone() }, operand);
            this.in_whole_bytes(&new)
        })
    }

    /// Replaces the whole bytes that hold so many bits by a function of them, and returns the old ones.
    fn update(
        &mut self,
        address: Node,
        bits: u32,
        access: Access,
        change: impl FnOnce(&mut Self, &Scalar) -> Scalar,
    ) -> Scalar {
        let bits = bits.next_multiple_of(8);
        if !self.is_lock_free(bits, access) {
            let first = self.atomic_load(address, bits, Access { atomic: Some(Ordering::Relaxed), ..access });
            return self.until_swapped(first, |this, old| {
                let new = change(this, old);
                this.compare_swap_by_routine(address, old, &new, access)
            });
        }
        self.fenced(access, |this| {
            if bits >= 32 {
                let first = this.peek(address, bits);
                return this.until_swapped(first, |this, old| {
                    let new = change(this, old);
                    this.swap_if_equal(address, old, &new)
                });
            }
            let field = this.field_at(address, bits);
            let extract = |this: &mut Self, container: &Scalar| {
                Scalar::one(bits, this.out.binary(BinaryOp::ShrU, container.low(), field.shift))
            };
            let first = this.peek(field.container, 32);
            let container = this.until_swapped(first, |this, old| {
                let value = extract(this, old);
                let new = change(this, &value);
                let new = this.insert_field(&field, old.low(), &new);
                this.swap_if_equal(field.container, old, &new)
            });
            extract(this, &container)
        })
    }

    /// Repeats an attempt until it sees the value that it expected, and returns that value.
    fn until_swapped(&mut self, first: Scalar, attempt: impl FnOnce(&mut Self, &Scalar) -> Scalar) -> Scalar {
        let parts = self.repeat(&first.parts, CONTENDED, |this, state| {
            let expected = Scalar { bits: first.bits, parts: state.into() };
            let seen = attempt(this, &expected);
            (this.compare(IntCondition::Ne, &seen, &expected), seen.parts)
        });
        Scalar { bits: first.bits, parts }
    }

    fn modified(&mut self, op: AtomicOp, old: &Scalar, operand: &Scalar) -> Scalar {
        let keeps_old = match op {
            AtomicOp::Swap => return operand.clone(),
            AtomicOp::Add => return self.binary(BinaryOp::Add, old, operand),
            AtomicOp::Sub => return self.binary(BinaryOp::Sub, old, operand),
            AtomicOp::And => return self.binary(BinaryOp::And, old, operand),
            AtomicOp::Or => return self.binary(BinaryOp::Or, old, operand),
            AtomicOp::Xor => return self.binary(BinaryOp::Xor, old, operand),
            AtomicOp::Nand => {
                let both = self.binary(BinaryOp::And, old, operand);
                return self.with_constant(BinaryOp::Xor, &both, -1);
            }
            AtomicOp::MaxS => IntCondition::GtS,
            AtomicOp::MinS => IntCondition::LtS,
            AtomicOp::MaxU => IntCondition::GtU,
            AtomicOp::MinU => IntCondition::LtU,
        };
        let keeps_old = self.compare(keeps_old, old, operand);
        self.select(keeps_old, old, operand)
    }

    fn peek(&mut self, address: Node, bits: u32) -> Scalar {
        Scalar::one(bits, self.out.load(Memory::new(relaxed(bits), bits / 8), self.machine.word, address))
    }

    /// The machine's own instruction, whose size is its access's alignment.
    fn swap_if_equal(&mut self, address: Node, expected: &Scalar, new: &Scalar) -> Scalar {
        let op = Op::Primitive(Primitive::CompareSwap(relaxed(new.bits)));
        Scalar::one(new.bits, self.out.effect(op, self.machine.word, &[address, expected.low(), new.low()]))
    }

    fn field_at(&mut self, address: Node, bits: u32) -> Field {
        use BinaryOp::*;
        let offset = self.out.with_constant(And, address, 3);
        let from_end = self.out.with_constant(Xor, offset, 4 - i64::from(bits / 8));
        let (shift, ones) =
            (self.out.with_constant(Shl, from_end, 3), self.out.constant(low_mask(bits) as i64));
        let own = self.out.binary(Shl, ones, shift);
        Field {
            container: self.out.with_constant(And, address, -4),
            shift,
            others: self.out.with_constant(Xor, own, -1),
        }
    }

    fn insert_field(&mut self, field: &Field, container: Node, value: &Scalar) -> Scalar {
        let clean = self.confined(value).low();
        let shifted = self.out.binary(BinaryOp::Shl, clean, field.shift);
        let kept = self.out.binary(BinaryOp::And, container, field.others);
        Scalar::one(32, self.out.binary(BinaryOp::Or, kept, shifted))
    }

    /// Surrounds a write with the barriers that its ordering needs under the weakest memory model.
    fn fenced<T>(&mut self, access: Access, write: impl FnOnce(&mut Self) -> T) -> T {
        use Ordering::*;
        if let Some(Release | AcquireRelease | Sequential) = access.atomic {
            self.fence(Release);
        }
        let result = write(self);
        match access.atomic {
            Some(Acquire | AcquireRelease) => self.fence(Acquire),
            Some(Sequential) => self.fence(Sequential),
            _ => {}
        }
        result
    }

    fn fence(&mut self, ordering: Ordering) {
        self.out.effect(Op::Primitive(Primitive::Fence(ordering)), Type::NOTHING, &[]);
    }
}

/// Whether its size is a power of two, and it is aligned to that.
fn is_natural(bits: u32, access: Access) -> bool {
    let bytes = bits.div_ceil(8);
    bytes.is_power_of_two() && access.align.bytes() >= bytes.into()
}

fn relaxed(bits: u32) -> Access {
    Access { atomic: Some(Ordering::Relaxed), ..Access::natural(bits / 8) }
}

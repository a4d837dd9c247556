//! Atomic instructions. RTL has them for integers, so other types travel as their bits.

use rtl::{Access, Align, AtomicOp, BinaryOp, Conversion, IntCondition, Ordering, Primitive, Type, Value};
use syntax::llvm::SyntaxKind as K;

use crate::Result;
use crate::builder::Builder;
use crate::expand::{Extreme, NanRule};
use crate::read::{Reader, Wanted};
use crate::types::Ty;

enum Update {
    Primitive(AtomicOp),
    /// Makes the new value from the old one and the operand.
    Computed(fn(&mut Builder, Value, Value) -> Value),
}

impl Reader<'_> {
    pub(super) fn fence(&mut self) -> Result {
        let is_single_thread = self.scope()?;
        let ordering = self.ordering(&[Ordering::Relaxed])?;
        let fence = if is_single_thread { Primitive::CompilerFence } else { Primitive::Fence(ordering) };
        self.rtl.primitive(fence, &[]);
        Ok(())
    }

    pub(super) fn compare_exchange(&mut self) -> Result {
        self.cursor.eat(K::Weak);
        let volatile = self.cursor.eat(K::Volatile);
        let address = self.address()?;
        self.cursor.expect(K::Comma)?;
        let (ty, expected) = self.typed(Wanted::IntsOrPointers)?;
        let (shape, bits) = (self.rtl.ty(expected), self.atomic_shape(ty)?);
        self.cursor.expect(K::Comma)?;
        let new = self.typed_as(ty, shape)?;
        self.scope()?;
        let ordering =
            match (self.ordering(&[])?, self.ordering(&[Ordering::Release, Ordering::AcquireRelease])?) {
                (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
                (success, failure) => success.max(failure),
            };
        let access = self.atomic_access(bits, volatile, ordering)?;

        let [expected, new] = [expected, new].map(|value| self.rtl.convert(Conversion::Bits, value, bits));
        let old = self.rtl.primitive_value(Primitive::CompareSwap(access), bits, &[address, expected, new]);
        let members = [
            self.rtl.convert(Conversion::Bits, old, shape),
            self.rtl.compare(IntCondition::Eq, old, expected),
        ];
        let pair = self.types.structure([ty, Ty::BOOL].into_iter().collect(), false, None);
        self.assign(pair, members);
        Ok(())
    }

    pub(super) fn read_modify_write(&mut self) -> Result {
        let volatile = self.cursor.eat(K::Volatile);
        let Some((wanted, update)) = update(self.cursor.text()) else {
            return Err(self.cursor.expected("an operation such as `xchg`, `add` or `umax`"));
        };
        self.cursor.advance();
        let address = self.address()?;
        self.cursor.expect(K::Comma)?;
        let (ty, operand) = self.typed(wanted)?;
        let (shape, bits) = (self.rtl.ty(operand), self.atomic_shape(ty)?);
        self.scope()?;
        let ordering = self.ordering(&[])?;
        let access = self.atomic_access(bits, volatile, ordering)?;

        let rtl = &mut self.rtl;
        let old = match update {
            Update::Primitive(op) => {
                let operand = rtl.convert(Conversion::Bits, operand, bits);
                rtl.primitive_value(Primitive::Atomic(op, access), bits, &[address, operand])
            }
            Update::Computed(compute) => swap_until_unchanged(rtl, address, bits, access, |rtl, old| {
                let old = rtl.convert(Conversion::Bits, old, shape);
                let new = compute(rtl, old, operand);
                rtl.convert(Conversion::Bits, new, bits)
            }),
        };
        let old = rtl.convert(Conversion::Bits, old, shape);
        self.assign(ty, [old]);
        Ok(())
    }

    /// The integer type that stands for an atomic value.
    pub(super) fn atomic_shape(&self, ty: Ty) -> Result<Type> {
        match ty.cell_type().map(Type::total_bits) {
            Some(bits @ 8..=Type::MAX_BITS) if bits.is_power_of_two() => Ok(Type::int(bits)),
            _ => Err(self.wrong_type(0, "an atomic type of 8, 16, 32 or a higher power of two bits", ty)),
        }
    }

    fn atomic_access(&mut self, ty: Type, volatile: bool, ordering: Ordering) -> Result<Access> {
        let align = self.stated_alignment()?.unwrap_or(Align::of(ty.bytes().into()));
        Ok(Access { volatile, atomic: Some(ordering), ..Access::aligned(align) })
    }

    /// Reads any `syncscope`, and tells whether it is just this thread.
    pub(super) fn scope(&mut self) -> Result<bool> {
        if !self.cursor.eat_pair(K::SyncScope, K::OpenParen) {
            return Ok(false);
        }
        let is_single_thread = *self.cursor.string()? == *b"singlethread";
        self.cursor.expect(K::CloseParen).map(|()| is_single_thread)
    }

    pub(super) fn ordering(&mut self, excluded: &[Ordering]) -> Result<Ordering> {
        let ordering = match self.cursor.text() {
            "unordered" | "monotonic" => Ordering::Relaxed,
            "acquire" => Ordering::Acquire,
            "release" => Ordering::Release,
            "acq_rel" => Ordering::AcquireRelease,
            "seq_cst" => Ordering::Sequential,
            _ => return Err(self.cursor.expected("an ordering such as `monotonic` or `seq_cst`")),
        };
        if excluded.contains(&ordering) {
            return Err(self.cursor.error(format!("`{}` is not allowed here", self.cursor.text())));
        }
        self.cursor.advance();
        Ok(ordering)
    }
}

fn update(name: &str) -> Option<(Wanted, Update)> {
    use {Extreme::*, NanRule::*};
    let primitive = |op| (Wanted::Int, Update::Primitive(op));
    let integer = |compute| (Wanted::Int, Update::Computed(compute));
    let float = |compute| (Wanted::Floats, Update::Computed(compute));
    Some(match name {
        "xchg" => (Wanted::OneCell, Update::Primitive(AtomicOp::Swap)),
        "add" => primitive(AtomicOp::Add),
        "sub" => primitive(AtomicOp::Sub),
        "and" => primitive(AtomicOp::And),
        "nand" => primitive(AtomicOp::Nand),
        "or" => primitive(AtomicOp::Or),
        "xor" => primitive(AtomicOp::Xor),
        "max" => primitive(AtomicOp::MaxS),
        "min" => primitive(AtomicOp::MinS),
        "umax" => primitive(AtomicOp::MaxU),
        "umin" => primitive(AtomicOp::MinU),
        "fadd" => float(|rtl, old, operand| rtl.binary(BinaryOp::FAdd, old, operand)),
        "fsub" => float(|rtl, old, operand| rtl.binary(BinaryOp::FSub, old, operand)),
        "fmax" => float(|rtl, old, operand| rtl.float_extreme(Greatest, Ignore, old, operand)),
        "fmin" => float(|rtl, old, operand| rtl.float_extreme(Least, Ignore, old, operand)),
        "fmaximum" => float(|rtl, old, operand| rtl.float_extreme(Greatest, Propagate, old, operand)),
        "fminimum" => float(|rtl, old, operand| rtl.float_extreme(Least, Propagate, old, operand)),
        "usub_sat" => {
            integer(|rtl, old, operand| rtl.saturating(BinaryOp::Sub, rtl::Extension::Zero, old, operand))
        }
        "usub_cond" => integer(|rtl, old, operand| {
            let (fits, less) =
                (rtl.compare(IntCondition::GeU, old, operand), rtl.binary(BinaryOp::Sub, old, operand));
            rtl.select(fits, less, old)
        }),
        "uinc_wrap" => integer(|rtl, old, limit| {
            let (wraps, zero) = (rtl.compare(IntCondition::GeU, old, limit), rtl.constant(rtl.ty(old), 0));
            let next = rtl.with_constant(BinaryOp::Add, old, 1);
            rtl.select(wraps, zero, next)
        }),
        // One less than zero is never below the limit.
        "udec_wrap" => integer(|rtl, old, limit| {
            let previous = rtl.with_constant(BinaryOp::Add, old, -1);
            rtl.choose(IntCondition::LtU, previous, limit)
        }),
        _ => return None,
    })
}

/// Gives the value that was replaced.
fn swap_until_unchanged(
    rtl: &mut Builder,
    address: Value,
    ty: Type,
    access: Access,
    compute: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let first = rtl.load(ty, address, Access { atomic: Some(Ordering::Relaxed), ..access });
    let (attempt, old) = rtl.enter_loop(first);
    let new = compute(rtl, old);
    let seen = rtl.primitive_value(Primitive::CompareSwap(access), ty, &[address, old, new]);
    let (has_changed, again) = (rtl.compare(IntCondition::Ne, seen, old), rtl.edge(attempt, &[seen]));
    rtl.leave_if(has_changed, again);
    seen
}

//! The grammar of atomic instructions.

use rtl::{Access, Align, AtomicOp, BinaryOp, Ordering, Type};
use syntax::llvm::SyntaxKind as K;

use super::instruction::Typed;
use super::{BlockNames, Parser};
use crate::Result;
use crate::ir::{ComputedUpdate, Instruction, Update};
use crate::types::{Ty, Wanted};

impl<'a, N: BlockNames<'a>> Parser<'a, N> {
    pub(super) fn fence<'c>(&mut self) -> Typed<'c, 'a> {
        let is_single_thread = self.sync_scope()?;
        let ordering = self.ordering(&[Ordering::Relaxed])?;
        Ok((Ty::Void, Instruction::Fence((!is_single_thread).then_some(ordering))))
    }

    pub(super) fn compare_exchange<'c>(&mut self) -> Typed<'c, 'a> {
        self.cursor.eat(K::Weak);
        let volatile = self.cursor.eat(K::Volatile);
        let address = self.address()?;
        self.cursor.expect(K::Comma)?;
        let (ty, expected) = self.typed(Wanted::IntsOrPointers)?;
        let bits = self.atomic_shape(ty)?;
        self.cursor.expect(K::Comma)?;
        let new = self.typed_as(ty, expected.shape())?;
        self.sync_scope()?;
        let ordering =
            match (self.ordering(&[])?, self.ordering(&[Ordering::Release, Ordering::AcquireRelease])?) {
                (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
                (success, failure) => success.max(failure),
            };
        let access = self.atomic_access(bits, volatile, ordering)?;
        let pair = self.types.structure([ty, Ty::BOOL].into_iter().collect(), false, None);
        Ok((pair, Instruction::CompareExchange([address, expected, new], access)))
    }

    pub(super) fn read_modify_write<'c>(&mut self) -> Typed<'c, 'a> {
        let volatile = self.cursor.eat(K::Volatile);
        let Some(update) = update(self.cursor.text()) else {
            return Err(self.cursor.expected("an operation such as `xchg`, `add` or `umax`"));
        };
        self.cursor.advance();
        let address = self.address()?;
        self.cursor.expect(K::Comma)?;
        let (ty, operand) = self.typed(match update {
            Update::Primitive(AtomicOp::Swap) => Wanted::OneCell,
            Update::Computed(ComputedUpdate::Float(_) | ComputedUpdate::FloatExtreme { .. }) => {
                Wanted::Floats
            }
            _ => Wanted::Int,
        })?;
        let bits = self.atomic_shape(ty)?;
        self.sync_scope()?;
        let ordering = self.ordering(&[])?;
        let access = self.atomic_access(bits, volatile, ordering)?;
        Ok((ty, Instruction::ReadModifyWrite(update, [address, operand], access)))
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
    pub(super) fn sync_scope(&mut self) -> Result<bool> {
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

fn update(name: &str) -> Option<Update> {
    let extreme = |is_greatest, propagates_nan| {
        Update::Computed(ComputedUpdate::FloatExtreme { is_greatest, propagates_nan })
    };
    Some(match name {
        "xchg" => Update::Primitive(AtomicOp::Swap),
        "add" => Update::Primitive(AtomicOp::Add),
        "sub" => Update::Primitive(AtomicOp::Sub),
        "and" => Update::Primitive(AtomicOp::And),
        "nand" => Update::Primitive(AtomicOp::Nand),
        "or" => Update::Primitive(AtomicOp::Or),
        "xor" => Update::Primitive(AtomicOp::Xor),
        "max" => Update::Primitive(AtomicOp::MaxS),
        "min" => Update::Primitive(AtomicOp::MinS),
        "umax" => Update::Primitive(AtomicOp::MaxU),
        "umin" => Update::Primitive(AtomicOp::MinU),
        "fadd" => Update::Computed(ComputedUpdate::Float(BinaryOp::FAdd)),
        "fsub" => Update::Computed(ComputedUpdate::Float(BinaryOp::FSub)),
        "fmax" | "fmin" => extreme(name == "fmax", false),
        "fmaximum" | "fminimum" => extreme(name == "fmaximum", true),
        "usub_sat" => Update::Computed(ComputedUpdate::SubtractSaturating),
        "usub_cond" => Update::Computed(ComputedUpdate::SubtractIfFits),
        "uinc_wrap" => Update::Computed(ComputedUpdate::IncrementWrapping),
        "udec_wrap" => Update::Computed(ComputedUpdate::DecrementWrapping),
        _ => return None,
    })
}

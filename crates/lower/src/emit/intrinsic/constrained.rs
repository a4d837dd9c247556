//! The constrained floating-point intrinsics, where they follow the rounding mode and ignore exceptions.
//!
//! Each is the plain operation between volatile accesses to the frame. Those keep it from being folded,
//! shared with an equal one, or moved past whatever changes the mode.

use rtl::{Access, Align, BinaryOp, Conversion, SlotRole, Value};

use super::Operand::Same;
use super::{Expansion, FLOATS, INTS, gives};
use crate::emit::Emitter;
use crate::emit::call::Site;
use crate::ir::{MetadataArgument, cast_fault, float_predicate};
use crate::types::{Ty, Wanted};
use crate::{Result, error};

impl Emitter<'_> {
    pub(super) fn constrained_intrinsic(&mut self, stem: &str, site: &Site) -> Expansion {
        let Some(operation) = stem.strip_prefix("experimental.constrained.") else { return Ok(None) };
        let settings: Vec<&str> = site.metadata.iter().map(MetadataArgument::text).collect();
        if settings.last() != Some(&"fpexcept.ignore") {
            let message = "of the constrained intrinsics, only those with `fpexcept.ignore` are supported";
            return self.unsupported(stem, site, message).map(Some);
        }
        let mut call = site.call.clone();
        call.arguments.retain(|argument| argument.ty != Ty::Metadata);
        let mut plain = Site::new(&mut call);
        plain.values = site.values.iter().map(|&value| self.fenced(value)).collect();
        let value = match operation {
            "fadd" | "fsub" | "fmul" | "fdiv" => {
                let [left, right] = self.operands(&plain, [FLOATS, Same])?;
                let op = match operation {
                    "fadd" => BinaryOp::FAdd,
                    "fsub" => BinaryOp::FSub,
                    "fmul" => BinaryOp::FMul,
                    _ => BinaryOp::FDiv,
                };
                self.rtl.binary(op, left, right)
            }
            "frem" => {
                let operands = self.operands(&plain, [FLOATS, Same])?;
                self.rtl.math("fmod", operands)
            }
            "fcmp" | "fcmps" => {
                let [left, right] = self.operands(&plain, [FLOATS, Same])?;
                let outcomes = float_predicate(settings[0])
                    .ok_or_else(|| error(site.callee_range, "this needs a comparison such as `!\"olt\"`"))?;
                self.compare_by_outcomes(outcomes, left, right)
            }
            "fptosi" => self.constrained_cast(&plain, Conversion::FloatToSigned)?,
            "fptoui" => self.constrained_cast(&plain, Conversion::FloatToUnsigned)?,
            "sitofp" => self.constrained_cast(&plain, Conversion::SignedToFloat)?,
            "uitofp" => self.constrained_cast(&plain, Conversion::UnsignedToFloat)?,
            "fptrunc" => self.constrained_cast(&plain, Conversion::FloatRound)?,
            "fpext" => self.constrained_cast(&plain, Conversion::FloatExtend)?,
            _ => match self.float_intrinsic(operation, &plain)?.as_deref() {
                Some(&[value]) => value,
                _ => return Ok(None),
            },
        };
        gives([self.fenced(value)])
    }

    fn constrained_cast(&mut self, site: &Site, conversion: Conversion) -> Result<Value> {
        use Conversion::*;
        let from_integer = matches!(conversion, SignedToFloat | UnsignedToFloat);
        let [value] = self.operands(site, [if from_integer { INTS } else { FLOATS }])?;
        let wanted =
            if matches!(conversion, FloatToSigned | FloatToUnsigned) { Wanted::Ints } else { Wanted::Floats };
        let (from, to) = (self.rtl.ty(value), self.result_shape(site, wanted)?);
        if cast_fault(conversion, false, from, to).is_some() {
            return Err(self.wrong_result(site));
        }
        // Wider ones are converted by their magnitude, which would round the wrong way.
        if conversion == SignedToFloat && from.bits() > 2 * self.rtl.word.bits() {
            return Err(self.wrong_argument(&site.arguments[0], "an integer of at most two words"));
        }
        Ok(self.rtl.convert(conversion, value, to))
    }

    fn fenced(&mut self, value: Value) -> Value {
        let ty = self.rtl.ty(value);
        let align = Align::of(ty.bytes().next_power_of_two().min(8).into());
        let slot = self.rtl.new_slot(ty.bytes().into(), align, SlotRole::Object);
        let access = Access { volatile: true, ..Access::aligned(align) };
        self.rtl.store(slot, value, access);
        self.rtl.load(ty, slot, access)
    }
}

//! The intrinsics for integers.

use rtl::Extension::{Sign, Zero};
use rtl::{BinaryOp, Extension, IntCondition, UnaryOp};

use super::Operand::{Constant, Same};
use super::{Expansion, INTS, gives};
use crate::emit::Emitter;
use crate::emit::call::Site;
use crate::types::Wanted;
use crate::{error, limits};

impl Emitter<'_> {
    pub(super) fn integer_intrinsic(&mut self, stem: &str, site: &Site) -> Expansion {
        let value = match stem {
            "ctpop" | "bswap" | "bitreverse" => {
                let [value] = self.operands(site, [INTS])?;
                let op = match stem {
                    "ctpop" => UnaryOp::CountOnes,
                    "bitreverse" => UnaryOp::ReverseBits,
                    _ if self.rtl.ty(value).bits().is_multiple_of(16) => UnaryOp::SwapBytes,
                    _ => return Err(self.wrong_argument(&site.arguments[0], "an even number of bytes")),
                };
                self.rtl.unary(op, value)
            }
            "ctlz" | "cttz" => {
                let [value, _] = self.operands(site, [INTS, Constant])?;
                self.rtl
                    .unary(if stem == "ctlz" { UnaryOp::LeadingZeros } else { UnaryOp::TrailingZeros }, value)
            }
            "abs" => {
                let [value, _] = self.operands(site, [INTS, Constant])?;
                self.rtl.absolute(value)
            }
            "fshl" | "fshr" => {
                let operands = self.operands(site, [INTS, Same, Same])?;
                self.rtl.funnel_shift(stem == "fshl", operands)
            }
            _ => {
                return match stem.split_at_checked(1) {
                    Some(("s", operation)) => self.signed_or_unsigned(Sign, operation, site),
                    Some(("u", operation)) => self.signed_or_unsigned(Zero, operation, site),
                    _ => Ok(None),
                };
            }
        };
        gives([value])
    }

    fn signed_or_unsigned(&mut self, sign: Extension, operation: &str, site: &Site) -> Expansion {
        let less = if sign == Sign { IntCondition::LtS } else { IntCondition::LtU };
        let (name, variant) = operation.split_once('.').unwrap_or((operation, ""));
        let op = match name {
            "add" => BinaryOp::Add,
            "sub" => BinaryOp::Sub,
            "mul" => BinaryOp::Mul,
            "shl" => BinaryOp::Shl,
            _ if sign == Sign => BinaryOp::DivFloor,
            _ => BinaryOp::DivU,
        };
        match (name, variant) {
            ("min" | "max", "") => {
                let [left, right] = self.operands(site, [INTS, Same])?;
                gives([self.rtl.choose(if name == "min" { less } else { less.swapped() }, left, right)])
            }
            ("cmp", "") => {
                let [left, right] = self.operands(site, [INTS, Same])?;
                gives([self.rtl.three_way(less, left, right, self.result_like(site, Wanted::Ints, left)?)])
            }
            ("add" | "sub" | "mul", "with.overflow") => {
                let [left, right] = self.operands(site, [INTS, Same])?;
                gives(self.rtl.overflowing(op, sign, left, right))
            }
            ("add" | "sub" | "shl", "sat") => {
                let [left, right] = self.operands(site, [INTS, Same])?;
                gives([self.rtl.saturating(op, sign, left, right)])
            }
            ("mul" | "div", "fix" | "fix.sat") => {
                let [left, right, scale] = self.operands(site, [INTS, Same, Constant])?;
                let (bits, scale) = (self.rtl.ty(left).bits(), self.number(scale));
                if scale > bits.into() || bits > limits::FIXED_POINT_BITS {
                    let limit = limits::FIXED_POINT_BITS;
                    let message =
                        format!("a fixed-point number may have at most {limit} bits, its fraction included");
                    return Err(error(site.callee_range, message));
                }
                gives([self.rtl.fixed_point(op, sign, [left, right], scale as i64, variant == "fix.sat")])
            }
            _ => Ok(None),
        }
    }
}

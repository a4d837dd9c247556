//! The intrinsics for floats.

use rtl::{BinaryOp, Conversion, Extension, Type, UnaryOp};

use super::Operand::{Constant, Exactly, Same};
use super::{Expansion, FLOATS, INT, INTS, gives};
use crate::emit::Emitter;
use crate::emit::call::Site;
use crate::expand::{Extreme, NanRule};
use crate::types::{Ty, Wanted};

impl Emitter<'_> {
    pub(super) fn float_intrinsic(&mut self, stem: &str, site: &Site) -> Expansion {
        let value = match stem {
            "fabs" | "sqrt" | "sin" | "cos" => {
                let [value] = self.operands(site, [FLOATS])?;
                let op = match stem {
                    "fabs" => UnaryOp::FAbs,
                    "sqrt" => UnaryOp::FSqrt,
                    "sin" => UnaryOp::FSin,
                    _ => UnaryOp::FCos,
                };
                self.rtl.unary(op, value)
            }
            "sincos" => {
                let [value] = self.operands(site, [FLOATS])?;
                return gives([UnaryOp::FSin, UnaryOp::FCos].map(|op| self.rtl.unary(op, value)));
            }
            "copysign" => {
                let [magnitude, sign] = self.operands(site, [FLOATS, Same])?;
                self.rtl.binary(BinaryOp::FCopySign, magnitude, sign)
            }
            "fmuladd" => {
                let [left, right, addend] = self.operands(site, [FLOATS, Same, Same])?;
                let product = self.rtl.binary(BinaryOp::FMul, left, right);
                self.rtl.binary(BinaryOp::FAdd, product, addend)
            }
            "canonicalize" => {
                let [value] = self.operands(site, [FLOATS])?;
                let one = self.rtl.power_of_two(self.rtl.ty(value), 0);
                self.rtl.binary(BinaryOp::FMul, value, one)
            }
            "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" => {
                let [left, right] = self.operands(site, [FLOATS, Same])?;
                let extreme = if stem.starts_with("min") { Extreme::Least } else { Extreme::Greatest };
                let rule = match stem {
                    "minimum" | "maximum" => NanRule::Propagate,
                    _ if site.no_signed_zeros => NanRule::IgnoreWithEitherZero,
                    _ => NanRule::Ignore,
                };
                self.rtl.float_extreme(extreme, rule, left, right)
            }
            "is.fpclass" => {
                let [value, classes] = self.operands(site, [FLOATS, Constant])?;
                self.rtl.is_in_classes(value, self.number(classes))
            }
            "fptosi.sat" | "fptoui.sat" => {
                let [value] = self.operands(site, [FLOATS])?;
                let sign = if stem == "fptosi.sat" { Extension::Sign } else { Extension::Zero };
                self.rtl.saturating_conversion(sign, value, self.result_like(site, Wanted::Ints, value)?)
            }
            "convert.to.fp16" => {
                let [value] = self.operands(site, [FLOATS])?;
                let shape = self.rtl.ty(value);
                let half = self.rtl.convert(Conversion::FloatRound, value, shape.with_element(Type::F16));
                self.rtl.convert(Conversion::Bits, half, shape.with_element(Type::I16))
            }
            "convert.from.fp16" => {
                let [bits] = self.operands(site, [Exactly(Ty::Number(Type::I16))])?;
                let half = self.rtl.convert(Conversion::Bits, bits, Type::F16);
                self.rtl.convert(Conversion::FloatExtend, half, self.result_like(site, Wanted::Floats, bits)?)
            }
            // To nearest, which is also what GCC's and LLVM's `FLT_ROUNDS` always say on SPARC.
            "get.rounding" | "flt.rounds" => self.rtl.constant(Type::I32, 1),
            _ => return self.library_intrinsic(stem, site),
        };
        gives([value])
    }

    /// Those that call the routine of the same name.
    fn library_intrinsic(&mut self, stem: &str, site: &Site) -> Expansion {
        let value = match stem {
            "floor" | "ceil" | "trunc" | "rint" | "nearbyint" | "round" | "roundeven" | "exp" | "exp2"
            | "exp10" | "log" | "log2" | "log10" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh"
            | "tanh" => {
                let operands = self.operands(site, [FLOATS])?;
                self.rtl.math(stem, operands)
            }
            "pow" | "atan2" => {
                let operands = self.operands(site, [FLOATS, Same])?;
                self.rtl.math(stem, operands)
            }
            "fma" => {
                let operands = self.operands(site, [FLOATS, Same, Same])?;
                self.rtl.math(stem, operands)
            }
            "powi" | "ldexp" => {
                let [value, exponent] =
                    self.operands(site, [FLOATS, if stem == "powi" { INT } else { INTS }])?;
                let shape = self.rtl.ty(exponent);
                if shape.is_vector() && self.rtl.ty(value).with_element(shape) != shape {
                    return Err(
                        self.wrong_argument(&site.arguments[1], "as many lanes as the first argument has")
                    );
                }
                let exponent = self.rtl.clamped(Extension::Sign, exponent, 32);
                let operands = [value, exponent];
                self.rtl.math(stem, operands)
            }
            "lround" | "llround" | "lrint" | "llrint" => {
                let [value] = self.operands(site, [FLOATS])?;
                let bits = self.result_shape(site, Wanted::Ints)?.bits();
                // The result may be wider than a `long`.
                let (name, long) = match stem.starts_with("ll") || bits > self.rtl.word.bits() {
                    true => (format!("ll{}", stem.trim_start_matches('l')), Type::I64),
                    false => (stem.to_owned(), self.rtl.word),
                };
                let rounded = self.rtl.lanewise([value], |rtl, lane| rtl.call_math(&name, &lane, Some(long)));
                self.rtl.resize(Conversion::SignExtend, rounded, bits)
            }
            "modf" => {
                let [value] = self.operands(site, [FLOATS])?;
                return gives(self.rtl.split_float(stem, value, None));
            }
            "frexp" => {
                let [value] = self.operands(site, [FLOATS])?;
                let [fraction, exponent] = self.rtl.split_float(stem, value, Some(Type::I32));
                let bits =
                    self.types.members(site.result).last().map_or(32, |member| member.cell_type.bits());
                return gives([fraction, self.rtl.resize(Conversion::SignExtend, exponent, bits)]);
            }
            _ => return Ok(None),
        };
        gives([value])
    }
}

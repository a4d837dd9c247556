//! The intrinsics for whole vectors: reductions, and memory under a mask.

use rtl::{Align, BinaryOp, IntCondition, Type, Value};

use super::Operand::{Constant, Exactly};
use super::{Expansion, FLOATS, INTS, Operand, POINTER, VECTOR, gives};
use crate::builder::Builder;
use crate::emit::Emitter;
use crate::emit::call::Site;
use crate::error;
use crate::expand::{Extreme, LaneAddresses, NanRule};
use crate::types::Ty;

type Combine = fn(&mut Builder, Value, Value) -> Value;

impl Emitter<'_> {
    pub(super) fn vector_intrinsic(&mut self, stem: &str, site: &Site) -> Expansion {
        match stem {
            "masked.load" | "masked.gather" | "masked.expandload" => self.masked(stem, site, false),
            "masked.store" | "masked.scatter" | "masked.compressstore" => self.masked(stem, site, true),
            "vector.reduce.fadd" | "vector.reduce.fmul" => {
                let [start, _] = self.operands(site, [FLOATS, VECTOR])?;
                let lanes = site.arguments[1].ty.cell_type().map_or(1, Type::lanes);
                let shape = self.rtl.ty(start).vector(lanes);
                let [start, vector] =
                    self.operands(site, [Exactly(Ty::Number(shape.element())), Exactly(Ty::Number(shape))])?;
                let op = if stem.ends_with("add") { BinaryOp::FAdd } else { BinaryOp::FMul };
                gives([self.rtl.reduce(Some(start), vector, |rtl, left, right| rtl.binary(op, left, right))])
            }
            _ => {
                let Some((operand, combine)) = stem.strip_prefix("vector.reduce.").and_then(reduction) else {
                    return Ok(None);
                };
                let [vector] = self.operands(site, [operand])?;
                gives([self.rtl.reduce(None, vector, combine)])
            }
        }
    }

    /// Before LLVM 22 the alignment is an operand, which follows the address.
    fn masked(&mut self, stem: &str, site: &Site, stores: bool) -> Expansion {
        let data = if stores { site.arguments.first().map_or(Ty::Void, |it| it.ty) } else { site.result };
        let Some(shape) =
            data.cell_type().filter(|shape| shape.is_vector() && shape.bits().is_multiple_of(8))
        else {
            return Err(error(
                site.callee_range,
                "this intrinsic moves a vector whose lanes are whole bytes",
            ));
        };
        let (values, mask) = (Exactly(data), Exactly(Ty::Number(shape.with_element(Type::BOOL))));
        let (layout, place) = match stem {
            "masked.load" | "masked.store" => (LaneAddresses::Consecutive, POINTER),
            "masked.gather" | "masked.scatter" => {
                (LaneAddresses::Separate, Exactly(Ty::Pointer(shape.with_element(self.rtl.word))))
            }
            _ => (LaneAddresses::Packed, POINTER),
        };
        let (address, stated, mask, values) = match (stores, site.arguments.len()) {
            (false, 4) => {
                let [address, bytes, mask, values] = self.operands(site, [place, Constant, mask, values])?;
                (address, Some(bytes), mask, values)
            }
            (true, 4) => {
                let [values, address, bytes, mask] = self.operands(site, [values, place, Constant, mask])?;
                (address, Some(bytes), mask, values)
            }
            (false, _) => {
                let [address, mask, values] = self.operands(site, [place, mask, values])?;
                (address, None, mask, values)
            }
            (true, _) => {
                let [values, address, mask] = self.operands(site, [values, place, mask])?;
                (address, None, mask, values)
            }
        };
        let stated = stated.map(|bytes| Align::of(self.number(bytes).max(1)));
        let align = stated.or(site.arguments[usize::from(stores)].attributes.align).unwrap_or(Align::BYTE);
        let places = self.rtl.masked_places(layout, address, align, mask, shape);
        if stores {
            self.rtl.store_lanes(&places, values);
            return gives([]);
        }
        let loaded = self.rtl.load_lanes(&places, shape);
        gives([self.rtl.select(mask, loaded, values)])
    }
}

fn reduction(name: &str) -> Option<(Operand, Combine)> {
    use {Extreme::*, NanRule::*};
    let combine: Combine = match name {
        "add" => |rtl, left, right| rtl.binary(BinaryOp::Add, left, right),
        "mul" => |rtl, left, right| rtl.binary(BinaryOp::Mul, left, right),
        "and" => |rtl, left, right| rtl.binary(BinaryOp::And, left, right),
        "or" => |rtl, left, right| rtl.binary(BinaryOp::Or, left, right),
        "xor" => |rtl, left, right| rtl.binary(BinaryOp::Xor, left, right),
        "smin" => |rtl, left, right| rtl.choose(IntCondition::LtS, left, right),
        "smax" => |rtl, left, right| rtl.choose(IntCondition::GtS, left, right),
        "umin" => |rtl, left, right| rtl.choose(IntCondition::LtU, left, right),
        "umax" => |rtl, left, right| rtl.choose(IntCondition::GtU, left, right),
        "fmin" => |rtl, left, right| rtl.float_extreme(Least, Ignore, left, right),
        "fmax" => |rtl, left, right| rtl.float_extreme(Greatest, Ignore, left, right),
        "fminimum" => |rtl, left, right| rtl.float_extreme(Least, Propagate, left, right),
        "fmaximum" => |rtl, left, right| rtl.float_extreme(Greatest, Propagate, left, right),
        _ => return None,
    };
    Some((if name.starts_with('f') { FLOATS } else { INTS }, combine))
}

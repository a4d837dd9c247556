//! The intrinsics that rearrange or number a vector's lanes.

use rtl::{Conversion, IntCondition, Type, Value};

use super::Operand::{Constant, Same};
use super::{Expansion, INT, VECTOR, gives};
use crate::emit::Emitter;
use crate::emit::call::Site;
use crate::types::Wanted;
use crate::{Result, error};

impl Emitter<'_> {
    pub(super) fn shuffle_intrinsic(&mut self, stem: &str, site: &Site) -> Expansion {
        let count = site.arguments.first().and_then(|it| it.ty.cell_type()).map_or(1, Type::lanes);
        let value = match stem {
            "vector.reverse" => {
                let source = self.operands(site, [VECTOR])?;
                self.picked(site, &source, (0..count).rev())?
            }
            "vector.splice" | "vector.splice.left" | "vector.splice.right" => {
                let [first, second, offset] = self.operands(site, [VECTOR, Same, Constant])?;
                let offset = self.number(offset) as i32;
                let from_end = stem.ends_with("right") || offset < 0;
                let lanes = self.within(site, offset.unsigned_abs().into(), 0, count)?;
                let start = if from_end { count - lanes } else { lanes };
                self.picked(site, &[first, second], start..start + count)?
            }
            "vector.extract" => {
                let [source, start] = self.operands(site, [VECTOR, Constant])?;
                let taken = self.result_shape(site, Wanted::Vector)?.lanes();
                let start = self.within(site, self.number(start), taken, count)?;
                self.picked(site, &[source], start..start + taken)?
            }
            "vector.insert" => {
                let [whole, part, start] = self.operands(site, [VECTOR, VECTOR, Constant])?;
                let shape = self.rtl.ty(part);
                if shape.element() != self.rtl.ty(whole).element() {
                    return Err(self.wrong_argument(&site.arguments[1], "lanes like the first argument's"));
                }
                let start = self.within(site, self.number(start), shape.lanes(), count)?;
                let lanes =
                    (0..start).chain(count..count + shape.lanes()).chain(start + shape.lanes()..count);
                self.picked(site, &[whole, part], lanes)?
            }
            "vector.interleave2" => {
                let sources = self.operands(site, [VECTOR, Same])?;
                self.picked(site, &sources, (0..count).flat_map(|lane| [lane, count + lane]))?
            }
            "vector.deinterleave2" => {
                let source = self.operands(site, [VECTOR])?;
                let mut half = |first| self.picked(site, &source, (first..count).step_by(2));
                return gives([half(0)?, half(1)?]);
            }
            "stepvector" => {
                let [] = self.operands(site, [])?;
                self.result_shape(site, Wanted::Vector)?;
                self.lane_numbers(self.result_shape(site, Wanted::Ints)?)
            }
            "get.active.lane.mask" => {
                let [base, end] = self.operands(site, [INT, Same])?;
                // Lane `i` is on if `base + i < end`, with no wrapping.
                let left = self.rtl.saturating(rtl::BinaryOp::Sub, rtl::Extension::Zero, end, base);
                let bits = self.rtl.ty(left).bits().max(32);
                let left = self.rtl.resize(Conversion::ZeroExtend, left, bits);
                let shape = self.result_shape(site, Wanted::Vector)?.with_element(Type::int(bits));
                let (numbers, left) = (self.lane_numbers(shape), self.rtl.splat(shape, left));
                self.rtl.compare(IntCondition::LtU, numbers, left)
            }
            _ => return Ok(None),
        };
        gives([value])
    }

    /// A vector of some lanes of one or two others, numbered through both.
    fn picked(&mut self, site: &Site, sources: &[Value], lanes: impl Iterator<Item = u32>) -> Result<Value> {
        let shape = self.rtl.ty(sources[0]);
        let lanes = lanes.map(|lane| match lane.checked_sub(shape.lanes()) {
            None => self.rtl.lane(sources[0], lane),
            Some(lane) => self.rtl.lane(sources[1], lane),
        });
        let lanes: Vec<Value> = lanes.collect();
        if !(1..=Type::MAX_LANES as usize).contains(&lanes.len()) {
            return Err(self.wrong_result(site));
        }
        Ok(self.rtl.vector(shape.vector(lanes.len() as u32), lanes))
    }

    fn within(&self, site: &Site, start: u64, taken: u32, count: u32) -> Result<u32> {
        match start.saturating_add(taken.into()) <= count.into() {
            true => Ok(start as u32),
            false => Err(error(site.callee_range, format!("this reaches past the vector's {count} lanes"))),
        }
    }

    fn lane_numbers(&mut self, shape: Type) -> Value {
        let lanes: Vec<Value> =
            (0..shape.lanes()).map(|lane| self.rtl.constant(shape.element(), lane.into())).collect();
        self.rtl.vector(shape, lanes)
    }
}

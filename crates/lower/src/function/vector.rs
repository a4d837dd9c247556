//! The instructions that move lanes.

use rtl::{Op, Type, Value};
use syntax::llvm::SyntaxKind as K;

use crate::builder::Members;
use crate::read::{Reader, Wanted};
use crate::types::Ty;
use crate::{Result, limits};

impl Reader<'_> {
    pub(super) fn extract_element(&mut self) -> Result<(Ty, Value)> {
        let (ty, vector) = self.typed(Wanted::Vector)?;
        self.cursor.expect(K::Comma)?;
        let (_, index) = self.typed(Wanted::Int)?;
        Ok((ty.reshaped(self.rtl.ty(vector).element()), self.rtl.lane_at(vector, index)))
    }

    pub(super) fn insert_element(&mut self) -> Result<(Ty, Value)> {
        let (ty, vector) = self.typed(Wanted::Vector)?;
        let element = self.rtl.ty(vector).element();
        self.cursor.expect(K::Comma)?;
        let lane = self.typed_as(ty.reshaped(element), element)?;
        self.cursor.expect(K::Comma)?;
        let (_, index) = self.typed(Wanted::Int)?;
        Ok((ty, self.rtl.with_lane_at(vector, index, lane)))
    }

    pub(super) fn shuffle(&mut self) -> Result<(Ty, Value)> {
        let (ty, first) = self.typed(Wanted::Vector)?;
        let shape = self.rtl.ty(first);
        self.cursor.expect(K::Comma)?;
        let sources = [first, self.typed_as(ty, shape)?];
        self.cursor.expect(K::Comma)?;

        let mark = self.cursor.mark();
        let (mask_type, mask_shape) = self.cell_type(Wanted::Vector)?;
        if mask_type != Ty::Number(Type::I32.vector(mask_shape.lanes())) {
            return Err(self.wrong_type(mark, "a vector of `i32`", mask_type));
        }
        let result = shape.vector(mask_shape.lanes());
        if result.total_bits() > limits::VECTOR_BITS {
            let message = format!("a vector may have at most {} bits", limits::VECTOR_BITS);
            return Err(self.cursor.error_since(mark, message));
        }
        let mask = self.scalar_constant(mask_type, mask_shape)?;
        let mut lanes = Members::new();
        for position in 0..result.lanes() {
            let choice = match self.rtl.op(mask) {
                Op::Vector => self.rtl.operand(mask, position as usize),
                _ => mask,
            };
            lanes.push(match self.rtl.op(choice) {
                Op::Undefined => self.rtl.undefined(shape.element()),
                Op::Int(index) if (0..2 * i64::from(shape.lanes())).contains(&index) => {
                    let index = index as u32;
                    self.rtl.lane(sources[(index / shape.lanes()) as usize], index % shape.lanes())
                }
                _ => {
                    let message = format!("a mask holds `poison` and numbers below {}", 2 * shape.lanes());
                    return Err(self.cursor.error_since(mark, message));
                }
            });
        }
        Ok((ty.reshaped(result), self.rtl.vector(result, lanes)))
    }
}

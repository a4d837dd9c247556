//! Dispatches on an instruction, and emits those that only compute.

use rtl::{AliasPath, Conversion, FloatCondition, Op, Primitive, Type, UnaryOp, Value};

use super::Emitter;
use crate::Result;
use crate::builder::Members;
use crate::ir::{Hint, Instruction, Operand, Operation};
use crate::types::Ty;

impl Emitter<'_> {
    /// `ty` is the type of its result.
    #[inline]
    pub(crate) fn instruction(
        &mut self,
        ty: Ty,
        instruction: &mut Instruction,
        hint: Option<&Hint>,
    ) -> Result {
        let alias: Option<&AliasPath> = if let Some(Hint::Alias(path)) = hint { Some(path) } else { None };
        match instruction {
            Instruction::Operation(operation) => {
                let value = self.operation(operation);
                self.assign(ty, [value]);
            }
            Instruction::CompareInts(condition, operands) => {
                self.compute(ty, operands, |this, [left, right]| this.rtl.compare(*condition, left, right));
            }
            Instruction::CompareFloats(outcomes, operands) => {
                self.compute(ty, operands, |this, [left, right]| {
                    this.compare_by_outcomes(*outcomes, left, right)
                });
            }
            Instruction::Negate(operand) => {
                self.compute(ty, std::array::from_ref(operand), |this, [value]| {
                    this.rtl.unary(UnaryOp::FNeg, value)
                });
            }
            Instruction::Remainder(operands) => {
                self.compute(ty, operands, |this, pair| this.rtl.math("fmod", pair))
            }
            Instruction::ExtractElement(operands) => {
                self.compute(ty, operands, |this, [vector, index]| this.rtl.lane_at(vector, index));
            }
            Instruction::InsertElement(operands) => {
                self.compute(ty, operands, |this, [vector, lane, index]| {
                    this.rtl.with_lane_at(vector, index, lane)
                });
            }
            Instruction::Shuffle(sources, mask) => {
                self.compute(ty, sources, |this, pair| this.shuffle(pair, mask))
            }
            Instruction::NextArgument(list) => self.compute(ty, std::array::from_ref(list), |this, list| {
                this.rtl.primitive_value(
                    Primitive::NextArgument,
                    ty.cell_type().unwrap_or(Type::NOTHING),
                    &list,
                )
            }),
            Instruction::Select(operands) => self.select(ty, operands),
            Instruction::Freeze(operand) => {
                let mut members = self.members(operand);
                members.iter_mut().for_each(|member| *member = self.rtl.unary(UnaryOp::Freeze, *member));
                self.assign(ty, members);
            }
            Instruction::ExtractValue(aggregate, field) => self.extract_value(aggregate, *field),
            Instruction::InsertValue(operands, field) => self.insert_value(ty, operands, *field),
            Instruction::Load(address, access) => self.load(ty, address, *access, alias),
            Instruction::Store { ty, value, address, access } => {
                self.store(*ty, value, address, *access, alias)
            }
            Instruction::Alloca { element_bytes, count, align, range } => {
                self.alloca(*element_bytes, count, *align, *range)?;
            }
            Instruction::Fence(ordering) => {
                self.rtl.primitive(ordering.map_or(Primitive::CompilerFence, Primitive::Fence), &[]);
            }
            Instruction::CompareExchange(operands, access) => self.compare_exchange(ty, operands, *access),
            Instruction::ReadModifyWrite(update, operands, access) => {
                self.compute(ty, operands, |this, pair| this.read_modify_write(*update, pair, *access));
            }
            Instruction::Call(call) => self.call(call)?,
            terminator => self.terminator(terminator, hint)?,
        }
        Ok(())
    }

    /// An instruction whose operands and result take one cell each.
    #[inline]
    fn compute<const N: usize>(
        &mut self,
        ty: Ty,
        operands: &[Operand; N],
        emit: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) {
        let operands = self.scalars(operands);
        let value = emit(self, operands);
        self.assign(ty, [value]);
    }

    #[inline]
    pub(super) fn operation(&mut self, operation: &Operation) -> Value {
        match operation {
            Operation::Binary(op, no_wrap, operands) => {
                let operands = self.scalars(operands);
                self.rtl.apply(Op::Binary(*op, *no_wrap), operands)
            }
            Operation::Convert(conversion, operand, to) => {
                let value = self.scalar(operand);
                self.rtl.convert(*conversion, value, *to)
            }
            Operation::ElementAddress { base, indices, offset, in_bounds } => {
                self.element_address(base, indices, *offset, *in_bounds)
            }
        }
    }

    /// The constant part is added last, where an addressing mode can take it.
    fn element_address(
        &mut self,
        base: &Operand,
        indices: &[(Operand, u64)],
        mut offset: u64,
        in_bounds: bool,
    ) -> Value {
        let base = self.scalar(base);
        let mut sum = base;
        for &(ref index, stride) in indices {
            let index = self.scalar(index);
            sum = self.in_lanes_of(index, sum);
            if let Some(index) = self.uniform_constant(index) {
                offset = offset.wrapping_add(stride.wrapping_mul(index as u64));
            } else if stride != 0 {
                let index = self.in_lanes_of(sum, index);
                let index = self.rtl.resize(Conversion::SignExtend, index, self.rtl.word.bits());
                let distance = self.rtl.scale(index, stride);
                sum = self.rtl.apply(Op::Offset { in_bounds: false }, [sum, distance]);
            }
        }
        // The parts are added in another order, so only the whole is known to stay in the object.
        self.rtl.displace(sum, offset, in_bounds && sum == base)
    }

    /// Repeats a scalar to go with a vector.
    fn in_lanes_of(&mut self, other: Value, value: Value) -> Value {
        let shape = self.rtl.ty(other);
        if self.rtl.ty(value).is_vector() { value } else { self.rtl.splat(shape, value) }
    }

    /// An integer constant, or a vector that repeats one.
    fn uniform_constant(&self, value: Value) -> Option<i64> {
        let Op::Vector = self.rtl.op(value) else { return self.rtl.as_int(value) };
        let mut lanes = self.rtl.operands(value).iter().map(|&lane| self.rtl.as_int(lane));
        lanes.next()?.filter(|&first| lanes.all(|lane| lane == Some(first)))
    }

    /// Takes a [`crate::ir::float_predicate`]. RTL has no condition for the empty set or the full one.
    pub(super) fn compare_by_outcomes(&mut self, outcomes: usize, left: Value, right: Value) -> Value {
        let shape = self.rtl.ty(left).with_element(Type::BOOL);
        match FloatCondition::ALL.get(outcomes.wrapping_sub(1)) {
            Some(&condition) => self.rtl.compare_floats(condition, left, right),
            None => self.rtl.constant(shape, (outcomes != 0).into()),
        }
    }

    fn select(&mut self, ty: Ty, [condition, if_true, if_false]: &[Operand; 3]) {
        let (condition, mut members, alternatives) =
            (self.scalar(condition), self.members(if_true), self.members(if_false));
        for (member, alternative) in members.iter_mut().zip(alternatives) {
            *member = self.rtl.select(condition, *member, alternative);
        }
        self.assign(ty, members);
    }

    fn shuffle(&mut self, sources: [Value; 2], mask: &[Option<u32>]) -> Value {
        let shape = self.rtl.ty(sources[0]);
        let lanes = mask.iter().map(|choice| match choice {
            Some(index) => self.rtl.lane(sources[(index / shape.lanes()) as usize], index % shape.lanes()),
            None => self.rtl.undefined(shape.element()),
        });
        let lanes: Members = lanes.collect();
        self.rtl.vector(shape.vector(mask.len() as u32), lanes)
    }
}

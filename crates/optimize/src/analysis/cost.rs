//! A guess at how many SPARC instructions something takes. This is its *weight*.

use base::Block;
use rtl::{BinaryOp, Conversion, Function, Op, Primitive, Value};

use super::address::constant_sum;
use super::graph;

/// `call` and its delay slot, which an argument often fills, and the move of the result.
pub(crate) const CALL: u32 = 2;

/// A branch with its share of a delay slot. Its comparison counts by itself.
pub(crate) const BRANCH: u32 = 1;

/// Whether it fits an instruction's immediate field.
pub(crate) fn is_immediate(constant: i64) -> bool {
    (-4096..4096).contains(&constant)
}

/// What it takes to bring an operand into an instruction.
#[inline]
pub(crate) fn of_operand(function: &Function, operand: Value) -> u32 {
    match function[operand].op {
        Op::Int(constant) if is_immediate(constant) => 0,
        Op::Int(_) => 1,
        Op::Symbol(..) | Op::Float(_) | Op::String(_) | Op::Wide(_) => 2,
        _ => 0,
    }
}

#[inline]
pub(crate) fn of(function: &Function, value: Value) -> u32 {
    use Op::*;
    let (data, operands) = (function[value], function.operands(value));
    let own = match data.op {
        Bind(_)
        | Lifetime { .. }
        | Result(_)
        | Jump
        | Unreachable
        | Return
        | Inquire(_)
        | Expect
        | Nothing => return 0,
        // The address of a member goes into the access.
        Offset { .. } if constant_sum(function, value).is_some_and(|(_, offset)| is_immediate(offset)) => {
            return 0;
        }
        // Loads extend, and most other values are extended already.
        Convert(Conversion::Truncate | Conversion::ExtendNonNegative | Conversion::Bits)
        | Lane(_)
        | Vector => 0,
        Convert(Conversion::SignExtend | Conversion::ZeroExtend) => 0,
        Unary(rtl::UnaryOp::Freeze) => 0,
        Unary(rtl::UnaryOp::FNeg | rtl::UnaryOp::FAbs | rtl::UnaryOp::FSqrt) => 1,
        Unary(_) => 8,
        Binary(operator, _) if operator.divides() => 4,
        Binary(BinaryOp::Mul, _) | Select | Convert(_) => 2,
        Branch => BRANCH,
        Switch(cases) => (2 * cases.len() as u32).min(8 + cases.len() as u32 / 2),
        Call(_) | Invoke(..) => {
            let arguments = operands[1..].iter().map(|&it| of_operand(function, it).max(1));
            return CALL + arguments.sum::<u32>();
        }
        Primitive(self::Primitive::CopyMemory { .. } | self::Primitive::FillMemory { .. }) => CALL + 3,
        Asm(asm) | AsmGoto(asm) => function.asms[asm].template.split(['\n', ';']).count() as u32,
        Store(..) => function[operands[1]].ty.lanes(),
        _ => 1,
    };
    own * data.ty.lanes() + operands.iter().map(|&operand| of_operand(function, operand)).sum::<u32>()
}

pub(crate) fn of_block(function: &Function, block: Block) -> u32 {
    function.instructions(block).map(|value| of(function, value)).fold(0, u32::saturating_add)
}

pub(crate) fn of_function(function: &Function) -> u32 {
    let blocks = function.order().iter();
    blocks.map(|&block| of_block(function, block)).fold(0, u32::saturating_add)
}

/// Whether the instructions of a block may stand in two places. Assembly may define a label, and an inquiry that is
/// answered on one path would no longer be a constant where the paths meet.
pub(crate) fn is_copyable(function: &Function, block: Block) -> bool {
    let may_copy = |value: Value| match function[value].op {
        Op::Asm(_) | Op::AsmGoto(_) | Op::ComputedJump | Op::Inquire(rtl::Topic::IsConstant) => false,
        Op::Primitive(Primitive::AllocateStack(_) | Primitive::SaveStack) => false,
        Op::Call(call) | Op::Invoke(call, _) => !function.calls[call].returns_twice,
        _ => true,
    };
    graph::code(function, block).chain([function.blocks[block].exit]).all(may_copy)
}

/// Whether it may run where its result is not wanted.
pub(crate) fn is_speculable(function: &Function, value: Value) -> bool {
    match function[value].op {
        Op::Binary(operator, _) if operator.divides() => {
            let divisor = function.as_int(function.operand(value, 1));
            !operator.traps_on_overflow() && divisor.is_some_and(|divisor| divisor > 0)
        }
        Op::Binary(operator, _) => !operator.traps_on_overflow(),
        op => matches!(op, Op::Unary(_) | Op::Offset { .. } | Op::Convert(_) | Op::Compare(_) | Op::Select),
    }
}

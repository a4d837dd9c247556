//! The rules for expressions.

use super::{Checked, Verifier, entry, is_scalar_int, is_sign_extended, items, require, same_type, storable};
use crate::{Class, Conversion, Expr, ExprData, ExprKind, Type, UnaryOp};

impl Verifier<'_> {
    /// Checks a whole tree, and returns its type.
    pub(super) fn tree(&mut self, root: Expr) -> Checked<Type> {
        let ty = self.operand(root)?;
        while let Some(expr) = self.pending.pop() {
            self.node(self.function.exprs[expr]).map_err(|message| format!("{message} (in {expr})"))?;
        }
        Ok(ty)
    }

    /// Records one use. Since an operator has at most one, no cycle can be reached.
    fn operand(&mut self, expr: Expr) -> Checked<Type> {
        use ExprKind::*;
        let ExprData { ty, kind } = *entry(&self.function.exprs, expr)?;
        let is_leaf = matches!(
            kind,
            Int(_) | Float(_) | Wide(_) | Undefined | Cell(_) | Symbol(_) | Label(_) | String(_) | Slot(_)
        );
        if std::mem::replace(&mut self.used[expr], true) {
            require!(is_leaf, "{expr} is used twice, but only leaves may be shared");
        } else {
            self.pending.push(expr);
        }
        Ok(ty)
    }

    fn expect(&mut self, what: &str, expr: Expr, expected: Type) -> Checked {
        same_type(what, self.operand(expr)?, expected)
    }

    fn node(&mut self, ExprData { ty, kind }: ExprData) -> Checked {
        require!(!ty.is_float() || matches!(ty.bits(), 16 | 32 | 64 | 128), "{ty} is no float format");
        let function = self.function;
        let result = match kind {
            ExprKind::Int(value) => {
                require!(is_scalar_int(ty) && ty.bits() <= 64, "an integer constant has type {ty}");
                require!(is_sign_extended(value, ty.bits()), "{value} is not sign-extended from {ty}");
                ty
            }
            ExprKind::Float(bits) => {
                require!(ty.is_float() && !ty.is_vector() && ty.bits() <= 64, "a short float has type {ty}");
                require!(bits.unbounded_shr(ty.bits()) == 0, "{bits:#x} has more bits than {ty}");
                ty
            }
            ExprKind::Wide(limbs) => {
                let count = items(&function.limbs, limbs)?.len();
                let fits = ty.bits() > 64 && count == ty.bits().div_ceil(64) as usize;
                require!(fits && !ty.is_vector(), "a constant of {count} limbs has type {ty}");
                storable(ty)?
            }
            ExprKind::Undefined => ty,
            ExprKind::Cell(cell) => self.cell(cell)?,
            ExprKind::Symbol(symbol) => entry(&function.symbols, symbol).and(Ok(self.word))?,
            ExprKind::Label(block) => self.block(block).and(Ok(self.word))?,
            ExprKind::String(_) => self.word,
            ExprKind::Slot(slot) => entry(&function.slots, slot).and(Ok(self.word))?,
            ExprKind::Load(address, _) => self.expect("an address", address, self.word).and(storable(ty))?,
            ExprKind::Unary(op, operand) => {
                require!(unary_applies(op, ty), "`{}` does not apply to {ty}", op.name());
                self.operand(operand)?
            }
            ExprKind::Binary(op, _, left, right) => {
                let class = if op.is_float() { Class::Float } else { Class::Int };
                require!(ty.class() == class, "`{}` does not apply to {ty}", op.name());
                self.pair(left, right)?
            }
            ExprKind::Convert(conversion, operand) => {
                let from = self.operand(operand)?;
                require!(
                    converts(conversion, from, ty),
                    "`{}` cannot make {ty} of {from}",
                    conversion.name()
                );
                ty
            }
            ExprKind::Slice(operand, ranges) => {
                sliced(self.operand(operand)?, items(&function.bit_ranges, ranges)?)?
            }
            ExprKind::Compare(condition, left, right) => {
                let compared = self.pair(left, right)?;
                require!(
                    compared.class() == condition.class(),
                    "`{}` does not apply to {compared}",
                    condition.name()
                );
                compared.with_element(Type::BOOL)
            }
            ExprKind::SetFlags(left, right) => {
                let compared = storable(self.pair(left, right)?)?;
                require!(!compared.is_vector(), "{compared} sets no condition codes");
                compared.flags()
            }
            ExprKind::ReadFlags(condition, flags) => {
                let flags = self.operand(flags)?;
                require!(condition.reads(flags), "`{}` cannot be read from {flags}", condition.name());
                Type::BOOL
            }
            ExprKind::Select(condition, if_true, if_false) => {
                let condition = self.operand(condition)?;
                let chooses = condition == Type::BOOL || condition == ty.with_element(Type::BOOL);
                require!(chooses, "{condition} cannot choose between values of {ty}");
                self.pair(if_true, if_false)?
            }
            ExprKind::Vector(lanes) => {
                let count = lanes.len();
                require!(ty.is_vector() && count == ty.lanes() as usize, "{ty} is made of {count} lanes");
                for &lane in items(&function.expr_lists, lanes)? {
                    self.expect("a lane", lane, ty.element())?;
                }
                storable(ty)?
            }
            ExprKind::Lane(vector, lane) => self.vector_with(vector, lane)?.element(),
            ExprKind::WithLane(vector, lane, value) => {
                self.expect("a lane", value, ty.element())?;
                self.vector_with(vector, lane)?
            }
        };
        same_type("the result", ty, result)
    }

    /// The type that two operands share.
    fn pair(&mut self, left: Expr, right: Expr) -> Checked<Type> {
        let ty = self.operand(left)?;
        self.expect("the second operand", right, ty).and(Ok(ty))
    }

    fn vector_with(&mut self, vector: Expr, lane: u32) -> Checked<Type> {
        let ty = self.operand(vector)?;
        require!(ty.is_vector() && lane < ty.lanes(), "{ty} has no lane {lane}");
        Ok(ty)
    }
}

pub(crate) fn unary_applies(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    match op {
        Neg | Not | CountOnes | LeadingZeros | TrailingZeros | ReverseBits => ty.is_int(),
        SwapBytes => ty.is_int() && ty.bits().is_multiple_of(8),
        Freeze => ty.is_int() || ty.is_float(),
        FNeg | FAbs | FSqrt | FSin | FCos => ty.is_float(),
    }
}

pub(crate) fn converts(conversion: Conversion, from: Type, to: Type) -> bool {
    use Conversion::*;
    let lanewise =
        |source, result| from.class() == source && to.class() == result && from.with_element(to) == to;
    match conversion {
        SignExtend | ZeroExtend | ExtendNonNegative => {
            lanewise(Class::Int, Class::Int) && from.bits() < to.bits()
        }
        Truncate => lanewise(Class::Int, Class::Int) && from.bits() > to.bits(),
        FloatExtend => lanewise(Class::Float, Class::Float) && from.bits() < to.bits(),
        FloatRound => lanewise(Class::Float, Class::Float) && from.bits() > to.bits(),
        FloatToSigned | FloatToUnsigned => lanewise(Class::Float, Class::Int),
        SignedToFloat | UnsignedToFloat => lanewise(Class::Int, Class::Float),
        Bits => storable(from).and(storable(to)).is_ok() && from.total_bits() == to.total_bits(),
    }
}

pub(crate) fn sliced(from: Type, ranges: &[(u32, u32)]) -> Checked<Type> {
    require!(is_scalar_int(from), "{from} cannot be sliced");
    let mut bits = 0;
    for &(highest, lowest) in ranges {
        require!(lowest <= highest && highest < from.bits(), "{from} has no bits {highest}:{lowest}");
        bits += highest - lowest + 1;
        require!(bits <= Type::MAX_BITS, "a slice is wider than {} bits", Type::MAX_BITS);
    }
    require!(bits > 0, "a slice is empty");
    Ok(Type::int(bits))
}

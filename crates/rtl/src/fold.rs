//! The operators on constants, for the compiler's passes. The interpreter has its own account, which tests this one.
//!
//! Integers have at most 64 bits, and are held sign-extended from their width.

use base::{sign_extend, zero_extend};

use crate::{BinaryOp, FloatCondition, IntCondition};

impl BinaryOp {
    /// `None` for a division that fails, and for the operators that may trap, round down or take floats.
    /// A shift takes its count modulo the width.
    #[inline]
    pub fn fold(self, left: i64, right: i64, bits: u32) -> Option<i64> {
        use BinaryOp::*;
        let (unsigned_left, unsigned_right) = (zero_extend(left, bits), zero_extend(right, bits));
        let count = || unsigned_right % u64::from(bits);
        let result = match self {
            Add => left.wrapping_add(right),
            Sub => left.wrapping_sub(right),
            Mul => left.wrapping_mul(right),
            MulHighS => ((i128::from(left) * i128::from(right)) >> bits) as i64,
            MulHighU => ((u128::from(unsigned_left) * u128::from(unsigned_right)) >> bits) as i64,
            DivS => left.checked_div(right)?,
            DivU => unsigned_left.checked_div(unsigned_right)? as i64,
            RemS => left.checked_rem(right)?,
            RemU => unsigned_left.checked_rem(unsigned_right)? as i64,
            And => left & right,
            Or => left | right,
            Xor => left ^ right,
            Eqv => !(left ^ right),
            Shl => left << count(),
            ShrU => (unsigned_left >> count()) as i64,
            ShrS => left >> count(),
            _ => return None,
        };
        Some(sign_extend(result, bits))
    }
}

impl IntCondition {
    /// The width does not matter, since sign extension keeps both orders.
    pub fn holds(self, left: i64, right: i64) -> bool {
        self.accepts(if self.is_signed() { left.cmp(&right) } else { (left as u64).cmp(&(right as u64)) })
    }
}

impl FloatCondition {
    pub fn holds(self, left: f64, right: f64) -> bool {
        self.outcomes().contains(left.partial_cmp(&right).into())
    }
}

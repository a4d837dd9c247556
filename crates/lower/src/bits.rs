//! Numbers of any width.

use num_bigint::BigInt;

/// The low bits of a number.
pub(crate) fn unsigned(value: &BigInt, bits: u32) -> BigInt {
    value & ((BigInt::from(1) << bits) - 1)
}

/// The low bits of a number, sign-extended.
pub(crate) fn signed(value: &BigInt, bits: u32) -> BigInt {
    let low = unsigned(value, bits);
    if low.bit(u64::from(bits) - 1) { low - (BigInt::from(1) << bits) } else { low }
}

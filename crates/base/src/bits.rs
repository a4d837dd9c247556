//! Integers of up to 64 bits, held in the low bits of a word.

/// So many ones. Any number above 64 counts as 64.
#[inline]
pub fn low_mask(bits: u32) -> u64 {
    !u64::MAX.unbounded_shl(bits)
}

/// From a width of 1 to 64.
#[inline]
pub fn sign_extend(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}

#[inline]
pub fn zero_extend(value: i64, bits: u32) -> u64 {
    value as u64 & low_mask(bits)
}

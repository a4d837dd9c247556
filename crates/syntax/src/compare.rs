//! How much two versions of a text have in common.

/// In bytes, so it may end inside a character.
pub fn common_prefix(one: &str, other: &str) -> usize {
    let (one, other) = (one.as_bytes(), other.as_bytes());
    let chunks = one.as_chunks::<32>().0.iter().zip(other.as_chunks::<32>().0);
    let whole = 32 * chunks.take_while(|(one, other)| one == other).count();
    whole + one[whole..].iter().zip(&other[whole..]).take_while(|(one, other)| one == other).count()
}

/// Likewise.
pub fn common_suffix(one: &str, other: &str) -> usize {
    let (one, other) = (one.as_bytes(), other.as_bytes());
    let chunks = one.as_rchunks::<32>().1.iter().rev().zip(other.as_rchunks::<32>().1.iter().rev());
    let whole = 32 * chunks.take_while(|(one, other)| one == other).count();
    let bytes = one.iter().rev().zip(other.iter().rev()).skip(whole);
    whole + bytes.take_while(|(one, other)| one == other).count()
}

//! For `#[serde(with)]` on words that use all their bits, which a variable-length form only makes larger and slower.

use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<S: Serializer>(words: &[u32], to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bytes(words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().as_flattened())
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u32>, D::Error> {
    let (words, _) = <&[u8]>::deserialize(from)?.as_chunks();
    Ok(words.iter().copied().map(u32::from_le_bytes).collect())
}

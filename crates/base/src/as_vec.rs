//! For `#[serde(with)]` on an [`IndexVec`]. That crate's own support would demand serde of every id.

use index_vec::{Idx, IndexVec};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub fn serialize<I: Idx, T: Serialize, S: Serializer>(
    items: &IndexVec<I, T>,
    to: S,
) -> Result<S::Ok, S::Error> {
    items.raw.serialize(to)
}

pub fn deserialize<'de, I: Idx, T: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
) -> Result<IndexVec<I, T>, D::Error> {
    Vec::deserialize(from).map(IndexVec::from_vec)
}

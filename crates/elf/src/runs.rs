//! A value for each run of words. These tables are several times the size of the code, and few builds read them. So
//! they are kept and cached as differences of variable length, and unpacked on first use.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::OnceLock;

use rtl::Origin;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A slice of offsets with their values. Each value holds until the next offset.
#[derive(Clone)]
pub struct Runs<T> {
    packed: Box<[u8]>,
    unpacked: OnceLock<Vec<(u32, T)>>,
}

/// What a run can have as its value.
pub trait Number: Copy {
    fn of(number: u32) -> Self;
    fn number(self) -> u32;
}

impl Number for u32 {
    fn of(number: u32) -> u32 {
        number
    }

    fn number(self) -> u32 {
        self
    }
}

impl Number for Origin {
    fn of(number: u32) -> Origin {
        Origin::from_raw(number)
    }

    fn number(self) -> u32 {
        self.raw()
    }
}

impl<T: Number> Runs<T> {
    pub fn new(runs: &[(u32, T)]) -> Runs<T> {
        let (mut packed, mut last) = (Vec::with_capacity(3 * runs.len()), (0, 0));
        for &(offset, value) in runs {
            pack(&mut packed, offset, &mut last.0);
            pack(&mut packed, value.number(), &mut last.1);
        }
        Runs::of_packed(&packed)
    }
}

impl<T> Runs<T> {
    fn of_packed(packed: &[u8]) -> Runs<T> {
        Runs { packed: packed.into(), unpacked: OnceLock::new() }
    }
}

impl<T: Number> Deref for Runs<T> {
    type Target = [(u32, T)];

    fn deref(&self) -> &[(u32, T)] {
        self.unpacked.get_or_init(|| {
            let (mut bytes, mut last) = (self.packed.iter(), (0, 0));
            let run = || Some((unpack(&mut bytes, &mut last.0)?, T::of(unpack(&mut bytes, &mut last.1)?)));
            std::iter::from_fn(run).collect()
        })
    }
}

/// The difference from the last number, in zigzag form and then as LEB128.
#[inline]
fn pack(packed: &mut Vec<u8>, number: u32, last: &mut u32) {
    let step = number.wrapping_sub(std::mem::replace(last, number)) as i32;
    let mut rest = (step << 1 ^ step >> 31) as u32;
    while rest >= 0x80 {
        packed.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    packed.push(rest as u8);
}

fn unpack(bytes: &mut std::slice::Iter<u8>, last: &mut u32) -> Option<u32> {
    let mut zigzag = 0;
    for shift in (0..u32::BITS).step_by(7) {
        let byte = bytes.next()?;
        zigzag |= u32::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            break;
        }
    }
    *last = last.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg());
    Some(*last)
}

impl<T> Default for Runs<T> {
    fn default() -> Runs<T> {
        Runs::of_packed(&[])
    }
}

impl<T> PartialEq for Runs<T> {
    fn eq(&self, other: &Runs<T>) -> bool {
        self.packed == other.packed
    }
}

impl<T> Eq for Runs<T> {}

impl<T> Hash for Runs<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.packed.hash(state);
    }
}

impl<T: Number + fmt::Debug> fmt::Debug for Runs<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T> Serialize for Runs<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(&self.packed)
    }
}

impl<'de, T> Deserialize<'de> for Runs<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Runs<T>, D::Error> {
        <&[u8]>::deserialize(from).map(Runs::of_packed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_of_every_size_come_back() {
        let numbers = [0, 1, 63, 64, 65, 8191, 8192, 1 << 28, (1 << 31) - 1, 1 << 31, u32::MAX];
        let pairs = numbers.into_iter().flat_map(|from| numbers.map(|to| [(from, to), (to, from)]));
        let runs: Vec<(u32, u32)> = pairs.flatten().collect();
        assert_eq!(*Runs::new(&runs), *runs);
        assert!(Runs::<u32>::default().is_empty());
    }
}

//! Memory: separate big-endian objects, whose bytes know whether they are specified and in which region.

use std::collections::BTreeMap;

use num_bigint::BigUint;

use super::{Lane, Run, Stop, Value, float};
use crate::{Access, Align, Region, Type};

/// Lies between objects, so that a small overrun reaches no other.
const GAP: u64 = 4096;
const LARGEST_OBJECT: u64 = 1 << 26;

#[derive(Default)]
pub struct Memory {
    objects: BTreeMap<u64, Object>,
    end: u64,
}

struct Object {
    bytes: Vec<Byte>,
    /// The numbered region through which each byte has been reached.
    regions: Vec<Region>,
    is_writable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Byte {
    Known(u8),
    /// One of the `size` bytes of a [`Lane::Nan`].
    Nan {
        position: u8,
        size: u8,
    },
    Unspecified,
}

impl Memory {
    /// The offset of the first of these bytes that a machine could not hold at an address, if there is one.
    pub fn first_mismatch(&mut self, address: u64, found: &[u8]) -> Result<Option<usize>, Stop> {
        let bytes = self.reach(address, found.len() as u64, Access::default(), false)?;
        Ok((0..found.len()).find(|&offset| match bytes[offset] {
            Byte::Known(byte) => byte != found[offset],
            Byte::Nan { size, .. } if bytes[offset..].starts_with(&nan(size.into())) => {
                let bits = BigUint::from_bytes_be(&found[offset..][..size.into()]);
                !float::is_nan(u32::from(size) * 8, &Lane::Bits(bits))
            }
            Byte::Nan { .. } | Byte::Unspecified => false,
        }))
    }

    /// Bits above the type's width are ignored.
    pub fn load(&mut self, address: u64, ty: Type, access: Access) -> Result<Value, Stop> {
        let bytes = self.reach(address, ty.bytes().into(), access, false)?;
        if !ty.bits().is_multiple_of(8) {
            return Ok(known(bytes).map_or(Value::unspecified(ty), |bits| Value::from_bits(ty, bits)));
        }
        let lanes = bytes.chunks(ty.bits() as usize / 8).map(|bytes| match known(bytes) {
            None if ty.is_float() && bytes == nan(bytes.len()) => Lane::Nan,
            bits => bits.into(),
        });
        Ok(Value::new(ty, lanes.collect()))
    }

    /// Bits above the type's width become zeros.
    pub(super) fn store(&mut self, address: u64, value: &Value, access: Access) -> Run<()> {
        let ty = value.ty();
        let bytes = self.reach(address, ty.bytes().into(), access, true)?;
        if !ty.bits().is_multiple_of(8) {
            write(bytes, &value.bits().into());
        } else {
            bytes
                .chunks_mut(ty.bits() as usize / 8)
                .zip(value.lanes())
                .for_each(|(to, lane)| write(to, lane));
        }
        Ok(())
    }

    pub(super) fn copy(&mut self, to: (u64, Align), from: (u64, Align), count: u64) -> Run<()> {
        let bytes = self.reach(from.0, count, Access::aligned(from.1), false)?.to_vec();
        self.reach(to.0, count, Access::aligned(to.1), true)?.copy_from_slice(&bytes);
        Ok(())
    }

    pub(super) fn fill(&mut self, to: (u64, Align), byte: &Lane, count: u64) -> Run<()> {
        self.reach(to.0, count, Access::aligned(to.1), true)?.chunks_mut(1).for_each(|to| write(to, byte));
        Ok(())
    }

    /// Addresses that nothing may be read from. They have no more alignment than was asked for, so that code
    /// which counts on more is found out.
    pub(super) fn reserve(&mut self, bytes: u64, align: Align) -> u64 {
        let address = (self.end + GAP).next_multiple_of(2 * align.bytes()) + align.bytes();
        self.end = address + bytes;
        address
    }

    pub(super) fn allocate(&mut self, bytes: u64, align: Align) -> Run<u64> {
        if bytes > LARGEST_OBJECT {
            return Err(Stop::Exhausted);
        }
        Ok(self.insert(vec![Byte::Unspecified; bytes as usize], align, true))
    }

    pub(super) fn allocate_with(&mut self, bytes: &[u8], align: Align, is_writable: bool) -> u64 {
        self.insert(bytes.iter().copied().map(Byte::Known).collect(), align, is_writable)
    }

    fn insert(&mut self, bytes: Vec<Byte>, align: Align, is_writable: bool) -> u64 {
        let address = self.reserve(bytes.len() as u64, align);
        self.objects.insert(address, Object { regions: vec![Region::ANY; bytes.len()], bytes, is_writable });
        address
    }

    /// Makes an object's bytes as they were when it was new.
    pub(super) fn forget(&mut self, address: u64) {
        let object = self.objects.get_mut(&address).expect("a slot lives as long as its frame");
        object.bytes.fill(Byte::Unspecified);
        object.regions.fill(Region::ANY);
    }

    pub(super) fn free(&mut self, address: u64) {
        self.objects.remove(&address);
    }

    /// Checks all that an access promises.
    fn reach(&mut self, address: u64, count: u64, access: Access, writes: bool) -> Run<&mut [Byte]> {
        const OUTSIDE: Stop = Stop::Undefined("an access outside every object");
        if count == 0 {
            return Ok(&mut []);
        }
        let (start, object) = self.objects.range_mut(..=address).next_back().ok_or(OUTSIDE)?;
        let range = (address - start) as usize..(address - start).saturating_add(count) as usize;
        let bytes = object.bytes.get_mut(range.clone()).ok_or(OUTSIDE)?;
        if !address.is_multiple_of(access.align.bytes()) {
            return Err(Stop::Undefined("an access with less alignment than it claims"));
        }
        if writes && !object.is_writable {
            return Err(Stop::Undefined("a store to read-only memory"));
        }
        if access.region != Region::ANY {
            let regions = &mut object.regions[range];
            if regions.iter().any(|&region| region != Region::ANY && region != access.region) {
                return Err(Stop::Undefined("an access to one byte through two regions"));
            }
            regions.fill(access.region);
        }
        Ok(bytes)
    }
}

fn known(bytes: &[Byte]) -> Option<BigUint> {
    let bytes = bytes.iter().map(|&byte| if let Byte::Known(byte) = byte { Some(byte) } else { None });
    Some(BigUint::from_bytes_be(&bytes.collect::<Option<Vec<u8>>>()?))
}

fn nan(size: usize) -> Vec<Byte> {
    (0..size as u8).map(|position| Byte::Nan { position, size: size as u8 }).collect()
}

fn write(bytes: &mut [Byte], lane: &Lane) {
    match lane {
        Lane::Bits(bits) => {
            let mut digits = bits.to_bytes_le().into_iter();
            bytes.iter_mut().rev().for_each(|byte| *byte = Byte::Known(digits.next().unwrap_or(0)));
        }
        Lane::Nan => bytes.copy_from_slice(&nan(bytes.len())),
        Lane::Unspecified => bytes.fill(Byte::Unspecified),
    }
}

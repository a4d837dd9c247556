//! The hardware capabilities that an object's instructions need, as `.gnu.attributes` records them.

use std::ops::{BitOr, BitOrAssign};

use gimli::leb128::write::Leb128;
use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u8 = b'A';
const VENDOR: &[u8] = b"gnu\0";
const TAG_FILE: u8 = 1;
const TAG_HWCAPS: u8 = 4;
const TAG_HWCAPS2: u8 = 8;

/// The low word is `Tag_GNU_Sparc_HWCAPS`, and the high word is `Tag_GNU_Sparc_HWCAPS2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Capabilities(u64);

impl Capabilities {
    pub const NONE: Capabilities = Capabilities(0);
    pub const MUL32: Capabilities = Capabilities(1 << 0);
    pub const DIV32: Capabilities = Capabilities(1 << 1);
    pub const FSMULD: Capabilities = Capabilities(1 << 2);
    pub const POPC: Capabilities = Capabilities(1 << 4);
    pub const VIS: Capabilities = Capabilities(1 << 5);
    pub const VIS2: Capabilities = Capabilities(1 << 6);
    pub const FMAF: Capabilities = Capabilities(1 << 8);
    pub const VIS3: Capabilities = Capabilities(1 << 10);
    pub const HPC: Capabilities = Capabilities(1 << 11);
    pub const PAUSE: Capabilities = Capabilities(1 << 27);
    pub const CBCOND: Capabilities = Capabilities(1 << 28);
    pub const VIS3B: Capabilities = Capabilities(1 << 33);

    /// By the bit's number.
    pub const fn bit(number: u8) -> Capabilities {
        Capabilities(1 << number)
    }

    pub fn overlaps(self, other: Capabilities) -> bool {
        self.0 & other.0 != 0
    }

    /// The first seven bits of the low word, from the contents of `.gnu.attributes`. Tags come in order, and it is the first.
    pub fn read(attributes: &[u8]) -> Capabilities {
        match attributes.get(5..).and_then(|rest| rest.strip_prefix(VENDOR)) {
            Some([TAG_FILE, _, _, _, _, TAG_HWCAPS, low, ..]) => Capabilities((low & 0x7f).into()),
            _ => Capabilities::NONE,
        }
    }

    /// The contents of `.gnu.attributes`. Each of its two lengths counts from the start of its own part.
    pub fn attributes(self) -> Vec<u8> {
        let mut tags = Vec::new();
        for (tag, bits) in [(TAG_HWCAPS, self.0 & u64::from(u32::MAX)), (TAG_HWCAPS2, self.0 >> 32)] {
            if bits != 0 {
                tags.push(tag);
                tags.extend(Leb128::unsigned(bits).bytes());
            }
        }
        let file = [&[TAG_FILE][..], &(5 + tags.len() as u32).to_be_bytes(), &tags].concat();
        let length = (4 + VENDOR.len() + file.len()) as u32;
        [&[FORMAT_VERSION][..], &length.to_be_bytes(), VENDOR, &file].concat()
    }
}

impl BitOr for Capabilities {
    type Output = Capabilities;

    fn bitor(self, other: Capabilities) -> Capabilities {
        Capabilities(self.0 | other.0)
    }
}

impl BitOrAssign for Capabilities {
    fn bitor_assign(&mut self, other: Capabilities) {
        self.0 |= other.0;
    }
}

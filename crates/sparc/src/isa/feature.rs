//! What a processor can do.

use std::ops::{BitAnd, BitOr, Sub};

use elf::Extension;

/// A set of instruction groups and traits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(u64);

impl Features {
    pub const NONE: Features = Features(0);
    /// What every SPARC has.
    pub const V7: Features = Features(1 << 0);
    /// What V8 added besides multiply and divide: `stbar`, `%asr` registers, `fsmuld` and `fdmulq`.
    pub const V8: Features = Features(1 << 1);
    /// 32-bit multiply and divide.
    pub const MUL_DIV: Features = Features(1 << 2);
    /// What V9 dropped: `%psr`, `%wim`, `%tbr`, `rett` and the coprocessor.
    pub const PRE_V9: Features = Features(1 << 3);
    pub const V9: Features = Features(1 << 4);
    pub const VIS: Features = Features(1 << 5);
    pub const VIS2: Features = Features(1 << 6);
    pub const VIS3: Features = Features(1 << 7);
    /// UltraSPARC Architecture 2005: the hypervisor's registers and more window management.
    pub const UA2005: Features = Features(1 << 8);
    /// UltraSPARC Architecture 2007: fused multiply-add.
    pub const UA2007: Features = Features(1 << 9);
    pub const LEON: Features = Features(1 << 10);
    pub const LEON_CASA: Features = Features(1 << 11);
    /// `umac` and `smac`.
    pub const LEON_MAC: Features = Features(1 << 12);
    /// `pwr`, the partial write of `%psr`.
    pub const LEON_PWR: Features = Features(1 << 13);

    /// `popc` is done in hardware. Every V9 accepts it, but may trap and emulate.
    pub const POPC: Features = Features(1 << 14);
    pub const SOFT_FLOAT: Features = Features(1 << 15);
    pub const NO_FMULS: Features = Features(1 << 16);
    pub const NO_FSMULD: Features = Features(1 << 17);
    /// `rd %pc` drains the pipeline.
    pub const SLOW_RDPC: Features = Features(1 << 18);
    /// Neither `fdivs` nor `fsqrts`: both are done in double precision, which rounds the same.
    pub const NO_SINGLE_DIVIDE: Features = Features(1 << 19);
    /// Neither `swap`, `ldstub` nor `casa`.
    pub const NO_ATOMICS: Features = Features(1 << 20);

    /// GRLIB-TN-0009: stores keep their distance.
    pub const FIX_TN0009: Features = Features(1 << 21);
    /// GRLIB-TN-0010: no atomic instruction follows a load.
    pub const FIX_TN0010: Features = Features(1 << 22);
    /// GRLIB-TN-0011: an atomic instruction starts at a multiple of 16.
    pub const FIX_TN0011: Features = Features(1 << 23);
    /// GRLIB-TN-0012: an integer branch does not lead straight to a float operation.
    pub const FIX_TN0012: Features = Features(1 << 24);
    /// GRLIB-TN-0013: float divisions and square roots keep their distance.
    pub const FIX_TN0013: Features = Features(1 << 25);
    /// On the UT699, no independent integer access follows an integer load.
    pub const FIX_INTEGER_LOADS: Features = Features(1 << 26);
    /// No access to memory follows any load.
    pub const FIX_ALL_LOADS: Features = Features(1 << 27);
    /// On the UT699, a single is not stored soon after both halves of its pair were written in a row.
    pub const FIX_SINGLE_STORES: Features = Features(1 << 28);
    /// On the UT699, the result of `fdivd` or `fsqrtd` is stored at once.
    pub const FIX_DIVIDE_RESULTS: Features = Features(1 << 29);
    /// On the AT697F, no arithmetic on a double follows a load of its odd half.
    pub const FIX_AT697F: Features = Features(1 << 30);

    /// A LEON's optional up-counter, in `%asr23`.
    pub const LEON_CYCLE_COUNTER: Features = Features(1 << 31);

    /// Oracle SPARC Architecture 2011, 2015 and 2017: the T4, the M7 and the M8. Only assembly uses what they add.
    pub const OSA2011: Features = Features(1 << 32);
    pub const OSA2015: Features = Features(1 << 33);
    pub const OSA2017: Features = Features(1 << 34);

    /// No register windows: a function saves the `%l` and `%i` registers that it uses.
    pub const FLAT: Features = Features(1 << 35);
    /// The ABI's application registers belong to the application.
    pub const NO_APP_REGISTERS: Features = Features(1 << 36);
    /// A LEON's `casa` names the supervisor's data space.
    pub const SUPERVISOR: Features = Features(1 << 37);
    /// The GOT is reached by the older relocations, which every linker knows and none relaxes.
    pub const PLAIN_GOT: Features = Features(1 << 38);
    /// For front ends and libraries: `long double` has this width, whatever the system's.
    pub const LONG_DOUBLE_64: Features = Features(1 << 39);
    pub const LONG_DOUBLE_128: Features = Features(1 << 40);

    /// The instruction groups that only a V9 can have.
    pub const V9_EXTENSIONS: Features = Features::all_of(&[
        Self::VIS,
        Self::VIS2,
        Self::VIS3,
        Self::UA2005,
        Self::UA2007,
        Self::OSA2011,
        Self::OSA2015,
        Self::OSA2017,
    ]);
    /// Those whose encodings mean something else to a V9.
    pub const V8_EXTENSIONS: Features = Features::all_of(&[Self::LEON_MAC, Self::LEON_PWR]);

    /// The workarounds that concern the order and the addresses of instructions.
    pub const SEQUENCE_FIXES: Features = Features::all_of(&[
        Self::FIX_TN0009,
        Self::FIX_TN0010,
        Self::FIX_TN0011,
        Self::FIX_TN0012,
        Self::FIX_TN0013,
        Self::FIX_INTEGER_LOADS,
        Self::FIX_ALL_LOADS,
        Self::FIX_SINGLE_STORES,
        Self::FIX_DIVIDE_RESULTS,
        Self::FIX_AT697F,
    ]);

    /// Every instruction of some V9 processor.
    pub const ANY_V9: Features =
        Features::all_of(&[Self::V7, Self::V8, Self::MUL_DIV, Self::V9, Self::V9_EXTENSIONS]);
    /// Every instruction of some V8 processor.
    pub const ANY_V8: Features = Features::all_of(&[
        Self::V7,
        Self::V8,
        Self::MUL_DIV,
        Self::PRE_V9,
        Self::LEON_CASA,
        Self::V8_EXTENSIONS,
    ]);

    pub const fn all_of(sets: &[Features]) -> Features {
        match sets {
            [] => Features::NONE,
            [first, rest @ ..] => Features(first.0 | Features::all_of(rest).0),
        }
    }

    /// Whether the sets have a member in common.
    pub const fn has(self, any: Features) -> bool {
        self.0 & any.0 != 0
    }

    /// What an object must declare if its instructions need these.
    pub(crate) fn extension(self) -> Extension {
        if self.has(
            Features::VIS2
                | Features::VIS3
                | Features::UA2007
                | Features::OSA2011
                | Features::OSA2015
                | Features::OSA2017,
        ) {
            Extension::UltraSparc3
        } else if self.has(Features::VIS) {
            Extension::UltraSparc1
        } else {
            Extension::None
        }
    }
}

impl BitOr for Features {
    type Output = Features;

    fn bitor(self, other: Features) -> Features {
        Features(self.0 | other.0)
    }
}

impl BitAnd for Features {
    type Output = Features;

    fn bitand(self, other: Features) -> Features {
        Features(self.0 & other.0)
    }
}

impl Sub for Features {
    type Output = Features;

    fn sub(self, other: Features) -> Features {
        Features(self.0 & !other.0)
    }
}

//! What a processor can do.

use std::ops::{BitOr, Sub};

/// A set of instruction groups and traits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(u32);

impl Features {
    pub const NONE: Features = Features(0);
    /// What every SPARC has.
    pub const V7: Features = Features(1 << 0);
    /// 32-bit multiply and divide.
    pub const MUL_DIV: Features = Features(1 << 1);
    /// What V9 dropped: `%psr`, `%wim`, `%tbr`, `rett` and the coprocessor.
    pub const PRE_V9: Features = Features(1 << 2);
    pub const V9: Features = Features(1 << 3);
    pub const VIS: Features = Features(1 << 4);
    pub const VIS2: Features = Features(1 << 5);
    pub const VIS3: Features = Features(1 << 6);
    /// UltraSPARC Architecture 2005: the hypervisor's registers and more window management.
    pub const UA2005: Features = Features(1 << 7);
    /// UltraSPARC Architecture 2007: fused multiply-add.
    pub const UA2007: Features = Features(1 << 8);
    pub const LEON: Features = Features(1 << 9);
    pub const LEON_CASA: Features = Features(1 << 10);
    /// `umac` and `smac`.
    pub const LEON_MAC: Features = Features(1 << 11);
    /// `pwr`, the partial write of `%psr`.
    pub const LEON_PWR: Features = Features(1 << 12);

    /// `popc` is done in hardware. Every V9 accepts it, but may trap and emulate.
    pub const POPC: Features = Features(1 << 13);
    /// Quad floats are done in hardware.
    pub const HARD_QUAD: Features = Features(1 << 14);
    pub const SOFT_FLOAT: Features = Features(1 << 15);
    pub const NO_FMULS: Features = Features(1 << 16);
    pub const NO_FSMULD: Features = Features(1 << 17);
    /// 32-bit code may use all 64 bits of the `%g` and `%o` registers.
    pub const V8_PLUS: Features = Features(1 << 18);
    /// `rd %pc` drains the pipeline.
    pub const SLOW_RDPC: Features = Features(1 << 19);

    /// Every instruction of some V9 processor.
    pub const ANY_V9: Features = Features::all_of(&[
        Self::V7,
        Self::MUL_DIV,
        Self::V9,
        Self::VIS,
        Self::VIS2,
        Self::VIS3,
        Self::UA2005,
        Self::UA2007,
    ]);
    /// Every instruction of some V8 processor.
    pub const ANY_V8: Features = Features::all_of(&[
        Self::V7,
        Self::MUL_DIV,
        Self::PRE_V9,
        Self::LEON_CASA,
        Self::LEON_MAC,
        Self::LEON_PWR,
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
}

impl BitOr for Features {
    type Output = Features;

    fn bitor(self, other: Features) -> Features {
        Features(self.0 | other.0)
    }
}

impl Sub for Features {
    type Output = Features;

    fn sub(self, other: Features) -> Features {
        Features(self.0 & !other.0)
    }
}

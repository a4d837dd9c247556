//! How often code runs, as values that compare exactly.

use serde::{Deserialize, Serialize};

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

/// Executions per entry to the function. Always finite and above zero.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Frequency(f32);

impl Frequency {
    pub const ONCE: Frequency = Frequency(1.0);

    pub const fn new(executions: f32) -> Frequency {
        Frequency(if executions > 1e-12 { executions.min(1e18) } else { 1e-12 })
    }

    #[inline]
    pub fn get(self) -> f32 {
        self.0
    }
}

impl PartialEq for Frequency {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Frequency {}

impl PartialOrd for Frequency {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Frequency {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.to_bits().cmp(&other.0.to_bits())
    }
}

impl Hash for Frequency {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

/// The chance that an edge is taken, in steps of 2⁻²⁴.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Probability(u32);

impl Probability {
    pub const ALWAYS: Probability = Probability(1 << 24);
    pub const EVEN: Probability = Probability(1 << 23);

    pub fn new(chance: f32) -> Probability {
        Probability((chance.clamp(0.0, 1.0) * Self::ALWAYS.0 as f32) as u32)
    }

    #[inline]
    pub fn get(self) -> f32 {
        self.0 as f32 / Self::ALWAYS.0 as f32
    }

    #[inline]
    pub fn complement(self) -> Probability {
        Probability(Self::ALWAYS.0 - self.0)
    }
}

//! The one rate at which all stages trade size against speed.

use rtl::Attributes;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    #[default]
    Speed,
    Size,
    LeastSize,
}

impl Goal {
    pub fn of(attributes: &Attributes) -> Goal {
        match (attributes.minimize_size, attributes.optimize_for_size) {
            (true, _) => Goal::LeastSize,
            (_, true) => Goal::Size,
            _ => Goal::Speed,
        }
    }

    /// What one more word of code is worth, in instructions issued per call of the function. So even for speed the
    /// rare blocks are kept short, and for size only the inner loops are kept fast.
    #[inline]
    pub fn word_cost(self) -> f32 {
        match self {
            // A little more, and `if (!p) return;` would no longer be worth the two words that spare it a window.
            Goal::Speed => 0.18,
            Goal::Size => 16.0,
            Goal::LeastSize => 1e4,
        }
    }
}

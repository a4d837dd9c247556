//! The machines that tests allocate for.

use crate::{Class, Machine, Reg, RegSet, RegisterClass, SlotShape};

pub const INTEGER: Class = Class(0);
pub const SINGLE: Class = Class(1);
pub const DOUBLE: Class = Class(2);
pub const QUAD: Class = Class(3);

pub struct TestMachine {
    pub machine: Machine,
    /// What a call destroys.
    pub clobbers: RegSet,
    /// Of each unit. Those without a name go by their number, as in `r2`.
    pub names: Vec<String>,
}

pub fn class(width: u8, order: impl IntoIterator<Item = u8>) -> RegisterClass {
    RegisterClass::new(width, order.into_iter().map(Reg), SlotShape { size: width * 4, align: width * 4 })
}

/// A few integer registers, of which a call destroys the first two, and four floats that it destroys too.
/// Doubles have two more registers of their own.
pub fn tiny(integers: u8) -> TestMachine {
    TestMachine {
        machine: Machine::new([class(1, 0..integers), class(1, 8..12), class(2, [12, 14, 8, 10])]),
        clobbers: RegSet(0xff03),
        names: Vec::new(),
    }
}

/// Register windows, and floats of three widths of which only the wider reach the upper half.
pub fn sparc_like() -> TestMachine {
    let integers = (0..32).map(|unit| format!("%{}{}", ["g", "o", "l", "i"][unit / 8], unit % 8));
    let upper_first = || (64..96).chain(32..64);
    TestMachine {
        machine: Machine::new([
            class(1, [1, 4, 5].into_iter().chain(24..30).chain(8..14).chain(16..24)).with_temporary(Reg(15)),
            class(1, 32..64),
            class(2, upper_first().step_by(2)),
            class(4, upper_first().step_by(4)),
        ]),
        clobbers: RegSet(0xffff | u128::from(u64::MAX) << 32),
        names: integers.chain((0..64).map(|unit| format!("%f{unit}"))).collect(),
    }
}

impl TestMachine {
    pub fn register(&self, name: &str) -> Reg {
        let named = self.names.iter().position(|known| known == name);
        Reg(named.map_or_else(|| name[1..].parse().unwrap(), |unit| unit as u8))
    }

    /// Replaces each word such as `r8` with that register's name.
    pub fn with_names(&self, text: &str) -> String {
        let rename = |word: &str| {
            let number = word.trim_end_matches(|c: char| !c.is_alphanumeric());
            let name = self.names.get(number.strip_prefix('r')?.parse::<usize>().ok()?)?;
            Some(format!("{name}{}", &word[number.len()..]))
        };
        let words = text.split_inclusive(|c: char| !c.is_alphanumeric());
        words.map(|word| rename(word).unwrap_or_else(|| word.to_owned())).collect()
    }
}

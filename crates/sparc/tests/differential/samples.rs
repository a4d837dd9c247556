//! Random types, and values near the boundaries where code goes wrong.

use fastrand::Rng;
use num_bigint::BigUint;
use rtl::Type;

pub fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

pub fn width(random: &mut Rng) -> u32 {
    match random.u32(..32) {
        0..7 => 32,
        7..13 => 64,
        13..18 => pick(random, &[1, 8, 16]),
        18..21 => pick(random, &[2, 5, 6, 7, 12, 13, 31, 33, 63]),
        21..26 => random.u32(1..64),
        26..28 => 128,
        28..30 => random.u32(65..128),
        30 => pick(random, &[65, 127, 129, 192, 256]),
        _ => random.u32(129..330),
    }
}

pub fn float(random: &mut Rng) -> Type {
    pick(random, &[Type::F16, Type::F32, Type::F32, Type::F64, Type::F64, Type::F128])
}

/// Now and then a vector of the scalar.
pub fn shaped(random: &mut Rng, scalar: Type) -> Type {
    if scalar.bits() <= 128 && random.u32(..10) == 0 { scalar.vector(random.u32(1..=4)) } else { scalar }
}

pub fn any_type(random: &mut Rng) -> Type {
    let scalar = if random.u32(..4) == 0 { float(random) } else { Type::int(width(random)) };
    shaped(random, scalar)
}

pub fn power(exponent: u32) -> BigUint {
    BigUint::from(1u8) << exponent
}

pub fn ones(bits: u32) -> BigUint {
    power(bits) - 1u8
}

/// The bits of a scalar.
pub fn value(random: &mut Rng, ty: Type) -> BigUint {
    if ty.is_float() { float_bits(random, ty.bits()) } else { integer(random, ty.bits()) }
}

/// The same, or one more or less.
pub fn near(random: &mut Rng, value: &BigUint, bits: u32) -> BigUint {
    (value + ones(bits) + pick(random, &[0u8, 1, 1, 2])) & ones(bits)
}

fn integer(random: &mut Rng, bits: u32) -> BigUint {
    let magnitude = match random.u32(..12) {
        0 => random.u32(..3).into(),
        1 => random.u32(..bits + 2).into(),
        2 => pick(random, &[3u32, 5, 7, 10, 24, 255, 511, 512, 641, 1000, 1024, 4095, 4096, 4097]).into(),
        3 | 4 => {
            let exponent = pick(random, &[bits - 1, bits - 1, bits / 2, 7, 8, 15, 16, 31, 32, 63, 64]);
            near(random, &power(exponent), bits)
        }
        5 | 6 => {
            let exponent = random.u32(..bits);
            near(random, &power(exponent), bits)
        }
        7 => power(random.u32(..bits)) + power(random.u32(..bits)) + random.u32(..2),
        8 => ones(random.u32(1..=bits)) << random.u32(..bits),
        9 => noise(random, bits) >> random.u32(..bits),
        _ => noise(random, bits),
    } & ones(bits);
    if random.u32(..4) == 0 { (power(bits) - magnitude) & ones(bits) } else { magnitude }
}

pub fn noise(random: &mut Rng, bits: u32) -> BigUint {
    BigUint::new((0..bits.div_ceil(32)).map(|_| random.u32(..)).collect()) & ones(bits)
}

/// A float's fraction bits and exponent bias.
pub fn format(bits: u32) -> (u32, u32) {
    [(10, 15), (23, 127), (52, 1023), (112, 16383)][bits.ilog2() as usize - 4]
}

fn float_bits(random: &mut Rng, bits: u32) -> BigUint {
    let (fraction_bits, bias) = format(bits);
    let exponent = match random.u32(..12) {
        0 | 1 => 0,
        2 | 3 => 2 * bias + 1,
        4 => pick(random, &[1, 2 * bias]),
        // The ends of the integers' and the narrower floats' ranges.
        5 | 6 => {
            bias.saturating_add_signed(pick(random, &[-149, -126, -25, -14, 15, 30, 31, 32, 62, 63, 64, 127]))
        }
        7 => bias + random.u32(..330),
        8 => bias + random.u32(..66),
        _ => bias - 2 + random.u32(..8),
    };
    let fraction = if random.u32(..3) == 0 { BigUint::ZERO } else { integer(random, fraction_bits) };
    let sign = BigUint::from(random.u32(..3) == 0) << (bits - 1);
    sign | BigUint::from(exponent.min(2 * bias + 1)) << fraction_bits | fraction
}

//! One operand's constraint. Which registers and constants its letters allow is for the target to say.

use rtl::{Class, Type};

const MEMORY_LETTERS: [char; 9] = ['m', 'o', 'V', '<', '>', 'X', 'T', 'W', 'w'];
const INTEGER_LETTERS: [char; 5] = ['r', 'g', 'p', 'h', 'U'];
const FLOAT_LETTERS: [char; 4] = ['f', 'e', 'd', 'b'];

/// The size of a pair of registers.
const WIDEST_OPERAND: u32 = 128;

pub(super) struct Constraint<'c> {
    pub is_output: bool,
    pub is_early: bool,
    /// The call passes the operand's address.
    pub is_indirect: bool,
    /// Those of one alternative.
    pub letters: &'c str,
}

/// What a call has for an operand. An aggregate has no type.
pub(super) enum Given {
    Result,
    Variable(Option<Type>),
    Value { ty: Option<Type>, is_constant: bool },
}

impl<'c> Constraint<'c> {
    pub fn new(text: &'c str, alternative: usize) -> Constraint<'c> {
        const MODIFIERS: [char; 4] = ['=', '&', '*', '%'];
        let all = text.trim_start_matches(MODIFIERS);
        let has = |modifier| text[..text.len() - all.len()].contains(modifier);
        let letters = all.split('|').nth(alternative).unwrap_or(all).trim_start_matches(MODIFIERS);
        Constraint { is_output: has('='), is_early: text.contains('&'), is_indirect: has('*'), letters }
    }

    fn has_any(&self, letters: &[char]) -> bool {
        !self.letters.starts_with('{') && self.letters.contains(letters)
    }

    pub fn allows_memory(&self) -> bool {
        self.has_any(&MEMORY_LETTERS)
    }

    /// Whether a value has to be stored for the statement's sake.
    pub fn needs_memory(&self, ty: Type) -> bool {
        self.letters.chars().all(|letter| letter != 'X' && MEMORY_LETTERS.contains(&letter))
            || self.allows_memory() && !fits_registers(ty)
    }

    /// The output whose place it shares.
    pub fn tie(&self) -> Option<u32> {
        self.letters.trim_matches(|letter: char| letter.is_ascii_alphabetic()).parse().ok()
    }

    /// False also where it depends on a constant's value.
    pub fn surely_suits(&self, given: Given) -> bool {
        let allows_register =
            self.letters.starts_with('{') || self.has_any(&INTEGER_LETTERS) || self.has_any(&FLOAT_LETTERS);
        let in_register = |ty: Option<Type>| allows_register && ty.is_some_and(fits_registers);
        match given {
            Given::Result => allows_register,
            _ if self.allows_memory() || self.tie().is_some() => true,
            Given::Variable(ty) => in_register(ty),
            Given::Value { ty, is_constant } => in_register(ty) || is_constant && self.has_any(&['i', 'n']),
        }
    }

    /// The scalar type as which a register holds an operand's bits.
    pub fn register_type(&self, ty: Type) -> Type {
        let (bits, in_floats, in_integers) =
            (ty.total_bits(), self.has_any(&FLOAT_LETTERS), self.has_any(&INTEGER_LETTERS));
        if in_floats && !in_integers && matches!(bits, 32 | 64 | 128) {
            Type::scalar(Class::Float, bits)
        } else if fits_registers(ty) && (ty.is_vector() || in_integers && !in_floats) {
            Type::int(bits)
        } else {
            ty
        }
    }
}

fn fits_registers(ty: Type) -> bool {
    ty.total_bits() <= WIDEST_OPERAND
}

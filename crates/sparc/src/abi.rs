//! What differs between the 32-bit and the 64-bit ABI.

mod v8;
mod v9;

use dag::{Convention, QuadRoutines, Side};
use rtl::Type;

pub(crate) use self::v8::WORD_ROUTINES;
use crate::Target;
use crate::isa::{Features, Reg};

pub(crate) struct Abi {
    /// Where the argument slots start, above the biased stack pointer.
    pub arguments_offset: u32,
    /// A callee may store the argument registers, so the slots up to here are always there.
    pub register_slot_bytes: u32,
    pub stack_align: u64,
    pub quad: QuadRoutines,
    /// Without float registers, and with them.
    conventions: [&'static dyn Convention; 2],
}

/// Eight aligned bytes among the slots of the argument registers, in both ABIs.
pub(crate) const SPARE_SLOT_OFFSET: i32 = 8;

/// Where the unwinder leaves the exception and its selector.
const EXCEPTION_REGISTERS: [u8; 2] = [Reg::i(0).number(), Reg::i(1).number()];

impl Target {
    pub(crate) fn abi(&self) -> &'static Abi {
        if self.is_64_bit() { &v9::ABI } else { &v8::ABI }
    }

    /// Where an `%l` or `%i` register is once its window is flushed, counted from that window's `%sp`.
    pub(crate) fn save_area_offset(&self, register: Reg) -> i32 {
        self.stack_bias() + i32::from(register.number() - Reg::l(0).number()) * self.word_bytes() as i32
    }

    pub(crate) fn convention(&self) -> &'static dyn Convention {
        self.abi().conventions[usize::from(!self.has(Features::SOFT_FLOAT))]
    }
}

fn suits_floats(ty: Type) -> bool {
    ty.is_vector() || ty.is_float() && ty != Type::F16
}

fn argument_register(position: u32, side: Side) -> u8 {
    let bank = if side == Side::Caller { Reg::o } else { Reg::i };
    bank(position as u8).number()
}

/// By its offset in bytes from `%f0`.
fn float_register(offset: u32) -> u8 {
    Reg::f((offset / 4) as u8).number()
}

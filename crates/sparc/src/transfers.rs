//! The branches and calls of finished code, for its line table.

use debug::dwarf::Transfer;
use elf::Code;

use crate::Target;
use crate::isa::{Bits, Kind, Op, Reg, decode};

/// The condition field of a branch that is always taken.
pub(crate) const ALWAYS: u32 = 8;

pub fn transfers(code: &Code, target: &Target) -> Vec<Transfer> {
    let transfer = |(&word, offset): (&u32, u32)| {
        // Loads and stores have both top bits set, and need no decoding.
        let inst = (word >> 30 != 3).then(|| decode(word, target.features()))??;
        (inst.op.kind() == Kind::Transfer).then_some(())?;
        let is_call = inst.op == Op::Call || inst.op == Op::Jmpl && inst.rd == Reg::O7;
        let words = inst.displacement().filter(|_| !is_call).map(|bits| inst.get(bits));
        let skips_slot = words.is_some() && word >> 25 & 15 == ALWAYS && inst.get(Bits::ANNUL) == 1;
        let target = words.and_then(|words| offset.checked_add_signed(4 * words));
        Some(Transfer { offset, is_call, has_delay_slot: !skips_slot, target })
    };
    code.words.iter().zip((0..).step_by(4)).filter_map(transfer).collect()
}

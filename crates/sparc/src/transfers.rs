//! The branches and calls of finished code, for its line table.

use debug::dwarf::Transfer;
use elf::Code;

use crate::Target;
use crate::isa::{Bits, Kind, decode};

pub fn transfers(code: &Code, target: &Target) -> Vec<Transfer> {
    let transfer = |(&word, offset): (&u32, u32)| {
        // Loads and stores have both top bits set, and need no decoding.
        let inst = (word >> 30 != 3).then(|| decode(word, target.features()))?;
        let inst = inst.filter(|inst| inst.op.kind() == Kind::Transfer)?;
        let is_call = inst.is_call();
        let words = inst.displacement().filter(|_| !is_call).map(|bits| inst.get(bits));
        let skips_slot = inst.always_branches() && inst.get(Bits::ANNUL) == 1;
        let target = words.and_then(|words| offset.checked_add_signed(4 * words));
        Some(Transfer { offset, is_call, has_delay_slot: !skips_slot, target })
    };
    code.words.iter().zip((0..).step_by(4)).filter_map(transfer).collect()
}

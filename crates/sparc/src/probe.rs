//! Stack probes, which keep `%sp` from stepping over the guard page below a stack.
//!
//! A function that probes writes at `%sp` after each fall, and lets it fall by at most [`INTERVAL`] at a time. The
//! word there is in the current window's save area, which holds nothing while that window is in use.

use crate::isa::{Inst, Op, Reg, RegSet, Simm13};
use crate::registers::TEMPORARY;
use crate::routine::Fragment;
use crate::{Target, assembler};

/// The guard that GCC assumes too. A page has twice as many bytes.
pub(crate) const INTERVAL: u32 = 4096;

pub(crate) fn touch(target: &Target) -> Inst {
    Inst::store(Op::St, Reg::G0, Reg::SP, Simm13::of(target.stack_bias()))
}

/// Probes, and then lowers `%sp` by as many intervals as `%o7` says, with a probe after each.
pub(crate) fn descent(target: &Target) -> Fragment {
    let bias = target.stack_bias();
    let registers = RegSet::of(Reg::SP) | RegSet::of(TEMPORARY);
    let (again, writes) = if target.is_64_bit() {
        (format!("dec {TEMPORARY}; brgez,a {TEMPORARY}, .-8"), registers)
    } else {
        (format!("deccc {TEMPORARY}; bpos,a .-8"), registers | RegSet::CCR)
    };
    let text = format!("st %g0, [%sp+{bias}]; {again}; add %sp, -{INTERVAL}, %sp");
    let code = assembler::inline(&text, target).expect("the processor has these instructions");
    Fragment { code, reads: registers, writes, renamable: false }
}

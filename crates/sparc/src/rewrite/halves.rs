//! Instructions on two registers that must become one for each.
//!
//! `ldd` and `std` need an even register and the odd one after it. Selection only wishes for such a pair, and if the
//! allocator does not grant it, two instructions do the work. A volatile access has a fixed pair.

use super::Rewriter;
use crate::frame::Address;
use crate::isa::{Inst, Op, Operand, Reg, Simm13};

impl Rewriter<'_> {
    /// An `ldd` or `std` with its low word in `rs3`.
    pub(super) fn word_pair(&mut self, mut inst: Inst, in_frame: Option<Address>) {
        let (high, low) = (inst.rd, std::mem::replace(&mut inst.rs3, Reg::G0));
        let own_offset = if let Operand::Imm(offset) = inst.operand() { offset.get() } else { 0 };
        let (base, offset) = in_frame.unwrap_or((inst.rs1, own_offset.into()));
        let mut access = |op, data, step: i64| match Simm13::new(offset + step) {
            Some(near) => self.emit(Inst::load(op, base, near, data)),
            None => self.in_frame(Inst::unary(op, Reg::G0, data), (base, offset + step), true),
        };
        if high.number() % 2 == 0 && low.number() == high.number() + 1 {
            return access(inst.op, high, 0);
        }
        let op = if inst.op == Op::Ldd { Op::Ld } else { Op::St };
        // The first load must not overwrite the base.
        let words = if high == base { [(low, 4), (high, 0)] } else { [(high, 0), (low, 4)] };
        words.into_iter().for_each(|(data, step)| access(op, data, step));
    }

    /// Before V9, only singles can be moved, negated or made positive. Says whether it was such an instruction.
    pub(super) fn emit_in_singles(&mut self, inst: Inst) -> bool {
        let [first, second] = match inst.op {
            Op::Fmovd => [Op::Fmovs; 2],
            Op::Fnegd => [Op::Fnegs, Op::Fmovs],
            Op::Fabsd => [Op::Fabss, Op::Fmovs],
            Op::FmovdIcc => [Op::FmovsIcc; 2],
            Op::FmovdFcc => [Op::FmovsFcc; 2],
            _ => return false,
        };
        let [mut high, mut low] =
            [inst, inst.map(|register| Reg::new(register.number() + u8::from(register.is_float())))];
        (high.op, low.op) = (first, second);
        self.emit(high);
        if low.rd != low.rs2 {
            self.emit(low);
        }
        true
    }
}

//! Conditional moves for processors that lack them. Until the code is written out each counts as one step.

use crate::isa::{Bits, Inst, Op};

/// A branch to the word after its own delay slot, and the plain move for that slot, which is annulled otherwise.
pub fn guarded(inst: &Inst) -> Option<[Inst; 2]> {
    let (branch, plain) = match inst.op {
        Op::MovIcc => (Op::Bicc, Inst::mov(inst.operand(), inst.rd)),
        Op::MovFcc => (Op::Fbfcc, Inst::mov(inst.operand(), inst.rd)),
        Op::FmovsIcc => (Op::Bicc, Inst::unary(Op::Fmovs, inst.rs2, inst.rd)),
        Op::FmovsFcc => (Op::Fbfcc, Inst::unary(Op::Fmovs, inst.rs2, inst.rd)),
        _ => return None,
    };
    let condition = inst.get(Bits::MOVE_CONDITION);
    Some([
        Inst::new(branch).with(Bits::BRANCH_CONDITION, condition).with(Bits::ANNUL, 1).with(Bits::DISP22, 2),
        plain,
    ])
}

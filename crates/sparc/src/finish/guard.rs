//! Conditional moves for processors that lack them. Each stays one step through finishing, and is emitted as an
//! annulled branch.

use crate::isa::{Bits, Features, Inst, Op};

/// The bit that turns a condition into its opposite.
const NEGATION: i32 = 8;

/// A branch to the word after these instructions. Its displacement is still zero.
pub struct Guard {
    pub branch: Inst,
    pub slot: Inst,
    /// What runs only if the branch is not taken.
    pub skipped: Option<Inst>,
}

pub fn is_guarded(inst: &Inst, features: Features) -> bool {
    !features.has(Features::V9) && matches!(inst.op, Op::MovIcc | Op::MovFcc | Op::FmovsIcc | Op::FmovsFcc)
}

/// The plain move stands in the branch's slot, which is annulled if the condition fails.
pub fn guard(inst: &Inst, features: Features) -> Guard {
    let branch = Inst::new(if matches!(inst.op, Op::MovIcc | Op::FmovsIcc) { Op::Bicc } else { Op::Fbfcc });
    let plain = if inst.rd.is_float() {
        Inst::unary(Op::Fmovs, inst.rs2, inst.rd)
    } else {
        Inst::mov(inst.operand(), inst.rd)
    };
    let condition = inst.get(Bits::MOVE_CONDITION);
    // There, an integer branch must not annul a float operation.
    if inst.op == Op::FmovsIcc && features.has(Features::FIX_TN0012) {
        return Guard {
            branch: branch.with(Bits::BRANCH_CONDITION, condition ^ NEGATION),
            slot: Inst::nop(),
            skipped: Some(plain),
        };
    }
    Guard {
        branch: branch.with(Bits::BRANCH_CONDITION, condition).with(Bits::ANNUL, 1),
        slot: plain,
        skipped: None,
    }
}

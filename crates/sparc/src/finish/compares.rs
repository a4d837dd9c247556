//! Removing compares whose condition codes another instruction can set, or has set.

use base::{Block, IndexVec};

use super::REACH;
use crate::isa::{Inst, IntCond, Kind, Op, Operand, Reg, RegSet, Simm13, Test};
use crate::routine::{Action, BlockData, Exit, Routine, Step};

/// Folds each compare into an instruction near it. Condition codes must not be live between blocks yet.
pub fn fuse(routine: &mut Routine) {
    let mut fused = Vec::new();
    for block in routine.blocks.indices() {
        let BlockData { steps: list, keep_order, .. } = routine.blocks[block];
        let mut end = if keep_order { 0 } else { list.len() };
        while let Some(at) =
            routine.steps[list][..end].iter().rposition(|step| step.inst().is_some_and(is_compare))
        {
            let (steps, exit) = (&routine.steps[list], &mut routine.blocks[block].exit);
            if let Some((index, inst)) = fuse_backwards(steps, at, exit).or_else(|| fuse_forwards(steps, at))
            {
                for (index, inst) in [(index, inst), (at, Inst::nop())] {
                    routine.steps[list][index] =
                        routine.step(Action::Inst(inst), routine.steps[list][index].source);
                }
                fused.push(at);
            }
            end = at;
        }
        remove_steps(routine, block, &mut fused);
    }
}

/// Takes the indices from `descending`.
#[inline]
fn remove_steps(routine: &mut Routine, block: Block, descending: &mut Vec<usize>) {
    if !descending.is_empty() {
        let mut indices = 0..;
        routine.blocks[block].steps = routine.steps.retain(routine.blocks[block].steps, |_| {
            let index = indices.next();
            descending.pop_if(|last| Some(*last) == index).is_none()
        });
    }
}

fn is_compare(inst: &Inst) -> bool {
    inst.op == Op::Subcc && inst.rd == Reg::G0 && inst.symbolic.is_none()
}

/// An instruction whose effects are all in its description.
fn plain(step: &Step) -> Option<&Inst> {
    step.inst().filter(|inst| !step.is_barrier || inst.kind() != Kind::Barrier)
}

/// Some steps, up to the first that is not plain, or that uses or sets the condition codes.
fn neighbours<'a>(steps: impl Iterator<Item = (usize, &'a Step)>) -> impl Iterator<Item = (usize, &'a Step)> {
    steps
        .take(REACH)
        .take_while(|(_, step)| plain(step).is_some() && !step.effects.named().intersects(RegSet::CCR))
}

/// An earlier step that can do the work of the compare at `at`, and what it becomes. May change the exit's test to suit.
fn fuse_backwards(steps: &[Step], at: usize, exit: &mut Exit) -> Option<(usize, Inst)> {
    let (compare, compared) = (steps[at].inst()?, steps[at].effects.reads);
    for (index, step) in neighbours(steps[..at].iter().enumerate().rev()) {
        let inst = step.inst()?;
        if step.effects.writes.intersects(compared) {
            let inst =
                setting_codes(*inst).filter(|_| compare.operand().is_zero() && inst.symbolic.is_none())?;
            // Comparing a result with zero clears carry and overflow, as logic does and arithmetic does not.
            let is_arithmetic = matches!(inst.op, Op::Addcc | Op::Subcc);
            let fits = (!is_arithmetic || test_sign_and_zero_only(steps, at, exit))
                && (inst.op == Op::Subcc || !feeds_carry(steps, at));
            return fits.then_some((index, inst));
        }
        if let Some(inst) = comparing_too(inst, compare) {
            return Some((index, inst));
        }
    }
    None
}

/// Whether an addition or subtraction takes in the carry of the compare at `at`. Logic must not stand in for it then:
/// after logic, QEMU 7.2 goes on to read the codes of `addxcc` and `subxcc` as if they were logic's too.
fn feeds_carry(steps: &[Step], at: usize) -> bool {
    for inst in steps[at + 1..].iter().filter_map(Step::inst) {
        if matches!(inst.op, Op::Addx | Op::Addxcc | Op::Subx | Op::Subxcc) {
            return true;
        } else if inst.writes().intersects(RegSet::CCR) {
            break;
        }
    }
    false
}

/// The same for a later step.
fn fuse_forwards(steps: &[Step], at: usize) -> Option<(usize, Inst)> {
    for (index, step) in neighbours(steps.iter().enumerate().skip(at + 1)) {
        if let Some(inst) = comparing_too(step.inst()?, steps[at].inst()?) {
            return Some((index, inst));
        } else if step.effects.writes.intersects(steps[at].effects.reads) {
            break;
        }
    }
    None
}

/// The same operation, setting the condition codes by its result.
fn setting_codes(mut inst: Inst) -> Option<Inst> {
    inst.op = match inst.op {
        Op::Add => Op::Addcc,
        Op::Sub => Op::Subcc,
        Op::And => Op::Andcc,
        Op::Andn => Op::Andncc,
        Op::Or => Op::Orcc,
        Op::Orn => Op::Orncc,
        Op::Xor => Op::Xorcc,
        Op::Xnor => Op::Xnorcc,
        _ => return None,
    };
    Some(inst)
}

/// A `subcc` that does the work of both.
fn comparing_too(inst: &Inst, compare: &Inst) -> Option<Inst> {
    if !matches!(inst.op, Op::Sub | Op::Add | Op::Or) {
        return None;
    }
    let operand = compare.operand();
    let computes_difference = match (inst.op, inst.operand(), operand) {
        _ if inst.symbolic.is_some() || inst.rd == Reg::SP => false,
        (Op::Sub, own, _) => inst.rs1 == compare.rs1 && own == operand,
        (Op::Add, Operand::Imm(own), Operand::Imm(value)) => {
            inst.rs1 == compare.rs1 && own.get() == -value.get()
        }
        (Op::Or, own, _) => operand.is_zero() && inst.rs1 == Reg::G0 && own == Operand::Reg(compare.rs1),
        _ => false,
    };
    computes_difference.then(|| Inst::binary(Op::Subcc, compare.rs1, operand, inst.rd))
}

/// If the block's branch alone reads the compare with zero at `at`, makes it ignore carry and overflow.
fn test_sign_and_zero_only(steps: &[Step], at: usize, exit: &mut Exit) -> bool {
    let after = steps.len() - (at + 1);
    if neighbours(steps.iter().enumerate().skip(at + 1)).count() < after {
        return false;
    }
    let Exit::Branch { test: Test::Int(cond, _), .. } = exit else { return false };
    *cond = match *cond {
        IntCond::Eq | IntCond::LeU => IntCond::Eq,
        IntCond::Ne | IntCond::GtU => IntCond::Ne,
        IntCond::Lt | IntCond::Negative => IntCond::Negative,
        IntCond::Ge | IntCond::NotNegative => IntCond::NotNegative,
        _ => return false,
    };
    true
}

/// The condition codes are those of `cmp left, right`.
#[derive(Clone, Copy, PartialEq)]
struct Compared {
    left: Reg,
    right: Operand,
}

/// Drops compares that repeat the last one, also in a block that only a branch after that one leads to.
pub fn reuse(routine: &mut Routine, entries: &IndexVec<Block, u32>) {
    let mut is_root: IndexVec<Block, bool> = entries.iter().map(|&count| count > 0).collect();
    for data in &routine.blocks {
        children(data, entries, |child| is_root[child] = false);
    }
    let mut pending = Vec::with_capacity(entries.len());
    pending.extend(routine.blocks.indices().filter(|&block| is_root[block]).map(|block| (block, None)));
    let mut repeated = Vec::new();
    while let Some((block, mut known)) = pending.pop() {
        let keep_order = routine.blocks[block].keep_order;
        let (steps, mut index) = (routine.steps_of(block), 0);
        let subtracts = |step: &Step| step.inst().is_some_and(|inst| inst.op == Op::Subcc);
        loop {
            if known.is_none() {
                index += steps[index..].iter().take_while(|step| !subtracts(step)).count();
            }
            let Some(step) = steps.get(index) else { break };
            let before = known;
            known = codes_after(step, before);
            if step.inst().is_some_and(is_compare) && known == before && !keep_order {
                repeated.push(index);
            }
            index += 1;
        }
        repeated.reverse();
        remove_steps(routine, block, &mut repeated);
        children(&routine.blocks[block], entries, |child| pending.push((child, known)));
    }
}

/// Visits the successors of a jump or a branch that nothing else enters.
#[inline]
fn children(data: &BlockData, entries: &IndexVec<Block, u32>, mut visit: impl FnMut(Block)) {
    data.each_direct_edge(|next, _| {
        if entries[next] == 1 {
            visit(next);
        }
    });
}

#[inline]
fn codes_after(step: &Step, before: Option<Compared>) -> Option<Compared> {
    let (inst, writes) = (plain(step)?, step.effects.writes);
    let known = match inst.op {
        Op::Subcc if inst.symbolic.is_none() => {
            let right = inst.operand();
            Compared {
                left: inst.rs1,
                right: if right == Reg::G0.into() { Simm13::ZERO.into() } else { right },
            }
        }
        _ => before.filter(|_| !writes.intersects(RegSet::CCR))?,
    };
    let is_overwritten =
        writes.contains(known.left) || matches!(known.right, Operand::Reg(right) if writes.contains(right));
    (!is_overwritten).then_some(known)
}

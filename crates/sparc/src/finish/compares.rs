//! Removing compares whose condition codes another instruction can set, or has set.

use base::{Block, IndexVec};

use super::body::{Body, Node};
use super::effects::REACH;
use crate::isa::{Inst, IntCond, Kind, Op, Operand, Reg, RegSet, Simm13, Test};
use crate::routine::{Action, Exit, Step};

/// Folds each compare into an instruction near it. Condition codes must not be live between blocks yet.
pub fn fuse(body: &mut Body) {
    let mut fused = Vec::new();
    for node in body.blocks.iter_mut().filter(|node| !node.keep_order) {
        for index in (0..node.steps.len()).rev() {
            if let Action::Inst(compare) = &node.steps[index].action
                && is_compare(compare)
                && let compare = *compare
                && (fuse_backwards(node, index, compare) || fuse_forwards(node, index, compare))
            {
                node.steps[index].action = Action::Inst(Inst::nop());
                fused.push(index);
            }
        }
        remove_steps(node, &mut fused);
    }
}

/// Takes the indices from `descending`.
fn remove_steps(node: &mut Node, descending: &mut Vec<usize>) {
    if !descending.is_empty() {
        let mut indices = 0..;
        node.steps.retain(|_| {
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
    match &step.action {
        Action::Inst(inst) if inst.op.kind() != Kind::Barrier => Some(inst),
        _ => None,
    }
}

/// The instructions of some steps, up to the first that uses or sets the condition codes.
fn neighbours<'a>(steps: impl Iterator<Item = (usize, &'a Step)>) -> impl Iterator<Item = (usize, &'a Inst)> {
    let insts = steps.take(REACH).map_while(|(index, step)| Some((index, plain(step)?)));
    insts.take_while(|(_, inst)| !(inst.reads() | inst.writes()).intersects(RegSet::CCR))
}

fn fuse_backwards(node: &mut Node, at: usize, compare: Inst) -> bool {
    let mut fused = None;
    for (index, inst) in neighbours(node.steps[..at].iter().enumerate().rev()) {
        if inst.writes().intersects(compare.reads()) {
            let tests_result = compare.operand().is_zero() && inst.symbolic.is_none();
            fused = setting_codes(*inst).filter(|_| tests_result).map(|inst| (index, inst, true));
            break;
        }
        if let Some(inst) = comparing_too(inst, compare) {
            fused = Some((index, inst, false));
            break;
        }
    }
    let Some((index, inst, tests_result)) = fused else { return false };
    // Comparing a result with zero clears carry and overflow, as logic does and arithmetic does not.
    if tests_result && matches!(inst.op, Op::Addcc | Op::Subcc) && !test_sign_and_zero_only(node, at) {
        return false;
    }
    if inst.op != Op::Subcc && feeds_carry(node, at) {
        return false;
    }
    node.steps[index].action = Action::Inst(inst);
    true
}

/// Whether an addition or subtraction takes in the carry of the compare at `at`. Logic must not stand in for it then:
/// after logic, QEMU 7.2 goes on to read the codes of `addxcc` and `subxcc` as if they were logic's too.
fn feeds_carry(node: &Node, at: usize) -> bool {
    for inst in node.steps[at + 1..].iter().filter_map(Step::inst) {
        if matches!(inst.op, Op::Addx | Op::Addxcc | Op::Subx | Op::Subxcc) {
            return true;
        } else if inst.writes().intersects(RegSet::CCR) {
            break;
        }
    }
    false
}

fn fuse_forwards(node: &mut Node, at: usize, compare: Inst) -> bool {
    let mut fused = None;
    for (index, inst) in neighbours(node.steps.iter().enumerate().skip(at + 1)) {
        fused = comparing_too(inst, compare).map(|inst| (index, inst));
        if fused.is_some() || inst.writes().intersects(compare.reads()) {
            break;
        }
    }
    fused.map(|(index, inst)| node.steps[index].action = Action::Inst(inst)).is_some()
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
fn comparing_too(inst: &Inst, compare: Inst) -> Option<Inst> {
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
fn test_sign_and_zero_only(node: &mut Node, at: usize) -> bool {
    let after = node.steps.len() - (at + 1);
    if neighbours(node.steps.iter().enumerate().skip(at + 1)).count() < after {
        return false;
    }
    let Exit::Branch { test: Test::Int(cond, _), .. } = &mut node.exit else { return false };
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
pub fn reuse(body: &mut Body, entries: &IndexVec<Block, u32>) {
    let mut is_root: IndexVec<Block, bool> = entries.iter().map(|&count| count > 0).collect();
    let children = |node: &Node| node.direct_edges().map(|(next, _)| next).filter(|&next| entries[next] == 1);
    for (_, node) in body.blocks.iter_enumerated().filter(|&(block, _)| entries[block] > 0) {
        children(node).for_each(|child| is_root[child] = false);
    }
    let roots = body.blocks.indices().filter(|&block| is_root[block]);
    let mut pending: Vec<_> = roots.map(|block| (block, None)).collect();
    let mut repeated = Vec::new();
    while let Some((block, mut known)) = pending.pop() {
        let node = &mut body.blocks[block];
        for (index, step) in node.steps.iter().enumerate() {
            match &step.action {
                Action::Inst(inst) if known.is_none() && inst.op != Op::Subcc => {}
                Action::Inst(inst) if inst.op.kind() != Kind::Barrier => {
                    let before = known;
                    known = codes_after(inst, before);
                    if is_compare(inst) && known == before && !node.keep_order {
                        repeated.push(index);
                    }
                }
                _ => known = None,
            }
        }
        repeated.reverse();
        remove_steps(node, &mut repeated);
        pending.extend(children(node).map(|child| (child, known)));
    }
}

fn codes_after(inst: &Inst, before: Option<Compared>) -> Option<Compared> {
    let writes = inst.writes();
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

//! Filling delay slots with a step from before the transfer.

use base::{Block, IndexVec};

use super::body::{Body, Node, Slot, Window};
use super::cover;
use super::effects::{Effects, NEEDS_NO_WINDOW, REACH, callee_reads};
use super::errata::Transfer;
use crate::isa::{Inst, Kind, Op, Operand, Reg, RegSet, Simm13};
use crate::registers::ARGUMENTS;
use crate::routine::{Action, Call, Callee, Exit, Step};

const LINK: RegSet = RegSet::of(Reg::O7);

/// Puts a `nop` before each call, for its delay slot.
pub fn pad_calls(body: &mut Body) {
    for block in body.blocks.indices() {
        fill_calls(body, block, false);
    }
}

/// Afterwards the step before each call is the one for its delay slot.
pub fn fill_calls_and_branches(body: &mut Body, entries: &IndexVec<Block, u32>) {
    for block in body.blocks.indices().filter(|&block| entries[block] > 0) {
        fill_calls(body, block, !body.blocks[block].keep_order);
        match body.blocks[block].exit {
            Exit::Branch { .. } => {
                fill_exit(body, block);
                cover::weigh_slot(body, block);
            }
            Exit::Switch { .. } | Exit::Computed { .. } => fill_exit(body, block),
            _ => {}
        }
    }
}

fn fill_calls(body: &mut Body, block: Block, may_move: bool) {
    let is_call = |step: &Step| matches!(step.action, Action::Call(_));
    let Some(first_call) = body.blocks[block].steps.iter().position(is_call) else { return };
    let mut steps = std::mem::take(&mut body.blocks[block].steps);
    // Steps are closed up in place until a `nop` has to be added, which few blocks need.
    let mut index = first_call;
    let mut padded = Vec::new();
    let mut copied = 0;
    while let Some(step) = steps.get(index) {
        if let &Step { action: Action::Call(call), source } = step {
            let filler = may_move.then(|| call_filler(body, &steps[..index], &body.routine.calls[call]));
            match filler.flatten() {
                Some(found) => {
                    if let Some(trace) = &mut body.trace {
                        trace.pass(&steps[found], &steps[found + 1..index]);
                    }
                    steps[found..index].rotate_left(1);
                }
                None => {
                    padded.reserve(steps.len() - copied + 4);
                    padded.extend_from_slice(&steps[copied..index]);
                    padded.push(Step { action: Action::Inst(Inst::nop()), source });
                    copied = index;
                }
            }
        }
        index += 1;
    }
    if !padded.is_empty() {
        padded.extend_from_slice(&steps[copied..]);
        steps = padded;
    }
    body.blocks[block].steps = steps;
}

fn call_filler(body: &Body, before: &[Step], call: &Call) -> Option<usize> {
    // The linker may replace this call by an instruction, which would then run before the slot.
    if matches!(call.callee, Callee::Tls(_)) {
        return None;
    }
    let transfer = Effects { reads: callee_reads(call.callee), writes: LINK };
    find(body, before, Transfer::Call, transfer, |inst| Some(*inst)).map(|(index, _)| index)
}

/// The last step that can run after the later ones and the transfer, with the form that `adapt` gives it.
fn find(
    body: &Body,
    steps: &[Step],
    kind: Transfer,
    transfer: Effects,
    adapt: impl Fn(&Inst) -> Option<Inst>,
) -> Option<(usize, Inst)> {
    let mut passed = transfer;
    for (index, step) in steps.iter().enumerate().rev().take(REACH) {
        let effects = body.ordering(step)?;
        if effects.commutes_with(passed)
            && let Some(inst) = body.slot_filler(step, effects, kind).and_then(&adapt)
        {
            return Some((index, inst));
        }
        passed.add(effects);
    }
    None
}

/// What `node` can put in the delay slot of `exit`.
fn exit_filler(body: &Body, node: &Node, exit: &Exit) -> Option<(usize, Inst)> {
    let mut transfer = Effects::reading(body.transfer_reads(exit));
    let is_in_window = node.window != Window::Without;
    let kind =
        if matches!(exit, Exit::Jump(_) | Exit::Branch { .. }) { Transfer::Branch } else { Transfer::Away };
    match *exit {
        _ if node.keep_order => None,
        Exit::Return { .. } if is_in_window => find(body, &node.steps, kind, transfer, |inst| {
            as_restore(body, inst).or(after_return(body, inst))
        }),
        Exit::TailCall(call) if is_in_window => {
            if !matches!(body.routine.calls[call].callee, Callee::Register(_)) {
                transfer.writes = LINK;
            }
            find(body, &node.steps, kind, transfer, |inst| as_restore(body, inst))
        }
        // The slot puts the return address back.
        Exit::TailCall(call) if !matches!(body.routine.calls[call].callee, Callee::Register(_)) => None,
        _ => find(body, &node.steps, kind, transfer, |inst| Some(*inst)),
    }
}

fn fill_exit(body: &mut Body, block: Block) {
    let node = &body.blocks[block];
    if let Some((index, inst)) = exit_filler(body, node, &node.exit) {
        let node = &mut body.blocks[block];
        if let Some(trace) = &mut body.trace {
            trace.pass(&node.steps[index], &node.steps[index + 1..]);
            trace.disturb(node.exit_source, &node.steps[index]);
        }
        node.slot = Slot::Always(Step { action: Action::Inst(inst), ..node.steps.remove(index) });
    }
}

/// `restore` adds in the old window, and writes in the caller's.
fn as_restore(body: &Body, inst: &Inst) -> Option<Inst> {
    let doubling = if body.target.is_64_bit() { Op::Sllx } else { Op::Sll };
    let addend = match (inst.op, inst.operand()) {
        _ if !(ARGUMENTS | RegSet::GLOBALS).contains(inst.rd) => return None,
        _ if inst.symbolic.is_some_and(|symbolic| symbolic.kind.is_thread_local()) => return None,
        (Op::Add, operand) => operand,
        (Op::Or, operand) if inst.rs1 == Reg::G0 || operand.is_zero() => operand,
        (Op::Sub, Operand::Imm(value)) => Simm13::new((-value.get()).into())?.into(),
        (op, Operand::Imm(count)) if op == doubling && count.get() == 1 => inst.rs1.into(),
        _ => return None,
    };
    Some(Inst::binary(Op::Restore, inst.rs1, addend, inst.rd.in_callers_window()))
}

/// The slot of V9's `return` runs in the caller's window, when the frame is gone.
fn after_return(body: &Body, inst: &Inst) -> Option<Inst> {
    let reads_memory =
        inst.op.kind() == Kind::Load || inst.op.kind() == Kind::Store && inst.result().is_some();
    let fits = body.is_v9
        && ((inst.reads() | inst.writes()) - NEEDS_NO_WINDOW).is_empty()
        && (!reads_memory || body.routine.flags.frame_is_private);
    fits.then_some(*inst)
}

/// Fills the slots of jumps and returns, which costs no other block anything, and so comes last.
/// Returns the order without the blocks that this leaves unused.
pub fn fill_other_exits(body: &mut Body, mut order: Vec<Block>) -> Vec<Block> {
    let mut has_copied = false;
    for (index, &block) in order.iter().enumerate() {
        if let Exit::Jump(to) = body.blocks[block].exit {
            has_copied |= copy_return(body, block, to, order.get(index + 1) == Some(&to));
        }
    }
    if has_copied {
        let entries = body.count_entries();
        order.retain(|&block| entries[block] > 0);
    }
    for (index, &block) in order.iter().enumerate() {
        let node = &body.blocks[block];
        let has_empty_slot = match node.exit {
            Exit::Jump(to) => order.get(index + 1) != Some(&to) && node.slot == Slot::Empty,
            exit => matches!(exit, Exit::Return { .. } | Exit::TailCall(_)),
        };
        if has_empty_slot {
            fill_exit(body, block);
        }
    }
    order
}

/// Returns at once instead of going to a block that only returns.
fn copy_return(body: &mut Body, block: Block, to: Block, falls_through: bool) -> bool {
    let (node, tail) = (&body.blocks[block], &body.blocks[to]);
    if !tail.only_returns() || node.is_frozen() || node.slot != Slot::Empty {
        return false;
    }
    let saved = u8::from(!falls_through) + u8::from(exit_filler(body, node, &tail.exit).is_some());
    let pays = f32::from(saved) * node.frequency >= f32::from(2 - saved) * body.word_cost;
    if pays {
        (body.blocks[block].exit, body.blocks[block].exit_source) = (tail.exit, tail.exit_source);
    }
    pays
}

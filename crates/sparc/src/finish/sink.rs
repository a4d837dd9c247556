//! Filling delay slots with a step from before the transfer.

use base::{Block, IndexVec};
use smallvec::SmallVec;

use super::errata::{self, Threats, Transfer};
use super::{REACH, cover};
use crate::isa::{Features, Inst, Kind, Op, Operand, Reg, RegSet, Simm13};
use crate::registers::ARGUMENTS;
use crate::routine::{
    Action, BlockData, Call, Callee, DelaySlot, Effects, Exit, NEEDS_NO_WINDOW, Routine, Step, Window,
    callee_reads,
};

const LINK: RegSet = RegSet::of(Reg::O7);

/// Puts a `nop` before each call, for its delay slot.
pub fn pad_calls(routine: &mut Routine) {
    for block in routine.blocks.indices() {
        fill_calls(routine, block, false);
    }
}

/// Afterwards the step before each call is the one for its delay slot, and counts as a barrier.
pub fn fill_calls_and_branches(routine: &mut Routine, entries: &IndexVec<Block, u32>) {
    for block in routine.blocks.indices().filter(|&block| entries[block] > 0) {
        fill_calls(routine, block, !routine.blocks[block].keep_order);
        match routine.blocks[block].exit {
            Exit::Branch { .. } => {
                fill_exit(routine, block);
                cover::weigh_slot(routine, block);
            }
            Exit::Switch { .. } | Exit::Computed { .. } => fill_exit(routine, block),
            _ => {}
        }
    }
}

fn fill_calls(routine: &mut Routine, block: Block, may_move: bool) {
    let list = routine.blocks[block].steps;
    let (mut unfilled, mut start) = (SmallVec::<[usize; 8]>::new(), 0);
    while let Some(index) = routine.steps[list][start..].iter().position(Step::is_call) {
        let (steps, index) = (&routine.steps[list], start + index);
        let Action::Call(call) = steps[index].action else { unreachable!("a call was found") };
        match may_move.then(|| call_filler(routine, &steps[start..index], &routine.calls[call])).flatten() {
            Some(found) => {
                routine.move_step(block, start + found, index - 1);
                routine.steps[list][index - 1].is_barrier = true;
            }
            None => unfilled.push(index),
        }
        start = index + 1;
    }
    if unfilled.is_empty() {
        return;
    }
    let (first, mut rest) = (routine.steps.len(), list);
    for index in unfilled {
        let before;
        (before, rest) = rest.split_at(index - (list.len() - rest.len()));
        let nop = routine.step(Action::Inst(Inst::nop()), routine.steps[rest][0].source);
        routine.steps.appended(before, [Step { is_barrier: true, ..nop }]);
    }
    routine.steps.appended(rest, []);
    routine.blocks[block].steps = routine.steps.since(first);
}

fn call_filler(routine: &Routine, before: &[Step], call: &Call) -> Option<usize> {
    // The linker may replace this call by an instruction, which would then run before the slot.
    if matches!(call.callee, Callee::Tls(_)) {
        return None;
    }
    let transfer = Effects { reads: callee_reads(call.callee), writes: LINK };
    find(routine, before, Transfer::Call, transfer, |_| true)
}

/// The last step that can run after the later ones and the transfer, and that `accepts`.
#[inline]
fn find(
    routine: &Routine,
    steps: &[Step],
    kind: Transfer,
    transfer: Effects,
    accepts: impl Fn(&Inst) -> bool,
) -> Option<usize> {
    let mut passed = transfer;
    for (index, step) in steps.iter().enumerate().rev().take(REACH) {
        if step.is_barrier {
            break;
        }
        if step.effects.commutes_with(passed) && slot_filler(routine, step, kind).is_some_and(&accepts) {
            return Some(index);
        }
        passed.add(step.effects);
    }
    None
}

/// The instruction of a step that is no barrier, if it may stand in the delay slot of a transfer.
#[inline]
pub fn slot_filler<'a>(routine: &Routine, step: &'a Step, transfer: Transfer) -> Option<&'a Inst> {
    let inst = step.inst()?;
    let is_nop = inst.op == Op::Sethi && step.effects.writes.is_empty();
    (!is_nop && fits_slot(routine, inst, transfer)).then_some(inst)
}

#[inline]
pub fn fits_slot(routine: &Routine, inst: &Inst, transfer: Transfer) -> bool {
    !Threats::exist(routine.features) || errata::fits_slot(inst, transfer, &routine.target)
}

/// What a block can put in the delay slot of `exit`.
fn exit_filler(routine: &Routine, data: &BlockData, exit: &Exit) -> Option<usize> {
    let steps = &routine.steps[data.steps];
    let mut transfer = Effects::reading(routine.transfer_reads(exit));
    let is_in_window = data.window != Window::Without;
    let kind =
        if matches!(exit, Exit::Jump(_) | Exit::Branch { .. }) { Transfer::Branch } else { Transfer::Away };
    match *exit {
        _ if data.keep_order => None,
        Exit::Return { .. } | Exit::TailCall(_) if is_in_window && routine.features.has(Features::FLAT) => {
            None
        }
        Exit::Return { .. } if is_in_window => find(routine, steps, kind, transfer, |inst| {
            as_restore(routine, inst).is_some() || can_follow_return(routine, inst)
        }),
        Exit::TailCall(call) if is_in_window => {
            if !matches!(routine.calls[call].callee, Callee::Register(_)) {
                transfer.writes = LINK;
            }
            find(routine, steps, kind, transfer, |inst| as_restore(routine, inst).is_some())
        }
        // The slot puts the return address back.
        Exit::TailCall(call) if !matches!(routine.calls[call].callee, Callee::Register(_)) => None,
        _ => find(routine, steps, kind, transfer, |_| true),
    }
}

fn fill_exit(routine: &mut Routine, block: Block) {
    let data = &routine.blocks[block];
    let Some(index) = exit_filler(routine, data, &data.exit) else { return };
    let closes_window =
        data.window != Window::Without && matches!(data.exit, Exit::Return { .. } | Exit::TailCall(_));
    let filler = routine.sink_step(block, index);
    routine.blocks[block].slot = DelaySlot::Always(filler);
    let step = &routine.steps.items()[filler.index()];
    if let Some(trace) = &mut routine.trace {
        trace.distrust(routine.blocks[block].exit_source, step);
    }
    if closes_window && let Some(restore) = step.inst().and_then(|inst| as_restore(routine, inst)) {
        routine.steps.items_mut()[filler.index()] = routine.step(Action::Inst(restore), step.source);
    }
}

/// `restore` adds in the old window, and writes in the caller's.
fn as_restore(routine: &Routine, inst: &Inst) -> Option<Inst> {
    let doubling = if routine.target.is_64_bit() { Op::Sllx } else { Op::Sll };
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
fn can_follow_return(routine: &Routine, inst: &Inst) -> bool {
    let reads_memory = inst.kind() == Kind::Load || inst.kind() == Kind::Store && inst.result().is_some();
    routine.is_v9()
        && ((inst.reads() | inst.writes()) - NEEDS_NO_WINDOW).is_empty()
        && (!reads_memory || routine.flags.frame_is_private)
}

/// Fills the slots of jumps and returns, which costs no other block anything, and so comes last.
/// Returns the order without the blocks that this leaves unused.
pub fn fill_other_exits(routine: &mut Routine, mut order: Vec<Block>) -> Vec<Block> {
    let mut has_copied = false;
    for (index, &block) in order.iter().enumerate() {
        if let Exit::Jump(to) = routine.blocks[block].exit {
            has_copied |= copy_return(routine, block, to, order.get(index + 1) == Some(&to));
        }
    }
    if has_copied {
        let entries = routine.count_entries();
        order.retain(|&block| entries[block] > 0);
    }
    for (index, &block) in order.iter().enumerate() {
        let data = &routine.blocks[block];
        let has_empty_slot = match data.exit {
            Exit::Jump(to) => order.get(index + 1) != Some(&to) && data.slot == DelaySlot::Empty,
            exit => matches!(exit, Exit::Return { .. } | Exit::TailCall(_)),
        };
        if has_empty_slot {
            fill_exit(routine, block);
        }
    }
    order
}

/// Returns at once instead of going to a block that only returns.
fn copy_return(routine: &mut Routine, block: Block, to: Block, falls_through: bool) -> bool {
    let (data, tail) = (&routine.blocks[block], &routine.blocks[to]);
    if !tail.only_returns() || data.is_frozen() || data.slot != DelaySlot::Empty {
        return false;
    }
    let saved = u8::from(!falls_through) + u8::from(exit_filler(routine, data, &tail.exit).is_some());
    let pays = f32::from(saved) * data.frequency >= f32::from(2 - saved) * routine.word_cost();
    if pays {
        (routine.blocks[block].exit, routine.blocks[block].exit_source) = (tail.exit, tail.exit_source);
    }
    pays
}
